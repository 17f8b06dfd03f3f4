//! Follows bindings and values through the allocated code.
//!
//! What holds at the start of a block is what holds at the end of all its predecessors. The facts in a state and the
//! rounds of iteration are both bounded, so time and memory are linear; past a bound, variables lose their locations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mcc_aarch64::mir::{self, Block, FixedId, Inst, Reg, RegClass, RegSet, SlotKind, VirtualReg, span};
use mcc_aarch64::table::{Effects, Op};
use mcc_isel::select::Selector;
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::extents::Extents;
use super::recorder::{ActiveBinding, Recorder, ValueFilter};
use super::{Binding, BindingId, LocationSegment, TrackedValue};
use crate::dwarf::Phases;
use crate::dwarf::timeline::ProgramPoint;

/// The most bindings, and the most allocations, that a state tracks.
const MAX_FACTS: usize = 256;
/// The most bindings in the states of all blocks together, since each becomes a location range. It lowers the limit of
/// one state in a very large function, but not below [`MIN_BINDING_LIMIT`].
const MAX_TOTAL_BINDINGS: usize = 1 << 20;
const MIN_BINDING_LIMIT: usize = 8;
/// How often each instruction may be visited on average.
const MAX_ROUNDS: usize = 24;

/// Something that happens just before an instruction. Of those at one instruction, bindings come last.
#[derive(Clone, Copy)]
enum Event {
    Define(TrackedValue, Reg),
    Spill(TrackedValue, Reg),
    Bind(BindingId),
}

#[derive(Clone, Default)]
pub struct State {
    /// The value in each register and spill slot, ascending by allocation.
    contents: Vec<(u32, TrackedValue)>,
    /// The registers among those.
    occupied: RegSet,
    /// Ascending.
    bindings: Vec<BindingId>,
}

impl State {
    fn copy_from(&mut self, other: &State) {
        self.contents.clone_from(&other.contents);
        self.bindings.clone_from(&other.bindings);
        self.occupied = other.occupied;
    }

    /// Keeps what also holds in `other`, and says whether anything was lost.
    fn intersect(&mut self, other: &State) -> bool {
        let before = self.contents.len() + self.bindings.len();
        retain_common(&mut self.contents, &other.contents);
        retain_common(&mut self.bindings, &other.bindings);
        before != self.contents.len() + self.bindings.len()
    }

    fn find(&self, allocation: Reg) -> Result<usize, usize> {
        self.contents.binary_search_by_key(&allocation.bits(), |entry| entry.0)
    }

    pub fn get_value_in(&self, allocation: Reg) -> Option<TrackedValue> {
        self.find(allocation).ok().map(|index| self.contents[index].1)
    }

    pub fn find_allocations(&self, binding: &Binding) -> Option<SmallVec<Reg, 2>> {
        let mut allocations = SmallVec::new();
        for value in binding.tracked_values() {
            allocations.push(Reg::from_bits(self.contents.iter().find(|entry| entry.1 == value)?.0));
        }
        Some(allocations)
    }
}

fn retain_common<T: Ord>(own: &mut Vec<T>, other: &[T]) {
    let mut other = other.iter().peekable();
    own.retain(|item| {
        while other.next_if(|next| *next < item).is_some() {}
        other.peek() == Some(&item)
    });
}

#[derive(Default)]
pub struct Flow {
    /// Each with its block and the index of its instruction.
    events: Vec<(Block, u32, Event)>,
    /// The state at the start of each block, and whether any path has reached it yet.
    starts: IndexVec<Block, (State, bool)>,
    state: State,
    /// The blocks to visit again, by their index in reverse post-order.
    queue: BinaryHeap<Reverse<(u32, Block)>>,
    is_queued: IndexVec<Block, bool>,
    is_tracked: Vec<bool>,
    active_bindings: Vec<ActiveBinding>,
}

impl Flow {
    pub fn reset(&mut self) {
        self.events.clear();
    }

    pub fn bind(&mut self, block: Block, before: u32, binding: BindingId) {
        self.events.push((block, before, Event::Bind(binding)));
    }

