//! Affine expressions over values.

use mcc_ir::{Build, Function, Opcode, Type, Value, sign_extend};
use smallvec::SmallVec;

/// A sum of multiples of values and a constant, modulo the width of the value that it describes. A term may be a pointer,
/// or an integer of that width or more.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub(crate) struct AffineExpr {
    /// In ascending order of the values, with no factor of zero.
    pub(crate) terms: SmallVec<(Value, i64), 2>,
    pub(crate) constant: i64,
}

impl AffineExpr {
    pub(crate) fn from_constant(constant: i64) -> AffineExpr {
        AffineExpr { constant, ..AffineExpr::default() }
    }

    pub(crate) fn from_value(value: Value) -> AffineExpr {
        AffineExpr { terms: SmallVec::from([(value, 1)]), constant: 0 }
    }

    /// Returns its signed value as an integer of `width` bits, if it has no terms.
    pub(crate) fn as_constant(&self, width: u32) -> Option<i64> {
        self.terms.is_empty().then(|| sign_extend(self.constant as u64, width))
    }

    /// Returns `self + other * factor`.
    pub(crate) fn add_multiple(mut self, other: &AffineExpr, factor: i64) -> AffineExpr {
        for &(value, own) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(own.wrapping_mul(factor)),
                Err(index) => self.terms.insert(index, (value, own.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self
    }

    /// Returns the pointer that an address is an offset from.
    pub(crate) fn find_base(&self, function: &Function) -> Option<Value> {
        let mut pointers = self.terms.iter().filter(|term| function.ty(term.0).is_pointer());
        pointers.next().filter(|term| term.1 == 1 && pointers.next().is_none()).map(|term| term.0)
    }

    /// Computes it as a value of type `ty`. For a pointer, [`AffineExpr::find_base`] must succeed.
    pub(crate) fn build(&self, builder: &mut impl Build, ty: Type) -> Value {
        if ty.is_pointer() {
            let base = self.find_base(builder.function()).expect("an address has a base");
            let variable = AffineExpr { constant: 0, ..self.clone() }.add_multiple(&AffineExpr::from_value(base), -1);
            let mut address = builder.function().find_replacement(base);
            if !variable.terms.is_empty() {
                let offset = variable.build(builder, Type::I64);
                address = builder.ptr_add(address, offset, 1);
            }
            return builder.offset(address, self.constant);
        }
        let mut sum = None;
        // Positive terms come first, so that the others are subtractions.
        for is_negative in [false, true] {
            for &(value, factor) in self.terms.iter().filter(|term| (term.1 < 0) == is_negative) {
                let value = builder.function().find_replacement(value);
                let value = builder.cast(Opcode::PtrToInt, value, builder.ty(value).as_int());
                let mut term = builder.cast(Opcode::Trunc, value, ty);
                if factor.unsigned_abs() != 1 {
                    term = builder.binary_imm(Opcode::Mul, term, factor.wrapping_abs());
                }
                sum = Some(match sum {
                    Some(sum) => builder.binary(if is_negative { Opcode::Sub } else { Opcode::Add }, sum, term),
                    None if is_negative => builder.negate(term),
                    None => term,
                });
            }
        }
        match sum {
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => builder.binary_imm(Opcode::Add, sum, self.constant),
            None => builder.int(ty, self.constant),
        }
    }
}
