//! The blocks of one loop, kept apart from the loop analysis so that they stay known while control flow changes.

use mcc_ir::{Block, Edge, Function, InsertPoint, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The blocks of a loop, or none.
#[derive(Default, Debug)]
pub struct Region {
    blocks: Vec<Block>,
    members: FxHashSet<Block>,
    entry: Option<Edge>,
    back_edge: Option<Edge>,
    exit: Option<Edge>,
    side_exits: Vec<Block>,
    /// Values of the loop that are taken to equal others: a copy from before the loop, or what a parameter is passed.
    steady: FxHashMap<Value, Value>,
}

impl Region {
    /// The loop of these blocks, the header first and each block after its dominators.
    pub fn new(function: &Function, blocks: &[Block]) -> Region {
        let members: FxHashSet<Block> = blocks.iter().copied().collect();
        let into_header = |inside: bool| {
            let edges = function.predecessors(blocks[0]).iter().copied();
            only_branch(function, edges.filter(|&edge| members.contains(&function[edge].from) == inside))
        };
        let (entry, back_edge) = (into_header(false), into_header(true));
        let outgoing = blocks.iter().flat_map(|&block| function.successors(block)).copied();
        let is_last = |edge: &Edge| back_edge.is_some_and(|back| function[back].from == function[*edge].from);
        let (exits, others): (Vec<Edge>, _) =
            outgoing.filter(|&edge| !members.contains(&function[edge].to)).partition(is_last);
        let exit = only_branch(function, exits.into_iter());
        let mut side_exits: Vec<Block> = others.into_iter().map(|edge| function[edge].to).collect();
        side_exits.sort_unstable();
        side_exits.dedup();
        Region { blocks: blocks.to_vec(), members, entry, back_edge, exit, side_exits, steady: FxHashMap::default() }
    }

    /// The same loop, after the edges around it have changed.
    pub fn refreshed(&self, function: &Function) -> Region {
        Region::new(function, &self.blocks).with_steady_values(self.steady.clone())
    }

    pub fn with_steady_values(self, steady: FxHashMap<Value, Value>) -> Region {
        Region { steady, ..self }
    }

    /// Returns `true` if some value of the loop is speculatively treated as invariant.
    pub fn has_steady_values(&self) -> bool {
        !self.steady.is_empty()
    }

    /// What a value is taken to equal, which is mostly itself.
    pub fn steady(&self, value: Value) -> Value {
        self.steady.get(&value).copied().unwrap_or(value)
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// The only edge into the loop.
    pub fn entry(&self) -> Option<Edge> {
        self.entry
    }

    /// The only edge that repeats the loop.
    pub fn back_edge(&self) -> Option<Edge> {
        self.back_edge
    }

    /// The only edge out of the block that repeats the loop.
    pub fn exit(&self) -> Option<Edge> {
        self.exit
    }

    /// The blocks that the loop leaves for from elsewhere than its last block.
    pub fn side_exits(&self) -> &[Block] {
        &self.side_exits
    }

    /// Its blocks and its side exits, if those lead nowhere, as after a failed bounds check.
    pub fn with_dead_ends(&self, function: &Function) -> Option<Vec<Block>> {
        let is_dead_end = |&end: &Block| {
            let is_own = |&edge: &Edge| self.contains(function[edge].from) && Some(edge) != self.exit;
            function.successors(end).is_empty() && function.predecessors(end).iter().all(is_own)
        };
        self.side_exits.iter().all(is_dead_end).then(|| [&self.blocks[..], &self.side_exits].concat())
    }

    /// The instruction that stands for the loop in remarks: the branch that repeats it.
    pub fn subject(&self, function: &Function) -> Value {
        function.terminator(self.back_edge.map_or(self.header(), |edge| function[edge].from))
    }

    /// A place before the loop where all its invariants are available.
    pub fn place_ahead(&self, function: &Function) -> Option<InsertPoint> {
        function.insert_point_before_terminator(function[self.entry?].from)
    }

    /// The instructions of the loop.
    pub fn insts<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| function.insts(block))
    }
}

/// The one edge, if there is just one and a plain branch takes it.
fn only_branch(function: &Function, mut edges: impl Iterator<Item = Edge>) -> Option<Edge> {
    let edge = edges.next().filter(|_| edges.next().is_none())?;
    let op = function.op(function.terminator(function[edge].from));
    matches!(op, Opcode::Jump | Opcode::Branch | Opcode::Switch).then_some(edge)
}

/// The parameters and instructions of some blocks.
pub fn values_of<'a>(function: &'a Function, blocks: &'a [Block]) -> impl Iterator<Item = Value> + 'a {
    blocks.iter().flat_map(|&block| function.params(block).chain(function.insts(block)))
}

/// The values of some blocks that have users elsewhere.
pub fn escaping_values(function: &Function, blocks: &[Block]) -> Vec<Value> {
    let mut values: Vec<Value> = values_of(function, blocks).collect();
    let mut outer_uses: FxHashMap<Value, u32> = values.iter().map(|&value| (value, function[value].uses)).collect();
    for &operand in values.iter().flat_map(|&value| function.operands(value)) {
        if let Some(uses) = outer_uses.get_mut(&function.resolve(operand)) {
            *uses -= 1;
        }
    }
    values.retain(|value| outer_uses[value] > 0);
    values
}
