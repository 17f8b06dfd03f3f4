//! The bitstream container: nested blocks of records, which abbreviations compress.
//!
//! A block states its length, so one that is not needed costs nothing to pass over, and a record can be read again later
//! from its position. Reading past the end of the input yields zeros; each record is then checked against its block's end.

use std::iter::repeat_n;

use mcc_ir::{Error, Result, SourceOffset};

use super::codes::block::BLOCK_INFO;
use super::record::{Record, to_position};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED_RECORD: u64 = 3;
/// The record of the `BLOCKINFO` block that names the block which the next abbreviations are for.
const SET_BLOCK_ID: u64 = 1;

/// The widest field, in bits.
const MAX_WIDTH: u64 = 32;
/// A literal takes no bits, so this bounds the work for each bit of input. LLVM's abbreviations have up to about 20.
const MAX_ABBREVIATION_FIELDS: u64 = 64;
/// The block ids that can have abbreviations in the `BLOCKINFO` block.
const BLOCK_ID_COUNT: usize = 64;

/// Reads fields from a position in the input.
#[derive(Clone, Copy, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The offset in bits.
    pub position: u64,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8], position: u64) -> BitReader<'a> {
        BitReader { bytes, position }
    }

    /// Returns at least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("the range has eight bytes")),
            None => read_last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn read_fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += u64::from(width);
        value
    }

    /// Reads a variable-width number in chunks of `width` bits, each of whose top bit states that another follows.
    #[inline(always)]
    pub fn read_vbr(&mut self, width: u32) -> u64 {
        let (word, continuation) = (self.peek(), 1 << (width - 1));
        let low = word & (continuation - 1);
        if word & continuation == 0 {
            self.position += u64::from(width);
            return low;
        }
        // Four chunks of the usual width hold any id below 2^20.
        if width <= 14 {
            let mut value = low;
            for index in 1..4 {
                let chunk = word >> (index * width);
                value |= (chunk & (continuation - 1)) << (index * (width - 1));
                if chunk & continuation == 0 {
                    self.position += u64::from((index + 1) * width);
                    return value;
                }
            }
        }
        let value;
        (value, self.position) = self.read_long_vbr(width);
        value
    }

    /// As `read_vbr(6)`, but without a branch on the length for numbers below 2^20. The lengths of consecutive operands
    /// of an unabbreviated record are unpredictable.
    #[inline(always)]
    fn read_operand(&mut self) -> u64 {
        const CONTINUATION_BITS: u64 = 0b100000_100000_100000_100000;
        let word = self.peek();
        let final_chunks = !word & CONTINUATION_BITS;
        if final_chunks == 0 {
            let value;
            (value, self.position) = self.read_long_vbr(6);
            return value;
        }
        self.position += u64::from(final_chunks.trailing_zeros() + 1);
        let chunks = word & (final_chunks ^ (final_chunks - 1));
        let pairs = chunks & 0x01f01f | chunks >> 1 & 0x3e03e0;
        pairs & 0x3ff | pairs >> 2 & 0xffc00
    }

    /// Returns a number of any length, and the position after it. Bits beyond 64 are dropped.
    #[inline(never)]
    fn read_long_vbr(mut self, width: u32) -> (u64, u64) {
        let (mut value, mut shift, continuation) = (0, 0u32, 1 << (width - 1));
        loop {
            let chunk = self.read_fixed(width);
            value |= (chunk & (continuation - 1)).unbounded_shl(shift);
            shift = shift.saturating_add(width - 1);
            if chunk & continuation == 0 {
                return (value, self.position);
            }
        }
    }

    #[inline(always)]
    fn read_scalar(&mut self, encoding: Encoding) -> u64 {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Vbr(width) => self.read_vbr(width),
            Encoding::Fixed(width) => self.read_fixed(width),
            Encoding::Literal(value) => value,
            Encoding::Char6 => CHAR6[self.read_fixed(6) as usize].into(),
        }
    }

    /// Appends a number in each of `encodings` to `operands`. The loop is here, and not in `Vec::extend`, so that the
    /// position stays in a register.
    #[inline(always)]
    fn read_scalars(&mut self, encodings: impl ExactSizeIterator<Item = Encoding>, operands: &mut Vec<u64>) {
        operands.reserve(encodings.len());
        for encoding in encodings {
            operands.push(self.read_scalar(encoding));
        }
    }

    fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Reads the length of a sequence whose items take at least `width` bits, and checks that it fits before `end`.
    #[inline(always)]
    fn read_length(&mut self, width: u64, end: u64) -> Result<usize> {
        let length = self.read_vbr(6);
        if length.saturating_mul(width) > end.saturating_sub(self.position) {
            return Err(overrun_error(self.position.min(end)));
        }
        Ok(length as usize)
    }
}

