//! Indices that a loop computes with, as in `a[i] *= k * i`.
//!
//! Each gets a counter of its own in the widened loop. In the iterations of a round it is that counter plus a constant,
//! which packs like any other arithmetic.

use mcc_ir::{Build, Flags, Function, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::path::{Action, Path};
use super::ranges::may_wrap;
use crate::complex::{Form, Lifter};
use crate::shape::{CountedLoop, Linear, MainLoop, build_first};

/// An integer that grows by a constant in each iteration.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub value: Value,
    stride: i64,
    /// What it is at the start of a round: a parameter of the widened loop.
    counter: Value,
}

impl Index {
    /// Gives a counter to each index that reaches what an iteration stores or passes on.
    pub fn start_all(function: &mut Function, main: &mut MainLoop<'_>, path: &Path) -> Vec<Index> {
        let operands = operands(function, main.counted, path);
        let start = |(value, stride): (Value, i64)| {
            let counter = function.add_param(main.body, function.ty(value)).expect("an integer can be a parameter");
            let first = build_first(&mut main.at_end(function, main.check), &[main.counted], value);
            let round = stride.wrapping_mul(main.copies.into());
            let next = main.at_end(function, main.body).binary_imm(Opcode::Add, counter, round);
            main.carry(counter, first, next);
            Index { value, stride, counter }
        };
        operands.into_iter().map(start).collect()
    }

    /// Binds the index to what it is in an iteration of the round.
    pub fn bind(&self, lifter: &mut Lifter<'_>, iteration: u32) {
        let ty = lifter.function.ty(self.value);
        let counter = lifter.terms.leaf(Form::Counter(self.counter), ty, None);
        let offset = lifter.terms.constant(ty, self.stride.wrapping_mul(iteration.into()) as u64);
        lifter.bindings.set(self.value, &[lifter.terms.add(counter, offset, Flags::empty())]);
    }
}

/// Goes backwards through an iteration, from its results to the indices that they are made of.
fn operands(function: &Function, counted: &CountedLoop<'_>, path: &Path) -> Vec<(Value, i64)> {
    let (mut indices, mut needed) = (Vec::new(), FxHashSet::default());
    let mut need = |needed: &mut FxHashSet<Value>, value: Value| match constant_stride(function, counted, value) {
        Some(stride) => indices.extend((!indices.contains(&(value, stride))).then_some((value, stride))),
        None => drop(needed.insert(value)),
    };
    counted.state(function).for_each(|param| need(&mut needed, function.argument(counted.back_edge, param)));
    for &action in path.actions.iter().rev() {
        let inputs = match action {
            Action::Run(inst) if function.op(inst) == Opcode::Store => &function.operands(inst)[1..],
            Action::Run(inst) if function.op(inst) != Opcode::Load && needed.contains(&inst) => function.operands(inst),
            Action::Follow(edge) => &function.arguments(edge),
            _ => continue,
        };
        inputs.iter().for_each(|&input| need(&mut needed, function.resolve(input)));
    }
    indices
}

fn constant_stride(function: &Function, counted: &CountedLoop<'_>, value: Value) -> Option<i64> {
    ([Type::I32, Type::I64].contains(&function.ty(value)) && counted.region.contains(function[value].block))
        .then_some(())?;
    let linear = Linear::of(function, counted.region, value).filter(|linear| !may_wrap(function, counted, linear))?;
    counted.stride(function, &linear, None)?.as_constant()
}
