//! Keeping a location that a loop writes in a register: it is loaded before the loop and stored in each exit.

use mcc_ir::analysis::Loop;
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Align, Block, Build, InsertPoint, MemoryEffects, Opcode, Value};
use smallvec::SmallVec;

use super::{Licm, MAX_ACCESSES, MAX_BLOCKS, Scope};
use crate::analysis::alias::{MemoryLocation, accessed_type, is_safe_to_load};
use crate::utils::loop_form::exits;
use crate::utils::ssa_updater::create_lcssa_param;

/// The most stores of one loop that are tried.
const MAX_CANDIDATES: usize = 8;

impl Licm {
    pub(super) fn promote(&mut self, scope: &mut Scope<'_, '_>, id: Loop) {
        let summary = self.summaries[id].clone();
        let Some(preheader) = summary.preheader.filter(|_| summary.accesses.len() <= MAX_ACCESSES) else { return };
        let mut tried = 0;
        for index in summary.writers {
            let store = self.writers[index];
            if tried < MAX_CANDIDATES && self.is_candidate(scope, id, store) {
                tried += 1;
                if let Some((accesses, exits)) = self.accesses_like(scope, id, store).zip(scope.exit_blocks(id)) {
                    keep_in_slot(scope, store, &accesses, preheader, &exits);
                }
            }
        }
    }

    /// The new stores must be harmless. Either the loop is sure to store there and is only left by its exits, or nothing
    /// else can see the location and its object is live at the exits.
    fn is_candidate(&self, scope: &Scope<'_, '_>, id: Loop, store: Value) -> bool {
        let (module, function) = (scope.module, &*scope.function);
        if function.op(store) != Opcode::Store || !scope.is_plain_access(store) || is_promoted(scope, store) {
            return false;
        }
        let is_sure = self.always_runs[store] && scope.analyses.loops.innermost(function[store].block) == Some(id);
        let is_unseen = || {
            let location = MemoryLocation::of(module, function, store);
            // Outside its lifetime an object shares its stack slot. A store that executes proves that it is live.
            scope.aliases.is_private_stack(function, &location)
                && (is_sure || !scope.aliases.has_lifetime_markers(function, &location))
                && is_safe_to_load(module, function, store)
        };
        scope.is_invariant(id, function.operand(store, 0))
            && !accessed_type(function, store).is_compound()
            && (is_sure && !self.summaries[id].may_stop || is_unseen())
    }

    /// The accesses of a loop to exactly what `store` writes, if no other may touch that.
    fn accesses_like(&self, scope: &mut Scope<'_, '_>, id: Loop, store: Value) -> Option<SmallVec<Value, 8>> {
        let (module, function) = (scope.module, &*scope.function);
        let place_of = |access| {
            let location = MemoryLocation::of(module, function, access);
            (location.base, location.offset, accessed_type(function, access))
        };
        let accesses = self.accesses[self.summaries[id].accesses.clone()].iter().copied();
        let (alike, others): (SmallVec<Value, 8>, SmallVec<Value, 8>) = accesses
            .filter(|&access| scope.analyses.loops.contains(id, function[access].block) && !is_promoted(scope, access))
            .partition(|&access| scope.is_plain_access(access) && place_of(access) == place_of(store));
        // The accesses may have different tags, so none of them speaks for the rest.
        let location = MemoryLocation::of(module, function, store);
        let tag = |access| function.get_attachment(function.origin(access), AttachmentKind::TBAA);
        let location =
            if alike.iter().all(|&access| tag(access) == tag(store)) { location } else { location.untagged() };
        // TBAA separates a load from a store of another type, but memory may be overwritten with another type. The
        // stores at the exits may therefore pass a write only if `store` follows that write on every way out.
        let block = function[store].block;
        let is_in_only_exiting_block = scope.analyses.loops.blocks(id).len() <= MAX_BLOCKS
            && exits(function, &scope.analyses.loops, id).all(|edge| function[edge].from == block);
        let loop_accesses = &self.accesses[self.summaries[id].accesses.clone()];
        let later_accesses = loop_accesses.rsplit(|&access| access == store).next().unwrap_or_default();
        let touches = |&other: &Value| {
            let precedes_store =
                is_in_only_exiting_block && !(function[other].block == block && later_accesses.contains(&other));
            let is_tag_usable = precedes_store || !function.op(other).writes_memory();
            let location = if is_tag_usable { location } else { location.untagged() };
            scope.aliases.may_touch(module, function, other, MemoryEffects::all(), &location)
        };
        (!others.iter().any(touches)).then_some(alike)
    }
}

/// Whether an access has been led to a slot.
fn is_promoted(scope: &Scope<'_, '_>, access: Value) -> bool {
    scope.is_plain_access(access) && scope.updater.slots.is_new(scope.function.operand(access, 0))
}

fn keep_in_slot(scope: &mut Scope<'_, '_>, store: Value, accesses: &[Value], preheader: InsertPoint, exits: &[Block]) {
    let function = &mut *scope.function;
    let (address, ty, align) = (function.operand(store, 0), accessed_type(function, store), function[store].align);
    let Some(slot) = scope.updater.slots.create(function, ty) else { return };
    let mut builder = function.build(preheader, store);
    let initial = builder.load(ty, address, align);
    builder.store(slot, initial, Align::ONE);
    for &exit in exits {
        let place = function.insert_point_at_start(exit).expect("a dedicated exit has room");
        let inside = match function.predecessors(exit) {
            &[edge] => function.insert_point_before_terminator(function[edge].from),
            _ => None,
        };
        let last = function.build(inside.unwrap_or(place), store).load(ty, slot, Align::ONE);
        let last = if inside.is_some() { create_lcssa_param(function, exit, last) } else { last };
        function.build(place, store).store(address, last, align);
    }
    accesses.iter().for_each(|&access| function.set_operand(access, 0, slot));
}
