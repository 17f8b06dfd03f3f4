//! Moves `sp` down, touching the stack on the way if the function asks, so that it cannot leap a guard page.
//!
//! As in GCC and LLVM, a function may leave up to 1024 bytes above `sp` untouched when it calls another.

use mcc_aarch64::inst;
use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Cond, Extend, LogicalImm, Op, Shift};

use super::{Frame, MAX_VSCALE, Offset, STACK_ALIGN};
use crate::stream::Stream;

pub(super) const MAX_UNPROBED_BYTES: i64 = 1024;
const MAX_UNROLLED_PROBES: i64 = 4;

impl Frame {
    /// Whether a constant allocation is too long to probe in straight-line code.
    pub(super) fn probes_in_a_loop(&self, bytes: i64) -> bool {
        self.probe_interval.is_some_and(|interval| bytes > MAX_UNROLLED_PROBES * interval)
    }

    /// Moves `sp` by a negative offset and aligns it, after the registers of fixed size have been saved. If
    /// `more_follows`, no untouched memory may be left above it.
    pub(super) fn allocate(&self, out: &mut Stream, offset: Offset, align: Option<u64>, more_follows: bool) {
        let is_constant = offset.scalable == 0 && align.is_none();
        let mut most = align.map_or(0, |align| align as i64) - offset.bytes - offset.scalable * MAX_VSCALE as i64;
        let interval = self.probe_interval.unwrap_or(i64::MAX);
        if most == 0 {
            return;
        }
        if is_constant && !self.probes_in_a_loop(most) {
            let mut depth = (!self.has_record).then_some(i64::from(self.saves_depth()));
            while most > interval {
                out.move_stack(-interval, depth);
                touch(out);
                (most, depth) = (most - interval, depth.map(|depth| depth + interval));
            }
            out.move_stack(-most, depth);
        } else if most > interval {
            out.add_offset(Reg::SCRATCH, Reg::SP, offset);
            align_down(out, Reg::SCRATCH, align.unwrap_or(STACK_ALIGN));
            return probe_down_to_scratch(out, interval);
        } else if let Some(align) = align {
            out.add_offset(Reg::SCRATCH, Reg::SP, offset);
            align_down(out, Reg::SP, align);
        } else {
            out.add_offset(Reg::SP, Reg::SP, offset);
        }
        if self.probe_interval.is_some() && (more_follows || most > MAX_UNPROBED_BYTES) {
            touch(out);
        }
    }

    /// Allocates as many bytes as a register holds. The outgoing arguments move down to stay at the bottom.
    pub(crate) fn allocate_dynamic(&self, out: &mut Stream, address: Reg, size: Reg, align: u64) {
        out.add_offset(Reg::SCRATCH, Reg::SP, Offset::fixed(self.outgoing_bytes));
        let unaligned = if align > STACK_ALIGN { Reg::SCRATCH } else { address };
        out.push(inst!(Op::SubShifted, Arrangement::X, unaligned, Reg::SCRATCH, size, Shift::NONE));
        align_down(out, address, align);
        let below = Offset::fixed(-self.outgoing_bytes);
        match self.probe_interval {
            None => out.add_offset(Reg::SP, address, below),
            Some(interval) => {
                out.add_offset(Reg::SCRATCH, address, below);
                probe_down_to_scratch(out, interval);
            }
        }
    }
}

fn touch(out: &mut Stream) {
    out.push(inst!(Op::StoreImm, Arrangement::X, Reg::ZERO, Reg::SP, 0));
}

/// Rounds the scratch register down into another, if the alignment is more than the stack has anyway.
fn align_down(out: &mut Stream, to: Reg, align: u64) {
    if align > STACK_ALIGN {
        let mask = LogicalImm::new(align.wrapping_neg(), 64).expect("an alignment is a power of two");
        out.push(inst!(Op::AndImm, Arrangement::X, to, Reg::SCRATCH, mask));
    }
}

/// Moves `sp` down to the scratch register in steps, and touches the stack after each.
fn probe_down_to_scratch(out: &mut Stream, interval: i64) {
    out.push(inst!(Op::SubImm, Arrangement::X, Reg::SP, Reg::SP, interval as u32));
    out.push(inst!(Op::CmpExtended, Arrangement::X, Reg::SP, Reg::SCRATCH, Extend::NONE));
    out.push(inst!(Op::BCond, Arrangement::None, Cond::Le, 12));
    touch(out);
    out.push(inst!(Op::B, Arrangement::None, -16));
    out.push(inst!(Op::MovSp, Arrangement::X, Reg::SP, Reg::SCRATCH));
    // A load, because an empty allocation leaves `sp` at memory that is in use.
    out.push(inst!(Op::LoadImm, Arrangement::X, Reg::ZERO, Reg::SP, 0));
}
