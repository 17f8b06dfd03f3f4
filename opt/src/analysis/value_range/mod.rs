//! The range of each integer and pointer at a program point, and the order between pairs of them.
//!
//! The client walks the dominator tree in preorder. It reports each definition and each condition that holds, and rolls
//! the facts back when it leaves a subtree. Every step takes constant time.
//!
//! A fact holds unless its value is poison. A branch on `undef` or poison is undefined behavior, so a condition that was
//! branched on holds for every later use of its operands.

mod range;

use mcc_ir::analysis::refill;
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{
    AttributeKind, AttributeValue, Block, Edge, Flags, Function, FunctionFlags, IntPredicate, Linkage, Module, Opcode,
    ParamAttributes, ParamFlags, Type, Value, low_mask,
};
use oxc_index::IndexVec;

pub(crate) use self::range::{Outcomes, ValueRange};

const NONE: u32 = u32::MAX;
/// The most relations of a value that a query reads.
const MAX_RELATIONS: usize = 6;
/// How many levels of operands a condition is followed through.
const MAX_DEPTH: u32 = 4;

/// The latest facts about a value, as indices into the tables.
#[derive(Clone, Copy, Debug)]
struct Facts {
    range: u32,
    relation: u32,
}

/// `value predicate other`, in the list of `value`.
#[derive(Clone, Copy, Debug)]
struct Relation {
    predicate: IntPredicate,
    other: Value,
    previous: u32,
}

/// A point that the facts can be rolled back to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checkpoint([usize; 3]);

#[derive(Default, Debug)]
pub(crate) struct ValueRanges {
    facts: IndexVec<Value, Facts>,
    ranges: Vec<ValueRange>,
    relations: Vec<Relation>,
    undo_log: Vec<(Value, Facts)>,
    /// Whether no object is at address 0.
    is_null_invalid: bool,
}

/// Returns `true` if values of type `ty` have ranges.
#[inline]
pub(crate) fn is_tracked(ty: Type) -> bool {
    ty == Type::PTR || ty.is_int() && !ty.is_vector() && ty.bits() <= 64
}

/// Returns `true` if `value` is the address of an object: an alloca, or a global that cannot be missing.
pub(crate) fn is_object_address(module: &Module<'_>, function: &Function, value: Value) -> bool {
    let is_present = |id| {
        let global: &mcc_ir::Global<'_> = &module[id];
        global.linkage != Linkage::ExternWeak && global.get_attachment(AttachmentKind::ABSOLUTE_SYMBOL).is_none()
    };
    function.ty(value) == Type::PTR
        && (function.op(value) == Opcode::Alloca
            || function.as_global(value).is_some_and(|(id, offset)| (0..1 << 32).contains(&offset) && is_present(id)))
}

impl ValueRanges {
    /// Starts at the entry of `function`, with what the attributes of its parameters state.
    pub(crate) fn reset(&mut self, module: &Module<'_>, function: &Function) {
        refill(&mut self.facts, function.value_count(), Facts { range: NONE, relation: NONE });
        self.ranges.clear();
        self.relations.clear();
        self.undo_log.clear();
        self.is_null_invalid = !module.attributes(function.id).flags.contains(FunctionFlags::NULL_POINTER_IS_VALID);
        for (param, declared) in function.params(Block::ENTRY).zip(&module.header(function.id).params) {
            self.assume_attributes(module, function, param, &declared.attributes);
        }
    }

    pub(crate) fn is_null_invalid(&self) -> bool {
        self.is_null_invalid
    }

