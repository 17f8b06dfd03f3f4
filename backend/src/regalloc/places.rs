//! The outcome of assignment: where each value is at each point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use mcc_aarch64::mir::{Function, Reg, RegClass, Slot, VirtualReg, span};
use oxc_index::IndexVec;

use super::flow::{Flow, Point, Span, frequency, refill};
use super::machine;
use super::pieces::Pieces;
use super::prelude::Prelude;
use super::scan::{Scan, Value};
use super::webs::Webs;

/// How many instructions reloading a constant must save for each time that it is stored.
const RELOAD_RATIO: f32 = 8.0;

/// Where a value is. For a tuple, where its first member is; the others follow.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Reg(Reg),
    Slot(Slot),
    /// Nowhere, but the instruction with this index computes it.
    Recipe(u32),
    /// Nowhere, as nothing reads it.
    Nowhere,
}

impl Place {
    pub fn member(self, index: u8) -> Place {
        match self {
            Place::Reg(first) => Place::Reg(Reg::from_bits(first.bits() + u32::from(index))),
            Place::Slot(first) => Place::Slot(first + usize::from(index)),
            other => other,
        }
    }
}

/// A span over which a split web is in a register.
#[derive(Clone, Copy)]
pub struct Stay {
    web: VirtualReg,
    pub span: Span,
    pub reg: Reg,
}

#[derive(Clone)]
struct Homes {
    /// Where the web is outside its stays.
    home: Place,
    stays: Range<u32>,
}

/// Slots, by the point from which they are free.
type SlotQueue = BinaryHeap<Reverse<(Point, Slot)>>;

/// The places of all webs, and the slots that they need.
#[derive(Default)]
pub struct Places {
    webs: IndexVec<VirtualReg, Homes>,
    stays: Vec<Stay>,
    /// The webs that are not in one register throughout, with the hull of their live ranges.
    pub split_webs: Vec<(VirtualReg, Span)>,
    slots: Vec<(RegClass, SlotQueue)>,
}

impl Places {
    pub fn build(&mut self, function: &mut Function, flow: &Flow, scan: &Scan, webs: &Webs, pieces: &Pieces) {
        refill(&mut self.webs.raw, scan.values.len(), Homes { home: Place::Nowhere, stays: 0..0 });
        self.stays.clear();
        self.split_webs.clear();
        for (id, piece) in pieces.list.iter_enumerated() {
            let reg = piece.reg.map(|number| piece.bank.reg(number));
            let spans = pieces.spans_of(id);
            match (reg, pieces.whole[piece.web] == id.raw()) {
                (Some(reg), true) => self.webs[piece.web].home = Place::Reg(reg),
                (None, true) => {
                    self.split_webs.push((piece.web, Span::new(spans[0].start, spans[spans.len() - 1].end)))
                }
                (Some(reg), false) => self.stays.extend(spans.iter().map(|&span| Stay { web: piece.web, span, reg })),
                (None, false) => {}
            }
        }
        self.stays.sort_unstable_by_key(|stay| (stay.web, stay.span.start));
        let mut first = 0;
        for stays in self.stays.chunk_by(|a, b| a.web == b.web) {
            self.webs[stays[0].web].stays = first..first + stays.len() as u32;
            first += stays.len() as u32;
        }
        self.find_homes(function, flow, scan, webs);
    }

    /// Gives slots to the split webs. Those whose hulls are disjoint share them.
    fn find_homes(&mut self, function: &mut Function, flow: &Flow, scan: &Scan, webs: &Webs) {
        self.slots.iter_mut().for_each(|(_, slots)| slots.clear());
        self.split_webs.sort_unstable_by_key(|&(web, hull)| (hull.start, web));
        for index in 0..self.split_webs.len() {
            let (web, hull) = self.split_webs[index];
            let in_registers: u32 = self.stays(web).iter().map(|stay| stay.span.len()).sum();
            let length: u32 = webs.ranges.of(web).iter().map(|segment| segment.span.len()).sum();
            let value = &scan.values[web];
            self.webs[web].home = if value.has_recipe() && !self.is_cheaper_to_reload(function, flow, web, value) {
                Place::Recipe(value.recipe)
            } else if in_registers == length {
                Place::Nowhere
            } else {
                Place::Slot(self.slot_for(function, webs.classes[web], hull))
            };
        }
    }

    /// Whether a constant takes several instructions, and is needed again far more often than it is first made.
    fn is_cheaper_to_reload(&self, function: &Function, flow: &Flow, web: VirtualReg, value: &Value) -> bool {
        let starts = self.stays(web).iter().map(|stay| (stay.span.start, flow.block_at(stay.span.start)));
        let within_blocks = starts.filter(|&(start, block)| start != flow.span_of(block).start);
        let needed: f32 = within_blocks.map(|(_, block)| frequency(function, block)).sum();
        let made = frequency(function, flow.block_at(value.extent.start));
        needed * f32::from(value.recipe_length - 1) > RELOAD_RATIO * made
    }

    fn slot_for(&mut self, function: &mut Function, class: RegClass, hull: Span) -> Slot {
        let index = self.slots.iter().position(|(other, _)| *other == class).unwrap_or_else(|| {
            self.slots.push((class, BinaryHeap::new()));
            self.slots.len() - 1
        });
        let slots = &mut self.slots[index].1;
        let slot = match slots.peek() {
            Some(&Reverse((end, slot))) if end <= hull.start && !function.frame.calls_returns_twice => {
                slots.pop();
                slot
            }
            _ => {
                let first = function.slots.next_idx();
                let data = machine::spill_slot(machine::member_class(class));
                function.slots.extend((0..machine::width(class)).map(|_| data));
                first
            }
        };
        slots.push(Reverse((hull.end, slot)));
        slot
    }

    /// Where a web is when it has no stay.
    pub fn home(&self, web: VirtualReg) -> Place {
        self.webs[web].home
    }

    pub fn stays(&self, web: VirtualReg) -> &[Stay] {
        &self.stays[span(&self.webs[web].stays)]
    }

    /// Where a web is at a point at which it is live.
    pub fn at(&self, web: VirtualReg, point: Point) -> Place {
        let homes = &self.webs[web];
        if homes.stays.is_empty() {
            return homes.home;
        }
        let stays = self.stays(web);
        match stays.get(stays.partition_point(|stay| stay.span.end <= point)) {
            Some(stay) if stay.span.start <= point => Place::Reg(stay.reg),
            _ => homes.home,
        }
    }
}

/// All that the phases after assignment read.
#[derive(Clone, Copy)]
pub struct Solution<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub scan: &'a Scan,
    pub webs: &'a Webs,
    pub places: &'a Places,
    pub prelude: &'a Prelude,
    /// The index among the instructions at which a copy of the edge constants starts.
    pub first_edge_constant: u32,
}

impl Solution<'_> {
    /// Where a value that lives on is at a point.
    pub fn place(&self, value: VirtualReg, point: Point) -> Place {
        self.places.at(self.webs.leaders[value], point)
    }

    /// Where a copy finds a value, and how much of it there is.
    pub fn source(&self, value: VirtualReg, point: Point) -> (Place, RegClass) {
        let web = self.webs.leaders[value];
        let value = &self.scan.values[self.scan.original(value)];
        (
            if value.is_cheap() { Place::Recipe(value.recipe) } else { self.places.at(web, point) },
            self.webs.classes[web],
        )
    }
}
