//! Building the widened loop.

use mcc_ir::{
    Block, Build, Builder, FloatPredicate, Function, InsertPoint, IntPredicate, Opcode, Operation, Type, Value,
};
use smallvec::SmallVec;

use super::inner::InnerLoop;
use super::memory::Memory;
use super::path::Path;
use super::plan::{Plan, plan};
use super::round::Round;
use super::scalars::Scalars;
use super::{Nest, Widened};
use crate::Context;
use crate::complex::{
    Carried, Emitter, Graph, Lanes, Missed, Pack, Places, Saving, rebuild, remove_from, store_registers,
};
use crate::shape::{Linear, MainLoop, State};
use crate::vector::{Lane, cost};

/// The registers of a round.
struct Registers {
    stored: Vec<SmallVec<Value, 8>>,
    tested: Vec<Value>,
}

/// Puts a loop of rounds of `copies` iterations in front of a nest, if that is faster.
pub fn build(
    context: &mut Context<'_, '_>,
    graph: &mut Graph,
    nest: Nest<'_>,
    path: &Path,
    memory: &Memory,
    copies: u32,
) -> Result<Widened, Missed> {
    let first_new = context.function.value_count();
    let function = &mut *context.function;
    let mut main = MainLoop::new(function, nest.outer, copies);
    let (scalars, inner) = Scalars::build(function, &mut main, nest, path, memory);

    graph.clear();
    let round = Round::simulate(&mut nest.lifter(context, graph), nest, path, memory, &scalars, copies);
    let emitted = round.ok_or(Missed::Irregular).and_then(|round| {
        let plan = plan(graph, context.function, round, inner.is_some())?;
        let registers = emit(context, graph, &main, inner.as_ref(), &plan).ok_or(Missed::Irregular)?;
        let hottest = inner.as_ref().map_or(main.body, |inner| inner.block);
        let saving = compare(context.function, nest, path, hottest, &registers, copies)?;
        Ok((plan, registers, saving))
    });
    let (plan, registers, saving) = emitted.inspect_err(|_| remove_from(context.function, first_new))?;

    let function = &mut *context.function;
    let builder = &mut main.at_end(function, main.check);
    let mut repeats = vec![nest.outer.build_iterations(builder, main.distance)];
    repeats.extend(inner.as_ref().map(|inner| inner.repeats));
    path.bounds.iter().for_each(|bound| main.require(bound.holds(builder, &nest.loops(), &repeats)));
    let firsts: Vec<Value> = scalars.cursors.iter().map(|cursor| cursor.first).collect();
    let overlap_checks = memory.check(function, &mut main, &firsts, &repeats);
    require_assumptions(function, &mut main, nest, path);
    let latch = inner.map_or(main.body, |inner| inner.finish(function, &main, graph));
    finish(context, graph, main, latch, &scalars, &plan, &registers);
    Ok(Widened { copies, tests_for_nans: !registers.tested.is_empty(), overlap_checks, saving })
}

fn require_assumptions(function: &mut Function, main: &mut MainLoop<'_>, nest: Nest<'_>, path: &Path) {
    let builder = &mut main.at_end(function, main.check);
    for &(condition, wanted) in &path.assumptions {
        main.require(if wanted { condition } else { builder.not(condition) });
    }
    for param in builder.function.params(nest.outer.header()).collect::<Vec<_>>() {
        let (start, steady) = (nest.outer.start(builder.function, param), nest.outer.region.steady(param));
        if steady != param {
            main.require(builder.icmp(IntPredicate::Eq, start, steady));
        }
    }
    let vscale = nest.is_scalable().then(Linear::vscale_less_one);
    for zero in nest.rerolled.iter().flat_map(|rerolled| &rerolled.zeros).chain(&vscale) {
        let value = zero.build(builder, Type::I64);
        main.require(builder.icmp_imm(IntPredicate::Eq, value, 0));
    }
}

fn emit(
    context: &mut Context<'_, '_>,
    graph: &mut Graph,
    main: &MainLoop<'_>,
    inner: Option<&InnerLoop>,
    plan: &Plan,
) -> Option<Registers> {
    let (header, ahead) = (Some(inner.map_or(main.body, |inner| inner.block)), Some(InsertPoint::end_of(main.setup)));
    let places = Places { current: InsertPoint::end_of(main.body), ahead, header, epoch_ends: &[], position: 0 };
    let origin = context.function.origin(main.model);
    let mut emitter = graph.emitter(context, places, origin);
    let emit_all = |emitter: &mut Emitter<'_, '_>, packs: &[Pack]| {
        packs.iter().map(|pack| emitter.emit(pack)).collect::<Option<SmallVec<Value, 8>>>()
    };
    let carried = emit_all(&mut emitter, &plan.carried)?;
    if let Some(inner) = inner {
        // They were emitted before the inner loop, where nothing can be made of its parameters yet.
        carried.iter().all(|&value| emitter.function.op(value) == Opcode::Param).then_some(())?;
        emitter.places.current = InsertPoint::end_of(inner.block);
        emitter.close_carried()?;
        graph.settle_carried();
        let places = Places { current: InsertPoint::end_of(inner.after), header: None, ..places };
        emitter = graph.emitter(context, places, origin);
    }
    let stored: Vec<_> = plan.runs.iter().map(|(_, packs)| emit_all(&mut emitter, packs)).collect::<Option<_>>()?;
    if inner.is_none() {
        emitter.close_carried()?;
    }
    let mut tested = Vec::new();
    for pack in &plan.tested {
        let register = if let [view] = pack[..] { emitter.emit_anywhere(view) } else { emitter.emit(pack) }?;
        tested.extend((!tested.contains(&register)).then_some(register));
    }
    tested.extend(stored.iter().flatten().filter(|&&value| plan.tests_stores && emitter.function.ty(value).is_float()));
    let is_located = |slot: &Carried| graph.locate(&[slot.current], Type::VOID).is_some();
    graph.terms.carried.iter().all(is_located).then_some(Registers { stored, tested })
}

