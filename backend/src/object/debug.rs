//! The `.debug_*` sections.

use gimli::SectionId as DwarfSection;
use mcc_ir::{Error, GlobalId, GlobalKind, Linkage, Result, SourceOffset};
use object::elf;

use super::model::{Place, Relocation, SectionId, SectionKey, SymbolId};
use super::{Builder, MAX_OBJECT_BYTES};
use crate::dwarf::{Buffer, Layout, MergeOptions, Target, TextLocation, merge_chunks};

impl Layout for Builder<'_> {
    fn get_text_location(&self, function: GlobalId) -> TextLocation {
        self.text_locations[&function]
    }

    fn get_variable_symbol(&mut self, id: GlobalId) -> Option<u32> {
        let (symbol, global) = (self.symbol(id), &self.module[id]);
        let is_plain = matches!(global.kind, GlobalKind::Variable { .. }) && global.thread_local.is_none();
        let is_defined =
            global.linkage != Linkage::AvailableExternally && self.object.symbols[symbol].place != Place::Undefined;
        (is_plain && is_defined).then(|| symbol.raw())
    }
}

impl Builder<'_> {
    /// Records that the text of `function`, at `symbol`, is the latest definition in `section`.
    pub(super) fn record_text_location(
        &mut self,
        function: GlobalId,
        symbol: SymbolId,
        section: SectionId,
        offset: u64,
    ) {
        if self.debug_info.is_some() {
            let ordinal = self.object.sections[section].definition_count;
            let location = TextLocation { section: section.raw(), ordinal, offset, symbol: symbol.raw() };
            self.text_locations.insert(function, location);
        }
    }

    pub(super) fn add_debug_information(&mut self) -> Result<()> {
        let Some(debug_info) = self.debug_info else { return Ok(()) };
        let split_name = self.options.split_dwarf_file.as_ref().or(self.options.split_dwarf_output.as_ref());
        let options = MergeOptions {
            split_name: split_name.map(|name| name.as_os_str().as_encoded_bytes()),
            has_address_ranges: self.options.generate_arange_section,
        };
        let sections = merge_chunks(self.module, debug_info, options, self);
        let (buffers, split_sizes) = (sections.linked, sections.split.iter().map(|(_, bytes)| bytes.len()));
        self.contents += buffers.iter().map(|(_, buffer)| buffer.bytes.len()).chain(split_sizes).sum::<usize>() as u64;
        if self.contents > MAX_OBJECT_BYTES {
            let message = format!("the debug information makes the object larger than {MAX_OBJECT_BYTES} bytes");
            return Err(Error::new(SourceOffset::default(), message));
        }
        let split_object = self.split_object.as_mut().unwrap_or(&mut self.object);
        for (id, bytes) in sections.split {
            let key = create_section_key(id);
            let name = id.dwo_name().expect("DWARF defines each split section").as_bytes().into();
            let section = split_object.section(SectionKey { name, flags: key.flags | elf::SHF_EXCLUDE, ..key });
            split_object.sections[section].append_owned(bytes);
        }
        // The module's own assembly may have started a section, so offsets count from its present end.
        let mut starts = Vec::new();
        for &(id, _) in &buffers {
            let section = self.object.section(create_section_key(id));
            starts.push((id, self.object.sections[section].start, self.object.sections[section].size));
        }
        for (id, Buffer { bytes, relocations }) in buffers {
            let section = self.object.section(create_section_key(id));
            let section = &mut self.object.sections[section];
            let start = section.append_owned(bytes);
            section.relocations.extend(relocations.iter().map(|relocation| {
                let (symbol, base) = match relocation.target {
                    Target::Symbol(symbol) => (SymbolId::from_raw(symbol), 0),
                    Target::Section(id) => {
                        let target =
                            starts.iter().find(|start| start.0 == id).expect("a referenced section is not empty");
                        (target.1, target.2)
                    }
                };
                let kind = if relocation.size == 4 { elf::R_AARCH64_ABS32 } else { elf::R_AARCH64_ABS64 };
                let addend = base as i64 + i64::from(relocation.addend);
                Relocation { offset: start + u64::from(relocation.offset), kind, symbol, addend }
            }));
        }
        Ok(())
    }
}

fn create_section_key(id: DwarfSection) -> SectionKey<'static> {
    let plain = SectionKey::new(id.name().as_bytes(), elf::SHT_PROGBITS, elf::SectionFlags::default());
    match id {
        DwarfSection::DebugStr => SectionKey { flags: elf::SHF_MERGE | elf::SHF_STRINGS, entry_size: 1, ..plain },
        _ => plain,
    }
}
