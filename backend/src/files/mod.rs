//! Reading the input and writing the output, as the binaries do it.

#[cfg(unix)]
mod signals;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::{MmapMut, MmapOptions};

use crate::command_line::STANDARD_STREAM;

/// Positions in the source are 32 bits wide. One byte more is read, so that the reader sees and refuses the excess.
const MAX_INPUT_BYTES: u64 = u32::MAX as u64 + 1;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The initial buffer for a stream of unknown length.
const MIN_BUFFER_BYTES: usize = 64 << 10;

/// The contents of an input.
#[derive(Debug)]
pub struct Contents(Storage);

#[derive(Debug)]
enum Storage {
    /// Anonymous memory, of which the first `length` bytes are used.
    Mapped {
        memory: MmapMut,
        length: usize,
    },
    Heap(Vec<u8>),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped { memory, length } => &memory[..*length],
            Storage::Heap(bytes) => bytes,
        }
    }
}

/// A copy of the contents of a file, or of standard input for `-`. Later changes to the file do not affect it.
///
/// # Errors
///
/// The file cannot be read, or its length changes while it is read.
pub fn read(path: &Path) -> io::Result<Contents> {
    let mut file = if path == Path::new(STANDARD_STREAM) { duplicate(io::stdin())? } else { File::open(path)? };
    let metadata = file.metadata()?;
    let length = metadata.len().min(MAX_INPUT_BYTES) as usize;
    // Standard input may be a file whose start another process has consumed.
    let storage = if metadata.is_file() && length >= MIN_BUFFER_BYTES && path != Path::new(STANDARD_STREAM) {
        read_into_mapping(&mut file, length)
    } else {
        let mut bytes = Vec::with_capacity(length.max(MIN_BUFFER_BYTES));
        (&file).take(MAX_INPUT_BYTES).read_to_end(&mut bytes).map(|_| Storage::Heap(bytes))
    };
    if metadata.is_file() && file.metadata()?.len() != metadata.len() {
        return Err(io::Error::other("the file changed while it was being read"));
    }
    storage.map(Contents)
}

/// Mapping the file itself would be faster still, but another process could then change or truncate the bytes behind a
/// `&[u8]`. Most of the cost of a copy is page faults: huge pages bring it from about 3% of a compilation to 1%.
/// The pages for a smaller file are mapped by one call, before the copy.
fn read_into_mapping(file: &mut File, length: usize) -> io::Result<Storage> {
    let mut memory = if length < HUGE_PAGE_BYTES {
        MmapOptions::new().len(length).populate().map_anon()?
    } else {
        MmapMut::map_anon(length.next_multiple_of(HUGE_PAGE_BYTES))?
    };
    // A kernel without huge pages refuses the advice, and the copy is only slower. The last, partial page is left out
    // so that it takes no more memory than it holds.
    #[cfg(target_os = "linux")]
    let _ = memory.advise_range(memmap2::Advice::HugePage, 0, length - length % HUGE_PAGE_BYTES);
    file.read_exact(&mut memory[..length])?;
    Ok(Storage::Mapped { memory, length })
}

/// A standard stream as a file. Unlike [`io::Stdout`] and [`io::Stdin`], it reports an invalid descriptor.
#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Replaces a file with `bytes`, whole or not at all. Devices, pipes and `-`, for standard output, are written in
/// place.
///
/// # Errors
///
/// The file cannot be written; it is then as it was.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path == Path::new(STANDARD_STREAM) {
        let mut stdout = io::stdout().lock();
        stdout.flush()?;
        return duplicate(&stdout)?.write_all(bytes);
    }
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        // Write through a symbolic link, not over it.
        Ok(_) => replace(&fs::canonicalize(path)?, bytes),
        Err(_) => replace(path, bytes),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // An interrupt is delivered once the temporary file has been renamed or removed.
    #[cfg(unix)]
    let _blocked = signals::BlockedSignals::new();
    let directory = path.parent().unwrap_or(path);
    // `File::create_new` leaves the permissions to the umask, as for any other output.
    let mut temporary = tempfile::Builder::new().prefix(".mcc-").make_in(directory, |name| File::create_new(name))?;
    temporary.write_all(bytes)?;
    temporary.persist(path)?;
    Ok(())
}
