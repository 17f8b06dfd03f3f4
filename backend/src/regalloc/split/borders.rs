//! The borders of blocks, and what connects them. Every split in a function searches this one graph.
//!
//! An edge that is not critical joins two borders into one, since code for it can stand in one of the blocks.

use std::ops::Range;

use mcc_aarch64::mir::{Block, Function, span};
use oxc_index::IndexVec;

use crate::regalloc::flow::{Flow, Incoming, Span, edge_frequency, frequency};

/// A block, as a way from one border to another.
#[derive(Clone, Copy)]
pub struct Passage {
    pub span: Span,
    pub entry: u32,
    pub exit: u32,
    pub frequency: f32,
}

/// A critical edge.
#[derive(Clone, Copy)]
pub struct Bridge {
    pub source: Block,
    pub target: Block,
    pub frequency: f32,
}

/// The graph. The key of a border is twice the number of a block, plus one if it is at the end of that block.
#[derive(Default)]
pub struct Borders {
    pub passages: IndexVec<Block, Passage>,
    /// For each key, its ranges in `blocks` and `bridges`.
    touching: Vec<(Range<u32>, Range<u32>)>,
    blocks: Vec<Block>,
    bridges: Vec<Bridge>,
}

impl Borders {
    pub fn build(&mut self, function: &Function, flow: &Flow) {
        let entry_key = |block: Block| match flow.incoming(block) {
            [only] => 2 * only.source.raw() + 1,
            _ => 2 * block.raw(),
        };
        self.passages.clear();
        self.touching.clear();
        self.blocks.clear();
        self.bridges.clear();
        for (block, data) in function.blocks.iter_enumerated() {
            let entry = entry_key(block);
            let exit = match function.edges_of(block) {
                [only] => entry_key(only.target),
                _ => 2 * block.raw() + 1,
            };
            self.passages.push(Passage {
                span: flow.span_of(block),
                entry,
                exit,
                frequency: frequency(function, block),
            });
            let incoming = if entry == 2 * block.raw() { flow.incoming(block) } else { &[] };
            self.add_border(function, flow, block, incoming.iter().copied());
            let outgoing = if exit == 2 * block.raw() + 1 { data.edges.clone() } else { 0..0 };
            self.add_border(function, flow, block, outgoing.map(|edge| Incoming { source: block, edge }));
        }
    }

    fn add_border(&mut self, function: &Function, flow: &Flow, block: Block, ways: impl Iterator<Item = Incoming>) {
        let (first_block, first_bridge) = (self.blocks.len() as u32, self.bridges.len() as u32);
        self.blocks.push(block);
        for way in ways {
            let (source, target) = (way.source, function.edges[way.edge as usize].target);
            if flow.is_critical(function, way) {
                self.bridges.push(Bridge { source, target, frequency: edge_frequency(function, way) });
            } else {
                self.blocks.push(if source == block { target } else { source });
            }
        }
        self.touching.push((first_block..self.blocks.len() as u32, first_bridge..self.bridges.len() as u32));
    }

    pub fn key_count(&self) -> usize {
        self.touching.len()
    }

    /// The blocks and critical edges that start or end at a border.
    pub fn touching(&self, key: u32) -> (&[Block], &[Bridge]) {
        let (blocks, bridges) = &self.touching[key as usize];
        (&self.blocks[span(blocks)], &self.bridges[span(bridges)])
    }
}
