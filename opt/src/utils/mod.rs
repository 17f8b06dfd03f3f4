//! Transformations that several passes are built from.

pub(crate) mod cfg;
pub(crate) mod clone;
pub(crate) mod loop_form;
pub(crate) mod ssa_updater;
