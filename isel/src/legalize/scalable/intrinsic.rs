//! The rarer vector intrinsics, which depend on the values in a mask.

use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, IntPredicate, Operation, Type, Value};

use super::containers;
use super::lanewise::promoted;
use crate::legalize::{Lowering, Parts};
use crate::representation::{is_lane_width, is_legal, vector_registers};

/// The most lanes that `compact` takes.
const COMPACT_LANES: u32 = 4;

impl Lowering<'_, '_> {
    /// The intrinsic of this name on scalable vectors, unless there is none with these types.
    pub(in crate::legalize) fn lower_scalable_intrinsic(
        &mut self,
        name: &str,
        op: Operation,
        args: &[Value],
    ) -> Option<Value> {
        let masks = |mask: Value, data: Type| data.is_scalable() && self.ty(mask) == data.with_element(Type::I1);
        let is_plain = |data: Type| is_lane_width(data.bits());
        let is_number = |ty: Type| ty.is_int() && !ty.is_vector();
        Some(match (name, args) {
            ("experimental.cttz.elts", &[x, _])
                if self.ty(x).is_scalable() && self.ty(x).is_int() && is_number(op.ty) =>
            {
                let mask = if self.ty(x).bits() == 1 { x } else { self.icmp_imm(IntPredicate::Ne, x, 0) };
                let count = self.count_leading_false(mask);
                self.resize(ZExt, count, op.ty)
            }
            ("experimental.vector.extract.last.active", &[x, mask, otherwise])
                if masks(mask, self.ty(x)) && [op.ty, self.ty(otherwise)] == [self.ty(x).element(); 2] =>
            {
                let ty = if op.ty.is_int() { promoted(self.ty(x)) } else { self.ty(x) };
                let (x, otherwise) = (self.cast(AnyExt, x, ty), self.cast(AnyExt, otherwise, ty.element()));
                let lane = self.last_active(x, mask, otherwise);
                self.cast(Trunc, lane, op.ty)
            }
            ("masked.compressstore", &[x, address, mask])
                if masks(mask, self.ty(x)) && is_plain(self.ty(x)) && self.ty(address) == Type::PTR =>
            {
                self.store_compressed(address, x, mask)
            }
            ("experimental.vector.compress", &[x, mask, rest])
                if masks(mask, op.ty) && [self.ty(x), self.ty(rest)] == [op.ty; 2] =>
            {
                self.compress(x, mask, rest)
            }
            ("masked.expandload", &[address, mask, inactive])
                if masks(mask, op.ty)
                    && is_plain(op.ty)
                    && self.ty(inactive) == op.ty
                    && self.ty(address) == Type::PTR =>
            {
                self.load_expanded(address, mask, inactive)
            }
            ("vector.splice.left" | "vector.splice.right", &[x, y, distance])
                if op.ty.is_scalable() && [self.ty(x), self.ty(y)] == [op.ty; 2] && self.ty(distance) == Type::I32 =>
            {
                let distance = self.cast(ZExt, distance, Type::I64);
                self.splice_in_memory(x, y, distance, name.ends_with("right"))
            }
            ("vector.partial.reduce.fadd", &[sums, x])
                if op.ty.is_scalable()
                    && op.ty.is_float()
                    && self.ty(sums) == op.ty
                    && self.ty(x).with_lanes(op.ty.lanes()) == op.ty =>
            {
                let lanes = Some(op.ty.lanes()).filter(|&lanes| self.ty(x).lanes().is_multiple_of(lanes))?;
                let slices: Parts =
                    (0..self.ty(x).lanes() / lanes).map(|index| self.scalable_slice(x, index * lanes, lanes)).collect();
                slices.into_iter().fold(sums, |sums, slice| self.binary(FAdd, sums, slice))
            }
            // Their second results would have to leave the loop over the lanes.
            ("modf" | "frexp", _) => return None,
            _ => return self.lower_math(name, op.ty, args).or_else(|| self.lower_fixed_point(name, args)),
        })
    }