/// Compares the hottest new block with the iterations that it stands for.
fn compare(
    function: &Function,
    nest: Nest<'_>,
    path: &Path,
    block: Block,
    registers: &Registers,
    copies: u32,
) -> Result<Saving, Missed> {
    /// A comparison and a branch.
    const TEST: u32 = 2;
    let is_hot = |inst: &Value| nest.inner.is_none_or(|inner| inner.region.contains(function[*inst].block));
    let iteration: u32 = path.insts().filter(is_hot).map(|inst| cost(function, inst)).sum();
    let before = copies * (iteration + 1 + path.guard_count() as u32);
    let stores = if nest.inner.is_some() {
        0
    } else {
        2 * registers.stored.iter().flatten().count() + registers.tested.len() / 2
    };
    let tests = if registers.tested.is_empty() { TEST } else { 2 * TEST + 1 };
    let after = function.insts(block).map(|inst| cost(function, inst)).sum::<u32>() + stores as u32 + tests;
    if after < before { Ok(Saving { before, after }) } else { Err(Missed::Unprofitable { before, after }) }
}

/// Adds the test for NaN, the stores and the way back into the old loop.
fn finish(
    context: &mut Context<'_, '_>,
    graph: &Graph,
    mut main: MainLoop<'_>,
    mut latch: Block,
    scalars: &Scalars,
    plan: &Plan,
    registers: &Registers,
) {
    let (function, types) = (&mut *context.function, &context.module.types);
    let carried = if latch == main.body { &graph.emitted.carried[..] } else { &[] };
    carried.iter().for_each(|pack| main.carry(pack.param, pack.first, pack.next));
    let state = |builder: &mut Builder<'_>, main: &MainLoop<'_>, is_next: bool| {
        let advanced = |lane: Lane| {
            carried
                .iter()
                .find(|pack| is_next && pack.param == lane.value)
                .map_or(lane, |pack| Lane { value: pack.next, ..lane })
        };
        let params: Vec<Value> = main.counted.state(builder.function).collect();
        let value = |param: Value| {
            if let Some(scalar) = scalars.lookups.carried.get(&param) {
                return (param, scalar[usize::from(is_next)]);
            }
            let lanes: Lanes =
                graph.terms.carried.iter().filter(|slot| slot.lane.value == param).map(|slot| slot.current).collect();
            let location = graph.locate(&lanes, Type::VOID).expect("every carried term has been emitted");
            (param, rebuild(builder, types, builder.ty(param), &location.into_iter().map(advanced).collect::<Vec<_>>()))
        };
        params.into_iter().map(value).collect::<State>()
    };
    let mut detours = Vec::new();
    let builder = &mut main.at_end(function, latch);
    let has_nan = if plan.tests_at_end { None } else { any_nan(builder, &registers.tested) };
    if let Some(gives_up) = scalars.clash.into_iter().chain(has_nan).reduce(|x, y| builder.binary(Opcode::Or, x, y)) {
        let [rare, usual] = main.branch_rarely(function, latch, gives_up);
        let builder = &mut main.at_end(function, rare);
        let state = state(builder, &main, false);
        detours.push((rare, main.resumption(builder, main.left, &state)));
        latch = usual;
    }
    for ((run, _), stored) in plan.runs.iter().zip(&registers.stored) {
        store_registers(&mut main.at_end(function, latch), (run.start, run.align), stored, run.lanes.len());
    }
    scalars.cursors.iter().for_each(|cursor| cursor.advance(function, &mut main, latch));
    let (mut after, left) = main.repeat(function, latch);
    if plan.tests_at_end
        && let Some(has_nan) = any_nan(&mut main.at_end(function, after), &registers.tested)
    {
        let [rare, usual] = main.branch_rarely(function, after, has_nan);
        detours.push((rare, function.arguments(main.counted.entry).to_vec()));
        after = usual;
    }
    let builder = &mut main.at_end(function, after);
    let state = state(builder, &main, true);
    let arguments = main.resumption(builder, left, &state);
    main.finish(function, (after, left), &arguments, &detours);
}

/// Whether some lane of these registers may be NaN. Multiply-adds fold them two at a time; one that makes a NaN of its
/// own raises a false alarm, which only costs time.
pub fn any_nan(builder: &mut Builder<'_>, registers: &[Value]) -> Option<Value> {
    let mut registers = registers.to_vec();
    registers.sort_by_key(|&value| (builder.ty(value).bits(), builder.ty(value).lanes()));
    let groups: Vec<&[Value]> = registers.chunk_by(|&x, &y| builder.ty(x) == builder.ty(y)).collect();
    let mut any = None;
    for group in groups {
        let ty = builder.ty(group[0]);
        let (first, rest) = group.split_at(2 - group.len() % 2);
        let first = if let [x, y] = *first { builder.binary(Opcode::FMul, x, y) } else { first[0] };
        let folded = rest.chunks(2).fold(first, |sum, pair| builder.op(Opcode::Fma, ty, &[pair[0], pair[1], sum]));
        let greatest =
            builder.emit(Operation::new(Opcode::Reduce, ty.element()).with_payload(Opcode::Maximum as u32), &[folded]);
        let is_nan = builder.fcmp(FloatPredicate::Uno, greatest, greatest);
        any = Some(any.map_or(is_nan, |any| builder.binary(Opcode::Or, any, is_nan)));
    }
    any
}
