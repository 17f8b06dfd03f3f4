//! The attributes that the fields of a metadata node become.

use gimli::constants::*;
use gimli::{DwAt, DwTag};
use mcc_ir::metadata::*;

use super::Encoder;
use super::nodes::{get_flags, get_subprogram_flags};
use crate::dwarf::chunk::Value;
use crate::dwarf::expression::{Bytecode, Expression};

const FLAG_ATTRIBUTES: [(DiFlags, DwAt); 9] = [
    (DiFlags::Prototyped, DW_AT_prototyped),
    (DiFlags::Artificial, DW_AT_artificial),
    (DiFlags::Explicit, DW_AT_explicit),
    (DiFlags::NoReturn, DW_AT_noreturn),
    (DiFlags::Vector, DW_AT_GNU_vector),
    (DiFlags::EnumClass, DW_AT_enum_class),
    (DiFlags::ExportSymbols, DW_AT_export_symbols),
    (DiFlags::LValueReference, DW_AT_reference),
    (DiFlags::RValueReference, DW_AT_rvalue_reference),
];

const SUBPROGRAM_FLAG_ATTRIBUTES: [(SubprogramFlags, DwAt); 5] = [
    (SubprogramFlags::MainSubprogram, DW_AT_main_subprogram),
    (SubprogramFlags::Deleted, DW_AT_deleted),
    (SubprogramFlags::Pure, DW_AT_pure),
    (SubprogramFlags::Elemental, DW_AT_elemental),
    (SubprogramFlags::Recursive, DW_AT_recursive),
];

/// Returns the attribute for a field that holds a number, a variable or an expression.
fn get_dynamic_attribute(field: Field) -> Option<DwAt> {
    Some(match field {
        Field::Count => DW_AT_count,
        Field::LowerBound => DW_AT_lower_bound,
        Field::UpperBound => DW_AT_upper_bound,
        Field::Stride => DW_AT_byte_stride,
        Field::DataLocation | Field::StringLocationExpression => DW_AT_data_location,
        Field::Associated => DW_AT_associated,
        Field::Allocated => DW_AT_allocated,
        Field::Rank => DW_AT_rank,
        Field::StringLength | Field::StringLengthExpression => DW_AT_string_length,
        _ => return None,
    })
}

impl<'a> Encoder<'a> {
    /// Adds the attributes of `node` to the current entry, whose tag is `tag`.
    pub(super) fn add_node_attributes(&mut self, tag: DwTag, node: &'a MetadataNode) {
        match node.kind {
            NodeKind::LexicalBlock => return,
            NodeKind::Subprogram | NodeKind::GlobalVariable if let Some(id) = node.get_node(Field::Declaration) => {
                return self.add_specification(node, id);
            }
            _ => {}
        }
        let mut flags = DiFlags::empty();
        for &(field, ref value) in node.fields().iter().take_while(|entry| entry.0 != Field::Unnamed) {
            match field {
                Field::Flags => flags = get_flags(node),
                Field::File if node.get_number(Field::Line) == 0 => {}
                _ => self.add_field(tag, field, value),
            }
        }
        if !flags.is_empty() {
            self.add_flag_attributes(tag, flags);
        }
        match tag {
            _ if node.kind == NodeKind::LocalVariable => {}
            DW_TAG_subprogram => self.add_subprogram_attributes(node),
            DW_TAG_member | DW_TAG_variable if flags.contains(DiFlags::StaticMember) => {
                self.add_flag(DW_AT_external);
                self.add_flag(DW_AT_declaration);
                self.add_literal(DW_AT_const_value, node.get(Field::ExtraData));
            }
            DW_TAG_member | DW_TAG_inheritance => self.add_member_location(tag, node, flags),
            DW_TAG_variable => {
                if node.get_number(Field::IsDefinition) == 0 {
                    self.add_flag(DW_AT_declaration);
                }
                if node.get_number(Field::IsLocal) == 0 {
                    self.add_flag(DW_AT_external);
                }
            }
            DW_TAG_ptr_to_member_type => self.add_reference(DW_AT_containing_type, node.get_node(Field::ExtraData)),
            DW_TAG_array_type | DW_TAG_variant_part => {}
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type if flags.contains(DiFlags::FwdDecl) => {}
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_base_type => {
                self.add_number(DW_AT_byte_size, node.get_number(Field::Size).div_ceil(8));
            }
            _ => match (tag, node.get_number(Field::Size)) {
                (_, 0) | (DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type, 64) => {}
                (_, bits) => self.add_number(DW_AT_byte_size, bits.div_ceil(8)),
            },
        }
    }

