//! A relocatable object in memory: sections, symbols and relocations in ELF's terms, before any has a number.

use mcc_ir::{Align, Name};
use object::elf::{self, RelocationType, SectionFlags, SectionType, SymbolOther, SymbolType};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

oxc_index::define_index_type! {
    /// A section of an object.
    pub struct SectionId = u32;
}

oxc_index::define_index_type! {
    /// A symbol of an object.
    pub struct SymbolId = u32;
}

oxc_index::define_index_type! {
    /// A section group of an object.
    pub struct GroupId = u32;
}

/// The encoding of `nop`, which fills the gaps between functions.
pub const NOP: [u8; 4] = 0xd503_201f_u32.to_le_bytes();

/// Who sees a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Binding {
    /// Not even the linker, unless a relocation cannot do without it. In assembly its name starts with `.L`.
    Temporary,
    Local,
    Global,
    Weak,
}

/// Where a symbol is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Undefined,
    /// At an offset in a section.
    At(SectionId, u64),
    /// Wherever the linker puts it, with this alignment.
    Common(Align),
    /// At a fixed address.
    Absolute(u64),
}

#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    /// Empty for a temporary that only relocations refer to.
    pub name: Name<'a>,
    pub binding: Binding,
    pub kind: SymbolType,
    /// The visibility, and the mark of a variant calling convention.
    pub other: SymbolOther,
    pub place: Place,
    pub size: u64,
    /// Whether assembly declares it `.globl` or `.weak`, which lists it even if it is undefined and unreferenced.
    pub is_declared: bool,
}

impl<'a> Symbol<'a> {
    /// A symbol with no type or size.
    pub fn new(name: Name<'a>, binding: Binding, place: Place) -> Symbol<'a> {
        Symbol {
            name,
            binding,
            kind: elf::STT_NOTYPE,
            other: SymbolOther::default(),
            place,
            size: 0,
            is_declared: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationType,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    pub name: Name<'a>,
    /// The symbol of that name, if there is one.
    pub signature: Option<SymbolId>,
    /// Whether the linker keeps only one group of the name.
    pub deduplicated: bool,
}

/// All that tells one section from another.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey<'a> {
    pub name: Name<'a>,
    pub kind: SectionType,
    pub flags: SectionFlags,
    /// The size of the pieces that the linker may merge, or 0.
    pub entry_size: u8,
    pub group: Option<GroupId>,
    /// The section that this one describes, and is dropped with.
    pub linked: Option<SectionId>,
}

impl<'a> SectionKey<'a> {
    /// A section outside any group.
    pub fn new(name: &'a [u8], kind: SectionType, flags: SectionFlags) -> SectionKey<'a> {
        SectionKey { name: name.into(), kind, flags, entry_size: 0, group: None, linked: None }
    }
}

/// Text that stands for a stretch of a section in assembly, with its relocations.
#[derive(Clone, Debug)]
pub struct Listing {
    pub range: std::ops::Range<u64>,
    pub text: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub key: SectionKey<'a>,
    /// A temporary at offset 0.
    pub start: SymbolId,
    pub align: Align,
    pub size: u64,
    /// Empty in a section that only reserves space.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// In an executable section, the offsets at which code (`true`) and data (`false`) begin.
    pub mapping: Vec<(u64, bool)>,
    /// The number of functions, variables and tables in it.
    pub definition_count: u32,
    /// The offset and alignment of each definition, in ascending order, for assembly.
    pub boundaries: Vec<(u64, Align)>,
    /// In ascending order.
    pub listings: Vec<Listing>,
}

impl Section<'_> {
    pub fn has_contents(&self) -> bool {
        self.key.kind != elf::SHT_NOBITS
    }

    pub fn is_executable(&self) -> bool {
        self.key.flags.contains(elf::SHF_EXECINSTR)
    }

    /// Pads the section to an alignment, and returns its size.
    pub fn align_to(&mut self, align: Align) -> u64 {
        self.align = self.align.max(align);
        let padding = self.size.next_multiple_of(align.bytes()) - self.size;
        if self.mapping.last().is_some_and(|&(_, is_code)| is_code) && self.size.is_multiple_of(4) {
            self.bytes.extend(NOP.iter().cycle().take(padding as usize));
        }
        self.reserve(padding);
        self.size
    }

    /// Appends zeros.
    pub fn reserve(&mut self, count: u64) {
        self.size += count;
        if self.has_contents() {
            self.bytes.resize(self.size as usize, 0);
        }
    }

    /// Appends code or data, and returns its offset.
    pub fn append(&mut self, bytes: &[u8], is_code: bool) -> u64 {
        let offset = self.size;
        if self.is_executable() && !bytes.is_empty() && self.mapping.last().is_none_or(|last| last.1 != is_code) {
            self.mapping.push((offset, is_code));
        }
        self.bytes.extend_from_slice(bytes);
        self.size += bytes.len() as u64;
        offset
    }

    /// Appends data, without copying it if the section is empty, and returns its offset.
    pub fn append_owned(&mut self, bytes: Vec<u8>) -> u64 {
        if self.size != 0 || self.is_executable() {
            return self.append(&bytes, false);
        }
        (self.size, self.bytes) = (bytes.len() as u64, bytes);
        0
    }

    /// Appends `bytes`, in which `mapping` gives the offsets at which code (`true`) and data (`false`) begin.
    pub fn append_mapped(&mut self, bytes: &[u8], mapping: &[(u64, bool)]) {
        let ends = mapping.iter().skip(1).map(|run| run.0 as usize).chain([bytes.len()]);
        for (&(start, is_code), end) in mapping.iter().zip(ends) {
            self.append(&bytes[start as usize..end], is_code);
        }
    }
}

/// The section that holds all the unwind rules of an object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FrameSection {
    /// `.eh_frame`, which is loaded with the program.
    EhFrame,
    /// `.debug_frame`, which only debuggers read.
    DebugFrame,
}

#[derive(Debug)]
pub struct Object<'a> {
    /// The name of the source file.
    pub file: Option<&'a [u8]>,
    pub sections: IndexVec<SectionId, Section<'a>>,
    pub symbols: IndexVec<SymbolId, Symbol<'a>>,
    pub groups: IndexVec<GroupId, Group<'a>>,
    pub frame_section: FrameSection,
    /// The strings of `.comment`, for assembly.
    pub producers: Vec<Name<'a>>,
    /// The contents of the address-significance table, if there is one.
    pub significant_symbols: Option<Vec<SymbolId>>,
    section_ids: FxHashMap<SectionKey<'a>, SectionId>,
}

