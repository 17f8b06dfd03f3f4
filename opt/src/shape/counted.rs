//! Loops that count: their induction variables, and how far they have to go.

use mcc_ir::{Block, Build, Builder, Edge, Flags, Function, IntPredicate, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Region;
use super::linear::{Extension, Linear, to_integer};

/// The largest step of the tested variable. It keeps the steps of many iterations together far from overflow.
const MAX_STEP: i64 = 1 << 20;
/// How many products and starts of inner loops a stride is followed through.
const MAX_INDIRECTIONS: u32 = 3;
/// The most parameters that a header may have.
const MAX_PARAMS: usize = 64;

/// How the last block decides to repeat: while `tested` has not reached `bound`.
#[derive(Clone, Debug)]
pub struct Test {
    pub tested: Value,
    pub bound: Value,
    /// What holds of the two while the loop goes on, with the lower one first.
    predicate: IntPredicate,
    descends: bool,
    /// How much nearer each iteration comes: a positive constant or a positive multiple of `vscale`.
    pub step: Linear,
}

impl Test {
    pub fn is_equality(&self) -> bool {
        self.predicate == IntPredicate::Ne
    }

    /// Whether the loop ends in the iteration where `tested` equals `bound`, not in the next.
    pub fn ends_at_bound(&self) -> bool {
        !matches!(self.predicate, IntPredicate::Ule | IntPredicate::Sle)
    }
}

/// A loop with one way in, whose last block counts its iterations. It may have side exits too.
#[derive(Debug)]
pub struct CountedLoop<'r> {
    pub region: &'r Region,
    pub entry: Edge,
    pub back_edge: Edge,
    pub exit: Edge,
    /// The parameters that change by an invariant amount, with that amount.
    inductions: SmallVec<(Value, Linear), 4>,
    pub test: Test,
    /// In a tail-folded loop, the parameter that says which lanes are active. The next iteration has the lanes from
    /// `test.tested` to `test.bound`.
    pub lane_mask: Option<Value>,
    /// Whether an extended index has a stride. Whoever sets this must check that it does not wrap.
    pub ignores_wrapping: bool,
    /// Parameters that are taken to start as something else than `entry` passes, and what.
    pub starts: SmallVec<(Value, Value), 4>,
}

impl<'r> CountedLoop<'r> {
    pub fn analyse(function: &Function, region: &'r Region) -> Option<CountedLoop<'r>> {
        let (entry, back_edge, exit) = (region.entry()?, region.back_edge()?, region.exit()?);
        let latch = function[back_edge].from;
        let is_simple = function.op(function.terminator(latch)) == Opcode::Branch;
        if !is_simple || function.params(region.header()).nth(MAX_PARAMS).is_some() {
            return None;
        }
        let induction = |param: Value| {
            let step = Linear::of(function, region, function.argument(back_edge, param))?
                .plus(&Linear::of(function, region, param)?, -1);
            step.terms.iter().all(|term| !region.contains(function[term.0].block)).then_some((param, step))
        };
        let inductions = function.params(region.header()).filter_map(induction).collect();
        let (tested, bound, predicate, step) = (Value::NONE, Value::NONE, IntPredicate::Ne, Linear::default());
        let test = Test { tested, bound, predicate, descends: false, step };
        let mut counted = CountedLoop {
            region,
            entry,
            back_edge,
            exit,
            inductions,
            test,
            lane_mask: None,
            ignores_wrapping: false,
            starts: SmallVec::new(),
        };
        let (condition, repeats_if) =
            (function.operand(function.terminator(latch), 0), function.successors(latch)[0] == back_edge);
        (counted.test, counted.lane_mask) = match function.op(condition) {
            Opcode::ICmp => (counted.comparison(function, condition, repeats_if)?, None),
            _ => counted.folded_tail(function, condition, repeats_if).map(|(test, mask)| (test, Some(mask)))?,
        };
        Some(counted)
    }

    pub fn header(&self) -> Block {
        self.region.header()
    }

    /// What a parameter is in the first iteration.
    pub fn start(&self, function: &Function, param: Value) -> Value {
        self.starts
            .iter()
            .find(|start| start.0 == param)
            .map_or_else(|| function.argument(self.entry, param), |start| start.1)
    }

    /// The step of a parameter, if it is an induction variable.
    pub fn step(&self, param: Value) -> Option<&Linear> {
        self.inductions.iter().find(|induction| induction.0 == param).map(|induction| &induction.1)
    }

    /// The parameters that are not induction variables.
    pub fn state<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        function.params(self.header()).filter(|&param| self.step(param).is_none())
    }

