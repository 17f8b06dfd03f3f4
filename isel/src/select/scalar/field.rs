//! Bit fields. Shifts, masks, truncations and extensions by constants all compose into one [`Field`], which then
//! becomes a bitfield instruction, a shifted or extended operand, an index, or a bit to test.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Extend, ExtendKind, Op, Shift, ShiftKind};
use mcc_ir::Opcode::*;
use mcc_ir::{Value, low_mask};

use crate::select::arrangement_of;
use crate::select::memory::LoadForm;
use crate::select::selection::Selection;

/// How many operations one field absorbs at most.
const DEEPEST: u32 = 4;

/// `extend(source[start..start + width]) << position`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(in crate::select) struct Field {
    pub(in crate::select) source: Value,
    pub(in crate::select) start: u32,
    pub(in crate::select) width: u32,
    pub(in crate::select) position: u32,
    pub(in crate::select) signed: bool,
}

impl Field {
    pub(in crate::select) fn whole(source: Value, width: u32) -> Field {
        Field { source, start: 0, width, position: 0, signed: false }
    }

    /// Whether the field fills a number of this many bits to the top, so that its extension does not show.
    pub(in crate::select) fn reaches(self, bits: u32) -> bool {
        self.position + self.width >= bits
    }

    /// The low `bits` bits of this, extended.
    fn extended_from(self, bits: u32, signed: bool) -> Option<Field> {
        if self.reaches(bits) {
            Some(Field { width: bits.checked_sub(self.position).filter(|&width| width > 0)?, signed, ..self })
        } else {
            (signed || !self.signed).then_some(self)
        }
    }

    fn shifted_left(self, amount: u32, bits: u32) -> Option<Field> {
        Field { position: self.position + amount, ..self }.truncated(bits)
    }

    fn truncated(self, bits: u32) -> Option<Field> {
        self.extended_from(bits, self.signed)
    }

    fn shifted_right(self, amount: u32) -> Option<Field> {
        let lost = amount.saturating_sub(self.position);
        let position = self.position.saturating_sub(amount);
        (lost < self.width).then(|| Field { start: self.start + lost, width: self.width - lost, position, ..self })
    }

    /// This with only a run of set bits kept.
    fn masked(self, mask: u64) -> Option<Field> {
        let (low, high) = (mask.trailing_zeros(), 64 - mask.leading_zeros());
        if mask == 0 || mask >> low != low_mask(high - low) {
            return None;
        }
        self.extended_from(high, false)?.shifted_right(low)?.shifted_left(low, 64)
    }

    /// Whether one instruction makes it.
    fn is_encodable(self) -> bool {
        self.start == 0 || self.position == 0
    }

    /// The source and its bit that a bit of this is a copy of.
    pub(in crate::select) fn origin_of_bit(self, bit: u32) -> Option<(Value, u32)> {
        let within = bit.checked_sub(self.position).filter(|&within| within < self.width || self.signed)?;
        Some((self.source, self.start + within.min(self.width - 1)))
    }

    /// The shift of a register of `size` bits that gives this in all of them, or for a shift left, in the low `bits`.
    pub(in crate::select) fn as_shift(self, bits: u32, size: u32) -> Option<Shift> {
        if self.start == 0 && self.reaches(size) || self.start == 0 && self.position > 0 && self.reaches(bits) {
            Shift::new(ShiftKind::Lsl, self.position.into(), size)
        } else if self.position == 0 && self.start + self.width == size {
            Shift::new(if self.signed { ShiftKind::Asr } else { ShiftKind::Lsr }, self.start.into(), size)
        } else {
            None
        }
    }

    pub(in crate::select) fn as_extend(self) -> Option<Extend> {
        Extend::new(ExtendKind::new(self.signed, self.width).filter(|_| self.start == 0)?, self.position.into())
    }
}

impl Selection<'_, '_> {
    /// The field that an instruction computes, from as far back as pays.
    pub(in crate::select) fn field(&self, inst: Value) -> Option<Field> {
        self.field_within(inst, DEEPEST)
    }

    /// The field that an operand is, if folding it into its user pays.
    #[inline]
    pub(in crate::select) fn operand_field(&self, operand: Value) -> Option<Field> {
        self.is_worth_folding(operand).then(|| self.field(operand))?
    }

    /// A shared extension is folded too, since its other users most likely do the same. That of a load is free anyway.
    #[inline]
    fn is_worth_folding(&self, value: Value) -> bool {
        match self.function.op(value) {
            Trunc | AnyExt => true,
            ZExt | SExt if self.root(value) != value => false,
            ZExt | SExt => {
                let [x] = self.args(value);
                let comes_free = self.function.op(x) == Load && self.function[x].uses == 1;
                !comes_free && !self.sets_flags(x) && !self.is_demanded(value) && self.is_near(value)
            }
            Shl | LShr | AShr | And => self.root(value) == value && self.can_absorb(value),
            _ => false,
        }
    }

