//! Modelled cycles of complex-number loops.
//!
//! A kernel is a C or C++ function `kernel` in `kernels/`. Its `// call:` line lists its integer and pointer arguments:
//! `n` and `m` are lengths, and `in f32x2[n+m]` is a buffer of that many pairs of floats.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mcc_runtime_tests::tools::{Scratch, clang_ir};
use regex_lite::Regex;

use crate::compilers::Compilers;
use crate::programs::files_ending;
use crate::report::Table;
use crate::trace::{Extent, Trace};

const MODES: [(&str, &str); 2] = [("default", "-O2"), ("fast", "-O3 -ffast-math")];
const INSTRUCTION_SETS: [(&str, &str); 2] = [
    ("neon", "-mcpu=neoverse-v2+nosve"),
    (
        "sve",
        "-mcpu=neoverse-v2 -mllvm -scalable-vectorization=preferred -mllvm -sve-prefer-fixed-over-scalable-if-equal=false",
    ),
];

/// Prints a row for each kernel, mode and instruction set that `names` selects.
pub fn run(compilers: &Compilers, names: &[String]) -> Result<()> {
    let folder = crate::home().join("kernels");
    let mut sources = [files_ending(&folder, "c")?, files_ending(&folder, "cpp")?].concat();
    sources.sort();
    let mut table = Table::new("Kernel", &[("llc, modelled cycles", 0), ("mcc, modelled cycles", 0), ("Speed-up", 2)]);
    for source in &sources {
        let driver = driver(&fs::read_to_string(source)?).with_context(|| source.display().to_string())?;
        let modes = if driver.contains("BUFFER(f") { &MODES[..] } else { &MODES[..1] };
        for ((mode, level), (set, cpu)) in modes.iter().flat_map(|mode| INSTRUCTION_SETS.map(|set| (mode, set))) {
            let name = format!("{}/{mode}/{set}", source.file_stem().unwrap_or_default().display());
            if crate::is_selected(&name, names) {
                table.add(&name, measure(compilers, source, &driver, &format!("{level} {cpu}")));
            }
        }
    }
    table.finish()
}

/// The C program that calls a kernel once.
fn driver(kernel: &str) -> Result<String> {
    let call = kernel.lines().find_map(|line| line.strip_prefix("// call: ")).context("there is no call line")?;
    let buffer = Regex::new(r"\w+ ([a-z]+\d*)(x\d+)?\[([^\]]+)\]")?;
    let arguments = buffer.replace_all(call, |parts: &regex_lite::Captures<'_>| {
        format!("BUFFER({}, ({}) * {})", &parts[1], &parts[3], parts.get(2).map_or("1", |width| &width.as_str()[1..]))
    });
    let scalar = buffer.captures(call).map_or("f32".into(), |parts| parts[1].to_owned());
    Ok(format!("#define ARGUMENTS {arguments}\n#define SCALAR {scalar}\n{}", include_str!("kernel_driver.c")))
}

fn measure(compilers: &Compilers, source: &Path, driver: &str, flags: &str) -> Result<Vec<f64>> {
    let scratch = Scratch::new()?;
    let driver = scratch.gcc(&scratch.file("c", driver)?, "")?;
    let objects = compilers.objects(&scratch.file("ll", clang_ir(source, flags)?)?, &scratch)?;
    let [theirs, ours] = objects.map(|object| Trace::new(&[driver.clone(), object], Extent::Marked, &scratch));
    let (theirs, ours) = (theirs?, ours?);
    ensure!(flags.contains("-ffast-math") || ours.printed == theirs.printed, "the results differ");
    let (theirs, ours) = (theirs.cycles(&scratch)?, ours.cycles(&scratch)?);
    Ok(vec![theirs, ours, theirs / ours])
}
