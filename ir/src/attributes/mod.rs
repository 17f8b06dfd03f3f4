//! Attributes of functions, calls, parameters and variables.
//!
//! An [`AttributeSet`] is complete: it holds every attribute of the input, whether or not mcc acts on it. Sets are
//! canonical, so that older spellings leave no trace, and a module interns them.

mod convention;
pub mod encoding;
mod kind;
mod summary;

use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

pub use self::convention::Convention;
use self::encoding::*;
pub use self::kind::{ArgumentKind, AttributeKind};
pub use self::summary::*;
use crate::{Align, AttributeSetId, Constant, Type};

/// The argument of a keyword attribute. [`AttributeKind::argument_kind`] determines the variant.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum AttributeValue {
    /// No argument.
    None,
    /// A number, encoded as its [`ArgumentKind`] describes.
    Int(u64),
    /// A type; void where an old file omits it.
    Type(Type),
    /// An integer type, with an inclusive lower and an exclusive upper bound.
    Range(Box<(Type, Constant, Constant)>),
    /// Half-open ranges of byte offsets.
    RangeList(Box<[(i64, i64)]>),
}

/// One attribute.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// A keyword with its argument.
    Keyword(AttributeKind, AttributeValue),
    /// `"key"="value"`. A key alone has an empty value.
    String(Box<str>, Box<str>),
}

impl Attribute {
    /// Creates the attribute `"key"="value"`.
    pub fn string(key: &str, value: &str) -> Attribute {
        Attribute::String(key.into(), value.into())
    }
}

impl From<AttributeKind> for Attribute {
    fn from(kind: AttributeKind) -> Attribute {
        Attribute::Keyword(kind, AttributeValue::None)
    }
}

/// The attributes of one function, call, parameter, result or variable.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttributeSet {
    /// The keyword attributes, sorted by kind.
    pub keywords: Vec<(AttributeKind, AttributeValue)>,
    /// The string attributes, sorted by key.
    pub strings: Vec<(Box<str>, Box<str>)>,
    /// The summary of a function's keywords.
    pub flags: FunctionFlags,
    /// The summary of `memory`.
    pub memory: MemoryEffects,
    /// `align`.
    pub align: Option<Align>,
    /// `alignstack`.
    pub stack_align: Option<Align>,
    /// `vscale_range`: the minimum and, unless it is unbounded, the maximum.
    pub vscale_range: Option<(u32, Option<u32>)>,
}

