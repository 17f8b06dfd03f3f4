//! Doing a long masked update one register at a time.
//!
//! A mask that comes from bytes covers eight or more registers of pairs, and only eight predicate registers can govern
//! an instruction. If every register is loaded before any is stored, their predicates do not fit.

use mcc_ir::{Block, Build, Builder, Function, MemoryEffects, Module, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;

use super::linear::Linear;
use crate::analysis::alias::{AliasAnalysis, MemoryLocation};
use crate::vector::{register_of, registers};

/// With fewer registers, the predicates fit.
const MANY_REGISTERS: std::ops::RangeInclusive<u32> = 8..=32;

const MAX_EXTRACTS: usize = 256;

/// A block whose one write is a masked store of many registers, computed one after another from loads with its mask.
#[derive(Debug)]
pub struct MaskedUpdate {
    store: Value,
    /// The mask with one lane for each pair.
    mask: Value,
    results: Vec<Value>,
    /// The instructions that take a register out of a load.
    extracts: Vec<Value>,
}

impl MaskedUpdate {
    pub fn find(function: &Function, block: Block) -> Option<MaskedUpdate> {
        let mut writes =
            function.insts(block).filter(|&inst| function.op(inst).writes_memory() || function[inst].is_volatile());
        let store =
            writes.next().filter(|&inst| function.op(inst) == Opcode::MaskedStore && writes.next().is_none())?;
        let [address, value, spread] = function.args(store);
        let (ty, is_spread) =
            (function.ty(value), function.op(spread) == Opcode::Interleave && function.operands(spread).len() == 2);
        let [mask, same] = (is_spread && ty.is_scalable() && MANY_REGISTERS.contains(&registers(ty)))
            .then(|| function.args(spread))?;
        let register = ty.with_lanes(ty.lanes() / registers(ty));
        let results = parts(function, value, register)
            .filter(|_| mask == same && register.lanes() >= 2 && ty.lanes().is_power_of_two())?;

        let is_extract = |&inst: &Value| {
            let load = || function.operand(inst, 0);
            function.op(inst) == Opcode::ExtractVector
                && (function.ty(inst), function.ty(load())) == (register, ty)
                && (function.op(load()), function[load()].block) == (Opcode::MaskedLoad, block)
                && function.operand(load(), 1) == spread
                && function.is_undefined(function.operand(load(), 2))
        };
        let extracts: Vec<Value> = function.insts(block).filter(is_extract).collect();
        (extracts.len() <= MAX_EXTRACTS).then_some(())?;
        let later: FxHashMap<Value, usize> =
            std::iter::successors(extracts.first().copied(), |&inst| function.next(inst)).zip(0..).collect();
        let position = |value: Value| later.get(&value).copied();
        // Each register is read before it is written, and nothing else that matters lies among them.
        let is_in_order =
            extracts.iter().all(|&extract| position(extract) <= position(results[index(function, extract)]))
                && results.iter().all(|&result| position(result).is_some())
                && results.is_sorted_by_key(|&result| position(result))
                && later.keys().all(|&inst| !function.op(inst).reads_memory())
                && position(address).or(position(mask)).is_none();
        is_in_order.then_some(MaskedUpdate { store, mask, results, extracts })
    }

    /// Whether storing one register cannot change another that is loaded later.
    pub fn is_independent(&self, module: &Module<'_>, function: &Function, aliases: &mut AliasAnalysis) -> bool {
        let written = MemoryLocation::of(module, function, self.store).untagged();
        self.extracts.iter().map(|&extract| function.operand(extract, 0)).all(|load| {
            function.operand(load, 0) == function.operand(self.store, 0)
                || !aliases.may_touch(module, function, load, MemoryEffects::READ, &written)
        })
    }

    pub fn split(self, function: &mut Function) {
        let mut masks = Masks {
            mask: self.mask,
            register: function.ty(self.results[0]).with_element(Type::I1),
            made: FxHashMap::default(),
            spread: FxHashMap::default(),
        };
        // Going in the order of the block makes each mask before its first use.
        let block = function[self.store].block;
        for inst in function.insts(block).collect::<Vec<_>>() {
            let place = function.insert_point_after(inst);
            let mut value = inst;
            if let Some(place) = place.filter(|_| self.extracts.contains(&inst)) {
                let (load, index, ty) = (function.operand(inst, 0), index(function, inst), function.ty(inst));
                let builder = &mut function.build(place, load);
                let (operation, address) = access(builder, load, index);
                let operands = [address, masks.of_register(builder, index), builder.function.poison(ty)];
                value = builder.emit(operation.with_type(ty), &operands);
                function.replace(inst, value);
            }
            for index in (0..self.results.len()).filter(|&index| self.results[index] == inst) {
                let builder = &mut function.build(place.expect("a result is followed by the store"), self.store);
                let (operation, address) = access(builder, self.store, index);
                let mask = masks.of_register(builder, index);
                builder.emit(operation, &[address, value, mask]);
            }
        }
        function.remove(self.store);
    }
}

/// The registers that a chain of insertions joins, in order.
fn parts(function: &Function, mut whole: Value, register: Type) -> Option<Vec<Value>> {
    let mut parts = Vec::new();
    for index in (0..function.ty(whole).lanes() / register.lanes()).rev() {
        let is_part = function.op(whole) == Opcode::InsertVector && function[whole].payload == index * register.lanes();
        let [rest, part] = is_part.then(|| function.args(whole))?;
        parts.push(Some(part).filter(|&part| function.ty(part) == register)?);
        whole = rest;
    }
    parts.reverse();
    Some(parts)
}

fn index(function: &Function, extract: Value) -> usize {
    (function[extract].payload / function.ty(extract).lanes()) as usize
}

/// The operation and address for one register of a masked access.
fn access(builder: &mut Builder<'_>, whole: Value, index: usize) -> (Operation, Value) {
    const REGISTER_BYTES: i64 = 16;
    let (node, address) = (builder.function[whole], builder.function.operand(whole, 0));
    let offset = Linear { scaled: index as i64 * REGISTER_BYTES, ..Linear::default() };
    (node.with_align(node.align.at_offset(offset.scaled as u64)), offset.offset(builder, address))
}

/// The parts of a mask, each made when it is first needed.
struct Masks {
    mask: Value,
    /// The type of one register's mask.
    register: Type,
    made: FxHashMap<(Value, u32), Value>,
    spread: FxHashMap<Value, Value>,
}

impl Masks {
    fn of_register(&mut self, builder: &mut Builder<'_>, index: usize) -> Value {
        let (mut part, lanes) = (self.mask, self.register.lanes());
        // Halving stops at the pairs of two registers, which one zip each then spreads.
        while builder.ty(part).lanes() > lanes {
            let registers_per_half = builder.ty(part).lanes() / lanes;
            part = self.half(builder, part, index as u32 / registers_per_half % 2);
        }
        let ty = self.register.with_lanes(2 * lanes);
        let spread = *self.spread.entry(part).or_insert_with(|| builder.op(Opcode::Interleave, ty, &[part, part]));
        self.half(builder, spread, index as u32 % 2)
    }

    fn half(&mut self, builder: &mut Builder<'_>, whole: Value, index: u32) -> Value {
        let ty = builder.ty(whole).with_lanes(builder.ty(whole).lanes() / 2);
        *self.made.entry((whole, index)).or_insert_with(|| register_of(builder, whole, ty, index))
    }
}
