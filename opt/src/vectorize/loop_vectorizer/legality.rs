//! Which loops have a vector form, apart from their memory dependences.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Block, Edge, Flags, Function, Intrinsic, Module, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Reason;
use crate::analysis::alias::accessed_type;
use crate::analysis::effects::is_speculatable;
use crate::analysis::scalar_evolution::{AffineExpr, ExitCount, LoopForm, Recurrence, ScalarEvolution};
use crate::utils::loop_form::{exits, find_live_out_values, list_loop_properties};
use crate::vectorize::is_element_type;

/// The most instructions of a loop that is vectorized.
pub(super) const MAX_INSTRUCTIONS: usize = 256;
/// The most parameters of its header.
const MAX_PARAMS: usize = 24;
/// The most elements that an address advances by: what `ld4` and `st4` cover.
const MAX_INTERLEAVE_FACTOR: i64 = 4;

/// What a parameter of the header is.
#[derive(Clone, Debug)]
pub(super) enum HeaderParam {
    Induction(Recurrence),
    /// It accumulates by this operation, with these fast-math flags.
    Reduction(Opcode, Flags),
    /// It is a value of the previous iteration that does not depend on it.
    FirstOrderRecurrence,
}

/// The loads, or the stores, that one vector access stands for: one of each field of consecutive records.
#[derive(Clone, Debug)]
pub(super) struct AccessGroup {
    pub(super) is_store: bool,
    pub(super) element: Type,
    /// The address of the first field in the first iteration.
    pub(super) start: AffineExpr,
    /// The bytes that it advances by; 0 for an invariant load.
    pub(super) stride: i64,
    /// Each access with the index of its field, in the order of the loop.
    pub(super) members: SmallVec<(Value, u32), 4>,
}

impl AccessGroup {
    pub(super) fn get_element_size(&self) -> i64 {
        (self.element.bits() / 8).into()
    }

    /// Returns the number of fields of a record.
    pub(super) fn get_factor(&self) -> u32 {
        (self.stride.abs() / self.get_element_size()).max(1) as u32
    }

    /// Returns the member at whose position the vector access is made: the first load, or the last store.
    pub(super) fn get_leader(&self) -> Value {
        self.members[if self.is_store { self.members.len() - 1 } else { 0 }].0
    }

    /// Adds an access at `address`, if it is another field of the same records.
    fn try_add(&mut self, access: Value, address: &AffineExpr) -> Option<()> {
        let size = self.get_element_size();
        let distance =
            address.clone().add_multiple(&self.start, -1).as_constant(64).filter(|it| it % size == 0)? / size;
        let last = i64::from(self.members.iter().map(|member| member.1).max()?);
        let is_taken = self.members.iter().any(|member| i64::from(member.1) == distance);
        if is_taken || distance.unsigned_abs() > 4 || last.max(distance) - distance.min(0) >= self.get_factor().into() {
            return None;
        }
        if distance < 0 {
            self.members.iter_mut().for_each(|member| member.1 += distance.unsigned_abs() as u32);
            self.start = address.clone();
        }
        self.members.push((access, distance.max(0) as u32));
        Some(())
    }
}

/// A loop whose instructions and recurrences all have vector forms.
#[derive(Debug)]
pub(super) struct VectorizableLoop {
    pub(super) form: LoopForm,
    pub(super) blocks: Vec<Block>,
    /// The blocks that do not run in every iteration.
    pub(super) conditional_blocks: FxHashSet<Block>,
    pub(super) exit: Edge,
    pub(super) count: ExitCount,
    /// Its parameters and instructions in order, and the index of each.
    pub(super) values: Vec<Value>,
    pub(super) positions: FxHashMap<Value, usize>,
    pub(super) params: Vec<(Value, HeaderParam)>,
    pub(super) groups: Vec<AccessGroup>,
    /// The values that are used after it, each with its recurrence if it has one.
    pub(super) live_outs: Vec<(Value, Option<Recurrence>)>,
}

