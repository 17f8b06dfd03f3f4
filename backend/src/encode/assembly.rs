//! The final instructions as assembly text, with labels and `.cfi` directives.

use std::fmt::{self, Write};

use gimli::constants::{DW_CFA_expression, DW_CFA_val_expression};
use mcc_aarch64::asm::{Embedded, format_target_directives};
use mcc_aarch64::features::Features;
use mcc_aarch64::mir::{Reg, SymbolId};
use mcc_aarch64::table::{Labels, write_inst};

use super::{Emitter, FunctionCode, InlineAssembly, Target, Unwind, UnwindRule};
use crate::frame::SigningKey;
use crate::stream::{INST_BYTES, dwarf_register, scalable_address, shadow_stack_value};

/// Stands in a line for the name of its symbol, which need not be UTF-8.
const NAME: char = '\0';

/// The names by which a function's assembly refers to things.
pub struct AssemblyNames<'a> {
    /// The start of the labels within the function, which no other label may have.
    pub label_prefix: &'a str,
    /// The label of the exception table.
    pub exception_table: &'a [u8],
    /// The name of a relocation's target, quoted if need be.
    pub target: &'a dyn Fn(Target) -> Vec<u8>,
}

/// Spells the references of one instruction.
struct References<'a> {
    label_prefix: &'a str,
    /// The positions that have labels, in ascending order.
    labels: &'a [u32],
    position: u32,
    addend: i64,
}

impl Labels for References<'_> {
    fn symbol(&self, out: &mut dyn Write, _: SymbolId) -> fmt::Result {
        out.write_char(NAME)?;
        if self.addend == 0 { Ok(()) } else { write!(out, "{:+}", self.addend) }
    }

    fn displacement(&self, out: &mut dyn Write, bytes: i32) -> fmt::Result {
        match self.labels.binary_search(&self.position.wrapping_add_signed(bytes / INST_BYTES as i32)) {
            Ok(number) if bytes % INST_BYTES as i32 == 0 => write!(out, "{}{number}", self.label_prefix),
            _ => write!(out, ".{bytes:+}"),
        }
    }
}

impl Emitter {
    /// The text of the last function, whose `code` this is, as assembly that comes to the same bytes.
    pub fn assembly(&self, code: &FunctionCode, names: &AssemblyNames<'_>) -> Vec<u8> {
        let mut out = format_target_directives(code.features, false).into_bytes();
        self.write_assembly(&mut out, code, names).expect("writing to memory succeeds");
        out
    }

    fn write_assembly(&self, out: &mut Vec<u8>, code: &FunctionCode, names: &AssemblyNames<'_>) -> fmt::Result {
        let mut labels: Vec<u32> = self.listing.branches.targets().map(|block| self.listing.positions[block]).collect();
        labels.sort_unstable();
        labels.dedup();
        let mut next_labels = labels.iter().enumerate().peekable();
        let mut rules = code.unwind.iter().flat_map(|unwind| &unwind.rules).peekable();
        let mut relocations = code.text.relocations.iter().peekable();
        let mut embedded = code.embedded.iter().peekable();
        // Inline assembly that appears as its own text takes the place of the instructions up to this offset.
        let mut written_to = 0;
        let mut lines = String::new();
        let insts = self.instructions().iter().map(Some).chain([None]);
        for (inst, position) in insts.zip(0..) {
            let offset = position * INST_BYTES;
            if let Some(unwind) = code.unwind.as_ref().filter(|_| offset == code.entry) {
                start_procedure(out, unwind, names);
            }
            lines.clear();
            while let Some((_, rule)) = rules.next_if(|rule| rule.0 == offset) {
                write_rule(&mut lines, *rule)?;
            }
            if let Some((number, _)) = next_labels.next_if(|label| *label.1 == position) {
                writeln!(lines, "{}{number}:", names.label_prefix)?;
            }
            while let Some(InlineAssembly { statement, .. }) = embedded.next_if(|it| it.offset == offset) {
                out.extend(std::mem::take(&mut lines).bytes());
                write_statement(out, statement, code.features);
                written_to = offset + statement.code().bytes.len() as u32;
            }
            let relocation = relocations.next_if(|relocation| relocation.offset == offset);
            if let Some(inst) = inst.filter(|_| offset >= written_to) {
                let addend = relocation.map_or(0, |relocation| relocation.addend);
                lines.push('\t');
                write_inst(
                    &mut lines,
                    inst,
                    &References { label_prefix: names.label_prefix, labels: &labels, position, addend },
                )?;
                lines.push('\n');
            }
            match relocation.zip(lines.split_once(NAME)) {
                Some((it, (start, end))) => {
                    out.extend([start.as_bytes(), &(names.target)(it.target), end.as_bytes()].concat())
                }
                None => out.extend(lines.as_bytes()),
            }
        }
        if code.unwind.is_some() {
            out.extend(b"\t.cfi_endproc\n");
        }
        Ok(())
    }
}

