//! PHI nodes, which become block parameters once all the edges are known.

use super::{FunctionBuilder, Label};
use crate::{Block, Error, Flags, Opcode, Operation, Result, Type, Value};

#[derive(Clone, Copy, Debug)]
struct PhiEntry {
    /// The index of its PHI node in [`PendingPhis::phis`].
    phi: u32,
    value: Value,
    label: Label,
}

/// What the current PHI node states about one block.
#[derive(Clone, Copy, Default, Debug)]
struct Incoming {
    entry: usize,
    /// The number of entries that name the block, less the edges from it so far.
    unmatched: u32,
}

/// The PHI nodes of a function under construction. Until it is finished each is a `Param` in no block, whose payload is its
/// index here.
#[derive(Debug, Default)]
pub(super) struct PendingPhis {
    phis: Vec<(Value, Block)>,
    entries: Vec<PhiEntry>,
    by_block: Vec<Incoming>,
}

impl PendingPhis {
    pub fn clear(&mut self) {
        self.phis.clear();
        self.entries.clear();
        self.by_block.clear();
    }
}

impl FunctionBuilder<'_> {
    /// Builds a `phi` with the value for each predecessor. [`FunctionBuilder::add_incoming`] can add more.
    pub fn phi(&mut self, ty: Type, flags: Flags, incoming: &[(Value, Label)]) -> Result<Value> {
        self.check_value_type(ty)?;
        if ty == Type::TOKEN {
            return Err(self.error("a PHI node cannot have token type"));
        }
        if self.block == Block::ENTRY {
            return Err(self.error("the entry block has no predecessor, so it cannot have a PHI node"));
        }
        if self.function.first_inst(self.block).is_some() {
            return Err(self.error("PHI nodes must be grouped at the top of their block"));
        }
        let (value, phis) = (self.reserve_result(ty)?, &mut self.state.phis);
        let phi = phis.phis.len() as u32;
        phis.phis.push((value, self.block));
        phis.entries.extend(incoming.iter().map(|&(value, label)| PhiEntry { phi, value, label }));
        self.function.rewrite(
            value,
            Operation::new(Opcode::Param, ty).with_flags(flags & Flags::FAST).with_payload(phi),
            &[],
        );
        self.function.set_origin(value, self.origin);
        self.origin.position.0 = self.origin.position.0.wrapping_add(self.position_step);
        Ok(value)
    }

    /// Adds to `phi` the `value` that it takes when control comes from the block `label`.
    pub fn add_incoming(&mut self, phi: Value, value: Value, label: Label) -> Result<()> {
        self.get_type(phi)?;
        let node = &self.function[phi];
        if node.op != Opcode::Param || node.block != Block::NONE {
            return Err(self.error("only a PHI node has incoming values"));
        }
        self.state.phis.entries.push(PhiEntry { phi: node.payload, value, label });
        Ok(())
    }

    pub(super) fn add_block_params(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.state.phis);
        pending.by_block.resize(self.function.block_count(), Incoming::default());
        if !pending.entries.is_sorted_by_key(|entry| entry.phi) {
            pending.entries.sort_by_key(|entry| entry.phi);
        }
        let mut rest = &pending.entries[..];
        for (index, &(phi, block)) in pending.phis.iter().enumerate() {
            let entries;
            (entries, rest) = rest.split_at(rest.iter().take_while(|entry| entry.phi as usize == index).count());
            let (origin, flags) = (self.function.origin(phi), self.function[phi].flags);
            self.collect_arguments(block, entries, &mut pending.by_block).map_err(Error::at(origin.position))?;
            self.function.define_param(phi, block, &self.state.operands, origin);
            self.function.set_flags(phi, flags);
        }
        self.state.phis = pending;
        Ok(())
    }

    /// Puts the value of each edge into `block` in [`BuilderState::operands`](super::BuilderState).
    fn collect_arguments(
        &mut self,
        block: Block,
        entries: &[PhiEntry],
        by_block: &mut [Incoming],
    ) -> Result<(), &'static str> {
        const MISMATCH: &str = "the entries of this PHI node do not match the predecessors of its block";
        let (function, state) = (&*self.function, &mut *self.state);
        if entries.len() != function.predecessors(block).len() {
            return Err("a PHI node must have one entry for each predecessor of its block");
        }
        // Equal aggregates, wide numbers and constant expressions are not one value.
        let is_unique = |value: Value| {
            !matches!(function.op(value), Opcode::Aggregate | Opcode::WideConst)
                && state.hoisted.binary_search(&value).is_err()
        };
        for (index, entry) in entries.iter().enumerate() {
            if entry.value.index() >= function.value_count() {
                return Err("a value of this PHI node belongs to another function");
            }
            let from = state.blocks.get(entry.label).ok_or(MISMATCH)?;
            let incoming = by_block.get_mut(from.index()).ok_or(MISMATCH)?;
            if incoming.unmatched == 0 {
                incoming.entry = index;
            }
            let first = entries[incoming.entry].value;
            if first != entry.value && (is_unique(first) || is_unique(entry.value)) {
                return Err("this PHI node has different values for one predecessor");
            }
            incoming.unmatched += 1;
        }
        state.operands.clear();
        for &edge in function.predecessors(block) {
            let incoming = &mut by_block[function[edge].from.index()];
            incoming.unmatched = incoming.unmatched.checked_sub(1).ok_or(MISMATCH)?;
            state.operands.push(entries[incoming.entry].value);
        }
        Ok(())
    }
}
