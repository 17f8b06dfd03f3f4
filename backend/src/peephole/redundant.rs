//! Removes copies, constants, spills, reloads and comparisons that would change nothing.
//!
//! What the general registers and the flags hold is followed through each tree of blocks that have one predecessor.

use mcc_aarch64::features::Subtarget;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, FixedId, Function, Inst, Operand, Reg, RegSet, Slot, SlotKind, span};
use mcc_aarch64::table::{Arrangement, Effects, Op, constant_cost};
use oxc_index::IndexVec;

/// The number of general registers.
const REGISTERS: usize = 31;
/// The registers that are followed. Expansions overwrite the scratch register without saying so.
const FOLLOWED: RegSet = RegSet::GENERAL.without(RegSet::of(Reg::SCRATCH));

/// The most blocks that wait with knowledge of their own, which bounds the memory.
const MAX_PENDING: usize = 256;

/// A name for a value: the instruction that makes it from no inputs, `Op::Copy` with a serial number, or `Op::Mov`
/// with a serial number for the zero-extended low half of that value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Content(Op, Operand, Operand);

impl Content {
    /// The name of what a copy of the W register yields, if there is one.
    fn get_low_half(self) -> Option<Content> {
        match self {
            Content(Op::Copy | Op::Mov, serial, _) => Some(Content(Op::Mov, serial, Operand(0))),
            Content(Op::MovImm, low, _) => Some(Content(Op::MovImm, low, Operand(0))),
            _ => None,
        }
    }
}

const ZERO: Content = Content(Op::MovImm, Operand(0), Operand(0));

/// What is known at one point. The masks have a bit for each general register.
#[derive(Clone)]
struct Knowledge {
    contents: [Content; REGISTERS],
    has_content: u32,
    /// The spill slot that holds the same as each register, or for a 4-byte slot as its low half.
    mirrors: [Slot; REGISTERS],
    has_mirror: u32,
    /// The comparison that would leave the flags as they are.
    comparison: Option<(Inst, RegSet)>,
}

fn number(reg: Reg) -> Option<usize> {
    (reg <= Reg::LR && reg != Reg::SCRATCH).then_some(reg.bits() as usize)
}

fn members(mask: u32) -> impl Iterator<Item = usize> {
    RegSet(mask.into()).iter().map(|reg| reg.bits() as usize)
}

impl Knowledge {
    const NOTHING: Knowledge = Knowledge {
        contents: [ZERO; REGISTERS],
        has_content: 0,
        mirrors: [Slot::from_raw_unchecked(0); REGISTERS],
        has_mirror: 0,
        comparison: None,
    };

    fn is_empty(&self) -> bool {
        self.has_content | self.has_mirror == 0 && self.comparison.is_none()
    }

    fn forget(&mut self, written: RegSet) {
        self.has_content &= !written.0 as u32;
        self.has_mirror &= !written.0 as u32;
        if self.comparison.as_ref().is_some_and(|(_, inputs)| !(*inputs & written).is_empty()) {
            self.comparison = None;
        }
    }

    fn content(&self, reg: usize) -> Option<Content> {
        (self.has_content >> reg & 1 != 0).then(|| self.contents[reg])
    }

    fn mirror(&self, reg: usize) -> Option<Slot> {
        (self.has_mirror >> reg & 1 != 0).then(|| self.mirrors[reg])
    }

    fn set_content(&mut self, reg: usize, content: Content) {
        self.contents[reg] = content;
        self.has_content |= 1 << reg;
    }

    fn set_mirror(&mut self, reg: usize, slot: Slot) {
        self.mirrors[reg] = slot;
        self.has_mirror |= 1 << reg;
    }

    /// Takes in what a terminator tells by taking the edge at a position.
    fn take_edge(&mut self, terminator: &Inst, position: usize) {
        if matches!((terminator.op, position), (Op::BranchIfZero, 0) | (Op::BranchIfNonZero, 1))
            && let Some(reg) = number(terminator.reg(0)).filter(|_| terminator.arrangement == Arrangement::X)
        {
            self.set_content(reg, ZERO);
        }
    }

    fn mirrors_of(&self, slot: Slot) -> u32 {
        members(self.has_mirror).filter(|&reg| self.mirrors[reg] == slot).map(|reg| 1 << reg).sum()
    }
}

