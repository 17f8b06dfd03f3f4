//! The order of a function's blocks.
//!
//! Blocks are joined into chains, in which each falls through to the next. Edges are tried from the innermost loops
//! outwards and, within a loop, from the most to the least frequent. A loop's back edges come last, and rotate it if
//! that saves a jump on every iteration. The chains are then placed in reverse post-order, the cold ones last.

use mcc_aarch64::mir::{Block, Function, span};
use mcc_aarch64::table::Op;
use oxc_index::IndexVec;

use super::chains::Chains;
use super::is_conditional;

/// How much more an edge gains from falling through when it would otherwise need a jump of its own. This keeps an
/// optional block in line unless it runs less than one time in five.
const JUMP_WEIGHT: f32 = 4.0;
/// Blocks that run less often than this, for one run of the entry block, go to the end.
const COLD_FREQUENCY: f32 = 1.0 / 512.0;
/// How many blocks of a loop are searched for an exit to rotate it at.
const ROTATION_WINDOW: usize = 64;

/// How far the depth-first search has got with a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Unseen,
    Open,
    Closed,
    Placed,
}

/// An edge that could fall through.
#[derive(Clone, Copy)]
struct Candidate {
    /// Lower values are tried first.
    rank: u64,
    from: Block,
    to: Block,
    is_back_edge: bool,
}

/// Orders blocks.
#[derive(Default)]
pub(super) struct BlockOrder {
    visits: IndexVec<Block, Visit>,
    /// The blocks being searched, each with the number of its edges still to follow.
    stack: Vec<(Block, u32)>,
    post_order: Vec<Block>,
    /// How often each block is reached other than by a back edge.
    entries: IndexVec<Block, f32>,
    candidates: Vec<Candidate>,
    chains: Chains,
    order: Vec<Block>,
}

impl BlockOrder {
    /// Orders the reachable blocks, with the entry first. Without `optimize`, keeps all blocks in their order.
    pub(super) fn run(&mut self, function: &Function, optimize: bool) {
        self.order.clear();
        if !optimize || function.blocks.len() == 1 {
            self.order.extend(function.blocks.indices());
            return;
        }
        self.search(function);
        self.candidates.sort_unstable_by_key(|candidate| (candidate.rank, candidate.from, candidate.to));
        self.chains.reset(function.blocks.len());
        for index in 0..self.candidates.len() {
            let Candidate { from, to, is_back_edge, .. } = self.candidates[index];
            if is_back_edge {
                self.close_loop(function, from, to);
            } else {
                self.chains.try_join(from, to);
            }
        }
        self.place(function, COLD_FREQUENCY * function.blocks[Block::new(0)].frequency);
        self.place(function, f32::NEG_INFINITY);
    }

    /// The result of the last run.
    pub(super) fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// Finds the reachable blocks, their post-order and the edges that could fall through.
    fn search(&mut self, function: &Function) {
        self.visits.clear();
        self.visits.resize(function.blocks.len(), Visit::Unseen);
        self.entries.clear();
        self.entries.resize(function.blocks.len(), 0.0);
        self.post_order.clear();
        self.candidates.clear();
        self.open(function, Block::new(0));
        while let Some((block, remaining)) = self.stack.last_mut() {
            let block = *block;
            let Some(position) = remaining.checked_sub(1) else {
                self.visits[block] = Visit::Closed;
                self.post_order.push(block);
                self.stack.pop();
                continue;
            };
            *remaining = position;
            let target = self.consider_edge(function, block, position as usize);
            if self.visits[target] == Visit::Unseen {
                self.open(function, target);
            }
        }
    }

    fn open(&mut self, function: &Function, block: Block) {
        self.visits[block] = Visit::Open;
        self.stack.push((block, span(&function.blocks[block].edges).len() as u32));
    }

    /// Records an edge as a candidate if it can fall through, and returns its target.
    fn consider_edge(&mut self, function: &Function, from: Block, position: usize) -> Block {
        let edge = &function.edges_of(from)[position];
        let to = edge.target;
        let frequency = function.blocks[from].frequency * edge.probability;
        let is_back_edge = self.visits[to] == Visit::Open;
        if !is_back_edge {
            self.entries[to] += frequency;
        }
        let weight = match function.terminator(from).op {
            Op::Jump => JUMP_WEIGHT * frequency,
            Op::Invoke | Op::InvokeIndirect | Op::SequenceBranch if position == 0 => JUMP_WEIGHT * frequency,
            // A conditional back edge is best left as the taken branch at the bottom of its loop.
            op if is_conditional(op) && !is_back_edge => frequency,
            _ => return to,
        };
        let depth = function.blocks[from].loop_depth.min(function.blocks[to].loop_depth);
        // The bits of a positive float are ordered as its value is.
        let rank = u64::from(!depth) << 33 | u64::from(is_back_edge) << 32 | u64::from(!weight.abs().to_bits());
        self.candidates.push(Candidate { rank, from, to, is_back_edge });
        to
    }

    /// Lets a latch that would jump to its header fall through to it, at the price of a jump into the loop.
    fn close_loop(&mut self, function: &Function, latch: Block, header: Block) {
        if function.blocks[latch].frequency <= self.entries[header] || header == Block::new(0) {
            return;
        }
        if !self.chains.spans(header, latch) {
            self.chains.try_join(latch, header);
        } else if let Some(bottom) = self.best_bottom(function, header) {
            self.chains.rotate(header, bottom);
        }
    }

    /// The block of the header's chain that most often leaves the loop by a conditional branch.
    fn best_bottom(&self, function: &Function, header: Block) -> Option<Block> {
        let depth = function.blocks[header].loop_depth;
        let mut best = None;
        let mut best_frequency = -1.0;
        for block in self.chains.from(header).take(ROTATION_WINDOW) {
            let data = &function.blocks[block];
            if data.loop_depth != depth || !is_conditional(function.terminator(block).op) {
                continue;
            }
            for exit in function.edges_of(block).iter().filter(|edge| function.blocks[edge.target].loop_depth < depth) {
                if data.frequency * exit.probability > best_frequency {
                    (best, best_frequency) = (Some(block), data.frequency * exit.probability);
                }
            }
        }
        best
    }

    /// Places each chain that has a block at least this frequent.
    fn place(&mut self, function: &Function, least_frequency: f32) {
        for &block in self.post_order.iter().rev() {
            if self.visits[block] == Visit::Placed || function.blocks[block].frequency < least_frequency {
                continue;
            }
            for member in self.chains.from(self.chains.head_of(block)) {
                self.visits[member] = Visit::Placed;
                self.order.push(member);
            }
        }
    }
}
