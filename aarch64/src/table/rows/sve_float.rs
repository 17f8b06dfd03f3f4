//! SVE floating point, complex numbers included.

use super::sve::*;
use super::*;

// A conversion has the arrangement of its result, and a bit pattern for each pair of sizes.
const fn sizes(opc: u32, opc2: u32) -> u32 {
    opc << 22 | opc2 << 17
}

const SAME_SIZE: Arrangements = Arrangements::new(&[(ZH, sizes(1, 1)), (ZS, sizes(2, 2)), (ZD, sizes(3, 3))]);
const FROM_WORDS: Arrangements = Arrangements::new(&[(ZH, sizes(1, 2)), (ZD, sizes(3, 0))]);
const FROM_DOUBLEWORDS: Arrangements = Arrangements::new(&[(ZH, sizes(1, 3)), (ZS, sizes(3, 2))]);
const HALVES_TO_INTEGERS: Arrangements = Arrangements::new(&[(ZS, sizes(1, 2)), (ZD, sizes(1, 3))]);
const FROM_HALVES: Arrangements = Arrangements::new(&[(ZS, 0), (ZD, 1 << 22)]);
const FROM_SINGLES: Arrangements = Arrangements::new(&[(ZH, 0), (ZD, 1 << 22 | 3 << 16)]);
const FROM_DOUBLES: Arrangements = Arrangements::new(&[(ZH, 0), (ZS, 2 << 16)]);
const LONG: Arrangements = Arrangements::new(&[(ZS, 0), (ZD, sizes(1, 1))]);
const SHORT: Arrangements = Arrangements::new(&[(ZH, 0), (ZS, sizes(1, 1))]);
const EXPONENTS: Arrangements = sized([0, 1 << 17, 2 << 17, 3 << 17]).only(&[ZH, ZS, ZD]);

const fn one_of(choices: &'static [&'static str; 2]) -> Form {
    predicated_imm(imm(Codec::FloatChoice(choices), bits(5, 5)))
}

/// A conversion to or from the odd-numbered elements.
const fn top(input: View) -> Form {
    form("$0, $2/m, $3", &[RD, TIED, PG, RN.view(input)])
}

const HALF_OR_ONE: Form = one_of(&["0.5", "1.0"]);
const HALF_OR_TWO: Form = one_of(&["0.5", "2.0"]);
const ZERO_OR_ONE: Form = one_of(&["0.0", "1.0"]);
const COMPARE_ZERO: Form = form("$0, $1/z, $2, #0.0", &[PD, PG, RN]).having(ZEROES_INACTIVE);
const IN_ORDER: Form = form("$0, $2, $1, $3", &[RD.view(Element), TIED.view(Element), PG, RN]);
const SERIES_TERM: Form = destructive("$0, $1, $2, #$3", &[RN, unsigned(18, 16)]);
const COMPLEX_ADD: Form = destructive("$0, $2/m, $1, $3, #$4", &[PG, RN, imm(Codec::Either(90, 270), bits(16, 16))]);
const COMPLEX_MULTIPLY: Form =
    destructive("$0, $2/m, $3, $4, #$5", &[PG, RN, RM, imm(Codec::Unsigned(90), bits(14, 13))]);

