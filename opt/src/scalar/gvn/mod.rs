//! Value numbering: one walk of the dominator tree that replaces each pure instruction and load by an equal one that
//! dominates it, and each condition that a dominating branch has tested by its result.
//!
//! In a preorder of the tree, a table entry that does not dominate the current block never dominates a later one, so
//! the tables need no scopes.

mod loads;
mod pre;

use std::hash::BuildHasher;

use mcc_ir::analysis::{Dominators, clear_map, refill};
use mcc_ir::{Block, Flags, Function, Opcode, Operation, Type, Value};
use oxc_index::IndexVec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::loads::Loads;
use crate::Context;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::effects::{is_duplicable, is_pure, is_removable};
use crate::analysis::memory_ssa::{ClobberWalker, MemorySsa};

/// The most parameters of a block that are compared with each other.
const MAX_COMPARED_PARAMS: usize = 16;

/// What equal instructions have in common.
type Key = (Operation, [Value; 3]);

#[derive(Default, Debug)]
pub(crate) struct Gvn {
    leaders: FxHashMap<Key, Value>,
    /// For each condition, a block that is only entered with it true, or only with it false.
    tested: IndexVec<Value, Option<(Block, bool)>>,
    loads: Loads,
}

impl Gvn {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis, memory: &mut MemorySsa) {
        let (module, function) = (context.module, &mut *context.function);
        context.analyses.require_dominators(function);
        let (order, dominators) = (&context.analyses.order, &context.analyses.dominators);
        aliases.compute(module, function, order);
        memory.compute(function, order);
        let mut walker = ClobberWalker { module, dominators, aliases, memory };
        self.loads.reset();
        refill(&mut self.tested, function.value_count(), None);
        for &block in dominators.tree_order() {
            self.note_test(function, dominators, block);
            merge_equal_params(function, block);
            let mut cursor = function.first_inst(block);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                match function.op(inst) {
                    Opcode::Load | Opcode::Store => _ = self.loads.visit(function, &mut walker, inst),
                    op => {
                        if matches!(op, Opcode::Branch | Opcode::Select) {
                            self.use_test(function, dominators, inst);
                        }
                        if let Some(leader) = self.find_leader(function, &walker, inst) {
                            function.replace(inst, leader);
                        }
                    }
                }
            }
        }
        self.loads.partial_redundancy.insert_pending_loads(function);
        clear_map(&mut self.leaders);
    }

    fn note_test(&mut self, function: &Function, dominators: &Dominators, block: Block) {
        let &[edge] = function.predecessors(block) else { return };
        let from = function[edge].from;
        if function.op(function.terminator(from)) == Opcode::Branch
            && let Some(test) = self.tested.get_mut(function.operand(function.terminator(from), 0))
            && !test.is_some_and(|(known_in, _)| dominators.dominates(known_in, block))
        {
            *test = Some((block, function.successors(from)[0] == edge));
        }
    }

    fn use_test(&self, function: &mut Function, dominators: &Dominators, inst: Value) {
        if let Some(&Some((known_in, holds))) = self.tested.get(function.operand(inst, 0))
            && dominators.dominates(known_in, function[inst].block)
        {
            let result = function.constant(Type::I1, holds.into());
            function.set_operand(inst, 0, result);
        }
    }

    /// An equal instruction that dominates this one. It keeps only the flags that both have.
    fn find_leader(&mut self, function: &mut Function, walker: &ClobberWalker<'_, '_>, inst: Value) -> Option<Value> {
        let leader = self.leaders.entry(key(function, inst)?).or_insert(inst);
        let reads_memory = function.op(inst) == Opcode::Call && !is_pure(function, inst);
        if *leader == inst
            || !walker.dominators.dominates(function[*leader].block, function[inst].block)
            || reads_memory && walker.memory.get_state_before(*leader) != walker.memory.get_state_before(inst)
        {
            *leader = inst;
            return None;
        }
        let is_equal = match function.op(inst) {
            Opcode::Shuffle => function.shuffle_mask(inst) == function.shuffle_mask(*leader),
            Opcode::Call => {
                let promises =
                    |call| (function.call_site(call).result.set, function.origin(call).attachments.is_empty());
                promises(inst) == promises(*leader)
            }
            _ => true,
        };
        is_equal.then(|| {
            function.set_flags(*leader, function[*leader].flags & function[inst].flags);
            *leader
        })
    }
}

/// Replaces each parameter of `block` that gets the same arguments as an earlier one.
fn merge_equal_params(function: &mut Function, block: Block) {
    let params: smallvec::SmallVec<Value, MAX_COMPARED_PARAMS> =
        function.params(block).take(MAX_COMPARED_PARAMS).collect();
    for (index, &param) in params.iter().enumerate().skip(1).filter(|_| block != Block::ENTRY) {
        let is_equal = |&&other: &&Value| {
            function[other].operation() == function[param].operation()
                && (0..function.operands(param).len()).all(|index| {
                    let (own, theirs) = (function.operand(param, index), function.operand(other, index));
                    // A load that is yet to be added passes poison so far.
                    own == theirs && !function.is_undefined(own) || (own, theirs) == (param, other)
                })
        };
        if let Some(&equal) = params[..index].iter().find(is_equal) {
            function.replace(param, equal);
        }
    }
}

fn key(function: &Function, inst: Value) -> Option<Key> {
    let mut operands = [Value::NONE; 3];
    let only_reads =
        || function.op(inst) == Opcode::Call && is_removable(function, inst) && is_duplicable(function, inst);
    if !(is_pure(function, inst) || only_reads()) || function.operands(inst).len() > operands.len() {
        return None;
    }
    operands.iter_mut().zip(function.operands(inst)).for_each(|(slot, &operand)| *slot = function.resolve(operand));
    let operation = function[inst].operation().with_flags(Flags::empty());
    if operation.op.is_commutative() && operands[0] > operands[1] {
        operands.swap(0, 1);
    }
    let payload = match operation.op {
        Opcode::Shuffle => FxBuildHasher.hash_one(function.shuffle_mask(inst)) as u32,
        Opcode::Call => 0,
        _ => operation.payload,
    };
    Some((operation.with_payload(payload), operands))
}
