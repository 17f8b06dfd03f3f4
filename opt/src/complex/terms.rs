//! Terms: what one lane of a value is, with the shuffles that carried it there forgotten.
//!
//! Front ends and vectorisers spell one complex product in many ways: on scalars, on `<2 x float>` pairs, on whole
//! vectors of real and of imaginary parts. All of them give the same terms. Only exact identities are applied here:
//! `a - b` is `a + (-b)`, and a sign moves out of a product.

use std::ops::{Index, IndexMut, Neg};

use mcc_ir::analysis::clear_map;
use mcc_ir::{Align, Flags, Opcode, Type, Value, low_mask};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use crate::scratch::Lists;
use crate::vector::{Lane, additive_identity};

oxc_index::define_index_type! {
    /// A term without its sign.
    pub struct TermId = u32;
}

/// A number that the code computes, or its negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Term {
    pub id: TermId,
    pub negated: bool,
}

impl Term {
    pub fn negated_if(self, negate: bool) -> Term {
        Term { negated: self.negated ^ negate, ..self }
    }
}

impl From<TermId> for Term {
    fn from(id: TermId) -> Term {
        Term { id, negated: false }
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        self.negated_if(true)
    }
}

/// A place in memory at one time.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Cell {
    pub base: Value,
    pub offset: i64,
    /// How many writes to memory come before, in the block.
    pub epoch: u32,
}

impl Cell {
    pub fn moved(self, bytes: i64) -> Cell {
        Cell { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// How a term is computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Form {
    Constant(u64),
    /// A lane of a value that is not looked into. A scalable vector has one term, which stands for any of its lanes.
    Opaque(Lane),
    /// Any lane of one part of a scalable vector that interleaves `factor` parts.
    Part {
        whole: Value,
        part: u32,
        factor: u32,
    },
    Load(Cell),
    /// An integer parameter of the loop that is being built.
    Counter(Value),
    /// What the last iteration left: an index into [`Terms::carried`].
    Carried(usize),
    Add([Term; 2]),
    Mul([Term; 2]),
    Fma([Term; 3]),
    /// Any other operation. Those with fewer operands repeat the last.
    Lanewise {
        op: Opcode,
        payload: u32,
        operands: [Term; 3],
    },
}

impl Form {
    pub fn operands(&self) -> &[Term] {
        match self {
            Form::Add(operands) | Form::Mul(operands) => operands,
            Form::Fma(operands) => operands,
            Form::Lanewise { op, operands, .. } => &operands[..op.operand_count().unwrap_or(0)],
            _ => &[],
        }
    }
}

/// A term and what is known of it.
#[derive(Clone, Copy, Debug)]
pub struct TermData {
    pub form: Form,
    /// A scalar type.
    pub ty: Type,
    /// The fast-math flags that permit something. Integers have them all.
    pub flags: Flags,
    /// A hash that is blind to signs, to the order of a sum, and to which part of a complex input is read. The two
    /// parts of one complex number therefore have equal signatures, which finds them without a search.
    pub signature: u64,
    /// The share of the signature that comes from products, for sums whose other addends are not alike.
    pub products: u64,
    /// Whether it looks like an imaginary part, if that can be told. It guides choices and never decides legality.
    pub imaginary: Option<bool>,
    /// Whether it is a leaf that can be prepared ahead of the loop.
    pub invariant: bool,
    /// Whether it is the result of an inner loop, which later code takes from its register and cannot compute anew.
    pub is_final: bool,
    /// How many other terms have it as an operand.
    pub uses: u32,
    pub home: Option<Home>,
    /// The alignment of a `Load`.
    pub align: Align,
}

/// Where the existing code first has a term.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    pub lane: Lane,
    pub negated: bool,
    /// The position in the block of the instruction.
    pub position: u32,
}

/// One lane of a loop's parameter.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub lane: Lane,
    /// Its `Carried` term.
    pub current: Term,
    /// What it is on entering the loop.
    pub first: Term,
    /// What it is in the next iteration.
    pub next: Term,
}

