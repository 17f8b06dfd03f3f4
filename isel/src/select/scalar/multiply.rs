//! Products: by shifts where a constant allows, widening where both factors are words, and with a sum folded in.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op, Shift, ShiftKind};
use mcc_ir::Opcode::*;
use mcc_ir::{Value, low_mask};

use crate::select::selection::Selection;

/// A product by a constant as one instruction.
#[derive(Clone, Copy)]
enum Shortcut {
    /// `x << n`.
    Shift(u32),
    /// `x + (x << n)`.
    Sum(u32),
    /// `x - (x << n)`.
    Difference(u32),
    /// `0 - (x << n)`.
    Negation(u32),
}

impl Shortcut {
    fn of(factor: u64, arrangement: Arrangement) -> Option<Shortcut> {
        let exponent = |number: u64| {
            Some(number & low_mask(8 * arrangement.bytes())).filter(|it| it.is_power_of_two()).map(u64::ilog2)
        };
        (exponent(factor).map(Shortcut::Shift))
            .or_else(|| exponent(factor.wrapping_sub(1)).map(Shortcut::Sum))
            .or_else(|| exponent(factor.wrapping_neg()).map(Shortcut::Negation))
            .or_else(|| exponent(1u64.wrapping_sub(factor)).map(Shortcut::Difference))
    }
}

fn left(amount: u32) -> Shift {
    Shift::new(ShiftKind::Lsl, amount.into(), 64).expect("the amount is a bit's number")
}

impl Selection<'_, '_> {
    pub(super) fn select_multiply(&mut self, to: Reg, arrangement: Arrangement, x: Value, y: Value) {
        let (x, y) = if self.function.op(x) == Const { (y, x) } else { (x, y) };
        let Some(shortcut) = self.function.as_signed(y).and_then(|factor| Shortcut::of(factor as u64, arrangement))
        else {
            return self.multiply_add(to, arrangement, false, Reg::ZERO, x, y);
        };
        let x = self.reg(x);
        match shortcut {
            Shortcut::Shift(amount) => emit!(self, Op::LslImm, arrangement, to, x, amount),
            Shortcut::Sum(amount) => emit!(self, Op::AddShifted, arrangement, to, x, x, left(amount)),
            Shortcut::Difference(amount) => emit!(self, Op::SubShifted, arrangement, to, x, x, left(amount)),
            Shortcut::Negation(amount) => emit!(self, Op::Neg, arrangement, to, x, left(amount)),
        }
    }

    /// `to = x ± y` in one instruction, if `y` is a product.
    #[inline]
    pub(super) fn accumulate_product(
        &mut self,
        to: Reg,
        arrangement: Arrangement,
        subtract: bool,
        x: Value,
        y: Value,
    ) -> bool {
        let Some([a, b]) = self.absorb(y, Mul) else { return false };
        match self.function.as_signed(b).and_then(|factor| Shortcut::of(factor as u64, arrangement)) {
            Some(Shortcut::Shift(amount)) => {
                let op = if subtract { Op::SubShifted } else { Op::AddShifted };
                emit!(self, op, arrangement, to, self.reg_or_zero(x), self.reg(a), left(amount));
            }
            // Two quick instructions beat a constant and a multiplication.
            Some(_) if !self.hoists_constants() => return false,
            _ => {
                let x = self.reg_or_zero(x);
                self.multiply_add(to, arrangement, subtract, x, a, b);
            }
        }
        true
    }

    /// `to = base + index * scale`.
    pub(super) fn add_scaled(&mut self, to: Reg, base: Reg, index: Value, scale: u32) {
        let factor = self.number(Arrangement::X, scale.into());
        let word = [false, true].into_iter().find_map(|signed| Some((signed, self.as_word(index, signed)?)));
        match word.filter(|_| i32::try_from(scale).is_ok()) {
            Some((signed, word)) => {
                emit!(
                    self,
                    if signed { Op::Smaddl } else { Op::Umaddl },
                    Arrangement::X,
                    to,
                    self.reg(word),
                    factor,
                    base
                )
            }
            None => emit!(self, Op::Madd, Arrangement::X, to, self.reg(index), factor, base),
        }
    }

    /// The value whose low 32 bits, extended, are `value`.
    fn as_word(&self, value: Value, signed: bool) -> Option<Value> {
        let is_word =
            |field: &super::Field| (field.start, field.width, field.position, field.signed) == (0, 32, 0, signed);
        let fits = match self.function.as_signed(value) {
            Some(number) if signed => i32::try_from(number).is_ok(),
            _ => self.width(value) + u32::from(signed) <= 32,
        };
        let is_extension =
            self.function.op(value) == SExt && signed && self.function.ty(self.args::<1>(value)[0]).bits() <= 32;
        let folded = self.operand_field(value).filter(is_word).map(|field| field.source);
        folded.or((self.function.ty(value).bits() == 64 && (fits || is_extension)).then_some(value))
    }

    /// `to = sum ± x * y`.
    fn multiply_add(&mut self, to: Reg, arrangement: Arrangement, subtract: bool, sum: Reg, x: Value, y: Value) {
        let words = |signed: bool| Some((signed, self.as_word(x, signed)?, self.as_word(y, signed)?));
        let (ops, x, y) = match (arrangement == Arrangement::X).then(|| words(false).or_else(|| words(true))).flatten()
        {
            Some((true, x, y)) => ([Op::Smaddl, Op::Smsubl], x, y),
            Some((false, x, y)) => ([Op::Umaddl, Op::Umsubl], x, y),
            None => ([Op::Madd, Op::Msub], x, y),
        };
        emit!(self, ops[usize::from(subtract)], arrangement, to, self.reg(x), self.reg(y), sum);
    }
}
