//! Integer vectors.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op, VectorImm, replicate};
use mcc_ir::Opcode::*;
use mcc_ir::Value;

use crate::select::arrangement_of;
use crate::select::selection::Selection;

impl Selection<'_, '_> {
    pub(super) fn select_integer_lanes(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        let row = match node.op {
            Add | Sub => return self.add_lanes(to, arrangement, node.op == Sub, operands[0], operands[1]),
            Mul if self.multiply_long(to, arrangement, None, self.args(inst)) => return,
            Mul if let Some((x, y, lane)) = self.times_lane(self.args(inst)) => {
                return emit!(self, Op::VMulLane, arrangement, to, self.reg(x), self.reg(y), lane);
            }
            And | Or | Xor => return self.combine_bits(to, inst),
            Shl | LShr | AShr => return self.shift_lanes(to, inst),
            Abs if self.absolute_difference_long(to, arrangement, operands[0]) => return,
            Mul => Op::VMul,
            Abs => Op::VAbs,
            SMin => Op::VSmin,
            SMax => Op::VSmax,
            UMin => Op::VUmin,
            UMax => Op::VUmax,
            SAddSat => Op::VSqadd,
            UAddSat => Op::VUqadd,
            SSubSat => Op::VSqsub,
            USubSat => Op::VUqsub,
            Ctlz => Op::VClz,
            Ctpop => Op::VCnt,
            BitReverse => Op::VRbit,
            _ => return self.cannot_select(inst),
        };
        self.emit_plain(row, arrangement, to, inst);
    }

    fn add_lanes(&mut self, to: Reg, arrangement: Arrangement, subtract: bool, x: Value, y: Value) {
        if subtract && self.function.as_bits(x) == Some(0) {
            return emit!(self, Op::VNeg, arrangement, to, self.reg(y));
        }
        for &(x, y) in &[(x, y), (y, x)][..if subtract { 1 } else { 2 }] {
            if let Some(factors) = self.absorb(y, Mul) {
                if self.multiply_long(to, arrangement, Some((x, subtract)), factors) {
                    return;
                }
                let [plain, by_lane] = if subtract { [Op::VMls, Op::VMlsLane] } else { [Op::VMla, Op::VMlaLane] };
                return match self.times_lane(factors) {
                    Some((a, b, lane)) => {
                        emit!(self, by_lane, arrangement, to, self.reg(x), self.reg(a), self.reg(b), lane)
                    }
                    None => self.emit_with_inputs(plain, arrangement, to, &[x, factors[0], factors[1]]),
                };
            }
            // x + (y >> n)  →  usra, ssra
            if let Some((source, amount, signed)) = self.as_right_shift(y).filter(|_| !subtract) {
                return emit!(
                    self,
                    if signed { Op::VSsra } else { Op::VUsra },
                    arrangement,
                    to,
                    self.reg(x),
                    self.reg(source),
                    amount
                );
            }
        }
        if !self.add_long(to, arrangement, subtract, x, y) {
            self.emit_with_inputs(if subtract { Op::VSub } else { Op::VAdd }, arrangement, to, &[x, y]);
        }
    }

    /// The source, amount and signedness of a shift right by a constant that can be absorbed.
    pub(super) fn as_right_shift(&self, value: Value) -> Option<(Value, u32, bool)> {
        let op = self.function.op(value);
        let [x, amount] = self.absorb(value, if op == AShr { AShr } else { LShr })?;
        let amount =
            self.function.as_bits(amount).filter(|amount| (1..self.function.ty(x).bits().into()).contains(amount))?;
        Some((x, amount as u32, op == AShr))
    }

    fn combine_bits(&mut self, to: Reg, inst: Value) {
        let ([x, y], op, ty) = (self.args(inst), self.function.op(inst), self.function.ty(inst));
        let (arrangement, full) = (arrangement_of(ty), ty.total_bits() == 128);
        if let Some(x) = self.as_not(inst) {
            return emit!(self, Op::VMvn, arrangement, to, self.reg(x));
        }
        if op == Or
            && let Some((mask, yes, no)) = self.as_blend(x, y)
        {
            return self.blend(to, arrangement, mask, yes, no);
        }
        // An immediate overwrites its input, which pays only if nothing else needs that.
        let pattern =
            self.function.as_bits(y).map(|bits| replicate(bits, ty.bits())).filter(|_| op != Xor && self.can_absorb(x));
        if let Some(immediate) =
            pattern.and_then(|it| if op == Or { VectorImm::or(it, full) } else { VectorImm::and(it, full) })
        {
            let x = self.reg(x);
            return self.emit(immediate.apply(to, x));
        }
        let inverted = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some([x, self.as_not(y).filter(|_| op != Xor)?]));
        let row = match op {
            And => [Op::VAnd, Op::VBic],
            Or => [Op::VOrr, Op::VOrn],
            _ => [Op::VEor; 2],
        };
        self.emit_with_inputs(row[usize::from(inverted.is_some())], arrangement, to, &inverted.unwrap_or([x, y]));
    }

    /// `(yes & mask) | (no & !mask)`.
    fn as_blend(&self, x: Value, y: Value) -> Option<(Value, Value, Value)> {
        let (first, second): ([Value; 2], [Value; 2]) = (self.absorb(x, And)?, self.absorb(y, And)?);
        let are_opposite = |mask: Value, other: Value| {
            let numbers = self.function.as_signed(mask).zip(self.function.as_signed(other));
            self.as_not(other) == Some(mask) || numbers.is_some_and(|(mask, other)| mask == !other)
        };
        let mut choices = [(first, second), (second, first)]
            .into_iter()
            .flat_map(|(x, y)| (0..4).map(move |n| (x[n / 2], x[1 - n / 2], y[n % 2], y[1 - n % 2])));
        choices.find(|&(mask, _, other, _)| are_opposite(mask, other)).map(|(mask, yes, _, no)| (mask, yes, no))
    }

    fn shift_lanes(&mut self, to: Reg, inst: Value) {
        let ([x, amount], op, ty) = (self.args(inst), self.function.op(inst), self.function.ty(inst));
        let arrangement = arrangement_of(ty);
        match self.function.as_bits(amount).map(|amount| (amount % u64::from(ty.bits())) as u32) {
            Some(amount) if op == Shl && self.shift_long(to, arrangement, x, amount) => {}
            Some(amount) if op == Shl || amount == 0 => emit!(self, Op::VShlImm, arrangement, to, self.reg(x), amount),
            Some(amount) => {
                emit!(self, if op == AShr { Op::VSshr } else { Op::VUshr }, arrangement, to, self.reg(x), amount)
            }
            None if op == Shl => self.emit_plain(Op::VUshl, arrangement, to, inst),
            None => {
                let left = make!(self, Op::VNeg, arrangement, self.reg(amount));
                emit!(self, if op == AShr { Op::VSshl } else { Op::VUshl }, arrangement, to, self.reg(x), left);
            }
        }
    }
}
