//! Code that guards against the processor: its speculation, its errata, and what it leaves in registers.

use mcc_aarch64::features::Features;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{FixedId, Inst, Reg, RegSet};
use mcc_aarch64::table::{Arrangement, Cond, Imm12, Op, Shift, VectorImm};

use super::blocks::BlockWriter;
use crate::stream::INST_BYTES;

/// The option of `dsb` and `isb` that covers the whole system.
const FULL_SYSTEM: u32 = 15;

impl BlockWriter<'_> {
    /// Writes a `br` or `ret`, and if asked a barrier against speculation running straight past it.
    pub(super) fn write_indirect_exit(&mut self, exit: Inst) {
        self.out().push(exit);
        if self.subtarget.has(Features::HARDEN_SLS_RETBR) {
            self.write_speculation_barrier();
        }
    }

    fn write_speculation_barrier(&mut self) {
        if self.subtarget.has(Features::SB) {
            self.out().push(inst!(Op::Sb, Arrangement::None));
        } else {
            self.out().push(inst!(Op::Dsb, Arrangement::None, FULL_SYSTEM));
            self.out().push(inst!(Op::Isb, Arrangement::None, FULL_SYSTEM));
        }
    }

    /// Writes a call through a register. No barrier can follow a `blr`, so a hardened call is a `bl` to a `br`.
    pub(super) fn write_indirect_call(&mut self, target: Reg) {
        if !self.subtarget.has(Features::HARDEN_SLS_BLR) {
            return self.out().push(inst!(Op::Blr, Arrangement::None, target));
        }
        // A `bti c` accepts a `br` only through x16 or x17.
        self.out().push(inst!(Op::Mov, Arrangement::X, Reg::SCRATCH, target));
        let skip = self.out().position();
        self.out().push(inst!(Op::B, Arrangement::None));
        self.out().push(inst!(Op::Br, Arrangement::None, Reg::SCRATCH));
        self.write_speculation_barrier();
        let distance = (self.out().position() - skip) * INST_BYTES;
        self.out().insts[skip as usize].operands[0] = distance.into();
        self.out().push(inst!(Op::Bl, Arrangement::None, INST_BYTES as i32 - distance as i32));
    }

    /// Returns a register that holds `index` if it is below `entry_count`, and otherwise 0. The range check of the
    /// `switch` does not suffice, because the index may have been spilled since.
    pub(super) fn clamp_table_index(&mut self, index: Reg, arrangement: Arrangement, entry_count: usize) -> Reg {
        let out = self.out();
        if let Some(limit) = Imm12::new(entry_count as u64) {
            out.push(inst!(Op::CmpImm, arrangement, index, limit));
        } else {
            out.move_constant(Reg::SCRATCH, arrangement, entry_count as u64);
            out.push(inst!(Op::CmpShifted, arrangement, index, Reg::SCRATCH, Shift::NONE));
        }
        out.push(inst!(Op::Csel, arrangement, Reg::SCRATCH, index, Reg::ZERO, Cond::Lo));
        Reg::SCRATCH
    }

    /// Clears the registers that `"zero-call-used-regs"` names and that a return or tail call does not need.
    pub(super) fn clear_registers(&mut self, exit: &Inst) {
        let needed = self.function.fixed[FixedId::from(exit.operands[0])].uses;
        for reg in self.frame.cleared_on_exit().without(needed).iter() {
            self.out().push(match reg {
                _ if RegSet::GENERAL.contains(reg) => inst!(Op::Movz, Arrangement::W, reg, 0, 0),
                _ if RegSet::VECTOR.contains(reg) => VectorImm::new(0, true).expect("zero is an immediate").set(reg),
                _ => inst!(Op::PFalse, Arrangement::ZB, reg),
            });
        }
    }

    /// Puts a `nop` between each access to memory and a 64-bit multiply-accumulate right after it, from a position on.
    /// The Cortex-A53 can get the product wrong there.
    pub(super) fn avoid_erratum_835769(&mut self, from: u32) {
        use Op::{Madd, Msub, Smaddl, Smsubl, Umaddl, Umsubl};
        let out = self.out();
        for inst in out.insts.split_off(from as usize) {
            let accumulates = matches!(inst.op, Madd | Msub | Smaddl | Smsubl | Umaddl | Umsubl)
                && inst.arrangement == Arrangement::X;
            if accumulates && out.insts.last().is_some_and(|previous| may_access_memory(previous.op)) {
                out.insts.push(Inst { origin: inst.origin, ..inst!(Op::Nop, Arrangement::None) });
            }
            out.insts.push(inst);
        }
    }
}

/// Replaces each `movi v.2d, #0`, which Apple's A7 can execute wrongly, with `movi v.16b, #0`.
pub(super) fn avoid_zeroing_erratum(insts: &mut [Inst]) {
    for inst in insts {
        if inst.op == Op::VMoviMask && inst.arrangement == Arrangement::V2D && inst.operands[1].0 == 0 {
            (inst.op, inst.arrangement) = (Op::VMovi, Arrangement::neon(0, true));
        }
    }
}

fn may_access_memory(op: Op) -> bool {
    op.access().is_some() || matches!(op, Op::LoadGotLo12 | Op::LoadGotTprelLo12 | Op::Word)
}
