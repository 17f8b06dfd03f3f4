//! An [`Object`] as an ELF file.
//!
//! Sections are numbered in this order: the groups, which must precede their members; each section followed by its
//! relocations; the address-significance table, if any; the symbol table, its extended indices if there are that many
//! sections, and the one string table.

use gimli::leb128::write::Leb128;
use object::LittleEndian;
use object::elf::{self, RelocationType, SymbolInfo};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use oxc_index::{IndexVec, index_vec};

use super::model::{Binding, GroupId, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId};

const RELA_PREFIX: &[u8] = b".rela";

/// `SHT_LLVM_ADDRSIG`: the numbers of the symbols whose addresses are significant.
const SHT_LLVM_ADDRSIG: elf::SectionType = elf::SectionType(0x6fff_4c03);

/// Contents are aligned to at most this in the file; it is `sh_addralign` that tells the linker the rest.
const FILE_ALIGN: u64 = 16;

pub fn write(object: &Object<'_>) -> Vec<u8> {
    let mut writer = Writer::new(object);
    let first_global = writer.number_symbols();
    writer.file.reserve(writer.size_bound());
    writer.file.resize(writer.encoder.file_header_size() as usize, 0);
    writer.write_groups();
    for id in object.sections.indices() {
        writer.write_section(id);
    }
    writer.write_address_significance();
    writer.write_tables(first_global);
    writer.finish()
}

struct Writer<'a> {
    object: &'a Object<'a>,
    encoder: Encoder<LittleEndian>,
    file: Vec<u8>,
    /// Those of the sections written so far, without the null one.
    headers: Vec<SectionHeader>,
    /// The names of symbols and sections. Sharing their tails would cost more time than the rest of the writer.
    strings: Vec<u8>,
    /// The symbol table, without the null entry.
    symbols: Vec<Sym>,
    section_numbers: IndexVec<SectionId, u32>,
    /// 0 for a symbol that is left out.
    symbol_numbers: IndexVec<SymbolId, u32>,
    signature_numbers: IndexVec<GroupId, u32>,
    symtab_number: u32,
}

