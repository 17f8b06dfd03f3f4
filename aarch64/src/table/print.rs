//! Instructions as assembly text.

use std::fmt::{self, Write};

use super::codec::Codec;
use super::constants::expand_byte_mask;
use super::form::{Kind, Register, Role, Spec, Style};
use super::{Arrangement, Cond, Effects, Extend, ExtendKind, Fp8, Inst, LogicalImm, Shift, SymbolId, View, names};
use crate::register::Reg;

/// Spells what an instruction refers to.
pub trait Labels {
    /// Writes a symbol and its offset.
    fn symbol(&self, out: &mut dyn Write, symbol: SymbolId) -> fmt::Result {
        write!(out, "symbol{}", symbol.raw())
    }

    /// Writes the place that lies this many bytes from the instruction.
    fn displacement(&self, out: &mut dyn Write, bytes: i32) -> fmt::Result {
        write!(out, ".{bytes:+}")
    }
}

/// Spells symbols by their numbers.
impl Labels for () {}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_inst(f, self, &())
    }
}

/// Writes an instruction as an assembler reads it, with no indentation or line end. Pseudo-instructions, virtual
/// registers and slots are written in a like manner.
pub fn write_inst(out: &mut dyn Write, inst: &Inst, labels: &dyn Labels) -> fmt::Result {
    let row = inst.op.desc();
    let mut printer = Printer { out, inst, labels, specs: row.form.specs() };
    if inst.effects().contains(Effects::PSEUDO) {
        return printer.pseudo();
    }
    printer.template(inst.op.mnemonic())?;
    if !row.form.syntax.is_empty() {
        printer.out.write_char(' ')?;
    }
    printer.template(row.form.syntax)?;
    match inst.op.roles().tied {
        Some((result, input)) if inst.reg(result.into()) != inst.reg(input.into()) => {
            write!(printer.out, " // {:?} starts as {:?}", inst.reg(result.into()), inst.reg(input.into()))
        }
        _ => Ok(()),
    }
}

/// The position of the first operand in a piece of syntax.
pub(crate) fn first_operand(syntax: &str) -> Option<usize> {
    syntax.split_once('$').map(|(_, rest)| usize::from(rest.as_bytes()[0] - b'0'))
}

/// The `<...>` that a piece of syntax starts with. Parts nest only at their ends.
pub(crate) fn optional_part(syntax: &str) -> &str {
    let inner = syntax.find('>').expect("the part is closed");
    &syntax[..inner + syntax[..inner].matches('<').count()]
}

/// What `%` in a mnemonic stands for.
pub(crate) fn size_letter(arrangement: Arrangement) -> &'static str {
    if arrangement.is_general() { "" } else { ["b", "h", "w", "d", "q"][arrangement.element_log2() as usize] }
}

/// What stands before and after the number of a register that has this arrangement.
pub(crate) fn affixes(style: Style, arrangement: Arrangement) -> (&'static str, &'static str) {
    const ARRANGEMENTS: [&str; 8] = [".8b", ".16b", ".4h", ".8h", ".2s", ".4s", ".1d", ".2d"];
    let element = [".b", ".h", ".s", ".d", ".q"][arrangement.element_log2() as usize];
    let file = if arrangement.is_scalable() { "z" } else { "v" };
    match (style, arrangement) {
        (Style::Predicate, _) => ("p", element),
        (Style::BarePredicate, _) => ("p", ""),
        (Style::Bare, _) => (file, ""),
        (Style::Lane, _) => (file, element),
        (Style::Whole, Arrangement::W) => ("w", ""),
        (Style::Whole, Arrangement::X) => ("x", ""),
        (Style::Whole, _) if arrangement.is_scalable() => (file, element),
        (Style::Whole, _) if arrangement.is_neon() => {
            (file, ARRANGEMENTS[arrangement as usize - Arrangement::V8B as usize])
        }
        (Style::Whole, _) => (&element[1..], ""),
    }
}

/// The arrangement in which operand `index` is written.
pub(crate) fn written_arrangement(inst: &Inst, index: usize) -> Arrangement {
    match inst.op.desc().form.specs()[index].view {
        View::Extended => {
            let reads_all = Extend::from(inst.operands[index + 1]).kind().width() == 64;
            if reads_all && (inst.arrangement != Arrangement::W || inst.op.access().is_some()) {
                Arrangement::X
            } else {
                Arrangement::W
            }
        }
        view => view.of(inst.arrangement),
    }
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    inst: &'a Inst,
    labels: &'a dyn Labels,
    specs: &'static [Spec],
}

