//! Where mcc's build of a program executes more instructions than llc's.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{Write, stdout};

use anyhow::{Result, ensure};
use mcc_runtime_tests::tools::{self, Scratch, command};

use crate::compilers::Compilers;
use crate::programs;
use crate::trace::{Extent, Trace};

/// The functions in the ranking.
const RANKED: usize = 25;
/// The share of a function's executed instructions that its listing covers.
const LISTED_SHARE: f64 = 0.9;

/// Ranks the functions of a program, or lists the hottest code of some of them.
pub fn run(compilers: &Compilers, program: &str, functions: &[String]) -> Result<()> {
    let scratch = Scratch::new()?;
    let objects = compilers.objects(&programs::ir_of(program)?, &scratch)?;
    let [theirs, ours] = objects.map(|object| Trace::new(&[object], Extent::COUNTS, &scratch));
    let (theirs, ours) = (theirs?, ours?);
    ensure!(ours.printed == theirs.printed, "mcc's build prints\n{}and llc's\n{}", ours.printed, theirs.printed);
    for function in functions {
        list("llc", &theirs, function)?;
        list("mcc", &ours, function)?;
    }
    if functions.is_empty() { rank(&theirs, &ours) } else { Ok(()) }
}

fn rank(theirs: &Trace, ours: &Trace) -> Result<()> {
    let counts = [theirs.by_function()?, ours.by_function()?];
    let names: BTreeSet<_> = counts.iter().flat_map(|side| side.keys()).collect();
    let row = |&name| (name, counts.each_ref().map(|side| side.get(name).copied().unwrap_or(0)));
    let mut rows: Vec<_> = names.into_iter().map(row).collect();
    rows.sort_by_key(|&(_, [llc, mcc])| Reverse(llc.max(mcc)));
    rows.truncate(RANKED);
    rows.push(("(all)", [theirs.instructions(), ours.instructions()]));
    writeln!(stdout(), "{:>12} {:>12} {:>7} {:>8}  function", "llc", "mcc", "ratio", "of all")?;
    for (name, [llc, mcc]) in rows {
        let loss = 100.0 * (mcc as f64 - llc as f64) / theirs.instructions() as f64;
        writeln!(stdout(), "{llc:12} {mcc:12} {:7.3} {loss:+7.2}%  {name}", mcc as f64 / llc as f64)?;
    }
    Ok(())
}

/// Prints the instructions of a function that run most often, each after its count.
fn list(compiler: &str, trace: &Trace, function: &str) -> Result<()> {
    let mut objdump = command("llvm-objdump-22 --no-show-raw-insn --mattr=+all");
    let listing = tools::run(objdump.arg(format!("--disassemble-symbols={function}")).arg(&trace.program))?;
    let parse = |line: &str| {
        let address = u64::from_str_radix(line.split_once(':')?.0.trim(), 16).ok()?;
        Some(trace.counts.get(&address).copied().unwrap_or(0))
    };
    let lines: Vec<_> = listing.lines().filter_map(|line| Some((parse(line)?, line))).collect();
    ensure!(!lines.is_empty(), "there is no function {function}");

    let mut counts: Vec<_> = lines.iter().map(|line| line.0).collect();
    counts.sort_by_key(|&count| Reverse(count));
    let total: u64 = counts.iter().sum();
    let mut covered = 0;
    let least = counts.into_iter().find(|count| {
        covered += count;
        covered as f64 >= LISTED_SHARE * total as f64
    });
    writeln!(stdout(), "\n{function} by {compiler}: {total} instructions")?;
    let is_hot = |line: &(u64, &str)| Some(line.0) >= least;
    for stretch in lines.split(|line| !is_hot(line)).filter(|stretch| !stretch.is_empty()) {
        for (count, line) in stretch {
            writeln!(
                stdout(),
                "{count:10} {}",
                line.replace(function, "").split_whitespace().collect::<Vec<_>>().join(" ")
            )?;
        }
        writeln!(stdout())?;
    }
    Ok(())
}
