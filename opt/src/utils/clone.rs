//! Copying blocks within a function or from another one, for inlining, compaction, unrolling and unswitching.
//!
//! Constants are folded as the copy is made, and a block that only a folded branch leads to is not copied.

use mcc_ir::metadata::{Attachment, AttachmentKind, Metadata, MetadataNode, NodeKind};
use mcc_ir::{
    AttachmentSet, Block, DebugLoc, DebugOperand, DebugRecord, DebugValue, Function, InsertPoint, MetadataId, Module,
    Opcode, Operation, Origin, SourceLocation, Type, Value,
};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::cfg::{get_only_argument, get_taken_successor};

/// The state of a block of the source.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
enum BlockState {
    /// Edges of the copy lead to the original.
    #[default]
    Outside,
    /// It is to be copied once an edge leads to it.
    Pending,
    Created(Block),
}

/// What becomes of the source locations of another function.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LocationPolicy {
    /// They are kept.
    Keep,
    /// They are inlined at this location.
    InlineAt(DebugLoc),
    /// This location replaces them all, and debug records are dropped.
    Replace(DebugLoc),
}

/// The maps from originals to copies. They are reused, and clearing takes time in proportion to what was copied.
#[derive(Default, Debug)]
pub(crate) struct CloneMaps {
    values: IndexVec<Value, Value>,
    mapped_values: Vec<Value>,
    blocks: IndexVec<Block, BlockState>,
    mapped_blocks: Vec<Block>,
    locations: Vec<DebugLoc>,
    /// The copies of blocks, in the order of their originals.
    pub(crate) new_blocks: Vec<Block>,
    operands: Vec<Value>,
}

