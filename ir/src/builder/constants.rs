//! Constants as operands.

use smallvec::SmallVec;

use super::FunctionBuilder;
use crate::{Block, Constant, Error, GlobalId, InsertPoint, Opcode, Operation, Origin, Result, Type, Value};

impl FunctionBuilder<'_> {
    /// Returns the integer `number` of type `ty`, truncated or sign-extended, in every lane if `ty` is a vector.
    #[inline]
    pub fn int(&mut self, ty: Type, number: i64) -> Result<Value> {
        self.check_value_type(ty)?;
        if !ty.is_int() {
            return Err(self.constant_type_error(ty));
        }
        Ok(self.function.signed_constant(ty, number))
    }

    /// Returns a `float` constant.
    pub fn float(&mut self, number: f32) -> Value {
        self.function.constant(Type::FLOAT, number.to_bits().into())
    }

    /// Returns a `double` constant.
    pub fn double(&mut self, number: f64) -> Value {
        self.function.constant(Type::DOUBLE, number.to_bits())
    }

    /// Returns the null pointer of address space 0.
    #[inline]
    pub fn null(&mut self) -> Value {
        self.function.constant(Type::PTR, 0)
    }

    /// Returns the address of a global.
    pub fn global_address(&mut self, id: GlobalId) -> Result<Value> {
        let ty = self.module.get_address_type(id).map_err(Error::at(self.origin.position))?;
        Ok(self.function.global(ty, id, 0))
    }

    /// Returns any constant of type `ty`.
    pub fn constant(&mut self, ty: Type, constant: &Constant) -> Result<Value> {
        if !self.module.is_constant_of_type(constant, ty) {
            self.check_value_type(ty)?;
            return Err(self.constant_type_error(ty));
        }
        Ok(self.materialize(ty, constant))
    }

    /// Returns the constant vector of type `ty` that has `scalar` in every lane.
    pub fn splat_constant(&mut self, ty: Type, scalar: &Constant) -> Result<Value> {
        self.check_value_type(ty)?;
        if !ty.is_vector() || !self.module.is_constant_of_type(scalar, ty.element()) {
            return Err(self.constant_type_error(ty));
        }
        Ok(self.materialize_splat(ty, scalar))
    }

    #[cold]
    fn constant_type_error(&self, ty: Type) -> Error {
        self.error(format!("this constant is not a value of type '{}'", self.module.types.display(ty)))
    }

    /// Returns the value of a valid constant. What did not fold becomes instructions at the start of the entry block.
    fn materialize(&mut self, ty: Type, constant: &Constant) -> Value {
        match constant {
            Constant::Zero => self.function.constant(ty, 0),
            Constant::Undef => self.function.undef(ty),
            Constant::Poison => self.function.poison(ty),
            &Constant::Bits(bits) => self.function.constant(ty, bits),
            &Constant::Address(global, offset) => self.function.global(ty, global, offset),
            Constant::Bytes(_) | Constant::Aggregate(_)
                if ty.is_vector()
                    && let Some(scalar @ (Constant::Bits(_) | Constant::Bytes(_))) = constant.get_splat_value(ty) =>
            {
                self.materialize_splat(ty, &scalar)
            }
            Constant::Bytes(image) if !ty.is_vector() && !ty.is_compound() => self.materialize_wide_number(ty, image),
            Constant::Bytes(image) => {
                let element = self.get_member_type(ty, 0);
                let members: SmallVec<Value, 16> = image
                    .chunks(element.bits() as usize / 8)
                    .map(|bytes| self.materialize(element, &Constant::from_scalar_bytes(bytes)))
                    .collect();
                self.function.aggregate(ty, &members)
            }
            Constant::Aggregate(members) => self.materialize_aggregate(ty, members),
            Constant::Expression(Opcode::Splat, operands) => self.materialize_splat(ty, &operands[0].1),
            Constant::Expression(op, operands) => {
                let (mut operation, mut operands) = (Operation::new(*op, ty), &operands[..]);
                match op {
                    Opcode::PtrAdd => operation.payload = 1,
                    Opcode::ICmp | Opcode::FCmp => {
                        operation.payload = operands[2].1.as_bits().expect("the predicate is a number") as u32;
                        operands = &operands[..2];
                    }
                    _ => {}
                }
                let operands: SmallVec<Value, 3> =
                    operands.iter().map(|(ty, operand)| self.materialize(*ty, operand)).collect();
                self.hoist(operation, &operands)
            }
        }
    }

    fn materialize_wide_number(&mut self, ty: Type, image: &[u8]) -> Value {
        let word = |bytes| Constant::from_scalar_bytes(bytes).as_bits().unwrap_or_default();
        let words: SmallVec<u64, 4> = image.chunks(8).map(word).collect();
        self.function.wide_constant(ty, &words)
    }

    fn materialize_splat(&mut self, ty: Type, scalar: &Constant) -> Value {
        match scalar {
            Constant::Zero | Constant::Undef | Constant::Poison | Constant::Bits(_) => self.materialize(ty, scalar),
            Constant::Bytes(image) => self.materialize_wide_number(ty, image),
            _ => {
                let scalar = self.materialize(ty.element(), scalar);
                self.hoist(Operation::new(Opcode::Splat, ty), &[scalar])
            }
        }
    }

    fn get_member_type(&self, ty: Type, index: usize) -> Type {
        self.module.types.member(ty, index as u64).unwrap_or(ty.element())
    }

    fn materialize_aggregate(&mut self, ty: Type, members: &[Constant]) -> Value {
        let (mut constants, mut computed) = (Vec::with_capacity(members.len()), Vec::new());
        for (index, member) in members.iter().enumerate() {
            let member_type = self.get_member_type(ty, index);
            let mut value = self.materialize(member_type, member);
            if !self.function.op(value).is_constant() {
                computed.push((index as u32, value));
                value = self.function.poison(member_type);
            }
            constants.push(value);
        }
        let whole = self.function.aggregate(ty, &constants);
        computed.into_iter().fold(whole, |whole, (index, member)| {
            if ty.is_vector() {
                let lane = self.function.constant(Type::I64, index.into());
                self.hoist(Operation::new(Opcode::InsertElement, ty), &[whole, member, lane])
            } else {
                self.hoist(Operation::new(Opcode::InsertValue, ty).with_payload(index), &[whole, member])
            }
        })
    }

    fn hoist(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let next =
            self.state.hoisted.last().map_or(self.function.first_inst(Block::ENTRY), |&last| self.function.next(last));
        let point =
            next.and_then(|next| self.function.insert_point_before(next)).unwrap_or(InsertPoint::end_of(Block::ENTRY));
        let value = self.function.insert_before_records(point, operation, operands, Origin::at(self.origin.position));
        *self.state.hoisted.push_mut(value)
    }
}
