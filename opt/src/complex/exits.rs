//! The values that a rewritten loop leaves behind: they are taken apart again after it, not in it.

use mcc_ir::{Block, Build, Builder, Edge, Flags, Function, Opcode, Operation, Type, Types, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::Slice;
use super::graph::Graph;
use super::terms::Term;
use crate::shape::escaping_values;
use crate::vector::{Lane, additive_identity, assemble, concatenate, extract, registers, sum_tree};

/// The most vectors that a final sum is searched for.
const MAX_ADDENDS: usize = 16;

/// Where the new code has the lanes of an old value. For a scalable one: its lane in each register's first pair.
pub type Location = SmallVec<Lane, 8>;

/// The values of a block that are used outside it.
#[derive(Default, Debug)]
pub struct Exits {
    values: Vec<(Value, Option<Location>)>,
}

impl Exits {
    pub fn find(&mut self, function: &Function, block: Block) {
        self.values.clear();
        self.values.extend(escaping_values(function, &[block]).into_iter().map(|value| (value, None)));
    }

    /// Looks for each value in the new code.
    pub fn locate(&mut self, function: &Function, graph: &Graph) {
        for (value, location) in &mut self.values {
            *location = graph.bindings.get(*value).and_then(|lanes| graph.locate(lanes, function.ty(*value)));
        }
    }

    /// What must stay in the block for the sake of the code after it.
    pub fn needed(&self) -> impl Iterator<Item = Value> {
        self.values.iter().flat_map(|(value, location)| match location {
            Some(lanes) => lanes.iter().map(|lane| lane.value).collect(),
            None => SmallVec::<Value, 8>::from([*value]),
        })
    }

    /// Replaces the values that are about to go by what the new code has, on the loop's exit edge.
    pub fn rebuild(&mut self, function: &mut Function, types: &Types, exit: Edge, goes: impl Fn(Value) -> bool) {
        let gone = self.values.drain(..).filter(|(value, _)| goes(*value));
        let gone: Vec<(Value, Location)> = gone.filter_map(|(value, location)| Some((value, location?))).collect();
        if gone.is_empty() {
            return;
        }
        let after = function[exit].to;
        if function.predecessors(after).len() == 1 {
            sum_registers_first(
                function,
                types,
                after,
                &gone.iter().map(|(value, location)| (*value, location)).collect(),
            );
        }
        let block = function.split_any_edge(exit);
        let place = function.insert_point_before_terminator(block).expect("a new block is no pad");
        for (value, location) in gone {
            let ty = function.ty(value);
            let rebuilt = rebuild(&mut function.build(place, value), types, ty, &location);
            function.replace(value, rebuilt);
        }
    }
}

impl Graph {
    /// Where the emitted code has the terms of a value of type `ty`.
    pub fn locate(&self, lanes: &[Term], ty: Type) -> Option<Location> {
        let locate = |term: Term, slice: Option<Slice>| {
            let view = self.pairs.placement(term).filter(|view| !view.twist.negated[0])?;
            let lane = self.emitted.pairs.get(&(view.pair, slice))?;
            Some(Lane { index: lane.index + u32::from(view.twist.parts[0]), ..*lane })
        };
        if !ty.is_scalable() {
            return lanes.iter().map(|&term| locate(term, None)).collect();
        }
        let (whole, count) = (2 * ty.lanes(), registers(ty.with_lanes(2 * ty.lanes())));
        (0..count).map(|index| locate(lanes[0], Some(Slice { whole, lanes: whole / count, index }))).collect()
    }
}

/// The value of type `ty` at a location.
pub fn rebuild(builder: &mut Builder<'_>, types: &Types, ty: Type, location: &[Lane]) -> Value {
    if ty.is_scalable() {
        let registers: SmallVec<Value, 8> = location.iter().map(|lane| lane.value).collect();
        return part_of(builder, types, &registers, location[0].index);
    }
    if ty.is_vector() {
        return assemble(builder, location);
    }
    let element = builder.ty(location[0].value).element();
    let scalars: SmallVec<Value, 2> = location.iter().map(|&lane| extract(builder, lane, element)).collect();
    if !ty.is_compound() {
        return scalars[0];
    }
    let poison = builder.function.poison(ty);
    (0..).zip(scalars).fold(poison, |whole, (index, scalar)| builder.insert_value(whole, index, scalar))
}

/// The real or imaginary parts of scalable registers.
fn part_of(builder: &mut Builder<'_>, types: &Types, registers: &[Value], part: u32) -> Value {
    let whole = concatenate(builder, registers);
    let half = builder.ty(whole).with_lanes(builder.ty(whole).lanes() / 2);
    let parts = builder.op(Opcode::Deinterleave, types.structure(&[half, half]), &[whole]);
    builder.extract_value(parts, part, half)
}

/// `reduce(re(a) + re(b))  →  re(fold(a + b))`: the sum of the registers serves both parts.
fn sum_registers_first(function: &mut Function, types: &Types, block: Block, locations: &FxHashMap<Value, &Location>) {
    let mut totals: FxHashMap<SmallVec<Value, 8>, Value> = FxHashMap::default();
    let reductions: Vec<Value> = function.insts(block).filter(|&inst| is_free_sum(function, inst)).collect();
    for reduction in reductions {
        let vector = function.operand(reduction, function.operands(reduction).len() - 1);
        let Some((registers, part)) = summed_registers(function, vector, locations) else { continue };
        let (node, place) =
            (function[reduction].operation(), function.insert_point_before(reduction).expect("a sum is no pad"));
        let add = Operation::new(node.reduction(), node.ty).with_flags(node.flags - Flags::POISONING);
        let mut builder = function.build(place, reduction);
        let total = *totals.entry(registers).or_insert_with_key(|registers| fold(&mut builder, add, registers));
        let ty = builder.ty(total);
        if ty.is_scalable() {
            let nothing = builder.function.constant(ty, additive_identity(ty));
            let parts = part_of(&mut builder, types, &[total, nothing], part);
            function.set_operand(reduction, function.operands(reduction).len() - 1, parts);
            continue;
        }
        let mut sum = builder.extract_lane(total, part);
        let start = builder.function.operand(reduction, 0);
        let ignores_zero = node.flags.contains(Flags::NO_SIGNED_ZEROS) && builder.function.as_bits(start) == Some(0);
        if node.op == Opcode::ReduceFrom && !ignores_zero {
            sum = builder.emit(add, &[start, sum]);
        }
        function.replace(reduction, sum);
    }
}

fn is_free_sum(function: &Function, inst: Value) -> bool {
    let node = &function[inst];
    match node.op {
        Opcode::Reduce => node.reduction() == Opcode::Add,
        Opcode::ReduceFrom => node.reduction() == Opcode::FAdd && node.flags.contains(Flags::REASSOCIATE),
        _ => false,
    }
}

/// The registers, and the part of their pairs, whose lanes add up to what those of `vector` do.
fn summed_registers(
    function: &Function,
    vector: Value,
    locations: &FxHashMap<Value, &Location>,
) -> Option<(SmallVec<Value, 8>, u32)> {
    let (mut lanes, mut pending): (Vec<Lane>, SmallVec<Value, 8>) = (Vec::new(), SmallVec::from([vector]));
    for _ in 0..2 * MAX_ADDENDS {
        let Some(value) = pending.pop() else { break };
        let node = &function[value];
        match locations.get(&value) {
            Some(location) => lanes.extend(location.iter()),
            None if node.op == Opcode::Add || node.op == Opcode::FAdd && node.flags.contains(Flags::REASSOCIATE) => {
                pending.extend(function.args::<2>(value));
            }
            None => return None,
        }
    }
    lanes.sort_by_key(|lane| (lane.value, lane.index));
    let first = *lanes.first().filter(|_| pending.is_empty())?;
    let ty = function.ty(first.value);
    let pairs = if ty.is_scalable() { 1 } else { ty.lanes() as usize / 2 };
    let register = |lanes: &[Lane]| {
        let expected = (first.index % 2..).step_by(2).take(pairs).map(|index| Lane { index, ..lanes[0] });
        (function.ty(lanes[0].value) == ty && expected.eq(lanes.iter().copied())).then_some(lanes[0].value)
    };
    Some((lanes.chunks(pairs).map(register).collect::<Option<_>>()?, first.index % 2))
}

/// The sum of registers; if they are fixed, the sum of all their pairs.
fn fold(builder: &mut Builder<'_>, add: Operation, registers: &[Value]) -> Value {
    let mut total = sum_tree(builder, add, registers);
    while !builder.ty(total).is_scalable() && builder.ty(total).lanes() > 2 {
        let half = builder.ty(total).lanes() / 2;
        let halves = [0, half]
            .map(|start| (start..start + half).map(|index| Lane { value: total, index }).collect::<Location>());
        let halves = halves.map(|lanes| assemble(builder, &lanes));
        total = sum_tree(builder, add, &halves);
    }
    total
}
