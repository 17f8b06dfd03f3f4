//! The analyses of control flow, kept from phase to phase for as long as the edges stay as they are.

use super::{Dominators, Loops, ReversePostOrder};
use crate::Function;

/// How many of the analyses are up to date; each needs those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
enum Known {
    #[default]
    Nothing,
    ReversePostOrder,
    Dominators,
    Loops,
}

/// The analyses of one [`Function`] value, through all the bodies that it holds in turn.
///
/// Update one before reading it. After a change to blocks or edges, the old results stay readable until then.
#[derive(Default, Debug)]
pub struct Analyses {
    /// The order of the blocks.
    pub order: ReversePostOrder,
    /// The dominator tree.
    pub dominators: Dominators,
    /// The loops.
    pub loops: Loops,
    known: Known,
    /// The version of the function's control flow that `known` speaks of.
    version: u64,
    /// Whether unreachable blocks have been emptied in that version.
    is_pruned: bool,
}

impl Analyses {
    /// Makes the analyses fit to serve another [`Function`] value.
    pub(crate) fn forget(&mut self) {
        self.known = Known::Nothing;
    }

    /// Brings `order` up to date.
    pub fn update_order(&mut self, function: &Function) {
        if self.known == Known::Nothing || self.version != function.cfg_version() {
            self.order.compute(function);
            (self.known, self.version, self.is_pruned) = (Known::ReversePostOrder, function.cfg_version(), false);
        }
    }

    /// Brings `order` and `dominators` up to date.
    pub fn update_dominators(&mut self, function: &Function) {
        self.update_order(function);
        if self.known < Known::Dominators {
            self.dominators.compute(function, &self.order);
            self.known = Known::Dominators;
        }
    }

    /// Brings `order` and `loops` up to date, and `dominators` too if there is a cycle.
    pub fn update_loops(&mut self, function: &Function) {
        self.update_order(function);
        if !self.order.has_cycle() {
            return self.loops.compute(function, &self.order, &self.dominators);
        }
        self.update_dominators(function);
        if self.known < Known::Loops {
            self.loops.compute(function, &self.order, &self.dominators);
            self.known = Known::Loops;
        }
    }

    /// Brings `order` up to date, and empties the blocks that it does not reach.
    pub fn require_order(&mut self, function: &mut Function) {
        self.update_order(function);
        if !std::mem::replace(&mut self.is_pruned, true) {
            function.remove_unreachable_blocks(&self.order);
            // No analysis speaks of those blocks.
            self.version = function.cfg_version();
        }
    }

    /// As [`Analyses::require_order`], with `dominators`.
    pub fn require_dominators(&mut self, function: &mut Function) {
        self.require_order(function);
        self.update_dominators(function);
    }

    /// As [`Analyses::require_order`], with all the analyses.
    pub fn require_loops(&mut self, function: &mut Function) {
        self.require_dominators(function);
        self.update_loops(function);
    }
}
