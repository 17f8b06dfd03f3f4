//! Address arithmetic.

use std::cmp::Ordering;

use mcc_ir::{Align, Build, Flags, FunctionFlags, Opcode, Operation, Type, Value, compare_ints};

use super::Combiner;
use crate::analysis::alias::{Base, MemoryLocation, is_dereferenceable};
use crate::analysis::value_range::is_object_address;

impl Combiner<'_, '_> {
    pub(super) fn simplify_address(&mut self, inst: Value) -> Option<Value> {
        let ([base, index], operation) = (self.function.args(inst), self.function[inst].operation());
        if self.is_zero(index) || operation.payload == 0 {
            return Some(base);
        }
        let Some(offset) = self.function.as_signed(index) else {
            return self.absorb_scale(inst).or_else(|| self.split_index(inst));
        };
        if operation.payload != 1 {
            let bytes = self.int(self.ty(index), offset.wrapping_mul(operation.payload.into()));
            return Some(self.emit(operation.with_payload(1), &[base, bytes]));
        }
        if let Some((global, start)) = self.function.as_global(base) {
            let is_plain = self.module[global].thread_local.is_none() && self.width(index) == 64;
            return is_plain.then(|| self.function.global(operation.ty, global, start.wrapping_add(offset)));
        }
        // (a + m) + n  →  a + (m + n), which is in bounds if both steps are
        let (a, m) = self.with_number(base, Opcode::PtrAdd).filter(|_| self.function[base].payload == 1)?;
        let sum = self.constant_like(index, m.wrapping_add(offset as u64));
        let both = operation.flags & self.flags(base);
        let flags = if both.contains(Flags::IN_BOUNDS) { both } else { both & Flags::NO_UNSIGNED_WRAP };
        Some(self.emit(operation.with_flags(flags), &[a, sum]))
    }

    /// `base[i + n]  →  base[i] + n * size`: neighbours then share an address, and the offset costs nothing.
    fn split_index(&mut self, inst: Value) -> Option<Value> {
        let ([base, index], Operation { ty, payload: scale, .. }) =
            (self.function.args(inst), self.function[inst].operation());
        let sum = match self.matches(index, Opcode::SExt) {
            Some([narrow]) => Some(narrow).filter(|&narrow| self.flags(narrow).contains(Flags::NO_SIGNED_WRAP))?,
            None => index,
        };
        let [variable, step] = self.matches(sum, Opcode::Add)?;
        let bytes =
            self.function.as_signed(step)?.checked_mul(scale.into()).filter(|bytes| (-256..4096).contains(bytes))?;
        (!ty.is_vector() && self.has_one_use(index) && self.has_one_use(sum)).then(|| {
            let variable = self.cast(Opcode::SExt, variable, self.ty(index));
            let (element, bytes) = (self.ptr_add(base, variable, scale), self.int(self.ty(index), bytes));
            self.ptr_add(element, bytes, 1)
        })
    }

    /// `base[i << n]` takes the shift into its scale, and an exact division by the scale cancels it.
    fn absorb_scale(&mut self, inst: Value) -> Option<Value> {
        let ([base, index], operation) = (self.function.args(inst), self.function[inst].operation());
        let (op, scale) = (self.function.op(index), u64::from(operation.payload));
        let (variable, number) = self.with_number(index, Some(op).filter(|op| op.is_binary_instruction())?)?;
        let is_exact = self.flags(index).contains(Flags::EXACT);
        let scale = match op {
            Opcode::Shl if number < 16 && self.has_one_use(index) => scale << number,
            Opcode::AShr | Opcode::LShr if is_exact && number < 32 && scale == 1 << number => 1,
            Opcode::SDiv | Opcode::UDiv if is_exact && scale == number => 1,
            _ => return None,
        };
        // The offset is the same, but the product that the flags speak of is not.
        let flags = if self.flags(index).contains(Flags::NO_SIGNED_WRAP) || is_exact {
            operation.flags - Flags::NO_UNSIGNED_WRAP
        } else {
            Flags::empty()
        };
        Some(self.emit(operation.with_payload(scale.try_into().ok()?).with_flags(flags), &[base, variable]))
    }

    /// Returns `x - y` in bytes, if both pointers are a few steps from one base.
    pub(super) fn subtract_addresses(&mut self, x: Value, y: Value) -> Option<Value> {
        const MAX_STEPS: usize = 3;
        let list_steps = |pointer| -> smallvec::SmallVec<Value, 4> {
            let get_base = |&step: &Value| self.matches(step, Opcode::PtrAdd).map(|[base, _]| base);
            std::iter::successors(Some(pointer), get_base).take(MAX_STEPS + 1).collect()
        };
        let (left, right) = (list_steps(x), list_steps(y));
        let (left_count, right_count) = left
            .iter()
            .enumerate()
            .find_map(|(count, base)| Some((count, right.iter().position(|other| other == base)?)))?;
        let steps = || {
            left[..left_count]
                .iter()
                .map(|&it| (it, Opcode::Add))
                .chain(right[..right_count].iter().map(|&it| (it, Opcode::Sub)))
        };
        let variable_count = steps().filter(|step| !self.is_constant(self.function.operand(step.0, 1))).count();
        let has_wide_index =
            self.ty(x) == Type::PTR && self.module.types.data_layout().get_index_type(Type::PTR) == Type::I64;
        (has_wide_index && variable_count <= 1).then(|| {
            steps().fold(self.int(Type::I64, 0), |sum, (step, op)| {
                let offset =
                    self.binary_imm(Opcode::Mul, self.function.operand(step, 1), self.function[step].payload.into());
                self.binary(op, sum, offset)
            })
        })
    }

    /// Decides whether two pointers are equal by their distance, or by their being addresses of objects.
    pub(super) fn compare_addresses(&mut self, inst: Value, x: Value, y: Value) -> Option<Value> {
        let predicate = self.function[inst].int_predicate();
        let [a, b] = [x, y].map(|pointer| MemoryLocation::at(self.function, pointer, Some(1)));
        let is_in_object = |location| is_dereferenceable(self.module, self.function, location, Align::ONE);
        let is_alloca = |location: &MemoryLocation| matches!(location.base, Base::Value(it) if self.function.op(it) == Opcode::Alloca);
        let is_null_invalid =
            !self.module.attributes(self.function.id).flags.contains(FunctionFlags::NULL_POINTER_IS_VALID);
        let ordering = if a.base == b.base && !self.function.is_undefined(x) {
            let is_in_bounds = |location: &MemoryLocation| {
                is_dereferenceable(
                    self.module,
                    self.function,
                    &MemoryLocation::at(self.function, x, Some(0)).with_offset(location.offset),
                    Align::ONE,
                )
            };
            (predicate.is_equality() || !predicate.is_signed() && is_in_bounds(&a) && is_in_bounds(&b))
                .then(|| a.offset.cmp(&b.offset))?
        } else if self.is_zero(y)
            && is_null_invalid
            && (is_object_address(self.module, self.function, x) || is_alloca(&a) && is_in_object(&a))
        {
            (!predicate.is_signed()).then_some(Ordering::Greater)?
        } else {
            // Two allocas may share a slot, but an alloca and a global never do.
            let is_global = |location: &MemoryLocation| matches!(location.base, Base::Global(_));
            let is_mixed = is_alloca(&a) && is_global(&b) || is_global(&a) && is_alloca(&b);
            (predicate.is_equality() && is_mixed && is_in_object(&a) && is_in_object(&b)).then_some(Ordering::Less)?
        };
        Some(self.constant_like(inst, compare_ints(predicate, (ordering as i8 + 1) as u128, 1, 8).into()))
    }
}
