//! Decodes the bytes of `.cfi_escape` into call-frame instructions.

use gimli::Register;
use gimli::constants::*;
use gimli::write::{CallFrameInstruction as Instruction, Expression};

use super::Step;

/// The factor of the offsets in the instructions, which is LLVM's.
const DATA_ALIGNMENT: i64 = -4;

enum DecodeError {
    /// A later directive may supply the remaining bytes.
    Incomplete,
    OutOfRange,
    Unsupported(DwCfa),
}

struct Decoder<'a>(&'a [u8]);

impl Decoder<'_> {
    fn read_byte(&mut self) -> Result<u8, DecodeError> {
        self.0.split_off_first().copied().ok_or(DecodeError::Incomplete)
    }

    /// Reads a LEB128 number and multiplies it by `factor`.
    fn read_number<T: TryFrom<i64>>(&mut self, is_signed: bool, factor: i64) -> Result<T, DecodeError> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.read_byte()?;
            number |= i64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                number -= i64::from(is_signed && byte & 0x40 != 0) << (shift + 7);
                return T::try_from(number * factor).map_err(|_| DecodeError::OutOfRange);
            }
        }
        Err(DecodeError::OutOfRange)
    }

    fn read_register(&mut self) -> Result<Register, DecodeError> {
        self.read_number(false, 1).map(Register)
    }

    fn read_expression(&mut self) -> Result<Expression, DecodeError> {
        let length: usize = self.read_number(false, 1)?;
        Ok(Expression::raw(self.0.split_off(..length).ok_or(DecodeError::Incomplete)?.to_vec()))
    }

    /// Returns `None` for `DW_CFA_nop`.
    #[expect(non_upper_case_globals, reason = "gimli spells the opcodes as DWARF does")]
    fn read_instruction(&mut self) -> Result<Option<Instruction>, DecodeError> {
        let byte = self.read_byte()?;
        let (opcode, embedded_register) =
            (DwCfa(if byte < 0x40 { byte } else { byte & 0xc0 }), Register(u16::from(byte & 0x3f)));
        let is_signed = matches!(
            opcode,
            DW_CFA_offset_extended_sf | DW_CFA_val_offset_sf | DW_CFA_def_cfa_sf | DW_CFA_def_cfa_offset_sf
        );
        let cfa_factor = if is_signed { DATA_ALIGNMENT } else { 1 };
        Ok(Some(match opcode {
            DW_CFA_nop => return Ok(None),
            DW_CFA_offset => Instruction::Offset(embedded_register, self.read_number(false, DATA_ALIGNMENT)?),
            DW_CFA_restore => Instruction::Restore(embedded_register),
            DW_CFA_offset_extended | DW_CFA_offset_extended_sf => {
                Instruction::Offset(self.read_register()?, self.read_number(is_signed, DATA_ALIGNMENT)?)
            }
            DW_CFA_val_offset | DW_CFA_val_offset_sf => {
                Instruction::ValOffset(self.read_register()?, self.read_number(is_signed, DATA_ALIGNMENT)?)
            }
            DW_CFA_def_cfa | DW_CFA_def_cfa_sf => {
                Instruction::Cfa(self.read_register()?, self.read_number(is_signed, cfa_factor)?)
            }
            DW_CFA_def_cfa_offset | DW_CFA_def_cfa_offset_sf => {
                Instruction::CfaOffset(self.read_number(is_signed, cfa_factor)?)
            }
            DW_CFA_def_cfa_register => Instruction::CfaRegister(self.read_register()?),
            DW_CFA_def_cfa_expression => Instruction::CfaExpression(self.read_expression()?),
            DW_CFA_expression => Instruction::Expression(self.read_register()?, self.read_expression()?),
            DW_CFA_val_expression => Instruction::ValExpression(self.read_register()?, self.read_expression()?),
            DW_CFA_restore_extended => Instruction::Restore(self.read_register()?),
            DW_CFA_undefined => Instruction::Undefined(self.read_register()?),
            DW_CFA_same_value => Instruction::SameValue(self.read_register()?),
            DW_CFA_register => Instruction::Register(self.read_register()?, self.read_register()?),
            DW_CFA_remember_state => Instruction::RememberState,
            DW_CFA_restore_state => Instruction::RestoreState,
            DW_CFA_GNU_args_size => Instruction::ArgsSize(self.read_number(false, 1)?),
            DW_CFA_AARCH64_negate_ra_state => Instruction::NegateRaState,
            _ => return Err(DecodeError::Unsupported(opcode)),
        }))
    }
}

/// Removes the complete instructions from the start of `bytes`, and returns them.
pub(super) fn drain_instructions(bytes: &mut Vec<u8>) -> Step<Vec<Instruction>> {
    let (mut instructions, mut decoder) = (Vec::new(), Decoder(bytes));
    let remaining = loop {
        let remaining = decoder.0.len();
        match decoder.read_instruction() {
            Ok(instruction) => instructions.extend(instruction),
            Err(DecodeError::Incomplete) => break remaining,
            Err(DecodeError::OutOfRange) => return Err("an operand of a call-frame instruction is out of range".into()),
            Err(DecodeError::Unsupported(opcode)) => {
                return Err(format!("the call-frame instruction {:#04x} is not supported", opcode.0));
            }
        }
    };
    bytes.drain(..bytes.len() - remaining);
    Ok(instructions)
}
