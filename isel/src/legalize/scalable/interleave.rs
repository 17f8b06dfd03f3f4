//! Interleaving and its opposite. Even factors halve by `zip` and `uzp`; odd ones look lanes up with `tbl`.

use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Type, Value};
use smallvec::SmallVec;

use super::containers;
use crate::legalize::{Lowering, Parts};
use crate::representation::{container_arrangement, is_legal, vector_registers};

impl Lowering<'_, '_> {
    pub(super) fn interleave_scalable(&mut self, members: &[Value]) -> Value {
        let member = self.ty(members[0]);
        let ty = member.with_lanes(member.lanes() * members.len() as u32);
        if members.iter().all(|&other| other == members[0]) {
            if self.function.op(members[0]).is_constant() {
                return self.function.constant_member(members[0], 0, ty);
            }
            if let Some([scalar]) = self.defined_by(members[0], Splat) {
                return self.splat(ty, scalar);
            }
        }
        match *members {
            [only] => only,
            [x, y] => self.zip(ty, x, y),
            _ if members.len().is_multiple_of(2) => {
                let [even, odd] = [0, 1].map(|first| members.iter().copied().skip(first).step_by(2).collect::<Parts>());
                let (even, odd) = (self.interleave_scalable(&even), self.interleave_scalable(&odd));
                self.zip(ty, even, odd)
            }
            _ => self.interleave_by_table(ty, members),
        }
    }

    fn zip(&mut self, ty: Type, x: Value, y: Value) -> Value {
        let (count, part) = vector_registers(self.ty(x));
        let [transpose, low, high] =
            if ty.bits() == 1 { [Op::PTrn1, Op::PZip1, Op::PZip2] } else { [Op::ZTrn1, Op::ZZip1, Op::ZZip2] };
        if is_legal(self.ty(x)) && is_legal(ty) {
            // The upper half of each container is free for the other member.
            return self.move_lanes(transpose, ty, &[x, y]);
        }
        let mut pieces = Parts::new();
        for index in 0..count as usize {
            let operands = [x, y].map(|member| self.part(member, index));
            pieces.extend([low, high].map(|row| self.move_lanes(row, part, &operands)));
        }
        self.end_to_end(ty, &pieces)
    }

    pub(super) fn deinterleave_scalable(&mut self, x: Value, factor: u32) -> Parts {
        if factor == 1 {
            return SmallVec::from([x]);
        }
        let (made, members) = self.definition(x);
        if made.op == Interleave && members.len() == factor as usize {
            return members;
        }
        if let Some(members) = self.load_structures(x, factor) {
            return members;
        }
        if !factor.is_multiple_of(2) {
            return self.deinterleave_by_table(x, factor);
        }
        let [even, odd] = self.unzip(x).map(|half| self.deinterleave_scalable(half, factor / 2));
        even.into_iter().zip(odd).flat_map(<[Value; 2]>::from).collect()
    }

    fn unzip(&mut self, x: Value) -> [Value; 2] {
        let (whole, is_predicate) = (self.ty(x), self.ty(x).bits() == 1);
        let ty = whole.with_lanes(whole.lanes() / 2);
        if is_legal(whole) && is_legal(ty) {
            let row = if is_predicate { Op::PTrn2 } else { Op::ZTrn2 };
            return [self.reinterpret(x, ty), self.machine_in(row, container_arrangement(whole), ty, &[x, x])];
        }
        let (count, part) = vector_registers(ty);
        let rows = if is_predicate { [Op::PUzp1, Op::PUzp2] } else { [Op::ZUzp1, Op::ZUzp2] };
        let sources = (0..2 * count).map(|index| {
            let slice = self.scalable_slice(x, index * part.lanes(), part.lanes());
            self.part(slice, 0)
        });
        let sources: Parts = sources.collect();
        rows.map(|row| {
            let registers = sources.chunks(2).map(|pair| self.move_lanes(row, part, pair)).collect();
            self.assemble(ty, registers)
        })
    }

