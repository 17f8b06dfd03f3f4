//! Says each debug record again in terms of virtual registers, slots and numbers.

use std::num::NonZero;
use std::ops::Range;

use mcc_aarch64::mir;
use mcc_ir::analysis::clear_map;
use mcc_ir::metadata::{Field, MetadataId, NodeKind};
use mcc_ir::{
    Block, Constant, DebugKind, DebugLoc, DebugOperand, DebugRecord, DebugRecordId, DebugValue, Module, Opcode, Value,
};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Base, Binding, BindingId, Term, TrackedValue, VariableId, VariableInfo};
use crate::dwarf::chunk::Span;
use crate::dwarf::expression::{Expression, Fragment};
use crate::dwarf::scopes::Scopes;
use crate::dwarf::{Phases, ScopeId};

/// How many instructions without code of their own a term may look through.
const MAX_SALVAGE: u32 = 8;

/// The most registers that the value of one record may occupy.
const MAX_PIECES: usize = 16;

/// The scope of a variable or label, and its number among the arguments.
type Declaration = (MetadataId, Option<NonZero<u32>>);

/// What a debug record comes to.
#[derive(Clone, Copy)]
pub enum RecordEffect {
    /// Its entries of [`Binder::record_bindings`], which take effect in order.
    Bindings(VariableId, Span),
    Label(VariableId),
    Nothing,
}

#[derive(Default)]
pub struct Binder {
    pub of_record: IndexVec<DebugRecordId, RecordEffect>,
    pub record_bindings: Vec<BindingId>,
    /// By node, and the call that it is inlined at.
    variable_ids: FxHashMap<(MetadataId, DebugLoc), Option<VariableId>>,
    binding_ids: FxHashMap<Binding, BindingId>,
}

impl Binder {
    pub fn run(
        &mut self,
        phases: Phases<'_>,
        machine: &mir::Function,
        scopes: &mut Scopes,
        infos: &mut IndexVec<VariableId, VariableInfo>,
        bindings: &mut IndexVec<BindingId, Binding>,
    ) {
        let module = phases.module;
        infos.clear();
        bindings.clear();
        self.of_record.clear();
        self.record_bindings.clear();
        clear_map(&mut self.variable_ids);
        clear_map(&mut self.binding_ids);
        let mut variable = |scopes: &mut Scopes, infos: &mut IndexVec<_, _>, node: MetadataId, inlined_at| {
            *self.variable_ids.entry((node, inlined_at)).or_insert_with(|| {
                let (scope, argument) = declaration(module, node)?;
                let scope = scopes.instance(module, phases.function, scope, inlined_at);
                Some(infos.push(VariableInfo {
                    node,
                    scope,
                    argument,
                    stack_binding: None,
                    first_binding: None,
                    label: None,
                    first_segment: None,
                }))
            })
        };
        for node in scopes.retained.into_iter().flat_map(|list| module.node(list).operands()) {
            node.node().map(|node| variable(scopes, infos, node, DebugLoc::NONE));
        }
        for record in phases.function.debug.records() {
            let inlined_at = scopes.resolve_location(module, phases.function, record.location).inlined_at;
            self.of_record.push(match (variable(scopes, infos, record.variable, inlined_at), record.kind) {
                (None, _) => RecordEffect::Nothing,
                (Some(label), DebugKind::Label) => RecordEffect::Label(label),
                (Some(variable), _) => {
                    let terms = Terms { phases, machine };
                    let binding = terms.bind_record(record, variable, infos[variable].scope);
                    let is_stack_binding = binding.is_in_slot() && binding.expression.fragment == Fragment::WHOLE;
                    let first = self.record_bindings.len();
                    if is_stack_binding && infos[variable].stack_binding.is_none() {
                        infos[variable].stack_binding = Some(bindings.push(binding));
                    } else if infos[variable].stack_binding.is_none() {
                        let pieces = terms.split_binding(record, &binding);
                        for binding in std::iter::once(binding).chain(pieces) {
                            // Most variables have one binding, which then needs no hashing.
                            self.record_bindings.push(match infos[variable].first_binding {
                                None => *infos[variable].first_binding.insert(bindings.push(binding)),
                                Some(first) if bindings[first] == binding => first,
                                Some(_) => *self
                                    .binding_ids
                                    .entry(binding)
                                    .or_insert_with_key(|key| bindings.push(key.clone())),
                            });
                        }
                    }
                    RecordEffect::Bindings(variable, Span::since(first, &self.record_bindings))
                }
            });
        }
    }
}

