//! Kernel control-flow integrity: an indirect call traps unless the expected type hash precedes its target.
//!
//! The target stays in one physical register from the check to the call, so it is never reloaded in between.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Reg, RegSet};
use mcc_aarch64::table::{Arrangement, Cond, Op, Shift};

use super::selection::Selection;

/// The immediate of the `brk`. Its low bits tell the kernel the registers of the target and of the expected hash.
const KCFI_TRAP: u32 = 0x8000;
/// The most `nop`s between a hash and its function that the offset of an `ldur` can skip.
const MAX_PREFIX_NOPS: i32 = 63;

impl Selection<'_, '_> {
    /// Checks that the function whose address is in the physical register `target` has the type `hash`.
    pub(super) fn check_kcfi_type(&mut self, target: Reg, hash: u32) {
        // As in LLVM, every function is assumed to have the prefix that the caller has.
        let prefix = self.context.module.attributes(self.function.id).string("patchable-function-prefix");
        let nop_count = prefix.and_then(|count| count.parse().ok()).unwrap_or(0);
        if nop_count > MAX_PREFIX_NOPS {
            return self
                .refuse(format!("a KCFI check allows a patchable prefix of at most {MAX_PREFIX_NOPS} instructions"));
        }
        let temporaries = RegSet::range(Reg::x(9), Reg::x(15)).without(self.context.subtarget.reserved);
        let (expected, found) = (Reg::SCRATCH, temporaries.first().unwrap_or(Reg::x(8)));
        let check = [
            inst!(Op::LoadUnscaled, Arrangement::W, found, target, -4 * (nop_count + 1)),
            inst!(Op::Movz, Arrangement::W, expected, hash & 0xffff, 0),
            inst!(Op::Movk, Arrangement::W, expected, expected, hash >> 16, 16),
            inst!(Op::CmpShifted, Arrangement::W, found, expected, Shift::NONE),
            inst!(Op::BCond, Arrangement::None, Cond::Eq, 8),
            inst!(Op::Brk, Arrangement::None, KCFI_TRAP | expected.encoding() << 5 | target.encoding()),
        ];
        self.sequence(&check, RegSet::of(target), RegSet::of(target), RegSet::of(found));
    }
}
