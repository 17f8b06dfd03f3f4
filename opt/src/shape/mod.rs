//! The analysis of counted loops, and giving them a faster shape.

mod counted;
mod linear;
mod main_loop;
mod masked;
mod order;
mod region;
mod streams;
mod unroll;

pub use counted::{CountedLoop, build_first};
pub use linear::{Extension, Linear, to_integer};
pub use main_loop::{MainLoop, State, weigh_rare_branch};
pub use masked::MaskedUpdate;
pub use order::{order_by_result, relieve_pressure};
pub use region::{Region, escaping_values, values_of};
pub use streams::{Cursor, Stream, Streams, bump_pointers};
pub use unroll::{Unrolled, unroll};
