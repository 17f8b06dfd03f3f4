//! Calls, returns, landing pads and the function's own arguments: copies to and from fixed registers.

use std::ops::Range;

use mcc_aarch64::features::Features;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{
    self, CallDetail, Clause, FixedDetail, FixedId, FixedRegs, Inst, Preserved, Reg, RegClass, RegSet, Symbol,
};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::{Block, FunctionFlags, GlobalId, GlobalKind, Opcode, Tail, Type, Value};

use super::narrowest_class_of;
use super::selection::Selection;
use crate::abi;
use crate::representation::RegisterFile;

/// The register that an indirect tail call or a checked call jumps through: it carries no argument, no epilogue
/// restores it, and `bti c` accepts it.
const FIXED_TARGET: Reg = Reg::x(17);

/// Hands out the registers of each file in order.
#[derive(Default)]
pub(super) struct NextRegisters([u32; 3]);

impl NextRegisters {
    #[inline]
    pub(super) fn take(&mut self, ty: Type) -> Reg {
        let file = RegisterFile::of(ty) as usize;
        self.0[file] += 1;
        Reg::from_bits([Reg::x(0), Reg::v(0), Reg::p(0)][file].bits() + self.0[file] - 1)
    }
}

impl Selection<'_, '_> {
    pub(super) fn is_tail_call(&self, inst: Value) -> bool {
        self.function.op(inst) == Opcode::Call && {
            let site = self.function.call_site(inst);
            site.tail == Tail::Required && site.intrinsic.is_none()
        }
    }

    pub(super) fn select_call(&mut self, call: Value) {
        let (function, module) = (self.function, self.context.module);
        let (site, operands) = (function.call_site(call), function.operands(call));
        if let Some(intrinsic) = site.intrinsic {
            return self.select_intrinsic(intrinsic, call);
        }
        if let Some(asm) = self.get_inline_asm(call) {
            return self.select_inline_asm(call, asm);
        }
        if site.flags.contains(FunctionFlags::SME_INTERFACE) {
            self.refuse("a call that needs SME's streaming mode or ZA state is not supported");
        }
        let (is_invoke, is_tail) = (function.op(call) == Opcode::Invoke, self.is_tail_call(call));
        let is_code = |global: GlobalId| {
            matches!(module[global].kind, GlobalKind::Function(_) | GlobalKind::Alias | GlobalKind::IFunc)
        };
        // A call through the GOT bypasses the PLT, and so lazy binding.
        let uses_got =
            |global: GlobalId| site.flags.contains(FunctionFlags::NON_LAZY_BIND) && !module[global].dso_local;
        let direct = function
            .as_global(operands[0])
            .filter(|&(global, offset)| offset == 0 && is_code(global) && !uses_got(global));
        let mut target: mir::Operand = match direct {
            Some((global, _)) => self.symbol(Symbol::Global(global, 0)).into(),
            None => self.reg(operands[0]).into(),
        };
        let expected_type = site.kcfi_type.filter(|_| direct.is_none());
        if let Some(hash) = expected_type {
            self.copy(FIXED_TARGET, target.reg(), Type::PTR);
            self.check_kcfi_type(FIXED_TARGET, hash);
            target = FIXED_TARGET.into();
        }
        let mut uses = self.pass(&operands[1..]);
        if expected_type.is_some() {
            uses.insert(FIXED_TARGET);
        } else if is_tail && direct.is_none() {
            self.copy(FIXED_TARGET, target.reg(), Type::PTR);
            uses.insert(FIXED_TARGET);
        }

        let detail = CallDetail {
            may_unwind: !site.flags.contains(FunctionFlags::NO_UNWIND),
            returns_twice: site.flags.contains(FunctionFlags::RETURNS_TWICE),
            is_distinct: site.flags.intersects(FunctionFlags::NO_MERGE | FunctionFlags::CONVERGENT),
            landing_pad: is_invoke.then(|| self.landing_pad_number(function.target(self.block, 1))),
            popped_bytes: abi::popped_bytes(&self.context, site.convention, function.call_arguments(call)),
        };
        self.out.frame.add_call(&detail, is_tail);
        let mut preserved = abi::preserved(&module.types, site.convention, site.signature);
        if is_invoke {
            preserved = abi::preserved_by_unwinding(preserved);
        }
        let defs = self.result_registers(call);
        preserved.regs = preserved.regs.without(defs);
        let fixed = self.fixed(FixedRegs { uses, defs, preserved, detail: FixedDetail::Call(detail) });
        self.attach_stack_map(call, fixed);
        match (is_invoke, is_tail, direct.is_some()) {
            (true, _, direct) => {
                emit!(self, if direct { Op::Invoke } else { Op::InvokeIndirect }, Arrangement::None, fixed, target)
            }
            (_, true, true) => emit!(self, Op::TailCall, Arrangement::None, fixed, target),
            (_, true, false) => emit!(self, Op::TailCallIndirect, Arrangement::None, fixed),
            (_, _, direct) => {
                emit!(self, if direct { Op::Call } else { Op::CallIndirect }, Arrangement::None, fixed, target);
                self.receive_results(call);
            }
        }
        self.state.constants.stop_sharing();
    }

