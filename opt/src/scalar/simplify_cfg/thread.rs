//! Jump threading: where the arguments of an edge settle the branch of the small block that it enters, the edge gets
//! its own copy of the block, without the branch. Front ends make such blocks for `&&`, `||` and scope cleanups.

use mcc_ir::analysis::ReversePostOrder;
use mcc_ir::{Block, Edge, Function, Module};

use super::MAX_PARAMS;
use crate::Context;
use crate::analysis::cost_model::estimate_size;
use crate::analysis::effects::has_funclets;
use crate::utils::cfg::{get_taken_successor, has_plain_terminator, is_cycle_header};
use crate::utils::ssa_updater::{Copies, SsaUpdater, translate};

/// The most parameters and instructions of a block that is copied.
const MAX_VALUES: usize = 24;
/// The greatest size of such a block besides its branch.
const MAX_SIZE: u32 = 6;
/// The most edges into it.
const MAX_PREDECESSORS: usize = 256;
/// The most cases of its switch.
const MAX_EDGES: usize = 16;

/// Threads the edges whose constant arguments decide a branch. Returns `true` if there was one.
pub(super) fn run(context: &mut Context<'_, '_>, updater: &mut SsaUpdater) -> bool {
    let (function, order, mut threads) = (&mut *context.function, &context.analyses.order, Vec::new());
    for &block in order.blocks() {
        let passes_constant =
            |param| function.operands(param).iter().any(|&argument| function.op(argument).is_constant());
        if function.params(block).take(MAX_VALUES).any(passes_constant) && is_threadable(function, order, block) {
            for index in 0..function.predecessors(block).len() {
                let edge = function.predecessors(block)[index];
                threads.extend(settled_edge(context.module, function, edge).map(|onward| (edge, onward)));
            }
        }
    }
    thread_edges(context, updater, &threads)
}

/// Returns `true` if `block` ends in a conditional branch, and is small enough to copy for one of its edges.
pub(crate) fn is_threadable(function: &Function, order: &ReversePostOrder, block: Block) -> bool {
    let body = || function.insts(block).take_while(|&inst| inst != function.terminator(block));
    // Bypassing the header of a loop would give the loop a second entry.
    (2..=MAX_EDGES).contains(&function.successors(block).len())
        && SsaUpdater::can_copy(function, block, MAX_VALUES)
        && body().map(|inst| estimate_size(function, inst)).sum::<u32>() <= MAX_SIZE
        && function.predecessors(block).len() <= MAX_PREDECESSORS
        && !is_cycle_header(function, order, block)
}

/// Gives the first edge of each pair a copy of its threadable target, which leaves by the second edge. The pairs are in
/// reverse post-order of those targets. Returns `true` if an edge was threaded.
pub(crate) fn thread_edges(context: &mut Context<'_, '_>, updater: &mut SsaUpdater, threads: &[(Edge, Edge)]) -> bool {
    let function = &mut *context.function;
    // Without SSA steps, the values of a copied block would stay in memory.
    if threads.is_empty() || context.budgets.ssa_steps.is_exhausted() || has_funclets(function) {
        return false;
    }
    let mut prepared = None;
    for &(edge, onward) in threads {
        // Each copy pays for all the parameters of where it leads. An edge that is threaded again and again could get a
        // copy of every block of a chain, were it not for the budget.
        if function.params(function[onward].to).nth(MAX_PARAMS).is_none() && context.budgets.threaded_edges.consume(1) {
            let block = function[edge].to;
            if prepared.replace(block) != Some(block) {
                updater.prepare_to_copy(function, block);
            }
            updater.copy_target(function, edge, Some(onward));
        }
    }
    updater.finish(context);
    context.analyses.require_order(context.function);
    context.function.resolve_aliases();
    prepared.is_some()
}

/// The edge by which the target of `edge` is left when it is entered that way, if constants settle it.
fn settled_edge(module: &Module<'_>, function: &mut Function, edge: Edge) -> Option<Edge> {
    let (from, block) = (function[edge].from, function[edge].to);
    if !has_plain_terminator(function, from) {
        return None;
    }
    let mut known: Copies = function.params(block).map(|param| (param, function.argument(edge, param))).collect();
    let mut inst = function.first_inst(block)?;
    while let Some(next) = function.next(inst) {
        let operands = translate(function, &known, function.operands(inst));
        known.extend(
            function.fold(&module.types, function[inst].operation(), &operands).map(|constant| (inst, constant)),
        );
        inst = next;
    }
    let condition = translate(function, &known, &function.operands(inst)[..1])[0];
    Some(
        function.successors(block)
            [get_taken_successor(function, function.op(inst), condition, &function.operands(inst)[1..])?],
    )
}
