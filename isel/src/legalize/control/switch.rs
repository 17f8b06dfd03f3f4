//! `switch`: cases are grouped into ranges, bit tests and jump tables, and a tree balanced by weight finds the group.

use std::ops::RangeInclusive;

use mcc_ir::IntPredicate::{Eq, Ne, Slt, Ule};
use mcc_ir::Opcode::*;
use mcc_ir::{Block, Build, Operation, Type, Value, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::legalize::Lowering;

/// The fewest ranges that are worth an indirect jump, which predicts worse than a few direct ones.
const LEAST_TABLE_RANGES: usize = 8;
/// The most table entries for each range that the table covers.
const MOST_ENTRIES_PER_RANGE: i128 = 12;
/// The most groups that are tested one after another.
const LONGEST_CHAIN: usize = 3;

/// The position of the default among the targets.
const DEFAULT: usize = 0;

/// Consecutive cases with one target.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    target: usize,
    weight: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Range,
    BitTests,
    Table,
}

/// Runs that one piece of code tells apart.
#[derive(Clone, Copy)]
struct Group<'a> {
    method: Method,
    runs: &'a [Run],
    weight: u64,
}

impl Group<'_> {
    fn low(&self) -> i64 {
        self.runs[0].low
    }

    fn high(&self) -> i64 {
        self.runs[self.runs.len() - 1].high
    }
}

struct Dispatch {
    value: Value,
    targets: Vec<(Block, SmallVec<Value, 8>)>,
    default_weight: u64,
    default_is_unreachable: bool,
    /// The least case that is not negative.
    least_natural_case: i64,
}

fn span(runs: &[Run]) -> i128 {
    i128::from(runs[runs.len() - 1].high) - i128::from(runs[0].low) + 1
}

/// How many of the first runs one word of bits for each of up to three targets tells apart with profit.
fn bit_test_length(runs: &[Run]) -> Option<usize> {
    let (mut targets, mut comparisons, mut best) = (SmallVec::<usize, 4>::new(), 0, None);
    for (count, run) in (1..).zip(runs).take_while(|&(count, _)| span(&runs[..count]) <= 64) {
        if !targets.contains(&run.target) {
            targets.push(run.target);
        }
        comparisons += if run.low == run.high { 1 } else { 2 };
        match [3, 5, 6].get(targets.len() - 1) {
            Some(&enough) if comparisons >= enough && count > 1 => best = Some(count),
            Some(_) => {}
            None => break,
        }
    }
    best
}

/// How many of the first runs make a dense enough table. The search gives up after a stretch that is too sparse.
fn table_length(runs: &[Run]) -> Option<usize> {
    let is_dense =
        |count: usize, slack: usize| span(&runs[..count]) <= MOST_ENTRIES_PER_RANGE * (count + slack) as i128;
    let candidates = (LEAST_TABLE_RANGES..=runs.len()).take_while(|&count| is_dense(count, 32));
    candidates.filter(|&count| is_dense(count, 0)).last()
}

fn group(mut runs: &[Run], allow_tables: bool) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    while !runs.is_empty() {
        let (method, length) = match (bit_test_length(runs), table_length(runs).filter(|_| allow_tables)) {
            (Some(bits), table) if bits >= table.unwrap_or(0) => (Method::BitTests, bits),
            (_, Some(table)) => (Method::Table, table),
            _ => (Method::Range, 1),
        };
        let (taken, rest) = runs.split_at(length);
        groups.push(Group { method, runs: taken, weight: taken.iter().map(|run| run.weight).sum() });
        runs = rest;
    }
    groups
}

