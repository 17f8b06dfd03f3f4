//! Split DWARF: the entries go in `.dwo` sections, which the linker never reads. The object keeps what needs
//! relocations: a skeleton unit, the line table and the addresses. Before DWARF 5 this is a GNU extension.

use std::mem::{replace, take};

use gimli::SectionId;
use gimli::constants::*;
use twox_hash::XxHash64;

use super::tables::ListTable;
use super::{CodeRange, Writer, macros};
use crate::dwarf::buffer::Buffer;

impl Writer<'_> {
    /// Reserves the field for the id that a split unit and its skeleton share.
    pub(super) fn reserve_split_id(&mut self) {
        self.unit.split_id_field = self.info.offset();
        self.info.write_u64(0);
    }

    fn patch_split_id(&mut self, id: u64) {
        self.info.bytes[self.unit.split_id_field as usize..][..8].copy_from_slice(&id.to_le_bytes());
    }

    /// Adds the name of the `.dwo` file to the entry of a unit, and the id unless the unit's header has it.
    pub(super) fn write_split_identity(&mut self) {
        let name = self.options.split_name.unwrap_or_default();
        if self.version >= 5 {
            self.write_text(DW_AT_dwo_name, name);
        } else {
            self.write_text(DW_AT_GNU_dwo_name, name);
            self.begin_attribute(DW_AT_GNU_dwo_id, DW_FORM_data8);
            self.reserve_split_id();
        }
    }

    /// Moves the only unit, which has just been written, to the split sections, and writes its skeleton.
    pub(super) fn replace_with_skeleton(&mut self, code: &[CodeRange<'_>]) {
        self.patch_references();
        let id = XxHash64::oneshot(XxHash64::oneshot(0, &self.strings.buffer.bytes), &self.info.bytes);
        self.patch_split_id(id);
        let sections = self.take_split_sections().into_iter().filter(|(_, buffer)| !buffer.bytes.is_empty());
        self.split_sections = sections.map(|(section, buffer)| (section, buffer.resolve_section_offsets())).collect();

        self.unit.is_split = false;
        self.write_unit_header(DW_UT_skeleton);
        let entry = self.begin_entry(if self.version >= 5 { DW_TAG_skeleton_unit } else { DW_TAG_compile_unit }, false);
        self.write_split_identity();
        self.patch_split_id(id);
        if self.version < 5 && !self.addresses.is_empty() {
            self.write_section_offset(DW_AT_GNU_addr_base, SectionId::DebugAddr, 0);
        }
        if self.version < 5 && self.ranges.buffer.offset() != 0 {
            self.write_section_offset(DW_AT_GNU_ranges_base, SectionId::DebugRanges, 0);
        }
        self.write_linked_attributes(code);
        self.end_entry(entry);
        self.info.end_length(self.unit.start);
    }

    /// Returns the sections of the split unit, and leaves empty ones for its skeleton.
    fn take_split_sections(&mut self) -> Vec<(SectionId, Buffer)> {
        if self.macros.offset() != 0 {
            // Macros refer to the files of a line table in their own file.
            self.write_line_table(&[]);
        }
        let strings = take(&mut self.strings);
        let mut sections = vec![
            (SectionId::DebugStrOffsets, strings.write_offsets(self.version)),
            (SectionId::DebugStr, strings.buffer),
            (SectionId::DebugAbbrev, take(&mut self.abbreviations).finish()),
            (SectionId::DebugInfo, take(&mut self.info)),
            (SectionId::DebugLine, take(&mut self.lines)),
            (macros::get_section(self.version), take(&mut self.macros)),
            replace(&mut self.locations, ListTable::for_locations(self.version)).finish(),
        ];
        // Earlier range lists hold addresses.
        if self.version >= 5 {
            sections.push(replace(&mut self.ranges, ListTable::for_ranges(self.version)).finish());
        }
        sections
    }
}
