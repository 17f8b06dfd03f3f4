//! Constants.

use std::fmt::{self, Display};

use num_bigint::{BigInt, BigUint};

use crate::syntax::{list, quoted};
use crate::types::braced;
use crate::{
    Compound, Constant, FloatPredicate, Function, Global, GlobalKind, IntPredicate, Kind, Module, Opcode, Type, Value,
    sign_extend,
};

pub(super) fn constant(module: &Module<'_>, ty: Type, value: &Constant) -> impl Display {
    fmt::from_fn(move |f| print(module, ty, value, f))
}

pub(super) fn typed_constant(module: &Module<'_>, ty: Type, value: &Constant) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{} {}", module.types.display(ty), constant(module, ty, value)))
}

/// What an alias stands for. An expression goes without its type.
pub(super) fn aliasee(module: &Module<'_>, ty: Type, value: &Constant) -> impl Display {
    let is_expression = !matches!(value, Constant::Address(_, 0));
    fmt::from_fn(
        move |f| if is_expression { print(module, ty, value, f) } else { typed_constant(module, ty, value).fmt(f) },
    )
}

/// The label of the block that a `blockaddress` names.
pub(super) fn addressed_label(address: &Global<'_>) -> impl Display {
    fmt::from_fn(move |f| write!(f, "target{}", address.name.escape_ascii()))
}

/// A constant of a function as a tree.
pub(super) fn tree_of(function: &Function, value: Value) -> Constant {
    let ty = function.ty(value);
    let scalar = match function.op(value) {
        Opcode::Undef => return Constant::Undef,
        Opcode::Aggregate => {
            return Constant::Aggregate(
                function.operands(value).iter().map(|&member| tree_of(function, member)).collect(),
            );
        }
        Opcode::WideConst => {
            let bytes = function.wide_bits(value).iter().flat_map(|word| word.to_le_bytes());
            Constant::Bytes(bytes.take(ty.bits().div_ceil(8) as usize).collect())
        }
        _ => match (function.as_bits(value), function.as_global(value)) {
            (Some(0), _) => return Constant::Zero,
            (Some(bits), _) => Constant::Bits(bits),
            (_, Some((global, offset))) => Constant::Address(global, offset),
            _ => return Constant::Poison,
        },
    };
    if ty.is_vector() { Constant::Expression(Opcode::Splat, [(ty.element(), scalar)].into()) } else { scalar }
}

fn print(module: &Module<'_>, ty: Type, value: &Constant, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_scalar = !ty.is_vector() && ty.bits() != 0;
    match value {
        Constant::Undef => f.write_str("undef"),
        Constant::Poison => f.write_str("poison"),
        Constant::Zero if is_scalar => number(ty, &[0], f),
        Constant::Zero => f.write_str(if ty == Type::TOKEN { "none" } else { "zeroinitializer" }),
        Constant::Bits(bits) => number(ty, &bits.to_le_bytes(), f),
        Constant::Bytes(image) if is_scalar => number(ty, image, f),
        Constant::Bytes(image) => match module.types.member(ty, 0).unwrap_or(ty.element()) {
            Type::I8 if !ty.is_vector() => write!(f, "c{}", quoted(image)),
            element => {
                let members: Vec<_> =
                    image.chunks(element.bits() as usize / 8).map(Constant::from_scalar_bytes).collect();
                aggregate(module, ty, &members, f)
            }
        },
        Constant::Aggregate(members) => aggregate(module, ty, members, f),
        &Constant::Address(id, 0) => match module[id].kind {
            GlobalKind::BlockAddress(owner) => {
                write!(f, "blockaddress({}, %{})", module[owner].display_name(), addressed_label(&module[id]))
            }
            _ => module[id].display_name().fmt(f),
        },
        &Constant::Address(id, offset) => {
            write!(f, "getelementptr (i8, {}, i64 {offset})", typed_constant(module, ty, &Constant::Address(id, 0)))
        }
        Constant::Expression(op, operands) => expression(module, *op, ty, operands, f),
    }
}

