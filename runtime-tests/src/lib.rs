//! What the tests of compiled programs share. `runtime-tests/README.md` says how to write one.

mod case;
mod directives;
mod disassembly;
pub mod front_ends;
pub mod tools;

pub use case::Case;
pub use disassembly::disassemble;
