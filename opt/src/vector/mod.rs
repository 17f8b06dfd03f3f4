//! The cost model and the IR builders that the vector transformations share.

mod cost;
mod lanes;
mod sums;

pub use cost::{cost, registers};
pub use lanes::*;
pub use sums::{additive_identity, sum_tree};