impl VectorizableLoop {
    pub(super) fn analyze(
        module: &Module<'_>,
        function: &Function,
        analyses: &Analyses,
        form: LoopForm,
    ) -> Result<Self, Reason> {
        let (loops, blocks) = (&analyses.loops, analyses.loops.blocks(form.id));
        let is_disabling = |property: (&[u8], Option<u64>)| {
            matches!(
                property,
                (b"llvm.loop.vectorize.enable", Some(0))
                    | (b"llvm.loop.vectorize.width" | b"llvm.loop.isvectorized", Some(1))
            )
        };
        if list_loop_properties(module, function, &form).any(is_disabling) {
            return Err(Reason::Disabled);
        }
        let values = blocks.iter().flat_map(|&block| function.params(block).chain(function.insts(block)));
        let values: Vec<Value> = values.take(MAX_INSTRUCTIONS + 1).collect();
        if values.len() > MAX_INSTRUCTIONS || function.params(form.header).nth(MAX_PARAMS).is_some() {
            return Err(Reason::TooLarge);
        }
        values.iter().try_for_each(|&value| check_instruction(function, value))?;
        let is_forward = |&edge: &Edge| {
            edge == form.back_edge || loops.number(function[edge].to) > loops.number(function[edge].from)
        };
        let exit = exits(function, loops, form.id)
            .next()
            .filter(|&exit| function[exit].from == form.latch)
            .ok_or(Reason::Exits)?;
        if !blocks.iter().flat_map(|&block| function.successors(block)).all(|edge| *edge == exit || is_forward(edge)) {
            return Err(Reason::Exits);
        }
        let evolution = ScalarEvolution::new(function, loops, &form);
        let count = evolution
            .compute_exit_count(function, form.latch)
            .filter(ExitCount::is_computable)
            .ok_or(Reason::UnknownTripCount)?;
        let evaluate =
            |value| evolution.evaluate(function, value).filter(|it| it.is_buildable(function, function.ty(value)));
        let mut candidate = VectorizableLoop {
            form,
            blocks: blocks.to_vec(),
            conditional_blocks: blocks
                .iter()
                .copied()
                .filter(|&block| !analyses.dominators.dominates(block, form.latch))
                .collect(),
            exit,
            count,
            positions: values.iter().copied().zip(0..).collect(),
            values,
            params: Vec::new(),
            groups: Vec::new(),
            live_outs: find_live_out_values(function, blocks)
                .into_iter()
                .map(|value| (value, evaluate(value)))
                .collect(),
        };
        candidate.group_accesses(function, &evolution)?;
        for param in function.params(form.header) {
            let kind =
                evaluate(param).map(HeaderParam::Induction).or_else(|| candidate.classify_recurrence(function, param));
            candidate.params.push((param, kind.ok_or(Reason::Recurrence)?));
        }
        Ok(candidate)
    }

    pub(super) fn contains(&self, value: Value) -> bool {
        self.positions.contains_key(&value)
    }

    pub(super) fn find_param(&self, value: Value) -> Option<&HeaderParam> {
        self.params.iter().find(|entry| entry.0 == value).map(|entry| &entry.1)
    }

    /// Returns `true` if a vector load reads past the last field that its last iteration uses.
    pub(super) fn needs_scalar_epilogue(&self) -> bool {
        self.groups.iter().any(|group| group.members.iter().all(|member| member.1 + 1 < group.get_factor()))
    }

    fn group_accesses(&mut self, function: &Function, evolution: &ScalarEvolution<'_>) -> Result<(), Reason> {
        for &access in self.values.iter().filter(|&&value| matches!(function.op(value), Opcode::Load | Opcode::Store)) {
            let (is_store, element) = (function.op(access) == Opcode::Store, accessed_type(function, access));
            let address = function.operand(access, 0);
            let recurrence = evolution
                .evaluate(function, address)
                .filter(|it| it.start.find_base(function).is_some())
                .ok_or(Reason::Stride)?;
            let (stride, size) =
                (recurrence.step.as_constant(64).ok_or(Reason::Stride)?, i64::from(element.bits() / 8));
            if stride % size != 0 || !(-1..=MAX_INTERLEAVE_FACTOR).contains(&(stride / size)) || is_store && stride == 0
            {
                return Err(Reason::Stride);
            }
            let is_unconditional = |access: Value| !self.conditional_blocks.contains(&function[access].block);
            let is_accessed_anyway = |&other: &Value| {
                matches!(function.op(other), Opcode::Load | Opcode::Store)
                    && (function.operand(other, 0), accessed_type(function, other)) == (address, element)
                    && is_unconditional(other)
            };
            if !is_unconditional(access) && (is_store || !self.values.iter().any(is_accessed_anyway)) {
                return Err(Reason::ConditionalAccess);
            }
            let mut similar =
                self.groups.iter_mut().filter(|it| (it.is_store, it.element, it.stride) == (is_store, element, stride));
            if !similar.any(|group| group.try_add(access, &recurrence.start).is_some()) {
                let members = SmallVec::from([(access, 0)]);
                self.groups.push(AccessGroup { is_store, element, start: recurrence.start, stride, members });
            }
        }
        let has_gaps = |group: &AccessGroup| group.is_store && group.members.len() != group.get_factor() as usize;
        if self.groups.iter().any(has_gaps) { Err(Reason::Stride) } else { Ok(()) }
    }

