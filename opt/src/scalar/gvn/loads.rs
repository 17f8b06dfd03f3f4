//! Redundant loads. The value comes from the nearest dominating access of the same location, or from the store, `memset`
//! or `memcpy` that memory SSA finds, or from the predecessors of a join.

use mcc_ir::analysis::{Dominators, clear_map};
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Align, Block, Build, Builder, Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::pre::PartialRedundancy;
use crate::analysis::alias::{Base, MemoryLocation, accessed_type};
use crate::analysis::memory_ssa::{ClobberWalker, MemoryState};

/// The attachments that make a load's result poison where another load's would not be.
const PROMISES: [AttachmentKind; 4] =
    [AttachmentKind::NON_NULL, AttachmentKind::RANGE, AttachmentKind::ALIGN, AttachmentKind::NO_FP_CLASS];

/// What a location holds after an access in `block`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contents {
    pub(super) value: Value,
    pub(super) state: MemoryState,
    block: Block,
    /// The entry for the same location further up the dominator tree.
    hidden: Option<u32>,
}

impl Contents {
    /// Returns `true` if the access has run by the end of `block`.
    pub(super) fn is_above(&self, dominators: &Dominators, block: Block) -> bool {
        dominators.dominates(self.block, block)
    }
}

#[derive(Default, Debug)]
pub(super) struct Loads {
    latest: FxHashMap<(Base, i64, Type), Option<u32>>,
    contents: Vec<Contents>,
    pub(super) partial_redundancy: PartialRedundancy,
}

impl Loads {
    pub(super) fn reset(&mut self) {
        self.contents.clear();
        clear_map(&mut self.latest);
    }

    /// Visits a load or a store, in preorder of the dominator tree, and removes it if it is redundant.
    pub(super) fn visit(
        &mut self,
        function: &mut Function,
        walker: &mut ClobberWalker<'_, '_>,
        inst: Value,
    ) -> Option<()> {
        let state = walker.memory.get_state_before(inst).filter(|_| !function[inst].is_volatile())?;
        let (block, location) = (function[inst].block, MemoryLocation::of(walker.module, function, inst));
        let latest = self.latest.entry((location.base, location.offset, accessed_type(function, inst))).or_default();
        let mut hidden = latest.replace(self.contents.len() as u32);
        let get_entry = |index: Option<u32>| Some(self.contents[index? as usize]);
        while let Some(stale) = get_entry(hidden).filter(|it| !it.is_above(walker.dominators, block)) {
            hidden = stale.hidden;
        }
        let dominating = get_entry(hidden).map(|it| Contents { value: function.resolve(it.value), ..it });
        if function.op(inst) == Opcode::Store {
            let value = function.operand(inst, 1);
            self.contents.push(Contents { value, state: MemoryState::Def(inst), block, hidden });
            // The store may also give the memory another type, so no tag excuses a write in between.
            let previous = dominating.filter(|previous| previous.value == value)?;
            return walker
                .is_unchanged(function, previous.state, state, &location.untagged())
                .then(|| function.remove(inst));
        }
        self.contents.push(Contents { value: inst, state, block, hidden });
        let limit = dominating.map_or(MemoryState::Entry, |contents| contents.state);
        let is_invariant = dominating.is_some() && walker.aliases.is_read_only(walker.module, function, &location);
        let value = match (
            if is_invariant { limit } else { walker.find_clobber(function, state, limit, &location) },
            dominating,
        ) {
            (clobber, Some(contents)) if clobber == limit => contents.value,
            (MemoryState::Def(writer), _) => forward_from_writer(function, walker, writer, inst, &location)?,
            (MemoryState::Phi(join), _) => self.partial_redundancy.merge(function, walker, inst, join, dominating)?,
            (MemoryState::Entry, _) => return None,
        };
        weaken_promises(function, value, inst);
        function.replace(inst, value);
        Some(())
    }
}

/// If `kept` is a load that now also stands for `load`, drops the attachments that could make only it poison.
pub(super) fn weaken_promises(function: &mut Function, kept: Value, load: Value) {
    let [own, other] = [kept, load].map(|load| function.attachments(function.origin(load).attachments));
    if function.op(kept) == Opcode::Load && own.iter().any(|it| PROMISES.contains(&it.kind) && !other.contains(it)) {
        function.set_origin(kept, function.origin(kept).without_attachments());
    }
}

/// Returns the value of `load`, if `writer` covers all of its `location`.
fn forward_from_writer(
    function: &mut Function,
    walker: &mut ClobberWalker<'_, '_>,
    writer: Value,
    load: Value,
    location: &MemoryLocation,
) -> Option<Value> {
    let (module, ty) = (walker.module, function.ty(load));
    let offset = MemoryLocation::of_write(module, function, writer)?.find_offset_of(location)?;
    let (source, point) = (function.operand(writer, 1), function.insert_point_before(load)?);
    match function.op(writer) {
        Opcode::Store => extract_bytes(module, &mut function.build(point, load), source, offset, ty),
        Opcode::MemSet => {
            let bits = u128::from(function.as_bits(source)?) * (u128::MAX / 0xff);
            (bits == 0 || !ty.is_pointer() && is_whole_bytes(ty) && ty.bits() <= 128)
                .then(|| if bits == 0 { function.constant(ty, 0) } else { function.constant_u128(ty, bits) })
        }
        Opcode::MemCopy => {
            let (copied, state) =
                (MemoryLocation::of_bulk_operand(function, writer, 1), walker.memory.get_state_before(load)?);
            if !walker.is_unchanged(function, MemoryState::Def(writer), state, &copied)
                || function.ty(source) != Type::PTR
            {
                return None;
            }
            let align = Align::from_log2(function[writer].payload as u8).at_offset(offset);
            let mut builder = function.build(point, load);
            let address = builder.offset(source, offset as i64);
            Some(builder.load(ty, address, align))
        }
        _ => None,
    }
}

fn is_whole_bytes(ty: Type) -> bool {
    !ty.is_compound() && !ty.is_scalable() && ty.bits().is_power_of_two() && ty.bits() >= 8
}

/// Returns what a load of `ty` reads at `offset` bytes into the stored `value`.
///
/// A vector is not turned into a wider integer than the load's, since one poison lane would spoil all of that.
fn extract_bytes(module: &Module<'_>, builder: &mut Builder<'_>, value: Value, offset: u64, ty: Type) -> Option<Value> {
    let (stored, layout) = (builder.ty(value), module.types.data_layout());
    let is_plain = |ty: Type| is_whole_bytes(ty) && (!ty.is_pointer() || ty == Type::PTR && layout.bits(ty) == 64);
    if stored == ty {
        return Some(value);
    } else if !is_plain(stored) || !is_plain(ty) || layout.big_endian {
        return None;
    } else if stored.is_vector() && stored.element() == ty && (8 * offset).is_multiple_of(ty.bits().into()) {
        return Some(builder.extract_lane(value, (8 * offset) as u32 / ty.bits()));
    } else if stored.is_vector() || ty.is_vector() {
        let is_reinterpretation = stored.total_bits() == ty.total_bits() && !stored.is_pointer() && !ty.is_pointer();
        return is_reinterpretation.then(|| builder.bitcast(value, ty));
    }
    let mut bits =
        builder.cast(if stored.is_pointer() { Opcode::PtrToInt } else { Opcode::Bitcast }, value, stored.as_int());
    if offset != 0 {
        bits = builder.binary_imm(Opcode::LShr, bits, 8 * offset as i64);
    }
    let bits = builder.cast(Opcode::Trunc, bits, ty.as_int());
    Some(builder.cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::Bitcast }, bits, ty))
}