    pub fn run(
        &mut self,
        phases: Phases<'_>,
        machine: &mir::Function,
        bindings: &IndexVec<BindingId, Binding>,
        extents: &Extents,
        segments: &mut Vec<LocationSegment>,
    ) {
        if self.events.is_empty() {
            return;
        }
        self.add_allocation_events(phases, machine, bindings);
        self.events.sort_by_key(|&(block, before, event)| (block, before, matches!(event, Event::Bind(_))));
        let count = machine.blocks.len();
        self.starts.resize(self.starts.len().max(count), <_>::default());
        self.starts.raw[..count].iter_mut().for_each(|start| start.1 = false);
        self.state = State::default();
        let mut walk = Walk::new(machine, bindings, &mut self.state);
        for (argument, reg) in Selector::incoming_registers(phases.function) {
            walk.put(
                reg,
                TrackedValue::of(phases, machine, argument).filter(|value| self.is_tracked[value.0 as usize]),
            );
        }
        self.starts.raw[0] = (self.state.clone(), true);
        let is_solved = self.solve(machine, bindings, extents, phases.source_blocks.len());
        let unknown = State::default();
        for block in machine.blocks.indices().filter(|&block| self.starts[block].1) {
            self.state.copy_from(if is_solved { &self.starts[block].0 } else { &unknown });
            let recorder = Some(Recorder::new(block, bindings, &mut self.active_bindings, segments));
            Walk { recorder, ..Walk::new(machine, bindings, &mut self.state) }.block(block, &self.events);
        }
    }

    fn add_allocation_events(
        &mut self,
        phases: Phases<'_>,
        machine: &mir::Function,
        bindings: &IndexVec<BindingId, Binding>,
    ) {
        self.is_tracked.clear();
        self.is_tracked.resize(machine.classes.len() + phases.function.value_count(), false);
        for index in 0..self.events.len() {
            let (_, _, Event::Bind(binding)) = self.events[index] else { continue };
            for value in bindings[binding].tracked_values() {
                let is_new = !std::mem::replace(&mut self.is_tracked[value.0 as usize], true);
                if is_new && (value.0 as usize) < machine.classes.len() {
                    let birth = phases.allocator.birth(VirtualReg::from_raw(value.0));
                    self.events
                        .extend(birth.map(|birth| (birth.block, birth.before, Event::Define(value, birth.place))));
                }
            }
        }
        for (value, seen) in phases.allocator.retreats().filter(|(value, _)| self.is_tracked[value.index()]) {
            self.events.push((seen.block, seen.before, Event::Spill(TrackedValue(value.raw()), seen.place)));
        }
    }

    /// Finds the state at the start of each block, unless that takes too long. The first `ordered` blocks are in
    /// reverse post-order, and the others lie on edges.
    fn solve(
        &mut self,
        machine: &mir::Function,
        bindings: &IndexVec<BindingId, Binding>,
        extents: &Extents,
        ordered: usize,
    ) -> bool {
        let mut budget = MAX_ROUNDS * (machine.insts.len() + machine.edges.len());
        self.is_queued.clear();
        self.is_queued.resize(machine.blocks.len(), false);
        self.queue.clear();
        self.queue.push(Reverse((0, Block::new(0))));
        while let Some(Reverse((rank, block))) = self.queue.pop() {
            let Some(left) = budget.checked_sub(machine.insts_of(block).len() + machine.edges_of(block).len()) else {
                return false;
            };
            (budget, self.is_queued[block]) = (left, false);
            self.state.copy_from(&self.starts[block].0);
            Walk::new(machine, bindings, &mut self.state).block(block, &self.events);
            for target in machine.edges_of(block).iter().map(|edge| edge.target) {
                let (start, is_reached) = &mut self.starts[target];
                if !std::mem::replace(is_reached, true) {
                    start.copy_from(&self.state);
                    start.bindings.retain(|&id| !extents.is_over(bindings[id].scope, target));
                } else if !start.intersect(&self.state) {
                    continue;
                }
                if !std::mem::replace(&mut self.is_queued[target], true) {
                    self.queue.push(Reverse((if target.index() < ordered { target.raw() } else { rank }, target)));
                }
            }
        }
        true
    }
}

/// One pass over one block.
struct Walk<'a> {
    machine: &'a mir::Function,
    bindings: &'a IndexVec<BindingId, Binding>,
    state: &'a mut State,
    /// The values that have lost or gained an allocation since the recorder was last told.
    changed: ValueFilter,
    /// Whether an allocation has been overwritten, or a binding made.
    may_have_lost: bool,
    recorder: Option<Recorder<'a>>,
}

