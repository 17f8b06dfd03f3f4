//! Types. Scalars and vectors are spelled out in the bits of a [`Type`]; only the rest need the [`Types`] table.

mod checks;
mod data_layout;
mod display;
mod layout_string;
mod table;

use std::fmt;

pub use data_layout::*;
pub(crate) use display::{braced, ellipsis};
pub use table::*;

/// What a type, or each lane of a vector type, is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "named as in the language")]
pub enum Kind {
    Void,
    Int,
    Ptr,
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    X86Fp80,
    PpcFp128,
    Label,
    Token,
    Metadata,
    X86Amx,
    /// An entry of the [`Types`] table.
    Compound,
}

/// A type. Equal types have equal bits.
///
/// From the low end: four bits of [`Kind`], then either a table index, or one bit for "scalable", fourteen for the
/// width or address space, and thirteen for the lane count, which is zero for a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u32);

const KIND_MASK: u32 = 0xf;
const SCALABLE: u32 = 1 << 4;
const WIDTH_SHIFT: u32 = 5;
const LANES_SHIFT: u32 = 19;
const _: () = assert!(Type::MAX_ADDRESS_SPACE == crate::limits::ADDRESS_SPACE);
const ELEMENT_MASK: u32 = ((1 << LANES_SHIFT) - 1) & !SCALABLE;

/// Maps a count that is zero or above `maximum` to `maximum`, which exceeds the limits that [`Types::check_type`] applies.
#[inline]
const fn fit_field(count: u32, maximum: u32) -> u32 {
    if count.wrapping_sub(1) < maximum { count } else { maximum }
}

#[allow(missing_docs, reason = "named as in the language")]
impl Type {
    pub const VOID: Type = Type::simple(Kind::Void);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const I128: Type = Type::int(128);
    pub const PTR: Type = Type::pointer(0);
    pub const HALF: Type = Type::simple(Kind::Half);
    pub const BFLOAT: Type = Type::simple(Kind::BFloat);
    pub const FLOAT: Type = Type::simple(Kind::Float);
    pub const DOUBLE: Type = Type::simple(Kind::Double);
    pub const FP128: Type = Type::simple(Kind::Fp128);
    pub const LABEL: Type = Type::simple(Kind::Label);
    pub const TOKEN: Type = Type::simple(Kind::Token);
    pub const METADATA: Type = Type::simple(Kind::Metadata);
}

