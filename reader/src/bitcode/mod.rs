//! Reads bitcode, as LLVM 14 to 23 write it.
//!
//! [`read_module`] decodes the types, attributes and global declarations, and records in a [`BitcodeIndex`] where each
//! function body, constant and metadata node starts. That index is the module's materializer.
//!
//! Bitcode and its text must compile to the same object. So this reader adds globals in the order that `llvm-dis` prints
//! them, and hands operands to the builder in the order that the text names them.

mod attributes;
mod body;
mod codes;
mod constants;
mod container;
mod globals;
mod metadata;
mod record;
mod scan;
mod stream;
mod types;

use mcc_ir::metadata::MetadataNode;
use mcc_ir::{
    BodyReader, Constant, Error, GlobalId, GlobalKind, Materializer, MetadataId, Module, Result, SourceOffset,
};
use rustc_hash::FxHashMap;

use self::attributes::AttributeLists;
use self::constants::{AddressedBlocks, ConstantDecoder, ConstantTable};
pub use self::container::is_bitcode;
use self::metadata::MetadataIndex;
pub use self::scan::read_module;
use self::stream::{Block, Stream};
use self::types::TypeTable;

/// The tables of a module's bitcode, and the positions of what is decoded on demand.
#[derive(Debug)]
struct BitcodeIndex<'a> {
    stream: Stream<'a>,
    /// The major version of the LLVM that wrote it; `u32::MAX` if the file does not state one.
    llvm_version: u32,
    types: TypeTable,
    attributes: AttributeLists,
    /// The globals, by their value ids, which are the lowest.
    globals: Vec<GlobalId>,
    /// The module's constants, whose value ids follow.
    constants: ConstantTable,
    metadata: MetadataIndex,
    bundle_tags: Vec<Box<[u8]>>,
    /// The block of each defined function.
    bodies: FxHashMap<GlobalId, Block>,
    /// The value id of each initializer, aliasee and resolver.
    initializers: FxHashMap<GlobalId, u64>,
    /// For each function, the blocks whose address a constant of the module takes.
    addressed_blocks: AddressedBlocks,
}

impl Materializer for BitcodeIndex<'_> {
    fn create_body_reader<'m>(&'m self, module: &'m Module<'m>) -> Box<dyn BodyReader + 'm> {
        Box::new(body::BitcodeBodyReader::new(module, self))
    }

    fn read_initializer(&self, module: &Module<'_>, id: GlobalId) -> Result<Constant> {
        let global = &module[id];
        let (ty, constant) = ConstantDecoder::new(module, self, global.position).decode(self.initializers[&id])?;
        let expected =
            if matches!(global.kind, GlobalKind::Variable { .. }) { global.value_type } else { global.pointer_type };
        if ty == expected {
            Ok(constant)
        } else {
            Err(Error::new(global.position, module.types.describe_mismatch(ty, expected)))
        }
    }

    fn read_metadata(&self, module: &Module<'_>, id: MetadataId) -> Result<MetadataNode> {
        metadata::read_module_node(module, self, id)
    }

    fn describe_position(&self, module: &Module<'_>, position: SourceOffset) -> Option<String> {
        let is_declared_there = |global: &&mcc_ir::Global<'_>| {
            global.position == position && !matches!(global.kind, GlobalKind::BlockAddress(_))
        };
        let global =
            module.globals.iter().find(is_declared_there).or_else(|| Some(module.find_function_at(position)?.0));
        let context = global.map(|global| format!(", in {}", global.display_name())).unwrap_or_default();
        Some(describe_offset(position) + &context)
    }
}

/// Describes a position in bitcode, for which no module exists.
pub fn describe_offset(position: SourceOffset) -> String {
    format!("byte offset {}", position.0)
}
