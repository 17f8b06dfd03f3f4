//! The identities that keep expansions short: parts are often zero, and amounts constant.

use mcc_ir::{Opcode, Operation, Value};

use super::Lowering;

impl Lowering<'_, '_> {
    /// A value that already is the result of an operation.
    pub(super) fn fold(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        // Masks as wide lanes, and the order of constrained operations, are beyond the language's own folding.
        let is_plain =
            op.op.is_cast() || op.op.is_lanewise() && op.ty.is_int() && !matches!(op.op, ICmp | FCmp | Select);
        let plain = Operation { op: if op.op == AnyExt { ZExt } else { op.op }, ..op };
        if let Some(constant) =
            (is_plain && self.float_mode.is_empty()).then(|| self.function.fold(self.types, plain, args)).flatten()
        {
            return Some(constant);
        }
        match (op.op, args) {
            (Select, &[condition, yes, no]) => match self.function.as_bits(condition) {
                Some(bits) => Some(if bits != 0 { yes } else { no }),
                None => (yes == no).then_some(yes),
            },
            (PtrAdd, &[base, index]) => (self.function.as_bits(index) == Some(0)).then_some(base),
            (_, &[x, y]) => {
                self.identity(op.op, x, y).or_else(|| self.identity(op.op, y, x).filter(|_| op.op.is_commutative()))
            }
            _ => None,
        }
    }

    fn identity(&self, op: Opcode, x: Value, y: Value) -> Option<Value> {
        use Opcode::*;
        match (op, self.function.as_bits(y)?) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul, 1) => Some(x),
            (And | Mul | UMulHigh, 0) => Some(y),
            (And, _) if self.function.as_signed(y) == Some(-1) => Some(x),
            _ => None,
        }
    }
}
