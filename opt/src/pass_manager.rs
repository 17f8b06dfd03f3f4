//! Running one pass at a time on a function.

use mcc_ir::{Function, Result};

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::memory_ssa::MemorySsa;
use crate::budget::PassBudgets;
use crate::deinterleave::ComplexDeinterleaving;
use crate::ipo::inline::Inliner;
use crate::ipo::{Program, function_attrs};
use crate::loops::licm::Licm;
use crate::loops::strength_reduce::StrengthReduce;
use crate::loops::{deletion, idiom, indvars, rotate, unroll, unswitch};
use crate::scalar::correlated::CorrelatedPropagation;
use crate::scalar::dce::DeadCodeEliminator;
use crate::scalar::dse::DeadStoreElimination;
use crate::scalar::gvn::Gvn;
use crate::scalar::instcombine::{self, Rules};
use crate::scalar::memcpy_opt::MemcpyOptimizer;
use crate::scalar::simplify_cfg::{self, Mode};
use crate::scalar::sink::Sinker;
use crate::scalar::sroa::Sroa;
use crate::scalar::{constant_intrinsics, tail_calls};
use crate::utils::clone::{CloneMaps, compact};
use crate::utils::ssa_updater::SsaUpdater;
use crate::vectorize::loop_vectorizer::LoopVectorizer;
use crate::vectorize::slp::SlpVectorizer;
use crate::{Bisection, Context, Pass};

/// The scratch memory of the passes, which is reused from function to function.
#[derive(Default, Debug)]
pub(crate) struct PassState {
    sroa: Sroa,
    complex: ComplexDeinterleaving,
    gvn: Gvn,
    correlated: CorrelatedPropagation,
    dse: DeadStoreElimination,
    memcpy: MemcpyOptimizer,
    sinker: Sinker,
    licm: Licm,
    reduce: StrengthReduce,
    loop_vectorizer: LoopVectorizer,
    slp: SlpVectorizer,
    dce: DeadCodeEliminator,
    memory: MemorySsa,
    updater: SsaUpdater,
    pub(crate) aliases: AliasAnalysis,
    pub(crate) inliner: Inliner,
    maps: CloneMaps,
    /// The body that compaction writes to.
    spare: Function,
}

/// Runs passes on one function.
pub(crate) struct PassManager<'a, 'm> {
    pub(crate) context: Context<'a, 'm>,
    pub(crate) state: &'a mut PassState,
    /// The other functions, during the bottom-up stage.
    pub(crate) program: Option<&'a Program<'m>>,
    pub(crate) bisection: Option<&'a Bisection>,
    pub(crate) after_pass: &'a mut dyn FnMut(Pass, &Function) -> Result<()>,
    /// The budgets that each pass starts with.
    pub(crate) budgets: PassBudgets,
}

impl PassManager<'_, '_> {
    /// Runs `pass`. Returns `true` if it made a change that other passes should follow up; a pass that is not worth a
    /// follow-up always returns `false`.
    pub(crate) fn run(&mut self, pass: Pass) -> Result<bool> {
        let context = &mut self.context;
        if self.bisection.is_some_and(|bisection| !bisection.should_run(pass, &context.module[context.function.id])) {
            return Ok(false);
        }
        context.budgets = self.budgets;
        let has_changed = self.state.dispatch(pass, context, self.program);
        context.analyses.require_order(context.function);
        if has_changed || leaves_dead_code(pass) {
            self.state.dce.run(context.function);
        }
        context.function.resolve_aliases();
        if has_changed && pass == Pass::Inline {
            self.budgets = PassBudgets::new(context.function);
        }
        (self.after_pass)(pass, context.function).map(|()| has_changed)
    }

    pub(crate) fn run_all(&mut self, passes: &[Pass]) -> Result<()> {
        passes.iter().try_for_each(|&pass| self.run(pass).map(drop))
    }

    /// Drops the dead values of the function, which every later pass would spend time on.
    pub(crate) fn compact(&mut self) {
        let (Context { module, function, analyses, .. }, PassState { spare, maps, .. }) =
            (&mut self.context, &mut *self.state);
        compact(module, function, analyses.order.blocks(), spare, maps);
        function.swap_with(spare);
        analyses.require_order(function);
        function.resolve_aliases();
    }
}

/// Returns `true` if `pass` counts on dead code being removed after it.
fn leaves_dead_code(pass: Pass) -> bool {
    use Pass::*;
    matches!(pass, InstCombine | VectorCombine | SimplifyCfg | LoopRotate | Licm | Dse | IndVars)
}

impl PassState {
    fn dispatch(&mut self, pass: Pass, context: &mut Context<'_, '_>, program: Option<&Program<'_>>) -> bool {
        let PassState { aliases, memory, updater, maps, .. } = self;
        match pass {
            Pass::Sroa => return self.sroa.run(context, &mut updater.slots),
            Pass::MemcpyOpt => return self.memcpy.run(context, aliases, memory),
            Pass::TailCallElim => return tail_calls::run(context, aliases),
            Pass::LoopIdiom => return idiom::run(context, aliases),
            Pass::LoopDeletion => return deletion::run(context),
            Pass::LoopUnroll => return unroll::run(context, updater, maps),
            Pass::LoopUnswitch => return unswitch::run(context, updater, maps),
            Pass::LoopVectorize => return self.loop_vectorizer.run(context, aliases, updater),
            Pass::SlpVectorizer => return self.slp.run(context, aliases),
            Pass::Inline => {
                let Some(program) = program else { return false };
                let has_changed = function_attrs::annotate_calls(context, program);
                context.analyses.require_order(context.function);
                context.function.resolve_aliases();
                return self.inliner.run(context, program, maps) || has_changed;
            }
            Pass::InstCombine => instcombine::run(context, Rules::Scalar),
            Pass::VectorCombine => instcombine::run(context, Rules::Vector),
            Pass::SimplifyCfg => simplify_cfg::run(context, updater, Mode::Full),
            Pass::EarlySimplifyCfg => simplify_cfg::run(context, updater, Mode::KeepConditions),
            Pass::Gvn => self.gvn.run(context, aliases, memory),
            Pass::CorrelatedPropagation => self.correlated.run(context, updater),
            Pass::Dse => self.dse.run(context, aliases),
            Pass::Sink => self.sinker.run(context, memory),
            Pass::LowerConstantIntrinsics => constant_intrinsics::run(context),
            Pass::LoopRotate => rotate::run(context, updater),
            Pass::Licm => self.licm.run(context, aliases, updater),
            Pass::IndVars => indvars::run(context),
            Pass::ComplexDeinterleaving => self.complex.run(context, aliases),
            Pass::LoopReduce => self.reduce.run(context),
            Pass::Verify => {}
        }
        false
    }
}
