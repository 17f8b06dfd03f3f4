//! Barriers, hints, traps, system registers, pointer authentication and memory tags.

use Arrangement::X;

use super::*;

const SYSTEM_REGISTER: Spec = imm(Codec::SystemRegister, bits(20, 5));
const XD: Spec = RD.is(X);
const XT: Spec = RT.is(X);
const OPERATION: [Spec; 4] = [unsigned(18, 16), unsigned(15, 12), unsigned(11, 8), unsigned(7, 5)];
const BARRIER: Effects = ORDERED.union(READS_MEMORY).union(WRITES_MEMORY);

const fn barrier(syntax: &'static str, options: &'static crate::table::codec::Names) -> Form {
    form(syntax, &[imm(Codec::Named(options), bits(11, 8))]).with(BARRIER)
}

const fn numbered(high: u8, low: u8) -> Form {
    form("#$0", &[unsigned(high, low)]).with(BARRIER)
}

const fn hint(syntax: &'static str) -> Form {
    form(syntax, &[]).with(ORDERED)
}

const HINT: Form = hint("");
const HIDDEN: Form = HINT.with(Effects::HIDDEN_REGISTERS);
const ON_FLAGS: Form = NOTHING.with(READS_FLAGS.union(SETS_FLAGS));
const WORD: Form = form("$0", &[unsigned(31, 0)]).with(BARRIER.union(Effects::HIDDEN_REGISTERS));
const READ: Form = form("$0, $1", &[XD, SYSTEM_REGISTER]).with(ORDERED);
const WRITE: Form = form("$0, $1", &[SYSTEM_REGISTER, XT]).with(BARRIER);
const READ_THREAD: Form = form("$0, $1", &[XD, SYSTEM_REGISTER]).with(REMATERIALIZABLE);
const OPERATE: Form = form("#$0, c$1, c$2, #$3<, $4>", &OPERATION).and(&[XT]).with(BARRIER);
const QUERY: Form = form("$0, #$1, c$2, c$3, #$4", &[XD]).and(&OPERATION).with(BARRIER);
const WAIT: Form = form("$0", &[XT]).with(BARRIER);
const SIGN: Form = form("$0, $2", &[RD, TIED, RN.or_sp()]).with(ORDERED);
const SIGN_ALONE: Form = form("$0", &[RD, TIED]).with(ORDERED);
const SIGN_GENERIC: Form = form("$0, $1, $2", &[RD, RN, RM.or_sp()]);
const SET_FLAGS: Form = form("$0", &[RN]).with(READS_FLAGS.union(SETS_FLAGS));
const ROTATE_FLAGS: Form = form("$0, #$1, #$2", &[RN, unsigned(20, 15), NZCV]).with(READS_FLAGS.union(SETS_FLAGS));

const POP: Form = form("$0", &[RD, TIED]).with(BARRIER);
/// These advance all of their registers, or move eight.
const BULK: Effects = BARRIER.union(Effects::HIDDEN_REGISTERS);
const AT: [Spec; 3] = [RT.last(None), RM.last(None), RN];
const COPY_BYTES: Form = form("[$0]!, [$1]!, $2!", &AT).with(BULK.union(READS_FLAGS).union(SETS_FLAGS));
const SET_BYTES: Form = form("[$0]!, $1!, $2", &[AT[0], AT[2], RM]).with(COPY_BYTES.effects);
const EIGHT: Spec = RT.group(8);
const MOVE_BLOCK: Form = form("$0, [$1]", &[EIGHT, BASE]).with(BULK);
const OFFER_BLOCK: Form = form("$0, $1, [$2]", &[def(16), EIGHT, BASE]).with(BULK);

const TAG_OFFSET: Spec = imm(Codec::Signed(16), bits(20, 12));
const RANDOM_TAG: Form = form("$0, $1<, $2>", &[RD.or_sp(), RN.or_sp(), RM]).with(ORDERED);
const TAG_MASK: Form = form("$0, $1, $2", &[RD, RN.or_sp(), RM]);
const TAG_DIFFERENCE: Form = form("$0, $1, $2", &[RD, RN.or_sp(), RM.or_sp()]);
const TAG_STEP: Form =
    form("$0, $1, #$2, #$3", &[RD.or_sp(), RN.or_sp(), imm(Codec::Unsigned(16), bits(21, 16)), unsigned(13, 10)]);
const LOAD_TAG: Form = form("$0, [$2<, #$3>]", &[RD, TIED, BASE, TAG_OFFSET]).with(BARRIER);
const STORE_TAG_AND_PAIR: Form =
    form("$0, $1, [$2<, #$3>]", &[RT, RA, BASE, imm(Codec::Signed(16), bits(21, 15))]).with(BARRIER);
