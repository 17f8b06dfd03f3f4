//! CFG simplification: a fixed number of rounds, each of them linear, that fold branches, merge blocks, bypass empty ones,
//! thread jumps, merge conditions and turn cheap diamonds into selects.
//!
//! All the edges from one block to another must pass the same arguments, as a PHI can tell only blocks apart. Only
//! instructions without effects are speculated, and their poison reaches a use only through a `select` on the old condition.

mod common_code;
mod diamonds;
mod switches;
mod thread;
mod unreachable;

use mcc_ir::analysis::ReversePostOrder;
use mcc_ir::{Block, Build, Edge, Function, IntPredicate, Opcode, Operation, Type};

pub(crate) use self::switches::retain_cases;
pub(crate) use self::thread::{is_threadable, thread_edges};
use crate::Context;
use crate::utils::cfg::{get_taken_successor, has_plain_terminator, is_cycle_header, replace_terminator};
use crate::utils::ssa_updater::{Copies, SsaUpdater, translate};

const MAX_ROUNDS: usize = 5;
/// The edges of a block with more than this are not compared with one another.
const MAX_COMPARED_EDGES: usize = 8;
/// The most parameters of a block that edges are led past or into.
const MAX_PARAMS: usize = 64;

/// Which transformations are allowed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Mode {
    /// Only those that keep each condition a branch of its own, which later passes may thread or learn from.
    KeepConditions,
    Full,
}

pub(crate) fn run(context: &mut Context<'_, '_>, updater: &mut SsaUpdater, mode: Mode) {
    let has_changed = unreachable::simplify_calls(context.function);
    refresh(context, has_changed);
    if context.analyses.order.blocks().len() == 1 {
        return;
    }
    for round in 0..MAX_ROUNDS {
        let mut changed = false;
        for &block in context.analyses.order.blocks() {
            // A diamond that threading can resolve should not become a select first.
            changed |= straighten(context.function, &context.analyses.order, block, round > 0 && mode == Mode::Full);
        }
        refresh(context, changed);
        let mut bypassed = false;
        for &block in context.analyses.order.blocks().iter().rev() {
            bypassed |= bypass(context.function, &context.analyses.order, block);
        }
        refresh(context, bypassed);
        if !(thread::run(context, updater) || changed || bypassed) && (round > 0 || mode != Mode::Full) {
            break;
        }
    }
}

fn refresh(context: &mut Context<'_, '_>, changed: bool) {
    if changed {
        context.analyses.require_order(context.function);
        context.function.resolve_aliases();
    }
}

/// Folds the branch of a block and merges its successor into it, for as long as that goes on.
fn straighten(function: &mut Function, order: &ReversePostOrder, block: Block, makes_selects: bool) -> bool {
    if function.first_inst(block).is_none() {
        return false;
    }
    if block != Block::ENTRY && function.predecessors(block).is_empty() {
        // Letting go of its edges now shows the blocks further on what has become of them.
        replace_terminator(function, block, Opcode::Unreachable, None);
        return true;
    }
    let mut changed = makes_selects && common_code::sink_common_store(function, block).is_some();
    loop {
        changed |= fold_terminator(function, block) || makes_selects && restructure(function, block);
        if function.op(function.terminator(block)) != Opcode::Jump {
            return changed;
        }
        // A target that comes earlier and has no other way in is on a cycle that was just cut off.
        let target = function.target(block, 0);
        let is_own = function.predecessors(target).len() == 1 && function[target].address.is_none();
        if !is_own || order.leads_backwards(block, target) {
            return changed;
        }
        function.merge_successor(block);
        changed = true;
    }
}

/// Applies the transformations of [`Mode::Full`] to the terminator of `block`.
fn restructure(function: &mut Function, block: Block) -> bool {
    if !matches!(function.op(function.terminator(block)), Opcode::Branch | Opcode::Switch) {
        return false;
    }
    let mut has_changed = unreachable::remove_unreachable_edges(function, block)
        || switches::simplify_switch(function, block)
        || switches::form_switch(function, block);
    has_changed |= common_code::hoist_common_code(function, block);
    has_changed |= common_code::merge_conditions(function, block);
    has_changed | diamonds::convert(function, block)
}

/// Returns `true` if the successor `index` of `block` has no other way in, and no parameters.
fn is_private_successor(function: &Function, block: Block, index: usize) -> bool {
    let target = function.target(block, index);
    target != block
        && function.predecessors(target).len() == 1
        && function.first_param(target).is_none()
        && function[target].address.is_none()
}

fn fold_terminator(function: &mut Function, block: Block) -> bool {
    let terminator = function.terminator(block);
    if !matches!(function.op(terminator), Opcode::Branch | Opcode::Switch) {
        return false;
    }
    let (condition, edges) = (function.operand(terminator, 0), function.successors(block));
    let is_pointless = edges.iter().all(|&edge| function[edge].to == function[edges[0]].to);
    let taken = get_taken_successor(function, function.op(terminator), condition, &function.operands(terminator)[1..]);
    if let Some(taken) = taken.or(is_pointless.then_some(0)) {
        replace_terminator(function, block, Opcode::Jump, Some(taken));
        return true;
    }
    if function.op(terminator) != Opcode::Switch || edges.len() != 2 {
        return false;
    }
    let (case, place) =
        (function.operand(terminator, 1), function.insert_point_before(terminator).expect("a switch is no pad"));
    let differs = function.build(place, terminator).icmp(IntPredicate::Ne, condition, case);
    function.rewrite(terminator, Operation::new(Opcode::Branch, Type::VOID), &[differs]);
    true
}

/// Leads the edges into a block that only jumps on to its target. Done from the last block to the first, no edge moves
/// twice.
fn bypass(function: &mut Function, order: &ReversePostOrder, block: Block) -> bool {
    let is_empty = function.first_inst(block).is_some_and(|first| function.op(first) == Opcode::Jump);
    if !is_empty
        || block == Block::ENTRY
        || function[block].address.is_some()
        || is_cycle_header(function, order, block)
    {
        return false;
    }
    let (onward, target) = (function.successors(block)[0], function.target(block, 0));
    let has_params = function.first_param(target).is_some();
    // A loop is the better for keeping its one latch, and each of several edges would pay for all the parameters.
    let is_worth_keeping =
        order.number(target) <= order.number(block) || function.params(target).nth(MAX_PARAMS).is_some();
    if is_worth_keeping && function.predecessors(block).len() > 1 {
        return false;
    }
    let arguments = function.arguments(onward);
    let passed_on = arguments.iter().filter(|&&argument| function[argument].block == block).count();
    let uses: usize = function.params(block).map(|param| function[param].uses as usize).sum();
    if uses != passed_on || function.params(block).nth(MAX_PARAMS).is_some() {
        return false;
    }
    let mut changed = false;
    for index in (0..function.predecessors(block).len()).rev() {
        let edge = function.predecessors(block)[index];
        let from = function[edge].from;
        let passed: Copies = function.params(block).map(|param| (param, function.argument(edge, param))).collect();
        let arguments = translate(function, &passed, &arguments);
        let siblings = function.successors(from);
        let agrees = |&other: &Edge| function[other].to != target || function.arguments(other) == arguments;
        if has_plain_terminator(function, from)
            && (!has_params || siblings.len() <= MAX_COMPARED_EDGES && siblings.iter().all(agrees))
        {
            function.redirect(edge, target, &arguments);
            changed = true;
        }
    }
    if function.predecessors(block).is_empty() {
        function.clear_block(block);
    }
    changed
}
