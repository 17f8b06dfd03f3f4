//! A depth-first walk of the blocks.

use oxc_index::IndexVec;

use super::refill;
use crate::{Block, Function, InsertPoint, Opcode, Operation, Type};

const UNREACHED: u32 = u32::MAX;

/// The reachable blocks in reverse post-order: each comes after its dominators, and only an edge that closes a cycle
/// leads backwards. Of the two arms of a branch, the first comes first.
#[derive(Default, Debug)]
pub struct ReversePostOrder {
    blocks: Vec<Block>,
    numbers: IndexVec<Block, u32>,
    /// The blocks as the walk first met them, each with the place in this list of the block that it came from.
    pub(super) preorder: Vec<(Block, u32)>,
    /// The place in `preorder` of each block on the path, and how many of its edges are left.
    path: Vec<(u32, u32)>,
    has_cycle: bool,
}

impl ReversePostOrder {
    /// Orders the blocks of a function.
    pub fn compute(&mut self, function: &Function) {
        const ON_PATH: u32 = 0;
        const FINISHED: u32 = 1;
        refill(&mut self.numbers, function.block_count(), UNREACHED);
        self.blocks.clear();
        self.preorder.clear();
        self.has_cycle = false;
        self.numbers[Block::ENTRY] = ON_PATH;
        self.preorder.push((Block::ENTRY, 0));
        self.path.push((0, function.successors(Block::ENTRY).len() as u32));
        while let Some((place, edges_left)) = self.path.last_mut() {
            let (place, block) = (*place, self.preorder[*place as usize].0);
            if *edges_left == 0 {
                self.numbers[block] = FINISHED;
                self.blocks.push(block);
                self.path.pop();
                continue;
            }
            *edges_left -= 1;
            let target = function.target(block, *edges_left as usize);
            self.has_cycle |= self.numbers[target] == ON_PATH;
            if self.numbers[target] == UNREACHED {
                self.numbers[target] = ON_PATH;
                self.path.push((self.preorder.len() as u32, function.successors(target).len() as u32));
                self.preorder.push((target, place));
            }
        }
        self.blocks.reverse();
        for (number, &block) in self.blocks.iter().enumerate() {
            self.numbers[block] = number as u32;
        }
    }

    /// The reachable blocks, the entry first.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The place of a block in [`ReversePostOrder::blocks`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn number(&self, block: Block) -> u32 {
        self.numbers[block]
    }

    /// Whether a path leads to a block from the entry.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block] != UNREACHED
    }

    /// Whether an edge between two blocks goes against the order. One from a block made since does not.
    #[inline]
    pub fn leads_backwards(&self, from: Block, to: Block) -> bool {
        self.numbers.get(from).zip(self.numbers.get(to)).is_some_and(|(from, to)| from >= to)
    }

    /// Whether any reachable block lies on a cycle, be it a natural loop or not.
    #[inline]
    pub fn has_cycle(&self) -> bool {
        self.has_cycle
    }
}

impl Function {
    /// Empties the blocks that `order` does not reach, and says whether there were any. `order` stays valid.
    ///
    /// A block whose address is taken must still exist, so it keeps a lone `unreachable`.
    pub fn remove_unreachable_blocks(&mut self, order: &ReversePostOrder) -> bool {
        if order.blocks.len() == self.block_count() {
            return false;
        }
        let mut changed = false;
        for block in order.numbers.indices().filter(|&block| !order.is_reachable(block)) {
            let Some(last) = self.last_inst(block) else { continue };
            let origin = self.origin(last).without_attachments();
            self.clear_block(block);
            if self[block].address.is_some() {
                self.insert(InsertPoint::end_of(block), Operation::new(Opcode::Unreachable, Type::VOID), &[], origin);
            }
            changed = true;
        }
        changed
    }
}