/// Finds redundant instructions.
#[derive(Default)]
pub(crate) struct Redundancy {
    /// The number of ways into each block, up to 255.
    entrances: IndexVec<Block, u8>,
    /// The blocks to visit with nothing known.
    roots: Vec<Block>,
    /// The blocks to visit with what their predecessor left.
    pending: Vec<(Block, Knowledge)>,
    /// The registers that the user has reserved, which any call may change.
    global: RegSet,
    serial: u32,
}

impl Redundancy {
    /// Turns each redundant instruction into one that comes to no code, and some others into copies. The flags may be
    /// live from one block to the next afterwards.
    pub(crate) fn run(&mut self, function: &mut Function, subtarget: &Subtarget) {
        self.global = subtarget.reserved;
        self.entrances.clear();
        self.entrances.extend(function.blocks.iter().map(|block| 2 * u8::from(block.address.is_some())));
        self.entrances[Block::new(0)] = 2;
        for edge in function.blocks.indices().flat_map(|block| function.edges_of(block)) {
            self.entrances[edge.target] = self.entrances[edge.target].saturating_add(1);
        }
        self.roots.extend(function.blocks.indices().filter(|&block| self.entrances[block] > 1));
        let mut known = Knowledge::NOTHING;
        while let Some(root) = self.roots.pop() {
            known.forget(!RegSet::EMPTY);
            known.comparison = None;
            self.follow(function, root, &mut known);
            while let Some((block, mut known)) = self.pending.pop() {
                self.follow(function, block, &mut known);
            }
        }
    }

    /// Visits a block and one line of its descendants, and queues the others.
    fn follow(&mut self, function: &mut Function, first: Block, known: &mut Knowledge) {
        let mut next = Some(first);
        while let Some(block) = next {
            for index in span(&function.blocks[block].insts) {
                if let Some(better) = self.improve(function, &function.insts[index], known) {
                    function.insts[index] = Inst { origin: function.insts[index].origin, ..better };
                }
            }
            let edges = function.edges_of(block).iter().map(|edge| edge.target).enumerate();
            let mut children = edges.filter(|&(_, target)| self.entrances[target] == 1);
            let heir = children.next();
            for (position, child) in children {
                if self.pending.len() < MAX_PENDING {
                    self.pending.push_mut((child, known.clone())).1.take_edge(function.terminator(block), position);
                } else {
                    self.roots.push(child);
                }
            }
            heir.inspect(|&(position, _)| known.take_edge(function.terminator(block), position));
            next = heir.map(|(_, child)| child);
        }
    }

    /// Takes in an instruction, and returns what can stand in its place.
    #[inline]
    fn improve(&mut self, function: &Function, inst: &Inst, known: &mut Knowledge) -> Option<Inst> {
        let spill_slot = || inst.reg(1).as_slot().filter(|&slot| function.slots[slot].kind == SlotKind::Spill);
        let is_general = matches!(inst.arrangement, Arrangement::W | Arrangement::X) && inst.operands[2] == Operand(0);
        match (inst.op, number(inst.reg(0))) {
            (Op::Copy, Some(to)) if is_general => return self.copy(function, to, inst.reg(1), inst.arrangement, known),
            (
                Op::MovImm | Op::Address | Op::GotAddress | Op::GotThreadOffset | Op::SlotAddress | Op::Adrp,
                Some(to),
            ) => {
                return constant(to, inst, known);
            }
            (Op::LoadImm, Some(to)) if is_general && let Some(slot) = spill_slot() => {
                return self.reload(function, to, slot, inst.arrangement, known);
            }
            (Op::StoreImm, Some(from)) if is_general && let Some(slot) = spill_slot() => {
                return spill(from, slot, known);
            }
            _ => {}
        }
        let (roles, effects) = (inst.op.roles(), inst.effects());
        if effects == Effects::SETS_FLAGS && roles.defs == 0 {
            return compare(inst, known);
        }
        if effects.contains(Effects::SETS_FLAGS) {
            known.comparison = None;
        }
        if let Some(position) = roles.fixed {
            let fixed = &function.fixed[FixedId::from(inst.operands[usize::from(position)])];
            known.forget(!fixed.preserved.regs | fixed.defs | self.global);
        } else if known.has_mirror != 0
            && effects.contains(Effects::WRITES_MEMORY)
            && let Some((_, slot)) = inst.slot()
        {
            known.has_mirror &= !known.mirrors_of(slot);
        }
        if !known.is_empty() {
            known.forget(inst.written());
        }
        None
    }

