//! SVE accesses to a vector of addresses. The arrangement is that of the register; the mnemonic has the size in memory.

use super::sve::*;
use super::*;

const GATHERS: Arrangements = Arrangements::new(&[(ZS, 0), (ZD, 1 << 30)]);
const STREAMING_GATHERS: Arrangements = Arrangements::new(&[(ZS, 1 << 13), (ZD, 1 << 30 | 1 << 14)]);
const SCATTERS: Arrangements = Arrangements::new(&[(ZS, 1 << 22), (ZD, 0)]);
const IMMEDIATE_SCATTERS: Arrangements = Arrangements::new(&[(ZS, 1 << 21), (ZD, 0)]);

/// The syntax of a load and of a store for each way to make addresses.
type Syntaxes = [&'static str; 2];
const PLAIN: Syntaxes = ["$0, $1/z, [$2, $3]", "$0, $1, [$2, $3]"];
const SCALED: Syntaxes = ["$0, $1/z, [$2, $3<, lsl #@>]", "$0, $1, [$2, $3<, lsl #@>]"];
const UXTW: Syntaxes = ["$0, $1/z, [$2, $3, uxtw]", "$0, $1, [$2, $3, uxtw]"];
const SXTW: Syntaxes = ["$0, $1/z, [$2, $3, sxtw]", "$0, $1, [$2, $3, sxtw]"];
const UXTW_SCALED: Syntaxes = ["$0, $1/z, [$2, $3, uxtw< #@>]", "$0, $1, [$2, $3, uxtw< #@>]"];
const SXTW_SCALED: Syntaxes = ["$0, $1/z, [$2, $3, sxtw< #@>]", "$0, $1, [$2, $3, sxtw< #@>]"];
const IMMEDIATE: Syntaxes = ["$0, $1/z, [$2<, #$3>]", "$0, $1, [$2<, #$3>]"];
const STREAMING: Syntaxes = ["$0, $1/z, [$2<, $3>]", "$0, $1, [$2<, $3>]"];

/// The operands that make addresses.
#[derive(Clone, Copy)]
enum Addresses {
    /// A general register and a vector of offsets.
    Offsets(Syntaxes),
    /// A general register and a vector of 32-bit offsets, which the instruction extends.
    ExtendedOffsets(Syntaxes),
    /// A vector of bases and a multiple of the size in memory.
    Bases,
    /// A vector of bases and a general register.
    BasesAndRegister,
}
use Addresses::{Bases, BasesAndRegister, ExtendedOffsets, Offsets};

const fn access(data: Spec, addresses: Addresses, log2: u8, direction: usize) -> Form {
    let (syntaxes, operands) = match addresses {
        Offsets(syntaxes) | ExtendedOffsets(syntaxes) => (syntaxes, [BASE, RM]),
        Bases => (IMMEDIATE, [RN, imm(Codec::Unsigned(1 << log2), bits(20, 16))]),
        BasesAndRegister => (STREAMING, [RN, RM.is(X)]),
    };
    let properties =
        if matches!(addresses, ExtendedOffsets(_)) { Properties::EXTENDS_OFFSETS } else { Properties::empty() };
    form(syntaxes[direction], &[data, PG])
        .and(&operands)
        .accessing(AddressMode::Vector, View::Stored(log2), 1)
        .having(properties)
}

const fn gather(addresses: Addresses, log2: u8) -> Form {
    access(RD.list(1), addresses, log2, 0).with(READS_MEMORY)
}

const fn scatter(addresses: Addresses, log2: u8) -> Form {
    access(RT.list(1), addresses, log2, 1).with(WRITES_MEMORY)
}

const fn prefetch(addresses: Addresses, log2: u8) -> Form {
    access(imm(Codec::Named(names::SVE_PREFETCHES), bits(3, 0)), addresses, log2, 1).with(ORDERED)
}

family! {
    needs [SVE] @GOVERNED_PER_LANE;
    ZLd1bGather              "ld1b"    0xc440c000 gather(Offsets(PLAIN), 0) ONLY_D { sign_extending: ZLd1sbGather } = "sve.ld1.gather";
    ZLd1bGatherUxtw          "ld1b"    0x84004000 gather(ExtendedOffsets(UXTW), 0) GATHERS { sign_extending: ZLd1sbGatherUxtw } = "sve.ld1.gather.uxtw";
    ZLd1bGatherSxtw          "ld1b"    0x84404000 gather(ExtendedOffsets(SXTW), 0) GATHERS { sign_extending: ZLd1sbGatherSxtw } = "sve.ld1.gather.sxtw";
    ZLd1bGatherImm           "ld1b"    0x8420c000 gather(Bases, 0) GATHERS { sign_extending: ZLd1sbGatherImm } = "sve.ld1.gather.scalar.offset";
    ZLd1hGather              "ld1h"    0xc4c0c000 gather(Offsets(PLAIN), 1) ONLY_D { sign_extending: ZLd1shGather } = "sve.ld1.gather";
    ZLd1hGatherScaled        "ld1h"    0xc4e0c000 gather(Offsets(SCALED), 1) ONLY_D { sign_extending: ZLd1shGatherScaled } = "sve.ld1.gather.index";
    ZLd1hGatherUxtw          "ld1h"    0x84804000 gather(ExtendedOffsets(UXTW), 1) GATHERS { sign_extending: ZLd1shGatherUxtw } = "sve.ld1.gather.uxtw";
    ZLd1hGatherUxtwScaled    "ld1h"    0x84a04000 gather(ExtendedOffsets(UXTW_SCALED), 1) GATHERS { sign_extending: ZLd1shGatherUxtwScaled } = "sve.ld1.gather.uxtw.index";
    ZLd1hGatherSxtw          "ld1h"    0x84c04000 gather(ExtendedOffsets(SXTW), 1) GATHERS { sign_extending: ZLd1shGatherSxtw } = "sve.ld1.gather.sxtw";
    ZLd1hGatherSxtwScaled    "ld1h"    0x84e04000 gather(ExtendedOffsets(SXTW_SCALED), 1) GATHERS { sign_extending: ZLd1shGatherSxtwScaled } = "sve.ld1.gather.sxtw.index";
    ZLd1hGatherImm           "ld1h"    0x84a0c000 gather(Bases, 1) GATHERS { sign_extending: ZLd1shGatherImm } = "sve.ld1.gather.scalar.offset";
    ZLd1wGather              "ld1w"    0xc540c000 gather(Offsets(PLAIN), 2) ONLY_D { sign_extending: ZLd1swGather } = "sve.ld1.gather";
    ZLd1wGatherScaled        "ld1w"    0xc560c000 gather(Offsets(SCALED), 2) ONLY_D { sign_extending: ZLd1swGatherScaled } = "sve.ld1.gather.index";
    ZLd1wGatherUxtw          "ld1w"    0x85004000 gather(ExtendedOffsets(UXTW), 2) GATHERS { sign_extending: ZLd1swGatherUxtw } = "sve.ld1.gather.uxtw";
    ZLd1wGatherUxtwScaled    "ld1w"    0x85204000 gather(ExtendedOffsets(UXTW_SCALED), 2) GATHERS { sign_extending: ZLd1swGatherUxtwScaled } = "sve.ld1.gather.uxtw.index";
    ZLd1wGatherSxtw          "ld1w"    0x85404000 gather(ExtendedOffsets(SXTW), 2) GATHERS { sign_extending: ZLd1swGatherSxtw } = "sve.ld1.gather.sxtw";
    ZLd1wGatherSxtwScaled    "ld1w"    0x85604000 gather(ExtendedOffsets(SXTW_SCALED), 2) GATHERS { sign_extending: ZLd1swGatherSxtwScaled } = "sve.ld1.gather.sxtw.index";
    ZLd1wGatherImm           "ld1w"    0x8520c000 gather(Bases, 2) GATHERS { sign_extending: ZLd1swGatherImm } = "sve.ld1.gather.scalar.offset";
    ZLd1dGather              "ld1d"    0xc5c0c000 gather(Offsets(PLAIN), 3) ONLY_D = "sve.ld1.gather";
    ZLd1dGatherScaled        "ld1d"    0xc5e0c000 gather(Offsets(SCALED), 3) ONLY_D = "sve.ld1.gather.index";
    ZLd1dGatherUxtw          "ld1d"    0xc5804000 gather(ExtendedOffsets(UXTW), 3) ONLY_D = "sve.ld1.gather.uxtw";
    ZLd1dGatherUxtwScaled    "ld1d"    0xc5a04000 gather(ExtendedOffsets(UXTW_SCALED), 3) ONLY_D = "sve.ld1.gather.uxtw.index";
    ZLd1dGatherSxtw          "ld1d"    0xc5c04000 gather(ExtendedOffsets(SXTW), 3) ONLY_D = "sve.ld1.gather.sxtw";
    ZLd1dGatherSxtwScaled    "ld1d"    0xc5e04000 gather(ExtendedOffsets(SXTW_SCALED), 3) ONLY_D = "sve.ld1.gather.sxtw.index";
    ZLd1dGatherImm           "ld1d"    0xc5a0c000 gather(Bases, 3) ONLY_D = "sve.ld1.gather.scalar.offset";
    ZLd1sbGather             "ld1sb"   0xc4408000 gather(Offsets(PLAIN), 0) ONLY_D;
    ZLd1sbGatherUxtw         "ld1sb"   0x84000000 gather(ExtendedOffsets(UXTW), 0) GATHERS;
    ZLd1sbGatherSxtw         "ld1sb"   0x84400000 gather(ExtendedOffsets(SXTW), 0) GATHERS;
    ZLd1sbGatherImm          "ld1sb"   0x84208000 gather(Bases, 0) GATHERS;
    ZLd1shGather             "ld1sh"   0xc4c08000 gather(Offsets(PLAIN), 1) ONLY_D;
    ZLd1shGatherScaled       "ld1sh"   0xc4e08000 gather(Offsets(SCALED), 1) ONLY_D;
    ZLd1shGatherUxtw         "ld1sh"   0x84800000 gather(ExtendedOffsets(UXTW), 1) GATHERS;
    ZLd1shGatherUxtwScaled   "ld1sh"   0x84a00000 gather(ExtendedOffsets(UXTW_SCALED), 1) GATHERS;
    ZLd1shGatherSxtw         "ld1sh"   0x84c00000 gather(ExtendedOffsets(SXTW), 1) GATHERS;
    ZLd1shGatherSxtwScaled   "ld1sh"   0x84e00000 gather(ExtendedOffsets(SXTW_SCALED), 1) GATHERS;
    ZLd1shGatherImm          "ld1sh"   0x84a08000 gather(Bases, 1) GATHERS;
    ZLd1swGather             "ld1sw"   0xc5408000 gather(Offsets(PLAIN), 2) ONLY_D;
    ZLd1swGatherScaled       "ld1sw"   0xc5608000 gather(Offsets(SCALED), 2) ONLY_D;
    ZLd1swGatherUxtw         "ld1sw"   0xc5000000 gather(ExtendedOffsets(UXTW), 2) ONLY_D;
    ZLd1swGatherUxtwScaled   "ld1sw"   0xc5200000 gather(ExtendedOffsets(UXTW_SCALED), 2) ONLY_D;
    ZLd1swGatherSxtw         "ld1sw"   0xc5400000 gather(ExtendedOffsets(SXTW), 2) ONLY_D;
    ZLd1swGatherSxtwScaled   "ld1sw"   0xc5600000 gather(ExtendedOffsets(SXTW_SCALED), 2) ONLY_D;
    ZLd1swGatherImm          "ld1sw"   0xc5208000 gather(Bases, 2) ONLY_D;

    ZSt1bScatter             "st1b"    0xe400a000 scatter(Offsets(PLAIN), 0) ONLY_D = "sve.st1.scatter";
    ZSt1bScatterUxtw         "st1b"    0xe4008000 scatter(ExtendedOffsets(UXTW), 0) SCATTERS = "sve.st1.scatter.uxtw";
    ZSt1bScatterSxtw         "st1b"    0xe400c000 scatter(ExtendedOffsets(SXTW), 0) SCATTERS = "sve.st1.scatter.sxtw";
    ZSt1bScatterImm          "st1b"    0xe440a000 scatter(Bases, 0) IMMEDIATE_SCATTERS = "sve.st1.scatter.scalar.offset";
    ZSt1hScatter             "st1h"    0xe480a000 scatter(Offsets(PLAIN), 1) ONLY_D = "sve.st1.scatter";
    ZSt1hScatterScaled       "st1h"    0xe4a0a000 scatter(Offsets(SCALED), 1) ONLY_D = "sve.st1.scatter.index";
    ZSt1hScatterUxtw         "st1h"    0xe4808000 scatter(ExtendedOffsets(UXTW), 1) SCATTERS = "sve.st1.scatter.uxtw";
    ZSt1hScatterUxtwScaled   "st1h"    0xe4a08000 scatter(ExtendedOffsets(UXTW_SCALED), 1) SCATTERS = "sve.st1.scatter.uxtw.index";
    ZSt1hScatterSxtw         "st1h"    0xe480c000 scatter(ExtendedOffsets(SXTW), 1) SCATTERS = "sve.st1.scatter.sxtw";
    ZSt1hScatterSxtwScaled   "st1h"    0xe4a0c000 scatter(ExtendedOffsets(SXTW_SCALED), 1) SCATTERS = "sve.st1.scatter.sxtw.index";
    ZSt1hScatterImm          "st1h"    0xe4c0a000 scatter(Bases, 1) IMMEDIATE_SCATTERS = "sve.st1.scatter.scalar.offset";
    ZSt1wScatter             "st1w"    0xe500a000 scatter(Offsets(PLAIN), 2) ONLY_D = "sve.st1.scatter";
    ZSt1wScatterScaled       "st1w"    0xe520a000 scatter(Offsets(SCALED), 2) ONLY_D = "sve.st1.scatter.index";
    ZSt1wScatterUxtw         "st1w"    0xe5008000 scatter(ExtendedOffsets(UXTW), 2) SCATTERS = "sve.st1.scatter.uxtw";
    ZSt1wScatterUxtwScaled   "st1w"    0xe5208000 scatter(ExtendedOffsets(UXTW_SCALED), 2) SCATTERS = "sve.st1.scatter.uxtw.index";
    ZSt1wScatterSxtw         "st1w"    0xe500c000 scatter(ExtendedOffsets(SXTW), 2) SCATTERS = "sve.st1.scatter.sxtw";
    ZSt1wScatterSxtwScaled   "st1w"    0xe520c000 scatter(ExtendedOffsets(SXTW_SCALED), 2) SCATTERS = "sve.st1.scatter.sxtw.index";
    ZSt1wScatterImm          "st1w"    0xe540a000 scatter(Bases, 2) IMMEDIATE_SCATTERS = "sve.st1.scatter.scalar.offset";
    ZSt1dScatter             "st1d"    0xe580a000 scatter(Offsets(PLAIN), 3) ONLY_D = "sve.st1.scatter";
    ZSt1dScatterScaled       "st1d"    0xe5a0a000 scatter(Offsets(SCALED), 3) ONLY_D = "sve.st1.scatter.index";
    ZSt1dScatterUxtw         "st1d"    0xe5808000 scatter(ExtendedOffsets(UXTW), 3) ONLY_D = "sve.st1.scatter.uxtw";
    ZSt1dScatterUxtwScaled   "st1d"    0xe5a08000 scatter(ExtendedOffsets(UXTW_SCALED), 3) ONLY_D = "sve.st1.scatter.uxtw.index";
    ZSt1dScatterSxtw         "st1d"    0xe580c000 scatter(ExtendedOffsets(SXTW), 3) ONLY_D = "sve.st1.scatter.sxtw";
    ZSt1dScatterSxtwScaled   "st1d"    0xe5a0c000 scatter(ExtendedOffsets(SXTW_SCALED), 3) ONLY_D = "sve.st1.scatter.sxtw.index";
    ZSt1dScatterImm          "st1d"    0xe5c0a000 scatter(Bases, 3) ONLY_D = "sve.st1.scatter.scalar.offset";

    ZLdff1bGather            "ldff1b"  0xc440e000 gather(Offsets(PLAIN), 0) ONLY_D !ORDERED { sign_extending: ZLdff1sbGather } = "sve.ldff1.gather";
    ZLdff1bGatherUxtw        "ldff1b"  0x84006000 gather(ExtendedOffsets(UXTW), 0) GATHERS !ORDERED { sign_extending: ZLdff1sbGatherUxtw } = "sve.ldff1.gather.uxtw";
    ZLdff1bGatherSxtw        "ldff1b"  0x84406000 gather(ExtendedOffsets(SXTW), 0) GATHERS !ORDERED { sign_extending: ZLdff1sbGatherSxtw } = "sve.ldff1.gather.sxtw";
    ZLdff1bGatherImm         "ldff1b"  0x8420e000 gather(Bases, 0) GATHERS !ORDERED { sign_extending: ZLdff1sbGatherImm } = "sve.ldff1.gather.scalar.offset";
    ZLdff1hGather            "ldff1h"  0xc4c0e000 gather(Offsets(PLAIN), 1) ONLY_D !ORDERED { sign_extending: ZLdff1shGather } = "sve.ldff1.gather";
    ZLdff1hGatherScaled      "ldff1h"  0xc4e0e000 gather(Offsets(SCALED), 1) ONLY_D !ORDERED { sign_extending: ZLdff1shGatherScaled } = "sve.ldff1.gather.index";
    ZLdff1hGatherUxtw        "ldff1h"  0x84806000 gather(ExtendedOffsets(UXTW), 1) GATHERS !ORDERED { sign_extending: ZLdff1shGatherUxtw } = "sve.ldff1.gather.uxtw";
    ZLdff1hGatherUxtwScaled  "ldff1h"  0x84a06000 gather(ExtendedOffsets(UXTW_SCALED), 1) GATHERS !ORDERED { sign_extending: ZLdff1shGatherUxtwScaled } = "sve.ldff1.gather.uxtw.index";
    ZLdff1hGatherSxtw        "ldff1h"  0x84c06000 gather(ExtendedOffsets(SXTW), 1) GATHERS !ORDERED { sign_extending: ZLdff1shGatherSxtw } = "sve.ldff1.gather.sxtw";
    ZLdff1hGatherSxtwScaled  "ldff1h"  0x84e06000 gather(ExtendedOffsets(SXTW_SCALED), 1) GATHERS !ORDERED { sign_extending: ZLdff1shGatherSxtwScaled } = "sve.ldff1.gather.sxtw.index";
    ZLdff1hGatherImm         "ldff1h"  0x84a0e000 gather(Bases, 1) GATHERS !ORDERED { sign_extending: ZLdff1shGatherImm } = "sve.ldff1.gather.scalar.offset";
    ZLdff1wGather            "ldff1w"  0xc540e000 gather(Offsets(PLAIN), 2) ONLY_D !ORDERED { sign_extending: ZLdff1swGather } = "sve.ldff1.gather";
    ZLdff1wGatherScaled      "ldff1w"  0xc560e000 gather(Offsets(SCALED), 2) ONLY_D !ORDERED { sign_extending: ZLdff1swGatherScaled } = "sve.ldff1.gather.index";
    ZLdff1wGatherUxtw        "ldff1w"  0x85006000 gather(ExtendedOffsets(UXTW), 2) GATHERS !ORDERED { sign_extending: ZLdff1swGatherUxtw } = "sve.ldff1.gather.uxtw";
    ZLdff1wGatherUxtwScaled  "ldff1w"  0x85206000 gather(ExtendedOffsets(UXTW_SCALED), 2) GATHERS !ORDERED { sign_extending: ZLdff1swGatherUxtwScaled } = "sve.ldff1.gather.uxtw.index";
    ZLdff1wGatherSxtw        "ldff1w"  0x85406000 gather(ExtendedOffsets(SXTW), 2) GATHERS !ORDERED { sign_extending: ZLdff1swGatherSxtw } = "sve.ldff1.gather.sxtw";
    ZLdff1wGatherSxtwScaled  "ldff1w"  0x85606000 gather(ExtendedOffsets(SXTW_SCALED), 2) GATHERS !ORDERED { sign_extending: ZLdff1swGatherSxtwScaled } = "sve.ldff1.gather.sxtw.index";
    ZLdff1wGatherImm         "ldff1w"  0x8520e000 gather(Bases, 2) GATHERS !ORDERED { sign_extending: ZLdff1swGatherImm } = "sve.ldff1.gather.scalar.offset";
    ZLdff1dGather            "ldff1d"  0xc5c0e000 gather(Offsets(PLAIN), 3) ONLY_D !ORDERED = "sve.ldff1.gather";
    ZLdff1dGatherScaled      "ldff1d"  0xc5e0e000 gather(Offsets(SCALED), 3) ONLY_D !ORDERED = "sve.ldff1.gather.index";
    ZLdff1dGatherUxtw        "ldff1d"  0xc5806000 gather(ExtendedOffsets(UXTW), 3) ONLY_D !ORDERED = "sve.ldff1.gather.uxtw";
    ZLdff1dGatherUxtwScaled  "ldff1d"  0xc5a06000 gather(ExtendedOffsets(UXTW_SCALED), 3) ONLY_D !ORDERED = "sve.ldff1.gather.uxtw.index";
    ZLdff1dGatherSxtw        "ldff1d"  0xc5c06000 gather(ExtendedOffsets(SXTW), 3) ONLY_D !ORDERED = "sve.ldff1.gather.sxtw";
    ZLdff1dGatherSxtwScaled  "ldff1d"  0xc5e06000 gather(ExtendedOffsets(SXTW_SCALED), 3) ONLY_D !ORDERED = "sve.ldff1.gather.sxtw.index";
    ZLdff1dGatherImm         "ldff1d"  0xc5a0e000 gather(Bases, 3) ONLY_D !ORDERED = "sve.ldff1.gather.scalar.offset";
    ZLdff1sbGather           "ldff1sb" 0xc440a000 gather(Offsets(PLAIN), 0) ONLY_D !ORDERED;
    ZLdff1sbGatherUxtw       "ldff1sb" 0x84002000 gather(ExtendedOffsets(UXTW), 0) GATHERS !ORDERED;
    ZLdff1sbGatherSxtw       "ldff1sb" 0x84402000 gather(ExtendedOffsets(SXTW), 0) GATHERS !ORDERED;
    ZLdff1sbGatherImm        "ldff1sb" 0x8420a000 gather(Bases, 0) GATHERS !ORDERED;
    ZLdff1shGather           "ldff1sh" 0xc4c0a000 gather(Offsets(PLAIN), 1) ONLY_D !ORDERED;
    ZLdff1shGatherScaled     "ldff1sh" 0xc4e0a000 gather(Offsets(SCALED), 1) ONLY_D !ORDERED;
    ZLdff1shGatherUxtw       "ldff1sh" 0x84802000 gather(ExtendedOffsets(UXTW), 1) GATHERS !ORDERED;
    ZLdff1shGatherUxtwScaled "ldff1sh" 0x84a02000 gather(ExtendedOffsets(UXTW_SCALED), 1) GATHERS !ORDERED;
    ZLdff1shGatherSxtw       "ldff1sh" 0x84c02000 gather(ExtendedOffsets(SXTW), 1) GATHERS !ORDERED;
    ZLdff1shGatherSxtwScaled "ldff1sh" 0x84e02000 gather(ExtendedOffsets(SXTW_SCALED), 1) GATHERS !ORDERED;
    ZLdff1shGatherImm        "ldff1sh" 0x84a0a000 gather(Bases, 1) GATHERS !ORDERED;
    ZLdff1swGather           "ldff1sw" 0xc540a000 gather(Offsets(PLAIN), 2) ONLY_D !ORDERED;
    ZLdff1swGatherScaled     "ldff1sw" 0xc560a000 gather(Offsets(SCALED), 2) ONLY_D !ORDERED;
    ZLdff1swGatherUxtw       "ldff1sw" 0xc5002000 gather(ExtendedOffsets(UXTW), 2) ONLY_D !ORDERED;
    ZLdff1swGatherUxtwScaled "ldff1sw" 0xc5202000 gather(ExtendedOffsets(UXTW_SCALED), 2) ONLY_D !ORDERED;
    ZLdff1swGatherSxtw       "ldff1sw" 0xc5402000 gather(ExtendedOffsets(SXTW), 2) ONLY_D !ORDERED;
    ZLdff1swGatherSxtwScaled "ldff1sw" 0xc5602000 gather(ExtendedOffsets(SXTW_SCALED), 2) ONLY_D !ORDERED;
    ZLdff1swGatherImm        "ldff1sw" 0xc520a000 gather(Bases, 2) ONLY_D !ORDERED;

    ZLdnt1bGather            "ldnt1b"  0x84008000 gather(BasesAndRegister, 0) STREAMING_GATHERS +SVE2 { sign_extending: ZLdnt1sbGather } = "sve.ldnt1.gather.scalar.offset";
    ZLdnt1hGather            "ldnt1h"  0x84808000 gather(BasesAndRegister, 1) STREAMING_GATHERS +SVE2 { sign_extending: ZLdnt1shGather } = "sve.ldnt1.gather.scalar.offset";
    ZLdnt1wGather            "ldnt1w"  0x85008000 gather(BasesAndRegister, 2) STREAMING_GATHERS +SVE2 { sign_extending: ZLdnt1swGather } = "sve.ldnt1.gather.scalar.offset";
    ZLdnt1dGather            "ldnt1d"  0xc580c000 gather(BasesAndRegister, 3) ONLY_D +SVE2 = "sve.ldnt1.gather.scalar.offset";
    ZLdnt1sbGather           "ldnt1sb" 0x84008000 gather(BasesAndRegister, 0) GATHERS +SVE2;
    ZLdnt1shGather           "ldnt1sh" 0x84808000 gather(BasesAndRegister, 1) GATHERS +SVE2;
    ZLdnt1swGather           "ldnt1sw" 0xc5008000 gather(BasesAndRegister, 2) ONLY_D +SVE2;
    ZStnt1bScatter           "stnt1b"  0xe4002000 scatter(BasesAndRegister, 0) SCATTERS +SVE2 = "sve.stnt1.scatter.scalar.offset";
    ZStnt1hScatter           "stnt1h"  0xe4802000 scatter(BasesAndRegister, 1) SCATTERS +SVE2 = "sve.stnt1.scatter.scalar.offset";
    ZStnt1wScatter           "stnt1w"  0xe5002000 scatter(BasesAndRegister, 2) SCATTERS +SVE2 = "sve.stnt1.scatter.scalar.offset";
    ZStnt1dScatter           "stnt1d"  0xe5802000 scatter(BasesAndRegister, 3) ONLY_D +SVE2 = "sve.stnt1.scatter.scalar.offset";

    ZPrfbGatherScaled        "prfb"    0xc4608000 prefetch(Offsets(SCALED), 0) ONLY_D = "sve.prfb.gather.index";
    ZPrfbGatherUxtwScaled    "prfb"    0x84200000 prefetch(ExtendedOffsets(UXTW_SCALED), 0) GATHERS = "sve.prfb.gather.uxtw.index";
    ZPrfbGatherSxtwScaled    "prfb"    0x84600000 prefetch(ExtendedOffsets(SXTW_SCALED), 0) GATHERS = "sve.prfb.gather.sxtw.index";
    ZPrfbGatherImm           "prfb"    0x8400e000 prefetch(Bases, 0) GATHERS = "sve.prfb.gather.scalar.offset";
    ZPrfhGatherScaled        "prfh"    0xc460a000 prefetch(Offsets(SCALED), 1) ONLY_D = "sve.prfh.gather.index";
    ZPrfhGatherUxtwScaled    "prfh"    0x84202000 prefetch(ExtendedOffsets(UXTW_SCALED), 1) GATHERS = "sve.prfh.gather.uxtw.index";
    ZPrfhGatherSxtwScaled    "prfh"    0x84602000 prefetch(ExtendedOffsets(SXTW_SCALED), 1) GATHERS = "sve.prfh.gather.sxtw.index";
    ZPrfhGatherImm           "prfh"    0x8480e000 prefetch(Bases, 1) GATHERS = "sve.prfh.gather.scalar.offset";
    ZPrfwGatherScaled        "prfw"    0xc460c000 prefetch(Offsets(SCALED), 2) ONLY_D = "sve.prfw.gather.index";
    ZPrfwGatherUxtwScaled    "prfw"    0x84204000 prefetch(ExtendedOffsets(UXTW_SCALED), 2) GATHERS = "sve.prfw.gather.uxtw.index";
    ZPrfwGatherSxtwScaled    "prfw"    0x84604000 prefetch(ExtendedOffsets(SXTW_SCALED), 2) GATHERS = "sve.prfw.gather.sxtw.index";
    ZPrfwGatherImm           "prfw"    0x8500e000 prefetch(Bases, 2) GATHERS = "sve.prfw.gather.scalar.offset";
    ZPrfdGatherScaled        "prfd"    0xc460e000 prefetch(Offsets(SCALED), 3) ONLY_D = "sve.prfd.gather.index";
    ZPrfdGatherUxtwScaled    "prfd"    0x84206000 prefetch(ExtendedOffsets(UXTW_SCALED), 3) GATHERS = "sve.prfd.gather.uxtw.index";
    ZPrfdGatherSxtwScaled    "prfd"    0x84606000 prefetch(ExtendedOffsets(SXTW_SCALED), 3) GATHERS = "sve.prfd.gather.sxtw.index";
    ZPrfdGatherImm           "prfd"    0x8580e000 prefetch(Bases, 3) GATHERS = "sve.prfd.gather.scalar.offset";
}
