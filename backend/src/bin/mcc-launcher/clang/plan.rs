//! Asks clang's driver for its jobs, and runs them in its stead.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;

use super::arguments::DriverArguments;
use super::compiler::Compiler;
use super::job::{self, Job};
use super::{code_generation, front_end};
use crate::failure::{Failure, Result};
use crate::interrupt::DeferInterrupts;
use crate::mcc_flags::MccFlags;
use crate::process;
use crate::standard_streams::report;

/// The jobs of a command that generates code for mcc's target.
pub struct Plan {
    jobs: Vec<Job>,
    /// Holds the files that jobs pass to each other. It is removed before the guard delivers a signal.
    _temporary_directory: TempDir,
    _guard: DeferInterrupts,
}

impl Plan {
    /// Returns `None` if the command generates no code for mcc's target. Otherwise it prints the driver's diagnostics.
    pub fn query(compiler: &Compiler, arguments: &DriverArguments) -> Result<Option<Plan>> {
        let guard = DeferInterrupts::new();
        let temporary_directory = tempfile::tempdir()?;
        let mut command = compiler.build_command();
        command.args(arguments.extend(&["-###"])).env("TMPDIR", temporary_directory.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let output = process::run_to_exit(&mut command, &[])?;
        let (mut jobs, other_lines) = job::parse_listing(&output.stderr);
        if !jobs.iter().any(Job::generates_code) {
            return refuse_gcc(compiler, &other_lines).map(|()| None);
        }
        if arguments.contains("-v") {
            report(&output.stderr);
        } else {
            other_lines.iter().filter(|line| is_diagnostic(line)).for_each(report);
        }
        // Before version 18 clang exits with status 0 from `-###` in spite of an error.
        if !output.status.success() || other_lines.iter().any(|line| line.contains("error: ")) {
            return Err(Failure::Status(1));
        }
        for flag in arguments.list_additions(&["-###"]) {
            jobs.iter_mut().for_each(|job| job.remove_from_recorded_command_lines(&format!(" {flag}")));
        }
        if let Some(path) = arguments.find_value("-MJ") {
            write_compilation_database(compiler, arguments, path.as_ref())?;
        }
        Ok(Some(Plan { jobs, _temporary_directory: temporary_directory, _guard: guard }))
    }

    pub fn get_only_job(&self) -> Option<&Job> {
        self.jobs.first().filter(|_| self.jobs.len() == 1)
    }

    /// Runs the jobs. As in clang, a failure removes the job's output and skips only the jobs that depend on it.
    pub fn execute(&self, flags: &MccFlags) -> Result<()> {
        let mut missing_outputs: Vec<PathBuf> = Vec::new();
        let mut first_status = None;
        for job in &self.jobs {
            if missing_outputs.iter().any(|path| job.mentions(path)) {
                missing_outputs.push(job.get_output());
                continue;
            }
            let result = if job.generates_code() {
                front_end::generate_ir(job, flags).and_then(|ir| code_generation::compile_ir(job, &ir, flags))
            } else {
                process::run(&mut job.build_command()).map(drop)
            };
            if DeferInterrupts::is_pending() {
                break;
            }
            if let Err(failure) = result {
                first_status.get_or_insert(failure.report());
                process::remove_output(&job.get_output());
                missing_outputs.push(job.get_output());
            }
        }
        first_status.map_or(Ok(()), |status| Err(Failure::Status(status)))
    }
}

fn is_diagnostic(line: &str) -> bool {
    ["error: ", "warning: ", "note: ", "remark: "].iter().any(|severity| line.contains(severity))
}

/// Fails if the `-###` output in `lines` shows GCC compiling for mcc's target, which would bypass mcc in silence.
fn refuse_gcc(compiler: &Compiler, lines: &[String]) -> Result<()> {
    let triple = lines.iter().find_map(|line| line.strip_prefix("Target: "));
    let compiles = lines.iter().any(|line| line.contains("/cc1 -quiet") || line.contains("/cc1plus -quiet"));
    if compiles && triple.is_some_and(|triple| mcc_backend::is_supported_target(triple.trim())) {
        return Err(Failure::from_error(format_args!("{} cannot emit LLVM IR; use clang", compiler.get_name())));
    }
    Ok(())
}

/// Has the driver write the entries for `-MJ` to `path`, which it does not do under `-###`.
fn write_compilation_database(compiler: &Compiler, arguments: &DriverArguments, path: &Path) -> Result<()> {
    let mut command = compiler.build_command();
    command.arg("-fdriver-only").args(arguments.get_original()).stdin(Stdio::null()).stderr(Stdio::null());
    if process::run(&mut command).is_err() {
        return Err(Failure::from_error("-MJ requires clang 15 or later, and a path that can be written"));
    }
    if path.is_file() {
        let entries = String::from_utf8_lossy(&process::read_file(path)?).replace(", \"-fdriver-only\"", "");
        process::write_file(path, entries.as_bytes())?;
    }
    Ok(())
}
