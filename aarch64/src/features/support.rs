//! What mcc does about each target feature of LLVM: it honours it, has no use for it, or refuses it.

use super::Features;
use crate::register::Reg;

/// How a target feature is treated.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum FeatureSupport {
    /// It is this bit of [`Features`].
    Honoured(Features),
    /// It keeps this register from the allocator.
    ReservesRegister(Reg),
    /// It cannot change the behaviour of mcc's code, except that enabling it enables these features.
    Irrelevant(Features),
    /// It changes behaviour, the ABI or security in a way that mcc does not implement.
    Refused,
}

impl FeatureSupport {
    /// Looks up the feature called `name`. Returns `None` if no release of LLVM up to 23 has it.
    pub(super) fn find(name: &str) -> Option<FeatureSupport> {
        match name.strip_prefix("reserve-x").map(str::parse) {
            Some(Ok(number @ (1..=7 | 9..=15 | 18 | 20..=28))) => {
                Some(FeatureSupport::ReservesRegister(Reg::x(number)))
            }
            _ => Features::named(name).map(FeatureSupport::Honoured).or_else(|| find_in_table(name)),
        }
    }
}

/// Expands to a `match`, which needs no relocations or initialization at start-up.
macro_rules! feature_table {
    ($($support:ident($($flag:ident)*): $($name:literal)+;)*) => {
        fn find_in_table(name: &str) -> Option<FeatureSupport> {
            match name {
                $($($name)|+ => Some(feature_table!(@$support Features::empty()$(.union(Features::$flag))*)),)*
                _ => None,
            }
        }
    };
    (@Refused $features:expr) => { FeatureSupport::Refused };
    (@$support:ident $features:expr) => { FeatureSupport::$support($features) };
}

