//! SVE loads, stores and prefetches. The arrangement is that of the register; the mnemonic has the size in memory.

use AddressMode::{Offset, Register, Scalable};
use View::Stored;

use super::sve::*;
use super::*;

const ZERO_EXTENDED: Arrangements = sized([0, 1 << 21, 2 << 21, 3 << 21]);
const SIGN_EXTENDED: Arrangements = sized([3 << 21, 2 << 21, 1 << 21, 0]);
const REPLICATED: Arrangements = sized([0, 1 << 13, 2 << 13, 3 << 13]);
const SIGN_REPLICATED: Arrangements = sized([3 << 13, 2 << 13, 1 << 13, 0]);
const FROM_H: Arrangements = ZERO_EXTENDED.only(&[ZH, ZS, ZD]);
const FROM_S: Arrangements = ZERO_EXTENDED.only(&[ZS, ZD]);
const SIGNED_FROM_H: Arrangements = SIGN_EXTENDED.only(&[ZH, ZS, ZD]);
const SIGNED_FROM_S: Arrangements = SIGN_EXTENDED.only(&[ZS, ZD]);
const REPLICATED_FROM_H: Arrangements = REPLICATED.only(&[ZH, ZS, ZD]);
const REPLICATED_FROM_S: Arrangements = REPLICATED.only(&[ZS, ZD]);
const SIGN_REPLICATED_FROM_H: Arrangements = SIGN_REPLICATED.only(&[ZH, ZS, ZD]);
const SIGN_REPLICATED_FROM_S: Arrangements = SIGN_REPLICATED.only(&[ZS, ZD]);
const WHOLE: Arrangements = sized([0, 1 << 23, 2 << 23, 3 << 23]);
const PREFETCHED: Arrangements = REPLICATED;

const INDEX: Spec = RM.is(X).last(None);
const HINT: Spec = imm(Codec::Named(names::SVE_PREFETCHES), bits(3, 0));
const WHOLE_OFFSET: Spec = imm(Codec::Signed(1), bits(21, 16).then(12, 10));

const fn address(mode: AddressMode, count: u8) -> [Spec; 3] {
    [PG, BASE, if matches!(mode, Register) { INDEX } else { imm(Codec::Signed(count), bits(19, 16)) }]
}

const fn load(mode: AddressMode, piece: View, count: u8) -> Form {
    let syntax =
        if matches!(mode, Register) { "$0, $1/z, [$2, $3<, lsl #@>]" } else { "$0, $1/z, [$2<, #$3, mul vl>]" };
    form(syntax, &[RD.list(count)]).and(&address(mode, count)).accessing(mode, piece, count).with(READS_MEMORY)
}

const fn store(mode: AddressMode, piece: View, count: u8) -> Form {
    let syntax = if matches!(mode, Register) { "$0, $1, [$2, $3<, lsl #@>]" } else { "$0, $1, [$2<, #$3, mul vl>]" };
    form(syntax, &[RT.list(count)]).and(&address(mode, count)).accessing(mode, piece, count).with(WRITES_MEMORY)
}

const fn first_fault(piece: View) -> Form {
    let form = form("$0, $1/z, [$2<, $3<, lsl #@>>]", &[RD.list(1), PG, BASE, RM.is(X)]);
    form.accessing(Register, piece, 1).with(READS_MEMORY.union(ORDERED))
}

const fn replicate(offset: Spec, piece: View, count: u8) -> Form {
    form("$0, $1/z, [$2<, #$3>]", &[RD.list(1), PG, BASE, offset]).accessing(Offset, piece, count).with(READS_MEMORY)
}

const fn replicate_element(element: Arrangement) -> Form {
    replicate(imm(Codec::UnsignedOffset, bits(21, 16)).is(element), Fixed(element), 1)
}

const fn replicate_quads(mode: AddressMode, count: u8) -> Form {
    match mode {
        Register => load(Register, Same, 1).accessing(Register, Same, count),
        _ => replicate(imm(Codec::Signed(16 * count), bits(19, 16)), Same, count),
    }
}

pub(super) const fn whole(register: Spec, size: Arrangement, effects: Effects) -> Form {
    let form = form("$0, [$1<, #$2, mul vl>]", &[register.is(ZB), BASE, WHOLE_OFFSET]);
    form.accessing(Scalable, Fixed(size), 1).with(effects)
}

const fn prefetch(mode: AddressMode, syntax: &'static str, offset: Spec) -> Form {
    form(syntax, &[HINT, PG, BASE, offset]).accessing(mode, Same, 1).with(ORDERED)
}

