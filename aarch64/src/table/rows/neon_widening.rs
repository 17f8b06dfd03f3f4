//! NEON integer arithmetic that widens or narrows its elements.

use super::neon::*;
use super::*;

const LONG: Arrangements = widened(SIZE).only(&[V8H, V4S, V2D]);
const LONG_SD: Arrangements = LONG.only(&[V4S, V2D]);
const LONG_SD_SD: Arrangements = LONG.only(&[V4S, V2D, S, D]);
const LONG_H: Arrangements = LONG.only(&[V8H]);
const LOW: Arrangements = EVERY.only(&[V8B, V4H, V2S]);
const LOW_BHS: Arrangements = EVERY.only(&[V8B, V4H, V2S, B, H, S]);
const HIGH: Arrangements = EVERY.only(&[V16B, V8H, V4S]);
const PAIRWISE: Arrangements =
    Arrangements::new(&[(V4H, 0), (V8H, Q), (V2S, SIZE[1]), (V4S, Q | SIZE[1]), (V1D, SIZE[2]), (V2D, Q | SIZE[2])]);

const ADD_PAIRS: Form = unary(View::Exact, Halved);
const ACCUMULATE_PAIRS: Form = form("$0, $2", &[RD.view(View::Exact), TIED.view(View::Exact), RN.view(Halved)]);
const DOT_LANE: Form = dot_lane("$0, $2, $3.4b[$4]", Quartered);

const fn shift_by_size(input: View) -> Form {
    form("$0, $1, #$2", &[RD, RN.view(input), imm(Codec::ElementBits, Field::NONE).view(input)])
}

const fn carryless(input: Arrangement) -> Form {
    form("$0.1q, $1, $2", &[RD.style(Style::Bare), RN.is(input), RM.is(input)])
}

