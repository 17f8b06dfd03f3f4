//! Integers of any width up to 128 bits, stored zero-extended.

use crate::IntPredicate;

/// The number whose low `bits` bits are set, for up to 64 of them.
#[inline]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `number` as a signed number, for 1 to 64 of them.
#[inline]
pub const fn sign_extend(number: u64, bits: u32) -> i64 {
    ((number << (64 - bits)) as i64) >> (64 - bits)
}

/// Interprets the low `width` bits of `number` as signed.
pub(crate) fn signed(number: u128, width: u32) -> i128 {
    (number << (128 - width)) as i128 >> (128 - width)
}

/// Compares two zero-extended numbers of `width` bits.
pub fn compare_ints(predicate: IntPredicate, x: u128, y: u128, width: u32) -> bool {
    let order = if predicate.is_signed() { signed(x, width).cmp(&signed(y, width)) } else { x.cmp(&y) };
    match predicate {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ne => order.is_ne(),
        IntPredicate::Ugt | IntPredicate::Sgt => order.is_gt(),
        IntPredicate::Uge | IntPredicate::Sge => order.is_ge(),
        IntPredicate::Ult | IntPredicate::Slt => order.is_lt(),
        IntPredicate::Ule | IntPredicate::Sle => order.is_le(),
    }
}
