//! The launcher as `RUSTC_WRAPPER`.

use anyhow::Result;
use mcc_runtime_tests::tools::{self, TRIPLE};

use crate::build::Build;

const CONFIGURATION: &str = r#"
build.target = "aarch64-unknown-linux-gnu"
target.aarch64-unknown-linux-gnu = { linker = "aarch64-linux-gnu-gcc", runner = "qemu-aarch64 -L /usr/aarch64-linux-gnu" }
"#;

const MANIFEST: &str = r#"
package = { name = "app", edition = "2024" }
dependencies = { library.path = "library", macros.path = "macros" }
workspace = {}

[profile]
small = { inherits = "release", opt-level = "z", debug = true, split-debuginfo = "packed" }
thin = { inherits = "release", lto = "thin" }
fat = { inherits = "dev", lto = "fat" }
"#;

const MAIN: &str = r#"
fn main() {
    let is_caught = std::panic::catch_unwind(|| library::divide(1, 0)).is_err();
    println!("{} {} {is_caught}", library::divide(macros::expand!(), 2), env!("BUILT"));
}
"#;

const LIBRARY: &str = r#"
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C-unwind" fn divide(dividend: i32, divisor: i32) -> i32 { dividend / divisor }
"#;

const MACROS: &str = r#"
#[proc_macro]
pub fn expand(_: proc_macro::TokenStream) -> proc_macro::TokenStream { "84".parse().unwrap() }
"#;

const WRAPPED_CARGO: &str = "env RUSTC_WRAPPER=mcc-launcher cargo";

fn create_workspace() -> Result<Build> {
    Build::with_cross_rust(&[
        (".cargo/config.toml", CONFIGURATION),
        ("Cargo.toml", MANIFEST),
        ("build.rs", r#"fn main() { println!("cargo::rustc-env=BUILT=built"); }"#),
        ("src/main.rs", MAIN),
        ("library/Cargo.toml", r#"package = { name = "library", edition = "2024" }"#),
        ("library/src/lib.rs", LIBRARY),
        ("macros/Cargo.toml", "package = { name = 'macros', edition = '2024' }\nlib.proc-macro = true"),
        ("macros/src/lib.rs", MACROS),
    ])
}

#[test]
fn every_profile_gives_a_program_that_runs() -> Result<()> {
    let build = create_workspace()?;
    for (profile, directory) in
        [("dev", "debug"), ("release", "release"), ("small", "small"), ("thin", "thin"), ("fat", "fat")]
    {
        assert_eq!(build.run(&format!("{WRAPPED_CARGO} run --profile {profile}"))?, "42 built true\n", "{profile}");
        assert!(build.is_from_mcc(&format!("target/{TRIPLE}/{directory}/app"))?, "{profile}");
    }
    Ok(())
}

#[test]
fn cargo_rebuilds_when_the_wrapper_or_its_flags_change() -> Result<()> {
    let build = create_workspace()?;
    let library = format!("target/{TRIPLE}/debug/liblibrary.rlib");
    let steps = [
        ("cargo", true, false),
        (WRAPPED_CARGO, true, true),
        (WRAPPED_CARGO, false, true),
        (&format!("env MCC_FLAGS=-O2 {WRAPPED_CARGO}"), true, true),
        (WRAPPED_CARGO, true, true),
    ];
    for (cargo, is_rebuilt, is_from_mcc) in steps {
        let (status, log) = build.run_unchecked(&format!("{cargo} build -p library"))?;
        assert_eq!((status, log.contains("Compiling")), (Some(0), is_rebuilt), "{cargo}: {log}");
        assert_eq!(build.is_from_mcc(&library)?, is_from_mcc, "{cargo}");
    }
    build.run("cargo build -p library")?;
    assert!(!build.is_from_mcc(&library)?);
    Ok(())
}

#[test]
fn libraries_and_objects_for_other_languages_hold_machine_code() -> Result<()> {
    let caller = "int printf(const char *, ...), divide(int, int); int main(void) { printf(\"%d\", divide(6, 3)); }";
    let build = Build::with_cross_rust(&[
        ("inner.rs", "#[inline(never)] pub fn negate(x: i32) -> i32 { -x }"),
        ("outer.rs", "#[unsafe(no_mangle)] extern \"C\" fn divide(x: i32, y: i32) -> i32 { inner::negate(x / y) }"),
        ("main.c", caller),
    ])?;
    let rustc = format!("mcc-launcher rustc --edition 2024 --target {TRIPLE} -Clinker=aarch64-linux-gnu-gcc -O");
    // This rlib keeps its bitcode, which the commands that use it must compile.
    build.run(&format!("{rustc} --crate-type=rlib inner.rs"))?;
    build.write("arguments", "--extern=inner=libinner.rlib\r\n--crate-type=staticlib,cdylib\r\n--emit=link,obj\r\n")?;
    build.run(&format!("{rustc} @arguments outer.rs"))?;
    assert!(build.is_from_mcc("outer.o")?);
    for library in ["./libouter.a", "./libouter.so"] {
        build.run(&format!("aarch64-linux-gnu-gcc main.c {library} -o main"))?;
        assert_eq!(tools::qemu(&build.path("main"), "max")?, "-2", "{library}");
    }
    Ok(())
}

#[test]
fn a_refusal_leaves_no_library() -> Result<()> {
    let source = "#[unsafe(no_mangle)] fn f() { unsafe { std::arch::asm!(\"frobnicate\") } }";
    let build = Build::with_cross_rust(&[("bad.rs", source)])?;
    let rustc = format!("mcc-launcher rustc --target {TRIPLE} -g -Cembed-bitcode=no bad.rs");
    let failures = [
        ("--crate-type=rlib", "bad.rs:1:40: error: in inline assembly"),
        ("--crate-type=cdylib", "bad.rs:1:40: error: in inline assembly"),
        ("--crate-type=rlib --emit=asm", "--emit=asm would run LLVM's code generator"),
    ];
    for (arguments, expected) in failures {
        let (status, message) = build.run_unchecked(&format!("{rustc} {arguments}"))?;
        assert!(status == Some(1) && message.contains(expected), "{arguments}: {message}");
        assert!(!build.run("ls")?.contains("libbad"), "{arguments}");
    }
    Ok(())
}

#[test]
fn a_linker_with_another_syntax_is_called_in_that_syntax() -> Result<()> {
    let source = r#"#![no_std] #![no_main]
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        core::arch::global_asm!(".globl _start", "_start: mov x0, 7", "mov x8, 93", "svc 0");"#;
    let build = Build::with_cross_rust(&[("bare.rs", source)])?;
    let flags = "-O -Cpanic=abort -Crelocation-model=static -Clinker=/usr/lib/llvm-22/bin/lld";
    build.run(&format!("mcc-launcher rustc --edition 2024 --target {TRIPLE} {flags} bare.rs"))?;
    assert_eq!(build.run_unchecked("qemu-aarch64 bare")?.0, Some(7));
    assert!(build.is_from_mcc("bare")?);
    Ok(())
}
