//! AAPCS64 and its variants: where arguments and results travel, and what a call preserves.
//!
//! Types that C cannot name travel as llc passes them, so that objects from both compilers link together.

mod assign;
mod carrier;
mod preserved;

pub(crate) use assign::{ARGUMENT_REGISTERS, Assigner, Location, Piece, returns_in_memory};
pub(crate) use carrier::{Carrier, carrier, holds_scalable, scalable_blocks, scalable_carrier};
pub use preserved::has_variant_convention;
pub(crate) use preserved::{callee_pops, is_supported, popped_bytes, preserved, preserved_by_unwinding};
