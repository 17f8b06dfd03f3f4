//! How the values of each type lie in registers. Legalization and the ABI both start from here.

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::table::Arrangement;
use mcc_ir::Type;

/// The width of a NEON register.
pub(crate) const VECTOR_BITS: u32 = 128;
/// The width of the low half of a NEON register, which is a vector in its own right.
pub(crate) const HALF_VECTOR_BITS: u32 = 64;

/// One step from a type towards registers. The parts may need further steps.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Representation {
    /// One register, as it is. The bits above a narrow integer are undefined.
    Legal,
    /// This many `i64`s, the lowest first. The bits above the integer's width are undefined.
    Words(u32),
    /// The members of a structure or array.
    Members,
    /// One integer vector of the same length, of any element width, whose lanes are all ones or all zeros.
    Mask,
    /// This many vectors of this legal type. Lanes past the end are undefined.
    Registers(u32, Type),
    /// One scalar for each lane.
    Lanes,
    /// One integer with the bits of a floating-point number.
    SoftFloat,
}

/// Which fixed-size types a processor has registers for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum RegisterModel {
    /// Floating-point numbers and vectors.
    Vector,
    /// Floating-point numbers. A vector is its lanes.
    ScalarFloat,
    /// Neither. A floating-point number is an integer, also at calls: the soft-float ABI.
    SoftFloat,
}

impl RegisterModel {
    #[inline]
    pub(crate) fn of(subtarget: &Subtarget) -> RegisterModel {
        if subtarget.features.intersects(Features::NEON | Features::SVE) {
            RegisterModel::Vector
        } else if subtarget.has(Features::FP) {
            RegisterModel::ScalarFloat
        } else {
            RegisterModel::SoftFloat
        }
    }

    /// Returns the representation of `ty` in this model.
    #[inline]
    pub(crate) fn represent(self, ty: Type) -> Representation {
        match self {
            RegisterModel::Vector => Representation::of(ty),
            _ if ty.is_vector() && !ty.is_scalable() => Representation::Lanes,
            RegisterModel::SoftFloat if ty.is_float() && !ty.is_vector() => Representation::SoftFloat,
            _ => Representation::of(ty),
        }
    }

    /// Returns `true` if `ty` fits one register of this model as it is.
    #[inline]
    pub(crate) fn is_legal(self, ty: Type) -> bool {
        self.represent(ty) == Representation::Legal
    }
}

impl Representation {
    /// Returns the representation of `ty` in [`RegisterModel::Vector`].
    #[inline]
    pub(crate) fn of(ty: Type) -> Representation {
        if ty.is_compound() {
            Representation::Members
        } else if ty.is_vector() {
            Representation::of_vector(ty)
        } else if ty.is_int() && ty.bits() > 64 {
            Representation::Words(ty.bits().div_ceil(64))
        } else {
            Representation::Legal
        }
    }

    /// Lanes of a width that SVE lacks lie in the next wider ones. Those of over 64 bits are refused before they
    /// matter.
    fn of_scalable(ty: Type) -> Representation {
        let bits = ty.bits().next_power_of_two().clamp(8, 64);
        let lanes = ty.lanes().next_power_of_two().clamp(2, VECTOR_BITS / bits);
        let part = if has_odd_lanes(ty) { Type::int(bits) } else { ty }.scalable_vector(lanes);
        if part == ty { Representation::Legal } else { Representation::Registers(ty.lanes().div_ceil(lanes), part) }
    }

    fn of_vector(ty: Type) -> Representation {
        let (bits, total) = (ty.bits(), ty.total_bits());
        if ty.is_scalable() {
            Representation::of_scalable(ty)
        } else if bits == 1 && ty.lanes() > 1 {
            Representation::Mask
        } else if !is_lane_width(bits) || ty.lanes() == 1 && bits == 64 {
            Representation::Lanes
        } else if total == HALF_VECTOR_BITS || total == VECTOR_BITS {
            Representation::Legal
        } else {
            let register = if total < HALF_VECTOR_BITS { HALF_VECTOR_BITS } else { VECTOR_BITS };
            Representation::Registers(total.div_ceil(register), ty.vector(register / bits))
        }
    }
}

/// Whether a type fits one register as it is, in [`RegisterModel::Vector`].
#[inline]
pub(crate) fn is_legal(ty: Type) -> bool {
    Representation::of(ty) == Representation::Legal
}

/// Whether vector registers have lanes of this width.
#[inline]
pub(crate) fn is_lane_width(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64)
}

/// Whether a scalable vector is no predicate, and yet has lanes of a width that registers lack.
pub(crate) fn has_odd_lanes(ty: Type) -> bool {
    ty.bits() != 1 && !is_lane_width(ty.bits())
}

/// How many bits of its register, or of those that it governs, each lane of a legal scalable type has to itself.
#[inline]
pub(crate) fn container_bits(ty: Type) -> u32 {
    VECTOR_BITS / ty.lanes()
}

/// The arrangement whose elements are the containers of a legal scalable type.
#[inline]
pub(crate) fn container_arrangement(ty: Type) -> Arrangement {
    Arrangement::scalable((container_bits(ty) / 8).ilog2())
}

/// The count and type of the registers that hold a vector which is `Legal` or in `Registers`.
pub(crate) fn vector_registers(ty: Type) -> (u32, Type) {
    match Representation::of(ty) {
        Representation::Registers(count, part) => (count, part),
        _ => (1, ty),
    }
}

/// The narrowest lanes that fill a register with a mask of this length.
pub(crate) fn natural_mask_bits(lanes: u32) -> u32 {
    (HALF_VECTOR_BITS / lanes.next_power_of_two()).clamp(8, 32)
}

/// The arrangement of the register that holds a legal type.
#[inline]
pub(crate) fn arrangement_of(ty: Type) -> Arrangement {
    if ty.is_vector() {
        match (ty.is_scalable(), ty.bits()) {
            (true, 1) => container_arrangement(ty),
            (true, bits) => Arrangement::scalable((bits / 8).ilog2()),
            (false, bits) => Arrangement::neon((bits / 8).ilog2(), ty.total_bits() == 128),
        }
    } else if ty.is_float() {
        Arrangement::scalar((ty.bits() / 8).ilog2())
    } else if ty.bits() <= 32 {
        Arrangement::W
    } else {
        Arrangement::X
    }
}

/// The three kinds of register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum RegisterFile {
    General,
    Vector,
    Predicate,
}

impl RegisterFile {
    /// Where a legal type lives.
    #[inline]
    pub(crate) fn of(ty: Type) -> RegisterFile {
        if !ty.is_vector() && !ty.is_float() {
            RegisterFile::General
        } else if ty.is_scalable() && ty.bits() == 1 {
            RegisterFile::Predicate
        } else {
            RegisterFile::Vector
        }
    }
}
