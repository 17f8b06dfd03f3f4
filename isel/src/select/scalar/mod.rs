//! Operations in general registers, and on floating-point scalars.

mod arithmetic;
mod choice;
mod condition;
mod field;
mod float;
mod logic;
mod multiply;

use mcc_ir::Opcode::*;
use mcc_ir::Value;

pub(super) use self::field::Field;
pub(super) use self::float::{Fused, float_rows};
use super::arrangement_of;
use super::selection::Selection;
use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::Op;

impl Selection<'_, '_> {
    pub(super) fn select_integer(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        match node.op {
            PtrAdd => self.select_pointer_add(to, inst),
            Add => self.select_add(to, arrangement, operands[0], operands[1]),
            Sub => self.select_subtract(to, arrangement, operands[0], operands[1]),
            Mul => self.select_multiply(to, arrangement, operands[0], operands[1]),
            And | Or | Xor => self.select_logic(to, inst),
            Shl | LShr | AShr => self.select_shift(to, inst),
            FShl | FShr => self.select_funnel_shift(to, inst),
            ZExt | SExt => self.select_extension(to, inst),
            Select => self.select_choice(to, inst),
            UDiv | SDiv => {
                let [x, y] = self.args(inst).map(|operand| self.extended(operand, node.op == SDiv, arrangement));
                emit!(self, if node.op == SDiv { Op::Sdiv } else { Op::Udiv }, arrangement, to, x, y);
            }
            UMulHigh => emit!(self, Op::Umulh, arrangement, to, self.reg(operands[0]), self.reg(operands[1])),
            SMulHigh => emit!(self, Op::Smulh, arrangement, to, self.reg(operands[0]), self.reg(operands[1])),
            Ctlz => emit!(self, Op::Clz, arrangement, to, self.reg(operands[0])),
            BSwap => emit!(self, Op::Rev, arrangement, to, self.reg(operands[0])),
            BitReverse => emit!(self, Op::Rbit, arrangement, to, self.reg(operands[0])),
            FpToSi | FpToUi | FpToSiSat | FpToUiSat => self.select_float_to_integer(to, inst),
            _ if self.sets_flags(inst) => emit!(self, Op::Cset, arrangement, to, self.condition(inst)),
            _ => self.cannot_select(inst),
        }
    }

    /// Legalization lets through only what selection knows, so this is a fault of mcc's; but it must not pass silently.
    pub(super) fn cannot_select(&mut self, inst: Value) {
        let node = &self.function[inst];
        self.refuse(format!("the operation {:?} on `{:?}` is not supported", node.op, node.ty));
    }
}
