//! Removes comparisons whose flags are there already, or come free with an addition or subtraction.

use mcc_aarch64::mir::{Inst, Operand, Reg};
use mcc_aarch64::table::{Effects, Op, Properties};

/// How many instructions are searched backwards.
const WINDOW: usize = 12;

/// A comparison, the arithmetic with the same inputs, and the instruction that does both.
const TWINS: [(Op, Op, Op); 4] = [
    (Op::CmpImm, Op::SubImm, Op::SubsImm),
    (Op::CmpShifted, Op::SubShifted, Op::SubsShifted),
    (Op::CmnImm, Op::AddImm, Op::AddsImm),
    (Op::CmnShifted, Op::AddShifted, Op::AddsShifted),
];

/// Appends an instruction to the block that starts at `start`.
#[inline]
pub(super) fn append(insts: &mut Vec<Inst>, start: usize, inst: &Inst) {
    let is_candidate = inst.effects() == Effects::SETS_FLAGS || matches!(inst.op, Op::SubImm | Op::SubShifted);
    let window = start.max(insts.len().saturating_sub(WINDOW));
    if !is_candidate || !merge(&mut insts[window..], inst) {
        insts.push(*inst);
    }
}

/// The inputs of an instruction whose first operand is its result.
fn inputs(inst: &Inst) -> &[Operand] {
    &inst.operands[1..4]
}

/// Whether `inst` only asks if a predicate has any true lane, which `setter` said when it made that predicate.
fn has_tested(setter: &Inst, inst: &Inst) -> bool {
    inst.op == Op::PTest && inst.operands[..2] == [setter.operands[0]; 2] && setter.op.has(Properties::ZEROES_INACTIVE)
}

/// Whether an earlier instruction does the work of `inst`, or has been changed to.
fn merge(earlier: &mut [Inst], inst: &Inst) -> bool {
    // Only virtual registers are sure to hold the same value at both places.
    let is_stable = |operand: Operand| !operand.reg().is_physical() || operand.reg() == Reg::ZERO;
    let is_comparison = inst.op.roles().defs == 0;
    if !is_stable(inst.operands[usize::from(!is_comparison)]) {
        return false;
    }
    let twins = TWINS.iter().find(|twins| inst.op == twins.0 || inst.op == twins.1);
    let mut flags_are_read = false;
    for other in earlier.iter_mut().rev() {
        if let Some(&(compare, compute, both)) = twins.filter(|_| other.arrangement == inst.arrangement) {
            let is_twin = other.op == both || other.op == compute && !flags_are_read && other.reg(0) != Reg::SP;
            if is_comparison && is_twin && inputs(other) == &inst.operands[..3] {
                other.op = both;
                return true;
            }
            if !is_comparison && other.op == compare && inputs(inst) == &other.operands[..3] {
                *other = Inst { op: both, ..*inst };
                return true;
            }
        }
        let effects = other.effects();
        if effects.intersects(Effects::SETS_FLAGS | Effects::CALL)
            || other.op.roles().fixed.is_some()
            || other.op == Op::DynamicAlloca
        {
            return is_comparison
                && (other.op, other.arrangement, other.operands) == (inst.op, inst.arrangement, inst.operands)
                || has_tested(other, inst);
        }
        flags_are_read |= effects.contains(Effects::READS_FLAGS);
    }
    false
}