const STORE_TAG: Form = form("$0, [$1<, #$2>]", &[RT.or_sp(), BASE, TAG_OFFSET]).with(BARRIER);
const BASE_ONLY: Form = form("$0, [$1]", &[RT, BASE]).with(BULK);
const LOAD_AUTHENTICATED: Form =
    form("$0, [$1<, #$2>]", &[RD, BASE, imm(Codec::Signed(8), bits(22, 22).then(20, 12))]).with(BULK);
const PAIR: Spec = RT.is(X).group(2);
const READ_PAIR: Form = form("$0, $1", &[PAIR, SYSTEM_REGISTER]).with(BULK);
const WRITE_PAIR: Form = form("$0, $1", &[SYSTEM_REGISTER, PAIR]).with(BULK);
const OPERATE_PAIR: Form = form("#$0, c$1, c$2, #$3, $4", &OPERATION).and(&[PAIR]).with(BULK);
const DEBUG_STATE: Form = numbered(20, 5).written("<#$0>");
const VECTOR_LENGTH: Form = form("$0, #$1", &[XD, imm(Codec::Signed(1), bits(10, 5))]).with(ORDERED);

/// `form` with a write-back that only assembly uses, and that its operands do not model.
const fn indexed(form: Form, syntax: &'static str) -> Form {
    form.written(syntax).with(Effects::HIDDEN_REGISTERS)
}

const TAG_PRE: Form = indexed(STORE_TAG, "$0, [$1, #$2]!");
const TAG_POST: Form = indexed(STORE_TAG, "$0, [$1], #$2");

