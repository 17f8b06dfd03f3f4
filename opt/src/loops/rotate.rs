//! Loop rotation: `while (c) body` becomes `if (c) do body while (c)`. An iteration then takes one branch, and the
//! body is sure to run once the loop is entered, which lets its loads be hoisted.

use mcc_ir::analysis::{Loop, Loops};
use mcc_ir::{Function, FunctionFlags, Opcode};

use crate::Context;
use crate::analysis::effects::has_funclets;
use crate::utils::loop_form::{add_preheader, entry_jump};
use crate::utils::ssa_updater::SsaUpdater;

/// The most parameters and instructions of a header that is copied.
const MAX_VALUES: usize = 64;
/// The most instructions of such a header.
const MAX_INSTRUCTIONS: usize = 16;

/// Copies the header of each loop that tests at the top into its preheader.
pub(crate) fn run(context: &mut Context<'_, '_>, updater: &mut SsaUpdater) {
    let function = &mut *context.function;
    let wants_small = context.module.attributes(function.id).flags.contains(FunctionFlags::MIN_SIZE);
    if wants_small || has_funclets(function) {
        return;
    }
    context.analyses.require_loops(function);
    let loops = &context.analyses.loops;
    let rotated: Vec<Loop> = loops.iter().filter(|&id| tests_at_top(function, loops, id)).collect();
    if rotated.is_empty() {
        return;
    }
    // Copying a header adds an edge to its exit, which may be the header of another loop: preheaders come first.
    rotated.iter().for_each(|&id| _ = add_preheader(function, loops, id));
    let headers: Vec<_> = rotated.iter().map(|&id| loops.header(id)).collect();
    context.analyses.require_loops(function);
    let loops = &context.analyses.loops;
    let entries: Vec<_> =
        headers.iter().filter_map(|&header| entry_jump(function, loops, loops.headed_by(header)?)).collect();
    for entry in entries {
        updater.prepare_to_copy(function, function[entry].to);
        updater.copy_target(function, entry, None);
    }
    updater.finish(context);
}

fn tests_at_top(function: &Function, loops: &Loops, id: Loop) -> bool {
    let header = loops.header(id);
    let is_exiting = |block| {
        function.op(function.terminator(block)) == Opcode::Branch
            && function.successors(block).iter().any(|&edge| !loops.contains(id, function[edge].to))
    };
    let mut latches =
        function.predecessors(header).iter().map(|&edge| function[edge].from).filter(|&from| loops.contains(id, from));
    is_exiting(header)
        && !latches.any(is_exiting)
        && function[header].address.is_none()
        && function.insts(header).nth(MAX_INSTRUCTIONS).is_none()
        && SsaUpdater::can_copy(function, header, MAX_VALUES)
}
