//! What a function's instructions use: registers, slots and the stack pointer.

use mcc_aarch64::mir::{Block, FixedId, Function, Inst, Preserved, Reg, RegSet, Slot};
use mcc_aarch64::table::{Effects, Op};
use mcc_ir::StackMapLocation;
use oxc_index::IndexVec;

use super::saves::UNWINDER_RESTORES;
use super::sharing::Sharing;

/// The result of one pass over a function.
#[derive(Default)]
pub(super) struct Usage {
    /// The registers that instructions name. One that is only read counts as changed, which is rare and does no harm.
    pub named: RegSet,
    /// The registers that all calls and sequences preserve.
    pub kept: Preserved,
    /// The registers that each block names, with `sp` if it needs the frame in any other way.
    pub mentioned: IndexVec<Block, RegSet>,
    /// The estimated number of accesses to each slot that any instruction names.
    pub slot_weights: IndexVec<Slot, Option<f32>>,
    pub sharing: Sharing,
}

const STACK: RegSet = RegSet::of(Reg::SP);

impl Usage {
    pub(super) fn scan(&mut self, function: &Function) {
        self.named = RegSet::EMPTY;
        self.kept = Preserved { regs: !RegSet::EMPTY, quads: RegSet::VECTOR, scalable: RegSet::VECTOR };
        self.mentioned.clear();
        self.slot_weights.clear();
        self.slot_weights.resize(function.slots.len(), None);
        self.sharing.clear();
        for (block, data) in function.blocks.iter_enumerated() {
            let mut mentioned = RegSet::EMPTY;
            for inst in function.insts_of(block) {
                if inst.effects().contains(Effects::PSEUDO) {
                    mentioned |= self.scan_pseudo(function, inst);
                    if inst.emits_no_code() {
                        continue;
                    }
                }
                mentioned |= inst.named();
                if let Some((_, slot)) = inst.slot() {
                    *self.slot_weights[slot].get_or_insert(0.0) += data.frequency;
                    mentioned |= STACK;
                }
            }
            self.named |= mentioned;
            self.mentioned.push(mentioned);
            self.sharing.end_block();
        }
        for location in function.stack_maps.values().flat_map(|map| &map.locations) {
            if let StackMapLocation::Direct(slot) | StackMapLocation::Indirect(slot, _) = *location {
                self.slot_weights[slot].get_or_insert(0.0);
            }
        }
    }

    /// Notes what the operands of a pseudo-instruction do not show, and returns the registers among that.
    fn scan_pseudo(&mut self, function: &Function, inst: &Inst) -> RegSet {
        let fixed = || &function.fixed[FixedId::from(inst.operands[0])];
        match inst.op {
            Op::LifetimeStart | Op::LifetimeEnd => {
                self.sharing.add_marker(inst.operands[0].into(), inst.op == Op::LifetimeStart);
                RegSet::EMPTY
            }
            // The edges of an indirect jump could not hold a prologue.
            Op::DynamicAlloca | Op::StackSave | Op::StackRestore | Op::IndirectJump => STACK,
            Op::Call | Op::CallIndirect | Op::Invoke | Op::InvokeIndirect => {
                self.named |= fixed().defs | RegSet::of(Reg::LR);
                self.keep_only(&fixed().preserved);
                if inst.effects().contains(Effects::TERMINATOR) {
                    self.keep_only(&UNWINDER_RESTORES);
                }
                STACK
            }
            Op::Sequence | Op::SequenceBranch => {
                self.named |= fixed().defs;
                self.keep_only(&fixed().preserved);
                // Assembly may look at the stack without saying so.
                STACK
            }
            _ => RegSet::EMPTY,
        }
    }

    fn keep_only(&mut self, preserved: &Preserved) {
        self.kept.regs &= preserved.regs;
        self.kept.quads &= preserved.quads;
        self.kept.scalable &= preserved.scalable;
    }
}
