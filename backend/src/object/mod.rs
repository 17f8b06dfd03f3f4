//! From compiled functions and initializers to an ELF object or its assembly.
//!
//! A [`Builder`] takes the definitions in source order and decides, once, where each one goes and how it links. The
//! result is an [`Object`], which two small writers turn into bytes or text.

mod address_significance;
mod assembled;
mod assembly;
mod compression;
mod data;
mod debug;
mod elf;
mod emulated_tls;
mod functions;
mod model;
mod module_strings;
mod sections;
mod special;
mod stack_maps;
mod symbols;
mod unwind;
mod variables;

use mcc_aarch64::asm::Environment;
use mcc_ir::metadata::{AttachmentKind, MetadataNode};
use mcc_ir::{Constant, Error, GlobalId, GlobalKind, Module, Result};
use mcc_opt::ipo::OptimizedModule;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dwarf::{ModuleDebugInfo, TextLocation};
use crate::encode::{FunctionCode, Literal};
use crate::{FileType, Options, RelocationModel, SideFile};
pub use assembled::assemble_module;
pub use assembly::listing;
use model::{GroupId, Object, SymbolId};

/// The most bytes that the sections of an object may hold, not counting those that are only reserved, like `.bss`.
pub const MAX_OBJECT_BYTES: u64 = 1 << 31;

/// How an object names its compiler.
const PRODUCER: &str = concat!("mcc ", env!("CARGO_PKG_VERSION"));

/// What a global's definition has become.
#[derive(Debug)]
pub enum Definition {
    /// The code of a function.
    Function(Box<CompiledFunction>),
    /// The initializer of a variable, or what an alias or ifunc stands for.
    Value(Constant),
}

/// A function on its way into the output.
#[derive(Debug)]
pub struct CompiledFunction {
    /// Its bytes and tables.
    pub code: FunctionCode,
    /// Its instructions as assembly, if the output is assembly.
    pub listing: Option<Vec<u8>>,
    /// Whether the running program may unwind through it. Otherwise only a debugger reads its unwind rules.
    pub needs_runtime_unwinding: bool,
    /// Whether it is compiled with `+execute-only`.
    pub is_execute_only: bool,
    /// The prefix of its section, if it is hot or cold.
    pub section_prefix: Option<&'static str>,
}

/// What decides the symbols by which code names a module's globals.
#[derive(Clone, Copy, Debug)]
pub struct Linking<'a> {
    module: &'a Module<'a>,
    /// Whether the object may end up in a shared library.
    may_be_shared: bool,
    /// Whether each thread-local is replaced by a control variable for `__emutls_get_address`.
    pub emulates_tls: bool,
}

impl<'a> Linking<'a> {
    pub fn new(module: &'a Module<'a>, options: &Options, emulates_tls: bool) -> Linking<'a> {
        if emulates_tls {
            emulated_tls::declare_controls(module);
        }
        let is_for_executable = module.flag("PIE Level").is_some_and(|level| level != 0);
        let may_be_shared = options.relocation_model == RelocationModel::Pic && !is_for_executable;
        Linking { module, may_be_shared, emulates_tls }
    }
}

/// Lays out the definitions of a module, given in source order, and writes them in the form that the options ask for.
/// A `.dwo` file is added to `side_files`.
pub fn write_object(
    linking: Linking<'_>,
    options: &Options,
    definitions: Vec<(GlobalId, Definition)>,
    debug_info: Option<&ModuleDebugInfo>,
    assembly: &Environment,
    optimized: Option<&OptimizedModule>,
    side_files: &mut Vec<SideFile>,
) -> Result<Vec<u8>> {
    let mut builder = Builder::new(linking, options, debug_info);
    builder.retain_used(&definitions);
    let module_assembly = assembly.get_module_assembly();
    builder.object.frame_section = unwind::choose_frame_section(&definitions, module_assembly.map(AsRef::as_ref));
    module_assembly.map_or(Ok(()), |assembly| builder.add_module_assembly(assembly))?;
    let mut associated = Vec::new();
    for (id, definition) in definitions {
        match builder.get_attachment(id, AttachmentKind::ASSOCIATED) {
            Some(_) => associated.push((id, definition)),
            None => builder.define(id, definition)?,
        }
    }
    builder.define_associated(associated)?;
    builder.finish(optimized)?;
    let write_elf = |mut object| {
        compression::compress_debug_sections(&mut object, options.compress_debug_sections);
        elf::write(&object)
    };
    if let Some((object, path)) = builder.split_object.zip(options.split_dwarf_output.clone()) {
        side_files.push(SideFile { path, bytes: write_elf(object) });
    }
    let object = builder.object;
    if options.file_type == FileType::Assembly {
        assembly::write(&object, linking.module, &assembled::format_module_text(linking.module, options, assembly))
    } else {
        Ok(write_elf(object))
    }
}

