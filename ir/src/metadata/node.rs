//! Metadata nodes and their operands.

use num_bigint::BigInt;

use super::{Field, FieldFormat, NodeKind};
use crate::{Constant, GlobalId, MetadataId, SourceOffset, Type, sign_extend};

/// An operand of a metadata node, or a `metadata` argument of a call.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub enum Metadata {
    /// `null`.
    #[default]
    Null,
    /// Another node.
    Node(MetadataId),
    /// A string.
    String(Box<[u8]>),
    /// A number without a type: a line, a size, an enumerator, flags, or a Boolean as 0 or 1.
    Number(u64),
    /// A negative number without a type.
    Negative(i64),
    /// A number without a type that fits neither of the above.
    WideNumber(Box<BigInt>),
    /// An integer constant of at most 64 bits, with its bits zero-extended.
    Int(Type, u64),
    /// Any other constant.
    Constant(Box<(Type, Constant)>),
}

impl Metadata {
    /// Creates a number without a type.
    pub fn from_signed(number: i64) -> Metadata {
        u64::try_from(number).map_or(Metadata::Negative(number), Metadata::Number)
    }

    /// Creates a number of any size without a type.
    pub fn from_big_int(number: BigInt) -> Metadata {
        let narrow = u64::try_from(&number).map(Metadata::Number).or(i64::try_from(&number).map(Metadata::Negative));
        narrow.unwrap_or_else(|_| Metadata::WideNumber(number.into()))
    }

    /// Creates a constant of type `ty`.
    pub fn from_constant(ty: Type, constant: Constant) -> Metadata {
        match constant.as_bits().filter(|_| ty.is_int() && !ty.is_vector() && ty.bits() <= 64) {
            Some(bits) => Metadata::Int(ty, bits),
            None => Metadata::Constant(Box::new((ty, constant))),
        }
    }

    /// Returns the node that this refers to.
    #[inline]
    pub fn node(&self) -> Option<MetadataId> {
        if let Metadata::Node(id) = *self { Some(id) } else { None }
    }

    /// Returns the bits of a number or of an integer constant.
    #[inline]
    pub fn number(&self) -> Option<u64> {
        match *self {
            Metadata::Number(bits) | Metadata::Int(_, bits) => Some(bits),
            Metadata::Negative(number) => Some(number as u64),
            _ => None,
        }
    }

    /// Returns a number, or an integer constant sign-extended. An `i1` is 0 or 1.
    pub fn signed_number(&self) -> Option<i128> {
        match *self {
            Metadata::Number(number) | Metadata::Int(Type::I1, number) => Some(number.into()),
            Metadata::Negative(number) => Some(number.into()),
            Metadata::Int(ty, bits) => Some(sign_extend(bits, ty.bits()).into()),
            _ => None,
        }
    }

    /// Returns the bytes of a string.
    #[inline]
    pub fn string(&self) -> Option<&[u8]> {
        if let Metadata::String(string) = self { Some(string) } else { None }
    }

    /// Returns the global that a constant such as `ptr @name` points into.
    pub fn global(&self) -> Option<GlobalId> {
        let Metadata::Constant(constant) = self else { return None };
        if let Constant::Address(global, _) = constant.1 { Some(global) } else { None }
    }
}

impl From<MetadataId> for Metadata {
    fn from(id: MetadataId) -> Metadata {
        Metadata::Node(id)
    }
}

impl From<&str> for Metadata {
    fn from(string: &str) -> Metadata {
        Metadata::String(string.as_bytes().into())
    }
}

impl From<u64> for Metadata {
    fn from(number: u64) -> Metadata {
        Metadata::Number(number)
    }
}

/// A metadata node.
///
/// A node is canonical: its fields are sorted, and one that is null, an empty string or an insignificant zero is absent.
#[derive(Clone, Default, Debug)]
pub struct MetadataNode {
    /// Its kind.
    pub kind: NodeKind,
    /// Whether it is `distinct`.
    pub is_distinct: bool,
    /// Its position in the input.
    pub position: SourceOffset,
    fields: Box<[(Field, Metadata)]>,
}

