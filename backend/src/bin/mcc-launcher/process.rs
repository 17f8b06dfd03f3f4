//! Child processes and files, with errors that name them.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus, Output};

use mcc_backend::command_line::STANDARD_STREAM;
use mcc_backend::files::{self, Contents};

use crate::failure::{Failure, Result};
use crate::interrupt;

/// Runs `command`, which must succeed, and returns its standard output if that is piped.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    run_with_input(command, &[])
}

/// As [`run`], and writes `input` to the command's standard input if that is piped.
pub fn run_with_input(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let output = run_to_exit(command, input)?;
    check_status(output.status).map(|()| output.stdout)
}

pub fn check_status(status: ExitStatus) -> Result<()> {
    match status.code() {
        Some(0) => Ok(()),
        code => Err(Failure::Status(code.map_or(1, |code| code as u8))),
    }
}

/// Runs `command`, which may exit with any status but must not be killed by a signal.
pub fn run_to_exit(command: &mut Command, input: &[u8]) -> Result<Output> {
    let result = interrupt::run_child(command, input);
    let name = command.get_program().display();
    let output = result.map_err(|error| Failure::from_error(format_args!("cannot run {name}: {error}")))?;
    match output.status.code() {
        Some(_) => Ok(output),
        None => Err(Failure::from_error(format_args!("{name} was terminated by {}", output.status))),
    }
}

pub fn print(text: &str) -> Result<()> {
    write_file(Path::new(STANDARD_STREAM), text.as_bytes())
}

pub fn read_file(path: &Path) -> Result<Contents> {
    files::read(path).map_err(|error| Failure::from_error(format_args!("cannot read {}: {error}", path.display())))
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let result = files::write(path, bytes);
    result.map_err(|error| Failure::from_error(format_args!("cannot write {}: {error}", path.display())))
}

/// Removes the output at `path` if it is a regular file. A device such as `/dev/null` stays.
pub fn remove_output(path: &Path) {
    if path != STANDARD_STREAM && path.is_file() {
        let _ = fs::remove_file(path);
    }
}
