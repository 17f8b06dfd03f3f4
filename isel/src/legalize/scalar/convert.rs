//! Conversions to, from and between floating-point scalars.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, FloatPredicate, IntPredicate, Kind, Operation, Type, Value};

use crate::legalize::Lowering;

/// How the runtime's helpers name a type.
pub(super) fn machine_mode(ty: Type) -> &'static str {
    match (ty.is_float(), ty.bits()) {
        (true, 16) => "hf",
        (true, 32) => "sf",
        (true, 64) => "df",
        (true, _) => "tf",
        (false, 32) => "si",
        (false, 64) => "di",
        (false, _) => "ti",
    }
}

/// The narrowest integer that the runtime's helpers take which holds `ty`.
fn helper_integer(ty: Type) -> Type {
    Type::int(ty.bits().next_power_of_two().max(32))
}

impl Lowering<'_, '_> {
    pub(super) fn lower_conversion(&mut self, op: Operation, x: Value) -> Option<Value> {
        match op.op {
            FpExt | FpTrunc => self.resize_float(op, x),
            SiToFp | UiToFp => self.integer_to_float(op, x),
            _ if self.ty(x).bits() == 16 && (!self.has_arithmetic_for(self.ty(x)) || op.ty.bits() > 64) => {
                Some(self.in_wider_float(op, &[x]))
            }
            FpToSi | FpToUi => self.float_to_integer(op, x),
            _ => self.saturate_to_integer(op, x),
        }
    }

    fn resize_float(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if from == Type::BFLOAT || to == Type::BFLOAT {
            return Some(self.resize_bfloat(x, to));
        }
        // The soft-float runtime extends `half` only to `float`.
        if from == Type::HALF && to != Type::FLOAT && self.needs_runtime_for(from) {
            let x = self.cast(FpExt, x, Type::FLOAT);
            return Some(self.cast(FpExt, x, to));
        }
        (self.needs_runtime_for(from) || self.needs_runtime_for(to)).then(|| {
            let verb = if op.op == FpExt { "extend" } else { "trunc" };
            self.call_runtime(&format!("__{verb}{}{}2", machine_mode(from), machine_mode(to)), to, &[x])
        })
    }

    /// A `bfloat` is the upper half of a `float`. This serves vectors too.
    pub(in crate::legalize) fn resize_bfloat(&mut self, x: Value, to: Type) -> Value {
        let (float, word) = (to.with_element(Type::FLOAT), to.with_element(Type::I32));
        if to.kind() != Kind::BFloat {
            let bits = self.bitcast(x, to.with_element(Type::I16));
            let bits = self.cast(AnyExt, bits, word);
            let bits = self.binary_imm(Shl, bits, 16);
            let value = self.bitcast(bits, float);
            return self.cast(FpExt, value, to);
        }
        let x = if self.ty(x) == float { x } else { self.round_to_odd(x, float) };
        let row = if to.is_vector() { Op::VBfcvtn } else { Op::Bfcvt };
        if self.has(Features::BF16) && !to.is_scalable() && (to.lanes() == 4 || !to.is_vector()) {
            return self.machine(row, to, &[x]);
        }
        let bits = self.bitcast(x, word);
        // To nearest, ties to even; a NaN is made quiet instead, as rounding could carry it to infinity.
        let upper = self.binary_imm(LShr, bits, 16);
        let is_odd = self.binary_imm(And, upper, 1);
        let biased = self.binary_imm(Add, bits, 0x7fff);
        let (rounded, quiet) = (self.binary(Add, biased, is_odd), self.binary_imm(Or, bits, 1 << 22));
        let is_nan = self.fcmp(FloatPredicate::Uno, x, x);
        let bits = self.select(is_nan, quiet, rounded);
        let bits = self.binary_imm(LShr, bits, 16);
        let bits = self.cast(Trunc, bits, to.as_int());
        self.bitcast(bits, to)
    }

