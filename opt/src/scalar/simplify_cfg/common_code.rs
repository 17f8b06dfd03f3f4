//! Merging what the two arms of a branch have in common.

use mcc_ir::{Block, Build, Flags, Function, Opcode, Type, Value};

use super::diamonds::{get_speculation_cost, is_predictable};
use super::{MAX_PARAMS, is_private_successor};

/// What the second of two conditions may cost to be evaluated together with the first.
const MAX_CONDITION_COST: u32 = 2;

/// Returns `true` if `a` and `b` do the same to the same operands, apart from the operand at the index `ignored`.
fn are_identical(function: &Function, a: Value, b: Value, ignored: Option<usize>) -> bool {
    let get_operation = |inst: Value| function[inst].with_flags(function[inst].flags & Flags::VOLATILE);
    let op = function.op(a);
    (op.is_lanewise() || matches!(op, Opcode::Load | Opcode::Store | Opcode::ExtractValue))
        && get_operation(a) == get_operation(b)
        && !function[a].is_volatile()
        && (0..function.operands(a).len())
            .all(|it| Some(it) == ignored || function.operand(a, it) == function.operand(b, it))
}

/// Makes `kept` stand for `removed` too, with only the flags and the attachments that both have.
fn merge_instructions(function: &mut Function, kept: Value, removed: Value) {
    function.set_flags(kept, function[kept].flags & function[removed].flags);
    let [own, other] = [kept, removed].map(|inst| function.origin(inst));
    if function.attachments(own.attachments) != function.attachments(other.attachments) {
        function.set_origin(kept, own.without_attachments());
    }
    function.replace(removed, kept);
}

/// Moves the instructions that both successors of `block` start with into it.
pub(super) fn hoist_common_code(function: &mut Function, block: Block) -> bool {
    let (branch, mut has_changed) = (function.terminator(block), false);
    if function.op(branch) != Opcode::Branch || !(0..2).all(|index| is_private_successor(function, block, index)) {
        return false;
    }
    while let [Some(a), Some(b)] = [0, 1].map(|index| function.first_inst(function.target(block, index)))
        && are_identical(function, a, b, None)
    {
        function.move_to(a, function.insert_point_before(branch).expect("a branch is not a pad"));
        merge_instructions(function, a, b);
        has_changed = true;
    }
    has_changed
}

/// Merges the stores to one address that both predecessors of `join` end with.
pub(super) fn sink_common_store(function: &mut Function, join: Block) -> Option<()> {
    let &[first, second] = function.predecessors(join) else { return None };
    let find_store = |from: Block| {
        let jump = Some(function.terminator(from)).filter(|&jump| function.op(jump) == Opcode::Jump && from != join)?;
        function.previous(jump).filter(|&store| function.op(store) == Opcode::Store)
    };
    let (a, b) = (find_store(function[first].from)?, find_store(function[second].from)?);
    let ([address, x], y) = (function.args(a), function.operand(b, 1));
    // An address that is a value of `join` is of the previous iteration there.
    if !are_identical(function, a, b, Some(1)) || function.ty(x) != function.ty(y) || function[address].block == join {
        return None;
    }
    let (param, point) = (function.reserve(function.ty(x)), function.insert_point_at_start(join)?);
    function.define_param(param, join, &[x, y], function.origin(a).without_attachments());
    function.set_operand(a, 1, param);
    function.move_to(a, point);
    merge_instructions(function, a, b);
    Some(())
}

/// `if (a) { if (b) goto yes; } goto no;  →  if (a && b) goto yes; goto no;` and its three mirror images.
///
/// The conjunction is a `select`, so that `b` may be poison where it was not evaluated.
pub(super) fn merge_conditions(function: &mut Function, block: Block) -> bool {
    let branch = function.terminator(block);
    function.op(branch) == Opcode::Branch
        && !is_predictable(function, block)
        && (0..2).any(|index| merge_with_successor(function, block, index).is_some())
}

fn merge_with_successor(function: &mut Function, block: Block, index: usize) -> Option<()> {
    let (branch, inner) = (function.terminator(block), function.target(block, index));
    let (inner_branch, common_edge) = (function.terminator(inner), function.successors(block)[1 - index]);
    if !is_private_successor(function, block, index) || function.op(inner_branch) != Opcode::Branch {
        return None;
    }
    let common = function[common_edge].to;
    let common_index =
        (0..2).find(|&it| function.target(inner, it) == common && function.target(inner, 1 - it) != common)?;
    let other_edge = function.successors(inner)[1 - common_index];
    let work = function.insts(inner).take_while(|&inst| inst != inner_branch).take(2 * MAX_CONDITION_COST as usize + 1);
    let cost: u32 = work.map(|inst| get_speculation_cost(function, inst).max(1)).sum();
    let has_many_params = |target| function.params(target).nth(MAX_PARAMS).is_some();
    if cost > MAX_CONDITION_COST
        || is_predictable(function, inner)
        || has_many_params(common)
        || has_many_params(function[other_edge].to)
        || function.arguments(common_edge) != function.arguments(function.successors(inner)[common_index])
    {
        return None;
    }
    let point = function.insert_point_before(branch)?;
    while let Some(inst) = function.first_inst(inner).filter(|&inst| inst != inner_branch) {
        function.move_to(inst, point);
    }
    let (outer_condition, inner_condition) = (function.operand(branch, 0), function.operand(inner_branch, 0));
    let mut builder = function.build(point, branch);
    let second = if common_index == 1 - index { inner_condition } else { builder.not(inner_condition) };
    let decided = builder.int(Type::I1, index as i64);
    let [yes, no] = if index == 0 { [second, decided] } else { [decided, second] };
    let condition = builder.select(outer_condition, yes, no);
    function.set_operand(branch, 0, condition);
    function.redirect(function.successors(block)[index], function[other_edge].to, &function.arguments(other_edge));
    // The latch of a loop carries the loop's properties.
    function.set_origin(branch, function.origin(inner_branch));
    function.clear_block(inner);
    Some(())
}
