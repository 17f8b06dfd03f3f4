//! Single lanes: splats, insertions, extractions, by-lane operands and reductions.

use mcc_aarch64::mir::{Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Type, Value};

use crate::representation::RegisterFile;
use crate::select::arrangement_of;
use crate::select::memory::LoadForm;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    /// The vector and lane that a scalar was extracted from.
    #[inline]
    pub(in crate::select) fn as_lane(&self, scalar: Value) -> Option<(Value, u32)> {
        let [vector, lane] = (self.function.op(scalar) == ExtractElement).then(|| self.args(scalar))?;
        Some((vector, self.function.as_bits(lane)? as u32))
    }

    /// Where in a vector register a scalar lies, if it does.
    fn in_vector_register(&self, scalar: Value) -> Option<(Value, u32)> {
        self.as_lane(scalar).or_else(|| self.function.ty(scalar).is_float().then_some((scalar, 0)))
    }

    /// The register and lane that fill every lane of a vector.
    fn as_broadcast(&self, vector: Value) -> Option<(Value, u32)> {
        let function = self.function;
        match function.op(vector) {
            Splat => self.in_vector_register(self.args::<1>(vector)[0]),
            Shuffle => {
                let (mask, sources) = (function.shuffle_mask(vector), self.args::<2>(vector));
                let index = mask
                    .iter()
                    .copied()
                    .max()
                    .filter(|&index| index >= 0 && mask.iter().all(|&it| it == index || it < 0))?;
                let lanes = function.ty(sources[0]).lanes();
                Some((sources[(index as u32 / lanes) as usize], index as u32 % lanes))
            }
            _ => None,
        }
    }

    /// A product as a vector, and the register and lane that it is multiplied by.
    pub(super) fn times_lane(&self, [x, y]: [Value; 2]) -> Option<(Value, Value, u32)> {
        let by_lane = |(x, y): (Value, Value)| self.as_broadcast(y).map(|(source, lane)| (x, source, lane));
        [(x, y), (y, x)].into_iter().find_map(by_lane).filter(|_| self.function.ty(x).bits() > 8)
    }

    pub(super) fn select_splat(&mut self, to: Reg, inst: Value) {
        let ([x], arrangement) = (self.args(inst), arrangement_of(self.function.ty(inst)));
        if self.hand_to_load(to, x, LoadForm::Replicated(arrangement)) {
            return;
        }
        match self.in_vector_register(x) {
            Some((source, lane)) => emit!(self, Op::VDupLane, arrangement, to, self.reg(source), lane),
            None => emit!(self, Op::VDupGeneral, arrangement, to, self.reg_or_zero(x)),
        }
    }

    pub(super) fn select_insert(&mut self, to: Reg, inst: Value) {
        let ([vector, x, lane], ty) = (self.args(inst), self.function.ty(inst));
        let (arrangement, lane) =
            (arrangement_of(ty), self.function.as_bits(lane).expect("legalization leaves constant lanes") as u32);
        let starts_vector = lane == 0 && self.function.is_undefined(self.root(vector));
        let source = match self.in_vector_register(x) {
            Some((source, lane)) => Some((self.reg(source), lane)),
            None => self.loaded_as(x, LoadForm::InVector).map(|reg| (reg, 0)),
        };
        match source {
            // A copy would keep only the source's own bits across a spill, so the other lanes could change between
            // reads.
            Some((source, 0)) if starts_vector && self.function.op(self.root(vector)) == Undef => {
                emit!(self, Op::Opaque, arrangement, to, source)
            }
            Some((source, 0)) if starts_vector => self.copy(to, source, Type::DOUBLE),
            Some((source, from)) => emit!(self, Op::VInsLane, arrangement, to, self.reg(vector), lane, source, from),
            None if starts_vector => {
                emit!(
                    self,
                    Op::FmovFromGeneral,
                    if ty.bits() == 64 { Arrangement::D } else { Arrangement::S },
                    to,
                    self.reg(x)
                )
            }
            None => emit!(self, Op::VInsGeneral, arrangement, to, self.reg(vector), lane, self.reg_or_zero(x)),
        }
    }

    /// `ExtractElement` and `Reduce`.
    pub(in crate::select) fn select_from_lanes(&mut self, to: Reg, inst: Value) {
        let ty = self.function.ty(inst);
        let (vector, lane) = match self.as_lane(inst) {
            Some((vector, lane)) => (self.reg(vector), lane),
            None => (self.reduce_to_first_lane(inst), 0),
        };
        match (RegisterFile::of(ty), lane) {
            (RegisterFile::General, 0) if ty.bits() >= 32 => self.transfer(to, vector, ty),
            (RegisterFile::General, _) => {
                emit!(self, Op::VUmov, Arrangement::neon((ty.bits() / 8).ilog2(), true), to, vector, lane)
            }
            (_, 0) => self.copy(to, vector, ty),
            _ => emit!(self, Op::VMovLane, arrangement_of(ty), to, vector, lane),
        }
    }

    fn reduce_to_first_lane(&mut self, inst: Value) -> Reg {
        let ([x], combine) = (self.args(inst), self.function[inst].reduction());
        let arrangement = arrangement_of(self.function.ty(x));
        // The instructions across all lanes, between two lanes, and between neighbours.
        let (across, pair, neighbours) = match combine {
            Add => (Some(Op::VAddv), (arrangement == Arrangement::V2D).then_some(Op::VAddpScalar), Op::VAddp),
            SMin => (Some(Op::VSminv), None, Op::VSminp),
            SMax => (Some(Op::VSmaxv), None, Op::VSmaxp),
            UMin => (Some(Op::VUminv), None, Op::VUminp),
            UMax => (Some(Op::VUmaxv), None, Op::VUmaxp),
            MinNum => (Some(Op::VFminnmv), Some(Op::VFminnmpScalar), Op::VFminnmp),
            MaxNum => (Some(Op::VFmaxnmv), Some(Op::VFmaxnmpScalar), Op::VFmaxnmp),
            Minimum => (Some(Op::VFminv), Some(Op::VFminpScalar), Op::VFminp),
            Maximum => (Some(Op::VFmaxv), Some(Op::VFmaxpScalar), Op::VFmaxp),
            _ => (None, Some(Op::VFaddpScalar), Op::VFaddp),
        };
        let x = self.reg(x);
        if let Some(op) = if arrangement.lanes() == 2 { pair } else { across } {
            let result = self.new_reg(RegClass::Double);
            emit!(self, op, arrangement, result, x);
            return result;
        }
        (0..arrangement.lanes().ilog2()).fold(x, |x, _| make!(self, neighbours, arrangement, x, x))
    }
}
