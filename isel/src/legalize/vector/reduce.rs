//! Reductions: registers are combined lane by lane, and then the last one across its lanes.

use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Flags, Operation, Type, Value};

use crate::legalize::{Lowering, Parts};
use crate::representation::{HALF_VECTOR_BITS, Representation, vector_registers};

impl Lowering<'_, '_> {
    /// Combines all lanes by `op`, in any order.
    pub(in crate::legalize) fn reduce(&mut self, op: Opcode, x: Value) -> Value {
        self.emit(Operation::new(Reduce, self.ty(x).element()).with_payload(op as u32), &[x])
    }

    pub(super) fn lower_reduce(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (ty, combine) = (self.ty(x), op.reduction());
        let is_tiny = ty.lanes() <= 3 && ty.total_bits() < HALF_VECTOR_BITS;
        match self.model.represent(ty) {
            Representation::Mask => return Some(self.reduce_mask(combine, x)),
            Representation::Lanes => {}
            _ if is_tiny || ty.is_float() && !self.has_arithmetic_for(ty) => {}
            Representation::Registers(..) => {
                let padded = self.pad_to_registers(combine, x);
                let registers = self.parts(padded);
                let last = self.combine_as_tree(combine, registers);
                return Some(self.reduce(combine, last));
            }
            _ => match combine {
                Add | FAdd | MinNum | MaxNum | Minimum | Maximum => return None,
                SMin | SMax | UMin | UMax if ty.bits() < 64 => return None,
                _ if ty.lanes() > 2 && ty.total_bits() > HALF_VECTOR_BITS => {
                    let [low, high] = [0, 1].map(|half| self.slice(x, half * ty.lanes() / 2, ty.lanes() / 2));
                    let halved = self.binary(combine, low, high);
                    return Some(self.reduce(combine, halved));
                }
                And | Or | Xor if ty.bits() < 64 => return Some(self.reduce_in_word(combine, x)),
                _ => {}
            },
        }
        let lanes = self.lanes(x);
        Some(self.combine_as_tree(combine, lanes))
    }

    pub(in crate::legalize) fn combine_as_tree(&mut self, op: Opcode, mut values: Parts) -> Value {
        while values.len() > 1 {
            values =
                values.chunks(2).map(|pair| if let [x, y] = *pair { self.binary(op, x, y) } else { pair[0] }).collect();
        }
        values[0]
    }

    /// The constant that leaves a value alone. An operation that has none here leaves a value alone that is both
    /// operands.
    pub(in crate::legalize) fn neutral(&mut self, op: Opcode, ty: Type) -> Option<Value> {
        Some(match op {
            Add | Xor => self.int(ty, 0),
            Mul => self.int(ty, 1),
            FAdd => self.power_of_two(ty, ty.bits() - 1),
            FMul => self.float_power_of_two(ty, 0, false),
            _ => return None,
        })
    }

    /// Fills the undefined lanes of the last register with something that leaves the result alone.
    fn pad_to_registers(&mut self, op: Opcode, x: Value) -> Value {
        let (ty, (count, part)) = (self.ty(x), vector_registers(self.ty(x)));
        if count * part.lanes() == ty.lanes() {
            return x;
        }
        let neutral = self.neutral(op, ty).unwrap_or(x);
        let mask: Vec<i32> = (0..count * part.lanes()).map(|lane| lane.min(ty.lanes()) as i32).collect();
        self.shuffle(x, neutral, &mask)
    }

    fn reduce_in_word(&mut self, op: Opcode, x: Value) -> Value {
        let element = self.ty(x).element();
        let mut word = self.bitcast(x, Type::I64);
        for distance in [32, 16, 8].into_iter().filter(|&distance| distance >= element.bits()) {
            let upper = self.binary_imm(LShr, word, distance.into());
            word = self.binary(op, word, upper);
        }
        self.cast(Trunc, word, element)
    }

    fn reduce_mask(&mut self, op: Opcode, mask: Value) -> Value {
        let across = match op {
            Or | UMax | SMin => UMax,
            And | Mul | UMin | SMax => UMin,
            _ => Add,
        };
        let lanes = self.mask_lanes(mask, self.common_mask_bits(&[mask], self.ty(mask).lanes()).min(32));
        let lane = self.reduce(across, lanes);
        self.cast(Trunc, lane, Type::I1)
    }

    pub(in crate::legalize) fn reduce_from(&mut self, op: Operation, start: Value, x: Value) -> Value {
        let combine = op.reduction();
        if !op.flags.contains(Flags::REASSOCIATE) {
            return self.lanes(x).into_iter().fold(start, |sum, lane| self.binary(combine, sum, lane));
        }
        let total = self.reduce(combine, x);
        let ignores_sign = op.flags.contains(Flags::NO_SIGNED_ZEROS);
        let is_zero = |bits: u64| op.ty.bits() <= 64 && bits == 1 << (op.ty.bits() - 1) || bits == 0 && ignores_sign;
        if combine == FAdd && self.function.as_bits(start).is_some_and(is_zero) {
            total
        } else {
            self.binary(combine, start, total)
        }
    }

    /// Adds each slice of `x` to the shorter `sums`.
    pub(in crate::legalize) fn partial_sums(&mut self, sums: Value, x: Value) -> Value {
        let (lanes, add) = (self.ty(sums).lanes(), if self.ty(sums).is_float() { FAdd } else { Add });
        let slices = (0..self.ty(x).lanes() / lanes).map(|index| self.slice(x, index * lanes, lanes)).collect();
        let total = self.combine_as_tree(add, slices);
        self.binary(add, sums, total)
    }
}
