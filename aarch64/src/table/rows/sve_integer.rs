//! SVE integer arithmetic, comparisons and reductions.

use super::sve::*;
use super::*;

const BYTE_OR_MORE: Spec = imm(Codec::ShiftedByte { signed: false }, bits(13, 5));
const SIGNED_BYTE: Spec = imm(Codec::Signed(1), bits(12, 5));
const BYTE: Spec = unsigned(12, 5);
const MASK: Spec = imm(Codec::Logical, bits(17, 5));
const SIGNED_5: Spec = imm(Codec::Signed(1), bits(20, 16));
const UNSIGNED_7: Spec = unsigned(20, 14);
const FIRST_5: Spec = imm(Codec::Signed(1), bits(9, 5));
const FIRST: Spec = RN.view(General);
const STEP: Spec = RM.view(General);
const SCALE: Spec = unsigned(11, 10);

const fn with_imm(immediate: Spec) -> Form {
    destructive("$0, $1, #$2", &[immediate])
}

const fn compare_imm(immediate: Spec) -> Form {
    form("$0, $1/z, $2, #$3", &[PD, PG, RN, immediate]).with(SETS_FLAGS).having(ZEROES_INACTIVE)
}

const fn series(syntax: &'static str, first: Spec, step: Spec) -> Form {
    form(syntax, &[RD, first, step])
}

const fn addresses(syntax: &'static str) -> Form {
    form(syntax, &[RD, RN, RM, SCALE])
}

const BITWISE: Form = form("$0, $1, $2", &[RD.view(Bits), RN.view(Bits), RM.view(Bits)]);
const PREDICATED_WIDE: Form = destructive("$0, $2/m, $1, $3", &[PG, RN.is(ZD)]);
const MULTIPLY_OVER: Form = destructive("$0, $2/m, $3, $4", &[PG, RM, RN]);
const COMPARE_WIDE: Form = form("$0, $1/z, $2, $3", &[PD, PG, RN, RM.is(ZD)]).with(SETS_FLAGS).having(ZEROES_INACTIVE);

