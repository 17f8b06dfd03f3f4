//! How immediates go into the fields of an instruction.

use object::elf::RelocationType;

use super::{Arrangement, Cond, Extend, ExtendKind, Imm12, LogicalImm};

/// Bits of an instruction, in one or two pieces.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Field {
    low_at: u8,
    low_len: u8,
    high_at: u8,
    high_len: u8,
}

/// Bits `high` down to `low`.
pub(crate) const fn bits(high: u8, low: u8) -> Field {
    Field { low_at: low, low_len: high - low + 1, high_at: 0, high_len: 0 }
}

impl Field {
    pub(crate) const NONE: Field = Field { low_at: 0, low_len: 0, high_at: 0, high_len: 0 };

    /// This piece, with the less significant bits in another.
    pub(crate) const fn then(self, high: u8, low: u8) -> Field {
        Field { high_at: self.low_at, high_len: self.low_len, ..bits(high, low) }
    }

    #[inline]
    pub(crate) const fn width(self) -> u32 {
        (self.low_len + self.high_len) as u32
    }

    /// The instruction bits for a value that fits.
    #[inline]
    pub(crate) const fn place(self, value: u32) -> u32 {
        let (low, high) = (value as u64 & ((1 << self.low_len) - 1), value as u64 >> self.low_len);
        (low << self.low_at | high << self.high_at) as u32
    }
}

