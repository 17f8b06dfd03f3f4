//! Which operand of a real part goes with which of the imaginary part. These choices affect speed alone.

use mcc_ir::Flags;
use oxc_index::IndexVec;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::pairs::{Planner, Step, View};
use super::terms::{Form, Term, TermId, Terms};

/// The most addends that a sum is flattened into.
const MAX_ADDENDS: usize = 48;

type Addends = SmallVec<Term, 8>;

/// Finds the leaves that several pairs of one register use, which are best multiplied by lane.
#[derive(Default, Debug)]
pub struct Sharing {
    /// The last register and pair to reach each term.
    visitors: IndexVec<TermId, Option<(u32, u8)>>,
    shared: FxHashSet<TermId>,
    registers: u32,
    pending: Vec<Term>,
}

impl Sharing {
    pub fn clear(&mut self) {
        self.visitors.clear();
        self.shared = FxHashSet::default();
    }

    /// Looks at what the lanes of one register are computed from. No operation is entered twice.
    pub fn note(&mut self, terms: &Terms, lanes: &[Term]) {
        self.registers = self.registers.wrapping_add(1);
        self.visitors.resize(terms.count(), None);
        for (pair, parts) in (0..).zip(lanes.chunks(2)).filter(|_| lanes.len() > 2) {
            self.pending.extend(parts);
            while let Some(term) = self.pending.pop() {
                match (self.visitors[term.id].replace((self.registers, pair)), &terms[term].form) {
                    (None, &Form::Carried(slot)) => self.pending.push(terms.carried[slot].next),
                    (None, form) => self.pending.extend(form.operands()),
                    (Some((register, other)), _) if register == self.registers && other != pair => {
                        self.shared.insert(term.id);
                    }
                    _ => {}
                }
            }
        }
    }
}

