//! Places for new instructions, and a builder that writes there.

use smallvec::SmallVec;

use super::{Block, CallSite, Function, Operation, Origin, Value};
use crate::{Align, AllocaFlags, FloatPredicate, IntPredicate, Opcode, Parameter, Type};

/// A point in a block where instructions may go.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct InsertPoint {
    pub(super) block: Block,
    pub(super) before: Value,
}

impl InsertPoint {
    /// The end of a block that has no terminator yet.
    #[inline]
    pub fn end_of(block: Block) -> InsertPoint {
        InsertPoint { block, before: Value::NONE }
    }

    /// The block that it lies in.
    pub fn block(self) -> Block {
        self.block
    }

    /// The instruction that follows it, unless it is the end of its block.
    pub fn following(self) -> Option<Value> {
        (self.before != Value::NONE).then_some(self.before)
    }
}

impl Function {
    /// The place just before an instruction, unless that is an exception pad.
    #[inline]
    pub fn insert_point_before(&self, inst: Value) -> Option<InsertPoint> {
        let node = &self.nodes[inst];
        (node.block != Block::NONE && node.op != Opcode::Param && !node.op.is_pad())
            .then_some(InsertPoint { block: node.block, before: inst })
    }

    /// The first place in a block, unless it is a `catchswitch` block.
    pub fn insert_point_at_start(&self, block: Block) -> Option<InsertPoint> {
        self.insts(block).find_map(|inst| self.insert_point_before(inst))
    }

    /// The last place in a block, unless it is a `catchswitch` block.
    pub fn insert_point_before_terminator(&self, block: Block) -> Option<InsertPoint> {
        self.insert_point_before(self.terminator(block))
    }

    /// The first place where a value is available, if its own block has one. For a constant it is the function's start.
    pub fn insert_point_after(&self, value: Value) -> Option<InsertPoint> {
        match self.op(value) {
            op if op.is_constant() => self.insert_point_at_start(Block::ENTRY),
            Opcode::Param => self.insert_point_at_start(self.nodes[value].block),
            _ => self.insert_point_before(self.next(value)?),
        }
    }

    /// A builder at `place`, whose instructions take their source position from `model`.
    #[inline]
    pub fn build(&mut self, place: InsertPoint, model: Value) -> Builder<'_> {
        let origin = self.origin(model).without_attachments();
        Builder { function: self, place, origin }
    }
}

/// Adds instructions at one place, in order.
#[derive(Debug)]
pub struct Builder<'f> {
    /// The function being changed.
    pub function: &'f mut Function,
    /// Where the next instruction goes.
    pub place: InsertPoint,
    /// The origin that new instructions get.
    pub origin: Origin,
}

impl Build for Builder<'_> {
    #[inline]
    fn function(&self) -> &Function {
        self.function
    }

    #[inline]
    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    #[inline]
    fn place(&self) -> InsertPoint {
        self.place
    }

    #[inline]
    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.function.insert(self.place, operation, operands, self.origin)
    }
}

/// Shorthands for making instructions. An implementation may fold or expand what it is asked to emit.
pub trait Build {
    /// The function being changed.
    fn function(&self) -> &Function;

    /// The function being changed, to change it.
    fn function_mut(&mut self) -> &mut Function;

    /// Where the next instruction goes.
    fn place(&self) -> InsertPoint;

    /// The value of any operation.
    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value;

    /// An instruction with no flags or payload.
    fn op(&mut self, op: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.emit(Operation::new(op, ty), operands)
    }

    /// The type of a value.
    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    /// The integer `number` of a type, in every lane if that is a vector.
    fn int(&mut self, ty: Type, number: i64) -> Value {
        self.function_mut().signed_constant(ty, number)
    }

    /// An operation whose result has the type of its operand.
    fn unary(&mut self, op: Opcode, x: Value) -> Value {
        self.op(op, self.ty(x), &[x])
    }

    /// An operation whose result has the type of its first operand.
    fn binary(&mut self, op: Opcode, x: Value, y: Value) -> Value {
        self.op(op, self.ty(x), &[x, y])
    }

    /// `x op number`.
    fn binary_imm(&mut self, op: Opcode, x: Value, number: i64) -> Value {
        let y = self.int(self.ty(x), number);
        self.binary(op, x, y)
    }

    /// `!x`.
    fn not(&mut self, x: Value) -> Value {
        self.binary_imm(Opcode::Xor, x, -1)
    }

    /// `0 - x`.
    fn negate(&mut self, x: Value) -> Value {
        let zero = self.int(self.ty(x), 0);
        self.binary(Opcode::Sub, zero, x)
    }

