//! Replaces slots by addresses, and the pseudo-instructions within a block by real ones.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, InstFlags, Reg, Slot};
use mcc_aarch64::table::{AddressMode, Arrangement, Effects, Op};

use crate::frame::Frame;
use crate::stream::{LOW_BITS, Offset, Stream};

impl Stream {
    /// Appends the code for an instruction that is no call, sequence or terminator.
    #[inline]
    pub(super) fn expand(&mut self, inst: &Inst, frame: &Frame) {
        self.origin = inst.origin;
        if inst.effects().contains(Effects::PSEUDO) {
            self.expand_pseudo(inst, frame);
        } else if let Some((position, slot)) = inst.slot() {
            let flags = if frame.is_spill(slot) { inst.flags | InstFlags::SPILL } else { inst.flags };
            self.access_slot(&Inst { flags, ..*inst }, position, slot, frame);
        } else {
            self.insts.push(*inst);
        }
    }

    fn expand_pseudo(&mut self, inst: &Inst, frame: &Frame) {
        let (to, arrangement) = (inst.reg(0), inst.arrangement);
        let [_, second, third, ..] = inst.operands;
        let constant = u64::from(second.0) | u64::from(third.0) << 32;
        match inst.op {
            Op::Undefined | Op::Opaque | Op::LifetimeStart | Op::LifetimeEnd => {}
            Op::Copy => self.copy(to, second.reg(), arrangement),
            Op::MovImm => self.move_constant(to, arrangement, constant),
            Op::MovImmToVector => self.move_constant_to_vector(to, arrangement, constant),
            Op::Address => self.move_address(to, second.into()),
            Op::GotAddress => {
                self.push(inst!(Op::AdrpGot, Arrangement::X, to, second));
                self.push(inst!(Op::LoadGotLo12, Arrangement::X, to, to, second));
            }
            Op::GotThreadOffset => {
                self.push(inst!(Op::AdrpGotTprel, Arrangement::X, to, second));
                self.push(inst!(Op::LoadGotTprelLo12, Arrangement::X, to, to, second));
            }
            Op::LoadLiteral if self.uses_absolute_addresses => {
                self.move_address(Reg::SCRATCH, second.into());
                self.push(inst!(Op::LoadImm, arrangement, to, Reg::SCRATCH, 0));
            }
            Op::LoadLiteral => {
                self.push(inst!(Op::Adrp, Arrangement::X, Reg::SCRATCH, second));
                self.push(inst!(Op::LoadLo12, arrangement, to, Reg::SCRATCH, second));
            }
            Op::SlotAddress => {
                let slot = second.reg().as_slot().expect("the base of a slot address is a slot");
                let (base, offset) = nearest(frame, slot, Offset::fixed(third.signed().into()));
                self.add_offset(to, base, offset);
            }
            Op::DynamicAlloca => frame.allocate_dynamic(self, to, second.reg(), third.0.into()),
            Op::DynamicAreaOffset => self.move_constant(to, Arrangement::X, frame.dynamic_area_offset()),
            Op::StackSave => self.copy(to, Reg::SP, Arrangement::X),
            Op::StackRestore => self.copy(Reg::SP, to, Arrangement::X),
            op => unreachable!("{op:?} does not outlive register allocation within a block"),
        }
    }

    fn copy(&mut self, to: Reg, from: Reg, arrangement: Arrangement) {
        let (op, arrangement) = match arrangement {
            _ if to == from => return,
            Arrangement::W | Arrangement::X if to == Reg::SP || from == Reg::SP => (Op::MovSp, arrangement),
            Arrangement::W | Arrangement::X => (Op::Mov, arrangement),
            Arrangement::D => (Op::Fmov, Arrangement::D),
            Arrangement::Q if !self.has_neon => {
                self.push(inst!(Op::FmovFromTop, Arrangement::D, Reg::SCRATCH, from));
                self.push(inst!(Op::Fmov, Arrangement::D, to, from));
                return self.push(inst!(Op::FmovToTop, Arrangement::D, to, to, Reg::SCRATCH));
            }
            Arrangement::Q => (Op::VMov, Arrangement::V16B),
            Arrangement::None => (Op::PMov, Arrangement::ZB),
            _ => (Op::ZMov, Arrangement::ZD),
        };
        self.push(inst!(op, arrangement, to, from));
    }

