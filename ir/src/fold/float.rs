//! IEEE arithmetic on the bits of numbers, rounding to nearest.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::integer::signed;
use crate::{Kind, Opcode, Operation, Type};

/// Calls a generic function for the format of a type.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match $ty.kind() {
            Kind::Half => $function::<Half>($($argument),*),
            Kind::BFloat => $function::<BFloat>($($argument),*),
            Kind::Float => $function::<Single>($($argument),*),
            Kind::Double => $function::<Double>($($argument),*),
            Kind::Fp128 => $function::<Quad>($($argument),*),
            _ => None,
        }
    };
}

/// The result of an operation whose first operand has type `source`.
pub(super) fn evaluate(operation: Operation, source: Type, numbers: [u128; 3]) -> Option<u128> {
    match operation.op {
        Opcode::SiToFp => in_format!(operation.ty, from_signed(signed(numbers[0], source.bits()))),
        Opcode::UiToFp => in_format!(operation.ty, from_unsigned(numbers[0])),
        // Every format widens exactly to the largest, so going through it rounds once.
        Opcode::FpExt | Opcode::FpTrunc => in_format!(operation.ty, narrow(in_format!(source, widen(numbers[0]))?)),
        _ => in_format!(source, arithmetic(operation, numbers)),
    }
}

/// The number itself, unless the floating-point mode or the machine has a say in what it does.
fn ordinary<F: Float>(number: F) -> Option<F> {
    (!number.is_nan() && !number.is_denormal()).then_some(number)
}

fn from_signed<F: Float>(number: i128) -> Option<u128> {
    Some(F::from_i128(number).value.to_bits())
}

fn from_unsigned<F: Float>(number: u128) -> Option<u128> {
    Some(F::from_u128(number).value.to_bits())
}

fn widen<F: FloatConvert<Quad>>(bits: u128) -> Option<Quad> {
    Some(ordinary(F::from_bits(bits))?.convert(&mut false).value)
}

fn narrow<F: Float>(number: Quad) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    Some(ordinary::<F>(number.convert(&mut false).value)?.to_bits())
}

fn arithmetic<F: Float>(operation: Operation, numbers: [u128; 3]) -> Option<u128> {
    let sign = 1 << (F::BITS - 1);
    match operation.op {
        Opcode::FNeg => return Some(numbers[0] ^ sign),
        Opcode::FAbs => return Some(numbers[0] & !sign),
        Opcode::CopySign => return Some(numbers[0] & !sign | numbers[1] & sign),
        _ => {}
    }
    let [x, y, z] = numbers.map(|bits| ordinary(F::from_bits(bits)));
    let (x, y, z) = (x?, y?, z?);
    let width = operation.ty.bits() as usize;
    let result = match operation.op {
        Opcode::FAdd => x + y,
        Opcode::FSub => x - y,
        Opcode::FMul => x * y,
        Opcode::FDiv => x / y,
        Opcode::Fma => x.mul_add(y, z),
        Opcode::Floor => x.round_to_integral(Round::TowardNegative),
        Opcode::Ceil => x.round_to_integral(Round::TowardPositive),
        Opcode::FTrunc => x.round_to_integral(Round::TowardZero),
        Opcode::Round => x.round_to_integral(Round::NearestTiesToAway),
        Opcode::RoundEven => x.round_to_integral(Round::NearestTiesToEven),
        Opcode::FpToSi => {
            let result = x.to_i128(width);
            return (!result.status.contains(Status::INVALID_OP)).then_some(result.value as u128);
        }
        Opcode::FpToUi => {
            let result = x.to_u128(width);
            return (!result.status.contains(Status::INVALID_OP)).then_some(result.value);
        }
        Opcode::FCmp => {
            let bit = match x.partial_cmp(&y)? {
                Ordering::Equal => 0,
                Ordering::Greater => 1,
                Ordering::Less => 2,
            };
            return Some((operation.payload >> bit & 1).into());
        }
        _ => return None,
    };
    Some(ordinary(result.value)?.to_bits())
}
