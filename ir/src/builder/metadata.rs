//! Source locations, attachments and debug records.

use super::FunctionBuilder;
use crate::metadata::{Attachment, AttachmentKind, Field, MetadataNode, NodeKind};
use crate::{
    Block, DebugInfo, DebugLoc, DebugOperand, DebugRecord, DebugValue, InsertPoint, MetadataId, Origin, Result,
    SourceLocation, Value,
};

/// A `DILocation` as a reader decodes it. `K` is the reader's own key for a location.
#[derive(Clone, Copy, Debug)]
pub struct EncodedLocation<K> {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The scope.
    pub scope: MetadataId,
    /// The location of the call that it is inlined at.
    pub inlined_at: Option<K>,
}

impl EncodedLocation<MetadataId> {
    /// Returns the contents of `node`, if it is a `DILocation`.
    pub fn from_node(node: &MetadataNode) -> Option<Self> {
        let scope = node.get_node(Field::Scope).filter(|_| node.kind == NodeKind::Location)?;
        let [line, column] = [Field::Line, Field::Column].map(|field| node.get_number(field) as u32);
        Some(EncodedLocation { line, column, scope, inlined_at: node.get_node(Field::InlinedAt) })
    }

    /// Returns this location for a reader whose keys are the ids of nodes.
    #[inline]
    pub fn with_raw_keys(self) -> EncodedLocation<u32> {
        let EncodedLocation { line, column, scope, inlined_at } = self;
        EncodedLocation { line, column, scope, inlined_at: inlined_at.map(MetadataId::raw) }
    }
}

/// The locations of the current function by their keys, as a sparse set, which takes constant time to clear.
#[derive(Debug, Default)]
pub(super) struct LocationCache {
    /// For each key, an index into `entries`, which is valid only if that entry has the key.
    indices: Vec<u32>,
    entries: Vec<(u32, DebugLoc)>,
    /// The entries of an inlining chain that are not yet added, from the innermost.
    chain: Vec<(usize, SourceLocation)>,
}

impl LocationCache {
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    #[inline]
    fn get(&self, key: u32) -> Option<DebugLoc> {
        let entry = self.entries.get(*self.indices.get(key as usize)? as usize)?;
        (entry.0 == key).then_some(entry.1)
    }

    /// Adds `key` with no location so far, and returns the index of its entry.
    #[inline]
    fn insert(&mut self, key: u32) -> usize {
        if self.indices.len() <= key as usize {
            self.indices.resize(key as usize + 1024, 0);
        }
        self.indices[key as usize] = self.entries.len() as u32;
        self.entries.push((key, DebugLoc::NONE));
        self.entries.len() - 1
    }
}

impl FunctionBuilder<'_> {
    /// Returns the tables of the function's debug information, to add locations, operands and expressions to.
    #[inline]
    pub fn debug_info_mut(&mut self) -> &mut DebugInfo {
        &mut self.function.debug
    }

    /// Gives the instructions that are built from now on a source location.
    pub fn set_location(&mut self, location: DebugLoc) {
        self.origin.location = location;
    }

    /// Returns the location that a reader identifies by `key`, a small number. On first use in this function, `decode`
    /// supplies it and those that it is inlined at; it returns `None` for a key that is no location.
    #[inline]
    pub fn import_location(
        &mut self,
        key: u32,
        mut decode: impl FnMut(u32) -> Result<Option<EncodedLocation<u32>>>,
    ) -> Result<DebugLoc> {
        let (cache, mut next) = (&mut self.state.locations, Some(key));
        cache.chain.clear();
        // A cycle ends at a key whose entry exists, but has no location yet.
        let mut location = loop {
            let Some(key) = next else { break DebugLoc::NONE };
            if let Some(location) = cache.get(key) {
                break location;
            }
            let Some(EncodedLocation { line, column, scope, inlined_at }) = decode(key)? else { break DebugLoc::NONE };
            let entry = cache.insert(key);
            cache.chain.push((entry, SourceLocation { line, column, scope, inlined_at: DebugLoc::NONE }));
            next = inlined_at;
        };
        while let Some((entry, contents)) = cache.chain.pop() {
            location = self.function.debug.add_location(SourceLocation { inlined_at: location, ..contents });
            cache.entries[entry].1 = location;
        }
        Ok(location)
    }

    /// Gives a source location to `value`, which is the instruction since the last [`FunctionBuilder::begin_instruction`],
    /// and to all that it was expanded into.
    #[inline]
    pub fn attach_location(&mut self, value: Value, location: DebugLoc) -> Result<()> {
        self.get_type(value)?;
        for &value in self.state.expansion.iter().chain([&value]) {
            self.function.set_origin(value, Origin { location, ..self.function.origin(value) });
        }
        Ok(())
    }

    /// Sets the attachments of an instruction, other than `!dbg`. A terminator's `!prof` becomes its branch weights.
    #[inline]
    pub fn set_attachments(&mut self, value: Value, attachments: &[Attachment]) -> Result<()> {
        self.get_type(value)?;
        let node = self.function[value];
        if node.block == Block::NONE {
            return Ok(());
        }
        if node.op.is_terminator()
            && let Some(profile) = attachments.iter().find(|attachment| attachment.kind == AttachmentKind::PROF)
        {
            self.state.edges.set_weights(node.block, self.module.node(profile.node));
        }
        let attachments = self.function.add_attachments(attachments);
        self.function.set_origin(value, Origin { attachments, ..self.function.origin(value) });
        Ok(())
    }

    /// Adds a debug record before the next instruction. Its ranges come from [`FunctionBuilder::debug_info_mut`].
    #[inline]
    pub fn add_debug_record(&mut self, record: DebugRecord) -> Result<()> {
        self.insert_debug_record(InsertPoint::end_of(self.block), record)
    }

    /// Adds a debug record before `value`, which is the instruction since the last [`FunctionBuilder::begin_instruction`], and
    /// before all that it was expanded into.
    #[inline]
    pub fn add_debug_record_before(&mut self, value: Value, record: DebugRecord) -> Result<()> {
        self.get_type(value)?;
        let point = self.function.insert_point_before(self.state.expansion.first().copied().unwrap_or(value));
        self.insert_debug_record(
            point.ok_or_else(|| self.error("a debug record cannot precede a PHI node or a pad"))?,
            record,
        )
    }

    #[inline]
    fn insert_debug_record(&mut self, point: InsertPoint, record: DebugRecord) -> Result<()> {
        let (debug, value_count) = (&self.function.debug, self.function.value_count());
        let is_valid = |value: &DebugValue| {
            let exists =
                |operand: &DebugOperand| !matches!(operand, DebugOperand::Local(local) if local.index() >= value_count);
            let operands = debug.operands.get(value.operands.start as usize..value.operands.end as usize);
            operands.is_some_and(|operands| operands.iter().all(exists))
                && debug.expression_words.get(value.expression.start as usize..value.expression.end as usize).is_some()
        };
        if !is_valid(&record.value) || !record.storage.as_ref().is_none_or(|storage| is_valid(&storage.1)) {
            return Err(self.error("the operands of this debug record belong to another function"));
        }
        self.function.debug.insert_record(point, record);
        Ok(())
    }
}