/// Values that assembly writes as words.
pub(crate) type Names = [(&'static str, u32)];

/// The way that an instruction refers to a symbol.
#[derive(PartialEq, Eq, Debug)]
pub(crate) struct Modifier {
    /// What assembly writes before the symbol.
    pub(crate) prefix: &'static str,
    /// The relocation; if there are five, by the size of the access.
    pub(crate) relocations: &'static [RelocationType],
}

/// What an immediate operand means. "The arrangement" is that of the operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Codec {
    /// A multiple of this, not negative.
    Unsigned(u8),
    /// A multiple of this.
    Signed(u8),
    /// A multiple of the arrangement's size, not negative.
    UnsignedOffset,
    /// A multiple of the arrangement's size.
    SignedOffset,
    /// Bytes from the instruction to its target, a multiple of this.
    Displacement(u8),
    /// A number from 1.
    Positive,
    /// The size of this many registers of the arrangement, which the instruction implies.
    SizeOf(u8),
    /// The bits in an element, which the instruction implies.
    ElementBits,
    /// A bit position in an element, a multiple of this.
    BitIndex(u8),
    /// From 1 to the bits in an element.
    RightShift,
    /// The amount of `lsl`, as the two fields of a bitfield move.
    LeftShift,
    /// The position that a bitfield is inserted at.
    InsertPosition,
    /// The width of a bitfield that is inserted at the previous operand.
    InsertWidth,
    /// The width of a bitfield that is extracted from the previous operand.
    ExtractWidth,
    /// A lane, which the field holds as the leading bits of its offset in bytes.
    Lane,
    /// A lane, which the field holds as it is.
    LaneNumber,
    /// One of two numbers.
    Either(u16, u16),
    /// An [`Imm12`].
    Arithmetic,
    /// A byte, shifted left by 8 or not.
    ShiftedByte { signed: bool },
    /// A [`LogicalImm`].
    Logical,
    /// An [`Fp8`](super::Fp8).
    Float,
    /// One of two floating-point numbers, by position.
    FloatChoice(&'static [&'static str; 2]),
    /// Eight bits that each stand for a byte.
    ByteMask,
    /// A [`Shift`](super::Shift).
    Shift { rotates: bool },
    /// An [`Extend`] in arithmetic.
    Extend,
    /// An [`Extend`] in an address.
    IndexExtend,
    /// A [`Cond`].
    Condition,
    /// A [`Cond`] whose inverse is encoded.
    InverseCondition,
    /// A number that may have a name.
    Named(&'static Names),
    /// A system register, as its fields op0:op1:CRn:CRm:op2.
    SystemRegister,
    /// A `SymbolId`, which a relocation fills in.
    Symbol(&'static Modifier),
}

impl Codec {
    /// Whether zero is allowed, and is encoded as zero, in any arrangement and field.
    #[inline]
    pub(crate) fn keeps_zero(self) -> bool {
        use Codec::*;
        matches!(self, Unsigned(_) | UnsignedOffset | Displacement(_) | Arithmetic | Shift { .. } | Symbol(_))
    }

    /// The contents of a field of `width` bits for a value, if it has any. `previous` is the operand before it.
    #[inline(always)]
    pub(crate) fn encode(self, value: u32, previous: u32, arrangement: Arrangement, width: u32) -> Option<u32> {
        let size = arrangement.element_bits();
        let is_width = || value >= 1 && value <= size.saturating_sub(previous);
        let contents = match self {
            Codec::Unsigned(1) | Codec::Float | Codec::FloatChoice(_) | Codec::ByteMask => value,
            Codec::Condition | Codec::Named(_) => value,
            Codec::Unsigned(step) => divide(value, step.into())?,
            Codec::UnsignedOffset => {
                (value & (arrangement.bytes() - 1) == 0).then(|| value >> arrangement.element_log2())?
            }
            Codec::Signed(step) | Codec::Displacement(step) => signed(value, step.into(), width)?,
            Codec::SignedOffset => signed(value, arrangement.bytes() as i32, width)?,
            Codec::Positive => value.checked_sub(1)?,
            Codec::SizeOf(_) | Codec::ElementBits => (value == self.implied(arrangement)).then_some(0)?,
            Codec::BitIndex(step) => divide(value, step.into()).filter(|_| value < size)?,
            Codec::RightShift => size.checked_sub(value).filter(|_| value != 0)?,
            Codec::LeftShift => {
                (value < size).then(|| (value.wrapping_neg() & (size - 1)) << 6 | (size - 1 - value))?
            }
            Codec::InsertPosition => (value < size).then_some(value.wrapping_neg() & (size - 1))?,
            Codec::InsertWidth => is_width().then(|| value - 1)?,
            Codec::ExtractWidth => is_width().then(|| previous + value - 1)?,
            Codec::Lane if width > 4 => value.checked_mul(size / 8)?,
            Codec::Lane => (value < arrangement.lanes()).then(|| value << arrangement.element_log2() >> (4 - width))?,
            Codec::LaneNumber => (value < arrangement.lanes()).then_some(value)?,
            Codec::Either(first, second) => [first, second].iter().position(|&n| u32::from(n) == value)? as u32,
            Codec::Arithmetic => Imm12::new(value.into())?.field(),
            Codec::ShiftedByte { signed } => shifted_byte(value, signed, size)?,
            Codec::Logical => LogicalImm::from_field(value, size).map(|_| value)?,
            Codec::Shift { rotates } => (value & 63 < size && (rotates || value >> 6 != 3)).then_some(value)?,
            Codec::Extend => (value & 7 <= 4).then_some(value)?,
            Codec::IndexExtend => {
                let (kind, amount) = (value >> 3, value & 7);
                let valid = kind & 2 != 0 && (amount == 0 || amount == arrangement.element_log2());
                valid.then_some(kind << 1 | u32::from(amount != 0))?
            }
            Codec::InverseCondition => (value < Cond::Al as u32).then_some(value ^ 1)?,
            Codec::SystemRegister => (value >> 15 == 1).then_some(value)?,
            Codec::Symbol(_) => 0,
        };
        (u64::from(contents) >> width == 0).then_some(contents)
    }

    /// The only value that the operand can have, or the one that it has when assembly leaves it out.
    pub(crate) fn implied(self, arrangement: Arrangement) -> u32 {
        match self {
            Codec::SizeOf(count) => arrangement.bytes() * u32::from(count),
            Codec::ElementBits => arrangement.element_bits(),
            Codec::Positive => 1,
            Codec::Extend if arrangement == Arrangement::W => Extend::plain(ExtendKind::Uxtw).bits(),
            Codec::Extend | Codec::IndexExtend => Extend::NONE.bits(),
            Codec::Named(names) => names[0].1,
            _ => 0,
        }
    }
}

#[inline]
fn divide(value: u32, step: u32) -> Option<u32> {
    value.is_multiple_of(step).then(|| value / step)
}

#[inline]
fn signed(value: u32, step: i32, width: u32) -> Option<u32> {
    // A division would be the dearest part of encoding an instruction.
    let steps = if step.count_ones() == 1 { value as i32 >> step.trailing_zeros() } else { value as i32 / step };
    let limit = 1 << (width - 1);
    (steps * step == value as i32 && (-limit..limit).contains(&steps)).then_some(steps as u32 & ((1 << width) - 1))
}

fn shifted_byte(value: u32, is_signed: bool, element_bits: u32) -> Option<u32> {
    let byte = |step| if is_signed { signed(value, step, 8) } else { divide(value, step as u32).filter(|&n| n < 256) };
    byte(1).or_else(|| byte(256).filter(|_| element_bits > 8).map(|byte| 256 | byte))
}
