//! Which section a definition goes in.

use mcc_aarch64::asm::SHF_AARCH64_PURECODE;
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Align, ComdatKind, GlobalId, GlobalKind, Name, Result};
use object::elf::{self, SectionFlags, SectionType};

use super::model::{Group, GroupId, Place, Section, SectionId, SectionKey};
use super::{Builder, MAX_OBJECT_BYTES, symbols};
use crate::FileType;

/// The size of the address space, which bounds a section that only reserves memory.
const MAX_RESERVED_BYTES: u64 = 1 << 48;

/// The sections that only tools read, although the variables in them look like any other: coverage mappings and
/// embedded bitcode.
const UNALLOCATED_SECTIONS: [&[u8]; 6] =
    [b"__llvm_covmap", b"__llvm_covfun", b"__llvm_covdata", b"__llvm_covnames", b".llvmbc", b".llvmcmd"];

/// `SHT_LLVM_OFFLOADING`: device code for the offloading linker.
const SHT_LLVM_OFFLOADING: SectionType = SectionType(0x6fff_4c0b);

/// What a definition needs from its section.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    Code,
    /// Code that the program need not be able to read.
    ExecuteOnlyCode,
    ReadOnly,
    /// Read-only once the dynamic linker has relocated it.
    Relocated,
    Writable,
    Zeroed,
    ThreadWritable,
    ThreadZeroed,
    ExceptionTable,
    /// A constant of this size whose address means nothing.
    MergeableConstant(u8),
    /// A zero-terminated string, of characters of this size, whose address means nothing.
    MergeableString(u8),
}

impl Content {
    /// The section that all such content shares.
    pub fn key(self) -> SectionKey<'static> {
        let (read, write) = (elf::SHF_ALLOC, elf::SHF_ALLOC | elf::SHF_WRITE);
        let plain = |name: &'static str, kind, flags| SectionKey::new(name.as_bytes(), kind, flags);
        let mergeable = |name, flags, entry_size| SectionKey {
            entry_size,
            ..plain(name, elf::SHT_PROGBITS, read | elf::SHF_MERGE | flags)
        };
        match self {
            Content::Code => plain(".text", elf::SHT_PROGBITS, read | elf::SHF_EXECINSTR),
            Content::ExecuteOnlyCode => {
                plain(".text", elf::SHT_PROGBITS, read | elf::SHF_EXECINSTR | SHF_AARCH64_PURECODE)
            }
            Content::ReadOnly => plain(".rodata", elf::SHT_PROGBITS, read),
            Content::Relocated => plain(".data.rel.ro", elf::SHT_PROGBITS, write),
            Content::Writable => plain(".data", elf::SHT_PROGBITS, write),
            Content::Zeroed => plain(".bss", elf::SHT_NOBITS, write),
            Content::ThreadWritable => plain(".tdata", elf::SHT_PROGBITS, write | elf::SHF_TLS),
            Content::ThreadZeroed => plain(".tbss", elf::SHT_NOBITS, write | elf::SHF_TLS),
            Content::ExceptionTable => plain(".gcc_except_table", elf::SHT_PROGBITS, read),
            Content::MergeableConstant(size) => {
                let names = [".rodata.cst4", ".rodata.cst8", ".rodata.cst16", ".rodata.cst32"];
                mergeable(names[size.ilog2() as usize - 2], SectionFlags::default(), size)
            }
            Content::MergeableString(size) => {
                let names = [".rodata.str1.1", ".rodata.str2.2", ".rodata.str4.4"];
                mergeable(names[size.ilog2() as usize], elf::SHF_STRINGS, size)
            }
        }
    }
}

