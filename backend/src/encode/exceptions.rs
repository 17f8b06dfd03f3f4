//! The table that tells a personality routine where each call's exceptions land, in the format that GCC defined.

use gimli::constants::{DW_EH_PE_omit, DW_EH_PE_uleb128};
use gimli::leb128::write::Leb128;
use mcc_aarch64::mir::{Block, Clause, Function, LandingPad};
use object::elf::{R_AARCH64_PREL32, R_AARCH64_PREL64};
use rustc_hash::FxHashMap;

use super::{Fragment, PointerSize, Relocation, Target};

/// A call that an exception may pass through.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    /// The position of the call among the instructions.
    pub position: u32,
    /// For an invoke, where it unwinds to and its entry of [`Function::landing_pads`].
    pub handler: Option<(Block, u32)>,
}

fn push_unsigned(bytes: &mut Vec<u8>, value: usize) {
    bytes.extend_from_slice(Leb128::unsigned(value as u64).bytes());
}

/// Writes exception tables.
#[derive(Default)]
pub(super) struct ExceptionTables {
    call_sites: Vec<u8>,
    actions: Vec<u8>,
    /// The lists of types that filters name.
    filters: Vec<u8>,
    /// Each action, as one more than its offset, by its selector and the action after it.
    known_actions: FxHashMap<(i64, usize), usize>,
    /// The first action of each landing pad; 0 if it only cleans up.
    first_actions: Vec<usize>,
}

impl ExceptionTables {
    /// The table for a function's calls, which are in ascending order. `offset_of` gives the distance of a block from
    /// the function's entry, which is the instruction at position `entry`.
    pub(super) fn write(
        &mut self,
        function: &Function,
        calls: &[CallSite],
        entry: u32,
        pointer_size: PointerSize,
        offset_of: impl Fn(Block) -> u32,
    ) -> Fragment {
        self.call_sites.clear();
        self.actions.clear();
        self.filters.clear();
        self.known_actions.clear();
        self.first_actions.clear();
        for pad in &function.landing_pads {
            let action = self.add_actions(pad);
            self.first_actions.push(action);
        }
        let handling = |call: &CallSite| {
            call.handler.map_or((0, 0), |(block, pad)| (offset_of(block) as usize, self.first_actions[pad as usize]))
        };
        // A call without an entry would end the program, so even those without a landing pad get one.
        for run in calls.chunk_by(|first, second| handling(first) == handling(second)) {
            let (start, end) = (run[0].position, run[run.len() - 1].position + 1);
            let (pad, action) = handling(&run[0]);
            for field in [4 * (start - entry) as usize, 4 * (end - start) as usize, pad, action] {
                push_unsigned(&mut self.call_sites, field);
            }
        }
        self.assemble(function, pointer_size)
    }

    /// Adds the chain of actions for a landing pad, last first so that equal tails are shared, and returns its start.
    fn add_actions(&mut self, pad: &LandingPad) -> usize {
        let mut next = if pad.cleanup && !pad.clauses.is_empty() { self.add_action(0, 0) } else { 0 };
        for clause in pad.clauses.iter().rev() {
            let selector = match clause {
                Clause::Catch(ty) => i64::from(*ty) + 1,
                Clause::Filter(types) => self.add_filter(types),
            };
            next = self.add_action(selector, next);
        }
        next
    }

    fn add_action(&mut self, selector: i64, next: usize) -> usize {
        *self.known_actions.entry((selector, next)).or_insert_with(|| {
            let action = self.actions.len() + 1;
            self.actions.extend_from_slice(Leb128::signed(selector).bytes());
            let distance = if next == 0 { 0 } else { next as i64 - 1 - self.actions.len() as i64 };
            self.actions.extend_from_slice(Leb128::signed(distance).bytes());
            action
        })
    }

    /// Adds a list of types and returns the selector that names it.
    fn add_filter(&mut self, types: &[u32]) -> i64 {
        // The empty list, by far the most common, is the terminator of any other.
        if types.is_empty() && !self.filters.is_empty() {
            return -(self.filters.len() as i64);
        }
        let selector = -1 - self.filters.len() as i64;
        for &ty in types {
            push_unsigned(&mut self.filters, ty as usize + 1);
        }
        self.filters.push(0);
        selector
    }

    /// Puts the header, the call sites, the actions, the types and the filters together.
    fn assemble(&self, function: &Function, pointer_size: PointerSize) -> Fragment {
        let type_bytes = pointer_size.bytes();
        let kind = if pointer_size == PointerSize::Word { R_AARCH64_PREL32 } else { R_AARCH64_PREL64 };
        let mut table = Fragment { align: type_bytes as u32, ..Fragment::default() };
        let bytes = &mut table.bytes;
        let call_sites_length = Leb128::unsigned(self.call_sites.len() as u64);
        let mut padding = 0;
        // Landing pads count from the function's entry.
        bytes.push(DW_EH_PE_omit.0);
        if function.exception_types.is_empty() && self.filters.is_empty() {
            bytes.push(DW_EH_PE_omit.0);
        } else {
            bytes.push(pointer_size.indirect_encoding().0);
            let lists = 1 + call_sites_length.len() + self.call_sites.len() + self.actions.len();
            let to_end_of_types = lists + type_bytes * function.exception_types.len();
            // The padding that aligns the types is part of a distance whose own length varies.
            let end = |distance: usize| bytes.len() + Leb128::unsigned(distance as u64).len() + distance;
            while !end(to_end_of_types + padding).is_multiple_of(type_bytes) {
                padding += 1;
            }
            push_unsigned(bytes, to_end_of_types + padding);
        }
        bytes.push(DW_EH_PE_uleb128.0);
        bytes.extend_from_slice(call_sites_length.bytes());
        bytes.extend_from_slice(&self.call_sites);
        bytes.extend_from_slice(&self.actions);
        bytes.resize(bytes.len() + padding, 0);
        for ty in function.exception_types.iter().rev() {
            if let Some(global) = *ty {
                let (offset, target) = (bytes.len() as u32, Target::PointerTo(global));
                table.relocations.push(Relocation { offset, kind, target, addend: 0 });
            }
            bytes.resize(bytes.len() + type_bytes, 0);
        }
        bytes.extend_from_slice(&self.filters);
        table
    }
}
