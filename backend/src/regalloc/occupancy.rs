//! Which registers of one bank are taken where, and by which pieces.

use std::ops::Range;

use mcc_aarch64::mir::RegClass;

use super::flow::{Fuel, NONE, Point, Span, refill};
use super::machine::{self, bits};
use super::pieces::{PieceId, Pieces};
use super::scan::{Call, wide_kind};

/// The points that one summary stands for.
const CHUNK: usize = 32;

/// The points that are handled at once.
const WINDOW: usize = 16;
/// Any window of this selects some number of points at the start.
const RAMP: [u32; 2 * WINDOW] = {
    let mut ramp = [0; 2 * WINDOW];
    let mut index = 0;
    while index < WINDOW {
        ramp[index] = !0;
        index += 1;
    }
    ramp
};

/// A mask of registers for each point. An OR over a span yields every register that is taken anywhere in it.
#[derive(Default)]
struct Masks {
    points: Vec<u32>,
    chunks: Vec<u32>,
}

fn union(masks: &[u32]) -> u32 {
    masks.iter().fold(0, |all, mask| all | mask)
}

fn chunks_touching(span: Span) -> Range<usize> {
    span.start as usize / CHUNK..(span.end as usize).div_ceil(CHUNK)
}

impl Masks {
    fn summarize(&mut self) {
        self.points.resize((self.points.len() + WINDOW).next_multiple_of(CHUNK), 0);
        self.chunks.clear();
        self.chunks.extend(self.points.as_chunks::<CHUNK>().0.iter().map(|chunk| union(chunk)));
    }

    /// The registers among `wanted` that are free throughout a span.
    #[inline(always)]
    fn free(&self, span: Span, wanted: u32) -> u32 {
        let (start, end) = (span.start as usize, span.end as usize);
        if end - start > WINDOW {
            return self.free_over_long(start, end, wanted);
        }
        // Most spans are short, and a loop over them would mispredict its exit.
        let window = self.points[start..start + WINDOW].iter().zip(&RAMP[WINDOW - (end - start)..][..WINDOW]);
        wanted & !window.fold(0, |all, (mask, counts)| all | mask & counts)
    }

    #[inline(never)]
    fn free_over_long(&self, start: usize, end: usize, mut wanted: u32) -> u32 {
        if end - start < 2 * CHUNK {
            return wanted & !union(&self.points[start..end]);
        }
        let inner = start.div_ceil(CHUNK)..end / CHUNK;
        for group in self.chunks[inner.clone()].chunks(64) {
            wanted &= !union(group);
            if wanted == 0 {
                return 0;
            }
        }
        wanted & !union(&self.points[start..inner.start * CHUNK]) & !union(&self.points[inner.end * CHUNK..end])
    }

    fn set(&mut self, span: Span, regs: u32) {
        let (start, length) = (span.start as usize, span.len() as usize);
        if length <= WINDOW {
            let window = self.points[start..start + WINDOW].iter_mut().zip(&RAMP[WINDOW - length..][..WINDOW]);
            window.for_each(|(mask, counts)| *mask |= regs & counts);
            self.chunks[start / CHUNK] |= regs;
            self.chunks[(start + length - 1) / CHUNK] |= regs;
        } else {
            self.set_over_long(span, regs);
        }
    }

    #[inline(never)]
    fn set_over_long(&mut self, span: Span, regs: u32) {
        self.points[span.start as usize..span.end as usize].iter_mut().for_each(|mask| *mask |= regs);
        self.chunks[chunks_touching(span)].iter_mut().for_each(|mask| *mask |= regs);
    }

    fn clear(&mut self, span: Span, regs: u32) {
        self.points[span.start as usize..span.end as usize].iter_mut().for_each(|mask| *mask &= !regs);
        let chunks = chunks_touching(span);
        self.chunks[chunks.clone()].iter_mut().for_each(|mask| *mask &= !regs);
        for chunk in [chunks.start, chunks.end - 1] {
            self.chunks[chunk] = union(&self.points[chunk * CHUNK..][..CHUNK]);
        }
    }
}

/// The state of one bank.
#[derive(Default)]
pub struct Occupancy {
    /// What the code itself names or clobbers.
    fixed: Masks,
    /// That, and what pieces hold.
    taken: Masks,
    /// What calls clobber only for values wider than 64 and 128 bits.
    wide: [Masks; 2],
}

impl Occupancy {
    /// Starts from the fixed registers, whose vector it exchanges for a used one.
    pub fn reset(&mut self, fixed: &mut Vec<u32>) {
        std::mem::swap(&mut self.fixed.points, fixed);
        if !self.fixed.points.is_empty() {
            self.fixed.summarize();
        }
        self.taken.points.clone_from(&self.fixed.points);
        self.taken.chunks.clone_from(&self.fixed.chunks);
        self.wide.iter_mut().for_each(|masks| masks.points.clear());
    }

