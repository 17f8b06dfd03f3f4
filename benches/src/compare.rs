//! What it costs to compile the real programs, and how good their code is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mcc_runtime_tests::tools::Scratch;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, SectionKind};

use crate::compilers::{Compilers, peak_memory, seconds};
use crate::programs::{PROGRAMS, Program};
use crate::report::Table;
use crate::trace::{Extent, Trace};

/// The windows of a run that the cycle model sees.
const WINDOWS: u64 = 300;

/// The speeds are llc's time over mcc's, and what follows them is mcc's figure over llc's.
const COLUMNS: &[(&str, usize)] = &[
    ("llc, ms", 0),
    ("mcc, ms", 1),
    ("Speed", 1),
    ("Speed, all cores", 1),
    ("Memory", 2),
    ("Instructions", 3),
    ("Modelled cycles", 3),
    ("Code size", 3),
];
const SPEED_COLUMN: usize = 2;

/// Prints a row for each program that `names` selects.
pub fn run(compilers: &Compilers, names: &[String], chart: Option<&Path>) -> Result<()> {
    let mut table = Table::new("Program", COLUMNS);
    for program in PROGRAMS.iter().filter(|program| crate::is_selected(program.name, names)) {
        table.add(program.name, measure(compilers, program));
    }
    if let Some(path) = chart {
        fs::write(path, table.chart("Compile speed of mcc on one thread, with llc as 1", SPEED_COLUMN)?)?;
    }
    table.finish()
}

fn measure(compilers: &Compilers, program: &Program) -> Result<Vec<f64>> {
    let (ir, scratch) = (program.ir()?, Scratch::new()?);
    let (theirs, ours) = (scratch.fresh("o"), scratch.fresh("o"));
    let alone = seconds(compilers.mcc(&ir, &ours, 1))?;
    let together = seconds(compilers.mcc(&ir, &ours, 0))?;
    let llc = seconds(compilers.llc(&ir, &theirs))?;
    let memory = peak_memory(&compilers.mcc(&ir, &ours, 0))? / peak_memory(&compilers.llc(&ir, &theirs))?;

    let code_ratios = compare_code(&[theirs], &[ours], &scratch)?;
    Ok([&[1e3 * llc, 1e3 * alone, llc / alone, llc / together, memory][..], &code_ratios].concat())
}

/// Links and runs both sets of objects, which must print the same. Returns the executed instructions, modelled cycles
/// and code size of `mcc_objects` over those of `llvm_objects`.
pub(crate) fn compare_code(llvm_objects: &[PathBuf], mcc_objects: &[PathBuf], scratch: &Scratch) -> Result<[f64; 3]> {
    let period = Trace::new(llvm_objects, Extent::COUNTS, scratch)?.instructions() / WINDOWS;
    let llvm_run = Trace::new(llvm_objects, Extent::Sampled(period), scratch)?;
    let mcc_run = Trace::new(mcc_objects, Extent::Sampled(period), scratch)?;
    ensure!(
        mcc_run.printed == llvm_run.printed,
        "mcc's build prints\n{}and LLVM's\n{}",
        mcc_run.printed,
        llvm_run.printed
    );
    let sum_sizes = |objects: &[PathBuf]| objects.iter().map(|object| code_size(object)).sum::<Result<f64>>();
    Ok([
        mcc_run.instructions() as f64 / llvm_run.instructions() as f64,
        mcc_run.cycles(scratch)? / llvm_run.cycles(scratch)?,
        sum_sizes(mcc_objects)? / sum_sizes(llvm_objects)?,
    ])
}

fn code_size(object: &Path) -> Result<f64> {
    let bytes = fs::read(object)?;
    let file = ElfFile64::<LittleEndian>::parse(&bytes[..])?;
    Ok(file.sections().filter(|section| section.kind() == SectionKind::Text).map(|section| section.size() as f64).sum())
}
