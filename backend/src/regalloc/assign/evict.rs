//! Takes a register from pieces that need it less.

use super::{Context, Registers, SHORT};
use crate::regalloc::machine::{self, bits};
use crate::regalloc::pieces::{ESSENTIAL, PieceId};

impl Context<'_> {
    /// Frees the register whose heaviest holder is lightest, provided that it is lighter than the piece.
    #[inline(never)]
    pub(super) fn evict_for(&mut self, id: PieceId) -> Option<u8> {
        let bank = self.bank(id);
        let pieces = &*self.pieces;
        let (piece, spans) = (&pieces.list[id], pieces.spans_of(id));
        // Without fuel only long pieces give way: they never come back, so evictions cannot cascade.
        let spares_short = self.fuel.is_spent() && piece.weight != ESSENTIAL;
        let Registers { occupancy, owners, allocatable, .. } = &mut self.state.banks[bank as usize];
        let candidates = occupancy.obtainable(spans, piece.class, *allocatable) & piece.allowed;
        if candidates != 0 && !owners.is_built() {
            let members = pieces.list.indices().filter(|&other| pieces.list[other].bank == bank);
            owners.build(self.flow.point_count(), pieces, members);
        }
        let mut best = (piece.weight, None);
        for first in bits(candidates) {
            let mut heaviest = 0.0_f32;
            let is_better = bits(machine::footprint(piece.class, first as u8)).all(|reg| {
                owners.all(pieces, spans, reg, &mut self.fuel, |holder| {
                    let holder = &pieces.list[holder];
                    heaviest =
                        if spares_short && holder.length <= SHORT { ESSENTIAL } else { heaviest.max(holder.weight) };
                    heaviest < best.0
                })
            });
            if is_better {
                best = (heaviest, Some(first as u8));
            }
        }
        let first = best.1?;
        for reg in bits(machine::footprint(piece.class, first)) {
            owners.all(pieces, spans, reg, &mut self.fuel, |holder| {
                self.state.victims.push(holder);
                true
            });
        }
        while let Some(victim) = self.state.victims.pop() {
            self.evict(victim);
        }
        Some(first)
    }

    fn evict(&mut self, id: PieceId) {
        let piece = &self.pieces.list[id];
        if piece.reg.is_some() {
            self.state.banks[piece.bank as usize].occupancy.release(self.pieces.spans_of(id), piece.held());
            self.state.latest[piece.web] = None;
            self.state.retries.push((piece.length, id));
            self.fuel.spend(16);
            self.pieces.list[id].reg = None;
        }
    }
}
