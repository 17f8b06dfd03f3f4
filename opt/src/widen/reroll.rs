//! Seeing through a vectorised inner loop.
//!
//! A vectoriser turns a sum into a vector loop or two and a scalar loop for the rest, with branches around each. For a
//! filter that is the wrong loop to vectorise. This proves that all of it comes to the scalar loop run from the start,
//! so that the outer loop can be widened instead. No metadata is trusted. The argument goes backwards:
//!
//! - Wherever the scalar loop is entered at an index, its sums are those of the iterations before that index.
//! - That holds after a vector loop if it held before, and one iteration there equals so many scalar ones.
//! - The scalar loop is skipped only when the index has reached its bound.
//!
//! Each index is counted up with `nuw` to an equality, so it cannot have started beyond its bound.

use mcc_ir::{Align, Block, Edge, Flags, Function, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use super::canonical::{Classes, addends, is_free_sum};
use crate::complex::{Cell, Form, Lanes, Lifter, Term};
use crate::shape::{CountedLoop, Linear, Region};
use crate::vector::Lane;

/// The most ways into the scalar loop that are followed.
const MAX_STEPS: u32 = 64;
/// The most scalar iterations in a vector one, and the most instructions between a vector loop and its sum.
const MAX_LENGTH: usize = 64;

/// Where each sum is; `None` is +0.0.
type Sums = SmallVec<Option<Lane>, 2>;

/// The scalar loop as if it ran alone.
#[derive(Clone, Debug)]
pub struct Rerolled {
    /// What each of its parameters would start as.
    pub starts: SmallVec<(Value, Value), 4>,
    /// The edges that skip it for another reason than that the vector loops did all. They must not be taken.
    pub unexplained: Vec<Edge>,
    /// Invariants that must be checked to be zero, such as `vscale - 1` or `(n | 1) - (n & -2) - 1`.
    pub zeros: Vec<Linear>,
    /// Whether the sums may be reordered, so that the vector loops are not held up by their latency.
    pub is_reassociated: bool,
}

struct Proof<'a, 'l> {
    lifter: Lifter<'a>,
    scalar: &'l CountedLoop<'l>,
    vectors: &'l [CountedLoop<'l>],
    index: Value,
    sums: Vec<Value>,
    /// The index and sums before any iteration, once they are found.
    origin: Option<(i64, Sums)>,
    result: Rerolled,
    steps: u32,
}

/// `lifter` is for the outer loop, whose inner ones are `vectors` and `scalar`.
pub fn prove<'l>(
    mut lifter: Lifter<'_>,
    scalar: &'l CountedLoop<'l>,
    vectors: &'l [CountedLoop<'l>],
) -> Option<Rerolled> {
    let function = lifter.function;
    lifter.is_vscale_one = true;
    // Longer vectors than the least are better left to the inner loop anyway.

    let zeros = Vec::from_iter(vectors.iter().any(|vector| vector.test.step.scaled != 0).then(Linear::vscale_less_one));
    let result = Rerolled { starts: SmallVec::new(), unexplained: Vec::new(), zeros, is_reassociated: false };
    let (index, sums) = (only_index(function, scalar)?, scalar.state(function).collect::<Vec<_>>());
    if scalar.step(index)?.as_constant() != Some(1)
        || sums.is_empty()
        || !sums.iter().all(|&sum| function.ty(sum).is_float() && function.ty(sum).lanes() <= 2)
    {
        return None;
    }
    let mut proof = Proof { lifter, scalar, vectors, index, sums, origin: None, result, steps: 0 };
    proof.origin = Some(proof.find_origin()?);
    let sums = passed(function, scalar.entry, &proof.sums);
    proof.holds(function.argument(scalar.entry, index), 0, &sums)?;
    proof.check_skips()?;
    Some(proof.result)
}

/// A loop's one induction variable, if it is counted up to an equality without wrapping.
fn only_index(function: &Function, counted: &CountedLoop<'_>) -> Option<Value> {
    let mut indices = function.params(counted.header()).filter(|&param| counted.step(param).is_some());
    let index = indices.next().filter(|_| indices.next().is_none())?;
    let next = function.argument(counted.back_edge, index);
    let counts_up = function.op(next) == Opcode::Add
        && function[next].flags.contains(Flags::NO_UNSIGNED_WRAP)
        && function.operand(next, 0) == index;
    (counts_up
        && counted.test.is_equality()
        && [index, next].contains(&counted.test.tested)
        && function.ty(index).bits() == 64)
        .then_some(index)
}

