//! Prints mcc's errors and warnings as a front end would, at their location in the source.

use std::path::Path;

use mcc_backend::{Diagnostic, Location, SourceLocation};

/// The name under which a diagnostic points into the IR of `source_path`.
pub fn name_ir(source_path: &Path) -> String {
    format!("<IR of {}>", source_path.display())
}

/// Renders `diagnostic` at its source location, or else in the IR of `source_path`.
pub fn render(mut diagnostic: Diagnostic, source_path: &Path) -> String {
    let Some(source_location) = diagnostic.source_location.take() else {
        return diagnostic.render(&name_ir(source_path));
    };
    let SourceLocation { file, line, column } = *source_location;
    // `#line` can name anything, such as a device.
    let text = if file.is_file() { std::fs::read(&file).unwrap_or_default() } else { Vec::new() };
    let without_excerpt = Location { line, column, before: String::new(), after: String::new() };
    diagnostic.location = Some(Location::find(&text, line, column).unwrap_or(without_excerpt));
    diagnostic.message = diagnostic.message_without_position().into();
    // Debug information has absolute paths, where a front end prints them as the command line spells them.
    let working_directory = std::env::current_dir().unwrap_or_default();
    let is_main_file = working_directory.join(source_path) == file;
    let name = if is_main_file { source_path } else { file.strip_prefix(&working_directory).unwrap_or(&file) };
    diagnostic.render(&name.to_string_lossy())
}
