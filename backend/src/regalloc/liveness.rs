//! Where each value is live.
//!
//! Values that leave their block are solved 64 at a time, one bit each, over just the blocks that the batch can reach.
//! When a function has so many long-lived values that this would take superlinear time, the remaining batches get one
//! segment a value, which covers more than the truth.

use std::ops::Range;

use mcc_aarch64::mir::{Block, Function, VirtualReg, span};
use oxc_index::IndexVec;

use super::flow::{Flow, Fuel, Point, Span, accumulate, refill};
use super::machine::bits;
use super::scan::Scan;

const BATCH: usize = u64::BITS as usize;

/// A span over which one value is live.
#[derive(Clone, Copy)]
pub struct Segment {
    pub span: Span,
    pub value: VirtualReg,
}

/// Sorted lists of segments in one arena.
#[derive(Default)]
pub struct Ranges {
    pub segments: Vec<Segment>,
    pub lists: IndexVec<VirtualReg, Range<u32>>,
}

impl Ranges {
    pub fn of(&self, value: VirtualReg) -> &[Segment] {
        &self.segments[span(&self.lists[value])]
    }

    fn set(&mut self, value: VirtualReg, spans: impl IntoIterator<Item = Span>) {
        let first = self.segments.len() as u32;
        self.segments.extend(spans.into_iter().map(|span| Segment { span, value }));
        self.lists[value] = first..self.segments.len() as u32;
    }
}

/// The values of a batch that a block defines, and that are live at its borders.
#[derive(Clone, Copy, Default)]
struct BlockSets {
    defined: u64,
    used: u64,
    live_in: u64,
    live_out: u64,
}

/// The scratch memory of the analysis.
#[derive(Default)]
pub struct Liveness {
    globals: Vec<VirtualReg>,
    /// For each global value, its index in `globals`.
    numbers: Vec<u32>,
    /// The distant uses, as bit and point, grouped by batch.
    uses: Vec<(u32, Point)>,
    first_use: Vec<u32>,
    sets: Vec<BlockSets>,
    spans: Vec<Vec<Span>>,
    cycles: Vec<Cycles>,
}

/// What a block must know of backward edges for the coarse answer.
#[derive(Clone, Copy)]
struct Cycles {
    /// The number of blocks up to this one that a backward edge leads to.
    headers: u32,
    /// The last block from which backward edges can lead to or before this one.
    last_block: Block,
}

impl Liveness {
    pub fn run(&mut self, function: &Function, flow: &Flow, scan: &Scan, mut fuel: Fuel, ranges: &mut Ranges) {
        ranges.segments.clear();
        refill(&mut ranges.lists.raw, scan.values.len(), 0..0);
        self.globals.clear();
        for &reg in &scan.defined {
            let value = &scan.values[reg];
            if value.is_global {
                self.globals.push(reg);
            } else if value.extent.len() > 0 {
                ranges.set(reg, [value.extent]);
            }
        }
        if self.globals.is_empty() {
            return;
        }
        self.group_uses(scan);
        self.cycles.clear();
        self.spans.resize(BATCH, Vec::new());
        refill(&mut self.sets, function.blocks.len(), BlockSets::default());
        for batch in 0..self.globals.len().div_ceil(BATCH) {
            fuel.add(if batch == 0 { 0 } else { 8 * BATCH });
            let values = batch * BATCH..self.globals.len().min((batch + 1) * BATCH);
            let uses = span(&(self.first_use[batch]..self.first_use[batch + 1]));
            match self.solve(flow, scan, values.clone(), uses.clone(), &mut fuel) {
                Some(blocks) => self.collect(flow, scan, values, uses, blocks, ranges),
                None => self.approximate(function, flow, scan, values, ranges),
            }
        }
    }

    fn group_uses(&mut self, scan: &Scan) {
        self.numbers.resize(scan.values.len(), 0);
        for (number, value) in self.globals.iter().enumerate() {
            self.numbers[value.index()] = number as u32;
        }
        refill(&mut self.first_use, self.globals.len().div_ceil(BATCH) + 2, 0);
        for (value, _) in &scan.distant_uses {
            self.first_use[self.numbers[value.index()] as usize / BATCH + 2] += 1;
        }
        self.uses.resize(accumulate(&mut self.first_use) as usize, (0, 0));
        for &(value, point) in &scan.distant_uses {
            let number = self.numbers[value.index()];
            let next = &mut self.first_use[number as usize / BATCH + 1];
            self.uses[*next as usize] = (number % BATCH as u32, point);
            *next += 1;
        }
    }

