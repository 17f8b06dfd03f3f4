//! What a program executes under qemu, and what a model of a processor makes of that.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mcc_runtime_tests::tools::{Scratch, command, run, with_sve};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSegment, ObjectSymbol, SymbolKind};
use regex_lite::Regex;

use crate::cache::cached;

/// What a trace covers.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// The whole run, with one window recorded in about this many instructions.
    Sampled(u64),
    /// Every instruction between calls of `trace_start` and `trace_stop`.
    Marked,
}

impl Extent {
    /// For when only the counts matter.
    pub const COUNTS: Extent = Extent::Sampled(1 << 40);
}

/// One run of a program.
#[derive(Debug)]
pub struct Trace {
    pub program: PathBuf,
    pub printed: String,
    /// How often the instruction at each address ran.
    pub counts: BTreeMap<u64, u64>,
    /// The addresses of the recorded instructions, in the order that they ran.
    recorded: Vec<u64>,
    image: Vec<u8>,
}

impl Trace {
    /// Links objects statically, and runs the program with 128-bit vectors.
    pub fn new(objects: &[PathBuf], extent: Extent, scratch: &Scratch) -> Result<Trace> {
        let program = scratch.link(objects, "-static -lstdc++ -Wl,--no-fatal-warnings")?;
        let image = fs::read(&program)?;
        let arguments = match extent {
            Extent::Sampled(period) => format!("period={period}"),
            Extent::Marked => {
                let file = ElfFile64::<LittleEndian>::parse(&image[..])?;
                let address =
                    |name| file.symbol_by_name(name).map(|symbol| symbol.address()).context("a marker is missing");
                format!("from={},to={}", address("trace_start")?, address("trace_stop")?)
            }
        };
        let log = scratch.fresh("txt");
        let mut qemu = command(&format!("qemu-aarch64 -cpu {} -plugin", with_sve(128)));
        let printed =
            run(qemu.arg(format!("{},out={},{arguments}", plugin()?.display(), log.display())).arg(&program))?;

        let mut trace = Trace { program, printed, counts: BTreeMap::new(), recorded: Vec::new(), image };
        for line in fs::read_to_string(log)?.lines() {
            let numbers = line.split(' ').skip(1).map(str::parse).collect::<Result<Vec<u64>, _>>()?;
            let addresses = (0..numbers[1]).map(|index| numbers[0] + 4 * index);
            match numbers.get(2) {
                Some(times) => addresses.for_each(|address| *trace.counts.entry(address).or_default() += times),
                None => trace.recorded.extend(addresses),
            }
        }
        Ok(trace)
    }

    pub fn instructions(&self) -> u64 {
        self.counts.values().sum()
    }

    /// The instructions that each function executed.
    pub fn by_function(&self) -> Result<BTreeMap<&str, u64>> {
        let file = ElfFile64::<LittleEndian>::parse(&self.image[..])?;
        let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let names =
            functions.map(|symbol| Ok((symbol.address(), symbol.name()?))).collect::<Result<BTreeMap<_, _>>>()?;
        let mut totals = BTreeMap::new();
        for (address, times) in &self.counts {
            *totals.entry(names.range(..=address).next_back().map_or("?", |entry| entry.1)).or_default() += times;
        }
        Ok(totals)
    }

    /// The cycles of llvm-mca's Neoverse V2 over the recorded instructions, scaled to all of them.
    pub fn cycles(&self, scratch: &Scratch) -> Result<f64> {
        let file = ElfFile64::<LittleEndian>::parse(&self.image[..])?;
        let word_at = |&address: &u64| file.segments().find_map(|segment| segment.data_range(address, 4).ok()?);
        let bytes: String =
            self.recorded.iter().filter_map(word_at).flatten().map(|byte| format!("{byte:#x} ")).collect();
        let assembly =
            run(command("llvm-mc-22 --disassemble -triple=aarch64 -mattr=+all").arg(scratch.file("txt", bytes)?))?;
        let mut model = command(
            "llvm-mca-22 -mtriple=aarch64 -mcpu=neoverse-v2 -iterations=1 -all-views=false -summary-view \
             -call-latency=1 -skip-unsupported-instructions=any",
        );
        let report = run(model.arg(scratch.file("s", without_quirks(&assembly)?)?))?;
        let figure = |name: &str| -> Result<f64> {
            Ok(report
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .context("a figure is missing")?
                .trim()
                .parse()?)
        };
        let recorded = self.recorded.len() as f64;
        ensure!(figure("Instructions:")? >= 0.99 * recorded, "the program runs instructions that the model lacks");
        Ok(figure("Total Cycles:")? / recorded * self.instructions() as f64)
    }
}

/// Two quirks of the model would reward code that is no faster on the processor. It makes a written-back address wait
/// for a store's data, so the update becomes an `add`; and it charges `ldp q` more than the two `ldr q` that it becomes.
fn without_quirks(assembly: &str) -> Result<String> {
    let rewrites = [
        (r"(\[(x\d+|sp)\]), (#-?\d+|x\d+)", "$1\nadd $2, $2, $3"),
        (r"(\[(x\d+|sp), (#-?\d+)\])!", "$1\nadd $2, $2, $3"),
        (r"ldp\t(q\d+), (q\d+), \[(\w+).*", "ldr $1, [$3]\nldr $2, [$3]"),
    ];
    rewrites
        .iter()
        .try_fold(assembly.to_owned(), |text, (from, to)| Ok(Regex::new(from)?.replace_all(&text, *to).into_owned()))
}

fn plugin() -> Result<PathBuf> {
    let source = crate::home().join("plugin/trace.rs");
    let build =
        |library: &Path| run(command("rustc --edition=2024 -O --crate-type=cdylib -o").arg(library).arg(&source));
    cached("trace.so", fs::read(&source)?, |library| build(library).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_counted_exactly_and_modelled_by_its_latency() -> Result<()> {
        let scratch = Scratch::new()?;
        let source = ".globl main; .type main,%function; main: mov x9, x30; mov x0, 1000; bl trace_start
            1: fmul d0, d0, d0; subs x0, x0, 1; b.ne 1b; bl trace_stop; ret x9
            .type trace_start,%function; trace_start: ret; .type trace_stop,%function; trace_stop: ret\n";
        let object = scratch.make("o", "aarch64-linux-gnu-as", &[scratch.file("s", source)?])?;
        let trace = Trace::new(&[object], Extent::Marked, &scratch)?;
        assert_eq!((trace.instructions(), trace.by_function()?["main"]), (3002, 3001));
        assert!((3000.0..3020.0).contains(&trace.cycles(&scratch)?));
        Ok(())
    }
}
