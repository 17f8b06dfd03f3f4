//! Taking aggregates apart and putting them together.

use mcc_ir::{Build, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::params::MAX_ARGUMENTS;
use crate::scalar::correlated::get_checked_operation;
use crate::utils::cfg::insert_point_for_argument;

/// How many insertions an extraction looks past.
pub(super) const MAX_INSERTIONS: usize = 16;

impl Combiner<'_, '_> {
    /// Finds the member among the insertions, selects and parameters that made the aggregate.
    pub(super) fn simplify_extract_value(&mut self, inst: Value) -> Option<Value> {
        let ([original], index, ty) = (self.function.args(inst), self.function[inst].payload, self.ty(inst));
        let mut whole = original;
        for _ in 0..MAX_INSERTIONS {
            let Some([rest, member]) = self.matches(whole, Opcode::InsertValue) else { break };
            if self.function[whole].payload == index {
                return Some(member);
            }
            whole = rest;
        }
        match self.function.op(whole) {
            op if op.is_constant() => Some(self.function.constant_member(whole, index as usize, ty)),
            _ if whole != original => Some(self.extract_value(whole, index, ty)),
            Opcode::Select => {
                let [condition, yes, no] = self.function.args(whole);
                let [yes, no] = [yes, no].map(|arm| self.extract_value(arm, index, ty));
                Some(self.select(condition, yes, no))
            }
            Opcode::Param => self.extract_in_predecessors(inst, whole),
            // The result of a checked operation whose overflow is not looked at.
            op if index == 0 && self.has_one_use(whole) => {
                let ((plain, _), [x, y]) = (get_checked_operation(op)?, self.function.args(whole));
                Some(self.binary(plain, x, y))
            }
            _ => None,
        }
    }

    /// `phi(a, b).i  →  phi(a.i, b.i)`, if an argument has just been put together.
    fn extract_in_predecessors(&mut self, inst: Value, param: Value) -> Option<Value> {
        let (function, block) = (&*self.function, self.function[param].block);
        let edges = Some(function.predecessors(block))
            .filter(|edges| edges.len() <= MAX_ARGUMENTS && function[param].uses <= 8)?;
        let find_point = |&edge: &mcc_ir::Edge| {
            let from = function[edge].from;
            // Two edges from one block must pass the same value.
            let is_only_edge = edges.iter().all(|&other| other == edge || function[other].from != from);
            Some((
                insert_point_for_argument(function, edge, param).filter(|_| is_only_edge)?,
                function.argument(edge, param),
            ))
        };
        let points: SmallVec<_, 4> = edges.iter().map(find_point).collect::<Option<_>>()?;
        let is_assembled =
            |value: Value| matches!(function.op(value), Opcode::InsertValue) || function.op(value).is_constant();
        if !points.iter().any(|point| is_assembled(point.1)) || edges.iter().any(|&edge| self.is_back_edge(edge)) {
            return None;
        }
        let (index, ty) = (function[inst].payload, function.ty(inst));
        let members: SmallVec<Value, 4> = points
            .into_iter()
            .map(|(point, whole)| self.at(point, |this| this.extract_value(whole, index, ty)))
            .collect();
        Some(self.create_param(block, ty, &members))
    }

    /// `{ a.0, a.1 }  →  a`
    pub(super) fn simplify_insert_value(&mut self, inst: Value) -> Option<Value> {
        let [rest, last] = self.function.args(inst);
        let [_, first] = self.matches(rest, Opcode::InsertValue)?;
        let [source] = self.matches(first, Opcode::ExtractValue)?;
        let is_copied = |insertion: Value, member: Value, index: u32| {
            self.matches(member, Opcode::ExtractValue) == Some([source])
                && [insertion, member].iter().all(|&inst| self.function[inst].payload == index)
        };
        let is_pair = self.ty(source) == self.ty(inst) && self.module.types.member_count(self.ty(inst)) == Some(2);
        (is_pair && is_copied(rest, first, 0) && is_copied(inst, last, 1)).then_some(source)
    }
}
