//! Reads function bodies. Each instruction goes to the builder as it is parsed; this module resolves the names.

mod call;
mod control;
mod debug;
mod instruction;
mod locals;
mod memory;
mod operand;

use mcc_ir::metadata::{Attachment, AttachmentKind};
use mcc_ir::{
    BodyReader, BuilderState, DebugOperand, Function, FunctionBuilder, GlobalId, Label, Module, ParamAttributes,
    Result, SourceOffset, Type, Value,
};

use self::locals::{Locals, Slot};
use super::attributes::AttributeCache;
use super::{Parser, TextIndex};

/// The memory of a reader, which is reused from function to function.
#[derive(Debug, Default)]
struct Scratch<'a> {
    locals: Locals,
    attributes: AttributeCache<'a>,
    /// The operands of debug records that name a value before its definition, by their indices.
    forward_debug_operands: Vec<(usize, Slot)>,
    attachments: Vec<Attachment>,
    arguments: Vec<(Value, ParamAttributes)>,
    /// The entries of a PHI node or the cases of a `switch`.
    pairs: Vec<(Value, Label)>,
}

pub(super) struct TextBodyReader<'m> {
    module: &'m Module<'m>,
    index: &'m TextIndex<'m>,
    state: BuilderState,
    scratch: Scratch<'m>,
}

/// The parser of one body.
struct BodyParser<'r, 'm> {
    text: Parser<'m, 'm>,
    builder: FunctionBuilder<'r>,
    scratch: &'r mut Scratch<'m>,
    /// The name of the current instruction's result, if it has one.
    result: Option<Slot>,
}

impl<'m> TextBodyReader<'m> {
    pub fn new(module: &'m Module<'m>, index: &'m TextIndex<'m>) -> TextBodyReader<'m> {
        TextBodyReader { module, index, state: BuilderState::default(), scratch: Scratch::default() }
    }
}

impl BodyReader for TextBodyReader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        let definition = &self.index.definitions[id];
        self.scratch.locals.clear();
        self.scratch.forward_debug_operands.clear();
        let text = Parser::new(self.module, self.index, definition.span.start);
        let builder = FunctionBuilder::new(self.module, id, function, &mut self.state)?;
        let mut parser = BodyParser { text, builder, scratch: &mut self.scratch, result: None };
        parser.name_arguments(&self.index.parameter_names[definition.parameters.clone()])?;
        parser.text.at = definition.span.start as usize;
        parser.parse_blocks()?;
        if parser.text.offset() != definition.span.end {
            return Err(parser.text.expected("a function, global, type or other top-level item"));
        }
        parser.finish(id)
    }
}

impl BodyParser<'_, '_> {
    fn name_arguments(&mut self, name_offsets: &[u32]) -> Result<()> {
        for (index, &offset) in name_offsets.iter().enumerate() {
            self.text.at = offset as usize;
            let position = self.text.position();
            let slot = if self.text.peek() == b'%' {
                self.parse_declared_name(1)?
            } else {
                self.scratch.locals.next_numbered(position)?
            };
            self.scratch.locals.define_value(slot, self.builder.get_argument(index)?, position)?;
        }
        Ok(())
    }

    fn parse_blocks(&mut self) -> Result<()> {
        self.text.expect(b'{')?;
        let (position, slot) = (self.text.position(), self.parse_block_name()?);
        self.scratch.locals.define_label(slot, position, || Label::ENTRY)?;
        loop {
            while !self.parse_statement()? {}
            while self.text.eat_word("uselistorder") {
                while !self.text.eat(b',') {
                    self.text.skip_tree()?;
                }
                self.text.skip_tree()?;
            }
            if self.text.eat(b'}') {
                return Ok(());
            }
            let (position, slot) = (self.text.position(), self.parse_block_name()?);
            let label = self.scratch.locals.define_label(slot, position, || self.builder.create_label())?;
            self.builder.switch_to_block(label)?;
        }
    }

