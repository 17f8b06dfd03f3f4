//! Sets of integers of at most 64 bits, as an unsigned and a signed interval.

use mcc_ir::analysis::KnownBits;
use mcc_ir::{Flags, IntPredicate, Opcode, low_mask, sign_extend};

/// A closed interval of mathematical integers.
type Interval = (i128, i128);

/// The integers that lie in both of two closed intervals. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct ValueRange {
    pub(crate) unsigned: (u64, u64),
    pub(crate) signed: (i64, i64),
    pub(crate) width: u32,
}

impl ValueRange {
    pub(crate) fn full(width: u32) -> ValueRange {
        let greatest = (low_mask(width) >> 1) as i64;
        ValueRange { unsigned: (0, low_mask(width)), signed: (!greatest, greatest), width }
    }

    pub(crate) fn exactly(bits: u64, width: u32) -> ValueRange {
        let signed = sign_extend(bits, width);
        ValueRange { unsigned: (bits, bits), signed: (signed, signed), width }
    }

    pub(crate) fn from_known_bits(known: KnownBits) -> ValueRange {
        ValueRange { unsigned: (known.ones, known.max()), signed: known.signed_range(), width: known.width }
    }

    /// Returns the range of the numbers from `low` up to `high`, both inclusive, wrapping around if necessary.
    pub(crate) fn from_wrapping_bounds(low: u64, high: u64, width: u32) -> ValueRange {
        let full = ValueRange::full(width);
        full.restrict_unsigned((low.into(), high.into()))
            .restrict_signed((sign_extend(low, width).into(), sign_extend(high, width).into()))
    }

