//! Translates the options of a front-end job that reach LLVM's back end directly, and not through the IR.
//!
//! Those are the options from which clang builds its `TargetMachine`: the fields of `llvm::TargetOptions` and
//! `llvm::MCTargetOptions`, the processor, the relocation and code models, the level, and `-mllvm`. Each is translated
//! or refused below, or is one of these, which need neither:
//!
//! | Options | Reason |
//! |---|---|
//! | `-ffp-contract`, `-menable-no-*`, `-mlimit-float-precision`, `-mthread-model`, `-fveclib` | They permit a transformation, and require none. |
//! | `-falign-loops`, `-mrelax-all`, `-fbinutils-version`, `--crel`, `-mmapsyms`, `-fno-unique-section-names` | They choose among encodings that link to the same program. |
//! | `-fverbose-asm`, `-fno-preserve-as-comments`, `-fno-dwarf-directory-asm`, `-no-integrated-as` | They style assembly, and mcc's suits both assemblers. |
//! | `-debugger-tuning`, `-gstrict-dwarf`, `-gcall-site-info` | They select DWARF that mcc does not write. |
//! | `-tune-cpu` | It only selects a scheduling model. |
//! | `-mnoexecstack`, `-enable-tlsdesc` | mcc always does so. |
//! | `-gdwarf64`, `-fno-xray-function-index`, `-funique-basic-block-section-names` | They refine a feature that mcc refuses. |
//! | Those for XCOFF, Mach-O, COFF, Swift and other architectures | The target is AArch64 ELF. |

use std::ffi::{OsStr, OsString};

use mcc_backend::WarningFlag;

use super::job::{Job, JobOption};
use crate::llvm_options;

/// The options that mcc has under another name, and with the same value if they have one.
const RENAMED: &[(&str, &str)] = &[
    ("-I", "-I="),
    ("-iquote", "-I="),
    ("-isystem", "-I="),
    ("-S", "-S"),
    ("-w", "-w"),
    ("-fdata-sections", "-data-sections"),
    ("-ffunction-sections", "-function-sections"),
    ("-faddrsig", "-addrsig"),
    ("-femulated-tls", "-emulated-tls=true"),
    ("-fno-emulated-tls", "-emulated-tls=false"),
    ("-fno-zero-initialized-in-bss", "-nozero-initialized-in-bss"),
    ("-massembler-fatal-warnings", "-Werror=inline-asm"),
    ("-massembler-no-warn", "-Wno-inline-asm"),
    ("-mrelocation-model", "-relocation-model="),
    ("-split-dwarf-file", "-split-dwarf-file="),
    ("-split-dwarf-output", "-split-dwarf-output="),
    ("-stack-usage-file", "-stack-usage-file="),
    ("-target-feature", "-default-mattr="),
];

/// The prefixes of the options that ask LLVM's back end for something that mcc does not do.
#[rustfmt::skip]
const REFUSED: &[&str] = &[
    "--gsframe", "-exception-model=", "-fbasic-block-address-map", "-fbasic-block-sections=",
    "-fexperimental-call-graph-section", "-fforce-dwarf-frame", "-fjmc", "-fms-hotpatch", "-fno-use-init-array",
    "-fpartition-static-data-sections", "-fseparate-named-sections", "-fsplit-machine-functions", "-fstack-size-section",
    "-fthinlto-index=", "-msave-temp-labels", "-mtls-size=", "-flto=",
];

/// The spellings of the options in [`REFUSED`] that ask for what mcc does anyway.
const DEFAULTS: &[&str] = &["-exception-model=dwarf", "-fbasic-block-sections=none", "-mtls-size=12", "-mtls-size=24"];

/// From this version on, a job has `-femulated-tls` exactly if thread-locals are emulated.
const FIRST_VERSION_WITH_EXPLICIT_TLS: u32 = 17;

