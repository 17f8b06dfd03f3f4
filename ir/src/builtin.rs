//! What the name of an intrinsic means.

use crate::{DebugKind, FunctionFlags, Intrinsic, MemoryEffects, Opcode};

/// An intrinsic whose calls the builder turns into something else.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Builtin {
    /// An operation.
    Operation(Opcode),
    /// `memcpy.inline` or `memset.inline`.
    Inline(Opcode),
    /// A reduction by this operation.
    Reduce(Opcode),
    /// `vector.splice.right`, whose offset counts from the end.
    SpliceRight,
    /// A debug record.
    Debug(DebugKind),
}

/// The names that are not the spelling of their operation.
const OTHER_NAMES: &[(&str, Builtin)] = &[
    ("memcpy.inline", Builtin::Inline(Opcode::MemCopy)),
    ("memset.inline", Builtin::Inline(Opcode::MemSet)),
    ("vector.splice.left", Builtin::Operation(Opcode::Splice)),
    ("vector.splice.right", Builtin::SpliceRight),
    ("vector.reduce.v2.fadd", Builtin::Reduce(Opcode::FAdd)),
    ("vector.reduce.v2.fmul", Builtin::Reduce(Opcode::FMul)),
    ("dbg.value", Builtin::Debug(DebugKind::Value)),
    ("dbg.declare", Builtin::Debug(DebugKind::Declare)),
    ("dbg.addr", Builtin::Debug(DebugKind::Declare)),
    ("dbg.assign", Builtin::Debug(DebugKind::Assign)),
    ("dbg.label", Builtin::Debug(DebugKind::Label)),
];

/// What follows `stem` in a name, if the name starts with those whole components.
fn after<'n>(name: &'n [u8], stem: &str) -> Option<&'n [u8]> {
    let rest = name.strip_prefix(stem.as_bytes())?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b".") }
}

/// Whether a name is `stem` and then only types, each of which has a digit, unlike the `element` of `memcpy.element`.
fn is_instance(name: &[u8], stem: &str) -> bool {
    after(name, stem)
        .is_some_and(|rest| rest.is_empty() || rest.iter().take_while(|&&byte| byte != b'.').any(u8::is_ascii_digit))
}

impl Builtin {
    /// Returns what calls to the function `name` become, if they do not stay calls.
    pub fn from_name(name: &[u8]) -> Option<Builtin> {
        let name = name.strip_prefix(b"llvm.")?;
        let name = name.strip_prefix(b"experimental.").unwrap_or(name);
        if let Some(entry) = OTHER_NAMES.iter().find(|entry| is_instance(name, entry.0)) {
            return Some(entry.1);
        }
        if let Some(rest) = after(name, "vector.reduce") {
            return Opcode::REDUCTIONS
                .iter()
                .find(|entry| is_instance(rest, entry.1))
                .map(|entry| Builtin::Reduce(entry.0));
        }
        let fits = |op: &Opcode| match (op, op.spelling().strip_prefix("llvm.")) {
            (Opcode::Interleave | Opcode::Deinterleave, Some(stem)) => {
                matches!(name.strip_prefix(stem.as_bytes()), Some([b'2'..=b'8'] | [b'2'..=b'8', b'.', ..]))
            }
            (_, stem) => stem.is_some_and(|stem| is_instance(name, stem)),
        };
        Opcode::ALL.iter().copied().find(fits).map(Builtin::Operation)
    }
}

impl Intrinsic {
    /// Returns the intrinsic that a function's name denotes.
    pub fn from_name(name: &[u8]) -> Option<Intrinsic> {
        let name = name.strip_prefix(b"llvm.")?;
        if name == b"flt.rounds" {
            return Some(Intrinsic::GetRounding);
        }
        let fitting = Intrinsic::NAMES.iter().filter(|entry| after(name, entry.0).is_some());
        Some(fitting.max_by_key(|entry| entry.0.len()).map_or(Intrinsic::Other, |entry| entry.1))
    }
}

