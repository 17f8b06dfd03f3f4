//! Loads, stores and allocas. An access touches exactly the bytes of its type.

mod atomic;
mod bulk;
mod masked;

use mcc_ir::Opcode::*;
use mcc_ir::{Align, AllocaFlags, Block, Build, Flags, Operation, Type, Value};

pub(super) use self::bulk::chunks;
use super::{Lowering, Parts};
use crate::representation::{Representation, is_lane_width};
use mcc_aarch64::table::{Arrangement, Op};

/// A place in memory, and how it is accessed.
#[derive(Clone, Copy)]
struct Access {
    /// The original `Load` or `Store`, for its flags and alignment.
    model: Operation,
    base: Value,
    offset: u64,
}

impl Access {
    fn at(self, offset: u64) -> Access {
        Access { offset: self.offset + offset, ..self }
    }

    fn align(self) -> Align {
        self.model.align.at_offset(self.offset)
    }
}

/// Cuts `size` bytes into powers of two of at most `largest`, the greatest first, as offsets and sizes.
fn pieces(size: u64, largest: u64) -> impl Iterator<Item = (u64, u64)> {
    let piece = move |offset: u64| (offset < size).then(|| (offset, (1 << (size - offset).ilog2()).min(largest)));
    std::iter::successors(piece(0), move |&(offset, length)| piece(offset + length))
}

/// A scalar of this size that moves straight between memory and a vector register where there is one.
fn lane_of_size(size: u64) -> Type {
    [Type::I8, Type::HALF, Type::FLOAT, Type::DOUBLE][size.ilog2() as usize]
}

/// An `ldp` or `stp` of X registers that no later phase moves or merges.
fn pair_access(op: Op) -> Operation {
    Operation::new(MachineAccess, Type::VOID).with_flags(Flags::VOLATILE).with_payload(op.pack(Arrangement::X))
}

impl Lowering<'_, '_> {
    pub(super) fn lower_memory(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        match op.op {
            Alloca => self.lower_alloca(op, args[0]),
            Load | Store if let Some(result) = self.access_scalable_members(op, args) => Some(result),
            Load => self.split_load(Access { model: op, base: args[0], offset: 0 }, op.ty),
            Store => self.split_store(Access { model: op, base: args[0], offset: 0 }, args[1]).then(|| self.nothing()),
            MaskedLoad | MaskedStore | Gather | Scatter => {
                self.access_in_sve(op, args).or_else(|| Some(self.access_lanes(op, args)))
            }
            MemCopy | MemMove | MemSet => Some(self.lower_bulk(op, args[0], args[1], args[2])),
            _ => self.lower_atomic(op, args),
        }
    }

    #[inline]
    pub(super) fn needs_aligned_access(&self) -> bool {
        self.context.subtarget.has(mcc_aarch64::features::Features::STRICT_ALIGN)
    }

    /// The largest access that may go to this place.
    fn largest_access(&self, access: Access) -> u64 {
        if self.needs_aligned_access() { access.align().bytes().min(16) } else { 16 }
    }

    pub(super) fn store_size(&self, ty: Type) -> u64 {
        self.types.data_layout().store_size(ty)
    }

    fn is_one_access(&self, access: Access, ty: Type) -> bool {
        let size = self.store_size(ty);
        self.model.is_legal(ty) && (!ty.is_int() || is_lane_width(ty.bits())) && size <= self.largest_access(access)
    }

    /// Only an alloca of the entry block with a constant count keeps a fixed slot.
    fn lower_alloca(&mut self, op: Operation, count: Value) -> Option<Value> {
        let Some(layout) = self.types.layout(self.function.allocations[op.payload as usize].ty) else {
            return Some(self.unsupported("an alloca of this size", op.ty));
        };
        if layout.scalable {
            self.require_sve();
        }
        if self.function.as_bits(count).is_some() && self.source_block == Block::ENTRY {
            return None;
        }
        let count = self.resize(ZExt, count, Type::I64);
        let size = if layout.scalable {
            self.vscale_times(layout.size as i64)
        } else {
            self.int(Type::I64, layout.size as i64)
        };
        let size = self.binary(Mul, count, size);
        let size = self.binary_imm(Add, size, 15);
        let size = self.binary_imm(And, size, -16);
        Some(self.emit_legal(Operation::new(DynamicAlloca, op.ty).with_align(op.align), &[size]))
    }

    /// A slot of the frame for an expansion's own use.
    pub(super) fn temporary(&mut self, ty: Type, align: Align) -> Value {
        let (index, count) = (self.function.add_allocation(ty, AllocaFlags::empty()), self.int(Type::I32, 1));
        self.emit_legal(Operation::new(Alloca, Type::PTR).with_align(align).with_payload(index), &[count])
    }

    fn load_at(&mut self, access: Access, ty: Type) -> Value {
        let address = self.offset(access.base, access.offset as i64);
        self.emit(access.model.with_type(ty).with_align(access.align()), &[address])
    }

    fn store_at(&mut self, access: Access, value: Value) {
        let address = self.offset(access.base, access.offset as i64);
        self.emit(access.model.with_align(access.align()), &[address, value]);
    }

    /// Whether an access is a volatile `i128`, which must be one instruction: LSE2 makes that single-copy atomic.
    fn is_volatile_pair(&self, access: Access, ty: Type) -> bool {
        ty == Type::I128 && access.model.is_volatile() && self.largest_access(access) >= 8
    }

    /// Loads an `i128` with one `ldp`.
    fn load_pair(&mut self, address: Value) -> Value {
        let load = pair_access(Op::LoadPair);
        let offset = self.int(Type::I32, 0);
        let words = self.emit_tuple(load, &[Type::I64; 2], &[address, offset]);
        self.assemble(Type::I128, words)
    }

