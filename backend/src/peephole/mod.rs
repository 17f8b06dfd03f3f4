//! Improves straight-line code after allocation, when spills and frame offsets can be seen.
//!
//! [`Redundancy`] is the `peephole` phase, on machine IR. [`Peephole`] needs final offsets, so it runs during encoding:
//! each real instruction is compared with a bounded number of those before it, and may merge with one of them.

mod page;
mod pair;
mod prefix;
mod redundant;
mod write_back;

use mcc_aarch64::features::Subtarget;
use mcc_aarch64::mir::{Function, Inst, RegSet};
use mcc_aarch64::table::{Effects, Op};

pub(crate) use redundant::Redundancy;

/// How many earlier instructions each is compared with.
const WINDOW: usize = 16;

/// What two instructions become. The position is that of the earlier one within the window.
enum Merge {
    /// One instruction in the place of the earlier.
    Up(usize, Inst),
    /// One instruction in the place of the later.
    Down(usize, Inst),
}

/// What some instructions do together.
#[derive(Clone, Copy, Default)]
struct Footprint {
    read: RegSet,
    written: RegSet,
    effects: Effects,
}

impl Footprint {
    fn of(insts: &[Inst]) -> Footprint {
        insts.iter().fold(Footprint::default(), |all, inst| Footprint {
            read: all.read | inst.read(),
            written: all.written | inst.written(),
            effects: all.effects | inst.effects(),
        })
    }

    /// Whether registers let an instruction move past these, in either direction.
    fn is_independent_of(&self, inst: &Inst) -> bool {
        let conflicts = inst.written() & (self.read | self.written) | inst.read() & self.written;
        conflicts.is_empty() && !self.effects.contains(Effects::HIDDEN_REGISTERS)
    }
}

/// The peephole optimizer.
#[derive(Default)]
pub(crate) struct Peephole {
    strict_align: bool,
    can_pool: bool,
    /// Whether the code relies on all of the function's literals lying on one page.
    pub(crate) needs_pool: bool,
}

impl Peephole {
    /// Prepares for a function.
    pub(crate) fn configure(&mut self, function: &Function, subtarget: &Subtarget) {
        *self =
            Peephole { strict_align: subtarget.strict_align(), can_pool: page::can_pool(function), needs_pool: false };
    }

    /// Improves the instructions from `start` on, which hold no call, branch or label.
    pub(crate) fn run(&mut self, function: &Function, insts: &mut Vec<Inst>, start: usize) {
        let mut end = start + 1;
        for index in start + 1..insts.len() {
            let inst = insts[index];
            let first = start.max(end.saturating_sub(WINDOW));
            let window = &mut insts[first..end];
            if self.can_pool && page::is_repeated(function, window, &inst) {
                self.needs_pool = true;
                continue;
            }
            match self.merge(window, &inst) {
                Some(Merge::Up(position, merged)) => window[position] = merged,
                Some(Merge::Down(position, merged)) => {
                    window.copy_within(position + 1.., position);
                    insts[end - 1] = merged;
                }
                None => {
                    insts[end] = inst;
                    end += 1;
                }
            }
        }
        insts.truncate(end);
    }

    fn merge(&self, window: &mut [Inst], inst: &Inst) -> Option<Merge> {
        let effects = inst.effects();
        if effects.intersects(Effects::READS_MEMORY | Effects::WRITES_MEMORY) {
            return pair::merge(window, inst, self.strict_align).or_else(|| write_back::merge_access(window, inst));
        }
        if effects.contains(Effects::PREFIXABLE) {
            prefix::apply(window.last_mut()?, inst);
        }
        if matches!(inst.op, Op::AddImm | Op::SubImm) { write_back::merge_update(window, inst) } else { None }
    }
}
