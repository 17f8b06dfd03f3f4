//! Integer literals.

use num_bigint::BigInt;

use super::Cursor;
use mcc_ir::{Constant, Result, Type, limits, low_mask};

impl Cursor<'_> {
    /// Parses a decimal integer, if one is next whose magnitude fits in 63 bits.
    #[inline(always)]
    pub(super) fn eat_small_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (magnitude, end) = self.digits_at(negative.into())?;
        let magnitude = i64::try_from(magnitude).ok().filter(|_| !matches!(self.peek_at(end), b'.' | b'x' | b':'))?;
        self.advance(end);
        Some(if negative { -magnitude } else { magnitude })
    }

    /// Parses an integer, cut to the width of `ty`.
    pub(super) fn parse_integer(&mut self, ty: Type) -> Result<Constant> {
        if ty.bits() <= 64
            && let Some(number) = self.eat_small_integer()
        {
            return Ok(Constant::from_bits(number as u64 & low_mask(ty.bits())));
        }
        Ok(Constant::from_big_int(ty, &self.parse_big_integer()?))
    }

    pub(super) fn parse_big_integer(&mut self) -> Result<BigInt> {
        let word = self.peek_word();
        if word.len() > limits::LITERAL_DIGITS {
            return Err(self.error(format!("a number may have at most {} digits", limits::LITERAL_DIGITS)));
        }
        let number = match word {
            _ if word.contains(&b'_') => None,
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16)
                .map(|number| if number.bits() == 0 { number } else { &number - (BigInt::from(1) << number.bits()) }),
            _ => BigInt::parse_bytes(word, 10),
        };
        let number = number.ok_or_else(|| self.expected("an integer"))?;
        self.advance(word.len());
        Ok(number)
    }
}
