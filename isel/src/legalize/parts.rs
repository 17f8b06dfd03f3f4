//! Taking values apart and putting them together, by their [`Representation`].
//!
//! A value whose type is not legal is a placeholder: it is in no block, and only its parts are real.

use mcc_ir::{Build, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::representation::{Representation, natural_mask_bits};

pub(super) type Parts = SmallVec<Value, 4>;

impl Lowering<'_, '_> {
    /// The value of type `ty` that has these parts.
    pub(super) fn assemble(&mut self, ty: Type, parts: Parts) -> Value {
        if self.model.represent(ty) == Representation::Legal {
            return parts[0];
        }
        self.spend(parts.len());
        let value = self.function.reserve(ty);
        self.state.parts.insert(value, parts);
        value
    }

    /// The parts of a value; a legal one is its own only part.
    pub(super) fn parts(&mut self, value: Value) -> Parts {
        let representation = self.model.represent(self.ty(value));
        if representation == Representation::Legal {
            return SmallVec::from([value]);
        }
        if let Some(parts) = self.state.parts.get(&value) {
            return parts.clone();
        }
        let types = self.part_types(self.ty(value));
        if !self.function.op(value).is_constant() {
            debug_assert!(self.has_failed(), "a value is split before its users are");
            return types.into_iter().map(|ty| self.function.poison(ty)).collect();
        }
        let parts =
            types.into_iter().enumerate().map(|(index, ty)| self.constant_part(value, representation, index, ty));
        let parts: Parts = parts.collect();
        self.state.parts.insert(value, parts.clone());
        parts
    }

    /// One part of a value, without copying the others.
    pub(super) fn part(&mut self, value: Value, index: usize) -> Value {
        self.state.parts.get(&value).map(|parts| parts[index]).unwrap_or_else(|| self.parts(value)[index])
    }

    /// The types of the parts of a value; for a mask, with its natural lanes.
    pub(super) fn part_types(&self, ty: Type) -> SmallVec<Type, 4> {
        match self.model.represent(ty) {
            Representation::Legal => SmallVec::from([ty]),
            Representation::Words(count) => smallvec::from_elem(Type::I64, count as usize),
            Representation::Members => (0..).map_while(|index| self.types.member(ty, index)).collect(),
            Representation::Mask => SmallVec::from([ty.with_element(Type::int(natural_mask_bits(ty.lanes())))]),
            Representation::Registers(count, part) => smallvec::from_elem(part, count as usize),
            Representation::Lanes => smallvec::from_elem(ty.element(), ty.lanes() as usize),
            Representation::SoftFloat => SmallVec::from([ty.as_int()]),
        }
    }

    fn constant_part(&mut self, whole: Value, representation: Representation, index: usize, ty: Type) -> Value {
        match (representation, self.function.constant_word(whole, index)) {
            (Representation::Words(_), Some(word)) => self.function.constant(ty, word),
            (Representation::Mask, _) => self.constant_mask(whole, ty),
            (Representation::Registers(..), _) if self.function.op(whole) == Opcode::Aggregate => {
                let mut lanes: Parts = self.operands_of(whole).into_iter().skip(index * ty.lanes() as usize).collect();
                lanes.resize(ty.lanes() as usize, self.function.poison(ty.element()));
                self.function.aggregate(ty, &lanes)
            }
            _ => self.function.constant_member(whole, index, ty),
        }
    }

    /// Emits an instruction with several legal results, and gives those.
    pub(super) fn emit_tuple(&mut self, operation: Operation, results: &[Type], operands: &[Value]) -> Parts {
        let inst = self.emit_legal(operation.with_type(self.tuple_type(results)), operands);
        self.tuple_members(inst, results)
    }

    /// The type of an instruction with these results.
    pub(super) fn tuple_type(&self, results: &[Type]) -> Type {
        match *results {
            [] => Type::VOID,
            [only] => only,
            _ => self.types.structure(results),
        }
    }

    /// The results of an instruction whose type is the [`Lowering::tuple_type`] of `results`.
    pub(super) fn tuple_members(&mut self, inst: Value, results: &[Type]) -> Parts {
        if results.len() == 1 {
            return SmallVec::from([inst]);
        }
        let extract =
            |(index, &ty)| self.emit_legal(Operation::new(Opcode::ExtractValue, ty).with_payload(index), &[inst]);
        (0..).zip(results).map(extract).collect()
    }
}
