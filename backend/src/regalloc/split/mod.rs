//! Splits a piece that got no register into smaller pieces; between them the value is on the stack or recomputed.
//!
//! Each round decides which stretches are *open*, and a minimum cut then finds the cheapest region that keeps to open
//! stretches. Its connected parts become the new pieces. A part that fails again goes down a fixed ladder:
//!
//! 1. A stretch is open if some register is free in it. Loops that use the value, and short gaps between uses, are
//!    open even when full: the new part is denser than the old, and may evict what merely passes through.
//! 2. A stretch is open if one chosen register is free in it.
//! 3. Each instruction that needs the value gets a piece of its own.

mod borders;
mod graph;
mod region;
mod rule;
mod stretch;

use mcc_aarch64::mir::{Function, span};

use super::flow::{Flow, Fuel, Span};
use super::occupancy::{Occupancy, View};
use super::pieces::{ESSENTIAL, Piece, PieceId, Pieces, Stage};
use super::scan::{Mention, Need};
use borders::Borders;
use region::Region;
use rule::{Claims, Rule};
use stretch::next_anchor;

/// The first rounds of steps 2 and 3.
const ONE_REGISTER: u8 = 3;
const EACH_USE: u8 = 6;

/// A piece to split, and its surroundings.
pub struct Subject<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub occupancy: &'a Occupancy,
    /// The occupancy, as the class of the piece sees it.
    pub view: View<'a>,
    pub piece: &'a Piece,
    pub spans: &'a [Span],
    pub mentions: &'a [Mention],
    /// The registers to count on.
    pub usable: u32,
}

impl Subject<'_> {
    #[inline]
    fn free(&self, span: Span) -> u32 {
        self.view.free(span, self.usable)
    }

    /// Whether evicting other pieces could free a register in a span.
    fn can_obtain(&self, span: Span) -> bool {
        self.occupancy.obtainable(&[span], self.piece.class, self.usable) != 0
    }
}

/// The scratch memory of splitting.
#[derive(Default)]
pub struct Splitter {
    /// Whether `borders` and `claims` are for this function.
    is_prepared: bool,
    borders: Borders,
    region: Region,
    claims: Claims,
    halves: [Vec<Span>; 2],
}

impl Splitter {
    /// Starts on a function.
    pub fn reset(&mut self) {
        self.is_prepared = false;
    }

    /// Finds a region for a piece and returns the stage of its parts, unless it is time to split it at each use.
    pub fn plan(&mut self, subject: &Subject, fuel: &mut Fuel) -> Option<Stage> {
        let piece = subject.piece;
        if piece.stage.round >= EACH_USE || fuel.is_spent() {
            return None;
        }
        if !std::mem::replace(&mut self.is_prepared, true) {
            self.borders.build(subject.function, subject.flow);
            self.claims.prepare(subject.function, subject.flow);
        }
        if piece.stage.round < ONE_REGISTER {
            fuel.spend(piece.length as usize / 64);
            self.claims.choose(subject);
            let short = (piece.length / (2 * piece.mentions.len() as u32 + 1)).clamp(8, 64);
            let rule = Rule::Promising { claims: &self.claims, short };
            if rule.may_close_anything(subject) {
                let is_optimistic = self.region.find(subject, &self.borders, rule, fuel);
                if !self.region.is_all_of(piece) {
                    let round = if is_optimistic { piece.stage.round + 1 } else { ONE_REGISTER };
                    return Some(Stage { round, loop_depth: self.claims.depth.saturating_add(1) });
                }
            }
        }
        fuel.spend(piece.length as usize / 8);
        self.region.find(subject, &self.borders, Rule::OneRegister(rule::least_taken_register(subject)), fuel);
        Some(Stage { round: piece.stage.round.max(ONE_REGISTER) + 1, ..piece.stage })
    }

    /// Carries out a plan, appending the parts of a piece to `pieces`.
    pub fn split(&mut self, pieces: &mut Pieces, id: PieceId, plan: Option<Stage>) {
        let piece = pieces.list[id].clone();
        let Some(stage) = plan else { return split_at_each_use(pieces, &piece) };
        self.region.for_each_part(|spans| {
            let part = make_piece(pieces, &piece, spans, stage);
            if spans.iter().all(|span| (span.end - 1) / 2 == spans[0].start / 2) {
                settle_single_position(pieces, part);
            }
        });
    }

    /// Appends the part of a piece within `zone`, and the rest, to `pieces`. A copy connects them.
    pub fn divide(&mut self, pieces: &mut Pieces, id: PieceId, mut zone: &[Span]) {
        let [inside, outside] = &mut self.halves;
        for &span in pieces.spans_of(id) {
            zone = &zone[zone.partition_point(|part| part.end <= span.start)..];
            let mut start = span.start;
            for part in zone.iter().take_while(|part| part.start < span.end).map(|part| part.intersect(span)) {
                outside.extend((start < part.start).then(|| Span::new(start, part.start)));
                inside.push(part);
                start = part.end;
            }
            outside.extend((start < span.end).then(|| Span::new(start, span.end)));
        }
        let piece = pieces.list[id].clone();
        for half in self.halves.iter_mut().filter(|half| !half.is_empty()) {
            make_piece(pieces, &piece, half, piece.stage);
            half.clear();
        }
    }
}

/// Drops the last piece if it is just one side of a copy, and makes it essential if it is just an operand.
fn settle_single_position(pieces: &mut Pieces, id: PieceId) {
    let needing = |need| pieces.mentions_of(id).iter().filter(move |mention| mention.need == need);
    match needing(Need::Register).map(|mention| mention.span().end).max() {
        None if needing(Need::Copy).next().is_some() => drop(pieces.list.pop()),
        Some(end) if pieces.spans_of(id).iter().all(|span| span.end <= end) => pieces.list[id].weight = ESSENTIAL,
        _ => {}
    }
}

fn split_at_each_use(pieces: &mut Pieces, piece: &Piece) {
    let mut next = piece.mentions.start;
    loop {
        let mut rest = &pieces.mentions[span(&(next..piece.mentions.end))];
        let Some(anchor) = next_anchor(&mut rest, u32::MAX, &mut [0.0; 2]) else { return };
        next = piece.mentions.end - rest.len() as u32;
        if anchor.is_required {
            let stage = Stage { round: EACH_USE, ..piece.stage };
            let part = make_piece(pieces, piece, &[anchor.span], stage);
            pieces.list[part].weight = ESSENTIAL;
        }
    }
}

/// Makes a piece of some of the points of `parent`. The spans are sorted and may overlap.
fn make_piece(pieces: &mut Pieces, parent: &Piece, spans: &[Span], stage: Stage) -> PieceId {
    let (first_span, first_mention) = (pieces.spans.len(), pieces.mentions.len() as u32);
    spans.iter().for_each(|&span| pieces.extend_spans(first_span, span));
    let mut rest = span(&parent.mentions);
    for index in first_span..pieces.spans.len() {
        let span = pieces.spans[index];
        // Mentions are sorted by position, though not by point within one.
        rest.start += pieces.mentions[rest.clone()].partition_point(|mention| mention.point / 2 < span.start / 2);
        for index in rest.clone() {
            let mention = pieces.mentions[index];
            if mention.point / 2 > (span.end - 1) / 2 {
                break;
            }
            if (span.start..span.end).contains(&mention.point) {
                pieces.mentions.push(mention);
            }
        }
    }
    let mentions = first_mention..pieces.mentions.len() as u32;
    pieces.push(parent.web, parent.class, parent.recipe_length, first_span, mentions, stage)
}
