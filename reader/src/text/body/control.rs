//! Terminators, PHI nodes and exception pads.

use mcc_ir::{Error, Label, Opcode, Result, Type, Value};

use super::BodyParser;

impl BodyParser<'_, '_> {
    /// Parses `label %name`.
    #[inline]
    pub(super) fn parse_target(&mut self) -> Result<Label> {
        self.text.expect_word("label")?;
        self.parse_label()
    }

    #[inline]
    fn parse_next_target(&mut self) -> Result<Label> {
        self.text.expect(b',')?;
        self.parse_target()
    }

    /// Parses items in square brackets.
    pub(super) fn parse_list<T>(&mut self, parse_item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.text.expect(b'[')?;
        let mut items = Vec::new();
        while self.text.next_item(items.is_empty(), b']')? {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    pub(super) fn parse_phi(&mut self) -> Result<Value> {
        let (flags, ty) = (self.text.parse_flags(Opcode::Param), self.text.parse_type()?);
        self.scratch.pairs.clear();
        let mut has_more = self.text.peek() == b'[';
        while has_more {
            self.text.expect(b'[')?;
            let value = self.parse_value(ty)?;
            self.text.expect(b',')?;
            let label = self.parse_label()?;
            self.text.expect(b']')?;
            self.scratch.pairs.push((value, label));
            has_more = self.has_more_operands() && self.text.eat(b',');
        }
        self.builder.phi(ty, flags, &self.scratch.pairs)
    }

    pub(super) fn parse_return(&mut self) -> Result<Value> {
        let (position, ty) = (self.text.position(), self.text.parse_any_type()?);
        self.text.module.types.check_result_type(ty).map_err(Error::at(position))?;
        let value = if ty == Type::VOID { None } else { Some(self.parse_value(ty)?) };
        self.builder.ret(value)
    }

    pub(super) fn parse_branch(&mut self) -> Result<Value> {
        if self.text.peek() == b'l' {
            return self.parse_target().and_then(|target| self.builder.jump(target));
        }
        let (condition, if_true, if_false) =
            (self.parse_typed_value()?, self.parse_next_target()?, self.parse_next_target()?);
        self.builder.branch(condition, if_true, if_false)
    }

    pub(super) fn parse_switch(&mut self) -> Result<Value> {
        let (value, default) = (self.parse_typed_value()?, self.parse_next_target()?);
        self.text.expect(b'[')?;
        self.scratch.pairs.clear();
        while !self.text.eat(b']') {
            let (position, case) = (self.text.position(), self.parse_typed_value()?);
            let function = self.builder.function();
            self.text.check_type(position, function.ty(case), function.ty(value))?;
            let target = self.parse_next_target()?;
            self.scratch.pairs.push((case, target));
        }
        self.builder.switch(value, default, &self.scratch.pairs)
    }

    pub(super) fn parse_indirect_branch(&mut self) -> Result<Value> {
        let address = self.parse_typed_value()?;
        self.text.expect(b',')?;
        let targets = self.parse_list(Self::parse_target)?;
        self.builder.indirect_branch(address, &targets)
    }

    pub(super) fn parse_landing_pad(&mut self) -> Result<Value> {
        let (ty, is_cleanup) = (self.text.parse_type()?, self.text.eat_word("cleanup"));
        let mut clauses = smallvec::SmallVec::<Value, 4>::new();
        while let Some(is_filter) =
            self.text.eat_keyword(|word| matches!(word, b"catch" | b"filter").then_some(word == b"filter"))
        {
            let (position, clause) = (self.text.position(), self.parse_typed_value()?);
            if is_filter != self.builder.function().ty(clause).is_compound() {
                return Err(Error::new(
                    position,
                    "a 'catch' clause must have a pointer type, a 'filter' an array type",
                ));
            }
            clauses.push(clause);
        }
        self.builder.landing_pad(ty, is_cleanup, &clauses)
    }

    /// Parses a keyword and the token value after it.
    fn parse_token_after(&mut self, keyword: &str) -> Result<Value> {
        self.text.expect_word(keyword)?;
        self.parse_value(Type::TOKEN)
    }

    /// Parses `unwind to caller` or `unwind label %name`.
    fn parse_unwind_target(&mut self) -> Result<Option<Label>> {
        self.text.expect_word("unwind")?;
        if self.text.eat_word("to") {
            self.text.expect_word("caller").map(|()| None)
        } else {
            self.parse_target().map(Some)
        }
    }

    pub(super) fn parse_catch_switch(&mut self) -> Result<Value> {
        let parent = self.parse_token_after("within")?;
        let (handlers, unwind) = (self.parse_list(Self::parse_target)?, self.parse_unwind_target()?);
        self.builder.catch_switch(parent, &handlers, unwind)
    }

    pub(super) fn parse_funclet_pad(&mut self, is_cleanup: bool) -> Result<Value> {
        let (parent, arguments) = (self.parse_token_after("within")?, self.parse_list(Self::parse_typed_value)?);
        self.builder.funclet_pad(is_cleanup, parent, &arguments)
    }

    pub(super) fn parse_catch_return(&mut self) -> Result<Value> {
        let pad = self.parse_token_after("from")?;
        self.text.expect_word("to")?;
        let target = self.parse_target()?;
        self.builder.catch_return(pad, target)
    }

    pub(super) fn parse_cleanup_return(&mut self) -> Result<Value> {
        let (pad, unwind) = (self.parse_token_after("from")?, self.parse_unwind_target()?);
        self.builder.cleanup_return(pad, unwind)
    }
}
