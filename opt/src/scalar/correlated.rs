//! Correlated value propagation and jump threading, by [value ranges](crate::analysis::value_range).
//!
//! One walk of the dominator tree folds comparisons and overflow checks, weakens signed operations, and adds no-wrap flags.
//! A flag only makes a value poison where the facts do not hold, and no use is there. An edge on which the branch of its
//! small target is decided gets a copy of that block.

use mcc_ir::analysis::{ReversePostOrder, refill};
use mcc_ir::{Block, Build, Edge, Flags, Function, IntPredicate, Intrinsic, Module, Opcode, Operation, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::simplify_cfg::{is_threadable, retain_cases, thread_edges};
use crate::Context;
use crate::analysis::value_range::{Checkpoint, Outcomes, ValueRange, ValueRanges, is_object_address, is_tracked};
use crate::utils::cfg::{get_taken_successor, has_plain_terminator, translate_through_edge};
use crate::utils::ssa_updater::SsaUpdater;

/// The most parameters of a block, and the most edges out of one, whose ranges are followed.
const MAX_PARAMS: usize = 16;
const MAX_EDGES: usize = 64;

#[derive(Default, Debug)]
pub(crate) struct CorrelatedPropagation {
    ranges: ValueRanges,
    /// The blocks on the path from the entry, each with the facts from before it.
    scopes: Vec<(Block, Checkpoint)>,
    /// For each parameter, an index into `incoming`.
    incoming_indices: IndexVec<Value, u32>,
    /// The union of the arguments so far, and their number.
    incoming: Vec<(ValueRange, usize)>,
    /// Edges, each with the edge that control then leaves its target by.
    threads: Vec<(Edge, Edge)>,
    /// Switches with cases outside the range of their value.
    narrowed_switches: Vec<(Block, ValueRange)>,
}

impl CorrelatedPropagation {
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, updater: &mut SsaUpdater) {
        let (module, function) = (context.module, &mut *context.function);
        context.analyses.require_dominators(function);
        let (order, dominators) = (&context.analyses.order, &context.analyses.dominators);
        self.ranges.reset(module, function);
        refill(&mut self.incoming_indices, function.value_count(), u32::MAX);
        self.incoming.clear();
        self.scopes.clear();
        self.threads.clear();
        for &block in dominators.tree_order() {
            while let Some((_, checkpoint)) = self.scopes.pop_if(|scope| !dominators.dominates(scope.0, block)) {
                self.ranges.roll_back(checkpoint);
            }
            self.scopes.push((block, self.ranges.create_checkpoint()));
            self.enter_block(function, order, block);
            let mut cursor = function.first_inst(block);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                self.visit(module, function, inst);
            }
            self.leave_block(module, function, order, block);
        }
        // A switch that loses cases could lose an edge that is to be threaded along.
        self.threads.retain(|&(edge, _)| {
            self.narrowed_switches.is_empty()
                || function.op(function.terminator(function[edge].to)) != Opcode::Switch
                    && function.op(function.terminator(function[edge].from)) != Opcode::Switch
        });
        for (block, range) in self.narrowed_switches.drain(..) {
            let switch = function.terminator(block);
            retain_cases(function, block, |function, index| {
                may_equal(function, range, function.operand(switch, index))
            });
        }
        function.resolve_aliases();
        self.threads.sort_by_key(|&(edge, _)| context.analyses.order.number(function[edge].to));
        thread_edges(context, updater, &self.threads);
    }

    fn enter_block(&mut self, function: &Function, order: &ReversePostOrder, block: Block) {
        let edges = function.predecessors(block);
        if let &[edge] = edges {
            let index =
                function.successors(function[edge].from).iter().take(MAX_EDGES).position(|&other| other == edge);
            index.into_iter().for_each(|index| self.ranges.assume_edge(function, edge, index));
        }
        for param in function.params(block).take(MAX_PARAMS).filter(|_| block != Block::ENTRY) {
            let Some(&(range, count)) = self.incoming.get(self.incoming_indices[param] as usize) else { continue };
            if count == edges.len() {
                self.ranges.restrict(function, param, range);
            } else if count
                == edges
                    .iter()
                    .filter(|&&edge| !order.leads_backwards(function[edge].from, block))
                    .take(MAX_EDGES)
                    .count()
            {
                self.assume_monotonic(function, order, param, range);
            }
        }
    }

    /// A parameter of a loop header that only grows, without wrapping, is at least its first value; and likewise downwards.
    fn assume_monotonic(&mut self, function: &Function, order: &ReversePostOrder, param: Value, initial: ValueRange) {
        use IntPredicate::{Sge, Sle, Uge};
        let (block, mut predicates) = (function[param].block, SmallVec::<IntPredicate, 3>::from([Sge, Sle, Uge]));
        let (back_edges, entries): (SmallVec<Edge, 4>, SmallVec<Edge, 4>) =
            function.predecessors(block).iter().partition(|&&edge| order.leads_backwards(function[edge].from, block));
        for next in back_edges.iter().map(|&edge| function.argument(edge, param)).filter(|&next| next != param) {
            let is_increment = function.op(next) == Opcode::Add && function.operand(next, 0) == param;
            let step = is_increment.then(|| function.as_signed(function.operand(next, 1))).flatten();
            let has = |flag| is_increment && function[next].flags.contains(flag);
            predicates.retain(|predicate| match predicate {
                Uge => has(Flags::NO_UNSIGNED_WRAP),
                _ => has(Flags::NO_SIGNED_WRAP) && step.is_some_and(|step| (step > 0) == (*predicate == Sge)),
            });
        }
        for predicate in predicates.into_iter().filter(|_| entries.len() < MAX_EDGES) {
            self.ranges.restrict(function, param, ValueRange::full(initial.width).constrain(predicate, initial));
            if let [entry] = entries[..] {
                self.ranges.add_relation(function, param, predicate, function.argument(entry, param));
            }
        }
    }

    /// Passes the ranges of the arguments on, and finds the edges to thread.
    fn leave_block(&mut self, module: &Module<'_>, function: &mut Function, order: &ReversePostOrder, block: Block) {
        for index in 0..function.successors(block).len() {
            let edge = function.successors(block)[index];
            let target = function[edge].to;
            let may_thread = has_plain_terminator(function, block)
                && function.predecessors(target).len() > 1
                && is_threadable(function, order, target);
            if order.leads_backwards(block, target) || !may_thread && function.first_param(target).is_none() {
                continue;
            }
            let checkpoint = self.ranges.create_checkpoint();
            self.ranges.assume_edge(function, edge, index);
            for param in function.params(target).take(MAX_PARAMS).filter(|&param| is_tracked(function.ty(param))) {
                let argument = function.argument(edge, param);
                let mut range = self.ranges.get_range(function, argument);
                if is_object_address(module, function, argument) && self.ranges.is_null_invalid() {
                    range = range.constrain(IntPredicate::Ne, ValueRange::exactly(0, range.width));
                }
                match self.incoming.get_mut(self.incoming_indices[param] as usize) {
                    Some((all, count)) => (*all, *count) = (all.union(range), *count + 1),
                    None => {
                        self.incoming_indices[param] = self.incoming.len() as u32;
                        self.incoming.push((range, 1));
                    }
                }
            }
            if may_thread && let Some(onward) = self.predict_exit(module, function, edge) {
                self.threads.push((edge, onward));
            }
            self.ranges.roll_back(checkpoint);
        }
    }

    /// Returns the edge by which the target of `edge` is left when it is entered that way.
    fn predict_exit(&mut self, module: &Module<'_>, function: &mut Function, edge: Edge) -> Option<Edge> {
        let (target, terminator) = (function[edge].to, function.terminator(function[edge].to));
        for inst in function.insts(target).filter(|&inst| function.op(inst).is_lanewise()) {
            self.ranges.define(module, function, inst, |value| translate_through_edge(function, edge, value));
        }
        let condition = translate_through_edge(function, edge, function.operand(terminator, 0));
        let bits =
            is_tracked(function.ty(condition)).then(|| self.ranges.get_range(function, condition).as_constant())??;
        let constant = function.constant(function.ty(condition), bits);
        let taken =
            get_taken_successor(function, function.op(terminator), constant, &function.operands(terminator)[1..])?;
        Some(function.successors(target)[taken])
    }

    fn visit(&mut self, module: &Module<'_>, function: &mut Function, inst: Value) {
        self.substitute_constants(function, inst);
        match function.op(inst) {
            Opcode::Load | Opcode::Store if !function[inst].is_volatile() => {
                self.ranges.assume_dereferenced(function, function.operand(inst, 0));
            }
            Opcode::Call if function.call_site(inst).intrinsic == Some(Intrinsic::Assume) => {
                self.ranges.assume(function, function.operand(inst, 1), true);
            }
            Opcode::Switch if is_tracked(function.ty(function.operand(inst, 0))) => {
                let range = self.ranges.get_range(function, function.operand(inst, 0));
                if !function.operands(inst)[1..].iter().all(|&case| may_equal(function, range, case)) {
                    self.narrowed_switches.push((function[inst].block, range));
                }
            }
            _ => {}
        }
        if let Some(simpler) = self.simplify(module, function, inst) {
            return function.replace(inst, simpler);
        }
        self.ranges.define(module, function, inst, |value| value);
        if function.op(inst).is_lanewise()
            && function.ty(inst).is_int()
            && is_tracked(function.ty(inst))
            && let Some(bits) = self.ranges.get_range(function, inst).as_constant()
        {
            let constant = function.constant(function.ty(inst), bits);
            function.replace(inst, constant);
        }
    }

    /// Replaces the integer operands that have only one possible value. Merely passing on a value that is already in a
    /// register is no worse than a constant, so the arguments of calls and edges stay.
    fn substitute_constants(&self, function: &mut Function, inst: Value) {
        let op = function.op(inst);
        if !op.is_lanewise() && !matches!(op, Opcode::Branch | Opcode::Switch) {
            return;
        }
        for index in 0..if op == Opcode::Switch { 1 } else { function.operands(inst).len() } {
            let (operand, ty) = (function.operand(inst, index), function.ty(function.operand(inst, index)));
            if ty.is_int()
                && is_tracked(ty)
                && !function.op(operand).is_constant()
                && let Some(bits) = self.ranges.get_range(function, operand).as_constant()
            {
                let constant = function.constant(ty, bits);
                function.set_operand(inst, index, constant);
            }
        }
    }

    /// Strengthens `inst` in place, or returns a value that replaces it.
    fn simplify(&mut self, module: &Module<'_>, function: &mut Function, inst: Value) -> Option<Value> {
        use {IntPredicate::*, Opcode::*};
        let operation = function[inst].operation();
        let x = function.operands(inst).first().map(|&x| function.resolve(x))?;
        let ty = Some(function.ty(x)).filter(|&ty| ty.is_int() && is_tracked(ty))?;
        let range = self.ranges.get_range(function, x);
        if matches!(operation.op, SExt | ZExt | Abs) && range.is_non_negative() {
            function.rewrite(inst, Operation::new(ZExt, operation.ty).with_flags(Flags::NON_NEGATIVE), &[x]);
            return (operation.op == Abs).then_some(x);
        }
        let y = Some(function.resolve(*function.operands(inst).get(1)?)).filter(|&y| function.ty(y) == ty)?;
        let other = self.ranges.get_range(function, y);
        let decide = |predicate| self.ranges.decide(module, function, predicate, x, y);
        let infer_no_wrap = |op| match range.infer_no_wrap(op, other) {
            flags if op == Sub && decide(Uge) == Some(true) => flags | Flags::NO_UNSIGNED_WRAP,
            flags => flags,
        };
        let choose = |predicate| decide(predicate).map(|holds| if holds { x } else { y });
        let weakened = match operation.op {
            Add | Sub | Mul => operation.with_flags(operation.flags | infer_no_wrap(operation.op)),
            SDiv if range.is_non_negative() && other.is_non_negative() => Operation { op: UDiv, ..operation },
            SRem if range.is_non_negative() && other.is_non_negative() => Operation { op: URem, ..operation },
            AShr if range.is_non_negative() => Operation { op: LShr, ..operation },
            URem => return decide(Ult).filter(|&holds| holds).map(|_| x),
            And => {
                let mask = other.as_constant().filter(|mask| mask.wrapping_add(1).is_power_of_two())?;
                return (range.unsigned.1 <= mask).then_some(x);
            }
            UMin => return choose(Ule).or_else(|| choose(Ult)),
            UMax => return choose(Uge).or_else(|| choose(Ugt)),
            SMin => return choose(Sle).or_else(|| choose(Slt)),
            SMax => return choose(Sge).or_else(|| choose(Sgt)),
            USubSat if decide(Uge) == Some(true) => Operation::new(Sub, ty).with_flags(Flags::NO_UNSIGNED_WRAP),
            // Where only one of two unequal outcomes is possible, equality is the cheapest to test and to count by.
            ICmp if !operation.int_predicate().is_equality() && other.as_constant() == Some(0) => {
                let outcomes = self.ranges.compare(function, x, y);
                let predicate = operation.int_predicate();
                let is_equivalent =
                    |other| outcomes.intersect(Outcomes::of(other)) == outcomes.intersect(Outcomes::of(predicate));
                Operation::new(ICmp, operation.ty)
                    .with_payload([Eq, Ne].into_iter().find(|&it| is_equivalent(it))? as u32)
            }
            op => {
                let (plain, flag) = get_checked_operation(op).filter(|it| infer_no_wrap(it.0).contains(it.1))?;
                let mut builder = function.build(function.insert_point_before(inst)?, inst);
                let result = builder.emit(Operation::new(plain, ty).with_flags(flag), &[x, y]);
                let no_overflow = builder.function.constant(operation.ty, 0);
                return Some(builder.insert_value(no_overflow, 0, result));
            }
        };
        function.rewrite(inst, weakened, &[x, y]);
        None
    }
}

fn may_equal(function: &Function, range: ValueRange, case: Value) -> bool {
    let case = function.as_bits(case).map(|bits| ValueRange::exactly(bits, range.width));
    case.is_none_or(|case| range.compare(case).decide(IntPredicate::Eq) != Some(false))
}

/// For an operation with an overflow result, returns the plain operation and the flag that states that it does not overflow.
pub(crate) fn get_checked_operation(op: Opcode) -> Option<(Opcode, Flags)> {
    use Opcode::*;
    Some(match op {
        SAddOverflow => (Add, Flags::NO_SIGNED_WRAP),
        UAddOverflow => (Add, Flags::NO_UNSIGNED_WRAP),
        SSubOverflow => (Sub, Flags::NO_SIGNED_WRAP),
        USubOverflow => (Sub, Flags::NO_UNSIGNED_WRAP),
        SMulOverflow => (Mul, Flags::NO_SIGNED_WRAP),
        UMulOverflow => (Mul, Flags::NO_UNSIGNED_WRAP),
        _ => return None,
    })
}
