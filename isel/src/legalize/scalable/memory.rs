//! Contiguous loads and stores. Each register is one predicated access, whose address selection folds.

use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Align, Build, Flags, Operation, Type, Value};

use super::{SVBOOL, packed};
use crate::legalize::{Lowering, Parts};
use crate::representation::{
    VECTOR_BITS, container_arrangement, has_odd_lanes, is_lane_width, is_legal, vector_registers,
};

// By the logarithm of the size in memory.
const LOADS: [Op; 4] = [Op::ZLd1b, Op::ZLd1h, Op::ZLd1w, Op::ZLd1d];
const SIGNED_LOADS: [Op; 3] = [Op::ZLd1sb, Op::ZLd1sh, Op::ZLd1sw];
const STORES: [Op; 4] = [Op::ZSt1b, Op::ZSt1h, Op::ZSt1w, Op::ZSt1d];
// By the number of members, from two.
const STRUCTURE_LOADS: [Op; 3] = [Op::ZLd2, Op::ZLd3, Op::ZLd4];
const STRUCTURE_STORES: [Op; 3] = [Op::ZSt2, Op::ZSt3, Op::ZSt4];

fn size_log2(ty: Type) -> usize {
    (ty.bits() / 8).ilog2() as usize
}

/// A row that does part of the access `model`. Nothing moves after legalization, so a load needs no effects to stay
/// in order, and without them it goes if nothing uses it.
pub(super) fn access(model: Operation, row: Op, arrangement: Arrangement, ty: Type) -> Operation {
    let op = if ty == Type::VOID || model.is_volatile() { MachineAccess } else { Machine };
    Operation::new(op, ty)
        .with_payload(row.pack(arrangement))
        .with_flags(model.flags & Flags::VOLATILE)
        .with_align(model.align)
}

/// Whether interleaved members of this type can be loaded and stored a register at a time.
fn is_structure_member(member: Type, factor: usize) -> bool {
    (2..=4).contains(&factor) && is_lane_width(member.bits()) && member.total_bits().is_multiple_of(VECTOR_BITS)
}

impl Lowering<'_, '_> {
    pub(super) fn lower_contiguous(&mut self, op: Operation, args: &[Value]) -> Value {
        let loads = matches!(op.op, Load | MaskedLoad);
        let (address, ty) = (args[0], if loads { op.ty } else { self.ty(args[1]) });
        let mask = match op.op {
            MaskedLoad => args[1],
            MaskedStore => args[2],
            _ => self.all_lanes(ty),
        };
        let is_whole = self.function.as_bits(mask) == Some(1);
        if has_odd_lanes(ty) || ty.bits() == 1 && !is_whole {
            return self.unsupported(format_args!("this access to `{ty:?}`"), op.ty);
        }
        if ty.bits() == 1 {
            return if loads { self.load_predicates(op, address) } else { self.store_predicates(op, address, args[1]) };
        }
        if self.needs_aligned_access() && op.align.bytes() < u64::from(ty.bits() / 8) {
            return self.unsupported("a misaligned access to a scalable vector under +strict-align", op.ty);
        }
        if !loads {
            self.store_registers(op, address, args[1], mask);
            return self.nothing();
        }
        let loaded = self.load_registers(op, address, mask, ty, LOADS[size_log2(ty)]);
        if op.op == Load { loaded } else { self.merge_inactive(mask, loaded, args[2]) }
    }

    /// A load zeroes its inactive lanes; this gives them what they should have.
    pub(super) fn merge_inactive(&mut self, mask: Value, loaded: Value, inactive: Value) -> Value {
        if self.is_zero_or_undefined(inactive) { loaded } else { self.select(mask, loaded, inactive) }
    }

    /// Whether `x` is loaded under `mask`, and so zero in the other lanes.
    pub(super) fn is_zero_outside(&self, x: Value, mask: Value) -> bool {
        self.defined_by(x, MaskedLoad)
            .is_some_and(|[_, own, inactive]| own == mask && self.is_zero_or_undefined(inactive))
    }

    fn is_zero_or_undefined(&self, x: Value) -> bool {
        self.function.as_bits(x) == Some(0) || self.function.is_undefined(x)
    }

    /// `address` plus `vscale` times so many bytes.
    pub(super) fn scalable_offset(&mut self, address: Value, bytes: u64) -> Value {
        let offset = self.vscale_times(bytes as i64);
        self.ptr_add(address, offset, 1)
    }

    /// The predicate, base and offset that end the operands of an access to `lanes` lanes from `first` on.
    fn location(&mut self, address: Value, mask: Value, first: u32, lanes: u32, lane_size: u32) -> [Value; 3] {
        [
            self.mask_slice(mask, first, lanes),
            self.scalable_offset(address, (first * lane_size).into()),
            self.int(Type::I32, 0),
        ]
    }

