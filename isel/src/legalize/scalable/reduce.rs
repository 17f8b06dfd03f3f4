//! Reductions, to a scalar and to a shorter vector.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Flags, Operation, Type, Value};

use super::packed;
use crate::legalize::{Lowering, Parts};
use crate::representation::{VECTOR_BITS, arrangement_of, is_lane_width, vector_registers};

fn reduction_row(combine: Opcode) -> Option<Op> {
    Some(match combine {
        Add => Op::ZUaddv,
        And => Op::ZAndv,
        Or => Op::ZOrv,
        Xor => Op::ZEorv,
        SMin => Op::ZSminv,
        SMax => Op::ZSmaxv,
        UMin => Op::ZUminv,
        UMax => Op::ZUmaxv,
        FAdd => Op::ZFaddv,
        MinNum => Op::ZFminnmv,
        MaxNum => Op::ZFmaxnmv,
        Minimum => Op::ZFminv,
        Maximum => Op::ZFmaxv,
        _ => return None,
    })
}

/// A factor of a dot product: a narrow vector, and whether it is extended by sign.
type Factor = (Value, bool);

impl Lowering<'_, '_> {
    pub(super) fn reduce_scalable(&mut self, combine: Opcode, x: Value) -> Value {
        let (ty, part) = (self.ty(x), vector_registers(self.ty(x)).1);
        if ty.bits() == 1 {
            return self.reduce_predicate(combine, x);
        }
        if ty.is_float() && !self.has_arithmetic_for(ty) {
            let floats = self.cast(FpExt, x, ty.with_element(Type::FLOAT));
            let result = self.reduce(combine, floats);
            return self.cast(FpTrunc, result, ty.element());
        }
        let Some(row) = reduction_row(combine) else {
            let one =
                if ty.is_float() { self.float_power_of_two(ty.element(), 0, false) } else { self.int(ty.element(), 1) };
            let start = if matches!(combine, Mul | FMul) { one } else { self.extract_lane(x, 0) };
            return self.reduce_in_loop(combine, start, x);
        };
        let (mut registers, mut totals) = (self.parts(x), Parts::new());
        let full = ty.lanes() / part.lanes();
        if let Some(last) = registers.drain(full as usize..).next() {
            let valid = self.lanes_below(part, ty.lanes() % part.lanes());
            totals.push(self.machine_in(row, arrangement_of(part), ty.element(), &[valid, last]));
        }
        if full > 0 {
            let (all, combined) = (self.all_lanes(part), self.combine_as_tree(combine, registers));
            totals.push(self.machine_in(row, arrangement_of(part), ty.element(), &[all, combined]));
        }
        self.combine_as_tree(combine, totals)
    }

    fn reduce_in_loop(&mut self, combine: Opcode, start: Value, x: Value) -> Value {
        self.fold_scalable_lanes(start, self.ty(x).lanes(), &[x], |this, total, lane, _| {
            this.binary(combine, total, lane[0])
        })
    }

    fn reduce_predicate(&mut self, combine: Opcode, x: Value) -> Value {
        match combine {
            Or | UMax | SMin => self.any_lane(x),
            And | Mul | UMin | SMax => {
                let opposite = self.not(x);
                let any_false = self.any_lane(opposite);
                self.not(any_false)
            }
            _ => {
                let (count, part) = vector_registers(self.ty(x));
                let registers =
                    (0..count).map(|index| self.mask_slice(x, index * part.lanes(), part.lanes())).collect();
                let parities = self.combine_as_tree(Xor, registers);
                let count = self.count_lanes(parities);
                self.cast(Trunc, count, Type::I1)
            }
        }
    }

    pub(super) fn reduce_scalable_from(&mut self, op: Operation, start: Value, x: Value) -> Value {
        let (ty, (count, part)) = (self.ty(x), vector_registers(self.ty(x)));
        if op.flags.contains(Flags::REASSOCIATE) {
            return self.reduce_from(op, start, x);
        }
        if op.reduction() != FAdd || !self.has_arithmetic_for(ty) {
            return self.reduce_in_loop(op.reduction(), start, x);
        }
        let all = self.all_lanes(ty);
        (0..count).fold(start, |sum, index| {
            let operands =
                [sum, self.mask_slice(all, index * part.lanes(), part.lanes()), self.part(x, index as usize)];
            self.machine_in(Op::ZFadda, arrangement_of(part), op.ty, &operands)
        })
    }

