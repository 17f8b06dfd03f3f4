//! The choice between mcc's optimizer and LLVM's.

use anyhow::Result;

use crate::build::{Build, CLANG};

const QEMU: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

const SOURCE: &str = "static int square(int x) { return x * x; }
int main(int count, char **words) { return square(count + 2) - 9; }";

const COROUTINE: &str = "#include <coroutine>
struct Task {
    struct promise_type {
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
};
int status = 1;
Task clear() { co_await std::suspend_never{}; status = 0; }
int main() { clear(); return status; }";

#[test]
fn mcc_inlines_on_every_path_through_the_launcher() -> Result<()> {
    let build = Build::new(&[("a.c", SOURCE)])?;
    let cached = CLANG.replacen(' ', " ccache ", 1);
    for (compiler, output) in [(CLANG, "-o a.o"), (CLANG, "--output=a.o"), (&cached, "-o a.o")] {
        for (optimizer, is_inlined_by_mcc) in [("", true), ("-Xmcc=-optimizer=llvm", false), ("-fno-vectorize", false)]
        {
            let flags = format!("-O2 {optimizer} -Xmcc=-opt-bisect-limit=-1");
            let (status, log) = build.run_unchecked(&format!("{compiler} {flags} -c a.c {output}"))?;
            assert_eq!((status, log.contains("inline on @main")), (Some(0), is_inlined_by_mcc), "{log}");
            assert!(!build.run("llvm-nm-22 a.o")?.contains("square"));
            build.run_script(&format!("{CLANG} a.o -o a && {QEMU} ./a"))?;
        }
    }
    Ok(())
}

#[test]
fn instrumentation_gets_the_passes_of_llvm() -> Result<()> {
    let build = Build::new(&[("a.c", SOURCE), ("profile.cfg", "-fprofile-generate")])?;
    for flag in ["-fprofile-generate", "--config=./profile.cfg"] {
        build.run(&format!("{CLANG} -O2 {flag} -c a.c -o a.o"))?;
        assert!(build.run("llvm-nm-22 a.o")?.contains("__profc_main"), "{flag}");
    }
    Ok(())
}

#[test]
fn coroutines_get_the_passes_of_llvm() -> Result<()> {
    let build = Build::new(&[("a.cpp", COROUTINE)])?;
    build.run(&format!("{CLANG} -O2 -std=c++20 -c a.cpp -o a.o"))?;
    assert!(build.is_from_mcc("a.o")?);
    build.run_script(&format!("{CLANG} a.o -lstdc++ -o a && {QEMU} ./a")).map(drop)
}

#[test]
fn functions_that_are_only_called_may_be_merged_by_the_linker() -> Result<()> {
    let source = "void called(void), stored(void), passed(void), use(void (*)(void)), (*table[])(void) = {stored};
        void run(void) { called(); stored(); passed(); use(passed); }";
    let build = Build::new(&[("a.c", source)])?;
    let table = build.run_script(&format!("{CLANG} -O2 -c a.c -o a.o && llvm-readelf-22 --addrsig a.o"))?;
    assert_eq!(["called", "stored", "passed"].map(|name| table.contains(name)), [false, true, true], "{table}");
    Ok(())
}

#[test]
fn an_unknown_optimizer_is_an_error() -> Result<()> {
    let (status, log) =
        Build::new(&[("a.c", SOURCE)])?.run_unchecked(&format!("{CLANG} -Xmcc=-optimizer=gcc -c a.c"))?;
    assert_eq!((status, log.contains("-optimizer takes llvm or mcc, not 'gcc'")), (Some(1), true), "{log}");
    Ok(())
}
