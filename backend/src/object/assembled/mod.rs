//! Joins assembled text to the object: module-level assembly, and what inline assembly has besides its code.
//!
//! A text's contents are appended to their sections when it is added, except those of numbered subsections, which
//! follow everything else. Symbols and relocations come last, text by text, when all contents have their offsets.

mod sections;
mod symbols;

use std::sync::Arc;

use mcc_aarch64::asm::{self, Assembly, Environment, VersionedName, format_target_directives};
use mcc_aarch64::features::Subtarget;
use mcc_ir::{Error, Module, Result, SourceOffset};
use oxc_index::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Builder;
use super::model::{GroupId, Place, SectionId, SymbolId};
use crate::encode::InlineAssembly;
use crate::{FileType, Options};

type Step<T = ()> = std::result::Result<T, String>;

/// One assembled text on its way into the object.
struct Text {
    assembly: Arc<Assembly>,
    position: SourceOffset,
    /// The section of the function that contains it. `None` for module assembly.
    function_section: Option<SectionId>,
    /// Where each of its sections starts in the object, once it has been appended.
    starts: IndexVec<asm::SectionId, Option<(SectionId, u64)>>,
    /// The object's symbol for each of its own, once that is needed.
    symbols: IndexVec<asm::SymbolId, Option<SymbolId>>,
}

impl Text {
    fn new(assembly: &Arc<Assembly>, position: SourceOffset, function_section: Option<SectionId>) -> Text {
        let (starts, symbols) = (index_vec![None; assembly.sections.len()], index_vec![None; assembly.symbols.len()]);
        Text { assembly: assembly.clone(), position, function_section, starts, symbols }
    }

    fn get_start(&self, section: asm::SectionId) -> (SectionId, u64) {
        self.starts[section].expect("all contents are appended before symbols are defined")
    }

    fn create_error(&self, message: String) -> Error {
        let kind = if self.function_section.is_some() { "inline" } else { "module" };
        Error::new(self.position, format!("in {kind} assembly: {message}"))
    }
}

/// The state of a [`Builder`] that concerns assembled text.
#[derive(Default)]
pub(super) struct AssembledTexts {
    /// In source order.
    texts: Vec<Text>,
    /// The groups that only assembled text names.
    groups: FxHashMap<Vec<u8>, GroupId>,
    /// The first section of each name outside any group, among the first `indexed_section_count` of the object.
    sections_by_name: FxHashMap<Vec<u8>, SectionId>,
    indexed_section_count: usize,
    /// The symbols of operands and of the labels of `asm goto`, by their names in assembly.
    operand_symbols: FxHashMap<Vec<u8>, SymbolId>,
    /// The symbols that texts have assigned a value, and may assign another.
    variables: FxHashSet<SymbolId>,
    /// For each numbered label, its last definition so far and the symbol of references to its next one.
    numbered_labels: FxHashMap<u64, (Option<SymbolId>, Option<SymbolId>)>,
    /// The name of each symbol that `.symver` names, with its versioned name.
    versions: Vec<(Vec<u8>, VersionedName)>,
}

fn display_name(name: &[u8]) -> impl std::fmt::Display {
    String::from_utf8_lossy(name).escape_debug().to_string()
}

/// Returns all `module asm`, each piece on its own line.
fn join_module_text(module: &Module<'_>) -> Vec<u8> {
    module.assembly.iter().flat_map(|piece| piece.text.iter().chain(b"\n")).copied().collect()
}

/// Before LLVM 23, front ends record the features that a file is compiled for only on its functions.
fn find_widest_subtarget(module: &Module<'_>, options: &Options) -> Subtarget {
    let features = options.features.join(",");
    let of_functions = module.globals.iter().filter_map(|global| Some(global.function()?.attributes));
    let of_assembly = module.assembly.iter().map(|piece| piece.target);
    let sets: FxHashSet<_> = of_functions.chain(of_assembly).chain([Default::default()]).collect();
    let all = sets.into_iter().filter_map(|set| options.create_subtarget(&features, &module[set]).ok());
    Subtarget { features: all.map(|subtarget| subtarget.features).collect(), ..Subtarget::default() }
}

