//! The canonical forms of constant structures, arrays and vectors.

use super::Constant;
use crate::{Opcode, Type};

/// Collects the members of an aggregate or a vector: as a memory image for as long as they are plain numbers.
#[derive(Debug)]
pub struct AggregateBuilder {
    /// The bytes of each member in the image, or zero once there is no image.
    member_size: usize,
    image: Vec<u8>,
    members: Vec<Constant>,
}

impl AggregateBuilder {
    /// Starts an array or a vector of `element`, or a structure if that is `None`.
    pub fn new(element: Option<Type>) -> AggregateBuilder {
        let member_size = element.and_then(get_image_member_size).unwrap_or(0);
        AggregateBuilder { member_size, image: Vec::new(), members: Vec::new() }
    }

    /// Appends a member.
    #[inline]
    pub fn push(&mut self, member: Constant) {
        if self.member_size != 0 {
            if let Some(bits) = member.as_bits() {
                return self.image.extend_from_slice(&bits.to_le_bytes()[..self.member_size]);
            }
            self.members.extend(self.image.chunks(self.member_size).map(Constant::from_scalar_bytes));
            self.member_size = 0;
        }
        self.members.push(member);
    }

    /// Returns the aggregate.
    pub fn finish(self) -> Constant {
        if self.member_size != 0 {
            return Constant::from_image(self.image.into());
        }
        let is_uniformly = |constant: &Constant| self.members.iter().all(|member| member == constant);
        let uniform = [Constant::Zero, Constant::Undef, Constant::Poison].into_iter().find(is_uniformly);
        uniform.unwrap_or_else(|| Constant::Aggregate(self.members.into()))
    }
}

/// Returns the size of `element` if an array or a vector of it can be a memory image.
pub(super) fn get_image_member_size(element: Type) -> Option<usize> {
    let is_plain = !element.is_vector() && !element.is_pointer() && matches!(element.bits(), 8 | 16 | 32 | 64);
    is_plain.then_some(element.bits() as usize / 8)
}

impl Constant {
    /// Creates the vector of type `ty` with `scalar` in every lane.
    pub fn splat(ty: Type, scalar: Constant) -> Constant {
        if matches!(scalar, Constant::Zero | Constant::Undef | Constant::Poison) {
            return scalar;
        }
        if ty.is_scalable() || !scalar.is_cheap_to_copy() {
            return Constant::Expression(Opcode::Splat, [(ty.element(), scalar)].into());
        }
        let mut lanes = AggregateBuilder::new(Some(ty.element()));
        std::iter::repeat_n(scalar, ty.lanes() as usize).for_each(|lane| lanes.push(lane));
        lanes.finish()
    }

    /// Returns the scalar that this vector of type `ty` has in every lane, if there is one.
    pub fn get_splat_value(&self, ty: Type) -> Option<Constant> {
        let is_uniform = match self {
            Constant::Aggregate(lanes) => lanes.iter().all(|lane| *lane == lanes[0]),
            Constant::Bytes(image) => image.iter().zip(&image[ty.bits() as usize / 8..]).all(|(a, b)| a == b),
            _ => true,
        };
        is_uniform.then(|| self.member(0, ty.element()))?
    }
}
