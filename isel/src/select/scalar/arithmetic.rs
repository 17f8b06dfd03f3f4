//! Sums and differences.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Extend, Imm12, Op, Shift, ShiftKind};
use mcc_ir::Opcode::*;
use mcc_ir::{Value, sign_extend};

use super::Field;
use crate::select::selection::Selection;

/// The last operand of an addition, subtraction or comparison.
#[derive(Clone, Copy)]
pub(super) enum Addend {
    Shifted(Value, Shift),
    Extended(Value, Extend),
}

impl Addend {
    pub(super) fn plain(value: Value) -> Addend {
        Addend::Shifted(value, Shift::NONE)
    }

    /// The operand that computes a field in the low `bits` bits of a register of `arrangement`.
    pub(super) fn of(field: Field, bits: u32, arrangement: Arrangement) -> Option<Addend> {
        let shifted = field.as_shift(bits, 8 * arrangement.bytes()).map(|shift| Addend::Shifted(field.source, shift));
        shifted.or_else(|| Some(Addend::Extended(field.source, field.as_extend()?)))
    }
}

impl Selection<'_, '_> {
    /// An operand whose own instruction a shift or extension can replace.
    #[inline]
    pub(super) fn folded_addend(&self, value: Value, arrangement: Arrangement) -> Option<Addend> {
        let field = self
            .operand_field(value)
            .filter(|field| field.source != self.root(value) || field.start + field.position > 0)?;
        Addend::of(field, self.function.ty(value).bits(), arrangement)
    }

    /// `to = x ± addend`.
    pub(super) fn emit_sum(&mut self, to: Reg, arrangement: Arrangement, subtract: bool, x: Reg, addend: Addend) {
        match addend {
            Addend::Shifted(y, shift) => {
                emit!(
                    self,
                    if subtract { Op::SubShifted } else { Op::AddShifted },
                    arrangement,
                    to,
                    x,
                    self.reg(y),
                    shift
                )
            }
            Addend::Extended(y, extend) => {
                emit!(
                    self,
                    if subtract { Op::SubExtended } else { Op::AddExtended },
                    arrangement,
                    to,
                    x,
                    self.reg(y),
                    extend
                )
            }
        }
    }

    /// `to = x + number`.
    pub(in crate::select) fn add_number(&mut self, to: Reg, arrangement: Arrangement, x: Reg, number: i64) {
        let number = sign_extend(number as u64, 8 * arrangement.bytes());
        let (op, magnitude) = (if number < 0 { Op::SubImm } else { Op::AddImm }, number.unsigned_abs());
        let halves = Imm12::new(magnitude & !0xfff).zip(Imm12::new(magnitude & 0xfff));
        if let Some(immediate) = Imm12::new(magnitude) {
            emit!(self, op, arrangement, to, x, immediate);
        } else if let Some((high, low)) = halves.filter(|_| !self.hoists_constants()) {
            emit!(self, op, arrangement, to, make!(self, op, arrangement, x, high), low);
        } else {
            emit!(self, Op::AddShifted, arrangement, to, x, self.number(arrangement, number as u64), Shift::NONE);
        }
    }

    pub(super) fn select_add(&mut self, to: Reg, arrangement: Arrangement, x: Value, y: Value) {
        let orders = [(x, y), (y, x)];
        for (x, y) in orders {
            if let Some(number) = self.function.as_signed(y) {
                // A number that needs a register anyway can be the addend of a product.
                let needs_register = Imm12::new(number.unsigned_abs()).is_none();
                if !(needs_register && self.accumulate_product(to, arrangement, false, y, x)) {
                    let x = self.reg(x);
                    self.add_number(to, arrangement, x, number);
                }
                return;
            }
        }
        for (x, y) in orders {
            if self.accumulate_product(to, arrangement, false, x, y) {
                return;
            }
            // x + (c ? 1 : 0)  →  cinc
            if let Some([condition]) = self.absorb(y, ZExt).filter(|&[condition]| self.sets_flags(condition)) {
                return emit!(self, Op::Cinc, arrangement, to, self.reg(x), self.condition(condition));
            }
        }
        let folded = orders.into_iter().find_map(|(x, y)| Some((x, self.folded_addend(y, arrangement)?)));
        let (x, addend) = folded.unwrap_or((x, Addend::plain(y)));
        let x = self.reg(x);
        self.emit_sum(to, arrangement, false, x, addend);
    }

