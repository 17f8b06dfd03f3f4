//! Splits the text into its top-level items, so that they can be read in the order of their dependencies.
//!
//! Line ends mean nothing in the language. An item ends where, outside all brackets, the next one starts: at a keyword
//! such as `define`, or at a name that `=` follows.

use std::thread;

use super::search::first_of;
use super::skip::{Skipper, closing, find_first_imbalance};
use super::{Cursor, NumberMap, Span, Symbol, redefined_error};
use mcc_ir::{Error, MetadataId, Name, Result, SourceOffset};
use oxc_index::IndexVec;

/// The size of text from which a second thread saves more time than it takes to start.
const MIN_PARALLEL_BYTES: usize = 2 << 20;

/// A top-level item with a name.
pub(super) struct Item<'a> {
    pub symbol: Symbol<'a>,
    /// Where its name stands.
    pub position: SourceOffset,
    /// What follows the `=`, or all of a function.
    pub text: Span,
    /// Where the first `,` or `#` outside brackets stands, or else the end.
    pub first_comma: u32,
}

/// A numbered metadata node.
struct NumberedNode {
    number: u32,
    /// The position of its number.
    position: SourceOffset,
    /// The offset after its `=`.
    offset: u32,
}

/// The items of a module, by kind and in the order of the text.
#[derive(Default)]
pub(super) struct TopLevelIndex<'a> {
    /// `target`, `source_filename` and `module asm`.
    pub directives: Vec<Span>,
    pub types: Vec<Item<'a>>,
    pub comdats: Vec<Item<'a>>,
    pub attribute_groups: Vec<Item<'a>>,
    pub globals: Vec<Item<'a>>,
    nodes: Vec<NumberedNode>,
    /// The name and the position of each named list of metadata, and the offset after its `=`.
    pub named_metadata: Vec<(Name<'a>, SourceOffset, u32)>,
    /// The offset of each `blockaddress`.
    pub block_addresses: Vec<u32>,
    /// The offset after the last item.
    end: usize,
}

struct TopLevelScanner<'a> {
    text: Cursor<'a>,
    skipper: Skipper,
    index: TopLevelIndex<'a>,
}

