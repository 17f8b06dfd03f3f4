//! Chooses the form of each attribute, writes its value, and finds the abbreviation of the entry.

use gimli::constants::*;
use gimli::leb128::write::Leb128;
use gimli::{DwAt, DwForm, DwTag, SectionId};
use rustc_hash::FxHashMap;

use super::Writer;
use super::tables::{ListReference, StringReference};
use super::tree::{ChunkRef, EntryId, Function};
use crate::dwarf::buffer::{ADDRESS_BYTES, Address, Buffer, Target};
use crate::dwarf::chunk::{Span, Value};

/// The abbreviation table, which all units share.
#[derive(Default)]
pub struct Abbreviations {
    /// The pairs that describe the current entry: its tag and whether it has children, then each name and form.
    current: Vec<u32>,
    codes: FxHashMap<Box<[u32]>, u32>,
    buffer: Buffer,
}

impl Abbreviations {
    #[inline]
    fn push_pair(&mut self, first: u16, second: u16) {
        self.current.push(u32::from(first) << 16 | u32::from(second));
    }

    #[inline]
    fn intern_current(&mut self) -> u32 {
        self.codes.get(&self.current[..]).copied().unwrap_or_else(|| self.add_current())
    }

    #[cold]
    fn add_current(&mut self) -> u32 {
        let code = self.codes.len() as u32 + 1;
        self.codes.insert(self.current[..].into(), code);
        self.buffer.write_uleb128(code);
        for &pair in self.current.iter().chain(&[0]) {
            self.buffer.write_uleb128(pair >> 16);
            self.buffer.write_uleb128(pair as u16);
        }
        code
    }

    pub fn finish(mut self) -> Buffer {
        self.buffer.write_u8(0);
        self.buffer
    }
}

/// A reference to an entry whose offset may not be known yet.
pub enum PendingReference {
    /// The field at `offset`, in the unit that starts at `unit_start`.
    Local { offset: u32, unit_start: u32, target: EntryId },
    /// The addend of a relocation, by its index.
    CrossUnit { relocation: u32, target: EntryId },
}

/// The state of the output at the start of an entry.
pub struct OpenEntry {
    offset: usize,
    relocation_count: usize,
    reference_count: usize,
}

