//! The table of structure, array, function and target types, with their memory layouts.

use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::{Align, DataLayout, Type};

/// A function's type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    /// What it returns.
    pub result: Type,
    /// Its fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow them.
    pub variadic: bool,
}

/// A type that does not fit in the bits of a [`Type`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "the fields are named as in the language")]
pub enum Compound {
    /// A structure; one with a name differs from every other. A name is kept as it is printed, with its `%`.
    Struct { name: Option<Box<[u8]>>, fields: Box<[Type]>, packed: bool },
    /// A named structure without a body.
    Opaque { name: Box<[u8]> },
    /// An array.
    Array { length: u64, element: Type },
    /// A function.
    Function(Signature),
    /// `target("name", types..., numbers...)`.
    Target { name: Box<[u8]>, types: Box<[Type]>, numbers: Box<[u32]> },
}

/// How a type lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    /// The distance between elements of an array of it, in bytes; if scalable, for a `vscale` of 1.
    pub size: u64,
    /// Its alignment.
    pub align: Align,
    /// Whether the size, and each offset inside, is a multiple of `vscale`.
    pub scalable: bool,
}

#[derive(Debug)]
struct Entry {
    compound: Compound,
    layout: Option<Layout>,
    field_offsets: Box<[u64]>,
    depth: u32,
    leaves: u64,
}

/// The compound types of a module. Threads may add to it at the same time.
#[derive(Debug, Default)]
pub struct Types {
    data_layout: DataLayout,
    entries: boxcar::Vec<Entry>,
    interned: RwLock<FxHashMap<Compound, Type>>,
}

impl Types {
    /// An empty table for a target.
    pub fn new(data_layout: DataLayout) -> Types {
        Types { data_layout, ..Types::default() }
    }

    /// Creates a table with the types of `other`, under the same ids, for another target.
    pub(crate) fn with_data_layout(other: &Types, data_layout: DataLayout) -> Types {
        let types = Types::new(data_layout);
        other.entries.iter().for_each(|(_, entry)| _ = types.intern(entry.compound.clone()));
        types
    }

    /// The target's sizes and alignments.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// The type that `compound` describes.
    pub fn intern(&self, compound: Compound) -> Type {
        if let Some(&ty) = self.interned.read().unwrap_or_else(PoisonError::into_inner).get(&compound) {
            return ty;
        }
        let mut interned = self.interned.write().unwrap_or_else(PoisonError::into_inner);
        *interned
            .entry(compound)
            .or_insert_with_key(|compound| Type::compound(self.entries.push(self.describe(compound.clone()))))
    }

    /// The unnamed, unpacked structure of these fields.
    pub fn structure(&self, fields: &[Type]) -> Type {
        self.intern(Compound::Struct { name: None, fields: fields.into(), packed: false })
    }

    /// The array of `length` elements.
    pub fn array(&self, element: Type, length: u64) -> Type {
        self.intern(Compound::Array { length, element })
    }

    /// The type of a function that is not variadic.
    pub fn function(&self, result: Type, params: &[Type]) -> Type {
        self.intern(Compound::Function(Signature { result, params: params.into(), variadic: false }))
    }

    /// What a compound type is made of.
    #[inline]
    pub fn compound(&self, ty: Type) -> Option<&Compound> {
        self.entry(ty).map(|entry| &entry.compound)
    }

    /// The signature that a function type describes.
    #[inline]
    pub fn signature(&self, ty: Type) -> &Signature {
        match self.compound(ty) {
            Some(Compound::Function(signature)) => signature,
            _ => unreachable!("only function types have signatures"),
        }
    }

    /// The number of members of a structure or array.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.compound(ty)? {
            Compound::Struct { fields, .. } => Some(fields.len() as u64),
            Compound::Array { length, .. } => Some(*length),
            _ => None,
        }
    }

    /// The type of member `index` of a structure or array.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match self.compound(ty)? {
            Compound::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            Compound::Array { length, element } => (index < *length).then_some(*element),
            _ => None,
        }
    }

    /// The offset in bytes of member `index` of a sized structure or array.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        let entry = self.entry(ty)?;
        match entry.compound {
            Compound::Array { element, .. } => self.layout(element)?.size.checked_mul(index),
            _ => entry.field_offsets.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// How a type lies in memory, unless it has no size or one beyond 63 bits.
    #[inline]
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        if let Some(entry) = self.entry(ty) {
            return entry.layout;
        }
        (ty.bits() != 0).then(|| {
            let align = self.data_layout.align(ty);
            let size = self.data_layout.store_size(ty).next_multiple_of(align.bytes());
            Layout { size, align, scalable: ty.is_scalable() }
        })
    }

    /// How deeply compound types nest in this one. The reader limits it, so that code may recurse on types.
    pub fn depth(&self, ty: Type) -> u32 {
        self.entry(ty).map_or(0, |entry| entry.depth)
    }

    /// How many scalars, vectors and empty aggregates make up a value of this type, saturating.
    pub fn leaf_count(&self, ty: Type) -> u64 {
        self.entry(ty).map_or(1, |entry| entry.leaves)
    }

    /// Returns `true` if the compound type `ty` is one of this table.
    #[inline]
    pub(super) fn contains(&self, ty: Type) -> bool {
        self.entries.get(ty.compound_index()).is_some()
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<&Entry> {
        ty.is_compound().then(|| &self.entries[ty.compound_index()])
    }

    fn describe(&self, compound: Compound) -> Entry {
        let deepest = |types: &[Type]| types.iter().map(|&ty| self.depth(ty)).max().unwrap_or(0);
        let mut field_offsets = Vec::new();
        let (layout, inner_depth, leaves) = match &compound {
            Compound::Struct { fields, packed, .. } => {
                let leaves = fields.iter().fold(0, |sum, &field| self.leaf_count(field).saturating_add(sum));
                (self.lay_out_fields(fields, *packed, &mut field_offsets), deepest(fields), leaves)
            }
            &Compound::Array { length, element } => {
                let layout =
                    self.layout(element).and_then(|one| Some(Layout { size: one.size.checked_mul(length)?, ..one }));
                (layout, self.depth(element), self.leaf_count(element).saturating_mul(length))
            }
            Compound::Function(signature) => (None, deepest(&signature.params).max(self.depth(signature.result)), 1),
            Compound::Target { types, .. } => (None, deepest(types), 1),
            Compound::Opaque { .. } => (None, 0, 1),
        };
        let layout = layout.filter(|layout| i64::try_from(layout.size).is_ok());
        Entry { compound, layout, field_offsets: field_offsets.into(), depth: inner_depth + 1, leaves: leaves.max(1) }
    }

    fn lay_out_fields(&self, fields: &[Type], packed: bool, offsets: &mut Vec<u64>) -> Option<Layout> {
        let mut whole = Layout { size: 0, align: Align::ONE, scalable: false };
        for &field in fields {
            let layout = self.layout(field)?;
            if !offsets.is_empty() && layout.scalable != whole.scalable {
                return None;
            }
            let align = if packed { Align::ONE } else { layout.align };
            let offset = whole.size.checked_next_multiple_of(align.bytes())?;
            offsets.push(offset);
            whole = Layout { size: offset.checked_add(layout.size)?, align: whole.align.max(align), ..layout };
        }
        Some(Layout { size: whole.size.checked_next_multiple_of(whole.align.bytes())?, ..whole })
    }
}
