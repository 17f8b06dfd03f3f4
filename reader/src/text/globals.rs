//! The declarations of functions, variables and aliases.

use mcc_ir::{
    Compound, Definition, FunctionHeader, Global, GlobalFlags, GlobalId, GlobalKind, Linkage, Parameter, Result,
    Signature, SourceOffset, TlsModel, Type, Visibility,
};

use super::attributes::AttributeCache;
use super::scan::ModuleReader;
use super::top_level::Item;
use super::{Cursor, DefinitionText, Parser, Span, Symbol, redefined_error, undefined_error};

/// A part of a declaration that may name any global, and so is read after all of them.
#[derive(Clone, Copy)]
enum DeferredPart {
    Personality,
    Prefix,
    Prologue,
    Attachment,
}

/// Reads the globals of a module, in the order of the text.
#[derive(Default)]
pub(super) struct GlobalReader<'a> {
    attributes: AttributeCache<'a>,
    deferred: Vec<(GlobalId, DeferredPart, Span)>,
    parameter_names: Vec<u32>,
}

impl<'a> GlobalReader<'a> {
    pub fn read_global(&mut self, reader: &mut ModuleReader<'a>, item: &Item<'a>) -> Result<()> {
        let mut global = Global {
            numbered: matches!(item.symbol, Symbol::Number(_)),
            position: item.position,
            ..Global::declaration(item.symbol.to_name(), GlobalKind::Alias, Type::VOID)
        };
        let (text, first_name) = (&mut reader.create_parser(item.text.start), self.parameter_names.len());
        let is_function = item.text.start < item.position.0;
        let span = if is_function {
            self.parse_function(text, item, &mut global)?
        } else {
            self.parse_variable(text, item, &mut global)?
        };
        global.definition = span
            .map(|span| Definition { position: SourceOffset(span.start), size: span.end.saturating_sub(span.start) });
        let id = reader.builder.add_global(global)?;
        let parameters = first_name..self.parameter_names.len();
        reader.index.definitions.push(DefinitionText { span: span.unwrap_or_default(), parameters });
        if let Symbol::Number(number) = item.symbol {
            if reader.index.numbered_globals.get(number).is_some() {
                return Err(redefined_error(item.position, '@', &item.symbol));
            }
            reader.index.numbered_globals.insert(number, id.raw());
        }
        Ok(())
    }

    /// Reads the deferred parts.
    pub fn finish(self, reader: &mut ModuleReader<'a>) -> Result<()> {
        reader.index.parameter_names = self.parameter_names;
        for parts in self.deferred.chunk_by(|a, b| a.0 == b.0) {
            let mut attachments = Vec::new();
            for &(id, part, span) in parts {
                let mut text = reader.create_parser(span.start);
                if let DeferredPart::Attachment = part {
                    attachments.push(text.parse_attachment()?);
                    continue;
                }
                let constant = Some(Box::new(text.parse_typed_constant()?));
                text.expect_end(span.end)?;
                let header =
                    reader.builder.get_global_mut(id)?.function_mut().expect("only functions have these parts");
                match part {
                    DeferredPart::Prefix => header.prefix = constant,
                    DeferredPart::Prologue => header.prologue = constant,
                    _ => header.personality = constant,
                }
            }
            reader.builder.get_global_mut(parts[0].0)?.attachments = attachments.into_boxed_slice().into();
        }
        Ok(())
    }

    /// Skips a part of the current global, and records it for [`GlobalReader::finish`].
    fn defer(&mut self, text: &mut Parser<'_, 'a>, part: DeferredPart) -> Result<()> {
        let start = text.offset();
        if let DeferredPart::Attachment = part {
            text.skip_attachment()?;
        } else {
            text.parse_type()?;
            text.skip_constant()?;
        }
        self.deferred.push((text.module.globals.next_idx(), part, text.span_from(start)));
        Ok(())
    }

    fn defer_attachments(&mut self, text: &mut Parser<'_, 'a>) -> Result<()> {
        while text.peek() == b'!' {
            self.defer(text, DeferredPart::Attachment)?;
        }
        Ok(())
    }

