//! Calls, returns and the function's own arguments, made explicit as the ABI says.

mod emulated_tls;
mod entry;
mod instrumentation;
mod kcfi;
mod library;
mod pieces;
mod protector;
mod statepoint;
mod tail;
mod varargs;

use mcc_ir::Opcode::*;
use mcc_ir::{
    Align, Build, CallSite, Convention, FunctionFlags, Intrinsic, Operation, ParamAttributes, ParamFlags, Parameter,
    Tail, Type, Value,
};
use smallvec::SmallVec;

pub use self::emulated_tls::declare_emulated_tls_control;
pub(super) use self::entry::Entry;
use self::pieces::Registers;
pub(super) use self::statepoint::Statepoints;
use super::lowering::is_foreign;
use super::pointer::has_address_space;
use super::{Lowering, Parts};
use crate::abi::{self, ARGUMENT_REGISTERS, Assigner, Location};
use crate::representation::{RegisterFile, RegisterModel};

/// The attributes that move an argument, or change its bits.
const PLACING_FLAGS: ParamFlags = ParamFlags::ZERO_EXT
    .union(ParamFlags::SIGN_EXT)
    .union(ParamFlags::BY_VAL)
    .union(ParamFlags::STRUCT_RETURN)
    .union(ParamFlags::NEST)
    .union(ParamFlags::SWIFT_SELF)
    .union(ParamFlags::SWIFT_ASYNC)
    .union(REFUSED_FLAGS);

const REFUSED_FLAGS: ParamFlags = ParamFlags::IN_ALLOCA.union(ParamFlags::PREALLOCATED).union(ParamFlags::SWIFT_ERROR);

/// The most bytes of stack arguments.
const MOST_STACK_ARGUMENTS: u64 = 1 << 30;

/// Whether each parameter simply takes the next register of its file.
#[inline]
fn are_plain(model: RegisterModel, convention: Convention, parameters: &[Parameter]) -> bool {
    let mut taken = [0; 3];
    matches!(convention, Convention::C | Convention::Fast)
        && parameters.iter().all(|&Parameter { ty, attributes }| {
            let count = &mut taken[RegisterFile::of(ty) as usize];
            *count += 1;
            *count <= ARGUMENT_REGISTERS && is_plain(model, ty, &attributes)
        })
}

#[inline]
fn is_plain(model: RegisterModel, ty: Type, attributes: &ParamAttributes) -> bool {
    model.is_legal(ty)
        && !ty.is_scalable()
        && ty != Type::I1
        && !is_foreign(ty)
        && !has_address_space(ty)
        && !attributes.flags.intersects(PLACING_FLAGS)
}

/// A call whose arguments are in place.
struct Prepared {
    /// The callee and the register operands.
    operands: Parts,
    /// Where the callee writes a result that is too large for registers.
    result_slot: Option<Value>,
    results: SmallVec<Type, 4>,
}

impl Lowering<'_, '_> {
    pub(super) fn lower_call(&mut self, op: Operation, operands: &[Value]) -> Option<Value> {
        let (site, parameters) = self.function.call_site_at(op.payload);
        if let Some(intrinsic) = site.intrinsic {
            return self.lower_intrinsic(intrinsic, op, operands);
        }
        if self.function.op(operands[0]) == InlineAsm {
            return Some(self.lower_inline_asm(op, operands, 0).0);
        }
        let is_plain = are_plain(self.model, site.convention, parameters)
            && site.bundles.is_empty()
            && self.model.is_legal(op.ty)
            && !has_address_space(op.ty);
        if let Some(result) = self.inline_library_call(op, operands) {
            return Some(result);
        }
        if is_plain {
            return None;
        }
        Some(self.emit_call(op, operands).1)
    }

    /// Emits a call, or an invoke at the end of its block, and gives that instruction and its result.
    fn emit_call(&mut self, op: Operation, operands: &[Value]) -> (Value, Value) {
        let op = self.with_deoptimization_state(op, operands);
        let op = self.with_kcfi_type(op, operands);
        let prepared = self.prepare_call(op, operands, false);
        let (call, results) = self.emit_call_with_results(op, &prepared.results, &prepared.operands);
        (call, self.call_result(op.ty, &prepared, results))
    }

    /// Emits a legal call or invoke whose results have `types`, and returns that instruction and its results.
    pub(super) fn emit_call_with_results(
        &mut self,
        op: Operation,
        types: &[Type],
        operands: &[Value],
    ) -> (Value, Parts) {
        let call = self.emit_legal(op.with_type(self.tuple_type(types)), operands);
        if op.op == Invoke {
            let normal = self.function.target(self.function[call].block, 0);
            self.place = self.function.insert_point_at_start(normal).expect("the normal target is no pad");
        }
        (call, self.tuple_members(call, types))
    }

