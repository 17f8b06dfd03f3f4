//! The sizes and alignments of scalars and vectors on a module's target.

use super::{Kind, Type};

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const ONE: Align = Align(0);

    /// The alignment of `bytes`, if that is a power of two that the language allows.
    pub const fn new(bytes: u64) -> Option<Align> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 { Some(Align(bytes.trailing_zeros() as u8)) } else { None }
    }

    /// The alignment of two to the power `log2`.
    pub const fn from_log2(log2: u8) -> Align {
        Align(log2)
    }

    /// The least alignment that is at least `bytes`.
    pub const fn covering(bytes: u64) -> Align {
        Align(bytes.next_power_of_two().trailing_zeros() as u8)
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is left of this alignment `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }
}

/// How the pointers of one address space look.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PointerLayout {
    /// The address space.
    pub address_space: u32,
    /// The size in bits.
    pub bits: u32,
    /// The width of offsets in address arithmetic.
    pub index_bits: u32,
    /// The alignment.
    pub align: Align,
}

/// A module's `target datalayout`. The default is that of AArch64 Linux.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DataLayout {
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// Address space 0 first; it also stands for those not listed.
    pub pointers: Vec<PointerLayout>,
    /// Alignments by width in bits, ascending. An integer takes the first entry wide enough, or else the last.
    pub ints: Vec<(u32, Align)>,
    /// Alignments by width in bits; other floating-point types are aligned to their size.
    pub floats: Vec<(u32, Align)>,
    /// Alignments by total width in bits; other vectors are aligned to their size.
    pub vectors: Vec<(u32, Align)>,
    /// The integer widths that the target computes with.
    pub native_ints: Vec<u32>,
    /// The address spaces whose pointers have no stable integer value.
    pub non_integral: Vec<u32>,
    /// The address space of functions.
    pub program_address_space: u32,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let pointer = |address_space, bits: u32| PointerLayout {
            address_space,
            bits,
            index_bits: bits,
            align: Align::covering((bits / 8).into()),
        };
        DataLayout {
            big_endian: false,
            pointers: vec![pointer(0, 64), pointer(270, 32), pointer(271, 32)],
            ints: (0..5).map(|log2| (8 << log2, Align(log2))).collect(),
            floats: Vec::new(),
            vectors: Vec::new(),
            native_ints: vec![32, 64],
            non_integral: Vec::new(),
            program_address_space: 0,
        }
    }
}

impl DataLayout {
    /// The layout of a pointer type, or of the lanes of a vector of pointers.
    #[inline]
    pub fn pointer(&self, ty: Type) -> &PointerLayout {
        self.pointers.iter().find(|layout| layout.address_space == ty.address_space()).unwrap_or(&self.pointers[0])
    }

    /// Returns the type of the offsets that are added to a pointer, or to a vector of them.
    #[inline]
    pub fn get_index_type(&self, pointer: Type) -> Type {
        pointer.with_element(Type::int(self.pointer(pointer).index_bits))
    }

    /// The width of a scalar or of one lane.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        if ty.is_pointer() { self.pointer(ty).bits } else { ty.bits() }
    }

    /// The bytes that a store of a scalar or vector writes, at the least vector length.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        (u64::from(self.bits(ty)) * u64::from(ty.lanes())).div_ceil(8)
    }

    /// The alignment of a scalar or vector.
    pub fn align(&self, ty: Type) -> Align {
        let bits = self.bits(ty) * ty.lanes();
        let listed = match ty.kind() {
            _ if ty.is_vector() => self.vectors.iter().find(|entry| entry.0 == bits),
            Kind::Ptr => return self.pointer(ty).align,
            Kind::Int => self.ints.iter().find(|entry| entry.0 >= bits).or(self.ints.last()),
            _ => self.floats.iter().find(|entry| entry.0 == bits),
        };
        listed.map_or_else(|| Align::covering(self.store_size(ty)), |entry| entry.1)
    }
}
