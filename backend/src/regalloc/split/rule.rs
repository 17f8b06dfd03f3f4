//! The rules that say in which stretches a value may stay in a register.

use mcc_aarch64::mir::{Block, Function};

use super::Subject;
use super::stretch::Stretch;
use crate::regalloc::flow::{Flow, Span, frequency, refill};
use crate::regalloc::machine::bits;

/// A block of a claimed loop is open only if it runs at least this often for each run of the header.
const WARM: f32 = 1.0 / 8.0;

/// Which stretches are open.
#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// Those with any free register, the short ones between uses, and those in the claimed loops.
    Promising { claims: &'a Claims, short: u32 },
    /// Those in which the register with this mask is free.
    OneRegister(u32),
}

impl Rule<'_> {
    /// The registers that the region may count on.
    pub fn registers(self) -> u32 {
        if let Rule::OneRegister(chosen) = self { chosen } else { !0 }
    }

    /// Whether a span with no free register is open because of the loop that it is in.
    #[inline]
    pub fn claims(self, subject: &Subject, block: Block, span: Span) -> bool {
        matches!(self, Rule::Promising { claims, .. } if claims.contains(subject.function, block))
            && subject.can_obtain(span)
    }

    /// Whether some block of the piece is not plainly open.
    pub fn may_close_anything(self, subject: &Subject) -> bool {
        let mut blocks = subject.spans.iter().flat_map(|&span| subject.flow.by_block(span));
        blocks.any(|(block, span)| subject.free(span) & self.registers() == 0 && !self.claims(subject, block, span))
    }

    /// Opens stretches of one block. Tells whether any of them has no free register.
    pub fn apply(self, subject: &Subject, stretches: &mut [Stretch]) -> bool {
        for stretch in stretches.iter_mut().filter(|stretch| !stretch.is_loose()) {
            stretch.free = subject.free(stretch.span);
            stretch.is_open = stretch.free & self.registers() != 0;
        }
        match self {
            Rule::Promising { claims, short } => {
                let mut is_optimistic = false;
                for stretch in stretches.iter_mut().filter(|stretch| !stretch.is_loose() && !stretch.is_open) {
                    let is_short = stretch.is_interior() && stretch.span.len() <= short;
                    stretch.is_open = (is_short || claims.contains(subject.function, stretch.block))
                        && subject.can_obtain(stretch.span);
                    is_optimistic |= stretch.is_open;
                }
                is_optimistic
            }
            Rule::OneRegister(chosen) => {
                open_apart_from(chosen, subject.piece.allowed, stretches);
                false
            }
        }
    }
}

/// Lets uses that the chosen register cannot reach share another one.
fn open_apart_from(chosen: u32, allowed: u32, stretches: &mut [Stretch]) {
    let mut shared = allowed;
    for index in 1..stretches.len().saturating_sub(1) {
        let is_apart = stretches[index - 1..=index + 1].iter().all(|near| near.free & chosen == 0);
        shared &= if is_apart && stretches[index].is_interior() { stretches[index].free } else { 0 };
        stretches[index].is_open |= shared != 0;
        if shared == 0 {
            shared = allowed;
        }
    }
}

/// The mask of the register that is taken in the fewest important places, or 0 if none is ever free.
pub fn least_taken_register(subject: &Subject) -> u32 {
    let mut losses = [0.0_f32; 32];
    let mut candidates = 0;
    let mut count = |span, loss: f32| {
        let free = subject.free(span) & subject.piece.allowed;
        candidates |= free;
        if free != 0 {
            for (reg, total) in losses.iter_mut().enumerate() {
                *total += if free & 1 << reg == 0 { loss } else { 0.0 };
            }
        }
    };
    for (block, span) in subject.spans.iter().flat_map(|&span| subject.flow.by_block(span)) {
        count(span, 0.5 * frequency(subject.function, block));
    }
    subject.mentions.iter().for_each(|mention| count(mention.span(), mention.frequency));
    bits(candidates).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).map_or(0, |reg| 1 << reg)
}

/// The loops in which a piece claims a register even if none is free.
#[derive(Default)]
pub struct Claims {
    /// Only loops deeper than this are claimed.
    pub depth: u32,
    /// The headers of the loops that mention the piece.
    headers: Vec<Block>,
    is_listed: Vec<bool>,
    /// For each header, the points of its loop that are in no inner loop.
    lengths: Vec<u32>,
}

impl Claims {
    /// Claims the loops that mention a piece, from the depth on at which they are a small enough share of it that
    /// carving them out makes a difference.
    pub fn choose(&mut self, subject: &Subject) {
        let blocks = &subject.function.blocks;
        self.headers.drain(..).for_each(|header| self.is_listed[header.index()] = false);
        for mention in subject.mentions {
            if let Some(header) = blocks[subject.flow.block_at(mention.point)].loop_header
                && !std::mem::replace(&mut self.is_listed[header.index()], true)
            {
                self.headers.push(header);
            }
        }
        let length_beyond = |depth: u32| -> u32 {
            let deeper = self.headers.iter().filter(|&&header| blocks[header].loop_depth > depth);
            deeper.map(|header| self.lengths[header.index()]).sum()
        };
        let least = self.headers.iter().map(|&header| blocks[header].loop_depth - 1).min().unwrap_or(0);
        let least = least.max(subject.piece.stage.loop_depth);
        let mut depths = least..least.saturating_add(4);
        self.depth = depths.find(|&depth| length_beyond(depth) <= subject.piece.length / 4 * 3).unwrap_or(u32::MAX);
    }

    /// Starts on a function.
    pub fn prepare(&mut self, function: &Function, flow: &Flow) {
        self.headers.clear();
        refill(&mut self.lengths, function.blocks.len(), 0);
        refill(&mut self.is_listed, function.blocks.len(), false);
        for (block, data) in function.blocks.iter_enumerated() {
            if let Some(header) = data.loop_header {
                self.lengths[header.index()] += flow.span_of(block).len();
            }
        }
    }

    fn contains(&self, function: &Function, block: Block) -> bool {
        let data = &function.blocks[block];
        let is_warm = |header: Block| data.frequency > WARM * function.blocks[header].frequency;
        data.loop_depth > self.depth
            && data.loop_header.is_some_and(|header| self.is_listed[header.index()] && is_warm(header))
    }
}
