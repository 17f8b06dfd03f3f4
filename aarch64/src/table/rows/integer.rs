//! Integer arithmetic in general registers. The usual aliases have rows of their own.

use Arrangement::{W, X};
use View::{Fixed, Same};

use super::*;

/// A bitfield instruction has its width in two places.
const BITFIELD: Arrangements = Arrangements::new(&[(W, 0), (X, 1 << 31 | 1 << 22)]);
/// As `BITFIELD`, where the field runs to the top bit.
const TO_TOP: Arrangements = Arrangements::new(&[(W, 0), (X, 1 << 31 | 1 << 22 | 1 << 15)]);
const REVERSAL: Arrangements = Arrangements::new(&[(W, 0), (X, 1 << 31 | 1 << 10)]);

const IMM12: Spec = imm(Codec::Arithmetic, bits(22, 10));
const MASK: Spec = imm(Codec::Logical, bits(22, 10));
const SHIFT: Spec = imm(Codec::Shift { rotates: false }, bits(23, 22).then(15, 10));
const ROTATION: Spec = imm(Codec::Shift { rotates: true }, bits(23, 22).then(15, 10));
const EXTENDED: [Spec; 2] = [RM.view(View::Extended), imm(Codec::Extend, bits(15, 10))];
const IMMR: Spec = imm(Codec::BitIndex(1), bits(21, 16));
const IMMS: Spec = imm(Codec::BitIndex(1), bits(15, 10));
const EXTRACTED: [Spec; 2] = [IMMR, imm(Codec::ExtractWidth, bits(15, 10))];
const INSERTED: [Spec; 2] = [imm(Codec::InsertPosition, bits(21, 16)), imm(Codec::InsertWidth, bits(15, 10))];
const RAW: [Spec; 2] = [IMMR, IMMS];
const CHUNK: [Spec; 2] = [unsigned(20, 5), imm(Codec::BitIndex(16), bits(22, 21))];
const INVERSE: Spec = imm(Codec::InverseCondition, bits(15, 12));
const SP: Spec = RD.or_sp();

modifiers! {
    LO12 = ":lo12:" R_AARCH64_ADD_ABS_LO12_NC;
    TLSDESC_LO12 = ":tlsdesc_lo12:" R_AARCH64_TLSDESC_ADD_LO12;
    TPREL_HI12 = ":tprel_hi12:" R_AARCH64_TLSLE_ADD_TPREL_HI12;
    TPREL_LO12 = ":tprel_lo12_nc:" R_AARCH64_TLSLE_ADD_TPREL_LO12_NC;
    TPREL_SMALL = ":tprel_lo12:" R_AARCH64_TLSLE_ADD_TPREL_LO12;
    DTPREL_HI12 = ":dtprel_hi12:" R_AARCH64_TLSLD_ADD_DTPREL_HI12;
    DTPREL_LO12 = ":dtprel_lo12_nc:" R_AARCH64_TLSLD_ADD_DTPREL_LO12_NC;
    PAGE = "" R_AARCH64_ADR_PREL_PG_HI21;
    GOT_PAGE = ":got:" R_AARCH64_ADR_GOT_PAGE;
    TLSDESC_PAGE = ":tlsdesc:" R_AARCH64_TLSDESC_ADR_PAGE21;
    GOTTPREL_PAGE = ":gottprel:" R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21;
    NEAR = "" R_AARCH64_ADR_PREL_LO21;
    ABS_G3 = ":abs_g3:" R_AARCH64_MOVW_UABS_G3;
    ABS_G2_LAST = ":abs_g2:" R_AARCH64_MOVW_UABS_G2;
    ABS_G1_LAST = ":abs_g1:" R_AARCH64_MOVW_UABS_G1;
    ABS_G0_LAST = ":abs_g0:" R_AARCH64_MOVW_UABS_G0;
    ABS_G2 = ":abs_g2_nc:" R_AARCH64_MOVW_UABS_G2_NC;
    ABS_G1 = ":abs_g1_nc:" R_AARCH64_MOVW_UABS_G1_NC;
    ABS_G0 = ":abs_g0_nc:" R_AARCH64_MOVW_UABS_G0_NC;
}

const fn with_imm(result: Spec, input: Spec, immediate: Spec) -> Form {
    form("$0, $1, #$2", &[result, input, immediate])
}