    pub(crate) fn as_constant(self) -> Option<u64> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0)
    }

    pub(crate) fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    fn get_unsigned(self) -> Interval {
        (self.unsigned.0.into(), self.unsigned.1.into())
    }

    fn get_signed(self) -> Interval {
        (self.signed.0.into(), self.signed.1.into())
    }

    /// Intersects the unsigned interval with `bounds`. An empty result only occurs in dead code, and is ignored.
    fn restrict_unsigned(mut self, bounds: Interval) -> ValueRange {
        let (low, high) = (bounds.0.max(self.unsigned.0.into()), bounds.1.min(self.unsigned.1.into()));
        if low <= high {
            self.unsigned = (low as u64, high as u64);
        }
        self.synchronize()
    }

    /// As [`ValueRange::restrict_unsigned`], for the signed interval.
    fn restrict_signed(mut self, bounds: Interval) -> ValueRange {
        let (low, high) = (bounds.0.max(self.signed.0.into()), bounds.1.min(self.signed.1.into()));
        if low <= high {
            self.signed = (low as i64, high as i64);
        }
        self.synchronize()
    }

    /// Narrows each interval by the other, where that does not cross the point at which it would wrap.
    fn synchronize(mut self) -> ValueRange {
        if (self.signed.0 < 0) == (self.signed.1 < 0) {
            let [low, high] = [self.signed.0, self.signed.1].map(|bound| bound as u64 & low_mask(self.width));
            let narrowed = (self.unsigned.0.max(low), self.unsigned.1.min(high));
            self.unsigned = if narrowed.0 <= narrowed.1 { narrowed } else { self.unsigned };
        }
        let [low, high] = [self.unsigned.0, self.unsigned.1].map(|bound| sign_extend(bound, self.width));
        let narrowed = (self.signed.0.max(low), self.signed.1.min(high));
        if low <= high && narrowed.0 <= narrowed.1 {
            self.signed = narrowed;
        }
        self
    }

    pub(crate) fn intersect(self, other: ValueRange) -> ValueRange {
        self.restrict_unsigned(other.get_unsigned()).restrict_signed(other.get_signed())
    }

    pub(crate) fn union(self, other: ValueRange) -> ValueRange {
        ValueRange {
            unsigned: (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1)),
            signed: (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1)),
            ..self
        }
    }

    /// Keeps the members `x` for which `x predicate y` holds with some `y` in `other`.
    pub(crate) fn constrain(self, predicate: IntPredicate, other: ValueRange) -> ValueRange {
        use IntPredicate::*;
        let (low, high) = if predicate.is_signed() { other.get_signed() } else { other.get_unsigned() };
        let bounds = match predicate.unsigned() {
            Eq => return self.intersect(other),
            Ne if low == high => {
                let exclude = |(low, high): Interval, number| {
                    (low + i128::from(low == number), high - i128::from(high == number))
                };
                let narrowed = self.restrict_unsigned(exclude(self.get_unsigned(), low));
                return narrowed.restrict_signed(exclude(narrowed.get_signed(), other.signed.0.into()));
            }
            Ult => (i128::MIN, high - 1),
            Ule => (i128::MIN, high),
            Ugt => (low + 1, i128::MAX),
            Uge => (low, i128::MAX),
            _ => return self,
        };
        if predicate.is_signed() { self.restrict_signed(bounds) } else { self.restrict_unsigned(bounds) }
    }

    /// Returns the exact unsigned and signed results of `Add`, `Sub` or `Mul`, saturated far beyond 64 bits.
    fn compute_exact(self, op: Opcode, other: ValueRange) -> [Interval; 2] {
        [(self.get_unsigned(), other.get_unsigned()), (self.get_signed(), other.get_signed())].map(|(x, y)| match op {
            Opcode::Add => (x.0 + y.0, x.1 + y.1),
            Opcode::Sub => (x.0 - y.1, x.1 - y.0),
            _ => {
                let products = [(x.0, y.0), (x.0, y.1), (x.1, y.0), (x.1, y.1)].map(|(a, b)| a.saturating_mul(b));
                products.iter().fold((i128::MAX, i128::MIN), |(low, high), &it| (low.min(it), high.max(it)))
            }
        })
    }

    /// Returns the no-wrap flags that `Add`, `Sub` or `Mul` satisfies for all members of `self` and `other`.
    pub(crate) fn infer_no_wrap(self, op: Opcode, other: ValueRange) -> Flags {
        let ([unsigned, signed], full) = (self.compute_exact(op, other), ValueRange::full(self.width));
        let is_within = |inner: Interval, outer: Interval| outer.0 <= inner.0 && inner.1 <= outer.1;
        let mut flags = Flags::empty();
        flags.set(Flags::NO_UNSIGNED_WRAP, is_within(unsigned, full.get_unsigned()));
        flags.set(Flags::NO_SIGNED_WRAP, is_within(signed, full.get_signed()));
        flags
    }

    /// Returns a range that holds each result of the binary operation `op` with `flags` that is not poison.
    pub(crate) fn apply_binary(self, op: Opcode, flags: Flags, other: ValueRange) -> ValueRange {
        use Opcode::*;
        let (full, x, y) = (ValueRange::full(self.width), self.get_unsigned(), other.get_unsigned());
        let (signed_x, signed_y) = (self.get_signed(), other.get_signed());
        let amount = other.as_constant().filter(|&amount| amount < self.width.into());
        match op {
            Add | Sub | Mul => {
                let ([unsigned, signed], flags) =
                    (self.compute_exact(op, other), flags | self.infer_no_wrap(op, other));
                let range =
                    if flags.contains(Flags::NO_UNSIGNED_WRAP) { full.restrict_unsigned(unsigned) } else { full };
                if flags.contains(Flags::NO_SIGNED_WRAP) { range.restrict_signed(signed) } else { range }
            }
            Shl => match amount.filter(|&amount| amount + 1 < self.width.into()) {
                Some(amount) => self.apply_binary(Mul, flags, ValueRange::exactly(1 << amount, self.width)),
                None => full,
            },
            LShr => full.restrict_unsigned(amount.map_or((0, x.1), |amount| (x.0 >> amount, x.1 >> amount))),
            AShr => full.restrict_signed(match amount {
                Some(amount) => (signed_x.0 >> amount, signed_x.1 >> amount),
                None => (signed_x.0.min(0), signed_x.1.max(-1)),
            }),
            UDiv => full.restrict_unsigned((x.0 / y.1.max(1), x.1 / y.0.max(1))),
            URem => full.restrict_unsigned((0, x.1.min(y.1 - 1))),
            SDiv if signed_y.0 > 0 => {
                full.restrict_signed((signed_x.0.min(0) / signed_y.0, signed_x.1.max(0) / signed_y.0))
            }
            SRem if signed_y.0 > 0 => full.restrict_signed((signed_x.0.clamp(1 - signed_y.1, 0), signed_y.1 - 1)),
            And => full.restrict_unsigned((0, x.1.min(y.1))),
            Or | Xor => {
                let ones = low_mask(64 - (self.unsigned.1 | other.unsigned.1).leading_zeros());
                full.restrict_unsigned((if op == Or { x.0.max(y.0) } else { 0 }, ones.into()))
            }
            UMin => full.restrict_unsigned((x.0.min(y.0), x.1.min(y.1))),
            UMax => full.restrict_unsigned((x.0.max(y.0), x.1.max(y.1))),
            SMin => full.restrict_signed((signed_x.0.min(signed_y.0), signed_x.1.min(signed_y.1))),
            SMax => full.restrict_signed((signed_x.0.max(signed_y.0), signed_x.1.max(signed_y.1))),
            USubSat => full.restrict_unsigned((0, x.1)),
            _ => full,
        }
    }

    /// Returns the range of a `ZExt`, `SExt` or `Trunc` to `width` bits.
    pub(crate) fn apply_cast(self, op: Opcode, width: u32) -> ValueRange {
        let full = ValueRange::full(width);
        let fits_unsigned = self.unsigned.1 <= full.unsigned.1;
        let fits_signed = full.signed.0 <= self.signed.0 && self.signed.1 <= full.signed.1;
        let range =
            if op != Opcode::SExt && fits_unsigned { full.restrict_unsigned(self.get_unsigned()) } else { full };
        if op != Opcode::ZExt && fits_signed { range.restrict_signed(self.get_signed()) } else { range }
    }

    /// Returns the ways in which a member of `self` may compare with one of `other`.
    pub(crate) fn compare(self, other: ValueRange) -> Outcomes {
        use IntPredicate::*;
        let mut outcomes = Outcomes::ANY;
        let intervals = [(self.get_unsigned(), other.get_unsigned()), (self.get_signed(), other.get_signed())];
        for ((x, y), [below, at_most]) in intervals.into_iter().zip([[Ult, Ule], [Slt, Sle]]) {
            if x.1 <= y.0 {
                outcomes = outcomes.intersect(Outcomes::of(if x.1 < y.0 { below } else { at_most }));
            }
            if y.1 <= x.0 {
                outcomes = outcomes.intersect(Outcomes::of(if y.1 < x.0 { below } else { at_most }.swapped()));
            }
        }
        if self.is_non_negative() && other.is_non_negative() {
            outcomes.intersect(Outcomes::SAME_SIGN)
        } else {
            outcomes
        }
    }
}

