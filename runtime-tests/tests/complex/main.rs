//! Random loops of complex arithmetic give the same bits with `complex-deinterleaving` as without it.
//!
//! `MCC_COMPLEX_SEEDS=a..b` runs a longer campaign.

mod inputs;
mod kernel;
mod numbers;

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use mcc_runtime_tests::tools::{self, Scratch};

use kernel::Kernel;

const KERNELS_PER_SEED: usize = 60;

#[test]
fn random_loops_keep_their_results() -> Result<()> {
    let seeds = std::env::var("MCC_COMPLEX_SEEDS").unwrap_or_else(|_| "0..1".into());
    let (first, end) = seeds.split_once("..").context("seeds are written a..b")?;
    (first.parse()?..end.parse()?).try_for_each(|seed| check(seed).with_context(|| format!("seed {seed}")))
}

#[test]
fn remarks_name_the_source_line_and_a_remedy() -> Result<()> {
    let ir = tools::clang_ir(&tools::home().join("tests/complex/remarks.c"), "-O2 -gline-tables-only")?;
    let report =
        |flag: &str| anyhow::Ok(tools::try_compile(&ir, &format!("{flag}=complex-deinterleaving"))??.report(""));
    let (applied, missed) = (report("-Rpass")?, report("-Rpass-missed")?);
    ensure!(applied.contains("remarks.c:4:5: widened the loop to 16 iterations"), "{applied}");
    ensure!(missed.contains("remarks.c:8:5: the loop cannot be widened for a call"), "{missed}");
    ensure!(missed.contains("-fcx-limited-range") && !missed.contains("remarks.c:4"), "{missed}");
    Ok(())
}

#[test]
fn a_vector_loop_that_differs_from_its_remainder_is_not_seen_through() -> Result<()> {
    let ir = tools::clang_ir(&tools::home().join("tests/complex/filter.c"), "-O2 -ffast-math -mcpu=neoverse-n1")?;
    let ir = String::from_utf8(ir)?;
    let widens = |ir: &str| {
        let output = tools::try_compile(ir.as_bytes(), "-emit-llvm -Rpass=complex")??;
        anyhow::Ok(output.report("").contains("widened the outer loop"))
    };
    ensure!(widens(&ir)?, "the loops as clang makes them are equal");
    let changes = [
        ("fsub fast <4 x float>", "fadd fast <4 x float>"),
        ("<i32 1, i32 3, i32 5, i32 7>", "<i32 1, i32 3, i32 5, i32 5>"),
        ("(float 0.000000e+00, <4 x float>", "(float 1.000000e+00, <4 x float>"),
        ("[ zeroinitializer,", "[ splat (float 1.0),"),
        ("add nuw i64", "add i64"),
    ];
    for (old, new) in changes {
        ensure!(ir.contains(old) && !widens(&ir.replacen(old, new, 1))?, "with `{new}` for `{old}`");
    }
    Ok(())
}

fn check(seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let kernels: Vec<Kernel> = (0..KERNELS_PER_SEED).map(|_| Kernel::random(&mut random)).collect();
    let (scratch, written) = (Scratch::new()?, module(&kernels));
    // LLVM's vectorisers spell the same loops in many more ways than the generator does.
    let optimised = scratch.make("ll", "opt-22 -O2 -mcpu=neoverse-v2 -S", &[scratch.file("ll", &written)?])?;
    compare(&scratch, &written, true).context("as written")?;
    compare(&scratch, &std::fs::read_to_string(optimised)?, false).context("after opt")
}

/// With `also_by_llc`, llc compiles the printed IR too, which shows that the complex operations mean what its
/// intrinsics do.
fn compare(scratch: &Scratch, ir: &str, also_by_llc: bool) -> Result<()> {
    let flags = "-passes=complex-deinterleaving";
    let printed = tools::try_compile(ir.as_bytes(), &format!("{flags} -emit-llvm -Rpass=complex"))??;
    ensure!(printed.remarks.len() > KERNELS_PER_SEED / 2, "the pass changes too few of the loops to be tested");
    let off = scratch.mcc(ir.replace("@on", "@off").as_bytes(), "-passes=verify")?;
    let run = |on, keeps_zero_signs: bool| {
        let driver = tools::home().join("tests/complex/driver.c");
        let driver = scratch.gcc(&driver, &format!("-DKEEPS_ZERO_SIGNS={}", u8::from(keeps_zero_signs)))?;
        let program = scratch.link(&[driver, off.clone(), on], "-static")?;
        let at = |bits| tools::qemu(&program, &tools::with_sve(bits)).with_context(|| format!("at {bits} bits"));
        at(128).and_then(|_| at(512)).map(drop)
    };
    run(scratch.mcc(ir.as_bytes(), flags)?, true)?;
    if also_by_llc {
        // llc turns `fneg(fma)` into FNMADD, which gives some zeros the other sign.
        run(scratch.llc(&printed.bytes, "-O1 -enable-complex-deinterleaving=false")?, false).context("by llc")?;
    }
    Ok(())
}

/// The kernels, and the table of them that the driver reads.
fn module(kernels: &[Kernel]) -> String {
    let mut text = format!("target triple = \"{}\"\n", tools::TRIPLE);
    let mut entries = Vec::new();
    for (index, kernel) in kernels.iter().enumerate() {
        text += &kernel.text.replace("@kernel", &format!("@on{index}"));
        let numbers = kernel.description.map(|number| format!("i32 {number}")).join(", ");
        entries.push(format!("{{ ptr, [4 x i32] }} {{ ptr @on{index}, [4 x i32] [{numbers}] }}"));
    }
    entries.push("{ ptr, [4 x i32] } zeroinitializer".into());
    writeln!(text, "@on = constant [{} x {{ ptr, [4 x i32] }}] [{}]", entries.len(), entries.join(",\n")).unwrap();
    let declarations: std::collections::BTreeSet<_> = kernels.iter().flat_map(|kernel| &kernel.declarations).collect();
    declarations.into_iter().fold(text, |text, declaration| text + declaration + "\n")
}