// Every name that is neither a bit of `Features` nor a register that can be reserved.
feature_table! {
    // rustc's names for LLVM's features.
    Honoured(COMPLEX): "fcma";
    Honoured(FP16FML): "fhm";
    Honoured(ALTNZCV): "flagm2";
    Honoured(FP16): "fp16";
    Honoured(FRINT): "frintts";
    Honoured(PAUTH): "paca" "pacg";
    Honoured(PERFMON): "pmuv3";
    Honoured(RCPC_IMMO): "rcpc2";

    // Instructions that mcc never selects, which imply some that it may select.
    Irrelevant(NEON FP16): "f16f32dot" "f16f32mm" "f16mm";
    Irrelevant(NEON): "f8f16mm" "f8f32mm" "faminmax" "fp8" "fp8dot2" "fp8dot4" "fp8fma" "lut";
    Irrelevant(FP): "fprcvt" "lsfe";
    Irrelevant(MTE MOPS): "mops-go";
    Irrelevant(MTE): "mtetc";
    Irrelevant(SME): "sme-f64f64" "sme-i16i64";
    Irrelevant(SME SVE2): "sme-fa64";
    Irrelevant(SME2): "sme-b16b16" "sme-f16f16" "sme-f8f16" "sme-f8f32" "sme-lutv2" "sme-mop4" "sme-tmop" "sme2p1"
        "sme2p2" "sme2p3" "ssve-fexpa" "ssve-fp8dot2" "ssve-fp8dot4" "ssve-fp8fma";
    Irrelevant(SME2 SVE_AES): "ssve-aes";
    Irrelevant(SME2 SVE_BITPERM): "ssve-bitperm";
    Irrelevant(SVE): "sve-b16mm" "sve-f16f32mm";
    Irrelevant(V8_6 FP16FML AES SHA3 SM4): "oryon-1";

    // Instructions and system registers that mcc never selects.
    Irrelevant(): "CONTEXTIDREL2" "am" "amvs" "brbe" "btie" "ccdp" "ccidx" "ccpp" "chk" "clrbhb" "cmh" "cmpbr" "cpa"
        "dit" "dpb" "dpb2" "ecv" "el2vmsa" "el3" "ete" "fgt" "fpac" "gcie" "hcx" "hinte" "ite" "lscp" "lsui" "mec"
        "mpam" "mpamv2" "nmi" "nv" "occmo" "pan" "pan-rwv" "pauth-lr" "pcdphint" "poe2" "pops" "predres"
        "prfm-slc-target" "ras" "rasv2" "rme" "sel2" "spe" "spe-eef" "specres2" "specrestrict" "ssbs"
        "sve-aes2" "sve-b16b16" "sve-bfscale" "tev" "the" "tlb-rmi" "tlbid" "tlbiw" "tracev8.4"
        "trbe" "uaops" "vh" "xs";
    // The tuning of one processor.
    Irrelevant(): "a320" "a35" "a510" "a520" "a520ae" "a53" "a55" "a57" "a64fx" "a65" "a710" "a715" "a72" "a720"
        "a720ae" "a73" "a75" "a76" "a77" "a78" "a78ae" "a78c" "ampere1" "ampere1a" "ampere1b" "ampere1c" "apple-a10"
        "apple-a11" "apple-a12" "apple-a13" "apple-a14" "apple-a15" "apple-a16" "apple-a17" "apple-a7" "apple-m4"
        "apple-m5" "c1-nano" "c1-premium" "c1-pro" "c1-ultra" "carmel" "cortex-a725" "cortex-r82" "cortex-r82ae"
        "cortex-x1" "cortex-x2" "cortex-x3" "cortex-x4" "cortex-x925" "exynosm3" "exynosm4" "falkor" "fujitsu-monaka"
        "hip12" "kryo" "neoverse512tvb" "neoversee1" "neoversen1" "neoversen2" "neoversen3" "neoversev1" "neoversev2"
        "neoversev3" "neoversev3AE" "olympus" "saphira" "thunderx" "thunderx2t99" "thunderx3t110" "thunderxt81"
        "thunderxt83" "thunderxt88" "tsv110";
    // Choices between instruction sequences that compute the same result.
    Irrelevant(): "addr-lsl-slow-14" "aggressive-fma" "aggressive-interleaving" "align-cmp-csel-pairs"
        "alternate-sextload-cvt-f32-pattern" "alu-lsl-fast" "arith-bcc-fusion" "arith-cbz-fusion" "ascend-store-address"
        "avoid-ldapur" "balance-fp-ops" "cmp-bcc-fusion" "disable-distinct-predicate-dst-reg" "disable-fast-inc-vl"
        "disable-latency-sched-heuristic" "disable-ldp" "disable-maximize-scalable-bandwidth" "disable-stp"
        "disable-unpredicated-ld-st-lower" "enable-select-opt" "exynos-cheap-as-move" "fast-ld1-single"
        "fixed-load-latency-4" "force-32bit-jump-tables" "fuse-address" "fuse-addsub-2reg-const1" "fuse-adrp-add"
        "fuse-aes" "fuse-arith-logic" "fuse-crypto-eor" "fuse-csel" "fuse-cset" "fuse-fcsel" "fuse-literals"
        "has-limited-64bit-vector-mul-bandwidth" "ldp-aligned-only" "max-interleave-factor-4" "mca-streaming-sched"
        "no-sve-fp-ld1r" "no-zcz-fpr64" "predictable-select-expensive" "slow-misaligned-128store" "slow-paired-128"
        "slow-strqro-store" "store-pair-suppress" "stp-aligned-only" "use-experimental-zeroing-pseudos"
        "use-fixed-over-scalable-if-equal-cost" "use-postra-scheduler" "use-reciprocal-square-root"
        "use-wzr-to-vec-move" "zcm-fpr128" "zcm-fpr32" "zcm-fpr64" "zcm-gpr32" "zcm-gpr64" "zcz-fpr128" "zcz-gpr32"
        "zcz-gpr64";
    // The same three kinds, in IR from releases before LLVM 22.
    Irrelevant(): "addr-lsl-fast" "b16b16" "custom-cheap-as-move" "lsl-fast" "no-zcz-fp" "pmu" "sme-f64" "sme-i64" "tme"
        "use-aa" "use-scalar-inc-vl" "zcm" "zcz" "zcz-fp" "zcz-gp";
    // The front end acts on these.
    Irrelevant(): "crt-static" "fmv";
    // Hardened calls use no thunk, so no thunk is in a COMDAT.
    Irrelevant(): "harden-sls-nocomdat";
    // These configure the sandbox of the LFI triples, which are refused.
    Irrelevant(): "no-lfi-loads" "no-lfi-stores";

    // These change the ABI.
    Refused(): "call-saved-x10" "call-saved-x11" "call-saved-x12" "call-saved-x13" "call-saved-x14" "call-saved-x15"
        "call-saved-x18" "call-saved-x8" "call-saved-x9" "reserve-x0" "reserve-x8"
        "reserve-x16" "reserve-x17" "reserve-x19" "reserve-x29" "reserve-x30";
    // These change what the assembler accepts, apart from what the processor has.
    Refused(): "all" "no-neg-immediates";
}