impl MetadataNode {
    /// Creates a node of any kind. Operands without a name keep their order.
    pub fn new(kind: NodeKind, fields: impl IntoIterator<Item = (Field, Metadata)>) -> MetadataNode {
        MetadataNode::take_fields(kind, &mut fields.into_iter().collect::<smallvec::SmallVec<_, 24>>())
    }

    /// As [`MetadataNode::new`], but moves the values out of a reader's buffer, and leaves them null.
    pub fn take_fields(kind: NodeKind, fields: &mut [(Field, Metadata)]) -> MetadataNode {
        let is_present =
            |(field, value): &(Field, Metadata)| *field == Field::Unnamed || !matches!(value, Metadata::Null);
        let mut count = 0;
        for entry in fields.iter_mut() {
            canonicalize_field(entry.0, &mut entry.1);
            count += usize::from(is_present(entry));
        }
        let mut kept = Vec::with_capacity(count);
        for entry in fields.iter_mut().filter(|entry| is_present(entry)) {
            kept.push((entry.0, std::mem::take(&mut entry.1)));
        }
        if !kept.is_sorted_by_key(|entry| entry.0) {
            kept.sort_by_key(|entry| entry.0);
        }
        MetadataNode { kind, is_distinct: false, position: SourceOffset::default(), fields: kept.into() }
    }

    /// Creates `!{...}`.
    pub fn tuple(operands: impl IntoIterator<Item = Metadata>) -> MetadataNode {
        MetadataNode {
            fields: operands.into_iter().map(|operand| (Field::Unnamed, operand)).collect(),
            ..Self::default()
        }
    }

    /// Creates the `DIExpression` of these operations and arguments.
    pub fn expression(words: &[u64]) -> MetadataNode {
        MetadataNode { kind: NodeKind::Expression, ..MetadataNode::tuple(words.iter().copied().map(Metadata::Number)) }
    }

    /// Returns this node with another position, marked `distinct` if `is_distinct` is `true`.
    pub fn with_identity(self, is_distinct: bool, position: SourceOffset) -> MetadataNode {
        MetadataNode { is_distinct, position, ..self }
    }

    /// Returns each operand with the name of its field.
    #[inline]
    pub fn fields(&self) -> &[(Field, Metadata)] {
        &self.fields
    }

    /// Returns the operands, in order.
    #[inline]
    pub fn operands(&self) -> impl ExactSizeIterator<Item = &Metadata> + Clone {
        self.fields.iter().map(|entry| &entry.1)
    }

    /// Returns the operand `index` of a tuple, which is null if the tuple is shorter.
    #[inline]
    pub fn operand(&self, index: usize) -> &Metadata {
        self.fields.get(index).map_or(&Metadata::Null, |entry| &entry.1)
    }

    /// Returns the value of `field`, which is null if it is absent.
    #[inline]
    pub fn get(&self, field: Field) -> &Metadata {
        match self.fields.iter().find(|entry| entry.0 >= field) {
            Some((found, value)) if *found == field => value,
            _ => &Metadata::Null,
        }
    }

    /// Returns the node that `field` refers to.
    #[inline]
    pub fn get_node(&self, field: Field) -> Option<MetadataId> {
        self.get(field).node()
    }

    /// Returns the number in `field`, or 0 if there is none.
    #[inline]
    pub fn get_number(&self, field: Field) -> u64 {
        self.get(field).number().unwrap_or(0)
    }

    /// Returns the string in `field`, which is empty if there is none.
    #[inline]
    pub fn get_string(&self, field: Field) -> &[u8] {
        self.get(field).string().unwrap_or_default()
    }
}

/// Replaces `value` with its canonical form, which is null if the field is to be absent.
#[inline]
fn canonicalize_field(field: Field, value: &mut Metadata) {
    *value = match *value {
        Metadata::String(ref string) if string.is_empty() && field != Field::Unnamed => Metadata::Null,
        Metadata::Number(0) | Metadata::Int(..) => match (field.format(), &*value) {
            (FieldFormat::Optional, &Metadata::Int(ty, bits)) => {
                Metadata::from_signed(sign_extend(bits, ty.bits().clamp(1, 64)))
            }
            (FieldFormat::Typed | FieldFormat::Optional, _) => return,
            (_, &Metadata::Int(_, bits @ 1..)) => Metadata::Number(bits),
            _ => Metadata::Null,
        },
        _ => return,
    };
}
