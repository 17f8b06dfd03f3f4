//! The launcher as cargo's `RUSTC_WRAPPER`.
//!
//! With `-Clinker-plugin-lto` rustc writes bitcode wherever it would write an object, and never runs LLVM's code
//! generator. The launcher then compiles the bitcode in the [`archive`] that rustc has written, so that cargo caches the
//! objects with their crate. Where rustc links, the launcher stands in for the [`linker`].

mod archive;
mod arguments;
mod linker;
mod modules;

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use mcc_backend::Options;

pub use linker::LinkerProxy;

use crate::failure::{Failure, Result};
use crate::interrupt::DeferInterrupts;
use crate::mcc_flags::{self, MccFlags};
use crate::{identity, process};
use arguments::RustcArguments;

/// Returns `true` if `command` runs rustc, possibly through cargo's workspace wrapper, as in `clippy-driver rustc`.
pub fn is_rustc_command(command: &[OsString]) -> bool {
    count_program_words(command) != 0
}

fn count_program_words(command: &[OsString]) -> usize {
    let get_name = |index: usize| Path::new(command.get(index)?).file_name()?.to_str();
    match (get_name(0), get_name(1)) {
        (_, Some("rustc")) => 2,
        (Some(name), _) if name.starts_with("rustc") || name == "clippy-driver" => 1,
        _ => 0,
    }
}

pub fn launch(command: &[OsString]) -> Result<()> {
    let mut rustc = Command::new(&command[0]);
    let (program_words, words) = command.split_at(count_program_words(command));
    rustc.args(&program_words[1..]);
    // Cargo keys every artifact on this text, so the extra line makes it rebuild what LLVM or another mcc has compiled.
    if words == ["-vV"] {
        return process::run(rustc.args(words)).and_then(|_| identity::print_identity());
    }
    let arguments = RustcArguments::parse(words)?;
    if !arguments.generates_code() {
        let error = rustc.args(words).exec();
        return Err(Failure::from_error(format_args!("cannot run {}: {error}", command[0].display())));
    }
    let flags = MccFlags::from_environment()?;
    let derived_flags = arguments.translate_back_end_options(flags.optimizer).map_err(Failure::from_error)?;
    let options = flags.parse_options(&derived_flags)?;

    let _guard = DeferInterrupts::new();
    let directory = tempfile::tempdir()?;
    // rustc rejects `-Clto` twice, so a list with replacements takes the place of the original.
    let rewritten = arguments.rewrite_for_bitcode(flags.optimizer);
    if words.iter().any(|word| word.as_encoded_bytes().starts_with(b"@")) {
        let path = directory.path().join("arguments");
        process::write_file(&path, rewritten.join("\n").as_bytes())?;
        rustc.arg(format!("@{}", path.display()));
    } else {
        rustc.args(rewritten);
    }
    LinkerProxy::install(&mut rustc, arguments.get_linker(), &derived_flags, directory.path())?;
    let rustc_result = process::run(&mut rustc);
    // A rustc that fails may have written some of its outputs, and none of them may keep bitcode.
    let outputs = arguments.list_outputs_with_code();
    let results: Vec<_> =
        outputs.iter().filter(|path| path.is_file()).map(|path| compile_output(path, &options)).collect();
    rustc_result?;
    results.into_iter().collect::<Result<()>>()?;
    arguments.find_output("dep-info", "d").map_or(Ok(()), |path| record_flags_dependency(&path))
}

/// Replaces the bitcode in the file at `path` with objects, or else removes the file.
fn compile_output(path: &Path, options: &Options) -> Result<()> {
    let compiled = modules::compile_file(path, options);
    let result = compiled.and_then(|bytes| bytes.map_or(Ok(()), |bytes| process::write_file(path, &bytes)));
    result.inspect_err(|_| process::remove_output(path))
}

/// Adds `MCC_FLAGS` to the dependency file at `path`, as rustc adds the variables of `env!`, so that cargo tracks it.
fn record_flags_dependency(path: &Path) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let escape = |value: String| format!("={}", value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r"));
    let value = std::env::var(mcc_flags::VARIABLE).map(escape).unwrap_or_default();
    Ok(writeln!(File::options().append(true).open(path)?, "# env-dep:{}{value}", mcc_flags::VARIABLE)?)
}
