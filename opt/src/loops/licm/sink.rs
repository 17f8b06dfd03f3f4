//! Sinking what an innermost loop computes only for the code after it into its exits.

use mcc_ir::analysis::{Loop, refill};
use mcc_ir::{Block, Opcode, Value};
use smallvec::SmallVec;

use super::{Licm, Scope};
use crate::analysis::effects::{is_duplicable, is_pure};
use crate::utils::ssa_updater::{Copies, create_lcssa_param, translate};

/// The most instructions that sink out of one loop.
const MAX_SUNK: usize = 32;

impl Licm {
    pub(super) fn sink(&mut self, scope: &mut Scope<'_, '_>) {
        let loops = &scope.analyses.loops;
        refill(&mut self.inner_uses, scope.function.value_count(), 0);
        for id in loops.iter().filter(|&id| loops.is_innermost(id)) {
            let Some(exits) = scope.exit_blocks(id) else { continue };
            // An argument is used on its edge, before the exit could compute it.
            if exits.iter().all(|&exit| scope.function.first_param(exit).is_none()) {
                let sunk = self.choose(scope, id);
                exits.iter().for_each(|&exit| copy_into(scope, id, &sunk, exit));
            }
        }
    }

    /// The pure instructions that the loop itself does not need, operands first.
    fn choose(&mut self, scope: &Scope<'_, '_>, id: Loop) -> SmallVec<Value, 8> {
        let (function, blocks) = (&*scope.function, scope.analyses.loops.blocks(id));
        let inner_operands = |user| {
            function
                .operands(user)
                .iter()
                .map(|&operand| function.resolve(operand))
                .filter(|&operand| !scope.is_invariant(id, operand))
        };
        for user in blocks.iter().flat_map(|&block| function.params(block).chain(function.insts(block))) {
            inner_operands(user).for_each(|operand| self.inner_uses[operand] += 1);
        }
        let mut sunk = SmallVec::new();
        for &block in blocks.iter().rev() {
            for inst in std::iter::successors(function.last_inst(block), |&inst| function.previous(inst)) {
                let is_movable =
                    is_pure(function, inst) && is_duplicable(function, inst) && function.op(inst) != Opcode::Freeze;
                if self.inner_uses[inst] == 0 && function[inst].uses != 0 && is_movable && sunk.len() < MAX_SUNK {
                    inner_operands(inst).for_each(|operand| self.inner_uses[operand] -= 1);
                    sunk.push(inst);
                }
            }
        }
        sunk.reverse();
        sunk
    }
}

/// Computes in an exit those of `sunk` that dominate it; only those can be used beyond it. The originals die once their
/// uses are repaired.
fn copy_into(scope: &mut Scope<'_, '_>, id: Loop, sunk: &[Value], exit: Block) {
    let place = scope.function.insert_point_at_start(exit).expect("a dedicated exit has room");
    let mut copies = Copies::new();
    for &inst in sunk {
        if !scope.analyses.dominators.dominates(scope.function[inst].block, exit) {
            continue;
        }
        for index in 0..scope.function.operands(inst).len() {
            let operand = scope.function.operand(inst, index);
            if !scope.is_invariant(id, operand) && !copies.iter().any(|entry| entry.0 == operand) {
                copies.push((operand, create_lcssa_param(scope.function, exit, operand)));
            }
        }
        let function = &mut *scope.function;
        let operands = translate(function, &copies, function.operands(inst));
        let operation = function.copy_operation(inst);
        let copy = function.insert(place, operation, &operands, function.origin(inst));
        copies.push((inst, copy));
        scope.updater.define(function, place, inst, copy);
    }
}
