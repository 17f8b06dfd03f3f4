//! NEON floating point, complex numbers included.

use super::neon::*;
use super::*;

/// The floating-point arrangements, given the bits that turn single precision into half.
const fn floats(half: u32) -> Arrangements {
    let wider = sized([0, 0, 0, 1 << 22]).only(&[V2S, V4S, V2D, V1D, S, D]);
    wider.and_with(Features::FP16, &[(V4H, half), (V8H, Q | half), (H, SCALAR | half)])
}

const VECTORS: &[Arrangement] = &[V4H, V8H, V2S, V4S, V2D];
// By the number of registers, with and without the scalar versions.
const THREE_ALL: Arrangements = floats(0x0060_c000);
const THREE: Arrangements = THREE_ALL.only(VECTORS);
const SWAPPABLE: Arrangements = THREE_ALL.only(&[V4H, V8H, V2S, V4S, V2D, S, D]);
const TWO_ALL: Arrangements = floats(0x0058_0000);
const TWO: Arrangements = TWO_ALL.only(VECTORS);
const TWO_SD: Arrangements = TWO_ALL.only(&[V2S, V4S, V2D]);
const TWO_SCALAR: Arrangements = TWO_ALL.only(&[H, S, D]);
const LANES: Arrangements = floats(1 << 23);
const COMPLEX: Arrangements =
    EVERY.only(&[V2S, V4S, V2D]).and_with(Features::FP16, &[(V4H, SIZE[1]), (V8H, Q | SIZE[1])]);
const COMPLEX_LANES: Arrangements = COMPLEX.only(&[V4H, V8H, V4S]);
const ACROSS: Arrangements = Arrangements::new(&[(V4S, Q | 1 << 29)]).and_with(Features::FP16, &[(V4H, 0), (V8H, Q)]);
const PAIR: Arrangements = Arrangements::new(&[(V2S, 0), (V2D, 1 << 22)]);
const PAIR_OF_HALVES: Arrangements = Arrangements::new(&[(V4H, 0)]);
const LONG: Arrangements = Arrangements::new(&[(V4S, 0), (V2D, 1 << 22)]);
const LOW: Arrangements = Arrangements::new(&[(V4H, 0), (V2S, 1 << 22)]);
const HIGH: Arrangements = Arrangements::new(&[(V8H, 0), (V4S, 1 << 22)]);
const LOW_ODD: Arrangements = Arrangements::new(&[(V2S, 0), (S, SCALAR)]);
const LOW_HALVES: Arrangements = LOW.only(&[V4H]);
const HIGH_HALVES: Arrangements = HIGH.only(&[V8H]);
const ONLY_2S: Arrangements = Arrangements::new(&[(V2S, 0)]);

const WITH_ZERO: Form = UNARY.written("$0, $1, #0.0");
const SWAPPED: Form = form("$0, $1, $2", &[RD, RM, RN]);
const TWO_HALVES: Form = form("$0, $1.2h", &[RD.view(Element), RN.style(Style::Bare)]);
const COMPLEX_ADD: Form = BINARY.and(&[imm(Codec::Either(90, 270), bits(12, 12))]).written("$0, $1, $2, #$3");
const COMPLEX_MULTIPLY: Form =
    accumulate(Same).and(&[imm(Codec::Unsigned(90), bits(12, 11))]).written("$0, $2, $3, #$4");
const COMPLEX_LANE: Form = form("$0, $2, $3[$4], #$5", &[RD, TIED, RN, RM.style(Style::Lane)])
    .and(&[imm(Codec::Lane, bits(11, 11).then(21, 20)).view(Paired), imm(Codec::Unsigned(90), bits(14, 13))]);
// `fmlal` and `fmlal2` each read half of a register, and write both with the arrangement of that half.
const HALVES: [Spec; 2] = [RN.view(Halved).style(Style::Bare), RM.view(Halved).style(Style::Bare)];
const FOUR_LONG: Form = form("$0, $2.4h, $3.4h", &[RD, TIED]).and(&HALVES);
const TWO_LONG: Form = FOUR_LONG.written("$0, $2.2h, $3.2h");
const FOUR_LONG_LANE: Form = form("$0, $2.4h, $3[$4]", &[RD, TIED, HALVES[0]]).and(&lane(Fixed(V8H)));
const TWO_LONG_LANE: Form = FOUR_LONG_LANE.written("$0, $2.2h, $3[$4]");
const DOT_LANE: Form = dot_lane("$0, $2, $3.2h[$4]", Halved);

