//! The passes that work on one function without regard to its loops.

pub(crate) mod constant_intrinsics;
pub(crate) mod correlated;
pub(crate) mod dce;
pub(crate) mod dse;
pub(crate) mod gvn;
pub(crate) mod instcombine;
pub(crate) mod memcpy_opt;
pub(crate) mod simplify_cfg;
pub(crate) mod sink;
pub(crate) mod sroa;
pub(crate) mod tail_calls;