    /// How much an expression grows in one iteration. Within `inner`, like iterations of that are compared.
    pub fn stride(&self, function: &Function, linear: &Linear, inner: Option<&CountedLoop<'_>>) -> Option<Linear> {
        self.stride_within(function, linear, inner, MAX_INDIRECTIONS)
    }

    fn stride_within(
        &self,
        function: &Function,
        linear: &Linear,
        inner: Option<&CountedLoop<'_>>,
        depth: u32,
    ) -> Option<Linear> {
        let is_invariant = |value: Value| !self.region.contains(function[value].block);
        let stride_of = |value| {
            self.stride_within(function, &Linear::of(function, self.region, value)?, inner, depth.checked_sub(1)?)
        };
        let own_stride =
            |value: Value| match (self.step(value), inner.and_then(|inner| Some((inner, inner.step(value)?)))) {
                (Some(step), _) => Some(step.clone()),
                _ if is_invariant(value) => Some(Linear::default()),
                (_, Some((inner, step))) => step
                    .terms
                    .iter()
                    .all(|term| is_invariant(term.0))
                    .then(|| stride_of(inner.start(function, value)))?,
                // Only a term of an address itself gets the check that this needs.
                _ if let Some(extension) = Extension::of(function, value) => {
                    (self.ignores_wrapping && depth == MAX_INDIRECTIONS).then(|| stride_of(extension.narrow))?
                }
                // `index * invariant`, as in a column of a matrix
                _ => {
                    let [x, y] = (function.op(value) == Opcode::Mul)
                        .then(|| function.args(value))?
                        .map(|factor| self.region.steady(factor));
                    let (index, factor) = if is_invariant(x) { (y, x) } else { (x, y) };
                    Some(Linear::atom(factor).times(is_invariant(factor).then(|| stride_of(index))??.as_constant()?))
                }
            };
        linear
            .terms
            .iter()
            .try_fold(Linear::default(), |sum, &(value, factor)| Some(sum.plus(&own_stride(value)?, factor)))
    }

    /// How many iterations there are at most, if that is a constant.
    pub fn known_iterations(&self, function: &Function) -> Option<u64> {
        let tested = Linear::of(function, self.region, self.test.tested)?;
        let start = |sum: i64, &(param, factor): &(Value, i64)| {
            let start = self.step(param).and_then(|_| function.as_signed(function.argument(self.entry, param)))?;
            Some(sum.wrapping_add(start.wrapping_mul(factor)))
        };
        let distance =
            function.as_signed(self.test.bound)?.abs_diff(tested.terms.iter().try_fold(tested.constant, start)?);
        Some((distance / self.test.step.as_constant()? as u64).saturating_add(1))
    }

    /// How many whole steps of the tested variable a distance is.
    pub fn build_iterations(&self, builder: &mut Builder<'_>, distance: Value) -> Value {
        match self.test.step.as_constant().filter(|step| step.count_ones() == 1) {
            Some(1) => distance,
            Some(step) => builder.binary_imm(Opcode::LShr, distance, step.ilog2().into()),
            None => {
                let step = self.test.step.build(builder, Type::I64);
                builder.binary(Opcode::UDiv, distance, step)
            }
        }
    }

    fn comparison(&self, function: &Function, compare: Value, repeats_if: bool) -> Option<Test> {
        let ([x, y], predicate) =
            (function.args(compare).map(|value| self.region.steady(value)), function[compare].int_predicate());
        let predicate = if repeats_if { predicate } else { predicate.inverse() };
        if self.region.contains(function[y].block) {
            self.test(function, y, x, predicate.swapped())
        } else {
            self.test(function, x, y, predicate)
        }
    }

