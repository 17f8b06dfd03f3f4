//! Fixed vectors. An operation runs register by register if NEON has it, else it is expanded, else done lane by lane.

mod convert;
mod interleave;
mod lanes;
mod mask;
mod reduce;
mod shuffle;

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Build, FloatPredicate, FunctionFlags, Operation, Type, Value};

use super::{Lowering, Parts};
use crate::patterns::long_factors;
use crate::representation::{Representation, vector_registers};

impl Lowering<'_, '_> {
    /// Whether code that the source wrote with scalars may use vector registers.
    pub(super) fn may_use_vectors(&self) -> bool {
        self.has(Features::NEON) && !self.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT)
    }

    pub(super) fn lower_vector_lanewise(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let source = self.ty(args[args.len() - 1]);
        if [op.ty, source, self.ty(args[0])].iter().any(|&ty| self.model.represent(ty) == Representation::Lanes) {
            return Some(self.scalarize(op, args));
        }
        match op.op {
            Select => self.select_lanes(op, args),
            PtrAdd => Some(self.add_to_pointers(args[0], args[1], op.payload)),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => {
                self.lower_pointer_cast(op, args[0]).or_else(|| self.register_by_register(op, args))
            }
            AnyExt | FpToSiSat | FpToUiSat => self.convert_vector(op, args[0]),
            _ if op.op.is_cast() => self.convert_vector(op, args[0]),
            ICmp | FCmp => self.compare_lanes(op, args[0], args[1]),
            _ if source.bits() == 1 => Some(self.combine_masks(op, args)),
            FRem => Some(self.scalarize(op, args)),
            _ if source.is_float() => self.lower_float(op, args).or_else(|| self.register_by_register(op, args)),
            _ => self.lower_integer_lanes(op, args),
        }
    }

    fn lower_integer_lanes(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let (ty, x, bits) = (op.ty, args[0], op.ty.bits());
        let native = match op.op {
            Add | Sub | And | Or | Xor | Shl | LShr | AShr | Abs | Freeze => true,
            SAddSat | UAddSat | SSubSat | USubSat => true,
            Mul => bits < 64 || !self.model.is_legal(ty) || long_factors(self.function, x, args[1]).is_some(),
            SMin | SMax | UMin | UMax | Ctlz => bits < 64,
            Ctpop | BitReverse => bits == 8,
            _ => false,
        };
        if native || !self.model.is_legal(ty) && matches!(op.op, Ctpop | BitReverse | BSwap) {
            return self.register_by_register(op, args);
        }
        let is_in_sve = matches!(
            op.op,
            Mul | UDiv | SDiv | SMin | SMax | UMin | UMax | Ctlz | Ctpop | BitReverse | UMulHigh | SMulHigh
        );
        if let Some(result) = is_in_sve.then(|| self.lanewise_in_sve(op, args)).flatten() {
            return Some(result);
        }
        let bytes = Type::I8.vector((ty.total_bits() / 8).clamp(1, 16));
        Some(match op.op {
            BSwap => {
                let mask: Vec<i32> = (0..bytes.lanes() as i32).map(|byte| byte ^ (bits as i32 / 8 - 1)).collect();
                let x = self.bitcast(x, bytes);
                let swapped = self.permute(x, &mask);
                self.bitcast(swapped, ty)
            }
            BitReverse => {
                let swapped = self.unary(BSwap, x);
                let swapped = self.bitcast(swapped, bytes);
                let reversed = self.unary(BitReverse, swapped);
                self.bitcast(reversed, ty)
            }
            Ctpop => {
                let x = self.bitcast(x, bytes);
                let counts = self.unary(Ctpop, x);
                (0..(bits / 8).ilog2()).fold(counts, |counts, _| self.add_pairs_long(Op::VUaddlp, counts))
            }
            UDiv | SDiv => self.divide_by_constant(op, x, args[1]).unwrap_or_else(|| self.scalarize(op, args)),
            URem | SRem if self.function.as_bits(args[1]).is_none() && !self.has(Features::SVE) => {
                self.scalarize(op, args)
            }
            Mul | Ctlz => self.scalarize(op, args),
            UMulHigh | SMulHigh | Cttz if bits == 64 && !self.has(Features::SVE) => self.scalarize(op, args),
            _ => self.expand_integer(op, args),
        })
    }

    /// The sums of neighbouring lanes of a legal vector, in lanes twice as wide.
    fn add_pairs_long(&mut self, row: Op, x: Value) -> Value {
        let ty = self.ty(x);
        self.machine(row, Type::int(2 * ty.bits()).vector(ty.lanes() / 2), &[x])
    }

    /// Splits an operation whose operands and result all have lanes of one width; `None` if it fits one register.
    pub(super) fn register_by_register(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        if self.model.is_legal(op.ty) {
            return None;
        }
        let (count, part) = vector_registers(op.ty);
        let registers = (0..count as usize).map(|index| {
            let operands: Parts = args.iter().map(|&arg| self.part(arg, index)).collect();
            self.emit(op.with_type(part), &operands)
        });
        let registers = registers.collect();
        Some(self.assemble(op.ty, registers))
    }

    /// Does a lane-by-lane operation on scalars. A scalar operand counts for every lane.
    pub(super) fn scalarize(&mut self, op: Operation, args: &[Value]) -> Value {
        self.map_lanes(op.ty, args, |this, operands| this.emit(op.with_type(op.ty.element()), operands))
    }

    /// The vector of what `compute` gives for each lane of the operands.
    pub(super) fn map_lanes(
        &mut self,
        ty: Type,
        args: &[Value],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        if ty.is_scalable() {
            return self.map_scalable_lanes(ty, args, compute);
        }
        let lanes = (0..ty.lanes()).map(|lane| {
            let operands: Parts = args.iter().map(|&arg| self.lane_or_scalar(arg, lane)).collect();
            compute(self, &operands)
        });
        let lanes: Parts = lanes.collect();
        self.vector_of(ty, &lanes)
    }

    pub(super) fn add_to_pointers(&mut self, base: Value, index: Value, scale: u32) -> Value {
        let offset = match scale.is_power_of_two() {
            true => self.binary_imm(Shl, index, scale.ilog2().into()),
            false => self.binary_imm(Mul, index, scale.into()),
        };
        let address = self.cast(PtrToInt, base, self.ty(index));
        let address = self.binary(Add, address, offset);
        self.cast(IntToPtr, address, self.ty(base))
    }

    fn compare_lanes(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        let source = self.ty(x);
        if source.bits() == 1 {
            let [x, y] = [x, y].map(|mask| self.mask_lanes(mask, 8));
            return Some(self.emit(op, &[x, y]));
        }
        if op.ty.bits() > 1 {
            return self.register_by_register(op, &[x, y]);
        }
        if source.is_float() {
            if !self.has_arithmetic_for(source) {
                return Some(self.in_wider_float(op, &[x, y]));
            }
            if let Some(expanded) = self.expand_float_comparison(op, x, y) {
                return Some(expanded);
            }
        }
        let lanes = self.emit(op.with_type(source.as_int()), &[x, y]);
        Some(self.mask_of(lanes))
    }

    /// NEON has only the comparisons that are false for a NaN and test one of =, >, and >=.
    fn expand_float_comparison(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        use FloatPredicate::*;
        let predicate = op.float_predicate();
        Some(match predicate {
            Oeq | Ogt | Oge | Olt | Ole => return None,
            False => self.int(op.ty, 0),
            Ord if x == y || self.function.as_bits(y) == Some(0) => self.fcmp(Oeq, x, x),
            One | Ord => {
                let (less, rest) = (self.fcmp(Olt, x, y), self.fcmp(if predicate == One { Ogt } else { Oge }, x, y));
                self.binary(Or, less, rest)
            }
            _ => {
                let opposite = self.fcmp(predicate.inverse(), x, y);
                self.not(opposite)
            }
        })
    }

    fn select_lanes(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let (condition, yes, no) = (args[0], args[1], args[2]);
        if self.ty(condition).bits() > 1 {
            return self.register_by_register(op, args);
        }
        if op.ty.bits() == 1 {
            return Some(self.combine_masks(op, args));
        }
        let integer = op.ty.as_int();
        let lanes = if self.ty(condition).is_vector() {
            self.mask_lanes(condition, integer.bits())
        } else {
            let all = self.cast(SExt, condition, integer.element());
            self.splat(integer, all)
        };
        Some(self.emit(op, &[lanes, yes, no]))
    }

    /// The operations that move lanes about, or make or take vectors.
    pub(super) fn lower_vector_structure(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        match op.op {
            Splat => self.lower_splat(op.ty, args[0]),
            ExtractElement => self.lower_extract(args[0], args[1]),
            InsertElement => self.lower_insert(args[0], args[1], args[2]),
            Shuffle => self.lower_shuffle(op, args[0], args[1]),
            Reduce => self.lower_reduce(op, args[0]),
            ReduceFrom => Some(self.reduce_from(op, args[0], args[1])),
            PartialReduceAdd => Some(self.partial_sums(args[0], args[1])),
            StepVector => Some(self.lane_numbers(op.ty)),
            ActiveLaneMask => {
                let counter = op.ty.with_element(self.ty(args[0]));
                let (base, end, steps) =
                    (self.splat(counter, args[0]), self.splat(counter, args[1]), self.lane_numbers(counter));
                let indices = self.binary(UAddSat, base, steps);
                Some(self.icmp(mcc_ir::IntPredicate::Ult, indices, end))
            }
            ComplexMulAdd | ComplexAdd => self.register_by_register(op, args),
            VScale => self.lower_vscale(op.ty),
            ComplexDot => Some(self.unsupported("a complex dot product of fixed vectors", op.ty)),
            _ => Some(self.rearrange(op, args)),
        }
    }
}
