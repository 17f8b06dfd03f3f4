//! Folds constant expressions on numbers and addresses, so that only what needs the linker is left.

use crate::{Constant, DataLayout, IntPredicate, Opcode, Type, compare_ints, low_mask, sign_extend};

/// The constant of type `ty` that `op` makes of well-typed operands.
pub(super) fn fold(layout: &DataLayout, op: Opcode, ty: Type, mut operands: Vec<(Type, Constant)>) -> Constant {
    if let Some(index) = unchanged_operand(op, ty, &operands) {
        return operands.swap_remove(index).1;
    }
    let folded =
        if ty.is_vector() { fold_lanes(layout, op, ty, &operands) } else { fold_scalar(layout, op, ty, &operands) };
    folded.unwrap_or_else(|| Constant::Expression(op, operands.into()))
}

/// The operand that is also the result.
fn unchanged_operand(op: Opcode, ty: Type, operands: &[(Type, Constant)]) -> Option<usize> {
    match (op, operands) {
        (_, [(from, _)]) if op.is_cast() && *from == ty => Some(0),
        (Opcode::Bitcast, [(_, Constant::Zero | Constant::Undef | Constant::Poison)]) => Some(0),
        (Opcode::PtrAdd | Opcode::Add | Opcode::Sub, [_, (_, Constant::Zero)]) => Some(0),
        (Opcode::Mul, [_, (_, Constant::Bits(1))]) => Some(0),
        (Opcode::Mul, [_, (_, Constant::Zero)]) => Some(1),
        (Opcode::Select, [(_, test), ..]) => test.as_bits().map(|bit| 2 - bit as usize),
        _ => None,
    }
}

fn fold_lanes(layout: &DataLayout, op: Opcode, ty: Type, operands: &[(Type, Constant)]) -> Option<Constant> {
    let has_expression = operands.iter().any(|operand| matches!(operand.1, Constant::Expression(..)));
    if !op.is_lanewise() || ty.is_scalable() || has_expression {
        return None;
    }
    let lane = |index| {
        let of_lane = |(ty, whole): &(Type, Constant)| match ty.is_vector() {
            true => Some((ty.element(), whole.member(index, ty.element())?)),
            false => Some((*ty, whole.clone())),
        };
        Some(fold(layout, op, ty.element(), operands.iter().map(of_lane).collect::<Option<_>>()?))
    };
    (0..ty.lanes() as usize).map(lane).collect::<Option<_>>().map(Constant::Aggregate)
}

fn fold_scalar(layout: &DataLayout, op: Opcode, ty: Type, operands: &[(Type, Constant)]) -> Option<Constant> {
    let is_word = |ty: Type| !ty.is_vector() && (1..=64).contains(&layout.bits(ty));
    let (from, first) = (operands[0].0, &operands[0].1);
    if op == Opcode::ExtractElement && is_word(operands[1].0) {
        return first.member(operands[1].1.as_bits().filter(|&lane| lane < from.lanes().into())? as usize, ty);
    }
    if !is_word(ty) || !operands.iter().all(|operand| is_word(operand.0)) {
        return None;
    }
    let (width, last) = (layout.bits(from), &operands[operands.len().min(2) - 1]);
    let bits = match (op, first) {
        (Opcode::PtrAdd, &Constant::Address(global, offset)) => {
            return Some(Constant::Address(global, offset.wrapping_add(sign_extend(last.1.as_bits()?, last.0.bits()))));
        }
        (Opcode::IntToPtr, Constant::Expression(Opcode::PtrToInt, inner)) => {
            return (inner[0].0 == ty && width >= layout.bits(ty)).then(|| inner[0].1.clone());
        }
        (Opcode::ICmp, _) => {
            let predicate = IntPredicate::ALL[operands[2].1.as_bits()? as usize];
            compare_ints(predicate, first.as_bits()?.into(), last.1.as_bits()?.into(), width).into()
        }
        _ => compute(op, first.as_bits()?, last.1.as_bits()?, width)?,
    };
    Some(Constant::from_bits(bits & low_mask(layout.bits(ty))))
}

fn compute(op: Opcode, x: u64, y: u64, width: u32) -> Option<u64> {
    use Opcode::*;
    let (signed_x, signed_y) = (sign_extend(x, width), sign_extend(y, width));
    Some(match op {
        Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | Bitcast => x,
        SExt => signed_x as u64,
        Add | PtrAdd => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl if y < width.into() => x << y,
        LShr if y < width.into() => x >> y,
        AShr if y < width.into() => (signed_x >> y) as u64,
        UDiv => x.checked_div(y)?,
        URem => x.checked_rem(y)?,
        SDiv => signed_x.checked_div(signed_y)? as u64,
        SRem => signed_x.checked_rem(signed_y)? as u64,
        _ => return None,
    })
}
