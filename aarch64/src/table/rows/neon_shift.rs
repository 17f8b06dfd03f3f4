//! NEON shifts by an immediate.

use super::neon::*;
use super::*;

/// The leading bit of the amount gives the size of the elements.
const MARKER: [u32; 4] = [1 << 19, 1 << 20, 1 << 21, 1 << 22];
const ALL: Arrangements = sized(MARKER);
const PLAIN: Arrangements = ALL.only(&[V8B, V16B, V4H, V8H, V2S, V4S, V2D, V1D, D]);
const LOW: Arrangements = ALL.only(&[V8B, V4H, V2S]);
const LOW_BHS: Arrangements = ALL.only(&[V8B, V4H, V2S, B, H, S]);
const HIGH: Arrangements = ALL.only(&[V16B, V8H, V4S]);
const LONG: Arrangements = widened(MARKER).only(&[V8H, V4S, V2D]);
const FLOATS: Arrangements = ALL
    .only(&[V2S, V4S, V2D, V1D, S, D])
    .and_with(Features::FP16, &[(V4H, MARKER[1]), (V8H, Q | MARKER[1]), (H, SCALAR | MARKER[1])]);

const LEFT: Spec = imm(Codec::BitIndex(1), bits(21, 16));
const RIGHT: Spec = imm(Codec::RightShift, bits(21, 16));

const fn shift(input: View, amount: Spec) -> Form {
    form("$0, $1, #$2", &[RD, RN.view(input), amount])
}

const fn shift_into(input: View, amount: Spec) -> Form {
    form("$0, $2, #$3", &[RD, TIED, RN.view(input), amount])
}

const fn shift_long(input: View) -> Form {
    shift(input, LEFT.view(input))
}

family! {
    needs [NEON] @NEON_ARITHMETIC;
    VShlImm      "shl"       0x0f005400 shift(Same, LEFT) PLAIN;
    VSshr        "sshr"      0x0f000400 shift(Same, RIGHT) PLAIN;
    VUshr        "ushr"      0x2f000400 shift(Same, RIGHT) PLAIN;
    VSrshr       "srshr"     0x0f002400 shift(Same, RIGHT) PLAIN;
    VUrshr       "urshr"     0x2f002400 shift(Same, RIGHT) PLAIN;
    VSsra        "ssra"      0x0f001400 shift_into(Same, RIGHT) PLAIN;
    VUsra        "usra"      0x2f001400 shift_into(Same, RIGHT) PLAIN;
    VSrsra       "srsra"     0x0f003400 shift_into(Same, RIGHT) PLAIN;
    VUrsra       "ursra"     0x2f003400 shift_into(Same, RIGHT) PLAIN;
    VSli         "sli"       0x2f005400 shift_into(Same, LEFT) PLAIN = "neon.vsli";
    VSri         "sri"       0x2f004400 shift_into(Same, RIGHT) PLAIN = "neon.vsri";
    VSqshlImm    "sqshl"     0x0f007400 shift(Same, LEFT) ALL;
    VUqshlImm    "uqshl"     0x2f007400 shift(Same, LEFT) ALL;
    VSqshluImm   "sqshlu"    0x2f006400 shift(Same, LEFT) ALL = "neon.sqshlu";
    VSshll       "sshll"     0x0f00a400 shift_long(Narrow) LONG { upper: VSshll2 };
    VSshll2      "sshll2"    0x4f00a400 shift_long(Halved) LONG;
    VUshll       "ushll"     0x2f00a400 shift_long(Narrow) LONG { upper: VUshll2 };
    VUshll2      "ushll2"    0x6f00a400 shift_long(Halved) LONG;
    VSxtl        "sxtl"      0x0f00a400 unary(Same, Narrow) LONG { upper: VSxtl2 };
    VSxtl2       "sxtl2"     0x4f00a400 unary(Same, Halved) LONG;
    VUxtl        "uxtl"      0x2f00a400 unary(Same, Narrow) LONG { upper: VUxtl2 };
    VUxtl2       "uxtl2"     0x6f00a400 unary(Same, Halved) LONG;
    VShrn        "shrn"      0x0f008400 shift(Wide, RIGHT) LOW { upper: VShrn2 };
    VShrn2       "shrn2"     0x0f008400 shift_into(Wide, RIGHT) HIGH;
    VRshrn       "rshrn"     0x0f008c00 shift(Wide, RIGHT) LOW { upper: VRshrn2 } = "neon.rshrn";
    VRshrn2      "rshrn2"    0x0f008c00 shift_into(Wide, RIGHT) HIGH;
    VSqshrn      "sqshrn"    0x0f009400 shift(Wide, RIGHT) LOW_BHS { upper: VSqshrn2 } = "neon.sqshrn";
    VSqshrn2     "sqshrn2"   0x0f009400 shift_into(Wide, RIGHT) HIGH;
    VUqshrn      "uqshrn"    0x2f009400 shift(Wide, RIGHT) LOW_BHS { upper: VUqshrn2 } = "neon.uqshrn";
    VUqshrn2     "uqshrn2"   0x2f009400 shift_into(Wide, RIGHT) HIGH;
    VSqrshrn     "sqrshrn"   0x0f009c00 shift(Wide, RIGHT) LOW_BHS { upper: VSqrshrn2 } = "neon.sqrshrn";
    VSqrshrn2    "sqrshrn2"  0x0f009c00 shift_into(Wide, RIGHT) HIGH;
    VUqrshrn     "uqrshrn"   0x2f009c00 shift(Wide, RIGHT) LOW_BHS { upper: VUqrshrn2 } = "neon.uqrshrn";
    VUqrshrn2    "uqrshrn2"  0x2f009c00 shift_into(Wide, RIGHT) HIGH;
    VSqshrun     "sqshrun"   0x2f008400 shift(Wide, RIGHT) LOW_BHS { upper: VSqshrun2 } = "neon.sqshrun";
    VSqshrun2    "sqshrun2"  0x2f008400 shift_into(Wide, RIGHT) HIGH;
    VSqrshrun    "sqrshrun"  0x2f008c00 shift(Wide, RIGHT) LOW_BHS { upper: VSqrshrun2 } = "neon.sqrshrun";
    VSqrshrun2   "sqrshrun2" 0x2f008c00 shift_into(Wide, RIGHT) HIGH;
    VScvtfFixed  "scvtf"     0x0f00e400 shift(Same, RIGHT) FLOATS = "neon.vcvtfxs2fp";
    VUcvtfFixed  "ucvtf"     0x2f00e400 shift(Same, RIGHT) FLOATS = "neon.vcvtfxu2fp";
    VFcvtzsFixed "fcvtzs"    0x0f00fc00 shift(Same, RIGHT) FLOATS @FLOAT_ARITHMETIC = "neon.vcvtfp2fxs";
    VFcvtzuFixed "fcvtzu"    0x2f00fc00 shift(Same, RIGHT) FLOATS @FLOAT_ARITHMETIC = "neon.vcvtfp2fxu";
}
