//! rustc's command line: what it produces, and what it asks of the back end.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};
use crate::mcc_flags::Optimizer;
use crate::{llvm_options, process};

/// The options that take no value. Every other has one, which is joined to it or is the next argument.
const SWITCHES: &[&str] = &["--help", "--test", "--verbose", "--version", "-O", "-V", "-g", "-h", "-v", "-vV", "-Vv"];

/// The unstable options that ask LLVM's back end for something that mcc does not do.
#[rustfmt::skip]
const REFUSED_UNSTABLE_OPTIONS: &[&str] = &[
    "codegen-backend", "debuginfo-compression", "emit-stack-sizes", "use-ctors-section",
];

/// The `-C` and `-Z` settings that depend on LLVM's IR passes or act on them.
#[rustfmt::skip]
const LLVM_PASS_SETTINGS: &[&str] = &[
    "autodiff", "instrument-coverage", "instrument-mcount", "instrument-xray", "llvm-args", "llvm-plugins", "no-vectorize-loops",
    "no-vectorize-slp", "passes",
    "profile-generate", "profile-sample-use", "profile-use", "remark", "sanitize", "sanitizer",
];

/// An option, or with an empty name the input.
#[derive(Debug)]
struct Argument {
    name: String,
    value: Option<String>,
}

#[derive(Debug)]
pub struct RustcArguments(Vec<Argument>);

