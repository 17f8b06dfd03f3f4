//! What a compilation is asked to do. The comments here are also the text of `mcc --help`.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args, ValueEnum};
use mcc_aarch64::features::Subtarget;
use mcc_ir::AttributeSet;

use crate::WarningFlag;

/// The form of the output.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum FileType {
    /// An ELF object
    #[default]
    #[value(name = "obj")]
    Object,
    /// Assembly for GNU as or clang
    #[value(name = "asm")]
    Assembly,
    /// LLVM IR, after the mid-level passes
    #[value(name = "llvm")]
    Ir,
    /// Nothing: compile, and drop the result
    #[value(name = "null")]
    Null,
}

/// How hard to optimize.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum OptLevel {
    /// Compile as fast as possible
    #[value(name = "0")]
    None,
    /// Run every pass; 1 and 3 mean the same
    #[default]
    #[value(name = "2", aliases = ["1", "3"])]
    Full,
}

/// Where the code may be loaded.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum RelocationModel {
    /// At any address: for every kind of linked output
    #[default]
    Pic,
    /// At an address fixed at link time
    #[value(alias = "dynamic-no-pic")]
    Static,
}

/// How far apart code and data may lie.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum CodeModel {
    /// Within 4 GiB; also serves for tiny
    #[default]
    #[value(alias = "tiny")]
    Small,
    /// Anywhere in the address space
    Large,
}

/// Where floating-point values are passed and computed.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum FloatAbi {
    /// In floating-point registers, in each function that has +fp-armv8
    #[default]
    #[value(alias = "default")]
    Hard,
    /// In general registers and by library calls, in every function
    Soft,
}

/// How the debug sections of an object are compressed.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, ValueEnum)]
pub enum DebugCompression {
    /// Not at all
    #[default]
    None,
    /// With zlib, which all tools read
    Zlib,
    /// With Zstandard
    Zstd,
}

/// Which functions keep a frame record in `x29`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum FramePointer {
    /// Every function
    All,
    /// Functions that make calls; x29 is reserved in the others
    NonLeaf,
    /// Functions that make calls
    NonLeafNoReserve,
    /// None, but x29 is reserved
    Reserved,
    /// Only functions that need one
    None,
}

/// Makes a flag take `=true` or `=false` optionally, as llc's do.
trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Arg {
        let arg = self.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true);
        arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).default_missing_value("true")
    }
}

