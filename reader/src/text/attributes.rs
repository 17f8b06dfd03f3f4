//! Attributes and calling conventions.

use mcc_ir::encoding::*;
use mcc_ir::{
    Align, ArgumentKind, Attribute, AttributeKind, AttributeSetId, AttributeValue, Convention, Error, ParamAttributes,
    Result, Type,
};
use rustc_hash::FxHashMap;

use super::{Cursor, Parser};

/// The parameter attributes for each spelling that a reader has met. A module has few, so most are only skipped and looked
/// up here.
#[derive(Debug, Default)]
pub(super) struct AttributeCache<'a> {
    by_spelling: FxHashMap<&'a [u8], ParamAttributes>,
    /// `noundef` alone, which is what most arguments have.
    no_undef: Option<ParamAttributes>,
}

impl<'a> Parser<'_, 'a> {
    /// Parses the attributes of a parameter, an argument or a result.
    #[inline]
    pub(super) fn parse_parameter_attributes(&mut self, cache: &mut AttributeCache<'a>) -> Result<ParamAttributes> {
        if !self.may_be_at_parameter_attribute() {
            return Ok(ParamAttributes::default());
        }
        let start = **self;
        if self.eat_word("noundef")
            && !self.may_be_at_parameter_attribute()
            && let Some(attributes) = cache.no_undef
        {
            return Ok(attributes);
        }
        self.look_up_parameter_attributes(start, cache)
    }

    /// Parses the parameter attributes from `start` on, of which any up to the cursor have been skipped.
    #[inline(never)]
    fn look_up_parameter_attributes(
        &mut self,
        start: Cursor<'a>,
        cache: &mut AttributeCache<'a>,
    ) -> Result<ParamAttributes> {
        // Most arguments are named values. Attributes that have been seen before one need not be tokenized again.
        let sigil = super::search::first_of(self.source, self.at, *b"%@,\n");
        if let Some(b'%' | b'@') = self.source.get(sigil)
            && let Some(&attributes) = cache.by_spelling.get(&self.source[start.at..sigil])
        {
            self.at = sigil;
            return Ok(attributes);
        }
        while self.may_be_at_parameter_attribute() && self.skip_parameter_attribute()? {}
        let spelling = &self.source[start.at..self.at];
        if let Some(&attributes) = cache.by_spelling.get(spelling) {
            return Ok(attributes);
        }
        let (end, mut list) = (std::mem::replace(&mut **self, start), Vec::new());
        while self.at < end.at {
            list.push(self.parse_attribute()?);
        }
        let attributes = self.module.intern_parameter_attributes(list).map_err(Error::at(start.position()))?;
        cache.by_spelling.insert(spelling, attributes);
        if spelling == b"noundef " {
            cache.no_undef = Some(attributes);
        }
        Ok(attributes)
    }

    /// Returns the attributes of the group `number`. As in LLVM, a group that is never defined is empty.
    #[inline]
    pub(super) fn get_attribute_group(&self, number: u32) -> AttributeSetId {
        self.index.attribute_groups.get(number).map(AttributeSetId::from_raw).unwrap_or_default()
    }

    /// Parses the attributes of a function, a call or a variable, up to any `align`.
    #[inline]
    pub(super) fn parse_function_attributes(&mut self) -> Result<AttributeSetId> {
        let mut set = AttributeSetId::default();
        if self.peek() == b'#' && self.peek_at(1).is_ascii_digit() {
            let number = self.parse_number_at(1)?;
            set = self.get_attribute_group(number);
        }
        if self.is_at_function_attribute() && self.peek_word() != b"align" {
            self.parse_more_function_attributes(set)
        } else {
            Ok(set)
        }
    }

    /// Parses function attributes, and returns their union with `set`.
    #[inline(never)]
    pub(super) fn parse_more_function_attributes(&mut self, set: AttributeSetId) -> Result<AttributeSetId> {
        let (position, mut list): (_, Vec<Attribute>) = (self.position(), self.module[set].to_attributes().collect());
        while self.is_at_function_attribute() {
            if self.peek() == b'#' {
                let number = self.parse_number_at(1)?;
                list.extend(self.module[self.get_attribute_group(number)].to_attributes());
            } else {
                list.push(self.parse_attribute()?);
            }
        }
        self.module.intern_function_attributes(list).map_err(Error::at(position))
    }

    fn parse_attribute(&mut self) -> Result<Attribute> {
        if self.peek() == b'"' {
            let key = self.parse_string()?;
            let value = if self.eat(b'=') { self.parse_string()? } else { Default::default() };
            return Ok(Attribute::string(&String::from_utf8_lossy(&key), &String::from_utf8_lossy(&value)));
        }
        let kind = self.parse_keyword("an attribute", AttributeKind::from_keyword)?;
        let has_argument = self.peek() == b'(';
        let value = match kind.argument_kind() {
            ArgumentKind::None => AttributeValue::None,
            ArgumentKind::Alignment => AttributeValue::Int(self.parse_alignment_argument()?.bytes()),
            ArgumentKind::OptionalSize if !has_argument => AttributeValue::Int(u64::MAX),
            ArgumentKind::UnwindTable if !has_argument => AttributeValue::Int(2),
            // Old files omit this type.
            ArgumentKind::Type if !has_argument && kind == AttributeKind::StructReturn => {
                AttributeValue::Type(Type::VOID)
            }
            argument => {
                if !self.eat(b'(') {
                    return Err(self.expected(&format!("'(' and the argument of '{}'", kind.keyword())));
                }
                let value = self.parse_attribute_argument(argument)?;
                self.expect(b')')?;
                value
            }
        };
        Ok(Attribute::Keyword(kind, value))
    }

    /// Parses an argument within its parentheses.
    fn parse_attribute_argument(&mut self, kind: ArgumentKind) -> Result<AttributeValue> {
        Ok(match kind {
            ArgumentKind::Type => AttributeValue::Type(self.parse_any_type()?),
            ArgumentKind::Range => {
                let ty = self.parse_type()?;
                if !ty.is_int() || ty.is_vector() {
                    return Err(self.error("the type of a 'range' must be an integer"));
                }
                let lower = self.parse_integer(ty)?;
                self.expect(b',')?;
                AttributeValue::Range(Box::new((ty, lower, self.parse_integer(ty)?)))
            }
            ArgumentKind::RangeList => {
                let mut ranges = Vec::new();
                while ranges.is_empty() || self.eat(b',') {
                    ranges.push(self.parse_parenthesized(Cursor::parse_offset_range)?);
                }
                AttributeValue::RangeList(ranges.into())
            }
            _ => AttributeValue::Int(self.parse_int_argument(kind)?),
        })
    }
}

