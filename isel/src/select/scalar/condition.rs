//! Conditions as flags: comparisons, and chains of them joined by "and" and "or".

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Cond, Imm12, LogicalImm, Op, Shift};
use mcc_ir::Opcode::*;
use mcc_ir::{FloatMode, FloatPredicate, IntPredicate, Type, Value, low_mask, sign_extend};

use super::Field;
use super::arithmetic::Addend;
use crate::patterns::connective;
use crate::select::arrangement_of;
use crate::select::selection::Selection;

/// The most comparisons in one chain of `ccmp`.
const LONGEST_CHAIN: u32 = 8;

fn integer_cond(predicate: IntPredicate) -> Cond {
    use Cond::*;
    [Eq, Ne, Hi, Hs, Lo, Ls, Gt, Ge, Lt, Le][predicate as usize]
}

/// The one condition that tests a predicate after `fcmp`, if there is one.
fn float_cond(predicate: FloatPredicate) -> Option<Cond> {
    use FloatPredicate as Float;
    Some(match predicate {
        Float::Oeq => Cond::Eq,
        Float::Ogt => Cond::Gt,
        Float::Oge => Cond::Ge,
        Float::Olt => Cond::Mi,
        Float::Ole => Cond::Ls,
        Float::Ord => Cond::Vc,
        Float::One | Float::Ueq | Float::False | Float::True => return None,
        _ => float_cond(predicate.inverse())?.invert(),
    })
}

/// The same comparison with a constant one nearer or further: `x < 5` is `x <= 4`.
fn neighbour(predicate: IntPredicate, number: i64, size: u32) -> Option<(IntPredicate, i64)> {
    use IntPredicate::*;
    let (other, step) = match predicate {
        Eq | Ne => return None,
        Ult => (Ule, -1),
        Uge => (Ugt, -1),
        Slt => (Sle, -1),
        Sge => (Sgt, -1),
        Ule => (Ult, 1),
        Ugt => (Uge, 1),
        Sle => (Slt, 1),
        Sgt => (Sge, 1),
    };
    let moved = sign_extend(number.wrapping_add(step) as u64, size);
    let wraps = if predicate.is_signed() {
        (moved < number) != (step < 0)
    } else {
        (moved < 0) != (number < 0) && moved.max(number) == 0
    };
    (!wraps).then_some((other, moved))
}

impl Selection<'_, '_> {
    /// A condition without the `xor`s that negate it, and whether their number is odd.
    pub(in crate::select) fn strip_negations(&self, mut condition: Value) -> (Value, bool) {
        let mut inverted = false;
        for _ in 0..LONGEST_CHAIN {
            match (self.function.op(condition), self.function.operands(condition)) {
                (Xor, &[x, one]) if self.function.as_bits(one) == Some(1) => (condition, inverted) = (x, !inverted),
                _ => break,
            }
        }
        (condition, inverted)
    }

    /// Whether a value is a condition that is best had as flags.
    #[inline]
    pub(in crate::select) fn sets_flags(&self, value: Value) -> bool {
        self.function.ty(value) == Type::I1 && {
            let (value, _) = self.strip_negations(value);
            self.is_comparison(value) || self.link(value).is_some()
        }
    }

    fn is_comparison(&self, value: Value) -> bool {
        let node = &self.function[value];
        // A constrained comparison runs only where it stands.
        matches!(node.op, ICmp | FCmp | WideCompare | TestLanes | UAddOverflow | SAddOverflow | SSubOverflow)
            && (!node.is_pinned() || value == self.origin)
    }

    /// A conjunction or disjunction as: any condition, a comparison that can follow it, and whether both must hold.
    fn link(&self, value: Value) -> Option<(Value, Value, bool)> {
        let function = self.function;
        let (x, y, both) = connective(function, value)?;
        let can_follow = |condition: Value| {
            let node = &function[self.strip_negations(condition).0];
            !node.is_pinned() && (node.op == ICmp || node.op == FCmp && float_cond(node.float_predicate()).is_some())
        };
        let is_here = value == self.origin || function[value].uses == 1 && self.is_near(value);
        [(x, y), (y, x)]
            .into_iter()
            .find(|&(_, last)| is_here && can_follow(last))
            .map(|(first, last)| (first, last, both))
    }

    /// Sets the flags, and gives the condition that holds just when an `i1` is true.
    pub(in crate::select) fn condition(&mut self, value: Value) -> Cond {
        self.chain(value, LONGEST_CHAIN)
    }

