//! The command line of `mcc`, for programs that take the same flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::{FileType, Options};

/// A parsed command line.
#[derive(Clone, Debug, Parser)]
#[command(name = "mcc", version, no_binary_name = true, args_override_self = true, long_about = None)]
#[command(about = "Compiles LLVM IR to AArch64 ELF objects")]
#[command(after_help = "Every long flag also works with one dash, as in LLVM's tools: -mcpu=neoverse-v2.")]
pub struct CommandLine {
    /// The IR to compile, as text or bitcode; - is standard input
    #[arg(default_value = STANDARD_STREAM)]
    pub input: PathBuf,

    /// Where to write; - is standard output [default: the input's name, ending in .o or .s]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write assembly: the same as -filetype=asm
    #[arg(short = 'S')]
    assembly: bool,

    /// Write LLVM IR: the same as -filetype=llvm
    #[arg(long)]
    emit_llvm: bool,

    /// All that the library needs to know.
    #[command(flatten)]
    pub options: Options,
}

/// The file name that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

impl CommandLine {
    /// Parses arguments, which do not start with the program's name.
    ///
    /// # Errors
    ///
    /// A flag is unknown or has a bad value; or the arguments ask for help or the version, which is then the message.
    pub fn from_arguments<T: Into<OsString>>(arguments: impl IntoIterator<Item = T>) -> Result<Self, clap::Error> {
        let command = CommandLine::command();
        let arguments = respell(&command, arguments.into_iter().map(Into::into));
        let mut line = CommandLine::from_arg_matches_mut(&mut command.try_get_matches_from(arguments)?)?;
        // The library reads files only from the directories that it is given.
        line.options.include_directories.insert(0, ".".into());
        if line.emit_llvm {
            line.options.file_type = FileType::Ir;
        } else if line.assembly {
            line.options.file_type = FileType::Assembly;
        }
        Ok(line)
    }

    /// Where the output goes. IR goes to standard output by default, since its natural name is the input's.
    pub fn output(&self) -> PathBuf {
        let extension = match self.options.file_type {
            _ if self.input == Path::new(STANDARD_STREAM) => None,
            FileType::Object => Some("o"),
            FileType::Assembly => Some("s"),
            FileType::Ir | FileType::Null => None,
        };
        match (&self.output, extension) {
            (Some(output), _) => output.clone(),
            (None, None) => STANDARD_STREAM.into(),
            (None, Some(new)) if self.input.extension().is_some_and(|old| old == "ll" || old == "bc") => {
                self.input.with_extension(new)
            }
            (None, Some(new)) => self.input.with_added_extension(new),
        }
    }
}

/// LLVM's tools take any flag with one dash or two. This gives one to single letters and two to words, as clap wants.
fn respell(command: &clap::Command, arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut options_ended = false;
    let mut value_follows = false;
    let respell_one = |argument: OsString| {
        options_ended |= argument == "--";
        let is_operand = std::mem::take(&mut value_follows) || options_ended || argument == STANDARD_STREAM;
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')).filter(|_| !is_operand) else {
            return argument;
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        value_follows =
            command.get_arguments().any(|arg| arg.get_long() == Some(flag) && arg.is_allow_hyphen_values_set());
        let is_letter = flag.chars().nth(1).is_none_or(|next| next == '=' || next.is_ascii_digit())
            || flag.starts_with(['I', 'O', 'W']);
        format!("{}{flag}", if is_letter { "-" } else { "--" }).into()
    };
    arguments.map(respell_one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::OptLevel;

    fn parse(line: &str) -> CommandLine {
        CommandLine::from_arguments(line.split_whitespace()).unwrap()
    }

    #[test]
    fn the_command_line_and_the_library_have_the_same_defaults_except_for_file_access() {
        assert_eq!(parse("").options, Options { include_directories: vec![".".into()], ..Options::default() });
    }

    #[test]
    fn one_dash_and_two_mean_the_same() {
        let one = parse("-O0 -j3 -mtriple=aarch64 -mattr -sve -mattr=+lse -function-sections in.ll -o out.o");
        let two = parse("--O=0 --j 3 --target aarch64 --mattr=-sve --mattr +lse --function-sections=1 in.ll --o=out.o");
        assert_eq!((&one.options, one.output()), (&two.options, two.output()));
        assert_eq!((one.options.level, one.options.threads), (OptLevel::None, 3));
        assert_eq!(one.options.features, ["-sve", "+lse"]);
        assert!(one.options.function_sections);
    }

    #[test]
    fn the_last_of_a_repeated_flag_wins() {
        assert_eq!(parse("-O0 -O3").options.level, OptLevel::Full);
    }

    #[test]
    fn the_default_output_never_replaces_the_input() {
        let names = [("a/b.ll", "a/b.o"), ("b.bc -S", "b.s"), ("b.o", "b.o.o"), ("b.ll -emit-llvm", "-"), ("", "-")];
        for (line, output) in names {
            assert_eq!(parse(line).output(), Path::new(output), "{line}");
        }
    }
}