    /// Fills `sets` for a batch, and returns the blocks in which any of its values is live.
    fn solve(
        &mut self,
        flow: &Flow,
        scan: &Scan,
        values: Range<usize>,
        uses: Range<usize>,
        fuel: &mut Fuel,
    ) -> Option<Range<usize>> {
        let (values, uses) = (&self.globals[values], &self.uses[uses]);
        let defining_block = |value: VirtualReg| flow.block_at(scan.values[value].extent.start).index();
        let first = defining_block(values[0]);
        let mut last = flow.block_at(uses[uses.len() - 1].1).index();
        let mut trial = *fuel;
        trial.spend(last - first);
        if trial.is_spent() {
            return None;
        }
        for (bit, &value) in values.iter().enumerate() {
            self.sets[defining_block(value)].defined |= 1 << bit;
        }
        for &(bit, point) in uses {
            self.sets[flow.block_at(point).index()].used |= 1 << bit;
        }
        let mut pending = Some(last);
        while let Some(top) = pending.take() {
            last = last.max(top);
            fuel.spend(top - first);
            if fuel.is_spent() {
                self.sets[first..=last].fill(BlockSets::default());
                return None;
            }
            for block in (first..top + 1).rev() {
                let sets = &mut self.sets[block];
                let live_in = (sets.used | sets.live_out) & !sets.defined;
                if live_in == std::mem::replace(&mut sets.live_in, live_in) {
                    continue;
                }
                let incoming = flow.incoming(Block::new(block));
                fuel.spend(incoming.len() / 2);
                for source in incoming.iter().map(|way| way.source.index()) {
                    let live_out = &mut self.sets[source].live_out;
                    if source >= block && live_in & !*live_out != 0 {
                        pending = pending.max(Some(source));
                    }
                    *live_out |= live_in;
                }
            }
        }
        Some(first..last + 1)
    }

    /// Turns the sets of a batch into segments, and clears them. Only changes from block to block cost time.
    fn collect(
        &mut self,
        flow: &Flow,
        scan: &Scan,
        values: Range<usize>,
        uses: Range<usize>,
        blocks: Range<usize>,
        ranges: &mut Ranges,
    ) {
        let values = &self.globals[values];
        let mut uses = self.uses[uses].iter().peekable();
        let (mut since, mut until) = ([0; BATCH], [0; BATCH]);
        let mut live = 0;
        for block in blocks.clone() {
            let sets = std::mem::take(&mut self.sets[block]);
            let (start, end) = (flow.starts[block], flow.starts[block + 1]);
            bits(live & !sets.live_in).for_each(|bit| self.spans[bit].push(Span::new(since[bit], start)));
            bits(sets.live_in & !live).for_each(|bit| since[bit] = start);
            bits(sets.defined).for_each(|bit| since[bit] = scan.values[values[bit]].extent.start);
            while let Some(&(bit, point)) = uses.next_if(|&&(_, point)| point < end) {
                until[bit as usize] = point + 1;
            }
            bits(sets.live_in & !sets.live_out).for_each(|bit| self.spans[bit].push(Span::new(since[bit], until[bit])));
            live = sets.live_out;
        }
        bits(live).for_each(|bit| self.spans[bit].push(Span::new(since[bit], flow.starts[blocks.end])));
        for (&value, spans) in values.iter().zip(&mut self.spans) {
            ranges.set(value, spans.drain(..));
        }
    }

    /// Makes each value live up to its last use and, if a loop starts on the way, to the end of all loops around that.
    fn approximate(
        &mut self,
        function: &Function,
        flow: &Flow,
        scan: &Scan,
        values: Range<usize>,
        ranges: &mut Ranges,
    ) {
        if self.cycles.is_empty() {
            self.find_cycles(function, flow);
        }
        for &value in &self.globals[values] {
            let mut extent = scan.values[value].extent;
            let [first, last] = [extent.start, extent.end - 1].map(|point| self.cycles[flow.block_at(point).index()]);
            if first.headers != last.headers {
                extent.end = flow.span_of(last.last_block).end;
            }
            ranges.set(value, [extent]);
        }
    }

    fn find_cycles(&mut self, function: &Function, flow: &Flow) {
        let mut state = Cycles { headers: 0, last_block: Block::new(0) };
        for block in function.blocks.indices() {
            let latch = flow.incoming(block).iter().map(|way| way.source).max().filter(|&source| source >= block);
            state.headers += u32::from(latch.is_some());
            state.last_block = state.last_block.max(latch.unwrap_or(block));
            self.cycles.push(state);
        }
        for block in (0..self.cycles.len()).rev() {
            self.cycles[block].last_block = self.cycles[self.cycles[block].last_block.index()].last_block;
        }
    }
}
