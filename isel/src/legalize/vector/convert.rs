//! Vector conversions. NEON doubles or halves the lanes of one register, or converts at one width; the rest are steps.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Kind, Operation, Type, Value};

use crate::legalize::{Lowering, Parts};
use crate::representation::{HALF_VECTOR_BITS, VECTOR_BITS, vector_registers};

impl Lowering<'_, '_> {
    pub(super) fn convert_vector(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        match op.op {
            SExt | AnyExt if from.bits() == 1 => Some(self.mask_lanes(x, to.bits())),
            ZExt if from.bits() == 1 => {
                let lanes = self.mask_lanes(x, to.bits());
                Some(self.binary_imm(And, lanes, 1))
            }
            Trunc if to.bits() == 1 => {
                let bit = self.binary_imm(And, x, 1);
                Some(self.icmp_imm(IntPredicate::Ne, bit, 0))
            }
            FpExt | FpTrunc if from.kind() == Kind::BFloat || to.kind() == Kind::BFloat => {
                Some(self.resize_bfloat(x, to))
            }
            // Two steps would round twice.
            FpTrunc if from.bits() > 2 * to.bits() => Some(self.scalarize(op, &[x])),
            ZExt | SExt | AnyExt | FpExt => self.widen_lanes(op, x),
            Trunc | FpTrunc => self.narrow_lanes(op, x),
            SiToFp | UiToFp => self.integers_to_floats(op, x),
            _ => self.floats_to_integers(op, x),
        }
    }

    fn widen_lanes(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if to.bits() > 2 * from.bits() {
            let step = if to.is_float() { Type::FLOAT } else { Type::int(to.bits() / 2) };
            let x = self.emit(op.with_type(to.with_element(step)), &[x]);
            return Some(self.emit(op, &[x]));
        }
        if from.total_bits() == HALF_VECTOR_BITS {
            return None;
        }
        let ((count, part), lanes) = (vector_registers(to), HALF_VECTOR_BITS / from.bits());
        let registers = (0..count).map(|index| {
            let half = self.slice(x, index * lanes, lanes);
            let wide = self.emit(op.with_type(to.vector(lanes)), &[half]);
            self.slice(wide, 0, part.lanes())
        });
        let registers = registers.collect();
        Some(self.assemble(to, registers))
    }

    fn narrow_lanes(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if from.bits() > 2 * to.bits() {
            let x = self.emit(op.with_type(to.with_element(Type::int(from.bits() / 2))), &[x]);
            return Some(self.emit(op, &[x]));
        }
        if from.total_bits() == VECTOR_BITS {
            return None;
        }
        let lanes = VECTOR_BITS / from.bits();
        let sources: Parts =
            (0..from.lanes().div_ceil(lanes)).map(|index| self.slice(x, index * lanes, lanes)).collect();
        let registers = sources.chunks(2).map(|pair| match *pair {
            [low, high] if op.op == Trunc => self.unzip_halves(low, high, to.vector(2 * lanes)),
            _ => {
                let halves: Parts =
                    pair.iter().map(|&wide| self.emit(op.with_type(to.vector(lanes)), &[wide])).collect();
                let register = self.concatenate(&halves);
                self.slice(register, 0, vector_registers(to).1.lanes())
            }
        });
        let registers = registers.collect();
        Some(self.assemble(to, registers))
    }

    /// Truncating two registers keeps their even narrow lanes; after a shift by half the width, the odd ones.
    fn unzip_halves(&mut self, low: Value, high: Value, ty: Type) -> Value {
        let function = &*self.function;
        let unshifted = |x: Value| {
            let is_shift = matches!(function.op(x), LShr | AShr);
            (is_shift && function.as_bits(function.operand(x, 1)) == Some(ty.bits().into()))
                .then(|| function.operand(x, 0))
        };
        let (sources, first) = unshifted(low).zip(unshifted(high)).map_or(([low, high], 0), |pair| (pair.into(), 1));
        let [low, high] = sources.map(|source| self.bitcast(source, ty));
        self.shuffle(low, high, &(0..ty.lanes() as i32).map(|lane| 2 * lane + first).collect::<Vec<_>>())
    }

    fn integers_to_floats(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if from.bits() > to.bits().max(32) || to.kind() == Kind::BFloat && from.bits() > 16 {
            return Some(self.scalarize(op, &[x]));
        }
        if !self.has_arithmetic_for(to) || from.bits() > to.bits() {
            let floats = self.emit(op.with_type(to.with_element(Type::FLOAT)), &[x]);
            return Some(self.cast(FpTrunc, floats, to));
        }
        if from.bits() < to.bits() {
            let x = self.cast(if op.op == SiToFp { SExt } else { ZExt }, x, to.as_int());
            return Some(self.emit(op, &[x]));
        }
        self.register_by_register(op, &[x])
    }

    fn floats_to_integers(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if !self.has_arithmetic_for(from) || from.bits() < to.bits() {
            let x = self.cast(FpExt, x, from.with_element(if to.bits() == 64 { Type::DOUBLE } else { Type::FLOAT }));
            return Some(self.emit(op, &[x]));
        }
        if from.bits() == to.bits() {
            return self.register_by_register(op, &[x]);
        }
        let wider = self.emit(op.with_type(from.as_int()), &[x]);
        Some(if matches!(op.op, FpToSi | FpToUi) {
            self.cast(Trunc, wider, to)
        } else {
            self.clamp(wider, op.op == FpToSiSat, to)
        })
    }
}
