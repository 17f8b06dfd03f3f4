//! Which calls may be inlined without changing behavior, security or the ABI.

use mcc_ir::{
    AttributeKind, AttributeSet, Block, Function, FunctionFlags, GlobalId, Intrinsic, Module, Opcode, ParamFlags, Tail,
    Value,
};

use super::InlineSummary;
use crate::analysis::globals::is_interposable;
use crate::ipo::Program;

/// Why a call is not inlined.
pub(super) type Reason = &'static str;

/// The keyword attributes that apply to each instruction of a body, and must be the same in caller and callee.
const MATCHING_KEYWORDS: [AttributeKind; 11] = {
    use AttributeKind::*;
    [
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemory,
        SanitizeThread,
        SanitizeType,
        SanitizeMemtag,
        SafeStack,
        ShadowCallStack,
        NoProfile,
        DenormalFpEnv,
        VScaleRange,
    ]
};
/// The string attributes that must be the same in caller and callee.
const MATCHING_STRINGS: [&str; 5] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "sign-return-address",
    "sign-return-address-key",
    "branch-protection-pauth-lr",
];
/// The prefixes of the string attributes that restrict code generation. A caller must have those of its callee.
const INHERITED_STRINGS: [&str; 6] = [
    "no-builtin",
    "no-jump-tables",
    "probe-stack",
    "stack-probe-size",
    "aarch64-jump-table-hardening",
    "trap-func-name",
];
const INHERITED_FLAGS: FunctionFlags = FunctionFlags::NO_IMPLICIT_FLOAT.union(FunctionFlags::NULL_POINTER_IS_VALID);

fn require(condition: bool, reason: Reason) -> Result<(), Reason> {
    if condition { Ok(()) } else { Err(reason) }
}

/// Checks that nothing in the body `function` depends on its having a frame of its own.
pub(super) fn check_body(module: &Module<'_>, function: &Function) -> Result<(), Reason> {
    let unfit = FunctionFlags::NAKED | FunctionFlags::PRESPLIT_COROUTINE | FunctionFlags::SME_BODY;
    require(!module.attributes(function.id).flags.intersects(unfit), "its attributes require a frame of its own")?;
    let has_hook = |key| module.attributes(function.id).string(key).is_some();
    require(!has_hook("instrument-function-entry") && !has_hook("instrument-function-exit"), "it is instrumented")?;
    require(!is_interposable(module, function.id), "its definition may be replaced when it is linked")?;
    for block in function.blocks() {
        require(function[block].address.is_none(), "it takes the address of a block")?;
        for inst in function.insts(block) {
            match function.op(inst) {
                Opcode::IndirectBranch => return Err("it has an indirect branch"),
                Opcode::CatchSwitch | Opcode::CleanupPad => return Err("it has funclets"),
                op if op.is_call() => check_inner_call(function, inst)?,
                _ => {}
            }
        }
    }
    Ok(())
}

fn check_inner_call(function: &Function, call: Value) -> Result<(), Reason> {
    let site = function.call_site(call);
    require(site.intrinsic != Some(Intrinsic::VaStart), "it reads variable arguments")?;
    require(site.tail != Tail::Required, "it has a `musttail` call")?;
    require(!site.flags.contains(FunctionFlags::RETURNS_TWICE), "it calls a function that returns twice")?;
    require(!site.flags.contains(FunctionFlags::NO_DUPLICATE), "it has a `noduplicate` call")?;
    require(
        site.bundles.is_empty() || site.intrinsic == Some(Intrinsic::Assume),
        "it has a call with operand bundles",
    )?;
    require(function.as_global(function.operand(call, 0)) != Some((function.id, 0)), "it is recursive")
}

/// Returns `true` if `alloca` moves the stack pointer each time that it runs.
pub(super) fn is_dynamic_alloca(function: &Function, alloca: Value) -> bool {
    function[alloca].block != Block::ENTRY || function.as_bits(function.operand(alloca, 0)).is_none()
}

