//! The unit and the parent of each node's entry.
//!
//! A node has one entry, in the first unit that refers to it, and other units refer to it there. A namespace has one
//! in each unit. A function that is never inlined *defines* the entries of its subprogram, blocks and variables: they
//! have both source attributes and addresses. Otherwise those entries are abstract, and each instance refers to them.

use std::collections::VecDeque;
use std::num::NonZero;

use mcc_ir::{MetadataId, Module};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::{Layout, TextLocation};
use crate::dwarf::MAX_DEPTH;
use crate::dwarf::chunk::{Chunk, EncodedFunction, EncodedNode, Origin, OriginKind};
use crate::dwarf::encode::ListedEntity;
use crate::dwarf::scopes::has_output;

oxc_index::define_index_type! {
    /// A compilation unit.
    pub struct UnitId = u32;
    DEFAULT = UnitId::from_raw_unchecked(0);
}

oxc_index::define_index_type! {
    /// The entry of a node or a unit.
    pub struct EntryId = u32;
}

oxc_index::define_index_type! {
    /// A function with debug information, in source order.
    pub struct FunctionId = u32;
}

/// A chunk and its index.
#[derive(Clone, Copy)]
pub struct ChunkRef<'a> {
    pub index: usize,
    pub chunk: &'a Chunk,
}

pub struct Unit {
    pub node: MetadataId,
    pub root: EntryId,
    pub functions: Vec<FunctionId>,
}

pub struct Function<'a> {
    pub source: ChunkRef<'a>,
    pub encoded: &'a EncodedFunction,
    pub text: TextLocation,
    /// Whether it defines the entry of its subprogram.
    pub defines_subprogram: bool,
}

impl<'a> Function<'a> {
    pub fn get_origins(&self) -> &'a [Origin] {
        self.encoded.origins.slice(&self.source.chunk.origins)
    }
}

pub struct Node<'a> {
    pub source: ChunkRef<'a>,
    pub encoded: &'a EncodedNode,
    /// Its entry, unless it has one in each unit.
    entry: Option<EntryId>,
    pub is_inlined: bool,
}

pub struct TreeEntry {
    /// An index into [`Tree::nodes`]; unused for the root of a unit.
    node: u32,
    pub unit: UnitId,
    depth: u32,
    /// The function that defines it.
    pub function: Option<FunctionId>,
    pub first_child: Option<EntryId>,
    last_child: Option<EntryId>,
    pub next_sibling: Option<EntryId>,
}

pub struct Tree<'a> {
    module: &'a Module<'a>,
    /// Whether the first unit stands for all the others.
    has_single_unit: bool,
    pub units: IndexVec<UnitId, Unit>,
    pub functions: IndexVec<FunctionId, Function<'a>>,
    pub entries: IndexVec<EntryId, TreeEntry>,
    nodes: Vec<Node<'a>>,
    /// For each `MetadataId`, one more than its index in `nodes`.
    node_numbers: Vec<Option<NonZero<u32>>>,
    unit_ids: FxHashMap<MetadataId, UnitId>,
    per_unit_entries: FxHashMap<(MetadataId, UnitId), EntryId>,
    /// The entries whose references have not been followed.
    worklist: VecDeque<EntryId>,
}

impl<'a> Tree<'a> {
    pub fn build(
        module: &'a Module<'a>,
        chunks: &'a [Chunk],
        entities: &[ListedEntity],
        layout: &impl Layout,
        has_single_unit: bool,
    ) -> Tree<'a> {
        let node_count = chunks.iter().map(|chunk| chunk.nodes.len()).sum();
        let mut tree = Tree {
            module,
            has_single_unit,
            units: IndexVec::new(),
            functions: IndexVec::new(),
            entries: IndexVec::with_capacity(node_count + 1),
            nodes: Vec::with_capacity(node_count),
            node_numbers: vec![None; module.node_count()],
            unit_ids: FxHashMap::default(),
            per_unit_entries: FxHashMap::default(),
            worklist: VecDeque::new(),
        };
        chunks.iter().enumerate().for_each(|(index, chunk)| tree.add_chunk(ChunkRef { index, chunk }, layout));
        tree.functions.sort_by_key(|function| function.encoded.id);
        for origin in chunks.iter().flat_map(|chunk| &chunk.origins).filter(|origin| origin.kind == OriginKind::Callee)
        {
            tree.find_node(origin.node).into_iter().for_each(|index| tree.nodes[index].is_inlined = true);
        }

