//! One machine instruction and its operands.

use mcc_ir::Value;

use super::{Arrangement, Op};
use crate::register::{Reg, Slot};

/// The most operands that an instruction has.
pub const MAX_OPERANDS: usize = 6;

/// An operand, which the instruction's row in the table says how to read: a register, an immediate, or the index of
/// an entry in one of the function's side tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Operand(pub u32);

impl Operand {
    /// The operand as a register.
    #[inline]
    pub fn reg(self) -> Reg {
        Reg::from_bits(self.0)
    }

    /// The operand as a signed immediate.
    #[inline]
    pub fn signed(self) -> i32 {
        self.0 as i32
    }
}

impl From<Reg> for Operand {
    #[inline]
    fn from(reg: Reg) -> Operand {
        Operand(reg.bits())
    }
}

impl From<u32> for Operand {
    #[inline]
    fn from(immediate: u32) -> Operand {
        Operand(immediate)
    }
}

impl From<i32> for Operand {
    #[inline]
    fn from(immediate: i32) -> Operand {
        Operand(immediate as u32)
    }
}

/// Defines index types that convert to and from an [`Operand`].
macro_rules! operand_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        oxc_index::define_index_type! {
            $(#[$doc])*
            pub struct $name = u32;
        }

        impl From<$name> for Operand {
            fn from(id: $name) -> Operand {
                Operand(id.raw())
            }
        }

        impl From<Operand> for $name {
            fn from(operand: Operand) -> $name {
                $name::from_raw_unchecked(operand.0)
            }
        }
    )*};
}
pub(crate) use operand_ids;

operand_ids! {
    /// An index into the symbols that a function refers to.
    SymbolId;
}

impl From<Slot> for Operand {
    fn from(slot: Slot) -> Operand {
        Operand(slot.raw())
    }
}

impl From<Operand> for Slot {
    fn from(operand: Operand) -> Slot {
        Slot::from_raw_unchecked(operand.0)
    }
}

bitflags::bitflags! {
    /// Facts about one instruction that its row cannot know.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct InstFlags: u8 {
        /// A volatile or atomic access, which must stay as it is and in order.
        const ORDERED = 1;
        /// An access whose address may not be a multiple of its size.
        const UNALIGNED = 2;
        /// An access to a spill slot, marked when the slot is replaced by its address.
        const SPILL = 128;
    }
}

/// A machine instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Inst {
    /// The row of the instruction table.
    pub op: Op,
    /// The width or arrangement, among those that the row allows.
    pub arrangement: Arrangement,
    /// Facts that the row cannot know.
    pub flags: InstFlags,
    /// The operands, results first; those past the row's count are zero.
    pub operands: [Operand; MAX_OPERANDS],
    /// The IR instruction that this one stems from, for its source location.
    pub origin: Value,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    /// The origin of an instruction that stems from no IR instruction.
    pub const NO_ORIGIN: Value = Value::from_raw_unchecked(u32::MAX);

    /// An instruction without flags or origin. [`inst!`](crate::inst) converts the operands too.
    #[inline]
    pub fn new(op: Op, arrangement: Arrangement, given: &[Operand]) -> Inst {
        let mut operands = [Operand::default(); MAX_OPERANDS];
        operands[..given.len()].copy_from_slice(given);
        Inst { op, arrangement, flags: InstFlags::empty(), operands, origin: Inst::NO_ORIGIN }
    }

    /// Returns `true` if the instruction expands to no machine code.
    #[inline]
    pub fn emits_no_code(&self) -> bool {
        match self.op {
            Op::Undefined | Op::Opaque | Op::LifetimeStart | Op::LifetimeEnd => true,
            Op::Copy => self.operands[0] == self.operands[1],
            _ => false,
        }
    }

    /// Operand `index` as a register.
    #[inline]
    pub fn reg(&self, index: usize) -> Reg {
        self.operands[index].reg()
    }
}

/// Builds an [`Inst`]: `inst!(Op::Copy, Arrangement::X, to, from)`.
#[macro_export]
macro_rules! inst {
    ($op:expr, $arrangement:expr $(, $operand:expr)* $(,)?) => {
        $crate::table::Inst::new($op, $arrangement, &[$($crate::table::Operand::from($operand)),*])
    };
}
