//! Constant folding: the value of an operation whose operands are constants.
//!
//! Numbers of up to 128 bits fold. What would trap, make a NaN or touch a subnormal does not, so that the machine and
//! its floating-point mode decide the result.

mod float;
mod int;

use smallvec::SmallVec;

use crate::{Function, Opcode, Operation, Type, Types, Value};

/// The most members that a constant is spelled out with when it is not already.
const MAX_MEMBERS: u64 = 64;

type Values = SmallVec<Value, 16>;

impl Function {
    /// The constant that `operation` makes of `operands`, if they are all constants and it is known.
    #[inline]
    pub fn fold(&mut self, types: &Types, operation: Operation, operands: &[Value]) -> Option<Value> {
        let all_constant = !operands.is_empty() && operands.iter().all(|&operand| self.op(operand).is_constant());
        if all_constant { self.fold_constants(types, operation, operands) } else { None }
    }

    /// The bits of an integer or floating-point constant of at most 128 bits; for a vector, those of every lane.
    pub fn as_u128(&self, value: Value) -> Option<u128> {
        let (low, high) = (self.constant_word(value, 0)?, self.constant_word(value, 1)?);
        (self.ty(value).bits() <= 128).then_some(u128::from(low) | u128::from(high) << 64)
    }

    /// As [`Function::constant`], from 128 bits.
    pub fn constant_u128(&mut self, ty: Type, bits: u128) -> Value {
        if ty.bits() <= 64 {
            self.constant(ty, bits as u64)
        } else {
            self.wide_constant(ty, &[bits as u64, (bits >> 64) as u64])
        }
    }

    fn fold_constants(&mut self, types: &Types, operation: Operation, operands: &[Value]) -> Option<Value> {
        let Operation { op, ty, payload, .. } = operation;
        let first = operands[0];
        let is_fixed = |ty: Type| !ty.is_scalable();
        match op {
            Opcode::Select if self.as_bits(first).is_some() => Some(operands[2 - self.as_bits(first)? as usize]),
            _ if op.is_lanewise() => self.fold_lanes(operation, operands),
            Opcode::Bitcast => self.fold_bitcast(types, first, ty),
            Opcode::Splat if self.as_u128(first).is_some() || self.is_undefined(first) => {
                Some(self.constant_member(first, 0, ty))
            }
            Opcode::ExtractValue => Some(self.constant_member(first, payload as usize, ty)),
            Opcode::ExtractElement => {
                let lane = self.as_bits(operands[1]).filter(|&lane| lane < self.ty(first).lanes().into())?;
                Some(self.constant_member(first, lane as usize, ty))
            }
            Opcode::InsertElement if is_fixed(ty) && u64::from(ty.lanes()) <= MAX_MEMBERS => {
                let lane = self.as_bits(operands[2]).filter(|&lane| lane < ty.lanes().into())?;
                let mut lanes = self.constant_lanes(first);
                lanes[lane as usize] = operands[1];
                Some(self.aggregate(ty, &lanes))
            }
            Opcode::Shuffle => Some(self.fold_shuffle(operation, operands)),
            _ => None,
        }
    }

    /// The lanes of a constant fixed vector, or a scalar alone.
    fn constant_lanes(&mut self, vector: Value) -> Values {
        let ty = self.ty(vector);
        (0..ty.lanes()).map(|lane| self.constant_member(vector, lane as usize, ty.element())).collect()
    }

    fn fold_shuffle(&mut self, Operation { ty, payload, .. }: Operation, operands: &[Value]) -> Value {
        let count = self.ty(operands[0]).lanes() as usize;
        let lanes: Values = (0..ty.lanes() as usize)
            .map(|lane| match usize::try_from(self.shuffle_mask_at(payload, ty.lanes())[lane]) {
                Ok(source) => self.constant_member(operands[source / count], source % count, ty.element()),
                Err(_) => self.poison(ty.element()),
            })
            .collect();
        self.aggregate(ty, &lanes)
    }

    fn fold_lanes(&mut self, operation: Operation, operands: &[Value]) -> Option<Value> {
        if operands.iter().all(|&operand| self.op(operand) != Opcode::Aggregate) {
            return self.fold_uniform(operation, operands);
        }
        if !operation.ty.is_vector() {
            return None;
        }
        let mut lanes = Values::new();
        for lane in 0..operation.ty.lanes() as usize {
            let of_lane: SmallVec<Value, 3> =
                operands.iter().map(|&whole| self.constant_member(whole, lane, self.ty(whole).element())).collect();
            lanes.push(self.fold_uniform(operation.with_type(operation.ty.element()), &of_lane)?);
        }
        Some(self.aggregate(operation.ty, &lanes))
    }

    /// As [`Function::fold`], for a lanewise operation of scalars, or of vectors whose lanes are all alike.
    pub fn fold_uniform(&mut self, operation: Operation, operands: &[Value]) -> Option<Value> {
        let Operation { op, ty, .. } = operation;
        let source = self.ty(operands[0]);
        match op {
            Opcode::Select => return Some(operands[2 - self.as_bits(operands[0])? as usize]),
            Opcode::Freeze if self.is_undefined(operands[0]) && ty.bits() != 0 => return Some(self.constant(ty, 0)),
            Opcode::Freeze => {
                return (self.op(operands[0]) != Opcode::Aggregate && !self.is_undefined(operands[0]))
                    .then_some(operands[0]);
            }
            // Poison stops here: the pieces of a copied structure are joined so, and one must not spoil the others.
            Opcode::ZExt | Opcode::SExt if self.is_undefined(operands[0]) => return Some(self.constant(ty, 0)),
            _ if operands.iter().any(|&operand| self.op(operand) == Opcode::Poison) => return Some(self.poison(ty)),
            Opcode::Trunc if self.is_undefined(operands[0]) => return Some(self.undef(ty)),

            _ => {}
        }
        let mut numbers = [0; 3];
        for (number, &operand) in numbers.iter_mut().zip(operands) {
            *number = self.as_u128(operand)?;
        }
        // Only null has the same bits under every data layout, and only in the default address space.
        let is_opaque = |ty: Type| ty.is_pointer() && (ty.address_space() != 0 || numbers != [0; 3]);
        if ty.bits() > 128 || is_opaque(source) || is_opaque(ty) {
            return None;
        }
        let bits = if source.is_float() || ty.is_float() {
            float::evaluate(operation, source, numbers)?
        } else {
            int::evaluate(operation, source.bits(), numbers)?
        };
        Some(self.constant_u128(ty, bits))
    }

    fn fold_bitcast(&mut self, types: &Types, value: Value, ty: Type) -> Option<Value> {
        let source = self.ty(value);
        if ty.bits() == 0 || source.bits() == 0 {
            return None;
        }
        if self.is_undefined(value) || self.as_bits(value) == Some(0) {
            return Some(self.constant_member(value, 0, ty));
        }
        if ty.is_pointer() || ty.is_scalable() || ty.total_bits() > 128 || types.data_layout().big_endian {
            return None;
        }
        let mut whole = 0;
        for (index, lane) in self.constant_lanes(value).into_iter().enumerate() {
            whole |= self.as_u128(lane)? << (index as u32 * source.bits());
        }
        let lanes: Values =
            (0..ty.lanes()).map(|lane| self.constant_u128(ty.element(), whole >> (lane * ty.bits()))).collect();
        Some(if ty.is_vector() { self.aggregate(ty, &lanes) } else { lanes[0] })
    }
}
