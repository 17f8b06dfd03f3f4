//! The state of selecting one function: registers for values, the order of emission, and the dispatch by operation.

use mcc_aarch64::mir::{self, Inst, Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::analysis::{clear_map, refill};
use mcc_ir::{Block, Error, Function, GlobalId, Opcode, Result, Type, Value};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::constant::Constants;
use super::facts::Facts;
use super::inline_asm::InlineAssemblyState;
use super::{Flow, class_of, copy_arrangement, flags, narrowest_class_of};
use crate::Context;

/// The register of a value that nobody has asked for.
pub(super) const UNUSED: Reg = Reg::ZERO;

/// The memory that outlives one function.
#[derive(Default, Debug)]
pub(super) struct State {
    pub(super) facts: IndexVec<Value, Facts>,
    pub(super) constants: Constants,
    pub(super) inline_assembly: InlineAssemblyState,
    /// Whether the function has a `VScale`, without which nothing need look for its multiples.
    pub(super) uses_vscale: bool,
    /// The number of each landing pad, and of each type that one names, in the machine function.
    pub(super) landing_pads: FxHashMap<Value, u32>,
    pub(super) exception_types: FxHashMap<Option<GlobalId>, u32>,
    /// The code of the instruction being selected.
    pub(super) sequence: Vec<Inst>,
    /// What must come before all of `sequence`.
    pub(super) prelude: Vec<Inst>,
    /// The code of the current block so far, last instruction first.
    pub(super) reversed: Vec<Inst>,
}

/// The selection of one function.
pub(super) struct Selection<'a, 'source> {
    pub(super) context: Context<'a, 'source>,
    pub(super) function: &'a Function,
    pub(super) flow: Flow<'a>,
    pub(super) state: &'a mut State,
    pub(super) out: &'a mut mir::Function,
    /// The block and the instruction being selected.
    pub(super) block: Block,
    pub(super) origin: Value,
    /// Whether a lifetime marker names no single slot.
    pub(super) has_vague_lifetimes: bool,
    error: Option<Error>,
}

impl<'a, 'source> Selection<'a, 'source> {
    pub(super) fn new(
        context: &Context<'a, 'source>,
        function: &'a Function,
        flow: Flow<'a>,
        state: &'a mut State,
        out: &'a mut mir::Function,
    ) -> Self {
        refill(&mut state.facts, function.value_count(), Facts::UNKNOWN);
        state.constants.reset(function.block_count());
        state.uses_vscale = false;
        clear_map(&mut state.landing_pads);
        clear_map(&mut state.exception_types);
        let (module, id) = (context.module, function.id);
        let header = module.header(id);
        out.frame.preserved = crate::abi::preserved(&module.types, header.convention, module[id].value_type);
        out.frame.popped_bytes = crate::abi::popped_bytes(context, header.convention, &header.params);
        let mut selection = Selection {
            context: *context,
            function,
            flow,
            state,
            out,
            block: Block::ENTRY,
            origin: Inst::NO_ORIGIN,
            has_vague_lifetimes: false,
            error: None,
        };
        selection.declare_blocks();
        selection
    }
}

impl Selection<'_, '_> {
    pub(super) fn finish(self) -> Result<()> {
        if self.has_vague_lifetimes {
            // With every marker a start, no slot is ever free for another.
            self.out
                .insts
                .iter_mut()
                .filter(|inst| inst.op == Op::LifetimeEnd)
                .for_each(|inst| inst.op = Op::LifetimeStart);
        }
        self.error.map_or(Ok(()), Err)
    }

    /// Notes why the function cannot be compiled. Selection goes backwards, so the last complaint is the earliest.
    pub(super) fn refuse(&mut self, message: impl Into<String>) {
        let own = self.context.module[self.function.id].position;
        let position = self.origin.some().map_or(own, |inst| self.function.origin(inst).position);
        self.error = Some(Error::new(position, message));
    }

    #[inline]
    pub(super) fn machine_block(&self, block: Block) -> mir::Block {
        mir::Block::from_raw_unchecked(self.flow.loops.number(block))
    }

    /// Makes every block and its parameters, which edges refer to before the block's turn comes.
    fn declare_blocks(&mut self) {
        let (function, loops) = (self.function, self.flow.loops);
        for &block in loops.order() {
            let start = self.out.params.len() as u32;
            for param in function.params(block).filter(|&param| block != Block::ENTRY && function[param].uses > 0) {
                let reg = self.out.classes.push(class_of(function.ty(param)));
                self.state.facts[param].reg = reg.into();
                self.out.params.push(reg);
            }
            self.out.blocks.push(mir::BlockData {
                params: start..self.out.params.len() as u32,
                frequency: self.flow.frequencies.block(block),
                loop_depth: loops.block_depth(block),
                loop_header: loops.innermost(block).map(|id| self.machine_block(loops.header(id))),
                address: function[block].address,
                ..mir::BlockData::default()
            });
        }
    }

    pub(super) fn select_block(&mut self, block: Block) {
        let function = self.function;
        self.enter_block(block);
        let mut cursor = Some(function.terminator(block));
        while let Some(inst) = cursor {
            cursor = function.previous(inst);
            if self.state.facts[inst].reg != UNUSED || function[inst].has_effects() {
                self.origin = inst;
                self.select(inst);
                self.commit();
            }
        }
        self.receive_live_in(block);
        self.commit();

        let start = self.out.insts.len();
        for inst in self.state.reversed.iter().rev().filter(|inst| !Constants::is_superseded(inst)) {
            flags::append(&mut self.out.insts, start, inst);
        }
        self.state.reversed.clear();
        let number = self.machine_block(block);
        self.out.blocks[number].insts = start as u32..self.out.insts.len() as u32;
    }

    /// Puts the code of one instruction in front of the block's code so far.
    #[inline]
    fn commit(&mut self) {
        let state = &mut *self.state;
        while let Some(inst) = state.sequence.pop().or_else(|| state.prelude.pop()) {
            state.reversed.push(inst);
        }
        state.constants.place_requested(&mut state.reversed);
    }

    fn select(&mut self, inst: Value) {
        use Opcode::*;
        let node = &self.function[inst];
        match node.op {
            Load => self.select_load(inst),
            Store => self.select_store(inst),
            Call => self.select_call(inst),
            Alloca | DynamicAlloca | OutgoingArguments | LifetimeStart | LifetimeEnd => self.select_stack_object(inst),
            AtomicLoad | AtomicStore | AtomicRmw | CompareAndSwap | Fence => self.select_atomic(inst),
            LandingPad => self.select_landing_pad(inst),
            Machine | MachineAccess => self.select_machine(inst),
            WideAdd | WideSub => self.select_carry_chain(inst),
            op if op.is_terminator() => self.select_terminator(inst),
            op => {
                let to = self.result(inst);
                match op {
                    Freeze => self.select_freeze(to, inst),
                    Bitcast => self.move_between_files(to, inst),
                    ExtractElement | Reduce => self.select_from_lanes(to, inst),
                    _ if node.ty.is_scalable() => self.select_scalable(to, inst),
                    _ if node.ty.is_vector() => self.select_vector(to, inst),
                    _ if node.ty.is_float() => self.select_float(to, inst),
                    _ if self.state.uses_vscale && self.select_with_length(to, inst) => {}
                    _ => self.select_integer(to, inst),
                }
            }
        }
    }

    /// A `freeze` whose operand's register may hold different bits at each read.
    fn select_freeze(&mut self, to: Reg, inst: Value) {
        let ([operand], ty) = (self.args(inst), self.function.ty(inst));
        if self.function.is_undefined(self.root(operand)) {
            self.define_zero(to, ty);
        } else {
            emit!(self, Op::Opaque, copy_arrangement(class_of(ty)), to, self.reg(operand));
        }
    }

    #[inline]
    pub(super) fn emit(&mut self, inst: Inst) {
        self.state.sequence.push(Inst { origin: self.origin, ..inst });
    }

    #[inline]
    pub(super) fn new_reg(&mut self, class: RegClass) -> Reg {
        self.out.new_reg(class)
    }

    /// A row whose inputs are the registers of the instruction's operands, in order.
    pub(super) fn emit_plain(&mut self, op: Op, arrangement: Arrangement, to: Reg, inst: Value) {
        self.emit_with_inputs(op, arrangement, to, self.function.operands(inst));
    }

    pub(super) fn emit_with_inputs(&mut self, op: Op, arrangement: Arrangement, to: Reg, inputs: &[Value]) {
        let mut machine = mcc_aarch64::inst!(op, arrangement, to);
        for (index, &operand) in inputs.iter().enumerate() {
            machine.operands[index + 1] = self.reg(operand).into();
        }
        self.emit(machine);
    }

    pub(super) fn copy(&mut self, to: Reg, from: Reg, ty: Type) {
        emit!(self, Op::Copy, copy_arrangement(narrowest_class_of(ty)), to, from);
    }

    /// Whether some user has asked for a value's register.
    #[inline]
    pub(super) fn is_demanded(&self, value: Value) -> bool {
        self.state.facts[value].reg != UNUSED
    }

    /// The register that holds a value.
    #[inline]
    pub(super) fn reg(&mut self, value: Value) -> Reg {
        let value = self.root(value);
        let reg = self.state.facts[value].reg;
        if reg != UNUSED { reg } else { self.first_demand(value) }
    }

    fn first_demand(&mut self, value: Value) -> Reg {
        if let Some(reg) = self.invariant(value) {
            return reg;
        }
        match self.function.op(value) {
            Opcode::ExtractValue => self.member(self.function.operand(value, 0), self.function[value].payload),
            // Its register would never be written.
            Opcode::Removed => unreachable!("a value that has been removed is still in use"),
            _ => self.result(value),
        }
    }

    /// The register that the instruction of a value writes.
    #[inline]
    pub(super) fn result(&mut self, value: Value) -> Reg {
        if !self.is_demanded(value) {
            self.state.facts[value].reg = self.new_reg(self.class_of_value(value));
        }
        self.state.facts[value].reg
    }

    /// A value whose upper half is known to be zero keeps the full class, as its extensions share its register.
    #[inline]
    fn class_of_value(&self, value: Value) -> RegClass {
        let ty = self.function.ty(value);
        if self.width(value) > 32 { narrowest_class_of(ty) } else { class_of(ty) }
    }

    /// Gives each block parameter its class, once the widths are known.
    pub(super) fn classify_params(&mut self) {
        for &block in &self.flow.loops.order()[1..] {
            for param in self.function.params(block) {
                if let Some(reg) = self.state.facts[param].reg.as_virtual() {
                    self.out.classes[reg] = self.class_of_value(param);
                }
            }
        }
    }

    /// The register of result `index` of an instruction. Those of one instruction have consecutive numbers.
    pub(super) fn member(&mut self, inst: Value, index: u32) -> Reg {
        if !self.is_demanded(inst) {
            self.state.facts[inst].reg = self.out.classes.next_idx().into();
            for ty in self.result_types(inst) {
                self.new_reg(narrowest_class_of(ty));
            }
        }
        Reg::from_bits(self.state.facts[inst].reg.bits() + index)
    }

    /// The type of each result of an instruction.
    pub(super) fn result_types(&self, inst: Value) -> smallvec::SmallVec<Type, 4> {
        match self.function.ty(inst) {
            Type::VOID => Default::default(),
            ty if ty.is_compound() => (0..).map_while(|index| self.context.module.types.member(ty, index)).collect(),
            ty => [ty].into(),
        }
    }

    /// As [`Selection::reg`], for an operand where the zero register can stand.
    #[inline]
    pub(super) fn reg_or_zero(&mut self, value: Value) -> Reg {
        if self.function.as_bits(value) == Some(0) { Reg::ZERO } else { self.reg(value) }
    }

    /// The operands of an instruction.
    #[inline]
    pub(super) fn args<const N: usize>(&self, inst: Value) -> [Value; N] {
        let operands = self.function.operands(inst);
        std::array::from_fn(|index| operands[index])
    }

    /// Whether the work of a value may move here: it would run no more often than it does now.
    #[inline]
    pub(super) fn is_near(&self, value: Value) -> bool {
        let (home, loops) = (self.function[value].block, self.flow.loops);
        home == self.block
            || loops.innermost(self.block).is_none_or(|inner| home != Block::NONE && loops.contains(inner, home))
    }

    /// Whether folding a value into its user here makes its own instruction unnecessary.
    #[inline]
    pub(super) fn can_absorb(&self, value: Value) -> bool {
        let node = &self.function[value];
        node.uses == 1 && !node.is_pinned() && self.is_near(value)
    }

    /// The operands of a value, if it is this operation and can be absorbed.
    #[inline]
    pub(super) fn absorb<const N: usize>(&self, value: Value, op: Opcode) -> Option<[Value; N]> {
        (self.function.op(value) == op && self.can_absorb(value)).then(|| self.args(value))
    }

    /// `x`, if `value` is `x ^ -1` in every bit of its register.
    pub(super) fn as_not(&self, value: Value) -> Option<Value> {
        let ty = self.function.ty(value);
        let [x, y] = (self.function.op(value) == Opcode::Xor).then(|| self.args(value))?;
        (self.function.as_signed(y) == Some(-1) && (ty.is_vector() || matches!(ty.bits(), 32 | 64))).then_some(x)
    }
}
