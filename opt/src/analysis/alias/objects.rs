//! The object that each pointer points into, and which objects escape.

use mcc_ir::analysis::{ReversePostOrder, refill};
use mcc_ir::{Align, Block, Function, GlobalKind, Layout, Linkage, Module, Opcode, ParamFlags, Value};
use oxc_index::IndexVec;
use rustc_hash::FxHashSet;

use super::{Base, MAX_STEPS};
use crate::analysis::globals::GlobalFacts;

/// What is known of a pointer that derives from no other.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Root {
    /// Nothing.
    Unknown,
    /// It is an argument of the function.
    Argument,
    /// It is the one way to an object: an alloca, a fresh allocation, or a `noalias` or `byval` argument.
    Local { escapes: bool },
}

/// The bytes that can always be read at a base.
pub(super) struct ObjectExtent {
    pub(super) size: u64,
    pub(super) align: Align,
}

#[derive(Default, Debug)]
pub(super) struct Objects {
    /// The root of each pointer that derives from another.
    derived_from: IndexVec<Value, Value>,
    roots: IndexVec<Value, Root>,
    /// The private roots that a lifetime marker names.
    with_lifetime_markers: FxHashSet<Value>,
}

impl Objects {
    pub(super) fn compute(&mut self, module: &Module<'_>, function: &Function, order: &ReversePostOrder) {
        refill(&mut self.derived_from, function.value_count(), Value::NONE);
        refill(&mut self.roots, function.value_count(), Root::Unknown);
        self.with_lifetime_markers = FxHashSet::default();
        let mut has_locals = false;
        for (param, declared) in function.params(Block::ENTRY).zip(&module.header(function.id).params) {
            let is_local = declared.attributes.flags.intersects(ParamFlags::NO_ALIAS | ParamFlags::BY_VAL);
            self.roots[param] = if is_local { Root::Local { escapes: false } } else { Root::Argument };
            has_locals |= is_local;
        }
        for &block in order.blocks() {
            for value in
                function.params(block).chain(function.insts(block)).filter(|&value| function.ty(value).is_pointer())
            {
                match function.op(value) {
                    Opcode::PtrAdd => self.derived_from[value] = self.root(function, function.operand(value, 0)),
                    Opcode::Param => {
                        self.derived_from[value] = self.common_root(function, order, value).unwrap_or(Value::NONE)
                    }
                    op if op == Opcode::Alloca
                        || op.is_call() && function.call_site(value).result.flags.contains(ParamFlags::NO_ALIAS) =>
                    {
                        self.roots[value] = Root::Local { escapes: false };
                        has_locals = true;
                    }
                    _ => {}
                }
            }
        }
        if has_locals {
            self.find_escapes(function);
        }
    }

    /// The root of all that a parameter is passed. What comes round a loop must be a few steps from the parameter.
    fn common_root(&self, function: &Function, order: &ReversePostOrder, param: Value) -> Option<Value> {
        let (block, mut common) = (function[param].block, None);
        for &edge in function.predecessors(block) {
            let argument = function.argument(edge, param);
            if order.number(function[edge].from) >= order.number(block) {
                let base = |&step: &Value| (function.op(step) == Opcode::PtrAdd).then(|| function.operand(step, 0));
                std::iter::successors(Some(argument), base).take(MAX_STEPS).find(|&step| step == param)?;
            } else if *common.get_or_insert(self.root(function, argument)) != self.root(function, argument) {
                return None;
            }
        }
        common
    }

    fn find_escapes(&mut self, function: &Function) {
        for user in self.roots.indices() {
            for (index, &operand) in function.operands(user).iter().enumerate() {
                let root = self.root(function, operand);
                if matches!(function.op(user), Opcode::LifetimeStart | Opcode::LifetimeEnd) && self.is_private(root) {
                    self.with_lifetime_markers.insert(root);
                }
                if self.is_private(root)
                    && !self.keeps_private(function, user, index)
                    && let Root::Local { escapes } = &mut self.roots[root]
                {
                    *escapes = true;
                }
            }
        }
    }

