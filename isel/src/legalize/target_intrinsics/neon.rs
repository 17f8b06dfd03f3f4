//! The NEON intrinsics that are not simply a row.

use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Type, Value};

use super::{Lowering, Parts};
use crate::representation::is_legal;

/// The generic operation that an intrinsic is on integer vectors.
fn generic(name: &str) -> Option<Opcode> {
    Some(match name {
        "smax" => SMax,
        "smin" => SMin,
        "umax" => UMax,
        "umin" => UMin,
        "abs" => Abs,
        _ => return None,
    })
}

fn is_integer_vector(ty: Type) -> bool {
    ty.is_vector() && ty.is_int() && !ty.is_scalable() && is_legal(ty)
}

impl Lowering<'_, '_> {
    pub(super) fn lower_neon_intrinsic(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let first = self.ty(*args.first()?);
        if let Some(op) = generic(name).filter(|op| op.operand_count() == Some(args.len())) {
            return (is_integer_vector(ty) && self.all_have_type(args, ty)).then(|| self.op(op, ty, args));
        }
        if let Some((family, degrees)) = name.split_once(".rot") {
            let degrees = self.int(Type::I32, degrees.parse().ok()?);
            return self.row_of(&format!("neon.{family}"), ty, &[args, &[degrees]].concat());
        }
        let extension = if name.starts_with('s') { SExt } else { ZExt };
        match (name, args) {
            ("rbit", &[x]) if ty == first && ty.is_int() => Some(self.unary(BitReverse, x)),
            // As a plain product, it can join an addition or take a lane.
            ("smull" | "umull", &[x, y]) if is_integer_vector(ty) && self.all_have_type(args, first) => {
                (first == ty.with_element(Type::int(ty.bits().max(2) / 2))).then_some(())?;
                let (x, y) = (self.cast(extension, x, ty), self.cast(extension, y, ty));
                Some(self.binary(Mul, x, y))
            }
            ("saddv" | "uaddv" | "smaxv" | "umaxv" | "sminv" | "uminv", &[x]) if is_integer_vector(first) => {
                let reduced = self.reduce(generic(&name[..4]).unwrap_or(Add), x);
                self.extended(extension, reduced, ty)
            }
            ("saddlv" | "uaddlv", &[x]) if is_integer_vector(first) && first.bits() < 64 => {
                let row = if first.lanes() == 2 { format!("neon.{}p", &name[..5]) } else { format!("neon.{name}") };
                let sum = self.row_of(&row, Type::int(2 * first.bits()), &[x])?;
                self.extended(extension, sum, ty)
            }
            ("faddv", &[x]) if first == Type::FLOAT.vector(4) && ty == Type::FLOAT => {
                let pairs = self.row_of("neon.faddp", first, &[x, x])?;
                Some(self.row(Op::VFaddpScalar, Arrangement::V2S, ty, &[pairs]))
            }
            ("addp", _) if ty.is_float() => self.row_of("neon.faddp", ty, args),
            ("facge" | "facgt", _) if first == Type::HALF => {
                let mask = self.row_of(&format!("neon.{name}"), Type::I16, args)?;
                self.extended(ZExt, mask, ty)
            }
            // Front ends ask for 32 bits and cut them, where the source asked to saturate at 16.
            ("vcvtfp2fxs" | "vcvtfp2fxu", _) if first == Type::HALF && self.is_cut_to(Type::I16) => {
                let narrow = self.row_of(&format!("neon.{name}"), Type::I16, args)?;
                self.extended(if name.ends_with('s') { SExt } else { ZExt }, narrow, ty)
            }
            ("sshl" | "ushl" | "srshl" | "urshl" | "sqshl" | "uqshl", &[x, amount]) if self.all_have_type(args, ty) => {
                self.shift_by_constant(name, x, amount)
            }
            // Interleaving vectors of one lane changes nothing.
            ("ld2" | "ld3" | "ld4" | "st2" | "st3" | "st4", _) => {
                let member = if ty.is_compound() { self.types.member(ty, 0)? } else { first };
                (member.lanes() == 1).then_some(())?;
                self.row_of(&format!("neon.{}1x{}", &name[..2], &name[2..]), ty, args)
            }
            _ => None,
        }
    }

    /// Whether the next instruction truncates the call that is being lowered to a type.
    fn is_cut_to(&self, ty: Type) -> bool {
        let Some(call) = self.place.following() else { return false };
        let cuts =
            |next| self.function.op(next) == Trunc && self.ty(next) == ty && self.function.operands(next) == [call];
        self.function.next(call).is_some_and(cuts)
    }

    /// A scalar as the integer type that an intrinsic returns it in.
    fn extended(&mut self, extension: Opcode, x: Value, ty: Type) -> Option<Value> {
        (ty.is_int() && !ty.is_vector()).then(|| self.resize(extension, x, ty))
    }

    /// Front ends write a shift by an immediate as one by a vector of constants, negative to the right.
    fn shift_by_constant(&mut self, name: &str, x: Value, amount: Value) -> Option<Value> {
        let (ty, amount) = (self.ty(x), self.uniform_integer(amount)?);
        let op = match (name, amount < 0) {
            ("sshl" | "ushl", false) => Op::VShlImm,
            ("sshl", true) => Op::VSshr,
            ("ushl", true) => Op::VUshr,
            ("srshl", true) => Op::VSrshr,
            ("urshl", true) => Op::VUrshr,
            ("sqshl", false) => Op::VSqshlImm,
            ("uqshl", false) => Op::VUqshlImm,
            _ => return None,
        };
        let is_arrangement = |arrangement: &Arrangement| {
            arrangement.element_bits() == ty.bits() && 8 * arrangement.bytes() == ty.total_bits()
        };
        let arrangement = op.arrangements().find(is_arrangement).filter(|_| ty.is_int() && !ty.is_scalable())?;
        let amount = amount.checked_abs().filter(|&amount| op.immediate_fits(arrangement, 2, amount))?;
        let operands = Parts::from(&[x, self.int(Type::I64, amount)]);
        Some(self.row(op, arrangement, ty, &operands))
    }
}
