//! Metadata nodes, their operands, and attachments.

use std::fmt::{self, Display, Write};

use bitflags::Flags;

use super::constant::typed_constant;
use super::numbering::placeholder;
use crate::metadata::*;
use crate::syntax::{is_name_byte, list, quoted};
use crate::{Constant, Module};

/// Formats a reference to a node.
pub(super) fn node_reference(id: MetadataId) -> impl Display {
    placeholder('!', id.raw())
}

/// Formats the name of named metadata or of a kind of attachment, with its `!`.
pub(super) fn metadata_name(name: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('!')?;
        name.iter().enumerate().try_for_each(|(index, &byte)| {
            match is_name_byte(byte) && (index != 0 || !byte.is_ascii_digit()) {
                true => f.write_char(byte.into()),
                false => write!(f, "\\{byte:02X}"),
            }
        })
    })
}

/// Formats `!kind !node`.
pub(super) fn attachment(module: &Module<'_>, Attachment { kind, node }: Attachment) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{} {}", metadata_name(module.get_attachment_name(kind)), node_reference(node)))
}

/// Formats the `DIExpression` of these operations and arguments.
pub(super) fn expression(words: impl Iterator<Item = u64> + Clone) -> impl Display {
    let items = words.scan((0, 0), |(operation, remaining), word| {
        let name = match (*remaining, *operation) {
            (0, _) => get_enumerator_name("DW_OP_", word),
            (1, llvm_op::CONVERT) => get_enumerator_name("DW_ATE_", word),
            _ => None,
        };
        (*operation, *remaining) =
            if *remaining == 0 { (word, get_operation_argument_count(word)) } else { (*operation, *remaining - 1) };
        Some(fmt::from_fn(move |f| if let Some(name) = name { f.write_str(name) } else { word.fmt(f) }))
    });
    fmt::from_fn(move |f| write!(f, "!DIExpression({})", list(items.clone())))
}

/// Formats an operand of a tuple, or a `metadata` argument.
pub(super) fn metadata_operand(module: &Module<'_>, operand: &Metadata) -> impl Display {
    fmt::from_fn(move |f| match *operand {
        Metadata::Null => f.write_str("null"),
        Metadata::Node(id) if module.node(id).kind == NodeKind::Expression => {
            node_contents(module, module.node(id)).fmt(f)
        }
        Metadata::Node(id) => node_reference(id).fmt(f),
        Metadata::String(ref string) => write!(f, "!{}", quoted(string)),
        Metadata::Number(number) => number.fmt(f),
        Metadata::Negative(number) => number.fmt(f),
        Metadata::WideNumber(ref number) => number.fmt(f),
        Metadata::Int(ty, bits) => typed_constant(module, ty, &Constant::from_bits(bits)).fmt(f),
        Metadata::Constant(ref constant) => typed_constant(module, constant.0, &constant.1).fmt(f),
    })
}

/// Formats what follows the `=` in the definition of a node.
pub(super) fn node_contents(module: &Module<'_>, node: &MetadataNode) -> impl Display {
    fmt::from_fn(move |f| print_node(module, node, f))
}

fn print_node(module: &Module<'_>, node: &MetadataNode, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if node.kind == NodeKind::Expression {
        return expression(node.operands().filter_map(Metadata::number)).fmt(f);
    }
    f.write_str(if node.is_distinct { "distinct !" } else { "!" })?;
    let unnamed = node.fields().iter().filter(|entry| entry.0 == Field::Unnamed);
    let unnamed = list(unnamed.map(|entry| metadata_operand(module, &entry.1)));
    if node.kind == NodeKind::Tuple {
        return write!(f, "{{{unnamed}}}");
    }
    let named = node.fields().iter().filter(|entry| entry.0 != Field::Unnamed);
    let mut fields: Vec<String> = named
        .map(|(field, value)| format!("{}: {}", field.name(), field_value(module, node.kind, *field, value)))
        .collect();
    let absent = get_required_fields(node.kind).iter().filter(|entry| *node.get(entry.0) == Metadata::Null);
    fields.extend(absent.map(|(field, value)| format!("{}: {value}", field.name())));
    if node.kind == NodeKind::Generic {
        fields.push(format!("operands: {{{unnamed}}}"));
    }
    write!(f, "{}({})", node.kind.name(), fields.join(", "))
}

fn field_value(module: &Module<'_>, kind: NodeKind, field: Field, value: &Metadata) -> impl Display {
    fmt::from_fn(move |f| match (field.format(), value) {
        (FieldFormat::Bool, &Metadata::Number(number)) => (number != 0).fmt(f),
        (FieldFormat::Enumerator(prefix), &Metadata::Number(number))
            if let Some(name) = get_enumerator_name(prefix, number) =>
        {
            f.write_str(name)
        }
        (FieldFormat::Flags, &Metadata::Number(bits)) => print_flags("DIFlag", DiFlags::from_bits_retain(bits), f),
        (FieldFormat::SubprogramFlags, &Metadata::Number(bits)) => {
            print_flags("DISPFlag", SubprogramFlags::from_bits_retain(bits), f)
        }
        (_, Metadata::String(string)) if !holds_any_metadata(kind, field) => quoted(string).fmt(f),
        _ => metadata_operand(module, value).fmt(f),
    })
}

/// Returns `true` if a string in `field` is written as a metadata string, with a `!`.
fn holds_any_metadata(kind: NodeKind, field: Field) -> bool {
    field.format() == FieldFormat::Typed && kind != NodeKind::Macro
        || matches!(field, Field::Scope | Field::Type | Field::BaseType | Field::Entity)
}

fn print_flags(prefix: &str, flags: impl Flags<Bits = u64>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut names = flags.iter_names();
    let mut items: Vec<String> = names.by_ref().map(|(name, _)| format!("{prefix}{name}")).collect();
    items.extend(Some(names.remaining().bits()).filter(|&bits| bits != 0).map(|bits| bits.to_string()));
    f.write_str(&items.join(" | "))
}

/// Returns the fields that text must state even when they are absent from a canonical node, each with its empty value.
fn get_required_fields(kind: NodeKind) -> &'static [(Field, &'static str)] {
    const NULL: &str = "null";
    const EMPTY: &str = "\"\"";
    match kind {
        NodeKind::CommonBlock | NodeKind::Namespace | NodeKind::ImportedEntity => &[(Field::Scope, NULL)],
        NodeKind::CompileUnit => &[(Field::SplitDebugInlining, "false")],
        NodeKind::DerivedType => &[(Field::BaseType, NULL)],
        NodeKind::Enumerator => &[(Field::Name, EMPTY)],
        NodeKind::File => &[(Field::Filename, EMPTY), (Field::Directory, EMPTY)],
        NodeKind::GlobalVariable => &[(Field::IsDefinition, "false")],
        NodeKind::Label => &[(Field::Name, EMPTY), (Field::File, NULL), (Field::Line, "0")],
        NodeKind::LexicalBlockFile => &[(Field::Discriminator, "0")],
        NodeKind::Module => &[(Field::Scope, NULL), (Field::Name, EMPTY)],
        NodeKind::Subprogram => &[(Field::SpFlags, "0")],
        NodeKind::SubroutineType => &[(Field::Types, NULL)],
        NodeKind::TemplateTypeParameter => &[(Field::Type, NULL)],
        NodeKind::TemplateValueParameter => &[(Field::Value, NULL)],
        _ => &[],
    }
}
