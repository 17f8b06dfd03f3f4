//! Assigns physical registers to the operands of one statement. Two operands share a register only if they are tied,
//! or if no other is left, so that a missing early-clobber mark is seldom a bug.

use mcc_aarch64::mir::{Reg, RegSet};
use mcc_ir::Type;

use crate::representation::RegisterFile;

/// The most general registers that one operand takes, as the data of `ld64b` does.
const MAX_GROUP_SIZE: u32 = 8;

/// When an operand's register is in use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Lifetime {
    /// Until the statement writes its outputs.
    Input,
    /// From then on.
    Output,
    /// Throughout: an early-clobber or tied output.
    Whole,
}

/// Returns how many consecutive registers from `first` on hold a value of `ty`, if it can be there.
pub(super) fn count_registers(ty: Type, first: Reg) -> Option<u32> {
    let (is_predicate, words) = (RegisterFile::of(ty) == RegisterFile::Predicate, ty.total_bits().div_ceil(64));
    if is_predicate || RegSet::PREDICATE.contains(first) {
        (is_predicate && RegSet::PREDICATE.contains(first)).then_some(1)
    } else if RegSet::VECTOR.contains(first) {
        (words <= 2).then_some(1)
    } else {
        let is_group = words <= MAX_GROUP_SIZE && first.encoding() + words <= Reg::FP.encoding();
        (!ty.is_scalable() && (words == 1 || is_group)).then_some(words)
    }
}

/// Returns the `count` consecutive registers from `first` on.
pub(super) fn create_group(first: Reg, count: u32) -> RegSet {
    RegSet::range(first, Reg::from_bits(first.bits() + count - 1))
}

/// Returns the registers that the constraint `code` offers for `ty`, those that cost nothing to overwrite first.
fn list_candidates(code: &str, ty: Type) -> impl Iterator<Item = Reg> + Clone + use<> {
    let (create, ranges): (fn(u32) -> Reg, &[_]) = match code {
        "Upa" => (Reg::p, &[(0, 16)]),
        "Upl" => (Reg::p, &[(0, 8)]),
        "Uph" => (Reg::p, &[(8, 16)]),
        "X" if RegisterFile::of(ty) == RegisterFile::Predicate => (Reg::p, &[(0, 16)]),
        "X" if RegisterFile::of(ty) == RegisterFile::General => return list_candidates("r", ty),
        "w" | "X" => (Reg::v, &[(0, 8), (16, 32), (8, 16)]),
        "x" => (Reg::v, &[(0, 16)]),
        "y" => (Reg::v, &[(0, 8)]),
        "r" | "g" | "p" => (Reg::x, &[(8, 16), (0, 8), (17, 19), (20, 29), (19, 20), (30, 31), (16, 17)]),
        "Uci" => (Reg::x, &[(8, 12)]),
        "Ucj" => (Reg::x, &[(12, 16)]),
        _ => (Reg::x, &[]),
    };
    ranges.iter().flat_map(|&(first, end)| first..end).map(create)
}

/// The registers that operands have taken.
pub(super) struct RegisterPool {
    inputs: RegSet,
    outputs: RegSet,
}

impl RegisterPool {
    pub(super) fn new(unavailable: RegSet) -> RegisterPool {
        RegisterPool { inputs: unavailable, outputs: unavailable }
    }

    /// Takes registers of the constraint `code` for a value of `ty`, and returns the first. A group starts at an even
    /// one, as `casp` requires.
    pub(super) fn allocate(&mut self, code: &str, ty: Type, lifetime: Lifetime) -> Option<Reg> {
        let groups = list_candidates(code, ty).filter_map(|first| {
            let count = count_registers(ty, first).filter(|&count| count == 1 || first.encoding() % 2 == 0)?;
            Some(create_group(first, count))
        });
        let find_outside = |taken: RegSet| groups.clone().find(|&group| (group & taken).is_empty());
        let group = find_outside(self.inputs | self.outputs).or_else(|| match lifetime {
            Lifetime::Input => find_outside(self.inputs),
            Lifetime::Output => find_outside(self.outputs),
            Lifetime::Whole => None,
        })?;
        if lifetime != Lifetime::Output {
            self.inputs |= group;
        }
        if lifetime != Lifetime::Input {
            self.outputs |= group;
        }
        group.first()
    }

    /// Takes the registers after `first` of a group of `count`. Returns `false` if one is in use.
    pub(super) fn extend_group(&mut self, first: Reg, count: u32) -> bool {
        let rest = create_group(first, count).without(RegSet::of(first));
        let is_free = (rest & (self.inputs | self.outputs)).is_empty();
        (self.inputs, self.outputs) = (self.inputs | rest, self.outputs | rest);
        is_free
    }
}
