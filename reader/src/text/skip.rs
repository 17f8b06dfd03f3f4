//! Passing over text without understanding it.

use std::ops::Range;

use memchr::memmem;

use super::Cursor;
use super::search::first_of;
use mcc_ir::{Error, Result, SourceOffset};

const BLOCK_ADDRESS: &[u8] = b"blockaddress";

/// The mark that closes a bracket.
pub(super) fn closing(open: u8) -> Option<u8> {
    match open {
        b'(' => Some(b')'),
        b'[' => Some(b']'),
        b'{' => Some(b'}'),
        b'<' => Some(b'>'),
        _ => None,
    }
}

impl Cursor<'_> {
    /// Consumes one token, whatever it is. A sigil is a token of its own only before a quote or a bracket.
    pub fn skip_token(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.is_at_end() => return Err(self.expected("more")),
            b'"' => drop(self.parse_raw_string()?),
            b'%' | b'@' | b'!' | b'#' | b'^' => self.advance(1 + self.name_at(1).len()),
            _ => self.advance(self.name_at(0).len().max(1)),
        }
        Ok(())
    }

    /// Consumes one token or, from an opening bracket, all up to its partner. For short stretches.
    pub fn skip_tree(&mut self) -> Result<()> {
        let mut depth = 0u32;
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.skip_token()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

/// Skips bracketed stretches, stopping only at brackets, quotes and comments, and notes each `blockaddress` on the way.
pub(super) struct Skipper {
    /// The offsets of each `blockaddress` still ahead, in strings and comments too, the nearest last.
    candidates: Vec<usize>,
    /// The offset of each `blockaddress` that is a keyword.
    pub block_addresses: Vec<u32>,
}

impl Skipper {
    /// Creates a skipper that notes each `blockaddress` within `range` of `source`.
    pub fn new(source: &[u8], range: Range<usize>) -> Skipper {
        let found = memmem::find_iter(&source[range.clone()], BLOCK_ADDRESS);
        let mut candidates: Vec<usize> = found.map(|offset| range.start + offset).collect();
        candidates.reverse();
        Skipper { candidates, block_addresses: Vec::new() }
    }

    /// Consumes all from the opening bracket at the cursor to its partner `close`.
    pub fn skip_group(&mut self, cursor: &mut Cursor<'_>, close: u8) -> Result<()> {
        let (source, start, open) = (cursor.source, cursor.at, cursor.peek());
        let (mut at, mut depth) = (start + 1, 1u32);
        while depth != 0 {
            let stop = first_of(source, at, [open, close, b'"', b';', b'/']);
            while let Some(candidate) = self.candidates.pop_if(|candidate| *candidate < stop) {
                if candidate >= at {
                    self.note_block_address(&Cursor { source, at: candidate });
                }
            }
            at = match source[stop..] {
                [] => return Err(unclosed_error(source, start, close)),
                [b';', ..] => first_of(source, stop, *b"\n\r"),
                [b'"', ..] => {
                    let mut string = Cursor { source, at: stop };
                    string.parse_raw_string()?;
                    string.at
                }
                [b'/', b'*', ref rest @ ..] => match memmem::find(rest, b"*/") {
                    Some(length) => stop + length + 4,
                    None => return Err(Error::new(SourceOffset(stop as u32), "this comment is not closed")),
                },
                [mark, ..] => {
                    depth = depth + u32::from(mark == open) - u32::from(mark == close);
                    stop + 1
                }
            };
        }
        cursor.advance(at - start);
        Ok(())
    }

    /// Notes the text at the cursor if it is the keyword `blockaddress`, and no part of a name.
    pub fn note_block_address(&mut self, cursor: &Cursor<'_>) {
        let before = cursor.source[cursor.at - 1];
        if cursor.peek_word() == BLOCK_ADDRESS && !mcc_ir::syntax::is_name_byte(before) && !b"%@!".contains(&before) {
            self.block_addresses.push(cursor.offset());
        }
    }
}

/// The error for a bracket without a partner. It points at the next line that surely lies outside the bracket.
#[cold]
fn unclosed_error(source: &[u8], start: usize, close: u8) -> Error {
    let starts_item = |line: &[u8]| {
        ["define ", "declare ", "attributes ", "@", "!"].iter().any(|word| line.starts_with(word.as_bytes()))
    };
    let mut lines = memchr::memchr_iter(b'\n', &source[start..]).map(|newline| start + newline + 1);
    let at = lines.find(|&line| starts_item(&source[line..])).unwrap_or(source.len());
    Cursor { source, at }.expected(&format!("'{}'", char::from(close)))
}

/// The stray quote or bracket that has most likely led the scan astray, so that it failed far away at `failure`.
#[cold]
pub(super) fn find_first_imbalance(mut text: Cursor<'_>, failure: SourceOffset) -> Option<Error> {
    let mut open: Vec<(u8, Cursor<'_>)> = Vec::new();
    while text.position() <= failure && !text.is_at_end() {
        let (token, mark) = (text, text.peek());
        if mark == b'"' && text.parse_raw_string().ok().is_none_or(|string| string.contains(&b'\n')) {
            return Some(token.error("this string has no closing quote on its line"));
        } else if mark != b'"' {
            text.skip_token().ok()?;
        }
        open.extend(closing(mark).map(|close| (close, token)));
        if b")]}>".contains(&mark) {
            // Only a function's body ends at the start of a line.
            let ends_body = mark == b'}' && token.source[..token.at].ends_with(b"\n");
            match open.pop() {
                Some((close, _)) if close == mark && (open.is_empty() || !ends_body) => {}
                Some((_, opening)) if !open.is_empty() => return Some(opening.error("this bracket is not closed")),
                _ => return Some(token.error("this bracket closes nothing")),
            }
        }
    }
    None
}
