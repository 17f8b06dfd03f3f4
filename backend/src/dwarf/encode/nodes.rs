//! The tag, the parent and the children of a metadata node's entry.

use gimli::DwTag;
use gimli::constants::*;
use mcc_ir::metadata::*;
use smallvec::SmallVec;

use super::{Encoder, get_list};
use crate::dwarf::MAX_DEPTH;
use crate::dwarf::chunk::{EncodedNode, Span, Value};

impl<'a> Encoder<'a> {
    /// Encodes a node that this thread has claimed, unless its kind has no entry.
    pub(super) fn encode_node(&mut self, id: MetadataId) {
        let node = self.module.node(id);
        let Some(tag) = get_tag(node) else { return };
        let scope = self.find_parent(node);
        scope.into_iter().for_each(|scope| self.enqueue_node(scope));

        let (first_entry, first_reference) = (self.chunk.entries.len(), self.chunk.references.len());
        self.begin_entry(tag, 0);
        self.add_node_attributes(tag, node);
        let mut locals = SmallVec::<MetadataId, 16>::new();
        match node.kind {
            NodeKind::GlobalVariable => self.add_attribute(DW_AT_location, Value::GlobalStorage(id)),
            NodeKind::LocalVariable | NodeKind::Label | NodeKind::LexicalBlock => {}
            _ => self.add_children(tag, node),
        }
        if node.kind == NodeKind::Subprogram {
            for retained in get_list(self.module, node.get_node(Field::RetainedNodes)) {
                match self.module.node(retained).kind {
                    NodeKind::LocalVariable | NodeKind::Label => locals.push(retained),
                    _ => self.require_node(retained),
                }
            }
        }
        let references = Span::since(first_reference, &self.chunk.references);
        // A debugger lists the arguments in the order of their entries.
        locals.sort_by_key(|&local| self.module.node(local).get_number(Field::Arg).wrapping_sub(1));
        locals.into_iter().for_each(|local| self.require_node(local));
        self.chunk.nodes.push(EncodedNode {
            id,
            scope,
            unit: node.get_node(Field::Unit).filter(|_| node.kind == NodeKind::Subprogram),
            is_per_unit: is_namespace(node),
            entries: Span::since(first_entry, &self.chunk.entries),
            references,
            locals: Span::since(references.end as usize, &self.chunk.references),
        });
    }

    /// Returns the node whose entry contains that of `node`.
    fn find_parent(&self, node: &MetadataNode) -> Option<MetadataId> {
        let is_local = matches!(node.kind, NodeKind::LocalVariable | NodeKind::Label | NodeKind::LexicalBlock);
        if !is_local && node.kind != NodeKind::CommonBlock && node.get_node(Field::Declaration).is_some() {
            return None;
        }
        // Types and static variables skip lexical blocks, since a block may have no code.
        let is_skipped = |scope: MetadataId| match self.module.node(scope).kind {
            NodeKind::LexicalBlock => !is_local,
            kind => kind == NodeKind::LexicalBlockFile,
        };
        let scopes =
            std::iter::successors(node.get_node(Field::Scope), |&scope| self.module.node(scope).get_node(Field::Scope));
        let scope = scopes.take(MAX_DEPTH as usize).find(|&scope| !is_skipped(scope))?;
        // Code must be described in the unit whose line table covers it, and only namespaces exist in every unit.
        let may_contain_code =
            is_namespace(node) || node.kind == NodeKind::Subprogram && node.get_node(Field::Unit).is_some();
        (!may_contain_code || is_namespace(self.module.node(scope))).then_some(scope)
    }

    fn add_children(&mut self, tag: DwTag, node: &'a MetadataNode) {
        match node.kind {
            NodeKind::SubroutineType => self.add_parameters(node),
            NodeKind::Subprogram if !is_definition(node) => {
                node.get_node(Field::Type).into_iter().for_each(|ty| self.add_parameters(self.module.node(ty)));
            }
            _ if tag == DW_TAG_variant_part
                && let Some(member) = node.get_node(Field::Discriminator).map(|member| self.module.node(member)) =>
            {
                self.add_attribute(DW_AT_discr, Value::FirstChild);
                self.begin_entry(DW_TAG_member, 1);
                self.add_node_attributes(DW_TAG_member, member);
            }
            _ => {}
        }
        for field in [Field::TemplateParams, Field::Elements] {
            get_list(self.module, node.get_node(field)).for_each(|child| self.add_child(tag, child, 1));
        }
    }

