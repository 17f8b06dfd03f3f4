//! `getelementptr`, which becomes a chain of `PtrAdd`.

use super::FunctionBuilder;
use crate::constant::{IndexStride, IndexWalk};
use crate::{Error, Flags, Opcode, Operation, Result, Type, Value, sign_extend};

/// An index of a `getelementptr`.
#[derive(Clone, Copy, Debug)]
pub enum GepIndex {
    /// A number of a scalar integer type of at most 64 bits. It never becomes a value of its own.
    Constant(Type, i64),
    /// Any integer or vector of integers.
    Value(Value),
}

impl GepIndex {
    /// Selects the field `index` of a structure.
    pub fn field(index: u32) -> GepIndex {
        GepIndex::Constant(Type::I32, index.into())
    }
}

/// A `getelementptr` whose indices are being added.
#[derive(Debug)]
pub struct AddressBuilder {
    walk: IndexWalk,
    base: Value,
    /// An index and its scale that are yet to be added to `base`, since that addition may be the instruction's result.
    pending: Option<(Value, u32)>,
    /// The constant bytes that follow it.
    offset: i64,
    flags: Flags,
}

impl FunctionBuilder<'_> {
    /// Builds a `getelementptr` from `base` through the type `source`.
    pub fn element_address(&mut self, flags: Flags, source: Type, base: Value, indices: &[GepIndex]) -> Result<Value> {
        let mut address = self.begin_address(flags, source, base)?;
        indices.iter().try_for_each(|&index| self.add_index(&mut address, index))?;
        self.finish_address(address)
    }

    /// Starts a `getelementptr`, for a caller that obtains its indices one at a time.
    #[inline]
    pub fn begin_address(&mut self, flags: Flags, source: Type, base: Value) -> Result<AddressBuilder> {
        self.check_value_type(source)?;
        let walk = IndexWalk::new(source, self.get_type(base)?).map_err(Error::at(self.origin.position))?;
        Ok(AddressBuilder { walk, base, pending: None, offset: 0, flags: flags & Opcode::PtrAdd.allowed_flags() })
    }

    /// Adds the next index of a `getelementptr`.
    #[inline]
    pub fn add_index(&mut self, address: &mut AddressBuilder, index: GepIndex) -> Result<()> {
        let (ty, number) = match index {
            GepIndex::Constant(ty, number) if (1..=64).contains(&ty.bits()) => {
                (ty, Some(sign_extend(number as u64, ty.bits())))
            }
            GepIndex::Constant(..) => return Err(self.error("a constant index must be an integer of at most 64 bits")),
            GepIndex::Value(value) => (self.get_type(value)?, self.function.as_signed(value)),
        };
        let stride = address.walk.advance(&self.module.types, ty, number).map_err(Error::at(self.origin.position))?;
        match (number, index) {
            (Some(number), _) => self.add_constant_index(address, &stride, number),
            (None, GepIndex::Value(value)) if stride.bytes != 0 => self.add_variable_index(address, &stride, value),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn add_constant_index(&mut self, address: &mut AddressBuilder, stride: &IndexStride, number: i64) {
        let bytes = (stride.bytes as i64).wrapping_mul(if stride.is_field { 1 } else { number });
        if !stride.is_scalable {
            address.offset = address.offset.wrapping_add(bytes);
        } else if bytes != 0 {
            let ty = self.module.types.data_layout().get_index_type(self.function.ty(address.base).element());
            let vscale = self.emit(Operation::new(Opcode::VScale, ty), &[]);
            self.add_variable_index(
                address,
                &IndexStride { bytes: bytes as u64, is_field: false, is_scalable: false },
                vscale,
            );
        }
    }

    fn add_variable_index(&mut self, address: &mut AddressBuilder, stride: &IndexStride, mut index: Value) {
        self.flush_offset(address);
        self.emit_pending(address);
        let from = self.function.ty(index);
        if from.is_vector() {
            address.base = self.broadcast(address.base, from);
        }
        let base_type = self.function.ty(address.base);
        let scalar = self.module.types.data_layout().get_index_type(base_type.element());
        let ty = from.with_element(scalar);
        let mut scale = stride.bytes;
        if let Some(scaled) = self.scale_lanes(index, ty, scale) {
            (index, scale) = (scaled, 1);
        } else if from != ty {
            let op = if from.bits() < ty.bits() { Opcode::SExt } else { Opcode::Trunc };
            index = self.emit(Operation::new(op, ty), &[index]);
        }
        if stride.is_scalable {
            let vscale = self.emit(Operation::new(Opcode::VScale, scalar), &[]);
            let vscale = self.broadcast(vscale, ty);
            index = self.emit(Operation::new(Opcode::Mul, ty), &[index, vscale]);
        }
        let scale = u32::try_from(scale).unwrap_or_else(|_| {
            let factor = self.function.constant(ty, scale);
            index = self.emit(Operation::new(Opcode::Mul, ty), &[index, factor]);
            1
        });
        address.pending = Some((self.broadcast(index, base_type), scale));
    }

    /// Returns `index * scale` as a `ty`, if the index is a constant whose lanes differ or are undefined.
    fn scale_lanes(&mut self, index: Value, ty: Type, scale: u64) -> Option<Value> {
        let function = &mut *self.function;
        let lanes = match function.op(index) {
            Opcode::Poison => return Some(function.poison(ty)),
            Opcode::Undef => return Some(function.constant(ty, 0)),
            Opcode::Aggregate => function.operands(index).to_vec(),
            _ => return None,
        };
        let scaled = |lane| match function.as_signed(lane) {
            Some(number) => Some(function.constant(ty.element(), (number as u64).wrapping_mul(scale))),
            None => (function.op(lane) == Opcode::Poison).then(|| function.poison(ty.element())),
        };
        let lanes: Vec<Value> = lanes.into_iter().map(scaled).collect::<Option<_>>()?;
        Some(function.aggregate(ty, &lanes))
    }

    /// Returns `value` with the shape of `shape`: itself, or its splat.
    #[inline]
    fn broadcast(&mut self, value: Value, shape: Type) -> Value {
        let from = self.function.ty(value);
        if from.is_vector() || !shape.is_vector() {
            return value;
        }
        let ty = shape.with_element(from);
        match self.function.as_bits(value) {
            Some(bits) => self.function.constant(ty, bits),
            None => self.emit(Operation::new(Opcode::Splat, ty), &[value]),
        }
    }

    /// Makes the constant offset the pending addition, or a part of the base.
    #[inline]
    fn flush_offset(&mut self, address: &mut AddressBuilder) {
        if address.offset == 0 {
            return;
        }
        self.emit_pending(address);
        let (offset, ty) = (std::mem::take(&mut address.offset), self.function.ty(address.base));
        match self.function.as_global(address.base) {
            Some((global, known)) => address.base = self.function.global(ty, global, known.wrapping_add(offset)),
            None => {
                address.pending =
                    Some((self.function.constant(self.module.types.data_layout().get_index_type(ty), offset as u64), 1))
            }
        }
    }

    #[inline]
    fn take_pending(&mut self, address: &mut AddressBuilder) -> Option<(Operation, [Value; 2])> {
        let (index, scale) = address.pending.take()?;
        let operation = Operation::new(Opcode::PtrAdd, self.function.ty(address.base));
        Some((operation.with_flags(address.flags).with_payload(scale), [address.base, index]))
    }

    #[inline]
    fn emit_pending(&mut self, address: &mut AddressBuilder) {
        if let Some((operation, operands)) = self.take_pending(address) {
            address.base = self.emit(operation, &operands);
        }
    }

    /// Ends a `getelementptr`, and returns its result.
    #[inline]
    pub fn finish_address(&mut self, mut address: AddressBuilder) -> Result<Value> {
        let ty = address.walk.result;
        self.flush_offset(&mut address);
        if self.function.ty(address.base) != ty {
            self.emit_pending(&mut address);
            address.base = self.broadcast(address.base, ty);
        }
        match self.take_pending(&mut address) {
            Some((operation, operands)) => self.define(operation, &operands),
            None => self.define_as(address.base),
        }
    }
}
