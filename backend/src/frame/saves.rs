//! The areas where a function saves its caller's registers.

use mcc_aarch64::mir::{Preserved, Reg, RegSet};
use mcc_aarch64::table::Arrangement;

use super::STACK_ALIGN;
use super::usage::Usage;

use crate::stream::{PREDICATE_BYTES, VECTOR_BYTES};

/// x29 and x30, which lie together as a frame record.
pub(super) const RECORD: RegSet = RegSet::range(Reg::FP, Reg::LR);

/// What the base convention preserves. An exception loses all else, whatever the callee promised.
pub(crate) const UNWINDER_RESTORES: Preserved = Preserved {
    regs: RegSet::range(Reg::x(19), Reg::FP).union(RegSet::range(Reg::v(8), Reg::v(15))),
    quads: RegSet::EMPTY,
    scalable: RegSet::EMPTY,
};

/// One or two registers that one instruction saves.
#[derive(Clone, Copy)]
pub(super) struct Save {
    pub arrangement: Arrangement,
    pub first: Reg,
    pub second: Option<Reg>,
    /// The distance from the bottom of the area.
    pub offset: i32,
}

impl Save {
    /// Each register with its distance from the bottom of the area.
    pub(super) fn members(self) -> impl Iterator<Item = (Reg, i32)> {
        let second = self.second.map(|reg| (reg, self.offset + self.arrangement.bytes() as i32));
        std::iter::once((self.first, self.offset)).chain(second)
    }
}

/// The registers that a function saves.
#[derive(Default)]
pub(super) struct Saves {
    /// All of them.
    pub regs: RegSet,
    /// Those of a fixed size, from the bottom up. The frame record comes first.
    pub fixed: Vec<Save>,
    /// The size of their area.
    pub fixed_bytes: i32,
    /// The SVE vectors, which lie from the top of the scalable area down.
    pub vectors: RegSet,
    /// The SVE predicates, which lie from the bottom of the scalable area up.
    pub predicates: RegSet,
}

impl Saves {
    /// Chooses the registers: those of `promised` that the function changes, and the general ones of `also`.
    pub(super) fn choose(&mut self, promised: &Preserved, usage: &Usage, also: RegSet) {
        let lost = |promised: RegSet, kept: RegSet| promised & (usage.named | !kept);
        let narrow = lost(promised.regs, usage.kept.regs) | also;
        let changed_vectors =
            narrow | lost(promised.quads, usage.kept.quads) | lost(promised.scalable, usage.kept.scalable);
        self.vectors = changed_vectors & promised.scalable;
        self.predicates = narrow & RegSet::PREDICATE;
        let quads = (changed_vectors & promised.quads).without(self.vectors);
        let doubles = (narrow & RegSet::VECTOR).without(quads | self.vectors);
        let general = narrow & RegSet::GENERAL;
        self.regs = general | doubles | quads | self.vectors | self.predicates;

        self.fixed.clear();
        self.fixed_bytes = 0;
        self.add(Arrangement::X, (general & RECORD).iter().chain(general.without(RECORD).iter()));
        self.add(Arrangement::D, doubles.iter());
        self.fixed_bytes = (self.fixed_bytes as u64).next_multiple_of(STACK_ALIGN) as i32;
        self.add(Arrangement::Q, quads.iter());
    }

    fn add(&mut self, arrangement: Arrangement, mut regs: impl Iterator<Item = Reg>) {
        while let Some(first) = regs.next() {
            let save = Save { arrangement, first, second: regs.next(), offset: self.fixed_bytes };
            self.fixed_bytes += save.members().count() as i32 * arrangement.bytes() as i32;
            self.fixed.push(save);
        }
    }

    /// The size of the scalable area at a vector length of 128 bits.
    pub(super) fn scalable_bytes(&self) -> i64 {
        let predicates = self.predicates.0.count_ones().div_ceil((VECTOR_BYTES / PREDICATE_BYTES) as u32);
        VECTOR_BYTES * i64::from(self.vectors.0.count_ones() + predicates)
    }
}
