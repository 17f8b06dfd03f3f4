//! The shortest ways to put a constant in a register.

use smallvec::SmallVec;

use super::{Arrangement, Fp8, Inst, LogicalImm, Op, Operand, replicate};
use crate::inst;
use crate::register::Reg;

/// The one to four instructions that put the low 32 (`W`) or all 64 (`X`) bits of a value in a general register.
#[inline]
pub fn move_constant(to: Reg, arrangement: Arrangement, value: u64) -> SmallVec<Inst, 4> {
    if value > 0xffff {
        return move_large_constant(to, arrangement, value);
    }
    SmallVec::inline_with_length([inst!(Op::Movz, Arrangement::W, to, value as u32, 0); 4], 1)
}

fn move_large_constant(to: Reg, arrangement: Arrangement, value: u64) -> SmallVec<Inst, 4> {
    let value = if arrangement == Arrangement::W { value & 0xffff_ffff } else { value };
    // Writing the low half clears the high half.
    let arrangement = if value >> 32 == 0 { Arrangement::W } else { Arrangement::X };
    let (first, start) = best_start(to, arrangement, value);
    let mut insts = SmallVec::from([first]);
    for shift in [0, 16, 32, 48].into_iter().filter(|&shift| chunk(start ^ value, shift) != 0) {
        insts.push(inst!(Op::Movk, arrangement, to, to, chunk(value, shift), shift));
    }
    insts
}

/// The number of instructions that [`move_constant`] takes.
#[inline]
pub fn constant_cost(arrangement: Arrangement, value: u64) -> usize {
    if value <= 0xffff { 1 } else { move_constant(Reg::SCRATCH, arrangement, value).len() }
}

fn chunk(value: u64, shift: u32) -> u32 {
    (value >> shift) as u32 & 0xffff
}

/// The instruction that leaves the fewest 16-bit chunks to patch, and the value that it gives.
fn best_start(to: Reg, arrangement: Arrangement, value: u64) -> (Inst, u64) {
    let width = arrangement.element_bits();
    let mask = u64::MAX >> (64 - width);
    let patches = |start: u64| [0, 16, 32, 48].into_iter().filter(|&shift| chunk(start ^ value, shift) != 0).count();
    let wide = |op, flip: u64| {
        let shift = (value ^ flip).trailing_zeros() & 48;
        let bits = chunk(value ^ flip, shift);
        (inst!(op, arrangement, to, bits, shift), u64::from(bits) << shift ^ flip)
    };
    let logical = |start| Some((inst!(Op::OrrImm, arrangement, to, Reg::ZERO, LogicalImm::new(start, width)?), start));

    let best = std::cmp::min_by_key(wide(Op::Movz, 0), wide(Op::Movn, mask), |start| patches(start.1));
    if patches(best.1) == 0 {
        return best;
    }
    if let Some(exact) = logical(value) {
        return exact;
    }
    if patches(best.1) == 1 {
        return best;
    }
    // A pattern may match all but a chunk or two: fill those with zeros, ones or what the other half has there.
    let holes = [0b0001_u64, 0b0010, 0b0100, 0b1000, 0b0011, 0b0110, 0b1100, 0b0101, 0b1010, 0b1001];
    let holes = holes.map(|chunks| (0..4).map(|index| (chunks >> index & 1) * (0xffff << (16 * index))).sum::<u64>());
    let fills = [0, u64::MAX, value.rotate_left(32), value.rotate_left(16)];
    let patterns = holes.into_iter().flat_map(|hole| fills.map(|fill| value & !hole | fill & hole));
    patterns.filter_map(logical).find(|start| patches(start.1) < patches(best.1)).unwrap_or(best)
}

/// A NEON instruction with a modified immediate, short of its register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VectorImm {
    /// The row.
    pub op: Op,
    /// The arrangement, whose elements may differ from those that the value was meant to have.
    pub arrangement: Arrangement,
    /// The eight bits of the immediate.
    pub byte: u32,
    /// The shift; 0 for a row without one.
    pub shift: u32,
}