impl Printer<'_> {
    fn pseudo(&mut self) -> fmt::Result {
        write!(self.out, "{:?}", self.inst.op)?;
        if self.inst.arrangement != Arrangement::None {
            write!(self.out, ".{:?}", self.inst.arrangement)?;
        }
        for (index, spec) in self.specs.iter().enumerate() {
            self.out.write_str(if index == 0 { " " } else { ", " })?;
            match spec.kind {
                Kind::Register(_) => write!(self.out, "{:?}", self.inst.reg(index))?,
                _ => self.operand(index)?,
            }
        }
        Ok(())
    }

    fn template(&mut self, mut rest: &str) -> fmt::Result {
        while let Some(at) = rest.find(['$', '%', '@', '<', '>']) {
            self.out.write_str(&rest[..at])?;
            let index = first_operand(&rest[at..]).unwrap_or_default();
            rest = match rest.as_bytes()[at] {
                b'$' => self.operand(index).map(|()| &rest[at + 2..])?,
                b'%' => self.out.write_str(size_letter(self.inst.arrangement)).map(|()| &rest[at + 1..])?,
                b'@' => write!(self.out, "{}", self.inst.op.lane_size_log2(self.inst.arrangement))
                    .map(|()| &rest[at + 1..])?,
                b'<' if self.is_left_out(optional_part(&rest[at..])) => &rest[at + optional_part(&rest[at..]).len()..],
                _ => &rest[at + 1..],
            };
        }
        self.out.write_str(rest)
    }

    fn is_left_out(&self, part: &str) -> bool {
        let mut operands = part.match_indices('$').filter_map(|(at, _)| first_operand(&part[at..]));
        match first_operand(part) {
            Some(_) => operands.all(|index| self.is_implied(index)),
            None => self.inst.op.lane_size_log2(self.inst.arrangement) == 0,
        }
    }

    fn is_implied(&self, index: usize) -> bool {
        let (spec, operand) = (&self.specs[index], self.inst.operands[index]);
        match spec.kind {
            // Without its extension the instruction would read as a shifted one.
            Kind::Immediate(Codec::Extend) => false,
            Kind::Immediate(codec) => operand.0 == codec.implied(spec.view.of(self.inst.arrangement)),
            Kind::Register(register) => register.role == Role::Use && operand.reg() == self.inst.op.implied_register(),
            Kind::Fixed | Kind::Other(_) => false,
        }
    }

    fn operand(&mut self, index: usize) -> fmt::Result {
        let (operand, arrangement) = (self.inst.operands[index], written_arrangement(self.inst, index));
        match self.specs[index].kind {
            Kind::Register(register) => self.registers(operand.reg(), register, arrangement),
            Kind::Immediate(codec) => self.immediate(codec, index, arrangement),
            Kind::Fixed => write!(self.out, "fixed{}", operand.0),
            Kind::Other(prefix) => write!(self.out, "{prefix}{}", operand.signed()),
        }
    }

    fn registers(&mut self, first: Reg, register: Register, arrangement: Arrangement) -> fmt::Result {
        let affixes = affixes(register.style, arrangement);
        if register.group == 2 && first.is_physical() {
            self.register(first, affixes)?;
            self.out.write_str(", ")?;
            return self.register(Reg::x(first.encoding() + 1), affixes);
        }
        if register.list == 0 {
            return self.register(first, affixes);
        }
        self.out.write_str("{ ")?;
        self.register(first, affixes)?;
        for member in (1..register.list.into()).filter(|_| first.is_physical()) {
            self.out.write_str(", ")?;
            self.register(Reg::v((first.encoding() + member) % 32), affixes)?;
        }
        self.out.write_str(" }")
    }

    fn register(&mut self, reg: Reg, (prefix, suffix): (&str, &str)) -> fmt::Result {
        match reg {
            Reg::SP => self.out.write_str(if prefix == "w" { "wsp" } else { "sp" }),
            Reg::ZERO => write!(self.out, "{prefix}zr"),
            _ if reg.is_physical() => write!(self.out, "{prefix}{}{suffix}", reg.encoding()),
            _ if reg.as_slot().is_some() => write!(self.out, "{reg:?}"),
            _ => write!(self.out, "{prefix}{reg:?}{suffix}"),
        }
    }

    fn immediate(&mut self, codec: Codec, index: usize, arrangement: Arrangement) -> fmt::Result {
        let (out, operand) = (&mut *self.out, self.inst.operands[index]);
        let (value, (shift, extend)) = (operand.0, (Shift::from(operand), Extend::from(operand)));
        match codec {
            Codec::Displacement(_) => self.labels.displacement(out, operand.signed()),
            Codec::Symbol(modifier) => {
                out.write_str(modifier.prefix)?;
                self.labels.symbol(out, operand.into())
            }
            Codec::Arithmetic if value > 0xfff => write!(out, "{}, lsl #12", value >> 12),
            Codec::Logical => {
                write!(out, "{:#x}", LogicalImm::from(operand).value() >> (64 - arrangement.element_bits()))
            }
            Codec::Float => write!(out, "{:?}", f64::from_bits(Fp8::from(operand).expand(64))),
            Codec::FloatChoice(choices) => out.write_str(choices[value as usize]),
            Codec::ByteMask => write!(out, "{:#x}", expand_byte_mask(value)),
            Codec::Shift { .. } => write!(out, "{} #{}", shift.kind().name(), shift.amount()),
            Codec::IndexExtend if extend.kind() == ExtendKind::Uxtx => write!(out, "lsl #{}", extend.amount()),
            Codec::Extend | Codec::IndexExtend if extend.amount() == 0 => out.write_str(extend.kind().name()),
            Codec::Extend | Codec::IndexExtend => write!(out, "{} #{}", extend.kind().name(), extend.amount()),
            Codec::Condition | Codec::InverseCondition => out.write_str(Cond::from(operand).name()),
            Codec::Named(names) => match names.iter().find(|name| name.1 == value) {
                Some((name, _)) => out.write_str(name),
                None => write!(out, "#{value}"),
            },
            Codec::SystemRegister => names::write_system_register(out, value),
            Codec::Unsigned(_) if value > 0xffff => write!(out, "{value:#x}"),
            _ => write!(out, "{}", operand.signed()),
        }
    }
}

impl super::Op {
    /// The register that an optional operand is when assembly leaves it out.
    pub(crate) fn implied_register(self) -> Reg {
        if self == Self::Ret { Reg::LR } else { Reg::ZERO }
    }
}
