//! Metadata nodes, their operands, and attachments.

use mcc_ir::metadata::*;
use mcc_ir::{EncodedLocation, Error, Result, SourceOffset};

use super::cursor::unescape;
use super::{Cursor, Parser, Symbol, undefined_error};

/// More fields than any node other than a long tuple has.
const TYPICAL_FIELD_COUNT: usize = 24;

/// A node whose operands are being parsed.
struct OpenNode {
    kind: NodeKind,
    is_distinct: bool,
    position: SourceOffset,
    /// The index of its first field among those of all open nodes.
    first_field: usize,
    /// The field of the enclosing node that it is the value of.
    parent_field: Field,
}

impl<'a> Cursor<'a> {
    /// Parses `!12` or `!name`.
    #[inline]
    pub(super) fn parse_metadata_name(&mut self) -> Result<Symbol<'a>> {
        if self.peek_at(1).is_ascii_digit() {
            return self.parse_number_at(1).map(Symbol::Number);
        }
        self.parse_escaped_name().map(Symbol::Name)
    }

    /// Parses `!name`, and decodes its escapes.
    #[inline(never)]
    fn parse_escaped_name(&mut self) -> Result<mcc_ir::Name<'a>> {
        let plain_end = 1 + self.name_at(1).len();
        let mut end = plain_end;
        while self.peek_at(end) == b'\\' {
            end += 1 + self.name_at(end + 1).len();
        }
        let name = &self.rest()[1..end];
        if name.first().is_none_or(u8::is_ascii_digit) {
            return Err(self.expected("the name of a kind of metadata"));
        }
        self.advance(end);
        Ok(if end == plain_end { name.into() } else { unescape(name).into() })
    }

    /// Consumes the `!` or `!Kind` that starts a node, stops on its opening bracket, and returns the name of the kind.
    #[inline]
    pub(super) fn expect_node_kind(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        }
        let kind = self.name_at(1);
        self.advance(1 + kind.len());
        let open = if kind.is_empty() { b'{' } else { b'(' };
        if self.peek() == open { Ok(kind) } else { Err(self.expected(&format!("'{}'", char::from(open)))) }
    }

    /// Skips `!name !node`.
    pub(super) fn skip_attachment(&mut self) -> Result<()> {
        self.parse_escaped_name()?;
        if self.is_at_node_number() {
            return self.skip_token();
        }
        self.expect_node_kind()?;
        self.skip_tree()
    }

    #[inline(always)]
    fn is_at_node_number(&self) -> bool {
        self.peek() == b'!' && self.peek_at(1).is_ascii_digit()
    }

    /// Consumes exactly the bytes of `prefix` and a number after it, if they are next.
    #[inline(always)]
    pub(super) fn eat_prefixed_number<const N: usize>(&mut self, prefix: &[u8; N]) -> Option<u32> {
        self.window(0).filter(|&text| text == prefix && self.peek_at(N).is_ascii_digit())?;
        let (number, end) = self.digits_at(N)?;
        u32::try_from(number).ok().inspect(|_| self.at += end)
    }

    /// Consumes `prefix` and a number that `convert` accepts, if they are all of an operand. Most operands are like that.
    #[inline(always)]
    fn eat_last_number<const N: usize>(
        &mut self,
        prefix: &[u8; N],
        convert: impl FnOnce(u32) -> Option<u32>,
    ) -> Option<u32> {
        let mut ahead = *self;
        let number = ahead.eat_prefixed_number(prefix).filter(|_| matches!(ahead.peek(), b',' | b')' | b'}'));
        number.and_then(convert).inspect(|_| *self = ahead)
    }

    /// Parses a number, or enumerators and flags joined by `|`.
    #[inline]
    pub(super) fn parse_enumerators(&mut self) -> Result<u64> {
        let mut bits = 0;
        loop {
            bits |= match self.peek() {
                b'0'..=b'9' => self.parse_number()?,
                _ => self.parse_keyword("a number or a known enumerator", get_enumerator_value)?,
            };
            if !self.eat(b'|') {
                return Ok(bits);
            }
        }
    }
}

impl Parser<'_, '_> {
    /// Parses `!name !node`.
    #[inline(always)]
    pub(super) fn parse_attachment(&mut self) -> Result<Attachment> {
        let (kind, length) = match self.window::<7>(0) {
            Some([b'!', b'd', b'b', b'g', b' ', b'!', _]) => (AttachmentKind::DBG, "!dbg ".len()),
            Some(b"!tbaa !") => (AttachmentKind::TBAA, "!tbaa ".len()),
            _ => (self.module.intern_attachment_kind(&self.parse_escaped_name()?), 0),
        };
        self.at += length;
        Ok(Attachment { kind, node: self.parse_node_reference()? })
    }