impl Writer<'_> {
    /// Starts an entry, and reserves one byte for its abbreviation code.
    #[inline]
    pub(super) fn begin_entry(&mut self, tag: DwTag, has_children: bool) -> OpenEntry {
        self.abbreviations.current.clear();
        self.abbreviations.push_pair(tag.0, has_children.into());
        self.info.write_u8(0);
        OpenEntry {
            offset: self.info.bytes.len() - 1,
            relocation_count: self.info.relocations.len(),
            reference_count: self.references.len(),
        }
    }

    #[inline]
    pub(super) fn end_entry(&mut self, entry: OpenEntry) {
        match self.abbreviations.intern_current() {
            code @ ..0x80 => self.info.bytes[entry.offset] = code as u8,
            code => self.insert_long_code(entry, code),
        }
        if let Some(offset) = self.unit.first_child_field.take() {
            self.info.patch_u32(offset, self.info.offset() - self.unit.start);
        }
    }

    /// Moves the attributes of `entry` to make room for an abbreviation code of several bytes.
    fn insert_long_code(&mut self, entry: OpenEntry, code: u32) {
        let code = Leb128::unsigned(code.into());
        let (code, bytes) = (code.bytes(), &mut self.info.bytes);
        let (end, shift) = (bytes.len(), code.len() - 1);
        bytes.resize(end + shift, 0);
        bytes.copy_within(entry.offset..end, entry.offset + shift);
        bytes[entry.offset..][..code.len()].copy_from_slice(code);
        self.info.relocations[entry.relocation_count..]
            .iter_mut()
            .for_each(|relocation| relocation.offset += shift as u32);
        for reference in &mut self.references[entry.reference_count..] {
            if let PendingReference::Local { offset, .. } = reference {
                *offset += shift as u32;
            }
        }
        self.unit.first_child_field.iter_mut().for_each(|offset| *offset += shift as u32);
    }

    /// Adds an attribute to the abbreviation, and returns the buffer to write its value to.
    #[inline]
    pub(super) fn begin_attribute(&mut self, name: DwAt, form: DwForm) -> &mut Buffer {
        self.abbreviations.push_pair(name.0, form.0);
        &mut self.info
    }

    /// Writes attributes of the chunk `source`. `function` is the one whose code they describe, if any.
    pub(super) fn write_attributes(&mut self, source: ChunkRef<'_>, attributes: Span, function: Option<&Function<'_>>) {
        let (chunk, get_function) = (source.chunk, || function.expect("only the entries of code have addresses"));
        for &(name, value) in attributes.slice(&chunk.attributes) {
            match value {
                Value::Flag if self.version >= 4 => _ = self.begin_attribute(name, DW_FORM_flag_present),
                Value::Flag => self.begin_attribute(name, DW_FORM_flag).write_u8(1),
                Value::Data(number) => self.write_data(name, number),
                Value::Unsigned(span) => self.begin_attribute(name, DW_FORM_udata).write_bytes(chunk.get_data(span)),
                Value::Signed(span) => self.begin_attribute(name, DW_FORM_sdata).write_bytes(chunk.get_data(span)),
                Value::Block(span) => {
                    self.begin_attribute(name, DW_FORM_block).write_uleb128(span.end - span.start);
                    self.info.write_bytes(chunk.get_data(span));
                }
                Value::Expression(span) => {
                    self.begin_expression(name, span.end - span.start).write_bytes(chunk.get_data(span));
                }
                Value::ShortString(bytes) => {
                    let padding = u32::from_le_bytes(bytes).leading_zeros() as usize / 8 - 1;
                    self.begin_attribute(name, DW_FORM_string).write_bytes(&bytes);
                    self.info.bytes.truncate(self.info.bytes.len() - padding);
                }
                Value::String(index) => {
                    let string = self.strings.import(source.index, index);
                    self.write_string(name, string);
                }
                Value::File(file) => {
                    let index = self.get_file_index(file);
                    self.begin_attribute(name, DW_FORM_udata).write_uleb128(index);
                }
                Value::Reference(node) => {
                    if let Some(target) = self.tree.find_entry(self.unit.id, node) {
                        self.write_reference(name, target);
                    }
                }
                Value::FirstChild => {
                    self.unit.first_child_field = Some(self.info.offset());
                    self.begin_attribute(name, DW_FORM_ref4).write_u32(0);
                }
                Value::GlobalStorage(variable) => self.write_global_storage(variable),
                Value::Address(offset) => {
                    self.write_address(name, Address { symbol: get_function().text.symbol, offset })
                }
                Value::LocationList(span) if self.unit.is_split && self.version < 5 => {
                    let text = get_function().text;
                    let list = self.locations.add_split_list(chunk.get_data(span), text, &mut self.addresses);
                    self.write_list_reference(name, list);
                }
                Value::RangeList(span) | Value::LocationList(span) => {
                    let table = if name == DW_AT_ranges { &mut self.ranges } else { &mut self.locations };
                    let (text, base_offset) = (get_function().text, self.unit.base_offset);
                    let list = table.add_list(chunk.get_data(span), text, base_offset, &mut self.addresses);
                    self.write_list_reference(name, list);
                }
            }
        }
    }

    #[inline]
    pub(super) fn write_data(&mut self, name: DwAt, number: u16) {
        match u8::try_from(number) {
            Ok(byte) => self.begin_attribute(name, DW_FORM_data1).write_u8(byte),
            Err(_) => self.begin_attribute(name, DW_FORM_data2).write_u16(number),
        }
    }

    /// Starts an expression of `length` bytes, and returns the buffer to write them to.
    #[inline]
    pub(super) fn begin_expression(&mut self, name: DwAt, length: u32) -> &mut Buffer {
        self.begin_attribute(name, if self.version >= 4 { DW_FORM_exprloc } else { DW_FORM_block })
            .write_uleb128(length);
        &mut self.info
    }

    #[inline]
    pub(super) fn write_string(&mut self, name: DwAt, string: StringReference) {
        match string.index {
            index if self.version < 5 && self.unit.is_split => {
                self.begin_attribute(name, DW_FORM_GNU_str_index).write_uleb128(index);
            }
            _ if self.version < 5 => {
                self.begin_attribute(name, DW_FORM_strp).write_section_offset(SectionId::DebugStr, string.offset);
            }
            index @ ..0x1_0000 => self.begin_attribute(name, DW_FORM_strx2).write_u16(index as u16),
            index => self.begin_attribute(name, DW_FORM_strx4).write_u32(index),
        }
    }

    pub(super) fn write_address(&mut self, name: DwAt, address: Address) {
        if self.version >= 5 || self.unit.is_split {
            let index = self.addresses.intern(address);
            let form = if self.version >= 5 { DW_FORM_addrx } else { DW_FORM_GNU_addr_index };
            self.begin_attribute(name, form).write_uleb128(index);
        } else {
            self.begin_attribute(name, DW_FORM_addr).write_address(address);
        }
    }

    pub(super) fn write_section_offset(&mut self, name: DwAt, section: SectionId, offset: u32) {
        let form = if self.version >= 4 { DW_FORM_sec_offset } else { DW_FORM_data4 };
        self.begin_attribute(name, form).write_section_offset(section, offset);
    }

    pub(super) fn write_list_reference(&mut self, name: DwAt, list: ListReference) {
        match list {
            ListReference::Offset(section, offset) => self.write_section_offset(name, section, offset),
            ListReference::Index(index) => {
                let form = if name == DW_AT_ranges { DW_FORM_rnglistx } else { DW_FORM_loclistx };
                self.begin_attribute(name, form).write_uleb128(index);
            }
        }
    }

    #[inline]
    pub(super) fn write_reference(&mut self, name: DwAt, target: EntryId) {
        if self.tree.entries[target].unit == self.unit.id {
            self.references.push(PendingReference::Local {
                offset: self.info.offset(),
                unit_start: self.unit.start,
                target,
            });
            self.begin_attribute(name, DW_FORM_ref4).write_u32(0);
        } else {
            self.references
                .push(PendingReference::CrossUnit { relocation: self.info.relocations.len() as u32, target });
            let size = if self.version == 2 { ADDRESS_BYTES } else { 4 };
            self.begin_attribute(name, DW_FORM_ref_addr).write_relocated(
                size,
                Target::Section(SectionId::DebugInfo),
                0,
            );
        }
    }

    pub(super) fn patch_references(&mut self) {
        debug_assert_eq!(self.entry_offsets.iter().filter(|&&offset| offset == 0).count(), self.tree.units.len());
        for reference in std::mem::take(&mut self.references) {
            match reference {
                PendingReference::Local { offset, unit_start, target } => {
                    self.info.patch_u32(offset, self.entry_offsets[target] - unit_start);
                }
                PendingReference::CrossUnit { relocation, target } => {
                    self.info.relocations[relocation as usize].addend = self.entry_offsets[target];
                }
            }
        }
    }
}
