//! The keyword attributes of LLVM 14 to 23, one row each.

use super::{FunctionFlags as F, ParamFlags as P};
use crate::keywords::match_spelling;

/// The syntax and the meaning of an attribute's argument.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ArgumentKind {
    /// No argument.
    None,
    /// An alignment in bytes.
    Alignment,
    /// A number of bytes.
    Size,
    /// A number of bytes that may be omitted, which is stored as `u64::MAX`.
    OptionalSize,
    /// A type.
    Type,
    /// A half-open range of integers.
    Range,
    /// Half-open ranges of byte offsets.
    RangeList,
    /// A set of [`encoding::ALLOC_KINDS`](super::encoding::ALLOC_KINDS).
    AllocKind,
    /// The index of the size parameter in the upper 32 bits, and that of the count or `u32::MAX` in the lower.
    AllocSize,
    /// Two sets of [`encoding::CAPTURE_COMPONENTS`](super::encoding::CAPTURE_COMPONENTS), of four bits each: the lower
    /// for the return value, and the upper for all else.
    Captures,
    /// Four [`encoding::DENORMAL_MODES`](super::encoding::DENORMAL_MODES), of two bits each: the default output and
    /// input modes, then those of `float`.
    DenormalModes,
    /// A set of [`encoding::FLOAT_CLASSES`](super::encoding::FLOAT_CLASSES).
    FloatClasses,
    /// Two bits of [`encoding::MEMORY_ACCESSES`](super::encoding::MEMORY_ACCESSES) for each location.
    Memory,
    /// 1 for synchronous unwind tables, 2 for asynchronous ones.
    UnwindTable,
    /// The minimum in the upper 32 bits, and the maximum or 0 in the lower.
    VScaleRange,
}

pub(super) struct Row {
    keyword: &'static str,
    argument: ArgumentKind,
    /// The flags that it sets on a function or call; `None` if it is not allowed there.
    pub function: Option<F>,
    /// The flags that it sets on a parameter or result; `None` if it is not allowed there.
    pub parameter: Option<P>,
}

const fn function(flags: F) -> (Option<F>, Option<P>) {
    (Some(flags), None)
}

const fn parameter(flags: P) -> (Option<F>, Option<P>) {
    (None, Some(flags))
}

const fn both(function: F, parameter: P) -> (Option<F>, Option<P>) {
    (Some(function), Some(parameter))
}

const FUNCTION: (Option<F>, Option<P>) = function(F::empty());
const PARAMETER: (Option<F>, Option<P>) = parameter(P::empty());
const BOTH: (Option<F>, Option<P>) = both(F::empty(), P::empty());

macro_rules! attribute_kinds {
    ($($name:ident = $code:literal, $keyword:literal, $argument:ident, $positions:expr;)*) => {
        /// A keyword attribute. Its discriminant is its code in bitcode.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[allow(missing_docs, reason = "named as in the language")]
        pub enum AttributeKind {
            $($name = $code,)*
        }

        impl AttributeKind {
            /// Every kind, in the order of their codes, which count from 1.
            pub const ALL: &[AttributeKind] = &[$(AttributeKind::$name),*];

            const ROWS: &[Row] = &[$(Row {
                keyword: $keyword,
                argument: ArgumentKind::$argument,
                function: $positions.0,
                parameter: $positions.1,
            }),*];

            /// Returns the kind that is spelled `word`.
            pub fn from_keyword(word: &[u8]) -> Option<AttributeKind> {
                match_spelling!(word, $($name = $keyword => AttributeKind::$name,)*)
            }
        }
    };
}

