//! The two compilers, as commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mcc_runtime_tests::tools::{Scratch, TRIPLE, build_binaries, command, run};

use crate::cache::cached;

/// A command is timed this often, and the best time counts.
const RUNS: usize = 5;
/// A slow command is not repeated for longer than this.
const PATIENCE: Duration = Duration::from_secs(5);

/// mcc and llc, at one optimization level.
#[derive(Debug)]
pub struct Compilers {
    mcc: PathBuf,
    level: String,
}

impl Compilers {
    /// Without a path to mcc, this builds it.
    pub fn new(mcc: Option<PathBuf>, level: u8) -> Result<Compilers> {
        let mcc = match mcc {
            Some(path) => path,
            None => build_binaries("release")?.join("mcc"),
        };
        Ok(Compilers { mcc, level: format!("-O{level}") })
    }

    /// mcc's command for a file. With 0 threads it uses all cores.
    pub(crate) fn mcc(&self, ir: &Path, object: &Path, threads: usize) -> Command {
        let mut mcc = Command::new(&self.mcc);
        mcc.args([&self.level, &format!("-j{threads}")]).arg(ir).arg("-o").arg(object);
        mcc
    }

    /// clang under the launcher that lies beside mcc, with mcc's optimizer on one thread.
    pub(crate) fn build_launcher_command(&self) -> Command {
        let mut launcher = Command::new(self.mcc.with_file_name("mcc-launcher"));
        launcher.args(["clang-22", "-Xmcc=-j1"]);
        launcher
    }

    pub(crate) fn llc(&self, ir: &Path, object: &Path) -> Command {
        let mut llc = Command::new("llc-22");
        llc.args([&self.level, "-mtriple", TRIPLE, "-relocation-model=pic", "-filetype=obj"])
            .arg(ir)
            .arg("-o")
            .arg(object);
        llc
    }

    /// llc's object and mcc's.
    pub(crate) fn objects(&self, ir: &Path, scratch: &Scratch) -> Result<[PathBuf; 2]> {
        let theirs = cached("llc.o", (fs::read(ir)?, &self.level), |object| run(&mut self.llc(ir, object)).map(drop))?;
        let ours = scratch.fresh("o");
        run(&mut self.mcc(ir, &ours, 0))?;
        Ok([theirs, ours])
    }
}

/// The best wall time of a command, in seconds.
pub(crate) fn seconds(mut compiler: Command) -> Result<f64> {
    let mut times = Vec::new();
    while times.len() < RUNS && times.iter().sum::<Duration>() < PATIENCE {
        let start = Instant::now();
        ensure!(compiler.status()?.success(), "{compiler:?} failed");
        times.push(start.elapsed());
    }
    Ok(times.into_iter().min().unwrap_or_default().as_secs_f64())
}

/// The peak resident memory of a command, in KiB.
pub(crate) fn peak_memory(compiler: &Command) -> Result<f64> {
    let mut time = command("time --format=%M --output=/dev/stdout");
    Ok(run(time.arg(compiler.get_program()).args(compiler.get_args()))?.trim().parse()?)
}
