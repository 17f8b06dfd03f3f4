//! The graph whose minimum cut is the region in which a value stays in a register.
//!
//! Its nodes are borders of blocks. It starts with the blocks that mention the value and grows as the search goes.

use mcc_aarch64::mir::Block;

use super::Subject;
use super::borders::{Borders, Bridge};
use super::rule::Rule;
use super::stretch::{self, Stretch};
use crate::regalloc::cut::{Cost, Cut, PROHIBITIVE, cost};
use crate::regalloc::flow::{Span, refill};
use crate::regalloc::scan::Mention;

/// The blocks that a search may pass through for each mention of the value, and for each time that one is executed. A
/// value that is seldom used cannot repay a long search.
const REACH_PER_MENTION: usize = 16;
const REACH_PER_EXECUTION: usize = 2;

/// The piece covers the first point of a block.
const AT_ENTRY: u8 = 1;
/// It covers the last point.
const AT_EXIT: u8 = 2;
/// It covers every point.
const THROUGHOUT: u8 = 4;
/// It covers some point, and the block is still to be added.
const PENDING: u8 = 8;

/// A block that the value only passes through.
#[derive(Clone, Copy)]
pub struct Transit {
    pub span: Span,
    /// The nodes at its ends.
    pub entry: u32,
    pub exit: u32,
    pub is_open: bool,
}

/// What the graph stands for.
#[derive(Default)]
pub struct Graph {
    pub transits: Vec<Transit>,
    /// The stretches of the other blocks that it has reached; those of a block are together and in order.
    pub stretches: Vec<Stretch>,
    /// The nodes at the two ends of each critical edge.
    pub bridges: Vec<(u32, u32)>,
    /// Whether something is open in the hope of evicting another piece.
    pub is_optimistic: bool,
    /// The flags of the blocks from `first_block` on.
    flags: Vec<u8>,
    first_block: usize,
}

/// Adds to a graph.
pub struct Builder<'a> {
    graph: &'a mut Graph,
    subject: &'a Subject<'a>,
    borders: &'a Borders,
    rule: Rule<'a>,
    /// How often the value would be stored, were that done where it is defined.
    defined: f32,
    /// The number of blocks without mentions beyond which all count as closed.
    reach: usize,
}

impl Graph {
    /// Starts a graph with the blocks that mention the piece.
    pub fn start<'a>(
        &'a mut self,
        subject: &'a Subject,
        borders: &'a Borders,
        rule: Rule<'a>,
        cut: &mut Cut,
    ) -> Builder<'a> {
        self.transits.clear();
        self.stretches.clear();
        self.bridges.clear();
        self.is_optimistic = false;
        self.mark_blocks(subject);
        cut.reset(borders.key_count());
        let defined = subject.mentions.iter().filter(|mention| mention.is_def).map(|mention| mention.frequency).sum();
        let reach =
            REACH_PER_MENTION * subject.mentions.len() + REACH_PER_EXECUTION * subject.piece.cost.min(1e6) as usize;
        let mut builder = Builder { graph: self, subject, borders, rule, defined, reach };
        let block_of = |mention: &Mention| subject.flow.block_at(mention.point);
        for mentions in subject.mentions.chunk_by(|a, b| block_of(a) == block_of(b)) {
            builder.add_stretches(cut, block_of(&mentions[0]), mentions);
        }
        builder
    }

    fn mark_blocks(&mut self, subject: &Subject) {
        let Subject { flow, spans, .. } = *subject;
        self.first_block = flow.block_at(spans[0].start).index();
        refill(&mut self.flags, flow.block_at(spans[spans.len() - 1].end - 1).index() + 1 - self.first_block, 0);
        for span in spans {
            let [first, last] = [span.start, span.end - 1].map(|point| flow.block_at(point));
            for block in [first, last] {
                let borders = flow.span_of(block);
                let ends =
                    u8::from(span.start <= borders.start) * AT_ENTRY + u8::from(span.end >= borders.end) * AT_EXIT;
                self.flags[block.index() - self.first_block] |=
                    PENDING | ends | if ends == AT_ENTRY | AT_EXIT { THROUGHOUT } else { 0 };
            }
            if first < last {
                self.flags[first.index() + 1 - self.first_block..last.index() - self.first_block].fill(!0);
            }
        }
    }

    /// The number of steps that building it took, roughly.
    pub fn work(&self) -> usize {
        self.flags.len() / 64 + self.transits.len() + 2 * self.stretches.len() + self.bridges.len()
    }

    fn has(&self, block: Block, flag: u8) -> bool {
        self.flags.get(block.index().wrapping_sub(self.first_block)).is_some_and(|flags| flags & flag != 0)
    }
}