fn aggregate(module: &Module<'_>, ty: Type, members: &[Constant], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let member_type = |index: usize| module.types.member(ty, index as u64).unwrap_or(ty.element());
    let listed =
        list(members.iter().enumerate().map(|(index, member)| typed_constant(module, member_type(index), member)));
    match module.types.compound(ty) {
        Some(Compound::Struct { packed, .. }) => braced(listed, members.is_empty(), *packed).fmt(f),
        Some(_) => write!(f, "[{listed}]"),
        None => write!(f, "<{listed}>"),
    }
}

fn expression(
    module: &Module<'_>,
    op: Opcode,
    ty: Type,
    operands: &[(Type, Constant)],
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let listed = |count| list(operands.iter().take(count).map(|(ty, operand)| typed_constant(module, *ty, operand)));
    let predicate = || operands[2].1.as_bits().unwrap_or_default() as usize;
    match op {
        Opcode::Splat => write!(f, "splat ({})", listed(1)),
        Opcode::VScale => write!(f, "ptrtoint (ptr getelementptr (<vscale x 1 x i8>, ptr null, i64 1) to {ty:?})"),
        // The language no longer has a constant `mul`, but a stride can say the same.
        Opcode::PtrAdd => match &operands[1].1 {
            Constant::Expression(Opcode::Mul, factors) if let Constant::Bits(stride) = factors[1].1 => {
                let index = typed_constant(module, factors[0].0, &factors[0].1);
                write!(f, "getelementptr ([{stride} x i8], {}, {index})", listed(1))
            }
            _ => write!(f, "getelementptr (i8, {})", listed(2)),
        },
        Opcode::ICmp => write!(f, "icmp {} ({})", IntPredicate::ALL[predicate()].keyword(), listed(2)),
        Opcode::FCmp => write!(f, "fcmp {} ({})", FloatPredicate::ALL[predicate()].keyword(), listed(2)),
        _ if op.is_cast() => write!(f, "{} ({} to {})", op.spelling(), listed(1), module.types.display(ty)),
        _ => write!(f, "{} ({})", op.spelling(), listed(3)),
    }
}

/// Prints the scalar whose little-endian image starts with `image`.
fn number(ty: Type, image: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let bits = image.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    match ty.kind() {
        Kind::Int if ty.bits() == 1 => (low != 0).fmt(f),
        Kind::Int if ty.bits() <= 64 => sign_extend(low, ty.bits()).fmt(f),
        Kind::Int => {
            let magnitude = BigInt::from(BigUint::from_bytes_le(image));
            let is_negative = magnitude.bit(u64::from(ty.bits()) - 1);
            if is_negative { magnitude - (BigInt::from(1) << ty.bits()) } else { magnitude }.fmt(f)
        }
        Kind::Ptr if low == 0 => f.write_str("null"),
        Kind::Ptr => write!(f, "inttoptr (i64 {} to {ty:?})", low as i64),
        Kind::Half => write!(f, "0xH{low:04X}"),
        Kind::BFloat => write!(f, "0xR{low:04X}"),
        Kind::Float => double(widen(low as u32), f),
        Kind::Double => double(low, f),
        Kind::X86Fp80 => write!(f, "0xK{high:04X}{low:016X}"),
        Kind::Fp128 => write!(f, "0xL{low:016X}{high:016X}"),
        _ => write!(f, "0xM{low:016X}{high:016X}"),
    }
}

/// The `double` that spells a `float`. A NaN keeps its payload, which a conversion need not.
fn widen(bits: u32) -> u64 {
    let number = f32::from_bits(bits);
    if number.is_nan() {
        return u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7f_ffff) << 29;
    }
    f64::from(number).to_bits()
}

/// Prints in decimal if that is short, and else in hexadecimal.
fn double(bits: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let decimal = format!("{:?}", f64::from_bits(bits));
    if decimal.contains('.') && decimal.len() <= 10 { f.write_str(&decimal) } else { write!(f, "0x{bits:016X}") }
}
