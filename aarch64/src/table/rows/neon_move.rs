//! NEON constants, moves of lanes, and permutations.

use super::neon::*;
use super::*;

/// The lowest bit of a lane's index gives the size of the elements.
const MARKER: [u32; 4] = [1 << 16, 1 << 17, 1 << 18, 1 << 19];
const DUPLICATE: Arrangements = sized(MARKER).only(&[V8B, V16B, V4H, V8H, V2S, V4S, V2D]);
const DUPLICATE_ALL: Arrangements = sized(MARKER);
const SCALARS: Arrangements = DUPLICATE_ALL.only(&[B, H, S, D]);

/// The vectors of either length, given the bits for each size of element.
const fn either_length([b, h, s, d]: [u32; 4]) -> Arrangements {
    Arrangements::new(&[(V8B, b), (V16B, b), (V4H, h), (V8H, h), (V2S, s), (V4S, s), (V1D, d), (V2D, d)])
}

const INSERT: Arrangements = either_length(MARKER);
const EXTRACT: Arrangements = either_length([MARKER[0], MARKER[1], MARKER[2], MARKER[3] | Q]);
const EXTEND_TO_W: Arrangements = INSERT.only(&[V8B, V16B, V4H, V8H]);
const EXTEND_TO_X: Arrangements = INSERT.only(&[V8B, V16B, V4H, V8H, V2S, V4S]);
const SHIFTED: Arrangements = sized([0xe000, 0x8000, 0, 0]).only(&[V8B, V16B, V4H, V8H, V2S, V4S]);
const SHIFTED_HS: Arrangements = SHIFTED.only(&[V4H, V8H, V2S, V4S]);
const SHIFTED_S: Arrangements = SHIFTED.only(&[V2S, V4S]);
const MASKS: Arrangements = Arrangements::new(&[(D, 0), (V1D, 0), (V2D, Q)]);
const FLOATS: Arrangements = Arrangements::new(&[(V2S, 0), (V4S, Q), (V2D, Q | 1 << 29)])
    .and_with(Features::FP16, &[(V4H, 1 << 11), (V8H, Q | 1 << 11)]);

const IMM8: Field = bits(18, 16).then(9, 5);
const SHIFTED_BYTE: [Spec; 2] = [imm(Codec::Unsigned(1), IMM8), imm(Codec::BitIndex(8), bits(14, 13))];
const INDEX: Spec = imm(Codec::Lane, bits(20, 17)).view(Full);
const FROM_LANE: Spec = RN.view(Full).style(Style::Lane);
const INTO_LANE: [Spec; 3] =
    [RD.view(View::Exact).style(Style::Lane), TIED.view(View::Exact).style(Style::Lane), INDEX];

const fn constant(syntax: &'static str, specs: &[Spec]) -> Form {
    form(syntax, &[RD]).and(specs).with(REMATERIALIZABLE)
}

const fn from_lane(result: View) -> Form {
    form("$0, $1[$2]", &[RD.view(result), FROM_LANE, INDEX])
}

const fn look_up(length: u8) -> Form {
    form("$0, $1, $2", &[RD, RN.is(V16B).list(length), RM])
}

const fn look_up_into(length: u8) -> Form {
    form("$0, $2, $3", &[RD, TIED, RN.is(V16B).list(length), RM])
}

const MOVE: Form = form("$0, $1", &[RD.view(Bytes), RN.view(Bytes).also_at(16)]);
const BYTE: Form = constant("$0, #$1<, lsl #$2>", &SHIFTED_BYTE);
const ONES: Form = constant("$0, #$1, msl #$2", &[SHIFTED_BYTE[0], imm(Codec::Either(8, 16), bits(12, 12))]);
const MASK: Form = constant("$0, #$1", &[imm(Codec::ByteMask, IMM8)]);
const FLOAT: Form = constant("$0, #$1", &[imm(Codec::Float, IMM8)]);
const WITH_BYTE: Form = form("$0, #$2<, lsl #$3>", &[RD, TIED]).and(&SHIFTED_BYTE);
const INSERT_GENERAL: Form = form("$0[$2], $3", &INTO_LANE).and(&[RN.view(View::General)]);
const INSERT_LANE: Form =
    form("$0[$2], $3[$4]", &INTO_LANE).and(&[FROM_LANE, imm(Codec::Lane, bits(14, 11)).view(Full)]);
const CONCATENATE: Form = BITWISE.and(&[imm(Codec::Lane, bits(14, 11)).view(Bytes)]).written("$0, $1, $2, #$3");

family! {
    needs [NEON];
    VMov        "mov"     0x0ea01c00 MOVE BITS;
    VMovi       "movi"    0x0f000400 BYTE SHIFTED;
    VMvni       "mvni"    0x2f000400 BYTE SHIFTED_HS;
    VMoviOnes   "movi"    0x0f00c400 ONES SHIFTED_S;
    VMvniOnes   "mvni"    0x2f00c400 ONES SHIFTED_S;
    /// `to, mask`, with a bit of the mask for each byte of 64 bits.
    VMoviMask   "movi"    0x2f00e400 MASK MASKS;
    VFmovImm    "fmov"    0x0f00f400 FLOAT FLOATS;
    VOrrImm     "orr"     0x0f001400 WITH_BYTE SHIFTED_HS;
    VBicImm     "bic"     0x2f001400 WITH_BYTE SHIFTED_HS;

    VDupGeneral "dup"     0x0e000c00 unary(Same, View::General) DUPLICATE;
    VDupLane    "dup"     0x0e000400 from_lane(Same) DUPLICATE_ALL;
    VMovLane    "mov"     0x0e000400 from_lane(Same) SCALARS;
    /// `to, old, lane, general`.
    VInsGeneral "mov|ins" 0x4e001c00 INSERT_GENERAL INSERT;
    /// `to, old, lane, from, lane`.
    VInsLane    "mov|ins" 0x6e000400 INSERT_LANE INSERT;
    VUmov       "umov"    0x0e003c00 from_lane(View::General) EXTRACT;
    VSmovW      "smov"    0x0e002c00 from_lane(Fixed(Arrangement::W)) EXTEND_TO_W;
    VSmovX      "smov"    0x4e002c00 from_lane(Fixed(Arrangement::X)) EXTEND_TO_X;

    VZip1       "zip1"    0x0e003800 BINARY BHSD;
    VZip2       "zip2"    0x0e007800 BINARY BHSD;
    VUzp1       "uzp1"    0x0e001800 BINARY BHSD;
    VUzp2       "uzp2"    0x0e005800 BINARY BHSD;
    VTrn1       "trn1"    0x0e002800 BINARY BHSD;
    VTrn2       "trn2"    0x0e006800 BINARY BHSD;
    /// `to, low, high, bytes`.
    VExt        "ext"     0x2e000000 CONCATENATE BITS;
    VTbl1       "tbl"     0x0e000000 look_up(1) BYTES = "neon.tbl1";
    VTbl2       "tbl"     0x0e002000 look_up(2) BYTES = "neon.tbl2";
    VTbl3       "tbl"     0x0e004000 look_up(3) BYTES = "neon.tbl3";
    VTbl4       "tbl"     0x0e006000 look_up(4) BYTES = "neon.tbl4";
    VTbx1       "tbx"     0x0e001000 look_up_into(1) BYTES = "neon.tbx1";
    VTbx2       "tbx"     0x0e003000 look_up_into(2) BYTES = "neon.tbx2";
    VTbx3       "tbx"     0x0e005000 look_up_into(3) BYTES = "neon.tbx3";
    VTbx4       "tbx"     0x0e007000 look_up_into(4) BYTES = "neon.tbx4";
}
