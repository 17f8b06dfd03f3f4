//! What the functions of a module share: its globals, types, attribute sets and metadata.
//!
//! A finished module is immutable apart from append-only tables, so that threads can work on it together.

mod global;
mod materializer;

use std::sync::{LazyLock, Mutex, PoisonError};

use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

pub use self::global::*;
pub use self::materializer::*;
use crate::attributes::AttributeTable;
use crate::metadata::{AttachmentKind, Field, Metadata, MetadataNode, MetadataTable};
use crate::{
    Attribute, AttributeSet, AttributeSetId, ComdatId, Constant, GlobalId, MetadataId, Name, ParamAttributes, Result,
    SourceOffset, Type, Types,
};

/// A piece of `module asm`.
#[derive(Clone, Debug)]
pub struct ModuleAssembly<'a> {
    /// One or more lines, without a final line feed.
    pub text: Name<'a>,
    /// Its position in the input.
    pub position: SourceOffset,
    /// The `"target-cpu"` and `"target-features"` that it states.
    pub target: AttributeSetId,
}

/// A named list of metadata nodes, such as `!llvm.dbg.cu`.
#[derive(Clone, Debug)]
pub struct NamedMetadata<'a> {
    /// Its name, without the `!`.
    pub name: Name<'a>,
    /// Its position in the input.
    pub position: SourceOffset,
    /// Its operands.
    pub nodes: Vec<MetadataId>,
}

/// The name of a global, after the function that it is local to if it is a block address.
type ScopedName = (Option<GlobalId>, Box<[u8]>);