/// One act of copying.
pub(crate) struct Cloner<'a, 'm> {
    module: &'a Module<'m>,
    pub(crate) function: &'a mut Function,
    /// `None` for a copy within `function`.
    source: Option<(&'a Function, LocationPolicy)>,
    maps: &'a mut CloneMaps,
}

impl<'a, 'm> Cloner<'a, 'm> {
    /// Starts a copy into `function`, from `source` or else from `function` itself.
    pub(crate) fn new(
        module: &'a Module<'m>,
        function: &'a mut Function,
        source: Option<(&'a Function, LocationPolicy)>,
        maps: &'a mut CloneMaps,
    ) -> Cloner<'a, 'm> {
        maps.mapped_values.drain(..).for_each(|value| maps.values[value] = Value::NONE);
        maps.mapped_blocks.drain(..).for_each(|block| maps.blocks[block] = BlockState::Outside);
        let original = source.map_or(&*function, |source| source.0);
        maps.values.resize(original.value_count().max(maps.values.len()), Value::NONE);
        maps.blocks.resize(original.block_count().max(maps.blocks.len()), BlockState::Outside);
        maps.locations.clear();
        maps.locations.resize(source.map_or(0, |source| source.0.debug.locations().len()), DebugLoc::NONE);
        maps.new_blocks.clear();
        Cloner { module, function, source, maps }
    }

    #[inline]
    fn get_source(&self) -> &Function {
        self.source.map_or(self.function, |source| source.0)
    }

    /// Makes `copy` stand for `original`. An instruction that is mapped in advance is not copied.
    #[inline]
    pub(crate) fn map_value(&mut self, original: Value, copy: Value) {
        self.maps.values[original] = copy;
        self.maps.mapped_values.push(original);
    }

    /// Returns the value that stands for `original`.
    #[inline]
    pub(crate) fn translate(&mut self, original: Value) -> Value {
        let original = self.get_source().resolve(original);
        if let Some(copy) = self.maps.values.get(original).and_then(|copy| copy.some()) {
            return copy;
        }
        let Some((source, _)) = self.source else { return original };
        // Only a block that is dead in the copy uses a value that was not copied.
        let copy = match source.op(original).is_constant() {
            true => self.function.import_constant(source, original),
            false => self.function.poison(source.ty(original)),
        };
        self.map_value(original, copy);
        copy
    }

    fn set_state(&mut self, block: Block, state: BlockState) {
        self.maps.blocks[block] = state;
        self.maps.mapped_blocks.push(block);
    }

    /// Returns the copy of `block`, which is created with its parameters if there is none yet.
    pub(crate) fn require_block(&mut self, block: Block) -> Block {
        if let BlockState::Created(copy) = self.maps.blocks[block] {
            return copy;
        }
        let copy = self.function.add_block();
        self.set_state(block, BlockState::Created(copy));
        let mut cursor = self.get_source().first_param(block);
        while let Some(param) = cursor {
            cursor = self.get_source().next(param);
            let (new, origin) = (self.function.reserve(self.get_source().ty(param)), self.translate_origin(param));
            self.function.define_param(new, copy, &[], origin);
            self.map_value(param, new);
        }
        copy
    }

    /// Copies `blocks`, which are in reverse post-order. The instructions of the first go to the end of `first_copy`.
    ///
    /// Either that block comes from [`Cloner::require_block`], or the parameters of the first block are mapped, and an edge
    /// of the copy to the first block leads to the original.
    pub(crate) fn clone_blocks(&mut self, blocks: &[Block], first_copy: Block) {
        blocks[1..].iter().for_each(|&block| self.set_state(block, BlockState::Pending));
        for (index, &block) in blocks.iter().enumerate() {
            let Some(copy) = (if index == 0 { Some(first_copy) } else { self.enter_block(block) }) else { continue };
            self.maps.new_blocks.push(copy);
            self.clone_instructions(block, InsertPoint::end_of(copy));
            self.clone_terminator(block, copy);
        }
    }

    /// Returns the copy of `block`, unless it is dead. Parameters that get only one value are replaced by it.
    fn enter_block(&mut self, block: Block) -> Option<Block> {
        let (source, maps) = (self.get_source(), &*self.maps);
        let is_unvisited = |from: Block| match maps.blocks[from] {
            BlockState::Created(copy) => self.function.first_inst(copy).is_none(),
            state => state == BlockState::Pending,
        };
        // In an irreducible cycle, the only live edge into a block may come from a later one.
        if source.predecessors(block).iter().any(|&edge| is_unvisited(source[edge].from)) {
            return Some(self.require_block(block));
        }
        let BlockState::Created(copy) = maps.blocks[block] else {
            self.maps.blocks[block] = BlockState::Outside;
            return None;
        };
        let mut cursor = source.first_param(block);
        while let Some(param) = cursor {
            cursor = self.get_source().next(param);
            let new = self.maps.values[param];
            if let Some(only) = get_only_argument(self.function, new) {
                self.function.replace(new, only);
                self.maps.values[param] = only;
            }
        }
        Some(copy)
    }

    /// Copies the instructions of `block` other than its terminator to `point`, with all its debug records.
    pub(crate) fn clone_instructions(&mut self, block: Block, point: InsertPoint) {
        let (mut inst, terminator) = (self.get_source().first_inst(block), self.get_source().terminator(block));
        while let Some(original) = inst {
            inst = self.get_source().next(original);
            if self.get_source().debug.has_records() {
                self.clone_debug_records(original, point);
            }
            if original != terminator && self.maps.values[original] == Value::NONE {
                self.translate_operands(original);
                let copy = self.emit(original, point);
                self.map_value(original, copy);
            }
        }
    }

    #[inline]
    fn translate_operands(&mut self, inst: Value) {
        self.maps.operands.clear();
        for index in 0..self.get_source().operands(inst).len() {
            let operand = self.translate(self.get_source().operands(inst)[index]);
            self.maps.operands.push(operand);
        }
    }

    /// Makes the copy of `inst` from the translated operands.
    #[inline]
    fn emit(&mut self, inst: Value, point: InsertPoint) -> Value {
        let operation = match self.source {
            Some((source, _)) => self.function.import_operation(source, inst),
            None => self.function.copy_operation(inst),
        };
        if !operation.has_effects()
            && let Some(constant) = self.function.fold(&self.module.types, operation, &self.maps.operands)
        {
            return constant;
        }
        let origin = self.translate_origin(inst);
        self.function.insert(point, operation, &self.maps.operands, origin)
    }

    fn clone_terminator(&mut self, block: Block, copy: Block) {
        let (terminator, point) = (self.get_source().terminator(block), InsertPoint::end_of(copy));
        self.translate_operands(terminator);
        let taken = match (self.get_source().op(terminator), &self.maps.operands[..]) {
            (op @ (Opcode::Branch | Opcode::Switch), [condition, cases @ ..]) => {
                get_taken_successor(self.function, op, *condition, cases)
            }
            _ => None,
        };
        if taken.is_some() {
            let origin = self.translate_origin(terminator);
            self.function.insert(point, Operation::new(Opcode::Jump, Type::VOID), &[], origin.without_attachments());
        } else {
            let new = self.emit(terminator, point);
            self.map_value(terminator, new);
        }
        for index in taken.map_or(0..self.get_source().successors(block).len(), |taken| taken..taken + 1) {
            let edge = self.get_source().successors(block)[index];
            let (data, mut arguments) = (self.get_source()[edge], self.get_source().arguments(edge));
            arguments.iter_mut().for_each(|argument| *argument = self.translate(*argument));
            let is_outside = self.maps.blocks.get(data.to).is_none_or(|&state| state == BlockState::Outside);
            let target = if is_outside { data.to } else { self.require_block(data.to) };
            let new = self.function.add_edge(copy, target, &arguments);
            self.function.set_weight(new, if taken.is_some() { 0 } else { data.weight });
        }
    }

    #[inline]
    fn translate_origin(&mut self, value: Value) -> Origin {
        let origin = self.get_source().origin(value);
        let Some((source, policy)) = self.source else { return origin };
        let attachments = match source.attachments(origin.attachments) {
            [] => AttachmentSet::EMPTY,
            all if matches!(policy, LocationPolicy::Keep) => self.function.add_attachments(all),
            all => {
                let kept: SmallVec<Attachment, 4> =
                    all.iter().filter_map(|&it| adapt_to_caller(self.module, it)).collect();
                self.function.add_attachments(&kept)
            }
        };
        Origin { position: origin.position, location: self.translate_location(origin.location), attachments }
    }

    #[inline]
    fn translate_location(&mut self, location: DebugLoc) -> DebugLoc {
        match self.source {
            None => location,
            Some((_, LocationPolicy::Replace(replacement))) => replacement,
            Some(_) if location == DebugLoc::NONE => location,
            Some((source, LocationPolicy::InlineAt(call))) => self.import_location(source, location, call),
            Some((source, LocationPolicy::Keep)) => self.import_location(source, location, DebugLoc::NONE),
        }
    }

    /// Imports `location` with the calls that it is inlined at, the outermost of which is inlined at `root`.
    fn import_location(&mut self, source: &Function, mut location: DebugLoc, root: DebugLoc) -> DebugLoc {
        let mut missing = SmallVec::<(DebugLoc, SourceLocation), 8>::new();
        while let Some(&contents) = source.debug.get_location(location)
            && self.maps.locations[location.index()] == DebugLoc::NONE
        {
            missing.push((location, contents));
            location = contents.inlined_at;
        }
        let outer = self.maps.locations.get(location.index()).copied().unwrap_or(root);
        missing.into_iter().rev().fold(outer, |inlined_at, (original, contents)| {
            let copy = self.function.debug.add_location(SourceLocation { inlined_at, ..contents });
            self.maps.locations[original.index()] = copy;
            copy
        })
    }

    fn clone_debug_records(&mut self, inst: Value, point: InsertPoint) {
        if matches!(self.source, Some((_, LocationPolicy::Replace(_)))) {
            return;
        }
        for id in self.get_source().debug.records_before(inst).collect::<SmallVec<_, 8>>() {
            let record = self.get_source().debug.records()[id].clone();
            let (location, value) =
                (self.translate_location(record.location), self.translate_debug_value(&record.value));
            let storage = record.storage.as_ref().map(|(id, address)| (*id, self.translate_debug_value(address)));
            self.function.debug.insert_record(point, DebugRecord { location, value, storage, ..record });
        }
    }

    fn translate_debug_value(&mut self, value: &DebugValue) -> DebugValue {
        let mut operands: SmallVec<DebugOperand, 2> = self.get_source().debug.get_operands(value).into();
        for operand in &mut operands {
            let DebugOperand::Local(local) = operand else { continue };
            let original = self.get_source().find_replacement(*local);
            // A use that precedes the definition must not leave a mapping behind.
            if self.source.is_some()
                && !self.get_source().op(original).is_constant()
                && self.maps.values[original] == Value::NONE
            {
                *operand = DebugOperand::Constant(self.get_source().ty(original), mcc_ir::Constant::Poison);
            } else {
                *local = self.translate(original);
            }
        }
        let expression = match self.source {
            Some((source, _)) => self.function.debug.add_expression(source.debug.get_expression(value).iter().copied()),
            None => value.expression.clone(),
        };
        DebugValue { operands: self.function.debug.add_operands(operands), is_list: value.is_list, expression }
    }
}

/// Returns what becomes of an attachment of an inlined instruction. Alias scopes are dropped, since they hold within one
/// call only, and a loop's properties lose their locations, which are in the callee's scope.
fn adapt_to_caller(module: &Module<'_>, attachment: Attachment) -> Option<Attachment> {
    match attachment.kind {
        AttachmentKind::ALIAS_SCOPE | AttachmentKind::NO_ALIAS => None,
        AttachmentKind::LOOP => Some(Attachment { node: remove_loop_locations(module, attachment.node), ..attachment }),
        _ => Some(attachment),
    }
}

fn remove_loop_locations(module: &Module<'_>, id: MetadataId) -> MetadataId {
    let node = module.node(id);
    let is_location = |operand: &Metadata| operand.node().is_some_and(|id| module.node(id).kind == NodeKind::Location);
    if !node.operands().any(is_location) {
        return id;
    }
    let copy = module.reserve_node();
    let properties = node.operands().skip(1).filter(|operand| !is_location(operand)).cloned();
    module.define_node(
        copy,
        MetadataNode::tuple([copy.into()].into_iter().chain(properties)).with_identity(true, node.position),
    );
    copy
}

/// Makes `compacted` a copy of `function` without its dead values and blocks. `order` lists the reachable blocks in reverse
/// post-order.
pub(crate) fn compact(
    module: &Module<'_>,
    function: &Function,
    order: &[Block],
    compacted: &mut Function,
    maps: &mut CloneMaps,
) {
    compacted.reset(function.id);
    compacted.personality_owner = function.personality_owner;
    let mut cloner = Cloner::new(module, compacted, Some((function, LocationPolicy::Keep)), maps);
    let entry = cloner.require_block(Block::ENTRY);
    cloner.clone_blocks(order, entry);
    for &block in order {
        if let (Some(address), BlockState::Created(copy)) = (function[block].address, maps.blocks[block]) {
            compacted.set_address(copy, Some(address));
        }
    }
    compacted.resolve_aliases();
}
