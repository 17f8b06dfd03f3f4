//! The intrinsics of `arm_sve.h` that are ordinary operations, which selection can then combine, or that are no one
//! row.

use mcc_aarch64::table::{Arrangement, Op, PATTERN_ALL};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Operation, Type, Value};

use super::SVBOOL;
use super::call::SPARSE;
use crate::legalize::{Lowering, Parts};
use crate::patterns::LaneTest;
use crate::representation::{VECTOR_BITS, arrangement_of, container_arrangement, is_legal};

/// The operation that an intrinsic is when its inactive lanes do not matter.
fn plain_operation(name: &str) -> Option<Opcode> {
    Some(match name {
        "add" => Add,
        "sub" => Sub,
        "mul" => Mul,
        "smulh" => SMulHigh,
        "umulh" => UMulHigh,
        "and" => And,
        "orr" => Or,
        "eor" => Xor,
        "lsl" => Shl,
        "lsr" => LShr,
        "asr" => AShr,
        "smin" => SMin,
        "smax" => SMax,
        "umin" => UMin,
        "umax" => UMax,
        "sqsub" => SSubSat,
        "uqsub" => USubSat,
        "fadd" => FAdd,
        "fsub" => FSub,
        "fmul" => FMul,
        "fdiv" => FDiv,
        "fmin" => Minimum,
        "fmax" => Maximum,
        "fminnm" => MinNum,
        "fmaxnm" => MaxNum,
        _ => return None,
    })
}

fn permutation(name: &str) -> Option<Op> {
    Some(match name {
        "zip1" => Op::ZZip1,
        "zip2" => Op::ZZip2,
        "uzp1" => Op::ZUzp1,
        "uzp2" => Op::ZUzp2,
        "trn1" => Op::ZTrn1,
        "trn2" => Op::ZTrn2,
        _ => return None,
    })
}

/// The table knows intrinsics only for packed vectors.
fn is_unpacked(ty: Type) -> bool {
    ty.is_scalable() && is_legal(ty) && ty.bits() > 1 && ty.total_bits() < VECTOR_BITS
}

fn is_predicate(ty: Type) -> bool {
    ty.is_scalable() && ty.element() == Type::I1 && is_legal(ty)
}

impl Lowering<'_, '_> {
    /// The intrinsic whose name follows `llvm.aarch64.sve.`, if it is one of these and has the right types.
    pub(in crate::legalize) fn lower_acle(&mut self, name: &str, op: Operation, args: &[Value]) -> Option<Value> {
        let ty = op.ty;
        let counts_all = args.first().and_then(|&pattern| self.function.as_bits(pattern)) == Some(PATTERN_ALL.into());
        Some(match (name, args) {
            ("convert.to.svbool", &[x]) if ty == SVBOOL && is_predicate(self.ty(x)) => self.widen_to_svbool(x),
            ("convert.from.svbool", &[x]) if is_predicate(ty) && self.ty(x) == SVBOOL => self.narrow_svbool(x, ty),
            ("convert.to.svbool", &[x]) if ty == SVBOOL && self.ty(x) == SPARSE => {
                let register = self.part(x, 0);
                let register = self.widen_to_svbool(register);
                self.machine_in(Op::PUnpklo, Arrangement::ZH, SVBOOL, &[register])
            }
            ("convert.from.svbool", &[x]) if ty == SPARSE && self.ty(x) == SVBOOL => {
                let register = self.reinterpret(x, SVBOOL.with_lanes(2));
                self.join_scalable_pieces(ty, &mut std::iter::once(register))
            }
            (_, &[mask, x]) if let Some(result) = self.reduce_unpacked(name, ty, mask, x) => result,
            (_, &[x, y])
                if let Some(row) = permutation(name)
                    && is_unpacked(ty)
                    && [self.ty(x), self.ty(y)] == [ty; 2] =>
            {
                self.move_lanes(row, ty, args)
            }
            ("ptrue", &[_]) if is_predicate(ty) && counts_all => self.all_lanes(ty),
            ("cntb" | "cnth" | "cntw" | "cntd", &[_]) if ty == Type::I64 && counts_all => {
                self.vscale_times(16 >> "bhwd".find(&name[3..])?)
            }
            ("ptest.any" | "ptest.first" | "ptest.last", &[governing, x])
                if ty == Type::I1 && is_predicate(self.ty(x)) && self.ty(governing) == self.ty(x) =>
            {
                let test = match name {
                    "ptest.any" => LaneTest::Any,
                    "ptest.first" => LaneTest::First,
                    _ => LaneTest::Last,
                };
                self.test_lanes(test, governing, x)
            }
            ("dup.x", &[x]) if ty.is_scalable() && self.ty(x) == ty.element() => self.splat(ty, x),
            ("rev", &[x]) if ty.is_scalable() && self.ty(x) == ty => self.unary(Reverse, x),
            _ => return self.unpredicated(name.strip_suffix(".u")?, op, args),
        })
    }

