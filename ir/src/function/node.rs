//! What a function stores about each value.

use std::ops::Range;

use super::{Block, Value};
use crate::{
    ALWAYS_INLINE, Align, Atomic, EDGE_IS_POISON, Flags, FloatMode, FloatPredicate, IntPredicate, Opcode, Type,
};

/// An operation without its operands: all that it takes to make an instruction of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    /// What it does.
    pub op: Opcode,
    /// The alignment of a memory access.
    pub align: Align,
    /// Its keywords.
    pub flags: Flags,
    /// The type of its result.
    pub ty: Type,
    /// A number whose meaning the [`Opcode`] gives.
    pub payload: u32,
}

impl Operation {
    /// An operation with no flags, alignment or payload.
    #[inline]
    pub fn new(op: Opcode, ty: Type) -> Operation {
        Operation { op, align: Align::ONE, flags: Flags::empty(), ty, payload: 0 }
    }

    /// The same with these flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> Operation {
        Operation { flags, ..self }
    }

    /// The same with this alignment.
    #[inline]
    pub fn with_align(self, align: Align) -> Operation {
        Operation { align, ..self }
    }

    /// The same with this payload.
    #[inline]
    pub fn with_payload(self, payload: u32) -> Operation {
        Operation { payload, ..self }
    }

    /// The same with this result type.
    #[inline]
    pub fn with_type(self, ty: Type) -> Operation {
        Operation { ty, ..self }
    }

    /// The predicate of an `ICmp`.
    #[inline]
    pub fn int_predicate(&self) -> IntPredicate {
        IntPredicate::ALL[self.payload as usize]
    }

    /// The predicate of an `FCmp`.
    #[inline]
    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::ALL[(self.payload & !FloatMode::all().bits()) as usize]
    }

    /// The orderings of an atomic operation.
    pub fn atomic(&self) -> Atomic {
        Atomic::unpack(self.payload)
    }

    /// The operation that a `Reduce` or `ReduceFrom` combines lanes with.
    pub fn reduction(&self) -> Opcode {
        Opcode::ALL[self.payload as usize]
    }

    /// Whether it is marked `volatile`.
    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.flags.contains(Flags::VOLATILE)
    }

    /// The constraints on a floating-point operation; none for any other.
    #[inline]
    pub fn float_mode(&self) -> FloatMode {
        let mode = FloatMode::from_bits_truncate(self.payload);
        if mode.is_empty() || self.op.is_lanewise() && self.op != Opcode::PtrAdd { mode } else { FloatMode::empty() }
    }

    /// Returns `true` if it is volatile or strict, and so must run exactly where it stands.
    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.is_volatile() || self.float_mode().contains(FloatMode::STRICT)
    }

    /// Returns `true` if it is an `llvm.memcpy.inline` or an `llvm.memset.inline`.
    pub fn is_always_inline(&self) -> bool {
        matches!(self.op, Opcode::MemCopy | Opcode::MemSet) && self.payload & ALWAYS_INLINE != 0
    }

    /// Returns `true` if it is a `Ctlz`, `Cttz` or `Abs` with the payload [`EDGE_IS_POISON`].
    #[inline]
    pub fn is_edge_poison(&self) -> bool {
        matches!(self.op, Opcode::Ctlz | Opcode::Cttz | Opcode::Abs) && self.payload == EDGE_IS_POISON
    }

    /// The same without the flags and the payload that can make its result poison.
    pub fn without_poison_flags(self) -> Operation {
        let payload = if self.is_edge_poison() { 0 } else { self.payload };
        Operation { flags: self.flags - Flags::POISONING, payload, ..self }
    }

    /// Whether it must stay even if its result is not used.
    #[inline]
    pub fn has_effects(&self) -> bool {
        self.op.has_effects() || self.is_pinned()
    }
}

/// A value: its [`Operation`], which it dereferences to, and its place in the function.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub(super) operation: Operation,
    /// Up to three operands; or the start, length and capacity of a list in the pool; or the bits of a constant.
    pub(super) slots: [Value; 3],
    /// How many operands name it.
    pub uses: u32,
    /// Its block, or [`Block::NONE`].
    pub block: Block,
}

const _: () = assert!(size_of::<Node>() == 32);

impl Node {
    /// Its operation.
    #[inline]
    pub fn operation(&self) -> Operation {
        self.operation
    }

    #[inline]
    pub(super) fn list(&self) -> Range<usize> {
        self.slots[0].index()..self.slots[0].index() + self.slots[1].index()
    }

    #[inline]
    pub(super) fn raw_bits(&self) -> u64 {
        u64::from(self.slots[0].raw()) | u64::from(self.slots[1].raw()) << 32
    }
}

impl std::ops::Deref for Node {
    type Target = Operation;

    #[inline]
    fn deref(&self) -> &Operation {
        &self.operation
    }
}
