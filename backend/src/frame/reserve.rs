//! The registers that the frame keeps from the allocator.

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::{Function, Reg, RegSet, SlotData, SlotKind};
use mcc_ir::Result;

use super::{FrameOptions, FramePointer, LARGE_FRAME_BYTES, MAX_VSCALE, STACK_ALIGN, outgoing_bytes};

/// The register that points at the shadow call stack.
pub(crate) const SHADOW_STACK: Reg = Reg::x(18);
/// How far below x29 a load or store reaches.
const REACH_BELOW: u64 = 256;

/// The registers that the allocator must leave alone in a function that has just been selected.
pub fn reserved_registers(function: &Function, options: &FrameOptions, subtarget: &Subtarget) -> Result<RegSet> {
    let mut reserved = subtarget.reserved | RegSet::of(Reg::SCRATCH) | RegSet::of(Reg::SP);
    let by_request = !matches!(options.frame_pointer, FramePointer::None | FramePointer::NonLeafNoReserve);
    // Spills may yet make the frame scalable, or long enough to be probed in a loop.
    let by_chance = subtarget.has(Features::SVE) || options.probe_interval.is_some();
    let by_slots = realigns(function, options) || slot_bytes(function) > LARGE_FRAME_BYTES / 2;
    if by_request || by_chance || by_slots || wants_frame_pointer(function, options) {
        reserved.insert(Reg::FP);
    }
    if options.shadow_call_stack {
        reserved.insert(SHADOW_STACK);
    }
    if subtarget.has(Features::RESERVE_LR) {
        reserved.insert(Reg::LR);
    }
    if let Some(base) = base_pointer(function, options, subtarget)? {
        reserved.insert(base);
    }
    Ok(reserved)
}

/// Whether the function needs a frame record, whatever its slots are.
pub(super) fn wants_frame_pointer(function: &Function, options: &FrameOptions) -> bool {
    let by_request = match options.frame_pointer {
        FramePointer::None | FramePointer::Reserved => false,
        FramePointer::NonLeaf | FramePointer::NonLeafNoReserve => function.frame.has_calls,
        FramePointer::All => true,
    };
    by_request
        || function.frame.has_dynamic_stack
        || function.frame.has_popping_calls
        || function.frame.reads_frame_pointer
}

/// The register that points at the fixed locals while `sp` moves, if x29 would serve badly or not at all. The answer
/// is the same before and after allocation.
pub(super) fn base_pointer(function: &Function, options: &FrameOptions, subtarget: &Subtarget) -> Result<Option<Reg>> {
    if !function.frame.has_dynamic_stack {
        return Ok(None);
    }
    let is_essential = realigns(function, options);
    if !is_essential && slot_bytes(function) < REACH_BELOW && !objects(function).any(|slot| slot.scalable) {
        return Ok(None);
    }
    let arguments = function.blocks.first().map_or(RegSet::EMPTY, |entry| entry.live_in);
    let free = RegSet::range(Reg::x(19), Reg::x(28)).without(subtarget.reserved | arguments);
    let free = function.fixed.iter().fold(free, |free, fixed| {
        // Returns preserve nothing, and need not.
        let kept = if fixed.preserved.regs.is_empty() { free } else { free & fixed.preserved.regs };
        kept.without(fixed.uses | fixed.defs)
    });
    if is_essential && free.is_empty() {
        return Err(options.error("no register is left to address a frame that is both over-aligned and dynamic"));
    }
    Ok(free.first())
}

/// The slots that selection made.
fn objects(function: &Function) -> impl Iterator<Item = &SlotData> {
    function.slots.iter().filter(|slot| slot.kind != SlotKind::Spill)
}

fn realigns(function: &Function, options: &FrameOptions) -> bool {
    options.stack_align > STACK_ALIGN || objects(function).any(|slot| slot.align > STACK_ALIGN)
}

/// The most bytes that the slots of selection and the outgoing arguments can take.
fn slot_bytes(function: &Function) -> u64 {
    let sizes = objects(function).map(|slot| slot.size.saturating_mul(if slot.scalable { MAX_VSCALE } else { 1 }));
    sizes.fold(outgoing_bytes(function), u64::saturating_add)
}
