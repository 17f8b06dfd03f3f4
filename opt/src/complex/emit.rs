//! From pairs to instructions, a register at a time.
//!
//! Every choice here is exact. Each lane of FCMLA is one fused multiply-add, and `fma(x, y, -0.0)` is `x * y`; each
//! lane of FCADD is one addition. A product and a sum are fused only if both say `contract`.

use mcc_ir::analysis::clear_map;
use mcc_ir::{Block, Build, Builder, Flags, Function, InsertPoint, Module, Opcode, Operation, Origin, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lift::Lanes;
use super::pairs::{Pair, Pairs, Step, Twist, View};
use super::terms::{Cell, Form, Term, Terms};
use crate::Target;
use crate::vector::{Lane, additive_identity};

/// The pairs that share a register.
pub type Pack = SmallVec<View, 4>;

/// How deep the operands of a pack may lie. A reassociated sum is deeper than its terms were.
const MAX_DEPTH: u32 = 128;
/// How many packs may be made for each term. Real code needs fewer than one.
const PACKS_PER_TERM: usize = 8;

/// One register of a scalable vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Slice {
    /// The least number of lanes in the whole vector.
    pub whole: u32,
    /// The least number of lanes in the register.
    pub lanes: u32,
    pub index: u32,
}

/// What a product is added to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Addend,
    /// A register of zeros, which takes no arithmetic pipe.
    Zero,
    NegativeZero,
}

/// What has been emitted, so that nothing is emitted twice.
#[derive(Default, Debug)]
pub struct Emitted {
    packs: FxHashMap<(Pack, Option<Slice>), Option<Value>>,
    pub(super) gathers: FxHashMap<(Lanes, Option<Slice>), Value>,
    pub(super) loads: FxHashMap<(Cell, Type), Value>,
    /// The first of the two lanes where each pair is.
    pub(super) pairs: FxHashMap<(Pair, Option<Slice>), Lane>,
    /// The new parameters of the loop.
    pub carried: Vec<CarriedPack>,
}

impl Emitted {
    pub fn clear(&mut self) {
        clear_map(&mut self.packs);
        clear_map(&mut self.gathers);
        clear_map(&mut self.loads);
        clear_map(&mut self.pairs);
        self.carried.clear();
    }
}

/// A parameter that carries a pack around a loop.
#[derive(Clone, Debug)]
pub struct CarriedPack {
    pack: Pack,
    slice: Option<Slice>,
    pub param: Value,
    pub first: Value,
    pub next: Value,
}

/// Where new instructions go.
#[derive(Clone, Copy, Debug)]
pub struct Places<'a> {
    /// For the pack being asked for. It only moves forward, so what was emitted before is available there.
    pub current: InsertPoint,
    /// For invariants.
    pub ahead: Option<InsertPoint>,
    /// The block that takes new parameters, while it still may.
    pub header: Option<Block>,
    /// The instruction that ends each epoch of memory before the current one.
    pub epoch_ends: &'a [Value],
    /// The position of `current` among the instructions that the terms came from; zero if it is not among them.
    pub position: u32,
}

/// Emits packs. A method that gives `None` could not; what it emitted meanwhile is unused.
pub struct Emitter<'a, 'm> {
    pub function: &'a mut Function,
    pub module: &'a Module<'m>,
    pub target: Target,
    pub terms: &'a mut Terms,
    pub pairs: &'a Pairs,
    pub emitted: &'a mut Emitted,
    pub places: Places<'a>,
    pub origin: Origin,
    /// The register being emitted, if vectors are scalable.
    pub slice: Option<Slice>,
    pub depth: u32,
}

