//! The files that `.include` and `.incbin` read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::{Step, quote};

impl Assembler<'_> {
    /// Reads up to `limit` bytes, from `offset` on, of the first regular file called `name` in the include directories.
    pub(super) fn read_file(&self, name: &[u8], offset: u64, limit: u64) -> Step<Vec<u8>> {
        let (directories, shown) = (self.include_directories, quote(name));
        if directories.is_empty() {
            return Err(format!("reading the file `{shown}` requires an include directory in the options"));
        }
        let name = str::from_utf8(name).map_err(|_| format!("the file name `{shown}` is not UTF-8"))?;
        let path = directories.iter().map(|directory| directory.join(name)).find(|path| path.is_file());
        let path = path.ok_or_else(|| format!("the file `{shown}` is in no include directory"))?;
        let mut contents = Vec::new();
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(offset))?;
            file.take(limit).read_to_end(&mut contents)
        });
        read.map(|_| contents).map_err(|error| format!("cannot read the file `{shown}`: {error}"))
    }

    /// `.incbin "file", offset, size`.
    pub(super) fn include_binary(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let name = cursor.string()?;
        let (offset, size) = (self.optional_number(cursor)?.unwrap_or(0), self.optional_number(cursor)?);
        let to_unsigned = |number: i64| u64::try_from(number).map_err(|_| "the offset or the size is negative");
        // One byte past the limit is enough for `append` to report it.
        let limit = to_unsigned(size.unwrap_or(i64::MAX))?.min(self.count_free_bytes() + 1);
        let contents = self.read_file(&name, to_unsigned(offset)?, limit)?;
        self.append(&contents, 1, false)
    }
}
