//! A branch around a little pure work becomes selects.

use mcc_ir::{Block, Build, Edge, Function, Opcode, Type, Value};
use smallvec::SmallVec;

use super::{MAX_PARAMS, is_private_successor};
use crate::analysis::effects::is_speculatable;
use crate::utils::cfg::replace_terminator;

/// What the instructions of both arms and the selects may cost together, in simple instructions.
const BUDGET: u32 = 4;
/// A branch whose weights are further apart than this is predicted well, and stays.
const MAX_ODDS: u64 = 16;

/// One way from the branch to the join.
struct Arm {
    /// The block on the way, if there is one.
    block: Option<Block>,
    into_join: Edge,
    cost: u32,
}

pub(super) fn convert(function: &mut Function, block: Block) -> bool {
    let branch = function.terminator(block);
    let (Opcode::Branch, &[yes, _]) = (function.op(branch), function.successors(block)) else { return false };
    let arms = [0, 1].map(|index| find_arm(function, block, index));
    let join = function[arms[0].into_join].to;
    if join != function[arms[1].into_join].to
        || is_predictable(function, block)
        || function.params(join).nth(MAX_PARAMS).is_some()
    {
        return false;
    }
    let [mut chosen, others] = [0, 1].map(|side| function.arguments(arms[side].into_join));
    let selects =
        chosen.iter().zip(&others).filter(|pair| pair.0 != pair.1).map(|pair| type_cost(function.ty(*pair.0)));
    if arms[0].cost + arms[1].cost + selects.sum::<u32>() > BUDGET {
        return false;
    }
    let (condition, place) =
        (function.operand(branch, 0), function.insert_point_before(branch).expect("a branch is no pad"));
    for side in arms.iter().filter_map(|arm| arm.block) {
        while let Some(inst) = function.first_inst(side).filter(|&inst| inst != function.terminator(side)) {
            function.move_to(inst, place);
        }
    }
    for (chosen, other) in chosen.iter_mut().zip(others).filter(|pair| *pair.0 != pair.1) {
        *chosen = function.build(place, branch).select(condition, *chosen, other);
    }
    function.redirect(yes, join, &chosen);
    replace_terminator(function, block, Opcode::Jump, Some(0));
    arms.iter().filter_map(|arm| arm.block).for_each(|side| function.clear_block(side));
    true
}

/// Returns `true` if the weights of the branch that ends `block` are so unequal that it is better left a branch.
pub(super) fn is_predictable(function: &Function, block: Block) -> bool {
    let weights = [0, 1].map(|index| u64::from(function[function.successors(block)[index]].weight));
    weights[0].max(weights[1]) > MAX_ODDS * weights[0].min(weights[1])
}

fn find_arm(function: &Function, from: Block, index: usize) -> Arm {
    let (edge, block) = (function.successors(from)[index], function.target(from, index));
    if is_private_successor(function, from, index) && function.op(function.terminator(block)) == Opcode::Jump {
        let insts: SmallVec<Value, 8> = function.insts(block).take(2 * BUDGET as usize).collect();
        if let Some((_, work)) = insts.split_last().filter(|split| *split.0 == function.terminator(block)) {
            let cost = work.iter().map(|&inst| get_speculation_cost(function, inst)).sum();
            if cost <= BUDGET {
                return Arm { block: Some(block), into_join: function.successors(block)[0], cost };
            }
        }
    }
    Arm { block: None, into_join: edge, cost: 0 }
}

/// What an instruction or select of a type costs: too much, unless a register holds it.
fn type_cost(ty: Type) -> u32 {
    if (1..=64).contains(&ty.total_bits()) && !ty.is_vector() { 1 } else { BUDGET + 1 }
}

pub(super) fn get_speculation_cost(function: &Function, inst: Value) -> u32 {
    use Opcode::*;
    let source = || type_cost(function.ty(function.operand(inst, 0)));
    match function.op(inst) {
        _ if !is_speculatable(function, inst) => BUDGET + 1,
        Trunc | PtrToInt | IntToPtr | Freeze | ExtractValue | InsertValue => 0,
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | PtrAdd | Select | FNeg | FAbs | ZExt | SExt => {
            type_cost(function.ty(inst))
        }
        ICmp => source(),
        FCmp => source(),
        Mul | FAdd | FSub | FMul | SMin | SMax | UMin | UMax | Abs | Ctlz => 2 * source(),
        _ => BUDGET + 1,
    }
}
