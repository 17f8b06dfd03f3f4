//! Lane-by-lane operations: register by register if SVE has them, else in terms of others.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, Flags, FloatPredicate, Operation, Type, Value};

use super::packed;
use crate::legalize::{Lowering, Parts};
use crate::representation::{arrangement_of, has_odd_lanes, is_legal, vector_registers};

/// The type with the next element width that SVE has.
pub(super) fn promoted(ty: Type) -> Type {
    ty.with_element(Type::int(ty.bits().next_power_of_two().max(8)))
}

/// How the operands of an operation must be widened for it to give the same low bits in wider lanes, if any way does.
pub(super) fn extension_for(op: Opcode) -> Option<Opcode> {
    match op {
        Add | Sub | Mul | And | Or | Xor | Select | Freeze => Some(AnyExt),
        Shl | LShr | UDiv | URem | UMin | UMax | USubSat | Ctpop => Some(ZExt),
        AShr | SDiv | SRem | SMin | SMax | Abs => Some(SExt),
        _ => None,
    }
}

impl Lowering<'_, '_> {
    pub(super) fn lower_scalable_lanewise(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let source = self.ty(args[args.len() - 1]);
        match op.op {
            Select if !self.ty(args[0]).is_vector() => {
                let condition = self.splat(op.ty.with_element(Type::I1), args[0]);
                Some(self.emit(op, &[condition, args[1], args[2]]))
            }
            Select if self.function.as_bits(args[2]) == Some(0) && self.is_zero_outside(args[1], args[0]) => {
                Some(args[1])
            }
            PtrAdd => Some(self.add_to_pointers(args[0], args[1], op.payload)),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => {
                self.lower_pointer_cast(op, args[0]).or_else(|| self.piece_by_piece(op, args))
            }
            _ if op.op.is_cast() || matches!(op.op, AnyExt | FpToSiSat | FpToUiSat) => {
                self.convert_scalable(op, args[0])
            }
            FCmp => self.compare_scalable_floats(op, args[0], args[1]),
            _ if source.is_float() => self.lower_float(op, args).or_else(|| self.piece_by_piece(op, args)),
            _ if source.bits() == 1 => self.combine_predicates(op, args),
            _ if has_odd_lanes(source) => Some(self.in_wider_lanes(op, args, promoted(source))),
            _ => self.lower_scalable_integers(op, args),
        }
    }

    fn lower_scalable_integers(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        match op.op {
            UDiv | SDiv => self.divide_scalable(op, args[0], args[1]),
            FShl | FShr if let Some(rotated) = self.rotate(op, args) => Some(rotated),
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp | Select | Freeze | UMulHigh | SMulHigh
            | SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat | Abs | Ctlz | Ctpop | BSwap
            | BitReverse => self.piece_by_piece(op, args),
            _ => Some(self.expand_integer(op, args)),
        }
    }

    /// A rotation by a number is `xar` with zero.
    fn rotate(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let bits = u64::from(op.ty.bits());
        let amount = self.function.as_bits(args[2]).filter(|_| args[0] == args[1] && self.has(Features::SVE2))? % bits;
        let right = self.int(Type::I32, if op.op == FShl || amount == 0 { bits - amount } else { amount } as i64);
        Some(self.in_pieces(op.ty, vector_registers(op.ty).1.lanes(), &args[..1], |this, ty, piece| {
            let zero = this.int(ty, 0);
            this.machine(Op::ZXar, ty, &[piece[0], zero, right])
        }))
    }

    fn divide_scalable(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        let power = self.function.as_signed(y).filter(|&divisor| divisor > 1 && divisor.count_ones() == 1);
        match power.filter(|_| op.op == SDiv && !op.flags.contains(Flags::EXACT)) {
            Some(divisor) if is_legal(op.ty) => {
                let (all, amount) = (self.all_lanes(op.ty), self.int(Type::I32, divisor.ilog2().into()));
                return Some(self.machine(Op::ZAsrdPredImm, op.ty, &[x, all, amount]));
            }
            Some(_) => return self.piece_by_piece(op, &[x, y]),
            None => {}
        }
        self.divide_by_constant(op, x, y).or_else(|| match op.ty.bits() {
            ..32 => Some(self.in_wider_lanes(op, &[x, y], op.ty.with_element(Type::I32))),
            _ => self.piece_by_piece(op, &[x, y]),
        })
    }

