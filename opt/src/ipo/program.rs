//! The second stage: the functions in bottom-up order, and the results that their callers consult.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use mcc_ir::{Block, Constant, Function, FunctionFlags, GlobalId, Module, Result};
use oxc_index::IndexVec;

use super::function_attrs::FunctionSummary;
use super::global_dce::{FinalDefinition, OptimizedModule};
use super::global_opt::{Definitions, GlobalUses, analyze_variables, collect_uses};
use super::inline::{InlineSummary, MAX_CANDIDATE_SIZE};
use super::read_queue::Contents;
use super::references::{ConstantArgument, References, UseKind};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::globals::GlobalFacts;
use crate::{Level, Target};

/// The instructions that `alwaysinline` may add to any module, and those for each instruction of the module.
const BASE_FORCED_SIZE: u64 = 4_000_000;
const FORCED_SIZE_FACTOR: u64 = 64;

/// A function after inlining and simplification.
#[derive(Debug)]
pub struct OptimizedFunction {
    /// Its compacted body.
    pub(crate) body: Function,
    /// The blocks of `body` in reverse post-order.
    pub(crate) order: Vec<Block>,
    /// The body to generate code from, if that differs from the one to inline.
    pub(crate) lowered_body: Option<Box<Function>>,
    pub(crate) references: References,
    pub(crate) summary: FunctionSummary,
    pub(crate) inlining: InlineSummary,
}

#[derive(Default, Debug)]
struct FunctionState {
    /// The body from the first stage, until it is taken.
    prepared: Mutex<Option<Box<Function>>>,
    optimized: OnceLock<Result<Box<OptimizedFunction>>>,
    target: Target,
    /// Its index in the bottom-up order; `None` if it is not a function that was read.
    rank: Option<u32>,
    is_recursive: bool,
    /// Whether the module's budget covers inlining its `alwaysinline` callees.
    may_force_inlining: bool,
}

/// A module whose functions are being optimized bottom-up.
#[derive(Debug)]
pub struct Program<'a> {
    module: &'a Module<'a>,
    pub(crate) level: Level,
    /// Whether the result may be printed, so that calls must keep satisfying their callees' attributes.
    pub(crate) may_print: bool,
    pub(crate) globals: Arc<GlobalFacts>,
    uses: IndexVec<GlobalId, GlobalUses>,
    functions: IndexVec<GlobalId, FunctionState>,
    values: Vec<(GlobalId, Constant, References)>,
    order: Vec<GlobalId>,
    next_rank: AtomicUsize,
}

impl<'a> Program<'a> {
    pub(super) fn new(module: &'a Module<'a>, definitions: Definitions, level: Level, may_print: bool) -> Program<'a> {
        let uses = collect_uses(module, &definitions);
        let globals = Arc::new(analyze_variables(module, &definitions, &uses));
        let get_size = |id: GlobalId| match definitions.get(id)?.as_ref()?.contents {
            Contents::Function { size, .. } => Some(size),
            Contents::Value(_) => None,
        };
        let list_uses = |id: GlobalId| definitions[id].iter().flat_map(|definition| &definition.references.uses);
        let callers = || module.globals.indices().filter(|&id| get_size(id).is_some());
        let edges = callers().flat_map(|caller| list_uses(caller).map(move |callee| (caller, callee.0)));
        let graph = CallGraph::new(module.globals.len(), edges.filter(|edge| get_size(edge.1).is_some()));
        let is_forced = |id: GlobalId| module.attributes(id).flags.contains(FunctionFlags::ALWAYS_INLINE);
        let mut sorted = graph.sort_bottom_up(|id| {
            get_size(id) <= Some(MAX_CANDIDATE_SIZE) || is_forced(id) || !uses[id].escapes && uses[id].call_count == 1
        });
        sorted.functions.retain(|&id| get_size(id).is_some());

