//! Reads the module block, each part after those that it can name.

use mcc_ir::{Attribute, Error, Module, ModuleBuilder, Result};
use rustc_hash::FxHashMap;

use super::BitcodeIndex;
use super::attributes::AttributeDecoder;
use super::codes::{block, module};
use super::constants::group_block_addresses;
use super::container::Container;
use super::globals::GlobalRecords;
use super::metadata::MetadataIndex;
use super::record::{Record, unknown_code_error};
use super::stream::{Block, Entry, Stream};
use super::types::TypeTable;

/// The version of the module block in which names are in the string table. LLVM 5 introduced it.
const MODULE_VERSION: u64 = 2;

/// The contents of the module block that are read after the whole block has been passed over.
#[derive(Default)]
struct ModuleParts {
    /// The blocks of which there is at most one, by their ids.
    blocks: FxHashMap<u64, Block>,
    bodies: Vec<Block>,
    globals: GlobalRecords,
    /// The properties of the next piece of assembly.
    assembly_properties: Vec<Attribute>,
}

/// Reads the top level of a module. Function bodies, constants and metadata nodes are only located.
pub fn read_module(input: &[u8]) -> Result<Module<'_>> {
    let (mut stream, mut builder, mut parts) = (Stream::new(input), ModuleBuilder::new(), ModuleParts::default());
    let Container { module, string_table, llvm_version } = Container::read(&stream)?;
    parts.collect(&mut stream, module, &mut builder)?;
    let mut take_block = |id| parts.blocks.remove(&id);

    let types = take_block(block::TYPES)
        .map(|block| TypeTable::read(&stream, block, &mut builder))
        .transpose()?
        .unwrap_or_default();
    let decoder = AttributeDecoder { stream: &stream, module: builder.module(), types: &types, llvm_version };
    let attribute_blocks = take_block(block::ATTRIBUTE_GROUPS).zip(take_block(block::ATTRIBUTE_LISTS));
    let attributes =
        attribute_blocks.map(|(groups, lists)| decoder.read_lists(groups, lists)).transpose()?.unwrap_or_default();
    let bundle_tags =
        take_block(block::BUNDLE_TAGS).map(|block| read_strings(&stream, block)).transpose()?.unwrap_or_default();
    let metadata =
        MetadataIndex::read(&stream, take_block(block::METADATA), take_block(block::ATTACHMENT_KINDS), &mut builder)?;
    let (globals, constants, bodies, initializers, addressed_blocks) = Default::default();
    let mut index = BitcodeIndex {
        stream,
        llvm_version,
        types,
        attributes,
        globals,
        constants,
        metadata,
        bundle_tags,
        bodies,
        initializers,
        addressed_blocks,
    };

    let constant_block = take_block(block::CONSTANTS);
    let header_constants = parts.globals.declare_all(&mut index, &mut builder, string_table, parts.bodies)?;
    index.constants.reset(index.globals.len() as u64);
    if let Some(block) = constant_block {
        index.constants.read(&index.stream, &index.types, block, &mut Record::default())?;
    }
    index.addressed_blocks = group_block_addresses(builder.module(), &index, &index.constants.block_addresses)?;
    header_constants.into_iter().try_for_each(|constant| constant.decode(&index, &mut builder))?;
    super::metadata::add_module_references(&index, &mut builder)?;
    builder.finish_with(Box::new(index))
}

fn read_strings(stream: &Stream<'_>, mut block: Block) -> Result<Vec<Box<[u8]>>> {
    let (mut record, mut strings) = (Record::default(), Vec::new());
    while block.next_record(stream, &mut record)? {
        strings.push(record.cursor().take_bytes().into());
    }
    Ok(strings)
}

impl ModuleParts {
    fn collect(&mut self, stream: &mut Stream<'_>, mut module: Block, builder: &mut ModuleBuilder<'_>) -> Result<()> {
        let mut record = Record::default();
        loop {
            match module.next_entry(stream, &mut record)? {
                Entry::Record => self.add_record(&record, builder)?,
                Entry::Block(block) => self.add_block(stream, block)?,
                Entry::End => return Ok(()),
            }
        }
    }

    fn add_block(&mut self, stream: &mut Stream<'_>, nested: Block) -> Result<()> {
        use block::*;
        let (id, position) = (nested.id, nested.get_offset());
        match id {
            BLOCK_INFO => stream.read_block_info(nested)?,
            FUNCTION => self.bodies.push(nested),
            TYPES | ATTRIBUTE_GROUPS | ATTRIBUTE_LISTS | CONSTANTS | METADATA | ATTACHMENT_KINDS | BUNDLE_TAGS => {
                if self.blocks.insert(id, nested).is_some() {
                    return Err(Error::new(position, format!("a module may have only one block with the id {id}")));
                }
            }
            // Scope 0 is always `singlethread`, and mcc treats any other as the whole system.
            VALUE_NAMES | USE_LISTS | SYNC_SCOPES | MODULE_PATHS | THIN_LTO_SUMMARY | FULL_LTO_SUMMARY => {}
            _ => return Err(unknown_code_error(position, "the block", id)),
        }
        Ok(())
    }

    fn add_record(&mut self, record: &Record, builder: &mut ModuleBuilder<'_>) -> Result<()> {
        use module::*;
        let (mut operands, position) = (record.cursor(), record.position());
        match record.code {
            VERSION => match operands.take()? {
                MODULE_VERSION => {}
                version => return Err(unknown_code_error(position, "the module version", version)),
            },
            TRIPLE => builder.set_triple(operands.take_bytes().into(), position),
            DATA_LAYOUT => builder.set_data_layout(operands.take_bytes().into(), position)?,
            SOURCE_FILENAME => builder.set_source_filename(operands.take_bytes().into()),
            ASM_PROPERTY => {
                let key = match &operands.take_terminated_bytes()?[..] {
                    b"target_cpu" => "target-cpu",
                    b"target_features" => "target-features",
                    name => {
                        return Err(
                            operands.error(format!("the assembly property '{}' is not supported", name.escape_ascii()))
                        );
                    }
                };
                self.assembly_properties.push(Attribute::string(key, &String::from_utf8_lossy(&operands.take_bytes())));
            }
            ASM => {
                let mut text = operands.take_bytes();
                text.pop_if(|last| *last == b'\n');
                let target = builder.module().intern_function_attributes(self.assembly_properties.drain(..));
                builder.add_assembly(text.into(), target.map_err(Error::at(position))?, position);
            }
            SECTION_NAME | COLLECTOR_NAME | COMDAT | VARIABLE | FUNCTION | ALIAS | IFUNC => self.globals.add(record),
            VALUE_NAMES_OFFSET | HASH | GUIDS => {}
            code => return Err(unknown_code_error(position, "the module record", code)),
        }
        Ok(())
    }
}
