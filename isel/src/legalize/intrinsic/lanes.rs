//! The rarer vector intrinsics, which depend on the values in a mask, for fixed vectors.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, IntPredicate, Operation, Type, Value};

use super::lanewise_named;
use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn lower_lane_intrinsic(&mut self, name: &str, op: Operation, args: &[Value]) -> Option<Value> {
        let masks = |mask: Value, data: Type| data.is_vector() && self.ty(mask) == data.with_element(Type::I1);
        let whole_bytes = |data: Type| data.bits().is_multiple_of(8);
        Some(match (name, args) {
            ("experimental.cttz.elts", &[x, _])
                if self.ty(x).is_vector() && self.ty(x).is_int() && op.ty.is_int() && !op.ty.is_vector() =>
            {
                let mask = if self.ty(x).bits() == 1 { x } else { self.icmp_imm(IntPredicate::Ne, x, 0) };
                let bits = self.bitcast(mask, Type::int(self.ty(x).lanes()));
                let bits = self.cast(ZExt, bits, Type::int(self.ty(x).lanes() + 1));
                let stop = self.power_of_two(self.ty(bits), self.ty(x).lanes());
                let bits = self.binary(Or, bits, stop);
                let count = self.unary(Cttz, bits);
                self.resize(ZExt, count, op.ty)
            }
            ("experimental.vector.extract.last.active", &[x, mask, otherwise])
                if masks(mask, self.ty(x)) && [op.ty, self.ty(otherwise)] == [self.ty(x).element(); 2] =>
            {
                let lanes = self.lanes(mask).into_iter().zip(self.lanes(x));
                lanes.fold(otherwise, |chosen, (active, lane)| self.select(active, lane, chosen))
            }
            ("masked.expandload", &[address, mask, inactive])
                if masks(mask, op.ty)
                    && self.ty(inactive) == op.ty
                    && whole_bytes(op.ty)
                    && self.ty(address) == Type::PTR =>
            {
                let addresses = self.packed_addresses(address, mask, op.ty);
                self.op(Gather, op.ty, &[addresses, mask, inactive])
            }
            ("masked.compressstore", &[x, address, mask])
                if masks(mask, self.ty(x)) && whole_bytes(self.ty(x)) && self.ty(address) == Type::PTR =>
            {
                self.compress_to(address, x, mask)
            }
            ("experimental.vector.compress", &[x, mask, rest])
                if masks(mask, op.ty) && [self.ty(x), self.ty(rest)] == [op.ty; 2] =>
            {
                let stored = if whole_bytes(op.ty) {
                    op.ty
                } else {
                    op.ty.with_element(Type::int(op.ty.bits().next_multiple_of(8)))
                };
                let [x, rest] = [x, rest].map(|vector| self.cast(AnyExt, vector, stored));
                let align = Align::covering(16);
                let slot = self.temporary(stored, align);
                self.store(slot, rest, align);
                self.compress_to(slot, x, mask);
                let result = self.load(stored, slot, align);
                self.cast(Trunc, result, op.ty)
            }
            ("experimental.vector.match", &[x, wanted, mask])
                if masks(mask, self.ty(x)) && self.ty(wanted).element() == self.ty(x).element() =>
            {
                let found = self.lanes(wanted).into_iter().fold(self.int(op.ty, 0), |found, lane| {
                    let all = self.splat(self.ty(x), lane);
                    let equal = self.icmp(IntPredicate::Eq, x, all);
                    self.binary(Or, found, equal)
                });
                self.binary(And, found, mask)
            }
            (_, &[addresses, amount, mask])
                if let Some(update) = name.strip_prefix("experimental.vector.histogram.") =>
            {
                let update = lanewise_named(update, 2)
                    .filter(|_| masks(mask, self.ty(addresses)) && self.ty(addresses).is_pointer())?;
                for (address, active) in self.lanes(addresses).into_iter().zip(self.lanes(mask)) {
                    self.when(active, [], |this| {
                        let count = this.load(this.ty(amount), address, Align::ONE);
                        let count = this.binary(update, count, amount);
                        this.store(address, count, Align::ONE);
                        []
                    });
                }
                self.nothing()
            }
            ("vector.splice.left" | "vector.splice.right", &[x, y, distance])
                if op.ty.is_vector() && self.are_all(op.ty, &[x, y]) && self.ty(distance) == Type::I32 =>
            {
                let (both, numbers) = (self.concatenate(&[x, y]), self.lane_numbers(op.ty.with_element(Type::I32)));
                let lanes = self.int(Type::I32, op.ty.lanes().into());
                let start = if name.ends_with("left") { distance } else { self.binary(Sub, lanes, distance) };
                self.map_lanes(op.ty, &[numbers], |this, lane| {
                    let index = this.binary(Add, start, lane[0]);
                    this.op(ExtractElement, op.ty.element(), &[both, index])
                })
            }
            ("vector.partial.reduce.fadd", &[sums, x])
                if op.ty.is_float()
                    && op.ty.is_vector()
                    && self.ty(sums) == op.ty
                    && self.ty(x).with_lanes(op.ty.lanes()) == op.ty =>
            {
                self.partial_sums(sums, x)
            }
            ("loop.dependence.war.mask" | "loop.dependence.raw.mask", &[first, second, size])
                if op.ty.is_vector()
                    && op.ty.bits() == 1
                    && [Type::I32, Type::I64].contains(&self.ty(size))
                    // The addresses are pointers up to LLVM 22, and integers since.
                    && [Type::PTR, self.ty(size)].iter().any(|&ty| self.are_all(ty, &[first, second])) =>
            {
                self.independent_lanes(name.contains("raw"), [first, second], size, op.ty)
            }
            _ => return None,
        })
    }

    /// The lanes before one access reaches what the other has touched. A write after a read matters in one direction
    /// only.
    fn independent_lanes(&mut self, either_way: bool, addresses: [Value; 2], size: Value, ty: Type) -> Value {
        let [first, second, size] = [addresses[0], addresses[1], size]
            .map(|value| self.cast(if self.ty(value).is_pointer() { PtrToInt } else { ZExt }, value, Type::I64));
        let distance = self.binary(Sub, second, first);
        let distance = if either_way { self.unary(Abs, distance) } else { distance };
        // A lane is active if `lane * size < distance`, so the quotient is rounded up.
        let last_byte = self.binary_imm(Add, distance, -1);
        let last_lane = self.binary(UDiv, last_byte, size);
        let lanes = self.binary_imm(Add, last_lane, 1);
        let (is_limited, zero, all) =
            (self.icmp_imm(IntPredicate::Sgt, distance, 0), self.int(Type::I64, 0), self.int(Type::I64, -1));
        let count = self.select(is_limited, lanes, all);
        self.op(ActiveLaneMask, ty, &[zero, count])
    }

    fn compress_to(&mut self, address: Value, x: Value, mask: Value) -> Value {
        let addresses = self.packed_addresses(address, mask, self.ty(x));
        self.op(Scatter, Type::VOID, &[addresses, x, mask])
    }

    /// For each lane, where it lies when the active ones are stored without gaps.
    fn packed_addresses(&mut self, mut address: Value, mask: Value, data: Type) -> Value {
        self.map_lanes(data.with_element(Type::PTR), &[mask], |this, active| {
            let step = this.cast(ZExt, active[0], Type::I64);
            let next = this.ptr_add(address, step, data.bits() / 8);
            std::mem::replace(&mut address, next)
        })
    }
}