/// A module. Its names may borrow from the input, as its materializer does.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// `source_filename`.
    pub source_filename: Option<Name<'a>>,
    /// `target triple`, and its position.
    pub triple: Option<(Name<'a>, SourceOffset)>,
    /// The string of `target datalayout`, and its position. [`Types::data_layout`] has it decoded.
    pub data_layout: Option<(Name<'a>, SourceOffset)>,
    /// The module-level assembly.
    pub assembly: Vec<ModuleAssembly<'a>>,
    /// The compound types and the data layout.
    pub types: Types,
    /// The named structure types, in the order of the input.
    pub named_types: Vec<Type>,
    /// The globals of the input, in its order. Index the module itself to reach those declared later too.
    pub globals: IndexVec<GlobalId, Global<'a>>,
    /// The comdats.
    pub comdats: IndexVec<ComdatId, Comdat<'a>>,
    /// The named metadata. A name may occur more than once.
    pub named_metadata: Vec<NamedMetadata<'a>>,
    pub(crate) global_ids: FxHashMap<Name<'a>, GlobalId>,
    /// The node of each module flag, by the flag's name.
    pub(crate) flag_nodes: FxHashMap<Box<[u8]>, MetadataId>,
    pub(crate) attribute_sets: AttributeTable,
    pub(crate) metadata: MetadataTable,
    pub(crate) materializer: Option<Box<dyn Materializer + 'a>>,
    /// These own their names, which keeps the module covariant in its lifetime.
    pub(crate) late_globals: boxcar::Vec<Global<'static>>,
    late_global_ids: Mutex<FxHashMap<ScopedName, GlobalId>>,
}

/// Globals.
impl<'a> Module<'a> {
    /// Returns the global that the input declares as `name`.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<GlobalId> {
        self.global_ids.get(name).copied()
    }

    /// Returns the global `id`, or `None` if the id is not one of this module.
    #[inline]
    pub fn get_global(&self, id: GlobalId) -> Option<&Global<'a>> {
        self.globals.get(id).or_else(|| self.late_globals.get(id.index() - self.globals.len()))
    }

    /// Returns the global `name`, which `create` declares if there is none.
    pub fn declare(&self, name: &[u8], create: impl FnOnce(Name<'static>) -> Global<'static>) -> GlobalId {
        self.find(name).unwrap_or_else(|| self.declare_late(None, name, || create(name.to_vec().into())))
    }

    /// Returns the function `name`, which is declared with the function type `signature` if there is none.
    pub fn declare_function(&self, name: impl AsRef<[u8]>, signature: Type) -> GlobalId {
        self.declare(name.as_ref(), |name| Global::function_declaration(&self.types, name, signature))
    }

    /// Returns the global for the address of a block. `number` identifies the block within `function`.
    pub fn declare_block_address(&self, function: GlobalId, number: usize, position: SourceOffset) -> GlobalId {
        let label = number.to_string().into_bytes();
        self.declare_late(Some(function), &label, || Global {
            pointer_type: self[function].pointer_type,
            linkage: Linkage::Private,
            dso_local: true,
            position,
            ..Global::declaration(label.clone().into(), GlobalKind::BlockAddress(function), Type::I8)
        })
    }

    fn declare_late(&self, scope: Option<GlobalId>, name: &[u8], create: impl FnOnce() -> Global<'static>) -> GlobalId {
        let mut ids = self.late_global_ids.lock().unwrap_or_else(PoisonError::into_inner);
        let add = || GlobalId::new(self.globals.len() + self.late_globals.push(create()));
        *ids.entry((scope, name.into())).or_insert_with(add)
    }

    /// Returns the type of the address of `id`, or the reason why it has none.
    #[inline]
    pub fn get_address_type(&self, id: GlobalId) -> Result<Type, &'static str> {
        let global = self.get_global(id).ok_or("this global belongs to another module")?;
        if global.function().is_some_and(|header| header.intrinsic.is_some()) {
            return Err("an intrinsic has no address; it can only be called");
        }
        Ok(global.pointer_type)
    }

    /// Returns `true` if `constant` is a valid constant of type `ty` in this module.
    pub(crate) fn is_constant_of_type(&self, constant: &Constant, ty: Type) -> bool {
        constant.has_type(&self.types, ty, &|id| self.get_address_type(id).ok())
    }

    /// Returns the number of globals so far, including those declared late.
    pub fn global_count(&self) -> usize {
        self.globals.len() + self.late_globals.count()
    }

    /// Returns the header of a function.
    #[inline]
    pub fn header(&self, function: GlobalId) -> &FunctionHeader {
        self[function].function().expect("the global is a function")
    }

    /// Creates a reader of this module's function bodies, for use on one thread.
    pub fn create_body_reader(&self) -> Box<dyn BodyReader + '_> {
        self.get_materializer().create_body_reader(self)
    }

    /// Decodes the initializer of a variable, the aliasee of an alias or the resolver of an `ifunc`.
    ///
    /// A number that is zero, and an aggregate of nothing else, is always [`Constant::Zero`].
    pub fn read_initializer(&self, id: GlobalId) -> Result<Constant> {
        self.get_materializer().read_initializer(self, id)
    }

    /// Describes a position in words, such as "instruction 3 of @f"; `None` if the input is text.
    pub fn describe_position(&self, position: SourceOffset) -> Option<String> {
        self.get_materializer().describe_position(self, position)
    }

    /// Returns the function whose body is the last to start at or before `position`, and that start.
    pub fn find_function_at(&self, position: SourceOffset) -> Option<(&Global<'a>, SourceOffset)> {
        let functions = self.globals.iter().filter(|global| global.function().is_some());
        let starts = functions.filter_map(|global| Some((global, global.definition?.position)));
        starts.filter(|entry| entry.1 <= position).max_by_key(|entry| entry.1)
    }

    fn get_materializer(&self) -> &(dyn Materializer + 'a) {
        self.materializer.as_deref().expect("a finished module has a materializer")
    }
}

