//! Dispatches on the keyword of an instruction, and parses those that only compute.

use mcc_ir::{Flags, FloatPredicate, IntPredicate, Opcode, Result, Tail, Value};
use smallvec::SmallVec;

use super::BodyParser;
use crate::text::expression::find_operator;

impl BodyParser<'_, '_> {
    /// Parses an instruction without its attachments. A call to a debug intrinsic consumes them too, and has no value.
    #[inline]
    pub(super) fn parse_instruction(&mut self) -> Result<Option<Value>> {
        let start = *self.text;
        // These are two thirds of all instructions, and their first letters spare the search for the end of the word.
        match self.text.peek() {
            b'g' if self.text.eat_word("getelementptr") => return self.parse_element_address().map(Some),
            b'l' if self.text.eat_word("load") => return self.parse_load().map(Some),
            b's' if self.text.eat_word("store") => return self.parse_store().map(Some),
            b'b' if self.text.eat_word("br") => return self.parse_branch().map(Some),
            b'p' if self.text.eat_word("phi") => return self.parse_phi().map(Some),
            b'i' if self.text.eat_word("icmp") => return self.parse_icmp().map(Some),
            _ => {}
        }
        let word = self.text.peek_word();
        self.text.advance(word.len());
        let value = match word {
            b"call" => return self.parse_call(Opcode::Call, Tail::Unmarked),
            b"tail" => return self.parse_tail_call(Tail::Allowed),
            b"musttail" => return self.parse_tail_call(Tail::Required),
            b"notail" => return self.parse_tail_call(Tail::Forbidden),
            b"invoke" => return self.parse_call(Opcode::Invoke, Tail::Unmarked),
            b"callbr" => return self.parse_call(Opcode::CallBranch, Tail::Unmarked),
            b"alloca" => self.parse_alloca(),
            b"ret" => self.parse_return(),
            b"switch" => self.parse_switch(),
            b"indirectbr" => self.parse_indirect_branch(),
            b"unreachable" => self.builder.unreachable(),
            b"resume" => self.parse_typed_value().and_then(|x| self.builder.resume(x)),
            b"freeze" => self.parse_typed_value().and_then(|x| self.builder.freeze(x)),
            b"extractvalue" => {
                let (whole, indices) = (self.parse_typed_value()?, self.parse_member_indices()?);
                self.builder.extract_value(whole, &indices)
            }
            b"insertvalue" => {
                let (whole, member, indices) =
                    (self.parse_typed_value()?, self.parse_next_typed_value()?, self.parse_member_indices()?);
                self.builder.insert_value(whole, member, &indices)
            }
            b"atomicrmw" => self.parse_atomic_rmw(),
            b"cmpxchg" => self.parse_compare_exchange(),
            b"fence" => self.parse_atomic().and_then(|atomic| self.builder.fence(atomic)),
            b"va_arg" => self.parse_va_arg(),
            b"landingpad" => self.parse_landing_pad(),
            b"catchswitch" => self.parse_catch_switch(),
            b"catchpad" | b"cleanuppad" => self.parse_funclet_pad(word == b"cleanuppad"),
            b"catchret" => self.parse_catch_return(),
            b"cleanupret" => self.parse_cleanup_return(),
            _ => match find_operator(word) {
                Some(op) => self.parse_operator(op),
                None if word.is_empty() && start.peek() != b'%' && self.result.is_none() => {
                    Err(start.expected("an instruction; each block must end with a terminator"))
                }
                None => Err(start.expected(&format!("an instruction, not '{}'", word.escape_ascii()))),
            },
        };
        value.map(Some)
    }

    fn parse_tail_call(&mut self, tail: Tail) -> Result<Option<Value>> {
        self.text.expect_word("call")?;
        self.parse_call(Opcode::Call, tail)
    }

    fn parse_operator(&mut self, op: Opcode) -> Result<Value> {
        let flags = self.text.parse_flags(op);
        match op {
            Opcode::FCmp => {
                let predicate = self.text.parse_keyword("a predicate", FloatPredicate::from_keyword)?;
                let [x, y] = self.parse_operand_pair()?;
                self.builder.fcmp(predicate, flags, x, y)
            }
            Opcode::FNeg => self.parse_typed_value().and_then(|x| self.builder.fneg(flags, x)),
            Opcode::Select => {
                let [condition, x, y] =
                    [self.parse_typed_value()?, self.parse_next_typed_value()?, self.parse_next_typed_value()?];
                self.builder.select(flags, condition, x, y)
            }
            Opcode::ExtractElement => {
                let [vector, index] = [self.parse_typed_value()?, self.parse_next_typed_value()?];
                self.builder.extract_element(vector, index)
            }
            Opcode::InsertElement => {
                let [vector, element, index] =
                    [self.parse_typed_value()?, self.parse_next_typed_value()?, self.parse_next_typed_value()?];
                self.builder.insert_element(vector, element, index)
            }
            Opcode::Shuffle => {
                let [x, y] = [self.parse_typed_value()?, self.parse_next_typed_value()?];
                self.text.expect(b',')?;
                let (mask_type, mask) = self.text.parse_typed_constant()?;
                self.builder.shuffle_by_constant(x, y, mask_type, &mask)
            }
            _ if op.is_cast() => self.parse_cast(op, flags),
            _ => self.parse_operand_pair().and_then(|[x, y]| self.builder.binary(op, flags, x, y)),
        }
    }

    /// Parses `T x, y`.
    #[inline]
    fn parse_operand_pair(&mut self) -> Result<[Value; 2]> {
        let ty = self.text.parse_type()?;
        let x = self.parse_value(ty)?;
        self.text.expect(b',')?;
        Ok([x, self.parse_value(ty)?])
    }

    fn parse_icmp(&mut self) -> Result<Value> {
        // No predicate starts as the one flag does.
        let flags = if self.text.peek_at(1) == b'a' { self.text.parse_flags(Opcode::ICmp) } else { Flags::empty() };
        let predicate = self.text.parse_keyword("a predicate", IntPredicate::from_keyword)?;
        let [x, y] = self.parse_operand_pair()?;
        self.builder.icmp(predicate, flags, x, y)
    }

    fn parse_cast(&mut self, op: Opcode, flags: Flags) -> Result<Value> {
        self.text.has_byte_type = false;
        let x = self.parse_typed_value()?;
        self.text.expect_word("to")?;
        let ty = self.text.parse_type()?;
        if op == Opcode::Bitcast && self.text.has_byte_type {
            self.builder.cast_bytes(x, ty)
        } else {
            self.builder.cast(op, flags, x, ty)
        }
    }

    fn parse_va_arg(&mut self) -> Result<Value> {
        let list = self.parse_typed_value()?;
        self.text.expect(b',')?;
        let ty = self.text.parse_type()?;
        self.builder.va_arg(list, ty)
    }

    fn parse_member_indices(&mut self) -> Result<SmallVec<u32, 4>> {
        let mut indices = SmallVec::new();
        while indices.is_empty() || self.has_more_operands() {
            self.text.expect(b',')?;
            indices.push(self.text.parse_number()?);
        }
        Ok(indices)
    }
}
