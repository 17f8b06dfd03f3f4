//! Running several iterations symbolically: what they store, what they pass on, and what must not be NaN.

use std::collections::BTreeMap;

use mcc_ir::{Align, Edge, Opcode, Value};
use rustc_hash::FxHashSet;

use super::Nest;
use super::memory::Memory;
use super::path::{Action, Path};
use super::scalars::Scalars;
use crate::complex::{Cell, Form, Lanes, Lifter, Term, TermId, Terms, size};

/// Adjacent lanes that a round stores.
#[derive(Debug)]
pub struct Run {
    pub start: Cell,
    pub align: Align,
    pub lanes: Vec<Term>,
}

/// The effect of some iterations together.
#[derive(Default, Debug)]
pub struct Round {
    /// The last term stored at each pointer and offset.
    stored: BTreeMap<(Value, i64), (Term, Align)>,
    /// The places of earlier iterations' stores, until this one is through the inner loop. It goes through side by side
    /// with them, so their results are not there yet.
    pending: FxHashSet<(Value, i64)>,
    pub guards: Vec<Term>,
    /// The guards within the inner loop.
    pub inner_guards: Vec<Term>,
}

impl Round {
    pub fn simulate(
        lifter: &mut Lifter<'_>,
        nest: Nest<'_>,
        path: &Path,
        memory: &Memory,
        Scalars { pointers, lookups, indices, .. }: &Scalars,
        copies: u32,
    ) -> Option<Round> {
        let function = lifter.function;
        let mut round = Round::default();
        let state: Vec<Value> =
            nest.outer.state(function).filter(|param| !lookups.carried.contains_key(param)).collect();
        state.iter().try_for_each(|&param| lifter.carry(param, function.argument(nest.outer.entry, param)))?;
        for copy in 0..copies {
            if copy > 0 {
                pass(lifter, nest.outer.back_edge, state.iter().copied());
            }
            indices.iter().for_each(|index| index.bind(lifter, copy));
            if nest.inner.is_some() {
                round.pending.extend(round.stored.keys());
            }
            let (mut first_inner, mut is_inside) = (0, false);
            for &action in &path.actions {
                match action {
                    Action::Follow(edge) => pass(lifter, edge, function.params(function[edge].to)),
                    Action::Guard(value) if is_inside => round.inner_guards.extend(lifter.lanes(value)?),
                    Action::Guard(value) => round.guards.extend(lifter.lanes(value)?),
                    Action::Run(inst) if function.ty(inst).is_pointer() => {}
                    Action::Run(inst) if indices.iter().any(|index| index.value == inst) => {}
                    Action::Run(inst) => match (memory.cell(pointers, inst, copy), memory.tables.find(inst)) {
                        (Some((stream, first)), _) => round.access(lifter, inst, first, memory.holds_reals(stream))?,
                        (_, Some((table, offset))) => {
                            let base = lookups.addresses[table][copy as usize];
                            round.access(lifter, inst, Cell { base, offset, epoch: 0 }, false)?;
                        }
                        _ => lifter.lift(inst),
                    },
                    Action::Enter => {
                        let inner = nest.inner?;
                        (first_inner, is_inside) = (lifter.terms.carried.len(), true);
                        inner
                            .state(function)
                            .try_for_each(|param| lifter.carry(param, inner.start(function, param)))?;
                    }
                    Action::Leave => {
                        let back_edge = nest.inner?.back_edge;
                        lifter.close_carried(first_inner, |param| function.argument(back_edge, param));
                        is_inside = false;
                        round.pending.clear();
                    }
                }
            }
        }
        if nest.inner.is_none() {
            lifter.close_carried(0, |param| function.argument(nest.outer.back_edge, param));
        }
        Some(round)
    }

    fn access(&mut self, lifter: &mut Lifter<'_>, inst: Value, first: Cell, is_real: bool) -> Option<()> {
        let node = &lifter.function[inst];
        if node.op == Opcode::Store {
            let value = lifter.function.operand(inst, 1);
            let (_, cells) = lifter.cells(lifter.function.ty(value), first, node.align)?;
            let lanes = cells.zip(lifter.lanes(value)?);
            self.stored.extend(lanes.map(|((cell, align), term)| ((cell.base, cell.offset), (term, align))));
            return Some(());
        }
        let (element, cells) = lifter.cells(node.ty, first, node.align)?;
        let read = |(cell, align): (Cell, Align)| match self.stored.get(&(cell.base, cell.offset)) {
            Some(&(term, _)) => (!self.pending.contains(&(cell.base, cell.offset))).then_some(term),
            None => {
                let term = lifter.terms.load(cell, element, align);
                lifter.terms[term].imaginary.take_if(|_| is_real);
                Some(term)
            }
        };
        let lanes = cells.map(read).collect::<Option<_>>()?;
        lifter.bindings.update(inst, Some(lanes));
        Some(())
    }

    /// The stores, joined where they are adjacent.
    pub fn runs(&self, terms: &Terms) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (&(base, offset), &(term, align)) in &self.stored {
            let cell = Cell { base, offset, epoch: 0 };
            match runs.last_mut().filter(|run| run.start.moved(run.lanes.len() as i64 * size(terms[term].ty)) == cell) {
                Some(run) => run.lanes.push(term),
                None => runs.push(Run { start: cell, align, lanes: vec![term] }),
            }
        }
        runs
    }
}

/// Binds parameters, all at once, to what an edge passes.
fn pass(lifter: &mut Lifter<'_>, edge: Edge, params: impl Iterator<Item = Value>) {
    let arguments: Vec<(Value, Option<Lanes>)> =
        params.map(|param| (param, lifter.lanes(lifter.function.argument(edge, param)))).collect();
    arguments.into_iter().for_each(|(param, lanes)| lifter.bindings.update(param, lanes));
}

/// Whether the result of an operation is NaN if any operand is.
pub fn passes_nans_on(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | FNeg | FAbs | Sqrt | FpExt | FpTrunc)
}

/// The terms whose NaN would show in one of `results`, since arithmetic passes a NaN on.
pub fn shown_by(terms: &Terms, results: impl IntoIterator<Item = Term>) -> FxHashSet<TermId> {
    let (mut shown, mut pending) = (FxHashSet::default(), Vec::from_iter(results));
    while let Some(term) = pending.pop() {
        let form = &terms[term].form;
        if shown.insert(term.id) && !matches!(*form, Form::Lanewise { op, .. } if !passes_nans_on(op)) {
            pending.extend(form.operands());
        }
    }
    shown
}

/// The next values of the carried terms that stay NaN once they are.
pub fn lasting_sums(terms: &Terms) -> Vec<Term> {
    let lasting = terms
        .carried
        .iter()
        .filter(|slot| terms[slot.next].ty.is_float() && shown_by(terms, [slot.next]).contains(&slot.current.id));
    lasting.map(|slot| slot.next).collect()
}
