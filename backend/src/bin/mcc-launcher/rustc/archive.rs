//! Replaces the bitcode members of an rlib or a static library.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use object::read::archive::ArchiveFile;
use object::{ReadCache, ReadRef};

use crate::failure::{Failure, Result};

/// The length of bitcode's magic number.
pub const MAGIC_LENGTH: u64 = 4;

/// Returns `true` if `file` is an archive with a bitcode member. It reads only the start of each member.
pub fn has_bitcode(file: &ReadCache<File>) -> bool {
    let Ok(archive) = ArchiveFile::parse(file) else { return false };
    let mut members = archive.members().map_while(|member| member.ok()).filter(|member| !member.is_thin());
    members.any(|member| file.read_bytes_at(member.file_range().0, MAGIC_LENGTH).is_ok_and(mcc_reader::is_bitcode))
}

/// The archive `bytes`, from `path`, with the result of `compile` for each bitcode member and with a new symbol index.
pub fn replace_bitcode(
    path: &Path,
    bytes: &[u8],
    mut compile: impl FnMut(&str, &[u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let describe = |error: object::Error| Failure::from_error(format_args!("cannot read {}: {error}", path.display()));
    let mut members = Vec::new();
    for member in ArchiveFile::parse(bytes).map_err(describe)?.members() {
        let member = member.map_err(describe)?;
        let (name, data) = (String::from_utf8_lossy(member.name()).into_owned(), member.data(bytes).map_err(describe)?);
        members.push(if mcc_reader::is_bitcode(data) {
            NewArchiveMember::new(compile(&name, data)?, &DEFAULT_OBJECT_READER, name)
        } else {
            NewArchiveMember::new(data, &DEFAULT_OBJECT_READER, name)
        });
    }
    Ok(write_archive(&members)?)
}

fn write_archive<'a>(members: &'a [NewArchiveMember<'a>]) -> io::Result<Vec<u8>> {
    let mut output = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(&mut output, members, ArchiveKind::Gnu, false, None)?;
    Ok(output.into_inner())
}