impl<'a> Writer<'a> {
    fn new(object: &'a Object<'a>) -> Writer<'a> {
        let mut next = 1 + object.groups.len() as u32;
        let number = |section: &Section<'_>| {
            let following = next + 1 + u32::from(!section.relocations.is_empty());
            std::mem::replace(&mut next, following)
        };
        Writer {
            object,
            encoder: Encoder::new(LittleEndian, true, elf::EM_AARCH64),
            file: Vec::new(),
            headers: Vec::new(),
            strings: vec![0],
            symbols: Vec::new(),
            section_numbers: object.sections.iter().map(number).collect(),
            symbol_numbers: index_vec![0; object.symbols.len()],
            signature_numbers: IndexVec::new(),
            symtab_number: next + u32::from(object.significant_symbols.is_some()),
        }
    }

    /// Enough for the whole file, so that it is never moved while it grows.
    fn size_bound(&self) -> usize {
        const PER_SECTION: usize = 256;
        const PER_ENTRY: usize = 28;
        let of_section = |section: &Section<'_>| {
            PER_SECTION + section.key.name.len() + section.bytes.len() + PER_ENTRY * section.relocations.len()
        };
        let tables = PER_SECTION * (4 + self.object.groups.len()) + PER_ENTRY * self.symbols.len() + self.strings.len();
        tables + self.object.sections.iter().map(of_section).sum::<usize>()
    }

    fn add_string(&mut self, parts: &[&[u8]]) -> u32 {
        let offset = self.strings.len() as u32;
        parts.iter().for_each(|part| self.strings.extend_from_slice(part));
        self.strings.push(0);
        offset
    }

    /// The symbol and addend that a relocation has in the file: for a temporary, its section's if that means the same.
    fn target(&self, relocation: &Relocation) -> (SymbolId, i64) {
        let symbol = &self.object.symbols[relocation.symbol];
        if let (Binding::Temporary, Place::At(section, offset)) = (symbol.binding, symbol.place) {
            let section = &self.object.sections[section];
            // In a mergeable section the linker finds the piece by the symbol and adds the addend afterwards.
            let leaves_piece = section.key.entry_size != 0 && relocation.addend != 0;
            if !leaves_piece && !needs_own_symbol(relocation.kind) {
                return (section.start, relocation.addend.wrapping_add(offset as i64));
            }
        }
        (relocation.symbol, relocation.addend)
    }

    /// Returns the symbols of the address-significance table. A temporary is represented by its section.
    fn find_significant_symbols(object: &Object<'_>) -> impl Iterator<Item = SymbolId> {
        object.significant_symbols.iter().flatten().map(|&id| match object.symbols[id] {
            Symbol { binding: Binding::Temporary, place: Place::At(section, _), .. } => object.sections[section].start,
            _ => id,
        })
    }

    /// Fills the symbol table, and returns the number of the first symbol that is not local.
    fn number_symbols(&mut self) -> u32 {
        let object = self.object;
        let mut referenced = index_vec![false; object.symbols.len()];
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            referenced[self.target(relocation).0] = true;
        }
        Self::find_significant_symbols(object).for_each(|id| referenced[id] = true);
        let is_listed = |id: SymbolId| {
            let symbol = &object.symbols[id];
            referenced[id]
                || symbol.is_declared
                || symbol.binding != Binding::Temporary && symbol.place != Place::Undefined
        };
        let is_local = |id: &SymbolId| matches!(object.symbols[*id].binding, Binding::Temporary | Binding::Local);

        if let Some(file) = object.file {
            self.add_symbol(&Symbol {
                kind: elf::STT_FILE,
                ..Symbol::new(file.into(), Binding::Local, Place::Absolute(0))
            });
        }
        self.add_mapping_symbols();
        for id in object.symbols.indices().filter(|&id| is_listed(id)).filter(is_local) {
            self.symbol_numbers[id] = self.add_symbol(&object.symbols[id]);
            if matches!(object.symbols[id].place, Place::At(section, _) if object.sections[section].start == id) {
                let entry = self.symbols.last_mut().expect("a symbol was just added");
                (entry.st_name, entry.st_info) = (0, SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION));
            }
        }
        // A group is named by a symbol; where no global has the name, a local one in the group's own section does.
        let signature = |id: GroupId| {
            object.groups[id].signature.filter(|&id| is_listed(id) && object.symbols[id].binding != Binding::Temporary)
        };
        self.signature_numbers = index_vec![0; object.groups.len()];
        for (id, group) in object.groups.iter_enumerated().filter(|&(id, _)| signature(id).is_none()) {
            self.signature_numbers[id] =
                self.add_symbol(&Symbol::new(group.name.clone(), Binding::Local, Place::Undefined));
            self.symbols.last_mut().expect("a symbol was just added").section = Some(1 + id.raw());
        }
        let first_global = self.symbols.len() as u32 + 1;
        for id in object.symbols.indices().filter(|&id| is_listed(id) && !is_local(&id)) {
            self.symbol_numbers[id] = self.add_symbol(&object.symbols[id]);
        }
        for (group, symbol) in object.groups.indices().filter_map(|id| Some((id, signature(id)?))) {
            self.signature_numbers[group] = self.symbol_numbers[symbol];
        }
        first_global
    }

    /// Tells disassemblers and linkers which parts of executable sections are code.
    fn add_mapping_symbols(&mut self) {
        let names = [b"$d", b"$x"].map(|name| self.add_string(&[name]));
        for (id, section) in self.object.sections.iter_enumerated() {
            for &(offset, is_code) in &section.mapping {
                let symbol = Symbol::new(Default::default(), Binding::Local, Place::At(id, offset));
                self.symbols.push(self.entry(&symbol, names[usize::from(is_code)]));
            }
        }
    }

    fn add_symbol(&mut self, symbol: &Symbol<'_>) -> u32 {
        let prefix: &[u8] = if symbol.binding == Binding::Temporary { b".L" } else { b"" };
        let name = if symbol.name.is_empty() { 0 } else { self.add_string(&[prefix, &symbol.name]) };
        self.symbols.push(self.entry(symbol, name));
        self.symbols.len() as u32
    }

    fn entry(&self, symbol: &Symbol<'_>, st_name: u32) -> Sym {
        let binding = match symbol.binding {
            Binding::Temporary | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let (section, st_shndx, st_value) = match symbol.place {
            Place::Undefined => (None, elf::SHN_UNDEF, 0),
            Place::At(section, offset) => (Some(self.section_numbers[section]), elf::SHN_UNDEF, offset),
            Place::Common(align) => (None, elf::SHN_COMMON, align.bytes()),
            Place::Absolute(address) => (None, elf::SHN_ABS, address),
        };
        let st_info = SymbolInfo::new(binding, symbol.kind);
        Sym { section, st_name, st_info, st_other: symbol.other, st_shndx, st_value, st_size: symbol.size }
    }

    /// Adds the next section, whose contents `fill` appends to the file.
    fn add(&mut self, header: SectionHeader, fill: impl FnOnce(&mut Writer<'a>)) {
        let start = self.file.len().next_multiple_of(header.sh_addralign.clamp(1, FILE_ALIGN) as usize);
        self.file.resize(start, 0);
        fill(self);
        let sh_size = header.sh_size.max((self.file.len() - start) as u64);
        self.headers.push(SectionHeader { sh_offset: start as u64, sh_size, ..header });
    }

    fn write_groups(&mut self) {
        let object = self.object;
        let mut members: Vec<_> =
            object.sections.iter_enumerated().filter_map(|(id, section)| Some((section.key.group?, id))).collect();
        members.sort_unstable();
        let mut members = members.into_iter().peekable();
        let sh_name = self.add_string(&[b".group"]);
        for (id, group) in object.groups.iter_enumerated() {
            let (sh_link, sh_info) = (self.symtab_number, self.signature_numbers[id]);
            self.add(SectionHeader { sh_name, sh_link, sh_info, ..self.encoder.comdat_section_header() }, |writer| {
                writer.file.extend(if group.deduplicated { elf::GRP_COMDAT.0 } else { 0 }.to_le_bytes());
                while let Some((_, member)) = members.next_if(|member| member.0 == id) {
                    let first = writer.section_numbers[member];
                    let last = first + u32::from(!object.sections[member].relocations.is_empty());
                    writer.file.extend((first..=last).flat_map(u32::to_le_bytes));
                }
            });
        }
    }

    fn write_section(&mut self, id: SectionId) {
        let section = &self.object.sections[id];
        let key = &section.key;
        let in_group = if key.group.is_some() { elf::SHF_GROUP } else { elf::SectionFlags::default() };
        let prefix = if section.relocations.is_empty() { b"" } else { RELA_PREFIX };
        let prefixed_name = self.add_string(&[prefix, &key.name]);
        let header = SectionHeader {
            sh_name: prefixed_name + prefix.len() as u32,
            sh_type: key.kind,
            sh_flags: key.flags | in_group,
            sh_size: section.size,
            sh_link: key.linked.map_or(0, |linked| self.section_numbers[linked]),
            sh_addralign: section.align.bytes(),
            sh_entsize: key.entry_size.into(),
            ..SectionHeader::default()
        };
        self.add(header, |writer| writer.file.extend_from_slice(&section.bytes));
        if section.relocations.is_empty() {
            return;
        }
        let mut header = self.encoder.relocation_section_header(true);
        header.sh_flags |= in_group;
        (header.sh_name, header.sh_link, header.sh_info) =
            (prefixed_name, self.symtab_number, self.section_numbers[id]);
        self.add(header, |writer| {
            for relocation in &section.relocations {
                let (symbol, r_addend) = writer.target(relocation);
                let r_sym = writer.symbol_numbers[symbol];
                let entry = Rel { r_offset: relocation.offset, r_sym, r_type: relocation.kind, r_addend };
                writer.encoder.relocation(&mut writer.file, true, &entry);
            }
        });
    }

    fn write_address_significance(&mut self) {
        if self.object.significant_symbols.is_none() {
            return;
        }
        let header = SectionHeader {
            sh_name: self.add_string(&[b".llvm_addrsig"]),
            sh_type: SHT_LLVM_ADDRSIG,
            sh_flags: elf::SHF_EXCLUDE,
            sh_link: self.symtab_number,
            sh_addralign: 1,
            ..SectionHeader::default()
        };
        self.add(header, |writer| {
            for id in Self::find_significant_symbols(writer.object) {
                writer.file.extend(Leb128::unsigned(writer.symbol_numbers[id].into()).bytes());
            }
        });
    }

    fn write_tables(&mut self, first_global: u32) {
        let encoder = self.encoder;
        let is_extended = self.symtab_number > elf::SHN_LORESERVE.into();
        let mut extended_numbers = vec![0];
        let sh_name = self.add_string(&[b".symtab"]);
        let strtab_number = self.symtab_number + 1 + u32::from(is_extended);
        self.add(SectionHeader { sh_name, ..encoder.symtab_section_header(strtab_number, first_global) }, |writer| {
            encoder.null_symbol(&mut writer.file);
            let numbers = writer.symbols.iter().map(|symbol| encoder.symbol(&mut writer.file, symbol).unwrap_or(0));
            extended_numbers.extend(numbers);
        });
        if is_extended {
            let sh_name = self.add_string(&[b".symtab_shndx"]);
            self.add(SectionHeader { sh_name, ..encoder.symtab_shndx_section_header(self.symtab_number) }, |writer| {
                writer.file.extend(extended_numbers.into_iter().flat_map(u32::to_le_bytes));
            });
        }
        let sh_name = self.add_string(&[b".strtab"]);
        self.add(SectionHeader { sh_name, ..encoder.strtab_section_header() }, |writer| {
            writer.file.append(&mut writer.strings)
        });
    }

    fn finish(mut self) -> Vec<u8> {
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        let last = self.headers.len() as u32;
        let layout = FileHeaderLayout {
            e_shoff: self.file.len() as u64,
            section_num: last + 1,
            shstrtab_index: last,
            ..FileHeaderLayout::default()
        };
        self.encoder.null_section_header(&mut self.file, &layout);
        for header in &self.headers {
            self.encoder.section_header(&mut self.file, header);
        }
        let uses_gnu_extensions = self.object.symbols.iter().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC)
            || self.headers.iter().any(|header| header.sh_flags.contains(elf::SHF_GNU_RETAIN));
        let os_abi = if uses_gnu_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let header = FileHeader { os_abi, e_type: elf::ET_REL, e_machine: elf::EM_AARCH64, ..FileHeader::default() };
        self.encoder
            .file_header(&mut &mut self.file[..], &header, &layout)
            .expect("an object has no segments to count");
        self.file
    }
}

/// Whether a relocation asks for an entry in the global offset table or for a thread-local, which go by the symbol.
fn needs_own_symbol(kind: RelocationType) -> bool {
    let through_got = elf::R_AARCH64_MOVW_GOTOFF_G0.0..=elf::R_AARCH64_LD64_GOTPAGE_LO15.0;
    through_got.contains(&kind.0) || kind.0 >= elf::R_AARCH64_PLT32.0
}
