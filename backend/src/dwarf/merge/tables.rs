//! The tables of strings, addresses and lists, which all units share.

use gimli::SectionId;
use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::TextLocation;
use crate::dwarf::buffer::{ADDRESS_BYTES, Address, Buffer};
use crate::dwarf::chunk::Chunk;

/// The size of the header of `.debug_str_offsets` and `.debug_addr`.
pub const INDEX_HEADER_BYTES: u32 = 8;
/// The size of the header of `.debug_rnglists` and `.debug_loclists`.
pub const LIST_HEADER_BYTES: u32 = 12;

/// Returns a table whose header continues with `fields` after the version. Before DWARF 5 there is no header.
pub fn write_table(version: u16, fields: [u8; 2], write_contents: impl FnOnce(&mut Buffer)) -> Buffer {
    let mut table = Buffer::default();
    if version < 5 {
        write_contents(&mut table);
        return table;
    }
    let length = table.begin_length();
    table.write_u16(5);
    table.write_bytes(&fields);
    write_contents(&mut table);
    table.end_length(length);
    table
}

#[derive(Clone, Copy)]
pub struct StringReference {
    pub index: u32,
    pub offset: u32,
}

#[derive(Default)]
pub struct StringTable<'a> {
    pub buffer: Buffer,
    offsets: Vec<u32>,
    references: FxHashMap<&'a [u8], StringReference>,
    chunks: &'a [Chunk],
    /// For each string of each chunk, its reference once it has been used.
    imports: Vec<Vec<Option<StringReference>>>,
}

impl<'a> StringTable<'a> {
    pub fn new(chunks: &'a [Chunk]) -> StringTable<'a> {
        let count = chunks.iter().map(|chunk| chunk.strings.len()).sum();
        StringTable {
            buffer: Buffer::default(),
            offsets: Vec::with_capacity(count),
            references: FxHashMap::with_capacity_and_hasher(count, <_>::default()),
            chunks,
            imports: chunks.iter().map(|chunk| vec![None; chunk.strings.len()]).collect(),
        }
    }

    pub fn intern(&mut self, text: &'a [u8]) -> StringReference {
        *self.references.entry(text).or_insert_with(|| {
            let string = StringReference { index: self.offsets.len() as u32, offset: self.buffer.offset() };
            self.offsets.push(string.offset);
            self.buffer.write_string(text);
            string
        })
    }

    /// Interns string `index` of the chunk `chunk_index`.
    #[inline]
    pub fn import(&mut self, chunk_index: usize, index: u32) -> StringReference {
        self.imports[chunk_index][index as usize].unwrap_or_else(|| {
            let chunk = &self.chunks[chunk_index];
            let string = self.intern(chunk.get_data(chunk.strings[index as usize]));
            *self.imports[chunk_index][index as usize].insert(string)
        })
    }

    /// Returns `.debug_str_offsets`.
    pub fn write_offsets(&self, version: u16) -> Buffer {
        write_table(version, [0, 0], |table| {
            self.offsets.iter().for_each(|&offset| table.write_section_offset(SectionId::DebugStr, offset));
        })
    }
}

/// `.debug_addr`.
#[derive(Default)]
pub struct AddressTable {
    buffer: Buffer,
    indices: FxHashMap<Address, u32>,
}

impl AddressTable {
    pub fn intern(&mut self, address: Address) -> u32 {
        *self.indices.entry(address).or_insert_with(|| {
            self.buffer.write_address(address);
            self.buffer.relocations.len() as u32 - 1
        })
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    pub fn finish(self, version: u16) -> Buffer {
        write_table(version, [ADDRESS_BYTES, 0], |table| table.append(&self.buffer))
    }
}

pub enum ListReference {
    Index(u32),
    Offset(SectionId, u32),
}

/// Returns the bounds of each entry of a list for `section` before DWARF 5, with its expression and that one's length.
fn parse_legacy_entries(mut entries: &[u8], section: SectionId) -> impl Iterator<Item = ([u64; 2], &[u8])> {
    std::iter::from_fn(move || {
        let (start, rest) = entries.split_first_chunk()?;
        let (end, rest) = rest.split_first_chunk()?;
        let length = rest.first_chunk().filter(|_| section == SectionId::DebugLoc);
        let expression;
        (expression, entries) = rest.split_at(length.map_or(0, |&length| 2 + usize::from(u16::from_le_bytes(length))));
        Some(([*start, *end].map(u64::from_le_bytes), expression))
    })
}

/// The range lists or the location lists.
pub struct ListTable {
    pub buffer: Buffer,
    section: SectionId,
    /// In DWARF 5, the offset of each list in `buffer`.
    offsets: Option<Vec<u32>>,
}

impl ListTable {
    pub fn for_ranges(version: u16) -> ListTable {
        ListTable::new(version, SectionId::DebugRanges, SectionId::DebugRngLists)
    }

