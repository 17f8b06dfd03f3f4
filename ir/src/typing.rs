//! The typing rules that instructions and constant expressions share.

use smallvec::SmallVec;

use crate::{DataLayout, Kind, Opcode, Type};

/// Whether two types are both scalars, or vectors of one length.
#[inline]
pub(crate) fn same_shape(a: Type, b: Type) -> bool {
    !a.is_compound() && !b.is_compound() && a.with_element(Type::I1) == b.with_element(Type::I1)
}

#[inline]
pub(crate) fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector()
}

#[inline]
pub(crate) fn is_scalar_pointer(ty: Type) -> bool {
    ty.is_pointer() && !ty.is_vector()
}

#[inline]
pub(crate) fn is_mask_for(mask: Type, ty: Type) -> bool {
    !ty.is_compound() && mask == ty.with_element(Type::I1)
}

/// Whether a conversion instruction can turn `from` into `to`.
#[inline]
pub(crate) fn is_valid_cast(layout: &DataLayout, op: Opcode, from: Type, to: Type) -> bool {
    use Opcode::*;
    if op == Bitcast {
        return match (from.is_pointer(), to.is_pointer()) {
            (true, true) => {
                from.element() == to.element() && from.lanes() == to.lanes() && from.is_scalable() == to.is_scalable()
            }
            (false, false) if from.bits() != 0 && to.bits() != 0 => {
                from.total_bits() == to.total_bits() && from.is_scalable() == to.is_scalable()
            }
            _ => [from, to].map(Type::kind).contains(&Kind::X86Amx) && from.total_bits() + to.total_bits() == 8192,
        };
    }
    same_shape(from, to)
        && match op {
            Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
            ZExt | SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
            FpTrunc => from.is_float() && to.is_float() && from.bits() > to.bits(),
            FpExt => from.is_float() && to.is_float() && from.bits() < to.bits(),
            FpToUi | FpToSi | FpToUiSat | FpToSiSat => from.is_float() && to.is_int(),
            UiToFp | SiToFp => from.is_int() && to.is_float(),
            PtrToInt => from.is_pointer() && to.is_int(),
            PtrToAddr => from.is_pointer() && to.is_int() && to.bits() == layout.pointer(from).index_bits,
            IntToPtr => from.is_int() && to.is_pointer(),
            AddrSpaceCast => from.is_pointer() && to.is_pointer() && from != to,
            _ => false,
        }
}

/// Whether `op` combines two values of type `ty` into a third.
#[inline]
pub(crate) fn is_valid_binary(op: Opcode, ty: Type) -> bool {
    use Opcode::*;
    match op {
        Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | SDiv | URem | SRem | SMin | SMax | UMin
        | UMax | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat | UMulHigh | SMulHigh => ty.is_int(),
        FAdd | FSub | FMul | FDiv | FRem | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | CopySign => {
            ty.is_float()
        }
        _ => false,
    }
}

/// Returns the type of a `shufflevector` with operands of these types, if they are valid.
pub(crate) fn get_shuffle_type(x: Type, y: Type, mask: Type) -> Option<Type> {
    let is_valid =
        x == y && x.is_vector() && mask.is_vector() && mask == x.with_element(Type::I32).with_lanes(mask.lanes());
    is_valid.then(|| x.with_lanes(mask.lanes()))
}

/// Returns the conversions, each with its result type, that implement a `bitcast` to or from a byte type. mcc represents a
/// byte type as an integer, so a pointer on the other side needs a conversion of its own.
pub(crate) fn get_byte_cast_steps(layout: &DataLayout, from: Type, to: Type) -> SmallVec<(Opcode, Type), 2> {
    let as_integer = |pointer: Type| pointer.with_element(Type::int(layout.bits(pointer)));
    match (from.is_pointer(), to.is_pointer()) {
        (true, false) => [(Opcode::PtrToInt, as_integer(from)), (Opcode::Bitcast, to)].into(),
        (false, true) => [(Opcode::Bitcast, as_integer(to)), (Opcode::IntToPtr, to)].into(),
        _ => [(Opcode::Bitcast, to)].into(),
    }
}
