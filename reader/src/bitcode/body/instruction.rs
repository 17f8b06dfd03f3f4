//! Dispatches on the code of an instruction, and decodes those that only compute.

use mcc_ir::{FloatPredicate, IntPredicate, Opcode, Result, Value};
use smallvec::SmallVec;

use super::{BodyDecoder, Operand};
use crate::bitcode::codes::function::*;
use crate::bitcode::codes::{CASTS, FIRST_INT_PREDICATE, decode_binary_opcode, decode_flags};
use crate::bitcode::record::{Operands, unknown_code_error};

impl BodyDecoder<'_> {
    /// Builds an instruction. A call to a debug intrinsic has no value, and returns [`Value::NONE`].
    #[inline(always)]
    pub(super) fn decode_instruction(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<Value> {
        match code {
            LOAD | ATOMIC_LOAD => self.decode_load(code == ATOMIC_LOAD, operands),
            STORE | ATOMIC_STORE => self.decode_store(code == ATOMIC_STORE, operands),
            GEP => self.decode_element_address(operands),
            ALLOCA => self.decode_alloca(operands),
            ATOMIC_RMW => self.decode_atomic_rmw(operands),
            COMPARE_EXCHANGE => self.decode_compare_exchange(operands),
            FENCE => self.decode_fence(operands),
            CALL | INVOKE | CALL_BRANCH => self.decode_call(code, operands),
            PHI => self.decode_phi(operands),
            BRANCH => self.decode_branch(operands),
            BINARY => self.decode_binary(operands),
            COMPARE => self.decode_compare(operands),
            CAST => self.decode_cast(operands),
            SELECT => self.decode_select(operands),
            UNARY | FREEZE | VA_ARG | EXTRACT_VALUE | INSERT_VALUE | EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => {
                self.decode_rare_computation(code, operands)
            }
            _ => self.decode_control(code, operands),
        }
    }

    /// Consumes two values of one type.
    #[inline]
    fn take_pair(&mut self, operands: &mut Operands<'_>) -> Result<[Value; 2]> {
        let x = self.take_typed_value(operands)?;
        Ok([x, self.take_value(self.get_type(x), operands)?])
    }

    fn decode_binary(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let ([x, y], code) = (self.take_pair(operands)?, operands.take()?);
        let op = decode_binary_opcode(code, self.get_type(x))
            .ok_or_else(|| unknown_code_error(operands.position, "the operation", code))?;
        self.builder.binary(op, decode_flags(op, operands.take_optional()), x, y)
    }

    fn decode_compare(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let ([x, y], code, flags) = (self.take_pair(operands)?, operands.take()?, operands.take_optional());
        if let Some(&predicate) = IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE) as usize) {
            return self.builder.icmp(predicate, decode_flags(Opcode::ICmp, flags), x, y);
        }
        let predicate = operands.decode_enumerator("the predicate", FloatPredicate::ALL, code)?;
        self.builder.fcmp(predicate, decode_flags(Opcode::FCmp, flags), x, y)
    }

    fn decode_cast(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (x, ty) = (self.take_typed_value(operands)?, self.index.types.take(operands)?);
        match operands.take_enumerator("the conversion", CASTS)? {
            Opcode::Bitcast if self.index.types.has_byte_type => self.builder.cast_bytes(x, ty),
            op => self.builder.cast(op, decode_flags(op, operands.take_optional()), x, ty),
        }
    }

    fn decode_select(&mut self, operands: &mut Operands<'_>) -> Result<Value> {
        let (if_true, id) = (self.take_operand(operands)?, self.take_id(operands)?);
        let (condition, if_true) = (self.take_typed_value(operands)?, self.resolve(if_true, operands)?);
        let if_false = self.resolve(Operand { id, ty: self.get_type(if_true) }, operands)?;
        self.builder.select(decode_flags(Opcode::Select, operands.take_optional()), condition, if_true, if_false)
    }

    #[inline(never)]
    fn decode_rare_computation(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<Value> {
        if code == VA_ARG {
            let list = self.index.types.take(operands).and_then(|ty| self.take_value(ty, operands))?;
            return self.builder.va_arg(list, self.index.types.take(operands)?);
        }
        let x = self.take_typed_value(operands)?;
        let to_indices = |rest: &[u64]| -> SmallVec<u32, 4> {
            rest.iter().map(|&index| index.try_into().unwrap_or(u32::MAX)).collect()
        };
        match code {
            UNARY => {
                let op = operands.take_enumerator("the operation", &[Opcode::FNeg])?;
                self.builder.fneg(decode_flags(op, operands.take_optional()), x)
            }
            FREEZE => self.builder.freeze(x),
            EXTRACT_VALUE => self.builder.extract_value(x, &to_indices(operands.rest)),
            INSERT_VALUE => self
                .take_typed_value(operands)
                .and_then(|member| self.builder.insert_value(x, member, &to_indices(operands.rest))),
            EXTRACT_ELEMENT => self.take_typed_value(operands).and_then(|index| self.builder.extract_element(x, index)),
            INSERT_ELEMENT => {
                let (element, index) =
                    (self.take_value(self.get_type(x).element(), operands)?, self.take_typed_value(operands)?);
                self.builder.insert_element(x, element, index)
            }
            _ => {
                let (y, id) = (self.take_value(self.get_type(x), operands)?, self.take_id(operands)?);
                let (mask_type, mask) = self.create_constant_decoder(operands).decode(id)?;
                self.builder.shuffle_by_constant(x, y, mask_type, &mask)
            }
        }
    }
}
