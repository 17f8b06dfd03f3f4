//! What the allocator knows of AArch64: its register banks, and the instructions that move a value.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{FixedId, FixedRegs, Function, Inst, Reg, RegClass, RegSet, Slot, SlotData, SlotKind};
use mcc_aarch64::table::{self, Arrangement, Effects, Op};

/// A register file. A set of registers within one is a `u32` mask.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bank {
    General,
    Vector,
    Predicate,
}

impl Bank {
    pub const ALL: [Bank; 3] = [Bank::General, Bank::Vector, Bank::Predicate];

    pub fn of(class: RegClass) -> Bank {
        match class {
            RegClass::General | RegClass::Word => Bank::General,
            RegClass::Predicate => Bank::Predicate,
            _ => Bank::Vector,
        }
    }

    pub fn of_reg(reg: Reg) -> Bank {
        if reg == Reg::ZERO { Bank::General } else { Bank::ALL[reg.bits() as usize / 32] }
    }

    pub fn reg(self, number: u8) -> Reg {
        Reg::from_bits(32 * self as u32 + u32::from(number))
    }

    /// The members of a set that are in this bank and can hold a value.
    pub fn mask(self, set: RegSet) -> u32 {
        let existing = RegSet::GENERAL | RegSet::VECTOR | RegSet::PREDICATE;
        ((set & existing).0 >> (32 * self as u32)) as u32
    }

    /// The registers that carry no arguments. Values without a hint take these first, and the others from the top down.
    pub fn temporaries(self) -> u32 {
        match self {
            Bank::General => !0 << 9,
            Bank::Vector => !0 << 16,
            Bank::Predicate => 0,
        }
    }
}

/// The positions of the set bits, in ascending order.
pub fn bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}

/// The number of registers that a value of a class takes.
pub fn width(class: RegClass) -> u8 {
    match class {
        RegClass::QuadTuple(width) | RegClass::ScalableTuple(width) => width,
        _ => 1,
    }
}

/// The class of each register of a tuple; any other class is its own.
pub fn member_class(class: RegClass) -> RegClass {
    match class {
        RegClass::QuadTuple(_) => RegClass::Quad,
        RegClass::ScalableTuple(_) => RegClass::Scalable,
        other => other,
    }
}

/// The registers that a value takes when it starts at `first`.
pub fn footprint(class: RegClass, first: u8) -> u32 {
    ((1 << width(class)) - 1) << first
}

/// The registers at which `width` consecutive members of a set start.
#[inline]
pub fn run_starts(set: u32, width: u8) -> u32 {
    if width == 1 { set } else { (1..width).fold(set, |starts, member| starts & set >> member) }
}

/// Orders the classes of one bank by how much of a register they use.
pub fn breadth(class: RegClass) -> u8 {
    match member_class(class) {
        RegClass::Word => 0,
        RegClass::Quad => 2,
        RegClass::Scalable => 3,
        _ => 1,
    }
}

pub fn wider(a: RegClass, b: RegClass) -> RegClass {
    std::cmp::max_by_key(a, b, |&class| breadth(class))
}

pub fn narrower(a: RegClass, b: RegClass) -> RegClass {
    std::cmp::min_by_key(a, b, |&class| breadth(class))
}

/// The registers that an operand can encode.
pub fn allowed(inst: &Inst, operand: usize, class: RegClass) -> u32 {
    if inst.op.roles().restricted >> operand & 1 == 0 {
        return !0;
    }
    Bank::of(class).mask(table::allowed(inst.op, inst.arrangement, operand))
}

pub fn fixed_regs<'a>(function: &'a Function, inst: &Inst) -> Option<&'a FixedRegs> {
    inst.op.roles().fixed.map(|operand| &function.fixed[FixedId::from(inst.operands[usize::from(operand)])])
}

/// Whether an instruction only moves values, and could as well load or store them. `sp` can be neither.
pub fn is_copy(inst: &Inst) -> bool {
    match inst.op {
        Op::Copy => inst.reg(0) != Reg::SP && inst.reg(1) != Reg::SP && !is_rematerializable(inst),
        Op::Join | Op::Member => true,
        _ => false,
    }
}

