//! Scalar evolution: how integers and addresses change from one iteration of a loop to the next.
//!
//! Expressions are evaluated modulo their width, so they need no assumption about overflow. An extension of a value that
//! changes is therefore opaque; the `indvars` pass removes those that the flags allow it to.

mod affine;
mod exit_count;

use mcc_ir::analysis::{Loop, Loops};
use mcc_ir::{Block, Build, Edge, Flags, Function, Opcode, Type, Value};
use smallvec::SmallVec;

pub(crate) use self::affine::AffineExpr;
pub(crate) use self::exit_count::ExitCount;

/// The most parameters of a header that are examined.
const MAX_PARAMS: usize = 32;
/// The most values that the evaluation of one expression visits.
const MAX_STEPS: u32 = 32;
/// How many instructions may lie between an induction variable and its next value.
const MAX_INCREMENTS: usize = 8;

/// A loop with one entry edge and one back edge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoopForm {
    pub(crate) id: Loop,
    pub(crate) header: Block,
    /// The block that `entry` leaves, by a jump.
    pub(crate) preheader: Block,
    pub(crate) latch: Block,
    pub(crate) entry: Edge,
    pub(crate) back_edge: Edge,
}

impl LoopForm {
    /// Returns the form of the loop `id`, if it has a preheader and a single latch.
    pub(crate) fn find(function: &Function, loops: &Loops, id: Loop) -> Option<LoopForm> {
        let header = loops.header(id);
        let &[first, second] = function.predecessors(header) else { return None };
        let (entry, back_edge) =
            if loops.contains(id, function[first].from) { (second, first) } else { (first, second) };
        let (preheader, latch) = (function[entry].from, function[back_edge].from);
        (function.op(function.terminator(preheader)) == Opcode::Jump && loops.contains(id, latch)).then_some(LoopForm {
            id,
            header,
            preheader,
            latch,
            entry,
            back_edge,
        })
    }
}

/// The value `start + i * step` in iteration `i`. Both expressions are over values from outside the loop.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub(crate) struct Recurrence {
    pub(crate) start: AffineExpr,
    pub(crate) step: AffineExpr,
}

impl Recurrence {
    pub(crate) fn is_invariant(&self) -> bool {
        self.step == AffineExpr::default()
    }

    /// Returns `true` if [`Recurrence::build_at`] can compute it as a value of type `ty`.
    pub(crate) fn is_buildable(&self, function: &Function, ty: Type) -> bool {
        !ty.is_pointer() || self.start.find_base(function).is_some()
    }

    /// Computes its value, of type `ty`, in the iteration with the unsigned number `iteration`.
    pub(crate) fn build_at(&self, builder: &mut impl Build, ty: Type, iteration: Value) -> Value {
        let (start, iteration) = (self.start.build(builder, ty), builder.resize(Opcode::ZExt, iteration, ty.as_int()));
        if let Some(stride) = self.step.as_constant(64).filter(|_| ty.is_pointer()).and_then(|it| it.try_into().ok()) {
            return builder.ptr_add(start, iteration, stride);
        }
        let step = self.step.build(builder, ty.as_int());
        let offset = builder.binary(Opcode::Mul, iteration, step);
        if ty.is_pointer() { builder.ptr_add(start, offset, 1) } else { builder.binary(Opcode::Add, start, offset) }
    }

    fn add_multiple(self, other: &Recurrence, factor: i64) -> Recurrence {
        Recurrence {
            start: self.start.add_multiple(&other.start, factor),
            step: self.step.add_multiple(&other.step, factor),
        }
    }
}

/// A parameter of a header that grows by an invariant step.
#[derive(Clone, Debug)]
pub(crate) struct InductionVariable {
    pub(crate) param: Value,
    /// The value that the back edge passes.
    pub(crate) next: Value,
    pub(crate) recurrence: Recurrence,
}

/// The analysis of one loop.
pub(crate) struct ScalarEvolution<'a> {
    loops: &'a Loops,
    id: Loop,
    pub(crate) inductions: SmallVec<InductionVariable, 4>,
}

