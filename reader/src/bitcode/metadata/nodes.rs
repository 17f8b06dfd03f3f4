//! The records of metadata nodes: which field each operand is, and how it is encoded.

use mcc_ir::Result;
use mcc_ir::metadata::{Field, Metadata, MetadataNode, NodeKind};
use num_bigint::BigInt;
use smallvec::SmallVec;

use self::Encoding::*;
use crate::bitcode::codes::metadata::{DISTINCT_TUPLE, EXPRESSION, LOCATION, TUPLE};
use crate::bitcode::record::{Operands, decode_wide, unknown_code_error};

/// Resolves the references of a record.
pub trait Resolver {
    /// Returns the string, constant or node with the metadata index `index`, which an operand of `operands` holds.
    fn resolve(&mut self, index: u64, operands: &Operands<'_>) -> Result<Metadata>;

    /// Appends the words of the `DIExpression` with the metadata index `index` to `words`, if it is one.
    fn read_expression(&self, index: u64, words: &mut Vec<u64>) -> Result<()>;
}

/// How an operand encodes a field.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    /// A metadata index plus 1, or 0 for null.
    Reference,
    /// A metadata index.
    RequiredReference,
    /// As `Reference`, but an expression that is a signed constant stands for that number, as in text.
    Bound,
    Number,
    /// A number in two's complement.
    Signed,
    /// A number plus 1, or 0 if it is absent.
    NumberPlusOne,
    /// A number, or all ones in 32 or 64 bits if it is absent.
    NumberOrOnes,
    /// A `Reference` if this bit of the first operand is set, as it is from LLVM 21 on, and else a `Number`.
    Size(u32),
    /// The count of words and the width of a wide number, followed by its words.
    Wide,
    /// This bit of the first operand. It takes no operand of its own.
    Flag(u32),
    /// A language, or with the top bit set the name of a versioned one.
    Language,
    /// The five fields of a pointer's authentication.
    PointerAuthentication,
    Ignored,
}

type Layout = &'static [(Field, Encoding)];

const ENUMERATOR: u64 = 14;
const GENERIC: u64 = 12;

