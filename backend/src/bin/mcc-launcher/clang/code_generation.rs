//! Does the back end's part of one job with mcc.

use std::ffi::OsString;
use std::process::Stdio;

use mcc_backend::{Diagnostic, Options, Severity, WarningGroup};

use super::job::Job;
use super::optimizer::{DISABLE_LLVM_PASSES, select_job_pipeline};
use super::{back_end_options, front_end};
use crate::failure::{Failure, Result};
use crate::mcc_flags::MccFlags;
use crate::standard_streams::report;
use crate::{code_generator, process, source_diagnostics};

/// Writes the output of `job` from the `ir` of its front end, and prints mcc's warnings.
pub fn compile_ir(job: &Job, ir: &[u8], flags: &MccFlags) -> Result<()> {
    compile_with_pipeline(job, ir, flags, select_job_pipeline(job, flags))
}

/// `pipeline` is mcc's flag for the passes that `ir` still needs, if LLVM's have not run on it.
fn compile_with_pipeline(job: &Job, ir: &[u8], flags: &MccFlags, pipeline: Option<&str>) -> Result<()> {
    let retry_with_llvm_passes = || compile_with_pipeline(job, &front_end::run_llvm_passes(job, ir)?, flags, None);
    let options = match back_end_options::translate(job) {
        Ok(mut derived_flags) => {
            derived_flags.extend(pipeline.map(OsString::from));
            flags.parse_options(&derived_flags)?
        }
        Err(_) if flags.allows_fallback && pipeline.is_some() => return retry_with_llvm_passes(),
        Err(reason) if flags.allows_fallback => {
            return fall_back(job, ir, &format!("mcc-launcher: warning: {reason}\n"));
        }
        Err(reason) => return Err(Failure::from_error(reason)),
    };
    let render = |diagnostics| render_diagnostics(diagnostics, job, &options, pipeline.is_some());
    match code_generator::compile(ir, &options) {
        Ok(mut output) => {
            report(&render(std::mem::take(&mut output.warnings)));
            report(&output.report(&source_diagnostics::name_ir(job.get_input())));
            output.side_files.iter().try_for_each(|file| process::write_file(&job.resolve(&file.path), &file.bytes))?;
            process::write_file(&job.get_output(), &output.bytes)
        }
        // Coroutines and matrices are lowered by LLVM's passes, and some programs are valid only after LLVM's folding.
        Err(_) if pipeline.is_some() => retry_with_llvm_passes(),
        // An error in a group is a warning that `-Werror` has promoted, and not a refusal.
        Err(mut error) if flags.allows_fallback && error.group.is_none() && error.has_position() => {
            error.severity = Severity::Warning;
            fall_back(job, ir, &render(vec![error]))
        }
        Err(error) => Err(Failure::Message(render(vec![error]))),
    }
}

/// Prints `warning`, and has LLVM generate the code for `ir`.
fn fall_back(job: &Job, ir: &[u8], warning: &str) -> Result<()> {
    report(&format!("{warning}mcc-launcher: note: falling back to LLVM for {}\n", job.get_input().display()));
    process::run_with_input(job.build_code_generation_command().stdin(Stdio::piped()), ir).map(drop)
}

fn render_diagnostics(mut diagnostics: Vec<Diagnostic>, job: &Job, options: &Options, skips_passes: bool) -> String {
    let lacks_source_location = |diagnostic: &Diagnostic| {
        diagnostic.has_position()
            && diagnostic.source_location.is_none()
            && diagnostic.group != Some(WarningGroup::UnknownTarget)
    };
    if diagnostics.iter().any(lacks_source_location)
        && let Some(located) = diagnose_with_line_tables(job, options, skips_passes)
        && diagnostics.iter().map(Diagnostic::message_without_position).eq(located.iter().map(|it| &it.message))
    {
        for (diagnostic, located) in diagnostics.iter_mut().zip(located) {
            diagnostic.source_location = located.source_location;
        }
    }
    diagnostics.into_iter().map(|diagnostic| source_diagnostics::render(diagnostic, job.get_input())).collect()
}

/// Compiles the source again with line tables, only for the diagnostics. Without `-g` the IR has nothing but clang's
/// `!srcloc` cookies, which mean nothing outside the process that made them.
fn diagnose_with_line_tables(job: &Job, options: &Options, skips_passes: bool) -> Option<Vec<Diagnostic>> {
    // Standard input and pipes cannot be read a second time.
    if !job.get_input().is_file() {
        return None;
    }
    let mut command = job.build_ir_command("-emit-llvm");
    command.args(skips_passes.then_some(DISABLE_LLVM_PASSES));
    command.arg("-debug-info-kind=line-tables-only").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let ir = process::run(&mut command).ok()?;
    Some(code_generator::compile(&ir, options).map_or_else(|error| vec![error], |output| output.warnings))
}
