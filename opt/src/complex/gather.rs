//! Getting leaves into registers, and rearranging the parts within one.

use mcc_ir::{Align, Build, Builder, Opcode, Type, Value, low_mask};
use smallvec::SmallVec;

use super::emit::{Emitter, Slice};
use super::intrinsic::call;
use super::lift::Lanes;
use super::pairs::Twist;
use super::terms::{Cell, Form, Home, Term, size};
use crate::vector::{Lane, additive_identity, assemble, concatenate, extract, register_of};

impl Emitter<'_, '_> {
    /// The register whose lanes are these terms. In a scalable register they repeat.
    pub(super) fn gather(&mut self, lanes: &[Term]) -> Option<Value> {
        let is_uniform = lanes.iter().all(|&term| self.is_scalar(term));
        let slice =
            self.slice.map(|slice| if is_uniform { Slice { whole: slice.lanes, index: 0, ..slice } } else { slice });
        let key = (Lanes::from(lanes), slice);
        if let Some(&value) = self.emitted.gathers.get(&key) {
            return Some(value);
        }
        let current = self.places.current;
        if lanes.iter().all(|&term| self.terms[term].invariant) {
            self.places.current = self.places.ahead.unwrap_or(current);
        }
        let value = match slice {
            Some(slice) => self.gather_scalable(lanes, slice),
            None => self.gather_fixed(lanes),
        };
        self.places.current = current;
        self.emitted.gathers.insert(key, value?);
        value
    }

    /// Rearranges every pair of a register.
    pub(super) fn twist(&mut self, mut value: Value, twist: Twist) -> Option<Value> {
        let ty = self.function.ty(value);
        if twist.parts != Twist::NONE.parts && ty.is_scalable() {
            let module = self.module;
            let mut transpose = |name, x, y| call(&mut self.builder(), module, name, &[ty], ty, &[x, y]);
            let first = transpose(if twist.parts[0] == 0 { "sve.trn1" } else { "sve.trn2" }, value, value);
            value = if twist.is_duplicate() { first } else { transpose("sve.trn1", first, value) };
        } else if twist.parts != Twist::NONE.parts {
            let lane = |index: u32| Lane { value, index: (index & !1) + u32::from(twist.parts[index as usize % 2]) };
            value = assemble(&mut self.builder(), &(0..ty.lanes()).map(lane).collect::<SmallVec<Lane, 16>>());
        }
        self.negate(value, &twist.negated.into_iter().cycle().take(self.period(ty)).collect::<SmallVec<bool, 16>>())
    }

    /// The register of pairs (±1, ±1).
    pub(super) fn signs(&mut self, ty: Type, negated: [bool; 2]) -> Option<Value> {
        let one = self.terms.constant(ty.element(), one(ty));
        self.gather(
            &negated.iter().cycle().take(self.period(ty)).map(|&negate| one.negated_if(negate)).collect::<Lanes>(),
        )
    }

    /// How many terms describe a register of pairs.
    fn period(&self, ty: Type) -> usize {
        if ty.is_scalable() { 2 } else { ty.lanes() as usize }
    }

    fn negate(&mut self, value: Value, negated: &[bool]) -> Option<Value> {
        let ty = self.function.ty(value);
        if negated.iter().all(|&negate| negate == negated[0]) {
            return Some(if negated[0] { negation(&mut self.builder(), value) } else { value });
        }
        // Flipping the sign bit, unlike multiplying by -1, leaves a NaN as `fneg` does.
        let (op, kept, flipped) =
            if ty.is_float() { (Opcode::Xor, 0, additive_identity(ty)) } else { (Opcode::Mul, 1, u64::MAX) };
        let constant = |&negate| self.terms.constant(ty.as_int().element(), if negate { flipped } else { kept });
        let constants: Lanes = negated.iter().map(constant).collect();
        let constants = self.gather(&constants)?;
        let mut builder = self.builder();
        let bits = builder.bitcast(value, ty.as_int());
        let result = builder.binary(op, bits, constants);
        Some(builder.bitcast(result, ty))
    }

    fn constant(&mut self, term: Term, ty: Type) -> Option<Value> {
        let Form::Constant(bits) = self.terms[term].form else { return None };
        let negative = if ty.is_float() { bits ^ additive_identity(ty) } else { bits.wrapping_neg() };
        Some(self.function.constant(ty, if term.negated { negative } else { bits }))
    }

