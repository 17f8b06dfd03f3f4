//! `.reloc`, and the relocation modifiers that have no row, since the code generator never uses them.

use object::elf::{self, RelocationType};

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expression::Value;
use super::matcher::{Match, Mismatch};
use super::{Relocation, Step, quote};
use crate::inst;
use crate::table::{Arrangement, Op, is_encodable};

/// Each modifier, the relocation of the row whose instruction it applies to, and the relocation that it selects.
const VARIANTS: [(&str, RelocationType, RelocationType); 6] = [
    ("pg_hi21", elf::R_AARCH64_ADR_PREL_PG_HI21, elf::R_AARCH64_ADR_PREL_PG_HI21),
    ("pg_hi21_nc", elf::R_AARCH64_ADR_PREL_PG_HI21, elf::R_AARCH64_ADR_PREL_PG_HI21_NC),
    ("got", elf::R_AARCH64_LD_PREL_LO19, elf::R_AARCH64_GOT_LD_PREL19),
    ("gottprel", elf::R_AARCH64_LD_PREL_LO19, elf::R_AARCH64_TLSIE_LD_GOTTPREL_PREL19),
    ("gotpage_lo15", elf::R_AARCH64_LD64_GOT_LO12_NC, elf::R_AARCH64_LD64_GOTPAGE_LO15),
    ("dtprel_lo12", elf::R_AARCH64_ADD_ABS_LO12_NC, elf::R_AARCH64_TLSLD_ADD_DTPREL_LO12),
];

/// How the modifiers of `movz`, `movn` and `movk` start, and how their relocations do.
#[rustfmt::skip]
const MOVE_FAMILIES: [(&str, &str); 5] = [
    ("abs", "MOVW_UABS"), ("prel", "MOVW_PREL"), ("tprel", "TLSLE_MOVW_TPREL"), ("dtprel", "TLSLD_MOVW_DTPREL"),
    ("gottprel", "TLSIE_MOVW_GOTTPREL"),
];

fn get_relocation_name(kind: RelocationType) -> Option<&'static str> {
    elf::machine_names(elf::EM_AARCH64).r.name(kind)?.strip_prefix("R_AARCH64_")
}

/// Returns the relocation that is called `R_AARCH64_` and then `name`, in either case.
fn find_relocation(name: &str) -> Option<RelocationType> {
    let mut kinds = [0].into_iter().chain(elf::R_AARCH64_ABS64.0..=elf::R_AARCH64_IRELATIVE.0).map(RelocationType);
    kinds.find(|&kind| get_relocation_name(kind).is_some_and(|it| it.eq_ignore_ascii_case(name)))
}

/// Returns the relocation that `modifier` selects in an instruction whose row has the relocation `base`.
pub(super) fn find_variant(modifier: &str, base: RelocationType) -> Option<RelocationType> {
    VARIANTS.iter().find(|variant| (variant.0, variant.1) == (modifier, base)).map(|variant| variant.2).or_else(|| {
        let model = if modifier.starts_with("dtprel_lo12") { "TLSLD" } else { "TLSLE" };
        let access = get_relocation_name(base)?.strip_suffix("_ABS_LO12_NC").filter(|it| it.starts_with("LDST"))?;
        modifier.contains("tprel_lo12").then(|| find_relocation(&format!("{model}_{access}_{modifier}")))?
    })
}

/// Reads `:name:`, if that comes next, and returns the name in lower case. It is empty otherwise.
pub(super) fn parse_modifier(cursor: &mut Cursor<'_>) -> Option<String> {
    cursor.eat("#");
    if !cursor.eat(":") {
        return Some(String::new());
    }
    let name = String::from_utf8_lossy(cursor.word()).to_ascii_lowercase();
    cursor.eat(":").then_some(name)
}

impl Assembler<'_> {
    /// Matches `movz`, `movn` or `movk` of a 16-bit group of a value, such as `#:abs_g1_nc:value`.
    pub(super) fn match_move_group(&mut self, mnemonic: &str, text: &[u8]) -> Option<Result<Match, Mismatch>> {
        let op = [Op::Movz, Op::Movn, Op::Movk].into_iter().find(|op| op.mnemonic() == mnemonic)?;
        let mut cursor = Cursor(text);
        let (letter @ (b'w' | b'x'), to) = self.register_name(&mut cursor).filter(|_| cursor.eat(","))? else {
            return None;
        };
        let modifier = parse_modifier(&mut cursor)?;
        let (family, rest) = modifier.split_once("_g")?;
        let (group, suffix) = rest.split_at_checked(1)?;
        let shift = 16 * group.parse::<u32>().ok()?;
        let kind = find_relocation(&match (family, suffix) {
            ("abs", "_s") => format!("MOVW_SABS_G{group}"),
            _ => format!("{}_G{rest}", MOVE_FAMILIES.iter().find(|it| it.0 == family)?.1),
        })?;
        let value = self.expression(&mut cursor).ok().filter(|_| cursor.is_done())?;

        let (op, bits, target) = match value.as_number() {
            Ok(_) if family != "abs" => return None,
            Ok(number) if suffix == "_s" && number < 0 => (Op::Movn, !number as u64 >> shift, None),
            Ok(number) if suffix == "_nc" => (op, number as u64 >> shift & 0xffff, None),
            Ok(number) => (op, number as u64 >> shift, None),
            Err(_) => (op, 0, Some((kind, value))),
        };
        let (arrangement, bits) = (if letter == b'w' { Arrangement::W } else { Arrangement::X }, bits.min(1 << 16));
        let inst = match op {
            Op::Movk => inst!(op, arrangement, to, to, bits as u32, shift),
            _ => inst!(op, arrangement, to, bits as u32, shift),
        };
        Some(if is_encodable(&inst) { Ok(Match { inst, target }) } else { Err(Mismatch::Range) })
    }

    /// `.reloc location, type, value`.
    pub(super) fn add_explicit_relocation(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let location = self.expression(cursor)?;
        let (section, offset) = self.resolve_location(location).ok_or("expected a location in this text")?;
        cursor.expect(",")?;
        let name = String::from_utf8_lossy(cursor.word());
        let kind = match name.strip_prefix("BFD_RELOC_") {
            Some("NONE") => Some(elf::R_AARCH64_NONE),
            Some(bits) => find_relocation(&format!("ABS{bits}")),
            None => name.strip_prefix("R_AARCH64_").and_then(find_relocation),
        };
        let kind = kind.ok_or_else(|| format!("unknown relocation type `{}`", quote(name.as_bytes())))?;
        let mut target = if cursor.eat(",") { self.expression(cursor)? } else { Value::default() };
        target.plus = target.plus.or_else(|| Some(self.symbols.zero()));
        let relocation = Relocation { offset: offset as u64, ..self.create_relocation(kind, target)? };
        self.explicit_relocations.push((section, relocation));
        Ok(())
    }

    /// Moves the relocations of `.reloc` to their sections, which may have been opened after the directives.
    pub(super) fn attach_explicit_relocations(&mut self) -> Step {
        for (section, relocation) in std::mem::take(&mut self.explicit_relocations) {
            let section = self.sections.all.get_mut(section).filter(|it| relocation.offset <= it.bytes.len() as u64);
            section.ok_or("the location of a `.reloc` is outside its section")?.relocations.push(relocation);
        }
        Ok(())
    }
}
