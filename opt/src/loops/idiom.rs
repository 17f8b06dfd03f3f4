//! Loops that fill or copy consecutive bytes become `memset`, `memcpy` or `memmove`.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Build, Function, MemoryEffects, Module, Opcode, Operation, Type, Value};

use crate::analysis::alias::{AliasAnalysis, MemoryLocation};
use crate::analysis::effects::always_continues;
use crate::analysis::library::is_library_function_available;
use crate::analysis::scalar_evolution::{AffineExpr, LoopForm, ScalarEvolution};
use crate::utils::loop_form::simplify_innermost_loops;
use crate::{Context, Pass, RemarkKind};

/// The most instructions of a loop that is examined.
const MAX_INSTRUCTIONS: usize = 32;

/// Returns `true` if it replaced a store.
pub(crate) fn run(context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) -> bool {
    if !context.analyses.order.has_cycle() || context.module.types.data_layout().pointer(Type::PTR).index_bits != 64 {
        return false;
    }
    let mut forms = simplify_innermost_loops(context.function, context.analyses);
    let function = &*context.function;
    forms.retain(|form| {
        form.header == form.latch
            && function.insts(form.header).nth(MAX_INSTRUCTIONS).is_none()
            && function.insts(form.header).all(|inst| always_continues(function, inst))
            && function.insts(form.header).any(|inst| function.op(inst) == Opcode::Store)
    });
    if !forms.is_empty() {
        aliases.compute(context.module, function, &context.analyses.order);
    }
    let mut has_changed = false;
    for form in &forms {
        let function = &*context.function;
        for store in function.insts(form.header).filter(|&inst| function.op(inst) == Opcode::Store).collect::<Vec<_>>()
        {
            if let Some(bulk) = replace_store(context.module, context.function, context.analyses, aliases, form, store)
            {
                let name = context.function.op(bulk).spelling();
                context.remark(Pass::LoopIdiom, RemarkKind::Applied, bulk, || {
                    format!("replaced a store in a loop by {name}")
                });
                has_changed = true;
            }
        }
    }
    has_changed
}

/// Returns the byte that `value` consists of, if it is one byte from outside the loop or a constant that repeats one.
fn find_repeated_byte(function: &mut Function, form: &LoopForm, value: Value, size: u64) -> Option<Value> {
    if function.ty(value) == Type::I8 && function[value].block != form.header {
        return Some(value);
    }
    let (bytes, lane_size) = (function.as_bits(value)?.to_le_bytes(), function.ty(value).bits() as usize / 8);
    let is_repeated =
        bytes == [0; 8] || lane_size as u64 == size && bytes.get(..lane_size)?.iter().all(|&byte| byte == bytes[0]);
    is_repeated.then(|| function.constant(Type::I8, bytes[0].into()))
}

/// Replaces `store` by an operation before the loop, which is returned.
fn replace_store(
    module: &Module<'_>,
    function: &mut Function,
    analyses: &Analyses,
    aliases: &mut AliasAnalysis,
    form: &LoopForm,
    store: Value,
) -> Option<Value> {
    let ([address, value], evolution) = (function.args(store), ScalarEvolution::new(function, &analyses.loops, form));
    let size = MemoryLocation::of_write(module, function, store)?
        .size
        .filter(|size| 8 * size == function.ty(value).total_bits().into())?;
    let count = evolution.compute_exit_count(function, form.latch).filter(|count| count.is_computable())?;
    let find_start = |function: &Function, address: Value| -> Option<AffineExpr> {
        let recurrence = evolution.evaluate(function, address)?;
        (recurrence.step.as_constant(64)? == size as i64 && recurrence.start.find_base(function).is_some())
            .then_some(recurrence.start)
    };
    let (destination, byte) = (find_start(function, address)?, find_repeated_byte(function, form, value, size));
    let is_copy =
        function.op(value) == Opcode::Load && function[value].block == form.header && !function[value].is_volatile();
    let source =
        if byte.is_some() { None } else { Some(find_start(function, is_copy.then(|| function.operand(value, 0))?)?) };
    // A location without a size stands for all that the access touches in any iteration.
    let mut conflicts = |access: Value, effects: MemoryEffects, ignored: [Value; 2]| {
        let location = MemoryLocation::at(function, function.operand(access, 0), None);
        let mut others = function.insts(form.header).filter(|inst| !ignored.contains(inst));
        others.any(|it| {
            (function.op(it).reads_memory() || function.op(it).writes_memory())
                && aliases.may_touch(module, function, it, effects, &location)
        })
    };
    let op = match &source {
        _ if conflicts(store, MemoryEffects::all(), [store, value]) => return None,
        None => Opcode::MemSet,
        Some(_) if !conflicts(value, MemoryEffects::WRITE, [value; 2]) => Opcode::MemCopy,
        // Each element is read before the loop overwrites it, if the source is ahead.
        Some(source) => {
            let is_ahead = source.clone().add_multiple(&destination, -1).as_constant(64)? > 0;
            (is_ahead && !conflicts(value, MemoryEffects::WRITE, [store, value]) && function[value].uses == 1)
                .then_some(Opcode::MemMove)?
        }
    };
    if !is_library_function_available(module, function.id, op.spelling().trim_start_matches("llvm.").as_bytes()) {
        return None;
    }
    let source_align = if op == Opcode::MemSet { 0 } else { function[value].align.bytes().ilog2() };
    let operation = Operation::new(op, Type::VOID).with_align(function[store].align).with_payload(source_align);
    let mut builder = function.build(function.insert_point_before_terminator(form.preheader)?, store);
    let back_edge_count = count.build(&mut builder);
    let back_edge_count = builder.cast(Opcode::ZExt, back_edge_count, Type::I64);
    let trip_count = builder.binary_imm(Opcode::Add, back_edge_count, 1);
    let length = builder.binary_imm(Opcode::Mul, trip_count, size as i64);
    let operands = [
        destination.build(&mut builder, Type::PTR),
        byte.or_else(|| source.map(|it| it.build(&mut builder, Type::PTR)))?,
        length,
    ];
    let bulk = builder.emit(operation, &operands);
    function.remove(store);
    Some(bulk)
}