attribute_kinds! {
    Align = 1, "align", Alignment, BOTH;
    AlwaysInline = 2, "alwaysinline", None, function(F::ALWAYS_INLINE);
    ByVal = 3, "byval", Type, parameter(P::BY_VAL);
    InlineHint = 4, "inlinehint", None, function(F::INLINE_HINT);
    InReg = 5, "inreg", None, parameter(P::IN_REG);
    MinSize = 6, "minsize", None, function(F::MIN_SIZE);
    Naked = 7, "naked", None, function(F::NAKED);
    Nest = 8, "nest", None, parameter(P::NEST);
    NoAlias = 9, "noalias", None, parameter(P::NO_ALIAS);
    NoBuiltin = 10, "nobuiltin", None, function(F::NO_BUILTIN);
    NoCapture = 11, "nocapture", None, PARAMETER;
    NoDuplicate = 12, "noduplicate", None, function(F::NO_DUPLICATE);
    NoImplicitFloat = 13, "noimplicitfloat", None, function(F::NO_IMPLICIT_FLOAT);
    NoInline = 14, "noinline", None, function(F::NO_INLINE);
    NonLazyBind = 15, "nonlazybind", None, function(F::NON_LAZY_BIND);
    NoRedZone = 16, "noredzone", None, FUNCTION;
    NoReturn = 17, "noreturn", None, function(F::NO_RETURN);
    NoUnwind = 18, "nounwind", None, function(F::NO_UNWIND);
    OptSize = 19, "optsize", None, function(F::OPT_SIZE);
    ReadNone = 20, "readnone", None, both(F::empty(), P::NO_READ.union(P::NO_WRITE));
    ReadOnly = 21, "readonly", None, both(F::empty(), P::NO_WRITE);
    Returned = 22, "returned", None, parameter(P::RETURNED);
    ReturnsTwice = 23, "returns_twice", None, function(F::RETURNS_TWICE);
    SignExt = 24, "signext", None, parameter(P::SIGN_EXT);
    AlignStack = 25, "alignstack", Alignment, BOTH;
    Ssp = 26, "ssp", None, function(F::SSP);
    SspReq = 27, "sspreq", None, function(F::SSP_REQUIRED);
    SspStrong = 28, "sspstrong", None, function(F::SSP_STRONG);
    StructReturn = 29, "sret", Type, parameter(P::STRUCT_RETURN);
    SanitizeAddress = 30, "sanitize_address", None, FUNCTION;
    SanitizeThread = 31, "sanitize_thread", None, FUNCTION;
    SanitizeMemory = 32, "sanitize_memory", None, FUNCTION;
    UwTable = 33, "uwtable", UnwindTable, function(F::UW_TABLE);
    ZeroExt = 34, "zeroext", None, parameter(P::ZERO_EXT);
    Builtin = 35, "builtin", None, FUNCTION;
    Cold = 36, "cold", None, function(F::COLD);
    OptNone = 37, "optnone", None, function(F::OPT_NONE);
    InAlloca = 38, "inalloca", Type, parameter(P::IN_ALLOCA);
    NonNull = 39, "nonnull", None, parameter(P::NON_NULL);
    JumpTable = 40, "jumptable", None, FUNCTION;
    Dereferenceable = 41, "dereferenceable", Size, PARAMETER;
    DereferenceableOrNull = 42, "dereferenceable_or_null", Size, PARAMETER;
    Convergent = 43, "convergent", None, function(F::CONVERGENT);
    SafeStack = 44, "safestack", None, FUNCTION;
    ArgMemOnly = 45, "argmemonly", None, FUNCTION;
    SwiftSelf = 46, "swiftself", None, parameter(P::SWIFT_SELF);
    SwiftError = 47, "swifterror", None, parameter(P::SWIFT_ERROR);
    NoRecurse = 48, "norecurse", None, FUNCTION;
    InaccessibleMemOnly = 49, "inaccessiblememonly", None, FUNCTION;
    InaccessibleMemOrArgMemOnly = 50, "inaccessiblemem_or_argmemonly", None, FUNCTION;
    AllocSize = 51, "allocsize", AllocSize, FUNCTION;
    WriteOnly = 52, "writeonly", None, both(F::empty(), P::NO_READ);
    Speculatable = 53, "speculatable", None, function(F::SPECULATABLE);
    StrictFp = 54, "strictfp", None, function(F::STRICT_FP);
    SanitizeHwAddress = 55, "sanitize_hwaddress", None, FUNCTION;
    NoCfCheck = 56, "nocf_check", None, FUNCTION;
    OptForFuzzing = 57, "optforfuzzing", None, FUNCTION;
    ShadowCallStack = 58, "shadowcallstack", None, function(F::SHADOW_CALL_STACK);
    SpeculativeLoadHardening = 59, "speculative_load_hardening", None, FUNCTION;
    ImmArg = 60, "immarg", None, parameter(P::IMM_ARG);
    WillReturn = 61, "willreturn", None, function(F::WILL_RETURN);
    NoFree = 62, "nofree", None, both(F::NO_FREE, P::empty());
    NoSync = 63, "nosync", None, function(F::NO_SYNC);
    SanitizeMemtag = 64, "sanitize_memtag", None, FUNCTION;
    Preallocated = 65, "preallocated", Type, both(F::empty(), P::PREALLOCATED);
    NoMerge = 66, "nomerge", None, function(F::NO_MERGE);
    NullPointerIsValid = 67, "null_pointer_is_valid", None, function(F::NULL_POINTER_IS_VALID);
    NoUndef = 68, "noundef", None, parameter(P::NO_UNDEF);
    ByRef = 69, "byref", Type, parameter(P::BY_REF);
    MustProgress = 70, "mustprogress", None, function(F::MUST_PROGRESS);
    NoCallback = 71, "nocallback", None, FUNCTION;
    Hot = 72, "hot", None, function(F::HOT);
    NoProfile = 73, "noprofile", None, FUNCTION;
    VScaleRange = 74, "vscale_range", VScaleRange, FUNCTION;
    SwiftAsync = 75, "swiftasync", None, parameter(P::SWIFT_ASYNC);
    NoSanitizeCoverage = 76, "nosanitize_coverage", None, FUNCTION;
    ElementType = 77, "elementtype", Type, PARAMETER;
    DisableSanitizerInstrumentation = 78, "disable_sanitizer_instrumentation", None, FUNCTION;
    NoSanitizeBounds = 79, "nosanitize_bounds", None, FUNCTION;
    AllocAlign = 80, "allocalign", None, PARAMETER;
    AllocPtr = 81, "allocptr", None, PARAMETER;
    AllocKind = 82, "allockind", AllocKind, FUNCTION;
    PresplitCoroutine = 83, "presplitcoroutine", None, function(F::PRESPLIT_COROUTINE);
    FnRetThunkExtern = 84, "fn_ret_thunk_extern", None, FUNCTION;
    SkipProfile = 85, "skipprofile", None, FUNCTION;
    Memory = 86, "memory", Memory, FUNCTION;
    NoFpClass = 87, "nofpclass", FloatClasses, PARAMETER;
    OptDebug = 88, "optdebug", None, FUNCTION;
    Writable = 89, "writable", None, parameter(P::WRITABLE);
    CoroOnlyDestroyWhenComplete = 90, "coro_only_destroy_when_complete", None, FUNCTION;
    DeadOnUnwind = 91, "dead_on_unwind", None, PARAMETER;
    Range = 92, "range", Range, PARAMETER;
    SanitizeNumericalStability = 93, "sanitize_numerical_stability", None, FUNCTION;
    Initializes = 94, "initializes", RangeList, PARAMETER;
    HybridPatchable = 95, "hybrid_patchable", None, FUNCTION;
    SanitizeRealtime = 96, "sanitize_realtime", None, FUNCTION;
    SanitizeRealtimeBlocking = 97, "sanitize_realtime_blocking", None, FUNCTION;
    CoroElideSafe = 98, "coro_elide_safe", None, FUNCTION;
    NoExt = 99, "noext", None, PARAMETER;
    NoDivergenceSource = 100, "nodivergencesource", None, FUNCTION;
    SanitizeType = 101, "sanitize_type", None, FUNCTION;
    Captures = 102, "captures", Captures, PARAMETER;
    DeadOnReturn = 103, "dead_on_return", OptionalSize, PARAMETER;
    SanitizeAllocToken = 104, "sanitize_alloc_token", None, FUNCTION;
    NoCreateUndefOrPoison = 105, "nocreateundeforpoison", None, FUNCTION;
    DenormalFpEnv = 106, "denormal_fpenv", DenormalModes, FUNCTION;
    NoOutline = 107, "nooutline", None, FUNCTION;
    Flatten = 108, "flatten", None, FUNCTION;
    NoIpa = 109, "noipa", None, FUNCTION;
}

const _: () = assert!(AttributeKind::ALL[AttributeKind::ALL.len() - 1] as usize == AttributeKind::ALL.len());

impl AttributeKind {
    #[inline]
    pub(super) fn row(self) -> &'static Row {
        &Self::ROWS[self as usize - 1]
    }

    /// Returns its spelling in textual IR.
    pub fn keyword(self) -> &'static str {
        self.row().keyword
    }

    /// Returns the kind of argument that it takes.
    #[inline]
    pub fn argument_kind(self) -> ArgumentKind {
        self.row().argument
    }

    /// Returns `true` if a function or a call may have it.
    #[inline]
    pub fn applies_to_functions(self) -> bool {
        self.row().function.is_some()
    }

    /// Returns `true` if a parameter, an argument or a result may have it.
    #[inline]
    pub fn applies_to_parameters(self) -> bool {
        self.row().parameter.is_some()
    }
}
