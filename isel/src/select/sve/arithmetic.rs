//! Arithmetic on all lanes.

use mcc_aarch64::features::Features;
use mcc_aarch64::mir::{Operand, Reg};
use mcc_aarch64::table::{LogicalImm, Op};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Type, Value};

use super::forms;
use crate::select::arrangement_of;
use crate::select::scalar::Fused;
use crate::select::selection::Selection;

/// The bits of zero or a power of two in a format of this width.
fn float_bits(number: f32, width: u32) -> u64 {
    match width {
        64 => f64::from(number).to_bits(),
        32 => number.to_bits().into(),
        _ => u64::from((number.to_bits() >> 23).saturating_sub(127 - 15)) << 10,
    }
}

impl Selection<'_, '_> {
    pub(super) fn select_scalable_arithmetic(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        if let Some(fused) = self.as_multiply_add(inst) {
            let Fused { factors: [x, y], addend, .. } = fused;
            let overwritten = if self.dies_here(addend)
                && self.function.op(addend) != Param
                && !self.feeds(inst, x)
                && !self.feeds(inst, y)
            {
                addend
            } else {
                self.best_overwritten([addend, x, y])
            };
            let all = self.governing_all(node.ty);
            return self.emit_multiply_add(to, all, fused, overwritten);
        }
        if self.select_combination(to, inst) {
            return;
        }
        if let Some(row) = forms::unary(node.op) {
            let x = self.reg(operands[0]);
            return emit!(self, row, arrangement, to, x, self.governing_all(node.ty), x);
        }
        let Some(rows) = forms::binary(node.op) else { return self.cannot_select(inst) };
        let [x, y] = self.args(inst);
        let (x, y) = if node.op.is_commutative() && self.function.op(x) == Const { (y, x) } else { (x, y) };
        let plain = rows.plain.filter(|&row| self.context.subtarget.supports(row, arrangement));
        if let Some((row, x, immediate)) = self.with_immediate(node.op, x, y) {
            // In a loop, a constant that waits in a register is cheaper than a copy.
            if row.roles().tied.is_none() || self.dies_here(x) || plain.is_none() || !self.hoists_constants() {
                return emit!(self, row, arrangement, to, self.reg(x), immediate);
            }
        }
        // Unpacked floats have anything between them, which must not raise exceptions.
        let is_unpacked_float = node.ty.is_float() && node.ty.total_bits() < 128;
        if let Some(row) = plain.filter(|_| !is_unpacked_float) {
            return self.emit_with_inputs(row, arrangement, to, &[x, y]);
        }
        let all = self.governing_all(node.ty);
        let overwrites_second = self.best_overwritten([x, y]) != x;
        let (row, x, y) = if overwrites_second { (rows.reversed, y, x) } else { (rows.merging, x, y) };
        self.emit_merging(to, row, x, all, y);
    }

    /// Whether `value` is the next value of `variable`, a parameter of a loop.
    fn feeds(&self, value: Value, variable: Value) -> bool {
        self.function.op(variable) == Param
            && self.function.operands(variable).iter().take(4).any(|&next| next == value)
    }

    /// A row that overwrites the active lanes of `x`, with `y` as an immediate if it can be one.
    pub(super) fn emit_merging(&mut self, to: Reg, row: Op, x: Value, governing: Reg, y: Value) {
        let (ty, arrangement) = (self.function.ty(x), arrangement_of(self.function.ty(x)));
        let immediate = forms::merging_immediate(row).zip(self.function.as_bits(y)).and_then(
            |((row, choices), bits)| match choices {
                Some(choices) => Some((row, choices.iter().position(|&it| float_bits(it, ty.bits()) == bits)? as u32)),
                None => row.immediate_fits(arrangement, 3, bits as i64).then_some((row, bits as u32)),
            },
        );
        match immediate {
            Some((row, immediate)) => emit!(self, row, arrangement, to, self.reg(x), governing, immediate),
            None => emit!(self, row, arrangement, to, self.reg(x), governing, self.reg(y)),
        }
    }

