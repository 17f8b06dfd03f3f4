//! The registers that each calling convention preserves.

use mcc_aarch64::mir::{Preserved, Reg, RegSet};
use mcc_ir::{Convention, Parameter, Type, Types};

use super::{Assigner, holds_scalable, returns_in_memory};
use crate::Context;
use crate::representation::RegisterModel;

const GENERAL: RegSet = RegSet::range(Reg::x(19), Reg::FP);
const MORE_GENERAL: RegSet = RegSet::range(Reg::x(9), Reg::x(15));
const DOUBLES: RegSet = RegSet::range(Reg::v(8), Reg::v(15));
const VECTORS: RegSet = RegSet::range(Reg::v(8), Reg::v(23));
const ALL_VECTORS: RegSet = RegSet::range(Reg::v(8), Reg::v(31));
const PREDICATES: RegSet = RegSet::range(Reg::p(4), Reg::p(15));

/// Whether mcc knows a convention.
pub(crate) fn is_supported(convention: Convention) -> bool {
    !matches!(convention, Convention::Other(_))
}

/// Whether the callee removes its stack arguments, which lets a tail call pass more of them than it received.
pub(crate) fn callee_pops(convention: Convention) -> bool {
    matches!(convention, Convention::Tail | Convention::SwiftTail)
}

/// The bytes that a callee removes from the stack.
#[inline]
pub(crate) fn popped_bytes(context: &Context<'_, '_>, convention: Convention, parameters: &[Parameter]) -> u32 {
    if !callee_pops(convention) {
        return 0;
    }
    let mut assigner = Assigner::new(&context.module.types, RegisterModel::of(context.subtarget), convention);
    for parameter in parameters {
        assigner.argument(parameter);
    }
    assigner.stack_size().next_multiple_of(16) as u32
}

/// What a function of this convention and type preserves.
#[inline]
pub(crate) fn preserved(types: &Types, convention: Convention, signature: Type) -> Preserved {
    let none = RegSet::EMPTY;
    let (regs, quads, scalable) = match convention {
        Convention::PreserveNone => (RegSet::of(Reg::FP), none, none),
        Convention::PreserveMost => (GENERAL | MORE_GENERAL | DOUBLES, none, none),
        Convention::PreserveAll => (GENERAL | MORE_GENERAL | ALL_VECTORS, ALL_VECTORS, none),
        Convention::VectorPcs => (GENERAL | VECTORS, VECTORS, none),
        Convention::SwiftTail => {
            (GENERAL.without(RegSet::of(Reg::x(20)) | RegSet::of(Reg::x(22))) | DOUBLES, none, none)
        }
        _ if convention == Convention::SveVectorPcs || uses_scalable_registers(types, signature) => {
            (GENERAL | VECTORS | PREDICATES, VECTORS, VECTORS)
        }
        _ => (GENERAL | DOUBLES, none, none),
    };
    Preserved { regs, quads, scalable }
}

/// Whether calls to a function keep values in registers that lazy binding would overwrite, as its symbol must then say.
pub fn has_variant_convention(types: &Types, convention: Convention, signature: Type) -> bool {
    let preserved = preserved(types, convention, signature);
    !preserved.regs.without(GENERAL | DOUBLES).is_empty() || uses_scalable_registers(types, signature)
}

/// What is left of a convention's promise when the callee throws: the unwinder restores only what the base convention
/// preserves.
pub(crate) fn preserved_by_unwinding(preserved: Preserved) -> Preserved {
    Preserved { regs: preserved.regs & (GENERAL | DOUBLES), ..Preserved::default() }
}

/// Whether an argument or the result is passed in a Z or P register, which selects the SVE convention. A scalable value
/// that is passed by reference does not.
#[inline]
fn uses_scalable_registers(types: &Types, signature: Type) -> bool {
    let signature = types.signature(signature);
    let is_scalable = |ty: Type| holds_scalable(types, ty);
    if is_scalable(signature.result) && !returns_in_memory(types, RegisterModel::Vector, signature.result) {
        return true;
    }
    // Conventions and parameter attributes change only which general registers are taken.
    let mut assigner = Assigner::new(types, RegisterModel::Vector, Convention::C);
    let mut pieces =
        signature.params.iter().flat_map(|&ty| assigner.argument(&Parameter { ty, ..Parameter::default() }));
    signature.params.iter().any(|&ty| is_scalable(ty)) && pieces.any(|piece| piece.ty.is_scalable())
}
