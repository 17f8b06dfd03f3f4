//! Memory SSA: all of memory is one variable, which each instruction that may write redefines.
//!
//! Construction is one pass in reverse post-order, so a loop header always has a phi. A query walks upwards from a state
//! to the nearest definition that may write a location, for a bounded number of steps. The analysis stays valid while
//! instructions are removed; it does not know of new ones.

use mcc_ir::analysis::{Dominators, ReversePostOrder, refill};
use mcc_ir::{Block, Function, FunctionFlags, MemoryEffects, Module, Opcode, Value};
use oxc_index::IndexVec;

use super::alias::{AliasAnalysis, Base, MemoryLocation};
use super::effects::call_memory;

/// The most definitions and edges that one query visits.
const MAX_STEPS: usize = 128;

/// A version of memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum MemoryState {
    /// As the function found it.
    Entry,
    /// As this instruction left it.
    Def(Value),
    /// At the start of this block, whose predecessors may end in different states.
    Phi(Block),
}

#[derive(Default, Debug)]
pub(crate) struct MemorySsa {
    /// The state before each instruction that accesses memory.
    before: IndexVec<Value, MemoryState>,
    at_start: IndexVec<Block, MemoryState>,
    at_end: IndexVec<Block, MemoryState>,
    /// The number of the last search that visited each phi.
    last_search: IndexVec<Block, u32>,
    search_count: u32,
    pending: Vec<MemoryState>,
}

/// Memory SSA together with what its queries need.
pub(crate) struct ClobberWalker<'a, 'm> {
    pub(crate) module: &'a Module<'m>,
    pub(crate) dominators: &'a Dominators,
    pub(crate) aliases: &'a mut AliasAnalysis,
    pub(crate) memory: &'a mut MemorySsa,
}

/// Returns `true` if `inst` makes a new version of memory.
#[inline]
fn is_definition(function: &Function, inst: Value) -> bool {
    match function.op(inst) {
        Opcode::Call | Opcode::Invoke => {
            call_memory(function, inst).intersects(MemoryEffects::WRITE)
                || function.call_site(inst).flags.contains(FunctionFlags::RETURNS_TWICE)
        }
        op => op.writes_memory(),
    }
}

impl MemorySsa {
    pub(crate) fn compute(&mut self, function: &Function, order: &ReversePostOrder) {
        self.before.resize(function.value_count(), MemoryState::Entry);
        self.at_start.resize(function.block_count(), MemoryState::Entry);
        self.at_end.resize(function.block_count(), MemoryState::Entry);
        refill(&mut self.last_search, function.block_count(), 0);
        self.search_count = 0;
        for &block in order.blocks() {
            let incoming = function.predecessors(block).iter().map(|&edge| match function[edge].from {
                from if order.leads_backwards(from, block) => MemoryState::Phi(block),
                from => self.at_end[from],
            });
            let merged = incoming.reduce(|a, b| if a == b { a } else { MemoryState::Phi(block) });
            let mut state = merged.unwrap_or(MemoryState::Entry);
            self.at_start[block] = state;
            for inst in function.insts(block) {
                self.before[inst] = state;
                if is_definition(function, inst) {
                    state = MemoryState::Def(inst);
                }
            }
            self.at_end[block] = state;
        }
    }

    /// Returns the state just before `inst`, unless the instruction is newer than the analysis.
    pub(crate) fn get_state_before(&self, inst: Value) -> Option<MemoryState> {
        self.before.get(inst).copied()
    }

    pub(crate) fn get_state_at_start(&self, block: Block) -> MemoryState {
        self.at_start[block]
    }

    pub(crate) fn get_state_at_end(&self, block: Block) -> MemoryState {
        self.at_end[block]
    }
}

impl ClobberWalker<'_, '_> {
    /// Returns a state, `start` or one that dominates it, since which nothing has written `location`. It is the earliest
    /// such state that the walk reaches, and not earlier than `limit`.
    ///
    /// The walk stays below the definition of the location's base, since above it that value belongs to another iteration.
    pub(crate) fn find_clobber(
        &mut self,
        function: &Function,
        start: MemoryState,
        limit: MemoryState,
        location: &MemoryLocation,
    ) -> MemoryState {
        let base_block = if let Base::Value(base) = location.base { function[base].block } else { Block::NONE };
        let (mut state, mut steps) = (start, 0);
        while state != limit && steps < MAX_STEPS {
            steps += 1;
            state = match state {
                MemoryState::Def(inst) if !self.may_write(function, inst, location) => self.memory.before[inst],
                MemoryState::Phi(block)
                    if base_block == Block::NONE || !self.dominators.dominates(block, base_block) =>
                {
                    let above = self.memory.at_end[self.dominators.idom(block).expect("the entry has no phi")];
                    if self.is_written_since(function, state, above, location, &mut steps) {
                        break;
                    }
                    above
                }
                _ => break,
            };
        }
        state
    }

