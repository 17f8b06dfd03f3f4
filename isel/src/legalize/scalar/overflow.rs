//! Arithmetic that also says whether it overflowed.

use mcc_ir::IntPredicate::{Ne, Slt, Ult};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Operation, Type, Value};
use smallvec::SmallVec;

use crate::legalize::Lowering;
use crate::representation::is_lane_width;

impl Lowering<'_, '_> {
    pub(in crate::legalize) fn with_overflow(&mut self, op: Operation, x: Value, y: Value) -> Value {
        let (result, overflow) = self.checked(op.op, x, y);
        self.assemble(op.ty, SmallVec::from([result, overflow]))
    }

    /// The result of an overflow operation, and whether it overflowed.
    pub(super) fn checked(&mut self, op: Opcode, x: Value, y: Value) -> (Value, Value) {
        if matches!(op, SMulOverflow | UMulOverflow) {
            return self.checked_product(op == SMulOverflow, x, y);
        }
        let ty = self.ty(x);
        let result = self.binary(if matches!(op, SAddOverflow | UAddOverflow) { Add } else { Sub }, x, y);
        let overflow = match op {
            USubOverflow => self.icmp(Ult, x, y),
            _ if ty == Type::I32 || ty == Type::I64 => self.emit_legal(Operation::new(op, Type::I1), &[x, y]),
            UAddOverflow => self.icmp(Ult, result, x),
            _ => {
                // The sign changed, although the other operand pushed the same way as `x` points.
                let changed = self.binary(Xor, result, x);
                let impossible = self.binary(Xor, if op == SAddOverflow { result } else { x }, y);
                let both = self.binary(And, changed, impossible);
                self.icmp_imm(Slt, both, 0)
            }
        };
        (result, overflow)
    }

    fn checked_product(&mut self, signed: bool, x: Value, y: Value) -> (Value, Value) {
        let (ty, extension) = (self.ty(x), if signed { SExt } else { ZExt });
        if ty == Type::I64 || ty.is_scalable() && is_lane_width(ty.bits()) {
            let (low, high) = (self.binary(Mul, x, y), self.binary(if signed { SMulHigh } else { UMulHigh }, x, y));
            let expected = if signed { self.sign_of(low) } else { self.int(ty, 0) };
            return (low, self.icmp(Ne, high, expected));
        }
        let product = self.full_product(extension, x, y);
        let result = self.cast(Trunc, product, ty);
        let restored = self.cast(extension, result, self.ty(product));
        (result, self.icmp(Ne, product, restored))
    }
}