family! {
    needs [SVE] @GOVERNED_PER_LANE;
    ZAdd         "add"    0x04200000 BINARY BHSD;
    ZSub         "sub"    0x04200400 BINARY BHSD;
    ZSqadd       "sqadd"  0x04201000 BINARY BHSD = "sve.sqadd.x";
    ZUqadd       "uqadd"  0x04201400 BINARY BHSD = "sve.uqadd.x";
    ZSqsub       "sqsub"  0x04201800 BINARY BHSD = "sve.sqsub.x";
    ZUqsub       "uqsub"  0x04201c00 BINARY BHSD = "sve.uqsub.x";
    ZAnd         "and"    0x04203000 BITWISE BITS;
    ZOrr         "orr"    0x04603000 BITWISE BITS;
    ZEor         "eor"    0x04a03000 BITWISE BITS;
    ZBic         "bic"    0x04e03000 BITWISE BITS;
    ZAddImm      "add"    0x2520c000 with_imm(BYTE_OR_MORE) BHSD;
    ZSubImm      "sub"    0x2521c000 with_imm(BYTE_OR_MORE) BHSD;
    ZSubrImm     "subr"   0x2523c000 with_imm(BYTE_OR_MORE) BHSD;
    ZSqaddImm    "sqadd"  0x2524c000 with_imm(BYTE_OR_MORE) BHSD;
    ZUqaddImm    "uqadd"  0x2525c000 with_imm(BYTE_OR_MORE) BHSD;
    ZSqsubImm    "sqsub"  0x2526c000 with_imm(BYTE_OR_MORE) BHSD;
    ZUqsubImm    "uqsub"  0x2527c000 with_imm(BYTE_OR_MORE) BHSD;
    ZMulImm      "mul"    0x2530c000 with_imm(SIGNED_BYTE) BHSD;
    ZSmaxImm     "smax"   0x2528c000 with_imm(SIGNED_BYTE) BHSD;
    ZSminImm     "smin"   0x252ac000 with_imm(SIGNED_BYTE) BHSD;
    ZUmaxImm     "umax"   0x2529c000 with_imm(BYTE) BHSD;
    ZUminImm     "umin"   0x252bc000 with_imm(BYTE) BHSD;
    ZAndImm      "and"    0x05800000 with_imm(MASK) BITS;
    ZOrrImm      "orr"    0x05000000 with_imm(MASK) BITS;
    ZEorImm      "eor"    0x05400000 with_imm(MASK) BITS;
    ZAddPred     "add"    0x04000000 PREDICATED BHSD = "sve.add";
    ZSubPred     "sub"    0x04010000 PREDICATED BHSD = "sve.sub";
    ZSubrPred    "subr"   0x04030000 PREDICATED BHSD = "sve.subr";
    ZMulPred     "mul"    0x04100000 PREDICATED BHSD = "sve.mul";
    ZAndPred     "and"    0x041a0000 PREDICATED BHSD = "sve.and";
    ZOrrPred     "orr"    0x04180000 PREDICATED BHSD = "sve.orr";
    ZEorPred     "eor"    0x04190000 PREDICATED BHSD = "sve.eor";
    ZBicPred     "bic"    0x041b0000 PREDICATED BHSD = "sve.bic";
    ZSmaxPred    "smax"   0x04080000 PREDICATED BHSD = "sve.smax";
    ZUmaxPred    "umax"   0x04090000 PREDICATED BHSD = "sve.umax";
    ZSminPred    "smin"   0x040a0000 PREDICATED BHSD = "sve.smin";
    ZUminPred    "umin"   0x040b0000 PREDICATED BHSD = "sve.umin";
    ZSabdPred    "sabd"   0x040c0000 PREDICATED BHSD = "sve.sabd";
    ZUabdPred    "uabd"   0x040d0000 PREDICATED BHSD = "sve.uabd";
    ZSmulhPred   "smulh"  0x04120000 PREDICATED BHSD = "sve.smulh";
    ZUmulhPred   "umulh"  0x04130000 PREDICATED BHSD = "sve.umulh";
    ZSdivPred    "sdiv"   0x04140000 PREDICATED SD = "sve.sdiv";
    ZUdivPred    "udiv"   0x04150000 PREDICATED SD = "sve.udiv";
    ZSdivrPred   "sdivr"  0x04160000 PREDICATED SD = "sve.sdivr";
    ZUdivrPred   "udivr"  0x04170000 PREDICATED SD = "sve.udivr";
    ZMlaPred     "mla"    0x04004000 MULTIPLY_ADD BHSD = "sve.mla";
    ZMlsPred     "mls"    0x04006000 MULTIPLY_ADD BHSD = "sve.mls";
    ZMadPred     "mad"    0x0400c000 MULTIPLY_OVER BHSD = "sve.mad";
    ZMsbPred     "msb"    0x0400e000 MULTIPLY_OVER BHSD = "sve.msb";
    ZAbsPred     "abs"    0x0416a000 merging(Same) BHSD = "sve.abs";
    ZNegPred     "neg"    0x0417a000 merging(Same) BHSD = "sve.neg";
    ZNotPred     "not"    0x041ea000 merging(Same) BHSD = "sve.not";
    ZCnotPred    "cnot"   0x041ba000 merging(Same) BHSD = "sve.cnot";
    ZClsPred     "cls"    0x0418a000 merging(Same) BHSD = "sve.cls";
    ZClzPred     "clz"    0x0419a000 merging(Same) BHSD = "sve.clz";
    ZCntPred     "cnt"    0x041aa000 merging(Same) BHSD = "sve.cnt";
    ZRbitPred    "rbit"   0x05278000 merging(Same) BHSD = "sve.rbit";
    ZRevbPred    "revb"   0x05248000 merging(Same) HSD = "sve.revb";
    ZSxtbPred    "sxtb"   0x0410a000 merging(Same) HSD = "sve.sxtb";
    ZUxtbPred    "uxtb"   0x0411a000 merging(Same) HSD = "sve.uxtb";
    ZRevhPred    "revh"   0x05258000 merging(Same) SD = "sve.revh";
    ZSxthPred    "sxth"   0x0412a000 merging(Same) SD = "sve.sxth";
    ZUxthPred    "uxth"   0x0413a000 merging(Same) SD = "sve.uxth";
    ZRevwPred    "revw"   0x05e68000 merging(Same) ONLY_D = "sve.revw";
    ZSxtwPred    "sxtw"   0x04d4a000 merging(Same) ONLY_D = "sve.sxtw";
    ZUxtwPred    "uxtw"   0x04d5a000 merging(Same) ONLY_D = "sve.uxtw";

    ZLslImm      "lsl"    0x04209c00 shift(Same, LEFT) SHIFTS;
    ZLsrImm      "lsr"    0x04209400 shift(Same, RIGHT) SHIFTS;
    ZAsrImm      "asr"    0x04209000 shift(Same, RIGHT) SHIFTS;
    ZLslWide     "lsl"    0x04208c00 binary(Same, Fixed(ZD)) BHS;
    ZLsrWide     "lsr"    0x04208400 binary(Same, Fixed(ZD)) BHS;
    ZAsrWide     "asr"    0x04208000 binary(Same, Fixed(ZD)) BHS;
    ZLslPred     "lsl"    0x04138000 PREDICATED BHSD = "sve.lsl";
    ZLsrPred     "lsr"    0x04118000 PREDICATED BHSD = "sve.lsr";
    ZAsrPred     "asr"    0x04108000 PREDICATED BHSD = "sve.asr";
    ZLslrPred    "lslr"   0x04178000 PREDICATED BHSD;
    ZLsrrPred    "lsrr"   0x04158000 PREDICATED BHSD;
    ZAsrrPred    "asrr"   0x04148000 PREDICATED BHSD;
    ZLslPredWide "lsl"    0x041b8000 PREDICATED_WIDE BHS = "sve.lsl.wide";
    ZLsrPredWide "lsr"    0x04198000 PREDICATED_WIDE BHS = "sve.lsr.wide";
    ZAsrPredWide "asr"    0x04188000 PREDICATED_WIDE BHS = "sve.asr.wide";
    ZLslPredImm  "lsl"    0x04038000 predicated_imm(PREDICATED_LEFT) PREDICATED_SHIFTS;
    ZLsrPredImm  "lsr"    0x04018000 predicated_imm(PREDICATED_RIGHT) PREDICATED_SHIFTS;
    ZAsrPredImm  "asr"    0x04008000 predicated_imm(PREDICATED_RIGHT) PREDICATED_SHIFTS;
    ZAsrdPredImm "asrd"   0x04048000 predicated_imm(PREDICATED_RIGHT) PREDICATED_SHIFTS = "sve.asrd";

    ZCmpeq       "cmpeq"  0x2400a000 COMPARE BHSD !SETS_FLAGS = "sve.cmpeq";
    ZCmpne       "cmpne"  0x2400a010 COMPARE BHSD !SETS_FLAGS = "sve.cmpne";
    ZCmpge       "cmpge"  0x24008000 COMPARE BHSD !SETS_FLAGS = "sve.cmpge";
    ZCmpgt       "cmpgt"  0x24008010 COMPARE BHSD !SETS_FLAGS = "sve.cmpgt";
    ZCmphi       "cmphi"  0x24000010 COMPARE BHSD !SETS_FLAGS = "sve.cmphi";
    ZCmphs       "cmphs"  0x24000000 COMPARE BHSD !SETS_FLAGS = "sve.cmphs";
    ZCmple       "cmple"  0x24008000 COMPARE_SWAPPED BHSD !SETS_FLAGS;
    ZCmplt       "cmplt"  0x24008010 COMPARE_SWAPPED BHSD !SETS_FLAGS;
    ZCmplo       "cmplo"  0x24000010 COMPARE_SWAPPED BHSD !SETS_FLAGS;
    ZCmpls       "cmpls"  0x24000000 COMPARE_SWAPPED BHSD !SETS_FLAGS;
    ZCmpeqImm    "cmpeq"  0x25008000 compare_imm(SIGNED_5) BHSD;
    ZCmpneImm    "cmpne"  0x25008010 compare_imm(SIGNED_5) BHSD;
    ZCmpgeImm    "cmpge"  0x25000000 compare_imm(SIGNED_5) BHSD;
    ZCmpgtImm    "cmpgt"  0x25000010 compare_imm(SIGNED_5) BHSD;
    ZCmpleImm    "cmple"  0x25002010 compare_imm(SIGNED_5) BHSD;
    ZCmpltImm    "cmplt"  0x25002000 compare_imm(SIGNED_5) BHSD;
    ZCmphiImm    "cmphi"  0x24200010 compare_imm(UNSIGNED_7) BHSD;
    ZCmphsImm    "cmphs"  0x24200000 compare_imm(UNSIGNED_7) BHSD;
    ZCmploImm    "cmplo"  0x24202000 compare_imm(UNSIGNED_7) BHSD;
    ZCmplsImm    "cmpls"  0x24202010 compare_imm(UNSIGNED_7) BHSD;
    ZCmpeqWide   "cmpeq"  0x24002000 COMPARE_WIDE BHS = "sve.cmpeq.wide";
    ZCmpneWide   "cmpne"  0x24002010 COMPARE_WIDE BHS = "sve.cmpne.wide";
    ZCmpgeWide   "cmpge"  0x24004000 COMPARE_WIDE BHS = "sve.cmpge.wide";
    ZCmpgtWide   "cmpgt"  0x24004010 COMPARE_WIDE BHS = "sve.cmpgt.wide";
    ZCmpleWide   "cmple"  0x24006010 COMPARE_WIDE BHS = "sve.cmple.wide";
    ZCmpltWide   "cmplt"  0x24006000 COMPARE_WIDE BHS = "sve.cmplt.wide";
    ZCmphiWide   "cmphi"  0x2400c010 COMPARE_WIDE BHS = "sve.cmphi.wide";
    ZCmphsWide   "cmphs"  0x2400c000 COMPARE_WIDE BHS = "sve.cmphs.wide";
    ZCmploWide   "cmplo"  0x2400e000 COMPARE_WIDE BHS = "sve.cmplo.wide";
    ZCmplsWide   "cmpls"  0x2400e010 COMPARE_WIDE BHS = "sve.cmpls.wide";

    ZSaddv       "saddv"  0x04002000 reduction(Fixed(Arrangement::D)) BHS = "sve.saddv";
    ZUaddv       "uaddv"  0x04012000 reduction(Fixed(Arrangement::D)) BHSD = "sve.uaddv sve.saddv";
    ZSmaxv       "smaxv"  0x04082000 reduction(Element) BHSD = "sve.smaxv";
    ZUmaxv       "umaxv"  0x04092000 reduction(Element) BHSD = "sve.umaxv";
    ZSminv       "sminv"  0x040a2000 reduction(Element) BHSD = "sve.sminv";
    ZUminv       "uminv"  0x040b2000 reduction(Element) BHSD = "sve.uminv";
    ZAndv        "andv"   0x041a2000 reduction(Element) BHSD = "sve.andv";
    ZOrv         "orv"    0x04182000 reduction(Element) BHSD = "sve.orv";
    ZEorv        "eorv"   0x04192000 reduction(Element) BHSD = "sve.eorv";

    ZIndexImmImm "index"  0x04204000 series("$0, #$1, #$2", FIRST_5, SIGNED_5) BHSD !REMATERIALIZABLE = "sve.index";
    ZIndexRegImm "index"  0x04204400 series("$0, $1, #$2", FIRST, SIGNED_5) BHSD = "sve.index";
    ZIndexImmReg "index"  0x04204800 series("$0, #$1, $2", FIRST_5, STEP) BHSD = "sve.index";
    ZIndex       "index"  0x04204c00 series("$0, $1, $2", FIRST, STEP) BHSD = "sve.index";
    ZAdr         "adr"    0x0420a000 addresses("$0, [$1, $2<, lsl #$3>]") SD;
    ZAdrSxtw     "adr"    0x0420a000 addresses("$0, [$1, $2, sxtw< #$3>]") ONLY_D;
    ZAdrUxtw     "adr"    0x0460a000 addresses("$0, [$1, $2, uxtw< #$3>]") ONLY_D;

    ZSdot        "sdot"   0x44000000 accumulating(Quartered) SD = "sve.sdot";
    ZUdot        "udot"   0x44000400 accumulating(Quartered) SD = "sve.udot";
    ZSdotLane    "sdot"   0x44200000 accumulate_lane(DOT_LANE) SD = "sve.sdot.lane";
    ZUdotLane    "udot"   0x44200400 accumulate_lane(DOT_LANE) SD = "sve.udot.lane";
    ZUsdot       "usdot"  0x44807800 accumulating(Quartered) ONLY_S +I8MM = "sve.usdot";
    ZSmmla       "smmla"  0x45009800 accumulating(Quartered) ONLY_S +I8MM = "sve.smmla";
    ZUmmla       "ummla"  0x45c09800 accumulating(Quartered) ONLY_S +I8MM = "sve.ummla";
    ZUsmmla      "usmmla" 0x45809800 accumulating(Quartered) ONLY_S +I8MM = "sve.usmmla";
    ZUsdotLane   "usdot"  0x44a01800 accumulate_lane(DOT_LANE) ONLY_S +I8MM = "sve.usdot.lane";
    ZSudotLane   "sudot"  0x44a01c00 accumulate_lane(DOT_LANE) ONLY_S +I8MM = "sve.sudot.lane";
}