family! {
    needs [NEON] @NEON_ARITHMETIC;
    VSaddl        "saddl"    0x0e200000 binary(Narrow, Narrow) LONG { upper: VSaddl2 };
    VSaddl2       "saddl2"   0x4e200000 binary(Halved, Halved) LONG;
    VUaddl        "uaddl"    0x2e200000 binary(Narrow, Narrow) LONG { upper: VUaddl2 };
    VUaddl2       "uaddl2"   0x6e200000 binary(Halved, Halved) LONG;
    VSsubl        "ssubl"    0x0e202000 binary(Narrow, Narrow) LONG { upper: VSsubl2 };
    VSsubl2       "ssubl2"   0x4e202000 binary(Halved, Halved) LONG;
    VUsubl        "usubl"    0x2e202000 binary(Narrow, Narrow) LONG { upper: VUsubl2 };
    VUsubl2       "usubl2"   0x6e202000 binary(Halved, Halved) LONG;
    VSabdl        "sabdl"    0x0e207000 binary(Narrow, Narrow) LONG { upper: VSabdl2 };
    VSabdl2       "sabdl2"   0x4e207000 binary(Halved, Halved) LONG;
    VUabdl        "uabdl"    0x2e207000 binary(Narrow, Narrow) LONG { upper: VUabdl2 };
    VUabdl2       "uabdl2"   0x6e207000 binary(Halved, Halved) LONG;
    VSmull        "smull"    0x0e20c000 binary(Narrow, Narrow) LONG { by_lane: VSmullLane, upper: VSmull2 } = "neon.smull";
    VSmull2       "smull2"   0x4e20c000 binary(Halved, Halved) LONG { by_lane: VSmull2Lane };
    VUmull        "umull"    0x2e20c000 binary(Narrow, Narrow) LONG { by_lane: VUmullLane, upper: VUmull2 } = "neon.umull";
    VUmull2       "umull2"   0x6e20c000 binary(Halved, Halved) LONG { by_lane: VUmull2Lane };
    VSaddw        "saddw"    0x0e201000 binary(Same, Narrow) LONG { upper: VSaddw2 };
    VSaddw2       "saddw2"   0x4e201000 binary(Same, Halved) LONG;
    VUaddw        "uaddw"    0x2e201000 binary(Same, Narrow) LONG { upper: VUaddw2 };
    VUaddw2       "uaddw2"   0x6e201000 binary(Same, Halved) LONG;
    VSsubw        "ssubw"    0x0e203000 binary(Same, Narrow) LONG { upper: VSsubw2 };
    VSsubw2       "ssubw2"   0x4e203000 binary(Same, Halved) LONG;
    VUsubw        "usubw"    0x2e203000 binary(Same, Narrow) LONG { upper: VUsubw2 };
    VUsubw2       "usubw2"   0x6e203000 binary(Same, Halved) LONG;
    VSabal        "sabal"    0x0e205000 accumulate(Narrow) LONG { upper: VSabal2 };
    VSabal2       "sabal2"   0x4e205000 accumulate(Halved) LONG;
    VUabal        "uabal"    0x2e205000 accumulate(Narrow) LONG { upper: VUabal2 };
    VUabal2       "uabal2"   0x6e205000 accumulate(Halved) LONG;
    VSmlal        "smlal"    0x0e208000 accumulate(Narrow) LONG { by_lane: VSmlalLane, upper: VSmlal2 };
    VSmlal2       "smlal2"   0x4e208000 accumulate(Halved) LONG { by_lane: VSmlal2Lane };
    VUmlal        "umlal"    0x2e208000 accumulate(Narrow) LONG { by_lane: VUmlalLane, upper: VUmlal2 };
    VUmlal2       "umlal2"   0x6e208000 accumulate(Halved) LONG { by_lane: VUmlal2Lane };
    VSmlsl        "smlsl"    0x0e20a000 accumulate(Narrow) LONG { by_lane: VSmlslLane, upper: VSmlsl2 };
    VSmlsl2       "smlsl2"   0x4e20a000 accumulate(Halved) LONG { by_lane: VSmlsl2Lane };
    VUmlsl        "umlsl"    0x2e20a000 accumulate(Narrow) LONG { by_lane: VUmlslLane, upper: VUmlsl2 };
    VUmlsl2       "umlsl2"   0x6e20a000 accumulate(Halved) LONG { by_lane: VUmlsl2Lane };
    VSmullLane    "smull"    0x0f00a000 by_lane(Narrow, Halved) LONG_SD { upper: VSmull2Lane };
    VSmull2Lane   "smull2"   0x4f00a000 by_lane(Halved, Halved) LONG_SD;
    VUmullLane    "umull"    0x2f00a000 by_lane(Narrow, Halved) LONG_SD { upper: VUmull2Lane };
    VUmull2Lane   "umull2"   0x6f00a000 by_lane(Halved, Halved) LONG_SD;
    VSmlalLane    "smlal"    0x0f002000 accumulate_lane(Narrow, Halved) LONG_SD { upper: VSmlal2Lane };
    VSmlal2Lane   "smlal2"   0x4f002000 accumulate_lane(Halved, Halved) LONG_SD;
    VUmlalLane    "umlal"    0x2f002000 accumulate_lane(Narrow, Halved) LONG_SD { upper: VUmlal2Lane };
    VUmlal2Lane   "umlal2"   0x6f002000 accumulate_lane(Halved, Halved) LONG_SD;
    VSmlslLane    "smlsl"    0x0f006000 accumulate_lane(Narrow, Halved) LONG_SD { upper: VSmlsl2Lane };
    VSmlsl2Lane   "smlsl2"   0x4f006000 accumulate_lane(Halved, Halved) LONG_SD;
    VUmlslLane    "umlsl"    0x2f006000 accumulate_lane(Narrow, Halved) LONG_SD { upper: VUmlsl2Lane };
    VUmlsl2Lane   "umlsl2"   0x6f006000 accumulate_lane(Halved, Halved) LONG_SD;
    VSqdmull      "sqdmull"  0x0e20d000 binary(Narrow, Narrow) LONG_SD_SD { by_lane: VSqdmullLane, upper: VSqdmull2 } = "neon.sqdmull neon.sqdmulls.scalar";
    VSqdmull2     "sqdmull2" 0x4e20d000 binary(Halved, Halved) LONG_SD { by_lane: VSqdmull2Lane };
    VSqdmlal      "sqdmlal"  0x0e209000 accumulate(Narrow) LONG_SD_SD { by_lane: VSqdmlalLane, upper: VSqdmlal2 };
    VSqdmlal2     "sqdmlal2" 0x4e209000 accumulate(Halved) LONG_SD { by_lane: VSqdmlal2Lane };
    VSqdmlsl      "sqdmlsl"  0x0e20b000 accumulate(Narrow) LONG_SD_SD { by_lane: VSqdmlslLane, upper: VSqdmlsl2 };
    VSqdmlsl2     "sqdmlsl2" 0x4e20b000 accumulate(Halved) LONG_SD { by_lane: VSqdmlsl2Lane };
    VSqdmullLane  "sqdmull"  0x0f00b000 by_lane(Narrow, Halved) LONG_SD_SD { upper: VSqdmull2Lane };
    VSqdmull2Lane "sqdmull2" 0x4f00b000 by_lane(Halved, Halved) LONG_SD;
    VSqdmlalLane  "sqdmlal"  0x0f003000 accumulate_lane(Narrow, Halved) LONG_SD_SD { upper: VSqdmlal2Lane };
    VSqdmlal2Lane "sqdmlal2" 0x4f003000 accumulate_lane(Halved, Halved) LONG_SD;
    VSqdmlslLane  "sqdmlsl"  0x0f007000 accumulate_lane(Narrow, Halved) LONG_SD_SD { upper: VSqdmlsl2Lane };
    VSqdmlsl2Lane "sqdmlsl2" 0x4f007000 accumulate_lane(Halved, Halved) LONG_SD;
    VPmull        "pmull"    0x0e20e000 binary(Narrow, Narrow) LONG_H { upper: VPmull2 } = "neon.pmull";
    VPmull2       "pmull2"   0x4e20e000 binary(Halved, Halved) LONG_H;
    VPmullQ       "pmull"    0x0ee0e000 carryless(V1D) ONLY_2D +AES = "neon.pmull64";
    VPmull2Q      "pmull2"   0x4ee0e000 carryless(V2D) ONLY_2D +AES;
    VShll         "shll"     0x2e213800 shift_by_size(Narrow) LONG { upper: VShll2 };
    VShll2        "shll2"    0x6e213800 shift_by_size(Halved) LONG;
    VSaddlp       "saddlp"   0x0e202800 ADD_PAIRS PAIRWISE = "neon.saddlp";
    VUaddlp       "uaddlp"   0x2e202800 ADD_PAIRS PAIRWISE = "neon.uaddlp";
    VSadalp       "sadalp"   0x0e206800 ACCUMULATE_PAIRS PAIRWISE;
    VUadalp       "uadalp"   0x2e206800 ACCUMULATE_PAIRS PAIRWISE;

    VXtn          "xtn"      0x0e212800 unary(Same, Wide) LOW { upper: VXtn2 };
    VXtn2         "xtn2"     0x0e212800 update(Wide) HIGH;
    VSqxtn        "sqxtn"    0x0e214800 unary(Same, Wide) LOW_BHS { upper: VSqxtn2 } = "neon.sqxtn neon.scalar.sqxtn";
    VSqxtn2       "sqxtn2"   0x0e214800 update(Wide) HIGH;
    VUqxtn        "uqxtn"    0x2e214800 unary(Same, Wide) LOW_BHS { upper: VUqxtn2 } = "neon.uqxtn neon.scalar.uqxtn";
    VUqxtn2       "uqxtn2"   0x2e214800 update(Wide) HIGH;
    VSqxtun       "sqxtun"   0x2e212800 unary(Same, Wide) LOW_BHS { upper: VSqxtun2 } = "neon.sqxtun neon.scalar.sqxtun";
    VSqxtun2      "sqxtun2"  0x2e212800 update(Wide) HIGH;
    VAddhn        "addhn"    0x0e204000 binary(Wide, Wide) LOW { upper: VAddhn2 } = "neon.addhn";
    VAddhn2       "addhn2"   0x0e204000 accumulate(Wide) HIGH;
    VSubhn        "subhn"    0x0e206000 binary(Wide, Wide) LOW { upper: VSubhn2 } = "neon.subhn";
    VSubhn2       "subhn2"   0x0e206000 accumulate(Wide) HIGH;
    VRaddhn       "raddhn"   0x2e204000 binary(Wide, Wide) LOW { upper: VRaddhn2 } = "neon.raddhn";
    VRaddhn2      "raddhn2"  0x2e204000 accumulate(Wide) HIGH;
    VRsubhn       "rsubhn"   0x2e206000 binary(Wide, Wide) LOW { upper: VRsubhn2 } = "neon.rsubhn";
    VRsubhn2      "rsubhn2"  0x2e206000 accumulate(Wide) HIGH;

    VSdot         "sdot"     0x0e009400 accumulate(Quartered) WORDS +DOTPROD { by_lane: VSdotLane } = "neon.sdot";
    VUdot         "udot"     0x2e009400 accumulate(Quartered) WORDS +DOTPROD { by_lane: VUdotLane } = "neon.udot";
    VSdotLane     "sdot"     0x0f00e000 DOT_LANE WORDS +DOTPROD;
    VUdotLane     "udot"     0x2f00e000 DOT_LANE WORDS +DOTPROD;
    VUsdot        "usdot"    0x0e009c00 accumulate(Quartered) WORDS +I8MM { by_lane: VUsdotLane } = "neon.usdot";
    VUsdotLane    "usdot"    0x0f00f000 DOT_LANE WORDS +I8MM;
    VSudotLane    "sudot"    0x0f80f000 DOT_LANE WORDS +I8MM;
    VSmmla        "smmla"    0x4e80a400 accumulate(Quartered) ONLY_4S +I8MM = "neon.smmla";
    VUmmla        "ummla"    0x6e80a400 accumulate(Quartered) ONLY_4S +I8MM = "neon.ummla";
    VUsmmla       "usmmla"   0x4e80ac00 accumulate(Quartered) ONLY_4S +I8MM = "neon.usmmla";
}
