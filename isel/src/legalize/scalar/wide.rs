//! Integers of more than 64 bits, word by word.

use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, IntPredicate, Operation, Type, Value};
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};

impl Lowering<'_, '_> {
    pub(super) fn lower_wide(&mut self, op: Operation, args: &[Value]) -> Value {
        let (ty, x) = (op.ty, args[0]);
        let words = match op.op {
            And | Or | Xor | Select | Freeze => return self.part_by_part(Operation::new(op.op, ty), args),
            Trunc | AnyExt => self.words(x),
            ZExt | SExt => self.extended_words(op.op, x, ty.bits().div_ceil(64) as usize),
            Add | Sub => {
                let (x, y) = (self.words(x), self.words(args[1]));
                self.carry_chain(op.op, &x, &y)
            }
            Mul => self.multiply_words(x, args[1]),
            Shl | LShr | AShr => self.shift_words(op.op, x, args[1]),
            ICmp => return self.compare_words(op.int_predicate(), x, args[1]),
            UDiv | SDiv | URem | SRem => return self.divide_wide(op, x, args[1]),
            Ctlz | Cttz | Ctpop | BSwap | BitReverse if !ty.bits().is_multiple_of(64) => {
                return self.bit_operation_widened(op, x, Type::int(ty.bits().next_multiple_of(64)));
            }
            Ctlz | Cttz | Ctpop => return self.count_in_words(op.op, x),
            BSwap | BitReverse => self.words(x).into_iter().rev().map(|word| self.unary(op.op, word)).collect(),
            _ => return self.expand_integer(op, args),
        };
        self.integer_of(ty, words)
    }

    /// The `i64`s of any integer, with undefined bits above its width.
    pub(in crate::legalize) fn words(&mut self, x: Value) -> Parts {
        if self.is_wide(x) { self.parts(x) } else { SmallVec::from([self.cast(AnyExt, x, Type::I64)]) }
    }

    /// The integer with these words. Those that it has no room for are dropped, and missing ones are undefined.
    pub(in crate::legalize) fn integer_of(&mut self, ty: Type, mut words: Parts) -> Value {
        if ty.bits() <= 64 {
            return self.cast(Trunc, words[0], ty);
        }
        words.resize(ty.bits().div_ceil(64) as usize, self.function.undef(Type::I64));
        self.assemble(ty, words)
    }

    /// The words of `x` extended to `count` of them.
    fn extended_words(&mut self, extension: Opcode, x: Value, count: usize) -> Parts {
        let top_type = Type::int((self.ty(x).bits() - 1) % 64 + 1);
        let mut words = self.parts(x);
        let top = words.pop().expect("an integer has a word");
        let top = self.cast(Trunc, top, top_type);
        let top = self.cast(extension, top, Type::I64);
        words.push(top);
        if words.len() < count {
            let fill = if extension == SExt { self.sign_of(top) } else { self.int(Type::I64, 0) };
            words.resize(count, fill);
        }
        words
    }

    fn is_zero(&self, x: Value) -> bool {
        self.function.as_bits(x) == Some(0)
    }

    /// `Add` or `Sub` of equally many words. Low words that cannot carry stay out of the chain.
    fn carry_chain(&mut self, op: Opcode, x: &[Value], y: &[Value]) -> Parts {
        let carries = |index: usize| !(self.is_zero(y[index]) || op == Add && self.is_zero(x[index]));
        let start = (0..x.len() - 1).find(|&index| carries(index)).unwrap_or(x.len());
        let mut result: Parts = (0..start).map(|index| self.binary(op, x[index], y[index])).collect();
        if start < x.len() {
            let chain = Operation::new(if op == Add { WideAdd } else { WideSub }, Type::VOID);
            let operands = [&x[start..], &y[start..]].concat();
            result.extend(self.emit_tuple(chain, &vec![Type::I64; x.len() - start], &operands));
        }
        result
    }

    fn multiply_words(&mut self, x: Value, y: Value) -> Parts {
        let (x, y) = (self.words(x), self.words(y));
        if self.is_sign_extension(&x) && self.is_sign_extension(&y) {
            return SmallVec::from([self.binary(Mul, x[0], y[0]), self.binary(SMulHigh, x[0], y[0])]);
        }
        let mut product: Parts = smallvec::from_elem(self.int(Type::I64, 0), x.len());
        for (row, &factor) in x.iter().enumerate() {
            for (half, start) in [(UMulHigh, row + 1), (Mul, row)] {
                if start < x.len() && !self.is_zero(factor) {
                    let terms: Parts =
                        y[..x.len() - start].iter().map(|&word| self.binary(half, factor, word)).collect();
                    let sum = self.carry_chain(Add, &product[start..], &terms);
                    product[start..].copy_from_slice(&sum);
                }
            }
        }
        product
    }

    fn is_sign_extension(&self, words: &[Value]) -> bool {
        let &[low, high] = words else { return false };
        let function = &*self.function;
        if let (Some(low), Some(high)) = (function.as_signed(low), function.as_signed(high)) {
            return high == low >> 63;
        }
        function.op(high) == AShr
            && function.operand(high, 0) == low
            && function.as_bits(function.operand(high, 1)) == Some(63)
    }

