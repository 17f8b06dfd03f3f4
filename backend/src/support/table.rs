//! The treatment of everything that a module can state besides its code. `docs/ir-support.md` summarizes this for
//! users. Target features have a table of their own, beside the processors.

use Treatment::*;
use mcc_ir::AttributeKind;
use mcc_ir::metadata::AttachmentKind;

/// What mcc does with something that a module states.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Treatment {
    /// The output follows it.
    Honored,
    /// Correct code cannot depend on it, for this reason.
    Irrelevant(Reason),
    /// It is an error.
    Refused,
    /// It is honored or irrelevant with one of these values, and an error with any other.
    RefusedUnless(&'static [&'static str]),
}

/// Why something cannot affect behavior, the ABI, security or diagnostics.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reason {
    /// It states a fact or a preference that an optimizer may use or ignore.
    Hint,
    /// It controls a transformation that mcc never performs.
    NoSuchTransformation,
    /// Only a pass that runs before code generation reads it.
    EarlierStage,
    /// Only the code generator for another architecture or object format reads it.
    OtherTarget,
    /// It only qualifies a construct that is itself refused.
    QualifiesRefused,
}

const HINT: Treatment = Irrelevant(Reason::Hint);
const NO_SUCH_TRANSFORMATION: Treatment = Irrelevant(Reason::NoSuchTransformation);
const EARLIER_STAGE: Treatment = Irrelevant(Reason::EarlierStage);
const OTHER_TARGET: Treatment = Irrelevant(Reason::OtherTarget);
const QUALIFIES_REFUSED: Treatment = Irrelevant(Reason::QualifiesRefused);

