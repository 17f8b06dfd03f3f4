//! Masked accesses, gathers and scatters without SVE: a branch around each lane.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Value};

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn access_lanes(&mut self, op: Operation, args: &[Value]) -> Value {
        let loads = matches!(op.op, MaskedLoad | Gather);
        let (address, mask, mut data) = if loads { (args[0], args[1], args[2]) } else { (args[0], args[2], args[1]) };
        let (ty, contiguous) = (self.ty(data), !self.ty(address).is_vector());
        if contiguous && self.function.as_bits(mask) == Some(1) {
            return if loads { self.load(ty, address, op.align) } else { self.store(address, data, op.align) };
        }
        if contiguous && !ty.bits().is_multiple_of(8) {
            return self.unsupported(format_args!("a masked access to `{ty:?}`"), op.ty);
        }
        for lane in 0..ty.lanes() {
            let (active, offset) = (self.extract_lane(mask, lane), u64::from(lane * ty.bits() / 8));
            let place = |this: &mut Self| match contiguous {
                true => (this.offset(address, offset as i64), op.align.at_offset(offset)),
                false => (this.extract_lane(address, lane), op.align),
            };
            if loads {
                let inactive = self.extract_lane(data, lane);
                let [element] = self.when(active, [inactive], |this| {
                    let (address, align) = place(this);
                    [this.load(ty.element(), address, align)]
                });
                data = self.insert_lane(data, lane, element);
            } else {
                self.when(active, [], |this| {
                    let ((address, align), element) = (place(this), this.extract_lane(data, lane));
                    this.store(address, element, align);
                    []
                });
            }
        }
        if loads { data } else { self.nothing() }
    }
}
