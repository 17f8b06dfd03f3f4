//! Block parameters, and operations on a choice of constants.

use mcc_ir::{Block, Build, Edge, Opcode, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::utils::cfg::{get_only_argument, insert_point_for_argument};

/// Rules leave alone a parameter with more arguments than this, which a chain of users would each pay for.
pub(super) const MAX_ARGUMENTS: usize = 16;

impl Combiner<'_, '_> {
    /// Replaces each parameter that is only ever passed one value besides itself.
    pub(super) fn simplify_params(&mut self, block: Block) {
        let mut cursor = self.function.first_param(block);
        while let Some(param) = cursor {
            cursor = self.function.next(param);
            if let Some(only) = get_only_argument(self.function, param) {
                self.function.replace(param, only);
            }
        }
    }

    /// `op(c ? m : n, k)  →  c ? op(m, k) : op(n, k)`, and the same for a parameter.
    pub(super) fn fold_into_choice(&mut self, inst: Value) -> Option<Value> {
        let op = self.function.op(inst);
        if !op.is_lanewise() || !op.is_speculatable() || matches!(op, Opcode::Select | Opcode::Freeze | Opcode::PtrAdd)
        {
            return None;
        }
        let choice = self.function.operand(inst, 0);
        let rest = || self.function.operands(inst)[1..].iter().map(|&operand| self.function.resolve(operand));
        if !self.has_one_use(choice) || !rest().all(|operand| self.is_constant(operand)) {
            return None;
        }
        match self.function.op(choice) {
            Opcode::Select => {
                let [condition, yes, no] = self.function.args(choice);
                let (yes, no) = (self.fold_with(inst, yes)?, self.fold_with(inst, no)?);
                Some(self.select(condition, yes, no))
            }
            Opcode::Param if self.function[choice].block == self.function[inst].block => {
                self.fold_into_param(inst, choice)
            }
            _ => None,
        }
    }

    /// The operands of an instruction with another first one.
    fn operands_with(&self, inst: Value, first: Value) -> SmallVec<Value, 3> {
        let rest = self.function.operands(inst)[1..].iter().map(|&operand| self.function.resolve(operand));
        std::iter::once(first).chain(rest).collect()
    }

    fn fold_with(&mut self, inst: Value, first: Value) -> Option<Value> {
        let operands = self.operands_with(inst, first);
        self.function.fold(&self.module.types, self.function[inst].operation(), &operands)
    }

    /// All arguments but one must fold. For that one the operation moves into the predecessor, which must lead nowhere
    /// else and not be in a loop of this block.
    fn fold_into_param(&mut self, inst: Value, param: Value) -> Option<Value> {
        let block = self.function[param].block;
        let edges =
            Some(self.function.predecessors(block)).filter(|edges| (2..=MAX_ARGUMENTS).contains(&edges.len()))?;
        let mut arguments = SmallVec::<Value, MAX_ARGUMENTS>::new();
        let mut variable = None;
        for edge in SmallVec::<Edge, MAX_ARGUMENTS>::from(edges) {
            let argument = self.function.argument(edge, param);
            let folded = self.fold_with(inst, argument);
            if folded.is_none() {
                let is_jump = self.function.successors(self.function[edge].from).len() == 1;
                let place = insert_point_for_argument(self.function, edge, param)
                    .filter(|_| is_jump && variable.is_none() && !self.is_back_edge(edge))?;
                variable = Some((arguments.len(), place));
            }
            arguments.push(folded.unwrap_or(argument));
        }
        if let Some((index, place)) = variable {
            let (operation, operands) = (self.function[inst].operation(), self.operands_with(inst, arguments[index]));
            arguments[index] = self.at(place, |this| this.emit(operation, &operands));
        }
        Some(self.create_param(block, self.ty(inst), &arguments))
    }

    pub(super) fn is_back_edge(&self, edge: Edge) -> bool {
        self.dominators.dominates(self.function[edge].to, self.function[edge].from)
    }
}
