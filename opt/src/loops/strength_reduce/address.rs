//! Addresses as sums: an invariant base, a constant, and multiples of counters and invariants.

use mcc_ir::{Flags, Function, Intrinsic, Opcode, Type, Value, low_mask};
use smallvec::SmallVec;

use super::Body;

/// How many instructions of an address are followed.
const MAX_STEPS: u32 = 16;
/// The most groups of one loop.
const MAX_GROUPS: usize = 16;
/// The most accesses of one group.
const MAX_ACCESSES: usize = 32;
/// Offsets this far apart still fit the instructions.
const MAX_DISTANCE: u64 = 1024;
/// What an intrinsic is taken to access. Like LD2, it can add no index to its address.
const SEVERAL_REGISTERS: Type = Type::I8.vector(32);

/// How a narrow integer becomes 64 bits wide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Extension {
    None,
    Signed,
    Unsigned,
}

/// An integer widened to 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Wide {
    pub(super) value: Value,
    pub(super) extension: Extension,
}

impl Wide {
    pub(super) fn as_number(self, function: &Function) -> Option<i64> {
        let unsigned =
            if self.extension == Extension::Unsigned { low_mask(function.ty(self.value).bits()) } else { u64::MAX };
        function.as_signed(self.value).map(|number| number & unsigned as i64)
    }
}

/// `of * factor * scale`, where `of` is a counter or an invariant, and `factor` an invariant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Term {
    pub(super) of: Wide,
    pub(super) factor: Option<Wide>,
    pub(super) scale: i64,
}

/// A load or store of a group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) inst: Value,
    /// Which of its operands is the address.
    pub(super) operand: usize,
    pub(super) ty: Type,
    pub(super) offset: i64,
}

impl Access {
    /// The access that an instruction makes, at offset zero.
    fn of(function: &Function, inst: Value) -> Option<Access> {
        let (operand, ty) = match function.op(inst) {
            Opcode::Load | Opcode::MaskedLoad => (0, function.ty(inst)),
            Opcode::Store | Opcode::MaskedStore => (0, function.ty(function.operand(inst, 1))),
            Opcode::Call
                if matches!(function.call_site(inst).intrinsic, Some(Intrinsic::AArch64 | Intrinsic::Prefetch)) =>
            {
                (
                    1 + function.call_arguments(inst).iter().position(|argument| argument.ty == Type::PTR)?,
                    SEVERAL_REGISTERS,
                )
            }
            _ => return None,
        };
        (!ty.is_compound()).then_some(Access { inst, operand, ty, offset: 0 })
    }

    pub(super) fn address(&self, function: &Function) -> Value {
        function.operand(self.inst, self.operand)
    }

    pub(super) fn size(&self) -> i64 {
        self.ty.total_bits().div_ceil(8).into()
    }

    /// Whether the instruction can add a register times `scale` to its base.
    pub(super) fn takes_index(&self, scale: i64) -> bool {
        match self.ty.is_scalable() {
            true => scale * 8 == self.ty.bits().into(),
            false => self.size() <= 16 && (scale == 1 || scale == self.size()),
        }
    }
}

/// The accesses whose addresses differ only by constants, in loop order.
#[derive(Debug)]
pub(super) struct Group {
    pub(super) base: Value,
    pub(super) terms: SmallVec<Term, 3>,
    pub(super) accesses: SmallVec<Access, 4>,
}

impl Group {
    /// The terms that change from one iteration to the next.
    pub(super) fn moving_terms(&self, body: &Body<'_>) -> impl Iterator<Item = Term> {
        self.terms.iter().copied().filter(|term| body.counter(term.of.value).is_some())
    }
}

/// Groups the accesses of a loop whose addresses move by a fixed step. Says whether the loop has calls.
pub(super) fn collect(function: &Function, body: &Body<'_>, groups: &mut Vec<Group>) -> bool {
    groups.clear();
    let mut has_calls = false;
    for inst in body.loops.blocks(body.id).iter().flat_map(|&block| function.insts(block)) {
        has_calls |= function.op(inst).is_call() && function.call_site(inst).intrinsic.is_none();
        let Some(access) = Access::of(function, inst) else { continue };
        let mut sum = Sum { function, body, terms: SmallVec::new(), constant: 0, steps: 0 };
        let Some(base) = sum.add_pointer(access.address(function)) else { continue };
        let (mut terms, access) = (sum.terms, Access { offset: sum.constant, ..access });
        terms.retain(|term| term.scale != 0);
        terms.sort_unstable();
        let is_near = |group: &Group| {
            group.accesses[0].offset.abs_diff(access.offset) <= MAX_DISTANCE && group.accesses.len() < MAX_ACCESSES
        };
        if let Some(group) =
            groups.iter_mut().find(|group| group.base == base && group.terms == terms && is_near(group))
        {
            group.accesses.push(access);
        } else if groups.len() < MAX_GROUPS && terms.iter().any(|term| body.counter(term.of.value).is_some()) {
            groups.push(Group { base, terms, accesses: [access].into_iter().collect() });
        }
    }
    has_calls
}

