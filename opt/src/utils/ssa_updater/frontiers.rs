//! Dominance frontiers, within a budget.

use mcc_ir::analysis::{Dominators, refill};
use mcc_ir::{Block, Function};
use oxc_index::IndexVec;

use crate::budget::WorkBudget;
use crate::scratch::Lists;

/// The steps charged for each argument of a new parameter, which every later phase has to process.
const STEPS_PER_ARGUMENT: usize = 8;

/// For each block, the joins where its dominance ends.
#[derive(Default, Debug)]
pub(super) struct Frontiers {
    joins: Lists<Block>,
    /// The last search that found each block.
    found_by: IndexVec<Block, u32>,
    searches: u32,
    pending: Vec<Block>,
}

impl Frontiers {
    /// Computes the frontiers. They may be incomplete if `budget` is exhausted afterwards.
    pub(super) fn compute(&mut self, function: &Function, dominators: &Dominators, budget: &mut WorkBudget) {
        self.joins.reset(function.block_count());
        refill(&mut self.found_by, function.block_count(), 0);
        self.searches = 0;
        for &join in dominators.tree_order() {
            for &edge in function.predecessors(join) {
                let mut block = function[edge].from;
                while Some(block) != dominators.idom(join) && self.joins.of(block.index()).next() != Some(join) {
                    if !budget.consume(1) {
                        return;
                    }
                    self.joins.push(block.index(), join);
                    block = dominators.idom(block).expect("a join's dominator dominates its predecessors");
                }
            }
        }
    }

    /// Collects the iterated frontier of `sources` among the blocks that `matters` accepts. False if the budget ran out.
    pub(super) fn iterate(
        &mut self,
        function: &Function,
        sources: impl Iterator<Item = Block>,
        matters: impl Fn(Block) -> bool,
        found: &mut Vec<Block>,
        budget: &mut WorkBudget,
    ) -> bool {
        self.searches += 1;
        self.pending.clear();
        self.pending.extend(sources.filter(|&block| matters(block)));
        while let Some(block) = self.pending.pop() {
            for join in self.joins.of(block.index()) {
                budget.consume(1);
                if matters(join) && std::mem::replace(&mut self.found_by[join], self.searches) != self.searches {
                    budget.consume(STEPS_PER_ARGUMENT * function.predecessors(join).len());
                    found.push(join);
                    self.pending.push(join);
                }
            }
            if budget.is_exhausted() {
                return false;
            }
        }
        true
    }
}