family! {
    needs [NEON] @NEON_ARITHMETIC @FLOAT_ARITHMETIC;
    VFadd            "fadd"     0x0e20d400 BINARY THREE;
    VFsub            "fsub"     0x0ea0d400 BINARY THREE;
    VFmul            "fmul"     0x2e20dc00 BINARY THREE { by_lane: VFmulLane };
    VFdiv            "fdiv"     0x2e20fc00 BINARY THREE;
    VFmax            "fmax"     0x0e20f400 BINARY THREE = "neon.fmax";
    VFmin            "fmin"     0x0ea0f400 BINARY THREE = "neon.fmin";
    VFmaxnm          "fmaxnm"   0x0e20c400 BINARY THREE = "neon.fmaxnm";
    VFminnm          "fminnm"   0x0ea0c400 BINARY THREE = "neon.fminnm";
    VFaddp           "faddp"    0x2e20d400 BINARY THREE = "neon.faddp";
    VFmaxp           "fmaxp"    0x2e20f400 BINARY THREE = "neon.fmaxp";
    VFminp           "fminp"    0x2ea0f400 BINARY THREE = "neon.fminp";
    VFmaxnmp         "fmaxnmp"  0x2e20c400 BINARY THREE = "neon.fmaxnmp";
    VFminnmp         "fminnmp"  0x2ea0c400 BINARY THREE = "neon.fminnmp";
    VFmla            "fmla"     0x0e20cc00 accumulate(Same) THREE { by_lane: VFmlaLane };
    VFmls            "fmls"     0x0ea0cc00 accumulate(Same) THREE { by_lane: VFmlsLane };
    VFabd            "fabd"     0x2ea0d400 BINARY THREE_ALL = "neon.fabd sisd.fabd";
    VFmulx           "fmulx"    0x0e20dc00 BINARY THREE_ALL { by_lane: VFmulxLane } = "neon.fmulx";
    VFrecps          "frecps"   0x0e20fc00 BINARY THREE_ALL = "neon.frecps";
    VFrsqrts         "frsqrts"  0x0ea0fc00 BINARY THREE_ALL = "neon.frsqrts";
    VFcmeq           "fcmeq"    0x0e20e400 BINARY THREE_ALL;
    VFcmge           "fcmge"    0x2e20e400 BINARY THREE_ALL;
    VFcmgt           "fcmgt"    0x2ea0e400 BINARY THREE_ALL;
    VFacge           "facge"    0x2e20ec00 BINARY THREE_ALL = "neon.facge";
    VFacgt           "facgt"    0x2ea0ec00 BINARY THREE_ALL = "neon.facgt";
    VFcmle           "fcmle"    0x2e20e400 SWAPPED SWAPPABLE;
    VFcmlt           "fcmlt"    0x2ea0e400 SWAPPED SWAPPABLE;
    VFacle           "facle"    0x2e20ec00 SWAPPED SWAPPABLE;
    VFaclt           "faclt"    0x2ea0ec00 SWAPPED SWAPPABLE;
    VFcmeqZero       "fcmeq"    0x0ea0d800 WITH_ZERO TWO_ALL;
    VFcmgeZero       "fcmge"    0x2ea0c800 WITH_ZERO TWO_ALL;
    VFcmgtZero       "fcmgt"    0x0ea0c800 WITH_ZERO TWO_ALL;
    VFcmleZero       "fcmle"    0x2ea0d800 WITH_ZERO TWO_ALL;
    VFcmltZero       "fcmlt"    0x0ea0e800 WITH_ZERO TWO_ALL;
    VFmulLane        "fmul"     0x0f809000 by_lane(Same, Full) LANES;
    VFmulxLane       "fmulx"    0x2f809000 by_lane(Same, Full) LANES;
    VFmlaLane        "fmla"     0x0f801000 accumulate_lane(Same, Full) LANES;
    VFmlsLane        "fmls"     0x0f805000 accumulate_lane(Same, Full) LANES;
    VFabs            "fabs"     0x0ea0f800 UNARY TWO;
    VFneg            "fneg"     0x2ea0f800 UNARY TWO;
    VFsqrt           "fsqrt"    0x2ea1f800 UNARY TWO;
    VFrintn          "frintn"   0x0e218800 UNARY TWO = "neon.frintn";
    VFrintp          "frintp"   0x0ea18800 UNARY TWO;
    VFrintm          "frintm"   0x0e219800 UNARY TWO;
    VFrintz          "frintz"   0x0ea19800 UNARY TWO;
    VFrinta          "frinta"   0x2e218800 UNARY TWO;
    VFrintx          "frintx"   0x2e219800 UNARY TWO;
    VFrinti          "frinti"   0x2ea19800 UNARY TWO;
    VFrint32z        "frint32z" 0x0e21e800 UNARY TWO_SD +FRINT = "neon.frint32z";
    VFrint32x        "frint32x" 0x2e21e800 UNARY TWO_SD +FRINT = "neon.frint32x";
    VFrint64z        "frint64z" 0x0e21f800 UNARY TWO_SD +FRINT = "neon.frint64z";
    VFrint64x        "frint64x" 0x2e21f800 UNARY TWO_SD +FRINT = "neon.frint64x";
    VFrecpe          "frecpe"   0x0ea1d800 UNARY TWO_ALL = "neon.frecpe";
    VFrsqrte         "frsqrte"  0x2ea1d800 UNARY TWO_ALL = "neon.frsqrte";
    VFrecpx          "frecpx"   0x0ea1f800 UNARY TWO_SCALAR = "neon.frecpx";
    VFmaxv           "fmaxv"    0x0e30f800 unary(Element, Same) ACROSS = "neon.fmaxv";
    VFminv           "fminv"    0x0eb0f800 unary(Element, Same) ACROSS = "neon.fminv";
    VFmaxnmv         "fmaxnmv"  0x0e30c800 unary(Element, Same) ACROSS = "neon.fmaxnmv";
    VFminnmv         "fminnmv"  0x0eb0c800 unary(Element, Same) ACROSS = "neon.fminnmv";
    VFaddpScalar     "faddp"    0x7e30d800 unary(Element, Same) PAIR = "neon.faddv";
    VFmaxpScalar     "fmaxp"    0x7e30f800 unary(Element, Same) PAIR = "neon.fmaxv";
    VFminpScalar     "fminp"    0x7eb0f800 unary(Element, Same) PAIR = "neon.fminv";
    VFmaxnmpScalar   "fmaxnmp"  0x7e30c800 unary(Element, Same) PAIR = "neon.fmaxnmv";
    VFminnmpScalar   "fminnmp"  0x7eb0c800 unary(Element, Same) PAIR = "neon.fminnmv";
    VFaddpHalves     "faddp"    0x5e30d800 TWO_HALVES PAIR_OF_HALVES +FP16;
    VFmaxpHalves     "fmaxp"    0x5e30f800 TWO_HALVES PAIR_OF_HALVES +FP16;
    VFminpHalves     "fminp"    0x5eb0f800 TWO_HALVES PAIR_OF_HALVES +FP16;
    VFmaxnmpHalves   "fmaxnmp"  0x5e30c800 TWO_HALVES PAIR_OF_HALVES +FP16;
    VFminnmpHalves   "fminnmp"  0x5eb0c800 TWO_HALVES PAIR_OF_HALVES +FP16;

    VScvtf           "scvtf"    0x0e21d800 UNARY TWO_ALL;
    VUcvtf           "ucvtf"    0x2e21d800 UNARY TWO_ALL;
    VFcvtzs          "fcvtzs"   0x0ea1b800 UNARY TWO_ALL = "neon.fcvtzs";
    VFcvtzu          "fcvtzu"   0x2ea1b800 UNARY TWO_ALL = "neon.fcvtzu";
    VFcvtns          "fcvtns"   0x0e21a800 UNARY TWO_ALL = "neon.fcvtns";
    VFcvtnu          "fcvtnu"   0x2e21a800 UNARY TWO_ALL = "neon.fcvtnu";
    VFcvtps          "fcvtps"   0x0ea1a800 UNARY TWO_ALL = "neon.fcvtps";
    VFcvtpu          "fcvtpu"   0x2ea1a800 UNARY TWO_ALL = "neon.fcvtpu";
    VFcvtms          "fcvtms"   0x0e21b800 UNARY TWO_ALL = "neon.fcvtms";
    VFcvtmu          "fcvtmu"   0x2e21b800 UNARY TWO_ALL = "neon.fcvtmu";
    VFcvtas          "fcvtas"   0x0e21c800 UNARY TWO_ALL = "neon.fcvtas";
    VFcvtau          "fcvtau"   0x2e21c800 UNARY TWO_ALL = "neon.fcvtau";
    VFcvtl           "fcvtl"    0x0e217800 unary(Same, Narrow) LONG { upper: VFcvtl2 } = "neon.vcvthf2fp";
    VFcvtl2          "fcvtl2"   0x4e217800 unary(Same, Halved) LONG;
    VFcvtn           "fcvtn"    0x0e216800 unary(Same, Wide) LOW { upper: VFcvtn2 } = "neon.vcvtfp2hf";
    VFcvtn2          "fcvtn2"   0x4e216800 update(Wide) HIGH;
    VFcvtxn          "fcvtxn"   0x2e616800 unary(Same, Wide) LOW_ODD { upper: VFcvtxn2 } = "neon.fcvtxn sisd.fcvtxn";
    VFcvtxn2         "fcvtxn2"  0x6e616800 update(Wide) ONLY_4S;

    VFcadd           "fcadd"    0x2e00e400 COMPLEX_ADD COMPLEX +COMPLEX = "neon.vcadd";
    VFcmla           "fcmla"    0x2e00c400 COMPLEX_MULTIPLY COMPLEX +COMPLEX { by_lane: VFcmlaLane } = "neon.vcmla";
    VFcmlaLane       "fcmla"    0x2f001000 COMPLEX_LANE COMPLEX_LANES +COMPLEX;

    VFmlal           "fmlal"    0x4e20ec00 FOUR_LONG ONLY_4S +FP16FML { by_lane: VFmlalLane } = "neon.fmlal";
    VFmlsl           "fmlsl"    0x4ea0ec00 FOUR_LONG ONLY_4S +FP16FML { by_lane: VFmlslLane } = "neon.fmlsl";
    VFmlal2          "fmlal2"   0x6e20cc00 FOUR_LONG ONLY_4S +FP16FML { by_lane: VFmlal2Lane } = "neon.fmlal2";
    VFmlsl2          "fmlsl2"   0x6ea0cc00 FOUR_LONG ONLY_4S +FP16FML { by_lane: VFmlsl2Lane } = "neon.fmlsl2";
    VFmlalShort      "fmlal"    0x0e20ec00 TWO_LONG ONLY_2S +FP16FML { by_lane: VFmlalShortLane } = "neon.fmlal";
    VFmlslShort      "fmlsl"    0x0ea0ec00 TWO_LONG ONLY_2S +FP16FML { by_lane: VFmlslShortLane } = "neon.fmlsl";
    VFmlal2Short     "fmlal2"   0x2e20cc00 TWO_LONG ONLY_2S +FP16FML { by_lane: VFmlal2ShortLane } = "neon.fmlal2";
    VFmlsl2Short     "fmlsl2"   0x2ea0cc00 TWO_LONG ONLY_2S +FP16FML { by_lane: VFmlsl2ShortLane } = "neon.fmlsl2";
    VFmlalLane       "fmlal"    0x4f800000 FOUR_LONG_LANE ONLY_4S +FP16FML;
    VFmlslLane       "fmlsl"    0x4f804000 FOUR_LONG_LANE ONLY_4S +FP16FML;
    VFmlal2Lane      "fmlal2"   0x6f808000 FOUR_LONG_LANE ONLY_4S +FP16FML;
    VFmlsl2Lane      "fmlsl2"   0x6f80c000 FOUR_LONG_LANE ONLY_4S +FP16FML;
    VFmlalShortLane  "fmlal"    0x0f800000 TWO_LONG_LANE ONLY_2S +FP16FML;
    VFmlslShortLane  "fmlsl"    0x0f804000 TWO_LONG_LANE ONLY_2S +FP16FML;
    VFmlal2ShortLane "fmlal2"   0x2f808000 TWO_LONG_LANE ONLY_2S +FP16FML;
    VFmlsl2ShortLane "fmlsl2"   0x2f80c000 TWO_LONG_LANE ONLY_2S +FP16FML;

    VBfdot           "bfdot"    0x2ec0fc00 accumulate(Halved) WORDS +BF16 { by_lane: VBfdotLane } = "neon.bfdot";
    VBfdotLane       "bfdot"    0x0fc0f000 DOT_LANE WORDS +BF16;
    VBfmmla          "bfmmla"   0x6e40ec00 accumulate(Halved) ONLY_4S +BF16 = "neon.bfmmla";
    VBfmlalb         "bfmlalb"  0x2ec0fc00 accumulate(Halved) ONLY_4S +BF16 { by_lane: VBfmlalbLane } = "neon.bfmlalb";
    VBfmlalt         "bfmlalt"  0x6ec0fc00 accumulate(Halved) ONLY_4S +BF16 { by_lane: VBfmlaltLane } = "neon.bfmlalt";
    VBfmlalbLane     "bfmlalb"  0x0fc0f000 accumulate_lane(Halved, Halved) ONLY_4S +BF16;
    VBfmlaltLane     "bfmlalt"  0x4fc0f000 accumulate_lane(Halved, Halved) ONLY_4S +BF16;
    VBfcvtn          "bfcvtn"   0x0ea16800 unary(Same, Wide) LOW_HALVES +BF16 { upper: VBfcvtn2 };
    VBfcvtn2         "bfcvtn2"  0x4ea16800 update(Wide) HIGH_HALVES +BF16;
}
