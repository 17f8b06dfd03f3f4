//! The complex deinterleaving pass, which chooses a transformation for each loop and block.
//!
//! [`crate::complex`] rewrites a block in place, [`crate::widen`] vectorizes a scalar loop, and [`crate::shape`] then
//! unrolls the vector loops. Results keep every bit unless fast-math flags say otherwise.

mod remarks;
mod repeats;
mod scan;

use mcc_ir::analysis::{Loop, Loops};
use mcc_ir::{Block, Function, FunctionFlags, Value};

use crate::analysis::alias::AliasAnalysis;
use crate::complex::{Graph, Missed, Rewriter, Saving, integer};
use crate::shape::{CountedLoop, MaskedUpdate, Region, bump_pointers, order_by_result, unroll};
use crate::utils::loop_form::is_remainder;
use crate::widen::{add_shortcut, widen};
use crate::{Context, Pass, RemarkKind};
use remarks::Applied;
use scan::{BlockFeatures, Scan};

/// The most blocks in a loop that is widened or unrolled.
const MAX_LOOP_BLOCKS: usize = 64;

/// The pass.
#[derive(Default, Debug)]
pub struct ComplexDeinterleaving {
    scan: Scan,
    graph: Graph,
    rewriter: Rewriter,
    /// The headers of the scalable loops that were too large to unroll.
    scalable_loops: Vec<Block>,
}

/// An innermost loop, as it was before any change to control flow.
struct Candidate {
    blocks: Vec<Block>,
    /// Whether it takes over from a vector loop, and so has few iterations.
    is_remainder: bool,
}

/// Innermost loops in the order that they run, with the blocks of the loop around them if that holds no other.
struct Nest {
    outer: Option<Vec<Block>>,
    inner: Vec<Candidate>,
}

impl ComplexDeinterleaving {
    /// Runs on a function.
    pub fn run(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) {
        let flags = context.module.attributes(context.function.id).flags;
        let is_forbidden = flags.intersects(FunctionFlags::STRICT_FP | FunctionFlags::NO_IMPLICIT_FLOAT);
        if !context.target.neon
            || context.target.strict_align
            || is_forbidden
            || !self.scan.run(context.function, &context.module.types)
        {
            return;
        }
        let may_grow = !flags.intersects(FunctionFlags::OPT_SIZE | FunctionFlags::MIN_SIZE | FunctionFlags::COLD);
        let values = context.function.value_count();
        context.analyses.require_loops(context.function);
        let nests = self.find_nests(context.function, &context.analyses.loops);
        // Outside loops there is no `ld2` to save, so only the complex instructions can gain.
        if context.target.fcma || context.target.sve {
            self.rewrite_straight_code(context);
        }
        for nest in &nests {
            let is_widened = may_grow && self.widen_nest(context, nest);
            for candidate in &nest.inner {
                self.improve_loop(context, candidate, may_grow, is_widened);
            }
        }
        if context.function.value_count() != values {
            tidy(context.function);
        }
        self.split_masked_updates(context, aliases);
    }

    fn find_nests(&self, function: &Function, loops: &Loops) -> Vec<Nest> {
        let is_candidate = |&id: &Loop| {
            let features = || self.scan.get_features(loops.blocks(id));
            loops.is_innermost(id) && (features().are_promising() || features().are_vectorized())
        };
        let candidates: Vec<Loop> =
            loops.order().iter().filter_map(|&block| loops.headed_by(block)).filter(is_candidate).collect();
        let nest = |ids: &[Loop]| {
            let holds_no_other = |blocks: &&[Block]| {
                blocks.len() <= MAX_LOOP_BLOCKS
                    && blocks.iter().filter_map(|&block| loops.headed_by(block)).count() == ids.len() + 1
            };
            let outer = loops.parent(ids[0]).map(|outer| loops.blocks(outer)).filter(holds_no_other);
            let candidate = |&id: &Loop| Candidate {
                blocks: loops.blocks(id).to_vec(),
                is_remainder: is_remainder(function, loops, id),
            };
            Nest { outer: outer.map(<[Block]>::to_vec), inner: ids.iter().map(candidate).collect() }
        };
        candidates.chunk_by(|&x, &y| loops.parent(x) == loops.parent(y)).map(nest).collect()
    }

    fn rewrite_straight_code(&mut self, context: &mut Context<'_, '_>) {
        let loops = &context.analyses.loops;
        let is_straight = |&block: &Block| loops.innermost(block).is_none_or(|id| !loops.is_innermost(id));
        let blocks = loops.order().iter().copied().filter(|&block| self.scan.get_features(&[block]).are_promising());
        for block in blocks.filter(is_straight).collect::<Vec<_>>() {
            let subject = context.function.terminator(block);
            if integer::rewrite(context, block) {
                report(context, subject, Ok(Applied::IntegerProducts));
            }
            if let Ok(saving) = self.rewriter.run(context, &mut self.graph, &Region::default(), block) {
                report(context, subject, Ok(Applied::Rewritten(saving)));
            }
        }
    }

    fn widen_nest(&mut self, context: &mut Context<'_, '_>, nest: &Nest) -> bool {
        let Some(blocks) = &nest.outer else { return false };
        let outer = Region::new(context.function, blocks);
        let inner: Vec<Region> = nest.inner.iter().map(|inner| Region::new(context.function, &inner.blocks)).collect();
        let widened = widen(context, &mut self.graph, &outer, &inner);
        widened
            .map(|widened| report(context, outer.subject(context.function), Ok(Applied::WidenedNest(widened))))
            .is_ok()
    }