    fn chain(&mut self, value: Value, length: u32) -> Cond {
        let (value, inverted) = self.strip_negations(value);
        let cond = if self.is_comparison(value) {
            self.compare(value)
        } else if let Some((first, last, both)) = self.link(value).filter(|_| length > 1) {
            let first = self.chain(first, length - 1);
            self.compare_if(if both { first } else { first.invert() }, last, !both)
        } else {
            emit!(
                self,
                Op::TstImm,
                Arrangement::W,
                self.reg(value),
                LogicalImm::new(1, 32).expect("one bit is a mask")
            );
            Cond::Ne
        };
        if inverted { cond.invert() } else { cond }
    }

    /// The predicate and operands of an `ICmp`, with a constant last.
    #[inline]
    pub(in crate::select) fn comparison(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        let node = &self.function[value];
        let [x, y] = (node.op == ICmp).then(|| self.args(value))?;
        Some(if self.function.op(x) == Const {
            (node.int_predicate().swapped(), y, x)
        } else {
            (node.int_predicate(), x, y)
        })
    }

    fn compare(&mut self, value: Value) -> Cond {
        let node = &self.function[value];
        if let Some((predicate, x, y)) = self.comparison(value) {
            return self.compare_integers(predicate, x, y);
        }
        let [x, y] = self.args(value);
        let arrangement = arrangement_of(self.function.ty(x));
        match node.op {
            TestLanes => self.test_lanes(value),
            FCmp => self.compare_floats(node.float_predicate(), node.float_mode(), x, y),
            WideCompare => {
                self.carry_chain(value, true, |_| Reg::ZERO);
                integer_cond(node.int_predicate())
            }
            _ => {
                let [with_immediate, with_register] =
                    if node.op == SSubOverflow { [Op::CmpImm, Op::CmpShifted] } else { [Op::CmnImm, Op::CmnShifted] };
                match self.function.as_bits(y).and_then(Imm12::new) {
                    Some(immediate) => emit!(self, with_immediate, arrangement, self.reg(x), immediate),
                    None => emit!(self, with_register, arrangement, self.reg(x), self.reg(y), Shift::NONE),
                }
                if node.op == UAddOverflow { Cond::Hs } else { Cond::Vs }
            }
        }
    }

    /// A constant as a register of `arrangement` sees it after extension.
    fn extended_number(&self, value: Value, signed: bool, arrangement: Arrangement) -> Option<i64> {
        let number = if signed { self.function.as_signed(value)? as u64 } else { self.function.as_bits(value)? };
        Some(sign_extend(number, 8 * arrangement.bytes()))
    }

