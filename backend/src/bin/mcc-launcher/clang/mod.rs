//! The launcher as a stand-in for clang.
//!
//! clang's driver resolves a command line into [jobs](job), and the launcher reads those instead of interpreting the
//! arguments itself. It learns them in one of two ways:
//!
//! - For what looks like a plain compilation, it runs clang once, with bitcode as the output and with the job logged.
//!   The log then confirms the prediction. Starting clang a second time would cost as much as compiling a small file.
//! - Otherwise it asks for the [plan] with `-###`, and runs the jobs itself.
//!
//! A wrong prediction therefore costs time, and never changes the result.

mod arguments;
mod back_end_options;
mod code_generation;
mod compiler;
mod front_end;
mod job;
mod optimizer;
mod plan;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use mcc_backend::files::Contents;

use crate::failure::{Failure, Result};
use crate::interrupt::DeferInterrupts;
use crate::mcc_flags::{self, MccFlags};
use crate::standard_streams::report;
use crate::{identity, process};
use arguments::DriverArguments;
use compiler::Compiler;
use front_end::BitcodeRun;
use job::Job;
use optimizer::{DISABLE_LLVM_PASSES, select_job_pipeline, select_pipeline};
use plan::Plan;

/// Runs `command`, which starts with a compiler or with a cache and a compiler.
pub fn launch(command: &[OsString]) -> Result<()> {
    let (compiler, arguments) = Compiler::from_command(command)?;
    Launcher::new(compiler, arguments, MccFlags::from_environment()?)?.run()
}

/// Acts as the compiler for which a symbolic link called `link_name` stands.
pub fn launch_as_link(link_name: &OsStr, arguments: &[OsString]) -> Result<()> {
    // A cache that runs the link does not see the environment, and would return objects built with other flags.
    if std::env::var_os(mcc_flags::VARIABLE).is_some_and(|flags| !flags.is_empty()) {
        report(&format!("{}: warning: MCC_FLAGS is ignored through a link; use -Xmcc=FLAG\n", link_name.display()));
    }
    let (compiler, target_argument) = Compiler::from_link_name(link_name)?;
    let all_arguments: Vec<_> = target_argument.into_iter().chain(arguments.iter().cloned()).collect();
    Launcher::new(compiler, &all_arguments, MccFlags::default())?.run()?;
    if arguments == ["--version"] { identity::print_identity() } else { Ok(()) }
}

struct Launcher {
    compiler: Compiler,
    arguments: DriverArguments,
    flags: MccFlags,
}

impl Launcher {
    fn new(compiler: Compiler, arguments: &[OsString], mut flags: MccFlags) -> Result<Launcher> {
        Ok(Launcher { compiler, arguments: DriverArguments::parse(arguments, &mut flags)?, flags })
    }

    fn run(&self) -> Result<()> {
        if self.arguments.get_original().first().is_some_and(|mode| mode == "-cc1") {
            return self.run_front_end_directly();
        }
        if self.arguments.stops_before_code_generation() {
            return self.run_untouched();
        }
        if self.compiler.is_plain_clang()
            && let Some(output) = self.arguments.predict_single_object(self.compiler.get_name())
            && let Some((job, run)) = self.compile_and_log(output)?
        {
            return self.finish_compilation(&job, run);
        }
        let Some(plan) = Plan::query(&self.compiler, &self.arguments)? else { return self.run_untouched() };
        match (self.compiler.build_wrapper_command(), plan.get_only_job()) {
            (Some(wrapper), Some(job)) if self.is_cacheable(job) => self.compile_with_wrapper(wrapper, job),
            _ => plan.execute(&self.flags),
        }
    }

    /// Runs a `-cc1` command, which has no driver to put it in the form that the launcher reads.
    fn run_front_end_directly(&self) -> Result<()> {
        if Job::new(self.compiler.get_name().as_ref(), self.arguments.get_original()).generates_code() {
            return Err(Failure::from_error("a -cc1 command cannot generate code with mcc; use clang's driver"));
        }
        self.run_untouched()
    }

    fn run_untouched(&self) -> Result<()> {
        let mut command = self.compiler.build_wrapper_command().unwrap_or_else(|| self.compiler.build_command());
        process::run(command.args(self.arguments.get_original())).map(drop)
    }

    /// Has clang write bitcode to `output`. Returns `None` if its job was not the predicted compilation.
    fn compile_and_log(&self, output: &Path) -> Result<Option<(Job, BitcodeRun<Contents>)>> {
        let _guard = DeferInterrupts::new();
        let log = tempfile::NamedTempFile::new()?;
        let mut command = self.compiler.build_command();
        let skips_passes = select_pipeline(self.arguments.iterate_words(), &self.flags).is_some();
        command.args(self.extend_arguments(&["-Xclang", "-emit-llvm-bc"], skips_passes));
        command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", log.path());
        let run = front_end::take_bitcode(&mut command, output)?;
        let Ok([mut job]) = <[Job; 1]>::try_from(job::parse_listing(&std::fs::read(log.path())?).0) else {
            return Ok(None);
        };
        job.remove_last("-emit-llvm-bc");
        if skips_passes {
            job.remove_last(DISABLE_LLVM_PASSES);
        }
        let has_predicted_passes = select_job_pipeline(&job, &self.flags).is_some() == skips_passes;
        Ok((job.writes_object() && job.get_output() == output && has_predicted_passes).then_some((job, run)))
    }

    /// The driver's arguments with `extra_flags`, and without LLVM's IR passes if `skips_passes`.
    fn extend_arguments(&self, extra_flags: &[&str], skips_passes: bool) -> Vec<OsString> {
        let pass_flags: &[&str] = if skips_passes { &["-Xclang", DISABLE_LLVM_PASSES] } else { &[] };
        self.arguments.extend(&[extra_flags, pass_flags].concat())
    }

    /// Has a cache or a build farm provide the bitcode. mcc always runs, so that no object can be stale.
    fn compile_with_wrapper(&self, mut wrapper: Command, job: &Job) -> Result<()> {
        // A wrapper also preprocesses with these arguments, and `-Xclang -emit-llvm-bc` would override its `-E`.
        // distcc appends the host's triple to a command without `-target`, even to one with `--target=`.
        let triple = job.find_value("-triple").unwrap_or_default().to_string_lossy();
        let skips_passes = select_job_pipeline(job, &self.flags).is_some();
        wrapper.args(self.extend_arguments(&["-emit-llvm", "-Qunused-arguments", "-target", &triple], skips_passes));
        self.finish_compilation(job, front_end::take_bitcode(&mut wrapper, &job.get_output())?)
    }

    fn finish_compilation(&self, job: &Job, run: BitcodeRun<Contents>) -> Result<()> {
        match run.accept()? {
            Some(bitcode) => code_generation::compile_ir(job, &bitcode, &self.flags),
            None => code_generation::compile_ir(job, &front_end::generate_text(job, &self.flags)?, &self.flags),
        }
    }

    /// Returns `true` if a wrapper can provide the bitcode for `job`. A command that records its own arguments runs
    /// without the wrapper, which would record the launcher's additions too.
    fn is_cacheable(&self, job: &Job) -> bool {
        job.writes_object()
            && job.get_input().is_file()
            && arguments::is_replaceable(&job.get_output())
            && !job.records_command_line()
            && self.arguments.find_value("-MJ").is_none()
    }
}
