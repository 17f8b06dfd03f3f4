//! Floating-point scalars, and moves between the register files.

use mcc_aarch64::features::Features;
use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Flags, Type, Value};

use crate::representation::RegisterFile;
use crate::select::arrangement_of;
use crate::select::memory::LoadForm;
use crate::select::selection::Selection;

/// `±x * y ± addend`, rounded once.
#[derive(Clone, Copy)]
pub(in crate::select) struct Fused {
    pub(in crate::select) factors: [Value; 2],
    pub(in crate::select) addend: Value,
    pub(in crate::select) negate_product: bool,
    pub(in crate::select) negate_addend: bool,
}

/// The rows for scalars and for vectors of an operation that is one instruction.
pub(in crate::select) fn float_rows(op: Opcode) -> Option<(Op, Op)> {
    Some(match op {
        FAdd => (Op::Fadd, Op::VFadd),
        FSub => (Op::Fsub, Op::VFsub),
        FMul => (Op::Fmul, Op::VFmul),
        FDiv => (Op::Fdiv, Op::VFdiv),
        MinNum => (Op::Fminnm, Op::VFminnm),
        MaxNum => (Op::Fmaxnm, Op::VFmaxnm),
        Minimum => (Op::Fmin, Op::VFmin),
        Maximum => (Op::Fmax, Op::VFmax),
        FNeg => (Op::Fneg, Op::VFneg),
        FAbs => (Op::Fabs, Op::VFabs),
        Sqrt => (Op::Fsqrt, Op::VFsqrt),
        Floor => (Op::Frintm, Op::VFrintm),
        Ceil => (Op::Frintp, Op::VFrintp),
        FTrunc => (Op::Frintz, Op::VFrintz),
        Round => (Op::Frinta, Op::VFrinta),
        RoundEven => (Op::Frintn, Op::VFrintn),
        Rint => (Op::Frintx, Op::VFrintx),
        NearbyInt => (Op::Frinti, Op::VFrinti),
        _ => return None,
    })
}

impl Selection<'_, '_> {
    pub(in crate::select) fn select_float(&mut self, to: Reg, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let arrangement = arrangement_of(node.ty);
        if let Some(Fused { factors: [x, y], addend, negate_product, negate_addend }) = self.fused(inst) {
            let op = [[Op::Fmadd, Op::Fnmsub], [Op::Fmsub, Op::Fnmadd]][usize::from(negate_product)]
                [usize::from(negate_addend)];
            return emit!(self, op, arrangement, to, self.reg(x), self.reg(y), self.reg(addend));
        }
        match node.op {
            FNeg if let Some([x, y]) = self.absorb(operands[0], FMul) => {
                emit!(self, Op::Fnmul, arrangement, to, self.reg(x), self.reg(y))
            }
            // x * y[n]  →  fmul by lane
            FMul if let Some((x, y, lane)) = self.scalar_times_lane(inst) => {
                emit!(self, Op::VFmulLane, arrangement, to, self.reg(x), self.reg(y), lane);
            }
            // x[0] + x[1]  →  faddp
            FAdd if let Some(vector) = self.as_first_pair(inst) => {
                emit!(
                    self,
                    Op::VFaddpScalar,
                    if arrangement == Arrangement::S { Arrangement::V2S } else { Arrangement::V2D },
                    to,
                    self.reg(vector)
                );
            }
            FAbs if self.context.has(Features::NEON)
                && let Some(difference) = self.absorb::<2>(operands[0], FSub) =>
            {
                self.emit_with_inputs(Op::VFabd, arrangement, to, &difference);
            }
            op if let Some((row, _)) = float_rows(op) => self.emit_plain(row, arrangement, to, inst),
            Select => {
                let (yes, no) = (self.reg(operands[1]), self.reg(operands[2]));
                emit!(
                    self,
                    Op::Fcsel,
                    if arrangement == Arrangement::H { Arrangement::S } else { arrangement },
                    to,
                    yes,
                    no,
                    self.condition(operands[0])
                );
            }
            FpExt | FpTrunc => {
                let op =
                    [Op::FcvtFromH, Op::FcvtFromS, Op::FcvtFromD][self.function.ty(operands[0]).bits() as usize / 32];
                self.emit_plain(op, arrangement, to, inst);
            }
            SiToFp | UiToFp => {
                let (signed, from) = (node.op == SiToFp, arrangement_of(self.function.ty(operands[0])));
                let op = [[Op::UcvtfW, Op::UcvtfX], [Op::ScvtfW, Op::ScvtfX]][usize::from(signed)]
                    [usize::from(from == Arrangement::X)];
                emit!(self, op, arrangement, to, self.extended(operands[0], signed, from));
            }
            _ => self.cannot_select(inst),
        }
    }

