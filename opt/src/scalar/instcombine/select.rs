//! Selects.

use mcc_ir::{Build, IntPredicate, Opcode, Type, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn simplify_select(&mut self, inst: Value) -> Option<Value> {
        let ([condition, yes, no], ty) = (self.function.args(inst), self.ty(inst));
        if let Some(holds) = self.number(condition) {
            return Some(if holds == 1 { yes } else { no });
        }
        if yes == no || self.function.op(no) == Opcode::Poison {
            return Some(yes);
        }
        if self.function.op(yes) == Opcode::Poison {
            return Some(no);
        }
        if let Some(opposite) = self.as_not(condition) {
            return Some(self.emit(self.function[inst].operation(), &[opposite, no, yes]));
        }
        if !ty.is_int() || self.ty(condition).is_vector() != ty.is_vector() {
            return None;
        }
        // c ? (c ? a : b) : no  →  c ? a : no, and the same for the other arm
        for (index, arm) in [(1, yes), (2, no)] {
            if let Some(inner) = self.matches::<3>(arm, Opcode::Select).filter(|inner| inner[0] == condition) {
                let mut operands = [condition, yes, no];
                operands[index] = inner[index];
                return Some(self.emit(self.function[inst].operation(), &operands));
            }
        }
        match (self.number(yes), self.number(no)) {
            (Some(1), Some(0)) => Some(self.cast(Opcode::ZExt, condition, ty)),
            (Some(ones), Some(0)) if ones == self.all_ones(inst) => Some(self.cast(Opcode::SExt, condition, ty)),
            (Some(0), Some(1)) => {
                let opposite = self.not(condition);
                Some(self.cast(Opcode::ZExt, opposite, ty))
            }
            // c ? false : b  →  !c && b,  c ? a : true  →  !c || a
            (Some(0), None) | (None, Some(1)) if ty == Type::I1 && self.has_one_use(condition) => {
                let (inverse, operands) = (self.inverted_compare(condition)?, self.function.args::<2>(condition));
                let opposite = self.emit(inverse, &operands);
                Some(self.select(opposite, no, yes))
            }
            _ => self.select_of_compared(condition, yes, no).or_else(|| self.select_of_bounded(condition, yes, no)),
        }
    }

    /// `a < 0 ? -a : a  →  abs(a)`, and `a < n + 1 ? a : n  →  min(a, n)` and its kin.
    fn select_of_bounded(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        use IntPredicate::*;
        let (a, bound) = self
            .with_number(condition, Opcode::ICmp)
            .filter(|it| self.has_one_use(condition) && (it.0 == yes || it.0 == no))?;
        let (predicate, mask) = (self.function[condition].int_predicate(), self.all_ones(a));
        let (other, is_less) = (if a == yes { no } else { yes }, matches!(predicate, Slt | Ult));
        let is_negative_test =
            predicate == Slt && bound <= 1 && a == no || predicate == Sgt && (bound == 0 || bound == mask) && a == yes;
        if is_negative_test && self.as_negation(other) == Some(a) && self.width(a) > 1 {
            return Some(self.unary(Opcode::Abs, a));
        }
        // A comparison that can go either way has a bound that is not at the end of the range.
        let is_adjacent =
            self.number(other)? == if is_less { bound.wrapping_sub(1) } else { bound.wrapping_add(1) } & mask;
        let op = match (predicate, is_less == (a == yes)) {
            _ if !is_adjacent || self.decide(predicate, a, bound).is_some() => return None,
            (Slt | Sgt, true) => Opcode::SMin,
            (Slt | Sgt, false) => Opcode::SMax,
            (Ult | Ugt, true) => Opcode::UMin,
            (Ult | Ugt, false) => Opcode::UMax,
            _ => return None,
        };
        Some(self.binary(op, a, other))
    }

    /// `a < b ? a : b  →  min(a, b)` and its kin, and `a == b ? a : b  →  b`.
    fn select_of_compared(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        use IntPredicate::*;
        let compared = self.matches(condition, Opcode::ICmp)?;
        let predicate = match self.function[condition].int_predicate() {
            predicate if compared == [yes, no] => predicate,
            predicate if compared == [no, yes] => predicate.swapped(),
            _ => return None,
        };
        let op = match predicate {
            Eq => return Some(no),
            Ne => return Some(yes),
            Slt | Sle => Opcode::SMin,
            Sgt | Sge => Opcode::SMax,
            Ult | Ule => Opcode::UMin,
            Ugt | Uge => Opcode::UMax,
        };
        self.has_one_use(condition).then(|| self.binary(op, yes, no))
    }
}
