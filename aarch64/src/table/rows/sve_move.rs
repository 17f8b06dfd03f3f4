//! SVE constants, moves and permutations.

use super::sve::*;
use super::*;

/// The lowest bit of a lane's index gives the size of the elements.
const MARKED: Arrangements = sized([1 << 16, 1 << 17, 1 << 18, 1 << 19]).and(&[(ZQ, 1 << 20)]);

const SMALL: Spec = imm(Codec::ShiftedByte { signed: true }, bits(13, 5));
const FLOAT: Spec = imm(Codec::Float, bits(12, 5));
const MASK: Spec = imm(Codec::Logical, bits(17, 5));
const FROM_GENERAL: Spec = RN.view(General).or_sp();
const BYTE_OFFSET: Spec = imm(Codec::Unsigned(1), bits(20, 16).then(12, 10));

const fn constant(immediate: Spec) -> Form {
    form("$0, #$1", &[RD, immediate]).with(REMATERIALIZABLE)
}

const fn merge_constant(immediate: Spec) -> Form {
    destructive("$0, $2/m, #$3", &[governing(16), immediate])
}

const fn last_or_old(result: View) -> Form {
    form("$0, $2, $1, $3", &[RD.view(result), TIED.view(result), PG, RN])
}

const fn shift_in(scalar: View) -> Form {
    destructive("$0, $2", &[RN.view(scalar)])
}

const MOVE: Form = form("$0, $1", &[RD.is(ZD), RN.is(ZD).also_at(16)]);
const PREFIX: Form = form("$0, $1", &[RD.style(Style::Bare), RN.style(Style::Bare)]);
const PREFIX_ZEROING: Form = form("$0, $1/z, $2", &[RD, PG, RN]);
const PREFIX_MERGING: Form = form("$0, $2/m, $3", &[RD, TIED, PG, RN]);
const DUPLICATE: Form = form("$0, $1", &[RD, FROM_GENERAL]);
const DUPLICATE_LANE: Form = form("$0, $1[$2]", &[RD, RN, imm(Codec::Lane, bits(23, 22).then(20, 17))]);
const COPY: Form = destructive("$0, $2/m, $3", &[PG, FROM_GENERAL]);
const COPY_ZEROING: Form = form("$0, $1/z, #$2", &[RD, governing(16), SMALL]);
const SELECT: Form = form("$0, $1, $2, $3", &[RD, governing(10), RN, RM]);
const SELECT_MERGING: Form = form("$0, $2/m, $3", &[RD.also_at(16), TIED, governing(10), RN]);
const GOVERNED: Form = destructive("$0, $2, $1, $3", &[PG, RN]);
const SPLICE_PAIR: Form = form("$0, $1, $2", &[RD, PG, RN.list(2)]);
const CONCATENATE: Form = form("$0, $1, $2, #$3", &[RD.is(ZB), TIED.is(ZB), RN.is(ZB), BYTE_OFFSET]).with(PREFIXABLE);
const CONCATENATE_PAIR: Form = form("$0, $1, #$2", &[RD.is(ZB), RN.is(ZB).list(2), BYTE_OFFSET]);

const fn look_up(length: u8) -> Form {
    form("$0, $1, $2", &[RD, RN.list(length), RM])
}

