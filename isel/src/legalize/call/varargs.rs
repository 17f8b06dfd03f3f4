//! Variadic functions. A `va_list` is `{ stack, general top, vector top, general offset, vector offset }`.

use mcc_aarch64::features::Features;
use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, IntPredicate, Intrinsic, Type, Value};

use super::entry::EntryRegisters;
use super::pieces::Registers;
use crate::abi::{ARGUMENT_REGISTERS, Assigner, Location, Piece};
use crate::legalize::Lowering;
use crate::representation::{RegisterFile, Representation};

const LIST_SIZE: u64 = 32;
const LIST_ALIGN: Align = Align::covering(8);
const OFFSET_ALIGN: Align = Align::covering(4);

/// How the registers of one file are saved, and where a `va_list` keeps track of them.
struct SaveArea {
    file: RegisterFile,
    register: Type,
    top_field: i64,
    offset_field: i64,
}

const AREAS: [SaveArea; 2] = [
    SaveArea { file: RegisterFile::General, register: Type::I64, top_field: 8, offset_field: 24 },
    SaveArea { file: RegisterFile::Vector, register: Type::FP128, top_field: 16, offset_field: 28 },
];

impl SaveArea {
    fn register_size(&self) -> i64 {
        (self.register.bits() / 8).into()
    }
}

/// The registers that may hold unnamed arguments.
#[derive(Default)]
pub(super) struct VariadicArguments {
    registers: Vec<(Piece, Value)>,
    /// For each of [`AREAS`], its slot and size.
    saved: [Option<(Value, i64)>; 2],
}

impl Lowering<'_, '_> {
    /// The argument registers that the named arguments leave.
    pub(super) fn unnamed_registers(&self, named: &Assigner<'_>) -> Vec<Piece> {
        let areas = &AREAS[..if self.has(Features::FP) { 2 } else { 1 }];
        let free = |area: &SaveArea| {
            let ty = area.register;
            (named.registers_taken(area.file)..ARGUMENT_REGISTERS)
                .map(move |n| Piece { ty, location: Location::Register(n) })
        };
        areas.iter().flat_map(free).collect()
    }

    pub(super) fn save_unnamed_registers(&mut self, registers: &EntryRegisters, unnamed: &[Piece]) {
        self.entry.variadic.registers = unnamed.iter().map(|&piece| (piece, self.receive(registers, piece))).collect();
        let function = &*self.function;
        let starts_list = |node: &mcc_ir::Node| {
            node.op == Call && function.call_site_at(node.payload).0.intrinsic == Some(Intrinsic::VaStart)
        };
        if unnamed.is_empty() || !function.nodes().iter().any(starts_list) {
            return;
        }
        for (index, area) in AREAS.iter().enumerate() {
            let pieces: Vec<Piece> = unnamed.iter().copied().filter(|piece| piece.ty == area.register).collect();
            let align = Align::covering(area.register_size() as u64);
            let slot = self.temporary(self.types.array(area.register, pieces.len() as u64), align);
            for (position, &piece) in (0..).zip(&pieces) {
                let (address, value) =
                    (self.offset(slot, position * area.register_size()), self.receive(registers, piece));
                self.store(address, value, align);
            }
            self.entry.variadic.saved[index] = Some((slot, pieces.len() as i64 * area.register_size()));
        }
    }

    /// A `musttail` call from a variadic function passes the unnamed arguments on.
    pub(super) fn forward_variadic_registers(&self, registers: &mut Registers) {
        for &(piece, value) in &self.entry.variadic.registers {
            if let Location::Register(number) = piece.location {
                registers.set(piece.ty, number, value);
            }
        }
    }

    pub(in crate::legalize) fn va_start(&mut self, list: Value) -> Value {
        let stack = self.incoming_address(self.entry.stack_size.into());
        self.store(list, stack, LIST_ALIGN);
        for (area, saved) in AREAS.iter().zip(self.entry.variadic.saved) {
            let (slot, size) = saved.unwrap_or((stack, 0));
            let (top, top_field) = (self.offset(slot, size), self.offset(list, area.top_field));
            self.store(top_field, top, LIST_ALIGN);
            let (offset, offset_field) = (self.int(Type::I32, -size), self.offset(list, area.offset_field));
            self.store(offset_field, offset, OFFSET_ALIGN);
        }
        self.nothing()
    }

    pub(in crate::legalize) fn va_copy(&mut self, to: Value, from: Value) -> Value {
        self.copy_bytes(to, from, LIST_SIZE);
        self.nothing()
    }

    /// The next argument, which lies in its save area if the offset stays at or below zero, and else on the stack.
    pub(in crate::legalize) fn va_arg(&mut self, list: Value, ty: Type) -> Value {
        if self.model.represent(ty) == Representation::SoftFloat {
            let bits = self.va_arg(list, ty.as_int());
            return self.bitcast(bits, ty);
        }
        if !self.model.is_legal(ty) && ty != Type::I128 || ty.bits() == 0 {
            return self.unsupported(format_args!("`va_arg` of `{ty:?}`"), ty);
        }
        let area = &AREAS[RegisterFile::of(ty) as usize];
        let slot_size = self.store_size(ty).next_multiple_of(8) as i64;
        let round_up = |this: &mut Self, x: Value, multiple: i64| {
            let x = this.binary_imm(Add, x, multiple - 1);
            this.binary_imm(And, x, -multiple)
        };
        let (top_field, offset_field) = (self.offset(list, area.top_field), self.offset(list, area.offset_field));
        let offset = self.load(Type::I32, offset_field, OFFSET_ALIGN);
        let offset = round_up(self, offset, slot_size);
        let next = self.binary_imm(Add, offset, slot_size.max(area.register_size()));
        let (overflows, next_or_zero) = (self.icmp_imm(IntPredicate::Sgt, next, 0), self.binary_imm(SMin, next, 0));
        self.store(offset_field, next_or_zero, OFFSET_ALIGN);
        let (top, offset) = (self.load(Type::PTR, top_field, LIST_ALIGN), self.cast(SExt, offset, Type::I64));
        let saved = self.ptr_add(top, offset, 1);
        let [address] = self.when(overflows, [saved], |this| {
            let stack = this.load(Type::I64, list, LIST_ALIGN);
            let stack = round_up(this, stack, slot_size);
            let next = this.binary_imm(Add, stack, slot_size);
            this.store(list, next, LIST_ALIGN);
            [this.cast(IntToPtr, stack, Type::PTR)]
        });
        self.load(ty, address, LIST_ALIGN)
    }
}
