//! Arithmetic that the source does in wide lanes only so that it cannot overflow, done in the narrow ones.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Type, Value, low_mask, sign_extend};

use crate::legalize::Lowering;
use crate::representation::{is_lane_width, is_legal, vector_registers};

impl Lowering<'_, '_> {
    /// The vector that `x` extends, and whether by sign.
    pub(super) fn as_extension(&self, x: Value) -> Option<(Value, bool)> {
        let (op, operands) = self.definition(x);
        matches!(op.op, ZExt | SExt).then(|| (operands[0], op.op == SExt))
    }

    /// The vector of type `ty` that gives `x` when it is extended in this way, where `x` may be a number.
    pub(super) fn unextended(&mut self, x: Value, ty: Type, signed: bool) -> Option<Value> {
        let Some(number) = self.function.as_signed(x) else {
            return self.as_extension(x).filter(|&(narrow, own)| self.ty(narrow) == ty && own == signed).map(|it| it.0);
        };
        let fits =
            if signed { sign_extend(number as u64, ty.bits()) == number } else { number as u64 <= low_mask(ty.bits()) };
        fits.then(|| self.int(ty, number))
    }

    /// Two vectors of one type that give `x` and `y` when both are extended alike, and whether that is by sign.
    fn unextended_pair(&mut self, [x, y]: [Value; 2]) -> Option<(Value, Value, bool)> {
        let (x, signed) = self.as_extension(x).filter(|&(narrow, _)| is_lane_width(self.ty(narrow).bits()))?;
        Some((x, self.unextended(y, self.ty(x), signed)?, signed))
    }

    /// The result of an operation on extended lanes, if it has a shorter way in the lanes that they came from.
    pub(super) fn in_narrow_lanes(&mut self, op: Operation, x: Value) -> Option<Value> {
        if op.op == Abs {
            // |ext(a) - ext(b)|  →  zext(max(a, b) - min(a, b))
            let (a, b, signed) = self.unextended_pair(self.defined_by(x, Sub)?)?;
            // Within one register the extensions are often free, and that of the result is not.
            let [a, b] = if is_legal(op.ty) { self.defined_by(x, Sub)? } else { [a, b] };
            let [greater, lesser] =
                if signed { [SMax, SMin] } else { [UMax, UMin] }.map(|pick| self.binary(pick, a, b));
            let distance = self.binary(Sub, greater, lesser);
            return Some(self.cast(ZExt, distance, op.ty));
        }
        if let Some((narrow, signed)) = self.as_extension(x).filter(|_| !is_legal(self.ty(x))) {
            return Some(self.resize(if signed { SExt } else { ZExt }, narrow, op.ty));
        }
        let [wide, amount] = self.defined_by(x, LShr).or_else(|| self.defined_by(x, AShr))?;
        match self.function.as_bits(amount)? {
            1 if let Some(mean) = self.halved_sum(wide, op.ty) => Some(mean),
            amount if let Some(rounded) = self.rounding_shift(wide, amount, op.ty) => Some(rounded),
            amount if amount == op.ty.bits().into() && self.ty(x).bits() >= 2 * op.ty.bits() => {
                // trunc((ext(a) * ext(b)) >> width)  →  smulh, umulh
                let (a, b, signed) = self.unextended_pair(self.defined_by(wide, Mul)?)?;
                (self.ty(a) == op.ty).then(|| self.binary(if signed { SMulHigh } else { UMulHigh }, a, b))
            }
            _ => None,
        }
    }

    /// `trunc((x + (1 << (amount - 1))) >> amount)  →  rshrnb`, which leaves its lanes unpacked.
    fn rounding_shift(&mut self, sum: Value, amount: u64, ty: Type) -> Option<Value> {
        let ([x, half], wide) = (self.defined_by(sum, Add)?, self.ty(sum));
        let fits = matches!(ty.bits(), 8 | 16 | 32)
            && wide.bits() == 2 * ty.bits()
            && (1..=ty.bits().into()).contains(&amount);
        if !self.has(Features::SVE2) || !fits || self.function.as_bits(half) != Some(1 << (amount - 1)) {
            return None;
        }
        let amount = self.int(Type::I32, amount as i64);
        Some(self.in_pieces(ty, vector_registers(wide).1.lanes(), &[x], |this, ty, piece| {
            this.machine(Op::ZRshrnb, ty, &[piece[0], amount])
        }))
    }

    /// `trunc((ext(a) + ext(b)) >> 1)  →  shadd, uhadd`, and with one more added, `srhadd, urhadd`.
    fn halved_sum(&mut self, sum: Value, ty: Type) -> Option<Value> {
        let without_one = |this: &Self, x: Value| {
            this.defined_by(x, Add).filter(|&[_, one]| this.function.as_bits(one) == Some(1)).map(|[x, _]| x)
        };
        let (inner, adds_last) = without_one(self, sum).map_or((sum, false), |inner| (inner, true));
        let [x, y] = self.defined_by(inner, Add)?;
        let (terms, rounds) = match (without_one(self, x), without_one(self, y)) {
            (Some(x), _) if !adds_last => ([x, y], true),
            (_, Some(y)) if !adds_last => ([x, y], true),
            _ => ([x, y], adds_last),
        };
        let (a, b, signed) = self.unextended_pair(terms).filter(|&(a, ..)| self.ty(a) == ty)?;
        if self.has(Features::SVE2) {
            let row = [[Op::ZUhaddPred, Op::ZUrhaddPred], [Op::ZShaddPred, Op::ZSrhaddPred]][usize::from(signed)]
                [usize::from(rounds)];
            return Some(self.in_pieces(ty, vector_registers(ty).1.lanes(), &[a, b], |this, ty, pair| {
                let all = this.all_lanes(ty);
                this.machine(row, ty, &[pair[0], all, pair[1]])
            }));
        }
        // The bits that both have count in full, and the others half.
        let (common, different) = (self.binary(if rounds { Or } else { And }, a, b), self.binary(Xor, a, b));
        let half = self.binary_imm(if signed { AShr } else { LShr }, different, 1);
        Some(self.binary(if rounds { Sub } else { Add }, common, half))
    }
}