    fn field_within(&self, inst: Value, depth: u32) -> Option<Field> {
        let (function, op, bits) = (self.function, self.function.op(inst), self.function.ty(inst).bits());
        let (x, number) = match (op, function.operands(inst)) {
            (Trunc | AnyExt | ZExt | SExt, &[x]) => (x, 0),
            (And, &[x, mask]) => (x, function.as_bits(mask)?),
            (Shl | LShr | AShr, &[x, amount]) => (x, function.as_bits(amount).filter(|&amount| amount < bits.into())?),
            _ => return None,
        };
        let from = function.ty(x).bits();
        let apply = |field: Field| {
            let applied = match op {
                Trunc | AnyExt => field.truncated(bits.min(from)),
                ZExt | SExt => field.extended_from(from, op == SExt),
                And => field.masked(number),
                Shl => field.shifted_left(number as u32, bits),
                _ => field.extended_from(bits, op == AShr)?.shifted_right(number as u32),
            };
            applied.filter(|field| field.is_encodable())
        };
        let inner = (depth > 1 && self.is_worth_folding(x)).then(|| self.field_within(x, depth - 1)).flatten();
        inner.and_then(apply).or_else(|| apply(Field::whole(x, from)))
    }

    /// Computes a field in a register of `arrangement`.
    pub(in crate::select) fn emit_field(&mut self, to: Reg, arrangement: Arrangement, field: Field) {
        let Field { start, width, position, signed, .. } = field;
        let from = self.reg(field.source);
        // Zeros above a field are free in a `W` register; a field beyond one needs an `X`, and then a word to be
        // cleared.
        let fits_word = start + width <= 32 && position + width <= 32;
        let wide =
            if fits_word && (arrangement == Arrangement::W || !signed) { Arrangement::W } else { Arrangement::X };
        if arrangement == Arrangement::W && wide == Arrangement::X && signed && width < 32 {
            let extended = make!(self, Op::Sbfx, wide, from, start, width);
            return emit!(self, Op::Mov, Arrangement::W, to, extended);
        }
        let (size, signed) = (8 * wide.bytes(), signed && !field.reaches(8 * arrangement.bytes()));
        match (start, position, signed) {
            (0, 0, _) if width == size => emit!(self, Op::Mov, wide, to, from),
            (0, 1.., _) if field.reaches(size) => emit!(self, Op::LslImm, wide, to, from, position),
            (_, 0, _) if start + width == size => {
                emit!(self, if signed { Op::AsrImm } else { Op::LsrImm }, wide, to, from, start)
            }
            (_, 0, _) => emit!(self, if signed { Op::Sbfx } else { Op::Ubfx }, wide, to, from, start, width),
            _ => emit!(self, if signed { Op::Sbfiz } else { Op::Ubfiz }, wide, to, from, position, width),
        }
    }

    /// A register of `arrangement` that holds an integer extended to fill it.
    pub(in crate::select) fn extended(&mut self, value: Value, signed: bool, arrangement: Arrangement) -> Reg {
        let bits = self.function.ty(value).bits();
        if !self.needs_extension(value, signed, arrangement) {
            return self.reg(value);
        }
        if let Some(number) = self.function.as_signed(value) {
            return self.number(arrangement, number as u64);
        }
        if let Some(loaded) = signed.then(|| self.loaded_as(value, LoadForm::Signed(arrangement))).flatten() {
            return loaded;
        }
        let to = self.new_reg(mcc_aarch64::mir::RegClass::General);
        let field = self.operand_field(value).and_then(|field| field.extended_from(bits, signed));
        self.emit_field(to, arrangement, field.unwrap_or(Field { signed, ..Field::whole(value, bits) }));
        to
    }

    #[inline]
    pub(in crate::select) fn needs_extension(&self, value: Value, signed: bool, arrangement: Arrangement) -> bool {
        let bits = self.function.ty(value).bits();
        bits < 8 * arrangement.bytes() && self.width(value) + u32::from(signed) > bits
    }

    pub(super) fn select_extension(&mut self, to: Reg, inst: Value) {
        let ([x], signed, arrangement) =
            (self.args(inst), self.function.op(inst) == SExt, arrangement_of(self.function.ty(inst)));
        if self.sets_flags(x) {
            emit!(self, if signed { Op::Csetm } else { Op::Cset }, arrangement, to, self.condition(x));
        } else if !(signed && self.hand_to_load(to, x, LoadForm::Signed(arrangement))) {
            self.emit_field(to, arrangement, self.field(inst).expect("an extension is a field"));
        }
    }
}
