//! Turns moves that happen at once into a sequence of instructions.

use mcc_aarch64::mir::{Inst, Reg, RegClass, Slot, SlotData};
use mcc_aarch64::table::Op;

use super::assign::Registers;
use super::flow::{NONE, Point};
use super::machine::{self, Bank};
use super::places::Place;

/// The move of one register's worth. A slot is read and written whole, as its own class, except that a `Word` may be
/// read from the low half of a wider one.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Place,
    pub to_class: RegClass,
    pub from: Place,
    pub from_class: RegClass,
}

impl Move {
    /// The moves that carry a value, which may be a tuple, between places that differ.
    pub fn of((to, to_class): (Place, RegClass), (from, from_class): (Place, RegClass)) -> impl Iterator<Item = Move> {
        let is_needed = to != from && from != Place::Nowhere && matches!(to, Place::Reg(_) | Place::Slot(_));
        (0..if is_needed { machine::width(to_class) } else { 0 }).map(move |member| Move {
            to: to.member(member),
            to_class: machine::member_class(to_class),
            from: from.member(member),
            from_class: machine::member_class(from_class),
        })
    }
}

/// How the moves in hand use a register or slot.
#[derive(Clone, Copy)]
struct Cell {
    readers: u32,
    writer: u32,
}

const UNUSED: Cell = Cell { readers: 0, writer: NONE };
/// Registers come before slots among the cells.
const FIRST_SLOT_CELL: usize = 96;

fn cell(place: Place) -> Option<usize> {
    match place {
        Place::Reg(reg) => Some(reg.bits() as usize),
        Place::Slot(slot) => Some(FIRST_SLOT_CELL + slot.index()),
        Place::Recipe(_) | Place::Nowhere => None,
    }
}

/// Where instructions go, and what making them takes.
pub struct Emitter<'a> {
    pub output: &'a mut Vec<Inst>,
    pub recipes: &'a [Inst],
    pub banks: &'a [Registers; 3],
    /// The class that covers a whole vector register.
    pub vector_class: RegClass,
}

/// The scratch memory of sequencing, and the slots that it had to add.
#[derive(Default)]
pub struct Sequencer {
    /// The moves in hand.
    pub moves: Vec<Move>,
    cells: Vec<Cell>,
    /// For each bank, the registers that may serve as temporaries.
    spare: [u32; 3],
    /// Slots to break a cycle through (false) or to lend a register from (true).
    extra_slots: Vec<(RegClass, bool)>,
    first_extra_slot: usize,
}

impl Sequencer {
    pub fn reset(&mut self, slot_count: usize) {
        self.cells.resize(self.cells.len().max(FIRST_SLOT_CELL + slot_count), UNUSED);
        self.extra_slots.clear();
        self.first_extra_slot = slot_count;
    }

    /// The slots to append to those of the function.
    pub fn extra_slots(&self) -> impl Iterator<Item = SlotData> {
        self.extra_slots.iter().map(|&(class, _)| machine::spill_slot(class))
    }

    /// Emits the moves in hand. Whatever else must survive them is in the registers taken at `after`.
    #[inline]
    pub fn flush(&mut self, emitter: &mut Emitter, after: Point) {
        if !self.moves.is_empty() {
            self.sequence(emitter, after);
            self.moves.clear();
        }
    }

    fn sequence(&mut self, emitter: &mut Emitter, after: Point) {
        // One move into a register needs neither an order nor a temporary.
        if let [step @ Move { to: Place::Reg(_), .. }] = self.moves[..] {
            return self.emit(emitter, step);
        }
        self.spare = emitter.banks.each_ref().map(|bank| bank.volatile & !bank.occupancy.taken_at(after));
        for (index, step) in self.moves.iter().enumerate() {
            for place in [step.to, step.from] {
                if let Place::Reg(reg) = place {
                    self.spare[Bank::of_reg(reg) as usize] &= !(1 << reg.encoding());
                }
            }
            if let Some(from) = cell(step.from) {
                self.cells[from].readers += 1;
            }
            self.cells[destination(step)].writer = index as u32;
        }
        for index in 0..self.moves.len() {
            self.emit_chain(emitter, index);
        }
        for index in 0..self.moves.len() {
            if self.cells[destination(&self.moves[index])].writer != NONE {
                self.emit_cycle(emitter, index);
            }
        }
    }

