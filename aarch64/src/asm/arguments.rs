//! The arguments of macros and repetitions, and their substitution into a body.

use super::cursor::is_name_byte;
use super::statements::quoted_length;

/// Splits `text` into arguments, each with its offset. Outside parentheses and strings, commas separate them, and so do
/// spaces that are not beside an operator. In `.altmacro` mode, `<...>` is a string too.
pub(super) fn split_arguments(text: &[u8], is_alternate: bool) -> Vec<(usize, &[u8])> {
    let is_operator = |byte: &u8| b"+-*/|&^<>=".contains(byte);
    let skip_spaces = |index: usize| text.len() - text[index..].trim_ascii_start().len();
    let find_bracketed_end =
        |index| find_bracketed_length(&text[index..]).filter(|_| is_alternate).map(|it| index + it);
    let (mut arguments, mut start) = (Vec::new(), skip_spaces(0));
    let (mut index, mut depth, mut bracketed_end) = (start, 0, None);
    while let Some(&byte) = text.get(index) {
        let mut next = index + 1;
        let ends_argument = match byte {
            b'(' | b')' => {
                depth += if byte == b'(' { 1 } else { -1 };
                false
            }
            b'"' | b'\'' => {
                next = index + quoted_length(&text[index..]);
                false
            }
            b'<' if index == start => {
                bracketed_end = find_bracketed_end(index);
                next = bracketed_end.unwrap_or(next);
                false
            }
            b',' => depth == 0,
            _ if byte.is_ascii_whitespace() => {
                next = skip_spaces(index);
                let is_joined = bracketed_end != Some(index)
                    && (is_operator(&text[index - 1]) || text.get(next).is_some_and(is_operator));
                depth == 0 && !is_joined && text.get(next).is_some_and(|&byte| byte != b',')
            }
            _ => false,
        };
        if ends_argument {
            arguments.push((start, text[start..index].trim_ascii_end()));
            next = skip_spaces(next);
            start = next;
        }
        index = next;
    }
    if start < text.len() {
        arguments.push((start, text[start..].trim_ascii_end()));
    }
    arguments
}

/// Returns the length of the `<...>` string that `text` starts with, in which `!` escapes the next character.
fn find_bracketed_length(text: &[u8]) -> Option<usize> {
    let mut index = 1;
    while *text.get(index)? != b'>' {
        index += 1 + usize::from(text[index] == b'!');
    }
    Some(index + 1)
}

/// Returns the contents of `argument` if it is a `<...>` string.
pub(super) fn parse_bracketed(argument: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = argument.strip_prefix(b"<")?.strip_suffix(b">")?.iter().copied();
    Some(
        std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'!' { bytes.next() } else { Some(byte) }))
            .collect(),
    )
}

pub(super) fn strip_quotes(text: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = text { inner } else { text }
}

/// What the references in one expansion of a body stand for.
pub(super) struct Substitution<'a> {
    /// The name and value of each parameter.
    pub(super) bindings: &'a [(&'a [u8], &'a [u8])],
    /// The value of `\@`, which counts all expansions.
    pub(super) expansion_index: usize,
    /// The value of `\+`, which counts those of this body.
    pub(super) repetition_index: usize,
    /// Whether a parameter needs no backslash, as after `.altmacro`.
    pub(super) is_alternate: bool,
}

impl Substitution<'_> {
    /// Appends the first token of `text` to `out`, substituted, and returns the remaining text.
    pub(super) fn substitute_token<'t>(&self, text: &'t [u8], out: &mut Vec<u8>) -> &'t [u8] {
        let split_word = |text: &'t [u8], is_part: fn(u8) -> bool| {
            text.split_at(text.iter().take_while(|&&byte| is_part(byte)).count())
        };
        let (name, rest) = match text {
            [b'\\', counter @ (b'@' | b'+'), rest @ ..] => {
                let index = if *counter == b'@' { self.expansion_index } else { self.repetition_index };
                out.extend(index.to_string().bytes());
                return rest;
            }
            [b'\\', b'(', b')', rest @ ..] if !self.bindings.is_empty() => return rest,
            [b'\\', rest @ ..] => split_word(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            [first, rest @ ..] if self.is_alternate && !is_name_byte(*first) => (&[][..], rest),
            _ if self.is_alternate => split_word(text, is_name_byte),
            _ => (&[][..], split_word(text, |byte| byte != b'\\').1),
        };
        match self.bindings.iter().find(|binding| binding.0 == name && !name.is_empty()) {
            Some((_, value)) => {
                out.extend_from_slice(value);
                rest.strip_prefix(b"&").filter(|_| self.is_alternate).unwrap_or(rest)
            }
            None => {
                out.extend_from_slice(&text[..text.len() - rest.len()]);
                rest
            }
        }
    }
}
