//! Products of integer pairs that are summed at a greater width, which the graph of pairs has no node for.

mod dot;
mod fixed_point;

use mcc_ir::{Block, Function, Opcode, Value};

use crate::Context;

/// The real or the imaginary parts of an interleaved vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Part {
    whole: Value,
    is_imaginary: bool,
}

/// A product of two parts that were both extended alike.
#[derive(Clone, Copy, Debug)]
struct Product {
    factors: [Part; 2],
    extension: Opcode,
    negated: bool,
}

/// Rewrites the dot products and fixed-point products of a block, and says whether there were any.
pub fn rewrite(context: &mut Context<'_, '_>, block: Block) -> bool {
    let mut found = false;
    let mut cursor = context.function.first_inst(block);
    while let Some(inst) = cursor {
        cursor = context.function.next(inst);
        let new = match context.function.op(inst) {
            Opcode::PartialReduceAdd => dot::rewrite(context, inst),
            Opcode::Interleave | Opcode::Shuffle => fixed_point::rewrite(context, inst),
            _ => None,
        };
        if let Some(new) = new {
            let operands = context.function.args::<2>(inst);
            context.function.replace(inst, new);
            operands.into_iter().for_each(|operand| context.function.remove_if_dead(operand));
            found = true;
        }
    }
    found
}

impl Part {
    fn of(function: &Function, value: Value) -> Option<Part> {
        let node = &function[value];
        let (whole, part) = match node.op {
            Opcode::ExtractValue if function.op(function.operand(value, 0)) == Opcode::Deinterleave => {
                (function.operand(function.operand(value, 0), 0), node.payload as i32)
            }
            Opcode::Shuffle => {
                let mask = function.shuffle_mask(value);
                (mask[0]..)
                    .step_by(2)
                    .zip(mask)
                    .all(|(lane, &from)| lane == from)
                    .then_some((function.operand(value, 0), mask[0]))?
            }
            _ => return None,
        };
        (function.ty(whole).lanes() == 2 * node.ty.lanes() && matches!(part, 0 | 1))
            .then_some(Part { whole, is_imaginary: part == 1 })
    }
}

impl Product {
    fn of(function: &Function, value: Value) -> Option<Product> {
        let negated = function.op(value) == Opcode::Sub && function.as_bits(function.operand(value, 0)) == Some(0);
        let product = if negated { function.operand(value, 1) } else { value };
        let [x, y] = (function.op(product) == Opcode::Mul).then(|| function.args(product))?;
        let extension = function.op(x);
        let part =
            |factor| (function.op(factor) == extension).then(|| Part::of(function, function.operand(factor, 0)))?;
        let factors = matches!(extension, Opcode::SExt | Opcode::ZExt).then(|| Some([part(x)?, part(y)?]))??;
        (function.ty(factors[0].whole) == function.ty(factors[1].whole)).then_some(Product {
            factors,
            extension,
            negated,
        })
    }

    fn commuted(self) -> Product {
        Product { factors: [self.factors[1], self.factors[0]], ..self }
    }
}