/// The flags that stay on new instructions. Those that can make poison are dropped.
const PERMISSIONS: Flags = Flags::FAST.difference(Flags::POISONING);

/// The most operations that are listed under one operand.
const MAX_LISTED: usize = 6;

/// The terms of one block or loop. Equal terms have one id.
#[derive(Default, Debug)]
pub struct Terms {
    data: IndexVec<TermId, TermData>,
    /// The operations, each under its latest operand. That is still in the cache, as the bucket of a large map is not.
    operations: Lists<TermId>,
    /// The leaves, and the operations whose lists are full.
    ids: FxHashMap<(Form, Type, Flags), TermId>,
    pub carried: Vec<Carried>,
}

impl Terms {
    pub fn clear(&mut self) {
        self.data.clear();
        self.operations.reset(0);
        clear_map(&mut self.ids);
        self.carried.clear();
    }

    pub fn count(&self) -> usize {
        self.data.len()
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Term {
        let term = self.leaf(Form::Constant(bits & low_mask(ty.bits())), ty, None);
        self[term].invariant = true;
        term
    }

    /// The number that adding changes nothing by: -0.0, or 0.
    pub fn additive_identity(&mut self, ty: Type) -> Term {
        self.constant(ty, additive_identity(ty))
    }

    /// A term without operands. `position` is an identity of its array and its index there, if it lies in one.
    pub fn leaf(&mut self, form: Form, ty: Type, position: Option<(usize, i64)>) -> Term {
        let signature = position.map_or(1, |(array, index)| mix(mix(array as u64).wrapping_add((index >> 1) as u64)));
        self.intern(form, ty, Flags::empty(), signature, position.map(|(_, index)| index & 1 == 1))
    }

    pub fn load(&mut self, cell: Cell, ty: Type, align: Align) -> Term {
        let term = self.leaf(Form::Load(cell), ty, Some((cell.base.index(), cell.offset.div_euclid(size(ty)))));
        self[term].align = align;
        term
    }

    /// A leaf, if the code reads it.
    pub fn find(&self, form: Form, ty: Type) -> Option<Term> {
        self.ids.get(&(form, ty, Flags::empty())).map(|&id| id.into())
    }

    /// A new carried lane, whose `next` is still to be set.
    pub fn carry(&mut self, lane: Lane, first: Term) -> Term {
        let current = self.leaf(Form::Carried(self.carried.len()), self[first].ty, None);
        self.carried.push(Carried { lane, current, first, next: current });
        current
    }

    pub fn add(&mut self, x: Term, y: Term, flags: Flags) -> Term {
        let signature = self[x].signature.wrapping_add(self[y].signature);
        let imaginary = agree(self[x].imaginary, self[y].imaginary);
        self.operation(Form::Add([x, y]), self[x].ty, flags, signature, imaginary)
    }

    pub fn mul(&mut self, x: Term, y: Term, flags: Flags) -> Term {
        let (signature, imaginary) = self.product_traits(x, y);
        self.operation(Form::Mul([x.id.into(), y.id.into()]), self[x].ty, flags, signature, imaginary)
            .negated_if(x.negated ^ y.negated)
    }

    pub fn fma(&mut self, [x, y, addend]: [Term; 3], flags: Flags) -> Term {
        let (signature, imaginary) = self.product_traits(x, y);
        let form = Form::Fma([x.negated_if(y.negated), y.id.into(), addend]);
        let signature = signature.wrapping_add(self[addend].signature);
        self.operation(form, self[x].ty, flags, signature, agree(imaginary, self[addend].imaginary))
    }

    pub fn lanewise(&mut self, op: Opcode, payload: u32, ty: Type, operands: [Term; 3], flags: Flags) -> Term {
        let signature = operands.iter().fold(op as u64, |hash, &term| mix(hash ^ self[term].signature));
        let skipped_condition = usize::from(op == Opcode::Select);
        let imaginary = operands[skipped_condition..].iter().find_map(|&term| self[term].imaginary);
        self.operation(Form::Lanewise { op, payload, operands }, ty, flags, signature, imaginary)
    }

    /// The other part of a leaf that lies beside it in memory or in a vector, if the code reads that too.
    pub fn neighbour(&self, id: TermId) -> Option<TermId> {
        let data = &self[id];
        let form = match data.form {
            Form::Load(cell) => Form::Load(cell.moved(if data.imaginary? { -size(data.ty) } else { size(data.ty) })),
            Form::Opaque(lane) if data.imaginary.is_some() => Form::Opaque(Lane { index: lane.index ^ 1, ..lane }),
            Form::Part { whole, part, factor } => Form::Part { whole, part: part ^ 1, factor },
            _ => return None,
        };
        self.find(form, data.ty).map(|term| term.id)
    }

    fn product_traits(&self, x: Term, y: Term) -> (u64, Option<bool>) {
        let signature = (mix(self[x].signature) | 1).wrapping_mul(mix(self[y].signature) | 1);
        (signature, self[x].imaginary.zip(self[y].imaginary).map(|(x, y)| x ^ y))
    }

    fn operation(&mut self, form: Form, ty: Type, flags: Flags, signature: u64, imaginary: Option<bool>) -> Term {
        let flags = if ty.is_int() { PERMISSIONS } else { flags & PERMISSIONS };
        self.intern(form, ty, flags, signature, imaginary)
    }

    fn intern(&mut self, form: Form, ty: Type, flags: Flags, signature: u64, imaginary: Option<bool>) -> Term {
        let fresh = self.data.next_idx();
        let id = self.enter((form, ty, flags), fresh);
        if id == fresh {
            self.operations.add_key();
            let products = match form {
                Form::Add([x, y]) => self[x].products.wrapping_add(self[y].products),
                Form::Mul(_) => signature,
                Form::Fma([.., addend]) => {
                    signature.wrapping_sub(self[addend].signature).wrapping_add(self[addend].products)
                }
                _ => 0,
            };
            self.data.push(TermData {
                form,
                ty,
                flags,
                signature,
                products,
                imaginary,
                invariant: false,
                is_final: false,
                uses: 0,
                home: None,
                align: Align::ONE,
            });
            form.operands().iter().for_each(|operand| self.data[operand.id].uses += 1);
        }
        id.into()
    }

    /// The id of a term, which becomes `fresh` if it has none.
    fn enter(&mut self, key: (Form, Type, Flags), fresh: TermId) -> TermId {
        if let Some(latest) = key.0.operands().iter().map(|operand| operand.id.index()).max() {
            let mut count = 0;
            for id in self.operations.of(latest) {
                let TermData { form, ty, flags, .. } = &self.data[id];
                if (form, ty, flags) == (&key.0, &key.1, &key.2) {
                    return id;
                }
                count += 1;
            }
            if count < MAX_LISTED {
                self.operations.push(latest, fresh);
                return fresh;
            }
        }
        *self.ids.entry(key).or_insert(fresh)
    }
}

impl<T: Into<Term>> Index<T> for Terms {
    type Output = TermData;

    fn index(&self, term: T) -> &TermData {
        &self.data[term.into().id]
    }
}

impl<T: Into<Term>> IndexMut<T> for Terms {
    fn index_mut(&mut self, term: T) -> &mut TermData {
        &mut self.data[term.into().id]
    }
}

/// The bytes of one lane.
pub fn size(ty: Type) -> i64 {
    ty.bits().div_ceil(8).into()
}

fn agree(x: Option<bool>, y: Option<bool>) -> Option<bool> {
    match (x, y) {
        (Some(x), Some(y)) => (x == y).then_some(x),
        _ => x.or(y),
    }
}

fn mix(number: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = number.wrapping_add(GOLDEN_RATIO).wrapping_mul(GOLDEN_RATIO);
    (product ^ product >> 29).wrapping_mul(GOLDEN_RATIO).rotate_left(32)
}