impl<'a> TopLevelIndex<'a> {
    /// Indexes `source`, on two threads if `may_spawn` is `true` and it is large.
    pub fn scan(source: &'a [u8], may_spawn: bool) -> Result<TopLevelIndex<'a>> {
        let start = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let text = Cursor::new(source, start);
        let in_parallel = (may_spawn && source.len() >= MIN_PARALLEL_BYTES).then(|| Self::scan_in_parallel(text));
        let mut index = match in_parallel.flatten() {
            Some(index) => index,
            None => Self::scan_range(text, source.len())
                .map_err(|error| find_first_imbalance(text, error.position()).unwrap_or(error))?,
        };
        number_unnamed(&mut index.globals);
        Ok(index)
    }

    /// Splits the text at a line that seems to start an item. Returns `None` if it does not, or if there is an error,
    /// so that a serial scan decides.
    fn scan_in_parallel(text: Cursor<'a>) -> Option<TopLevelIndex<'a>> {
        // Metadata comes last and has the most items per byte, so the second part is the shorter one.
        let (source, target) = (text.source, text.source.len() / 5 * 3);
        let mut lines = memchr::memchr_iter(b'\n', &source[target..]).map(|newline| target + newline + 1);
        let split = lines.find(|&line| source[line..].starts_with(b"!") || source[line..].starts_with(b"define "))?;
        let (mut index, mut rest) = thread::scope(|scope| {
            let scan_rest = || Self::scan_range(Cursor { source, at: split }, source.len());
            let helper = thread::Builder::new().spawn_scoped(scope, scan_rest).ok()?;
            let first = Self::scan_range(text, split);
            helper.join().ok()?.ok().zip(first.ok()).map(|(rest, first)| (first, rest))
        })?;
        if index.end != split {
            return None;
        }
        index.directives.append(&mut rest.directives);
        index.types.append(&mut rest.types);
        index.comdats.append(&mut rest.comdats);
        index.attribute_groups.append(&mut rest.attribute_groups);
        index.globals.append(&mut rest.globals);
        index.nodes.append(&mut rest.nodes);
        index.named_metadata.append(&mut rest.named_metadata);
        index.block_addresses.append(&mut rest.block_addresses);
        Some(TopLevelIndex { end: rest.end, ..index })
    }

    /// Indexes the items from `text` on that start before the offset `end`.
    fn scan_range(text: Cursor<'a>, end: usize) -> Result<TopLevelIndex<'a>> {
        let skipper = Skipper::new(text.source, text.at..end.max(text.at));
        let mut scanner = TopLevelScanner { text, skipper, index: TopLevelIndex::default() };
        while scanner.text.at < end {
            if !scanner.scan_printed_location() {
                scanner.scan_item()?;
            }
        }
        Ok(TopLevelIndex { block_addresses: scanner.skipper.block_addresses, end: scanner.text.at, ..scanner.index })
    }

    /// Returns the id of each node's number, and the offset of each node.
    pub fn number_nodes(&self) -> Result<(NumberMap, IndexVec<MetadataId, u32>)> {
        let mut ids = NumberMap::with_capacity(self.nodes.len());
        for (node, id) in self.nodes.iter().zip(0..) {
            if ids.get(node.number).is_some() {
                return Err(redefined_error(node.position, '!', &Symbol::Number(node.number)));
            }
            ids.insert(node.number, id);
        }
        Ok((ids, self.nodes.iter().map(|node| node.offset).collect()))
    }
}

/// Gives each global that is named `@""` the number after the one before it.
fn number_unnamed(globals: &mut [Item<'_>]) {
    let mut next = 0;
    for item in globals {
        if matches!(&item.symbol, Symbol::Name(name) if name.is_empty()) {
            item.symbol = Symbol::Number(next);
        }
        if let Symbol::Number(number) = item.symbol {
            next = number.saturating_add(1);
        }
    }
}

impl<'a> TopLevelScanner<'a> {
    fn scan_item(&mut self) -> Result<()> {
        let start = self.text.offset();
        match self.text.peek() {
            b'!' => return self.scan_metadata(),
            b'@' => self.scan_named_item().map(|item| self.index.globals.push(item))?,
            b'%' => self.scan_named_type()?,
            b'$' => self.scan_named_item().map(|item| self.index.comdats.push(item))?,
            // The summary for link-time optimization.
            b'^' => drop(self.scan_named_item()?),
            _ => match self.text.peek_word() {
                b"define" | b"declare" => self.scan_function()?,
                b"attributes" => {
                    self.text.skip_token()?;
                    if self.text.peek() != b'#' {
                        return Err(self.text.expected("the number of an attribute group"));
                    }
                    self.scan_named_item().map(|item| self.index.attribute_groups.push(item))?;
                }
                b"target" | b"source_filename" | b"module" => {
                    self.text.skip_token()?;
                    self.skip_rest_of_item()?;
                    self.index.directives.push(self.text.span_from(start));
                }
                b"uselistorder" | b"uselistorder_bb" | b"deplibs" => {
                    self.text.skip_token()?;
                    self.skip_rest_of_item()?;
                }
                _ => return Err(self.text.expected("a function, global, type or other top-level item")),
            },
        }
        Ok(())
    }

    fn scan_named_item(&mut self) -> Result<Item<'a>> {
        let position = self.text.position();
        let symbol = self.text.parse_symbol_at(1)?;
        self.text.expect(b'=')?;
        let start = self.text.offset();
        let first_comma = self.skip_rest_of_item()?;
        Ok(Item { symbol, position, text: self.text.span_from(start), first_comma })
    }

    fn scan_named_type(&mut self) -> Result<()> {
        let mut item = self.scan_named_item()?;
        let mut text = Cursor::new(self.text.source, item.text.start);
        text.expect_word("type")?;
        item.text.start = text.offset();
        self.index.types.push(item);
        Ok(())
    }

    fn scan_function(&mut self) -> Result<()> {
        let start = self.text.offset();
        self.text.skip_token()?;
        while self.text.peek() != b'@' {
            if self.text.is_at_end() || self.starts_item() {
                return Err(Error::new(SourceOffset(start), "expected the name of this function"));
            }
            self.skip_tree()?;
        }
        let position = self.text.position();
        let symbol = self.text.parse_symbol_at(1)?;
        let first_comma = self.skip_rest_of_item()?;
        self.index.globals.push(Item { symbol, position, text: self.text.span_from(start), first_comma });
        Ok(())
    }

    /// Indexes a `DILocation` that is spelled as LLVM prints it, and returns `true` if one is next. They are most of the
    /// items of a module with debug information.
    #[inline]
    fn scan_printed_location(&mut self) -> bool {
        const START: &[u8; 15] = b" = !DILocation(";
        let (mut text, position) = (self.text, self.text.position());
        if let Some(number) = text.eat_prefixed_number(b"!")
            && text.window(0) == Some(START)
            && let end = first_of(text.source, text.at + START.len(), *b"()\";/")
            && let [b')', b'\n', b'!', ..] = text.source[end..]
        {
            self.index.nodes.push(NumberedNode { number, position, offset: text.offset() + 3 });
            self.text.at = end + 2;
            return true;
        }
        false
    }

    fn scan_metadata(&mut self) -> Result<()> {
        let start = self.text.position();
        let symbol = self.text.parse_metadata_name()?;
        self.text.expect(b'=')?;
        let offset = self.text.offset();
        self.text.eat_word("distinct");
        let close = if self.text.expect_node_kind()?.is_empty() { b'}' } else { b')' };
        self.skipper.skip_group(&mut self.text, close)?;
        match symbol {
            Symbol::Number(number) => self.index.nodes.push(NumberedNode { number, position: start, offset }),
            Symbol::Name(name) => self.index.named_metadata.push((name, start, offset)),
        }
        Ok(())
    }

    /// Consumes all up to the next item, and returns [`Item::first_comma`].
    fn skip_rest_of_item(&mut self) -> Result<u32> {
        let mut first_comma = None;
        while !self.text.is_at_end() && !self.starts_item() {
            match self.text.peek() {
                b',' | b'#' => first_comma = first_comma.or(Some(self.text.offset())),
                b'b' => self.skipper.note_block_address(&self.text),
                _ => {}
            }
            self.skip_tree()?;
        }
        Ok(first_comma.unwrap_or(self.text.offset()))
    }

    fn skip_tree(&mut self) -> Result<()> {
        match closing(self.text.peek()) {
            Some(close) => self.skipper.skip_group(&mut self.text, close),
            None => self.text.skip_token(),
        }
    }

    fn starts_item(&self) -> bool {
        let mut ahead = self.text;
        match ahead.peek() {
            b'!' => ahead.parse_metadata_name().is_ok() && ahead.peek() == b'=',
            b'@' | b'%' | b'$' | b'^' => ahead.parse_symbol_at(1).is_ok() && ahead.peek() == b'=',
            b'a' | b'd' | b'm' | b's' | b't' | b'u' => match ahead.peek_word() {
                b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
                b"uselistorder" | b"uselistorder_bb" | b"deplibs" => true,
                b"target" => ahead.eat_word("target") && ahead.peek() != b'(',
                _ => false,
            },
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan_in_parallel(source: &str) -> Option<TopLevelIndex<'_>> {
        TopLevelIndex::scan_in_parallel(Cursor::new(source.as_bytes(), 0))
    }

    #[test]
    fn a_parallel_scan_finds_the_items_of_both_parts_in_order() {
        let item = |i| format!("@g{i} = global ptr blockaddress(@f, %b)\n!{i} = !DILocation(line: 1, scope: !0)\n");
        let source: String = (0..10).map(item).collect();
        let (index, expected) =
            (scan_in_parallel(&source).unwrap(), TopLevelIndex::scan(source.as_bytes(), false).unwrap());
        assert_eq!((index.globals.len(), index.block_addresses.len()), (10, 10));
        assert_eq!(index.block_addresses, expected.block_addresses);
        assert_eq!(index.number_nodes().unwrap().1, expected.number_nodes().unwrap().1);
    }

    #[test]
    fn a_split_within_a_comment_is_rejected() {
        let source = format!("/*{}\n!0 = !{{}}\n; */\n", " ".repeat(100));
        assert!(scan_in_parallel(&source).is_none());
    }
}
