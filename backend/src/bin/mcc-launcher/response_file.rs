//! Expands `@file` arguments as clang does.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{fs, io};

/// How deeply response files may nest. It also ends a cycle.
const MAX_DEPTH: usize = 64;

/// A command line with the contents of its response files in place of their names.
#[derive(Default, Debug)]
pub struct Expansion {
    pub arguments: Vec<OsString>,
    /// Whether a response file was a pipe, which the compiler cannot read a second time.
    pub has_consumed_pipe: bool,
}

/// Replaces each `@file` in `arguments` with the words in that file. As in clang, nested names are relative to the
/// working directory, and the name of a missing file stays an ordinary argument.
pub fn expand(arguments: &[OsString]) -> io::Result<Expansion> {
    let mut expansion = Expansion::default();
    expansion.append(arguments, 0)?;
    Ok(expansion)
}

/// The text of a response file that holds `arguments`.
pub fn quote(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for argument in arguments {
        for &byte in argument.as_bytes() {
            text.extend((byte.is_ascii_whitespace() || b"\\\"'".contains(&byte)).then_some(b'\\'));
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}

impl Expansion {
    fn append(&mut self, arguments: &[OsString], depth: usize) -> io::Result<()> {
        for argument in arguments {
            let path = argument.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
            let Some(path) = path.filter(|path| path.exists()) else {
                self.arguments.push(argument.clone());
                continue;
            };
            let fail = |error| io::Error::other(format!("cannot expand the response file {}: {error}", path.display()));
            if depth == MAX_DEPTH {
                return Err(fail(io::Error::other(format!("it is recursive, or nested more than {MAX_DEPTH} deep"))));
            }
            self.has_consumed_pipe |= !path.is_file();
            self.append(&tokenize(&fs::read(path).and_then(decode).map_err(fail)?), depth + 1)?;
        }
        Ok(())
    }
}

/// Removes a byte order mark, and converts the text to UTF-8 if the mark says that it is UTF-16.
fn decode(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    let text = match &bytes[..] {
        [0xff, 0xfe, text @ ..] => String::from_utf16le(text),
        [0xfe, 0xff, text @ ..] => String::from_utf16be(text),
        [0xef, 0xbb, 0xbf, text @ ..] => return Ok(text.to_vec()),
        _ => return Ok(bytes),
    };
    text.map(String::into_bytes).map_err(io::Error::other)
}

/// Splits `text` by GNU rules, which are not the shell's: there are no comments, a backslash escapes any byte even
/// between single quotes, an unclosed quote ends with the text, and empty words are dropped.
fn tokenize(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(opening)) if byte == opening => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}
