//! The arguments of clang's driver. They only select a strategy; what a command does is read from its jobs.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mcc_backend::command_line::STANDARD_STREAM;

use super::compiler::split_target_prefix;
use crate::failure::{Failure, Result};
use crate::mcc_flags::MccFlags;
use crate::response_file;

/// The flags with which the driver generates no code.
const EARLY_STOPS: &[&str] = &["-###", "-E", "-M", "-MM", "--version", "-fsyntax-only"];

/// The prefixes of the flags that give a compilation other jobs than the usual one, or that record the command line,
/// in which the launcher's additions must not appear.
#[rustfmt::skip]
const NEEDS_PLAN: &[&str] = &[
    "--analyze", "--language", "--output", "--precompile", "--save-temps", "-MJ", "-S", "-emit-", "-fembed-bitcode",
    "-fmodule-output", "-fno-integrated-as", "-fopenmp-targets", "-frecord-", "-grecord-", "-no-integrated-as",
    "-save-temps", "-working-directory",
];

const SOURCE_EXTENSIONS: &[&str] = &["C", "c", "c++", "cc", "cpp", "cxx", "i", "ii"];

#[derive(Debug)]
pub struct DriverArguments {
    /// What clang is given: the user's arguments without `-Xmcc`.
    original: Vec<OsString>,
    /// The same, with response files expanded.
    expanded: Vec<OsString>,
}

impl DriverArguments {
    /// Parses `arguments`, and moves the values of `-Xmcc` to `flags`.
    pub fn parse(arguments: &[OsString], flags: &mut MccFlags) -> Result<DriverArguments> {
        let expansion = response_file::expand(arguments)?;
        let word_count = expansion.arguments.len();
        let mut expanded = Vec::with_capacity(word_count);
        let mut words = expansion.arguments.into_iter();
        while let Some(word) = words.next() {
            match word.as_bytes().strip_prefix(b"-Xmcc") {
                Some([]) => flags.push(words.next().ok_or_else(|| Failure::from_error("-Xmcc requires a flag"))?)?,
                Some([b'=', flag @ ..]) => flags.push(OsStr::from_bytes(flag).into())?,
                _ => expanded.push(word),
            }
        }
        // Response files stay where possible, since their contents may not fit on a command line.
        let is_rewritten = expansion.has_consumed_pipe || expanded.len() != word_count;
        Ok(DriverArguments { original: if is_rewritten { expanded.clone() } else { arguments.to_vec() }, expanded })
    }

    pub fn get_original(&self) -> &[OsString] {
        &self.original
    }

    /// The flags that a compilation by mcc adds, with `extra_flags`.
    pub fn list_additions<'a>(&self, extra_flags: &[&'a str]) -> Vec<&'a str> {
        // Without link-time optimization clang runs its whole pipeline, and itself rejects the features that need it.
        let mut additions = [&["-fno-lto"], extra_flags].concat();
        if self.iterate_words().any(|word| word.starts_with("-flto-") || word == "-funified-lto") {
            additions.push("-Qunused-arguments");
        }
        // The driver's standard error is a pipe, so it cannot see the terminal.
        let has_color_terminal = std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|terminal| terminal != "dumb")
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let chooses_color = |word: &str| word.contains("color-diagnostics") || word.contains("diagnostics-color");
        if has_color_terminal && !self.iterate_words().any(chooses_color) {
            additions.push("-fcolor-diagnostics");
        }
        additions
    }

    /// The arguments for a compilation by mcc, with [`Self::list_additions`].
    pub fn extend(&self, extra_flags: &[&str]) -> Vec<OsString> {
        let has_terminator = self.iterate_words().any(|word| word == "--");
        let mut arguments = if has_terminator { &self.expanded } else { &self.original }.clone();
        let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
        arguments.splice(end..end, self.list_additions(extra_flags).into_iter().map(OsString::from));
        arguments
    }

    pub fn contains(&self, flag: &str) -> bool {
        // `-Xlinker -E` is for another tool.
        let is_forwarded = |index: usize| index > 0 && self.expanded[index - 1].as_bytes().starts_with(b"-X");
        self.expanded.iter().enumerate().any(|(index, word)| word == flag && !is_forwarded(index))
    }

    pub fn stops_before_code_generation(&self) -> bool {
        EARLY_STOPS.iter().any(|flag| self.contains(flag))
    }

    /// The value of the last `flag`, which is the next argument or is joined to the flag.
    pub fn find_value(&self, flag: &str) -> Option<&OsStr> {
        self.expanded.iter().enumerate().rev().find_map(|(index, word)| {
            match word.as_bytes().strip_prefix(flag.as_bytes())? {
                [] => self.expanded.get(index + 1).map(OsString::as_os_str),
                joined => Some(OsStr::from_bytes(joined)),
            }
        })
    }

    /// The output, if the command most likely has one job, which compiles C or C++ to an object for mcc's target.
    pub fn predict_single_object(&self, compiler_name: &str) -> Option<&Path> {
        let output = Path::new(self.find_value("-o")?);
        let named_triple = self.find_value("--target=").or_else(|| self.find_value("-target"));
        let triple = named_triple.and_then(OsStr::to_str).or(split_target_prefix(compiler_name).map(|parts| parts.0));
        let is_source = |word: &str| {
            !word.starts_with('-') && word.rsplit_once('.').is_some_and(|parts| SOURCE_EXTENSIONS.contains(&parts.1))
        };
        // A pipe could not be read again after a wrong prediction.
        let is_likely = self.contains("-c")
            && triple.map_or(cfg!(all(target_arch = "aarch64", target_os = "linux")), mcc_backend::is_supported_target)
            && self.iterate_words().any(|word| is_source(word) && Path::new(word).is_file())
            && self.find_value("-x").is_none_or(|language| language == "c" || language == "c++")
            && !self.iterate_words().any(|word| NEEDS_PLAN.iter().any(|prefix| word.starts_with(prefix)))
            && is_replaceable(output);
        is_likely.then_some(output)
    }

    pub fn iterate_words(&self) -> impl Iterator<Item = &str> {
        self.expanded.iter().filter_map(|word| word.to_str())
    }
}

/// Returns `true` if bitcode that is written to `output` can be read back and replaced.
pub fn is_replaceable(output: &Path) -> bool {
    output != STANDARD_STREAM && output.symlink_metadata().ok().is_none_or(|existing| existing.is_file())
}