/// Returns the kind of node that the record `code` describes, and its operands after the first. A record may end early.
#[rustfmt::skip]
fn get_layout(code: u64) -> Option<(NodeKind, Layout)> {
    use Field as F;
    const TAG: (Field, Encoding) = (F::Tag, Number);
    const NAME: (Field, Encoding) = (F::Name, Reference);
    const FILE: (Field, Encoding) = (F::File, Reference);
    const LINE: (Field, Encoding) = (F::Line, Number);
    const COLUMN: (Field, Encoding) = (F::Column, Number);
    const SCOPE: (Field, Encoding) = (F::Scope, Reference);
    const TYPE: (Field, Encoding) = (F::Type, Reference);
    const BASE_TYPE: (Field, Encoding) = (F::BaseType, Reference);
    const SIZE: (Field, Encoding) = (F::Size, Size(1));
    const ALIGN: (Field, Encoding) = (F::Align, Number);
    const FLAGS: (Field, Encoding) = (F::Flags, Number);
    const ENCODING: (Field, Encoding) = (F::Encoding, Number);
    const ELEMENTS: (Field, Encoding) = (F::Elements, Reference);
    const ANNOTATIONS: (Field, Encoding) = (F::Annotations, Reference);
    const DECLARATION: (Field, Encoding) = (F::Declaration, Reference);
    const LINKAGE_NAME: (Field, Encoding) = (F::LinkageName, Reference);
    const TEMPLATE_PARAMS: (Field, Encoding) = (F::TemplateParams, Reference);
    const IGNORED: (Field, Encoding) = (F::Unnamed, Ignored);
    Some(match code {
        LOCATION => (NodeKind::Location, &[
            LINE, COLUMN, (F::Scope, RequiredReference), (F::InlinedAt, Reference), (F::IsImplicitCode, Number),
            (F::AtomGroup, Number), (F::AtomRank, Number),
        ]),
        GENERIC => (NodeKind::Generic, &[TAG, IGNORED, (F::Header, Reference)]),
        13 => (NodeKind::Subrange, &[
            (F::Count, Reference), (F::LowerBound, Reference), (F::UpperBound, Reference), (F::Stride, Reference),
        ]),
        ENUMERATOR => (NodeKind::Enumerator, &[(F::IsUnsigned, Flag(1)), IGNORED, NAME]),
        15 => (NodeKind::BasicType, &[
            TAG, NAME, SIZE, ALIGN, ENCODING, FLAGS, (F::NumExtraInhabitants, Number), (F::DataSize, Number), FILE,
            LINE, SCOPE,
        ]),
        16 => (NodeKind::File, &[
            (F::Filename, Reference), (F::Directory, Reference), (F::ChecksumKind, Number), (F::Checksum, Reference),
            (F::Source, Reference),
        ]),
        17 => (NodeKind::DerivedType, &[
            TAG, NAME, FILE, LINE, SCOPE, BASE_TYPE, SIZE, ALIGN, (F::Offset, Size(1)), FLAGS, (F::ExtraData, Reference),
            (F::DwarfAddressSpace, NumberPlusOne), ANNOTATIONS, (F::PtrAuthKey, PointerAuthentication),
        ]),
        18 => (NodeKind::CompositeType, &[
            TAG, NAME, FILE, LINE, SCOPE, BASE_TYPE, (F::Size, Size(2)), ALIGN, (F::Offset, Size(2)), FLAGS, ELEMENTS,
            (F::RuntimeLang, Number), (F::VtableHolder, Reference), TEMPLATE_PARAMS, (F::Identifier, Reference),
            (F::Discriminator, Reference), (F::DataLocation, Reference), (F::Associated, Reference),
            (F::Allocated, Reference), (F::Rank, Reference), ANNOTATIONS, (F::NumExtraInhabitants, Number),
            (F::Specification, Reference), (F::EnumKind, NumberOrOnes), (F::BitStride, Reference),
        ]),
        19 => (NodeKind::SubroutineType, &[FLAGS, (F::Types, Reference), (F::Cc, Number)]),
        20 => (NodeKind::CompileUnit, &[
            (F::Language, Language), FILE, (F::Producer, Reference), (F::IsOptimized, Number), (F::Flags, Reference),
            (F::RuntimeVersion, Number), (F::SplitDebugFilename, Reference), (F::EmissionKind, Number),
            (F::Enums, Reference), (F::RetainedTypes, Reference), IGNORED, (F::Globals, Reference),
            (F::Imports, Reference), (F::DwoId, Number), (F::Macros, Reference), (F::SplitDebugInlining, Number),
            (F::DebugInfoForProfiling, Number), (F::NameTableKind, Number), (F::RangesBaseAddress, Number),
            (F::Sysroot, Reference), (F::Sdk, Reference), (F::SourceLanguageVersion, Number), (F::Dialect, Number),
        ]),
        21 => (NodeKind::Subprogram, &[
            SCOPE, NAME, LINKAGE_NAME, FILE, LINE, TYPE, (F::ScopeLine, Number), (F::ContainingType, Reference),
            (F::SpFlags, Number), (F::VirtualIndex, Number), FLAGS, (F::Unit, Reference), TEMPLATE_PARAMS, DECLARATION,
            (F::RetainedNodes, Reference), (F::ThisAdjustment, Signed), (F::ThrownTypes, Reference), ANNOTATIONS,
            (F::TargetFuncName, Reference), (F::KeyInstructions, Number),
        ]),
        22 => (NodeKind::LexicalBlock, &[SCOPE, FILE, LINE, COLUMN]),
        23 => (NodeKind::LexicalBlockFile, &[SCOPE, FILE, (F::Discriminator, Number)]),
        24 => (NodeKind::Namespace, &[(F::ExportSymbols, Flag(1)), SCOPE, NAME]),
        25 => (NodeKind::TemplateTypeParameter, &[NAME, TYPE, (F::Defaulted, Number)]),
        26 => (NodeKind::TemplateValueParameter, &[TAG, NAME, TYPE, (F::Defaulted, Number), (F::Value, Reference)]),
        27 => (NodeKind::GlobalVariable, &[
            SCOPE, NAME, LINKAGE_NAME, FILE, LINE, TYPE, (F::IsLocal, Number), (F::IsDefinition, Number), DECLARATION,
            TEMPLATE_PARAMS, ALIGN, ANNOTATIONS,
        ]),
        28 => (NodeKind::LocalVariable, &[SCOPE, NAME, FILE, LINE, TYPE, (F::Arg, Number), FLAGS, ALIGN, ANNOTATIONS]),
        30 => (NodeKind::ObjCProperty, &[
            NAME, FILE, LINE, (F::Setter, Reference), (F::Getter, Reference), (F::Attributes, Number), TYPE,
        ]),
        31 => (NodeKind::ImportedEntity, &[TAG, SCOPE, (F::Entity, Reference), LINE, NAME, FILE, ELEMENTS]),
        32 => (NodeKind::Module, &[
            FILE, SCOPE, NAME, (F::ConfigMacros, Reference), (F::IncludePath, Reference), (F::ApiNotes, Reference),
            LINE, (F::IsDecl, Number),
        ]),
        33 => (NodeKind::Macro, &[(F::Type, Number), LINE, NAME, (F::Value, Reference)]),
        34 => (NodeKind::MacroFile, &[IGNORED, LINE, FILE, (F::Nodes, Reference)]),
        37 => (NodeKind::GlobalVariableExpression, &[(F::Var, Reference), (F::Expr, Reference)]),
        40 => (NodeKind::Label, &[
            (F::IsArtificial, Flag(1)), SCOPE, NAME, FILE, LINE, COLUMN, (F::CoroSuspendIndex, NumberOrOnes),
        ]),
        41 => (NodeKind::StringType, &[
            TAG, NAME, (F::StringLength, Reference), (F::StringLengthExpression, Reference),
            (F::StringLocationExpression, Reference), SIZE, ALIGN, ENCODING,
        ]),
        44 => (NodeKind::CommonBlock, &[SCOPE, DECLARATION, NAME, FILE, LINE]),
        45 => (NodeKind::GenericSubrange, &[(F::Count, Bound), (F::LowerBound, Bound), (F::UpperBound, Bound), (F::Stride, Bound)]),
        47 => (NodeKind::AssignId, &[]),
        48 => (NodeKind::SubrangeType, &[
            NAME, FILE, LINE, SCOPE, SIZE, ALIGN, FLAGS, BASE_TYPE, (F::LowerBound, Reference),
            (F::UpperBound, Reference), (F::Stride, Reference), (F::Bias, Reference),
        ]),
        49 => (NodeKind::FixedPointType, &[
            TAG, NAME, SIZE, ALIGN, ENCODING, FLAGS, (F::Kind, Number), (F::Factor, Signed), (F::Numerator, Wide),
            (F::Denominator, Wide), FILE, LINE, SCOPE,
        ]),
        _ => return None,
    })
}

