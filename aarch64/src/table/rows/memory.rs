//! Loads and stores of one register or a pair.

use AddressMode::{Lo12, Offset, Post, Pre, Register, Unscaled};
use Arrangement::{B, D, H, Q, S, W, X};
use View::{Fixed, Same};

use super::*;

const VECTOR: u32 = 1 << 26;
const ANY: Arrangements = Arrangements::new(&[(W, 2 << 30), (X, 3 << 30)]).and_with(
    Features::FP,
    &[(B, VECTOR), (H, VECTOR | 1 << 30), (S, VECTOR | 2 << 30), (D, VECTOR | 3 << 30), (Q, VECTOR | 1 << 23)],
);
const SIGNED: Arrangements = Arrangements::new(&[(W, 1 << 22), (X, 0)]);
const PAIRS: Arrangements = WX.and_with(Features::FP, &[(S, VECTOR), (D, VECTOR | 1 << 30), (Q, VECTOR | 2 << 30)]);
const LITERALS: Arrangements = PAIRS.and(&[(X, 1 << 30)]);
const GENERAL: Arrangements = ANY.only(&[W, X]);

const BYTE: View = Fixed(B);
const HALF: View = Fixed(H);
const WORD: View = Fixed(S);

modifiers! {
    LO12 = ":lo12:" R_AARCH64_LDST8_ABS_LO12_NC R_AARCH64_LDST16_ABS_LO12_NC R_AARCH64_LDST32_ABS_LO12_NC
        R_AARCH64_LDST64_ABS_LO12_NC R_AARCH64_LDST128_ABS_LO12_NC;
    GOT_LO12 = ":got_lo12:" R_AARCH64_LD64_GOT_LO12_NC;
    TLSDESC_LO12 = ":tlsdesc_lo12:" R_AARCH64_TLSDESC_LD64_LO12;
    GOTTPREL_LO12 = ":gottprel_lo12:" R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC;
    NEAR = "" R_AARCH64_LD_PREL_LO19;
}

const SMALL_OFFSET: Spec = imm(Codec::Signed(1), bits(20, 12));
const NEARBY: Spec = imm(Codec::Displacement(4), bits(23, 5));
const HINT: Spec = imm(Codec::Named(names::PREFETCHES), bits(4, 0));

/// An access to memory of the arrangement `size` in a mode that leaves the base alone.
const fn access(data: Spec, mode: AddressMode, size: View) -> Form {
    let start = form("$0, [$1<, #$2>]", &[data, BASE]).accessing(mode, size, 1);
    let extend = imm(Codec::IndexExtend, bits(15, 12)).view(size);
    match mode {
        Offset => start.and(&[imm(Codec::UnsignedOffset, bits(21, 10)).view(size)]),
        Register => start.and(&[RM.view(View::Extended), extend]).written("$0, [$1, $2<, $3>]"),
        Lo12 => start.and(&[LO12.view(size)]).written("$0, [$1, $2]"),
        _ => start.and(&[SMALL_OFFSET]),
    }
}

const fn load(mode: AddressMode, size: View) -> Form {
    let operands = [RD, NEW_BASE, BASE.tied(1), SMALL_OFFSET];
    let form = match mode {
        Pre => form("$0, [$2, #$3]!", &operands),
        Post => form("$0, [$2], #$3", &operands),
        _ => access(RD, mode, size),
    };
    form.accessing(mode, size, 1).with(READS_MEMORY)
}

const fn store(mode: AddressMode, size: View) -> Form {
    let operands = [NEW_BASE, BASE.tied(0), RT, SMALL_OFFSET];
    let form = match mode {
        Pre => form("$2, [$1, #$3]!", &operands),
        Post => form("$2, [$1], #$3", &operands),
        _ => access(RT, mode, size),
    };
    form.accessing(mode, size, 1).with(WRITES_MEMORY)
}

const fn load_pair(mode: AddressMode, size: View) -> Form {
    let start = form("$0, $1, [$2<, #$3>]", &[RD, def(10)]).with(READS_MEMORY);
    let form = match mode {
        Pre => start.and(&[NEW_BASE, BASE.tied(2)]).written("$0, $1, [$3, #$4]!"),
        Post => start.and(&[NEW_BASE, BASE.tied(2)]).written("$0, $1, [$3], #$4"),
        _ => start.and(&[BASE]),
    };
    form.and(&[imm(Codec::SignedOffset, bits(21, 15)).view(size)]).accessing(mode, size, 2)
}

const fn store_pair(mode: AddressMode) -> Form {
    let form = match mode {
        Pre => form("$2, $3, [$1, #$4]!", &[NEW_BASE, BASE.tied(0), RT, RA]),
        Post => form("$2, $3, [$1], #$4", &[NEW_BASE, BASE.tied(0), RT, RA]),
        _ => form("$0, $1, [$2<, #$3>]", &[RT, RA, BASE]),
    };
    form.and(&[imm(Codec::SignedOffset, bits(21, 15))]).accessing(mode, Same, 2).with(WRITES_MEMORY)
}

