//! Just enough of a processor and an unwinder to run frames. A register of any width holds one word.

use std::collections::HashMap;

use fastrand::Rng;
use mcc_aarch64::mir::{Function, Inst, Reg, RegSet, Slot, SlotKind};
use mcc_aarch64::table::{AddressMode, Arrangement, Effects, LogicalImm, Op};

use crate::frame::{FrameOptions, SHADOW_STACK, UNWINDER_RESTORES};
use crate::stream::UnwindRule;

/// The register that receives the address of a slot.
pub const ADDRESS: Reg = Reg::x(0);
/// The register whose tests go either way.
pub const CHOICE: Reg = Reg::x(1);
const ENTRY_SP: u64 = 0x7000_0000_0010;
/// The bytes above `sp` that a function may leave untouched when it calls.
const UNPROBED: u64 = 1024;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// What the unwind rules say at one instruction.
#[derive(Clone)]
struct Row {
    cfa: (Reg, i32),
    /// The distance from the CFA of each saved register, in bytes and vectors.
    saved: HashMap<Reg, (i64, i64)>,
    is_signed: bool,
    shadow_pushed: bool,
}

fn row_at(rules: &[(u32, UnwindRule)], offset: u32) -> Row {
    let mut row = Row { cfa: (Reg::SP, 0), saved: HashMap::new(), is_signed: false, shadow_pushed: false };
    let mut remembered = Vec::new();
    for &(_, rule) in rules.iter().take_while(|rule| rule.0 <= offset) {
        match rule {
            UnwindRule::Cfa(reg, offset) => row.cfa = (reg, offset),
            UnwindRule::CfaOffset(offset) => row.cfa.1 = offset,
            UnwindRule::Saved(reg, bytes) => _ = row.saved.insert(reg, (bytes.into(), 0)),
            UnwindRule::SavedScalable { reg, bytes, vectors } => {
                _ = row.saved.insert(reg, (bytes.into(), vectors.into()))
            }
            UnwindRule::Restored(SHADOW_STACK) => row.shadow_pushed = false,
            UnwindRule::Restored(reg) => _ = row.saved.remove(&reg),
            UnwindRule::ShadowStackPushed => row.shadow_pushed = true,
            UnwindRule::ToggleSigned => row.is_signed ^= true,
            UnwindRule::Remember => remembered.push(row.clone()),
            UnwindRule::Recall => row = remembered.pop().unwrap(),
        }
    }
    row
}

fn initial(reg: Reg) -> u64 {
    if reg == Reg::SP { ENTRY_SP } else { 0x1000 * u64::from(reg.bits() + 1) }
}

pub struct Machine<'a> {
    function: &'a Function,
    options: &'a FrameOptions,
    vscale: i64,
    regs: Vec<u64>,
    /// Each word that was stored, with its size in bytes.
    memory: HashMap<u64, (u64, u64)>,
    slots: HashMap<Slot, (u64, u64)>,
    /// Where the first dynamic allocation ends, which is above all others.
    allocations_end: Option<u64>,
    last_address: u64,
    lowest_touched: u64,
    compared_less_or_equal: bool,
}

