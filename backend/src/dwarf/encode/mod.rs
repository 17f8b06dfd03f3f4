//! Encodes functions and metadata nodes into a [`Chunk`], on a worker thread.
//!
//! A node is encoded by the first thread that claims it, and the result depends only on the node. References are
//! followed through a worklist, so nothing recurses along them.

mod attributes;
mod functions;
mod line_program;
mod nodes;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use gimli::{DwAt, DwTag};
use mcc_ir::Module;
use mcc_ir::metadata::{Field, Metadata, MetadataId, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::{Chunk, Entry, Span, Value, truncate_at_nul};
use super::expression::Bytecode;
use super::scopes::has_output;

/// How many of the entities that the units list a thread takes at a time.
const ENTITIES_PER_BATCH: usize = 16;

/// The state that the threads share while they describe a module.
#[derive(Debug)]
pub struct ModuleDebugInfo {
    /// The DWARF version, from 2 to 5.
    pub(super) version: u16,
    /// Whether a thread has claimed each node that existed when the compilation began.
    claims: Box<[AtomicBool]>,
    late_claims: Mutex<FxHashSet<MetadataId>>,
    listed_entities: OnceLock<Vec<ListedEntity>>,
    next_entity_batch: AtomicUsize,
    chunks: Mutex<Vec<Chunk>>,
}

/// A type, import or `DIGlobalVariableExpression` that a unit lists.
#[derive(Clone, Copy, Debug)]
pub(super) struct ListedEntity {
    pub unit: MetadataId,
    pub node: MetadataId,
}

impl ListedEntity {
    /// Returns the node that gets an entry.
    pub fn get_described_node(self, module: &Module<'_>) -> MetadataId {
        let node = Some(module.node(self.node)).filter(|node| node.kind == NodeKind::GlobalVariableExpression);
        node.and_then(|node| node.get_node(Field::Var)).unwrap_or(self.node)
    }
}

impl ModuleDebugInfo {
    /// Returns `None` unless `module` has debug metadata of version 3. As in LLVM, any other version is ignored.
    pub fn new(module: &Module<'_>) -> Option<ModuleDebugInfo> {
        (module.flag("Debug Info Version") == Some(3)).then(|| ModuleDebugInfo {
            version: module.flag("Dwarf Version").filter(|&version| version != 0).map_or(4, |it| it.clamp(2, 5) as u16),
            claims: (0..module.node_count()).map(|_| AtomicBool::new(false)).collect(),
            late_claims: Mutex::default(),
            listed_entities: OnceLock::new(),
            next_entity_batch: AtomicUsize::new(0),
            chunks: Mutex::default(),
        })
    }

    /// Returns `true` to the first caller for `node`.
    #[inline]
    fn claim_node(&self, node: MetadataId) -> bool {
        match self.claims.get(node.index()) {
            Some(claim) => !claim.load(Ordering::Relaxed) && !claim.swap(true, Ordering::Relaxed),
            None => self.late_claims.lock().unwrap_or_else(PoisonError::into_inner).insert(node),
        }
    }

    pub(super) fn get_listed_entities(&self, module: &Module<'_>) -> &[ListedEntity] {
        self.listed_entities.get_or_init(|| {
            let (mut entities, mut units) = (Vec::new(), FxHashSet::default());
            for unit in
                module.named_metadata("llvm.dbg.cu").filter(|&unit| has_output(module, unit) && units.insert(unit))
            {
                for field in [Field::Globals, Field::Enums, Field::RetainedTypes, Field::Imports] {
                    let nodes = get_list(module, module.node(unit).get_node(field));
                    entities.extend(nodes.map(|node| ListedEntity { unit, node }));
                }
            }
            entities
        })
    }

    pub(super) fn take_chunks(&self) -> Vec<Chunk> {
        std::mem::take(&mut self.chunks.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Returns the nodes among the operands of `list`.
pub(super) fn get_list<'m>(module: &'m Module<'_>, list: Option<MetadataId>) -> impl Iterator<Item = MetadataId> + 'm {
    list.map_or(&[][..], |list| module.node(list).fields()).iter().filter_map(|field| Metadata::node(&field.1))
}

pub(super) struct Encoder<'a> {
    module: &'a Module<'a>,
    shared: &'a ModuleDebugInfo,
    chunk: Chunk,
    string_indices: FxHashMap<&'a [u8], u32>,
    /// The nodes that this thread has claimed and not yet encoded.
    worklist: Vec<MetadataId>,
}

impl<'a> Encoder<'a> {
    pub fn new(module: &'a Module<'a>, shared: &'a ModuleDebugInfo) -> Encoder<'a> {
        Encoder {
            module,
            shared,
            chunk: Chunk::with_capacity(shared.claims.len()),
            string_indices: FxHashMap::default(),
            worklist: Vec::new(),
        }
    }

    /// Encodes listed entities until no batch is left, and submits the chunk.
    pub fn finish(mut self) {
        let shared = self.shared;
        let batches = shared.get_listed_entities(self.module).chunks(ENTITIES_PER_BATCH);
        while let Some(batch) = batches.clone().nth(shared.next_entity_batch.fetch_add(1, Ordering::Relaxed)) {
            batch.iter().for_each(|entity| self.enqueue_node(entity.get_described_node(self.module)));
            self.drain_worklist();
        }
        shared.chunks.lock().unwrap_or_else(PoisonError::into_inner).push(self.chunk);
    }

    #[inline]
    fn enqueue_node(&mut self, node: MetadataId) {
        if self.shared.claim_node(node) {
            self.worklist.push(node);
        }
    }

    fn drain_worklist(&mut self) {
        while let Some(node) = self.worklist.pop() {
            self.encode_node(node);
        }
    }

    /// Records that `node` needs an entry if the node being encoded has one.
    #[inline]
    fn require_node(&mut self, node: MetadataId) {
        self.chunk.references.push(node);
        self.enqueue_node(node);
    }

    /// Starts an entry, which receives the attributes that are added from now on.
    #[inline]
    fn begin_entry(&mut self, tag: DwTag, depth: u16) {
        let start = self.chunk.attributes.len() as u32;
        self.chunk.entries.push(Entry { tag, depth, attributes: Span { start, end: start } });
    }

    #[inline]
    fn add_attribute(&mut self, name: DwAt, value: Value) {
        self.chunk.attributes.push((name, value));
        self.chunk.entries.last_mut().expect("an entry has been started").attributes.end += 1;
    }

    #[inline]
    fn add_flag(&mut self, name: DwAt) {
        self.add_attribute(name, Value::Flag);
    }

    #[inline]
    fn add_number(&mut self, name: DwAt, number: impl Into<u64>) {
        let number = number.into();
        let encode_wide = |_| Value::Unsigned(self.chunk.add_data(|data| data.write_uleb128(number)));
        let value = u16::try_from(number).map_or_else(encode_wide, Value::Data);
        self.add_attribute(name, value);
    }

    /// Adds a number that a debugger may sign-extend if its form has a fixed size.
    fn add_constant(&mut self, name: DwAt, number: i128) {
        let value = match number {
            ..0 => Value::Signed(self.chunk.add_data(|data| data.write_sleb128(number as i64))),
            _ => Value::Unsigned(self.chunk.add_data(|data| data.write_uleb128(number as u64))),
        };
        self.add_attribute(name, value);
    }

    fn add_expression(&mut self, name: DwAt, code: &Bytecode) {
        let span = self.chunk.add_data(|data| data.write_bytes(&code.0));
        self.add_attribute(name, Value::Expression(span));
    }

    fn add_string(&mut self, name: DwAt, text: &'a [u8]) {
        let value = match *truncate_at_nul(text) {
            [] => return,
            [a] => Value::ShortString([a, 0, 0, 0]),
            [a, b] => Value::ShortString([a, b, 0, 0]),
            [a, b, c] => Value::ShortString([a, b, c, 0]),
            ref text => Value::String(*self.string_indices.entry(text).or_insert_with(|| {
                let span = self.chunk.add_data(|data| data.write_bytes(text));
                self.chunk.strings.push(span);
                self.chunk.strings.len() as u32 - 1
            })),
        };
        self.add_attribute(name, value);
    }

    #[inline]
    fn add_file(&mut self, name: DwAt, file: Option<MetadataId>) {
        if let Some(file) = file {
            self.add_attribute(name, Value::File(file));
        }
    }

    #[inline]
    fn add_reference(&mut self, name: DwAt, node: Option<MetadataId>) {
        if let Some(node) = node {
            self.require_node(node);
            self.add_attribute(name, Value::Reference(node));
        }
    }
}
