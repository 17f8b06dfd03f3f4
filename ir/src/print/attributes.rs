//! Attributes.

use std::fmt::{self, Display};

use super::constant::constant;
use super::numbering::placeholder;
use crate::attributes::encoding::*;
use crate::syntax::{list, quoted};
use crate::{ArgumentKind, AttributeKind, AttributeSetId, AttributeValue, Module, Type};

/// Formats the attributes of a parameter, an argument or a result, each followed by a space.
pub(super) fn parameter_attributes(module: &Module<'_>, set: AttributeSetId) -> impl Display {
    fmt::from_fn(move |f| print_set(module, set, false, f))
}

/// Formats the attributes within the braces of a group, each followed by a space.
pub(super) fn group_contents(module: &Module<'_>, set: AttributeSetId) -> impl Display {
    fmt::from_fn(move |f| print_set(module, set, true, f))
}

/// Formats a space and the reference to a group, unless the group is empty.
pub(super) fn group_reference(set: AttributeSetId) -> impl Display {
    fmt::from_fn(
        move |f| if set == AttributeSetId::default() { Ok(()) } else { write!(f, " {}", placeholder('#', set.raw())) },
    )
}

fn print_set(module: &Module<'_>, set: AttributeSetId, is_group: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (kind, value) in &module[set].keywords {
        f.write_str(kind.keyword())?;
        match value {
            AttributeValue::None | AttributeValue::Type(Type::VOID) => {}
            AttributeValue::Int(bytes) if kind.argument_kind() == ArgumentKind::Alignment && is_group => {
                write!(f, "={bytes}")?
            }
            AttributeValue::Int(bytes) if *kind == AttributeKind::Align => write!(f, " {bytes}")?,
            &AttributeValue::Int(number) => print_int_argument(kind.argument_kind(), number, f)?,
            &AttributeValue::Type(ty) => write!(f, "({})", module.types.display(ty))?,
            AttributeValue::Range(range) => {
                let (ty, lower, upper) = &**range;
                // The bounds of an `i1` are numbers, not `true` and `false`.
                let bound_type = if *ty == Type::I1 { Type::I8 } else { *ty };
                write!(f, "({ty:?} {}, {})", constant(module, bound_type, lower), constant(module, bound_type, upper))?;
            }
            AttributeValue::RangeList(ranges) => {
                write!(f, "({})", list(ranges.iter().map(|(start, end)| format!("({start}, {end})"))))?;
            }
        }
        f.write_str(" ")?;
    }
    module[set].strings.iter().try_for_each(|(key, value)| match &**value {
        "" => write!(f, "{} ", quoted(key.as_bytes())),
        _ => write!(f, "{}={} ", quoted(key.as_bytes()), quoted(value.as_bytes())),
    })
}

/// Returns the keywords of `table` that make up `bits`, joined by `separator`.
fn describe_set(table: &[(&str, u64)], mut bits: u64, separator: &str) -> String {
    let is_empty = bits == 0;
    let mut take = |mask: u64| {
        let is_present = if mask == 0 { is_empty } else { bits & mask == mask };
        bits &= if is_present { !mask } else { u64::MAX };
        is_present
    };
    table.iter().filter(|entry| take(entry.1)).map(|entry| entry.0).collect::<Vec<_>>().join(separator)
}

fn print_int_argument(kind: ArgumentKind, number: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (high, low) = ((number >> 32) as u32, number as u32);
    match kind {
        ArgumentKind::OptionalSize if number == u64::MAX => Ok(()),
        ArgumentKind::UnwindTable => f.write_str(if number == 1 { "(sync)" } else { "" }),
        ArgumentKind::AllocKind => write!(f, "(\"{}\")", describe_set(ALLOC_KINDS, number, ",")),
        ArgumentKind::AllocSize if low == u32::MAX => write!(f, "({high})"),
        ArgumentKind::AllocSize | ArgumentKind::VScaleRange => write!(f, "({high},{low})"),
        ArgumentKind::FloatClasses => write!(f, "({})", describe_set(FLOAT_CLASSES, number, " ")),
        ArgumentKind::Captures => {
            let [other, returned] =
                [number >> 4, number].map(|bits| describe_set(CAPTURE_COMPONENTS, bits & 0xf, ", "));
            if other == returned { write!(f, "({other})") } else { write!(f, "({other}, ret: {returned})") }
        }
        ArgumentKind::DenormalModes => {
            let [output, input, float_output, float_input] =
                [0, 2, 4, 6].map(|shift| DENORMAL_MODES[(number >> shift) as usize & 3].0);
            write!(f, "({output}|{input}, float: {float_output}|{float_input})")
        }
        ArgumentKind::Memory => {
            let get_access = |mask: u64| MEMORY_ACCESSES[((number & mask) >> mask.trailing_zeros()) as usize].0;
            let default = get_access(OTHER_MEMORY);
            let exceptions = MEMORY_LOCATIONS
                .iter()
                .map(|&(name, mask)| (name, get_access(mask)))
                .filter(|entry| entry.1 != default);
            let mut items: Vec<String> = exceptions.map(|(name, access)| format!("{name}: {access}")).collect();
            if items.is_empty() || number & OTHER_MEMORY != 0 {
                items.insert(0, default.into());
            }
            write!(f, "({})", items.join(", "))
        }
        _ => write!(f, "({number})"),
    }
}
