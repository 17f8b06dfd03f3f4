//! From instructions to terms, a lane at a time.

use mcc_ir::analysis::clear_map;
use mcc_ir::{Align, Block, Flags, Function, Kind, Opcode, Type, Types, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::terms::{Cell, Form, Home, Term, Terms, size};
use crate::Target;
use crate::shape::Region;
use crate::vector::Lane;

/// The terms of a value's lanes.
pub type Lanes = SmallVec<Term, 8>;

/// Longer vectors are left alone.
const MAX_LANES: u32 = 64;
/// How many shuffles and negations outside the block are looked through.
const MAX_LOOK_THROUGH: u32 = 6;

/// Which terms each value has.
#[derive(Default, Debug)]
pub struct Bindings {
    ranges: FxHashMap<Value, (u32, u32)>,
    lanes: Vec<Term>,
}

impl Bindings {
    pub fn clear(&mut self) {
        clear_map(&mut self.ranges);
        self.lanes.clear();
    }

    pub fn get(&self, value: Value) -> Option<&[Term]> {
        self.ranges.get(&value).map(|&(start, end)| &self.lanes[start as usize..end as usize])
    }

    pub fn set(&mut self, value: Value, lanes: &[Term]) {
        let start = self.lanes.len() as u32;
        self.lanes.extend_from_slice(lanes);
        self.ranges.insert(value, (start, self.lanes.len() as u32));
    }

    /// Binds a value anew, or forgets what an earlier iteration bound it to.
    pub fn update(&mut self, value: Value, lanes: Option<Lanes>) {
        match lanes {
            Some(lanes) => self.set(value, &lanes),
            None => drop(self.ranges.remove(&value)),
        }
    }
}

/// Gives values their terms.
pub struct Lifter<'a> {
    pub function: &'a Function,
    pub types: &'a Types,
    pub target: Target,
    /// The loop around the code; what lies outside it is invariant. It is empty if there is none.
    pub region: &'a Region,
    pub terms: &'a mut Terms,
    pub bindings: &'a mut Bindings,
    /// Whether scalable vectors are known to have their least length, and so a term for each lane.
    pub is_vscale_one: bool,
}

