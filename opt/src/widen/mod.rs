//! Widening scalar loops of complex arithmetic, which a vectoriser gives up on for their tests for NaN.
//!
//! Several iterations are run symbolically, and the complex graph packs what they store into registers. If there is an
//! inner loop, as in a filter, those iterations go through it side by side, each keeping the order of its own sum.
//!
//! 1. [`path`] finds the way of an iteration, and [`memory`] and [`tables`] what it touches.
//! 2. [`scalars`] makes the addresses and [`indices`] of a round.
//! 3. [`round`] runs its iterations, and [`plan`] packs their results.
//! 4. [`build`] emits that behind the checks of [`memory`] and [`ranges`], if it is cheaper.

mod build;
mod canonical;
mod indices;
mod inner;
mod memory;
mod path;
mod plan;
mod ranges;
mod reroll;
mod round;
mod scalars;
mod shortcut;
mod steady;
mod tables;

use mcc_ir::{Function, Opcode, Types};
use smallvec::SmallVec;

use crate::complex::{Graph, Lifter, Missed, Saving};
use crate::shape::{CountedLoop, Linear, Region};
use crate::{Context, Target};
use memory::Memory;
use path::{Path, has_switch};
use reroll::Rerolled;
pub use shortcut::add_shortcut;

/// A round stores this many registers, which shares the test for NaN and the loop control well enough.
const REGISTERS_PER_ROUND: i64 = 8;
/// The iterations in a round of a loop that stores nothing, whose speed the latency of its sums sets.
const COPIES_WITHOUT_STORES: u32 = 4;
/// The iterations in a round if each needs pointers of its own.
const COPIES_WITH_POINTERS: u32 = 4;
/// The iterations in a round if each looks up an address.
const COPIES_WITH_TABLES: u32 = 8;
/// The most instructions that a round may stand for.
const MAX_ROUND: usize = 1600;

/// The loop to widen, and the one inside it.
#[derive(Clone, Copy)]
struct Nest<'l> {
    outer: &'l CountedLoop<'l>,
    inner: Option<&'l CountedLoop<'l>>,
    /// Present if `inner` stands for vector loops before it too.
    rerolled: Option<&'l Rerolled>,
    /// What an invariant condition is taken to be, if the loop branches on one. Without any, only `true` is widened.
    version: bool,
}

impl<'l> Nest<'l> {
    /// The outer loop first.
    fn loops(self) -> SmallVec<&'l CountedLoop<'l>, 2> {
        std::iter::once(self.outer).chain(self.inner).collect()
    }

    /// Whether the loop to widen is one of scalable vectors. The new loop then runs only if those are NEON's length.
    fn is_scalable(self) -> bool {
        self.outer.test.step.scaled != 0
    }

    fn lifter<'a>(self, context: &'a Context<'_, '_>, graph: &'a mut Graph) -> Lifter<'a>
    where
        Self: 'a,
    {
        Lifter { is_vscale_one: self.is_scalable(), ..graph.lifter(context, self.outer.region) }
    }
}

/// What widening did.
#[derive(Clone, Copy, Debug)]
pub struct Widened {
    pub copies: u32,
    pub tests_for_nans: bool,
    pub overlap_checks: usize,
    /// For a round; of the inner loop, if there is one.
    pub saving: Saving,
}

/// Widens the loop `outer`. The loops inside it, in order, may be one scalar loop or a vectoriser's versions of one.
/// A loop that branches on an invariant is widened for either outcome.
pub fn widen(
    context: &mut Context<'_, '_>,
    graph: &mut Graph,
    outer: &Region,
    inner: &[Region],
) -> Result<Widened, Missed> {
    let first = widen_version(context, graph, outer, inner, true);
    // Among a vectoriser's loops the proof decides every branch, so there is no second version to prove it for.
    if inner.len() > 1 || !has_switch(context.function, outer) {
        return first;
    }
    let second = widen_version(context, graph, &outer.refreshed(context.function), inner, false);
    first.or_else(|missed| second.map_err(|_| missed))
}

/// A shorter second round follows the first, for most of what that leaves.
fn widen_version(
    context: &mut Context<'_, '_>,
    graph: &mut Graph,
    outer: &Region,
    inner: &[Region],
    version: bool,
) -> Result<Widened, Missed> {
    let mut first = widen_once(context, graph, outer, inner, version, None);
    let may_be_reloading = inner.is_empty() && matches!(first, Err(Missed::NotCounted | Missed::Address));
    let steady =
        may_be_reloading.then(|| steady::hoist_steady_values(context.module, context.function, outer)).flatten();
    if let Some(steady) = &steady {
        first = widen_once(context, graph, steady, inner, version, None);
    }
    let ((widened, short), outer) = (first?, steady.as_ref().unwrap_or(outer));
    if short < widened.copies {
        widen_once(context, graph, &outer.refreshed(context.function), inner, version, Some(short)).ok();
    }
    Ok(widened)
}

