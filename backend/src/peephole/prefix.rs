//! `mov z0, z1; add z0, p0/m, z0, z2  →  movprfx z0, z1; add z0, p0/m, z0, z2`, which processors run as one.

use mcc_aarch64::mir::{Inst, RegSet};
use mcc_aarch64::table::Op;

/// Turns `copy` into a prefix, if it sets up the tied input of `inst`, which can take one.
pub(super) fn apply(copy: &mut Inst, inst: &Inst) {
    let Some((_, tied)) = inst.op.roles().tied else { return };
    let to = inst.reg(tied.into());
    // The architecture forbids any other input in the register of the result.
    let other_inputs = inst.registers(inst.op.roles().uses & !(1 << tied));
    if copy.op == Op::ZMov && copy.reg(0) == to && (other_inputs & RegSet::of(to)).is_empty() {
        copy.op = Op::ZMovprfx;
    }
}
