//! Loop-invariant code motion: hoisting to preheaders, keeping memory in registers, and sinking into exits.
//!
//! The blocks of a loop are a stretch of the loop order, so its memory accesses are a stretch of one list, whatever
//! its depth. A question about a loop with too many accesses or blocks gets the cautious answer at once.

mod hoist;
mod promote;
mod sink;

use std::ops::Range;

use mcc_ir::analysis::{Analyses, Frequencies, Loop, Loops, refill};
use mcc_ir::{Block, Edge, Function, InsertPoint, Module, Opcode, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use crate::Context;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::effects::{always_continues, has_funclets};
use crate::utils::loop_form::{add_preheader, entry_jump, exits, is_dedicated_exit, is_movable};
use crate::utils::ssa_updater::SsaUpdater;

/// The most memory accesses of a loop that are compared with another.
const MAX_ACCESSES: usize = 128;
/// The most blocks of a loop whose exits get new code.
const MAX_BLOCKS: usize = 128;
/// The most exits of such a loop.
const MAX_EXITS: usize = 8;

/// What is known of a loop, with those inside it.
#[derive(Clone, Default, Debug)]
struct Summary {
    /// The end of its preheader.
    preheader: Option<InsertPoint>,
    /// Its part of [`Licm::accesses`].
    accesses: Range<usize>,
    /// Its part of [`Licm::writers`].
    writers: Range<usize>,
    /// Whether control may leave it other than along an edge.
    may_stop: bool,
    has_calls: bool,
    /// How many integer and vector registers hoisted values hold throughout it.
    hoisted: [u32; 2],
}

#[derive(Default, Debug)]
pub(crate) struct Licm {
    summaries: IndexVec<Loop, Summary>,
    /// The instructions in loops that may read or write memory, in loop order.
    accesses: Vec<Value>,
    /// Those of them that may write.
    writers: Vec<Value>,
    /// Whether an instruction is sure to run once its innermost loop is entered.
    always_runs: IndexVec<Value, bool>,
    frequencies: Frequencies,
    /// For each value of an innermost loop, its uses inside that loop.
    inner_uses: IndexVec<Value, u32>,
}

/// What the steps of the pass share.
struct Scope<'a, 'm> {
    module: &'a Module<'m>,
    function: &'a mut Function,
    analyses: &'a Analyses,
    aliases: &'a mut AliasAnalysis,
    updater: &'a mut SsaUpdater,
    has_funclets: bool,
}

impl Licm {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis, updater: &mut SsaUpdater) {
        let (module, function) = (context.module, &mut *context.function);
        if !context.analyses.order.has_cycle() {
            return;
        }
        context.analyses.require_loops(function);
        if add_edge_blocks(function, &context.analyses.loops) {
            context.analyses.require_loops(function);
        }
        function.resolve_aliases();
        let analyses = &*context.analyses;
        aliases.compute(module, function, &analyses.order);
        self.frequencies.compute(function, &analyses.loops);
        self.summarize(function, &analyses.loops);
        let mut scope = Scope { module, has_funclets: has_funclets(function), function, analyses, aliases, updater };
        self.hoist(&mut scope);
        if !scope.has_funclets {
            self.sink(&mut scope);
        }
        // Outer loops first: what they keep in a register is in one for the loops inside too.
        analyses.loops.iter().rev().for_each(|id| self.promote(&mut scope, id));
        updater.finish(context);
    }

    fn summarize(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.summaries, loops.len(), Summary::default());
        refill(&mut self.always_runs, function.value_count(), false);
        self.accesses.clear();
        self.writers.clear();
        for &block in loops.order() {
            let Some(id) = loops.innermost(block) else { continue };
            let summary = &mut self.summaries[id];
            if block == loops.header(id) {
                (summary.accesses.start, summary.writers.start) = (self.accesses.len(), self.writers.len());
            }
            for inst in function.insts(block) {
                let op = function.op(inst);
                self.accesses.extend((op.reads_memory() || op.writes_memory()).then_some(inst));
                self.writers.extend(op.writes_memory().then_some(inst));
                summary.may_stop |= !always_continues(function, inst);
                summary.has_calls |= op.is_call() && function.call_site(inst).intrinsic.is_none();
            }
            (summary.accesses.end, summary.writers.end) = (self.accesses.len(), self.writers.len());
        }
        for id in loops.iter() {
            self.summaries[id].preheader = entry_jump(function, loops, id)
                .and_then(|edge| function.insert_point_before_terminator(function[edge].from));
            self.mark_what_always_runs(function, loops, id);
            let inner = self.summaries[id].clone();
            if let Some(outer) = loops.parent(id).map(|parent| &mut self.summaries[parent]) {
                outer.accesses.end = outer.accesses.end.max(inner.accesses.end);
                outer.writers.end = outer.writers.end.max(inner.writers.end);
                outer.may_stop |= inner.may_stop;
                outer.has_calls |= inner.has_calls;
            }
        }
    }

    /// Follows the first iteration for as long as it can neither leave nor go round. A block that no edge so far jumps
    /// past is sure to run.
    fn mark_what_always_runs(&mut self, function: &Function, loops: &Loops, id: Loop) {
        let mut furthest = 0;
        for &block in loops.blocks(id).iter().take_while(|&&block| loops.innermost(block) == Some(id)) {
            let number = loops.number(block);
            for inst in function.insts(block) {
                self.always_runs[inst] = furthest <= number;
                if !always_continues(function, inst) {
                    return;
                }
            }
            for &edge in function.successors(block) {
                let to = function[edge].to;
                if !loops.contains(id, to) || loops.number(to) <= number {
                    return;
                }
                furthest = furthest.max(loops.number(to));
            }
        }
    }
}

