//! Choosing the induction variables of innermost loops, for AArch64.
//!
//! An address that moves by a fixed step can take three forms: as it is written, as an invariant base indexed by the
//! loop's counter, or as a pointer of its own that is bumped, often for free by a post-indexed access. A counter that
//! is then only compared with its limit counts down to zero, which needs no comparison. A few plans are priced in
//! instructions for each iteration, and the loop stays as it is unless one beats it.

mod address;
mod counter;
mod plan;
mod rewrite;

use mcc_ir::analysis::{Dominators, Loop, Loops};
use mcc_ir::{Block, Edge, Function, Opcode, Type, Value};
use smallvec::SmallVec;

use self::address::Group;
use self::counter::InductionVariable;
use crate::Context;
use crate::utils::loop_form::{add_preheader, entry_jump};

/// A loop with more blocks than this gains too little from one instruction less.
const MAX_BLOCKS: usize = 24;
/// The most parameters of a header that are examined.
const MAX_PARAMS: usize = 32;

/// An innermost loop with one latch.
struct Body<'a> {
    loops: &'a Loops,
    dominators: &'a Dominators,
    id: Loop,
    back_edge: Edge,
    latch: Block,
    counters: SmallVec<InductionVariable, 4>,
}

impl Body<'_> {
    fn is_invariant(&self, function: &Function, value: Value) -> bool {
        !self.loops.contains(self.id, function[value].block)
    }

    fn runs_every_iteration(&self, block: Block) -> bool {
        self.dominators.dominates(block, self.latch)
    }

    fn counter(&self, param: Value) -> Option<&InductionVariable> {
        self.counters.iter().find(|counter| counter.param == param)
    }
}

#[derive(Default, Debug)]
pub(crate) struct StrengthReduce {
    groups: Vec<Group>,
}

impl StrengthReduce {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>) {
        let function = &mut *context.function;
        if context.module.types.data_layout().pointer(Type::PTR).index_bits != 64 {
            return;
        }
        context.analyses.require_loops(function);
        let loops = &context.analyses.loops;
        for id in loops.iter().filter(|&id| loops.is_innermost(id) && loops.blocks(id).len() <= MAX_BLOCKS) {
            let mut back_edges =
                function.predecessors(loops.header(id)).iter().filter(|&&edge| loops.contains(id, function[edge].from));
            if let (Some(&back_edge), None) = (back_edges.next(), back_edges.next()) {
                let (dominators, latch) = (&context.analyses.dominators, function[back_edge].from);
                self.reduce(function, Body { loops, dominators, id, back_edge, latch, counters: SmallVec::new() });
            }
        }
    }

    fn reduce(&mut self, function: &mut Function, mut body: Body<'_>) {
        let params = function.params(body.loops.header(body.id)).take(MAX_PARAMS);
        body.counters = params.filter_map(|param| InductionVariable::find(function, &body, param)).collect();
        if body.counters.is_empty()
            || !matches!(function.op(function.terminator(body.latch)), Opcode::Jump | Opcode::Branch)
        {
            return;
        }
        let has_calls = address::collect(function, &body, &mut self.groups);
        if let Some(plan) = plan::choose(function, &body, &self.groups, has_calls) {
            add_preheader(function, body.loops, body.id);
            if let Some(entry) = entry_jump(function, body.loops, body.id) {
                rewrite::apply(function, &body, entry, &self.groups, &plan);
            }
        }
        for counter in &body.counters {
            counter.test_after_step(function, &body);
            counter.step_last(function, &body);
        }
    }
}
