//! Source locations, debug records, and the calls that older files have in their place.
//!
//! Nothing here adds a value to the function, so that it is the same with and without them.

use std::ops::Range;

use mcc_ir::metadata::{Attachment, AttachmentKind, Metadata};
use mcc_ir::{Constant, DebugKind, DebugLoc, DebugOperand, DebugRecord, DebugValue, MetadataId, Result, Type};

use super::BodyParser;

impl BodyParser<'_, '_> {
    /// Returns the function's location for the `DILocation` node `id`.
    #[inline]
    pub(super) fn import_location(&mut self, id: MetadataId) -> Result<DebugLoc> {
        self.builder.import_location(id.raw(), |key| Ok(self.text.decode_location(MetadataId::from_raw_unchecked(key))))
    }

    pub(super) fn parse_debug_record(&mut self) -> Result<()> {
        self.text.at += 1;
        let kind = self.text.parse_keyword("a debug record", |word| match word {
            b"dbg_value" => Some(DebugKind::Value),
            b"dbg_declare" => Some(DebugKind::Declare),
            b"dbg_declare_value" => Some(DebugKind::DeclareValue),
            b"dbg_assign" => Some(DebugKind::Assign),
            b"dbg_label" => Some(DebugKind::Label),
            _ => None,
        })?;
        let record = self.parse_debug_arguments(kind)?;
        let node = self.parse_next_debug_node()?;
        let location = self.import_location(node)?;
        self.builder.add_debug_record(DebugRecord { location, ..record })?;
        self.text.expect(b')')
    }

    /// Parses the rest of a call to a debug intrinsic. One without a location is dropped.
    pub(super) fn parse_debug_call(&mut self, kind: DebugKind) -> Result<()> {
        let mut record = self.parse_debug_arguments(kind)?;
        self.text.expect(b')')?;
        self.text.parse_function_attributes()?;
        if self.text.peek() == b'[' {
            self.text.skip_tree()?;
        }
        while self.text.eat(b',') {
            if let Attachment { kind: AttachmentKind::DBG, node } = self.text.parse_attachment()? {
                record.location = self.import_location(node)?;
            }
        }
        if record.location == DebugLoc::NONE { Ok(()) } else { self.builder.add_debug_record(record) }
    }

    /// Parses the arguments that a record and a call have in common, and leaves the location unset.
    fn parse_debug_arguments(&mut self, kind: DebugKind) -> Result<DebugRecord> {
        self.text.expect(b'(')?;
        let location = DebugLoc::NONE;
        if kind == DebugKind::Label {
            return Ok(DebugRecord {
                kind,
                variable: self.parse_debug_node()?,
                location,
                value: DebugValue::default(),
                storage: None,
            });
        }
        let mut value = self.parse_debug_operands()?;
        self.text.expect(b',')?;
        // The oldest calls have an offset here.
        if self.text.eat_word("i64") {
            self.text.parse_number::<u64>()?;
            self.text.expect(b',')?;
        }
        let (variable, mut storage) = (self.parse_debug_node()?, None);
        value.expression = self.parse_next_expression()?;
        if kind == DebugKind::Assign {
            let id = self.parse_next_debug_node()?;
            self.text.expect(b',')?;
            let address = self.parse_debug_operands()?;
            storage = Some((id, DebugValue { expression: self.parse_next_expression()?, ..address }));
        }
        Ok(DebugRecord { kind, variable, location, value, storage })
    }

    #[inline]
    fn parse_debug_node(&mut self) -> Result<MetadataId> {
        self.text.eat_word("metadata");
        self.text.parse_node_reference()
    }

    #[inline]
    fn parse_next_debug_node(&mut self) -> Result<MetadataId> {
        self.text.expect(b',')?;
        self.parse_debug_node()
    }

    /// Parses a comma and a `DIExpression`, and stores its words in the function.
    #[inline]
    fn parse_next_expression(&mut self) -> Result<Range<u32>> {
        self.text.expect(b',')?;
        self.text.eat_word("metadata");
        let debug = self.builder.debug_info_mut();
        if !self.text.eat_word("!DIExpression") {
            let node = self.text.module.node(self.text.parse_node_reference()?);
            return Ok(debug.add_expression(node.operands().filter_map(Metadata::number)));
        }
        self.text.expect(b'(')?;
        let start = debug.expression_words.len();
        while self.text.next_item(debug.expression_words.len() == start, b')')? {
            debug.expression_words.push(self.text.parse_enumerators()?);
        }
        Ok(start as u32..debug.expression_words.len() as u32)
    }

    /// Parses a value, a `DIArgList` of them, or a node that stands for none.
    fn parse_debug_operands(&mut self) -> Result<DebugValue> {
        self.text.eat_word("metadata");
        let (first, is_list) = (self.count_debug_operands(), self.text.eat_word("!DIArgList"));
        if is_list {
            self.text.expect(b'(')?;
            let mut is_first = true;
            while self.text.next_item(std::mem::take(&mut is_first), b')')? {
                self.parse_debug_operand()?;
            }
        } else if self.text.peek() == b'!' {
            self.text.parse_node_reference()?;
        } else {
            self.parse_debug_operand()?;
        }
        Ok(DebugValue { operands: first..self.count_debug_operands(), is_list, expression: 0..0 })
    }

    fn count_debug_operands(&self) -> u32 {
        self.builder.function().debug.operands.len() as u32
    }

    fn parse_debug_operand(&mut self) -> Result<()> {
        let ty = self.text.parse_type()?;
        let operand = if self.text.peek() == b'%' {
            let slot = self.parse_local()?;
            self.scratch.locals.get_defined_value(slot).map(DebugOperand::Local).unwrap_or_else(|| {
                self.scratch.forward_debug_operands.push((self.builder.function().debug.operands.len(), slot));
                DebugOperand::Constant(Type::I1, Constant::Poison)
            })
        } else {
            DebugOperand::Constant(ty, self.text.parse_constant(ty)?)
        };
        self.builder.debug_info_mut().operands.push(operand);
        Ok(())
    }
}