impl<'a> ScalarEvolution<'a> {
    pub(crate) fn new(function: &Function, loops: &'a Loops, form: &LoopForm) -> ScalarEvolution<'a> {
        let mut evolution = ScalarEvolution { loops, id: form.id, inductions: SmallVec::new() };
        let params = function.params(form.header).take(MAX_PARAMS);
        evolution.inductions = params.filter_map(|param| evolution.find_induction(function, form, param)).collect();
        evolution
    }

    fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    fn find_induction(&self, function: &Function, form: &LoopForm, param: Value) -> Option<InductionVariable> {
        let next = function.argument(form.back_edge, param);
        let (mut step, mut value) = (AffineExpr::default(), next);
        for _ in 0..MAX_INCREMENTS {
            if value == param {
                let start = self.evaluate(function, function.argument(form.entry, param))?.start;
                return Some(InductionVariable { param, next, recurrence: Recurrence { start, step } });
            }
            let factor = match function.op(value) {
                Opcode::Add => 1,
                Opcode::Sub => -1,
                Opcode::PtrAdd => function[value].payload.into(),
                _ => return None,
            };
            let [mut rest, mut increment] = function.args(value);
            if function.op(value) == Opcode::Add && self.contains(function[increment].block) {
                (rest, increment) = (increment, rest);
            }
            // No induction variable is known yet, so an increment that can be evaluated is invariant.
            (step, value) = (step.add_multiple(&self.evaluate(function, increment)?.start, factor), rest);
        }
        None
    }

    /// Returns the recurrence of an integer of at most 64 bits, or of a pointer.
    pub(crate) fn evaluate(&self, function: &Function, value: Value) -> Option<Recurrence> {
        self.evaluate_within(function, value, &mut { MAX_STEPS })
    }

    fn evaluate_within(&self, function: &Function, value: Value, steps: &mut u32) -> Option<Recurrence> {
        let ty = function.ty(value);
        if ty != Type::PTR && (!ty.is_int() || ty.is_vector() || ty.bits() > 64) || function.is_undefined(value) {
            return None;
        }
        let create_invariant = |start| Recurrence { start, step: AffineExpr::default() };
        if let Some(number) = function.as_signed(value).filter(|_| ty.is_int()) {
            return Some(create_invariant(AffineExpr::from_constant(number)));
        }
        if let Some(induction) = self.inductions.iter().find(|induction| induction.param == value) {
            return Some(induction.recurrence.clone());
        }
        let is_invariant = !self.contains(function[value].block);
        // The operands of an earlier loop's result are not live after that loop, which may be replaced as a whole.
        let is_earlier_loop = |id: Loop| !self.loops.contains(id, self.loops.header(self.id));
        if is_invariant && self.loops.innermost(function[value].block).is_some_and(is_earlier_loop) {
            return Some(create_invariant(AffineExpr::from_value(value)));
        }
        // An invariant is taken apart only while that finds an offset from another one.
        let is_useful = |parts: &Recurrence| !is_invariant || parts.start.terms.len() <= 2;
        let parts = steps.checked_sub(1).and_then(|remaining| {
            *steps = remaining;
            self.evaluate_operands(function, value, steps)
        });
        parts.filter(is_useful).or_else(|| is_invariant.then(|| create_invariant(AffineExpr::from_value(value))))
    }

    fn evaluate_operands(&self, function: &Function, value: Value, steps: &mut u32) -> Option<Recurrence> {
        let node = &function[value];
        let get_constant = || function.as_signed(function.operand(value, 1));
        let factors = match node.op {
            Opcode::Add => [1, 1],
            Opcode::Or if node.flags.contains(Flags::DISJOINT) => [1, 1],
            Opcode::Sub => [1, -1],
            Opcode::PtrAdd if function.ty(function.operand(value, 1)) == Type::I64 => [1, node.payload.into()],
            Opcode::Mul => [get_constant()?, 0],
            Opcode::Shl => [1_i64.checked_shl(get_constant()?.try_into().ok()?)?, 0],
            Opcode::Trunc => [1, 0],
            _ => return None,
        };
        factors.into_iter().enumerate().filter(|entry| entry.1 != 0).try_fold(
            Recurrence::default(),
            |sum, (index, factor)| {
                Some(sum.add_multiple(&self.evaluate_within(function, function.operand(value, index), steps)?, factor))
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{find_instructions, with_test_function};

    #[test]
    fn an_address_and_a_count_follow_from_a_counter() {
        let text = "define void @f(ptr %p, i64 %n) {
            entry:
              %end = add i64 %n, 30
              br label %loop
            loop:
              %i = phi i64 [ %n, %entry ], [ %next, %loop ]
              %next = add i64 %i, 3
              %address = getelementptr i32, ptr %p, i64 %next
              store i32 0, ptr %address
              %done = icmp eq i64 %next, %end
              br i1 %done, label %exit, label %loop
            exit:
              ret void
            }";
        with_test_function(text, |_, function, analyses| {
            let form = LoopForm::find(function, &analyses.loops, Loop::new(0)).unwrap();
            let evolution = ScalarEvolution::new(function, &analyses.loops, &form);
            let address = evolution.evaluate(function, find_instructions(function, Opcode::PtrAdd)[0]).unwrap();
            let arguments: Vec<Value> = function.params(Block::ENTRY).collect();
            assert_eq!(address.start.terms[..], [(arguments[0], 1), (arguments[1], 4)]);
            assert_eq!((address.start.constant, address.step.as_constant(64)), (12, Some(12)));
            assert_eq!(evolution.compute_exit_count(function, form.latch).unwrap().as_constant(), Some(9));
        });
    }
}
