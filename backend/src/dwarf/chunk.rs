//! What one thread has encoded.
//!
//! Line programs, lists and expressions are final bytes. An attribute is a name and a [`Value`], because the form and
//! size of a string index, a file index or a reference are known only once all chunks are merged.

use std::ops::Range;

use gimli::{DwAt, DwTag};
use mcc_ir::{GlobalId, MetadataId};

use super::buffer::Buffer;

/// A range of indices into one of a chunk's tables.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Returns the span of the elements of `table` from `start` on.
    #[inline]
    pub fn since<T>(start: usize, table: &[T]) -> Span {
        Span { start: start as u32, end: table.len() as u32 }
    }

    #[inline]
    pub fn slice<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }
}

/// The value of an attribute. A [`Span`] is one of [`Chunk::data`].
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Flag,
    /// A number that has no sign in any context.
    Data(u16),
    /// An unsigned LEB128 number.
    Unsigned(Span),
    /// A signed LEB128 number.
    Signed(Span),
    /// A constant of more than 64 bits.
    Block(Span),
    Expression(Span),
    /// A string that is no longer than a reference to it, padded with NULs.
    ShortString([u8; 4]),
    /// An index into [`Chunk::strings`].
    String(u32),
    /// A `DIFile`.
    File(MetadataId),
    /// The entry of a node. If there is none, the attribute is omitted.
    Reference(MetadataId),
    /// The first child of this entry.
    FirstChild,
    /// The location or the constant value of this `DIGlobalVariable`, if it has one.
    GlobalStorage(MetadataId),
    /// An offset in the function's text.
    Address(u32),
    /// A list whose offsets count from the function's text, without a terminator.
    RangeList(Span),
    /// As `RangeList`.
    LocationList(Span),
}

/// A debugging information entry. Entries are stored in preorder.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub tag: DwTag,
    /// Its depth below the first entry of its node or function.
    pub depth: u16,
    pub attributes: Span,
}

/// The entry of a metadata node, with the children that nothing else refers to.
#[derive(Debug)]
pub struct EncodedNode {
    pub id: MetadataId,
    /// The node whose entry is its parent.
    pub scope: Option<MetadataId>,
    /// The `DICompileUnit` that it must be in.
    pub unit: Option<MetadataId>,
    /// Whether each unit has an entry of its own for it, as for a namespace.
    pub is_per_unit: bool,
    pub entries: Span,
    /// The nodes that need entries if it has one, in [`Chunk::references`].
    pub references: Span,
    /// The variables and labels of a subprogram, which need entries if it is inlined.
    pub locals: Span,
}

/// The entries and the line program of a function's code.
#[derive(Debug)]
pub struct EncodedFunction {
    pub id: GlobalId,
    pub subprogram: MetadataId,
    pub unit: MetadataId,
    /// The offsets of its code in its text.
    pub extent: Range<u32>,
    pub entries: Span,
    /// For each entry, the node that it adds addresses to, in [`Chunk::origins`].
    pub origins: Span,
    pub lines: LineSequence,
}

/// The node that an entry of a function is an instance of.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub node: MetadataId,
    pub kind: OriginKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OriginKind {
    /// The function itself, or one of its own blocks, variables and labels.
    Own,
    /// The callee of an inlined call.
    Callee,
    /// A block, variable or label of an inlined callee.
    Inlined,
}

/// A line program that expects the address and the line of its first row in the registers, and `is_stmt` set. It
/// leaves `is_stmt` set.
#[derive(Debug)]
pub struct LineSequence {
    pub program: Span,
    /// Its entries of [`Chunk::file_changes`].
    pub file_changes: Span,
    pub first_line: u32,
    pub last_line: u32,
    /// The offset of the last row in the function's text.
    pub last_offset: u32,
}

/// The special opcodes of all line programs.
pub const LINE_BASE: i8 = -5;
pub const LINE_RANGE: u8 = 14;
pub const OPCODE_BASE: u8 = 13;

#[derive(Default, Debug)]
pub struct Chunk {
    pub nodes: Vec<EncodedNode>,
    pub functions: Vec<EncodedFunction>,
    pub entries: Vec<Entry>,
    pub attributes: Vec<(DwAt, Value)>,
    pub references: Vec<MetadataId>,
    pub origins: Vec<Origin>,
    /// Distinct strings, in `data`.
    pub strings: Vec<Span>,
    /// The offsets in `data` at which a line program switches to a `DIFile`.
    pub file_changes: Vec<(u32, MetadataId)>,
    pub data: Buffer,
}

impl Chunk {
    /// Creates a chunk that is unlikely to be reallocated for a module of `node_count` metadata nodes, most of which are
    /// locations.
    pub fn with_capacity(node_count: usize) -> Chunk {
        Chunk {
            nodes: Vec::with_capacity(node_count / 4),
            entries: Vec::with_capacity(node_count / 2),
            attributes: Vec::with_capacity(node_count * 3 / 2),
            references: Vec::with_capacity(node_count / 2),
            ..Chunk::default()
        }
    }

    #[inline]
    pub fn get_data(&self, span: Span) -> &[u8] {
        span.slice(&self.data.bytes)
    }

    /// Returns the span of the data that `write` appends.
    #[inline]
    pub fn add_data(&mut self, write: impl FnOnce(&mut Buffer)) -> Span {
        let start = self.data.offset();
        write(&mut self.data);
        Span { start, end: self.data.offset() }
    }
}

/// Returns the part of `text` that a DWARF string can hold.
#[inline]
pub fn truncate_at_nul(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}
