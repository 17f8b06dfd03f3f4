//! Finds the row whose syntax some text follows.

use std::sync::LazyLock;

use object::elf::RelocationType;

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expression::Value;
use super::operands::{Adjustment, UNFIT};
use super::relocations::{find_variant, parse_modifier};
use crate::mir::{Inst, Operand};
use crate::table::codec::Codec;
use crate::table::form::{Kind, Role};
use crate::table::index::{NameIndex, build_name_index, find_rows};
use crate::table::{
    AddressMode, Arrangement, Effects, View, first_operand, is_encodable, optional_part, relocation,
    written_arrangement,
};

/// The rows and arrangements of each mnemonic, in the order of the table. Only text with instructions pays for it.
static ROWS: LazyLock<NameIndex> = LazyLock::new(|| {
    build_name_index(|op| op.desc().mnemonic.split('|').filter(move |_| !op.effects().contains(Effects::PSEUDO)))
});

/// An instruction that the text stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub(super) inst: Inst,
    /// The relocation of its symbolic operand, and what that names.
    pub(super) target: Option<(RelocationType, Value)>,
}

impl From<Inst> for Match {
    fn from(inst: Inst) -> Match {
        Match { inst, target: None }
    }
}

/// Why text stands for no instruction, from the furthest off to the nearest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Mismatch {
    Mnemonic,
    Syntax,
    Range,
    Features(String),
}

/// One try of one row and arrangement.
struct Attempt<'a> {
    cursor: Cursor<'a>,
    found: Match,
    /// A bit for each operand that the text has given.
    given: u8,
    /// How the register that an extension applies to was written.
    extended: Option<(usize, Arrangement)>,
    adjustment: Adjustment,
}

