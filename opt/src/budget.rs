//! The work that one pass may do on one function.
//!
//! Each budget is proportional to the function as it was read, and lasts for all the rounds of a pass. A budget that
//! followed the current size would let the function grow geometrically from round to round.

use mcc_ir::Function;

/// The SSA construction steps that any function gets, and those for each of its values.
const BASE_SSA_STEPS: usize = 200_000;
const SSA_STEPS_PER_VALUE: usize = 32;
/// The edges that may be threaded in any function, besides one for each of its edges.
const BASE_THREADED_EDGES: usize = 64;

/// The values that unrolling or unswitching may add to any function, and those for each of its values.
const BASE_COPIED_VALUES: usize = 20_000;
const COPIED_VALUES_PER_VALUE: usize = 2;

/// The remaining units of one kind of work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkBudget(usize);

impl WorkBudget {
    /// Consumes `units`, and returns `true` if that many remained. Otherwise the budget becomes exhausted.
    pub(crate) fn consume(&mut self, units: usize) -> bool {
        let remaining = self.0.checked_sub(units);
        self.0 = remaining.unwrap_or(0);
        remaining.is_some()
    }

    pub(crate) fn is_exhausted(self) -> bool {
        self.0 == 0
    }
}

/// The budgets of one pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassBudgets {
    /// Dominance frontier entries visited and block arguments created.
    pub(crate) ssa_steps: WorkBudget,
    /// Edges that jump threading gives a copy of their target.
    pub(crate) threaded_edges: WorkBudget,
    /// Values of loops that are copied.
    pub(crate) copied_values: WorkBudget,
}

impl PassBudgets {
    /// The budgets for `function`, as it was read or as inlining left it.
    pub(crate) fn new(function: &Function) -> PassBudgets {
        PassBudgets {
            ssa_steps: WorkBudget(BASE_SSA_STEPS + SSA_STEPS_PER_VALUE * function.value_count()),
            threaded_edges: WorkBudget(BASE_THREADED_EDGES + function.edge_count()),
            copied_values: WorkBudget(BASE_COPIED_VALUES + COPIED_VALUES_PER_VALUE * function.value_count()),
        }
    }
}
