//! The output buffer for a function's final instructions and unwind rules, which frame lowering and encoding share.

mod offset;
mod unwind;

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Reg, SymbolId};
use mcc_aarch64::table::{Arrangement, Extend, Op, move_constant};
use mcc_ir::Value;

pub(crate) use offset::{Offset, PREDICATE_BYTES, VECTOR_BYTES};
pub use unwind::UnwindRule;
pub(crate) use unwind::{dwarf_register, scalable_address, shadow_stack_value};

/// The size of an instruction.
pub(crate) const INST_BYTES: u32 = 4;
/// The bits that an `add` or `sub` takes as they are; as many again can be shifted above them.
pub(crate) const LOW_BITS: i64 = 0xfff;
/// The offsets below this take at most two immediates.
const TWO_IMMEDIATES: u64 = 1 << 24;
/// The bits of the count of an `addvl`, besides its sign.
const VECTOR_COUNT_BITS: u32 = 5;
/// The scalable offsets up to this take no more instructions as a row of `addvl` than when built in a register.
const NEAR_SCALABLE: i64 = (4 << VECTOR_COUNT_BITS) * VECTOR_BYTES;

/// Real instructions on physical registers, with the unwind rules between them.
pub(crate) struct Stream {
    pub(crate) insts: Vec<Inst>,
    pub(crate) rules: Vec<(u32, UnwindRule)>,
    /// The IR instruction that those written now stem from.
    pub(crate) origin: Value,
    /// See [`FrameOptions::uses_absolute_addresses`](crate::frame::FrameOptions::uses_absolute_addresses).
    pub(crate) uses_absolute_addresses: bool,
    pub(crate) has_neon: bool,
}

impl Default for Stream {
    fn default() -> Stream {
        Stream {
            insts: Vec::new(),
            rules: Vec::new(),
            origin: Inst::NO_ORIGIN,
            uses_absolute_addresses: false,
            has_neon: true,
        }
    }
}

impl Stream {
    /// The position of the next instruction.
    pub(crate) fn position(&self) -> u32 {
        self.insts.len() as u32
    }

    /// Appends an instruction.
    #[inline]
    pub(crate) fn push(&mut self, inst: Inst) {
        self.insts.push(Inst { origin: self.origin, ..inst });
    }

    /// Records a rule that holds after the instructions so far.
    pub(crate) fn note(&mut self, rule: UnwindRule) {
        self.rules.push((self.position().wrapping_mul(INST_BYTES), rule));
    }

    /// Puts a constant in a general register.
    pub(crate) fn move_constant(&mut self, to: Reg, arrangement: Arrangement, value: u64) {
        move_constant(to, arrangement, value).iter().for_each(|&inst| self.push(inst));
    }

    /// Puts the address of `symbol` in the general register `to`.
    pub(crate) fn move_address(&mut self, to: Reg, symbol: SymbolId) {
        if self.uses_absolute_addresses {
            self.push(inst!(Op::MovzG3, Arrangement::X, to, symbol));
            for op in [Op::MovkG2, Op::MovkG1, Op::MovkG0] {
                self.push(inst!(op, Arrangement::X, to, to, symbol));
            }
        } else {
            self.push(inst!(Op::Adrp, Arrangement::X, to, symbol));
            self.push(inst!(Op::AddLo12, Arrangement::X, to, to, symbol));
        }
    }

    /// Adds a constant to `sp`. If the CFA is `depth` bytes above `sp`, keeps its rule right after each instruction.
    pub(crate) fn move_stack(&mut self, bytes: i64, mut depth: Option<i64>) {
        for step in steps(bytes) {
            self.add_step(Reg::SP, Reg::SP, step);
            if let Some(depth) = &mut depth {
                *depth -= step;
                self.note(UnwindRule::CfaOffset(*depth as i32));
            }
        }
    }

    /// `to = base + offset`, where either register may be `sp`. A long offset goes through the scratch register, which
    /// `base` must then not be.
    pub(crate) fn add_offset(&mut self, to: Reg, mut base: Reg, offset: Offset) {
        if offset.scalable.abs() > NEAR_SCALABLE {
            self.offset_to_scratch(offset);
            return self.push(inst!(Op::AddExtended, Arrangement::X, to, base, Reg::SCRATCH, Extend::NONE));
        }
        for step in steps(offset.bytes) {
            self.add_step(to, std::mem::replace(&mut base, to), step);
        }
        let mut rest = offset.scalable;
        while rest != 0 {
            let fits_predicates = (-32..32).contains(&(rest / PREDICATE_BYTES));
            let (op, unit) = match rest % VECTOR_BYTES != 0 && fits_predicates {
                true => (Op::Addpl, PREDICATE_BYTES),
                false => (Op::Addvl, VECTOR_BYTES),
            };
            let count = (rest / unit).clamp(-32, 31);
            self.push(inst!(op, Arrangement::X, to, std::mem::replace(&mut base, to), count as i32));
            rest -= count * unit;
        }
        if base != to {
            self.push(inst!(
                if base == Reg::SP || to == Reg::SP { Op::MovSp } else { Op::Mov },
                Arrangement::X,
                to,
                base
            ));
        }
    }

    /// Builds an offset from its highest digit down, since multiplying by the vector length would take a second
    /// register. Each level of recursion takes off a digit.
    fn offset_to_scratch(&mut self, offset: Offset) {
        const RADIX: i64 = 1 << VECTOR_COUNT_BITS;
        let vectors = offset.scalable / VECTOR_BYTES;
        let built = if vectors.abs() < RADIX && offset.bytes.unsigned_abs() < TWO_IMMEDIATES {
            self.push(inst!(Op::Rdvl, Arrangement::X, Reg::SCRATCH, vectors as i32));
            Offset::scalable(vectors * VECTOR_BYTES)
        } else {
            let high = Offset { bytes: offset.bytes / RADIX, scalable: vectors / RADIX * VECTOR_BYTES };
            self.offset_to_scratch(high);
            self.push(inst!(Op::LslImm, Arrangement::X, Reg::SCRATCH, Reg::SCRATCH, VECTOR_COUNT_BITS));
            Offset { bytes: high.bytes * RADIX, scalable: high.scalable * RADIX }
        };
        self.add_offset(Reg::SCRATCH, Reg::SCRATCH, offset - built);
    }

    fn add_step(&mut self, to: Reg, base: Reg, step: i64) {
        let size = step.unsigned_abs();
        if size < TWO_IMMEDIATES {
            self.push(inst!(if step < 0 { Op::SubImm } else { Op::AddImm }, Arrangement::X, to, base, size as u32));
        } else {
            self.move_constant(Reg::SCRATCH, Arrangement::X, size);
            let op = if step < 0 { Op::SubExtended } else { Op::AddExtended };
            self.push(inst!(op, Arrangement::X, to, base, Reg::SCRATCH, Extend::NONE));
        }
    }
}

/// Splits a constant into the parts that one addition each can add.
fn steps(bytes: i64) -> impl Iterator<Item = i64> {
    let low = if bytes.unsigned_abs() < TWO_IMMEDIATES { bytes % (LOW_BITS + 1) } else { 0 };
    [bytes - low, low].into_iter().filter(|&step| step != 0)
}