    /// Emits a move if nothing still reads its destination, and then the moves that waited for it.
    fn emit_chain(&mut self, emitter: &mut Emitter, mut index: usize) {
        while let Some(&step) = self.moves.get(index)
            && let target = &mut self.cells[destination(&step)]
            && target.readers == 0
            && target.writer != NONE
        {
            target.writer = NONE;
            self.emit(emitter, step);
            let Some(from) = cell(step.from) else { return };
            self.cells[from].readers -= 1;
            index = self.cells[from].writer as usize;
        }
    }

    /// Sets the source of one move aside, which turns the cycle into a chain.
    fn emit_cycle(&mut self, emitter: &mut Emitter, index: usize) {
        let step = self.moves[index];
        let source = |step: &Move| cell(step.from).expect("a move in a cycle reads a register or slot");
        let next = |index: usize| self.cells[source(&self.moves[index])].writer as usize;
        let mut cycle = std::iter::successors(Some(index), |&other| Some(next(other)).filter(|&other| other != index));
        let avoids_memory = cycle.all(|other| matches!(self.moves[other].to, Place::Reg(_)));
        let (bank, spare) = (Bank::of(step.from_class), self.spare);
        let aside = if bank == Bank::General && avoids_memory {
            Place::Reg(Reg::SCRATCH)
        } else if let Some(reg) = self.spare_reg(bank) {
            self.spare[bank as usize] &= !(1 << reg.encoding());
            Place::Reg(reg)
        } else {
            Place::Slot(self.extra_slot(step.from_class, false))
        };
        self.emit(emitter, Move { to: aside, to_class: step.from_class, ..step });
        self.cells[source(&step)].readers -= 1;
        self.cells[destination(&step)].writer = NONE;
        self.emit_chain(emitter, self.cells[source(&step)].writer as usize);
        self.emit(emitter, Move { from: aside, ..step });
        self.spare = spare;
    }

    fn spare_reg(&self, bank: Bank) -> Option<Reg> {
        self.spare[bank as usize].checked_ilog2().map(|number| bank.reg(number as u8))
    }

    fn extra_slot(&mut self, class: RegClass, is_for_lending: bool) -> Slot {
        let index = self.extra_slots.iter().position(|&slot| slot == (class, is_for_lending)).unwrap_or_else(|| {
            self.extra_slots.push((class, is_for_lending));
            self.extra_slots.len() - 1
        });
        Slot::new(self.first_extra_slot + index)
    }

    fn emit(&mut self, emitter: &mut Emitter, step: Move) {
        let inst = match (step.to, step.from) {
            (_, Place::Recipe(recipe)) if emitter.recipes[recipe as usize].op == Op::Undefined => return,
            (Place::Reg(to), Place::Reg(from)) => {
                machine::copy(to, from, machine::narrower(step.to_class, step.from_class))
            }
            (Place::Reg(to), Place::Slot(from)) if step.to_class == RegClass::Word => {
                machine::load(to, from, RegClass::Word)
            }
            (Place::Reg(to), Place::Slot(from)) => machine::load(to, from, step.from_class),
            (Place::Reg(to), Place::Recipe(recipe)) => {
                let mut inst = emitter.recipes[recipe as usize];
                inst.operands[0] = to.into();
                inst
            }
            (Place::Slot(to), Place::Reg(from)) => machine::store(to, from, step.to_class),
            (Place::Slot(to), Place::Recipe(recipe)) if machine::is_zero(&emitter.recipes[recipe as usize]) => {
                machine::store(to, Reg::ZERO, step.to_class)
            }
            _ => return self.emit_through_register(emitter, step),
        };
        emitter.output.push(inst);
    }

    fn emit_through_register(&mut self, emitter: &mut Emitter, step: Move) {
        let bank = Bank::of(step.to_class);
        // A register that is lent may hold a wider value than the one that moves.
        let class = match bank {
            Bank::General => RegClass::General,
            Bank::Vector => emitter.vector_class,
            Bank::Predicate => RegClass::Predicate,
        };
        let (reg, saved) = match self.spare_reg(bank) {
            Some(reg) => (reg, None),
            None => {
                let number = emitter.banks[bank as usize].allocatable.trailing_zeros();
                (bank.reg(number as u8), Some(self.extra_slot(class, true)))
            }
        };
        emitter.output.extend(saved.map(|slot| machine::store(slot, reg, class)));
        self.emit(emitter, Move { to: Place::Reg(reg), ..step });
        self.emit(emitter, Move { from: Place::Reg(reg), ..step });
        emitter.output.extend(saved.map(|slot| machine::load(reg, slot, class)));
    }
}

fn destination(step: &Move) -> usize {
    cell(step.to).expect("a move writes a register or slot")
}
