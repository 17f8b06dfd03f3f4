//! Complex dot products: two chained partial reductions become CDOT, or SDOT on the interleaved bytes.

use mcc_ir::{Build, Builder, Function, Module, Opcode, Operation, Type, Value};

use super::{Part, Product};
use crate::complex::intrinsic::call;
use crate::vector::{Lane, assemble, register_of};
use crate::{Context, Target};

/// `n.re * m.re ± n.im * m.im`, or `n.re * m.im ± n.im * m.re` if crossed.
#[derive(Clone, Copy, Debug)]
struct Dot {
    n: Value,
    m: Value,
    is_crossed: bool,
    subtracts: bool,
    extension: Opcode,
}

/// The new value for the second of two partial reductions.
pub fn rewrite(context: &mut Context<'_, '_>, second: Value) -> Option<Value> {
    let function = &mut *context.function;
    let [first, addend] = function.args(second);
    let [mut sum, first_addend] =
        (function.op(first) == Opcode::PartialReduceAdd && function[first].uses == 1).then(|| function.args(first))?;
    let dot = Dot::of(Product::of(function, first_addend)?, Product::of(function, addend)?)?;
    let (ty, half) = (function.ty(second), half_type(function, dot.n));
    let is_signed = dot.extension == Opcode::SExt;
    let is_available = if ty.is_scalable() {
        context.target.sve2 && is_signed && ty.total_bits() == Target::VECTOR_BITS && matches!(half.bits(), 8 | 16)
    } else if half.bits() == 16 {
        ty.lanes() == 2 && is_signed
    } else {
        context.target.dotprod && half.bits() == 8 && matches!(ty.lanes(), 2 | 4) && (is_signed || !dot.subtracts)
    };
    if !is_available || ty.bits() != 4 * half.bits() || ty.total_bits() != half.total_bits() {
        return None;
    }
    let builder = &mut function.build(function.insert_point_before(second)?, second);
    for index in 0..2 {
        sum = if ty.is_scalable() {
            dot.scalable(builder, sum, index)
        } else {
            dot.fixed(builder, context.module, sum, index)
        };
    }
    Some(sum)
}

fn half_type(function: &Function, whole: Value) -> Type {
    function.ty(whole).with_lanes(function.ty(whole).lanes() / 2)
}

impl Dot {
    fn of(x: Product, y: Product) -> Option<Dot> {
        let (added, other) = if x.negated { (y, x) } else { (x, y) };
        let added = if added.factors[0].is_imaginary { added.commuted() } else { added };
        let opposites = added.factors.map(|part| Part { is_imaginary: !part.is_imaginary, ..part });
        let fits =
            (other.factors == opposites || other.commuted().factors == opposites) && added.extension == other.extension;
        let [n, m] = added.factors;
        // If `n` is imaginary here, both factors are, and the sum is only right if it subtracts nothing.
        (fits && !added.negated && !(n.is_imaginary && other.negated)).then_some(Dot {
            n: n.whole,
            m: m.whole,
            is_crossed: n.is_imaginary != m.is_imaginary,
            subtracts: other.negated,
            extension: added.extension,
        })
    }

    fn scalable(self, builder: &mut Builder<'_>, sum: Value, index: u32) -> Value {
        let half = half_type(builder.function, self.n);
        let [n, m] = [self.n, self.m].map(|whole| register_of(builder, whole, half, index));
        let angle = match (self.is_crossed, self.subtracts) {
            (false, true) => 0,
            (true, false) => 90,
            (false, false) => 180,
            (true, true) => 270,
        };
        builder.emit(Operation::new(Opcode::ComplexDot, builder.ty(sum)).with_payload(angle), &[sum, n, m])
    }

    fn fixed(self, builder: &mut Builder<'_>, module: &Module<'_>, sum: Value, index: u32) -> Value {
        let ty = half_type(builder.function, self.n);
        let mut half = |value: Value, flip: u32| {
            let lanes: Vec<Lane> = (index * ty.lanes()..)
                .take(ty.lanes() as usize)
                .map(|lane| Lane { value, index: lane ^ flip })
                .collect();
            assemble(builder, &lanes)
        };
        let (n, m) = (half(self.n, 0), half(self.m, self.is_crossed.into()));
        if ty.bits() == 16 {
            return self.accumulate_pairwise(builder, module, [sum, n, m]);
        }
        if !self.subtracts {
            return self.accumulate(builder, module, [sum, n, m]);
        }
        // -128 has no negation, but -m.im = !m.im + 1, and both of those fit.
        let mut odd_lanes = |number: i64| {
            let lanes: Vec<Value> =
                (0..ty.lanes()).map(|lane| builder.int(ty.element(), i64::from(lane % 2) * number)).collect();
            builder.function.aggregate(ty, &lanes)
        };
        let (mask, ones) = (odd_lanes(-1), odd_lanes(1));
        let inverted = builder.binary(Opcode::Xor, m, mask);
        let sum = self.accumulate(builder, module, [sum, n, ones]);
        self.accumulate(builder, module, [sum, n, inverted])
    }

    /// NEON has no dot product of 16-bit lanes. Their products, and the negations of those, fit in 32 bits.
    fn accumulate_pairwise(self, builder: &mut Builder<'_>, module: &Module<'_>, [sum, n, m]: [Value; 3]) -> Value {
        let (ty, narrow, wide) = (builder.ty(sum), Type::I16.vector(4), Type::I32.vector(4));
        let [one, minus_one] = [1, -1].map(|sign| builder.int(Type::I32, sign));
        let signs = builder.function.aggregate(wide, &[one, minus_one, one, minus_one]);
        let [low, high] = [0, 1].map(|index| {
            let halves = [n, m].map(|whole| register_of(builder, whole, narrow, index));
            let [x, y] = halves.map(|half| builder.cast(Opcode::SExt, half, wide));
            builder.binary(Opcode::Mul, x, y)
        });
        [low, high].into_iter().fold(sum, |sum, products| {
            let products = if self.subtracts { builder.binary(Opcode::Mul, products, signs) } else { products };
            let pairs = call(builder, module, "neon.saddlp", &[ty, wide], ty, &[products]);
            builder.binary(Opcode::Add, sum, pairs)
        })
    }

    fn accumulate(self, builder: &mut Builder<'_>, module: &Module<'_>, operands: [Value; 3]) -> Value {
        let types = [builder.ty(operands[0]), builder.ty(operands[1])];
        call(
            builder,
            module,
            if self.extension == Opcode::SExt { "neon.sdot" } else { "neon.udot" },
            &types,
            types[0],
            &operands,
        )
    }
}