/// What a loop's index would be in the iteration after its last.
fn end(function: &Function, counted: &CountedLoop<'_>, index: Value) -> Linear {
    Linear::expand(function, counted.test.bound).plus(&counted.test.step, i64::from(counted.test.tested == index))
}

/// Where a lane was before it was moved between vectors and scalars; `None` if it is +0.0.
fn source(function: &Function, mut lane: Lane) -> Option<Lane> {
    for _ in 0..MAX_LENGTH {
        let operand = |index| function.operand(lane.value, index);
        let number = |index| function.as_bits(operand(index)).and_then(|number| u32::try_from(number).ok());
        lane = match function.op(lane.value) {
            Opcode::InsertElement if number(2) == Some(lane.index) => Lane { value: operand(1), index: 0 },
            Opcode::InsertElement if number(2).is_some() => Lane { value: operand(0), ..lane },
            Opcode::ExtractElement if let Some(index) = number(1) => Lane { value: operand(0), index },
            _ => break,
        };
    }
    (function.as_bits(lane.value) != Some(0)).then_some(lane)
}

/// The lanes that an edge passes for some parameters.
fn passed(function: &Function, edge: Edge, params: &[Value]) -> Sums {
    params.iter().flat_map(|&param| lanes_of(function, function.argument(edge, param))).collect()
}

fn lanes_of(function: &Function, value: Value) -> impl Iterator<Item = Option<Lane>> {
    (0..function.ty(value).lanes()).map(move |index| source(function, Lane { value, index }))
}

/// What an edge makes of a value: its argument, if that is a parameter there.
fn before(function: &Function, edge: Edge, value: Value) -> Value {
    let is_passed = function.op(value) == Opcode::Param && function[value].block == function[edge].to;
    if is_passed { function.argument(edge, value) } else { value }
}

impl Proof<'_, '_> {
    /// The way into the scalar loop that has a constant index.
    fn find_origin(&mut self) -> Option<(i64, Sums)> {
        let (function, entry) = (self.lifter.function, self.scalar.entry);
        let start = |edge: Edge, param: Value| before(function, edge, function.argument(entry, param));
        let mut edges = function.predecessors(function[entry].from).iter().copied();
        let (edge, first) = edges.find_map(|edge| Some((edge, function.as_signed(start(edge, self.index))?)))?;
        self.result.starts = function.params(self.scalar.header()).map(|param| (param, start(edge, param))).collect();
        Some((first, self.sums.iter().flat_map(|&sum| lanes_of(function, start(edge, sum))).collect()))
    }

    /// Whether `sums` are those of the iterations before `index + offset`.
    fn holds(&mut self, index: Value, offset: i64, sums: &Sums) -> Option<()> {
        let function = self.lifter.function;
        let (first, first_sums) = self.origin.clone()?;
        self.steps += 1;
        (self.steps < MAX_STEPS).then_some(())?;
        if let Some(index) = function.as_signed(index) {
            return (index.wrapping_add(offset) == first && *sums == first_sums).then_some(());
        }
        let block = function[index].block;
        if function.op(index) == Opcode::Param && self.is_merge(block) {
            // A sum that the merge does not pass is the same on every edge only if it is computed before the merge.
            let is_passed = |sum: &Lane| function[sum.value].block != block || function.op(sum.value) == Opcode::Param;
            sums.iter().flatten().all(is_passed).then_some(())?;
            return function.predecessors(block).iter().try_for_each(|&edge| {
                let earlier = |lane: Lane| source(function, Lane { value: before(function, edge, lane.value), ..lane });
                let sums = sums.iter().map(|sum| sum.and_then(earlier)).collect();
                self.holds(function.argument(edge, index), offset, &sums)
            });
        }
        let reached = self.holds_after_vector_loop(sums)?;
        let difference = Linear::expand(function, index).plus(&Linear::constant(offset), 1).plus(&reached, -1);
        if !difference.is_zero() {
            let is_invariant = difference.terms.iter().all(|term| !self.lifter.region.contains(function[term.0].block));
            is_invariant.then(|| self.result.zeros.push(difference))?;
        }
        Some(())
    }

    fn is_merge(&self, block: Block) -> bool {
        let outer = self.lifter.region;
        outer.contains(block)
            && block != outer.header()
            && self.vectors.iter().all(|vector| !vector.region.contains(block))
    }

