//! Attribute inference: what a function's body shows about its behavior, and applying that to its calls.
//!
//! The results are stored in call sites. Nothing is inferred from a body that the linker may replace.

use mcc_ir::analysis::{ReversePostOrder, refill};
use mcc_ir::{Block, Function, FunctionFlags, GlobalKind, MemoryEffects, Module, Opcode, ParamFlags, Tail, Value};
use oxc_index::IndexVec;

use super::Program;
use super::references::{ConstantArgument, get_direct_callee};
use crate::Context;
use crate::analysis::effects::{always_continues, call_memory};
use crate::analysis::globals::has_exact_definition;
use crate::analysis::library::annotate_library_call;
use crate::utils::cfg::convert_invoke_to_call;

/// The attributes by which a parameter is more than its value.
const ABI_FLAGS: ParamFlags = ParamFlags::BY_VAL
    .union(ParamFlags::STRUCT_RETURN)
    .union(ParamFlags::IN_ALLOCA)
    .union(ParamFlags::PREALLOCATED)
    .union(ParamFlags::SWIFT_ERROR)
    .union(ParamFlags::RETURNED);
/// The most parameters that attributes are inferred for: the bits of a [`PointerSources`], less two.
const MAX_PARAMS: usize = 30;

/// What a pointer may derive from: a bit for each parameter, and [`UNKNOWN_SOURCE`].
type PointerSources = u32;
const UNKNOWN_SOURCE: PointerSources = 1 << 31;
/// The bit of every pointer that has been visited. An alloca or a constant has no other.
const VISITED: PointerSources = 1 << 30;

/// What callers may assume. The default is nothing.
#[derive(Clone, Default, Debug)]
pub(crate) struct FunctionSummary {
    flags: FunctionFlags,
    memory: MemoryEffects,
    /// Bits by the index of the parameter.
    uncaptured_params: u32,
    unwritten_params: u32,
    unused_params: u32,
    /// The value that every `ret` returns.
    result: Option<ConstantArgument>,
}

/// The scratch memory of the inference.
#[derive(Default, Debug)]
pub(crate) struct AttributeInference {
    sources: IndexVec<Value, PointerSources>,
    memory: MemoryEffects,
    captured: PointerSources,
    written: PointerSources,
}

impl AttributeInference {
    pub(crate) fn summarize(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        order: &ReversePostOrder,
    ) -> FunctionSummary {
        let own_flags = module.attributes(function.id).flags;
        if !has_exact_definition(module, function.id) || is_opaque_to_callers(module, function.id) {
            return FunctionSummary::default();
        }
        refill(&mut self.sources, function.value_count(), 0);
        (self.memory, self.captured, self.written) = (MemoryEffects::empty(), 0, 0);
        let mut unused_params = 0;
        for (index, (param, declared)) in
            function.params(Block::ENTRY).zip(&module.header(function.id).params).enumerate()
        {
            self.sources[param] = VISITED | if index < MAX_PARAMS { 1 << index } else { UNKNOWN_SOURCE };
            if index < MAX_PARAMS && function[param].uses == 0 && !declared.attributes.flags.intersects(ABI_FLAGS) {
                unused_params |= 1 << index;
            }
        }
        let mut flags = FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN | FunctionFlags::NO_RETURN;
        let mut results = Vec::new();
        for &block in order.blocks() {
            function
                .params(block)
                .filter(|_| block != Block::ENTRY)
                .for_each(|param| self.visit_param(function, param));
            for inst in function.insts(block) {
                self.visit_instruction(module, function, inst);
                flags &= get_preserved_flags(function, inst);
                if function.op(inst) == Opcode::Return {
                    results.push(function.operands(inst).first().and_then(|&it| ConstantArgument::of(function, it)));
                }
            }
        }
        self.check_back_edges(function, order);
        if order.has_cycle() {
            flags -= FunctionFlags::WILL_RETURN;
        }
        if own_flags.contains(FunctionFlags::MUST_PROGRESS) && !self.memory.intersects(MemoryEffects::WRITE) {
            flags |= FunctionFlags::WILL_RETURN;
        }
        let result = results.first().copied().flatten().filter(|&first| results.iter().all(|&it| it == Some(first)));
        let declared_params = mcc_ir::low_mask(module.header(function.id).params.len().min(MAX_PARAMS) as u32) as u32;
        let uncaptured_params = declared_params & !self.captured;
        let unwritten_params = uncaptured_params & !self.written;
        FunctionSummary { flags, memory: self.memory, uncaptured_params, unwritten_params, unused_params, result }
    }

