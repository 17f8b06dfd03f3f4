//! Integer sums, products and quotients.

use mcc_ir::{Build, Flags, Opcode, Type, Value, sign_extend};

use super::Combiner;
use crate::analysis::value_range::ValueRange;
use crate::scalar::correlated::get_checked_operation;

const NO_WRAP: Flags = Flags::NO_SIGNED_WRAP.union(Flags::NO_UNSIGNED_WRAP);

impl Combiner<'_, '_> {
    pub(super) fn simplify_add(&mut self, inst: Value) -> Option<Value> {
        let [x, y] = self.function.args(inst);
        if self.is_zero(y) {
            return Some(x);
        }
        // (a + m) + n  →  a + (m + n), which does not wrap if none of the three sums does
        if let (Some((a, m)), Some(n)) = (self.with_number(x, Opcode::Add), self.number(y)) {
            let width = self.width(inst);
            let sum = m.wrapping_add(n);
            let exact = i128::from(sign_extend(m, width)) + i128::from(sign_extend(n, width));
            let kept = if exact == sign_extend(sum, width).into() { NO_WRAP } else { Flags::NO_UNSIGNED_WRAP };
            let sum = self.constant_like(inst, sum);
            return Some(self.flagged(Opcode::Add, self.flags(inst) & self.flags(x) & kept, a, sum));
        }
        // (a + m) + (b + n)  →  (a + b) + (m + n)
        if let (Some((a, m)), Some((b, n))) = (self.with_number(x, Opcode::Add), self.with_number(y, Opcode::Add))
            && self.has_one_use(x)
            && self.has_one_use(y)
        {
            let (variable, constant) = (self.binary(Opcode::Add, a, b), self.constant_like(inst, m.wrapping_add(n)));
            return Some(self.binary(Opcode::Add, variable, constant));
        }
        // !a + 1  →  -a
        if let (Some(a), Some(1)) = (self.as_not(x), self.number(y)) {
            return Some(self.negate(a));
        }
        for (x, y) in [(x, y), (y, x)] {
            match self.matches(x, Opcode::Sub) {
                // (a - y) + y  →  a
                Some([a, b]) if b == y => return Some(a),
                // -b + y  →  y - b
                Some([a, b]) if self.is_zero(a) => return Some(self.binary(Opcode::Sub, y, b)),
                // (m - b) + n  →  (m + n) - b
                Some([a, b]) if self.number(a).is_some() && self.number(y).is_some() => {
                    let sum = self.binary(Opcode::Add, a, y);
                    return Some(self.binary(Opcode::Sub, sum, b));
                }
                _ => {}
            }
        }
        None
    }

    pub(super) fn simplify_sub(&mut self, inst: Value) -> Option<Value> {
        let [x, y] = self.function.args(inst);
        if self.is_zero(y) {
            return Some(x);
        }
        if x == y {
            return Some(self.constant_like(inst, 0));
        }
        // x - n  →  x + -n; the least integer is its own negation, and would change when the sum overflows
        if let Some(n) = self.number(y) {
            let negated = self.constant_like(inst, n.wrapping_neg());
            let kept = if negated == y { Flags::empty() } else { Flags::NO_SIGNED_WRAP };
            return Some(self.flagged(Opcode::Add, self.flags(inst) & kept, x, negated));
        }
        if let (Some([p]), Some([q]), Type::I64) =
            (self.matches(x, Opcode::PtrToInt), self.matches(y, Opcode::PtrToInt), self.ty(inst))
            && self.ty(p) == self.ty(q)
        {
            return self.subtract_addresses(p, q);
        }
        // m - (b + n)  →  (m - n) - b
        if let (Some(m), Some((b, n))) = (self.number(x), self.with_number(y, Opcode::Add)) {
            let difference = self.constant_like(inst, m.wrapping_sub(n));
            return Some(self.binary(Opcode::Sub, difference, b));
        }
        // (a + c) - (b + c)  →  a - b
        if let Some([a, c]) = self.matches(x, Opcode::Add)
            && let Some((a, b)) =
                [(a, c), (c, a)].into_iter().find_map(|(a, c)| Some((a, self.other_operand(y, Opcode::Add, c)?)))
        {
            return Some(self.binary(Opcode::Sub, a, b));
        }
        // (x - b) - x  →  -b
        if let Some([_, b]) = self.matches(x, Opcode::Sub).filter(|&[a, _]| a == y) {
            return Some(self.negate(b));
        }
        // x - -b  →  x + b
        if let Some(b) = self.as_negation(y) {
            return Some(self.binary(Opcode::Add, x, b));
        }
        // (a + y) - y  →  a
        if let Some(a) = self.other_operand(x, Opcode::Add, y) {
            return Some(a);
        }
        // x - (x + b)  →  -b
        if let Some(b) = self.other_operand(y, Opcode::Add, x) {
            return Some(self.negate(b));
        }
        // x - (x - b)  →  b
        self.matches(y, Opcode::Sub).filter(|&[a, _]| a == x).map(|[_, b]| b)
    }

