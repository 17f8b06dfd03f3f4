//! The spellings that have no row of their own, because their operands choose among several rows.

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::matcher::{Match, Mismatch};
use super::operands::{Adjustment, fits_width};
use super::statements::split_commas;
use crate::inst;
use crate::mir::{Inst, Reg};
use crate::table::codec::Codec;
use crate::table::{Arrangement, LogicalImm, Op, encode, is_encodable, move_constant};

/// A mnemonic, another that takes the same operands, and what becomes of an immediate.
#[rustfmt::skip]
const STAND_INS: &[(&str, &str, Adjustment)] = {
    use Adjustment::{Invert, Negate, None};
    &[
        ("add", "sub", Negate), ("sub", "add", Negate), ("adds", "subs", Negate), ("subs", "adds", Negate),
        ("cmp", "cmn", Negate), ("cmn", "cmp", Negate),
        ("bic", "and", Invert), ("bics", "ands", Invert), ("orn", "orr", Invert), ("eon", "eor", Invert),
        ("ldr", "ldur", None), ("ldrb", "ldurb", None), ("ldrh", "ldurh", None), ("ldrsb", "ldursb", None),
        ("ldrsh", "ldursh", None), ("ldrsw", "ldursw", None), ("prfm", "prfum", None),
        ("str", "stur", None), ("strb", "sturb", None), ("strh", "sturh", None),
        ("lslv", "lsl", None), ("lsrv", "lsr", None), ("asrv", "asr", None), ("rorv", "ror", None),
        ("mov", "umov", None), ("rev64", "rev", None),
    ]
};

/// The prefetch hints for the system-level cache. mcc prints them as numbers, which need no target feature.
const SYSTEM_CACHE_PREFETCHES: [&str; 6] =
    ["pldslckeep", "pldslcstrm", "plislckeep", "plislcstrm", "pstslckeep", "pstslcstrm"];

