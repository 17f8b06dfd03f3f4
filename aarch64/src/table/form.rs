//! Forms: the operands and syntax that rows share.

use super::codec::{Codec, Field, bits};
use super::{AddressMode, Arrangement, Effects, MAX_OPERANDS, Properties, Roles, View};
use crate::register::{Reg, RegSet};

/// What an instruction does with a register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// A result.
    Def,
    /// A result that is written before the last input is read.
    EarlyDef,
    /// An input.
    Use,
    /// An input in the same register as the result at this position.
    Tied(u8),
}

/// How a register is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Style {
    /// As its arrangement says: `w0`, `s0`, `v0.4s`, `z0.s`.
    Whole,
    /// With its element size, for an index to follow: `v0.s`.
    Lane,
    /// With no arrangement: `v0`, `z0`.
    Bare,
    /// As a predicate: `p0.s`.
    Predicate,
    /// As a predicate with no arrangement: `p0`.
    BarePredicate,
}

/// A register operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register {
    /// Whether it is read or written.
    pub role: Role,
    /// How it is written in assembly.
    pub style: Style,
    /// The length of the list in braces that it starts, or 0 if it is no list.
    pub list: u8,
    /// The general register that number 31 stands for, if it is allowed.
    pub(crate) last: Option<Reg>,
    /// Whether it is the base of an address.
    pub(crate) is_base: bool,
    /// The number of general registers that it starts. It is even if that is more than one, and a pair is written out.
    pub(crate) group: u8,
}

/// What sort of thing an operand is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Register(Register),
    Immediate(Codec),
    /// A `FixedId`.
    Fixed,
    /// Something that only a pseudo-instruction has, printed as a number after this text.
    Other(&'static str),
}

/// One operand of a form.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub(crate) kind: Kind,
    pub(crate) view: View,
    /// For a register, what its number is multiplied by to put it in every field that holds it.
    pub(crate) placement: u32,
    field: Field,
    /// The field where the operand's elements have `1 << n` bytes, if it differs there.
    exception: Option<(u8, Field)>,
}

const fn register(role: Role, field: Field, placement: u32) -> Spec {
    let register = Register { role, style: Style::Whole, list: 0, last: Some(Reg::ZERO), is_base: false, group: 1 };
    Spec { placement, field, ..other(Kind::Register(register)) }
}

/// A result whose number starts at a bit.
pub(crate) const fn def(at: u8) -> Spec {
    register(Role::Def, bits(at + 4, at), 1 << at)
}

/// An input whose number starts at a bit.
pub(crate) const fn input(at: u8) -> Spec {
    register(Role::Use, bits(at + 4, at), 1 << at)
}

/// An immediate.
pub(crate) const fn imm(codec: Codec, field: Field) -> Spec {
    Spec { field, ..other(Kind::Immediate(codec)) }
}

/// An operand that has no field.
pub(crate) const fn other(kind: Kind) -> Spec {
    Spec { kind, view: View::Same, placement: 0, field: Field::NONE, exception: None }
}

/// Defines methods that change one thing about a register operand.
macro_rules! register_modifiers {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty)?) $member:ident = $value:expr;)*) => {$(
        $(#[$doc])*
        pub(crate) const fn $name(mut self $(, $parameter: $type)?) -> Spec {
            let Kind::Register(register) = &mut self.kind else { panic!("the operand is a register") };
            register.$member = $value;
            self
        }
    )*};
}

impl Spec {
    register_modifiers! {
        role(role: Role) role = role;
        style(style: Style) style = style;
        list(length: u8) list = length;
        /// Says what number 31 stands for.
        last(last: Option<Reg>) last = last;
        /// Marks the base of an address.
        base() is_base = true;
        group(length: u8) group = length;
    }

    /// Lets number 31 stand for the stack pointer.
    pub(crate) const fn or_sp(self) -> Spec {
        self.last(Some(Reg::SP))
    }

    pub(crate) const fn view(self, view: View) -> Spec {
        Spec { view, ..self }
    }

    /// Gives the operand one arrangement for all arrangements of the instruction.
    pub(crate) const fn is(self, arrangement: Arrangement) -> Spec {
        self.view(View::Fixed(arrangement))
    }

    /// The input that shares the register of this result, which is at `position`.
    pub(crate) const fn tied(self, position: u8) -> Spec {
        Spec { placement: 0, ..self.role(Role::Tied(position)) }
    }

    /// Puts the register's number in a second field too.
    pub(crate) const fn also_at(self, at: u8) -> Spec {
        Spec { placement: self.placement | 1 << at, ..self }
    }

    /// Leaves only `width` bits for the register's number.
    pub(crate) const fn narrowed(self, width: u8) -> Spec {
        let at = self.placement.trailing_zeros() as u8;
        Spec { field: bits(at + width - 1, at), ..self }
    }

    /// Uses another field where the operand has the elements of `element`.
    pub(crate) const fn except(self, element: Arrangement, field: Field) -> Spec {
        Spec { exception: Some((element.element_log2() as u8, field)), ..self }
    }

    /// The field, given the operand's own arrangement.
    #[inline]
    pub(crate) fn field(&self, arrangement: Arrangement) -> Field {
        match self.exception {
            Some((log2, field)) if u32::from(log2) == arrangement.element_log2() => field,
            _ => self.field,
        }
    }