/// A set of the five ways in which two integers can compare. From the lowest bit: equal; less both signed and unsigned;
/// greater both ways; less signed but greater unsigned; greater signed but less unsigned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Outcomes(u8);

impl Outcomes {
    pub(crate) const ANY: Outcomes = Outcomes(0b11111);
    const SAME_SIGN: Outcomes = Outcomes(0b00111);

    /// Returns the outcomes for which `predicate` holds.
    pub(crate) fn of(predicate: IntPredicate) -> Outcomes {
        use IntPredicate::*;
        Outcomes(match predicate {
            Eq => 0b00001,
            Ne => 0b11110,
            Ult => 0b10010,
            Ule => 0b10011,
            Ugt => 0b01100,
            Uge => 0b01101,
            Slt => 0b01010,
            Sle => 0b01011,
            Sgt => 0b10100,
            Sge => 0b10101,
        })
    }

    pub(crate) fn intersect(self, other: Outcomes) -> Outcomes {
        Outcomes(self.0 & other.0)
    }

    /// Returns the value of `predicate`, if it is the same for all these outcomes.
    pub(crate) fn decide(self, predicate: IntPredicate) -> Option<bool> {
        let satisfying = self.intersect(Outcomes::of(predicate));
        (satisfying == self || satisfying.0 == 0).then_some(satisfying.0 != 0)
    }
}

#[cfg(test)]
mod tests {
    use mcc_ir::compare_ints;

    use super::*;

    const WIDTH: u32 = 3;

    fn contains(range: ValueRange, bits: u64) -> bool {
        (range.unsigned.0..=range.unsigned.1).contains(&bits)
            && (range.signed.0..=range.signed.1).contains(&sign_extend(bits, range.width))
    }