impl Assembler<'_> {
    /// The first row of a mnemonic that the operands fit. `start` is operand 0, where the mnemonic holds that.
    pub(super) fn find_row(
        &mut self,
        mnemonic: &str,
        start: Option<Operand>,
        text: &[u8],
        adjustment: Adjustment,
    ) -> Result<Match, Mismatch> {
        let mut nearest = Mismatch::Syntax;
        for (op, arrangement, _) in find_rows(&ROWS, mnemonic).ok_or(Mismatch::Mnemonic)? {
            let found = Inst::new(op, arrangement, start.as_slice()).into();
            let mut attempt =
                Attempt { cursor: Cursor(text), found, given: start.is_some().into(), extended: None, adjustment };
            if self.follow(&mut attempt, op.desc().form.syntax).is_none()
                || !attempt.cursor.is_done()
                || !attempt.complete()
            {
                continue;
            }
            match self.subtarget.lacks(op, arrangement) {
                _ if !is_encodable(&attempt.found.inst) => nearest = nearest.max(Mismatch::Range),
                Some(features) => nearest = nearest.max(Mismatch::Features(features)),
                None => return Ok(attempt.found),
            }
        }
        Err(nearest)
    }

    fn follow(&mut self, attempt: &mut Attempt<'_>, mut syntax: &str) -> Option<()> {
        let Inst { op, arrangement, .. } = attempt.found.inst;
        while let Some(&first) = syntax.as_bytes().first() {
            let word =
                syntax.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_').count();
            let (length, is_followed) = match first {
                b' ' => (1, true),
                b'#' => (1, attempt.cursor.eat("#") | true),
                b'$' => (2, self.operand(attempt, first_operand(syntax)?).is_some()),
                b'@' => (1, self.number(&mut attempt.cursor) == Ok(op.lane_size_log2(arrangement).into())),
                b'<' => (optional_part(syntax).len(), self.follow_optional(attempt, optional_part(syntax))),
                b']' if op.desc().form.memory.is_some_and(|access| access.0 == AddressMode::Base) => {
                    (1, self.skip_zero_offset(&mut attempt.cursor) && attempt.cursor.eat("]"))
                }
                b'0' => (word, attempt.cursor.decimal().trim_start_matches("0x").parse() == Ok(0.0)),
                _ => (word.max(1), attempt.cursor.eat(&syntax[..word.max(1)])),
            };
            syntax = is_followed.then_some(&syntax[length..])?;
        }
        Some(())
    }

    /// Skips the `, #0` that an address without an offset may have. Returns `false` for any other offset.
    fn skip_zero_offset(&mut self, cursor: &mut Cursor<'_>) -> bool {
        !cursor.eat(",") || self.hashed_number(cursor) == Some(0)
    }

    fn follow_optional(&mut self, attempt: &mut Attempt<'_>, part: &str) -> bool {
        let Inst { op, arrangement, .. } = attempt.found.inst;
        let before = (attempt.cursor, attempt.given);
        if self.follow(attempt, &part[1..part.len() - 1]).is_some() {
            return true;
        }
        (attempt.cursor, attempt.given) = before;
        first_operand(part).is_some() || op.lane_size_log2(arrangement) == 0
    }

    fn operand(&mut self, attempt: &mut Attempt<'_>, index: usize) -> Option<()> {
        let Attempt { cursor, found, .. } = attempt;
        let spec = &found.inst.op.desc().form.specs()[index];
        let mut arrangement = spec.view.of(found.inst.arrangement);
        found.inst.operands[index] = match spec.kind {
            Kind::Register(register) => {
                if spec.view == View::Extended {
                    arrangement =
                        if self.register_name(&mut { *cursor })?.0 == b'w' { Arrangement::W } else { Arrangement::X };
                    attempt.extended = Some((index, arrangement));
                }
                self.registers(cursor, register, arrangement)?.into()
            }
            Kind::Immediate(Codec::Displacement(_)) => Operand(self.displacement(cursor)?),
            Kind::Immediate(Codec::Symbol(modifier)) => {
                found.target = Some(self.symbolic(cursor, modifier.prefix, relocation(&found.inst)?.0)?);
                Operand(0)
            }
            Kind::Immediate(codec) => Operand(self.immediate(cursor, codec, arrangement, attempt.adjustment)?),
            Kind::Fixed | Kind::Other(_) => return None,
        };
        attempt.given |= 1 << index;
        Some(())
    }

    /// The distance to a label that only this section can define, or a distance written as such.
    fn displacement(&mut self, cursor: &mut Cursor<'_>) -> Option<u32> {
        cursor.eat("#");
        let mut distance = self.expression(cursor).ok().filter(|value| value.minus.is_none())?;
        if let Some(symbol) = distance.plus {
            let (section, offset) = self.place(symbol)?;
            (section == self.sections.current && self.symbols.is_local(symbol)).then_some(())?;
            distance.constant = distance.constant.wrapping_add(offset).wrapping_sub(self.offset() as i64);
        }
        Some(i32::try_from(distance.constant).map_or(UNFIT, |distance| distance as u32))
    }

    /// Reads a symbolic operand of a row whose modifier is `prefix` and whose relocation is `kind`.
    fn symbolic(
        &mut self,
        cursor: &mut Cursor<'_>,
        prefix: &str,
        kind: RelocationType,
    ) -> Option<(RelocationType, Value)> {
        let modifier = parse_modifier(cursor)?;
        let kind = if modifier == prefix.trim_matches(':') { kind } else { find_variant(&modifier, kind)? };
        let target = self.expression(cursor).ok().filter(|value| value.plus.is_some() && value.minus.is_none())?;
        if prefix.ends_with("hi12:") && cursor.eat(",") {
            (cursor.eat("lsl") && self.hashed_number(cursor) == Some(12)).then_some(())?;
        }
        Some((kind, target))
    }
}

impl Attempt<'_> {
    /// Fills in the operands that the text left out, and says whether the text is consistent.
    fn complete(&mut self) -> bool {
        let inst = &mut self.found.inst;
        for (index, spec) in inst.op.desc().form.specs().iter().enumerate() {
            let is_given = |index: usize| self.given >> index & 1 != 0;
            match spec.kind {
                Kind::Register(register) => match register.role {
                    Role::Tied(result) if !is_given(result.into()) => {
                        inst.operands[usize::from(result)] = inst.operands[index]
                    }
                    Role::Tied(result) if !is_given(index) => inst.operands[index] = inst.operands[usize::from(result)],
                    Role::Use if !is_given(index) => inst.operands[index] = inst.op.implied_register().into(),
                    _ => {}
                },
                Kind::Immediate(codec) if !is_given(index) => {
                    inst.operands[index].0 = codec.implied(spec.view.of(inst.arrangement))
                }
                _ => {}
            }
        }
        self.extended.is_none_or(|(index, arrangement)| written_arrangement(inst, index) == arrangement)
    }
}
