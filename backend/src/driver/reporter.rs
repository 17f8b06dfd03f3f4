//! Turns errors and warnings into diagnostics, located in the IR and in the front end's source.

use mcc_ir::{Error, Module, SourceOffset};

use super::parallel::guard;
use super::source_locations::SourceMap;
use super::warnings::Warning;
use crate::diagnostic::Locator;
use crate::warning::resolve_severity;
use crate::{Diagnostic, Options, Severity};

pub struct Reporter<'a> {
    module: &'a Module<'a>,
    locator: Locator<'a>,
    /// Built for the first located diagnostic.
    source_map: Option<SourceMap<'a>>,
}

impl<'a> Reporter<'a> {
    pub fn new(module: &'a Module<'a>, source: &'a [u8]) -> Reporter<'a> {
        Reporter { module, locator: Locator::new(source), source_map: None }
    }

    /// Creates a diagnostic at a position in the IR.
    pub fn locate(&mut self, severity: Severity, position: SourceOffset, message: String) -> Diagnostic {
        match self.module.describe_position(position) {
            Some(description) => Diagnostic::at_described_position(severity, &description, &message),
            None => self.locator.diagnostic(severity, position, message),
        }
    }

    pub fn describe(&mut self, severity: Severity, position: Option<SourceOffset>, message: &str) -> Diagnostic {
        let Some(position) = position else { return Diagnostic::unlocated(severity, message) };
        let mut diagnostic = self.locate(severity, position, message.into());
        let source_map = self.source_map.get_or_insert_with(|| SourceMap::new(self.module));
        // If the diagnostic reports a panic in the reader, reading the function again repeats it.
        _ = guard(None, || {
            source_map.annotate(&mut diagnostic, position);
            Ok(())
        });
        diagnostic
    }

    /// Applies the `-W` flags to `warnings`, and sorts them. The first that becomes an error is returned as one.
    pub fn describe_warnings(
        &mut self,
        mut warnings: Vec<Warning>,
        options: &Options,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        if options.suppress_warnings {
            return Ok(Vec::new());
        }
        warnings.sort_by_key(|warning| warning.position);
        // A pass may have duplicated a call.
        warnings.dedup_by(|a, b| a.position == b.position && a.message == b.message);
        let mut diagnostics = Vec::new();
        for Warning { group, position, message } in warnings {
            let Some(severity) = resolve_severity(group, &options.warning_flags) else { continue };
            let diagnostic = Diagnostic { group: Some(group), ..self.describe(severity, position, &message) };
            if severity == Severity::Error {
                return Err(diagnostic);
            }
            diagnostics.push(diagnostic);
        }
        Ok(diagnostics)
    }
}

/// Creates the diagnostic for an error in the top level of `source`, for which no module exists.
pub fn describe_read_error(source: &[u8], error: &Error) -> Diagnostic {
    match mcc_reader::describe_position(source, error.position()) {
        Some(description) => Diagnostic::at_described_position(Severity::Error, &description, error.message()),
        None => Locator::new(source).diagnostic(Severity::Error, error.position(), error.message()),
    }
}
