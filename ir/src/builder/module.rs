//! The construction of a module.

use std::borrow::Cow;

use super::stored::StoredDefinitions;
use super::{BuilderState, FunctionBuilder};
use crate::metadata::MetadataTable;
use crate::verify::{check_aliases, check_global};
use crate::{
    AttributeSetId, Builtin, Comdat, ComdatId, Compound, Constant, DataLayout, Definition, Error, Function, Global,
    GlobalFlags, GlobalId, GlobalKind, Intrinsic, Linkage, Materializer, MetadataId, Module, ModuleAssembly, Name,
    NamedMetadata, Result, Signature, SourceOffset, Type, Types, Visibility,
};

/// The bytes of textual IR that one value stands for, in [`Definition::size`].
const TEXT_BYTES_PER_VALUE: usize = 40;

/// Builds a module.
///
/// ```
/// use mcc_ir::{Flags, ModuleBuilder, Opcode, Type};
///
/// let mut builder = ModuleBuilder::new();
/// let twice = builder.declare_function("twice", Type::I32, &[Type::I32], false)?;
/// builder.define_function(twice, |body| {
///     let x = body.get_argument(0)?;
///     let sum = body.binary(Opcode::Add, Flags::empty(), x, x)?;
///     body.ret(Some(sum))
/// })?;
/// let module = builder.finish()?;
/// assert!(module[twice].definition.is_some());
/// # Ok::<(), mcc_ir::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct ModuleBuilder<'a> {
    module: Module<'a>,
    definitions: StoredDefinitions,
    state: BuilderState,
    /// The last serial number that a global or an instruction has taken as its position.
    last_position: u32,
}

