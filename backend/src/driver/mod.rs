//! The pipeline from input to output.
//!
//! The top level of the module is scanned first. Each definition is then compiled on its own, by whichever thread gets
//! to it, and the results are put together in source order, so that nothing depends on the number of threads.

mod demangle;
mod log;
mod module_passes;
mod parallel;
mod reporter;
mod session;
mod source_locations;
mod stack_usage;
#[cfg(test)]
mod support_tests;
mod temperature;
mod triple;
mod warnings;
mod worker;

use mcc_ir::print::print_live_definitions;
use mcc_ir::{Module, Result};

pub use session::target_help;

use crate::{Diagnostic, FileType, Options, Output, Severity, object};
use log::CompileLog;
use reporter::{Reporter, describe_read_error};
use session::{Session, ValidatedOptions};
use worker::Worker;

/// Compiles a module of LLVM IR, as text or as bitcode.
///
/// The result depends only on `source` and `options`, and not on the number of threads.
///
/// # Errors
///
/// The options are invalid, or the module is invalid or uses something that mcc does not support. Of several errors,
/// the same one is reported every time. A bug in mcc itself is an error too, and never a panic.
pub fn compile(source: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    read_and_compile(source, validate_options(options)?, drop)
}

/// As [`compile`], but does not free the module, which saves a process that is about to exit the time. Each worker
/// thread calls `prepare_thread` first.
///
/// # Errors
///
/// As for [`compile`].
#[doc(hidden)]
pub fn compile_and_leak(source: &[u8], options: &Options, prepare_thread: fn()) -> Result<Output, Diagnostic> {
    let mut plan = validate_options(options)?;
    plan.prepare_thread = prepare_thread;
    read_and_compile(source, plan, std::mem::forget)
}

fn read_and_compile<'a>(
    source: &'a [u8],
    plan: ValidatedOptions<'_>,
    release: fn(Module<'a>),
) -> Result<Output, Diagnostic> {
    let log = CompileLog::new(plan.options);
    let module = parallel::guard(None, || mcc_reader::read_module_with(source, plan.options.threads != 1));
    let module = module.map_err(|error| describe_read_error(source, &error))?;
    let result = compile_and_report(&module, source, &plan, log);
    release(module);
    result
}

/// Compiles a module from a [`ModuleBuilder`](crate::ir::ModuleBuilder).
///
/// # Errors
///
/// As for [`compile`]. A diagnostic names the function and the instruction that it is about.
pub fn compile_module(module: &Module<'_>, options: &Options) -> Result<Output, Diagnostic> {
    compile_and_report(module, &[], &validate_options(options)?, CompileLog::new(options))
}

/// Returns `true` if mcc generates code for the target `triple`.
pub fn is_supported_target(triple: &str) -> bool {
    triple::Platform::of(triple).is_ok()
}

fn validate_options(options: &Options) -> Result<ValidatedOptions<'_>, Diagnostic> {
    ValidatedOptions::new(options).map_err(|message| Diagnostic::unlocated(Severity::Error, message))
}

fn compile_and_report(
    module: &Module<'_>,
    source: &[u8],
    plan: &ValidatedOptions<'_>,
    mut log: CompileLog,
) -> Result<Output, Diagnostic> {
    let result = parallel::guard(None, || run(module, plan, &mut log));
    let mut reporter = Reporter::new(module, source);
    let bytes = result.map_err(|error| reporter.describe(Severity::Error, Some(error.position()), error.message()))?;
    let warnings = reporter.describe_warnings(std::mem::take(&mut log.warnings), plan.options)?;
    Ok(log.into_output(bytes, warnings, plan, &mut reporter))
}

fn run(module: &Module<'_>, plan: &ValidatedOptions<'_>, log: &mut CompileLog) -> Result<Vec<u8>> {
    let session = Session::new(module, plan)?;
    log.record_phase_time("scan");
    let bytes = if plan.options.file_type == FileType::Ir {
        module_passes::optimize_module(&session, log)?;
        let bodies = parallel::map_definitions(&session, log, Worker::print)?;
        print_live_definitions(module, bodies.into_iter().map(|body| body.1), |id| session.is_live(id))?
    } else {
        generate_object(&session, log)?
    };
    module.check_decoded_metadata()?;
    session.bisection.iter().for_each(|bisection| log.add_text(bisection.get_log()));
    log.record_phase_time("write");
    Ok(if plan.options.file_type == FileType::Null { Vec::new() } else { bytes })
}

fn generate_object(session: &Session<'_>, log: &mut CompileLog) -> Result<Vec<u8>> {
    let (module, options) = (session.module, session.plan.options);
    log.warnings = warnings::check_target_names(module, options);
    if let Some((assembly, first)) = session.assembly.get_module_assembly().zip(module.assembly.first()) {
        log.warnings.extend(warnings::list_assembly_warnings(assembly, first.position));
    }
    module_passes::optimize_module(session, log)?;
    let definitions = parallel::map_definitions(session, log, Worker::compile);
    if session.assembly.depends_on_order() && parallel::is_parallel(session) {
        // The inline assembly of one function uses what that of another defines.
        let mut serial = Session::new(module, session.plan)?;
        (serial.max_threads, *log) = (1, CompileLog::new(options));
        return generate_object(&serial, log);
    }
    let definitions = definitions?;
    log.side_files.extend(stack_usage::create_report(module, options, &definitions));
    object::write_object(
        session.linking,
        options,
        definitions,
        session.debug_info.as_ref(),
        &session.assembly,
        session.optimized.get(),
        &mut log.side_files,
    )
}
