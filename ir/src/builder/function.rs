//! The state of a function under construction, and the definition of its values.

use oxc_index::IndexVec;

use super::control::PendingEdges;
use super::metadata::LocationCache;
use super::phi::PendingPhis;
use crate::analysis::Analyses;
use crate::verify::DominanceCheck;
use crate::{
    Block, Error, Function, GlobalId, InsertPoint, Module, Opcode, Operation, Origin, Parameter, Result, SourceOffset,
    Type, Value,
};

oxc_index::define_index_type! {
    /// A basic block as a branch target. It may be used before [`FunctionBuilder::switch_to_block`] creates its block.
    pub struct Label = u32;
}

impl Label {
    /// The entry block, where a builder starts.
    pub const ENTRY: Label = Label::from_raw_unchecked(0);
}

/// The memory of a [`FunctionBuilder`], which can be reused from function to function.
#[derive(Debug, Default)]
pub struct BuilderState {
    /// The block of each label, or [`Block::NONE`] before it is created.
    pub(super) blocks: IndexVec<Label, Block>,
    pub(super) edges: PendingEdges,
    pub(super) phis: PendingPhis,
    pub(super) locations: LocationCache,
    /// Instructions that do nothing, each with the value that replaces it. They stay until the function is finished,
    /// because the rules of dominance apply to them too.
    pub(super) copies: Vec<(Value, Value)>,
    /// The `insertelement` of each splat.
    pub(super) splat_inserts: Vec<Value>,
    pub(super) lifetime_markers: Vec<Value>,
    /// The instructions that constant expressions have become, in ascending order.
    pub(super) hoisted: Vec<Value>,
    /// The instructions that the current one was expanded into, apart from the last.
    pub(super) expansion: Vec<Value>,
    pub(super) block_addresses: Vec<(Label, GlobalId)>,
    forward_references: Vec<Value>,
    pub(super) operands: Vec<Value>,
    pub(super) arguments: Vec<Parameter>,
    pub(super) lanes: Vec<i32>,
    dominance: DominanceCheck,
    analyses: Analyses,
}

/// Builds the body of one function, an instruction at a time. Each instruction is appended to the current block.
///
/// The methods are named after the instructions of LLVM IR, and have their semantics.
#[derive(Debug)]
pub struct FunctionBuilder<'b> {
    pub(super) module: &'b Module<'b>,
    pub(super) function: &'b mut Function,
    pub(super) state: &'b mut BuilderState,
    pub(super) block: Block,
    /// Whether the current block has its terminator.
    is_terminated: bool,
    /// The origin of the next instruction.
    pub(super) origin: Origin,
    /// What each instruction adds to the position: 1 if positions are serial numbers, and 0 if a reader sets them.
    pub(super) position_step: u32,
    /// The forward reference that the next result defines, or [`Value::NONE`].
    result: Value,
}