    fn get_sources(&self, module: Option<&Module<'_>>, function: &Function, pointer: Value) -> PointerSources {
        let is_constant = |(id, _): (mcc_ir::GlobalId, i64)| {
            module.is_some_and(|it| matches!(it[id].kind, GlobalKind::Variable { constant: true }))
        };
        match self.sources[pointer] {
            0 if function.as_global(pointer).is_some_and(is_constant) => VISITED,
            0 => VISITED | UNKNOWN_SOURCE,
            sources => sources,
        }
    }

    /// Merges the arguments that have been visited; [`AttributeInference::check_back_edges`] handles the others.
    fn visit_param(&mut self, function: &Function, param: Value) {
        if function.ty(param).is_pointer() {
            let is_known = |&argument: &Value| self.sources[argument] != 0 || function.op(argument).is_constant();
            let arguments = function.operands(param).iter().copied().filter(is_known);
            self.sources[param] =
                arguments.fold(VISITED, |all, argument| all | self.get_sources(None, function, argument));
        }
    }

    /// Gives up on whatever a back edge passes to a parameter that was not assumed to derive from it.
    fn check_back_edges(&mut self, function: &Function, order: &ReversePostOrder) {
        let params = order.blocks()[1..].iter().flat_map(|&block| function.params(block));
        for param in params.filter(|&param| order.has_cycle() && function.ty(param).is_pointer()) {
            for &argument in function.operands(param) {
                let missed = self.get_sources(None, function, argument) & !self.sources[param];
                if missed != 0 {
                    self.captured |= missed;
                    self.memory |=
                        MemoryEffects::all() - MemoryEffects::READ_INACCESSIBLE - MemoryEffects::WRITE_INACCESSIBLE;
                }
            }
        }
    }

    /// Records an access through `pointer`, which is a read, a write or both.
    fn add_access(&mut self, module: &Module<'_>, function: &Function, pointer: Value, access: MemoryEffects) {
        let sources = self.get_sources(Some(module), function, pointer);
        let through_arguments = access & (MemoryEffects::READ_ARGUMENTS | MemoryEffects::WRITE_ARGUMENTS);
        // A pointer of unknown origin may be a copy of an argument.
        if sources != VISITED {
            self.memory |= through_arguments;
        }
        if sources & UNKNOWN_SOURCE != 0 {
            self.memory |= access & (MemoryEffects::READ_OTHER | MemoryEffects::WRITE_OTHER);
        }
        if access.intersects(MemoryEffects::WRITE) {
            self.written |= sources;
        }
    }

