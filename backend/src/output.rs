//! What a compilation gives back.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::Diagnostic;

/// A further output that the options ask for. The caller writes it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SideFile {
    /// The path that the options give for it.
    pub path: PathBuf,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// The result of a compilation.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The object, assembly or IR, as [`Options::file_type`](crate::Options::file_type) says.
    pub bytes: Vec<u8>,
    /// The further outputs, such as that of [`Options::stack_usage_file`](crate::Options::stack_usage_file).
    pub side_files: Vec<SideFile>,
    /// The warnings that the options leave enabled, in source order.
    pub warnings: Vec<Diagnostic>,
    /// The remarks that the options asked for, in source order.
    pub remarks: Vec<Diagnostic>,
    /// The functions as printed for [`Options::print_after`](crate::Options::print_after).
    pub dumps: String,
    /// The time in each phase, summed over threads, if [`Options::time_passes`](crate::Options::time_passes) is set.
    pub timings: Vec<(&'static str, Duration)>,
}

impl Output {
    /// The dumps, warnings, remarks and timings as `mcc` prints them, for an input called `file`.
    pub fn report(&self, file: &str) -> String {
        let mut report = self.dumps.clone();
        report.extend(self.warnings.iter().chain(&self.remarks).map(|diagnostic| diagnostic.render(file)));
        let total: Duration = self.timings.iter().map(|timing| timing.1).sum();
        for (phase, time) in self.timings.iter().copied().chain((!self.timings.is_empty()).then_some(("total", total)))
        {
            let (milliseconds, percent) = (1e3 * time.as_secs_f64(), 100.0 * time.div_duration_f64(total));
            let _ = writeln!(report, "{milliseconds:10.3} ms {percent:5.1}%  {phase}");
        }
        report
    }
}
