//! Removing copies through temporaries.
//!
//! | Before | After |
//! |---|---|
//! | `memcpy(b, a); memcpy(c, b)` | `memcpy(b, a); memcpy(c, a)` |
//! | `memset(b, x); memcpy(c, b)` | `memset(b, x); memset(c, x)` |
//! | `memcpy(b, a); f(byval b)` | `memcpy(b, a); f(byval a)` |
//! | `f(tmp); memcpy(c, tmp)` | `f(c)` |
//! | `memcpy(tmp, constant)`, and then only reads of `tmp` | reads of `constant` |
//!
//! Dead-store elimination then removes the first copy. Bytes are copied as they are, poison or not.

use mcc_ir::analysis::refill;
use mcc_ir::{Align, Build, Function, FunctionFlags, MemoryEffects, Opcode, Operation, ParamFlags, Type, Value};
use oxc_index::IndexVec;

use crate::Context;
use crate::analysis::alias::{AliasAnalysis, Base, MemoryLocation, is_dereferenceable, static_size};
use crate::analysis::effects::always_continues;
use crate::analysis::memory_ssa::{ClobberWalker, MemorySsa, MemoryState};

/// The most instructions between the first write of a temporary and the copy out of it.
const MAX_SCANNED_INSTRUCTIONS: usize = 48;
/// The most arguments of a call that are examined.
const MAX_FORWARDED_ARGUMENTS: usize = 8;

/// The uses of the address of an alloca, and of the addresses within it.
#[derive(Clone, Copy, Default, Debug)]
struct AllocaUses {
    /// The number of operands of instructions other than lifetime markers and address arithmetic.
    count: u32,
    /// The number of those that may write it or let it escape.
    write_count: u32,
}

#[derive(Default, Debug)]
pub(crate) struct MemcpyOptimizer {
    uses: IndexVec<Value, AllocaUses>,
    /// The allocas that have been replaced, and whose lifetime markers have to go.
    replaced: Vec<(Value, Value)>,
    has_cycle: bool,
}

impl MemcpyOptimizer {
    /// Returns `true` if it changed anything.
    pub(crate) fn run(
        &mut self,
        context: &mut Context<'_, '_>,
        aliases: &mut AliasAnalysis,
        memory: &mut MemorySsa,
    ) -> bool {
        let (module, function) = (context.module, &mut *context.function);
        if !function.nodes().iter().any(|node| matches!(node.op, Opcode::MemCopy | Opcode::MemMove)) {
            return false;
        }
        context.analyses.require_dominators(function);
        let (order, dominators) = (&context.analyses.order, &context.analyses.dominators);
        aliases.compute(module, function, order);
        memory.compute(function, order);
        let mut walker = ClobberWalker { module, dominators, aliases, memory };
        self.has_cycle = order.has_cycle();
        let mut has_changed = false;
        let insts: Vec<Value> = order.blocks().iter().flat_map(|&block| function.insts(block)).collect();
        for &inst in &insts {
            has_changed |= match function.op(inst) {
                _ if function[inst].is_pinned() || function[inst].is_always_inline() => false,
                Opcode::MemMove => weaken_move(function, &mut walker, inst),
                Opcode::MemCopy => forward_to_copy(function, &mut walker, inst).is_some(),
                Opcode::Call | Opcode::Invoke => forward_to_arguments(function, &mut walker, inst),
                _ => false,
            };
        }
        self.count_uses(function, walker.aliases);
        for &copy in &insts {
            if function.op(copy) == Opcode::MemCopy && !function[copy].is_volatile() {
                self.replace_by_constant(function, &walker, copy)
                    .or_else(|| self.write_destination_directly(function, &mut walker, copy));
            }
        }
        has_changed |= !self.replaced.is_empty();
        self.finish_replacements(function);
        has_changed
    }

