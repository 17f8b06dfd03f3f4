//! Turns the changes of state within one block into location segments.

use mcc_aarch64::mir::Block;
use oxc_index::IndexVec;

use super::flow::State;
use super::{Binding, BindingId, LocationSegment, TrackedValue};
use crate::dwarf::timeline::ProgramPoint;

/// A set of values that may have false positives, which only cost time.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct ValueFilter(u64);

impl ValueFilter {
    #[inline]
    pub fn insert(&mut self, value: TrackedValue) {
        self.0 |= 1 << (value.0 % u64::BITS);
    }
}

/// A binding that holds at the current point.
pub struct ActiveBinding {
    id: BindingId,
    values: ValueFilter,
    /// The index of its open segment, if all its values have an allocation.
    segment: Option<u32>,
}

pub struct Recorder<'a> {
    block: Block,
    bindings: &'a IndexVec<BindingId, Binding>,
    active: &'a mut Vec<ActiveBinding>,
    segments: &'a mut Vec<LocationSegment>,
}

impl<'a> Recorder<'a> {
    /// Creates a recorder that appends to `segments`. `active` is empty scratch memory.
    pub fn new(
        block: Block,
        bindings: &'a IndexVec<BindingId, Binding>,
        active: &'a mut Vec<ActiveBinding>,
        segments: &'a mut Vec<LocationSegment>,
    ) -> Recorder<'a> {
        Recorder { block, bindings, active, segments }
    }

    pub fn add_binding(&mut self, id: BindingId, now: ProgramPoint, state: &State) {
        let mut values = ValueFilter::default();
        self.bindings[id].tracked_values().for_each(|value| values.insert(value));
        let segment = self.open_segment(id, now, state);
        self.active.push(ActiveBinding { id, values, segment });
    }

    pub fn remove_binding(&mut self, id: BindingId, now: ProgramPoint) {
        if let Some(index) = self.active.iter().position(|active| active.id == id)
            && let Some(segment) = self.active.swap_remove(index).segment
        {
            self.segments[segment as usize].points.end = now;
        }
    }

    /// Ends the segments whose values have left their allocations, and starts new ones, for the `changed` values.
    pub fn update(&mut self, changed: ValueFilter, now: ProgramPoint, state: &State) {
        for index in 0..self.active.len() {
            let ActiveBinding { id, values, segment } = self.active[index];
            if values.0 & changed.0 == 0 {
                continue;
            }
            if let Some(segment) = segment.map(|segment| &mut self.segments[segment as usize]) {
                let mut pairs = self.bindings[id].tracked_values().zip(&segment.allocations);
                if pairs.all(|(value, &allocation)| state.get_value_in(allocation) == Some(value)) {
                    continue;
                }
                segment.points.end = now;
            }
            self.active[index].segment = self.open_segment(id, now, state);
        }
    }

    /// Ends all open segments at `end`, the end of the block.
    pub fn finish(self, end: ProgramPoint, reaches_exit: bool) {
        for index in self.active.drain(..).filter_map(|active| active.segment) {
            let segment = &mut self.segments[index as usize];
            (segment.points.end, segment.reaches_exit) = (end, reaches_exit);
        }
    }

    fn open_segment(&mut self, binding: BindingId, now: ProgramPoint, state: &State) -> Option<u32> {
        let (allocations, block) = (state.find_allocations(&self.bindings[binding])?, self.block);
        let points = now..now;
        self.segments.push(LocationSegment { binding, block, points, allocations, reaches_exit: false, next: None });
        Some(self.segments.len() as u32 - 1)
    }
}
