//! Single lanes: reading and writing them, and building vectors from them.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, IntPredicate, Type, Value};

use crate::legalize::{Lowering, Parts};
use crate::representation::{Representation, is_lane_width, natural_mask_bits, vector_registers};

impl Lowering<'_, '_> {
    /// Each lane of a vector, or a scalar alone.
    pub(in crate::legalize) fn lanes(&mut self, x: Value) -> Parts {
        if self.ty(x).is_scalable() {
            self.refuse("this operation on a scalable vector is not supported");
        }
        (0..self.ty(x).lanes()).map(|lane| self.lane_or_scalar(x, lane)).collect()
    }

    pub(in crate::legalize) fn lane_or_scalar(&mut self, x: Value, lane: u32) -> Value {
        if self.ty(x).is_vector() { self.extract_lane(x, lane) } else { x }
    }

    /// The vector that starts with these lanes, or if `ty` is a scalar, the one lane.
    pub(in crate::legalize) fn vector_of(&mut self, ty: Type, lanes: &[Value]) -> Value {
        match self.model.represent(ty) {
            _ if !ty.is_vector() => lanes[0],
            Representation::Lanes => self.assemble(ty, lanes.into()),
            Representation::Mask => {
                let element = Type::int(natural_mask_bits(ty.lanes()));
                let lanes: Parts = lanes.iter().map(|&lane| self.cast(SExt, lane, element)).collect();
                let lanes = self.vector_of(ty.with_element(element), &lanes);
                self.mask_of(lanes)
            }
            _ => {
                let (_, part) = vector_registers(ty);
                let registers =
                    lanes.chunks(part.lanes() as usize).map(|lanes| self.fill_register(part, lanes)).collect();
                self.assemble(ty, registers)
            }
        }
    }

    /// Starts from the lanes that are numbers, and inserts the others.
    fn fill_register(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let poison = self.function.poison(ty.element());
        let number = |lane: usize| lanes.get(lane).copied().filter(|&lane| self.function.op(lane) == Const);
        let numbers: Parts = (0..ty.lanes() as usize).map(|lane| number(lane).unwrap_or(poison)).collect();
        let mut register = self.function.aggregate(ty, &numbers);
        for (index, &lane) in (0..).zip(lanes) {
            if self.function.op(lane) != Const && !self.function.is_undefined(lane) {
                register = self.insert_lane(register, index, lane);
            }
        }
        register
    }

    /// The constant 0, 1, 2...
    pub(in crate::legalize) fn lane_numbers(&mut self, ty: Type) -> Value {
        self.constant_lanes(ty, |lane| lane.into())
    }

    pub(in crate::legalize) fn constant_lanes(&mut self, ty: Type, bits: impl Fn(u32) -> u64) -> Value {
        let lanes: Parts = (0..ty.lanes()).map(|lane| self.function.constant(ty.element(), bits(lane))).collect();
        self.function.aggregate(ty, &lanes)
    }

    pub(super) fn lower_splat(&mut self, ty: Type, x: Value) -> Option<Value> {
        let (count, part) = match self.model.represent(ty) {
            Representation::Lanes => (ty.lanes(), x),
            Representation::Registers(count, part) => (count, self.splat(part, x)),
            Representation::Mask => {
                let lanes = self.part_types(ty)[0];
                let all = self.cast(SExt, x, lanes.element());
                (1, self.splat(lanes, all))
            }
            _ => return None,
        };
        Some(self.assemble(ty, smallvec::from_elem(part, count as usize)))
    }

