//! The instruction table: one row an instruction, from which come its encoding, its text, its constraints on register
//! allocation and the LLVM intrinsics that it implements. The rows are in `rows/`, a file to a family.
//!
//! The operands of an [`Inst`] are its results, then the input that is tied to a result, then the rest as assembly
//! orders them. A list of registers is one operand, its first register. An immediate is the number that assembly shows
//! (an offset in bytes, a shift, a lane, degrees), unless it has a type here, such as [`LogicalImm`] or [`Extend`].

mod access;
mod arrangement;
mod availability;
pub(crate) mod codec;
mod condition;
mod constants;
mod encode;
pub(crate) mod form;
mod immediates;
pub(crate) mod index;
mod inst;
mod intrinsics;
pub(crate) mod names;
mod print;
mod properties;
mod registers;
mod rows;
#[cfg(test)]
pub(crate) mod tests;

use std::fmt;

pub use access::*;
pub(crate) use arrangement::Arrangements;
pub use arrangement::{Arrangement, View};
pub use condition::*;
pub use constants::*;
pub use encode::*;
use form::Form;
pub use form::{Register, Role, Style};
pub use immediates::*;
pub use inst::*;
pub use intrinsics::*;
#[cfg(test)]
pub(crate) use names::SYSTEM_REGISTERS;
pub(crate) use names::find_line;
pub use names::{PATTERN_ALL, system_register};
pub use print::*;
pub use properties::{Properties, Variants};
pub use rows::Op;

use crate::features::Features;
use crate::register::RegSet;

bitflags::bitflags! {
    /// What an instruction does besides computing its results.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Effects: u16 {
        /// Reads memory.
        const READS_MEMORY = 1 << 0;
        /// Writes memory.
        const WRITES_MEMORY = 1 << 1;
        /// Reads the condition flags.
        const READS_FLAGS = 1 << 2;
        /// Changes the condition flags.
        const SETS_FLAGS = 1 << 3;
        /// Must stay, and in order with accesses to memory and with others of its kind.
        const ORDERED = 1 << 4;
        /// Ends a block of machine IR.
        const TERMINATOR = 1 << 5;
        /// Calls a function.
        const CALL = 1 << 6;
        /// Has one result and no register inputs, and gives the same value wherever it stands.
        const REMATERIALIZABLE = 1 << 7;
        /// Has no encoding: a later phase replaces it.
        const PSEUDO = 1 << 8;
        /// May follow a `movprfx` of its tied input, if no other input is in the register of its result.
        const PREFIXABLE = 1 << 9;
        /// Touches registers that its operands do not show, so it stands only in a `Sequence` or after allocation.
        const HIDDEN_REGISTERS = 1 << 10;
    }
}

/// What the operands of a row are. The masks have a bit for each position.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Roles {
    /// The number of operands. `Join` has only as many members as its tuple.
    pub count: u8,
    /// The registers written. A general one may be `Reg::ZERO` or `Reg::SP`.
    pub defs: u8,
    /// The registers read, the tied one included. The base of an address may be a stack slot.
    pub uses: u8,
    /// Those of `defs` that must differ from every input.
    pub early: u8,
    /// The registers for which [`allowed`] may give less than a whole register file.
    pub restricted: u8,
    /// The positions of a result and of the input that must be in the same register.
    pub tied: Option<(u8, u8)>,
    /// The position of the `FixedId`.
    pub fixed: Option<u8>,
    /// The position of the `SymbolId`.
    pub symbol: Option<u8>,
}

/// One instruction.
#[derive(Clone, Copy)]
pub(crate) struct InstrDesc {
    pub(crate) name: &'static str,
    pub(crate) mnemonic: &'static str,
    pub(crate) bits: u32,
    pub(crate) form: &'static Form,
    pub(crate) arrangements: &'static Arrangements,
    features: Features,
    /// Those that its form does not have already.
    effects: Effects,
    /// Those that its form does not have already.
    properties: Properties,
    variants: Variants,
    /// Whether it is the row before it in another addressing mode.
    is_sibling: bool,
    /// The intrinsics that it implements, without `llvm.aarch64.` and their types, between spaces.
    pub(crate) intrinsics: &'static str,
}

