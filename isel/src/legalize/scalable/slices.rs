//! Cutting scalable vectors and laying them end to end. Every count of lanes here is a multiple of `vscale`.

use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, Type, Value};

use super::containers;
use crate::legalize::{Lowering, Parts};
use crate::representation::vector_registers;

/// The lanes of `vector` from `first` on, which go to lane `at` of a result and last until the next run does.
#[derive(Clone, Copy)]
struct Run {
    at: u32,
    vector: Value,
    first: u32,
}

impl Lowering<'_, '_> {
    /// Some lanes of a vector. Those past its end are undefined.
    pub(in crate::legalize) fn scalable_slice(&mut self, x: Value, first: u32, lanes: u32) -> Value {
        if first == 0 && lanes == self.ty(x).lanes() {
            return x;
        }
        self.join_runs(self.ty(x).with_lanes(lanes), &[Run { at: 0, vector: x, first }])
    }

    /// The first lanes of equal vectors laid end to end.
    pub(super) fn end_to_end(&mut self, ty: Type, pieces: &[Value]) -> Value {
        let lanes = self.ty(pieces[0]).lanes();
        let runs: Vec<Run> =
            (0..).zip(pieces).map(|(index, &vector)| Run { at: index * lanes, vector, first: 0 }).collect();
        self.join_runs(ty, &runs)
    }

    /// `x` with `part` in place of its lanes from `at` on.
    pub(super) fn replace_slice(&mut self, x: Value, part: Value, at: u32) -> Value {
        let (ty, end) = (self.ty(x), at + self.ty(part).lanes());
        let runs = [
            Run { at: 0, vector: x, first: 0 },
            Run { at, vector: part, first: 0 },
            Run { at: end, vector: x, first: end },
        ];
        self.join_runs(ty, &runs[..if end < ty.lanes() { 3 } else { 2 }])
    }

    fn join_runs(&mut self, ty: Type, runs: &[Run]) -> Value {
        let (count, part) = vector_registers(ty);
        let registers: Parts =
            (0..count).map(|index| self.register_from_runs(part, runs, index * part.lanes())).collect();
        if registers.iter().all(|&register| register == registers[0] && self.function.op(register).is_constant()) {
            return self.function.constant_member(registers[0], 0, ty);
        }
        self.assemble(ty, registers)
    }

    fn register_from_runs(&mut self, ty: Type, runs: &[Run], at: u32) -> Value {
        let index = runs.partition_point(|run| run.at <= at) - 1;
        let (run, lanes) = (runs[index], ty.lanes());
        if runs.get(index + 1).is_none_or(|next| next.at >= at + lanes) {
            return self.register_of(ty, run.vector, run.first + at - run.at);
        }
        if lanes > 2 {
            let [low, high] =
                [0, lanes / 2].map(|offset| self.register_from_runs(ty.with_lanes(lanes / 2), runs, at + offset));
            return self.pack(low, high);
        }
        let [low, high] = [(run, at), (runs[index + 1], at + 1)]
            .map(|(run, at)| self.register_of(ty, run.vector, run.first + at - run.at));
        let wanted = self.lanes_below(ty, 1);
        self.splice_by(wanted, low, high)
    }

    /// The legal vector of type `ty` that has the lanes of `x` from `first` on.
    fn register_of(&mut self, ty: Type, x: Value, first: u32) -> Value {
        let (lanes, own) = (ty.lanes(), vector_registers(self.ty(x)).1.lanes());
        if first >= self.ty(x).lanes() {
            return self.function.poison(ty);
        }
        if self.function.op(x).is_constant() {
            return self.function.constant_member(x, 0, ty);
        }
        if ty.bits() > 1 && self.defined_by::<1>(x, Splat).is_some() {
            // A splat fills its whole register with the element.
            let register = self.part(x, 0);
            return self.reinterpret(register, ty);
        }
        if !first.is_multiple_of(lanes) {
            let [low, high] = [0, lanes].map(|offset| self.register_of(ty, x, first - first % lanes + offset));
            let skipped = self.lanes_below(ty, first % lanes);
            let wanted = self.not(skipped);
            return self.splice_by(wanted, low, high);
        }
        if lanes == own {
            self.part(x, (first / lanes) as usize)
        } else if lanes < own {
            let whole = self.register_of(ty.with_lanes(2 * lanes), x, first - first % (2 * lanes));
            self.unpack(whole)[(first / lanes % 2) as usize]
        } else {
            let [low, high] =
                [0, lanes / 2].map(|offset| self.register_of(ty.with_lanes(lanes / 2), x, first + offset));
            self.pack(low, high)
        }
    }

    /// The lanes of `low` in the one run that `wanted` marks, and then as many of `high` as fit.
    pub(super) fn splice_by(&mut self, wanted: Value, low: Value, high: Value) -> Value {
        let ty = self.ty(low);
        let movable = if ty.bits() == 1 { containers(ty) } else { ty };
        let [low, high] = [low, high].map(|x| self.cast(AnyExt, x, movable));
        let spliced = self.move_lanes(Op::ZSplice, movable, &[low, wanted, high]);
        self.cast(Trunc, spliced, ty)
    }

    /// The lower and upper lanes of a register, in containers twice as wide.
    fn unpack(&mut self, x: Value) -> [Value; 2] {
        if let Some(&halves) = self.state.scalable.halves.get(&x) {
            return halves;
        }
        let ty = self.ty(x).with_lanes(self.ty(x).lanes() / 2);
        if self.function.op(x).is_constant() {
            return [self.function.constant_member(x, 0, ty); 2];
        }
        let rows = if ty.bits() == 1 { [Op::PUnpklo, Op::PUnpkhi] } else { [Op::ZUunpklo, Op::ZUunpkhi] };
        let emit = |this: &mut Self| rows.map(|row| this.move_lanes(row, ty, &[x]));
        let Some(halves) = self.after(x, emit) else { return emit(self) };
        self.state.scalable.halves.insert(x, halves);
        halves
    }

    /// Two registers as one, with containers half as wide.
    fn pack(&mut self, low: Value, high: Value) -> Value {
        let ty = self.ty(low).with_lanes(2 * self.ty(low).lanes());
        let defined = |x: Value, other: Value| if self.function.op(x) == Poison { other } else { x };
        let (low, high) = (defined(low, high), defined(high, low));
        if low == high && self.function.op(low).is_constant() {
            return self.function.constant_member(low, 0, ty);
        }
        if matches!(self.machine_row(low), Some(Op::PUnpklo | Op::ZUunpklo)) {
            let whole = self.function.operand(low, 0);
            if self.state.scalable.halves.get(&whole) == Some(&[low, high]) {
                return whole;
            }
        }
        let whole = self.move_lanes(if ty.bits() == 1 { Op::PUzp1 } else { Op::ZUzp1 }, ty, &[low, high]);
        self.state.scalable.halves.insert(whole, [low, high]);
        whole
    }

    /// Whether a predicate was packed from two others, so that its halves cost nothing.
    pub(super) fn is_packed_predicate(&self, x: Value) -> bool {
        self.machine_row(x) == Some(Op::PUzp1) && self.state.scalable.halves.contains_key(&x)
    }
}
