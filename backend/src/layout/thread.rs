//! Leads edges past blocks that only jump.

use mcc_aarch64::mir::{Block, Function, Inst};
use mcc_aarch64::table::Op;
use oxc_index::IndexVec;

use super::is_conditional;

/// Threads jumps.
#[derive(Default)]
pub(crate) struct Threader {
    /// For each block, the first one with code that it leads to.
    destinations: IndexVec<Block, Block>,
}

impl Threader {
    /// Retargets every edge, which leaves the empty blocks unreachable. Their lifetime markers are lost. Blocks for
    /// which `stays` holds are not empty, whatever they seem.
    pub(crate) fn run(&mut self, function: &mut Function, stays: impl Fn(Block) -> bool) {
        self.destinations.clear();
        self.destinations.extend(function.blocks.indices());
        let mut any_empty = false;
        for block in function.blocks.indices().skip(1) {
            let Some((last, body)) = function.insts_of(block).split_last() else { continue };
            if last.op == Op::Jump && body.iter().all(Inst::emits_no_code) && !stays(block) {
                // An endless loop of empty blocks resolves to this block, which so stays.
                self.destinations[block] = self.resolve(function.edges_of(block)[0].target);
                any_empty = true;
            }
        }
        if !any_empty {
            return;
        }
        for block in function.blocks.indices() {
            self.resolve(block);
        }
        for edge in &mut function.edges {
            // The list may hold edges that no block owns any more.
            edge.target = self.destinations.get(edge.target).copied().unwrap_or(edge.target);
        }
        for block in function.blocks.indices() {
            if let [first, second] = function.edges_of(block)
                && first.target == second.target
                && is_conditional(function.terminator(block).op)
            {
                let data = &mut function.blocks[block];
                data.edges.end -= 1;
                function.edges[data.edges.start as usize].probability = 1.0;
                function.insts[data.insts.end as usize - 1].op = Op::Jump;
            }
        }
    }

    /// Forgets the last function.
    pub(crate) fn clear(&mut self) {
        self.destinations.clear();
    }

    /// The block that stands for `block` since the last run.
    pub(crate) fn destination(&self, block: Block) -> Block {
        self.destinations.get(block).copied().unwrap_or(block)
    }

    /// Follows the destinations known so far, and shortens the way for the next time.
    fn resolve(&mut self, mut block: Block) -> Block {
        let mut end = block;
        while self.destinations[end] != end {
            end = self.destinations[end];
        }
        while block != end {
            block = std::mem::replace(&mut self.destinations[block], end);
        }
        end
    }
}
