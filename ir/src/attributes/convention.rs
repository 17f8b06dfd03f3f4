//! Calling conventions.

/// A calling convention.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[allow(missing_docs, reason = "named as in the language")]
pub enum Convention {
    #[default]
    C,
    Fast,
    Cold,
    Tail,
    PreserveMost,
    PreserveAll,
    PreserveNone,
    Swift,
    SwiftTail,
    VectorPcs,
    SveVectorPcs,
    /// Any other, by LLVM's number for it.
    Other(u16),
}

/// The keyword of each calling convention, with LLVM's number for it.
#[rustfmt::skip]
const KEYWORDS: &[(&str, u16)] = &[
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("webkit_jscc", 12), ("anyregcc", 13),
    ("preserve_mostcc", 14), ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17), ("tailcc", 18),
    ("cfguard_checkcc", 19), ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64),
    ("x86_fastcallcc", 65), ("arm_apcscc", 66), ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69),
    ("x86_thiscallcc", 70), ("ptx_kernel", 71), ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76),
    ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78), ("win64cc", 79), ("x86_vectorcallcc", 80), ("hhvmcc", 81),
    ("hhvm_ccc", 82), ("x86_intrcc", 83), ("avr_intrcc", 84), ("avr_signalcc", 85), ("amdgpu_vs", 87),
    ("amdgpu_gs", 88), ("amdgpu_ps", 89), ("amdgpu_cs", 90), ("amdgpu_kernel", 91), ("x86_regcallcc", 92),
    ("amdgpu_hs", 93), ("amdgpu_ls", 95), ("amdgpu_es", 96), ("aarch64_vector_pcs", 97),
    ("aarch64_sve_vector_pcs", 98), ("amdgpu_gfx", 100), ("aarch64_sme_preservemost_from_x0", 102),
    ("aarch64_sme_preservemost_from_x2", 103), ("amdgpu_cs_chain", 104), ("amdgpu_cs_chain_preserve", 105),
    ("m68k_rtdcc", 106), ("graalcc", 107), ("riscv_vector_cc", 110), ("aarch64_sme_preservemost_from_x1", 111),
];

impl Convention {
    const NUMBERS: [(Convention, u16); 11] = [
        (Convention::C, 0),
        (Convention::Fast, 8),
        (Convention::Cold, 9),
        (Convention::PreserveMost, 14),
        (Convention::PreserveAll, 15),
        (Convention::Swift, 16),
        (Convention::Tail, 18),
        (Convention::SwiftTail, 20),
        (Convention::PreserveNone, 21),
        (Convention::VectorPcs, 97),
        (Convention::SveVectorPcs, 98),
    ];

    /// Returns the convention that LLVM numbers `number`.
    pub fn from_number(number: u16) -> Convention {
        Self::NUMBERS.iter().find(|entry| entry.1 == number).map_or(Convention::Other(number), |entry| entry.0)
    }

    /// Returns LLVM's number for it.
    pub fn number(self) -> u16 {
        match self {
            Convention::Other(number) => number,
            _ => Self::NUMBERS.iter().find(|entry| entry.0 == self).map_or(0, |entry| entry.1),
        }
    }

    /// Returns the convention that is spelled `word`.
    pub fn from_keyword(word: &[u8]) -> Option<Convention> {
        KEYWORDS.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| Convention::from_number(entry.1))
    }
}

/// The keyword, or `cc` and the number.
impl std::fmt::Display for Convention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match KEYWORDS.iter().find(|entry| entry.1 == self.number()) {
            Some((keyword, _)) => f.write_str(keyword),
            None => write!(f, "cc {}", self.number()),
        }
    }
}
