//! The entries that a debugger looks up by name, collected while a unit is written.

use gimli::constants::*;
use mcc_ir::metadata::{Field, MetadataId, MetadataNode, get_enumerator_value};

use super::Writer;
use super::tree::Node;
use crate::dwarf::chunk::{Chunk, Entry, Value, truncate_at_nul};

/// The table that lists the names of a unit.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NameTableKind {
    /// `.debug_names`.
    Index,
    /// `.debug_pubnames` and `.debug_pubtypes`.
    Public,
    /// `.debug_gnu_pubnames` and `.debug_gnu_pubtypes`, from which a linker builds `.gdb_index`.
    GnuPublic,
}

impl NameTableKind {
    /// Returns the table that the `DICompileUnit` `unit` asks for in DWARF `version`.
    pub fn choose(unit: &MetadataNode, version: u16) -> Option<NameTableKind> {
        let has = |field, name: &[u8]| Some(unit.get_number(field)) == get_enumerator_value(name);
        match version {
            _ if has(Field::NameTableKind, b"None") => None,
            _ if has(Field::NameTableKind, b"GNU") => Some(NameTableKind::GnuPublic),
            5.. => Some(NameTableKind::Index),
            _ => has(Field::EmissionKind, b"FullDebug").then_some(NameTableKind::Public),
        }
    }
}

/// The source attributes of an entry, and the node that contains it.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    chunk: &'a Chunk,
    entry: &'a Entry,
    pub scope: Option<MetadataId>,
}

impl<'a> Description<'a> {
    pub fn of(node: &Node<'a>) -> Description<'a> {
        let chunk = node.source.chunk;
        Description { chunk, entry: &chunk.entries[node.encoded.entries.start as usize], scope: node.encoded.scope }
    }

    /// Describes the `entry` that is encoded with `parent`. An unscoped enumerator is in the scope of its type.
    pub fn of_child(parent: &Node<'a>, entry: &'a Entry) -> Description<'a> {
        let description = Description::of(parent);
        let is_unscoped = entry.tag == DW_TAG_enumerator && description.find(DW_AT_enum_class).is_none();
        Description {
            entry,
            scope: if is_unscoped { description.scope } else { Some(parent.encoded.id) },
            ..description
        }
    }

    pub fn get_tag(self) -> DwTag {
        self.entry.tag
    }

    fn find(self, name: DwAt) -> Option<&'a Value> {
        let attributes = self.entry.attributes.slice(&self.chunk.attributes);
        attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| &attribute.1)
    }

    fn find_string(self, name: DwAt) -> Option<&'a [u8]> {
        match self.find(name)? {
            Value::ShortString(bytes) => Some(truncate_at_nul(bytes)),
            &Value::String(index) => Some(self.chunk.get_data(self.chunk.strings[index as usize])),
            _ => None,
        }
    }

    pub fn find_name(self) -> Option<&'a [u8]> {
        self.find_string(DW_AT_name).or((self.entry.tag == DW_TAG_namespace).then_some(b"(anonymous namespace)"))
    }
}

/// An entry that defines a name.
pub struct NamedEntry<'a> {
    /// Its offset from the start of its unit.
    pub offset: u32,
    pub tag: DwTag,
    pub name: Option<&'a [u8]>,
    pub linkage_name: Option<&'a [u8]>,
    /// The node that contains its declaration.
    pub scope: Option<MetadataId>,
    pub is_external: bool,
    /// Whether it describes code, as opposed to being the abstract origin of such an entry.
    pub has_address: bool,
}

impl<'a> Writer<'a> {
    /// Records the entry that is written next, unless it is a declaration, a member, a parameter or a local variable.
    pub(super) fn record_named_entry(&mut self, tag: DwTag, description: Description<'a>, has_address: bool) {
        let is_listed = match tag {
            DW_TAG_variable => matches!(description.find(DW_AT_location), Some(Value::GlobalStorage(_))),
            DW_TAG_member
            | DW_TAG_formal_parameter
            | DW_TAG_template_type_parameter
            | DW_TAG_template_value_parameter
            | DW_TAG_GNU_template_template_param
            | DW_TAG_GNU_template_parameter_pack => false,
            _ => true,
        };
        if !is_listed || description.find(DW_AT_declaration).is_some() && !has_address {
            return;
        }
        let declaration = match description.find(DW_AT_specification) {
            Some(&Value::Reference(node)) => self.describe_node(node).unwrap_or(description),
            _ => description,
        };
        let name = description.find_name().or_else(|| declaration.find_name());
        let linkage_name = [description, declaration].into_iter().find_map(|it| it.find_string(DW_AT_linkage_name));
        if name.or(linkage_name).is_some() {
            let (offset, is_external) =
                (self.info.offset() - self.unit.start, declaration.find(DW_AT_external).is_some());
            let entry =
                NamedEntry { offset, tag, name, linkage_name, scope: declaration.scope, is_external, has_address };
            self.unit.named_entries.push(entry);
        }
    }

    /// Returns the description of `node`, if it has an entry.
    pub(super) fn describe_node(&self, node: MetadataId) -> Option<Description<'a>> {
        Some(Description::of(self.tree.get_node(self.tree.find_entry(self.unit.id, node)?)))
    }
}