impl RustcArguments {
    pub fn parse(words: &[OsString]) -> Result<RustcArguments> {
        let mut expanded = Vec::new();
        for word in words {
            let refuse = || Failure::from_error(format_args!("the argument '{}' is not UTF-8", word.display()));
            let word = word.to_str().ok_or_else(refuse)?;
            match word.strip_prefix('@') {
                Some(path) => {
                    let text = process::read_file(path.as_ref())?;
                    expanded.extend(String::from_utf8_lossy(&text).lines().map(str::to_owned));
                }
                None => expanded.push(word.to_owned()),
            }
        }
        let mut words = expanded.into_iter();
        let parse_next = || {
            let word = words.next()?;
            let (name, joined) = match word.split_at_checked(2) {
                _ if SWITCHES.contains(&&*word) => return Some(Argument { name: word, value: None }),
                _ if word == "-" || !word.starts_with('-') => ("", Some(&*word)),
                Some(("--", _)) => word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value))),
                Some((name, value)) if !value.is_empty() => (name, Some(value)),
                _ => (&*word, None),
            };
            let name = if name == "--codegen" { "-C" } else { name };
            Some(Argument { name: name.into(), value: joined.map(str::to_owned).or_else(|| words.next()) })
        };
        Ok(RustcArguments(std::iter::from_fn(parse_next).collect()))
    }

    fn iterate_values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(move |argument| argument.name == name).filter_map(|argument| argument.value.as_deref())
    }

    fn find_value(&self, name: &str) -> Option<&str> {
        self.iterate_values(name).next_back()
    }

    /// The value of the last `-C` or `-Z` option, as `group` says, called `key`. It is empty if the option has none.
    fn find_setting(&self, group: &str, key: &str) -> Option<&str> {
        self.iterate_values(group).rev().find_map(|setting| match_setting(setting, key))
    }

    /// Whether the boolean setting `key` is on; `None` if it is absent.
    fn find_switch(&self, group: &str, key: &str) -> Option<bool> {
        self.find_setting(group, key).map(|value| !matches!(value, "n" | "no" | "off" | "false"))
    }

    /// If `--emit` asks for `kind`, the path that it gives, which may be empty.
    fn find_emitted(&self, kind: &str) -> Option<&str> {
        let mut kinds = self.iterate_values("--emit").flat_map(|list| list.split(','));
        let is_default = kind == "link" && self.find_value("--emit").is_none();
        kinds.find_map(|entry| match_setting(entry, kind)).or(is_default.then_some(""))
    }

    fn has_crate_type(&self, crate_types: &[&str]) -> bool {
        self.iterate_values("--crate-type").flat_map(|list| list.split(',')).any(|name| crate_types.contains(&name))
    }

    fn get_target(&self) -> &str {
        self.find_value("--target").unwrap_or_default()
    }

    fn is_bare_metal(&self) -> bool {
        self.get_target().split('-').any(|part| part == "none")
    }

    /// Returns `true` if rustc would generate code for mcc's target. Cargo names no target for the host's crates.
    pub fn generates_code(&self) -> bool {
        // These two are printed in the course of a compilation, and any other request replaces it.
        let continues = |request: &str| request.starts_with("link-args") || request.starts_with("native-static-libs");
        mcc_backend::is_supported_target(self.get_target())
            && self.iterate_values("--print").all(continues)
            && ["link", "obj", "asm"].iter().any(|kind| self.find_emitted(kind).is_some())
    }

    fn get_opt_level(&self) -> &str {
        let mut levels = self.0.iter().filter_map(|argument| match (&*argument.name, &argument.value) {
            ("-O", _) => Some("3"),
            ("-C", Some(setting)) => match_setting(setting, "opt-level"),
            _ => None,
        });
        levels.next_back().unwrap_or("0")
    }

    /// Returns `true` if this command optimizes the whole program.
    fn runs_lto(&self) -> bool {
        self.find_switch("-C", "lto") == Some(true)
    }

    /// Returns `true` if the crate is compiled only as an input of a later command's link-time optimization.
    fn is_lto_input(&self) -> bool {
        self.find_switch("-C", "linker-plugin-lto") == Some(true) && self.keeps_bitcode()
    }

    /// Returns `true` if a later command may read this crate's bitcode. Cargo says so when none will.
    fn keeps_bitcode(&self) -> bool {
        self.find_switch("-C", "embed-bitcode") != Some(false)
    }

    /// Who runs the whole IR pipeline on this crate, given the user's `preference`. `None` if the crate is not
    /// optimized, or only as part of link-time optimization.
    fn select_optimizer(&self, preference: Optimizer) -> Option<Optimizer> {
        let has_setting = |key: &&str| ["-C", "-Z"].iter().any(|group| self.find_switch(group, key) == Some(true));
        let has_pipeline = self.get_opt_level() != "0" && !has_setting(&"no-prepopulate-passes");
        let optimizer = if LLVM_PASS_SETTINGS.iter().any(has_setting) { Optimizer::Llvm } else { preference };
        (has_pipeline && !self.runs_lto() && !self.is_lto_input()).then_some(optimizer)
    }

    /// The arguments with which rustc writes bitcode in place of objects, optimized unless that is left to mcc.
    pub fn rewrite_for_bitcode(&self, preference: Optimizer) -> Vec<String> {
        let is_lto_mode = |argument: &&Argument| {
            argument.name == "-C" && argument.value.as_ref().is_some_and(|it| match_setting(it, "lto").is_some())
        };
        let mut words = Vec::new();
        for Argument { name, value } in self.0.iter().filter(|argument| !is_lto_mode(argument)) {
            words.extend((!name.is_empty()).then(|| name.clone()).into_iter().chain(value.clone()));
        }
        words.push("-Clinker-plugin-lto".into());
        let level = self.get_opt_level();
        if self.runs_lto() {
            // rustc would leave thin LTO to the linker's plugin, and runs only fat LTO itself.
            words.push("-Clto=fat".into());
        } else if let Some(optimizer) = self.select_optimizer(preference) {
            // rustc would run only the pipeline that precedes LTO, and not optimize across codegen units. Since LLVM 23
            // the size levels exist only as function attributes.
            words.extend(["-Ccodegen-units=1".into(), "-Cno-prepopulate-passes".into()]);
            words.push(match optimizer {
                Optimizer::Llvm => {
                    format!("-Cpasses=default<O{}>", if matches!(level, "s" | "z") { "2" } else { level })
                }
                Optimizer::Mcc => "-Cpasses=name-anon-globals".into(),
            });
        }
        words
    }

    /// The linker that rustc would run.
    pub fn get_linker(&self) -> &Path {
        self.find_setting("-C", "linker").unwrap_or(if self.is_bare_metal() { "rust-lld" } else { "cc" }).as_ref()
    }

    /// mcc's flags for what reaches LLVM's back end outside the IR, or the reason why mcc cannot do it.
    pub fn translate_back_end_options(&self, preference: Optimizer) -> std::result::Result<Vec<OsString>, String> {
        if self.find_emitted("asm").is_some() {
            return Err("--emit=asm would run LLVM's code generator; use --emit=llvm-ir and mcc -S".into());
        }
        let llvm_lists = self.iterate_values("-C").filter_map(|setting| match_setting(setting, "llvm-args"));
        let refused_llvm_option = llvm_lists.flat_map(str::split_whitespace).find(|it| llvm_options::is_refused(it));
        let is_enabled = |key: &&str| self.find_switch("-Z", key) == Some(true);
        if let Some(option) = refused_llvm_option.or(REFUSED_UNSTABLE_OPTIONS.iter().copied().find(is_enabled)) {
            return Err(format!("the back-end option '{option}' is not supported"));
        }
        let default_model = if self.is_bare_metal() { "static" } else { "pic" };
        let model = match self.find_setting("-C", "relocation-model") {
            None | Some("default") => default_model,
            Some("pie") => "pic",
            Some(model) => model,
        };
        let mut flags = vec![format!("-relocation-model={model}"), "-I=.".into()];
        if self.find_switch("-Z", "no-generate-arange-section") != Some(true) {
            flags.push("-generate-arange-section".into());
        }
        if self.get_opt_level() == "0" {
            flags.push("-O0".into());
        }
        if self.select_optimizer(preference) == Some(Optimizer::Mcc) {
            flags.push(format!("-passes=default<O{}>", self.get_opt_level()));
        }
        if self.find_switch("-Z", "function-sections") != Some(false) {
            flags.extend(["-function-sections".into(), "-data-sections".into()]);
        }
        let feature_lists = self.iterate_values("-C").filter_map(|setting| match_setting(setting, "target-feature"));
        flags.extend(feature_lists.map(|list| format!("-default-mattr={}", list.replace(' ', ""))));
        let processor = self.find_setting("-C", "target-cpu").and_then(llvm_options::translate_processor);
        Ok(flags.into_iter().map(OsString::from).chain(processor).collect())
    }

    /// The path of the output of `kind`, whose file name has `prefix` and `extension` unless the command gives one.
    fn locate_output(&self, kind: &str, prefix: &str, extension: &str) -> Option<PathBuf> {
        let named_path = self.find_emitted(kind)?;
        if !named_path.is_empty() {
            return Some(named_path.into());
        }
        let extra = self.find_setting("-C", "extra-filename").unwrap_or_default();
        if let Some(path) = self.find_value("-o").map(Path::new) {
            let has_many_outputs = self.iterate_values("--emit").flat_map(|list| list.split(',')).count() > 1;
            let stem = path.file_stem()?.display();
            let adapted = path.with_file_name(format!("{prefix}{stem}{extra}.{extension}"));
            return Some(if has_many_outputs { adapted } else { path.into() });
        }
        let input_stem = || Path::new(self.find_value("")?).file_stem()?.to_str();
        let name = self.find_value("--crate-name").or_else(input_stem)?;
        let name = if name == "-" {
            "rust_out".into()
        } else if prefix.is_empty() {
            name.into()
        } else {
            name.replace('-', "_")
        };
        let directory = Path::new(self.find_value("--out-dir").unwrap_or_default());
        Some(directory.join(format!("{prefix}{name}{extra}.{extension}")))
    }

    pub fn find_output(&self, kind: &str, extension: &str) -> Option<PathBuf> {
        self.locate_output(kind, "", extension)
    }

    /// The outputs that may hold bitcode where objects are expected.
    pub fn list_outputs_with_code(&self) -> Vec<PathBuf> {
        let has_rlib = self.has_crate_type(&["lib", "rlib"]) && !self.keeps_bitcode();
        let has_static_library = self.has_crate_type(&["staticlib"]);
        let outputs = [
            self.locate_output("link", "lib", "rlib").filter(|_| has_rlib),
            self.locate_output("link", "lib", "a").filter(|_| has_static_library),
            self.find_output("obj", "o"),
        ];
        outputs.into_iter().flatten().collect()
    }
}

