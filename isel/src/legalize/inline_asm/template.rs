//! Puts the text of the operands into the template of inline assembly.

use mcc_aarch64::asm::{get_assembly_name, write_name};
use mcc_aarch64::mir::{Reg, RegSet};
use mcc_ir::Module;

use super::operands::{Location, Operand};

/// The first digits of the numbered labels of [`Labels::Selected`].
const SELECTOR_LABEL: &str = "9471";

/// How the text reaches the targets of an `asm goto`.
#[derive(Clone, Copy)]
pub(super) enum Labels {
    /// By symbols at the targets, which contain this number.
    Direct(usize),
    /// By this many labels after the text, each of which puts its number in the last operand.
    Selected(usize),
}

impl Labels {
    /// Returns the name of the target `number`. That of a symbol lacks its `.L`.
    pub(super) fn get_name(self, number: usize) -> String {
        match self {
            Labels::Direct(unique_id) => format!("goto${unique_id}${number}"),
            Labels::Selected(_) => format!("{SELECTOR_LABEL}{number}"),
        }
    }
}

/// What the references in a template stand for.
pub(super) struct Template<'a> {
    pub(super) module: &'a Module<'a>,
    pub(super) operands: &'a [Operand],
    pub(super) labels: Labels,
    /// A number that no other statement has.
    pub(super) unique_id: usize,
}

impl Template<'_> {
    /// Returns the text of `template`, followed by what sets its condition outputs and reports its label.
    pub(super) fn expand(&self, template: &[u8]) -> Result<Vec<u8>, String> {
        let (mut text, mut rest) = (Vec::new(), template);
        // Of the dialects in `$(a$|b$)`, the first counts.
        let mut in_other_dialect = false;
        while let Some(dollar) = rest.iter().position(|&byte| byte == b'$') {
            let (before, after) = (&rest[..dollar], &rest[dollar + 1..]);
            let length = match after.first() {
                Some(b'{') => after.iter().position(|&byte| byte == b'}').map_or(after.len(), |end| end + 1),
                _ => after.iter().take_while(|byte| byte.is_ascii_digit()).count().max(1).min(after.len()),
            };
            let reference = String::from_utf8_lossy(&after[..length]);
            let replacement = self.expand_reference(reference.trim_matches(['{', '}']));
            let replacement =
                replacement.ok_or_else(|| format!("`${}` names no operand of that kind", reference.escape_debug()))?;
            if !in_other_dialect {
                text.extend_from_slice(before);
                text.extend(replacement);
            }
            in_other_dialect = reference == "|" || in_other_dialect && reference != ")";
            rest = &after[length..];
        }
        text.extend_from_slice(rest);
        text.extend(self.format_epilogue().bytes());
        Ok(text)
    }

    fn expand_reference(&self, reference: &str) -> Option<Vec<u8>> {
        let text = match reference {
            "$" => "$".to_owned(),
            "(" | "|" | ")" => String::new(),
            ":uid" => self.unique_id.to_string(),
            ":comment" => "//".to_owned(),
            ":private" => ".L".to_owned(),
            _ => {
                let (index, modifier) = reference.split_once(':').unwrap_or((reference, ""));
                return self.format_operand(self.operands.get(index.parse::<usize>().ok()?)?, modifier);
            }
        };
        Some(text.into())
    }

    fn format_operand(&self, operand: &Operand, modifier: &str) -> Option<Vec<u8>> {
        let text = match (operand.location, modifier) {
            (Location::Register(Reg::ZERO) | Location::Immediate(0), "w") => "wzr".to_owned(),
            (Location::Register(Reg::ZERO), _) | (Location::Immediate(0), "x") => "xzr".to_owned(),
            (Location::Memory(reg), _) | (Location::Register(reg), "a") => format!("[{reg:?}]"),
            (Location::Register(_), _) => format_register(operand, modifier)?,
            (Location::Immediate(number), "n") => number.wrapping_neg().to_string(),
            (Location::Immediate(number), _) => number.to_string(),
            (Location::Label(number), _) => match self.labels {
                Labels::Direct(_) => format!(".L{}", self.labels.get_name(number)),
                Labels::Selected(_) => format!("{}f", self.labels.get_name(number)),
            },
            (Location::Symbol(global, offset), _) => {
                let mut text = Vec::new();
                write_name(&mut text, &get_assembly_name(self.module, global));
                text.extend(if offset == 0 { String::new() } else { format!("{offset:+}") }.bytes());
                return Some(text);
            }
        };
        Some(text.into())
    }

    fn format_epilogue(&self) -> String {
        let mut lines = Vec::new();
        if let Labels::Selected(count) = self.labels
            && let Some(selector) = self.operands.last().and_then(|last| format_register(last, "w"))
        {
            for number in 0..=count {
                lines.push(format!("\n{}:\tmov {selector}, #{number}", self.labels.get_name(number)));
                lines.push(if number < count {
                    format!("\n\tb {SELECTOR_LABEL}f")
                } else {
                    format!("\n{SELECTOR_LABEL}:")
                });
            }
        }
        let set_condition =
            |it: &Operand| Some(format!("\n\tcset {}, {}", format_register(it, "x")?, it.condition.as_ref()?));
        lines.extend(self.operands.iter().filter_map(set_condition));
        lines.concat()
    }
}

/// Returns the name of the register of `operand` that `modifier` selects.
fn format_register(operand: &Operand, modifier: &str) -> Option<String> {
    let reg = operand.get_registers().iter().nth((modifier == "H").into())?;
    let prefix = match modifier {
        "w" if reg == Reg::SP => return Some("wsp".into()),
        "w" if RegSet::GENERAL.contains(reg) => modifier,
        "b" | "h" | "s" | "d" | "q" | "z" if RegSet::VECTOR.contains(reg) => modifier,
        "" if operand.ty.is_scalable() && RegSet::VECTOR.contains(reg) => "z",
        "x" | "t" | "H" if reg == Reg::SP || RegSet::GENERAL.contains(reg) => return Some(format!("{reg:?}")),
        "" => return Some(format!("{reg:?}")),
        _ => return None,
    };
    Some(format!("{prefix}{}", reg.encoding()))
}

/// Whether the text is empty, or one comment.
pub(super) fn is_blank(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let is_line_comment = (text.starts_with(b"#") || text.starts_with(b"//")) && !text.contains(&b'\n');
    let inner = text.strip_prefix(b"/*").and_then(|text| text.strip_suffix(b"*/"));
    text.is_empty() || is_line_comment || inner.is_some_and(|inner| !inner.contains(&b'*'))
}
