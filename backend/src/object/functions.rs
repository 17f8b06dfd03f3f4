//! Functions, with the constants and tables that belong to them.

use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Align, GlobalId, Name, Result};
use object::elf;

use super::data::Image;
use super::model::{Listing, Place, Relocation, Section, SectionId, SectionKey, SymbolId};
use super::sections::Content;
use super::symbols::made_up;
use super::{Builder, CompiledFunction};
use crate::FileType;
use crate::encode::{Fragment, FunctionCode, InlineAssembly, Literal, Target};

const INSTRUCTION: Align = Align::covering(4);

/// The temporaries at the parts of a function.
#[derive(Clone, Copy, Debug)]
pub enum Label {
    Text(GlobalId),
    ReadOnly(GlobalId),
    ExceptionTable(GlobalId),
    Literal(Literal),
}

impl Label {
    /// Its name in assembly, without the `.L`.
    pub fn name(self) -> Name<'static> {
        match self {
            Label::Text(function) => made_up(format_args!("text${}", function.index())),
            Label::ReadOnly(function) => made_up(format_args!("data${}", function.index())),
            Label::ExceptionTable(function) => made_up(format_args!("exceptions${}", function.index())),
            Label::Literal(Literal { bits, size }) => made_up(format_args!("constant{size}${bits:x}")),
        }
    }
}

/// Where a fragment of a function has been put.
#[derive(Clone, Copy)]
struct Placed {
    section: SectionId,
    offset: u64,
    symbol: SymbolId,
}

/// Appends the text of a function to `section`, marks the data of its inline assembly as such, and returns its offset.
fn append_text(section: &mut Section<'_>, code: &FunctionCode) -> u64 {
    let (offset, mut remaining) = (section.size, &code.text.bytes[..]);
    for InlineAssembly { offset: start, statement, .. } in &code.embedded {
        let (body, position) = (statement.code(), code.text.bytes.len() - remaining.len());
        let (preceding, rest) = remaining.split_at(*start as usize - position);
        section.append(preceding, true);
        section.append_mapped(&rest[..body.bytes.len()], &body.mapping);
        remaining = &rest[body.bytes.len()..];
    }
    section.append(remaining, true);
    offset
}

