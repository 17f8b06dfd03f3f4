//! One definition, from text to bytes.

use std::fmt;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir;
use mcc_ir::analysis::Analyses;
use mcc_ir::print::{PrintedFunction, print_function};
use mcc_ir::verify::Verifier;
use mcc_ir::{BodyReader, Error, Function, GlobalId, Linkage, Result};
use mcc_isel::legalize::{self, Legalizer};
use mcc_isel::select::Selector;
use mcc_opt::ipo::{OptimizedFunction, PreparedDefinition, Program};
use mcc_opt::{FunctionJob, Level, Optimizer, Pipeline};

use super::log::CompileLog;
use super::session::Session;
use super::{temperature, warnings};
use crate::dwarf::{DebugInfoCollector, Phases};
use crate::encode::{Emitter, FinalCode, FunctionCode, InlineAssembly};
use crate::frame::{Frame, FrameOptions};
use crate::layout::Layout;
use crate::object::{self, CompiledFunction, Definition};
use crate::peephole::Redundancy;
use crate::regalloc::{self, Allocator};
use crate::{FileType, frame};

/// The phases after which a function can be printed, besides the passes.
pub const PHASES: [&str; 9] =
    ["read", "opt", "legalize", "select", "regalloc", "peephole", "frame", "layout", "encode"];

/// A thread's instance of every phase. All of it is reused from function to function.
pub struct Worker<'a> {
    pub session: &'a Session<'a>,
    pub log: CompileLog,
    function: Function,
    analyses: Analyses,
    machine: mir::Function,
    reader: Box<dyn BodyReader + 'a>,
    verifier: Verifier,
    optimizer: Optimizer<'a>,
    legalizer: Legalizer,
    selector: Selector,
    allocator: Allocator,
    peephole: Redundancy,
    frame: Frame,
    layout: Layout,
    emitter: Emitter,
    debug_collector: Option<DebugInfoCollector<'a>>,
}

