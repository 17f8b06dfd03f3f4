//! `ldr a, [p]; ldr b, [p, #8]  →  ldp a, b, [p]`, and the same for stores.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, InstFlags, Reg};
use mcc_aarch64::table::{AddressMode, Arrangement, Effects, Op};

use super::{Footprint, Merge};

/// The positions of the operands of a plain load or store with an immediate offset.
const DATA: usize = 0;
const BASE: usize = 1;
const OFFSET: usize = 2;

/// Merges a load or store with an earlier one of the neighbouring address.
pub(super) fn merge(window: &[Inst], later: &Inst, strict_align: bool) -> Option<Merge> {
    let is_wide_zero = !strict_align && is_zero_store(later);
    let pair_op = later.op.paired(later.arrangement);
    if later.flags.contains(InstFlags::ORDERED) || (pair_op.is_none() && !is_wide_zero) {
        return None;
    }
    let (size, offset) = (later.op.access_size(later.arrangement), later.operands[OFFSET].signed());
    window.iter().enumerate().rev().find_map(|(position, earlier)| {
        let is_neighbour = earlier.operands[BASE] == later.operands[BASE]
            && earlier.operands[OFFSET].signed().abs_diff(offset) == size
            && earlier.arrangement == later.arrangement
            && !earlier.flags.contains(InstFlags::ORDERED);
        if !is_neighbour {
            return None;
        }
        let (low, high) = if earlier.operands[OFFSET].signed() < offset { (earlier, later) } else { (later, earlier) };
        let zeros = (is_wide_zero && is_zero_store(earlier)).then(|| wider_zero_store(low, high)).flatten();
        let merged = zeros.or_else(|| pair(pair_op?, low, high))?;
        let flags = low.flags | high.flags;
        // A pair that is only half a spill would be taken for neither.
        if (low.flags ^ high.flags).contains(InstFlags::SPILL) {
            return None;
        }
        place(window, position, later, Inst { flags, origin: earlier.origin, ..merged })
    })
}

fn pair(op: Op, low: &Inst, high: &Inst) -> Option<Inst> {
    let offset = low.operands[OFFSET];
    let is_pair = low.op.paired(low.arrangement) == Some(op)
        && high.op.paired(high.arrangement) == Some(op)
        && op.offset_fits(low.arrangement, offset.signed().into())
        && (op == Op::StorePair || low.reg(DATA) != high.reg(DATA));
    is_pair.then(|| inst!(op, low.arrangement, low.reg(DATA), high.reg(DATA), low.reg(BASE), offset))
}

fn is_zero_store(inst: &Inst) -> bool {
    use Op::{StoreByteImm, StoreByteUnscaled, StoreHalfImm, StoreHalfUnscaled, StoreImm, StoreUnscaled};
    inst.reg(DATA) == Reg::ZERO
        && matches!(
            inst.op,
            StoreImm | StoreUnscaled | StoreHalfImm | StoreHalfUnscaled | StoreByteImm | StoreByteUnscaled
        )
}

/// `strb wzr, [p]; strb wzr, [p, #1]  →  strh wzr, [p]`, and so on up to 64 bits.
fn wider_zero_store(low: &Inst, high: &Inst) -> Option<Inst> {
    let (op, arrangement) = match (low.op.access_size(low.arrangement), high.op.access_size(high.arrangement)) {
        (1, 1) => (Op::StoreHalfImm, Arrangement::W),
        (2, 2) => (Op::StoreImm, Arrangement::W),
        (4, 4) => (Op::StoreImm, Arrangement::X),
        _ => return None,
    };
    let offset = low.operands[OFFSET];
    Some(inst!(op.with_offset(arrangement, offset.signed().into())?, arrangement, Reg::ZERO, low.reg(BASE), offset))
}

/// Where the merged access can stand, if either part can move to the other.
fn place(window: &[Inst], position: usize, later: &Inst, merged: Inst) -> Option<Merge> {
    let (earlier, between) = (&window[position], &window[position + 1..]);
    let footprint = Footprint::of(between);
    if (footprint.written | earlier.written()).contains(later.reg(BASE)) {
        return None;
    }
    let can_cross =
        |access: &Inst| footprint.is_independent_of(access) && between.iter().all(|other| can_reorder(access, other));
    if can_cross(later) {
        Some(Merge::Up(position, merged))
    } else {
        can_cross(earlier).then_some(Merge::Down(position, merged))
    }
}

/// Whether memory lets a plain access change places with another instruction, while its base keeps its value.
fn can_reorder(access: &Inst, other: &Inst) -> bool {
    let effects = other.effects();
    if effects.contains(Effects::ORDERED) || other.flags.contains(InstFlags::ORDERED) {
        return false;
    }
    let is_access = effects.intersects(Effects::READS_MEMORY | Effects::WRITES_MEMORY);
    if !is_access || !(effects | access.effects()).contains(Effects::WRITES_MEMORY) {
        return true;
    }
    // No pointer leads to a spill slot.
    if (access.flags ^ other.flags).contains(InstFlags::SPILL) {
        return true;
    }
    let bytes = |inst: &Inst| {
        let operands = inst.op.access().filter(|it| matches!(it.mode, AddressMode::Offset | AddressMode::Unscaled))?;
        let start = i64::from(inst.operands[operands.offset?].signed());
        (!inst.arrangement.is_scalable())
            .then(|| (inst.reg(operands.base), start, start + i64::from(inst.op.access_size(inst.arrangement))))
    };
    bytes(access).zip(bytes(other)).is_some_and(|(one, two)| one.0 == two.0 && (one.2 <= two.1 || two.2 <= one.1))
}
