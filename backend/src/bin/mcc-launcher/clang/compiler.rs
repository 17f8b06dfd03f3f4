//! Finds the real compiler behind symbolic links to the launcher, caches and build farms.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::failure::{Failure, Result};

/// The programs that take a compiler's command, or stand for the compiler through a link of its name.
const WRAPPERS: [&str; 5] = ["buildcache", "ccache", "distcc", "icecc", "sccache"];

#[derive(Debug)]
pub struct Compiler {
    /// A compiler that is neither the launcher nor one of the [`WRAPPERS`].
    path: PathBuf,
    /// The words that run the compiler through a wrapper.
    wrapper_command: Option<[OsString; 2]>,
}

impl Compiler {
    /// Splits `command`, which is not empty, into the compiler and its arguments.
    pub fn from_command(command: &[OsString]) -> Result<(Compiler, &[OsString])> {
        let wrapper_count = command[..command.len() - 1].iter().take_while(|word| is_wrapper(word.as_ref())).count();
        let (name, arguments) = (&command[wrapper_count], &command[wrapper_count + 1..]);
        if is_wrapper(name.as_ref()) || name.as_encoded_bytes().starts_with(b"-") {
            return Err(Failure::from_error(format_args!("expected a compiler, found '{}'", name.display())));
        }
        let first_match = find_executables(name).next();
        let first_match = first_match.ok_or_else(|| describe_missing_compiler(name))?;
        let target = first_match.canonicalize()?;
        let masquerading_wrapper = is_wrapper(&target).then(|| target.clone().into_os_string());
        let (path, word) = if masquerading_wrapper.is_some() || is_launcher(&target) {
            let name = first_match.file_name().unwrap_or_default();
            let path = find_real_compiler(name).ok_or_else(|| describe_missing_compiler(name))?;
            (path.clone(), path.into())
        } else {
            // A build farm looks the name up on another machine, so it gets the name as the user wrote it.
            (first_match, name.clone())
        };
        if wrapper_count > 1 {
            return Err(Failure::from_error(
                "expected one wrapper before the compiler; chain others with CCACHE_PREFIX",
            ));
        }
        let wrapper = command[..wrapper_count].first().cloned().or(masquerading_wrapper);
        Ok((Compiler { path, wrapper_command: wrapper.map(|wrapper| [wrapper, word]) }, arguments))
    }

    /// The compiler for a link called `[mcc-][TRIPLE-]CLANG`, and the `--target` argument if the name needs one.
    pub fn from_link_name(link_name: &OsStr) -> Result<(Compiler, Option<OsString>)> {
        let link_name = link_name.to_string_lossy();
        let name = link_name.strip_prefix("mcc-").unwrap_or(&link_name);
        let (path, target_argument) = match (find_real_compiler(name.as_ref()), split_target_prefix(name)) {
            (None, Some((triple, name))) => {
                (find_real_compiler(name.as_ref()), Some(format!("--target={triple}").into()))
            }
            (path, _) => (path, None),
        };
        let path = path.ok_or_else(|| describe_missing_compiler(name.as_ref()))?;
        Ok((Compiler { path, wrapper_command: None }, target_argument))
    }

    pub fn get_name(&self) -> &str {
        self.path.file_name().and_then(OsStr::to_str).unwrap_or_default()
    }

    /// Returns `true` if the command runs clang's own executable. A script might run a wrapper.
    pub fn is_plain_clang(&self) -> bool {
        let mut magic = [0; 2];
        self.wrapper_command.is_none()
            && self.path.canonicalize().is_ok_and(|path| get_file_name(&path).starts_with(b"clang"))
            && File::open(&self.path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && magic != *b"#!"
    }

    pub fn build_command(&self) -> Command {
        Command::new(&self.path)
    }

    pub fn build_wrapper_command(&self) -> Option<Command> {
        let [wrapper, compiler] = self.wrapper_command.as_ref()?;
        let mut command = Command::new(wrapper);
        command.arg(compiler);
        Some(command)
    }
}

/// Splits a name such as `aarch64-linux-gnu-clang-22` into the triple and the compiler.
pub fn split_target_prefix(name: &str) -> Option<(&str, &str)> {
    name.find("-clang").map(|index| (&name[..index], &name[index + 1..]))
}

fn describe_missing_compiler(name: &OsStr) -> Failure {
    Failure::from_error(format_args!("cannot find the compiler {}", name.display()))
}

fn get_file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

fn is_wrapper(path: &Path) -> bool {
    WRAPPERS.iter().any(|wrapper| wrapper.as_bytes() == get_file_name(path))
}

/// Returns `true` if `canonical_path` is this or another installation of the launcher.
fn is_launcher(canonical_path: &Path) -> bool {
    get_file_name(canonical_path).starts_with(b"mcc-launcher")
        || std::env::current_exe().is_ok_and(|launcher| launcher == canonical_path)
}

/// The first program called `name` on `PATH` that is not a link to the launcher or to a wrapper, either of which would
/// run the launcher again.
fn find_real_compiler(name: &OsStr) -> Option<PathBuf> {
    find_executables(name).find(|path| path.canonicalize().is_ok_and(|path| !is_wrapper(&path) && !is_launcher(&path)))
}

/// The executables for which `name` can stand, in the order of `PATH`.
fn find_executables(name: &OsStr) -> impl Iterator<Item = PathBuf> {
    let candidates: Vec<PathBuf> = if name.as_encoded_bytes().contains(&b'/') {
        vec![name.into()]
    } else {
        let directories = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&directories).map(|directory| Path::new(".").join(directory).join(name)).collect()
    };
    let is_executable = |file: std::fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
    candidates.into_iter().filter(move |path| path.metadata().is_ok_and(is_executable))
}
