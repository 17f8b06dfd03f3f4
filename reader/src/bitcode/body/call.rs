//! `call`, `invoke` and `callbr`, and their operand bundles.

use mcc_ir::{Builtin, Call, Callee, Continuation, Convention, Opcode, Result, Tail, Type, Value};

use super::{BodyDecoder, Operand};
use crate::bitcode::codes::decode_flags;
use crate::bitcode::codes::function::{CALL, INVOKE};
use crate::bitcode::record::Operands;

/// The bits of a `call` record's second operand. Its calling convention starts at bit 1.
const TAIL: u64 = 1 << 0;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;
const HAS_FAST_MATH_FLAGS: u64 = 1 << 17;
const CONVENTION_MASK: u64 = 0x3ff;
/// In a bundle, this precedes an operand that is metadata.
const METADATA_MARKER: u64 = 1 << 31;

impl BodyDecoder<'_> {
    pub(super) fn decode_bundle(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        let (tag, mut members) = (operands.take()? as usize, Vec::new());
        if tag >= self.index.bundle_tags.len() {
            return Err(operands.error(format!("the bundle tag {tag} is not defined")));
        }
        while let Some(&first) = operands.rest.first() {
            members.push(match first {
                METADATA_MARKER => {
                    Operand { id: operands.take().and_then(|_| self.take_id(operands))?, ty: Type::METADATA }
                }
                _ => self.take_operand(operands)?,
            });
        }
        self.scratch.bundles.push((tag, members));
        Ok(())
    }

    pub(super) fn decode_call(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<Value> {
        let (index, [list, marks]) = (self.index, operands.take_array()?);
        let list = index.attributes.get(list, operands)?;
        let (convention, marks) = if code == INVOKE { (marks, 0) } else { (marks >> 1, marks) };
        let flags = decode_flags(Opcode::Call, if marks & HAS_FAST_MATH_FLAGS != 0 { operands.take()? } else { 0 });
        let indirect_targets;
        let continuation = match code {
            CALL => Continuation::Next,
            INVOKE => Continuation::Invoke { normal: self.take_label(operands)?, unwind: self.take_label(operands)? },
            _ => {
                let (next, count) = (self.take_label(operands)?, operands.take()?);
                indirect_targets = self.take_labels(count, operands)?;
                Continuation::Branch(next, &indirect_targets)
            }
        };
        let ty = index.types.take(operands)?;
        if !self.module.types.is_function(ty) {
            return Err(operands.error("a call must have a function type"));
        }
        let callee = self.take_callee(operands)?;
        if let (CALL, Callee::Global(id)) = (code, callee)
            && let Some(Builtin::Debug(kind)) = self.module[id].function().and_then(|header| header.builtin)
        {
            return self.decode_debug_call(kind, operands).map(|()| Value::NONE);
        }
        self.scratch.arguments.clear();
        let (mut param_types, mut attributes) = (self.module.types.signature(ty).params.iter(), list.parameters());
        while !operands.is_empty() {
            let operand = match param_types.next() {
                Some(&ty) => Operand { id: self.take_id(operands)?, ty },
                None => self.take_operand(operands)?,
            };
            let value = self.resolve_argument(operand, operands)?;
            self.scratch.arguments.push((value, attributes.next().unwrap_or_default()));
        }
        let mut bundles = Vec::new();
        for (tag, members) in std::mem::take(&mut self.scratch.bundles) {
            let members = members.into_iter().map(|member| self.resolve_argument(member, operands));
            bundles.push((index.bundle_tags[tag].clone(), members.collect::<Result<_>>()?));
        }
        self.builder.build_call(&Call {
            callee,
            ty,
            arguments: &self.scratch.arguments,
            convention: Convention::from_number((convention & CONVENTION_MASK) as u16),
            tail: decode_tail(marks),
            flags,
            attributes: list.function,
            result_attributes: list.result,
            bundles: &bundles,
            continuation,
        })
    }

    #[inline]
    fn take_callee(&mut self, operands: &mut Operands<'_>) -> Result<Callee<'static>> {
        let operand = self.take_operand(operands)?;
        if let Some(&global) = self.index.globals.get(operand.id as usize) {
            return Ok(Callee::Global(global));
        }
        if self.get_constant_entry(operand.id).is_some()
            && let Some(assembly) = self.create_constant_decoder(operands).decode_inline_asm(operand.id)?
        {
            return Ok(Callee::Value(self.builder.inline_asm(assembly)));
        }
        self.resolve(operand, operands).map(Callee::Value)
    }
}

fn decode_tail(marks: u64) -> Tail {
    match marks {
        _ if marks & MUST_TAIL != 0 => Tail::Required,
        _ if marks & NO_TAIL != 0 => Tail::Forbidden,
        _ if marks & TAIL != 0 => Tail::Allowed,
        _ => Tail::Unmarked,
    }
}
