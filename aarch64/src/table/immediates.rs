//! Immediates that only some values fit. Each is made by a constructor that returns `Option`.

use super::Operand;

macro_rules! operand_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name(u32);

        impl $name {
            /// What an operand holds for it.
            #[inline]
            pub const fn bits(self) -> u32 {
                self.0
            }
        }

        impl From<$name> for Operand {
            #[inline]
            fn from(immediate: $name) -> Operand {
                Operand(immediate.0)
            }
        }

        impl From<Operand> for $name {
            #[inline]
            fn from(operand: Operand) -> $name {
                $name(operand.0)
            }
        }
    )*};
}

operand_types! {
    /// The immediate of `add` and `sub`: twelve bits, shifted left by twelve or not. An operand holds the plain number.
    Imm12;
    /// The immediate of `and`, `orr` and `eor`: a rotated run of ones, repeated.
    LogicalImm;
    /// The immediate of `fmov`: a sign, three bits of exponent and four of fraction.
    Fp8;
    /// How a register operand is shifted. For `lsl`, an operand holds the plain amount.
    Shift;
    /// How a register operand or an index is extended and then shifted left.
    Extend;
}

impl Imm12 {
    /// The immediate for a number.
    #[inline]
    pub fn new(value: u64) -> Option<Imm12> {
        (value & !0xfff == 0 || value & !0xff_f000 == 0).then_some(Imm12(value as u32))
    }

    #[inline]
    pub(super) fn field(self) -> u32 {
        if self.0 <= 0xfff { self.0 } else { 0x1000 | self.0 >> 12 }
    }
}

/// The low `width` bits of a value, repeated to fill 64. The width is a power of two.
#[inline]
pub fn replicate(value: u64, width: u32) -> u64 {
    let mask = u64::MAX >> (64 - width);
    (value & mask) * (u64::MAX / mask)
}

impl LogicalImm {
    /// The immediate for the low `width` bits of a value, where the width is 8, 16, 32 or 64.
    #[inline]
    pub fn new(value: u64, width: u32) -> Option<LogicalImm> {
        let value = replicate(value, width);
        if value == 0 || value == u64::MAX {
            return None;
        }
        // Turn the start of a run to bit 0. The period is then that run and the zeros at the top.
        let rotation = (value & value.wrapping_add(1)).trailing_zeros() % 64;
        let turned = value.rotate_right(rotation);
        let ones = turned.trailing_ones();
        let period = ones + turned.leading_zeros();
        if value.rotate_right(period) != value {
            return None;
        }
        let length = ((period * 2).wrapping_neg() | (ones - 1)) & 63;
        Some(LogicalImm((period / 64) << 12 | (rotation.wrapping_neg() & (period - 1)) << 6 | length))
    }

    /// The immediate that a field N:immr:imms stands for, if it is the usual one for a value of this width.
    #[inline]
    pub(super) fn from_field(field: u32, width: u32) -> Option<LogicalImm> {
        let period = LogicalImm(field).period()?;
        let valid = field >> 13 == 0 && period <= width && field >> 6 & 63 < period && !field & (period - 1) != 0;
        valid.then_some(LogicalImm(field))
    }

    #[inline]
    fn period(self) -> Option<u32> {
        (self.0 >> 6 & 64 | !self.0 & 63).checked_ilog2().map(|log2| 1 << log2)
    }

    /// The value, repeated to fill 64 bits.
    pub fn value(self) -> u64 {
        let period = self.period().expect("the immediate is valid");
        replicate(u64::MAX >> (63 - (self.0 & (period - 1))), period).rotate_right(self.0 >> 6 & 63)
    }
}

impl Fp8 {
    /// The immediate for the bits of an IEEE number that is 16, 32 or 64 bits wide.
    #[inline]
    pub fn new(bits: u64, width: u32) -> Option<Fp8> {
        let byte = bits >> (width - 8) & 0x80 | bits >> (Self::fraction_bits(width) - 4) & 0x7f;
        Some(Fp8(byte as u32)).filter(|immediate| immediate.expand(width) == bits)
    }

