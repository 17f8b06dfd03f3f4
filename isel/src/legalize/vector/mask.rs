//! Vectors of `i1`. Each keeps the lane width that made it, and is converted only where a user needs another.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Operation, Type, Value};
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};
use crate::representation::{Representation, natural_mask_bits};

impl Lowering<'_, '_> {
    /// The mask that these lanes of all ones or all zeros stand for.
    pub(super) fn mask_of(&mut self, lanes: Value) -> Value {
        self.assemble(self.ty(lanes).with_element(Type::I1), SmallVec::from([lanes]))
    }

    /// The width of the lanes that hold a mask, unless it is a constant, which has any.
    pub(in crate::legalize) fn mask_bits(&self, mask: Value) -> Option<u32> {
        let is_computed =
            self.model.represent(self.ty(mask)) == Representation::Mask && !self.function.op(mask).is_constant();
        self.state.parts.get(&mask).filter(|_| is_computed).map(|parts| self.ty(parts[0]).bits())
    }

    /// The width in which to combine these masks.
    pub(super) fn common_mask_bits(&self, masks: &[Value], lanes: u32) -> u32 {
        masks.iter().filter_map(|&mask| self.mask_bits(mask)).min().unwrap_or(natural_mask_bits(lanes))
    }

    /// A mask as lanes of `bits` ones or zeros.
    pub(in crate::legalize) fn mask_lanes(&mut self, mask: Value, bits: u32) -> Value {
        let ty = self.ty(mask).with_element(Type::int(bits));
        if self.function.op(mask).is_constant() {
            return self.constant_mask(mask, ty);
        }
        let lanes = self.part(mask, 0);
        self.resize(SExt, lanes, ty)
    }

    /// An undefined lane becomes false, since a mixture of bits would be neither.
    pub(in crate::legalize) fn constant_mask(&mut self, mask: Value, ty: Type) -> Value {
        let lanes = (0..ty.lanes() as usize).map(|lane| {
            let bit = self.function.constant_member(mask, lane, Type::I1);
            self.int(ty.element(), -i64::from(self.function.as_bits(bit) == Some(1)))
        });
        let lanes: Parts = lanes.collect();
        self.function.aggregate(ty, &lanes)
    }

    /// A lane-by-lane operation from masks to a mask.
    pub(super) fn combine_masks(&mut self, op: Operation, args: &[Value]) -> Value {
        let logic = match op.op {
            And | Mul | UMin | SMax => And,
            Or | UMax | SMin | UAddSat | SAddSat => Or,
            Xor | Add | Sub => Xor,
            Select => match (self.function.as_bits(args[1]), self.function.as_bits(args[2])) {
                (Some(1), _) if self.ty(args[0]).is_vector() => return self.binary(Or, args[0], args[2]),
                (_, Some(0)) if self.ty(args[0]).is_vector() => return self.binary(And, args[0], args[1]),
                _ => Select,
            },
            Freeze => {
                // The lanes of a poison mask may hold a mixture of bits.
                let lanes = self.part(args[0], 0);
                let lanes = self.unary(Freeze, lanes);
                return self.icmp_imm(IntPredicate::Slt, lanes, 0);
            }
            _ => return self.scalarize(op, args),
        };
        let bits = self.common_mask_bits(args, op.ty.lanes());
        let operands = args.iter().map(|&arg| if self.ty(arg).is_vector() { self.mask_lanes(arg, bits) } else { arg });
        let operands: Parts = operands.collect();
        let lanes = self.op(logic, op.ty.with_element(Type::int(bits)), &operands);
        self.mask_of(lanes)
    }

    /// One bit for each lane: each lane keeps only its own bit, and the lanes are summed.
    pub(in crate::legalize) fn mask_to_integer(&mut self, mask: Value) -> Value {
        let (count, lanes) = (self.ty(mask).lanes(), self.part(mask, 0));
        let integer = Type::int(count);
        let group = (self.ty(lanes).bits()).min(16);
        let weights = self.constant_lanes(self.ty(lanes), |lane| 1 << (lane % group));
        let weighted = self.binary(And, lanes, weights);
        let mut result = self.int(integer, 0);
        for first in (0..count).step_by(group as usize) {
            let lanes = self.slice(weighted, first, group.min(count - first));
            let bits = self.reduce(Add, lanes);
            let bits = self.resize(ZExt, bits, integer);
            let bits = self.binary_imm(Shl, bits, first.into());
            result = self.binary(Or, result, bits);
        }
        result
    }

    /// Gives each lane the byte that holds its bit, and tests that.
    pub(in crate::legalize) fn integer_to_mask(&mut self, bits: Value, ty: Type) -> Value {
        let spread = if ty.lanes() <= 8 {
            let lanes = self.part_types(ty)[0];
            let bits = self.cast(AnyExt, bits, lanes.element());
            self.splat(lanes, bits)
        } else {
            let width = ty.lanes().next_multiple_of(64);
            let bits = self.cast(AnyExt, bits, Type::int(width));
            let bytes = self.bitcast(bits, Type::I8.vector(width / 8));
            self.permute(bytes, &(0..ty.lanes() as i32).map(|lane| lane / 8).collect::<Vec<_>>())
        };
        let weights = self.constant_lanes(self.ty(spread), |lane| 1 << (lane % 8));
        let own = self.binary(And, spread, weights);
        self.icmp_imm(IntPredicate::Ne, own, 0)
    }
}
