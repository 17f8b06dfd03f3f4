//! Chooses among the free registers: first to make copies vanish, then to save as few registers as possible.

use mcc_aarch64::mir::Reg;

use super::Context;
use crate::regalloc::machine::{self, bits};
use crate::regalloc::pieces::{ESSENTIAL, PieceId};

/// What saving and restoring one more register costs, in instructions: they are saved in pairs.
const OPENING_COST: f32 = 1.0;

impl Context<'_> {
    /// Assigns a free register, unless there is none or saving one costs more than splitting.
    pub(super) fn assign_if_free(&mut self, id: PieceId) -> bool {
        let free = self.free(id);
        let is_good = free & !self.registers(id).unopened != 0
            || (free != 0 && (!self.state.optimize || self.is_worth_opening(id)));
        self.pieces.list[id].avoids_opening = free != 0 && !is_good;
        if is_good {
            self.assign_among(id, free);
        }
        is_good
    }

    /// Whether a callee-saved register costs less than spilling the piece around the calls that it crosses.
    #[inline(never)]
    fn is_worth_opening(&self, id: PieceId) -> bool {
        let crossed = self.scan.call_frequency(self.pieces.spans_of(id));
        let piece = &self.pieces.list[id];
        if crossed == 0.0 || piece.stage.round > 1 || piece.weight == ESSENTIAL {
            return true;
        }
        let around_each_call = if piece.recipe_length == 0 { 2.0 } else { 0.5 * f32::from(piece.recipe_length) };
        piece.cost.min(around_each_call * crossed) >= OPENING_COST * self.prelude.frame_frequency
    }

    fn assign_among(&mut self, id: PieceId, free: u32) {
        let piece = &self.pieces.list[id];
        let is_tuple = machine::width(piece.class) > 1;
        let hinted = if piece.has_partners { self.best_hint(id, free) } else { None };
        let reg = hinted.unwrap_or_else(|| {
            let candidates = if is_tuple { self.with_room_for_members(id, free) } else { free };
            let candidates =
                if is_tuple || !self.state.optimize { candidates } else { self.next_in_turn(id, candidates) };
            self.cheapest(id, candidates)
        });
        self.assign(id, reg);
        if is_tuple {
            self.assign_members(id, reg);
        }
    }

    /// The free register that makes the most copies vanish.
    #[inline(never)]
    fn best_hint(&self, id: PieceId, free: u32) -> Option<u8> {
        let mut gains = [0.0_f32; 32];
        let mut hinted = 0_u32;
        for mention in self.pieces.mentions_of(id).iter().filter(|mention| mention.partner != Reg::ZERO) {
            let partner = match mention.partner.as_virtual() {
                Some(web) => self.state.latest[web],
                None => Some(mention.partner.encoding() as u8),
            };
            if let Some(reg) = partner.and_then(|reg| reg.checked_add_signed(mention.offset)).filter(|&reg| reg < 32) {
                gains[usize::from(reg)] += mention.frequency;
                hinted |= 1 << reg;
            }
        }
        bits(hinted & free).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).map(|reg| reg as u8)
    }

    /// Lets the temporaries of a block take turns, since accesses cannot be paired across the reuse of a register.
    fn next_in_turn(&mut self, id: PieceId, candidates: u32) -> u32 {
        let (spans, bank) = (self.pieces.spans_of(id), self.bank(id));
        let block = self.flow.block_at(spans[0].start);
        let registers = &mut self.state.banks[bank as usize];
        let temporaries = candidates & registers.volatile & bank.temporaries();
        if temporaries == 0 || self.flow.block_at(spans[spans.len() - 1].end - 1) != block {
            return candidates;
        }
        let taken = if registers.turns.0 == Some(block) { registers.turns.1 } else { 0 };
        let taken = if temporaries & !taken == 0 { 0 } else { taken };
        let choice = 1 << (temporaries & !taken).trailing_zeros();
        registers.turns = (Some(block), taken | choice);
        choice
    }

    fn cheapest(&self, id: PieceId, candidates: u32) -> u8 {
        let registers = self.registers(id);
        let class = self.pieces.list[id].class;
        let starts = |regs: u32| machine::run_starts(regs, machine::width(class));
        let (volatile, opened) = (candidates & starts(registers.volatile), candidates & starts(!registers.unopened));
        let temporaries = volatile & self.bank(id).temporaries();
        let reg = match (temporaries, volatile, opened) {
            (1.., _, _) => temporaries.trailing_zeros(),
            (0, 1.., _) => volatile.ilog2(),
            (0, 0, 1..) => opened.trailing_zeros(),
            (0, 0, 0) => candidates.trailing_zeros(),
        };
        reg as u8
    }

    /// The untried piece that the `index`th mention of a tuple copies to or from, and its place in the tuple.
    fn pending_member(&self, tuple: PieceId, index: usize) -> Option<(PieceId, u8)> {
        let mention = self.pieces.mentions_of(tuple)[index];
        let whole = self.pieces.whole[mention.partner.as_virtual()?];
        let member = self.pieces.list.raw.get(whole as usize).filter(|member| !member.was_tried)?;
        (machine::width(member.class) == 1).then(|| (PieceId::from_raw(whole), mention.offset.unsigned_abs()))
    }

    /// Narrows the candidates for a tuple to those where its members can stay for their whole lives.
    #[inline(never)]
    fn with_room_for_members(&mut self, tuple: PieceId, mut candidates: u32) -> u32 {
        for index in 0..self.pieces.list[tuple].mentions.len() {
            if let Some((member, place)) = self.pending_member(tuple, index)
                && let fitting @ 1.. = candidates & self.free(member) >> place
            {
                candidates = fitting;
            }
        }
        candidates
    }

    #[inline(never)]
    fn assign_members(&mut self, tuple: PieceId, first: u8) {
        for index in 0..self.pieces.list[tuple].mentions.len() {
            if let Some((member, place)) = self.pending_member(tuple, index)
                && self.free(member) >> (first + place) & 1 != 0
            {
                self.pieces.list[member].was_tried = true;
                self.assign(member, first + place);
            }
        }
    }
}
