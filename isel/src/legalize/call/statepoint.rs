//! Statepoints and stack maps. Each value that the runtime may inspect is stored to a slot of the frame before the
//! call, and a reference that the collector may have moved is loaded from there afterwards.

use std::collections::BTreeSet;

use mcc_ir::Opcode::*;
use mcc_ir::StackMapLocation::{self, Constant, Direct, Indirect};
use mcc_ir::{
    Align, Build, CallSite, Compound, Convention, Flags, Function, Intrinsic, Operation, StackMap, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::legalize::Lowering;

/// The id of a call that only has a `"deopt"` bundle.
const DEOPTIMIZATION_ID: u64 = 0xabcd_ef0f;
/// How runtimes recognise an undefined value.
const UNDEFINED: i64 = 0xfefe_fefe;
/// The most bytes that a stack map keeps free after itself, or that a statepoint keeps in place of its call.
const LONGEST_SHADOW: u64 = 1 << 16;
/// The arguments of a statepoint before those of its call: id, patchable bytes, callee, count and flags.
const HEADER: usize = 5;
const SLOT_ALIGN: Align = Align::covering(8);

type Location = StackMapLocation<Value>;

#[derive(Clone)]
struct Statepoint {
    result: Value,
    /// Each value of its `"gc-live"` bundle, and where that is.
    live: Vec<(Value, Location)>,
}

/// The statepoints of a function.
#[derive(Default)]
pub(in crate::legalize) struct Statepoints {
    /// By the payload of a statepoint's call, the base and derived pointers that are relocated. Found on first need.
    relocated: Option<FxHashMap<u32, BTreeSet<(usize, usize)>>>,
    /// By the lowered call, which is the new token.
    lowered: FxHashMap<Value, Statepoint>,
}

/// The call that a token stands for: a landing pad stands for the invoke that unwinds to it.
fn call_of(function: &Function, token: Value) -> Value {
    match function.op(token) {
        LandingPad => function.terminator(function[function.predecessors(function[token].block)[0]].from),
        _ => token,
    }
}

fn find_relocations(function: &Function) -> FxHashMap<u32, BTreeSet<(usize, usize)>> {
    let mut relocated = FxHashMap::<u32, BTreeSet<_>>::default();
    for inst in function.blocks().flat_map(|block| function.insts(block)) {
        if function.op(inst) == Call
            && function.call_site(inst).intrinsic == Some(Intrinsic::GcRelocate)
            && function.operands(inst).len() >= 4
        {
            let [_, token, base, derived] = function.args(inst);
            let index = |number: Value| function.as_bits(number).unwrap_or(0) as usize;
            relocated
                .entry(function[call_of(function, token)].payload)
                .or_default()
                .insert((index(base), index(derived)));
        }
    }
    relocated
}

/// The number that LLVM gives a calling convention, for those that runtimes use.
fn convention_number(convention: Convention) -> i64 {
    match convention {
        Convention::Fast => 8,
        Convention::Cold => 9,
        Convention::PreserveMost => 14,
        Convention::PreserveAll => 15,
        Convention::Swift => 16,
        Convention::Tail => 18,
        _ => 0,
    }
}

impl Lowering<'_, '_> {
    fn locate(&mut self, value: Value) -> Location {
        let ty = self.ty(value);
        match self.function.as_signed(value).filter(|_| !ty.is_vector()) {
            Some(number) => Constant(number),
            None if self.function.is_undefined(value) && !ty.is_vector() => Constant(UNDEFINED),
            None if self.function.op(value) == Alloca => {
                self.hide(value);
                Direct(value)
            }
            None => {
                let size = self
                    .types
                    .layout(ty)
                    .filter(|layout| !layout.scalable)
                    .and_then(|layout| layout.size.try_into().ok());
                let Some(size) = size else {
                    self.unsupported(format_args!("`{ty:?}` in a stack map"), ty);
                    return Constant(0);
                };
                let slot = self.temporary(ty, SLOT_ALIGN);
                self.emit(
                    Operation::new(Store, Type::VOID).with_flags(Flags::VOLATILE).with_align(SLOT_ALIGN),
                    &[slot, value],
                );
                Indirect(slot, size)
            }
        }
    }

    fn add_stack_map(&mut self, id: u64, nop_count: u32, locations: Vec<Location>) -> Option<u32> {
        if u16::try_from(locations.len()).is_err() {
            self.refuse("a stack map holds at most 65,535 values");
        }
        self.function.stack_maps.push(StackMap { id, nop_count, locations });
        Some(self.function.stack_maps.len() as u32 - 1)
    }

    /// How the record of a statepoint starts: its convention, its flags, and the state to deoptimize with.
    fn record_start(&mut self, convention: Convention, flags: u64, state: &[Value]) -> Vec<Location> {
        let header = [convention_number(convention), flags as i64, state.len() as i64];
        header.into_iter().map(Constant).chain(state.iter().map(|&value| self.locate(value))).collect()
    }

    /// Gives an ordinary call a stack map, if it has a `"deopt"` bundle.
    pub(super) fn with_deoptimization_state(&mut self, call: Operation, operands: &[Value]) -> Operation {
        let Some(state) = self.find_bundle(call, operands, b"deopt") else { return call };
        let locations = self.record_start(self.function.call_site_at(call.payload).0.convention, 0, &state);
        let stack_map = self.add_stack_map(DEOPTIMIZATION_ID, 0, locations);
        self.update_call_site(call, |site| site.stack_map = stack_map)
    }

    pub(in crate::legalize) fn lower_statepoint(&mut self, op: Operation, operands: &[Value]) -> Value {
        let (site, parameters) = self.function.call_site_at(op.payload);
        let (site, parameters) = (site.clone(), parameters.to_vec());
        let number = |index: usize| self.function.as_bits(*operands.get(index + 1)?);
        let signature = parameters.get(2).map(|callee| callee.attributes.pointee);
        let signature = signature.filter(|&ty| matches!(self.types.compound(ty), Some(Compound::Function(_))));
        let arguments = number(3).and_then(|count| parameters.get(HEADER..)?.get(..count as usize));
        let (Some(id), Some(patch_bytes), Some(flags), Some(signature), Some(arguments)) =
            (number(0), number(1), number(4), signature, arguments)
        else {
            return self.unsupported("a statepoint without its callee's `elementtype`", op.ty);
        };
        if patch_bytes > LONGEST_SHADOW || !patch_bytes.is_multiple_of(4) {
            self.refuse(format!(
                "the patchable bytes of a statepoint must be a multiple of 4 up to {LONGEST_SHADOW}, found {patch_bytes}"
            ));
        }
        // The callee of a patchable statepoint need not exist, so nothing may refer to it.
        let callee = if patch_bytes == 0 { operands[3] } else { self.function.poison(Type::PTR) };

        let state = self.find_bundle(op, operands, b"deopt").unwrap_or_default();
        let mut locations = self.record_start(site.convention, flags, &state);
        let (live, mut located) =
            (self.find_bundle(op, operands, b"gc-live").unwrap_or_default(), FxHashMap::default());
        // A reference that is also part of the state keeps its one slot, so that the collector updates both.
        located.extend(state.iter().copied().zip(locations[3..].iter().copied()));
        let live: Vec<_> = live
            .into_iter()
            .map(|value| (value, *located.entry(value).or_insert_with(|| self.locate(value))))
            .collect();
        let relocated = self.statepoints.relocated.get_or_insert_with(|| find_relocations(self.function));
        let pairs = relocated
            .get(&op.payload)
            .into_iter()
            .flatten()
            .filter_map(|&(base, derived)| live.get(base).zip(live.get(derived)));
        locations.extend(pairs.flat_map(|(base, derived)| [base.1, derived.1]));
        locations.extend(live.iter().map(|entry| entry.1).filter(|location| matches!(location, Direct(_))));

        let site = CallSite {
            signature,
            convention: site.convention,
            stack_map: self.add_stack_map(id, patch_bytes as u32 / 4, locations),
            ..CallSite::default()
        };
        let call = Operation::new(op.op, self.types.signature(signature).result)
            .with_payload(self.function.add_call_site(site, arguments));
        let (call, result) = self.emit_call(call, &[&[callee], &operands[1 + HEADER..][..arguments.len()]].concat());
        self.statepoints.lowered.insert(call, Statepoint { result, live });
        call
    }

    /// `gc.result`, or with two indices, `gc.relocate`.
    pub(in crate::legalize) fn project_statepoint(&mut self, op: Operation, args: &[Value]) -> Value {
        let statepoint = args.first().and_then(|&token| self.statepoints.lowered.get(&call_of(self.function, token)));
        let found = match args.get(2).and_then(|&index| self.function.as_bits(index)) {
            None => statepoint.map(|statepoint| (statepoint.result, Constant(0))),
            Some(derived) => statepoint.and_then(|statepoint| statepoint.live.get(derived as usize).copied()),
        };
        match found.filter(|&(value, _)| self.ty(value) == op.ty) {
            Some((_, Indirect(slot, _))) => {
                self.emit(Operation::new(Load, op.ty).with_flags(Flags::VOLATILE).with_align(SLOT_ALIGN), &[slot])
            }
            Some((value, _)) => value,
            None if args.first().is_some_and(|&token| self.function.is_undefined(token)) => self.function.poison(op.ty),
            None => self.unsupported("a projection that does not match its statepoint", op.ty),
        }
    }

    /// `llvm.experimental.stackmap`: a record with no call, and room after it that the runtime may overwrite.
    pub(in crate::legalize) fn lower_stack_map(&mut self, id: Value, shadow: Value, values: &[Value]) -> Value {
        let Some((id, shadow @ ..=LONGEST_SHADOW)) = self.function.as_bits(id).zip(self.function.as_bits(shadow))
        else {
            return self.unsupported("a stack map with such a shadow", Type::VOID);
        };
        let locations = values.iter().map(|&value| self.locate(value)).collect();
        let stack_map = self.add_stack_map(id, 0, locations);
        self.emit_assembly(Vec::new(), String::new(), &[], &[], stack_map);
        self.emit_assembly(b"nop\n".repeat(shadow.div_ceil(4) as usize), String::new(), &[], &[], None);
        self.nothing()
    }
}