/// Assembles all `module asm` as one text, and returns the environment in which inline assembly follows it.
pub fn assemble_module(module: &Module<'_>, options: &Options) -> Result<Environment> {
    let (mut environment, pieces) = (Environment::new(&options.include_directories), &module.assembly);
    if !pieces.is_empty() && options.file_type != FileType::Ir {
        let result = environment.assemble_module(&join_module_text(module), &find_widest_subtarget(module, options));
        result.map_err(|error| {
            let mut lines =
                pieces.iter().flat_map(|piece| piece.text.split(|&byte| byte == b'\n').map(|_| piece.position));
            Error::new(lines.nth(error.line).unwrap_or(pieces[0].position), format!("in module assembly: {error}"))
        })?;
    }
    Ok(environment)
}

/// Returns all `module asm` for assembly output, with the directives that select its target and, if it disables
/// features, restore them.
pub(super) fn format_module_text(module: &Module<'_>, options: &Options, environment: &Environment) -> Vec<u8> {
    let Some(assembly) = environment.get_module_assembly() else { return Vec::new() };
    let features = find_widest_subtarget(module, options).features;
    let mut text = [format_target_directives(features, false).into(), join_module_text(module)].concat();
    if assembly.changes_target {
        text.extend(format_target_directives(features, true).bytes());
    }
    text
}

impl Builder<'_> {
    /// Adds the assembled `module asm`, which precedes all definitions.
    pub(super) fn add_module_assembly(&mut self, assembly: &Arc<Assembly>) -> Result<()> {
        self.add_text(Text::new(assembly, self.module.assembly[0].position, None))
    }

    /// Adds the `statements` of a function whose text starts at `offset` in `section`.
    pub(super) fn add_inline_assembly(
        &mut self,
        statements: &[InlineAssembly],
        section: SectionId,
        offset: u64,
    ) -> Result<()> {
        let mut statements: Vec<_> = statements.iter().collect();
        statements.sort_by_key(|it| it.statement.position);
        for InlineAssembly { offset: start, statement, label_offsets } in statements {
            for &global in &statement.globals {
                let symbol = self.symbol(global);
                self.assembled.operand_symbols.insert(asm::get_assembly_name(self.module, global), symbol);
            }
            for (name, &target) in statement.labels.iter().zip(label_offsets) {
                let symbol = self.object.temporary(name.clone().into(), Place::At(section, offset + u64::from(target)));
                self.assembled.operand_symbols.insert([b".L", &name[..]].concat(), symbol);
            }
            let mut text = Text::new(&statement.assembly, statement.position, Some(section));
            text.starts.raw[0] = Some((section, offset + u64::from(*start)));
            self.add_text(text)?;
        }
        Ok(())
    }

    fn add_text(&mut self, mut text: Text) -> Result<()> {
        self.bind_globals(&mut text);
        // Assembly output has the text itself instead.
        if self.options.file_type != FileType::Assembly {
            let is_early = |header: &asm::SectionHeader| header.subsection == 0 && header.linked.is_none();
            for id in text.assembly.sections.indices() {
                if text.starts[id].is_none() && is_early(&text.assembly.sections[id].header) {
                    self.append_contents(&mut text, id).map_err(|message| text.create_error(message))?;
                }
            }
            self.assembled.texts.push(text);
        }
        Ok(())
    }

    /// Appends the remaining contents of all texts, and adds their symbols, relocations and frames.
    pub(super) fn link_assembled_texts(&mut self) -> Result<()> {
        let mut texts = std::mem::take(&mut self.assembled.texts);
        let mut remaining = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let sections = text.assembly.sections.iter_enumerated().filter(|&(id, _)| text.starts[id].is_none());
            remaining.extend(sections.map(|(id, it)| (it.header.linked.is_some(), it.header.subsection, index, id)));
        }
        remaining.sort_unstable();
        for (_, _, index, id) in remaining {
            self.append_contents(&mut texts[index], id).map_err(|message| texts[index].create_error(message))?;
        }
        for text in &mut texts {
            self.link_text(text).map_err(|message| text.create_error(message))?;
        }
        texts.iter().try_for_each(|text| self.finish_text(text).map_err(|message| text.create_error(message)))
    }
}
