//! Instructions on memory and addresses.

use mcc_ir::{AllocaFlags, Atomic, GepIndex, MemoryAccess, Opcode, Ordering, Result, RmwOperation, Type, Value};

use super::{BodyDecoder, Operand};
use crate::bitcode::codes::decode_flags;
use crate::bitcode::record::Operands;

/// The operations of `atomicrmw`, by their codes.
const RMW_OPERATIONS: &[RmwOperation] = {
    use RmwOperation::*;
    &[
        Exchange,
        Add,
        Sub,
        And,
        Nand,
        Or,
        Xor,
        Max,
        Min,
        UMax,
        UMin,
        FAdd,
        FSub,
        FMax,
        FMin,
        UIncWrap,
        UDecWrap,
        USubCond,
        USubSat,
        FMaximum,
        FMinimum,
        FMaximumNum,
        FMinimumNum,
    ]
};
/// The bit of that code which stands for `elementwise`.
const ELEMENTWISE: u64 = 1 << 5;
const SINGLE_THREAD_SCOPE: u64 = 0;

fn take_ordering(operands: &mut Operands<'_>) -> Result<Ordering> {
    let code = operands.take()?;
    Ordering::ALL
        .get(code.wrapping_sub(1) as usize)
        .copied()
        .ok_or_else(|| operands.error(format!("the atomic ordering {code} is invalid")))
}

/// Consumes an ordering and a scope.
fn take_atomic(operands: &mut Operands<'_>) -> Result<Atomic> {
    let ordering = take_ordering(operands)?;
    Ok(Atomic { single_thread: operands.take()? == SINGLE_THREAD_SCOPE, ..Atomic::new(ordering) })
}

/// Consumes what follows the operands of a load or a store.
#[inline]
fn take_access(is_atomic: bool, operands: &mut Operands<'_>) -> Result<MemoryAccess> {
    let [align, is_volatile] = operands.take_array()?;
    let atomic = if is_atomic { Some(take_atomic(operands)?) } else { None };
    Ok(MemoryAccess { align: operands.decode_alignment(align)?, is_volatile: is_volatile != 0, atomic })
}

/// Consumes the alignment that ends an `atomicrmw` or a `cmpxchg`.
fn take_atomic_access(atomic: Atomic, is_volatile: u64, operands: &mut Operands<'_>) -> Result<MemoryAccess> {
    let align = operands.take_optional();
    Ok(MemoryAccess { align: operands.decode_alignment(align)?, is_volatile: is_volatile != 0, atomic: Some(atomic) })
}

impl BodyDecoder<'_> {
    pub(super) fn decode_load(&mut self, is_atomic: bool, operands: &mut Operands<'_>) -> Result<Value> {
        let (address, ty) = (self.take_typed_value(operands)?, self.index.types.take(operands)?);
        self.builder.load(ty, address, take_access(is_atomic, operands)?)
    }

    pub(super) fn decode_store(&mut self, is_atomic: bool, operands: &mut Operands<'_>) -> Result<Value> {
        let (address, value) = (self.take_operand(operands)?, self.take_typed_value(operands)?);
        let address = self.resolve(address, operands)?;
        self.builder.store(value, address, take_access(is_atomic, operands)?)
    }

    pub(super) fn decode_atomic_rmw(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (address, value, [code, is_volatile]) =
            (self.take_typed_value(operands)?, self.take_typed_value(operands)?, operands.take_array()?);
        let operation = operands.decode_enumerator("the atomic operation", RMW_OPERATIONS, code & !ELEMENTWISE)?;
        let atomic = Atomic { operation, elementwise: code & ELEMENTWISE != 0, ..take_atomic(operands)? };
        self.builder.atomic_rmw(address, value, take_atomic_access(atomic, is_volatile, operands)?)
    }

    pub(super) fn decode_compare_exchange(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (address, expected) = (self.take_typed_value(operands)?, self.take_typed_value(operands)?);
        let (new, is_volatile, success) =
            (self.take_value(self.get_type(expected), operands)?, operands.take()?, take_atomic(operands)?);
        let atomic = Atomic { failure: take_ordering(operands)?, weak: operands.take()? != 0, ..success };
        self.builder.compare_exchange(address, expected, new, take_atomic_access(atomic, is_volatile, operands)?)
    }

    pub(super) fn decode_fence(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        self.builder.fence(take_atomic(operands)?)
    }

    pub(super) fn decode_alloca(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (element, count_type) = (self.index.types.take(operands)?, self.index.types.take(operands)?);
        let [id, packed] = operands.take_array()?;
        let count = self.resolve(Operand { id, ty: count_type }, operands)?;
        // The alignment has five bits below the three flags, and three above them.
        let align = operands.decode_alignment(packed & 0x1f | (packed >> 8 & 7) << 5)?;
        let mut flags = AllocaFlags::empty();
        flags.set(AllocaFlags::IN_ALLOCA, packed & 1 << 5 != 0);
        flags.set(AllocaFlags::SWIFT_ERROR, packed & 1 << 7 != 0);
        let pointer = if operands.is_empty() {
            Type::PTR
        } else {
            operands.take().and_then(|space| operands.decode_pointer_type(space))?
        };
        self.builder.alloca_array(element, Some(count), align, pointer, flags)
    }

    pub(super) fn decode_element_address(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (flags, source) = (decode_flags(Opcode::PtrAdd, operands.take()?), self.index.types.take(operands)?);
        let base = self.take_typed_value(operands)?;
        let mut address = self.builder.begin_address(flags, source, base)?;
        while !operands.is_empty() {
            let operand = self.take_operand(operands)?;
            let index = match self.get_small_integer(operand.id) {
                Some((ty, number)) => GepIndex::Constant(ty, number),
                None => GepIndex::Value(self.resolve(operand, operands)?),
            };
            self.builder.add_index(&mut address, index)?;
        }
        self.builder.finish_address(address)
    }
}
