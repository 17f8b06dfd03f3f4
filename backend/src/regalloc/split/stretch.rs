//! A piece as the splitter sees it: the instructions that mention it, and the stretches between them.

use mcc_aarch64::mir::Block;

use crate::regalloc::flow::{Flow, Point, Span};
use crate::regalloc::scan::{Mention, Need};

/// The mentions at one position.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub span: Span,
    /// Whether the value must be in a register here, rather than just profit from it.
    pub is_required: bool,
}

/// One end of a stretch.
#[derive(Clone, Copy)]
pub enum End {
    /// The start or end of the block, and how often copies on its edges would rather find the value in a register.
    Border(f32),
    Anchor(Anchor),
    /// A place in the block where the piece begins or ends for no reason of its own.
    Loose,
}

impl End {
    pub fn border(self) -> Option<f32> {
        if let End::Border(on_edges) = self { Some(on_edges) } else { None }
    }
}

/// A part of a piece within one block that no instruction in its interior mentions.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub block: Block,
    /// Its points, with those of its anchors.
    pub span: Span,
    pub from: End,
    pub to: End,
    /// The registers that are free throughout.
    pub free: u32,
    /// Whether the value may stay in a register throughout.
    pub is_open: bool,
}

impl Stretch {
    pub fn is_interior(&self) -> bool {
        matches!((self.from, self.to), (End::Anchor(_), End::Anchor(_)))
    }

    pub fn is_loose(&self) -> bool {
        matches!(self.from, End::Loose) || matches!(self.to, End::Loose)
    }
}

/// Takes the mentions of the next position off the front, if it comes before `end`. Those on edges make no anchor;
/// their frequency is added to `on_edges`, for parameters and for arguments.
pub fn next_anchor(mentions: &mut &[Mention], end: Point, on_edges: &mut [f32; 2]) -> Option<Anchor> {
    let mut anchor: Option<Anchor> = None;
    while let [mention, rest @ ..] = *mentions
        && mention.point < end
        && anchor.is_none_or(|anchor| anchor.span.start / 2 == mention.point / 2)
    {
        *mentions = rest;
        let span = mention.span();
        match mention.need {
            Need::Edge => on_edges[usize::from(!mention.is_def)] += mention.frequency,
            Need::Nothing => {}
            need => {
                let anchor = anchor.get_or_insert(Anchor { span, is_required: false });
                anchor.span = Span::new(anchor.span.start.min(span.start), anchor.span.end.max(span.end));
                anchor.is_required |= need == Need::Register;
            }
        }
    }
    anchor
}

/// Appends the stretches of one span within a block, and takes its mentions off the front.
pub fn collect(flow: &Flow, block: Block, part: Span, mentions: &mut &[Mention], stretches: &mut Vec<Stretch>) {
    let borders = flow.span_of(block);
    let mut push = |span, from, to| stretches.push(Stretch { block, span, from, to, free: 0, is_open: false });
    let mut on_edges = [0.0; 2];
    let mut next = next_anchor(mentions, part.end, &mut on_edges);
    let mut from = if part.start == borders.start { End::Border(on_edges[0]) } else { End::Loose };
    let mut start = part.start;
    while let Some(anchor) = next {
        push(Span::new(start, anchor.span.end), from, End::Anchor(anchor));
        (from, start) = (End::Anchor(anchor), anchor.span.start);
        next = next_anchor(mentions, part.end, &mut on_edges);
    }
    push(Span::new(start, part.end), from, if part.end == borders.end { End::Border(on_edges[1]) } else { End::Loose });
}

/// The least of a span at the start of a block that must be kept for the value to enter in a register.
pub fn head(span: Span) -> Span {
    Span::new(span.start, span.end.min(span.start + 2))
}

/// The least of a span at the end of a block that must be kept for the value to leave in a register.
pub fn tail(span: Span) -> Span {
    Span::new(span.start.max(span.end - 2), span.end)
}
