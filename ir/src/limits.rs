//! The bounds on input. What exceeds one is refused with an error; `docs/limits.md` lists them for users.

/// The largest input, in bytes, so that a [`SourceOffset`](crate::SourceOffset) fits in 32 bits.
pub const SOURCE_BYTES: usize = u32::MAX as usize;
/// The widest integer type.
pub const INT_BITS: u32 = 4096;
/// The most lanes of a vector type.
pub const LANES: u32 = 4096;
/// The highest address space.
pub const ADDRESS_SPACE: u32 = (1 << 14) - 1;
/// How deeply types may nest, and how deeply constants may. Code may recurse on both.
pub const NESTING: u32 = 128;
/// The most scalars and vectors in an aggregate that is used as a value. Aggregates in memory have no such bound.
pub const AGGREGATE_LEAVES: u64 = 1 << 16;
/// The most digits of an integer literal: more than the widest integer needs.
pub const LITERAL_DIGITS: usize = 2048;
/// The most indices of a constant `getelementptr` that are not plain numbers.
pub const UNFOLDED_INDICES: u32 = 8;

/// Returns the message for a type or a constant that exceeds [`NESTING`].
#[cold]
pub fn describe_nesting_limit() -> String {
    format!("types and constants may nest at most {NESTING} deep")
}