/// Writes inline assembly as it was written, in a function that needs `features`.
fn write_statement(out: &mut Vec<u8>, statement: &Embedded, features: Features) {
    out.extend([b"\t//APP\n\t", &statement.text[..], b"\n\t//NO_APP\n"].concat());
    if statement.code().mapping.last().is_some_and(|&(_, is_code)| !is_code) {
        out.extend(b"\t.p2align\t2\n");
    }
    if statement.assembly.changes_target {
        out.extend(format_target_directives(features, true).bytes());
    }
}

fn start_procedure(out: &mut Vec<u8>, unwind: &Unwind, names: &AssemblyNames<'_>) {
    out.extend(b"\t.cfi_startproc\n");
    if unwind.key == SigningKey::B {
        out.extend(b"\t.cfi_b_key_frame\n");
    }
    if let Some(personality) = unwind.personality {
        let relative = unwind.pointer_size.direct_encoding().0;
        out.extend(format!("\t.cfi_personality {}, ", unwind.pointer_size.indirect_encoding().0).as_bytes());
        out.extend((names.target)(Target::PointerTo(personality)));
        out.extend(format!("\n\t.cfi_lsda {relative}, ").as_bytes());
        out.extend(names.exception_table);
        out.push(b'\n');
    }
}

fn write_rule(out: &mut String, rule: UnwindRule) -> fmt::Result {
    let number = |reg| dwarf_register(reg).0;
    // No directive spells an expression. Its register and its length each fit in one byte.
    let escape = |out: &mut String, opcode: u8, reg: Reg, expression: &[u8]| {
        write!(out, "escape {opcode:#x}, {}, {}", number(reg), expression.len())?;
        expression.iter().try_for_each(|byte| write!(out, ", {byte:#x}"))
    };
    out.push_str("\t.cfi_");
    match rule {
        UnwindRule::Cfa(reg, offset) => write!(out, "def_cfa {}, {offset}", number(reg)),
        UnwindRule::CfaOffset(offset) => write!(out, "def_cfa_offset {offset}"),
        UnwindRule::Saved(reg, offset) => write!(out, "offset {}, {offset}", number(reg)),
        UnwindRule::SavedScalable { reg, bytes, vectors } => {
            escape(out, DW_CFA_expression.0, reg, &scalable_address(bytes, vectors))
        }
        UnwindRule::Restored(reg) => write!(out, "restore {}", number(reg)),
        UnwindRule::ShadowStackPushed => escape(out, DW_CFA_val_expression.0, Reg::x(18), &shadow_stack_value()),
        UnwindRule::ToggleSigned => out.write_str("negate_ra_state"),
        UnwindRule::Remember => out.write_str("remember_state"),
        UnwindRule::Recall => out.write_str("restore_state"),
    }?;
    out.write_char('\n')
}