/// Checks that `call` of `callee` in `function` may be inlined. `is_forced` states that it is `alwaysinline`.
pub(super) fn check_call(
    program: &Program<'_>,
    module: &Module<'_>,
    function: &Function,
    call: Value,
    (callee, summary): (&Function, &InlineSummary),
    is_forced: bool,
) -> Result<(), Reason> {
    let (site, header) = (function.call_site(call), module.header(callee.id));
    summary.viability?;
    require(!module[site.attributes].flags.contains(FunctionFlags::NO_INLINE), "the call is `noinline`")?;
    require(site.tail != Tail::Required && site.bundles.is_empty(), "the call is `musttail` or has operand bundles")?;
    require(site.convention == header.convention, "the call has another calling convention")?;
    let special = ParamFlags::IN_ALLOCA | ParamFlags::PREALLOCATED | ParamFlags::SWIFT_ERROR;
    let has_special_argument = function.call_arguments(call).iter().any(|it| it.attributes.flags.intersects(special));
    require(!has_special_argument, "an argument is `inalloca`, `preallocated` or `swifterror`")?;
    require(
        header.collector.is_none() || header.collector == module.header(function.id).collector,
        "it has another garbage collector",
    )?;
    let [own, inlined] = [function, callee].map(|it| &module.header(it.personality_owner).personality);
    require(!summary.has_landing_pads || own.is_none() || own == inlined, "it has another personality")?;
    if function.op(call) == Opcode::Invoke {
        let pad = function.first_inst(function.target(function[call].block, 1));
        require(
            pad.is_some_and(|pad| function.op(pad) == Opcode::LandingPad && function.ty(pad) != mcc_ir::Type::TOKEN),
            "the call does not unwind to a plain landing pad",
        )?;
    }
    if module.header(function.id).attributes == header.attributes {
        return Ok(());
    }
    require(
        has_callee_features(program, module, function.id, callee.id),
        "it uses target features that the caller lacks",
    )?;
    let [own, inlined] = [function.id, callee.id].map(|id| module.attributes(id));
    let is_strict = |set: &AttributeSet| set.flags.contains(FunctionFlags::STRICT_FP);
    require(is_forced && is_strict(own) || is_strict(own) == is_strict(inlined), "only one of the two is `strictfp`")?;
    if is_forced { Ok(()) } else { check_attributes(own, inlined, summary) }
}

fn has_callee_features(program: &Program<'_>, module: &Module<'_>, caller: GlobalId, callee: GlobalId) -> bool {
    match program.get_target(caller).features.zip(program.get_target(callee).features) {
        Some((own, needed)) => own.iter().zip(needed).all(|(own, needed)| needed & !own == 0),
        None => ["target-cpu", "target-features"]
            .iter()
            .all(|key| module.attributes(caller).string(key) == module.attributes(callee).string(key)),
    }
}

fn check_attributes(caller: &AttributeSet, callee: &AttributeSet, summary: &InlineSummary) -> Result<(), Reason> {
    let is_inherited = |key: &str| INHERITED_STRINGS.iter().any(|prefix| key.starts_with(prefix));
    let is_compatible = MATCHING_KEYWORDS.iter().all(|&kind| caller.get(kind) == callee.get(kind))
        && caller.flags.contains(callee.flags & INHERITED_FLAGS)
        && (caller.strings == callee.strings
            || MATCHING_STRINGS.iter().all(|key| caller.string(key) == callee.string(key))
                && callee.strings.iter().all(|pair| !is_inherited(&pair.0) || caller.strings.contains(pair)));
    require(is_compatible, "its attributes differ from the caller's")?;
    let get_protection = |set: &AttributeSet| {
        [FunctionFlags::SSP, FunctionFlags::SSP_STRONG, FunctionFlags::SSP_REQUIRED]
            .iter()
            .rposition(|&it| set.flags.contains(it))
    };
    let needs_protection = summary.frame_size != 0 || callee.flags.contains(FunctionFlags::SSP_REQUIRED);
    require(
        !needs_protection || get_protection(callee) <= get_protection(caller),
        "the caller has weaker stack protection",
    )
}
