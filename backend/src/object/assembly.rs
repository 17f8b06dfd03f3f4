//! An [`Object`] as assembly for GNU as and clang.

use std::io::Write;

use mcc_aarch64::asm::{SHF_AARCH64_PURECODE, write_name};
use mcc_ir::{Error, GlobalId, Module, Result};
use object::elf::{self, SectionFlags};
use oxc_index::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::functions::Label;
use super::model::{Binding, FrameSection, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId};
use super::{Linking, symbols};
use crate::encode::{AssemblyNames, Emitter, FunctionCode, Target};

/// The shortest run of zeros that gets a directive of its own.
const ZERO_RUN: usize = 16;
/// The most bytes in one `.ascii`.
const BYTES_PER_LINE: usize = 64;

/// Appends formatted text, which cannot fail in memory.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ let _ = write!($out, $($format)*); }};
}

/// The instructions of the function that `emitter` has just turned into `code`.
pub fn listing(linking: &Linking<'_>, function: GlobalId, code: &FunctionCode, emitter: &Emitter) -> Vec<u8> {
    let target = |target| {
        let symbol = match target {
            Target::Global(id) => {
                symbols::local_alias(linking, id).unwrap_or_else(|| symbols::describe(linking.module, id))
            }
            Target::PointerTo(id) => symbols::pointer_cell(linking.module, id),
            Target::Literal(index) => return label(Label::Literal(code.literals[index as usize])),
            Target::Text => return label(Label::Text(function)),
            Target::ReadOnly => return label(Label::ReadOnly(function)),
        };
        let mut name = Vec::new();
        put_name(&mut name, &symbol);
        name
    };
    let label_prefix = &format!(".Lat${}$", function.index());
    let exception_table = &label(Label::ExceptionTable(function));
    emitter.assembly(code, &AssemblyNames { label_prefix, exception_table, target: &target })
}

fn label(label: Label) -> Vec<u8> {
    [b".L", &label.name()[..]].concat()
}

fn put_name(out: &mut Vec<u8>, symbol: &Symbol<'_>) {
    if symbol.binding == Binding::Temporary {
        write_name(out, &[b".L", &symbol.name[..]].concat());
    } else {
        write_name(out, &symbol.name);
    }
}

fn put_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

/// Writes `object`, after `module_text`, the top-level assembly of `module`.
pub fn write(object: &Object<'_>, module: &Module<'_>, module_text: &[u8]) -> Result<Vec<u8>> {
    refuse_control_characters(module)?;
    let mut writer = Writer { object, out: Vec::new(), named_sections: FxHashSet::default() };
    if let Some(file) = object.file {
        put!(writer.out, "\t.file\t");
        put_string(&mut writer.out, file);
        put!(writer.out, "\n");
    }
    if object.frame_section == FrameSection::DebugFrame {
        put!(writer.out, "\t.cfi_sections\t.debug_frame\n");
    }
    writer.out.extend(module_text);

    let mut referenced = object.referenced_symbols();
    for linked in object.sections.iter().filter_map(|section| section.key.linked) {
        referenced[object.sections[linked].start] = true;
    }
    // These go by the name of their section.
    for mergeable in object.sections.iter().filter(|section| section.key.entry_size != 0) {
        referenced[mergeable.start] = false;
    }
    let mut labels = index_vec![Vec::new(); object.sections.len()];
    let mut elsewhere = Vec::new();
    for (id, symbol) in object.symbols.iter_enumerated() {
        match symbol.place {
            Place::Undefined if !referenced[id] && !symbol.is_declared => {}
            Place::At(..) if symbol.name.is_empty() && !referenced[id] => {}
            Place::At(section, offset) => labels[section].push((offset, id)),
            _ => elsewhere.push(id),
        }
    }
    writer.write_sections(labels);
    for id in elsewhere {
        writer.write_symbol(id, 0);
    }
    for producer in &object.producers {
        put!(writer.out, "\t.ident\t");
        put_string(&mut writer.out, producer);
        put!(writer.out, "\n");
    }
    if let Some(symbols) = &object.significant_symbols {
        put!(writer.out, "\t.addrsig\n");
        symbols.iter().for_each(|&id| writer.directive("addrsig_sym", id, ""));
    }
    Ok(writer.out)
}

/// Assemblers disagree about escapes in the names of symbols and sections.
fn refuse_control_characters(module: &Module<'_>) -> Result<()> {
    for (id, global) in module.globals.iter_enumerated() {
        let (name, comdat) = (symbols::name(module, id), global.comdat.map(|comdat| &module.comdats[comdat].name));
        let mut names = [Some(&name[..]), global.section.as_deref(), comdat.map(|name| symbols::unescaped(name))]
            .into_iter()
            .flatten();
        if names.any(|name| name.iter().any(u8::is_ascii_control)) {
            return Err(Error::new(global.position, "a name with a control character cannot be written as assembly"));
        }
    }
    Ok(())
}

