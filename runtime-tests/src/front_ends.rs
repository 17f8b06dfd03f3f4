//! IR from rustc and flang.

use std::fs;
use std::path::Path;

use anyhow::Result;
use regex_lite::Regex;

use crate::tools::{Scratch, TRIPLE, command, run};

/// Patterns in a module for an x86-64 host, with the replacements that make it a module for AArch64. What only x86 can
/// do becomes a trap; the standard library reaches that only under lock contention or when it prints a backtrace.
const RETARGETING_RULES: [(&str, &str); 5] = [
    (r"^target (triple|datalayout) = .*", ""),
    (r#""target-(cpu|features)"="[^"]*""#, ""),
    (r#"inteldialect "[^"]*cpuid[^"]*", "[^"]*""#, r#""udf #0", "=r,=r,=r,=r,r,r""#),
    (
        r"^declare (.*) @llvm\.x86\.([\w.]+\(.*\)) .*",
        "define internal $1 @x86.$2 { call void @llvm.trap() unreachable }",
    ),
    (r"@llvm\.x86\.", "@x86."),
];

/// The IR of a Rust program together with its standard library, as rustc prints it for the host.
pub fn compile_rust_for_host(source: &Path, flags: &str) -> Result<String> {
    let scratch = Scratch::new()?;
    // rustc performs LTO only on the way to a link, which `-Clinker=true` then skips.
    let mut rustc = command(&format!("rustc --edition=2024 --emit=llvm-ir,link -Clinker=true -Clto=fat {flags}"));
    run(rustc.args(["--crate-name=program", "--out-dir"]).arg(scratch.path()).arg(source))?;
    Ok(fs::read_to_string(scratch.path().join("program.ll"))?)
}

/// The same IR, for AArch64.
///
/// Only the host's standard library is certain to be installed, so the program is compiled for the host
/// and retargeted. It must avoid threads and files, whose system calls and structures differ between the two.
pub fn compile_rust(source: &Path, flags: &str) -> Result<Vec<u8>> {
    let host_ir = compile_rust_for_host(source, flags)?;
    let rules = RETARGETING_RULES.map(|(pattern, text)| (Regex::new(pattern).expect("the pattern is valid"), text));
    let mut ir = String::with_capacity(host_ir.len());
    for line in host_ir.split_inclusive('\n') {
        // Matching every line of 40 MB would take minutes in a debug build.
        if ["target", "cpuid", "llvm.x86."].iter().any(|word| line.contains(word)) && !line.starts_with('!') {
            ir +=
                &rules.iter().fold(line.to_owned(), |line, (regex, text)| regex.replace_all(&line, *text).into_owned());
        } else {
            ir += line;
        }
    }
    Ok(ir.into_bytes())
}

/// The IR of a Fortran file.
pub fn compile_fortran(source: &Path, flags: &str) -> Result<Vec<u8>> {
    // flang writes its `.mod` files into the working directory.
    let scratch = Scratch::new()?;
    let mut flang = command(&format!("flang-22 --target={TRIPLE} -S -emit-llvm -o - {flags}"));
    Ok(run(flang.arg(source).current_dir(scratch.path()))?.into_bytes())
}
