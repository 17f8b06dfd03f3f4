//! Program points and the control-flow graph in terms of them.
//!
//! A *position* is a block's label, one instruction, or a run of copies that act as one parallel move. Position `n` has
//! two *points*: it reads at `2n` and writes at `2n + 1`. Inserted code goes between positions or on edges.

use std::ops::Range;

use mcc_aarch64::mir::{Block, Function, span};

/// A moment in the function, counted through the blocks in order.
pub type Point = u32;

/// Marks the absence of an index.
pub const NONE: u32 = u32::MAX;

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

impl Span {
    pub fn new(start: Point, end: Point) -> Span {
        Span { start, end }
    }

    pub fn len(self) -> u32 {
        self.end - self.start
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// The points of both spans, which must overlap.
    pub fn intersect(self, other: Span) -> Span {
        Span::new(self.start.max(other.start), self.end.min(other.end))
    }
}

/// The instructions at one position; a label has none.
#[derive(Clone)]
pub struct Position {
    pub insts: Range<u32>,
    pub block: Block,
}

/// An edge, as its target sees it.
#[derive(Clone, Copy)]
pub struct Incoming {
    pub source: Block,
    /// The index in [`Function::edges`].
    pub edge: u32,
}

/// The numbering of a function and the predecessors of its blocks.
#[derive(Default)]
pub struct Flow {
    pub positions: Vec<Position>,
    /// The first point of each block, and the end of the last.
    pub starts: Vec<Point>,
    first_incoming: Vec<u32>,
    incoming: Vec<Incoming>,
    sources: Vec<Block>,
}

impl Flow {
    /// Finds the predecessors and forgets the numbering, which the scan then supplies.
    pub fn reset(&mut self, function: &Function) {
        self.positions.clear();
        self.starts.clear();
        refill(&mut self.first_incoming, function.blocks.len() + 2, 0);
        for block in function.blocks.indices() {
            for edge in function.edges_of(block) {
                self.first_incoming[edge.target.index() + 2] += 1;
            }
        }
        let total = accumulate(&mut self.first_incoming);
        refill(&mut self.incoming, total as usize, Incoming { source: Block::new(0), edge: NONE });
        self.sources.resize(function.edges.len(), Block::new(0));
        for (source, data) in function.blocks.iter_enumerated() {
            for edge in data.edges.clone() {
                let next = &mut self.first_incoming[function.edges[edge as usize].target.index() + 1];
                self.incoming[*next as usize] = Incoming { source, edge };
                *next += 1;
                self.sources[edge as usize] = source;
            }
        }
    }

    pub fn incoming(&self, block: Block) -> &[Incoming] {
        &self.incoming[span(&(self.first_incoming[block.index()]..self.first_incoming[block.index() + 1]))]
    }

    pub fn source_of(&self, edge: u32) -> Block {
        self.sources[edge as usize]
    }

    pub fn span_of(&self, block: Block) -> Span {
        Span::new(self.starts[block.index()], self.starts[block.index() + 1])
    }

    pub fn block_at(&self, point: Point) -> Block {
        self.positions[point as usize / 2].block
    }

    pub fn point_count(&self) -> u32 {
        2 * self.positions.len() as u32
    }

    /// Cuts a span at the borders of blocks.
    pub fn by_block(&self, whole: Span) -> impl Iterator<Item = (Block, Span)> {
        let blocks = self.block_at(whole.start).index()..self.block_at(whole.end - 1).index() + 1;
        blocks.map(Block::new).map(move |block| (block, whole.intersect(self.span_of(block))))
    }

    /// Whether code on the edge needs a block of its own.
    #[inline]
    pub fn is_critical(&self, function: &Function, way: Incoming) -> bool {
        function.blocks[way.source].edges.len() > 1 && self.incoming(function.edges[way.edge as usize].target).len() > 1
    }
}

/// How often an edge is taken.
pub fn edge_frequency(function: &Function, way: Incoming) -> f32 {
    frequency(function, way.source) * function.edges[way.edge as usize].probability
}

/// How often a block runs, within bounds that keep sums and ratios of frequencies finite.
pub fn frequency(function: &Function, block: Block) -> f32 {
    function.blocks[block].frequency.clamp(1e-6, 1e9)
}

/// Makes `vector` hold `length` copies of `value`.
pub fn refill<T: Clone>(vector: &mut Vec<T>, length: usize, value: T) {
    vector.clear();
    vector.resize(length, value);
}

/// Replaces counts by their running sums, and returns the total.
pub fn accumulate(counts: &mut [u32]) -> u32 {
    counts.iter_mut().fold(0, |total, count| {
        *count += total;
        *count
    })
}

/// An allowance of work. Every step that could make time superlinear draws on one, and has a cheap alternative for when
/// it is spent.
#[derive(Clone, Copy, Default)]
pub struct Fuel(i64);

impl Fuel {
    pub fn new(steps: usize) -> Fuel {
        Fuel(steps as i64)
    }

    pub fn spend(&mut self, steps: usize) {
        self.0 -= steps as i64;
    }

    /// Forgives any debt and allows more steps.
    pub fn add(&mut self, steps: usize) {
        self.0 = self.0.max(0) + steps as i64;
    }

    pub fn is_spent(self) -> bool {
        self.0 <= 0
    }
}
