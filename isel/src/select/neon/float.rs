//! Floating-point vectors, complex ones included.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::Value;

use crate::select::arrangement_of;
use crate::select::scalar::{Fused, float_rows};
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_float_lanes(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        if let Some(Fused { factors, addend, negate_product, negate_addend }) = self.fused(inst) {
            let addend =
                if negate_addend { make!(self, Op::VFneg, arrangement, self.reg(addend)) } else { self.reg(addend) };
            let [plain, by_lane] = if negate_product { [Op::VFmls, Op::VFmlsLane] } else { [Op::VFmla, Op::VFmlaLane] };
            return match self.times_lane(factors) {
                Some((x, y, lane)) => emit!(self, by_lane, arrangement, to, addend, self.reg(x), self.reg(y), lane),
                None => emit!(self, plain, arrangement, to, addend, self.reg(factors[0]), self.reg(factors[1])),
            };
        }
        match node.op {
            FMul if let Some((x, y, lane)) = self.times_lane(self.args(inst)) => {
                emit!(self, Op::VFmulLane, arrangement, to, self.reg(x), self.reg(y), lane);
            }
            FAbs if let Some(difference) = self.absorb::<2>(operands[0], FSub) => {
                self.emit_with_inputs(Op::VFabd, arrangement, to, &difference)
            }
            ComplexAdd => {
                emit!(self, Op::VFcadd, arrangement, to, self.reg(operands[0]), self.reg(operands[1]), node.payload)
            }
            ComplexMulAdd => {
                let [sum, n, m] = self.args(inst).map(|operand| self.reg(operand));
                emit!(self, Op::VFcmla, arrangement, to, sum, n, m, node.payload);
            }
            op if let Some((_, row)) = float_rows(op) => self.emit_plain(row, arrangement, to, inst),
            _ => self.cannot_select(inst),
        }
    }
}
