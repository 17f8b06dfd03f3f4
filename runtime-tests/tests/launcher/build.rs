//! A directory to build in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use mcc_runtime_tests::tools::{self, Scratch, run};

pub const PLAIN_CLANG: &str = "clang-22 --target=aarch64-linux-gnu";
pub const CLANG: &str = "mcc-launcher clang-22 --target=aarch64-linux-gnu";
pub const HELLO: &str = "int puts(const char *); int status; int main(void) { puts(\"hello\"); return status; }\n";

/// A temporary directory whose commands have the launcher on `PATH`, and caches of their own.
pub struct Build {
    scratch: Scratch,
    /// The directories that precede `PATH`.
    pub search_path: Vec<PathBuf>,
    pub timeout_seconds: u32,
}

impl Build {
    pub fn new(files: &[(&str, &str)]) -> Result<Build> {
        let build = Build {
            scratch: Scratch::new()?,
            search_path: vec![tools::binaries()?.to_owned()],
            timeout_seconds: tools::TIMEOUT_SECONDS,
        };
        files.iter().try_for_each(|(name, text)| build.write(name, text))?;
        Ok(build)
    }

    /// As [`Build::new`], with the Rust toolchain that `scripts/test` provides for the target.
    pub fn with_cross_rust(files: &[(&str, &str)]) -> Result<Build> {
        let mut build = Build::new(files)?;
        let default_prefix = || tools::home().join("../target/cross-rust");
        build
            .search_path
            .push(std::env::var_os("MCC_CROSS_RUST").map_or_else(default_prefix, PathBuf::from).join("bin"));
        Ok(build)
    }

    pub fn command(&self, line: &str) -> Result<Command> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let directories = self.search_path.iter().cloned().chain(std::env::split_paths(&inherited));
        let mut command = tools::build_command_with_timeout(line, self.timeout_seconds);
        command.current_dir(self.scratch.path()).env("PATH", std::env::join_paths(directories)?);
        // The settings of the cargo that runs this test are not for the builds in it.
        let is_setting =
            |name: &str| ["CARGO_", "RUSTC", "RUSTFLAGS", "MCC_FLAGS"].iter().any(|it| name.starts_with(it));
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name) && name != "CARGO_HOME") {
            command.env_remove(name);
        }
        command.envs(["CCACHE_DIR", "SCCACHE_DIR"].map(|name| (name, self.path(name))));
        command.env("DISTCC_DIR", self.scratch.path());
        Ok(command)
    }

    pub fn run(&self, line: &str) -> Result<String> {
        run(&mut self.command(line)?)
    }

    pub fn run_script(&self, script: &str) -> Result<String> {
        run(self.command("sh -ec")?.arg(script))
    }

    /// Runs a command that may fail, and returns its status and its standard error.
    pub fn run_unchecked(&self, line: &str) -> Result<(Option<i32>, String)> {
        let output = self.command(line)?.output()?;
        Ok((output.status.code(), String::from_utf8(output.stderr)?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.path(name))?)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(path, text)?)
    }

    /// Returns `true` if mcc generated code in the files that the shell `pattern` matches.
    pub fn is_from_mcc(&self, pattern: &str) -> Result<bool> {
        Ok(self.run_script(&format!("llvm-readelf-22 -p .comment {pattern}"))?.contains("] mcc "))
    }
}