const fn shifted(shift: Spec) -> Form {
    form("$0, $1, $2<, $3>", &[RD, RN, RM, shift])
}

const fn extended(result: Spec) -> Form {
    form("$0, $1, $2<, $3>", &[result, RN.or_sp()]).and(&EXTENDED)
}

const fn two_shifted(first: Spec, shift: Spec) -> Form {
    form("$0, $1<, $2>", &[first, RM, shift])
}

const fn test_imm(input: Spec, immediate: Spec) -> Form {
    form("$0, #$1", &[input, immediate]).with(SETS_FLAGS)
}

const fn conditional_compare(syntax: &'static str, second: Spec) -> Form {
    form(syntax, &[RN, second, NZCV, COND]).with(READS_FLAGS.union(SETS_FLAGS))
}

const fn field(place: [Spec; 2]) -> Form {
    form("$0, $1, #$2, #$3", &[RD, RN]).and(&place)
}

const fn merged_field(place: [Spec; 2]) -> Form {
    form("$0, $2, #$3, #$4", &[RD, TIED, RN]).and(&place)
}

const fn add_symbol(symbol: Spec) -> Form {
    form("$0, $1, $2", &[SP, RN.or_sp(), symbol])
}

const fn address(target: Spec) -> Form {
    form("$0, $1", &[RD, target])
}

const fn move_symbol(symbol: Spec) -> Form {
    form("$0, #$1", &[RD, symbol]).with(REMATERIALIZABLE)
}

const fn keep_symbol(symbol: Spec) -> Form {
    form("$0, #$2", &[RD, TIED, symbol])
}

const TEST_EXTENDED: Form = form("$0, $1<, $2>", &[RN.or_sp()]).and(&EXTENDED).with(SETS_FLAGS);
const MOVE: Form = form("$0, $1", &[RD, RM]);
const MOVE_SP: Form = form("$0, $1", &[SP, RN.or_sp()]);
const MOVE_WIDE: Form = form("$0, #$1<, lsl #$2>", &[RD]).and(&CHUNK).with(REMATERIALIZABLE);
const MOVE_KEEP: Form = form("$0, #$2<, lsl #$3>", &[RD, TIED]).and(&CHUNK);
const EXTRACT: Form = form("$0, $1, $2, #$3", &[RD, RN, RM, IMMS]);
const SELECT: Form = form("$0, $1, $2, $3", &[RD, RN, RM, COND]).with(READS_FLAGS);
const SET: Form = form("$0, $1", &[RD, INVERSE]).with(READS_FLAGS);
const ADJUST: Form = form("$0, $1, $2", &[RD, RN.also_at(16), INVERSE]).with(READS_FLAGS);
const COMPARE_IF: Form = conditional_compare("$0, $1, #$2, $3", RM);
const COMPARE_IMM_IF: Form = conditional_compare("$0, #$1, #$2, $3", unsigned(20, 16));
const LONG_ADD: Form = form("$0, $1, $2, $3", &[RD, RN.is(W), RM.is(W), RA]);
const LONG: Form = binary(Fixed(W), Fixed(W));
const FROM_W: Form = unary(Same, Fixed(W));
const LEFT: Spec = imm(Codec::LeftShift, bits(21, 10));
const NEARBY: Spec = imm(Codec::Displacement(1), bits(23, 5).then(30, 29));
const SIGNED_BYTE: Spec = imm(Codec::Signed(1), bits(17, 10));
const BYTE: Spec = unsigned(17, 10);