/// The intrinsics, among those that mcc has no other name for, that only compute.
#[rustfmt::skip]
const PURE: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "sincos", "sincospi", "pow", "powi",
    "exp", "exp2", "exp10", "log", "log2", "log10", "ldexp", "frexp", "modf", "lround", "llround", "lrint", "llrint",
    "smul.fix", "umul.fix", "convert.to.fp16", "convert.from.fp16", "fptrunc.round", "vector.splice",
    "experimental.cttz.elts", "experimental.get.vector.length", "experimental.vector.compress",
    "experimental.vector.match", "experimental.vector.extract.last.active", "vector.partial.reduce.fadd",
    "pdep", "pext",
];

/// What a call to an intrinsic can do, whatever its declaration says; `None` if mcc does not know.
pub(crate) fn get_intrinsic_effects(intrinsic: Intrinsic, name: &[u8]) -> Option<(FunctionFlags, MemoryEffects)> {
    use Intrinsic::*;
    let name = &name["llvm.".len()..];
    let returns =
        FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN | FunctionFlags::NO_FREE | FunctionFlags::NO_SYNC;
    let arguments = MemoryEffects::READ_ARGUMENTS | MemoryEffects::WRITE_ARGUMENTS;
    let hidden = MemoryEffects::READ_INACCESSIBLE | MemoryEffects::WRITE_INACCESSIBLE;
    let pure = (returns | FunctionFlags::SPECULATABLE, MemoryEffects::empty());
    Some(match intrinsic {
        Expect | StripInvariantGroup | ArithmeticFence | ObjectSize | PtrMask | ThreadLocalAddress => pure,
        Other if PURE.iter().any(|stem| after(name, stem).is_some()) => pure,
        DoNothing
        | IsConstant
        | FrameAddress
        | ReturnAddress
        | AddressOfReturnAddress
        | SpOnEntry
        | ThreadPointer
        | TypeIdFor
        | GcResult
        | GcRelocate => (returns, MemoryEffects::empty()),
        Assume
        | SideEffect
        | FakeUse
        | NoAliasScopeDecl
        | VarAnnotation
        | Annotation
        | PtrAnnotation
        | LaunderInvariantGroup
        | Constrained
        | GetRounding
        | SetRounding => (returns, hidden),
        InvariantStart | InvariantEnd => (returns, arguments),
        Prefetch => (returns, MemoryEffects::READ_ARGUMENTS | hidden),
        LoadRelative => (returns, MemoryEffects::READ_ARGUMENTS),
        ReadRegister => (returns, MemoryEffects::READ),
        VaStart | VaEnd | VaCopy | StackSave | StackRestore | ReadCycleCounter => (returns, MemoryEffects::all()),
        ReadVolatileRegister | WriteRegister | ClearCache | DebugTrap | StackAddress | UnwindInit => {
            (FunctionFlags::NO_UNWIND, MemoryEffects::all())
        }
        Trap | UbsanTrap => (FunctionFlags::NO_UNWIND | FunctionFlags::NO_RETURN | FunctionFlags::COLD, hidden),
        AArch64 => match aarch64_memory(after(name, "aarch64")?) {
            Some(memory) => (returns, memory),
            None => (FunctionFlags::NO_UNWIND, MemoryEffects::all()),
        },
        _ => return None,
    })
}

/// The memory that a vector, cryptographic or checksum instruction touches; `None` for any with other effects.
fn aarch64_memory(name: &[u8]) -> Option<MemoryEffects> {
    if name.starts_with(b"crc32") || name.starts_with(b"crypto.") || name.starts_with(b"sisd.") {
        return Some(MemoryEffects::empty());
    }
    let operation = after(name, "neon").or(after(name, "sve"))?;
    let starts_with = |stems: &[&str]| stems.iter().any(|stem| operation.starts_with(stem.as_bytes()));
    // The first-fault register, prefetches and the 8-bit floating-point mode are state of their own.
    if starts_with(&["ldff", "ldnf", "rdffr", "setffr", "wrffr", "prf", "fp8."]) {
        None
    } else if starts_with(&["ld"]) {
        Some(MemoryEffects::READ)
    } else if starts_with(&["st"]) {
        Some(MemoryEffects::WRITE)
    } else {
        Some(MemoryEffects::empty())
    }
}
