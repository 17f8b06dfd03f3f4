//! Lane-by-lane operations on scalars, and the expansions that vectors share with them.

mod convert;
mod divide;
mod expand;
mod float;
mod overflow;
mod wide;
mod wide_convert;

use mcc_ir::{Build, Opcode, Operation, Type, Value};

pub(super) use self::float::Format;
use super::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn lower_scalar(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        let source = self.ty(args[args.len() - 1]);
        match op.op {
            FpExt | FpTrunc | SiToFp | UiToFp | FpToSi | FpToUi | FpToSiSat | FpToUiSat => {
                self.lower_conversion(op, args[0])
            }
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => self.lower_pointer_cast(op, args[0]),
            _ if source.is_float() => self.lower_float(op, args),
            _ if self.is_wide(args[args.len() - 1]) || op.ty.bits() > 64 => Some(self.lower_wide(op, args)),
            _ => self.lower_integer(op, args),
        }
    }

    /// Pointers convert only to and from 64-bit integers, which needs no code.
    pub(super) fn lower_pointer_cast(&mut self, op: Operation, x: Value) -> Option<Value> {
        let word = op.ty.with_element(Type::I64);
        if op.ty.bits() != 64 {
            let address = self.emit(op.with_type(word), &[x]);
            return Some(self.resize(Opcode::ZExt, address, op.ty));
        }
        (self.ty(x).bits() != 64).then(|| {
            let address = self.resize(Opcode::ZExt, x, word);
            self.emit(op, &[address])
        })
    }

    /// An operation on integers of up to 64 bits.
    fn lower_integer(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        let (x, bits) = (args[0], op.ty.bits());
        let fills_register = bits == 32 || bits == 64;
        match op.op {
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp | Select | Freeze | PtrAdd => None,
            Trunc | ZExt | SExt | AnyExt => None,
            UDiv | SDiv => self.divide_by_constant(op, x, args[1]),
            UMulHigh | SMulHigh if bits == 64 => None,
            // max(x, 0)  →  x & !(x >> 31);  min(x, 0)  →  x & (x >> 31)
            SMin | SMax if fills_register && self.function.as_bits(args[1]) == Some(0) => {
                let negative = self.sign_of(x);
                let kept = if op.op == SMax { self.not(negative) } else { negative };
                Some(self.binary(And, x, kept))
            }
            Ctlz | BSwap | BitReverse if fills_register => None,
            Ctlz | Cttz | BSwap | BitReverse if !fills_register => {
                Some(self.bit_operation_widened(op, x, Type::int(bits.next_power_of_two().max(32))))
            }
            FShl | FShr if fills_register && (x == args[1] || self.function.as_bits(args[2]).is_some()) => None,
            Ctpop if self.may_use_vectors() => {
                let word = self.cast(ZExt, x, Type::I64);
                let bytes = self.bitcast(word, Type::I8.vector(8));
                let counts = self.unary(Ctpop, bytes);
                let count = self.reduce(Add, counts);
                Some(self.resize(ZExt, count, op.ty))
            }
            _ => Some(self.expand_integer(op, args)),
        }
    }

    /// Counts or reorders bits in a wider type.
    pub(super) fn bit_operation_widened(&mut self, op: Operation, x: Value, wider: Type) -> Value {
        use Opcode::*;
        let (bits, spare) = (op.ty.bits(), i64::from(wider.bits() - op.ty.bits()));
        let x = self.cast(if matches!(op.op, Ctlz | Ctpop) { ZExt } else { AnyExt }, x, wider);
        let x = if op.op == Cttz && !op.is_edge_poison() {
            let stop = self.power_of_two(wider, bits);
            self.binary(Or, x, stop)
        } else {
            x
        };
        let result = self.unary(op.op, x);
        let result = match op.op {
            Ctlz => self.binary_imm(Sub, result, spare),
            BSwap | BitReverse => self.binary_imm(LShr, result, spare),
            _ => result,
        };
        self.cast(Trunc, result, op.ty)
    }

    /// The constant with only bit `exponent` set.
    pub(super) fn power_of_two(&mut self, ty: Type, exponent: u32) -> Value {
        self.bit_range(ty, exponent..exponent + 1)
    }

    /// The constant with this range of bits set.
    pub(super) fn bit_range(&mut self, ty: Type, bits: std::ops::Range<u32>) -> Value {
        let below = |end: u32, word: u32| mcc_ir::low_mask(end.saturating_sub(64 * word));
        let words = (0..ty.bits().div_ceil(64)).map(|word| below(bits.end, word) & !below(bits.start, word));
        self.function.wide_constant(ty, &words.collect::<smallvec::SmallVec<u64, 2>>())
    }
}
