//! Loads, and small or empty copies and fills.

use mcc_ir::{Align, Build, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::params::MAX_ARGUMENTS;
use crate::analysis::alias::{MemoryLocation, accessed_type, is_dereferenceable};
use crate::analysis::effects::always_continues;
use crate::utils::cfg::insert_point_for_argument;

/// The most instructions before a load that are searched.
const MAX_SCANNED_INSTRUCTIONS: usize = 12;

impl Combiner<'_, '_> {
    pub(super) fn simplify_load(&mut self, load: Value) -> Option<Value> {
        let ([address], operation) = (self.function.args(load), self.function[load].operation());
        match self.function.op(address) {
            _ if operation.is_volatile() => None,
            Opcode::Global => self.globals.fold_load(self.module, self.function, address, operation.ty),
            // *(c ? p : q)  →  c ? *p : *q, if both can be read
            Opcode::Select => {
                let [condition, yes, no] = self.function.args(address);
                let is_readable = |pointer| self.is_readable_at(load, pointer);
                (!operation.ty.is_compound() && is_readable(yes) && is_readable(no)).then(|| {
                    let [yes, no] = [yes, no].map(|pointer| self.emit(operation, &[pointer]));
                    self.select(condition, yes, no)
                })
            }
            Opcode::Param => self.load_in_predecessors(load, address),
            _ => None,
        }
    }

    fn list_preceding_instructions(&self, inst: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self.function.previous(inst), |&inst| self.function.previous(inst))
            .take(MAX_SCANNED_INSTRUCTIONS)
    }

    /// Returns `true` if `load` cannot trap with `pointer` as its address.
    fn is_readable_at(&self, load: Value, pointer: Value) -> bool {
        let (function, node) = (&*self.function, &self.function[load]);
        let location = MemoryLocation::at(function, pointer, MemoryLocation::of(self.module, function, load).size);
        let mut before_any_call =
            self.list_preceding_instructions(load).take_while(|&inst| !function.op(inst).is_call());
        is_dereferenceable(self.module, function, &location, node.align)
            || before_any_call.any(|inst| {
                matches!(function.op(inst), Opcode::Load | Opcode::Store)
                    && (function.operand(inst, 0), accessed_type(function, inst)) == (pointer, node.ty)
                    && function[inst].align >= node.align
                    && !function[inst].is_volatile()
            })
    }

    /// `*phi(p, q)  →  phi(*p, *q)`, where one is an alloca, which the parameter would keep in memory.
    fn load_in_predecessors(&mut self, load: Value, param: Value) -> Option<Value> {
        let (function, block) = (&*self.function, self.function[param].block);
        let is_transparent = |inst: Value| !function.op(inst).writes_memory() && always_continues(function, inst);
        let is_stack_address = |&pointer: &Value| {
            let base = MemoryLocation::at(function, function.resolve(pointer), None).base;
            matches!(base, crate::analysis::alias::Base::Value(base) if function.op(base) == Opcode::Alloca)
        };
        if function[load].block != block
            || function.operands(param).len() > MAX_ARGUMENTS
            || !function.operands(param).iter().any(is_stack_address)
            || self.list_preceding_instructions(load).take_while(|&it| is_transparent(it)).last().or(Some(load))
                != function.first_inst(block)
        {
            return None;
        }
        let find_point = |&edge: &mcc_ir::Edge| {
            let (from, pointer) = (function[edge].from, function.argument(edge, param));
            let location = MemoryLocation::at(function, pointer, MemoryLocation::of(self.module, function, load).size);
            let is_safe = function.op(function.terminator(from)) == Opcode::Jump
                || function.op(function.terminator(from)) == Opcode::Branch
                    && function.target(from, 0) != function.target(from, 1)
                    && is_dereferenceable(self.module, function, &location, function[load].align);
            Some((
                insert_point_for_argument(function, edge, param).filter(|_| is_safe && !self.is_back_edge(edge))?,
                pointer,
            ))
        };
        let points: SmallVec<_, 4> = function.predecessors(block).iter().map(find_point).collect::<Option<_>>()?;
        let operation = function[load].operation();
        let values: SmallVec<Value, 4> = points
            .into_iter()
            .map(|(point, pointer)| self.at(point, |this| this.emit(operation, &[pointer])))
            .collect();
        Some(self.create_param(block, operation.ty, &values))
    }

    /// A copy or a fill of no bytes is removed, and one of a register's size becomes a load and a store.
    pub(super) fn simplify_bulk_access(&mut self, inst: Value) -> Option<Value> {
        let ([to, source, length], operation) = (self.function.args(inst), self.function[inst].operation());
        if operation.is_volatile() {
            return None;
        }
        let size = self.number(length);
        if size == Some(0) || to == source {
            return Some(self.function.poison(Type::VOID));
        }
        // A copy into or out of an alloca is left to SROA, which knows the types of its parts.
        let size = size.filter(|size| matches!(size, 1 | 2 | 4 | 8) && !self.target.strict_align)?;
        let ty = Type::int(8 * size as u32);
        let value = match operation.op {
            Opcode::MemSet => self.function.constant(ty, self.number(source)? * (u64::MAX / 0xff)),
            // One poison byte would make all of an integer poison, so only a constant is copied as one.
            _ if size > 1 => self.globals.fold_load(self.module, self.function, source, ty)?,
            _ => self.emit(Operation::new(Opcode::Load, ty).with_align(Align::ONE), &[source]),
        };
        Some(self.store(to, value, operation.align))
    }
}
