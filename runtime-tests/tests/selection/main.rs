//! Random integer expressions, in the shapes that selection matches and on boundary values, against their meaning as
//! this test computes it. `MCC_SEEDS=N` runs N times as many.

mod expression;
mod operations;

use std::fmt::Write;

use anyhow::{Result, ensure};
use expression::{Function, Kind, ROUNDS};
use mcc_runtime_tests::tools::{LEVELS, Scratch, qemu};

const DRIVER: &str = r#"
@format = private constant [18 x i8] c"%d %016lx%016lx\0A\00\00"
declare i32 @printf(ptr, ...)

define void @show(i32 %function, i128 %value) noinline {
  %low = trunc i128 %value to i64
  %upper = lshr i128 %value, 64
  %high = trunc i128 %upper to i64
  call i32 (ptr, ...) @printf(ptr @format, i32 %function, i64 %high, i64 %low)
  ret void
}
"#;

fn check(kind: Kind, count: u64) -> Result<()> {
    let batches: u64 = std::env::var("MCC_SEEDS").map_or(Ok(1), |batches| batches.parse())?;
    for batch in 0..batches {
        let functions: Vec<Function> =
            (0..count).map(|number| Function::new(number, batch * count + number, kind)).collect();
        let mut source: String = functions.iter().map(|function| function.text.as_str()).collect();
        write!(source, "{DRIVER}\ndefine i32 @main() {{\n")?;
        for (number, round) in (0..count).flat_map(|number| (0..ROUNDS).map(move |round| (number, round))) {
            writeln!(source, "  call void @f{number}(i64 {round})")?;
        }
        source.push_str("  ret i32 0\n}\n");

        let scratch = Scratch::new()?;
        for level in LEVELS {
            let output =
                qemu(&scratch.link(&[scratch.mcc(source.as_bytes(), level)?], "-static -fuse-ld=lld")?, "cortex-a53")?;
            let mut lines = output.lines();
            for (number, function) in functions.iter().enumerate() {
                for (position, value) in function.expected().enumerate() {
                    let (wanted, line) = (format!("{number} {value:032x}"), lines.next().unwrap_or_default());
                    ensure!(
                        line == wanted,
                        "at {level}, result {position} is {line}, not {wanted}, in\n{}",
                        function.text
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn scalars_compute_what_they_mean() -> Result<()> {
    check(Kind::Scalar, 400)
}

#[test]
fn vectors_compute_what_they_mean() -> Result<()> {
    check(Kind::Vector, 120)
}
