//! Carrying out a plan. Nothing new has flags: what is computed ahead of its time may wrap or leave its object.

use mcc_ir::{Build, Builder, Edge, Function, IntPredicate, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Body;
use super::address::{Access, Extension, Group, Term, Wide};
use super::counter::InductionVariable;
use super::plan::{Form, Plan, anchor, constant_step};

pub(super) fn apply(function: &mut Function, body: &Body<'_>, entry: Edge, groups: &[Group], plan: &Plan) {
    let mut rewriter = Rewriter { function, body, entry };
    for (group, form) in groups.iter().zip(&plan.forms) {
        match form {
            Form::AsWritten => {}
            Form::Indexed => rewriter.index(group),
            Form::Bumped => rewriter.bump(group),
        }
    }
    if let Some(counter) = plan.countdown {
        rewriter.count_down(counter);
    }
    for counter in &body.counters {
        if function.op(counter.next) == Opcode::Add && function[counter.param].uses + function[counter.next].uses == 2 {
            function.remove(counter.next);
            function.remove_if_dead(counter.param);
        }
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    body: &'a Body<'a>,
    entry: Edge,
}

impl Rewriter<'_> {
    fn before(&mut self, inst: Value) -> Builder<'_> {
        self.function.build(self.function.insert_point_before(inst).expect("an access or a branch is no pad"), inst)
    }

    fn preheader(&mut self) -> Builder<'_> {
        self.before(self.function.terminator(self.function[self.entry].from))
    }

    /// A new parameter of the header.
    fn recurrence(
        &mut self,
        start: Value,
        before: Value,
        step: impl FnOnce(&mut Builder<'_>, Value) -> Value,
    ) -> (Value, Value) {
        let param =
            self.function.add_param(self.function[self.entry].to, self.function.ty(start)).expect("it is no token");
        self.function.set_origin(param, self.function.origin(before).without_attachments());
        let next = step(&mut self.before(before), param);
        self.function.set_argument(self.entry, param, start);
        self.function.set_argument(self.body.back_edge, param, next);
        (param, next)
    }

    fn set_address(&mut self, access: &Access, address: Value) {
        let old = access.address(self.function);
        self.function.set_operand(access.inst, access.operand, address);
        self.function.remove_if_dead(old);
    }

    /// `base + terms + offset`, computed before the loop.
    fn sum(&mut self, mut pointer: Value, terms: &[Term], mut offset: i64) -> Value {
        let mut builder = self.preheader();
        for &term in terms {
            let term = match (term.of.as_number(builder.function), term.factor) {
                (Some(0), _) => continue,
                (Some(number), None) => {
                    offset = offset.wrapping_add(number.wrapping_mul(term.scale));
                    continue;
                }
                (Some(number), Some(of)) => Term { of, factor: None, scale: term.scale.wrapping_mul(number) },
                (None, _) => term,
            };
            pointer = match u32::try_from(term.scale) {
                Ok(scale) => {
                    let index = product(&mut builder, Term { scale: 1, ..term });
                    builder.ptr_add(pointer, index, scale)
                }
                Err(_) => {
                    let bytes = product(&mut builder, term);
                    builder.ptr_add(pointer, bytes, 1)
                }
            };
        }
        builder.offset(pointer, offset)
    }

    fn index(&mut self, group: &Group) {
        let moving = group.moving_terms(self.body).next().expect("a group moves");
        let fixed: SmallVec<Term, 3> = group.terms.iter().copied().filter(|&term| term != moving).collect();
        let common = self.sum(group.base, &fixed, 0);
        let mut bases = SmallVec::<(i64, Value), 4>::new();
        for access in &group.accesses {
            let known = bases.iter().find(|entry| entry.0 == access.offset).map(|entry| entry.1);
            let base = known.unwrap_or_else(|| self.preheader().offset(common, access.offset));
            bases.push((access.offset, base));
            let mut builder = self.before(access.inst);
            let index = widen(&mut builder, moving.of);
            let address = builder.ptr_add(base, index, moving.scale as u32);
            self.set_address(access, address);
        }
    }

    fn bump(&mut self, group: &Group) {
        let origin = anchor(group).offset;
        let at_entry = |&term: &Term| match self.body.counter(term.of.value) {
            Some(counter) => {
                Term { of: Wide { value: self.function.argument(self.entry, counter.param), ..term.of }, ..term }
            }
            None => term,
        };
        let first: SmallVec<Term, 3> = group.terms.iter().map(at_entry).collect();
        let (start, step) = (self.sum(group.base, &first, origin), self.step_of(group));
        let end = self.function.terminator(self.body.latch);
        let (pointer, _) = self.recurrence(start, end, |builder, pointer| builder.ptr_add(pointer, step, 1));
        // `ld2`, `st2` and their kin take no offset, so it pays to add each only once.
        let mut addresses = SmallVec::<(_, Value), 8>::new();
        for access in &group.accesses {
            let key = (self.function[access.inst].block, access.offset);
            let known = addresses.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
            let address = known.unwrap_or_else(|| self.before(access.inst).offset(pointer, access.offset - origin));
            addresses.push((key, address));
            self.set_address(access, address);
        }
    }

    /// The bytes that a group moves by in an iteration.
    fn step_of(&mut self, group: &Group) -> Value {
        let (mut constant, mut variable) = (0i64, None);
        for term in group.moving_terms(self.body) {
            if let Some(step) = constant_step(self.function, self.body, term) {
                constant = constant.wrapping_add(step);
            } else if let Some(counter) = self.body.counter(term.of.value) {
                let mut builder = self.preheader();
                let step = product(&mut builder, Term { of: Wide { value: counter.step, ..term.of }, ..term });
                variable = Some(variable.map_or(step, |sum| builder.binary(Opcode::Add, sum, step)));
            }
        }
        match variable {
            Some(variable) if constant == 0 => variable,
            Some(variable) => self.preheader().binary_imm(Opcode::Add, variable, constant),
            None => self.function.signed_constant(Type::I64, constant),
        }
    }

    /// Counts the distance to the limit. A counter that steps by one towards its limit stops at it, or at once.
    fn count_down(&mut self, counter: InductionVariable) {
        let Some(test) = counter.test else { return };
        let (start, ty) = (self.function.argument(self.entry, counter.param), self.function.ty(test.limit));
        let mut builder = self.preheader();
        let [start, step] = [start, counter.step].map(|value| match builder.function.as_bits(value) {
            Some(bits) => builder.function.constant(ty, bits),
            None => builder.cast(Opcode::Trunc, value, ty),
        });
        let counter = InductionVariable { step, ..counter };
        let stop = match test.stays {
            IntPredicate::Ne => test.limit,
            stays => {
                let first =
                    if test.is_on_next { arithmetic(&mut builder, Opcode::Add, start, counter.step) } else { start };
                let op = match stays {
                    IntPredicate::Slt => Opcode::SMax,
                    IntPredicate::Ult => Opcode::UMax,
                    IntPredicate::Sgt => Opcode::SMin,
                    _ => Opcode::UMin,
                };
                arithmetic(&mut builder, op, test.limit, first)
            }
        };
        let stop = if test.is_on_next { stop } else { arithmetic(&mut builder, Opcode::Add, stop, counter.step) };
        // Going down, `start - stop` needs no negation; the step then keeps its sign.
        let step = builder.function.as_signed(counter.step);
        let ends = if step.is_some_and(i64::is_negative) { [start, stop] } else { [stop, start] };
        let distance = arithmetic(&mut builder, Opcode::Sub, ends[0], ends[1]);
        let (_, left) = self.recurrence(distance, test.branch, |builder, left| match step {
            Some(step) => builder.binary_imm(Opcode::Add, left, step.min(step.wrapping_neg())),
            None => builder.binary(Opcode::Sub, left, counter.step),
        });
        let predicate = if test.stays_on_true { IntPredicate::Ne } else { IntPredicate::Eq };
        let condition = self.before(test.branch).icmp_imm(predicate, left, 0);
        self.function.set_operand(test.branch, 0, condition);
        self.function.remove_if_dead(test.compare);
    }
}

