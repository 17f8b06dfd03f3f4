//! The symbols, relocations and frames of assembled text.

use mcc_aarch64::asm::{self, Definition, VersionedName, check_field_range};
use mcc_ir::{Align, GlobalId, Linkage, Visibility};
use object::elf;
use rustc_hash::FxHashSet;

use super::{Step, Text, display_name};
use crate::FileType;
use crate::object::Builder;
use crate::object::data::DifferenceField;
use crate::object::model::{Binding, Place, Relocation, Symbol, SymbolId};

impl Builder<'_> {
    /// Binds the names that `text` only refers to, and that are globals of the module, as compiled code would.
    pub(super) fn bind_globals(&mut self, text: &mut Text) {
        let is_external = |symbol: &asm::Symbol| !symbol.name.is_empty() && symbol.is_only_referenced();
        for (id, symbol) in text.assembly.symbols.iter_enumerated().filter(|(_, symbol)| is_external(symbol)) {
            let Some(global) = asm::find_global(self.module, &symbol.name) else { continue };
            if self.options.file_type == FileType::Assembly {
                let symbol = self.symbol(global);
                self.object.symbols[symbol].is_declared = true;
            } else if text.function_section.is_some() {
                text.symbols[id] = Some(self.symbol_for_code(global));
            }
        }
    }

    /// Defines the symbols of `text`, and adds its relocations and frames.
    pub(super) fn link_text(&mut self, text: &mut Text) -> Step {
        let assembly = text.assembly.clone();
        for (id, symbol) in assembly.symbols.iter_enumerated() {
            if !symbol.name.is_empty() && !symbol.is_only_referenced() {
                text.symbols[id] = Some(self.add_symbol(symbol, text)?);
            }
        }
        self.link_numbered_labels(text)?;
        for (id, section) in assembly.sections.iter_enumerated() {
            let (target, start) = text.get_start(id);
            for &asm::Relocation { offset, kind, symbol, addend } in &section.relocations {
                let relocation =
                    Relocation { offset: start + offset, kind, symbol: self.translate_symbol(text, symbol), addend };
                self.object.sections[target].relocations.push(relocation);
            }
            for symbol in section.differences.iter().flat_map(|difference| [difference.plus, difference.minus]) {
                self.translate_symbol(text, symbol);
            }
        }
        for frame in &assembly.frames {
            let (section, offset) = text.get_start(frame.section);
            let start = (self.object.sections[section].start, offset);
            self.add_assembled_frame(frame, start, |builder, symbol| builder.translate_symbol(text, symbol));
        }
        let versions = assembly.versions.iter().map(|(id, name)| (assembly.symbols[*id].name.clone(), name.clone()));
        self.assembled.versions.extend(versions);
        Ok(())
    }

    /// Connects the references to numbered labels that leave `text` with the definitions in other texts.
    fn link_numbered_labels(&mut self, text: &mut Text) -> Step {
        for label in &text.assembly.clone().numbered_labels {
            let (mut previous, mut next) =
                self.assembled.numbered_labels.get(&label.number).copied().unwrap_or_default();
            if let Some(reference) = label.previous {
                let missing = || format!("the numbered label `{}b` is not defined", label.number);
                text.symbols[reference] = Some(previous.ok_or_else(missing)?);
            }
            if let Some((first, last)) = label.definitions {
                if let Some(pending) = next.take() {
                    self.object.symbols[pending].place = locate(text.assembly.symbols[first].definition, text);
                }
                previous = Some(self.translate_symbol(text, last));
            }
            if let Some(reference) = label.next {
                text.symbols[reference] = next;
                next = Some(self.translate_symbol(text, reference));
            }
            self.assembled.numbered_labels.insert(label.number, (previous, next));
        }
        Ok(())
    }

    /// Checks that some text defines each temporary label of `text`, and computes its differences.
    pub(super) fn finish_text(&mut self, text: &Text) -> Step {
        for (said, &symbol) in text.assembly.symbols.iter().zip(&text.symbols) {
            let is_missing = symbol.is_some_and(|symbol| self.object.symbols[symbol].place == Place::Undefined);
            if is_missing && said.is_temporary() && !said.is_defined() {
                return Err(match said.name.is_empty() {
                    true => "a numbered label is not defined".into(),
                    false => format!("the label {} is not defined", display_name(&said.name)),
                });
            }
        }
        for (id, contents) in text.assembly.sections.iter_enumerated() {
            let (section, start) = text.get_start(id);
            for &asm::Difference { offset, size, plus, minus, addend } in &contents.differences {
                let [plus, minus] = [plus, minus].map(|id| text.symbols[id].expect("`link_text` translates the terms"));
                let field =
                    DifferenceField { section, offset: start + offset, size, plus, minus, addend, allows_plt: false };
                let value =
                    self.write_difference(field).ok_or("no relocation can compute a difference of two symbols")?;
                check_field_range(value, size)?;
            }
        }
        Ok(())
    }

    /// Returns the object's symbol for the symbol `id` of `text`.
    fn translate_symbol(&mut self, text: &mut Text, id: asm::SymbolId) -> SymbolId {
        let symbol = text.symbols[id].unwrap_or_else(|| match &text.assembly.symbols[id] {
            said if said.name.is_empty() => self.object.temporary(Default::default(), locate(said.definition, text)),
            said => self.find_named_symbol(&said.name),
        });
        *text.symbols[id].insert(symbol)
    }

    /// Returns the symbol that assembly calls `name`, and creates an undefined one if there is none.
    pub(in crate::object) fn find_named_symbol(&mut self, name: &[u8]) -> SymbolId {
        if let Some(&symbol) = self.assembled.operand_symbols.get(name).or_else(|| self.extra_symbols.get(name)) {
            return symbol;
        }
        if let Some(global) = asm::find_global(self.module, name) {
            return self.symbol(global);
        }
        let symbol = self.object.symbols.push(Symbol::new(name.to_vec().into(), Binding::Global, Place::Undefined));
        self.extra_symbols.insert(name.to_vec().into(), symbol);
        symbol
    }

    /// Applies what `text` has `said` about a named symbol.
    fn add_symbol(&mut self, said: &asm::Symbol, text: &Text) -> Step<SymbolId> {
        let mut id = self.find_named_symbol(&said.name);
        let global = asm::find_global(self.module, &said.name);
        let mut place = locate(said.definition, text);
        if let Definition::Alias(target, offset) = said.definition {
            let target = self.find_named_symbol(&text.assembly.symbols[target].name);
            let Symbol { place: target_place, kind, size, .. } = self.object.symbols[target];
            (self.object.symbols[id].kind, self.object.symbols[id].size) = (kind, size);
            match target_place {
                Place::At(section, base) => place = Place::At(section, base.wrapping_add_signed(offset)),
                // The references in assembly went straight to the target.
                _ if said.binding.is_none() && global.is_none() => {}
                _ => return Err(format!("{} stands for a symbol that is not defined", display_name(&said.name))),
            }
        }
        if place != Place::Undefined {
            let old = &self.object.symbols[id];
            let is_reassigned = said.is_variable && !self.assembled.variables.insert(id);
            if global.is_some_and(|global| self.is_defined(global)) || old.place != Place::Undefined && !is_reassigned {
                return Err(format!("{} is defined twice", display_name(&said.name)));
            }
            if is_reassigned && old.place != place && global.is_none() {
                id = self.replace_variable(id, &said.name);
            }
            let symbol = &mut self.object.symbols[id];
            symbol.place = place;
            if !symbol.is_declared {
                symbol.binding = if said.is_temporary() { Binding::Temporary } else { Binding::Local };
            }
            if symbol.binding == Binding::Temporary && !is_reassigned && global.is_none() {
                symbol.name = said.name[".L".len()..].to_vec().into();
            }
        }
        describe(&mut self.object.symbols[id], said);
        Ok(id)
    }

    /// Gives the variable `name` a new symbol, so that earlier relocations keep the value of `old`.
    fn replace_variable(&mut self, old: SymbolId, name: &[u8]) -> SymbolId {
        let retired = Symbol::new(Default::default(), Binding::Temporary, self.object.symbols[old].place);
        let symbol = std::mem::replace(&mut self.object.symbols[old], retired);
        let new = self.object.symbols.push(symbol);
        self.extra_symbols.insert(name.to_vec().into(), new);
        self.assembled.variables.insert(new);
        new
    }

    fn is_defined(&self, global: GlobalId) -> bool {
        self.module[global].definition.is_some() && self.module[global].linkage != Linkage::AvailableExternally
    }

    /// Gives symbols the names that `.symver` asked for: a defined one keeps its own name too, unless the directive
    /// removes that.
    pub(in crate::object) fn add_versions(&mut self) {
        let mut renamed = FxHashSet::default();
        for (name, VersionedName { name: mut version, removes_original }) in
            std::mem::take(&mut self.assembled.versions)
        {
            let id = self.find_named_symbol(&name);
            let is_defined = self.object.symbols[id].place != Place::Undefined;
            if let Some(at) = memchr::memmem::find(&version, b"@@@") {
                version.drain(at..at + if is_defined { 1 } else { 2 });
            }
            let versioned = Symbol { name: version.into(), ..self.object.symbols[id].clone() };
            if is_defined && !(removes_original && renamed.insert(id)) {
                self.object.symbols.push(versioned);
            } else {
                self.object.symbols[id] = versioned;
            }
        }
    }
}

