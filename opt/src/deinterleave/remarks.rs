//! The remarks for the transformations that were applied.

use std::fmt;

use crate::complex::Saving;
use crate::shape::Unrolled;
use crate::widen::Widened;

/// What was done.
#[derive(Clone, Copy, Debug)]
pub enum Applied {
    Widened(Widened),
    /// With the loop inside it.
    WidenedNest(Widened),
    Rewritten(Saving),
    IntegerProducts,
    Unrolled(Unrolled),
}

impl fmt::Display for Widened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "to {} iterations at a time ({})", self.copies, self.saving)?;
        if self.tests_for_nans {
            f.write_str(", with one test for NaN")?;
        }
        match self.overlap_checks {
            0 => Ok(()),
            1 => f.write_str(", behind 1 check for overlap"),
            checks => write!(f, ", behind {checks} checks for overlap"),
        }
    }
}

impl fmt::Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Applied::Widened(widened) => write!(f, "widened the loop {widened}"),
            Applied::WidenedNest(widened) => write!(f, "widened the outer loop {widened}"),
            Applied::Rewritten(saving) => write!(f, "kept the real and imaginary parts interleaved ({saving})"),
            Applied::IntegerProducts => f.write_str("multiplied integer pairs without taking them apart"),
            Applied::Unrolled(Unrolled { copies, is_unpredicated, .. }) => {
                let kind = if *is_unpredicated { "an unpredicated" } else { "a" };
                write!(f, "added {kind} main loop of {copies} iterations at a time")
            }
        }
    }
}
