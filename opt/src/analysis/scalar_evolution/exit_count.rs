//! The number of iterations before a loop's exit is taken.

use mcc_ir::{Block, Build, Flags, Function, IntPredicate, Opcode, Type, Value, low_mask, sign_extend};

use super::{AffineExpr, ScalarEvolution};

/// The number of back edges that are taken before a branch leaves the loop: the least `i` for which
/// `start + i * step predicate limit` is false.
#[derive(Clone, Debug)]
pub(crate) struct ExitCount {
    /// The integer type of the comparison and of the count.
    pub(crate) ty: Type,
    start: AffineExpr,
    limit: AffineExpr,
    step: i64,
    predicate: IntPredicate,
    /// Whether the compared value would be poison if it wrapped past the limit.
    has_no_wrap: bool,
}

impl ScalarEvolution<'_> {
    /// Analyzes the branch that ends `block`, which runs in every iteration.
    ///
    /// A count that is not constant relies on the loop not being left in any other way.
    pub(crate) fn compute_exit_count(&self, function: &Function, block: Block) -> Option<ExitCount> {
        use IntPredicate::*;
        let branch = Some(function.terminator(block)).filter(|&branch| function.op(branch) == Opcode::Branch)?;
        let compare = Some(function.operand(branch, 0)).filter(|&compare| function.op(compare) == Opcode::ICmp)?;
        let predicate = match [0, 1].map(|index| self.contains(function.target(block, index))) {
            [true, false] => function[compare].int_predicate(),
            [false, true] => function[compare].int_predicate().inverse(),
            _ => return None,
        };
        let [x, y] = function.args(compare);
        let (tested, limit, predicate) =
            if self.contains(function[x].block) { (x, y, predicate) } else { (y, x, predicate.swapped()) };
        let (ty, recurrence) = (function.ty(tested).as_int(), self.evaluate(function, tested)?);
        let step = recurrence.step.as_constant(ty.bits()).filter(|&step| step != 0 && step != i64::MIN)?;
        let limit = Some(self.evaluate(function, limit)?).filter(|limit| limit.is_invariant())?.start;
        let induction = self.inductions.iter().find(|induction| [induction.param, induction.next].contains(&tested));
        let flags = induction.map_or(Flags::empty(), |induction| function[induction.next].flags);
        let has_no_wrap = match predicate {
            Ne => {
                flags.intersects(Flags::NO_SIGNED_WRAP | Flags::IN_BOUNDS)
                    || step > 0 && flags.contains(Flags::NO_UNSIGNED_WRAP)
            }
            _ if predicate.is_signed() => flags.contains(Flags::NO_SIGNED_WRAP),
            _ => flags.contains(Flags::IN_BOUNDS) || step > 0 && flags.contains(Flags::NO_UNSIGNED_WRAP),
        };
        let approaches_limit = match predicate.unsigned() {
            Ne => true,
            Ult | Ule => step > 0,
            Ugt | Uge => step < 0,
            _ => false,
        };
        approaches_limit.then_some(ExitCount { ty, start: recurrence.start, limit, step, predicate, has_no_wrap })
    }
}

impl ExitCount {
    fn is_inclusive(&self) -> bool {
        matches!(self.predicate.unsigned(), IntPredicate::Ule | IntPredicate::Uge)
    }

    /// Returns the distance to the limit in the direction of the step.
    fn get_distance(&self) -> AffineExpr {
        AffineExpr::default().add_multiple(&self.limit.clone().add_multiple(&self.start, -1), self.step.signum())
    }

    /// Returns the count, if it is a constant. It then holds whatever other exits the loop has.
    pub(crate) fn as_constant(&self) -> Option<u64> {
        let (width, stride) = (self.ty.bits(), self.step.unsigned_abs());
        if self.predicate == IntPredicate::Ne {
            let distance = self.get_distance().as_constant(width)? as u64 & low_mask(width);
            return distance.is_multiple_of(stride).then(|| distance / stride);
        }
        let interpret = |bits: u64| match self.predicate.is_signed() {
            true => i128::from(sign_extend(bits, width)),
            false => i128::from(bits & low_mask(width)),
        };
        let (start, limit) = (self.start.as_constant(width)? as u64, self.limit.as_constant(width)? as u64);
        let distance = (interpret(limit) - interpret(start)) * i128::from(self.step.signum());
        let count = ((distance + i128::from(self.is_inclusive())).max(0) as u128).div_ceil(stride.into());
        let last = interpret(start) + count as i128 * i128::from(self.step);
        (interpret(last as u64) == last).then_some(count as u64)
    }

    /// Returns `true` if [`ExitCount::build`] can compute the count, and so the exit is sure to be reached.
    pub(crate) fn is_computable(&self) -> bool {
        self.has_no_wrap || self.step.unsigned_abs() == 1 && !self.is_inclusive() || self.as_constant().is_some()
    }

    /// Computes the count, which is computable, as an unsigned integer of type `self.ty`.
    pub(crate) fn build(&self, builder: &mut impl Build) -> Value {
        debug_assert!(self.is_computable(), "the count is computable");
        if let Some(count) = self.as_constant() {
            return builder.int(self.ty, count as i64);
        }
        let stride = self.step.abs();
        if self.predicate == IntPredicate::Ne {
            let distance = self.get_distance().build(builder, self.ty);
            return builder.binary_imm(Opcode::UDiv, distance, stride);
        }
        let (start, limit) = (self.start.build(builder, self.ty), self.limit.build(builder, self.ty));
        let is_entered = builder.icmp(self.predicate, start, limit);
        let excluded = AffineExpr::from_constant((!self.is_inclusive()).into());
        let distance = self.get_distance().add_multiple(&excluded, -1).build(builder, self.ty);
        let quotient = builder.binary_imm(Opcode::UDiv, distance, stride);
        let (count, zero) = (builder.binary_imm(Opcode::Add, quotient, 1), builder.int(self.ty, 0));
        builder.select(is_entered, count, zero)
    }
}

#[cfg(test)]
mod tests {
    use mcc_ir::compare_ints;

    use super::*;

    #[test]
    fn constant_counts_match_a_simulation() {
        use IntPredicate::*;
        let (upwards, downwards) = ([Ne, Ult, Ule, Slt, Sle], [Ne, Ugt, Uge, Sgt, Sge]);
        let mut known_count = 0;
        for (step, predicates) in [(1, upwards), (3, upwards), (4, upwards), (-1, downwards), (-2, downwards)] {
            for (predicate, bounds) in predicates.into_iter().flat_map(|it| (0..256).map(move |bounds| (it, bounds))) {
                let [start, limit] = [bounds / 16, bounds % 16];
                let stays = |i: i64| compare_ints(predicate, ((start + i * step) & 15) as u128, limit as u128, 4);
                let expected = (0..32).find(|&i| !stays(i)).map(|count| count as u64);
                let [start, limit] = [start, limit].map(AffineExpr::from_constant);
                let count = ExitCount { ty: Type::int(4), start, limit, step, predicate, has_no_wrap: false };
                if count.is_computable() {
                    known_count += 1;
                    assert_eq!(count.as_constant(), expected, "{count:?}");
                }
            }
        }
        assert!(known_count > 5000, "only {known_count} counts are known");
    }
}
