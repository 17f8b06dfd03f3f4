//! Tail merging: a block that ends like an earlier one jumps into that one instead.
//!
//! The ends of the blocks form a trie, read backwards. A node is the instruction that first had that ending, so a
//! block is compared directly with another for as long as they agree, and only the forks are kept in a map.

use std::ops::Range;

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, BlockData, Edge, FixedDetail, FixedId, Function, MAX_OPERANDS, Operand, span};
use mcc_aarch64::table::{Arrangement, Op};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::is_conditional;

/// How often a block may run, for each run of the function and each instruction saved, and still take another jump.
const FREQUENCY_PER_SAVED: f32 = 1.0 / 8.0;
/// The fewest instructions to save in a loop, where the odds of a switch's cases are only guesses.
const LEAST_SAVED_IN_LOOPS: u32 = 4;
/// The room for forks that is always kept.
const USUAL_FORKS: usize = 1024;
/// The parent of the trie's first level.
const ROOT: u32 = u32::MAX;

/// What two instructions have in common if either can stand for the other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key(Op, Arrangement, u8, [Operand; MAX_OPERANDS]);

impl Key {
    fn of(function: &Function, index: u32) -> Option<Key> {
        let inst = &function.insts[index as usize];
        let mut operands = inst.operands;
        if inst.op.roles().fixed.is_some() {
            let fixed = FixedId::from(operands[0]);
            let FixedDetail::Call(call) = &function.fixed[fixed].detail else { return None };
            if call.returns_twice
                || call.is_distinct
                || call.popped_bytes != 0
                || function.stack_maps.contains_key(&fixed)
            {
                return None;
            }
            operands[0] = Operand(call.may_unwind.into());
        }
        // The address of a trap is all that tells which check failed.
        (inst.op != Op::Brk).then_some(Key(inst.op, inst.arrangement, inst.flags.bits(), operands))
    }

    fn of_terminator(function: &Function, block: Block) -> Option<Key> {
        let last = function.terminator(block);
        let mut operands = if is_conditional(last.op) { last.operands } else { Default::default() };
        if !is_conditional(last.op) && !matches!(last.op, Op::Jump | Op::Unreachable) {
            return None;
        }
        for (operand, edge) in operands.iter_mut().rev().zip(function.edges_of(block)) {
            *operand = edge.target.into();
        }
        Some(Key(last.op, last.arrangement, 0, operands))
    }
}

/// An instruction, by its block and its index in [`Function::insts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    block: Block,
    index: u32,
}

impl Point {
    /// The instruction with code before this one in its block.
    fn previous(self, function: &Function) -> Option<Point> {
        let mut earlier = (function.blocks[self.block].insts.start..self.index).rev();
        earlier.find(|&index| !function.insts[index as usize].emits_no_code()).map(|index| Point { index, ..self })
    }
}

/// A place where a block is to jump to a shared tail.
struct Cut {
    at: Point,
    next: Block,
    /// Whether the tail is made of the rest of this block. If not, the rest is dropped, and no other cut lies in it.
    continues: bool,
}

/// Merges tails.
#[derive(Default)]
pub(crate) struct Merger {
    /// The number of edges into each block from those that are more than a terminator, up to 255.
    entrances: IndexVec<Block, u8>,
    forks: FxHashMap<(u32, Key), Point>,
    /// Where each shared tail starts, and where a block gives up its own copy of it.
    merges: Vec<(Point, Point)>,
    cuts: Vec<Cut>,
}

