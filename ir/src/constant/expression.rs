//! Constant expressions, including those that only older versions of the language have.

use super::Constant;
use super::fold::fold;
use crate::typing::{get_byte_cast_steps, get_shuffle_type, is_valid_binary, is_valid_cast};
use crate::{DataLayout, FloatPredicate, IntPredicate, Opcode, Type};

impl Constant {
    /// Folds a conversion of `operand` to `ty`.
    pub fn cast(layout: &DataLayout, op: Opcode, operand: (Type, Constant), ty: Type) -> Result<Constant, String> {
        if !op.is_cast() || !is_valid_cast(layout, op, operand.0, ty) {
            return Err(describe_type_error(op));
        }
        Ok(fold(layout, op, ty, vec![operand]))
    }

    /// Folds a `bitcast` to or from a byte type, which unlike an integer can hold a pointer.
    pub fn cast_bytes(layout: &DataLayout, operand: (Type, Constant), ty: Type) -> Result<Constant, String> {
        let mut steps = get_byte_cast_steps(layout, operand.0, ty).into_iter();
        Ok(steps
            .try_fold(operand, |operand, (op, ty)| Constant::cast(layout, op, operand, ty).map(|cast| (ty, cast)))?
            .1)
    }

    /// Folds any other expression but `getelementptr`, and returns its type and value. A comparison has the number of its
    /// predicate as a third operand.
    pub fn expression(
        layout: &DataLayout,
        op: Opcode,
        operands: Vec<(Type, Constant)>,
    ) -> Result<(Type, Constant), String> {
        let ty = get_expression_type(op, &operands).ok_or_else(|| describe_type_error(op))?;
        Ok((ty, if op == Opcode::Shuffle { fold_shuffle(ty, &operands)? } else { fold(layout, op, ty, operands) }))
    }

    /// Appends the `count` lanes of this shuffle mask to `lanes`, with -1 for poison. `from` is the type of each source.
    pub(crate) fn decode_shuffle_mask(&self, from: Type, count: u32, lanes: &mut Vec<i32>) -> Result<(), &'static str> {
        let limit = if from.is_scalable() { 1 } else { 2 * u64::from(from.lanes()) };
        for index in 0..count as usize {
            lanes.push(match self.member(index, Type::I32) {
                Some(Constant::Undef | Constant::Poison) => -1,
                Some(Constant::Zero) => 0,
                Some(Constant::Bits(lane)) if lane < limit => lane as i32,
                _ => return Err("this shuffle mask picks a lane that does not exist"),
            });
        }
        Ok(())
    }
}

fn describe_type_error(op: Opcode) -> String {
    format!("the operands of this '{}' have the wrong types", op.spelling())
}

/// Returns the type of an expression that is not a conversion, if its operands are valid.
pub(super) fn get_expression_type(op: Opcode, operands: &[(Type, Constant)]) -> Option<Type> {
    let is_index = |ty: Type| ty.is_int() && !ty.is_vector();
    let has_predicate = |count: usize| operands[2].1.as_bits().is_some_and(|predicate| predicate < count as u64);
    let types: smallvec::SmallVec<Type, 3> = operands.iter().map(|operand| operand.0).collect();
    let (ty, is_valid) = match (op, &types[..]) {
        (Opcode::FNeg, &[x]) => (x, x.is_float()),
        (Opcode::ICmp, &[x, y, Type::I32]) => (
            x.with_element(Type::I1),
            x == y && (x.is_int() || x.is_pointer()) && has_predicate(IntPredicate::ALL.len()),
        ),
        (Opcode::FCmp, &[x, y, Type::I32]) => {
            (x.with_element(Type::I1), x == y && x.is_float() && has_predicate(FloatPredicate::ALL.len()))
        }
        (Opcode::Select, &[test, x, y]) => {
            (x, x == y && (test == Type::I1 || x.is_vector() && test == x.with_element(Type::I1)))
        }
        (Opcode::ExtractElement, &[x, index]) => (x.element(), x.is_vector() && is_index(index)),
        (Opcode::InsertElement, &[x, lane, index]) => (x, x.is_vector() && lane == x.element() && is_index(index)),
        (Opcode::Shuffle, &[x, y, mask]) => return get_shuffle_type(x, y, mask),
        (_, &[x, y]) => (x, x == y && is_valid_binary(op, x)),
        _ => return None,
    };
    is_valid.then_some(ty)
}

/// Folds a constant `shufflevector`, which is how bitcode and old text spell a scalable splat.
fn fold_shuffle(ty: Type, operands: &[(Type, Constant)]) -> Result<Constant, &'static str> {
    let (from, mut lanes) = (operands[0].0, Vec::new());
    operands[2].1.decode_shuffle_mask(from, ty.lanes(), &mut lanes)?;
    let select_lane = |lane: i32| {
        let Ok(lane) = u32::try_from(lane) else { return Ok(Constant::Poison) };
        let selected = match &operands[(lane / from.lanes()) as usize].1 {
            Constant::Expression(Opcode::InsertElement, inserted) if inserted[2].1.as_bits() == Some(lane.into()) => {
                Some(inserted[1].1.clone())
            }
            vector => vector.member((lane % from.lanes()) as usize, ty.element()),
        };
        selected
            .filter(Constant::is_cheap_to_copy)
            .ok_or("a constant 'shufflevector' of an expression is not supported")
    };
    if ty.is_scalable() {
        return Ok(Constant::splat(ty, select_lane(lanes[0])?));
    }
    lanes.into_iter().map(select_lane).collect::<Result<_, _>>().map(Constant::Aggregate)
}
