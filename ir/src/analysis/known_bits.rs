//! Which bits of an integer are the same on every run, from a look at a few levels of its operands.
//!
//! The answers hold unless the value is poison. For a vector they hold in every lane.

use crate::{Flags, Function, Opcode, Value, low_mask, sign_extend};

/// How many levels of operands are looked at. It bounds the time of a query by a constant.
const DEPTH: u32 = 5;
/// A block parameter with more arguments than this is not looked into.
const MAX_ARGUMENTS: usize = 4;

/// The known bits of an integer of at most 64 bits. Both masks are clear above its width; of a wider integer, or any
/// other type, nothing is known.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// The bits that are clear.
    pub zeros: u64,
    /// The bits that are set.
    pub ones: u64,
    /// The width of the integer, or 64 if it is wider.
    pub width: u32,
}

impl KnownBits {
    /// What is known of a value.
    pub fn of(function: &Function, value: Value) -> KnownBits {
        known_bits(function, value, DEPTH)
    }

    fn unknown(width: u32) -> KnownBits {
        KnownBits { zeros: 0, ones: 0, width }
    }

    fn exactly(bits: u64, width: u32) -> KnownBits {
        KnownBits { zeros: !bits & low_mask(width), ones: bits & low_mask(width), width }
    }

    /// A number that is at most `limit` and has `trailing` clear low bits.
    fn bounded(limit: u64, trailing: u32, width: u32) -> KnownBits {
        let zeros = !low_mask(64 - limit.leading_zeros()) | low_mask(trailing);
        KnownBits { zeros: zeros & low_mask(width), ones: 0, width }
    }

    /// The number, if every bit is known.
    #[inline]
    pub fn as_constant(self) -> Option<u64> {
        (self.zeros | self.ones == low_mask(self.width)).then_some(self.ones)
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    #[inline]
    pub fn max(self) -> u64 {
        !self.zeros & low_mask(self.width)
    }

    /// The least and the greatest signed value.
    pub fn signed_range(self) -> (i64, i64) {
        let sign = 1 << (self.width - 1);
        let (least, greatest) = (self.ones | sign & !self.zeros, self.max() & (!sign | self.ones));
        (sign_extend(least, self.width), sign_extend(greatest, self.width))
    }

    /// Whether the sign bit is clear.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.leading_zeros() > 0
    }

    /// How many of the highest bits are clear.
    #[inline]
    pub fn leading_zeros(self) -> u32 {
        (self.zeros << (64 - self.width)).leading_ones()
    }

    /// How many of the lowest bits are clear.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// What holds of a value that is one of two.
    fn either(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, ..self }
    }

    fn not(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// Both masks changed alike, for a result of `width` bits.
    fn map(self, width: u32, change: impl Fn(u64) -> u64) -> KnownBits {
        KnownBits { zeros: change(self.zeros) & low_mask(width), ones: change(self.ones) & low_mask(width), width }
    }

    fn with_zeros(self, zeros: u64) -> KnownBits {
        KnownBits { zeros: self.zeros | zeros & low_mask(self.width), ..self }
    }

    /// A bit of a sum is known if both its inputs are, and the least and greatest sums carry alike into it.
    fn add(self, other: KnownBits, carry: u64) -> KnownBits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        KnownBits { zeros: !least & known, ones: least & known, ..self }
    }
}