    fn move_constant_to_vector(&mut self, to: Reg, arrangement: Arrangement, value: u64) {
        self.move_constant(
            Reg::SCRATCH,
            if arrangement.element_bits() == 64 { Arrangement::X } else { Arrangement::W },
            value,
        );
        let (op, arrangement) = match arrangement {
            Arrangement::B | Arrangement::H | Arrangement::S => (Op::FmovFromGeneral, Arrangement::S),
            Arrangement::D | Arrangement::V1D => (Op::FmovFromGeneral, Arrangement::D),
            _ if arrangement.is_scalable() => (Op::ZDupGeneral, arrangement),
            _ => (Op::VDupGeneral, arrangement),
        };
        self.push(inst!(op, arrangement, to, Reg::SCRATCH));
    }

    /// Appends an instruction whose operand at `position` is a slot.
    fn access_slot(&mut self, inst: &Inst, position: usize, slot: Slot, frame: &Frame) {
        let access = inst.op.access().filter(|access| access.base == position);
        let immediate = access.and_then(|access| access.offset).map_or(0, |index| inst.operands[index].signed().into());
        let within = match access.map(|access| access.mode) {
            Some(AddressMode::Offset | AddressMode::Unscaled) => Offset::fixed(immediate),
            Some(AddressMode::Scalable) => Offset::scalable(immediate * scalable_step(inst)),
            _ => {
                let (mut base, offset) = nearest(frame, slot, Offset::default());
                if offset != Offset::default() || access.is_none() {
                    self.add_offset(Reg::SCRATCH, std::mem::replace(&mut base, Reg::SCRATCH), offset);
                }
                let mut inst = *inst;
                inst.operands[position] = base.into();
                return self.push(inst);
            }
        };
        if let Some(direct) = addresses(frame, slot, within).find_map(|(base, offset)| with_address(inst, base, offset))
        {
            return self.push(direct);
        }
        // Leave to the instruction as much of the offset as it can take.
        let (base, offset) = nearest(frame, slot, within);
        let parts = [Offset::fixed(offset.bytes & LOW_BITS), Offset::scalable(offset.scalable), Offset::default()];
        let (part, near) = parts
            .into_iter()
            .find_map(|part| Some((part, with_address(inst, Reg::SCRATCH, part)?)))
            .expect("every access can do without an offset");
        self.add_offset(Reg::SCRATCH, base, offset - part);
        self.push(near);
    }
}

/// The ways to address a place within a slot.
fn addresses(frame: &Frame, slot: Slot, within: Offset) -> impl Iterator<Item = (Reg, Offset)> {
    let (usual, other) = frame.addresses(slot);
    std::iter::once(usual).chain(other).map(move |(base, offset)| {
        (base, Offset { bytes: offset.bytes + within.bytes, scalable: offset.scalable + within.scalable })
    })
}

/// The way to address a place within a slot that takes the fewest additions.
fn nearest(frame: &Frame, slot: Slot, within: Offset) -> (Reg, Offset) {
    let cost = |(_, offset): &(Reg, Offset)| (offset.scalable != 0, offset.bytes.abs() > LOW_BITS);
    addresses(frame, slot, within).min_by_key(cost).expect("a slot has an address")
}

/// The bytes, at a vector length of 128 bits, that one unit of an SVE access's immediate offset stands for.
fn scalable_step(inst: &Inst) -> i64 {
    let registers = inst.op.list_length(inst.data_position());
    i64::from(inst.op.access_size(inst.arrangement) / registers).max(1)
}

/// An access with an immediate offset, at another address, if one instruction can reach that.
fn with_address(inst: &Inst, base: Reg, offset: Offset) -> Option<Inst> {
    let access = inst.op.access()?;
    let immediate = if access.mode == AddressMode::Scalable {
        let step = scalable_step(inst);
        (offset.bytes == 0 && offset.scalable % step == 0).then(|| offset.scalable / step)?
    } else {
        (offset.scalable == 0).then_some(offset.bytes)?
    };
    let mut near = *inst;
    if access.mode == AddressMode::Unscaled || !inst.op.offset_fits(inst.arrangement, immediate) {
        near.op = inst.op.with_offset(inst.arrangement, immediate).filter(|_| access.mode != AddressMode::Scalable)?;
    }
    near.operands[access.base] = base.into();
    near.operands[access.offset?] = (immediate as i32).into();
    Some(near)
}
