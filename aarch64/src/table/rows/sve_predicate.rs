//! SVE predicates, and counting elements.

use super::sve::*;
use super::sve_memory::{EITHER, whole};
use super::*;

const HSD_ALIKE: Arrangements = BITS.only(&[ZH, ZS, ZD]);

const PATTERN: Spec = imm(Codec::Named(names::PATTERNS), bits(9, 5));
const COUNT: [Spec; 2] = [PATTERN, imm(Codec::Positive, bits(19, 16))];
const VECTORS: Spec = imm(Codec::Signed(1), bits(10, 5));
const ANY_PG: Spec = governing(10);
// Logic works on all the bits of a predicate, whatever the size of its elements.
const BD: Spec = PD.is(ZB);
const BN: Spec = PN.is(ZB);
const BM: Spec = PM.is(ZB);

const fn step(result: View, input: View, syntax: &'static str, amount: &[Spec]) -> Form {
    form(syntax, &[RD.view(result), TIED.view(input)]).and(amount)
}

const fn generate(bounds: Arrangement) -> Form {
    form("$0, $1, $2", &[PD, RN.is(bounds), RM.is(bounds)]).with(SETS_FLAGS).having(ZEROES_INACTIVE)
}

const ALL: Form = form("$0<, $1>", &[PD, PATTERN]);
const NONE: Form = form("$0", &[BD]);
const LOGIC: Form = form("$0, $1/z, $2, $3", &[BD, ANY_PG, BN, BM]);
const SELECT: Form = LOGIC.written("$0, $1, $2, $3");
const MOVE: Form = form("$0, $1", &[BD, BN.also_at(10).also_at(16)]);
const MOVE_ZEROING: Form = form("$0, $1/z, $2", &[BD, ANY_PG, BN.also_at(16)]);
const MOVE_MERGING: Form = form("$0, $2/m, $3", &[BD.also_at(16), BD.tied(0), ANY_PG, BN]);
const NOT: Form = form("$0, $1/z, $2", &[BD, ANY_PG.also_at(16), BN]);
const TEST: Form = form("$0, $1", &[ANY_PG, BN]).with(SETS_FLAGS);
const BREAK: Form = form("$0, $1/z, $2", &[BD, ANY_PG, BN]);
const BREAK_MERGING: Form = form("$0, $2/m, $3", &[BD, BD.tied(0), ANY_PG, BN]);
const BREAK_NEXT: Form = form("$0, $2/z, $3, $1", &[BD, BD.tied(0), ANY_PG, BN]);
const SCAN: Form = form("$0, $2, $1", &[PD, PD.tied(0), governing(5)]).with(SETS_FLAGS);
const PERMUTE: Form = form("$0, $1, $2", &[PD, PN, PM]);
const REVERSE: Form = form("$0, $1", &[PD, PN]);
const UNPACK: Form = form("$0, $1", &[PD.is(ZH), BN]);
const TERMINATE: Form = form("$0, $1", &[RN, RM]).with(READS_FLAGS.union(SETS_FLAGS));
const LOOP_WIDTHS: Arrangements = Arrangements::new(&[(W, 0), (X, 1 << 22)]);
const READ_FAULTS: Form = form("$0, $1/z", &[BD, governing(5)]).with(ORDERED);
const WRITE_FAULTS: Form = form("$0", &[BN]).with(ORDERED);
const FILL_PREDICATE: Form = whole(PD.style(Style::BarePredicate), Arrangement::H, READS_MEMORY);
const SPILL_PREDICATE: Form = whole(governing(0), Arrangement::H, WRITES_MEMORY);

const LENGTH: Form = form("$0, #$1", &[RD, VECTORS]).with(REMATERIALIZABLE);
const ADD_LENGTH: Form = form("$0, $1, #$2", &[RD.or_sp(), RM.or_sp(), VECTORS]);
const ELEMENTS: Form = form("$0<, $1<, mul #$2>>", &[RD.is(X)]).and(&COUNT).with(REMATERIALIZABLE);
const ACTIVE: Form = form("$0, $1, $2", &[RD.is(X), ANY_PG, PN]);
const STEP_X: Form = step(Fixed(X), Fixed(X), "$0<, $2<, mul #$3>>", &COUNT);
const STEP_W: Form = step(Fixed(W), Fixed(W), "$0<, $2<, mul #$3>>", &COUNT);
const STEP_SIGNED_W: Form = step(Fixed(X), Fixed(W), "$0, $1<, $2<, mul #$3>>", &COUNT);
const STEP_VECTOR: Form = destructive("$0<, $2<, mul #$3>>", &COUNT);
const ACTIVE_X: Form = step(Fixed(X), Fixed(X), "$0, $2", &[PN]);
const ACTIVE_W: Form = step(Fixed(W), Fixed(W), "$0, $2", &[PN]);
const ACTIVE_SIGNED_W: Form = step(Fixed(X), Fixed(W), "$0, $2, $1", &[PN]);
const ACTIVE_VECTOR: Form = destructive("$0, $2", &[PN]);

