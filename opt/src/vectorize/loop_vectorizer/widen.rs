//! The body of a vector loop. Memory is accessed in the order of the scalar loop; all else is computed on demand.

use mcc_ir::{Align, Block, Build, Builder, Edge, Flags, IntPredicate, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::legality::{AccessGroup, HeaderParam};
use super::narrowing::{LaneFormat, get_operand_bits};
use super::plan::Plan;
use crate::analysis::scalar_evolution::{AffineExpr, Recurrence};

/// Makes the vector form of one iteration. What is invariant in it is left for LICM to hoist.
pub(super) struct Widener<'a, 'f> {
    pub(super) builder: Builder<'f>,
    plan: &'a Plan,
    lane_count: u32,
    /// The number of the scalar iteration in the first lane.
    index: Value,
    /// The vector of each value, by the width of its lanes.
    vectors: FxHashMap<(Value, u32), Value>,
    /// For each reduction and first-order recurrence, the vector that the previous vector iteration passed.
    carried: FxHashMap<Value, Value>,
    masks: FxHashMap<Block, Value>,
}

impl<'a, 'f> Widener<'a, 'f> {
    pub(super) fn new(
        builder: Builder<'f>,
        plan: &'a Plan,
        lane_count: u32,
        index: Value,
        carried: FxHashMap<Value, Value>,
    ) -> Self {
        Widener {
            builder,
            plan,
            lane_count,
            index,
            vectors: FxHashMap::default(),
            carried,
            masks: FxHashMap::default(),
        }
    }

    pub(super) fn emit_accesses(&mut self) {
        let candidate = &self.plan.candidate;
        let mut groups: Vec<&AccessGroup> = candidate.groups.iter().collect();
        groups.sort_by_key(|group| candidate.positions[&group.get_leader()]);
        for group in groups {
            if group.is_store { self.emit_store(group) } else { self.emit_load(group) }
        }
    }

    /// Returns the lowest address that the vector access of `group` touches, and its alignment.
    fn build_address(&mut self, group: &AccessGroup) -> (Value, Align) {
        self.builder.origin = self.builder.function.origin(group.get_leader()).without_attachments();
        let start = group
            .start
            .clone()
            .add_multiple(&AffineExpr::from_constant(group.stride.min(0)), i64::from(self.lane_count) - 1);
        let recurrence = Recurrence { start, step: AffineExpr::from_constant(group.stride) };
        let aligns = group.members.iter().map(|member| self.builder.function[member.0].align);
        let align = aligns.fold(Align::covering(group.get_element_size() as u64), Align::min);
        (recurrence.build_at(&mut self.builder, Type::PTR, self.index), align)
    }

    fn shuffle(&mut self, x: Value, y: Option<Value>, mask: impl Iterator<Item = u32>) -> Value {
        let y = y.unwrap_or_else(|| self.builder.function.poison(self.builder.function.ty(x)));
        self.builder.shuffle(x, y, &mask.map(|lane| lane as i32).collect::<Vec<_>>())
    }

    fn emit_load(&mut self, group: &AccessGroup) {
        let ((address, align), factor, lanes) = (self.build_address(group), group.get_factor(), self.lane_count);
        let loaded = self.builder.load(
            if group.stride == 0 { group.element } else { group.element.vector(factor * lanes) },
            address,
            align,
        );
        for &(load, field) in &group.members {
            let vector = match group.stride {
                0 => self.builder.splat(group.element.vector(lanes), loaded),
                ..0 => self.shuffle(loaded, None, (0..lanes).rev()),
                _ if factor == 1 => loaded,
                _ => self.shuffle(loaded, None, (0..lanes).map(|lane| lane * factor + field)),
            };
            self.vectors.insert((load, group.element.bits()), vector);
        }
    }

    fn emit_store(&mut self, group: &AccessGroup) {
        let (mut members, factor, lanes) = (group.members.clone(), group.get_factor(), self.lane_count);
        members.sort_by_key(|member| member.1);
        let fields: SmallVec<Value, 4> =
            members.iter().map(|member| self.get_whole_vector(self.builder.function.operand(member.0, 1))).collect();
        let (address, align) = self.build_address(group);
        let interleaving = (0..factor * lanes).map(|lane| lane % factor * lanes + lane / factor);
        let stored = match fields[..] {
            [only] if group.stride < 0 => self.shuffle(only, None, (0..lanes).rev()),
            [only] => only,
            [first, second] => self.shuffle(first, Some(second), interleaving),
            _ => {
                let [low, high] =
                    [0, 2].map(|index| self.shuffle(fields[index], fields.get(index + 1).copied(), 0..2 * lanes));
                self.shuffle(low, Some(high), interleaving)
            }
        };
        self.builder.store(address, stored, align);
    }

    pub(super) fn get_whole_vector(&mut self, value: Value) -> Value {
        self.get_vector(value, self.builder.ty(value).bits())
    }

    /// Returns a vector with the low `bits` bits of `value` in each lane.
    fn get_vector(&mut self, value: Value, bits: u32) -> Value {
        if let Some(&vector) = self.vectors.get(&(value, bits)) {
            return vector;
        }
        let ty = self.builder.ty(value);
        let element = if ty.is_int() { Type::int(bits) } else { ty };
        let vector = match self.plan.formats.get(&value) {
            None => {
                let scalar = match self.builder.function.as_bits(value) {
                    Some(number) => self.builder.function.constant(element, number),
                    None => self.builder.cast(Opcode::Trunc, value, element),
                };
                self.builder.splat(element.vector(self.lane_count), scalar)
            }
            Some(format) if ty.is_int() && ty != Type::I1 && format.bits != bits => {
                let own = self.get_vector(value, format.bits);
                self.builder.resize(format.extension, own, element.vector(self.lane_count))
            }
            Some(&format) => self.widen(value, format, element.vector(self.lane_count)),
        };
        self.vectors.insert((value, bits), vector);
        vector
    }

    /// Computes `value` as a vector of type `ty`.
    fn widen(&mut self, value: Value, format: LaneFormat, ty: Type) -> Value {
        let (plan, operation) = (self.plan, self.builder.function[value].operation());
        if let Some(param) = plan.candidate.find_param(value) {
            return self.widen_header_param(value, param, ty);
        }
        let operands: SmallVec<Value, 4> = self.builder.function.operands(value).into();
        let operands: SmallVec<Value, 4> = operands
            .iter()
            .map(|&it| self.get_vector(it, get_operand_bits(self.builder.function, value, format, it)))
            .collect();
        if operation.op == Opcode::Param {
            let edges: SmallVec<Edge, 4> =
                self.builder.function.predecessors(self.builder.function[value].block).into();
            return edges.iter().zip(&operands).skip(1).fold(operands[0], |merged, (&edge, &argument)| {
                let mask = self.get_edge_mask(edge);
                self.builder.select(mask, argument, merged)
            });
        }
        self.builder.origin = self.builder.function.origin(value).without_attachments();
        let operation = operation.without_poison_flags().with_flags(operation.flags & Flags::FAST).with_type(ty);
        match operation.op {
            op @ (Opcode::ZExt | Opcode::SExt | Opcode::Trunc) => self.builder.resize(op, operands[0], ty),
            _ => self
                .builder
                .emit(if format.has_unsigned_operands { make_unsigned(operation) } else { operation }, &operands),
        }
    }

    fn widen_header_param(&mut self, param: Value, kind: &HeaderParam, ty: Type) -> Value {
        let lanes = self.lane_count;
        match kind {
            HeaderParam::Reduction(..) => self.carried[&param],
            HeaderParam::FirstOrderRecurrence => {
                let next =
                    self.get_whole_vector(self.builder.function.argument(self.plan.candidate.form.back_edge, param));
                self.shuffle(self.carried[&param], Some(next), lanes - 1..2 * lanes - 1)
            }
            HeaderParam::Induction(recurrence) => {
                let (builder, offset_type) = (&mut self.builder, ty.as_int());
                let (first, step) = (
                    recurrence.build_at(builder, ty.element(), self.index),
                    recurrence.step.build(builder, offset_type.element()),
                );
                let numbers: Vec<Value> =
                    (0..lanes).map(|lane| builder.int(offset_type.element(), lane.into())).collect();
                let (numbers, steps) =
                    (builder.function.aggregate(offset_type, &numbers), builder.splat(offset_type, step));
                let (first, offsets) = (builder.splat(ty, first), builder.binary(Opcode::Mul, numbers, steps));
                if ty.is_pointer() {
                    builder.ptr_add(first, offsets, 1)
                } else {
                    builder.binary(Opcode::Add, first, offsets)
                }
            }
        }
    }

    /// Returns the lanes in which `block` runs, unless it runs in all.
    fn get_block_mask(&mut self, block: Block) -> Option<Value> {
        if self.plan.candidate.conditional_blocks.contains(&block) && !self.masks.contains_key(&block) {
            let edges: SmallVec<Edge, 4> = self.builder.function.predecessors(block).into();
            let masks: SmallVec<Value, 4> = edges.iter().map(|&edge| self.get_edge_mask(edge)).collect();
            let mask = masks.into_iter().reduce(|all, mask| self.builder.binary(Opcode::Or, all, mask))?;
            self.masks.insert(block, mask);
        }
        self.masks.get(&block).copied()
    }

    fn get_edge_mask(&mut self, edge: Edge) -> Value {
        let function = &*self.builder.function;
        let from = function[edge].from;
        let (condition, is_negated) =
            (function.operands(function.terminator(from)).first().copied(), function.successors(from)[0] != edge);
        let block_mask = self.get_block_mask(from);
        let taken = condition.map(|condition| {
            let condition = self.get_whole_vector(condition);
            let condition =
                if block_mask.is_some() { self.builder.unary(Opcode::Freeze, condition) } else { condition };
            if is_negated { self.builder.not(condition) } else { condition }
        });
        let mask = block_mask.into_iter().chain(taken).reduce(|a, b| self.builder.binary(Opcode::And, a, b));
        mask.unwrap_or_else(|| self.builder.int(Type::I1.vector(self.lane_count), 1))
    }
}

/// Returns the operation that equals `operation` on non-negative operands, and treats the top bit as a digit.
fn make_unsigned(operation: Operation) -> Operation {
    match operation.op {
        Opcode::AShr => Operation { op: Opcode::LShr, ..operation },
        Opcode::SMin => Operation { op: Opcode::UMin, ..operation },
        Opcode::SMax => Operation { op: Opcode::UMax, ..operation },
        Opcode::ICmp => operation.with_payload(IntPredicate::unsigned(operation.int_predicate()) as u32),
        _ => operation,
    }
}
