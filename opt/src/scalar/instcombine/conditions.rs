//! Conjunctions and disjunctions of comparisons.

use mcc_ir::IntPredicate::{self, Eq, Ne, Sgt, Slt, Ugt, Ult};
use mcc_ir::{Build, Opcode, Value};

use super::Combiner;
use crate::analysis::value_range::{Outcomes, match_logic};

/// The `count` numbers from `start` upwards, which may wrap around. It is neither empty nor all numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Interval {
    start: u64,
    count: u64,
}

impl Interval {
    fn complement(self, mask: u64) -> Interval {
        Interval { start: self.start.wrapping_add(self.count) & mask, count: self.count.wrapping_neg() & mask }
    }

    /// Returns the union with `other`, if that starts within this interval or right after it and the union is an interval.
    fn extend_by(self, other: Interval, mask: u64) -> Option<Interval> {
        let distance = Some(other.start.wrapping_sub(self.start) & mask).filter(|&distance| distance <= self.count)?;
        let end = distance.checked_add(other.count).filter(|&end| end <= mask)?;
        Some(Interval { count: self.count.max(end), ..self })
    }
}

impl Combiner<'_, '_> {
    /// Simplifies `inst` if it combines two conditions. In the `select` form, the second may be poison where the first
    /// decides; each rule's result depends only on values that the first uses too, or freezes the others.
    pub(super) fn simplify_conditions(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], is_conjunction) = match_logic(self.function, inst)?;
        if x == y {
            return Some(x);
        }
        self.merge_range_checks(x, y, is_conjunction)
            .or_else(|| self.merge_orderings(x, y, is_conjunction))
            .or_else(|| self.merge_bounds(x, y, is_conjunction))
    }

    /// Returns the value that `condition` tests, and the numbers for which it is `holds`.
    fn match_interval(&self, condition: Value, holds: bool) -> Option<(Value, Interval)> {
        let (tested, bound) = self.with_number(condition, Opcode::ICmp).filter(|it| self.ty(it.0).is_int())?;
        let (mask, least) = (self.all_ones(tested), 1 << (self.width(tested) - 1));
        let (start, end) = match self.function[condition].int_predicate() {
            Eq => (bound, bound.wrapping_add(1)),
            Ne => (bound.wrapping_add(1), bound),
            Ult => (0, bound),
            Ugt => (bound.wrapping_add(1), 0),
            Slt => (least, bound),
            Sgt => (bound.wrapping_add(1), least),
            _ => return None,
        };
        let (value, addend) = self.with_number(tested, Opcode::Add).unwrap_or((tested, 0));
        let interval = Interval { start: start.wrapping_sub(addend) & mask, count: end.wrapping_sub(start) & mask };
        (interval.count != 0).then(|| (value, if holds { interval } else { interval.complement(mask) }))
    }

    /// `a >= m && a < n  →  a - m < n - m`, and every other pair of tests of one value whose union is an interval.
    fn merge_range_checks(&mut self, x: Value, y: Value, is_conjunction: bool) -> Option<Value> {
        let ((value, first), (other, second)) =
            (self.match_interval(x, !is_conjunction)?, self.match_interval(y, !is_conjunction)?);
        if value != other || !(self.has_one_use(x) || self.has_one_use(y)) {
            return None;
        }
        let mask = self.all_ones(value);
        let union = first.extend_by(second, mask).or_else(|| second.extend_by(first, mask))?;
        let (offset, count) =
            (self.constant_like(value, union.start.wrapping_neg()), self.constant_like(value, union.count));
        let distance = self.binary(Opcode::Add, value, offset);
        Some(self.icmp(if is_conjunction { IntPredicate::Uge } else { Ult }, distance, count))
    }

    /// `i < m && i < n  →  i < min(m, n)`, where the bounds are older than `i`, so that a loop's minimum is hoisted.
    fn merge_bounds(&mut self, x: Value, y: Value, is_conjunction: bool) -> Option<Value> {
        let ([value, first], [other, second]) = (self.matches(x, Opcode::ICmp)?, self.matches(y, Opcode::ICmp)?);
        let (predicate, block) = (self.function[x].int_predicate(), self.function[value].block);
        let is_older = |bound: Value| {
            self.is_constant(bound)
                || self.function[bound].block != block && self.dominators.dominates(self.function[bound].block, block)
        };
        let op = match (predicate, is_conjunction) {
            (Slt, true) | (Sgt, false) => Opcode::SMin,
            (Ult, true) | (Ugt, false) => Opcode::UMin,
            _ => return None,
        };
        let is_applicable = value == other
            && predicate == self.function[y].int_predicate()
            && self.function.op(value) == Opcode::Param
            && self.ty(value).is_int()
            && [(x, first), (y, second)].iter().all(|&(compare, bound)| self.has_one_use(compare) && is_older(bound));
        is_applicable.then(|| {
            let second = self.unary(Opcode::Freeze, second);
            let bound = self.binary(op, first, second);
            self.icmp(predicate, value, bound)
        })
    }

    /// `a < b || a == b  →  a <= b`, and every other pair of comparisons of the same two values that one predicate covers.
    fn merge_orderings(&mut self, x: Value, y: Value, is_conjunction: bool) -> Option<Value> {
        let ([a, b], operands) = (self.matches(x, Opcode::ICmp)?, self.matches(y, Opcode::ICmp)?);
        let second = match self.function[y].int_predicate() {
            predicate if operands == [a, b] => predicate,
            predicate if operands == [b, a] => predicate.swapped(),
            _ => return None,
        };
        let get_outcomes =
            |predicate: IntPredicate| Outcomes::of(if is_conjunction { predicate } else { predicate.inverse() });
        let both = get_outcomes(self.function[x].int_predicate()).intersect(get_outcomes(second));
        let predicate = IntPredicate::ALL.iter().copied().find(|&predicate| get_outcomes(predicate) == both)?;
        Some(self.icmp(predicate, a, b))
    }
}
