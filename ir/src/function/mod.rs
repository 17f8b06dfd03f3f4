//! The body of a function: values, blocks and edges, and the only ways to change them.
//!
//! - Blocks have parameters, kept apart from their instructions; PHIs exist only in the text.
//! - Every value counts its uses. Debug records do not count.
//! - New instructions go to a [`InsertPoint`], and asking for one fails where the language allows none.
//! - A replaced value forwards to its replacement. [`Function::operand`] follows that; [`Function::operands`] does not,
//!   so a pass that replaces ends with [`Function::resolve_aliases`].

mod builder;
mod call;
mod constants;
mod control;
mod debug;
mod edit;
mod import;
mod node;
mod origin;

use std::ops::Index;

use oxc_index::IndexVec;
use smallvec::SmallVec;

pub use builder::*;
pub use call::*;
use constants::ConstantTable;
pub use debug::*;
pub use node::*;
pub use origin::*;

use crate::metadata::Metadata;
use crate::{Allocation, GlobalId, Opcode, Parameter, Type};

oxc_index::define_index_type! {
    /// An instruction, block parameter or constant of a function.
    pub struct Value = u32;
}

oxc_index::define_index_type! {
    /// A basic block.
    pub struct Block = u32;
}

oxc_index::define_index_type! {
    /// A way from one block to another. Two cases of a switch with one target are two edges.
    pub struct Edge = u32;
}

impl Value {
    /// No value, in a link or a side table.
    pub const NONE: Value = Value::from_raw_unchecked(u32::MAX);

    /// The value, unless it is [`Value::NONE`].
    #[inline]
    pub fn some(self) -> Option<Value> {
        (self != Value::NONE).then_some(self)
    }
}

impl Block {
    /// The block where a function starts.
    pub const ENTRY: Block = Block::from_raw_unchecked(0);
    /// No block: that of a constant or a removed value.
    pub const NONE: Block = Block::from_raw_unchecked(u32::MAX);
}

/// A basic block.
#[derive(Clone, Debug)]
pub struct BlockData {
    params: Chain,
    insts: Chain,
    predecessors: SmallVec<Edge, 4>,
    successors: SmallVec<Edge, 4>,
    /// The `blockaddress` that names it.
    pub address: Option<GlobalId>,
}

/// An edge.
#[derive(Clone, Copy, Debug)]
pub struct EdgeData {
    /// The block that it leaves.
    pub from: Block,
    /// The block that it enters.
    pub to: Block,
    /// Its place among the edges into `to`, and so among the operands of each parameter there.
    pub index: u32,
    /// Its branch weight. Zero on all the edges of a block means that nothing is known.
    pub weight: u32,
}

/// The ends of a doubly linked list of values.
#[derive(Clone, Copy, Debug)]
struct Chain {
    first: Value,
    last: Value,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: Value,
    next: Value,
}

/// The body of a function. One value is cleared and reused for function after function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The global that this is the body of.
    pub id: GlobalId,
    /// The function whose header has this body's personality: itself, or an inlined callee if it has none.
    pub personality_owner: GlobalId,
    nodes: IndexVec<Value, Node>,
    links: IndexVec<Value, Link>,
    origins: IndexVec<Value, Origin>,
    attachment_table: AttachmentTable,
    blocks: IndexVec<Block, BlockData>,
    edges: IndexVec<Edge, EdgeData>,
    /// The operands of operations that have any number of them.
    pool: Vec<Value>,
    masks: Vec<i32>,
    words: Vec<u64>,
    constants: ConstantTable,
    has_forwards: bool,
    /// Whether any operand names a value that forwards.
    has_stale_operands: bool,
    cfg_version: u64,
    call_sites: Vec<CallSite>,
    call_arguments: Vec<Parameter>,
    /// The operand bundles of all calls.
    pub bundles: Vec<Bundle>,
    /// The inline assembly that calls name.
    pub inline_asm: Vec<InlineAsm>,
    /// The `metadata` arguments of calls.
    pub metadata_arguments: Vec<Metadata>,
    /// What each `Alloca` allocates.
    pub allocations: Vec<Allocation>,
    /// For each `JumpTable`, the position among its block's edges that each index leads to.
    pub jump_tables: Vec<Vec<u32>>,
    /// Source locations and debug records.
    pub debug: DebugInfo,
    /// The stack maps of calls, whose slots are allocas.
    pub stack_maps: Vec<StackMap<Value>>,
}

impl Default for Function {
    fn default() -> Function {
        Function {
            id: GlobalId::new(0),
            personality_owner: GlobalId::new(0),
            nodes: IndexVec::new(),
            links: IndexVec::new(),
            origins: IndexVec::new(),
            attachment_table: AttachmentTable::default(),
            blocks: IndexVec::new(),
            edges: IndexVec::new(),
            pool: Vec::new(),
            masks: Vec::new(),
            words: Vec::new(),
            constants: ConstantTable::default(),
            has_forwards: false,
            has_stale_operands: false,
            cfg_version: 0,
            call_sites: Vec::new(),
            call_arguments: Vec::new(),
            bundles: Vec::new(),
            inline_asm: Vec::new(),
            metadata_arguments: Vec::new(),
            allocations: Vec::new(),
            jump_tables: Vec::new(),
            debug: DebugInfo::default(),
            stack_maps: Vec::new(),
        }
    }
}

