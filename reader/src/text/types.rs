//! Types. Every typed pointer becomes `ptr`.

use smallvec::SmallVec;

use super::{Parser, undefined_error};
use mcc_ir::{Compound, Error, Kind, Result, Signature, SourceOffset, Type, limits};

pub(super) type TypeList = SmallVec<Type, 8>;

impl Parser<'_, '_> {
    /// Parses any type, `void` and function types included.
    pub fn parse_any_type(&mut self) -> Result<Type> {
        self.eat_common_type().map_or_else(|| self.parse_rare_type(), Ok)
    }

    /// Nearly every type in a body is one of these, with no suffix after it.
    #[inline(always)]
    fn eat_common_type(&mut self) -> Option<Type> {
        let window = self.window::<8>(0)?;
        let (ty, length) = match window {
            [b'p', b't', b'r', ..] => (Type::PTR, 3),
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'i', b'1', b'6', ..] => (Type::I16, 3),
            [b'i', b'1', ..] => (Type::I1, 2),
            [b'v', b'o', b'i', b'd', ..] => (Type::VOID, 4),
            [b'f', b'l', b'o', b'a', b't', ..] => (Type::FLOAT, 5),
            [b'd', b'o', b'u', b'b', b'l', b'e', ..] => (Type::DOUBLE, 6),
            _ => return None,
        };
        match (window[length], window[length + 1]) {
            (b' ', b'%' | b'@' | b'-' | b'0'..=b'9' | b'[' | b'b'..=b'z') => self.at += length + 1,
            (b',' | b'>' | b']' | b')', _) => self.at += length,
            _ => return None,
        }
        Some(ty)
    }

    /// Parses a type that a value can have.
    pub fn parse_type(&mut self) -> Result<Type> {
        let position = self.position();
        let ty = match self.eat_common_type() {
            Some(Type::VOID) => Type::VOID,
            Some(ty) => return Ok(ty),
            None => self.parse_rare_type()?,
        };
        if ty.bits() == 0 {
            self.module.types.check_value_type(ty).map_err(Error::at(position))?;
        }
        Ok(ty)
    }

    /// Parses a type that a structure or array can hold.
    pub(super) fn parse_member_type(&mut self) -> Result<Type> {
        let position = self.position();
        let ty = self.parse_any_type()?;
        self.module.types.check_member_type(ty).map_err(Error::at(position)).map(|()| ty)
    }

    #[inline]
    fn may_be_at_suffix(&self) -> bool {
        matches!(self.peek(), b'*' | b'(') || self.peek() == b'a' && self.peek_at(1) == b'd'
    }

    #[inline(never)]
    fn parse_rare_type(&mut self) -> Result<Type> {
        let (position, missing) = (self.position(), self.missing_types.len());
        let mut ty = self.parse_type_without_suffix()?;
        while self.may_be_at_suffix() {
            if self.peek() == b'(' {
                ty = self.parse_nested(|text| text.parse_function_type(position, ty))?;
                continue;
            }
            let mut ahead = **self;
            let address_space = ahead.parse_address_space()?;
            if !ahead.eat(b'*') {
                break;
            }
            if matches!(ty, Type::VOID | Type::LABEL) {
                return Err(Error::new(position, self.module.types.describe_misplaced(ty)));
            }
            self.at = ahead.at;
            self.missing_types.truncate(missing);
            ty = Type::pointer(address_space.unwrap_or(0));
        }
        Ok(ty)
    }

    fn parse_type_without_suffix(&mut self) -> Result<Type> {
        let position = self.position();
        match self.peek() {
            b'%' => self.parse_named_type(),
            b'[' => self.parse_nested(Self::parse_array_type),
            b'<' if self.peek_at(1).is_ascii_alphanumeric() => self.parse_nested(Self::parse_vector_type),
            b'{' | b'<' => match self.parse_structure_body()? {
                Some((fields, packed)) => {
                    self.intern(position, Compound::Struct { name: None, fields: fields[..].into(), packed })
                }
                None => self.parse_nested(Self::parse_vector_type),
            },
            letter @ (b'i' | b'b') if self.peek_at(1).is_ascii_digit() => match self.parse_number_at(1) {
                Ok(bits @ 1..=limits::INT_BITS) => {
                    self.has_byte_type |= letter == b'b';
                    Ok(Type::int(bits))
                }
                _ => Err(Error::new(position, format!("an integer type must have 1 to {} bits", limits::INT_BITS))),
            },
            _ if self.eat_word("ptr") => Ok(Type::pointer(self.parse_address_space()?.unwrap_or(0))),
            _ if self.eat_word("target") => self.parse_nested(Self::parse_target_type),
            _ => self.parse_keyword("a type", simple_type),
        }
    }

    fn parse_named_type(&mut self) -> Result<Type> {
        let position = self.position();
        let symbol = self.parse_symbol_at(1)?;
        let index = self.index;
        let &number = index.type_indices.get(&symbol).ok_or_else(|| undefined_error(position, "type", '%', &symbol))?;
        Ok(index.named_types[number].unwrap_or_else(|| {
            self.missing_types.push(number);
            Type::I8
        }))
    }

    /// Parses `{ ... }` or `<{ ... }>` if one is next, and returns its fields and whether it is packed.
    pub(super) fn parse_structure_body(&mut self) -> Result<Option<(TypeList, bool)>> {
        let start = self.at;
        let packed = self.eat(b'<');
        if !self.eat(b'{') {
            self.at = start;
            return Ok(None);
        }
        let mut fields = TypeList::new();
        while self.next_item(fields.is_empty(), b'}')? {
            fields.push(self.parse_nested(Self::parse_member_type)?);
        }
        if packed {
            self.expect(b'>')?;
        }
        Ok(Some((fields, packed)))
    }

    fn parse_array_type(&mut self) -> Result<Type> {
        let position = self.position();
        self.advance(1);
        let length = self.parse_number()?;
        self.expect_word("x")?;
        let element = self.parse_member_type()?;
        self.expect(b']')?;
        self.intern(position, Compound::Array { length, element })
    }

    fn parse_vector_type(&mut self) -> Result<Type> {
        self.advance(1);
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let position = self.position();
        let lanes = self.parse_number()?;
        self.expect_word("x")?;
        let element = self.parse_any_type()?;
        let ty = self.module.types.create_vector(element, lanes, scalable).map_err(Error::at(position))?;
        self.expect(b'>')?;
        Ok(ty)
    }

    fn parse_function_type(&mut self, position: SourceOffset, result: Type) -> Result<Type> {
        self.advance(1);
        let (mut params, mut variadic) = (TypeList::new(), false);
        while self.next_item(params.is_empty(), b')')? {
            variadic = self.eat_ellipsis();
            if variadic {
                self.expect(b')')?;
                break;
            }
            params.push(self.parse_type()?);
        }
        self.intern(position, Compound::Function(Signature { result, params: params[..].into(), variadic }))
    }

    fn parse_target_type(&mut self) -> Result<Type> {
        let position = self.position();
        self.expect(b'(')?;
        let name = self.parse_string()?.into();
        let (mut types, mut numbers) = (Vec::new(), Vec::new());
        while self.next_item(false, b')')? {
            if numbers.is_empty() && !self.peek().is_ascii_digit() {
                types.push(self.parse_any_type()?);
            } else {
                numbers.push(self.parse_number()?);
            }
        }
        self.intern(position, Compound::Target { name, types: types.into(), numbers: numbers.into() })
    }

    pub(super) fn intern(&self, position: SourceOffset, compound: Compound) -> Result<Type> {
        self.module.types.create_compound(compound).map_err(Error::at(position))
    }
}

impl super::Cursor<'_> {
    /// Parses `addrspace(n)`, if it is next.
    #[inline]
    pub(super) fn parse_address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        let position = self.position();
        match self.parse_parenthesized(Self::parse_number)? {
            space @ 0..=limits::ADDRESS_SPACE => Ok(Some(space)),
            _ => Err(Error::new(position, format!("an address space may be at most {}", limits::ADDRESS_SPACE))),
        }
    }
}

fn simple_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"void" => Type::VOID,
        b"half" => Type::HALF,
        b"bfloat" => Type::BFLOAT,
        b"float" => Type::FLOAT,
        b"double" => Type::DOUBLE,
        b"fp128" => Type::FP128,
        b"x86_fp80" => Type::simple(Kind::X86Fp80),
        b"ppc_fp128" => Type::simple(Kind::PpcFp128),
        b"label" => Type::LABEL,
        b"token" => Type::TOKEN,
        b"metadata" => Type::METADATA,
        b"x86_amx" => Type::simple(Kind::X86Amx),
        b"x86_mmx" => Type::I64.vector(1),
        _ => return None,
    })
}