    /// Returns every wrapping interval, with its members.
    fn list_ranges() -> Vec<(ValueRange, Vec<u64>)> {
        let create = |low: u64, length: u64| {
            let members: Vec<u64> = (low..low + length).map(|number| number % 8).collect();
            (ValueRange::from_wrapping_bounds(low, *members.last().unwrap(), WIDTH), members)
        };
        (0..8).flat_map(|low| (1..=8).map(move |length| create(low, length))).collect()
    }

    /// Returns the unsigned and the signed result without wrapping, or `None` if the operation is undefined.
    fn evaluate(op: Opcode, x: u64, y: u64) -> Option<(i64, i64)> {
        use Opcode::*;
        let (a, b, x, y) = (sign_extend(x, WIDTH), sign_extend(y, WIDTH), x as i64, y as i64);
        let result = match op {
            Add => return Some((x + y, a + b)),
            Sub => return Some((x - y, a - b)),
            Mul => return Some((x * y, a * b)),
            Shl | LShr | AShr if y >= WIDTH.into() => return None,
            Shl => return Some((x << y, a << y)),
            LShr => x >> y,
            AShr => a >> y,
            UDiv => x.checked_div(y)?,
            URem => x.checked_rem(y)?,
            SDiv => a.checked_div(b)?,
            SRem => a.checked_rem(b)?,
            And => x & y,
            Or => x | y,
            Xor => x ^ y,
            UMin => x.min(y),
            UMax => x.max(y),
            SMin => a.min(b),
            SMax => a.max(b),
            _ => (x - y).max(0),
        };
        Some((result & 7, sign_extend(result as u64 & 7, WIDTH)))
    }

    fn for_all_pairs(mut check: impl FnMut(ValueRange, ValueRange, &[(u64, u64)])) {
        let ranges = list_ranges();
        for ((left, xs), (right, ys)) in ranges.iter().flat_map(|left| ranges.iter().map(move |right| (left, right))) {
            check(*left, *right, &xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y))).collect::<Vec<_>>());
        }
    }

    #[test]
    fn operations_contain_every_result() {
        use Opcode::*;
        let (nuw, nsw) = (Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP);
        let wrapping = [Add, Sub, Mul, Shl].into_iter().flat_map(|op| [nuw, nsw, Flags::empty()].map(|it| (op, it)));
        let others = [LShr, AShr, UDiv, URem, SDiv, SRem, And, Or, Xor, UMin, UMax, SMin, SMax, USubSat];
        for (op, flags) in wrapping.chain(others.map(|op| (op, Flags::empty()))) {
            for_all_pairs(|left, right, pairs| {
                let range = left.apply_binary(op, flags, right);
                let inferred =
                    if matches!(op, Add | Sub | Mul) { left.infer_no_wrap(op, right) } else { Flags::empty() };
                for (unsigned, signed) in pairs.iter().filter_map(|&(x, y)| evaluate(op, x, y)) {
                    let wraps = |flags: Flags| {
                        flags.contains(nuw) && !(0..8).contains(&unsigned)
                            || flags.contains(nsw) && !(-4..4).contains(&signed)
                    };
                    assert!(!wraps(inferred), "{left:?} {op:?} {right:?}");
                    assert!(wraps(flags) || contains(range, unsigned as u64 & 7), "{left:?} {op:?} {right:?}");
                }
            });
        }
    }

    #[test]
    fn comparisons_and_constraints_hold_for_every_member() {
        for &predicate in IntPredicate::ALL {
            for_all_pairs(|left, right, pairs| {
                let (constrained, decided) = (left.constrain(predicate, right), left.compare(right).decide(predicate));
                for &(x, y) in pairs {
                    let holds = compare_ints(predicate, x.into(), y.into(), WIDTH);
                    assert!(!holds || contains(constrained, x), "{left:?} {predicate:?} {right:?}");
                    assert_ne!(decided, Some(!holds), "{left:?} {predicate:?} {right:?}");
                }
            });
        }
    }

    #[test]
    fn casts_contain_every_result() {
        for (range, x) in list_ranges().iter().flat_map(|(range, members)| members.iter().map(|&x| (*range, x))) {
            assert!(contains(range, x));
            assert!(contains(range.apply_cast(Opcode::ZExt, 5), x));
            assert!(contains(range.apply_cast(Opcode::SExt, 5), sign_extend(x, WIDTH) as u64 & 31));
            assert!(contains(range.apply_cast(Opcode::Trunc, 2), x & 3));
        }
    }
}
