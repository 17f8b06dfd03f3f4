//! The columns that relate an instruction to others, and the properties that selection patterns depend on.

use super::{Op, SUMMARIES};

bitflags::bitflags! {
    /// Semantic properties of an instruction, other than its [`Effects`](super::Effects).
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Properties: u8 {
        /// A NEON instruction that computes its result, as opposed to a move, a permutation, a load or a store.
        const NEON_ARITHMETIC = 1 << 0;
        /// Interprets elements as floating-point numbers. Those of 16 bits are `half`, unless it requires `BF16`.
        const FLOAT_ARITHMETIC = 1 << 1;
        /// Reads only the lowest bit of each lane of its governing predicate, if it has one.
        const GOVERNED_PER_LANE = 1 << 2;
        /// Defines a predicate that is zero in inactive lanes and in the bits between lanes.
        const ZEROES_INACTIVE = 1 << 3;
        /// A gather, scatter or prefetch that extends the low 32 bits of each offset.
        const EXTENDS_OFFSETS = 1 << 4;
    }
}

/// The instructions that perform the same operation as another on different operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Variants {
    /// The NEON instruction whose last input is one lane of a register.
    pub by_lane: Option<Op>,
    /// The NEON instruction that reads its narrow inputs from, or writes its narrow result to, an upper half.
    pub upper: Option<Op>,
    /// The SVE load that sign-extends each element where this one zero-extends it.
    pub sign_extending: Option<Op>,
}

impl Variants {
    pub(super) const NONE: Variants = Variants { by_lane: None, upper: None, sign_extending: None };
}

impl Op {
    /// Returns `true` if the instruction has all of `properties`.
    #[inline]
    pub fn has(self, properties: Properties) -> bool {
        SUMMARIES[self as usize].2.contains(properties)
    }

    /// The instructions that perform the same operation on different operands.
    #[inline]
    pub fn variants(self) -> Variants {
        self.desc().variants
    }
}
