//! Terminators, PHI nodes and exception pads.

use mcc_ir::{Label, Opcode, Result, Type, Value};

use super::{BodyDecoder, Operand};
use crate::bitcode::codes::decode_flags;
use crate::bitcode::codes::function::*;
use crate::bitcode::record::{Operands, decode_signed, unknown_code_error};

impl BodyDecoder<'_> {
    pub(super) fn decode_phi(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let ty = self.index.types.take(operands)?;
        self.scratch.pairs.clear();
        while let Some((&[distance, block], rest)) = operands.rest.split_first_chunk() {
            let id = self.get_next_id().wrapping_sub(decode_signed(distance) as u64);
            let entry = (self.resolve(Operand { id, ty }, operands)?, self.get_label(block, operands)?);
            self.scratch.pairs.push(entry);
            operands.rest = rest;
        }
        self.builder.phi(ty, decode_flags(Opcode::Param, operands.take_optional()), &self.scratch.pairs)
    }

    pub(super) fn decode_branch(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let first = self.take_label(operands)?;
        if operands.is_empty() {
            return self.builder.jump(first);
        }
        let (second, condition) = (self.take_label(operands)?, self.take_value(Type::I1, operands)?);
        self.builder.branch(condition, first, second)
    }

    /// Builds any other terminator or an exception pad.
    #[inline(never)]
    pub(super) fn decode_control(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<Value> {
        match code {
            RETURN if operands.is_empty() => self.builder.ret(None),
            RETURN => self.take_typed_value(operands).and_then(|value| self.builder.ret(Some(value))),
            UNREACHABLE => self.builder.unreachable(),
            RESUME => self.take_typed_value(operands).and_then(|exception| self.builder.resume(exception)),
            SWITCH => self.decode_switch(operands),
            INDIRECT_BRANCH => {
                let address = self.index.types.take(operands).and_then(|ty| self.take_value(ty, operands))?;
                let targets = self.take_labels(operands.rest.len() as u64, operands)?;
                self.builder.indirect_branch(address, &targets)
            }
            LANDING_PAD => {
                let (ty, [is_cleanup, count]) = (self.index.types.take(operands)?, operands.take_array()?);
                // The kind of each clause follows from its type.
                let clauses = (0..count).map(|_| operands.take().and_then(|_| self.take_typed_value(operands)));
                let clauses = clauses.collect::<Result<Vec<_>>>()?;
                self.builder.landing_pad(ty, is_cleanup != 0, &clauses)
            }
            CLEANUP_RETURN..=CATCH_SWITCH => self.decode_funclet_instruction(code, operands),
            _ => Err(unknown_code_error(operands.position, "the instruction record", code)),
        }
    }

    fn decode_switch(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let ty = self.index.types.take(operands)?;
        let (value, default) = (self.take_value(ty, operands)?, self.take_label(operands)?);
        self.scratch.pairs.clear();
        while !operands.is_empty() {
            let id = operands.take()?;
            let case = (self.resolve(Operand { id, ty }, operands)?, self.take_label(operands)?);
            self.scratch.pairs.push(case);
        }
        self.builder.switch(value, default, &self.scratch.pairs)
    }

    fn take_unwind_target(&self, operands: &mut Operands<'_>) -> Result<Option<Label>> {
        if operands.is_empty() { Ok(None) } else { self.take_label(operands).map(Some) }
    }

    fn decode_funclet_instruction(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<Value> {
        let pad = self.take_value(Type::TOKEN, operands)?;
        match code {
            CLEANUP_RETURN => {
                self.take_unwind_target(operands).and_then(|unwind| self.builder.cleanup_return(pad, unwind))
            }
            CATCH_RETURN => self.take_label(operands).and_then(|target| self.builder.catch_return(pad, target)),
            CATCH_SWITCH => {
                let handlers = operands.take().and_then(|count| self.take_labels(count, operands))?;
                let unwind = self.take_unwind_target(operands)?;
                self.builder.catch_switch(pad, &handlers, unwind)
            }
            _ => {
                let arguments =
                    (0..operands.take()?).map(|_| self.take_typed_value(operands)).collect::<Result<Vec<_>>>()?;
                debug_assert!(matches!(code, CATCH_PAD | CLEANUP_PAD), "only pads remain");
                self.builder.funclet_pad(code == CLEANUP_PAD, pad, &arguments)
            }
        }
    }
}
