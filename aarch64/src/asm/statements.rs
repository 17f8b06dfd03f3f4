//! Splits text into statements, without comments.

use super::Error;

/// Labels and then an instruction or a directive, any of which may be missing.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    /// The line that it ends on, counted from 0.
    pub(super) line: usize,
    pub(super) text: Vec<u8>,
}

impl Statement {
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error { line: self.line, statement: super::quote(&self.text), message: message.into() }
    }
}

/// The length of the string or character constant that text starts with, up to the end of the line if it is not closed.
pub(super) fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    match text {
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        [b'\'', ..] => 1,
        _ => loop {
            match text.get(at) {
                Some(b'"') => break at + 1,
                Some(b'\\') if at + 1 < text.len() => at += 2,
                Some(b'\n') | None => break at,
                Some(_) => at += 1,
            }
        },
    }
}

/// The statements of a text that are not empty.
pub(super) fn split(mut text: &[u8]) -> Result<Vec<Statement>, Error> {
    let mut statements = Vec::new();
    let mut current = Statement { line: 0, text: Vec::new() };
    let line_length = |text: &[u8]| memchr::memchr(b'\n', text).unwrap_or(text.len());
    loop {
        let length = match text {
            [] | [b'\n' | b';', ..] => {
                if !current.text.is_empty() {
                    statements.push(Statement { line: current.line, text: current.text.trim_ascii_end().to_vec() });
                    current.text.clear();
                }
                let Some(&separator) = text.first() else { return Ok(statements) };
                current.line += usize::from(separator == b'\n');
                1
            }
            [b'/', b'/', ..] => line_length(text),
            [b'#', ..] if current.text.is_empty() => line_length(text),
            [b'/', b'*', rest @ ..] => {
                let end = memchr::memmem::find(rest, b"*/").ok_or_else(|| current.error("a comment is not closed"))?;
                current.line += memchr::memchr_iter(b'\n', &rest[..end]).count();
                current.text.extend((!current.text.is_empty()).then_some(b' '));
                end + 4
            }
            [space, ..] if space.is_ascii_whitespace() && current.text.is_empty() => 1,
            [first, ..] => {
                let length = match first {
                    b'"' | b'\'' => quoted_length(text),
                    _ => {
                        1 + text[1..]
                            .iter()
                            .take_while(|byte| !matches!(byte, b'\n' | b';' | b'/' | b'"' | b'\''))
                            .count()
                    }
                };
                current.text.extend_from_slice(&text[..length]);
                length
            }
        };
        text = &text[length..];
    }
}

/// The parts of a text between the commas that are outside brackets and strings.
pub(super) fn split_commas(text: &[u8]) -> Vec<&[u8]> {
    let (mut parts, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b'"' | b'\'' => at += quoted_length(&text[at..]) - 1,
            b',' if depth == 0 => parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim_ascii()),
            _ => {}
        }
        at += 1;
    }
    parts.extend((!text.trim_ascii().is_empty()).then(|| text[start..].trim_ascii()));
    parts
}
