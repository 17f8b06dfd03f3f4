//! The commands that clang's driver runs, as `-###` and `CC_PRINT_OPTIONS` list them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use mcc_backend::command_line::STANDARD_STREAM;

use super::optimizer::DISABLE_LLVM_PASSES;

/// The front-end options whose value is the next argument, if the launcher reads it or it can look like an option.
#[rustfmt::skip]
const OPTIONS_WITH_VALUES: &[&str] = &[
    "-D", "-I", "-MQ", "-MT", "-U", "-aux-target-feature", "-dependency-file", "-dumpdir", "-dwarf-debug-flags",
    "-exception-model", "-include", "-iquote", "-isystem", "-main-file-name", "-mfloat-abi", "-mllvm", "-mmlir",
    "-mrelocation-model", "-o", "-record-command-line", "-resource-dir", "-split-dwarf-file", "-split-dwarf-output", "-stack-usage-file",
    "-target-abi", "-target-cpu", "-target-feature", "-triple", "-working-directory", "-x",
];

/// The options whose value is the driver's command line, which the front end puts in the IR.
const RECORDING_OPTIONS: &[&str] = &["-dwarf-debug-flags", "-record-command-line"];

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct Job {
    words: Vec<OsString>,
}

/// An argument of a front end, with its value if that is the next argument.
#[derive(Clone, Copy, Debug)]
pub struct JobOption<'a> {
    /// The position in the job's words.
    index: usize,
    /// Empty if the argument is not UTF-8.
    pub name: &'a str,
    pub value: &'a OsStr,
}

impl Job {
    pub fn new(program: &OsStr, arguments: &[OsString]) -> Job {
        Job { words: [&[program.into()], arguments].concat() }
    }

    pub fn iterate_options(&self) -> impl Iterator<Item = JobOption<'_>> {
        let mut words = self.words.iter().enumerate().skip(1);
        std::iter::from_fn(move || {
            let (index, word) = words.next()?;
            let name = word.to_str().unwrap_or_default();
            let has_value = OPTIONS_WITH_VALUES.contains(&name) || name.starts_with("-plugin-arg-");
            let value = if has_value { words.next() } else { None };
            Some(JobOption { index, name, value: value.map_or(OsStr::new(""), |value| value.1) })
        })
    }

    /// The value of the last option called `name`.
    pub fn find_value(&self, name: &str) -> Option<&OsStr> {
        self.iterate_options().filter(|option| option.name == name).last().map(|option| option.value)
    }

    pub fn is_clang(&self) -> bool {
        self.words.get(1).is_some_and(|mode| mode == "-cc1")
    }

    /// The front end's major version, with which the name of its resource directory starts.
    pub fn find_major_version(&self) -> Option<u32> {
        Path::new(self.find_value("-resource-dir")?).file_name()?.to_str()?.split('.').next()?.parse().ok()
    }

    /// The option with which the job has LLVM generate code for mcc's target: `-emit-obj` or `-S`.
    fn find_code_generation_action(&self) -> Option<JobOption<'_>> {
        let is_front_end = self.is_clang() || self.words.get(1)? == "-fc1";
        if !is_front_end || !mcc_backend::is_supported_target(self.find_value("-triple")?.to_str()?) {
            return None;
        }
        // The driver's action is the first. One from `-Xclang` overrides it.
        let is_action = |name: &str| {
            matches!(name, "-E" | "-S" | "-analyze" | "-ast-dump" | "-ast-print" | "-fsyntax-only" | "-plugin")
                || name.starts_with("-emit-") && !matches!(name, "-emit-llvm-uselists" | "-emit-symbol-graph")
        };
        let action = self.iterate_options().filter(|option| is_action(option.name)).last()?;
        matches!(action.name, "-emit-obj" | "-S").then_some(action)
    }

    pub fn generates_code(&self) -> bool {
        self.find_code_generation_action().is_some()
    }

    pub fn writes_object(&self) -> bool {
        self.find_code_generation_action().is_some_and(|action| action.name == "-emit-obj")
    }

    /// Removes the last argument that equals `word`, if there is one.
    pub fn remove_last(&mut self, word: &str) {
        if let Some(index) = self.words.iter().rposition(|other| other == word) {
            self.words.remove(index);
        }
    }

    pub fn records_command_line(&self) -> bool {
        self.iterate_options().any(|option| RECORDING_OPTIONS.contains(&option.name))
    }

    /// Removes `text` from the copies of the driver's command line that the job records in its output.
    pub fn remove_from_recorded_command_lines(&mut self, text: &str) {
        let is_record = |option: &JobOption<'_>| RECORDING_OPTIONS.contains(&option.name);
        let indices: Vec<_> = self.iterate_options().filter(is_record).map(|option| option.index + 1).collect();
        for index in indices {
            if let Some(line) = self.words.get_mut(index)
                && let Some(start) = memchr::memmem::rfind(line.as_bytes(), text.as_bytes())
            {
                *line =
                    OsString::from_vec([&line.as_bytes()[..start], &line.as_bytes()[start + text.len()..]].concat());
            }
        }
    }

    /// The source of a front-end job.
    pub fn get_input(&self) -> &Path {
        self.words.last().map_or(Path::new(""), Path::new)
    }

    pub fn get_output(&self) -> PathBuf {
        self.resolve(self.find_value("-o").unwrap_or_default().as_ref())
    }

    /// The file that `path` names in this job, which may have a working directory of its own.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let directory = self.find_value("-working-directory").filter(|_| path != STANDARD_STREAM);
        Path::new(directory.unwrap_or_default()).join(path)
    }

    pub fn mentions(&self, path: &Path) -> bool {
        self.words.iter().any(|word| word == path)
    }

    pub fn build_command(&self) -> Command {
        build_command(&self.words)
    }

    /// The job with `action` in place of code generation, and with standard output as its output.
    pub fn build_ir_command(&self, action: &str) -> Command {
        let mut words = self.words.clone();
        if let Some(original) = self.find_code_generation_action() {
            words[original.index] = action.into();
        }
        let mut command = build_command(&words);
        command.args(["-o", STANDARD_STREAM]);
        command
    }

    /// The job without its source, which ends it as `-x LANGUAGE PATH`.
    fn without_input(&self) -> Job {
        Job { words: self.words[..self.words.len().saturating_sub(3)].to_vec() }
    }

    /// The job with IR on standard input in place of its source, and with optimized IR on standard output.
    pub fn build_optimization_command(&self) -> Command {
        let mut command = self.without_input().build_ir_command("-emit-llvm");
        command.args(["-x", "ir", STANDARD_STREAM]);
        command
    }

    /// The job with optimized IR on standard input in place of its source.
    pub fn build_code_generation_command(&self) -> Command {
        let mut command = self.without_input().build_command();
        command.args(self.is_clang().then_some(DISABLE_LLVM_PASSES)).args(["-x", "ir", STANDARD_STREAM]);
        command
    }
}

