//! Intrinsics that only tell the optimiser something.

use mcc_ir::{IntPredicate, Intrinsic, Opcode, Value};

use super::Combiner;
use crate::scalar::constant_intrinsics::fold_call;

/// The weights of the expected way of a branch and of the other.
const EXPECTED: [u32; 2] = [2000, 1];

impl Combiner<'_, '_> {
    pub(super) fn simplify_hint(&mut self, call: Value) -> Option<Value> {
        let operand_count = self.function.operands(call).len();
        match self.function.call_site(call).intrinsic? {
            // With a third argument, the value may well be unlikely.
            Intrinsic::Expect if operand_count >= 3 => {
                let [_, value, expected] = self.function.args(call);
                if operand_count == 3 {
                    self.weigh_branch(call, expected);
                }
                (self.function.ty(value) == self.function.ty(call)).then_some(value)
            }
            Intrinsic::IsConstant | Intrinsic::ObjectSize => fold_call(self.module, self, call),
            Intrinsic::Assume if operand_count == 2 && self.number(self.function.operand(call, 1)) == Some(1) => {
                Some(self.function.poison(mcc_ir::Type::VOID))
            }
            _ => None,
        }
    }

    /// Weighs the branch that ends the block of `call`, if that tests its result.
    fn weigh_branch(&mut self, call: Value, expected: Value) -> Option<()> {
        let (block, expected) = (self.function[call].block, self.number(expected)?);
        let [condition] = self.matches(self.function.terminator(block), Opcode::Branch)?;
        let holds = if condition == call {
            expected == 1
        } else {
            let (_, number) = self.with_number(condition, Opcode::ICmp).filter(|compared| compared.0 == call)?;
            let predicate =
                Some(self.function[condition].int_predicate()).filter(|predicate| predicate.is_equality())?;
            (expected == number) == (predicate == IntPredicate::Eq)
        };
        for (position, weight) in EXPECTED.into_iter().enumerate() {
            self.function.set_weight(self.function.successors(block)[position ^ usize::from(!holds)], weight);
        }
        Some(())
    }
}