family! {
    needs [SVE] @GOVERNED_PER_LANE;
    ZMov            "mov"       0x04603000 MOVE BITS;
    ZMovprfx        "movprfx"   0x0420bc00 PREFIX BITS;
    ZMovprfxZeroing "movprfx"   0x04102000 PREFIX_ZEROING BHSD;
    ZMovprfxPred    "movprfx"   0x04112000 PREFIX_MERGING BHSD;

    ZDupImm         "mov|dup"   0x2538c000 constant(SMALL) BHSD;
    ZDupm           "dupm|mov"  0x05c00000 constant(MASK) BITS;
    ZFdup           "fmov|fdup" 0x2539c000 constant(FLOAT) HSD;
    ZDupGeneral     "mov|dup"   0x05203800 DUPLICATE BHSD;
    ZDupScalar      "mov"       0x05202000 unary(Same, Element) MARKED;
    ZDupLane        "mov|dup"   0x05202000 DUPLICATE_LANE MARKED;
    ZCpyZeroingImm  "mov|cpy"   0x05100000 COPY_ZEROING BHSD;
    ZCpyPredImm     "mov|cpy"   0x05104000 merge_constant(SMALL) BHSD = "sve.dup";
    ZFcpyPredImm    "fmov|fcpy" 0x0510c000 merge_constant(FLOAT) HSD;
    ZCpyPredGeneral "mov|cpy"   0x0528a000 COPY BHSD = "sve.dup";
    ZCpyPredScalar  "mov|cpy"   0x05208000 merging(Element) BHSD = "sve.dup";
    ZSel            "sel"       0x0520c000 SELECT BHSD = "sve.sel";
    ZMovPred        "mov"       0x0520c000 SELECT_MERGING BHSD;

    ZInsrGeneral    "insr"      0x05243800 shift_in(General) BHSD = "sve.insr";
    ZInsrScalar     "insr"      0x05343800 shift_in(Element) BHSD = "sve.insr";
    ZLastaGeneral   "lasta"     0x0520a000 reduction(General) BHSD = "sve.lasta";
    ZLastbGeneral   "lastb"     0x0521a000 reduction(General) BHSD = "sve.lastb";
    ZLastaScalar    "lasta"     0x05228000 reduction(Element) BHSD = "sve.lasta";
    ZLastbScalar    "lastb"     0x05238000 reduction(Element) BHSD = "sve.lastb";
    ZClastaGeneral  "clasta"    0x0530a000 last_or_old(General) BHSD = "sve.clasta.n";
    ZClastbGeneral  "clastb"    0x0531a000 last_or_old(General) BHSD = "sve.clastb.n";
    ZClastaScalar   "clasta"    0x052a8000 last_or_old(Element) BHSD = "sve.clasta.n";
    ZClastbScalar   "clastb"    0x052b8000 last_or_old(Element) BHSD = "sve.clastb.n";
    ZClasta         "clasta"    0x05288000 GOVERNED BHSD = "sve.clasta";
    ZClastb         "clastb"    0x05298000 GOVERNED BHSD = "sve.clastb";

    ZZip1           "zip1"      0x05206000 BINARY BHSD = "sve.zip1";
    ZZip2           "zip2"      0x05206400 BINARY BHSD = "sve.zip2";
    ZUzp1           "uzp1"      0x05206800 BINARY BHSD = "sve.uzp1";
    ZUzp2           "uzp2"      0x05206c00 BINARY BHSD = "sve.uzp2";
    ZTrn1           "trn1"      0x05207000 BINARY BHSD = "sve.trn1";
    ZTrn2           "trn2"      0x05207400 BINARY BHSD = "sve.trn2";
    ZZip1Q          "zip1"      0x05a00000 BINARY ONLY_Q +F64MM = "sve.zip1q";
    ZZip2Q          "zip2"      0x05a00400 BINARY ONLY_Q +F64MM = "sve.zip2q";
    ZUzp1Q          "uzp1"      0x05a00800 BINARY ONLY_Q +F64MM = "sve.uzp1q";
    ZUzp2Q          "uzp2"      0x05a00c00 BINARY ONLY_Q +F64MM = "sve.uzp2q";
    ZTrn1Q          "trn1"      0x05a01800 BINARY ONLY_Q +F64MM = "sve.trn1q";
    ZTrn2Q          "trn2"      0x05a01c00 BINARY ONLY_Q +F64MM = "sve.trn2q";
    ZRev            "rev"       0x05383800 UNARY BHSD = "sve.rev";
    ZSunpklo        "sunpklo"   0x05303800 unary(Same, Narrow) HSD = "sve.sunpklo";
    ZUunpklo        "uunpklo"   0x05323800 unary(Same, Narrow) HSD = "sve.uunpklo";
    ZSunpkhi        "sunpkhi"   0x05313800 unary(Same, Narrow) HSD = "sve.sunpkhi";
    ZUunpkhi        "uunpkhi"   0x05333800 unary(Same, Narrow) HSD = "sve.uunpkhi";
    ZCompact        "compact"   0x05218000 reduction(Same) SD = "sve.compact";
    ZSplice         "splice"    0x052c8000 GOVERNED BHSD = "sve.splice";
    ZSplicePair     "splice"    0x052d8000 SPLICE_PAIR BHSD +SVE2;
    /// `to, low, high, bytes`.
    ZExt            "ext"       0x05200000 CONCATENATE BITS;
    ZExtPair        "ext"       0x05600000 CONCATENATE_PAIR BITS +SVE2;
    ZTbl            "tbl"       0x05203000 look_up(1) BHSD = "sve.tbl";
    ZTbl2           "tbl"       0x05202800 look_up(2) BHSD +SVE2 = "sve.tbl2";
    ZTbx            "tbx"       0x05202c00 accumulate(Same) BHSD +SVE2 = "sve.tbx";
}