impl<'a> Object<'a> {
    pub fn new(path: Option<&'a [u8]>, symbols: IndexVec<SymbolId, Symbol<'a>>) -> Object<'a> {
        let file = path.and_then(|path| path.rsplit(|&byte| byte == b'/').next());
        let file = file.filter(|name| !name.is_empty() && !name.contains(&0));
        Object {
            file,
            sections: IndexVec::new(),
            symbols,
            groups: IndexVec::new(),
            frame_section: FrameSection::EhFrame,
            producers: Vec::new(),
            significant_symbols: None,
            section_ids: FxHashMap::default(),
        }
    }

    /// The section of a key, made now if there is none.
    pub fn section(&mut self, key: SectionKey<'a>) -> SectionId {
        *self.section_ids.entry(key).or_insert_with_key(|key| {
            let start = Symbol::new(Name::default(), Binding::Temporary, Place::At(self.sections.next_idx(), 0));
            self.sections.push(Section {
                key: key.clone(),
                start: self.symbols.push(start),
                align: Align::ONE,
                size: 0,
                bytes: Vec::new(),
                relocations: Vec::new(),
                mapping: Vec::new(),
                definition_count: 0,
                boundaries: Vec::new(),
                listings: Vec::new(),
            })
        })
    }

    /// Makes a temporary symbol.
    pub fn temporary(&mut self, name: Name<'a>, place: Place) -> SymbolId {
        self.symbols.push(Symbol::new(name, Binding::Temporary, place))
    }

    /// Appends the address of a symbol to a section.
    pub fn append_pointer(&mut self, section: SectionId, symbol: SymbolId, addend: i64) -> u64 {
        let section = &mut self.sections[section];
        section.align_to(Align::covering(8));
        let offset = section.append(&[0; 8], false);
        section.relocations.push(Relocation { offset, kind: elf::R_AARCH64_ABS64, symbol, addend });
        offset
    }

    /// For each symbol, whether a relocation names it.
    pub fn referenced_symbols(&self) -> IndexVec<SymbolId, bool> {
        let mut referenced = oxc_index::index_vec![false; self.symbols.len()];
        for relocation in self.sections.iter().flat_map(|section| &section.relocations) {
            referenced[relocation.symbol] = true;
        }
        referenced
    }
}
