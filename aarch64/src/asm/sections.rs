//! Choosing the current section, and appending to it.

use object::elf::{self, RelocationType, SectionFlags, SectionType};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expression::Value;
use super::{
    Group, MAX_OUTPUT_BYTES, Relocation, SHF_AARCH64_PURECODE, Section, SectionHeader, SectionId, Step, SymbolId,
};
use crate::assembly::FIRST;

const FLAGS: [(u8, SectionFlags); 10] = [
    (b'a', elf::SHF_ALLOC),
    (b'w', elf::SHF_WRITE),
    (b'x', elf::SHF_EXECINSTR),
    (b'M', elf::SHF_MERGE),
    (b'S', elf::SHF_STRINGS),
    (b'T', elf::SHF_TLS),
    (b'o', elf::SHF_LINK_ORDER),
    (b'R', elf::SHF_GNU_RETAIN),
    (b'e', elf::SHF_EXCLUDE),
    (b'y', SHF_AARCH64_PURECODE),
];

const TYPES: [(&str, SectionType); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

/// The name, group, linked symbol, `unique` number and subsection number of a section.
type SectionIdentity = (Vec<u8>, Option<Group>, Option<SymbolId>, Option<i64>, u32);

#[derive(Debug)]
pub(super) struct Sections {
    pub(super) all: IndexVec<SectionId, Section>,
    pub(super) current: SectionId,
    previous: SectionId,
    /// The current and previous sections at each `.pushsection`.
    stack: Vec<(SectionId, SectionId)>,
    ids: FxHashMap<SectionIdentity, SectionId>,
    total_bytes: usize,
}

impl Default for Sections {
    fn default() -> Sections {
        let (all, stack, ids) = Default::default();
        Sections { all, current: FIRST, previous: FIRST, stack, ids, total_bytes: 0 }
    }
}

impl Assembler<'_> {
    pub(super) fn open_first_section(&mut self) {
        let name = if self.is_inline { "" } else { ".text" };
        self.enter_section(SectionHeader { name: name.into(), ..SectionHeader::default() });
    }

    /// Ends an inline statement: checks that it has returned to its function, and pads its code to whole words.
    pub(super) fn close_function_code(&mut self) -> Step {
        let Section { header, bytes, .. } = self.section();
        let has_returned_by_name = header.name == b".text" && header.subsection == 0 && bytes.is_empty();
        if !has_returned_by_name && !self.is_in_function() {
            return Err("the statement ends in another section than it starts in".into());
        }
        self.sections.current = FIRST;
        self.append(&[0], self.offset().wrapping_neg() % 4, false)
    }

    pub(super) fn enter_section(&mut self, header: SectionHeader) {
        let Sections { all, ids, .. } = &mut self.sections;
        let identity = (header.name.clone(), header.group.clone(), header.linked, header.unique_id, header.subsection);
        let id = *ids.entry(identity).or_insert_with(|| {
            let start = self.symbols.start_of(all.next_idx());
            let (bytes, relocations, differences, mapping) = Default::default();
            all.push(Section { header, start, align: 1, bytes, relocations, differences, mapping })
        });
        self.sections.previous = std::mem::replace(&mut self.sections.current, id);
    }

    /// Carries out a directive that chooses a section, if this is one.
    pub(super) fn section_directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step<bool> {
        let Sections { current, previous, stack, .. } = &mut self.sections;
        match name {
            "text" | "data" | "bss" | "rodata" | "tdata" | "tbss" | "subsection" => {
                let header = match name {
                    "subsection" => self.section().header.clone(),
                    "text" if self.is_inline => SectionHeader::default(),
                    _ => SectionHeader { name: format!(".{name}").into(), ..SectionHeader::default() },
                };
                let subsection = if cursor.is_done() { 0 } else { self.parse_subsection(cursor)? };
                self.enter_section(SectionHeader { subsection, ..header });
            }
            "previous" => std::mem::swap(current, previous),
            "popsection" => (*current, *previous) = stack.pop().ok_or("no section has been pushed")?,
            "section" | "pushsection" => {
                stack.extend((name == "pushsection").then_some((*current, *previous)));
                let header = self.section_header(cursor)?;
                self.enter_section(header);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn parse_subsection(&mut self, cursor: &mut Cursor<'_>) -> Step<u32> {
        let number = self.number(cursor)?;
        u32::try_from(number).map_err(|_| format!("the subsection number {number} is out of range"))
    }

    /// `name, subsection, "flags", @type, entry size, linked symbol, group, comdat, unique, id`.
    fn section_header(&mut self, cursor: &mut Cursor<'_>) -> Step<SectionHeader> {
        let name = match cursor.peek() {
            Some(b'"') => cursor.name()?.into_owned(),
            _ => cursor.take_while(|byte| byte > b' ' && byte != b',').to_vec(),
        };
        if name.is_empty() {
            return Err("expected the name of a section".into());
        }
        let mut after = *cursor;
        let has_subsection = after.eat(",") && !matches!(after.peek(), Some(b'"' | b'#'));
        let subsection = if has_subsection && cursor.eat(",") { self.parse_subsection(cursor)? } else { 0 };
        let letters = parse_flag_letters(cursor)?;
        let inherits_group = letters.contains(&b'?');
        let mut header = SectionHeader { name, subsection, inherits_group, ..SectionHeader::default() };
        let number = letters.first().is_some_and(u8::is_ascii_digit).then(|| self.number(&mut Cursor(&letters)));
        let letters = if number.is_some() { Vec::new() } else { letters };
        header.flags = SectionFlags(number.transpose()?.unwrap_or(0) as u64);
        for letter in letters.iter().filter(|letter| !b"G?".contains(letter)) {
            header.flags |= FLAGS.iter().find(|flag| flag.0 == *letter).ok_or("unknown section flag")?.1;
        }
        if cursor.eat(",") {
            cursor.take_while(|byte| b"@%\"".contains(&byte));
            header.kind = Some(match cursor.choice(TYPES.map(|kind| kind.0)) {
                Some(index) => TYPES[index].1,
                None => SectionType(self.number(cursor).map_err(|_| "unknown section type")? as u32),
            });
            cursor.eat("\"");
        }
        if letters.contains(&b'M') {
            cursor.expect(",")?;
            header.entry_size = self.number(cursor)?.try_into().map_err(|_| "the entry size is out of range")?;
        }
        if letters.contains(&b'o') {
            cursor.expect(",")?;
            header.linked = Some(self.symbols.named(&cursor.name()?));
        }
        if letters.contains(&b'G') {
            cursor.expect(",")?;
            let name = cursor.name()?.into_owned();
            header.group = Some(Group { name, is_comdat: cursor.eat(",") && cursor.eat("comdat") });
        } else if header.inherits_group {
            header.group.clone_from(&self.section().header.group);
        }
        cursor.eat(",");
        if cursor.eat("unique") {
            cursor.expect(",")?;
            header.unique_id = Some(self.number(cursor)?);
        }
        Ok(header)
    }

    pub(super) fn section(&mut self) -> &mut Section {
        &mut self.sections.all[self.sections.current]
    }

    pub(super) fn offset(&self) -> u64 {
        self.sections.all[self.sections.current].bytes.len() as u64
    }

    /// The value of `.`.
    pub(super) fn here(&self) -> Value {
        Value::address(self.sections.all[self.sections.current].start, self.offset() as i64)
    }

    /// Whether the current section is the body of inline assembly.
    pub(super) fn is_in_function(&self) -> bool {
        self.is_inline && self.sections.current == FIRST
    }

    /// Returns how many more bytes the text may produce.
    pub(super) fn count_free_bytes(&self) -> u64 {
        (MAX_OUTPUT_BYTES - self.sections.total_bytes) as u64
    }

    /// Appends `count` copies of some code or data.
    pub(super) fn append(&mut self, bytes: &[u8], count: u64, is_code: bool) -> Step {
        let length = count.saturating_mul(bytes.len() as u64);
        if length > self.count_free_bytes() {
            return Err(format!("the assembly makes more than {} MiB", MAX_OUTPUT_BYTES >> 20));
        }
        self.sections.total_bytes += length as usize;
        let (offset, section) = (self.offset(), self.section());
        if length != 0 && section.mapping.last().is_none_or(|last| last.1 != is_code) {
            section.mapping.push((offset, is_code));
        }
        section.align = section.align.max(if is_code { 4 } else { 1 });
        match count {
            1 => section.bytes.extend_from_slice(bytes),
            _ => section.bytes.append(&mut bytes.repeat(count as usize)),
        }
        Ok(())
    }

    /// Has the linker complete what is appended next with an address.
    pub(super) fn relocate(&mut self, kind: RelocationType, target: Value) -> Step {
        let relocation = self.create_relocation(kind, target)?;
        self.section().relocations.push(relocation);
        Ok(())
    }

    /// Creates a relocation at the current offset.
    pub(super) fn create_relocation(&mut self, kind: RelocationType, target: Value) -> Step<Relocation> {
        let Value { plus: Some(symbol), minus: None, constant: addend } = target else {
            return Err("expected a symbol plus a constant".into());
        };
        self.check_reference(symbol)?;
        Ok(Relocation { offset: self.offset(), kind, symbol, addend })
    }

    /// Refuses a numbered label that nothing can define. That of an inline statement may be in another statement.
    pub(super) fn check_reference(&mut self, symbol: SymbolId) -> Step {
        self.symbols.read(symbol);
        if !self.is_inline && self.symbols.is_missing_label(symbol) {
            return Err("the numbered label is not defined".into());
        }
        Ok(())
    }
}

/// Reads the flags of a section, if there are any: `, "aw"` or `, #alloc, #write`.
fn parse_flag_letters(cursor: &mut Cursor<'_>) -> Step<Vec<u8>> {
    let mut letters = Vec::new();
    while cursor.eat(",") {
        if !cursor.eat("#") {
            return cursor.string();
        }
        letters.push(b"awxT"[cursor.choice(["alloc", "write", "execinstr", "tls"]).ok_or("unknown section flag")?]);
    }
    Ok(letters)
}
