//! The named system instructions that have no row: the operations of `sys`, `sysl` and `sysp`, the fields of the
//! processor state, and some hints.

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::matcher::{Match, Mismatch};
use crate::inst;
use crate::mir::Reg;
use crate::table::form::Style;
use crate::table::{Arrangement, Op, find_line, system_register};

pub(super) const SYSTEM_INSTRUCTIONS: &str = include_str!("system_instructions.txt");

fn find_word(mnemonic: &str, operands: &[String]) -> Option<u32> {
    let syntax = format!("{mnemonic} {}", operands.join(", "));
    u32::from_str_radix(find_line(SYSTEM_INSTRUCTIONS, &format!("{} =", syntax.trim_end()))?, 16).ok()
}

impl Assembler<'_> {
    pub(super) fn match_system_instruction(&mut self, mnemonic: &str, operands: &[&[u8]]) -> Result<Match, Mismatch> {
        let word = match self.encode_generic_access(mnemonic, operands) {
            Some(word) => word,
            None if find_line(SYSTEM_INSTRUCTIONS, mnemonic).is_none() => return Err(Mismatch::Mnemonic),
            None => self.encode_system_instruction(mnemonic, operands).ok_or(Mismatch::Syntax)?,
        };
        Ok(inst!(Op::Word, Arrangement::None, word).into())
    }

    /// Encodes `mrs` or `msr` with a generic name whose first field is 0 or 1, which spells another system instruction.
    fn encode_generic_access(&self, mnemonic: &str, operands: &[&[u8]]) -> Option<u32> {
        let (op, name, register) = match (mnemonic, operands) {
            ("mrs", [register, name]) => (Op::Mrs, name, register),
            ("msr", [name, register]) => (Op::Msr, name, register),
            _ => return None,
        };
        let register = self.parse_transfer_register(register)?;
        Some(op.desc().bits | system_register(str::from_utf8(name).ok()?)? << 5 | register)
    }

    /// Returns the number of the X register that is all of `operand`.
    fn parse_transfer_register(&self, operand: &[u8]) -> Option<u32> {
        let mut cursor = Cursor(operand);
        let reg = self.one_register(&mut cursor, Style::Whole, Arrangement::X)?;
        (reg != Reg::SP && cursor.is_done()).then(|| reg.encoding())
    }

    fn encode_system_instruction(&mut self, mnemonic: &str, operands: &[&[u8]]) -> Option<u32> {
        let mut patterns: Vec<_> = operands.iter().map(|it| String::from_utf8_lossy(it).to_ascii_lowercase()).collect();
        let mut registers = Vec::new();
        let word = find_word(mnemonic, &patterns).or_else(|| {
            for (index, (pattern, operand)) in patterns.iter_mut().zip(operands).enumerate() {
                let mut cursor = Cursor(operand);
                if let Some(number) = self.parse_transfer_register(operand) {
                    registers.push(number);
                    *pattern = "<Xt>".into();
                } else if (mnemonic, index) == ("msr", 1) {
                    *pattern = format!("#{}", self.hashed_number(&mut cursor).filter(|_| cursor.is_done())?);
                }
            }
            find_word(mnemonic, &patterns)
        })?;
        let field = match registers[..] {
            [] => 0,
            [only] => only,
            [31, 31] => 31,
            [first, second] if first % 2 == 0 && second == first + 1 => first,
            _ => return None,
        };
        Some(word | field)
    }
}
