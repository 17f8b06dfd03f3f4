//! Symbol names as diagnostics show them.

use std::fmt::{self, Write};

/// The longest demangled name. Substitutions let a short symbol stand for an exponentially long one.
const MAX_NAME_BYTES: usize = 1 << 16;

/// A string that refuses to grow beyond [`MAX_NAME_BYTES`].
#[derive(Default)]
struct BoundedString(String);

impl Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

/// Returns the Rust or C++ name that `symbol` encodes, or else `symbol` itself.
pub fn demangle(symbol: &[u8]) -> String {
    let (text, mut name) = (String::from_utf8_lossy(symbol), BoundedString::default());
    let result = match symbol {
        // A Rust symbol of the legacy scheme is a valid C++ one too, so Rust's goes first.
        [b'_', b'R' | b'Z', ..] if let Ok(symbol) = rustc_demangle::try_demangle(&text) => write!(name, "{symbol:#}"),
        [b'_', b'Z', ..] if let Ok(symbol) = cpp_demangle::Symbol::new(symbol) => {
            symbol.structured_demangle(&mut name, &Default::default())
        }
        _ => Err(fmt::Error),
    };
    result.map_or_else(|_| text.into_owned(), |()| name.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_change() {
        let names = [
            ("_ZN5outer5innerEPKci", "outer::inner(char const*, int)"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvCs1234_7example3run", "example::run"),
            ("i", "i"),
            ("_Z", "_Z"),
        ];
        for (symbol, expected) in names {
            assert_eq!(demangle(symbol.as_bytes()), expected);
        }
    }

    #[test]
    fn an_exponentially_long_name_stays_mangled() {
        let pairs: String =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|last| format!("S_IS{last}_S{last}_E")).collect();
        let symbol = format!("_Z1f1PIiiE{pairs}");
        assert_eq!(demangle(symbol.as_bytes()), symbol);
        assert_eq!(demangle(b"_Z1f1PIiiES_IS0_S0_E"), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    }
}