    /// The instruction bits for an immediate in an instruction of this arrangement, if the value fits.
    #[inline(always)]
    pub(crate) fn encode(&self, codec: Codec, value: u32, previous: u32, arrangement: Arrangement) -> Option<u32> {
        // Half of all immediates are an offset or a shift of zero.
        if value == 0 && codec.keeps_zero() { Some(0) } else { self.encode_any(codec, value, previous, arrangement) }
    }

    fn encode_any(&self, codec: Codec, value: u32, previous: u32, arrangement: Arrangement) -> Option<u32> {
        let arrangement = self.view.of(arrangement);
        let field = self.field(arrangement);
        codec.encode(value, previous, arrangement, field.width()).map(|contents| field.place(contents))
    }

    /// The registers that may stand here in an instruction of this arrangement.
    pub(crate) fn allowed(&self, arrangement: Arrangement) -> RegSet {
        let Kind::Register(register) = self.kind else { return RegSet::EMPTY };
        let arrangement = self.view.of(arrangement);
        let highest = (1 << self.field(arrangement).width()) - 1;
        if register.is_predicate() {
            RegSet::range(Reg::p(0), Reg::p(highest))
        } else if register.group > 1 {
            RegSet(0x5555_5555) & RegSet::range(Reg::x(0), Reg::x(31 - u32::from(register.group)))
        } else if arrangement.is_general() {
            RegSet::GENERAL | register.last.map_or(RegSet::EMPTY, RegSet::of)
        } else {
            RegSet::range(Reg::v(0), Reg::v(highest))
        }
    }

    const fn is_restricted(&self, register: Register) -> bool {
        let whole_file = if register.is_predicate() { 4 } else { 5 };
        self.field.width() < whole_file || self.exception.is_some() || register.group > 1
    }
}

impl Register {
    /// Returns `true` if it is an SVE predicate register.
    pub const fn is_predicate(self) -> bool {
        matches!(self.style, Style::Predicate | Style::BarePredicate)
    }
}

/// The operands of a row, and how they are written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    /// The text after the mnemonic. `$0` stands for an operand, and a part in `<...>` is left out when its operand has
    /// the implied value. `@` is the shift that scales an SVE index, which is implied when 0.
    pub(crate) syntax: &'static str,
    specs: [Spec; MAX_OPERANDS],
    pub(crate) roles: Roles,
    pub(crate) effects: Effects,
    pub(crate) properties: Properties,
    /// The position of the base address, if there is one.
    pub(crate) base: u8,
    /// For an access to memory: how it is addressed, and the arrangement and number of the pieces that it moves.
    pub(crate) memory: Option<(AddressMode, View, u8)>,
}

/// The form with this syntax and these operands.
pub(crate) const fn form(syntax: &'static str, specs: &[Spec]) -> Form {
    let unused = [other(Kind::Fixed); MAX_OPERANDS];
    Form {
        syntax,
        specs: unused,
        roles: Roles::NONE,
        effects: Effects::empty(),
        properties: Properties::empty(),
        base: 0,
        memory: None,
    }
    .and(specs)
}

impl Form {
    /// This form with more operands.
    pub(crate) const fn and(mut self, mut more: &[Spec]) -> Form {
        while let [spec, rest @ ..] = more {
            let position = self.roles.count;
            self.specs[position as usize] = *spec;
            match spec.kind {
                Kind::Register(register) => {
                    self.roles.add(register.role, position, spec.is_restricted(register));
                    if register.is_base {
                        self.base = position;
                    }
                }
                Kind::Fixed => self.roles.fixed = Some(position),
                Kind::Immediate(Codec::Symbol(_)) => self.roles.symbol = Some(position),
                Kind::Immediate(_) | Kind::Other(_) => {}
            }
            self.roles.count += 1;
            more = rest;
        }
        self
    }

    /// This form with another syntax.
    pub(crate) const fn written(self, syntax: &'static str) -> Form {
        Form { syntax, ..self }
    }

    /// This form with more effects.
    pub(crate) const fn with(self, effects: Effects) -> Form {
        Form { effects: self.effects.union(effects), ..self }
    }

    /// This form with more properties.
    pub(crate) const fn having(self, properties: Properties) -> Form {
        Form { properties: self.properties.union(properties), ..self }
    }

    /// This form as an access to `count` pieces of memory.
    pub(crate) const fn accessing(self, mode: AddressMode, piece: View, count: u8) -> Form {
        Form { memory: Some((mode, piece, count)), ..self }
    }

    #[inline]
    pub(crate) fn specs(&self) -> &[Spec] {
        &self.specs[..self.roles.count as usize]
    }
}

impl Roles {
    const NONE: Roles =
        Roles { count: 0, defs: 0, uses: 0, early: 0, restricted: 0, tied: None, fixed: None, symbol: None };

    const fn add(&mut self, role: Role, position: u8, restricted: bool) {
        let bit = 1 << position;
        match role {
            Role::Def | Role::EarlyDef => self.defs |= bit,
            Role::Use | Role::Tied(_) => self.uses |= bit,
        }
        match role {
            Role::EarlyDef => self.early |= bit,
            Role::Tied(result) => self.tied = Some((result, position)),
            Role::Def | Role::Use => {}
        }
        if restricted {
            self.restricted |= bit;
        }
    }
}
