//! Floating-point literals, in the spellings of every LLVM version.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::Cursor;
use mcc_ir::{Constant, Kind, Result, Type, limits, low_mask};

impl Cursor<'_> {
    /// Parses a literal of the scalar floating-point type `ty`.
    pub(super) fn parse_float(&mut self, ty: Type) -> Result<Constant> {
        let rest = self.rest();
        let mut length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        if rest[..length].ends_with(b"nan") && self.peek_at(length) == b'(' {
            length += 1 + self.name_at(length + 1).len();
            length += usize::from(self.peek_at(length) == b')');
        }
        let text = str::from_utf8(&rest[..length]).ok().filter(|text| text.len() <= limits::LITERAL_DIGITS);
        let bits = text.and_then(|text| decode_literal(text, ty));
        let bits = bits.ok_or_else(|| self.expected(&format!("a floating-point literal that fits type '{ty:?}'")))?;
        self.advance(length);
        Ok(Constant::from_scalar_bytes(&bits.to_le_bytes()[..ty.bits() as usize / 8]))
    }
}

/// Returns the bits of the literal `text` in the type `ty`.
fn decode_literal(text: &str, ty: Type) -> Option<u128> {
    if let Some(digits) = text.strip_prefix("f0x") {
        return parse_hexadecimal(digits, 32).filter(|_| 4 * digits.len() == ty.bits() as usize);
    }
    if let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains('.')) {
        return decode_legacy_bit_pattern(digits, ty);
    }
    // The standard library rounds correctly too, and is much faster for the two common types.
    let is_decimal = text.contains('.');
    match ty.kind() {
        Kind::Double if is_decimal && let Ok(number) = text.parse::<f64>() => Some(number.to_bits().into()),
        Kind::Float if is_decimal && let Some(number) = text.parse::<f32>().ok().filter(|it| it.is_normal()) => {
            Some(number.to_bits().into())
        }
        Kind::Half => decode_number::<Half>(text),
        Kind::BFloat => decode_number::<BFloat>(text),
        Kind::Float => decode_number::<Single>(text),
        Kind::Double => decode_number::<Double>(text),
        Kind::Fp128 => decode_number::<Quad>(text),
        Kind::X86Fp80 => decode_number::<X87DoubleExtended>(text),
        _ => decode_number::<DoubleDouble>(text),
    }
}

/// Decodes an infinity, a NaN, or a decimal or hexadecimal fraction. A fraction is rounded once, directly into `F`, and
/// must neither overflow nor underflow to zero.
fn decode_number<F: Float>(text: &str) -> Option<u128> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let parse_payload = |prefix| parse_hexadecimal(magnitude.strip_prefix(prefix)?.strip_suffix(')')?, 32);
    let number = match magnitude {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        _ if let Some(payload) = parse_payload("nan(0x") => F::qnan(Some(payload)),
        _ if let Some(payload) = parse_payload("snan(0x") => F::snan(Some(payload)),
        _ if magnitude.starts_with(|c: char| c.is_ascii_digit()) && magnitude.contains('.') => {
            let rounded = F::from_str_r(magnitude, Round::NearestTiesToEven).ok()?;
            let underflows = rounded.value.is_zero() && rounded.status.contains(Status::UNDERFLOW);
            Some(rounded.value).filter(|number| number.is_finite() && !underflows)?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -number } else { number }.to_bits())
}

/// Decodes what follows `0x` in the spellings from before LLVM 23: a type letter and that type's bits, or else the bits
/// of a `double` that `ty` represents exactly.
fn decode_legacy_bit_pattern(digits: &str, ty: Type) -> Option<u128> {
    match (digits.split_at_checked(1)?, ty.kind()) {
        (("H", digits), Kind::Half) | (("R", digits), Kind::BFloat) => parse_hexadecimal(digits, 4),
        (("K", digits), Kind::X86Fp80) => parse_hexadecimal(digits, 20),
        // These two spell the low half first.
        (("L", digits), Kind::Fp128) | (("M", digits), Kind::PpcFp128) => {
            let (low, high) = digits.split_at(if digits.len() >= 16 { 16 } else { 0 });
            let parse_half = |digits: &str| if digits.is_empty() { Some(0) } else { parse_hexadecimal(digits, 16) };
            Some(parse_half(low)? | parse_half(high)? << 64)
        }
        (_, kind) => {
            let bits: u64 = parse_hexadecimal(digits, 32)?.try_into().ok()?;
            match kind {
                Kind::Double => Some(bits.into()),
                Kind::Float => truncate_exactly::<Single>(bits),
                Kind::Half => truncate_exactly::<Half>(bits),
                Kind::BFloat => truncate_exactly::<BFloat>(bits),
                _ => None,
            }
        }
    }
}

fn parse_hexadecimal(digits: &str, max_digits: usize) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= max_digits && !digits.starts_with('+'))
}

/// Converts the bits of a `double` to those of an `F`, if no information is lost.
fn truncate_exactly<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let wide = Double::from_bits(bits.into());
    if wide.is_nan() {
        // A conversion would make a signaling NaN quiet.
        let dropped = (Double::PRECISION - F::PRECISION) as u32;
        let fraction = (bits & low_mask(52)) >> dropped;
        let infinity = if wide.is_negative() { -F::INFINITY } else { F::INFINITY };
        return (bits & low_mask(dropped) == 0).then(|| infinity.to_bits() | u128::from(fraction));
    }
    let mut loses_information = false;
    let narrow: F = wide.convert(&mut loses_information).value;
    (!loses_information).then(|| narrow.to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_is_rounded_once() {
        // Each lies just above a midpoint of its type, onto which rounding to `double` first would move it.
        assert_eq!(decode_literal("1.00000005960464477539062500000001", Type::FLOAT), Some(0x3f80_0001));
        assert_eq!(decode_literal("1.00048828125000000000000000000001", Type::HALF), Some(0x3c01));
        assert_eq!(decode_literal("1.00390625000000000000000000000001", Type::BFLOAT), Some(0x3f81));
        assert_eq!(decode_literal("0.1", Type::FP128), Some(0x3ffb_9999_9999_9999_9999_9999_9999_999a));
    }

    #[test]
    fn every_spelling_of_a_float_is_decoded() {
        for (text, expected) in [
            ("-0.0", 0x8000_0000),
            ("1.401300e-45", 1),
            ("-0x1.8p3", 0xc140_0000),
            ("f0x3EAAAAAB", 0x3eaa_aaab),
            ("0x3FF8000000000000", 0x3fc0_0000),
            ("-inf", 0xff80_0000),
            ("+qnan", 0x7fc0_0000),
            ("-nan(0x5)", 0xffc0_0005),
            ("+snan(0x1)", 0x7f80_0001),
        ] {
            assert_eq!(decode_literal(text, Type::FLOAT), Some(expected), "{text}");
        }
    }

    #[test]
    fn malformed_and_out_of_range_literals_are_rejected() {
        for text in ["1", "1.0e100", "1.0e-100", "f0x3C00", "0x3FB999999999999A", "0x", "0x1.8", "+snan", "1.0x", "-"] {
            assert_eq!(decode_literal(text, Type::FLOAT), None, "{text}");
        }
    }
}
