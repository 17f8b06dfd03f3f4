//! Merges the chunks of all threads into sections.
//!
//! `tree` assigns each reachable node a unit and a parent, in an order that depends only on the module. The units are
//! then written one after the other: strings, files, addresses and abbreviations are numbered on first use, and
//! references are patched at the end. `split` moves a unit into `.dwo` sections. `address_ranges`, `public_names` and
//! `name_index` write the tables by which a debugger finds a unit without reading it.

mod address_ranges;
mod attributes;
mod entries;
mod globals;
mod line_table;
mod macros;
mod name_index;
mod named_entries;
mod public_names;
mod split;
mod tables;
mod tree;

use gimli::SectionId;
use gimli::constants::*;
use mcc_ir::metadata::Field;
use mcc_ir::{GlobalId, MetadataId, Module};
use oxc_index::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use self::attributes::{Abbreviations, PendingReference};
use self::globals::Storage;
use self::line_table::{FileTable, get_path};
use self::name_index::NameIndex;
use self::named_entries::{NameTableKind, NamedEntry};
use self::tables::{AddressTable, ListTable, StringTable};
use self::tree::{EntryId, Function, Tree, UnitId};
use super::ModuleDebugInfo;
use super::buffer::{ADDRESS_BYTES, Address, Buffer};
use super::chunk::truncate_at_nul;

/// Where the text of a function is in the object.
#[derive(Clone, Copy, Debug)]
pub struct TextLocation {
    pub section: u32,
    /// Its index among the definitions in the section.
    pub ordinal: u32,
    pub offset: u64,
    /// The symbol at its start.
    pub symbol: u32,
}

/// The addresses that the object has assigned.
pub trait Layout {
    /// Returns the location of a compiled function.
    fn get_text_location(&self, function: GlobalId) -> TextLocation;

    /// Returns the symbol of a variable, if the object defines it at a fixed address.
    fn get_variable_symbol(&mut self, variable: GlobalId) -> Option<u32>;
}

/// What the options ask of the sections.
#[derive(Clone, Copy, Debug)]
pub struct MergeOptions<'a> {
    /// The name of the `.dwo` file, if the debug information is split.
    pub split_name: Option<&'a [u8]>,
    pub has_address_ranges: bool,
}

/// The sections that are not empty.
#[derive(Default, Debug)]
pub struct Sections {
    /// Those for the linker. The strings are first, because GNU as allows no forward reference to a section's name.
    pub linked: Vec<(SectionId, Buffer)>,
    /// Those of the `.dwo` file.
    pub split: Vec<(SectionId, Vec<u8>)>,
}

pub fn merge_chunks(
    module: &Module<'_>,
    debug_info: &ModuleDebugInfo,
    options: MergeOptions<'_>,
    layout: &mut impl Layout,
) -> Sections {
    let (chunks, entities, version) =
        (debug_info.take_chunks(), debug_info.get_listed_entities(module), debug_info.version);
    // Entries in a `.dwo` file cannot refer to those of another unit.
    let tree = Tree::build(module, &chunks, entities, layout, options.split_name.is_some());
    if tree.units.is_empty() {
        return Sections::default();
    }
    let mut writer = Writer {
        module,
        version,
        options,
        tree: &tree,
        globals: globals::find_storage(module, entities, layout),
        info: Buffer::default(),
        lines: Buffer::default(),
        macros: Buffer::default(),
        abbreviations: Abbreviations::default(),
        strings: StringTable::new(&chunks),
        addresses: AddressTable::default(),
        ranges: ListTable::for_ranges(version),
        locations: ListTable::for_locations(version),
        entry_offsets: index_vec![0; tree.entries.len()],
        references: Vec::new(),
        unit: UnitState::default(),
        name_index: NameIndex::default(),
        unit_tables: Vec::new(),
        split_sections: Vec::new(),
    };
    tree.units.indices().for_each(|unit| writer.write_unit(unit));
    writer.finish()
}

/// The unit that is being written.
#[derive(Default)]
struct UnitState<'a> {
    id: UnitId,
    /// The offset of its header.
    start: u32,
    /// The section offset of its base address, if its code is contiguous.
    base_offset: Option<u64>,
    files: FileTable<'a>,
    /// The offset of a reference from the current entry to its first child.
    first_child_field: Option<u32>,
    /// Whether it goes in the `.dwo` file.
    is_split: bool,
    /// The offset of the field that pairs a split unit with its skeleton.
    split_id_field: u32,
    name_table: Option<NameTableKind>,
    /// The entries for `name_table`.
    named_entries: Vec<NamedEntry<'a>>,
}

