//! Fixed-point products, such as Q15: sums of widening multiplications, shifted back to the width of their factors.

mod neon;
mod sve;

use mcc_ir::{Function, Opcode, Type, Value, low_mask};
use smallvec::SmallVec;

use super::Product;
use crate::complex::roots::interleaves;
use crate::vector::{concatenate, registers};
use crate::{Context, Target};

/// The most operations in one sum.
const MAX_OPERATIONS: usize = 16;

/// `trunc((bias + products) >> shift)`, perhaps saturated.
struct Narrowed {
    products: SmallVec<Product, 4>,
    bias: u64,
    shift: u32,
    saturates: bool,
}

/// The new value for an interleaving of two such sums.
pub fn rewrite(context: &mut Context<'_, '_>, interleave: Value) -> Option<Value> {
    let function = &mut *context.function;
    let whole = function.ty(interleave);
    let is_available = if whole.is_scalable() { context.target.sve2 } else { registers(whole) >= 2 };
    let fits = whole.is_int() && matches!(whole.bits(), 8 | 16 | 32) && whole.total_bits() >= Target::VECTOR_BITS;
    if !is_available || !fits || !interleaves(function, interleave, 2) {
        return None;
    }
    let [re, im] = function.args(interleave).map(|part| Narrowed::of(function, part, whole));
    let (sums, ty) = ([re?, im?], whole.with_lanes(whole.lanes() / registers(whole)));
    let builder = &mut function.build(function.insert_point_before(interleave)?, interleave);
    let mut results = Vec::new();
    if whole.is_scalable() {
        results.extend((0..registers(whole)).map(|index| sve::register(builder, context.module, &sums, ty, index)));
    } else {
        results.extend(
            (0..registers(whole))
                .step_by(2)
                .flat_map(|index| neon::registers(builder, context.module, &sums, ty, index)),
        );
    }
    Some(concatenate(builder, &results))
}

impl Narrowed {
    /// Whether a rounding shift adds the bias. It does not wrap as the sum does, but that shows only in the bits that
    /// saturation looks at.
    fn rounds(&self) -> bool {
        self.bias == 1 << (self.shift - 1) && !self.saturates
    }

    /// What the products are added to, unless the first can stand alone.
    fn start(&self, function: &mut Function, ty: Type) -> Option<Value> {
        let bias = if self.rounds() { 0 } else { self.bias };
        (bias != 0 || self.products[0].negated).then(|| function.constant(ty, bias))
    }

    fn of(function: &Function, part: Value, whole: Type) -> Option<Narrowed> {
        let wide = (function.op(part) == Opcode::Trunc).then(|| function.operand(part, 0))?;
        let clamped = unclamped(function, wide, whole.bits());
        let shifted = clamped.unwrap_or(wide);
        let is_shift =
            function.op(shifted) == Opcode::AShr || function.op(shifted) == Opcode::LShr && clamped.is_none();
        let [sum, shift] =
            (is_shift && function.ty(wide).bits() == 2 * whole.bits()).then(|| function.args(shifted))?;
        let shift = function.as_bits(shift).filter(|shift| (1..=whole.bits().into()).contains(shift))? as u32;
        let mut narrowed = Narrowed { products: SmallVec::new(), bias: 0, shift, saturates: clamped.is_some() };
        let mut pending: SmallVec<(Value, bool), 8> = SmallVec::from([(sum, false)]);
        for _ in 0..MAX_OPERATIONS {
            let Some((value, negated)) = pending.pop() else { break };
            match (function.op(value), function.as_bits(value)) {
                (_, Some(bits)) => {
                    narrowed.bias = narrowed.bias.wrapping_add(if negated { bits.wrapping_neg() } else { bits })
                }
                (op @ (Opcode::Add | Opcode::Sub), _) => {
                    pending.extend(function.args::<2>(value).into_iter().zip([negated, negated ^ (op == Opcode::Sub)]));
                }
                _ => narrowed.products.push(Product { negated, ..Product::of(function, value)? }),
            }
        }
        narrowed.products.sort_by_key(|product| product.negated);
        let reads_pairs = narrowed.products.iter().all(|product| function.ty(product.factors[0].whole) == whole);
        (pending.is_empty() && reads_pairs && !narrowed.products.is_empty()).then_some(narrowed)
    }
}

/// What a value clamps to the signed numbers of `bits` bits.
fn unclamped(function: &Function, value: Value, bits: u32) -> Option<Value> {
    let most = low_mask(bits - 1) as i64;
    let strip = |value: Value, op: Opcode, limit: i64| {
        (function.op(value) == op && function.as_signed(function.operand(value, 1)) == Some(limit))
            .then(|| function.operand(value, 0))
    };
    let (above, below) = (|value| strip(value, Opcode::SMin, most), |value| strip(value, Opcode::SMax, !most));
    above(value).and_then(below).or_else(|| below(value).and_then(above))
}