    fn count_uses(&mut self, function: &Function, aliases: &AliasAnalysis) {
        refill(&mut self.uses, function.value_count(), AllocaUses::default());
        for user in self.uses.indices() {
            for (index, &operand) in
                function.operands(user).iter().enumerate().filter(|it| function.ty(*it.1).is_pointer())
            {
                let is_read = match (function.op(user), index) {
                    (Opcode::PtrAdd | Opcode::LifetimeStart | Opcode::LifetimeEnd, _) => continue,
                    (Opcode::Load, _) | (Opcode::MemCopy | Opcode::MemMove, 1) => !function[user].is_volatile(),
                    (op, 1..) if op.is_call() => function.call_arguments(user).get(index - 1).is_some_and(|argument| {
                        let flags = argument.attributes.flags;
                        flags.contains(ParamFlags::BY_VAL)
                            || flags.contains(ParamFlags::NO_CAPTURE | ParamFlags::NO_WRITE)
                    }),
                    _ => false,
                };
                let uses = &mut self.uses
                    [aliases.get_root(function, &MemoryLocation::at(function, function.resolve(operand), None))];
                uses.count += 1;
                uses.write_count += u32::from(!is_read);
            }
        }
    }

    /// Replaces an alloca whose only write is `copy`, of all of it, from a constant.
    fn replace_by_constant(
        &mut self,
        function: &mut Function,
        walker: &ClobberWalker<'_, '_>,
        copy: Value,
    ) -> Option<()> {
        let ([alloca, source], from) = (function.args(copy), MemoryLocation::of_bulk_operand(function, copy, 1));
        let is_replaceable = function.as_global(source).is_some_and(|(id, _)| walker.module[id].thread_local.is_none())
            && function.ty(source) == function.ty(alloca)
            && Some(static_size(walker.module, function, alloca)?.size) == from.size
            && self.uses[alloca].write_count == 1
            && walker.aliases.is_read_only(walker.module, function, &from)
            && is_dereferenceable(walker.module, function, &from, function[alloca].align);
        is_replaceable.then(|| self.schedule_replacement(function, copy, alloca, source))
    }

    /// Makes the instructions that fill a temporary write the destination of `copy` instead, if they are all just before it.
    fn write_destination_directly(
        &mut self,
        function: &mut Function,
        walker: &mut ClobberWalker<'_, '_>,
        copy: Value,
    ) -> Option<()> {
        let ([destination, temporary], module) = (function.args(copy), walker.module);
        let (to, from) =
            (MemoryLocation::of_bulk_operand(function, copy, 0), MemoryLocation::of_bulk_operand(function, copy, 1));
        let root = walker.aliases.get_root(function, &to);
        if Some(static_size(module, function, temporary)?.size) != from.size
            || !walker.aliases.is_private(function, &from)
            || function[copy].align < function[temporary].align
            || function.ty(destination) != function.ty(temporary)
            || root == temporary
            || self.uses.get(root)?.count == 0
        {
            return None;
        }
        let (mut remaining, mut inst) = (self.uses[temporary].count.checked_sub(1).filter(|&count| count != 0)?, copy);
        let mut users = smallvec::SmallVec::<(Value, usize), 8>::new();
        for _ in 0..MAX_SCANNED_INSTRUCTIONS {
            inst = function.previous(inst)?;
            let is_access = function.op(inst).reads_memory() || function.op(inst).writes_memory();
            // If control may leave, or another thread may look, only a destination that nothing else sees may be written early.
            let is_observable = match function.op(root) {
                Opcode::Alloca => false,
                _ => {
                    !always_continues(function, inst)
                        && !(walker.aliases.is_private(function, &to) && is_result_slot(function, walker, root, inst))
                }
            };
            let touches = is_access && walker.aliases.may_touch(module, function, inst, MemoryEffects::all(), &to);
            let is_base = to.base == Base::Value(inst);
            if is_observable
                || touches
                || is_base
                || function.op(inst).is_call()
                    && function.op(root) == Opcode::Alloca
                    && !walker.aliases.is_private(function, &to)
            {
                return None;
            }
            for (index, &operand) in function.operands(inst).iter().enumerate() {
                let location = MemoryLocation::at(function, function.resolve(operand), None);
                let is_marker =
                    matches!(function.op(inst), Opcode::PtrAdd | Opcode::LifetimeStart | Opcode::LifetimeEnd);
                if !is_marker
                    && function.ty(operand).is_pointer()
                    && walker.aliases.get_root(function, &location) == temporary
                {
                    // Only constant offsets can be rebased.
                    (location.base == Base::Value(temporary) && is_access).then(|| users.push((inst, index)))?;
                    remaining = remaining.checked_sub(1)?;
                }
            }
            if remaining == 0 {
                // Bytes that the temporary kept from an earlier iteration of a loop would be lost.
                let mut earlier =
                    std::iter::successors(Some(inst), |&inst| function.previous(inst)).take(MAX_SCANNED_INSTRUCTIONS);
                let starts_lifetime =
                    |it: Value| function.op(it) == Opcode::LifetimeStart && function.operand(it, 0) == temporary;
                if self.has_cycle && function[copy].block != mcc_ir::Block::ENTRY && !earlier.any(starts_lifetime) {
                    return None;
                }
                for (user, index) in users {
                    let offset = MemoryLocation::at(function, function.operand(user, index), None).offset;
                    let mut builder = function.build(function.insert_point_before(user)?, user);
                    let address =
                        MemoryLocation::at(builder.function, destination, None).build_address(&mut builder, Type::PTR);
                    let address = builder.offset(address, offset);
                    function.set_operand(user, index, address);
                    function.set_origin(user, function.origin(user).without_attachments());
                }
                let moved = std::mem::take(&mut self.uses[temporary]);
                self.uses[root].count += moved.count - 2;
                self.uses[root].write_count += moved.write_count;
                let poison = function.poison(function.ty(temporary));
                self.schedule_replacement(function, copy, temporary, poison);
                return Some(());
            }
        }
        None
    }

