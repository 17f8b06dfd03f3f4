//! Arithmetic on real and imaginary parts becomes arithmetic on interleaved pairs.
//!
//! 1. [`lift`] turns instructions into [`terms`], one for each lane, whatever shuffles carried them.
//! 2. [`pairs`] and [`matching`] join the terms of the two parts into a graph of pairs.
//! 3. [`emit`] and [`gather`] turn that into registers, with FCMLA and FCADD where they fit.
//! 4. [`cost`](crate::vector::cost) decides between the old code and the new.
//!
//! [`rewrite`] does this to a block in place.

mod emit;
mod exits;
mod gather;
mod graph;
pub(crate) mod integer;
mod intrinsic;
mod lift;
mod matching;
mod pairs;
mod remarks;
mod rewrite;
mod roots;
mod terms;

pub(crate) use emit::{Emitter, Pack, Places};
pub(crate) use exits::rebuild;
pub(crate) use gather::store_registers;
pub(crate) use graph::Graph;
pub(crate) use lift::{Lanes, Lifter};
pub(crate) use remarks::{Missed, Saving};
pub(crate) use rewrite::{Rewriter, remove_from};
pub(crate) use roots::{is_deinterleaving, is_interleaving, split_offset};
pub(crate) use terms::{Carried, Cell, Form, Term, TermId, Terms, size};
