//! Types as textual IR spells them.

use std::fmt::{self, Display};

use super::{Compound, Signature, Type, Types};
use crate::syntax::{list, quoted};

impl Types {
    /// A type as the language spells it.
    pub fn display(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| self.print(ty, f))
    }

    fn print(&self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compound(ty) {
            None => write!(f, "{ty:?}"),
            Some(Compound::Struct { name: Some(name), .. } | Compound::Opaque { name }) => {
                f.write_str(&String::from_utf8_lossy(name))
            }
            Some(Compound::Struct { fields, packed, .. }) => self.print_fields(fields, *packed, f),
            Some(&Compound::Array { length, element }) => write!(f, "[{length} x {}]", self.display(element)),
            Some(Compound::Function(signature)) => {
                let params = list(signature.params.iter().map(|&param| self.display(param)));
                write!(f, "{} ({params}{})", self.display(signature.result), ellipsis(signature))
            }
            Some(Compound::Target { name, types, numbers }) => {
                write!(f, "target({}", quoted(name))?;
                types.iter().try_for_each(|&ty| write!(f, ", {}", self.display(ty)))?;
                numbers.iter().try_for_each(|number| write!(f, ", {number}"))?;
                f.write_str(")")
            }
        }
    }

    pub(crate) fn print_fields(&self, fields: &[Type], packed: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        braced(list(fields.iter().map(|&field| self.display(field))), fields.is_empty(), packed).fmt(f)
    }
}

/// The fields of a structure type or constant in their brackets.
pub(crate) fn braced(fields: impl Display, is_empty: bool, packed: bool) -> impl Display {
    let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
    let space = if is_empty { "" } else { " " };
    fmt::from_fn(move |f| write!(f, "{open}{space}{fields}{space}{close}"))
}

/// What follows the fixed parameters of a signature.
pub(crate) fn ellipsis(signature: &Signature) -> &'static str {
    match (signature.variadic, signature.params.is_empty()) {
        (false, _) => "",
        (true, true) => "...",
        (true, false) => ", ...",
    }
}