impl Merger {
    /// Merges the tails of the blocks that are given, and tells whether there were any. New blocks come last.
    pub(crate) fn run(
        &mut self,
        function: &mut Function,
        blocks: impl Iterator<Item = Block>,
        prefers_size: bool,
    ) -> bool {
        self.forks.clear();
        // Clearing costs the capacity, so one huge function must not set it for good.
        self.forks.shrink_to(function.blocks.len().max(USUAL_FORKS));
        self.merges.clear();
        self.count_entrances(function);
        for block in blocks {
            // No other block can end alike unless it has the same successors.
            if span(&function.blocks[block].insts).len() < 2
                || function.edges_of(block).iter().any(|edge| self.entrances[edge.target] < 2)
            {
                continue;
            }
            let Some((kept, dropped, length)) = self.longest_match(function, block) else { continue };
            let data = &function.blocks[block];
            let is_whole = dropped.previous(function).is_none();
            let saved = length - u32::from(function.terminator(block).op == Op::Unreachable).min(length);
            let least_saved = if data.loop_depth > 0 { LEAST_SAVED_IN_LOOPS } else { 1 };
            let is_cheap = saved >= least_saved && data.frequency <= saved as f32 * FREQUENCY_PER_SAVED;
            if length > 0 && is_whole || is_cheap || saved > 0 && prefers_size {
                self.merges.push((kept, dropped));
            }
        }
        self.rewrite(function);
        !self.merges.is_empty()
    }

    fn count_entrances(&mut self, function: &Function) {
        self.entrances.clear();
        self.entrances.resize(function.blocks.len(), 0);
        for block in function.blocks.indices().filter(|&block| span(&function.blocks[block].insts).len() >= 2) {
            for edge in function.edges_of(block) {
                self.entrances[edge.target] = self.entrances[edge.target].saturating_add(1);
            }
        }
    }

    /// Adds a block to the trie. Returns where its longest known tail starts, there and here, and its length without
    /// the terminator.
    fn longest_match(&mut self, function: &Function, block: Block) -> Option<(Point, Point, u32)> {
        let mut own = Point { block, index: function.blocks[block].insts.end - 1 };
        let mut other = *self.forks.entry((ROOT, Key::of_terminator(function, block)?)).or_insert(own);
        let mut length = 0;
        while other.block != block
            && let Some(next) = own.previous(function)
            && let Some(key) = Key::of(function, next.index)
        {
            let straight = other.previous(function).filter(|it| Key::of(function, it.index) == Some(key));
            let found = straight.unwrap_or_else(|| *self.forks.entry((other.index, key)).or_insert(next));
            if found == next {
                break;
            }
            (own, other, length) = (next, found, length + 1);
        }
        (other.block != block).then_some((other, own, length))
    }

    fn rewrite(&mut self, function: &mut Function) {
        self.merges.sort_unstable();
        self.cuts.clear();
        for sharers in self.merges.chunk_by(|first, second| first.0 == second.0) {
            let kept = sharers[0].0;
            let frequency = sharers.iter().map(|merge| function.blocks[merge.1.block].frequency).sum::<f32>();
            let owner = &function.blocks[kept.block];
            let tail = function.blocks.push(BlockData {
                frequency: owner.frequency + frequency,
                address: None,
                ..owner.clone()
            });
            self.cuts.push(Cut { at: kept, next: tail, continues: true });
            self.cuts.extend(sharers.iter().map(|merge| Cut { at: merge.1, next: tail, continues: false }));
        }
        self.cuts.sort_unstable_by_key(|cut| cut.at);
        for cuts in self.cuts.chunk_by(|first, second| first.at.block == second.at.block) {
            let mut piece = cuts[0].at.block;
            let mut start = function.blocks[piece].insts.start;
            for cut in cuts {
                end_with_jump(function, piece, start..cut.at.index, cut.next);
                (piece, start) = (cut.next, cut.at.index);
                if cut.continues {
                    function.blocks[piece].insts.start = start;
                }
            }
        }
    }
}

/// Gives a block a copy of some instructions, and then a jump.
fn end_with_jump(function: &mut Function, block: Block, insts: Range<u32>, target: Block) {
    let (first_inst, edge) = (function.insts.len() as u32, function.edges.len() as u32);
    function.insts.extend_from_within(span(&insts));
    function.insts.push(inst!(Op::Jump, Arrangement::None));
    function.edges.push(Edge { target, first_argument: 0, probability: 1.0 });
    function.blocks[block].insts = first_inst..function.insts.len() as u32;
    function.blocks[block].edges = edge..edge + 1;
}