    /// The row, vector and immediate that do `x op y`, if one of them is a number that fits.
    fn with_immediate(&self, op: Opcode, x: Value, y: Value) -> Option<(Op, Value, Operand)> {
        let (function, ty) = (self.function, self.function.ty(x));
        let fitting = |row: Op, x: Value, number: i64| {
            let position = usize::from(row.roles().count) - 1;
            row.immediate_fits(arrangement_of(ty), position, number).then(|| (row, x, (number as i32).into()))
        };
        if let Some(number) = function.as_bits(x).filter(|_| op == Sub) {
            return fitting(Op::ZSubrImm, y, number as i64);
        }
        let (row, bits, signed) = (forms::binary(op)?.immediate?, function.as_bits(y)?, function.as_signed(y)?);
        match op {
            And | Or | Xor => Some((row, x, LogicalImm::new(bits, ty.bits())?.into())),
            Mul if bits > 1 && bits.is_power_of_two() => fitting(Op::ZLslImm, x, bits.ilog2().into()),
            Add => fitting(row, x, bits as i64).or_else(|| fitting(Op::ZSubImm, x, signed.wrapping_neg())),
            Mul | SMin | SMax | SAddSat | SSubSat => fitting(row, x, signed),
            _ => fitting(row, x, bits as i64),
        }
    }

    /// A sum with a product that one instruction can do, of floats or of integers.
    pub(super) fn as_multiply_add(&self, inst: Value) -> Option<Fused> {
        let op = self.function.op(inst);
        if !matches!(op, Add | Sub) {
            return self.fused(inst);
        }
        let [x, y] = self.args(inst);
        let product = |value: Value| {
            self.absorb::<2>(value, Mul).filter(|&[_, y]| !self.function.as_bits(y).is_some_and(u64::is_power_of_two))
        };
        let (factors, addend) =
            product(y).map(|factors| (factors, x)).or_else(|| Some((product(x).filter(|_| op == Add)?, y)))?;
        Some(Fused { factors, addend, negate_product: op == Sub, negate_addend: false })
    }

    /// `overwritten` is the addend or a factor, and gives the inactive lanes.
    pub(super) fn emit_multiply_add(&mut self, to: Reg, governing: Reg, fused: Fused, overwritten: Value) {
        let (Fused { factors: [x, y], addend, .. }, ty) = (fused, self.function.ty(overwritten));
        let [over_addend, over_factor] = forms::multiply_add(ty.is_float(), fused.negate_product, fused.negate_addend);
        let (row, second, third) = match overwritten {
            _ if overwritten == addend => (over_addend, x, y),
            _ => (over_factor, if overwritten == x { y } else { x }, addend),
        };
        emit!(self, row, arrangement_of(ty), to, self.reg(overwritten), governing, self.reg(second), self.reg(third));
    }

    /// Selects an operation together with one that feeds it, if an instruction does both.
    fn select_combination(&mut self, to: Reg, inst: Value) -> bool {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let ty = node.ty;
        // |x - y|  →  fabd
        if let Some([x, y]) = (node.op == FAbs).then(|| self.absorb(operands[0], FSub)).flatten() {
            let ((x, y), all) = (if self.dies_here(x) { (x, y) } else { (y, x) }, self.governing_all(ty));
            self.emit_merging(to, Op::ZFabdPred, x, all, y);
            return true;
        }
        let &[x, y] = operands else { return false };
        let orders = &[(x, y), (y, x)][..1 + usize::from(node.op.is_commutative())];
        orders
            .iter()
            .any(|&(x, y)| self.select_masked_operand(to, inst, x, y) || self.combine_integers(to, node.op, ty, x, y))
    }