#[cold]
fn read_last_word(bytes: &[u8], start: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| bytes.get(start + index).copied().unwrap_or(0)))
}

#[cold]
fn overrun_error(bit: u64) -> Error {
    Error::new(
        to_position(bit),
        "a record or a block extends past the end of what contains it: the file is truncated or damaged",
    )
}

/// How an abbreviation encodes one number.
#[derive(Clone, Copy, Debug)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

/// What follows the scalar fields of an abbreviation.
#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Encoding),
    Blob,
}

#[derive(Clone, Debug)]
struct Abbreviation {
    code: Encoding,
    scalars: Box<[Encoding]>,
    tail: Tail,
}

impl Abbreviation {
    fn read(reader: &mut BitReader<'_>) -> Result<Abbreviation> {
        let malformed = Error::at(to_position(reader.position));
        Abbreviation::read_fields(reader).ok_or_else(|| malformed("this abbreviation is malformed"))
    }

    fn read_fields(reader: &mut BitReader<'_>) -> Option<Abbreviation> {
        let count = Some(reader.read_vbr(5)).filter(|&count| count <= MAX_ABBREVIATION_FIELDS)?;
        let (mut scalars, mut tail, mut has_array) = (Vec::new(), Tail::None, false);
        for remaining in (0..count).rev() {
            let kind = if reader.read_fixed(1) == 1 { None } else { Some(reader.read_fixed(3)) };
            scalars.push(match (kind, remaining) {
                (None, _) => Encoding::Literal(reader.read_vbr(8)),
                (Some(kind @ (1 | 2)), _) => match (kind, reader.read_vbr(5)) {
                    (_, 0) => Encoding::Literal(0),
                    (1, width @ ..=MAX_WIDTH) => Encoding::Fixed(width as u32),
                    (_, width @ 2..=MAX_WIDTH) => Encoding::Vbr(width as u32),
                    _ => return None,
                },
                (Some(3), 1) => {
                    has_array = true;
                    continue;
                }
                (Some(4), _) => Encoding::Char6,
                (Some(5), 0) if !has_array => {
                    tail = Tail::Blob;
                    continue;
                }
                _ => return None,
            });
        }
        if has_array {
            tail = Tail::Array(scalars.pop()?);
        }
        Some(Abbreviation { code: *scalars.first()?, scalars: scalars[1..].into(), tail })
    }
}