    /// The other operand, if `value` is an `op` with `one` on either side.
    pub(super) fn other_operand(&self, value: Value, op: Opcode, one: Value) -> Option<Value> {
        let [a, b] = self.matches(value, op)?;
        (a == one).then_some(b).or((b == one).then_some(a))
    }

    pub(super) fn simplify_mul(&mut self, inst: Value) -> Option<Value> {
        let [x, y] = self.function.args(inst);
        let n = self.number(y)?;
        if n <= 1 {
            return Some(if n == 0 { y } else { x });
        }
        if n == self.all_ones(inst) {
            return Some(self.negate(x));
        }
        // (a * m) * n  →  a * (m * n)
        if let Some((a, m)) = self.with_number(x, Opcode::Mul) {
            let product = self.constant_like(inst, m.wrapping_mul(n));
            return Some(self.binary(Opcode::Mul, a, product));
        }
        // (a / n) * n  →  a, if the division is exact
        if self.flags(x).contains(Flags::EXACT)
            && let Some((a, _)) =
                self.with_number(x, Opcode::SDiv).or(self.with_number(x, Opcode::UDiv)).filter(|it| it.1 == n)
        {
            return Some(a);
        }
        // x * 2^k  →  x << k; as a signed factor, the sign bit is no power of two
        n.is_power_of_two().then(|| {
            let kept = if n.ilog2() + 1 == self.width(inst) { Flags::NO_UNSIGNED_WRAP } else { NO_WRAP };
            let amount = self.constant_like(inst, n.ilog2().into());
            self.flagged(Opcode::Shl, self.flags(inst) & kept, x, amount)
        })
    }

    /// `min(x, x)  →  x`, and a minimum or maximum with a number that the known bits of `x` decide.
    pub(super) fn simplify_extremum(&mut self, inst: Value) -> Option<Value> {
        use mcc_ir::IntPredicate::{Sge, Sle, Uge, Ule};
        let ([x, y], op) = (self.function.args(inst), self.function.op(inst));
        let predicate = match op {
            Opcode::SMin => Sle,
            Opcode::SMax => Sge,
            Opcode::UMin => Ule,
            _ => Uge,
        };
        Some(if x == y || self.decide(predicate, x, self.number(y)?)? { x } else { y })
    }

    /// An operation with a number and an overflow result becomes a plain one, if known bits decide that result.
    pub(super) fn simplify_checked_operation(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], (op, flag)) = (self.function.args(inst), get_checked_operation(self.function.op(inst))?);
        self.number(y).filter(|_| !self.ty(x).is_vector())?;
        let [own, other] = [self.known(x), self.known(y)].map(ValueRange::from_known_bits);
        let never_overflows = own.infer_no_wrap(op, other).contains(flag);
        (never_overflows || self.number(x).is_some()).then(|| {
            let (result, overflow) = (
                self.flagged(op, if never_overflows { flag } else { Flags::empty() }, x, y),
                self.int(Type::I1, (!never_overflows).into()),
            );
            let empty = self.function.poison(self.ty(inst));
            let with_result = self.insert_value(empty, 0, result);
            self.insert_value(with_result, 1, overflow)
        })
    }

    pub(super) fn simplify_division(&mut self, inst: Value) -> Option<Value> {
        let [x, y] = self.function.args(inst);
        let (op, flags) = (self.function.op(inst), self.flags(inst));
        let is_signed = matches!(op, Opcode::SDiv | Opcode::SRem);
        if is_signed && self.known(y).is_non_negative() && self.known(x).is_non_negative() {
            return Some(self.flagged(if op == Opcode::SDiv { Opcode::UDiv } else { Opcode::URem }, flags, x, y));
        }
        // (a * y) / y  →  a, if the product does not wrap
        let no_wrap = if is_signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
        if let Some(a) = self.other_operand(x, Opcode::Mul, y).filter(|_| self.flags(x).contains(no_wrap)) {
            return Some(if matches!(op, Opcode::SDiv | Opcode::UDiv) { a } else { self.constant_like(inst, 0) });
        }
        // x / (1 << k)  →  x >> k,  x % (1 << k)  →  x & ((1 << k) - 1)
        if let Some([_, k]) = self.matches(y, Opcode::Shl).filter(|&[one, _]| !is_signed && self.number(one) == Some(1))
        {
            let (op, operand) =
                if op == Opcode::UDiv { (Opcode::LShr, k) } else { (Opcode::And, self.binary_imm(Opcode::Add, y, -1)) };
            return Some(self.binary(op, x, operand));
        }
        let n = self.number(y).filter(|n| n.is_power_of_two())?;
        let amount = self.constant_like(inst, n.ilog2().into());
        match op {
            _ if is_signed && n.ilog2() + 1 == self.width(inst) => None,
            Opcode::UDiv => Some(self.flagged(Opcode::LShr, flags, x, amount)),
            Opcode::SDiv if n == 1 || flags.contains(Flags::EXACT) => {
                Some(self.flagged(Opcode::AShr, flags, x, amount))
            }
            Opcode::URem => Some(self.mask(x, n - 1)),
            Opcode::SRem if n == 1 => Some(self.constant_like(inst, 0)),
            _ => None,
        }
    }
}
