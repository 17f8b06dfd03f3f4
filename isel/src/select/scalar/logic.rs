//! Bitwise operations, shifts and rotations.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, LogicalImm, Op, Shift, ShiftKind};
use mcc_ir::Opcode::*;
use mcc_ir::{Value, low_mask};

use crate::select::arrangement_of;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_logic(&mut self, to: Reg, inst: Value) {
        let (op, arrangement) = (self.function.op(inst), arrangement_of(self.function.ty(inst)));
        if self.sets_flags(inst) {
            return emit!(self, Op::Cset, arrangement, to, self.condition(inst));
        }
        let [x, y] = self.args(inst);
        let (x, y) = if self.function.op(x) == Const { (y, x) } else { (x, y) };
        let (with_immediate, plain, inverted) = match op {
            And => (Op::AndImm, Op::AndShifted, Op::BicShifted),
            Or => (Op::OrrImm, Op::OrrShifted, Op::OrnShifted),
            _ => (Op::EorImm, Op::EorShifted, Op::EonShifted),
        };
        if let Some(x) = self.as_not(inst) {
            let (x, shift) = self.shifted(x, arrangement).unwrap_or((x, Shift::NONE));
            return emit!(self, Op::Mvn, arrangement, to, self.reg(x), shift);
        }
        if let Some(number) = self.function.as_bits(y) {
            if let Some(field) = self.field(inst).filter(|field| field.source != x) {
                return self.emit_field(to, arrangement, field);
            }
            // A mask within the low word clears the high one by itself.
            let narrow = if op == And && number >> 32 == 0 { Arrangement::W } else { arrangement };
            for arrangement in [arrangement, narrow] {
                if let Some(immediate) = LogicalImm::new(number, 8 * arrangement.bytes()) {
                    return emit!(self, with_immediate, arrangement, to, self.reg(x), immediate);
                }
            }
        }
        let orders = [(x, y), (y, x)];
        if op == Or && orders.into_iter().any(|(x, y)| self.insert_field(to, arrangement, x, y)) {
            return;
        }
        let inversion = orders.into_iter().find_map(|(x, y)| Some((x, self.as_not(y).filter(|_| self.is_near(y))?)));
        let (op, x, (y, shift)) = match inversion {
            Some((x, y)) => (inverted, x, self.shifted(y, arrangement).unwrap_or((y, Shift::NONE))),
            None => orders.into_iter().find_map(|(x, y)| Some((plain, x, self.shifted(y, arrangement)?))).unwrap_or((
                plain,
                x,
                (y, Shift::NONE),
            )),
        };
        emit!(self, op, arrangement, to, self.reg(x), self.reg(y), shift);
    }

    /// An operand as a shifted or rotated register.
    pub(super) fn shifted(&self, value: Value, arrangement: Arrangement) -> Option<(Value, Shift)> {
        let (bits, size) = (self.function.ty(value).bits(), 8 * arrangement.bytes());
        if matches!(self.function.op(value), FShl | FShr) && self.can_absorb(value) {
            let [high, low, _] = self.args(value);
            return Some((
                low,
                Shift::new(ShiftKind::Ror, self.extraction_start(value).filter(|_| high == low)?.into(), size)?,
            ));
        }
        let field = self.operand_field(value).filter(|field| field.start + field.position > 0)?;
        // A source with only zeros above the field is as good as one that the field fills.
        let is_clean = !field.signed && self.width(field.source) <= size.min(field.start + field.width);
        let field = if is_clean {
            super::Field { width: size.saturating_sub(field.start + field.position), ..field }
        } else {
            field
        };
        // Where the bits above a narrow value are promised to be zero, the shift must give those too.
        let significant = if self.width(value) < size { size } else { bits };
        Some((field.source, field.as_shift(significant, size)?))
    }

    /// `(x & !mask) | field`, where the field fills the mask  →  `bfi` or `bfxil`.
    fn insert_field(&mut self, to: Reg, arrangement: Arrangement, kept: Value, inserted: Value) -> bool {
        let bits = self.function.ty(kept).bits();
        let Some([x, mask]) = self.absorb(kept, And).filter(|_| bits == 8 * arrangement.bytes()) else { return false };
        let Some(field) = self.operand_field(inserted).filter(|it| !it.signed && it.start + it.width <= bits) else {
            return false;
        };
        let hole = low_mask(field.width) << field.position;
        let fills = self.function.as_bits(mask) == Some(!hole & low_mask(bits));
        if fills {
            let (op, place) = if field.position == 0 { (Op::Bfxil, field.start) } else { (Op::Bfi, field.position) };
            emit!(self, op, arrangement, to, self.reg(x), self.reg(field.source), place, field.width);
        }
        fills
    }

    pub(super) fn select_shift(&mut self, to: Reg, inst: Value) {
        let ([x, amount], op, arrangement) =
            (self.args(inst), self.function.op(inst), arrangement_of(self.function.ty(inst)));
        if let Some(field) = self.field(inst) {
            return self.emit_field(to, arrangement, field);
        }
        if self.function.op(amount) == Const {
            // The amount is at least the width, so the result is poison.
            return self.define_zero(to, self.function.ty(inst));
        }
        let (op, x) = match op {
            Shl => (Op::Lsl, self.reg(x)),
            LShr => (Op::Lsr, self.extended(x, false, arrangement)),
            _ => (Op::Asr, self.extended(x, true, arrangement)),
        };
        emit!(self, op, arrangement, to, x, self.shift_amount(amount, arrangement));
    }

    /// The instruction reads only the low five or six bits of the amount.
    fn shift_amount(&mut self, mut amount: Value, arrangement: Arrangement) -> Reg {
        let (function, read) = (self.function, (8 * arrangement.bytes()).ilog2());
        for _ in 0..4 {
            amount = match (function.op(amount), function.operands(amount)) {
                (ZExt | SExt | Trunc, &[x]) if function.ty(x).bits().min(function.ty(amount).bits()) >= read => x,
                (And, &[x, mask]) if function.as_bits(mask).is_some_and(|mask| mask.trailing_ones() >= read) => x,
                // size - x  →  neg;  size - 1 - x  →  mvn
                (Sub, &[size, x]) if self.can_absorb(amount) && function.ty(x).bits() >= read => {
                    match function.as_bits(size).map(|size| size & low_mask(read)) {
                        Some(0) => return make!(self, Op::Neg, Arrangement::W, self.reg(x), Shift::NONE),
                        Some(size) if size == low_mask(read) => {
                            return make!(self, Op::Mvn, Arrangement::W, self.reg(x), Shift::NONE);
                        }
                        _ => break,
                    }
                }
                _ => break,
            };
        }
        if function.ty(amount).bits() < read { self.extended(amount, false, Arrangement::W) } else { self.reg(amount) }
    }

    /// The bit of `high:low` where the result of a funnel shift by a constant starts, from 0 to the width.
    fn extraction_start(&self, inst: Value) -> Option<u32> {
        let bits = self.function.ty(inst).bits();
        let amount = (self.function.as_bits(self.args::<3>(inst)[2])? % u64::from(bits)) as u32;
        Some(if self.function.op(inst) == FShr { amount } else { bits - amount })
    }

    pub(super) fn select_funnel_shift(&mut self, to: Reg, inst: Value) {
        let ([high, low, amount], ty) = (self.args(inst), self.function.ty(inst));
        let arrangement = arrangement_of(ty);
        match self.extraction_start(inst) {
            Some(start) if start == ty.bits() => emit!(self, Op::Mov, arrangement, to, self.reg(high)),
            Some(start) => emit!(self, Op::Extr, arrangement, to, self.reg_or_zero(high), self.reg_or_zero(low), start),
            None => {
                let amount = self.shift_amount(amount, arrangement);
                let right = if self.function.op(inst) == FShr {
                    amount
                } else {
                    make!(self, Op::Neg, Arrangement::W, amount, Shift::NONE)
                };
                emit!(self, Op::Ror, arrangement, to, self.reg(low), right);
            }
        }
    }
}
