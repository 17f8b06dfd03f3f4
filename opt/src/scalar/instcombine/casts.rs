//! Conversions.

use mcc_ir::analysis::sign_bits;
use mcc_ir::{Build, Flags, Opcode, Operation, Type, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn simplify_trunc(&mut self, inst: Value) -> Option<Value> {
        let ([x], ty) = (self.function.args(inst), self.ty(inst));
        match self.function.op(x) {
            op @ (Opcode::ZExt | Opcode::SExt | Opcode::Trunc) => {
                Some(self.resize(op, self.function.operand(x, 0), ty))
            }
            op @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor) => {
                let [a, b] = self.function.args(x);
                if let Some(kept) = self.number(b).map(|bits| bits & self.all_ones(inst)) {
                    // trunc(a op n)  →  trunc(a), if n touches only what is cut off
                    if kept == if op == Opcode::And { self.all_ones(inst) } else { u64::from(op == Opcode::Mul) } {
                        return Some(self.cast(Opcode::Trunc, a, ty));
                    }
                }
                // trunc(ext(a) op b)  →  a op trunc(b)
                let pays = self.is_extended_from(a, ty) || self.is_extended_from(b, ty);
                let is_free = |value| !ty.is_vector() || self.is_constant(value) || self.is_extended_from(value, ty);
                (self.has_one_use(x) && pays && is_free(a) && is_free(b)).then(|| {
                    let (a, b) = (self.cast(Opcode::Trunc, a, ty), self.cast(Opcode::Trunc, b, ty));
                    self.binary(op, a, b)
                })
            }
            // trunc((a | zext(b) << n) >> n)  →  b, where a lies below bit n: a member taken back out of its structure
            Opcode::LShr => {
                let (whole, n) = self.with_number(x, Opcode::LShr)?;
                let [low, high] = self.matches(whole, Opcode::Or)?;
                let [member] =
                    self.matches(self.with_number(high, Opcode::Shl).filter(|shift| shift.1 == n)?.0, Opcode::ZExt)?;
                let fits = n.saturating_add(ty.bits().into()) <= self.width(whole).into();
                (self.ty(member) == ty && fits && self.known(low).max() >> n == 0).then_some(member)
            }
            _ => None,
        }
    }

    fn is_extended_from(&self, value: Value, ty: Type) -> bool {
        matches!(self.function.op(value), Opcode::ZExt | Opcode::SExt) && self.ty(self.function.operand(value, 0)) == ty
    }

    pub(super) fn simplify_extension(&mut self, inst: Value) -> Option<Value> {
        let ([x], ty, op) = (self.function.args(inst), self.ty(inst), self.function.op(inst));
        match self.function.op(x) {
            inner if inner == op || inner == Opcode::ZExt => {
                return Some(self.cast(inner, self.function.operand(x, 0), ty));
            }
            Opcode::Trunc => {
                let [a] = self.function.args(x);
                let cut = self.width(a) - self.width(x);
                let loses_nothing = match op {
                    Opcode::SExt => self.flags(x).contains(Flags::NO_SIGNED_WRAP) || sign_bits(self.function, a) > cut,
                    _ if self.flags(inst).contains(Flags::NON_NEGATIVE)
                        && self.flags(x).contains(Flags::NO_SIGNED_WRAP) =>
                    {
                        true
                    }
                    _ => self.flags(x).contains(Flags::NO_UNSIGNED_WRAP) || self.known(a).leading_zeros() >= cut,
                };
                if loses_nothing {
                    return Some(self.resize(op, a, ty));
                }
                // zext(trunc(a))  →  a & mask
                if op == Opcode::ZExt && self.ty(a) == ty && ty.bits() <= 64 {
                    return Some(self.mask(a, self.all_ones(x)));
                }
            }
            _ => {}
        }
        let unsigned = Operation::new(Opcode::ZExt, ty).with_flags(Flags::NON_NEGATIVE);
        (op == Opcode::SExt && self.known(x).is_non_negative()).then(|| self.emit(unsigned, &[x]))
    }

    /// A conversion of a conversion that loses nothing.
    pub(super) fn simplify_round_trip(&mut self, inst: Value) -> Option<Value> {
        let ([x], ty) = (self.function.args(inst), self.ty(inst));
        let layout = self.module.types.data_layout();
        match self.function.op(inst) {
            Opcode::Bitcast if self.ty(x) == ty => Some(x),
            Opcode::Bitcast => {
                let [a] = self.matches(x, Opcode::Bitcast).filter(|&[a]| self.width(a) != 0 && ty.bits() != 0)?;
                Some(self.bitcast(a, ty))
            }
            Opcode::PtrToInt => {
                let [a] = self.matches(x, Opcode::IntToPtr)?;
                let is_integral = !layout.non_integral.contains(&self.ty(x).address_space());
                (self.ty(a) == ty && is_integral && ty.bits() <= layout.bits(self.ty(x))).then_some(a)
            }
            _ => self.matches(x, Opcode::FpExt).map(|[a]| a).filter(|&a| self.ty(a) == ty),
        }
    }
}
