//! Runs the independent assembler that the tests compare with.

use std::process::Command;

pub(crate) fn llvm_mc(source: &str, arguments: &[&str]) -> std::process::Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command.arg("-triple=aarch64").args(arguments).arg(file.path()).output().expect("llvm-mc-22 is installed")
}