impl Lifter<'_> {
    /// The element type and the number of terms of a type that has terms.
    pub fn shape(&self, ty: Type) -> Option<(Type, u32)> {
        let (element, count) = if ty.is_compound() {
            let element = self.types.member(ty, 0).filter(|member| member.is_float() && !member.is_vector())?;
            (self.types.member_count(ty) == Some(2) && self.types.member(ty, 1) == Some(element))
                .then_some((element, 2))?
        } else {
            (ty.element(), if self.is_scalable(ty) { 1 } else { ty.lanes() })
        };
        let supported = match element.kind() {
            Kind::Float | Kind::Double => true,
            Kind::Half => self.target.fp16,
            Kind::Int => matches!(element.bits(), 1 | 8 | 16 | 32 | 64),
            _ => false,
        };
        (supported && count <= MAX_LANES).then_some((element, count))
    }

    /// The terms of an operand.
    pub fn lanes(&mut self, value: Value) -> Option<Lanes> {
        self.operand(value, MAX_LOOK_THROUGH)
    }

    /// Binds an instruction that does not touch memory, if it is understood. Those before it are bound already.
    pub fn lift(&mut self, inst: Value) {
        let lanes = self.rearrangement(inst, MAX_LOOK_THROUGH).or_else(|| self.arithmetic(inst));
        self.bindings.update(inst, lanes);
    }

    /// The cells, each with its alignment, that an access of a type covers.
    pub fn cells(
        &self,
        ty: Type,
        first: Cell,
        align: Align,
    ) -> Option<(Type, impl Iterator<Item = (Cell, Align)> + use<>)> {
        let (element, count) = self.shape(ty).filter(|shape| shape.0 != Type::I1 && !self.is_scalable(ty))?;
        let offsets = (0..i64::from(count)).map(move |index| index * size(element));
        Some((element, offsets.map(move |offset| (first.moved(offset), align.at_offset(offset as u64)))))
    }

    /// Binds a loop's parameter to new carried terms that start as `first`.
    pub fn carry(&mut self, param: Value, first: Value) -> Option<()> {
        let firsts = self.lanes(first)?;
        let lanes: Lanes =
            (0..).zip(firsts).map(|(index, first)| self.terms.carry(Lane { value: param, index }, first)).collect();
        self.bindings.set(param, &lanes);
        Some(())
    }

    /// Says what the carried terms from number `start` on are in the next iteration: what `next` gives for their
    /// parameters.
    pub fn close_carried(&mut self, start: usize, next: impl Fn(Value) -> Value) {
        for slot in start..self.terms.carried.len() {
            let lane = self.terms.carried[slot].lane;
            let lanes = self.lanes(next(lane.value)).expect("an argument has the type of its parameter");
            self.terms.carried[slot].next = lanes[lane.index as usize];
        }
    }

    /// Records that a bound value holds its terms, for those that have no home yet.
    pub fn settle_in(&mut self, value: Value, position: u32) {
        for (index, &term) in (0..).zip(self.bindings.get(value).unwrap_or_default()) {
            if !self.terms[term].invariant {
                self.terms[term].home.get_or_insert(Home {
                    lane: Lane { value, index },
                    negated: term.negated,
                    position,
                });
            }
        }
    }

    fn operand(&mut self, value: Value, depth: u32) -> Option<Lanes> {
        if let Some(lanes) = self.bindings.get(value) {
            return Some(Lanes::from(lanes));
        }
        let (element, count) = self.shape(self.function.ty(value))?;
        let lanes = self
            .constant(value, element, count)
            .or_else(|| self.rearrangement(value, depth.checked_sub(1)?))
            .unwrap_or_else(|| (0..count).map(|index| self.opaque(Lane { value, index }, element, count)).collect());
        self.bindings.set(value, &lanes);
        Some(lanes)
    }

    fn constant(&mut self, value: Value, element: Type, count: u32) -> Option<Lanes> {
        let function = self.function;
        // Zero is as good a value as any for a lane that is undefined.
        let bits = |value| if function.is_undefined(value) { Some(0) } else { function.as_bits(value) };
        let is_list = function.op(value) == Opcode::Aggregate;
        (0..count as usize)
            .map(|index| if is_list { function.operand(value, index) } else { value })
            .map(|member| Some(self.terms.constant(element, bits(member)?)))
            .collect()
    }

    fn opaque(&mut self, lane: Lane, element: Type, count: u32) -> Term {
        let invariant = self.is_invariant(lane.value);
        let position = (count > 1 && !invariant).then_some((lane.value.index(), lane.index.into()));
        let term = self.terms.leaf(Form::Opaque(lane), element, position);
        self.terms[term].invariant = invariant;
        term
    }

    /// Whether a type has a length that is not known.
    pub fn is_scalable(&self, ty: Type) -> bool {
        ty.is_scalable() && !self.is_vscale_one
    }

    fn is_invariant(&self, value: Value) -> bool {
        let block = self.function[value].block;
        block == Block::NONE || !self.region.is_empty() && !self.region.contains(block)
    }

    /// An instruction that only moves or negates lanes.
    fn rearrangement(&mut self, inst: Value, depth: u32) -> Option<Lanes> {
        let function = self.function;
        let node = &function[inst];
        let (element, count) = self.shape(node.ty)?;
        let operand = |index| function.operand(inst, index);
        let is_scalable = self.is_scalable(node.ty);
        let is_fixed = function.operands(inst).first().is_some_and(|_| !self.is_scalable(function.ty(operand(0))));
        let mut lanes = |index| self.operand(operand(index), depth);
        let lane_number = |index| function.as_bits(operand(index)).map(|number| number as usize);
        let replaced = |mut lanes: Lanes, index: usize, term: Term| {
            *lanes.get_mut(index)? = term;
            Some(lanes)
        };
        match node.op {
            Opcode::FNeg => Some(lanes(0)?.iter().map(|&term| -term).collect()),
            Opcode::Splat if is_scalable => {
                Some(SmallVec::from([self.opaque(Lane { value: operand(0), index: 0 }, element, 1)]))
            }
            Opcode::Splat => Some(smallvec::from_elem(lanes(0)?[0], count as usize)),
            Opcode::ExtractElement if is_fixed => Some(SmallVec::from([*lanes(0)?.get(lane_number(1)?)?])),
            Opcode::InsertElement if is_fixed => replaced(lanes(0)?, lane_number(2)?, lanes(1)?[0]),
            Opcode::InsertValue => replaced(lanes(0)?, node.payload as usize, lanes(1)?[0]),
            Opcode::ExtractValue if function.op(operand(0)) == Opcode::Deinterleave => {
                self.part(function.operand(operand(0), 0), node.payload, node.ty, depth)
            }
            Opcode::ExtractValue => Some(SmallVec::from([lanes(0)?[node.payload as usize]])),
            Opcode::Reverse if is_fixed => Some(lanes(0)?.into_iter().rev().collect()),
            Opcode::Interleave if is_fixed => {
                let parts = (0..function.operands(inst).len()).map(lanes).collect::<Option<SmallVec<Lanes, 4>>>()?;
                Some((0..count as usize).map(|index| parts[index % parts.len()][index / parts.len()]).collect())
            }
            Opcode::Shuffle => {
                let (first, second) = (lanes(0)?, lanes(1)?);
                let pick = |index: usize| first.get(index).copied().unwrap_or_else(|| second[index - first.len()]);
                Some(function.shuffle_mask(inst).iter().map(|&index| pick(index.max(0) as usize)).collect())
            }
            _ => None,
        }
    }

    /// One result, of type `ty`, of deinterleaving `whole`.
    fn part(&mut self, whole: Value, part: u32, ty: Type, depth: u32) -> Option<Lanes> {
        let factor = self.function.ty(whole).lanes() / ty.lanes();
        if !self.is_scalable(ty) {
            return Some(
                self.operand(whole, depth)?.into_iter().skip(part as usize).step_by(factor as usize).collect(),
            );
        }
        matches!(factor, 2 | 4).then(|| {
            let form = Form::Part { whole, part, factor };
            SmallVec::from([self.terms.leaf(form, ty.element(), Some((whole.index(), part.into())))])
        })
    }

    fn arithmetic(&mut self, inst: Value) -> Option<Lanes> {
        let function = self.function;
        let node = &function[inst];
        let (element, count) = self.shape(node.ty)?;
        if node.op == Opcode::ReduceFrom {
            return self.ordered_sum(inst);
        }
        // Two copies of a `freeze` may differ, and `frem` is a call.
        let is_safe = node.op.is_speculatable() && !matches!(node.op, Opcode::Freeze | Opcode::FRem);
        let operands = function.operands(inst).iter().map(|&operand| function.resolve(operand));
        let is_counting = element.is_int() && !node.ty.is_vector() && !operands.clone().any(|x| self.is_data(x));
        if !node.op.is_lanewise() || !is_safe || is_counting || node.ty.is_compound() {
            return None;
        }
        let operands = operands.map(|operand| self.lanes(operand)).collect::<Option<SmallVec<Lanes, 3>>>()?;
        let lane = |index: usize| {
            // The condition of a `select` may be a scalar.
            let [x, y, z] = [0, 1, 2].map(|operand| &operands[operand.min(operands.len() - 1)]);
            let [x, y, z] = [x[index.min(x.len() - 1)], y[index], z[index]];
            match node.op {
                Opcode::Sub if self.terms[x].form == Form::Constant(0) => -y,
                Opcode::Add | Opcode::FAdd => self.terms.add(x, y, node.flags),
                Opcode::Sub | Opcode::FSub => self.terms.add(x, -y, node.flags),
                Opcode::Mul | Opcode::FMul => self.terms.mul(x, y, node.flags),
                // The selector always fuses `fmuladd`.
                Opcode::Fma | Opcode::FMulAdd => self.terms.fma([x, y, z], node.flags),
                op => self.terms.lanewise(op, node.payload, element, [x, y, z], node.flags),
            }
        };
        Some((0..count as usize).map(lane).collect())
    }

    /// Whether a value comes from memory or from arithmetic that has terms, unlike an index.
    fn is_data(&self, value: Value) -> bool {
        let is_data = |&term: &Term| !matches!(self.terms[term].form, Form::Opaque(_) | Form::Constant(_));
        self.bindings.get(value).is_some_and(|lanes| lanes.iter().any(is_data))
    }

    fn ordered_sum(&mut self, inst: Value) -> Option<Lanes> {
        let node = &self.function[inst];
        let [start, vector] = self.function.args(inst);
        if node.reduction() != Opcode::FAdd || self.is_scalable(self.function.ty(vector)) {
            return None;
        }
        let (start, addends) = (self.lanes(start)?[0], self.lanes(vector)?);
        // It is not certain that `contract` lets a product be fused into a reduction.
        let flags = node.flags - Flags::CONTRACT;
        Some(SmallVec::from([addends.into_iter().fold(start, |sum, addend| self.terms.add(sum, addend, flags))]))
    }
}
