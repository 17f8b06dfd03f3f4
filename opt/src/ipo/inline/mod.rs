//! The inliner. It runs on a function whose callees are already optimized, so one sweep sees their final sizes.
//!
//! Time is linear in the module. An ordinary call adds a bounded size, and a caller has a budget besides. A function with a
//! single call moves into its caller unless its code has been copied too often already, and `alwaysinline` has a budget
//! for the whole module.

mod cost;
mod legality;
mod transform;

use mcc_ir::analysis::Frequencies;
use mcc_ir::{Block, Function, FunctionFlags, Module, Opcode, Value};

use self::cost::{CallAnalyzer, get_threshold};
use self::legality::{Reason, check_body, check_call, is_dynamic_alloca};
use self::transform::{inline_call, is_inlined_in_place};
use super::references::get_direct_callee;
use super::{OptimizedFunction, Program};
use crate::analysis::alias::static_size;
use crate::analysis::cost_model::estimate_size;
use crate::analysis::effects::has_funclets;
use crate::utils::clone::CloneMaps;
use crate::{Context, Pass, RemarkKind};

/// A function that is larger than this before inlining is unlikely to be inlined itself.
pub(crate) const MAX_CANDIDATE_SIZE: u32 = 100;
/// The most growth for a callee on a cycle of the call graph, where inlining only exposes further calls.
const RECURSIVE_THRESHOLD: u32 = 30;
/// The largest function that is inlined because it has only one call.
const MAX_SINGLE_CALL_SIZE: u32 = 3000;
/// How often the code of such a function may have been copied already, on average.
const MAX_AVERAGE_COPIES: u64 = 8;
/// The values that ordinary inlining may add to any caller, and those for each value that it has.
const BASE_GROWTH: usize = 20_000;
const GROWTH_FACTOR: usize = 32;
/// The bytes of stack that inlining may add to a caller that is recursive or has `"warn-stack-size"`, and to any other.
const MAX_CONSTRAINED_FRAME_GROWTH: u64 = 1024;
const MAX_FRAME_GROWTH: u64 = 64 << 10;

/// What the inliner needs to know of a callee.
#[derive(Clone, Debug)]
pub(crate) struct InlineSummary {
    viability: Result<(), Reason>,
    size: u32,
    /// The part of `size` that operates on vectors.
    vector_size: u32,
    is_straight_line: bool,
    has_landing_pads: bool,
    has_dynamic_allocas: bool,
    /// The bytes of its static allocas.
    frame_size: u64,
    /// The total size of the single-call functions that were copied to make it, at any depth.
    copied_size: u64,
}

#[derive(Default, Debug)]
pub(crate) struct Inliner {
    analyzer: CallAnalyzer,
    frequencies: Frequencies,
    /// The calls to consider, each with its frequency.
    calls: Vec<(Value, f32)>,
    /// The number of values that the current caller had before any inlining.
    original_value_count: usize,
    frame_growth: u64,
    copied_size: u64,
}

impl Inliner {
    /// Starts on a caller.
    pub(crate) fn reset(&mut self, function: &Function) {
        self.original_value_count = function.value_count();
        (self.frame_growth, self.copied_size) = (0, 0);
    }

