//! Debug information: gdb can use it, LLVM's checker accepts it, and it does not change the code.

mod flags;
mod sections;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};
use mcc_runtime_tests::tools::{self, Scratch, command, run};
use object::{Object, ObjectSection, SectionKind};

fn source(name: &str) -> PathBuf {
    tools::home().join("tests/debugging").join(name)
}

/// Fails if LLVM's checker reports an error or a warning for `file`.
fn verify_dwarf(file: &Path) -> Result<()> {
    let report = run(command("llvm-dwarfdump-22 --verify").arg(file))?;
    ensure!(!report.contains("warning"), "{report}");
    Ok(())
}

/// Builds a program, checks its debug information, and returns what gdb prints for some commands.
fn debug(name: &str, clang_flags: &str, mcc_flags: &str, commands: &[&str]) -> Result<String> {
    let scratch = Scratch::new()?;
    let object = scratch.mcc(&tools::clang_ir(&source(name), clang_flags)?, mcc_flags)?;
    verify_dwarf(&object)?;
    run_gdb(&scratch, &scratch.link(&[object], "-static -fuse-ld=lld -lstdc++")?, commands)
}

/// Runs `program` to its end under gdb, and returns what gdb prints for `commands`.
fn run_gdb(scratch: &Scratch, program: &Path, commands: &[&str]) -> Result<String> {
    // Given a port, qemu listens on every interface. A socket in the test's own folder is private, and cannot clash.
    let socket = scratch.fresh("socket");
    let mut qemu = command("qemu-aarch64 -g").args([&socket, program]).stdout(Stdio::null()).spawn()?;
    while !socket.exists() {
        ensure!(qemu.try_wait()?.is_none(), "qemu ended before it listened");
        std::thread::sleep(Duration::from_millis(10));
    }
    let connect = format!("target remote {}", socket.display());
    let script = ["set width 0", "set print address off", &connect].into_iter().chain(commands.iter().copied());
    let script = script.chain(["delete", "continue"]).flat_map(|line| ["-ex", line]);
    let output = run(command("gdb-multiarch -batch -nx").args(script).arg(program));
    ensure!(qemu.wait()?.success(), "the program failed under gdb: {output:?}");
    output
}

/// The command that stops at the line that ends in `// marker`.
fn break_at(name: &str, marker: &str) -> Result<String> {
    let text = std::fs::read_to_string(source(name))?;
    let line = text.lines().position(|line| line.ends_with(&format!("// {marker}"))).expect("the marker exists");
    Ok(format!("break {name}:{}", line + 1))
}

#[track_caller]
fn assert_in_order(output: &str, expected: &[&str]) {
    expected.iter().fold(output, |rest, text| match rest.split_once(text) {
        Some((_, after)) => after,
        None => panic!("no `{text}` where it belongs in:\n{output}"),
    });
}

#[test]
fn gdb_stops_on_a_line_and_sees_through_inlining() -> Result<()> {
    let stop = break_at("shapes.c", "inlined")?;
    let commands =
        [&stop, "continue", "backtrace", "print factor", "print *shape", "print settings", "up", "print total"];
    let versions = ["-O2 -gdwarf-2", "-O2 -gdwarf-3", "-O2 -gdwarf-4", "-O2 -gdwarf-5"];
    for (clang_flags, mcc_flags) in versions.map(|flags| (flags, "-O2")).into_iter().chain([("-O0 -g", "-O0")]) {
        let output = debug("shapes.c", clang_flags, mcc_flags, &commands)?;
        assert_in_order(
            &output,
            &[
                "#0  scaled (",
                "#1  ",
                "area (",
                "#2  ",
                "main (",
                "$1 = 3",
                "$2 = {kind = BOX, corner = {x = 4, y = -5}, visible = 1, layer = -2, weights = {0.5, 1.5}}",
                "$3 = {name = \"demo\", depth = 7}",
                "$4 = 20",
            ],
        );
    }
    Ok(())
}

#[test]
fn gdb_knows_classes_templates_and_namespaces() -> Result<()> {
    let commands = [
        "break geometry::Square::area",
        "continue",
        "backtrace",
        "print *this",
        "print geometry::Shape::count",
        "up",
        "print pair",
    ];
    let output = debug("classes.cpp", "-O0 -g", "-O0", &commands)?;
    assert_in_order(
        &output,
        &[
            "#0  geometry::Square::area (",
            "measure<int> (",
            "<geometry::Shape> = {",
            "id = 1",
            "side = 6",
            "$2 = 1",
            "{first = 2, second = 3}",
        ],
    );
    Ok(())
}

#[test]
fn gdb_reads_values_in_several_registers_and_expands_macros() -> Result<()> {
    let commands =
        ["break observe", "continue", "up", "print/x first", "print/x product", "print/x limit", "print SCALE(5)"];
    for version in [4, 5] {
        let output = debug("wide.c", &format!("-O2 -gdwarf-{version} -fdebug-macro"), "-O2", &commands)?;
        let expected = ["$1 = 0x10000000000000002", "$2 = 0x30000000000000006", "$3 = 0x50000000000000000", "$4 = 15"];
        assert_in_order(&output, &expected);
    }
    Ok(())
}