/// An address being taken apart.
struct Sum<'a> {
    function: &'a Function,
    body: &'a Body<'a>,
    terms: SmallVec<Term, 3>,
    constant: i64,
    steps: u32,
}

impl Sum<'_> {
    /// Adds up the way from an invariant pointer to this one, and gives the former.
    fn add_pointer(&mut self, mut pointer: Value) -> Option<Value> {
        while !self.body.is_invariant(self.function, pointer) {
            let [base, index] = (self.function.op(pointer) == Opcode::PtrAdd).then(|| self.function.args(pointer))?;
            let of = Wide { value: index, extension: Extension::None };
            self.add(Term { of, factor: None, scale: self.function[pointer].payload.into() })?;
            pointer = base;
        }
        (self.function.ty(pointer) == Type::PTR).then_some(pointer)
    }

    /// Adds a multiple of any integer. An extension goes through arithmetic whose flags say that it does not wrap: if
    /// it did, the address would be poison.
    fn add(&mut self, term: Term) -> Option<()> {
        let (function, Wide { value, extension }) = (self.function, term.of);
        self.steps += 1;
        if self.steps > MAX_STEPS || function.ty(value).bits() > 64 || term.scale.unsigned_abs() > u32::MAX.into() {
            return None;
        }
        if let Some(number) = term.of.as_number(function) {
            let scale = term.scale.checked_mul(number)?;
            return match term.factor {
                Some(of) => self.add(Term { of, factor: None, scale }),
                None => self
                    .constant
                    .checked_add(scale)
                    .filter(|sum| sum.unsigned_abs() < 1 << 40)
                    .map(|sum| self.constant = sum),
            };
        }
        let counter = self.body.counter(value);
        if self.body.is_invariant(function, value)
            || counter.is_some_and(|counter| is_exact(function, counter.next, extension))
        {
            match self.terms.iter_mut().find(|other| (other.of, other.factor) == (term.of, term.factor)) {
                Some(other) => other.scale += term.scale,
                None => self.terms.push(term),
            }
            return Some(());
        }
        self.add_operands(term)
    }

    fn add_operands(&mut self, term: Term) -> Option<()> {
        let (function, Wide { value, extension }) = (self.function, term.of);
        let operand = |index| Wide { value: function.operand(value, index), extension };
        let extended = |extension| Term { of: Wide { extension, ..operand(0) }, ..term };
        let scaled = |index, by: i64| Some(Term { of: operand(index), scale: term.scale.checked_mul(by)?, ..term });
        let flags = function[value].flags;
        match function.op(value) {
            Opcode::SExt if extension != Extension::Unsigned => self.add(extended(Extension::Signed)),
            Opcode::ZExt if flags.contains(Flags::NON_NEGATIVE) && !self.lacks_signed_flag(operand(0).value) => {
                self.add(extended(Extension::Signed))
            }
            Opcode::ZExt => self.add(extended(Extension::Unsigned)),
            Opcode::Or if flags.contains(Flags::DISJOINT) => {
                self.add(scaled(0, 1)?).and_then(|()| self.add(scaled(1, 1)?))
            }
            _ if !is_exact(function, value, extension) => None,
            Opcode::Add => self.add(scaled(0, 1)?).and_then(|()| self.add(scaled(1, 1)?)),
            Opcode::Sub => self.add(scaled(0, 1)?).and_then(|()| self.add(scaled(1, -1)?)),
            Opcode::Shl => self.add(scaled(0, 1 << function.as_bits(operand(1).value).filter(|&amount| amount < 31)?)?),
            Opcode::Mul => {
                let fixed = (0..2).rfind(|&index| self.body.is_invariant(function, operand(index).value))?;
                match operand(fixed).as_number(function) {
                    Some(number) => self.add(scaled(1 - fixed, number)?),
                    None if term.factor.is_none() => {
                        self.add(Term { factor: Some(operand(fixed)), ..scaled(1 - fixed, 1)? })
                    }
                    None => None,
                }
            }
            _ => None,
        }
    }

    /// Whether a value that is not negative is better followed as an unsigned one.
    fn lacks_signed_flag(&self, value: Value) -> bool {
        let made_by = self.body.counter(value).map_or(value, |counter| counter.next);
        !is_exact(self.function, made_by, Extension::Signed)
    }
}

/// Whether an instruction gives the same when its operands are extended first.
fn is_exact(function: &Function, inst: Value, extension: Extension) -> bool {
    function[inst].flags.contains(match extension {
        Extension::None => Flags::empty(),
        Extension::Signed => Flags::NO_SIGNED_WRAP,
        Extension::Unsigned => Flags::NO_UNSIGNED_WRAP,
    })
}
