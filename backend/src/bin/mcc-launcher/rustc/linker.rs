//! Stands between rustc and the user's linker, and gives the linker objects in place of bitcode.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use super::modules;
use crate::failure::Result;
use crate::interrupt::DeferInterrupts;
use crate::mcc_flags::MccFlags;
use crate::{process, response_file};

/// The path of the link that rustc runs as its linker.
const PROXY_VARIABLE: &str = "MCC_LAUNCHER_PROXY";
const LINKER_VARIABLE: &str = "MCC_LAUNCHER_LINKER";
/// The flags that rustc's command implies, separated by spaces.
const FLAGS_VARIABLE: &str = "MCC_LAUNCHER_DERIVED_FLAGS";

/// The launcher in the role of rustc's linker.
pub struct LinkerProxy {
    linker: OsString,
    derived_flags: Vec<OsString>,
}

impl LinkerProxy {
    /// Makes `rustc` run the launcher in place of `linker`, through a link in `directory`.
    pub fn install(rustc: &mut Command, linker: &Path, derived_flags: &[OsString], directory: &Path) -> Result<()> {
        // rustc infers the syntax of the linker's arguments from its file name.
        let proxy = directory.join(linker.file_name().unwrap_or("cc".as_ref()));
        std::os::unix::fs::symlink(std::env::current_exe()?, &proxy)?;
        rustc.arg([OsStr::new("-Clinker="), proxy.as_ref()].into_iter().collect::<OsString>());
        rustc.env(PROXY_VARIABLE, proxy).env(LINKER_VARIABLE, linker);
        rustc.env(FLAGS_VARIABLE, derived_flags.join(OsStr::new(" ")));
        Ok(())
    }

    /// Returns the proxy if `program`, the name under which the launcher runs, is a link from [`Self::install`].
    pub fn detect(program: &Path) -> Option<LinkerProxy> {
        std::env::var_os(PROXY_VARIABLE).filter(|proxy| program == proxy)?;
        let derived_flags = std::env::var(FLAGS_VARIABLE).ok()?.split_whitespace().map(OsString::from).collect();
        Some(LinkerProxy { linker: std::env::var_os(LINKER_VARIABLE)?, derived_flags })
    }

    pub fn link(&self, arguments: &[OsString]) -> Result<()> {
        let options = MccFlags::from_environment()?.parse_options(&self.derived_flags)?;
        let _guard = DeferInterrupts::new();
        let directory = tempfile::tempdir()?;
        let mut words = response_file::expand(arguments)?.arguments;
        words.retain(|word| !is_plugin_option(word));
        for (index, word) in words.iter_mut().enumerate() {
            let path = Path::new(word);
            let is_input = path.extension().is_some_and(|extension| extension == "o" || extension == "rlib");
            if is_input
                && path.is_file()
                && let Some(compiled) = modules::compile_file(path, &options)?
            {
                let copy = directory.path().join(format!("{index}-{}", path.file_name().unwrap_or_default().display()));
                std::fs::write(&copy, compiled)?;
                *word = copy.into();
            }
        }
        let mut linker = Command::new(&self.linker);
        // rustc uses a response file when the arguments are too long. lld takes `-flavor NAME` only outside it.
        if let Some(file_index) = arguments.iter().position(|word| word.as_encoded_bytes().starts_with(b"@")) {
            let (direct, indirect) = words.split_at(file_index.min(words.len()));
            let path = directory.path().join("arguments");
            std::fs::write(&path, response_file::quote(indirect))?;
            linker.args(direct).arg([OsStr::new("@"), path.as_ref()].into_iter().collect::<OsString>());
        } else {
            linker.args(words);
        }
        process::run(&mut linker).map(drop)
    }
}

/// Returns `true` for the options that `-Clinker-plugin-lto` adds, which a linker without the plugin rejects.
fn is_plugin_option(word: &OsStr) -> bool {
    let bytes = word.as_encoded_bytes();
    bytes.strip_prefix(b"-Wl,").unwrap_or(bytes).starts_with(b"-plugin-opt=")
}
