//! Reads one operand as a row describes it.

use super::assembler::Assembler;
use super::cursor::Cursor;
use crate::mir::Reg;
use crate::table::codec::Codec;
use crate::table::form::{Register, Style};
use crate::table::{
    Arrangement, Cond, Extend, ExtendKind, Fp8, LogicalImm, Shift, ShiftKind, affixes, byte_mask, system_register,
};

/// The other names of conditions, most of them from SVE.
#[rustfmt::skip]
const CONDITIONS: [(&str, Cond); 12] = [
    ("cs", Cond::Hs), ("cc", Cond::Lo), ("none", Cond::Eq), ("any", Cond::Ne), ("nlast", Cond::Hs), ("last", Cond::Lo),
    ("first", Cond::Mi), ("nfrst", Cond::Pl), ("pmore", Cond::Hi), ("plast", Cond::Ls), ("tcont", Cond::Ge),
    ("tstop", Cond::Lt),
];

/// An operand that no codec accepts, for a number that is well written but cannot be encoded.
pub(super) const UNFIT: u32 = 0x8000_0001;

/// What is done to an immediate before it is encoded, so that one instruction can stand in for its opposite.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Adjustment {
    None,
    Negate,
    Invert,
}

pub(super) fn condition(cursor: &mut Cursor<'_>) -> Option<Cond> {
    let usual = cursor.choice(Cond::ALL.map(Cond::name)).map(|position| Cond::ALL[position]);
    usual.or_else(|| cursor.choice(CONDITIONS.map(|pair| pair.0)).map(|position| CONDITIONS[position].1))
}

/// Whether a number is one of `width` bits, signed or not.
pub(super) fn fits_width(number: i64, width: u32) -> bool {
    width >= 64 || matches!(number >> width, 0 | -1)
}

