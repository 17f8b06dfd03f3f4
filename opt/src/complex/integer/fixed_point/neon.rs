//! NEON needs the parts apart, but in no particular order. TRN1 and TRN2 separate those of two registers and join them
//! again, for less than LD2 and ST2 do.

use mcc_ir::{Build, Builder, Module, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Narrowed;
use crate::complex::integer::Part;
use crate::complex::intrinsic::call;
use crate::vector::{concatenate, register_of};

/// Registers number `index` and `index + 1`, of type `ty`, of two sums interleaved.
pub fn registers(
    builder: &mut Builder<'_>,
    module: &Module<'_>,
    sums: &[Narrowed; 2],
    ty: Type,
    index: u32,
) -> [Value; 2] {
    let wide = ty.with_element(Type::int(2 * ty.bits()));
    let mut parts: SmallVec<(Part, Value), 4> = SmallVec::new();
    let mut part = |builder: &mut Builder<'_>, part: Part| {
        parts.iter().find(|entry| entry.0 == part).map(|entry| entry.1).unwrap_or_else(|| {
            let registers = [index, index + 1].map(|index| register_of(builder, part.whole, ty, index));
            parts.push((part, transpose(builder, registers, part.is_imaginary)));
            parts[parts.len() - 1].1
        })
    };
    let narrowed = sums.each_ref().map(|sum| {
        let start = sum.start(builder.function, wide);
        let total = sum.products.iter().fold(start, |total, product| {
            let factors = product.factors.map(|factor| part(builder, factor));
            let [x, y] = factors.map(|factor| builder.cast(product.extension, factor, wide));
            let (op, term) =
                (if product.negated { Opcode::Sub } else { Opcode::Add }, builder.binary(Opcode::Mul, x, y));
            Some(total.map_or(term, |total| builder.binary(op, total, term)))
        });
        narrow(builder, module, sum, total.expect("a sum has a product"), ty)
    });
    [false, true].map(|odd| transpose(builder, narrowed, odd))
}

fn narrow(builder: &mut Builder<'_>, module: &Module<'_>, sum: &Narrowed, total: Value, ty: Type) -> Value {
    if !sum.saturates && !sum.rounds() {
        let shifted = builder.binary_imm(Opcode::LShr, total, sum.shift.into());
        return builder.cast(Opcode::Trunc, shifted, ty);
    }
    let (name, half) = (if sum.saturates { "neon.sqshrn" } else { "neon.rshrn" }, ty.with_lanes(ty.lanes() / 2));
    let halves = [0, 1].map(|index| {
        let wide = builder.ty(total).with_lanes(half.lanes());
        let arguments = [register_of(builder, total, wide, index), builder.int(Type::I32, sum.shift.into())];
        call(builder, module, name, &[half], half, &arguments)
    });
    concatenate(builder, &halves)
}

/// The even or the odd lanes of two registers, in turn.
fn transpose(builder: &mut Builder<'_>, [x, y]: [Value; 2], odd: bool) -> Value {
    let lanes = builder.ty(x).lanes() as i32;
    builder.shuffle(x, y, &(0..lanes).map(|lane| (lane & !1) + i32::from(odd) + lane % 2 * lanes).collect::<Vec<_>>())
}