    /// `sums` plus the lanes of `x` in any grouping, if `x` extends narrower lanes or multiplies such.
    pub(super) fn dot_product(&mut self, sums: Value, x: Value) -> Option<Value> {
        let (ty, factors) = (self.ty(sums), self.dot_factors(x)?);
        let (narrow, is_signed) = (self.ty(factors[0].0), factors[0].1 || factors[1].1);
        let (is_mixed, is_pairwise) = (factors[0].1 != factors[1].1, ty.bits() == 2 * narrow.bits());
        let has_row = match (is_pairwise, is_mixed) {
            (true, _) => self.has(Features::SVE2) && !is_mixed,
            (false, true) => self.has(Features::I8MM) && narrow.bits() == 8,
            (false, false) => narrow.bits() <= 16,
        };
        let wide = packed(Type::int(if is_pairwise { ty.bits() } else { (4 * narrow.bits()).min(64) }));
        let fits = is_lane_width(ty.bits()) && wide.bits() <= ty.bits() && wide.lanes().is_multiple_of(ty.lanes());
        if !has_row || !fits || !narrow.total_bits().is_multiple_of(VECTOR_BITS) {
            return None;
        }
        // Where they differ, the unsigned factor comes first.
        let [first, second] =
            if is_mixed && factors[0].1 { [factors[1].0, factors[0].0] } else { factors.map(|factor| factor.0) };
        Some((0..(narrow.total_bits() / VECTOR_BITS) as usize).fold(sums, |sums, index| {
            // Four products of bytes are far from overflowing a word, so a wider sum can take them from there.
            let start = if wide == ty { sums } else { self.int(wide, 0) };
            let [x, y] = [first, second].map(|factor| self.part(factor, index));
            let dot = match (is_pairwise, is_mixed) {
                (true, _) => self.add_pairs_of_products(start, x, y, is_signed),
                (false, true) => self.machine(Op::ZUsdot, wide, &[start, x, y]),
                (false, false) => self.machine(if is_signed { Op::ZSdot } else { Op::ZUdot }, wide, &[start, x, y]),
            };
            if wide == ty {
                return dot;
            }
            let extended = self.cast(if is_signed { SExt } else { ZExt }, dot, wide.with_element(ty.element()));
            if wide.bits() == ty.bits() {
                self.partial_sums(sums, extended)
            } else {
                self.op(PartialReduceAdd, ty, &[sums, extended])
            }
        }))
    }

    fn add_pairs_of_products(&mut self, sums: Value, x: Value, y: Value, is_signed: bool) -> Value {
        let ty = self.ty(sums);
        if self.function.as_bits(y) == Some(1) {
            let all = self.all_lanes(ty);
            return self.machine(if is_signed { Op::ZSadalpPred } else { Op::ZUadalpPred }, ty, &[sums, all, x]);
        }
        let rows = if is_signed { [Op::ZSmlalb, Op::ZSmlalt] } else { [Op::ZUmlalb, Op::ZUmlalt] };
        rows.into_iter().fold(sums, |sums, row| self.machine(row, ty, &[sums, x, y]))
    }

    fn dot_factors(&mut self, x: Value) -> Option<[Factor; 2]> {
        // A loop with its tail folded in zeroes the inactive products, which is the same as zeroing one factor.
        let masked = self.defined_by(x, Select).filter(|&[_, _, inactive]| self.function.as_bits(inactive) == Some(0));
        let x = masked.map_or(x, |[_, active, _]| active);
        let [left, right] = self.defined_by(x, Mul).unwrap_or_else(|| [x, self.int(self.ty(x), 1)]);
        let (mut narrow, signed) = self.as_extension(left).filter(|factor| is_lane_width(self.ty(factor.0).bits()))?;
        let ty = self.ty(narrow);
        let other =
            [signed, !signed].into_iter().find_map(|signed| Some((self.unextended(right, ty, signed)?, signed)))?;
        if let Some([mask, ..]) = masked.filter(|&[mask, ..]| !self.is_zero_outside(narrow, mask)) {
            let zero = self.int(ty, 0);
            narrow = self.select(mask, narrow, zero);
        }
        Some([(narrow, signed), other])
    }
}
