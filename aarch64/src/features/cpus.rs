//! The processors that `-mcpu` and `"target-cpu"` name.

use super::Features;

macro_rules! cpus {
    ($($names:literal $($feature:ident)*;)*) => {
        pub(super) const CPUS: &[(&str, Features)] = &[$(($names, Features::empty()$(.union(Features::$feature))*)),*];
    };
}

cpus! {
    "a64fx" V8_1 FP16 COMPLEX AES SHA2 SVE;
    "ampere1" V8_6 FP16 AES SHA3 RAND;
    "ampere1a" V8_6 FP16 AES SHA3 SM4 RAND MTE;
    "ampere1b" V8_7 FP16 AES SHA3 SM4 RAND MTE CSSC;
    "ampere1c" V8_7 FP16FML RAND MTE CSSC SVE2 SVE_AES SVE_SHA3 SVE_SM4;
    "apple-a10" V8 CRC RDM AES SHA2 LOR;
    "apple-a11 carmel" V8_1 FP16 AES SHA2;
    "apple-a12 apple-s4 apple-s5" V8_3 FP16 AES SHA2;
    "apple-a13 apple-s6 apple-s7 apple-s8" V8_4 FP16FML AES SHA3;
    "apple-a14 apple-m1" V8_5 FP16FML AES SHA3;
    "apple-a15 apple-a16 apple-a17 apple-m2 apple-m3 apple-s10 apple-s9" V8_6 FP16FML AES SHA3;
    "apple-a18 apple-m4" V8_7 FP16FML AES SHA3 SME2;
    "apple-a19 apple-m5" V8_7 FP16FML AES SHA3 MTE CSSC SME2;
    "apple-a7 apple-a8 apple-a9 cyclone" V8 AES SHA2 ZEROING_WORKAROUND;
    "c1-nano c1-premium c1-pro c1-ultra" V8_8 FP16FML MTE RCPC3 SME2 SVE2 SVE_BITPERM;
    "cobalt-100 cortex-a510 cortex-a710 cortex-a715 cortex-x2 cortex-x3" V8_6 FP16FML MTE SVE2 SVE_BITPERM;
    "neoverse-n2" V8_6 FP16FML MTE SVE2 SVE_BITPERM;
    "cortex-a320 cortex-a520 cortex-a520ae cortex-a720 cortex-a720ae cortex-a725" V8_7 FP16FML MTE SVE2 SVE_BITPERM;
    "cortex-x4 cortex-x925" V8_7 FP16FML MTE SVE2 SVE_BITPERM;
    "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 exynos-m3 kryo thunderx" V8 CRC AES SHA2;
    "thunderxt81 thunderxt83 thunderxt88" V8 CRC AES SHA2;
    "cortex-a55 cortex-a65 cortex-a65ae cortex-a75 cortex-a76 cortex-a76ae" V8_1 FP16 RCPC DOTPROD AES SHA2;
    "cortex-a77 cortex-a78 cortex-a78ae cortex-x1 neoverse-e1 neoverse-n1" V8_1 FP16 RCPC DOTPROD AES SHA2;
    "cortex-a78c" V8_1 FP16 RCPC DOTPROD PAUTH FLAGM AES SHA2;
    "cortex-r82 cortex-r82ae" V8 FP16FML CRC LSE RDM RCPC_IMMO DOTPROD COMPLEX JSCONV PAUTH FLAGM SB;
    "cortex-x1c" V8_1 FP16 RCPC_IMMO DOTPROD PAUTH FLAGM LSE2 AES SHA2;
    "exynos-m4 exynos-m5" V8_1 FP16 DOTPROD AES SHA2;
    "falkor" V8 CRC RDM AES SHA2;
    "fujitsu-monaka" V8_8 FP16FML RAND LS64 SVE2 SVE_AES SVE_SHA3 SVE_SM4 SVE_BITPERM;
    "gb10" V8_7 FP16FML MTE SVE2 SVE_AES SVE_SHA3 SVE_SM4 SVE_BITPERM;
    "generic" V8;
    "grace" V8_6 FP16FML MTE SVE2 SVE_AES SVE_SHA3 SVE_SM4 SVE_BITPERM;
    "hip12" V8_7 FP16FML RCPC3 RAND LS64 SVE2 SVE_AES SVE_SHA3 SVE_SM4 SVE_BITPERM;
    "neoverse-512tvb neoverse-v1" V8_4 FP16FML BF16 I8MM AES SHA3 SM4 RAND SVE;
    "neoverse-n3" V8_7 FP16FML RAND MTE SVE2 SVE_BITPERM;
    "neoverse-v2" V8_6 FP16FML RAND MTE SVE2 SVE_BITPERM;
    "neoverse-v3 neoverse-v3ae" V8_7 FP16FML RAND MTE LS64 SVE2 SVE_BITPERM;
    "olympus rigel" V8_7 FP16FML RAND MTE LS64 SVE2 SVE_AES SVE_SHA3 SVE_SM4 SVE_BITPERM;
    "oryon-1" V8_6 FP16FML AES SHA3 SM4 RAND;
    "saphira" V8_4 AES SHA2;
    "thunderx2t99" V8_1 AES SHA2;
    "thunderx3t110" V8_3 AES SHA2;
    "tsv110" V8_1 FP16FML DOTPROD COMPLEX JSCONV AES SHA2;
}

/// The features of a processor, with all that they imply. Every processor has NEON.
pub(super) fn features_of(cpu: &str) -> Option<Features> {
    CPUS.iter()
        .find(|(names, _)| names.split(' ').any(|name| name == cpu))
        .map(|cpu| (cpu.1 | Features::NEON).with_implied())
}