struct Writer<'a> {
    module: &'a Module<'a>,
    version: u16,
    options: MergeOptions<'a>,
    tree: &'a Tree<'a>,
    globals: FxHashMap<MetadataId, Storage>,
    info: Buffer,
    lines: Buffer,
    macros: Buffer,
    abbreviations: Abbreviations,
    strings: StringTable<'a>,
    addresses: AddressTable,
    ranges: ListTable,
    locations: ListTable,
    /// The offset in `info` of each entry, or 0 until it is written.
    entry_offsets: IndexVec<EntryId, u32>,
    references: Vec<PendingReference>,
    unit: UnitState<'a>,
    name_index: NameIndex<'a>,
    /// The sections that have a table for each unit.
    unit_tables: Vec<(SectionId, Buffer)>,
    split_sections: Vec<(SectionId, Vec<u8>)>,
}

/// Functions of one unit that are adjacent in a section.
#[derive(Clone, Copy)]
struct CodeRange<'a> {
    functions: &'a [&'a Function<'a>],
    start: Address,
    length: u32,
}

impl<'a> CodeRange<'a> {
    fn new(functions: &'a [&'a Function<'a>]) -> CodeRange<'a> {
        let (first, last) = (functions[0], functions[functions.len() - 1]);
        let start = Address { symbol: first.text.symbol, offset: first.encoded.extent.start };
        let end = (last.text.offset - first.text.offset) as u32 + last.encoded.extent.end;
        CodeRange { functions, start, length: end - start.offset }
    }
}

impl<'a> Writer<'a> {
    fn write_unit(&mut self, id: UnitId) {
        let (tree, unit) = (self.tree, &self.tree.units[id]);
        let mut functions: Vec<_> = unit.functions.iter().map(|&function| &tree.functions[function]).collect();
        functions.sort_by_key(|function| (function.text.section, function.text.ordinal));
        let are_adjacent = |a: &&Function<'_>, b: &&Function<'_>| {
            (a.text.section, a.text.ordinal + 1) == (b.text.section, b.text.ordinal)
        };
        let code: Vec<_> = functions.chunk_by(are_adjacent).map(CodeRange::new).collect();

        let node = self.module.node(unit.node);
        let base_offset = (code.len() == 1).then(|| functions[0].text.offset + u64::from(code[0].start.offset));
        self.unit = UnitState {
            id,
            base_offset,
            files: FileTable::new(self.module, node.get_node(Field::File)),
            is_split: self.options.split_name.is_some(),
            name_table: NameTableKind::choose(node, self.version),
            ..UnitState::default()
        };
        self.write_unit_header(if self.unit.is_split { DW_UT_split_compile } else { DW_UT_compile });

        let entry = self.begin_entry(DW_TAG_compile_unit, true);
        self.write_text(DW_AT_producer, truncate_at_nul(node.get_string(Field::Producer)));
        self.write_text(DW_AT_name, get_path(self.module, node.get_node(Field::File)).1);
        if let Some(language) = node.get(Field::Language).number() {
            self.write_data(DW_AT_language, language as u16);
        }
        if self.unit.is_split {
            self.write_split_identity();
        } else {
            self.write_linked_attributes(&code);
        }
        self.write_macros(node.get_node(Field::Macros));
        self.end_entry(entry);

        self.write_children(unit.root);
        for &function in unit.functions.iter().filter(|&&function| !tree.functions[function].defines_subprogram) {
            self.write_function(function);
        }
        self.info.write_u8(0);
        self.info.end_length(self.unit.start);
        if self.unit.is_split {
            self.replace_with_skeleton(&code);
        }
        self.write_line_table(&code);
        if self.options.has_address_ranges {
            self.write_address_ranges(&code);
        }
        match self.unit.name_table {
            Some(NameTableKind::Index) => self.add_to_name_index(),
            Some(kind) => self.write_public_names(kind),
            None => {}
        }
    }

    fn write_unit_header(&mut self, kind: DwUt) {
        self.unit.start = self.info.begin_length();
        self.info.write_u16(self.version);
        if self.version >= 5 {
            self.info.write_bytes(&[kind.0, ADDRESS_BYTES]);
            self.info.write_section_offset(SectionId::DebugAbbrev, 0);
            if kind != DW_UT_compile {
                self.reserve_split_id();
            }
        } else {
            self.info.write_section_offset(SectionId::DebugAbbrev, 0);
            self.info.write_u8(ADDRESS_BYTES);
        }
    }