    fn combine_integers(&mut self, to: Reg, op: Opcode, ty: Type, x: Value, y: Value) -> bool {
        let (function, arrangement, has_sve2) = (self.function, arrangement_of(ty), self.context.has(Features::SVE2));
        let shifted = |shift: Opcode| {
            let [source, amount] = self.absorb(y, shift)?;
            Some((source, function.as_bits(amount).filter(|amount| (1..ty.bits().into()).contains(amount))? as u32))
        };
        match op {
            // x & ~y  →  bic
            And if let Some(y) = self.as_not(y) => self.emit_with_inputs(Op::ZBic, arrangement, to, &[x, y]),
            // splat(a) + steps * n  →  index
            Add if function.op(x) == Splat
                && self.can_absorb(x)
                && let Some(steps) = self.length_dependent_inst(y)
                && steps.op == Op::ZIndexImmImm =>
            {
                emit!(
                    self,
                    Op::ZIndexRegImm,
                    steps.arrangement,
                    to,
                    self.reg(function.operands(x)[0]),
                    steps.operands[2]
                );
            }
            // x + (y >> n)  →  usra, ssra
            Add if has_sve2
                && self.dies_here(x)
                && let Some((y, amount)) = shifted(LShr) =>
            {
                emit!(self, Op::ZUsra, arrangement, to, self.reg(x), self.reg(y), amount);
            }
            Add if has_sve2
                && self.dies_here(x)
                && let Some((y, amount)) = shifted(AShr) =>
            {
                emit!(self, Op::ZSsra, arrangement, to, self.reg(x), self.reg(y), amount);
            }
            // x + (y << n)  →  adr
            Add if ty.bits() >= 32
                && let Some((y, amount @ ..=3)) = shifted(Shl) =>
            {
                emit!(self, Op::ZAdr, arrangement, to, self.reg(x), self.reg(y), amount)
            }
            // x ^ (a ^ b)  →  eor3
            Xor if has_sve2
                && let Some([a, b]) = self.absorb(y, Xor)
                && [x, a, b].iter().all(|&it| function.op(it) != Const) =>
            {
                let mut inputs = [x, a, b];
                inputs.sort_by_key(|&input| !self.dies_here(input));
                self.emit_with_inputs(Op::ZEor3, arrangement, to, &inputs);
            }
            // max(a, b) - min(a, b)  →  sabd, uabd
            Sub if let Some(([a, b], signed)) = self.absolute_difference(x, y) => {
                let ((a, b), all) =
                    (if self.best_overwritten([a, b]) == a { (a, b) } else { (b, a) }, self.governing_all(ty));
                self.emit_merging(to, if signed { Op::ZSabdPred } else { Op::ZUabdPred }, a, all, b);
            }
            // x + (max(a, b) - min(a, b))  →  saba, uaba
            Add if has_sve2
                && let Some(([a, b], signed)) =
                    self.absorb(y, Sub).and_then(|[max, min]| self.absolute_difference(max, min)) =>
            {
                self.emit_with_inputs(if signed { Op::ZSaba } else { Op::ZUaba }, arrangement, to, &[x, a, b]);
            }
            // (a & mask) | (b & ~mask)  →  bsl
            Or if has_sve2 && let Some(inputs) = self.bitwise_choice(x, y) => {
                self.emit_with_inputs(Op::ZBsl, arrangement, to, &inputs)
            }
            _ => return false,
        }
        true
    }

    /// The two vectors whose greater and lesser lanes these are, and whether they are signed.
    fn absolute_difference(&self, greater: Value, lesser: Value) -> Option<([Value; 2], bool)> {
        [(SMax, SMin), (UMax, UMin)].into_iter().find_map(|(max, min)| {
            let ([a, b], other) = (self.absorb(greater, max)?, self.absorb::<2>(lesser, min)?);
            (other == [a, b] || other == [b, a]).then_some(([a, b], max == SMax))
        })
    }

    /// `a`, `b` and `mask`, if these are `a & mask` and `b & ~mask`.
    fn bitwise_choice(&self, x: Value, y: Value) -> Option<[Value; 3]> {
        let both_orders = |[x, y]: [Value; 2]| [(x, y), (y, x)];
        let (first, second) = (both_orders(self.absorb(x, And)?), both_orders(self.absorb(y, And)?));
        let is_opposite = |mask: Value, other: Value| {
            let numbers = self.function.as_signed(mask).zip(self.function.as_signed(other));
            self.as_not(other) == Some(mask) || numbers.is_some_and(|(mask, other)| mask == !other)
        };
        first.into_iter().find_map(|(a, mask)| {
            second.into_iter().find(|&(_, other)| is_opposite(mask, other)).map(|(b, _)| [a, b, mask])
        })
    }
}
