//! Counters: the parameters of a header that grow by an invariant step.

use mcc_ir::{Flags, Function, IntPredicate, Opcode, Value};

use super::Body;

#[derive(Clone, Copy, Debug)]
pub(super) struct InductionVariable {
    pub(super) param: Value,
    /// `param + step`, which the back edge passes.
    pub(super) next: Value,
    pub(super) step: Value,
    pub(super) test: Option<ExitTest>,
}

/// A comparison of a counter with an invariant, whose one use is a branch out of the loop on every iteration.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExitTest {
    pub(super) branch: Value,
    pub(super) compare: Value,
    pub(super) limit: Value,
    /// Whether it tests the counter after its step.
    pub(super) is_on_next: bool,
    /// The loop goes on while `counter stays limit`.
    pub(super) stays: IntPredicate,
    pub(super) stays_on_true: bool,
}

impl InductionVariable {
    pub(super) fn find(function: &Function, body: &Body<'_>, param: Value) -> Option<InductionVariable> {
        let (next, ty) = (function.argument(body.back_edge, param), function.ty(param));
        if function.op(next) != Opcode::Add || ty.is_vector() || !matches!(ty.bits(), 32 | 64) {
            return None;
        }
        let [a, b] = function.args(next);
        let step = (a == param)
            .then_some(b)
            .or((b == param).then_some(a))
            .filter(|&step| body.is_invariant(function, step))?;
        let mut counter = InductionVariable { param, next, step, test: None };
        counter.test = body
            .loops
            .blocks(body.id)
            .iter()
            .rev()
            .find_map(|&block| counter.test_by(function, body, function.terminator(block)));
        Some(counter)
    }

    fn test_by(&self, function: &Function, body: &Body<'_>, branch: Value) -> Option<ExitTest> {
        let block = function[branch].block;
        let [compare] = (function.op(branch) == Opcode::Branch).then(|| function.args(branch))?;
        let [a, b] =
            (function.op(compare) == Opcode::ICmp && function[compare].uses == 1).then(|| function.args(compare))?;
        let predicate = function[compare].int_predicate();
        let (tested, limit, predicate) =
            if body.is_invariant(function, a) { (b, a, predicate.swapped()) } else { (a, b, predicate) };
        let [stays_on_true, stays_on_false] =
            [0, 1].map(|edge| body.loops.contains(body.id, function.target(block, edge)));
        let stays = if stays_on_true { predicate } else { predicate.inverse() };
        // Only the low bits of a counter that was widened may be compared. They are a counter too.
        let is_cut =
            function.op(tested) == Opcode::Trunc && function[tested].uses == 1 && function.ty(tested).bits() == 32;
        let tested = if is_cut { function.operand(tested, 0) } else { tested };
        let is_test = [self.param, self.next].contains(&tested) && body.is_invariant(function, limit);
        (is_test && stays_on_true != stays_on_false && body.runs_every_iteration(block)).then_some(ExitTest {
            branch,
            compare,
            limit,
            is_on_next: tested == self.next,
            stays,
            stays_on_true,
        })
    }

    /// What it costs before the loop to count down in place of the exit test, if that is possible and saves a
    /// comparison.
    pub(super) fn countdown_setup(&self, function: &Function) -> Option<u32> {
        use IntPredicate::{Ne, Sgt, Slt, Ugt, Ult};
        let test = self.test?;
        let is_constant = function.op(test.limit).is_constant();
        match (test.stays, function.as_signed(self.step)) {
            (Ne, _) if test.is_on_next && function.as_bits(test.limit) == Some(0) => None,
            (Ne, _) => Some(u32::from(!is_constant)),
            (Slt | Ult, Some(1)) | (Sgt | Ugt, Some(-1)) => Some(if is_constant { 1 } else { 3 }),
            _ => None,
        }
    }

    /// Makes a test for a constant at the latch look at the counter after its step, so that the old value is not needed
    /// beside the new. The last step is then looked at too, and must not be poison.
    pub(super) fn test_after_step(&self, function: &mut Function, body: &Body<'_>) -> Option<()> {
        let test =
            self.test.filter(|test| test.stays == IntPredicate::Ne && function[test.branch].block == body.latch)?;
        let limit = function.as_bits(test.limit)?.wrapping_add(function.as_bits(self.step)?);
        if function.operands(test.compare) == [self.param, test.limit] {
            let (limit, place) =
                (function.constant(function.ty(self.param), limit), function.insert_point_before(test.branch)?);
            function.rewrite(
                test.compare,
                function[test.compare].operation().with_flags(Flags::empty()),
                &[self.next, limit],
            );
            function.move_to(test.compare, place);
            function.set_flags(self.next, Flags::empty());
        }
        Some(())
    }

    /// Moves the step to the end of the latch if nothing else needs it sooner. The counter is then dead when its
    /// successor is made, and the two share a register.
    pub(super) fn step_last(&self, function: &mut Function, body: &Body<'_>) {
        let Some(place) = function.insert_point_before_terminator(body.latch) else { return };
        let test = self.test.filter(|test| function[test.branch].block == body.latch);
        let compare = test.map(|test| test.compare).filter(|&compare| function.operands(compare).contains(&self.next));
        if function.op(self.next) == Opcode::Add && function[self.next].uses == 1 + u32::from(compare.is_some()) {
            std::iter::once(self.next).chain(compare).for_each(|inst| function.move_to(inst, place));
        }
    }
}