    /// The index that `sums` have reached, if they are the result of a vector loop that does what the scalar one would.
    fn holds_after_vector_loop(&mut self, sums: &Sums) -> Option<Linear> {
        let function = self.lifter.function;
        let scalar = |sum: &Option<Lane>| sum.map(|lane| lane.value).filter(|&value| !function.ty(value).is_vector());
        let sums: Vec<Value> = sums.iter().map(scalar).collect::<Option<_>>()?;
        let (vector, glue) = self.vectors.iter().find_map(|vector| Some((vector, glue(function, vector, &sums)?)))?;
        let (index, first) = (only_index(function, vector)?, self.origin.as_ref()?.0);
        let state: Vec<Value> = vector.state(function).collect();
        // The sums if the loop ended with each parameter's next value being `value(parameter)`.
        let sums_with = |lifter: &mut Lifter<'_>, value: &dyn Fn(Value) -> Value| {
            let lanes: Vec<Lanes> = state.iter().map(|&param| lifter.lanes(value(param))).collect::<Option<_>>()?;
            state
                .iter()
                .zip(lanes)
                .for_each(|(&param, lanes)| lifter.bindings.set(function.argument(vector.back_edge, param), &lanes));
            glue.iter().for_each(|&inst| lifter.lift(inst));
            sums.iter().map(|&sum| Some(lifter.lanes(sum)?[0])).collect::<Option<Vec<Term>>>()
        };
        self.lifter.bindings.clear();
        let at_first = sums_with(&mut self.lifter, &|param| function.argument(vector.entry, param))?;
        state.iter().try_for_each(|&param| self.lifter.carry(param, function.argument(vector.entry, param)))?;
        let at_start = sums_with(&mut self.lifter, &|param| param)?;
        let mut arrays = Vec::new();
        self.run(vector, index, 0, &mut arrays)?;
        let at_end = sums_with(&mut self.lifter, &|param| function.argument(vector.back_edge, param))?;

        let step = vector.step(index)?.at_unit_vscale().as_constant().filter(|&step| step <= MAX_LENGTH as i64)?;
        let expected =
            (0..step).try_fold(at_start, |sums, iteration| self.run_scalar(&sums, first + iteration, &mut arrays))?;
        let (mut classes, terms) = (Classes::default(), &*self.lifter.terms);
        for (&got, &wanted) in at_end.iter().zip(&expected) {
            (classes.of(terms, got)? == classes.of(terms, wanted)?).then_some(())?;
            self.result.is_reassociated |= is_free_sum(terms, got);
        }
        let at_first = at_first.into_iter().map(|sum| self.value_of(sum)).collect::<Option<Sums>>()?;
        self.holds(function.argument(vector.entry, index), first, &at_first)?;
        Some(end(function, vector, index).plus(&Linear::constant(first), 1))
    }

    /// The one lane that a term is, with nothing but zeros added to it.
    fn value_of(&self, sum: Term) -> Option<Option<Lane>> {
        let terms = &*self.lifter.terms;
        let addends = if is_free_sum(terms, sum) { addends(terms, sum)? } else { vec![sum] };
        match addends[..] {
            [] => Some(None),
            [term] if !term.negated => match terms[term].form {
                Form::Constant(0) => Some(None),
                Form::Opaque(lane) => Some(source(self.lifter.function, lane)),
                _ => None,
            },
            _ => None,
        }
    }

    fn run_scalar(&mut self, mut sums: &[Term], offset: i64, arrays: &mut Vec<(Linear, Value)>) -> Option<Vec<Term>> {
        let function = self.lifter.function;
        for &param in &self.sums {
            self.lifter.bindings.set(param, sums.split_off(..function.ty(param).lanes() as usize)?);
        }
        self.run(self.scalar, self.index, offset, arrays)?;
        let nexts = self.sums.iter().map(|&param| self.lifter.lanes(function.argument(self.scalar.back_edge, param)));
        Some(nexts.collect::<Option<Vec<Lanes>>>()?.into_iter().flatten().collect())
    }

    /// Lifts a loop of one block with its index at `offset` from one that both kinds of loop share. Addresses that
    /// differ by a constant are one of `arrays`.
    fn run(
        &mut self,
        counted: &CountedLoop<'_>,
        index: Value,
        offset: i64,
        arrays: &mut Vec<(Linear, Value)>,
    ) -> Option<()> {
        let function = self.lifter.function;
        let [block] = *counted.region.blocks() else { return None };
        for inst in function.insts(block) {
            if function.op(inst) != Opcode::Load {
                self.lifter.lift(inst);
                continue;
            }
            let address = Linear::of(function, self.lifter.region, function.operand(inst, 0))?.at_unit_vscale();
            let factor = address.terms.iter().find(|term| term.0 == index).map_or(0, |term| term.1);
            let shared = Linear::atom(self.index).plus(&Linear::constant(offset), 1).plus(&Linear::atom(index), -1);
            let mut array = address.plus(&shared, factor);
            let offset = std::mem::take(&mut array.constant);
            array
                .terms
                .iter()
                .all(|term| term.0 == self.index || !counted.region.contains(function[term.0].block))
                .then_some(())?;
            let base = arrays.iter().find(|known| known.0 == array).map_or(inst, |known| known.1);
            arrays.extend((base == inst).then_some((array, inst)));
            let (element, cells) = self.lifter.cells(function.ty(inst), Cell { base, offset, epoch: 0 }, Align::ONE)?;
            let lanes = cells.map(|(cell, align)| self.lifter.terms.load(cell, element, align)).collect();
            self.lifter.bindings.update(inst, Some(lanes));
        }
        Some(())
    }

    /// Looks at the other edges into the block after the scalar loop.
    fn check_skips(&mut self) -> Option<()> {
        let (function, exit) = (self.lifter.function, self.scalar.exit);
        let after = function[exit].to;
        let result_of = |&sum: &Value| {
            function
                .params(after)
                .find(|&param| function.argument(exit, param) == function.argument(self.scalar.back_edge, sum))
        };
        let results: Vec<Value> = self.sums.iter().map(result_of).collect::<Option<_>>()?;
        (function.params(after).count() == results.len()).then_some(())?;
        for &edge in function.predecessors(after).iter().filter(|&&edge| edge != exit) {
            let sums = passed(function, edge, &results);
            let left = self
                .holds_after_vector_loop(&sums)
                .map(|reached| end(function, self.scalar, self.index).plus(&reached, -1));
            if !left.zip(zero_on(function, edge)).is_some_and(|(left, zero)| left == zero || left == zero.times(-1)) {
                self.result.unexplained.push(edge);
            }
        }
        Some(())
    }
}

