//! Compiles the bitcode modules in a file that rustc has written.

use std::fs::File;
use std::path::Path;

use mcc_backend::Options;
use object::{ReadCache, ReadRef};

use super::archive;
use crate::failure::{Failure, Result};
use crate::standard_streams::report;
use crate::{code_generator, process, source_diagnostics};

/// The contents of the module or archive at `path` with objects in place of bitcode; `None` if it holds no bitcode.
pub fn compile_file(path: &Path, options: &Options) -> Result<Option<Vec<u8>>> {
    let file = ReadCache::new(File::open(path)?);
    if file.read_bytes_at(0, archive::MAGIC_LENGTH).is_ok_and(mcc_reader::is_bitcode) {
        compile_module(path, &process::read_file(path)?, options).map(Some)
    } else if archive::has_bitcode(&file) {
        let compile = |name: &str, bitcode: &[u8]| compile_module(name.as_ref(), bitcode, options);
        archive::replace_bitcode(path, &process::read_file(path)?, compile).map(Some)
    } else {
        Ok(None)
    }
}

fn compile_module(name: &Path, bitcode: &[u8], options: &Options) -> Result<Vec<u8>> {
    let render = |diagnostic| source_diagnostics::render(diagnostic, name);
    let mut output = code_generator::compile(bitcode, options).map_err(|error| Failure::Message(render(error)))?;
    report(&output.warnings.drain(..).map(render).collect::<String>());
    report(&output.report(&source_diagnostics::name_ir(name)));
    output.side_files.iter().try_for_each(|file| process::write_file(&file.path, &file.bytes))?;
    Ok(output.bytes)
}
