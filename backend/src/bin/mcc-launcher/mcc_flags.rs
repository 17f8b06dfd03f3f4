//! The flags that the user addresses to mcc, with `-Xmcc` or in `MCC_FLAGS`.

use std::ffi::OsString;

use mcc_backend::Options;
use mcc_backend::command_line::CommandLine;

use crate::failure::{Failure, Result};

pub const VARIABLE: &str = "MCC_FLAGS";

/// Who runs the IR passes, where a compilation leaves the choice.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Optimizer {
    Llvm,
    #[default]
    Mcc,
}

/// The flags for one command. The launcher's own are known before the front end runs.
#[derive(Default, Debug)]
pub struct MccFlags {
    /// `-fallback`: whether the front end compiles a file that mcc refuses.
    pub allows_fallback: bool,
    /// `-optimizer=llvm` or `-optimizer=mcc`.
    pub optimizer: Optimizer,
    /// The flags of the `mcc` command.
    forwarded: Vec<OsString>,
}

impl MccFlags {
    pub fn from_environment() -> Result<MccFlags> {
        let mut flags = MccFlags::default();
        std::env::var(VARIABLE).unwrap_or_default().split_whitespace().try_for_each(|flag| flags.push(flag.into()))?;
        Ok(flags)
    }

    pub fn push(&mut self, flag: OsString) -> Result<()> {
        let name = flag.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        match name.map(|name| name.split_once('=').unwrap_or((name, ""))) {
            Some(("fallback", "")) => self.allows_fallback = true,
            Some(("optimizer", "llvm")) => self.optimizer = Optimizer::Llvm,
            Some(("optimizer", "mcc")) => self.optimizer = Optimizer::Mcc,
            Some(("optimizer", value)) => {
                return Err(Failure::from_error(format_args!("-optimizer takes llvm or mcc, not '{value}'")));
            }
            _ => self.forwarded.push(flag),
        }
        Ok(())
    }

    /// Parses `derived_flags`, which the front end's command implies, and then the user's, which override them.
    pub fn parse_options(&self, derived_flags: &[OsString]) -> Result<Options> {
        // LLVM's own message about an unknown feature is not subject to the front end's `-Werror` either.
        let defaults = [OsString::from("-Wno-error=unknown-target")];
        let line = CommandLine::from_arguments(defaults.iter().chain(derived_flags).chain(&self.forwarded));
        Ok(line.map_err(|error| Failure::Message(format!("mcc-launcher: {error}")))?.options)
    }
}