    pub(super) fn lower_extract(&mut self, vector: Value, index: Value) -> Option<Value> {
        let (ty, element) = (self.ty(vector), self.ty(vector).element());
        if self.model.represent(ty) == Representation::Mask {
            let lanes = self.part(vector, 0);
            let lane = self.op(ExtractElement, self.ty(lanes).element(), &[lanes, index]);
            return Some(self.cast(Trunc, lane, element));
        }
        let Some(lane) = self.function.as_bits(index) else { return Some(self.extract_at_variable(vector, index)) };
        if lane >= ty.lanes().into() {
            return Some(self.function.poison(element));
        }
        let lane = lane as u32;
        match self.model.represent(ty) {
            _ if self.function.op(vector).is_constant() => {
                Some(self.function.constant_member(vector, lane as usize, element))
            }
            Representation::Lanes => Some(self.part(vector, lane as usize)),
            Representation::Registers(_, part) => {
                let register = self.part(vector, (lane / part.lanes()) as usize);
                Some(self.extract_lane(register, lane % part.lanes()))
            }
            _ if self.function.op(vector) == Splat => Some(self.function.operand(vector, 0)),
            _ if self.is_wide(index) => Some(self.extract_lane(vector, lane)),
            _ => None,
        }
    }

    fn extract_at_variable(&mut self, vector: Value, index: Value) -> Value {
        let (ty, index) = (self.ty(vector), self.resize(ZExt, index, Type::I64));
        if !is_lane_width(ty.bits()) {
            let lanes = self.lanes(vector);
            return (1..).zip(&lanes[1..]).fold(lanes[0], |chosen, (number, &lane)| {
                let is_wanted = self.icmp_imm(IntPredicate::Eq, index, number);
                self.select(is_wanted, lane, chosen)
            });
        }
        // An index out of range gives poison, but must not read outside the slot.
        let last = i64::from(ty.lanes() - 1);
        let index = self.binary_imm(if ty.lanes().is_power_of_two() { And } else { UMin }, index, last);
        let (align, lane_size) = (Align::covering(16), ty.bits() / 8);
        let slot = self.temporary(ty, align);
        self.store(slot, vector, align);
        let address = self.ptr_add(slot, index, lane_size);
        self.load(ty.element(), address, Align::covering(lane_size.into()))
    }

    /// Whether an insertion into the last lane follows insertions of the same element into all the others, in order.
    fn completes_splat(&self, mut vector: Value, element: Value, lane: u64) -> bool {
        let function = &*self.function;
        lane > 0
            && lane + 1 == function.ty(vector).lanes().into()
            && (0..lane).rev().all(|lane| {
                let Some([earlier, other, index]) =
                    (function.op(vector) == InsertElement).then(|| function.args(vector))
                else {
                    return false;
                };
                vector = earlier;
                other == element && function.as_bits(index) == Some(lane)
            })
    }

    pub(super) fn lower_insert(&mut self, vector: Value, element: Value, index: Value) -> Option<Value> {
        let ty = self.ty(vector);
        let Some(lane) = self.function.as_bits(index) else {
            let bits = if is_lane_width(ty.bits()) && ty.lanes() <= 256 { ty.bits() } else { 16 };
            let counter = ty.with_element(Type::int(bits));
            let index = self.resize(ZExt, index, counter.element());
            let (wanted, numbers) = (self.splat(counter, index), self.lane_numbers(counter));
            let (is_wanted, new) = (self.icmp(IntPredicate::Eq, wanted, numbers), self.splat(ty, element));
            return Some(self.select(is_wanted, new, vector));
        };
        if lane >= ty.lanes().into() {
            return Some(self.function.poison(ty));
        }
        if self.completes_splat(vector, element, lane) {
            return Some(self.splat(ty, element));
        }
        let (lane, mut parts) = (lane as u32, self.parts(vector));
        match self.model.represent(ty) {
            Representation::Lanes => parts[lane as usize] = element,
            Representation::Mask => {
                let all = self.cast(SExt, element, self.ty(parts[0]).element());
                parts[0] = self.insert_lane(parts[0], lane, all);
            }
            Representation::Registers(_, part) => {
                let register = &mut parts[(lane / part.lanes()) as usize];
                *register = self.insert_lane(*register, lane % part.lanes(), element);
            }
            _ => return self.is_wide(index).then(|| self.insert_lane(vector, lane, element)),
        }
        Some(self.assemble(ty, parts))
    }
}