family! {
    needs [];
    AddImm         "add"     0x11000000 with_imm(SP, RN.or_sp(), IMM12) WX;
    AddShifted     "add"     0x0b000000 shifted(SHIFT) WX;
    AddExtended    "add"     0x0b200000 extended(SP) WX;
    AddsImm        "adds"    0x31000000 with_imm(RD, RN.or_sp(), IMM12) WX !SETS_FLAGS;
    AddsShifted    "adds"    0x2b000000 shifted(SHIFT) WX !SETS_FLAGS;
    AddsExtended   "adds"    0x2b200000 extended(RD) WX !SETS_FLAGS;
    SubImm         "sub"     0x51000000 with_imm(SP, RN.or_sp(), IMM12) WX;
    SubShifted     "sub"     0x4b000000 shifted(SHIFT) WX;
    SubExtended    "sub"     0x4b200000 extended(SP) WX;
    SubsImm        "subs"    0x71000000 with_imm(RD, RN.or_sp(), IMM12) WX !SETS_FLAGS;
    SubsShifted    "subs"    0x6b000000 shifted(SHIFT) WX !SETS_FLAGS;
    SubsExtended   "subs"    0x6b200000 extended(RD) WX !SETS_FLAGS;
    CmpImm         "cmp"     0x7100001f test_imm(RN.or_sp(), IMM12) WX;
    CmpShifted     "cmp"     0x6b00001f two_shifted(RN, SHIFT) WX !SETS_FLAGS;
    CmpExtended    "cmp"     0x6b20001f TEST_EXTENDED WX;
    CmnImm         "cmn"     0x3100001f test_imm(RN.or_sp(), IMM12) WX;
    CmnShifted     "cmn"     0x2b00001f two_shifted(RN, SHIFT) WX !SETS_FLAGS;
    CmnExtended    "cmn"     0x2b20001f TEST_EXTENDED WX;
    Neg            "neg"     0x4b0003e0 two_shifted(RD, SHIFT) WX;
    Negs           "negs"    0x6b0003e0 two_shifted(RD, SHIFT) WX !SETS_FLAGS;
    Adc            "adc"     0x1a000000 BINARY WX !READS_FLAGS;
    Sbc            "sbc"     0x5a000000 BINARY WX !READS_FLAGS;
    Adcs           "adcs"    0x3a000000 BINARY WX !READS_FLAGS !SETS_FLAGS;
    Sbcs           "sbcs"    0x7a000000 BINARY WX !READS_FLAGS !SETS_FLAGS;
    Ngc            "ngc"     0x5a0003e0 MOVE WX !READS_FLAGS;
    Ngcs           "ngcs"    0x7a0003e0 MOVE WX !READS_FLAGS !SETS_FLAGS;

    AndImm         "and"     0x12000000 with_imm(SP, RN, MASK) WX;
    OrrImm         "orr"     0x32000000 with_imm(SP, RN, MASK) WX;
    EorImm         "eor"     0x52000000 with_imm(SP, RN, MASK) WX;
    AndsImm        "ands"    0x72000000 with_imm(RD, RN, MASK) WX !SETS_FLAGS;
    TstImm         "tst"     0x7200001f test_imm(RN, MASK) WX;
    AndShifted     "and"     0x0a000000 shifted(ROTATION) WX;
    OrrShifted     "orr"     0x2a000000 shifted(ROTATION) WX;
    EorShifted     "eor"     0x4a000000 shifted(ROTATION) WX;
    BicShifted     "bic"     0x0a200000 shifted(ROTATION) WX;
    OrnShifted     "orn"     0x2a200000 shifted(ROTATION) WX;
    EonShifted     "eon"     0x4a200000 shifted(ROTATION) WX;
    AndsShifted    "ands"    0x6a000000 shifted(ROTATION) WX !SETS_FLAGS;
    BicsShifted    "bics"    0x6a200000 shifted(ROTATION) WX !SETS_FLAGS;
    TstShifted     "tst"     0x6a00001f two_shifted(RN, ROTATION) WX !SETS_FLAGS;
    Mvn            "mvn"     0x2a2003e0 two_shifted(RD, ROTATION) WX;

    Mov            "mov"     0x2a0003e0 MOVE WX;
    /// A move to or from `sp`.
    MovSp          "mov"     0x11000000 MOVE_SP WX;
    Movz           "movz"    0x52800000 MOVE_WIDE WX;
    Movn           "movn"    0x12800000 MOVE_WIDE WX;
    Movk           "movk"    0x72800000 MOVE_KEEP WX;

    LslImm         "lsl"     0x53000000 with_imm(RD, RN, LEFT) BITFIELD;
    LsrImm         "lsr"     0x53007c00 with_imm(RD, RN, IMMR) TO_TOP;
    AsrImm         "asr"     0x13007c00 with_imm(RD, RN, IMMR) TO_TOP;
    RorImm         "ror"     0x13800000 with_imm(RD, RN.also_at(16), IMMS) BITFIELD;
    Lsl            "lsl"     0x1ac02000 BINARY WX;
    Lsr            "lsr"     0x1ac02400 BINARY WX;
    Asr            "asr"     0x1ac02800 BINARY WX;
    Ror            "ror"     0x1ac02c00 BINARY WX;
    Extr           "extr"    0x13800000 EXTRACT BITFIELD;
    Ubfx           "ubfx"    0x53000000 field(EXTRACTED) BITFIELD;
    Sbfx           "sbfx"    0x13000000 field(EXTRACTED) BITFIELD;
    Ubfiz          "ubfiz"   0x53000000 field(INSERTED) BITFIELD;
    Sbfiz          "sbfiz"   0x13000000 field(INSERTED) BITFIELD;
    Bfxil          "bfxil"   0x33000000 merged_field(EXTRACTED) BITFIELD;
    Bfi            "bfi"     0x33000000 merged_field(INSERTED) BITFIELD;
    Ubfm           "ubfm"    0x53000000 field(RAW) BITFIELD;
    Sbfm           "sbfm"    0x13000000 field(RAW) BITFIELD;
    Bfm            "bfm"     0x33000000 merged_field(RAW) BITFIELD;
    Sxtb           "sxtb"    0x13001c00 FROM_W BITFIELD;
    Sxth           "sxth"    0x13003c00 FROM_W BITFIELD;
    Sxtw           "sxtw"    0x93407c00 FROM_W X_ONLY;
    Uxtb           "uxtb"    0x53001c00 UNARY W_ONLY;
    Uxth           "uxth"    0x53003c00 UNARY W_ONLY;
    Rbit           "rbit"    0x5ac00000 UNARY WX = "rbit";
    Rev16          "rev16"   0x5ac00400 UNARY WX;
    Clz            "clz"     0x5ac01000 UNARY WX;
    Cls            "cls"     0x5ac01400 UNARY WX = "cls";
    Rev            "rev"     0x5ac00800 UNARY REVERSAL;
    Rev32          "rev32"   0xdac00800 UNARY X_ONLY;

    Mul            "mul"     0x1b007c00 BINARY WX;
    Mneg           "mneg"    0x1b00fc00 BINARY WX;
    Udiv           "udiv"    0x1ac00800 BINARY WX = "udiv";
    Sdiv           "sdiv"    0x1ac00c00 BINARY WX = "sdiv";
    Madd           "madd"    0x1b000000 TERNARY WX;
    Msub           "msub"    0x1b008000 TERNARY WX;
    Smull          "smull"   0x9b207c00 LONG X_ONLY;
    Umull          "umull"   0x9ba07c00 LONG X_ONLY;
    Smnegl         "smnegl"  0x9b20fc00 LONG X_ONLY;
    Umnegl         "umnegl"  0x9ba0fc00 LONG X_ONLY;
    Smaddl         "smaddl"  0x9b200000 LONG_ADD X_ONLY;
    Umaddl         "umaddl"  0x9ba00000 LONG_ADD X_ONLY;
    Smsubl         "smsubl"  0x9b208000 LONG_ADD X_ONLY;
    Umsubl         "umsubl"  0x9ba08000 LONG_ADD X_ONLY;
    Smulh          "smulh"   0x9b407c00 BINARY X_ONLY;
    Umulh          "umulh"   0x9bc07c00 BINARY X_ONLY;

    Csel           "csel"    0x1a800000 SELECT WX;
    Csinc          "csinc"   0x1a800400 SELECT WX;
    Csinv          "csinv"   0x5a800000 SELECT WX;
    Csneg          "csneg"   0x5a800400 SELECT WX;
    Cset           "cset"    0x1a9f07e0 SET WX;
    Csetm          "csetm"   0x5a9f03e0 SET WX;
    Cinc           "cinc"    0x1a800400 ADJUST WX;
    Cinv           "cinv"    0x5a800000 ADJUST WX;
    Cneg           "cneg"    0x5a800400 ADJUST WX;
    Ccmp           "ccmp"    0x7a400000 COMPARE_IF WX;
    Ccmn           "ccmn"    0x3a400000 COMPARE_IF WX;
    CcmpImm        "ccmp"    0x7a400800 COMPARE_IMM_IF WX;
    CcmnImm        "ccmn"    0x3a400800 COMPARE_IMM_IF WX;

    Adr            "adr"     0x10000000 address(NEARBY) X_ONLY;
    AdrSymbol      "adr"     0x10000000 address(NEAR) X_ONLY !REMATERIALIZABLE;
    Adrp           "adrp"    0x90000000 address(PAGE) X_ONLY !REMATERIALIZABLE;
    AdrpGot        "adrp"    0x90000000 address(GOT_PAGE) X_ONLY !REMATERIALIZABLE;
    AdrpTlsDesc    "adrp"    0x90000000 address(TLSDESC_PAGE) X_ONLY !REMATERIALIZABLE;
    AdrpGotTprel   "adrp"    0x90000000 address(GOTTPREL_PAGE) X_ONLY !REMATERIALIZABLE;
    AddLo12        "add"     0x91000000 add_symbol(LO12) X_ONLY;
    AddTlsDescLo12 "add"     0x91000000 add_symbol(TLSDESC_LO12) X_ONLY;
    AddTprelHi12   "add"     0x91400000 add_symbol(TPREL_HI12) X_ONLY;
    AddTprelLo12   "add"     0x91000000 add_symbol(TPREL_LO12) X_ONLY;
    AddTprelSmall  "add"     0x91000000 add_symbol(TPREL_SMALL) X_ONLY;
    AddDtprelHi12  "add"     0x91400000 add_symbol(DTPREL_HI12) X_ONLY;
    AddDtprelLo12  "add"     0x91000000 add_symbol(DTPREL_LO12) X_ONLY;
    MovzG3         "movz"    0xd2e00000 move_symbol(ABS_G3) X_ONLY;
    MovzG2         "movz"    0xd2c00000 move_symbol(ABS_G2_LAST) X_ONLY;
    MovzG1         "movz"    0xd2a00000 move_symbol(ABS_G1_LAST) X_ONLY;
    MovzG0         "movz"    0xd2800000 move_symbol(ABS_G0_LAST) X_ONLY;
    MovkG2         "movk"    0xf2c00000 keep_symbol(ABS_G2) X_ONLY;
    MovkG1         "movk"    0xf2a00000 keep_symbol(ABS_G1) X_ONLY;
    MovkG0         "movk"    0xf2800000 keep_symbol(ABS_G0) X_ONLY;

    Crc32b         "crc32b"  0x1ac04000 BINARY W_ONLY +CRC = "crc32b";
    Crc32h         "crc32h"  0x1ac04400 BINARY W_ONLY +CRC = "crc32h";
    Crc32w         "crc32w"  0x1ac04800 BINARY W_ONLY +CRC = "crc32w";
    Crc32cb        "crc32cb" 0x1ac05000 BINARY W_ONLY +CRC = "crc32cb";
    Crc32ch        "crc32ch" 0x1ac05400 BINARY W_ONLY +CRC = "crc32ch";
    Crc32cw        "crc32cw" 0x1ac05800 BINARY W_ONLY +CRC = "crc32cw";
    Crc32x         "crc32x"  0x9ac04c00 binary(Same, Fixed(X)) W_ONLY +CRC = "crc32x";
    Crc32cx        "crc32cx" 0x9ac05c00 binary(Same, Fixed(X)) W_ONLY +CRC = "crc32cx";
    Abs            "abs"     0x5ac02000 UNARY WX +CSSC;
    Cnt            "cnt"     0x5ac01c00 UNARY WX +CSSC;
    Ctz            "ctz"     0x5ac01800 UNARY WX +CSSC;
    Smax           "smax"    0x1ac06000 BINARY WX +CSSC;
    Smin           "smin"    0x1ac06800 BINARY WX +CSSC;
    Umax           "umax"    0x1ac06400 BINARY WX +CSSC;
    Umin           "umin"    0x1ac06c00 BINARY WX +CSSC;
    SmaxImm        "smax"    0x11c00000 with_imm(RD, RN, SIGNED_BYTE) WX +CSSC;
    SminImm        "smin"    0x11c80000 with_imm(RD, RN, SIGNED_BYTE) WX +CSSC;
    UmaxImm        "umax"    0x11c40000 with_imm(RD, RN, BYTE) WX +CSSC;
    UminImm        "umin"    0x11cc0000 with_imm(RD, RN, BYTE) WX +CSSC;
}
