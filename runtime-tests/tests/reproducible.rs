//! The output depends on the input and the options alone.

use anyhow::Result;
use mcc_runtime_tests::tools::{compile, try_compile};

/// Enough functions for several threads. They call different runtime helpers, which threads race to declare.
fn module(broken: &[usize]) -> String {
    let padding = format!("; {}\n", "-".repeat(8000));
    let function = |index: usize| {
        let integer = ["sdiv", "udiv", "srem", "urem"][index / 7 % 4];
        let float = ["fadd", "fmul", "fdiv", "fsub", "frem"][index / 11 % 5];
        let divisor = if broken.contains(&index) { format!("%missing{index}") } else { "%b".into() };
        format!(
            "define fp128 @f{index}(i128 %a, i128 %b) {{\n{padding}%q = {integer} i128 %a, {divisor}\n\
             %x = sitofp i128 %q to fp128\n%y = {float} fp128 %x, 0xL{index:016X}4000000000000000\nret fp128 %y\n}}\n"
        )
    };
    (0..80).map(function).collect()
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() -> Result<()> {
    let source = module(&[]);
    for file_type in ["obj", "asm", "llvm"] {
        let with = |threads| compile(source.as_bytes(), &format!("-filetype={file_type} -j{threads}"));
        let alone = with(1)?;
        for threads in [2, 3, 8] {
            assert!(with(threads)? == alone, "{file_type} with {threads} threads");
        }
    }
    Ok(())
}

#[test]
fn any_number_of_threads_gives_the_first_error() -> Result<()> {
    let source = module(&[41, 42, 43, 79]);
    for threads in [1, 2, 8] {
        let error = try_compile(source.as_bytes(), &format!("-j{threads}"))?.unwrap_err();
        assert!(error.message.contains("missing41"), "{threads} threads: {error}");
    }
    Ok(())
}

#[test]
fn callers_on_many_threads_do_not_disturb_each_other() -> Result<()> {
    let source = module(&[]);
    let expected = compile(source.as_bytes(), "-j1")?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(compile(source.as_bytes(), "-j2").unwrap() == expected));
        }
    });
    Ok(())
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() -> Result<()> {
    let source = module(&[]);
    let saved = format!("\u{feff}{}", source.replace('\n', " \r\n").replace(", ", ",\t"));
    assert!(compile(saved.as_bytes(), "")? == compile(source.as_bytes(), "")?);
    Ok(())
}
