//! Cutting an object into partitions, and leading its scalar accesses to their slots.

use std::ops::Range;

use mcc_ir::{Align, Build, Builder, DataLayout, Function, Kind, Module, Opcode, Type, Value};

use super::bulk::leaves;
use super::uses::{Access, AccessKind, Object};
use crate::utils::ssa_updater::Slots;

/// The most partitions of an object, each of which a lifetime marker must reset.
const MAX_PARTITIONS: usize = 64;
/// The most bytes of an object that are only ever copied. More are better moved from memory to memory.
const MAX_COPIED_ONLY: u64 = 32;
/// The widest scalar that is put together from partitions.
const MAX_JOINED_BITS: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    pub(super) start: u64,
    end: u64,
    /// That of an access to exactly this partition; else void until it is chosen.
    pub(super) ty: Type,
    is_used: bool,
    is_copied: bool,
    slot: Value,
}

/// The partitions of one object.
#[derive(Default, Debug)]
pub(super) struct Partitions {
    partitions: Vec<Partition>,
    cuts: Vec<u64>,
    /// The offset and type of each scalar or vector that is loaded or stored.
    scalars: Vec<(u64, Type)>,
}

impl Partitions {
    /// Cuts an object, unless it cannot or should not be promoted.
    pub(super) fn partition_alloca(&mut self, module: &Module<'_>, accesses: &[Access]) -> Option<()> {
        let layout = module.types.data_layout();
        self.scalars.clear();
        self.cuts.clear();
        for access in accesses {
            match access.kind {
                AccessKind::Typed(ty) if ty.is_compound() => self.scalars.extend(leaves(module, ty, access.start)?),
                AccessKind::Typed(ty) if self.scalars.last() != Some(&(access.start, ty)) => {
                    self.scalars.push((access.start, ty))
                }
                AccessKind::Bytes => self.cuts.extend([access.start, access.end]),
                _ => {}
            }
        }
        let is_copied = !self.cuts.is_empty();
        self.cuts.extend(self.scalars.iter().flat_map(|&(start, ty)| [start, start + layout.store_size(ty)]));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.cut_lanes(layout)?;
        if self.cuts.len() > MAX_PARTITIONS + 1 || is_copied && self.scalars.is_empty() {
            return None;
        }
        self.partitions.clear();
        let blank = Partition { start: 0, end: 0, ty: Type::VOID, is_used: false, is_copied: false, slot: Value::NONE };
        self.partitions.extend(self.cuts.windows(2).map(|ends| Partition { start: ends[0], end: ends[1], ..blank }));
        for access in accesses.iter().filter(|access| access.kind == AccessKind::Bytes) {
            let span = self.span(access.start, access.end);
            self.partitions[span].iter_mut().for_each(|partition| partition.is_copied = true);
        }
        self.choose_types(layout)?;
        self.check_joins(layout)?;
        self.cut_copied_bytes()
    }

    /// If any vector is cut, cuts them all into lanes. Put together as one integer, a poison lane would spoil the rest.
    fn cut_lanes(&mut self, layout: &DataLayout) -> Option<()> {
        let vectors = || self.scalars.iter().filter(|scalar| scalar.1.is_vector());
        let is_cut = |&(start, ty): &(u64, Type)| {
            self.cuts[self.cuts.partition_point(|&cut| cut <= start)] < start + layout.store_size(ty)
        };
        if vectors().any(is_cut) {
            for &(start, ty) in vectors() {
                if !is_plain(layout, ty) || ty.lanes() as usize > MAX_PARTITIONS {
                    return None;
                }
                self.cuts.extend((1..ty.lanes()).map(|lane| start + u64::from(lane * ty.bits() / 8)));
            }
            self.cuts.sort_unstable();
            self.cuts.dedup();
        }
        Some(())
    }

