//! Errors, warnings and remarks, with their locations.

use std::fmt::{self, Write};
use std::path::PathBuf;

use mcc_ir::SourceOffset;

use crate::{Severity, WarningGroup};

/// The most bytes of the source line that are shown on each side of the place. Real lines reach 400 kB.
const EXCERPT_RADIUS: usize = 160;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A place in the source text.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Location {
    /// The line, from 1.
    pub line: usize,
    /// The byte in the line, from 1.
    pub column: usize,
    /// The text of the line before the place, shortened if it is long.
    pub before: String,
    /// The text of the line from the place on, shortened if it is long.
    pub after: String,
}

impl Location {
    /// The location at `line` and `column` of `text`, both from 1. Returns `None` if `text` has no such line.
    pub fn find(text: &[u8], line: usize, column: usize) -> Option<Location> {
        let line_start = std::iter::once(0)
            .chain(memchr::memchr_iter(b'\n', text).map(|index| index + 1))
            .nth(line.checked_sub(1)?)?;
        let offset = line_start.checked_add(column.saturating_sub(1))?;
        Some(Locator::new(text).locate(SourceOffset(offset.try_into().ok()?))).filter(|location| location.line == line)
    }
}

/// A location in the file that a front end translated into the IR.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceLocation {
    /// The file, joined to the directory of the compilation.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
}

/// An error, a warning or a remark.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What it says.
    pub message: String,
    /// Where it points; `None` for a fault in the options.
    pub location: Option<Location>,
    /// The length of the message's prefix that locates it in an input that is not text, as "instruction 3 of @f: " does.
    pub(crate) inline_position_length: u32,
    /// The group of a warning, also of one that `-Werror` has made an error.
    pub group: Option<WarningGroup>,
    /// Where `!dbg` says that the instruction or function of an error or warning comes from.
    pub source_location: Option<Box<SourceLocation>>,
    /// The number in the instruction's `!srcloc`, which only the front end that wrote it can decode.
    pub source_cookie: Option<u64>,
}

impl Diagnostic {
    /// A diagnostic that is not about the source text.
    pub(crate) fn unlocated(severity: Severity, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic {
            severity,
            message,
            location: None,
            inline_position_length: 0,
            group: None,
            source_location: None,
            source_cookie: None,
        }
    }

    /// Creates a diagnostic at a position that is described in words, because the input is not text.
    pub(crate) fn at_described_position(severity: Severity, position: &str, message: &str) -> Diagnostic {
        let prefix = format!("{position}: ");
        Diagnostic { inline_position_length: prefix.len() as u32, ..Diagnostic::unlocated(severity, prefix + message) }
    }

    /// Returns `true` if the diagnostic points into the input, by line or, for bitcode, in words.
    pub fn has_position(&self) -> bool {
        self.location.is_some() || self.inline_position_length != 0
    }

    /// The message, without the words that locate it in an input that is not text.
    pub fn message_without_position(&self) -> &str {
        self.message.get(self.inline_position_length as usize..).unwrap_or(&self.message)
    }

    /// The diagnostic as a compiler prints it: `file:line:col: error: message`, the source line and a caret. A note
    /// with the [`source_location`](Diagnostic::source_location) follows, if that is known.
    pub fn render(&self, file: &str) -> String {
        let mut text = match (&self.location, self.has_position()) {
            (Some(_), _) => format!("{}:{self}\n", Printable(file)),
            (None, true) => format!("{}: {self}\n", Printable(file)),
            (None, false) => format!("mcc: {self}\n"),
        };
        if let Some(Location { before, after, .. }) = &self.location
            && (!before.is_empty() || !after.is_empty())
        {
            let (before, after) = (Printable(before).to_string(), Printable(after));
            let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
            text += &format!("{before}{after}\n{indent}^\n");
        }
        if let Some(SourceLocation { file, line, column }) = self.source_location.as_deref() {
            text += &format!("{}:{line}:{column}: note: compiled from here\n", Printable(&file.to_string_lossy()));
        }
        text
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { line, column, .. }) = self.location {
            write!(f, "{line}:{column}: ")?;
        }
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
        };
        write!(f, "{severity}: {}", Printable(&self.message))?;
        match self.group {
            Some(group) if self.severity == Severity::Error => write!(f, " [-Werror,-W{group}]"),
            Some(group) => write!(f, " [-W{group}]"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// Text from the input, with the characters that a terminal or a CI log would act on escaped.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c == '\t' || !c.is_control();
        self.0.chars().try_for_each(|c| if is_plain(c) { f.write_char(c) } else { write!(f, "\\{:02X}", u32::from(c)) })
    }
}

/// Finds lines and columns, in linear time over all if the positions ascend.
pub(crate) struct Locator<'a> {
    source: &'a [u8],
    offset: usize,
    line: usize,
    line_start: usize,
}

impl<'a> Locator<'a> {
    pub fn new(source: &'a [u8]) -> Locator<'a> {
        let start = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Locator { source, offset: start, line: 1, line_start: start }
    }

    pub fn diagnostic(&mut self, severity: Severity, position: SourceOffset, message: impl Into<String>) -> Diagnostic {
        Diagnostic { location: Some(self.locate(position)), ..Diagnostic::unlocated(severity, message) }
    }

    fn locate(&mut self, position: SourceOffset) -> Location {
        let offset = self.source.len().min(position.0 as usize);
        if offset < self.offset {
            *self = Locator::new(self.source);
        }
        let offset = offset.max(self.offset);
        for newline in memchr::memchr_iter(b'\n', &self.source[self.offset..offset]) {
            self.line += 1;
            self.line_start = self.offset + newline + 1;
        }
        self.offset = offset;

        let start = self.line_start.max(offset.saturating_sub(EXCERPT_RADIUS));
        let rest = &self.source[offset..self.source.len().min(offset + EXCERPT_RADIUS)];
        let after = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let ellipsis = |is_cut| if is_cut { "..." } else { "" };
        let before = String::from_utf8_lossy(&self.source[start..offset]);
        Location {
            line: self.line,
            column: offset - self.line_start + 1,
            before: format!("{}{before}", ellipsis(start > self.line_start)),
            after: format!("{}{}", String::from_utf8_lossy(after), ellipsis(after.len() == EXCERPT_RADIUS)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str, at: &str, message: &str) -> String {
        let position = SourceOffset(source.find(at).unwrap() as u32);
        Locator::new(source.as_bytes()).diagnostic(Severity::Error, position, message).render("in.ll")
    }

    #[test]
    fn the_caret_stands_under_the_place() {
        assert_eq!(render("one\r\n\té two\r\n", "two", "bad"), "in.ll:2:5: error: bad\n\té two\n\t  ^\n");
    }

    #[test]
    fn a_byte_order_mark_is_no_column() {
        assert_eq!(render("\u{feff}one", "one", "bad"), render("one", "one", "bad"));
    }

    #[test]
    fn control_characters_stay_text() {
        assert_eq!(render("\x1b[2J x", "x", "a\nb"), "in.ll:1:6: error: a\\0Ab\n\\1B[2J x\n       ^\n");
    }

    #[test]
    fn a_long_line_is_shortened() {
        let text = render(&format!("{0}x{0}", " ".repeat(100_000)), "x", "bad");
        assert!(text.starts_with("in.ll:1:100001: error: bad\n...") && text.len() < 600, "{text}");
    }
}