impl Emitter<'_, '_> {
    pub fn builder(&mut self) -> Builder<'_> {
        Builder { function: self.function, place: self.places.current, origin: self.origin }
    }

    /// The register that holds these pairs.
    pub fn emit(&mut self, pack: &[View]) -> Option<Value> {
        let key = (Pack::from(pack), self.slice);
        if let Some(&value) = self.emitted.packs.get(&key) {
            return value;
        }
        let registers = self.slice.map_or(1, |slice| slice.whole / slice.lanes) as usize;
        if self.depth >= MAX_DEPTH || self.emitted.packs.len() > PACKS_PER_TERM * registers * self.terms.count() {
            return None;
        }
        self.depth += 1;
        let value = self.emit_new(pack);
        self.depth -= 1;
        self.emitted.packs.insert(key, value);
        // A scalable register of several different pairs has no one place for each.
        let is_placed = |view: &View| view.twist == Twist::NONE && (self.slice.is_none() || pack.len() == 1);
        for (index, view) in (0..).step_by(2).zip(pack).filter(|(_, view)| is_placed(view)) {
            self.emitted.pairs.entry((view.pair, self.slice)).or_insert(Lane { value: value?, index });
        }
        value
    }

    /// A register that has this pair among others, as it is: one that exists already, if it can.
    pub fn emit_anywhere(&mut self, view: View) -> Option<Value> {
        self.emitted.pairs.get(&(view.pair, self.slice)).map(|lane| lane.value).or_else(|| self.emit(&[view.plain()]))
    }

    /// Emits the next value of every carried pack, at the current place.
    pub fn close_carried(&mut self) -> Option<()> {
        let mut index = 0;
        while let Some(CarriedPack { pack, slice, .. }) = self.emitted.carried.get(index).cloned() {
            self.slice = slice;
            self.emitted.carried[index].next = self.emit(&self.operands(&pack, 1))?;
            index += 1;
        }
        self.places.header = None;
        Some(())
    }

    /// The type of a register of `lanes` terms.
    pub(super) fn register_type(&self, element: Type, lanes: usize) -> Type {
        self.slice.map_or_else(|| element.vector(lanes as u32), |slice| element.scalable_vector(slice.lanes))
    }

    fn pack_type(&self, pack: &[View]) -> Type {
        self.register_type(self.pairs[pack[0].pair].ty, 2 * pack.len())
    }

    fn emit_new(&mut self, pack: &[View]) -> Option<Value> {
        if let Some(lanes) = self.leaf_lanes(pack).filter(|lanes| !self.is_twisted_afterwards(pack, lanes)) {
            return self.gather(&lanes);
        }
        let (Some(twist), Some((step, flags))) = (common_twist(pack), self.common_step(pack)) else {
            return self.emit_halves(pack);
        };
        if step == Step::Mul && (twist == Twist::NONE || self.takes_twist_in(pack)) {
            let [a, b] = self.factors(pack);
            return self.multiply(a, b, None, flags);
        }
        if twist != Twist::NONE {
            let plain = self.emit(&map(pack, View::plain))?;
            let is_uniform = pack.iter().all(|view| self.pairs[view.pair].is_uniform);
            return self.twist(plain, if is_uniform { Twist::negate(twist.negated) } else { twist });
        }
        let operands = |index| self.operands(pack, index);
        match step {
            Step::Add => self.add(operands(0), operands(1), flags),
            Step::Fma => self.multiply(operands(0), operands(1), Some(&operands(2)), flags),
            Step::Carried(_) => self.carry(pack),
            Step::Blend => self.blend(&operands(0), &operands(1)),
            Step::Lanewise(op, payload) => {
                let values = (0..op.operand_count()?).map(|index| self.emit(&self.operands(pack, index)));
                let values = values.collect::<Option<SmallVec<Value, 3>>>()?;
                let operation = Operation::new(op, self.pack_type(pack)).with_payload(payload).with_flags(flags);
                Some(self.arithmetic(operation, &values))
            }
            Step::Leaf(_) | Step::Mul => unreachable!("leaves and products are dealt with above"),
        }
    }

    /// Whether leaves are best taken as they lie, and twisted all at once: scalable vectors that are interleaved
    /// already, and numbers that are loaded one by one.
    fn is_twisted_afterwards(&self, pack: &[View], lanes: &[Term]) -> bool {
        let base = |term: Term| if let Form::Load(cell) = self.terms[term].form { Some(cell.base) } else { None };
        let is_scattered = base(lanes[0]).zip(base(lanes[lanes.len() - 1])).is_some_and(|(first, last)| first != last);
        let are_parts = lanes.iter().all(|&term| matches!(self.terms[term].form, Form::Part { .. }));
        pack.iter().any(|view| view.twist != Twist::NONE) && (are_parts || is_scattered && pack.len() > 1)
    }

    /// For pairs that are not computed alike.
    fn emit_halves(&mut self, pack: &[View]) -> Option<Value> {
        if self.slice.is_some() {
            return None;
        }
        let (low, high) = pack.split_at(pack.len() / 2);
        let halves = [self.emit(low)?, self.emit(high)?];
        Some(crate::vector::concatenate(&mut self.builder(), &halves))
    }

    /// What all the nodes of a pack do, and the flags that they all have.
    fn common_step(&self, pack: &[View]) -> Option<(Step, Flags)> {
        let kind = |view: &View| {
            let node = &self.pairs[view.pair];
            let step = match node.step {
                Step::Leaf(_) => Step::Leaf([0.into(); 2]),
                Step::Carried(_) => Step::Carried([0; 2]),
                step => step,
            };
            (step, node.operands.first().map(|operand| self.pairs[operand.pair].ty))
        };
        let flags = pack.iter().fold(Flags::all(), |flags, view| flags & self.pairs[view.pair].flags);
        pack.iter().all(|view| kind(view) == kind(&pack[0])).then(|| (kind(&pack[0]).0, flags))
    }

    fn operands(&self, pack: &[View], index: usize) -> Pack {
        map(pack, |view| self.pairs[view.pair].operands[index])
    }

    /// The factors of products, with the twist of each product moved into them.
    fn factors(&self, pack: &[View]) -> [Pack; 2] {
        let factor = |view: View, index: usize| self.pairs[view.pair].operands[index];
        [
            map(pack, |view| factor(view, 0).then(view.unsigned().twist)),
            map(pack, |view| factor(view, 1).then(view.twist)),
        ]
    }

    fn takes_twist_in(&self, products: &[View]) -> bool {
        !products[0].twist.is_duplicate() && self.operands(products, 0)[0].twist.is_duplicate()
    }

    fn leaf_lanes(&self, pack: &[View]) -> Option<Lanes> {
        let mut lanes = Lanes::new();
        for View { pair, twist } in pack {
            let Step::Leaf(ids) = self.pairs[*pair].step else { return None };
            lanes.extend([0, 1].map(|i| Term { id: ids[usize::from(twist.parts[i])], negated: twist.negated[i] }));
        }
        Some(lanes)
    }

    fn is_invariant(&self, pack: &[View]) -> bool {
        self.leaf_lanes(pack).is_some_and(|lanes| lanes.iter().all(|&term| self.terms[term].invariant))
    }

    fn has_complex_instructions(&self, ty: Type) -> bool {
        match (ty.is_scalable(), ty.is_float()) {
            (false, true) => self.target.fcma && matches!(ty.total_bits(), 64 | Target::VECTOR_BITS),
            (false, false) => false,
            (true, is_float) => ty.total_bits() == Target::VECTOR_BITS && (is_float || self.target.sve2),
        }
    }

    fn carry(&mut self, pack: &[View]) -> Option<Value> {
        let (header, firsts) = (self.places.header?, self.operands(pack, 0));
        let is_before_loop = self.places.current.block() != header;
        let first = (is_before_loop || self.is_invariant(&firsts)).then(|| self.emit(&firsts))??;
        let param = self.function.add_param(header, self.pack_type(pack))?;
        self.emitted.carried.push(CarriedPack { pack: pack.into(), slice: self.slice, param, first, next: param });
        Some(param)
    }

    fn blend(&mut self, re: &[View], im: &[View]) -> Option<Value> {
        let (re, im) = (self.emit(re)?, self.emit(im)?);
        let lanes = self.function.ty(re).lanes() as i32;
        let mask: SmallVec<i32, 16> = (0..lanes).map(|lane| (lane & !1) + lane % 2 * lanes).collect();
        self.slice.is_none().then(|| self.builder().shuffle(re, im, &mask))
    }

    fn add(&mut self, x: Pack, y: Pack, flags: Flags) -> Option<Value> {
        let fusable = |pack: &[View]| {
            let (step, own) = self.common_step(pack)?;
            let is_whole = common_twist(pack) == Some(Twist::NONE) || step == Step::Mul && self.takes_twist_in(pack);
            (step == Step::Mul && is_whole && (own & flags).contains(Flags::CONTRACT)).then_some(own & flags)
        };
        // The second addend is the one whose product or twist the instruction takes in.
        let need = |pack: &[View]| {
            let twist = common_twist(pack).filter(|_| !self.is_invariant(pack)).unwrap_or(Twist::NONE);
            (fusable(pack).is_some(), twist.negated[0] != twist.negated[1], twist.negated[0])
        };
        let [x, y] = if need(&x) > need(&y) { [y, x] } else { [x, y] };
        if let Some(flags) = fusable(&y) {
            let [a, b] = self.factors(&y);
            return self.multiply(a, b, Some(&x), flags);
        }
        let ty = self.pack_type(&x);
        let twist = common_twist(&y).filter(|_| !self.is_invariant(&y)).unwrap_or(Twist::NONE);
        let x = self.emit(&x)?;
        let (operation, y) = match (twist.rotation(), twist.negated) {
            (Some(angle @ (90 | 270)), _) if self.has_complex_instructions(ty) => {
                (Operation::new(Opcode::ComplexAdd, ty).with_payload(angle).with_flags(flags), map(&y, View::plain))
            }
            (_, [false, false]) => (float_or_int(Opcode::FAdd, Opcode::Add, ty, flags), y),
            (_, [true, true]) => (float_or_int(Opcode::FSub, Opcode::Sub, ty, flags), map(&y, View::unsigned)),
            // x + (y.re, -y.im)  →  fma(y, (1, -1), x), which rounds once like the sum
            (_, negated) => {
                let (y, signs) = (self.emit(&map(&y, View::unsigned))?, self.signs(ty, negated)?);
                return Some(self.multiply_add(y, signs, x, flags));
            }
        };
        let y = self.emit(&y)?;
        Some(self.arithmetic(operation, &[x, y]))
    }

    /// `a * b`, or `fma(a, b, addend)`.
    fn multiply(&mut self, a: Pack, b: Pack, addend: Option<&[View]>, flags: Flags) -> Option<Value> {
        let is_duplicate = |pack: &[View]| pack.iter().all(|view| view.twist.is_duplicate());
        let [a, b] = if is_duplicate(&a) { [a, b] } else { [b, a] };
        let (ty, (a, b)) = (self.pack_type(&a), move_signs(&a, &b));
        let addend = match addend {
            Some(addend) => Some(self.emit(addend)?),
            None => None,
        };
        let start = match addend {
            Some(_) => Start::Addend,
            None if flags.contains(Flags::NO_SIGNED_ZEROS) => Start::Zero,
            None => Start::NegativeZero,
        };
        if let Some((n, m, angle)) = is_duplicate(&a).then(|| self.partial_product(&a, &b, start)).flatten() {
            let zero = if start == Start::Zero { 0 } else { additive_identity(ty) };
            let start = addend.unwrap_or_else(|| self.function.constant(ty, zero));
            let operands = [start, self.emit(&n)?, self.emit(&m)?];
            let operation = Operation::new(Opcode::ComplexMulAdd, ty).with_payload(angle).with_flags(flags);
            return Some(self.arithmetic(operation, &operands));
        }
        let (a, b) = if self.is_invariant(&a) { move_signs(&b, &a) } else { (a, b) };
        let (a, b) = (self.emit(&a)?, self.emit(&b)?);
        Some(match addend {
            Some(addend) => self.multiply_add(a, b, addend, flags),
            None => self.arithmetic(float_or_int(Opcode::FMul, Opcode::Mul, ty, flags), &[a, b]),
        })
    }

    /// The operands and angle of the FCMLA for `a * b`, where `a` repeats a part, unless a plain multiplication is as
    /// good.
    fn partial_product(&self, a: &[View], b: &[View], start: Start) -> Option<(Pack, Pack, u32)> {
        let ty = self.pack_type(a);
        // A multiplication by lane needs no shuffle either, but in a chain of sums it passes its result on to an FCMLA
        // later than another FCMLA does.
        let is_chained = start == Start::Addend && (a.len() == 1 || !self.is_invariant(b));
        let is_by_lane = self.slice.is_none() && a.iter().all(|&view| view == a[0]) && !is_chained;
        let part = common_twist(a).filter(|_| !self.is_invariant(a)).map(|twist| twist.parts[0]);
        let saves_duplicate = part.is_some() && !is_by_lane && start != Start::NegativeZero;
        if !self.has_complex_instructions(ty) {
            return None;
        }
        if self.is_invariant(b) {
            // An invariant is rotated back ahead of the loop, to suit whichever part is repeated.
            let (back, angle) =
                if part? == 0 { (Twist::NONE, 0) } else { (Twist::SWAP.then(Twist::negate([false, true])), 90) };
            return saves_duplicate.then(|| (map(a, View::plain), map(b, |view| view.then(back)), angle));
        }
        let angle = common_twist(b)?.rotation()?;
        let reads_part = part == Some(u8::from(angle % 180 == 90));
        let n = if reads_part { map(a, View::plain) } else { a.into() };
        (angle % 180 == 90 || saves_duplicate && reads_part).then(|| (n, map(b, View::plain), angle))
    }

    fn multiply_add(&mut self, x: Value, y: Value, addend: Value, flags: Flags) -> Value {
        let ty = self.function.ty(x);
        if ty.is_float() {
            return self.arithmetic(Operation::new(Opcode::Fma, ty).with_flags(flags), &[x, y, addend]);
        }
        let mut builder = self.builder();
        let product = builder.binary(Opcode::Mul, x, y);
        builder.binary(Opcode::Add, addend, product)
    }

    fn arithmetic(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let takes_flags = operation.ty.is_float() && !matches!(operation.op, Opcode::SiToFp | Opcode::UiToFp);
        self.builder().emit(if takes_flags { operation } else { operation.with_flags(Flags::empty()) }, operands)
    }
}

fn map(pack: &[View], change: impl Fn(View) -> View) -> Pack {
    pack.iter().copied().map(change).collect()
}

fn common_twist(pack: &[View]) -> Option<Twist> {
    pack.iter().all(|view| view.twist == pack[0].twist).then(|| pack[0].twist)
}

/// The same product with no signs on the first factor.
fn move_signs(from: &[View], to: &[View]) -> (Pack, Pack) {
    let signed = from.iter().zip(to).map(|(from, to)| to.then(Twist::negate(from.twist.negated)));
    (map(from, View::unsigned), signed.collect())
}

fn float_or_int(float: Opcode, int: Opcode, ty: Type, flags: Flags) -> Operation {
    Operation::new(if ty.is_float() { float } else { int }, ty).with_flags(flags)
}