    /// Loads the lanes that `model` names by a row that may extend them to those of `ty`.
    fn load_registers(&mut self, model: Operation, address: Value, mask: Value, ty: Type, row: Op) -> Value {
        let (count, part) = vector_registers(ty);
        let registers = (0..count).map(|index| {
            let operands = self.location(address, mask, index * part.lanes(), part.lanes(), model.ty.bits() / 8);
            self.emit_legal(access(model, row, container_arrangement(part), part), &operands)
        });
        let registers = registers.collect();
        self.assemble(ty, registers)
    }

    fn store_registers(&mut self, model: Operation, address: Value, x: Value, mask: Value) {
        let (made, members) = self.definition(x);
        if made.op == Interleave
            && let Some(mask) = self.mask_of_members(mask, members.len() as u32)
            && self.store_structures(model, address, &members, mask)
        {
            return;
        }
        let part = vector_registers(self.ty(x)).1;
        for (index, register) in (0..).zip(self.parts(x)) {
            let [mask, base, offset] =
                self.location(address, mask, index * part.lanes(), part.lanes(), part.bits() / 8);
            self.emit_legal(
                access(model, STORES[size_log2(part)], container_arrangement(part), Type::VOID),
                &[register, mask, base, offset],
            );
        }
    }

    /// The operation, address and mask of a load with one user, whose inactive lanes may be zero.
    fn as_sole_load(&mut self, x: Value) -> Option<(Operation, Value, Value)> {
        let (op, operands) = self.definition(x);
        let mask = match op.op {
            Load => self.all_lanes(op.ty),
            MaskedLoad if self.is_zero_or_undefined(operands[2]) => operands[1],
            _ => return None,
        };
        (self.function[x].uses == 1 && !op.is_volatile() && op.ty.bits() > 1).then_some((op, operands[0], mask))
    }

    /// Emits where the load `x` stands, so that no store can come between.
    fn in_place_of_load<T>(&mut self, x: Value, emit: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let first = self.part(x, 0);
        self.after(first, emit)
    }

    /// The extension of a vector, if the load that gives it can do that.
    pub(super) fn extending_load(&mut self, extension: Opcode, x: Value, to: Type) -> Option<Value> {
        let (op, operands) = self.definition(x);
        let fills_containers =
            op.op == Load || matches!(op.op, MaskedLoad | Gather) && self.is_zero_or_undefined(operands[2]);
        if extension != SExt && is_legal(to) {
            return fills_containers.then(|| self.reinterpret(x, to));
        }
        // Unpacking a mask for each load costs as much as unpacking the data.
        let (model, address, mask) =
            self.as_sole_load(x).filter(|load| is_legal(to) || self.function.as_bits(load.2) == Some(1))?;
        let rows = if extension == SExt { &SIGNED_LOADS[..] } else { &LOADS };
        self.in_place_of_load(x, |this| this.load_registers(model, address, mask, to, rows[size_log2(model.ty)]))
    }

    /// The mask of each member, if that of the whole treats them alike.
    fn mask_of_members(&mut self, mask: Value, factor: u32) -> Option<Value> {
        let (ty, (made, members)) = (self.ty(mask), self.definition(mask));
        if made.op == Const {
            return Some(self.function.constant_member(mask, 0, ty.with_lanes(ty.lanes() / factor)));
        }
        let is_uniform =
            made.op == Interleave && members.len() == factor as usize && members.iter().all(|&it| it == members[0]);
        is_uniform.then(|| members[0])
    }

    /// The members that are interleaved in `x`, if it is a load that can take them apart.
    pub(super) fn load_structures(&mut self, x: Value, factor: u32) -> Option<Parts> {
        let (model, address, mask) = self.as_sole_load(x)?;
        let (member, mask) = (model.ty.with_lanes(model.ty.lanes() / factor), self.mask_of_members(mask, factor)?);
        self.in_place_of_load(x, |this| this.load_structures_at(model, address, member, factor, mask))?
    }

    fn load_structures_at(
        &mut self,
        model: Operation,
        address: Value,
        member: Type,
        factor: u32,
        mask: Value,
    ) -> Option<Parts> {
        let (count, part) = is_structure_member(member, factor as usize).then(|| vector_registers(member))?;
        let (load, results) =
            (access(model, STRUCTURE_LOADS[factor as usize - 2], container_arrangement(part), part), [part; 4]);
        let loads = (0..count).map(|index| {
            let operands = self.location(address, mask, index * part.lanes(), part.lanes(), factor * part.bits() / 8);
            self.emit_tuple(load, &results[..factor as usize], &operands)
        });
        let loads: Vec<Parts> = loads.collect();
        Some(
            (0..factor as usize)
                .map(|index| self.assemble(member, loads.iter().map(|load| load[index]).collect()))
                .collect(),
        )
    }

