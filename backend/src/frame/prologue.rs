//! The code that makes and removes a frame, with the unwind rules for each step.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Reg, RegSet};
use mcc_aarch64::table::{AddressMode, Arrangement, Op};

use super::reserve::SHADOW_STACK;
use super::saves::{Save, UNWINDER_RESTORES};
use super::{Frame, Offset, SigningKey};
use crate::stream::{Stream, UnwindRule, VECTOR_BYTES};

/// The largest frame in which a pair of registers can be saved anywhere at an offset from `sp`.
const PAIR_REACH: i64 = 512;

impl Save {
    /// The load or store of these registers at an offset from `sp`, if it can be encoded.
    fn access(self, loads: bool, mode: AddressMode, offset: i64) -> Option<Inst> {
        let inst = match self.second {
            None => inst!(if loads { Op::LoadImm } else { Op::StoreImm }, self.arrangement, self.first),
            Some(second) => {
                inst!(if loads { Op::LoadPair } else { Op::StorePair }, self.arrangement, self.first, second)
            }
        };
        let op = inst.op.in_mode(mode).filter(|op| op.offset_fits(self.arrangement, offset))?;
        Some(inst.readdressed(op, Reg::SP, &[(offset as i32).into()]))
    }

    /// The load or store of these registers, given how far above `sp` their area starts.
    fn access_above(self, loads: bool, area: i64) -> Inst {
        self.access(loads, AddressMode::Offset, area + i64::from(self.offset)).expect("saved registers are in reach")
    }
}

impl Frame {
    /// The bytes of locals that the first step of the prologue allocates along with the saved registers.
    fn early_locals(&self) -> i64 {
        let locals = self.slots.fixed_bytes as i64;
        let reach = self.probe_interval.map_or(PAIR_REACH, |interval| interval.min(PAIR_REACH));
        if self.constant_size().is_some_and(|size| size as i64 <= reach) { locals } else { 0 }
    }

    /// The lowest save, as an instruction that also moves `sp` by the whole area, if there can be one.
    fn save_with_write_back(&self, loads: bool) -> Option<Inst> {
        let (lowest, bytes) = (self.saves.fixed.first()?, i64::from(self.saves.fixed_bytes));
        let (mode, offset) = if loads { (AddressMode::Post, bytes) } else { (AddressMode::Pre, -bytes) };
        lowest.access(loads, mode, offset).filter(|_| self.early_locals() == 0)
    }

    /// Writes the prologue.
    pub(crate) fn enter(&self, out: &mut Stream) {
        if self.uses_shadow_stack {
            out.push(inst!(Op::StorePost, Arrangement::X, SHADOW_STACK, SHADOW_STACK, Reg::LR, 8));
            out.note(UnwindRule::ShadowStackPushed);
        }
        if let Some(key) = self.signing_key {
            out.push(inst!(if key == SigningKey::A { Op::Paciasp } else { Op::Pacibsp }, Arrangement::None));
            out.note(UnwindRule::ToggleSigned);
        }
        out.move_stack(-i64::from(self.tail_call_bytes), Some(0));
        let early_locals = self.early_locals();
        let depth = early_locals + i64::from(self.saves_depth());
        let write_back = self.save_with_write_back(false);
        match write_back {
            Some(store) => {
                out.push(store);
                out.note(UnwindRule::CfaOffset(depth as i32));
            }
            None => out.move_stack(i64::from(self.tail_call_bytes) - depth, Some(self.tail_call_bytes.into())),
        }
        for save in &self.saves.fixed[usize::from(write_back.is_some())..] {
            out.push(save.access_above(false, early_locals));
        }
        if self.has_record {
            out.add_offset(Reg::FP, Reg::SP, Offset::fixed(early_locals));
            out.note(UnwindRule::Cfa(Reg::FP, self.saves_depth()));
        }
        self.describe_fixed_saves(out);

        if self.saves.scalable_bytes() != 0 {
            self.allocate(out, Offset::scalable(-self.saves.scalable_bytes()), None, true);
            self.access_scalable_saves(out, Op::ZStore, Op::PStore);
            self.describe_scalable_saves(out);
        }
        let locals = Offset {
            bytes: early_locals - self.slots.fixed_bytes as i64,
            scalable: -(self.slots.scalable_bytes as i64),
        };
        self.allocate(out, locals, self.realigns().then_some(self.slots.align), self.is_dynamic);
        if let Some(base) = self.base_pointer {
            out.add_offset(base, Reg::SP, Offset::default());
        }
    }

