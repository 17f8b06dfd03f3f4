//! Interleaved accesses: a load that only strided shuffles use is `ld2` to `ld4`, and a store of an interleaving is
//! `st2` to `st4`. They are matched before the walk, which would split the shuffles beyond recognition.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, Function, Operation, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};
use crate::representation::{VECTOR_BITS, arrangement_of, is_lane_width, vector_registers};

const LOADS: [Op; 3] = [Op::VLd2, Op::VLd3, Op::VLd4];
const STORES: [Op; 3] = [Op::VSt2, Op::VSt3, Op::VSt4];

/// Whether a member of a group fills whole registers.
fn is_whole(member: Type) -> bool {
    let bits = member.total_bits();
    !member.is_scalable()
        && is_lane_width(member.bits())
        && member.lanes() > 1
        && (bits == 64 || bits.is_multiple_of(128))
}

/// The start of a run of indices that grow by `step`, some of which may be undefined.
fn start_of(indices: impl Iterator<Item = i32>, step: i32) -> Option<i32> {
    let mut starts =
        (0..).zip(indices).filter(|&(_, index)| index >= 0).map(|(position, index)| index - position * step);
    let start = starts.next().unwrap_or(0);
    (start >= 0 && starts.all(|other| other == start)).then_some(start)
}

/// Into how many members a shuffle divides its first operand, if it takes one of them.
fn stride(function: &Function, shuffle: Value) -> Option<u32> {
    let (whole, ty) = (function.ty(function.operand(shuffle, 0)), function.ty(shuffle));
    let factor = whole.lanes() / ty.lanes();
    let member = start_of(function.shuffle_mask(shuffle).iter().copied(), factor as i32)?;
    ((2..=4).contains(&factor) && factor * ty.lanes() == whole.lanes() && member < factor as i32 && is_whole(ty))
        .then_some(factor)
}

fn is_plain_load(function: &Function, value: Value) -> bool {
    function.op(value) == Load && !function[value].is_volatile()
}

/// Makes a member of an operation on two loads that operation on their members. LLVM's vector combiner does the
/// opposite, to save a shuffle, but these shuffles are free.
fn distribute(function: &mut Function, shuffle: Value) -> Option<()> {
    let whole = function.operand(shuffle, 0);
    let operation = function[whole].operation();
    let &[x, y] = function.operands(whole) else { return None };
    let is_on_loads = [x, y].iter().all(|&operand| is_plain_load(function, operand));
    if !is_on_loads || !matches!(operation.op, Add | Sub | Mul | And | Or | Xor | FAdd | FSub | FMul) {
        return None;
    }
    stride(function, shuffle).filter(|&members| function[whole].uses <= members)?;
    let (pick, place) = (function[shuffle].operation(), function.insert_point_before(shuffle)?);
    let unused = function.poison(operation.ty);
    let members = [x, y].map(|load| function.build(place, shuffle).emit(pick, &[load, unused]));
    function.rewrite(shuffle, operation.with_type(pick.ty), &members);
    function.remove_if_dead(whole);
    Some(())
}

impl Lowering<'_, '_> {
    /// Returns `true` if the function may use `ld2` and its like.
    fn may_access_groups(&self) -> bool {
        self.has(Features::NEON) && !self.needs_aligned_access()
    }

    /// Finds the loads that only strided shuffles use.
    pub(in crate::legalize) fn find_interleaved_loads(&mut self) {
        if !self.may_access_groups() {
            return;
        }
        let mut users = FxHashMap::<Value, (u32, u32)>::default();
        // Distributing adds shuffles at the end, which are visited in their turn.
        let mut cursor = 0;
        while let Some(skipped) =
            self.function.nodes()[cursor..].iter().position(|node| matches!(node.op, Shuffle | Deinterleave))
        {
            let (function, value) = (&mut *self.function, Value::new(cursor + skipped));
            cursor += skipped + 1;
            let load = function.operand(value, 0);
            let factor = match self.types.member(function.ty(value), 0) {
                None if !is_plain_load(function, load) => distribute(function, value).and(None),
                None => stride(function, value),
                Some(member) if is_plain_load(function, load) && is_whole(member) => {
                    Some(function.ty(load).lanes() / member.lanes()).filter(|&factor| factor <= 4)
                }
                Some(_) => None,
            };
            if let Some(factor) = factor {
                let (wanted, count) = users.entry(load).or_insert((factor, 0));
                *count += u32::from(*wanted == factor);
            }
        }
        let whole_groups = users.into_iter().filter(|&(load, (_, count))| count == self.function[load].uses);
        self.state.interleaved_loads.extend(whole_groups.map(|(load, (factor, _))| (load, factor)));
    }

