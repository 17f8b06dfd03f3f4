//! The `.cfi_` directives.

use gimli::constants::{DW_EH_PE_absptr, DW_EH_PE_omit, DW_EH_PE_pcrel};
use gimli::write::CallFrameInstruction as Instruction;
use gimli::{DwEhPe, Register};

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::escapes::drain_instructions;
use super::expression::Value;
use super::{Frame, FrameDescription, FrameRule, Step, SymbolId, quote};

#[derive(Default, Debug)]
pub(super) struct Frames {
    /// The frame between `.cfi_startproc` and `.cfi_endproc`.
    open: Option<Frame>,
    /// The start of a call-frame instruction that the next `.cfi_escape` must continue.
    escaped_bytes: Vec<u8>,
}

impl Frames {
    pub(super) fn check_closed(&self) -> Step {
        self.check_escape_complete()?;
        self.open.as_ref().map_or(Ok(()), |_| Err("`.cfi_endproc` is missing".into()))
    }

    fn check_escape_complete(&self) -> Step {
        if self.escaped_bytes.is_empty() { Ok(()) } else { Err("a `.cfi_escape` ends within an instruction".into()) }
    }
}

impl Assembler<'_> {
    /// Carries out the directive whose name follows `.cfi_`.
    pub(super) fn frame_directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step {
        let (section, offset) = (self.sections.current, self.offset());
        if name != "escape" {
            self.frames.check_escape_complete()?;
        }
        if !offset.is_multiple_of(4) {
            return Err("a call-frame directive must be aligned to 4 bytes".into());
        }
        if self.is_in_function() {
            if matches!(name, "startproc" | "endproc") {
                return Err("inline assembly cannot start or end the frame of its function".into());
            }
            let mut description = std::mem::take(&mut self.output.function_frame);
            let result = self.describe_frame(&mut description, offset as u32, name, cursor);
            self.output.function_frame = description;
            return result;
        }
        if name == "startproc" {
            let description = FrameDescription { is_simple: cursor.eat("simple"), ..FrameDescription::default() };
            let outer = self.frames.open.replace(Frame { section, range: offset..offset, description });
            return outer.map_or(Ok(()), |_| Err("the previous frame has not ended".into()));
        }
        let mut frame = self.frames.open.take_if(|frame| frame.section == section).ok_or("no frame is open here")?;
        frame.range.end = offset;
        if name == "endproc" {
            self.output.frames.push(frame);
            return Ok(());
        }
        let result = self.describe_frame(&mut frame.description, (offset - frame.range.start) as u32, name, cursor);
        self.frames.open = Some(frame);
        result
    }

    /// Applies the directive `name`, which stands `offset` bytes into a frame, to the frame's `description`.
    fn describe_frame(
        &mut self,
        description: &mut FrameDescription,
        offset: u32,
        name: &str,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        match name {
            "b_key_frame" => description.add_augmentation(b'B')?,
            "signal_frame" => description.add_augmentation(b'S')?,
            "mte_tagged_frame" => description.add_augmentation(b'G')?,
            "return_column" => description.return_column = Some(self.parse_dwarf_register(cursor)?),
            "personality" => description.personality = self.parse_encoded_pointer(cursor)?,
            "lsda" => description.lsda = self.parse_encoded_pointer(cursor)?,
            "escape" => {
                self.each(cursor, |this, cursor| {
                    this.number(cursor).map(|it| this.frames.escaped_bytes.push(it as u8))
                })?;
                let instructions = drain_instructions(&mut self.frames.escaped_bytes)?;
                description.rules.extend(instructions.into_iter().map(|it| (offset, FrameRule::Absolute(it))));
            }
            _ => description.rules.push((offset, self.parse_rule(name, cursor)?)),
        }
        Ok(())
    }

    fn parse_rule(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step<FrameRule> {
        Ok(FrameRule::Absolute(match name {
            "adjust_cfa_offset" => return Ok(FrameRule::AdjustCfaOffset(self.parse_frame_offset(cursor)?)),
            "rel_offset" => {
                let register = self.parse_dwarf_register(cursor)?;
                return Ok(FrameRule::RelativeOffset(register, self.parse_frame_offset(cursor)?));
            }
            "def_cfa" => Instruction::Cfa(self.parse_dwarf_register(cursor)?, self.parse_frame_offset(cursor)?),
            "def_cfa_register" => Instruction::CfaRegister(self.parse_dwarf_register(cursor)?),
            "def_cfa_offset" => Instruction::CfaOffset(self.parse_frame_offset(cursor)?),
            "offset" => Instruction::Offset(self.parse_dwarf_register(cursor)?, self.parse_frame_offset(cursor)?),
            "val_offset" => {
                Instruction::ValOffset(self.parse_dwarf_register(cursor)?, self.parse_frame_offset(cursor)?)
            }
            "register" => Instruction::Register(self.parse_dwarf_register(cursor)?, self.parse_dwarf_register(cursor)?),
            "restore" => Instruction::Restore(self.parse_dwarf_register(cursor)?),
            "undefined" => Instruction::Undefined(self.parse_dwarf_register(cursor)?),
            "same_value" => Instruction::SameValue(self.parse_dwarf_register(cursor)?),
            "remember_state" => Instruction::RememberState,
            "restore_state" => Instruction::RestoreState,
            "negate_ra_state" | "window_save" => Instruction::NegateRaState,
            _ => return Err(format!("the directive `.cfi_{}` is not supported", quote(name.as_bytes()))),
        }))
    }

    /// Reads `encoding, symbol`, or the encoding that omits the pointer.
    fn parse_encoded_pointer(&mut self, cursor: &mut Cursor<'_>) -> Step<Option<(DwEhPe, SymbolId, i64)>> {
        let number = self.number(cursor)?;
        if number == DW_EH_PE_omit.0.into() {
            return Ok(None);
        }
        let is_supported = |encoding: &DwEhPe| {
            matches!(encoding.format().0, 0 | 2..=4 | 10..=12)
                && [DW_EH_PE_absptr, DW_EH_PE_pcrel].contains(&encoding.application())
        };
        let encoding = u8::try_from(number).ok().map(DwEhPe).filter(is_supported);
        let encoding = encoding.ok_or_else(|| format!("the pointer encoding {number:#x} is not supported"))?;
        cursor.expect(",")?;
        let Value { plus: Some(symbol), minus: None, constant } = self.expression(cursor)? else {
            return Err("expected a symbol".into());
        };
        Ok(Some((encoding, symbol, constant)))
    }

    fn parse_frame_offset(&mut self, cursor: &mut Cursor<'_>) -> Step<i32> {
        let offset = i32::try_from(self.number(cursor)?).ok().filter(|offset| offset % 4 == 0);
        offset.ok_or_else(|| "an offset in a frame must be a multiple of 4 within 2 GiB".into())
    }

    /// Reads a register by name or number, and the comma after it.
    fn parse_dwarf_register(&mut self, cursor: &mut Cursor<'_>) -> Step<Register> {
        let number = match self.register_name(cursor) {
            Some((letter, reg)) => {
                let first = match letter {
                    b'w' | b'x' => 0,
                    b'p' => 48,
                    b'z' => 96,
                    _ => 64,
                };
                first + i64::from(reg.encoding())
            }
            None if cursor.choice(["vg"]).is_some() => gimli::AArch64::VG.0.into(),
            None => self.number(cursor)?,
        };
        cursor.eat(",");
        u16::try_from(number).map(Register).map_err(|_| "expected a register".into())
    }
}
