//! Constant expressions, with those that only older versions of the language have, and the syntax that they share with
//! instructions.

use mcc_ir::{Constant, Error, Flags, FloatPredicate, IntPredicate, Opcode, Result, Type};

use super::{Cursor, Parser};

/// The operation that a keyword of both instructions and constant expressions names.
#[inline]
pub(super) fn find_operator(word: &[u8]) -> Option<Opcode> {
    use Opcode::*;
    Some(match word {
        b"getelementptr" => PtrAdd,
        b"add" => Add,
        b"sub" => Sub,
        b"mul" => Mul,
        b"and" => And,
        b"or" => Or,
        b"xor" => Xor,
        b"shl" => Shl,
        b"lshr" => LShr,
        b"ashr" => AShr,
        b"udiv" => UDiv,
        b"sdiv" => SDiv,
        b"urem" => URem,
        b"srem" => SRem,
        b"fadd" => FAdd,
        b"fsub" => FSub,
        b"fmul" => FMul,
        b"fdiv" => FDiv,
        b"frem" => FRem,
        b"fneg" => FNeg,
        b"trunc" => Trunc,
        b"zext" => ZExt,
        b"sext" => SExt,
        b"fptrunc" => FpTrunc,
        b"fpext" => FpExt,
        b"fptoui" => FpToUi,
        b"fptosi" => FpToSi,
        b"uitofp" => UiToFp,
        b"sitofp" => SiToFp,
        b"ptrtoint" => PtrToInt,
        b"ptrtoaddr" => PtrToAddr,
        b"inttoptr" => IntToPtr,
        b"addrspacecast" => AddrSpaceCast,
        b"bitcast" => Bitcast,
        b"icmp" => ICmp,
        b"fcmp" => FCmp,
        b"select" => Select,
        b"extractelement" => ExtractElement,
        b"insertelement" => InsertElement,
        b"shufflevector" => Shuffle,
        _ => return None,
    })
}

impl Cursor<'_> {
    /// Parses the keywords that qualify `op`.
    #[inline(always)]
    pub(super) fn parse_flags(&mut self, op: Opcode) -> Flags {
        // Most instructions have none, and go on with a type.
        if self.peek_at(1).is_ascii_digit() || self.peek() == b'p' { Flags::empty() } else { self.parse_some_flags(op) }
    }

    #[inline(never)]
    fn parse_some_flags(&mut self, op: Opcode) -> Flags {
        let mut flags = Flags::empty();
        if op == Opcode::PtrAdd && self.eat_word("inbounds") {
            flags = if self.eat_word("nuw") { Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP } else { Flags::IN_BOUNDS };
        }
        while !self.peek_at(1).is_ascii_digit() && matches!(self.peek(), b'a'..=b'o' | b'r' | b's') {
            let Some(flag) = self.eat_keyword(|word| flag(word).filter(|&flag| op.allowed_flags().contains(flag)))
            else {
                break;
            };
            flags |= flag;
        }
        flags
    }

    /// Parses the predicate of an `icmp` or `fcmp`, and returns it as a payload.
    #[inline]
    pub(super) fn parse_predicate(&mut self, op: Opcode) -> Result<u32> {
        self.parse_keyword("a predicate", |word| match op {
            Opcode::ICmp => IntPredicate::from_keyword(word).map(|predicate| predicate as u32),
            _ => FloatPredicate::from_keyword(word).map(|predicate| predicate as u32),
        })
    }
}

#[inline]
fn flag(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"inbounds" => Flags::IN_BOUNDS,
        b"nuw" => Flags::NO_UNSIGNED_WRAP,
        b"nsw" => Flags::NO_SIGNED_WRAP,
        b"nusw" => Flags::NO_UNSIGNED_SIGNED_WRAP,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NON_NEGATIVE,
        b"samesign" => Flags::SAME_SIGN,
        b"nnan" => Flags::NO_NANS,
        b"ninf" => Flags::NO_INFINITIES,
        b"nsz" => Flags::NO_SIGNED_ZEROS,
        b"arcp" => Flags::RECIPROCAL,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::APPROXIMATE,
        b"reassoc" => Flags::REASSOCIATE,
        b"fast" => Flags::FAST,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// Parses a constant expression, if one is next, and returns its type and what it folds to.
    pub(super) fn parse_expression(&mut self) -> Result<Option<(Type, Constant)>> {
        let (position, layout) = (self.position(), self.module.types.data_layout());
        let Some(op) = self.eat_keyword(find_operator) else { return Ok(None) };
        self.parse_flags(op);
        if op == Opcode::PtrAdd {
            return self.parse_constant_address().map(Some);
        }
        let predicate = if matches!(op, Opcode::ICmp | Opcode::FCmp) { Some(self.parse_predicate(op)?) } else { None };
        self.expect(b'(')?;
        let mut operands = vec![self.parse_typed_constant()?];
        let folded = if op.is_cast() {
            self.expect_word("to")?;
            let (operand, ty) = (operands.remove(0), self.parse_type()?);
            let is_byte_cast = op == Opcode::Bitcast && self.has_byte_type;
            let cast = if is_byte_cast {
                Constant::cast_bytes(layout, operand, ty)
            } else {
                Constant::cast(layout, op, operand, ty)
            };
            cast.map(|constant| (ty, constant))
        } else {
            while self.eat(b',') {
                operands.push(self.parse_typed_constant()?);
            }
            operands.extend(predicate.map(|predicate| (Type::I32, Constant::from_bits(predicate.into()))));
            Constant::expression(layout, op, operands)
        };
        self.expect(b')')?;
        folded.map(Some).map_err(Error::at(position))
    }

    /// Parses the operands of a constant `getelementptr`.
    fn parse_constant_address(&mut self) -> Result<(Type, Constant)> {
        if self.eat_word("inrange") {
            self.skip_tree()?;
        }
        self.expect(b'(')?;
        let source = self.parse_type()?;
        self.expect(b',')?;
        let position = self.position();
        let (base, mut indices) = (self.parse_typed_constant()?, smallvec::SmallVec::<_, 4>::new());
        while self.next_item(false, b')')? {
            self.eat_word("inrange");
            indices.push(self.parse_typed_constant()?);
        }
        Constant::element_address(&self.module.types, source, base, indices).map_err(Error::at(position))
    }
}
