//! `Select`, which is often just the predicate of the instruction that computes one of its choices.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Flags, Value};

use super::forms;
use crate::select::arrangement_of;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_merge(&mut self, to: Reg, inst: Value) {
        let ([mask, yes, no], arrangement) = (self.args(inst), arrangement_of(self.function.ty(inst)));
        if self.merge_into(to, mask, yes, no) {
            return;
        }
        let (mask, yes, no) = self.as_not(mask).map_or((mask, yes, no), |mask| (mask, no, yes));
        if !self.merge_into(to, mask, yes, no) {
            self.emit_with_inputs(Op::ZSel, arrangement, to, &[mask, yes, no]);
        }
    }

    /// Computes `active` over `inactive` in the lanes of `mask`, if its own instruction can.
    fn merge_into(&mut self, to: Reg, mask: Value, active: Value, inactive: Value) -> bool {
        let (function, node) = (self.function, &self.function[active]);
        let (arrangement, operands) = (arrangement_of(node.ty), function.operands(active));
        if let Some(number) =
            function.as_signed(active).filter(|&number| Op::ZCpyZeroingImm.immediate_fits(arrangement, 2, number))
        {
            if function.as_bits(inactive) == Some(0) {
                emit!(self, Op::ZCpyZeroingImm, arrangement, to, self.reg(mask), number as i32);
            } else if self.dies_here(inactive) && !self.hoists_constants() {
                emit!(self, Op::ZCpyPredImm, arrangement, to, self.reg(inactive), self.reg(mask), number as i32);
            } else {
                return false;
            }
            return true;
        }
        if node.op.is_constant() || !self.can_absorb(active) {
            return false;
        }
        if let Some(fused) = self.as_multiply_add(active) {
            let merges = fused.addend == inactive || fused.factors.contains(&inactive);
            if merges {
                let mask = self.reg(mask);
                self.emit_multiply_add(to, mask, fused, inactive);
            }
            return merges;
        }
        if let Some(row) = forms::unary(node.op).filter(|_| self.dies_here(inactive) || operands[0] == inactive) {
            self.emit_with_inputs(row, arrangement, to, &[inactive, mask, operands[0]]);
            return true;
        }
        if node.op == Splat && node.ty.is_float() && self.dies_here(inactive) {
            self.emit_with_inputs(Op::ZCpyPredScalar, arrangement, to, &[inactive, mask, operands[0]]);
            return true;
        }
        let (row, other) = match (forms::binary(node.op), operands) {
            (Some(rows), &[x, y]) if x == inactive => (rows.merging, y),
            (Some(rows), &[x, y]) if y == inactive => (rows.reversed, x),
            _ => return false,
        };
        self.merge_if_supported(to, row, inactive, mask, other)
    }

    fn merge_if_supported(&mut self, to: Reg, row: Op, x: Value, mask: Value, y: Value) -> bool {
        let is_supported = self.context.subtarget.supports(row, arrangement_of(self.function.ty(x)));
        if is_supported {
            let mask = self.reg(mask);
            self.emit_merging(to, row, x, mask, y);
        }
        is_supported
    }

    /// `x op (mask ? y : identity)  →  op` on the lanes of `mask`.
    pub(super) fn select_masked_operand(&mut self, to: Reg, inst: Value, x: Value, masked: Value) -> bool {
        let (function, node) = (self.function, &self.function[inst]);
        let Some(([mask, y, identity], rows)) = self.absorb(masked, Select).zip(forms::binary(node.op)) else {
            return false;
        };
        let is_identity = match (node.op, function.as_signed(identity)) {
            (Add | Sub | Or | Xor | FSub, Some(0)) | (Mul, Some(1)) | (And, Some(-1)) => true,
            (FAdd, Some(0)) => node.flags.contains(Flags::NO_SIGNED_ZEROS),
            (FAdd, _) => function.as_bits(identity) == Some(1 << (node.ty.bits() - 1)),
            _ => false,
        };
        let product = match node.op {
            Add | Sub => self.absorb(y, Mul),
            FAdd | FSub => self.absorb(y, FMul).filter(|_| (node.flags & function[y].flags).contains(Flags::CONTRACT)),
            _ => None,
        };
        match product {
            _ if !is_identity || function.op(x) == Const => false,
            Some([a, b]) => {
                let [row, _] = forms::multiply_add(node.ty.is_float(), matches!(node.op, Sub | FSub), false);
                self.emit_with_inputs(row, arrangement_of(node.ty), to, &[x, mask, a, b]);
                true
            }
            None => self.merge_if_supported(to, rows.merging, x, mask, y),
        }
    }
}