    /// Writes the epilogue, up to the return or tail call. Returns how far below the CFA it leaves `sp`.
    pub(crate) fn leave(&self, out: &mut Stream) -> i64 {
        let early_locals = self.early_locals();
        let depth = early_locals + i64::from(self.saves_depth());
        let late_locals = self.slots.fixed_bytes as i64 - early_locals;
        if !self.has_record {
            out.move_stack(late_locals, Some(depth + late_locals));
        } else if late_locals != 0 || self.slots.scalable_bytes != 0 || self.is_dynamic || self.realigns() {
            out.add_offset(Reg::SP, Reg::FP, Offset::scalable(-self.saves.scalable_bytes()));
        }
        if self.saves.scalable_bytes() != 0 {
            self.access_scalable_saves(out, Op::ZLoad, Op::PLoad);
            describe_restored(out, self.saves.vectors & UNWINDER_RESTORES.regs);
            out.add_offset(Reg::SP, Reg::FP, Offset::default());
        }

        let write_back = self.save_with_write_back(true);
        for (index, save) in self.saves.fixed.iter().enumerate().rev() {
            if index == 0 && self.has_record && write_back.is_none() {
                out.note(UnwindRule::Cfa(Reg::SP, depth as i32));
            }
            out.push(write_back.filter(|_| index == 0).unwrap_or_else(|| save.access_above(true, early_locals)));
        }
        match write_back {
            Some(_) => out.note(UnwindRule::Cfa(Reg::SP, self.tail_call_bytes)),
            None => out.move_stack(depth - i64::from(self.tail_call_bytes), Some(depth)),
        }
        describe_restored(out, self.saves.regs.without(self.saves.vectors | self.saves.predicates));

        if let Some(key) = self.signing_key {
            out.push(inst!(if key == SigningKey::A { Op::Autiasp } else { Op::Autibsp }, Arrangement::None));
            out.note(UnwindRule::ToggleSigned);
        }
        if self.uses_shadow_stack {
            out.push(inst!(Op::LoadPre, Arrangement::X, Reg::LR, SHADOW_STACK, SHADOW_STACK, -8));
            out.note(UnwindRule::Restored(SHADOW_STACK));
        }
        self.tail_call_bytes.into()
    }

    /// Writes the rules that change the state from that of no frame to that of the whole frame.
    pub(crate) fn describe(&self, out: &mut Stream) {
        if self.uses_shadow_stack {
            out.note(UnwindRule::ShadowStackPushed);
        }
        if self.signing_key.is_some() {
            out.note(UnwindRule::ToggleSigned);
        }
        out.note(match self.has_record {
            true => UnwindRule::Cfa(Reg::FP, self.saves_depth()),
            false => UnwindRule::CfaOffset(self.saves_depth() + self.slots.fixed_bytes as i32),
        });
        self.describe_fixed_saves(out);
        self.describe_scalable_saves(out);
    }

    /// Writes the rules that change the state from that of the whole frame to that of none.
    pub(crate) fn describe_absence(&self, out: &mut Stream) {
        out.note(UnwindRule::Cfa(Reg::SP, 0));
        let undescribed = self.saves.predicates | self.saves.vectors.without(UNWINDER_RESTORES.regs);
        describe_restored(out, self.saves.regs.without(undescribed));
        if self.signing_key.is_some() {
            out.note(UnwindRule::ToggleSigned);
        }
        if self.uses_shadow_stack {
            out.note(UnwindRule::Restored(SHADOW_STACK));
        }
    }

    fn describe_fixed_saves(&self, out: &mut Stream) {
        for (reg, offset) in self.saves.fixed.iter().flat_map(|save| save.members()) {
            out.note(UnwindRule::Saved(reg, offset - self.saves_depth()));
        }
    }

    /// Only d8-d15 are described, since no unwinder restores more of the vectors.
    fn describe_scalable_saves(&self, out: &mut Stream) {
        for (reg, below) in self.saves.vectors.iter().zip(1..) {
            if UNWINDER_RESTORES.regs.contains(reg) {
                out.note(UnwindRule::SavedScalable { reg, bytes: -self.saves_depth(), vectors: -below });
            }
        }
    }

    /// Stores or loads the saved SVE registers, while `sp` is at the bottom of their area.
    fn access_scalable_saves(&self, out: &mut Stream, vector_op: Op, predicate_op: Op) {
        for (reg, position) in self.saves.predicates.iter().zip(0..) {
            out.push(inst!(predicate_op, Arrangement::None, reg, Reg::SP, position));
        }
        let vectors_in_area = (self.saves.scalable_bytes() / VECTOR_BYTES) as i32;
        for (reg, below) in self.saves.vectors.iter().zip(1..) {
            out.push(inst!(vector_op, Arrangement::ZB, reg, Reg::SP, vectors_in_area - below));
        }
    }
}

fn describe_restored(out: &mut Stream, regs: RegSet) {
    regs.iter().for_each(|reg| out.note(UnwindRule::Restored(reg)));
}
