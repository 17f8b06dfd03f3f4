//! Vector comparisons, which give lanes of all ones or all zeros, and blends by such masks.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{FloatPredicate, IntPredicate, Value};

use crate::select::arrangement_of;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn compare_integer_lanes(&mut self, to: Reg, inst: Value) {
        use IntPredicate::*;
        let (predicate, x, y) = self.comparison(inst).expect("the instruction is a comparison");
        let arrangement = arrangement_of(self.function.ty(inst));
        let with_zero = match (predicate, self.function.as_signed(y)) {
            (Ne | Ugt, Some(0)) => {
                let [x, y] = self.absorb(x, And).unwrap_or([x, x]);
                return emit!(self, Op::VCmtst, arrangement, to, self.reg(x), self.reg(y));
            }
            (Eq, Some(0)) => Some(Op::VCmeqZero),
            (Sgt, Some(0)) => Some(Op::VCmgtZero),
            (Sge, Some(0)) | (Sgt, Some(-1)) => Some(Op::VCmgeZero),
            (Slt, Some(0)) => Some(Op::VCmltZero),
            (Sle, Some(0)) | (Slt, Some(1)) => Some(Op::VCmleZero),
            _ => None,
        };
        if let Some(op) = with_zero {
            return emit!(self, op, arrangement, to, self.reg(x));
        }
        let (x, y) = (self.reg(x), self.reg(y));
        match predicate {
            Ne => emit!(self, Op::VMvn, arrangement, to, make!(self, Op::VCmeq, arrangement, x, y)),
            Eq => emit!(self, Op::VCmeq, arrangement, to, x, y),
            Ugt => emit!(self, Op::VCmhi, arrangement, to, x, y),
            Uge => emit!(self, Op::VCmhs, arrangement, to, x, y),
            Ult => emit!(self, Op::VCmhi, arrangement, to, y, x),
            Ule => emit!(self, Op::VCmhs, arrangement, to, y, x),
            Sgt => emit!(self, Op::VCmgt, arrangement, to, x, y),
            Sge => emit!(self, Op::VCmge, arrangement, to, x, y),
            Slt => emit!(self, Op::VCmgt, arrangement, to, y, x),
            Sle => emit!(self, Op::VCmge, arrangement, to, y, x),
        }
    }

    pub(super) fn compare_float_lanes(&mut self, to: Reg, inst: Value) {
        let ([x, y], arrangement) = (self.args(inst), arrangement_of(self.function.ty(inst)));
        let (op, swaps, with_zero) = match self.function[inst].float_predicate() {
            FloatPredicate::Ogt => (Op::VFcmgt, false, Op::VFcmgtZero),
            FloatPredicate::Oge => (Op::VFcmge, false, Op::VFcmgeZero),
            FloatPredicate::Olt => (Op::VFcmgt, true, Op::VFcmltZero),
            FloatPredicate::Ole => (Op::VFcmge, true, Op::VFcmleZero),
            _ => (Op::VFcmeq, false, Op::VFcmeqZero),
        };
        if self.function.as_bits(y) == Some(0) {
            return emit!(self, with_zero, arrangement, to, self.reg(x));
        }
        let (x, y) = if swaps { (y, x) } else { (x, y) };
        emit!(self, op, arrangement, to, self.reg(x), self.reg(y));
    }

    /// The bits of `yes` where the mask is set, and else of `no`. The result replaces an input that is not needed
    /// later.
    pub(super) fn blend(&mut self, to: Reg, arrangement: Arrangement, mask: Value, yes: Value, no: Value) {
        let function = self.function;
        let is_expendable = |value: Value| !function.op(value).is_constant() && self.can_absorb(value);
        let (op, inputs): (Op, &[Value]) = match (function.as_bits(yes), function.as_bits(no)) {
            (_, Some(0)) => (Op::VAnd, &[yes, mask]),
            (Some(0), _) => (Op::VBic, &[no, mask]),
            _ if function.as_signed(yes) == Some(-1) => (Op::VOrr, &[no, mask]),
            _ if is_expendable(no) || function.op(no) == Param => (Op::VBit, &[no, yes, mask]),
            _ if is_expendable(yes) || function.op(yes) == Param => (Op::VBif, &[yes, no, mask]),
            _ => (Op::VBsl, &[mask, yes, no]),
        };
        self.emit_with_inputs(op, arrangement, to, inputs);
    }
}
