//! Replacing a call by a copy of its callee.

use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{
    Align, Block, Build, CallSite, DebugLoc, Function, FunctionFlags, InsertPoint, Intrinsic, Module, Opcode,
    Operation, ParamFlags, Tail, Type, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::legality::is_dynamic_alloca;
use crate::ipo::OptimizedFunction;
use crate::utils::cfg::{convert_invoke_to_call, translate_through_edge};
use crate::utils::clone::{CloneMaps, Cloner, LocationPolicy};

/// Returns `true` if `call` of `callee` is inlined without splitting the caller's block.
pub(super) fn is_inlined_in_place(function: &Function, call: Value, callee: &Function) -> bool {
    function.op(call) == Opcode::Call && callee.op(callee.terminator(Block::ENTRY)) == Opcode::Return
}

/// The inlining of one call.
struct InlinedCall<'a, 'm> {
    module: &'a Module<'m>,
    function: &'a mut Function,
    call: Value,
    /// The allocas of the copy that have no lifetime markers of their own.
    unmarked_allocas: SmallVec<Value, 4>,
    /// The stack pointer from before the copy, if that has dynamic allocas.
    saved_stack: Option<Value>,
}

/// Inlines `call`, whose legality has been checked.
pub(super) fn inline_call(
    module: &Module<'_>,
    function: &mut Function,
    call: Value,
    callee: &OptimizedFunction,
    maps: &mut CloneMaps,
) {
    let (body, block) = (&callee.body, function[call].block);
    if callee.inlining.has_landing_pads && module.header(function.personality_owner).personality.is_none() {
        function.personality_owner = body.personality_owner;
    }
    let unwind_target = (function.op(call) == Opcode::Invoke).then(|| UnwindTarget::new(function, call));
    if unwind_target.is_some() {
        convert_invoke_to_call(function, call);
    }
    let mut inlined = InlinedCall { module, function, call, unmarked_allocas: SmallVec::new(), saved_stack: None };
    let arguments = inlined.pass_arguments(callee);
    let (first_new_value, function) = (inlined.function.value_count(), &mut *inlined.function);
    let (policy, point) = (choose_location_policy(module, function, call, body), get_point_before(function, call));
    let is_in_place = unwind_target.is_none() && is_inlined_in_place(function, call, body);
    let continuation = if is_in_place { block } else { function.split_block(point) };

    let mut cloner = Cloner::new(module, function, Some((body, policy)), maps);
    body.params(Block::ENTRY).zip(arguments).for_each(|(param, argument)| cloner.map_value(param, argument));
    let mut result = None;
    if is_in_place {
        cloner.clone_instructions(Block::ENTRY, point);
        result = body.operands(body.terminator(Block::ENTRY)).first().map(|&value| cloner.translate(value));
    } else {
        cloner.clone_blocks(&callee.order, block);
    }
    let static_allocas =
        body.insts(Block::ENTRY).filter(|&it| body.op(it) == Opcode::Alloca && !is_dynamic_alloca(body, it));
    let static_allocas: SmallVec<Value, 8> = static_allocas.map(|alloca| cloner.translate(alloca)).collect();
    let new_values = first_new_value..function.value_count();

    inlined.move_allocas(&static_allocas, new_values.clone(), block);
    inlined.adapt_calls(new_values.clone());
    if !is_in_place {
        result = inlined.connect_returns(&maps.new_blocks, continuation);
    }
    inlined.end_lifetimes();
    if let Some(target) = unwind_target {
        new_values.rev().for_each(|index| target.connect(inlined.function, Value::new(index)));
    }
    match result {
        Some(result) => inlined.function.replace(call, result),
        None => inlined.function.remove(call),
    }
}

fn get_point_before(function: &Function, inst: Value) -> InsertPoint {
    function.insert_point_before(inst).expect("the instruction is not a pad")
}

fn choose_location_policy(
    module: &Module<'_>,
    function: &mut Function,
    call: Value,
    callee: &Function,
) -> LocationPolicy {
    let location = function.origin(call).location;
    let Some(&contents) = function.debug.get_location(location) else { return LocationPolicy::Replace(DebugLoc::NONE) };
    if module[callee.id].get_attachment(AttachmentKind::DBG).is_none()
        || module.attributes(function.id).string("no-inline-line-tables").is_some()
    {
        return LocationPolicy::Replace(location);
    }
    // Each inlined copy is identified by a location of its own.
    LocationPolicy::InlineAt(function.debug.add_location(contents))
}

impl InlinedCall<'_, '_> {
    /// Emits what precedes the body, and returns the values of the callee's parameters.
    fn pass_arguments(&mut self, callee: &OptimizedFunction) -> SmallVec<Value, 8> {
        let (point, call, function) = (get_point_before(self.function, self.call), self.call, &mut *self.function);
        let mut arguments: SmallVec<Value, 8> =
            function.operands(call)[1..].iter().map(|&it| function.resolve(it)).collect();
        for (argument, param) in arguments.iter_mut().zip(&self.module.header(callee.body.id).params) {
            let attributes = &param.attributes;
            let is_copied = attributes.flags.contains(ParamFlags::BY_VAL);
            let Some(layout) = is_copied.then(|| self.module.types.layout(attributes.pointee)).flatten() else {
                continue;
            };
            let (entry, align) = (get_entry_point(function), attributes.align.unwrap_or(Align::ONE).max(layout.align));
            let copy = function.build(entry, call).alloca(attributes.pointee, align);
            let mut builder = function.build(point, call);
            let size = builder.int(Type::I64, layout.size as i64);
            builder.op(Opcode::LifetimeStart, Type::VOID, &[copy]);
            builder.emit(Operation::new(Opcode::MemCopy, Type::VOID).with_align(align), &[copy, *argument, size]);
            self.unmarked_allocas.push(copy);
            *argument = copy;
        }
        if callee.inlining.has_dynamic_allocas {
            self.saved_stack = Some(self.call_intrinsic("llvm.stacksave.p0", Type::PTR, &[]));
        }
        arguments
    }

    /// Emits a call of the intrinsic `name`, whose arguments are pointers, before the call that is inlined.
    fn call_intrinsic(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let signature = self.module.types.function(result, &vec![Type::PTR; arguments.len()]);
        let callee = self.module.declare_function(name, signature);
        let mut site = CallSite { signature, flags: FunctionFlags::NO_UNWIND, ..CallSite::default() };
        site.inherit_from_callee(self.module, callee, &mut []);
        let (address, point) = (self.function.global(Type::PTR, callee, 0), get_point_before(self.function, self.call));
        self.function.build(point, self.call).call(site, result, address, arguments)
    }

    /// Moves `allocas` to the caller's entry block. Those without lifetime markers get some, to share their slots.
    fn move_allocas(&mut self, allocas: &[Value], new_values: std::ops::Range<usize>, block: Block) {
        let function = &mut *self.function;
        let markers =
            new_values.map(Value::new).filter(|&it| !allocas.is_empty() && function.op(it) == Opcode::LifetimeStart);
        let marked: FxHashSet<Value> = markers.map(|marker| function.operand(marker, 0)).collect();
        for &alloca in allocas {
            debug_assert_eq!(function[alloca].block, block, "a static alloca is in the first block of the copy");
            if !marked.contains(&alloca) && function.ty(alloca) == Type::PTR {
                let point = function.insert_point_after(alloca).expect("an alloca is not a terminator");
                function.build(point, alloca).op(Opcode::LifetimeStart, Type::VOID, &[alloca]);
                self.unmarked_allocas.push(alloca);
            }
            if function.first_inst(Block::ENTRY) != Some(alloca) {
                function.move_to(alloca, get_entry_point(function));
            }
        }
    }

    /// Adapts the calls of the copy: they now share the caller's frame, and unwind only if the inlined call may.
    fn adapt_calls(&mut self, new_values: std::ops::Range<usize>) {
        let function = &mut *self.function;
        let no_unwind = function.call_site(self.call).flags & FunctionFlags::NO_UNWIND;
        for call in new_values.map(Value::new) {
            // Statements are assembled in the order of their positions, and see what the earlier ones define.
            if function.op(call).is_call() && function.op(function.operand(call, 0)) == Opcode::InlineAsm {
                let position = function.origin(self.call).position;
                function.set_origin(call, mcc_ir::Origin { position, ..function.origin(call) });
            }
            if function.op(call) != Opcode::Call {
                continue;
            }
            let site = function.call_site_mut(call);
            site.flags |= no_unwind;
            site.tail = if site.tail == Tail::Allowed { Tail::Unmarked } else { site.tail };
            if site.intrinsic == Some(Intrinsic::NoAliasScopeDecl) {
                function.remove(call);
            }
        }
    }

    /// Turns each `ret` of `blocks` into a jump to `continuation`, and returns the result.
    fn connect_returns(&mut self, blocks: &[Block], continuation: Block) -> Option<Value> {
        let (ty, function) = (self.function.ty(self.call), &mut *self.function);
        let result =
            (ty != Type::VOID).then(|| function.add_param(continuation, ty).expect("no function returns a token"));
        result.into_iter().for_each(|it| function.set_origin(it, function.origin(self.call).without_attachments()));
        for &block in blocks {
            let terminator = function.terminator(block);
            if function.op(terminator) == Opcode::Return {
                let arguments: SmallVec<Value, 1> = function.operands(terminator).into();
                function.add_edge(block, continuation, &arguments);
                function.rewrite(terminator, Operation::new(Opcode::Jump, Type::VOID), &[]);
            }
        }
        result
    }

    /// Emits what follows the body.
    fn end_lifetimes(&mut self) {
        for &alloca in &self.unmarked_allocas {
            let point = get_point_before(self.function, self.call);
            self.function.build(point, self.call).op(Opcode::LifetimeEnd, Type::VOID, &[alloca]);
        }
        if let Some(stack) = self.saved_stack {
            self.call_intrinsic("llvm.stackrestore.p0", Type::VOID, &[stack]);
        }
    }
}

fn get_entry_point(function: &Function) -> InsertPoint {
    function.insert_point_at_start(Block::ENTRY).expect("the entry block is not a pad")
}

/// Where an inlined `invoke` unwinds to.
struct UnwindTarget {
    /// The landing pad. Its block only jumps on, so that a `resume` can do the same.
    pad: Value,
    pad_arguments: SmallVec<Value, 8>,
    /// The block after the pad's, and its arguments, among which is `pad`.
    handler: Block,
    handler_arguments: SmallVec<Value, 8>,
}

impl UnwindTarget {
    fn new(function: &mut Function, invoke: Value) -> UnwindTarget {
        let edge = function.successors(function[invoke].block)[1];
        if !is_forwarding_pad(function, function[edge].to) {
            separate_landing_pad(function, function[edge].to);
        }
        let block = function[edge].to;
        let onward = function.successors(block)[0];
        UnwindTarget {
            pad: function.first_inst(block).expect("the block starts with its pad"),
            pad_arguments: function.arguments(edge),
            handler: function[onward].to,
            handler_arguments: function
                .arguments(onward)
                .iter()
                .map(|&it| translate_through_edge(function, edge, it))
                .collect(),
        }
    }

    /// Makes `inst` of the copy unwind to this target. Calls must come last to first, so that splitting takes linear time.
    fn connect(&self, function: &mut Function, inst: Value) {
        let (operation, block) = (function[inst].operation(), function[inst].block);
        let operands: SmallVec<Value, 8> = function.operands(inst).iter().map(|&it| function.resolve(it)).collect();
        match operation.op {
            Opcode::Call if may_unwind(function, inst) => {
                let rest = function.split_block(function.insert_point_after(inst).expect("a call is not a terminator"));
                function.rewrite(inst, Operation { op: Opcode::Invoke, ..operation }, &operands);
                function.add_edge(block, rest, &[]);
                function.add_edge(block, function[self.pad].block, &self.pad_arguments);
            }
            // The pad must also select the exceptions that the caller's does.
            Opcode::LandingPad => {
                let added = function.operands(self.pad).iter().filter(|clause| !operands.contains(clause));
                let clauses: SmallVec<Value, 8> = operands.iter().chain(added).copied().collect();
                function.rewrite(
                    inst,
                    operation.with_payload(operation.payload | function[self.pad].payload),
                    &clauses,
                );
            }
            Opcode::Resume => {
                let translate = |&argument: &Value| if argument == self.pad { operands[0] } else { argument };
                let arguments: SmallVec<Value, 8> = self.handler_arguments.iter().map(translate).collect();
                function.add_edge(block, self.handler, &arguments);
                function.rewrite(inst, Operation::new(Opcode::Jump, Type::VOID), &[]);
            }
            _ => {}
        }
    }
}

fn may_unwind(function: &Function, call: Value) -> bool {
    let (site, callee) = (function.call_site(call), &function[function.operand(call, 0)]);
    let is_plain_assembly = callee.op == Opcode::InlineAsm && !function.inline_asm[callee.payload as usize].may_unwind;
    !site.flags.contains(FunctionFlags::NO_UNWIND) && site.intrinsic.is_none() && !is_plain_assembly
}

/// Returns `true` if `block` has only a landing pad and a jump, which passes on all that is used of the block.
fn is_forwarding_pad(function: &Function, block: Block) -> bool {
    let pad = function.first_inst(block).expect("the block starts with its pad");
    if function.next(pad).is_none_or(|next| function.op(next) != Opcode::Jump) {
        return false;
    }
    let passed_count =
        function.arguments(function.successors(block)[0]).iter().filter(|&&it| function[it].block == block).count();
    function.params(block).chain([pad]).map(|value| function[value].uses as usize).sum::<usize>() == passed_count
}

/// Moves the landing pad of `block` to a new block that takes over its predecessors and jumps to it.
fn separate_landing_pad(function: &mut Function, block: Block) {
    let (pad, new_block) = (function.first_inst(block).expect("the block starts with its pad"), function.add_block());
    let types: SmallVec<Type, 8> = function.params(block).map(|param| function.ty(param)).collect();
    let mut arguments: SmallVec<Value, 8> =
        types.iter().map(|&ty| function.add_param(new_block, ty).expect("a parameter is not a token")).collect();
    while let Some(&edge) = function.predecessors(block).last() {
        function.redirect(edge, new_block, &function.arguments(edge));
    }
    let clauses: SmallVec<Value, 4> = function.operands(pad).into();
    arguments.push(function.insert(
        InsertPoint::end_of(new_block),
        function[pad].operation(),
        &clauses,
        function.origin(pad),
    ));
    let exception = function.add_param(block, function.ty(pad)).expect("only a statepoint has a token landing pad");
    function.build(InsertPoint::end_of(new_block), pad).jump(block, &arguments);
    function.replace(pad, exception);
}
