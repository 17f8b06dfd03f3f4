//! What the reader makes of its input, as printed.

use std::fs;

use anyhow::{Result, ensure};
use mcc_runtime_tests::front_ends::compile_rust_for_host;
use mcc_runtime_tests::tools::{self, Scratch, command, run};

fn reprint(source: &[u8]) -> Result<String> {
    Ok(String::from_utf8(tools::compile(source, "-passes=verify -emit-llvm")?)?)
}

/// LLVM must accept the print of each `.ll` file here, and it must match the file's `CHECK` lines.
#[test]
fn printed_files_match_their_check_lines() -> Result<()> {
    let (scratch, mut file_count) = (Scratch::new()?, 0);
    for entry in fs::read_dir(tools::home().join("tests/printing"))? {
        let source = entry?.path();
        if source.extension().is_some_and(|extension| extension == "ll") {
            let printed = scratch.file("ll", reprint(&fs::read(&source)?)?)?;
            run(command("opt-22 -passes=verify -disable-output").arg(&printed))?;
            run(command("FileCheck-22 --input-file").args([printed, source]))?;
            file_count += 1;
        }
    }
    ensure!(file_count > 0, "no .ll file was found");
    Ok(())
}

/// rustc's IR is newer than the LLVM tools, so mcc itself reads the print.
#[test]
fn a_rust_program_with_debug_information_is_printed_and_read_again() -> Result<()> {
    let ir = compile_rust_for_host(&tools::home().join("cases/languages/standard-library.rs"), "-g")?;
    let count_definitions = |text: &str| text.matches("\ndefine ").count();
    ensure!(count_definitions(&ir) > 500, "the standard library is not in the module");
    assert_eq!(count_definitions(&reprint(reprint(ir.as_bytes())?.as_bytes())?), count_definitions(&ir));
    Ok(())
}