/// The roles, effects and properties of each row, packed closely because every phase asks for them.
static SUMMARIES: [(Roles, Effects, Properties); Op::ALL.len()] = {
    let mut summaries = [(rows::ROWS[0].form.roles, Effects::empty(), Properties::empty()); Op::ALL.len()];
    let mut index = 0;
    while index < summaries.len() {
        let row = &rows::ROWS[index];
        summaries[index] =
            (row.form.roles, row.form.effects.union(row.effects), row.form.properties.union(row.properties));
        index += 1;
    }
    summaries
};

impl Op {
    #[inline]
    pub(crate) fn desc(self) -> &'static InstrDesc {
        &rows::ROWS[self as usize]
    }

    /// The codecs of its immediates.
    pub(crate) fn codecs(self) -> impl Iterator<Item = codec::Codec> {
        self.desc()
            .form
            .specs()
            .iter()
            .filter_map(|spec| if let form::Kind::Immediate(codec) = spec.kind { Some(codec) } else { None })
    }

    /// What its operands are.
    #[inline]
    pub fn roles(self) -> &'static Roles {
        &SUMMARIES[self as usize].0
    }

    /// What it does besides computing its results.
    #[inline]
    pub fn effects(self) -> Effects {
        SUMMARIES[self as usize].1
    }

    /// Its mnemonic.
    pub fn mnemonic(self) -> &'static str {
        self.desc().mnemonic.split('|').next().unwrap_or_default()
    }

    /// Whether it exists in an arrangement.
    #[inline]
    pub fn allows(self, arrangement: Arrangement) -> bool {
        self.desc().arrangements.contains(arrangement)
    }

    /// The arrangements that it exists in.
    pub fn arrangements(self) -> impl Iterator<Item = Arrangement> {
        self.desc().arrangements.iter()
    }

    /// The features that it needs in an arrangement.
    #[inline]
    pub fn features(self, arrangement: Arrangement) -> Features {
        self.desc().features | self.desc().arrangements.features(arrangement)
    }

    /// The arrangement of one of its operands. That of an extended index is not known from the row alone.
    #[inline]
    pub fn operand_arrangement(self, arrangement: Arrangement, index: usize) -> Arrangement {
        self.desc().form.specs()[index].view.of(arrangement)
    }

    /// How the arrangement of operand `index` follows from that of the instruction.
    #[inline]
    pub fn operand_view(self, index: usize) -> View {
        self.desc().form.specs()[index].view
    }

    /// The description of operand `index`, if it is a register.
    #[inline]
    pub fn register_operand(self, index: usize) -> Option<Register> {
        if let form::Kind::Register(register) = self.desc().form.specs()[index].kind { Some(register) } else { None }
    }

    /// Whether operand `index` is an immediate that can be `value`. The width of a bitfield counts as if at bit 0.
    #[inline]
    pub fn immediate_fits(self, arrangement: Arrangement, index: usize, value: i64) -> bool {
        let spec = &self.desc().form.specs()[index];
        let form::Kind::Immediate(codec) = spec.kind else { return false };
        i32::try_from(value).is_ok_and(|value| spec.encode(codec, value as u32, 0, arrangement).is_some())
    }

    /// The payload of an `Opcode::Machine` or `Opcode::MachineAccess` for this row in an arrangement.
    #[inline]
    pub fn pack(self, arrangement: Arrangement) -> u32 {
        self as u32 | (arrangement as u32) << 16
    }

    /// The row and arrangement that [`Op::pack`] was given.
    #[inline]
    pub fn unpack(payload: u32) -> (Op, Arrangement) {
        (Op::ALL[payload as usize & 0xffff], Arrangement::ALL[payload as usize >> 16])
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.desc().name)
    }
}

/// The registers that operand `index` of a real instruction can name; for a list, as its first.
pub fn allowed(op: Op, arrangement: Arrangement, index: usize) -> RegSet {
    op.desc().form.specs()[index].allowed(arrangement)
}

impl Inst {
    /// What it does besides computing its results.
    #[inline]
    pub fn effects(&self) -> Effects {
        self.op.effects()
    }
}