    /// Inlines the calls that the function has now, where that is profitable. Returns `true` if there was one.
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, program: &Program<'_>, maps: &mut CloneMaps) -> bool {
        if !self.collect_calls(context, program) {
            return false;
        }
        hoist_static_allocas(context.function);
        let mut calls = std::mem::take(&mut self.calls);
        let call_count = calls.len();
        // Results of small callees become arguments of later calls, so those go first to last. The others split their
        // blocks, which takes linear time only from last to first.
        calls.retain(|&call| !self.try_inline(context, program, maps, call, true));
        let mut has_changed = calls.len() != call_count;
        for &call in calls.iter().rev() {
            has_changed |= self.try_inline(context, program, maps, call, false);
        }
        self.calls = calls;
        has_changed
    }

    /// Lists the calls of functions whose bodies are available, and returns `true` if there is one.
    fn collect_calls(&mut self, context: &mut Context<'_, '_>, program: &Program<'_>) -> bool {
        let (module, function) = (context.module, &*context.function);
        let insts = context.analyses.order.blocks().iter().flat_map(|&block| function.insts(block));
        self.calls.clear();
        self.calls
            .extend(insts.filter(|&inst| find_callee(module, program, function, inst).is_some()).map(|it| (it, 1.0)));
        if self.calls.iter().any(|call| function[call.0].block != Block::ENTRY) {
            context.analyses.update_loops(function);
            self.frequencies.compute(function, &context.analyses.loops);
            self.calls.iter_mut().for_each(|call| call.1 = self.frequencies.block(function[call.0].block));
        }
        !self.calls.is_empty() && !has_funclets(function)
    }

    /// Inlines `call` if it should be, and if whether that splits its block is the opposite of `is_in_place`.
    fn try_inline(
        &mut self,
        context: &mut Context<'_, '_>,
        program: &Program<'_>,
        maps: &mut CloneMaps,
        (call, frequency): (Value, f32),
        is_in_place: bool,
    ) -> bool {
        let module = context.module;
        let callee = find_callee(module, program, context.function, call).expect("the call was collected");
        if is_inlined_in_place(context.function, call, &callee.body) != is_in_place {
            return false;
        }
        let decision = self.decide(module, program, context.function, call, callee, frequency);
        let [caller_name, callee_name] = [context.function.id, callee.body.id].map(|id| module[id].name.escape_ascii());
        let kind = if decision.is_ok() { RemarkKind::Applied } else { RemarkKind::Missed };
        context.remark(Pass::Inline, kind, call, || match decision {
            Ok(()) => format!("'{callee_name}' inlined into '{caller_name}'"),
            Err(reason) => format!("'{callee_name}' not inlined into '{caller_name}': {reason}"),
        });
        if decision.is_ok() {
            inline_call(module, context.function, call, callee, maps);
        }
        decision.is_ok()
    }

    fn decide(
        &mut self,
        module: &Module<'_>,
        program: &Program<'_>,
        function: &mut Function,
        call: Value,
        callee: &OptimizedFunction,
        frequency: f32,
    ) -> Result<(), Reason> {
        let (call_flags, caller, summary) =
            (function.call_site(call).flags, module.attributes(function.id), &callee.inlining);
        let is_forced = call_flags.contains(FunctionFlags::ALWAYS_INLINE) && program.may_force_inlining(function.id);
        check_call(program, module, function, call, (&callee.body, summary), is_forced)?;
        if is_forced {
            return Ok(());
        }
        let is_stack_constrained = program.is_recursive(function.id) || caller.string("warn-stack-size").is_some();
        let max_frame_growth = if is_stack_constrained { MAX_CONSTRAINED_FRAME_GROWTH } else { MAX_FRAME_GROWTH };
        if (call_flags | caller.flags).contains(FunctionFlags::OPT_NONE)
            || call_flags.contains(FunctionFlags::NO_INLINE)
        {
            return Err("it is `noinline`, or one of the two is `optnone`");
        } else if summary.has_dynamic_allocas || self.frame_growth.saturating_add(summary.frame_size) > max_frame_growth
        {
            return Err("its stack frame is too large");
        }
        let is_last_call = program.has_single_call(callee.body.id)
            && summary.size <= MAX_SINGLE_CALL_SIZE
            && summary.copied_size <= MAX_AVERAGE_COPIES * u64::from(summary.size)
            && self.is_original_call(call)
            && !module.attributes(callee.body.id).flags.contains(FunctionFlags::COLD);
        if is_last_call {
            self.copied_size += summary.copied_size + u64::from(summary.size);
        } else if function.value_count() > BASE_GROWTH + GROWTH_FACTOR * self.original_value_count {
            return Err("the caller has grown too much");
        } else {
            let threshold = get_threshold(program.level, caller.flags, call_flags, summary, frequency);
            let cap = if program.is_recursive(callee.body.id) { RECURSIVE_THRESHOLD } else { u32::MAX };
            let limit = threshold.min(cap) + estimate_size(function, call);
            if !self.analyzer.fits_within(module, function, call, callee, limit) {
                return Err("it is too large");
            }
        }
        self.frame_growth += summary.frame_size;
        Ok(())
    }

    /// Returns `true` if `call` was in the caller before any inlining. A copy of it may exist in other callers too.
    fn is_original_call(&self, call: Value) -> bool {
        call.index() < self.original_value_count
    }

    /// Summarizes the current caller, once it is optimized, for its own callers.
    pub(crate) fn summarize(&self, module: &Module<'_>, function: &Function) -> InlineSummary {
        let mut summary = InlineSummary {
            viability: check_body(module, function),
            size: 0,
            vector_size: 0,
            is_straight_line: function.blocks().all(|block| function.successors(block).len() <= 1),
            has_landing_pads: false,
            has_dynamic_allocas: false,
            frame_size: 0,
            copied_size: self.copied_size,
        };
        for inst in function.blocks().flat_map(|block| function.insts(block)) {
            let size = estimate_size(function, inst);
            summary.size = summary.size.saturating_add(size);
            summary.vector_size += u32::from(function.ty(inst).is_vector());
            summary.has_landing_pads |= matches!(function.op(inst), Opcode::LandingPad | Opcode::Resume);
            if function.op(inst) == Opcode::Alloca {
                summary.has_dynamic_allocas |= is_dynamic_alloca(function, inst);
                let bytes = static_size(module, function, inst).map_or(1, |layout| layout.size);
                summary.frame_size = summary.frame_size.saturating_add(bytes);
            }
        }
        summary
    }
}

/// Returns the optimized body that `inst` calls, if it is available to `function`.
fn find_callee<'p>(
    module: &Module<'_>,
    program: &'p Program<'_>,
    function: &Function,
    inst: Value,
) -> Option<&'p OptimizedFunction> {
    let is_call = matches!(function.op(inst), Opcode::Call | Opcode::Invoke);
    program.get_callee(function.id, is_call.then(|| get_direct_callee(module, function, inst))??)
}

/// Moves the static allocas ahead of all calls, so that they stay in the entry block when that is split.
fn hoist_static_allocas(function: &mut Function) {
    let mut rest = function.insts(Block::ENTRY).skip_while(|&inst| function.op(inst) == Opcode::Alloca);
    let Some(point) = rest.next().and_then(|first| function.insert_point_before(first)) else { return };
    let late: Vec<Value> =
        rest.filter(|&it| function.op(it) == Opcode::Alloca && !is_dynamic_alloca(function, it)).collect();
    late.into_iter().for_each(|alloca| function.move_to(alloca, point));
}