/// An object under construction.
struct Builder<'a> {
    module: &'a Module<'a>,
    options: &'a Options,
    linking: Linking<'a>,
    /// Its first symbols are the module's globals, in order.
    object: Object<'a>,
    /// The `.dwo` file, if the split debug information has a file of its own.
    split_object: Option<Object<'a>>,
    /// The symbols that the text of the module does not declare, by name.
    extra_symbols: FxHashMap<mcc_ir::Name<'a>, SymbolId>,
    local_aliases: FxHashMap<GlobalId, SymbolId>,
    pointer_cells: FxHashMap<GlobalId, SymbolId>,
    literals: FxHashMap<Literal, SymbolId>,
    groups: oxc_index::IndexVec<mcc_ir::ComdatId, Option<GroupId>>,
    assembled: assembled::AssembledTexts,
    /// The globals that `llvm.used` protects from the linker.
    retained: FxHashSet<GlobalId>,
    /// The [`CompiledFunction::section_prefix`] of each function that has one.
    section_prefixes: FxHashMap<GlobalId, &'static str>,
    aliases: Vec<symbols::Alias>,
    differences: Vec<data::Difference>,
    frames: unwind::FrameTables,
    debug_info: Option<&'a ModuleDebugInfo>,
    /// The text of each function, if there is debug information.
    text_locations: FxHashMap<GlobalId, TextLocation>,
    stack_maps: stack_maps::StackMaps,
    /// The `GNU_PROPERTY_AARCH64_FEATURE_1` bits that all code so far lives up to.
    protections: u32,
    /// The bytes in all sections so far.
    contents: u64,
}

impl<'a> Builder<'a> {
    fn new(linking: Linking<'a>, options: &'a Options, debug_info: Option<&'a ModuleDebugInfo>) -> Builder<'a> {
        let module = linking.module;
        let symbols = module.globals.indices().map(|id| symbols::describe(module, id)).collect();
        Builder {
            module,
            options,
            linking,
            object: Object::new(module.source_filename.as_deref(), symbols),
            split_object: (options.split_dwarf_output.is_some() && options.file_type == FileType::Object)
                .then(|| Object::new(None, Default::default())),
            extra_symbols: FxHashMap::default(),
            local_aliases: FxHashMap::default(),
            pointer_cells: FxHashMap::default(),
            literals: FxHashMap::default(),
            groups: oxc_index::index_vec![None; module.comdats.len()],
            assembled: Default::default(),
            retained: FxHashSet::default(),
            section_prefixes: FxHashMap::default(),
            aliases: Vec::new(),
            differences: Vec::new(),
            frames: unwind::FrameTables::default(),
            debug_info,
            text_locations: FxHashMap::default(),
            stack_maps: stack_maps::StackMaps::default(),
            protections: special::promised_protections(module),
            contents: 0,
        }
    }

    fn define(&mut self, id: GlobalId, definition: Definition) -> Result<()> {
        if self.module[id].partition.is_some() {
            return Err(self.error(id, "names a `partition`, which is not supported"));
        }
        match (definition, &self.module[id].kind) {
            (Definition::Function(function), _) => self.define_function(id, *function),
            (Definition::Value(value), _) if self.linking.emulates_tls && self.module[id].thread_local.is_some() => {
                self.define_emulated_thread_local(id, &value)
            }
            (Definition::Value(value), GlobalKind::Alias | GlobalKind::IFunc) => self.define_alias(id, &value),
            (Definition::Value(value), _) if special::is_special(&self.module[id]) => self.define_special(id, &value),
            (Definition::Value(value), _) => self.define_variable(id, &value),
        }
    }

    /// Defines the globals with `!associated` metadata, each after its owner, to whose section it is linked.
    fn define_associated(&mut self, definitions: Vec<(GlobalId, Definition)>) -> Result<()> {
        let ids: Vec<GlobalId> = definitions.iter().map(|&(id, _)| id).collect();
        let mut pending = FxHashMap::from_iter(definitions);
        for id in ids {
            let chain: Vec<_> = std::iter::successors(Some(id), |&id| self.get_associated_owner(id))
                .map_while(|id| pending.remove_entry(&id))
                .collect();
            chain.into_iter().rev().try_for_each(|(id, definition)| self.define(id, definition))?;
        }
        Ok(())
    }

    /// Returns the global that the `!associated` metadata of `id` names.
    fn get_associated_owner(&self, id: GlobalId) -> Option<GlobalId> {
        self.get_attachment(id, AttachmentKind::ASSOCIATED)?.operand(0).global()
    }

    fn finish(&mut self, optimized: Option<&OptimizedModule>) -> Result<()> {
        self.place_deleted_blocks();
        self.resolve_aliases()?;
        self.link_assembled_texts()?;
        self.resolve_differences()?;
        self.add_versions();
        if self.options.file_type != FileType::Assembly {
            self.add_frame_section()?;
        }
        self.add_debug_information()?;
        self.add_stack_maps();
        self.add_module_strings()?;
        self.add_objc_image_info()?;
        self.add_notes();
        self.list_significant_symbols(optimized);
        self.mark_empty_sections_execute_only();
        Ok(())
    }

    /// Returns the node of a global's attachment.
    fn get_attachment(&self, id: GlobalId, kind: AttachmentKind) -> Option<&'a MetadataNode> {
        Some(self.module.node(self.module[id].get_attachment(kind)?))
    }

    /// An error about a global. `complaint` continues a sentence that starts with its name.
    fn error(&self, id: GlobalId, complaint: impl std::fmt::Display) -> Error {
        let global = &self.module[id];
        Error::new(global.position, format!("@{} {complaint}", String::from_utf8_lossy(&global.name)))
    }
}
