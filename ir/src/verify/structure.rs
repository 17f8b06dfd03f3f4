//! The invariants of [`Function`] itself, which no input can break and a faulty pass can.

use oxc_index::{IndexVec, index_vec};

use super::{VerifyResult, require};
use crate::{Block, Function, Opcode, Value};

pub(super) fn check(function: &Function) -> Result<(), String> {
    let mut uses: IndexVec<Value, u32> = index_vec![0; function.value_count()];
    let mut listed: IndexVec<Value, bool> = index_vec![false; function.value_count()];
    for block in function.blocks() {
        check_edges(function, block).map_err(|rule| format!("b{}: {rule}", block.index()))?;
        for value in function.params(block).chain(function.insts(block)) {
            listed[value] = true;
            check_value(function, block, value).map_err(|rule| format!("%v{}: {rule}", value.index()))?;
        }
    }
    for value in uses.indices() {
        if listed[value] || function.op(value) == Opcode::Aggregate {
            function.operands(value).iter().for_each(|&operand| uses[operand] += 1);
        } else if function[value].block != Block::NONE {
            return Err(format!("%v{} is not in the list of its block", value.index()));
        }
    }
    match uses.iter_enumerated().find(|&(value, &count)| function[value].uses != count) {
        Some((value, count)) => {
            Err(format!("%v{} counts {} uses but has {count}", value.index(), function[value].uses))
        }
        None => Ok(()),
    }
}

fn check_value(function: &Function, block: Block, value: Value) -> VerifyResult {
    let (node, next) = (&function[value], function.next(value));
    let is_linked = node.block == block && next.is_none_or(|next| function.previous(next) == Some(value));
    require(is_linked, "its links are broken")?;
    if node.op == Opcode::Param {
        let has_arguments = function.operands(value).len() == function.predecessors(block).len();
        require(has_arguments, "it lacks an argument for an edge")?;
    } else {
        require(node.op.is_terminator() == next.is_none(), "exactly the last instruction must be a terminator")?;
    }
    let is_live = |&operand: &Value| !matches!(function.op(operand), Opcode::Forward | Opcode::Removed);
    require(function.operands(value).iter().all(is_live), "it uses a value that is replaced or removed")
}

fn check_edges(function: &Function, block: Block) -> VerifyResult {
    use Opcode::*;
    let (terminator, count) = (function.terminator(block), function.successors(block).len());
    let count_fits = match function.op(terminator) {
        Return | Resume | Unreachable => count == 0,
        Jump | CatchReturn => count == 1,
        Branch | Invoke => count == 2,
        Switch => count == function.operands(terminator).len(),
        CleanupReturn => count <= 1,
        CallBranch => count >= 1,
        _ => true,
    };
    require(count_fits, "its edges do not fit its terminator")?;
    let leaves = function.successors(block).iter().all(|&edge| {
        let data = function[edge];
        let is_listed = function.predecessors(data.to).get(data.index as usize) == Some(&edge);
        data.from == block && is_listed && function.first_inst(data.to).is_some()
    });
    let enters = function.predecessors(block).iter().enumerate().all(|(index, &edge)| {
        let data = function[edge];
        data.to == block && data.index as usize == index && function.first_inst(data.from).is_some()
    });
    require(leaves && enters, "its edges are not linked both ways")?;
    require(block != Block::ENTRY || function.predecessors(block).is_empty(), "the entry has a predecessor")
}
