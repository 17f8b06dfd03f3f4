//! Builders for sums and their initial values.

use mcc_ir::{Build, Builder, Operation, Type, Value};

/// The bits of -0.0, or of the integer 0.
pub fn additive_identity(ty: Type) -> u64 {
    u64::from(ty.is_float()) << (ty.bits() - 1)
}

/// A balanced sum of values of one type.
pub fn sum_tree(builder: &mut Builder<'_>, add: Operation, values: &[Value]) -> Value {
    if let [only] = values {
        return *only;
    }
    let (low, high) = values.split_at(values.len() / 2);
    let operands = [sum_tree(builder, add, low), sum_tree(builder, add, high)];
    builder.emit(add.with_type(builder.ty(values[0])), &operands)
}
