//! Runs of blocks in which each falls through to the next.

use std::iter::successors;

use mcc_aarch64::mir::Block;
use oxc_index::IndexVec;

#[derive(Clone, Copy)]
struct Links {
    previous: Option<Block>,
    next: Option<Block>,
    /// For the first block of a chain its last, and the other way round. Stale in between.
    other_end: Block,
}

/// A partition of the blocks into chains.
#[derive(Default)]
pub(super) struct Chains {
    links: IndexVec<Block, Links>,
}

impl Chains {
    /// Makes each block a chain of its own.
    pub(super) fn reset(&mut self, blocks: usize) {
        self.links.clear();
        self.links.extend((0..blocks).map(|block| Links { previous: None, next: None, other_end: Block::new(block) }));
    }

    /// Whether one chain starts at `head` and ends at `tail`.
    pub(super) fn spans(&self, head: Block, tail: Block) -> bool {
        self.links[head].previous.is_none() && self.links[head].other_end == tail
    }

    /// Puts `head` after `tail`, if they start and end two different chains.
    pub(super) fn try_join(&mut self, tail: Block, head: Block) {
        if self.links[tail].next.is_some() || self.links[head].previous.is_some() || self.spans(head, tail) {
            return;
        }
        self.set_ends(self.links[tail].other_end, self.links[head].other_end);
        self.link(tail, head);
    }

    /// Turns the chain that starts at `head` until it ends at `new_tail`.
    pub(super) fn rotate(&mut self, head: Block, new_tail: Block) {
        let Some(new_head) = self.links[new_tail].next.take() else { return };
        self.links[new_head].previous = None;
        self.link(self.links[head].other_end, head);
        self.set_ends(new_head, new_tail);
    }

    /// A block and those after it in its chain.
    pub(super) fn from(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(Some(block), |&block| self.links[block].next)
    }

    /// The first block of a block's chain, found by walking there.
    pub(super) fn head_of(&self, block: Block) -> Block {
        successors(Some(block), |&block| self.links[block].previous).last().unwrap_or(block)
    }

    fn link(&mut self, first: Block, second: Block) {
        self.links[first].next = Some(second);
        self.links[second].previous = Some(first);
    }

    fn set_ends(&mut self, head: Block, tail: Block) {
        self.links[head].other_end = tail;
        self.links[tail].other_end = head;
    }
}