    /// Shifts by the amount's low six bits, and moves whole words by each higher bit in turn.
    fn shift_words(&mut self, op: Opcode, x: Value, amount: Value) -> Parts {
        // Both directions work on words that move toward index 0.
        let mut words =
            if op == Shl { self.words(x) } else { self.extended_words(if op == AShr { SExt } else { ZExt }, x, 0) };
        let fill = if op == AShr { self.sign_of(words[words.len() - 1]) } else { self.int(Type::I64, 0) };
        if op == Shl {
            words.reverse();
        }
        let amount = self.part(amount, 0);
        let within = self.binary_imm(And, amount, 63);
        for index in 0..words.len() {
            words[index] = match words.get(index + 1) {
                None => self.binary(op, words[index], within),
                Some(&next) if op == Shl => self.funnel(FShl, words[index], next, within),
                Some(&next) => self.funnel(FShr, next, words[index], within),
            };
        }
        let count = words.len();
        for step in (0..).map(|level| 1 << level).take_while(|&step| step < count) {
            let bit = self.binary_imm(And, amount, 64 * step as i64);
            let moves =
                if self.function.as_bits(bit).is_some() { bit } else { self.icmp_imm(IntPredicate::Ne, bit, 0) };
            for index in 0..count {
                words[index] = self.select(moves, words.get(index + step).copied().unwrap_or(fill), words[index]);
            }
        }
        if op == Shl {
            words.reverse();
        }
        words
    }

    fn funnel(&mut self, op: Opcode, high: Value, low: Value, amount: Value) -> Value {
        let (operation, operands) = (Operation::new(op, Type::I64), [high, low, amount]);
        let folds = operands.iter().any(|&operand| self.is_zero(operand));
        if folds { self.expand_integer(operation, &operands) } else { self.emit(operation, &operands) }
    }

    fn compare_words(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        use IntPredicate::*;
        let extension = if predicate.is_signed() { SExt } else { ZExt };
        let (x, y) = (self.extended_words(extension, x, 0), self.extended_words(extension, y, 0));
        let all_are = |number: i64| y.iter().all(|&word| self.function.as_signed(word) == Some(number));
        if matches!(predicate, Slt | Sge) && all_are(0) || matches!(predicate, Sgt | Sle) && all_are(-1) {
            return self.icmp(predicate, x[x.len() - 1], y[0]);
        }
        if predicate.is_equality() {
            let mut differences = self.int(Type::I64, 0);
            for (&x, &y) in x.iter().zip(&y) {
                let difference = self.binary(Xor, x, y);
                differences = self.binary(Or, differences, difference);
            }
            return self.icmp_imm(predicate, differences, 0);
        }
        // A chain of subtractions leaves the flags right only for "less" and "not less".
        let (predicate, x, y) =
            if matches!(predicate, Ugt | Ule | Sgt | Sle) { (predicate.swapped(), y, x) } else { (predicate, x, y) };
        self.emit_legal(Operation::new(WideCompare, Type::I1).with_payload(predicate as u32), &[x, y].concat())
    }

    fn count_in_words(&mut self, op: Opcode, x: Value) -> Value {
        let mut words = self.words(x);
        if op == Cttz {
            words.reverse();
        }
        let mut count = self.unary(op, words[0]);
        for &word in &words[1..] {
            let own = self.unary(op, word);
            count = if op == Ctpop {
                self.binary(Add, count, own)
            } else {
                let (is_zero, beyond) = (self.icmp_imm(IntPredicate::Eq, word, 0), self.binary_imm(Add, count, 64));
                self.select(is_zero, beyond, own)
            };
        }
        self.cast(ZExt, count, self.ty(x))
    }

    fn divide_wide(&mut self, op: Operation, x: Value, y: Value) -> Value {
        let (signed, wants_remainder) = (matches!(op.op, SDiv | SRem), matches!(op.op, URem | SRem));
        if let Some(divisor) = self.function.as_bits(y).filter(|divisor| divisor.is_power_of_two() && !signed) {
            return if wants_remainder {
                self.expand_integer(op, &[x, y])
            } else {
                self.binary_imm(LShr, x, divisor.ilog2().into())
            };
        }
        if op.ty.bits() <= 128 {
            let name = [["__udivti3", "__umodti3"], ["__divti3", "__modti3"]][usize::from(signed)]
                [usize::from(wants_remainder)];
            let operands = [x, y].map(|operand| self.cast(if signed { SExt } else { ZExt }, operand, Type::I128));
            let result = self.call_runtime(name, Type::I128, &operands);
            return self.cast(Trunc, result, op.ty);
        }
        let [dividend, divisor] = [x, y].map(|operand| if signed { self.unary(Abs, operand) } else { operand });
        let (quotient, remainder) = self.long_division(dividend, divisor);
        let result = if wants_remainder { remainder } else { quotient };
        if !signed {
            return result;
        }
        let sign = if wants_remainder { x } else { self.binary(Xor, x, y) };
        self.with_sign_of(sign, result)
    }

    /// A loop that finds one bit of the quotient in each round: the runtime has no helper for these widths.
    fn long_division(&mut self, dividend: Value, divisor: Value) -> (Value, Value) {
        let ty = self.ty(dividend);
        let start = [dividend, self.int(ty, 0), self.int(Type::I32, ty.bits().into())];
        let [quotient, remainder, _] = self.repeat(start, |this, [bits, remainder, rounds]| {
            let carries = this.icmp_imm(IntPredicate::Slt, remainder, 0);
            let one = this.int(ty, 1);
            let remainder = this.op(FShl, ty, &[remainder, bits, one]);
            let reaches = this.icmp(IntPredicate::Uge, remainder, divisor);
            let fits = this.binary(Or, carries, reaches);
            let reduced = this.binary(Sub, remainder, divisor);
            let (bits, digit) = (this.binary(Shl, bits, one), this.cast(ZExt, fits, ty));
            let rounds = this.binary_imm(Sub, rounds, 1);
            let next = [this.binary(Or, bits, digit), this.select(fits, reduced, remainder), rounds];
            (next, this.icmp_imm(IntPredicate::Ne, rounds, 0))
        });
        (quotient, remainder)
    }
}
