//! Reads the top level of a module, each kind of item after those that it can name.

use mcc_ir::{
    Attribute, Comdat, ComdatKind, Compound, Error, Module, ModuleBuilder, Result, SourceOffset, Type, limits,
};

use super::globals::GlobalReader;
use super::parser::nesting_error;
use super::top_level::{Item, TopLevelIndex};
use super::{Cursor, Parser, Span, Symbol, TextIndex, redefined_error};

/// Reads the top level of a module. Function bodies, initializers and numbered metadata are only located.
pub fn read_module(source: &[u8], may_spawn: bool) -> Result<Module<'_>> {
    let items = TopLevelIndex::scan(source, may_spawn)?;
    let (node_ids, node_offsets) = items.number_nodes()?;
    let index = TextIndex { source, node_ids, node_offsets, ..TextIndex::default() };
    let mut reader = ModuleReader { builder: ModuleBuilder::new(), index };
    reader.builder.reserve_lazy_metadata(reader.index.node_offsets.len());
    items.directives.iter().try_for_each(|&span| reader.read_directive(span))?;
    reader.read_named_types(&items.types)?;
    items.comdats.iter().try_for_each(|item| reader.read_comdat(item))?;
    items.attribute_groups.iter().try_for_each(|item| reader.read_attribute_group(item))?;
    let mut globals = GlobalReader::default();
    reader.builder.reserve_globals(items.globals.len());
    items.globals.iter().try_for_each(|item| globals.read_global(&mut reader, item))?;
    items.block_addresses.iter().try_for_each(|&offset| reader.declare_block_address(offset))?;
    globals.finish(&mut reader)?;
    for (name, position, offset) in items.named_metadata {
        let list = reader.create_parser(offset).parse_node()?;
        let nodes = list.operands().map(|operand| operand.node()).collect::<Option<_>>();
        let nodes = nodes.ok_or_else(|| Error::new(position, "each operand of named metadata must be a node"))?;
        reader.builder.add_named_metadata(name, nodes, position);
    }
    reader.builder.finish_with(Box::new(reader.index))
}

/// A module whose top level is being read.
pub(super) struct ModuleReader<'a> {
    pub builder: ModuleBuilder<'a>,
    pub index: TextIndex<'a>,
}

impl<'a> ModuleReader<'a> {
    pub fn create_parser(&self, offset: u32) -> Parser<'_, 'a> {
        Parser::new(self.builder.module(), &self.index, offset)
    }

    fn read_directive(&mut self, span: Span) -> Result<()> {
        let mut text = Cursor::new(self.index.source, span.start);
        if text.eat_word("module") {
            self.read_assembly(&mut text)?;
            return text.expect_end(span.end);
        }
        text.eat_word("target");
        let name = text.peek_word();
        text.parse_keyword("'triple' or 'datalayout'", |word| {
            matches!(word, b"source_filename" | b"triple" | b"datalayout").then_some(())
        })?;
        text.expect(b'=')?;
        let (position, value) = (text.position(), text.parse_string()?);
        match name {
            b"source_filename" => self.builder.set_source_filename(value),
            b"triple" => self.builder.set_triple(value, position),
            _ => self.builder.set_data_layout(value, position)?,
        }
        text.expect_end(span.end)
    }

    /// Reads `asm`, its optional properties, and one or more lines.
    fn read_assembly(&mut self, text: &mut Cursor<'a>) -> Result<()> {
        text.expect_word("asm")?;
        let mut properties = Vec::new();
        if text.eat(b'(') {
            while text.next_item(properties.is_empty(), b')')? {
                let key = match text.name_at(0) {
                    b"target_cpu" => "target-cpu",
                    b"target_features" => "target-features",
                    _ => return Err(text.expected("'target_cpu' or 'target_features'")),
                };
                text.advance(key.len());
                text.expect(b':')?;
                properties.push(Attribute::string(key, &String::from_utf8_lossy(&text.parse_string()?)));
            }
        }
        let target =
            self.builder.module().intern_function_attributes(properties).map_err(Error::at(text.position()))?;
        loop {
            let (position, line) = (text.position(), text.parse_string()?);
            self.builder.add_assembly(line, target, position);
            if text.peek() != b'"' {
                return Ok(());
            }
        }
    }