    /// Returns `true` if `location` has the same contents in the state `earlier` and in `later`, which that dominates.
    pub(crate) fn is_unchanged(
        &mut self,
        function: &Function,
        earlier: MemoryState,
        later: MemoryState,
        location: &MemoryLocation,
    ) -> bool {
        self.aliases.is_read_only(self.module, function, location)
            || self.find_clobber(function, later, earlier, location) == earlier
    }

    /// Searches all paths back from `phi` to the state `above`, and returns `true` if one may write `location`.
    fn is_written_since(
        &mut self,
        function: &Function,
        phi: MemoryState,
        above: MemoryState,
        location: &MemoryLocation,
        steps: &mut usize,
    ) -> bool {
        self.memory.search_count += 1;
        self.memory.pending.clear();
        self.memory.pending.push(phi);
        while let Some(state) = self.memory.pending.pop() {
            match state {
                _ if state == above => {}
                MemoryState::Def(inst) if *steps < MAX_STEPS && !self.may_write(function, inst, location) => {
                    *steps += 1;
                    self.memory.pending.push(self.memory.before[inst]);
                }
                MemoryState::Phi(block) if self.memory.last_search[block] == self.memory.search_count => {}
                MemoryState::Phi(block) if *steps + function.predecessors(block).len() <= MAX_STEPS => {
                    let MemorySsa { pending, at_end, last_search, search_count, .. } = &mut *self.memory;
                    last_search[block] = *search_count;
                    *steps += function.predecessors(block).len();
                    pending.extend(function.predecessors(block).iter().map(|&edge| at_end[function[edge].from]));
                }
                _ => return true,
            }
        }
        false
    }

    fn may_write(&mut self, function: &Function, inst: Value, location: &MemoryLocation) -> bool {
        function[inst].block != Block::NONE
            && self.aliases.may_touch(self.module, function, inst, MemoryEffects::WRITE, location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{find_instructions, with_test_function};

    /// Returns the clobber of each load of `text`: a store by its index, or else the kind of state.
    fn find_clobbers(text: &str) -> Vec<String> {
        let mut clobbers = Vec::new();
        with_test_function(text, |module, function, analyses| {
            let (mut aliases, mut memory) = (AliasAnalysis::default(), MemorySsa::default());
            aliases.compute(module, function, &analyses.order);
            memory.compute(function, &analyses.order);
            let (aliases, memory, dominators) = (&mut aliases, &mut memory, &analyses.dominators);
            let mut walker = ClobberWalker { module, dominators, aliases, memory };
            let stores = find_instructions(function, Opcode::Store);
            for load in find_instructions(function, Opcode::Load) {
                let (start, location) = (walker.memory.before[load], MemoryLocation::of(module, function, load));
                clobbers.push(match walker.find_clobber(function, start, MemoryState::Entry, &location) {
                    MemoryState::Def(inst) => format!("store {}", stores.iter().position(|&it| it == inst).unwrap()),
                    MemoryState::Phi(_) => "phi".to_owned(),
                    MemoryState::Entry => "entry".to_owned(),
                });
            }
        });
        clobbers
    }

    #[test]
    fn a_walk_passes_a_loop_that_writes_only_other_memory() {
        let text = "define void @f(ptr noalias %p, ptr noalias %q, ptr noalias %r, i1 %c) {
              store i32 0, ptr %p
              br label %loop
            loop:
              store i32 1, ptr %q
              br i1 %c, label %loop, label %exit
            exit:
              %a = load i32, ptr %p
              %b = load i32, ptr %q
              %d = load i32, ptr %r
              ret void
            }";
        assert_eq!(find_clobbers(text), ["store 0", "store 1", "entry"]);
    }

    #[test]
    fn a_walk_stops_where_the_address_changes() {
        let text = "define void @f(ptr %start, i1 %c) {
            entry:
              br label %loop
            loop:
              %p = phi ptr [ %start, %entry ], [ %next, %loop ]
              %value = load i32, ptr %p
              %next = getelementptr i8, ptr %p, i64 4
              store i32 %value, ptr %next
              br i1 %c, label %loop, label %exit
            exit:
              ret void
            }";
        assert_eq!(find_clobbers(text), ["phi"]);
    }
}
