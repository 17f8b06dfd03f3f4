//! The directives that append data or padding.

use object::elf::{self, RelocationType};

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expression::Value;
use super::{Difference, Step};
use crate::mir::Inst;
use crate::table::{Arrangement, Op, encode};

/// The logarithm of the greatest alignment, that of a huge page.
const MAX_ALIGN_LOG2: i64 = 21;

impl Assembler<'_> {
    /// Carries out a directive that appends data, if this is one.
    pub(super) fn data_directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step<bool> {
        match name {
            "byte" | "1byte" | "dc.b" => self.each(cursor, |this, cursor| this.integer(cursor, 1, false)),
            "hword" | "short" | "2byte" | "value" | "dc" | "dc.w" => {
                self.each(cursor, |this, cursor| this.integer(cursor, 2, false))
            }
            "word" | "long" | "int" | "4byte" | "dc.l" => {
                self.each(cursor, |this, cursor| this.integer(cursor, 4, false))
            }
            "quad" | "xword" | "dword" | "8byte" | "dc.a" => {
                self.each(cursor, |this, cursor| this.integer(cursor, 8, false))
            }
            "inst" => self.each(cursor, |this, cursor| this.integer(cursor, 4, true)),
            "octa" => self.each(cursor, Self::append_octaword),
            "float" | "single" | "dc.s" => {
                self.each(cursor, |this, cursor| this.float(cursor.decimal().parse().map(f32::to_le_bytes)))
            }
            "double" | "dc.d" => {
                self.each(cursor, |this, cursor| this.float(cursor.decimal().parse().map(f64::to_le_bytes)))
            }
            "uleb128" | "sleb128" => self.each(cursor, |this, cursor| this.leb128(cursor, name == "sleb128")),
            "ascii" | "asciz" | "string" => self.each(cursor, |this, cursor| {
                this.append(&cursor.string()?, 1, false)?;
                while name == "ascii" && cursor.peek() == Some(b'"') {
                    this.append(&cursor.string()?, 1, false)?;
                }
                this.append(&[0], (name != "ascii").into(), false)
            }),
            "space" | "skip" | "zero" | "org" | "fill" => self.fill(name, cursor),
            "align" | "p2align" | "p2alignw" | "p2alignl" | "balign" | "balignw" | "balignl" => {
                self.align(name, cursor)
            }
            "even" => self.pad(2, None),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    /// Reads a list with commas.
    pub(super) fn each(
        &mut self,
        cursor: &mut Cursor<'_>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'_>) -> Step,
    ) -> Step {
        while !cursor.is_done() {
            item(self, cursor)?;
            if !cursor.eat(",") {
                break;
            }
        }
        Ok(())
    }

    /// The next of a directive's arguments, which may be empty or missing.
    pub(super) fn optional_number(&mut self, cursor: &mut Cursor<'_>) -> Step<Option<i64>> {
        let is_there = cursor.eat(",") && !matches!(cursor.peek(), None | Some(b','));
        is_there.then(|| self.number(cursor)).transpose()
    }

    fn integer(&mut self, cursor: &mut Cursor<'_>, size: usize, is_code: bool) -> Step {
        let mut specifier = None;
        let value = self.parse_data_expression(cursor, &mut specifier);
        match (specifier, value) {
            (Some(kind), Ok(value)) if size == 4 => {
                self.relocate(kind, value)?;
                self.append(&[0; 4], 1, false)
            }
            (Some(_), Ok(_)) => self.append_value(Err("a PLT or GOT offset requires 4 bytes".into()), size, is_code),
            (_, value) => self.append_value(value, size, is_code),
        }
    }

    /// Reads an expression, which may be `symbol@PLT - . + constant` or `symbol@GOTPCREL + constant`. For those it sets
    /// `specifier` to the relocation.
    fn parse_data_expression(
        &mut self,
        cursor: &mut Cursor<'_>,
        specifier: &mut Option<RelocationType>,
    ) -> Step<Value> {
        let mut value = self.expression(cursor)?;
        if cursor.eat("@") {
            let is_plt = cursor.choice(["plt", "gotpcrel"]).ok_or("unknown relocation specifier")? == 0;
            let rest =
                if matches!(cursor.peek(), Some(b'+' | b'-')) { self.expression(cursor)? } else { Value::default() };
            let rest = if is_plt { self.sum(self.here(), rest)? } else { rest };
            value.constant = value.constant.wrapping_add(rest.as_number()?);
            *specifier = Some(if is_plt { elf::R_AARCH64_PLT32 } else { elf::R_AARCH64_GOTPCREL32 });
        }
        Ok(value)
    }

    /// Appends `value` as an integer of `size` bytes. It appends them for an error too, which a later pass may cure.
    pub(super) fn append_value(&mut self, value: Step<Value>, size: usize, is_code: bool) -> Step {
        let bits = value.and_then(|value| self.bits_or_relocation(value, size));
        self.append(&bits.as_ref().unwrap_or(&0).to_le_bytes()[..size], 1, is_code)?;
        bits.map(drop)
    }

    fn bits_or_relocation(&mut self, value: Value, size: usize) -> Step<i64> {
        let mut kinds = [elf::R_AARCH64_ABS16, elf::R_AARCH64_ABS32, elf::R_AARCH64_ABS64];
        let target = match value {
            Value { plus: None, minus: None, constant } => return check_field_range(constant, size),
            Value { plus: Some(plus), minus: Some(minus), constant: addend } => {
                let Some((_, start)) = self.place(minus).filter(|it| it.0 == self.sections.current && size > 1) else {
                    self.check_reference(plus).and(self.check_reference(minus))?;
                    let difference = Difference { offset: self.offset(), size, plus, minus, addend };
                    self.section().differences.push(difference);
                    return Ok(0);
                };
                kinds = [elf::R_AARCH64_PREL16, elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64];
                Value::address(plus, addend.wrapping_add(self.offset() as i64).wrapping_sub(start))
            }
            _ => value,
        };
        let index = size.ilog2().checked_sub(1).ok_or("a byte cannot hold an address")?;
        self.relocate(kinds[index as usize], target).map(|()| 0)
    }

    fn append_octaword(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let radix = if cursor.eat("0x") { 16 } else { 10 };
        let number = u128::from_str_radix(cursor.decimal(), radix).map_err(|_| "expected a 128-bit number")?;
        self.append(&number.to_le_bytes(), 1, false)
    }

    fn float<const N: usize>(&mut self, bytes: Result<[u8; N], std::num::ParseFloatError>) -> Step {
        self.append(&bytes.map_err(|_| "expected a floating-point number")?, 1, false)
    }

    fn leb128(&mut self, cursor: &mut Cursor<'_>, signed: bool) -> Step {
        use gimli::leb128::write::Leb128;
        let number = self.number(cursor)?;
        self.append(if signed { Leb128::signed(number) } else { Leb128::unsigned(number as u64) }.bytes(), 1, false)
    }

    pub(super) fn fill(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step {
        let value = self.expression(cursor)?;
        let count = if name == "org" {
            let location = self.resolve_location(value).filter(|location| location.0 == self.sections.current);
            location.ok_or("expected a location in this section")?.1.wrapping_sub(self.offset() as i64)
        } else {
            value.as_number()?
        };
        let count = u64::try_from(count).map_err(|_| "the size is negative")?;
        let size = if name == "fill" { self.optional_number(cursor)?.unwrap_or(1).clamp(0, 8) } else { 1 };
        // Only four bytes of a wider pattern count.
        let pattern = u64::from(self.optional_number(cursor)?.unwrap_or(0) as u32);
        self.append(&pattern.to_le_bytes()[..size as usize], count, false)
    }

    fn align(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step {
        let amount = self.number(cursor)?;
        let align = checked_alignment(if name.starts_with('b') {
            amount
        } else if (0..63).contains(&amount) {
            1 << amount
        } else {
            -1
        })?;
        let (fill, most) = (self.optional_number(cursor)?, self.optional_number(cursor)?);
        let padding = self.offset().next_multiple_of(align) - self.offset();
        if most.is_some_and(|most| most > 0 && padding > most as u64) {
            return Ok(());
        }
        let size = match name.as_bytes() {
            [.., b'w'] => 2,
            [.., b'l'] => 4,
            _ => 1,
        };
        // In code, a fill byte of zero means `nop` too.
        let pattern = fill.filter(|&fill| fill != 0 || size > 1).map(i64::to_le_bytes);
        self.pad(align, pattern.as_ref().map(|pattern| &pattern[..size]))
    }

    /// Pads to an alignment: with a pattern, or else with `nop` in code and zeros in data.
    pub(super) fn pad(&mut self, align: u64, pattern: Option<&[u8]>) -> Step {
        let padding = self.offset().next_multiple_of(align) - self.offset();
        let section = self.section();
        section.align = section.align.max(align);
        if let Some(pattern) = pattern {
            self.append(&[0], padding % pattern.len() as u64, false)?;
            return self.append(pattern, padding / pattern.len() as u64, false);
        }
        let header = &section.header;
        let is_code =
            header.flags.contains(elf::SHF_EXECINSTR) || header.name.is_empty() || header.name.starts_with(b".text");
        let nops = if is_code { padding / 4 } else { 0 };
        self.append(&[0], padding - 4 * nops, false)?;
        if nops == 0 {
            Ok(())
        } else {
            self.append(&encode(&Inst::new(Op::Nop, Arrangement::None, &[])).to_le_bytes(), nops, true)
        }
    }
}

/// Returns `number` if it fits in `size` bytes, signed or unsigned.
///
/// # Errors
///
/// It does not fit.
pub fn check_field_range(number: i64, size: usize) -> Result<i64, String> {
    let fits = size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&number);
    if fits { Ok(number) } else { Err(format!("{number} does not fit in {} bits", 8 * size)) }
}

/// An alignment in bytes, where 0 means none.
pub(super) fn checked_alignment(bytes: i64) -> Step<u64> {
    let valid = (0..=1 << MAX_ALIGN_LOG2).contains(&bytes) && bytes & (bytes - 1) == 0;
    if valid {
        Ok(bytes.max(1) as u64)
    } else {
        Err(format!("an alignment must be a power of two up to 2^{MAX_ALIGN_LOG2}"))
    }
}
