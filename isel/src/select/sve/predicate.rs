//! Predicates: comparisons, logic, loop masks, and tests of them.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Cond, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{FloatPredicate, Value};

use crate::patterns::LaneTest;
use crate::select::arrangement_of;
use crate::select::selection::Selection;

/// The rows that compare with a vector and with a number, by [`IntPredicate`](mcc_ir::IntPredicate).
const INTEGER_COMPARISONS: [(Op, Op); 10] = [
    (Op::ZCmpeq, Op::ZCmpeqImm),
    (Op::ZCmpne, Op::ZCmpneImm),
    (Op::ZCmphi, Op::ZCmphiImm),
    (Op::ZCmphs, Op::ZCmphsImm),
    (Op::ZCmplo, Op::ZCmploImm),
    (Op::ZCmpls, Op::ZCmplsImm),
    (Op::ZCmpgt, Op::ZCmpgtImm),
    (Op::ZCmpge, Op::ZCmpgeImm),
    (Op::ZCmplt, Op::ZCmpltImm),
    (Op::ZCmple, Op::ZCmpleImm),
];

/// The rows that compare with a vector and with zero, and that compare magnitudes.
fn float_comparison(predicate: FloatPredicate) -> Option<(Op, Option<Op>, Option<Op>)> {
    Some(match predicate {
        FloatPredicate::Oeq => (Op::ZFcmeq, Some(Op::ZFcmeqZero), None),
        FloatPredicate::Une => (Op::ZFcmne, Some(Op::ZFcmneZero), None),
        FloatPredicate::Ogt => (Op::ZFcmgt, Some(Op::ZFcmgtZero), Some(Op::ZFacgt)),
        FloatPredicate::Oge => (Op::ZFcmge, Some(Op::ZFcmgeZero), Some(Op::ZFacge)),
        FloatPredicate::Olt => (Op::ZFcmlt, Some(Op::ZFcmltZero), Some(Op::ZFaclt)),
        FloatPredicate::Ole => (Op::ZFcmle, Some(Op::ZFcmleZero), Some(Op::ZFacle)),
        FloatPredicate::Uno => (Op::ZFcmuo, None, None),
        _ => return None,
    })
}

impl Selection<'_, '_> {
    pub(super) fn select_predicate(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        match (node.op, operands) {
            (ActiveLaneMask, &[base, end]) => {
                let row = if self.function.ty(base).bits() == 64 { Op::PWhilelo } else { Op::PWhileloW };
                emit!(self, row, arrangement, to, self.reg_or_zero(base), self.reg_or_zero(end));
            }
            (ICmp | FCmp, _) => self.compare_scalable(to, None, inst, false),
            (And, &[x, y]) => self.select_conjunction(to, x, y),
            (Or, &[x, y]) => self.emit_with_inputs(Op::PSel, arrangement, to, &[x, x, y]),
            (Select, _) => self.emit_plain(Op::PSel, arrangement, to, inst),
            (Xor, _) if let Some((comparison, inverted)) = self.as_inverted_comparison(inst) => {
                self.compare_scalable(to, None, comparison, inverted)
            }
            (Xor, _) if let Some(x) = self.as_not(inst) => {
                emit!(self, Op::PNot, arrangement, to, self.all_true(16), self.reg(x))
            }
            (Xor, &[x, y]) => emit!(self, Op::PEor, arrangement, to, self.all_true(16), self.reg(x), self.reg(y)),
            _ => self.cannot_select(inst),
        }
    }

    fn select_conjunction(&mut self, to: Reg, x: Value, y: Value) {
        for (mask, other) in [(x, y), (y, x)].into_iter().filter(|&(_, other)| self.can_absorb(other)) {
            // mask & (a < b)  →  a comparison of only those lanes
            let comparison = matches!(self.function.op(other), ICmp | FCmp).then_some((other, false));
            if let Some((comparison, inverted)) = comparison.or_else(|| self.as_inverted_comparison(other)) {
                return self.compare_scalable(to, Some(mask), comparison, inverted);
            }
        }
        match [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, self.as_not(y)?))) {
            Some((x, y)) => self.emit_with_inputs(Op::PBic, Arrangement::ZB, to, &[x, x, y]),
            None => self.emit_with_inputs(Op::PMovZeroing, Arrangement::ZB, to, &[x, y]),
        }
    }

    /// The comparison that `value` negates, if an instruction does its opposite.
    fn as_inverted_comparison(&self, value: Value) -> Option<(Value, bool)> {
        let inner = self.as_not(value).filter(|&inner| self.can_absorb(inner))?;
        let node = &self.function[inner];
        (node.op == ICmp || node.op == FCmp && float_comparison(node.float_predicate().inverse()).is_some())
            .then_some((inner, true))
    }

    fn compare_scalable(&mut self, to: Reg, mask: Option<Value>, comparison: Value, inverted: bool) {
        let ([x, y], node) = (self.args(comparison), &self.function[comparison]);
        let (ty, swaps) = (self.function.ty(x), self.function.op(x) == Const);
        let ((x, y), arrangement) = (if swaps { (y, x) } else { (x, y) }, arrangement_of(ty));
        let mask = match mask {
            Some(mask) => self.reg(mask),
            None => self.governing_all(ty),
        };
        if node.op == FCmp {
            let predicate = if swaps { node.float_predicate().swapped() } else { node.float_predicate() };
            let Some((row, with_zero, magnitudes)) =
                float_comparison(if inverted { predicate.inverse() } else { predicate })
            else {
                return self.cannot_select(comparison);
            };
            return match (with_zero, magnitudes, self.absorb(x, FAbs).zip(self.absorb(y, FAbs))) {
                (Some(row), ..) if self.function.as_bits(y) == Some(0) => {
                    emit!(self, row, arrangement, to, mask, self.reg(x))
                }
                (_, Some(row), Some(([x], [y]))) => emit!(self, row, arrangement, to, mask, self.reg(x), self.reg(y)),
                _ => emit!(self, row, arrangement, to, mask, self.reg(x), self.reg(y)),
            };
        }
        let predicate = if swaps { node.int_predicate().swapped() } else { node.int_predicate() };
        let predicate = if inverted { predicate.inverse() } else { predicate };
        let (row, with_immediate) = INTEGER_COMPARISONS[predicate as usize];
        match self.function.as_signed(y).filter(|&number| with_immediate.immediate_fits(arrangement, 3, number)) {
            Some(number) => emit!(self, with_immediate, arrangement, to, mask, self.reg(x), number as i32),
            None => emit!(self, row, arrangement, to, mask, self.reg(x), self.reg(y)),
        }
    }

    /// Sets the flags for a `TestLanes`, and gives the condition that holds when it is true.
    pub(in crate::select) fn test_lanes(&mut self, test: Value) -> Cond {
        let [governing, x] = self.args(test).map(|predicate| self.reg(predicate));
        emit!(self, Op::PTest, Arrangement::ZB, governing, x);
        match self.function[test].payload {
            // Such a test is dropped after an instruction that has set only this flag alike.
            _ if governing == x => Cond::Ne,
            payload if payload == LaneTest::Any as u32 => Cond::Ne,
            payload if payload == LaneTest::First as u32 => Cond::Mi,
            _ => Cond::Lo,
        }
    }
}