impl<'b> FunctionBuilder<'b> {
    /// Starts the body of the function `id`, replacing the contents of `function`. This is for a materializer; others use
    /// [`ModuleBuilder::define_function`](super::ModuleBuilder::define_function).
    pub fn new(
        module: &'b Module<'b>,
        id: GlobalId,
        function: &'b mut Function,
        state: &'b mut BuilderState,
    ) -> Result<FunctionBuilder<'b>> {
        let header = module.get_global(id).and_then(|global| global.function());
        let header = header
            .ok_or_else(|| Error::new(SourceOffset::default(), "only a function of this module can have a body"))?;
        function.reset(id);
        state.clear();
        let (block, origin) = (function.add_block(), Origin::at(module[id].position));
        state.blocks.push(block);
        for param in &header.params {
            let value = function.reserve(param.ty);
            function.define_param(value, block, &[], origin);
        }
        Ok(FunctionBuilder {
            module,
            function,
            state,
            block,
            is_terminated: false,
            origin,
            position_step: 0,
            result: Value::NONE,
        })
    }

    /// Returns the module that the function belongs to.
    #[inline]
    pub fn module(&self) -> &'b Module<'b> {
        self.module
    }

    /// Returns the function as built so far. Its edges and PHI nodes are added when it is finished.
    #[inline]
    pub fn function(&self) -> &Function {
        self.function
    }

    /// Returns the function's argument `index`.
    pub fn get_argument(&self, index: usize) -> Result<Value> {
        let count = self.module.header(self.function.id).params.len();
        if index < count {
            Ok(Value::new(index))
        } else {
            Err(self.error(format!("argument {index} does not exist; there are {count}")))
        }
    }

    /// Returns the type of a value.
    #[inline]
    pub fn get_type(&self, value: Value) -> Result<Type> {
        self.function.nodes().get(value.index()).map(|node| node.ty).ok_or_else(|| self.foreign_value_error())
    }

    /// Creates a label for a new block.
    #[inline]
    pub fn create_label(&mut self) -> Label {
        self.state.blocks.push(Block::NONE)
    }

    /// Makes the block of `label` the current one. Blocks are ordered by when they first become current.
    #[inline]
    pub fn switch_to_block(&mut self, label: Label) -> Result<()> {
        let Some(block) = self.state.blocks.get_mut(label) else { return Err(self.foreign_label_error()) };
        if *block == Block::NONE {
            *block = self.function.add_block();
        }
        self.block = *block;
        self.is_terminated =
            self.function.last_inst(self.block).is_some_and(|last| self.function.op(last).is_terminator());
        Ok(())
    }

    /// Starts an instruction at a position in a reader's input. If `result` is a forward reference, and the instruction has
    /// a result, the instruction defines it.
    #[inline]
    pub fn begin_instruction(&mut self, position: SourceOffset, result: Option<Value>) {
        (self.origin.position, self.result) = (position, result.unwrap_or(Value::NONE));
        self.state.expansion.clear();
    }

    /// Creates a value that may be used before the instruction that defines it is built; see
    /// [`FunctionBuilder::set_next_result`].
    #[inline]
    pub fn create_forward_reference(&mut self, ty: Type) -> Result<Value> {
        self.check_value_type(ty)?;
        Ok(*self.state.forward_references.push_mut(self.function.reserve(ty)))
    }

    /// Makes the next instruction that has a result define the forward reference `value`.
    #[inline]
    pub fn set_next_result(&mut self, value: Value) {
        self.result = value;
    }

    /// Completes the function: adds its edges and PHI nodes, and removes the instructions that do nothing.
    pub fn finish(mut self) -> Result<()> {
        if self.state.forward_references.iter().any(|&value| self.function.op(value) == Opcode::Removed) {
            return Err(self.error("a value is used but never defined"));
        }
        let function = &*self.function;
        let is_terminated = |block| function.last_inst(block).is_some_and(|last| function.op(last).is_terminator());
        if let Some(block) = (0..function.block_count()).map(Block::new).find(|&block| !is_terminated(block)) {
            return Err(self.error(format!("block {} does not end with a terminator", block.index())));
        }
        self.add_edges()?;
        self.add_block_params()?;
        self.mark_addressed_blocks()?;
        self.remove_copies()?;
        for &insert in &self.state.splat_inserts {
            if self.function.is_dead(insert) {
                self.function.remove(insert);
            }
        }
        // Old files may mark a part of an object. Markers would then no longer cover all its uses.
        let (function, markers) = (self.function, &self.state.lifetime_markers);
        if markers.iter().any(|&marker| function.op(function.operand(marker, 0)) != Opcode::Alloca) {
            markers.iter().for_each(|&marker| function.remove(marker));
        }
        Ok(())
    }

    fn remove_copies(&mut self) -> Result<()> {
        if self.state.copies.is_empty() {
            return Ok(());
        }
        self.state.analyses.forget();
        self.state.dominance.run(self.function, &mut self.state.analyses)?;
        for &(copy, value) in &self.state.copies {
            // Unreachable code may define a value by itself.
            let is_circular = self.function.resolve(value) == copy;
            let value = if is_circular { self.function.poison(self.function.ty(copy)) } else { value };
            self.function.replace(copy, value);
        }
        self.function.resolve_aliases();
        Ok(())
    }

    /// Creates an error at the current instruction.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.origin.position, message)
    }

    #[cold]
    fn foreign_value_error(&self) -> Error {
        self.error("this value belongs to another function")
    }

    #[cold]
    pub(super) fn foreign_label_error(&self) -> Error {
        self.error("this label belongs to another function")
    }

    #[inline]
    pub(super) fn check_value_type(&self, ty: Type) -> Result<()> {
        if matches!(ty, Type::PTR | Type::I32 | Type::I64 | Type::I8) {
            return Ok(());
        }
        self.module.types.check_value_type(ty).map_err(Error::at(self.origin.position))
    }

    /// Appends an instruction that is only a step towards the current one. Its operands are valid.
    #[inline]
    pub(super) fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        *self.state.expansion.push_mut(self.function.insert(
            InsertPoint::end_of(self.block),
            operation,
            operands,
            self.origin,
        ))
    }

    /// Appends the current instruction.
    pub(super) fn define(&mut self, operation: Operation, operands: &[Value]) -> Result<Value> {
        if operands.iter().any(|operand| operand.index() >= self.function.value_count()) {
            return Err(self.foreign_value_error());
        }
        if std::mem::replace(&mut self.is_terminated, operation.op.is_terminator()) {
            self.is_terminated = true;
            return Err(self.error("an instruction cannot follow the terminator of its block"));
        }
        let (point, origin) = (InsertPoint::end_of(self.block), self.origin);
        self.origin.position.0 = origin.position.0.wrapping_add(self.position_step);
        if self.result == Value::NONE || operation.ty == Type::VOID {
            return Ok(self.function.insert(point, operation, operands, origin));
        }
        let value = self.reserve_result(operation.ty)?;
        self.function.define(value, point, operation, operands, origin);
        Ok(value)
    }

    /// As [`FunctionBuilder::define`], with the operands in [`BuilderState::operands`].
    pub(super) fn define_with_operand_list(&mut self, operation: Operation) -> Result<Value> {
        let operands = std::mem::take(&mut self.state.operands);
        let value = self.define(operation, &operands);
        self.state.operands = operands;
        value
    }

    /// Makes the current instruction another name for `value`.
    pub(super) fn define_as(&mut self, value: Value) -> Result<Value> {
        let copy = self.define(Operation::new(Opcode::Bitcast, self.get_type(value)?), &[value])?;
        self.state.copies.push((copy, value));
        Ok(copy)
    }

    /// Returns the undefined value that the current instruction is to become.
    #[inline(never)]
    pub(super) fn reserve_result(&mut self, ty: Type) -> Result<Value> {
        let Some(value) = std::mem::replace(&mut self.result, Value::NONE).some() else {
            return Ok(self.function.reserve(ty));
        };
        let expected = self.get_type(value)?;
        if self.function.op(value) != Opcode::Removed {
            return Err(
                self.error("only a forward reference that is still undefined can be the result of an instruction")
            );
        }
        if ty != expected {
            return Err(self.error(self.module.types.describe_mismatch(ty, expected)));
        }
        Ok(value)
    }
}

impl BuilderState {
    fn clear(&mut self) {
        self.blocks.clear();
        self.edges.clear();
        self.phis.clear();
        self.locations.clear();
        self.copies.clear();
        self.splat_inserts.clear();
        self.lifetime_markers.clear();
        self.hoisted.clear();
        self.expansion.clear();
        self.block_addresses.clear();
        self.forward_references.clear();
    }
}
