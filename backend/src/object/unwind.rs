//! `.eh_frame` and `.debug_frame`.

use std::collections::BTreeMap;

use gimli::write::{
    self, Address, CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, EndianVec, FrameDescriptionEntry,
    FrameTable, RelocateWriter,
};
use gimli::{AArch64, DwEhPe, Encoding, Format, LittleEndian, constants};
use mcc_aarch64::asm::{self, FrameDescription, FrameRule};
use mcc_ir::{Align, Error, GlobalId, Result, SourceOffset};
use object::elf;

use super::model::{FrameSection, Object, Relocation, SectionId, SectionKey, SymbolId};
use super::{Builder, Definition};
use crate::encode::{FunctionCode, InlineAssembly, PointerSize};
use crate::frame::SigningKey;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };

/// The frames of an object, by the letter that [`FrameDescription::augmentation`] adds to their CIEs.
pub type FrameTables = BTreeMap<Option<u8>, FrameTable>;

/// A pointer in a CIE or an FDE, with its encoding.
type EncodedPointer = Option<(DwEhPe, Address)>;

/// The address of a symbol plus an offset, for gimli.
fn address(symbol: SymbolId, addend: i64) -> Address {
    Address::Symbol { symbol: symbol.index(), addend }
}

/// What gimli has written for one section.
#[derive(Clone, Debug)]
struct DwarfWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Default for DwarfWriter {
    fn default() -> DwarfWriter {
        DwarfWriter { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for DwarfWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl DwarfWriter {
    /// Appends what was written to a section. Its relocations against a DWARF section refer to that one.
    fn append_to(self, object: &mut Object<'_>, section: SectionId) {
        let section = &mut object.sections[section];
        let (section_symbol, start) = (section.start, section.append(self.bytes.slice(), false));
        section.relocations.extend(self.relocations.iter().map(|relocation| {
            let kinds = match relocation.eh_pe.map(DwEhPe::application) {
                Some(constants::DW_EH_PE_pcrel) => {
                    [elf::R_AARCH64_PREL16, elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64]
                }
                _ => [elf::R_AARCH64_ABS16, elf::R_AARCH64_ABS32, elf::R_AARCH64_ABS64],
            };
            let kind = kinds[relocation.size.ilog2() as usize - 1];
            let (symbol, base) = match relocation.target {
                write::RelocationTarget::Symbol(index) => (SymbolId::new(index), 0),
                write::RelocationTarget::Section(_) => (section_symbol, start as i64),
            };
            Relocation { offset: start + relocation.offset as u64, kind, symbol, addend: base + relocation.addend }
        }));
    }
}

/// Chooses `.debug_frame` if only debuggers read the unwind rules, so that debug information adds nothing to the
/// loaded program. The choice holds for the whole object, as that of `.cfi_sections` does.
pub fn choose_frame_section(
    definitions: &[(GlobalId, Definition)],
    module_assembly: Option<&asm::Assembly>,
) -> FrameSection {
    let functions = || {
        definitions.iter().filter_map(|(_, definition)| match definition {
            Definition::Function(function) => Some(function),
            Definition::Value(_) => None,
        })
    };
    let inline_assembly =
        functions().flat_map(|function| &function.code.embedded).map(|entry| &*entry.statement.assembly);
    let is_for_debuggers_only = functions().all(|function| !function.needs_runtime_unwinding)
        && functions().any(|function| function.code.unwind.is_some())
        && inline_assembly.chain(module_assembly).all(|assembly| assembly.frames.is_empty());
    if is_for_debuggers_only { FrameSection::DebugFrame } else { FrameSection::EhFrame }
}

/// Turns `rules` into instructions, by following the offset of the CFA through them.
fn resolve_rules(rules: impl Iterator<Item = (u32, FrameRule)>) -> impl Iterator<Item = (u32, CallFrameInstruction)> {
    let (mut cfa_offset, mut remembered) = (0i32, Vec::new());
    rules.map(move |(offset, rule)| {
        let instruction = match rule {
            FrameRule::Absolute(instruction) => instruction,
            FrameRule::AdjustCfaOffset(bytes) => CallFrameInstruction::CfaOffset(cfa_offset.wrapping_add(bytes)),
            FrameRule::RelativeOffset(reg, bytes) => CallFrameInstruction::Offset(reg, bytes.wrapping_sub(cfa_offset)),
        };
        match instruction {
            CallFrameInstruction::Cfa(_, bytes) | CallFrameInstruction::CfaOffset(bytes) => cfa_offset = bytes,
            CallFrameInstruction::RememberState => remembered.push(cfa_offset),
            CallFrameInstruction::RestoreState => cfa_offset = remembered.pop().unwrap_or(cfa_offset),
            _ => {}
        }
        (offset, instruction)
    })
}

impl Builder<'_> {
    /// Records how to unwind through the function `id`, whose text and exception table are at these symbols.
    pub(super) fn add_frame(
        &mut self,
        id: GlobalId,
        code: &FunctionCode,
        text: SymbolId,
        exceptions: Option<SymbolId>,
    ) -> Result<()> {
        let Some(unwind) = &code.unwind else { return Ok(()) };
        let personality = unwind.personality.map(|routine| self.pointer_to(routine)).transpose()?;
        let mut pointers = [
            personality.map(|it| (unwind.pointer_size.indirect_encoding(), address(it, 0))),
            exceptions.map(|it| (unwind.pointer_size.direct_encoding(), address(it, 0))),
        ];
        let augmentation = (unwind.key == SigningKey::B).then_some(b'B');
        let mut description = FrameDescription { augmentation, ..FrameDescription::default() };
        let mut assembled_rules = Vec::new();
        for InlineAssembly { offset: start, statement, .. } in &code.embedded {
            let added = &statement.assembly.function_frame;
            assembled_rules.extend(added.rules.iter().map(|(offset, rule)| (*start, (start + offset, rule.clone()))));
            description.return_column = added.return_column.or(description.return_column);
            let result = added.augmentation.map_or(Ok(()), |letter| description.add_augmentation(letter));
            result.map_err(|message| self.error(id, format_args!("has inline assembly in which {message}")))?;
            for (pointer, added) in pointers.iter_mut().zip([added.personality, added.lsda]) {
                let Some((encoding, symbol, addend)) = added else { continue };
                let symbol = self.find_named_symbol(&statement.assembly.symbols[symbol].name);
                *pointer = Some((encoding, address(symbol, addend)));
            }
        }

        let mut own = unwind.rules.iter().map(|&(offset, rule)| (offset, FrameRule::Absolute(rule.into()))).peekable();
        // The rules of a statement precede all that the compiler notes after its start.
        let mut assembled = assembled_rules.into_iter().peekable();
        let merged = std::iter::from_fn(|| {
            assembled
                .next_if(|next| own.peek().is_none_or(|own| next.0 < own.0))
                .map(|next| next.1)
                .or_else(|| own.next())
        });
        let entry =
            FrameDescriptionEntry::new(address(text, code.entry.into()), code.text.bytes.len() as u32 - code.entry);
        self.add_frame_entry(
            entry,
            &description,
            unwind.pointer_size,
            pointers,
            merged.map(|(offset, rule)| (offset - code.entry, rule)),
        );
        Ok(())
    }

    /// Records a `frame` of assembled text, whose section starts `offset` bytes after the symbol `section`.
    /// `find_symbol` translates the text's symbols.
    pub(super) fn add_assembled_frame(
        &mut self,
        frame: &asm::Frame,
        (section, offset): (SymbolId, u64),
        mut find_symbol: impl FnMut(&mut Self, asm::SymbolId) -> SymbolId,
    ) {
        let asm::Frame { range, description, .. } = frame;
        let entry = FrameDescriptionEntry::new(
            address(section, (offset + range.start) as i64),
            (range.end - range.start) as u32,
        );
        let pointers = [description.personality, description.lsda].map(|pointer| {
            pointer.map(|(encoding, symbol, addend)| (encoding, address(find_symbol(self, symbol), addend)))
        });
        self.add_frame_entry(entry, description, PointerSize::Word, pointers, description.rules.iter().cloned());
    }

    /// Completes `entry` and its CIE with the attributes of `description`, the pointers and the `rules`.
    fn add_frame_entry(
        &mut self,
        mut entry: FrameDescriptionEntry,
        description: &FrameDescription,
        pointer_size: PointerSize,
        [personality, lsda]: [EncodedPointer; 2],
        rules: impl Iterator<Item = (u32, FrameRule)>,
    ) {
        let mut common =
            CommonInformationEntry::new(ENCODING, 4, -4, description.return_column.unwrap_or(AArch64::X30));
        let is_loaded = self.object.frame_section == FrameSection::EhFrame;
        let augmentation = description.augmentation.filter(|_| is_loaded);
        if is_loaded {
            common.fde_address_encoding = pointer_size.direct_encoding();
            common.signal_trampoline = augmentation.is_some();
            common.personality = personality;
            (common.lsda_encoding, entry.lsda) = lsda.unzip();
        }
        if !description.is_simple {
            common.add_instruction(CallFrameInstruction::Cfa(AArch64::SP, 0));
        }
        resolve_rules(rules).for_each(|(offset, instruction)| entry.add_instruction(offset, instruction));
        let table = self.frames.entry(augmentation).or_default();
        let common = table.add_cie(common);
        table.add_fde(common, entry);
    }

    /// Writes the recorded frames to the object's frame section.
    pub(super) fn add_frame_section(&mut self) -> Result<()> {
        for (augmentation, table) in std::mem::take(&mut self.frames) {
            let (mut eh_frame, mut debug_frame) = (EhFrame(DwarfWriter::default()), DebugFrame(DwarfWriter::default()));
            let (written, writer, name, flags) = match self.object.frame_section {
                FrameSection::EhFrame => (table.write_eh_frame(&mut eh_frame), eh_frame.0, ".eh_frame", elf::SHF_ALLOC),
                FrameSection::DebugFrame => {
                    (table.write_debug_frame(&mut debug_frame), debug_frame.0, ".debug_frame", Default::default())
                }
            };
            written.map_err(|error| {
                Error::new(SourceOffset::default(), format!("cannot encode the unwind tables: {error}"))
            })?;
            let section = self.object.section(SectionKey::new(name.as_bytes(), elf::SHT_PROGBITS, flags));
            let start = self.object.sections[section].align_to(Align::covering(8));
            writer.append_to(&mut self.object, section);
            if let Some(letter) = augmentation {
                rename_augmentation(&mut self.object.sections[section].bytes[start as usize..], letter);
            }
        }
        Ok(())
    }
}

/// Of the augmentations without data, gimli can write only `S`. This changes that to `letter` in all CIEs of `entries`.
fn rename_augmentation(mut entries: &mut [u8], letter: u8) {
    while let Some(&length) = entries.first_chunk() {
        let (entry, rest) = entries.split_at_mut(4 + u32::from_le_bytes(length) as usize);
        if let [_, _, _, _, 0, 0, 0, 0, _version, augmentation @ ..] = entry {
            let letters = augmentation.iter_mut().take_while(|byte| **byte != 0);
            letters.filter(|byte| **byte == b'S').for_each(|byte| *byte = letter);
        }
        entries = rest;
    }
}