    /// Stores an `i128` with one `stp`.
    fn store_pair(&mut self, address: Value, value: Value) {
        let store = pair_access(Op::StorePair);
        let (words, offset) = (self.parts(value), self.int(Type::I32, 0));
        self.emit_legal(store, &[words[0], words[1], address, offset]);
    }

    /// Where each part of a type lies, if each lies in bytes of its own.
    fn part_offset(&self, ty: Type, index: usize) -> Option<u64> {
        let index = index as u64;
        match self.model.represent(ty) {
            Representation::Members => Some(self.types.member_offset(ty, index).unwrap_or(0)),
            Representation::Registers(..) => Some(16 * index),
            Representation::Lanes if ty.bits().is_multiple_of(8) => Some(u64::from(ty.bits() / 8) * index),
            _ => None,
        }
    }

    /// How many bytes of a vector its register number `index` holds, if that is not the whole register.
    fn partial_register(&self, ty: Type, index: usize) -> Option<u64> {
        let Representation::Registers(_, part) = self.model.represent(ty) else { return None };
        Some(self.store_size(ty) - 16 * index as u64).filter(|&rest| rest < self.store_size(part))
    }

    fn split_load(&mut self, access: Access, ty: Type) -> Option<Value> {
        if ty.is_compound() || self.part_offset(ty, 0).is_some() {
            let parts = self.part_types(ty).into_iter().enumerate().map(|(index, part)| {
                let access = access.at(self.part_offset(ty, index).unwrap_or(0));
                match self.partial_register(ty, index) {
                    Some(size) => self.load_start_of_register(access, part, size),
                    None => self.load_at(access, part),
                }
            });
            let parts = parts.collect();
            return Some(self.assemble(ty, parts));
        }
        if self.is_one_access(access, ty) {
            return None;
        }
        if self.is_volatile_pair(access, ty) {
            return Some(self.load_pair(access.base));
        }
        if ty.bits() == 0 {
            return Some(self.unsupported(format_args!("a load of `{ty:?}`"), ty));
        }
        let integer = Type::int(ty.total_bits().min(Type::MAX_INT_BITS));
        if ty != integer {
            let bits = self.load_at(access, integer);
            return Some(self.cast_from_bits(bits, ty));
        }
        let (size, word_type) = (self.store_size(ty), if ty.bits() <= 32 { Type::I32 } else { Type::I64 });
        let mut words: Parts = smallvec::from_elem(self.int(word_type, 0), size.div_ceil(8) as usize);
        for (offset, size) in pieces(size, self.largest_access(access).min(8)) {
            let piece = self.load_at(access.at(offset), Type::int(8 * size as u32));
            let piece = self.cast(ZExt, piece, word_type);
            let piece = self.binary_imm(Shl, piece, 8 * (offset % 8) as i64);
            let word = &mut words[offset as usize / 8];
            *word = self.binary(Or, *word, piece);
        }
        Some(self.integer_of(ty, words))
    }

    fn load_start_of_register(&mut self, access: Access, ty: Type, size: u64) -> Value {
        let register = pieces(size, 8).fold(self.function.poison(ty), |register, (offset, size)| {
            let lane = self.load_at(access.at(offset), lane_of_size(size));
            let register = self.bitcast(register, self.ty(lane).vector(ty.total_bits() / 8 / size as u32));
            self.insert_lane(register, (offset / size) as u32, lane)
        });
        self.bitcast(register, ty)
    }

    /// Stores a value in pieces, unless it takes one instruction as it is.
    fn split_store(&mut self, access: Access, value: Value) -> bool {
        let ty = self.ty(value);
        if ty.is_compound() || self.part_offset(ty, 0).is_some() {
            for (index, part) in self.parts(value).into_iter().enumerate() {
                let access = access.at(self.part_offset(ty, index).unwrap_or(0));
                match self.partial_register(ty, index) {
                    Some(size) => self.store_start_of_register(access, part, size),
                    None => self.store_at(access, part),
                }
            }
        } else if self.is_one_access(access, ty) {
            return false;
        } else if self.is_volatile_pair(access, ty) {
            self.store_pair(access.base, value);
        } else if ty.bits() == 0 {
            self.unsupported(format_args!("a store of `{ty:?}`"), ty);
        } else {
            let integer = Type::int(ty.total_bits().min(Type::MAX_INT_BITS));
            let value = if ty.is_pointer() { self.cast(PtrToInt, value, ty.as_int()) } else { value };
            let bits = self.bitcast(value, integer);
            self.store_integer(access, bits);
        }
        true
    }

    fn store_integer(&mut self, access: Access, value: Value) {
        let size = self.store_size(self.ty(value));
        let value = self.cast(ZExt, value, Type::int(8 * size as u32));
        let words = self.parts(value);
        for (offset, size) in pieces(size, self.largest_access(access).min(8)) {
            let word = self.cast(AnyExt, words[offset as usize / 8], Type::I64);
            let piece = self.binary_imm(LShr, word, 8 * (offset % 8) as i64);
            let piece = self.cast(Trunc, piece, Type::int(8 * size as u32));
            self.store_at(access.at(offset), piece);
        }
    }

    fn store_start_of_register(&mut self, access: Access, register: Value, size: u64) {
        for (offset, size) in pieces(size, 8) {
            let lanes =
                self.bitcast(register, lane_of_size(size).vector(self.ty(register).total_bits() / 8 / size as u32));
            let lane = self.extract_lane(lanes, (offset / size) as u32);
            self.store_at(access.at(offset), lane);
        }
    }
}
