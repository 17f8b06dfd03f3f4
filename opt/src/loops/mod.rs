//! The passes that work on loops.

pub(crate) mod deletion;
pub(crate) mod idiom;
pub(crate) mod indvars;
pub(crate) mod licm;
pub(crate) mod rotate;
pub(crate) mod strength_reduce;
pub(crate) mod unroll;
pub(crate) mod unswitch;
