//! Metadata. Strings, constants and nodes share one sequence of *metadata indices*: first those of the module, and then those
//! that only the current function uses.
//!
//! The index of a module's node is also its [`MetadataId`], and it is decoded from its position on first use.

mod local;
mod nodes;

use std::ops::Range;

use mcc_ir::metadata::{Attachment, AttachmentKind, Metadata, MetadataNode};
use mcc_ir::{Error, MetadataId, Module, ModuleBuilder, Result};
use rustc_hash::FxHashMap;

pub use self::local::{DebugValueSource, LocalMetadata, LocalResolver};
pub use self::nodes::Resolver;
use super::BitcodeIndex;
use super::codes::metadata::*;
use super::constants::ConstantDecoder;
use super::record::{Operands, Record, RecordList};
use super::stream::{BitReader, Block, Stream};

/// What a metadata index stands for.
#[derive(Clone, Debug)]
enum MetadataEntry {
    /// These bytes of the input.
    String(Range<u32>),
    /// The constant or, in a function, the value with this value id.
    Value(u64),
    /// A node: in the module, the offset in bits of its record; in a function, the index of that.
    Node(u64),
}

/// The metadata of a module.
#[derive(Default, Debug)]
pub struct MetadataIndex {
    entries: Vec<MetadataEntry>,
    block: Option<Block>,
    /// The named metadata and the attachments of globals.
    references: RecordList,
    kinds: FxHashMap<u64, AttachmentKind>,
}

impl MetadataIndex {
    pub fn read(
        stream: &Stream<'_>,
        nodes: Option<Block>,
        kinds: Option<Block>,
        builder: &mut ModuleBuilder<'_>,
    ) -> Result<Self> {
        let (mut index, mut record) = (MetadataIndex::default(), Record::default());
        if let Some(block) = nodes {
            index.read_entries(stream, block, &mut record)?;
        }
        builder.reserve_lazy_metadata(index.entries.len());
        if let Some(mut block) = kinds {
            while block.next_record(stream, &mut record)? {
                let mut operands = record.cursor();
                index.kinds.insert(operands.take()?, builder.module().intern_attachment_kind(&operands.take_bytes()));
            }
        }
        Ok(index)
    }

    fn read_entries(&mut self, stream: &Stream<'_>, mut block: Block, record: &mut Record) -> Result<()> {
        while block.next_record(stream, record)? {
            match record.code {
                STRINGS => read_strings(stream, record, &mut self.entries)?,
                INDEX_OFFSET => self.read_positions(stream, &mut block, record)?,
                NAME | NAMED_NODE | GLOBAL_ATTACHMENTS => _ = self.references.push(record),
                VALUE => self.entries.push(MetadataEntry::Value(record.cursor().take_array::<2>()?[1])),
                _ => self.entries.push(MetadataEntry::Node(record.start)),
            }
        }
        self.block = Some(block);
        Ok(())
    }

    /// Follows the `INDEX_OFFSET` in `record` to the list of the records' positions, which spares reading the records.
    fn read_positions(&mut self, stream: &Stream<'_>, block: &mut Block, record: &mut Record) -> Result<()> {
        let ([low, high], mut position) = (record.cursor().take_array()?, block.position);
        block.position = position.saturating_add(high << 32 | low).min(block.end);
        if !block.next_record(stream, record)? || record.code != INDEX {
            return Err(Error::new(record.position(), "expected the index of the metadata"));
        }
        self.entries.reserve(record.operands.len());
        // The constants precede the nodes.
        let (mut first, mut may_be_value) = (Record::default(), true);
        for &distance in &record.operands {
            position = position.saturating_add(distance);
            if may_be_value {
                block.read_record_at(stream, position, &mut first)?;
                may_be_value = first.code == VALUE;
            }
            self.entries.push(match may_be_value {
                true => MetadataEntry::Value(first.cursor().take_array::<2>()?[1]),
                false => MetadataEntry::Node(position),
            });
        }
        Ok(())
    }

    /// Decodes the pairs of a kind and a metadata index that remain in `operands`, and appends them to `attachments`.
    pub fn take_attachments(
        &self,
        mut operands: Operands<'_>,
        resolver: &mut impl Resolver,
        attachments: &mut Vec<Attachment>,
    ) -> Result<()> {
        while !operands.is_empty() {
            let [kind, index] = operands.take_array()?;
            let &kind = self
                .kinds
                .get(&kind)
                .ok_or_else(|| operands.error(format!("the kind of attachment {kind} is not defined")))?;
            attachments.push(Attachment { kind, node: resolve_node(resolver, index, &operands)? });
        }
        Ok(())
    }
}

/// Returns the node with the metadata index `index`, which an operand of `operands` holds.
#[inline]
pub fn resolve_node(resolver: &mut impl Resolver, index: u64, operands: &Operands<'_>) -> Result<MetadataId> {
    resolver
        .resolve(index, operands)?
        .node()
        .ok_or_else(|| operands.error(format!("the metadata {index} is not a node")))
}

