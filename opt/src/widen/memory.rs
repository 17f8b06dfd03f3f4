//! The accesses of a loop, and the run-time checks that let a round do all its loads before any of its stores.
//!
//! Within one stream the addresses are known, and a load takes what an earlier store left. Between streams that move
//! alike only a short distance does harm, so working in place passes. Any other two must not share a byte.

use mcc_ir::{Build, Builder, Function, IntPredicate, Opcode, Type, Value};

use super::Nest;
use super::path::Path;
use super::ranges::{ends, extended_indices, stays_in_type};
use super::scalars::Pointers;
use super::tables::{Lookups, Tables};
use crate::complex::{Cell, Lifter, Missed, size};
use crate::shape::{Linear, MainLoop, Streams, to_integer};

/// Offsets and strides beyond this are left alone, so that sums of them cannot overflow.
const MAX_BYTES: u64 = 1 << 32;
/// With more checks than this, a loop is unlikely to gain.
const MAX_CHECKS: usize = 40;

/// A load or store.
#[derive(Clone, Copy, Debug)]
struct Access {
    stream: usize,
    start: i64,
    end: i64,
    element: Type,
    is_store: bool,
    is_in_inner_loop: bool,
    /// Whether it is a load whose value is taken from before the loop.
    is_steady: bool,
}

/// The memory that a loop touches.
#[derive(Default, Debug)]
pub struct Memory {
    pub streams: Streams,
    pub tables: Tables,
    /// How far each stream moves in an iteration of the inner loop.
    pub inner_strides: Vec<Linear>,
    /// In the order that they happen.
    accesses: Vec<Access>,
}

impl Memory {
    pub fn analyse(lifter: &Lifter<'_>, nest: Nest<'_>, path: &Path, may_look_up: bool) -> Result<Memory, Missed> {
        let function = lifter.function;
        let insts = || path.insts().filter(|&inst| matches!(function.op(inst), Opcode::Load | Opcode::Store));
        let mut memory = Memory::default();
        for inst in insts() {
            let stream = memory.streams.add(function, nest.outer, nest.inner, inst);
            stream.or_else(|| may_look_up.then(|| memory.tables.add(function, inst))?).ok_or(Missed::Address)?;
        }
        if lifter.is_vscale_one {
            memory.streams.assume_unit_vscale();
        }
        let inner_stride =
            |address| nest.inner.map_or(Some(Linear::default()), |inner| inner.stride(function, address, None));
        let inner_strides = memory.streams.list.iter().map(|stream| inner_stride(&stream.address));
        memory.inner_strides = inner_strides.collect::<Option<_>>().ok_or(Missed::Address)?;
        let strided = insts().filter(|&inst| memory.tables.find(inst).is_none());
        memory.accesses =
            strided.map(|inst| memory.access(lifter, nest, inst)).collect::<Option<_>>().ok_or(Missed::Address)?;
        memory.trace_tables(function, nest).ok_or(Missed::Address)?;
        let forwards_exactly = |store: &Access| {
            let (size, stride) = (size(store.element), &memory.streams.list[store.stream].stride);
            let lines_up = |other: &Access| other.element == store.element && other.start % size == 0;
            let is_read_back =
                |other: &Access| other.is_steady || store.is_in_inner_loop && other.is_in_inner_loop && !other.is_store;
            stride.constant % size == 0 && memory.of(store.stream).all(|other| lines_up(other) && !is_read_back(other))
        };
        // The proof that vector loops equal the scalar one takes memory to stay the same throughout them.
        let stores_early =
            nest.rerolled.is_some() && path.insts_until_inner_end().any(|inst| function.op(inst) == Opcode::Store);
        let is_regular =
            !stores_early && memory.stores().all(forwards_exactly) && memory.conflicts().count() <= MAX_CHECKS;
        if is_regular { Ok(memory) } else { Err(Missed::Address) }
    }

    /// Indices must come from arrays that the loop only reads, and a round must store to a stretch of known length.
    fn trace_tables(&mut self, function: &Function, nest: Nest<'_>) -> Option<()> {
        let mut tables = std::mem::take(&mut self.tables);
        // A load that stands still is better taken from before the loop, in a second attempt.
        let is_index = |stream: usize| !self.is_written(stream) && !self.streams.list[stream].stride.is_zero();
        let is_readable = |load| self.streams.find(load).is_some_and(|(stream, _)| is_index(stream));
        tables.trace(function, nest.outer, is_readable)?;
        let is_bounded = self.stores().all(|store| self.streams.list[store.stream].stride.terms.is_empty());
        (tables.is_empty() || is_bounded).then(|| self.tables = tables)
    }

