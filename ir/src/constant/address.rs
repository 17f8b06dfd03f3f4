//! The index arithmetic of `getelementptr`, as an instruction and as a constant expression.

use super::Constant;
use super::fold::fold;
use crate::{Compound, Opcode, Type, Types, limits, low_mask, sign_extend};

/// Follows the indices of a `getelementptr` through its source type.
#[derive(Debug)]
pub(crate) struct IndexWalk {
    /// The type that the next index selects within; for the first index, the type that it steps over.
    within: Type,
    is_first: bool,
    /// The type of the result so far: a vector as soon as one operand is.
    pub result: Type,
}

/// What one index adds to an address.
#[derive(Debug)]
pub(crate) struct IndexStride {
    /// The bytes for each unit of the index, or for a field its offset.
    pub bytes: u64,
    pub is_field: bool,
    /// Whether `bytes` is a multiple of `vscale`.
    pub is_scalable: bool,
}

impl IndexWalk {
    #[inline]
    pub fn new(source: Type, base: Type) -> Result<IndexWalk, &'static str> {
        if !base.is_pointer() {
            return Err("the base of 'getelementptr' must be a pointer");
        }
        Ok(IndexWalk { within: source, is_first: true, result: base })
    }

    /// Advances by an index of type `ty`, which is `number` in every lane if that is known.
    #[inline]
    pub fn advance(&mut self, types: &Types, ty: Type, number: Option<i64>) -> Result<IndexStride, &'static str> {
        if !ty.is_int() {
            return Err("an index must be an integer");
        }
        if ty.is_vector() {
            let result = ty.with_element(self.result.element());
            if self.result.is_vector() && self.result != result {
                return Err("the vectors of a 'getelementptr' must have the same length");
            }
            self.result = result;
        }
        let whole = self.within;
        if !std::mem::take(&mut self.is_first) {
            self.within = match types.compound(whole) {
                Some(&Compound::Array { element, .. }) => element,
                Some(Compound::Struct { .. }) => {
                    let field = number.filter(|_| ty.element() == Type::I32).map_or(u64::MAX, |number| number as u64);
                    let (Some(member), Some(bytes)) = (types.member(whole, field), types.member_offset(whole, field))
                    else {
                        return Err("expected the number of a field, as an 'i32' constant");
                    };
                    self.within = member;
                    let is_scalable = types.layout(whole).is_some_and(|layout| layout.scalable);
                    return Ok(IndexStride { bytes, is_field: true, is_scalable });
                }
                None if whole.is_vector() => whole.element(),
                _ => return Err("this index leads into a type that has no members"),
            };
        }
        if self.within == Type::I8 {
            return Ok(IndexStride { bytes: 1, is_field: false, is_scalable: false });
        }
        let layout = types.layout(self.within).ok_or("this index steps over a type that has no size")?;
        Ok(IndexStride { bytes: layout.size, is_field: false, is_scalable: layout.scalable })
    }
}

impl Constant {
    /// Folds the constant `getelementptr` over the type `source`, and returns its type and value.
    pub fn element_address(
        types: &Types,
        source: Type,
        (mut ty, mut address): (Type, Constant),
        indices: impl IntoIterator<Item = (Type, Constant)>,
    ) -> Result<(Type, Constant), String> {
        let mut walk = IndexWalk::new(source, ty)?;
        let mut unfolded_count = 0;
        for (index_type, index) in indices {
            let stride = walk.advance(types, index_type, index.get_uniform_number(index_type))?;
            if walk.result != ty {
                (ty, address) = (walk.result, Constant::splat(walk.result, address));
            }
            let offset_type = types.data_layout().get_index_type(ty);
            let offset = compute_offset(types, offset_type, &stride, index_type, index);
            address = fold(types.data_layout(), Opcode::PtrAdd, ty, vec![(ty, address), (offset_type, offset)]);
            // Each index that does not fold makes the tree deeper.
            unfolded_count += u32::from(matches!(address, Constant::Expression(..)));
            if unfolded_count > limits::UNFOLDED_INDICES {
                let limit = limits::UNFOLDED_INDICES;
                return Err(format!("a constant 'getelementptr' may have at most {limit} indices that do not fold"));
            }
        }
        Ok((ty, address))
    }

    /// Returns the number that this constant of the integer type `ty` has in every lane.
    fn get_uniform_number(&self, ty: Type) -> Option<i64> {
        if !ty.is_int() || ty.bits() > 64 {
            return None;
        }
        let bits = if ty.is_vector() { self.get_splat_value(ty)?.as_bits() } else { self.as_bits() };
        Some(sign_extend(bits?, ty.bits()))
    }
}

/// Computes the bytes, as a `ty`, that one index adds.
fn compute_offset(types: &Types, ty: Type, stride: &IndexStride, index_type: Type, index: Constant) -> Constant {
    let (layout, scalar) = (types.data_layout(), ty.element());
    let broadcast = |constant| if ty.is_vector() { Constant::splat(ty, constant) } else { constant };
    let multiply = |x, y| fold(layout, Opcode::Mul, ty, vec![(ty, x), (ty, y)]);
    let mut offset = broadcast(Constant::from_bits(stride.bytes & low_mask(scalar.bits())));
    if !stride.is_field {
        let resized = index_type.with_element(scalar);
        let op = if index_type.bits() < scalar.bits() { Opcode::SExt } else { Opcode::Trunc };
        let index = fold(layout, op, resized, vec![(index_type, index)]);
        offset = multiply(if index_type.is_vector() { index } else { broadcast(index) }, offset);
    }
    if stride.is_scalable {
        multiply(broadcast(Constant::Expression(Opcode::VScale, [].into())), offset)
    } else {
        offset
    }
}