impl Builder<'_> {
    /// Adds all that touches a border.
    pub fn expand(&mut self, cut: &mut Cut, key: u32) {
        let (blocks, bridges) = self.borders.touching(key);
        for &block in blocks {
            match (self.graph.has(block, PENDING), self.graph.has(block, THROUGHOUT)) {
                (true, true) => self.add_transit(cut, block),
                (true, false) => self.add_stretches(cut, block, &[]),
                (false, _) => {}
            }
        }
        for bridge in bridges {
            if self.graph.has(bridge.target, AT_ENTRY) {
                self.add_bridge(cut, key, bridge);
            }
        }
    }

    fn add_bridge(&mut self, cut: &mut Cut, key: u32, bridge: &Bridge) {
        // The new block may need a jump.
        let load = cost(1.5 * bridge.frequency);
        let entry = cut.node(2 * bridge.target.raw());
        if self.graph.has(bridge.source, AT_EXIT) {
            let exit = cut.node(2 * bridge.source.raw() + 1);
            if !cut.is_expanded(exit) && !cut.is_expanded(entry) {
                cut.link(exit, entry, self.store(bridge.frequency), load);
                self.graph.bridges.push((exit, entry));
            }
        } else if key == 2 * bridge.target.raw() {
            cut.charge_if_inside(entry, load);
        }
    }

    fn add_transit(&mut self, cut: &mut Cut, block: Block) {
        self.graph.flags[block.index() - self.graph.first_block] &= !PENDING;
        let passage = self.borders.passages[block];
        let span = passage.span;
        let is_near = self.graph.transits.len() < self.reach;
        let is_free = is_near && self.subject.free(span) & self.rule.registers() != 0;
        let is_open = is_free || (is_near && self.rule.claims(self.subject, block, span));
        self.graph.is_optimistic |= is_open && !is_free;
        let (entry, exit) = (cut.node(passage.entry), cut.node(passage.exit));
        self.graph.transits.push(Transit { span, entry, exit, is_open });
        self.price(cut, span, passage.frequency, Some(entry), Some(exit), is_open);
    }

    fn add_stretches(&mut self, cut: &mut Cut, block: Block, mut mentions: &[Mention]) {
        let graph = &mut *self.graph;
        graph.flags[block.index() - graph.first_block] &= !PENDING;
        let (first, passage) = (graph.stretches.len(), self.borders.passages[block]);
        let spans = self.subject.spans;
        let spans = &spans[spans.partition_point(|span| span.end <= passage.span.start)..];
        for span in spans.iter().take_while(|span| span.start < passage.span.end) {
            stretch::collect(
                self.subject.flow,
                block,
                span.intersect(passage.span),
                &mut mentions,
                &mut graph.stretches,
            );
        }
        graph.is_optimistic |= self.rule.apply(self.subject, &mut graph.stretches[first..]);
        for stretch in &self.graph.stretches[first..] {
            let mut border = |key, on_edges| {
                let node = cut.node(key);
                if on_edges > 0.0 {
                    cut.charge_if_outside(node, cost(0.5 * on_edges));
                }
                node
            };
            let entry = stretch.from.border().map(|on_edges| border(passage.entry, on_edges));
            let exit = stretch.to.border().map(|on_edges| border(passage.exit, on_edges));
            self.price(cut, stretch.span, passage.frequency, entry, exit, stretch.is_open);
        }
    }

    /// Charges the nodes at the ends of a span. An end without a node is an anchor, if the span is open.
    #[inline]
    fn price(&self, cut: &mut Cut, span: Span, frequency: f32, entry: Option<u32>, exit: Option<u32>, is_open: bool) {
        let (load, store) = (cost(frequency), self.store(frequency));
        match (entry, exit, is_open) {
            (Some(entry), Some(exit), true) => cut.link(entry, exit, store, load),
            (Some(entry), None, true) => cut.charge_if_outside(entry, load),
            (None, Some(exit), true) => cut.charge_if_outside(exit, store),
            _ => {
                if let Some(entry) = entry {
                    cut.charge_if_inside(entry, self.unless_taken(stretch::head(span), store));
                }
                if let Some(exit) = exit {
                    cut.charge_if_inside(exit, self.unless_taken(stretch::tail(span), load));
                }
            }
        }
    }

    /// The cost of leaving a register. Stores may yet move up to the definitions, and serve several places at once.
    #[inline]
    fn store(&self, frequency: f32) -> Cost {
        if self.subject.piece.recipe_length > 0 { 0 } else { cost(0.5 * frequency.min(self.defined)) }
    }

    fn unless_taken(&self, span: Span, price: Cost) -> Cost {
        if self.subject.free(span) & self.rule.registers() == 0 { PROHIBITIVE } else { price }
    }
}
