//! The `mcc` command.

#[cfg_attr(all(target_os = "linux", target_env = "gnu"), path = "../shared/heap.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "../shared/default_heap.rs")]
mod heap;
#[path = "../shared/standard_streams.rs"]
mod standard_streams;

use std::path::Path;
use std::process::ExitCode;

use mcc_backend::command_line::{CommandLine, STANDARD_STREAM};
use mcc_backend::{FileType, files};
use standard_streams::report;

fn main() -> ExitCode {
    // The library turns a panic into an error that names the function, so Rust's own report is only for developers.
    if !cfg!(debug_assertions) && std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let result = match CommandLine::from_arguments(std::env::args_os().skip(1)) {
        Ok(line) => run(&line),
        Err(usage) if usage.use_stderr() => Err(format!("mcc: {usage}")),
        Err(help) => write(Path::new(STANDARD_STREAM), help.to_string().as_bytes()),
    };
    result.map_or_else(fail, |()| ExitCode::SUCCESS)
}

fn run(line: &CommandLine) -> Result<(), String> {
    let options = &line.options;
    if options.cpu.iter().chain(&options.features).any(|name| name == "help") {
        return write(Path::new(STANDARD_STREAM), mcc_backend::target_help().as_bytes());
    }
    let name = if line.input == Path::new(STANDARD_STREAM) { "<stdin>".into() } else { line.input.to_string_lossy() };
    let source = files::read(&line.input).map_err(|error| format!("mcc: error: cannot read {name}: {error}\n"))?;
    let output =
        mcc_backend::compile_and_leak(&source, options, heap::prepare(&source)).map_err(|error| error.render(&name))?;
    report(&output.report(&name));
    output.side_files.iter().try_for_each(|file| write(&file.path, &file.bytes))?;
    if options.file_type == FileType::Null { Ok(()) } else { write(&line.output(), &output.bytes) }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    files::write(path, bytes).map_err(|error| format!("mcc: error: cannot write {}: {error}\n", path.display()))
}

fn fail(message: String) -> ExitCode {
    report(&message);
    ExitCode::FAILURE
}
