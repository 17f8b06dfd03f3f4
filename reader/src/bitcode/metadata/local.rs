//! The metadata that only one function uses.
//!
//! Most of it is locations, expressions and values of debug records, which go straight into the function. A record becomes a
//! node of the module only when something refers to it as one.

use mcc_ir::metadata::{Metadata, MetadataId};
use mcc_ir::{EncodedLocation, Error, Module, Result};

use super::nodes::{Resolver, decode_node};
use super::{MetadataEntry, ModuleResolver, decode_constant, read_strings, resolve_node};
use crate::bitcode::BitcodeIndex;
use crate::bitcode::codes::metadata::*;
use crate::bitcode::constants::{ConstantDecoder, ConstantTable};
use crate::bitcode::record::{Operands, Record, RecordList};
use crate::bitcode::stream::{Block, Stream};

/// The metadata block of the current function.
#[derive(Default, Debug)]
pub struct LocalMetadata {
    entries: Vec<MetadataEntry>,
    records: RecordList,
    /// The node that each record has become.
    nodes: Vec<Option<MetadataId>>,
    /// The records whose nodes are reserved, but not yet defined.
    pending: Vec<usize>,
}

/// What the value operand of a debug record refers to.
pub enum DebugValueSource<'r> {
    /// The constant or the value with this value id.
    Value(u64),
    /// A `DIArgList` of the values with these metadata indices.
    List(&'r [u64]),
    /// Anything else, which stands for an unknown value.
    Unknown,
}

impl LocalMetadata {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.records.clear();
        self.nodes.clear();
        self.pending.clear();
    }

    pub fn read(&mut self, stream: &Stream<'_>, mut block: Block, record: &mut Record) -> Result<()> {
        while block.next_record(stream, record)? {
            match record.code {
                STRINGS => read_strings(stream, record, &mut self.entries)?,
                VALUE => self.entries.push(MetadataEntry::Value(record.cursor().take_array::<2>()?[1])),
                _ => self.entries.push(MetadataEntry::Node(self.records.push(record) as u64)),
            }
        }
        self.nodes.resize(self.records.count(), None);
        Ok(())
    }

    /// Returns a resolver for the indices of the module and of this function, whose constants are `constants`.
    #[inline]
    pub(in crate::bitcode) fn create_resolver<'d>(
        &'d mut self,
        module: &'d Module<'d>,
        index: &'d BitcodeIndex<'d>,
        constants: &'d ConstantTable,
    ) -> LocalResolver<'d> {
        let LocalMetadata { entries, records, nodes, pending } = self;
        LocalResolver {
            outer: ModuleResolver { module, index },
            constants,
            entries,
            records,
            nodes,
            pending,
            is_defining: false,
        }
    }
}

/// Resolves the metadata indices within a function.
pub struct LocalResolver<'d> {
    outer: ModuleResolver<'d>,
    constants: &'d ConstantTable,
    entries: &'d [MetadataEntry],
    records: &'d RecordList,
    nodes: &'d mut [Option<MetadataId>],
    pending: &'d mut Vec<usize>,
    /// Whether the pending nodes are being defined. References then only add to them, so that nothing recurses.
    is_defining: bool,
}

impl<'d> LocalResolver<'d> {
    #[inline]
    fn get_local_entry(&self, index: u64) -> Option<&'d MetadataEntry> {
        self.entries.get((index as usize).wrapping_sub(self.outer.index.metadata.entries.len()))
    }

    /// Returns the record with the metadata index `index`, if it is one of this function with the code `code`.
    #[inline]
    fn get_local_record(&self, index: u64, code: u64) -> Option<Operands<'d>> {
        let &MetadataEntry::Node(record) = self.get_local_entry(index)? else { return None };
        Some(self.records.get(record as usize)).filter(|found| found.0 == code).map(|found| found.1)
    }

    #[inline(never)]
    fn create_node(&mut self, record: usize) -> Result<MetadataId> {
        let module = self.outer.module;
        let id = *self.nodes[record].insert(module.reserve_node());
        self.pending.push(record);
        if std::mem::replace(&mut self.is_defining, true) {
            return Ok(id);
        }
        while let Some(record) = self.pending.pop() {
            let (code, operands) = self.records.get(record);
            let node = decode_node(code, operands, self)?;
            module.define_node(self.nodes[record].expect("a pending node is reserved"), node);
        }
        self.is_defining = false;
        Ok(id)
    }

    /// Decodes the `DILocation` with the metadata index `index`, if it is one. The location that it is inlined at is a
    /// metadata index too.
    #[inline]
    pub fn decode_location(&mut self, index: u32) -> Result<Option<EncodedLocation<u32>>> {
        if let Some(mut operands) = self.get_local_record(index.into(), LOCATION) {
            let [_, line, column, scope, inlined_at] = operands.take_array()?;
            let (scope, inlined_at) =
                (resolve_node(self, scope, &operands)?, inlined_at.checked_sub(1).map(|it| it as u32));
            return Ok(Some(EncodedLocation { line: line as u32, column: column as u32, scope, inlined_at }));
        }
        let is_module_node =
            matches!(self.outer.index.metadata.entries.get(index as usize), Some(MetadataEntry::Node(_)));
        let node = is_module_node.then(|| self.outer.module.node(MetadataId::from_raw(index)));
        Ok(node.and_then(EncodedLocation::from_node).map(EncodedLocation::with_raw_keys))
    }

    /// Returns what the metadata index `index` stands for as the value of a debug record.
    #[inline]
    pub fn get_debug_value(&self, index: u64) -> DebugValueSource<'d> {
        match self.outer.index.metadata.entries.get(index as usize).or_else(|| self.get_local_entry(index)) {
            Some(&MetadataEntry::Value(id)) => DebugValueSource::Value(id),
            _ => self
                .get_local_record(index, ARGUMENT_LIST)
                .map_or(DebugValueSource::Unknown, |list| DebugValueSource::List(list.rest)),
        }
    }
}

impl Resolver for LocalResolver<'_> {
    #[inline]
    fn resolve(&mut self, index: u64, operands: &Operands<'_>) -> Result<Metadata> {
        match self.get_local_entry(index) {
            None => self.outer.resolve(index, operands),
            Some(&MetadataEntry::Node(record)) => self.nodes[record as usize]
                .map_or_else(|| self.create_node(record as usize), Ok::<_, Error>)
                .map(Metadata::Node),
            Some(MetadataEntry::String(range)) => Ok(self.outer.copy_string(range)),
            Some(&MetadataEntry::Value(id)) => {
                let decoder = ConstantDecoder::new(self.outer.module, self.outer.index, operands.position);
                decode_constant(decoder.with_local(self.constants), id)
            }
        }
    }

    #[inline]
    fn read_expression(&self, index: u64, words: &mut Vec<u64>) -> Result<()> {
        if let Some(operands) = self.get_local_record(index, EXPRESSION) {
            words.extend(operands.rest.iter().skip(1));
        } else if let Some(MetadataEntry::Node(_)) = self.outer.index.metadata.entries.get(index as usize) {
            words.extend(
                self.outer.module.node(MetadataId::new(index as usize)).operands().filter_map(Metadata::number),
            );
        }
        Ok(())
    }
}