    /// Stores members interleaved, if an instruction can.
    fn store_structures(&mut self, model: Operation, address: Value, members: &[Value], mask: Value) -> bool {
        let (member, factor) = (self.ty(members[0]), members.len());
        if !is_structure_member(member, factor) {
            return false;
        }
        let (count, part) = vector_registers(member);
        for index in 0..count {
            let mut operands: Parts = members.iter().map(|&member| self.part(member, index as usize)).collect();
            operands.extend(self.location(
                address,
                mask,
                index * part.lanes(),
                part.lanes(),
                factor as u32 * part.bits() / 8,
            ));
            self.emit_legal(
                access(model, STRUCTURE_STORES[factor - 2], container_arrangement(part), Type::VOID),
                &operands,
            );
        }
        true
    }

    /// Memory has a bit for each lane, as only a whole register does. Any other goes through a slot, as bytes.
    fn load_predicates(&mut self, op: Operation, mut address: Value) -> Value {
        let count = op.ty.lanes().div_ceil(SVBOOL.lanes());
        let padded = op.ty.with_lanes(count * SVBOOL.lanes());
        if padded != op.ty {
            let bytes = self.emit(Operation { op: Load, ty: bytes_of(op.ty), ..op }, &[address]);
            address = self.scalable_temporary(padded);
            self.store_aligned(address, bytes);
        }
        let registers = (0..count).map(|index| {
            let operands = [self.scalable_offset(address, 2 * u64::from(index)), self.int(Type::I32, 0)];
            self.emit_legal(access(op, Op::PLoad, Arrangement::ZB, SVBOOL), &operands)
        });
        let registers = registers.collect();
        let whole = self.assemble(padded, registers);
        self.scalable_slice(whole, 0, op.ty.lanes())
    }

    fn store_predicates(&mut self, op: Operation, address: Value, x: Value) -> Value {
        let ty = self.ty(x);
        let is_whole = ty.lanes().is_multiple_of(SVBOOL.lanes());
        let start = if is_whole {
            address
        } else {
            self.scalable_temporary(ty.with_lanes(ty.lanes().next_multiple_of(SVBOOL.lanes())))
        };
        for first in (0..ty.lanes()).step_by(SVBOOL.lanes() as usize) {
            let register = self.mask_slice(x, first, SVBOOL.lanes());
            let operands = [register, self.scalable_offset(start, (first / 8).into()), self.int(Type::I32, 0)];
            self.emit_legal(access(op, Op::PStore, Arrangement::ZB, Type::VOID), &operands);
        }
        if !is_whole {
            let bytes = self.load_aligned(bytes_of(ty), start);
            self.emit(Operation { op: Store, ..op }, &[address, bytes]);
        }
        self.nothing()
    }

    /// Loads or stores a structure or array of scalable vectors, if `op` is such an access.
    pub(in crate::legalize) fn access_scalable_members(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let ty = if op.op == Load { op.ty } else { self.ty(args[1]) };
        ty.is_compound().then(|| self.types.layout(ty))?.filter(|layout| layout.scalable)?;
        let members = self.part_types(ty).into_iter().enumerate().map(|(index, member)| {
            let offset = self.types.member_offset(ty, index as u64).unwrap_or(0);
            let (op, address) = (op.with_align(op.align.at_offset(offset)), self.scalable_offset(args[0], offset));
            if op.op == Load {
                return self.emit(op.with_type(member), &[address]);
            }
            let value = self.part(args[1], index);
            self.emit(op, &[address, value])
        });
        let members = members.collect();
        Some(if op.op == Load { self.assemble(ty, members) } else { self.nothing() })
    }

    /// A slot of whole registers that holds a scalable type.
    pub(super) fn scalable_temporary(&mut self, ty: Type) -> Value {
        let size = self.types.layout(ty).map_or(0, |layout| layout.size);
        let registers = self.types.array(packed(Type::I8), size.div_ceil(16));
        self.temporary(registers, Align::covering(16))
    }

    pub(super) fn load_aligned(&mut self, ty: Type, slot: Value) -> Value {
        self.load(ty, slot, Align::covering(16))
    }

    pub(super) fn store_aligned(&mut self, slot: Value, x: Value) {
        self.store(slot, x, Align::covering(16));
    }
}

/// The bytes that a predicate takes in memory.
fn bytes_of(predicate: Type) -> Type {
    Type::I8.scalable_vector(predicate.lanes().div_ceil(8))
}
