//! mcc's readers of LLVM IR, as text and as bitcode.
//!
//! A reader only decodes. The builders of [`mcc_ir`] canonicalize, so both forms of a module give the same IR. Reading a
//! module decodes its top level; function bodies, initializers and metadata are decoded on demand, from any thread.

mod bitcode;
mod text;

pub use bitcode::is_bitcode;
use mcc_ir::{Error, Module, Result, SourceOffset, limits};

/// Reads a module from `input`, which is bitcode if it starts with a magic number of that, and otherwise text.
///
/// # Errors
///
/// The top level of the module is malformed.
pub fn read_module(input: &[u8]) -> Result<Module<'_>> {
    read_module_with(input, false)
}

/// As [`read_module`], but scans a large text on two threads if `may_spawn` is `true`. The result is the same.
///
/// # Errors
///
/// As for [`read_module`].
pub fn read_module_with(input: &[u8], may_spawn: bool) -> Result<Module<'_>> {
    if input.len() > limits::SOURCE_BYTES {
        return Err(Error::new(SourceOffset(0), "the input must be smaller than 4 GiB"));
    }
    if is_bitcode(input) { bitcode::read_module(input) } else { text::read_module(input, may_spawn) }
}

/// Describes the position of an error from [`read_module`] in words; `None` if `input` is text, where a position is a line
/// and a column.
pub fn describe_position(input: &[u8], position: SourceOffset) -> Option<String> {
    is_bitcode(input).then(|| bitcode::describe_offset(position))
}