    fn read_named_types(&mut self, items: &[Item<'a>]) -> Result<()> {
        for (index, item) in items.iter().enumerate() {
            if self.index.type_indices.insert(item.symbol.clone(), index).is_some() {
                return Err(redefined_error(item.position, '%', &item.symbol));
            }
        }
        self.index.named_types = vec![None; items.len()];
        (0..items.len()).try_for_each(|index| self.define_type(items, index, &mut Vec::new()))
    }

    /// Reads a named type after those that it contains. `path` holds the types that are waiting for this one.
    fn define_type(&mut self, items: &[Item<'_>], index: usize, path: &mut Vec<usize>) -> Result<()> {
        let item = &items[index];
        if path.contains(&index) {
            return Err(Error::new(item.position, "this type contains itself"));
        }
        if path.len() > limits::NESTING as usize {
            return Err(nesting_error(item.position));
        }
        path.push(index);
        while self.index.named_types[index].is_none() {
            let mut text = self.create_parser(item.text.start);
            let (ty, is_alias) = text.parse_type_definition(item)?;
            let missing = text.missing_types;
            self.index.named_types[index] = missing.is_empty().then_some(ty);
            if missing.is_empty() && !is_alias {
                self.builder.add_named_type(ty);
            }
            missing.into_iter().try_for_each(|inner| self.define_type(items, inner, path))?;
        }
        path.pop();
        Ok(())
    }

    fn read_comdat(&mut self, item: &Item<'a>) -> Result<()> {
        let mut text = Cursor::new(self.index.source, item.text.start);
        text.expect_word("comdat")?;
        let kind = text.parse_keyword("a kind of comdat", |word| match word {
            b"noduplicates" => Some(ComdatKind::NoDeduplicate),
            _ => ComdatKind::from_keyword(word),
        })?;
        let name = item.symbol.to_name();
        let id = self.builder.add_comdat(Comdat { name: name.clone(), kind });
        if self.index.comdats.insert(name, id).is_some() {
            return Err(redefined_error(item.position, '$', &item.symbol));
        }
        text.expect_end(item.text.end)
    }

    fn read_attribute_group(&mut self, item: &Item<'_>) -> Result<()> {
        let Symbol::Number(number) = item.symbol else {
            return Err(Error::new(item.position, "expected the number of an attribute group"));
        };
        let mut text = self.create_parser(item.text.start);
        text.expect(b'{')?;
        // A group that is defined twice has the attributes of both.
        let set = text.parse_more_function_attributes(text.get_attribute_group(number))?;
        if !text.eat(b'}') {
            return Err(text.expected("a function attribute or '}'"));
        }
        text.expect_end(item.text.end)?;
        self.index.attribute_groups.insert(number, set.raw());
        Ok(())
    }

    fn declare_block_address(&mut self, offset: u32) -> Result<()> {
        let (function, label) = self.create_parser(offset).parse_block_address()?;
        let module = self.builder.module();
        if module[function].function().is_none() || module[function].definition.is_none() {
            return Err(Error::new(
                SourceOffset(offset),
                "'blockaddress' must name a function that this module defines",
            ));
        }
        let addresses = self.index.block_addresses.entry(function).or_default();
        let number = addresses.len();
        addresses.entry(label).or_insert_with(|| module.declare_block_address(function, number, SourceOffset(offset)));
        Ok(())
    }
}

impl Parser<'_, '_> {
    /// Parses what follows `type`. Returns the type, and `true` if the name is only an alias for it.
    fn parse_type_definition(&mut self, item: &Item<'_>) -> Result<(Type, bool)> {
        let name = item.symbol.display('%').to_string().into_bytes().into();
        let definition = if self.eat_word("opaque") {
            (self.intern(item.position, Compound::Opaque { name })?, false)
        } else if let Some((fields, packed)) = self.parse_structure_body()? {
            (
                self.intern(item.position, Compound::Struct { name: Some(name), fields: fields[..].into(), packed })?,
                false,
            )
        } else {
            (self.parse_any_type()?, true)
        };
        self.expect_end(item.text.end)?;
        Ok(definition)
    }
}