fn known_bits(function: &Function, value: Value, depth: u32) -> KnownBits {
    let node = &function[value];
    let width = node.ty.bits();
    if !node.ty.is_int() || width > 64 {
        return KnownBits::unknown(64);
    }
    if let Some(bits) = function.as_bits(value) {
        return KnownBits::exactly(bits, width);
    }
    let unknown = KnownBits::unknown(width);
    if depth == 0 {
        return unknown;
    }
    let of = |index| known_bits(function, function.operand(value, index), depth - 1);
    let amount = || function.as_bits(function.operand(value, 1)).filter(|&amount| amount < width.into());
    match node.op {
        Opcode::And => {
            let (x, y) = (of(0), of(1));
            KnownBits { zeros: x.zeros | y.zeros, ones: x.ones & y.ones, width }
        }
        Opcode::Or => {
            let (x, y) = (of(0), of(1));
            KnownBits { zeros: x.zeros & y.zeros, ones: x.ones | y.ones, width }
        }
        Opcode::Xor => {
            let (x, y) = (of(0), of(1));
            KnownBits { zeros: x.zeros & y.zeros | x.ones & y.ones, ones: x.zeros & y.ones | x.ones & y.zeros, width }
        }
        Opcode::Add => of(0).add(of(1), 0),
        Opcode::Sub => of(0).add(of(1).not(), 1),
        Opcode::Mul => {
            let (x, y) = (of(0), of(1));
            KnownBits::bounded(x.max().saturating_mul(y.max()), x.trailing_zeros() + y.trailing_zeros(), width)
        }
        Opcode::Shl => match amount() {
            Some(amount) => of(0).map(width, |bits| bits << amount).with_zeros(low_mask(amount as u32)),
            None => KnownBits::bounded(u64::MAX, of(0).trailing_zeros(), width),
        },
        Opcode::LShr => match amount() {
            Some(amount) => of(0).map(width, |bits| bits >> amount).with_zeros(!low_mask(width - amount as u32)),
            None => KnownBits::bounded(of(0).max(), 0, width),
        },
        Opcode::AShr => {
            amount().map_or(unknown, |amount| of(0).map(width, |bits| (sign_extend(bits, width) >> amount) as u64))
        }
        Opcode::UDiv => KnownBits::bounded(of(0).max() / of(1).ones.max(1), 0, width),
        Opcode::URem => KnownBits::bounded(of(0).max().min(of(1).max().saturating_sub(1)), 0, width),
        Opcode::UMin => KnownBits::bounded(of(0).max().min(of(1).max()), 0, width),
        Opcode::USubSat => KnownBits::bounded(of(0).max(), 0, width),
        Opcode::UMax | Opcode::SMin => of(0).either(of(1)),
        Opcode::SMax => {
            let (x, y) = (of(0), of(1));
            x.either(y).with_zeros(u64::from(x.is_non_negative() || y.is_non_negative()) << (width - 1))
        }
        Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => {
            KnownBits::bounded(u64::from(width) - u64::from(node.is_edge_poison()), 0, width)
        }
        Opcode::Trunc | Opcode::AnyExt | Opcode::Splat => of(0).map(width, |bits| bits),
        Opcode::ZExt => {
            let x = of(0);
            let kept = x.width - u32::from(node.flags.contains(Flags::NON_NEGATIVE) && x.ones >> (x.width - 1) == 0);
            KnownBits { width, ..x }.with_zeros(!low_mask(kept))
        }
        Opcode::SExt => {
            let x = of(0);
            x.map(width, |bits| sign_extend(bits, x.width) as u64)
        }
        Opcode::Select => match of(1) {
            yes if yes == unknown => unknown,
            yes => yes.either(of(2)),
        },
        // One level more at most, or a web of parameters would cost far more than it tells.
        Opcode::Param if (1..=MAX_ARGUMENTS).contains(&function.operands(value).len()) => {
            let arguments = (0..function.operands(value).len()).map(|index| function.operand(value, index));
            let known = arguments.map(|argument| known_bits(function, argument, (depth - 1).min(1)));
            known.reduce(KnownBits::either).unwrap_or(unknown)
        }
        _ => unknown,
    }
}

/// How many of the highest bits of an integer equal its sign bit: at least 1.
pub fn sign_bits(function: &Function, value: Value) -> u32 {
    count_sign_bits(function, value, DEPTH - 2)
}

fn count_sign_bits(function: &Function, value: Value, depth: u32) -> u32 {
    let node = &function[value];
    let width = node.ty.bits();
    let of = |index| count_sign_bits(function, function.operand(value, index), depth - 1);
    let source_width = || function.ty(function.operand(value, 0)).bits();
    let amount = || function.as_bits(function.operand(value, 1)).map(|amount| amount.min(width.into()) as u32);
    let count = match node.op {
        Opcode::SExt if depth > 0 => of(0) + width - source_width(),
        Opcode::Trunc if depth > 0 => of(0).saturating_sub(source_width() - width),
        Opcode::AShr if depth > 0 => of(0) + amount().unwrap_or(0),
        Opcode::Shl if depth > 0 => of(0).saturating_sub(amount().unwrap_or(width)),
        Opcode::Add | Opcode::Sub if depth > 0 => of(0).min(of(1)) - 1,
        Opcode::Mul if depth > 0 => (of(0) + of(1)).saturating_sub(width + 1),
        Opcode::Or | Opcode::Xor | Opcode::SMin | Opcode::SMax if depth > 0 => of(0).min(of(1)),
        Opcode::Select if depth > 0 => of(1).min(of(2)),
        _ => {
            let known = known_bits(function, value, depth + 1);
            known.leading_zeros().max(known.not().leading_zeros())
        }
    };
    count.clamp(1, width.max(1))
}
