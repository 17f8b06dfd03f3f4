//! Integers and addresses as linear expressions, and how those change from one iteration to the next.

use mcc_ir::{Build, Builder, Flags, Function, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Region;

/// How many operations deep an expression is followed.
const MAX_DEPTH: u32 = 8;

/// A sum of multiples of values, a multiple of `vscale` and a constant. It wraps as its type does.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Linear {
    /// In the order of the values, with no factor of zero.
    pub terms: SmallVec<(Value, i64), 3>,
    pub scaled: i64,
    pub constant: i64,
}

impl Linear {
    pub fn constant(constant: i64) -> Linear {
        Linear { constant, ..Linear::default() }
    }

    pub fn atom(value: Value) -> Linear {
        Linear { terms: SmallVec::from([(value, 1)]), ..Linear::default() }
    }

    pub fn vscale_less_one() -> Linear {
        Linear { scaled: 1, ..Linear::constant(-1) }
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.terms.is_empty() && self.scaled == 0).then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Linear, factor: i64) -> Linear {
        for &(value, own) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(own.wrapping_mul(factor)),
                Err(index) => self.terms.insert(index, (value, own.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.scaled = self.scaled.wrapping_add(other.scaled.wrapping_mul(factor));
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self
    }

    /// What it is if `vscale` is 1.
    pub fn at_unit_vscale(&self) -> Linear {
        Linear { terms: self.terms.clone(), scaled: 0, constant: self.constant.wrapping_add(self.scaled) }
    }

    pub fn times(&self, factor: i64) -> Linear {
        Linear::default().plus(self, factor)
    }

    /// Computes it as an integer of type `ty`.
    pub fn build(&self, builder: &mut Builder<'_>, ty: Type) -> Value {
        let vscale = (self.scaled != 0).then(|| (builder.op(Opcode::VScale, ty, &[]), self.scaled));
        let mut sum = None;
        for (value, factor) in self.terms.iter().copied().chain(vscale) {
            let value = to_integer(builder, value);
            let value = builder.resize(Opcode::SExt, value, ty);
            let term = multiply(builder, value, factor);
            sum = Some(sum.map_or(term, |sum| builder.binary(Opcode::Add, sum, term)));
        }
        match sum {
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => builder.binary_imm(Opcode::Add, sum, self.constant),
            None => builder.int(ty, self.constant),
        }
    }

    /// Adds it, as a number of bytes, to a pointer.
    pub fn offset(&self, builder: &mut Builder<'_>, pointer: Value) -> Value {
        if self.is_zero() {
            return pointer;
        }
        let bytes = self.build(builder, Type::I64);
        builder.ptr_add(pointer, bytes, 1)
    }

    /// The expression for a value, in which invariants and the parameters of blocks are not looked into.
    pub fn of(function: &Function, region: &Region, value: Value) -> Option<Linear> {
        Linear::decompose(function, Some(region), value, MAX_DEPTH)
    }

    /// The expression for a value, looking into all that is linear.
    pub fn expand(function: &Function, value: Value) -> Linear {
        Linear::decompose(function, None, value, MAX_DEPTH).unwrap_or_else(|| Linear::atom(value))
    }

    fn decompose(function: &Function, region: Option<&Region>, value: Value, depth: u32) -> Option<Linear> {
        let value = region.map_or(value, |region| region.steady(value));
        let node = &function[value];
        if node.ty != Type::PTR && (!node.ty.is_int() || node.ty.is_vector() || node.ty.bits() > 64) {
            return None;
        }
        let parts = depth.checked_sub(1).and_then(|depth| Linear::of_operands(function, region, value, depth));
        let Some(region) = region else { return parts.or_else(|| Some(Linear::atom(value))) };
        if region.contains(node.block) {
            return parts.or_else(|| (node.op == Opcode::Param).then(|| Linear::atom(value)));
        }
        // An invariant is taken apart only to find an offset from another one.
        let is_offset = |parts: &Linear| matches!(parts.terms[..], [] | [(_, 1)]);
        Some(parts.filter(is_offset).unwrap_or_else(|| Linear::atom(value)))
    }

    /// No value of the loop may cancel out. It would have no say in the stride, yet the first value of the expression
    /// is computed from the same operations, ahead of the loop.
    fn of_operands(function: &Function, region: Option<&Region>, value: Value, depth: u32) -> Option<Linear> {
        let mut inputs = SmallVec::<Value, 4>::new();
        let linear = Linear::of_operation(function, region, value, |index| {
            let operand = Linear::decompose(function, region, function.operand(value, index), depth)?;
            inputs.extend(operand.terms.iter().map(|term| term.0));
            Some(operand)
        })?;
        let is_kept = |&input: &Value| linear.terms.iter().any(|term| term.0 == input || term.0 == value);
        let is_invariant = |input: Value| region.is_none_or(|region| !region.contains(function[input].block));
        inputs.iter().all(|input| is_kept(input) || is_invariant(*input)).then_some(linear)
    }

    fn of_operation(
        function: &Function,
        region: Option<&Region>,
        value: Value,
        mut operand: impl FnMut(usize) -> Option<Linear>,
    ) -> Option<Linear> {
        let node = &function[value];
        match node.op {
            Opcode::Const if node.ty.is_int() => function.as_signed(value).map(Linear::constant),
            Opcode::VScale => Some(Linear { scaled: 1, ..Linear::default() }),
            Opcode::Add => Some(operand(0)?.plus(&operand(1)?, 1)),
            Opcode::Or if node.flags.contains(Flags::DISJOINT) => Some(operand(0)?.plus(&operand(1)?, 1)),
            Opcode::Sub => Some(operand(0)?.plus(&operand(1)?, -1)),
            Opcode::Xor if operand(1)?.as_constant() == Some(-1) => Some(Linear::constant(-1).plus(&operand(0)?, -1)),
            Opcode::PtrAdd => Some(operand(0)?.plus(&operand(1)?, node.payload.into())),
            Opcode::Shl => {
                let shift = operand(1)?.as_constant().filter(|shift| (0..64).contains(shift))?;
                Some(operand(0)?.times(1 << shift))
            }
            Opcode::Mul => match (operand(0)?, operand(1)?) {
                (x, y) if y.as_constant().is_some() => Some(x.times(y.constant)),
                (x, y) if x.as_constant().is_some() => Some(y.times(x.constant)),
                _ => Some(Linear::atom(value)),
            },
            // Narrow sums wrap, so a term of a wider type stands for its low bits.
            Opcode::Trunc if region.is_some_and(|region| region.contains(node.block)) => operand(0),
            _ => Extension::of(function, value).map(|_| Linear::atom(value)),
        }
    }
}

/// A 32-bit integer made 64 bits wide.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    /// The integer, or a wider one whose low bits it is.
    pub narrow: Value,
    pub is_signed: bool,
}

impl Extension {
    pub fn of(function: &Function, value: Value) -> Option<Extension> {
        let is_extension = match function.op(value) {
            Opcode::SExt | Opcode::ZExt => function.ty(function.operand(value, 0)) == Type::I32,
            Opcode::And => function.as_bits(function.operand(value, 1)) == Some(u32::MAX.into()),
            _ => false,
        };
        let is_signed = function.op(value) == Opcode::SExt;
        (is_extension && function.ty(value) == Type::I64)
            .then(|| Extension { narrow: function.operand(value, 0), is_signed })
    }
}

/// A pointer as an integer; an integer itself.
pub fn to_integer(builder: &mut Builder<'_>, value: Value) -> Value {
    if builder.ty(value).is_pointer() { builder.cast(Opcode::PtrToInt, value, Type::I64) } else { value }
}

/// `value * factor`.
pub fn multiply(builder: &mut Builder<'_>, value: Value, factor: i64) -> Value {
    match factor {
        1 => value,
        2.. if factor.count_ones() == 1 && factor.ilog2() < builder.ty(value).bits() => {
            builder.binary_imm(Opcode::Shl, value, factor.ilog2().into())
        }
        _ => builder.binary_imm(Opcode::Mul, value, factor),
    }
}