/// Attributes.
impl Module<'_> {
    /// Returns the attributes of a function.
    #[inline]
    pub fn attributes(&self, function: GlobalId) -> &AttributeSet {
        &self[self.header(function).attributes]
    }

    /// Returns the number of attribute sets so far. Those of the input's globals are among them.
    pub fn attribute_set_count(&self) -> usize {
        self.attribute_sets.count()
    }

    /// Interns the attributes of a function, a call or a variable. An error is the message for an invalid attribute.
    pub fn intern_function_attributes(
        &self,
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> Result<AttributeSetId, String> {
        Ok(self.attribute_sets.intern(AttributeSet::for_function(attributes)?))
    }

    /// Interns the attributes of a parameter, an argument or a result. An error is the message for an invalid attribute.
    pub fn intern_parameter_attributes(
        &self,
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> Result<ParamAttributes, String> {
        let id = self.attribute_sets.intern(AttributeSet::for_parameter(attributes)?);
        Ok(self[id].summarize_parameter(id))
    }
}

/// Metadata.
impl Module<'_> {
    /// Returns a node, decoding it on first use. One that is malformed or undefined reads as an empty tuple, and
    /// [`Module::check_decoded_metadata`] reports the former.
    #[inline]
    pub fn node(&self, id: MetadataId) -> &MetadataNode {
        self.metadata.get_slot(id).and_then(|slot| slot.get()).map_or_else(|| self.decode_node(id), |node| node)
    }

    #[inline(never)]
    fn decode_node(&self, id: MetadataId) -> &MetadataNode {
        static EMPTY: LazyLock<MetadataNode> = LazyLock::new(MetadataNode::default);
        let Some(slot) = self.metadata.get_slot(id).filter(|_| self.metadata.is_lazy(id)) else { return &EMPTY };
        let node = self.get_materializer().read_metadata(self, id).unwrap_or_else(|error| {
            self.metadata.record_error(error);
            MetadataNode::default()
        });
        slot.get_or_init(|| Box::new(node))
    }

    /// Fails if any node that has been decoded so far is malformed.
    pub fn check_decoded_metadata(&self) -> Result<()> {
        self.metadata.get_error().map_or(Ok(()), Err)
    }

    /// Returns the number of metadata nodes so far, including those that have not been decoded.
    pub fn node_count(&self) -> usize {
        self.metadata.count()
    }

    /// Adds a node.
    pub fn add_node(&self, node: MetadataNode) -> MetadataId {
        let id = self.reserve_node();
        self.define_node(id, node);
        id
    }

    /// Returns an id that nodes may refer to before [`Module::define_node`] defines it, as a cycle requires.
    pub fn reserve_node(&self) -> MetadataId {
        self.metadata.reserve()
    }

    /// Defines a reserved node. This has no effect on a node that is already defined.
    pub fn define_node(&self, id: MetadataId, node: MetadataNode) {
        if let Some(slot) = self.metadata.get_slot(id) {
            slot.get_or_init(|| Box::new(node));
        }
    }

    /// Returns the operands of the named metadata `name`, such as `llvm.dbg.cu`.
    pub fn named_metadata(&self, name: &str) -> impl Iterator<Item = MetadataId> {
        let lists = self.named_metadata.iter().filter(move |list| *list.name == *name.as_bytes());
        lists.flat_map(|list| list.nodes.iter().copied())
    }

    /// Returns the node of the module flag `name`: its behavior, its name and its value.
    pub fn get_flag_node(&self, name: &str) -> Option<&MetadataNode> {
        self.flag_nodes.get(name.as_bytes()).map(|&id| self.node(id))
    }

    /// Returns the value of the module flag `name`.
    pub fn flag_value(&self, name: &str) -> Option<&Metadata> {
        Some(self.get_flag_node(name)?.operand(2))
    }

    /// Returns the value of a module flag that is a number, such as `PIE Level`.
    pub fn flag(&self, name: &str) -> Option<u64> {
        self.flag_value(name)?.number()
    }

    /// Returns the kind of attachment that is spelled `name`, without the `!`.
    #[inline]
    pub fn intern_attachment_kind(&self, name: &[u8]) -> AttachmentKind {
        self.metadata.intern_kind(name)
    }

    /// Returns the name of a kind of attachment, without the `!`.
    pub fn get_attachment_name(&self, kind: AttachmentKind) -> &[u8] {
        self.metadata.get_kind_name(kind)
    }

    /// Returns the file of a scope: its directory, which may be empty, and its name.
    pub fn get_scope_file(&self, scope: MetadataId) -> Option<(&[u8], &[u8])> {
        let file = self.node(self.node(scope).get_node(Field::File)?);
        Some((file.get_string(Field::Directory), file.get(Field::Filename).string()?))
    }

    /// Returns the string that `operand` is or whose node it starts: a register's name, or a rounding mode.
    pub fn get_leading_string<'m>(&'m self, operand: &'m Metadata) -> Option<&'m [u8]> {
        operand.node().map_or(operand, |id| self.node(id).operand(0)).string()
    }
}

impl<'a> std::ops::Index<GlobalId> for Module<'a> {
    type Output = Global<'a>;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global<'a> {
        self.get_global(id).expect("the id is one of this module")
    }
}

impl std::ops::Index<AttributeSetId> for Module<'_> {
    type Output = AttributeSet;

    #[inline]
    fn index(&self, id: AttributeSetId) -> &AttributeSet {
        self.attribute_sets.get(id).expect("the id is one of this module")
    }
}
