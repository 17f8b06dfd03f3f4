//! Finds the row and arrangement that implement a call of an `llvm.aarch64.*` intrinsic, from its name and types.

use std::sync::LazyLock;

use mcc_ir::Type;
use smallvec::SmallVec;

use super::codec::Codec;
use super::form::{Kind, Register, Role, Spec, Style};
use super::index::{NameIndex, build_name_index, find_rows};
use super::{Arrangement, Op, Properties, View, optional_part};
use crate::features::Features;

/// The rows of each intrinsic. Only a module that calls one pays for it.
static ROWS: LazyLock<NameIndex> =
    LazyLock::new(|| build_name_index(|op| op.desc().intrinsics.split_ascii_whitespace()));

/// The intrinsics that rows implement, without `llvm.aarch64.` and their types, in no order.
pub fn intrinsic_names() -> impl Iterator<Item = &'static str> {
    ROWS.keys().map(|name| &**name)
}

/// An argument of an intrinsic. A vector of one lane counts as a scalar.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicArgument {
    /// Its type.
    pub ty: Type,
    /// The integer that it is, in every lane if it is a vector.
    pub constant: Option<i64>,
}

/// Where an input of a row comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Input {
    /// The argument at this position.
    Argument(usize),
    /// This number.
    Number(i64),
}

/// How a row implements a call.
#[derive(Clone, Debug)]
pub struct Implementation {
    /// The row.
    pub op: Op,
    /// Its arrangement.
    pub arrangement: Arrangement,
    /// Its inputs in order; a list of registers has one for each member.
    pub inputs: SmallVec<Input, 6>,
}

/// The first row of an intrinsic that takes these arguments and gives these results, whatever features it needs.
///
/// The arguments are the row's inputs in order, except that a governing predicate may come before the tied input, and
/// that those which assembly may leave out may be missing at the end.
pub fn find_intrinsic(name: &str, results: &[Type], arguments: &[IntrinsicArgument]) -> Option<Implementation> {
    let types = results.iter().copied().chain(arguments.iter().map(|argument| argument.ty));
    let has_bfloat = types.clone().any(|ty| ty.element() == Type::BFLOAT);
    let has_half = types.clone().any(|ty| ty.element() == Type::HALF);
    find_rows(&ROWS, name)?.find_map(|(op, arrangement, is_named)| {
        // The two 16-bit formats have the same arrangements, but an arithmetic instruction is for one or the other.
        let is_for_bfloat = op.features(arrangement).contains(Features::BF16);
        let is_other_format = if is_for_bfloat { has_half } else { has_bfloat && op.has(Properties::FLOAT_ARITHMETIC) };
        Candidate { op, arrangement, is_named }.bind(results, arguments).filter(|_| !is_other_format)
    })
}

struct Candidate {
    op: Op,
    arrangement: Arrangement,
    /// Whether the name, rather than the types, says the arrangement.
    is_named: bool,
}

fn is_predicate(ty: Type) -> bool {
    ty.is_scalable() && ty.element() == Type::I1
}

impl Candidate {
    fn bind(&self, results: &[Type], arguments: &[IntrinsicArgument]) -> Option<Implementation> {
        let is_predicate_first = self.op.roles().tied.is_some()
            && matches!(arguments, [first, second, ..] if is_predicate(first.ty) && !is_predicate(second.ty));
        let mut order =
            (0..arguments.len()).map(|index| if is_predicate_first && index < 2 { 1 - index } else { index });
        let (mut results, mut inputs) = (results.iter(), SmallVec::new());
        for (index, spec) in self.op.desc().form.specs().iter().enumerate() {
            let is_result = self.op.roles().defs >> index & 1 != 0;
            match spec.kind {
                _ if !is_result && order.len() == 0 => inputs.push(Input::Number(self.implied(index, spec)?)),
                Kind::Register(register) => {
                    for _ in 0..register.list.max(1) {
                        let position = if is_result { None } else { Some(order.next()?) };
                        let ty = position.map_or_else(|| results.next().copied(), |at| Some(arguments[at].ty))?;
                        self.holds(spec, register, ty).then_some(())?;
                        if let Some(position) = position {
                            inputs.push(Input::Argument(position));
                        }
                    }
                }
                _ => {
                    let number = arguments[order.next()?].constant?;
                    inputs.push(
                        self.op.immediate_fits(self.arrangement, index, number).then_some(Input::Number(number))?,
                    );
                }
            }
        }
        (results.len() + order.len() == 0).then_some(Implementation {
            op: self.op,
            arrangement: self.arrangement,
            inputs,
        })
    }

    /// The value of an operand that may be left out.
    fn implied(&self, index: usize, spec: &Spec) -> Option<i64> {
        let (syntax, mention) = (self.op.desc().form.syntax, format!("${index}"));
        optional_part(&syntax[syntax.find('<')?..]).contains(&mention).then_some(())?;
        let codec = if let Kind::Immediate(codec) = spec.kind { codec } else { Codec::Unsigned(1) };
        Some(codec.implied(spec.view.of(self.arrangement)).into())
    }

    /// Whether a register operand can hold a value of a type.
    fn holds(&self, spec: &Spec, register: Register, ty: Type) -> bool {
        let own = spec.view.of(self.arrangement);
        if register.is_predicate() || is_predicate(ty) {
            let governs = |other: &Spec| {
                other.view.of(self.arrangement).is_scalable() && other.view.of(self.arrangement).lanes() == ty.lanes()
            };
            let has_lanes = match register.style {
                Style::BarePredicate => self.op.desc().form.specs().iter().any(governs),
                _ => own.lanes() == ty.lanes() || spec.view != View::Same,
            };
            let whole_register = self.is_named && ty.lanes() == 16;
            register.is_predicate()
                && is_predicate(ty)
                && matches!(ty.lanes(), 2 | 4 | 8 | 16)
                && (has_lanes || whole_register)
        } else if !(ty.is_int() || ty.is_float() || ty.is_pointer()) || ty.is_scalable() != own.is_scalable() {
            false
        } else if own.is_general() {
            let width = match self.op.roles().tied {
                _ if spec.view == View::General => self.arrangement.element_bits(),
                // A result that is extended from its tied input has that input's type.
                Some((_, input)) if register.role == Role::Def => {
                    self.op.operand_arrangement(self.arrangement, input.into()).element_bits()
                }
                _ => own.element_bits(),
            };
            !ty.is_vector() && !ty.is_float() && ty.bits() == width
        } else {
            self.holds_in_vector(spec, register, ty)
        }
    }

    fn holds_in_vector(&self, spec: &Spec, register: Register, ty: Type) -> bool {
        let own = spec.view.of(self.arrangement);
        if let Some((_, View::Stored(log2), _)) = self.op.desc().form.memory {
            let is_extended_offset = self.op.has(Properties::EXTENDS_OFFSETS);
            let has_width = match register.list {
                0 => ty.bits() == own.element_bits() || is_extended_offset && ty.bits() == 32,
                _ => ty.bits() == 8 << log2,
            };
            return has_width && ty.lanes() == own.lanes();
        }
        let sees_only_bits = matches!(spec.view, View::Bytes | View::Bits)
            || register.style == Style::Bare
            || own.bytes() == 16 && own.lanes() == 1;
        let takes_either_length = register.style == Style::Lane && register.list == 0 && ty.total_bits() == 64;
        let has_size = ty.total_bits() == 8 * own.bytes() || takes_either_length;
        has_size && (ty.bits() == own.element_bits() || sees_only_bits && matches!(ty.bits(), 8 | 16 | 32 | 64))
    }
}
