//! Removing paths that no defined execution takes, and landing pads that do nothing.

use mcc_ir::{Block, Edge, Function, FunctionFlags, Intrinsic, Opcode, Tail, Value};
use smallvec::SmallVec;

use super::switches::retain_cases;
use crate::analysis::effects::is_removable;
use crate::utils::cfg::{convert_invoke_to_call, replace_terminator, translate_through_edge};

/// The most instructions between a landing pad and the `resume` that it leads to.
const MAX_CLEANUP_INSTRUCTIONS: usize = 64;
/// The most insertions and extractions between the two.
const MAX_TRACE_STEPS: usize = 32;

/// Ends each block after a call that does not return, and turns each `invoke` that need not be one into a call.
pub(super) fn simplify_calls(function: &mut Function) -> bool {
    let mut has_changed = false;
    for call in (0..function.value_count()).map(Value::new) {
        match function.op(call) {
            Opcode::Invoke if is_unwinding_irrelevant(function, call) => convert_invoke_to_call(function, call),
            Opcode::Call if never_returns(function, call) => truncate_after(function, call),
            _ => continue,
        }
        has_changed = true;
    }
    has_changed
}

fn never_returns(function: &Function, call: Value) -> bool {
    let site = function.call_site(call);
    let assumes_false =
        site.intrinsic == Some(Intrinsic::Assume) && function.as_bits(function.operand(call, 1)) == Some(0);
    (assumes_false || site.flags.contains(FunctionFlags::NO_RETURN))
        && site.tail != Tail::Required
        && function.next(call).is_some_and(|next| function.op(next) != Opcode::Unreachable)
        && !function.op(function.terminator(function[call].block)).is_call()
}

fn truncate_after(function: &mut Function, call: Value) {
    let block = function[call].block;
    replace_terminator(function, block, Opcode::Unreachable, None);
    while let Some(inst) = function.previous(function.terminator(block)).filter(|&inst| inst != call) {
        let poison = function.poison(function.ty(inst));
        if function[inst].uses == 0 { function.remove(inst) } else { function.replace(inst, poison) }
    }
}

fn is_unwinding_irrelevant(function: &Function, invoke: Value) -> bool {
    let site = function.call_site(invoke);
    site.intrinsic.is_none()
        && (site.flags.contains(FunctionFlags::NO_UNWIND)
            || only_resumes(function, function.successors(function[invoke].block)[1]).is_some())
}

/// Checks that `unwind_edge` leads to a cleanup that has no effect and resumes the same exception.
fn only_resumes(function: &Function, unwind_edge: Edge) -> Option<()> {
    let pad = function.first_inst(function[unwind_edge].to)?;
    let is_cleanup = function.op(pad) == Opcode::LandingPad && function.operands(pad).is_empty();
    let (mut path, mut inst) = (SmallVec::<Edge, 8>::new(), is_cleanup.then_some(pad)?);
    for _ in 0..MAX_CLEANUP_INSTRUCTIONS {
        inst = match function.op(inst) {
            Opcode::Resume => {
                let exception = function.operand(inst, 0);
                return (0..2).all(|index| trace_member(function, &path, exception, index) == Some(pad)).then_some(());
            }
            Opcode::Jump => {
                let edge = function.successors(function[inst].block)[0];
                path.push(edge);
                function.first_inst(function[edge].to)?
            }
            Opcode::LandingPad | Opcode::LifetimeEnd => function.next(inst)?,
            _ => function.next(inst).filter(|_| is_removable(function, inst))?,
        };
    }
    None
}

/// Returns the aggregate that member `index` of `value` was taken from, when control has come along `path`.
fn trace_member(function: &Function, path: &[Edge], mut value: Value, index: u32) -> Option<Value> {
    let mut is_member = false;
    for _ in 0..MAX_TRACE_STEPS {
        let node = &function[value];
        (value, is_member) = match (node.op, is_member) {
            (Opcode::Param, _) => {
                let &edge = path.iter().find(|&&edge| function[edge].to == node.block)?;
                (translate_through_edge(function, edge, value), is_member)
            }
            (Opcode::InsertValue, false) => {
                (function.operand(value, (node.payload == index).into()), node.payload == index)
            }
            (Opcode::ExtractValue, true) if node.payload == index => (function.operand(value, 0), false),
            _ => return (!is_member).then_some(value),
        };
    }
    None
}

/// Removes the edges of a branch or a switch that lead straight to `unreachable`.
pub(super) fn remove_unreachable_edges(function: &mut Function, block: Block) -> bool {
    let is_unreachable = |function: &Function, index: usize| {
        function
            .first_inst(function.target(block, index))
            .is_some_and(|first| function.op(first) == Opcode::Unreachable)
    };
    match function.op(function.terminator(block)) {
        Opcode::Branch => {
            let dead = (0..2).find(|&index| is_unreachable(function, index));
            dead.inspect(|dead| replace_terminator(function, block, Opcode::Jump, Some(1 - dead))).is_some()
        }
        Opcode::Switch => retain_cases(function, block, |function, index| !is_unreachable(function, index)),
        _ => false,
    }
}
