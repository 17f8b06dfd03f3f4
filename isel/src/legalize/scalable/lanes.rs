//! Single lanes, splats and steps, and loops over the lanes for what SVE cannot do at once.

use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Type, Value};

use super::lanewise::promoted;
use crate::legalize::{Lowering, Parts};
use crate::patterns::LaneTest;
use crate::representation::{VECTOR_BITS, container_arrangement, is_legal, vector_registers};

impl Lowering<'_, '_> {
    pub(super) fn lower_scalable_splat(&mut self, ty: Type, x: Value) -> Option<Value> {
        let (count, part) = vector_registers(ty);
        if self.function.op(x) == Const || self.function.is_undefined(x) {
            return Some(self.function.constant_member(x, 0, ty));
        }
        if !is_legal(ty) {
            let register = self.splat(part, x);
            return Some(self.assemble(ty, smallvec::from_elem(register, count as usize)));
        }
        (ty.bits() == 1).then(|| {
            let none_or_all = self.cast(SExt, x, Type::I64);
            self.first_lanes(ty, none_or_all)
        })
    }

    pub(super) fn lower_steps(&mut self, ty: Type) -> Option<Value> {
        if ty.bits() == 1 {
            let steps = self.op(StepVector, promoted(ty), &[]);
            return Some(self.cast(Trunc, steps, ty));
        }
        let (count, part) = vector_registers(ty);
        let steps = (!is_legal(ty)).then(|| self.op(StepVector, part, &[]))?;
        let registers = (0..count).map(|index| {
            let first = self.splat_of_lanes(part, index * part.lanes());
            self.binary(Add, steps, first)
        });
        let registers = registers.collect();
        Some(self.assemble(ty, registers))
    }

    /// The vector with `vscale` times a number in every lane.
    pub(super) fn splat_of_lanes(&mut self, ty: Type, lanes: u32) -> Value {
        let count = self.vscale_times(lanes.into());
        let count = self.cast(Trunc, count, ty.element());
        self.splat(ty, count)
    }

    pub(super) fn extract_scalable_lane(&mut self, x: Value, index: Value) -> Value {
        let (ty, part) = (self.ty(x), vector_registers(self.ty(x)).1);
        if self.function.op(x).is_constant() {
            return self.function.constant_member(x, 0, ty.element());
        }
        if let Some([scalar]) = self.defined_by(x, Splat) {
            return scalar;
        }
        match self.function.as_bits(index).filter(|&lane| lane < part.lanes().into()) {
            Some(0) if ty.bits() == 1 => {
                let (all, first) = (self.all_lanes(part), self.part(x, 0));
                self.test_lanes(LaneTest::First, all, first)
            }
            _ if ty.bits() == 1 => {
                let lanes = self.cast(AnyExt, x, promoted(ty));
                let lane = self.op(ExtractElement, Type::I8, &[lanes, index]);
                self.cast(Trunc, lane, Type::I1)
            }
            Some(lane) => {
                let (first, fixed) = (self.part(x, 0), ty.vector(VECTOR_BITS / ty.bits()));
                let start = self.reinterpret(first, fixed);
                self.extract_lane(start, lane as u32 * fixed.lanes() / part.lanes())
            }
            None => {
                let index = self.resize(ZExt, index, Type::I64);
                let count = self.binary_imm(Add, index, 1);
                let (mask, otherwise) = (self.first_lanes(ty, count), self.function.poison(ty.element()));
                self.last_active(x, mask, otherwise)
            }
        }
    }

    /// The last lane of `x` that `mask` marks, or `otherwise` if it marks none.
    pub(super) fn last_active(&mut self, x: Value, mask: Value, otherwise: Value) -> Value {
        let (count, part) = vector_registers(self.ty(x));
        let [always, if_any] = if part.is_float() {
            [Op::ZLastbScalar, Op::ZClastbScalar]
        } else {
            [Op::ZLastbGeneral, Op::ZClastbGeneral]
        };
        (0..count).fold(otherwise, |earlier, index| {
            let operands =
                [earlier, self.mask_slice(mask, index * part.lanes(), part.lanes()), self.part(x, index as usize)];
            let (row, operands) =
                if self.function.is_undefined(earlier) { (always, &operands[1..]) } else { (if_any, &operands[..]) };
            self.machine_in(row, container_arrangement(part), part.element(), operands)
        })
    }

    pub(super) fn insert_scalable_lane(&mut self, x: Value, element: Value, index: Value) -> Value {
        let (ty, index) = (self.ty(x), self.resize(ZExt, index, Type::I64));
        let everywhere = self.splat(ty, element);
        if self.function.is_undefined(x) && self.function.op(element) != Poison {
            return everywhere;
        }
        let part = vector_registers(ty).1;
        if !is_legal(ty) && self.function.as_bits(index).is_some_and(|lane| lane < part.lanes().into()) {
            let mut registers = self.parts(x);
            registers[0] = self.op(InsertElement, part, &[registers[0], element, index]);
            return self.assemble(ty, registers);
        }
        let next = self.binary_imm(Add, index, 1);
        let mut wanted = self.first_lanes(ty, next);
        if self.function.as_bits(index) != Some(0) {
            let earlier = self.first_lanes(ty, index);
            let later = self.not(earlier);
            wanted = self.binary(And, wanted, later);
        }
        self.select(wanted, everywhere, x)
    }

    /// Runs `step` on a value and on each lane of the operands in turn, with its index. A scalar counts for every lane.
    pub(super) fn fold_scalable_lanes(
        &mut self,
        start: Value,
        lanes: u32,
        args: &[Value],
        step: impl FnOnce(&mut Self, Value, &[Value], Value) -> Value,
    ) -> Value {
        let (zero, count) = (self.int(Type::I64, 0), self.vscale_times(lanes.into()));
        let [result, _] = self.repeat([start, zero], |this, [so_far, index]| {
            let operands = args.iter().map(|&arg| match this.ty(arg) {
                ty if ty.is_vector() => this.op(ExtractElement, ty.element(), &[arg, index]),
                _ => arg,
            });
            let operands: Parts = operands.collect();
            let (result, next) = (step(this, so_far, &operands, index), this.binary_imm(Add, index, 1));
            ([result, next], this.icmp(IntPredicate::Ne, next, count))
        });
        result
    }

    /// The vector of what `compute` gives for each lane of the operands. It is called once, to emit a loop's body.
    pub(in crate::legalize) fn map_scalable_lanes(
        &mut self,
        ty: Type,
        args: &[Value],
        compute: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let start = self.function.poison(ty);
        self.fold_scalable_lanes(start, ty.lanes(), args, |this, vector, operands, index| {
            let lane = compute(this, operands);
            this.op(InsertElement, ty, &[vector, lane, index])
        })
    }
}