    /// Gives each partition that is accessed whole one of the types that it is accessed as.
    fn choose_types(&mut self, layout: &DataLayout) -> Option<()> {
        // A pointer that went through an integer would lose its provenance, and fewer lanes would spread poison.
        let rank = |ty: Type| (ty != Type::VOID, ty.is_pointer(), ty.lanes());
        for &(start, ty) in &self.scalars {
            let span = self.span(start, start + layout.store_size(ty));
            self.partitions[span.clone()].iter_mut().for_each(|partition| partition.is_used = true);
            let [partition] = &mut self.partitions[span] else { continue };
            let converts = is_plain(layout, partition.ty)
                && is_plain(layout, ty)
                && !(partition.ty.is_pointer() && ty.is_pointer());
            if partition.ty != Type::VOID && partition.ty != ty && !converts {
                return None;
            }
            if rank(ty) > rank(partition.ty) {
                partition.ty = ty;
            }
        }
        Some(())
    }

    /// Makes the other partitions in use integers, and checks that each wider access or copy can be made of its partitions.
    fn check_joins(&mut self, layout: &DataLayout) -> Option<()> {
        for partition in self.partitions.iter_mut().filter(|partition| partition.is_used) {
            if partition.ty == Type::VOID {
                partition.ty = Type::int(
                    u32::try_from((partition.end - partition.start) * 8)
                        .ok()
                        .filter(|&bits| bits <= MAX_JOINED_BITS)?,
                );
            }
            if partition.is_copied && !is_plain(layout, partition.ty) && !partition.ty.is_pointer() {
                return None;
            }
        }
        let can_join = |&(start, ty): &(u64, Type)| {
            let partitions = &self.partitions[self.span(start, start + layout.store_size(ty))];
            let are_plain = is_plain(layout, ty) && partitions.iter().all(|partition| is_plain(layout, partition.ty));
            partitions.len() == 1 || are_plain && !layout.big_endian && ty.bits() <= MAX_JOINED_BITS
        };
        self.scalars.iter().all(can_join).then_some(())
    }

    /// Drops the gaps between accesses, and cuts what is only copied into aligned integers.
    fn cut_copied_bytes(&mut self) -> Option<()> {
        let mut budget = MAX_COPIED_ONLY;
        for index in 0..self.partitions.len() {
            let partition = self.partitions[index];
            if partition.is_copied && !partition.is_used {
                budget = budget.checked_sub(partition.end - partition.start)?;
                let mut start = partition.start;
                while start < partition.end {
                    let size = 1 << (partition.end - start).ilog2().min(start.trailing_zeros()).min(3);
                    self.partitions.push(Partition {
                        start,
                        end: start + size,
                        ty: Type::int(8 * size as u32),
                        is_used: true,
                        ..partition
                    });
                    start += size;
                }
            }
        }
        self.partitions.retain(|partition| partition.is_used);
        self.partitions.sort_unstable_by_key(|partition| partition.start);
        Some(())
    }

    fn span(&self, start: u64, end: u64) -> Range<usize> {
        self.partitions.partition_point(|partition| partition.start < start)
            ..self.partitions.partition_point(|partition| partition.start < end)
    }

    /// The partitions that an access touches.
    pub(super) fn under(&self, access: &Access) -> &[Partition] {
        &self.partitions[self.span(access.start, access.end)]
    }

    /// Gives each partition a slot, and makes the accesses, none of them bulk, use those.
    pub(super) fn rewrite(&mut self, function: &mut Function, object: &Object, accesses: &[Access], slots: &mut Slots) {
        if let [partition] = &mut self.partitions[..] {
            partition.slot = object.alloca;
            slots.adopt(partition.slot, partition.ty, partition.start == 0 && partition.end == object.layout.size);
        } else {
            for partition in &mut self.partitions {
                partition.slot = slots.create(function, partition.ty).expect("what is in memory is no token");
            }
        }
        for access in accesses {
            let (inst, partitions) = (access.inst, self.under(access));
            if matches!(partitions, [partition] if access.kind == AccessKind::Typed(partition.ty)) {
                function.set_operand(inst, 0, partitions[0].slot);
                continue;
            }
            let mut builder = function.build(function.insert_point_before(inst).expect("an access is no pad"), inst);
            match builder.function.op(inst) {
                Opcode::Load => {
                    let ty = builder.ty(inst);
                    let whole = join(&mut builder, partitions, ty);
                    function.replace(inst, whole);
                    continue;
                }
                Opcode::Store => {
                    let whole = builder.function.operand(inst, 1);
                    scatter(&mut builder, partitions, whole);
                }
                // No earlier value lives on past here, which spares parameters at the headers of loops around it.
                Opcode::LifetimeStart => {
                    for partition in partitions {
                        let undefined = builder.function.undef(partition.ty);
                        builder.store(partition.slot, undefined, Align::ONE);
                    }
                }
                _ => {}
            }
            function.remove(inst);
        }
    }
}

