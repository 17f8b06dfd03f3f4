//! What a call says besides its operands.

use std::ops::Range;

use super::{Function, Value};
use crate::{AttributeSetId, Convention, FunctionFlags, Intrinsic, MemoryEffects, ParamAttributes, Parameter, Type};

/// What a call says about being a tail call.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Tail {
    /// Nothing.
    #[default]
    Unmarked,
    /// `tail`: the callee does not touch the caller's frame.
    Allowed,
    /// `musttail`.
    Required,
    /// `notail`.
    Forbidden,
}

/// What a call says besides its operands.
#[derive(Clone, Default, Debug)]
pub struct CallSite {
    /// The function type that it calls by.
    pub signature: Type,
    /// Its calling convention.
    pub convention: Convention,
    /// Its tail marker.
    pub tail: Tail,
    /// The intrinsic that it calls.
    pub intrinsic: Option<Intrinsic>,
    /// Its attributes together with those of a direct callee.
    pub flags: FunctionFlags,
    /// The memory that both its attributes and those of a direct callee allow.
    pub memory: MemoryEffects,
    /// The attributes of its result, with the flags of a direct callee's.
    pub result: ParamAttributes,
    /// Its arguments; see [`Function::call_arguments`]. [`Function::add_call_site`] fills this in.
    pub arguments: Range<u32>,
    /// Its entries of [`Function::bundles`].
    pub bundles: Range<u32>,
    /// After legalization, its entry of [`Function::stack_maps`].
    pub stack_map: Option<u32>,
    /// After legalization, the type hash of its `"kcfi"` bundle.
    pub kcfi_type: Option<u32>,
    /// Its own function attributes, without those of its callee.
    pub attributes: AttributeSetId,
}

/// An operand bundle.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// Its tag.
    pub tag: Box<[u8]>,
    /// Its operands among those of the call.
    pub operands: Range<u32>,
}

/// What a runtime is told about the frame during a call. `S` names a slot of the frame.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct StackMap<S> {
    /// The number that the source gave it.
    pub id: u64,
    /// The number of `nop`s that replace the call, for the runtime to patch. With 0 the call is made.
    pub nop_count: u32,
    /// Where each value is.
    pub locations: Vec<StackMapLocation<S>>,
}

/// Where a value of a [`StackMap`] is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum StackMapLocation<S> {
    /// It is this number.
    Constant(i64),
    /// It is the address of a slot.
    Direct(S),
    /// It lies in a slot, and has this many bytes.
    Indirect(S, u16),
}

impl<S: Copy> StackMap<S> {
    /// The same map with other names for its slots.
    pub fn map_slots<T>(&self, mut rename: impl FnMut(S) -> T) -> StackMap<T> {
        let locations = self.locations.iter().map(|&location| match location {
            StackMapLocation::Constant(number) => StackMapLocation::Constant(number),
            StackMapLocation::Direct(slot) => StackMapLocation::Direct(rename(slot)),
            StackMapLocation::Indirect(slot, size) => StackMapLocation::Indirect(rename(slot), size),
        });
        StackMap { id: self.id, nop_count: self.nop_count, locations: locations.collect() }
    }
}

/// An inline assembly callee.
#[derive(Clone, Default, Debug)]
pub struct InlineAsm {
    /// The instructions, with escapes decoded.
    pub template: Box<[u8]>,
    /// The constraints, with escapes decoded.
    pub constraints: Box<[u8]>,
    /// `sideeffect`.
    pub side_effects: bool,
    /// `alignstack`.
    pub align_stack: bool,
    /// `inteldialect`.
    pub intel_dialect: bool,
    /// `unwind`.
    pub may_unwind: bool,
}

impl Function {
    /// Stores a call site, and gives the payload for a call by it.
    pub fn add_call_site(&mut self, mut site: CallSite, arguments: &[Parameter]) -> u32 {
        let start = self.call_arguments.len() as u32;
        self.call_arguments.extend_from_slice(arguments);
        site.arguments = start..self.call_arguments.len() as u32;
        self.call_sites.push(site);
        self.call_sites.len() as u32 - 1
    }

    /// The site of a `Call`, `Invoke` or `CallBranch`.
    #[inline]
    pub fn call_site(&self, call: Value) -> &CallSite {
        &self.call_sites[self.nodes[call].payload as usize]
    }

    /// The site and the arguments that a call's payload names.
    #[inline]
    pub fn call_site_at(&self, payload: u32) -> (&CallSite, &[Parameter]) {
        let site = &self.call_sites[payload as usize];
        (site, &self.call_arguments[site.arguments.start as usize..site.arguments.end as usize])
    }

    /// The site of a call, to change. Copies of the call share it.
    pub fn call_site_mut(&mut self, call: Value) -> &mut CallSite {
        &mut self.call_sites[self.nodes[call].payload as usize]
    }

    /// The site and the arguments of a call, to change. Copies of the call may share them.
    pub fn call_site_and_arguments_mut(&mut self, call: Value) -> (&mut CallSite, &mut [Parameter]) {
        let site = &mut self.call_sites[self.nodes[call].payload as usize];
        let arguments = &mut self.call_arguments[site.arguments.start as usize..site.arguments.end as usize];
        (site, arguments)
    }

    /// The types and attributes of a call's arguments, with the flags of a direct callee's parameters.
    #[inline]
    pub fn call_arguments(&self, call: Value) -> &[Parameter] {
        self.call_site_at(self.nodes[call].payload).1
    }

    /// The operand bundles of a call.
    pub fn call_bundles(&self, call: Value) -> &[Bundle] {
        let range = &self.call_site(call).bundles;
        &self.bundles[range.start as usize..range.end as usize]
    }
}
