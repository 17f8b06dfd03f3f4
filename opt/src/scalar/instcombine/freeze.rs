//! Moving `freeze` up towards the one value that may be poison. Whatever it passes must then make no poison, and so
//! loses the flags that allow it to.

use mcc_ir::{Block, Build, Edge, Flags, Opcode, ParamFlags, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::params::MAX_ARGUMENTS;
use crate::utils::cfg::insert_point_for_argument;

/// How many levels of operands are searched for a source of poison.
const DEPTH: u32 = 3;
/// The most instructions in a recurrence that a freeze is folded into.
const MAX_RECURRENCE: usize = 16;
/// An argument of the function further on than this is not looked up.
const MAX_ARGUMENT_POSITION: usize = 64;

impl Combiner<'_, '_> {
    pub(super) fn simplify_freeze(&mut self, inst: Value) -> Option<Value> {
        let [x] = self.function.args(inst);
        if self.is_well_defined(x, DEPTH) {
            return Some(x);
        }
        match self.function.op(x) {
            Opcode::Param => self.freeze_param(x),
            _ => self.freeze_operand(x),
        }
    }

    /// `freeze(a op b)  →  freeze(a) op b`, if only `a` may be poison.
    fn freeze_operand(&mut self, value: Value) -> Option<Value> {
        if !self.has_one_use(value) || !self.only_passes_poison_on(value) {
            return None;
        }
        let positions = 0..self.function.operands(value).len();
        let mut suspects = positions.filter(|&index| !self.is_well_defined(self.function.operand(value, index), DEPTH));
        let suspect = suspects.next();
        if suspects.next().is_some() {
            return None;
        }
        if let Some(index) = suspect {
            let (place, operand) = (self.function.insert_point_before(value)?, self.function.operand(value, index));
            // While the instruction still used the operand, the freeze would not be its only user and could not go on.
            let placeholder = self.function.poison(self.ty(operand));
            self.function.set_operand(value, index, placeholder);
            let frozen = self.at(place, |this| this.unary(Opcode::Freeze, operand));
            self.function.set_operand(value, index, frozen);
        }
        self.function.drop_poison_flags(value);
        Some(value)
    }

    /// Freezes the one argument from outside that may be poison. What comes round a loop must be made of the parameter
    /// itself and of well-defined values.
    fn freeze_param(&mut self, param: Value) -> Option<Value> {
        let edges = self.function.predecessors(self.function[param].block);
        if !(1..=MAX_ARGUMENTS).contains(&edges.len()) {
            return None;
        }
        let mut recurrence = SmallVec::new();
        let mut suspect: Option<Edge> = None;
        for &edge in edges {
            let argument = self.function.argument(edge, param);
            if self.is_back_edge(edge) {
                self.collect_recurrence(param, argument, &mut recurrence)?;
            } else if !self.is_well_defined(argument, DEPTH) && suspect.replace(edge).is_some() {
                return None;
            }
        }
        if let Some(edge) = suspect {
            let (place, argument) =
                (insert_point_for_argument(self.function, edge, param)?, self.function.argument(edge, param));
            let frozen = self.at(place, |this| this.unary(Opcode::Freeze, argument));
            self.function.set_argument(edge, param, frozen);
        }
        recurrence.push(param);
        for step in recurrence {
            self.function.drop_poison_flags(step);
        }
        Some(param)
    }

    fn collect_recurrence(
        &self,
        param: Value,
        value: Value,
        steps: &mut SmallVec<Value, MAX_RECURRENCE>,
    ) -> Option<()> {
        if value == param || steps.contains(&value) || self.is_well_defined(value, DEPTH) {
            return Some(());
        }
        if steps.len() == MAX_RECURRENCE || !self.only_passes_poison_on(value) {
            return None;
        }
        steps.push(value);
        let mut operands = self.function.operands(value).iter();
        operands.try_for_each(|&operand| self.collect_recurrence(param, self.function.resolve(operand), steps))
    }

    /// Whether an instruction, without its flags, is well defined whenever its operands are.
    fn only_passes_poison_on(&self, value: Value) -> bool {
        use Opcode::*;
        let is_below =
            |index, limit: u32| self.number(self.function.operand(value, index)).is_some_and(|n| n < limit.into());
        match self.function.op(value) {
            Add | Sub | Mul | And | Or | Xor | Trunc | ZExt | SExt | Bitcast | ICmp | Select | PtrAdd | Splat => true,
            SMin | SMax | UMin | UMax | Abs | Ctlz | Cttz | Ctpop | BSwap | BitReverse | FShl | FShr => true,
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | FCmp | FpExt | FpTrunc | SiToFp | UiToFp => true,
            Shl | LShr | AShr => is_below(1, self.width(value)),
            InsertElement => is_below(2, self.ty(value).lanes()),
            _ => false,
        }
    }

    /// Whether a value is certainly neither poison nor undefined.
    fn is_well_defined(&self, value: Value, depth: u32) -> bool {
        let operands = self.function.operands(value);
        let operands_are = || {
            depth > 0
                && operands.len() <= MAX_ARGUMENTS
                && operands.iter().all(|&operand| self.is_well_defined(self.function.resolve(operand), depth - 1))
        };
        match self.function.op(value) {
            Opcode::Const | Opcode::WideConst | Opcode::Global | Opcode::Freeze | Opcode::Alloca | Opcode::VScale => {
                true
            }
            Opcode::Aggregate => operands_are(),
            Opcode::Call | Opcode::Invoke => self.function.call_site(value).result.flags.contains(ParamFlags::NO_UNDEF),
            Opcode::Param if self.function[value].block == Block::ENTRY => {
                let declared = self.module.header(self.function.id).params.iter().take(MAX_ARGUMENT_POSITION);
                let mut pairs = self.function.params(Block::ENTRY).zip(declared);
                pairs
                    .any(|(param, declared)| param == value && declared.attributes.flags.contains(ParamFlags::NO_UNDEF))
            }
            _ if self.flags(value).intersects(Flags::POISONING) || self.function[value].is_edge_poison() => false,
            Opcode::Param => operands.len() <= 2 && operands_are(),
            _ => self.only_passes_poison_on(value) && operands_are(),
        }
    }
}
