//! Division by a constant as multiplication by its reciprocal, after Granlund and Montgomery.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Flags, FunctionFlags, IntPredicate, Operation, Type, Value};

use crate::legalize::Lowering;

/// `x / d` is `x * multiplier >> (bits + shift)`, where the multiplier may have one bit more than `x`.
#[derive(PartialEq, Eq, Debug)]
struct Reciprocal {
    multiplier: u128,
    shift: u32,
}

impl Reciprocal {
    /// For a divisor below half the range of `bits` that is no power of two, and dividends below `1 << precision`.
    fn new(divisor: u64, bits: u32, precision: u32) -> Reciprocal {
        let (divisor, mut shift) = (u128::from(divisor), divisor.next_power_of_two().ilog2());
        let scale = 1u128 << (bits + shift);
        let (mut low, mut high) = (scale / divisor, (scale + (scale >> precision)) / divisor);
        while low / 2 < high / 2 && shift > 0 {
            (low, high, shift) = (low / 2, high / 2, shift - 1);
        }
        Reciprocal { multiplier: high, shift }
    }
}

/// The number that gives 1 when multiplied by `odd`, modulo 2^64. Each of Newton's steps doubles the right bits.
fn modular_inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}

impl Lowering<'_, '_> {
    /// `UDiv` or `SDiv` without a division, if the divisor is a constant and the lanes have at most 64 bits.
    pub(in crate::legalize) fn divide_by_constant(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        let signed = op.op == SDiv;
        let divisor = if signed { self.function.as_signed(y)? as u64 } else { self.function.as_bits(y)? };
        let magnitude = if signed { (divisor as i64).unsigned_abs() } else { divisor };
        if magnitude == 0 || !magnitude.is_power_of_two() && self.flags.contains(FunctionFlags::MIN_SIZE) {
            return None;
        }
        if op.flags.contains(Flags::EXACT) {
            let zeros = divisor.trailing_zeros();
            let odd = if signed { (divisor as i64 >> zeros) as u64 } else { divisor >> zeros };
            let shifted = self.binary_imm(if signed { AShr } else { LShr }, x, zeros.into());
            return Some(self.binary_imm(Mul, shifted, modular_inverse(odd) as i64));
        }
        if !op.ty.is_vector() && op.ty != Type::I32 && op.ty != Type::I64 {
            let wider = if op.ty.bits() < 32 { Type::I32 } else { Type::I64 };
            let operands = [x, y].map(|operand| self.cast(if signed { SExt } else { ZExt }, operand, wider));
            let quotient = self.emit(op.with_type(wider), &operands);
            return Some(self.cast(Trunc, quotient, op.ty));
        }
        if !signed {
            return Some(self.unsigned_quotient(x, divisor));
        }
        let quotient = self.signed_quotient(x, magnitude);
        Some(if (divisor as i64) < 0 { self.negate(quotient) } else { quotient })
    }

    fn unsigned_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, bits) = (self.ty(x), self.ty(x).bits());
        if divisor.is_power_of_two() {
            return self.binary_imm(LShr, x, divisor.ilog2().into());
        }
        if divisor >> (bits - 1) != 0 {
            let reaches = self.icmp_imm(IntPredicate::Uge, x, divisor as i64);
            return self.cast(ZExt, reaches, ty);
        }
        let needs_extra_bit = |reciprocal: &Reciprocal| reciprocal.multiplier >> bits != 0;
        let zeros = if needs_extra_bit(&Reciprocal::new(divisor, bits, bits)) { divisor.trailing_zeros() } else { 0 };
        let reciprocal = Reciprocal::new(divisor >> zeros, bits, bits - zeros);
        let x = self.binary_imm(LShr, x, zeros.into());
        let high = self.binary_imm(UMulHigh, x, reciprocal.multiplier as i64);
        if !needs_extra_bit(&reciprocal) {
            return self.binary_imm(LShr, high, reciprocal.shift.into());
        }
        // (x + high) / 2, without overflow.
        let difference = self.binary(Sub, x, high);
        let half = self.binary_imm(LShr, difference, 1);
        let mean = self.binary(Add, high, half);
        self.binary_imm(LShr, mean, (reciprocal.shift - 1).into())
    }

    fn signed_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let bits = self.ty(x).bits();
        if divisor == 1 {
            return x;
        }
        if divisor.is_power_of_two() {
            // Adding `divisor - 1` to a negative number makes the shift round toward zero.
            let sign = if divisor == 2 { x } else { self.sign_of(x) };
            let bias = self.binary_imm(LShr, sign, (bits - divisor.ilog2()).into());
            let biased = self.binary(Add, x, bias);
            return self.binary_imm(AShr, biased, divisor.ilog2().into());
        }
        let reciprocal = Reciprocal::new(divisor, bits, bits - 1);
        let mut high = self.binary_imm(SMulHigh, x, reciprocal.multiplier as i64);
        if reciprocal.multiplier >> (bits - 1) != 0 {
            high = self.binary(Add, high, x);
        }
        let floor = self.binary_imm(AShr, high, reciprocal.shift.into());
        let is_negative = self.binary_imm(LShr, x, (bits - 1).into());
        self.binary(Add, floor, is_negative)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_divide_every_byte() {
        for divisor in (3..128u64).filter(|divisor| !divisor.is_power_of_two()) {
            let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, 8, 8);
            for x in 0..256u128 {
                assert_eq!((x * multiplier) >> (8 + shift), x / u128::from(divisor), "{x} / {divisor}");
            }
        }
    }

    #[test]
    fn inverses_undo_a_product() {
        for odd in [1, 3, 7, 0x1234_5679, u64::MAX] {
            assert_eq!(odd.wrapping_mul(modular_inverse(odd)), 1);
        }
    }
}
