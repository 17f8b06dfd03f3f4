//! Full unrolling of innermost loops with a constant trip count, by peeling off every iteration.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Block, Edge, Function, FunctionFlags, Module, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::cost_model::estimate_size;
use crate::analysis::effects::has_funclets;
use crate::analysis::scalar_evolution::{LoopForm, ScalarEvolution};
use crate::utils::clone::{CloneMaps, Cloner};
use crate::utils::loop_form::{is_loop_duplicable, list_loop_properties, simplify_innermost_loops};
use crate::utils::ssa_updater::SsaUpdater;
use crate::{Context, Level, Pass, RemarkKind};

/// The greatest size of an unrolled loop: by default, at `O3`, and with `#pragma unroll`.
const DEFAULT_THRESHOLD: u64 = 200;
const AGGRESSIVE_THRESHOLD: u64 = 320;
const PRAGMA_THRESHOLD: u64 = 8192;
/// The most iterations that are unrolled without a pragma. A longer loop is better vectorized.
const MAX_TRIP_COUNT: u64 = 32;
/// The most blocks of a loop that is unrolled.
const MAX_BLOCKS: usize = 64;

/// Returns `true` if it unrolled a loop.
pub(crate) fn run(context: &mut Context<'_, '_>, updater: &mut SsaUpdater, maps: &mut CloneMaps) -> bool {
    if !context.analyses.order.has_cycle() || context.budgets.ssa_steps.is_exhausted() || has_funclets(context.function)
    {
        return false;
    }
    let forms = simplify_innermost_loops(context.function, context.analyses);
    let mut plans = Vec::new();
    for form in forms {
        let Some((exiting, trip_count)) = find_trip_count(context.function, context.analyses, &form) else { continue };
        let (size, unrolled_size) =
            estimate_sizes(context.function, context.analyses.loops.blocks(form.id), &form, trip_count);
        if unrolled_size <= get_threshold(context, &form, trip_count, size)
            && is_loop_duplicable(context.function, &context.analyses.loops, form.id)
            && context.budgets.copied_values.consume((size * trip_count) as usize)
        {
            let message = || format!("completely unrolled a loop of {trip_count} iterations");
            context.remark(Pass::LoopUnroll, RemarkKind::Applied, context.function.terminator(form.latch), message);
            plans.push((form, exiting, trip_count));
        }
    }
    for (form, ..) in &plans {
        updater.prepare_to_copy_region(context.function, context.analyses.loops.blocks(form.id));
    }
    for &(form, exiting, trip_count) in &plans {
        unroll_fully(
            context.module,
            context.function,
            context.analyses.loops.blocks(form.id),
            &form,
            (exiting, trip_count),
            maps,
        );
    }
    context.analyses.require_order(context.function);
    updater.finish(context);
    !plans.is_empty()
}

/// Returns the block whose branch leaves the loop soonest, and how often the header then runs.
fn find_trip_count(function: &Function, analyses: &Analyses, form: &LoopForm) -> Option<(Block, u64)> {
    let blocks = Some(analyses.loops.blocks(form.id)).filter(|blocks| blocks.len() <= MAX_BLOCKS)?;
    let evolution = ScalarEvolution::new(function, &analyses.loops, form);
    let always_run = blocks.iter().filter(|&&block| analyses.dominators.dominates(block, form.latch));
    let counts =
        always_run.filter_map(|&block| Some((block, evolution.compute_exit_count(function, block)?.as_constant()?)));
    counts
        .min_by_key(|entry| entry.1)
        .filter(|entry| entry.1 < PRAGMA_THRESHOLD)
        .map(|(block, count)| (block, count + 1))
}

/// Returns the size of the loop, and that of all its iterations without what becomes constant in each.
fn estimate_sizes(function: &Function, blocks: &[Block], form: &LoopForm, trip_count: u64) -> (u64, u64) {
    let mut folded: FxHashSet<Value> = function
        .params(form.header)
        .filter(|&param| {
            let (start, next) = (function.argument(form.entry, param), function.argument(form.back_edge, param));
            let has_constant_step = matches!(function.op(next), Opcode::Add | Opcode::PtrAdd)
                && function.operand(next, 0) == param
                && function.op(function.operand(next, 1)).is_constant();
            has_constant_step && (function.op(start).is_constant() || function.ty(param).is_pointer())
        })
        .collect();
    let (mut size, mut remaining_size) = (1, 0);
    for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
        let is_known = |operand: &Value| function.op(*operand).is_constant() || folded.contains(operand);
        let (op, operands) = (function.op(inst), function.operands(inst));
        let disappears = (op.is_lanewise() || op == Opcode::Branch) && operands.iter().all(is_known);
        let is_constant_offset = op == Opcode::PtrAdd && is_known(&operands[1]);
        size += u64::from(estimate_size(function, inst).max(1));
        remaining_size += if disappears || is_constant_offset { 0 } else { u64::from(estimate_size(function, inst)) };
        folded.extend(disappears.then_some(inst));
    }
    (size, remaining_size * trip_count)
}

fn get_threshold(context: &Context<'_, '_>, form: &LoopForm, trip_count: u64, size: u64) -> u64 {
    let flags = context.module.attributes(context.function.id).flags;
    for property in list_loop_properties(context.module, context.function, form) {
        match property {
            _ if trip_count == 1 => {}
            (b"llvm.loop.unroll.disable", _) | (b"llvm.loop.unroll.count", Some(1)) => return 0,
            (b"llvm.loop.unroll.full" | b"llvm.loop.unroll.enable", _) => return PRAGMA_THRESHOLD,
            (b"llvm.loop.unroll.count", Some(count)) if count >= trip_count => return PRAGMA_THRESHOLD,
            _ => {}
        }
    }
    match context.level {
        _ if trip_count > MAX_TRIP_COUNT || flags.intersects(FunctionFlags::OPT_SIZE | FunctionFlags::MIN_SIZE) => {
            size.min(DEFAULT_THRESHOLD)
        }
        Level::O1 | Level::Os | Level::Oz => size,
        Level::O2 => DEFAULT_THRESHOLD.max(size),
        Level::O3 => AGGRESSIVE_THRESHOLD.max(size),
    }
}

/// Copies the loop `trip_count` times, with the branch of `exiting` decided in each. The original becomes unreachable.
fn unroll_fully(
    module: &Module<'_>,
    function: &mut Function,
    blocks: &[Block],
    form: &LoopForm,
    (exiting, trip_count): (Block, u64),
    maps: &mut CloneMaps,
) {
    let (condition, stays_on_true) =
        (function.operand(function.terminator(exiting), 0), blocks.contains(&function.target(exiting, 0)));
    let params: SmallVec<Value, 8> = function.params(form.header).collect();
    for iteration in 1..=trip_count {
        let is_entry = |&edge: &Edge| edge != form.back_edge;
        let Some(entry) = function.predecessors(form.header).iter().copied().find(is_entry) else { break };
        let (arguments, first_copy) = (function.arguments(entry), function.add_block());
        let decided = function.constant(mcc_ir::Type::I1, (stays_on_true == (iteration < trip_count)).into());
        function.redirect(entry, first_copy, &[]);
        let mut cloner = Cloner::new(module, function, None, maps);
        params.iter().zip(arguments).for_each(|(&param, argument)| cloner.map_value(param, argument));
        cloner.map_value(condition, decided);
        cloner.clone_blocks(blocks, first_copy);
    }
}
