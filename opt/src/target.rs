//! What the passes know of the machine.

/// What the back end tells the passes about the machine that a function is for. The default is a machine with none of
/// these features, which is right for any triple other than AArch64.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Target {
    /// 64-bit and 128-bit vectors.
    pub neon: bool,
    /// NEON's FCMLA and FCADD.
    pub fcma: bool,
    /// Arithmetic on `half`.
    pub fp16: bool,
    /// NEON's SDOT and UDOT.
    pub dotprod: bool,
    /// Scalable vectors, with their FCMLA and FCADD.
    pub sve: bool,
    /// CMLA, CADD and CDOT on scalable vectors.
    pub sve2: bool,
    /// Whether an access must be aligned to its size.
    pub strict_align: bool,
    /// All its features and reserved registers, as bits. A function is only inlined into one that has all of its bits.
    pub features: Option<[u128; 2]>,
}

impl Target {
    /// The width of a NEON register, and of an SVE register for a `vscale` of 1.
    pub const VECTOR_BITS: u32 = 128;
}
