//! The entry points: a pipeline on one function, and the stages of the full pipeline.

use std::sync::Arc;

use mcc_ir::analysis::Analyses;
use mcc_ir::{Function, FunctionFlags, GlobalId, Module, Result};

use crate::analysis::cost_model::estimate_region_size;
use crate::analysis::globals::GlobalFacts;
use crate::budget::PassBudgets;
use crate::ipo::function_attrs::{AttributeInference, propagate_constant_arguments};
use crate::ipo::references::References;
use crate::ipo::{OptimizedFunction, OptimizedModule, PreparedDefinition, Program};
use crate::pass_manager::{PassManager, PassState};
use crate::scalar::constant_intrinsics::has_constant_intrinsics;
use crate::{Bisection, Context, Level, Pass, Pipeline, Remark, Target};

/// A valid function to run passes on. It is left with its aliases resolved.
pub struct FunctionJob<'a> {
    /// The body.
    pub function: &'a mut Function,
    /// The analyses of `function`.
    pub analyses: &'a mut Analyses,
    /// The machine that it is for.
    pub target: Target,
    /// Sees the function after each pass, to verify or print it. Its error ends the run.
    pub after_pass: &'a mut dyn FnMut(Pass, &Function) -> Result<()>,
}

/// Runs passes on the functions of one module, reusing its memory and the metadata that it has decoded.
#[derive(Debug)]
pub struct Optimizer<'a> {
    module: &'a Module<'a>,
    /// The remarks so far. Set it to `Some` to have them collected, and take them out as you like.
    pub remarks: Option<Vec<Remark>>,
    /// What decides whether each pass runs, for `-opt-bisect-limit`.
    pub bisection: Option<&'a Bisection>,
    globals: Arc<GlobalFacts>,
    state: PassState,
    inference: AttributeInference,
}

impl<'a> Optimizer<'a> {
    /// Creates an optimizer for the functions of `module`.
    pub fn new(module: &'a Module<'a>) -> Optimizer<'a> {
        let (globals, state, inference) = Default::default();
        Optimizer { module, remarks: None, bisection: None, globals, state, inference }
    }

    fn create_manager<'j>(
        &'j mut self,
        job: &'j mut FunctionJob<'_>,
        level: Level,
        program: Option<&'j Program<'a>>,
    ) -> PassManager<'j, 'a> {
        job.function.resolve_aliases();
        job.analyses.require_order(job.function);
        let budgets = PassBudgets::new(job.function);
        let context = Context {
            module: self.module,
            function: job.function,
            target: job.target,
            analyses: job.analyses,
            remarks: self.remarks.as_mut(),
            globals: &self.globals,
            level,
            budgets,
        };
        PassManager {
            context,
            state: &mut self.state,
            program,
            bisection: self.bisection,
            after_pass: job.after_pass,
            budgets,
        }
    }

    fn may_optimize(&self, id: GlobalId) -> bool {
        !self.module.attributes(id).flags.intersects(FunctionFlags::OPT_NONE | FunctionFlags::NAKED)
    }

    fn use_global_facts(&mut self, globals: &Arc<GlobalFacts>) {
        if !Arc::ptr_eq(&self.globals, globals) {
            (self.globals, self.state.aliases.globals) = (globals.clone(), globals.clone());
        }
    }

    /// Runs `pipeline` on a function, unless that is `optnone`. Of [`Pipeline::Full`] this is the last stage, whose
    /// function comes from [`Optimizer::take_optimized_body`].
    ///
    /// # Errors
    ///
    /// That of the job's `after_pass`.
    pub fn run(&mut self, mut job: FunctionJob<'_>, pipeline: &Pipeline) -> Result<()> {
        match pipeline {
            _ if !self.may_optimize(job.function.id) => Ok(()),
            Pipeline::Passes(passes) if passes.is_empty() => Ok(()),
            Pipeline::Passes(passes) => self.create_manager(&mut job, Level::O2, None).run_all(passes),
            Pipeline::CodeGeneration => self.create_manager(&mut job, Level::O2, None).run_code_generation_pipeline(),
            &Pipeline::Full(level) => self.create_manager(&mut job, level, None).run_late_optimization(),
        }
    }

    /// The first stage, for a function that has just been read.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::run`].
    pub fn prepare_function(&mut self, mut job: FunctionJob<'_>, level: Level) -> Result<PreparedDefinition> {
        let may_optimize = self.may_optimize(job.function.id);
        let mut manager = self.create_manager(&mut job, level, None);
        if may_optimize {
            manager.run_early_cleanup()?;
        }
        manager.compact();
        let size = estimate_region_size(job.function, job.analyses.order.blocks());
        Ok(PreparedDefinition::from_function(self.module, job.function.clone(), job.target, size))
    }

    /// The second stage, for the function `id` of `program`. The job's function is scratch memory.
    ///
    /// # Errors
    ///
    /// As for [`Optimizer::run`].
    pub fn optimize_function(
        &mut self,
        mut job: FunctionJob<'_>,
        program: &Program<'a>,
        id: GlobalId,
    ) -> Result<OptimizedFunction> {
        let (module, may_optimize) = (self.module, self.may_optimize(id));
        self.use_global_facts(&program.globals);
        program.take_prepared_body(id, job.function);
        let has_constant_arguments = propagate_constant_arguments(module, job.function, program);
        self.state.inliner.reset(job.function);
        let mut manager = self.create_manager(&mut job, program.level, Some(program));
        if may_optimize {
            if has_constant_arguments {
                manager.run_early_cleanup()?;
            }
            manager.run_simplification()?;
        } else {
            // `alwaysinline` is honored in any caller.
            manager.run(Pass::Inline)?;
        }
        manager.compact();
        let (body, order) = (job.function.clone(), job.analyses.order.blocks().to_vec());
        let summary = self.inference.summarize(module, &body, &job.analyses.order);
        let mut lowered_body = None;
        if may_optimize && has_constant_intrinsics(&body) {
            self.create_manager(&mut job, program.level, None).run_constant_lowering()?;
            lowered_body = Some(Box::new(job.function.clone()));
        }
        Ok(OptimizedFunction {
            references: References::of_function(module, lowered_body.as_deref().unwrap_or(&body)),
            summary,
            inlining: self.state.inliner.summarize(module, &body),
            body,
            order,
            lowered_body,
        })
    }

    /// Moves the body of the live function `id` into `function`, for the last stage.
    pub fn take_optimized_body(&mut self, optimized: &OptimizedModule, id: GlobalId, function: &mut Function) {
        self.use_global_facts(&optimized.globals);
        optimized.take_body(id, function);
    }
}