/// The input, with the abbreviations that its `BLOCKINFO` block gives to each kind of block.
#[derive(Debug)]
pub struct Stream<'a> {
    pub bytes: &'a [u8],
    shared_abbreviations: Box<[Vec<Abbreviation>; BLOCK_ID_COUNT]>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Stream<'a> {
        Stream { bytes, shared_abbreviations: Box::new(std::array::from_fn(|_| Vec::new())) }
    }

    /// Reads a `BLOCKINFO` block.
    pub fn read_block_info(&mut self, mut block: Block) -> Result<()> {
        debug_assert_eq!(block.id, BLOCK_INFO, "only that block defines abbreviations for others");
        let (mut record, mut target) = (Record::default(), None);
        loop {
            let has_record = block.next_record(self, &mut record)?;
            if let Some(abbreviations) = target.and_then(|id: usize| self.shared_abbreviations.get_mut(id)) {
                abbreviations.append(&mut block.abbreviations);
            }
            block.abbreviations.clear();
            if !has_record {
                return Ok(());
            }
            if record.code == SET_BLOCK_ID {
                target = Some(record.cursor().take()? as usize);
            }
        }
    }

    #[inline]
    fn get_shared_abbreviations(&self, block_id: u64) -> &[Abbreviation] {
        self.shared_abbreviations.get(block_id as usize).map_or(&[], Vec::as_slice)
    }
}

/// The next item of a block.
#[derive(Debug)]
pub enum Entry {
    /// A record, which has been read.
    Record,
    /// A nested block, which has been passed over.
    Block(Block),
    End,
}

/// A block, and a position within it.
#[derive(Clone, Debug)]
pub struct Block {
    pub id: u64,
    /// The offset in bits of the next item.
    pub position: u64,
    /// The offset in bits of its end.
    pub end: u64,
    /// The width of the number that starts each item.
    width: u32,
    /// The abbreviations that it has defined so far.
    abbreviations: Vec<Abbreviation>,
}

impl Block {
    /// Creates the implicit outermost block, which spans the bits from `start` to `end`.
    pub fn outermost(start: u64, end: u64) -> Block {
        Block { id: u64::MAX, position: start, end, width: 2, abbreviations: Vec::new() }
    }

    pub fn get_offset(&self) -> SourceOffset {
        to_position(self.position)
    }

    /// Reads the next item. A record goes to `record`.
    #[inline(always)]
    pub fn next_entry(&mut self, stream: &Stream<'_>, record: &mut Record) -> Result<Entry> {
        self.advance::<true>(stream, record)
    }

    /// Reads the next record, and returns `false` at the end of the block. Nested blocks are passed over.
    #[inline]
    pub fn next_record(&mut self, stream: &Stream<'_>, record: &mut Record) -> Result<bool> {
        self.advance_to_record::<true>(stream, record)
    }

    /// As [`Block::next_record`], but an array of fixed-width operands is passed over and not stored.
    #[inline]
    pub fn skim_record(&mut self, stream: &Stream<'_>, record: &mut Record) -> Result<bool> {
        self.advance_to_record::<false>(stream, record)
    }

    /// Reads the record that starts at the offset `position` in bits. Its abbreviation must have been defined by now.
    pub fn read_record_at(&self, stream: &Stream<'_>, position: u64, record: &mut Record) -> Result<()> {
        let mut reader = BitReader::new(stream.bytes, position.min(self.end));
        record.start = reader.position;
        let id = reader.read_fixed(self.width);
        self.read_record::<true>(stream, id, &mut reader, record)
    }

    #[inline(always)]
    fn advance_to_record<const READS_ARRAYS: bool>(
        &mut self,
        stream: &Stream<'_>,
        record: &mut Record,
    ) -> Result<bool> {
        loop {
            match self.advance::<READS_ARRAYS>(stream, record)? {
                Entry::Record => return Ok(true),
                Entry::End => return Ok(false),
                Entry::Block(_) => {}
            }
        }
    }

    #[inline(always)]
    fn advance<const READS_ARRAYS: bool>(&mut self, stream: &Stream<'_>, record: &mut Record) -> Result<Entry> {
        loop {
            let mut reader = BitReader::new(stream.bytes, self.position);
            record.start = self.position;
            let id = reader.read_fixed(self.width);
            if id >= UNABBREVIATED_RECORD {
                self.read_record::<READS_ARRAYS>(stream, id, &mut reader, record)?;
                self.position = reader.position;
                return Ok(Entry::Record);
            }
            if let Some(entry) = self.read_structural_item(id, reader)? {
                return Ok(entry);
            }
        }
    }

