//! What both front ends pass to LLVM as it is: the processor's name, and internal options, which clang takes with
//! `-mllvm` and rustc with `-Cllvm-args`.

use std::ffi::OsString;

use mcc_aarch64::features::Subtarget;

/// The prefixes of the options that change what LLVM's back end must produce. The others act on the front end's IR
/// passes, or tune passes that mcc does not have.
#[rustfmt::skip]
const REFUSED: &[&str] = &[
    "aarch64-", "align-all-", "disable-dwarf-", "dwarf-", "emulated-tls", "enable-split-machine-functions", "no-dwarf-",
    "trap-unreachable",
];

/// The prefixes of the exceptions to [`REFUSED`], which only switch or permit an optimization.
#[rustfmt::skip]
const TUNING: &[&str] = &[
    "aarch64-enable-ccmp", "aarch64-enable-gep-opt", "aarch64-enable-global-merge", "aarch64-enable-ldst-opt",
    "aarch64-enable-global-isel-at-O", "aarch64-sve-vector-bits-", "aarch64-use-aa",
];

pub fn is_refused(option: &str) -> bool {
    let is_in = |prefixes: &[&str]| prefixes.iter().any(|prefix| option.trim_start_matches('-').starts_with(prefix));
    is_in(REFUSED) && !is_in(TUNING)
}

/// mcc's flag for the default processor `name`. One that mcc does not know gets a warning from the functions that name it.
pub fn translate_processor(name: &str) -> Option<OsString> {
    Subtarget::processors().any(|known| known == name).then(|| format!("-mcpu={name}").into())
}
