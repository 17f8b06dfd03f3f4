//! The rules for well-formed types, and the constructors that apply them. An error is a message, to which the caller adds a
//! position.

use super::{Compound, Type, Types};
use crate::limits;

impl Types {
    /// Checks that `ty` is within the limits and, if it is compound, that it belongs to this table.
    #[inline]
    pub fn check_type(&self, ty: Type) -> Result<(), String> {
        let is_valid = if ty.is_compound() {
            self.contains(ty)
        } else {
            ty.bits() <= limits::INT_BITS && ty.lanes() <= limits::LANES && !(ty.is_vector() && ty.bits() == 0)
        };
        if is_valid { Ok(()) } else { Err(self.describe_invalid(ty)) }
    }

    #[cold]
    fn describe_invalid(&self, ty: Type) -> String {
        if ty.is_compound() {
            "this type belongs to another module".into()
        } else if ty.bits() > limits::INT_BITS {
            format!("an integer type must have 1 to {} bits", limits::INT_BITS)
        } else if ty.lanes() > limits::LANES {
            format!("a vector type must have 1 to {} lanes", limits::LANES)
        } else {
            self.describe_misplaced(ty.element())
        }
    }

    /// Checks that a value can have the type `ty`.
    #[inline]
    pub fn check_value_type(&self, ty: Type) -> Result<(), String> {
        self.check_type(ty)?;
        let is_invalid = matches!(ty, Type::VOID | Type::LABEL) || self.is_function(ty);
        if is_invalid { Err(self.describe_misplaced(ty)) } else { Ok(()) }
    }

    /// Checks that a structure, an array or a variable can hold the type `ty`.
    pub fn check_member_type(&self, ty: Type) -> Result<(), String> {
        if matches!(ty, Type::METADATA | Type::TOKEN) {
            Err(self.describe_misplaced(ty))
        } else {
            self.check_value_type(ty)
        }
    }

    /// Checks that a function can return the type `ty`.
    #[inline]
    pub fn check_result_type(&self, ty: Type) -> Result<(), String> {
        match ty {
            Type::VOID => Ok(()),
            Type::METADATA => Err(self.describe_misplaced(ty)),
            _ => self.check_value_type(ty),
        }
    }

    /// Returns `true` if `ty` is a function type.
    #[inline]
    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.compound(ty), Some(Compound::Function(_)))
    }

    /// Returns the vector of `lanes` elements, times `vscale` if `is_scalable` is `true`.
    #[inline]
    pub fn create_vector(&self, element: Type, lanes: u32, is_scalable: bool) -> Result<Type, String> {
        self.check_type(element)?;
        if element.bits() == 0 || element.is_vector() {
            return Err(self.describe_misplaced(element));
        }
        let ty = if is_scalable { element.scalable_vector(lanes) } else { element.vector(lanes) };
        self.check_type(ty).map(|()| ty)
    }

    /// Returns the type that `compound` describes, after checking its members and its depth.
    pub fn create_compound(&self, compound: Compound) -> Result<Type, String> {
        match &compound {
            Compound::Struct { fields, .. } => fields.iter().try_for_each(|&field| self.check_member_type(field))?,
            &Compound::Array { element, .. } => self.check_member_type(element)?,
            Compound::Function(signature) => {
                self.check_result_type(signature.result)?;
                signature.params.iter().try_for_each(|&param| self.check_value_type(param))?;
            }
            Compound::Target { types, .. } => types.iter().try_for_each(|&ty| self.check_type(ty))?,
            Compound::Opaque { .. } => {}
        }
        let ty = self.intern(compound);
        if self.depth(ty) > limits::NESTING { Err(limits::describe_nesting_limit()) } else { Ok(ty) }
    }

    /// Returns the message for a type that its context does not allow.
    #[cold]
    pub fn describe_misplaced(&self, ty: Type) -> String {
        format!("type '{}' is not allowed here", self.display(ty))
    }

    /// Returns the message for a value of type `found` in a context that requires `expected`.
    #[cold]
    pub fn describe_mismatch(&self, found: Type, expected: Type) -> String {
        format!("this value has type '{}', but type '{}' is expected", self.display(found), self.display(expected))
    }
}
