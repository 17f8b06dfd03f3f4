//! How far through the blocks each scope reaches. Its variables need not be followed beyond that, and after much
//! inlining nearly all variables are out of scope nearly everywhere.

use mcc_aarch64::mir::{self, Block};
use mcc_ir::DebugLoc;
use mcc_ir::analysis::refill;
use oxc_index::IndexVec;

use crate::dwarf::scopes::Scopes;
use crate::dwarf::{Phases, ScopeId};

#[derive(Default)]
pub struct Extents {
    /// For each scope, one more than the last block in reverse post-order that has code of it.
    ends: IndexVec<ScopeId, u32>,
    /// Whether each block has an index in that order, and any code with a location.
    is_located: IndexVec<Block, bool>,
}

impl Extents {
    pub fn find(&mut self, phases: Phases<'_>, machine: &mir::Function, scopes: &mut Scopes) {
        refill(&mut self.ends, scopes.tree.len(), 0);
        refill(&mut self.is_located, machine.blocks.len(), false);
        for block in (0..phases.source_blocks.len()).map(Block::new) {
            let origins = machine.insts_of(block).iter().filter_map(|inst| inst.origin.some());
            let mut last = None;
            for location in
                origins.map(|value| phases.function.origin(value).location).filter(|&it| it != DebugLoc::NONE)
            {
                if last.replace(location) != Some(location) {
                    let scope = scopes.resolve_location(phases.module, phases.function, location).scope;
                    self.ends.resize(scopes.tree.len(), 0);
                    (self.ends[scope], self.is_located[block]) = (block.raw() + 1, true);
                }
            }
        }
        self.ends[ScopeId::ROOT] = u32::MAX;
        for (id, scope) in scopes.tree.iter_enumerated().rev() {
            self.ends[scope.parent] = self.ends[scope.parent].max(self.ends[id]);
        }
    }

    /// Whether a scope has no code in a block or after it. A loop may lead back into it, but only through its start.
    pub fn is_over(&self, scope: ScopeId, block: Block) -> bool {
        self.ends[scope] == 0 || self.is_located[block] && self.ends[scope] <= block.raw()
    }
}