family! {
    needs [SVE] @FLOAT_ARITHMETIC @GOVERNED_PER_LANE;
    ZFadd            "fadd"    0x65000000 BINARY HSD;
    ZFsub            "fsub"    0x65000400 BINARY HSD;
    ZFmul            "fmul"    0x65000800 BINARY HSD;
    ZFrecps          "frecps"  0x65001800 BINARY HSD = "sve.frecps.x";
    ZFrsqrts         "frsqrts" 0x65001c00 BINARY HSD = "sve.frsqrts.x";
    ZFtsmul          "ftsmul"  0x65000c00 BINARY HSD = "sve.ftsmul.x";
    ZFtssel          "ftssel"  0x0420b000 BINARY HSD = "sve.ftssel.x";
    ZFrecpe          "frecpe"  0x650e3000 UNARY HSD = "sve.frecpe.x";
    ZFrsqrte         "frsqrte" 0x650f3000 UNARY HSD = "sve.frsqrte.x";
    ZFexpa           "fexpa"   0x0420b800 UNARY HSD = "sve.fexpa.x";
    ZFtmad           "ftmad"   0x65108000 SERIES_TERM HSD = "sve.ftmad.x";
    ZFaddPred        "fadd"    0x65008000 PREDICATED HSD = "sve.fadd";
    ZFsubPred        "fsub"    0x65018000 PREDICATED HSD = "sve.fsub";
    ZFsubrPred       "fsubr"   0x65038000 PREDICATED HSD = "sve.fsubr";
    ZFmulPred        "fmul"    0x65028000 PREDICATED HSD = "sve.fmul";
    ZFmulxPred       "fmulx"   0x650a8000 PREDICATED HSD = "sve.fmulx";
    ZFdivPred        "fdiv"    0x650d8000 PREDICATED HSD = "sve.fdiv";
    ZFdivrPred       "fdivr"   0x650c8000 PREDICATED HSD = "sve.fdivr";
    ZFmaxPred        "fmax"    0x65068000 PREDICATED HSD = "sve.fmax";
    ZFminPred        "fmin"    0x65078000 PREDICATED HSD = "sve.fmin";
    ZFmaxnmPred      "fmaxnm"  0x65048000 PREDICATED HSD = "sve.fmaxnm";
    ZFminnmPred      "fminnm"  0x65058000 PREDICATED HSD = "sve.fminnm";
    ZFabdPred        "fabd"    0x65088000 PREDICATED HSD = "sve.fabd";
    ZFscalePred      "fscale"  0x65098000 PREDICATED HSD = "sve.fscale";
    ZFaddpPred       "faddp"   0x64108000 PREDICATED HSD +SVE2 = "sve.faddp";
    ZFmaxpPred       "fmaxp"   0x64168000 PREDICATED HSD +SVE2 = "sve.fmaxp";
    ZFminpPred       "fminp"   0x64178000 PREDICATED HSD +SVE2 = "sve.fminp";
    ZFmaxnmpPred     "fmaxnmp" 0x64148000 PREDICATED HSD +SVE2 = "sve.fmaxnmp";
    ZFminnmpPred     "fminnmp" 0x64158000 PREDICATED HSD +SVE2 = "sve.fminnmp";
    /// The immediate of this row and the next seven is 0 for the lesser of its two numbers, and 1 for the greater.
    ZFaddPredImm     "fadd"    0x65188000 HALF_OR_ONE HSD;
    ZFsubPredImm     "fsub"    0x65198000 HALF_OR_ONE HSD;
    ZFsubrPredImm    "fsubr"   0x651b8000 HALF_OR_ONE HSD;
    ZFmulPredImm     "fmul"    0x651a8000 HALF_OR_TWO HSD;
    ZFmaxPredImm     "fmax"    0x651e8000 ZERO_OR_ONE HSD;
    ZFminPredImm     "fmin"    0x651f8000 ZERO_OR_ONE HSD;
    ZFmaxnmPredImm   "fmaxnm"  0x651c8000 ZERO_OR_ONE HSD;
    ZFminnmPredImm   "fminnm"  0x651d8000 ZERO_OR_ONE HSD;
    ZFmlaPred        "fmla"    0x65200000 MULTIPLY_ADD HSD = "sve.fmla";
    ZFmlsPred        "fmls"    0x65202000 MULTIPLY_ADD HSD = "sve.fmls";
    ZFnmlaPred       "fnmla"   0x65204000 MULTIPLY_ADD HSD = "sve.fnmla";
    ZFnmlsPred       "fnmls"   0x65206000 MULTIPLY_ADD HSD = "sve.fnmls";
    ZFmadPred        "fmad"    0x65208000 MULTIPLY_ADD HSD = "sve.fmad";
    ZFmsbPred        "fmsb"    0x6520a000 MULTIPLY_ADD HSD = "sve.fmsb";
    ZFnmadPred       "fnmad"   0x6520c000 MULTIPLY_ADD HSD = "sve.fnmad";
    ZFnmsbPred       "fnmsb"   0x6520e000 MULTIPLY_ADD HSD = "sve.fnmsb";
    ZFmulLane        "fmul"    0x64202000 by_lane(LANE) LANES = "sve.fmul.lane";
    ZFmlaLane        "fmla"    0x64200000 accumulate_lane(LANE) LANES = "sve.fmla.lane";
    ZFmlsLane        "fmls"    0x64200400 accumulate_lane(LANE) LANES = "sve.fmls.lane";
    ZFabsPred        "fabs"    0x041ca000 merging(Same) HSD = "sve.fabs";
    ZFnegPred        "fneg"    0x041da000 merging(Same) HSD = "sve.fneg";
    ZFsqrtPred       "fsqrt"   0x650da000 merging(Same) HSD = "sve.fsqrt";
    ZFrecpxPred      "frecpx"  0x650ca000 merging(Same) HSD = "sve.frecpx";
    ZFrintnPred      "frintn"  0x6500a000 merging(Same) HSD = "sve.frintn";
    ZFrintpPred      "frintp"  0x6501a000 merging(Same) HSD = "sve.frintp";
    ZFrintmPred      "frintm"  0x6502a000 merging(Same) HSD = "sve.frintm";
    ZFrintzPred      "frintz"  0x6503a000 merging(Same) HSD = "sve.frintz";
    ZFrintaPred      "frinta"  0x6504a000 merging(Same) HSD = "sve.frinta";
    ZFrintxPred      "frintx"  0x6506a000 merging(Same) HSD = "sve.frintx";
    ZFrintiPred      "frinti"  0x6507a000 merging(Same) HSD = "sve.frinti";
    ZFlogbPred       "flogb"   0x6518a000 merging(Same) EXPONENTS +SVE2 = "sve.flogb";

    ZFcaddPred       "fcadd"   0x64008000 COMPLEX_ADD HSD = "sve.fcadd";
    ZFcmlaPred       "fcmla"   0x64000000 COMPLEX_MULTIPLY HSD = "sve.fcmla";
    ZFcmlaLane       "fcmla"   0x64a01000 rotated_lane(COMPLEX_LANE) COMPLEX_LANES = "sve.fcmla.lane";

    ZFcmeq           "fcmeq"   0x65006000 COMPARE HSD = "sve.fcmpeq";
    ZFcmne           "fcmne"   0x65006010 COMPARE HSD = "sve.fcmpne";
    ZFcmge           "fcmge"   0x65004000 COMPARE HSD = "sve.fcmpge";
    ZFcmgt           "fcmgt"   0x65004010 COMPARE HSD = "sve.fcmpgt";
    ZFcmuo           "fcmuo"   0x6500c000 COMPARE HSD = "sve.fcmpuo";
    ZFacge           "facge"   0x6500c010 COMPARE HSD = "sve.facge";
    ZFacgt           "facgt"   0x6500e010 COMPARE HSD = "sve.facgt";
    ZFcmle           "fcmle"   0x65004000 COMPARE_SWAPPED HSD;
    ZFcmlt           "fcmlt"   0x65004010 COMPARE_SWAPPED HSD;
    ZFacle           "facle"   0x6500c010 COMPARE_SWAPPED HSD;
    ZFaclt           "faclt"   0x6500e010 COMPARE_SWAPPED HSD;
    ZFcmeqZero       "fcmeq"   0x65122000 COMPARE_ZERO HSD;
    ZFcmneZero       "fcmne"   0x65132000 COMPARE_ZERO HSD;
    ZFcmgeZero       "fcmge"   0x65102000 COMPARE_ZERO HSD;
    ZFcmgtZero       "fcmgt"   0x65102010 COMPARE_ZERO HSD;
    ZFcmleZero       "fcmle"   0x65112010 COMPARE_ZERO HSD;
    ZFcmltZero       "fcmlt"   0x65112000 COMPARE_ZERO HSD;
    ZFaddv           "faddv"   0x65002000 reduction(Element) HSD = "sve.faddv";
    ZFmaxv           "fmaxv"   0x65062000 reduction(Element) HSD = "sve.fmaxv";
    ZFminv           "fminv"   0x65072000 reduction(Element) HSD = "sve.fminv";
    ZFmaxnmv         "fmaxnmv" 0x65042000 reduction(Element) HSD = "sve.fmaxnmv";
    ZFminnmv         "fminnmv" 0x65052000 reduction(Element) HSD = "sve.fminnmv";
    ZFadda           "fadda"   0x65182000 IN_ORDER HSD = "sve.fadda";

    ZFcvtPredFromH   "fcvt"    0x6589a000 merging(Fixed(ZH)) FROM_HALVES = "sve.fcvt";
    ZFcvtPredFromS   "fcvt"    0x6588a000 merging(Fixed(ZS)) FROM_SINGLES = "sve.fcvt";
    ZFcvtPredFromD   "fcvt"    0x65c8a000 merging(Fixed(ZD)) FROM_DOUBLES = "sve.fcvt";
    ZScvtfPred       "scvtf"   0x6510a000 merging(Same) SAME_SIZE = "sve.scvtf";
    ZUcvtfPred       "ucvtf"   0x6511a000 merging(Same) SAME_SIZE = "sve.ucvtf";
    ZFcvtzsPred      "fcvtzs"  0x6518a000 merging(Same) SAME_SIZE = "sve.fcvtzs";
    ZFcvtzuPred      "fcvtzu"  0x6519a000 merging(Same) SAME_SIZE = "sve.fcvtzu";
    ZScvtfPredFromS  "scvtf"   0x6510a000 merging(Fixed(ZS)) FROM_WORDS = "sve.scvtf";
    ZUcvtfPredFromS  "ucvtf"   0x6511a000 merging(Fixed(ZS)) FROM_WORDS = "sve.ucvtf";
    ZScvtfPredFromD  "scvtf"   0x6510a000 merging(Fixed(ZD)) FROM_DOUBLEWORDS = "sve.scvtf";
    ZUcvtfPredFromD  "ucvtf"   0x6511a000 merging(Fixed(ZD)) FROM_DOUBLEWORDS = "sve.ucvtf";
    ZFcvtzsPredFromH "fcvtzs"  0x6518a000 merging(Fixed(ZH)) HALVES_TO_INTEGERS = "sve.fcvtzs";
    ZFcvtzuPredFromH "fcvtzu"  0x6519a000 merging(Fixed(ZH)) HALVES_TO_INTEGERS = "sve.fcvtzu";
    ZFcvtzsPredFromS "fcvtzs"  0x65dca000 merging(Fixed(ZS)) ONLY_D = "sve.fcvtzs";
    ZFcvtzuPredFromS "fcvtzu"  0x65dda000 merging(Fixed(ZS)) ONLY_D = "sve.fcvtzu";
    ZFcvtzsPredFromD "fcvtzs"  0x65d8a000 merging(Fixed(ZD)) ONLY_S = "sve.fcvtzs";
    ZFcvtzuPredFromD "fcvtzu"  0x65d9a000 merging(Fixed(ZD)) ONLY_S = "sve.fcvtzu";
    ZFcvtltPred      "fcvtlt"  0x6489a000 top(Narrow) LONG +SVE2 = "sve.fcvtlt";
    ZFcvtntPred      "fcvtnt"  0x6488a000 top(Wide) SHORT +SVE2 = "sve.fcvtnt";
    ZFcvtxPred       "fcvtx"   0x650aa000 merging(Wide) ONLY_S +SVE2 = "sve.fcvtx";
    ZFcvtxntPred     "fcvtxnt" 0x640aa000 top(Wide) ONLY_S +SVE2 = "sve.fcvtxnt";

    ZFmlalb          "fmlalb"  0x64a08000 accumulating(Narrow) ONLY_S +SVE2 = "sve.fmlalb";
    ZFmlalt          "fmlalt"  0x64a08400 accumulating(Narrow) ONLY_S +SVE2 = "sve.fmlalt";
    ZFmlslb          "fmlslb"  0x64a0a000 accumulating(Narrow) ONLY_S +SVE2 = "sve.fmlslb";
    ZFmlslt          "fmlslt"  0x64a0a400 accumulating(Narrow) ONLY_S +SVE2 = "sve.fmlslt";
    ZFmlalbLane      "fmlalb"  0x64a04000 accumulate_lane(NARROW_LANE) ONLY_S +SVE2 = "sve.fmlalb.lane";
    ZFmlaltLane      "fmlalt"  0x64a04400 accumulate_lane(NARROW_LANE) ONLY_S +SVE2 = "sve.fmlalt.lane";
    ZFmlslbLane      "fmlslb"  0x64a06000 accumulate_lane(NARROW_LANE) ONLY_S +SVE2 = "sve.fmlslb.lane";
    ZFmlsltLane      "fmlslt"  0x64a06400 accumulate_lane(NARROW_LANE) ONLY_S +SVE2 = "sve.fmlslt.lane";
    ZFmmlaS          "fmmla"   0x64a0e400 accumulating(Same) ONLY_S +F32MM = "sve.fmmla";
    ZFmmlaD          "fmmla"   0x64e0e400 accumulating(Same) ONLY_D +F64MM = "sve.fmmla";
    ZBfdot           "bfdot"   0x64608000 accumulating(Narrow) ONLY_S +BF16 = "sve.bfdot";
    ZBfmmla          "bfmmla"  0x6460e400 accumulating(Narrow) ONLY_S +BF16 = "sve.bfmmla sve.fmmla";
    ZBfmlalb         "bfmlalb" 0x64e08000 accumulating(Narrow) ONLY_S +BF16 = "sve.bfmlalb";
    ZBfmlalt         "bfmlalt" 0x64e08400 accumulating(Narrow) ONLY_S +BF16 = "sve.bfmlalt";
    ZBfdotLane       "bfdot"   0x64604000 accumulate_lane(PAIR_LANE) ONLY_S +BF16 = "sve.bfdot.lane";
    ZBfmlalbLane     "bfmlalb" 0x64e04000 accumulate_lane(NARROW_LANE) ONLY_S +BF16 = "sve.bfmlalb.lane";
    ZBfmlaltLane     "bfmlalt" 0x64e04400 accumulate_lane(NARROW_LANE) ONLY_S +BF16 = "sve.bfmlalt.lane";
    ZBfcvtPred       "bfcvt"   0x658aa000 merging(Wide) ONLY_H +BF16 = "sve.fcvt";
    ZBfcvtntPred     "bfcvtnt" 0x648aa000 top(Wide) ONLY_H +BF16 = "sve.fcvtnt";
}
