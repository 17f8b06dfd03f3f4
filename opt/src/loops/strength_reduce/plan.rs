//! Pricing the ways to address each group, in tenths of an instruction for each iteration.

use mcc_ir::{Function, Opcode, Value};
use smallvec::SmallVec;

use super::Body;
use super::address::{Access, Extension, Group, Term, Wide};
use super::counter::InductionVariable;

const INSTRUCTION: i32 = 10;
/// An instruction that only some iterations run.
const CONDITIONAL: i32 = 4;
/// A bump that a post-indexed access makes: no instruction, but still an operation.
const WRITEBACK: i32 = 2;
/// An instruction before the loop, which is taken to run a few times only.
const SETUP: i32 = 1;
/// The most registers that a plan may take, in a loop without calls and in one with them.
const MAX_REGISTERS: [usize; 2] = [12, 1];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Form {
    AsWritten,
    /// An invariant base for each offset, and the counter as the index.
    Indexed,
    /// A pointer of its own.
    Bumped,
}

#[derive(Debug)]
pub(super) struct Plan {
    /// That of each group.
    pub(super) forms: SmallVec<Form, 8>,
    /// The counter that gives way to a countdown.
    pub(super) countdown: Option<InductionVariable>,
    gain: i32,
}

/// The best of a few plans, if it beats the loop as it is.
pub(super) fn choose(function: &Function, body: &Body<'_>, groups: &[Group], has_calls: bool) -> Option<Plan> {
    let pricer = CostModel { function, body, groups, max_registers: MAX_REGISTERS[usize::from(has_calls)] };
    if groups.is_empty() {
        return pricer.price(|_| Form::AsWritten).filter(|plan| plan.gain > 0);
    }
    let own: SmallVec<Form, 8> = groups.iter().map(|group| pricer.best_form(group)).collect();
    let pays_alone = |index| {
        own[index] != Form::AsWritten
            && pricer
                .price(|other| if other == index { own[index] } else { Form::AsWritten })
                .is_some_and(|plan| plan.gain > 0)
    };
    let plans = [
        pricer.price(|_| Form::Bumped),
        pricer.price(|index| own[index]),
        pricer.price(|index| if pays_alone(index) { own[index] } else { Form::AsWritten }),
    ];
    plans.into_iter().flatten().filter(|plan| plan.gain > 0).max_by_key(|plan| plan.gain)
}

/// The access at whose offset a group's pointer stands: the last one, or the lower of a last pair, so that it can bump
/// the pointer. Offsets far below it would not fit, so then it is the lowest.
pub(super) fn anchor(group: &Group) -> Access {
    let lowest = *group.accesses.iter().min_by_key(|access| access.offset).expect("a group has accesses");
    let last = match group.accesses[..] {
        [.., low, high] if low.offset + low.size() == high.offset && high.size() >= 4 => low,
        _ => group.accesses[group.accesses.len() - 1],
    };
    if last.offset - lowest.offset <= 256 { last } else { lowest }
}

/// What a moving term grows by, if that is a constant.
pub(super) fn constant_step(function: &Function, body: &Body<'_>, term: Term) -> Option<i64> {
    let step = Wide { value: body.counter(term.of.value)?.step, ..term.of };
    step.as_number(function).filter(|_| term.factor.is_none()).map(|step| step.wrapping_mul(term.scale))
}

struct CostModel<'a> {
    function: &'a Function,
    body: &'a Body<'a>,
    groups: &'a [Group],
    max_registers: usize,
}

