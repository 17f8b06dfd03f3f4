//! The symbols of a text, which last from pass to pass.

use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::{Binding, Definition, NumberedLabel, SectionId, Step, Symbol, SymbolId, quote};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
enum Key {
    Named(Vec<u8>),
    /// One of the definitions of a numbered label, by its number and the count of those before it.
    Numbered(u64, u32),
    Start(SectionId),
    /// The label of a literal, by its index.
    Literal(u32),
    /// The address 0.
    Zero,
}

/// What has happened to a symbol in this pass.
#[derive(Clone, Copy, Default, Debug)]
struct Progress {
    is_defined: bool,
    is_read: bool,
    /// Whether this or an earlier pass has looked for it among the definitions of earlier texts.
    is_imported: bool,
}

#[derive(Default, Debug)]
pub(super) struct Symbols {
    pub(super) all: IndexVec<SymbolId, Symbol>,
    progress: IndexVec<SymbolId, Progress>,
    ids: FxHashMap<Key, SymbolId>,
    /// How often this pass has defined each numbered label.
    numbered: FxHashMap<u64, u32>,
    /// Whether this pass has used something about a symbol that turned out otherwise.
    pub(super) is_stale: bool,
}

impl Symbols {
    pub(super) fn start_pass(&mut self) {
        self.progress.iter_mut().for_each(|it| *it = Progress { is_imported: it.is_imported, ..Progress::default() });
        self.numbered.clear();
        self.is_stale = false;
    }

    fn intern(&mut self, key: Key) -> SymbolId {
        *self.ids.entry(key).or_insert_with_key(|key| {
            let name = if let Key::Named(name) = key { name.clone() } else { Vec::new() };
            self.progress.push(Progress::default());
            self.all.push(Symbol { name, ..Symbol::default() })
        })
    }

    pub(super) fn named(&mut self, name: &[u8]) -> SymbolId {
        self.intern(Key::Named(name.to_vec()))
    }

    pub(super) fn start_of(&mut self, section: SectionId) -> SymbolId {
        let symbol = self.intern(Key::Start(section));
        self.all[symbol].definition = Definition::At(section, 0);
        symbol
    }

    pub(super) fn literal(&mut self, index: u32) -> SymbolId {
        self.intern(Key::Literal(index))
    }

    pub(super) fn zero(&mut self) -> SymbolId {
        let symbol = self.intern(Key::Zero);
        self.all[symbol].definition = Definition::Absolute(0);
        symbol
    }

    pub(super) fn mark_imported(&mut self, symbol: SymbolId) {
        self.progress[symbol].is_imported = true;
    }

    pub(super) fn list_imports(&self) -> Vec<Vec<u8>> {
        let imported =
            self.all.iter().zip(&self.progress).filter(|(symbol, it)| it.is_imported && !symbol.name.is_empty());
        imported.map(|(symbol, _)| symbol.name.clone()).collect()
    }

    /// Returns the numbered labels that the last pass has defined or used, in ascending order.
    pub(super) fn list_numbered_labels(&self) -> Vec<NumberedLabel> {
        let mut numbers: Vec<u64> = self
            .ids
            .keys()
            .filter_map(|key| if let Key::Numbered(number, _) = key { Some(*number) } else { None })
            .collect();
        numbers.sort_unstable();
        numbers.dedup();
        let describe = |number| {
            let count = self.numbered.get(&number).copied().unwrap_or(0);
            let find = |index| self.ids.get(&Key::Numbered(number, index)).copied();
            let find_used = |index| find(index).filter(|&symbol| self.progress[symbol].is_read);
            let definitions = find(1).zip(find(count)).filter(|_| count > 0);
            NumberedLabel { number, previous: find_used(0), definitions, next: find_used(count + 1) }
        };
        numbers.into_iter().map(describe).collect()
    }

    /// The next definition of a numbered label, or the last one.
    pub(super) fn numbered(&mut self, number: u64, forward: bool) -> SymbolId {
        let count = self.numbered.get(&number).copied().unwrap_or(0);
        self.intern(Key::Numbered(number, count + u32::from(forward)))
    }

    /// The symbol for a definition of a numbered label.
    pub(super) fn advance(&mut self, number: u64) -> SymbolId {
        *self.numbered.entry(number).or_default() += 1;
        self.numbered(number, false)
    }

    /// Whether this pass has come to a symbol's definition.
    pub(super) fn is_defined(&self, symbol: SymbolId) -> bool {
        self.progress[symbol].is_defined
    }

    /// What a symbol stands for; ahead of its definition, what it stood for in the last pass.
    pub(super) fn read(&mut self, symbol: SymbolId) -> Definition {
        self.progress[symbol].is_read = true;
        self.all[symbol].definition
    }

    /// Defines a symbol for the first time.
    pub(super) fn define(&mut self, symbol: SymbolId, definition: Definition) -> Step {
        if self.is_defined(symbol) {
            return Err(format!("`{}` is already defined", quote(&self.all[symbol].name)));
        }
        self.assign(symbol, definition);
        Ok(())
    }

    /// Defines a symbol that may have a value already.
    pub(super) fn assign(&mut self, symbol: SymbolId, definition: Definition) {
        let Progress { is_defined, is_read, .. } = self.progress[symbol];
        self.is_stale |= is_read && !is_defined && self.all[symbol].definition != definition;
        self.progress[symbol].is_defined = true;
        self.all[symbol].definition = definition;
    }

    /// Says who sees a symbol. `.globl` does not undo `.weak`.
    pub(super) fn bind(&mut self, symbol: SymbolId, binding: Binding) {
        let old = &mut self.all[symbol].binding;
        if (*old, binding) != (Some(Binding::Weak), Binding::Global) {
            self.is_stale |= self.progress[symbol].is_read && old.is_none();
            *old = Some(binding);
        }
    }

    /// Whether no other definition can take the place of a symbol's own.
    pub(super) fn is_local(&self, symbol: SymbolId) -> bool {
        matches!(self.all[symbol].binding, None | Some(Binding::Local))
    }

    /// Returns `true` if `symbol` is a numbered label that the text does not define.
    pub(super) fn is_missing_label(&self, symbol: SymbolId) -> bool {
        self.all[symbol].name.is_empty() && !self.all[symbol].is_defined()
    }
}
