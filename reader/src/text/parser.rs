//! A cursor that knows the module, and so can read types and constants.

use std::ops::{Deref, DerefMut};

use super::{Cursor, Symbol, TextIndex};
use mcc_ir::{Align, Error, GlobalId, Module, Result, SourceOffset, Type, limits};

/// A cursor that knows the module.
pub(super) struct Parser<'m, 'a> {
    cursor: Cursor<'a>,
    pub module: &'m Module<'m>,
    pub index: &'m TextIndex<'a>,
    depth: u32,
    /// The named types that were met, other than behind a `*`, before their definitions were read.
    pub(super) missing_types: Vec<usize>,
    /// Whether a byte type has been parsed since this was last cleared. The type itself is read as an integer.
    pub(super) has_byte_type: bool,
}

impl<'a> Deref for Parser<'_, 'a> {
    type Target = Cursor<'a>;

    #[inline]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl<'a> DerefMut for Parser<'_, 'a> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}

impl<'m, 'a> Parser<'m, 'a> {
    pub fn new(module: &'m Module<'m>, index: &'m TextIndex<'a>, offset: u32) -> Parser<'m, 'a> {
        Parser {
            cursor: Cursor::new(index.source, offset),
            module,
            index,
            depth: 0,
            missing_types: Vec::new(),
            has_byte_type: false,
        }
    }

    /// Reads something that may contain its own kind, within the limit on nesting.
    pub(super) fn parse_nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(nesting_error(self.position()));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Parses `@name`.
    #[inline]
    pub fn parse_global(&mut self) -> Result<GlobalId> {
        let position = self.position();
        let symbol = self.parse_symbol(b'@', "a global")?;
        self.find_global(&symbol).ok_or_else(|| undefined_error(position, "global", '@', &symbol))
    }

    #[inline]
    pub(super) fn find_global(&self, symbol: &Symbol<'_>) -> Option<GlobalId> {
        match symbol {
            Symbol::Number(number) => self.index.numbered_globals.get(*number).map(GlobalId::from_raw),
            Symbol::Name(name) => self.module.find(name),
        }
    }

    /// Checks that what stands at `position` has the type that is expected there.
    #[inline]
    pub(super) fn check_type(&self, position: SourceOffset, found: Type, expected: Type) -> Result<()> {
        if found == expected {
            Ok(())
        } else {
            Err(Error::new(position, self.module.types.describe_mismatch(found, expected)))
        }
    }
}

impl Cursor<'_> {
    /// Parses the number of an `align`.
    #[inline(always)]
    pub(super) fn parse_alignment(&mut self) -> Result<Align> {
        if let Some(&[digit @ (b'1' | b'2' | b'4' | b'8'), b',' | b'\n']) = self.window(0) {
            self.advance(1);
            return Ok(Align::covering((digit - b'0').into()));
        }
        self.parse_any_alignment()
    }

    #[inline(never)]
    fn parse_any_alignment(&mut self) -> Result<Align> {
        let position = self.position();
        Align::new(self.parse_number()?)
            .ok_or_else(|| Error::new(position, "an alignment must be a power of two, at most 4294967296"))
    }

    /// Parses what `read` does, in parentheses.
    pub(super) fn parse_parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let inside = read(self)?;
        self.expect(b')')?;
        Ok(inside)
    }
}

#[cold]
pub(super) fn nesting_error(position: SourceOffset) -> Error {
    Error::new(position, limits::describe_nesting_limit())
}

#[cold]
pub(super) fn undefined_error(position: SourceOffset, what: &str, sigil: char, symbol: &Symbol<'_>) -> Error {
    Error::new(position, format!("use of undefined {what} '{}'", symbol.display(sigil)))
}

#[cold]
pub(super) fn redefined_error(position: SourceOffset, sigil: char, symbol: &Symbol<'_>) -> Error {
    Error::new(position, format!("'{}' is defined twice", symbol.display(sigil)))
}
