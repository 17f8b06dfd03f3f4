//! Widths and arrangements, and how those of an operand follow from that of its instruction.

use crate::features::Features;

/// The width or arrangement of an instruction.
///
/// It is that of the result, also where an instruction widens or narrows. If there is no result, or it is a reduction,
/// a predicate or a general register made from a vector register, it is that of the first vector input.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "named as in assembly")]
#[rustfmt::skip]
pub enum Arrangement {
    None,
    W, X,
    B, H, S, D, Q,
    V8B, V16B, V4H, V8H, V2S, V4S, V1D, V2D,
    ZB, ZH, ZS, ZD, ZQ,
}

impl Arrangement {
    /// Every arrangement, in the order of their numbers.
    pub const ALL: [Arrangement; 21] = {
        use Arrangement::*;
        [None, W, X, B, H, S, D, Q, V8B, V16B, V4H, V8H, V2S, V4S, V1D, V2D, ZB, ZH, ZS, ZD, ZQ]
    };

    /// The scalar in a vector register that has `1 << log2` bytes.
    #[inline]
    pub const fn scalar(log2: u32) -> Arrangement {
        Self::ALL[Arrangement::B as usize + log2 as usize]
    }

    /// The NEON vector of 128 bits if `full`, else 64, whose elements have `1 << log2` bytes.
    #[inline]
    pub const fn neon(log2: u32, full: bool) -> Arrangement {
        Self::ALL[Arrangement::V8B as usize + 2 * log2 as usize + full as usize]
    }

    /// The SVE vector whose elements have `1 << log2` bytes.
    #[inline]
    pub const fn scalable(log2: u32) -> Arrangement {
        Self::ALL[Arrangement::ZB as usize + log2 as usize]
    }

    /// The logarithm of the bytes in an element. A scalar is its own element.
    #[inline]
    pub const fn element_log2(self) -> u32 {
        const LOGARITHMS: &[u8] = &[0, 2, 3, 0, 1, 2, 3, 4, 0, 0, 1, 1, 2, 2, 3, 3, 0, 1, 2, 3, 4];
        LOGARITHMS[self as usize] as u32
    }

    /// The bits in an element.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        8 << self.element_log2()
    }

    /// The bytes in the whole; for SVE, at a vector length of 128 bits.
    #[inline]
    pub const fn bytes(self) -> u32 {
        const BYTES: &[u8] = &[0, 4, 8, 1, 2, 4, 8, 16, 8, 16, 8, 16, 8, 16, 8, 16, 16, 16, 16, 16, 16];
        BYTES[self as usize] as u32
    }

    /// The number of elements; for SVE, at a vector length of 128 bits.
    #[inline]
    pub const fn lanes(self) -> u32 {
        self.bytes() >> self.element_log2()
    }

    /// Whether it is `W` or `X`.
    #[inline]
    pub const fn is_general(self) -> bool {
        matches!(self, Arrangement::W | Arrangement::X)
    }

    /// Whether it is a NEON arrangement.
    #[inline]
    pub const fn is_neon(self) -> bool {
        self as u8 >= Arrangement::V8B as u8 && !self.is_scalable()
    }

    /// Whether it is an SVE arrangement.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self as u8 >= Arrangement::ZB as u8
    }

    /// An arrangement of the same kind with other elements.
    const fn with(self, log2: u32, full: bool) -> Arrangement {
        if self.is_scalable() {
            Arrangement::scalable(log2)
        } else if self.is_neon() {
            Arrangement::neon(log2, full)
        } else {
            Arrangement::scalar(log2)
        }
    }
}

/// How the arrangement of an operand follows from that of its instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum View {
    /// The same, but `V1D` is written as `D`.
    Same,
    /// The same, even `V1D`.
    Exact,
    /// This one, whatever the instruction's.
    Fixed(Arrangement),
    /// One element, as a scalar.
    Element,
    /// A scalar twice as wide as an element.
    WideElement,
    /// The general register that holds an element.
    General,
    /// `X` if the instruction is not `W` and the next operand extends 64 bits, else `W`.
    Extended,
    /// As many bytes.
    Bytes,
    /// An SVE vector whose elements do not matter, which is written as `ZD`.
    Bits,
    /// 128 bits of the same elements.
    Full,
    /// Elements twice as wide; a vector has 128 bits.
    Wide,
    /// As many elements, half as wide.
    Narrow,
    /// As many bits, in elements twice as wide.
    Paired,
    /// As many bits, in elements half as wide. A scalar counts as 128 bits.
    Halved,
    /// As many bits, in elements a quarter as wide.
    Quartered,
    /// A scalar as large as the lanes are when each has `1 << n` bytes.
    Stored(u8),
}

