//! Decides whether mcc or LLVM runs the IR passes of a compilation.

use super::job::Job;
use crate::mcc_flags::{MccFlags, Optimizer};

/// The front end's option that leaves its IR as it was generated.
pub const DISABLE_LLVM_PASSES: &str = "-disable-llvm-passes";

/// The prefixes of the options, of the driver and of the front end, that depend on LLVM's IR passes or act on them.
#[rustfmt::skip]
const LLVM_PASS_OPTIONS: &[&str] = &[
    // Instrumentation.
    "--coverage", "-coverage", "-fcoverage-mapping", "-fcs-profile-", "-finstrument-function", "-fmemory-profile",
    "-fpseudo-probe", "-fsanitize", "-fexperimental-sanitize", "-ftest-coverage", "-fxray-", "-pg",
    // Profiles, both written and read.
    "-fauto-profile", "-fprofile-",
    // Plugins, internal options, and reports about the passes.
    "-fpass-plugin", "-fplugin", "-load", "-mllvm", "-fdebug-pass-", "-fsave-optimization-record", "-opt-record-",
    // Controls that mcc's passes do not have.
    "-fno-slp-vectorize", "-fno-tree-slp-vectorize", "-fno-tree-vectorize", "-fno-unroll-loops", "-fno-vectorize",
    // The front end's own output, or a choice that the user has made.
    "-disable-llvm-optzns", DISABLE_LLVM_PASSES, "-fembed-bitcode", "-fveclib",
];

/// mcc's flag for the pipeline of a command with the options `names`, or `None` if LLVM's passes must run.
pub fn select_pipeline<'a>(names: impl Iterator<Item = &'a str>, flags: &MccFlags) -> Option<&'static str> {
    if flags.optimizer != Optimizer::Mcc {
        return None;
    }
    let mut level = "0";
    for name in names {
        if LLVM_PASS_OPTIONS.iter().any(|prefix| name.starts_with(prefix)) {
            return None;
        }
        level = name.strip_prefix("-O").unwrap_or(level);
    }
    // At `-O0` LLVM only inlines `always_inline` functions, which costs little, and `-Og` asks for few changes.
    match level {
        "" | "1" => Some("-passes=default<O1>"),
        "2" => Some("-passes=default<O2>"),
        "3" | "fast" => Some("-passes=default<O3>"),
        "s" => Some("-passes=default<Os>"),
        "z" => Some("-passes=default<Oz>"),
        _ => None,
    }
}

/// mcc's flag for the pipeline of `job`. flang always runs LLVM's passes.
pub fn select_job_pipeline(job: &Job, flags: &MccFlags) -> Option<&'static str> {
    let names = || job.iterate_options().map(|option| option.name);
    let pipeline = select_pipeline(names(), flags).filter(|_| job.is_clang())?;
    // The driver passes on `-fno-vectorize` and `-fno-slp-vectorize` by leaving these out.
    let required_options: &[&str] = match pipeline {
        "-passes=default<O1>" => &[],
        "-passes=default<Oz>" => &["-vectorize-slp"],
        _ => &["-vectorize-loops", "-vectorize-slp"],
    };
    required_options.iter().all(|&required| names().any(|name| name == required)).then_some(pipeline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pipeline_follows_the_last_level_unless_an_option_needs_llvm() {
        let flags = MccFlags::default();
        let cases = [
            ("-O0 -Os", Some("-passes=default<Os>")),
            ("-O2 -D -O3 -disable-llvm-verifier -fcoverage-compilation-dir=.", Some("-passes=default<O2>")),
            ("-O2 -O0", None),
            ("", None),
            ("-O2 -fsanitize=address", None),
            ("-O2 -mllvm -inline-threshold=0", None),
        ];
        for (line, expected) in cases {
            assert_eq!(
                select_job_pipeline(
                    &Job::from_line(&format!("clang -cc1 -vectorize-loops -vectorize-slp {line}")),
                    &flags
                ),
                expected,
                "{line}"
            );
        }
        assert_eq!(select_job_pipeline(&Job::from_line("clang -cc1 -O2 -vectorize-slp"), &flags), None);
    }
}
