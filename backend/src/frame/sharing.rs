//! Lets slots share memory when their lifetime markers show that they are never live together.
//!
//! Slots are taken 64 at a time, largest first, so that a set of them is one word. Two slots interfere if one may be
//! live where the other starts.

use std::cmp::Reverse;
use std::ops::Range;

use mcc_aarch64::mir::{Block, Function, Slot, span};
use oxc_index::IndexVec;

const BATCH: usize = u64::BITS as usize;
/// Each batch costs a pass over the function. Slots beyond so many, which are the smallest, share nothing.
const MAX_BATCHES: usize = 32;

/// A lifetime marker.
#[derive(Clone, Copy)]
struct Marker {
    slot: Slot,
    starts: bool,
}

/// Finds slots that can share memory.
#[derive(Default)]
pub(super) struct Sharing {
    markers: Vec<Marker>,
    /// The markers of each block.
    by_block: IndexVec<Block, Range<u32>>,
    candidates: Vec<Slot>,
    /// The bit of each slot of the current batch; zero for all others.
    bits: IndexVec<Slot, u64>,
    live_in: IndexVec<Block, u64>,
    queued: IndexVec<Block, bool>,
    worklist: Vec<Block>,
}

impl Sharing {
    /// Forgets all markers.
    pub(super) fn clear(&mut self) {
        self.markers.clear();
        self.by_block.clear();
    }

    /// Records the next marker of the current block.
    pub(super) fn add_marker(&mut self, slot: Slot, starts: bool) {
        self.markers.push(Marker { slot, starts });
    }

    /// Moves on to the next block.
    pub(super) fn end_block(&mut self) {
        let start = self.by_block.last().map_or(0, |markers| markers.end);
        self.by_block.push(start..self.markers.len() as u32);
    }

    /// Calls `share(guest, host)` for each slot that can lie in another, which is at least as large and no guest
    /// itself. Only slots that `is_eligible` take part.
    pub(super) fn run(
        &mut self,
        function: &Function,
        is_eligible: impl Fn(Slot) -> bool,
        mut share: impl FnMut(Slot, Slot),
    ) {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        candidates.extend(self.markers.iter().filter(|it| it.starts && is_eligible(it.slot)).map(|it| it.slot));
        candidates.sort_unstable_by_key(|&slot| (Reverse(function.slots[slot].size), slot));
        candidates.dedup();
        for batch in candidates.chunks(BATCH).take(MAX_BATCHES).filter(|batch| batch.len() > 1) {
            let interference = self.interference(function, batch);
            // For each host, the slots that lie in it and those that they interfere with.
            let mut hosts = [(0u64, 0u64); BATCH];
            for (index, &slot) in batch.iter().enumerate() {
                let fits = |&host: &usize| {
                    let (members, conflicts) = hosts[host];
                    let (data, host_data) = (&function.slots[slot], &function.slots[batch[host]]);
                    members != 0
                        && members & interference[index] == 0
                        && conflicts >> index & 1 == 0
                        && (data.kind, data.scalable) == (host_data.kind, host_data.scalable)
                };
                let host = (0..index).find(fits).unwrap_or(index);
                hosts[host].0 |= 1 << index;
                hosts[host].1 |= interference[index];
                if host != index {
                    share(slot, batch[host]);
                }
            }
        }
        self.candidates = candidates;
    }

    /// For each slot of a batch, those that may be live where it starts.
    fn interference(&mut self, function: &Function, batch: &[Slot]) -> [u64; BATCH] {
        self.bits.clear();
        self.bits.resize(function.slots.len(), 0);
        for (index, &slot) in batch.iter().enumerate() {
            self.bits[slot] = 1 << index;
        }
        self.live_in.clear();
        self.live_in.resize(function.blocks.len(), 0);
        self.queued.clear();
        self.queued.resize(function.blocks.len(), true);
        self.worklist.extend(function.blocks.indices().rev());

        let mut interference = [0; BATCH];
        while let Some(block) = self.worklist.pop() {
            self.queued[block] = false;
            let mut live = self.live_in[block];
            for marker in &self.markers[span(&self.by_block[block])] {
                let bit = self.bits[marker.slot];
                if marker.starts && bit != 0 {
                    interference[bit.trailing_zeros() as usize] |= live;
                    live |= bit;
                } else {
                    live &= !bit;
                }
            }
            for edge in function.edges_of(block) {
                if live & !self.live_in[edge.target] != 0 {
                    self.live_in[edge.target] |= live;
                    if !std::mem::replace(&mut self.queued[edge.target], true) {
                        self.worklist.push(edge.target);
                    }
                }
            }
        }
        interference
    }
}
