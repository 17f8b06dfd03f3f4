//! Scalar floating point. A conversion to or from a general register has the arrangement of its floating-point side,
//! and names the other in its own name.

use Arrangement::{D, H, S, W, X};
use View::{Fixed, Same};

use super::*;

const SD: Arrangements = Arrangements::new(&[(S, 0), (D, 1 << 22)]);
const HSD: Arrangements = SD.and_with(Features::FP16, &[(H, 3 << 22)]);
const D_ONLY: Arrangements = SD.only(&[D]);
const H_ONLY: Arrangements = Arrangements::new(&[(H, 0)]);
/// Converting between precisions needs no half-precision arithmetic.
const TARGETS: Arrangements = Arrangements::new(&[(S, 0), (D, 1 << 15), (H, 3 << 15)]);
const TO_SD: Arrangements = TARGETS.only(&[S, D]);
const TO_HD: Arrangements = TARGETS.only(&[H, D]);
const TO_HS: Arrangements = TARGETS.only(&[H, S]);
/// The general register decides the size of a move.
const MOVES: Arrangements =
    Arrangements::new(&[(S, 0), (D, 1 << 31 | 1 << 22)]).and_with(Features::FP16, &[(H, 3 << 22)]);

const fn to(general: Arrangement) -> Form {
    unary(Fixed(general), Same)
}

const fn from(source: Arrangement) -> Form {
    unary(Same, Fixed(source))
}

const fn fixed_point(conversion: Form, general: Arrangement) -> Form {
    conversion.and(&[imm(Codec::RightShift, bits(15, 10)).is(general)]).written("$0, $1, #$2")
}

const CONSTANT: Form = form("$0, #$1", &[RD, imm(Codec::Float, bits(20, 13))]).with(REMATERIALIZABLE);
const COMPARE: Form = form("$0, $1", &[RN, RM]).with(SETS_FLAGS);
const COMPARE_ZERO: Form = form("$0, #0.0", &[RN]).with(SETS_FLAGS);
const COMPARE_IF: Form = form("$0, $1, #$2, $3", &[RN, RM, NZCV, COND]).with(READS_FLAGS.union(SETS_FLAGS));
const SELECT: Form = form("$0, $1, $2, $3", &[RD, RN, RM, COND]).with(READS_FLAGS);
const TO_GENERAL: Form = unary(View::General, Same);
const FROM_GENERAL: Form = unary(Same, View::General);
const FROM_TOP: Form = form("$0, $1[1]", &[RD.is(X), RN.style(Style::Lane)]);
const TO_TOP: Form = form("$0[1], $2", &[RD.style(Style::Lane), TIED.style(Style::Lane), RN.is(X)]);

