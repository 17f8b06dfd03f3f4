//! Enumerations whose members have keywords in textual IR.

/// Declares an enumeration whose members have keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $member:ident = $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs, reason = "named as in the language")]
        pub enum $name {
            $($(#[$attribute])* $member),*
        }

        impl $name {
            /// Every member, in the order of their numbers.
            pub const ALL: &[$name] = &[$($name::$member),*];

            /// How the language spells it.
            pub fn keyword(self) -> &'static str {
                [$($keyword),*][self as usize]
            }

            /// The member with this keyword.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<$name> {
                $crate::keywords::match_spelling!(word, $($member = $keyword => $name::$member,)*)
            }
        }
    };
}

/// Evaluates to the value whose spelling equals the bytes `word`, if there is one. Matching on byte slices, unlike matching
/// on strings, compiles to a decision tree.
macro_rules! match_spelling {
    ($word:expr, $($name:ident = $spelling:literal => $value:expr,)*) => {{
        #[allow(non_upper_case_globals)]
        mod spellings {
            $(pub const $name: &[u8] = $spelling.as_bytes();)*
        }
        match $word {
            $(spellings::$name => Some($value),)*
            _ => None,
        }
    }};
}

pub(crate) use {keywords, match_spelling};