    pub(super) fn select_subtract(&mut self, to: Reg, arrangement: Arrangement, x: Value, y: Value) {
        if let Some(number) = self.function.as_signed(y) {
            let x = self.reg(x);
            return self.add_number(to, arrangement, x, number.wrapping_neg());
        }
        if self.accumulate_product(to, arrangement, true, x, y) {
            return;
        }
        let addend = self.folded_addend(y, arrangement).unwrap_or(Addend::plain(y));
        let x = if matches!(addend, Addend::Shifted(..)) { self.reg_or_zero(x) } else { self.reg(x) };
        self.emit_sum(to, arrangement, true, x, addend);
    }

    pub(super) fn select_pointer_add(&mut self, to: Reg, inst: Value) {
        let ([base, index], scale) = (self.args(inst), self.function[inst].payload);
        if let Some(index) = self.function.as_signed(index) {
            let (root, offset) = if self.is_demanded(self.root(base)) { (base, 0) } else { self.split_offset(base) };
            let (step, small) =
                (index.wrapping_mul(scale.into()), |offset: i64| Imm12::new(offset.unsigned_abs()).is_some());
            let (base, offset) =
                if small(offset.wrapping_add(step)) { (root, offset.wrapping_add(step)) } else { (base, step) };
            let base = self.reg(base);
            return self.add_number(to, Arrangement::X, base, offset);
        }
        if scale == 1 && self.accumulate_product(to, Arrangement::X, false, base, index) {
            return;
        }
        let base = self.reg(base);
        if !scale.is_power_of_two() {
            return self.add_scaled(to, base, index, scale);
        }
        // base + (0 - x) * scale  →  sub
        let negated = self.absorb(index, Sub).filter(|&[zero, _]| self.function.as_bits(zero) == Some(0));
        let index = negated.map_or(index, |[_, x]| x);
        let scaled =
            |field: Field| Addend::of(Field { position: field.position + scale.ilog2(), ..field }, 64, Arrangement::X);
        let folded = self.operand_field(index).filter(|field| field.start == 0 || scale == 1).and_then(scaled);
        let shift = Shift::new(ShiftKind::Lsl, scale.ilog2().into(), 64).expect("a scale has 32 bits");
        self.emit_sum(to, Arrangement::X, negated.is_some(), base, folded.unwrap_or(Addend::Shifted(index, shift)));
    }

    pub(in crate::select) fn select_carry_chain(&mut self, inst: Value) {
        let results: smallvec::SmallVec<Reg, 4> =
            (0..self.function.operands(inst).len() as u32 / 2).map(|word| self.member(inst, word)).collect();
        self.carry_chain(inst, self.function.op(inst) == WideSub, |word| results[word]);
    }

    /// Adds or subtracts the words that are the operands of `inst`, leaving the flags of the last.
    pub(super) fn carry_chain(&mut self, inst: Value, subtract: bool, result: impl Fn(usize) -> Reg) {
        let operands = self.function.operands(inst);
        let (x, y) = operands.split_at(operands.len() / 2);
        let [first, next] = if subtract { [Op::SubsShifted, Op::Sbcs] } else { [Op::AddsShifted, Op::Adcs] };
        emit!(self, first, Arrangement::X, result(0), self.reg_or_zero(x[0]), self.reg_or_zero(y[0]), Shift::NONE);
        for word in 1..x.len() {
            emit!(self, next, Arrangement::X, result(word), self.reg_or_zero(x[word]), self.reg_or_zero(y[word]));
        }
    }
}
