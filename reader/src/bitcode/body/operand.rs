//! Operands: values, constants and labels.
//!
//! A constant or a forward reference becomes a value of the function when it is first *resolved*, and the order of values can
//! affect the code. So where a record lists operands in another order than the text, they are first only *taken*.

use mcc_ir::{Label, Result, Type, Value, sign_extend};

use super::BodyDecoder;
use crate::bitcode::constants::{ConstantDecoder, ConstantEntry};
use crate::bitcode::metadata::Resolver;
use crate::bitcode::record::Operands;

/// A value id, and the type that the value must have if it is not defined yet. With the type `metadata`, a metadata index.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub id: u64,
    pub ty: Type,
}

impl BodyDecoder<'_> {
    /// Consumes a value id that is relative to the next one.
    #[inline]
    pub(super) fn take_id(&self, operands: &mut Operands<'_>) -> Result<u64> {
        Ok((self.get_next_id() as u32).wrapping_sub(operands.take()? as u32).into())
    }

    /// Consumes a relative value id and, if it refers forward, a type.
    #[inline]
    pub(super) fn take_operand(&self, operands: &mut Operands<'_>) -> Result<Operand> {
        let id = self.take_id(operands)?;
        Ok(Operand { id, ty: if id < self.get_next_id() { Type::VOID } else { self.index.types.take(operands)? } })
    }

    /// Consumes and resolves an operand that states its type if it needs to.
    #[inline]
    pub(super) fn take_typed_value(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let operand = self.take_operand(operands)?;
        self.resolve(operand, operands)
    }

    /// Consumes and resolves an operand whose type is known to be `ty`.
    #[inline]
    pub(super) fn take_value(&mut self, ty: Type, operands: &mut Operands<'_>) -> Result<Value> {
        let id = self.take_id(operands)?;
        self.resolve(Operand { id, ty }, operands)
    }

    #[inline]
    pub(super) fn get_type(&self, value: Value) -> Type {
        self.builder.function().ty(value)
    }

    /// Returns the value of `operand`, which comes from `operands`.
    #[inline]
    pub(super) fn resolve(&mut self, operand: Operand, operands: &Operands<'_>) -> Result<Value> {
        self.get_defined_value(operand.id).map_or_else(|| self.create_value(operand, operands), Ok)
    }

    /// As [`BodyDecoder::resolve`], for an argument of a call, which may be metadata.
    #[inline]
    pub(super) fn resolve_argument(&mut self, operand: Operand, operands: &Operands<'_>) -> Result<Value> {
        if operand.ty != Type::METADATA {
            return self.resolve(operand, operands);
        }
        let metadata = self.create_resolver().resolve(operand.id, operands)?;
        Ok(self.builder.metadata_argument(metadata))
    }

    /// Returns the argument, the result or the cached constant with the value id `id`.
    #[inline]
    pub(super) fn get_defined_value(&self, id: u64) -> Option<Value> {
        self.scratch.values.get(id.wrapping_sub(self.first_id) as usize)?.some()
    }

    #[inline]
    pub(super) fn get_constant_entry(&self, id: u64) -> Option<ConstantEntry> {
        self.scratch.constants.get(id).or_else(|| self.index.constants.get(id))
    }

    /// Returns the type and the number of the value id `id`, if it is a scalar integer constant of at most 64 bits.
    #[inline]
    pub(super) fn get_small_integer(&self, id: u64) -> Option<(Type, i64)> {
        match self.get_constant_entry(id)? {
            ConstantEntry::Bits(ty, bits) if ty.is_int() && !ty.is_vector() && ty.bits() <= 64 => {
                Some((ty, sign_extend(bits, ty.bits())))
            }
            _ => None,
        }
    }

    pub(super) fn create_constant_decoder(&self, operands: &Operands<'_>) -> ConstantDecoder<'_> {
        ConstantDecoder::new(self.module, self.index, operands.position).with_local(&self.scratch.constants)
    }

    #[inline(never)]
    fn create_value(&mut self, Operand { id, ty }: Operand, operands: &Operands<'_>) -> Result<Value> {
        if id >= self.get_next_id() {
            return self.get_forward_reference(id, ty);
        }
        if let Some(&global) = self.index.globals.get(id as usize) {
            return self.builder.global_address(global);
        }
        let value = match self.get_small_integer(id) {
            Some((ty, number)) => self.builder.int(ty, number)?,
            None => {
                let (ty, constant) = self.create_constant_decoder(operands).decode(id)?;
                self.builder.constant(ty, &constant)?
            }
        };
        // Each use of an aggregate or an expression is a value of its own, as in text.
        if !matches!(self.scratch.constants.get(id), None | Some(ConstantEntry::Encoded(..))) {
            self.scratch.values[(id - self.first_id) as usize] = value;
        }
        Ok(value)
    }

    fn get_forward_reference(&mut self, id: u64, ty: Type) -> Result<Value> {
        if let Some(&value) = self.scratch.forward_references.get(&id) {
            return Ok(value);
        }
        let value = self.builder.create_forward_reference(ty)?;
        self.scratch.forward_references.insert(id, value);
        if id == self.get_next_id() {
            self.builder.set_next_result(value);
        }
        Ok(value)
    }

    /// Returns the label of the block with the index `index`, which comes from `operands`.
    #[inline]
    pub(super) fn get_label(&self, index: u64, operands: &Operands<'_>) -> Result<Label> {
        if index < self.block_count as u64 {
            Ok(Label::from_raw(index as u32))
        } else {
            Err(operands.error(format!("the block {index} does not exist")))
        }
    }

    /// Consumes the index of a block.
    #[inline]
    pub(super) fn take_label(&self, operands: &mut Operands<'_>) -> Result<Label> {
        self.get_label(operands.take()?, operands)
    }

    /// Consumes the indices of `count` blocks.
    pub(super) fn take_labels(&self, count: u64, operands: &mut Operands<'_>) -> Result<Vec<Label>> {
        operands.take_slice(count)?.iter().map(|&index| self.get_label(index, operands)).collect()
    }
}