impl<'a> Worker<'a> {
    pub fn new(session: &'a Session<'a>) -> Worker<'a> {
        let mut optimizer = Optimizer::new(session.module);
        optimizer.remarks = session.plan.wants_remarks().then(Vec::new);
        optimizer.bisection = session.bisection.as_ref();
        let generates_code = session.optimized.get().is_some() || !matches!(session.plan.pipeline, Pipeline::Full(_));
        Worker {
            session,
            log: CompileLog::new(session.plan.options),
            function: Function::default(),
            analyses: Analyses::default(),
            machine: mir::Function::default(),
            reader: session.module.create_body_reader(),
            verifier: Verifier::default(),
            optimizer,
            legalizer: Legalizer::default(),
            selector: Selector::default(),
            allocator: Allocator::default(),
            peephole: Redundancy::default(),
            frame: Frame::default(),
            layout: Layout::default(),
            emitter: Emitter::default(),
            debug_collector: (session.debug_info.as_ref().filter(|_| generates_code))
                .map(|shared| DebugInfoCollector::new(session.module, shared)),
        }
    }

    /// Compiles a definition. One that is `available_externally` is only checked.
    pub fn compile(&mut self, id: GlobalId) -> Result<Option<Definition>> {
        let global = &self.session.module[id];
        let is_wanted = global.linkage != Linkage::AvailableExternally;
        if global.function().is_none() {
            let value = match self.session.optimized.get() {
                Some(optimized) => optimized.take_value(id),
                None => self.session.module.read_initializer(id)?,
            };
            self.log.record_phase_time("read");
            return Ok(is_wanted.then_some(Definition::Value(value)));
        }
        self.load(id)?;
        is_wanted.then(|| Ok(Definition::Function(Box::new(self.generate_code(id)?)))).transpose()
    }

    /// Completes this thread's share of the debug information, and returns its log.
    pub fn finish(mut self) -> CompileLog {
        if let Some(collector) = self.debug_collector {
            collector.finish();
            self.log.record_phase_time("debug");
        }
        self.log
    }

    /// The pipeline, for a function that has been read.
    fn generate_code(&mut self, id: GlobalId) -> Result<CompiledFunction> {
        let (module, options) = (self.session.module, self.session.plan.options);
        self.session.check_support(&self.function)?;
        let subtarget = self.session.subtarget(id)?;
        let is_described = self.debug_collector.as_mut().is_some_and(|collector| collector.begin_function(id));
        let mut frame = self.session.frame_options(&self.function)?;
        let needs_runtime_unwinding = frame.needs_unwind_info;
        frame.needs_unwind_info |= is_described;
        let context = self.session.create_context(subtarget, frame.optimize);
        frame.uses_absolute_addresses = context.uses_absolute_addresses();

        self.optimize(id)?;

        self.legalizer.run(&context, &mut self.function, &mut self.analyses)?;
        self.after_ir_phase("legalize");
        verify_after(self.session, &mut self.log, "legalize", || {
            legalize::verify(&mut self.verifier, module, &self.function)
        })?;

        self.selector.run(&context, &self.function, &mut self.analyses, &mut self.machine)?;
        self.after_machine_phase("select");
        if self.session.has_forbidden_functions {
            warnings::check_calls(module, &self.function, self.analyses.loops.order(), &mut self.log.warnings)?;
        }

        let reserved = frame::reserved_registers(&self.machine, &frame, subtarget)?;
        let request =
            regalloc::Request { unavailable: reserved, optimize: frame.optimize, check: options.verify_regalloc };
        self.allocator.run(&mut self.machine, subtarget, request).map_err(|error| frame.error(error.to_string()))?;
        self.after_machine_phase("regalloc");

        if is_described && let Some(collector) = &mut self.debug_collector {
            let phases = Phases {
                module,
                function: &self.function,
                source_blocks: self.analyses.loops.order(),
                legalizer: &self.legalizer,
                selector: &self.selector,
                allocator: &self.allocator,
            };
            collector.track_variables(phases, &mut self.machine);
            self.log.record_phase_time("debug");
        }
        let code = self.emit_code(&frame, subtarget)?;
        for InlineAssembly { statement, .. } in &code.embedded {
            self.log.warnings.extend(warnings::list_assembly_warnings(&statement.assembly, statement.position));
        }
        self.log.warnings.extend(warnings::check_frame_size(module, id, self.frame.static_size())?);
        let listing = (options.file_type == FileType::Assembly)
            .then(|| object::listing(&self.session.linking, id, &code, &self.emitter));
        listing.iter().for_each(|_| self.log.record_phase_time("print"));
        if is_described && let Some(collector) = &mut self.debug_collector {
            let final_code = FinalCode { emitter: &self.emitter, frame: &self.frame };
            collector.finish_function(&self.function, &final_code, code.entry);
            self.log.record_phase_time("debug");
        }
        let is_execute_only = subtarget.has(Features::EXECUTE_ONLY);
        let section_prefix =
            temperature::choose_section_prefix(module, id, &self.machine, self.session.profile_thresholds)
                .filter(|_| frame.optimize);
        Ok(CompiledFunction { code, listing, needs_runtime_unwinding, is_execute_only, section_prefix })
    }

    /// The phases after register allocation.
    fn emit_code(&mut self, options: &FrameOptions, subtarget: &Subtarget) -> Result<FunctionCode> {
        let Worker { session, log, machine, peephole, frame, layout, emitter, .. } = self;
        let id = self.function.id;

        if options.optimize && !machine.frame.calls_returns_twice {
            peephole.run(machine, subtarget);
        }
        finish_phase(session, log, "peephole", id, &machine);

        frame.plan(machine, options, subtarget)?;
        layout.thread_jumps(machine, options);
        frame.place(machine, options);
        finish_phase(session, log, "frame", id, frame.display(machine));

        layout.run(machine, frame, options);
        finish_phase(session, log, "layout", id, layout.display(machine));

        let code = emitter.emit(machine, frame, layout, options, subtarget)?;
        finish_phase(session, log, "encode", id, emitter.display(machine));
        Ok(code)
    }

    /// Optimizes a function and prints it as IR. Any other definition is only checked.
    pub fn print(&mut self, id: GlobalId) -> Result<Option<PrintedFunction>> {
        if self.session.module[id].function().is_none() {
            return self.session.module.read_initializer(id).map(|_| None);
        }
        self.load(id)?;
        self.optimize(id)?;
        let text = print_function(self.session.module, &self.function);
        self.log.record_phase_time("print");
        Ok(Some(text))
    }

    /// The first stage of the full pipeline, for a definition that is needed.
    pub fn prepare(&mut self, id: GlobalId, level: Level) -> Result<PreparedDefinition> {
        if self.session.module[id].function().is_none() {
            return self.session.module.read_initializer(id).map(PreparedDefinition::from);
        }
        self.read(id)?;
        // What an inlined function asks for must not be dropped with it.
        if self.session.plan.options.file_type != FileType::Ir {
            self.session.check_support(&self.function)?;
            self.session.subtarget(id)?;
        }
        self.run_passes(id, |optimizer, job| optimizer.prepare_function(job, level))
    }

    /// The second stage of the full pipeline.
    pub fn optimize_bottom_up(&mut self, program: &Program<'a>, id: GlobalId) -> Result<OptimizedFunction> {
        self.run_passes(id, |optimizer, job| optimizer.optimize_function(job, program, id))
    }

    /// Makes `id` the current function: its optimized body if there is one, and otherwise that of the input.
    fn load(&mut self, id: GlobalId) -> Result<()> {
        let Some(optimized) = self.session.optimized.get() else { return self.read(id) };
        self.optimizer.take_optimized_body(optimized, id, &mut self.function);
        Ok(())
    }

    fn read(&mut self, id: GlobalId) -> Result<()> {
        self.reader.read(id, &mut self.function)?;
        self.after_ir_phase("read");
        self.verifier.verify(self.session.module, &self.function, &mut self.analyses)?;
        self.log.record_phase_time("verify");
        Ok(())
    }

    fn optimize(&mut self, id: GlobalId) -> Result<()> {
        let pipeline = &self.session.plan.pipeline;
        self.run_passes(id, |optimizer, job| optimizer.run(job, pipeline))?;
        self.after_ir_phase("opt");
        Ok(())
    }

    /// Lets `run` optimize the current function, which is `id`.
    fn run_passes<T>(
        &mut self,
        id: GlobalId,
        run: impl FnOnce(&mut Optimizer<'a>, FunctionJob<'_>) -> Result<T>,
    ) -> Result<T> {
        let Worker { session, log, verifier, function, analyses, optimizer, .. } = self;
        let after_pass = &mut |pass: mcc_opt::Pass, function: &Function| {
            after_ir_phase(session, log, pass.name(), function);
            verify_after(session, log, pass.name(), || verifier.verify_thoroughly(session.module, function))
        };
        let result = run(optimizer, FunctionJob { function, analyses, target: session.pass_target(id), after_pass })?;
        log.remarks.extend(optimizer.remarks.iter_mut().flat_map(|remarks| remarks.drain(..)));
        log.record_phase_time("opt");
        Ok(result)
    }

    fn after_ir_phase(&mut self, phase: &'static str) {
        after_ir_phase(self.session, &mut self.log, phase, &self.function);
    }

    fn after_machine_phase(&mut self, phase: &'static str) {
        finish_phase(self.session, &mut self.log, phase, self.function.id, &self.machine);
    }
}

/// Verifies the output of `phase`, if `-verify-each` is given.
fn verify_after(
    session: &Session<'_>,
    log: &mut CompileLog,
    phase: &str,
    verify: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if session.plan.options.verify_each {
        let blame = |error: Error| Error::new(error.position(), format!("internal error: after {phase}, {error}"));
        verify().map_err(blame)?;
        log.record_phase_time("verify");
    }
    Ok(())
}

fn after_ir_phase(session: &Session<'_>, log: &mut CompileLog, phase: &'static str, function: &Function) {
    let text = fmt::from_fn(|f| f.write_str(&print_function(session.module, function).to_text()));
    finish_phase(session, log, phase, function.id, text);
}

/// Records the time of `phase`, and dumps `output` for the function `id` if `-print-after` names the phase.
fn finish_phase(
    session: &Session<'_>,
    log: &mut CompileLog,
    phase: &'static str,
    id: GlobalId,
    output: impl fmt::Display,
) {
    if session.plan.print_after.contains(&phase) {
        log.dump(phase, &session.module[id], output);
    }
    log.record_phase_time(phase);
}
