//! An assembler for GNU syntax, for inline and module-level assembly. It knows instructions only from the table.
//!
//! It reads the text in passes, until no symbol that a pass read ahead of its definition has changed. Most text needs
//! one pass, and text with forward references two.

mod aliases;
mod arguments;
mod assembler;
mod cursor;
mod data;
mod directives;
mod escapes;
mod expression;
mod files;
mod frames;
mod inline;
mod instruction;
mod literals;
mod macros;
mod matcher;
mod names;
mod operands;
mod relocations;
mod scope;
mod sections;
mod statements;
mod symbols;
mod system;
mod target;
#[cfg(test)]
mod tests;

pub use data::check_field_range;
pub use inline::{Environment, InlineAssembler};
pub use names::{find_global, get_assembly_name, get_symbol_name, is_temporary, strip_escape, write_name};
pub use target::format_target_directives;

pub use crate::assembly::*;

/// The most bytes that one piece of assembly may produce.
pub const MAX_OUTPUT_BYTES: usize = 256 << 20;
/// The most text that macros and repetitions may add to one piece of assembly.
pub const MAX_EXPANSION_BYTES: usize = 16 << 20;
/// The deepest that macros, repetitions and parentheses may nest.
pub const MAX_DEPTH: usize = 100;

/// What is wrong with a piece of assembly.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{message}, in `{statement}`")]
pub struct Error {
    /// The line of the text, counted from 0.
    pub line: usize,
    /// The start of the statement.
    pub statement: String,
    /// What is wrong with it.
    pub message: String,
}

/// The outcome of a step within one statement.
type Step<T = ()> = Result<T, String>;

/// Text from the input, short and printable, for a message.
fn quote(text: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(80)]).into_owned();
    shown.replace(char::is_control, " ")
}
