//! Runs a front end for its IR.
//!
//! Bitcode is the faster form to write and to read. But LLVM's bitcode writer assembles module-level assembly for its
//! symbol table, without the command's target features or include directories, and so rejects valid programs. Such a run
//! is discarded with its diagnostics, and repeated for text.

use std::path::Path;
use std::process::{Command, Stdio};

use mcc_backend::files::Contents;

use super::job::Job;
use super::optimizer::{DISABLE_LLVM_PASSES, select_job_pipeline};
use crate::failure::Result;
use crate::interrupt::{self, DeferInterrupts};
use crate::mcc_flags::MccFlags;
use crate::{process, standard_streams};

/// The location of the errors from the bitcode writer's assembler.
const ASSEMBLER_ERROR_MARKER: &[u8] = b"<inline asm>:";

/// The outcome of a run for bitcode, whose diagnostics have yet to be printed.
pub struct BitcodeRun<T> {
    bitcode: Result<T>,
    diagnostics: Vec<u8>,
}

impl<T> BitcodeRun<T> {
    /// Prints the diagnostics and returns the bitcode. Returns `None` if the run must be repeated for text.
    pub fn accept(self) -> Result<Option<T>> {
        if self.bitcode.is_err() && memchr::memmem::find(&self.diagnostics, ASSEMBLER_ERROR_MARKER).is_some() {
            return Ok(None);
        }
        standard_streams::report(&self.diagnostics);
        self.bitcode.map(Some)
    }
}

/// Runs `command`, which writes bitcode where the object belongs, and moves the bitcode into memory. It is removed on
/// every path, since a build tool would take it for an up-to-date object.
pub fn take_bitcode(command: &mut Command, output: &Path) -> Result<BitcodeRun<Contents>> {
    let _guard = DeferInterrupts::new();
    let command = interrupt::terminate_with_launcher(command).stderr(Stdio::piped());
    let run = process::run_to_exit(command, &[]).map(|finished| BitcodeRun {
        bitcode: process::check_status(finished.status).and_then(|()| process::read_file(output)),
        diagnostics: finished.stderr,
    });
    process::remove_output(output);
    run
}

/// Runs the front end of `job`, and returns its IR.
pub fn generate_ir(job: &Job, flags: &MccFlags) -> Result<Vec<u8>> {
    // Standard input and pipes cannot be read a second time.
    if job.get_input().is_file() {
        let mut command = build_command(job, "-emit-llvm-bc", flags);
        let finished = process::run_to_exit(command.stdout(Stdio::piped()).stderr(Stdio::piped()), &[])?;
        let bitcode = process::check_status(finished.status).map(|()| finished.stdout);
        if let Some(bitcode) = (BitcodeRun { bitcode, diagnostics: finished.stderr }).accept()? {
            return Ok(bitcode);
        }
    }
    generate_text(job, flags)
}

pub fn generate_text(job: &Job, flags: &MccFlags) -> Result<Vec<u8>> {
    process::run(build_command(job, "-emit-llvm", flags).stdout(Stdio::piped()))
}

/// The front end of `job` with `action`. It runs LLVM's IR passes unless mcc's take their place.
fn build_command(job: &Job, action: &str, flags: &MccFlags) -> Command {
    let mut command = job.build_ir_command(action);
    command.args(select_job_pipeline(job, flags).map(|_| DISABLE_LLVM_PASSES));
    command
}

/// Runs LLVM's IR passes on the `ir` of `job`.
pub fn run_llvm_passes(job: &Job, ir: &[u8]) -> Result<Vec<u8>> {
    process::run_with_input(job.build_optimization_command().stdin(Stdio::piped()).stdout(Stdio::piped()), ir)
}
