//! The outermost level of a bitcode file: the optional wrapper, the identification, the module and the string table.

use mcc_ir::{Error, Result, SourceOffset};

use super::codes::block;
use super::record::{Record, unknown_code_error};
use super::stream::{Block, Entry, Stream};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// The bits of the smallest block. Less than this after the last one is padding.
const MIN_BLOCK_BITS: u64 = 96;

const PRODUCER_RECORD: u64 = 1;
const EPOCH_RECORD: u64 = 2;

/// Returns `true` if `input` starts with the magic number of bitcode or of its wrapper.
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(MAGIC) || input.starts_with(WRAPPER_MAGIC)
}

/// The parts of a bitcode file.
pub(super) struct Container<'a> {
    pub module: Block,
    /// The names of the globals and comdats.
    pub string_table: &'a [u8],
    /// The major version of the LLVM that wrote it; `u32::MAX` if it does not state one.
    pub llvm_version: u32,
}

impl<'a> Container<'a> {
    pub fn read(stream: &Stream<'a>) -> Result<Container<'a>> {
        let mut outermost = find_bitstream(stream.bytes)?;
        let (mut module, mut string_table, mut llvm_version) = (None, None, u32::MAX);
        let mut record = Record::default();
        while string_table.is_none() && outermost.end - outermost.position >= MIN_BLOCK_BITS {
            let position = outermost.get_offset();
            let Entry::Block(mut block) = outermost.next_entry(stream, &mut record)? else {
                return Err(Error::new(position, "expected a block"));
            };
            match block.id {
                block::IDENTIFICATION => llvm_version = read_identification(stream, block)?,
                block::MODULE if module.is_some() => {
                    return Err(Error::new(
                        position,
                        "a file with several modules, as a split LTO unit has, is not supported",
                    ));
                }
                block::MODULE => module = Some(block),
                block::STRING_TABLE => {
                    string_table = block.next_record(stream, &mut record)?.then(|| &stream.bytes[record.blob.clone()]);
                }
                _ => {}
            }
        }
        let missing_error = |what| Error::new(outermost.get_offset(), format!("the file ends before its {what}"));
        Ok(Container {
            module: module.ok_or_else(|| missing_error("module"))?,
            string_table: string_table.ok_or_else(|| missing_error("string table"))?,
            llvm_version,
        })
    }
}

/// Returns the bits after the magic number, within any wrapper.
fn find_bitstream(input: &[u8]) -> Result<Block> {
    let mut range = Some(0..input.len());
    if input.starts_with(WRAPPER_MAGIC) {
        let read_field = |index| Some(u32::from_le_bytes(*input.as_chunks().0.get(index)?) as usize);
        range = read_field(2).zip(read_field(3)).map(|(offset, size)| offset..offset + size);
    }
    match range.filter(|range| range.start % 4 == 0 && input.get(range.clone()).is_some_and(|it| it.starts_with(MAGIC)))
    {
        Some(range) => Ok(Block::outermost(8 * (range.start + MAGIC.len()) as u64, 8 * range.end as u64)),
        None => Err(Error::new(SourceOffset(0), "the wrapper header does not point to bitcode within the file")),
    }
}

/// Checks the epoch, and returns the major version in the producer's name.
fn read_identification(stream: &Stream<'_>, mut block: Block) -> Result<u32> {
    let (mut record, mut version) = (Record::default(), None);
    while block.next_record(stream, &mut record)? {
        match record.code {
            PRODUCER_RECORD => {
                let producer = String::from_utf8_lossy(&record.cursor().take_bytes()).into_owned();
                version = producer.strip_prefix("LLVM").and_then(|rest| rest.split('.').next()?.parse().ok());
            }
            EPOCH_RECORD => match record.cursor().take()? {
                0 => {}
                epoch => return Err(unknown_code_error(record.position(), "the epoch", epoch)),
            },
            _ => {}
        }
    }
    Ok(version.unwrap_or(u32::MAX))
}
