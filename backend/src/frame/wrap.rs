//! Shrink-wrapping: leaves the frame out of the paths that do not need it.
//!
//! A block is inside the frame if it needs the frame or follows one that does. Each block that is inside and has a
//! predecessor outside gets a new block before it, for the prologue. Paths that never needed the frame mostly end in
//! the same short return as the others, so those get a copy of it.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, BlockData, Edge, Function, span};
use mcc_aarch64::table::{Arrangement, Op};
use oxc_index::IndexVec;

use super::Framing;

/// The most blocks that a copied way to a return may have.
const MAX_COPIED_BLOCKS: usize = 3;
/// The most instructions that a copied way to a return may have.
const MAX_COPIED_INSTS: usize = 8;
/// How often the frame is widened in search of few enough prologues.
const MAX_ATTEMPTS: usize = 4;

/// An edge from outside the frame to a block inside.
#[derive(Clone, Copy)]
struct Crossing {
    target: Block,
    source: Block,
    edge: u32,
}

/// Decides where the frame exists.
#[derive(Default)]
pub(super) struct Wrapper {
    needs_frame: IndexVec<Block, bool>,
    inside: IndexVec<Block, bool>,
    reached: IndexVec<Block, bool>,
    /// The blocks outside, in breadth-first order.
    outside: Vec<Block>,
    worklist: Vec<Block>,
    crossings: Vec<Crossing>,
}

impl Wrapper {
    /// Rewrites the function and its `framing` to have at most `max_prologues`, unless no path would gain.
    pub(super) fn run(
        &mut self,
        function: &mut Function,
        needs_frame: impl Iterator<Item = bool>,
        max_prologues: usize,
        framing: &mut IndexVec<Block, Framing>,
    ) {
        self.needs_frame.clear();
        self.needs_frame.extend(needs_frame);
        self.inside.clear();
        self.inside.resize(function.blocks.len(), false);
        self.worklist.extend(function.blocks.indices().filter(|&block| self.needs_frame[block]));
        for _ in 0..MAX_ATTEMPTS {
            self.spread(function);
            if self.inside[Block::new(0)] {
                return;
            }
            let returns_outside = self.find_crossings(function);
            let entries = self.crossings.chunk_by(|first, second| first.target == second.target);
            let (count, prologues) = entries.fold((0, 0), |(count, prologues), entry| {
                (count + 1, prologues + usize::from(!self.is_short_return(function, entry[0].target)))
            });
            if prologues == 0 || (prologues == count && !returns_outside) {
                return;
            }
            if prologues <= max_prologues {
                return self.rewrite(function, framing);
            }
            self.widen(function);
        }
        self.worklist.clear();
    }

    /// Moves the blocks of the worklist inside, with all that follow them.
    fn spread(&mut self, function: &Function) {
        while let Some(block) = self.worklist.pop() {
            if !std::mem::replace(&mut self.inside[block], true) {
                self.worklist.extend(function.edges_of(block).iter().map(|edge| edge.target));
            }
        }
    }

    /// Lists the blocks outside and the crossings, by target. Tells whether the function can return from outside.
    fn find_crossings(&mut self, function: &Function) -> bool {
        self.reached.clear();
        self.reached.resize(function.blocks.len(), false);
        self.reached[Block::new(0)] = true;
        self.outside.clear();
        self.outside.push(Block::new(0));
        self.crossings.clear();
        let mut next = 0;
        while let Some(&source) = self.outside.get(next) {
            for edge in function.blocks[source].edges.clone() {
                let target = function.edges[edge as usize].target;
                if self.inside[target] {
                    self.crossings.push(Crossing { target, source, edge });
                } else if !std::mem::replace(&mut self.reached[target], true) {
                    self.outside.push(target);
                }
            }
            next += 1;
        }
        self.crossings.sort_unstable_by_key(|crossing| (crossing.target, crossing.edge));
        self.outside.iter().any(|&block| leaves(function.terminator(block).op))
    }

    /// Whether a block leads straight out of the function, in few instructions that do not need the frame.
    fn is_short_return(&self, function: &Function, mut block: Block) -> bool {
        let mut insts = 0;
        for _ in 0..MAX_COPIED_BLOCKS {
            insts += function.insts_of(block).len();
            if self.needs_frame[block] || insts > MAX_COPIED_INSTS {
                return false;
            }
            match function.terminator(block).op {
                Op::Jump => block = function.edges_of(block)[0].target,
                op => return leaves(op),
            }
        }
        false
    }

    /// Queues the blocks outside that lead to prologues, all but the first of them if there are several.
    fn widen(&mut self, function: &Function) {
        for &block in &self.outside {
            let enters = |edge: &Edge| self.inside[edge.target] && !self.is_short_return(function, edge.target);
            if function.edges_of(block).iter().any(enters) {
                self.worklist.push(block);
            }
        }
        if self.worklist.len() > 1 {
            self.worklist.swap_remove(0);
        }
    }

    fn rewrite(&self, function: &mut Function, framing: &mut IndexVec<Block, Framing>) {
        for &block in &self.outside {
            framing[block] = Framing::Outside;
        }
        for entry in self.crossings.chunk_by(|first, second| first.target == second.target) {
            let target = entry[0].target;
            let share =
                |it: &Crossing| function.blocks[it.source].frequency * function.edges[it.edge as usize].probability;
            let frequency = entry.iter().map(share).sum();
            let first_new = function.blocks.next_idx();
            for crossing in entry {
                function.edges[crossing.edge as usize].target = first_new;
            }
            if self.is_short_return(function, target) {
                copy_return(function, target, frequency);
                framing.resize(function.blocks.len(), Framing::Outside);
            } else {
                let start = function.insts.len() as u32;
                function.insts.push(inst!(Op::Jump, Arrangement::None));
                add_block(function, start..start + 1, Some(target), frequency);
                framing.push(Framing::Entering);
            }
        }
    }
}

fn leaves(op: Op) -> bool {
    matches!(op, Op::Return | Op::TailCall | Op::TailCallIndirect)
}

/// Adds a copy of each block from `first` to the return that it leads to. The copies share their instructions.
fn copy_return(function: &mut Function, first: Block, frequency: f32) {
    let mut next = Some(first);
    while let Some(block) = next {
        let data = &mut function.blocks[block];
        data.frequency = (data.frequency - frequency).max(data.frequency / 16.0);
        let insts = data.insts.clone();
        next = function.edges[span(&data.edges)].first().map(|edge| edge.target);
        add_block(function, insts, next.map(|_| function.blocks.next_idx() + 1), frequency);
    }
}

fn add_block(function: &mut Function, insts: std::ops::Range<u32>, successor: Option<Block>, frequency: f32) {
    let first_edge = function.edges.len() as u32;
    function.edges.extend(successor.map(|target| Edge { target, first_argument: 0, probability: 1.0 }));
    let edges = first_edge..function.edges.len() as u32;
    function.blocks.push(BlockData { insts, edges, frequency, ..BlockData::default() });
}