/// Gives each loop a preheader, and each edge out of a small loop a block of its own with no parameters. Says whether
/// that took any new block.
fn add_edge_blocks(function: &mut Function, loops: &Loops) -> bool {
    let block_count = function.block_count();
    let mut splits: Vec<Edge> = Vec::new();
    for &block in loops.order() {
        if let Some(id) = loops.innermost(block).filter(|&id| loops.blocks(id).len() <= MAX_BLOCKS) {
            splits.extend(function.successors(block).iter().filter(|&&edge| !loops.contains(id, function[edge].to)));
        }
    }
    loops.iter().for_each(|id| _ = add_preheader(function, loops, id));
    for edge in splits {
        let to = function[edge].to;
        if function.predecessors(to).len() == 1 {
            while let Some(param) = function.first_param(to) {
                function.replace(param, function.argument(edge, param));
            }
        } else if is_movable(function, edge) {
            function.split_edge(edge);
        }
    }
    function.block_count() != block_count
}

impl Scope<'_, '_> {
    /// The blocks that a loop exits to, if there are few and all can take code that is meant for this loop alone.
    fn exit_blocks(&self, id: Loop) -> Option<SmallVec<Block, MAX_EXITS>> {
        let loops = &self.analyses.loops;
        if loops.blocks(id).len() > MAX_BLOCKS {
            return None;
        }
        let mut blocks = SmallVec::new();
        for block in exits(self.function, loops, id).map(|edge| self.function[edge].to) {
            if !blocks.contains(&block) {
                if blocks.len() == MAX_EXITS || !is_dedicated_exit(self.function, loops, id, block) {
                    return None;
                }
                blocks.push(block);
            }
        }
        Some(blocks)
    }

    fn is_invariant(&self, id: Loop, value: Value) -> bool {
        !self.analyses.loops.contains(id, self.function[self.function.resolve(value)].block)
    }

    fn is_plain_access(&self, inst: Value) -> bool {
        matches!(self.function.op(inst), Opcode::Load | Opcode::Store) && !self.function[inst].is_volatile()
    }
}
