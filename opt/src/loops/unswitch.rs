//! Unswitching: a branch on an invariant condition moves before its innermost loop, which gets a copy for one outcome.
//!
//! The condition is frozen, since the loop might never have branched on it. A branch that leaves the loop before anything
//! else happens costs no copy of the loop, because the cloner stops at the exit.

use mcc_ir::analysis::Loops;
use mcc_ir::{Block, Build, Function, FunctionFlags, InsertPoint, Opcode, Operation, Type, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cost_model::estimate_region_size;
use crate::analysis::effects::has_funclets;
use crate::analysis::scalar_evolution::LoopForm;
use crate::utils::clone::{CloneMaps, Cloner};
use crate::utils::loop_form::{is_loop_duplicable, simplify_innermost_loops};
use crate::utils::ssa_updater::SsaUpdater;
use crate::{Context, Level, Pass, RemarkKind};

/// The most code that may exist in both copies: by default, and at `O3`.
const DEFAULT_THRESHOLD: u32 = 16;
const AGGRESSIVE_THRESHOLD: u32 = 64;
/// The most blocks of a loop that is unswitched.
const MAX_BLOCKS: usize = 32;

/// Returns `true` if it unswitched a loop.
pub(crate) fn run(context: &mut Context<'_, '_>, updater: &mut SsaUpdater, maps: &mut CloneMaps) -> bool {
    let prefers_size = context
        .module
        .attributes(context.function.id)
        .flags
        .intersects(FunctionFlags::OPT_SIZE | FunctionFlags::MIN_SIZE);
    let threshold = match context.level {
        Level::O2 if !prefers_size => DEFAULT_THRESHOLD,
        Level::O3 if !prefers_size => AGGRESSIVE_THRESHOLD,
        _ => return false,
    };
    if !context.analyses.order.has_cycle() || context.budgets.ssa_steps.is_exhausted() || has_funclets(context.function)
    {
        return false;
    }
    let mut plans = Vec::new();
    for form in simplify_innermost_loops(context.function, context.analyses) {
        let (function, loops) = (&*context.function, &context.analyses.loops);
        let Some((condition, holds)) = choose_condition(function, loops, &form, threshold) else { continue };
        let size = estimate_region_size(function, loops.blocks(form.id)) as usize;
        if is_loop_duplicable(function, loops, form.id) && context.budgets.copied_values.consume(size) {
            context.remark(Pass::LoopUnswitch, RemarkKind::Applied, condition, || {
                "unswitched a loop on this condition".to_owned()
            });
            plans.push((form, condition, holds));
        }
    }
    let (function, loops) = (&mut *context.function, &context.analyses.loops);
    plans.iter().for_each(|(form, ..)| updater.prepare_to_copy_region(function, loops.blocks(form.id)));
    for &(form, condition, holds) in &plans {
        let [in_copy, in_original] = [holds, !holds].map(|value| function.constant(Type::I1, value.into()));
        let mut cloner = Cloner::new(context.module, function, None, maps);
        cloner.map_value(condition, in_copy);
        let copied_header = cloner.require_block(form.header);
        cloner.clone_blocks(loops.blocks(form.id), copied_header);
        for &block in loops.blocks(form.id) {
            let terminator = function.terminator(block);
            if function.operands(terminator).first() == Some(&condition) {
                function.set_operand(terminator, 0, in_original);
            }
        }
        branch_before_loop(function, &form, condition, copied_header, holds);
    }
    context.analyses.require_order(context.function);
    updater.finish(context);
    !plans.is_empty()
}

/// Returns an invariant condition, and the outcome that leaves less of the loop to copy.
fn choose_condition(function: &Function, loops: &Loops, form: &LoopForm, threshold: u32) -> Option<(Value, bool)> {
    let blocks = Some(loops.blocks(form.id)).filter(|blocks| blocks.len() <= MAX_BLOCKS)?;
    let branches =
        blocks.iter().map(|&block| function.terminator(block)).filter(|&it| function.op(it) == Opcode::Branch);
    let is_invariant = |&condition: &Value| {
        function[condition].block != Block::NONE && !loops.contains(form.id, function[condition].block)
    };
    branches.map(|branch| function.operand(branch, 0)).filter(is_invariant).take(4).find_map(|condition| {
        let [if_true, if_false] =
            [true, false].map(|holds| estimate_remaining_size(function, blocks, condition, holds));
        let growth = (if_true + if_false).saturating_sub(estimate_region_size(function, blocks));
        (growth <= threshold).then_some((condition, if_true <= if_false))
    })
}

/// Returns the size of the `blocks` that are reached if `condition` equals `holds`.
fn estimate_remaining_size(function: &Function, blocks: &[Block], condition: Value, holds: bool) -> u32 {
    let (mut reached, mut size) = (FxHashSet::from_iter([blocks[0]]), 0);
    for &block in blocks {
        if reached.contains(&block) {
            size += estimate_region_size(function, &[block]);
            let is_decided = function.operands(function.terminator(block)) == [condition];
            let edges = function
                .successors(block)
                .iter()
                .enumerate()
                .filter(|(index, _)| !is_decided || (*index == 0) == holds);
            reached.extend(edges.map(|(_, &edge)| function[edge].to));
        }
    }
    size
}

/// Makes the preheader enter `copied_header` if `condition` equals `holds`, and the original loop otherwise.
fn branch_before_loop(function: &mut Function, form: &LoopForm, condition: Value, copied_header: Block, holds: bool) {
    let (jump, arguments, copied_preheader) =
        (function.terminator(form.preheader), function.arguments(form.entry), function.add_block());
    function.build(InsertPoint::end_of(copied_preheader), jump).jump(copied_header, &arguments);
    function.split_any_edge(form.entry);
    let frozen = function
        .build(function.insert_point_before(jump).expect("a jump is not a pad"), jump)
        .unary(Opcode::Freeze, condition);
    function.rewrite(jump, Operation::new(Opcode::Branch, Type::VOID), &[frozen]);
    function.add_edge(form.preheader, copied_preheader, &[]);
    if holds {
        function.swap_successors(form.preheader);
    }
}
