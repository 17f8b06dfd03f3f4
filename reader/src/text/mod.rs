//! Reads the textual language, from typed-pointer files to LLVM 23.
//!
//! [`read_module`] reads the top level, and records in a [`TextIndex`] where each body, initializer and metadata node starts.
//! That index is the module's materializer. All parsing is by recursive descent, directly on bytes.
//!
//! This reader checks what only the text shows: syntax, names, and the types written on operands.

mod attributes;
mod body;
mod constant;
mod cursor;
mod expression;
mod float;
mod globals;
mod integer;
mod metadata;
mod number_map;
mod parser;
mod scan;
mod search;
mod skip;
mod top_level;
mod types;

use std::ops::Range;

use mcc_ir::metadata::MetadataNode;
use mcc_ir::{
    BodyReader, ComdatId, Constant, GlobalId, GlobalKind, Materializer, MetadataId, Module, Name, Result, SourceOffset,
    Type,
};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use self::cursor::{Cursor, Span, Symbol};
use self::number_map::NumberMap;
use self::parser::{Parser, redefined_error, undefined_error};
pub use self::scan::read_module;

/// Where the text of a definition is.
#[derive(Clone, Default, Debug)]
struct DefinitionText {
    span: Span,
    /// A function's entries of [`TextIndex::parameter_names`].
    parameters: Range<usize>,
}

/// The names and the offsets of a module's text.
#[derive(Debug, Default)]
struct TextIndex<'a> {
    source: &'a [u8],
    numbered_globals: NumberMap,
    /// The index of each named type in `named_types`.
    type_indices: FxHashMap<Symbol<'a>, usize>,
    /// The named types in the order of the text; `None` only while one is yet to be read.
    named_types: Vec<Option<Type>>,
    comdats: FxHashMap<Name<'a>, ComdatId>,
    /// The attribute set of each group.
    attribute_groups: NumberMap,
    /// For each function, the labels whose address is taken.
    block_addresses: FxHashMap<GlobalId, FxHashMap<Symbol<'a>, GlobalId>>,
    definitions: IndexVec<GlobalId, DefinitionText>,
    /// For each parameter of a defined function, the offset at which its name is, if it has one.
    parameter_names: Vec<u32>,
    /// The id of each numbered metadata node.
    node_ids: NumberMap,
    /// The offset of each numbered node, after its `=`.
    node_offsets: IndexVec<MetadataId, u32>,
}

impl Materializer for TextIndex<'_> {
    fn create_body_reader<'m>(&'m self, module: &'m Module<'m>) -> Box<dyn BodyReader + 'm> {
        Box::new(body::TextBodyReader::new(module, self))
    }

    fn read_initializer(&self, module: &Module<'_>, id: GlobalId) -> Result<Constant> {
        let (global, span) = (&module[id], self.definitions[id].span);
        let mut text = Parser::new(module, self, span.start);
        let constant = match global.kind {
            GlobalKind::Variable { .. } => text.parse_constant(global.value_type)?,
            _ => text.parse_aliasee()?.1,
        };
        text.expect_end(span.end)?;
        Ok(constant)
    }

    fn read_metadata(&self, module: &Module<'_>, id: MetadataId) -> Result<MetadataNode> {
        Parser::new(module, self, self.node_offsets[id]).parse_node()
    }

    fn describe_position(&self, _: &Module<'_>, _: SourceOffset) -> Option<String> {
        None
    }
}