    /// Refers to the declaration of a definition, and adds only what differs from it.
    fn add_specification(&mut self, node: &'a MetadataNode, declaration_id: MetadataId) {
        self.add_reference(DW_AT_specification, Some(declaration_id));
        let declaration = self.module.node(declaration_id);
        for field in [Field::Name, Field::LinkageName, Field::File, Field::Line] {
            if node.get(field) != declaration.get(field) {
                self.add_field(DW_TAG_null, field, node.get(field));
            }
        }
        let [ty, declared_type] = [node, declaration].map(|node| match node.kind {
            NodeKind::Subprogram => self.get_result_type(node),
            _ => node.get_node(Field::Type).or(node.get_node(Field::BaseType)),
        });
        self.add_reference(DW_AT_type, ty.filter(|_| ty != declared_type));
    }

    fn get_result_type(&self, subprogram: &MetadataNode) -> Option<MetadataId> {
        let types = self.module.node(subprogram.get_node(Field::Type)?).get_node(Field::Types)?;
        self.module.node(types).operand(0).node()
    }

    #[inline]
    fn add_field(&mut self, tag: DwTag, field: Field, value: &'a Metadata) {
        let number = || value.number().unwrap_or(0);
        match field {
            Field::Name => self.add_string(DW_AT_name, value.string().unwrap_or_default()),
            Field::LinkageName => self.add_string(DW_AT_linkage_name, value.string().unwrap_or_default()),
            Field::File => self.add_file(DW_AT_decl_file, value.node()),
            Field::Line => self.add_number(DW_AT_decl_line, number()),
            Field::Encoding => self.add_number(DW_AT_encoding, number()),
            Field::Cc => self.add_number(DW_AT_calling_convention, number()),
            Field::Align => self.add_number(DW_AT_alignment, number() / 8),
            Field::Type if tag == DW_TAG_subprogram => {}
            Field::Type | Field::BaseType => self.add_reference(DW_AT_type, value.node()),
            Field::Types => {
                self.add_reference(
                    DW_AT_type,
                    value.node().and_then(|types| self.module.node(types).operand(0).node()),
                );
            }
            Field::Entity => self.add_reference(DW_AT_import, value.node()),
            Field::ContainingType | Field::VtableHolder => self.add_reference(DW_AT_containing_type, value.node()),
            Field::Value => self.add_literal(DW_AT_const_value, value),
            Field::ExportSymbols => self.add_flag(DW_AT_export_symbols),
            Field::Defaulted if self.shared.version >= 5 => self.add_flag(DW_AT_default_value),
            _ => get_dynamic_attribute(field).into_iter().for_each(|name| self.add_dynamic_value(name, value)),
        }
    }