type Rows = &'static [(&'static [&'static str], Treatment)];

/// Returns the treatment of a keyword attribute. The legalizer refuses those of parameters, where it meets them.
#[rustfmt::skip]
pub fn classify_keyword(kind: AttributeKind) -> Treatment {
    use AttributeKind::*;
    match kind {
        // The ABI.
        Align | AlignStack | ByVal | ElementType | Nest | SignExt | StructReturn | SwiftAsync | SwiftSelf | ZeroExt
        // The frame and hardening.
        | Naked | NonLazyBind | ReturnsTwice | ShadowCallStack | Ssp | SspReq | SspStrong | UwTable | NoUnwind
        // Restrictions on transformations.
        | Convergent | ImmArg | NoBuiltin | NoDuplicate | NoImplicitFloat | NoMerge | NullPointerIsValid | OptNone
        | StrictFp
        // Preferences that change the code.
        | Cold | Hot | MinSize | OptSize | VScaleRange => Honored,

        AllocAlign | AllocKind | AllocPtr | AllocSize | ArgMemOnly | Builtin | ByRef | Captures | DeadOnReturn
        | DeadOnUnwind | Dereferenceable | DereferenceableOrNull | Flatten | InaccessibleMemOnly
        | InaccessibleMemOrArgMemOnly | Initializes | InlineHint | JumpTable | Memory | MustProgress | NoAlias
        | NoCallback | NoCapture | NoCreateUndefOrPoison | NoExt | NoFpClass | NoFree | NonNull | NoRecurse | NoReturn
        | NoSync | NoUndef | OptDebug | OptForFuzzing | Range | ReadNone | ReadOnly | Returned | Speculatable
        | WillReturn | Writable | WriteOnly => HINT,

        // Only `default<...>` looks across functions. Other pipelines take IR that a front end has inlined already.
        AlwaysInline | NoInline | NoIpa => Honored,

        // mcc does not outline, uses no red zone, and leaves subnormal arithmetic to the processor.
        DenormalFpEnv | NoOutline | NoRedZone => NO_SUCH_TRANSFORMATION,

        // These remain on a function after it has been instrumented.
        DisableSanitizerInstrumentation | NoProfile | NoSanitizeBounds | NoSanitizeCoverage | SanitizeAddress
        | SanitizeAllocToken | SanitizeHwAddress | SanitizeMemory | SanitizeNumericalStability | SanitizeRealtime
        | SanitizeRealtimeBlocking | SanitizeThread | SanitizeType | SkipProfile => EARLIER_STAGE,

        FnRetThunkExtern | HybridPatchable | InReg | NoCfCheck | NoDivergenceSource => OTHER_TARGET,

        CoroElideSafe | CoroOnlyDestroyWhenComplete | PresplitCoroutine => QUALIFIES_REFUSED,

        InAlloca | Preallocated | SafeStack | SanitizeMemtag | SpeculativeLoadHardening | SwiftError => Refused,
    }
}

/// The string attributes of functions, calls and variables. The frame checks the values of those that it honors, and
/// selection refuses SME's `aarch64_*` attributes, which calls can have too.
#[rustfmt::skip]
pub const STRING_ATTRIBUTES: Rows = &[
    (&[
        "aarch64-jump-table-hardening", "branch-protection-pauth-lr", "branch-target-enforcement", "bss-section",
        "data-section", "disable-tail-calls", "dontcall-error", "dontcall-warn", "frame-pointer",
        "guarded-control-stack", "implicit-section-name", "instrument-function-entry",
        "instrument-function-entry-inlined", "instrument-function-exit", "instrument-function-exit-inlined",
        "no-builtins", "no-jump-tables", "patchable-function-entry",
        "patchable-function-entry-section", "patchable-function-prefix", "probe-stack", "relro-section",
        "rodata-section", "sign-return-address", "sign-return-address-key", "stack-probe-size",
        "stack-protector-buffer-size", "target-cpu", "target-features", "trap-func-name", "warn-stack-size",
        "zero-call-used-regs",
    ], Honored),
    // The stack pointer is always aligned to 16 bytes, and mcc realigns it whenever an object needs more.
    (&[
        "alloc-family", "alloc-variant-zeroed", "approx-func-fp-math", "deopt-lowering", "less-precise-fpmad",
        "min-legal-vector-width", "modular-format", "no-infs-fp-math", "no-nans-fp-math", "no-realign-stack",
        "no-signed-zeros-fp-math", "no-trapping-math", "prefer-vector-width", "reciprocal-estimates", "stackrealign",
        "tune-cpu", "unsafe-fp-math", "vector-function-abi-variant",
    ], HINT),
    (&["denormal-fp-math", "denormal-fp-math-f32", "no-inline-line-tables", "thunk"], NO_SUCH_TRANSFORMATION),
    (&[
        "cfi-canonical-jump-table", "gc-leaf-function", "profile-sample-accurate",
        "sample-profile-suffix-elision-policy", "use-sample-profile",
    ], EARLIER_STAGE),
    (&[
        "guard_nocf", "interrupt", "loader-replaceable", "mnop-mcount", "mrecord-mcount", "no-stack-arg-probe",
        "no_callee_saved_registers", "no_caller_saved_registers", "use-soft-float",
    ], OTHER_TARGET),
    (&[
        "ptrauth-auth-traps", "ptrauth-calls", "xray-ignore-loops", "xray-log-args", "xray-skip-entry",
        "xray-skip-exit",
    ], QUALIFIES_REFUSED),
    (&[
        "patchable-function", "ptrauth-indirect-gotos", "ptrauth-returns", "split-stack", "xray-instruction-threshold",
    ], Refused),
    (&["fentry-call"], RefusedUnless(&["false"])),
    (&["function-instrument"], RefusedUnless(&["xray-never"])),
];

/// The attributes that are refused on a call with a `"deopt"` bundle. On any other call only an earlier stage reads
/// them.
pub const REFUSED_WITH_DEOPT: &[&str] = &["statepoint-id", "statepoint-num-patch-bytes"];

/// The module flags.
#[rustfmt::skip]
pub const MODULE_FLAGS: Rows = &[
    (&[
        "branch-protection-pauth-lr", "branch-target-enforcement", "Debug Info Version",
        "debug-info-assignment-tracking", "direct-access-external-data", "Dwarf Version", "guarded-control-stack",
        "kcfi", "Objective-C Image Info Section", "PIE Level", "ProfileSummary", "RtLibUseGOT", "sign-return-address",
        "sign-return-address-all", "sign-return-address-with-bkey", "stack-probe-size", "stack-protector-guard-offset",
        "stack-protector-guard-reg",
    ], Honored),
    // The relocation model and each global's `dso_local` decide how it is addressed.
    (&["CG Profile", "MaxTLSAlign", "PIC Level", "SemanticInterposition", "wchar_size"], HINT),
    // `frame-pointer` and `uwtable` are for the functions that passes create, which get them as attributes.
    (&[
        "CFI Canonical Jump Tables", "cfi-normalize-integers", "Cross-DSO CFI", "EnableSplitLTOUnit", "frame-pointer",
        "kcfi-hash", "kcfi-offset", "LTOPostLink", "openmp", "ThinLTO", "UnifiedLTO", "uwtable", "Virtual Function Elim",
    ], EARLIER_STAGE),
    (&[
        "cf-protection-branch", "cf-protection-return", "cfguard", "CodeView", "ehcontguard", "exception-model",
        "float-abi", "function_return_thunk_extern", "import-call-optimization", "indirect_branch_cs_prefix",
        "Large Data Threshold", "min_enum_size", "ms-hotpatch", "ms-kernel", "override-stack-alignment", "SDK Version",
        "kcfi-arity", "SkipRaxSetup", "stack-protector-guard-record", "target-abi",
    ], OTHER_TARGET),
    (&["stack-protector-guard-symbol"], Refused),
    (&[
        "aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version", "DWARF64", "ptrauth-elf-got",
        "ptrauth-init-fini", "ptrauth-init-fini-address-discrimination", "ptrauth-sign-personality",
    ], RefusedUnless(&["0"])),
    // The tiny model, 0, and the small one, 1, both get small code. The large model is 4.
    (&["Code Model"], RefusedUnless(&["0", "1", "4"])),
    (&["probe-stack"], RefusedUnless(&["inline-asm"])),
    (&["stack-protector-guard"], RefusedUnless(&["global", "sysreg"])),
    (&["stack-protector-guard-value-width"], RefusedUnless(&["8"])),
];

/// The named metadata.
#[rustfmt::skip]
pub const NAMED_METADATA: Rows = &[
    (&[
        "llvm.commandline", "llvm.dbg.cu", "llvm.dependent-libraries", "llvm.ident", "llvm.linker.options",
        "llvm.module.flags",
    ], Honored),
    (&["llvm.errno.tbaa"], HINT),
    (&[
        "aliases", "cfi.functions", "llvm.asan.globals", "llvm.embedded.objects", "llvm.gcov", "omp_offload.info",
        "symvers",
    ], EARLIER_STAGE),
    (&["llvm.pseudo_probe_desc", "llvm.stats"], Refused),
];

/// The garbage collectors. Those that are refused need tables of their own format.
pub const COLLECTORS: Rows = &[
    (&["coreclr", "statepoint-example"], Honored),
    (&["shadow-stack"], QUALIFIES_REFUSED),
    (&["erlang", "ocaml"], Refused),
];

/// The attachments that are refused. mcc honors `!associated`, `!dbg`, `!exclude`, `!func_sanitize`, `!kcfi_type`,
/// `!section_prefix` and `!srcloc`. All the other kinds of [`AttachmentKind`] are hints, or are for an earlier stage.
pub const REFUSED_ATTACHMENTS: &[AttachmentKind] = &[AttachmentKind::PC_SECTIONS];
