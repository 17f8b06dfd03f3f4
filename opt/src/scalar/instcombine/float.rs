//! Floating-point identities that hold for every number, whatever the flags.

use mcc_ir::{Build, Kind, Opcode, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn simplify_float(&mut self, inst: Value) -> Option<Value> {
        let op = self.function.op(inst);
        if op == Opcode::FNeg {
            return self.matches(self.function.operand(inst, 0), Opcode::FNeg).map(|[a]| a);
        }
        let ([x, y], flags) = (self.function.args(inst), self.flags(inst));
        let (fraction_bits, bias) = match self.ty(inst).kind() {
            Kind::Float => (f32::MANTISSA_DIGITS - 1, 127),
            Kind::Double => (f64::MANTISSA_DIGITS - 1, 1023),
            _ => return None,
        };
        let (one, negative_zero) = (bias << fraction_bits, 1 << (self.width(inst) - 1));
        match (op, self.number(y)?) {
            (Opcode::FSub, 0) => Some(x),
            (Opcode::FAdd, bits) if bits == negative_zero => Some(x),
            (Opcode::FMul | Opcode::FDiv, bits) if bits == one => Some(x),
            // x / 2^k  →  x * 2^-k, if both powers are normal numbers
            (Opcode::FDiv, bits) if bits.trailing_zeros() >= fraction_bits && (1..2 * one).contains(&bits) => {
                let reciprocal = self.constant_like(inst, 2 * one - bits);
                Some(self.flagged(Opcode::FMul, flags, x, reciprocal))
            }
            _ => None,
        }
    }
}