impl Assembler<'_> {
    /// A register without its arrangement, with the letter that names its kind.
    pub(super) fn register_name(&self, cursor: &mut Cursor<'_>) -> Option<(u8, Reg)> {
        let mut after = *cursor;
        let word = after.word().to_ascii_lowercase();
        let register = match &self.find_register_alias(&word).unwrap_or(&word)[..] {
            b"sp" => (b'x', Reg::SP),
            b"wsp" => (b'w', Reg::SP),
            b"fp" => (b'x', Reg::FP),
            b"lr" => (b'x', Reg::LR),
            b"ip0" => (b'x', Reg::x(16)),
            b"ip1" => (b'x', Reg::x(17)),
            &[letter @ (b'w' | b'x'), b'z', b'r'] => (letter, Reg::ZERO),
            [letter, digits @ ..] => match (letter, str::from_utf8(digits).ok()?.parse().ok()?) {
                (b'w' | b'x', number @ 0..31) => (*letter, Reg::x(number)),
                (b'b' | b'h' | b's' | b'd' | b'q' | b'v' | b'z', number @ 0..32) => (*letter, Reg::v(number)),
                (b'p', number @ 0..16) => (*letter, Reg::p(number)),
                _ => return None,
            },
            [] => return None,
        };
        *cursor = after;
        Some(register)
    }

    pub(super) fn one_register(&self, cursor: &mut Cursor<'_>, style: Style, arrangement: Arrangement) -> Option<Reg> {
        let (prefix, suffix) = affixes(style, arrangement);
        let (_, reg) = self.register_name(cursor).filter(|name| prefix.as_bytes() == [name.0])?;
        if let Some(arrangement) = suffix.strip_prefix('.') {
            cursor.eat(".").then_some(())?;
            // GNU as lets a lane name the whole arrangement.
            cursor.take_while(|byte| style == Style::Lane && byte.is_ascii_digit());
            cursor.choice([arrangement])?;
        }
        Some(reg)
    }

    /// A register, or the first of a pair or a list.
    pub(super) fn registers(
        &self,
        cursor: &mut Cursor<'_>,
        register: Register,
        arrangement: Arrangement,
    ) -> Option<Reg> {
        let has_braces = register.list != 0 && cursor.eat("{");
        let first = self.one_register(cursor, register.style, arrangement)?;
        let member = |cursor: &mut Cursor<'_>, distance: u32| {
            let next = self.one_register(cursor, register.style, arrangement);
            next.is_some_and(|next| next.encoding() == (first.encoding() + distance) % 32)
        };
        let length = u32::from(register.list);
        let is_complete = if register.group == 2 {
            cursor.eat(",") && member(cursor, 1)
        } else if !has_braces {
            length == 0 || length == 1 && arrangement.is_scalable()
        } else if cursor.eat("-") {
            member(cursor, length - 1) && cursor.eat("}")
        } else {
            (1..length).all(|distance| cursor.eat(",") && member(cursor, distance)) && cursor.eat("}")
        };
        is_complete.then_some(first)
    }

    /// A constant, after a `#` or not.
    pub(super) fn hashed_number(&mut self, cursor: &mut Cursor<'_>) -> Option<i64> {
        cursor.eat("#");
        self.number(cursor).ok()
    }

    /// What the operand holds for an immediate that is no symbol or displacement.
    pub(super) fn immediate(
        &mut self,
        cursor: &mut Cursor<'_>,
        codec: Codec,
        arrangement: Arrangement,
        adjustment: Adjustment,
    ) -> Option<u32> {
        let width = arrangement.element_bits();
        let operand = match codec {
            Codec::Condition | Codec::InverseCondition => Some(condition(cursor)? as u32),
            Codec::SystemRegister => Some(system_register(str::from_utf8(cursor.word()).ok()?)?),
            Codec::Named(names) => match cursor.choice(names.iter().map(|name| name.0)) {
                Some(position) => Some(names[position].1),
                None => self.hashed_number(cursor)?.try_into().ok(),
            },
            Codec::Shift { .. } => {
                let kind = ShiftKind::ALL[cursor.choice(ShiftKind::ALL.map(ShiftKind::name))?];
                Shift::new(kind, self.hashed_number(cursor)? as u64, width).map(Shift::bits)
            }
            Codec::Extend | Codec::IndexExtend => {
                self.extend(cursor, Extend::from(crate::mir::Operand(codec.implied(arrangement))))?
            }
            Codec::Float if cursor.eat("0x") => u8::from_str_radix(cursor.decimal(), 16).ok().map(u32::from),
            Codec::Float => Fp8::new(cursor.decimal().parse::<f64>().ok()?.to_bits(), 64).map(Fp8::bits),
            Codec::FloatChoice(choices) => {
                let number: f64 = cursor.decimal().parse().ok()?;
                choices.iter().position(|choice| choice.parse() == Ok(number)).map(|position| position as u32)
            }
            Codec::ByteMask => byte_mask(self.number(cursor).ok()? as u64),
            Codec::Logical => {
                let number = self.number(cursor).ok()?;
                let pattern = if adjustment == Adjustment::Invert { !number } else { number };
                LogicalImm::new(pattern as u64, width).filter(|_| fits_width(number, width)).map(LogicalImm::bits)
            }
            Codec::Arithmetic | Codec::ShiftedByte { .. } => {
                let number = self.shifted_number(cursor, if codec == Codec::Arithmetic { 12 } else { 8 })?;
                let number = if adjustment == Adjustment::Negate { number.wrapping_neg() } else { number };
                // An element may be written signed or unsigned.
                let wraps = codec == Codec::ShiftedByte { signed: true } || arrangement == Arrangement::W;
                let number =
                    if wraps && fits_width(number, width) { number << (64 - width) >> (64 - width) } else { number };
                i32::try_from(number).ok().map(|number| number as u32)
            }
            _ => i32::try_from(self.number(cursor).ok()?).ok().map(|number| number as u32),
        };
        Some(operand.unwrap_or(UNFIT))
    }

    /// A number that `, lsl #0` or `, lsl #shift` may follow.
    fn shifted_number(&mut self, cursor: &mut Cursor<'_>, shift: i64) -> Option<i64> {
        let number = self.number(cursor).ok()?;
        if !cursor.eat(",") {
            return Some(number);
        }
        cursor.choice(["lsl"])?;
        let amount = self.hashed_number(cursor).filter(|&amount| amount == 0 || amount == shift)?;
        Some(number.saturating_mul(1 << amount))
    }

    /// An extension, where `lsl` stands for the implied one. The inner `None` is for an amount out of range.
    fn extend(&mut self, cursor: &mut Cursor<'_>, implied: Extend) -> Option<Option<u32>> {
        let position = cursor.choice(ExtendKind::ALL.map(ExtendKind::name).into_iter().chain(["lsl"]))?;
        let kind = ExtendKind::ALL.get(position).copied().unwrap_or(implied.kind());
        let amount = if matches!(cursor.peek(), None | Some(b']')) { 0 } else { self.hashed_number(cursor)? };
        Some(Extend::new(kind, amount as u64).map(Extend::bits))
    }
}