/// Also gives the iterations that a shorter round should have.
fn widen_once(
    context: &mut Context<'_, '_>,
    graph: &mut Graph,
    outer: &Region,
    inner: &[Region],
    version: bool,
    copies: Option<u32>,
) -> Result<(Widened, u32), Missed> {
    let function = &*context.function;
    let count = |region| {
        CountedLoop::analyse(function, region).filter(|counted| counted.lane_mask.is_none()).ok_or(Missed::NotCounted)
    };
    let (mut outer, mut vectors) = (count(outer)?, inner.iter().map(count).collect::<Result<Vec<_>, _>>()?);
    outer.ignores_wrapping = inner.is_empty();
    let (mut inner, mut rerolled) = (vectors.pop(), None);
    if let Some(scalar) = inner.as_mut().filter(|_| !vectors.is_empty()) {
        outer.region.side_exits().is_empty().then_some(()).ok_or(Missed::NotCounted)?;
        graph.clear();
        let proof = reroll::prove(graph.lifter(context, outer.region), scalar, &vectors).ok_or(Missed::Branch)?;
        scalar.starts = rerolled.insert(proof).starts.clone();
    }
    let nest = Nest { outer: &outer, inner: inner.as_ref(), rerolled: rerolled.as_ref(), version };
    if has_untold_lanes(function, &context.module.types, nest) {
        return Err(Missed::Irregular);
    }
    if nest.inner.is_some_and(|inner| !runs_in_step(function, &outer, inner)) {
        return Err(Missed::NotCounted);
    }
    let path = Path::trace(context.module, function, nest)?;
    if path.actions.len() > MAX_ROUND / 2 {
        return Err(Missed::TooLarge);
    }
    // The overlap checks do not cover a store on the NaN path, which could lower a bound that was loaded ahead.
    if path.has_writing_detour && outer.region.has_steady_values() {
        return Err(Missed::NotCounted);
    }
    // What NEON does better than SVE of the same length is to add in order.
    if nest.is_scalable() && !path.insts().any(|inst| function.op(inst) == Opcode::ReduceFrom) {
        return Err(Missed::NoPairs);
    }
    // Without tests for NaN, a loop with tables gains as much from being rewritten in place. A store behind
    // one could change an index that has been used already.
    let may_look_up = nest.inner.is_none() && path.guard_count() > 0 && !path.has_writing_detour;
    let memory = Memory::analyse(&nest.lifter(context, graph), nest, &path, may_look_up)?;
    let [long, mut short] = choose_copies(function, nest, &path, &memory);
    // Vector loops that may reorder their sums are beaten only by a full round, on neighbouring data.
    if nest.rerolled.is_some_and(|rerolled| rerolled.is_reassociated) {
        memory.is_dense().then_some(()).ok_or(Missed::Address)?;
        short = long;
    }
    Ok((build::build(context, graph, nest, &path, &memory, copies.unwrap_or(long))?, short))
}

/// Whether a nest has scalable vectors that cannot be followed lane by lane. That takes a test for a `vscale` of 1,
/// and even then they are only taken apart: none is put together again to be handed to the old loop.
fn has_untold_lanes(function: &Function, types: &Types, nest: Nest<'_>) -> bool {
    let is_scalable = |value| types.layout(function.ty(value)).is_some_and(|layout| layout.scalable);
    if nest.is_scalable() || nest.rerolled.is_some() {
        return nest.outer.state(function).any(is_scalable);
    }
    let mut values = nest.outer.region.blocks().iter().flat_map(|&it| function.params(it).chain(function.insts(it)));
    values.any(|value| is_scalable(value) || function.operands(value).iter().copied().any(is_scalable))
}

/// Whether the inner loop repeats as often in every iteration of the outer one, which passes nothing on. Its side
/// exits must leave both.
fn runs_in_step(function: &Function, outer: &CountedLoop<'_>, inner: &CountedLoop<'_>) -> bool {
    let stride = |value| outer.stride(function, &Linear::of(function, outer.region, value)?, Some(inner));
    let strides = stride(inner.test.tested).zip(stride(inner.test.bound));
    strides.is_some_and(|(tested, bound)| tested == bound && (tested.is_zero() || inner.test.is_equality()))
        && (inner.test.step.as_constant() == Some(1) || inner.test.is_equality() && inner.test.step.scaled == 0)
        && inner.test.ends_at_bound()
        && !inner.region.side_exits().iter().any(|&block| outer.region.contains(block))
        && outer.state(function).next().is_none()
}

/// The iterations in a long round, and in one that just fills its registers.
fn choose_copies(function: &Function, nest: Nest<'_>, path: &Path, memory: &Memory) -> [u32; 2] {
    if nest.is_scalable() {
        return [1, 1];
    }
    let register = i64::from(Target::VECTOR_BITS / 8);
    let filling = |registers: i64, bytes: i64| 1 << (registers * register / bytes).max(1).ilog2();
    let [mut long, short] = match memory.stored_bytes().min() {
        Some(least) => {
            [filling(REGISTERS_PER_ROUND, memory.stored_bytes().sum()).max(filling(1, least)), filling(1, least)]
        }
        None => [COPIES_WITHOUT_STORES; 2],
    };
    if memory.streams.list.iter().any(|stream| !stream.stride.terms.is_empty()) {
        long = long.min(COPIES_WITH_POINTERS);
    }
    if !memory.tables.is_empty() {
        long = long.min(COPIES_WITH_TABLES);
    }
    let is_slow = path.insts().any(|inst| matches!(function.op(inst), Opcode::FDiv | Opcode::Sqrt));
    let long = if is_slow { short } else { long }.min(1 << (MAX_ROUND / path.actions.len().max(1)).ilog2());
    match nest.outer.known_iterations(function) {
        // One round does a short loop whole, as over the rows of a small matrix.
        Some(all) if all <= long.into() => [all as u32; 2],
        _ => [long, short],
    }
}
