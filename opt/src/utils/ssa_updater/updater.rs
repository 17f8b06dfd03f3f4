//! Giving a value several definitions, as copying a block or sinking into a loop's exits does.

use mcc_ir::{Align, Block, Build, Edge, Function, InsertPoint, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Slots;
use crate::Context;
use crate::analysis::effects::is_duplicable;
use crate::utils::loop_form::find_live_out_values;

/// Values that live in slots for now. Each definition stores to the slot, and [`SsaUpdater::finish`] makes every use
/// outside the value's own block load from it. That needs a place before each use, so the function has no funclets.
#[derive(Default, Debug)]
pub(crate) struct SsaUpdater {
    pub(crate) slots: Slots,
    slot_of: FxHashMap<Value, Value>,
    /// The load of a value at the end of a block. All the edges from one block to another must pass the same one.
    loaded_at_end: FxHashMap<(Value, Block), Value>,
}

/// Each value of a block with the value that stands for it in a copy.
pub(crate) type Copies = SmallVec<(Value, Value), 16>;

impl SsaUpdater {
    /// Says that from `place` on, `version` stands for `original`, which is no token.
    pub(crate) fn define(&mut self, function: &mut Function, place: InsertPoint, original: Value, version: Value) {
        let slot = *self.slot_of.entry(original).or_insert_with(|| {
            self.slots.create(function, function.ty(original)).expect("a token is never given a second definition")
        });
        function.build(place, original).store(slot, version, Align::ONE);
    }

    /// Whether a block ends in a plain branch and has at most `limit` other values, which may all be copied.
    pub(crate) fn can_copy(function: &Function, block: Block, limit: usize) -> bool {
        let mut values = function.params(block).chain(function.insts(block));
        matches!(function.op(function.terminator(block)), Opcode::Branch | Opcode::Switch)
            && values.by_ref().take(limit + 1).all(|value| is_duplicable(function, value))
            && values.next().is_none()
    }

    /// Makes a block store the values that are used beyond it, so that its copies do too.
    pub(crate) fn prepare_to_copy(&mut self, function: &mut Function, block: Block) {
        let place = function.insert_point_before_terminator(block).expect("the block can be copied");
        let values: SmallVec<Value, 16> = function.params(block).chain(function.insts(block)).collect();
        for &value in &values {
            let users = function.insts(block).flat_map(|inst| function.operands(inst));
            let local_uses = users.filter(|&&operand| function.resolve(operand) == value).count();
            if function[value].uses as usize > local_uses {
                self.define(function, place, value, value);
            }
        }
    }

    /// Makes `blocks` store the values that are used beyond them, so that copies of the blocks do too.
    pub(crate) fn prepare_to_copy_region(&mut self, function: &mut Function, blocks: &[Block]) {
        for value in find_live_out_values(function, blocks) {
            let point =
                function.insert_point_before_terminator(function[value].block).expect("the block can be copied");
            self.define(function, point, value, value);
        }
    }

    /// Leads an edge to a copy of its target, which is prepared. With `only`, the copy jumps along that one of the
    /// target's edges.
    pub(crate) fn copy_target(&mut self, function: &mut Function, edge: Edge, only: Option<Edge>) {
        let (block, copy) = (function[edge].to, function.add_block());
        let place = InsertPoint::end_of(copy);
        let mut copies: Copies = function.params(block).map(|param| (param, function.argument(edge, param))).collect();
        for (_, argument) in &mut copies {
            // What comes round from the block itself must be read before the copy overwrites it.
            if function[*argument].block == block {
                *argument = self.load(function, place, *argument);
            }
        }
        let mut cursor = function.first_inst(block);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let find_copy = |value| copies.iter().find(|entry| entry.0 == value).map_or(value, |entry| entry.1);
            function.copy_debug_records(inst, place, find_copy);
            if cursor.is_none() && only.is_some() {
                function.build(place, inst).emit(Operation::new(Opcode::Jump, Type::VOID), &[]);
            } else {
                let operands = translate(function, &copies, function.operands(inst));
                let operation = function.copy_operation(inst);
                copies.push((inst, function.insert(place, operation, &operands, function.origin(inst))));
            }
        }
        let edges = only.as_ref().map_or(function.successors(block), std::slice::from_ref);
        for onward in SmallVec::<Edge, 4>::from(edges) {
            let arguments = translate(function, &copies, &function.arguments(onward));
            let new = function.add_edge(copy, function[onward].to, &arguments);
            function.set_weight(new, if only.is_some() { 0 } else { function[onward].weight });
        }
        function.redirect(edge, copy, &[]);
    }

    fn load(&self, function: &mut Function, place: InsertPoint, original: Value) -> Value {
        let ty = function.ty(original);
        function.build(place, original).load(ty, self.slot_of[&original], Align::ONE)
    }

    /// Gives each use the definition that reaches it, and promotes all the slots.
    pub(crate) fn finish(&mut self, context: &mut Context<'_, '_>) {
        let function = &mut *context.function;
        if !self.slot_of.is_empty() {
            for user in (0..function.value_count()).map(Value::new) {
                for index in 0..function.operands(user).len() {
                    self.rewrite_use(function, user, index);
                }
            }
            self.slot_of = FxHashMap::default();
            self.loaded_at_end = FxHashMap::default();
        }
        self.slots.promote(context);
    }

    fn rewrite_use(&mut self, function: &mut Function, user: Value, index: usize) {
        let (original, is_param) = (function.operand(user, index), function.op(user) == Opcode::Param);
        let block = function[user].block;
        let block = if is_param { function[function.predecessors(block)[index]].from } else { block };
        if block == function[original].block || !self.slot_of.contains_key(&original) {
            return;
        }
        let before = if is_param { function.terminator(block) } else { user };
        let place = function.insert_point_before(before).expect("only funclets use values where there is no place");
        let load = match self.loaded_at_end.get(&(original, block)) {
            Some(&load) if is_param => load,
            _ => self.load(function, place, original),
        };
        if is_param {
            self.loaded_at_end.insert((original, block), load);
        }
        function.set_operand(user, index, load);
    }
}

/// The values with those of a copied block exchanged for their copies.
pub(crate) fn translate(function: &Function, copies: &[(Value, Value)], values: &[Value]) -> SmallVec<Value, 8> {
    let copy_of = |value| copies.iter().find(|entry| entry.0 == value).map_or(value, |entry| entry.1);
    values.iter().map(|&value| copy_of(function.resolve(value))).collect()
}

/// A value of a loop as one of its exits sees it in loop-closed form: through a parameter. A token cannot pass through
/// one, and is used as it is.
pub(crate) fn create_lcssa_param(function: &mut Function, exit: Block, value: Value) -> Value {
    let Some(param) = function.add_param(exit, function.ty(value)) else { return value };
    function.set_origin(param, function.origin(value).without_attachments());
    for index in 0..function.predecessors(exit).len() {
        function.set_operand(param, index, value);
    }
    param
}
