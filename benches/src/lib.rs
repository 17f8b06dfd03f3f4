//! Measures mcc beside llc, on real programs and on complex-number kernels.

pub mod builds;
mod cache;
pub mod compare;
pub mod compilers;
pub mod kernels;
pub mod programs;
pub mod rank;
mod report;
mod trace;

use std::path::Path;

/// The folder of this package.
fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Whether `name` contains one of `filters`, or there are none.
fn is_selected(name: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}