impl AttributeSet {
    /// Returns the value of the string attribute `key`.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|pair| &*pair.0 == key).map(|pair| &*pair.1)
    }

    /// Returns the argument of the keyword attribute `kind`, if the set has it.
    pub fn get(&self, kind: AttributeKind) -> Option<&AttributeValue> {
        self.keywords.iter().find(|entry| entry.0 == kind).map(|entry| &entry.1)
    }

    /// Returns the argument of the keyword attribute `kind`, if that is a number.
    pub fn get_int(&self, kind: AttributeKind) -> Option<u64> {
        if let AttributeValue::Int(number) = *self.get(kind)? { Some(number) } else { None }
    }

    /// Returns every attribute of the set.
    pub fn to_attributes(&self) -> impl Iterator<Item = Attribute> {
        let keywords = self.keywords.iter().map(|(kind, value)| Attribute::Keyword(*kind, value.clone()));
        keywords.chain(self.strings.iter().map(|(key, value)| Attribute::string(key, value)))
    }

    /// Creates the set of a function, a call or a variable. Of two attributes of one kind or key, the later is kept.
    pub(crate) fn for_function(attributes: impl IntoIterator<Item = Attribute>) -> Result<AttributeSet, String> {
        let mut memory = ALL_MEMORY;
        let mut upgraded = Vec::new();
        for attribute in attributes {
            match get_memory_bound(&attribute) {
                Some(bound) => memory &= bound,
                None => upgraded.push(attribute),
            }
        }
        if memory != ALL_MEMORY {
            upgraded.push(Attribute::Keyword(AttributeKind::Memory, AttributeValue::Int(memory)));
        }
        upgrade_string_attributes(&mut upgraded);
        let mut set = AttributeSet::collect(upgraded, "a function", AttributeKind::applies_to_functions)?;
        set.memory = summarize_memory(memory);
        set.flags = set.keywords.iter().filter_map(|entry| entry.0.row().function).collect();
        set.flags |= set.strings.iter().map(|entry| get_sme_flags(&entry.0)).collect();
        if let Some(range) = set.get_int(AttributeKind::VScaleRange) {
            let (minimum, maximum) = ((range >> 32) as u32, range as u32);
            if maximum != 0 && maximum < minimum {
                return Err(format!("the minimum 'vscale', {minimum}, must not exceed the maximum, {maximum}"));
            }
            set.vscale_range = Some((minimum.max(1), (maximum != 0).then_some(maximum)));
        }
        Ok(set)
    }

    /// Creates the set of a parameter, an argument or a result.
    pub(crate) fn for_parameter(attributes: impl IntoIterator<Item = Attribute>) -> Result<AttributeSet, String> {
        let upgraded = attributes.into_iter().map(|attribute| match attribute {
            Attribute::Keyword(AttributeKind::NoCapture, _) => {
                Attribute::Keyword(AttributeKind::Captures, AttributeValue::Int(0))
            }
            _ => attribute,
        });
        AttributeSet::collect(upgraded.collect(), "a parameter", AttributeKind::applies_to_parameters)
    }

    fn collect(attributes: Vec<Attribute>, owner: &str, applies: fn(AttributeKind) -> bool) -> Result<Self, String> {
        let mut set = AttributeSet::default();
        for attribute in attributes.into_iter().rev() {
            match attribute {
                Attribute::Keyword(kind, _) if !applies(kind) => {
                    return Err(format!("the attribute '{}' does not apply to {owner}", kind.keyword()));
                }
                Attribute::Keyword(kind, value) if !is_valid_argument(kind.argument_kind(), &value) => {
                    return Err(format!("the attribute '{}' has an invalid argument", kind.keyword()));
                }
                Attribute::Keyword(kind, value) => set.keywords.push((kind, value)),
                Attribute::String(key, value) => set.strings.push((key, value)),
            }
        }
        set.keywords.sort_by_key(|entry| entry.0);
        set.keywords.dedup_by_key(|entry| entry.0);
        set.strings.sort_by(|a, b| a.0.cmp(&b.0));
        set.strings.dedup_by(|a, b| a.0 == b.0);
        set.align = set.get_int(AttributeKind::Align).and_then(Align::new);
        set.stack_align = set.get_int(AttributeKind::AlignStack).and_then(Align::new);
        Ok(set)
    }

    /// Summarizes this set, whose id is `id`, as that of a parameter.
    pub(crate) fn summarize_parameter(&self, id: AttributeSetId) -> ParamAttributes {
        let mut flags: ParamFlags = self.keywords.iter().filter_map(|entry| entry.0.row().parameter).collect();
        flags.set(ParamFlags::NO_CAPTURE, self.get_int(AttributeKind::Captures) == Some(0));
        let mut types = self.keywords.iter().filter_map(|entry| match entry.1 {
            AttributeValue::Type(ty) => Some(ty),
            _ => None,
        });
        ParamAttributes {
            flags,
            align: self.align,
            stack_align: self.stack_align,
            dereferenceable: self.get_int(AttributeKind::Dereferenceable).unwrap_or(0).try_into().unwrap_or(u32::MAX),
            pointee: types.next().unwrap_or_default(),
            set: id,
        }
    }
}

fn is_valid_argument(kind: ArgumentKind, value: &AttributeValue) -> bool {
    match kind {
        ArgumentKind::None => *value == AttributeValue::None,
        ArgumentKind::Type => matches!(value, AttributeValue::Type(_)),
        ArgumentKind::Range => matches!(value, AttributeValue::Range(_)),
        ArgumentKind::RangeList => matches!(value, AttributeValue::RangeList(_)),
        ArgumentKind::Alignment => matches!(*value, AttributeValue::Int(bytes) if Align::new(bytes).is_some()),
        _ => matches!(value, AttributeValue::Int(_)),
    }
}