    /// Whether no pointer that the analysis cannot follow comes of this use of one.
    fn keeps_private(&self, function: &Function, user: Value, index: usize) -> bool {
        match function.op(user) {
            Opcode::Load | Opcode::Store | Opcode::MaskedLoad | Opcode::MaskedStore => {
                index == 0 && !function[user].is_volatile()
            }
            Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => !function[user].is_volatile(),
            Opcode::PtrAdd | Opcode::ICmp | Opcode::LifetimeStart | Opcode::LifetimeEnd => true,
            Opcode::Param => self.derived_from[user] != Value::NONE,
            op if op.is_call() => {
                let argument = index.checked_sub(1).and_then(|index| function.call_arguments(user).get(index));
                argument.is_some_and(|argument| argument.attributes.flags.contains(ParamFlags::NO_CAPTURE))
            }
            _ => false,
        }
    }

    /// The pointer that `pointer` derives from by address arithmetic.
    pub(super) fn root(&self, function: &Function, mut pointer: Value) -> Value {
        // Address arithmetic that is newer than the analysis is followed here.
        while pointer >= self.derived_from.len_idx() && function.op(pointer) == Opcode::PtrAdd {
            pointer = function.operand(pointer, 0);
        }
        function.resolve(self.derived_from.get(pointer).and_then(|root| root.some()).unwrap_or(pointer))
    }

    fn kind(&self, root: Value) -> Root {
        self.roots.get(root).copied().unwrap_or(Root::Unknown)
    }

    pub(super) fn is_private(&self, root: Value) -> bool {
        matches!(self.kind(root), Root::Local { escapes: false })
    }

    /// Returns `true` if a lifetime marker names the private object `root`.
    pub(super) fn has_lifetime_markers(&self, root: Value) -> bool {
        self.with_lifetime_markers.contains(&root)
    }

    /// Whether two pointers are into different objects.
    pub(super) fn are_distinct(
        &self,
        module: &Module<'_>,
        function: &Function,
        globals: &GlobalFacts,
        a: Value,
        b: Value,
    ) -> bool {
        let (a, b) = (self.root(function, a), self.root(function, b));
        let variable = |root| {
            let global = function.as_global(root).map(|global| global.0);
            global.filter(|&id| matches!(module[id].kind, GlobalKind::Variable { .. }))
        };
        let is_apart = |one, other| match self.kind(one) {
            Root::Local { escapes } => {
                !escapes || self.kind(other) != Root::Unknown || function.op(other) == Opcode::Global
            }
            _ => variable(one).is_some_and(|one| match variable(other) {
                Some(other) => one != other,
                // Passes may merge the address into a `select` or a parameter, but never store it or pass it.
                None => {
                    let op = function.op(other);
                    globals.is_unescaped(one)
                        && (op == Opcode::Load || op.is_call() || self.kind(other) == Root::Argument)
                }
            }),
        };
        a != b && (is_apart(a, b) || is_apart(b, a))
    }
}

/// The most parameters of a function that are searched for a base.
const MAX_PARAMS: usize = 16;

pub(super) fn get_object_extent(module: &Module<'_>, function: &Function, base: Base) -> Option<ObjectExtent> {
    match base {
        Base::Global(id) => {
            let global = &module[id];
            let exists = matches!(global.kind, GlobalKind::Variable { .. }) && global.linkage != Linkage::ExternWeak;
            let layout = module.types.layout(global.value_type).filter(|_| exists)?;
            Some(ObjectExtent { size: layout.size, align: global.align.unwrap_or(layout.align) })
        }
        Base::Value(value) if function.op(value) == Opcode::Param && function[value].block == Block::ENTRY => {
            let index = function.params(Block::ENTRY).take(MAX_PARAMS).position(|param| param == value)?;
            let attributes = &module.header(function.id).params[index].attributes;
            Some(ObjectExtent {
                size: attributes.dereferenceable.into(),
                align: attributes.align.unwrap_or(Align::ONE),
            })
        }
        Base::Value(value) => {
            Some(ObjectExtent { size: static_size(module, function, value)?.size, align: function[value].align })
        }
    }
}

/// The size of a value that is an alloca with a fixed place in the frame.
pub(crate) fn static_size(module: &Module<'_>, function: &Function, value: Value) -> Option<Layout> {
    let node = Some(&function[value]).filter(|node| node.op == Opcode::Alloca && node.block == Block::ENTRY)?;
    let one = module.types.layout(function.allocations[node.payload as usize].ty)?;
    Some(Layout { size: one.size.checked_mul(function.as_bits(function.operand(value, 0))?)?, ..one })
}
