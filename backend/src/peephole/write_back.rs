//! `ldr a, [p]; add p, p, #8  →  ldr a, [p], #8`, and the other three orders of an access and a step of its base.

use mcc_aarch64::mir::{Inst, InstFlags, Reg, RegSet};
use mcc_aarch64::table::{AddressMode, Arrangement, Effects, Op};

use super::Merge;

/// The register that an instruction adds a constant to, and the constant.
fn step_of(inst: &Inst) -> Option<(Reg, i32)> {
    let is_step = matches!(inst.op, Op::AddImm | Op::SubImm)
        && inst.arrangement == Arrangement::X
        && inst.reg(0) == inst.reg(1)
        && inst.reg(0) != Reg::SP;
    is_step.then(|| (inst.reg(0), if inst.op == Op::AddImm { 1 } else { -1 } * inst.operands[2].signed()))
}

/// The position of the last instruction that names a register.
fn last_mention(window: &[Inst], reg: Reg) -> Option<usize> {
    // The first test is cheap and rarely passes.
    let mentions = |inst: &Inst| inst.operands.contains(&reg.into()) && inst.named().contains(reg);
    window.iter().rposition(|inst| mentions(inst) || inst.effects().contains(Effects::HIDDEN_REGISTERS))
}

/// Merges an addition into the access before it.
pub(super) fn merge_update(window: &[Inst], update: &Inst) -> Option<Merge> {
    let (base, step) = step_of(update)?;
    let position = last_mention(window, base)?;
    Some(Merge::Up(position, with_write_back(&window[position], base, step, 0)?))
}

/// Merges an access with the addition before it.
pub(super) fn merge_access(window: &[Inst], access: &Inst) -> Option<Merge> {
    let base = access.reg(access.op.access()?.base);
    window.iter().find(|inst| inst.reg(0) == base && step_of(inst).is_some())?;
    let position = last_mention(window, base)?;
    let (_, step) = step_of(&window[position])?;
    Some(Merge::Down(position, with_write_back(access, base, step, step)?))
}

/// The access as one that also adds `step` to `base`, of which `applied` had been added already.
fn with_write_back(access: &Inst, base: Reg, step: i32, applied: i32) -> Option<Inst> {
    let operands = access.op.access().filter(|operands| access.reg(operands.base) == base)?;
    let offset = match operands.mode {
        AddressMode::Base => 0,
        AddressMode::Offset | AddressMode::Unscaled => access.operands[operands.offset?].signed(),
        _ => return None,
    };
    let mode = match offset + applied {
        0 => AddressMode::Post,
        total if total == step => AddressMode::Pre,
        _ => return None,
    };
    let op = access.op.in_mode(mode).filter(|op| op.offset_fits(access.arrangement, step.into()))?;
    // The architecture leaves it unpredictable what happens if the base is also moved to or from memory.
    let roles = access.op.roles();
    let moves_base = access.registers((roles.defs | roles.uses) & !(1 << operands.base)) & RegSet::of(base);
    (moves_base.is_empty() && !access.flags.contains(InstFlags::ORDERED))
        .then(|| access.readdressed(op, base, &[step.into()]))
}
