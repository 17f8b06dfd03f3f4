//! The cheapest region in which to keep a value in a register, as connected parts.

use super::Subject;
use super::borders::Borders;
use super::graph::{Graph, Transit};
use super::rule::Rule;
use super::stretch::{End, Stretch, head, tail};
use crate::regalloc::cut::Cut;
use crate::regalloc::flow::{Fuel, Span};
use crate::regalloc::pieces::Piece;

/// A span of the region.
#[derive(Clone, Copy)]
struct Kept {
    /// The connected part that it belongs to.
    part: u32,
    span: Span,
}

/// A region and the memory to find it.
#[derive(Default)]
pub struct Region {
    cut: Cut,
    graph: Graph,
    /// A union-find forest over the nodes, followed by the parts that touch no border.
    parents: Vec<u32>,
    kept: Vec<Kept>,
    spans: Vec<Span>,
}

impl Region {
    /// Finds the region of a piece, and tells whether it may count on evicting something.
    pub fn find(&mut self, subject: &Subject, borders: &Borders, rule: Rule, fuel: &mut Fuel) -> bool {
        let mut builder = self.graph.start(subject, borders, rule, &mut self.cut);
        self.cut.solve(fuel, |cut, key| builder.expand(cut, key));
        fuel.spend(self.graph.work());
        self.trace(borders);
        self.graph.is_optimistic
    }

    /// Lists the spans that the cut keeps in a register, by connected part.
    fn trace(&mut self, borders: &Borders) {
        self.kept.clear();
        self.parents.clear();
        self.parents.extend(0..self.cut.len() as u32);
        let mut previous = None;
        for index in 0..self.graph.stretches.len() {
            previous = self.trace_stretch(borders, self.graph.stretches[index], previous);
        }
        for index in 0..self.graph.transits.len() {
            let Transit { span, entry, exit, is_open } = self.graph.transits[index];
            let (enters, leaves) = (self.cut.is_inside(entry), self.cut.is_inside(exit));
            if enters && leaves && is_open {
                self.unite(entry, exit);
                self.kept.push(Kept { part: entry, span });
            } else {
                self.kept.extend(enters.then(|| Kept { part: entry, span: head(span) }));
                self.kept.extend(leaves.then(|| Kept { part: exit, span: tail(span) }));
            }
        }
        for index in 0..self.graph.bridges.len() {
            let (exit, entry) = self.graph.bridges[index];
            if self.cut.is_inside(exit) && self.cut.is_inside(entry) {
                self.unite(exit, entry);
            }
        }
        // A parent always has a lower number, so one pass finds every root.
        for part in 0..self.parents.len() {
            self.parents[part] = self.parents[self.parents[part] as usize];
        }
        self.kept.iter_mut().for_each(|kept| kept.part = self.parents[kept.part as usize]);
        self.kept.sort_unstable_by_key(|kept| u64::from(kept.part) << 32 | u64::from(kept.span.start));
    }

    /// Keeps what is to be kept of a stretch. Takes and returns the part that the latest anchor is in.
    fn trace_stretch(&mut self, borders: &Borders, stretch: Stretch, previous: Option<u32>) -> Option<u32> {
        let passage = &borders.passages[stretch.block];
        let inside = |cut: &Cut, key| cut.find(key).filter(|&node| cut.is_inside(node));
        let from = match stretch.from {
            End::Border(_) => inside(&self.cut, passage.entry),
            End::Anchor(_) => previous,
            End::Loose => None,
        };
        let to = match stretch.to {
            End::Border(_) => inside(&self.cut, passage.exit),
            End::Anchor(_) => Some(from.filter(|_| stretch.is_open).unwrap_or_else(|| self.new_part())),
            End::Loose => None,
        };
        if let (Some(from), Some(to), true) = (from, to, stretch.is_open) {
            self.unite(from, to);
            self.kept.push(Kept { part: from, span: stretch.span });
            return Some(to);
        }
        if let (Some(part), End::Border(_)) = (from, stretch.from) {
            self.kept.push(Kept { part, span: head(stretch.span) });
        }
        match (to, stretch.to) {
            (Some(part), End::Anchor(anchor)) => self.kept.push(Kept { part, span: anchor.span }),
            (Some(part), _) => self.keep_tail(part, &stretch, from),
            (None, _) => {}
        }
        to
    }

    fn keep_tail(&mut self, part: u32, stretch: &Stretch, from: Option<u32>) {
        let span = tail(stretch.span);
        // The terminator may be the anchor itself, and one instruction sees the value in one register.
        if let (Some(from), End::Anchor(anchor)) = (from, stretch.from)
            && anchor.span.overlaps(span)
        {
            self.unite(from, part);
        }
        self.kept.push(Kept { part, span });
    }

    fn new_part(&mut self) -> u32 {
        self.parents.push(self.parents.len() as u32);
        self.parents.len() as u32 - 1
    }

    fn root(&mut self, mut part: u32) -> u32 {
        while self.parents[part as usize] != part {
            self.parents[part as usize] = self.parents[self.parents[part as usize] as usize];
            part = self.parents[part as usize];
        }
        part
    }

    fn unite(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// Whether the region is connected and leaves out nothing of the piece.
    pub fn is_all_of(&self, piece: &Piece) -> bool {
        let (mut covered, mut end) = (0, 0);
        for kept in &self.kept {
            covered += kept.span.end.saturating_sub(kept.span.start.max(end));
            end = end.max(kept.span.end);
        }
        covered == piece.length && self.kept.iter().all(|kept| kept.part == self.kept[0].part)
    }

    /// Calls `visit` with the spans of each connected part, which are sorted and may overlap.
    pub fn for_each_part(&mut self, mut visit: impl FnMut(&[Span])) {
        for part in self.kept.chunk_by(|a, b| a.part == b.part) {
            self.spans.clear();
            self.spans.extend(part.iter().map(|kept| kept.span));
            visit(&self.spans);
        }
    }
}