    fn test(&self, function: &Function, tested: Value, bound: Value, predicate: IntPredicate) -> Option<Test> {
        use IntPredicate::*;
        let stride = self.stride(function, &Linear::of(function, self.region, tested)?, None)?;
        let amount = (stride.terms.is_empty() && (stride.scaled == 0) != (stride.constant == 0))
            .then_some(stride.scaled | stride.constant)?;
        let descends = amount < 0;
        let predicate = if descends { predicate.swapped() } else { predicate };
        let is_counted = matches!(predicate, Ne | Ult | Ule | Slt | Sle)
            && amount.unsigned_abs() <= MAX_STEP as u64
            && function.ty(tested).bits() >= 32
            && !self.region.contains(function[bound].block);
        is_counted.then(|| Test { tested, bound, predicate, descends, step: stride.times(amount.signum()) })
    }

    /// A loop that repeats while the first lane of its next mask is active.
    fn folded_tail(&self, function: &Function, condition: Value, repeats_if: bool) -> Option<(Test, Value)> {
        let is_first_lane = function.op(condition) == Opcode::ExtractElement
            && function.as_bits(function.operand(condition, 1)) == Some(0);
        let next = (is_first_lane && repeats_if).then(|| function.operand(condition, 0))?;
        let mask = function.params(self.header()).find(|&param| function.argument(self.back_edge, param) == next)?;
        if [next, function.argument(self.entry, mask)].iter().any(|&mask| function.op(mask) != Opcode::ActiveLaneMask) {
            return None;
        }
        let ([tested, bound], ty) = (function.args(next), function.ty(mask));
        let test = self.test(function, tested, bound, IntPredicate::Ult)?;
        let lanes = if ty.is_scalable() { test.step.scaled } else { test.step.constant };
        (lanes == i64::from(ty.lanes())).then_some((test, mask))
    }

    /// How far the tested value is from the bound, given both for the first iteration, as an `i64`. The loop goes on
    /// after iteration `k` if `k * step` is less than that.
    pub fn build_distance(&self, builder: &mut Builder<'_>, firsts: [Value; 2]) -> Value {
        let [tested, bound] = firsts.map(|value| to_integer(builder, value));
        let [low, high] = if self.test.descends { [bound, tested] } else { [tested, bound] };
        let high = match self.test.predicate {
            IntPredicate::Ne => high,
            predicate => builder.binary(if predicate.is_signed() { Opcode::SMax } else { Opcode::UMax }, high, low),
        };
        let distance = fold_arithmetic(builder, Opcode::Sub, high, low);
        builder.cast(Opcode::ZExt, distance, Type::I64)
    }
}

/// Computes, before some loops, what a value that has a stride in them is in their first iterations.
pub fn build_first(builder: &mut Builder<'_>, loops: &[&CountedLoop<'_>], value: Value) -> Value {
    let value = loops[0].region.steady(value);
    let node = builder.function[value];
    if !loops.iter().any(|counted| counted.region.contains(node.block)) {
        return value;
    }
    if let Some(counted) = loops.iter().find(|counted| node.op == Opcode::Param && counted.header() == node.block) {
        return build_first(builder, loops, counted.start(builder.function, value));
    }
    let operand = |index| build_first(builder, loops, builder.function.operand(value, index));
    let operands: SmallVec<Value, 2> = (0..node.op.operand_count().unwrap_or(0)).map(operand).collect();
    match (node.op, &operands[..]) {
        (Opcode::PtrAdd, &[base, index]) => match builder.function.as_signed(index) {
            Some(index) => builder.offset(base, index.wrapping_mul(node.payload.into())),
            None => builder.ptr_add(base, index, node.payload),
        },
        (op, &[x, y]) => fold_arithmetic(builder, op, x, y),
        _ => builder.emit(node.operation().with_flags(Flags::empty()), &operands),
    }
}

/// A binary operation on integers, folded if it is one of those that a start at zero makes trivial.
pub fn fold_arithmetic(builder: &mut Builder<'_>, op: Opcode, x: Value, y: Value) -> Value {
    let (function, ty) = (&*builder.function, builder.ty(x));
    match (op, function.as_signed(x), function.as_signed(y)) {
        (Opcode::Add, Some(x), Some(y)) => builder.int(ty, x.wrapping_add(y)),
        (Opcode::Sub, Some(x), Some(y)) => builder.int(ty, x.wrapping_sub(y)),
        (Opcode::Add | Opcode::Sub, _, Some(0)) | (Opcode::Shl | Opcode::Mul, Some(0), _) => x,
        (Opcode::Add | Opcode::Or, Some(0), _) | (Opcode::Mul, _, Some(0)) => y,
        _ => builder.binary(op, x, y),
    }
}