    /// Lowers a load or store that interleaves, or a user of such a load. Others give `None`.
    pub(in crate::legalize) fn lower_interleaved(&mut self, inst: Value) -> Option<Value> {
        let (op, operands) = (self.function[inst].operation(), self.operands_of(inst));
        match op.op {
            Load => {
                let factor = *self.state.interleaved_loads.get(&inst)?;
                let (members, group) = (self.load_members(op, operands[0], factor), self.function.reserve(op.ty));
                self.state.groups.insert(group, members);
                Some(group)
            }
            Deinterleave => Some(self.assemble(op.ty, self.state.groups.get(&operands[0])?.clone())),
            Shuffle if let Some(members) = self.state.groups.get(&operands[0]) => Some(
                members[start_of(self.function.shuffle_mask(inst).iter().copied(), members.len() as i32)? as usize],
            ),
            Shuffle | Interleave => {
                let members = self.stored_members(inst, &operands)?;
                let group = self.function.reserve(op.ty);
                self.state.groups.insert(group, members);
                Some(group)
            }
            Store => {
                let members = self.state.groups.get(&operands[1])?.clone();
                self.store_members(op, operands[0], &members);
                Some(self.nothing())
            }
            _ => None,
        }
    }

    /// The members that an instruction interleaves, if its only use is to be stored soon after.
    fn stored_members(&mut self, inst: Value, operands: &[Value]) -> Option<Parts> {
        let (function, ty) = (&*self.function, self.function.ty(inst));
        let mut following = std::iter::successors(function.next(inst), |&it| function.next(it)).take(64);
        let stores_it =
            |it: Value| function.op(it) == Store && !function[it].is_volatile() && function.operand(it, 1) == inst;
        // Two members that fit one register are better served by `zip1` and a plain store.
        if function[inst].uses != 1
            || ty.total_bits() <= VECTOR_BITS
            || !self.may_access_groups()
            || !following.any(stores_it)
        {
            return None;
        }
        if function.op(inst) == Interleave {
            return (operands.len() <= 4 && is_whole(function.ty(operands[0]))).then(|| operands.into());
        }
        let (mask, available) = (function.shuffle_mask(inst), 2 * function.ty(operands[0]).lanes() as i32);
        let starts = (2..=4).filter(|&factor| mask.len().is_multiple_of(factor)).find_map(|factor| {
            let lanes = (mask.len() / factor) as i32;
            let start = |member| {
                start_of(mask.iter().copied().skip(member).step_by(factor), 1)
                    .filter(|start| start + lanes <= available)
            };
            is_whole(ty.vector(lanes as u32)).then(|| (0..factor).map(start).collect::<Option<SmallVec<i32, 4>>>())?
        })?;
        let lanes = (mask.len() / starts.len()) as i32;
        Some(starts.into_iter().map(|start| self.run_of_lanes([operands[0], operands[1]], start, lanes)).collect())
    }

    /// Consecutive lanes of two vectors. Three or four members come joined in pairs, which they need not be.
    fn run_of_lanes(&mut self, vectors: [Value; 2], start: i32, lanes: i32) -> Value {
        let length = self.ty(vectors[0]).lanes() as i32;
        let joined = vectors[(start / length) as usize];
        if self.function.op(joined) == Shuffle
            && length == 2 * lanes
            && start % lanes == 0
            && self.ty(self.function.operand(joined, 0)).lanes() as i32 == lanes
            && start_of(self.function.shuffle_mask(joined).iter().copied(), 1) == Some(0)
        {
            return self.operands_of(joined)[(start % length / lanes) as usize];
        }
        self.shuffle(vectors[0], vectors[1], &(start..start + lanes).collect::<Vec<_>>())
    }

    fn group_access(&self, rows: [Op; 3], model: Operation, register: Type, factor: usize) -> Operation {
        Operation::new(MachineAccess, Type::VOID)
            .with_align(model.align)
            .with_payload(rows[factor - 2].pack(arrangement_of(register)))
    }

    fn load_members(&mut self, load: Operation, address: Value, factor: u32) -> Parts {
        let member = load.ty.vector(load.ty.lanes() / factor);
        let (count, register) = vector_registers(member);
        let (access, results) =
            (self.group_access(LOADS, load, register, factor as usize), vec![register; factor as usize]);
        let loads = (0..count).map(|index| {
            let address = self.offset(address, (16 * index * factor).into());
            self.emit_tuple(access, &results, &[address])
        });
        let loads: Vec<Parts> = loads.collect();
        (0..factor as usize)
            .map(|index| self.assemble(member, loads.iter().map(|load| load[index]).collect()))
            .collect()
    }

    fn store_members(&mut self, store: Operation, address: Value, members: &[Value]) {
        let (count, register) = vector_registers(self.ty(members[0]));
        let access = self.group_access(STORES, store, register, members.len());
        for index in 0..count as usize {
            let mut operands: Parts = members.iter().map(|&member| self.part(member, index)).collect();
            operands.push(self.offset(address, (16 * index * members.len()) as i64));
            self.emit_legal(access, &operands);
        }
    }
}