impl<'a> Machine<'a> {
    pub fn new(function: &'a Function, options: &'a FrameOptions, vscale: i64) -> Machine<'a> {
        Machine {
            function,
            options,
            vscale,
            regs: (0..Reg::ZERO.bits()).map(|bits| initial(Reg::from_bits(bits))).chain([0]).collect(),
            memory: HashMap::new(),
            slots: HashMap::new(),
            allocations_end: None,
            last_address: 0,
            lowest_touched: ENTRY_SP,
            compared_less_or_equal: false,
        }
    }

    /// Runs to a return along a random path.
    pub fn run(mut self, insts: &[Inst], rules: &[(u32, UnwindRule)], rng: &mut Rng) -> Result<(), String> {
        let rows: Vec<Row> = (0..insts.len() as u32).map(|position| row_at(rules, 4 * position)).collect();
        let mut position = 0;
        loop {
            let inst = &insts[position];
            let at = |fault| format!("at {}: {fault}", 4 * position);
            self.check_unwinding(&rows[position]).map_err(at)?;
            let is_taken = match inst.op {
                Op::Ret => break,
                Op::B => true,
                Op::BCond => self.compared_less_or_equal,
                Op::Cbz | Op::Cbnz => rng.bool(),
                _ => self.execute(inst).map(|()| false).map_err(at)?,
            };
            let displacement = || inst.operands[usize::from(inst.op.roles().count) - 1].signed() / 4;
            position = position.wrapping_add_signed(if is_taken { displacement() as isize } else { 1 });
        }
        self.set(Reg::SP, self.get(Reg::SP) - u64::from(self.function.frame.popped_bytes));
        let promised = self.function.frame.preserved.regs | RegSet::range(Reg::LR, Reg::SP);
        promised.iter().try_for_each(|reg| {
            ensure!(self.get(reg) == initial(reg), "{reg:?} is not preserved");
            Ok(())
        })
    }

    fn get(&self, reg: Reg) -> u64 {
        self.regs[reg.bits() as usize]
    }

    fn set(&mut self, reg: Reg, value: u64) {
        if reg != Reg::ZERO {
            self.regs[reg.bits() as usize] = value;
        }
    }

    fn check_unwinding(&self, row: &Row) -> Result<(), String> {
        let cfa = self.get(row.cfa.0).wrapping_add_signed(row.cfa.1.into());
        ensure!(cfa == ENTRY_SP && self.get(Reg::SP).is_multiple_of(16), "the CFA or sp is wrong");
        for reg in (UNWINDER_RESTORES.regs | RegSet::of(Reg::LR)).iter() {
            let mut value = self.get(reg);
            if let Some(&(bytes, vectors)) = row.saved.get(&reg) {
                let address = cfa.wrapping_add_signed(bytes + 16 * self.vscale * vectors);
                ensure!(address >= self.get(Reg::SP), "{reg:?} is said to be below sp");
                value = self.memory.get(&address).map_or(0, |word| word.0);
            }
            let signature = if reg == Reg::LR && row.is_signed { cfa } else { 0 };
            ensure!(value ^ signature == initial(reg), "the unwinder gets {reg:?} wrong");
        }
        let shadow = self.get(SHADOW_STACK) - 8 * u64::from(row.shadow_pushed);
        ensure!(!self.options.shadow_call_stack || shadow == initial(SHADOW_STACK), "the shadow stack is wrong");
        Ok(())
    }

    fn execute(&mut self, inst: &Inst) -> Result<(), String> {
        let [_, first, second, third, ..] = inst.operands.map(|operand| u64::from(operand.0));
        let (input, signed) = (|index| self.get(inst.reg(index)), i64::from(second as i32));
        let result = match inst.op {
            _ if inst.op.access().is_some() => return self.access(inst),
            Op::BlSymbol => return self.call(),
            Op::Brk => return self.note_slot(inst.operands[0].into()),
            Op::Hlt => return self.note_allocation(inst.operands[0].0.into()),
            Op::BtiC => return Ok(()),
            Op::Paciasp | Op::Autiasp => {
                self.set(Reg::LR, self.get(Reg::LR) ^ self.get(Reg::SP));
                return Ok(());
            }
            Op::CmpExtended => {
                self.compared_less_or_equal = input(0) <= input(1);
                return Ok(());
            }
            Op::Mov | Op::MovSp | Op::Fmov | Op::PMov => input(1),
            Op::Movz => first << second,
            Op::Movk => input(1) & !(0xffff << third) | second << third,
            Op::AddImm => input(1).wrapping_add(second),
            Op::SubImm => input(1).wrapping_sub(second),
            Op::AddExtended => input(1).wrapping_add(input(2)),
            Op::SubExtended | Op::SubShifted => input(1) - input(2),
            Op::AndImm => input(1) & LogicalImm::from(inst.operands[2]).value(),
            Op::LslImm => input(1) << second,
            Op::Rdvl => (16 * self.vscale * i64::from(first as i32)) as u64,
            Op::Addvl => input(1).wrapping_add_signed(16 * self.vscale * signed),
            Op::Addpl => input(1).wrapping_add_signed(2 * self.vscale * signed),
            op => return Err(format!("the model lacks {op:?}")),
        };
        self.set(inst.reg(0), result);
        if inst.reg(0) == ADDRESS {
            self.last_address = result;
        }
        Ok(())
    }

    fn access(&mut self, inst: &Inst) -> Result<(), String> {
        let access = inst.op.access().unwrap();
        let is_scalable = access.mode == AddressMode::Scalable;
        let size = i64::from(inst.op.access_size(inst.arrangement)) * if is_scalable { self.vscale } else { 1 };
        let offset = i64::from(inst.operands[access.offset.unwrap()].signed()) * if is_scalable { size } else { 1 };
        let base = inst.reg(access.base);
        let moved = self.get(base).wrapping_add_signed(offset);
        let (start, old_sp) =
            (if access.mode == AddressMode::Post { self.get(base) } else { moved }, self.get(Reg::SP));
        if matches!(access.mode, AddressMode::Pre | AddressMode::Post) {
            self.set(base, moved);
        }
        if inst.reg(0) == ADDRESS {
            self.last_address = start;
        }
        if base != SHADOW_STACK {
            ensure!(start >= old_sp.min(self.get(Reg::SP)), "an access lies below sp");
            self.lowest_touched = self.lowest_touched.min(self.checked_leap(start)?);
        }
        let count = u64::from(inst.op.access_count());
        let size = size as u64 / count;
        for index in 0..count {
            let (reg, address) = (inst.reg(inst.data_position() + index as usize), start + index * size);
            if inst.effects().contains(Effects::WRITES_MEMORY) {
                self.memory.retain(|&other, word| other + word.1 <= address || address + size <= other);
                self.memory.insert(address, (self.get(reg), size));
            } else {
                self.set(reg, self.memory.get(&address).map_or(0, |word| word.0));
            }
        }
        self.check_width(inst)
    }

    /// A vector must be saved at the width that the convention promises.
    fn check_width(&self, inst: &Inst) -> Result<(), String> {
        let (reg, promised) = (inst.reg(inst.data_position()), &self.function.frame.preserved);
        ensure!(!promised.scalable.contains(reg) || inst.arrangement == Arrangement::ZB, "{reg:?} is saved in part");
        ensure!(!promised.quads.contains(reg) || inst.arrangement != Arrangement::D, "{reg:?} is saved in part");
        Ok(())
    }

    fn checked_leap(&self, address: u64) -> Result<u64, String> {
        let limit = self.options.probe_interval.map_or(u64::MAX, |interval| u64::from(interval) + UNPROBED);
        ensure!(self.lowest_touched.saturating_sub(address) <= limit, "an access leaps the guard");
        Ok(address)
    }

    fn call(&mut self) -> Result<(), String> {
        let sp = self.get(Reg::SP);
        ensure!(self.options.probe_interval.is_none() || self.lowest_touched <= sp + UNPROBED, "too much is unprobed");
        let arguments_end = self.arguments_end();
        self.memory.retain(|&address, _| address >= arguments_end || address < ENTRY_SP / 2);
        let lost = RegSet::GENERAL | RegSet::VECTOR | RegSet::PREDICATE;
        lost.without(UNWINDER_RESTORES.regs | RegSet::of(SHADOW_STACK)).iter().for_each(|reg| self.set(reg, 1));
        Ok(())
    }

    /// Checks the dynamic allocation that was made last.
    fn note_allocation(&mut self, size: u64) -> Result<(), String> {
        let end = self.get(ADDRESS) + size;
        ensure!(self.get(ADDRESS) >= self.arguments_end(), "an allocation overlaps the arguments");
        ensure!(self.slots.values().all(|slot| slot.0 >= end), "an allocation overlaps a slot");
        self.allocations_end.get_or_insert(end);
        Ok(())
    }

    fn arguments_end(&self) -> u64 {
        self.get(Reg::SP) + u64::from(self.function.frame.outgoing_bytes)
    }

    /// Checks the slot whose address was formed last, and overwrites it.
    fn note_slot(&mut self, slot: Slot) -> Result<(), String> {
        let (data, start) = (self.function.slots[slot], self.last_address);
        let end = start + data.size * if data.scalable { self.vscale as u64 } else { 1 };
        if let SlotKind::Incoming(offset) = data.kind {
            ensure!(start == ENTRY_SP + offset as u64, "an argument is sought in the wrong place");
            return Ok(());
        }
        let bottom = self.allocations_end.unwrap_or(0).max(self.arguments_end());
        ensure!(start.is_multiple_of(data.align) && start >= bottom && end <= ENTRY_SP, "{slot:?} is misplaced");
        ensure!(*self.slots.entry(slot).or_insert((start, end)) == (start, end), "{slot:?} has moved");
        ensure!(self.slots.values().filter(|other| other.0 < end && start < other.1).count() == 1, "{slot:?} overlaps");
        self.memory.retain(|&address, word| address + word.1 <= start || end <= address);
        Ok(())
    }
}
