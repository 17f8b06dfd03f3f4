//! Ties the final instructions to the allocated ones that they stem from.
//!
//! Encoding reorders and copies blocks, and expands, merges and drops instructions, but it passes each one's `origin`
//! on. So before it runs, each `origin` is replaced by the instruction's own index.

use std::ops::Range;

use mcc_aarch64::mir::{self, Block, Inst, span};
use mcc_ir::Value;
use oxc_index::IndexVec;
use smallvec::SmallVec;

use crate::encode::INST_BYTES;

/// A point in the allocated code: `2 * i` is just before instruction `i`, and `2 * i + 1` is while it runs.
pub type ProgramPoint = u32;

#[derive(Default)]
pub struct Timeline {
    /// The true origin, and the block, of each allocated instruction.
    allocated: Vec<(Value, Block)>,
    /// For each final instruction, the allocated one that it stems from, if any.
    sources: Vec<Value>,
    /// For each final instruction, how far its block has come. This never falls within one copy of a block.
    progress: Vec<u32>,
    /// The final instructions of each copy of each block.
    copies: IndexVec<Block, SmallVec<Range<u32>, 1>>,
}

impl Timeline {
    pub fn mark(&mut self, machine: &mut mir::Function) {
        self.allocated.clear();
        self.allocated.resize(machine.insts.len(), (Value::NONE, Block::new(0)));
        for (block, data) in machine.blocks.iter_enumerated() {
            for index in span(&data.insts) {
                self.allocated[index] = (std::mem::replace(&mut machine.insts[index].origin, Value::new(index)), block);
            }
        }
        self.copies.clear();
        self.copies.resize(machine.blocks.len(), SmallVec::new());
    }

    /// Reads the marks of the final instructions. A prologue or landing pad has none, and goes with what follows it.
    pub fn trace(&mut self, insts: &[Inst]) {
        self.sources.clear();
        self.sources.extend(insts.iter().map(|inst| inst.origin));
        self.progress.clear();
        let mut current = None;
        for (position, source) in self.sources.iter().enumerate().filter(|(_, source)| **source != Value::NONE) {
            let (block, first, end) =
                (self.allocated[source.index()].1, self.progress.len() as u32, position as u32 + 1);
            let mut progress = source.raw();
            match self.copies[block].last_mut().filter(|_| current == Some(block)) {
                Some(copy) => (copy.end, progress) = (end, progress.max(self.progress[first as usize - 1])),
                None => self.copies[block].push(first..end),
            }
            self.progress.resize(end as usize, progress);
            current = Some(block);
        }
    }

    /// The size of the final code in bytes.
    pub fn size(&self) -> u32 {
        self.sources.len() as u32 * INST_BYTES
    }

    /// The IR instruction and the block that each final instruction stems from.
    pub fn origins(&self) -> impl DoubleEndedIterator<Item = Option<(Value, Block)>> + ExactSizeIterator {
        self.sources.iter().map(|source| source.some().map(|source| self.allocated[source.index()]))
    }

    /// The offsets of the code that runs between two points of a block, in each copy of the block.
    pub fn offsets(&self, block: Block, points: Range<ProgramPoint>) -> impl Iterator<Item = Range<u32>> {
        self.copies[block].iter().map(move |copy| {
            let progress = &self.progress[span(copy)];
            let offset = |point: ProgramPoint| {
                let is_passed = |&index: &u32| index < point.div_ceil(2);
                // Most points are the start or the end of their block.
                let passed = match progress {
                    [first, ..] if !is_passed(first) => 0,
                    [.., last] if is_passed(last) => progress.len(),
                    _ => progress.partition_point(is_passed),
                } as u32;
                // A debugger looks up a caller's variables one byte before the return address.
                (copy.start + passed) * INST_BYTES - u32::from(point % 2 == 1 && passed != 0)
            };
            offset(points.start)..offset(points.end)
        })
    }
}