    /// Classifies a parameter of the header that is not an induction variable.
    fn classify_recurrence(&self, function: &Function, param: Value) -> Option<HeaderParam> {
        let next = function.argument(self.form.back_edge, param);
        let mut dependents = FxHashSet::from_iter([param]);
        let body = || {
            self.values
                .iter()
                .copied()
                .filter(|&it| function.op(it) != Opcode::Param || function[it].block != self.form.header)
        };
        for value in body() {
            if function.operands(value).iter().any(|operand| dependents.contains(operand)) {
                dependents.insert(value);
            }
        }
        if !dependents.contains(&next) {
            // The vector of `next` must be available before any store needs the parameter, and must not wait for another
            // recurrence of this kind.
            let first_store = self
                .groups
                .iter()
                .filter(|group| group.is_store)
                .map(|group| self.positions[&group.get_leader()])
                .min();
            let is_early =
                first_store.is_none_or(|first| self.positions.get(&next).is_some_and(|&position| position < first));
            return (is_early && self.depends_only_on_inductions(function, next))
                .then_some(HeaderParam::FirstOrderRecurrence);
        }
        let (mut kind, mut flags) = (None, Flags::FAST);
        for value in body().filter(|value| dependents.contains(value)) {
            let is_carried: SmallVec<bool, 3> =
                function.operands(value).iter().map(|it| dependents.contains(it)).collect();
            if let Some(op) = get_reduction_step(function, value, &is_carried)? {
                (*kind.get_or_insert(op) == op).then_some(())?;
                flags &= function[value].flags;
            }
        }
        let is_shared =
            |other: Value| other != param && dependents.contains(&function.argument(self.form.back_edge, other));
        let is_partial_sum_used = self.live_outs.iter().any(|live| live.0 != next && dependents.contains(&live.0));
        let may_reorder = !function.ty(param).is_float() || flags.contains(Flags::REASSOCIATE);
        (may_reorder && !is_partial_sum_used && !function.params(self.form.header).any(is_shared))
            .then_some(HeaderParam::Reduction(kind?, flags))
    }

    /// Returns `true` if the only parameters of the header that `value` depends on are induction variables.
    fn depends_only_on_inductions(&self, function: &Function, value: Value) -> bool {
        let mut needed = FxHashSet::from_iter([value]);
        self.values.iter().rev().all(|&current| {
            let is_header_param = function.op(current) == Opcode::Param && function[current].block == self.form.header;
            if needed.contains(&current) && !is_header_param && function.op(current) != Opcode::Load {
                needed.extend(function.operands(current));
                // A merge depends on the conditions before it, which are not followed.
                return function.op(current) != Opcode::Param;
            }
            !needed.contains(&current)
                || !is_header_param
                || matches!(self.find_param(current), Some(HeaderParam::Induction(_)))
        })
    }
}

/// For a value that depends on an accumulator through the operands `is_carried`, returns the operation by which it
/// accumulates, or `Some(None)` if it only chooses between accumulated values.
fn get_reduction_step(function: &Function, value: Value, is_carried: &[bool]) -> Option<Option<Opcode>> {
    use Opcode::*;
    Some(match (function.op(value), is_carried) {
        (Param, _) if !is_carried.contains(&false) => None,
        (Select, [false, true, true]) => None,
        (
            op @ (Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul),
            [true, false] | [false, true],
        ) => Some(op),
        (Sub, [true, false]) => Some(Add),
        (FSub, [true, false]) | (FMulAdd, [false, false, true]) => Some(FAdd),
        _ => return None,
    })
}

fn check_instruction(function: &Function, value: Value) -> Result<(), Reason> {
    use Opcode::*;
    let (op, has_lanes) = (function.op(value), |ty: Type| ty == Type::I1 || is_element_type(ty));
    let is_supported = match op {
        _ if function[value].is_pinned() => false,
        Jump | Branch => true,
        Load | Store => {
            is_element_type(accessed_type(function, value)) && function.ty(function.operand(value, 0)) == Type::PTR
        }
        Call => matches!(function.call_site(value).intrinsic, Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)),
        FRem | AddrSpaceCast | IsFpClass | Canonicalize => false,
        _ => {
            (op == Param || (op.is_lanewise() || op == Bitcast) && is_speculatable(function, value))
                && has_lanes(function.ty(value))
                && function.operands(value).iter().all(|&operand| has_lanes(function.ty(operand)))
        }
    };
    if is_supported { Ok(()) } else { Err(Reason::Instruction(op)) }
}
