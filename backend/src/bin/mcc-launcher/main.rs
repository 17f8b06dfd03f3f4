//! The `mcc-launcher` command, which puts mcc into an existing build.
//!
//! It runs a front end, [`clang`] or [`rustc`], so that it writes bitcode, and has mcc generate the code. A command
//! that generates no code for AArch64 ELF runs untouched.

mod clang;
mod code_generator;
mod failure;
#[cfg_attr(all(target_os = "linux", target_env = "gnu"), path = "../shared/heap.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "../shared/default_heap.rs")]
mod heap;
mod identity;
mod interrupt;
mod llvm_options;
mod mcc_flags;
mod process;
mod response_file;
mod rustc;
mod source_diagnostics;
#[path = "../shared/standard_streams.rs"]
mod standard_streams;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use failure::{Failure, Result};

const HELP: &str = "\
Compiles with the front end of clang or rustc and mcc's code generator

Usage: mcc-launcher [ccache|distcc|sccache] <CLANG> [ARGUMENTS]...
       mcc-launcher <RUSTC> [ARGUMENTS]...

  cmake -DCMAKE_C_COMPILER_LAUNCHER=mcc-launcher -DCMAKE_CXX_COMPILER_LAUNCHER=mcc-launcher ...
  make CC='mcc-launcher clang --target=aarch64-linux-gnu'
  RUSTC_WRAPPER=mcc-launcher cargo test --target aarch64-unknown-linux-gnu

A symbolic link to the launcher named [mcc-][TRIPLE-]CLANG acts as that compiler.

Among clang's arguments:
  -Xmcc <FLAG>, -Xmcc=<FLAG>  Pass a flag to mcc
  -Xmcc -fallback             Have clang compile a file that mcc refuses, with a warning

Environment:
  MCC_FLAGS  More flags for mcc
";

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    match dispatch(Path::new(&program), &arguments.collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report().into(),
    }
}

/// Selects the launcher's role from the name under which it runs and from its first argument.
fn dispatch(program: &Path, arguments: &[OsString]) -> Result<()> {
    if let Some(proxy) = rustc::LinkerProxy::detect(program) {
        return proxy.link(arguments);
    }
    let name = program.file_name().unwrap_or_default();
    if !name.as_encoded_bytes().starts_with(b"mcc-launcher") {
        return clang::launch_as_link(name, arguments);
    }
    match arguments.first().map(|first| first.to_str()) {
        None => Err(Failure::Message(HELP.into())),
        Some(Some("-h" | "-help" | "--help")) => process::print(HELP),
        Some(Some("-version" | "--version")) => {
            process::print(concat!("mcc-launcher ", env!("CARGO_PKG_VERSION"), "\n"))
        }
        Some(_) if rustc::is_rustc_command(arguments) => rustc::launch(arguments),
        Some(_) => clang::launch(arguments),
    }
}