    pub(super) fn lower_invoke(&mut self, inst: Value) {
        let (op, operands) = (self.function[inst].operation(), self.operands_of(inst));
        let result = match self.function.call_site(inst).intrinsic {
            Some(Intrinsic::Statepoint) => self.lower_statepoint(op, &operands),
            None if self.function.op(operands[0]) != InlineAsm => self.emit_call(op, &operands).1,
            None if self.may_assembly_unwind(operands[0]) => self.lower_inline_asm(op, &operands, 0).0,
            _ => return self.invoke_as_call(inst),
        };
        self.function.replace(inst, result);
    }

    fn may_assembly_unwind(&self, callee: Value) -> bool {
        let asm = &self.function.inline_asm[self.function[callee].payload as usize];
        asm.may_unwind && !asm.template.trim_ascii().is_empty()
    }

    /// An invoke of something that is no real call, and cannot unwind, loses its unwind edge.
    fn invoke_as_call(&mut self, inst: Value) {
        let (op, operands) = (self.function[inst].operation(), self.operands_of(inst));
        if self.function.op(operands[0]) != InlineAsm
            && !self.function.call_site(inst).flags.contains(FunctionFlags::NO_UNWIND)
        {
            return self.refuse("unwinding out of an intrinsic is not supported");
        }
        let result = self.emit(Operation { op: Call, ..op }, &operands);
        self.close_blocks();
        self.function.retain_successors(self.function[inst].block, |position| position == 0);
        self.op(Jump, Type::VOID, &[]);
        self.function.replace(inst, result);
    }

    /// Calls a function of the C library or the compiler's runtime.
    pub(super) fn call_runtime(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let flags = if name == "_Unwind_Resume" { FunctionFlags::NO_RETURN } else { FunctionFlags::NO_UNWIND };
        self.call_runtime_with_flags(name, flags, result, arguments)
    }

    /// As [`Lowering::call_runtime`], with `flags` as the attributes of the call.
    pub(super) fn call_runtime_with_flags(
        &mut self,
        name: &str,
        mut flags: FunctionFlags,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let params: SmallVec<Type, 4> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let signature = self.types.function(result, &params);
        let callee = self.function.global(Type::PTR, self.context.module.declare_function(name, signature), 0);
        flags
            .set(FunctionFlags::NON_LAZY_BIND, self.context.module.flag("RtLibUseGOT").is_some_and(|value| value != 0));
        self.call(
            CallSite { signature, flags, tail: Tail::Forbidden, ..CallSite::default() },
            result,
            callee,
            arguments,
        )
    }

    /// Refuses what a call or function asks of the ABI that mcc does not do.
    fn check_abi(&mut self, convention: Convention, parameters: &[Parameter]) {
        if !abi::is_supported(convention) {
            self.refuse("this calling convention is not supported");
        }
        if parameters.iter().any(|parameter| parameter.attributes.flags.intersects(REFUSED_FLAGS)) {
            self.refuse("`inalloca`, `preallocated` and `swifterror` are not supported");
        }
    }

    /// The size of the stack arguments as a payload.
    fn stack_argument_size(&mut self, assigner: &Assigner<'_>) -> u32 {
        if assigner.stack_size() > MOST_STACK_ARGUMENTS {
            self.refuse("the arguments take more than 1 GiB of stack");
        }
        assigner.stack_size() as u32
    }

