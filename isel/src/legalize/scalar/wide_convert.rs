//! Conversions between floats and integers of more than 128 bits, for which the runtime has no helper.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Type, Value};

use super::Format;
use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// Converts the leading 128 bits, with the lowest of them set if any below is, and scales the result.
    pub(super) fn huge_integer_to_float(&mut self, x: Value, signed: bool, to: Type) -> Value {
        let (ty, format) = (self.ty(x), Format::of(to));
        let magnitude = if signed { self.unary(Abs, x) } else { x };
        let zeros = self.unary(Ctlz, magnitude);
        let (zeros, spare) = (self.cast(Trunc, zeros, Type::I64), self.int(Type::I64, (ty.bits() - 128).into()));
        let excess = self.binary(USubSat, spare, zeros);
        let amount = self.cast(ZExt, excess, ty);
        let leading = self.binary(LShr, magnitude, amount);
        let restored = self.binary(Shl, leading, amount);
        let inexact = self.icmp(IntPredicate::Ne, restored, magnitude);
        let (leading, sticky) = (self.cast(Trunc, leading, Type::I128), self.cast(ZExt, inexact, Type::I128));
        let leading = self.binary(Or, leading, sticky);
        let value = self.op(UiToFp, to, &[leading]);

        let exponent = self.binary_imm(UMin, excess, (format.bias() + 1).into());
        let exponent = self.binary_imm(Add, exponent, format.bias().into());
        let exponent = self.resize(ZExt, exponent, to.as_int());
        let scale = self.binary_imm(Shl, exponent, format.fraction_bits.into());
        let scale = self.bitcast(scale, to);
        let value = self.binary(FMul, value, scale);
        if signed { self.with_sign_of(x, value) } else { value }
    }

    /// Shifts the significand to where its exponent says.
    pub(super) fn float_to_huge_integer(&mut self, x: Value, to: Type) -> Value {
        let (integer, format) = (self.ty(x).as_int(), Format::of(self.ty(x)));
        let bits = self.bitcast(x, integer);
        let fraction = self.bit_range(integer, 0..format.fraction_bits);
        let (fraction, one) = (self.binary(And, bits, fraction), self.power_of_two(integer, format.fraction_bits));
        let significand = self.binary(Or, fraction, one);
        let significand = self.cast(ZExt, significand, to);

        let exponent = self.binary_imm(LShr, bits, format.fraction_bits.into());
        let exponent = self.cast(Trunc, exponent, Type::int(format.exponent_bits));
        let exponent = self.cast(ZExt, exponent, Type::I32);
        let point = self.int(Type::I32, (format.bias() + format.fraction_bits).into());
        let (up, down) = (self.binary(USubSat, exponent, point), self.binary(USubSat, point, exponent));
        let down = self.binary_imm(UMin, down, 127);
        let [up, down] = [up, down].map(|amount| self.cast(ZExt, amount, to));
        let magnitude = self.binary(Shl, significand, up);
        let magnitude = self.binary(LShr, magnitude, down);
        self.with_sign_of(bits, magnitude)
    }
}
