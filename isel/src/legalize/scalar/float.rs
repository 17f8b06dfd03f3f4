//! Floating-point arithmetic that the processor lacks: `half` and `bfloat` in a wider type, `fp128` in the runtime.
//! Without `+fp-armv8`, `float` and `double` are computed in the runtime too.

use mcc_aarch64::features::Features;
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, FloatPredicate, IntPredicate, Kind, Operation, Type, Value};

use super::convert::machine_mode;
use crate::legalize::{Lowering, Parts};
use crate::representation::RegisterModel;

/// The fields of an IEEE 754 format.
#[derive(Clone, Copy, Debug)]
pub(in crate::legalize) struct Format {
    pub(in crate::legalize) exponent_bits: u32,
    pub(in crate::legalize) fraction_bits: u32,
}

impl Format {
    pub(in crate::legalize) fn of(ty: Type) -> Format {
        let exponent_bits = match ty.kind() {
            Kind::Half => 5,
            Kind::BFloat | Kind::Float => 8,
            Kind::Double => 11,
            _ => 15,
        };
        Format { exponent_bits, fraction_bits: ty.bits() - 1 - exponent_bits }
    }

    pub(in crate::legalize) fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }
}

impl Lowering<'_, '_> {
    /// Whether the processor computes with this element type.
    pub(in crate::legalize) fn has_arithmetic_for(&self, ty: Type) -> bool {
        match ty.kind() {
            Kind::Half => self.has(Features::FP16),
            kind => matches!(kind, Kind::Float | Kind::Double) && self.has(Features::FP),
        }
    }

    /// Returns `true` if arithmetic on the floating-point type `ty` calls the runtime.
    pub(super) fn needs_runtime_for(&self, ty: Type) -> bool {
        ty.bits() > 64 || self.model == RegisterModel::SoftFloat
    }

    /// An operation on scalars or vectors of floats. `None` means that the processor has it for this element.
    pub(in crate::legalize) fn lower_float(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let (x, source) = (args[0], self.ty(args[args.len() - 1]));
        let native = self.has_arithmetic_for(source);
        Some(match op.op {
            Select | Freeze if self.model == RegisterModel::SoftFloat => self.part_by_part(op, args),
            Select if source == Type::FP128 => {
                let [yes, no] = [args[1], args[2]].map(|choice| self.bitcast(choice, Type::I64.vector(2)));
                let chosen = self.select(x, yes, no);
                self.bitcast(chosen, source)
            }
            Select | Freeze => return None,
            IsFpClass => self.classify(x, op.payload),
            CopySign if source.is_vector() || source.bits() > 64 || !self.may_use_vectors() => {
                self.change_sign(op.op, args)
            }
            CopySign => {
                let register = source.vector(128 / source.bits());
                let operands: Parts = args.iter().map(|&arg| self.vector_of(register, &[arg])).collect();
                let result = self.change_sign(CopySign, &operands);
                self.extract_lane(result, 0)
            }
            FNeg | FAbs if !native => self.change_sign(op.op, args),
            FMulAdd if !native => {
                let product = self.binary(FMul, x, args[1]);
                self.binary(FAdd, product, args[2])
            }
            MinimumNum | MaximumNum => {
                // Only a signalling NaN makes the IEEE 754-2008 operations differ.
                let [x, y] = [x, args[1]].map(|operand| self.unary(Canonicalize, operand));
                if self.needs_runtime_for(source) {
                    self.extremum_by_comparing(op.op, x, y)
                } else {
                    self.binary(if op.op == MinimumNum { MinNum } else { MaxNum }, x, y)
                }
            }
            _ if source.bits() == 16 && !native => self.in_wider_float(op, args),
            FRem => self.call_math("fmod", op.ty, args),
            _ if !native => self.in_software(op, args),
            Canonicalize => self.binary(MinNum, x, x),
            _ => return None,
        })
    }

    /// `FNeg`, `FAbs` or `CopySign` on the bits, which keeps the payload of a NaN.
    fn change_sign(&mut self, op: Opcode, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        let (integer, top) = (ty.as_int(), ty.bits() - 1);
        let (bits, sign) = (self.bitcast(args[0], integer), self.power_of_two(integer, top));
        let magnitude = self.bit_range(integer, 0..top);
        let mut result = if op == FNeg { self.binary(Xor, bits, sign) } else { self.binary(And, bits, magnitude) };
        if op == CopySign {
            let other = self.bitcast(args[1], integer);
            let other = self.binary(And, other, sign);
            result = self.binary(Or, result, other);
        }
        self.bitcast(result, ty)
    }

    /// Computes with enough more digits that rounding twice gives what rounding once would.
    pub(in crate::legalize) fn in_wider_float(&mut self, op: Operation, args: &[Value]) -> Value {
        let wider = self.ty(args[0]).with_element(if op.op == Fma { Type::DOUBLE } else { Type::FLOAT });
        let operands: Parts = args.iter().map(|&arg| self.cast(FpExt, arg, wider)).collect();
        if !op.ty.is_float() {
            return self.emit(op, &operands);
        }
        let result = self.emit(op.with_type(wider), &operands);
        self.cast(FpTrunc, result, op.ty)
    }

