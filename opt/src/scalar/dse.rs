//! Dead-store elimination: one backward pass that tracks the locations that are overwritten, or cease to exist, before
//! anything can read them.
//!
//! Nothing is known across a back edge, so an address always denotes the same bytes. A write is removed by what follows it
//! whatever the two TBAA tags say. An instruction that may unwind or not return reads all but the private stack.

use mcc_ir::analysis::refill;
use mcc_ir::{Block, Function, MemoryEffects, Module, Opcode, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use crate::Context;
use crate::analysis::alias::{AliasAnalysis, Base, MemoryLocation};
use crate::analysis::effects::always_continues;
use crate::analysis::library::{get_external_callee_name, is_builtin_call};

/// The most locations that are tracked at a time.
const MAX_LOCATIONS: usize = 16;

/// Locations whose contents do not matter. One without a size is all of the object at its base.
type DeadLocations = SmallVec<MemoryLocation, 2>;

#[derive(Default, Debug)]
pub(crate) struct DeadStoreElimination {
    at_start: IndexVec<Block, DeadLocations>,
    /// For each alloca, whether anything but a write or a lifetime marker uses its address.
    is_read: IndexVec<Value, bool>,
}

fn covers(dead: &MemoryLocation, location: &MemoryLocation) -> bool {
    dead.base == location.base && (dead.size.is_none() || dead.find_offset_of(location).is_some())
}

impl DeadStoreElimination {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) {
        let (module, function, order) = (context.module, &mut *context.function, &context.analyses.order);
        aliases.compute(module, function, order);
        refill(&mut self.at_start, function.block_count(), DeadLocations::new());
        for &block in order.blocks().iter().rev() {
            let mut dead = self.get_dead_at_end(function, block);
            let mut cursor = function.last_inst(block);
            while let Some(inst) = cursor {
                cursor = function.previous(inst);
                if function.op(inst).reads_memory() || function.op(inst).writes_memory() {
                    visit_access(module, function, aliases, inst, &mut dead);
                }
            }
            dead.retain(|location| !matches!(location.base, Base::Value(base) if function[base].block == block));
            self.at_start[block] = dead;
        }
        self.remove_unread_allocas(function, aliases);
    }

    fn get_dead_at_end(&self, function: &Function, block: Block) -> DeadLocations {
        if function.op(function.terminator(block)) == Opcode::Return {
            let allocas =
                function.insts(Block::ENTRY).take(MAX_LOCATIONS / 2).filter(|&it| function.op(it) == Opcode::Alloca);
            return allocas.map(|alloca| MemoryLocation::at(function, alloca, None)).collect();
        }
        // The target of a back edge has not been visited, and so has no dead location.
        let mut successors = function.successors(block).iter().map(|&edge| &self.at_start[function[edge].to]);
        let mut dead = successors.next().cloned().unwrap_or_default();
        for other in successors {
            dead.retain(|location| other.iter().any(|other| covers(other, location)));
        }
        dead
    }

    /// Removes the writes to allocas that are never read.
    fn remove_unread_allocas(&mut self, function: &mut Function, aliases: &AliasAnalysis) {
        if !function.insts(Block::ENTRY).any(|inst| function.op(inst) == Opcode::Alloca) {
            return;
        }
        let get_root =
            |function: &Function, pointer| aliases.get_root(function, &MemoryLocation::at(function, pointer, None));
        let is_write = |function: &Function, inst: Value| {
            use Opcode::*;
            matches!(function.op(inst), Store | MemSet | MemCopy | MemMove | LifetimeStart | LifetimeEnd)
                && !function[inst].is_volatile()
        };
        refill(&mut self.is_read, function.value_count(), false);
        for user in self.is_read.indices().filter(|&user| function.op(user) != Opcode::PtrAdd) {
            let operands = function.operands(user).iter().skip(is_write(function, user).into());
            for &operand in operands.filter(|&&operand| function.ty(operand).is_pointer()) {
                self.is_read[get_root(function, function.resolve(operand))] = true;
            }
        }
        for inst in self.is_read.indices() {
            if is_write(function, inst) {
                let root = get_root(function, function.operand(inst, 0));
                if function.op(root) == Opcode::Alloca && !self.is_read[root] {
                    function.remove(inst);
                }
            }
        }
    }
}

fn visit_access(
    module: &Module<'_>,
    function: &mut Function,
    aliases: &mut AliasAnalysis,
    inst: Value,
    dead: &mut DeadLocations,
) {
    let written = MemoryLocation::of_write(module, function, inst).map(MemoryLocation::untagged);
    if written.is_some_and(|written| dead.iter().any(|dead| covers(dead, &written))) {
        return function.remove(inst);
    }
    let freed = find_freed_object(module, function, inst).map(|object| MemoryLocation::at(function, object, None));
    if dead.len() == MAX_LOCATIONS && written.or(freed).is_some() {
        dead.remove(0);
    }
    dead.extend(written.or(freed.filter(|object| object.offset == 0)));
    if freed.is_none() && (function.op(inst).reads_memory() || function[inst].is_volatile()) {
        let may_leave = !always_continues(function, inst);
        dead.retain(|location| {
            !(may_leave && !aliases.is_private_stack(function, location)
                || aliases.may_touch(module, function, inst, MemoryEffects::READ, location))
        });
    }
}

/// Returns the object whose contents `inst` discards.
fn find_freed_object(module: &Module<'_>, function: &Function, inst: Value) -> Option<Value> {
    match function.op(inst) {
        Opcode::LifetimeEnd => Some(function.operand(inst, 0)).filter(|&object| function.op(object) == Opcode::Alloca),
        Opcode::Call if get_external_callee_name(module, function, inst)? == b"free" => {
            let is_free = function.call_arguments(inst).len() == 1 && is_builtin_call(module, function, inst, b"free");
            is_free.then(|| function.operand(inst, 1)).filter(|&object| function.ty(object).is_pointer())
        }
        _ => None,
    }
}
