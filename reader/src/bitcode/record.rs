//! Records, and the decoding of their operands.

use std::ops::Range;

use mcc_ir::{Align, Constant, Error, Result, SourceOffset, Type};
use num_bigint::{BigInt, BigUint};

/// A record of the bitstream. One value is reused for record after record.
#[derive(Clone, Default, Debug)]
pub struct Record {
    pub code: u64,
    /// The offset in bits at which it starts.
    pub start: u64,
    pub operands: Vec<u64>,
    /// The bytes of the input that are its blob, if it has one.
    pub blob: Range<usize>,
}

impl Record {
    #[inline]
    pub fn position(&self) -> SourceOffset {
        to_position(self.start)
    }

    /// Returns a cursor on its operands.
    #[inline]
    pub fn cursor(&self) -> Operands<'_> {
        Operands { rest: &self.operands, position: self.position() }
    }
}

/// Converts an offset in bits to a position.
#[inline]
pub fn to_position(bit: u64) -> SourceOffset {
    SourceOffset((bit / 8) as u32)
}

/// Creates the error for a record or a code that this reader does not know. `what` names its kind.
#[cold]
pub fn unknown_code_error(position: SourceOffset, what: &str, code: u64) -> Error {
    Error::new(position, format!("{what} {code} is not supported: the file is damaged, or not from LLVM 14 to 23"))
}

/// Decodes a signed number, whose sign is its lowest bit.
#[inline]
pub fn decode_signed(encoded: u64) -> i64 {
    match encoded {
        1 => i64::MIN,
        _ if encoded & 1 != 0 => -((encoded >> 1) as i64),
        _ => (encoded >> 1) as i64,
    }
}

/// Decodes the words of a wide integer, the lowest first, as an unsigned number.
pub fn decode_wide(words: &[u64]) -> BigInt {
    BigUint::from_bytes_le(&words.iter().flat_map(|&word| decode_signed(word).to_le_bytes()).collect::<Vec<_>>()).into()
}

/// The operands of a record that have not been consumed.
#[derive(Clone, Copy, Debug)]
pub struct Operands<'r> {
    pub rest: &'r [u64],
    /// The position of the record.
    pub position: SourceOffset,
}

impl<'r> Operands<'r> {
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position, message)
    }

    #[cold]
    fn truncated_error(&self) -> Error {
        self.error("this record has too few operands")
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn take(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.truncated_error())
    }

    /// Consumes an operand that older versions omit, which is then 0.
    #[inline]
    pub fn take_optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    #[inline]
    pub fn take_array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (&first, rest) = self.rest.split_first_chunk().ok_or_else(|| self.truncated_error())?;
        self.rest = rest;
        Ok(first)
    }

    pub fn take_slice(&mut self, count: u64) -> Result<&'r [u64]> {
        self.rest.split_off(..count as usize).ok_or_else(|| self.truncated_error())
    }

    /// Consumes the remaining operands as the bytes of a string.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        to_bytes(std::mem::take(&mut self.rest))
    }

    /// Consumes a length and that many bytes.
    pub fn take_counted_bytes(&mut self) -> Result<Vec<u8>> {
        let count = self.take()?;
        self.take_slice(count).map(to_bytes)
    }

    /// Consumes bytes up to and including a zero.
    pub fn take_terminated_bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.rest.iter().position(|&byte| byte == 0).unwrap_or(self.rest.len());
        self.take_slice(length as u64 + 1).map(|bytes| to_bytes(&bytes[..length]))
    }

    /// Consumes a code, and returns the entry of `table` that it selects. `what` names the enumeration.
    #[inline]
    pub fn take_enumerator<T: Copy>(&mut self, what: &str, table: &[T]) -> Result<T> {
        let code = self.take()?;
        self.decode_enumerator(what, table, code)
    }

    #[inline]
    pub fn decode_enumerator<T: Copy>(&self, what: &str, table: &[T], code: u64) -> Result<T> {
        table.get(code as usize).copied().ok_or_else(|| unknown_code_error(self.position, what, code))
    }

    /// Decodes an alignment, which is stored as its logarithm plus 1, or as 0 for none.
    #[inline]
    pub fn decode_alignment(&self, encoded: u64) -> Result<Option<Align>> {
        match encoded {
            0 => Ok(None),
            1..=33 => Ok(Some(Align::from_log2(encoded as u8 - 1))),
            _ => Err(self.error("an alignment must be at most 4294967296")),
        }
    }

    /// Decodes an address space, as the type of its pointers.
    pub fn decode_pointer_type(&self, address_space: u64) -> Result<Type> {
        const LIMIT: u32 = mcc_ir::limits::ADDRESS_SPACE;
        let address_space = u32::try_from(address_space).ok().filter(|&space| space <= LIMIT);
        address_space.map(Type::pointer).ok_or_else(|| self.error(format!("an address space may be at most {LIMIT}")))
    }

    /// Decodes the width of an integer, as its type.
    pub fn decode_int_type(&self, bits: u64) -> Result<Type> {
        const LIMIT: u32 = mcc_ir::limits::INT_BITS;
        let bits = u32::try_from(bits).ok().filter(|bits| (1..=LIMIT).contains(bits));
        bits.map(Type::int).ok_or_else(|| self.error(format!("an integer type must have 1 to {LIMIT} bits")))
    }

    /// Consumes the width and the two bounds of a range of integers.
    pub fn take_range(&mut self) -> Result<(Type, Constant, Constant)> {
        let bits = self.take()?;
        let ty = self.decode_int_type(bits)?;
        let word_counts =
            if bits > 64 { self.take().map(|counts| [counts & 0xffff_ffff, counts >> 32])? } else { [1, 1] };
        let mut take_bound = |count| Ok::<_, Error>(Constant::from_big_int(ty, &decode_wide(self.take_slice(count)?)));
        Ok((ty, take_bound(word_counts[0])?, take_bound(word_counts[1])?))
    }
}

fn to_bytes(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&byte| byte as u8).collect()
}

/// Records that are kept until what they refer to is known.
#[derive(Default, Debug)]
pub struct RecordList {
    operands: Vec<u64>,
    /// The code, the position and the end of the operands of each record.
    records: Vec<(u64, SourceOffset, usize)>,
}

impl RecordList {
    pub fn clear(&mut self) {
        self.operands.clear();
        self.records.clear();
    }

    pub fn count(&self) -> usize {
        self.records.len()
    }

    /// Adds a record, and returns its index.
    #[inline]
    pub fn push(&mut self, record: &Record) -> usize {
        self.operands.extend_from_slice(&record.operands);
        self.records.push((record.code, record.position(), self.operands.len()));
        self.records.len() - 1
    }

    /// Returns the code and the operands of the record `index`.
    #[inline]
    pub fn get(&self, index: usize) -> (u64, Operands<'_>) {
        let (code, position, end) = self.records[index];
        let start = index.checked_sub(1).map_or(0, |previous| self.records[previous].2);
        (code, Operands { rest: &self.operands[start..end], position })
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, Operands<'_>)> {
        (0..self.count()).map(|index| self.get(index))
    }
}