        let mut functions: IndexVec<GlobalId, FunctionState> = module.globals.iter().map(|_| <_>::default()).collect();
        let mut expanded_sizes: IndexVec<GlobalId, u64> = oxc_index::index_vec![0; module.globals.len()];
        let mut budget =
            BASE_FORCED_SIZE + FORCED_SIZE_FACTOR * callers().filter_map(get_size).map(u64::from).sum::<u64>();
        for (&id, rank) in sorted.functions.iter().zip(0..) {
            let forced_calls = list_uses(id).filter(|callee| callee.1 == UseKind::Call && is_forced(callee.0));
            let forced_size: u64 = forced_calls.filter_map(|callee| expanded_sizes.get(callee.0)).sum();
            let may_force_inlining = forced_size <= budget;
            let added_size = if may_force_inlining { forced_size } else { 0 };
            (budget, expanded_sizes[id]) = (budget - added_size, added_size + get_size(id).map_or(0, u64::from));
            let is_recursive = sorted.is_recursive[id.index()];
            functions[id] = FunctionState { rank: Some(rank), is_recursive, may_force_inlining, ..<_>::default() };
        }
        let mut values = Vec::new();
        for (id, definition) in definitions.into_iter_enumerated().filter_map(|(id, it)| Some((id, it?))) {
            match definition.contents {
                Contents::Function { body, target, .. } => {
                    (functions[id].prepared, functions[id].target) = (Mutex::new(Some(body)), target);
                }
                Contents::Value(value) => values.push((id, value, definition.references)),
            }
        }
        let (order, next_rank) = (sorted.functions, AtomicUsize::new(0));
        Program { module, level, may_print, globals, uses, functions, values, order, next_rank }
    }

    /// Calls `optimize` for functions until there are none left. Several threads may do so at once. `optimize` must not
    /// panic.
    pub fn drain(&self, mut optimize: impl FnMut(GlobalId) -> Result<OptimizedFunction>) {
        while let Some(&id) = self.order.get(self.next_rank.fetch_add(1, Ordering::Relaxed)) {
            self.functions[id].optimized.get_or_init(|| optimize(id).map(Box::new));
        }
    }

    /// Starts the last stage, once the program is drained.
    ///
    /// # Errors
    ///
    /// The error of the first function that could not be optimized.
    pub fn finish(self) -> Result<OptimizedModule> {
        let finish_function = |function: Box<OptimizedFunction>| {
            let OptimizedFunction { body, lowered_body, references, .. } = *function;
            (FinalDefinition::Function(lowered_body.unwrap_or_else(|| Box::new(body))), references)
        };
        let results = self.functions.into_iter().map(|state| state.optimized.into_inner().transpose());
        let mut definitions: IndexVec<GlobalId, _> =
            results.map(|result| Ok(result?.map(finish_function))).collect::<Result<_>>()?;
        for (id, value, references) in self.values {
            definitions[id] = Some((FinalDefinition::Value(value), references));
        }
        Ok(OptimizedModule::new(self.module, definitions, self.globals))
    }

    /// Moves the body of `id` from the first stage into `function`.
    pub(crate) fn take_prepared_body(&self, id: GlobalId, function: &mut Function) {
        let body = self.functions[id].prepared.lock().unwrap_or_else(PoisonError::into_inner).take();
        function.swap_with(&mut body.expect("each function is optimized once"));
    }

    /// Returns the result for `callee` if it precedes `caller` in the order, and waits for it if necessary.
    pub(crate) fn get_callee(&self, caller: GlobalId, callee: GlobalId) -> Option<&OptimizedFunction> {
        let state = self.functions.get(callee)?;
        (state.rank? < self.functions[caller].rank?).then(|| state.optimized.wait().as_deref().ok())?
    }

    pub(crate) fn get_target(&self, id: GlobalId) -> Target {
        self.functions[id].target
    }

    pub(crate) fn is_recursive(&self, id: GlobalId) -> bool {
        self.functions[id].is_recursive
    }

    pub(crate) fn may_force_inlining(&self, caller: GlobalId) -> bool {
        self.functions[caller].may_force_inlining
    }

    /// Returns `true` if the input has exactly one call of `id`, and nothing else refers to it.
    pub(crate) fn has_single_call(&self, id: GlobalId) -> bool {
        !self.uses[id].escapes && self.uses[id].call_count == 1
    }

    /// Returns the constants that all calls of `id` pass, by the index of the parameter.
    pub(crate) fn get_constant_arguments(&self, id: GlobalId) -> &[Option<ConstantArgument>] {
        self.uses[id].constant_arguments.as_deref().filter(|_| !self.uses[id].escapes).unwrap_or_default()
    }
}
