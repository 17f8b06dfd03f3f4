//! What an instruction does besides giving its result, and so what a pass may do with it.

use mcc_ir::{Function, FunctionFlags, Intrinsic, MemoryEffects, Opcode, Tail, Type, Value};

/// The memory that a call may touch.
pub(crate) fn call_memory(function: &Function, call: Value) -> MemoryEffects {
    let site = function.call_site(call);
    let callee = &function[function.operand(call, 0)];
    let is_volatile_asm = callee.op == Opcode::InlineAsm && function.inline_asm[callee.payload as usize].side_effects;
    match site.intrinsic {
        Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl | Intrinsic::SideEffect) => {
            MemoryEffects::WRITE_INACCESSIBLE
        }
        Some(Intrinsic::GcRelocate | Intrinsic::GcResult) => MemoryEffects::empty(),
        _ if is_volatile_asm || !site.bundles.is_empty() => MemoryEffects::all(),
        _ => site.memory,
    }
}

/// Whether control always goes on from an instruction to the next, or along an edge.
pub(crate) fn always_continues(function: &Function, inst: Value) -> bool {
    let node = &function[inst];
    if !node.op.is_call() {
        // A volatile access may be meant to trap.
        return !node.is_volatile();
    }
    let site = function.call_site(inst);
    site.flags.contains(FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN)
        || matches!(site.intrinsic, Some(Intrinsic::GcRelocate | Intrinsic::GcResult))
}

/// Whether an instruction or parameter may go if its result is not needed.
#[inline]
pub(crate) fn is_removable(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Opcode::Call => {
            always_continues(function, value)
                && !call_memory(function, value).intersects(MemoryEffects::WRITE)
                && function.call_site(value).tail != Tail::Required
        }
        _ => !function[value].has_effects(),
    }
}

/// Whether a copy of an instruction may stand on another path.
pub(crate) fn is_duplicable(function: &Function, inst: Value) -> bool {
    let node = &function[inst];
    if node.op != Opcode::Call {
        return !node.op.is_pad() && !node.op.is_call() && node.op != Opcode::Alloca && node.ty != Type::TOKEN;
    }
    let pinned = FunctionFlags::CONVERGENT | FunctionFlags::NO_DUPLICATE | FunctionFlags::RETURNS_TWICE;
    let site = function.call_site(inst);
    // Assembly may define a label, and two declarations of one scope would make one scope of two.
    node.ty != Type::TOKEN
        && !site.flags.intersects(pinned)
        && site.intrinsic != Some(Intrinsic::NoAliasScopeDecl)
        && function.op(function.operand(inst, 0)) != Opcode::InlineAsm
}

/// Whether an instruction's result depends on its operands alone, and it does nothing else, though it may trap.
pub(crate) fn is_pure(function: &Function, inst: Value) -> bool {
    match function.op(inst) {
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => true,
        Opcode::Call => {
            call_memory(function, inst).is_empty() && is_removable(function, inst) && is_duplicable(function, inst)
        }
        op => op.is_speculatable(),
    }
}

/// Whether an instruction may run wherever its operands are available.
pub(crate) fn is_speculatable(function: &Function, inst: Value) -> bool {
    let divisor = || function.as_signed(function.operand(inst, 1));
    match function.op(inst) {
        Opcode::UDiv | Opcode::URem => divisor().is_some_and(|divisor| divisor != 0),
        Opcode::SDiv | Opcode::SRem => divisor().is_some_and(|divisor| divisor != 0 && divisor != -1),
        op => op.is_speculatable() && function.ty(inst) != Type::TOKEN,
    }
}

/// Whether a function has funclets. Their pads leave no room for instructions, and their calls may not move.
pub(crate) fn has_funclets(function: &Function) -> bool {
    let starts_funclet = |first| matches!(function.op(first), Opcode::CatchSwitch | Opcode::CleanupPad);
    function.blocks().any(|block| function.first_inst(block).is_some_and(starts_funclet))
}
