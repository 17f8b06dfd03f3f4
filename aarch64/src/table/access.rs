//! What the table knows about loads and stores.

use super::form::{Kind, Role};
use super::{Arrangement, Inst, Op, Operand, View};
use crate::register::Reg;

/// How an access finds its address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AddressMode {
    /// `[base]`.
    Base,
    /// `[base, #offset]`, with an offset in bytes that is a multiple of the size of one register's access.
    Offset,
    /// `[base, #offset]`, with any small offset in bytes.
    Unscaled,
    /// `[base, #offset, mul vl]`, with an offset in multiples of the memory that one register takes.
    Scalable,
    /// `[base, index]`, followed by an [`Extend`](super::Extend) unless the row is of SVE, which always scales.
    Register,
    /// `[base, #offset]!`.
    Pre,
    /// `[base], #offset`.
    Post,
    /// `[base], register`.
    PostRegister,
    /// `[base, :lo12:symbol]`.
    Lo12,
    /// An address for each lane.
    Vector,
}

/// The operands of a load or store.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Access {
    /// How it finds its address.
    pub mode: AddressMode,
    /// The position of the base address that it reads. Any offset, index or symbol is at [`Access::offset`].
    pub base: usize,
    /// The position of the offset, index or symbol.
    pub offset: Option<usize>,
}

impl Op {
    /// How it addresses memory, if it has a general register as its base.
    #[inline]
    pub fn access(self) -> Option<Access> {
        let form = self.desc().form;
        let (mode, ..) = form.memory.filter(|memory| memory.0 != AddressMode::Vector)?;
        let base = usize::from(form.base);
        // The tied base of an access that writes back comes before the registers that it stores.
        let offset = match mode {
            AddressMode::Base => None,
            AddressMode::Pre | AddressMode::Post | AddressMode::PostRegister => Some(form.specs().len() - 1),
            _ => Some(base + 1),
        };
        Some(Access { mode, base, offset })
    }

    /// The bytes that it reads or writes in all; for SVE, at a vector length of 128 bits.
    #[inline]
    pub fn access_size(self, arrangement: Arrangement) -> u32 {
        self.desc().form.memory.map_or(0, |(_, piece, count)| piece.of(arrangement).bytes() * u32::from(count))
    }

    /// The number of registers or elements of equal size that it transfers.
    pub fn access_count(self) -> u32 {
        self.desc().form.memory.map_or(0, |(.., count)| count.into())
    }

    /// For an SVE load that fills its lanes with zeros above what it reads, the one that extends the sign instead.
    pub fn sign_extending(self, arrangement: Arrangement) -> Option<Op> {
        self.variants().sign_extending.filter(|_| self.lane_size_log2(arrangement) < arrangement.element_log2())
    }

    /// The logarithm of the bytes that an SVE access moves for each lane, which also scales its index.
    pub fn lane_size_log2(self, arrangement: Arrangement) -> u32 {
        match self.desc().form.memory {
            Some((_, View::Stored(log2), _)) => log2.into(),
            _ => arrangement.element_log2(),
        }
    }

    /// Whether it is an access that can have this immediate offset.
    #[inline]
    pub fn offset_fits(self, arrangement: Arrangement, offset: i64) -> bool {
        self.access().is_some_and(|access| match access.mode {
            AddressMode::Base => offset == 0,
            AddressMode::Lo12 => false,
            _ => access.offset.is_some_and(|index| self.immediate_fits(arrangement, index, offset)),
        })
    }

    /// The same access in another addressing mode.
    pub fn in_mode(self, mode: AddressMode) -> Option<Op> {
        let first = Op::ALL[..=self as usize].iter().rposition(|op| !op.desc().is_sibling)?;
        let others = Op::ALL[first + 1..].iter().take_while(|op| op.desc().is_sibling);
        let mut family = std::iter::once(&Op::ALL[first]).chain(others);
        family.find(|op| op.access().is_some_and(|access| access.mode == mode)).copied()
    }

    /// The same access with an immediate offset in bytes, scaled or not, if one can hold it.
    #[inline]
    pub fn with_offset(self, arrangement: Arrangement, offset: i64) -> Option<Op> {
        let modes = [AddressMode::Offset, AddressMode::Unscaled, AddressMode::Base];
        modes.into_iter().filter_map(|mode| self.in_mode(mode)).find(|op| op.offset_fits(arrangement, offset))
    }

    /// The row in `AddressMode::Offset` that does two of this access at neighbouring addresses.
    #[inline]
    pub fn paired(self, arrangement: Arrangement) -> Option<Op> {
        let pair = match self {
            Op::LoadImm | Op::LoadUnscaled => Op::LoadPair,
            Op::StoreImm | Op::StoreUnscaled => Op::StorePair,
            Op::LoadSignedWordImm | Op::LoadSignedWordUnscaled => Op::LoadPairSignedWord,
            _ => return None,
        };
        pair.allows(arrangement).then_some(pair)
    }
}

impl Inst {
    /// This access as another row of its family, such as [`Op::in_mode`] gives, with a new base and what follows it.
    /// A row that writes back does so to `base`.
    pub fn readdressed(&self, op: Op, base: Reg, offset: &[Operand]) -> Inst {
        let is_base = |kind| matches!(kind, Kind::Register(register) if register.is_base);
        let old = self.op.desc().form.specs().iter().zip(self.operands);
        let mut data = old.filter(|(spec, _)| !is_base(spec.kind)).map(|(_, operand)| operand);
        let first_offset = op.access().and_then(|access| access.offset).unwrap_or(usize::MAX);
        let mut inst = Inst { op, operands: Default::default(), ..*self };
        for (index, spec) in op.desc().form.specs().iter().enumerate() {
            inst.operands[index] = if is_base(spec.kind) {
                base.into()
            } else if index >= first_offset {
                offset[index - first_offset]
            } else {
                data.next().expect("both rows move the same registers")
            };
        }
        inst
    }

    /// The position of the first register that a load or store moves.
    #[inline]
    pub fn data_position(&self) -> usize {
        let moves =
            |kind| matches!(kind, Kind::Register(register) if !register.is_base && register.role != Role::EarlyDef);
        self.op.desc().form.specs().iter().position(|spec| moves(spec.kind)).unwrap_or(0)
    }
}
