//! Identifies this build of the launcher to caches, which key their entries on a compiler's version text.

use std::hash::{DefaultHasher, Hasher};

use crate::failure::Result;
use crate::process;

/// Prints a line that changes whenever the executable does. The package version alone stays the same between releases.
pub fn print_identity() -> Result<()> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&process::read_file(&std::env::current_exe()?)?);
    process::print(&format!("mcc-launcher: {} ({:016x})\n", env!("CARGO_PKG_VERSION"), hasher.finish()))
}