    fn visit_instruction(&mut self, module: &Module<'_>, function: &Function, inst: Value) {
        use Opcode::*;
        let (node, operands) = (&function[inst], function.operands(inst));
        let (reads, writes) = (MemoryEffects::READ, MemoryEffects::WRITE);
        let accesses: &[MemoryEffects] = match node.op {
            _ if node.is_pinned() => {
                self.memory = MemoryEffects::all();
                &[]
            }
            Load | MaskedLoad => &[reads],
            Store | MaskedStore | MemSet | LifetimeStart | LifetimeEnd => &[writes],
            MemCopy | MemMove => &[writes, reads],
            Alloca => return self.sources[inst] = VISITED,
            PtrAdd => return self.sources[inst] = self.get_sources(Some(module), function, operands[0]),
            Select if node.ty.is_pointer() => {
                let [yes, no] = [1, 2].map(|index| self.get_sources(Some(module), function, operands[index]));
                return self.sources[inst] = yes | no;
            }
            // Comparing addresses lets nothing access memory through them.
            ICmp => return,
            op if op.is_call() => return self.visit_call(module, function, inst),
            op => {
                if op.reads_memory() || op.writes_memory() {
                    self.memory = MemoryEffects::all();
                }
                &[]
            }
        };
        operands
            .iter()
            .zip(accesses)
            .for_each(|(&pointer, &access)| self.add_access(module, function, pointer, access));
        operands[accesses.len()..].iter().for_each(|&operand| self.captured |= self.sources[operand]);
        if node.ty.is_pointer() {
            self.sources[inst] = VISITED | UNKNOWN_SOURCE;
        }
    }

    fn visit_call(&mut self, module: &Module<'_>, function: &Function, call: Value) {
        let (effects, arguments) = (call_memory(function, call), function.call_arguments(call));
        let through_arguments = MemoryEffects::READ_ARGUMENTS | MemoryEffects::WRITE_ARGUMENTS;
        self.memory |= effects - through_arguments;
        // The callee may reach an argument of this function that has been captured.
        self.memory.set(
            MemoryEffects::READ_ARGUMENTS,
            self.memory.intersects(MemoryEffects::READ_ARGUMENTS | MemoryEffects::READ_OTHER),
        );
        self.memory.set(
            MemoryEffects::WRITE_ARGUMENTS,
            self.memory.intersects(MemoryEffects::WRITE_ARGUMENTS | MemoryEffects::WRITE_OTHER),
        );
        for (index, &operand) in function.operands(call).iter().enumerate() {
            let argument = index.checked_sub(1).and_then(|index| arguments.get(index));
            let flags = argument.map_or(ParamFlags::empty(), |argument| argument.attributes.flags);
            if !flags.intersects(ParamFlags::NO_CAPTURE | ParamFlags::BY_VAL) {
                self.captured |= self.sources[operand];
            }
            if argument.is_some_and(|argument| argument.ty.is_pointer()) {
                let is_copied = flags.contains(ParamFlags::BY_VAL);
                let mut access = MemoryEffects::empty();
                access.set(MemoryEffects::READ, is_copied || effects.contains(MemoryEffects::READ_ARGUMENTS));
                let may_write = !is_copied && !flags.contains(ParamFlags::NO_WRITE);
                access.set(MemoryEffects::WRITE, may_write && effects.contains(MemoryEffects::WRITE_ARGUMENTS));
                self.add_access(module, function, operand, access);
            }
        }
        if function.ty(call).is_pointer() {
            self.sources[call] = VISITED | UNKNOWN_SOURCE;
        }
    }
}

/// Returns `true` if callers must not rely on the body of `id`, nor it on them.
fn is_opaque_to_callers(module: &Module<'_>, id: mcc_ir::GlobalId) -> bool {
    let attributes = module.attributes(id);
    attributes.flags.intersects(FunctionFlags::OPT_NONE | FunctionFlags::NAKED | FunctionFlags::PRESPLIT_COROUTINE)
        || attributes.get(mcc_ir::AttributeKind::NoIpa).is_some()
        || attributes.strings.iter().any(|(key, _)| key.starts_with("instrument-function-"))
}

/// Returns the flags that a function with the instruction `inst` can still have.
fn get_preserved_flags(function: &Function, inst: Value) -> FunctionFlags {
    let mut flags = FunctionFlags::all();
    match function.op(inst) {
        Opcode::Return => flags -= FunctionFlags::NO_RETURN,
        Opcode::Resume | Opcode::CleanupReturn | Opcode::CatchSwitch => flags -= FunctionFlags::NO_UNWIND,
        // An exception passes an `invoke` whose landing pad does not select it.
        op if op.is_call() => flags = function.call_site(inst).flags | FunctionFlags::NO_RETURN,
        _ => flags.set(FunctionFlags::WILL_RETURN, always_continues(function, inst)),
    }
    flags
}