impl CostModel<'_> {
    /// The form that suits a group while its counter stays.
    fn best_form(&self, group: &Group) -> Form {
        if group.accesses.iter().all(|access| self.is_folded(access) && self.is_plain_index(access))
            && !has_neighbours(group)
        {
            return Form::AsWritten;
        }
        let mut moving = group.moving_terms(self.body);
        let takes = |term: Term, access: &Access| {
            let is_extended = term.of.extension != Extension::None;
            term.factor.is_none() && access.takes_index(term.scale) && !(is_extended && access.ty.is_scalable())
        };
        match (moving.next(), moving.next()) {
            (Some(term), None)
                if group.accesses.iter().all(|access| takes(term, access))
                    && !has_neighbours(group)
                    && offsets(group) <= 2 =>
            {
                Form::Indexed
            }
            _ => Form::Bumped,
        }
    }

    /// Whether an access can add the index of its address itself.
    fn is_folded(&self, access: &Access) -> bool {
        let address = access.address(self.function);
        self.function.op(address) == Opcode::PtrAdd && access.takes_index(self.function[address].payload.into())
    }

    /// Whether the address of an access is an invariant plus a counter, with no arithmetic.
    fn is_plain_index(&self, access: &Access) -> bool {
        let [base, index] = self.function.args(access.address(self.function));
        let is_extended = matches!(self.function.op(index), Opcode::SExt | Opcode::ZExt);
        let index = if is_extended { self.function.operand(index, 0) } else { index };
        self.body.is_invariant(self.function, base)
            && self.body.counters.iter().any(|counter| [counter.param, counter.next].contains(&index))
    }

    fn price(&self, form_of: impl Fn(usize) -> Form) -> Option<Plan> {
        let forms: SmallVec<Form, 8> = (0..self.groups.len()).map(form_of).collect();
        let (mut gain, mut registers) = (0, 0);
        let mut released = Released::default();
        for (group, &form) in self.groups.iter().zip(&forms).filter(|entry| *entry.1 != Form::AsWritten) {
            let count = if form == Form::Indexed { offsets(group) } else { 1 };
            registers += count;
            gain -= SETUP * (count * group.terms.len()) as i32;
            if form == Form::Bumped {
                gain += self.pairs_gained(group) - self.bump_cost(group);
            }
            for access in &group.accesses {
                gain += self.release(&mut released, access.address(self.function), self.is_folded(access));
            }
        }
        let is_indexed_by = |counter: &InductionVariable| {
            let mut indexed = self.groups.iter().zip(&forms).filter(|entry| *entry.1 == Form::Indexed);
            indexed.any(|(group, _)| group.terms.iter().any(|term| term.of.value == counter.param))
        };
        let mut countdown = None;
        for counter in self.body.counters.iter().filter(|counter| !is_indexed_by(counter)) {
            // Its own step and the back edge make two uses.
            let uses =
                released.uses_left(self.function, counter.param) + released.uses_left(self.function, counter.next);
            match (uses, counter.countdown_setup(self.function)) {
                (2, _) => gain += INSTRUCTION,
                (3, Some(setup)) if countdown.is_none() => {
                    gain += INSTRUCTION - SETUP * setup as i32;
                    countdown = Some(*counter);
                }
                _ => {}
            }
        }
        (registers <= self.max_registers).then_some(Plan { forms, countdown, gain })
    }

    fn bump_cost(&self, group: &Group) -> i32 {
        let mut steps = group.moving_terms(self.body).map(|term| constant_step(self.function, self.body, term));
        let step = steps.try_fold(0i64, |sum, step| sum.checked_add(step?));
        let anchor = anchor(group);
        let is_in_latch = self.function[anchor.inst].block == self.body.latch;
        if step.is_some_and(|step| (-256..256).contains(&step)) && is_in_latch && !anchor.ty.is_scalable() {
            WRITEBACK
        } else {
            INSTRUCTION
        }
    }

    /// Neighbours that each add their own index cannot be paired, and those at offsets from one pointer can.
    fn pairs_gained(&self, group: &Group) -> i32 {
        let indexed =
            group.accesses.iter().filter(|access| self.is_folded(access) && !self.has_constant_index(access)).count();
        if has_neighbours(group) { INSTRUCTION * (indexed / 2) as i32 } else { 0 }
    }

    fn has_constant_index(&self, access: &Access) -> bool {
        self.function.op(self.function.operand(access.address(self.function), 1)).is_constant()
    }

    /// Takes one use from a value, and gives the cost of what dies with it. `is_folded` says that its user does its work.
    fn release(&self, released: &mut Released, value: Value, is_folded: bool) -> i32 {
        let function = self.function;
        if self.body.is_invariant(function, value)
            || released.take_use(function, value) != 0
            || function.op(value) == Opcode::Param
        {
            return 0;
        }
        let op = function.op(value);
        let is_offset = op == Opcode::PtrAdd && function.op(function.operand(value, 1)).is_constant();
        let own = match () {
            _ if is_offset || is_folded && matches!(op, Opcode::PtrAdd | Opcode::SExt | Opcode::ZExt | Opcode::Shl) => {
                0
            }
            _ if self.body.runs_every_iteration(function[value].block) => INSTRUCTION,
            _ => CONDITIONAL,
        };
        let folds = |index| op == Opcode::PtrAdd && index == 1;
        own + (0..function.operands(value).len())
            .map(|index| self.release(released, function.operand(value, index), folds(index)))
            .sum::<i32>()
    }
}

/// The number of different offsets in a group.
fn offsets(group: &Group) -> usize {
    let is_first = |&(index, access): &(usize, &Access)| {
        group.accesses[..index].iter().all(|earlier| earlier.offset != access.offset)
    };
    group.accesses.iter().enumerate().filter(is_first).count()
}

/// Whether two accesses of a group could become one LDP or STP.
fn has_neighbours(group: &Group) -> bool {
    let pairs_with = |low: &Access, high: &Access| low.ty == high.ty && low.offset + low.size() == high.offset;
    let is_pairable = |access: &&Access| matches!(access.size(), 4 | 8 | 16) && !access.ty.is_scalable();
    group.accesses.iter().filter(is_pairable).any(|low| group.accesses.iter().any(|high| pairs_with(low, high)))
}

/// The uses that values would have left under a plan.
#[derive(Default)]
struct Released(SmallVec<(Value, u32), 16>);

impl Released {
    fn uses_left(&self, function: &Function, value: Value) -> u32 {
        self.0.iter().find(|entry| entry.0 == value).map_or(function[value].uses, |entry| entry.1)
    }

    fn take_use(&mut self, function: &Function, value: Value) -> u32 {
        let left = self.uses_left(function, value) - 1;
        match self.0.iter_mut().find(|entry| entry.0 == value) {
            Some(entry) => entry.1 = left,
            None => self.0.push((value, left)),
        }
        left
    }
}
