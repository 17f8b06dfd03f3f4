//! Terminators, and what their edges pass.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{self, Argument, Inst, RegClass};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Edge, IntPredicate, Value};

use super::arrangement_of;
use super::selection::Selection;
use crate::patterns::{RegisterTest, register_test};

impl Selection<'_, '_> {
    pub(super) fn select_terminator(&mut self, inst: Value) {
        self.select_edges();
        let operand = || self.function.operands(inst)[0];
        match self.function.op(inst) {
            Jump => emit!(self, Op::Jump, Arrangement::None),
            Branch => self.select_branch(operand()),
            Return => self.select_return(inst),
            Invoke | CallBranch => self.select_call(inst),
            IndirectBranch if !self.function.successors(self.block).is_empty() => {
                emit!(self, Op::IndirectJump, Arrangement::X, self.reg(operand()));
            }
            JumpTable => {
                let (index, entries) = (operand(), &self.function.jump_tables[self.function[inst].payload as usize]);
                let (table, scratch) = (self.out.jump_tables.push(entries.clone()), self.new_reg(RegClass::General));
                emit!(self, Op::JumpTable, arrangement_of(self.function.ty(index)), scratch, self.reg(index), table);
            }
            _ if self.function.previous(inst).is_some_and(|call| self.is_tail_call(call)) => {}
            _ => emit!(self, Op::Unreachable, Arrangement::None),
        }
    }

    fn select_edges(&mut self) {
        let (function, start) = (self.function, self.out.edges.len() as u32);
        for &edge in function.successors(self.block) {
            let (target, first_argument) = (function[edge].to, self.out.arguments.len() as u32);
            for param in function.params(target).filter(|&param| function[param].uses > 0) {
                let value = function.operands(param)[function[edge].index as usize];
                let argument = self.argument(self.tested_equal(edge, param, value).unwrap_or(value));
                self.out.arguments.push(argument);
            }
            let (target, probability) = (self.machine_block(target), self.flow.frequencies.probability(edge));
            self.out.edges.push(mir::Edge { target, first_argument, probability });
        }
        let block = self.machine_block(self.block);
        self.out.blocks[block].edges = start..self.out.edges.len() as u32;
    }

    /// The value that the branch has just found equal to a constant argument. It may be in the right register already.
    fn tested_equal(&self, edge: Edge, param: Value, constant: Value) -> Option<Value> {
        let function = self.function;
        let (bits, branch) = (function.as_bits(constant)?, function.terminator(self.block));
        let (condition, inverted) =
            (function.op(branch) == Branch).then(|| self.strip_negations(function.operands(branch)[0]))?;
        let (predicate, x, y) = self.comparison(condition)?;
        let holds = (function.successors(self.block)[0] == edge) != inverted;
        let is_equal = predicate == if holds { IntPredicate::Eq } else { IntPredicate::Ne };
        // Anything else might have been folded into the test. The register must keep the parameter's promise.
        let is_at_hand = matches!(function.op(x), Param | Load | Call) && self.width(x) <= self.width(param);
        (is_equal && is_at_hand && function.as_bits(y) == Some(bits) && function.ty(x) == function.ty(param))
            .then_some(x)
    }

    fn argument(&mut self, value: Value) -> Argument {
        match self.invariant_inst(self.root(value)) {
            Some(inst) if inst.op == Op::Undefined => Argument::Undefined,
            Some(inst) => {
                self.out.edge_constants.push(inst);
                Argument::Constant(self.out.edge_constants.len() as u32 - 1)
            }
            None => Argument::Reg(self.reg(value).as_virtual().expect("values live in virtual registers")),
        }
    }

    fn select_branch(&mut self, condition: Value) {
        let (condition, inverted) = self.strip_negations(condition);
        let branch = self.branch_on_register(condition, inverted).unwrap_or_else(|| {
            let cond = self.condition(condition);
            inst!(Op::BranchIf, Arrangement::None, if inverted { cond.invert() } else { cond })
        });
        self.emit(branch);
    }

    /// A `cbz`, `cbnz`, `tbz` or `tbnz`.
    fn branch_on_register(&mut self, condition: Value, inverted: bool) -> Option<Inst> {
        if !self.sets_flags(condition) {
            return Some(self.branch_on_bit(condition, 0, !inverted));
        }
        let (predicate, x, y) = self.comparison(condition)?;
        let (predicate, bits) = (if inverted { predicate.inverse() } else { predicate }, self.function.ty(x).bits());
        let if_nonzero = match register_test(predicate, bits, self.function.as_signed(y))? {
            RegisterTest::Bit(bit, if_set) => return Some(self.branch_on_bit(x, bit, if_set)),
            RegisterTest::NonZero(wanted) => wanted,
        };
        if let Some([tested, mask]) = self.absorb(x, And) {
            let bit = self.function.as_bits(mask).filter(|mask| mask.is_power_of_two())?.ilog2();
            return Some(self.branch_on_bit(tested, bit, if_nonzero));
        }
        if bits == 1 {
            return Some(self.branch_on_bit(x, 0, if_nonzero));
        }
        let op = if if_nonzero { Op::BranchIfNonZero } else { Op::BranchIfZero };
        (bits == 32 || self.width(x) <= bits).then(|| inst!(op, arrangement_of(self.function.ty(x)), self.reg(x)))
    }

    fn branch_on_bit(&mut self, value: Value, bit: u32, if_set: bool) -> Inst {
        let (value, bit) = self.operand_field(value).and_then(|field| field.origin_of_bit(bit)).unwrap_or((value, bit));
        let op = if if_set { Op::BranchIfBitSet } else { Op::BranchIfBitClear };
        inst!(op, if bit < 32 { Arrangement::W } else { Arrangement::X }, self.reg(value), bit)
    }
}