        let function_units: Vec<_> = tree.functions.indices().map(|id| tree.add_function(id)).collect();
        tree.drain_worklist();
        for entity in entities {
            let unit = tree.intern_unit(entity.unit).expect("a unit that lists entities has output");
            tree.require_entry(unit, entity.get_described_node(module), MAX_DEPTH);
            tree.drain_worklist();
        }
        for (id, unit) in tree.functions.indices().zip(function_units) {
            for origin in tree.functions[id].get_origins() {
                tree.require_entry(unit, origin.node, MAX_DEPTH);
                tree.drain_worklist();
            }
        }
        // A unit with nothing but macros still has to be written.
        for unit in module.named_metadata("llvm.dbg.cu") {
            if module.node(unit).get_node(mcc_ir::metadata::Field::Macros).is_some() {
                tree.intern_unit(unit);
            }
        }
        tree
    }

    /// Returns the entry that a reference to `node` from `unit` resolves to.
    #[inline]
    pub fn find_entry(&self, unit: UnitId, node: MetadataId) -> Option<EntryId> {
        self.nodes[self.find_node(node)?].entry.or_else(|| self.per_unit_entries.get(&(node, unit)).copied())
    }

    #[inline]
    pub fn get_node(&self, entry: EntryId) -> &Node<'a> {
        &self.nodes[self.entries[entry].node as usize]
    }

    #[inline]
    fn find_node(&self, node: MetadataId) -> Option<usize> {
        self.node_numbers.get(node.index())?.map(|number| number.get() as usize - 1)
    }

    fn add_chunk(&mut self, source: ChunkRef<'a>, layout: &impl Layout) {
        for encoded in &source.chunk.nodes {
            self.nodes.push(Node { source, encoded, entry: None, is_inlined: false });
            self.node_numbers[encoded.id.index()] = NonZero::new(self.nodes.len() as u32);
        }
        for encoded in &source.chunk.functions {
            let text = layout.get_text_location(encoded.id);
            self.functions.push(Function { source, encoded, text, defines_subprogram: false });
        }
    }

    /// Returns the unit for a `DICompileUnit`, unless it requests no debug information.
    fn intern_unit(&mut self, node: MetadataId) -> Option<UnitId> {
        if let Some(&unit) = self.unit_ids.get(&node) {
            return Some(unit);
        }
        has_output(self.module, node).then(|| {
            if self.has_single_unit && !self.units.is_empty() {
                return UnitId::default();
            }
            let root = self.push_entry(0, self.units.next_idx(), 0);
            let unit = self.units.push(Unit { node, root, functions: Vec::new() });
            self.unit_ids.insert(node, unit);
            unit
        })
    }

    /// Adds a function to its unit, which is returned, and creates the entries that it defines.
    fn add_function(&mut self, id: FunctionId) -> UnitId {
        let (encoded, origins) = (self.functions[id].encoded, self.functions[id].get_origins());
        let unit = self.intern_unit(encoded.unit).expect("the unit of a described function has output");
        self.units[unit].functions.push(id);
        let node = &self.nodes[self.find_node(encoded.subprogram).expect("a subprogram is encoded")];
        if node.is_inlined || node.entry.is_some() {
            return unit;
        }
        let entry = self.require_entry(unit, encoded.subprogram, MAX_DEPTH).expect("a subprogram has an entry");
        (self.entries[entry].function, self.functions[id].defines_subprogram) = (Some(id), true);
        for origin in origins.iter().filter(|origin| origin.kind == OriginKind::Own) {
            if let Some(index) = self.find_node(origin.node).filter(|&index| self.nodes[index].entry.is_none()) {
                let entry = self.push_entry(index, unit, 1);
                (self.nodes[index].entry, self.entries[entry].function) = (Some(entry), Some(id));
                self.worklist.push_back(entry);
            }
        }
        unit
    }

    fn push_entry(&mut self, node: usize, unit: UnitId, depth: u32) -> EntryId {
        let node = node as u32;
        let (function, first_child, last_child, next_sibling) = (None, None, None, None);
        self.entries.push(TreeEntry { node, unit, depth, function, first_child, last_child, next_sibling })
    }

    /// Returns the entry of `node`, which is created in `unit` unless the node or its scope specifies another. At most
    /// `steps` enclosing scopes are followed.
    #[inline]
    fn require_entry(&mut self, unit: UnitId, node: MetadataId, steps: u32) -> Option<EntryId> {
        self.find_entry(unit, node).or_else(|| Some(self.create_entry(unit, self.find_node(node)?, steps)))
    }

    fn create_entry(&mut self, unit: UnitId, index: usize, steps: u32) -> EntryId {
        let encoded = self.nodes[index].encoded;
        let unit = encoded.unit.and_then(|own| self.intern_unit(own)).unwrap_or(unit);
        let parent = encoded.scope.filter(|_| steps != 0).and_then(|scope| self.require_entry(unit, scope, steps - 1));
        // A cycle of scopes has created it by now.
        if let Some(entry) = self.find_entry(unit, encoded.id) {
            return entry;
        }
        let parent = parent.filter(|&parent| self.entries[parent].depth < MAX_DEPTH).unwrap_or(self.units[unit].root);
        let entry = self.push_entry(index, self.entries[parent].unit, self.entries[parent].depth + 1);
        match self.entries[parent].last_child.replace(entry) {
            Some(previous) => self.entries[previous].next_sibling = Some(entry),
            None => self.entries[parent].first_child = Some(entry),
        }
        if encoded.is_per_unit {
            self.per_unit_entries.insert((encoded.id, unit), entry);
        } else {
            self.nodes[index].entry = Some(entry);
        }
        self.worklist.push_back(entry);
        entry
    }

    fn drain_worklist(&mut self) {
        while let Some(entry) = self.worklist.pop_front() {
            let &Node { source, encoded, is_inlined, .. } = self.get_node(entry);
            let locals = if is_inlined { encoded.locals.slice(&source.chunk.references) } else { &[] };
            for &node in locals.iter().chain(encoded.references.slice(&source.chunk.references)) {
                self.require_entry(self.entries[entry].unit, node, MAX_DEPTH);
            }
        }
    }
}
