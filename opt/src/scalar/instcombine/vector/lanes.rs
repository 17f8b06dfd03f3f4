//! Work on single lanes.

use mcc_ir::{Build, Kind, Opcode, Value};
use smallvec::SmallVec;

use crate::Target;
use crate::scalar::instcombine::Combiner;
use crate::scalar::instcombine::aggregates::MAX_INSERTIONS;

/// Where the contents of a lane come from.
enum Source {
    Scalar(Value),
    Lane(Value, u32),
}

impl Combiner<'_, '_> {
    /// The vector and the lane of an extraction at a constant index that is in range.
    pub(super) fn as_lane(&self, value: Value) -> Option<(Value, u32)> {
        let (vector, lane) = self.with_number(value, Opcode::ExtractElement)?;
        (lane < self.ty(vector).lanes().into()).then_some((vector, lane as u32))
    }

    /// Follows a lane back through insertions and shuffles.
    fn trace_lane(&mut self, mut vector: Value, mut lane: u32) -> Source {
        let element = self.ty(vector).element();
        for _ in 0..MAX_INSERTIONS {
            match self.function.op(vector) {
                op if op.is_constant() => {
                    return Source::Scalar(self.function.constant_member(vector, lane as usize, element));
                }
                Opcode::Splat => return Source::Scalar(self.function.operand(vector, 0)),
                Opcode::InsertElement => match self.number(self.function.operand(vector, 2)) {
                    Some(index) if index == lane.into() => return Source::Scalar(self.function.operand(vector, 1)),
                    Some(_) => vector = self.function.operand(vector, 0),
                    None => break,
                },
                Opcode::Shuffle => {
                    let Ok(picked) = u32::try_from(self.function.shuffle_mask(vector)[lane as usize]) else {
                        return Source::Scalar(self.function.poison(element));
                    };
                    let count = self.ty(self.function.operand(vector, 0)).lanes();
                    (vector, lane) = (self.function.operand(vector, (picked / count) as usize), picked % count);
                }
                _ => break,
            }
        }
        Source::Lane(vector, lane)
    }

    /// Takes a lane from where it was first made.
    pub(in crate::scalar::instcombine) fn known_lane(&mut self, extraction: Value) -> Option<Value> {
        let (vector, lane) = self.as_lane(extraction)?;
        match self.trace_lane(vector, lane) {
            Source::Scalar(scalar) => Some(scalar),
            Source::Lane(source, lane) => (source != vector).then(|| self.extract_lane(source, lane)),
        }
    }

    /// `extract(load p, k)  →  load (p + k * size)`, where the vector was loaded, so that no store comes between.
    pub(super) fn load_one_lane(&mut self, extraction: Value) -> Option<Value> {
        let (vector, lane) = self.as_lane(extraction)?;
        let ([address], load) = (self.matches(vector, Opcode::Load)?, self.function[vector].operation());
        let layout = self.module.types.data_layout();
        let bits = layout.bits(load.ty);
        if !self.has_one_use(vector) || load.is_volatile() || bits < 8 || !bits.is_power_of_two() {
            return None;
        }
        let offset = lane * bits / 8;
        let index_type = mcc_ir::Type::int(layout.pointer(self.ty(address)).index_bits);
        Some(self.at(self.function.insert_point_before(vector)?, |this| {
            let index = this.int(index_type, offset.into());
            let address = if offset == 0 { address } else { this.ptr_add(address, index, 1) };
            this.load(load.ty.element(), address, load.align.at_offset(offset.into()))
        }))
    }

    /// `extract(a op b, k)  →  extract(a, k) op extract(b, k)`, if at most one extraction is left.
    pub(super) fn compute_one_lane(&mut self, extraction: Value) -> Option<Value> {
        let (vector, lane) = self.as_lane(extraction)?;
        let operation = self.function[vector].operation();
        let is_here = self.function[vector].block == self.function[extraction].block;
        if !operation.op.is_lanewise() || operation.op == Opcode::Select || !self.has_one_use(vector) || !is_here {
            return None;
        }
        let mut sources = SmallVec::<Source, 3>::new();
        for index in 0..self.function.operands(vector).len() {
            sources.push(self.trace_lane(self.function.operand(vector, index), lane));
        }
        if sources.iter().filter(|source| matches!(source, Source::Lane(..))).count() > 1 {
            return None;
        }
        let scalar = |source| match source {
            Source::Scalar(scalar) => scalar,
            Source::Lane(vector, lane) => self.extract_lane(vector, lane),
        };
        let operands: SmallVec<Value, 3> = sources.into_iter().map(scalar).collect();
        Some(self.emit(operation.with_type(operation.ty.element()), &operands))
    }

    /// `extract(a, k) op extract(b, k)  →  extract(a op b, k)`, for what takes one instruction on one register.
    pub(super) fn compute_before_extracting(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], operation) = (self.function.args(inst), self.function[inst].operation());
        let ((a, lane), (b, other_lane)) = (self.as_lane(x)?, self.as_lane(y)?);
        let ty = self.ty(a);
        let pays = match operation.op {
            Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or | Opcode::Xor => matches!(ty.bits(), 8 | 16 | 32 | 64),
            Opcode::Mul => matches!(ty.bits(), 8 | 16 | 32),
            // Lane 0 of a floating-point vector is the scalar already.
            Opcode::FAdd | Opcode::FSub | Opcode::FMul => lane != 0 && matches!(ty.kind(), Kind::Float | Kind::Double),
            _ => false,
        };
        let is_register =
            !ty.is_scalable() && [Target::VECTOR_BITS / 2, Target::VECTOR_BITS].contains(&ty.total_bits());
        (pays && is_register && lane == other_lane && self.ty(b) == ty && self.has_one_use(x) && self.has_one_use(y))
            .then(|| {
                let whole = self.emit(operation.with_type(ty), &[a, b]);
                self.extract_lane(whole, lane)
            })
    }

    /// `splat(a) op splat(b)  →  splat(a op b)`, if that saves a splat.
    pub(super) fn compute_before_splatting(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], operation) = (self.function.args(inst), self.function[inst].operation());
        let ([a], [b]) = (self.matches(x, Opcode::Splat)?, self.matches(y, Opcode::Splat)?);
        (self.has_one_use(x) && self.has_one_use(y) && operation.ty.bits() > 1).then(|| {
            let scalar = self.emit(operation.with_type(operation.ty.element()), &[a, b]);
            self.splat(operation.ty, scalar)
        })
    }
}
