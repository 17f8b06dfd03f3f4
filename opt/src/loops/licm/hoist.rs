//! Hoisting invariant instructions, as far out as pays.

use mcc_ir::analysis::Loop;
use mcc_ir::{Function, MemoryEffects, Opcode, Value};

use super::{Licm, MAX_ACCESSES, Scope};
use crate::analysis::alias::{MemoryLocation, is_safe_to_load};
use crate::analysis::effects::{is_pure, is_speculatable};

/// The most loops that one instruction leaves.
const MAX_LEVELS: usize = 8;
/// How many integer and vector registers hoisted values may hold throughout a loop.
const REGISTERS: [u32; 2] = [14, 20];
/// The same for a loop with calls, which leave only the callee-saved registers.
const REGISTERS_ACROSS_CALLS: [u32; 2] = [5, 4];

impl Licm {
    /// Operands come before their users in loop order, so one walk moves whole expressions.
    pub(super) fn hoist(&mut self, scope: &mut Scope<'_, '_>) {
        let loops = &scope.analyses.loops;
        for &block in loops.order() {
            let Some(innermost) = loops.innermost(block) else { continue };
            let mut cursor = scope.function.first_inst(block);
            while let Some(inst) = cursor {
                cursor = scope.function.next(inst);
                self.hoist_one(scope, inst, innermost);
            }
        }
    }

    fn hoist_one(&mut self, scope: &mut Scope<'_, '_>, inst: Value, innermost: Loop) {
        let function = &*scope.function;
        let is_load = function.op(inst) == Opcode::Load && scope.is_plain_access(inst);
        let is_invariant = |scope: &Scope<'_, '_>, id| {
            scope.function.operands(inst).iter().all(|&operand| scope.is_invariant(id, operand))
        };
        if !(is_load || is_pure(function, inst))
            || !is_invariant(scope, innermost)
            || scope.has_funclets && function.op(inst).is_call()
        {
            return;
        }
        let may_speculate = match is_load {
            true => is_safe_to_load(scope.module, function, inst),
            false => is_speculatable(function, inst),
        };
        let levels = if may_speculate { MAX_LEVELS } else { usize::from(self.always_runs[inst]) };
        let frequency = self.frequencies.block(function[inst].block);
        let (class, registers) = (register_class(function, inst), registers_needed(function, inst));
        for id in std::iter::successors(Some(innermost), |&id| scope.analyses.loops.parent(id)).take(levels) {
            let summary = &self.summaries[id];
            let limit = if summary.has_calls { REGISTERS_ACROSS_CALLS } else { REGISTERS }[class];
            let Some(place) = summary.preheader.filter(|place| self.frequencies.block(place.block()) <= frequency)
            else {
                break;
            };
            if summary.hoisted[class] + registers > limit
                || !is_invariant(scope, id)
                || is_load && self.may_change(scope, id, inst)
            {
                break;
            }
            // What its attachments promise need not hold on the paths where it did not run.
            if is_load && (id != innermost || !self.always_runs[inst]) {
                scope.function.set_origin(inst, scope.function.origin(inst).without_attachments());
            }
            scope.function.move_to(inst, place);
            self.summaries[id].hoisted[class] += registers;
        }
    }

    /// Whether a loop may write what `load` reads.
    fn may_change(&self, scope: &mut Scope<'_, '_>, id: Loop, load: Value) -> bool {
        let (module, function) = (scope.module, &*scope.function);
        let (location, writers) =
            (MemoryLocation::of(module, function, load), &self.writers[self.summaries[id].writers.clone()]);
        !scope.aliases.is_read_only(module, function, &location)
            && (writers.len() > MAX_ACCESSES
                || writers
                    .iter()
                    .any(|&writer| scope.aliases.may_touch(module, function, writer, MemoryEffects::WRITE, &location)))
    }
}

fn register_class(function: &Function, value: Value) -> usize {
    usize::from(function.ty(value).is_float() || function.ty(value).is_vector())
}

/// How many more registers a loop needs once `inst` is outside it: none if selection folds the instruction into its
/// users, or if it takes over the register of an operand that nothing else uses.
fn registers_needed(function: &Function, inst: Value) -> u32 {
    let mut operands = function.operands(inst).iter().map(|&operand| function.resolve(operand));
    let inherits = |operand: Value| {
        function[operand].uses == 1
            && !is_folded(function, operand)
            && register_class(function, operand) == register_class(function, inst)
    };
    if is_folded(function, inst) || operands.any(inherits) {
        0
    } else {
        function.ty(inst).total_bits().div_ceil(128).max(1)
    }
}

fn is_folded(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Opcode::PtrAdd => function.as_bits(function.operand(value, 1)).is_some(),
        Opcode::ICmp | Opcode::Trunc => !function.ty(value).is_vector(),
        op => op.is_constant(),
    }
}