fn declaration(module: &Module<'_>, node: MetadataId) -> Option<Declaration> {
    let node = Some(module.node(node)).filter(|node| matches!(node.kind, NodeKind::LocalVariable | NodeKind::Label))?;
    Some((node.get_node(Field::Scope)?, NonZero::new(node.get_number(Field::Arg) as u32)))
}

impl Binding {
    fn is_in_slot(&self) -> bool {
        self.is_address && matches!(self.terms.as_deref(), Some([Term { base: Base::Slot(_), .. }]))
    }
}

impl TrackedValue {
    /// The value of a value, if it has a register or arrives in one.
    pub fn of(phases: Phases<'_>, machine: &mir::Function, value: Value) -> Option<TrackedValue> {
        let node = &phases.function[value];
        match phases.selector.register_of(value) {
            Some(reg) => Some(TrackedValue(phases.allocator.original(reg).raw())),
            None => (node.op == Opcode::Param && node.block == Block::ENTRY)
                .then(|| TrackedValue(machine.classes.len() as u32 + value.raw())),
        }
    }
}

#[derive(Clone, Copy)]
struct Terms<'a> {
    phases: Phases<'a>,
    machine: &'a mir::Function,
}

impl Terms<'_> {
    fn bind_record(self, record: &DebugRecord, variable: VariableId, scope: ScopeId) -> Binding {
        let debug = &self.phases.function.debug;
        let read_expression = |value| Expression::new(debug.get_expression(value).iter().copied());
        let expression = read_expression(&record.value);
        let bind = |value: &DebugValue, expression: Expression, is_address| {
            let operands = debug.get_operands(value);
            let is_described = expression.is_known && (value.is_list || !operands.is_empty());
            let terms = operands.iter().map(|operand| self.of_operand(operand)).collect::<Option<_>>();
            Binding { variable, scope, terms: terms.filter(|_| is_described), expression, is_address }
        };
        // An assigned variable is in memory for as long as that memory exists.
        let in_memory = record.storage.as_ref().map(|(_, storage)| {
            let mut address = read_expression(storage);
            address.fragment = expression.fragment;
            bind(storage, address, true)
        });
        in_memory
            .filter(Binding::is_in_slot)
            .unwrap_or_else(|| bind(&record.value, expression, record.kind == DebugKind::Declare))
    }

    /// Returns a binding for each register of a value that needs several, given the `whole` binding that has lost it.
    fn split_binding(self, record: &DebugRecord, whole: &Binding) -> Vec<Binding> {
        let (function, expression, mut pieces) = (self.phases.function, &whole.expression, Vec::new());
        if whole.is_address || !expression.is_known || !expression.is_plain() {
            return Vec::new();
        }
        match function.debug.get_operands(&record.value) {
            &[DebugOperand::Local(value)] => {
                let value = function.find_replacement(value);
                if self.phases.legalizer.get_parts(value).is_some() {
                    self.collect_pieces(value, 0..u64::from(u32::MAX), &mut pieces, &mut (2 * MAX_PIECES));
                }
            }
            [DebugOperand::Constant(_, Constant::Bytes(bytes))] => {
                for (bytes, start) in bytes.chunks(8).take(MAX_PIECES).zip((0..).step_by(64)) {
                    let (number, bits) =
                        (bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)), 8 * bytes.len() as u32);
                    pieces.push((start, Term { base: Base::Constant(number), addend: 0, bits }));
                }
            }
            [DebugOperand::Constant(ty, Constant::Zero)]
                if ty.is_int() && ty.total_bits() > 64 && !ty.is_scalable() =>
            {
                for start in (0..ty.total_bits()).step_by(64).take(MAX_PIECES) {
                    let bits = (ty.total_bits() - start).min(64);
                    pieces.push((start, Term { base: Base::Constant(0), addend: 0, bits }));
                }
            }
            _ => {}
        }
        let bind_piece = |(offset, term): (u32, Term)| {
            let start =
                expression.fragment.start.checked_add(offset).filter(|&start| start < expression.fragment.end)?;
            let mut piece = Binding { terms: Some(SmallVec::from([term])), ..whole.clone() };
            piece.expression.fragment =
                Fragment { start, end: start.saturating_add(term.bits).min(expression.fragment.end) };
            Some(piece)
        };
        pieces.into_iter().filter_map(bind_piece).collect()
    }

    /// Adds the bit offset and the term of each legal part of `value`, which lies within `bits` of the whole. At most
    /// `budget` values are visited.
    fn collect_pieces(self, value: Value, bits: Range<u64>, pieces: &mut Vec<(u32, Term)>, budget: &mut usize) {
        let (function, ty) = (self.phases.function, self.phases.function.ty(value));
        // The lanes of a mask are wider in a register than in memory.
        if *budget == 0 || bits.is_empty() || ty.is_scalable() || ty.is_vector() && !ty.bits().is_multiple_of(8) {
            return;
        }
        *budget -= 1;
        let end = if ty.is_compound() { bits.end } else { bits.end.min(bits.start + u64::from(ty.total_bits())) };
        let Some(parts) = self.phases.legalizer.get_parts(value) else {
            let term = self.of_value(value, MAX_SALVAGE).filter(|_| pieces.len() < MAX_PIECES);
            return pieces
                .extend(term.map(|term| (bits.start as u32, Term { bits: (end - bits.start) as u32, ..term })));
        };
        for (&part, index) in parts.iter().take(MAX_PIECES).zip(0..) {
            let part = function.find_replacement(part);
            let offset = match ty.is_compound() {
                true => {
                    self.phases.module.types.member_offset(ty, index).map_or(u64::MAX, |bytes| bytes.saturating_mul(8))
                }
                false => index * u64::from(function.ty(part).total_bits()),
            };
            self.collect_pieces(part, bits.start.saturating_add(offset)..end, pieces, budget);
        }
    }

    fn of_operand(self, operand: &DebugOperand) -> Option<Term> {
        match operand {
            DebugOperand::Local(value) => self.of_value(self.phases.function.find_replacement(*value), MAX_SALVAGE),
            DebugOperand::Constant(ty, constant) => {
                let number = constant.as_bits().filter(|_| !ty.is_vector() && ty.bits() != 0)?;
                Some(Term { base: Base::Constant(number), addend: 0, bits: ty.bits() })
            }
        }
    }

    fn of_value(self, value: Value, steps: u32) -> Option<Term> {
        let (function, node) = (self.phases.function, &self.phases.function[value]);
        let bits = Some(node.ty.total_bits()).filter(|&bits| bits != 0 && !node.ty.is_scalable())?;
        let number = function.as_bits(value).filter(|_| !node.ty.is_vector());
        let base = number.map(Base::Constant).or_else(|| self.phases.selector.slot_of(value).map(Base::Slot));
        if let Some(base) = base.or_else(|| TrackedValue::of(self.phases, self.machine, value).map(Base::TrackedValue))
        {
            return Some(Term { base, addend: 0, bits });
        }
        // The instruction has been folded into its users.
        let inner =
            || self.of_value(function.operand(value, 0), steps.checked_sub(1).filter(|_| !node.ty.is_vector())?);
        let added = match node.op {
            Opcode::Add => function.as_signed(function.operand(value, 1))?,
            Opcode::Sub => function.as_signed(function.operand(value, 1))?.wrapping_neg(),
            Opcode::PtrAdd => function.as_signed(function.operand(value, 1))?.wrapping_mul(node.payload.into()),
            Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Freeze => 0,
            _ => return None,
        };
        inner().filter(|inner| inner.bits >= bits).map(|inner| Term {
            addend: inner.addend.wrapping_add(added),
            bits,
            ..inner
        })
    }
}
