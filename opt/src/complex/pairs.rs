//! The graph of (re, im) pairs.
//!
//! Two terms that are computed alike become one node, whose operands are pairs in turn. An edge is a [`View`]: it may
//! swap, repeat or negate the parts. Views are what make arithmetic complex: a product is `dup(a.re) * b +
//! dup(a.im) * rot90(b)`. Any two terms can be paired, so a poor match costs speed and never changes a result; the
//! cost model has the last word. Each pair is planned once, and the total work is bounded by the number of terms.

use std::ops::Index;

use mcc_ir::analysis::clear_map;
use mcc_ir::{Flags, Opcode, Type};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::terms::{Form, Term, TermId, Terms};

oxc_index::define_index_type! {
    /// A node of the graph.
    pub struct Pair = u32;
}

/// How the parts of a pair are rearranged.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Twist {
    /// The part that each part is taken from.
    pub parts: [u8; 2],
    pub negated: [bool; 2],
}

impl Twist {
    pub const NONE: Twist = Twist::pick([0, 1]);
    pub const SWAP: Twist = Twist::pick([1, 0]);

    pub const fn pick(parts: [u8; 2]) -> Twist {
        Twist { parts, negated: [false; 2] }
    }

    pub fn negate(negated: [bool; 2]) -> Twist {
        Twist { negated, ..Twist::NONE }
    }

    /// This twist and then another.
    pub fn then(self, outer: Twist) -> Twist {
        let from = outer.parts.map(usize::from);
        Twist {
            parts: from.map(|part| self.parts[part]),
            negated: [0, 1].map(|i| self.negated[from[i]] ^ outer.negated[i]),
        }
    }

    pub fn is_duplicate(self) -> bool {
        self.parts[0] == self.parts[1]
    }

    /// The angle in degrees, if this multiplies by a power of i.
    pub fn rotation(self) -> Option<u32> {
        match (self.parts, self.negated) {
            ([0, 1], [false, false]) => Some(0),
            ([1, 0], [true, false]) => Some(90),
            ([0, 1], [true, true]) => Some(180),
            ([1, 0], [false, true]) => Some(270),
            _ => None,
        }
    }
}

/// A pair with a twist.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct View {
    pub pair: Pair,
    pub twist: Twist,
}

impl View {
    pub fn then(self, twist: Twist) -> View {
        View { twist: self.twist.then(twist), ..self }
    }

    pub fn plain(self) -> View {
        self.pair.into()
    }

    pub fn unsigned(self) -> View {
        View { twist: Twist::pick(self.twist.parts), ..self }
    }
}

impl From<Pair> for View {
    fn from(pair: Pair) -> View {
        View { pair, twist: Twist::NONE }
    }
}

/// What a node does to its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Step {
    /// Takes two terms from where the existing code has them.
    Leaf([TermId; 2]),
    /// Two entries of [`Terms::carried`]. The operands are their first and next values.
    Carried([usize; 2]),
    Add,
    Mul,
    Fma,
    /// An opcode and its payload.
    Lanewise(Opcode, u32),
    /// The first part of one operand and the second part of the other.
    Blend,
}

/// A node of the graph.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Node {
    pub step: Step,
    pub operands: SmallVec<View, 3>,
    /// The type of one part.
    pub ty: Type,
    pub flags: Flags,
    /// Whether both parts are the same number, as when a real one scales a complex one. No shuffle changes it then.
    pub is_uniform: bool,
}

/// The graph.
#[derive(Default, Debug)]
pub struct Pairs {
    nodes: IndexVec<Pair, Node>,
    ids: FxHashMap<Node, Pair>,
    plans: FxHashMap<[TermId; 2], View>,
    /// For each term, the first view that has it as its first part.
    placed: FxHashMap<TermId, View>,
    /// The other part of each term that is known to have one.
    pub(super) partners: FxHashMap<TermId, TermId>,
    pub(super) sharing: super::matching::Sharing,
    /// The `Carried` nodes whose operands are not planned yet.
    open: Vec<Pair>,
    attempts: usize,
}

impl Pairs {
    pub fn clear(&mut self) {
        self.nodes.clear();
        clear_map(&mut self.ids);
        clear_map(&mut self.plans);
        clear_map(&mut self.placed);
        clear_map(&mut self.partners);
        self.sharing.clear();
        self.open.clear();
        self.attempts = 0;
    }