    pub(super) fn select_return(&mut self, inst: Value) {
        let uses = self.pass(self.function.operands(inst));
        emit!(self, Op::Return, Arrangement::None, self.fixed(FixedRegs { uses, ..FixedRegs::default() }));
    }

    fn fixed(&mut self, fixed: FixedRegs) -> FixedId {
        self.check_not_reserved(fixed.uses | fixed.defs);
        self.out.fixed.push(fixed)
    }

    fn check_not_reserved(&mut self, regs: RegSet) {
        if let Some(reg) = (regs & self.context.subtarget.reserved).first() {
            self.refuse(format!("this needs the register {reg:?}, which is reserved"));
        }
    }

    /// Gives the instruction that a call became the call's stack map, if it has one.
    #[inline]
    pub(super) fn attach_stack_map(&mut self, call: Value, fixed: FixedId) {
        let function = self.function;
        if let Some(index) = function.call_site(call).stack_map {
            let map = function.stack_maps[index as usize]
                .map_slots(|alloca| self.slot_of(alloca).expect("a stack map names fixed allocas"));
            self.out.stack_maps.insert(fixed, map);
        }
    }

    /// Emits instructions on physical registers that must stay together. Besides `defs`, they overwrite `lost`.
    pub(super) fn sequence(&mut self, insts: &[Inst], uses: RegSet, defs: RegSet, lost: RegSet) -> FixedId {
        self.check_not_reserved(lost);
        let (start, origin) = (self.out.sequences.len() as u32, self.origin);
        self.out.sequences.extend(insts.iter().map(|&inst| Inst { origin, ..inst }));
        let fixed = self.describe_sequence(start..self.out.sequences.len() as u32, uses, defs, lost);
        emit!(self, Op::Sequence, Arrangement::None, fixed);
        fixed
    }

    /// Returns the implicit operands of a sequence whose `body` is among the function's sequences.
    pub(super) fn describe_sequence(&mut self, body: Range<u32>, uses: RegSet, defs: RegSet, lost: RegSet) -> FixedId {
        // As in llc, the soft-float ABI has no vector register to preserve. Rust's `clobber_abi` names them regardless.
        let lost = if self.context.has(Features::FP) { lost } else { lost & RegSet::GENERAL };
        let regs = (RegSet::GENERAL | RegSet::VECTOR | RegSet::PREDICATE).without(defs | lost);
        let preserved = Preserved { regs, quads: regs & RegSet::VECTOR, scalable: regs & RegSet::VECTOR };
        let detail = FixedDetail::Sequence(body);
        self.fixed(FixedRegs { uses, defs, preserved, detail })
    }

    /// Puts values in the argument registers, and gives those. Constants come last, to keep their registers free.
    fn pass(&mut self, values: &[Value]) -> RegSet {
        let (mut next, mut uses) = (NextRegisters::default(), RegSet::EMPTY);
        let mut constants = smallvec::SmallVec::<Inst, 8>::new();
        for &value in values {
            let ty = self.function.ty(value);
            let to = next.take(ty);
            match self.invariant_inst(self.root(value)) {
                Some(inst) if inst.op == Op::Undefined => continue,
                Some(mut inst) => {
                    inst.operands[0] = to.into();
                    constants.push(inst);
                }
                None => {
                    let from = self.outgoing_reg(value);
                    self.copy(to, from, ty);
                }
            }
            uses.insert(to);
        }
        constants.iter().for_each(|&inst| self.emit(inst));
        uses
    }

