//! Where the variables of a function are.
//!
//! A debug record *binds* a variable to IR values. Two things then flow through the allocated code: which binding holds
//! for each variable, and which value each register and spill slot holds. A variable has a location wherever both are
//! known, so it stays visible after its last use for as long as nothing overwrites it.

mod anchors;
mod bindings;
mod extents;
mod flow;
mod ranges;
mod recorder;

use std::num::NonZero;
use std::ops::Range;

use mcc_aarch64::mir::{self, Block, Reg, Slot};
use mcc_ir::metadata::MetadataId;
use oxc_index::IndexVec;
use smallvec::SmallVec;

use self::bindings::RecordEffect;
use super::expression::Expression;
use super::scopes::Scopes;
use super::timeline::ProgramPoint;
use super::{Phases, ScopeId};

oxc_index::define_index_type! {
    /// A variable or label in one scope of the function.
    struct VariableId = u32;
}

oxc_index::define_index_type! {
    /// A distinct [`Binding`].
    struct BindingId = u32;
}

/// A value that lives in registers: a virtual register by its number, or beyond those, an argument that has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
struct TrackedValue(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Base {
    TrackedValue(TrackedValue),
    Constant(u64),
    /// The address of a slot.
    Slot(Slot),
}

/// An operand of a binding: the low `bits` of `base + addend`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Term {
    base: Base,
    addend: i64,
    bits: u32,
}

/// What a debug record says about a fragment of a variable.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
struct Binding {
    variable: VariableId,
    /// That of the variable.
    scope: ScopeId,
    /// `None` if the value is lost.
    terms: Option<SmallVec<Term, 1>>,
    expression: Expression,
    /// Whether the terms give the variable's address.
    is_address: bool,
}

impl Binding {
    fn tracked_values(&self) -> impl Iterator<Item = TrackedValue> {
        self.terms
            .as_deref()
            .unwrap_or_default()
            .iter()
            .filter_map(|term| if let Base::TrackedValue(value) = term.base { Some(value) } else { None })
    }
}

/// What is known of a variable apart from the flow of control.
#[derive(Clone, Copy, Debug)]
struct VariableInfo {
    node: MetadataId,
    scope: ScopeId,
    argument: Option<NonZero<u32>>,
    /// The binding to a slot that holds all of it, all the time.
    stack_binding: Option<BindingId>,
    first_binding: Option<BindingId>,
    /// For a label, where it stands.
    label: Option<(Block, ProgramPoint)>,
    first_segment: Option<u32>,
}

/// A stretch of a block over which a binding holds and its values do not move.
#[derive(Clone, Debug)]
struct LocationSegment {
    binding: BindingId,
    block: Block,
    points: Range<ProgramPoint>,
    /// The register or slot of each value.
    allocations: SmallVec<Reg, 2>,
    /// Whether the function's epilogue runs within it.
    reaches_exit: bool,
    /// The next segment of the same variable.
    next: Option<u32>,
}

/// The variables of the function at hand.
#[derive(Default)]
pub struct Variables {
    infos: IndexVec<VariableId, VariableInfo>,
    bindings: IndexVec<BindingId, Binding>,
    segments: Vec<LocationSegment>,
    binder: bindings::Binder,
    anchors: anchors::Anchors,
    extents: extents::Extents,
    flow: flow::Flow,
}

impl Variables {
    /// Finds the segments of all variables in the allocated code.
    pub fn follow(&mut self, phases: Phases<'_>, machine: &mir::Function, scopes: &mut Scopes) {
        let Variables { infos, bindings, segments, binder, anchors, extents, flow } = self;
        segments.clear();
        binder.run(phases, machine, scopes, infos, bindings);

        let needs_position = |&effect: &RecordEffect| match effect {
            RecordEffect::Bindings(variable, _) => infos[variable].stack_binding.is_none(),
            RecordEffect::Label(_) => true,
            RecordEffect::Nothing => false,
        };
        if !binder.of_record.iter().any(needs_position) {
            return;
        }
        extents.find(phases, machine, scopes);
        flow.reset();
        anchors.run(phases, machine, |record, block, before| match binder.of_record[record] {
            RecordEffect::Bindings(variable, ids)
                if infos[variable].stack_binding.is_none() && !extents.is_over(infos[variable].scope, block) =>
            {
                ids.slice(&binder.record_bindings).iter().for_each(|&id| flow.bind(block, before, id));
            }
            RecordEffect::Label(label) => _ = infos[label].label.get_or_insert((block, 2 * before)),
            _ => {}
        });
        flow.run(phases, machine, bindings, extents, segments);
    }
}