    fn scalar_times_lane(&self, product: Value) -> Option<(Value, Value, u32)> {
        let [x, y] = self.args(product);
        let by_lane = |(x, y): (Value, Value)| {
            self.as_lane(y).filter(|&(_, lane)| lane > 0).map(|(vector, lane)| (x, vector, lane))
        };
        by_lane((x, y)).or_else(|| by_lane((y, x)))
    }

    /// The vector whose first two lanes are the operands of an instruction, unless they are halves.
    fn as_first_pair(&self, inst: Value) -> Option<Value> {
        let [x, y] = self.args(inst).map(|operand| self.as_lane(operand));
        let ((vector, first), (other, second)) = x.zip(y)?;
        (vector == other && first + second == 1 && self.function.ty(inst).bits() > 16).then_some(vector)
    }

    /// A fused multiply-add, or a sum with a product where both allow contraction.
    pub(in crate::select) fn fused(&self, inst: Value) -> Option<Fused> {
        let (function, node) = (self.function, &self.function[inst]);
        let contracts = |value: Value| function[value].flags.contains(Flags::CONTRACT) && !function[value].is_pinned();
        let unsigned = |value: Value| {
            if function.op(value) == FNeg { (function.operands(value)[0], true) } else { (value, false) }
        };
        let product = |value: Value| {
            let (inner, negated) = unsigned(value);
            Some((self.absorb::<2>(inner, FMul).filter(|_| contracts(inner) && self.can_absorb(value))?, negated))
        };
        let ((factors, negated), addend, subtracts_addend) = match (node.op, function.operands(inst)) {
            (Fma | FMulAdd, &[x, y, addend]) => (([x, y], false), addend, false),
            (FAdd | FSub, &[x, y]) if contracts(inst) && self.context.optimize => match product(x) {
                Some(first) => (first, y, node.op == FSub),
                None => (product(y).map(|(factors, negated)| (factors, negated != (node.op == FSub)))?, x, false),
            },
            _ => return None,
        };
        let ([(x, x_negated), (y, y_negated)], (addend, addend_negated)) = (factors.map(unsigned), unsigned(addend));
        Some(Fused {
            factors: [x, y],
            addend,
            negate_product: negated ^ x_negated ^ y_negated,
            negate_addend: subtracts_addend != addend_negated,
        })
    }

    /// A rounding before the conversion is part of the instruction.
    pub(super) fn select_float_to_integer(&mut self, to: Reg, inst: Value) {
        use Op::*;
        let ([x], node) = (self.args(inst), &self.function[inst]);
        let rounding = self.can_absorb(x).then(|| self.function.op(x));
        let (rows, absorbs) = match rounding {
            Some(Floor) => ([FcvtmsW, FcvtmsX, FcvtmuW, FcvtmuX], true),
            Some(Ceil) => ([FcvtpsW, FcvtpsX, FcvtpuW, FcvtpuX], true),
            Some(Round) => ([FcvtasW, FcvtasX, FcvtauW, FcvtauX], true),
            Some(RoundEven) => ([FcvtnsW, FcvtnsX, FcvtnuW, FcvtnuX], true),
            _ => ([FcvtzsW, FcvtzsX, FcvtzuW, FcvtzuX], rounding == Some(FTrunc)),
        };
        let x = if absorbs { self.args::<1>(x)[0] } else { x };
        let op = rows[2 * usize::from(matches!(node.op, FpToUi | FpToUiSat)) + usize::from(node.ty.bits() > 32)];
        emit!(self, op, arrangement_of(self.function.ty(x)), to, self.reg(x));
    }

    pub(in crate::select) fn move_between_files(&mut self, to: Reg, bitcast: Value) {
        let ([x], ty) = (self.args(bitcast), self.function.ty(bitcast));
        let from = self.function.ty(x);
        if RegisterFile::of(ty) == RegisterFile::of(from) {
            // A NEON register is the start of a Z register.
            let (narrower, from) = (
                if from.is_scalable() || !ty.is_scalable() && ty.total_bits() < from.total_bits() { ty } else { from },
                self.reg(x),
            );
            self.copy(to, from, narrower);
        } else if RegisterFile::of(ty) == RegisterFile::General || !self.hand_to_load(to, x, LoadForm::InVector) {
            let from = self.reg(x);
            self.transfer(to, from, ty);
        }
    }

    /// Moves up to 64 bits from the other register file to that of `ty`.
    pub(in crate::select) fn transfer(&mut self, to: Reg, from: Reg, ty: Type) {
        let op = if RegisterFile::of(ty) == RegisterFile::General { Op::FmovToGeneral } else { Op::FmovFromGeneral };
        emit!(self, op, if ty.total_bits() <= 32 { Arrangement::S } else { Arrangement::D }, to, from);
    }
}