fn find_keyword(table: &[(&str, u64)]) -> impl Fn(&[u8]) -> Option<u64> {
    |word| table.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| entry.1)
}

impl Cursor<'_> {
    /// Parses a calling convention, if one is next.
    #[inline]
    pub(super) fn parse_convention(&mut self) -> Result<Convention> {
        // Most calls continue with `i32`, `ptr`, `void` or `noundef`.
        if matches!((self.peek(), self.peek_at(2)), (b'i', b'0'..=b'9' | b' ') | (b'p', b'r') | (b'v' | b'n', _)) {
            return Ok(Convention::C);
        }
        match self.peek_word() {
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.advance(2);
                self.parse_number().map(Convention::from_number)
            }
            word if word.ends_with(b"cc") || word.contains(&b'_') => {
                Ok(self.eat_keyword(Convention::from_keyword).unwrap_or_default())
            }
            _ => Ok(Convention::C),
        }
    }

    /// Returns `false` for the common tokens that are not parameter attributes: none starts like `i32`, `ptr`, `void` or `null`.
    #[inline(always)]
    fn may_be_at_parameter_attribute(&self) -> bool {
        match (self.peek(), self.peek_at(1)) {
            (b'i', b'0'..=b'9') | (b'p', b't') | (b'v', _) | (b'n', b'u') => false,
            (first, _) => first.is_ascii_lowercase() || first == b'"',
        }
    }

    /// Skips a parameter attribute and returns `true`, if one is next.
    fn skip_parameter_attribute(&mut self) -> Result<bool> {
        if self.peek() == b'"' {
            self.parse_raw_string()?;
            return if self.eat(b'=') { self.parse_raw_string().map(|_| true) } else { Ok(true) };
        }
        let is_parameter_attribute =
            |word: &[u8]| AttributeKind::from_keyword(word).filter(|kind| kind.applies_to_parameters());
        let Some(kind) = self.eat_keyword(is_parameter_attribute) else { return Ok(false) };
        match kind.argument_kind() {
            ArgumentKind::None => {}
            ArgumentKind::Alignment => _ = self.parse_alignment_argument()?,
            _ if self.peek() == b'(' => self.skip_tree()?,
            _ => {}
        }
        Ok(true)
    }

    /// Returns `true` if a function attribute or a group of them is next.
    #[inline]
    pub(super) fn is_at_function_attribute(&self) -> bool {
        match self.peek() {
            b'#' => self.peek_at(1).is_ascii_digit(),
            // A string may also be the label of the next block.
            b'"' => {
                let mut ahead = *self;
                ahead.parse_raw_string().is_err() || ahead.peek() != b':'
            }
            b'a'..=b'z' => {
                AttributeKind::from_keyword(self.peek_word()).is_some_and(AttributeKind::applies_to_functions)
            }
            _ => false,
        }
    }

    /// Parses `8`, `(8)` or, as attribute groups have it, `=8`.
    pub(super) fn parse_alignment_argument(&mut self) -> Result<Align> {
        self.eat(b'=');
        if self.peek() == b'(' { self.parse_parenthesized(Self::parse_alignment) } else { self.parse_alignment() }
    }

    fn parse_offset_range(&mut self) -> Result<(i64, i64)> {
        let parse_offset =
            |text: &mut Self| text.parse_big_integer()?.try_into().map_err(|_| text.error("this offset is too large"));
        let start = parse_offset(self)?;
        self.expect(b',')?;
        Ok((start, parse_offset(self)?))
    }

    fn parse_int_argument(&mut self, kind: ArgumentKind) -> Result<u64> {
        match kind {
            ArgumentKind::UnwindTable => {
                self.parse_keyword("'sync' or 'async'", find_keyword(&[("sync", 1), ("async", 2)]))
            }
            ArgumentKind::AllocSize | ArgumentKind::VScaleRange => {
                let first: u32 = self.parse_number()?;
                let default = if kind == ArgumentKind::AllocSize { u32::MAX } else { first };
                let second = if self.eat(b',') { self.parse_number()? } else { default };
                Ok(u64::from(first) << 32 | u64::from(second))
            }
            ArgumentKind::AllocKind => {
                let (start, names) = (*self, self.parse_raw_string()?);
                let bits = names
                    .split(|&byte| byte == b',')
                    .map(find_keyword(ALLOC_KINDS))
                    .try_fold(0, |all, bit| Some(all | bit?));
                bits.ok_or_else(|| start.expected("a list of allocation kinds"))
            }
            ArgumentKind::FloatClasses if !self.peek().is_ascii_digit() => {
                let mut classes = 0;
                while classes == 0 || self.peek() != b')' {
                    classes |= self.parse_keyword("a floating-point class", find_keyword(FLOAT_CLASSES))?;
                }
                Ok(classes)
            }
            ArgumentKind::Captures => self.parse_captures(),
            ArgumentKind::DenormalModes => self.parse_denormal_modes(),
            ArgumentKind::Memory => self.parse_memory_effects(),
            _ => self.parse_number(),
        }
    }

    /// Consumes `label:` and returns `true`, if that is next.
    fn eat_label(&mut self, label: &str) -> Result<bool> {
        if self.name_at(0) != label.as_bytes() {
            return Ok(false);
        }
        self.advance(label.len());
        self.expect(b':').map(|()| true)
    }

    fn parse_captures(&mut self) -> Result<u64> {
        let (mut other, mut returned) = (0, None);
        loop {
            if self.eat_label("ret")? {
                returned = Some(0);
            }
            *returned.as_mut().unwrap_or(&mut other) |=
                self.parse_keyword("a capture component", find_keyword(CAPTURE_COMPONENTS))?;
            if !self.eat(b',') {
                return Ok(other << 4 | returned.unwrap_or(other));
            }
        }
    }

    fn parse_denormal_modes(&mut self) -> Result<u64> {
        let parse_pair = |text: &mut Self| -> Result<u64> {
            let output = text.parse_keyword("a denormal mode", find_keyword(DENORMAL_MODES))?;
            let input = if text.eat(b'|') {
                text.parse_keyword("a denormal mode", find_keyword(DENORMAL_MODES))?
            } else {
                output
            };
            Ok(input << 2 | output)
        };
        let default = if self.name_at(0) == b"float" { 0 } else { parse_pair(self)? };
        self.eat(b',');
        let float = if self.eat_label("float")? { parse_pair(self)? } else { default };
        Ok(float << 4 | default)
    }

    fn parse_memory_effects(&mut self) -> Result<u64> {
        let mut effects = 0;
        loop {
            let name = self.name_at(0);
            let location =
                if name == b"target_mem" { Some(TARGET_MEMORY) } else { find_keyword(MEMORY_LOCATIONS)(name) };
            if location.is_some() {
                self.advance(name.len());
                self.expect(b':')?;
            }
            let access = self.parse_keyword("a memory location or kind of access", find_keyword(MEMORY_ACCESSES))?;
            let mask = location.unwrap_or(ALL_MEMORY);
            effects = effects & !mask | (access * READ_MEMORY) & mask;
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }
}