    /// Writes the attribute `name`, unless `text` is empty.
    fn write_text(&mut self, name: DwAt, text: &'a [u8]) {
        if !text.is_empty() {
            let string = self.strings.intern(text);
            self.write_string(name, string);
        }
    }

    /// Writes the attributes of a unit that stay in the object if the unit is split.
    fn write_linked_attributes(&mut self, code: &[CodeRange<'_>]) {
        let file = self.module.node(self.tree.units[self.unit.id].node).get_node(Field::File);
        self.write_text(DW_AT_comp_dir, get_path(self.module, file).0);
        self.write_section_offset(DW_AT_stmt_list, SectionId::DebugLine, self.lines.offset());
        if self.unit.name_table.is_some_and(|kind| kind != NameTableKind::Index) {
            self.begin_attribute(DW_AT_GNU_pubnames, DW_FORM_flag).write_u8(1);
        }
        if self.version >= 5 {
            self.write_table_bases(!code.is_empty());
        }
        self.write_unit_ranges(code);
    }

    /// Appends a table for the current unit to `section`. It starts with its length, version 2 and the unit's offset.
    fn write_unit_table(&mut self, section: SectionId, write_contents: impl FnOnce(&mut Buffer)) {
        let mut table = Buffer::default();
        let length = table.begin_length();
        table.write_u16(2);
        table.write_section_offset(SectionId::DebugInfo, self.unit.start);
        write_contents(&mut table);
        table.end_length(length);
        match self.unit_tables.iter_mut().find(|entry| entry.0 == section) {
            Some((_, tables)) => tables.append(&table),
            None => self.unit_tables.push((section, table)),
        }
    }

    /// Refers to the DWARF 5 tables, which all units share.
    fn write_table_bases(&mut self, has_code: bool) {
        self.write_section_offset(DW_AT_str_offsets_base, SectionId::DebugStrOffsets, tables::INDEX_HEADER_BYTES);
        self.write_section_offset(DW_AT_addr_base, SectionId::DebugAddr, tables::INDEX_HEADER_BYTES);
        if has_code {
            self.write_section_offset(DW_AT_rnglists_base, SectionId::DebugRngLists, tables::LIST_HEADER_BYTES);
            self.write_section_offset(DW_AT_loclists_base, SectionId::DebugLocLists, tables::LIST_HEADER_BYTES);
        }
    }

    fn write_unit_ranges(&mut self, code: &[CodeRange<'_>]) {
        match *code {
            [] => {}
            [CodeRange { start, length, .. }] => {
                self.write_address(DW_AT_low_pc, start);
                if self.version >= 4 {
                    self.begin_attribute(DW_AT_high_pc, DW_FORM_data4).write_u32(length);
                } else {
                    self.write_address(DW_AT_high_pc, Address { offset: start.offset + length, ..start });
                }
            }
            _ => {
                self.begin_attribute(DW_AT_low_pc, DW_FORM_addr).write_u64(0);
                let list = self.ranges.begin_list();
                for &CodeRange { start, length, .. } in code {
                    let buffer = &mut self.ranges.buffer;
                    if self.version >= 5 {
                        buffer.write_u8(DW_RLE_startx_length.0);
                        buffer.write_uleb128(self.addresses.intern(start));
                        buffer.write_uleb128(length);
                    } else {
                        buffer.write_address(start);
                        buffer.write_address(Address { offset: start.offset + length, ..start });
                    }
                }
                self.ranges.end_list();
                self.write_list_reference(DW_AT_ranges, list);
            }
        }
    }

    fn finish(mut self) -> Sections {
        self.patch_references();
        let has_tables = self.version >= 5;
        let mut sections = Vec::new();
        let name_index = self.name_index.finish(&mut self.strings);
        let string_offsets = has_tables.then(|| self.strings.write_offsets(self.version));
        sections.push((SectionId::DebugStr, self.strings.buffer));
        sections.push((SectionId::DebugAbbrev, self.abbreviations.finish()));
        sections.push((SectionId::DebugInfo, self.info));
        sections.push((SectionId::DebugLine, self.lines));
        sections.push((macros::get_section(self.version), self.macros));
        sections.extend(string_offsets.map(|offsets| (SectionId::DebugStrOffsets, offsets)));
        sections.push((SectionId::DebugAddr, self.addresses.finish(self.version)));
        if !self.tree.functions.is_empty() {
            sections.extend([self.ranges.finish(), self.locations.finish()]);
        }
        sections.push((SectionId::DebugNames, name_index));
        sections.extend(self.unit_tables);
        sections.retain(|(_, buffer)| !buffer.bytes.is_empty());
        Sections { linked: sections, split: self.split_sections }
    }
}