impl View {
    /// The operand's arrangement in an instruction of this arrangement.
    #[inline(always)]
    /// The arrangement of the operand, in an instruction of `arrangement`.
    pub const fn of(self, arrangement: Arrangement) -> Arrangement {
        if matches!(self, View::Same) && !matches!(arrangement, Arrangement::V1D) {
            arrangement
        } else {
            self.derive(arrangement)
        }
    }

    const fn derive(self, arrangement: Arrangement) -> Arrangement {
        let (log2, full) = (arrangement.element_log2(), arrangement.bytes() == 16);
        match self {
            View::Same => Arrangement::D,
            View::Exact => arrangement,
            View::Extended => Arrangement::X,
            View::Fixed(fixed) => fixed,
            View::Element => Arrangement::scalar(log2),
            View::WideElement => Arrangement::scalar(log2 + 1),
            View::General if log2 == 3 => Arrangement::X,
            View::General => Arrangement::W,
            View::Bits => Arrangement::ZD,
            View::Bytes => arrangement.with(0, full),
            View::Full if arrangement.is_scalable() => arrangement,
            View::Full => Arrangement::neon(log2, true),
            View::Wide => arrangement.with(log2 + 1, true),
            View::Narrow => arrangement.with(log2 - 1, false),
            View::Paired => arrangement.with(log2 + 1, full),
            View::Halved if arrangement.is_neon() || arrangement.is_scalable() => arrangement.with(log2 - 1, full),
            View::Halved => Arrangement::neon(log2 - 1, true),
            View::Stored(size) => Arrangement::scalar(4 - log2 + size as u32),
            View::Quartered => arrangement.with(log2 - 2, full),
        }
    }
}

/// The arrangements that a row allows, and the bits that each of them flips in its encoding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrangements {
    members: u32,
    pub(crate) bits: [u32; Arrangement::ALL.len()],
    /// The members that need `extra` besides the features of the row.
    demanding: u32,
    extra: Features,
}

impl Arrangements {
    pub(crate) const fn new(members: &[(Arrangement, u32)]) -> Arrangements {
        Arrangements { members: 0, bits: [0; Arrangement::ALL.len()], demanding: 0, extra: Features::empty() }
            .and(members)
    }

    /// These arrangements and more.
    pub(crate) const fn and(mut self, mut more: &[(Arrangement, u32)]) -> Arrangements {
        while let [(arrangement, bits), rest @ ..] = more {
            self.members |= 1 << *arrangement as u32;
            self.bits[*arrangement as usize] = *bits;
            more = rest;
        }
        self
    }

    /// These arrangements and more, which need a feature.
    pub(crate) const fn and_with(self, extra: Features, more: &[(Arrangement, u32)]) -> Arrangements {
        Arrangements { demanding: Arrangements::new(more).members, extra, ..self.and(more) }
    }

    /// Some of these arrangements.
    pub(crate) const fn only(mut self, mut kept: &[Arrangement]) -> Arrangements {
        self.members = 0;
        while let [arrangement, rest @ ..] = kept {
            self.members |= 1 << *arrangement as u32;
            kept = rest;
        }
        self
    }

    /// The members, in the order of [`Arrangement::ALL`].
    pub(crate) fn iter(&self) -> impl Iterator<Item = Arrangement> + use<> {
        let mut remaining = self.members;
        std::iter::from_fn(move || {
            let lowest = *Arrangement::ALL.get(remaining.trailing_zeros() as usize)?;
            remaining &= remaining - 1;
            Some(lowest)
        })
    }

    #[inline]
    pub(crate) const fn contains(&self, arrangement: Arrangement) -> bool {
        self.members >> arrangement as u32 & 1 != 0
    }

    #[inline]
    pub(crate) fn features(&self, arrangement: Arrangement) -> Features {
        if self.demanding >> arrangement as u32 & 1 != 0 { self.extra } else { Features::empty() }
    }
}