impl Function {
    /// Empties the body, keeping its memory, to become that of `id`.
    pub fn reset(&mut self, id: GlobalId) {
        (self.id, self.personality_owner) = (id, id);
        self.nodes.clear();
        self.links.clear();
        self.origins.clear();
        self.attachment_table.clear();
        self.blocks.clear();
        self.edges.clear();
        self.pool.clear();
        self.masks.clear();
        self.words.clear();
        self.constants.clear();
        (self.has_forwards, self.has_stale_operands) = (false, false);
        self.cfg_version += 1;
        self.call_sites.clear();
        self.call_arguments.clear();
        self.bundles.clear();
        self.inline_asm.clear();
        self.metadata_arguments.clear();
        self.allocations.clear();
        self.jump_tables.clear();
        self.debug.clear();
        self.stack_maps.clear();
    }

    /// Replaces the body with a copy of `other`. Unlike an assignment, this invalidates the analyses of the old body.
    pub fn copy_from(&mut self, other: &Function) {
        *self = Function { cfg_version: self.cfg_version + 1, ..other.clone() };
    }

    /// Exchanges two bodies. Unlike `mem::swap`, this invalidates the analyses of both.
    pub fn swap_with(&mut self, other: &mut Function) {
        let version = self.cfg_version.max(other.cfg_version) + 1;
        std::mem::swap(self, other);
        (self.cfg_version, other.cfg_version) = (version, version);
    }

    /// A number that changes whenever blocks or edges do.
    #[inline]
    pub(crate) fn cfg_version(&self) -> u64 {
        self.cfg_version
    }

    /// The number of values ever made, for sizing side tables.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of blocks ever made, for sizing side tables.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The number of edges ever made, for sizing side tables.
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Every node ever made, constants and removed ones included.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes.raw
    }

    /// The blocks that have instructions, reachable or not.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter_enumerated().filter(|(_, data)| data.insts.first != Value::NONE).map(|(block, _)| block)
    }

    /// The operation of a value.
    #[inline]
    pub fn op(&self, value: Value) -> Opcode {
        self.nodes[value].op
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    /// Where a value comes from in the source.
    #[inline]
    pub fn origin(&self, value: Value) -> Origin {
        self.origins[value]
    }

    /// The operands of a value, some of which may forward if the function is not settled.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let node = &self.nodes[value];
        match node.op.operand_count() {
            Some(count) => &node.slots[..count],
            None => &self.pool[node.list()],
        }
    }

    /// Operand `index` of a value.
    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.resolve(self.operands(value)[index])
    }

    /// The first `N` operands of a value.
    #[inline]
    pub fn args<const N: usize>(&self, value: Value) -> [Value; N] {
        let operands = self.operands(value);
        std::array::from_fn(|index| self.resolve(operands[index]))
    }

    /// The value that has replaced this one, or else itself.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self.has_forwards && self.nodes[value].op == Opcode::Forward {
            value = self.nodes[value].slots[0];
        }
        value
    }

    /// Returns the contents of a `Metadata` operand, or null for any other value.
    pub fn get_metadata_argument(&self, argument: Value) -> &Metadata {
        let node = &self.nodes[argument];
        if node.op == Opcode::Metadata { &self.metadata_arguments[node.payload as usize] } else { &Metadata::Null }
    }

    /// The lanes that a `Shuffle` picks from its two operands laid end to end; -1 is poison.
    #[inline]
    pub fn shuffle_mask(&self, shuffle: Value) -> &[i32] {
        let node = &self.nodes[shuffle];
        self.shuffle_mask_at(node.payload, node.ty.lanes())
    }

    /// The mask that the payload of a `Shuffle` with so many lanes names.
    #[inline]
    pub fn shuffle_mask_at(&self, payload: u32, lanes: u32) -> &[i32] {
        &self.masks[payload as usize..][..lanes as usize]
    }

    /// Stores a mask, and gives the payload for a `Shuffle` by it.
    pub fn add_shuffle_mask(&mut self, mask: &[i32]) -> u32 {
        self.masks.extend_from_slice(mask);
        (self.masks.len() - mask.len()) as u32
    }

    /// The parameters of a block.
    #[inline]
    pub fn params(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        std::iter::successors(self.first_param(block), |&value| self.next(value))
    }

    /// The instructions of a block.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        std::iter::successors(self.first_inst(block), |&value| self.next(value))
    }

    /// The first parameter of a block.
    #[inline]
    pub fn first_param(&self, block: Block) -> Option<Value> {
        self.blocks[block].params.first.some()
    }

    /// The first instruction of a block.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].insts.first.some()
    }

    /// The last instruction of a block, which is its terminator once it is complete.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].insts.last.some()
    }

    /// The terminator of a complete block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.blocks[block].insts.last
    }

    /// The next instruction of the same block, or the next parameter.
    #[inline]
    pub fn next(&self, value: Value) -> Option<Value> {
        self.links[value].next.some()
    }

    /// The previous instruction of the same block, or the previous parameter.
    #[inline]
    pub fn previous(&self, value: Value) -> Option<Value> {
        self.links[value].previous.some()
    }

    /// The edges into a block.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        &self.blocks[block].predecessors
    }

    /// The edges out of a block, in the order that its terminator gives them.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        &self.blocks[block].successors
    }

    /// The block that edge number `index` of `block` leads to.
    #[inline]
    pub fn target(&self, block: Block, index: usize) -> Block {
        self.edges[self.successors(block)[index]].to
    }

    /// What `edge` passes for `param`, a parameter of its target.
    #[inline]
    pub fn argument(&self, edge: Edge, param: Value) -> Value {
        self.operand(param, self.edges[edge].index as usize)
    }
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl Index<Edge> for Function {
    type Output = EdgeData;

    #[inline]
    fn index(&self, edge: Edge) -> &EdgeData {
        &self.edges[edge]
    }
}