impl Assembler<'_> {
    pub(super) fn alias(&mut self, mnemonic: &str, text: &[u8]) -> Result<Match, Mismatch> {
        let operands = split_commas(text);
        if let ("mov", &[to, value]) = (mnemonic, &operands[..])
            && let Some(found) = self.move_immediate(to, value)
        {
            return found;
        }
        if let Some(found) = self.match_move_group(mnemonic, text) {
            return found;
        }
        if mnemonic == "rprfm" {
            return self.match_range_prefetch(&operands).ok_or(Mismatch::Syntax);
        }
        if let Some((base, options)) = split_memory_options(mnemonic) {
            let word = encode(&self.find_row(base, None, text, Adjustment::None)?.inst) | options << 12;
            return Ok(inst!(Op::Word, Arrangement::None, word).into());
        }
        if let ("prfm" | "prfum", [hint, ..]) = (mnemonic, &operands[..])
            && let Some(index) = Cursor(hint).choice(SYSTEM_CACHE_PREFETCHES)
        {
            let number = format!("#{}", index / 2 * 8 + 6 + index % 2);
            return self.recognize(mnemonic, &[number.as_bytes(), &text.trim_ascii_start()[hint.len()..]].concat());
        }
        if let Some((other, text)) = self.rewritten(mnemonic, &operands) {
            return self.find_row(other, None, text.as_bytes(), Adjustment::None);
        }
        let Some(&(_, other, adjustment)) = STAND_INS.iter().find(|entry| entry.0 == mnemonic) else {
            return self.match_system_instruction(mnemonic, &operands);
        };
        let found = self.find_row(other, None, text, adjustment)?;
        let Match { inst, .. } = found;
        let applies = match adjustment {
            Adjustment::None => mnemonic != "rev64" || inst.arrangement == Arrangement::X,
            _ => inst.op.codecs().any(|codec| matches!(codec, Codec::Arithmetic | Codec::Logical)),
        };
        if applies { Ok(found) } else { Err(Mismatch::Syntax) }
    }

    /// `mov register, #number`, if that is what the operands say.
    fn move_immediate(&mut self, to: &[u8], value: &[u8]) -> Option<Result<Match, Mismatch>> {
        let (mut to, mut value) = (Cursor(to), Cursor(value));
        let (letter @ (b'w' | b'x'), reg) = self.register_name(&mut to).filter(|_| to.is_done())? else { return None };
        let number = self.hashed_number(&mut value).filter(|_| value.is_done())?;
        let (arrangement, width) = if letter == b'w' { (Arrangement::W, 32) } else { (Arrangement::X, 64) };
        let inst = match move_constant(reg, arrangement, number as u64)[..] {
            _ if reg == Reg::SP => {
                LogicalImm::new(number as u64, width).map(|mask| inst!(Op::OrrImm, arrangement, reg, Reg::ZERO, mask))
            }
            [only] if only.op == Op::Movz => Some(Inst { arrangement, ..only }),
            [only] => Some(only),
            _ => None,
        };
        Some(
            inst.filter(|inst| fits_width(number, width) && is_encodable(inst)).map(Match::from).ok_or(Mismatch::Range),
        )
    }

    /// `rprfm operation, metadata, [base]`, which is a `prfm` whose hint and extension fields hold the operation.
    fn match_range_prefetch(&mut self, operands: &[&[u8]]) -> Option<Match> {
        let &[operation, metadata, address] = operands else { return None };
        let named =
            Cursor(operation).choice(["pldkeep", "pstkeep", "pldstrm", "pststrm"]).map(|index| [0, 1, 4, 5][index]);
        let operation =
            named.or_else(|| self.hashed_number(&mut Cursor(operation))).filter(|it| (0..64).contains(it))? as u32;
        let text = [b"#24, ", address.strip_suffix(b"]")?, b", ", metadata, b"]"].concat();
        let prefetch =
            self.find_row("prfm", None, &text, Adjustment::None).ok().filter(|it| it.inst.op == Op::PrefetchReg)?;
        let fields = (operation >> 5) << 15 | (operation >> 3 & 3) << 12 | operation & 7;
        Some(inst!(Op::Word, Arrangement::None, encode(&prefetch.inst) & !0xb000 | fields).into())
    }

    /// The same instruction under another mnemonic, with other operands.
    fn rewritten(&self, mnemonic: &str, operands: &[&[u8]]) -> Option<(&'static str, String)> {
        let (letter, first) = self.register_name(&mut Cursor(operands.first()?))?;
        let operands: Vec<_> = operands.iter().map(|operand| String::from_utf8_lossy(operand)).collect();
        let is_zero = |text: &str| text.trim_start_matches('#').parse().map(f64::to_bits) == Ok(0);
        let as_word = || if first == Reg::ZERO { "wzr".into() } else { format!("w{}", first.encoding()) };
        Some(match (mnemonic, letter, &operands[..]) {
            ("bfc", _, [to, position, width]) => {
                ("bfi", format!("{to}, {}zr, {position}, {width}", char::from(letter)))
            }
            ("uxtw", b'x', [_, from]) => ("ubfx", format!("{}, {from}, 0, 32", as_word())),
            ("uxtb", b'x', [_, from]) => ("uxtb", format!("{}, {from}", as_word())),
            ("uxth", b'x', [_, from]) => ("uxth", format!("{}, {from}", as_word())),
            ("mov", b'v', [to, from]) if let Some(bytes) = find_byte_arrangement(to, from) => {
                let [to, from] = [to, from].map(|operand| operand.split('.').next().unwrap_or_default());
                ("mov", format!("{to}.{bytes}, {from}.{bytes}"))
            }
            ("fmov", b'x', [_, from]) if from.starts_with(['h', 'H']) => ("fmov", format!("{}, {from}", as_word())),
            ("fmov", b'h', [to, from]) if from.starts_with(['x', 'X']) => ("fmov", format!("{to}, w{}", &from[1..])),
            ("cmpp", _, [left, right]) => ("subps", format!("xzr, {left}, {right}")),
            ("fmov", b'h' | b's', [to, zero]) if is_zero(zero) => ("fmov", format!("{to}, wzr")),
            ("fmov", b'd', [to, zero]) if is_zero(zero) => ("fmov", format!("{to}, xzr")),
            ("fmov", b'z', [to, zero]) if is_zero(zero) => ("mov", format!("{to}, 0")),
            ("fmov", b'z', [to, predicate, zero]) if is_zero(zero) => ("mov", format!("{to}, {predicate}, 0")),
            _ => return None,
        })
    }
}

/// Returns the arrangement of bytes that is as wide as the vectors `to` and `from`, if they have the same arrangement.
fn find_byte_arrangement(to: &str, from: &str) -> Option<&'static str> {
    let (to, from) = (to.split_once('.')?.1.to_ascii_lowercase(), from.split_once('.')?.1);
    match to.as_str() {
        _ if !to.eq_ignore_ascii_case(from) => None,
        "4h" | "2s" | "1d" => Some("8b"),
        "8h" | "4s" | "2d" => Some("16b"),
        _ => None,
    }
}

/// Splits a mnemonic such as `cpyfprtwn` into that of its row, and the bits for unprivileged (`t`) and non-temporal
/// (`n`) accesses.
fn split_memory_options(mnemonic: &str) -> Option<(&str, u32)> {
    let stem = ["cpyf", "cpy", "setg", "set"].into_iter().find(|stem| mnemonic.starts_with(stem))?;
    let (base, suffix) = mnemonic.split_at_checked(stem.len() + 1).filter(|it| it.0.ends_with(['p', 'm', 'e']))?;
    let (privileges, hints): (&[_], &[_]) = if stem.starts_with("cpy") {
        (&["", "wt", "rt", "t"], &["", "wn", "rn", "n"])
    } else {
        (&["", "t"], &["", "n"])
    };
    let mut suffixes =
        hints.iter().flat_map(|hint| privileges.iter().map(move |privilege| [*privilege, *hint].concat()));
    Some((base, suffixes.position(|candidate| candidate == suffix).filter(|&options| options != 0)? as u32))
}