    /// Reads an item that is not a record. The definition of an abbreviation is no entry.
    #[inline(never)]
    fn read_structural_item(&mut self, id: u64, mut reader: BitReader<'_>) -> Result<Option<Entry>> {
        let entry = match id {
            END_BLOCK if reader.position.next_multiple_of(32) == self.end => Some(Entry::End),
            END_BLOCK => return Err(Error::new(self.get_offset(), "this block does not end where its length states")),
            ENTER_BLOCK => {
                let (id, width) = (reader.read_vbr(8), reader.read_vbr(4));
                if !(2..=MAX_WIDTH).contains(&width) {
                    return Err(Error::new(self.get_offset(), "the header of this block is malformed"));
                }
                reader.align_to_word();
                let (length, position) = (32 * reader.read_fixed(32), reader.position);
                reader.position += length;
                Some(Entry::Block(Block {
                    id,
                    position,
                    end: reader.position,
                    width: width as u32,
                    abbreviations: Vec::new(),
                }))
            }
            _ => {
                debug_assert_eq!(id, DEFINE_ABBREVIATION, "any other item is a record");
                self.abbreviations.push(Abbreviation::read(&mut reader)?);
                None
            }
        };
        if reader.position > self.end {
            return Err(overrun_error(self.position));
        }
        self.position = reader.position;
        Ok(entry)
    }

    #[inline(always)]
    fn read_record<const READS_ARRAYS: bool>(
        &self,
        stream: &Stream<'_>,
        id: u64,
        reader: &mut BitReader<'_>,
        record: &mut Record,
    ) -> Result<()> {
        if id == UNABBREVIATED_RECORD {
            record.code = reader.read_vbr(6);
            let count = reader.read_length(6, self.end)?;
            record.operands.resize(count, 0);
            for operand in &mut record.operands {
                *operand = reader.read_operand();
            }
        } else {
            let (shared, index) =
                (stream.get_shared_abbreviations(self.id), id.wrapping_sub(UNABBREVIATED_RECORD + 1) as usize);
            let Some(abbreviation) = shared.get(index).or_else(|| self.abbreviations.get(index - shared.len())) else {
                return Err(Error::new(record.position(), format!("the abbreviation {id} is not defined")));
            };
            record.operands.clear();
            record.code = reader.read_scalar(abbreviation.code);
            reader.read_scalars(abbreviation.scalars.iter().copied(), &mut record.operands);
            match abbreviation.tail {
                Tail::None => {}
                Tail::Array(Encoding::Fixed(width)) if !READS_ARRAYS => {
                    reader.position += reader.read_length(width.into(), self.end)? as u64 * u64::from(width);
                }
                Tail::Array(element) => {
                    let count = reader.read_length(1, self.end)?;
                    // An array of literals takes no bits, so a few bits could otherwise produce any amount of work.
                    if matches!(element, Encoding::Literal(_)) && count as u64 > MAX_ABBREVIATION_FIELDS {
                        return Err(overrun_error(record.start));
                    }
                    reader.read_scalars(repeat_n(element, count), &mut record.operands);
                }
                Tail::Blob => {
                    let length = reader.read_length(8, self.end)?;
                    reader.align_to_word();
                    let start = (reader.position / 8) as usize;
                    reader.position = (reader.position + 8 * length as u64).next_multiple_of(32);
                    record.blob = start..start + length;
                }
            }
        }
        if reader.position > self.end { Err(overrun_error(record.start)) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_is_read_as_any_other_six_bit_vbr() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..) | random.u8(..)).take(4096).collect();
        for position in 0..8 * bytes.len() as u64 {
            let (mut reader, mut expected) = (BitReader::new(&bytes, position), BitReader::new(&bytes, position));
            assert_eq!((reader.read_operand(), reader.position), (expected.read_vbr(6), expected.position));
        }
    }
}
