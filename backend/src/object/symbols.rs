//! The symbols of globals: their names and linkage, aliases, and the cells that hold their addresses.

use mcc_aarch64::asm::is_temporary;
pub use mcc_aarch64::asm::{get_symbol_name as name, strip_escape as unescaped};
use mcc_ir::{Constant, GlobalId, GlobalKind, Linkage, Module, Name, Result, Visibility};
use mcc_isel::has_variant_convention;
use object::elf::{self, SymbolOther};

use super::data::Linear;
use super::model::{Binding, Group, Place, SectionKey, Symbol, SymbolId};
use super::sections::Content;
use super::{Builder, Linking};

/// A symbol that lies at an offset from another, which may not have its place yet.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    owner: GlobalId,
    symbol: SymbolId,
    target: SymbolId,
    offset: i64,
}

pub fn made_up(text: std::fmt::Arguments<'_>) -> Name<'static> {
    text.to_string().into_bytes().into()
}

/// The symbol of a global, before it has a place.
pub fn describe<'a>(module: &'a Module<'a>, id: GlobalId) -> Symbol<'a> {
    let global = &module[id];
    let binding = match global.linkage {
        _ if is_temporary(module, id) => Binding::Temporary,
        Linkage::Private | Linkage::Internal => Binding::Local,
        Linkage::External | Linkage::AvailableExternally | Linkage::Common | Linkage::Appending => Binding::Global,
        Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => {
            Binding::Weak
        }
    };
    let mut other = SymbolOther::default().with_visibility(match global.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    });
    if global
        .function()
        .is_some_and(|header| has_variant_convention(&module.types, header.convention, global.value_type))
    {
        other |= elf::STO_AARCH64_VARIANT_PCS;
    }
    let kind = if global.thread_local.is_some() { elf::STT_TLS } else { elf::STT_NOTYPE };
    Symbol { kind, other, ..Symbol::new(name(module, id), binding, Place::Undefined) }
}

