//! The passes over a text, and the dispatch of its statements.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, is_name_byte};
use super::frames::Frames;
use super::literals::LiteralPools;
use super::scope::{Scope, ScopeChanges};
use super::sections::Sections;
use super::statements::{self, Statement};
use super::symbols::Symbols;
use super::{Assembly, Definition, Error, Relocation, SectionId, Step};
use crate::features::Subtarget;
use crate::mir::Inst;

/// The most passes that symbols may take to settle.
const MAX_PASSES: usize = 8;

/// The context of one text.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) subtarget: &'a Subtarget,
    pub(super) is_inline: bool,
    pub(super) scope: &'a Scope,
    pub(super) include_directories: &'a [PathBuf],
}

/// The state of one pass.
#[derive(Debug)]
pub(super) struct Assembler<'a> {
    pub(super) subtarget: Subtarget,
    /// Whether the first section is a part of some function.
    pub(super) is_inline: bool,
    pub(super) include_directories: &'a [PathBuf],
    /// What earlier texts have defined, and how this one changes that.
    pub(super) scope: &'a Scope,
    pub(super) changes: ScopeChanges,
    pub(super) symbols: Symbols,
    pub(super) sections: Sections,
    pub(super) frames: Frames,
    pub(super) literals: LiteralPools,
    pub(super) explicit_relocations: Vec<(SectionId, Relocation)>,
    /// The result so far, without its sections and symbols.
    pub(super) output: Assembly,
    /// Whether `.altmacro` is in effect.
    pub(super) has_alternate_macros: bool,
    /// How many bodies have been expanded, in all and for each macro, and how much text that has made.
    pub(super) expansion_count: usize,
    pub(super) invocation_counts: FxHashMap<Vec<u8>, usize>,
    pub(super) expanded_bytes: usize,
    /// The instructions of inline assembly that have no relocation, by their offsets in the first section.
    pub(super) insts: Vec<(u64, Inst)>,
    /// The first error. The pass goes on, since a symbol that is defined later may cure it.
    error: Option<Error>,
}

impl<'a> Assembler<'a> {
    fn new(request: Request<'a>, symbols: Symbols) -> Assembler<'a> {
        Assembler {
            subtarget: *request.subtarget,
            is_inline: request.is_inline,
            include_directories: request.include_directories,
            scope: request.scope,
            changes: ScopeChanges::default(),
            symbols,
            sections: Sections::default(),
            frames: Frames::default(),
            literals: LiteralPools::default(),
            explicit_relocations: Vec::new(),
            output: Assembly::default(),
            has_alternate_macros: false,
            expansion_count: 0,
            invocation_counts: FxHashMap::default(),
            expanded_bytes: 0,
            insts: Vec::new(),
            error: None,
        }
    }

    /// Returns the last pass over `text`, and the names of the symbols that any pass looked up in the scope.
    pub(super) fn run(text: &[u8], request: Request<'a>) -> (Result<Assembler<'a>, Error>, Vec<Vec<u8>>) {
        let mut pass = Assembler::new(request, Symbols::default());
        let result = statements::split(text).and_then(|statements| {
            let empty = Statement { line: 0, text: Vec::new() };
            let last = statements.last().unwrap_or(&empty);
            for _ in 0..MAX_PASSES {
                pass.open_first_section();
                _ = pass.block(&statements, 0)?;
                let end = pass.end_pass();
                pass.note(last, end);
                if !pass.symbols.is_stale {
                    return pass.error.take().map_or(Ok(()), Err);
                }
                pass.symbols.start_pass();
                pass = Assembler::new(request, std::mem::take(&mut pass.symbols));
            }
            Err(last.error("the symbols depend on each other and do not settle"))
        });
        let imports = pass.symbols.list_imports();
        (result.map(|()| pass), imports)
    }

    fn end_pass(&mut self) -> Step {
        let closed = if self.is_inline { self.close_function_code() } else { Ok(()) };
        self.write_remaining_pools()?;
        self.attach_explicit_relocations()?;
        closed.and(self.frames.check_closed())
    }

    pub(super) fn finish(self) -> (Assembly, ScopeChanges) {
        let numbered_labels = self.symbols.list_numbered_labels();
        let (sections, symbols) = (self.sections.all, self.symbols.all);
        (Assembly { sections, symbols, numbered_labels, ..self.output }, self.changes)
    }

    /// Keeps the error of a step, if it is the first, or else gives its result.
    pub(super) fn note<T>(&mut self, statement: &Statement, step: Step<T>) -> Option<T> {
        step.map_err(|message| _ = self.error.get_or_insert_with(|| statement.error(message))).ok()
    }

    /// Defines a label that [`take_label`] gave.
    pub(super) fn label(&mut self, name: &[u8]) -> Step {
        let symbol = match str::from_utf8(name).ok().and_then(|digits| digits.parse().ok()) {
            Some(number) => self.symbols.advance(number),
            None => self.symbols.named(name),
        };
        self.symbols.define(symbol, Definition::At(self.sections.current, self.offset()))
    }

    /// Assembles a statement that starts with the word `head`, and neither is a macro nor encloses others.
    pub(super) fn statement(&mut self, head: &[u8], mut cursor: Cursor<'_>) -> Step {
        let lowercase = String::from_utf8_lossy(head).to_ascii_lowercase();
        if head.is_empty() {
            // `#` starts a comment after labels too.
            return if cursor.eat("#") { Ok(()) } else { cursor.expect_end() };
        } else if cursor.eat("=") {
            let symbol = self.symbols.named(head);
            self.assign(symbol, &mut cursor)?;
        } else if cursor.rest().starts_with(b".req") && cursor.0.get(4).is_some_and(u8::is_ascii_whitespace) {
            cursor.take(4);
            let register = cursor.word().to_ascii_lowercase();
            let register = self.find_register_alias(&register).cloned().unwrap_or(register);
            self.changes.register_aliases.insert(lowercase.into_bytes(), Some(register));
        } else if let Some(directive) = lowercase.strip_prefix('.') {
            self.directive(directive, &mut cursor)?;
        } else {
            return self.instruction(&lowercase, cursor.rest());
        }
        cursor.expect_end()
    }
}

/// Skips a label, if one comes next, and gives its name.
pub(super) fn take_label(cursor: &mut Cursor<'_>) -> Option<Vec<u8>> {
    let mut after = *cursor;
    let name = after.name().ok().filter(|_| after.eat(":"))?;
    *cursor = after;
    Some(name.into_owned())
}

/// The first word of a statement after its labels, and what follows it.
pub(super) fn head_of(text: &[u8]) -> (&[u8], Cursor<'_>) {
    let mut cursor = Cursor(text);
    while take_label(&mut cursor).is_some() {}
    (cursor.take_while(is_name_byte), cursor)
}