/// The `name = value` lines that gdb prints for the caller of each call to `observe`.
fn observations(clang_flags: &str, mcc_flags: &str) -> Result<Vec<Vec<String>>> {
    let stop = ["continue", "up", "echo ---\\n", "info args", "info locals"];
    let commands: Vec<&str> =
        std::iter::once("break observe").chain(stop.into_iter().cycle().take(8 * stop.len())).collect();
    let output = debug("pressure.c", clang_flags, mcc_flags, &commands)?;
    let variables = |text: &str| text.lines().take_while(|line| line.contains(" = ")).map(str::to_owned).collect();
    Ok(output.split("---\n").skip(1).map(variables).collect())
}

#[test]
fn variables_keep_their_values_through_registers_and_spills() -> Result<()> {
    let (plain, optimized) = (observations("-O0 -g", "-O0")?, observations("-O2 -g", "-O2")?);
    assert_eq!((plain.len(), optimized.len()), (8, 8));
    for (plain, optimized) in plain.iter().zip(&optimized) {
        let known: Vec<_> = optimized.iter().filter(|line| !line.ends_with("<optimized out>")).collect();
        assert!(known.iter().all(|line| plain.contains(line)), "{optimized:?} differs from {plain:?}");
        assert!(known.len() >= 20, "too few of {optimized:?} are known");
    }
    Ok(())
}

fn code(source: &[u8], flags: &str) -> Result<Vec<Vec<u8>>> {
    let bytes = tools::compile(source, flags)?;
    let file = object::File::parse(&*bytes)?;
    file.sections()
        .filter(|section| section.kind() == SectionKind::Text)
        .map(|text| Ok(text.data()?.to_vec()))
        .collect()
}

fn stripped(source: &[u8]) -> Result<Vec<u8>> {
    let scratch = Scratch::new()?;
    Ok(run(command("opt-22 -S -strip-debug").arg(scratch.file("ll", source)?))?.into_bytes())
}

#[test]
fn debug_information_does_not_change_the_code() -> Result<()> {
    for name in ["shapes.c", "pressure.c", "classes.cpp"] {
        for clang_flags in ["-O0 -g", "-O2 -g"] {
            let source = tools::clang_ir(&source(name), clang_flags)?;
            let without = stripped(&source)?;
            for level in tools::LEVELS {
                assert!(code(&source, level)? == code(&without, level)?, "{name} {clang_flags} {level}");
            }
        }
    }
    Ok(())
}

/// The names and the rows of the line table, once an object is linked.
fn names_and_rows(scratch: &Scratch, object: PathBuf) -> Result<Vec<String>> {
    let program = scratch.link(&[object], "-static -fuse-ld=bfd")?;
    let dump = run(command("llvm-dwarfdump-22 --debug-info --debug-line").arg(program))?;
    Ok(dump.lines().filter(|line| line.contains("name") || line.starts_with("0x00000000")).map(str::to_owned).collect())
}

#[test]
fn assembly_carries_the_same_information() -> Result<()> {
    let (scratch, ir) = (Scratch::new()?, tools::clang_ir(&source("shapes.c"), "-O2 -g")?);
    let expected = names_and_rows(&scratch, scratch.mcc(&ir, "")?)?;
    assert_in_order(&expected.concat(), &["\"settings\"", "\"scaled\"", "prologue_end"]);
    let text = scratch.file("s", tools::compile(&ir, "-filetype=asm")?)?;
    for assembler in ["aarch64-linux-gnu-as", &format!("clang-22 --target={} -c", tools::TRIPLE)] {
        assert_eq!(names_and_rows(&scratch, scratch.make("o", assembler, &[&text])?)?, expected, "{assembler}");
    }
    Ok(())
}

/// Leads references between nodes astray, which makes cycles and nodes of the wrong kinds.
#[test]
fn tangled_metadata_still_compiles() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let reference = regex_lite::Regex::new(r"[ ({]!(\d+)[,)}\n]")?;
    for (name, flags) in [("shapes.c", "-O2 -g"), ("classes.cpp", "-O0 -g"), ("wide.c", "-O2 -gdwarf-4 -fdebug-macro")]
    {
        let ir = String::from_utf8(tools::clang_ir(&source(name), flags)?)?;
        let numbers: Vec<_> = reference.captures_iter(&ir).filter_map(|found| found.get(1)).collect();
        for _ in 0..100 {
            let mut victims = random.choose_multiple(numbers.iter(), 12);
            victims.sort_by_key(|victim| std::cmp::Reverse(victim.start()));
            let mut tangled = ir.clone();
            for victim in victims {
                tangled.replace_range(victim.range(), numbers[random.usize(..numbers.len())].as_str());
            }
            tools::compile(tangled.as_bytes(), "")?;
        }
    }
    Ok(())
}
