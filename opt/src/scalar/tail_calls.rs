//! Tail calls: marking the calls that cannot access the caller's frame, and turning tail recursion into a loop.

use mcc_ir::{Block, Build, Function, FunctionFlags, InsertPoint, Opcode, ParamFlags, Tail, Type, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::analysis::alias::{AliasAnalysis, MemoryLocation};
use crate::utils::cfg::translate_through_edge;

/// The most instructions between a call and the `ret` of its result.
const MAX_TRAILING_INSTRUCTIONS: usize = 16;

/// Marks calls as `tail`, and removes tail recursion. Returns `true` if it made a loop.
pub(crate) fn run(context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) -> bool {
    let (module, function) = (context.module, &mut *context.function);
    let (header, mut calls, mut stack_objects) = (module.header(function.id), Vec::new(), Vec::new());
    for (inst, node) in (0..).map(Value::new).zip(function.nodes()) {
        match node.op {
            Opcode::Alloca => stack_objects.push(inst),
            op if op.is_call() && function.call_site(inst).flags.contains(FunctionFlags::RETURNS_TWICE) => {
                return false;
            }
            Opcode::Call if function.call_site(inst).intrinsic.is_none() => calls.push(inst),
            _ => {}
        }
    }
    calls.retain(|&call| function.call_site(call).tail != Tail::Forbidden && is_in_tail_position(function, call));
    if calls.is_empty() || module.attributes(function.id).string("disable-tail-calls") == Some("true") {
        return false;
    }
    let is_copied = |param: &mcc_ir::Parameter| param.attributes.flags.contains(ParamFlags::BY_VAL);
    stack_objects.extend(function.params(Block::ENTRY).zip(&header.params).filter(|it| is_copied(it.1)).map(|it| it.0));
    if !stack_objects.is_empty() {
        aliases.compute(module, function, &context.analyses.order);
        let escaped_count = stack_objects
            .iter()
            .filter(|&&it| !aliases.is_private(function, &MemoryLocation::at(function, it, None)))
            .count();
        stack_objects.sort_unstable();
        let is_on_stack = |&argument: &Value| {
            stack_objects
                .binary_search(&aliases.get_root(function, &MemoryLocation::at(function, argument, None)))
                .is_ok()
        };
        calls.retain(|&call| {
            (escaped_count == 0 || precedes_stack_use(function, call))
                && !function.operands(call).iter().any(is_on_stack)
        });
    }
    for &call in &calls {
        let site = function.call_site_mut(call);
        if site.tail == Tail::Unmarked && site.bundles.is_empty() {
            site.tail = Tail::Allowed;
        }
    }
    calls.retain(|&call| {
        let site = function.call_site(call);
        function.as_global(function.operand(call, 0)) == Some((function.id, 0))
            && site.signature == module[function.id].value_type
            && site.convention == header.convention
            && site.tail == Tail::Allowed
    });
    let special = ParamFlags::BY_VAL | ParamFlags::NO_ALIAS | ParamFlags::STRUCT_RETURN | ParamFlags::SWIFT_ERROR;
    let may_loop = !calls.is_empty()
        && !crate::analysis::globals::is_interposable(module, function.id)
        && !module.types.signature(module[function.id].value_type).variadic
        && header.params.iter().all(|param| !param.attributes.flags.intersects(special))
        && stack_objects.iter().all(|&object| crate::analysis::alias::static_size(module, function, object).is_some());
    if may_loop {
        convert_to_loop(function, &calls);
    }
    may_loop
}

/// Returns `true` if every path from the entry to `call` is short and does nothing but compute, load and branch, so that no
/// stack address has escaped yet.
fn precedes_stack_use(function: &Function, call: Value) -> bool {
    let backwards =
        std::iter::successors(function.previous(call).or_else(|| find_only_predecessor(function, call)), |&inst| {
            function.previous(inst).or_else(|| find_only_predecessor(function, inst))
        });
    let is_harmless = |inst: Value| {
        !function.op(inst).writes_memory()
            && !matches!(
                function.op(inst),
                Opcode::PtrToInt
                    | Opcode::Select
                    | Opcode::InsertValue
                    | Opcode::InsertElement
                    | Opcode::Splat
                    | Opcode::Bitcast
                    | Opcode::Freeze
                    | Opcode::AddrSpaceCast
            )
            || matches!(function.op(inst), Opcode::LifetimeStart | Opcode::LifetimeEnd)
    };
    let last = backwards.take(4 * MAX_TRAILING_INSTRUCTIONS).take_while(|&inst| is_harmless(inst)).last();
    last.or(Some(call)) == function.first_inst(Block::ENTRY)
}

/// Returns the terminator of the only predecessor of the block of `inst`, if that block has no parameters.
fn find_only_predecessor(function: &Function, inst: Value) -> Option<Value> {
    match *function.predecessors(function[inst].block) {
        [edge] if function.first_param(function[inst].block).is_none() => {
            Some(function.terminator(function[edge].from))
        }
        _ => None,
    }
}

/// Returns `true` if nothing follows `call` but lifetime markers, jumps and a `ret` of its result or of nothing.
fn is_in_tail_position(function: &Function, call: Value) -> bool {
    let (mut inst, mut edges) = (function.next(call), SmallVec::<_, 4>::new());
    for _ in 0..MAX_TRAILING_INSTRUCTIONS {
        let Some(current) = inst else { break };
        inst = match function.op(current) {
            Opcode::LifetimeEnd => function.next(current),
            Opcode::Jump => {
                edges.push(function.successors(function[current].block)[0]);
                function.first_inst(function.target(function[current].block, 0))
            }
            Opcode::Return => {
                let trace = |&result: &Value| {
                    edges.iter().rfold(result, |value, &edge| translate_through_edge(function, edge, value))
                };
                return function.operands(current).first().map(trace).is_none_or(|result| result == call);
            }
            _ => None,
        };
    }
    false
}

/// Replaces each of the recursive `calls` by a jump to the start of the function.
fn convert_to_loop(function: &mut Function, calls: &[Value]) {
    let allocas: Vec<Value> =
        function.insts(Block::ENTRY).filter(|&inst| function.op(inst) == Opcode::Alloca).collect();
    let header =
        function.split_block(function.insert_point_at_start(Block::ENTRY).expect("the entry block is not a pad"));
    allocas.into_iter().for_each(|alloca| function.move_to(alloca, InsertPoint::end_of(Block::ENTRY)));
    for argument in function.params(Block::ENTRY).collect::<Vec<_>>() {
        let param = function.add_param(header, function.ty(argument)).expect("an argument is not a token");
        function.replace_argument(argument, param);
    }
    let arguments: SmallVec<Value, 8> = function.params(Block::ENTRY).collect();
    function.build(InsertPoint::end_of(Block::ENTRY), function.terminator(header)).jump(header, &arguments);
    for &call in calls {
        let (block, arguments) = (function[call].block, SmallVec::<Value, 8>::from(&function.operands(call)[1..]));
        crate::utils::cfg::replace_terminator(function, block, Opcode::Jump, None);
        function.add_edge(block, header, &arguments);
        if function.ty(call) == Type::VOID {
            function.remove(call);
        } else {
            let poison = function.poison(function.ty(call));
            function.replace(call, poison);
        }
    }
}