fn build_command(words: &[OsString]) -> Command {
    let mut command = Command::new(words.first().map_or(OsStr::new(""), OsString::as_os_str));
    command.args(words.iter().skip(1));
    command
}

/// Splits the driver's `listing` into its jobs and its other lines. A job is a line of words in double quotes, each
/// after a space. Within them a backslash escapes the next byte, and a line feed is an ordinary byte.
pub fn parse_listing(mut listing: &[u8]) -> (Vec<Job>, Vec<String>) {
    let (mut jobs, mut other_lines) = (Vec::new(), Vec::new());
    while !listing.is_empty() {
        let words: Vec<_> = std::iter::from_fn(|| parse_word(&mut listing)).collect();
        let line_length = memchr::memchr(b'\n', listing).map_or(listing.len(), |index| index + 1);
        if words.is_empty() {
            other_lines.push(String::from_utf8_lossy(&listing[..line_length]).into_owned());
        } else {
            jobs.push(Job { words });
        }
        listing = &listing[line_length..];
    }
    (jobs, other_lines)
}

fn parse_word(listing: &mut &[u8]) -> Option<OsString> {
    let mut bytes = listing.strip_prefix(b" \"")?.iter();
    let mut word = Vec::new();
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *listing = bytes.as_slice();
    Some(OsString::from_vec(word))
}

#[cfg(test)]
impl Job {
    pub fn from_line(line: &str) -> Job {
        Job { words: line.split_whitespace().map(OsString::from).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_split_into_jobs_and_other_lines() {
        let (jobs, other_lines) =
            parse_listing(b"Target: x\n \"cc\" \"-DA=\\\"\\$\n\\\\\" \"\"\n (in-process)\n \"ld\"\n");
        assert_eq!(
            jobs.iter().map(|job| &job.words[..]).collect::<Vec<_>>(),
            [&["cc", "-DA=\"$\n\\", ""][..], &["ld"]]
        );
        assert_eq!(other_lines, ["Target: x\n", " (in-process)\n"]);
    }

    #[test]
    fn only_the_last_action_for_a_supported_target_generates_code() {
        let cases = [
            ("-cc1 -triple aarch64 -emit-obj -MT -E", true),
            ("-cc1 -triple aarch64 -S -emit-llvm-uselists", true),
            ("-cc1 -triple aarch64 -emit-obj -emit-pch", false),
            ("-cc1 -triple aarch64 -emit-llvm-bc", false),
            ("-cc1 -triple arm64-apple-macosx -emit-obj", false),
            ("-cc1as -triple aarch64 -S", false),
        ];
        for (line, expected) in cases {
            assert_eq!(Job::from_line(&format!("clang {line}")).generates_code(), expected, "{line}");
        }
    }
}
