//! Where each slot lies within the frame's two areas of locals: the fixed one and the scalable one.

use std::cmp::Reverse;

use mcc_aarch64::mir::{Function, Slot, SlotData, SlotKind};
use oxc_index::IndexVec;

use super::usage::Usage;
use super::{MAX_FRAME_BYTES, MAX_VSCALE, STACK_ALIGN, outgoing_bytes};

/// The bytes above the base that every load and store, paired ones included, can reach.
const NEAR_BYTES: u64 = 256;

/// Where a slot lies.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// Nowhere, or not decided yet.
    Unused,
    /// This many bytes above the bottom of the frame.
    Fixed(u64),
    /// This many bytes, times `vscale`, above the bottom of the scalable locals.
    Scalable(u64),
    /// This many bytes from the stack pointer on entry.
    Incoming(i32),
}

/// A piece of memory that one or more slots lie in.
#[derive(Clone, Copy)]
struct Cell {
    data: SlotData,
    /// The estimated number of accesses; `None` if no instruction names the slot, or if it lies in another's cell.
    weight: Option<f32>,
}

/// The places of a function's slots.
#[derive(Default)]
pub(super) struct Slots {
    pub places: IndexVec<Slot, Place>,
    /// The size of the fixed area, with the outgoing arguments at its bottom.
    pub fixed_bytes: u64,
    /// The size of the scalable area at a vector length of 128 bits.
    pub scalable_bytes: u64,
    /// The alignment that the bottom of the frame needs.
    pub align: u64,
    cells: IndexVec<Slot, Cell>,
    /// Each slot that lies in another's cell, with that other.
    guests: Vec<(Slot, Slot)>,
    order: Vec<Slot>,
}

impl Slots {
    /// Places every slot that is used. `None` if the frame would be too large.
    pub(super) fn assign(&mut self, function: &Function, usage: &mut Usage, may_share: bool) -> Option<()> {
        self.places.clear();
        self.places.resize(function.slots.len(), Place::Unused);
        self.cells.clear();
        self.cells.extend(function.slots.iter().zip(&usage.slot_weights).map(|(&data, &weight)| Cell { data, weight }));
        self.guests.clear();
        if may_share {
            self.share(function, usage);
        }
        self.choose_order();

        (self.fixed_bytes, self.scalable_bytes, self.align) = (outgoing_bytes(function), 0, STACK_ALIGN);
        for &slot in &self.order {
            let data = self.cells[slot].data;
            let end = if data.scalable { &mut self.scalable_bytes } else { &mut self.fixed_bytes };
            let start = end.checked_next_multiple_of(data.align.max(1))?;
            // Even empty objects have addresses of their own.
            *end = start.checked_add(data.size.max(1)).filter(|&end| end <= MAX_FRAME_BYTES)?;
            self.places[slot] = if data.scalable { Place::Scalable(start) } else { Place::Fixed(start) };
            self.align = self.align.max(data.align);
        }
        for &(guest, host) in &self.guests {
            self.places[guest] = self.places[host];
        }
        self.fixed_bytes = self.fixed_bytes.next_multiple_of(STACK_ALIGN);
        self.scalable_bytes = self.scalable_bytes.next_multiple_of(STACK_ALIGN);
        Some(())
    }

    /// What a slot is for.
    pub(super) fn kind(&self, slot: Slot) -> SlotKind {
        self.cells[slot].data.kind
    }

    fn share(&mut self, function: &Function, usage: &mut Usage) {
        let is_eligible = |slot: Slot| {
            usage.slot_weights[slot].is_some()
                && matches!(function.slots[slot].kind, SlotKind::Local | SlotKind::Buffer)
        };
        usage.sharing.run(function, is_eligible, |guest, host| {
            let weight = self.cells[guest].weight.take().unwrap_or(0.0);
            let cell = &mut self.cells[host];
            cell.data.align = cell.data.align.max(function.slots[guest].align);
            cell.weight = cell.weight.map(|own| own + weight);
            self.guests.push((guest, host));
        });
    }

    /// Lists the cells from low addresses to high.
    fn choose_order(&mut self) {
        self.order.clear();
        let (mut total_bytes, mut guard, mut has_scalable_objects) = (0u64, None, false);
        for (slot, cell) in self.cells.iter_mut_enumerated().filter(|(_, cell)| cell.weight.is_some()) {
            let data = &mut cell.data;
            match data.kind {
                SlotKind::Incoming(offset) => {
                    self.places[slot] = Place::Incoming(offset);
                    continue;
                }
                SlotKind::Guard => guard = Some(slot),
                _ => {}
            }
            if data.scalable && data.align > STACK_ALIGN {
                // Only the fixed area can be realigned, so the slot takes there the most that it can need.
                (data.scalable, data.size) = (false, data.size.saturating_mul(MAX_VSCALE));
            } else if data.scalable {
                // An offset in whole predicates or vectors is one that instructions can add.
                data.align = data.align.max(data.size.clamp(2, STACK_ALIGN).next_power_of_two());
                has_scalable_objects |= data.kind != SlotKind::Spill;
            }
            total_bytes = total_bytes.saturating_add(data.size);
            self.order.push(slot);
        }
        if let Some(guard) = guard.filter(|_| has_scalable_objects) {
            // The scalable area lies above the fixed one, and the guard must lie above both.
            let data = &mut self.cells[guard].data;
            (data.scalable, data.size, data.align) = (true, STACK_ALIGN, STACK_ALIGN);
        }
        self.order.sort_unstable_by_key(|&slot| {
            let Cell { data, weight } = self.cells[slot];
            // An overrun buffer must reach the guard before it reaches anything else.
            let tier = match data.kind {
                SlotKind::Guard => 3,
                SlotKind::Buffer if guard.is_some() => 2,
                SlotKind::Local if guard.is_some() => 1,
                _ => 0,
            };
            // Densities count only by their order of magnitude, so that neighbouring spills stay neighbours and pair.
            let density = weight.unwrap_or(0.0) / data.size.max(8) as f32;
            let heat = if total_bytes > NEAR_BYTES { density.to_bits() >> 25 } else { 0 };
            (tier, data.size > STACK_ALIGN, Reverse(heat), Reverse(data.align), slot)
        });
    }
}