    /// One float from the active lanes of an unpacked vector.
    fn reduce_unpacked(&mut self, name: &str, ty: Type, mask: Value, x: Value) -> Option<Value> {
        let vector = self.ty(x);
        if !is_unpacked(vector)
            || ty != vector.element()
            || !self.has_arithmetic_for(ty)
            || self.ty(mask) != vector.with_element(Type::I1)
        {
            return None;
        }
        let row = match name {
            "lasta" => return Some(self.machine_in(Op::ZLastaScalar, container_arrangement(vector), ty, &[mask, x])),
            "lastb" => return Some(self.machine_in(Op::ZLastbScalar, container_arrangement(vector), ty, &[mask, x])),
            "faddv" => Op::ZFaddv,
            "fminv" => Op::ZFminv,
            "fmaxv" => Op::ZFmaxv,
            "fminnmv" => Op::ZFminnmv,
            "fmaxnmv" => Op::ZFmaxnmv,
            _ => return None,
        };
        let mask = self.widen_to_svbool(mask);
        Some(self.machine_in(row, arrangement_of(vector), ty, &[mask, x]))
    }

    fn unpredicated(&mut self, name: &str, call: Operation, args: &[Value]) -> Option<Value> {
        let (ty, (&governing, operands)) = (call.ty, args.split_first()?);
        let is_well_typed = ty.is_scalable()
            && is_legal(ty)
            && if name.starts_with('f') { self.has_arithmetic_for(ty) } else { ty.is_int() && ty.bits() > 1 }
            && self.ty(governing) == ty.with_element(Type::I1)
            && operands.iter().all(|&x| self.ty(x) == ty);
        // Inactive lanes could raise exceptions that the program looks at.
        if !is_well_typed || ty.is_float() && self.flags.contains(mcc_ir::FunctionFlags::STRICT_FP) {
            return None;
        }
        let (op, operands): (_, Parts) = match (name, operands) {
            ("fmla" | "fmls" | "fnmla" | "fnmls", &[addend, x, y]) => {
                let x = if matches!(name, "fmls" | "fnmla") { self.unary(FNeg, x) } else { x };
                (Fma, [x, y, if name.starts_with("fn") { self.unary(FNeg, addend) } else { addend }][..].into())
            }
            ("mla" | "mls", &[addend, x, y]) => {
                (if name == "mla" { Add } else { Sub }, [addend, self.binary(Mul, x, y)][..].into())
            }
            ("bic", &[x, y]) => (And, [x, self.not(y)][..].into()),
            (_, &[_, _]) => (plain_operation(name)?, operands.into()),
            _ => return None,
        };
        // These operations are all legal, and must not be folded: a shift too far is defined here.
        Some(self.emit_legal(Operation::new(op, ty).with_flags(call.flags), &operands))
    }
}
