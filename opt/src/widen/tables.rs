//! Loads whose addresses have no stride: a table of twiddle factors, the vector of a sparse product.
//!
//! A round computes their addresses as scalars, one iteration after another. No check on entry could bound them, so
//! each round makes sure that none of them lies among the bytes that it is about to store.

use mcc_ir::{Build, Builder, Flags, Function, IntPredicate, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::path::Path;
use crate::complex::{size, split_offset};
use crate::shape::{CountedLoop, Linear, MainLoop, to_integer};

/// With more tables than this, their addresses would not stay in registers.
const MAX_TABLES: usize = 4;
/// The most bytes of a table that one iteration reads.
const MAX_ENTRY_BYTES: i64 = 256;

/// The loads that are a constant distance from one address.
#[derive(Clone, Copy, Debug)]
struct Table {
    address: Value,
    /// The bytes that they cover, from that address.
    covered: [i64; 2],
}

/// The tables of a loop.
#[derive(Default, Debug)]
pub struct Tables {
    list: Vec<Table>,
    /// The table of each load, and its offset.
    loads: FxHashMap<Value, (usize, i64)>,
    /// The values of the loop that the addresses are computed from.
    inputs: FxHashSet<Value>,
}

/// The addresses of one round.
#[derive(Default, Debug)]
pub struct Lookups {
    /// For each table, its address in each iteration.
    pub addresses: Vec<Vec<Value>>,
    /// The parameters of the old loop that they depend on, each with its value at the start and the end of the round.
    pub carried: FxHashMap<Value, [Value; 2]>,
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Puts a load into its table.
    pub fn add(&mut self, function: &Function, load: Value) -> Option<()> {
        let (ty, (address, offset)) = (function.ty(load), split_offset(function, function.operand(load, 0)));
        let is_plain = function.op(load) == Opcode::Load && ty.is_float() && !ty.is_scalable();
        (is_plain && function.ty(address) == Type::PTR && offset.unsigned_abs() < MAX_ENTRY_BYTES as u64)
            .then_some(())?;
        let end = offset + size(ty) * i64::from(ty.lanes());
        let index = self.list.iter().position(|table| table.address == address).unwrap_or(self.list.len());
        match self.list.get_mut(index) {
            Some(Table { covered: [low, high], .. }) => (*low, *high) = (offset.min(*low), end.max(*high)),
            None => (index < MAX_TABLES).then(|| self.list.push(Table { address, covered: [offset, end] }))?,
        }
        self.loads.insert(load, (index, offset));
        Some(())
    }

    /// The table of a load, and its offset there.
    pub fn find(&self, load: Value) -> Option<(usize, i64)> {
        self.loads.get(&load).copied()
    }

    /// Follows the addresses back to invariants, parameters and the loads that `is_readable` accepts. No floating-point
    /// number may have a part in them, since its value depends on the tests for NaN.
    pub fn trace(
        &mut self,
        function: &Function,
        counted: &CountedLoop<'_>,
        is_readable: impl Fn(Value) -> bool,
    ) -> Option<()> {
        let mut pending: Vec<Value> = self.list.iter().map(|table| table.address).collect();
        while let Some(value) = pending.pop().map(|value| counted.region.steady(value)) {
            let node = &function[value];
            if !counted.region.contains(node.block) || !self.inputs.insert(value) {
                continue;
            }
            (node.ty == Type::PTR || node.ty.is_int() && !node.ty.is_vector()).then_some(())?;
            match node.op {
                Opcode::Param if node.block == counted.header() => {
                    pending.push(function.argument(counted.back_edge, value))
                }
                Opcode::Load => is_readable(value).then_some(())?,
                // The old loop, which may do a round again, could freeze to another value.
                Opcode::Param | Opcode::Freeze => return None,
                _ => pending.extend(function.operands(value).iter().map(|&operand| function.resolve(operand))),
            }
        }
        Some(())
    }

    /// Computes the addresses of a round. `pointer` gives the address of a load with a stride, in some iteration.
    pub fn look_up(
        &self,
        function: &mut Function,
        main: &mut MainLoop<'_>,
        path: &Path,
        pointer: impl Fn(&mut Builder<'_>, Value, u32) -> Value,
    ) -> Lookups {
        let CountedLoop { region, entry, back_edge, .. } = *main.counted;
        let olds: Vec<Value> = function.params(main.counted.header()).filter(|old| self.inputs.contains(old)).collect();
        let news: Vec<Value> = olds.iter().filter_map(|&old| function.add_param(main.body, function.ty(old))).collect();
        let builder = &mut main.at_end(function, main.body);
        let (mut addresses, mut nexts) = (vec![Vec::new(); self.list.len()], news.clone());
        let copy_of = |copies: &FxHashMap<Value, Value>, value: Value| {
            let value = region.steady(value);
            copies.get(&value).copied().unwrap_or(value)
        };
        for iteration in 0..main.copies {
            let mut copies: FxHashMap<Value, Value> = olds.iter().copied().zip(nexts).collect();
            for inst in path.insts().filter(|inst| self.inputs.contains(inst)) {
                let operation = builder.function[inst].with_flags(Flags::empty());
                let operands: SmallVec<Value, 3> = if operation.op == Opcode::Load {
                    SmallVec::from([pointer(builder, inst, iteration)])
                } else {
                    let operands = builder.function.operands(inst).iter();
                    operands.map(|&operand| copy_of(&copies, builder.function.resolve(operand))).collect()
                };
                copies.insert(inst, builder.emit(operation, &operands));
            }
            for (addresses, table) in addresses.iter_mut().zip(&self.list) {
                addresses.push(copy_of(&copies, table.address));
            }
            nexts = olds.iter().map(|&old| copy_of(&copies, builder.function.argument(back_edge, old))).collect();
        }
        let carry = |((old, new), next)| {
            main.carry(new, function.argument(entry, old), next);
            (old, [new, next])
        };
        Lookups { addresses, carried: olds.into_iter().zip(news).zip(nexts).map(carry).collect() }
    }

    /// For each entry that a round looks up, whether it overlaps the bytes from `low` to `high` after `pointer`.
    pub fn overlaps(
        &self,
        builder: &mut Builder<'_>,
        lookups: &Lookups,
        (pointer, [low, high]): (Value, [i64; 2]),
    ) -> Vec<Value> {
        let mut overlaps = Vec::new();
        for (Table { covered: [start, end], .. }, addresses) in self.list.iter().zip(&lookups.addresses) {
            let nearest = Linear::constant(low - end + 1).offset(builder, pointer);
            let nearest = to_integer(builder, nearest);
            overlaps.extend(addresses.iter().map(|&address| {
                let address = to_integer(builder, address);
                let distance = builder.binary(Opcode::Sub, address, nearest);
                builder.icmp_imm(IntPredicate::Ult, distance, high - low + end - start - 1)
            }));
        }
        overlaps
    }
}
