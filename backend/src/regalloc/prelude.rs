//! The *prelude* of a function: the blocks that can run, and return, before it needs a frame.
//!
//! A value that lives across a call wants a callee-saved register, and writing one needs the frame. So that an early
//! exit can do without, such values are split where the prelude ends.

use mcc_aarch64::mir::{Block, Function};
use mcc_aarch64::table::Op;
use oxc_index::IndexVec;

use super::flow::{Flow, Incoming, Span, edge_frequency, frequency, refill};

/// The least share of calls that must end in the prelude for it to be worth copies on the other paths.
const MIN_EARLY_EXITS: f32 = 0.1;
/// The most places at which the frame may have to be set up.
const MAX_ENTRANCES: usize = 3;
/// The most positions of a return that the frame's own phase will copy, to have it with and without an epilogue.
const SHORT_RETURN: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Needs the frame, or follows a block that does.
    Framed,
    /// Needs no frame, but leads only to blocks that do.
    Doomed,
    Prelude,
    /// A short return that both the prelude and framed blocks lead to.
    SharedReturn,
}

/// The prelude, which is empty unless it pays.
#[derive(Default)]
pub struct Prelude {
    /// Its points, in order.
    pub spans: Vec<Span>,
    /// How often the frame is set up.
    pub frame_frequency: f32,
    kinds: IndexVec<Block, Kind>,
    worklist: Vec<Block>,
}

impl Prelude {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.frame_frequency = 1.0;
    }

    /// Finds the prelude, given the blocks that need the frame whatever the allocation.
    pub fn find(&mut self, function: &Function, flow: &Flow, needing_frame: &[Block]) {
        if needing_frame.first().is_none_or(|block| block.index() == 0) {
            return;
        }
        refill(&mut self.kinds.raw, function.blocks.len(), Kind::Doomed);
        self.worklist.extend_from_slice(needing_frame);
        while let Some(block) = self.worklist.pop() {
            if std::mem::replace(&mut self.kinds[block], Kind::Framed) != Kind::Framed {
                self.worklist.extend(function.edges_of(block).iter().map(|edge| edge.target));
            }
        }
        let early_exits = self.find_exits(function, flow, needing_frame);
        while let Some(block) = self.worklist.pop() {
            if self.kinds[block] == Kind::Doomed {
                self.kinds[block] = Kind::Prelude;
                self.worklist.extend(flow.incoming(block).iter().map(|way| way.source));
            }
        }
        if early_exits >= MIN_EARLY_EXITS && self.collect_spans(function, flow) <= MAX_ENTRANCES {
            self.frame_frequency = (1.0 - early_exits).max(0.0);
        } else {
            self.spans.clear();
        }
    }

    pub fn contains(&self, block: Block) -> bool {
        !self.spans.is_empty() && matches!(self.kinds[block], Kind::Prelude | Kind::SharedReturn)
    }

    pub fn overlaps(&self, spans: &[Span]) -> bool {
        spans.iter().any(|&span| {
            let next = self.spans.partition_point(|own| own.end <= span.start);
            self.spans.get(next).is_some_and(|own| own.overlaps(span))
        })
    }

    /// Queues the blocks from which the function returns without a frame, and tells how often it does.
    fn find_exits(&mut self, function: &Function, flow: &Flow, needing_frame: &[Block]) -> f32 {
        let mut total = 0.0;
        for block in function.blocks.indices() {
            let terminator = function.insts_of(block).last().map(|inst| inst.op);
            if !matches!(terminator, Some(Op::Return | Op::TailCall | Op::TailCallIndirect)) {
                continue;
            }
            if self.kinds[block] == Kind::Doomed {
                self.worklist.push(block);
                total += frequency(function, block);
            } else if flow.span_of(block).len() <= 2 * SHORT_RETURN && needing_frame.binary_search(&block).is_err() {
                for &way in flow.incoming(block) {
                    if self.kinds[way.source] == Kind::Doomed {
                        self.kinds[block] = Kind::SharedReturn;
                        self.worklist.push(way.source);
                        total += edge_frequency(function, way);
                    }
                }
            }
        }
        total
    }

    /// Lists the points of the prelude, and counts the places where copies out of it will stand.
    fn collect_spans(&mut self, function: &Function, flow: &Flow) -> usize {
        let mut entrances = 0;
        for block in function.blocks.indices() {
            let mut span = flow.span_of(block);
            if !matches!(self.kinds[block], Kind::Prelude | Kind::SharedReturn) {
                let is_crossing = |way: &&Incoming| self.kinds[way.source] == Kind::Prelude;
                let crossings = flow.incoming(block).iter().filter(is_crossing).count();
                if crossings < flow.incoming(block).len() || crossings == 0 {
                    entrances += crossings;
                    continue;
                }
                // With the label in the prelude, one copy serves all edges. Nothing lives on in a dead end.
                entrances += usize::from(!function.blocks[block].edges.is_empty() || crossings > 1);
                span.end = span.start + 2;
            }
            match self.spans.last_mut() {
                Some(last) if last.end == span.start => last.end = span.end,
                _ => self.spans.push(span),
            }
        }
        entrances
    }
}