/// Replaces each parameter that all calls pass the same constant for. Returns `true` if there may have been one.
pub(crate) fn propagate_constant_arguments(
    module: &Module<'_>,
    function: &mut Function,
    program: &Program<'_>,
) -> bool {
    let constants = program.get_constant_arguments(function.id);
    if constants.iter().all(Option::is_none) || is_opaque_to_callers(module, function.id) {
        return false;
    }
    let params = function.params(Block::ENTRY).zip(&module.header(function.id).params).zip(constants);
    let known = params.filter(|entry| !entry.0.1.attributes.flags.intersects(ABI_FLAGS));
    for (param, constant) in known.filter_map(|((param, _), constant)| Some((param, (*constant)?))).collect::<Vec<_>>()
    {
        let constant = constant.materialize(function, function.ty(param));
        function.replace_argument(param, constant);
    }
    true
}

/// Adds to each direct call what is known of its callee. Returns `true` if that changed more than attributes.
pub(crate) fn annotate_calls(context: &mut Context<'_, '_>, program: &Program<'_>) -> bool {
    let (module, function, mut has_changed) = (context.module, &mut *context.function, false);
    for call in (0..function.value_count()).map(Value::new) {
        if !matches!(function.op(call), Opcode::Call | Opcode::Invoke) || function.call_site(call).intrinsic.is_some() {
            continue;
        }
        let Some(callee) = get_direct_callee(module, function, call) else { continue };
        // The call may have been indirect when it was read.
        let (site, arguments) = function.call_site_and_arguments_mut(call);
        site.inherit_from_callee(module, callee, arguments);
        match program.get_callee(function.id, callee) {
            Some(callee) => has_changed |= apply_summary(function, call, &callee.summary, program.may_print),
            None => _ = annotate_library_call(module, function, call),
        }
        if function.op(call) == Opcode::Invoke && function.call_site(call).flags.contains(FunctionFlags::NO_UNWIND) {
            convert_invoke_to_call(function, call);
            has_changed = true;
        }
    }
    has_changed
}

fn apply_summary(function: &mut Function, call: Value, summary: &FunctionSummary, may_print: bool) -> bool {
    let (site, arguments) = function.call_site_and_arguments_mut(call);
    if !site.bundles.is_empty() || site.tail == Tail::Required {
        return false;
    }
    site.flags |= summary.flags;
    site.memory &= summary.memory;
    let param_count = arguments.len().min(MAX_PARAMS);
    for (index, argument) in arguments[..param_count].iter_mut().enumerate().filter(|entry| entry.1.ty.is_pointer()) {
        let has = |params: u32| params >> index & 1 != 0;
        if has(summary.uncaptured_params) {
            argument.attributes.flags |= ParamFlags::NO_CAPTURE;
        }
        if has(summary.unwritten_params) {
            argument.attributes.flags |= ParamFlags::NO_WRITE;
        }
    }
    let mut has_changed = false;
    // Passing poison for a `noundef` parameter would be undefined behavior in printed IR.
    for index in (0..param_count).filter(|index| !may_print && summary.unused_params >> index & 1 != 0) {
        let argument = function.operand(call, index + 1);
        has_changed |= !function.op(argument).is_constant();
        let poison = function.poison(function.ty(argument));
        function.set_operand(call, index + 1, poison);
    }
    if let Some(result) = summary.result.filter(|_| function[call].uses != 0 && function.op(call) == Opcode::Call) {
        let point = function.insert_point_before(call).expect("a call is not a pad");
        let operands = function.operands(call).to_vec();
        function.insert(point, function[call].operation(), &operands, function.origin(call));
        let constant = result.materialize(function, function.ty(call));
        function.replace(call, constant);
        has_changed = true;
    }
    has_changed
}
