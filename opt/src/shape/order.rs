//! Ordering the vector code of a block so that it needs fewer registers.

use mcc_ir::{Block, Edge, Function, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::vector::registers;

const VECTOR_REGISTERS: u32 = 32;

/// Computes each value that a loop of one block stores or passes on right after the one before. Only what
/// precedes the block's first effect moves.
///
/// A vectoriser emits its copies of an iteration in lockstep: all the loads, then all the first multiplications. One
/// copy after another also mixes the kinds of instruction that reach the pipes.
pub fn order_by_result(function: &mut Function, back_edge: Edge) -> Option<()> {
    let block = Some(function[back_edge].from).filter(|&block| block == function[back_edge].to)?;
    let is_store =
        |inst: Value| matches!(function.op(inst), Opcode::Store | Opcode::MaskedStore) && !function[inst].is_volatile();
    let is_read =
        |inst: Value| matches!(function.op(inst), Opcode::Load | Opcode::MaskedLoad) && !function[inst].is_volatile();
    let first_effect = function.insts(block).find(|&inst| !is_read(inst) && !function.op(inst).is_speculatable())?;
    let head: Vec<Value> = function.insts(block).take_while(|&inst| inst != first_effect).collect();
    let stored = function.insts(block).filter(|&inst| is_store(inst)).map(|store| function.operand(store, 1));
    let passed = function.arguments(back_edge).into_iter().filter(|&value| function.ty(value).is_vector());
    let mut pending: Vec<(Value, bool)> =
        stored.chain(passed).chain(head.iter().copied()).map(|value| (value, false)).collect();
    pending.reverse();

    let (place, mut unplaced) = (function.insert_point_before(first_effect)?, FxHashSet::from_iter(head));
    while let Some((value, has_operands)) = pending.pop() {
        if has_operands {
            function.move_to(value, place);
        } else if unplaced.remove(&value) {
            pending.push((value, true));
            pending.extend(function.operands(value).iter().rev().map(|&operand| (function.resolve(operand), false)));
        }
    }
    Some(())
}

/// If a block needs more vector registers than there are, moves each operation from number `first` on up to its last
/// operand. New code stands where its results are wanted, which may be far from the loads that it replaces.
pub fn relieve_pressure(function: &mut Function, block: Block, first: usize) {
    if pressure(function, block) <= VECTOR_REGISTERS {
        return;
    }
    // For each instruction that stays, in order: the last one so far of those that follow it.
    let mut tails: Vec<Value> = Vec::new();
    let mut anchors: FxHashMap<Value, usize> = FxHashMap::default();
    for inst in function.insts(block).collect::<Vec<_>>() {
        let operands = function.operands(inst).iter().filter_map(|&operand| anchors.get(&function.resolve(operand)));
        let anchor = operands.copied().max().filter(|_| inst.index() >= first && function.op(inst).is_speculatable());
        let anchor = anchor.unwrap_or_else(|| {
            tails.push(inst);
            tails.len() - 1
        });
        let tail = std::mem::replace(&mut tails[anchor], inst);
        if let Some(place) =
            function.insert_point_after(tail).filter(|_| tail != inst && function.next(tail) != Some(inst))
        {
            function.move_to(inst, place);
        }
        anchors.insert(inst, anchor);
    }
}

/// The most vector registers that a block's own results take at once.
fn pressure(function: &Function, block: Block) -> u32 {
    let size = |value: Value| if function.ty(value).is_vector() { registers(function.ty(value)) } else { 0 };
    let carried: u32 = function.params(block).map(size).sum();
    let (mut live, mut now, mut most) = (FxHashSet::default(), 0, 0);
    for inst in std::iter::successors(function.last_inst(block), |&inst| function.previous(inst)) {
        now -= if live.remove(&inst) { size(inst) } else { 0 };
        for operand in function.operands(inst).iter().map(|&operand| function.resolve(operand)) {
            let is_result = function[operand].block == block && function.op(operand) != Opcode::Param;
            now += if is_result && live.insert(operand) { size(operand) } else { 0 };
        }
        most = most.max(now);
    }
    carried + most
}