impl VectorImm {
    /// The `movi`, `mvni` or `fmov` that sets 64 bits to a pattern, or 128 to the pattern twice if `full`. It needs
    /// only NEON: for a half-precision `fmov`, see [`Fp8`].
    pub fn new(pattern: u64, full: bool) -> Option<VectorImm> {
        let plain = |op, arrangement, byte| VectorImm { op, arrangement, byte, shift: 0 };
        if let Some(mask) = byte_mask(pattern) {
            return Some(plain(
                Op::VMoviMask,
                if full || pattern == 0 { Arrangement::V2D } else { Arrangement::D },
                mask,
            ));
        }
        if replicate(pattern, 8) == pattern {
            return Some(plain(Op::VMovi, Arrangement::neon(0, full), pattern as u32 & 0xff));
        }
        let single = || Fp8::new(pattern >> 32, 32).filter(|_| replicate(pattern, 32) == pattern);
        let (double_op, double_arrangement) =
            if full { (Op::VFmovImm, Arrangement::V2D) } else { (Op::FmovImm, Arrangement::D) };
        Self::shifted(Op::VMovi, pattern, full)
            .or_else(|| Self::shifted(Op::VMvni, !pattern, full))
            .or_else(|| Self::shifted_ones(Op::VMoviOnes, pattern, full))
            .or_else(|| Self::shifted_ones(Op::VMvniOnes, !pattern, full))
            .or_else(|| Some(plain(Op::VFmovImm, Arrangement::neon(2, full), single()?.bits())))
            .or_else(|| Some(plain(double_op, double_arrangement, Fp8::new(pattern, 64)?.bits())))
    }

    /// The `orr` with a pattern.
    pub fn or(pattern: u64, full: bool) -> Option<VectorImm> {
        Self::shifted(Op::VOrrImm, pattern, full)
    }

    /// The `bic` that keeps only the bits of a pattern.
    pub fn and(pattern: u64, full: bool) -> Option<VectorImm> {
        Self::shifted(Op::VBicImm, !pattern, full)
    }

    /// The instruction for an immediate from [`VectorImm::new`].
    pub fn set(self, to: Reg) -> Inst {
        inst!(self.op, self.arrangement, to, self.byte, self.shift)
    }

    /// The instruction for an immediate from [`VectorImm::or`] or [`VectorImm::and`].
    pub fn apply(self, to: Reg, from: Reg) -> Inst {
        Inst::new(self.op, self.arrangement, &[to.into(), from.into(), Operand(self.byte), Operand(self.shift)])
    }

    fn shifted(op: Op, pattern: u64, full: bool) -> Option<VectorImm> {
        [(2, 0), (2, 8), (2, 16), (2, 24), (1, 0), (1, 8)].into_iter().find_map(|(log2, shift)| {
            let byte = pattern >> shift & 0xff;
            let immediate = VectorImm { op, arrangement: Arrangement::neon(log2, full), byte: byte as u32, shift };
            (replicate(byte << shift, 8 << log2) == pattern).then_some(immediate)
        })
    }

    fn shifted_ones(op: Op, pattern: u64, full: bool) -> Option<VectorImm> {
        [8, 16].into_iter().find_map(|shift| {
            let byte = pattern >> shift & 0xff;
            let immediate = VectorImm { op, arrangement: Arrangement::neon(2, full), byte: byte as u32, shift };
            (replicate(((byte + 1) << shift) - 1, 32) == pattern).then_some(immediate)
        })
    }
}

/// A bit for each byte, if all bytes are 0 or 255.
pub(crate) fn byte_mask(pattern: u64) -> Option<u32> {
    let mask = (0..8).map(|index| ((pattern >> (8 * index)) as u32 & 1) << index).sum();
    (expand_byte_mask(mask) == pattern).then_some(mask)
}

pub(super) fn expand_byte_mask(mask: u32) -> u64 {
    (0..8).map(|index| u64::from(mask >> index & 1) * (0xff << (8 * index))).sum()
}
