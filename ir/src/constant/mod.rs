//! Constants as trees, which is the form of initializers. Function bodies turn them into values.
//!
//! The constructors fold what they can, so that only what needs the linker remains an expression. Their errors are
//! messages, to which the caller adds a position.

mod address;
mod aggregate;
mod check;
mod expression;
mod fold;

use num_bigint::{BigInt, Sign};

pub(crate) use self::address::{IndexStride, IndexWalk};
pub use self::aggregate::AggregateBuilder;
use crate::{GlobalId, Opcode, Type, low_mask};

/// A constant. Its type is known from its context.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    /// All bits zero.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The bits of a scalar of at most 64 bits, zero-extended.
    Bits(u64),
    /// The little-endian memory image of a wider scalar, or of an array or vector of plain numbers.
    Bytes(Box<[u8]>),
    /// The members of a structure, array or vector.
    Aggregate(Box<[Constant]>),
    /// The address of a global plus an offset.
    Address(GlobalId, i64),
    /// An operation that only the linker can finish, with its typed operands. `PtrAdd` counts in bytes, and a
    /// comparison has its predicate as a third operand.
    Expression(Opcode, Box<[(Type, Constant)]>),
}

impl Constant {
    /// Creates the scalar of at most 64 bits that has these.
    #[inline]
    pub fn from_bits(bits: u64) -> Constant {
        if bits == 0 { Constant::Zero } else { Constant::Bits(bits) }
    }

    /// Creates the scalar with this little-endian image.
    pub fn from_scalar_bytes(bytes: &[u8]) -> Constant {
        if bytes.len() > 8 {
            return Constant::from_image(bytes.into());
        }
        Constant::from_bits(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// Creates the integer of type `ty` that has the low bits of `number`, in two's complement.
    pub fn from_big_int(ty: Type, number: &BigInt) -> Constant {
        let mut bytes = number.to_signed_bytes_le();
        bytes.resize(ty.bits().div_ceil(8) as usize, if number.sign() == Sign::Minus { 0xff } else { 0 });
        if let Some(last) = bytes.last_mut() {
            *last &= low_mask((ty.bits() - 1) % 8 + 1) as u8;
        }
        Constant::from_scalar_bytes(&bytes)
    }

    /// Creates the array, vector or wide scalar with this little-endian image.
    pub fn from_image(bytes: Box<[u8]>) -> Constant {
        if bytes.iter().all(|&byte| byte == 0) { Constant::Zero } else { Constant::Bytes(bytes) }
    }

    /// Returns the bits of a number: a scalar of at most 64 bits, or zero of any type.
    #[inline]
    pub fn as_bits(&self) -> Option<u64> {
        match *self {
            Constant::Zero => Some(0),
            Constant::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// Returns `true` if this scalar may be repeated in each lane. A large one could hold vectors, and so grow without bound.
    fn is_cheap_to_copy(&self) -> bool {
        let is_leaf = |operand: &(Type, Constant)| {
            matches!(operand.1, Constant::Zero | Constant::Bits(_) | Constant::Address(..))
        };
        if let Constant::Expression(_, operands) = self { operands.iter().all(is_leaf) } else { true }
    }

    /// Returns member or lane `index` of an aggregate or vector, which has type `member`, unless only the linker knows it.
    pub fn member(&self, index: usize, member: Type) -> Option<Constant> {
        match self {
            Constant::Zero | Constant::Undef | Constant::Poison => Some(self.clone()),
            Constant::Aggregate(members) => members.get(index).cloned(),
            Constant::Bytes(image) => {
                image.chunks_exact((member.bits() as usize / 8).max(1)).nth(index).map(Constant::from_scalar_bytes)
            }
            Constant::Expression(Opcode::Splat, operands) => Some(operands.first()?.1.clone()),
            _ => None,
        }
    }
}
