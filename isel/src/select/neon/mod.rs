//! Operations on fixed vectors.

mod compare;
mod float;
mod integer;
mod lanes;
mod shuffle;
mod widening;

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::Value;

use super::arrangement_of;
use super::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_vector(&mut self, to: Reg, inst: Value) {
        let node = &self.function[inst];
        let arrangement = arrangement_of(node.ty);
        let row = match node.op {
            Splat => return self.select_splat(to, inst),
            InsertElement => return self.select_insert(to, inst),
            Shuffle => return self.select_shuffle(to, inst),
            ICmp => return self.compare_integer_lanes(to, inst),
            FCmp => return self.compare_float_lanes(to, inst),
            Select => {
                let [mask, yes, no] = self.args(inst);
                let (mask, yes, no) = self.as_not(mask).map_or((mask, yes, no), |mask| (mask, no, yes));
                return self.blend(to, arrangement, mask, yes, no);
            }
            ZExt | SExt | AnyExt | FpExt => return self.select_widening(to, inst),
            Trunc => return self.select_narrowing(to, inst),
            FpTrunc => Op::VFcvtn,
            SiToFp => Op::VScvtf,
            UiToFp => Op::VUcvtf,
            FpToSi | FpToSiSat => Op::VFcvtzs,
            FpToUi | FpToUiSat => Op::VFcvtzu,
            _ if node.ty.is_float() => return self.select_float_lanes(to, inst),
            _ => return self.select_integer_lanes(to, inst),
        };
        self.emit_plain(row, arrangement, to, inst);
    }
}
