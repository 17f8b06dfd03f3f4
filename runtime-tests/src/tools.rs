//! mcc, and the programs around it: front ends, linkers and qemu. A missing one fails the test.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use escargot::CargoBuild;
use mcc_backend::command_line::CommandLine;
use mcc_backend::{Diagnostic, Options, Output};
use tempfile::TempDir;

/// The triple that front ends are given.
pub const TRIPLE: &str = "aarch64-unknown-linux-gnu";

/// The optimization levels at which programs are tested.
pub const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// The time after which a program counts as hung.
pub const TIMEOUT_SECONDS: u32 = 600;

/// The folder of this package.
pub fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Builds `mcc` and `mcc-launcher` in a cargo `profile`, and returns the directory that cargo reports for them.
pub fn build_binaries(profile: &str) -> Result<PathBuf> {
    let build = |name: &str| {
        let cargo = CargoBuild::new().manifest_path(home().join("Cargo.toml")).package("mcc-backend");
        cargo.profile(profile).bin(name).run()
    };
    build("mcc-launcher")?;
    Ok(build("mcc")?.path().parent().context("the path of `mcc` has no directory")?.to_owned())
}

/// The directory of `mcc` and `mcc-launcher`: a debug build if the running test is one, and otherwise a release build.
pub fn binaries() -> Result<&'static Path> {
    static DIRECTORY: OnceLock<Result<PathBuf>> = OnceLock::new();
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    DIRECTORY.get_or_init(|| build_binaries(profile)).as_deref().map_err(|error| anyhow!("{error}"))
}

/// A command that is stopped if it hangs, with arguments that contain no spaces.
pub fn command(line: &str) -> Command {
    build_command_with_timeout(line, TIMEOUT_SECONDS)
}

/// As [`command`], for one that may take up to `timeout_seconds`.
pub fn build_command_with_timeout(line: &str, timeout_seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--verbose", &timeout_seconds.to_string()]).args(line.split_whitespace());
    command
}

/// Runs a command that must succeed, and returns its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    ensure!(output.status.success(), "`{}` ended with {}\n{stdout}{stderr}", words.join(" "), output.status);
    Ok(stdout.into_owned())
}

/// The options that mcc's flags stand for, with every self-check switched on.
pub fn options(flags: &str) -> Result<Options> {
    let flags = ["-verify-each", "-verify-regalloc"].into_iter().chain(flags.split_whitespace());
    Ok(CommandLine::from_arguments(flags)?.options)
}

/// Compiles IR through the library. The inner error is mcc's refusal.
pub fn try_compile(source: &[u8], flags: &str) -> Result<Result<Output, Diagnostic>> {
    Ok(mcc_backend::compile(source, &options(flags)?))
}

/// Compiles IR that must be accepted without a warning.
pub fn compile(source: &[u8], flags: &str) -> Result<Vec<u8>> {
    let output = try_compile(source, flags)?.map_err(|error| anyhow!("mcc {flags}: {}", error.render("input")))?;
    ensure!(output.warnings.is_empty(), "mcc {flags}: {}", output.report("input"));
    Ok(output.bytes)
}

/// The IR that clang makes of a C or C++ file.
pub fn clang_ir(source: &Path, flags: &str) -> Result<Vec<u8>> {
    let line = format!("clang-22 --target={TRIPLE} -S -emit-llvm -o - {flags}");
    Ok(run(command(&line).arg("-I").arg(home().join("include")).arg(source))?.into_bytes())
}

/// Runs a program under qemu, on a CPU such as `cortex-a53` or [`with_sve`], and returns what it prints.
pub fn qemu(program: &Path, cpu: &str) -> Result<String> {
    let folder = program.parent().context("the program is in a folder")?;
    run(command(&format!("qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu {cpu}")).arg(program).current_dir(folder))
}

/// The CPU of qemu that has every feature, and SVE vectors of a length.
pub fn with_sve(bits: u32) -> String {
    format!("max,pauth-impdef=on,sve-default-vector-length={}", bits / 8)
}

/// Whether a file is C++, by its name.
pub fn is_cxx(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "cpp")
}

/// A temporary folder in which programs are built. With `MCC_KEEP` set it is kept, and its name printed.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    files: AtomicUsize,
}

impl Scratch {
    /// An empty folder.
    pub fn new() -> Result<Scratch> {
        let keep = std::env::var_os("MCC_KEEP").is_some();
        let folder = tempfile::Builder::new().prefix("mcc-test-").disable_cleanup(keep).tempdir()?;
        if keep {
            eprintln!("keeping {}", folder.path().display());
        }
        Ok(Scratch { folder, files: AtomicUsize::new(0) })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A new name with an extension.
    pub fn fresh(&self, extension: &str) -> PathBuf {
        self.path().join(format!("{}.{extension}", self.files.fetch_add(1, Ordering::Relaxed)))
    }

    /// A new file with these contents.
    pub fn file(&self, extension: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.fresh(extension);
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// The new file that a command makes of its inputs, given `-o`.
    pub fn make(&self, extension: &str, line: &str, inputs: &[impl AsRef<OsStr>]) -> Result<PathBuf> {
        let path = self.fresh(extension);
        run(command(line).args(inputs).arg("-o").arg(&path))?;
        Ok(path)
    }

    /// mcc's object for some IR.
    pub fn mcc(&self, source: &[u8], flags: &str) -> Result<PathBuf> {
        self.file("o", compile(source, flags)?)
    }

    /// GCC's object for a C or C++ file. Its arithmetic wraps and is never fused, so that it can stand as a reference.
    pub fn gcc(&self, source: &Path, flags: &str) -> Result<PathBuf> {
        let line =
            format!("aarch64-linux-gnu-gcc -c -O1 -fPIC -fwrapv -fno-strict-aliasing -ffp-contract=off {flags} -I");
        self.make("o", &line, &[&home().join("include"), source])
    }

    /// llc's object for some IR.
    pub fn llc(&self, source: &[u8], flags: &str) -> Result<PathBuf> {
        let line = format!("llc-22 -mtriple={TRIPLE} -relocation-model=pic -filetype=obj {flags}");
        self.make("o", &line, &[self.file("ll", source)?])
    }

    /// Links objects with the C library, through GCC's driver. Any warning is an error.
    ///
    /// Besides the driver's own flags, `-lstdc++` adds the C++ library and `-fuse-ld=lld` chooses that linker.
    pub fn link(&self, objects: &[PathBuf], flags: &str) -> Result<PathBuf> {
        let path = self.fresh(if flags.contains("-shared") { "so" } else { "elf" });
        let mut driver = command("aarch64-linux-gnu-gcc -B/usr/lib/llvm-22/bin -Wl,--fatal-warnings");
        run(driver.args(objects).args(flags.split_whitespace()).args(["-lm", "-o"]).arg(&path))?;
        Ok(path)
    }
}
