//! Stack offsets with a fixed and a scalable part.

/// The size of an SVE vector at a vector length of 128 bits.
pub(crate) const VECTOR_BYTES: i64 = 16;
/// The size of an SVE predicate at a vector length of 128 bits.
pub(crate) const PREDICATE_BYTES: i64 = 2;

/// A distance on the stack.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Offset {
    pub bytes: i64,
    /// Further bytes for each 128 bits of the vector length; a multiple of [`PREDICATE_BYTES`].
    pub scalable: i64,
}

impl Offset {
    pub(crate) const fn fixed(bytes: i64) -> Offset {
        Offset { bytes, scalable: 0 }
    }

    pub(crate) const fn scalable(scalable: i64) -> Offset {
        Offset { bytes: 0, scalable }
    }
}

impl std::ops::Sub for Offset {
    type Output = Offset;

    fn sub(self, other: Offset) -> Offset {
        Offset { bytes: self.bytes - other.bytes, scalable: self.scalable - other.scalable }
    }
}
