//! Integer arithmetic of any width up to 128 bits, on zero-extended numbers.

use crate::integer::signed;
use crate::{Opcode, Operation, compare_ints};

/// The result for operands of `width` bits, with any bits above its own width. Flags are ignored: a number may always
/// stand for poison.
pub(super) fn evaluate(operation: Operation, width: u32, [x, y, z]: [u128; 3]) -> Option<u128> {
    let (sx, sy) = (signed(x, width), signed(y, width));
    let (max, spare) = (u128::MAX >> (128 - width), 128 - width);
    let (signed_max, signed_min) = ((max >> 1) as i128, !((max >> 1) as i128));
    let amount = (y < width.into()).then_some(y as u32);
    let divides = y != 0 && !(sx == signed_min && sy == -1);
    let turn = (z % u128::from(width)) as u32;
    Some(match operation.op {
        Opcode::Add => x.wrapping_add(y),
        Opcode::Sub => x.wrapping_sub(y),
        Opcode::Mul => x.wrapping_mul(y),
        Opcode::And => x & y,
        Opcode::Or => x | y,
        Opcode::Xor => x ^ y,
        Opcode::Shl => x << amount?,
        Opcode::LShr => x >> amount?,
        Opcode::AShr => (sx >> amount?) as u128,
        Opcode::UDiv => x.checked_div(y)?,
        Opcode::URem => x.checked_rem(y)?,
        Opcode::SDiv if divides => (sx / sy) as u128,
        Opcode::SRem if divides => (sx % sy) as u128,
        Opcode::Trunc | Opcode::ZExt | Opcode::AnyExt | Opcode::PtrToInt | Opcode::IntToPtr => x,
        Opcode::SExt => sx as u128,
        Opcode::ICmp => compare_ints(operation.int_predicate(), x, y, width).into(),
        Opcode::SMin => sx.min(sy) as u128,
        Opcode::SMax => sx.max(sy) as u128,
        Opcode::UMin => x.min(y),
        Opcode::UMax => x.max(y),
        Opcode::SAddSat => sx.saturating_add(sy).clamp(signed_min, signed_max) as u128,
        Opcode::SSubSat => sx.saturating_sub(sy).clamp(signed_min, signed_max) as u128,
        Opcode::UAddSat => x.saturating_add(y).min(max),
        Opcode::USubSat => x.saturating_sub(y),
        Opcode::SCmp => sx.cmp(&sy) as i128 as u128,
        Opcode::UCmp => x.cmp(&y) as i128 as u128,
        Opcode::Abs => sx.unsigned_abs(),
        Opcode::Ctlz => (x.leading_zeros() - spare).into(),
        Opcode::Cttz => x.trailing_zeros().min(width).into(),
        Opcode::Ctpop => x.count_ones().into(),
        Opcode::BSwap => x.swap_bytes() >> spare,
        Opcode::BitReverse => x.reverse_bits() >> spare,
        Opcode::FShl => x << turn | y.unbounded_shr(width - turn),
        Opcode::FShr => y >> turn | x.unbounded_shl(width - turn),
        Opcode::UMulHigh if width <= 64 => (x * y) >> width,
        Opcode::SMulHigh if width <= 64 => ((sx * sy) >> width) as u128,
        _ => return None,
    })
}
