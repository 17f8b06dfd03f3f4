//! Adding, changing, moving and removing values, with use counts kept right.

use super::{Block, Chain, Function, InsertPoint, Link, Node, Operation, Origin, Value};
use crate::{AllocaFlags, Allocation, Flags, Opcode, Type};

impl Chain {
    pub(super) const EMPTY: Chain = Chain { first: Value::NONE, last: Value::NONE };
}

impl Function {
    #[inline(always)]
    pub(super) fn push_node(&mut self, operation: Operation, slots: [Value; 3]) -> Value {
        self.links.push(Link { previous: Value::NONE, next: Value::NONE });
        self.origins.push(Origin::default());
        self.nodes.push(Node { operation, slots, uses: 0, block: Block::NONE })
    }

    /// A value that may be used now, and that [`Function::define`] or [`Function::define_param`] gives its meaning later.
    #[inline]
    pub fn reserve(&mut self, ty: Type) -> Value {
        self.push_node(Operation::new(Opcode::Removed, ty), [Value::NONE; 3])
    }

    /// Makes a reserved value an instruction at `place`.
    pub fn define(
        &mut self,
        value: Value,
        place: InsertPoint,
        operation: Operation,
        operands: &[Value],
        origin: Origin,
    ) {
        self.fill(value, operation, operands);
        self.origins[value] = origin;
        self.link(value, place);
    }

    /// Adds an instruction at `place`.
    #[inline]
    pub fn insert(&mut self, place: InsertPoint, operation: Operation, operands: &[Value], origin: Origin) -> Value {
        let (value, slots) = (self.nodes.next_idx(), self.use_all(operation.op, operands));
        self.nodes.raw.push(Node { operation, slots, uses: 0, block: place.block });
        self.origins.raw.push(origin);
        let link = self.make_room(value, operation.op, place);
        self.links.raw.push(link);
        value
    }

    pub(super) fn fill(&mut self, value: Value, operation: Operation, operands: &[Value]) {
        let slots = self.use_all(operation.op, operands);
        let node = &mut self.nodes[value];
        (node.operation, node.slots) = (operation, slots);
    }

    /// Counts a use of each operand, and gives the slots of a node that has them.
    #[inline(always)]
    fn use_all(&mut self, op: Opcode, operands: &[Value]) -> [Value; 3] {
        let mut slots = [Value::NONE; 3];
        if let Some(count) = op.operand_count() {
            debug_assert_eq!(count, operands.len(), "{:?} has a fixed number of operands", op);
            for (slot, &operand) in slots.iter_mut().zip(operands) {
                *slot = self.add_use(operand);
            }
        } else {
            slots = [self.pool.len(), operands.len(), operands.len()].map(Value::new);
            for &operand in operands {
                let operand = self.add_use(operand);
                self.pool.push(operand);
            }
        }
        slots
    }

    #[inline]
    pub(super) fn add_use(&mut self, value: Value) -> Value {
        let value = self.resolve(value);
        self.nodes[value].uses += 1;
        value
    }

    #[inline]
    pub(super) fn drop_use(&mut self, value: Value) {
        let value = self.resolve(value);
        self.nodes[value].uses -= 1;
    }

    fn drop_operands(&mut self, value: Value) {
        for index in 0..self.operands(value).len() {
            self.drop_use(self.operands(value)[index]);
        }
    }

