//! Terminators and exception pads.

use super::{FunctionBuilder, Label};
use crate::metadata::MetadataNode;
use crate::{Block, Error, GlobalId, Opcode, Operation, Result, Type, Value};

#[derive(Clone, Copy, Debug)]
struct PendingEdge {
    from: Block,
    to: Label,
    weight: u32,
}

/// The edges of a function under construction, whose targets may not exist yet. Those of one block are adjacent.
#[derive(Debug, Default)]
pub(super) struct PendingEdges {
    edges: Vec<PendingEdge>,
    /// The index of each block's first edge.
    first_of_block: Vec<u32>,
}

impl PendingEdges {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.first_of_block.clear();
    }

    /// Gives the edges of `block` the weights of a `!prof` node, if it has one for each.
    pub fn set_weights(&mut self, block: Block, profile: &MetadataNode) {
        if profile.operand(0).string() != Some(b"branch_weights") {
            return;
        }
        let edges = &mut self.edges[self.first_of_block[block.index()] as usize..];
        let count = edges.iter().take_while(|edge| edge.from == block).count();
        let weights = profile.operands().take(count + 3).filter_map(|operand| operand.number());
        if weights.clone().count() == count {
            edges.iter_mut().zip(weights).for_each(|(edge, weight)| edge.weight = weight as u32);
        }
    }
}

impl FunctionBuilder<'_> {
    /// Records the edges out of the current block, which has just been given its terminator.
    #[inline]
    pub(super) fn add_targets(&mut self, targets: impl IntoIterator<Item = Label>) {
        let (from, pending) = (self.block, &mut self.state.edges);
        if pending.first_of_block.len() <= from.index() {
            pending.first_of_block.resize(from.index() + 16, 0);
        }
        pending.first_of_block[from.index()] = pending.edges.len() as u32;
        pending.edges.extend(targets.into_iter().map(|to| PendingEdge { from, to, weight: 0 }));
    }

    #[inline]
    fn terminate(&mut self, op: Opcode, operands: &[Value], targets: impl IntoIterator<Item = Label>) -> Result<Value> {
        let terminator = self.define(Operation::new(op, Type::VOID), operands)?;
        self.add_targets(targets);
        Ok(terminator)
    }

    /// Builds a `ret` of a value, or `ret void`.
    pub fn ret(&mut self, value: Option<Value>) -> Result<Value> {
        self.terminate(Opcode::Return, value.as_slice(), [])
    }

    /// Builds an unconditional `br`.
    pub fn jump(&mut self, target: Label) -> Result<Value> {
        self.terminate(Opcode::Jump, &[], [target])
    }

    /// Builds a conditional `br`.
    pub fn branch(&mut self, condition: Value, if_true: Label, if_false: Label) -> Result<Value> {
        self.terminate(Opcode::Branch, &[condition], [if_true, if_false])
    }

    /// Builds a `switch`, each of whose cases is an integer constant and a target.
    pub fn switch(&mut self, value: Value, default: Label, cases: &[(Value, Label)]) -> Result<Value> {
        self.state.operands.clear();
        self.state.operands.extend([value].into_iter().chain(cases.iter().map(|case| case.0)));
        let switch = self.define_with_operand_list(Operation::new(Opcode::Switch, Type::VOID))?;
        self.add_targets([default].into_iter().chain(cases.iter().map(|case| case.1)));
        Ok(switch)
    }

    /// Builds an `indirectbr`.
    pub fn indirect_branch(&mut self, address: Value, targets: &[Label]) -> Result<Value> {
        self.terminate(Opcode::IndirectBranch, &[address], targets.iter().copied())
    }

    /// Builds an `unreachable`.
    pub fn unreachable(&mut self) -> Result<Value> {
        self.terminate(Opcode::Unreachable, &[], [])
    }

    /// Builds a `resume`.
    pub fn resume(&mut self, exception: Value) -> Result<Value> {
        self.terminate(Opcode::Resume, &[exception], [])
    }

    /// Builds a `landingpad`. A clause that is a pointer is a `catch`, and one that is an array is a `filter`.
    pub fn landing_pad(&mut self, ty: Type, is_cleanup: bool, clauses: &[Value]) -> Result<Value> {
        self.check_value_type(ty)?;
        self.define(Operation::new(Opcode::LandingPad, ty).with_payload(is_cleanup.into()), clauses)
    }

    /// Builds a `catchswitch`, which unwinds to the caller if `unwind` is `None`.
    pub fn catch_switch(&mut self, parent: Value, handlers: &[Label], unwind: Option<Label>) -> Result<Value> {
        let operation = Operation::new(Opcode::CatchSwitch, Type::TOKEN).with_payload(unwind.is_some().into());
        let switch = self.define(operation, &[parent])?;
        self.add_targets(handlers.iter().copied().chain(unwind));
        Ok(switch)
    }

    /// Builds a `cleanuppad` if `is_cleanup` is `true`, and else a `catchpad`.
    pub fn funclet_pad(&mut self, is_cleanup: bool, parent: Value, arguments: &[Value]) -> Result<Value> {
        let op = if is_cleanup { Opcode::CleanupPad } else { Opcode::CatchPad };
        self.define(Operation::new(op, Type::TOKEN), &[&[parent], arguments].concat())
    }

    /// Builds a `catchret`.
    pub fn catch_return(&mut self, pad: Value, target: Label) -> Result<Value> {
        self.terminate(Opcode::CatchReturn, &[pad], [target])
    }

    /// Builds a `cleanupret`, which unwinds to the caller if `unwind` is `None`.
    pub fn cleanup_return(&mut self, pad: Value, unwind: Option<Label>) -> Result<Value> {
        self.terminate(Opcode::CleanupReturn, &[pad], unwind)
    }

    /// Returns the `blockaddress` of a block of this function.
    pub fn block_address(&mut self, label: Label) -> Result<Value> {
        let global = self.module.declare_block_address(self.function.id, label.index(), self.origin.position);
        self.bind_block_address(label, global);
        self.global_address(global)
    }

    /// Records that `global`, from [`Module::declare_block_address`](crate::Module::declare_block_address), is the address
    /// of the block `label`.
    pub fn bind_block_address(&mut self, label: Label, global: GlobalId) {
        self.state.block_addresses.push((label, global));
    }

    #[inline]
    fn resolve_label(&self, label: Label) -> Result<Block, &'static str> {
        match self.state.blocks.get(label) {
            None | Some(&Block::NONE) => Err("a label is used, but its block is never defined"),
            Some(&block) => Ok(block),
        }
    }

    pub(super) fn add_edges(&mut self) -> Result<()> {
        for pending in &self.state.edges.edges {
            let to = self.resolve_label(pending.to).and_then(|to| match to {
                Block::ENTRY => Err("the entry block cannot have a predecessor"),
                _ => Ok(to),
            });
            let get_position = || self.function.origin(self.function.terminator(pending.from)).position;
            let to = to.map_err(|message| Error::new(get_position(), message))?;
            let edge = self.function.add_edge(pending.from, to, &[]);
            self.function.set_weight(edge, pending.weight);
        }
        Ok(())
    }

    pub(super) fn mark_addressed_blocks(&mut self) -> Result<()> {
        for &(label, id) in &self.state.block_addresses {
            let global =
                self.module.get_global(id).ok_or_else(|| self.error("this global belongs to another module"))?;
            match self.resolve_label(label).map_err(Error::at(global.position))? {
                Block::ENTRY => return Err(Error::new(global.position, "the entry block has no address")),
                block => self.function.set_address(block, Some(id)),
            }
        }
        Ok(())
    }
}
