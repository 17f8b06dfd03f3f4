//! Loads, stores and the objects on the stack.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, InstFlags, Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Operation, Type, Value};

use super::arrangement_of;
use super::selection::Selection;
use crate::representation::RegisterFile;

/// What a load does for its only user. The load stays where it is, so no store can come between.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum LoadForm {
    Plain,
    /// Extends by sign to a `W` or `X` register.
    Signed(Arrangement),
    /// Puts an integer in the low lane of a vector register.
    InVector,
    /// Fills every lane of this arrangement.
    Replicated(Arrangement),
}

/// The arrangement of a whole access to a type through a vector register.
fn vector_access_arrangement(ty: Type) -> Arrangement {
    Arrangement::scalar((ty.total_bits() / 8).ilog2())
}

impl Selection<'_, '_> {
    /// The register of `value` in a special form, if it is a load that has no other user.
    pub(super) fn loaded_as(&mut self, value: Value, form: LoadForm) -> Option<Reg> {
        let (node, facts) = (&self.function[value], self.state.facts[value]);
        if node.op != Load || node.uses != 1 || self.is_demanded(value) {
            return (facts.load_form == form).then_some(facts.reg);
        }
        let reg = self.new_reg(match form {
            LoadForm::Plain | LoadForm::Signed(_) => RegClass::General,
            LoadForm::InVector => RegClass::Double,
            LoadForm::Replicated(arrangement) => super::class_of_arrangement(arrangement),
        });
        self.load_into(reg, value, form);
        Some(reg)
    }

    /// Makes a load that has no other user compute the value whose register is `to`.
    pub(super) fn hand_to_load(&mut self, to: Reg, value: Value, form: LoadForm) -> bool {
        let is_free = self.function.op(value) == Load && self.function[value].uses == 1 && !self.is_demanded(value);
        if is_free {
            self.load_into(to, value, form);
        }
        is_free
    }

    fn load_into(&mut self, to: Reg, load: Value, form: LoadForm) {
        let facts = &mut self.state.facts[load];
        (facts.reg, facts.load_form) = (to, form);
    }

    pub(super) fn select_load(&mut self, load: Value) {
        let ([pointer], node, to) = (self.args(load), &self.function[load], self.result(load));
        let (op, arrangement) = match (self.state.facts[load].load_form, node.ty.bits()) {
            (LoadForm::Replicated(arrangement), _) if arrangement.is_scalable() => {
                let access = self.replicating_load(to, arrangement, pointer);
                return self.emit_access(access, node);
            }
            (LoadForm::Replicated(arrangement), _) => {
                let access = inst!(Op::VLd1r, arrangement, to, self.reg(pointer));
                return self.emit_access(access, node);
            }
            (LoadForm::Signed(arrangement), 8) => (Op::LoadSignedByteImm, arrangement),
            (LoadForm::Signed(arrangement), 16) => (Op::LoadSignedHalfImm, arrangement),
            (LoadForm::Signed(arrangement), _) => (Op::LoadSignedWordImm, arrangement),
            (form, _) if form == LoadForm::InVector || RegisterFile::of(node.ty) == RegisterFile::Vector => {
                (Op::LoadImm, vector_access_arrangement(node.ty))
            }
            (_, 8) => (Op::LoadByteImm, Arrangement::W),
            (_, 16) => (Op::LoadHalfImm, Arrangement::W),
            _ => (Op::LoadImm, arrangement_of(node.ty)),
        };
        let access = self.addressed(inst!(op, arrangement, to), pointer);
        self.emit_access(access, node);
    }

    pub(super) fn select_store(&mut self, store: Value) {
        let ([pointer, value], node) = (self.args(store), &self.function[store]);
        let ty = self.function.ty(value);
        let is_general = RegisterFile::of(ty) == RegisterFile::General;
        let lane = self.as_lane(value);
        let access = match lane {
            Some((vector, 0)) => inst!(Op::StoreImm, vector_access_arrangement(ty), self.reg(vector)),
            Some((vector, lane)) if self.split_offset(pointer).1 == 0 && self.can_absorb(value) => {
                let access = inst!(
                    Op::VSt1Lane,
                    arrangement_of(self.function.ty(vector)),
                    self.reg(vector),
                    lane,
                    self.reg(pointer)
                );
                return self.emit_access(access, node);
            }
            // A number is as quick to store from a general register, and quicker to make there.
            _ if is_general || !ty.is_vector() && ty.bits() <= 64 && self.function.op(value) == Const => {
                let op = [Op::StoreByteImm, Op::StoreHalfImm, Op::StoreImm][(ty.bits() as usize / 16).min(2)];
                let arrangement = arrangement_of(ty.as_int());
                let data = match self.function.as_bits(value) {
                    Some(0) => Reg::ZERO,
                    Some(bits) => self.number(arrangement, bits),
                    None => self.reg(value),
                };
                inst!(op, arrangement, data)
            }
            _ => inst!(Op::StoreImm, vector_access_arrangement(ty), self.reg(value)),
        };
        let access = self.addressed(access, pointer);
        self.emit_access(access, node);
    }

    fn emit_access(&mut self, mut access: Inst, model: &Operation) {
        access.flags.set(InstFlags::ORDERED, model.is_volatile());
        access.flags.set(InstFlags::UNALIGNED, model.align.bytes() < access.op.access_size(access.arrangement).into());
        self.emit(access);
    }

    pub(super) fn select_stack_object(&mut self, inst: Value) {
        let node = &self.function[inst];
        match node.op {
            DynamicAlloca => {
                self.out.frame.has_dynamic_stack = true;
                let Ok(align) = u32::try_from(node.align.bytes()) else {
                    return self.refuse("this alignment is too large for the stack");
                };
                emit!(
                    self,
                    Op::DynamicAlloca,
                    Arrangement::X,
                    self.result(inst),
                    self.reg(self.args::<1>(inst)[0]),
                    align
                );
            }
            OutgoingArguments => {
                self.reserve_outgoing(inst);
                emit!(self, Op::MovSp, Arrangement::X, self.result(inst), Reg::SP);
            }
            LifetimeStart | LifetimeEnd if self.context.optimize => {
                let [object] = self.args(inst);
                match self.slot_of(self.split_offset(object).0) {
                    Some(slot) => emit!(
                        self,
                        if node.op == LifetimeStart { Op::LifetimeStart } else { Op::LifetimeEnd },
                        Arrangement::None,
                        slot
                    ),
                    None => self.has_vague_lifetimes |= !self.function.op(object).is_constant(),
                }
            }
            _ => {}
        }
    }
}