fn resolve_optional(resolver: &mut impl Resolver, encoded: u64, operands: &Operands<'_>) -> Result<Metadata> {
    encoded.checked_sub(1).map_or(Ok(Metadata::Null), |index| resolver.resolve(index, operands))
}

/// Returns the number that the `bits` lowest bits of `words` are.
fn decode_wide_number(words: &[u64], bits: u64, is_signed: bool) -> Metadata {
    let number = decode_wide(words);
    let is_negative = is_signed && bits != 0 && number.bit(bits - 1);
    Metadata::from_big_int(if is_negative { number - (BigInt::from(1) << bits) } else { number })
}

/// Decodes the node that a record describes.
pub fn decode_node(code: u64, mut operands: Operands<'_>, resolver: &mut impl Resolver) -> Result<MetadataNode> {
    let position = operands.position;
    if let TUPLE | DISTINCT_TUPLE = code {
        let members = operands.rest.iter().map(|&encoded| resolve_optional(resolver, encoded, &operands));
        let members: SmallVec<Metadata, 8> = members.collect::<Result<_>>()?;
        return Ok(MetadataNode::tuple(members).with_identity(code == DISTINCT_TUPLE, position));
    }
    let first = operands.take()?;
    if code == EXPRESSION {
        return Ok(MetadataNode::expression(operands.rest).with_identity(false, position));
    }
    let (kind, layout) = get_layout(code).ok_or_else(|| unknown_code_error(position, "the metadata record", code))?;
    let (mut fields, enumerator_bits) = (SmallVec::<(Field, Metadata), 24>::new(), operands.rest.first().copied());
    for &(mut field, encoding) in layout {
        let encoded = match encoding {
            Flag(bit) => first >> bit & 1,
            _ if operands.is_empty() => break,
            _ => operands.take()?,
        };
        let value = match encoding {
            Reference | Bound | Number | Size(_) | Flag(_) if encoded == 0 => continue,
            Ignored => continue,
            Size(bit) if first >> bit & 1 == 0 => Metadata::Number(encoded),
            Reference | Size(_) => resolver.resolve(encoded - 1, &operands)?,
            RequiredReference => resolver.resolve(encoded, &operands)?,
            Bound => decode_bound(resolver, encoded - 1, &operands)?,
            Number | Flag(_) => Metadata::Number(encoded),
            Signed => Metadata::from_signed(encoded as i64),
            NumberPlusOne => encoded.checked_sub(1).map_or(Metadata::Null, Metadata::Number),
            NumberOrOnes => {
                if encoded as u32 == u32::MAX {
                    Metadata::Null
                } else {
                    Metadata::Number(encoded)
                }
            }
            Wide => decode_wide_number(operands.take_slice(encoded >> 32)?, encoded & 0xffff_ffff, false),
            Language => {
                field = if encoded >> 63 != 0 { Field::SourceLanguageName } else { field };
                Metadata::Number(encoded << 1 >> 1)
            }
            PointerAuthentication => {
                fields.extend(decode_pointer_authentication(encoded));
                continue;
            }
        };
        fields.push((field, value));
    }
    if code == ENUMERATOR {
        fields.push((Field::Value, decode_wide_number(operands.rest, enumerator_bits.unwrap_or(0), first & 2 == 0)));
    }
    for &encoded in operands.rest.iter().take_while(|_| code == GENERIC) {
        fields.push((Field::Unnamed, resolve_optional(resolver, encoded, &operands)?));
    }
    Ok(MetadataNode::take_fields(kind, &mut fields).with_identity(first & 1 != 0, position))
}

fn decode_bound(resolver: &mut impl Resolver, index: u64, operands: &Operands<'_>) -> Result<Metadata> {
    let mut words = Vec::new();
    resolver.read_expression(index, &mut words)?;
    match words[..] {
        [operation, number] if operation == gimli::DW_OP_consts.0.into() => Ok(Metadata::from_signed(number as i64)),
        _ => resolver.resolve(index, operands),
    }
}

fn decode_pointer_authentication(encoded: u64) -> [(Field, Metadata); 5] {
    [
        (Field::PtrAuthKey, encoded & 0xf),
        (Field::PtrAuthIsAddressDiscriminated, encoded >> 4 & 1),
        (Field::PtrAuthExtraDiscriminator, encoded >> 5 & 0xffff),
        (Field::PtrAuthIsaPointer, encoded >> 21 & 1),
        (Field::PtrAuthAuthenticatesNullValues, encoded >> 22 & 1),
    ]
    .map(|(field, number)| (field, Metadata::Number(number)))
}
