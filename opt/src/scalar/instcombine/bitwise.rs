//! Logic and shifts.

use mcc_ir::{Build, Flags, Opcode, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    /// `x & bits`.
    pub(super) fn mask(&mut self, x: Value, bits: u64) -> Value {
        let bits = self.constant_like(x, bits);
        self.binary(Opcode::And, x, bits)
    }

    pub(super) fn simplify_logic(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], op) = (self.function.args(inst), self.function.op(inst));
        if self.is_zero(y) {
            return Some(if op == Opcode::And { y } else { x });
        }
        if x == y {
            return Some(if op == Opcode::Xor { self.constant_like(inst, 0) } else { x });
        }
        if let Some(n) = self.number(y) {
            return self.simplify_logic_with_number(inst, x, n);
        }
        for (x, y) in [(x, y), (y, x)] {
            // (a ^ y) ^ y  →  a,  (a & y) & y  →  a & y,  (a | y) | y  →  a | y
            if let Some(a) = self.other_operand(x, op, y) {
                return Some(if op == Opcode::Xor { a } else { x });
            }
            // (a | y) & y  →  y,  (a & y) | y  →  y
            let dual = if op == Opcode::And { Opcode::Or } else { Opcode::And };
            if op != Opcode::Xor && self.other_operand(x, dual, y).is_some() {
                return Some(y);
            }
            // !y & y  →  0,  !y | y  →  -1,  !y ^ y  →  -1
            if self.as_not(x) == Some(y) {
                return Some(self.constant_like(inst, if op == Opcode::And { 0 } else { u64::MAX }));
            }
            if op == Opcode::Or
                && let Some(rotation) = self.as_rotation(x, y)
            {
                return Some(rotation);
            }
        }
        // zext(a) op zext(b)  →  zext(a op b), for truth values
        let ([a], [b]) = (self.matches(x, Opcode::ZExt)?, self.matches(y, Opcode::ZExt)?);
        (self.width(a) == 1 && self.width(b) == 1 && self.has_one_use(x) && self.has_one_use(y)).then(|| {
            let narrow = self.binary(op, a, b);
            self.cast(Opcode::ZExt, narrow, self.ty(inst))
        })
    }

    /// `(a << n) | (a >> (w - n))  →  fshl(a, a, n)`
    fn as_rotation(&mut self, high: Value, low: Value) -> Option<Value> {
        let ([a, left], [b, right]) = (self.matches(high, Opcode::Shl)?, self.matches(low, Opcode::LShr)?);
        if a != b || !matches!(self.ty(a), mcc_ir::Type::I32 | mcc_ir::Type::I64) {
            return None;
        }
        let (op, amount) = [(Opcode::FShl, left, right), (Opcode::FShr, right, left)]
            .into_iter()
            .find_map(|(op, amount, other)| self.is_complementary_amount(amount, other).then_some((op, amount)))?;
        Some(self.op(op, self.ty(a), &[a, a, amount]))
    }

    /// Returns `true` if `other` is the width less `amount`, or is that modulo the width.
    fn is_complementary_amount(&self, amount: Value, other: Value) -> bool {
        let width = u64::from(self.width(amount));
        let strip_extension =
            |value| self.matches(value, Opcode::ZExt).filter(|&[it]| self.width(it) >= 8).map_or(value, |[it]| it);
        let strip_mask =
            |value| self.with_number(value, Opcode::And).filter(|it| it.1 == width - 1).map_or(value, |it| it.0);
        if let (Some(amount), Some(other)) = (self.number(amount), self.number(other)) {
            return amount.checked_add(other) == Some(width);
        }
        let (amount, other) = (strip_extension(amount), strip_extension(other));
        self.matches(strip_mask(other), Opcode::Sub).is_some_and(|[total, subtrahend]| {
            let is_masked = strip_mask(other) != other;
            (subtrahend == amount || is_masked && subtrahend == strip_mask(amount))
                && (self.number(total) == Some(width) || is_masked && self.is_zero(total))
        })
    }

    fn simplify_logic_with_number(&mut self, inst: Value, x: Value, n: u64) -> Option<Value> {
        let (op, y) = (self.function.op(inst), self.function.operand(inst, 1));
        // (a op m) op n  →  a op (m op n)
        if let Some((a, _)) = self.with_number(x, op) {
            let both = self.binary(op, self.function.operand(x, 1), y);
            return Some(self.binary(op, a, both));
        }
        if op == Opcode::Xor {
            return self.inverted_compare(x).filter(|_| self.has_one_use(x)).map(|inverse| {
                let operands: [Value; 2] = self.function.args(x);
                self.emit(inverse, &operands)
            });
        }
        let known = self.known(x);
        match op {
            Opcode::And if known.max() & !n == 0 => Some(x),
            Opcode::And if (known.zeros | known.ones) & n == n => Some(self.constant_like(inst, known.ones & n)),
            Opcode::Or if n & !known.ones == 0 => Some(x),
            Opcode::Or if known.max() & !n == 0 => Some(y),
            // (a | m) & n  →  a & n, if the mask drops all that m sets
            Opcode::And => self.with_number(x, Opcode::Or).filter(|&(_, m)| m & n == 0).map(|(a, _)| self.mask(a, n)),
            _ => None,
        }
    }

    pub(super) fn simplify_shift(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], op) = (self.function.args(inst), self.function.op(inst));
        if self.is_zero(x) || self.is_zero(y) {
            return Some(x);
        }
        let width = u64::from(self.width(inst));
        if op == Opcode::AShr && self.known(x).is_non_negative() {
            return Some(self.flagged(Opcode::LShr, self.flags(inst), x, y));
        }
        let n = self.number(y).filter(|&n| n < width)?;
        if op == Opcode::LShr && self.known(x).max() >> n == 0 {
            return Some(self.constant_like(inst, 0));
        }
        let inner = self.function.op(x);
        if !matches!(inner, Opcode::Shl | Opcode::LShr | Opcode::AShr) {
            return None;
        }
        let (a, m) = self.with_number(x, inner).filter(|&(_, m)| m < width)?;
        let ones = self.all_ones(inst);
        match (inner, op) {
            // (a shift m) shift n  →  a shift (m + n)
            _ if inner == op && (m + n < width || op == Opcode::AShr) => {
                Some(self.binary_imm(op, a, (m + n).min(width - 1) as i64))
            }
            _ if inner == op => Some(self.constant_like(inst, 0)),
            _ if m != n => None,
            // There and back again loses nothing if a flag says so, and else clears the bits shifted out.
            (Opcode::Shl, Opcode::AShr) => self.flags(x).contains(Flags::NO_SIGNED_WRAP).then_some(a),
            (Opcode::Shl, Opcode::LShr) if self.flags(x).contains(Flags::NO_UNSIGNED_WRAP) => Some(a),
            (Opcode::Shl, Opcode::LShr) => Some(self.mask(a, ones >> n)),
            (_, Opcode::Shl) if self.flags(x).contains(Flags::EXACT) => Some(a),
            (_, Opcode::Shl) => Some(self.mask(a, ones << n)),
            _ => None,
        }
    }
}