struct Writer<'a> {
    object: &'a Object<'a>,
    out: Vec<u8>,
    /// The names and groups of the sections so far. Another section with the same needs a number to tell it apart.
    named_sections: FxHashSet<(&'a [u8], Option<super::model::GroupId>)>,
}

impl<'a> Writer<'a> {
    fn write_sections(&mut self, labels: IndexVec<SectionId, Vec<(u64, SymbolId)>>) {
        for (id, mut labels) in labels.into_iter_enumerated() {
            labels.sort_unstable();
            self.write_section_directive(id);
            self.write_contents(&self.object.sections[id], &labels);
        }
    }

    fn write_section_directive(&mut self, id: SectionId) {
        let key = &self.object.sections[id].key;
        put!(self.out, "\n\t.section\t");
        write_name(&mut self.out, &key.name);
        let letters = [
            (elf::SHF_ALLOC, 'a'),
            (elf::SHF_WRITE, 'w'),
            (elf::SHF_EXECINSTR, 'x'),
            (elf::SHF_MERGE, 'M'),
            (elf::SHF_STRINGS, 'S'),
            (elf::SHF_TLS, 'T'),
            (elf::SHF_LINK_ORDER, 'o'),
            (elf::SHF_EXCLUDE, 'e'),
            (elf::SHF_GROUP, 'G'),
            (elf::SHF_GNU_RETAIN, 'R'),
        ];
        let flags = key.flags | key.group.map_or(SectionFlags::default(), |_| elf::SHF_GROUP);
        // GNU as has no letter for the execute-only flag, but both assemblers take the flags as a number.
        let is_execute_only = flags.contains(SHF_AARCH64_PURECODE);
        let letters: String = match is_execute_only {
            true => format!("{:#x}", flags.0),
            false => letters.iter().filter(|(flag, _)| flags.contains(*flag)).map(|pair| pair.1).collect(),
        };
        let kind = match key.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            elf::SHT_PROGBITS => "progbits",
            other => &format!("{:#x}", other.0),
        };
        put!(self.out, ",\"{letters}\",@{kind}");
        if key.entry_size != 0 {
            put!(self.out, ",{}", key.entry_size);
        }
        if let Some(linked) = key.linked {
            put!(self.out, ",");
            self.put_symbol(self.object.sections[linked].start);
        }
        if let Some(group) = key.group.map(|group| &self.object.groups[group]) {
            put!(self.out, ",");
            write_name(&mut self.out, &group.name);
            put!(self.out, "{}", if group.deduplicated { ",comdat" } else { "" });
        }
        // An assembler creates `.text` by itself, and does not change its flags.
        if !self.named_sections.insert((&key.name, key.group)) || is_execute_only {
            put!(self.out, ",unique,{}", id.index());
        }
        put!(self.out, "\n\t.p2align\t{}\n", self.object.sections[id].align.bytes().ilog2());
    }

    /// Walks a section from one alignment, label, listing or relocation to the next.
    fn write_contents(&mut self, section: &Section<'_>, labels: &[(u64, SymbolId)]) {
        let mut relocations: Vec<_> = section.relocations.iter().collect();
        relocations.sort_by_key(|relocation| relocation.offset);
        let mut relocations = relocations.into_iter().peekable();
        let mut boundaries = section.boundaries.iter().peekable();
        let mut listings = section.listings.iter().peekable();
        let mut labels = labels.iter().peekable();
        let mut offset = 0;
        while offset < section.size {
            while boundaries.next_if(|boundary| boundary.0 <= offset).is_some() {}
            while relocations.next_if(|relocation| relocation.offset < offset).is_some() {}
            let listing = listings.next_if(|listing| listing.range.start == offset);
            let relocation =
                relocations.next_if(|relocation| relocation.offset == offset).filter(|_| listing.is_none());
            let unbroken_end =
                listing.map_or(offset + relocation.map_or(1, |it| data_directive(it).1), |it| it.range.end);
            while let Some(&(_, symbol)) = labels.next_if(|label| label.0 < unbroken_end) {
                self.write_symbol(symbol, offset);
            }
            offset = if let Some(listing) = listing {
                self.out.extend(&listing.text);
                unbroken_end
            } else if let Some(relocation) = relocation {
                self.write_relocation(relocation);
                unbroken_end
            } else {
                let stops = [
                    boundaries.peek().map(|boundary| boundary.0),
                    labels.peek().map(|label| label.0),
                    listings.peek().map(|listing| listing.range.start),
                    relocations.peek().map(|relocation| relocation.offset),
                ];
                let end = stops.into_iter().flatten().fold(section.size, u64::min);
                self.write_data(section, offset..end, boundaries.peek().filter(|it| it.0 == end).map(|it| it.1));
                end
            };
        }
        for &(_, symbol) in labels {
            self.write_symbol(symbol, offset);
        }
    }

    /// Writes plain bytes. `next_align` is that of a definition that starts right after them.
    fn write_data(&mut self, section: &Section<'_>, range: std::ops::Range<u64>, next_align: Option<mcc_ir::Align>) {
        if !section.has_contents() {
            return put!(self.out, "\t.zero\t{}\n", range.end - range.start);
        }
        let mut bytes = &section.bytes[range.start as usize..range.end as usize];
        if let Some(align) = next_align
            && section.is_executable()
            && range.start.next_multiple_of(align.bytes()) == range.end
            && bytes.chunks(4).all(|word| word == super::model::NOP)
        {
            return put!(self.out, "\t.p2align\t{}\n", align.bytes().ilog2());
        }
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let length = if zeros >= ZERO_RUN.min(bytes.len()) {
                put!(self.out, "\t.zero\t{zeros}\n");
                zeros
            } else {
                let line = &bytes[..bytes.len().min(BYTES_PER_LINE)];
                put!(self.out, "\t.ascii\t");
                put_string(&mut self.out, line);
                put!(self.out, "\n");
                line.len()
            };
            bytes = &bytes[length..];
        }
    }

    fn write_relocation(&mut self, relocation: &Relocation) {
        let (directive, _, is_relative) = data_directive(relocation);
        put!(self.out, "\t.{directive}\t");
        self.put_symbol(relocation.symbol);
        if relocation.kind == elf::R_AARCH64_PLT32 {
            put!(self.out, "@PLT");
        }
        put!(self.out, "{}", if is_relative { "-." } else { "" });
        if relocation.addend != 0 {
            put!(self.out, "{:+}", relocation.addend);
        }
        put!(self.out, "\n");
    }

    /// Declares and defines a symbol, when the output stands at `here` in its section.
    fn write_symbol(&mut self, id: SymbolId, here: u64) {
        let symbol = &self.object.symbols[id];
        match symbol.binding {
            Binding::Global if symbol.place != Place::Undefined => self.directive("globl", id, ""),
            Binding::Weak => self.directive("weak", id, ""),
            _ => {}
        }
        match symbol.other.visibility() {
            elf::STV_HIDDEN => self.directive("hidden", id, ""),
            elf::STV_PROTECTED => self.directive("protected", id, ""),
            _ => {}
        }
        if symbol.other.contains(elf::STO_AARCH64_VARIANT_PCS) {
            self.directive("variant_pcs", id, "");
        }
        match symbol.kind {
            elf::STT_FUNC => self.directive("type", id, ",@function"),
            elf::STT_GNU_IFUNC => self.directive("type", id, ",@gnu_indirect_function"),
            elf::STT_TLS => self.directive("type", id, ",@tls_object"),
            elf::STT_OBJECT if symbol.binding != Binding::Temporary => self.directive("type", id, ",@object"),
            _ => {}
        }
        if symbol.size != 0 && symbol.binding != Binding::Temporary && matches!(symbol.place, Place::At(..)) {
            self.directive("size", id, format_args!(", {}", symbol.size));
        }
        match symbol.place {
            Place::Undefined => {}
            Place::At(_, offset) if offset == here => {
                self.put_symbol(id);
                put!(self.out, ":\n");
            }
            Place::At(_, offset) => {
                self.directive("set", id, format_args!(", .{:+}", offset.wrapping_sub(here) as i64))
            }
            Place::Common(align) => self.directive("comm", id, format_args!(",{},{}", symbol.size, align.bytes())),
            Place::Absolute(address) => self.directive("set", id, format_args!(", {address}")),
        }
    }

    fn directive(&mut self, name: &str, symbol: SymbolId, rest: impl std::fmt::Display) {
        put!(self.out, "\t.{name}\t");
        self.put_symbol(symbol);
        put!(self.out, "{rest}\n");
    }

    fn put_symbol(&mut self, id: SymbolId) {
        match &self.object.symbols[id] {
            // After a label in a mergeable section, an addend would not count in that section's own bytes.
            &Symbol { place: Place::At(section, _), .. }
                if let section = &self.object.sections[section]
                    && section.start == id
                    && section.key.entry_size != 0 =>
            {
                write_name(&mut self.out, &section.key.name)
            }
            symbol if symbol.name.is_empty() => put!(self.out, ".Lplace${}", id.index()),
            symbol => put_name(&mut self.out, symbol),
        }
    }
}

/// The directive for a relocation of data, the size of its field, and whether it counts from the field.
fn data_directive(relocation: &Relocation) -> (&'static str, u64, bool) {
    match relocation.kind {
        elf::R_AARCH64_ABS64 => ("xword", 8, false),
        elf::R_AARCH64_ABS32 => ("word", 4, false),
        elf::R_AARCH64_ABS16 => ("hword", 2, false),
        elf::R_AARCH64_PREL64 => ("xword", 8, true),
        elf::R_AARCH64_PREL32 | elf::R_AARCH64_PLT32 => ("word", 4, true),
        elf::R_AARCH64_PREL16 => ("hword", 2, true),
        _ => unreachable!("the relocations of instructions lie within listings"),
    }
}
