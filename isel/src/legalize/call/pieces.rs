//! Cutting a value into the pieces that the ABI passes, and joining them again.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Function, ParamAttributes, ParamFlags, Type, Value};

use crate::abi::{Carrier, carrier};
use crate::legalize::lowering::is_foreign;
use crate::legalize::{Lowering, Parts};
use crate::representation::RegisterFile;

/// For each register file, a type that can stand for a register that carries nothing.
pub(super) const FILLERS: [Type; 3] = [Type::I64, Type::DOUBLE, Type::I1.scalable_vector(16)];

/// What goes in each register at a call.
#[derive(Default)]
pub(super) struct Registers([Parts; 3]);

impl Registers {
    pub(super) fn set(&mut self, ty: Type, number: u32, value: Value) {
        let file = &mut self.0[RegisterFile::of(ty) as usize];
        file.resize(file.len().max(number as usize + 1), Value::NONE);
        file[number as usize] = value;
    }

    /// The values in the order of their registers, with `undef` for those skipped.
    pub(super) fn operands(self, function: &mut Function) -> Parts {
        let slots =
            self.0.into_iter().zip(FILLERS).flat_map(|(file, ty)| file.into_iter().map(move |value| (value, ty)));
        slots.map(|(value, ty)| value.some().unwrap_or_else(|| function.undef(ty))).collect()
    }
}

impl Lowering<'_, '_> {
    /// The pieces of an argument or result, with a narrow integer extended as its attributes promise.
    pub(super) fn cut_into_pieces(&mut self, value: Value, attributes: &ParamAttributes) -> Parts {
        let ty = self.ty(value);
        let mut pieces = Parts::new();
        // AAPCS64 makes the sender extend a Boolean to a byte.
        let extension = if attributes.flags.contains(ParamFlags::SIGN_EXT) {
            Some(SExt)
        } else {
            (attributes.flags.contains(ParamFlags::ZERO_EXT) || ty == Type::I1).then_some(ZExt)
        };
        match extension.filter(|_| ty.is_int() && !ty.is_vector()) {
            Some(extension) => {
                let whole = Type::int(if ty.bits() <= 32 { 32 } else { ty.bits().next_multiple_of(64) });
                let value = self.cast(extension, value, whole);
                self.append_pieces(value, &mut pieces);
            }
            None => self.append_pieces(value, &mut pieces),
        }
        pieces
    }

    /// Refuses a type that the ABI has no place for.
    fn check_passable(&mut self, ty: Type) {
        self.check_narrow_pointer(ty);
        if is_foreign(ty) {
            self.unsupported(format_args!("the type `{ty:?}`"), ty);
        }
    }

    fn append_pieces(&mut self, value: Value, pieces: &mut Parts) {
        let ty = self.ty(value);
        self.check_passable(ty);
        let parts = match ty.is_vector().then(|| carrier(self.model, ty)) {
            _ if ty.is_scalable() => return pieces.extend(self.scalable_pieces(value)),
            Some(Carrier::Widened(wider)) => return pieces.push(self.cast(AnyExt, value, wider)),
            Some(Carrier::Scalars) => self.lanes(value),
            Some(Carrier::Doubles) => {
                let bits = if ty.is_pointer() { self.cast(PtrToInt, value, ty.as_int()) } else { value };
                let doubles = self.bitcast(bits, ty.with_element(Type::DOUBLE));
                self.lanes(doubles)
            }
            _ if ty == Type::I1 => return pieces.push(self.cast(ZExt, value, Type::I8)),
            _ if self.model.is_legal(ty) => return pieces.push(value),
            _ => self.parts(value),
        };
        for part in parts {
            self.append_pieces(part, pieces);
        }
    }

    /// The value of type `ty` that the next pieces make.
    pub(super) fn join_pieces(&mut self, ty: Type, pieces: &mut impl Iterator<Item = Value>) -> Value {
        self.check_passable(ty);
        if ty.is_scalable() {
            return self.join_scalable_pieces(ty, pieces);
        }
        let mut next = |this: &mut Self, ty: Type| pieces.next().unwrap_or_else(|| this.function.poison(ty));
        match ty.is_vector().then(|| carrier(self.model, ty)) {
            Some(Carrier::Widened(wider)) => {
                let piece = next(self, wider);
                self.cast(Trunc, piece, ty)
            }
            Some(Carrier::Doubles) => {
                let lanes: Parts = (0..ty.lanes()).map(|_| next(self, Type::DOUBLE)).collect();
                let doubles = self.vector_of(ty.with_element(Type::DOUBLE), &lanes);
                let bits = self.bitcast(doubles, if ty.is_pointer() { ty.as_int() } else { ty });
                self.cast(IntToPtr, bits, ty)
            }
            Some(Carrier::Scalars) => {
                let lanes: Parts = (0..ty.lanes()).map(|_| self.join_pieces(ty.element(), pieces)).collect();
                self.vector_of(ty, &lanes)
            }
            _ if self.model.is_legal(ty) => {
                let piece = next(self, ty);
                self.normalize_pointer(piece)
            }
            _ => {
                let parts = self.part_types(ty).into_iter().map(|part| self.join_pieces(part, pieces)).collect();
                self.assemble(ty, parts)
            }
        }
    }
}
