//! Splats, and conversions within a container.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Reg};
use mcc_aarch64::table::{Arrangement, LogicalImm, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Kind, Value, low_mask};

use crate::select::arrangement_of;
use crate::select::memory::LoadForm;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_scalable_splat(&mut self, to: Reg, inst: Value) {
        let ([x], ty) = (self.args(inst), self.function.ty(inst));
        if self.hand_to_load(to, x, LoadForm::Replicated(arrangement_of(ty))) {
            return;
        }
        match self.as_lane(x) {
            Some((vector, lane)) => emit!(self, Op::ZDupLane, arrangement_of(ty), to, self.reg(vector), lane),
            None => {
                emit!(
                    self,
                    if ty.is_float() { Op::ZDupScalar } else { Op::ZDupGeneral },
                    arrangement_of(ty),
                    to,
                    self.reg(x)
                )
            }
        }
    }

    /// The load that fills every lane of a Z register with one element.
    pub(in crate::select) fn replicating_load(&mut self, to: Reg, arrangement: Arrangement, pointer: Value) -> Inst {
        let row = [Op::ZLd1rb, Op::ZLd1rh, Op::ZLd1rw, Op::ZLd1rd][arrangement.element_log2() as usize];
        let (base, offset) = Some(self.split_offset(pointer))
            .filter(|&(_, offset)| row.offset_fits(arrangement, offset))
            .unwrap_or((pointer, 0));
        inst!(row, arrangement, to, self.all_true(16), self.reg(base), offset as i32)
    }

    pub(super) fn select_scalable_extension(&mut self, to: Reg, inst: Value) {
        let ([x], node) = (self.args(inst), &self.function[inst]);
        let (bits, arrangement) = (self.function.ty(x).bits(), arrangement_of(node.ty));
        if self.load_extension(x) == Some(node.op) {
            let from = self.reg(x);
            return self.copy(to, from, node.ty);
        }
        if node.op == SExt {
            let (row, x) = ([Op::ZSxtbPred, Op::ZSxthPred, Op::ZSxtwPred][bits as usize / 16], self.reg(x));
            return emit!(self, row, arrangement, to, x, self.governing_all(node.ty), x);
        }
        if !self.dies_here(x) && self.hoists_constants() {
            return emit!(self, Op::ZAnd, arrangement, to, self.reg(x), self.scalable_number(node.ty, low_mask(bits)));
        }
        let mask = LogicalImm::new(low_mask(bits), node.ty.bits()).expect("the low half or less of a lane is a mask");
        emit!(self, Op::ZAndImm, arrangement, to, self.reg(x), mask);
    }

    pub(super) fn select_scalable_conversion(&mut self, to: Reg, inst: Value) {
        use Op::*;
        let ([x], node) = (self.args(inst), &self.function[inst]);
        let from = self.function.ty(x);
        // For a source of the result's size, and of 16, 32 and 64 bits.
        let rows = match node.op {
            FpTrunc if node.ty.kind() == Kind::BFloat => [ZBfcvtPred; 4],
            FpExt | FpTrunc => [ZFcvtPredFromH, ZFcvtPredFromH, ZFcvtPredFromS, ZFcvtPredFromD],
            SiToFp => [ZScvtfPred, ZScvtfPred, ZScvtfPredFromS, ZScvtfPredFromD],
            UiToFp => [ZUcvtfPred, ZUcvtfPred, ZUcvtfPredFromS, ZUcvtfPredFromD],
            FpToSi | FpToSiSat => [ZFcvtzsPred, ZFcvtzsPredFromH, ZFcvtzsPredFromS, ZFcvtzsPredFromD],
            _ => [ZFcvtzuPred, ZFcvtzuPredFromH, ZFcvtzuPredFromS, ZFcvtzuPredFromD],
        };
        let row = rows[if from.bits() == node.ty.bits() { 0 } else { from.bits().ilog2() as usize - 3 }];
        let (x, all) = (self.reg(x), self.governing_all(if from.bits() > node.ty.bits() { from } else { node.ty }));
        emit!(self, row, arrangement_of(node.ty), to, x, all, x);
    }
}
