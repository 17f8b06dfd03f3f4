//! The tables that rewriting and widening share, and the packs that both start from.

use mcc_ir::{Function, Origin, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::{Emitted, Emitter, Pack, Places};
use super::lift::{Bindings, Lifter};
use super::pairs::{Pairs, Planner};
use super::terms::{Carried, Form, Home, Term, TermData, Terms};
use crate::shape::Region;
use crate::{Context, Target};

/// Terms, their pairs, and the instructions made of those.
#[derive(Default, Debug)]
pub struct Graph {
    pub terms: Terms,
    pub bindings: Bindings,
    pub pairs: Pairs,
    pub emitted: Emitted,
}

impl Graph {
    pub fn clear(&mut self) {
        self.terms.clear();
        self.bindings.clear();
        self.pairs.clear();
        self.emitted.clear();
    }

    pub fn lifter<'a>(&'a mut self, context: &'a Context<'_, '_>, region: &'a Region) -> Lifter<'a> {
        let Graph { terms, bindings, .. } = self;
        Lifter {
            function: context.function,
            types: &context.module.types,
            target: context.target,
            region,
            terms,
            bindings,
            is_vscale_one: false,
        }
    }

    pub fn planner(&mut self) -> Planner<'_> {
        Planner::new(&mut self.terms, &mut self.pairs)
    }

    pub fn emitter<'a, 'm>(
        &'a mut self,
        context: &'a mut Context<'_, 'm>,
        places: Places<'a>,
        origin: Origin,
    ) -> Emitter<'a, 'm> {
        let Graph { terms, pairs, emitted, .. } = self;
        let (module, target, origin) = (context.module, context.target, origin.without_attachments());
        Emitter {
            function: context.function,
            module,
            target,
            terms,
            pairs,
            emitted,
            places,
            origin,
            slice: None,
            depth: 0,
        }
    }

    /// Finds the carried terms whose next values are the parts of one number, and makes them partners. The pairs
    /// that come from the same parameters are listed together, as the lanes of one vector.
    pub fn pair_carried(&mut self, function: &Function) -> Vec<SmallVec<Carried, 8>> {
        let mut slots: Vec<Carried> =
            self.terms.carried.iter().copied().filter(|slot| !self.terms[slot.next].invariant).collect();
        let mut pairs = self.take_pairs(function, &mut slots, |next| next.signature);
        slots.retain(|slot| self.terms[slot.next].products != 0);
        pairs.extend(self.take_pairs(function, &mut slots, |next| next.products));
        for pair in &pairs {
            self.planner().note_partners(pair.map(|slot| slot.current.id));
        }
        let params = |pair: &[Carried; 2]| pair.map(|slot| slot.lane.value);
        pairs.sort_by_key(params);
        pairs.chunk_by(|x, y| params(x) == params(y)).map(|pairs| pairs.as_flattened().into()).collect()
    }

    /// Says that the loop of the carried terms is over, for all that is planned from now on.
    pub fn end_carried(&mut self) {
        for slot in 0..self.terms.carried.len() {
            let next = self.terms.carried[slot].next;
            self.terms[next].is_final = !self.terms[next].form.operands().is_empty();
        }
    }

    /// Records which registers have the results of that loop, once it is emitted.
    pub fn settle_carried(&mut self) {
        for slot in 0..self.terms.carried.len() {
            let result = Term::from(self.terms.carried[slot].next.id);
            let lane = self.locate(&[result], Type::VOID).filter(|_| self.terms[result].is_final);
            self.terms[result].home = lane.map(|lanes| Home { lane: lanes[0], negated: false, position: 0 });
        }
    }

    /// Takes out the pairs of slots whose next values have equal keys.
    fn take_pairs(
        &self,
        function: &Function,
        slots: &mut Vec<Carried>,
        key: impl Fn(&TermData) -> u64,
    ) -> Vec<[Carried; 2]> {
        let mut waiting: FxHashMap<(u64, Type), Carried> = FxHashMap::default();
        let mut pairs = Vec::new();
        for slot in slots.drain(..) {
            let key = (key(&self.terms[slot.next]), function.ty(slot.lane.value));
            match waiting.remove(&key) {
                Some(other) if self.comes_first(slot.next, other.next) => pairs.push([slot, other]),
                Some(other) => pairs.push([other, slot]),
                None => drop(waiting.insert(key, slot)),
            }
        }
        slots.extend(waiting.into_values());
        slots.sort_by_key(|slot| slot.current.id);
        pairs
    }

    /// Whether a carried term is a factor in its own next value, as in an oscillator. Latency then sets the speed, and
    /// two chained FCMLAs have more of it than the scalar code.
    pub fn has_product_recurrence(&self) -> bool {
        let mut is_seen = vec![[false; 2]; self.terms.count()];
        let mut pending: Vec<(Term, bool)> = self.terms.carried.iter().map(|slot| (slot.next, false)).collect();
        while let Some((term, in_factor)) = pending.pop() {
            let form = &self.terms[term].form;
            let factors = if matches!(form, Form::Mul(_) | Form::Fma(_)) { 2 } else { 0 };
            let is_computed = |slot: usize| !self.terms[self.terms.carried[slot].next].form.operands().is_empty();
            if in_factor && matches!(*form, Form::Carried(slot) if is_computed(slot)) {
                return true;
            }
            if !std::mem::replace(&mut is_seen[term.id.index()][usize::from(in_factor)], true) {
                pending.extend(
                    form.operands().iter().enumerate().map(|(index, &operand)| (operand, in_factor || index < factors)),
                );
            }
        }
        false
    }

    fn comes_first(&self, term: Term, other: Term) -> bool {
        match (self.terms[term].imaginary, self.terms[other].imaginary) {
            (Some(false), Some(true)) => true,
            (Some(true), Some(false)) => false,
            _ => term.id < other.id,
        }
    }

    /// Plans the lanes of a fixed vector as whole registers and then as shorter powers of two. A last odd lane is
    /// repeated to make a pair.
    pub fn plan_vector(&mut self, mut lanes: &[Term]) -> SmallVec<Pack, 2> {
        let mut packs = SmallVec::new();
        while let Some(&first) = lanes.first() {
            let per_register = (Target::VECTOR_BITS / self.terms[first].ty.bits()) as usize;
            let (register, rest) = lanes.split_at(per_register.min(1 << lanes.len().ilog2()));
            packs.push(self.planner().plan_register(register));
            lanes = rest;
        }
        packs
    }
}
