//! Sinking: a value that only some paths need is computed on those paths.
//!
//! Blocks are visited last to first, so all the users of a value have found their blocks before it does. It moves to the
//! deepest block that dominates them, is in no other loop, and runs less often. A load moves only where memory is unchanged.

use mcc_ir::analysis::{Analyses, Frequencies, refill};
use mcc_ir::{Block, Function, Opcode, Value};
use oxc_index::IndexVec;

use crate::Context;
use crate::analysis::effects::is_pure;
use crate::analysis::memory_ssa::MemorySsa;

/// The most steps up the dominator tree for one use. Past that, the value stays where it is.
const MAX_STEPS: usize = 32;
/// A block must run at most this fraction as often for a value to move into it.
const MAX_FREQUENCY_RATIO: f32 = 0.95;

#[derive(Default, Debug)]
pub(crate) struct Sinker {
    frequencies: Frequencies,
    /// For each value, the nearest common dominator of its uses so far.
    use_blocks: IndexVec<Value, Block>,
}

impl Sinker {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, memory: &mut MemorySsa) {
        let function = &mut *context.function;
        if context.analyses.order.blocks().len() == 1 {
            return;
        }
        context.analyses.require_loops(function);
        let analyses = &*context.analyses;
        self.frequencies.compute(function, &analyses.loops);
        memory.compute(function, &analyses.order);
        refill(&mut self.use_blocks, function.value_count(), Block::NONE);
        for &block in analyses.order.blocks().iter().rev() {
            for &edge in function.successors(block) {
                for param in function.params(function[edge].to) {
                    self.add_use(function, analyses, function.argument(edge, param), block);
                }
            }
            let mut cursor = function.last_inst(block);
            while let Some(inst) = cursor {
                cursor = function.previous(inst);
                if let Some(point) = self
                    .choose_block(function, analyses, memory, inst)
                    .and_then(|it| function.insert_point_at_start(it))
                {
                    function.move_to(inst, point);
                }
                for &operand in function.operands(inst) {
                    self.add_use(function, analyses, operand, function[inst].block);
                }
            }
        }
    }

    fn add_use(&mut self, function: &Function, analyses: &Analyses, value: Value, user_block: Block) {
        let (definition, common) = (function[value].block, &mut self.use_blocks[value]);
        if *common == Block::NONE || user_block == definition {
            *common = user_block;
        } else if *common != definition && definition != Block::NONE {
            let ancestors = std::iter::successors(Some(*common), |&block| analyses.dominators.idom(block));
            *common = ancestors
                .take(MAX_STEPS)
                .find(|&block| analyses.dominators.dominates(block, user_block))
                .unwrap_or(definition);
        }
    }

    fn choose_block(&self, function: &Function, analyses: &Analyses, memory: &MemorySsa, inst: Value) -> Option<Block> {
        let (block, deepest, loops) = (function[inst].block, self.use_blocks[inst], &analyses.loops);
        let is_load = function.op(inst) == Opcode::Load && !function[inst].is_volatile();
        // The values of a loop that are live after it would be its operands, and need registers throughout.
        if deepest == block
            || deepest == Block::NONE
            || !(is_load || is_pure(function, inst) && !function.op(inst).is_call())
        {
            return None;
        }
        let ancestors = std::iter::successors(Some(deepest), |&block| analyses.dominators.idom(block));
        let target = ancestors.take(MAX_STEPS).take_while(|&target| target != block).find(|&target| {
            loops.innermost(target).is_none_or(|id| loops.contains(id, block))
                && self.frequencies.block(target) <= MAX_FREQUENCY_RATIO * self.frequencies.block(block)
                && (!is_load || memory.get_state_before(inst) == Some(memory.get_state_at_start(target)))
        })?;
        // An irreducible cycle could run a `freeze` again, with another result.
        (function.op(inst) != Opcode::Freeze).then_some(target)
    }
}
