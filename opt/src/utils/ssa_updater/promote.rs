//! From slots to values: parameters go on the iterated dominance frontier of the stores, and one walk of the dominator
//! tree gives each load the value last stored.

use mcc_ir::analysis::{Dominators, refill};
use mcc_ir::{Block, Function, Opcode, Value};
use oxc_index::IndexVec;

use super::Slot;
use super::debug::DebugDeclarations;
use super::frontiers::Frontiers;
use crate::budget::WorkBudget;
use crate::scratch::Lists;

#[derive(Clone, Copy, Debug)]
struct Variable {
    /// The block of the first store, as long as that dominates every access. No value enters it from above.
    scope: Option<Block>,
    is_accessed: bool,
    last_stored_in: Block,
    /// Whether a load may see a store of another block.
    crosses_blocks: bool,
    stays_in_memory: bool,
    current: Value,
}

#[derive(Default, Debug)]
pub(super) struct Promoter {
    variable_at: IndexVec<Value, u32>,
    variables: Vec<Variable>,
    /// The loads and stores in tree order, with their variables.
    accesses: Vec<(Value, u32)>,
    stored_in: Lists<Block>,
    /// For each block, its new parameters with their variables.
    params: Lists<(Value, u32)>,
    frontiers: Frontiers,
    joins: Vec<Block>,
    /// The values that definitions on the path from the entry hide: the defining block, the variable, the old value.
    hidden: Vec<(Block, u32, Value)>,
    declarations: DebugDeclarations,
}

impl Promoter {
    pub(super) fn run(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        slots: &[Slot],
        budget: &mut WorkBudget,
    ) {
        refill(&mut self.variable_at, function.value_count(), u32::MAX);
        self.variables.clear();
        for (index, slot) in slots.iter().enumerate() {
            self.variable_at[slot.address] = index as u32;
            self.variables.push(Variable {
                scope: None,
                is_accessed: false,
                last_stored_in: Block::NONE,
                crosses_blocks: false,
                stays_in_memory: false,
                current: function.undef(slot.ty),
            });
        }
        self.find_accesses(function, dominators);
        self.place_params(function, dominators, slots, budget);
        self.rename(function, dominators, slots);
        self.declarations.remove_replaced(function);
        for slot in slots {
            function.remove_if_dead(slot.address);
        }
    }

    fn find_accesses(&mut self, function: &Function, dominators: &Dominators) {
        self.accesses.clear();
        self.stored_in.reset(self.variables.len());
        for &block in dominators.tree_order() {
            for inst in function.insts(block).filter(|&inst| matches!(function.op(inst), Opcode::Load | Opcode::Store))
            {
                let index = self.variable_at[function.operand(inst, 0)];
                let Some(variable) = self.variables.get_mut(index as usize) else { continue };
                self.accesses.push((inst, index));
                let is_store = function.op(inst) == Opcode::Store;
                variable.scope = match std::mem::replace(&mut variable.is_accessed, true) {
                    false => is_store.then_some(block),
                    true => variable.scope.filter(|&scope| dominators.dominates(scope, block)),
                };
                if variable.last_stored_in != block && is_store {
                    variable.last_stored_in = block;
                    self.stored_in.push(index as usize, block);
                }
                variable.crosses_blocks |= variable.last_stored_in != block;
            }
        }
    }

    fn place_params(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        slots: &[Slot],
        budget: &mut WorkBudget,
    ) {
        self.params.reset(function.block_count());
        if self.variables.iter().any(|variable| variable.crosses_blocks) {
            self.frontiers.compute(function, dominators, budget);
        }
        for (index, variable) in self.variables.iter_mut().enumerate().filter(|entry| entry.1.crosses_blocks) {
            let scope = variable.scope.unwrap_or(Block::ENTRY);
            let in_scope = |block| block != scope && dominators.dominates(scope, block);
            self.joins.clear();
            if !self.frontiers.iterate(function, self.stored_in.of(index), in_scope, &mut self.joins, budget) {
                variable.stays_in_memory = true;
                continue;
            }
            for &join in &self.joins {
                let param = function.add_param(join, slots[index].ty).expect("no slot holds a token");
                function.set_origin(param, function.origin(slots[index].address).without_attachments());
                self.params.push(join.index(), (param, index as u32));
            }
        }
    }

    fn rename(&mut self, function: &mut Function, dominators: &Dominators, slots: &[Slot]) {
        self.declarations.collect(function, slots);
        let mut accesses = self.accesses.iter().peekable();
        self.hidden.clear();
        for &block in dominators.tree_order() {
            while let Some((_, index, old)) = self.hidden.pop_if(|entry| !dominators.dominates(entry.0, block)) {
                self.variables[index as usize].current = old;
            }
            let mut define = |variables: &mut [Variable], index: u32, value: Value| {
                self.hidden.push((block, index, std::mem::replace(&mut variables[index as usize].current, value)));
            };
            for (param, index) in self.params.of(block.index()) {
                define(&mut self.variables, index, param);
                let address = slots[index as usize].address;
                self.declarations
                    .record_value(function, address, param, |function| function.insert_point_at_start(block));
            }
            while let Some(&(inst, index)) = accesses.next_if(|access| function[access.0].block == block) {
                let variable = self.variables[index as usize];
                match function.op(inst) {
                    _ if variable.stays_in_memory => {}
                    Opcode::Load => function.replace(inst, variable.current),
                    _ => {
                        let [address, value] = function.args(inst);
                        define(&mut self.variables, index, value);
                        self.declarations
                            .record_value(function, address, value, |function| function.insert_point_before(inst));
                        function.remove(inst);
                    }
                }
            }
            for position in 0..function.successors(block).len() {
                let edge = function.successors(block)[position];
                for (param, index) in self.params.of(function[edge].to.index()) {
                    function.set_argument(edge, param, self.variables[index as usize].current);
                }
            }
        }
    }
}