    fn schedule_replacement(&mut self, function: &mut Function, copy: Value, alloca: Value, replacement: Value) {
        function.remove(copy);
        self.uses[alloca] = AllocaUses::default();
        self.replaced.push((alloca, replacement));
    }

    fn finish_replacements(&mut self, function: &mut Function) {
        self.replaced.sort_unstable();
        for marker in (0..function.value_count()).map(Value::new).take_while(|_| !self.replaced.is_empty()) {
            if matches!(function.op(marker), Opcode::LifetimeStart | Opcode::LifetimeEnd)
                && self.replaced.binary_search_by_key(&function.operand(marker, 0), |entry| entry.0).is_ok()
            {
                function.remove(marker);
            }
        }
        self.replaced.drain(..).for_each(|(alloca, replacement)| function.replace(alloca, replacement));
    }
}

/// Returns `true` if `root` is the function's `sret` parameter, and its contents do not matter should `inst` not return.
fn is_result_slot(function: &Function, walker: &ClobberWalker<'_, '_>, root: Value, inst: Value) -> bool {
    let declared = walker.module.header(function.id).params.first().map(|param| param.attributes);
    let is_dead_on_unwind =
        declared.is_some_and(|it| walker.module[it.set].get(mcc_ir::AttributeKind::DeadOnUnwind).is_some());
    function.first_param(mcc_ir::Block::ENTRY) == Some(root)
        && declared
            .is_some_and(|attributes| attributes.flags.contains(ParamFlags::STRUCT_RETURN | ParamFlags::WRITABLE))
        && function.op(inst).is_call()
        && (is_dead_on_unwind || function.call_site(inst).flags.contains(FunctionFlags::NO_UNWIND))
}

/// Turns a `memmove` between locations that cannot overlap into a `memcpy`.
fn weaken_move(function: &mut Function, walker: &mut ClobberWalker<'_, '_>, inst: Value) -> bool {
    let [to, from] = [0, 1].map(|index| MemoryLocation::of_bulk_operand(function, inst, index));
    let is_disjoint = !walker.aliases.may_overlap(walker.module, function, &to, &from);
    if is_disjoint {
        function.rewrite(
            inst,
            Operation { op: Opcode::MemCopy, ..function[inst].operation() },
            &function.args::<3>(inst),
        );
    }
    is_disjoint
}

