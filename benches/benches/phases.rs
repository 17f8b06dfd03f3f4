//! The time of each phase, and of each form of output, on Lua; or on the program or file in `MCC_BENCH_INPUT`.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use mcc_backend::command_line::CommandLine;
use mcc_backend::{Options, compile};
use mcc_runtime_tests::tools::Scratch;

const TINY: &[u8] = include_bytes!("../../examples/hello.ll");

fn options(flags: &str) -> Options {
    CommandLine::from_arguments(flags.split(' ')).expect("the flags are valid").options
}

/// A phase works on what those before it left in the cache, so it is timed in its place in a whole compilation.
fn phases(criterion: &mut Criterion, source: &[u8]) {
    let options = options("-j1 -time-passes");
    let timings = || compile(source, &options).expect("the input compiles").timings;
    let mut group = criterion.benchmark_group("phase");
    group
        .throughput(Throughput::Bytes(source.len() as u64))
        .sample_size(10)
        .sampling_mode(criterion::SamplingMode::Flat);
    let first = timings();
    let total: std::time::Duration = first.iter().map(|timing| timing.1).sum();
    for (phase, time) in first {
        // Criterion budgets by the time that it is told, which is only this share of the time that passes.
        let budget = std::time::Duration::from_secs(3).mul_f64(time.div_duration_f64(total).max(1e-6));
        group.warm_up_time(budget / 3).measurement_time(budget).bench_function(phase, |bencher| {
            bencher
                .iter_custom(|runs| (0..runs).flat_map(|_| timings()).filter(|it| it.0 == phase).map(|it| it.1).sum());
        });
    }
}

fn whole(criterion: &mut Criterion, source: &[u8], bitcode: &[u8]) {
    let mut group = criterion.benchmark_group("whole");
    group.sample_size(10);
    for (name, source, flags) in [
        ("O2", source, "-j1"),
        ("O2, all cores", source, "-j0"),
        ("O2, bitcode", bitcode, "-j1"),
        ("whole optimizer, bitcode", bitcode, "-j1 -passes=default<O2>"),
        ("O0", source, "-j1 -O0"),
        ("assembly", source, "-j1 -S"),
        ("IR", source, "-j1 -emit-llvm"),
        ("one small function", TINY, "-j0"),
    ] {
        let options = options(flags);
        group.throughput(Throughput::Bytes(source.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| compile(black_box(source), &options).expect("it compiles"))
        });
    }
}

fn main() -> anyhow::Result<()> {
    let input = std::env::var("MCC_BENCH_INPUT").unwrap_or("lua".into());
    let (path, scratch) = (mcc_benches::programs::ir_of(&input)?, Scratch::new()?);
    let (source, bitcode) = (std::fs::read(&path)?, std::fs::read(scratch.make("bc", "llvm-as-22", &[&path])?)?);
    let mut criterion = Criterion::default().configure_from_args();
    phases(&mut criterion, &source);
    whole(&mut criterion, &source, &bitcode);
    criterion.final_summary();
    Ok(())
}
