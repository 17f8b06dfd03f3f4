//! The general vectorizers, for NEON.

pub(crate) mod loop_vectorizer;
pub(crate) mod slp;

use mcc_ir::{FunctionFlags, Kind, Type};

use crate::{Context, Level};

/// Returns `true` if the target and the function's attributes allow new vector code.
fn may_vectorize(context: &Context<'_, '_>) -> bool {
    let forbidding = FunctionFlags::STRICT_FP | FunctionFlags::NO_IMPLICIT_FLOAT | FunctionFlags::MIN_SIZE;
    context.target.neon
        && !context.target.strict_align
        && !matches!(context.level, Level::O1 | Level::Oz)
        && !context.module.attributes(context.function.id).flags.intersects(forbidding)
}

/// Returns `true` if `ty` can be the element of a vector in memory.
fn is_element_type(ty: Type) -> bool {
    !ty.is_vector()
        && (matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::PTR)
            || matches!(ty.kind(), Kind::Float | Kind::Double))
}