    fn add_flag_attributes(&mut self, tag: DwTag, flags: DiFlags) {
        for (_, name) in FLAG_ATTRIBUTES.into_iter().filter(|&(flag, _)| flags.contains(flag)) {
            self.add_flag(name);
        }
        match flags & DiFlags::Public {
            DiFlags::Public => self.add_number(DW_AT_accessibility, DW_ACCESS_public.0),
            DiFlags::Protected => self.add_number(DW_AT_accessibility, DW_ACCESS_protected.0),
            DiFlags::Private => self.add_number(DW_AT_accessibility, DW_ACCESS_private.0),
            _ => {}
        }
        if flags.contains(DiFlags::TypePassByValue) {
            self.add_number(DW_AT_calling_convention, DW_CC_pass_by_value.0);
        } else if flags.contains(DiFlags::TypePassByReference) {
            self.add_number(DW_AT_calling_convention, DW_CC_pass_by_reference.0);
        }
        if flags.contains(DiFlags::FwdDecl) && !matches!(tag, DW_TAG_inheritance | DW_TAG_subprogram) {
            self.add_flag(DW_AT_declaration);
        }
        if flags.contains(DiFlags::Virtual) {
            self.add_number(DW_AT_virtuality, DW_VIRTUALITY_virtual.0);
        }
    }

    /// Adds `value` if it is a number.
    pub(super) fn add_literal(&mut self, name: DwAt, value: &Metadata) {
        if let Some(number) = value.signed_number() {
            self.add_constant(name, number);
        } else if let Metadata::WideNumber(number) = value {
            let mut bytes = number.to_signed_bytes_le();
            bytes.resize(16, if **number < 0.into() { 0xff } else { 0 });
            let span = self.chunk.add_data(|data| data.write_bytes(&bytes));
            self.add_attribute(name, Value::Block(span));
        }
    }

    fn add_dynamic_value(&mut self, name: DwAt, value: &Metadata) {
        match *value {
            // An array of unknown length.
            Metadata::Negative(-1) if name == DW_AT_count => {}
            Metadata::Node(node) if self.module.node(node).kind == NodeKind::Expression => {
                Expression::read(self.module, node)
                    .standalone()
                    .iter()
                    .for_each(|code| self.add_expression(name, code));
            }
            Metadata::Node(node) => self.add_reference(name, Some(node)),
            _ => self.add_literal(name, value),
        }
    }

    fn add_member_location(&mut self, tag: DwTag, node: &MetadataNode, flags: DiFlags) {
        let (offset, mut code) = (node.get_number(Field::Offset), Bytecode::default());
        if tag == DW_TAG_inheritance && flags.contains(DiFlags::Virtual) {
            // The offset of a virtual base is stored `offset` bytes before the address in the object's vtable pointer.
            code.0.extend([DW_OP_dup.0, DW_OP_deref.0]);
            code.unsigned(DW_OP_constu, offset);
            code.0.extend([DW_OP_minus.0, DW_OP_deref.0, DW_OP_plus.0]);
            self.add_expression(DW_AT_data_member_location, &code);
        } else if flags.contains(DiFlags::BitField) {
            self.add_number(DW_AT_bit_size, node.get_number(Field::Size));
            self.add_number(DW_AT_data_bit_offset, offset);
        } else if self.shared.version == 2 {
            code.unsigned(DW_OP_plus_uconst, offset / 8);
            self.add_expression(DW_AT_data_member_location, &code);
        } else {
            self.add_number(DW_AT_data_member_location, offset / 8);
        }
    }

    fn add_subprogram_attributes(&mut self, node: &MetadataNode) {
        let flags = get_subprogram_flags(node);
        self.add_reference(DW_AT_type, self.get_result_type(node));
        for (_, name) in SUBPROGRAM_FLAG_ATTRIBUTES.into_iter().filter(|&(flag, _)| flags.contains(flag)) {
            self.add_flag(name);
        }
        let virtuality = flags & (SubprogramFlags::Virtual | SubprogramFlags::PureVirtual);
        if !virtuality.is_empty() {
            self.add_number(DW_AT_virtuality, virtuality.bits());
            let mut code = Bytecode::default();
            code.unsigned(DW_OP_constu, node.get_number(Field::VirtualIndex));
            self.add_expression(DW_AT_vtable_elem_location, &code);
        }
        if !flags.contains(SubprogramFlags::LocalToUnit) {
            self.add_flag(DW_AT_external);
        }
        if !flags.contains(SubprogramFlags::Definition) {
            self.add_flag(DW_AT_declaration);
        }
    }
}