    pub(crate) fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint([self.undo_log.len(), self.ranges.len(), self.relations.len()])
    }

    pub(crate) fn roll_back(&mut self, Checkpoint([log_length, range_count, relation_count]): Checkpoint) {
        for (value, facts) in self.undo_log.drain(log_length..).rev() {
            self.facts[value] = facts;
        }
        self.ranges.truncate(range_count);
        self.relations.truncate(relation_count);
    }

    /// Returns the range of `value`, whose type is tracked.
    #[inline]
    pub(crate) fn get_range(&self, function: &Function, value: Value) -> ValueRange {
        let width = function.ty(value).bits();
        match function.as_bits(value) {
            Some(bits) => ValueRange::exactly(bits, width),
            None => self.get_stored_range(value).unwrap_or_else(|| ValueRange::full(width)),
        }
    }

    fn get_stored_range(&self, value: Value) -> Option<ValueRange> {
        self.ranges.get(self.facts.get(value)?.range as usize).copied()
    }

    /// Records that `value` lies in `range`. Each use of a constant stands alone, since it may be `undef`.
    pub(crate) fn restrict(&mut self, function: &Function, value: Value, range: ValueRange) {
        if range == ValueRange::full(range.width) || function.op(value).is_constant() || value >= self.facts.len_idx() {
            return;
        }
        let stored = self.get_stored_range(value);
        let narrowed = stored.map_or(range, |stored| stored.intersect(range));
        if stored != Some(narrowed) {
            self.undo_log.push((value, self.facts[value]));
            self.facts[value].range = self.ranges.len() as u32;
            self.ranges.push(narrowed);
        }
    }

    /// Records that `x predicate y` holds, in the list of `x` only.
    pub(crate) fn add_relation(&mut self, function: &Function, x: Value, predicate: IntPredicate, y: Value) {
        if x < self.facts.len_idx() && !function.op(x).is_constant() && !function.op(y).is_constant() {
            self.undo_log.push((x, self.facts[x]));
            let previous = std::mem::replace(&mut self.facts[x].relation, self.relations.len() as u32);
            self.relations.push(Relation { predicate, other: y, previous });
        }
    }

    fn list_relations(&self, value: Value) -> impl Iterator<Item = &Relation> {
        let first = self.facts.get(value).and_then(|facts| self.relations.get(facts.relation as usize));
        std::iter::successors(first, |relation| self.relations.get(relation.previous as usize)).take(MAX_RELATIONS)
    }

    /// Records that control has taken `edge`.
    pub(crate) fn assume_edge(&mut self, function: &Function, edge: Edge, index: usize) {
        let terminator = function.terminator(function[edge].from);
        match function.op(terminator) {
            Opcode::Branch => self.assume(function, function.operand(terminator, 0), index == 0),
            Opcode::Switch if index != 0 && is_tracked(function.ty(function.operand(terminator, 0))) => {
                let case = self.get_range(function, function.operand(terminator, index));
                self.assume_range(function, function.operand(terminator, 0), case, MAX_DEPTH);
            }
            _ => {}
        }
    }

    /// Records that the `i1` value `condition` equals `holds`.
    pub(crate) fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        self.assume_range(function, condition, ValueRange::exactly(holds.into(), 1), MAX_DEPTH);
    }

    /// Records that `value` lies in `range`, and what follows from that for its operands.
    fn assume_range(&mut self, function: &Function, value: Value, range: ValueRange, depth: u32) {
        self.restrict(function, value, range);
        let Some(depth) = depth.checked_sub(1) else { return };
        let get_operand = |index| function.operand(value, index);
        let truth = range.as_constant().filter(|_| range.width == 1).map(|bit| bit == 1);
        match (function.op(value), truth) {
            (Opcode::ICmp, Some(holds)) if is_tracked(function.ty(get_operand(0))) => {
                let predicate = function[value].int_predicate();
                let predicate = if holds { predicate } else { predicate.inverse() };
                let [x, y] = function.args(value);
                for (x, predicate, y) in [(x, predicate, y), (y, predicate.swapped(), x)] {
                    let constrained = self.get_range(function, x).constrain(predicate, self.get_range(function, y));
                    self.assume_range(function, x, constrained, depth);
                    self.add_relation(function, x, predicate, y);
                }
            }
            (_, Some(holds)) if let Some((operands, _)) = match_logic(function, value).filter(|it| it.1 == holds) => {
                operands.into_iter().for_each(|operand| self.assume_range(function, operand, range, depth));
            }
            (Opcode::Xor, Some(holds)) if function.as_bits(get_operand(1)) == Some(1) => {
                self.assume_range(function, get_operand(0), ValueRange::exactly((!holds).into(), 1), depth);
            }
            (Opcode::Add, _) if let Some(addend) = function.as_bits(get_operand(1)) => {
                let [low, high] =
                    [range.unsigned.0, range.unsigned.1].map(|it| it.wrapping_sub(addend) & low_mask(range.width));
                self.assume_range(
                    function,
                    get_operand(0),
                    ValueRange::from_wrapping_bounds(low, high, range.width),
                    depth,
                );
            }
            (Opcode::ZExt | Opcode::SExt, _) => {
                let narrow = range.apply_cast(Opcode::Trunc, function.ty(get_operand(0)).bits());
                self.assume_range(function, get_operand(0), narrow, depth);
            }
            _ => {}
        }
    }

    /// Records that `address` has been accessed, so that the pointer that it is an offset from is not null.
    pub(crate) fn assume_dereferenced(&mut self, function: &Function, mut address: Value) {
        for _ in 0..MAX_DEPTH {
            if function.op(address) != Opcode::PtrAdd || !function[address].flags.contains(Flags::IN_BOUNDS) {
                break;
            }
            address = function.operand(address, 0);
        }
        if self.is_null_invalid {
            self.assume_non_null(function, address);
        }
    }

    fn assume_non_null(&mut self, function: &Function, pointer: Value) {
        if function.ty(pointer) == Type::PTR {
            self.restrict(function, pointer, ValueRange { unsigned: (1, u64::MAX), ..ValueRange::full(64) });
        }
    }

    fn assume_attributes(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        value: Value,
        attributes: &ParamAttributes,
    ) {
        if attributes.flags.contains(ParamFlags::NON_NULL) || attributes.dereferenceable != 0 && self.is_null_invalid {
            self.assume_non_null(function, value);
        } else if let Some(AttributeValue::Range(bounds)) = module[attributes.set].get(AttributeKind::Range) {
            self.assume_half_open_range(function, value, bounds.1.as_bits(), bounds.2.as_bits());
        }
    }

    fn assume_half_open_range(&mut self, function: &Function, value: Value, start: Option<u64>, end: Option<u64>) {
        let ty = function.ty(value);
        if let (Some(start), Some(end), true) = (start, end, is_tracked(ty) && start != end) {
            let [low, high] = [start, end.wrapping_sub(1)].map(|bound| bound & low_mask(ty.bits()));
            self.restrict(function, value, ValueRange::from_wrapping_bounds(low, high, ty.bits()));
        }
    }

    /// Computes the range of the instruction `inst` from those of its operands. `translate` returns the value that
    /// stands for an operand.
    pub(crate) fn define(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        inst: Value,
        translate: impl Fn(Value) -> Value,
    ) {
        use Opcode::*;
        let node = &function[inst];
        if !is_tracked(node.ty) {
            return;
        }
        let get_operand = |index| translate(function.operand(inst, index));
        let get_range = |index| self.get_range(function, get_operand(index));
        let range = match node.op {
            Load | Call | Invoke => return self.assume_annotations(module, function, inst),
            Alloca if self.is_null_invalid => return self.assume_non_null(function, inst),
            PtrAdd if self.is_null_invalid && node.flags.contains(Flags::IN_BOUNDS) && get_range(0).unsigned.0 != 0 => {
                return self.assume_non_null(function, inst);
            }
            ICmp => match self.decide(module, function, node.int_predicate(), get_operand(0), get_operand(1)) {
                Some(holds) => ValueRange::exactly(holds.into(), 1),
                None => return,
            },
            Select => match get_range(0).as_constant() {
                Some(holds) => get_range(2 - holds as usize),
                None => get_range(1).union(get_range(2)),
            },
            ZExt | SExt | Trunc if is_tracked(function.ty(get_operand(0))) => {
                get_range(0).apply_cast(node.op, node.ty.bits())
            }
            Ctlz | Cttz | Ctpop => ValueRange::from_known_bits(mcc_ir::analysis::KnownBits::of(function, inst)),
            Xor if node.ty == Type::I1 => match get_range(0).as_constant().zip(get_range(1).as_constant()) {
                Some((x, y)) => ValueRange::exactly(x ^ y, 1),
                None => return,
            },
            op if op.is_binary_instruction() || matches!(op, UMin | UMax | SMin | SMax | USubSat) => {
                let range = get_range(0).apply_binary(op, node.flags, get_range(1));
                self.add_defining_relations(function, inst, [get_operand(0), get_operand(1)]);
                range
            }
            _ => return,
        };
        self.restrict(function, inst, range);
    }

    /// Records how the result of a binary operation compares with its operands.
    fn add_defining_relations(&mut self, function: &Function, inst: Value, [x, y]: [Value; 2]) {
        use IntPredicate::*;
        let is_unsigned = function[inst].flags.contains(Flags::NO_UNSIGNED_WRAP);
        let predicates = match function.op(inst) {
            Opcode::Add if is_unsigned => {
                [y, x].map(|other| Some(if self.get_range(function, other).unsigned.0 != 0 { Ugt } else { Uge }))
            }
            Opcode::Sub if is_unsigned => [Some(Ule), None],
            // `x + -n` is less than `x` if `x` is at least `n`.
            Opcode::Add if let Some(addend @ ..0) = function.as_signed(y) => {
                [(self.get_range(function, x).unsigned.0 >= addend.unsigned_abs()).then_some(Ult), None]
            }
            Opcode::LShr | Opcode::UDiv | Opcode::USubSat => [Some(Ule), None],
            Opcode::URem => [Some(Ule), Some(Ult)],
            Opcode::And | Opcode::UMin => [Some(Ule); 2],
            Opcode::UMax => [Some(Uge); 2],
            Opcode::SMin => [Some(Sle); 2],
            Opcode::SMax => [Some(Sge); 2],
            _ => return,
        };
        for (operand, predicate) in [x, y].into_iter().zip(predicates) {
            predicate.into_iter().for_each(|predicate| self.add_relation(function, inst, predicate, operand));
        }
    }

    fn assume_annotations(&mut self, module: &Module<'_>, function: &Function, inst: Value) {
        if function.op(inst) != Opcode::Load {
            self.assume_attributes(module, function, inst, &function.call_site(inst).result);
        }
        for attachment in function.attachments(function.origin(inst).attachments) {
            if attachment.kind == AttachmentKind::NON_NULL {
                self.assume_non_null(function, inst);
            } else if attachment.kind == AttachmentKind::RANGE
                && let [start, end] = module.node(attachment.node).fields()
            {
                self.assume_half_open_range(function, inst, start.1.number(), end.1.number());
            }
        }
    }

    /// Returns the ways in which `x` may compare with `y`, by their ranges and the relations between the two.
    pub(crate) fn compare(&self, function: &Function, x: Value, y: Value) -> Outcomes {
        if x == y && !function.op(x).is_constant() {
            return Outcomes::of(IntPredicate::Eq);
        }
        let forward = self.list_relations(x).filter(|it| function.resolve(it.other) == y).map(|it| it.predicate);
        let backward =
            self.list_relations(y).filter(|it| function.resolve(it.other) == x).map(|it| it.predicate.swapped());
        let by_range = self.get_range(function, x).compare(self.get_range(function, y));
        forward.chain(backward).map(Outcomes::of).fold(by_range, Outcomes::intersect)
    }

    /// Returns the value of `x predicate y`, if it is known.
    pub(crate) fn decide(
        &self,
        module: &Module<'_>,
        function: &Function,
        predicate: IntPredicate,
        x: Value,
        y: Value,
    ) -> Option<bool> {
        if !is_tracked(function.ty(x)) {
            return None;
        }
        if function.as_bits(y) == Some(0) && self.is_null_invalid && is_object_address(module, function, x) {
            return Outcomes::of(IntPredicate::Ne).decide(predicate);
        }
        let mut outcomes = self.compare(function, x, y);
        if outcomes.decide(predicate).is_none() && !function.op(y).is_constant() {
            let forward = self.infer_transitively(function, x, y);
            let backward = self.infer_transitively(function, y, x).map(IntPredicate::swapped);
            outcomes = forward.chain(backward).map(Outcomes::of).fold(outcomes, Outcomes::intersect);
        }
        outcomes.decide(predicate)
    }

    /// Returns predicates that hold between `x` and `y` by way of a third value.
    fn infer_transitively(&self, function: &Function, x: Value, y: Value) -> impl Iterator<Item = IntPredicate> {
        use IntPredicate::*;
        let through_relations = self.list_relations(x).filter_map(move |relation| {
            let [strict, weak] = [[Ult, Ule], [Ugt, Uge], [Slt, Sle], [Sgt, Sge]]
                .into_iter()
                .find(|pair| pair.contains(&relation.predicate))?;
            let onward = self.compare(function, function.resolve(relation.other), y);
            let is_strict = relation.predicate == strict || onward.decide(strict) == Some(true);
            (onward.decide(weak) == Some(true)).then_some(if is_strict { strict } else { weak })
        });
        // `a < y` implies `a + 1 <= y`.
        let is_increment = function.op(x) == Opcode::Add && function.as_bits(function.operand(x, 1)) == Some(1);
        let before_increment = is_increment.then(|| self.compare(function, function.operand(x, 0), y));
        let through_increment = [(Ult, Ule), (Slt, Sle)]
            .into_iter()
            .filter(move |pair| before_increment.is_some_and(|outcomes| outcomes.decide(pair.0) == Some(true)));
        through_relations.chain(through_increment.map(|pair| pair.1))
    }
}

/// Matches a conjunction or a disjunction of two conditions, in bitwise or in `select` form. Returns the conditions, and
/// `true` for a conjunction.
pub(crate) fn match_logic(function: &Function, value: Value) -> Option<([Value; 2], bool)> {
    let get_operand = |index| function.operand(value, index);
    match function.op(value) {
        _ if function.ty(value) != Type::I1 => None,
        op @ (Opcode::And | Opcode::Or) => Some((function.args(value), op == Opcode::And)),
        Opcode::Select if function.as_bits(get_operand(2)) == Some(0) => Some((function.args(value), true)),
        Opcode::Select if function.as_bits(get_operand(1)) == Some(1) => Some(([0, 2].map(get_operand), false)),
        _ => None,
    }
}
