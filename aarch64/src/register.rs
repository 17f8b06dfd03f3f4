//! Registers, their classes, and sets of physical registers.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

oxc_index::define_index_type! {
    /// An object in the stack frame.
    pub struct Slot = u32;
}

oxc_index::define_index_type! {
    /// A virtual register.
    pub struct VirtualReg = u32;
}

/// What stands in a register operand: a physical or virtual register or, as a base address, a stack slot.
///
/// Physical registers are numbered x0-x30, sp, v0-v31 (also z0-z31), p0-p15, zr. A tuple is named by its first member.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

impl Reg {
    const FIRST_VECTOR: u32 = 32;
    const FIRST_PREDICATE: u32 = 64;
    const FIRST_VIRTUAL: u32 = 128;
    const FIRST_SLOT: u32 = 1 << 31;

    /// The register that phases after selection may overwrite at any point.
    pub const SCRATCH: Reg = Reg::x(16);
    /// The frame pointer.
    pub const FP: Reg = Reg::x(29);
    /// The link register.
    pub const LR: Reg = Reg::x(30);
    /// The stack pointer.
    pub const SP: Reg = Reg(31);
    /// The zero register.
    pub const ZERO: Reg = Reg(80);

    /// General register `number`.
    #[inline]
    pub const fn x(number: u32) -> Reg {
        Reg(number)
    }

    /// Floating-point, NEON or SVE vector register `number`.
    #[inline]
    pub const fn v(number: u32) -> Reg {
        Reg(Self::FIRST_VECTOR + number)
    }

    /// SVE predicate register `number`.
    #[inline]
    pub const fn p(number: u32) -> Reg {
        Reg(Self::FIRST_PREDICATE + number)
    }

    /// The register with this [`Reg::bits`] value.
    #[inline]
    pub const fn from_bits(bits: u32) -> Reg {
        Reg(bits)
    }

    /// The raw number; for a physical register, its position in a [`RegSet`].
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The number that instructions encode for a physical register.
    #[inline]
    pub const fn encoding(self) -> u32 {
        if self.0 == Self::ZERO.0 { 31 } else { self.0 % 32 }
    }

    /// Whether this is a register of the machine.
    #[inline]
    pub const fn is_physical(self) -> bool {
        self.0 < Self::FIRST_VIRTUAL
    }

    /// The virtual register, if this is one.
    #[inline]
    pub fn as_virtual(self) -> Option<VirtualReg> {
        (Self::FIRST_VIRTUAL..Self::FIRST_SLOT)
            .contains(&self.0)
            .then(|| VirtualReg::from_raw_unchecked(self.0 - Self::FIRST_VIRTUAL))
    }

    /// The stack slot whose address this stands for, if any.
    #[inline]
    pub fn as_slot(self) -> Option<Slot> {
        self.0.checked_sub(Self::FIRST_SLOT).map(Slot::from_raw_unchecked)
    }
}

impl From<VirtualReg> for Reg {
    #[inline]
    fn from(reg: VirtualReg) -> Reg {
        Reg(Reg::FIRST_VIRTUAL + reg.raw())
    }
}

impl From<Slot> for Reg {
    #[inline]
    fn from(slot: Slot) -> Reg {
        Reg(Reg::FIRST_SLOT + slot.raw())
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Reg::SP => f.write_str("sp"),
            Reg::ZERO => f.write_str("zr"),
            Reg(n) if n < Reg::FIRST_VECTOR => write!(f, "x{n}"),
            Reg(n) if n < Reg::FIRST_PREDICATE => write!(f, "v{}", self.encoding()),
            Reg(n) if n < Reg::FIRST_VIRTUAL => write!(f, "p{}", self.encoding()),
            Reg(n) if n < Reg::FIRST_SLOT => write!(f, "%{}", n - Reg::FIRST_VIRTUAL),
            Reg(n) => write!(f, "slot{}", n - Reg::FIRST_SLOT),
        }
    }
}

/// What a virtual register holds, which decides its register file and how it is copied and spilled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegClass {
    /// A general register. Copies and spills keep all 64 bits, so a cleared upper half stays cleared.
    General,
    /// A general register whose upper 32 bits are undefined. Copies and reloads write the W register, which clears
    /// them, so that stale bits do not travel on to assembly that reads an `int` as an X register.
    Word,
    /// At most the low 64 bits of a vector register, which calls preserve in v8-v15.
    Double,
    /// A 128-bit vector register.
    Quad,
    /// An SVE vector register.
    Scalable,
    /// An SVE predicate register.
    Predicate,
    /// Two to four consecutive NEON registers.
    QuadTuple(u8),
    /// Two to four consecutive SVE vector registers.
    ScalableTuple(u8),
}

/// A set of physical registers.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct RegSet(pub u128);

impl RegSet {
    /// No register.
    pub const EMPTY: RegSet = RegSet(0);
    /// x0-x30.
    pub const GENERAL: RegSet = RegSet::range(Reg::x(0), Reg::x(30));
    /// v0-v31.
    pub const VECTOR: RegSet = RegSet::range(Reg::v(0), Reg::v(31));
    /// p0-p15.
    pub const PREDICATE: RegSet = RegSet::range(Reg::p(0), Reg::p(15));

    /// The set of one register.
    #[inline]
    pub const fn of(reg: Reg) -> RegSet {
        RegSet(1 << reg.0)
    }

    /// The registers from `first` to `last`, both included.
    #[inline]
    pub const fn range(first: Reg, last: Reg) -> RegSet {
        RegSet((2 << last.0) - (1 << first.0))
    }

    /// The registers of either set.
    #[inline]
    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    /// The registers of this set that `other` lacks.
    #[inline]
    pub const fn without(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    /// Whether the physical register `reg` is a member.
    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    /// Whether there is no member.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Adds a physical register.
    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.0;
    }

    /// The member with the lowest number.
    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros()))
    }

    /// The members in ascending order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        self.union(other)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl BitAndAssign for RegSet {
    #[inline]
    fn bitand_assign(&mut self, other: RegSet) {
        self.0 &= other.0;
    }
}

impl Not for RegSet {
    type Output = RegSet;
    #[inline]
    fn not(self) -> RegSet {
        RegSet(!self.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The registers that a calling convention makes the callee preserve.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Preserved {
    /// General and predicate registers, and the vector registers of which at least the low 64 bits survive.
    pub regs: RegSet,
    /// The vector registers of which at least 128 bits survive.
    pub quads: RegSet,
    /// The vector registers that survive at their full scalable length.
    pub scalable: RegSet,
}