    /// Where the existing code has a term, and whether that must be negated.
    fn source(&self, term: Term) -> Option<(Lane, bool)> {
        let data = &self.terms[term];
        let home =
            if let Form::Opaque(lane) = data.form { Home { lane, negated: false, position: 0 } } else { data.home? };
        let is_available = home.position < self.places.position || data.invariant || data.is_final;
        is_available.then_some((home.lane, home.negated ^ term.negated))
    }

    fn is_scalar(&self, term: Term) -> bool {
        matches!(self.terms[term].form, Form::Constant(_))
            || self.source(term).is_some_and(|(lane, _)| !self.function.ty(lane.value).is_scalable())
    }

    fn scalar(&mut self, term: Term) -> Option<Value> {
        let (form, ty) = (self.terms[term].form, self.terms[term].ty);
        let (value, negated) = match form {
            Form::Constant(_) => return self.constant(term, ty),
            Form::Load(cell) => (self.load(cell, ty)?, term.negated),
            Form::Counter(counter) => (counter, term.negated),
            _ => {
                let (lane, negated) = self.source(term)?;
                (extract(&mut self.builder(), lane, ty), negated)
            }
        };
        Some(if negated { negation(&mut self.builder(), value) } else { value })
    }

    fn gather_fixed(&mut self, lanes: &[Term]) -> Option<Value> {
        let element = self.terms[lanes[0]].ty;
        let ty = element.vector(lanes.len() as u32);
        if let Some(members) = lanes.iter().map(|&term| self.constant(term, element)).collect::<Option<Vec<_>>>() {
            return Some(self.function.aggregate(ty, &members));
        }
        if let Some(sources) = self.window(lanes).or_else(|| self.vector_sources(lanes)) {
            let (sources, negated): (SmallVec<Lane, 16>, SmallVec<bool, 16>) = sources.into_iter().unzip();
            let value = assemble(&mut self.builder(), &sources);
            return self.negate(value, &negated);
        }
        if lanes.iter().all(|&term| term == lanes[0]) {
            let scalar = self.scalar(lanes[0])?;
            return Some(self.builder().splat(ty, scalar));
        }
        if lanes.len() > 2 {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            let halves = [self.gather(low)?, self.gather(high)?];
            return Some(concatenate(&mut self.builder(), &halves));
        }
        let poison = self.function.poison(ty);
        (0..).zip(lanes).try_fold(poison, |vector, (index, &term)| {
            let scalar = self.scalar(term)?;
            Some(self.builder().insert_lane(vector, index, scalar))
        })
    }

    fn vector_sources(&self, lanes: &[Term]) -> Option<SmallVec<(Lane, bool), 16>> {
        let is_fixed_vector = |ty: Type| ty.is_vector() && !ty.is_scalable();
        let source = |&term: &Term| self.source(term).filter(|(lane, _)| is_fixed_vector(self.function.ty(lane.value)));
        lanes.iter().map(source).collect()
    }

    /// Loads the short stretch of memory that has all these terms, if the code reads the whole of it.
    fn window(&mut self, lanes: &[Term]) -> Option<SmallVec<(Lane, bool), 16>> {
        let cell = |&term: &Term| if let Form::Load(cell) = self.terms[term].form { Some(cell) } else { None };
        let cells = lanes.iter().map(cell).collect::<Option<SmallVec<Cell, 16>>>()?;
        let element = self.terms[lanes[0]].ty;
        let (lowest, size) = (*cells.iter().min_by_key(|cell| cell.offset)?, size(element));
        let index = |cell: &Cell, start: Cell| {
            let distance = cell.offset.checked_sub(start.offset)?;
            (start.moved(distance) == *cell && distance % size == 0).then(|| u32::try_from(distance / size).ok())?
        };
        // Starting at a real part lets the two parts of a number share one load.
        let is_straight = (0..).zip(&cells).all(|(position, cell)| index(cell, lowest) == Some(position));
        let real_part = lowest.moved(if is_straight { 0 } else { -lowest.offset.rem_euclid(2 * size) });
        let (start, count) = [real_part, lowest].into_iter().find_map(|start| {
            let last = cells.iter().try_fold(1, |last, cell| Some(index(cell, start)?.max(last)))?;
            let count = (last < 2 * lanes.len() as u32).then(|| (last + 1).next_power_of_two())?;
            let is_read =
                |index: u32| self.terms.find(Form::Load(start.moved(i64::from(index) * size)), element).is_some();
            (0..count).all(is_read).then_some((start, count))
        })?;
        let value = self.load(start, element.vector(count))?;
        cells
            .iter()
            .zip(lanes)
            .map(|(cell, term)| Some((Lane { value, index: index(cell, start)? }, term.negated)))
            .collect()
    }

