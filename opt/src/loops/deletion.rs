//! Removing innermost loops that have no effect and are sure to end. Their results are computed from the trip count.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Build, Function, FunctionFlags, Module, Opcode, Value};

use crate::Context;
use crate::analysis::effects::is_removable;
use crate::analysis::scalar_evolution::{LoopForm, Recurrence, ScalarEvolution};
use crate::utils::loop_form::{exits, find_live_out_values, list_loop_properties, simplify_innermost_loops};

/// Returns `true` if it removed a loop.
pub(crate) fn run(context: &mut Context<'_, '_>) -> bool {
    if !context.analyses.order.has_cycle() {
        return false;
    }
    let forms = simplify_innermost_loops(context.function, context.analyses);
    forms.iter().filter(|form| delete_loop(context.module, context.function, context.analyses, form).is_some()).count()
        != 0
}

fn delete_loop(module: &Module<'_>, function: &mut Function, analyses: &Analyses, form: &LoopForm) -> Option<()> {
    let (loops, blocks) = (&analyses.loops, analyses.loops.blocks(form.id));
    let has_no_effect = |inst| {
        is_removable(function, inst) || matches!(function.op(inst), Opcode::Jump | Opcode::Branch | Opcode::Switch)
    };
    // An innermost loop may still contain an irreducible cycle, which need not end.
    let is_acyclic = |&block: &_| {
        function.successors(block).iter().all(|&edge| {
            edge == form.back_edge
                || !loops.contains(form.id, function[edge].to)
                || loops.number(function[edge].to) > loops.number(block)
        })
    };
    if !blocks.iter().all(|block| function.insts(*block).all(has_no_effect) && is_acyclic(block)) {
        return None;
    }
    let [exit] = exits(function, loops, form.id).take(2).collect::<Vec<_>>()[..] else { return None };
    let (exiting, evolution) = (function[exit].from, ScalarEvolution::new(function, loops, form));
    let count = evolution
        .compute_exit_count(function, exiting)
        .filter(|it| it.is_computable() && analyses.dominators.dominates(exiting, form.latch));
    let must_progress = module.attributes(function.id).flags.contains(FunctionFlags::MUST_PROGRESS)
        || list_loop_properties(module, function, form).any(|property| property.0 == b"llvm.loop.mustprogress");
    let evaluate = |value: Value| {
        let recurrence = evolution.evaluate(function, value).filter(|_| count.is_some())?;
        recurrence.is_buildable(function, function.ty(value)).then_some((value, recurrence))
    };
    let results: Vec<(Value, Recurrence)> =
        find_live_out_values(function, blocks).into_iter().map(evaluate).collect::<Option<_>>()?;
    if count.is_none() && !must_progress {
        return None;
    }
    let jump = function.terminator(form.preheader);
    let mut builder = function.build(function.insert_point_before(jump)?, jump);
    if let Some(count) = count.filter(|_| !results.is_empty()) {
        let count = count.build(&mut builder);
        for (value, recurrence) in results {
            let ty = builder.ty(value);
            let last = recurrence.build_at(&mut builder, ty, count);
            builder.function.replace(value, last);
        }
    }
    function.redirect(form.entry, function[exit].to, &function.arguments(exit));
    Some(())
}
