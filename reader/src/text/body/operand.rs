//! Operands: local values, constants and labels.

use mcc_ir::{Label, Result, SourceOffset, Type, Value};

use super::{BodyParser, Slot};

impl BodyParser<'_, '_> {
    /// Parses a type and a value of it.
    #[inline]
    pub(super) fn parse_typed_value(&mut self) -> Result<Value> {
        let ty = self.text.parse_type()?;
        self.parse_value(ty)
    }

    /// Parses a comma, a type and a value of it.
    #[inline]
    pub(super) fn parse_next_typed_value(&mut self) -> Result<Value> {
        self.text.expect(b',')?;
        self.parse_typed_value()
    }

    /// Parses a value of type `ty`.
    #[inline]
    pub(super) fn parse_value(&mut self, ty: Type) -> Result<Value> {
        if self.text.peek() != b'%' {
            return self.parse_constant_value(ty);
        }
        let (position, slot) = (self.text.position(), self.parse_local()?);
        let Some(value) = self.scratch.locals.get_value(slot, position)? else {
            return self.create_forward_reference(slot, ty);
        };
        self.text.check_type(position, self.builder.function().ty(value), ty)?;
        Ok(value)
    }

    #[inline(never)]
    fn create_forward_reference(&mut self, slot: Slot, ty: Type) -> Result<Value> {
        let value = self.builder.create_forward_reference(ty)?;
        self.scratch.locals.set_forward_reference(slot, value);
        if self.get_result_slot() == Some(slot) {
            self.builder.set_next_result(value);
        }
        Ok(value)
    }

    /// Parses the `%name` at the cursor.
    #[inline(always)]
    pub(super) fn parse_local(&mut self) -> Result<Slot> {
        let position = self.text.position();
        if self.text.peek_at(1).is_ascii_digit() {
            let number = self.text.parse_number_at(1)?;
            return Ok(self.scratch.locals.numbered(number, position));
        }
        self.parse_named_local(position)
    }

    #[inline(never)]
    fn parse_named_local(&mut self, position: SourceOffset) -> Result<Slot> {
        let symbol = self.text.parse_symbol_at(1)?;
        Ok(self.scratch.locals.slot(&symbol, position))
    }

    /// Parses the `%name` of a block.
    #[inline]
    pub(super) fn parse_label(&mut self) -> Result<Label> {
        if self.text.peek() != b'%' {
            return Err(self.text.expected("the label of a block"));
        }
        let (position, slot) = (self.text.position(), self.parse_local()?);
        self.scratch.locals.get_label(slot, position, || self.builder.create_label())
    }

    #[inline(never)]
    fn parse_constant_value(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int()
            && !ty.is_vector()
            && let Some(number) = self.text.eat_small_integer()
        {
            return self.builder.int(ty, number);
        }
        if ty == Type::PTR && self.text.eat_word("null") {
            return Ok(self.builder.null());
        }
        self.parse_rare_constant_value(ty)
    }

    #[inline(never)]
    fn parse_rare_constant_value(&mut self, ty: Type) -> Result<Value> {
        if ty.is_vector() && self.text.peek_word() == b"splat" {
            let scalar = self.text.parse_splat_operand(ty)?;
            return self.builder.splat_constant(ty, &scalar);
        }
        let constant = self.text.parse_constant(ty)?;
        self.builder.constant(ty, &constant)
    }

    /// Returns `true` if a comma is next that does not start the attachments.
    #[inline]
    pub(super) fn has_more_operands(&self) -> bool {
        let mut ahead = *self.text;
        ahead.eat(b',') && ahead.peek() != b'!'
    }
}