/// The symbol that code must use to reach a global directly, if that is not the global's own.
///
/// A linker takes every exported symbol of a shared library to be preemptible, whatever the front end has promised.
pub fn local_alias(linking: &Linking<'_>, id: GlobalId) -> Option<Symbol<'static>> {
    let global = &linking.module[id];
    let is_exported = global.linkage == Linkage::External && global.visibility == Visibility::Default;
    let has_fixed_place = global.definition.is_some() && global.comdat.is_none() && global.thread_local.is_none();
    let is_needed = global.dso_local
        && is_exported
        && has_fixed_place
        && !matches!(global.kind, GlobalKind::IFunc)
        && linking.may_be_shared;
    is_needed.then(|| Symbol::new(made_up(format_args!("local${}", id.index())), Binding::Temporary, Place::Undefined))
}

/// The symbol of the cell that holds a global's address for the unwinder. Objects share the cell if they can.
pub fn pointer_cell<'a>(module: &'a Module<'a>, id: GlobalId) -> Symbol<'a> {
    if module[id].linkage.is_local() {
        return Symbol::new(made_up(format_args!("pointer${}", id.index())), Binding::Temporary, Place::Undefined);
    }
    let name = [b"DW.ref.", &name(module, id)[..]].concat().into();
    let other = SymbolOther::default().with_visibility(elf::STV_HIDDEN);
    Symbol { kind: elf::STT_OBJECT, other, size: 8, ..Symbol::new(name, Binding::Weak, Place::Undefined) }
}

impl<'a> Builder<'a> {
    /// The symbol of a global. Late globals get theirs on first use, so that the order does not depend on threads.
    pub(super) fn symbol(&mut self, id: GlobalId) -> SymbolId {
        self.existing_symbol(id).unwrap_or_else(|| {
            let symbol = self.object.symbols.push(describe(self.module, id));
            self.extra_symbols.insert(name(self.module, id), symbol);
            symbol
        })
    }

    /// The symbol by which code reaches a global.
    pub(super) fn symbol_for_code(&mut self, id: GlobalId) -> SymbolId {
        if let Some(&alias) = self.local_aliases.get(&id) {
            return alias;
        }
        let target = self.symbol(id);
        let Some(alias) = local_alias(&self.linking, id) else { return target };
        let symbol = self.object.symbols.push(alias);
        self.aliases.push(Alias { owner: id, symbol, target, offset: 0 });
        self.local_aliases.insert(id, symbol);
        symbol
    }

    /// The symbol of the cell that holds a global's address.
    pub(super) fn pointer_to(&mut self, id: GlobalId) -> Result<SymbolId> {
        if let Some(&cell) = self.pointer_cells.get(&id) {
            return Ok(cell);
        }
        let cell = self.object.symbols.push(pointer_cell(self.module, id));
        let key = match &self.object.symbols[cell] {
            Symbol { binding: Binding::Temporary, .. } => self.section_key(id, Content::Relocated)?,
            Symbol { name, .. } => {
                let group = Group { name: name.clone(), signature: Some(cell), deduplicated: true };
                let name = [b".data.rel.ro.", &name[..]].concat().into();
                SectionKey { name, group: Some(self.object.groups.push(group)), ..Content::Relocated.key() }
            }
        };
        let (section, target) = (self.object.section(key), self.symbol(id));
        self.object.symbols[cell].place = Place::At(section, self.object.append_pointer(section, target, 0));
        self.pointer_cells.insert(id, cell);
        Ok(cell)
    }

    /// Defines an alias, or an ifunc, which is an alias of its resolver with a type of its own.
    pub(super) fn define_alias(&mut self, id: GlobalId, value: &Constant) -> Result<()> {
        let (global, symbol) = (&self.module[id], self.symbol(id));
        if matches!(global.kind, GlobalKind::IFunc) {
            self.object.symbols[symbol].kind = elf::STT_GNU_IFUNC;
        }
        self.object.symbols[symbol].size = self.module.types.layout(global.value_type).map_or(0, |layout| layout.size);
        match Linear::evaluate(self.module.types.data_layout(), global.pointer_type, value) {
            Some(Linear { plus: None, minus: None, constant }) => {
                self.object.symbols[symbol].place = Place::Absolute(constant as u64);
            }
            Some(Linear { plus: Some(target), minus: None, constant }) => {
                let target = self.symbol(target);
                self.aliases.push(Alias { owner: id, symbol, target, offset: constant });
            }
            _ => return Err(self.error(id, "stands for something other than an address plus a constant")),
        }
        Ok(())
    }

    /// Gives each alias its place, following chains of them once.
    pub(super) fn resolve_aliases(&mut self) -> Result<()> {
        let aliases = std::mem::take(&mut self.aliases);
        let mut unresolved: rustc_hash::FxHashMap<_, _> = aliases.iter().map(|&alias| (alias.symbol, alias)).collect();
        let mut chain = Vec::new();
        for first in aliases {
            let mut next = first.symbol;
            while let Some(alias) = unresolved.remove(&next) {
                next = alias.target;
                chain.push(alias);
            }
            while let Some(Alias { owner, symbol, target, offset }) = chain.pop() {
                let Symbol { place, kind, size, other, .. } = self.object.symbols[target];
                let place = match place {
                    Place::At(section, base) => Place::At(section, base.wrapping_add_signed(offset)),
                    Place::Absolute(base) => Place::Absolute(base.wrapping_add_signed(offset)),
                    _ => return Err(self.error(owner, "stands for something that this module does not define")),
                };
                let symbol = &mut self.object.symbols[symbol];
                symbol.place = place;
                if symbol.kind == elf::STT_NOTYPE && symbol.binding != Binding::Temporary {
                    symbol.kind = kind;
                    symbol.other = other.with_visibility(symbol.other.visibility());
                    symbol.size = if symbol.size == 0 && offset == 0 { size } else { symbol.size };
                }
            }
        }
        Ok(())
    }

    /// Puts the blocks that were found unreachable at the start of their function. Nothing jumps to them, so any
    /// address that is not null will do.
    pub(super) fn place_deleted_blocks(&mut self) {
        for id in (0..self.module.global_count()).map(GlobalId::new) {
            let GlobalKind::BlockAddress(function) = self.module[id].kind else { continue };
            let Some(block) = self.existing_symbol(id) else { continue };
            if self.object.symbols[block].place == Place::Undefined {
                let start = self.symbol(function);
                self.object.symbols[block].place = self.object.symbols[start].place;
            }
        }
    }

    fn existing_symbol(&self, id: GlobalId) -> Option<SymbolId> {
        let is_late = id >= self.module.globals.next_idx();
        if is_late { self.extra_symbols.get(&name(self.module, id)).copied() } else { Some(SymbolId::new(id.index())) }
    }
}