    pub fn for_locations(version: u16) -> ListTable {
        ListTable::new(version, SectionId::DebugLoc, SectionId::DebugLocLists)
    }

    /// Creates a table for the section `indexed` in DWARF 5, and for `legacy` in an earlier `version`.
    fn new(version: u16, legacy: SectionId, indexed: SectionId) -> ListTable {
        let offsets = (version >= 5).then(Vec::new);
        ListTable { buffer: Buffer::default(), section: if version >= 5 { indexed } else { legacy }, offsets }
    }

    pub fn begin_list(&mut self) -> ListReference {
        let Some(offsets) = &mut self.offsets else { return ListReference::Offset(self.section, self.buffer.offset()) };
        offsets.push(self.buffer.offset());
        ListReference::Index(offsets.len() as u32 - 1)
    }

    pub fn end_list(&mut self) {
        match self.offsets {
            Some(_) => self.buffer.write_u8(DW_RLE_end_of_list.0),
            None => self.buffer.write_bytes(&[0; 2 * ADDRESS_BYTES as usize]),
        }
    }

    /// Adds a list whose offsets count from `text`. `base_offset` is the section offset of the unit's base address.
    pub fn add_list(
        &mut self,
        entries: &[u8],
        text: TextLocation,
        base_offset: Option<u64>,
        addresses: &mut AddressTable,
    ) -> ListReference {
        let (list, base) = (self.begin_list(), Address { symbol: text.symbol, offset: 0 });
        if self.offsets.is_some() {
            const { assert!(DW_RLE_base_addressx.0 == DW_LLE_base_addressx.0) };
            self.buffer.write_u8(DW_RLE_base_addressx.0);
            self.buffer.write_uleb128(addresses.intern(base));
            self.buffer.write_bytes(entries);
        } else if let Some(base_offset) = base_offset {
            self.write_rebased_entries(entries, text.offset.wrapping_sub(base_offset));
        } else {
            self.buffer.write_u64(u64::MAX);
            self.buffer.write_address(base);
            self.buffer.write_bytes(entries);
        }
        self.end_list();
        list
    }

    /// Copies entries in the format before DWARF 5, and adds `distance` to their bounds, which saves a relocation.
    fn write_rebased_entries(&mut self, entries: &[u8], distance: u64) {
        for (bounds, expression) in parse_legacy_entries(entries, self.section) {
            bounds.into_iter().for_each(|bound| self.buffer.write_u64(bound.wrapping_add(distance)));
            self.buffer.write_bytes(expression);
        }
    }

    /// Adds a location list in the format of the GNU extension that splits DWARF before version 5.
    pub fn add_split_list(
        &mut self,
        entries: &[u8],
        text: TextLocation,
        addresses: &mut AddressTable,
    ) -> ListReference {
        let list = self.begin_list();
        for ([start, end], expression) in parse_legacy_entries(entries, self.section) {
            self.buffer.write_u8(DW_LLE_startx_length.0);
            self.buffer.write_uleb128(addresses.intern(Address { symbol: text.symbol, offset: start as u32 }));
            self.buffer.write_u32((end - start) as u32);
            self.buffer.write_bytes(expression);
        }
        self.buffer.write_u8(DW_LLE_end_of_list.0);
        list
    }

    pub fn finish(self) -> (SectionId, Buffer) {
        let Some(offsets) = self.offsets else { return (self.section, self.buffer) };
        let table = write_table(5, [ADDRESS_BYTES, 0], |table| {
            let count = offsets.len() as u32;
            table.write_u32(count);
            offsets.iter().for_each(|&offset| table.write_u32(4 * count + offset));
            table.append(&self.buffer);
        });
        (self.section, table)
    }
}
