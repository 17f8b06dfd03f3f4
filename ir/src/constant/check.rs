//! Checks that a constant has a type, for constants that no reader has built.

use super::Constant;
use super::aggregate::get_image_member_size;
use super::expression::get_expression_type;
use crate::typing::is_valid_cast;
use crate::{Compound, GlobalId, Opcode, Type, Types, limits, low_mask};

/// The depth of a tree whose every level of nesting is a `getelementptr` with the most indices that do not fold.
const MAX_DEPTH: u32 = limits::NESTING * (limits::UNFOLDED_INDICES + 4);

impl Constant {
    /// Returns `true` if this is a valid constant of type `ty`. `get_pointer_type` returns the type of a global's address.
    pub(crate) fn has_type(
        &self,
        types: &Types,
        ty: Type,
        get_pointer_type: &dyn Fn(GlobalId) -> Option<Type>,
    ) -> bool {
        Checker { types, get_pointer_type }.check(self, ty, 0)
    }
}

struct Checker<'t> {
    types: &'t Types,
    get_pointer_type: &'t dyn Fn(GlobalId) -> Option<Type>,
}

impl Checker<'_> {
    fn check(&self, constant: &Constant, ty: Type, depth: u32) -> bool {
        let types = self.types;
        if depth > MAX_DEPTH || types.check_value_type(ty).is_err() || ty == Type::METADATA {
            return false;
        }
        let is_scalar = !ty.is_vector() && ty.bits() != 0;
        let is_fixed_vector = ty.is_vector() && !ty.is_scalable();
        let member_count = if is_fixed_vector { Some(ty.lanes().into()) } else { types.member_count(ty) };
        match constant {
            Constant::Zero | Constant::Undef | Constant::Poison => true,
            &Constant::Bits(bits) => is_scalar && ty.bits() <= 64 && bits & !low_mask(ty.bits()) == 0,
            Constant::Bytes(image) if is_scalar => ty.bits() > 64 && image.len() == ty.bits().div_ceil(8) as usize,
            Constant::Bytes(image) => {
                let element = if let Some(&Compound::Array { element, .. }) = types.compound(ty) {
                    element
                } else {
                    ty.element()
                };
                let size = get_image_member_size(element).zip(member_count);
                size.is_some_and(|(size, count)| count.checked_mul(size as u64) == Some(image.len() as u64))
            }
            Constant::Aggregate(members) => {
                let get_member_type = |index: usize| types.member(ty, index as u64).unwrap_or(ty.element());
                member_count == Some(members.len() as u64)
                    && members
                        .iter()
                        .enumerate()
                        .all(|(index, member)| self.check(member, get_member_type(index), depth + 1))
            }
            &Constant::Address(global, _) => (self.get_pointer_type)(global) == Some(ty),
            Constant::Expression(op, operands) => {
                operands.iter().all(|(ty, operand)| self.check(operand, *ty, depth + 1))
                    && self.check_expression(*op, operands, ty)
            }
        }
    }

    fn check_expression(&self, op: Opcode, operands: &[(Type, Constant)], ty: Type) -> bool {
        let layout = self.types.data_layout();
        match (op, operands) {
            (Opcode::VScale, []) => ty.is_int() && !ty.is_vector(),
            (Opcode::Splat, [(element, _)]) => ty.is_vector() && *element == ty.element(),
            (Opcode::PtrAdd, [(base, _), (offset, _)]) => {
                ty.is_pointer() && *base == ty && *offset == layout.get_index_type(ty)
            }
            (_, [(from, _)]) if op.is_cast() => is_valid_cast(layout, op, *from, ty),
            _ => op != Opcode::Shuffle && get_expression_type(op, operands) == Some(ty),
        }
    }
}
