//! Real branches, by a displacement in bytes or to a symbol. Machine IR ends its blocks with pseudo-instructions.

use super::*;

const BIT_TEST: Arrangements = Arrangements::new(&[(Arrangement::W, 0), (Arrangement::X, 0)]);

modifiers! {
    JUMP = "" R_AARCH64_JUMP26;
    CALL = "" R_AARCH64_CALL26;
    NEAR = "" R_AARCH64_CONDBR19;
    VERY_NEAR = "" R_AARCH64_TSTBR14;
    DESCRIPTOR = "" R_AARCH64_TLSDESC_CALL;
}

const BY_26: Spec = imm(Codec::Displacement(4), bits(25, 0));
const BY_19: Spec = imm(Codec::Displacement(4), bits(23, 5));
const BY_14: Spec = imm(Codec::Displacement(4), bits(18, 5));
const TARGET: Spec = RN.is(Arrangement::X);

const fn branch(syntax: &'static str, specs: &[Spec]) -> Form {
    form(syntax, specs).with(ORDERED.union(Effects::HIDDEN_REGISTERS))
}

const fn to(target: Spec) -> Form {
    branch("$0", &[target])
}

const fn on_flags(target: Spec) -> Form {
    branch("$1", &[imm(Codec::Condition, bits(3, 0)), target]).with(READS_FLAGS)
}

const fn on_register(target: Spec) -> Form {
    branch("$0, $1", &[RT, target])
}

const fn on_bit(target: Spec) -> Form {
    branch("$0, #$1, $2", &[RT, imm(Codec::BitIndex(1), bits(31, 31).then(23, 19)), target])
}

const RETURN: Form = branch("<$0>", &[TARGET]);
const IMPLICIT: Form = branch("", &[]);
const AUTHENTICATED: Form = branch("$0, $1", &[TARGET, RT.is(Arrangement::X).or_sp()]);
const DESCRIPTOR_CALL: Form = branch("$1; blr $0", &[TARGET, DESCRIPTOR]);

family! {
    needs [];
    B           "b"            0x14000000 to(BY_26) BARE;
    Bl          "bl"           0x94000000 to(BY_26) BARE !CALL;
    BCond       "b.$0"         0x54000000 on_flags(BY_19) BARE;
    BcCond      "bc.$0"        0x54000010 on_flags(BY_19) BARE +HBC;
    Cbz         "cbz"          0x34000000 on_register(BY_19) WX;
    Cbnz        "cbnz"         0x35000000 on_register(BY_19) WX;
    Tbz         "tbz"          0x36000000 on_bit(BY_14) BIT_TEST;
    Tbnz        "tbnz"         0x37000000 on_bit(BY_14) BIT_TEST;
    BSymbol     "b"            0x14000000 to(JUMP) BARE;
    BlSymbol    "bl"           0x94000000 to(CALL) BARE !CALL;
    BCondSymbol "b.$0"         0x54000000 on_flags(NEAR) BARE;
    BcCondSymbol "bc.$0"       0x54000010 on_flags(NEAR) BARE +HBC;
    CbzSymbol   "cbz"          0x34000000 on_register(NEAR) WX;
    CbnzSymbol  "cbnz"         0x35000000 on_register(NEAR) WX;
    TbzSymbol   "tbz"          0x36000000 on_bit(VERY_NEAR) BIT_TEST;
    TbnzSymbol  "tbnz"         0x37000000 on_bit(VERY_NEAR) BIT_TEST;
    Br          "br"           0xd61f0000 to(TARGET) BARE;
    Blr         "blr"          0xd63f0000 to(TARGET) BARE !CALL;
    /// `register, symbol`: the `blr` that calls a TLS descriptor.
    BlrTlsDesc  ".tlsdesccall" 0xd63f0000 DESCRIPTOR_CALL BARE !CALL;
    Ret         "ret"          0xd65f0000 RETURN BARE;
    Eret        "eret"         0xd69f03e0 IMPLICIT BARE;
    Eretaa      "eretaa"       0xd69f0bff IMPLICIT BARE +PAUTH;
    Eretab      "eretab"       0xd69f0fff IMPLICIT BARE +PAUTH;
    Drps        "drps"         0xd6bf03e0 IMPLICIT BARE;
    Retaa       "retaa"        0xd65f0bff IMPLICIT BARE +PAUTH;
    Retab       "retab"        0xd65f0fff IMPLICIT BARE +PAUTH;
    Braa        "braa"         0xd71f0800 AUTHENTICATED BARE +PAUTH;
    Brab        "brab"         0xd71f0c00 AUTHENTICATED BARE +PAUTH;
    Blraa       "blraa"        0xd73f0800 AUTHENTICATED BARE +PAUTH !CALL;
    Blrab       "blrab"        0xd73f0c00 AUTHENTICATED BARE +PAUTH !CALL;
    Braaz       "braaz"        0xd61f081f to(TARGET) BARE +PAUTH;
    Brabz       "brabz"        0xd61f0c1f to(TARGET) BARE +PAUTH;
    Blraaz      "blraaz"       0xd63f081f to(TARGET) BARE +PAUTH !CALL;
    Blrabz      "blrabz"       0xd63f0c1f to(TARGET) BARE +PAUTH !CALL;
}