    /// Lane `g` of the result is lane `g / factor` of member `g % factor`.
    fn interleave_by_table(&mut self, ty: Type, members: &[Value]) -> Value {
        let (member, factor) = (self.ty(members[0]), members.len() as i64);
        let (piece, mut pieces) = (table_piece(member), Parts::new());
        let indices = (0..members.len() as u32).map(|register| {
            let lanes = self.lane_numbers_from(piece, register);
            let (index, owner) = (self.binary_imm(UDiv, lanes, factor), self.binary_imm(URem, lanes, factor));
            let nowhere = self.int(self.ty(index), -1);
            let for_member = |member| {
                let is_own = self.icmp_imm(IntPredicate::Eq, owner, member);
                self.select(is_own, index, nowhere)
            };
            (0..factor).map(for_member).collect()
        });
        let indices: Vec<Parts> = indices.collect();
        for first in (0..member.lanes()).step_by(piece.lanes() as usize) {
            let sources: Parts = members.iter().map(|&x| self.table_source(x, first, piece)).collect();
            pieces.extend(indices.iter().map(|indices| self.look_up(piece, &sources, indices)));
        }
        self.end_to_end(ty, &pieces)
    }

    /// Lane `i` of member `m` is lane `i * factor + m` of the whole.
    fn deinterleave_by_table(&mut self, x: Value, factor: u32) -> Parts {
        let member = self.ty(x).with_lanes(self.ty(x).lanes() / factor);
        let piece = table_piece(member);
        let steps = self.lane_numbers_from(piece, 0);
        let steps = self.binary_imm(Mul, steps, factor.into());
        let sources = (0..member.lanes().next_multiple_of(piece.lanes()) * factor).step_by(piece.lanes() as usize);
        let sources: Parts = sources.map(|first| self.table_source(x, first, piece)).collect();
        let members = (0..factor).map(|index| {
            let lanes = self.binary_imm(Add, steps, index.into());
            let indices = (0..factor).map(|register| {
                let skipped = self.splat_of_lanes(containers(piece), register * piece.lanes());
                self.binary(Sub, lanes, skipped)
            });
            let indices: Parts = indices.collect();
            let pieces: Parts =
                sources.chunks(factor as usize).map(|group| self.look_up(piece, group, &indices)).collect();
            self.end_to_end(member, &pieces)
        });
        members.collect()
    }

    /// The numbers that the lanes of a piece have when so many others come before it.
    fn lane_numbers_from(&mut self, piece: Type, before: u32) -> Value {
        let (steps, first) = (
            self.op(StepVector, containers(piece), &[]),
            self.splat_of_lanes(containers(piece), before * piece.lanes()),
        );
        self.binary(Add, steps, first)
    }

    /// A piece of `x` as integers that fill their containers.
    fn table_source(&mut self, x: Value, first: u32, piece: Type) -> Value {
        let slice = self.scalable_slice(x, first, piece.lanes());
        let register = self.part(slice, 0);
        if piece.bits() == 1 {
            self.cast(AnyExt, register, containers(piece))
        } else {
            self.reinterpret(register, containers(piece))
        }
    }

    /// The lanes that indices pick from their sources. `tbl` gives zero for an index out of range, as all but one are.
    fn look_up(&mut self, piece: Type, sources: &[Value], indices: &[Value]) -> Value {
        let found = sources
            .iter()
            .zip(indices)
            .map(|(&source, &index)| self.machine(Op::ZTbl, containers(piece), &[source, index]));
        let found = found.collect();
        let lanes = self.combine_as_tree(Or, found);
        if piece.bits() == 1 { self.cast(Trunc, lanes, piece) } else { self.reinterpret(lanes, piece) }
    }
}

/// The legal type in which a member is looked up. Containers of one byte could not number the lanes of several
/// registers.
fn table_piece(member: Type) -> Type {
    let part = vector_registers(member).1;
    part.with_lanes(part.lanes().min(8))
}
