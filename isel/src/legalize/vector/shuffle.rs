//! Shuffles, split so that each takes two registers and gives one; and the operations that are shuffles in disguise.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Value};
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};
use crate::representation::{Representation, vector_registers};

/// Where a lane comes from: a register and a lane of it.
type Source = Option<(Value, i32)>;

impl Lowering<'_, '_> {
    /// The lanes that `mask` picks from one vector.
    pub(in crate::legalize) fn permute(&mut self, x: Value, mask: &[i32]) -> Value {
        let poison = self.function.poison(self.ty(x));
        self.shuffle(x, poison, mask)
    }

    /// `count` lanes from `first` on. Those past the end are undefined.
    pub(in crate::legalize) fn slice(&mut self, x: Value, first: u32, count: u32) -> Value {
        if self.ty(x).is_scalable() {
            return self.scalable_slice(x, first, count);
        }
        let lanes = self.ty(x).lanes();
        if first == 0 && count == lanes {
            return x;
        }
        let mask = (first..first + count).map(|lane| if lane < lanes { lane as i32 } else { -1 });
        self.permute(x, &mask.collect::<SmallVec<i32, 16>>())
    }

    /// Vectors of one type, end to end.
    pub(in crate::legalize) fn concatenate(&mut self, vectors: &[Value]) -> Value {
        if let [only] = *vectors {
            return only;
        }
        let (front, back) = vectors.split_at(vectors.len().div_ceil(2));
        let (front, back) = (self.concatenate(front), self.concatenate(back));
        let lanes = self.ty(front).lanes() + self.ty(back).lanes();
        let back = self.slice(back, 0, self.ty(front).lanes());
        self.shuffle(front, back, &(0..lanes as i32).collect::<Vec<_>>())
    }

    pub(super) fn lower_shuffle(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        let mask: SmallVec<i32, 16> = self.function.shuffle_mask_at(op.payload, to.lanes()).into();
        let locate = |index: i32| {
            Some(([x, y][u32::try_from(index).ok()? as usize / from.lanes() as usize], index as u32 % from.lanes()))
        };
        if [from, to].iter().any(|&ty| self.model.represent(ty) == Representation::Lanes) {
            let poison = self.function.poison(to.element());
            let lanes = mask
                .iter()
                .map(|&index| locate(index).map_or(poison, |(vector, lane)| self.extract_lane(vector, lane)));
            let lanes: Parts = lanes.collect();
            return Some(self.vector_of(to, &lanes));
        }
        if from.bits() == 1 {
            let bits = self.common_mask_bits(&[x, y], to.lanes());
            let [x, y] = [x, y].map(|operand| self.mask_lanes(operand, bits));
            let lanes = self.shuffle(x, y, &mask);
            return Some(self.mask_of(lanes));
        }
        if self.model.is_legal(from) && self.model.is_legal(to) {
            return None;
        }
        let (source_lanes, result_lanes) = (vector_registers(from).1.lanes(), vector_registers(to).1.lanes() as usize);
        let registers = mask.chunks(result_lanes).map(|mask| {
            let mut source = |index: i32| {
                let (vector, lane) = locate(index)?;
                let register = self.part(vector, (lane / source_lanes) as usize);
                (!self.function.is_undefined(register)).then_some((register, (lane % source_lanes) as i32))
            };
            let mut sources: SmallVec<Source, 16> = mask.iter().map(|&index| source(index)).collect();
            sources.resize(result_lanes, None);
            self.collect_lanes(&mut sources).unwrap_or_else(|| self.function.poison(to.vector(result_lanes as u32)))
        });
        let registers = registers.collect();
        Some(self.assemble(to, registers))
    }

    /// One register from lanes of several, unless all are undefined.
    fn collect_lanes(&mut self, sources: &mut [Source]) -> Option<Value> {
        loop {
            let first = sources.iter().flatten().next()?.0;
            let second = sources.iter().flatten().find(|source| source.0 != first).map_or(first, |source| source.0);
            let lanes = self.ty(first).lanes() as i32;
            let index = |source: &Source| match *source {
                Some((register, lane)) if register == first => lane,
                Some((register, lane)) if register == second => lanes + lane,
                _ => -1,
            };
            let mut mask: SmallVec<i32, 16> = sources.iter().map(index).collect();
            if sources.iter().flatten().all(|source| source.0 == first || source.0 == second) {
                let in_place =
                    mask.len() == lanes as usize && (0..).zip(&mask).all(|(lane, &from)| from == lane || from < 0);
                return Some(if in_place { first } else { self.shuffle(first, second, &mask) });
            }
            // Put the lanes of two registers in their final places, which leaves one register fewer.
            mask.resize(lanes as usize, -1);
            let merged = self.shuffle(first, second, &mask);
            for (lane, source) in (0..).zip(sources.iter_mut()).filter(|(lane, _)| mask[*lane as usize] >= 0) {
                *source = Some((merged, lane));
            }
        }
    }

    /// An operation that is a shuffle by a mask that its type gives.
    pub(super) fn rearrange(&mut self, op: Operation, args: &[Value]) -> Value {
        let (x, lanes) = (args[0], self.ty(args[0]).lanes() as i32);
        let mask = |length: u32, index: &dyn Fn(i32) -> i32| (0..length as i32).map(index).collect::<Vec<_>>();
        match op.op {
            ExtractVector => self.slice(x, op.payload, op.ty.lanes()),
            InsertVector => {
                let range = op.payload as i32..(op.payload + self.ty(args[1]).lanes()) as i32;
                let part = self.slice(args[1], 0, op.ty.lanes());
                self.shuffle(
                    x,
                    part,
                    &mask(op.ty.lanes(), &|i| if range.contains(&i) { lanes + i - range.start } else { i }),
                )
            }
            Reverse => self.permute(x, &mask(op.ty.lanes(), &|i| lanes - 1 - i)),
            Splice => self.shuffle(x, args[1], &mask(op.ty.lanes(), &|i| i + (op.payload as i32).rem_euclid(lanes))),
            Interleave => {
                let (all, factor) = (self.concatenate(args), args.len() as i32);
                self.permute(all, &mask(op.ty.lanes(), &|i| i % factor * lanes + i / factor))
            }
            _ => {
                let factor = self.part_types(op.ty).len() as i32;
                let members =
                    (0..factor).map(|member| self.permute(x, &mask((lanes / factor) as u32, &|i| i * factor + member)));
                let members = members.collect();
                self.assemble(op.ty, members)
            }
        }
    }
}