const FILL: Form = whole(RD.style(Style::Bare), ZB, READS_MEMORY);
const SPILL: Form = whole(RT.style(Style::Bare), ZB, WRITES_MEMORY);
const PREFETCH: Form = prefetch(Scalable, "$0, $1, [$2<, #$3, mul vl>]", imm(Codec::Signed(1), bits(21, 16)));
const PREFETCH_INDEXED: Form = prefetch(Register, "$0, $1, [$2, $3<, lsl #@>]", INDEX);
pub(super) const EITHER: Arrangements = BITS.and(&[(Arrangement::None, 0)]);

family! {
    needs [SVE] @GOVERNED_PER_LANE;
    ZLoad      "ldr"     0x85804000 FILL EITHER;
    ZStore     "str"     0xe5804000 SPILL EITHER;

    ZLd1b      "ld1b"    0xa400a000 load(Scalable, Stored(0), 1) ZERO_EXTENDED { sign_extending: ZLd1sb } = "sve.ld1";
    ^ZLd1bReg  "ld1b"    0xa4004000 load(Register, Stored(0), 1) ZERO_EXTENDED { sign_extending: ZLd1sbReg };
    ZLd1h      "ld1h"    0xa480a000 load(Scalable, Stored(1), 1) FROM_H { sign_extending: ZLd1sh } = "sve.ld1";
    ^ZLd1hReg  "ld1h"    0xa4804000 load(Register, Stored(1), 1) FROM_H { sign_extending: ZLd1shReg };
    ZLd1w      "ld1w"    0xa500a000 load(Scalable, Stored(2), 1) FROM_S { sign_extending: ZLd1sw } = "sve.ld1";
    ^ZLd1wReg  "ld1w"    0xa5004000 load(Register, Stored(2), 1) FROM_S { sign_extending: ZLd1swReg };
    ZLd1d      "ld1d"    0xa5e0a000 load(Scalable, Stored(3), 1) ONLY_D = "sve.ld1";
    ^ZLd1dReg  "ld1d"    0xa5e04000 load(Register, Stored(3), 1) ONLY_D;
    ZLd1sb     "ld1sb"   0xa580a000 load(Scalable, Stored(0), 1) SIGNED_FROM_H;
    ^ZLd1sbReg "ld1sb"   0xa5804000 load(Register, Stored(0), 1) SIGNED_FROM_H;
    ZLd1sh     "ld1sh"   0xa500a000 load(Scalable, Stored(1), 1) SIGNED_FROM_S;
    ^ZLd1shReg "ld1sh"   0xa5004000 load(Register, Stored(1), 1) SIGNED_FROM_S;
    ZLd1sw     "ld1sw"   0xa480a000 load(Scalable, Stored(2), 1) ONLY_D;
    ^ZLd1swReg "ld1sw"   0xa4804000 load(Register, Stored(2), 1) ONLY_D;
    ZSt1b      "st1b"    0xe400e000 store(Scalable, Stored(0), 1) ZERO_EXTENDED = "sve.st1";
    ^ZSt1bReg  "st1b"    0xe4004000 store(Register, Stored(0), 1) ZERO_EXTENDED;
    ZSt1h      "st1h"    0xe480e000 store(Scalable, Stored(1), 1) FROM_H = "sve.st1";
    ^ZSt1hReg  "st1h"    0xe4804000 store(Register, Stored(1), 1) FROM_H;
    ZSt1w      "st1w"    0xe500e000 store(Scalable, Stored(2), 1) FROM_S = "sve.st1";
    ^ZSt1wReg  "st1w"    0xe5004000 store(Register, Stored(2), 1) FROM_S;
    ZSt1d      "st1d"    0xe5e0e000 store(Scalable, Stored(3), 1) ONLY_D = "sve.st1";
    ^ZSt1dReg  "st1d"    0xe5e04000 store(Register, Stored(3), 1) ONLY_D;
    ZLd2       "ld2%"    0xa420e000 load(Scalable, Same, 2) WHOLE = "sve.ld2.sret";
    ^ZLd2Reg   "ld2%"    0xa420c000 load(Register, Same, 2) WHOLE;
    ZLd3       "ld3%"    0xa440e000 load(Scalable, Same, 3) WHOLE = "sve.ld3.sret";
    ^ZLd3Reg   "ld3%"    0xa440c000 load(Register, Same, 3) WHOLE;
    ZLd4       "ld4%"    0xa460e000 load(Scalable, Same, 4) WHOLE = "sve.ld4.sret";
    ^ZLd4Reg   "ld4%"    0xa460c000 load(Register, Same, 4) WHOLE;
    ZSt2       "st2%"    0xe430e000 store(Scalable, Same, 2) WHOLE = "sve.st2";
    ^ZSt2Reg   "st2%"    0xe4206000 store(Register, Same, 2) WHOLE;
    ZSt3       "st3%"    0xe450e000 store(Scalable, Same, 3) WHOLE = "sve.st3";
    ^ZSt3Reg   "st3%"    0xe4406000 store(Register, Same, 3) WHOLE;
    ZSt4       "st4%"    0xe470e000 store(Scalable, Same, 4) WHOLE = "sve.st4";
    ^ZSt4Reg   "st4%"    0xe4606000 store(Register, Same, 4) WHOLE;
    ZLdnt1     "ldnt1%"  0xa400e000 load(Scalable, Same, 1) WHOLE = "sve.ldnt1";
    ^ZLdnt1Reg "ldnt1%"  0xa400c000 load(Register, Same, 1) WHOLE;
    ZStnt1     "stnt1%"  0xe410e000 store(Scalable, Same, 1) WHOLE = "sve.stnt1";
    ^ZStnt1Reg "stnt1%"  0xe4006000 store(Register, Same, 1) WHOLE;

    ZLd1rb     "ld1rb"   0x84408000 replicate_element(Arrangement::B) REPLICATED;
    ZLd1rh     "ld1rh"   0x84c08000 replicate_element(Arrangement::H) REPLICATED_FROM_H;
    ZLd1rw     "ld1rw"   0x85408000 replicate_element(Arrangement::S) REPLICATED_FROM_S;
    ZLd1rd     "ld1rd"   0x85c0e000 replicate_element(Arrangement::D) ONLY_D;
    ZLd1rsb    "ld1rsb"  0x85c08000 replicate_element(Arrangement::B) SIGN_REPLICATED_FROM_H;
    ZLd1rsh    "ld1rsh"  0x85408000 replicate_element(Arrangement::H) SIGN_REPLICATED_FROM_S;
    ZLd1rsw    "ld1rsw"  0x84c08000 replicate_element(Arrangement::S) ONLY_D;
    ZLd1rq     "ld1rq%"  0xa4002000 replicate_quads(Offset, 1) WHOLE = "sve.ld1rq";
    ^ZLd1rqReg "ld1rq%"  0xa4000000 replicate_quads(Register, 1) WHOLE;
    ZLd1ro     "ld1ro%"  0xa4202000 replicate_quads(Offset, 2) WHOLE +F64MM = "sve.ld1ro";
    ^ZLd1roReg "ld1ro%"  0xa4200000 replicate_quads(Register, 2) WHOLE +F64MM;

    ZLdff1b    "ldff1b"  0xa4006000 first_fault(Stored(0)) ZERO_EXTENDED { sign_extending: ZLdff1sb } = "sve.ldff1";
    ZLdff1h    "ldff1h"  0xa4806000 first_fault(Stored(1)) FROM_H { sign_extending: ZLdff1sh } = "sve.ldff1";
    ZLdff1w    "ldff1w"  0xa5006000 first_fault(Stored(2)) FROM_S { sign_extending: ZLdff1sw } = "sve.ldff1";
    ZLdff1d    "ldff1d"  0xa5e06000 first_fault(Stored(3)) ONLY_D = "sve.ldff1";
    ZLdff1sb   "ldff1sb" 0xa5806000 first_fault(Stored(0)) SIGNED_FROM_H;
    ZLdff1sh   "ldff1sh" 0xa5006000 first_fault(Stored(1)) SIGNED_FROM_S;
    ZLdff1sw   "ldff1sw" 0xa4806000 first_fault(Stored(2)) ONLY_D;
    ZLdnf1b    "ldnf1b"  0xa410a000 load(Scalable, Stored(0), 1) ZERO_EXTENDED !ORDERED { sign_extending: ZLdnf1sb } = "sve.ldnf1";
    ZLdnf1h    "ldnf1h"  0xa490a000 load(Scalable, Stored(1), 1) FROM_H !ORDERED { sign_extending: ZLdnf1sh } = "sve.ldnf1";
    ZLdnf1w    "ldnf1w"  0xa510a000 load(Scalable, Stored(2), 1) FROM_S !ORDERED { sign_extending: ZLdnf1sw } = "sve.ldnf1";
    ZLdnf1d    "ldnf1d"  0xa5f0a000 load(Scalable, Stored(3), 1) ONLY_D !ORDERED = "sve.ldnf1";
    ZLdnf1sb   "ldnf1sb" 0xa590a000 load(Scalable, Stored(0), 1) SIGNED_FROM_H !ORDERED;
    ZLdnf1sh   "ldnf1sh" 0xa510a000 load(Scalable, Stored(1), 1) SIGNED_FROM_S !ORDERED;
    ZLdnf1sw   "ldnf1sw" 0xa490a000 load(Scalable, Stored(2), 1) ONLY_D !ORDERED;
    ZPrf       "prf%"    0x85c00000 PREFETCH PREFETCHED = "sve.prf";
    ^ZPrfReg   "prf%"    0x8400c000 PREFETCH_INDEXED WHOLE;
}