    fn load(&mut self, cell: Cell, ty: Type) -> Option<Value> {
        if let Some(&value) = self.emitted.loads.get(&(cell, ty)) {
            return Some(value);
        }
        let align = self.terms[self.terms.find(Form::Load(cell), ty.element())?].align;
        let place = match self.places.epoch_ends.get(cell.epoch as usize) {
            Some(&write) => self.function.insert_point_before(write)?,
            None => self.places.current,
        };
        let mut builder = Builder { place, ..self.builder() };
        let address = builder.offset(cell.base, cell.offset);
        let value = builder.load(ty, address, align);
        self.emitted.loads.insert((cell, ty), value);
        Some(value)
    }

    fn gather_scalable(&mut self, lanes: &[Term], slice: Slice) -> Option<Value> {
        let element = self.terms[lanes[0]].ty;
        let ty = element.scalable_vector(slice.lanes);
        let factor = lanes.len() as u32;
        let is_whole = |whole: Value| {
            self.function.ty(whole).lanes() == slice.whole
                && (0..)
                    .zip(lanes)
                    .all(|(part, &term)| !term.negated && self.terms[term].form == Form::Part { whole, part, factor })
        };
        let whole = match self.terms[lanes[0]].form {
            Form::Part { whole, .. } if is_whole(whole) => whole,
            _ if lanes.iter().all(|&term| term == lanes[0] && self.is_scalar(term)) => return self.part(lanes[0], ty),
            // Splats as long as the register keep the types legal; the first register of their interleaving is used.
            _ if lanes.iter().all(|&term| self.is_scalar(term)) => {
                (factor <= slice.lanes).then(|| self.interleave(lanes, ty))??
            }
            _ => self.interleave(lanes, ty.with_lanes(slice.whole / factor))?,
        };
        Some(register_of(&mut self.builder(), whole, ty, slice.index))
    }

    fn interleave(&mut self, lanes: &[Term], part_type: Type) -> Option<Value> {
        let ty = part_type.with_lanes(part_type.lanes() * lanes.len() as u32);
        let key = (Lanes::from(lanes), Some(Slice { whole: ty.lanes(), lanes: 0, index: 0 }));
        if let Some(&value) = self.emitted.gathers.get(&key) {
            return Some(value);
        }
        let parts = lanes.iter().map(|&term| self.part(term, part_type)).collect::<Option<SmallVec<Value, 4>>>()?;
        let value = self.builder().op(Opcode::Interleave, ty, &parts);
        self.emitted.gathers.insert(key, value);
        Some(value)
    }

    /// The scalable vector of a type whose lanes a term stands for.
    fn part(&mut self, term: Term, ty: Type) -> Option<Value> {
        if self.is_scalar(term) {
            let scalar = self.scalar(term)?;
            return Some(self.builder().splat(ty, scalar));
        }
        let (Lane { value, .. }, negated) = self.source(term).filter(|(lane, _)| self.function.ty(lane.value) == ty)?;
        Some(if negated { negation(&mut self.builder(), value) } else { value })
    }
}

/// The bits of the number 1.
fn one(ty: Type) -> u64 {
    let exponent_bits = match ty.element() {
        Type::HALF => 5,
        Type::FLOAT => 8,
        Type::DOUBLE => 11,
        _ => return 1,
    };
    low_mask(exponent_bits - 1) << (ty.bits() - 1 - exponent_bits)
}

fn negation(builder: &mut Builder<'_>, value: Value) -> Value {
    if builder.ty(value).is_float() { builder.unary(Opcode::FNeg, value) } else { builder.negate(value) }
}

/// Stores the first `lanes` lanes of some registers, one after another.
pub fn store_registers(builder: &mut Builder<'_>, (start, align): (Cell, Align), registers: &[Value], lanes: usize) {
    let mut stored = 0;
    for &register in registers {
        let (ty, offset) = (builder.ty(register), stored as i64 * size(builder.ty(register)));
        let value = if stored + 1 == lanes { builder.extract_lane(register, 0) } else { register };
        let address = builder.offset(start.base, start.offset.wrapping_add(offset));
        builder.store(address, value, align.at_offset(offset as u64));
        stored += ty.lanes() as usize;
    }
}
