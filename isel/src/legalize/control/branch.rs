//! A branch on "and" or "or" becomes two branches when one of them needs no flags. Otherwise `ccmp` serves better.

use mcc_ir::Opcode::*;
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Build, Function, Value};

use crate::legalize::Lowering;
use crate::patterns::{connective, register_test};

/// The most branches that one becomes.
const MOST_BRANCHES: u32 = 8;

/// Whether `cbz`, `tbz` or their opposites branch on a condition.
fn needs_no_flags(function: &Function, condition: Value) -> bool {
    match function.op(condition) {
        ICmp => {
            let [x, y] = function.args(condition);
            register_test(function[condition].int_predicate(), function.ty(x).bits(), function.as_signed(y)).is_some()
        }
        FCmp | WideCompare => false,
        _ => connective(function, condition).is_none(),
    }
}

impl Lowering<'_, '_> {
    pub(super) fn note_branch(&mut self, branch: Value) {
        if self.context.optimize && connective(self.function, self.function.operand(branch, 0)).is_some() {
            self.state.compound_branches.push(branch);
        }
    }

    /// This must wait until the walk is over. Until then a condition may be a part of a split value, which does not
    /// count as a use of it.
    pub(in crate::legalize) fn split_branches(&mut self) {
        while let Some(branch) = self.state.compound_branches.pop().filter(|_| !self.has_failed()) {
            self.start_before(branch);
            self.split_branch(branch);
        }
    }

    fn split_branch(&mut self, mut branch: Value) {
        let mut later = smallvec::SmallVec::<Value, 4>::new();
        for _ in 1..MOST_BRANCHES {
            match self.split_once(branch) {
                Some(second) => later.push(second),
                None => branch = if let Some(next) = later.pop() { next } else { return },
            }
        }
    }

    /// Leaves the first condition to `branch`, and gives the branch on the second.
    fn split_once(&mut self, branch: Value) -> Option<Value> {
        let (function, block) = (&*self.function, self.function[branch].block);
        let condition = function.operand(branch, 0);
        let (first, second, both) = connective(function, condition).filter(|_| function[condition].uses == 1)?;
        let is_worth_it = needs_no_flags(function, first) || needs_no_flags(function, second);
        let is_unpredictable =
            || function.get_attachment(function.origin(branch), AttachmentKind::UNPREDICTABLE).is_some();
        if !is_worth_it || is_unpredictable() {
            return None;
        }
        // One outcome needs both conditions. Each of them is taken to cause half of the other outcome.
        let edges = [0, 1].map(|position| function.successors(block)[position]);
        let (onward, decided) = if both { (edges[0], edges[1]) } else { (edges[1], edges[0]) };
        let (onward_weight, half) = (function[onward].weight, function[decided].weight.div_ceil(2));
        let targets = edges.map(|edge| (function[edge].to, function.arguments(edge)));
        let next = self.function.add_block();
        self.continue_in(next);
        self.branch(second, (targets[0].0, &targets[0].1), (targets[1].0, &targets[1].1));
        if both {
            self.weigh_branch(onward_weight, half)
        } else {
            self.weigh_branch(half, onward_weight)
        }
        self.function.redirect(onward, next, &[]);
        self.function.set_weight(onward, onward_weight.saturating_add(half));
        self.function.set_weight(decided, half);
        self.function.set_operand(branch, 0, first);
        self.function.remove(condition);
        Some(self.function.terminator(next))
    }
}
