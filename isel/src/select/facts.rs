//! One pass forwards that finds the values which need no instruction, and the registers whose upper bits are zero.
//!
//! [`Facts::width`] is a promise about a register, not only about a number: however a value is selected, and whatever
//! it is folded into, the bits above must come out zero.

use mcc_aarch64::mir::{Reg, RegClass, Slot};
use mcc_ir::Opcode::*;
use mcc_ir::{Block, Value};

use super::class_of;
use super::memory::LoadForm;
use super::selection::{Selection, UNUSED};

/// What selection knows about a value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    /// Its register, once somebody has asked for that.
    pub(super) reg: Reg,
    /// For an alloca, its slot, once somebody has asked for that.
    pub(super) slot: Option<Slot>,
    /// The value whose register holds this one too, or [`Value::NONE`].
    pub(super) same_as: Value,
    /// How many low bits of its general register may be set.
    width: u8,
    /// For a parameter, whether an argument has turned out wider than its type.
    is_dirty: bool,
    /// For a load, how its one user wants it.
    pub(super) load_form: LoadForm,
}

impl Facts {
    pub(super) const UNKNOWN: Facts =
        Facts { reg: UNUSED, slot: None, same_as: Value::NONE, width: 64, is_dirty: false, load_form: LoadForm::Plain };
}

/// How often the pass starts over because it trusted a loop too much, before it trusts none.
const OPTIMISTIC_ROUNDS: usize = 3;

impl Selection<'_, '_> {
    /// The value whose register holds `value`.
    #[inline]
    pub(super) fn root(&self, value: Value) -> Value {
        self.state.facts[value].same_as.some().unwrap_or(value)
    }

    /// How many low bits of the register of an integer may be set.
    #[inline]
    pub(super) fn width(&self, value: Value) -> u32 {
        match self.function.as_bits(value) {
            Some(bits) => 64 - bits.leading_zeros(),
            None => self.state.facts[value].width.into(),
        }
    }

    pub(super) fn gather_facts(&mut self) {
        let function = self.function;
        let mut trusted = smallvec::SmallVec::<Value, 32>::new();
        for round in 0.. {
            for &block in self.flow.loops.order() {
                for param in
                    function.params(block).filter(|&param| block != Block::ENTRY && function.ty(param).bits() < 64)
                {
                    self.state.facts[param].width =
                        self.param_width(param, round < OPTIMISTIC_ROUNDS, &mut trusted) as u8;
                }
                for inst in function.insts(block).filter(|&inst| function.ty(inst).bits() != 0) {
                    self.state.uses_vscale |= function.op(inst) == VScale;
                    let (same_as, width) = match self.holder(inst) {
                        Some(x) if function.op(inst) == Freeze => (self.root(x), 64),
                        Some(x) => (self.root(x), self.width(x)),
                        None => (Value::NONE, self.result_width(inst)),
                    };
                    let facts = &mut self.state.facts[inst];
                    (facts.same_as, facts.width) = (same_as, width as u8);
                }
            }
            let mut all_held = true;
            for param in trusted.drain(..) {
                if function.operands(param).iter().any(|&argument| self.argument_width(argument) > self.width(param)) {
                    // A byte that is not clean may still leave the upper word zero, but that is seldom worth a round.
                    (self.state.facts[param].is_dirty, all_held) = (true, false);
                }
            }
            if all_held {
                break;
            }
        }
    }

    fn argument_width(&self, argument: Value) -> u32 {
        if self.function.op(argument) == Poison { 0 } else { self.width(argument) }
    }

    /// An argument that comes round a loop is not known yet. It is trusted to fit the type, and checked afterwards.
    fn param_width(&self, param: Value, optimistic: bool, trusted: &mut impl Extend<Value>) -> u32 {
        let (function, block) = (self.function, self.function[param].block);
        let (mut width, mut loops) = (0, false);
        for (&edge, &argument) in function.predecessors(block).iter().zip(function.operands(param)) {
            let from = function[edge].from;
            if !self.flow.order.is_reachable(from)
                || self.machine_block(from) < self.machine_block(block)
                || function.op(argument) == Const
            {
                width = width.max(self.argument_width(argument));
            } else {
                loops = true;
            }
        }
        if !loops {
            return width;
        }
        if width == 64 || !optimistic || self.state.facts[param].is_dirty {
            return 64;
        }
        trusted.extend([param]);
        width.max(function.ty(param).bits())
    }

    /// The operand whose register already holds the result of an instruction.
    #[inline]
    fn holder(&self, inst: Value) -> Option<Value> {
        let (function, node) = (self.function, &self.function[inst]);
        let x = || function.operands(inst)[0];
        let is_same = match node.op {
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => true,
            // Each use of an undefined value may see different bits.
            // A move of lanes may be a mere copy of an undefined or narrower register, whose bits a spill does not
            // keep.
            Freeze => match function.op(self.root(x())) {
                Undef | Poison => false,
                ExtractElement | InsertElement | InsertVector | Shuffle | Machine => {
                    class_of(node.ty) == RegClass::General
                }
                _ => true,
            },
            Bitcast => class_of(node.ty) == class_of(function.ty(x())),
            Trunc | AnyExt if node.ty.is_scalable() => true,
            _ if node.ty.is_vector() => false,
            Trunc | AnyExt => true,
            ZExt => self.width(x()) <= function.ty(x()).bits(),
            SExt => self.width(x()) < function.ty(x()).bits(),
            And => {
                function.as_bits(function.operands(inst)[1]).is_some_and(|mask| mask.trailing_ones() >= self.width(x()))
            }
            _ => false,
        };
        is_same.then(x)
    }

    #[inline]
    fn result_width(&self, inst: Value) -> u32 {
        let (function, node) = (self.function, &self.function[inst]);
        if !node.ty.is_int() || node.ty.is_vector() {
            return 64;
        }
        let (bits, operands) = (node.ty.bits(), function.operands(inst));
        let register = if bits <= 32 { 32 } else { 64 };
        let width = |index: usize| self.width(operands[index]);
        let if_it_fits = |width: u32| if width <= bits { width } else { register };
        register.min(match node.op {
            Load | AtomicLoad | ExtractElement | Reduce => bits,
            ICmp | FCmp | WideCompare | TestLanes | UAddOverflow | SAddOverflow | SSubOverflow => 1,
            ZExt => function.ty(operands[0]).bits(),
            And => width(0).min(width(1)),
            Or | Xor => width(0).max(width(1)),
            Select => width(1).max(width(2)),
            Add => if_it_fits(width(0).max(width(1)) + 1),
            LShr => width(0)
                .min(bits)
                .saturating_sub(function.as_bits(operands[1]).map_or(0, |amount| amount.min(64) as u32)),
            UDiv => width(0).min(bits),
            Ctlz => 7,
            Sub | Mul | Shl | AShr | SDiv | SExt | BSwap | BitReverse | FShl | FShr | Bitcast => register,
            FpToSi | FpToUi | FpToSiSat | FpToUiSat => register,
            _ => return 64,
        })
    }
}