    fn in_software(&mut self, op: Operation, args: &[Value]) -> Value {
        let stem = match op.op {
            FAdd => "add",
            FSub => "sub",
            FMul => "mul",
            FDiv => "div",
            FCmp => return self.compare_in_software(op.float_predicate(), args[0], args[1]),
            Minimum | Maximum => return self.extremum_by_comparing(op.op, args[0], args[1]),
            MinNum => return self.call_math("fmin", op.ty, args),
            MaxNum => return self.call_math("fmax", op.ty, args),
            Canonicalize => {
                let one = self.float_power_of_two(op.ty, 0, false);
                return self.binary(FMul, args[0], one);
            }
            _ => return self.call_math(op.op.spelling().trim_start_matches("llvm."), op.ty, args),
        };
        self.call_runtime(&format!("__{stem}{}3", machine_mode(op.ty)), op.ty, args)
    }

    fn compare_in_software(&mut self, predicate: FloatPredicate, x: Value, y: Value) -> Value {
        use FloatPredicate::*;
        let (stem, test) = match predicate {
            False => return self.int(Type::I1, 0),
            Oeq => ("eq", IntPredicate::Eq),
            Ogt => ("gt", IntPredicate::Sgt),
            Oge => ("ge", IntPredicate::Sge),
            Olt => ("lt", IntPredicate::Slt),
            Ole => ("le", IntPredicate::Sle),
            Uno => ("unord", IntPredicate::Ne),
            Ueq => {
                let [unordered, equal] = [Uno, Oeq].map(|part| self.compare_in_software(part, x, y));
                return self.binary(Or, unordered, equal);
            }
            _ => {
                let opposite = self.compare_in_software(predicate.inverse(), x, y);
                return self.not(opposite);
            }
        };
        let order = self.call_runtime(&format!("__{stem}{}2", machine_mode(self.ty(x))), Type::I32, &[x, y]);
        self.icmp_imm(test, order, 0)
    }

    /// The lesser or greater of two numbers, where -0 is less than +0.
    fn extremum_by_comparing(&mut self, op: Opcode, x: Value, y: Value) -> Value {
        let (ty, wants_least) = (self.ty(x), matches!(op, Minimum | MinimumNum));
        let beats = self.fcmp(if wants_least { FloatPredicate::Olt } else { FloatPredicate::Ogt }, x, y);
        let decisive_nan = if matches!(op, Minimum | Maximum) { x } else { y };
        let (is_nan, equal) =
            (self.fcmp(FloatPredicate::Uno, decisive_nan, decisive_nan), self.fcmp(FloatPredicate::Oeq, x, y));
        let bits = self.bitcast(x, ty.as_int());
        let leans = self.icmp_imm(if wants_least { IntPredicate::Slt } else { IntPredicate::Sge }, bits, 0);
        let wins_tie = self.binary(And, equal, leans);
        let wins = [is_nan, wins_tie].into_iter().fold(beats, |wins, reason| self.binary(Or, wins, reason));
        self.select(wins, x, y)
    }

    /// Two to a power, or infinity if that is too large for the type.
    pub(in crate::legalize) fn float_power_of_two(&mut self, ty: Type, exponent: u32, negative: bool) -> Value {
        let format = Format::of(ty);
        let field = (format.bias() + exponent).min(2 * format.bias() + 1) | u32::from(negative) << format.exponent_bits;
        let bits = u128::from(field) << format.fraction_bits;
        self.function.wide_constant(ty, &[bits as u64, (bits >> 64) as u64])
    }

    /// `llvm.is.fpclass`. Within one sign each class is a range of magnitudes, so neighbouring classes share a test.
    fn classify(&mut self, x: Value, classes: u32) -> Value {
        let (integer, fraction) = (self.ty(x).as_int(), Format::of(self.ty(x)).fraction_bits);
        let (bits, top) = (self.bitcast(x, integer), integer.bits() - 1);
        let (infinity, quiet) = (self.bit_range(integer, fraction..top), self.bit_range(integer, fraction - 1..top));
        let signalling = self.binary_imm(Add, infinity, 1);
        let (normal, sign) = (self.power_of_two(integer, fraction), self.power_of_two(integer, top));
        let bounds = [self.int(integer, 0), self.int(integer, 1), normal, infinity, signalling, quiet, sign];
        // The bits of `classes` for zero, subnormal, normal, infinite, signalling and quiet.
        let wanted = |order: [u32; 6]| order.map(|bit| classes >> bit & 1 != 0);
        let (positive, negative) = (wanted([6, 7, 8, 9, 0, 1]), wanted([5, 4, 3, 2, 0, 1]));
        let tests = if positive == negative {
            let mask = self.bit_range(integer, 0..top);
            vec![(self.binary(And, bits, mask), positive)]
        } else {
            vec![(bits, positive), (self.binary(Xor, bits, sign), negative)]
        };
        let mut result = self.int(integer.with_element(Type::I1), 0);
        for (magnitude, wanted) in tests {
            let mut start = 0;
            for run in wanted.chunk_by(|a, b| a == b) {
                if run[0] {
                    let offset = self.binary(Sub, magnitude, bounds[start]);
                    let length = self.binary(Sub, bounds[start + run.len()], bounds[start]);
                    let within = self.icmp(IntPredicate::Ult, offset, length);
                    result = self.binary(Or, result, within);
                }
                start += run.len();
            }
        }
        result
    }
}
