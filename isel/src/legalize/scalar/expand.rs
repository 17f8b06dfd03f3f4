//! Integer operations in terms of simpler ones, for scalars and vectors of any width.

use mcc_ir::IntPredicate::{self, Eq, Sgt, Slt, Ugt, Ult};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Operation, Type, Value};

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    pub(in crate::legalize) fn expand_integer(&mut self, op: Operation, args: &[Value]) -> Value {
        match (op.op, args) {
            (SMin, &[x, y]) => self.pick(Slt, x, y),
            (SMax, &[x, y]) => self.pick(Sgt, x, y),
            (UMin, &[x, y]) => self.pick(Ult, x, y),
            (UMax, &[x, y]) => self.pick(Ugt, x, y),
            (Abs, &[x]) => {
                let (negative, negated) = (self.icmp_imm(Slt, x, 0), self.negate(x));
                self.select(negative, negated, x)
            }
            (SCmp, &[x, y]) => self.three_way(Sgt, x, y, op.ty),
            (UCmp, &[x, y]) => self.three_way(Ugt, x, y, op.ty),
            (URem, &[x, y]) if self.function.as_bits(y).is_some_and(u64::is_power_of_two) => {
                let mask = self.binary_imm(Sub, y, 1);
                self.binary(And, x, mask)
            }
            (URem | SRem, &[x, y]) => {
                let quotient = self.binary(if op.op == URem { UDiv } else { SDiv }, x, y);
                let product = self.binary(Mul, quotient, y);
                self.binary(Sub, x, product)
            }
            (UMulHigh | SMulHigh, &[x, y]) => {
                let product = self.full_product(if op.op == UMulHigh { ZExt } else { SExt }, x, y);
                let high = self.binary_imm(LShr, product, op.ty.bits().into());
                self.cast(Trunc, high, op.ty)
            }
            (Cttz, &[x]) => {
                let reversed = self.unary(BitReverse, x);
                self.unary(Ctlz, reversed)
            }
            (Ctpop, &[x]) => self.count_ones(x),
            (FShl | FShr, &[high, low, amount]) => self.funnel_shift(op.op, high, low, amount),
            (UAddSat | USubSat | SAddSat | SSubSat, &[x, y]) => self.saturating(op.op, x, y),
            (UShlSat | SShlSat, &[x, y]) => self.saturating_shift(op.op == SShlSat, x, y),
            _ => self.unsupported(format_args!("`{}` on `{:?}`", op.op.spelling(), op.ty), op.ty),
        }
    }

    /// `x` if it stands to `y` as the predicate says, else `y`.
    fn pick(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        let condition = self.icmp(predicate, x, y);
        self.select(condition, x, y)
    }

    fn three_way(&mut self, greater: IntPredicate, x: Value, y: Value, ty: Type) -> Value {
        let (above, below) = (self.icmp(greater, x, y), self.icmp(greater.swapped(), x, y));
        let (positive, minus_one) = (self.cast(ZExt, above, ty), self.int(ty, -1));
        self.select(below, minus_one, positive)
    }

    /// The product in twice the width.
    pub(in crate::legalize) fn full_product(&mut self, extension: Opcode, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let double = ty.with_element(Type::int(2 * ty.bits()));
        let [x, y] = [x, y].map(|factor| self.cast(extension, factor, double));
        self.binary(Mul, x, y)
    }

    /// Adds neighbouring fields of 1, 2, 4... bits, for a scalar of up to 64.
    fn count_ones(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        let mut sums = self.cast(ZExt, x, Type::I64);
        for width in [1, 2, 4] {
            let fields = (u64::MAX / ((1 << width) + 1)) as i64;
            let shifted = self.binary_imm(LShr, sums, width);
            let [even, odd] = [sums, shifted].map(|half| self.binary_imm(And, half, fields));
            sums = self.binary(Add, even, odd);
        }
        let total = self.binary_imm(Mul, sums, (u64::MAX / 255) as i64);
        let total = self.binary_imm(LShr, total, 56);
        self.cast(Trunc, total, ty)
    }

    fn funnel_shift(&mut self, op: Opcode, high: Value, low: Value, amount: Value) -> Value {
        let bits = i64::from(self.ty(high).bits());
        let (kept, toward, other, away) = if op == FShl { (high, Shl, low, LShr) } else { (low, LShr, high, Shl) };
        if bits == 1 {
            return kept;
        }
        let (near, far) = if let Some(amount) = self.function.as_bits(amount) {
            let amount = (amount % bits as u64) as i64;
            if amount == 0 {
                return kept;
            }
            (self.binary_imm(toward, kept, amount), self.binary_imm(away, other, bits - amount))
        } else {
            // Two steps, since one shift by the whole width would be poison.
            let (amount, last) = (self.binary_imm(URem, amount, bits), self.int(self.ty(amount), bits - 1));
            let rest = self.binary(Sub, last, amount);
            let other = self.binary_imm(away, other, 1);
            (self.binary(toward, kept, amount), self.binary(away, other, rest))
        };
        self.binary(Or, near, far)
    }

    fn saturating(&mut self, op: Opcode, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let (checked, limit) = match op {
            UAddSat => (UAddOverflow, self.int(ty, -1)),
            USubSat => (USubOverflow, self.int(ty, 0)),
            _ => (if op == SAddSat { SAddOverflow } else { SSubOverflow }, self.limit_with_sign_of(x)),
        };
        let (result, overflow) = self.checked(checked, x, y);
        self.select(overflow, limit, result)
    }

    fn saturating_shift(&mut self, signed: bool, x: Value, amount: Value) -> Value {
        let shifted = self.binary(Shl, x, amount);
        let restored = self.binary(if signed { AShr } else { LShr }, shifted, amount);
        let fits = self.icmp(Eq, restored, x);
        let limit = if signed { self.limit_with_sign_of(x) } else { self.int(self.ty(x), -1) };
        self.select(fits, shifted, limit)
    }

    /// The least signed number if `x` is negative, else the greatest.
    fn limit_with_sign_of(&mut self, x: Value) -> Value {
        let (sign, greatest) = (self.sign_of(x), self.bit_range(self.ty(x), 0..self.ty(x).bits() - 1));
        self.binary(Xor, sign, greatest)
    }

    /// All ones if `x` is negative, else zero.
    pub(in crate::legalize) fn sign_of(&mut self, x: Value) -> Value {
        self.binary_imm(AShr, x, (self.ty(x).bits() - 1).into())
    }

    /// Limits `x` to the numbers of a narrower type, and converts it to that.
    pub(in crate::legalize) fn clamp(&mut self, x: Value, signed: bool, to: Type) -> Value {
        let (ty, magnitude) = (self.ty(x), to.bits() - u32::from(signed));
        let greatest = self.bit_range(ty, 0..magnitude);
        let mut x = self.binary(if signed { SMin } else { UMin }, x, greatest);
        if signed {
            let least = self.bit_range(ty, magnitude..ty.bits());
            x = self.binary(SMax, x, least);
        }
        self.cast(Trunc, x, to)
    }
}
