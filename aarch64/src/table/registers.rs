//! The physical registers and the slot that an allocated instruction names.

use super::form::Kind;
use super::{Inst, Op, Operand};
use crate::register::{Reg, RegSet, Slot};

/// Few instructions have a register beyond so many operands.
const COMMON_OPERANDS: usize = 4;

/// The bit that stands for any vector or predicate register.
const OTHER_FILES: usize = Reg::v(0).bits() as usize;
/// The bit of each physical register; none for the zero register, which also stands for all that is not physical.
static REGISTER_BITS: [u64; Reg::ZERO.bits() as usize + 1] = {
    let (mut bits, mut number) = ([0; _], 0);
    while number < Reg::ZERO.bits() as usize {
        bits[number] = 1 << if number < OTHER_FILES { number } else { OTHER_FILES };
        number += 1;
    }
    bits
};

impl Op {
    /// The number of consecutive registers that operand `index` stands for.
    #[inline]
    pub fn list_length(self, index: usize) -> u32 {
        match self.desc().form.specs()[index].kind {
            Kind::Register(register) => register.list.max(1).into(),
            _ => 1,
        }
    }
}

/// The positions of the set bits.
#[inline]
fn positions(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(position)
    })
}

impl Inst {
    /// The physical registers among the operands whose positions a mask has, with all members of each list. The zero
    /// register holds nothing, so it is left out.
    #[inline]
    pub fn registers(&self, mask: u8) -> RegSet {
        // Most instructions have only general registers, which are gathered here without a branch to mispredict.
        let mut found = u64::from(mask >> COMMON_OPERANDS) << OTHER_FILES;
        for (index, operand) in self.operands[..COMMON_OPERANDS].iter().enumerate() {
            let if_chosen = u64::from(mask >> index & 1).wrapping_neg();
            found |= REGISTER_BITS[operand.reg().min(Reg::ZERO).bits() as usize] & if_chosen;
        }
        if found >> OTHER_FILES == 0 { RegSet(found.into()) } else { self.any_registers(mask) }
    }

    fn any_registers(&self, mask: u8) -> RegSet {
        let mut regs = RegSet::EMPTY;
        for index in positions(mask) {
            let reg = self.reg(index);
            if reg < Reg::ZERO {
                regs.insert(reg);
            }
            if (Reg::v(0)..=Reg::v(31)).contains(&reg) {
                (1..self.op.list_length(index)).for_each(|member| regs.insert(Reg::v((reg.encoding() + member) % 32)));
            }
        }
        regs
    }

    /// The physical registers that its operands read.
    #[inline]
    pub fn read(&self) -> RegSet {
        self.registers(self.op.roles().uses)
    }

    /// The physical registers that its operands write.
    #[inline]
    pub fn written(&self) -> RegSet {
        match self.op.roles().defs {
            0 => RegSet::EMPTY,
            1 if self.reg(0) <= Reg::LR => RegSet((1_u32 << self.reg(0).bits()).into()),
            defs => self.registers(defs),
        }
    }

    /// The physical registers that its operands read or write.
    #[inline]
    pub fn named(&self) -> RegSet {
        self.registers(self.op.roles().uses | self.op.roles().defs)
    }

    /// The slot whose address it takes or accesses, and the position of that operand. Slots have the top bit set, so
    /// one test rules out most instructions.
    #[inline]
    pub fn slot(&self) -> Option<(usize, Slot)> {
        self.operands.iter().fold(Operand(0), |all, operand| Operand(all.0 | operand.0)).reg().as_slot()?;
        positions(self.op.roles().uses).find_map(|index| Some((index, self.reg(index).as_slot()?)))
    }
}
