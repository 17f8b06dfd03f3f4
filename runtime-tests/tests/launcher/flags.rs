//! The flags of clang that reach the back end outside the IR.

use anyhow::Result;
use regex_lite::Regex;

use crate::build::{Build, CLANG, PLAIN_CLANG};

const SOURCE: &str =
    "int zero; __thread int local; int get(void) { return zero + local; } int (*const table[])(void) = {get};";

#[test]
fn each_flag_has_the_effect_that_it_has_in_clang() -> Result<()> {
    let build = Build::new(&[("a.c", SOURCE), ("sections.cfg", "-fdata-sections")])?;
    let (sections, symbols) = ("llvm-readelf-22 -SW a.o", "llvm-nm-22 a.o");
    let cases = [
        ("-ffunction-sections", sections, r"\.text\.get", true),
        ("-ffunction-sections -fno-function-sections", sections, r"\.text\.get", false),
        ("--config=./sections.cfg", sections, r"\.bss\.zero", true),
        ("", sections, r"\.llvm_addrsig", true),
        ("-fno-addrsig", sections, r"\.llvm_addrsig", false),
        ("-fno-zero-initialized-in-bss", symbols, "D zero", true),
        ("", symbols, "R table", false),
        ("-fno-pic", symbols, "R table", true),
        ("--target=aarch64-none-elf", symbols, "R table", true),
        ("-femulated-tls", symbols, "__emutls_v.local", true),
        ("--target=aarch64-linux-android21", symbols, "__emutls_v.local", true),
        ("--target=aarch64-linux-android21 -fno-emulated-tls", symbols, "__emutls_v.local", false),
        ("-mcmodel=large -fno-pic", "llvm-readelf-22 -r a.o", "MOVW_UABS_G3", true),
        ("-g -gsplit-dwarf", "llvm-readelf-22 -SW a.dwo", r"\.debug_info\.dwo", true),
        ("-g -gsplit-dwarf -save-temps", "llvm-readelf-22 -SW a.dwo", r"\.debug_info\.dwo", true),
        ("-g -gsplit-dwarf", sections, r"\.dwo", false),
        ("-g -gsplit-dwarf=single", sections, r"\.debug_info\.dwo", true),
        ("-g -gz", sections, r"\.debug_info .* C ", true),
        ("-g -gdwarf-aranges", sections, r"\.debug_aranges", true),
        ("-fstack-usage", "cat a.su", r"^a\.c:1:get\s\d+\sstatic", true),
    ];
    for (flags, inspection, pattern, is_expected) in cases {
        for compiler in [PLAIN_CLANG, CLANG] {
            let text =
                build.run_script(&format!("rm -f a.su a.dwo; {compiler} -O2 {flags} -c a.c -o a.o; {inspection}"))?;
            assert_eq!(Regex::new(pattern)?.is_match(&text), is_expected, "{compiler} {flags}:\n{text}");
        }
    }
    Ok(())
}

#[test]
fn code_without_features_of_its_own_gets_those_of_the_command() -> Result<()> {
    let build = Build::new(&[
        ("top.c", "__asm__(\"ldadd w0, w1, [x2]\");"),
        (
            "a.ll",
            "target triple = \"aarch64-unknown-linux-gnu\"\ndefine void @f(ptr %p) { atomicrmw add ptr %p, i32 1 monotonic\n ret void }",
        ),
    ])?;
    for (source, flag) in [("top.c", "-march=armv8.1-a"), ("a.ll", "-mcpu=neoverse-n1")] {
        for (wrapper, output) in [("", "-o a.o"), ("", "--output=a.o"), ("ccache", "-o a.o")] {
            let result =
                build.run_unchecked(&format!("mcc-launcher {wrapper} {PLAIN_CLANG} {flag} -c {source} {output}"))?;
            assert_eq!(result, (Some(0), String::new()), "{source} {wrapper} {output}");
            assert!(Regex::new("(ld|st)add")?.is_match(&build.run("llvm-objdump-22 -d a.o")?), "{source}");
        }
    }
    assert_eq!(build.run_unchecked(&format!("{CLANG} -c top.c"))?.0, Some(1));
    Ok(())
}

#[test]
fn flags_for_mcc_override_the_environment() -> Result<()> {
    let build = Build::new(&[("a.c", SOURCE), ("flags", "-Xmcc -function-sections")])?;
    let cases = [
        ("-function-sections", "", true),
        ("-function-sections", "-Xmcc=-function-sections=false", false),
        ("", "@flags", true),
    ];
    for (environment, flags, is_expected) in cases {
        build.run(&format!("env MCC_FLAGS={environment} {CLANG} -c a.c -o a.o {flags}"))?;
        assert_eq!(build.run("llvm-readelf-22 -S a.o")?.contains(".text.get"), is_expected, "{environment} {flags}");
    }
    Ok(())
}

#[test]
fn assembly_finds_files_where_it_does_in_clang() -> Result<()> {
    let source = r#"__asm__(".section .rodata\n.incbin \"" NAME "\"");"#;
    let build = Build::new(&[("a.c", source), ("here", "first"), ("data/there", "second")])?;
    let cases = [("here", "", "first"), ("there", "-Idata", "second"), ("there", "-Wa,-Idata", "second")];
    for (name, flag, expected) in cases {
        build.run(&format!("{CLANG} -DNAME=\"{name}\" {flag} -c a.c -o a.o"))?;
        assert!(build.run("llvm-readelf-22 -p .rodata a.o")?.contains(expected), "{name} {flag}");
    }
    Ok(())
}
