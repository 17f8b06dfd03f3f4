//! Finds the position of each debug record in the machine code: before the first instruction that stems from the IR
//! instruction that it is anchored to, or from a later one.

use mcc_aarch64::mir::{self, span};
use mcc_ir::{DebugRecordId, Value};
use oxc_index::IndexVec;

use crate::dwarf::Phases;

#[derive(Default)]
pub struct Anchors {
    /// The index of each IR instruction in its block.
    ranks: IndexVec<Value, u32>,
    /// The records of the current block, each after the rank of the instruction that it precedes.
    pending: Vec<(u32, DebugRecordId)>,
}

impl Anchors {
    /// Calls `visit` with each record, its machine block and the index of the instruction that it precedes, in order.
    pub fn run(
        &mut self,
        phases: Phases<'_>,
        machine: &mir::Function,
        mut visit: impl FnMut(DebugRecordId, mir::Block, u32),
    ) {
        let function = phases.function;
        self.ranks.resize(function.value_count(), 0);
        for (number, &block) in phases.source_blocks.iter().enumerate() {
            self.pending.clear();
            for (inst, rank) in function.insts(block).zip(0..) {
                self.ranks[inst] = rank;
                self.pending.extend(function.debug.records_before(inst).map(|record| (rank, record)));
            }
            let (number, mut pending) = (mir::Block::new(number), self.pending.iter().peekable());
            let indices = span(&machine.blocks[number].insts);
            // Copies and reloads have no origin, and serve the instruction after them.
            let mut before = indices.start;
            for index in indices.clone() {
                let origin = machine.insts[index].origin.some().filter(|&origin| function[origin].block == block);
                let rank =
                    if index + 1 == indices.end { Some(u32::MAX) } else { origin.map(|origin| self.ranks[origin]) };
                let Some(rank) = rank else { continue };
                while let Some(&(_, record)) = pending.next_if(|next| next.0 <= rank) {
                    visit(record, number, before as u32);
                }
                before = index + 1;
            }
        }
    }
}