/// The value of `setting`, which is `KEY` or `KEY=VALUE`, if it has this `key`. Keys may have `_` for `-`.
fn match_setting<'a>(setting: &'a str, key: &str) -> Option<&'a str> {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    (name.replace('_', "-") == key).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> RustcArguments {
        RustcArguments::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn only_a_compilation_for_the_target_generates_code() {
        let cases = [
            ("a.rs --target aarch64-unknown-linux-gnu", true),
            ("a.rs --target=aarch64-unknown-none --emit=dep-info,link --print native-static-libs", true),
            ("a.rs --target=aarch64-unknown-linux-gnu --emit=dep-info,metadata", false),
            ("- --target=aarch64-unknown-linux-gnu --print=file-names", false),
            ("a.rs --target aarch64-apple-darwin", false),
            ("a.rs --cfg --target=aarch64-unknown-linux-gnu", false),
        ];
        for (line, expected) in cases {
            assert_eq!(parse(line).generates_code(), expected, "{line}");
        }
    }

    #[test]
    fn the_pipeline_follows_the_level_and_the_lto_mode() {
        let cases = [
            ("-O -Copt_level=0", "-Clinker-plugin-lto"),
            ("-C opt-level=z -Clto=off", "-Cpasses=default<O2>"),
            ("-O -Clinker-plugin-lto", "-Clinker-plugin-lto"),
            ("-O -Clinker-plugin-lto -Cembed-bitcode=no", "-Cpasses=default<O3>"),
            ("-O --codegen lto=thin", "-Clto=fat"),
        ];
        for (line, expected) in cases {
            assert_eq!(parse(line).rewrite_for_bitcode(Optimizer::Llvm).last().unwrap(), expected, "{line}");
        }
    }

    #[test]
    fn mcc_optimizes_only_what_does_not_need_the_passes_of_llvm() {
        let cases = [
            ("-O", Some(Optimizer::Mcc)),
            ("-O -Cinstrument-coverage", Some(Optimizer::Llvm)),
            ("-O -Z sanitizer=address", Some(Optimizer::Llvm)),
            ("-O -Clto", None),
            ("-Copt-level=0", None),
        ];
        for (line, expected) in cases {
            assert_eq!(parse(line).select_optimizer(Optimizer::Mcc), expected, "{line}");
        }
    }

    #[test]
    fn outputs_are_named_as_rustc_names_them() {
        let cases = [
            (
                "a.rs --crate-name b --crate-type lib --out-dir d -Cextra-filename=-1 -Cembed-bitcode=no",
                "d/libb-1.rlib",
            ),
            ("src/a-b.rs --crate-type=staticlib", "liba_b.a"),
            ("a.rs --crate-type=staticlib -o d/x", "d/x"),
            ("a.rs --emit=obj,link -o d/x", "d/x.o"),
            ("a.rs --emit obj=y.obj", "y.obj"),
        ];
        for (line, expected) in cases {
            assert_eq!(parse(line).list_outputs_with_code(), [Path::new(expected)], "{line}");
        }
    }
}