/// Returns where `definition`, of a symbol of `text`, is in the object. An alias is undefined.
fn locate(definition: Definition, text: &Text) -> Place {
    match definition {
        Definition::Undefined | Definition::Alias(..) => Place::Undefined,
        Definition::At(section, offset) => {
            let (section, start) = text.get_start(section);
            Place::At(section, start.wrapping_add(offset))
        }
        Definition::Absolute(value) => Place::Absolute(value as u64),
        Definition::Common(align) => Place::Common(Align::covering(align)),
    }
}

fn describe(symbol: &mut Symbol<'_>, said: &asm::Symbol) {
    symbol.binding = match said.binding {
        None => symbol.binding,
        Some(asm::Binding::Local) if said.definition == Definition::Undefined => symbol.binding,
        Some(asm::Binding::Local) => Binding::Local,
        Some(asm::Binding::Global) => Binding::Global,
        Some(asm::Binding::Weak) => Binding::Weak,
    };
    symbol.is_declared |= matches!(said.binding, Some(asm::Binding::Global | asm::Binding::Weak));
    if let Some(visibility) = said.visibility {
        let visibility = if visibility == Visibility::Protected { elf::STV_PROTECTED } else { elf::STV_HIDDEN };
        symbol.other = symbol.other.with_visibility(visibility);
    }
    if said.variant_convention {
        symbol.other |= elf::STO_AARCH64_VARIANT_PCS;
    }
    symbol.kind = said.kind.unwrap_or(symbol.kind);
    symbol.size = said.size.unwrap_or(symbol.size);
}
