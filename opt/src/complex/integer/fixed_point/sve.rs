//! SVE2's widening multiplications read the even ("bottom") or the odd ("top") lanes, and its narrowing shifts write
//! them, so the pairs never come apart.

use mcc_ir::{Build, Builder, Module, Opcode, Type, Value};
use smallvec::SmallVec;

use super::{Narrowed, Product};
use crate::complex::intrinsic::call;
use crate::vector::register_of;

/// Register number `index`, of type `ty`, of two sums interleaved.
pub fn register(
    builder: &mut Builder<'_>,
    module: &Module<'_>,
    [re, im]: &[Narrowed; 2],
    ty: Type,
    index: u32,
) -> Value {
    let wide = Type::int(2 * ty.bits()).scalable_vector(ty.lanes() / 2);
    let mut writer = Writer { builder, module, ty, wide, index, swapped: SmallVec::new() };
    let bottom = writer.narrow(re, None);
    writer.narrow(im, Some(bottom))
}

struct Writer<'a, 'f, 'm> {
    builder: &'a mut Builder<'f>,
    module: &'a Module<'m>,
    /// The types of a register of pairs, and of one of sums.
    ty: Type,
    wide: Type,
    index: u32,
    /// Each vector whose parts have been swapped, and the result.
    swapped: SmallVec<(Value, Value), 2>,
}

impl Writer<'_, '_, '_> {
    fn call(&mut self, name: &str, result: Type, arguments: impl IntoIterator<Item = Value>) -> Value {
        let arguments: SmallVec<Value, 3> = arguments.into_iter().collect();
        call(self.builder, self.module, &format!("sve.{name}"), &[self.wide], result, &arguments)
    }

    /// The sum in the even lanes, or in the odd lanes of `bottom`.
    fn narrow(&mut self, sum: &Narrowed, bottom: Option<Value>) -> Value {
        let start = sum.start(self.builder.function, self.wide);
        let total = sum.products.iter().fold(start, |total, product| Some(self.multiply(total, product)));
        let kind = if sum.saturates {
            "sq"
        } else if sum.rounds() {
            "r"
        } else {
            ""
        };
        let name = format!("{kind}shrn{}", if bottom.is_some() { 't' } else { 'b' });
        let shift = self.builder.int(Type::I32, sum.shift.into());
        self.call(&name, self.ty, bottom.into_iter().chain(total).chain([shift]))
    }

    fn multiply(&mut self, total: Option<Value>, product: &Product) -> Value {
        // In this order, both crossed products swap the same factor.
        let mut factors = product.factors;
        factors.sort_by_key(|part| part.whole);
        let [first, second] = factors.map(|part| register_of(self.builder, part.whole, self.ty, self.index));
        let second = if factors[0].is_imaginary == factors[1].is_imaginary {
            second
        } else {
            self.swap(factors[1].whole, second)
        };
        let sign = if product.extension == Opcode::SExt { 's' } else { 'u' };
        let kind = if total.is_none() {
            "mul"
        } else if product.negated {
            "mls"
        } else {
            "mla"
        };
        let name = format!("{sign}{kind}l{}", if factors[0].is_imaginary { 't' } else { 'b' });
        self.call(&name, self.wide, total.into_iter().chain([first, second]))
    }

    fn swap(&mut self, whole: Value, register: Value) -> Value {
        if let Some(&(_, value)) = self.swapped.iter().find(|entry| entry.0 == whole) {
            return value;
        }
        let (inactive, all) =
            (self.builder.function.poison(self.wide), self.builder.int(self.wide.with_element(Type::I1), -1));
        let arguments = [inactive, all, self.builder.bitcast(register, self.wide)];
        let reversed = self.call(["revb", "revh", "revw"][self.ty.bits().ilog2() as usize - 3], self.wide, arguments);
        let value = self.builder.bitcast(reversed, self.ty);
        self.swapped.push((whole, value));
        value
    }
}
