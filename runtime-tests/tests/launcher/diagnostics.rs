//! Errors, warnings and the fallback to LLVM.

use std::fs;

use anyhow::Result;
use mcc_runtime_tests::tools;

use crate::build::{Build, CLANG, HELLO};

#[test]
fn failures_keep_their_message_and_leave_no_object() -> Result<()> {
    let build = Build::new(&[("bad.c", "int f(void) { return missing; }"), ("good.c", "int a;")])?;
    let failures = [
        ("-c bad.c", "bad.c:1:22: error: use of undeclared identifier"),
        ("-c good.c -flto -fwhole-program-vtables", "only allowed with '-flto'"),
        ("-c good.c -flto -fvisibility=hidden -fsanitize=cfi -fno-sanitize-ignorelist", "only allowed with '-flto'"),
        ("-c good.c -fstack-size-section", "the back-end option '-fstack-size-section' is not supported"),
        ("-c good.c -Xmcc -frobnicate", "unexpected argument '--frobnicate'"),
        ("-c good.c -frobnicate -save-temps", "unknown argument: '-frobnicate'"),
        ("good.c bad.c", "bad.c:1:22: error: use of undeclared identifier"),
    ];
    for (arguments, expected) in failures {
        let (status, message) = build.run_unchecked(&format!("{CLANG} {arguments} -o out.o"))?;
        assert!(status == Some(1) && message.contains(expected), "{arguments}: {status:?}: {message}");
        assert!(!build.path("out.o").exists());
    }
    Ok(())
}

#[test]
fn diagnostics_point_into_the_source_and_follow_the_warning_flags() -> Result<()> {
    let build = Build::new(&[
        ("old.h", "void old(char *) __attribute__((warning(\"use new\")));\nstatic void g(char *p) { old(p); }\n"),
        ("call.c", "#include \"old.h\"\nvoid f(void) { char a[99]; g(a); }\n"),
        ("error.c", "void trap(void) __attribute__((error(\"no\")));\r\nvoid f(void) { trap(); }\r\n"),
        ("asm.c", "void f(void) {\n\n  __asm__(\"frobnicate\");\n}\n"),
    ])?;
    let cases = [
        ("call.c", 0, "old.h:2:26: warning: call to 'old' declared with 'warning' attribute: use new [-Wattr"),
        ("call.c -g", 0, "old.h:2:26: warning: "),
        ("call.c -Werror", 1, "old.h:2:26: error: "),
        ("call.c -Wno-attribute-warning -Wframe-larger-than=64", 0, "call.c:2:1: warning: stack frame size"),
        ("call.c -Wframe-larger-than=64 -Werror=frame-larger-than=", 1, "call.c:2:1: error: stack frame size"),
        ("error.c -w", 1, "error.c:2:16: error: call to 'trap' declared with 'error' attribute: no\nvoid f(void) {"),
        ("asm.c", 1, "asm.c:3:3: error: in inline assembly: "),
    ];
    for (arguments, expected_status, expected) in cases {
        let (status, message) = build.run_unchecked(&format!("{CLANG} -O2 -c {arguments} -o out.o"))?;
        assert!(status == Some(expected_status) && message.starts_with(expected), "{arguments}: {status:?}: {message}");
        assert_eq!(fs::remove_file(build.path("out.o")).is_ok(), expected_status == 0, "{arguments}");
    }
    // Locating a warning leaves the object as it would be without the warning.
    build.run(&format!("{CLANG} -O2 -c call.c -o warned.o"))?;
    assert_eq!(
        build.run_unchecked(&format!("{CLANG} -O2 -c call.c -Werror -w -o silent.o"))?,
        (Some(0), String::new())
    );
    assert_eq!(fs::read(build.path("warned.o"))?, fs::read(build.path("silent.o"))?);
    Ok(())
}

#[test]
fn a_failure_does_not_stop_the_other_sources() -> Result<()> {
    let build = Build::new(&[("bad.c", "void f(void) { __asm__(\"frobnicate\"); }"), ("good.c", HELLO)])?;
    assert_eq!(build.run_unchecked(&format!("{CLANG} -c bad.c good.c"))?.0, Some(1));
    assert!(!build.path("bad.o").exists() && build.is_from_mcc("good.o")?);
    Ok(())
}

#[test]
fn a_command_that_would_bypass_mcc_is_refused() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO)])?;
    let cases = [
        ("aarch64-linux-gnu-gcc -c", "cannot emit LLVM IR"),
        ("clang-22 -cc1 -triple aarch64 -emit-obj", "use clang's driver"),
    ];
    for (command, expected) in cases {
        let (status, message) = build.run_unchecked(&format!("mcc-launcher {command} a.c"))?;
        assert!(status == Some(1) && message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn the_fallback_gives_the_reason_and_keeps_side_files() -> Result<()> {
    let build = Build::new(&[("a.c", &format!("#warning once\n{HELLO}"))])?;
    for (flag, reason) in [("-mspeculative-load-hardening", "speculative"), ("-fstack-size-section", "stack-size")] {
        let (status, message) =
            build.run_unchecked(&format!("{CLANG} -O2 {flag} -MD -c a.c -o a.o -Xmcc=-fallback"))?;
        assert_eq!(status, Some(0), "{message}");
        assert!(message.lines().any(|line| line.contains("warning: ") && line.contains(reason)), "{message}");
        assert_eq!(message.matches("warning: once").count(), 1, "{message}");
        assert!(!build.is_from_mcc("a.o")? && build.read("a.d")?.starts_with(b"a.o: a.c"));
        build.run(&format!("{CLANG} a.o -o a"))?;
        assert_eq!(tools::qemu(&build.path("a"), "max")?, "hello\n");
    }
    Ok(())
}