/// `x op y`, with no instruction if the result is plain to see.
fn arithmetic(builder: &mut Builder<'_>, op: Opcode, x: Value, y: Value) -> Value {
    let operation = Operation::new(op, builder.ty(x));
    match builder.function.fold_uniform(operation, &[x, y]) {
        Some(constant) => constant,
        None if matches!(op, Opcode::Add | Opcode::Sub) && builder.function.as_bits(y) == Some(0) => x,
        None => builder.emit(operation, &[x, y]),
    }
}

fn widen(builder: &mut Builder<'_>, wide: Wide) -> Value {
    match wide.as_number(builder.function) {
        Some(number) => builder.int(Type::I64, number),
        None => builder.cast(
            if wide.extension == Extension::Signed { Opcode::SExt } else { Opcode::ZExt },
            wide.value,
            Type::I64,
        ),
    }
}

fn product(builder: &mut Builder<'_>, term: Term) -> Value {
    let (term, scale) = match (term.of.as_number(builder.function), term.factor) {
        (Some(number), Some(of)) => (Term { of, factor: None, ..term }, term.scale.wrapping_mul(number)),
        _ => (term, term.scale),
    };
    let mut value = widen(builder, term.of);
    if let Some(factor) = term.factor {
        let factor = widen(builder, factor);
        value = builder.binary(Opcode::Mul, value, factor);
    }
    match scale {
        1 => value,
        _ if (scale as u64).is_power_of_two() => builder.binary_imm(Opcode::Shl, value, scale.trailing_zeros().into()),
        _ => builder.binary_imm(Opcode::Mul, value, scale),
    }
}
