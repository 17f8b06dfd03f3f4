//! Calls to the intrinsics that are operations, under each signature that they have had.
//!
//! This checks the number of arguments and those that must be constants; the verifier checks the types.

use smallvec::SmallVec;

use super::FunctionBuilder;
use crate::{ALWAYS_INLINE, Align, Builtin, Error, Flags, Opcode, Operation, Result, Type, Value};

type Operands = SmallVec<Value, 8>;

impl FunctionBuilder<'_> {
    /// Defines the operation for the call whose arguments are in the builder's state, unless it has to stay a call.
    pub(super) fn define_builtin(&mut self, builtin: Builtin, mut operation: Operation) -> Result<Option<Value>> {
        use Opcode::*;
        let mut operands = Operands::from(&self.state.operands[1..=self.state.arguments.len()]);
        operation.op = match builtin {
            Builtin::Operation(op) => op,
            Builtin::Inline(op) => {
                operation.payload = ALWAYS_INLINE;
                op
            }
            Builtin::Reduce(op) => {
                operation.payload = op as u32;
                if matches!(op, FAdd | FMul) { ReduceFrom } else { Reduce }
            }
            Builtin::SpliceRight => Splice,
            Builtin::Debug(_) => return Err(self.error("a debug intrinsic must be built as a debug record")),
        };
        match (operation.op, &operands[..]) {
            (Abs | Ctlz | Cttz, [_, _]) => {
                operation.payload = self.take_immediate(&mut operands, 1, Type::I1)?;
            }
            (IsFpClass, [_, _]) => operation.payload = self.take_immediate(&mut operands, 1, Type::I32)?,
            (ExtractVector, [_, _]) => operation.payload = self.take_immediate(&mut operands, 1, Type::I64)?,
            (InsertVector, [_, _, _]) => operation.payload = self.take_immediate(&mut operands, 2, Type::I64)?,
            (Splice, &[x, y, offset]) => {
                return self.define_splice(operation, builtin == Builtin::SpliceRight, [x, y], offset);
            }
            (IsFpClass | ExtractVector | InsertVector | Splice, _) => {
                return Err(self.wrong_arguments_error(operation.op));
            }
            (MaskedLoad | Gather, _) => operation.align = self.take_masked_alignment(&mut operands, 0)?,
            (MaskedStore | Scatter, [_, _, ..]) => {
                operation.align = self.take_masked_alignment(&mut operands, 1)?;
                operands.swap(0, 1);
            }
            (MemCopy | MemMove | MemSet, _) => self.decode_bulk_access(&mut operation, &mut operands)?,
            (LifetimeStart | LifetimeEnd, [_, _]) => drop(self.take_immediate_bits(&mut operands, 0, Type::I64)?),
            // Only the older form, with a size, may mark any pointer. An operand that is defined later is not known yet.
            (LifetimeStart | LifetimeEnd, &[object])
                if !matches!(self.function.op(object), Alloca | Poison | Removed) =>
            {
                return Err(self.error("a lifetime marker must name an alloca or poison"));
            }
            _ => {}
        }
        if operation.op.operand_count().is_some_and(|count| count != operands.len()) {
            return Err(self.wrong_arguments_error(operation.op));
        }
        let value = self.define(operation, &operands)?;
        if matches!(operation.op, LifetimeStart | LifetimeEnd) {
            self.state.lifetime_markers.push(value);
        }
        Ok(Some(value))
    }

    /// Removes an operand that must be a constant of type `ty`.
    fn take_immediate_bits(&self, operands: &mut Operands, index: usize, ty: Type) -> Result<u64> {
        let value = operands.remove(index);
        let bits = self.function.as_bits(value).filter(|_| self.function.ty(value) == ty);
        bits.ok_or_else(|| self.error(format!("argument {} of this intrinsic must be an '{ty:?}' constant", index + 1)))
    }

    /// As [`FunctionBuilder::take_immediate_bits`], for a payload.
    fn take_immediate(&self, operands: &mut Operands, index: usize, ty: Type) -> Result<u32> {
        let bits = self.take_immediate_bits(operands, index, ty)?;
        bits.try_into().map_err(|_| self.error(format!("argument {} of this intrinsic is out of range", index + 1)))
    }

    /// Removes the alignment that old signatures have as an operand.
    fn take_alignment_operand(&self, operands: &mut Operands, index: usize) -> Result<Align> {
        let bytes = self.take_immediate(operands, index, Type::I32)?.max(1);
        Align::new(bytes.into()).ok_or_else(|| self.error("an alignment must be a power of two"))
    }

    fn get_alignment_attribute(&self, index: usize) -> Align {
        self.state.arguments.get(index).and_then(|argument| argument.attributes.align).unwrap_or(Align::ONE)
    }

    /// Returns the alignment of a masked access whose address is argument `address`.
    fn take_masked_alignment(&self, operands: &mut Operands, address: usize) -> Result<Align> {
        if operands.len() == 4 {
            self.take_alignment_operand(operands, address + 1)
        } else {
            Ok(self.get_alignment_attribute(address))
        }
    }

    fn decode_bulk_access(&self, operation: &mut Operation, operands: &mut Operands) -> Result<()> {
        if !matches!(operands.len(), 4 | 5) {
            return Err(self.wrong_arguments_error(operation.op));
        }
        operation.flags.set(Flags::VOLATILE, self.take_immediate(operands, operands.len() - 1, Type::I1)? != 0);
        let [to, from] = match operands.len() {
            4 => [self.take_alignment_operand(operands, 3)?; 2],
            _ => [0, 1].map(|index| self.get_alignment_attribute(index)),
        };
        operation.align = to;
        if operation.op != Opcode::MemSet {
            operation.payload |= from.bytes().trailing_zeros();
        }
        Ok(())
    }

    fn define_splice(
        &mut self,
        operation: Operation,
        from_end: bool,
        vectors: [Value; 2],
        offset: Value,
    ) -> Result<Option<Value>> {
        let ty = operation.ty;
        if !ty.is_vector() || vectors.map(|x| self.function.ty(x)) != [ty; 2] || self.function.ty(offset) != Type::I32 {
            return Err(self.wrong_arguments_error(operation.op));
        }
        let Some(offset) = self.function.as_signed(offset) else { return Ok(None) };
        let (offset, lanes) = (if from_end { -offset } else { offset }, i64::from(ty.lanes()));
        let value = if from_end && offset == 0 || !ty.is_scalable() && offset == lanes {
            self.define_as(vectors[1])
        } else if !ty.is_scalable() && offset.abs() > lanes {
            let poison = self.function.poison(ty);
            self.define_as(poison)
        } else {
            self.define(operation.with_payload(offset as u32), &vectors)
        };
        value.map(Some)
    }

    #[cold]
    fn wrong_arguments_error(&self, op: Opcode) -> Error {
        self.error(format!("these arguments do not fit '{}'", op.spelling()))
    }
}
