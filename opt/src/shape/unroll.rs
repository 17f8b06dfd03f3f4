//! Unrolling into a [`MainLoop`], in which a folded tail's mask is all true and sums have several accumulators.

use mcc_ir::{
    Block, Build, Builder, Flags, Function, InsertPoint, IntPredicate, Intrinsic, Opcode, Operation, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::counted::{CountedLoop, build_first};
use super::linear::Linear;
use super::main_loop::{MainLoop, State};
use super::region::values_of;
use super::streams::{Cursor, Stream, Streams, is_access};
use crate::vector::{additive_identity, cost, registers, sum_tree};

/// The most micro-operations in an unrolled body. With half of them, loop control hardly counts any more.
const MAX_WORK: u32 = 80;
const MAX_COPIES: u32 = 8;
/// Four pipes, each with two cycles of latency for each of two chained multiply-adds, are kept busy by this many.
const ENOUGH_ACCUMULATORS: u32 = 8;
/// The registers of a scalable stream that one pointer can reach with immediate offsets.
const SCALABLE_REACH: i64 = 8 * 16;

/// What unrolling did.
#[derive(Clone, Copy, Debug)]
pub struct Unrolled {
    pub copies: u32,
    pub is_unpredicated: bool,
    /// The first block of the new loop.
    pub header: Block,
}

/// A parameter that is only added to, in any order.
struct Sum {
    param: Value,
    add: Operation,
    /// Its parameters in the main loop, and their values so far. Each copy takes the next in turn.
    accumulators: SmallVec<[Value; 2], 8>,
}

/// Unrolls a loop, if that pays.
pub fn unroll(function: &mut Function, counted: &CountedLoop<'_>) -> Option<Unrolled> {
    let region = counted.region;
    let mut streams = Streams::default();
    for inst in region.insts(function) {
        if !can_copy(function, inst) {
            return None;
        }
        if is_access(function.op(inst)) {
            streams.add(function, counted, None, inst);
        }
    }
    let copies = choose_copies(function, counted, &streams);
    if copies == 1 && counted.lane_mask.is_none() {
        return None;
    }
    let mut main = MainLoop::new(function, counted, copies);
    let cursor = |stream: &Stream| {
        let first = stream.build_first(&mut main.at_end(function, main.setup), &[counted]);
        Cursor::new(function, &main, first, &stream.stride)
    };
    let cursors = streams.list.iter().map(cursor).collect();
    require_full_mask(function, &mut main);
    let (values, blocks, block) = (State::default(), FxHashMap::default(), main.body);
    Unroller { function, main, streams, cursors, values, blocks, block }.run();
    Some(Unrolled { copies, header: block, is_unpredicated: counted.lane_mask.is_some() })
}

fn can_copy(function: &Function, inst: Value) -> bool {
    let op = function.op(inst);
    let is_pure_call = op == Opcode::Call
        && function.call_site(inst).intrinsic == Some(Intrinsic::AArch64)
        && function.call_site(inst).memory.is_empty();
    op.is_speculatable()
        || is_access(op)
        || is_pure_call
        || matches!(op, Opcode::Jump | Opcode::Branch | Opcode::Gather | Opcode::Scatter)
}

fn choose_copies(function: &Function, counted: &CountedLoop<'_>, streams: &Streams) -> u32 {
    let work: u32 = counted.region.insts(function).map(|inst| cost(function, inst)).sum();
    let reach = streams.list.iter().map(|stream| stream.stride.scaled.saturating_abs()).max().unwrap_or(0);
    let most = counted.known_iterations(function).unwrap_or(u64::MAX);
    let fits = |copies: &u32| {
        u64::from(*copies) <= most
            && work * copies <= MAX_WORK
            && reach.saturating_mul((*copies).into()) <= SCALABLE_REACH
    };
    std::iter::successors(Some(MAX_COPIES), |copies| (*copies > 2).then_some(copies / 2)).find(fits).unwrap_or(1)
}

/// The count covers the masks that the loop computes, but not the one that it is given.
fn require_full_mask(function: &mut Function, main: &mut MainLoop<'_>) {
    let Some(mask) = main.counted.lane_mask else { return };
    let [start, end] = function.args(function.argument(main.counted.entry, mask));
    let mut builder = main.at_end(function, main.check);
    let (active, ty) = (builder.binary(Opcode::USubSat, end, start), builder.ty(start));
    let (active, lanes) =
        (builder.resize(Opcode::ZExt, active, Type::int(ty.bits().max(64))), main.counted.test.step.clone());
    let lanes = lanes.build(&mut builder, Type::int(ty.bits().max(64)));
    main.require(builder.icmp(IntPredicate::Uge, active, lanes));
}

struct Unroller<'f, 'l> {
    function: &'f mut Function,
    main: MainLoop<'l>,
    streams: Streams,
    cursors: Vec<Cursor>,
    /// The copies, in the iteration being copied, of the old loop's values and blocks.
    values: State,
    blocks: FxHashMap<Block, Block>,
    /// The block being filled.
    block: Block,
}

impl Unroller<'_, '_> {
    fn run(mut self) {
        let counted = self.main.counted;
        let params: Vec<Value> = self.function.params(counted.header()).collect();
        let mut sums = self.find_sums(&params);
        let is_plain = |param: &Value| {
            counted.step(*param).is_none()
                && Some(*param) != counted.lane_mask
                && sums.iter().all(|sum| sum.param != *param)
        };
        let plain: Vec<Value> = params.iter().copied().filter(is_plain).collect();
        let mut state: State = plain.iter().map(|&param| (param, self.add_param(param))).collect();
        let starts = state.clone();
        for copy in 0..self.main.copies as usize {
            self.values.extend(&state);
            self.values.extend(sums.iter().map(|sum| (sum.param, sum.accumulators[copy % sum.accumulators.len()][1])));
            self.copy_iteration(&params, copy);
            state = plain.iter().map(|&param| (param, self.next(param))).collect();
            for sum in &mut sums {
                let index = copy % sum.accumulators.len();
                sum.accumulators[index][1] = self.next(sum.param);
            }
        }
        for param in plain {
            self.main.carry(starts[&param], self.function.argument(counted.entry, param), state[&param]);
        }
        self.finish(&sums, state);
    }

    fn finish(mut self, sums: &[Sum], mut state: State) {
        let counted = self.main.counted;
        for sum in sums {
            let nothing = self.function.constant(sum.add.ty, additive_identity(sum.add.ty));
            let firsts =
                std::iter::once(self.function.argument(counted.entry, sum.param)).chain(std::iter::repeat(nothing));
            firsts.zip(&sum.accumulators).for_each(|(first, &[param, next])| self.main.carry(param, first, next));
        }
        self.cursors.iter().for_each(|cursor| cursor.advance(self.function, &mut self.main, self.block));
        let (after, left) = self.main.repeat(self.function, self.block);
        let mut builder = self.main.at_end(self.function, after);
        for sum in sums {
            let values: SmallVec<Value, 8> = sum.accumulators.iter().map(|accumulator| accumulator[1]).collect();
            state.insert(sum.param, sum_tree(&mut builder, sum.add, &values));
        }
        if let Some(mask) = counted.lane_mask {
            state.insert(mask, next_mask(&mut builder, &self.main, left, mask));
        }
        let arguments = self.main.resumption(&mut builder, left, &state);
        self.main.finish(self.function, (after, left), &arguments, &[]);
    }

    fn add_param(&mut self, like: Value) -> Value {
        self.function.add_param(self.main.body, self.function.ty(like)).expect("a parameter is no token")
    }

    fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    fn next(&self, param: Value) -> Value {
        self.value(self.function.argument(self.main.counted.back_edge, param))
    }

    fn find_sums(&mut self, params: &[Value]) -> Vec<Sum> {
        let counted = self.main.counted;
        let vectors = params.iter().filter(|&&param| self.function.ty(param).is_vector());
        let adds: Vec<(Value, Operation)> =
            vectors.filter_map(|&param| Some((param, free_sum(self.function, counted, param)?))).collect();
        let in_use: u32 = adds.iter().map(|(_, add)| registers(add.ty)).sum();
        let count = (ENOUGH_ACCUMULATORS / in_use.max(1)).clamp(1, self.main.copies);
        let sum =
            |(param, add)| Sum { param, add, accumulators: (0..count).map(|_| [self.add_param(param); 2]).collect() };
        adds.into_iter().map(sum).collect()
    }

    fn copy_iteration(&mut self, params: &[Value], copy: usize) {
        let counted = self.main.counted;
        for &param in params {
            let mut builder = self.main.at_end(self.function, self.block);
            if Some(param) == counted.lane_mask {
                self.values.insert(param, builder.int(builder.ty(param), -1));
            } else if copy > 0 && counted.step(param).is_some() {
                self.values.insert(param, self.next(param));
            } else if let Some(value) = self.main.induction(&mut builder, param, self.main.left) {
                self.values.insert(param, value);
            }
        }
        self.blocks.insert(counted.header(), self.block);
        for &block in &counted.region.blocks()[1..] {
            let new = self.function.add_block();
            self.blocks.insert(block, new);
            for param in self.function.params(block).collect::<Vec<_>>() {
                self.values.insert(
                    param,
                    self.function.add_param(new, self.function.ty(param)).expect("a parameter is no token"),
                );
            }
        }
        for &block in counted.region.blocks() {
            self.copy_block(block, copy);
        }
        self.block = self.blocks[&self.function[counted.back_edge].from];
    }

    fn copy_block(&mut self, old: Block, copy: usize) {
        let new = self.blocks[&old];
        let is_latch = old == self.function[self.main.counted.back_edge].from;
        let insts: Vec<Value> = self.function.insts(old).collect();
        for &inst in &insts[..insts.len() - usize::from(is_latch)] {
            let operand = |index| self.value(self.function.operand(inst, index));
            let mut operands: SmallVec<Value, 4> = (0..self.function.operands(inst).len()).map(operand).collect();
            let (operation, origin) = (self.function[inst].operation(), self.function.origin(inst));
            let mut builder = self.function.build(InsertPoint::end_of(new), inst);
            if let Some((stream, offset)) = self.streams.find(inst) {
                let (pointer, start) = &self.cursors[stream].copies[copy];
                operands[0] = offset.plus(start, 1).offset(&mut builder, *pointer);
            }
            // Attachments stay behind, as those about aliasing may hold within one iteration only.
            (builder.origin.position, builder.origin.location) = (origin.position, origin.location);
            self.values.insert(inst, emit_unmasked(&mut builder, operation, &operands));
        }
        for edge in self.function.successors(old).to_vec().into_iter().filter(|_| !is_latch) {
            let arguments: Vec<Value> =
                self.function.arguments(edge).into_iter().map(|argument| self.value(argument)).collect();
            let copy = self.function.add_edge(new, self.blocks[&self.function[edge].to], &arguments);
            self.function.set_weight(copy, self.function[edge].weight);
        }
    }
}

/// The mask that the last iteration before the counter became `left` would have passed on.
fn next_mask(builder: &mut Builder<'_>, main: &MainLoop<'_>, left: Value, mask: Value) -> Value {
    let test = &main.counted.test;
    let first = build_first(builder, &[main.counted], test.tested);
    let covered = main.covered(builder, left);
    let ty = builder.ty(first);
    let change = Linear::atom(builder.cast(Opcode::Trunc, covered, ty)).plus(&test.step, -1).build(builder, ty);
    let tested = builder.binary(Opcode::Add, first, change);
    builder.op(Opcode::ActiveLaneMask, builder.ty(mask), &[tested, test.bound])
}

/// Whether an operation gives an all-true mask when its operands are all-true masks.
fn spreads_mask(operation: &Operation) -> bool {
    operation.ty.element() == Type::I1
        && matches!(operation.op, Opcode::Interleave | Opcode::ExtractVector | Opcode::Reverse)
}

/// Emits an instruction, without its mask if that is all true.
fn emit_unmasked(builder: &mut Builder<'_>, operation: Operation, operands: &[Value]) -> Value {
    let is_full = |index: usize| {
        builder.ty(operands[index]).element() == Type::I1 && builder.function.as_bits(operands[index]) == Some(1)
    };
    match operation.op {
        _ if spreads_mask(&operation) && (0..operands.len()).all(is_full) => builder.int(operation.ty, -1),
        Opcode::Select if is_full(0) => operands[1],
        Opcode::And if is_full(0) => operands[1],
        Opcode::And if is_full(1) => operands[0],
        Opcode::MaskedLoad if is_full(1) => builder.load(operation.ty, operands[0], operation.align),
        Opcode::MaskedStore if is_full(2) => builder.store(operands[0], operands[1], operation.align),
        _ => builder.emit(operation, operands),
    }
}

/// The addition that joins partial sums, if all that the loop does with a parameter is to add to it, in any order.
fn free_sum(function: &Function, counted: &CountedLoop<'_>, param: Value) -> Option<Operation> {
    let ty = function.ty(param);
    let (mut chain, mut masks) = (FxHashSet::from_iter([param]), FxHashSet::from_iter(counted.lane_mask));
    for value in values_of(function, counted.region.blocks()) {
        let node = &function[value];
        let operands: SmallVec<Value, 4> =
            function.operands(value).iter().map(|&operand| function.resolve(operand)).collect();
        if spreads_mask(node) && operands.iter().all(|operand| masks.contains(operand)) {
            masks.insert(value);
        }
        let links: SmallVec<usize, 2> = (0..operands.len()).filter(|&index| chain.contains(&operands[index])).collect();
        let is_free = ty.is_int() || node.flags.contains(Flags::REASSOCIATE);
        match (node.op, &links[..]) {
            (_, []) => continue,
            (Opcode::Select, [1, ..]) if masks.contains(&operands[0]) => {}
            (Opcode::Add | Opcode::FAdd, [_]) | (Opcode::Fma | Opcode::FMulAdd, [2]) if is_free => {}
            (Opcode::Sub | Opcode::FSub | Opcode::ComplexAdd | Opcode::ComplexMulAdd, [0]) if is_free => {}
            (Opcode::ComplexDot | Opcode::PartialReduceAdd, [0]) if is_free => {}
            _ => return None,
        }
        chain.insert(value);
    }
    let passes_on = |other: Value| chain.contains(&function.argument(counted.back_edge, other));
    let is_closed = function.params(counted.header()).all(|other| passes_on(other) == (other == param));
    let add = if ty.is_int() {
        Operation::new(Opcode::Add, ty)
    } else {
        Operation::new(Opcode::FAdd, ty).with_flags(Flags::REASSOCIATE)
    };
    is_closed.then_some(add)
}
