//! What a thread notes for the user on the way: times, warnings, remarks and dumps.

use std::time::{Duration, Instant};

use mcc_ir::{Global, SourceOffset};
use mcc_opt::Remark;

use super::reporter::Reporter;
use super::session::ValidatedOptions;
use super::warnings::Warning;
use crate::{Diagnostic, Options, Output, Severity, SideFile};

#[derive(Default, Debug)]
pub struct CompileLog {
    /// When the current phase began, if phases are timed.
    phase_start: Option<Instant>,
    timings: Vec<(&'static str, Duration)>,
    pub warnings: Vec<Warning>,
    pub remarks: Vec<Remark>,
    pub side_files: Vec<SideFile>,
    /// Each with the position of its function.
    dumps: Vec<(SourceOffset, String)>,
}

impl CompileLog {
    pub fn new(options: &Options) -> CompileLog {
        CompileLog { phase_start: options.time_passes.then(Instant::now), ..CompileLog::default() }
    }

    /// Charges the time since the previous call to a phase.
    #[inline]
    pub fn record_phase_time(&mut self, phase: &'static str) {
        if let Some(start) = self.phase_start {
            let now = Instant::now();
            self.charge(phase, now - start);
            self.phase_start = Some(now);
        }
    }

    fn charge(&mut self, phase: &'static str, time: Duration) {
        match self.timings.iter_mut().find(|timing| timing.0 == phase) {
            Some(timing) => timing.1 += time,
            None => self.timings.push((phase, time)),
        }
    }

    pub fn dump(&mut self, phase: &str, function: &Global<'_>, text: impl std::fmt::Display) {
        let name = function.name.escape_ascii();
        self.dumps.push((function.position, format!("; *** @{name} after {phase} ***\n{text}\n")));
    }

    /// Adds `text` ahead of all dumps.
    pub fn add_text(&mut self, text: String) {
        self.dumps.push((SourceOffset::default(), text));
    }

    /// Takes over what a worker noted. The time spent waiting for the worker is charged to nothing.
    pub fn absorb(&mut self, mut other: CompileLog) {
        other.timings.into_iter().for_each(|(phase, time)| self.charge(phase, time));
        self.warnings.append(&mut other.warnings);
        self.remarks.append(&mut other.remarks);
        self.dumps.append(&mut other.dumps);
        self.phase_start = self.phase_start.map(|_| Instant::now());
    }

    pub fn into_output(
        mut self,
        bytes: Vec<u8>,
        warnings: Vec<Diagnostic>,
        plan: &ValidatedOptions<'_>,
        reporter: &mut Reporter<'_>,
    ) -> Output {
        self.remarks.retain(|remark| plan.reports(remark));
        self.remarks.sort_by_key(|remark| remark.position);
        self.dumps.sort_by_key(|dump| dump.0);
        let remarks = self.remarks.iter().map(|Remark { pass, position, message, .. }| {
            reporter.locate(Severity::Remark, *position, format!("{message} [{pass}]"))
        });
        let dumps = self.dumps.into_iter().map(|dump| dump.1).collect();
        Output {
            bytes,
            side_files: self.side_files,
            warnings,
            remarks: remarks.collect(),
            dumps,
            timings: self.timings,
        }
    }
}
