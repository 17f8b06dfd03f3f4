//! The legal types that a value is cut into for a call.

use mcc_ir::{Compound, Type, Types};

use crate::representation::{
    HALF_VECTOR_BITS, RegisterModel, Representation, VECTOR_BITS, is_lane_width, vector_registers,
};

/// What becomes of a vector at a call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Carrier {
    /// It travels in the registers that hold it inside a function.
    Same,
    /// Its lanes are widened to make this type: `<4 x i8>` travels as `<4 x i16>`.
    Widened(Type),
    /// Each of its 64-bit lanes travels as a `double`.
    Doubles,
    /// Each lane travels as a scalar.
    Scalars,
}

/// The type whose registers a scalable vector travels in. One lane of integers is packed, though two are not.
pub(crate) fn scalable_carrier(ty: Type) -> Type {
    if ty.lanes() == 1 && ty.is_int() && is_lane_width(ty.bits()) { ty.with_lanes(VECTOR_BITS / ty.bits()) } else { ty }
}

/// Whether a type is a scalable vector or has one among its members.
#[inline]
pub(crate) fn holds_scalable(types: &Types, ty: Type) -> bool {
    match types.compound(ty) {
        Some(Compound::Struct { fields, .. }) => fields.iter().any(|&field| holds_scalable(types, field)),
        Some(&Compound::Array { element, .. }) => holds_scalable(types, element),
        _ => ty.is_scalable(),
    }
}

/// The register types of a scalable vector or an array of them, in blocks that each travel either all in registers or
/// all by reference. Other types have none: the members of a structure each decide alone.
pub(crate) fn scalable_blocks(types: &Types, ty: Type) -> Option<Vec<Vec<Type>>> {
    let is_array =
        matches!(types.compound(ty), Some(Compound::Array { .. })) && types.layout(ty).is_some_and(|it| it.scalable);
    let mut parts = (is_array || ty.is_scalable()).then(Vec::new)?;
    for_each_piece(types, RegisterModel::Vector, ty, &mut |part, _| parts.push(part));
    // The registers of a long predicate go one by one.
    Some(if is_array || ty.total_bits() > VECTOR_BITS {
        vec![parts]
    } else {
        parts.into_iter().map(|part| vec![part]).collect()
    })
}

/// What becomes of a fixed vector at a call.
pub(crate) fn carrier(model: RegisterModel, ty: Type) -> Carrier {
    if model != RegisterModel::Vector {
        return Carrier::Scalars;
    }
    let (bits, lanes) = (ty.bits(), ty.lanes());
    let fills_register = |total: u32| total == HALF_VECTOR_BITS || total == VECTOR_BITS;
    if lanes == 1 {
        return match bits {
            64 => Carrier::Doubles,
            _ if is_lane_width(bits) => Carrier::Same,
            _ => Carrier::Scalars,
        };
    }
    if is_lane_width(bits) && (fills_register(bits * lanes.next_power_of_two()) || ty.is_float() && bits * lanes < 64) {
        return Carrier::Same;
    }
    if !lanes.is_power_of_two() {
        return if bits == 64 { Carrier::Doubles } else { Carrier::Scalars };
    }
    match [8, 16, 32, 64].into_iter().find(|&wider| wider > bits && fills_register(wider * lanes)) {
        Some(wider) if ty.is_int() => Carrier::Widened(ty.with_element(Type::int(wider))),
        _ if is_lane_width(bits) => Carrier::Same,
        _ => Carrier::Scalars,
    }
}

/// Calls `visit` with each legal type that a value of `ty` travels as, and whether it starts at an even register.
pub(super) fn for_each_piece(types: &Types, model: RegisterModel, ty: Type, visit: &mut impl FnMut(Type, bool)) {
    if ty.is_scalable() {
        let (count, part) = vector_registers(scalable_carrier(ty));
        return (0..count).for_each(|_| visit(part, false));
    }
    let ty = if model == RegisterModel::SoftFloat && ty.is_float() { ty.as_int() } else { ty };
    if ty.is_vector() {
        match carrier(model, ty) {
            Carrier::Same => {}
            Carrier::Widened(wider) => return visit(wider, false),
            Carrier::Doubles => return (0..ty.lanes()).for_each(|_| visit(Type::DOUBLE, false)),
            Carrier::Scalars => {
                // Like the words of a wide integer, lanes that fill general registers start at an even one.
                let words = if ty.is_float() { 1 } else { ty.bits().div_ceil(64) };
                let (piece, count) = (if words > 1 { Type::I64 } else { ty.element() }, words * ty.lanes());
                return (0..count)
                    .for_each(|index| visit(piece, index == 0 && count > 1 && !ty.is_float() && ty.bits() > 32));
            }
        }
    }
    match Representation::of(ty) {
        Representation::Legal if ty == Type::VOID => {}
        Representation::Legal => visit(ty, false),
        Representation::Words(count) => (0..count).for_each(|word| visit(Type::I64, word == 0)),
        Representation::Registers(count, part) => (0..count).for_each(|_| visit(part, false)),
        Representation::Members => {
            for member in (0..).map_while(|index| types.member(ty, index)) {
                for_each_piece(types, model, member, visit);
            }
        }
        Representation::Mask | Representation::Lanes | Representation::SoftFloat => {
            unreachable!("such types are converted above")
        }
    }
}