impl Type {
    /// The widest integer that input may name. Expansions may double it.
    pub const MAX_INT_BITS: u32 = crate::limits::INT_BITS;
    /// The most lanes that a vector in the input may have.
    pub const MAX_LANES: u32 = crate::limits::LANES;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << (LANES_SHIFT - WIDTH_SHIFT)) - 1;

    /// The type of a kind that needs no more to be said.
    pub const fn simple(kind: Kind) -> Type {
        Type(kind as u32)
    }

    /// The integer of a width.
    #[inline]
    pub const fn int(bits: u32) -> Type {
        Type(Kind::Int as u32 | fit_field(bits, Type::MAX_ADDRESS_SPACE) << WIDTH_SHIFT)
    }

    /// The pointer into an address space.
    #[inline]
    pub const fn pointer(address_space: u32) -> Type {
        Type(Kind::Ptr as u32 | address_space << WIDTH_SHIFT)
    }

    /// The fixed vector of `lanes` elements of this scalar, or of this vector's element.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Type {
        Type(self.0 & ELEMENT_MASK | fit_field(lanes, u32::MAX >> LANES_SHIFT) << LANES_SHIFT)
    }

    /// The vector of `vscale` times `lanes` elements of this scalar, or of this vector's element.
    #[inline]
    pub const fn scalable_vector(self, lanes: u32) -> Type {
        Type(self.vector(lanes).0 | SCALABLE)
    }

    /// This vector with another lane count, scalable if this one is.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Type {
        Type(self.vector(lanes).0 | self.0 & SCALABLE)
    }

    /// The type with the shape of this scalar or vector, and another element.
    #[inline]
    pub const fn with_element(self, element: Type) -> Type {
        Type(self.0 & !ELEMENT_MASK | element.0)
    }

    /// The integer type with the shape and width of this scalar or vector.
    #[inline]
    pub fn as_int(self) -> Type {
        self.with_element(Type::int(self.bits()))
    }

    /// The element of a vector; any other type itself.
    #[inline]
    pub const fn element(self) -> Type {
        if self.is_compound() { self } else { Type(self.0 & ELEMENT_MASK) }
    }

    /// What the type is, or for a vector what its element is.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 & KIND_MASK {
            0 => Kind::Void,
            1 => Kind::Int,
            2 => Kind::Ptr,
            3 => Kind::Half,
            4 => Kind::BFloat,
            5 => Kind::Float,
            6 => Kind::Double,
            7 => Kind::Fp128,
            8 => Kind::X86Fp80,
            9 => Kind::PpcFp128,
            10 => Kind::Label,
            11 => Kind::Token,
            12 => Kind::Metadata,
            13 => Kind::X86Amx,
            _ => Kind::Compound,
        }
    }

    /// Whether this is an entry of the [`Types`] table.
    #[inline]
    pub const fn is_compound(self) -> bool {
        self.0 & KIND_MASK == Kind::Compound as u32
    }

    /// Whether this is an integer or a vector of them.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & KIND_MASK == Kind::Int as u32
    }

    /// Whether this is a pointer or a vector of them.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & KIND_MASK == Kind::Ptr as u32
    }

    /// Whether this is a floating-point type or a vector of one.
    #[inline]
    pub const fn is_float(self) -> bool {
        let kind = self.0 & KIND_MASK;
        kind >= Kind::Half as u32 && kind <= Kind::PpcFp128 as u32
    }

    /// Whether this is a fixed or scalable vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0 && !self.is_compound()
    }

    /// Whether this is a scalable vector.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0 && !self.is_compound()
    }

    /// The lane count of a vector, the least one if it is scalable, and 1 for anything else.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// The width of a scalar or of one lane, and 0 for anything else. Pointers count as 64 bits, as on AArch64;
    /// code that serves any target asks the [`DataLayout`].
    #[inline]
    pub const fn bits(self) -> u32 {
        const WIDTHS: &[u8; 16] = &{
            let mut widths = [0; 16];
            (widths[Kind::Half as usize], widths[Kind::BFloat as usize], widths[Kind::Float as usize]) = (16, 16, 32);
            (widths[Kind::Ptr as usize], widths[Kind::Double as usize], widths[Kind::X86Fp80 as usize]) = (64, 64, 80);
            (widths[Kind::Fp128 as usize], widths[Kind::PpcFp128 as usize]) = (128, 128);
            widths
        };
        if self.is_int() { self.width_field() } else { WIDTHS[(self.0 & KIND_MASK) as usize] as u32 }
    }

    /// The width of all lanes together.
    #[inline]
    pub const fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// The address space of a pointer or a vector of them.
    #[inline]
    pub const fn address_space(self) -> u32 {
        self.width_field()
    }

    const fn width_field(self) -> u32 {
        (self.0 & ELEMENT_MASK) >> WIDTH_SHIFT
    }

    fn compound(index: usize) -> Type {
        Type(Kind::Compound as u32 | (index as u32) << 4)
    }

    /// The position of a compound type in the table. It depends on how threads ran, so order no output by it.
    pub fn compound_index(self) -> usize {
        (self.0 >> 4) as usize
    }
}

/// Scalars and vectors print as in the language; compound types need their table for that.
impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            let scale = if self.is_scalable() { "vscale x " } else { "" };
            return write!(f, "<{scale}{} x {:?}>", self.lanes(), self.element());
        }
        f.write_str(match self.kind() {
            Kind::Int => return write!(f, "i{}", self.bits()),
            Kind::Ptr if self.address_space() != 0 => return write!(f, "ptr addrspace({})", self.address_space()),
            Kind::Compound => return write!(f, "type#{}", self.compound_index()),
            Kind::Void => "void",
            Kind::Ptr => "ptr",
            Kind::Half => "half",
            Kind::BFloat => "bfloat",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::Fp128 => "fp128",
            Kind::X86Fp80 => "x86_fp80",
            Kind::PpcFp128 => "ppc_fp128",
            Kind::Label => "label",
            Kind::Token => "token",
            Kind::Metadata => "metadata",
            Kind::X86Amx => "x86_amx",
        })
    }
}