/// The type and flags that go with a well-known name, as assemblers and linkers expect them.
pub fn implied_by_name(name: &[u8]) -> (SectionType, SectionFlags) {
    let is = |stem: &str| name.strip_prefix(stem.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
    let write = elf::SHF_ALLOC | elf::SHF_WRITE;
    let arrays = [
        (".init_array", elf::SHT_INIT_ARRAY),
        (".fini_array", elf::SHT_FINI_ARRAY),
        (".preinit_array", elf::SHT_PREINIT_ARRAY),
    ];
    let contents = [
        Content::Code,
        Content::ReadOnly,
        Content::Writable,
        Content::Zeroed,
        Content::ThreadWritable,
        Content::ThreadZeroed,
    ];
    if let Some(&(_, kind)) = arrays.iter().find(|array| is(array.0)) {
        (kind, write)
    } else if let Some(key) = contents.iter().map(|it| it.key()).find(|key| is(&String::from_utf8_lossy(&key.name))) {
        (key.kind, key.flags)
    } else if is(".llvm.lto") {
        (elf::SHT_LLVM_LTO, SectionFlags::default())
    } else if is(".llvm.offloading") {
        (SHT_LLVM_OFFLOADING, SectionFlags::default())
    } else if name.starts_with(b".note") && !is(".note.GNU-stack") {
        (elf::SHT_NOTE, SectionFlags::default())
    } else {
        (elf::SHT_PROGBITS, SectionFlags::default())
    }
}

impl<'a> Builder<'a> {
    /// The section for the definition of a global.
    pub(super) fn section_of(&mut self, id: GlobalId, content: Content) -> Result<SectionId> {
        let mut key = self.section_key(id, content)?;
        if let Some(name) = self.named_section(id, content) {
            self.check_section_name(id, name)?;
            let (kind, flags) = implied_by_name(name);
            let kind = if content == Content::Zeroed { elf::SHT_NOBITS } else { kind };
            key = SectionKey { name: name.into(), kind, flags: key.flags | flags, ..key };
            if UNALLOCATED_SECTIONS.contains(&name) {
                key.flags = SectionFlags::default();
            }
        }
        if self.retained.contains(&id) {
            key.flags |= elf::SHF_GNU_RETAIN;
        }
        if self.get_attachment(id, AttachmentKind::EXCLUDE).is_some() {
            key.flags = elf::SHF_EXCLUDE;
        }
        if let Some(owner) = self.get_associated_owner(id).map(|owner| self.symbol(owner))
            && let Place::At(section, _) = self.object.symbols[owner].place
        {
            (key.flags, key.linked) = (key.flags | elf::SHF_LINK_ORDER, Some(section));
        }
        Ok(self.object.section(key))
    }

    /// Refuses a section `name`, requested by the global `id`, that the output cannot represent.
    pub(super) fn check_section_name(&self, id: GlobalId, name: &[u8]) -> Result<()> {
        if name.contains(&0) {
            return Err(self.error(id, "names a section with a null byte"));
        }
        if self.options.file_type == FileType::Assembly && name.iter().any(u8::is_ascii_control) {
            return Err(self.error(id, "names a section with a control character, which cannot be written as assembly"));
        }
        Ok(())
    }

    /// Returns the section prefix of a global, such as `hot` or `unlikely`, by which the linker groups sections.
    fn get_section_prefix(&self, id: GlobalId) -> Option<Name<'a>> {
        let get_stated = || self.get_attachment(id, AttachmentKind::SECTION_PREFIX)?.operand(1).string();
        self.section_prefixes.get(&id).map(|prefix| prefix.as_bytes()).or_else(get_stated).map(Name::from)
    }

    /// A segment is execute-only only if all its sections are, so the empty ones follow those that are.
    pub(super) fn mark_empty_sections_execute_only(&mut self) {
        let sections = &mut self.object.sections;
        if sections.iter().any(|section| section.key.flags.contains(SHF_AARCH64_PURECODE)) {
            let is_empty_code = |section: &&mut Section<'_>| {
                section.size == 0 && section.key.flags.contains(elf::SHF_ALLOC | elf::SHF_EXECINSTR)
            };
            sections.iter_mut().filter(is_empty_code).for_each(|section| section.key.flags |= SHF_AARCH64_PURECODE);
        }
    }

    /// The section that a global names, itself or through `#pragma clang section`.
    pub(super) fn named_section(&self, id: GlobalId, content: Content) -> Option<&'a [u8]> {
        let global = &self.module[id];
        let of_variable = |key| self.module[global.variable_attributes].string(key);
        let by_pragma = match content {
            Content::Code | Content::ExecuteOnlyCode => self.module.attributes(id).string("implicit-section-name"),
            Content::Zeroed => of_variable("bss-section"),
            Content::Writable => of_variable("data-section"),
            Content::Relocated => of_variable("relro-section"),
            Content::ReadOnly => of_variable("rodata-section"),
            _ => None,
        };
        global.section.as_deref().or(by_pragma.map(str::as_bytes)).filter(|name| !name.is_empty())
    }

    /// The usual section for content that belongs to a global: a shared one, unless the linker may drop the global.
    pub(super) fn section_key(&mut self, id: GlobalId, content: Content) -> Result<SectionKey<'a>> {
        let mut key = SectionKey { group: self.group_of(id)?, ..content.key() };
        let is_function = matches!(self.module[id].kind, GlobalKind::Function(_));
        let separate = if is_function { self.options.function_sections } else { self.options.data_sections };
        let is_own = key.entry_size == 0 && (separate || key.group.is_some() || self.retained.contains(&id));
        let own_name = is_own.then(|| symbols::name(self.module, id));
        // The prefix of a function applies to its code, not to its tables.
        let takes_prefix = if is_function { key.flags.contains(elf::SHF_EXECINSTR) } else { key.entry_size == 0 };
        if let Some(prefix) = self.get_section_prefix(id).filter(|_| takes_prefix) {
            self.check_section_name(id, &prefix)?;
            // The final dot distinguishes `.text.hot.` from the section of a function named `hot`.
            key.name = [&key.name[..], &prefix, &own_name.unwrap_or_default()].join(&b'.').into();
        } else if let Some(own_name) = own_name {
            key.name = [&key.name[..], &own_name].join(&b'.').into();
        }
        Ok(key)
    }

    /// The section group of a global's comdat.
    pub(super) fn group_of(&mut self, id: GlobalId) -> Result<Option<GroupId>> {
        let Some(comdat_id) = self.module[id].comdat else { return Ok(None) };
        if self.groups[comdat_id].is_none() {
            let comdat = &self.module.comdats[comdat_id];
            let deduplicated = match comdat.kind {
                ComdatKind::Any => true,
                ComdatKind::NoDeduplicate => false,
                _ => return Err(self.error(id, "is in a kind of comdat that ELF lacks; it has any and nodeduplicate")),
            };
            let signature = self.module.find(&comdat.name).map(|global| self.symbol(global));
            let name = symbols::unescaped(&comdat.name).into();
            self.groups[comdat_id] = Some(self.object.groups.push(Group { name, signature, deduplicated }));
        }
        Ok(self.groups[comdat_id])
    }

    /// Starts a definition of `size` bytes at the end of a section, and returns its offset.
    pub(super) fn begin(&mut self, id: GlobalId, section: SectionId, align: Align, size: u64) -> Result<u64> {
        let so_far = &self.object.sections[section];
        let end = so_far.size.next_multiple_of(align.bytes()).saturating_add(size);
        if so_far.has_contents() {
            self.check_room(id, end - so_far.size)?;
            self.contents += end - so_far.size;
        } else if end > MAX_RESERVED_BYTES {
            return Err(self.error(id, "does not fit in the address space"));
        }
        let section = &mut self.object.sections[section];
        let offset = section.align_to(align);
        section.definition_count += 1;
        if self.options.file_type == FileType::Assembly {
            section.boundaries.push((offset, align));
        }
        Ok(offset)
    }

    /// Refuses a global whose `size` bytes would take the object past its limit.
    pub(super) fn check_room(&self, id: GlobalId, size: u64) -> Result<()> {
        if size > MAX_OBJECT_BYTES - self.contents {
            return Err(
                self.error(id, format_args!("takes the object past its limit of {} GiB", MAX_OBJECT_BYTES >> 30))
            );
        }
        Ok(())
    }
}