/// What any front end needs.
impl<'a> ModuleBuilder<'a> {
    /// Starts an empty module with the data layout of AArch64 ELF.
    pub fn new() -> ModuleBuilder<'a> {
        ModuleBuilder::default()
    }

    /// Returns the module so far, through which types, attribute sets and metadata nodes are added.
    #[inline]
    pub fn module(&self) -> &Module<'a> {
        &self.module
    }

    /// Declares a function with external linkage, the C convention and no attributes.
    pub fn declare_function(&mut self, name: &str, result: Type, params: &[Type], variadic: bool) -> Result<GlobalId> {
        let (position, types) = (self.take_position(), &self.module.types);
        let signature =
            types.create_compound(Compound::Function(Signature { result, params: params.into(), variadic }));
        let global = Global::function_declaration(types, to_name(name), signature.map_err(Error::at(position))?);
        self.add_global(Global { position, ..global })
    }

    /// Declares a variable of type `ty` with external linkage.
    pub fn declare_variable(&mut self, name: &str, ty: Type, is_constant: bool) -> Result<GlobalId> {
        let position = self.take_position();
        self.add_global(Global {
            position,
            ..Global::declaration(to_name(name), GlobalKind::Variable { constant: is_constant }, ty)
        })
    }

    /// Returns a global for modification: its linkage, section, attributes and so on. Its name must stay as it is.
    pub fn get_global_mut(&mut self, id: GlobalId) -> Result<&mut Global<'a>> {
        self.adopt_late_globals();
        self.module
            .globals
            .get_mut(id)
            .ok_or_else(|| Error::new(SourceOffset::default(), "this global belongs to another module"))
    }

    /// Gives the function `id` the body that `build` creates, starting in the entry block.
    pub fn define_function<T>(
        &mut self,
        id: GlobalId,
        build: impl FnOnce(&mut FunctionBuilder<'_>) -> Result<T>,
    ) -> Result<T> {
        self.check_undefined(id)?;
        let (start, mut function) = (self.take_position(), Function::default());
        let mut builder = FunctionBuilder::new(&self.module, id, &mut function, &mut self.state)?;
        (builder.origin.position, builder.position_step) = (start, 1);
        let result = build(&mut builder)?;
        self.last_position = builder.origin.position.0;
        builder.finish()?;
        let size = (function.value_count() * TEXT_BYTES_PER_VALUE).try_into().unwrap_or(u32::MAX);
        self.module.globals[id].definition = Some(Definition { position: start, size });
        self.definitions.bodies.insert(id, function);
        Ok(result)
    }

    /// Gives a variable its initializer, an alias its aliasee, or an `ifunc` its resolver.
    pub fn set_initializer(&mut self, id: GlobalId, initializer: Constant) -> Result<()> {
        self.check_undefined(id)?;
        let global = &mut self.module.globals[id];
        global.definition = Some(Definition { position: global.position, size: TEXT_BYTES_PER_VALUE as u32 });
        self.definitions.initializers.insert(id, initializer);
        Ok(())
    }

    /// Adds any global. Its position locates errors, and no other global may have its name unless that is a number.
    pub fn add_global(&mut self, global: Global<'a>) -> Result<GlobalId> {
        self.adopt_late_globals();
        let id = self.module.globals.next_idx();
        if !global.numbered && *self.module.global_ids.entry(global.name.clone()).or_insert(id) != id {
            return Err(Error::new(global.position, format!("'{}' is defined twice", global.display_name())));
        }
        let global = self.module.globals.raw.push_mut(global);
        if let GlobalKind::Function(header) = &mut global.kind {
            (header.intrinsic, header.builtin) = (Intrinsic::from_name(&global.name), Builtin::from_name(&global.name));
        }
        Ok(id)
    }

    /// Adds a comdat.
    pub fn add_comdat(&mut self, comdat: Comdat<'a>) -> ComdatId {
        self.module.comdats.push(comdat)
    }

    /// Adds module-level assembly. `target` holds any `"target-cpu"` and `"target-features"` that it needs.
    pub fn add_assembly(&mut self, text: Name<'a>, target: AttributeSetId, position: SourceOffset) {
        self.module.assembly.push(ModuleAssembly { text, position, target });
    }

    /// Appends `nodes` to the named metadata `name`, such as `llvm.module.flags`.
    pub fn add_named_metadata(&mut self, name: Name<'a>, nodes: Vec<MetadataId>, position: SourceOffset) {
        self.module.named_metadata.push(NamedMetadata { name, position, nodes });
    }

    /// Sets `source_filename`.
    pub fn set_source_filename(&mut self, name: Name<'a>) {
        self.module.source_filename = Some(name);
    }

    /// Sets `target triple`.
    pub fn set_triple(&mut self, triple: Name<'a>, position: SourceOffset) {
        self.module.triple = Some((triple, position)).filter(|triple| !triple.0.is_empty());
    }

    /// Sets `target datalayout`. The compound types that exist keep their identity, and are laid out again.
    pub fn set_data_layout(&mut self, text: Name<'a>, position: SourceOffset) -> Result<()> {
        let layout = DataLayout::parse(&text).ok_or_else(|| Error::new(position, "this data layout is malformed"))?;
        self.module.types = Types::with_data_layout(&self.module.types, layout);
        self.module.data_layout = Some((text, position)).filter(|layout| !layout.0.is_empty());
        Ok(())
    }

    /// Checks the globals and returns the module. The compiler verifies each body before it uses it.
    pub fn finish(mut self) -> Result<Module<'a>> {
        self.adopt_late_globals();
        let definitions = std::mem::take(&mut self.definitions);
        for (id, global) in self.module.globals.iter_enumerated() {
            self.check_references(global, definitions.initializers.get(&id)).map_err(Error::at(global.position))?;
        }
        self.finish_with(Box::new(definitions))
    }

    fn take_position(&mut self) -> SourceOffset {
        self.last_position = self.last_position.wrapping_add(1);
        SourceOffset(self.last_position)
    }

    fn check_undefined(&mut self, id: GlobalId) -> Result<()> {
        let global = self.get_global_mut(id)?;
        match global.definition {
            Some(_) => Err(Error::new(global.position, format!("'{}' is defined twice", global.display_name()))),
            None => Ok(()),
        }
    }

    /// Checks the ids, types and constants that a caller has stored in `global` directly.
    fn check_references(&self, global: &Global<'_>, initializer: Option<&Constant>) -> Result<(), String> {
        let (module, name) = (&self.module, global.display_name());
        let header = global.function();
        let params = || {
            header
                .into_iter()
                .flat_map(|header| header.params.iter().map(|param| &param.attributes).chain([&header.result]))
        };
        let mut types = [global.value_type, global.pointer_type].into_iter().chain(params().map(|param| param.pointee));
        types.try_for_each(|ty| module.types.check_type(ty))?;
        let own_sets = [global.variable_attributes].into_iter().chain(header.map(|header| header.attributes));
        let is_foreign =
            own_sets.chain(params().map(|param| param.set)).any(|set| module.attribute_sets.get(set).is_none())
                || global.comdat.is_some_and(|comdat| module.comdats.get(comdat).is_none());
        if is_foreign {
            return Err(format!("the attributes or the comdat of {name} belong to another module"));
        }
        let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
        let initializer =
            initializer.map(|constant| (if is_variable { global.value_type } else { global.pointer_type }, constant));
        let data =
            header.into_iter().flat_map(|header| [&header.personality, &header.prefix, &header.prologue]).flatten();
        let mut constants = initializer.into_iter().chain(data.map(|data| (data.0, &data.1)));
        match constants.find(|&(ty, constant)| !module.is_constant_of_type(constant, ty)) {
            Some((ty, _)) => module.types.check_type(ty).and_then(|()| {
                Err(format!("a constant of {name} is not a value of type '{}'", module.types.display(ty)))
            }),
            None => Ok(()),
        }
    }

    /// Moves the globals that were declared through the shared module into its main table. Their ids stay the same.
    fn adopt_late_globals(&mut self) {
        if self.module.late_globals.is_empty() {
            return;
        }
        for global in std::mem::take(&mut self.module.late_globals) {
            if !matches!(global.kind, GlobalKind::BlockAddress(_)) {
                self.module.global_ids.insert(global.name.clone(), self.module.globals.next_idx());
            }
            self.module.globals.push(global);
        }
    }
}

