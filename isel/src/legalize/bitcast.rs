//! `bitcast` between any two types, by way of an integer where their registers do not line up.

use mcc_ir::{Align, Build, Opcode, Type, Value};

use super::{Lowering, Parts};
use crate::representation::{RegisterModel, Representation, vector_registers};

impl Lowering<'_, '_> {
    /// Reinterprets a scalar or a fixed vector, which may hold pointers, as one integer.
    pub(super) fn cast_to_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let value = if ty.is_pointer() { self.cast(mcc_ir::Opcode::PtrToInt, value, ty.as_int()) } else { value };
        self.bitcast(value, Type::int(ty.total_bits()))
    }

    /// The inverse of [`Lowering::cast_to_bits`].
    pub(super) fn cast_from_bits(&mut self, bits: Value, ty: Type) -> Value {
        if !ty.is_pointer() {
            return self.bitcast(bits, ty);
        }
        let addresses = self.bitcast(bits, ty.as_int());
        self.cast(mcc_ir::Opcode::IntToPtr, addresses, ty)
    }

    pub(super) fn lower_bitcast(&mut self, x: Value, to: Type) -> Option<Value> {
        use Representation::{Lanes, Mask, Registers, SoftFloat};
        let from = self.ty(x);
        if from == to {
            return Some(x);
        }
        if self.model.is_legal(from) && self.model.is_legal(to) {
            return None;
        }
        if let (Registers(..), Registers(_, part)) = (self.model.represent(from), self.model.represent(to)) {
            let parts = self.parts(x).into_iter().map(|register| self.bitcast(register, part)).collect();
            return Some(self.assemble(to, parts));
        }
        if from.lanes() == to.lanes() && [from, to].iter().any(|&ty| self.model.represent(ty) == Lanes) {
            let lanes = self.lanes(x);
            let lanes: Parts = lanes.into_iter().map(|lane| self.bitcast(lane, to.element())).collect();
            return Some(self.vector_of(to, &lanes));
        }
        if from.total_bits() > Type::MAX_INT_BITS {
            return Some(self.unsupported(format_args!("a bitcast from `{from:?}` to `{to:?}`"), to));
        }
        let integer = Type::int(from.total_bits());
        let bits = match self.model.represent(from) {
            _ if from == integer => x,
            Mask => self.mask_to_integer(x),
            Lanes => self.pack_lanes(x, integer),
            SoftFloat => self.part(x, 0),
            _ if self.model.is_legal(from) && self.model.is_legal(integer) => self.bitcast(x, integer),
            _ if self.model != RegisterModel::Vector => self.bitcast_in_memory(x, integer),
            _ => self.registers_to_integer(x, integer),
        };
        Some(match self.model.represent(to) {
            _ if to == integer => bits,
            Mask => self.integer_to_mask(bits, to),
            Lanes => self.unpack_lanes(bits, to),
            SoftFloat => self.assemble(to, Parts::from([bits])),
            _ if self.model.is_legal(to) && self.model.is_legal(integer) => self.bitcast(bits, to),
            _ if self.model != RegisterModel::Vector => self.bitcast_in_memory(bits, to),
            _ => self.integer_to_registers(bits, to),
        })
    }

    /// Converts between `fp128` and `i128` without vector instructions.
    fn bitcast_in_memory(&mut self, x: Value, to: Type) -> Value {
        let align = Align::covering(16);
        let slot = self.temporary(to, align);
        self.store(slot, x, align);
        self.load(to, slot, align)
    }

    fn registers_to_integer(&mut self, x: Value, integer: Type) -> Value {
        let mut words = Parts::new();
        for register in self.parts(x) {
            if self.ty(register).total_bits() == 64 {
                words.push(self.bitcast(register, Type::I64));
            } else {
                let pair = self.bitcast(register, Type::I64.vector(2));
                words.extend([0, 1].map(|lane| self.extract_lane(pair, lane)));
            }
        }
        self.integer_of(integer, words)
    }

    fn integer_to_registers(&mut self, x: Value, to: Type) -> Value {
        let (_, part) = vector_registers(to);
        let words = self.words(x);
        let registers = words.chunks(part.total_bits() as usize / 64).map(|words| {
            let whole = if part.total_bits() == 64 { words[0] } else { self.vector_of(Type::I64.vector(2), words) };
            self.bitcast(whole, part)
        });
        let registers = registers.collect();
        self.assemble(to, registers)
    }

    fn pack_lanes(&mut self, x: Value, integer: Type) -> Value {
        let element = Type::int(self.ty(x).bits());
        let mut packed = self.int(integer, 0);
        for (index, lane) in (0..).zip(self.parts(x)) {
            let lane = self.bitcast(lane, element);
            let lane = self.cast(Opcode::ZExt, lane, integer);
            let lane = self.binary_imm(Opcode::Shl, lane, index * i64::from(element.bits()));
            packed = self.binary(Opcode::Or, packed, lane);
        }
        packed
    }

    fn unpack_lanes(&mut self, x: Value, to: Type) -> Value {
        let lanes = (0..to.lanes()).map(|index| {
            let lane = self.binary_imm(Opcode::LShr, x, (index * to.bits()).into());
            let lane = self.cast(Opcode::Trunc, lane, Type::int(to.bits()));
            self.bitcast(lane, to.element())
        });
        let lanes = lanes.collect();
        self.assemble(to, lanes)
    }
}