    /// An operation on integers, done in the lanes of `wider`.
    pub(super) fn in_wider_lanes(&mut self, op: Operation, args: &[Value], wider: Type) -> Value {
        let extension = match (op.op, extension_for(op.op)) {
            (ICmp, _) if op.int_predicate().is_signed() => SExt,
            (ICmp, _) => ZExt,
            (Ctlz | Cttz | BSwap | BitReverse, _) => return self.bit_operation_widened(op, args[0], wider),
            (_, Some(extension)) => extension,
            (_, None) => return self.expand_integer(op, args),
        };
        let (conditions, data) = args.split_at(usize::from(op.op == Select));
        let mut operands = Parts::from(conditions);
        operands.extend(data.iter().map(|&x| self.cast(extension, x, wider)));
        if op.op == ICmp {
            return self.emit(op, &operands);
        }
        let result = self.op(op.op, wider, &operands);
        self.cast(Trunc, result, op.ty)
    }

    fn compare_scalable_floats(&mut self, op: Operation, x: Value, y: Value) -> Option<Value> {
        use FloatPredicate::*;
        if !self.has_arithmetic_for(self.ty(x)) {
            return Some(self.in_wider_float(op, &[x, y]));
        }
        let predicate = op.float_predicate();
        Some(match predicate {
            Oeq | Ogt | Oge | Olt | Ole | Une | Uno => return self.piece_by_piece(op, &[x, y]),
            False => self.int(op.ty, 0),
            // The two differ only in the bit for "unordered".
            One | Ueq | Ugt | Uge | Ult | Ule if op.flags.contains(Flags::NO_NANS) => {
                self.fcmp(FloatPredicate::ALL[predicate as usize ^ Uno as usize], x, y)
            }
            One | Ueq => {
                let [first, second] =
                    if predicate == One { [Olt, Ogt] } else { [Oeq, Uno] }.map(|part| self.fcmp(part, x, y));
                self.binary(Or, first, second)
            }
            _ => {
                let opposite = self.fcmp(predicate.inverse(), x, y);
                self.not(opposite)
            }
        })
    }

    /// Splits an operation until its result and each operand fit one register; `None` if they do.
    pub(super) fn piece_by_piece(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let types = args.iter().map(|&arg| self.ty(arg)).chain([op.ty]);
        if types.clone().all(is_legal) {
            return None;
        }
        let lanes = types.map(|ty| vector_registers(ty).1.lanes()).min()?;
        Some(self.in_pieces(op.ty, lanes, args, |this, ty, operands| this.emit(op.with_type(ty), operands)))
    }

    /// The vector of what `compute` gives for each piece of so many lanes, and the like share of each operand.
    pub(super) fn in_pieces(
        &mut self,
        ty: Type,
        lanes: u32,
        args: &[Value],
        mut compute: impl FnMut(&mut Self, Type, &[Value]) -> Value,
    ) -> Value {
        let pieces = (0..ty.lanes().div_ceil(lanes)).map(|index| {
            let operands = args.iter().map(|&arg| {
                let share = lanes * (self.ty(arg).lanes() / ty.lanes());
                self.scalable_slice(arg, index * share, share)
            });
            let operands: Parts = operands.collect();
            compute(self, ty.with_lanes(lanes), &operands)
        });
        let pieces: Parts = pieces.collect();
        self.end_to_end(ty, &pieces)
    }

    /// The two halves of a complex number must be neighbours, so these work on packed registers.
    pub(super) fn lower_complex(&mut self, op: Operation, args: &[Value]) -> Value {
        let row = match (op.op, op.ty.is_float()) {
            (ComplexAdd, true) => Op::ZFcaddPred,
            (ComplexAdd, false) => Op::ZCadd,
            (ComplexMulAdd, true) => Op::ZFcmlaPred,
            (ComplexMulAdd, false) => Op::ZCmla,
            _ => Op::ZCdot,
        };
        let register = packed(op.ty);
        if !self.context.subtarget.supports(row, arrangement_of(register)) {
            return self.unsupported(format_args!("`{}` on `{:?}` for this processor", row.mnemonic(), op.ty), op.ty);
        }
        self.in_pieces(op.ty, register.lanes(), args, |this, ty, operands| {
            let mut operands = Parts::from(operands);
            if ty.is_float() {
                operands.insert(1, this.all_lanes(ty));
            }
            operands.push(this.int(Type::I32, op.payload.into()));
            this.machine(row, ty, &operands)
        })
    }
}