    /// Makes ready for questions about a class.
    pub fn admit(&mut self, class: RegClass, calls: &[Call]) {
        let Some(kind) = wide_kind(class) else { return };
        let masks = &mut self.wide[kind];
        if masks.points.is_empty() && !calls.is_empty() {
            masks.points.resize(self.fixed.points.len(), 0);
            calls.iter().for_each(|call| masks.points[call.point as usize] = call.wide_clobbers[kind]);
            masks.summarize();
        }
    }

    /// The registers among `wanted` that nothing takes in the spans; for a tuple, those that start a free run.
    #[inline(always)]
    pub fn free(&self, spans: &[Span], class: RegClass, wanted: u32) -> u32 {
        self.view(class).free_in_all(spans, wanted)
    }

    /// Like `free`, were all pieces evicted.
    pub fn obtainable(&self, spans: &[Span], class: RegClass, wanted: u32) -> u32 {
        View { masks: &self.fixed, ..self.view(class) }.free_in_all(spans, wanted)
    }

    #[inline]
    pub fn view(&self, class: RegClass) -> View<'_> {
        let wide = wide_kind(class).map(|kind| &self.wide[kind]).filter(|masks| !masks.points.is_empty());
        View { masks: &self.taken, wide, width: machine::width(class) }
    }

    /// The registers taken at a point. In a bank without values, all count as taken.
    pub fn taken_at(&self, point: Point) -> u32 {
        self.taken.points.get(point as usize).copied().unwrap_or(!0)
    }

    pub fn take(&mut self, spans: &[Span], regs: u32) {
        spans.iter().for_each(|&span| self.taken.set(span, regs));
    }

    pub fn release(&mut self, spans: &[Span], regs: u32) {
        spans.iter().for_each(|&span| self.taken.clear(span, regs));
    }
}

/// The occupancy as values of one class see it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    masks: &'a Masks,
    wide: Option<&'a Masks>,
    width: u8,
}

impl View<'_> {
    /// Like [`Occupancy::free`], for one span.
    #[inline]
    pub fn free(self, span: Span, wanted: u32) -> u32 {
        machine::run_starts(self.free_members(span, wanted), self.width)
    }

    #[inline(always)]
    fn free_in_all(self, spans: &[Span], mut wanted: u32) -> u32 {
        for &span in spans {
            wanted = self.free_members(span, wanted);
            if wanted == 0 {
                break;
            }
        }
        machine::run_starts(wanted, self.width)
    }

    #[inline(always)]
    fn free_members(self, span: Span, wanted: u32) -> u32 {
        let free = self.masks.free(span, wanted);
        self.wide.map_or(free, |wide| wide.free_over_long(span.start as usize, span.end as usize, free))
    }
}

/// The points that one list of owners stands for.
const STRIDE: u32 = 128;

#[derive(Clone, Copy)]
struct Owner {
    span: Span,
    piece: PieceId,
    next: u32,
}

/// The pieces that hold each register, by stride of points. Most functions evict nothing and never build this.
#[derive(Default)]
pub struct Owners {
    heads: Vec<[u32; 32]>,
    entries: Vec<Owner>,
}

impl Owners {
    pub fn clear(&mut self) {
        self.heads.clear();
        self.entries.clear();
    }

    pub fn is_built(&self) -> bool {
        !self.heads.is_empty()
    }

    pub fn build(&mut self, point_count: u32, pieces: &Pieces, members: impl Iterator<Item = PieceId>) {
        refill(&mut self.heads, point_count.div_ceil(STRIDE) as usize, [NONE; 32]);
        members.for_each(|piece| self.insert(pieces, piece));
    }

    #[inline(never)]
    pub fn insert(&mut self, pieces: &Pieces, piece: PieceId) {
        for reg in bits(pieces.list[piece].held()) {
            for &span in pieces.spans_of(piece) {
                for heads in &mut self.heads[strides(span)] {
                    self.entries.push(Owner { span, piece, next: heads[reg] });
                    heads[reg] = self.entries.len() as u32 - 1;
                }
            }
        }
    }

    /// Calls `visit`, perhaps repeatedly, with each piece that holds `reg` within `spans`, as long as it returns true.
    /// Entries of evicted pieces are dropped on the way.
    pub fn all(
        &mut self,
        pieces: &Pieces,
        spans: &[Span],
        reg: usize,
        fuel: &mut Fuel,
        mut visit: impl FnMut(PieceId) -> bool,
    ) -> bool {
        for &span in spans {
            for heads in &mut self.heads[strides(span)] {
                fuel.spend(1);
                let (mut previous, mut current) = (NONE, heads[reg]);
                while let Some(&owner) = self.entries.get(current as usize) {
                    if !owner.span.overlaps(span) {
                        previous = current;
                    } else if pieces.list[owner.piece].held() >> reg & 1 == 0 {
                        *self.entries.get_mut(previous as usize).map_or(&mut heads[reg], |entry| &mut entry.next) =
                            owner.next;
                    } else if visit(owner.piece) {
                        previous = current;
                    } else {
                        return false;
                    }
                    current = owner.next;
                }
            }
        }
        true
    }
}

fn strides(span: Span) -> Range<usize> {
    (span.start / STRIDE) as usize..span.end.div_ceil(STRIDE) as usize
}