impl Lowering<'_, '_> {
    pub(super) fn lower_switch(&mut self, inst: Value) {
        let (block, operands) = (self.function[inst].block, self.operands_of(inst));
        let (mut dispatch, cases) = self.read_switch(block, operands[0]);
        self.remove_terminator(block);
        self.continue_in(block);
        if self.is_wide(dispatch.value) {
            for (&case, &(target, weight)) in operands[1..].iter().zip(&cases) {
                let is_case = self.icmp(Eq, dispatch.value, case);
                self.branch_or_go_on(&dispatch, is_case, target, (weight, cases.len() as u64));
            }
            return self.go_to(&dispatch, DEFAULT);
        }

        // Narrow values are zero-extended, as loads leave them; then all compare as signed numbers.
        let bits = self.ty(dispatch.value).bits();
        let ty = if bits <= 32 { Type::I32 } else { Type::I64 };
        dispatch.value = self.cast(ZExt, dispatch.value, ty);
        let runs =
            operands[1..].iter().zip(cases).filter(|(_, case)| case.0 != DEFAULT).map(|(&case, (target, weight))| {
                let number = sign_extend(self.function.as_bits(case).unwrap_or(0), ty.bits());
                Run { low: number, high: number, target, weight }
            });
        let mut runs: Vec<Run> = runs.collect();
        runs.sort_unstable_by_key(|run| run.low);
        runs.dedup_by(|next, run| {
            let joins = run.target == next.target && run.high + 1 == next.low;
            if joins {
                (run.high, run.weight) = (next.high, run.weight + next.weight);
            }
            joins
        });
        dispatch.least_natural_case = runs.iter().find(|run| run.high >= 0).map_or(0, |run| run.low);
        let attributes = self.context.module.attributes(self.function.id);
        let allow_tables = runs.len() >= LEAST_TABLE_RANGES && attributes.string("no-jump-tables") != Some("true");
        let greatest = mcc_ir::low_mask(bits.min(ty.bits() - 1)) as i64;
        let least = if bits == ty.bits() { -greatest - 1 } else { 0 };
        self.search(&dispatch, &group(&runs, allow_tables), least..=greatest);
    }

    /// The distinct targets, and for each case its target and weight.
    fn read_switch(&self, block: Block, value: Value) -> (Dispatch, Vec<(usize, u64)>) {
        let function = &*self.function;
        let edges = function.successors(block);
        let (mut targets, mut positions) = (Vec::new(), FxHashMap::default());
        let mut cases = edges.iter().map(|&edge| {
            let position = *positions.entry(function[edge].to).or_insert_with(|| {
                targets.push((function[edge].to, function.arguments(edge)));
                targets.len() - 1
            });
            (position, u64::from(function[edge].weight.max(1)))
        });
        let default_weight = cases.next().map_or(1, |case| case.1);
        let cases = cases.collect();
        let default_is_unreachable =
            function.first_inst(targets[DEFAULT].0).map(|it| function.op(it)) == Some(Unreachable);
        (Dispatch { value, targets, default_weight, default_is_unreachable, least_natural_case: 0 }, cases)
    }