impl Planner<'_> {
    /// The factors of two products, as two pairs.
    pub(super) fn match_factors(&self, re: [Term; 2], im: [Term; 2]) -> [[Term; 2]; 2] {
        best_matching(re, im, |terms| self.likeness(terms))
    }

    /// The addends of two sums, as two pairs.
    pub(super) fn match_addends(&self, re: [Term; 2], im: [Term; 2]) -> [[Term; 2]; 2] {
        best_matching(re, im, |terms| self.addend_likeness(terms))
    }

    fn likeness(&self, [re, im]: [Term; 2]) -> u32 {
        let (x, y) = (&self.terms[re], &self.terms[im]);
        let same_form = std::mem::discriminant(&x.form) == std::mem::discriminant(&y.form);
        let same_kind = x.invariant == y.invariant && (same_form || x.invariant);
        4 * u32::from(x.signature == y.signature) + 2 * u32::from(same_kind) + u32::from(re.id == im.id)
    }

    /// Among like products, the best have a factor in common; then, a rotation of the other; then, a common factor
    /// that is cheap to repeat.
    fn addend_likeness(&self, [re, im]: [Term; 2]) -> u32 {
        let likeness = 16 * self.likeness([re, im]);
        let (Form::Mul(x), Form::Mul(y)) = (self.terms[re].form, self.terms[im].form) else { return likeness };
        let [first, second] = self.match_factors(x, y);
        let [common, other] = if first[0] == first[1] { [first, second] } else { [second, first] };
        if common[0] != common[1] {
            return likeness;
        }
        let is_rotation = match other.map(|term| self.terms[term].imaginary) {
            [Some(swapped), Some(unswapped)] if swapped != unswapped => swapped == (re.negated != im.negated),
            _ => true,
        };
        let is_shared = self.pairs.sharing.shared.contains(&common[0].id);
        likeness
            + 8
            + 4 * u32::from(is_rotation)
            + 2 * u32::from(is_shared)
            + u32::from(self.terms[common[0]].invariant)
    }

    /// Learns from `a.re * b.re ± a.im * b.im` and the like that `a.re` and `a.im` belong together.
    pub(super) fn note_partners_in_sum(&mut self, sum: TermId) {
        let factors = |term: Term| match self.terms[term].form {
            Form::Mul([x, y]) | Form::Fma([x, y, _]) => Some([x, y]),
            _ => None,
        };
        let products = match self.terms[sum].form {
            Form::Add([x, y]) => factors(x).zip(factors(y)),
            Form::Fma([x, y, addend]) => Some([x, y]).zip(factors(addend)),
            _ => None,
        };
        if let Some((first, second)) = products {
            self.note_partners_in_products(first, second);
        }
    }

    fn note_partners_in_products(&mut self, first: [Term; 2], second: [Term; 2]) {
        for [x, y] in self.match_factors(first, second) {
            let (re, im) = (&self.terms[x], &self.terms[y]);
            if x.id != y.id && re.signature == im.signature && !re.form.operands().is_empty() {
                self.note_partners([x.id, y.id]);
            }
        }
    }

    /// Says that two terms are the parts of one number, unless one has a partner already.
    pub(super) fn note_partners(&mut self, [re, im]: [TermId; 2]) {
        let partners = &mut self.pairs.partners;
        if !partners.contains_key(&re) && !partners.contains_key(&im) {
            partners.extend([(re, im), (im, re)]);
        }
    }

    /// Pairs the addends of two sums in any order, if their flags allow it and it can matter.
    pub(super) fn reassociated_sum(&mut self, ids: [TermId; 2]) -> Option<View> {
        if !ids.iter().any(|&id| self.is_reassociable(id.into())) {
            return None;
        }
        // A sum with several uses is computed once, unless the two parts do not share their sums alike.
        let (mut pairs, mut flags) = self.pair_addends(ids, false);
        if !self.are_alike(&pairs) {
            let whole = self.pair_addends(ids, true);
            if self.are_alike(&whole.0) {
                (pairs, flags) = whole;
            }
        }
        for (index, first) in pairs.iter().enumerate() {
            let twin = pairs[index + 1..]
                .iter()
                .find(|other| self.terms[other[0]].signature == self.terms[first[0]].signature);
            if let Some([Form::Mul(x), Form::Mul(y)]) =
                twin.map(|twin| [first[0], twin[0]].map(|term| self.terms[term].form))
            {
                self.note_partners_in_products(x, y);
            }
        }
        let mut addends: SmallVec<View, 8> = pairs.iter().map(|&terms| self.plan(terms)).collect();
        // Products come last, to be fused into the sum; what needs no twist comes first, to start it.
        addends.sort_by_key(|view| (self.pairs[view.pair].step == Step::Mul, *view != view.plain()));
        let ty = self.terms[ids[0]].ty;
        addends.into_iter().reduce(|sum, addend| self.node(Step::Add, &[sum, addend], ty, flags))
    }

    fn are_alike(&self, pairs: &[[Term; 2]]) -> bool {
        pairs.iter().all(|&[re, im]| self.terms[re].signature == self.terms[im].signature)
    }

    fn is_reassociable(&self, term: Term) -> bool {
        let data = &self.terms[term];
        // -(a + b) and -a - b differ in the sign of a zero.
        matches!(data.form, Form::Add(_) | Form::Fma(_))
            && !data.is_final
            && data.flags.contains(Flags::REASSOCIATE)
            && (!term.negated || data.flags.contains(Flags::NO_SIGNED_ZEROS))
    }

    /// The addends of two sums in pairs, and the flags that all their additions have.
    fn pair_addends(&mut self, ids: [TermId; 2], through_shared: bool) -> (SmallVec<[Term; 2], 8>, Flags) {
        let mut flags = Flags::FAST;
        let [mut re, mut im] = ids.map(|id| self.flatten(id, through_shared, &mut flags));
        let (count, zero) = (re.len().max(im.len()), self.terms.additive_identity(self.terms[ids[0]].ty));
        re.resize(count, zero);
        im.resize(count, zero);
        // Addends that have a like one choose first.
        re.sort_by_key(|&x| !im.iter().any(|&y| self.terms[x].signature == self.terms[y].signature));
        let take_best = |re: Term| {
            let best = (0..im.len()).rev().max_by_key(|&index| self.addend_likeness([re, im[index]]));
            [re, im.remove(best.expect("both sums have as many addends"))]
        };
        (re.into_iter().map(take_best).collect(), flags)
    }

    fn flatten(&mut self, sum: TermId, through_shared: bool, flags: &mut Flags) -> Addends {
        let (mut addends, mut pending): (Addends, Addends) = (SmallVec::new(), SmallVec::from([sum.into()]));
        while let Some(term) = pending.pop() {
            let data = self.terms[term];
            let has_room = addends.len() + pending.len() + 2 <= MAX_ADDENDS;
            if !(self.is_reassociable(term) && has_room && (term.id == sum || through_shared || data.uses == 1)) {
                addends.push(term);
                continue;
            }
            let (operands, allowed) = match data.form {
                Form::Fma([x, y, addend]) => {
                    let allowed = data.flags | Flags::CONTRACT;
                    ([addend, self.terms.mul(x, y, allowed)], allowed)
                }
                form => ([form.operands()[1], form.operands()[0]], data.flags),
            };
            *flags &= allowed;
            pending.extend(operands.map(|operand| operand.negated_if(term.negated)));
        }
        addends
    }
}

/// Pairs two terms with two others, crosswise if that scores better.
fn best_matching([a, b]: [Term; 2], [x, y]: [Term; 2], score: impl Fn([Term; 2]) -> u32) -> [[Term; 2]; 2] {
    if score([a, y]) + score([b, x]) > score([a, x]) + score([b, y]) { [[a, y], [b, x]] } else { [[a, x], [b, y]] }
}
