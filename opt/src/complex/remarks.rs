//! The outcome of a transformation: its saving, or the reason that it was not applied.

use std::fmt;

/// The cost of some code before and after, in micro-operations.
#[derive(Clone, Copy, Debug)]
pub struct Saving {
    pub before: u32,
    pub after: u32,
}

/// Why code stays as it is.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Missed {
    #[error("no complex arithmetic was found")]
    NoPairs,
    #[error("the real and imaginary parts are not computed alike, or not by operations that vectors have")]
    Irregular,
    #[error("keeping the parts interleaved would take {after} micro-operations instead of {before}")]
    Unprofitable { before: u32, after: u32 },
    #[error("the loop cannot be widened without a count that is known on entry")]
    NotCounted,
    #[error(
        "the loop cannot be widened for a branch other than a test for NaN or a bounds check; a select would allow it"
    )]
    Branch,
    #[error("the loop cannot be widened for a call; inlining it, or -fcx-limited-range for a division, would allow it")]
    Call,
    #[error("the loop cannot be widened for a volatile, atomic or masked access")]
    Effect,
    #[error("the loop cannot be widened unless its addresses move by fixed strides, and each array has one type")]
    Address,
    #[error("each iteration waits for the product of the last, which complex instructions would make slower")]
    Recurrence,
    #[error("the loop is too large; splitting it would allow it")]
    TooLarge,
    #[error("the loop is not widened because the function is optimised for size")]
    Size,
}

impl fmt::Display for Saving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} micro-operations instead of {}", self.after, self.before)
    }
}
