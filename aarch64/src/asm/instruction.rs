//! Assembles one instruction.

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::matcher::{Match, Mismatch};
use super::operands::{Adjustment, condition};
use super::statements::split_commas;
use super::{Step, quote};
use crate::inst;
use crate::mir::Inst;
use crate::table::codec::Codec;
use crate::table::{Arrangement, Op, encode};

impl Assembler<'_> {
    pub(super) fn instruction(&mut self, mnemonic: &str, operands: &[u8]) -> Step {
        let start = self.offset();
        let literal_load = if mnemonic == "ldr" { self.match_literal_load(Cursor(operands)) } else { None };
        let found = literal_load.unwrap_or_else(|| {
            self.recognize(mnemonic, operands).map_err(|mismatch| match mismatch {
                Mismatch::Mnemonic => format!("unknown instruction `{}`", quote(mnemonic.as_bytes())),
                Mismatch::Syntax => format!("invalid operands for `{mnemonic}`"),
                Mismatch::Range => format!("an operand of `{mnemonic}` is out of range"),
                Mismatch::Features(features) => format!("the instruction needs the target feature {features}"),
            })
        });
        let step = found.and_then(|found| self.emit(found));
        // The size stays right in a pass that fails for want of a later symbol.
        self.append(&[0; 4], (self.offset() == start).into(), true).and(step)
    }

    pub(super) fn recognize(&mut self, mnemonic: &str, operands: &[u8]) -> Result<Match, Mismatch> {
        let (op, suffix) = match mnemonic.split_once('.') {
            Some(("b", suffix)) => (Op::BCond, Some(suffix)),
            Some(("bc", suffix)) => (Op::BcCond, Some(suffix)),
            _ => (Op::BCond, mnemonic.strip_prefix('b').filter(|suffix| suffix.len() == 2)),
        };
        if let Some(suffix) = suffix
            && let mut cursor = Cursor(suffix.as_bytes())
            && let Some(cond) = condition(&mut cursor).filter(|_| cursor.is_done())
        {
            return self.find_row(op.mnemonic(), Some(cond.into()), operands, Adjustment::None);
        }
        let direct = self.find_row(mnemonic, None, operands, Adjustment::None);
        let found = direct.or_else(|mismatch| self.alias(mnemonic, operands).map_err(|other| mismatch.max(other)))?;
        Ok(self.keep_shift_of_zero(&found.inst, operands).unwrap_or(found))
    }

    /// Encodes `inst` with its shift if `operands` end in `#0, lsl #12`, which code that is patched at run time
    /// writes. The operand of the row holds only the value.
    fn keep_shift_of_zero(&mut self, inst: &Inst, operands: &[u8]) -> Option<Match> {
        const SHIFT_BIT: u32 = 1 << 22;
        let last = usize::from(inst.op.roles().count).checked_sub(1)?;
        (inst.operands[last].0 == 0 && inst.op.codecs().any(|codec| codec == Codec::Arithmetic)).then_some(())?;
        let mut shift = Cursor(split_commas(operands).pop()?);
        let is_shifted = shift.choice(["lsl"]).is_some() && self.hashed_number(&mut shift) == Some(12);
        is_shifted.then(|| inst!(Op::Word, Arrangement::None, encode(inst) | SHIFT_BIT).into())
    }

    fn emit(&mut self, Match { inst, target }: Match) -> Step {
        if !self.offset().is_multiple_of(4) {
            return Err("the instruction is not aligned to 4 bytes".into());
        }
        if let Some((kind, target)) = target {
            self.relocate(kind, target)?;
        } else if self.is_in_function() {
            self.insts.push((self.offset(), inst));
        }
        self.append(&encode(&inst).to_le_bytes(), 1, true)
    }
}