family! {
    needs [];
    /// Any word.
    Word          ".inst"     0x00000000 WORD BARE;
    Dmb           "dmb"       0xd50330bf barrier("$0", names::BARRIERS) BARE = "dmb";
    Dsb           "dsb"       0xd503309f barrier("$0", names::BARRIERS) BARE = "dsb";
    Isb           "isb"       0xd50330df barrier("<$0>", names::FULL_SYSTEM) BARE = "isb";
    Clrex         "clrex"     0xd503305f barrier("<$0>", names::FULL_SYSTEM) BARE = "clrex";
    Ssbb          "ssbb"      0xd503309f HINT BARE;
    Pssbb         "pssbb"     0xd503349f HINT BARE;
    Sb            "sb"        0xd50330ff HINT BARE +SB;
    Brk           "brk"       0xd4200000 numbered(20, 5) BARE = "break";
    Hlt           "hlt"       0xd4400000 numbered(20, 5) BARE = "hlt";
    Svc           "svc"       0xd4000001 numbered(20, 5) BARE;
    Hvc           "hvc"       0xd4000002 numbered(20, 5) BARE;
    Smc           "smc"       0xd4000003 numbered(20, 5) BARE;
    Udf           "udf"       0x00000000 numbered(15, 0) BARE;
    Dcps1         "dcps1"     0xd4a00001 DEBUG_STATE BARE;
    Dcps2         "dcps2"     0xd4a00002 DEBUG_STATE BARE;
    Dcps3         "dcps3"     0xd4a00003 DEBUG_STATE BARE;
    Hint          "hint"      0xd503201f numbered(11, 5) BARE = "hint";
    Nop           "nop"       0xd503201f HINT BARE;
    Yield         "yield"     0xd503203f HINT BARE;
    Wfe           "wfe"       0xd503205f HINT BARE;
    Wfi           "wfi"       0xd503207f HINT BARE;
    Sev           "sev"       0xd503209f HINT BARE;
    Sevl          "sevl"      0xd50320bf HINT BARE;
    Csdb          "csdb"      0xd503229f HINT BARE;
    Dgh           "dgh"       0xd50320df HINT BARE;
    Wfet          "wfet"      0xd5031000 WAIT BARE +WFXT;
    Wfit          "wfit"      0xd5031020 WAIT BARE +WFXT;
    Bti           "bti"       0xd503241f HINT BARE;
    BtiC          "bti"       0xd503245f hint("c") BARE;
    BtiJ          "bti"       0xd503249f hint("j") BARE;
    BtiJC         "bti"       0xd50324df hint("jc") BARE;

    Mrs           "mrs"       0xd5200000 READ BARE;
    /// `Mrs` of a random number, which reports its success in the flags.
    MrsRandom     "mrs"       0xd5200000 READ BARE !SETS_FLAGS;
    Msr           "msr"       0xd5000000 WRITE BARE;
    /// `Mrs` of the thread pointer, which does not change.
    ThreadPointer "mrs"       0xd5200000 READ_THREAD X_ONLY;
    Sys           "sys"       0xd5080000 OPERATE BARE = "sys";
    Sysl          "sysl"      0xd5280000 QUERY BARE;
    Mrrs          "mrrs"      0xd5600000 READ_PAIR BARE +D128;
    Msrr          "msrr"      0xd5400000 WRITE_PAIR BARE +D128;
    Sysp          "sysp"      0xd5480000 OPERATE_PAIR BARE +D128;
    Rdsvl         "rdsvl"     0x04bf5800 VECTOR_LENGTH BARE +SME;
    Cfinv         "cfinv"     0xd500401f ON_FLAGS BARE +FLAGM;
    Setf8         "setf8"     0x3a00080d SET_FLAGS W_ONLY +FLAGM;
    Setf16        "setf16"    0x3a00480d SET_FLAGS W_ONLY +FLAGM;
    Rmif          "rmif"      0xba000400 ROTATE_FLAGS X_ONLY +FLAGM;
    Axflag        "axflag"    0xd500405f ON_FLAGS BARE +ALTNZCV;
    Xaflag        "xaflag"    0xd500403f ON_FLAGS BARE +ALTNZCV;

    Paciasp       "paciasp"   0xd503233f HIDDEN BARE;
    Pacibsp       "pacibsp"   0xd503237f HIDDEN BARE;
    Autiasp       "autiasp"   0xd50323bf HIDDEN BARE;
    Autibsp       "autibsp"   0xd50323ff HIDDEN BARE;
    Paciaz        "paciaz"    0xd503231f HIDDEN BARE;
    Pacibz        "pacibz"    0xd503235f HIDDEN BARE;
    Autiaz        "autiaz"    0xd503239f HIDDEN BARE;
    Autibz        "autibz"    0xd50323df HIDDEN BARE;
    Pacia1716     "pacia1716" 0xd503211f HIDDEN BARE;
    Pacib1716     "pacib1716" 0xd503215f HIDDEN BARE;
    Autia1716     "autia1716" 0xd503219f HIDDEN BARE;
    Autib1716     "autib1716" 0xd50321df HIDDEN BARE;
    Xpaclri       "xpaclri"   0xd50320ff HIDDEN BARE;
    Pacia         "pacia"     0xdac10000 SIGN X_ONLY +PAUTH;
    Pacib         "pacib"     0xdac10400 SIGN X_ONLY +PAUTH;
    Pacda         "pacda"     0xdac10800 SIGN X_ONLY +PAUTH;
    Pacdb         "pacdb"     0xdac10c00 SIGN X_ONLY +PAUTH;
    Autia         "autia"     0xdac11000 SIGN X_ONLY +PAUTH;
    Autib         "autib"     0xdac11400 SIGN X_ONLY +PAUTH;
    Autda         "autda"     0xdac11800 SIGN X_ONLY +PAUTH;
    Autdb         "autdb"     0xdac11c00 SIGN X_ONLY +PAUTH;
    Paciza        "paciza"    0xdac123e0 SIGN_ALONE X_ONLY +PAUTH;
    Pacizb        "pacizb"    0xdac127e0 SIGN_ALONE X_ONLY +PAUTH;
    Pacdza        "pacdza"    0xdac12be0 SIGN_ALONE X_ONLY +PAUTH;
    Pacdzb        "pacdzb"    0xdac12fe0 SIGN_ALONE X_ONLY +PAUTH;
    Autiza        "autiza"    0xdac133e0 SIGN_ALONE X_ONLY +PAUTH;
    Autizb        "autizb"    0xdac137e0 SIGN_ALONE X_ONLY +PAUTH;
    Autdza        "autdza"    0xdac13be0 SIGN_ALONE X_ONLY +PAUTH;
    Autdzb        "autdzb"    0xdac13fe0 SIGN_ALONE X_ONLY +PAUTH;
    Xpaci         "xpaci"     0xdac143e0 SIGN_ALONE X_ONLY +PAUTH;
    Xpacd         "xpacd"     0xdac147e0 SIGN_ALONE X_ONLY +PAUTH;
    Pacga         "pacga"     0x9ac03000 SIGN_GENERIC X_ONLY +PAUTH;
    Ldraa         "ldraa"     0xf8200400 LOAD_AUTHENTICATED X_ONLY +PAUTH;
    LdraaPre      "ldraa"     0xf8200c00 indexed(LOAD_AUTHENTICATED, "$0, [$1<, #$2>]!") X_ONLY +PAUTH;
    Ldrab         "ldrab"     0xf8a00400 LOAD_AUTHENTICATED X_ONLY +PAUTH;
    LdrabPre      "ldrab"     0xf8a00c00 indexed(LOAD_AUTHENTICATED, "$0, [$1<, #$2>]!") X_ONLY +PAUTH;

    Irg           "irg"       0x9ac01000 RANDOM_TAG X_ONLY +MTE = "irg";
    Gmi           "gmi"       0x9ac01400 TAG_MASK X_ONLY +MTE = "gmi";
    Subp          "subp"      0x9ac00000 TAG_DIFFERENCE X_ONLY +MTE = "subp";
    Subps         "subps"     0xbac00000 TAG_DIFFERENCE X_ONLY +MTE !SETS_FLAGS;
    Addg          "addg"      0x91800000 TAG_STEP X_ONLY +MTE = "addg";
    Subg          "subg"      0xd1800000 TAG_STEP X_ONLY +MTE;
    Ldg           "ldg"       0xd9600000 LOAD_TAG X_ONLY +MTE = "ldg";
    Stg           "stg"       0xd9200800 STORE_TAG X_ONLY +MTE = "stg";
    Stzg          "stzg"      0xd9600800 STORE_TAG X_ONLY +MTE;
    St2g          "st2g"      0xd9a00800 STORE_TAG X_ONLY +MTE;
    Stz2g         "stz2g"     0xd9e00800 STORE_TAG X_ONLY +MTE;
    Stgp          "stgp"      0x69000000 STORE_TAG_AND_PAIR X_ONLY +MTE = "stgp";
    StgPre        "stg"       0xd9200c00 TAG_PRE X_ONLY +MTE;
    StgPost       "stg"       0xd9200400 TAG_POST X_ONLY +MTE;
    StzgPre       "stzg"      0xd9600c00 TAG_PRE X_ONLY +MTE;
    StzgPost      "stzg"      0xd9600400 TAG_POST X_ONLY +MTE;
    St2gPre       "st2g"      0xd9a00c00 TAG_PRE X_ONLY +MTE;
    St2gPost      "st2g"      0xd9a00400 TAG_POST X_ONLY +MTE;
    Stz2gPre      "stz2g"     0xd9e00c00 TAG_PRE X_ONLY +MTE;
    Stz2gPost     "stz2g"     0xd9e00400 TAG_POST X_ONLY +MTE;
    StgpPre       "stgp"      0x69800000 indexed(STORE_TAG_AND_PAIR, "$0, $1, [$2, #$3]!") X_ONLY +MTE;
    StgpPost      "stgp"      0x68800000 indexed(STORE_TAG_AND_PAIR, "$0, $1, [$2], #$3") X_ONLY +MTE;
    Ldgm          "ldgm"      0xd9e00000 BASE_ONLY X_ONLY +MTE;
    Stgm          "stgm"      0xd9a00000 BASE_ONLY X_ONLY +MTE;
    Stzgm         "stzgm"     0xd9200000 BASE_ONLY X_ONLY +MTE;

    Cpyfp         "cpyfp"     0x19000400 COPY_BYTES X_ONLY +MOPS;
    Cpyfm         "cpyfm"     0x19400400 COPY_BYTES X_ONLY +MOPS;
    Cpyfe         "cpyfe"     0x19800400 COPY_BYTES X_ONLY +MOPS;
    Cpyp          "cpyp"      0x1d000400 COPY_BYTES X_ONLY +MOPS;
    Cpym          "cpym"      0x1d400400 COPY_BYTES X_ONLY +MOPS;
    Cpye          "cpye"      0x1d800400 COPY_BYTES X_ONLY +MOPS;
    Setp          "setp"      0x19c00400 SET_BYTES X_ONLY +MOPS;
    Setm          "setm"      0x19c04400 SET_BYTES X_ONLY +MOPS;
    Sete          "sete"      0x19c08400 SET_BYTES X_ONLY +MOPS;
    Setgp         "setgp"     0x1dc00400 SET_BYTES X_ONLY +MOPS +MTE;
    Setgm         "setgm"     0x1dc04400 SET_BYTES X_ONLY +MOPS +MTE;
    Setge         "setge"     0x1dc08400 SET_BYTES X_ONLY +MOPS +MTE;
    Ld64b         "ld64b"     0xf83fd000 MOVE_BLOCK X_ONLY +LS64;
    St64b         "st64b"     0xf83f9000 MOVE_BLOCK X_ONLY +LS64;
    St64bv        "st64bv"    0xf820b000 OFFER_BLOCK X_ONLY +LS64;
    St64bv0       "st64bv0"   0xf820a000 OFFER_BLOCK X_ONLY +LS64;
    Gcspopm       "gcspopm"   0xd52b7720 POP X_ONLY +GCS = "gcspopm";
    Gcsstr        "gcsstr"    0xd91f0c00 BASE_ONLY X_ONLY +GCS;
    Gcssttr       "gcssttr"   0xd91f1c00 BASE_ONLY X_ONLY +GCS;
    Gcsss1        "gcsss1"    0xd50b7740 WAIT X_ONLY +GCS;
    Gcsss2        "gcsss2"    0xd52b7760 POP X_ONLY +GCS;
}
