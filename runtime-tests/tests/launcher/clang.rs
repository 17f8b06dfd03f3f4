//! The shapes of clang's commands, and the files that they write.

use std::fs;

use anyhow::Result;
use mcc_runtime_tests::tools::{self, run};

use crate::build::{Build, CLANG, HELLO, PLAIN_CLANG};

#[test]
fn dependency_files_are_as_clang_writes_them() -> Result<()> {
    let build = Build::new(&[("a.c", "#include \"a.h\"\n"), ("a.h", "int a;\n")])?;
    for (flags, file) in
        [("-MMD", "a.d"), ("-MMD -MP -o b.o", "b.d"), ("-MMD -MT x -MF c.d", "c.d"), ("-Wp,-MMD,e.d", "e.d")]
    {
        build.run(&format!("{PLAIN_CLANG} -c a.c {flags}"))?;
        let expected = fs::read_to_string(build.path(file))?;
        fs::remove_file(build.path(file))?;
        build.run(&format!("{CLANG} -c a.c {flags}"))?;
        assert_eq!(fs::read_to_string(build.path(file))?, expected, "{flags}");
    }
    Ok(())
}

#[test]
fn side_files_are_named_after_the_object() -> Result<()> {
    let build = Build::new(&[("a.c", "int f(void) { return 1; }")])?;
    build.run(&format!("{CLANG} -c a.c -o b.o --coverage -ftime-trace"))?;
    assert!(build.path("b.gcno").exists() && build.path("b.json").exists());
    assert!(String::from_utf8_lossy(&fs::read(build.path("b.o"))?).contains("/b.gcda"));
    Ok(())
}

#[test]
fn compiling_and_linking_at_once_goes_through_mcc() -> Result<()> {
    let files = [
        ("main.c", "int puts(const char *), zero(void); int main(void) { puts(TEXT); return zero(); }"),
        ("zero.s", ".globl zero\nzero: mov w0, 0\nret\n"),
        ("flags", "'-DTEXT=\"a b\"'\r\n-O2\r\n"),
    ];
    let build = Build::new(&files)?;
    build.run(&format!("{CLANG} @flags -Werror main.c zero.s -lm -o main"))?;
    assert_eq!(tools::qemu(&build.path("main"), "max")?, "a b\n");
    assert!(build.is_from_mcc("main")?);
    assert!(build.run(&format!("{CLANG} -E main.c @flags"))?.contains("puts(\"a b\")"));
    Ok(())
}

#[test]
fn response_files_are_split_as_clang_splits_them() -> Result<()> {
    let build = Build::new(&[
        ("a.c", "#define S(x) #x\n#define T(x) S(x)\nconst char text[] = T(A) T(B) T(C) T(D) T(E);"),
        ("outer", "\u{feff}-I #include -DA='\\\"é \\\"' \"\"\r\n-DB=b\\ c @utf16 -DE=\"unclosed"),
        ("cycle", "@cycle @cycle"),
    ])?;
    fs::write(
        build.path("utf16"),
        "\u{feff}-DC=ç\t-DD='1'\"2\"".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )?;
    let read_text = |compiler: &str| {
        build.run(&format!("{compiler} -c a.c @outer"))?;
        build.run("llvm-readelf-22 -x .rodata a.o")
    };
    assert_eq!(read_text(PLAIN_CLANG)?, read_text(CLANG)?);
    assert!(build.run_unchecked(&format!("{CLANG} @cycle"))?.1.contains("recursive"));

    run(build.command("sh -c")?.arg(format!("echo -c a.c -o piped.o | {CLANG} @/dev/stdin")))?;
    assert!(build.is_from_mcc("piped.o")?);
    Ok(())
}

#[test]
fn every_way_to_ask_for_an_object_gives_the_same_one() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO), ("lto.cfg", "-flto")])?;
    build.run(&format!("{CLANG} -O2 -c a.c -o expected.o"))?;
    let commands = [
        format!("{CLANG} -O2 -c a.c"),
        format!("{CLANG} -O2 --compile --language c a.c --output=a.o"),
        format!("{CLANG} -O2 -c -o a.o -- a.c"),
        format!("{CLANG} -O2 -c a.c -o - >a.o"),
        format!("{CLANG} -O2 -c a.c -o a.o -Xlinker -E"),
        format!("{CLANG} -O2 -c a.c -o a.o -Werror -flto=thin -flto-jobs=2 -ffat-lto-objects"),
        format!("{CLANG} -O2 -c a.c -o a.o --config=./lto.cfg"),
        format!("{CLANG} -O2 -c a.c -o a.o -MD -MT -O0"),
        "mcc-launcher clang-22 -target aarch64-linux-gnu -O2 -c a.c -oa.o".into(),
    ];
    for command in commands {
        build.run_script(&format!("rm -f a.o; {command}"))?;
        assert!(build.read("a.o")? == build.read("expected.o")?, "{command}");
    }
    assert!(build.is_from_mcc("expected.o")?);
    Ok(())
}

#[test]
fn commands_with_several_jobs_give_programs_that_run() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO), ("b.S", "#define NAME b\nNAME: ret\n")])?;
    for flags in ["-save-temps", "-fno-integrated-as -g", "-flto -fuse-ld=lld b.S", "-v"] {
        build.run(&format!("{CLANG} -O2 {flags} a.c -o a"))?;
        assert_eq!(tools::qemu(&build.path("a"), "max")?, "hello\n", "{flags}");
        assert!(build.is_from_mcc("a")?, "{flags}");
    }
    assert!(String::from_utf8(build.read("a.s")?)?.contains("\nmain:"));
    Ok(())
}

#[test]
fn a_command_without_code_for_the_target_runs_untouched() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO), ("a.S", "#define N nop\nN\n"), ("text.cfg", "-Xclang -emit-llvm")])?;
    let commands = [
        "--target=x86_64-linux-gnu -c a.c -flto",
        "--target=arm64-apple-macosx -c a.c",
        "--target=aarch64_be-linux-gnu -c a.c",
        "-c a.c -emit-llvm",
        "-c a.c --config=./text.cfg",
        "-c a.S",
        // The last `--target` that the launcher sees is a value, so that it predicts the wrong job.
        "--target=x86_64-linux-gnu -c a.c -I --target=aarch64",
    ];
    for arguments in commands {
        build.run(&format!("{PLAIN_CLANG} {arguments} -o expected.o"))?;
        build.run(&format!("{CLANG} {arguments} -o actual.o"))?;
        assert!(build.read("actual.o")? == build.read("expected.o")?, "{arguments}");
    }
    Ok(())
}

#[test]
fn recorded_command_lines_are_the_users() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO)])?;
    let read_records = |compiler: &str| -> Result<_> {
        build.run(&format!("{compiler} -c a.c -o a.o -frecord-command-line -MJ a.json"))?;
        let section = build.run("llvm-readelf-22 -p .GCC.command.line a.o")?;
        Ok((section.split_once("--target").map(|parts| parts.1.to_owned()), String::from_utf8(build.read("a.json")?)?))
    };
    let expected = read_records(PLAIN_CLANG)?;
    assert!(expected.0.is_some());
    assert_eq!(read_records(CLANG)?, expected);
    Ok(())
}

#[test]
fn an_older_clang_works() -> Result<()> {
    let build = Build::new(&[("a.c", HELLO)])?;
    for arguments in ["-c a.c -o a.o", "a.c -o a.o"] {
        build.run(&format!("mcc-launcher clang-14 --target=aarch64-linux-gnu -O2 {arguments}"))?;
        assert!(build.is_from_mcc("a.o")?, "{arguments}");
    }
    Ok(())
}