    /// Parses a function up to its body, and returns the text of that.
    fn parse_function(
        &mut self,
        text: &mut Parser<'_, 'a>,
        item: &Item<'a>,
        global: &mut Global<'a>,
    ) -> Result<Option<Span>> {
        let is_definition = text.eat_word("define") || !text.eat_word("declare");
        self.defer_attachments(text)?;
        let mut header = self.parse_signature(text, global)?;
        text.parse_unnamed_addr(global);
        let address_space =
            text.parse_address_space()?.unwrap_or(text.module.types.data_layout().program_address_space);
        global.pointer_type = Type::pointer(address_space);
        header.attributes = text.parse_function_attributes()?;
        self.parse_function_properties(text, global, &mut header)?;
        global.kind = GlobalKind::Function(header);
        if !is_definition {
            return text.expect_end(item.text.end).map(|()| None);
        }
        self.defer_attachments(text)?;
        if text.peek() != b'{' {
            return Err(text.expected("'{' and the function's body"));
        }
        Ok(Some(Span { start: text.offset(), end: item.text.end }))
    }

    /// Parses all from a function's linkage to the end of its parameters.
    fn parse_signature(&mut self, text: &mut Parser<'_, 'a>, global: &mut Global<'a>) -> Result<FunctionHeader> {
        text.parse_linkage_and_visibility(global);
        let convention = text.parse_convention()?;
        let result_attributes = text.parse_parameter_attributes(&mut self.attributes)?;
        let (position, result) = (text.position(), text.parse_any_type()?);
        text.parse_symbol(b'@', "the name of the function")?;
        text.expect(b'(')?;
        let (mut params, mut variadic) = (Vec::new(), false);
        while text.next_item(params.is_empty(), b')')? {
            variadic = text.eat_ellipsis();
            if variadic {
                text.expect(b')')?;
                break;
            }
            params.push(Parameter {
                ty: text.parse_type()?,
                attributes: text.parse_parameter_attributes(&mut self.attributes)?,
            });
            self.parameter_names.push(text.offset());
            if text.peek() == b'%' {
                text.parse_symbol_at(1)?;
            }
        }
        let signature = Signature { result, params: params.iter().map(|param| param.ty).collect(), variadic };
        global.value_type = text.intern(position, Compound::Function(signature))?;
        Ok(FunctionHeader { convention, params: params.into(), result: result_attributes, ..FunctionHeader::default() })
    }

    fn parse_function_properties(
        &mut self,
        text: &mut Parser<'_, 'a>,
        global: &mut Global<'a>,
        header: &mut FunctionHeader,
    ) -> Result<()> {
        loop {
            let part = text.eat_keyword(|word| match word {
                b"personality" => Some(DeferredPart::Personality),
                b"prefix" => Some(DeferredPart::Prefix),
                b"prologue" => Some(DeferredPart::Prologue),
                _ => None,
            });
            if let Some(part) = part {
                self.defer(text, part)?;
            } else if text.eat_word("prefalign") {
                header.preferred_align = Some(text.parse_parenthesized(Cursor::parse_alignment)?);
            } else if text.eat_word("gc") {
                header.collector = Some(text.parse_string()?.into());
            } else if text.parse_placement(global)? {
            } else if text.is_at_function_attribute() {
                header.attributes = text.parse_more_function_attributes(header.attributes)?;
            } else {
                return Ok(());
            }
        }
    }

    /// Parses all after the `=` of a variable, an alias or an `ifunc`, and returns the text of its initializer.
    fn parse_variable(
        &mut self,
        text: &mut Parser<'_, 'a>,
        item: &Item<'a>,
        global: &mut Global<'a>,
    ) -> Result<Option<Span>> {
        let is_declaration = matches!(text.peek_word(), b"external" | b"extern_weak");
        text.parse_linkage_and_visibility(global);
        global.thread_local = text.parse_thread_local()?;
        text.parse_unnamed_addr(global);
        global.pointer_type = Type::pointer(text.parse_address_space()?.unwrap_or(0));
        global.flags.set(GlobalFlags::EXTERNALLY_INITIALIZED, text.eat_word("externally_initialized"));
        global.kind = text.parse_keyword("'global', 'constant', 'alias' or 'ifunc'", |word| match word {
            b"global" | b"constant" => Some(GlobalKind::Variable { constant: word == b"constant" }),
            b"alias" => Some(GlobalKind::Alias),
            b"ifunc" => Some(GlobalKind::IFunc),
            _ => None,
        })?;
        let mut initializer = None;
        if matches!(global.kind, GlobalKind::Variable { .. }) {
            global.value_type = text.parse_member_type()?;
            if !is_declaration {
                initializer = Some(Span { start: text.offset(), end: item.first_comma });
                text.at = text.at.max(item.first_comma as usize);
            }
        } else {
            global.value_type = text.parse_any_type()?;
            text.expect(b',')?;
            let start = text.offset();
            if super::expression::find_operator(text.peek_word()).is_none() {
                global.pointer_type = text.parse_type()?;
            }
            text.skip_constant()?;
            initializer = Some(text.span_from(start));
        }
        while text.eat(b',') {
            self.parse_variable_property(text, global)?;
        }
        global.variable_attributes = text.parse_function_attributes()?;
        text.expect_end(item.text.end).map(|()| initializer)
    }