    /// Parses `!12`, or a node that is written inline.
    #[inline(always)]
    pub(super) fn parse_node_reference(&mut self) -> Result<MetadataId> {
        if !self.is_at_node_number() {
            return self.parse_node().map(|node| self.module.add_node(node));
        }
        let (position, number) = (self.position(), self.parse_number_at(1)?);
        let id = self.index.node_ids.get(number).map(MetadataId::from_raw_unchecked);
        id.ok_or_else(|| undefined_error(position, "metadata", '!', &Symbol::Number(number)))
    }

    /// Parses a `metadata` argument.
    pub(super) fn parse_metadata_argument(&mut self) -> Result<Metadata> {
        self.parse_leaf_operand()?.map_or_else(|| self.parse_node_reference().map(Metadata::Node), Ok)
    }

    /// Parses a node from its `distinct` or `!` on. Inline nodes within it, to any depth, are added to the module.
    #[inline(never)]
    pub(super) fn parse_node(&mut self) -> Result<MetadataNode> {
        let mut fields = Vec::with_capacity(TYPICAL_FIELD_COUNT);
        let (mut node, mut enclosing) = (self.open_node(0, Field::Unnamed)?, Vec::new());
        let (mut is_first, node_ids) = (true, &self.index.node_ids);
        loop {
            let close = if node.kind == NodeKind::Tuple { b'}' } else { b')' };
            if self.next_item(std::mem::take(&mut is_first), close)? {
                let field = if matches!(node.kind, NodeKind::Tuple | NodeKind::Expression) {
                    Field::Unnamed
                } else {
                    self.parse_field_name()?
                };
                if node.kind == NodeKind::Generic && field == Field::Unnamed {
                    self.parse_generic_operands(&mut fields)?;
                } else if let Some(id) = self.eat_last_number(b"!", |number| node_ids.get(number)) {
                    fields.push((field, Metadata::Node(MetadataId::from_raw_unchecked(id))));
                } else if let Some(number) = self.eat_last_number(b"", Some) {
                    fields.push((field, Metadata::Number(number.into())));
                } else if let Some(value) = self.parse_leaf_operand()? {
                    fields.push((field, value));
                } else {
                    enclosing.push(std::mem::replace(&mut node, self.open_node(fields.len(), field)?));
                    is_first = true;
                }
                continue;
            }
            let OpenNode { kind, is_distinct, position, first_field, parent_field } = node;
            apply_defaults(kind, &mut fields, first_field);
            let closed =
                MetadataNode::take_fields(kind, &mut fields[first_field..]).with_identity(is_distinct, position);
            let Some(parent) = enclosing.pop() else { return Ok(closed) };
            node = parent;
            fields.truncate(first_field);
            fields.push((parent_field, Metadata::Node(self.module.add_node(closed))));
        }
    }

    #[inline(always)]
    fn open_node(&mut self, first_field: usize, parent_field: Field) -> Result<OpenNode> {
        let (is_distinct, position) = (self.eat_word("distinct"), self.position());
        let name = self.expect_node_kind()?;
        let unknown_error =
            || Error::new(position, format!("the metadata node '!{}' is not supported", name.escape_ascii()));
        let kind = NodeKind::from_name(name).ok_or_else(unknown_error)?;
        self.advance(1);
        Ok(OpenNode { kind, is_distinct, position, first_field, parent_field })
    }

    #[inline(always)]
    fn parse_field_name(&mut self) -> Result<Field> {
        let name = self.name_at(0);
        let field = Field::from_name(name).or(match name {
            b"variables" => Some(Field::RetainedNodes),
            b"operands" => Some(Field::Unnamed),
            _ => None,
        });
        let field = field.ok_or_else(|| self.expected(&format!("a known field, not '{}'", name.escape_ascii())))?;
        if self.peek_at(name.len()) == b':' {
            self.advance(name.len() + 1);
            return Ok(field);
        }
        self.advance(name.len());
        self.expect(b':').map(|()| field)
    }

    /// Parses the `operands` of a `GenericDINode`.
    fn parse_generic_operands(&mut self, fields: &mut Vec<(Field, Metadata)>) -> Result<()> {
        self.expect(b'{')?;
        let first = fields.len();
        while self.next_item(fields.len() == first, b'}')? {
            fields.push((Field::Unnamed, self.parse_nested(Self::parse_metadata_argument)?));
        }
        Ok(())
    }

