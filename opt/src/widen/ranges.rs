//! Checks on entry that an index stays within a range in every iteration: that of its type, or of a bounds check.

use mcc_ir::{Build, Builder, Function, IntPredicate, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Nest;
use crate::shape::{CountedLoop, Extension, Linear, build_first};

/// Below this, the product of a stride and a count cannot overflow, nor can the sum of two such products.
const MAX_FACTOR: i64 = 1 << 31;

/// A comparison that the loop makes of an index with an invariant, and leaves unless it holds.
#[derive(Clone, Debug)]
pub struct Bound {
    index: Value,
    predicate: IntPredicate,
    limit: Value,
    /// The stride of the index in each loop, the outer one first.
    strides: SmallVec<Linear, 2>,
}

impl Bound {
    /// The bound that keeps a condition at `wanted`, if the condition is one.
    pub fn of(function: &Function, nest: Nest<'_>, condition: Value, wanted: bool) -> Option<Bound> {
        let region = nest.outer.region;
        let [x, y] = (function.op(condition) == Opcode::ICmp).then(|| function.args(condition))?;
        let [x, y] = [x, y].map(|value| region.steady(value));
        let predicate = function[condition].int_predicate();
        let predicate = if wanted { predicate } else { predicate.inverse() };
        let is_invariant = |value: Value| !region.contains(function[value].block);
        let (index, predicate, limit) = if is_invariant(y) { (x, predicate, y) } else { (y, predicate.swapped(), x) };
        let linear = Linear::of(function, region, index).filter(|_| function.ty(index) == Type::I64)?;
        let outer = nest.outer.stride(function, &linear, nest.inner);
        let inner = nest.inner.map(|inner| inner.stride(function, &linear, None));
        let strides = std::iter::once(outer).chain(inner).collect::<Option<_>>()?;
        (is_invariant(limit) && !may_wrap(function, nest.outer, &linear)).then_some(Bound {
            index,
            predicate,
            limit,
            strides,
        })
    }

    /// Whether it holds throughout, when the loops repeat so many times.
    pub fn holds(&self, builder: &mut Builder<'_>, loops: &[&CountedLoop<'_>], repeats: &[Value]) -> Value {
        let first = build_first(builder, loops, self.index);
        let ([low, high], is_exact) = range(builder, first, self.strides.iter().zip(repeats.iter().copied()));
        // Between two numbers that are not negative, an index moves one way whether it is signed or not.
        let signs = builder.binary(Opcode::Or, low, high);
        let signs = builder.binary(Opcode::Or, signs, first);
        let is_positive = builder.icmp_imm(IntPredicate::Sge, signs, 0);
        let (predicates, join) = match self.predicate {
            IntPredicate::Ne => ([IntPredicate::Ugt, IntPredicate::Ult], Opcode::Or),
            predicate => ([predicate; 2], Opcode::And),
        };
        let [at_low, at_high] = [(predicates[0], low), (predicates[1], high)]
            .map(|(predicate, end)| builder.icmp(predicate, end, self.limit));
        let holds = builder.binary(join, at_low, at_high);
        [is_exact, is_positive].into_iter().fold(holds, |all, condition| builder.binary(Opcode::And, all, condition))
    }
}

/// The extended indices among the terms of some addresses.
pub fn extended_indices<'a>(
    function: &Function,
    counted: &CountedLoop<'_>,
    addresses: impl Iterator<Item = &'a Linear>,
) -> Vec<(Value, Extension)> {
    let terms = addresses.flat_map(|address| &address.terms).map(|term| term.0);
    let mut values: Vec<Value> = terms.filter(|&value| counted.region.contains(function[value].block)).collect();
    values.sort_unstable();
    values.dedup();
    values.into_iter().filter_map(|value| Some((value, Extension::of(function, value)?))).collect()
}

/// Whether an expression has a stride only while an extended index stays in its type, which is checked for addresses.
pub fn may_wrap(function: &Function, counted: &CountedLoop<'_>, linear: &Linear) -> bool {
    !extended_indices(function, counted, std::iter::once(linear)).is_empty()
}

/// Whether an extended 32-bit index, such as C's `unsigned`, stays within its type while a loop repeats so many times.
pub fn stays_in_type(
    builder: &mut Builder<'_>,
    counted: &CountedLoop<'_>,
    (index, extension): (Value, Extension),
    repeats: Value,
) -> Value {
    let stride = counted.stride(builder.function, &Linear::atom(index), None).expect("the address has a stride");
    let first = build_first(builder, &[counted], index);
    let (ends, is_exact) = range(builder, first, [(&stride, repeats)]);
    ends.into_iter().filter(|&end| end != first).fold(is_exact, |all, end| {
        let above_least = builder.binary_imm(Opcode::Add, end, if extension.is_signed { 1 << 31 } else { 0 });
        let is_in_range = builder.icmp_imm(IntPredicate::Ult, above_least, 1 << 32);
        builder.binary(Opcode::And, all, is_in_range)
    })
}

/// The least and greatest value of an `i64` that starts as `first` and makes each stride so many times.
pub fn ends<'a>(
    builder: &mut Builder<'_>,
    first: Value,
    moves: impl IntoIterator<Item = (&'a Linear, Value)>,
) -> [Linear; 2] {
    let (mut low, mut high) = (Linear::atom(first), Linear::atom(first));
    for (stride, repeats) in moves {
        match stride.as_constant() {
            Some(stride @ ..0) => low = low.plus(&Linear::atom(repeats), stride),
            Some(stride) => high = high.plus(&Linear::atom(repeats), stride),
            None => {
                let (stride, zero) = (stride.build(builder, Type::I64), builder.int(Type::I64, 0));
                let travel = builder.binary(Opcode::Mul, stride, repeats);
                low = low.plus(&Linear::atom(builder.binary(Opcode::SMin, travel, zero)), 1);
                high = high.plus(&Linear::atom(builder.binary(Opcode::SMax, travel, zero)), 1);
            }
        }
    }
    [low, high]
}

/// The [`ends`], and whether the distances to them were computed without overflow.
fn range<'a>(
    builder: &mut Builder<'_>,
    first: Value,
    moves: impl IntoIterator<Item = (&'a Linear, Value)> + Clone,
) -> ([Value; 2], Value) {
    let mut factors = Vec::new();
    for (stride, repeats) in moves.clone() {
        factors.push(repeats);
        if stride.as_constant().is_none_or(|stride| stride.unsigned_abs() >= MAX_FACTOR as u64) {
            let stride = stride.build(builder, Type::I64);
            factors.push(builder.unary(Opcode::Abs, stride));
        }
    }
    let bits = factors.into_iter().reduce(|all, factor| builder.binary(Opcode::Or, all, factor));
    let is_exact = builder.icmp_imm(IntPredicate::Ult, bits.expect("there is a loop"), MAX_FACTOR);
    (ends(builder, first, moves).map(|end| end.build(builder, Type::I64)), is_exact)
}
