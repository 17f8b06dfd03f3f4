//! Fixed-point products and quotients, computed in a type wide enough to be exact; and carry-less products.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Type, Value};

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    pub(in crate::legalize) fn lower_fixed_point(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        if let ("clmul", &[x, y]) = (name, args) {
            return (self.ty(x).is_int() && self.ty(x) == self.ty(y)).then(|| self.carryless_product(x, y));
        }
        let (operation, suffix) = name.split_once(".fix")?;
        let (&[x, y, scale], "" | ".sat") = (args, suffix) else { return None };
        let (ty, signed) = (self.ty(x), operation.starts_with('s'));
        let scale = self
            .function
            .as_bits(scale)
            .filter(|&scale| ty.is_int() && self.ty(y) == ty && scale <= ty.bits().into())?;
        let exact = ty.with_element(Type::int(2 * ty.bits()));
        let [x, y] = [x, y].map(|operand| self.cast(if signed { SExt } else { ZExt }, operand, exact));
        let result = match operation {
            "smul" | "umul" => {
                let product = self.binary(Mul, x, y);
                self.binary_imm(if signed { AShr } else { LShr }, product, scale as i64)
            }
            "sdiv" | "udiv" => {
                let x = self.binary_imm(Shl, x, scale as i64);
                if signed { self.floored_quotient(x, y) } else { self.binary(UDiv, x, y) }
            }
            _ => return None,
        };
        Some(if suffix.is_empty() { self.cast(Trunc, result, ty) } else { self.clamp(result, signed, ty) })
    }

    fn carryless_product(&mut self, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        (0..ty.bits()).fold(self.int(ty, 0), |product, bit| {
            let at_top = self.binary_imm(Shl, y, (ty.bits() - 1 - bit).into());
            let (wanted, shifted) = (self.sign_of(at_top), self.binary_imm(Shl, x, bit.into()));
            let term = self.binary(And, shifted, wanted);
            self.binary(Xor, product, term)
        })
    }

    /// The language leaves the rounding open; this is llc's.
    fn floored_quotient(&mut self, x: Value, y: Value) -> Value {
        let quotient = self.binary(SDiv, x, y);
        let (product, signs) = (self.binary(Mul, quotient, y), self.binary(Xor, x, y));
        let (inexact, negative) = (self.icmp(IntPredicate::Ne, product, x), self.icmp_imm(IntPredicate::Slt, signs, 0));
        let rounded_up = self.binary(And, inexact, negative);
        let rounded_up = self.cast(ZExt, rounded_up, self.ty(x));
        self.binary(Sub, quotient, rounded_up)
    }
}