family! {
    needs [FP] @FLOAT_ARITHMETIC;
    Fadd            "fadd"     0x1e202800 BINARY HSD;
    Fsub            "fsub"     0x1e203800 BINARY HSD;
    Fmul            "fmul"     0x1e200800 BINARY HSD;
    Fdiv            "fdiv"     0x1e201800 BINARY HSD;
    Fnmul           "fnmul"    0x1e208800 BINARY HSD;
    Fmax            "fmax"     0x1e204800 BINARY HSD = "neon.fmax";
    Fmin            "fmin"     0x1e205800 BINARY HSD = "neon.fmin";
    Fmaxnm          "fmaxnm"   0x1e206800 BINARY HSD = "neon.fmaxnm";
    Fminnm          "fminnm"   0x1e207800 BINARY HSD = "neon.fminnm";
    Fmadd           "fmadd"    0x1f000000 TERNARY HSD;
    Fmsub           "fmsub"    0x1f008000 TERNARY HSD;
    Fnmadd          "fnmadd"   0x1f200000 TERNARY HSD;
    Fnmsub          "fnmsub"   0x1f208000 TERNARY HSD;
    Fmov            "fmov"     0x1e204000 UNARY HSD;
    Fabs            "fabs"     0x1e20c000 UNARY HSD;
    Fneg            "fneg"     0x1e214000 UNARY HSD;
    Fsqrt           "fsqrt"    0x1e21c000 UNARY HSD;
    Frintn          "frintn"   0x1e244000 UNARY HSD = "neon.frintn";
    Frintp          "frintp"   0x1e24c000 UNARY HSD;
    Frintm          "frintm"   0x1e254000 UNARY HSD;
    Frintz          "frintz"   0x1e25c000 UNARY HSD;
    Frinta          "frinta"   0x1e264000 UNARY HSD;
    Frintx          "frintx"   0x1e274000 UNARY HSD;
    Frinti          "frinti"   0x1e27c000 UNARY HSD;
    Frint32z        "frint32z" 0x1e284000 UNARY SD +FRINT = "frint32z neon.frint32z";
    Frint32x        "frint32x" 0x1e28c000 UNARY SD +FRINT = "frint32x neon.frint32x";
    Frint64z        "frint64z" 0x1e294000 UNARY SD +FRINT = "frint64z neon.frint64z";
    Frint64x        "frint64x" 0x1e29c000 UNARY SD +FRINT = "frint64x neon.frint64x";
    FmovImm         "fmov"     0x1e201000 CONSTANT HSD;
    Fcmp            "fcmp"     0x1e202000 COMPARE HSD;
    Fcmpe           "fcmpe"    0x1e202010 COMPARE HSD;
    FcmpZero        "fcmp"     0x1e202008 COMPARE_ZERO HSD;
    FcmpeZero       "fcmpe"    0x1e202018 COMPARE_ZERO HSD;
    Fccmp           "fccmp"    0x1e200400 COMPARE_IF HSD;
    Fccmpe          "fccmpe"   0x1e200410 COMPARE_IF HSD;
    Fcsel           "fcsel"    0x1e200c00 SELECT HSD;

    FmovToGeneral   "fmov"     0x1e260000 TO_GENERAL MOVES;
    FmovFromGeneral "fmov"     0x1e270000 FROM_GENERAL MOVES;
    FmovFromTop     "fmov"     0x9eee0000 FROM_TOP D_ONLY;
    FmovToTop       "fmov"     0x9eef0000 TO_TOP D_ONLY;
    FcvtFromH       "fcvt"     0x1ee24000 from(H) TO_SD;
    FcvtFromS       "fcvt"     0x1e224000 from(S) TO_HD;
    FcvtFromD       "fcvt"     0x1e624000 from(D) TO_HS;
    Bfcvt           "bfcvt"    0x1e634000 from(S) H_ONLY +BF16 = "neon.bfcvt";
    ScvtfW          "scvtf"    0x1e220000 from(W) HSD;
    UcvtfW          "ucvtf"    0x1e230000 from(W) HSD;
    FcvtzsW         "fcvtzs"   0x1e380000 to(W) HSD = "neon.fcvtzs";
    FcvtzuW         "fcvtzu"   0x1e390000 to(W) HSD = "neon.fcvtzu";
    FcvtnsW         "fcvtns"   0x1e200000 to(W) HSD = "neon.fcvtns";
    FcvtnuW         "fcvtnu"   0x1e210000 to(W) HSD = "neon.fcvtnu";
    FcvtpsW         "fcvtps"   0x1e280000 to(W) HSD = "neon.fcvtps";
    FcvtpuW         "fcvtpu"   0x1e290000 to(W) HSD = "neon.fcvtpu";
    FcvtmsW         "fcvtms"   0x1e300000 to(W) HSD = "neon.fcvtms";
    FcvtmuW         "fcvtmu"   0x1e310000 to(W) HSD = "neon.fcvtmu";
    FcvtasW         "fcvtas"   0x1e240000 to(W) HSD = "neon.fcvtas";
    FcvtauW         "fcvtau"   0x1e250000 to(W) HSD = "neon.fcvtau";
    ScvtfFixedW     "scvtf"    0x1e028000 fixed_point(from(W), W) HSD = "neon.vcvtfxs2fp";
    UcvtfFixedW     "ucvtf"    0x1e038000 fixed_point(from(W), W) HSD = "neon.vcvtfxu2fp";
    FcvtzsFixedW    "fcvtzs"   0x1e188000 fixed_point(to(W), W) HSD = "neon.vcvtfp2fxs";
    FcvtzuFixedW    "fcvtzu"   0x1e198000 fixed_point(to(W), W) HSD = "neon.vcvtfp2fxu";
    ScvtfX          "scvtf"    0x9e220000 from(X) HSD;
    UcvtfX          "ucvtf"    0x9e230000 from(X) HSD;
    FcvtzsX         "fcvtzs"   0x9e380000 to(X) HSD = "neon.fcvtzs";
    FcvtzuX         "fcvtzu"   0x9e390000 to(X) HSD = "neon.fcvtzu";
    FcvtnsX         "fcvtns"   0x9e200000 to(X) HSD = "neon.fcvtns";
    FcvtnuX         "fcvtnu"   0x9e210000 to(X) HSD = "neon.fcvtnu";
    FcvtpsX         "fcvtps"   0x9e280000 to(X) HSD = "neon.fcvtps";
    FcvtpuX         "fcvtpu"   0x9e290000 to(X) HSD = "neon.fcvtpu";
    FcvtmsX         "fcvtms"   0x9e300000 to(X) HSD = "neon.fcvtms";
    FcvtmuX         "fcvtmu"   0x9e310000 to(X) HSD = "neon.fcvtmu";
    FcvtasX         "fcvtas"   0x9e240000 to(X) HSD = "neon.fcvtas";
    FcvtauX         "fcvtau"   0x9e250000 to(X) HSD = "neon.fcvtau";
    ScvtfFixedX     "scvtf"    0x9e020000 fixed_point(from(X), X) HSD = "neon.vcvtfxs2fp";
    UcvtfFixedX     "ucvtf"    0x9e030000 fixed_point(from(X), X) HSD = "neon.vcvtfxu2fp";
    FcvtzsFixedX    "fcvtzs"   0x9e180000 fixed_point(to(X), X) HSD = "neon.vcvtfp2fxs";
    FcvtzuFixedX    "fcvtzu"   0x9e190000 fixed_point(to(X), X) HSD = "neon.vcvtfp2fxu";
    Fjcvtzs         "fjcvtzs"  0x1e3e0000 to(W) D_ONLY +JSCONV !SETS_FLAGS = "fjcvtzs";
}
