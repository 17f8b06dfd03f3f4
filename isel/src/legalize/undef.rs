//! An `undef` operand has one value within one instruction: `urem undef, 7` is below 7.
//!
//! An expansion may read an operand several times, and each read of `undef` would see whatever a register holds. Such
//! an operand therefore becomes zero before the instruction is expanded. Poison needs nothing: the result is poison
//! too.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Value};

use super::{Lowering, Parts};

impl Lowering<'_, '_> {
    /// Replaces `undef` by zero in the operands of `inst`, and in their lanes and parts.
    pub(super) fn replace_undef_operands(&mut self, inst: Value) {
        if !self.function.operands(inst).iter().any(|&operand| self.may_contain_undef(self.function.resolve(operand))) {
            return;
        }
        for index in 0..self.function.operands(inst).len() {
            let operand = self.function.resolve(self.function.operands(inst)[index]);
            if !self.ty(operand).is_compound() && self.contains_undef(operand) && !self.may_stay_undef(inst, index) {
                let defined = self.replace_undef(operand);
                self.function.set_operand(inst, index, defined);
            }
        }
    }

    /// Whether `inst` only moves each bit of operand `index` to one destination, or ignores it.
    fn may_stay_undef(&self, inst: Value, index: usize) -> bool {
        match self.function.op(inst) {
            Store | MaskedStore | Scatter => index == 1,
            MaskedLoad | Gather => index == 2,
            Select => index != 0,
            InsertElement => index == 0,
            InsertValue | Return => true,
            Shuffle => {
                let lane_count = self.ty(self.function.operands(inst)[0]).lanes();
                self.function.shuffle_mask(inst).iter().all(|&lane| (lane as u32 / lane_count) as usize != index)
            }
            // Target intrinsics are single instructions, whose inactive lanes `arm_sve.h` leaves undefined.
            Call | Invoke => {
                let callee = self.function.as_global(self.function.operand(inst, 0));
                self.function.call_site(inst).intrinsic.is_none()
                    || callee.is_some_and(|(id, _)| self.context.module[id].name.starts_with(b"llvm.aarch64."))
            }
            _ => false,
        }
    }

    /// A cheap filter for [`Lowering::contains_undef`], which most operands fail.
    #[inline]
    fn may_contain_undef(&self, value: Value) -> bool {
        matches!(self.function.op(value), Undef | Aggregate) || self.state.parts.contains_key(&value)
    }

    /// Recurses at most from a vector to its lanes and from a lane to its words.
    fn contains_undef(&self, value: Value) -> bool {
        let any = |values: &[Value]| values.iter().any(|&value| self.contains_undef(value));
        match self.function.op(value) {
            Undef => true,
            Aggregate => any(self.function.operands(value)),
            _ => !self.has_legal_type(value) && self.state.parts.get(&value).is_some_and(|parts| any(parts)),
        }
    }

    fn replace_undef(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match self.function.op(value) {
            _ if !self.contains_undef(value) => value,
            Undef => self.function.constant(ty, 0),
            Aggregate => {
                let lanes: Parts = self.operands_of(value).into_iter().map(|lane| self.replace_undef(lane)).collect();
                self.spend(lanes.len());
                self.function.aggregate(ty, &lanes)
            }
            _ => {
                let parts = self.parts(value).into_iter().map(|part| self.replace_undef(part)).collect();
                self.assemble(ty, parts)
            }
        }
    }
}