    /// A conversion, or `x` itself if it has the type already.
    fn cast(&mut self, op: Opcode, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.op(op, ty, &[x]) }
    }

    /// The same bits as another type.
    fn bitcast(&mut self, x: Value, ty: Type) -> Value {
        self.cast(Opcode::Bitcast, x, ty)
    }

    /// An integer cut to `ty`, or widened to it by `extension`.
    fn resize(&mut self, extension: Opcode, x: Value, ty: Type) -> Value {
        self.cast(if ty.bits() < self.ty(x).bits() { Opcode::Trunc } else { extension }, x, ty)
    }

    /// An integer comparison.
    fn icmp(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        let ty = self.ty(x).with_element(Type::I1);
        self.emit(Operation::new(Opcode::ICmp, ty).with_payload(predicate as u32), &[x, y])
    }

    /// An integer comparison with a number.
    fn icmp_imm(&mut self, predicate: IntPredicate, x: Value, number: i64) -> Value {
        let y = self.int(self.ty(x), number);
        self.icmp(predicate, x, y)
    }

    /// A floating-point comparison.
    fn fcmp(&mut self, predicate: FloatPredicate, x: Value, y: Value) -> Value {
        let ty = self.ty(x).with_element(Type::I1);
        self.emit(Operation::new(Opcode::FCmp, ty).with_payload(predicate as u32), &[x, y])
    }

    /// `condition ? yes : no`.
    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Opcode::Select, self.ty(yes), &[condition, yes, no])
    }

    /// `base + index * scale`.
    fn ptr_add(&mut self, base: Value, index: Value, scale: u32) -> Value {
        self.emit(Operation::new(Opcode::PtrAdd, self.ty(base)).with_payload(scale), &[base, index])
    }

    /// A 64-bit pointer plus a number of bytes.
    fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.int(self.ty(base).with_element(Type::I64), bytes);
        self.ptr_add(base, index, 1)
    }

    /// A plain load.
    fn load(&mut self, ty: Type, address: Value, align: Align) -> Value {
        self.emit(Operation::new(Opcode::Load, ty).with_align(align), &[address])
    }

    /// A plain store.
    fn store(&mut self, address: Value, value: Value, align: Align) -> Value {
        self.emit(Operation::new(Opcode::Store, Type::VOID).with_align(align), &[address, value])
    }

    /// One object of a type on the stack.
    fn alloca(&mut self, ty: Type, align: Align) -> Value {
        let (index, count) = (self.function_mut().add_allocation(ty, AllocaFlags::empty()), self.int(Type::I32, 1));
        self.emit(Operation::new(Opcode::Alloca, Type::PTR).with_align(align).with_payload(index), &[count])
    }

    /// Member `index`, of type `ty`, of an aggregate.
    fn extract_value(&mut self, whole: Value, index: u32, ty: Type) -> Value {
        self.emit(Operation::new(Opcode::ExtractValue, ty).with_payload(index), &[whole])
    }

    /// An aggregate with member `index` changed.
    fn insert_value(&mut self, whole: Value, index: u32, member: Value) -> Value {
        self.emit(Operation::new(Opcode::InsertValue, self.ty(whole)).with_payload(index), &[whole, member])
    }

    /// One lane of a vector.
    fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.int(Type::I64, lane.into());
        self.op(Opcode::ExtractElement, self.ty(vector).element(), &[vector, index])
    }

    /// A vector with one lane changed.
    fn insert_lane(&mut self, vector: Value, lane: u32, element: Value) -> Value {
        let index = self.int(Type::I64, lane.into());
        self.op(Opcode::InsertElement, self.ty(vector), &[vector, element, index])
    }

    /// The vector of type `ty` with `x` in every lane.
    fn splat(&mut self, ty: Type, x: Value) -> Value {
        match self.function().as_bits(x) {
            Some(bits) => self.function_mut().constant(ty, bits),
            None => self.op(Opcode::Splat, ty, &[x]),
        }
    }

    /// The lanes that `mask` picks from two fixed vectors laid end to end; -1 is poison.
    fn shuffle(&mut self, x: Value, y: Value, mask: &[i32]) -> Value {
        let (ty, payload) = (self.ty(x).vector(mask.len() as u32), self.function_mut().add_shuffle_mask(mask));
        self.emit(Operation::new(Opcode::Shuffle, ty).with_payload(payload), &[x, y])
    }

    /// A call whose arguments have no attributes.
    fn call(&mut self, site: CallSite, result: Type, callee: Value, arguments: &[Value]) -> Value {
        let parameters: SmallVec<Parameter, 4> =
            arguments.iter().map(|&value| Parameter { ty: self.ty(value), ..Parameter::default() }).collect();
        let payload = self.function_mut().add_call_site(site, &parameters);
        let operands: SmallVec<Value, 8> = std::iter::once(callee).chain(arguments.iter().copied()).collect();
        self.emit(Operation::new(Opcode::Call, result).with_payload(payload), &operands)
    }

    /// Ends the block with a jump.
    fn jump(&mut self, to: Block, arguments: &[Value]) {
        self.op(Opcode::Jump, Type::VOID, &[]);
        let from = self.place().block;
        self.function_mut().add_edge(from, to, arguments);
    }

    /// Ends the block with a branch to one of two blocks, each with its arguments.
    fn branch(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        self.op(Opcode::Branch, Type::VOID, &[condition]);
        let from = self.place().block;
        self.function_mut().add_edge(from, yes.0, yes.1);
        self.function_mut().add_edge(from, no.0, no.1);
    }
}
