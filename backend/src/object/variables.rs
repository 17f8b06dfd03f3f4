//! Global variables and constants.

use mcc_ir::{Align, Compound, Constant, Global, GlobalFlags, GlobalId, GlobalKind, Layout, Linkage, Result};
use object::elf;

use super::Builder;
use super::data::{Image, is_zero};
use super::model::Place;
use super::sections::{Content, implied_by_name};
use crate::{Options, RelocationModel};

/// The size of a vector register. Larger variables are aligned to it unless they say otherwise, as in LLVM.
const VECTOR_BYTES: u64 = 16;

impl Builder<'_> {
    pub(super) fn define_variable(&mut self, id: GlobalId, value: &Constant) -> Result<()> {
        let global = &self.module[id];
        if global.flags.contains(GlobalFlags::SANITIZE_MEMTAG) {
            return Err(self.error(id, "asks for sanitize_memtag, which is not supported"));
        }
        let layout = self.layout(id, global.value_type)?;
        let align = alignment(global, layout);
        // Distinct variables have distinct addresses, but a named section holds exactly what it is given.
        let occupied = if global.section.is_some() { layout.size } else { layout.size.max(1) };
        let symbol = self.symbol(id);
        let place = if global.linkage == Linkage::Common && global.thread_local.is_none() && global.section.is_none() {
            Place::Common(align)
        } else if may_reserve_space(global, self.options) && is_zero(value) {
            let content = if global.thread_local.is_some() { Content::ThreadZeroed } else { Content::Zeroed };
            let section = self.section_of(id, content)?;
            let offset = self.begin(id, section, align, occupied)?;
            self.object.sections[section].reserve(occupied);
            Place::At(section, offset)
        } else {
            let image = self.image(id, global.value_type, value)?;
            let section = self.section_of(id, self.classify(id, &image, align))?;
            if !self.object.sections[section].has_contents() {
                return Err(self.error(id, "has contents, but its section only reserves space"));
            }
            let offset = self.begin(id, section, align, occupied)?;
            self.append_image(id, section, &image)?;
            self.object.sections[section].reserve(occupied - layout.size);
            Place::At(section, offset)
        };
        let symbol = &mut self.object.symbols[symbol];
        symbol.kind = if global.thread_local.is_some() { elf::STT_TLS } else { elf::STT_OBJECT };
        symbol.size = if matches!(place, Place::Common(_)) { occupied } else { layout.size };
        symbol.place = place;
        Ok(())
    }

    fn classify(&self, id: GlobalId, image: &Image, align: Align) -> Content {
        let global = &self.module[id];
        match global.kind {
            _ if global.thread_local.is_some() => Content::ThreadWritable,
            GlobalKind::Variable { constant: false } => Content::Writable,
            _ if image.has_addresses() && self.options.relocation_model == RelocationModel::Pic => Content::Relocated,
            _ => self.mergeable(id, image, align).unwrap_or(Content::ReadOnly),
        }
    }

    /// The kind of section in which the linker may merge a constant with equal ones.
    fn mergeable(&self, id: GlobalId, image: &Image, align: Align) -> Option<Content> {
        let global = &self.module[id];
        let has_own_section = self.named_section(id, Content::ReadOnly).is_some()
            || global.comdat.is_some()
            || self.retained.contains(&id);
        if !is_anonymous_constant(global) || has_own_section || !image.is_complete() {
            return None;
        }
        if let Some(&Compound::Array { element, .. }) = self.module.types.compound(global.value_type)
            && let width @ (8 | 16 | 32) = element.total_bits()
            && align.bytes() == u64::from(width / 8)
        {
            let mut characters = image.bytes.chunks(width as usize / 8);
            let terminator = characters.position(|character| character.iter().all(|&byte| byte == 0));
            if terminator.is_some() && characters.next().is_none() {
                return Some(Content::MergeableString((width / 8) as u8));
            }
        }
        let size = image.bytes.len() as u64;
        (matches!(size, 4 | 8 | 16 | 32) && align.bytes() <= size).then_some(Content::MergeableConstant(size as u8))
    }
}

fn is_anonymous_constant(global: &Global<'_>) -> bool {
    matches!(global.kind, GlobalKind::Variable { constant: true }) && global.unnamed_addr && global.linkage.is_local()
}

fn may_reserve_space(global: &Global<'_>, options: &Options) -> bool {
    match &global.section {
        Some(name) => implied_by_name(name).0 == elf::SHT_NOBITS,
        None => matches!(global.kind, GlobalKind::Variable { constant: false }) && !options.nozero_initialized_in_bss,
    }
}

pub(super) fn alignment(global: &Global<'_>, layout: Layout) -> Align {
    match global.align {
        // A named section may be read as an array, so nothing is added to what its members ask for.
        Some(align) if global.section.is_some() => align,
        Some(align) => align.max(layout.align),
        None if layout.size > VECTOR_BYTES && !is_anonymous_constant(global) => {
            layout.align.max(Align::covering(VECTOR_BYTES))
        }
        None => layout.align,
    }
}