    /// `is_superseded` says that the loop around it has been widened, which leaves it little to do.
    fn improve_loop(
        &mut self,
        context: &mut Context<'_, '_>,
        candidate: &Candidate,
        may_grow: bool,
        is_superseded: bool,
    ) {
        let (features, region) =
            (self.scan.get_features(&candidate.blocks), Region::new(context.function, &candidate.blocks));
        let subject = region.subject(context.function);
        let is_hot = !candidate.is_remainder && !is_superseded && candidate.blocks.len() <= MAX_LOOP_BLOCKS;
        let mut missed = None;
        if is_hot && (!features.are_vectorized() || features.has_scalable_sum && !features.has_lane_mask) {
            match if may_grow { widen(context, &mut self.graph, &region, &[]) } else { Err(Missed::Size) } {
                Ok(widened) => return report(context, subject, Ok(Applied::Widened(widened))),
                Err(reason) => missed = Some(reason),
            }
        }
        let region = region.refreshed(context.function);
        let vector_blocks = if features.deinterleaves { region.blocks() } else { &[] };
        let has_integer_products = vector_blocks.iter().filter(|&&block| integer::rewrite(context, block)).count() > 0;
        let rewritten = self.rewrite_loop(context, &region);
        vector_blocks.iter().for_each(|&block| repeats::remove_repeats(context.function, block));
        if has_integer_products {
            report(context, subject, Ok(Applied::IntegerProducts));
        } else if let Some(reason) = missed.or(rewritten.err()).filter(|_| !is_superseded && !candidate.is_remainder) {
            report(context, subject, Err(reason));
        }
        if let Ok(saving) = rewritten {
            report(context, subject, Ok(Applied::Rewritten(saving)));
        }
        if let Some(back_edge) = region.back_edge().filter(|_| features.deinterleaves && rewritten.is_err()) {
            order_by_result(context.function, back_edge);
        }
        if is_hot && (rewritten.is_ok() || features.has_lane_mask || features.deinterleaves) {
            // Other loops are not unrolled: their vectorizer has had its say.
            let may_unroll = may_grow && (rewritten.is_ok() || has_integer_products || features.has_lane_mask);
            self.shape(context, &region.refreshed(context.function), features, may_unroll);
        } else if may_grow && missed.is_some() {
            self.add_shortcuts(context, &region);
        }
    }

    /// This adds blocks that the region does not know, so nothing may follow it.
    fn add_shortcuts(&mut self, context: &mut Context<'_, '_>, region: &Region) {
        let subject = region.subject(context.function);
        let mut bypassed = Vec::new();
        for &block in region.blocks().iter().filter(|&&block| self.scan.get_features(&[block]).are_promising()) {
            let pack = |context: &mut Context<'_, '_>, block| {
                self.rewriter.run(context, &mut self.graph, &Region::default(), block).ok()
            };
            if !bypassed.contains(&block)
                && let Some((saving, blocks)) = add_shortcut(context, region, block, pack)
            {
                bypassed.extend(blocks);
                report(context, subject, Ok(Applied::Rewritten(saving)));
            }
        }
    }

    fn shape(&mut self, context: &mut Context<'_, '_>, region: &Region, features: BlockFeatures, may_unroll: bool) {
        let counted = CountedLoop::analyse(context.function, region);
        let Some(counted) = counted.filter(|_| region.side_exits().is_empty()) else { return };
        if let Some(unrolled) = may_unroll.then(|| unroll(context.function, &counted)).flatten() {
            report(context, region.subject(context.function), Ok(Applied::Unrolled(unrolled)));
            // Without its mask, an ordered sum can be widened like any other.
            if features.has_scalable_sum && region.blocks().len() == 1 {
                let main = Region::new(context.function, &[unrolled.header]);
                if let Ok(widened) = widen(context, &mut self.graph, &main, &[]) {
                    report(context, region.subject(context.function), Ok(Applied::Widened(widened)));
                }
            }
        } else if counted.test.step.scaled != 0 {
            bump_pointers(context.function, &counted);
            self.scalable_loops.push(region.header());
        }
    }

    fn split_masked_updates(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) {
        let mut updates: Vec<MaskedUpdate> =
            self.scalable_loops.drain(..).filter_map(|block| MaskedUpdate::find(context.function, block)).collect();
        if !updates.is_empty() {
            context.analyses.require_order(context.function);
            aliases.compute(context.module, context.function, &context.analyses.order);
            updates.retain(|update| update.is_independent(context.module, context.function, aliases));
            updates.into_iter().for_each(|update| update.split(context.function));
            tidy(context.function);
        }
    }

    /// Rewrites each block of a loop, and gives their saving together.
    fn rewrite_loop(&mut self, context: &mut Context<'_, '_>, region: &Region) -> Result<Saving, Missed> {
        let mut total = Err(Missed::NoPairs);
        for &block in region.blocks().iter().filter(|&&block| self.scan.get_features(&[block]).are_promising()) {
            total = match (total, self.rewriter.run(context, &mut self.graph, region, block)) {
                (Ok(Saving { before, after }), Ok(more)) => {
                    Ok(Saving { before: before + more.before, after: after + more.after })
                }
                (Ok(_), Err(_)) | (_, Err(Missed::NoPairs)) => total,
                (_, result) => result,
            };
        }
        total
    }
}

fn tidy(function: &mut Function) {
    function.resolve_aliases();
    function.remove_dead_values();
}

fn report(context: &mut Context<'_, '_>, subject: Value, outcome: Result<Applied, Missed>) {
    match outcome {
        Ok(applied) => {
            context.remark(Pass::ComplexDeinterleaving, RemarkKind::Applied, subject, || applied.to_string())
        }
        Err(missed) => context.remark(Pass::ComplexDeinterleaving, RemarkKind::Missed, subject, || missed.to_string()),
    }
}
