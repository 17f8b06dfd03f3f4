//! Reversal, splicing and subvectors.

use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Align, Block, Build, Operation, Type, Value};

use super::lanewise::promoted;
use super::packed;
use crate::legalize::{Lowering, Parts};
use crate::representation::{VECTOR_BITS, container_bits, is_legal, vector_registers};

impl Lowering<'_, '_> {
    pub(super) fn reverse_scalable(&mut self, x: Value) -> Value {
        if let Some([original]) = self.defined_by(x, Reverse) {
            return original;
        }
        if self.function.op(x).is_constant() || self.defined_by::<1>(x, Splat).is_some() {
            return x;
        }
        let (ty, (count, part)) = (self.ty(x), vector_registers(self.ty(x)));
        let row = if ty.bits() == 1 { Op::PRev } else { Op::ZRev };
        let registers =
            self.parts(x).into_iter().rev().map(|register| self.move_lanes(row, part, &[register])).collect();
        let padded = self.assemble(ty.with_lanes(count * part.lanes()), registers);
        self.scalable_slice(padded, count * part.lanes() - ty.lanes(), ty.lanes())
    }

    pub(super) fn splice_scalable(&mut self, x: Value, y: Value, offset: i32) -> Value {
        let (ty, (count, part)) = (self.ty(x), vector_registers(self.ty(x)));
        if offset == 0 {
            return x;
        }
        let stays_near = count == 1 || offset.unsigned_abs() <= part.lanes();
        if count * part.lanes() != ty.lanes() || !stays_near {
            let distance = self.int(Type::I64, offset.unsigned_abs().into());
            return self.splice_in_memory(x, y, distance, offset < 0);
        }
        let mut all = self.parts(x);
        all.extend(self.parts(y));
        let neighbours = all[if offset < 0 { count as usize - 1 } else { 0 }..].windows(2).take(count as usize);
        let registers: Parts = neighbours.map(|pair| self.splice_registers(pair[0], pair[1], offset)).collect();
        self.assemble(ty, registers)
    }

    fn splice_registers(&mut self, low: Value, high: Value, offset: i32) -> Value {
        let ty = self.ty(low);
        // `ext` by the whole length of a vector moves nothing.
        if offset > 0 && offset.unsigned_abs() < ty.lanes() && ty.bits() > 1 {
            let bytes = self.int(Type::I32, (offset.unsigned_abs() * container_bits(ty) / 8).into());
            return self.move_lanes(Op::ZExt, ty, &[low, high, bytes]);
        }
        let wanted = self.lanes_kept_by_splice(ty, offset);
        self.splice_by(wanted, low, high)
    }

    /// This is made once, at the function's start, since a splice is how a loop reads its previous round.
    fn lanes_kept_by_splice(&mut self, ty: Type, offset: i32) -> Value {
        if let Some(&known) = self.state.scalable.splices.get(&(ty.lanes(), offset)) {
            return known;
        }
        let entry = self.function.insert_point_at_start(Block::ENTRY).expect("the entry block is no pad");
        let (here, distance) =
            (std::mem::replace(&mut self.place, entry), self.int(Type::I64, offset.unsigned_abs().into()));
        let start = self.first_lanes(ty, distance);
        let wanted = if offset < 0 { self.unary(Reverse, start) } else { self.not(start) };
        self.place = here;
        self.state.scalable.splices.insert((ty.lanes(), offset), wanted);
        wanted
    }

    /// Skips `distance` lanes of `x`, or keeps only so many at its end.
    pub(super) fn splice_in_memory(&mut self, x: Value, y: Value, distance: Value, from_end: bool) -> Value {
        let ty = self.ty(x);
        let stored = if ty.is_int() { promoted(ty) } else { ty };
        let [x, y] = [x, y].map(|vector| self.cast(AnyExt, vector, stored));
        let (slot, lanes) =
            (self.scalable_temporary(self.types.array(stored, 2)), self.vscale_times(ty.lanes().into()));
        let (size, align) = (stored.bits() / 8, Align::covering((stored.bits() / 8).into()));
        let middle = self.ptr_add(slot, lanes, size);
        self.store(slot, x, align);
        self.store(middle, y, align);
        // A distance out of range gives poison, but must not read outside the slot.
        let distance = self.binary(UMin, distance, lanes);
        let first = if from_end { self.binary(Sub, lanes, distance) } else { distance };
        let address = self.ptr_add(slot, first, size);
        let spliced = self.load(stored, address, align);
        self.cast(Trunc, spliced, ty)
    }

    pub(super) fn extract_subvector(&mut self, ty: Type, x: Value, first: u32) -> Value {
        let whole = self.ty(x);
        if ty.is_scalable() {
            return self.scalable_slice(x, first, ty.lanes());
        }
        if ty.bits() == 1 {
            let bytes = self.cast(AnyExt, x, promoted(whole));
            let bytes = self.extract_subvector(promoted(ty), bytes, first);
            return self.cast(Trunc, bytes, ty);
        }
        if u64::from(first) + u64::from(ty.lanes()) <= packed(ty).lanes().into() {
            let register = self.scalable_slice(x, 0, packed(ty).lanes());
            let start = self.reinterpret(register, ty.vector(VECTOR_BITS / ty.bits()));
            return self.slice(start, first, ty.lanes());
        }
        let (_, address) = self.spill_for_subvector(x, ty, first);
        self.load(ty, address, Align::covering((ty.bits() / 8).into()))
    }

    pub(super) fn insert_subvector(&mut self, x: Value, part: Value, first: u32) -> Value {
        let (whole, ty) = (self.ty(x), self.ty(part));
        if ty.is_scalable() {
            return self.replace_slice(x, part, first);
        }
        if ty.bits() == 1 {
            let operands = [x, part].map(|mask| self.cast(AnyExt, mask, promoted(self.ty(mask))));
            let bytes = self.emit(Operation::new(InsertVector, promoted(whole)).with_payload(first), &operands);
            return self.cast(Trunc, bytes, whole);
        }
        if first == 0 && ty.total_bits() <= VECTOR_BITS {
            let register = if is_legal(ty) { part } else { self.slice(part, 0, packed(ty).lanes()) };
            let register = self.reinterpret(register, packed(ty));
            let start = self.scalable_slice(register, 0, whole.lanes());
            if self.function.is_undefined(x) {
                return start;
            }
            let count = self.int(Type::I64, ty.lanes().into());
            let wanted = self.first_lanes(whole, count);
            return self.select(wanted, start, x);
        }
        let (slot, address) = self.spill_for_subvector(x, ty, first);
        self.store(address, part, Align::covering((ty.bits() / 8).into()));
        self.load_aligned(whole, slot)
    }

    /// Stores `x` in a new slot, and gives that and the address of a fixed subvector. One that may lie past the end of
    /// `x`, which gives poison, still stays inside the slot.
    fn spill_for_subvector(&mut self, x: Value, part: Type, first: u32) -> (Value, Value) {
        let whole = self.ty(x);
        let slot =
            self.scalable_temporary(self.types.array(whole, 1 + u64::from(part.lanes().div_ceil(whole.lanes()))));
        self.store_aligned(slot, x);
        let mut index = self.int(Type::I64, first.into());
        if first > whole.lanes() {
            let lanes = self.vscale_times(whole.lanes().into());
            index = self.binary(UMin, index, lanes);
        }
        (slot, self.ptr_add(slot, index, whole.bits() / 8))
    }
}
