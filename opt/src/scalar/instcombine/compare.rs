//! Integer comparisons, and branches on them.

use mcc_ir::IntPredicate::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mcc_ir::{Build, Flags, Opcode, Operation, Type, Value, compare_ints, low_mask, sign_extend};

use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn simplify_compare(&mut self, inst: Value) -> Option<Value> {
        let ([x, y], predicate) = (self.function.args(inst), self.function[inst].int_predicate());
        if x == y {
            return Some(self.constant_like(inst, compare_ints(predicate, 0, 0, 1).into()));
        }
        if self.is_constant(x) && !self.is_constant(y) {
            return Some(self.icmp(predicate.swapped(), y, x));
        }
        if self.ty(x) == Type::PTR {
            return self.compare_addresses(inst, x, y);
        }
        if self.function.op(x) == Opcode::Call && self.is_zero(y) {
            self.weaken_memory_comparison(inst, x);
        }
        if let Some(n) = self.number(y).filter(|_| self.ty(x).is_int()) {
            return match self.decide(predicate, x, n) {
                Some(holds) => Some(self.constant_like(inst, holds.into())),
                None => self.compare_with_number(predicate, x, n),
            };
        }
        // a + c < b + c  →  a < b, if neither wraps or the test is for equality
        if let Some([a, c]) = self.matches(x, Opcode::Add).filter(|_| self.has_one_use(x) && self.has_one_use(y))
            && let Some(b) = self.other_operand(y, Opcode::Add, c)
            && (self.flags(x) & self.flags(y)).contains(get_required_flags(predicate))
        {
            return Some(self.icmp(predicate, a, b));
        }
        // x > b - 1  →  x >= b,  x < b + 1  →  x <= b, and their inverses, if the sum does not wrap
        for (x, y, predicate) in [(x, y, predicate), (y, x, predicate.swapped())] {
            if let Some((b, n)) = self
                .with_number(y, Opcode::Add)
                .filter(|_| self.has_one_use(y) && self.flags(y).contains(Flags::NO_SIGNED_WRAP))
                && let Some(predicate) = match (predicate, sign_extend(n, self.width(y))) {
                    (Sgt, -1) => Some(Sge),
                    (Sle, -1) => Some(Slt),
                    (Slt, 1) => Some(Sle),
                    (Sge, 1) => Some(Sgt),
                    _ => None,
                }
            {
                return Some(self.icmp(predicate, x, b));
            }
        }
        // ptrtoint(p) < ptrtoint(q)  →  p < q
        if let (Some([p]), Some([q]), Type::I64) =
            (self.matches(x, Opcode::PtrToInt), self.matches(y, Opcode::PtrToInt), self.ty(x))
        {
            let is_whole = self.ty(p) == Type::PTR
                && self.ty(q) == Type::PTR
                && self.module.types.data_layout().bits(Type::PTR) == 64;
            return is_whole.then(|| self.icmp(predicate, p, q));
        }
        // ext(a) < ext(b)  →  a < b
        let (extension, a) = self.as_whole_register_extension(x)?;
        let [b] = self.matches(y, extension).filter(|&[b]| self.ty(a) == self.ty(b))?;
        Some(self.icmp(if extension == Opcode::ZExt { predicate.unsigned() } else { predicate }, a, b))
    }

    /// An extension that a comparison does not need. One from a byte or half-word would only be made again.
    fn as_whole_register_extension(&self, value: Value) -> Option<(Opcode, Value)> {
        let op = Some(self.function.op(value)).filter(|op| matches!(op, Opcode::ZExt | Opcode::SExt))?;
        let source = self.function.operand(value, 0);
        (matches!(self.width(source), 1 | 32 | 64) || self.ty(source).is_vector()).then_some((op, source))
    }

    /// The result of comparing `x` with `n`, if its known bits settle it.
    pub(super) fn decide(&self, predicate: IntPredicate, x: Value, n: u64) -> Option<bool> {
        let known = self.known(x);
        if predicate.is_equality() {
            let differs = n & known.zeros != 0 || !n & known.ones != 0;
            return (differs || known.as_constant().is_some()).then_some(differs == (predicate == Ne));
        }
        let (least, greatest) = known.signed_range();
        let ends = if predicate.is_signed() { [least as u64, greatest as u64] } else { [known.ones, known.max()] };
        let [low, high] =
            ends.map(|end| compare_ints(predicate, (end & low_mask(known.width)).into(), n.into(), known.width));
        (low == high).then_some(low)
    }

    /// Simplifies a comparison that can go either way, so that `n` is not at the end of the range.
    fn compare_with_number(&mut self, predicate: IntPredicate, x: Value, n: u64) -> Option<Value> {
        let (predicate, x, n) = match predicate {
            Eq | Ne if self.width(x) == 1 => return Some(if (predicate == Eq) == (n == 1) { x } else { self.not(x) }),
            Ugt if n == 0 => (Ne, x, 0),
            Ult if n == 1 => (Eq, x, 0),
            // The strict form is the usual one, as in the output of LLVM.
            Uge => (Ugt, x, n.wrapping_sub(1)),
            Sge => (Sgt, x, n.wrapping_sub(1)),
            Ule => (Ult, x, n.wrapping_add(1)),
            Sle => (Slt, x, n.wrapping_add(1)),
            _ => return self.compare_operand_with_number(predicate, x, n),
        };
        let n = self.constant_like(x, n);
        Some(self.icmp(predicate, x, n))
    }

    fn compare_operand_with_number(&mut self, predicate: IntPredicate, x: Value, n: u64) -> Option<Value> {
        // ext(a) < n  →  a < n, if n is the extension of something too
        if let Some((extension, a)) = self.as_whole_register_extension(x) {
            let narrow = n & self.all_ones(a);
            let (predicate, extended) = match extension {
                Opcode::ZExt => (predicate.unsigned(), narrow),
                _ => (predicate, sign_extend(narrow, self.width(a)) as u64 & self.all_ones(x)),
            };
            let narrow = self.constant_like(a, narrow);
            return (extended == n).then(|| self.icmp(predicate, a, narrow));
        }
        if let Some(simpler) =
            self.compare_three_way_result(predicate, x, n).or_else(|| self.compare_select(predicate, x, n))
        {
            return Some(simpler);
        }
        // a >> k < n  →  a < n << k, if the shift is exact and `n << k` loses nothing
        if let Some((a, k)) =
            self.with_number(x, Opcode::AShr).filter(|it| self.flags(x).contains(Flags::EXACT) && it.1 < 32)
            && self.has_one_use(x)
            && let shifted = (n << k) & self.all_ones(x)
            && sign_extend(shifted, self.width(x)) >> k == sign_extend(n, self.width(x))
            && k < self.width(x).into()
        {
            let shifted = self.constant_like(x, shifted);
            return Some(self.icmp(predicate, a, shifted));
        }
        if !predicate.is_equality() || !self.has_one_use(x) {
            return None;
        }
        let op = Some(self.function.op(x)).filter(|op| matches!(op, Opcode::Add | Opcode::Sub | Opcode::Xor))?;
        let [a, b] = self.function.args(x);
        let other = match (op, self.number(b)) {
            // a + m == n  →  a == n - m,  a ^ m == n  →  a == n ^ m
            (Opcode::Add, Some(m)) => self.constant_like(x, n.wrapping_sub(m)),
            (Opcode::Xor, Some(m)) => self.constant_like(x, n ^ m),
            // a - b == 0  →  a == b
            (Opcode::Sub | Opcode::Xor, _) if n == 0 => b,
            _ => return None,
        };
        Some(self.icmp(predicate, a, other))
    }

    /// `scmp(a, b) < 0  →  a < b`, and so for every test of a three-way comparison.
    fn compare_three_way_result(&mut self, predicate: IntPredicate, x: Value, n: u64) -> Option<Value> {
        let op = Some(self.function.op(x)).filter(|op| matches!(op, Opcode::SCmp | Opcode::UCmp))?;
        let holds =
            [self.all_ones(x), 0, 1].map(|result| compare_ints(predicate, result.into(), n.into(), self.width(x)));
        let signed = match holds {
            [true, false, false] => Slt,
            [true, true, false] => Sle,
            [false, true, false] => Eq,
            [true, false, true] => Ne,
            [false, true, true] => Sge,
            [false, false, true] => Sgt,
            [always, ..] => return Some(self.int(self.ty(x).with_element(Type::I1), always.into())),
        };
        let [a, b] = self.function.args(x);
        Some(self.icmp(if op == Opcode::SCmp { signed } else { signed.unsigned() }, a, b))
    }

    /// `(c ? m : b) == n  →  c ? m == n : b == n`, where that leaves at most one comparison.
    fn compare_select(&mut self, predicate: IntPredicate, x: Value, n: u64) -> Option<Value> {
        let [condition, yes, no] = self.matches(x, Opcode::Select)?;
        let constant_count = [yes, no].iter().filter(|&&arm| self.number(arm).is_some()).count();
        (constant_count == 2 || constant_count == 1 && self.has_one_use(x)).then(|| {
            let n = self.constant_like(x, n);
            let [yes, no] = [yes, no].map(|arm| self.icmp(predicate, arm, n));
            self.select(condition, yes, no)
        })
    }

    /// `switch (a + m)  →  switch (a)`, with `m` taken from each case.
    pub(super) fn simplify_switch(&mut self, switch: Value) -> Option<()> {
        let [value] = self.function.args(switch);
        let (a, m) = self.with_number(value, Opcode::Add).filter(|_| self.has_one_use(value))?;
        for index in 1..self.function.operands(switch).len() {
            let case = self.constant_like(a, self.number(self.function.operand(switch, index))?.wrapping_sub(m));
            self.function.set_operand(switch, index, case);
        }
        self.function.set_operand(switch, 0, a);
        self.orphans.push(value);
        Some(())
    }

    /// The opposite of a comparison.
    pub(super) fn inverted_compare(&self, value: Value) -> Option<Operation> {
        let operation = self.function[value].operation();
        match operation.op {
            Opcode::ICmp => Some(operation.with_payload(operation.int_predicate().inverse() as u32)),
            Opcode::FCmp => Some(operation.with_payload(operation.float_predicate().inverse() as u32)),
            _ => None,
        }
    }

    /// `br !c, a, b  →  br c, b, a`
    pub(super) fn simplify_branch(&mut self, branch: Value) {
        let [condition] = self.function.args(branch);
        if let Some(opposite) = self.as_not(condition) {
            self.function.set_operand(branch, 0, opposite);
            self.function.swap_successors(self.function[branch].block);
            self.orphans.push(condition);
        }
    }
}

/// Returns the flags that a sum needs for adding to both sides to preserve `predicate`.
fn get_required_flags(predicate: IntPredicate) -> Flags {
    match predicate {
        Eq | Ne => Flags::empty(),
        _ if predicate.is_signed() => Flags::NO_SIGNED_WRAP,
        _ => Flags::NO_UNSIGNED_WRAP,
    }
}
