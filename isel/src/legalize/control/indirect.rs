//! `indirectbr`. Its edges cannot be split, since the jump goes where the address says; but the address can be moved.

use mcc_ir::{Block, Build, IntPredicate, Type};
use rustc_hash::FxHashSet;

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// Gives each target a block that only this branch enters, which takes over the target's address.
    ///
    /// An address can belong to only one such block. Front ends make one `indirectbr` a function; any later one reaches
    /// the targets that are taken, whose new blocks are numbered from `first_new_block`, by comparing.
    pub(super) fn isolate_indirect_targets(&mut self, block: Block, first_new_block: usize) {
        let branch = self.function.terminator(block);
        let (address, mut seen) = (self.function.operand(branch, 0), FxHashSet::default());
        let mut keep = Vec::new();
        self.start_before(branch);
        for edge in self.function.successors(block).to_vec() {
            let target = self.function[edge].to;
            let is_first = seen.insert(target);
            let name = self.function[target].address.filter(|_| is_first);
            keep.push(name.is_some());
            if name.is_some() {
                let own = self.function.split_any_edge(edge);
                self.function.set_address(target, None);
                self.function.set_address(own, name);
            } else if let Some(name) = is_first.then(|| self.moved_address(target, first_new_block)).flatten() {
                let (label, arguments) = (self.function.global(Type::PTR, name, 0), self.function.arguments(edge));
                let is_target = self.icmp(IntPredicate::Eq, address, label);
                self.when(is_target, [], |this| {
                    this.jump(target, &arguments);
                    this.continue_nowhere();
                    []
                });
            }
        }
        self.close_blocks();
        self.function.retain_successors(self.function[branch].block, |position| keep[position]);
    }

    fn moved_address(&self, target: Block, first_new_block: usize) -> Option<mcc_ir::GlobalId> {
        let sources = self.function.predecessors(target).iter().map(|&edge| self.function[edge].from);
        sources.filter(|source| source.index() >= first_new_block).find_map(|source| self.function[source].address)
    }
}
