//! Names, strings and lists as textual IR spells them. All of it is ASCII.

use std::fmt::{self, Display, Write};

/// Returns `true` if `byte` may occur in a name without quotes.
pub const fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_')
}

fn escape(byte: u8, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if (b' '..=b'~').contains(&byte) { f.write_char(byte.into()) } else { write!(f, "\\{byte:02X}") }
}

/// Formats a string in quotes.
pub fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            if matches!(byte, b'"' | b'\\') { write!(f, "\\{byte:02X}")? } else { escape(byte, f)? }
        }
        f.write_char('"')
    })
}

/// Formats a name after its sigil, in quotes if it needs them.
pub fn symbol(sigil: char, name: &[u8]) -> impl Display {
    let is_plain =
        name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(|&byte| is_name_byte(byte));
    fmt::from_fn(move |f| {
        if is_plain { write!(f, "{sigil}{}", name.escape_ascii()) } else { write!(f, "{sigil}{}", quoted(name)) }
    })
}

/// Formats items with commas between them.
pub fn list(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        items
            .clone()
            .enumerate()
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}