/// What a reader needs in addition.
impl<'a> ModuleBuilder<'a> {
    /// Declares that the ids below `count` are metadata nodes that the materializer decodes. This must precede any other
    /// use of metadata.
    pub fn reserve_lazy_metadata(&mut self, count: usize) {
        self.module.metadata = MetadataTable::with_lazy_nodes(count);
    }

    /// Allocates room for `count` more globals.
    pub fn reserve_globals(&mut self, count: usize) {
        self.module.globals.reserve(count);
        self.module.global_ids.reserve(count);
    }

    /// Lists a named structure type, so that the printer defines it.
    pub fn add_named_type(&mut self, ty: Type) {
        self.module.named_types.push(ty);
    }

    /// Checks the globals, and returns a module whose definitions and metadata `materializer` supplies.
    pub fn finish_with(mut self, materializer: Box<dyn Materializer + 'a>) -> Result<Module<'a>> {
        self.adopt_late_globals();
        let mut module = self.module;
        module.materializer = Some(materializer);
        for id in module.globals.indices() {
            let stated_align = module.globals[id].function().and_then(|header| module[header.attributes].align);
            let global = &mut module.globals[id];
            global.align = global.align.or(stated_align);
            let is_hidden = global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
            global.dso_local |= global.linkage.is_local() || is_hidden;
            match &mut global.kind {
                GlobalKind::BlockAddress(_) => continue,
                GlobalKind::Variable { constant } => {
                    *constant &= !global.flags.contains(GlobalFlags::EXTERNALLY_INITIALIZED)
                }
                _ => {}
            }
            check_global(&module.types, global)?;
        }
        check_aliases(&module)?;
        for id in module.named_metadata("llvm.module.flags").collect::<Vec<_>>() {
            if let Some(name) = module.node(id).operand(1).string().map(Box::from) {
                module.flag_nodes.entry(name).or_insert(id);
            }
        }
        Ok(module)
    }
}

fn to_name(name: &str) -> Name<'static> {
    Cow::Owned(name.as_bytes().to_vec())
}
