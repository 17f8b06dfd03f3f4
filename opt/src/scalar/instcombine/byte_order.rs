//! An integer that is put together from the bytes of one value, or of adjacent loads, becomes a byte swap or one load.

use mcc_ir::{Align, Build, Opcode, Type, Value};

use super::Combiner;
use crate::analysis::alias::MemoryLocation;

/// The most values that are visited for one integer.
const MAX_STEPS: u32 = 48;
/// The most instructions between the first of the loads and the integer.
const MAX_DISTANCE: usize = 64;

/// For each byte of an integer from the lowest, `None` if it is zero, or else the value and the byte that it comes from.
type ByteSources = [Option<(Value, u8)>; 8];

impl Combiner<'_, '_> {
    pub(super) fn combine_bytes(&mut self, inst: Value) -> Option<Value> {
        let ty = Some(self.ty(inst)).filter(|&ty| matches!(ty, Type::I16 | Type::I32 | Type::I64))?;
        let sources = self.trace_bytes(inst, &mut { MAX_STEPS })?;
        let count = sources.iter().take_while(|source| source.is_some()).count();
        if !matches!(count, 2 | 4 | 8) || sources[count..].iter().any(Option::is_some) {
            return None;
        }
        let sources: smallvec::SmallVec<(Value, u8), 8> = sources.into_iter().flatten().collect();
        let (narrow, first) = (Type::int(8 * count as u32), sources[0].0);
        let combined = if sources.iter().rev().zip(0..).all(|(&source, index)| source == (first, index)) {
            let whole = self.resize(Opcode::ZExt, first, narrow);
            self.unary(Opcode::BSwap, whole)
        } else {
            self.combine_loads(inst, &sources, narrow)?
        };
        Some(self.cast(Opcode::ZExt, combined, ty))
    }

    fn trace_bytes(&self, value: Value, steps: &mut u32) -> Option<ByteSources> {
        *steps = steps.checked_sub(1)?;
        let (op, size) = (self.function.op(value), self.width(value) as usize / 8);
        if !self.width(value).is_multiple_of(8) || size > 8 {
            return None;
        }
        let is_root = *steps == MAX_STEPS - 1;
        let constant = matches!(op, Opcode::Shl | Opcode::LShr | Opcode::And)
            .then(|| self.number(self.function.operand(value, 1)))
            .flatten();
        let shift =
            constant.filter(|amount| amount.is_multiple_of(8) && *amount < 64).map(|amount| amount as usize / 8);
        let mut trace = |index| self.trace_bytes(self.function.operand(value, index), steps);
        let mut sources: ByteSources = match op {
            Opcode::Or if is_root || self.has_one_use(value) => {
                let (x, y) = (trace(0)?, trace(1)?);
                (0..8)
                    .all(|index| x[index].is_none() || y[index].is_none())
                    .then(|| std::array::from_fn(|it| x[it].or(y[it])))?
            }
            Opcode::Shl if let Some(shift) = shift => {
                trace(0).map(|x| std::array::from_fn(|it| x[it.checked_sub(shift)?]))?
            }
            Opcode::LShr if let Some(shift) = shift => {
                trace(0).map(|x| std::array::from_fn(|it| *x.get(it + shift)?))?
            }
            Opcode::And
                if let Some(mask) =
                    constant.map(u64::to_le_bytes).filter(|mask| mask.iter().all(|it| matches!(it, 0 | 0xff))) =>
            {
                trace(0).map(|x| std::array::from_fn(|it| x[it].filter(|_| mask[it] != 0)))?
            }
            Opcode::ZExt | Opcode::Trunc => trace(0)?,
            Opcode::BSwap => trace(0).map(|x| std::array::from_fn(|it| x[size.checked_sub(it + 1)?]))?,
            _ => std::array::from_fn(|index| Some((value, index as u8))),
        };
        sources[size..].fill(None);
        Some(sources)
    }

    /// Loads `sources` at once, if they are adjacent in either order, each load has no other use, and nothing writes memory
    /// from the first of them to `inst`.
    fn combine_loads(&mut self, inst: Value, sources: &[(Value, u8)], ty: Type) -> Option<Value> {
        let function = &*self.function;
        let locate = |&(load, byte): &(Value, u8)| {
            let is_plain = function.op(load) == Opcode::Load && !function[load].is_volatile() && self.has_one_use(load);
            let location = is_plain.then(|| MemoryLocation::of(self.module, function, load))?;
            Some((location.base, location.offset.checked_add(byte.into())?))
        };
        let addresses: smallvec::SmallVec<_, 8> = sources.iter().map(locate).collect::<Option<_>>()?;
        let has_step =
            |step: i64| addresses.windows(2).all(|it| it[0].0 == it[1].0 && it[1].1.wrapping_sub(it[0].1) == step);
        let is_reversed = has_step(-1);
        let (lowest, byte) = if is_reversed { sources[sources.len() - 1] } else { sources[0] };
        let preceding =
            std::iter::successors(function.previous(inst), |&inst| function.previous(inst)).take(MAX_DISTANCE);
        let nearby = preceding.take_while(|&inst| !function.op(inst).writes_memory());
        let found_count: usize = nearby.map(|inst| sources.iter().filter(|source| source.0 == inst).count()).sum();
        if !(is_reversed || has_step(1))
            || byte != 0
            || found_count != sources.len()
            || self.target.strict_align
            || self.module.types.data_layout().big_endian
        {
            return None;
        }
        let align = function[lowest].align.min(Align::covering(sources.len() as u64));
        let loaded = self.load(ty, function.operand(lowest, 0), align);
        Some(if is_reversed { self.unary(Opcode::BSwap, loaded) } else { loaded })
    }
}