    #[inline]
    fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let node = &mut self.nodes[value];
        match node.op.operand_count() {
            Some(count) => &mut node.slots[..count],
            None => &mut self.pool[node.list()],
        }
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        let operand = self.add_use(operand);
        let old = std::mem::replace(&mut self.operands_mut(value)[index], operand);
        self.drop_use(old);
    }

    /// Changes the flags of an instruction.
    pub fn set_flags(&mut self, value: Value, flags: Flags) {
        self.nodes[value].operation.flags = flags;
    }

    /// Adds an entry to [`Function::allocations`], and returns the payload of its `Alloca`.
    pub fn add_allocation(&mut self, ty: Type, flags: AllocaFlags) -> u32 {
        self.allocations.push(Allocation { ty, flags });
        self.allocations.len() as u32 - 1
    }

    /// Applies [`Operation::without_poison_flags`] to an instruction.
    pub fn drop_poison_flags(&mut self, value: Value) {
        self.nodes[value].operation = self.nodes[value].without_poison_flags();
    }

    /// Changes where a value is said to come from.
    pub fn set_origin(&mut self, value: Value, origin: Origin) {
        self.origins[value] = origin;
    }

    /// Makes an instruction another one in place. Its users and, for a terminator, its block's edges stay.
    pub fn rewrite(&mut self, value: Value, operation: Operation, operands: &[Value]) {
        self.drop_operands(value);
        self.fill(value, operation, operands);
    }

    /// Removes an instruction or parameter. Whatever still uses it must go too.
    pub fn remove(&mut self, value: Value) {
        self.drop_operands(value);
        self.unlink(value);
        self.nodes[value].operation.op = Opcode::Removed;
    }

    /// Removes `old`, and makes its users use `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new, "a value does not replace itself");
        self.remove(old);
        let node = &mut self.nodes[old];
        (node.operation.op, node.slots[0]) = (Opcode::Forward, new);
        let uses = std::mem::take(&mut node.uses);
        self.nodes[new].uses += uses;
        self.has_forwards = true;
        self.has_stale_operands |= uses != 0;
    }

    /// Makes the users of the function's argument `param` use `new`. An unused parameter takes its position.
    pub fn replace_argument(&mut self, param: Value, new: Value) {
        let unused = self.reserve(self.ty(param));
        let point = InsertPoint { block: Block::ENTRY, before: param };
        self.define(unused, point, self.nodes[param].operation(), &[], self.origins[param]);
        self.replace(param, new);
    }

    /// Makes every operand name the value that it forwards to.
    pub fn resolve_aliases(&mut self) {
        if std::mem::take(&mut self.has_stale_operands) {
            for value in self.nodes.indices() {
                if self.operands(value).iter().any(|&operand| self.op(operand) == Opcode::Forward) {
                    self.resolve_operands(value);
                }
            }
        }
        self.has_forwards = false;
    }

    fn resolve_operands(&mut self, value: Value) {
        for index in 0..self.operands(value).len() {
            self.operands_mut(value)[index] = self.shorten_forwards(self.operands(value)[index]);
        }
    }

    /// Resolves a value and points its whole chain of forwards at the end, so that long chains cost linear time.
    fn shorten_forwards(&mut self, mut value: Value) -> Value {
        let end = self.resolve(value);
        while value != end {
            value = std::mem::replace(&mut self.nodes[value].slots[0], end);
        }
        end
    }

    /// The value that has replaced this one, however long ago: for side tables that outlive [`Function::resolve_aliases`].
    pub fn find_replacement(&self, mut value: Value) -> Value {
        while self.op(value) == Opcode::Forward {
            value = self.nodes[value].slots[0];
        }
        value
    }

    /// Whether an instruction, or a parameter other than an argument of the function, has no use and no effect.
    #[inline]
    pub fn is_dead(&self, value: Value) -> bool {
        let node = &self.nodes[value];
        let is_argument = node.op == Opcode::Param && node.block == Block::ENTRY;
        node.uses == 0 && node.block != Block::NONE && !node.has_effects() && !is_argument
    }

    /// Removes a value if it is dead, and then all that only it used.
    #[inline]
    pub fn remove_if_dead(&mut self, value: Value) {
        if self.is_dead(value) {
            self.remove_dead_tree(value);
        }
    }

    fn remove_dead_tree(&mut self, value: Value) {
        let mut pending = smallvec::SmallVec::<Value, 16>::from([value]);
        while let Some(value) = pending.pop() {
            if self.is_dead(value) {
                pending.extend(self.operands(value).iter().map(|&operand| self.resolve(operand)));
                self.remove(value);
            }
        }
    }

    /// Removes every dead value. Values that only use each other around a loop stay.
    pub fn remove_dead_values(&mut self) {
        for value in self.nodes.indices() {
            self.remove_if_dead(value);
        }
    }

    /// Moves an instruction to `place`, which must not be just before itself.
    pub fn move_to(&mut self, value: Value, place: InsertPoint) {
        self.unlink(value);
        self.link(value, place);
    }

    #[inline(always)]
    fn chain_mut(&mut self, op: Opcode, block: Block) -> &mut Chain {
        let data = &mut self.blocks[block];
        if op == Opcode::Param { &mut data.params } else { &mut data.insts }
    }

    pub(super) fn link(&mut self, value: Value, place: InsertPoint) {
        self.nodes[value].block = place.block;
        self.links[value] = self.make_room(value, self.op(value), place);
    }

    /// Points the neighbours of a place at a value, and gives the links that it must have.
    #[inline(always)]
    fn make_room(&mut self, value: Value, op: Opcode, point: InsertPoint) -> Link {
        let InsertPoint { block, before: next } = point;
        if self.debug.has_records() && op != Opcode::Param {
            self.debug.transfer_records(point, InsertPoint { block, before: value });
        }
        let previous = match next.some() {
            Some(next) => std::mem::replace(&mut self.links[next].previous, value),
            None => std::mem::replace(&mut self.chain_mut(op, block).last, value),
        };
        match previous.some() {
            Some(previous) => self.links[previous].next = value,
            None => self.chain_mut(op, block).first = value,
        }
        Link { previous, next }
    }

    /// Takes a value out of its block. It keeps its own links, so that a walk can go on from it.
    fn unlink(&mut self, value: Value) {
        let block = std::mem::replace(&mut self.nodes[value].block, Block::NONE);
        if block == Block::NONE {
            return;
        }
        let Link { previous, next } = self.links[value];
        if self.debug.has_records() {
            self.debug.transfer_records(InsertPoint { block, before: value }, InsertPoint { block, before: next });
        }
        match previous.some() {
            Some(previous) => self.links[previous].next = next,
            None => self.chain_mut(self.op(value), block).first = next,
        }
        match next.some() {
            Some(next) => self.links[next].previous = previous,
            None => self.chain_mut(self.op(value), block).last = previous,
        }
    }
}
