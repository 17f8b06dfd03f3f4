//! The forest of natural loops. A cycle with several entries is no loop; its blocks belong to the loop around it.
//!
//! Headers are visited innermost first. Each walks backwards from its latches, and steps over an inner loop in one
//! move through a union-find structure, so depth costs nothing.

use oxc_index::IndexVec;

use super::{Dominators, ReversePostOrder, refill};
use crate::{Block, Function};

oxc_index::define_index_type! {
    /// A natural loop. An inner loop has a lower number than the loops around it.
    pub struct Loop = u32;
}

const NO_LOOP: Loop = Loop::from_raw_unchecked(u32::MAX);

#[derive(Clone, Copy, Debug)]
struct LoopData {
    header: Block,
    parent: Loop,
    depth: u32,
    is_innermost: bool,
    /// Its blocks are `start..start + size` in the order.
    start: u32,
    size: u32,
    /// While building: a loop around it, or itself if none is known yet.
    outer: Loop,
    /// While building: the next free place among its blocks.
    cursor: u32,
}

/// The natural loops of a function.
#[derive(Default, Debug)]
pub struct Loops {
    loops: IndexVec<Loop, LoopData>,
    innermost: IndexVec<Block, Loop>,
    order: Vec<Block>,
    numbers: IndexVec<Block, u32>,
    pending: Vec<Block>,
}

impl Loops {
    /// Finds the loops. `dominators` is not read unless [`ReversePostOrder::has_cycle`].
    pub fn compute(&mut self, function: &Function, order: &ReversePostOrder, dominators: &Dominators) {
        self.loops.clear();
        refill(&mut self.innermost, function.block_count(), NO_LOOP);
        if order.has_cycle() {
            for &header in order.blocks().iter().rev() {
                let sources = function.predecessors(header).iter().map(|&edge| function[edge].from);
                self.pending.extend(sources.filter(|&from| dominators.dominates(header, from)));
                if !self.pending.is_empty() {
                    self.gather(function, order, header);
                }
            }
        }
        self.arrange(function, order);
    }

    /// Makes the loop of `header`, whose latches are pending.
    fn gather(&mut self, function: &Function, order: &ReversePostOrder, header: Block) {
        let new = self.loops.next_idx();
        let mut data = LoopData {
            header,
            parent: NO_LOOP,
            depth: 1,
            is_innermost: true,
            start: 0,
            size: 1,
            outer: new,
            cursor: 0,
        };
        self.loops.push(data);
        self.innermost[header] = new;
        while let Some(mut block) = self.pending.pop() {
            if self.innermost[block] == NO_LOOP {
                self.innermost[block] = new;
                data.size += 1;
            } else {
                let inner = self.outermost(self.innermost[block]);
                if inner == new {
                    continue;
                }
                let inner = &mut self.loops[inner];
                (inner.parent, inner.outer, block) = (new, new, inner.header);
                data.size += inner.size;
                data.is_innermost = false;
            }
            let sources = function.predecessors(block).iter().map(|&edge| function[edge].from);
            self.pending.extend(sources.filter(|&from| order.is_reachable(from)));
        }
        self.loops[new] = data;
    }

    fn outermost(&mut self, mut id: Loop) -> Loop {
        while self.loops[id].outer != id {
            let above = self.loops[self.loops[id].outer].outer;
            (self.loops[id].outer, id) = (above, above);
        }
        id
    }

    /// Gives each loop a stretch of the order when its header comes up, and each block the next place in its loop's.
    fn arrange(&mut self, function: &Function, order: &ReversePostOrder) {
        refill(&mut self.numbers, function.block_count(), u32::MAX);
        self.order.clear();
        self.order.resize(order.blocks().len(), Block::ENTRY);
        let mut outside = 0;
        for &block in order.blocks() {
            let mut take = |loops: &mut IndexVec<Loop, LoopData>, id: Loop, count: u32| {
                let cursor = loops.get_mut(id).map_or(&mut outside, |data| &mut data.cursor);
                std::mem::replace(cursor, *cursor + count)
            };
            let id = self.innermost[block];
            if let Some(&LoopData { parent, size, .. }) = self.loops.get(id).filter(|data| data.header == block) {
                let start = take(&mut self.loops, parent, size);
                let depth = self.loops.get(parent).map_or(1, |data| data.depth + 1);
                self.loops[id] = LoopData { start, cursor: start, depth, ..self.loops[id] };
            }
            self.numbers[block] = take(&mut self.loops, id, 1);
            self.order[self.numbers[block] as usize] = block;
        }
    }

    /// The number of loops.
    #[inline]
    pub fn len(&self) -> usize {
        self.loops.len()
    }

    /// Whether there is no loop.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Every loop, each before those around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    /// The innermost loop that holds a block. A block made since is in none.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block).copied().filter(|&id| id != NO_LOOP)
    }

    /// The loop that a block is the header of.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.loops[id].header == block)
    }

    /// The one block by which a loop is entered.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    /// The loop just around a loop.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(self.loops[id].parent).filter(|&parent| parent != NO_LOOP)
    }

    /// How deeply a loop nests: 1 for an outermost one.
    #[inline]
    pub fn depth(&self, id: Loop) -> u32 {
        self.loops[id].depth
    }

    /// The number of loops that hold a block.
    #[inline]
    pub fn block_depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.depth(id))
    }

    /// Whether a loop holds no other.
    #[inline]
    pub fn is_innermost(&self, id: Loop) -> bool {
        self.loops[id].is_innermost
    }

    /// Whether a block lies in a loop or in one inside it. [`Block::NONE`], the block of constants, lies in none.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let data = &self.loops[id];
        self.numbers.get(block).is_some_and(|number| number.wrapping_sub(data.start) < data.size)
    }

    /// The blocks of a loop and of those inside it, the header first: a stretch of [`Loops::order`].
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let data = &self.loops[id];
        &self.order[data.start as usize..][..data.size as usize]
    }

    /// The reachable blocks in a reverse post-order that keeps the blocks of each loop together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The place of a block in [`Loops::order`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn number(&self, block: Block) -> u32 {
        self.numbers[block]
    }
}
