//! Ordered, exclusive and atomic accesses. The arrangements `B` and `H` stand for a byte or halfword in a `W` register.

use AddressMode::{Base, Unscaled};
use Arrangement::{B, D, H, Q, S, W, X};

use super::*;

const SIZES: Arrangements = Arrangements::new(&[(B, 0), (H, 1 << 30), (W, 2 << 30), (X, 3 << 30)]);
const PAIRS: Arrangements = Arrangements::new(&[(W, 0), (X, 1 << 30)]);
const SIGNED: Arrangements = Arrangements::new(&[(W, 1 << 22), (X, 0)]);
const VECTORS: Arrangements = Arrangements::new(&[(B, 0), (H, 1 << 30), (S, 2 << 30), (D, 3 << 30), (Q, 1 << 23)]);

const LOADED: Spec = RD.view(View::General);
const STORED: Spec = RT.view(View::General);
const OPERAND: Spec = RM.view(View::General);
const EXPECTED: Spec = def(16).view(View::General);
const STATUS: Spec = def(16).is(W).role(Role::EarlyDef);
const OFFSET: Spec = imm(Codec::Signed(1), bits(20, 12));
const MODIFIES: Effects = READS_MEMORY.union(WRITES_MEMORY);

const fn atomic(syntax: &'static str, specs: &[Spec], count: u8, effects: Effects) -> Form {
    form(syntax, specs).and(&[BASE]).accessing(Base, View::Same, count).with(effects.union(ORDERED))
}

const fn with_offset(form: Form, size: View) -> Form {
    form.and(&[OFFSET]).written("$0, [$1<, #$2>]").accessing(Unscaled, size, 1)
}

const LOAD: Form = atomic("$0, [$1]", &[LOADED], 1, READS_MEMORY);
const STORE: Form = atomic("$0, [$1]", &[STORED], 1, WRITES_MEMORY);
const LOAD_PAIR: Form = atomic("$0, $1, [$2]", &[RD, def(10)], 2, READS_MEMORY);
const TRY_STORE: Form = atomic("$0, $1, [$2]", &[STATUS, STORED], 1, MODIFIES);
const TRY_STORE_PAIR: Form = atomic("$0, $1, $2, [$3]", &[STATUS, RT, RA], 2, MODIFIES);
const MODIFY: Form = atomic("$1, $0, [$2]", &[LOADED, OPERAND], 1, MODIFIES);
const MODIFY_BLIND: Form = atomic("$0, [$1]", &[OPERAND], 1, MODIFIES);
const EXCHANGE: Form = atomic("$0, $2, [$3]", &[EXPECTED, EXPECTED.tied(0), STORED], 1, MODIFIES);
const EXCHANGE_PAIR: Form =
    atomic("$0, $2, [$3]", &[EXPECTED.group(2), EXPECTED.group(2).tied(0), RT.group(2)], 2, MODIFIES)
        .with(Effects::HIDDEN_REGISTERS);

// Only assembly uses the forms below, so their operands do not model the registers that are both read and written.
const ASSEMBLY_ONLY: Effects = MODIFIES.union(Effects::HIDDEN_REGISTERS);
const MODIFY_PAIR: Form = atomic("$0, $1, [$2]", &[RT.last(None), RM.last(None)], 2, ASSEMBLY_ONLY);
const ORDERED_PAIR: Form = atomic("$0, $1, [$2]", &[RT, RM], 2, ASSEMBLY_ONLY);
const ORDERED_SINGLE: Form = atomic("$0, [$1]", &[RT], 1, ASSEMBLY_ONLY);
const ORDERED_LANE: Form = ORDERED_SINGLE_LANE.and(&[imm(Codec::LaneNumber, bits(30, 30))]).written("$0[$2], [$1]");
const ORDERED_SINGLE_LANE: Form = atomic("", &[RT.style(Style::Lane).list(1)], 1, ASSEMBLY_ONLY);
const TWO_DOUBLES: Arrangements = Arrangements::new(&[(Arrangement::V2D, 0)]);

/// `form` with a write-back by the size of `count` registers.
const fn with_write_back(form: Form, count: u8, syntax: &'static str) -> Form {
    form.and(&[imm(Codec::SizeOf(count), Field::NONE)]).written(syntax)
}