    /// Stores the stack arguments, and lines up the others. A tail call's go where this function's own came.
    fn prepare_call(&mut self, op: Operation, operands: &[Value], is_tail: bool) -> Prepared {
        let (site, parameters) = self.function.call_site_at(op.payload);
        let (site, parameters) = (site.clone(), SmallVec::<Parameter, 8>::from(parameters));
        self.check_abi(site.convention, &parameters);
        self.check_bundles(&site);
        let (mut assigner, mut registers) =
            (Assigner::new(self.types, self.model, site.convention), Registers::default());
        let mut on_stack = SmallVec::<(Location, Value), 4>::new();
        for (parameter, &argument) in parameters.iter().zip(&operands[1..]) {
            let (pieces, mut values) =
                (assigner.argument(parameter), self.cut_into_pieces(argument, &parameter.attributes));
            if abi::holds_scalable(self.types, parameter.ty) {
                values = self.pass_by_reference(parameter.ty, values, &pieces, is_tail);
            }
            for (piece, value) in pieces.into_iter().zip(values) {
                match piece.location {
                    Location::Register(number) => registers.set(piece.ty, number, value),
                    Location::Copied { size, .. } if is_tail => {
                        on_stack.push((piece.location, self.copy_to_temporary(value, size)))
                    }
                    _ => on_stack.push((piece.location, value)),
                }
            }
        }
        if !on_stack.is_empty() {
            let size = self.stack_argument_size(&assigner);
            let area = Operation::new(if is_tail { IncomingArguments } else { OutgoingArguments }, Type::PTR);
            let mut area = self.emit_legal(area.with_payload(size), &[]);
            if is_tail && abi::callee_pops(site.convention) {
                // The arguments end where this function's own did, so that the callee pops back to there.
                let popped = |size: u32| i64::from(size.next_multiple_of(16));
                area = self.offset(area, popped(self.entry.stack_size) - popped(size));
            }
            self.store_stack_arguments(area, &on_stack);
        }
        if site.tail == Tail::Required && self.types.signature(site.signature).variadic {
            self.forward_variadic_registers(&mut registers);
        }

        let in_memory = !self.model.is_legal(op.ty) && abi::returns_in_memory(self.types, self.model, op.ty);
        let result_slot = in_memory.then(|| {
            self.entry.result_address.filter(|_| is_tail).unwrap_or_else(|| self.temporary(op.ty, Align::covering(16)))
        });
        let mut results = SmallVec::new();
        match result_slot {
            Some(slot) => registers.set(Type::PTR, 8, slot),
            None => results.extend(Assigner::result(self.types, self.model, op.ty).iter().map(|piece| piece.ty)),
        }
        let operands = std::iter::once(operands[0]).chain(registers.operands(self.function)).collect();
        Prepared { operands, result_slot, results }
    }

    /// Returns the operands of the bundle of `call` that has this `tag`.
    fn find_bundle(&self, call: Operation, operands: &[Value], tag: &[u8]) -> Option<Parts> {
        let indices = self.function.call_site_at(call.payload).0.bundles.clone();
        let bundle = indices.map(|index| &self.function.bundles[index as usize]).find(|bundle| *bundle.tag == *tag)?;
        Some(operands[bundle.operands.start as usize..bundle.operands.end as usize].into())
    }

    /// Returns `call` with a copy of its call site, which `update` has changed.
    fn update_call_site(&mut self, call: Operation, update: impl FnOnce(&mut CallSite)) -> Operation {
        let (site, arguments) = self.function.call_site_at(call.payload);
        let (mut site, arguments) = (site.clone(), arguments.to_vec());
        update(&mut site);
        call.with_payload(self.function.add_call_site(site, &arguments))
    }

    /// Refuses each bundle that is neither implemented nor a hint.
    fn check_bundles(&mut self, site: &CallSite) {
        for index in site.bundles.clone() {
            let tag = self.function.bundles[index as usize].tag.clone();
            if !matches!(&*tag, b"deopt" | b"kcfi" | b"convergencectrl" | b"align" | b"nonnull" | b"cold") {
                self.unsupported(format_args!("the operand bundle \"{}\"", tag.escape_ascii()), Type::VOID);
            }
        }
    }

    fn copy_to_temporary(&mut self, from: Value, size: u64) -> Value {
        let copy = self.temporary(self.types.array(Type::I8, size), Align::covering(16));
        self.copy_bytes(copy, from, size);
        copy
    }

    fn store_stack_arguments(&mut self, area: Value, arguments: &[(Location, Value)]) {
        for &(location, value) in arguments {
            match location {
                Location::Copied { offset, size } => {
                    let address = self.offset(area, offset as i64);
                    self.copy_bytes(address, value, size);
                }
                Location::Stack(offset) => {
                    let address = self.offset(area, offset as i64);
                    self.store(address, value, Align::covering(16).at_offset(offset));
                }
                Location::Register(_) => unreachable!("only stack arguments are stored"),
            }
        }
    }

    fn copy_bytes(&mut self, to: Value, from: Value, size: u64) {
        let length = self.int(Type::I64, size as i64);
        self.op(MemCopy, Type::VOID, &[to, from, length]);
    }

    fn call_result(&mut self, ty: Type, call: &Prepared, results: Parts) -> Value {
        match call.result_slot {
            Some(slot) => self.load(ty, slot, Align::covering(16)),
            None if ty == Type::VOID => self.nothing(),
            None => self.join_pieces(ty, &mut results.into_iter()),
        }
    }
}
