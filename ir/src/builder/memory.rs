//! Loads, stores, atomic operations and stack allocations.

use super::FunctionBuilder;
use crate::{Align, AllocaFlags, Atomic, Flags, Opcode, Operation, Result, Type, Value};

/// How an instruction accesses memory. The default is a plain access with the natural alignment of its type.
#[derive(Clone, Copy, Default, Debug)]
pub struct MemoryAccess {
    /// The alignment of the address.
    pub align: Option<Align>,
    /// Whether the access is `volatile`.
    pub is_volatile: bool,
    /// The ordering and scope of an atomic access, and the operation of an `atomicrmw`.
    pub atomic: Option<Atomic>,
}

impl FunctionBuilder<'_> {
    /// Returns the alignment of `ty`. The verifier rejects a type that has none.
    fn get_natural_alignment(&self, ty: Type) -> Align {
        self.module.types.layout(ty).map_or(Align::ONE, |layout| layout.align)
    }

    /// Returns the operation `op` with a result of type `ty`, which accesses a value of type `accessed`.
    #[inline]
    fn describe_access(&self, op: Opcode, ty: Type, accessed: Type, access: MemoryAccess) -> Operation {
        let align = access.align.unwrap_or_else(|| match access.atomic {
            Some(_) => Align::covering(self.module.types.data_layout().store_size(accessed)),
            None => self.get_natural_alignment(accessed),
        });
        let flags = if access.is_volatile { Flags::VOLATILE } else { Flags::empty() };
        Operation { op, align, flags, ty, payload: access.atomic.map_or(0, Atomic::pack) }
    }

    /// Builds a `load` of a value of type `ty`.
    #[inline]
    pub fn load(&mut self, ty: Type, address: Value, access: MemoryAccess) -> Result<Value> {
        self.check_value_type(ty)?;
        let op = if access.atomic.is_some() { Opcode::AtomicLoad } else { Opcode::Load };
        self.define(self.describe_access(op, ty, ty, access), &[address])
    }

    /// Builds a `store`.
    #[inline]
    pub fn store(&mut self, value: Value, address: Value, access: MemoryAccess) -> Result<Value> {
        let op = if access.atomic.is_some() { Opcode::AtomicStore } else { Opcode::Store };
        self.define(self.describe_access(op, Type::VOID, self.get_type(value)?, access), &[address, value])
    }

    /// Builds an `atomicrmw`. The access must be atomic.
    pub fn atomic_rmw(&mut self, address: Value, value: Value, access: MemoryAccess) -> Result<Value> {
        let ty = self.get_type(value)?;
        self.define(self.describe_access(Opcode::AtomicRmw, ty, ty, access), &[address, value])
    }

    /// Builds a `cmpxchg`. The access must be atomic.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        access: MemoryAccess,
    ) -> Result<Value> {
        let accessed = self.get_type(expected)?;
        let ty = self.module.types.structure(&[accessed, Type::I1]);
        self.define(self.describe_access(Opcode::CmpXchg, ty, accessed, access), &[address, expected, new])
    }

    /// Builds a `fence`.
    pub fn fence(&mut self, atomic: Atomic) -> Result<Value> {
        self.define(Operation::new(Opcode::Fence, Type::VOID).with_payload(atomic.pack()), &[])
    }

    /// Builds an `alloca` of one object with its natural alignment. One in the entry block has a fixed stack slot.
    pub fn alloca(&mut self, element: Type) -> Result<Value> {
        self.alloca_array(element, None, None, Type::PTR, AllocaFlags::empty())
    }

    /// Builds any `alloca`: of `count` objects or else one, whose address has the type `pointer`.
    pub fn alloca_array(
        &mut self,
        element: Type,
        count: Option<Value>,
        align: Option<Align>,
        pointer: Type,
        flags: AllocaFlags,
    ) -> Result<Value> {
        self.check_value_type(element)?;
        self.check_value_type(pointer)?;
        let count = count.unwrap_or_else(|| self.function.constant(Type::I32, 1));
        let align = align.unwrap_or_else(|| self.get_natural_alignment(element));
        let payload = self.function.add_allocation(element, flags - AllocaFlags::STACK_GUARD);
        self.define(Operation::new(Opcode::Alloca, pointer).with_align(align).with_payload(payload), &[count])
    }
}
