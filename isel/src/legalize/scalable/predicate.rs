//! Predicates: making them from counts, combining them and testing them.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Type, Value};

use super::SVBOOL;
use super::lanewise::promoted;
use crate::legalize::Lowering;
use crate::patterns::{LaneTest, has_clear_gaps};
use crate::representation::{is_legal, vector_registers};

impl Lowering<'_, '_> {
    /// The predicate for every lane of `ty`.
    pub(super) fn all_lanes(&mut self, ty: Type) -> Value {
        self.int(ty.with_element(Type::I1), -1)
    }

    /// The predicate for the first `count` lanes of `ty`.
    pub(super) fn first_lanes(&mut self, ty: Type, count: Value) -> Value {
        let zero = self.int(self.ty(count), 0);
        self.op(ActiveLaneMask, ty.with_element(Type::I1), &[zero, count])
    }

    /// The predicate for the first `count` times `vscale` lanes of `ty`.
    pub(super) fn lanes_below(&mut self, ty: Type, count: u32) -> Value {
        let count = self.vscale_times(count.into());
        self.first_lanes(ty, count)
    }

    /// Some lanes of a mask, where those past its end are false.
    pub(super) fn mask_slice(&mut self, mask: Value, first: u32, lanes: u32) -> Value {
        let (slice, rest) = (self.scalable_slice(mask, first, lanes), self.ty(mask).lanes() - first);
        if rest >= lanes {
            return slice;
        }
        let valid = self.lanes_below(self.ty(slice), rest);
        self.binary(And, slice, valid)
    }

    pub(super) fn lower_lane_mask(&mut self, ty: Type, base: Value, end: Value) -> Option<Value> {
        let (counter, (count, part)) = (self.ty(base), vector_registers(ty));
        if is_legal(ty) && matches!(counter.bits(), 32 | 64) {
            return None;
        }
        let [base, end] = if counter.bits() > 64 {
            let rest = self.binary(USubSat, end, base);
            [self.int(Type::I64, 0), self.clamp(rest, false, Type::I64)]
        } else {
            [base, end].map(|bound| self.cast(ZExt, bound, Type::I64))
        };
        let registers = (0..count).map(|index| {
            // The end seldom changes in a loop, so it is the one to move.
            let lowered = |this: &mut Self| {
                let skipped = this.vscale_times((index * part.lanes()).into());
                if index == 0 { end } else { this.binary(USubSat, end, skipped) }
            };
            let end = self.after(end, lowered).unwrap_or_else(|| lowered(self));
            self.op(ActiveLaneMask, part, &[base, end])
        });
        let registers = registers.collect();
        Some(self.assemble(ty, registers))
    }

    /// A lane-by-lane operation on predicates.
    pub(super) fn combine_predicates(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let bits = |index: usize| self.function.as_bits(args[index]);
        let (logic, operands) = match op.op {
            And | Mul | UMin | SMax => (And, args),
            Or | UMax | SMin | UAddSat | SAddSat => (Or, args),
            Xor | Add | Sub => (Xor, args),
            Select if bits(2) == Some(0) => (And, &args[..2]),
            Select if bits(1) == Some(1) => (Or, &[args[0], args[2]][..]),
            Select | Freeze => (op.op, args),
            _ => return Some(self.in_wider_lanes(op, args, promoted(self.ty(args[0])))),
        };
        if logic != op.op {
            return Some(self.op(logic, op.ty, operands));
        }
        // Masks of wide lanes are packed by their comparisons only to be unpacked by their users.
        let is_constant = |&x: &Value| self.function.op(x).is_constant();
        if !args.iter().all(is_constant) && args.iter().all(|x| is_constant(x) || self.is_packed_predicate(*x)) {
            return Some(self.in_pieces(op.ty, op.ty.lanes() / 2, args, |this, ty, halves| this.op(logic, ty, halves)));
        }
        self.piece_by_piece(op, args)
    }

    /// A predicate as a whole register, with zeros between its lanes.
    pub(super) fn widen_to_svbool(&mut self, x: Value) -> Value {
        let (ty, whole) = (self.ty(x), self.reinterpret(x, SVBOOL));
        if has_clear_gaps(self.function, x, ty.lanes()) {
            return whole;
        }
        let lanes = self.all_lanes(ty);
        let lanes = self.reinterpret(lanes, SVBOOL);
        self.emit_legal(Operation::new(And, SVBOOL), &[whole, lanes])
    }

    /// A whole register as a predicate with fewer lanes.
    pub(super) fn narrow_svbool(&mut self, mut x: Value, ty: Type) -> Value {
        let keeps_lanes = |this: &Self, mask: Value| {
            let function = &*this.function;
            let inner = (function.op(mask) == Bitcast).then(|| function.operand(mask, 0));
            inner.is_some_and(|inner| function.as_bits(inner) == Some(1) && function.ty(inner).lanes() >= ty.lanes())
        };
        if self.function.op(x) == And && keeps_lanes(self, self.function.operand(x, 1)) {
            x = self.function.operand(x, 0);
        }
        self.reinterpret(x, ty)
    }

    /// Whether any, the first or the last of the lanes that `governing` marks is true in a legal predicate.
    pub(super) fn test_lanes(&mut self, mut test: LaneTest, mut governing: Value, mut x: Value) -> Value {
        let (function, lanes) = (&*self.function, self.function.ty(x).lanes());
        if function.as_bits(governing) == Some(1) {
            // A run of true lanes from the start has a first one just if it has any.
            if test == LaneTest::First && function.op(x) == ActiveLaneMask {
                test = LaneTest::Any;
            }
            if test == LaneTest::Any && has_clear_gaps(function, x, lanes) {
                governing = x;
            }
        } else if !has_clear_gaps(function, governing, lanes) {
            (governing, x) = (self.widen_to_svbool(governing), self.reinterpret(x, SVBOOL));
        }

        self.emit_legal(Operation::new(TestLanes, Type::I1).with_payload(test as u32), &[governing, x])
    }

    /// Whether any lane of a mask of any length is true.
    pub(super) fn any_lane(&mut self, mask: Value) -> Value {
        if self.is_packed_predicate(mask) || !is_legal(self.ty(mask)) {
            let lanes = vector_registers(self.ty(mask)).1.lanes() / if is_legal(self.ty(mask)) { 2 } else { 1 };
            let pieces = (0..self.ty(mask).lanes())
                .step_by(lanes as usize)
                .map(|first| self.mask_slice(mask, first, lanes))
                .collect();
            let either = self.combine_as_tree(Or, pieces);
            return self.any_lane(either);
        }
        let all = self.all_lanes(self.ty(mask));
        self.test_lanes(LaneTest::Any, all, mask)
    }

    /// How many lanes of a legal predicate are true.
    pub(super) fn count_lanes(&mut self, x: Value) -> Value {
        self.machine_in(
            mcc_aarch64::table::Op::PCount,
            crate::representation::arrangement_of(self.ty(x)),
            Type::I64,
            &[x, x],
        )
    }
}