/// Whether all the bits that a type has in memory may be seen as those of another.
fn is_plain(layout: &DataLayout, ty: Type) -> bool {
    match ty.is_pointer() {
        true => !ty.is_vector() && layout.bits(ty) == ty.bits() && !layout.non_integral.contains(&ty.address_space()),
        false => !ty.is_scalable() && ty.bits().is_multiple_of(8) && ty.kind() != Kind::X86Fp80,
    }
}

/// The same bits as another type. Lanes that are merged into wider elements are frozen, as in [`join`].
pub(super) fn reinterpret(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    let source = builder.ty(value);
    if source == ty {
        return value;
    }
    let merges_lanes = source.is_vector() && !source.bits().is_multiple_of(ty.bits());
    let value = if merges_lanes { builder.unary(Opcode::Freeze, value) } else { value };
    let value = if source.is_pointer() { builder.cast(Opcode::PtrToInt, value, source.as_int()) } else { value };
    let value = builder.bitcast(value, if ty.is_pointer() { ty.as_int() } else { ty });
    builder.cast(Opcode::IntToPtr, value, ty)
}

/// The partitions of each lane of a vector that is cut at its lanes.
fn lanes(partitions: &[Partition], ty: Type) -> impl Iterator<Item = (u32, &[Partition])> {
    let lane_of = move |partition: &Partition| (partition.start - partitions[0].start) * 8 / u64::from(ty.bits());
    (0..).zip(partitions.chunk_by(move |a, b| lane_of(a) == lane_of(b)))
}

/// A value of type `ty`, put together from its partitions.
///
/// The load may be part of an expanded `memcpy`, which copies poison byte by byte. Whatever is merged into a wider
/// element is therefore frozen, so that a poison part does not poison the other parts.
fn join(builder: &mut Builder<'_>, partitions: &[Partition], ty: Type) -> Value {
    if let [partition] = partitions {
        let whole = builder.load(partition.ty, partition.slot, Align::ONE);
        return reinterpret(builder, whole, ty);
    }
    if ty.is_vector() {
        return lanes(partitions, ty).fold(builder.function.poison(ty), |whole, (lane, partitions)| {
            let element = join(builder, partitions, ty.element());
            builder.insert_lane(whole, lane, element)
        });
    }
    let bits = partitions.iter().fold(builder.int(ty.as_int(), 0), |bits, partition| {
        let part = join(builder, std::slice::from_ref(partition), Type::int(partition.ty.total_bits()));
        let part = builder.unary(Opcode::Freeze, part);
        let part = builder.cast(Opcode::ZExt, part, ty.as_int());
        let part = builder.binary_imm(Opcode::Shl, part, 8 * (partition.start - partitions[0].start) as i64);
        builder.binary(Opcode::Or, bits, part)
    });
    reinterpret(builder, bits, ty)
}

/// Stores to each partition its part of `whole`.
fn scatter(builder: &mut Builder<'_>, partitions: &[Partition], whole: Value) {
    let ty = builder.ty(whole);
    if let [partition] = partitions {
        let whole = reinterpret(builder, whole, partition.ty);
        builder.store(partition.slot, whole, Align::ONE);
    } else if ty.is_vector() {
        for (lane, partitions) in lanes(partitions, ty) {
            let element = builder.extract_lane(whole, lane);
            scatter(builder, partitions, element);
        }
    } else {
        let bits = reinterpret(builder, whole, ty.as_int());
        for partition in partitions {
            let part = builder.binary_imm(Opcode::LShr, bits, 8 * (partition.start - partitions[0].start) as i64);
            let part = builder.cast(Opcode::Trunc, part, Type::int(partition.ty.total_bits()));
            scatter(builder, std::slice::from_ref(partition), part);
        }
    }
}