/// Returns the accesses that `memory`, or one of the keywords that it replaced, permits.
fn get_memory_bound(attribute: &Attribute) -> Option<u64> {
    let Attribute::Keyword(kind, value) = attribute else { return None };
    Some(match (kind, value) {
        (AttributeKind::Memory, &AttributeValue::Int(bits)) => bits,
        (AttributeKind::ReadNone, _) => 0,
        (AttributeKind::ReadOnly, _) => READ_MEMORY,
        (AttributeKind::WriteOnly, _) => READ_MEMORY << 1,
        (AttributeKind::ArgMemOnly, _) => ARGUMENT_MEMORY,
        (AttributeKind::InaccessibleMemOnly, _) => INACCESSIBLE_MEMORY,
        (AttributeKind::InaccessibleMemOrArgMemOnly, _) => ARGUMENT_MEMORY | INACCESSIBLE_MEMORY,
        _ => return None,
    })
}

fn summarize_memory(memory: u64) -> MemoryEffects {
    let groups = [ARGUMENT_MEMORY, INACCESSIBLE_MEMORY | TARGET_MEMORY, ERRNO_MEMORY | OTHER_MEMORY];
    let access =
        |group: u64| u8::from(memory & group & READ_MEMORY != 0) | u8::from(memory & group & !READ_MEMORY != 0) << 1;
    MemoryEffects::from_bits_truncate(groups.iter().rev().fold(0, |bits, &group| bits << 2 | access(group)))
}

/// Replaces the string attributes that LLVM has renamed.
fn upgrade_string_attributes(attributes: &mut Vec<Attribute>) {
    let mut remove = |name: &str| {
        let removed =
            attributes.extract_if(.., |attribute| matches!(attribute, Attribute::String(key, _) if **key == *name));
        removed.last().map(|attribute| matches!(attribute, Attribute::String(_, value) if &*value == "true"))
    };
    let frame_pointer = match (remove("no-frame-pointer-elim"), remove("no-frame-pointer-elim-non-leaf")) {
        (Some(true), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (Some(false), None) => Some("none"),
        (None, None) => None,
    };
    if remove("null-pointer-is-valid") == Some(true) {
        attributes.push(AttributeKind::NullPointerIsValid.into());
    }
    attributes.extend(frame_pointer.map(|mode| Attribute::string("frame-pointer", mode)));
}

/// Returns what the string attribute `key` requires of SME's streaming mode and state.
fn get_sme_flags(key: &str) -> FunctionFlags {
    let Some(rest) = key.strip_prefix("aarch64_") else { return FunctionFlags::empty() };
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| rest.starts_with(prefix));
    if starts_with_any(&["pstate_sm_enabled", "pstate_za_shared", "in_z", "out_z", "inout_z", "preserves_z"]) {
        FunctionFlags::SME_BODY | FunctionFlags::SME_INTERFACE
    } else if starts_with_any(&["pstate_", "new_z", "za_state_"]) {
        FunctionFlags::SME_BODY
    } else {
        FunctionFlags::empty()
    }
}

/// The distinct attribute sets of a module. Threads may add to it concurrently.
#[derive(Debug)]
pub(crate) struct AttributeTable {
    sets: boxcar::Vec<AttributeSet>,
    ids: RwLock<FxHashMap<AttributeSet, AttributeSetId>>,
}

impl Default for AttributeTable {
    fn default() -> AttributeTable {
        let table = AttributeTable { sets: boxcar::Vec::new(), ids: RwLock::default() };
        table.intern(AttributeSet::default());
        table
    }
}

impl AttributeTable {
    pub fn intern(&self, set: AttributeSet) -> AttributeSetId {
        if let Some(&id) = self.ids.read().unwrap_or_else(PoisonError::into_inner).get(&set) {
            return id;
        }
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        *ids.entry(set).or_insert_with_key(|set| AttributeSetId::new(self.sets.push(set.clone())))
    }

    #[inline]
    pub fn get(&self, id: AttributeSetId) -> Option<&AttributeSet> {
        self.sets.get(id.index())
    }

    pub fn count(&self) -> usize {
        self.sets.count()
    }
}
