//! Tokens. A cursor always rests on the first byte of one: each method that takes a token also takes the space after it.

use std::fmt;

use mcc_ir::syntax::{self, is_name_byte};
use mcc_ir::{Error, Name, Result, SourceOffset};

use super::search::{end_of_name, end_of_spaces, first_of};

const NAME: u8 = 1 << 0;
const SPACE: u8 = 1 << 1;
const COMMENT: u8 = 1 << 2;
const COLON: u8 = 1 << 3;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            _ if is_name_byte(byte) => NAME,
            b' ' | b'\t' | b'\r' | b'\n' | 0 => SPACE,
            b';' | b'/' => COMMENT,
            b':' => COLON,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is_in(byte: u8, classes: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

/// A range of offsets in the text.
#[derive(Clone, Copy, Default, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

/// What follows a sigil. `%0` and `%"0"` are different things.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Symbol<'a> {
    Number(u32),
    Name(Name<'a>),
}

impl<'a> Symbol<'a> {
    /// Returns the name, or the digits of the number.
    pub fn to_name(&self) -> Name<'a> {
        match self {
            Symbol::Number(number) => number.to_string().into_bytes().into(),
            Symbol::Name(name) => name.clone(),
        }
    }

    /// Formats the symbol after `sigil`.
    pub fn display(&self, sigil: char) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Symbol::Number(number) => write!(f, "{sigil}{number}"),
            Symbol::Name(name) => write!(f, "{}", syntax::symbol(sigil, name)),
        })
    }
}

/// A position in the text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'a> {
    pub source: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token from `offset` on.
    #[inline]
    pub fn new(source: &'a [u8], offset: u32) -> Cursor<'a> {
        let mut cursor = Cursor { source, at: offset as usize };
        cursor.advance(0);
        cursor
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.at as u32
    }

    #[inline]
    pub fn position(&self) -> SourceOffset {
        SourceOffset(self.offset())
    }

    /// The text from `start` up to this token.
    #[inline]
    pub fn span_from(&self, start: u32) -> Span {
        Span { start, end: self.offset() }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// The first byte of the token, or zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.source.get(self.at + distance).copied().unwrap_or(0)
    }

    /// The `N` bytes that start `distance` bytes on, unless the text ends before.
    #[inline(always)]
    pub fn window<const N: usize>(&self, distance: usize) -> Option<&'a [u8; N]> {
        window(self.source, self.at + distance)
    }

    /// Consumes a token of `length` bytes.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at = match self.window(length) {
            Some(&[next, _]) if !is_in(next, SPACE | COMMENT) => self.at + length,
            Some(&[b' ', next]) if !is_in(next, SPACE | COMMENT) => self.at + length + 1,
            _ => after_blanks(self.source, self.at + length),
        };
    }

    /// Consumes a punctuation mark, if it is next.
    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    /// Consumes `...`, if it is next.
    #[inline]
    pub fn eat_ellipsis(&mut self) -> bool {
        let found = self.peek() == b'.' && self.rest().starts_with(b"...");
        if found {
            self.advance(3);
        }
        found
    }

    /// Steps through a list whose opening mark is taken: whether an item follows. Takes the commas and `close`.
    #[inline(always)]
    pub fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected_comma_or(close))
        }
    }

    /// The name bytes that start `distance` bytes on.
    #[inline]
    pub fn name_at(&self, distance: usize) -> &'a [u8] {
        let start = self.at + distance;
        self.source.get(start..end_of_name(self.source, start)).unwrap_or_default()
    }

    /// The keyword that is next; empty if there is none, or if it is a label.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        let word = self.name_at(0);
        if self.peek_at(word.len()) == b':' { &[] } else { word }
    }

    /// Consumes a keyword, if it is next. Only when inlined is the comparison a few instructions and not a call.
    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let start = self.offset() as usize;
        if self.source.get(start..start + word.len()) != Some(word.as_bytes()) {
            return false;
        }
        match self.window(word.len()) {
            Some(&[b' ', next]) if !is_in(next, SPACE | COMMENT) => self.at += word.len() + 1,
            _ if is_in(self.peek_at(word.len()), NAME | COLON) => return false,
            _ => self.at = after_blanks(self.source, self.at + word.len()),
        }
        true
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    /// Consumes the next keyword if `meaning` knows it.
    #[inline]
    pub fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// As [`Cursor::eat_keyword`], where one must follow.
    #[inline]
    pub fn parse_keyword<T>(&mut self, what: &str, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        self.eat_keyword(meaning).ok_or_else(|| self.expected(what))
    }

    /// The number that starts `distance` bytes on, and where it ends, if there is one and it fits.
    #[inline(always)]
    pub fn digits_at(&self, distance: usize) -> Option<(u64, usize)> {
        match self.window(distance).and_then(|&word| leading_digits(word)) {
            Some((number, count)) => Some((number, distance + count)),
            None => self.many_digits_at(distance),
        }
    }

    #[inline(never)]
    fn many_digits_at(&self, distance: usize) -> Option<(u64, usize)> {
        let (mut number, mut end) = (0u64, distance);
        while let digit @ 0..=9 = self.peek_at(end).wrapping_sub(b'0') {
            number = number.checked_mul(10)?.checked_add(digit.into())?;
            end += 1;
        }
        (end != distance).then_some((number, end))
    }

    /// Consumes a decimal number without a sign, after a sigil of `distance` bytes.
    #[inline(always)]
    pub fn parse_number_at<T: TryFrom<u64>>(&mut self, distance: usize) -> Result<T> {
        let number = self.digits_at(distance).and_then(|(number, end)| Some((T::try_from(number).ok()?, end)));
        let (number, end) = number.ok_or_else(|| self.no_number_error(distance))?;
        self.advance(end);
        Ok(number)
    }

    #[inline(always)]
    pub fn parse_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.parse_number_at(0)
    }

    /// Consumes a string, and returns what stands between its quotes.
    pub fn parse_raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.at + 1, first_of(self.source, self.at + 1, *b"\""));
        if end == self.source.len() {
            return Err(self.error("this string has no closing quote"));
        }
        self.advance(end + 1 - self.at);
        Ok(&self.source[start..end])
    }

    /// Consumes a string, and decodes its escapes.
    pub fn parse_string(&mut self) -> Result<Name<'a>> {
        let stop = first_of(self.source, self.at + 1, *b"\"\\");
        if self.peek() != b'"' || self.source.get(stop) != Some(&b'"') {
            return self.parse_raw_string().map(|text| unescape(text).into());
        }
        let text = &self.source[self.at + 1..stop];
        self.advance(text.len() + 2);
        Ok(text.into())
    }

    /// Consumes the name or number after a sigil of `distance` bytes.
    #[inline]
    pub fn parse_symbol_at(&mut self, distance: usize) -> Result<Symbol<'a>> {
        match self.peek_at(distance) {
            b'0'..=b'9' => self.parse_number_at(distance).map(Symbol::Number),
            b'"' => self.parse_quoted_name(distance).map(Symbol::Name),
            _ => {
                let name = self.name_at(distance);
                if name.is_empty() {
                    return Err(self.expected("a name"));
                }
                self.advance(distance + name.len());
                Ok(Symbol::Name(name.into()))
            }
        }
    }

    /// Consumes a sigil and its name or number.
    #[inline]
    pub fn parse_symbol(&mut self, sigil: u8, what: &str) -> Result<Symbol<'a>> {
        if self.peek() == sigil { self.parse_symbol_at(1) } else { Err(self.expected(what)) }
    }

    fn parse_quoted_name(&mut self, distance: usize) -> Result<Name<'a>> {
        let position = self.position();
        self.at += distance;
        let name = self.parse_string()?;
        if memchr::memchr(0, &name).is_some() {
            Err(Error::new(position, "a name cannot contain a zero byte"))
        } else {
            Ok(name)
        }
    }

    /// Checks that nothing is left of a stretch of text.
    pub fn expect_end(&self, end: u32) -> Result<()> {
        if self.offset() == end { Ok(()) } else { Err(self.expected("the end of this declaration")) }
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position(), message)
    }

    /// The error that this token is not `what`.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let ending = if self.is_at_end() { " before the end of the file" } else { "" };
        self.error(format!("expected {what}{ending}"))
    }

    #[cold]
    fn no_number_error(&self, distance: usize) -> Error {
        if self.peek_at(distance).is_ascii_digit() {
            self.error("this number is too large")
        } else {
            self.expected("a number")
        }
    }

    #[cold]
    fn expected_comma_or(&self, mark: u8) -> Error {
        self.expected(&format!("',' or '{}'", char::from(mark)))
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(&format!("'{word}'"))
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Error {
        self.expected(&format!("'{}'", char::from(mark)))
    }
}

