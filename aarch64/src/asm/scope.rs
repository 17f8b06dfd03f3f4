//! What one text leaves defined for the later texts of its module.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::assembler::Assembler;
use super::macros::Macro;
use super::{Definition, SectionId};

/// What an earlier text has defined a symbol as.
#[derive(Clone, Debug)]
pub(super) enum InheritedSymbol {
    Constant(i64),
    /// An offset in one section of one text, which the first field numbers.
    Label((u32, SectionId), i64),
    /// Another symbol plus an offset.
    Alias(Vec<u8>, i64),
    Common,
}

/// The macros, register aliases and symbols of the texts so far.
#[derive(Clone, Default, Debug)]
pub(super) struct Scope {
    pub(super) macros: FxHashMap<Vec<u8>, Arc<Macro>>,
    pub(super) register_aliases: FxHashMap<Vec<u8>, Vec<u8>>,
    pub(super) symbols: FxHashMap<Vec<u8>, InheritedSymbol>,
    text_count: u32,
}

/// A text's changes to one table of a [`Scope`]. `None` removes an inherited entry.
pub(super) type Changes<T> = FxHashMap<Vec<u8>, Option<T>>;

/// The macros and register aliases that a text has changed.
#[derive(Default, Debug)]
pub(super) struct ScopeChanges {
    pub(super) macros: Changes<Arc<Macro>>,
    pub(super) register_aliases: Changes<Vec<u8>>,
}

impl Scope {
    /// Adds those of a text's `symbols` that it defines.
    pub(super) fn define_symbols(&mut self, symbols: &[super::Symbol]) {
        self.text_count += 1;
        for symbol in symbols.iter().filter(|symbol| !symbol.name.is_empty()) {
            let inherited = match symbol.definition {
                Definition::Undefined => continue,
                Definition::Absolute(number) => InheritedSymbol::Constant(number),
                Definition::At(section, offset) => InheritedSymbol::Label((self.text_count, section), offset as i64),
                Definition::Alias(target, offset) => {
                    InheritedSymbol::Alias(symbols[target.index()].name.clone(), offset)
                }
                Definition::Common(_) => InheritedSymbol::Common,
            };
            match self.symbols.get_mut(&symbol.name) {
                Some(entry) => *entry = inherited,
                None => _ = self.symbols.insert(symbol.name.clone(), inherited),
            }
        }
    }

    /// Applies a text's `changes`. Returns `true` if any macro or register alias differs afterwards.
    pub(super) fn apply(&mut self, changes: ScopeChanges) -> bool {
        apply_changes(&mut self.macros, changes.macros)
            | apply_changes(&mut self.register_aliases, changes.register_aliases)
    }
}

fn apply_changes<T>(table: &mut FxHashMap<Vec<u8>, T>, changes: Changes<T>) -> bool {
    changes.into_iter().fold(false, |has_changed, (name, entry)| match entry {
        Some(entry) => {
            table.insert(name, entry);
            true
        }
        None => table.remove(&name).is_some() || has_changed,
    })
}

impl<'a> Assembler<'a> {
    pub(super) fn find_macro(&self, name: &[u8]) -> Option<Arc<Macro>> {
        self.changes.macros.get(name).map_or_else(|| self.scope.macros.get(name), Option::as_ref).cloned()
    }

    /// Returns the register that `.req` has given the name `alias`.
    pub(super) fn find_register_alias(&self, alias: &[u8]) -> Option<&Vec<u8>> {
        let changed = self.changes.register_aliases.get(alias);
        changed.map_or_else(|| self.scope.register_aliases.get(alias), Option::as_ref)
    }

    /// Returns what an earlier text has defined `symbol` as, unless this pass has defined it too.
    pub(super) fn find_inherited(&mut self, symbol: super::SymbolId) -> Option<&'a InheritedSymbol> {
        if self.symbols.is_defined(symbol) {
            return None;
        }
        self.symbols.mark_imported(symbol);
        self.scope.symbols.get(&self.symbols.all[symbol].name)
    }
}