    /// Where an access with a stride lies in an iteration of a round.
    pub fn cell(&self, pointers: &Pointers, access: Value, iteration: u32) -> Option<(usize, Cell)> {
        let (stream, offset) = self.streams.find(access)?;
        let (base, start) = &pointers[stream][iteration as usize];
        Some((stream, Cell { base: *base, offset: start.constant + offset.constant, epoch: 0 }))
    }

    /// Whether a round would look up something that it also stores, if it can.
    pub fn clash(&self, builder: &mut Builder<'_>, pointers: &Pointers, lookups: &Lookups) -> Option<Value> {
        let mut overlaps = Vec::new();
        for (stream, copies) in pointers.iter().enumerate().filter(|&(stream, _)| self.is_written(stream)) {
            let last = copies[copies.len() - 1].1.constant;
            let stored = (copies[0].0, [last.min(0), last.max(0) + self.span(stream)]);
            overlaps.extend(self.tables.overlaps(builder, lookups, stored));
        }
        overlaps.into_iter().reduce(|any, overlap| builder.binary(Opcode::Or, any, overlap))
    }

    fn access(&self, lifter: &Lifter<'_>, nest: Nest<'_>, inst: Value) -> Option<Access> {
        let function = lifter.function;
        let is_store = function.op(inst) == Opcode::Store;
        let ty = function.ty(if is_store { function.operand(inst, 1) } else { inst });
        let is_steady = nest.outer.region.steady(inst) != inst;
        let ty = if is_steady { ty.as_int() } else { ty };
        let (element, count) = lifter.shape(ty).filter(|shape| shape.0 != Type::I1 && !lifter.is_scalable(ty))?;
        let (stream, offset) = self.streams.find(inst)?;
        let (start, stride) = (offset.as_constant()?, &self.streams.list[stream].stride);
        let is_in_inner_loop = nest.inner.is_some_and(|inner| inner.region.contains(function[inst].block));
        // Of an inner loop's stores to one place, only the last need happen.
        let is_placed = is_in_inner_loop && !is_store || self.inner_strides[stream].is_zero();
        let is_near =
            start >= 0 && start.unsigned_abs().max(stride.constant.unsigned_abs()) < MAX_BYTES && stride.scaled == 0;
        (is_placed && is_near).then(|| Access {
            stream,
            start,
            end: start + i64::from(count) * size(element),
            element,
            is_store,
            is_in_inner_loop,
            is_steady,
        })
    }

