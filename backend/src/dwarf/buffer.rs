//! Bytes with relocations, in DWARF's little-endian 32-bit format.

use gimli::SectionId;
use gimli::leb128::write::Leb128;

pub const ADDRESS_BYTES: u8 = 8;

/// What a relocation refers to.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// A symbol that the [`Layout`](super::Layout) has named.
    Symbol(u32),
    /// The start of this module's contribution to a section.
    Section(SectionId),
}

/// An absolute relocation of `size` bytes.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub size: u8,
    pub target: Target,
    pub addend: u32,
}

/// An offset from a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub symbol: u32,
    pub offset: u32,
}

/// The contents of a section, or a part of them.
#[derive(Default, Debug)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl Buffer {
    /// Returns the offset of the next byte.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    #[inline]
    pub fn write_u8(&mut self, number: u8) {
        self.bytes.push(number);
    }

    #[inline]
    pub fn write_u16(&mut self, number: u16) {
        self.write_bytes(&number.to_le_bytes());
    }

    #[inline]
    pub fn write_u32(&mut self, number: u32) {
        self.write_bytes(&number.to_le_bytes());
    }

    #[inline]
    pub fn write_u64(&mut self, number: u64) {
        self.write_bytes(&number.to_le_bytes());
    }

    #[inline]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes `text` and a terminating NUL.
    pub fn write_string(&mut self, text: &[u8]) {
        self.write_bytes(text);
        self.write_u8(0);
    }

    #[inline]
    pub fn write_uleb128(&mut self, number: impl Into<u64>) {
        match number.into() {
            number @ 0..0x80 => self.write_u8(number as u8),
            number @ 0x80..0x4000 => self.write_bytes(&[number as u8 | 0x80, (number >> 7) as u8]),
            number => self.write_bytes(Leb128::unsigned(number).bytes()),
        }
    }

    pub fn write_sleb128(&mut self, number: i64) {
        self.write_bytes(Leb128::signed(number).bytes());
    }

    #[inline]
    pub fn write_relocated(&mut self, size: u8, target: Target, addend: u32) {
        self.relocations.push(Relocation { offset: self.offset(), size, target, addend });
        self.bytes.resize(self.bytes.len() + usize::from(size), 0);
    }

    pub fn write_address(&mut self, address: Address) {
        self.write_relocated(ADDRESS_BYTES, Target::Symbol(address.symbol), address.offset);
    }

    #[inline]
    pub fn write_section_offset(&mut self, section: SectionId, offset: u32) {
        self.write_relocated(4, Target::Section(section), offset);
    }

    #[inline]
    pub fn patch_u32(&mut self, offset: u32, number: u32) {
        self.bytes[offset as usize..][..4].copy_from_slice(&number.to_le_bytes());
    }

    /// Reserves a length field, and returns its offset for [`Buffer::end_length`].
    pub fn begin_length(&mut self) -> u32 {
        self.write_u32(0);
        self.offset() - 4
    }

    /// Sets the length field at `offset` to the number of bytes after it.
    pub fn end_length(&mut self, offset: u32) {
        self.patch_u32(offset, self.offset() - offset - 4);
    }

    /// Returns the contents for a split section, which no linker relocates: each offset counts from its section's start.
    pub fn resolve_section_offsets(mut self) -> Vec<u8> {
        for Relocation { offset, size, target, addend } in std::mem::take(&mut self.relocations) {
            debug_assert!(size == 4 && matches!(target, Target::Section(_)), "a split section holds no address");
            self.patch_u32(offset, addend);
        }
        self.bytes
    }

    pub fn append(&mut self, other: &Buffer) {
        let start = self.offset();
        self.write_bytes(&other.bytes);
        let moved =
            other.relocations.iter().map(|&relocation| Relocation { offset: start + relocation.offset, ..relocation });
        self.relocations.extend(moved);
    }
}
