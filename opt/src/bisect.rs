//! Finding the run of a pass that breaks a program, by skipping all runs after a limit.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use mcc_ir::Global;

use crate::Pass;

/// Numbers the runs of passes. The numbers are reproducible only on one thread.
#[derive(Debug)]
pub struct Bisection {
    limit: u64,
    /// The number of runs so far, and a line for each.
    log: Mutex<(u64, String)>,
}

impl Bisection {
    /// Creates a bisection that allows the first `limit` runs.
    pub fn new(limit: u64) -> Bisection {
        Bisection { limit, log: Mutex::default() }
    }

    /// Counts a run of `pass` on `function`, and returns `true` if it is within the limit.
    pub(crate) fn should_run(&self, pass: Pass, function: &Global<'_>) -> bool {
        let (count, lines) = &mut *self.log.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        let negation = if *count <= self.limit { "" } else { "NOT " };
        let _ = writeln!(lines, "BISECT: {negation}running pass ({count}) {pass} on {}", function.display_name());
        *count <= self.limit
    }

    /// Returns a line for each run so far, in LLVM's format.
    pub fn get_log(&self) -> String {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).1.clone()
    }
}
