//! SVE for what NEON lacks: a NEON register is the start of a Z register, so nothing has to move.

use mcc_aarch64::features::Features;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, IntPredicate, Operation, Type, Value};

use super::packed;
use crate::legalize::{Lowering, Parts};
use crate::representation::{Representation, is_legal, vector_registers};

impl Lowering<'_, '_> {
    /// Whether SVE can stand in for NEON on a fixed vector.
    fn suits_sve(&self, ty: Type) -> bool {
        self.has(Features::SVE)
            && matches!(Representation::of(ty), Representation::Legal | Representation::Registers(..))
    }

    /// A lane-by-lane operation on fixed integers, if the function has SVE.
    pub(in crate::legalize) fn lanewise_in_sve(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        if !self.suits_sve(op.ty) || !is_legal(op.ty) {
            return self.suits_sve(op.ty).then(|| self.register_by_register(op, args))?;
        }
        let operands: Parts = args.iter().map(|&x| self.reinterpret(x, packed(op.ty))).collect();
        let result = self.emit(op.with_type(packed(op.ty)), &operands);
        Some(self.reinterpret(result, op.ty))
    }

    /// A masked access, gather or scatter of a fixed vector, if the function has SVE.
    pub(in crate::legalize) fn access_in_sve(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let loads = matches!(op.op, MaskedLoad | Gather);
        let (address, mask, data) = if loads { (args[0], args[1], args[2]) } else { (args[0], args[2], args[1]) };
        let (ty, contiguous) = (self.ty(data), !self.ty(address).is_vector());
        if !self.suits_sve(ty)
            || ty.lanes() == 1
            || self.needs_aligned_access()
            || contiguous && self.function.as_bits(mask) == Some(1)
        {
            return None;
        }
        // A gather takes as many lanes at a time as a register has addresses.
        let (scalable, bits) = (
            packed(ty).with_lanes(if contiguous { packed(ty).lanes() } else { 2 }),
            if contiguous { ty.bits() } else { 64 },
        );
        let (lanes, carrier) = (self.mask_lanes(mask, bits), ty.with_element(Type::int(bits)));
        let wide = self.widen_bits(data, carrier);
        let (count, part) = vector_registers(carrier);
        let registers = (0..count).map(|index| {
            let first = index * part.lanes();
            let active = self.part(lanes, index as usize);
            let active = self.predicate_of(active, (ty.lanes() - first).min(part.lanes()));
            let address = if contiguous {
                self.offset(address, (first * bits / 8).into())
            } else {
                self.scalable_part(address, index, Type::PTR.scalable_vector(2))
            };
            let data = self.scalable_part(wide, index, scalable);
            if !loads {
                return self.emit(op, &[address, data, active]);
            }
            let loaded = self.emit(op.with_type(scalable), &[address, active, data]);
            self.reinterpret(loaded, part)
        });
        let registers = registers.collect();
        Some(if loads {
            let wide = self.assemble(carrier, registers);
            self.narrow_bits(wide, ty)
        } else {
            self.nothing()
        })
    }

    fn scalable_part(&mut self, x: Value, index: u32, ty: Type) -> Value {
        let register = self.part(x, index as usize);
        self.reinterpret(register, ty)
    }

    /// The predicate for those of the first `count` lanes of a NEON mask that are set.
    fn predicate_of(&mut self, lanes: Value, count: u32) -> Value {
        let (ty, count) = (packed(self.ty(lanes)), self.int(Type::I64, count.into()));
        let (lanes, valid) = (self.reinterpret(lanes, ty), self.first_lanes(ty, count));
        let set = self.icmp_imm(IntPredicate::Ne, lanes, 0);
        self.binary(And, set, valid)
    }

    fn widen_bits(&mut self, x: Value, to: Type) -> Value {
        let bits = self.cast(if self.ty(x).is_pointer() { PtrToInt } else { Bitcast }, x, self.ty(x).as_int());
        self.cast(AnyExt, bits, to)
    }

    fn narrow_bits(&mut self, x: Value, to: Type) -> Value {
        let bits = self.cast(Trunc, x, to.as_int());
        self.cast(if to.is_pointer() { IntToPtr } else { Bitcast }, bits, to)
    }
}