family! {
    needs [];
    Ldar     "ldar%"     0x08dffc00 LOAD SIZES;
    Ldxr     "ldxr%"     0x085f7c00 LOAD SIZES;
    Ldaxr    "ldaxr%"    0x085ffc00 LOAD SIZES;
    Stlr     "stlr%"     0x089ffc00 STORE SIZES;
    Stxr     "stxr%"     0x08007c00 TRY_STORE SIZES;
    Stlxr    "stlxr%"    0x0800fc00 TRY_STORE SIZES;
    Ldxp     "ldxp"      0x887f0000 LOAD_PAIR PAIRS = "ldxp";
    Ldaxp    "ldaxp"     0x887f8000 LOAD_PAIR PAIRS = "ldaxp";
    Stxp     "stxp"      0x88200000 TRY_STORE_PAIR PAIRS = "stxp";
    Stlxp    "stlxp"     0x88208000 TRY_STORE_PAIR PAIRS = "stlxp";
    Ldapr    "ldapr%"    0x38bfc000 LOAD SIZES +RCPC;
    Ldlar    "ldlar%"    0x08df7c00 LOAD SIZES +LOR;
    Stllr    "stllr%"    0x089f7c00 STORE SIZES +LOR;
    Ldapur   "ldapur%"   0x19400000 with_offset(LOAD, View::Same) SIZES +RCPC_IMMO;
    Stlur    "stlur%"    0x19000000 with_offset(STORE, View::Same) SIZES +RCPC_IMMO;
    Ldapursb "ldapursb"  0x19800000 with_offset(LOAD, View::Fixed(B)) SIGNED +RCPC_IMMO;
    Ldapursh "ldapursh"  0x59800000 with_offset(LOAD, View::Fixed(H)) SIGNED +RCPC_IMMO;
    Ldapursw "ldapursw"  0x99800000 with_offset(LOAD, View::Fixed(W)) X_ONLY +RCPC_IMMO;

    Cas      "cas%"      0x08a07c00 EXCHANGE SIZES +LSE;
    Casa     "casa%"     0x08e07c00 EXCHANGE SIZES +LSE;
    Casl     "casl%"     0x08a0fc00 EXCHANGE SIZES +LSE;
    Casal    "casal%"    0x08e0fc00 EXCHANGE SIZES +LSE;
    Casp     "casp"      0x08207c00 EXCHANGE_PAIR PAIRS +LSE;
    Caspa    "caspa"     0x08607c00 EXCHANGE_PAIR PAIRS +LSE;
    Caspl    "caspl"     0x0820fc00 EXCHANGE_PAIR PAIRS +LSE;
    Caspal   "caspal"    0x0860fc00 EXCHANGE_PAIR PAIRS +LSE;
    Swp      "swp%"      0x38208000 MODIFY SIZES +LSE;
    Swpa     "swpa%"     0x38a08000 MODIFY SIZES +LSE;
    Swpl     "swpl%"     0x38608000 MODIFY SIZES +LSE;
    Swpal    "swpal%"    0x38e08000 MODIFY SIZES +LSE;
    Ldadd    "ldadd%"    0x38200000 MODIFY SIZES +LSE;
    Ldadda   "ldadda%"   0x38a00000 MODIFY SIZES +LSE;
    Ldaddl   "ldaddl%"   0x38600000 MODIFY SIZES +LSE;
    Ldaddal  "ldaddal%"  0x38e00000 MODIFY SIZES +LSE;
    Ldclr    "ldclr%"    0x38201000 MODIFY SIZES +LSE;
    Ldclra   "ldclra%"   0x38a01000 MODIFY SIZES +LSE;
    Ldclrl   "ldclrl%"   0x38601000 MODIFY SIZES +LSE;
    Ldclral  "ldclral%"  0x38e01000 MODIFY SIZES +LSE;
    Ldeor    "ldeor%"    0x38202000 MODIFY SIZES +LSE;
    Ldeora   "ldeora%"   0x38a02000 MODIFY SIZES +LSE;
    Ldeorl   "ldeorl%"   0x38602000 MODIFY SIZES +LSE;
    Ldeoral  "ldeoral%"  0x38e02000 MODIFY SIZES +LSE;
    Ldset    "ldset%"    0x38203000 MODIFY SIZES +LSE;
    Ldseta   "ldseta%"   0x38a03000 MODIFY SIZES +LSE;
    Ldsetl   "ldsetl%"   0x38603000 MODIFY SIZES +LSE;
    Ldsetal  "ldsetal%"  0x38e03000 MODIFY SIZES +LSE;
    Ldsmax   "ldsmax%"   0x38204000 MODIFY SIZES +LSE;
    Ldsmaxa  "ldsmaxa%"  0x38a04000 MODIFY SIZES +LSE;
    Ldsmaxl  "ldsmaxl%"  0x38604000 MODIFY SIZES +LSE;
    Ldsmaxal "ldsmaxal%" 0x38e04000 MODIFY SIZES +LSE;
    Ldsmin   "ldsmin%"   0x38205000 MODIFY SIZES +LSE;
    Ldsmina  "ldsmina%"  0x38a05000 MODIFY SIZES +LSE;
    Ldsminl  "ldsminl%"  0x38605000 MODIFY SIZES +LSE;
    Ldsminal "ldsminal%" 0x38e05000 MODIFY SIZES +LSE;
    Ldumax   "ldumax%"   0x38206000 MODIFY SIZES +LSE;
    Ldumaxa  "ldumaxa%"  0x38a06000 MODIFY SIZES +LSE;
    Ldumaxl  "ldumaxl%"  0x38606000 MODIFY SIZES +LSE;
    Ldumaxal "ldumaxal%" 0x38e06000 MODIFY SIZES +LSE;
    Ldumin   "ldumin%"   0x38207000 MODIFY SIZES +LSE;
    Ldumina  "ldumina%"  0x38a07000 MODIFY SIZES +LSE;
    Lduminl  "lduminl%"  0x38607000 MODIFY SIZES +LSE;
    Lduminal "lduminal%" 0x38e07000 MODIFY SIZES +LSE;
    Stadd    "stadd%"    0x3820001f MODIFY_BLIND SIZES +LSE;
    Staddl   "staddl%"   0x3860001f MODIFY_BLIND SIZES +LSE;
    Stclr    "stclr%"    0x3820101f MODIFY_BLIND SIZES +LSE;
    Stclrl   "stclrl%"   0x3860101f MODIFY_BLIND SIZES +LSE;
    Steor    "steor%"    0x3820201f MODIFY_BLIND SIZES +LSE;
    Steorl   "steorl%"   0x3860201f MODIFY_BLIND SIZES +LSE;
    Stset    "stset%"    0x3820301f MODIFY_BLIND SIZES +LSE;
    Stsetl   "stsetl%"   0x3860301f MODIFY_BLIND SIZES +LSE;
    Stsmax   "stsmax%"   0x3820401f MODIFY_BLIND SIZES +LSE;
    Stsmaxl  "stsmaxl%"  0x3860401f MODIFY_BLIND SIZES +LSE;
    Stsmin   "stsmin%"   0x3820501f MODIFY_BLIND SIZES +LSE;
    Stsminl  "stsminl%"  0x3860501f MODIFY_BLIND SIZES +LSE;
    Stumax   "stumax%"   0x3820601f MODIFY_BLIND SIZES +LSE;
    Stumaxl  "stumaxl%"  0x3860601f MODIFY_BLIND SIZES +LSE;
    Stumin   "stumin%"   0x3820701f MODIFY_BLIND SIZES +LSE;
    Stuminl  "stuminl%"  0x3860701f MODIFY_BLIND SIZES +LSE;

    Ldclrp   "ldclrp"    0x19201000 MODIFY_PAIR X_ONLY +LSE128;
    Ldclrpa  "ldclrpa"   0x19a01000 MODIFY_PAIR X_ONLY +LSE128;
    Ldclrpl  "ldclrpl"   0x19601000 MODIFY_PAIR X_ONLY +LSE128;
    Ldclrpal "ldclrpal"  0x19e01000 MODIFY_PAIR X_ONLY +LSE128;
    Ldsetp   "ldsetp"    0x19203000 MODIFY_PAIR X_ONLY +LSE128;
    Ldsetpa  "ldsetpa"   0x19a03000 MODIFY_PAIR X_ONLY +LSE128;
    Ldsetpl  "ldsetpl"   0x19603000 MODIFY_PAIR X_ONLY +LSE128;
    Ldsetpal "ldsetpal"  0x19e03000 MODIFY_PAIR X_ONLY +LSE128;
    Swpp     "swpp"      0x19208000 MODIFY_PAIR X_ONLY +LSE128;
    Swppa    "swppa"     0x19a08000 MODIFY_PAIR X_ONLY +LSE128;
    Swppl    "swppl"     0x19608000 MODIFY_PAIR X_ONLY +LSE128;
    Swppal   "swppal"    0x19e08000 MODIFY_PAIR X_ONLY +LSE128;

    Ldiapp       "ldiapp" 0x99401800 ORDERED_PAIR PAIRS +RCPC3;
    LdiappPost   "ldiapp" 0x99400800 with_write_back(ORDERED_PAIR, 2, "$0, $1, [$2], #$3") PAIRS +RCPC3;
    Stilp        "stilp"  0x99001800 ORDERED_PAIR PAIRS +RCPC3;
    StilpPre     "stilp"  0x99000800 with_write_back(ORDERED_PAIR, 2, "$0, $1, [$2, #-$3]!") PAIRS +RCPC3;
    LdaprPost    "ldapr"  0x99c00800 with_write_back(ORDERED_SINGLE, 1, "$0, [$1], #$2") PAIRS +RCPC3;
    StlrPre      "stlr"   0x99800800 with_write_back(ORDERED_SINGLE, 1, "$0, [$1, #-$2]!") PAIRS +RCPC3;
    LdapurVector "ldapur" 0x1d400800 with_offset(ORDERED_SINGLE, View::Same) VECTORS +RCPC3 +NEON;
    StlurVector  "stlur"  0x1d000800 with_offset(ORDERED_SINGLE, View::Same) VECTORS +RCPC3 +NEON;
    Ldap1        "ldap1"  0x0d418400 ORDERED_LANE TWO_DOUBLES +RCPC3 +NEON;
    Stl1         "stl1"   0x0d018400 ORDERED_LANE TWO_DOUBLES +RCPC3 +NEON;
}
