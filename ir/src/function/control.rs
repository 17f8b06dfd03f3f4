//! Changing blocks, edges and block parameters together, so that each parameter has an operand for each edge.

use smallvec::SmallVec;

use super::{Block, BlockData, Chain, Edge, EdgeData, Function, InsertPoint, Operation, Origin, Value};
use crate::{GlobalId, Opcode, Type};

impl Function {
    /// Adds an empty block.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.cfg_version += 1;
        let (predecessors, successors) = Default::default();
        self.blocks.push(BlockData {
            params: Chain::EMPTY,
            insts: Chain::EMPTY,
            predecessors,
            successors,
            address: None,
        })
    }

    /// Says which `blockaddress` names a block.
    pub fn set_address(&mut self, block: Block, address: Option<GlobalId>) {
        self.blocks[block].address = address;
    }

    /// Sets the branch weight of an edge.
    pub fn set_weight(&mut self, edge: Edge, weight: u32) {
        self.edges[edge].weight = weight;
    }

    /// Adds a parameter for which every edge passes poison so far. A token cannot be one.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Option<Value> {
        (ty != Type::TOKEN).then(|| {
            let (param, poison) = (self.reserve(ty), self.poison(ty));
            let arguments: SmallVec<Value, 8> = smallvec::from_elem(poison, self.predecessors(block).len());
            self.define_param(param, block, &arguments, Origin::default());
            param
        })
    }

    /// Makes a reserved value the last parameter of a block, with an argument for each edge into it.
    pub fn define_param(&mut self, param: Value, block: Block, arguments: &[Value], origin: Origin) {
        debug_assert_eq!(arguments.len(), self.predecessors(block).len(), "each edge passes an argument");
        self.define(
            param,
            InsertPoint::end_of(block),
            Operation::new(Opcode::Param, self.ty(param)),
            arguments,
            origin,
        );
    }

    /// Changes what `edge` passes for `param`.
    pub fn set_argument(&mut self, edge: Edge, param: Value, argument: Value) {
        self.set_operand(param, self.edges[edge].index as usize, argument);
    }

    /// Adds an edge as the last one out of `from`, with an argument for each parameter of `to`.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block, arguments: &[Value]) -> Edge {
        let edge = self.edges.push(EdgeData { from, to, index: 0, weight: 0 });
        self.blocks[from].successors.push(edge);
        self.attach(edge, to, arguments);
        edge
    }

    /// What an edge passes, in the order of its target's parameters.
    pub fn arguments(&self, edge: Edge) -> SmallVec<Value, 8> {
        self.params(self.edges[edge].to).map(|param| self.argument(edge, param)).collect()
    }

    /// Leads an edge to another block, with an argument for each parameter there.
    pub fn redirect(&mut self, edge: Edge, to: Block, arguments: &[Value]) {
        self.detach(edge);
        self.attach(edge, to, arguments);
    }

    /// Removes the edges out of `block` that `keep` rejects by their position. The terminator must then be made to fit.
    pub fn retain_successors(&mut self, block: Block, mut keep: impl FnMut(usize) -> bool) {
        for (position, edge) in std::mem::take(&mut self.blocks[block].successors).into_iter().enumerate() {
            if keep(position) {
                self.blocks[block].successors.push(edge);
            } else {
                self.detach(edge);
            }
        }
    }

    /// Exchanges the two edges of a `Branch`.
    pub fn swap_successors(&mut self, block: Block) {
        self.cfg_version += 1;
        self.blocks[block].successors.swap(0, 1);
    }

    #[inline]
    fn attach(&mut self, edge: Edge, to: Block, arguments: &[Value]) {
        debug_assert_eq!(arguments.len(), self.params(to).count(), "each parameter gets an argument");
        self.cfg_version += 1;
        let data = &mut self.edges[edge];
        (data.to, data.index) = (to, self.blocks[to].predecessors.len() as u32);
        self.blocks[to].predecessors.push(edge);
        let mut param = self.blocks[to].params.first;
        for &argument in arguments {
            self.push_operand(param, argument);
            param = self.links[param].next;
        }
    }

    fn push_operand(&mut self, value: Value, operand: Value) {
        let operand = self.add_use(operand);
        let node = &mut self.nodes[value];
        let (list, capacity) = (node.list(), node.slots[2].index());
        if list.len() == capacity {
            let start = self.pool.len();
            self.pool.extend_from_within(list);
            self.pool.resize(start + 2 * capacity + 2, Value::NONE);
            (node.slots[0], node.slots[2]) = (Value::new(start), Value::new(2 * capacity + 2));
        }
        self.pool[node.list().end] = operand;
        node.slots[1] += 1;
    }

    /// Takes an edge from its target. The last edge there, and the last operand of each parameter, fill the gap.
    fn detach(&mut self, edge: Edge) {
        self.cfg_version += 1;
        let EdgeData { to, index, .. } = self.edges[edge];
        let predecessors = &mut self.blocks[to].predecessors;
        predecessors.swap_remove(index as usize);
        if let Some(&moved) = predecessors.get(index as usize) {
            self.edges[moved].index = index;
        }
        let mut cursor = self.first_param(to);
        while let Some(param) = cursor {
            let list = self.nodes[param].list();
            self.drop_use(self.pool[list.start + index as usize]);
            self.pool[list.start + index as usize] = self.pool[list.end - 1];
            self.nodes[param].slots[1] -= 1;
            cursor = self.next(param);
        }
    }

    /// Puts a new block on an edge, which then leads there, unless the language forbids it: on an edge to an
    /// exception pad or out of an `indirectbr`.
    pub fn split_edge(&mut self, edge: Edge) -> Option<Block> {
        let EdgeData { from, to, .. } = self.edges[edge];
        let to_pad = self.first_inst(to).is_some_and(|first| self.op(first).is_pad());
        (!to_pad && self.op(self.terminator(from)) != Opcode::IndirectBranch).then(|| self.split_any_edge(edge))
    }

    /// Puts a new block on any edge: for legalization, which is past the rules of the language.
    pub fn split_any_edge(&mut self, edge: Edge) -> Block {
        let EdgeData { from, to, index, .. } = self.edges[edge];
        let middle = self.add_block();
        let onward = self.edges.push(EdgeData { from: middle, to, index, weight: 0 });
        self.blocks[to].predecessors[index as usize] = onward;
        self.blocks[middle].successors.push(onward);
        self.attach(edge, middle, &[]);
        let origin = self.origin(self.terminator(from)).without_attachments();
        self.insert(InsertPoint::end_of(middle), Operation::new(Opcode::Jump, Type::VOID), &[], origin);
        middle
    }

    /// Moves the instructions from `place` on, and the block's outgoing edges, to a new block. The old block is left
    /// without a terminator. The time is linear in what moves.
    pub fn split_block(&mut self, place: InsertPoint) -> Block {
        let tail = self.add_block();
        self.move_tail(place.block, place.before.some(), tail);
        tail
    }

    /// Joins to `block` the target of its `Jump`, which has no other predecessor. The time is linear in the target.
    pub fn merge_successor(&mut self, block: Block) {
        let edge = self.successors(block)[0];
        let target = self.edges[edge].to;
        while let Some(param) = self.first_param(target) {
            self.replace(param, self.argument(edge, param));
        }
        self.retain_successors(block, |_| false);
        self.remove(self.terminator(block));
        self.move_tail(target, self.first_inst(target), block);
    }

    fn move_tail(&mut self, from: Block, mut cursor: Option<Value>, to: Block) {
        while let Some(value) = cursor {
            cursor = self.next(value);
            let point = InsertPoint { block: from, before: value };
            let records = self.debug.take_records(point);
            self.move_to(value, InsertPoint::end_of(to));
            self.debug.append_records(point, records);
        }
        self.cfg_version += 1;
        let successors = std::mem::take(&mut self.blocks[from].successors);
        for &edge in &successors {
            self.edges[edge].from = to;
        }
        self.blocks[to].successors = successors;
    }

    /// Removes all that an unreachable block holds, and its outgoing edges. Only unreachable code may use its values.
    pub fn clear_block(&mut self, block: Block) {
        self.retain_successors(block, |_| false);
        while let Some(value) = self.last_inst(block).or(self.first_param(block)) {
            self.remove(value);
        }
    }
}