/// mcc's flags for `job`, or the reason why mcc cannot do it.
pub fn translate(job: &Job) -> Result<Vec<OsString>, String> {
    // Assembly reads no file unless some include directory is named.
    let mut flags = vec!["-O0".into(), "-I=.".into()];
    // Earlier drivers leave the triple's default to the back end.
    if job.find_major_version().is_some_and(|version| version >= FIRST_VERSION_WITH_EXPLICIT_TLS) {
        flags.push("-emulated-tls=false".into());
    }
    flags.extend(job.find_value("-target-cpu").and_then(OsStr::to_str).and_then(llvm_options::translate_processor));
    for option in job.iterate_options() {
        if is_refused(option) {
            let (input, spelling) = (job.get_input().display(), format!("{} {}", option.name, option.value.display()));
            return Err(format!("{input}: the back-end option '{}' is not supported", spelling.trim_end()));
        }
        flags.extend(translate_option(option));
    }
    Ok(flags)
}

fn is_refused(JobOption { name, value, .. }: JobOption<'_>) -> bool {
    let value = value.to_str().unwrap_or_default();
    match name {
        "-exception-model" => value != "dwarf",
        "-mrelocation-model" => !matches!(value, "pic" | "static" | "dynamic-no-pic"),
        "-target-abi" => !matches!(value, "aapcs" | "aapcs-soft"),
        "-mllvm" => llvm_options::is_refused(value),
        _ => REFUSED.iter().any(|prefix| name.starts_with(prefix)) && !DEFAULTS.contains(&name),
    }
}

fn translate_option(JobOption { name, value, .. }: JobOption<'_>) -> Option<OsString> {
    if let Some((_, flag)) = RENAMED.iter().find(|entry| entry.0 == name) {
        return Some([OsStr::new(flag), value].into_iter().collect());
    }
    Some(match name.split_once('=') {
        Some(("-Rpass" | "-Rpass-missed" | "--compress-debug-sections" | "-compress-debug-sections", _)) => name.into(),
        Some(("-mcmodel", model)) if model != "default" => format!("-code-model={model}").into(),
        _ if name == "-mllvm" && value == "-generate-arange-section" => value.into(),
        _ if name == "-target-abi" && value == "aapcs-soft" => "-float-abi=soft".into(),
        _ if name.starts_with("-I") => name.into(),
        _ if name.starts_with("-O") => if name == "-O0" { "-O0" } else { "-O2" }.into(),
        _ => translate_warning_flag(name)?.into(),
    })
}

/// mcc's spelling of `flag`, if it controls a warning that mcc shares with clang.
fn translate_warning_flag(flag: &str) -> Option<&str> {
    // The limit in `-Wframe-larger-than=N` reaches mcc in the IR. The group's name may also end in `=`.
    let without_limit = flag.rsplit_once('=').map(|parts| parts.0).filter(|name| name.ends_with("frame-larger-than"));
    let flag = without_limit.unwrap_or(flag);
    flag.strip_prefix("-W")?.parse::<WarningFlag>().is_ok().then_some(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate_line(options: &str) -> Result<String, String> {
        let flags = translate(&Job::from_line(&format!("clang -cc1 {options} a.c")))?;
        Ok(flags.join(OsStr::new(" ")).into_string().unwrap())
    }

    #[test]
    fn values_are_not_taken_for_options() {
        let flags = translate_line("-Os -MT -O0 -D -fdata-sections -mrelocation-model static -Wall -Werror");
        assert_eq!(flags.unwrap(), "-O0 -I=. -O2 -relocation-model=static -Werror");
    }

    #[test]
    fn an_option_is_refused_unless_it_names_the_default() {
        for options in ["-mtls-size=32", "-target-abi darwinpcs", "-mllvm --trap-unreachable", "-fno-use-init-array"] {
            assert_eq!(translate_line(options), Err(format!("a.c: the back-end option '{options}' is not supported")));
        }
        assert!(translate_line("-mtls-size=24 -target-abi aapcs -mllvm -inline-threshold=9").is_ok());
    }
}