    /// Finds the group of a value that is known to lie within `bounds`.
    fn search(&mut self, dispatch: &Dispatch, groups: &[Group<'_>], bounds: RangeInclusive<i64>) {
        let total: u64 = groups.iter().map(|group| group.weight).sum();
        if groups.len() > LONGEST_CHAIN {
            // Keeping an eighth on each side bounds the depth, whatever the weights.
            let mut below = 0;
            let heavier = groups.iter().position(|group| {
                below += group.weight;
                2 * below > total
            });
            let margin = groups.len().div_ceil(8);
            let (left, right) = groups.split_at(heavier.unwrap_or(0).clamp(margin, groups.len() - margin));
            let (pivot, left_weight) = (right[0].low(), left.iter().map(|group| group.weight).sum());
            let (is_left, blocks) =
                (self.icmp_imm(Slt, dispatch.value, pivot), [(); 2].map(|()| self.function.add_block()));
            self.branch(is_left, (blocks[0], &[]), (blocks[1], &[]));
            self.weigh(left_weight, total - left_weight);
            self.continue_in(blocks[0]);
            self.search(dispatch, left, *bounds.start()..=pivot - 1);
            self.continue_in(blocks[1]);
            return self.search(dispatch, right, pivot..=*bounds.end());
        }
        let mut chain: SmallVec<Group<'_>, LONGEST_CHAIN> = groups.into();
        chain.sort_by_key(|group| std::cmp::Reverse(group.weight));
        let covers_all = groups.iter().map(|group| span(group.runs)).sum::<i128>()
            > i128::from(*bounds.end()) - i128::from(*bounds.start());
        let mut remaining = total + dispatch.default_weight;
        for (position, group) in chain.iter().enumerate() {
            remaining -= group.weight;
            if position + 1 == chain.len() && (covers_all || dispatch.default_is_unreachable) {
                return self.enter_group(dispatch, group, None);
            }
            self.enter_group(dispatch, group, Some(remaining));
        }
        self.go_to(dispatch, DEFAULT);
    }

    /// Dispatches within a group. With the weight of what else the value may be, it first tests, and goes on if it is.
    fn enter_group(&mut self, dispatch: &Dispatch, group: &Group<'_>, otherwise: Option<u64>) {
        // Starting from zero saves the subtraction, unless that would swallow the cases of another group.
        let starts_at_zero = match group.method {
            Method::Range => false,
            _ if group.low() != dispatch.least_natural_case => false,
            Method::BitTests => group.low() > 0 && group.high() < 64,
            Method::Table => (1..4).contains(&group.low()),
        };
        let base = if starts_at_zero { 0 } else { group.low() };
        let index = self.binary_imm(Sub, dispatch.value, base);
        let mut next = None;
        if let Some(weight) = otherwise {
            let within = match group.high().wrapping_sub(base) {
                0 => self.icmp_imm(Eq, dispatch.value, base),
                last => self.icmp_imm(Ule, index, last),
            };
            if group.method == Method::Range {
                return self.branch_or_go_on(dispatch, within, group.runs[0].target, (group.weight, weight));
            }
            let [inside, outside] = [(); 2].map(|()| self.function.add_block());
            self.branch(within, (inside, &[]), (outside, &[]));
            self.weigh(group.weight, weight);
            self.continue_in(inside);
            next = Some(outside);
        }
        match group.method {
            Method::Range => self.go_to(dispatch, group.runs[0].target),
            Method::BitTests => self.test_bits(dispatch, group, index, base),
            Method::Table => self.jump_through_table(dispatch, group, index, base),
        }
        if let Some(outside) = next {
            self.continue_in(outside);
        }
    }

    fn test_bits(&mut self, dispatch: &Dispatch, group: &Group<'_>, index: Value, base: i64) {
        let mut tests = SmallVec::<(usize, u64, u64), 3>::new();
        for run in group.runs {
            let bits = mcc_ir::low_mask((run.high - run.low + 1) as u32) << (run.low - base);
            match tests.iter_mut().find(|test| test.0 == run.target) {
                Some(test) => *test = (run.target, test.1 | bits, test.2 + run.weight),
                None => tests.push((run.target, bits, run.weight)),
            }
        }
        tests.sort_by_key(|test| std::cmp::Reverse(test.2));
        let (index, mut remaining) = (self.cast(AnyExt, index, Type::I64), group.weight + dispatch.default_weight);
        for (target, bits, weight) in tests {
            let bits = self.int(Type::I64, bits as i64);
            let shifted = self.binary(LShr, bits, index);
            let bit = self.binary_imm(And, shifted, 1);
            let is_set = self.icmp_imm(Ne, bit, 0);
            remaining -= weight;
            self.branch_or_go_on(dispatch, is_set, target, (weight, remaining));
        }
        self.go_to(dispatch, DEFAULT);
    }

    fn jump_through_table(&mut self, dispatch: &Dispatch, group: &Group<'_>, index: Value, base: i64) {
        let block = self.place.block();
        let (mut positions, mut entries) = (FxHashMap::default(), Vec::new());
        let mut position_of = |function: &mut mcc_ir::Function, target: usize, weight: u64| {
            let (position, edge) = *positions.entry(target).or_insert_with(|| {
                let (to, arguments) = &dispatch.targets[target];
                (function.successors(block).len() as u32, function.add_edge(block, *to, arguments))
            });
            function
                .set_weight(edge, function[edge].weight.saturating_add(weight.try_into().unwrap_or(u32::MAX)).max(1));
            position
        };
        for run in group.runs {
            if entries.len() < (run.low - base) as usize {
                entries.resize((run.low - base) as usize, position_of(self.function, DEFAULT, 0));
            }
            entries.resize((run.high - base) as usize + 1, position_of(self.function, run.target, run.weight));
        }
        let table = self.function.jump_tables.len() as u32;
        self.function.jump_tables.push(entries);
        self.emit(Operation::new(JumpTable, Type::VOID).with_payload(table), &[index]);
    }

    fn go_to(&mut self, dispatch: &Dispatch, target: usize) {
        let (block, arguments) = &dispatch.targets[target];
        self.jump(*block, arguments);
    }

    fn branch_or_go_on(&mut self, dispatch: &Dispatch, condition: Value, target: usize, odds: (u64, u64)) {
        let ((block, arguments), next) = (&dispatch.targets[target], self.function.add_block());
        self.branch(condition, (*block, arguments), (next, &[]));
        self.weigh(odds.0, odds.1);
        self.continue_in(next);
    }

    fn weigh(&mut self, taken: u64, not_taken: u64) {
        let excess = (taken | not_taken | 1).ilog2().saturating_sub(31);
        self.weigh_branch((taken >> excess).max(1) as u32, (not_taken >> excess).max(1) as u32);
    }
}
