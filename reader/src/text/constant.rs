//! Constants.

use mcc_ir::{AggregateBuilder, Compound, Constant, Error, GlobalId, Result, Type};

use super::{Parser, Symbol};

impl<'a> Parser<'_, 'a> {
    /// Parses a type and a constant of it.
    pub fn parse_typed_constant(&mut self) -> Result<(Type, Constant)> {
        let ty = self.parse_type()?;
        Ok((ty, self.parse_constant(ty)?))
    }

    /// Parses a constant with its type written before it, which must be `ty`.
    #[inline]
    pub(super) fn parse_constant_with_type(&mut self, ty: Type) -> Result<Constant> {
        let position = self.position();
        let written = self.parse_any_type()?;
        self.check_type(position, written, ty)?;
        self.parse_constant(ty)
    }

    /// Parses a constant of type `ty`.
    pub fn parse_constant(&mut self, ty: Type) -> Result<Constant> {
        let is_scalar = !ty.is_vector();
        match self.peek() {
            b'0'..=b'9' | b'-' | b'+' if is_scalar && ty.is_int() => self.parse_integer(ty),
            b'0'..=b'9' | b'-' | b'+' if is_scalar && ty.is_float() => self.parse_float(ty),
            b'f' if is_scalar && ty.is_float() && self.peek_at(1) == b'0' => self.parse_float(ty),
            b'u' | b's' if is_scalar && ty.is_int() && self.peek_at(1) == b'0' => self.parse_integer(ty),
            b'@' => self.parse_address(ty),
            b'c' if self.peek_at(1) == b'"' => self.parse_byte_string(ty),
            b'[' | b'{' | b'<' => self.parse_nested(|text| text.parse_aggregate(ty)),
            _ => self.parse_keyword_constant(ty),
        }
    }

    fn parse_address(&mut self, ty: Type) -> Result<Constant> {
        let position = self.position();
        let id = self.parse_global()?;
        self.check_type(position, self.module.get_address_type(id).map_err(Error::at(position))?, ty)?;
        Ok(Constant::Address(id, 0))
    }

    fn parse_keyword_constant(&mut self, ty: Type) -> Result<Constant> {
        let word = self.peek_word();
        let is_pointer = ty.is_pointer() && !ty.is_vector();
        let has_values = ty != Type::METADATA;
        let constant = match word {
            b"null" if is_pointer => Constant::Zero,
            b"true" if ty == Type::I1 => Constant::Bits(1),
            b"false" if ty == Type::I1 => Constant::Zero,
            b"none" if ty == Type::TOKEN => Constant::Zero,
            b"zeroinitializer" if has_values => Constant::Zero,
            b"undef" if has_values => Constant::Undef,
            b"poison" if has_values => Constant::Poison,
            b"splat" if ty.is_vector() => {
                return self
                    .parse_nested(|text| text.parse_splat_operand(ty))
                    .map(|scalar| Constant::splat(ty, scalar));
            }
            b"blockaddress" if is_pointer => {
                let position = self.position();
                let key = self.parse_block_address()?;
                let id = self.index.block_addresses.get(&key.0).and_then(|blocks| blocks.get(&key.1));
                let &id = id.ok_or_else(|| Error::new(position, "'blockaddress' is not allowed here"))?;
                return Ok(Constant::Address(id, 0));
            }
            // The function's own address always serves.
            b"dso_local_equivalent" | b"no_cfi" => {
                self.advance(word.len());
                return self.parse_address(ty);
            }
            b"ptrauth" => return Err(self.error("'ptrauth' constants are not supported")),
            _ => {
                let position = self.position();
                let (found, constant) =
                    self.parse_nested(Self::parse_expression)?.ok_or_else(|| self.no_constant_error(ty))?;
                self.check_type(position, found, ty)?;
                return Ok(constant);
            }
        };
        self.advance(word.len());
        Ok(constant)
    }

    /// Parses `splat (T x)`, and returns `x`.
    pub(super) fn parse_splat_operand(&mut self, ty: Type) -> Result<Constant> {
        self.expect_word("splat")?;
        self.expect(b'(')?;
        let scalar = self.parse_constant_with_type(ty.element())?;
        self.expect(b')')?;
        Ok(scalar)
    }

    /// Parses `blockaddress(@function, %block)`.
    pub(super) fn parse_block_address(&mut self) -> Result<(GlobalId, Symbol<'a>)> {
        self.expect_word("blockaddress")?;
        self.expect(b'(')?;
        let function = self.parse_global()?;
        self.expect(b',')?;
        let label = self.parse_symbol(b'%', "a label")?;
        self.expect(b')')?;
        Ok((function, label))
    }

    /// Parses what an alias or `ifunc` stands for. Old files leave out the type before an expression.
    pub(super) fn parse_aliasee(&mut self) -> Result<(Type, Constant)> {
        self.parse_expression()?.map_or_else(|| self.parse_typed_constant(), Ok)
    }

    fn parse_byte_string(&mut self, ty: Type) -> Result<Constant> {
        let position = self.position();
        self.at += 1;
        let bytes = self.parse_string()?;
        let compound = Compound::Array { length: bytes.len() as u64, element: Type::I8 };
        if self.module.types.compound(ty) != Some(&compound) {
            self.check_type(position, self.module.types.intern(compound), ty)?;
        }
        Ok(Constant::from_image(bytes.into()))
    }

    fn parse_aggregate(&mut self, ty: Type) -> Result<Constant> {
        let types = &self.module.types;
        let (brackets, count, element): (&[u8], _, _) = match types.compound(ty) {
            Some(&Compound::Array { length, element }) => (b"[]", length, Some(element)),
            Some(Compound::Struct { fields, packed: false, .. }) => (b"{}", fields.len() as u64, None),
            Some(Compound::Struct { fields, packed: true, .. }) => (b"<{}>", fields.len() as u64, None),
            None if ty.is_vector() && !ty.is_scalable() => (b"<>", ty.lanes().into(), Some(ty.element())),
            _ => return Err(self.no_constant_error(ty)),
        };
        let (opening, closing) = brackets.split_at(brackets.len() / 2);
        if !opening.iter().all(|&mark| self.eat(mark)) {
            return Err(self.no_constant_error(ty));
        }
        let mut members = AggregateBuilder::new(element);
        for index in 0..count {
            if index != 0 && !self.eat(b',') {
                return Err(self.expected(&format!("',' and the rest of {count} members")));
            }
            let member = element.or_else(|| types.member(ty, index)).expect("the index is below the count");
            members.push(self.parse_constant_with_type(member)?);
        }
        closing.iter().try_for_each(|&mark| self.expect(mark))?;
        Ok(members.finish())
    }

    #[cold]
    fn no_constant_error(&self, ty: Type) -> Error {
        self.expected(&format!("a value of type '{}'", self.module.types.display(ty)))
    }
}