/// An expression that is zero whenever an edge is taken.
fn zero_on(function: &Function, edge: Edge) -> Option<Linear> {
    let terminator = function.terminator(function[edge].from);
    let position = function.successors(function[edge].from).iter().position(|&other| other == edge)?;
    let condition = *function.operands(terminator).first()?;
    let [x, y] = match (function.op(terminator), function.op(condition)) {
        (Opcode::Switch, _) if position > 0 => [condition, function.operand(terminator, position)],
        (Opcode::Branch, Opcode::ICmp)
            if function[condition].int_predicate() == [IntPredicate::Eq, IntPredicate::Ne][position] =>
        {
            function.args(condition)
        }
        _ => return None,
    };
    (function.ty(x).bits() == 64).then(|| Linear::expand(function, x).plus(&Linear::expand(function, y), -1))
}

/// The additions, in order, that make `sums` of nothing but constants and the next values of a vector loop.
fn glue(function: &Function, vector: &CountedLoop<'_>, sums: &[Value]) -> Option<Vec<Value>> {
    let nexts = function.arguments(vector.back_edge);
    let (mut insts, mut pending, mut is_from_loop) = (Vec::new(), sums.to_vec(), false);
    while let Some(value) = pending.pop() {
        match function.op(value) {
            _ if nexts.contains(&value) && vector.region.contains(function[value].block) => is_from_loop = true,
            Opcode::Const => {}
            Opcode::FAdd | Opcode::ReduceFrom
                if insts.len() < MAX_LENGTH && !vector.region.contains(function[value].block) =>
            {
                insts.push(value);
                pending.extend(function.args::<2>(value));
            }
            _ => return None,
        }
    }
    insts.reverse();
    is_from_loop.then_some(insts)
}

/// Whether the blocks of `outer` that a path leaves out do nothing but compute, and lead only to `ends`.
pub fn are_bypassed_safely(function: &Function, outer: &Region, visited: &[Block], ends: [Block; 2]) -> bool {
    let is_left_out = |block: &Block| !visited.contains(block);
    outer.blocks().iter().copied().filter(is_left_out).all(|block| {
        let mut targets = function.successors(block).iter().map(|&edge| function[edge].to);
        let has_effects = |inst: Value| {
            function[inst].has_effects() && !matches!(function.op(inst), Opcode::Jump | Opcode::Branch | Opcode::Switch)
        };
        !function.insts(block).any(has_effects) && targets.all(|target| is_left_out(&target) || ends.contains(&target))
    })
}