    /// A view whose first part is a term, if it has been planned.
    pub fn placement(&self, term: Term) -> Option<View> {
        self.placed.get(&term.id).map(|view| view.then(Twist::negate([term.negated, false])))
    }

    /// Whether the two parts of some number meet, which sets complex arithmetic apart from any other on pairs.
    pub fn mixes_parts(&self) -> bool {
        let mut views = self.nodes.iter().flat_map(|node| &node.operands);
        views.any(|view| view.twist.parts == Twist::SWAP.parts || view.twist.negated[0] != view.twist.negated[1])
    }
}

impl Index<Pair> for Pairs {
    type Output = Node;

    fn index(&self, pair: Pair) -> &Node {
        &self.nodes[pair]
    }
}

/// Below this depth, code stays as it is.
const MAX_DEPTH: u32 = 100;
/// How many pairs may be tried for each term. Real code needs about one.
const ATTEMPTS_PER_TERM: usize = 4;

/// Builds the graph.
pub struct Planner<'a> {
    pub terms: &'a mut Terms,
    pub pairs: &'a mut Pairs,
    depth: u32,
    budget: usize,
}

impl<'a> Planner<'a> {
    pub fn new(terms: &'a mut Terms, pairs: &'a mut Pairs) -> Planner<'a> {
        let budget = ATTEMPTS_PER_TERM * terms.count();
        Planner { terms, pairs, depth: 0, budget }
    }

    /// Plans the lanes of one register, two at a time.
    pub fn plan_register(&mut self, lanes: &[Term]) -> SmallVec<View, 4> {
        self.pairs.sharing.note(self.terms, lanes);
        lanes.chunks(2).map(|parts| self.plan([parts[0], parts[parts.len() - 1]])).collect()
    }

    /// Plans the first and next values of every carried pair so far.
    pub fn close_carried(&mut self) {
        while let Some(pair) = self.pairs.open.pop() {
            let Step::Carried(slots) = self.pairs[pair].step else { unreachable!("only carried pairs are open") };
            let slots = slots.map(|slot| self.terms.carried[slot]);
            let operands = [slots.map(|slot| slot.first), slots.map(|slot| slot.next)].map(|terms| self.plan(terms));
            self.pairs.nodes[pair].operands.extend(operands);
        }
    }

    /// The view whose parts are these terms.
    pub fn plan(&mut self, terms: [Term; 2]) -> View {
        let [re, im] = terms.map(|term| term.id);
        let view = if re == im {
            let partner = self.pairs.partners.get(&re).copied().or_else(|| self.terms.neighbour(re));
            self.plan_unsigned([re, partner.unwrap_or(re)], false).then(Twist::pick([0, 0]))
        } else {
            self.plan_unsigned([re, im], terms[0].negated != terms[1].negated)
        };
        view.then(Twist::negate(terms.map(|term| term.negated)))
    }

    /// Opposite signs hint at a multiplication by i, in which the imaginary part comes first.
    fn plan_unsigned(&mut self, ids: [TermId; 2], opposite_signs: bool) -> View {
        if let Some(&view) = self.pairs.plans.get(&ids) {
            return view;
        }
        let [first, second] = ids.map(|id| self.terms[id]);
        let swapped = match (first.imaginary, second.imaginary) {
            _ if self.depth == 0 && !first.form.operands().is_empty() => false,
            (Some(first), Some(second)) if first != second => first,
            _ => opposite_signs && !first.invariant,
        };
        let [re, im] = if swapped { [ids[1], ids[0]] } else { ids };
        self.depth += 1;
        self.pairs.attempts += 1;
        let within_limits = self.depth < MAX_DEPTH && self.pairs.attempts < self.budget;
        let view = if within_limits { self.build([re, im]) } else { self.leaf([re, im]) };
        self.depth -= 1;
        for (key, view) in [([im, re], view.then(Twist::SWAP)), ([re, im], view)] {
            self.pairs.plans.insert(key, view);
            self.pairs.placed.entry(key[0]).or_insert(view);
        }
        self.pairs.plans[&ids]
    }

    fn build(&mut self, ids: [TermId; 2]) -> View {
        if ids.iter().all(|&id| self.terms[id].is_final) {
            return self.leaf(ids);
        }
        if let Some(sum) = self.reassociated_sum(ids) {
            return sum;
        }
        let [re, im] = ids.map(|id| self.terms[id]);
        let (ty, flags) = (re.ty, re.flags & im.flags);
        self.note_partners_in_sum(ids[0]);
        match (re.form, im.form) {
            (Form::Carried(re), Form::Carried(im)) => {
                let view = self.node(Step::Carried([re, im]), &[], ty, flags);
                self.pairs.open.push(view.pair);
                view
            }
            // dup(x.re + x.im)  →  x + swap(x), as in a norm. Fusing would round the two parts differently.
            (Form::Add([x, y]), _) if ids[0] == ids[1] && self.are_parts([x, y]) => {
                let parts = self.plan([x, y]);
                self.node(Step::Add, &[parts, parts.then(Twist::SWAP)], ty, flags - Flags::CONTRACT)
            }
            (Form::Add(re), Form::Add(im)) => {
                let operands = self.match_addends(re, im).map(|terms| self.plan(terms));
                self.node(Step::Add, &operands, ty, flags)
            }
            (Form::Mul(re), Form::Mul(im)) => {
                let factors = self.match_factors(re, im).map(|terms| self.plan(terms));
                self.product(factors, ty, flags)
            }
            (Form::Fma([a, b, c]), Form::Fma([x, y, z])) => {
                let [first, second] = self.match_factors([a, b], [x, y]);
                let operands = [first, second, [c, z]].map(|terms| self.plan(terms));
                self.node(Step::Fma, &operands, ty, flags)
            }
            (
                Form::Lanewise { op, payload, operands },
                Form::Lanewise { op: other, payload: same, operands: others },
            ) if (op, payload) == (other, same) && self.terms[operands[0]].ty == self.terms[others[0]].ty => {
                let terms = re.form.operands().iter().zip(others);
                let operands: SmallVec<View, 3> = terms.map(|(&re, im)| self.plan([re, im])).collect();
                self.node(Step::Lanewise(op, payload), &operands, ty, flags)
            }
            _ if self.is_at_hand(ids[0]) && self.is_at_hand(ids[1]) => self.leaf(ids),
            _ => {
                let operands = ids.map(|id| self.plan_unsigned([id, id], false));
                self.node(Step::Blend, &operands, ty, flags)
            }
        }
    }

    fn are_parts(&self, [x, y]: [Term; 2]) -> bool {
        x.id != y.id && self.terms[x].signature == self.terms[y].signature && self.terms[x].products != 0
    }

    fn is_at_hand(&self, id: TermId) -> bool {
        let data = &self.terms[id];
        data.home.is_some() || data.form.operands().is_empty() && !matches!(data.form, Form::Carried(_))
    }

    /// `dup(a) * twist(b)  →  twist(dup(a) * b)`, so that a user can take the twist in.
    fn product(&mut self, [a, b]: [View; 2], ty: Type, flags: Flags) -> View {
        let signs = Twist::negate([0, 1].map(|part| a.twist.negated[part] ^ b.twist.negated[part]));
        let [a, b] = if b.twist.is_duplicate() { [b, a] } else { [a, b] }.map(View::unsigned);
        if a.twist.is_duplicate() && b.twist == Twist::SWAP {
            return self.node(Step::Mul, &[a, b.plain()], ty, flags).then(Twist::SWAP).then(signs);
        }
        self.node(Step::Mul, &[a, b], ty, flags).then(signs)
    }

    fn leaf(&mut self, ids: [TermId; 2]) -> View {
        self.node(Step::Leaf(ids), &[], self.terms[ids[0]].ty, Flags::empty())
    }

    pub(super) fn node(&mut self, step: Step, operands: &[View], ty: Type, flags: Flags) -> View {
        let Pairs { nodes, ids, .. } = &mut *self.pairs;
        let has_equal_parts = |View { pair, twist }: &View| {
            (twist.is_duplicate() || nodes[*pair].is_uniform) && twist.negated[0] == twist.negated[1]
        };
        let is_uniform = match step {
            Step::Leaf([re, im]) => re == im,
            Step::Carried([re, im]) => re == im,
            Step::Blend => false,
            Step::Add if operands[1] == operands[0].then(Twist::SWAP) => true,
            _ => operands.iter().all(has_equal_parts),
        };
        let node = Node { step, operands: operands.into(), ty, flags, is_uniform };
        (*ids.entry(node).or_insert_with_key(|node| nodes.push(node.clone()))).into()
    }
}
