//! Bitcode gives the same object as the text of the same module, and damaged bitcode gives a located error.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mcc_runtime_tests::tools::{Scratch, TRIPLE, command, compile, home, run, try_compile};

/// Returns `true` if mcc compiles `bitcode_path`. Fails unless the text of that file has the same result.
fn compare_with_text(scratch: &Scratch, bitcode_path: &Path, llvm_version: u32, flags: &str) -> Result<bool> {
    let text_path = scratch.make("ll", &format!("llvm-dis-{llvm_version}"), &[bitcode_path])?;
    let expected = try_compile(&fs::read(text_path)?, flags)?.map(|output| output.bytes);
    let actual = try_compile(&fs::read(bitcode_path)?, flags)?.map(|output| output.bytes);
    ensure!(actual.as_ref().ok() == expected.as_ref().ok(), "bitcode: {:?}, text: {:?}", actual.err(), expected.err());
    Ok(actual.is_ok())
}

/// Returns the bitcode that clang writes for `program.cpp`.
fn compile_program(scratch: &Scratch, llvm_version: u32, flags: &str) -> Result<PathBuf> {
    let line = format!("clang-{llvm_version} --target={TRIPLE} -w -c -emit-llvm {flags}");
    scratch.make("bc", &line, &[home().join("tests/bitcode/program.cpp")])
}

#[test]
fn every_case_compiles_as_its_text_does() -> Result<()> {
    let scratch = Scratch::new()?;
    let mut compiled_count = 0;
    for directory in fs::read_dir(home().join("cases"))? {
        for file in fs::read_dir(directory?.path())? {
            let path = file?.path();
            // LLVM 22 cannot assemble the cases that are malformed on purpose, are templates, or are for LLVM 23.
            if path.extension().is_some_and(|extension| extension == "ll")
                && let Ok(bitcode_path) = scratch.make("bc", "llvm-as-22", &[&path])
            {
                let result = compare_with_text(&scratch, &bitcode_path, 22, "-O0 -mattr=+sve2");
                compiled_count += usize::from(result.map_err(|error| error.context(path.display().to_string()))?);
            }
        }
    }
    assert!(compiled_count >= 80, "only {compiled_count} cases were compiled");
    Ok(())
}

#[test]
fn the_bitcode_of_clang_compiles_as_its_text_does() -> Result<()> {
    let scratch = Scratch::new()?;
    for llvm_version in [14, 22] {
        for flags in ["-O0 -g", "-O2", "-O2 -g", "-O2 -g -flto=thin", "-O1 -fno-discard-value-names"] {
            let path = compile_program(&scratch, llvm_version, flags)?;
            assert!(compare_with_text(&scratch, &path, llvm_version, "")?, "clang-{llvm_version} {flags}");
        }
    }
    Ok(())
}

#[test]
fn the_bitcode_of_rustc_compiles_as_its_text_does() -> Result<()> {
    let scratch = Scratch::new()?;
    let source = "pub fn sum(values: &[i64], limit: Option<u128>) -> i64 {
        values.iter().take(limit.unwrap_or(9) as usize).map(|value| value.rotate_left(3)).sum()
    }";
    let mut rustc = command("rustc --crate-type=lib --crate-name=sum -O -g --emit=llvm-ir,llvm-bc --out-dir");
    run(rustc.arg(scratch.path()).arg(scratch.file("rs", source)?))?;
    // The module is for the host, so the comparison is of the printed IR. Metadata is numbered differently.
    let print_code = |name| -> Result<Vec<String>> {
        let printed = String::from_utf8(compile(&fs::read(scratch.path().join(name))?, "-O0 -emit-llvm")?)?;
        let instructions = printed.lines().filter(|line| line.starts_with("  "));
        Ok(instructions.map(|line| line.split('!').next().unwrap_or_default().to_owned()).collect())
    };
    let expected = print_code("sum.ll")?;
    assert!(expected.iter().any(|line| line.contains("#dbg_value")));
    assert_eq!(print_code("sum.bc")?, expected);
    Ok(())
}

#[test]
fn a_wrapper_header_makes_no_difference() -> Result<()> {
    let bitcode = fs::read(compile_program(&Scratch::new()?, 22, "-O2")?)?;
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &bitcode, &[0; 12]].concat();
    assert!(compile(&wrapped, "")? == compile(&bitcode, "")?);
    Ok(())
}

#[test]
fn an_error_names_the_function_and_the_construct() -> Result<()> {
    let scratch = Scratch::new()?;
    let source = scratch.file("ll", "define void @guarded() safestack {\n ret void\n}\n")?;
    let bitcode = fs::read(scratch.make("bc", "llvm-as-22", &[source])?)?;
    let report = try_compile(&bitcode, "")?.unwrap_err().render("in.bc");
    assert!(["in.bc", "@guarded", "safestack"].iter().all(|expected| report.contains(expected)), "{report}");
    Ok(())
}

#[test]
fn damaged_bitcode_is_compiled_or_refused_without_an_internal_error() -> Result<()> {
    let original = fs::read(compile_program(&Scratch::new()?, 22, "-O2 -g")?)?;
    let mut refused_count = 0;
    for seed in 0..300 {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), original.clone());
        let offset = random.usize(4..damaged.len());
        if seed % 5 == 0 {
            damaged.truncate(offset);
        } else {
            damaged[offset] ^= random.u8(1..);
        }
        if let Err(error) = try_compile(&damaged, "-O0")? {
            assert!(!error.message.contains("internal error"), "seed {seed}: {error}");
            refused_count += 1;
        }
    }
    assert!(refused_count >= 100, "only {refused_count} files were refused");
    Ok(())
}
