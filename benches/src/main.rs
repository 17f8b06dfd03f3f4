//! The command that compares mcc with llc.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};
use mcc_benches::compilers::Compilers;
use mcc_benches::{builds, compare, kernels, rank};

/// Measures mcc beside llc. Downloads and IR are kept in target/benches.
#[derive(Parser)]
struct Arguments {
    /// What to measure [default: the programs, then the kernels]
    #[command(subcommand)]
    task: Option<Task>,

    /// The mcc to measure [default: a release build of this tree]
    #[arg(long, global = true)]
    mcc: Option<PathBuf>,

    /// The optimization level of both compilers
    #[arg(short = 'O', global = true, default_value_t = 2)]
    level: u8,
}

#[derive(Subcommand)]
enum Task {
    /// Whole builds of the C and C++ programs, through the launcher with mcc's optimizer and with clang alone
    Builds {
        /// Only the programs whose name contains one of these
        names: Vec<String>,
    },
    /// Compile time, memory, executed instructions, modelled cycles and size on real programs
    Programs {
        /// Only the programs whose name contains one of these
        names: Vec<String>,
        /// Also draw the speeds in this SVG file
        #[arg(long)]
        chart: Option<PathBuf>,
    },
    /// Modelled cycles of complex-number loops
    Kernels {
        /// Only the rows whose name contains one of these
        names: Vec<String>,
    },
    /// The functions of a program by the instructions that they execute
    Rank {
        /// The name of a program, or an .ll file with a main function
        program: String,
        /// Functions whose hottest code to list
        functions: Vec<String>,
    },
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let compilers = Compilers::new(arguments.mcc, arguments.level)?;
    match arguments.task {
        Some(Task::Builds { names }) => builds::run(&compilers, &names),
        Some(Task::Programs { names, chart }) => compare::run(&compilers, &names, chart.as_deref()),
        Some(Task::Kernels { names }) => kernels::run(&compilers, &names),
        Some(Task::Rank { program, functions }) => rank::run(&compilers, &program, &functions),
        None => compare::run(&compilers, &[], None).and(kernels::run(&compilers, &[])),
    }
}
