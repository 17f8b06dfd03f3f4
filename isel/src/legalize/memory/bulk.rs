//! `memcpy`, `memmove` and `memset`: loads and stores for a small constant length, else a call.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, Flags, FunctionFlags, Operation, Type, Value};
use smallvec::SmallVec;

use super::pieces;
use crate::legalize::{Lowering, Parts};

/// The most accesses that replace a call. A `memmove` holds them all in registers at once.
const MOST_COPIES: u64 = 16;
const MOST_MOVES: u64 = 8;
const MOST_WHEN_SMALL: u64 = 4;

/// Offsets and sizes.
type Chunks = SmallVec<(u64, u64), 16>;

/// Covers `size` bytes with accesses of at most `largest`. With `overlap`, the last one may go over earlier bytes
/// again.
pub(in crate::legalize) fn chunks(size: u64, largest: u64, overlap: bool) -> Chunks {
    let mut chunks = Chunks::new();
    for (offset, length) in pieces(size, largest) {
        let rest = (size - offset).next_power_of_two();
        if overlap && offset > 0 && rest > length && rest <= largest && rest <= size {
            chunks.push((size - rest, rest));
            break;
        }
        chunks.push((offset, length));
    }
    chunks
}

fn chunk_type(size: u64) -> Type {
    if size == 16 { Type::I8.vector(16) } else { Type::int(8 * size as u32) }
}

impl Lowering<'_, '_> {
    pub(super) fn lower_bulk(&mut self, op: Operation, to: Value, source: Value, length: Value) -> Value {
        let length = self.resize(ZExt, length, Type::I64);
        match self.inline_chunks(op, length) {
            Some(chunks) if op.op == MemSet => self.fill_chunks(op, to, source, &chunks),
            Some(chunks) => self.copy_chunks(op, to, source, &chunks),
            // The `.inline` forms promise to call nothing.
            None if op.is_always_inline() => self.bulk_loop(op, to, source, length),
            None => {
                let source = if op.op == MemSet { self.cast(AnyExt, source, Type::I32) } else { source };
                self.call_runtime(op.op.spelling().trim_start_matches("llvm."), Type::VOID, &[to, source, length]);
            }
        }
        self.nothing()
    }

    fn source_align(op: Operation) -> Align {
        if op.op == MemSet { op.align } else { Align::from_log2(op.payload as u8) }
    }

    fn inline_chunks(&self, op: Operation, length: Value) -> Option<Chunks> {
        let size = self.function.as_bits(length)?;
        let mut largest = if self.may_use_vectors() { 16 } else { 8 };
        if self.needs_aligned_access() {
            largest = largest.min(op.align.min(Self::source_align(op)).bytes());
        }
        let most = match op.op {
            _ if self.flags.contains(FunctionFlags::MIN_SIZE) => MOST_WHEN_SMALL,
            MemMove => MOST_MOVES,
            _ => MOST_COPIES,
        };
        (size <= most * largest).then(|| chunks(size, largest, !self.needs_aligned_access() && !op.is_volatile()))
    }

    fn copy_chunks(&mut self, op: Operation, to: Value, from: Value, chunks: &[(u64, u64)]) {
        let access = |opcode, ty, align: Align| {
            Operation::new(opcode, ty).with_flags(op.flags & Flags::VOLATILE).with_align(align)
        };
        // Two at a time can become `ldp` and `stp`.
        for batch in chunks.chunks(if op.op == MemMove { MOST_MOVES as usize } else { 2 }) {
            let loads = batch.iter().map(|&(offset, size)| {
                let address = self.offset(from, offset as i64);
                self.emit(access(Load, chunk_type(size), Self::source_align(op).at_offset(offset)), &[address])
            });
            let loads: Parts = loads.collect();
            for (&(offset, _), value) in batch.iter().zip(loads) {
                let address = self.offset(to, offset as i64);
                self.emit(access(Store, Type::VOID, op.align.at_offset(offset)), &[address, value]);
            }
        }
    }

    fn fill_chunks(&mut self, op: Operation, to: Value, byte: Value, chunks: &[(u64, u64)]) {
        let (vector, word) = (self.splat(chunk_type(16), byte), self.cast(ZExt, byte, Type::I64));
        let word = self.binary_imm(Mul, word, (u64::MAX / 255) as i64);
        for &(offset, size) in chunks {
            let value = if size == 16 { vector } else { self.cast(Trunc, word, chunk_type(size)) };
            let (address, align) = (self.offset(to, offset as i64), op.align.at_offset(offset));
            self.emit(
                Operation::new(Store, Type::VOID).with_flags(op.flags & Flags::VOLATILE).with_align(align),
                &[address, value],
            );
        }
    }

    fn bulk_loop(&mut self, op: Operation, to: Value, source: Value, length: Value) {
        self.for_each_index(length, |this, index| {
            let from = (op.op != MemSet).then(|| this.ptr_add(source, index, 1));
            let byte = from.map_or(source, |from| this.load(Type::I8, from, Align::ONE));
            let address = this.ptr_add(to, index, 1);
            this.store(address, byte, Align::ONE);
        });
    }
}
