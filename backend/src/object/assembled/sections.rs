//! Appends the contents of assembled text to the sections of the object.

use mcc_aarch64::asm::{self, Definition, SectionHeader};
use mcc_ir::{Align, GlobalId};
use object::elf::SectionFlags;

use super::{Step, Text, display_name};
use crate::object::model::{Group, GroupId, Place, SectionId, SectionKey};
use crate::object::sections::implied_by_name;
use crate::object::{Builder, MAX_OBJECT_BYTES};

impl Builder<'_> {
    /// Appends the section `id` of `text`, and records where it starts.
    pub(super) fn append_contents(&mut self, text: &mut Text, id: asm::SectionId) -> Step {
        let contents = &text.assembly.sections[id];
        let target = self.find_section(&contents.header, text)?;
        self.contents += contents.bytes.len() as u64 + contents.align;
        if self.contents > MAX_OBJECT_BYTES {
            return Err(format!("the object grows past its limit of {} GiB", MAX_OBJECT_BYTES >> 30));
        }
        let section = &mut self.object.sections[target];
        let start = section.align_to(Align::covering(contents.align));
        let has_fixups = !contents.relocations.is_empty() || !contents.differences.is_empty();
        if section.has_contents() {
            section.append_mapped(&contents.bytes, &contents.mapping);
        } else if !has_fixups && contents.bytes.iter().all(|&byte| byte == 0) {
            section.reserve(contents.bytes.len() as u64);
        } else {
            return Err(format!(
                "the section {} has contents, but only reserves space",
                display_name(&section.key.name)
            ));
        }
        text.starts[id] = Some((target, start));
        Ok(())
    }

    /// Returns the section of the object that `header` names in `text`.
    fn find_section(&mut self, header: &SectionHeader, text: &Text) -> Step<SectionId> {
        if let Some(section) = text.function_section.filter(|_| header.name.is_empty()) {
            return Ok(section);
        }
        let (kind, flags) = implied_by_name(&header.name);
        let inherited_group = text.function_section.and_then(|section| self.object.sections[section].key.group);
        let group = header.group.as_ref().map(|group| self.find_group(group)).transpose()?;
        let group = group.or(inherited_group.filter(|_| header.inherits_group));
        let flags = header.flags | flags;
        // A directive without attributes returns to the section that has the name.
        if (header.kind, flags, group) == (None, SectionFlags::default(), None)
            && let Some(section) = self.find_section_by_name(&header.name)
        {
            return Ok(section);
        }
        let linked = header.linked.map(|symbol| {
            let section = self.find_section_of(symbol, text);
            section.ok_or("a section is linked to a symbol that neither its text nor the module defines")
        });
        Ok(self.object.section(SectionKey {
            name: header.name.clone().into(),
            kind: header.kind.unwrap_or(kind),
            flags,
            entry_size: header.entry_size,
            linked: linked.transpose()?,
            group,
        }))
    }

    fn find_section_by_name(&mut self, name: &[u8]) -> Option<SectionId> {
        let (state, sections) = (&mut self.assembled, &self.object.sections);
        for id in (state.indexed_section_count..sections.len()).map(SectionId::new) {
            if sections[id].key.group.is_none() {
                state.sections_by_name.entry(sections[id].key.name.to_vec()).or_insert(id);
            }
        }
        state.indexed_section_count = sections.len();
        state.sections_by_name.get(name).copied()
    }

    fn find_section_of(&mut self, symbol: asm::SymbolId, text: &Text) -> Option<SectionId> {
        let symbol = &text.assembly.symbols[symbol];
        if let Definition::At(section, _) = symbol.definition {
            return text.starts[section].map(|start| start.0);
        }
        let symbol = self.find_named_symbol(&symbol.name);
        if let Place::At(section, _) = self.object.symbols[symbol].place { Some(section) } else { None }
    }

    fn find_group(&mut self, group: &asm::Group) -> Step<GroupId> {
        let module = self.module;
        let has_comdat =
            |&id: &GlobalId| module[id].comdat.is_some_and(|comdat| *module.comdats[comdat].name == *group.name);
        if let Some(global) = module.find(&group.name).filter(has_comdat) {
            let group = self.group_of(global).ok().flatten();
            return group.ok_or_else(|| "a section is in a kind of comdat that ELF lacks".into());
        }
        let new = Group { name: group.name.clone().into(), signature: None, deduplicated: group.is_comdat };
        Ok(*self.assembled.groups.entry(group.name.clone()).or_insert_with(|| self.object.groups.push(new)))
    }
}
