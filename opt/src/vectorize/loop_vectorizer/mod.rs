//! The loop vectorizer: legality, plan, cost, emit.
//!
//! A vector loop runs ahead of the scalar loop, which is left with the remainder, and with everything if a run-time check
//! finds that accesses overlap. Branches in the body become selects. A vector that is wider than a register is split by
//! legalization, which is how the loop is interleaved.
//!
//! The vector loop accesses only bytes that the scalar loop would, or that lie between two of those. Integer operations lose
//! their poison flags, and a condition is frozen before it becomes a mask. A floating-point reduction needs `reassoc`.

mod dependence;
mod emit;
mod legality;
mod narrowing;
mod plan;
mod widen;

use std::fmt;

use mcc_ir::{FunctionFlags, Opcode};

use self::legality::VectorizableLoop;
use self::plan::Plan;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::effects::has_funclets;
use crate::analysis::value_range::ValueRanges;
use crate::utils::loop_form::{is_remainder, simplify_innermost_loops};
use crate::utils::ssa_updater::SsaUpdater;
use crate::{Context, Level, Pass, RemarkKind};

/// Why a loop is not vectorized.
#[derive(Clone, Copy, Debug)]
enum Reason {
    Disabled,
    TooLarge,
    Exits,
    UnknownTripCount,
    Recurrence,
    Instruction(Opcode),
    ConditionalAccess,
    Stride,
    Dependence,
    TooManyChecks(usize),
    Unprofitable,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Reason::Disabled => f.write_str("its metadata forbids that, or it is the remainder of a vector loop"),
            Reason::TooLarge => write!(f, "it has more than {} instructions", legality::MAX_INSTRUCTIONS),
            Reason::Exits => f.write_str("it has an exit other than at its end, or a cycle within it"),
            Reason::UnknownTripCount => f.write_str("its trip count is not known when it starts"),
            Reason::Recurrence => {
                f.write_str("a value from the previous iteration is neither an induction nor a reduction")
            }
            Reason::Instruction(op) => write!(f, "a `{}` in it has no vector form", op.spelling()),
            Reason::ConditionalAccess => f.write_str("a load or a store in it does not run in every iteration"),
            Reason::Stride => {
                f.write_str("an address does not advance by a constant of one to four elements, or a store leaves gaps")
            }
            Reason::Dependence => f.write_str("an iteration depends on memory that a nearby one accesses"),
            Reason::TooManyChecks(count) => {
                write!(f, "it needs {count} run-time overlap checks, and the limit is {}", dependence::MAX_CHECKS)
            }
            Reason::Unprofitable => f.write_str("vector code would not be faster"),
        }
    }
}

#[derive(Default, Debug)]
pub(crate) struct LoopVectorizer {
    ranges: ValueRanges,
}

impl LoopVectorizer {
    /// Returns `true` if it vectorized a loop.
    pub(crate) fn run(
        &mut self,
        context: &mut Context<'_, '_>,
        aliases: &mut AliasAnalysis,
        updater: &mut SsaUpdater,
    ) -> bool {
        let module = context.module;
        let prefers_size =
            module.attributes(context.function.id).flags.intersects(FunctionFlags::OPT_SIZE | FunctionFlags::COLD);
        if !super::may_vectorize(context)
            || prefers_size
            || context.level == Level::Os
            || !context.analyses.order.has_cycle()
            || has_funclets(context.function)
        {
            return false;
        }
        let forms = simplify_innermost_loops(context.function, context.analyses);
        context.function.resolve_aliases();
        aliases.compute(module, context.function, &context.analyses.order);
        self.ranges.reset(module, context.function);
        let has_vectors = context.function.nodes().iter().any(|node| node.ty.is_vector());
        let mut plans = Vec::new();
        for form in forms {
            let (function, analyses) = (&*context.function, &*context.analyses);
            let plan = match has_vectors && is_remainder(function, &analyses.loops, form.id) {
                true => Err(Reason::Disabled),
                false => VectorizableLoop::analyze(module, function, analyses, form)
                    .and_then(|candidate| Plan::choose(module, function, aliases, &mut self.ranges, candidate)),
            };
            let kind = if plan.is_ok() { RemarkKind::Applied } else { RemarkKind::Missed };
            context.remark(Pass::LoopVectorize, kind, context.function.terminator(form.latch), || match &plan {
                Ok(plan) => format!(
                    "vectorized a loop with {} lanes and {} overlap checks",
                    plan.lane_counts[0],
                    plan.checks.len()
                ),
                Err(reason) => format!("loop not vectorized: {reason}"),
            });
            plans.extend(plan);
        }
        for plan in &plans {
            updater.prepare_to_copy_region(context.function, &plan.candidate.blocks);
            emit::emit_plan(context.function, updater, plan);
        }
        context.analyses.require_order(context.function);
        updater.finish(context);
        !plans.is_empty()
    }
}