/// The settings of one compilation. Start from [`Options::default`] and set fields.
#[derive(Clone, PartialEq, Eq, Default, Debug, Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// The form of the output
    #[arg(long = "filetype", value_name = "TYPE", value_enum, default_value_t)]
    pub file_type: FileType,

    /// The optimization level
    #[arg(short = 'O', value_name = "LEVEL", value_enum, default_value_t)]
    pub level: OptLevel,

    /// The most threads to use; 0 means one for each core
    #[arg(short = 'j', value_name = "N", default_value_t)]
    pub threads: usize,

    /// A directory in which assembly's .include and .incbin look for files, after the working directory
    #[arg(short = 'I', value_name = "DIR")]
    pub include_directories: Vec<PathBuf>,

    /// The target triple, which must be little-endian AArch64 ELF
    #[arg(long, visible_aliases = ["mtriple", "march"], value_name = "TRIPLE", help_heading = "Target")]
    pub target: Option<String>,

    /// The processor of functions that name none; "help" lists them
    #[arg(long = "mcpu", value_name = "NAME", help_heading = "Target")]
    pub cpu: Option<String>,

    /// Features to add or remove, such as +sve2,-lse; "help" lists them
    #[arg(long = "mattr", value_name = "FEATURES", allow_hyphen_values = true, help_heading = "Target")]
    pub features: Vec<String>,

    /// The features of module-level assembly and of functions that name none
    #[arg(long = "default-mattr", value_name = "FEATURES", allow_hyphen_values = true, help_heading = "Target")]
    pub default_features: Vec<String>,

    /// Where the code may be loaded
    #[arg(long, value_name = "MODEL", value_enum, default_value_t, help_heading = "Target")]
    pub relocation_model: RelocationModel,

    /// How far apart code and data may lie
    #[arg(long, value_name = "MODEL", value_enum, default_value_t, help_heading = "Target")]
    pub code_model: CodeModel,

    /// The frame-pointer mode of functions that name none
    #[arg(long, value_name = "MODE", value_enum, help_heading = "Target")]
    pub frame_pointer: Option<FramePointer>,

    /// Where floating-point values are passed and computed
    #[arg(long, value_name = "ABI", value_enum, default_value_t, help_heading = "Target")]
    pub float_abi: FloatAbi,

    /// Reach thread-locals through __emutls_get_address [default: as the triple says]
    #[arg(long, switch(), help_heading = "Target")]
    pub emulated_tls: Option<bool>,

    /// Put each function in a section of its own
    #[arg(long, switch(), default_value_t, help_heading = "Object file")]
    pub function_sections: bool,

    /// Put each variable in a section of its own
    #[arg(long, switch(), default_value_t, help_heading = "Object file")]
    pub data_sections: bool,

    /// Put variables that are zero in .data, not in .bss
    #[arg(long, switch(), default_value_t, help_heading = "Object file")]
    pub nozero_initialized_in_bss: bool,

    /// List the symbols whose addresses matter, for the linker's --icf=safe
    #[arg(long, switch(), default_value_t, help_heading = "Object file")]
    pub addrsig: bool,

    /// Where to write the frame size of each function
    #[arg(long, value_name = "PATH", help_heading = "Object file")]
    pub stack_usage_file: Option<PathBuf>,

    /// Split the debug information, and record this name for the debugger to find the split part by
    #[arg(long, value_name = "NAME", help_heading = "Debug information")]
    pub split_dwarf_file: Option<PathBuf>,

    /// Where to write the split part [default: in the object itself]
    #[arg(long, value_name = "PATH", help_heading = "Debug information")]
    pub split_dwarf_output: Option<PathBuf>,

    /// How to compress the debug sections of an object
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t, help_heading = "Debug information")]
    pub compress_debug_sections: DebugCompression,

    /// Add .debug_aranges, which maps addresses to compilation units
    #[arg(long, switch(), default_value_t, help_heading = "Debug information")]
    pub generate_arange_section: bool,

    /// How to treat warnings: -Werror, -Wno-error, -Werror=NAME, -Wno-error=NAME, -WNAME or -Wno-NAME
    #[arg(short = 'W', value_name = "FLAG", help_heading = "Warnings")]
    pub warning_flags: Vec<WarningFlag>,

    /// Report no warnings, whatever the -W flags say
    #[arg(short = 'w', help_heading = "Warnings")]
    pub suppress_warnings: bool,

    /// The mid-level passes to run, with commas between, in place of the level's own; or the whole optimizer:
    /// `default<O2>`, and likewise O1, O3, Os and Oz
    #[arg(long, value_name = "LIST")]
    pub passes: Option<String>,

    /// Skip every run of a pass after this many, and list them all; -1 skips none
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Inspection")]
    pub opt_bisect_limit: Option<i64>,

    /// Report what the passes that match did
    #[arg(long = "Rpass", value_name = "REGEX", help_heading = "Inspection")]
    pub report_applied: Option<String>,

    /// Report what the passes that match could not do, and why
    #[arg(long = "Rpass-missed", value_name = "REGEX", help_heading = "Inspection")]
    pub report_missed: Option<String>,

    /// Print each function after these passes or phases
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Inspection")]
    pub print_after: Vec<String>,

    /// Report the time spent in each phase
    #[arg(long, help_heading = "Inspection")]
    pub time_passes: bool,

    /// Verify the IR after every pass, not only on input
    #[arg(long, help_heading = "Inspection")]
    pub verify_each: bool,

    /// Check each register allocation symbolically
    #[arg(long, alias = "verify-machineinstrs", help_heading = "Inspection")]
    pub verify_regalloc: bool,
}

impl Options {
    /// The processor of a function with `attributes`, after the final changes in `features`.
    pub(crate) fn create_subtarget(&self, features: &str, attributes: &AttributeSet) -> Result<Subtarget, String> {
        let defaults = if attributes.string("target-features").is_none() { &self.default_features[..] } else { &[] };
        Subtarget::new(self.cpu.as_deref().unwrap_or(""), &format!("{},{features}", defaults.join(",")), attributes)
    }
}
