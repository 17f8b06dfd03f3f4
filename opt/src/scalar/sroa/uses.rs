//! Finding the allocas whose every use is an access at a known offset.

use mcc_ir::analysis::{ReversePostOrder, refill};
use mcc_ir::{Block, Function, Layout, Module, Opcode, Type, Value};
use oxc_index::IndexVec;

use crate::analysis::alias::{accessed_type, static_size};

/// An alloca.
#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub(super) alloca: Value,
    pub(super) layout: Layout,
    /// The uses of its address, and of addresses in it, that are not yet known to be fit.
    unexplained: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum AccessKind {
    /// A load or store of this type.
    Typed(Type),
    /// A copy or fill.
    Bytes,
    /// A lifetime marker.
    Marker,
}

/// An instruction that touches the bytes `start..end` of an object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    object: u32,
    pub(super) inst: Value,
    pub(super) kind: AccessKind,
    pub(super) start: u64,
    pub(super) end: u64,
}

impl Access {
    /// Whether it must become several accesses before its object can be promoted.
    pub(super) fn is_bulk(&self) -> bool {
        match self.kind {
            AccessKind::Typed(ty) => ty.is_compound(),
            kind => kind == AccessKind::Bytes,
        }
    }
}

/// An address in an object.
#[derive(Clone, Copy, Debug)]
struct Pointer {
    object: u32,
    offset: i64,
}

const ELSEWHERE: Pointer = Pointer { object: u32::MAX, offset: 0 };

#[derive(Default, Debug)]
pub(super) struct Uses {
    objects: Vec<Object>,
    pointers: IndexVec<Value, Pointer>,
    /// Those of the promotable objects, grouped by object.
    accesses: Vec<Access>,
}

impl Uses {
    /// Looks only at the operands through which an instruction accesses memory; the use counts tell whether there are
    /// other uses.
    pub(super) fn collect(&mut self, module: &Module<'_>, function: &Function, order: &ReversePostOrder) {
        self.objects.clear();
        self.accesses.clear();
        let object = |alloca| {
            Some(Object { alloca, layout: static_size(module, function, alloca)?, unexplained: function[alloca].uses })
        };
        self.objects.extend(function.insts(Block::ENTRY).filter_map(object));
        if self.objects.is_empty() {
            return;
        }
        refill(&mut self.pointers, function.value_count(), ELSEWHERE);
        for (index, object) in self.objects.iter().enumerate() {
            self.pointers[object.alloca] = Pointer { object: index as u32, offset: 0 };
        }
        for inst in order.blocks().iter().flat_map(|&block| function.insts(block)) {
            match function.op(inst) {
                Opcode::PtrAdd | Opcode::Bitcast => _ = self.derive(function, inst),
                Opcode::Load | Opcode::Store | Opcode::MemSet | Opcode::LifetimeStart | Opcode::LifetimeEnd => {
                    self.access(module, function, inst, 0);
                }
                Opcode::MemCopy | Opcode::MemMove => {
                    (0..2).for_each(|index| _ = self.access(module, function, inst, index))
                }
                _ => {}
            }
        }
        self.accesses.retain(|access| self.objects[access.object as usize].unexplained == 0);
        self.accesses.sort_unstable_by_key(|access| (access.object, access.inst));
    }

    fn derive(&mut self, function: &Function, inst: Value) -> Option<()> {
        let pointer = self.pointers[function.operand(inst, 0)];
        let object = self.objects.get_mut(pointer.object as usize).filter(|_| !function.ty(inst).is_vector())?;
        let step = match function.op(inst) {
            Opcode::PtrAdd => {
                function.as_signed(function.operand(inst, 1))?.checked_mul(function[inst].payload.into())?
            }
            _ => 0,
        };
        self.pointers[inst] = Pointer { offset: pointer.offset.checked_add(step)?, ..pointer };
        object.unexplained = object.unexplained + function[inst].uses - 1;
        Some(())
    }

    fn access(&mut self, module: &Module<'_>, function: &Function, inst: Value, index: usize) -> Option<()> {
        let pointer = self.pointers[function.operand(inst, index)];
        let object = self.objects.get_mut(pointer.object as usize).filter(|_| !function[inst].is_volatile())?;
        let (kind, size, scalable) = match function.op(inst) {
            Opcode::Load | Opcode::Store => {
                let ty = accessed_type(function, inst);
                let layout = module.types.layout(ty)?;
                let size = if ty.is_compound() { layout.size } else { module.types.data_layout().store_size(ty) };
                (AccessKind::Typed(ty), size, layout.scalable)
            }
            Opcode::LifetimeStart | Opcode::LifetimeEnd => {
                (AccessKind::Marker, object.layout.size, object.layout.scalable)
            }
            _ => (AccessKind::Bytes, function.as_bits(function.operand(inst, 2))?, false),
        };
        let start = u64::try_from(pointer.offset).ok().filter(|&start| start == 0 || !scalable)?;
        let end =
            start.checked_add(size).filter(|&end| end <= object.layout.size && scalable == object.layout.scalable)?;
        self.accesses.push(Access { object: pointer.object, inst, kind, start, end });
        object.unexplained -= 1;
        Some(())
    }

    /// The objects that are accessed and do not escape, each with its accesses.
    pub(super) fn objects(&self) -> impl Iterator<Item = (&Object, &[Access])> {
        self.accesses
            .chunk_by(|a, b| a.object == b.object)
            .map(|group| (&self.objects[group[0].object as usize], group))
    }
}
