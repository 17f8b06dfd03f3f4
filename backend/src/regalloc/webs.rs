//! Coalescing: merges values that are never live together into *webs*, which share a register and a spill slot.
//!
//! Tied operands go first, then block parameters with their arguments, hottest edge first.

use mcc_aarch64::mir::{Function, RegClass, VirtualReg, span};
use oxc_index::IndexVec;

use super::flow::{Fuel, Point};
use super::liveness::{Ranges, Segment};
use super::machine;
use super::scan::{Affinity, Scan};

/// The webs of a function. Each is named by one of its values, its *leader*, and the tables are valid at leaders.
#[derive(Default)]
pub struct Webs {
    /// The leader of every virtual register.
    pub leaders: IndexVec<VirtualReg, VirtualReg>,
    /// The widest class among the values.
    pub classes: IndexVec<VirtualReg, RegClass>,
    pub ranges: Ranges,
    /// How far in the arena each list of segments may grow.
    limits: IndexVec<VirtualReg, u32>,
}

impl Webs {
    /// Coalesces the values whose live ranges are in `self.ranges`.
    pub fn build(&mut self, function: &Function, scan: &mut Scan, mut fuel: Fuel) {
        self.leaders.clear();
        self.leaders.extend(scan.values.iter().map(|value| value.original));
        self.classes.raw.clone_from(&function.classes.raw);
        self.limits.clear();
        self.limits.extend(self.ranges.lists.iter().map(|list| list.end));

        // After `longjmp` a value is read again that seemed dead, so nothing may have taken over its slot.
        let may_merge = !function.frame.calls_returns_twice;
        for index in 0..scan.ties.len() {
            let tie = scan.ties[index];
            if !(may_merge && self.coalesce(scan, tie, &mut fuel)) {
                // The input is copied to the result's register, which must be free before the instruction.
                let start = scan.values[tie.result].extent.start & !1;
                scan.values[tie.result].extent.start = start;
                self.ranges.segments[self.ranges.lists[tie.result].start as usize].span.start = start;
            }
        }
        if may_merge {
            scan.flows.sort_by_key(|flow| std::cmp::Reverse(flow.frequency.to_bits()));
            for index in 0..scan.flows.len() {
                self.coalesce(scan, scan.flows[index], &mut fuel);
            }
        }
        for value in self.leaders.indices() {
            self.leaders[value] = self.find(value);
        }
    }

    /// The value of a web that is live at a point.
    pub fn value_at(&self, web: VirtualReg, point: Point) -> Option<VirtualReg> {
        let segments = self.ranges.of(web);
        let segment = segments.get(segments.partition_point(|segment| segment.span.end <= point))?;
        (segment.span.start <= point).then_some(segment.value)
    }

    fn find(&mut self, mut value: VirtualReg) -> VirtualReg {
        while self.leaders[value] != value {
            self.leaders[value] = self.leaders[self.leaders[value]];
            value = self.leaders[value];
        }
        value
    }

    fn coalesce(&mut self, scan: &mut Scan, affinity: Affinity, fuel: &mut Fuel) -> bool {
        let input = scan.values[affinity.input];
        // Merging loses the recipe, which is no loss if the constant is made just for this use.
        if input.is_cheap() || (input.has_recipe() && (input.use_count > 1 || input.is_global)) {
            return false;
        }
        let (mut large, mut small) = (self.find(affinity.input), self.find(affinity.result));
        if large == small {
            return true;
        }
        if self.ranges.lists[large].len() < self.ranges.lists[small].len() {
            (large, small) = (small, large);
        }
        fuel.add(64);
        if self.ranges.lists[small].is_empty() || !self.are_disjoint(large, small, fuel) {
            return false;
        }
        self.absorb(large, small);
        self.leaders[small] = large;
        self.classes[large] = machine::wider(self.classes[large], self.classes[small]);
        scan.values[affinity.input].recipe_length = 0;
        true
    }

    /// Whether two webs are never live together, and the fuel suffices to find out and merge them.
    fn are_disjoint(&self, large: VirtualReg, small: VirtualReg, fuel: &mut Fuel) -> bool {
        let (mut rest, small) = (self.ranges.of(large), self.ranges.of(small));
        let skip = |list: &[Segment], to: &Segment| list.partition_point(|other| other.span.end <= to.span.start);
        rest = &rest[skip(rest, &small[0])..];
        let mut remaining = *fuel;
        remaining.spend(small.len() + rest.len() / 4);
        if remaining.is_spent() {
            return false;
        }
        *fuel = remaining;
        small.iter().all(|segment| {
            rest = &rest[skip(rest, segment)..];
            rest.first().is_none_or(|next| next.span.start >= segment.span.end)
        })
    }

    /// Merges the segments of `small` into those of `large`, from the back and in place.
    fn absorb(&mut self, large: VirtualReg, small: VirtualReg) {
        let Ranges { segments, lists } = &mut self.ranges;
        let (mut old, added) = (span(&lists[large]), span(&lists[small]));
        let length = old.len() + added.len();
        if old.start + length > self.limits[large] as usize {
            let start = segments.len();
            segments.extend_from_within(old.clone());
            segments.resize(start + 2 * length, segments[start]);
            old = start..start + old.len();
            self.limits[large] = segments.len() as u32;
        }
        lists[large] = old.start as u32..(old.start + length) as u32;
        lists[small] = 0..0;
        for (before, index) in added.enumerate().rev() {
            let segment = segments[index];
            let place =
                old.start + segments[old.clone()].partition_point(|other| other.span.start < segment.span.start);
            segments.copy_within(place..old.end, place + before + 1);
            segments[place + before] = segment;
            old.end = place;
        }
    }
}
