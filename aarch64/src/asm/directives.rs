//! The directives about symbols, and the dispatch to the others.

use mcc_ir::Visibility;
use object::elf::{self, SymbolType};

use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::data::checked_alignment;
use super::expression::Value;
use super::{Binding, Definition, Step, Symbol, SymbolId, VersionedName, quote};

/// The directives that only inform tools about the text.
const IGNORED: &[&str] = &["addrsig", "addrsig_sym", "cfi_sections", "file", "ident", "line", "loc", "print"];

const SYMBOL_TYPES: [(&str, &str, SymbolType); 6] = [
    ("function", "STT_FUNC", elf::STT_FUNC),
    ("object", "STT_OBJECT", elf::STT_OBJECT),
    ("common", "STT_COMMON", elf::STT_OBJECT),
    ("tls_object", "STT_TLS", elf::STT_TLS),
    ("notype", "STT_NOTYPE", elf::STT_NOTYPE),
    ("gnu_indirect_function", "STT_GNU_IFUNC", elf::STT_GNU_IFUNC),
];

impl Assembler<'_> {
    /// Carries out the directive whose name follows a dot.
    pub(super) fn directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step {
        match name {
            _ if IGNORED.contains(&name) => cursor.0 = &[],
            "globl" | "global" => self.bind(cursor, Binding::Global)?,
            "weak" => self.bind(cursor, Binding::Weak)?,
            "local" => self.bind(cursor, Binding::Local)?,
            "extern" => self.describe(cursor, |_| ())?,
            "hidden" | "internal" => self.describe(cursor, |symbol| symbol.visibility = Some(Visibility::Hidden))?,
            "protected" => self.describe(cursor, |symbol| symbol.visibility = Some(Visibility::Protected))?,
            "variant_pcs" => self.describe(cursor, |symbol| symbol.variant_convention = true)?,
            "type" | "size" | "set" | "equ" | "equiv" | "weakref" | "comm" | "lcomm" | "symver" => {
                let symbol = self.symbols.named(&cursor.name()?);
                cursor.eat(",");
                self.symbol_directive(name, symbol, cursor)?;
            }
            "tlsdesccall" => {
                let target = self.expression(cursor)?;
                self.relocate(elf::R_AARCH64_TLSDESC_CALL, target)?;
            }
            "reloc" => self.add_explicit_relocation(cursor)?,
            "ltorg" | "pool" => self.write_current_pool()?,
            "incbin" => self.include_binary(cursor)?,
            "altmacro" | "noaltmacro" => self.has_alternate_macros = name == "altmacro",
            "arch" | "cpu" | "arch_extension" => self.change_target(name, cursor)?,
            "unreq" => _ = self.changes.register_aliases.insert(cursor.word().to_ascii_lowercase(), None),
            "purgem" => {
                let name = cursor.name()?;
                self.find_macro(&name).ok_or("the macro is not defined")?;
                self.changes.macros.insert(name.into_owned(), None);
            }
            "warning" => {
                let message = if cursor.is_done() { b"the text reports a warning".into() } else { cursor.string()? };
                self.output.warnings.push(String::from_utf8_lossy(&message).replace(char::is_control, " "));
            }
            "error" | "err" | "abort" => return Err("the text reports an error".into()),
            "else" | "elseif" | "endif" | "endr" | "endm" => return Err("no block is open".into()),
            _ if name.starts_with("cfi_") => self.frame_directive(&name["cfi_".len()..], cursor)?,
            _ if self.section_directive(name, cursor)? || self.data_directive(name, cursor)? => {}
            _ => return Err(format!("the directive `.{}` is not supported", quote(name.as_bytes()))),
        }
        Ok(())
    }

    fn bind(&mut self, cursor: &mut Cursor<'_>, binding: Binding) -> Step {
        self.each(cursor, |this, cursor| {
            let symbol = this.symbols.named(&cursor.name()?);
            this.symbols.bind(symbol, binding);
            Ok(())
        })
    }

    fn describe(&mut self, cursor: &mut Cursor<'_>, change: impl Fn(&mut Symbol)) -> Step {
        self.each(cursor, |this, cursor| {
            let symbol = this.symbols.named(&cursor.name()?);
            change(&mut this.symbols.all[symbol]);
            Ok(())
        })
    }

    fn symbol_directive(&mut self, name: &str, symbol: SymbolId, cursor: &mut Cursor<'_>) -> Step {
        match name {
            "type" => {
                cursor.take_while(|byte| b"@%#\"".contains(&byte));
                let position = cursor.choice(SYMBOL_TYPES.iter().flat_map(|kind| [kind.0, kind.1]));
                self.symbols.all[symbol].kind = Some(SYMBOL_TYPES[position.ok_or("unknown symbol type")? / 2].2);
                cursor.eat("\"");
            }
            "size" => self.symbols.all[symbol].size = Some(self.number(cursor)? as u64),
            "comm" | "lcomm" => self.common(symbol, name == "lcomm", cursor)?,
            "symver" => {
                let version = cursor.take_while(|byte| is_name_byte(byte) || byte == b'@');
                if !version.contains(&b'@') {
                    return Err("expected a name with a version".into());
                }
                let has_remove_option = cursor.eat(",") && cursor.eat("remove");
                let removes_original = has_remove_option || version.windows(3).any(|bytes| bytes == b"@@@");
                self.output.versions.push((symbol, VersionedName { name: version.to_vec(), removes_original }));
            }
            "equiv" if self.is_defined(symbol) => return Err("the symbol is already defined".into()),
            "weakref" => {
                self.assign(symbol, cursor)?;
                if let Definition::Alias(target, _) = self.symbols.all[symbol].definition {
                    self.symbols.bind(target, Binding::Weak);
                }
            }
            _ => self.assign(symbol, cursor)?,
        }
        Ok(())
    }

    /// Returns `true` if this pass or an earlier text has defined `symbol`.
    pub(super) fn is_defined(&mut self, symbol: SymbolId) -> bool {
        self.symbols.is_defined(symbol) || self.find_inherited(symbol).is_some()
    }

    /// `symbol = expression`.
    pub(super) fn assign(&mut self, symbol: SymbolId, cursor: &mut Cursor<'_>) -> Step {
        if self.symbols.all[symbol].name == b"." {
            return self.fill("org", cursor);
        }
        let definition = match self.expression(cursor)? {
            Value { plus: None, minus: None, constant } => Definition::Absolute(constant),
            Value { plus: Some(target), minus: None, constant } => match self.place(target) {
                Some((section, offset)) => Definition::At(section, offset.wrapping_add(constant) as u64),
                None if target == symbol => return Err("the symbol is defined by itself".into()),
                None if self.symbols.is_missing_label(target) => return Err("the numbered label is not defined".into()),
                None => Definition::Alias(target, constant),
            },
            _ => return Err("expected a constant, or a symbol plus a constant".into()),
        };
        if !std::mem::replace(&mut self.symbols.all[symbol].is_variable, true) {
            let defined = self.symbols.define(symbol, definition);
            self.symbols.all[symbol].is_variable = defined.is_ok();
            return defined;
        }
        self.symbols.assign(symbol, definition);
        Ok(())
    }

    /// `.comm symbol, size, alignment`, which reserves space here if the symbol is local.
    fn common(&mut self, symbol: SymbolId, is_local: bool, cursor: &mut Cursor<'_>) -> Step {
        let size = u64::try_from(self.number(cursor)?).map_err(|_| "the size is negative")?;
        let align = checked_alignment(self.optional_number(cursor)?.unwrap_or(1))?;
        let described = &mut self.symbols.all[symbol];
        (described.size, described.kind) = (Some(size), Some(elf::STT_OBJECT));
        if !is_local && described.binding != Some(Binding::Local) {
            self.symbols.bind(symbol, Binding::Global);
            return self.symbols.define(symbol, Definition::Common(align));
        }
        self.section_directive("pushsection", &mut Cursor(b".bss"))?;
        self.pad(align, None)?;
        self.symbols.define(symbol, Definition::At(self.sections.current, self.offset()))?;
        self.append(&[0], size, false)?;
        self.section_directive("popsection", cursor).map(drop)
    }
}
