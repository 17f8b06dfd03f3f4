//! From segments in the allocated code to location lists over the final code.

use std::ops::Range;

use mcc_aarch64::mir::{Reg, RegSet};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::{Base, Binding, BindingId, LocationSegment, Variables};
use crate::dwarf::expression::{Bytecode, Fragment, Operand, Source, compose};
use crate::dwarf::timeline::Timeline;
use crate::dwarf::{Location, Scope, ScopeId, Variable};
use crate::encode::{FinalCode, INST_BYTES};

/// Where a fragment of a variable is over some offsets.
struct Piece {
    offsets: Range<u32>,
    fragment: Fragment,
    code: Bytecode,
}

impl Variables {
    /// Fills `variables` with those whose scopes have code.
    pub fn locate(
        &mut self,
        timeline: &Timeline,
        emitter: &FinalCode<'_>,
        scopes: &IndexVec<ScopeId, Scope>,
        variables: &mut Vec<Variable>,
    ) {
        let Variables { infos, bindings, segments, .. } = self;
        // Chains the segments of each variable, in order.
        for (index, segment) in segments.iter_mut().enumerate().rev().filter(|(_, segment)| !segment.points.is_empty())
        {
            segment.next = infos[bindings[segment.binding].variable].first_segment.replace(index as u32);
        }
        let segment = |index: Option<u32>| index.map(|index| &segments[index as usize]);
        variables.clear();
        for info in infos.iter() {
            let own = std::iter::successors(segment(info.first_segment), |previous| segment(previous.next));
            let ranges = &scopes[info.scope].ranges;
            let Some(hull) = ranges.first().zip(ranges.last()).map(|(first, last)| first.start..last.end) else {
                continue;
            };
            let location = match (info.stack_binding, info.label) {
                (Some(stack_binding), _) => bindings[stack_binding].code(&[], emitter).map(Location::Fixed),
                (_, Some((block, point))) => {
                    timeline.offsets(block, point..point).next().map(|at| Location::Code(at.start))
                }
                _ => list(&pieces(own, bindings, &hull, timeline, emitter), &hull),
            };
            variables.push(Variable {
                node: info.node,
                scope: info.scope,
                argument: info.argument,
                location: location.unwrap_or(Location::Unknown),
            });
        }
    }
}

impl Binding {
    /// Its DWARF location while its values are in these allocations.
    fn code(&self, allocations: &[Reg], emitter: &FinalCode<'_>) -> Option<Bytecode> {
        let mut allocations = allocations.iter();
        let operands = self.terms.as_ref()?.iter().map(|term| {
            let source = match term.base {
                Base::Constant(number) => Source::Constant(number),
                Base::Slot(slot) => emitter.slot_address(slot).map(|(base, offset)| Source::Address(base, offset))?,
                Base::TrackedValue(_) => match allocations
                    .next()
                    .map(|allocation| (*allocation, allocation.as_slot()))?
                {
                    (_, Some(slot)) => emitter.slot_address(slot).map(|(base, offset)| Source::Memory(base, offset))?,
                    (reg, None) => Source::Register(reg),
                },
            };
            Some(Operand { source, addend: term.addend, bits: term.bits })
        });
        self.expression.location(&operands.collect::<Option<SmallVec<Operand, 2>>>()?, self.is_address)
    }
}

/// The pieces of one variable within the hull of its scope, by their first offsets.
fn pieces<'a>(
    segments: impl Iterator<Item = &'a LocationSegment>,
    bindings: &IndexVec<BindingId, Binding>,
    hull: &Range<u32>,
    timeline: &Timeline,
    emitter: &FinalCode<'_>,
) -> SmallVec<Piece, 8> {
    let mut spans: SmallVec<(Range<u32>, &LocationSegment), 32> = SmallVec::new();
    for segment in segments {
        for offsets in timeline.offsets(segment.block, segment.points.clone()) {
            let end = if segment.reaches_exit { end_before_epilogue(segment, &offsets, emitter) } else { offsets.end };
            spans.extend(
                Some((offsets.start.max(hull.start)..end.min(hull.end), segment)).filter(|span| !span.0.is_empty()),
            );
        }
    }
    spans.sort_by_key(|span| span.0.start);
    spans.dedup_by(|(next, later), (offsets, segment)| {
        let continues =
            offsets.end == next.start && segment.binding == later.binding && segment.allocations == later.allocations;
        offsets.end = if continues { next.end } else { offsets.end };
        continues
    });
    let piece = |(offsets, segment): (Range<u32>, &LocationSegment)| {
        let binding = &bindings[segment.binding];
        Some(Piece {
            offsets,
            fragment: binding.expression.fragment,
            code: binding.code(&segment.allocations, emitter)?,
        })
    };
    spans.into_iter().filter_map(piece).collect()
}

/// Where a segment ends, given that the epilogue restores registers and takes the frame away.
fn end_before_epilogue(segment: &LocationSegment, offsets: &Range<u32>, emitter: &FinalCode<'_>) -> u32 {
    let frame = RegSet::of(Reg::SP) | RegSet::of(Reg::FP);
    let needed = segment.allocations.iter().fold(RegSet::EMPTY, |all, &allocation| {
        all | if allocation.is_physical() { RegSet::of(allocation) } else { frame }
    });
    let insts = &emitter.instructions()[(offsets.start / INST_BYTES) as usize..(offsets.end / INST_BYTES) as usize];
    let exit = insts.iter().rev().take_while(|inst| insts.last().is_some_and(|last| last.origin == inst.origin));
    let lost = exit.enumerate().filter(|(_, inst)| !(inst.written() & needed).is_empty()).last();
    offsets.end - lost.map_or(0, |(later, _)| later as u32 * INST_BYTES)
}

/// Joins the pieces that hold at the same time, and then equal neighbours.
fn list(pieces: &[Piece], hull: &Range<u32>) -> Option<Location> {
    let mut entries: Vec<(Range<u32>, Bytecode)> = Vec::with_capacity(pieces.len());
    let (mut ahead, mut active, mut now) = (pieces.iter().peekable(), SmallVec::<&Piece, 4>::new(), 0);
    loop {
        active.retain(|piece| piece.offsets.end > now);
        while let Some(piece) = ahead.next_if(|piece| piece.offsets.start <= now) {
            active.retain(|other| !other.fragment.overlaps(piece.fragment));
            active.insert(active.partition_point(|other| other.fragment < piece.fragment), piece);
        }
        let ends = active.iter().map(|piece| piece.offsets.end);
        let Some(next) = ends.chain(ahead.peek().map(|piece| piece.offsets.start)).min() else { break };
        if !active.is_empty() {
            let code = compose(active.iter().map(|piece| (piece.fragment, &piece.code.0[..])));
            match entries.last_mut() {
                Some(last) if last.0.end == now && last.1 == code => last.0.end = next,
                // DWARF 4 gives the length of an expression in 16 bits.
                _ if code.0.len() > usize::from(u16::MAX) => {}
                _ => entries.push((now..next, code)),
            }
        }
        now = next;
    }
    match &mut entries[..] {
        [] => None,
        [(offsets, code)] if offsets == hull => Some(Location::Fixed(std::mem::take(code))),
        _ => Some(Location::List(entries)),
    }
}
