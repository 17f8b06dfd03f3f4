//! Multiples of the vector length, and sums with them.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Op, PATTERN_ALL, Shift};
use mcc_ir::Opcode::*;
use mcc_ir::{Type, Value};

use crate::select::constant::PENDING;
use crate::select::selection::Selection;

/// How many operations deep a multiple is looked for.
const DEEPEST: u32 = 4;
/// The greatest `vscale`.
const LONGEST: i64 = 16;

/// The arrangement and multiplier with which `cnt`, `inc` and `dec` count so many times `vscale`.
fn as_count(multiple: i64) -> Option<(Arrangement, u32)> {
    (0..4).map(Arrangement::scalable).find_map(|arrangement| {
        let lanes = i64::from(arrangement.lanes());
        (multiple % lanes == 0 && (1..=16).contains(&(multiple / lanes)))
            .then_some((arrangement, (multiple / lanes) as u32))
    })
}

/// The immediate with which `rdvl` and `addvl` count so many times `vscale`.
fn as_vectors(multiple: i64) -> Option<i32> {
    (multiple != 0 && multiple % 16 == 0 && (-32..32).contains(&(multiple / 16))).then_some((multiple / 16) as i32)
}

/// The one instruction that computes so many times `vscale`.
pub(super) fn multiple_inst(multiple: i64) -> Option<Inst> {
    let counted =
        as_count(multiple).map(|(arrangement, times)| inst!(Op::ZCount, arrangement, PENDING, PATTERN_ALL, times));
    counted.or_else(|| Some(inst!(Op::Rdvl, Arrangement::X, PENDING, as_vectors(multiple)?)))
}

impl Selection<'_, '_> {
    /// How many times `vscale` an integer is. One narrower than 64 bits counts only if it is surely positive.
    pub(super) fn vscale_multiple(&self, value: Value) -> Option<i64> {
        self.multiple_within(value, DEEPEST)
    }

    fn multiple_within(&self, value: Value, depth: u32) -> Option<i64> {
        let (function, node) = (self.function, &self.function[value]);
        let inner = |x: Value| self.multiple_within(x, depth.checked_sub(1)?);
        let multiple = match (node.op, function.operands(value)) {
            (VScale, _) => 1,
            (Mul, &[x, y]) => function.as_signed(y).and_then(|factor| inner(x)?.checked_mul(factor))?,
            (Shl, &[x, y]) => function
                .as_bits(y)
                .filter(|&amount| amount < 32)
                .and_then(|amount| inner(x)?.checked_mul(1 << amount))?,
            (Sub, &[x, y]) if function.as_bits(x) == Some(0) => inner(y)?.checked_neg()?,
            (Trunc | ZExt | SExt, &[x]) => inner(x)?,
            _ => return None,
        };
        let fits = node.ty == Type::I64 || multiple > 0 && multiple < (1 << (node.ty.bits() - 1)) / LONGEST;
        fits.then_some(multiple)
    }

    pub(super) fn length_inst(&self, value: Value) -> Option<Inst> {
        multiple_inst(self.vscale_multiple(value)?)
    }

    /// Selects `vscale` itself, or a sum with a multiple of it. Gives whether `inst` is either.
    pub(in crate::select) fn select_with_length(&mut self, to: Reg, inst: Value) -> bool {
        let node = &self.function[inst];
        let term = |x: Value, y: Value, factor: i64| Some((x, self.vscale_multiple(y)?.checked_mul(factor)?));
        let sum = match (node.op, self.function.operands(inst)) {
            (VScale, _) => {
                let twice = self.materialize(multiple_inst(2).expect("`cntd` counts this"), RegClass::General);
                emit!(self, Op::LsrImm, Arrangement::X, to, twice, 1);
                return true;
            }
            _ if node.ty.bits() != 64 => None,
            (Add, &[x, y]) => term(x, y, 1).or_else(|| term(y, x, 1)),
            (Sub, &[x, y]) => term(x, y, -1),
            (PtrAdd, &[x, y]) => term(x, y, node.payload.into()),
            _ => None,
        };
        sum.is_some_and(|(x, multiple)| self.add_multiple(to, x, multiple))
    }

    fn add_multiple(&mut self, to: Reg, x: Value, multiple: i64) -> bool {
        let (plain, step) = if multiple < 0 { (Op::SubShifted, Op::ZDecX) } else { (Op::AddShifted, Op::ZIncX) };
        let magnitude = multiple.saturating_abs();
        // A plain addition is the quickest, once a loop has the number ready.
        if let Some(vectors) = as_vectors(multiple).filter(|_| !self.hoists_constants()) {
            emit!(self, Op::Addvl, Arrangement::X, to, self.reg(x), vectors);
        } else if let Some((arrangement, times)) =
            as_count(magnitude).filter(|_| !self.hoists_constants() && self.dies_here(x))
        {
            emit!(self, step, arrangement, to, self.reg(x), PATTERN_ALL, times);
        } else if let Some(inst) = multiple_inst(magnitude) {
            emit!(self, plain, Arrangement::X, to, self.reg(x), self.materialize(inst, RegClass::General), Shift::NONE);
        } else {
            return false;
        }
        true
    }
}
