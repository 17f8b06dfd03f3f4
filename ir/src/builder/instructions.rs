//! The instructions that only compute. Flags that an instruction cannot have are ignored.

use smallvec::SmallVec;

use super::FunctionBuilder;
use crate::typing::{get_byte_cast_steps, get_shuffle_type};
use crate::{Constant, Error, Flags, FloatPredicate, IntPredicate, Opcode, Operation, Result, Type, Value};

impl FunctionBuilder<'_> {
    #[inline]
    fn define_with_flags(&mut self, operation: Operation, flags: Flags, operands: &[Value]) -> Result<Value> {
        let flags = if flags.is_empty() { flags } else { flags & operation.op.allowed_flags() };
        self.define(operation.with_flags(flags), operands)
    }

    #[cold]
    fn wrong_opcode_error(&self, op: Opcode, expected: &str) -> Error {
        self.error(format!("{op:?} is not {expected}"))
    }

    /// Builds an arithmetic or bitwise instruction, such as `add`, `fmul` or `xor`.
    #[inline]
    pub fn binary(&mut self, op: Opcode, flags: Flags, x: Value, y: Value) -> Result<Value> {
        if !op.is_binary_instruction() {
            return Err(self.wrong_opcode_error(op, "a binary instruction"));
        }
        self.define_with_flags(Operation::new(op, self.get_type(x)?), flags, &[x, y])
    }

    /// Builds an `fneg`.
    pub fn fneg(&mut self, flags: Flags, x: Value) -> Result<Value> {
        self.define_with_flags(Operation::new(Opcode::FNeg, self.get_type(x)?), flags, &[x])
    }

    /// Builds a `freeze`.
    pub fn freeze(&mut self, x: Value) -> Result<Value> {
        self.define(Operation::new(Opcode::Freeze, self.get_type(x)?), &[x])
    }

    /// Builds a conversion to `ty`, such as `zext`, `sitofp` or `bitcast`.
    pub fn cast(&mut self, op: Opcode, flags: Flags, x: Value, ty: Type) -> Result<Value> {
        if !op.is_cast() {
            return Err(self.wrong_opcode_error(op, "a conversion"));
        }
        self.check_value_type(ty)?;
        if op == Opcode::Bitcast && ty == self.get_type(x)? && ty.bits() != 0 {
            return self.define_as(x);
        }
        self.define_with_flags(Operation::new(op, ty), flags, &[x])
    }

    /// Builds a `bitcast` to or from a byte type, which mcc represents as an integer. The other side may be a pointer.
    pub fn cast_bytes(&mut self, mut x: Value, ty: Type) -> Result<Value> {
        self.check_value_type(ty)?;
        let mut steps = get_byte_cast_steps(self.module.types.data_layout(), self.get_type(x)?, ty);
        let (last, _) = steps.pop().expect("a cast has a step");
        if let Some(&(op, ty)) = steps.first().filter(|step| step.1 != self.function.ty(x)) {
            x = self.emit(Operation::new(op, ty), &[x]);
        }
        self.cast(last, Flags::empty(), x, ty)
    }

    /// Builds an `icmp`.
    #[inline]
    pub fn icmp(&mut self, predicate: IntPredicate, flags: Flags, x: Value, y: Value) -> Result<Value> {
        self.compare(Opcode::ICmp, predicate as u32, flags, [x, y])
    }

    /// Builds an `fcmp`.
    pub fn fcmp(&mut self, predicate: FloatPredicate, flags: Flags, x: Value, y: Value) -> Result<Value> {
        self.compare(Opcode::FCmp, predicate as u32, flags, [x, y])
    }

    #[inline]
    fn compare(&mut self, op: Opcode, predicate: u32, flags: Flags, operands: [Value; 2]) -> Result<Value> {
        let ty = self.get_type(operands[0])?;
        let result = if ty.is_vector() { ty.with_element(Type::I1) } else { Type::I1 };
        self.define_with_flags(Operation::new(op, result).with_payload(predicate), flags, &operands)
    }

    /// Builds a `select`.
    pub fn select(&mut self, flags: Flags, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        self.define_with_flags(
            Operation::new(Opcode::Select, self.get_type(if_true)?),
            flags,
            &[condition, if_true, if_false],
        )
    }

    /// Builds a `va_arg`.
    pub fn va_arg(&mut self, list: Value, ty: Type) -> Result<Value> {
        self.check_value_type(ty)?;
        self.define(Operation::new(Opcode::VaArg, ty), &[list])
    }

    /// Builds an `extractelement`.
    pub fn extract_element(&mut self, vector: Value, index: Value) -> Result<Value> {
        self.define(Operation::new(Opcode::ExtractElement, self.get_type(vector)?.element()), &[vector, index])
    }

    /// Builds an `insertelement`.
    pub fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Result<Value> {
        self.define(Operation::new(Opcode::InsertElement, self.get_type(vector)?), &[vector, element, index])
    }

    /// Builds a `shufflevector` that selects `lanes` from `x` and `y` laid end to end. A negative lane is poison.
    pub fn shuffle(&mut self, x: Value, y: Value, lanes: &[i32]) -> Result<Value> {
        let count = lanes.len().try_into().unwrap_or(u32::MAX);
        let mask_type = self.module.types.create_vector(Type::I32, count, self.get_type(x)?.is_scalable());
        let to_constant = |&lane: &i32| u64::try_from(lane).map_or(Constant::Poison, Constant::from_bits);
        let mask = Constant::Aggregate(lanes.iter().map(to_constant).collect());
        self.shuffle_by_constant(x, y, mask_type.map_err(Error::at(self.origin.position))?, &mask)
    }

    /// As [`FunctionBuilder::shuffle`], with the mask as a constant of type `mask_type`.
    pub fn shuffle_by_constant(&mut self, x: Value, y: Value, mask_type: Type, mask: &Constant) -> Result<Value> {
        self.check_value_type(mask_type)?;
        let from = self.get_type(x)?;
        let ty = get_shuffle_type(from, self.get_type(y)?, mask_type)
            .ok_or_else(|| self.error("the operands of this 'shufflevector' have the wrong types"))?;
        let lanes = &mut self.state.lanes;
        lanes.clear();
        mask.decode_shuffle_mask(from, ty.lanes(), lanes).map_err(Error::at(self.origin.position))?;
        if lanes.iter().all(|&lane| lane <= 0) && lanes.contains(&0) && self.is_first_lane_insert(x) {
            return self.define_splat_of_insert(ty, x);
        }
        if ty.is_scalable() {
            let zero = self.function.constant(Type::I64, 0);
            let first = self.emit(Operation::new(Opcode::ExtractElement, ty.element()), &[x, zero]);
            return self.define(Operation::new(Opcode::Splat, ty), &[first]);
        }
        let payload = self.function.add_shuffle_mask(&self.state.lanes);
        self.define(Operation::new(Opcode::Shuffle, ty).with_payload(payload), &[x, y])
    }

    fn is_first_lane_insert(&self, vector: Value) -> bool {
        let function = &*self.function;
        function.op(vector) == Opcode::InsertElement && {
            let [_, scalar, lane] = function.args(vector);
            let is_zero = function.as_bits(lane) == Some(0) && function.ty(lane).is_int();
            is_zero && !function.ty(lane).is_vector() && function.ty(scalar) == function.ty(vector).element()
        }
    }

    /// Defines the splat of the scalar that `insert` puts in lane 0.
    fn define_splat_of_insert(&mut self, ty: Type, insert: Value) -> Result<Value> {
        let [rest, mut scalar, lane] = self.function.args(insert);
        if self.function.op(rest).is_constant() {
            self.state.splat_inserts.push(insert);
        }
        if let Some(bits) = self.function.as_bits(scalar) {
            let constant = self.function.constant(ty, bits);
            return self.define_as(constant);
        }
        if self.function[insert].block != self.block {
            let copy = self.emit(Operation::new(Opcode::ExtractElement, ty.element()), &[insert, lane]);
            self.state.copies.push((copy, std::mem::replace(&mut scalar, copy)));
        }
        self.define(Operation::new(Opcode::Splat, ty), &[scalar])
    }

    /// Returns the `ExtractValue` for each of `indices`, starting from the aggregate `whole`.
    fn get_extractions(&self, whole: Value, indices: &[u32]) -> Result<SmallVec<Operation, 4>> {
        if indices.is_empty() {
            return Err(self.error("a member of an aggregate needs at least one index"));
        }
        let mut ty = self.get_type(whole)?;
        let extract = |&index: &u32| {
            let member = self.module.types.member(ty, index.into());
            ty =
                member.ok_or_else(|| self.error(format!("the operand's type has no member with the index {index}")))?;
            Ok(Operation::new(Opcode::ExtractValue, ty).with_payload(index))
        };
        indices.iter().map(extract).collect()
    }

    /// Builds an `extractvalue`.
    pub fn extract_value(&mut self, mut whole: Value, indices: &[u32]) -> Result<Value> {
        let extractions = self.get_extractions(whole, indices)?;
        for &extraction in &extractions[..indices.len() - 1] {
            whole = self.emit(extraction, &[whole]);
        }
        self.define(extractions[indices.len() - 1], &[whole])
    }

    /// Builds an `insertvalue`.
    pub fn insert_value(&mut self, whole: Value, mut member: Value, indices: &[u32]) -> Result<Value> {
        self.get_type(member)?;
        let mut wholes = SmallVec::<Value, 4>::from([whole]);
        for &extraction in &self.get_extractions(whole, indices)?[..indices.len() - 1] {
            let outer = wholes[wholes.len() - 1];
            wholes.push(self.emit(extraction, &[outer]));
        }
        let get_insertion = |builder: &Self, depth: usize| {
            Operation::new(Opcode::InsertValue, builder.function.ty(wholes[depth])).with_payload(indices[depth])
        };
        for depth in (1..indices.len()).rev() {
            member = self.emit(get_insertion(self, depth), &[wholes[depth], member]);
        }
        self.define(get_insertion(self, 0), &[whole, member])
    }
}
