//! The `mcc` binary, as scripts use it.

use std::fs::{self, File};
use std::process::{Command, Output};

use anyhow::Result;
use mcc_runtime_tests::tools::{self, Scratch};

const GOOD: &str = "define i32 @twice(i32 %x) {\n  %sum = add i32 %x, %x\n  ret i32 %sum\n}\n";
const BAD: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";

/// A folder with `good.ll`, which is also standard input, and `bad.ll`.
struct Shell(Scratch);

impl Shell {
    fn new() -> Result<Shell> {
        let scratch = Scratch::new()?;
        fs::write(scratch.path().join("good.ll"), GOOD)?;
        fs::write(scratch.path().join("bad.ll"), BAD)?;
        Ok(Shell(scratch))
    }

    fn mcc(&self, arguments: &str) -> Result<Output> {
        let mut command = Command::new(tools::binaries()?.join("mcc"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        Ok(command.stdin(File::open(self.0.path().join("good.ll"))?).output()?)
    }

    /// A shell command in which `$0` is the directory of the binaries.
    fn build_script(&self, text: &str) -> Result<Command> {
        let mut command = Command::new("sh");
        command.args(["-c", text]).arg(tools::binaries()?).current_dir(self.0.path());
        Ok(command)
    }

    fn succeeds(&self, arguments: &str) -> Result<[String; 2]> {
        let output = self.mcc(arguments)?;
        assert!(output.status.success(), "{arguments}: {output:?}");
        Ok([output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn fails(&self, arguments: &str) -> Result<String> {
        let output = self.mcc(arguments)?;
        assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{arguments}: {output:?}");
        Ok(String::from_utf8(output.stderr)?)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.0.path().join(name))?)
    }

    fn file_count(&self) -> Result<usize> {
        Ok(fs::read_dir(self.0.path())?.count())
    }
}

#[test]
fn files_streams_and_spellings_give_the_same_object() -> Result<()> {
    let shell = Shell::new()?;
    shell.succeeds("-target aarch64 good.ll")?;
    shell.succeeds(
        "--mtriple=arm64-linux-gnu -O=2 -filetype=obj -relocation-model=pic -code-model=small good.ll -o llc.o",
    )?;
    assert!(shell.read("good.o")?.starts_with(b"\x7fELF"));
    assert_eq!(shell.read("good.o")?, shell.read("llc.o")?);
    assert_eq!(shell.read("good.o")?, shell.mcc("-march=aarch64 - -o -")?.stdout);
    Ok(())
}

#[test]
fn each_file_type_comes_out() -> Result<()> {
    let shell = Shell::new()?;
    assert!(shell.succeeds("-S good.ll -o -")?[0].contains("twice:"));
    assert!(shell.succeeds("-emit-llvm -passes=verify good.ll")?[0].contains("define i32 @twice"));
    assert_eq!(shell.succeeds("-filetype=null good.ll")?, ["", ""]);
    assert_eq!(shell.succeeds("good.ll -o /dev/null")?, ["", ""]);
    assert_eq!(shell.file_count()?, 2);
    Ok(())
}

#[test]
fn an_error_shows_its_line_and_leaves_the_output_alone() -> Result<()> {
    let shell = Shell::new()?;
    fs::write(shell.0.path().join("out.o"), "old")?;
    let message = shell.fails("bad.ll -o out.o")?;
    assert!(
        message.starts_with("bad.ll:2:11: error: ") && message.ends_with("\n  ret i32 %missing\n          ^\n"),
        "{message}"
    );
    assert_eq!((shell.read("out.o")?, shell.file_count()?), (b"old".to_vec(), 3));
    Ok(())
}

#[test]
fn output_goes_through_a_symbolic_link() -> Result<()> {
    let shell = Shell::new()?;
    std::os::unix::fs::symlink("bad.ll", shell.0.path().join("link"))?;
    shell.succeeds("good.ll -o link")?;
    assert!(shell.read("bad.ll")?.starts_with(b"\x7fELF"));
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result<()> {
    let shell = Shell::new()?;
    fs::write(shell.0.path().join("in.bc"), b"BC\xc0\xde")?;
    let mistakes = [
        ("-function-section", "--function-sections"),
        ("-O4", "possible values"),
        ("-mcpu=pentium", "pentium"),
        ("-mtriple=aarch64_be-linux-gnu", "aarch64_be-linux-gnu"),
        ("-code-model=medium", "medium"),
        ("-passes=unroll-everything", "unroll-everything"),
        ("-print-after=lunch", "regalloc"),
        ("-Rpass=(", "bad pattern"),
        ("missing.ll", "cannot read missing.ll"),
        (".", "cannot read ."),
        ("-o missing/out.o", "cannot write missing/out.o"),
        ("in.bc", "the file ends before its module"),
    ];
    for (arguments, expected) in mistakes {
        let message = shell.fails(arguments)?;
        assert!(message.contains("error: ") && message.contains(expected), "{arguments}: {message}");
    }
    Ok(())
}

#[test]
fn mcc_describes_itself_and_its_work() -> Result<()> {
    let shell = Shell::new()?;
    for (arguments, expected) in [("-help", "--mattr"), ("--version", "mcc 0."), ("-mcpu=help", "neoverse-v2")] {
        assert!(shell.succeeds(arguments)?[0].contains(expected), "{arguments}");
    }
    for (arguments, expected) in [
        ("-time-passes", "%  regalloc\n"),
        ("-time-passes", "%  layout\n"),
        ("-print-after=select", "@twice after select"),
        ("-print-after=peephole", "@twice after peephole"),
        ("-print-after=frame", "frame: 0 bytes"),
        ("-print-after=layout", "order: block0"),
        ("-print-after=encode", ": ret"),
    ] {
        assert!(shell.succeeds(arguments)?[1].contains(expected), "{arguments}");
    }
    Ok(())
}

#[test]
fn remarks_come_from_the_passes_that_match() -> Result<()> {
    let source = fs::read(tools::home().join("../examples/complex-multiply.ll"))?;
    let report =
        |flags| tools::try_compile(&source, flags)?.map(|output| output.report("in.ll")).map_err(anyhow::Error::from);
    let applied = report("-mattr=+complxnum -Rpass=complex.*")?;
    assert!(applied.starts_with("in.ll:") && applied.contains(": remark: "), "{applied}");
    assert_eq!(report("-mattr=+complxnum -Rpass=licm -Rpass-missed=licm")?, "");
    Ok(())
}

#[test]
fn the_examples_run() -> Result<()> {
    let scratch = Scratch::new()?;
    for (name, expected) in [("hello", "Hello, AArch64!\n"), ("complex-multiply", "-7+16i -11+52i\n")] {
        let source = fs::read(tools::home().join(format!("../examples/{name}.ll")))?;
        let program = scratch.link(&[scratch.mcc(&source, "-mattr=+complxnum")?], "-static")?;
        assert_eq!(tools::qemu(&program, "max")?, expected);
    }
    Ok(())
}

#[test]
fn a_failure_of_a_standard_stream_is_an_error() -> Result<()> {
    let shell = Shell::new()?;
    fs::write(shell.0.path().join("a.c"), "int a;")?;
    let commands =
        ["mcc good.ll -o -", "mcc --help", "mcc-launcher --help", "mcc-launcher clang-22 -target aarch64 -c a.c -o -"];
    for (command, redirection) in commands.iter().flat_map(|it| [">&-", ">/dev/full", ""].map(|to| (it, to))) {
        // Without a redirection, standard output is a pipe that has no reader.
        let (_, writer) = std::io::pipe()?;
        let output = shell.build_script(&format!("\"$0\"/{command} {redirection}"))?.stdout(writer).output()?;
        let message = String::from_utf8(output.stderr)?;
        assert!(
            output.status.code() == Some(1) && message.contains("cannot write -"),
            "{command} {redirection}: {message}"
        );
    }
    let output = shell.build_script("\"$0\"/mcc -o out.o <&-")?.output()?;
    assert!(output.status.code() == Some(1) && String::from_utf8(output.stderr)?.contains("cannot read <stdin>"));
    Ok(())
}

/// SIGXFSZ is the one signal that can be made to arrive exactly while the temporary file is written.
#[test]
fn a_signal_during_the_write_leaves_no_temporary_file() -> Result<()> {
    let shell = Shell::new()?;
    let output = shell.build_script("ulimit -c 0; ulimit -f 0; exec \"$0\"/mcc good.ll -o bad.ll")?.output()?;
    assert!(!output.status.success());
    assert_eq!((shell.read("bad.ll")?, shell.file_count()?), (BAD.into(), 2));
    Ok(())
}

#[test]
fn contents_do_not_change_with_their_file() -> Result<()> {
    let scratch = Scratch::new()?;
    for length in [100_000, 5_000_001] {
        let expected = vec![b';'; length];
        let path = scratch.file("ll", &expected)?;
        let contents = mcc_backend::files::read(&path)?;
        fs::write(&path, "truncated and overwritten")?;
        assert!(*contents == *expected);
    }
    Ok(())
}

#[test]
fn stack_usage_is_reported_for_each_function() -> Result<()> {
    let shell = Shell::new()?;
    let source = "source_filename = \"frames.c\"\n\
        define void @fixed() {\n  %a = alloca [32 x i8]\n  store volatile i8 0, ptr %a\n  ret void\n}\n\
        define void @sized(i64 %n) {\n  %a = alloca i8, i64 %n\n  store volatile i8 0, ptr %a\n  ret void\n}\n";
    fs::write(shell.0.path().join("frames.ll"), source)?;
    shell.succeeds("frames.ll -stack-usage-file=frames.su")?;
    assert_eq!(shell.read("frames.su")?, b"frames.c:fixed\t32\tstatic\nframes.c:sized\t16\tdynamic\n");
    Ok(())
}

#[test]
fn the_soft_float_flag_overrides_the_features_of_a_function() -> Result<()> {
    let shell = Shell::new()?;
    let source =
        "define float @f(float %x) \"target-features\"=\"+neon\" {\n  %y = fadd float %x, %x\n  ret float %y\n}";
    fs::write(shell.0.path().join("add.ll"), source)?;
    assert!(shell.succeeds("add.ll -S -o - -float-abi=soft")?[0].contains("__addsf3"));
    Ok(())
}