    /// Parses an operand, unless it is an inline node.
    #[inline]
    fn parse_leaf_operand(&mut self) -> Result<Option<Metadata>> {
        Ok(Some(match (self.peek(), self.peek_at(1)) {
            (b'!', b'0'..=b'9') => Metadata::Node(self.parse_node_reference()?),
            (b'!', b'"') | (b'"', _) => {
                self.at += usize::from(self.peek() == b'!');
                Metadata::String(self.parse_string()?.into())
            }
            (b'!', _) => return Ok(None),
            (b'0'..=b'9', _) if self.name_at(0).len() < 19 => Metadata::Number(self.parse_enumerators()?),
            (b'0'..=b'9' | b'-', _) | (b'u' | b's', b'0') => Metadata::from_big_int(self.parse_big_integer()?),
            (b'A'..=b'Z', _) | (b't', b'r') | (b'f', b'a') => Metadata::Number(self.parse_enumerators()?),
            _ if self.eat_word("null") => Metadata::Null,
            _ => {
                let (ty, constant) = self.parse_typed_constant()?;
                Metadata::from_constant(ty, constant)
            }
        }))
    }

    /// Decodes the node `id`, if it is a `DILocation`. Locations are most of the metadata, so one that is spelled as LLVM prints
    /// it never becomes a node.
    #[inline]
    pub(super) fn decode_location(&self, id: MetadataId) -> Option<EncodedLocation<u32>> {
        let decoded = self.decode_printed_location(id).or_else(|| EncodedLocation::from_node(self.module.node(id)));
        decoded.map(EncodedLocation::with_raw_keys)
    }

    #[inline]
    fn decode_printed_location(&self, id: MetadataId) -> Option<EncodedLocation<MetadataId>> {
        let mut text = Cursor { source: self.source, at: *self.index.node_offsets.get(id)? as usize };
        let find_node = |number| self.index.node_ids.get(number).map(MetadataId::from_raw_unchecked);
        text.eat_word("distinct");
        let line = text.eat_prefixed_number(b"!DILocation(line: ")?;
        let column = text.eat_prefixed_number(b", column: ").unwrap_or(0);
        let scope = find_node(text.eat_prefixed_number(b", scope: !")?)?;
        let inlined_at = match text.eat_prefixed_number(b", inlinedAt: !") {
            Some(number) => Some(find_node(number)?),
            None => None,
        };
        if text.eat_prefixed_number(b", atomGroup: ").is_some() {
            text.eat_prefixed_number(b", atomRank: ");
        }
        (text.peek() == b')').then_some(EncodedLocation { line, column, scope, inlined_at })
    }
}

/// Adds the fields that text may omit although they are not zero, and replaces those of old subprograms with `spFlags`. The
/// node's fields start at `first`.
fn apply_defaults(kind: NodeKind, fields: &mut Vec<(Field, Metadata)>, first: usize) {
    use gimli::constants::*;
    let (field, default) = match kind {
        NodeKind::BasicType | NodeKind::FixedPointType => (Field::Tag, DW_TAG_base_type.0.into()),
        NodeKind::StringType => (Field::Tag, DW_TAG_string_type.0.into()),
        NodeKind::TemplateValueParameter => (Field::Tag, DW_TAG_template_value_parameter.0.into()),
        NodeKind::GlobalVariable => (Field::IsDefinition, 1),
        NodeKind::CompileUnit => (Field::SplitDebugInlining, 1),
        NodeKind::Subprogram => {
            let mut flags = SubprogramFlags::Definition;
            for (field, value) in &mut fields[first..] {
                let is_set = value.number().is_some_and(|number| number != 0);
                match field {
                    Field::IsLocal => flags.set(SubprogramFlags::LocalToUnit, is_set),
                    Field::IsDefinition => flags.set(SubprogramFlags::Definition, is_set),
                    Field::IsOptimized => flags.set(SubprogramFlags::Optimized, is_set),
                    Field::Virtuality => flags |= SubprogramFlags::from_bits_truncate(value.number().unwrap_or(0) & 3),
                    _ => continue,
                }
                *value = Metadata::Null;
            }
            (Field::SpFlags, flags.bits())
        }
        _ => return,
    };
    if !fields[first..].iter().any(|entry| entry.0 == field) {
        fields.push((field, Metadata::Number(default)));
    }
}