    fn copy(
        &mut self,
        function: &Function,
        to: usize,
        from: Reg,
        arrangement: Arrangement,
        known: &mut Knowledge,
    ) -> Option<Inst> {
        let source = number(from);
        let content = match source {
            None => (from == Reg::ZERO).then_some(ZERO),
            Some(source) => known.content(source).or_else(|| {
                self.serial = self.serial.wrapping_add(1);
                known.set_content(source, Content(Op::Copy, self.serial.into(), Operand(0)));
                known.content(source)
            }),
        };
        let copied_part =
            |content: Content| if arrangement == Arrangement::W { content.get_low_half() } else { Some(content) };
        let content = content.and_then(copied_part);
        if content.is_some() && content == known.content(to).and_then(copied_part) {
            return Some(nothing());
        }
        let mirror = source.and_then(|source| known.mirror(source)).filter(|&slot| covers(function, arrangement, slot));
        known.forget(RegSet(1 << to));
        content.inspect(|&content| known.set_content(to, content));
        mirror.inspect(|&slot| known.set_mirror(to, slot));
        None
    }

    fn reload(
        &mut self,
        function: &Function,
        to: usize,
        slot: Slot,
        arrangement: Arrangement,
        known: &mut Knowledge,
    ) -> Option<Inst> {
        if known.mirror(to) == Some(slot) {
            return Some(nothing());
        }
        let Some(holder) = members(known.mirrors_of(slot)).next().map(|reg| Reg::x(reg as u32)) else {
            known.forget(RegSet(1 << to));
            if covers(function, arrangement, slot) {
                known.set_mirror(to, slot);
            }
            return None;
        };
        self.copy(function, to, holder, arrangement, known).or(Some(inst!(
            Op::Copy,
            arrangement,
            Reg::x(to as u32),
            holder
        )))
    }
}

/// Whether a register of `arrangement` holds all of `slot`.
fn covers(function: &Function, arrangement: Arrangement, slot: Slot) -> bool {
    u64::from(arrangement.bytes()) >= function.slots[slot].size
}

/// An instruction that comes to no code.
fn nothing() -> Inst {
    inst!(Op::Undefined, Arrangement::X, Reg::ZERO)
}

fn constant(to: usize, inst: &Inst, known: &mut Knowledge) -> Option<Inst> {
    let [_, low, high, ..] = inst.operands;
    let content = Content(inst.op, low, if inst.arrangement == Arrangement::W { Operand(0) } else { high });
    if known.content(to) == Some(content) {
        return Some(nothing());
    }
    let is_long = || match inst.op {
        Op::MovImm => constant_cost(inst.arrangement, u64::from(low.0) | u64::from(high.0) << 32) > 1,
        op => matches!(op, Op::Address | Op::GotAddress | Op::GotThreadOffset),
    };
    let holder = members(known.has_content).find(|&reg| known.contents[reg] == content).filter(|_| is_long());
    known.forget(RegSet(1 << to));
    known.set_content(to, content);
    holder.map(|holder| inst!(Op::Copy, Arrangement::X, inst.reg(0), Reg::x(holder as u32)))
}

fn spill(from: usize, slot: Slot, known: &mut Knowledge) -> Option<Inst> {
    if known.mirror(from) == Some(slot) {
        return Some(nothing());
    }
    known.has_mirror &= !known.mirrors_of(slot);
    known.set_mirror(from, slot);
    None
}

fn compare(inst: &Inst, known: &mut Knowledge) -> Option<Inst> {
    let is_same =
        |other: &Inst| (other.op, other.arrangement, other.operands) == (inst.op, inst.arrangement, inst.operands);
    if known.comparison.as_ref().is_some_and(|(other, _)| is_same(other)) {
        return Some(nothing());
    }
    let inputs = inst.read();
    // A comparison of floating-point numbers may be there to raise an exception.
    known.comparison = inputs.without(FOLLOWED).is_empty().then_some((*inst, inputs));
    None
}
