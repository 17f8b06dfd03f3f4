//! Runs each file under `cases/` as a test named after its path.

use std::fs;
use std::process::ExitCode;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use mcc_runtime_tests::{Case, tools};

fn main() -> Result<ExitCode> {
    let root = tools::home().join("cases");
    let mut paths = Vec::new();
    for directory in fs::read_dir(&root)? {
        for file in fs::read_dir(directory?.path())? {
            paths.push(file?.path());
        }
    }
    let mut trials = Vec::new();
    for (path, case) in Case::load_all(&paths) {
        let name = path.strip_prefix(&root)?.display().to_string();
        let check = move || case.and_then(|case| case.check()).map_err(|error| format!("{error:#}").into());
        trials.push(Trial::test(name, check));
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
