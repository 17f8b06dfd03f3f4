//! Deciding that two terms are equal, whatever the order of their operands and, under `reassoc`, of their sums.

use mcc_ir::{Flags, Opcode, Type};
use rustc_hash::FxHashMap;

use crate::complex::{Form, Term, TermId, Terms};

/// Deeper terms are not compared.
const MAX_DEPTH: u32 = 150;
/// Nor are longer sums.
const MAX_ADDENDS: usize = 1024;

/// A class of equal terms, and a sign.
pub type Class = (usize, bool);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Leaf(TermId),
    Operation(Opcode, u32, Type, Flags, Vec<Class>),
}

/// Sorts terms into classes.
#[derive(Default)]
pub struct Classes {
    keys: FxHashMap<Key, usize>,
    known: FxHashMap<TermId, usize>,
}

impl Classes {
    pub fn of(&mut self, terms: &Terms, term: Term) -> Option<Class> {
        self.within(terms, term, MAX_DEPTH)
    }

    fn within(&mut self, terms: &Terms, term: Term, depth: u32) -> Option<Class> {
        if let Some(&class) = self.known.get(&term.id) {
            return Some((class, term.negated));
        }
        let (data, depth) = (&terms[term], depth.checked_sub(1)?);
        let mut flags = data.flags;
        // The operation, its operands, and how many of the first of those commute.
        let (op, payload, operands, commuting) = match data.form {
            Form::Add(_) => {
                let addends = addends(terms, term.id.into())?;
                let may_fuse = addends.iter().any(|&addend| matches!(terms[addend].form, Form::Mul(_)));
                flags.set(Flags::CONTRACT, may_fuse && !is_free_sum(terms, term) && flags.contains(Flags::CONTRACT));
                (Opcode::FAdd, 0, addends, usize::MAX)
            }
            Form::Mul(factors) => (Opcode::FMul, 0, factors.to_vec(), 2),
            Form::Fma([x, y, addend]) => (Opcode::Fma, x.negated.into(), vec![x.id.into(), y, addend], 2),
            Form::Lanewise { op, payload, .. } => (op, payload, data.form.operands().to_vec(), 0),
            _ => return Some((self.class(term.id, Key::Leaf(term.id)), term.negated)),
        };
        let mut operands: Vec<Class> =
            operands.iter().map(|&operand| self.within(terms, operand, depth)).collect::<Option<_>>()?;
        let commuting = commuting.min(operands.len());
        operands[..commuting].sort_unstable();
        Some((self.class(term.id, Key::Operation(op, payload, data.ty, flags, operands)), term.negated))
    }

    fn class(&mut self, id: TermId, key: Key) -> usize {
        let fresh = self.keys.len();
        let class = *self.keys.entry(key).or_insert(fresh);
        self.known.insert(id, class);
        class
    }
}

/// Whether a term is a sum in which neither order nor the sign of zero matters.
pub fn is_free_sum(terms: &Terms, term: Term) -> bool {
    matches!(terms[term].form, Form::Add(_)) && terms[term].flags.contains(Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS)
}

/// The operands of an ordinary sum; all that a free one adds up, but for zeros.
pub fn addends(terms: &Terms, sum: Term) -> Option<Vec<Term>> {
    if !is_free_sum(terms, sum) {
        return Some(terms[sum].form.operands().to_vec());
    }
    let (mut addends, mut pending) = (Vec::new(), vec![sum]);
    for _ in 0..2 * MAX_ADDENDS {
        let Some(term) = pending.pop() else { return Some(addends) };
        match terms[term].form {
            Form::Add(operands) if is_free_sum(terms, term) => {
                pending.extend(operands.map(|operand| operand.negated_if(term.negated)))
            }
            Form::Constant(0) => {}
            _ => addends.push(term),
        }
    }
    None
}
