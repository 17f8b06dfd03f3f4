//! The macro definitions of a unit, from `-fdebug-macro`. With inline strings, `.debug_macro` and the `.debug_macinfo`
//! that it replaced in DWARF 5 differ only in the header.

use gimli::SectionId;
use gimli::constants::*;
use mcc_ir::metadata::{Field, MetadataId, NodeKind};
use rustc_hash::FxHashSet;

use super::Writer;
use crate::dwarf::MAX_DEPTH;
use crate::dwarf::chunk::truncate_at_nul;
use crate::dwarf::encode::get_list;

/// The header flag for a table that refers to a line table.
const HAS_LINE_OFFSET: u8 = 2;

/// Returns the section of the macros in DWARF `version`.
pub fn get_section(version: u16) -> SectionId {
    if version >= 5 { SectionId::DebugMacro } else { SectionId::DebugMacinfo }
}

impl Writer<'_> {
    /// Writes the macros in `list`, and refers to them from the current entry.
    pub(super) fn write_macros(&mut self, list: Option<MetadataId>) {
        if list.is_none() {
            return;
        }
        if self.version >= 5 {
            self.write_section_offset(DW_AT_macros, SectionId::DebugMacro, self.macros.offset());
            self.macros.write_u16(5);
            self.macros.write_u8(HAS_LINE_OFFSET);
            self.macros.write_section_offset(SectionId::DebugLine, self.lines.offset());
        } else {
            self.write_section_offset(DW_AT_macro_info, SectionId::DebugMacinfo, self.macros.offset());
        }
        self.write_macro_list(list, 0, &mut FxHashSet::default());
        self.macros.write_u8(0);
    }

    /// A list that includes other files is expanded only once, which keeps the output from growing exponentially.
    fn write_macro_list(&mut self, list: Option<MetadataId>, depth: u32, expanded: &mut FxHashSet<Option<MetadataId>>) {
        let module = self.module;
        let includes_files = get_list(module, list).any(|id| module.node(id).kind == NodeKind::MacroFile);
        if depth > MAX_DEPTH || includes_files && !expanded.insert(list) {
            return;
        }
        for node in get_list(module, list).map(|id| module.node(id)) {
            if let (NodeKind::MacroFile, Some(file)) = (node.kind, node.get_node(Field::File)) {
                let file = self.get_file_index(file);
                self.macros.write_u8(DW_MACRO_start_file.0);
                self.macros.write_uleb128(node.get_number(Field::Line));
                self.macros.write_uleb128(file);
                self.write_macro_list(node.get_node(Field::Nodes), depth + 1, expanded);
                self.macros.write_u8(DW_MACRO_end_file.0);
            } else if node.kind == NodeKind::Macro {
                let is_definition = node.get_number(Field::Type) != DW_MACRO_undef.0.into();
                self.macros.write_u8(if is_definition { DW_MACRO_define.0 } else { DW_MACRO_undef.0 });
                self.macros.write_uleb128(node.get_number(Field::Line));
                self.macros.write_bytes(truncate_at_nul(node.get_string(Field::Name)));
                self.macros.write_bytes(if is_definition { b" " } else { b"" });
                self.macros.write_string(truncate_at_nul(node.get_string(Field::Value)));
            }
        }
    }
}
