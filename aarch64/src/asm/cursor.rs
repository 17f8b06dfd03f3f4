//! Reads the words, strings and punctuation of one statement.

use std::borrow::Cow;

use super::statements::quoted_length;
use super::{Step, quote};

/// What is left of a statement. Every method first skips white space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

impl<'a> Cursor<'a> {
    pub(super) fn rest(&mut self) -> &'a [u8] {
        self.0 = self.0.trim_ascii_start();
        self.0
    }

    pub(super) fn peek(&mut self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub(super) fn is_done(&mut self) -> bool {
        self.peek().is_none()
    }

    pub(super) fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.rest().split_at(length);
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.take(length)
    }

    /// Skips some text, in either case, if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes()));
        self.take(if found { text.len() } else { 0 });
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Step {
        if self.eat(text) { Ok(()) } else { Err(format!("expected `{text}`")) }
    }

    pub(super) fn expect_end(&mut self) -> Step {
        if self.is_done() { Ok(()) } else { Err(format!("unexpected `{}`", quote(self.0))) }
    }

    /// The letters, digits and underscores that come next.
    pub(super) fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// The position among `words` of the word that comes next, in either case. It is skipped if it is among them.
    pub(super) fn choice<'w>(&mut self, words: impl IntoIterator<Item = &'w str>) -> Option<usize> {
        let mut after = *self;
        let word = after.word();
        let position = words.into_iter().position(|candidate| word.eq_ignore_ascii_case(candidate.as_bytes()))?;
        *self = after;
        Some(position)
    }

    /// The name of a symbol, which may be in quotes.
    pub(super) fn name(&mut self) -> Step<Cow<'a, [u8]>> {
        let name =
            if self.peek() == Some(b'"') { self.string()?.into() } else { Cow::from(self.take_while(is_name_byte)) };
        if name.is_empty() || name.contains(&0) { Err("expected a name".into()) } else { Ok(name) }
    }

    /// The contents of a string or a character constant.
    pub(super) fn string(&mut self) -> Step<Vec<u8>> {
        let Some(mark @ (b'"' | b'\'')) = self.peek() else { return Err("expected a string".into()) };
        let mut rest = &self.take(quoted_length(self.0))[1..];
        let mut contents = Vec::new();
        loop {
            let (byte, length) = match rest {
                [last] if *last == mark => return Ok(contents),
                [] | [b'\\'] => return Err("a string is not closed".into()),
                [b'\\', b'x' | b'X', digits @ ..] => numeric_escape(digits, 16, 2),
                [b'\\', b'0'..=b'7', ..] => numeric_escape(&rest[1..rest.len().min(4)], 8, 1),
                [b'\\', letter, ..] => {
                    (b"bfnrt".iter().position(|x| x == letter).map_or(*letter, |at| b"\x08\x0c\n\r\t"[at]), 2)
                }
                [plain, ..] => (*plain, 1),
            };
            contents.push(byte);
            rest = &rest[length..];
        }
    }

    /// A floating-point number in decimal, as text.
    pub(super) fn decimal(&mut self) -> &'a str {
        let text = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        str::from_utf8(text).expect("the bytes are ASCII")
    }
}

/// The byte that the leading digits stand for, and the length of the escape.
fn numeric_escape(text: &[u8], radix: u8, prefix_length: usize) -> (u8, usize) {
    let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(radix.into()));
    digits.fold((0, prefix_length), |(byte, length), digit| (byte.wrapping_mul(radix) | digit as u8, length + 1))
}