    fn compare_integers(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Cond {
        let (arrangement, signed) = (arrangement_of(self.function.ty(x)), predicate.is_signed());
        let Some(number) = self.extended_number(y, signed, arrangement) else {
            return self.compare_registers(predicate, x, y);
        };
        if number == 0 && predicate.is_equality() && self.test_bits(x, arrangement) {
            return integer_cond(predicate);
        }
        let x = self.extended(x, signed, arrangement);
        for (predicate, number) in
            std::iter::once((predicate, number)).chain(neighbour(predicate, number, 8 * arrangement.bytes()))
        {
            if let Some(immediate) = Imm12::new(number.unsigned_abs()) {
                emit!(self, if number < 0 { Op::CmnImm } else { Op::CmpImm }, arrangement, x, immediate);
                return integer_cond(predicate);
            }
        }
        emit!(self, Op::CmpShifted, arrangement, x, self.number(arrangement, number as u64), Shift::NONE);
        integer_cond(predicate)
    }

    /// Compares with zero by `tst`, if that saves an instruction.
    fn test_bits(&mut self, value: Value, arrangement: Arrangement) -> bool {
        let (bits, size) = (self.function.ty(value).bits(), 8 * arrangement.bytes());
        let (x, mask) = match self.absorb(value, And) {
            Some([x, y]) => match self.function.as_bits(y) {
                Some(mask) => (x, mask),
                None if self.needs_extension(value, false, arrangement) => (value, low_mask(bits)),
                None => {
                    emit!(self, Op::TstShifted, arrangement, self.reg(x), self.reg(y), Shift::NONE);
                    return true;
                }
            },
            None if self.needs_extension(value, false, arrangement) => (value, low_mask(bits)),
            None => return false,
        };
        match LogicalImm::new(mask, size) {
            Some(immediate) => emit!(self, Op::TstImm, arrangement, self.reg(x), immediate),
            None => emit!(self, Op::TstShifted, arrangement, self.reg(x), self.number(arrangement, mask), Shift::NONE),
        }
        true
    }

    fn compare_registers(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Cond {
        let (bits, arrangement, signed) =
            (self.function.ty(x).bits(), arrangement_of(self.function.ty(x)), predicate.is_signed());
        let addend = |value: Value| match self.needs_extension(value, signed, arrangement) {
            true if self.function.op(value) == Load && self.function[value].uses == 1 => None,
            true => Some(Addend::Extended(value, Field { signed, ..Field::whole(value, bits) }.as_extend()?)),
            false if bits == 8 * arrangement.bytes() => self.folded_addend(value, arrangement),
            false => None,
        };
        let orders = [(predicate, x, y), (predicate.swapped(), y, x)];
        let folded = orders.into_iter().find_map(|(predicate, x, y)| Some((predicate, x, addend(y)?)));
        let (predicate, x) = folded.map_or((predicate, x), |(predicate, x, _)| (predicate, x));
        let x = self.extended(x, signed, arrangement);
        match folded.map(|(.., addend)| addend) {
            Some(Addend::Shifted(y, shift)) => emit!(self, Op::CmpShifted, arrangement, x, self.reg(y), shift),
            Some(Addend::Extended(y, extend)) => emit!(self, Op::CmpExtended, arrangement, x, self.reg(y), extend),
            None => emit!(self, Op::CmpShifted, arrangement, x, self.extended(y, signed, arrangement), Shift::NONE),
        }
        integer_cond(predicate)
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, mode: FloatMode, x: Value, y: Value) -> Cond {
        let (arrangement, signals) = (arrangement_of(self.function.ty(x)), mode.contains(FloatMode::SIGNALING));
        if matches!(predicate, FloatPredicate::False | FloatPredicate::True) {
            emit!(self, Op::CmpShifted, Arrangement::W, Reg::ZERO, Reg::ZERO, Shift::NONE);
            return if predicate == FloatPredicate::True { Cond::Eq } else { Cond::Ne };
        }
        let (x, cond) = (self.reg(x), float_cond(predicate));
        if self.function.as_bits(y) == Some(0) && cond.is_some() {
            emit!(self, if signals { Op::FcmpeZero } else { Op::FcmpZero }, arrangement, x);
        } else {
            emit!(self, if signals { Op::Fcmpe } else { Op::Fcmp }, arrangement, x, self.reg(y));
        }
        cond.unwrap_or_else(|| {
            // Unordered is made to look like equal.
            emit!(self, Op::Fccmp, arrangement, x, self.reg(y), Cond::Eq.satisfying_flags(), Cond::Vc);
            if predicate == FloatPredicate::Ueq { Cond::Eq } else { Cond::Ne }
        })
    }

    /// Makes a comparison if `guard` holds; otherwise the condition that it gives comes out as `otherwise`.
    fn compare_if(&mut self, guard: Cond, value: Value, otherwise: bool) -> Cond {
        let (value, inverted) = self.strip_negations(value);
        let finish = |cond: Cond| {
            let cond = if inverted { cond.invert() } else { cond };
            (cond, if otherwise { cond } else { cond.invert() }.satisfying_flags())
        };
        let Some((predicate, x, y)) = self.comparison(value) else {
            let ([x, y], predicate) = (self.args(value), self.function[value].float_predicate());
            let (cond, flags) = finish(float_cond(predicate).expect("a link has one condition"));
            emit!(self, Op::Fccmp, arrangement_of(self.function.ty(x)), self.reg(x), self.reg(y), flags, guard);
            return cond;
        };
        let (arrangement, signed) = (arrangement_of(self.function.ty(x)), predicate.is_signed());
        let (x, (cond, flags)) = (self.extended(x, signed, arrangement), finish(integer_cond(predicate)));
        match self.extended_number(y, signed, arrangement) {
            Some(number @ 0..32) => emit!(self, Op::CcmpImm, arrangement, x, number as i32, flags, guard),
            Some(number @ -31..0) => emit!(self, Op::CcmnImm, arrangement, x, -number as i32, flags, guard),
            _ => emit!(self, Op::Ccmp, arrangement, x, self.extended(y, signed, arrangement), flags, guard),
        }
        cond
    }
}
