//! `select` of integers: `csel`, or one of its kin that also increments, inverts or negates.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Value, low_mask};

use crate::select::arrangement_of;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_choice(&mut self, to: Reg, inst: Value) {
        let ([condition, yes, no], arrangement) = (self.args(inst), arrangement_of(self.function.ty(inst)));
        if self.sets_flags(inst) {
            return emit!(self, Op::Cset, arrangement, to, self.condition(inst));
        }
        let orders = [(yes, no, false), (no, yes, true)];
        // Deriving a constant from zero needs no register at all, so that order goes first.
        let orders = if self.function.as_bits(no) == Some(0) { [orders[1], orders[0]] } else { orders };
        let adjusted = orders
            .into_iter()
            .find_map(|(kept, other, inverted)| Some((self.adjustment(kept, other, arrangement)?, kept, inverted)));
        let ((op, other), kept, inverted) = adjusted.unwrap_or(((Op::Csel, Some(no)), yes, false));
        let (kept, other) = (self.reg_or_zero(kept), other.map_or(Reg::ZERO, |other| self.reg_or_zero(other)));
        let cond = self.condition(condition);
        emit!(self, op, arrangement, to, kept, other, if inverted { cond.invert() } else { cond });
    }

    /// The instruction that gives `other` when its condition fails, and what from; `None` is zero.
    fn adjustment(&self, kept: Value, other: Value, arrangement: Arrangement) -> Option<(Op, Option<Value>)> {
        let (function, ones) = (self.function, low_mask(8 * arrangement.bytes()));
        if let Some(number) = function.as_bits(other) {
            let base = function.as_bits(kept);
            return match number {
                0 => None,
                1 => Some((Op::Csinc, None)),
                _ if number == ones => Some((Op::Csinv, None)),
                _ if base == Some(number - 1) => Some((Op::Csinc, Some(kept))),
                _ if base == Some(!number & ones) => Some((Op::Csinv, Some(kept))),
                _ if base == Some(number.wrapping_neg() & ones) => Some((Op::Csneg, Some(kept))),
                _ => None,
            };
        }
        if !self.can_absorb(other) {
            return None;
        }
        match (function.op(other), function.operands(other)) {
            (Add, &[x, one]) if function.as_signed(one) == Some(1) => Some((Op::Csinc, Some(x))),
            (Sub, &[zero, x]) if function.as_bits(zero) == Some(0) => Some((Op::Csneg, Some(x))),
            _ => Some((Op::Csinv, Some(self.as_not(other)?))),
        }
    }
}
