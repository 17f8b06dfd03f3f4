//! The mid-level passes of mcc: IR in, IR out.
//!
//! An [`Optimizer`] runs a [`Pipeline`] of [`Pass`]es on one function at a time. The full pipeline takes a whole module
//! through the stages of [`ipo`].

mod analysis;
mod bisect;
mod budget;
mod complex;
mod context;
mod deinterleave;
pub mod ipo;
mod loops;
mod optimizer;
mod pass;
mod pass_manager;
mod pipeline;
mod scalar;
mod scratch;
mod shape;
mod target;
mod utils;
mod vector;
mod vectorize;
mod widen;

pub use bisect::Bisection;
pub use context::{Context, Remark, RemarkKind};
pub use optimizer::{FunctionJob, Optimizer};
pub use pass::{Level, Pass, Pipeline};
pub use target::Target;