family! {
    needs [SVE];
    PLoad         "ldr"     0x85800000 FILL_PREDICATE EITHER;
    PStore        "str"     0xe5800000 SPILL_PREDICATE EITHER;

    /// `to, pattern`; see [`PATTERN_ALL`](crate::table::PATTERN_ALL).
    PTrue         "ptrue"   0x2518e000 ALL BHSD !REMATERIALIZABLE = "sve.ptrue";
    PTrues        "ptrues"  0x2519e000 ALL BHSD !SETS_FLAGS;
    PFalse        "pfalse"  0x2518e400 NONE BITS !REMATERIALIZABLE;
    PTest         "ptest"   0x2550c000 TEST BITS;
    PAnd          "and"     0x25004000 LOGIC BITS = "sve.and.z";
    POrr          "orr"     0x25804000 LOGIC BITS = "sve.orr.z";
    PEor          "eor"     0x25004200 LOGIC BITS = "sve.eor.z";
    PBic          "bic"     0x25004010 LOGIC BITS = "sve.bic.z";
    POrn          "orn"     0x25804010 LOGIC BITS = "sve.orn.z";
    PNand         "nand"    0x25804210 LOGIC BITS = "sve.nand.z";
    PNor          "nor"     0x25804200 LOGIC BITS = "sve.nor.z";
    PAnds         "ands"    0x25404000 LOGIC BITS !SETS_FLAGS;
    POrrs         "orrs"    0x25c04000 LOGIC BITS !SETS_FLAGS;
    PEors         "eors"    0x25404200 LOGIC BITS !SETS_FLAGS;
    PBics         "bics"    0x25404010 LOGIC BITS !SETS_FLAGS;
    POrns         "orns"    0x25c04010 LOGIC BITS !SETS_FLAGS;
    PNands        "nands"   0x25c04210 LOGIC BITS !SETS_FLAGS;
    PNors         "nors"    0x25c04200 LOGIC BITS !SETS_FLAGS;
    PSel          "sel"     0x25004210 SELECT BITS = "sve.sel";
    PMov          "mov"     0x25804000 MOVE BITS;
    PMovs         "movs"    0x25c04000 MOVE BITS !SETS_FLAGS;
    PMovZeroing   "mov"     0x25004000 MOVE_ZEROING BITS;
    PMovsZeroing  "movs"    0x25404000 MOVE_ZEROING BITS !SETS_FLAGS;
    PMovPred      "mov"     0x25004210 MOVE_MERGING BITS;
    PNot          "not"     0x25004200 NOT BITS;
    PNots         "nots"    0x25404200 NOT BITS !SETS_FLAGS;
    PBrka         "brka"    0x25104000 BREAK ONLY_B = "sve.brka.z";
    PBrkb         "brkb"    0x25904000 BREAK ONLY_B = "sve.brkb.z";
    PBrkas        "brkas"   0x25504000 BREAK ONLY_B !SETS_FLAGS;
    PBrkbs        "brkbs"   0x25d04000 BREAK ONLY_B !SETS_FLAGS;
    PBrkaPred     "brka"    0x25104010 BREAK_MERGING ONLY_B = "sve.brka";
    PBrkbPred     "brkb"    0x25904010 BREAK_MERGING ONLY_B = "sve.brkb";
    PBrkpa        "brkpa"   0x2500c000 LOGIC ONLY_B = "sve.brkpa.z";
    PBrkpb        "brkpb"   0x2500c010 LOGIC ONLY_B = "sve.brkpb.z";
    PBrkpas       "brkpas"  0x2540c000 LOGIC ONLY_B !SETS_FLAGS;
    PBrkpbs       "brkpbs"  0x2540c010 LOGIC ONLY_B !SETS_FLAGS;
    PBrkn         "brkn"    0x25184000 BREAK_NEXT ONLY_B = "sve.brkn.z";
    PBrkns        "brkns"   0x25584000 BREAK_NEXT ONLY_B !SETS_FLAGS;
    PFirst        "pfirst"  0x2558c000 SCAN ONLY_B = "sve.pfirst";
    PNext         "pnext"   0x2519c400 SCAN BHSD = "sve.pnext";
    PZip1         "zip1"    0x05204000 PERMUTE BHSD = "sve.zip1 sve.zip1.b@";
    PZip2         "zip2"    0x05204400 PERMUTE BHSD = "sve.zip2 sve.zip2.b@";
    PUzp1         "uzp1"    0x05204800 PERMUTE BHSD = "sve.uzp1 sve.uzp1.b@";
    PUzp2         "uzp2"    0x05204c00 PERMUTE BHSD = "sve.uzp2 sve.uzp2.b@";
    PTrn1         "trn1"    0x05205000 PERMUTE BHSD = "sve.trn1 sve.trn1.b@";
    PTrn2         "trn2"    0x05205400 PERMUTE BHSD = "sve.trn2 sve.trn2.b@";
    PRev          "rev"     0x05344000 REVERSE BHSD = "sve.rev sve.rev.b@";
    PUnpklo       "punpklo" 0x05304000 UNPACK HSD_ALIKE = "sve.punpklo";
    PUnpkhi       "punpkhi" 0x05314000 UNPACK HSD_ALIKE = "sve.punpkhi";

    PWhilelt      "whilelt" 0x25201400 generate(X) BHSD = "sve.whilelt";
    PWhilele      "whilele" 0x25201410 generate(X) BHSD = "sve.whilele";
    PWhilelo      "whilelo" 0x25201c00 generate(X) BHSD = "sve.whilelo";
    PWhilels      "whilels" 0x25201c10 generate(X) BHSD = "sve.whilels";
    PWhilegt      "whilegt" 0x25201010 generate(X) BHSD +SVE2 = "sve.whilegt";
    PWhilege      "whilege" 0x25201000 generate(X) BHSD +SVE2 = "sve.whilege";
    PWhilehi      "whilehi" 0x25201810 generate(X) BHSD +SVE2 = "sve.whilehi";
    PWhilehs      "whilehs" 0x25201800 generate(X) BHSD +SVE2 = "sve.whilehs";
    PWhileltW     "whilelt" 0x25200400 generate(W) BHSD = "sve.whilelt";
    PWhileleW     "whilele" 0x25200410 generate(W) BHSD = "sve.whilele";
    PWhileloW     "whilelo" 0x25200c00 generate(W) BHSD = "sve.whilelo";
    PWhilelsW     "whilels" 0x25200c10 generate(W) BHSD = "sve.whilels";
    PWhilegtW     "whilegt" 0x25200010 generate(W) BHSD +SVE2 = "sve.whilegt";
    PWhilegeW     "whilege" 0x25200000 generate(W) BHSD +SVE2 = "sve.whilege";
    PWhilehiW     "whilehi" 0x25200810 generate(W) BHSD +SVE2 = "sve.whilehi";
    PWhilehsW     "whilehs" 0x25200800 generate(W) BHSD +SVE2 = "sve.whilehs";
    PWhilerw      "whilerw" 0x25203010 generate(X) BHSD +SVE2 = "sve.whilerw.b sve.whilerw.h sve.whilerw.s sve.whilerw.d";
    PWhilewr      "whilewr" 0x25203000 generate(X) BHSD +SVE2 = "sve.whilewr.b sve.whilewr.h sve.whilewr.s sve.whilewr.d";
    Ctermeq       "ctermeq" 0x25a02000 TERMINATE LOOP_WIDTHS;
    Ctermne       "ctermne" 0x25a02010 TERMINATE LOOP_WIDTHS;
    Setffr        "setffr"  0x252c9000 NOTHING BARE !ORDERED = "sve.setffr";
    PWrffr        "wrffr"   0x25289000 WRITE_FAULTS ONLY_B = "sve.wrffr";
    PRdffr        "rdffr"   0x2519f000 NONE ONLY_B !ORDERED = "sve.rdffr";
    PRdffrZeroing "rdffr"   0x2518f000 READ_FAULTS ONLY_B = "sve.rdffr.z";
    PRdffrs       "rdffrs"  0x2558f000 READ_FAULTS ONLY_B !SETS_FLAGS;

    Rdvl          "rdvl"    0x04bf5000 LENGTH X_ONLY;
    Addvl         "addvl"   0x04205000 ADD_LENGTH X_ONLY;
    Addpl         "addpl"   0x04605000 ADD_LENGTH X_ONLY;
    ZCount        "cnt%"    0x0420e000 ELEMENTS BHSD = "sve.cnt%";
    PCount        "cntp"    0x25208000 ACTIVE BHSD = "sve.cntp";
    ZIncX         "inc%"    0x0430e000 STEP_X BHSD;
    ZInc          "inc%"    0x0430c000 STEP_VECTOR HSD;
    ZIncpX        "incp"    0x252c8800 ACTIVE_X BHSD;
    ZIncp         "incp"    0x252c8000 ACTIVE_VECTOR HSD;
    ZDecX         "dec%"    0x0430e400 STEP_X BHSD;
    ZDec          "dec%"    0x0430c400 STEP_VECTOR HSD;
    ZDecpX        "decp"    0x252d8800 ACTIVE_X BHSD;
    ZDecp         "decp"    0x252d8000 ACTIVE_VECTOR HSD;
    ZSqincX       "sqinc%"  0x0430f000 STEP_X BHSD = "sve.sqinc%.n64";
    ZSqincW       "sqinc%"  0x0420f000 STEP_SIGNED_W BHSD = "sve.sqinc%.n32";
    ZSqinc        "sqinc%"  0x0420c000 STEP_VECTOR HSD = "sve.sqinc%";
    ZSqincpX      "sqincp"  0x25288c00 ACTIVE_X BHSD = "sve.sqincp.n64";
    ZSqincpW      "sqincp"  0x25288800 ACTIVE_SIGNED_W BHSD = "sve.sqincp.n32";
    ZSqincp       "sqincp"  0x25288000 ACTIVE_VECTOR HSD = "sve.sqincp";
    ZSqdecX       "sqdec%"  0x0430f800 STEP_X BHSD = "sve.sqdec%.n64";
    ZSqdecW       "sqdec%"  0x0420f800 STEP_SIGNED_W BHSD = "sve.sqdec%.n32";
    ZSqdec        "sqdec%"  0x0420c800 STEP_VECTOR HSD = "sve.sqdec%";
    ZSqdecpX      "sqdecp"  0x252a8c00 ACTIVE_X BHSD = "sve.sqdecp.n64";
    ZSqdecpW      "sqdecp"  0x252a8800 ACTIVE_SIGNED_W BHSD = "sve.sqdecp.n32";
    ZSqdecp       "sqdecp"  0x252a8000 ACTIVE_VECTOR HSD = "sve.sqdecp";
    ZUqincX       "uqinc%"  0x0430f400 STEP_X BHSD = "sve.uqinc%.n64";
    ZUqincW       "uqinc%"  0x0420f400 STEP_W BHSD = "sve.uqinc%.n32";
    ZUqinc        "uqinc%"  0x0420c400 STEP_VECTOR HSD = "sve.uqinc%";
    ZUqincpX      "uqincp"  0x25298c00 ACTIVE_X BHSD = "sve.uqincp.n64";
    ZUqincpW      "uqincp"  0x25298800 ACTIVE_W BHSD = "sve.uqincp.n32";
    ZUqincp       "uqincp"  0x25298000 ACTIVE_VECTOR HSD = "sve.uqincp";
    ZUqdecX       "uqdec%"  0x0430fc00 STEP_X BHSD = "sve.uqdec%.n64";
    ZUqdecW       "uqdec%"  0x0420fc00 STEP_W BHSD = "sve.uqdec%.n32";
    ZUqdec        "uqdec%"  0x0420cc00 STEP_VECTOR HSD = "sve.uqdec%";
    ZUqdecpX      "uqdecp"  0x252b8c00 ACTIVE_X BHSD = "sve.uqdecp.n64";
    ZUqdecpW      "uqdecp"  0x252b8800 ACTIVE_W BHSD = "sve.uqdecp.n32";
    ZUqdecp       "uqdecp"  0x252b8000 ACTIVE_VECTOR HSD = "sve.uqdecp";
}