    /// How many lanes come before the first true one.
    fn count_leading_false(&mut self, mask: Value) -> Value {
        let (all, (count, part)) = (self.all_lanes(self.ty(mask)), vector_registers(self.ty(mask)));
        let mut later = None;
        for index in (0..count).rev() {
            let (valid, register) =
                (self.mask_slice(all, index * part.lanes(), part.lanes()), self.part(mask, index as usize));
            let valid = self.widen_to_svbool(valid);
            let before = self.machine_in(Op::PBrkb, Arrangement::ZB, part, &[valid, register]);
            let own = self.count_lanes(before);
            later = Some(later.map_or(own, |later| {
                let (found, sum) = (self.any_lane(register), self.binary(Add, own, later));
                self.select(found, own, sum)
            }));
        }
        later.expect("a vector has a register")
    }

    fn compress(&mut self, x: Value, mask: Value, rest: Value) -> Value {
        let ty = self.ty(x);
        let stored = if ty.is_int() { promoted(ty) } else { ty };
        let [x, rest] = [x, rest].map(|vector| self.cast(AnyExt, vector, stored));
        let result = if ty.lanes() <= COMPACT_LANES && is_legal(stored) {
            let (compacted, filled) = self.compact(x, mask);
            let filled = self.first_lanes(ty, filled);
            self.merge_inactive(filled, compacted, rest)
        } else {
            let slot = self.scalable_temporary(stored);
            self.store_aligned(slot, rest);
            self.store_compressed(slot, x, mask);
            self.load_aligned(stored, slot)
        };
        self.cast(Trunc, result, ty)
    }

    /// The active lanes of a register at its start, followed by zeros, and their number.
    fn compact(&mut self, x: Value, mask: Value) -> (Value, Value) {
        (self.move_lanes(Op::ZCompact, self.ty(x), &[mask, x]), self.count_lanes(mask))
    }

    fn store_compressed(&mut self, mut address: Value, x: Value, mask: Value) -> Value {
        let (ty, size) = (self.ty(x), self.ty(x).bits() / 8);
        let lanes = vector_registers(ty).1.lanes().min(COMPACT_LANES);
        for first in (0..ty.lanes()).step_by(lanes as usize) {
            let (piece, active) = (self.scalable_slice(x, first, lanes), self.mask_slice(mask, first, lanes));
            let (compacted, count) = self.compact(piece, active);
            let filled = self.first_lanes(self.ty(piece), count);
            self.emit(
                Operation::new(MaskedStore, Type::VOID).with_align(Align::covering(size.into())),
                &[address, compacted, filled],
            );
            address = self.ptr_add(address, count, size);
        }
        self.nothing()
    }

    /// Compacting the lane numbers says where each element of memory goes, and a scatter to a slot puts it there.
    fn load_expanded(&mut self, mut address: Value, mask: Value, inactive: Value) -> Value {
        let (ty, size) = (self.ty(inactive), self.ty(inactive).bits() / 8);
        let (piece, align) = (ty.with_lanes(2), Align::covering(size.into()));
        let (slot, steps, poison) =
            (self.scalable_temporary(ty), self.op(StepVector, containers(piece), &[]), self.function.poison(piece));
        self.store_aligned(slot, inactive);
        for first in (0..ty.lanes()).step_by(2) {
            let active = self.mask_slice(mask, first, 2);
            let (places, count) = self.compact(steps, active);
            let (filled, start) = (self.first_lanes(piece, count), self.scalable_offset(slot, (first * size).into()));
            let elements = self.emit(Operation::new(MaskedLoad, piece).with_align(align), &[address, filled, poison]);
            let start = self.splat(piece.with_element(Type::PTR), start);
            let targets = self.ptr_add(start, places, size);
            self.emit(Operation::new(Scatter, Type::VOID).with_align(align), &[targets, elements, filled]);
            address = self.ptr_add(address, count, size);
        }
        self.load_aligned(ty, slot)
    }
}
