//! The arrangements and forms that the NEON families share.
//!
//! A row has the scalar version of its instruction among its arrangements, and then takes `V1D` to mean `D`. The
//! version that works on upper halves has a row of its own, whose name ends in `2`.

pub(super) use Arrangement::{B, D, H, S, V1D, V2D, V2S, V4H, V4S, V8B, V8H, V16B};
pub(super) use View::{Bytes, Element, Fixed, Full, Halved, Narrow, Paired, Quartered, Same, Wide, WideElement};

use super::*;

/// The bit that chooses 128 bits.
pub(super) const Q: u32 = 1 << 30;
/// The bits that choose the scalar version.
pub(super) const SCALAR: u32 = Q | 1 << 28;

/// Every vector and scalar, given the bits for each size of element.
pub(super) const fn sized([b, h, s, d]: [u32; 4]) -> Arrangements {
    Arrangements::new(&[(V8B, b), (V4H, h), (V2S, s), (V16B, Q | b), (V8H, Q | h), (V4S, Q | s), (V2D, Q | d)]).and(&[
        (B, SCALAR | b),
        (H, SCALAR | h),
        (S, SCALAR | s),
        (D, SCALAR | d),
        (V1D, SCALAR | d),
    ])
}

/// The results of a widening instruction, given the bits for each size of input.
pub(super) const fn widened([b, h, s, _]: [u32; 4]) -> Arrangements {
    Arrangements::new(&[(V8H, b), (V4S, h), (V2D, s), (S, SCALAR | h), (D, SCALAR | s)])
}

pub(super) const SIZE: [u32; 4] = [0, 1 << 22, 2 << 22, 3 << 22];

pub(super) const EVERY: Arrangements = sized(SIZE);
pub(super) const BHSD: Arrangements = EVERY.only(&[V8B, V16B, V4H, V8H, V2S, V4S, V2D]);
pub(super) const BHSD_D: Arrangements = EVERY.only(&[V8B, V16B, V4H, V8H, V2S, V4S, V2D, V1D, D]);
pub(super) const BHS: Arrangements = EVERY.only(&[V8B, V16B, V4H, V8H, V2S, V4S]);
pub(super) const BYTES: Arrangements = EVERY.only(&[V8B, V16B]);
pub(super) const WORDS: Arrangements = EVERY.only(&[V2S, V4S]);
/// Any vector, for an instruction that sees only bits.
pub(super) const BITS: Arrangements =
    Arrangements::new(&[(V8B, 0), (V16B, Q), (V4H, 0), (V8H, Q), (V2S, 0), (V4S, Q), (V1D, 0), (V2D, Q)]);
pub(super) const ONLY_4S: Arrangements = Arrangements::new(&[(V4S, 0)]);
pub(super) const ONLY_2D: Arrangements = Arrangements::new(&[(V2D, 0)]);

/// A register with elements of the arrangement `elements`, and the index of one. Halfwords leave room for only v0-v15.
pub(super) const fn lane(elements: View) -> [Spec; 2] {
    let register = RM.view(elements).style(Style::Lane).except(H, bits(19, 16));
    [register, imm(Codec::Lane, bits(11, 11).then(21, 20)).view(elements)]
}

/// A result from a vector and one element.
pub(super) const fn by_lane(vector: View, elements: View) -> Form {
    form("$0, $1, $2[$3]", &[RD, RN.view(vector)]).and(&lane(elements))
}

/// A result from its old value, a vector and one element.
pub(super) const fn accumulate_lane(vector: View, elements: View) -> Form {
    form("$0, $2, $3[$4]", &[RD, TIED, RN.view(vector)]).and(&lane(elements))
}

/// A dot product with one group of 32 bits, which `syntax` shows the arrangement of.
pub(super) const fn dot_lane(syntax: &'static str, vector: View) -> Form {
    form(syntax, &[RD, TIED, RN.view(vector), RM.style(Style::Bare), lane(Full)[1]])
}

pub(super) const BITWISE: Form = form("$0, $1, $2", &[RD.view(Bytes), RN.view(Bytes), RM.view(Bytes)]);
