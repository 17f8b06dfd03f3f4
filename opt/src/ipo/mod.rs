//! Interprocedural optimization. A module goes through three stages, each on any number of threads:
//!
//! | Stage | State | Does |
//! |---|---|---|
//! | Reading | [`ReadQueue`] | Decodes what the roots reach, and cleans up each function by itself |
//! | Bottom-up | [`Program`] | Inlines, simplifies and summarizes each function after its callees |
//! | Code generation | [`OptimizedModule`] | Hands out the functions that are still referenced |
//!
//! The result does not depend on the threads: a function only ever consults those that precede it in one fixed order, and
//! waits for them if necessary.

pub(crate) mod function_attrs;
mod global_dce;
mod global_opt;
pub(crate) mod inline;
mod program;
mod read_queue;
pub(crate) mod references;

pub use global_dce::OptimizedModule;
pub use program::{OptimizedFunction, Program};
pub use read_queue::{PreparedDefinition, ReadQueue};