    /// The bits of the number at a width of 16, 32 or 64.
    #[inline]
    pub fn expand(self, width: u32) -> u64 {
        let (byte, low) = (u64::from(self.0), Self::fraction_bits(width) - 4);
        let top = 1 << (width - 2);
        let exponent = if byte & 0x40 == 0 { top } else { top - (0x40 << low) };
        (byte >> 7) << (width - 1) | exponent | (byte & 0x3f) << low
    }

    fn fraction_bits(width: u32) -> u32 {
        match width {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }
}

/// A way to shift. Only logical instructions rotate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "named as in assembly")]
#[rustfmt::skip]
pub enum ShiftKind { Lsl, Lsr, Asr, Ror }

impl ShiftKind {
    pub(crate) const ALL: [ShiftKind; 4] = [ShiftKind::Lsl, ShiftKind::Lsr, ShiftKind::Asr, ShiftKind::Ror];

    /// How assembly writes it.
    pub fn name(self) -> &'static str {
        ["lsl", "lsr", "asr", "ror"][self as usize]
    }
}

impl Shift {
    /// No shift.
    pub const NONE: Shift = Shift(0);

    /// The shift of a register that has `width` bits.
    #[inline]
    pub fn new(kind: ShiftKind, amount: u64, width: u32) -> Option<Shift> {
        (amount < width.into()).then_some(Shift((kind as u32) << 6 | amount as u32))
    }

    /// The way that it shifts.
    #[inline]
    pub fn kind(self) -> ShiftKind {
        ShiftKind::ALL[self.0 as usize >> 6]
    }

    /// The bits that it shifts by.
    #[inline]
    pub fn amount(self) -> u32 {
        self.0 & 63
    }
}

/// A way to extend. An index takes only `Uxtw`, `Sxtw`, `Sxtx` and `Uxtx`, which is written `lsl`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "named as in assembly")]
#[rustfmt::skip]
pub enum ExtendKind { Uxtb, Uxth, Uxtw, Uxtx, Sxtb, Sxth, Sxtw, Sxtx }

impl ExtendKind {
    pub(crate) const ALL: [ExtendKind; 8] = {
        use ExtendKind::*;
        [Uxtb, Uxth, Uxtw, Uxtx, Sxtb, Sxth, Sxtw, Sxtx]
    };

    /// The extension of a number that has `width` bits.
    #[inline]
    pub fn new(signed: bool, width: u32) -> Option<ExtendKind> {
        matches!(width, 8 | 16 | 32 | 64).then(|| Self::ALL[4 * usize::from(signed) + width.ilog2() as usize - 3])
    }

    /// The bits that it reads.
    #[inline]
    pub fn width(self) -> u32 {
        8 << (self as u32 & 3)
    }

    /// How assembly writes it.
    pub fn name(self) -> &'static str {
        ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"][self as usize]
    }
}

impl Extend {
    /// All 64 bits, not shifted.
    pub const NONE: Extend = Extend::plain(ExtendKind::Uxtx);

    /// An extension and a shift. That of an index must be 0 or the logarithm of the size of the access.
    #[inline]
    pub fn new(kind: ExtendKind, amount: u64) -> Option<Extend> {
        (amount <= 4).then_some(Extend((kind as u32) << 3 | amount as u32))
    }

    /// An extension with no shift.
    #[inline]
    pub const fn plain(kind: ExtendKind) -> Extend {
        Extend((kind as u32) << 3)
    }

    /// The way that it extends.
    #[inline]
    pub fn kind(self) -> ExtendKind {
        ExtendKind::ALL[self.0 as usize >> 3 & 7]
    }

    /// The bits that it shifts by.
    #[inline]
    pub fn amount(self) -> u32 {
        self.0 & 7
    }
}
