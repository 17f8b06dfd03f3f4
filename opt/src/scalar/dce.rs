//! Dead code removal, by marking what has an effect and all that it uses. Dead cycles of parameters go too.

use mcc_ir::analysis::refill;
use mcc_ir::{Block, Function, Opcode, Value};
use oxc_index::IndexVec;

use crate::analysis::effects::is_removable;

#[derive(Default, Debug)]
pub(crate) struct DeadCodeEliminator {
    is_live: IndexVec<Value, bool>,
    pending: Vec<Value>,
}

impl DeadCodeEliminator {
    /// Removes every value that nothing with an effect depends on, and settles the function.
    pub(crate) fn run(&mut self, function: &mut Function) {
        function.resolve_aliases();
        refill(&mut self.is_live, function.value_count(), false);
        // Users mostly come after their operands, so going backwards few values wait in the list.
        for value in self.is_live.indices().rev() {
            let node = &function[value];
            let is_argument = node.op == Opcode::Param && node.block == Block::ENTRY;
            if node.block != Block::NONE && (self.is_live[value] || is_argument || !is_removable(function, value)) {
                self.mark(function, value);
            }
        }
        for (value, &is_live) in self.is_live.iter_enumerated() {
            if !is_live && function[value].block != Block::NONE {
                function.remove(value);
            }
        }
    }

    /// Marks a value and its operands, and follows those that the backward walk has already passed.
    fn mark(&mut self, function: &Function, current: Value) {
        self.is_live[current] = true;
        let mut next = Some(current);
        while let Some(value) = next {
            for &operand in function.operands(value) {
                if !std::mem::replace(&mut self.is_live[operand], true) && operand > current {
                    self.pending.push(operand);
                }
            }
            next = self.pending.pop();
        }
    }
}
