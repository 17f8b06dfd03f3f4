//! The features that mcc acts on, by LLVM's names for them.

macro_rules! features {
    ($($flag:ident $name:literal $($implied:ident)*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the flags")]
        enum Position { $($flag),* }

        bitflags::bitflags! {
            /// Extensions of the architecture, and switches that travel with them.
            #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
            pub struct Features: u128 {
                $(#[doc = concat!("`", $name, "`.")] const $flag = 1 << Position::$flag as u32;)*
            }
        }

        /// Each feature with its name and the earlier ones that it implies.
        const FEATURES: &[(Features, &str, Features)] =
            &[$((Features::$flag, $name, Features::empty()$(.union(Features::$implied))*)),*];
    };
}

features! {
    FP "fp-armv8";
    NEON "neon" FP;
    FP16 "fullfp16" FP;
    FP16FML "fp16fml" FP16 NEON;
    BF16 "bf16" NEON;
    I8MM "i8mm" NEON;
    DOTPROD "dotprod" NEON;
    RDM "rdm" NEON;
    COMPLEX "complxnum" NEON;
    JSCONV "jsconv" FP;
    FRINT "fptoint" FP;
    AES "aes" NEON;
    SHA2 "sha2" NEON;
    SHA3 "sha3" SHA2;
    SM4 "sm4" NEON;
    CRYPTO "crypto" AES SHA2;
    CRC "crc";
    CSSC "cssc";
    LSE "lse";
    LSE2 "lse2";
    LOR "lor";
    RCPC "rcpc";
    RCPC_IMMO "rcpc-immo" RCPC;
    RCPC3 "rcpc3" RCPC_IMMO;
    LSE128 "lse128" LSE;
    D128 "d128" LSE128;
    HBC "hbc";
    PAUTH "pauth";
    BTI "bti";
    FLAGM "flagm";
    ALTNZCV "altnzcv" FLAGM;
    SB "sb";
    RAND "rand";
    MTE "mte";
    WFXT "wfxt";
    MOPS "mops";
    LS64 "ls64";
    GCS "gcs";
    PERFMON "perfmon";

    SVE "sve" FP16;
    SVE2 "sve2" SVE;
    F32MM "f32mm" SVE;
    F64MM "f64mm" SVE;
    SVE_AES "sve-aes" AES;
    SVE_SHA3 "sve-sha3" SHA3;
    SVE_SM4 "sve-sm4" SM4;
    SVE_BITPERM "sve-bitperm";
    SVE2_AES "sve2-aes" SVE2 SVE_AES;
    SVE2_SHA3 "sve2-sha3" SVE2 SVE_SHA3;
    SVE2_SM4 "sve2-sm4" SVE2 SVE_SM4;
    SVE2_BITPERM "sve2-bitperm" SVE2 SVE_BITPERM;
    SVE2P1 "sve2p1" SVE2;
    SVE2P2 "sve2p2" SVE2P1;
    SVE2P3 "sve2p3" SVE2P2;
    SME "sme" BF16 FP16;
    SME2 "sme2" SME;

    V8 "v8a";
    V8_1 "v8.1a" V8 CRC LSE RDM LOR;
    V8_2 "v8.2a" V8_1;
    V8_3 "v8.3a" V8_2 RCPC COMPLEX JSCONV PAUTH;
    V8_4 "v8.4a" V8_3 RCPC_IMMO DOTPROD FLAGM LSE2;
    V8_5 "v8.5a" V8_4 ALTNZCV FRINT SB BTI;
    V8_6 "v8.6a" V8_5 BF16 I8MM;
    V8_7 "v8.7a" V8_6 WFXT;
    V8_8 "v8.8a" V8_7 MOPS HBC;
    V8_9 "v8.9a" V8_8 CSSC;
    V9 "v9a" V8_5;
    V9_1 "v9.1a" V9 V8_6;
    V9_2 "v9.2a" V9_1 V8_7;
    V9_3 "v9.3a" V9_2 V8_8;
    V9_4 "v9.4a" V9_3 V8_9;
    V9_5 "v9.5a" V9_4;
    V9_6 "v9.6a" V9_5;
    V9_7 "v9.7a" V9_6 SVE2P3;
    V8R "v8r" CRC LSE RCPC_IMMO PAUTH FLAGM;

    FIX_835769 "fix-cortex-a53-835769";
    HARDEN_SLS_BLR "harden-sls-blr";
    HARDEN_SLS_RETBR "harden-sls-retbr";
    TPIDR_EL1 "tpidr-el1";
    TPIDR_EL2 "tpidr-el2";
    TPIDR_EL3 "tpidr-el3";
    TPIDRRO_EL0 "tpidrro-el0";
    EXECUTE_ONLY "execute-only";
    NO_BTI_AT_RETURN_TWICE "no-bti-at-return-twice";
    RESERVE_LR "reserve-lr-for-ra";
    ZEROING_WORKAROUND "zcz-fp-workaround";
    TAGGED_GLOBALS "tagged-globals";
    STRICT_ALIGN "strict-align";
    OUTLINE_ATOMICS "outline-atomics";
}

impl Features {
    /// The feature that LLVM calls by a name.
    pub fn named(name: &str) -> Option<Features> {
        FEATURES.iter().find(|feature| feature.1 == name).map(|feature| feature.0)
    }

    /// LLVM's names for these features.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        FEATURES.iter().filter(move |feature| self.contains(feature.0)).map(|feature| feature.1)
    }

    /// These features and all that they imply.
    pub fn with_implied(self) -> Features {
        FEATURES
            .iter()
            .rev()
            .fold(self, |all, &(flag, _, implied)| if all.contains(flag) { all | implied } else { all })
    }

    /// These features and all that imply any of them.
    pub fn with_dependents(self) -> Features {
        FEATURES.iter().fold(self, |all, &(flag, _, implied)| if all.intersects(implied) { all | flag } else { all })
    }
}