pub fn is_rematerializable(inst: &Inst) -> bool {
    let is_zero = inst.op == Op::Copy && inst.reg(1) == Reg::ZERO && !inst.reg(0).is_physical();
    is_zero || inst.effects().contains(Effects::REMATERIALIZABLE)
}

/// The number of machine instructions that a rematerializable instruction comes to.
pub fn recipe_length(inst: &Inst) -> u8 {
    let bits = u64::from(inst.operands[2].0) << 32 | u64::from(inst.operands[1].0);
    match inst.op {
        Op::MovImm => table::constant_cost(inst.arrangement, bits) as u8,
        Op::MovImmToVector => table::constant_cost(Arrangement::X, bits) as u8 + 1,
        Op::Address | Op::GotAddress | Op::GotThreadOffset | Op::LoadLiteral => 2,
        _ => 1,
    }
}

/// The move of one register that a copy makes.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Reg,
    pub to_member: u8,
    pub from: Reg,
    pub from_member: u8,
    pub class: RegClass,
}

/// The moves that a `Copy`, `Join` or `Member` makes.
pub fn transfers(function: &Function, inst: &Inst) -> impl Iterator<Item = Transfer> {
    let (to, from) = (inst.reg(0), inst.reg(1));
    let class_of = |tuple: Reg| function.classes[tuple.as_virtual().expect("tuples are virtual")];
    let (class, count) = match inst.op {
        Op::Join => (class_of(to), width(class_of(to))),
        Op::Member => (class_of(from), 1),
        _ => (copied_class(inst.arrangement), 1),
    };
    let from_member = if inst.op == Op::Member { inst.operands[2].0 as u8 } else { 0 };
    let class = member_class(class);
    (0..count).map(move |to_member| Transfer {
        to,
        to_member,
        from: inst.reg(1 + usize::from(to_member)),
        from_member,
        class,
    })
}

/// The class that a `Copy`, load or store of an arrangement moves.
pub fn copied_class(arrangement: Arrangement) -> RegClass {
    match arrangement {
        Arrangement::W => RegClass::Word,
        Arrangement::X => RegClass::General,
        Arrangement::None => RegClass::Predicate,
        Arrangement::B | Arrangement::H | Arrangement::S | Arrangement::D => RegClass::Double,
        Arrangement::ZB => RegClass::Scalable,
        _ => RegClass::Quad,
    }
}

fn arrangement(class: RegClass) -> Arrangement {
    match member_class(class) {
        RegClass::General => Arrangement::X,
        RegClass::Word => Arrangement::W,
        RegClass::Double => Arrangement::D,
        RegClass::Quad => Arrangement::Q,
        RegClass::Scalable => Arrangement::ZB,
        _ => Arrangement::None,
    }
}

pub fn copy(to: Reg, from: Reg, class: RegClass) -> Inst {
    inst!(Op::Copy, arrangement(class), to, from)
}

/// The rows that load and store a whole register of a class.
fn spill_ops(class: RegClass) -> (Op, Op) {
    match class {
        RegClass::Scalable => (Op::ZLoad, Op::ZStore),
        RegClass::Predicate => (Op::PLoad, Op::PStore),
        _ => (Op::LoadImm, Op::StoreImm),
    }
}

pub fn load(to: Reg, from: Slot, class: RegClass) -> Inst {
    inst!(spill_ops(class).0, arrangement(class), to, Reg::from(from), 0)
}

pub fn store(to: Slot, from: Reg, class: RegClass) -> Inst {
    inst!(spill_ops(class).1, arrangement(class), from, Reg::from(to), 0)
}

/// A slot for one register of a class.
pub fn spill_slot(class: RegClass) -> SlotData {
    let (size, scalable) = match class {
        RegClass::Word => (4, false),
        RegClass::Quad => (16, false),
        RegClass::Scalable => (16, true),
        RegClass::Predicate => (2, true),
        _ => (8, false),
    };
    SlotData { kind: SlotKind::Spill, size, align: size, scalable }
}

/// Whether a rematerializable instruction clears a general register.
pub fn is_zero(inst: &Inst) -> bool {
    inst.op == Op::Copy || (inst.op == Op::MovImm && inst.operands[1].0 == 0 && inst.operands[2].0 == 0)
}