/// Appends an entry for each string of a `STRINGS` record, whose blob has their lengths and then their bytes.
fn read_strings(stream: &Stream<'_>, record: &Record, entries: &mut Vec<MetadataEntry>) -> Result<()> {
    let (mut operands, blob) = (record.cursor(), &record.blob);
    let [count, offset] = operands.take_array()?;
    let malformed_error = || operands.error("these metadata strings do not fit their record");
    if offset > blob.len() as u64 || count > 8 * offset / 6 {
        return Err(malformed_error());
    }
    let mut start = blob.start + offset as usize;
    let mut lengths = BitReader::new(&stream.bytes[..start], 8 * blob.start as u64);
    entries.reserve(count as usize);
    for _ in 0..count {
        let end = Some(start.saturating_add(lengths.read_vbr(6) as usize))
            .filter(|&end| end <= blob.end)
            .ok_or_else(malformed_error)?;
        entries.push(MetadataEntry::String(start as u32..end as u32));
        start = end;
    }
    Ok(())
}

/// Resolves the metadata indices of the module.
#[derive(Clone, Copy)]
struct ModuleResolver<'d> {
    module: &'d Module<'d>,
    index: &'d BitcodeIndex<'d>,
}

impl ModuleResolver<'_> {
    fn copy_string(&self, range: &Range<u32>) -> Metadata {
        Metadata::String(self.index.stream.bytes[range.start as usize..range.end as usize].into())
    }

    /// Reads the record of the node `index`, and returns `false` if that is no node.
    fn read_record(&self, index: u64, record: &mut Record) -> Result<bool> {
        let metadata = &self.index.metadata;
        let (Some(&MetadataEntry::Node(start)), Some(block)) = (metadata.entries.get(index as usize), &metadata.block)
        else {
            return Ok(false);
        };
        block.read_record_at(&self.index.stream, start, record).map(|()| true)
    }
}

impl Resolver for ModuleResolver<'_> {
    #[inline]
    fn resolve(&mut self, index: u64, operands: &Operands<'_>) -> Result<Metadata> {
        match self.index.metadata.entries.get(index as usize) {
            Some(MetadataEntry::Node(_)) => Ok(Metadata::Node(MetadataId::new(index as usize))),
            Some(MetadataEntry::String(range)) => Ok(self.copy_string(range)),
            Some(&MetadataEntry::Value(id)) => {
                decode_constant(ConstantDecoder::new(self.module, self.index, operands.position), id)
            }
            None => Err(operands.error(format!("the metadata {index} is not defined"))),
        }
    }

    fn read_expression(&self, index: u64, words: &mut Vec<u64>) -> Result<()> {
        let mut record = Record::default();
        if self.read_record(index, &mut record)? && record.code == EXPRESSION {
            words.extend(record.operands.iter().skip(1));
        }
        Ok(())
    }
}

fn decode_constant(mut decoder: ConstantDecoder<'_>, id: u64) -> Result<Metadata> {
    decoder.decode(id).map(|(ty, constant)| Metadata::from_constant(ty, constant))
}

/// Decodes a node of the module.
pub(super) fn read_module_node(module: &Module<'_>, index: &BitcodeIndex<'_>, id: MetadataId) -> Result<MetadataNode> {
    let (mut resolver, mut record) =
        (ModuleResolver { module, index }, Record { operands: Vec::with_capacity(32), ..Record::default() });
    match resolver.read_record(id.raw().into(), &mut record)? {
        true => nodes::decode_node(record.code, record.cursor(), &mut resolver),
        false => Ok(MetadataNode::default()),
    }
}

/// Adds the named metadata, and the attachments of the variables and the declarations.
pub(super) fn add_module_references(index: &BitcodeIndex<'_>, builder: &mut ModuleBuilder<'_>) -> Result<()> {
    let mut name = Vec::new();
    for (code, mut operands) in index.metadata.references.iter() {
        let mut resolver = ModuleResolver { module: builder.module(), index };
        match code {
            NAME => name = operands.take_bytes(),
            NAMED_NODE => {
                let nodes = operands
                    .rest
                    .iter()
                    .map(|&node| resolve_node(&mut resolver, node, &operands))
                    .collect::<Result<_>>()?;
                builder.add_named_metadata(std::mem::take(&mut name).into(), nodes, operands.position);
            }
            _ => {
                let (id, mut attachments) = (operands.take()?, Vec::new());
                let &global = index
                    .globals
                    .get(id as usize)
                    .ok_or_else(|| operands.error(format!("the value {id} is not a global")))?;
                index.metadata.take_attachments(operands, &mut resolver, &mut attachments)?;
                builder.get_global_mut(global)?.attachments = attachments.into_boxed_slice().into();
            }
        }
    }
    Ok(())
}
