//! Checks that each value is defined on every path to its uses.

use oxc_index::IndexVec;

use super::error_at;
use crate::analysis::{Analyses, refill};
use crate::{Block, Edge, Function, Opcode, Result, Value};

/// Checks dominance. As in LLVM, unreachable code is exempt.
///
/// Most operands come from the same block or from the entry, and in unoptimised code nearly all do. So the dominator
/// tree is built only when a use needs it.
#[derive(Debug, Default)]
pub(crate) struct DominanceCheck {
    /// Whether each value has been passed in its own block.
    passed: IndexVec<Value, bool>,
    /// For each block that ends in an `invoke`, whether all paths to its normal target come straight from it.
    owns_normal_target: IndexVec<Block, bool>,
}

/// The check of one function.
struct Walk<'a> {
    function: &'a Function,
    analyses: &'a mut Analyses,
    passed: &'a mut IndexVec<Value, bool>,
    owns_normal_target: &'a mut IndexVec<Block, bool>,
    /// Whether the dominator tree and `owns_normal_target` describe the function.
    has_tree: bool,
}

impl DominanceCheck {
    pub fn run(&mut self, function: &Function, analyses: &mut Analyses) -> Result<()> {
        let DominanceCheck { passed, owns_normal_target } = self;
        refill(passed, function.value_count(), false);
        Walk { function, analyses, passed, owns_normal_target, has_tree: false }.run()
    }
}

impl Walk<'_> {
    fn run(&mut self) -> Result<()> {
        let function = self.function;
        let fail = |user| Err(error_at(function, user, "an operand's definition does not dominate this use of it"));
        for block in function.blocks() {
            for param in function.params(block) {
                let mut arguments = function.predecessors(block).iter().zip(function.operands(param));
                if !arguments.all(|(&edge, &argument)| self.is_available_on(argument, edge)) {
                    return fail(param);
                }
                self.passed[param] = true;
            }
            for inst in function.insts(block) {
                if !function.operands(inst).iter().all(|&operand| self.is_available_in(operand, block)) {
                    return fail(inst);
                }
                self.passed[inst] = true;
            }
        }
        Ok(())
    }

    /// Whether a value is available at the instruction of `block` that the walk has come to.
    #[inline]
    fn is_available_in(&mut self, value: Value, block: Block) -> bool {
        let node = &self.function[value];
        let is_plainly_so = match node.block {
            Block::NONE => node.op.is_constant(),
            home if home == block => self.passed[value],
            home => home == Block::ENTRY && node.op != Opcode::Invoke,
        };
        is_plainly_so || self.reaches_start(value, block)
    }

    #[inline]
    fn is_available_on(&mut self, value: Value, edge: Edge) -> bool {
        let function = self.function;
        let (from, node) = (function[edge].from, &function[value]);
        let is_plainly_so = match node.block {
            Block::NONE => node.op.is_constant(),
            home if node.op == Opcode::Invoke => function.successors(home)[0] == edge,
            home => home == from || home == Block::ENTRY,
        };
        is_plainly_so || self.reaches_start(value, from)
    }

    /// Whether a value is available where `block` starts, as any is if no path leads there.
    fn reaches_start(&mut self, value: Value, block: Block) -> bool {
        let function = self.function;
        if !self.has_tree {
            self.build_tree();
        }
        let dominates = match (function[value].block, function.op(value)) {
            (Block::NONE, _) => false,
            (home, Opcode::Invoke) => {
                self.owns_normal_target[home] && self.analyses.dominators.dominates(function.target(home, 0), block)
            }
            (home, _) => home != block && self.analyses.dominators.dominates(home, block),
        };
        dominates || !self.analyses.order.is_reachable(block)
    }

    #[cold]
    fn build_tree(&mut self) {
        let function = self.function;
        self.has_tree = true;
        self.analyses.update_dominators(function);
        refill(self.owns_normal_target, function.block_count(), false);
        for &block in self.analyses.order.blocks() {
            if function.op(function.terminator(block)) == Opcode::Invoke {
                self.owns_normal_target[block] = self.is_only_way_in(block);
            }
        }
    }

    /// Whether the first edge out of `block` is the only one by which its target is first entered.
    fn is_only_way_in(&self, block: Block) -> bool {
        let function = self.function;
        let normal = function.successors(block)[0];
        let target = function[normal].to;
        self.analyses.dominators.idom(target) == Some(block)
            && function.predecessors(target).iter().all(|&edge| {
                let from = function[edge].from;
                edge == normal
                    || !self.analyses.order.is_reachable(from)
                    || self.analyses.dominators.dominates(target, from)
            })
    }
}