impl<'a> Walk<'a> {
    fn new(machine: &'a mir::Function, bindings: &'a IndexVec<BindingId, Binding>, state: &'a mut State) -> Walk<'a> {
        Walk { machine, bindings, state, changed: ValueFilter::default(), may_have_lost: false, recorder: None }
    }

    fn block(mut self, block: Block, events: &[(Block, u32, Event)]) {
        let indices = self.machine.blocks[block].insts.clone();
        let mut events = &events[events.partition_point(|event| event.0 < block)..];
        if let Some(recorder) = &mut self.recorder {
            self.state.bindings.iter().for_each(|&id| recorder.add_binding(id, 2 * indices.start, self.state));
        }
        for (index, inst) in indices.clone().zip(&self.machine.insts[span(&indices)]) {
            while let [(event_block, before, event), rest @ ..] = events
                && (*event_block, *before) <= (block, index)
            {
                self.apply(*event, 2 * index);
                events = rest;
            }
            self.record_changes(2 * index);
            if !self.state.contents.is_empty() {
                self.execute(inst, 2 * index + 1);
            }
        }
        if let Some(recorder) = self.recorder {
            return recorder.finish(2 * indices.end, self.machine.edges_of(block).is_empty());
        }
        // A value that is nowhere cannot come back.
        if self.may_have_lost {
            let State { contents, bindings, .. } = self.state;
            bindings.retain(|&id| {
                self.bindings[id].tracked_values().all(|value| contents.iter().any(|entry| entry.1 == value))
            });
        }
    }

    #[inline]
    fn record_changes(&mut self, now: ProgramPoint) {
        if let Some(recorder) = &mut self.recorder
            && self.changed != ValueFilter::default()
        {
            recorder.update(std::mem::take(&mut self.changed), now, self.state);
        }
    }

    fn apply(&mut self, event: Event, now: ProgramPoint) {
        match event {
            Event::Define(value, allocation) => {
                // Any other copy is from an earlier iteration of a loop.
                self.state.contents.retain(|entry| entry.1 != value);
                self.put(allocation, Some(value));
            }
            Event::Spill(value, slot) => self.put(slot, Some(value)),
            Event::Bind(id) => {
                let (new, held) = (&self.bindings[id], &mut self.state.bindings);
                held.retain(|&old| {
                    let is_superseded = self.bindings[old].variable == new.variable
                        && self.bindings[old].expression.fragment.overlaps(new.expression.fragment);
                    if is_superseded && let Some(recorder) = &mut self.recorder {
                        recorder.remove_binding(old, now);
                    }
                    !is_superseded
                });
                let is_within_total = (held.len() + 1) * self.machine.blocks.len() <= MAX_TOTAL_BINDINGS;
                if new.terms.is_some() && held.len() < MAX_FACTS && (is_within_total || held.len() < MIN_BINDING_LIMIT)
                {
                    held.insert(held.partition_point(|&other| other < id), id);
                    self.recorder.iter_mut().for_each(|recorder| recorder.add_binding(id, now, self.state));
                }
                self.may_have_lost = true;
            }
        }
    }

    /// Makes a register or slot hold a value, or nothing of interest.
    fn put(&mut self, allocation: Reg, value: Option<TrackedValue>) {
        let found = self.state.find(allocation);
        let contents = &mut self.state.contents;
        if let Ok(index) = found {
            self.changed.insert(contents.remove(index).1);
            self.may_have_lost = true;
        }
        if let Some(value) = value.filter(|_| contents.len() < MAX_FACTS) {
            contents.insert(found.unwrap_or_else(|index| index), (allocation.bits(), value));
            self.changed.insert(value);
        }
        if allocation.is_physical() {
            let others = self.state.occupied.without(RegSet::of(allocation));
            self.state.occupied = if value.is_some() { others | RegSet::of(allocation) } else { others };
        }
    }

    fn clear(&mut self, regs: RegSet) {
        (regs & self.state.occupied).iter().for_each(|reg| self.put(reg, None));
    }

    fn execute(&mut self, inst: &Inst, during: ProgramPoint) {
        let spill = inst.slot().filter(|(_, slot)| self.machine.slots[*slot].kind == SlotKind::Spill);
        let copy = match spill {
            Some((_, slot)) if inst.effects().contains(Effects::WRITES_MEMORY) => Some((slot.into(), inst.reg(0))),
            Some((_, slot)) => Some((inst.reg(0), slot.into())),
            None => (inst.op == Op::Copy).then(|| (inst.reg(0), inst.reg(1))),
        };
        if let Some((to, from)) = copy {
            let is_empty = |reg: Reg| reg.is_physical() && !self.state.occupied.contains(reg);
            if is_empty(to) && is_empty(from) {
                return;
            }
            return self.put(to, self.state.get_value_in(from));
        }
        if let Some(operand) = inst.op.roles().fixed {
            let fixed = &self.machine.fixed[FixedId::from(inst.operands[usize::from(operand)])];
            let is_narrow = |reg| {
                let class =
                    self.state.get_value_in(reg).and_then(|value| self.machine.classes.raw.get(value.0 as usize));
                class == Some(&RegClass::Double)
            };
            let halved = (RegSet::VECTOR & self.state.occupied).without(fixed.preserved.quads).iter();
            let halved = halved.filter(|&reg| !is_narrow(reg)).fold(RegSet::EMPTY, |all, reg| all | RegSet::of(reg));
            self.clear(self.state.occupied.without(fixed.preserved.regs) | fixed.defs | halved);
            self.record_changes(during);
        }
        self.clear(inst.written());
    }
}