    /// Parses the label of a block, which may omit it to take the next number.
    fn parse_block_name(&mut self) -> Result<Slot> {
        let (position, label) = (self.text.position(), self.text.name_at(0));
        if self.text.peek() != b'"' && (label.is_empty() || self.text.peek_at(label.len()) != b':') {
            self.scratch.locals.next_numbered(position)
        } else if label.iter().all(u8::is_ascii_digit) {
            let slot = self.parse_declared_name(0)?;
            self.text.expect(b':').map(|()| slot)
        } else {
            self.text.advance(label.len() + 1);
            Ok(self.scratch.locals.named(label, position))
        }
    }

    /// Parses an instruction or a debug record, and returns `true` if it ends the block.
    #[inline]
    fn parse_statement(&mut self) -> Result<bool> {
        let position = self.text.position();
        let name = match self.text.peek() {
            b'%' => {
                let slot = self.parse_declared_name(1)?;
                self.text.expect(b'=')?;
                Some(slot)
            }
            b'#' => return self.parse_debug_record().map(|()| false),
            _ => None,
        };
        self.result = name;
        let forward_reference = self.get_result_slot().and_then(|slot| self.scratch.locals.get_forward_reference(slot));
        self.builder.begin_instruction(position, forward_reference);
        let Some(value) = self.parse_instruction()? else { return Ok(false) };
        let node = &self.builder.function()[value];
        let is_terminator = node.op.is_terminator();
        match (name, node.ty) {
            (None, Type::VOID) => {}
            (Some(_), Type::VOID) => {
                return Err(self.builder.error("an instruction without a result cannot have a name"));
            }
            (Some(slot), _) => self.scratch.locals.define_value(slot, value, position)?,
            (None, _) => self.define_unnamed_result(value, position)?,
        }
        if self.text.peek() == b',' {
            self.parse_attachments(value)?;
        }
        Ok(is_terminator)
    }

    /// Returns the slot that a result of the current instruction would take, if that has been mentioned.
    #[inline]
    fn get_result_slot(&self) -> Option<Slot> {
        self.result.or_else(|| self.scratch.locals.peek_next_numbered())
    }

    #[cold]
    fn define_unnamed_result(&mut self, value: Value, position: SourceOffset) -> Result<()> {
        let slot = self.scratch.locals.next_numbered(position)?;
        self.scratch.locals.define_value(slot, value, position)
    }

    fn parse_attachments(&mut self, value: Value) -> Result<()> {
        self.scratch.attachments.clear();
        while self.text.eat(b',') {
            if self.text.peek() != b'!' {
                return Err(self.text.expected("metadata after the comma"));
            }
            match self.text.parse_attachment()? {
                Attachment { kind: AttachmentKind::DBG, node } => {
                    let location = self.import_location(node)?;
                    self.builder.attach_location(value, location)?;
                }
                attachment => self.scratch.attachments.push(attachment),
            }
        }
        if self.scratch.attachments.is_empty() {
            Ok(())
        } else {
            self.builder.set_attachments(value, &self.scratch.attachments)
        }
    }

    /// Parses the name that a definition gives, after a sigil of `distance` bytes.
    #[inline(always)]
    fn parse_declared_name(&mut self, distance: usize) -> Result<Slot> {
        let position = self.text.position();
        if self.text.peek_at(distance).is_ascii_digit() {
            let number = self.text.parse_number_at(distance)?;
            return self.scratch.locals.claim_number(number, position);
        }
        let symbol = self.text.parse_symbol_at(distance)?;
        Ok(self.scratch.locals.slot(&symbol, position))
    }

    fn finish(mut self, id: GlobalId) -> Result<()> {
        let locals = &mut self.scratch.locals;
        let mut addresses: Vec<_> = self.text.index.block_addresses.get(&id).into_iter().flatten().collect();
        addresses.sort_unstable_by_key(|entry| entry.1);
        for (name, &address) in addresses {
            let position = self.text.module[address].position;
            let slot = locals.slot(name, position);
            let label = locals.get_label(slot, position, || self.builder.create_label())?;
            self.builder.bind_block_address(label, address);
        }
        locals.check_all_defined()?;
        for &(index, slot) in &self.scratch.forward_debug_operands {
            if let Some(value) = locals.get_defined_value(slot) {
                self.builder.debug_info_mut().operands[index] = DebugOperand::Local(value);
            }
        }
        self.builder.finish()
    }
}