    fn add_child(&mut self, parent_tag: DwTag, id: MetadataId, mut depth: u16) {
        let node = self.module.node(id);
        let Some(tag) = get_tag(node) else { return };
        // What others can refer to, or has children, exists once. The rest may be shared by several lists.
        if matches!(node.kind, NodeKind::Subprogram | NodeKind::CompositeType)
            || tag == DW_TAG_typedef
            || get_flags(node).contains(DiFlags::StaticMember)
        {
            return self.require_node(id);
        }
        if parent_tag == DW_TAG_variant_part && tag == DW_TAG_member {
            self.begin_entry(DW_TAG_variant, depth);
            self.add_literal(DW_AT_discr_value, node.get(Field::ExtraData));
            depth += 1;
        }
        self.begin_entry(tag, depth);
        self.add_node_attributes(tag, node);
        if tag == DW_TAG_GNU_template_parameter_pack && parent_tag != tag {
            get_list(self.module, node.get_node(Field::Value)).for_each(|child| self.add_child(tag, child, depth + 1));
        }
    }

    /// Adds the parameters of the `DISubroutineType` `signature` as the first children of the current entry.
    fn add_parameters(&mut self, signature: &MetadataNode) {
        let Some(types) = signature.get_node(Field::Types) else { return };
        for (index, ty) in self.module.node(types).operands().skip(1).enumerate() {
            let Some(ty) = ty.node() else {
                self.begin_entry(DW_TAG_unspecified_parameters, 1);
                continue;
            };
            let is_object_pointer = index == 0 && get_flags(self.module.node(ty)).contains(DiFlags::Artificial);
            if is_object_pointer {
                self.add_attribute(DW_AT_object_pointer, Value::FirstChild);
            }
            self.begin_entry(DW_TAG_formal_parameter, 1);
            self.add_reference(DW_AT_type, Some(ty));
            if is_object_pointer {
                self.add_flag(DW_AT_artificial);
            }
        }
    }
}

pub(super) fn get_flags(node: &MetadataNode) -> DiFlags {
    DiFlags::from_bits_retain(node.get_number(Field::Flags))
}

pub(super) fn get_subprogram_flags(node: &MetadataNode) -> SubprogramFlags {
    SubprogramFlags::from_bits_retain(node.get_number(Field::SpFlags))
}

fn is_definition(subprogram: &MetadataNode) -> bool {
    get_subprogram_flags(subprogram).contains(SubprogramFlags::Definition)
}

fn is_namespace(node: &MetadataNode) -> bool {
    matches!(node.kind, NodeKind::Namespace | NodeKind::Module)
}

/// Returns the tag of the entry for `node`, if its kind has one.
pub(super) fn get_tag(node: &MetadataNode) -> Option<DwTag> {
    let stated = Some(DwTag(node.get_number(Field::Tag) as u16)).filter(|tag| tag.0 != 0);
    Some(match node.kind {
        NodeKind::Subprogram => DW_TAG_subprogram,
        NodeKind::LexicalBlock => DW_TAG_lexical_block,
        NodeKind::LocalVariable if node.get_number(Field::Arg) != 0 => DW_TAG_formal_parameter,
        NodeKind::LocalVariable | NodeKind::GlobalVariable => DW_TAG_variable,
        NodeKind::Label => DW_TAG_label,
        _ if stated.is_some() => return stated,
        NodeKind::BasicType | NodeKind::FixedPointType => DW_TAG_base_type,
        NodeKind::SubroutineType => DW_TAG_subroutine_type,
        NodeKind::StringType => DW_TAG_string_type,
        NodeKind::Enumerator => DW_TAG_enumerator,
        NodeKind::Subrange | NodeKind::SubrangeType => DW_TAG_subrange_type,
        NodeKind::GenericSubrange => DW_TAG_generic_subrange,
        NodeKind::TemplateTypeParameter => DW_TAG_template_type_parameter,
        NodeKind::TemplateValueParameter => DW_TAG_template_value_parameter,
        NodeKind::Namespace => DW_TAG_namespace,
        NodeKind::Module => DW_TAG_module,
        NodeKind::CommonBlock => DW_TAG_common_block,
        _ => return None,
    })
}
