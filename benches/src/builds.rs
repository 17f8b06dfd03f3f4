//! Whole builds from source: clang alone, beside the launcher with mcc's optimizer.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use mcc_runtime_tests::tools::Scratch;

use crate::compare::compare_code;
use crate::compilers::{Compilers, seconds};
use crate::programs::{PROGRAMS, Program};
use crate::report::Table;

/// The speed is clang's time over the launcher's, and what follows it is mcc's figure over clang's.
const COLUMNS: &[(&str, usize)] =
    &[("clang, ms", 0), ("mcc, ms", 0), ("Speed", 2), ("Instructions", 3), ("Modelled cycles", 3), ("Code size", 3)];

/// Prints a row for each C and C++ program that `names` selects.
pub fn run(compilers: &Compilers, names: &[String]) -> Result<()> {
    let mut table = Table::new("Program", COLUMNS);
    let is_selected = |program: &&Program| program.is_plain_clang_build() && crate::is_selected(program.name, names);
    for program in PROGRAMS.iter().filter(is_selected) {
        table.add(program.name, measure_build(compilers, program));
    }
    table.finish()
}

fn measure_build(compilers: &Compilers, program: &Program) -> Result<Vec<f64>> {
    let scratch = Scratch::new()?;
    let (clang_seconds, clang_objects) = time_build(program, &scratch, || Command::new("clang-22"))?;
    let (mcc_seconds, mcc_objects) = time_build(program, &scratch, || compilers.build_launcher_command())?;
    let code_ratios = compare_code(&clang_objects, &mcc_objects, &scratch)?;
    Ok([[1e3 * clang_seconds, 1e3 * mcc_seconds, clang_seconds / mcc_seconds], code_ratios].concat())
}

/// Compiles each source of `program` in turn. Returns the time in seconds, and the objects.
fn time_build(
    program: &Program,
    scratch: &Scratch,
    create_compiler: impl Fn() -> Command,
) -> Result<(f64, Vec<PathBuf>)> {
    let (mut total_seconds, mut objects) = (0.0, Vec::new());
    for source in program.list_sources()? {
        let (mut compiler, object) = (create_compiler(), scratch.fresh("o"));
        program.add_compile_arguments(&mut compiler, &source, &object)?;
        total_seconds += seconds(compiler)?;
        objects.push(object);
    }
    Ok((total_seconds, objects))
}