#[inline(always)]
fn window<const N: usize>(source: &[u8], start: usize) -> Option<&[u8; N]> {
    // Offsets fit in 32 bits, and saying so spares a test for overflow.
    let start = start as u32 as usize;
    source.get(start..start + N)?.try_into().ok()
}

/// The value and the count of the digits that eight bytes start with, if there are one to seven. A loop would mispredict
/// the length of nearly every number.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> Option<(u64, usize)> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let values = u64::from_le_bytes(bytes) ^ (0x30 * ONES);
    // The top bit of each byte above 9. A carry only spoils bytes after the first such.
    let count = ((values | values.wrapping_add(0x76 * ONES)) & (0x80 * ONES)).trailing_zeros() / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    // Joins neighbours into pairs, those into fours, and those into the number.
    let digits = values << (64 - 8 * count);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
}

/// The offset after the space and comments that start at `at`.
#[inline(never)]
fn after_blanks(source: &[u8], at: usize) -> usize {
    // Most are the way from one instruction to the next.
    match window(source, at) {
        Some(&[b'\n', b' ', b' ', next]) if !is_in(next, SPACE | COMMENT) => at + 3,
        Some(&[b'\n', next, ..]) if !is_in(next, SPACE | COMMENT) => at + 1,
        _ => after_any_blanks(source, at),
    }
}

#[inline(never)]
fn after_any_blanks(source: &[u8], mut at: usize) -> usize {
    loop {
        at = match source.get(at..).unwrap_or_default() {
            [b' ', b' ', b' ', ..] => end_of_spaces(source, at),
            [byte, ..] if is_in(*byte, SPACE) => at + 1,
            [b';', ..] => first_of(source, at, *b"\n\r"),
            [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                Some(length) => at + length + 4,
                None => return at,
            },
            _ => return at,
        };
    }
}

/// Decodes `\\` and `\41`. Any other backslash stands for itself.
pub(super) fn unescape(mut text: &[u8]) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match *text {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => hex(high).zip(hex(low)).map_or((b'\\', 1), |(h, l)| ((h << 4 | l) as u8, 3)),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_read_whatever_follows_them() {
        for digits in (0..=20).map(|count| &"18446744073709551615"[..count]) {
            for next in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                let source = [b"%", digits.as_bytes(), &[next], b"99999999"].concat();
                let expected = digits.parse().ok().map(|number| (number, 1 + digits.len()));
                assert_eq!(Cursor::new(&source, 0).digits_at(1), expected);
            }
        }
    }
}