/// Returns the instruction that last wrote all of `location` before `inst`, and the offset of the location in that write.
fn find_covering_write(
    function: &Function,
    walker: &mut ClobberWalker<'_, '_>,
    inst: Value,
    location: &MemoryLocation,
) -> Option<(Value, u64)> {
    let state = walker.memory.get_state_before(inst)?;
    let MemoryState::Def(writer) = walker.find_clobber(function, state, MemoryState::Entry, location) else {
        return None;
    };
    let offset = MemoryLocation::of_write(walker.module, function, writer)?.find_offset_of(location)?;
    let is_intact = function.op(writer) == Opcode::MemSet
        || function.op(writer) == Opcode::MemCopy
            && walker.is_unchanged(
                function,
                MemoryState::Def(writer),
                state,
                &MemoryLocation::of_bulk_operand(function, writer, 1),
            );
    is_intact.then_some((writer, offset))
}

fn forward_to_copy(function: &mut Function, walker: &mut ClobberWalker<'_, '_>, copy: Value) -> Option<()> {
    let [to, from] = [0, 1].map(|index| MemoryLocation::of_bulk_operand(function, copy, index));
    let (writer, offset) = find_covering_write(function, walker, copy, &from)?;
    let ([destination, temporary, length], source) = (function.args(copy), function.operand(writer, 1));
    let operation = function[copy].operation();
    if function.op(writer) == Opcode::MemSet {
        function.rewrite(
            copy,
            Operation { op: Opcode::MemSet, payload: 0, ..operation },
            &[destination, source, length],
        );
        return Some(());
    }
    let original = MemoryLocation::of_bulk_operand(function, writer, 1);
    let may_overlap = walker.aliases.may_overlap(walker.module, function, &to, &original);
    if function.ty(source) != Type::PTR || function.ty(temporary) != Type::PTR || may_overlap && to.size > Some(128) {
        return None;
    }
    let source = function.build(function.insert_point_before(copy)?, copy).offset(source, offset as i64);
    let align = Align::from_log2(function[writer].payload as u8).at_offset(offset);
    let op = if may_overlap { Opcode::MemMove } else { Opcode::MemCopy };
    function.rewrite(
        copy,
        Operation { op, payload: align.bytes().ilog2(), ..operation },
        &[destination, source, length],
    );
    function.set_origin(copy, function.origin(copy).without_attachments());
    Some(())
}

/// Passes the source of a copy in place of a temporary that the callee only reads.
fn forward_to_arguments(function: &mut Function, walker: &mut ClobberWalker<'_, '_>, call: Value) -> bool {
    let argument_count = function.call_arguments(call).len().min(MAX_FORWARDED_ARGUMENTS);
    let mut forward = |index: usize| {
        let (temporary, flags) =
            (function.operand(call, index + 1), function.call_arguments(call)[index].attributes.flags);
        let is_copied = flags.contains(ParamFlags::BY_VAL);
        if !is_copied && !flags.contains(ParamFlags::NO_ALIAS | ParamFlags::NO_CAPTURE | ParamFlags::NO_WRITE) {
            return None;
        }
        let location =
            MemoryLocation::at(function, temporary, Some(static_size(walker.module, function, temporary)?.size));
        let (writer, _) = find_covering_write(function, walker, call, &location)
            .filter(|it| it.1 == 0 && function.op(it.0) == Opcode::MemCopy)?;
        let (source, original) = (function.operand(writer, 1), MemoryLocation::of_bulk_operand(function, writer, 1));
        let is_usable = Align::from_log2(function[writer].payload as u8) >= function[temporary].align
            && function.ty(source) == function.ty(temporary)
            && (is_copied || !walker.aliases.may_touch(walker.module, function, call, MemoryEffects::WRITE, &original));
        // The callee does not capture the source, so the escape analysis stays valid; a global must not be passed at all.
        let is_global = function.op(walker.aliases.get_root(function, &original)) == Opcode::Global;
        let is_private = walker.aliases.is_private(function, &original) && !flags.contains(ParamFlags::NO_CAPTURE);
        (is_usable && !is_global && !is_private).then(|| function.set_operand(call, index + 1, source))
    };
    (0..argument_count).filter_map(&mut forward).count() > 0
}