    /// The register from which an argument, a result or an operand of inline assembly is copied.
    ///
    /// A truncation is a real move here, which clears the upper half. llc clears it too whenever it narrows the 64-bit
    /// operation or copies its result, and assembly relies on that by accident.
    #[inline]
    pub(super) fn outgoing_reg(&mut self, value: Value) -> Reg {
        let reg = self.reg(value);
        let is_truncated = narrowest_class_of(self.function.ty(value)) == RegClass::Word
            && self.function.ty(self.root(value)).bits() > 32
            && self.width(value) > 32;
        if !is_truncated {
            return reg;
        }
        let cleared = self.new_reg(RegClass::General);
        self.state.prelude.push(Inst { origin: self.origin, ..inst!(Op::Mov, Arrangement::W, cleared, reg) });
        cleared
    }

    #[inline]
    fn result_registers(&self, inst: Value) -> RegSet {
        let mut next = NextRegisters::default();
        self.result_types(inst).into_iter().fold(RegSet::EMPTY, |set, ty| set | RegSet::of(next.take(ty)))
    }

    /// Copies the results of a call or landing pad out of their registers, if anything uses them.
    fn receive_results(&mut self, inst: Value) -> RegSet {
        if !self.is_demanded(inst) {
            return RegSet::EMPTY;
        }
        let mut next = NextRegisters::default();
        for (index, ty) in (0..).zip(self.result_types(inst)) {
            let to = self.member(inst, index);
            self.copy(to, next.take(ty), ty);
        }
        self.result_registers(inst)
    }

    /// Takes the arguments of the function, or the results of the invoke that returns to this block.
    #[inline]
    pub(super) fn receive_live_in(&mut self, block: Block) {
        let function = self.function;
        let mut live_in = RegSet::EMPTY;
        if block == Block::ENTRY {
            self.origin = Inst::NO_ORIGIN;
            let mut next = NextRegisters::default();
            for param in function.params(block) {
                let from = next.take(function.ty(param));
                if self.is_demanded(param) {
                    let to = self.result(param);
                    self.copy(to, from, function.ty(param));
                    live_in.insert(from);
                }
            }
        } else if let [edge] = *function.predecessors(block) {
            let (from, call) = (function[edge].from, function.terminator(function[edge].from));
            if function.op(call) == Opcode::Invoke && function.successors(from)[0] == edge {
                self.origin = call;
                live_in = match self.get_inline_asm(call) {
                    Some(asm) => self.receive_inline_asm_results(call, asm),
                    None => self.receive_results(call),
                };
            }
        }
        let block = self.machine_block(block);
        self.out.blocks[block].live_in |= live_in;
    }

    pub(super) fn select_landing_pad(&mut self, pad: Value) {
        let block = self.machine_block(self.block);
        self.out.blocks[block].live_in = self.receive_results(pad);
    }

    pub(super) fn landing_pad_number(&mut self, block: Block) -> u32 {
        let function = self.function;
        let pad = function.first_inst(block).expect("an unwind target starts with its pad");
        if let Some(&number) = self.state.landing_pads.get(&pad) {
            return number;
        }
        let clauses = function.operands(pad).iter().map(|&clause| {
            match self.context.module.types.member_count(function.ty(clause)) {
                None => Clause::Catch(self.exception_type(clause)),
                Some(_) if function.op(clause) == Opcode::Aggregate => {
                    Clause::Filter(function.operands(clause).iter().map(|&ty| self.exception_type(ty)).collect())
                }
                Some(count) => Clause::Filter((0..count.min(1)).map(|_| self.exception_type(clause)).collect()),
            }
        });
        let (clauses, number) = (clauses.collect(), self.out.landing_pads.len() as u32);
        self.out.landing_pads.push(mir::LandingPad { cleanup: function[pad].payload == 1, clauses });
        self.state.landing_pads.insert(pad, number);
        number
    }

    /// The position of a type description, or of null, among those of the function.
    pub(super) fn exception_type(&mut self, description: Value) -> u32 {
        let global = self.function.as_global(description).map(|(global, _)| global);
        let types = &mut self.out.exception_types;
        *self.state.exception_types.entry(global).or_insert_with(|| {
            types.push(global);
            types.len() as u32 - 1
        })
    }
}