impl Builder<'_> {
    pub(super) fn define_function(&mut self, id: GlobalId, function: CompiledFunction) -> Result<()> {
        let code = &function.code;
        self.section_prefixes.extend(function.section_prefix.map(|prefix| (id, prefix)));
        let text = self.place_text(id, code, function.is_execute_only)?;
        self.collect_stack_maps(id, code);
        let read_only = self.place_table(id, &code.read_only, Content::ReadOnly, Label::ReadOnly(id))?;
        let exceptions =
            self.place_table(id, &code.exception_table, Content::ExceptionTable, Label::ExceptionTable(id))?;
        for (fragment, placed) in
            [(&code.text, Some(text)), (&code.read_only, read_only), (&code.exception_table, exceptions)]
        {
            let Some(placed) = placed else { continue };
            for relocation in &fragment.relocations {
                let symbol = match relocation.target {
                    Target::Global(global) => self.symbol_for_code(global),
                    Target::PointerTo(global) => self.pointer_to(global)?,
                    Target::Literal(index) => self.literal(code.literals[index as usize]),
                    Target::Text => text.symbol,
                    Target::ReadOnly => read_only.expect("code that names its own data has some").symbol,
                };
                let offset = placed.offset + u64::from(relocation.offset);
                let relocation = Relocation { offset, kind: relocation.kind, symbol, addend: relocation.addend };
                self.object.sections[placed.section].relocations.push(relocation);
            }
        }
        for &(block, offset) in &code.block_addresses {
            let symbol = self.symbol(block);
            self.object.symbols[symbol].place = Place::At(text.section, text.offset + u64::from(offset));
        }
        self.add_inline_assembly(&code.embedded, text.section, text.offset)?;
        if let Some(offset) = code.patchable_entry {
            self.record_patchable_entry(id, text, offset)?;
        }
        // Under a module flag of value 2, a function without the attribute has opted out for itself alone.
        let is_promised = self.protections & elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI != 0;
        if is_promised && !code.has_branch_targets && self.module.flag("branch-target-enforcement") != Some(2) {
            self.protections &= !elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
        }
        if !code.signs_return_address {
            self.protections &= !elf::GNU_PROPERTY_AARCH64_FEATURE_1_PAC;
        }
        self.add_frame(id, code, text.symbol, exceptions.map(|table| table.symbol))?;
        self.record_text_location(id, text.symbol, text.section, text.offset);
        if let Some(listing) = function.listing {
            let range = text.offset..text.offset + code.text.bytes.len() as u64;
            self.object.sections[text.section].listings.push(Listing { range, text: listing });
        }
        Ok(())
    }

    /// Lays out the prefix data, the prologue data and the instructions, and defines the function's symbol.
    fn place_text(&mut self, id: GlobalId, code: &FunctionCode, is_execute_only: bool) -> Result<Placed> {
        let (global, header) = (&self.module[id], self.module.header(id));
        let [prefix, prologue] = [&header.prefix, &header.prologue]
            .map(|data| data.as_deref().map(|(ty, value)| self.image(id, *ty, value)).transpose());
        let (prefix, prologue) = (prefix?, prologue?);
        let size_of = |data: &Option<Image>| data.as_ref().map_or(0, |image| image.bytes.len() as u64);
        let signature = self.signature(id);
        let (prefix_size, prologue_size) = (size_of(&prefix), size_of(&prologue));
        if !prologue_size.is_multiple_of(INSTRUCTION.bytes()) || prologue_size > 0 && code.entry > 0 {
            return Err(self.error(id, "has prologue data that is not whole instructions right at its entry"));
        }
        if code.entry > 0 && self.get_attachment(id, AttachmentKind::FUNC_SANITIZE).is_some() {
            return Err(self.error(id, "has both `!func_sanitize` and a patchable prefix, which is not supported"));
        }

        let section = self.section_of(id, if is_execute_only { Content::ExecuteOnlyCode } else { Content::Code })?;
        if !self.object.sections[section].has_contents() {
            return Err(self.error(id, "has code, but its section only reserves space"));
        }
        let align = Align::covering(code.text.align.into())
            .max(global.align.max(self.module.header(id).preferred_align).unwrap_or(INSTRUCTION));
        self.begin(id, section, align, prefix_size + prologue_size + (signature.len() + code.text.bytes.len()) as u64)?;
        if let Some(prefix) = prefix {
            let padding = prefix_size.next_multiple_of(INSTRUCTION.bytes()) - prefix_size;
            self.object.sections[section].append(&[0; 4][..padding as usize], false);
            self.append_image(id, section, &prefix)?;
        }
        self.object.sections[section].append(&signature, false);
        let entry = self.object.sections[section].size + u64::from(code.entry);
        if let Some(prologue) = prologue {
            self.append_image(id, section, &prologue)?;
        }
        let offset = append_text(&mut self.object.sections[section], code);

        let symbol = self.symbol(id);
        let symbol = &mut self.object.symbols[symbol];
        symbol.kind = elf::STT_FUNC;
        symbol.place = Place::At(section, entry);
        symbol.size = self.object.sections[section].size - entry;
        Ok(Placed { section, offset, symbol: self.label(Label::Text(id), section, offset) })
    }

    /// The words before a function by which `-fsanitize=kcfi` and `-fsanitize=function` check indirect calls to it.
    fn signature(&self, id: GlobalId) -> Vec<u8> {
        let operands = [AttachmentKind::KCFI_TYPE, AttachmentKind::FUNC_SANITIZE]
            .into_iter()
            .filter_map(|kind| self.get_attachment(id, kind))
            .flat_map(|node| node.operands());
        operands.filter_map(|operand| operand.number()).flat_map(|word| (word as u32).to_le_bytes()).collect()
    }

    fn place_table(
        &mut self,
        id: GlobalId,
        table: &Fragment,
        content: Content,
        label: Label,
    ) -> Result<Option<Placed>> {
        if table.bytes.is_empty() {
            return Ok(None);
        }
        let key = self.section_key(id, content)?;
        let section = self.object.section(key);
        let align = Align::covering(table.align.into()).max(INSTRUCTION);
        let offset = self.begin(id, section, align, table.bytes.len() as u64)?;
        self.object.sections[section].append(&table.bytes, false);
        Ok(Some(Placed { section, offset, symbol: self.label(label, section, offset) }))
    }

    fn literal(&mut self, literal: Literal) -> SymbolId {
        if let Some(&symbol) = self.literals.get(&literal) {
            return symbol;
        }
        let section = self.object.section(Content::MergeableConstant(literal.size).key());
        self.object.sections[section].align_to(Align::covering(literal.size.into()));
        let offset = self.object.sections[section].append(&literal.bits.to_le_bytes()[..literal.size.into()], false);
        let symbol = self.label(Label::Literal(literal), section, offset);
        self.literals.insert(literal, symbol);
        symbol
    }

    fn label(&mut self, label: Label, section: SectionId, offset: u64) -> SymbolId {
        let name = if self.options.file_type == FileType::Assembly { label.name() } else { Name::default() };
        self.object.temporary(name, Place::At(section, offset))
    }

    fn record_patchable_entry(&mut self, id: GlobalId, text: Placed, offset: u32) -> Result<()> {
        let requested = self.module.attributes(id).string("patchable-function-entry-section");
        let name = requested.filter(|name| !name.is_empty()).unwrap_or("__patchable_function_entries").as_bytes();
        self.check_section_name(id, name)?;
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_LINK_ORDER;
        let entries = self.object.section(SectionKey {
            group: self.object.sections[text.section].key.group,
            linked: Some(text.section),
            ..SectionKey::new(name, elf::SHT_PROGBITS, flags)
        });
        self.object.append_pointer(entries, text.symbol, offset.into());
        Ok(())
    }
}