    fn parse_variable_property(&mut self, text: &mut Parser<'_, 'a>, global: &mut Global<'a>) -> Result<()> {
        if text.peek() == b'!' {
            self.defer(text, DeferredPart::Attachment)?;
        } else if text.eat_word("code_model") {
            global.code_model = Some(text.parse_string()?.into());
        } else if !text.parse_placement(global)? {
            let find =
                |word: &[u8]| GlobalFlags::SANITIZER_KEYWORDS.into_iter().find(|entry| entry.1.as_bytes() == word);
            global.flags |= text.parse_keyword("a property of a global", find)?.0;
        }
        Ok(())
    }
}

impl<'a> Parser<'_, 'a> {
    /// Parses a section, a partition, a comdat or an alignment, and returns `true`, if one is next.
    fn parse_placement(&mut self, global: &mut Global<'a>) -> Result<bool> {
        let position = self.position();
        if self.eat_word("align") {
            global.align = Some(self.parse_alignment_argument()?);
        } else if self.eat_word("section") {
            global.section = Some(self.parse_string()?).filter(|name| !name.is_empty());
        } else if self.eat_word("partition") {
            global.partition = Some(self.parse_string()?).filter(|name| !name.is_empty()).map(Box::from);
        } else if self.eat_word("comdat") {
            let name = match self.peek() {
                b'(' => self.parse_parenthesized(|text| text.parse_symbol(b'$', "a comdat"))?.to_name(),
                _ => global.name.clone(),
            };
            let comdat = self.index.comdats.get(&name).copied();
            global.comdat = Some(comdat.ok_or_else(|| undefined_error(position, "comdat", '$', &Symbol::Name(name)))?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

impl Cursor<'_> {
    fn parse_linkage_and_visibility(&mut self, global: &mut Global<'_>) {
        global.linkage = self.eat_keyword(Linkage::from_keyword).unwrap_or_default();
        global.dso_local = self.eat_word("dso_local");
        self.eat_word("dso_preemptable");
        global.visibility = self.eat_keyword(Visibility::from_keyword).unwrap_or_default();
        global.flags.set(GlobalFlags::DLLIMPORT, self.eat_word("dllimport"));
        global.flags.set(GlobalFlags::DLLEXPORT, self.eat_word("dllexport"));
    }

    fn parse_unnamed_addr(&mut self, global: &mut Global<'_>) {
        global.unnamed_addr = self.eat_word("unnamed_addr");
        global.flags.set(GlobalFlags::LOCAL_UNNAMED_ADDR, self.eat_word("local_unnamed_addr"));
    }

    fn parse_thread_local(&mut self) -> Result<Option<TlsModel>> {
        if !self.eat_word("thread_local") {
            return Ok(None);
        }
        if self.peek() != b'(' {
            return Ok(Some(TlsModel::GeneralDynamic));
        }
        self.parse_parenthesized(|text| text.parse_keyword("a thread-local model", TlsModel::from_keyword)).map(Some)
    }

    /// Skips a constant.
    fn skip_constant(&mut self) -> Result<()> {
        if self.eat_keyword(super::expression::find_operator).is_some()
            || self.eat_word("blockaddress")
            || self.eat_word("splat")
        {
            while !self.peek_word().is_empty() {
                if self.eat_word("inrange") { self.skip_tree()? } else { self.skip_token()? }
            }
        } else {
            self.eat_keyword(|word| matches!(word, b"dso_local_equivalent" | b"no_cfi").then_some(()));
            if self.peek_at(1) == b'"' {
                self.at += 1;
            }
        }
        self.skip_tree()
    }
}