const fn prefetch(mode: AddressMode) -> Form {
    access(HINT, mode, Fixed(X)).with(ORDERED)
}

const fn table_entry(symbol: Spec) -> Form {
    form("$0, [$1, $2]", &[RD, BASE, symbol])
}

const fn literal(data: Spec, target: Spec) -> Form {
    form("$0, $1", &[data, target]).with(READS_MEMORY)
}

family! {
    needs [];
    LoadImm                 "ldr"    0x39400000 load(Offset, Same) ANY;
    ^LoadUnscaled           "ldur"   0x38400000 load(Unscaled, Same) ANY;
    ^LoadReg                "ldr"    0x38600800 load(Register, Same) ANY;
    ^LoadPre                "ldr"    0x38400c00 load(Pre, Same) ANY;
    ^LoadPost               "ldr"    0x38400400 load(Post, Same) ANY;
    ^LoadLo12               "ldr"    0x39400000 load(Lo12, Same) ANY;

    LoadByteImm             "ldrb"   0x39400000 load(Offset, BYTE) W_ONLY;
    ^LoadByteUnscaled       "ldurb"  0x38400000 load(Unscaled, BYTE) W_ONLY;
    ^LoadByteReg            "ldrb"   0x38600800 load(Register, BYTE) W_ONLY;
    ^LoadBytePre            "ldrb"   0x38400c00 load(Pre, BYTE) W_ONLY;
    ^LoadBytePost           "ldrb"   0x38400400 load(Post, BYTE) W_ONLY;
    ^LoadByteLo12           "ldrb"   0x39400000 load(Lo12, BYTE) W_ONLY;

    LoadHalfImm             "ldrh"   0x79400000 load(Offset, HALF) W_ONLY;
    ^LoadHalfUnscaled       "ldurh"  0x78400000 load(Unscaled, HALF) W_ONLY;
    ^LoadHalfReg            "ldrh"   0x78600800 load(Register, HALF) W_ONLY;
    ^LoadHalfPre            "ldrh"   0x78400c00 load(Pre, HALF) W_ONLY;
    ^LoadHalfPost           "ldrh"   0x78400400 load(Post, HALF) W_ONLY;
    ^LoadHalfLo12           "ldrh"   0x79400000 load(Lo12, HALF) W_ONLY;

    LoadSignedByteImm       "ldrsb"  0x39800000 load(Offset, BYTE) SIGNED;
    ^LoadSignedByteUnscaled "ldursb" 0x38800000 load(Unscaled, BYTE) SIGNED;
    ^LoadSignedByteReg      "ldrsb"  0x38a00800 load(Register, BYTE) SIGNED;
    ^LoadSignedBytePre      "ldrsb"  0x38800c00 load(Pre, BYTE) SIGNED;
    ^LoadSignedBytePost     "ldrsb"  0x38800400 load(Post, BYTE) SIGNED;
    ^LoadSignedByteLo12     "ldrsb"  0x39800000 load(Lo12, BYTE) SIGNED;

    LoadSignedHalfImm       "ldrsh"  0x79800000 load(Offset, HALF) SIGNED;
    ^LoadSignedHalfUnscaled "ldursh" 0x78800000 load(Unscaled, HALF) SIGNED;
    ^LoadSignedHalfReg      "ldrsh"  0x78a00800 load(Register, HALF) SIGNED;
    ^LoadSignedHalfPre      "ldrsh"  0x78800c00 load(Pre, HALF) SIGNED;
    ^LoadSignedHalfPost     "ldrsh"  0x78800400 load(Post, HALF) SIGNED;
    ^LoadSignedHalfLo12     "ldrsh"  0x79800000 load(Lo12, HALF) SIGNED;

    LoadSignedWordImm       "ldrsw"  0xb9800000 load(Offset, WORD) X_ONLY;
    ^LoadSignedWordUnscaled "ldursw" 0xb8800000 load(Unscaled, WORD) X_ONLY;
    ^LoadSignedWordReg      "ldrsw"  0xb8a00800 load(Register, WORD) X_ONLY;
    ^LoadSignedWordPre      "ldrsw"  0xb8800c00 load(Pre, WORD) X_ONLY;
    ^LoadSignedWordPost     "ldrsw"  0xb8800400 load(Post, WORD) X_ONLY;
    ^LoadSignedWordLo12     "ldrsw"  0xb9800000 load(Lo12, WORD) X_ONLY;

    StoreImm                "str"    0x39000000 store(Offset, Same) ANY;
    ^StoreUnscaled          "stur"   0x38000000 store(Unscaled, Same) ANY;
    ^StoreReg               "str"    0x38200800 store(Register, Same) ANY;
    ^StorePre               "str"    0x38000c00 store(Pre, Same) ANY;
    ^StorePost              "str"    0x38000400 store(Post, Same) ANY;
    ^StoreLo12              "str"    0x39000000 store(Lo12, Same) ANY;

    StoreByteImm            "strb"   0x39000000 store(Offset, BYTE) W_ONLY;
    ^StoreByteUnscaled      "sturb"  0x38000000 store(Unscaled, BYTE) W_ONLY;
    ^StoreByteReg           "strb"   0x38200800 store(Register, BYTE) W_ONLY;
    ^StoreBytePre           "strb"   0x38000c00 store(Pre, BYTE) W_ONLY;
    ^StoreBytePost          "strb"   0x38000400 store(Post, BYTE) W_ONLY;
    ^StoreByteLo12          "strb"   0x39000000 store(Lo12, BYTE) W_ONLY;

    StoreHalfImm            "strh"   0x79000000 store(Offset, HALF) W_ONLY;
    ^StoreHalfUnscaled      "sturh"  0x78000000 store(Unscaled, HALF) W_ONLY;
    ^StoreHalfReg           "strh"   0x78200800 store(Register, HALF) W_ONLY;
    ^StoreHalfPre           "strh"   0x78000c00 store(Pre, HALF) W_ONLY;
    ^StoreHalfPost          "strh"   0x78000400 store(Post, HALF) W_ONLY;
    ^StoreHalfLo12          "strh"   0x79000000 store(Lo12, HALF) W_ONLY;

    LoadPair                "ldp"    0x29400000 load_pair(Offset, Same) PAIRS;
    ^LoadPairPre            "ldp"    0x29c00000 load_pair(Pre, Same) PAIRS;
    ^LoadPairPost           "ldp"    0x28c00000 load_pair(Post, Same) PAIRS;
    LoadPairSignedWord      "ldpsw"  0x69400000 load_pair(Offset, WORD) X_ONLY;
    ^LoadPairSignedWordPre  "ldpsw"  0x69c00000 load_pair(Pre, WORD) X_ONLY;
    ^LoadPairSignedWordPost "ldpsw"  0x68c00000 load_pair(Post, WORD) X_ONLY;
    StorePair               "stp"    0x29000000 store_pair(Offset) PAIRS;
    ^StorePairPre           "stp"    0x29800000 store_pair(Pre) PAIRS;
    ^StorePairPost          "stp"    0x28800000 store_pair(Post) PAIRS;
    LoadPairStreaming       "ldnp"   0x28400000 load_pair(Offset, Same) PAIRS;
    StorePairStreaming      "stnp"   0x28000000 store_pair(Offset) PAIRS;

    PrefetchImm             "prfm"   0xf9800000 prefetch(Offset) BARE;
    ^PrefetchUnscaled       "prfum"  0xf8800000 prefetch(Unscaled) BARE;
    ^PrefetchReg            "prfm"   0xf8a00800 prefetch(Register) BARE;
    ^PrefetchLo12           "prfm"   0xf9800000 prefetch(Lo12) BARE;

    LoadGotLo12             "ldr"    0xf9400000 table_entry(GOT_LO12) X_ONLY;
    LoadTlsDescLo12         "ldr"    0xf9400000 table_entry(TLSDESC_LO12) X_ONLY;
    LoadGotTprelLo12        "ldr"    0xf9400000 table_entry(GOTTPREL_LO12) X_ONLY;
    LoadNearby              "ldr"    0x18000000 literal(RD, NEARBY) LITERALS;
    LoadNearbySymbol        "ldr"    0x18000000 literal(RD, NEAR) LITERALS;
    LoadSignedWordNearby    "ldrsw"  0x98000000 literal(RD, NEARBY) X_ONLY;
    LoadSignedWordSymbol    "ldrsw"  0x98000000 literal(RD, NEAR) X_ONLY;
    PrefetchNearby          "prfm"   0xd8000000 literal(HINT, NEARBY) BARE !ORDERED;
    PrefetchSymbol          "prfm"   0xd8000000 literal(HINT, NEAR) BARE !ORDERED;

    Ldtr                    "ldtr"   0x38400800 load(Unscaled, Same) GENERAL !ORDERED;
    Ldtrb                   "ldtrb"  0x38400800 load(Unscaled, BYTE) W_ONLY !ORDERED;
    Ldtrh                   "ldtrh"  0x78400800 load(Unscaled, HALF) W_ONLY !ORDERED;
    Ldtrsb                  "ldtrsb" 0x38800800 load(Unscaled, BYTE) SIGNED !ORDERED;
    Ldtrsh                  "ldtrsh" 0x78800800 load(Unscaled, HALF) SIGNED !ORDERED;
    Ldtrsw                  "ldtrsw" 0xb8800800 load(Unscaled, WORD) X_ONLY !ORDERED;
    Sttr                    "sttr"   0x38000800 store(Unscaled, Same) GENERAL !ORDERED;
    Sttrb                   "sttrb"  0x38000800 store(Unscaled, BYTE) W_ONLY !ORDERED;
    Sttrh                   "sttrh"  0x78000800 store(Unscaled, HALF) W_ONLY !ORDERED;
}