    /// Narrows so that an inexact result is odd, after which rounding again is like rounding once.
    fn round_to_odd(&mut self, x: Value, to: Type) -> Value {
        let nearest = self.cast(FpTrunc, x, to);
        let restored = self.cast(FpExt, nearest, self.ty(x));
        let [exact, rounded] = [x, restored].map(|value| self.unary(FAbs, value));
        let went_up = self.fcmp(FloatPredicate::Ogt, rounded, exact);
        let inexact = self.fcmp(FloatPredicate::One, rounded, exact);
        let [went_up, inexact] = [went_up, inexact].map(|flag| self.cast(ZExt, flag, to.as_int()));
        let bits = self.bitcast(nearest, to.as_int());
        let toward_zero = self.binary(Sub, bits, went_up);
        let odd = self.binary(Or, toward_zero, inexact);
        self.bitcast(odd, to)
    }

    fn integer_to_float(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to, signed) = (self.ty(x), op.ty, op.op == SiToFp);
        if to.bits() == 16 && (!self.has_arithmetic_for(to) || from.bits() > 64) {
            // What `float` cannot hold exactly is beyond `half` anyway; `bfloat` needs every digit.
            let wider = match from.bits() {
                _ if to == Type::HALF => Type::FLOAT,
                ..=24 => Type::FLOAT,
                25..=53 => Type::DOUBLE,
                _ => Type::FP128,
            };
            let value = self.emit(op.with_type(wider), &[x]);
            return Some(self.cast(FpTrunc, value, to));
        }
        if from.bits() > 128 {
            return Some(self.huge_integer_to_float(x, signed, to));
        }
        (from.bits() > 64 || self.needs_runtime_for(to)).then(|| {
            let x = self.cast(if signed { SExt } else { ZExt }, x, helper_integer(from));
            let name =
                format!("__float{}{}{}", if signed { "" } else { "un" }, machine_mode(self.ty(x)), machine_mode(to));
            self.call_runtime(&name, to, &[x])
        })
    }

    fn float_to_integer(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if to.bits() > 128 {
            return Some(self.float_to_huge_integer(x, to));
        }
        (to.bits() > 64 || self.needs_runtime_for(from)).then(|| {
            let (wider, unsigned) = (helper_integer(to), if op.op == FpToUi { "uns" } else { "" });
            let result = self.call_runtime(
                &format!("__fix{unsigned}{}{}", machine_mode(from), machine_mode(wider)),
                wider,
                &[x],
            );
            self.cast(Trunc, result, to)
        })
    }

    fn saturate_to_integer(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to, signed) = (self.ty(x), op.ty, op.op == FpToSiSat);
        if to.bits() <= 64 && !self.needs_runtime_for(from) {
            return (to != helper_integer(to)).then(|| {
                let wider = self.emit(op.with_type(helper_integer(to)), &[x]);
                self.clamp(wider, signed, to)
            });
        }
        let magnitude = to.bits() - u32::from(signed);
        let mut result = self.op(if signed { FpToSi } else { FpToUi }, to, &[x]);
        let lowest =
            if signed { self.float_power_of_two(from, magnitude, true) } else { self.function.constant(from, 0) };
        let limits = [
            (FloatPredicate::Ole, lowest, self.bit_range(to, magnitude..to.bits())),
            (FloatPredicate::Oge, self.float_power_of_two(from, magnitude, false), self.bit_range(to, 0..magnitude)),
            (FloatPredicate::Uno, x, self.int(to, 0)),
        ];
        for (predicate, bound, limit) in limits {
            let beyond = self.fcmp(predicate, x, bound);
            result = self.select(beyond, limit, result);
        }
        Some(result)
    }

    /// `value`, negated if the integer `sign` is negative.
    pub(super) fn with_sign_of(&mut self, sign: Value, value: Value) -> Value {
        let is_negative = self.icmp_imm(IntPredicate::Slt, sign, 0);
        let negated = if self.ty(value).is_float() { self.unary(FNeg, value) } else { self.negate(value) };
        self.select(is_negative, negated, value)
    }
}
