//! Facts about a function that passes, the verifier and the back end share.
//!
//! Each analysis of the control flow is a value that is reused: `compute` overwrites it and keeps its memory. None
//! recurses, and each takes near-linear time on any graph. They speak only of blocks that are reachable and that
//! existed when they were computed.

mod cache;
mod dominators;
mod frequencies;
mod known_bits;
mod loops;
mod order;

pub use crate::tables::{clear_map, refill};
pub use cache::Analyses;
pub use dominators::Dominators;
pub use frequencies::Frequencies;
pub use known_bits::{KnownBits, sign_bits};
pub use loops::{Loop, Loops};
pub use order::ReversePostOrder;