    fn of(&self, stream: usize) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(move |access| access.stream == stream)
    }

    fn stores(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.is_store)
    }

    fn is_written(&self, stream: usize) -> bool {
        self.of(stream).any(|access| access.is_store)
    }

    /// Whether each stream stands still or moves by just the bytes that an iteration touches.
    pub fn is_dense(&self) -> bool {
        let mut strides = self.streams.list.iter().map(|stream| stream.stride.as_constant()).enumerate();
        strides.all(|(stream, stride)| stride.is_some_and(|stride| stride.abs() <= self.span(stream)))
    }

    /// Whether a stream moves by an odd number of elements, so that neighbours in it are not the parts of one number.
    pub fn holds_reals(&self, stream: usize) -> bool {
        let is_odd = |stride: &Linear| self.of(stream).any(|access| stride.constant / size(access.element) % 2 != 0);
        is_odd(&self.streams.list[stream].stride) || is_odd(&self.inner_strides[stream])
    }

    /// How many bytes an iteration stores in each stream that it writes.
    pub fn stored_bytes(&self) -> impl Iterator<Item = i64> {
        let bytes = |stream| {
            let stored: i64 =
                self.of(stream).filter(|access| access.is_store).map(|store| store.end - store.start).sum();
            stored.min(self.span(stream))
        };
        (0..self.streams.list.len()).map(bytes).filter(|&bytes| bytes > 0)
    }

    /// Each written stream with each other one.
    fn conflicts(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = || 0..self.streams.list.len();
        let pairs = all()
            .filter(|&stream| self.is_written(stream))
            .flat_map(move |written| all().map(move |other| (written, other)));
        pairs.filter(|&(written, other)| written != other)
    }

    /// Adds the checks, given where each stream starts and how many times each loop repeats. Gives their number.
    pub fn check(
        &self,
        function: &mut Function,
        main: &mut MainLoop<'_>,
        firsts: &[Value],
        repeats: &[Value],
    ) -> usize {
        let builder = &mut main.at_end(function, main.check);
        let mut conditions = Vec::new();
        let mut extents = vec![None; firsts.len()];
        for (written, other) in self.conflicts() {
            let [stride, other_stride] = [written, other].map(|stream| self.streams.list[stream].stride.as_constant());
            if let Some(stride) = stride.filter(|_| stride == other_stride && self.inner_strides[other].is_zero()) {
                let harmful = self.harmful_distances(written, other, stride, main.copies.into());
                conditions
                    .extend(harmful.map(|harmful| is_outside(builder, [firsts[written], firsts[other]], harmful)));
            } else if written < other || !self.is_written(other) {
                let mut extent = |stream: usize| {
                    *extents[stream].get_or_insert_with(|| self.extent(builder, stream, firsts[stream], repeats))
                };
                let ([low, high], [other_low, other_high]) = (extent(written), extent(other));
                let sides = [(high, other_low), (other_high, low)].map(|(x, y)| builder.icmp(IntPredicate::Ule, x, y));
                let in_turns = self.take_turns(builder, [written, other], firsts);
                conditions.extend(sides.into_iter().chain(in_turns).reduce(|x, y| builder.binary(Opcode::Or, x, y)));
            }
        }
        for index in
            extended_indices(builder.function, main.counted, self.streams.list.iter().map(|stream| &stream.address))
        {
            main.require(stays_in_type(builder, main.counted, index, repeats[0]));
        }
        // With a stride that only run time knows, one iteration's accesses may meet the next one's.
        for (index, stream) in self.streams.list.iter().enumerate() {
            if self.is_written(index) && !stream.stride.terms.is_empty() {
                let stride = stream.stride.build(builder, Type::I64);
                let stride = builder.unary(Opcode::Abs, stride);
                conditions.push(builder.icmp_imm(IntPredicate::Uge, stride, self.span(index)));
            }
        }
        conditions.iter().for_each(|&condition| main.require(condition));
        conditions.len()
    }

    /// Whether each of two streams stays in the gaps of the other, as two rows of a column-major matrix do.
    fn take_turns(&self, builder: &mut Builder<'_>, streams: [usize; 2], firsts: &[Value]) -> Option<Value> {
        let [stride, other_stride] = streams.map(|stream| &self.streams.list[stream].stride);
        let move_alike = stride == other_stride && streams.iter().all(|&stream| self.inner_strides[stream].is_zero());
        move_alike.then(|| {
            let ([x, y], stride) =
                (streams.map(|it| to_integer(builder, firsts[it])), stride.build(builder, Type::I64));
            let distance = builder.binary(Opcode::Sub, x, y);
            let [distance, stride] = [distance, stride].map(|bytes| builder.unary(Opcode::Abs, bytes));
            let rest = builder.binary(Opcode::USubSat, stride, distance);
            let gap = builder.binary(Opcode::UMin, distance, rest);
            builder.icmp_imm(IntPredicate::Uge, gap, self.span(streams[0]).max(self.span(streams[1])))
        })
    }

    fn span(&self, stream: usize) -> i64 {
        self.of(stream).map(|access| access.end).max().unwrap_or(0)
    }

    /// The open interval that holds every `written - other` at which, within a round, a store would have come before
    /// a load of the same bytes, or two stores would meet.
    fn harmful_distances(&self, written: usize, other: usize, stride: i64, copies: i64) -> Option<[i64; 2]> {
        let numbered =
            |stream: usize| self.accesses.iter().enumerate().filter(move |(_, access)| access.stream == stream);
        let pairs = numbered(written)
            .filter(|(_, store)| store.is_store)
            .flat_map(|store| numbered(other).map(move |later| (store, later)));
        let interval = |((position, store), (later_position, later)): ((usize, &Access), (usize, &Access))| {
            let recur_together = store.is_in_inner_loop && later.is_in_inner_loop;
            let nearest =
                i64::from(later_position < position && !later.is_store && !later.is_steady && !recur_together);
            let [near, far] = [nearest * stride, (copies - 1) * stride];
            (nearest < copies)
                .then(|| [later.start + near.min(far) - store.end, later.end + near.max(far) - store.start])
        };
        pairs.filter_map(interval).reduce(|x, y| [x[0].min(y[0]), x[1].max(y[1])])
    }

    /// The lowest address of a stream and the one after its highest, when the loops repeat so many times.
    fn extent(&self, builder: &mut Builder<'_>, stream: usize, first: Value, repeats: &[Value]) -> [Value; 2] {
        let first = to_integer(builder, first);
        let strides = [&self.streams.list[stream].stride, &self.inner_strides[stream]];
        let [low, last] = ends(builder, first, strides.into_iter().zip(repeats.iter().copied()));
        let high = last.plus(&Linear::constant(self.span(stream)), 1);
        [low, high].map(|address| address.build(builder, Type::I64))
    }
}

/// Whether the difference of two pointers lies outside an open interval.
fn is_outside(builder: &mut Builder<'_>, pointers: [Value; 2], [low, high]: [i64; 2]) -> Value {
    let [x, y] = pointers.map(|pointer| to_integer(builder, pointer));
    let distance = builder.binary(Opcode::Sub, x, y);
    let above_low = builder.binary_imm(Opcode::Add, distance, -(low + 1));
    builder.icmp_imm(IntPredicate::Uge, above_low, high - low - 1)
}
