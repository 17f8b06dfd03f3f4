//! Pieces: the parts of webs that get one register each. A web starts as a single piece.

use std::ops::Range;

use mcc_aarch64::mir::{Reg, RegClass, VirtualReg, span};
use oxc_index::IndexVec;

use super::flow::{NONE, Span, accumulate, refill};
use super::machine::{self, Bank};
use super::scan::{Mention, Need, Scan};
use super::webs::Webs;

oxc_index::define_index_type! {
    /// An entry of [`Pieces::list`].
    pub struct PieceId = u32;
}

/// The weight of a piece that cannot be made smaller, and so must get a register.
pub const ESSENTIAL: f32 = f32::INFINITY;
/// The weight of a piece that is so short that spilling it would free nothing.
const POINTLESS_TO_SPILL: f32 = 1e30;
/// Added to each length, so that among short pieces the count of uses matters more than their exact distance.
const LENGTH_BIAS: f32 = 16.0;

/// How far down the ladder of splits a piece has come.
#[derive(Clone, Copy, Default)]
pub struct Stage {
    /// The number of splits that led to it.
    pub round: u8,
    /// Only loops deeper than this may still be carved out of it.
    pub loop_depth: u32,
}

/// A part of a web that is to stay in one register.
#[derive(Clone)]
pub struct Piece {
    pub web: VirtualReg,
    pub class: RegClass,
    pub bank: Bank,
    /// The number of instructions that recompute its value, or 0.
    pub recipe_length: u8,
    pub spans: Range<u32>,
    pub mentions: Range<u32>,
    /// The number of points that it covers.
    pub length: u32,
    /// What spilling it everywhere would cost.
    pub cost: f32,
    /// That cost for each point that it covers.
    pub weight: f32,
    /// The registers that all its operands can encode.
    pub allowed: u32,
    /// The number of its register, or of the first of a tuple.
    pub reg: Option<u8>,
    pub stage: Stage,
    pub has_partners: bool,
    pub was_tried: bool,
    /// Whether it is cheaper to split than to save another register for it.
    pub avoids_opening: bool,
}

impl Piece {
    /// The registers that it holds.
    pub fn held(&self) -> u32 {
        self.reg.map_or(0, |reg| machine::footprint(self.class, reg))
    }
}

/// All pieces of a function, including those that have since been split.
#[derive(Default)]
pub struct Pieces {
    pub list: IndexVec<PieceId, Piece>,
    pub spans: Vec<Span>,
    pub mentions: Vec<Mention>,
    /// For each leader, the piece that is its whole web, or `NONE`.
    pub whole: IndexVec<VirtualReg, u32>,
    first_mention: Vec<u32>,
}

impl Pieces {
    /// Makes one piece of each web, in the order of their leaders' definitions.
    pub fn build(&mut self, scan: &mut Scan, webs: &Webs) {
        self.list.clear();
        self.spans.clear();
        self.group_mentions(scan, webs);
        refill(&mut self.whole.raw, scan.values.len(), NONE);
        for &web in &scan.defined {
            let segments = webs.ranges.of(web);
            if segments.is_empty() {
                continue;
            }
            let first_span = self.spans.len();
            self.spans.push(segments[0].span);
            segments[1..].iter().for_each(|segment| self.extend_spans(first_span, segment.span));
            let mentions = self.first_mention[web.index()]..self.first_mention[web.index() + 1];
            let recipe_length = scan.values[web].recipe_length;
            self.whole[web] =
                self.push(web, webs.classes[web], recipe_length, first_span, mentions, Stage::default()).raw();
        }
    }

    /// Sorts the mentions by web, less those of copies that coalescing has removed.
    fn group_mentions(&mut self, scan: &mut Scan, webs: &Webs) {
        refill(&mut self.first_mention, scan.values.len() + 3, 0);
        // What stands for no code is sorted into a group of its own, after all webs.
        let discarded = scan.values.next_idx();
        for mention in &mut scan.mentions {
            let value = &scan.values[mention.value];
            mention.value = webs.leaders[mention.value];
            if mention.need == Need::Register {
                // A tied result that was not coalesced is written early.
                mention.point = if mention.is_def { value.extent.start } else { mention.point };
            } else if !settle(mention, value.has_recipe(), webs) {
                mention.value = discarded;
            }
            self.first_mention[mention.value.index() + 2] += 1;
        }
        accumulate(&mut self.first_mention);
        // Every entry is overwritten, so those of an earlier function can stay.
        self.mentions.truncate(scan.mentions.len());
        self.mentions.extend_from_slice(&scan.mentions[self.mentions.len()..]);
        for mention in &scan.mentions {
            let next = &mut self.first_mention[mention.value.index() + 1];
            self.mentions[*next as usize] = *mention;
            *next += 1;
        }
        self.mentions.truncate(self.first_mention[discarded.index()] as usize);
    }

    /// Appends a span to the list that starts at `first`.
    pub fn extend_spans(&mut self, first: usize, span: Span) {
        match self.spans[first..].last_mut() {
            Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
            _ => self.spans.push(span),
        }
    }

    /// Makes a piece of the spans from `first_span` on.
    #[inline(always)]
    pub fn push(
        &mut self,
        web: VirtualReg,
        class: RegClass,
        recipe_length: u8,
        first_span: usize,
        mentions: Range<u32>,
        stage: Stage,
    ) -> PieceId {
        let length: u32 = self.spans[first_span..].iter().map(|span| span.len()).sum();
        let (mut used, mut made, mut allowed, mut has_partners) = (0.0_f32, 0.0, !0, false);
        for mention in &self.mentions[span(&mentions)] {
            if mention.need == Need::Nothing {
                made += mention.frequency
            } else {
                used += mention.frequency
            }
            allowed &= mention.allowed;
            has_partners |= mention.partner != Reg::ZERO;
        }
        // A constant that is recomputed at its uses is not computed at its definition.
        let cost = (used - made).max(used / 16.0) * if recipe_length == 1 { 0.5 } else { 1.0 };
        let weight = if length <= 3 { POINTLESS_TO_SPILL } else { cost / (length as f32 + LENGTH_BIAS) };
        let spans = first_span as u32..self.spans.len() as u32;
        self.list.push(Piece {
            web,
            class,
            bank: Bank::of(class),
            recipe_length,
            spans,
            mentions,
            length,
            cost,
            weight,
            allowed,
            reg: None,
            stage,
            has_partners,
            was_tried: false,
            avoids_opening: false,
        })
    }

    pub fn spans_of(&self, piece: PieceId) -> &[Span] {
        &self.spans[span(&self.list[piece].spans)]
    }

    pub fn mentions_of(&self, piece: PieceId) -> &[Mention] {
        &self.mentions[span(&self.list[piece].mentions)]
    }
}

/// Updates a mention for the outcome of coalescing, and tells whether it still stands for any code.
fn settle(mention: &mut Mention, has_recipe: bool, webs: &Webs) -> bool {
    let partner = mention.partner.as_virtual().map(|partner| webs.leaders[partner]);
    let is_coalesced = partner == Some(mention.value);
    if let Some(partner) = partner {
        mention.partner = if is_coalesced { Reg::ZERO } else { partner.into() };
    }
    match mention.need {
        Need::Tied if is_coalesced => mention.need = Need::Register,
        Need::Tied => (mention.need, mention.allowed) = (Need::Copy, !0),
        Need::Nothing if !has_recipe => mention.need = Need::Register,
        Need::Edge if is_coalesced => return false,
        _ => {}
    }
    true
}
