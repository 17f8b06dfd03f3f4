//! Completing the SVE rows that legalization has chosen: their addressing modes, and their predicates.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, InstFlags, Reg, RegClass};
use mcc_aarch64::table::{AddressMode, Arrangement, Op, Properties, Register, Style};
use mcc_ir::Opcode::*;
use mcc_ir::Value;

use super::length::multiple_inst;
use crate::select::selection::Selection;

/// How many scalable steps of a pointer are folded into one offset.
const LONGEST_CHAIN: usize = 4;

/// What is added to the base of a contiguous access.
enum Offset {
    /// So many times the memory that one register takes.
    Vectors(i32),
    /// So many times the memory that one lane takes.
    Lanes(Reg),
}

/// Whether a row has a mode with an index, and that is no slower than an addition.
fn takes_index(op: Op) -> bool {
    !matches!(op, Op::ZSt3 | Op::ZSt4) && op.in_mode(AddressMode::Register).is_some()
}

impl Selection<'_, '_> {
    /// The one `ptrue` that all packed operations share, if it can stand for this input of a row.
    pub(in crate::select) fn shared_predicate(
        &mut self,
        op: Op,
        arrangement: Arrangement,
        register: Register,
        value: Value,
    ) -> Option<Reg> {
        let is_all = register.style == Style::BarePredicate && self.function.as_bits(value) == Some(1);
        (is_all && op.has(Properties::GOVERNED_PER_LANE) && self.function.ty(value).lanes() == arrangement.lanes())
            .then(|| self.all_true(16))
    }

    /// Selects a contiguous access with the best mode for its address. Gives whether `inst` is such an access.
    pub(in crate::select) fn select_contiguous(&mut self, inst: Value, op: Op, arrangement: Arrangement) -> bool {
        let function = self.function;
        let (inputs, is_scalable) =
            (function.operands(inst), op.access().is_some_and(|access| access.mode == AddressMode::Scalable));
        let &[ref data @ .., pointer, offset] = inputs else { return false };
        if !is_scalable || function.as_bits(offset) != Some(0) {
            return false;
        }
        let (base, multiple) = self.split_scalable_offset(pointer);
        let step = i64::from(op.access_size(arrangement) / op.list_length(0));
        let vectors = (multiple % step == 0).then_some(multiple / step);
        let is_indexed = multiple == 0 && self.lane_index(op, arrangement, base).is_some();
        if let Some((whole, vectors)) =
            self.as_whole_register(op, arrangement, data).zip(vectors).filter(|_| !is_indexed)
            && whole.offset_fits(Arrangement::ZB, vectors)
        {
            let register = if whole == Op::ZLoad { self.result(inst) } else { self.reg(data[0]) };
            let flags = if function[inst].is_volatile() { InstFlags::ORDERED } else { InstFlags::empty() };
            let access = inst!(whole, Arrangement::ZB, register, self.base_register(base), vectors as i32);
            self.emit(Inst { flags, ..access });
            return true;
        }
        let (base, offset) = match vectors.filter(|&vectors| op.offset_fits(arrangement, vectors) && !is_indexed) {
            Some(vectors) => (self.base_register(base), Offset::Vectors(vectors as i32)),
            None => self.indexed_by_lanes(op, arrangement, pointer, base, multiple),
        };
        match offset {
            Offset::Vectors(vectors) => self.emit_row(inst, op, data, &[base.into(), vectors.into()]),
            Offset::Lanes(index) => {
                let op = op.in_mode(AddressMode::Register).expect("only such rows get an index");
                self.emit_row(inst, op, data, &[base.into(), index.into()]);
            }
        }
        true
    }

    /// The `ldr` or `str` that does the same with no predicate and a longer reach, if the access is to all of a
    /// register.
    fn as_whole_register(&self, op: Op, arrangement: Arrangement, data: &[Value]) -> Option<Op> {
        let whole = match op {
            Op::ZLd1b | Op::ZLd1h | Op::ZLd1w | Op::ZLd1d => Op::ZLoad,
            Op::ZSt1b | Op::ZSt1h | Op::ZSt1w | Op::ZSt1d => Op::ZStore,
            _ => return None,
        };
        let is_all = self.function.as_bits(*data.last()?) == Some(1);
        (is_all && op.access_size(arrangement) == 16 && !self.context.subtarget.strict_align()).then_some(whole)
    }

    /// A pointer as a base plus so many bytes times `vscale`.
    fn split_scalable_offset(&self, pointer: Value) -> (Value, i64) {
        let step = |&(pointer, multiple): &(Value, i64)| {
            let node = &self.function[pointer];
            let [base, index] = (node.op == PtrAdd).then(|| self.args(pointer))?;
            // Going back to the pointer of the previous round would keep two of them alive.
            if self.is_demanded(pointer) && self.function.op(self.root(base)) == Param {
                return None;
            }
            Some((
                self.root(base),
                self.vscale_multiple(index)?.checked_mul(node.payload.into())?.checked_add(multiple)?,
            ))
        };
        std::iter::successors(Some((self.root(pointer), 0)), step)
            .take(LONGEST_CHAIN)
            .last()
            .expect("the chain has a start")
    }

    fn base_register(&mut self, base: Value) -> Reg {
        match self.function.op(base) {
            Alloca if let Some(slot) = self.slot_of(base) => slot.into(),
            _ => self.reg(base),
        }
    }

    /// The base and index of a pointer that steps by lanes, if the row can take those and that saves an addition.
    fn lane_index(&self, op: Op, arrangement: Arrangement, pointer: Value) -> Option<(Value, Index)> {
        let (function, node) = (self.function, &self.function[pointer]);
        let [base, index] = (node.op == PtrAdd && takes_index(op)).then(|| self.args(pointer))?;
        if self.is_demanded(pointer)
            || !self.is_near(pointer)
            || function.op(self.root(base)) == Alloca && function.op(index) == Const
        {
            return None;
        }
        let (size, scale) = (1 << op.lane_size_log2(arrangement), u64::from(node.payload));
        if let Some(bytes) = function.as_signed(index).map(|index| index.wrapping_mul(scale as i64)) {
            return (bytes % size as i64 == 0 && self.hoists_constants())
                .then_some((base, Index::Number(bytes / size as i64)));
        }
        let unshifted = (function.op(index) == Shl).then(|| self.args(index)).filter(|&[_, amount]| {
            function.as_bits(amount).is_some_and(|amount| amount < 4 && scale << amount == size)
        });
        (scale == size).then_some(index).or(unshifted.map(|[index, _]| index)).map(|index| (base, Index::Value(index)))
    }

    /// The best that is left for a pointer, which is `base` plus `multiple` times `vscale`, when no immediate reaches.
    fn indexed_by_lanes(
        &mut self,
        op: Op,
        arrangement: Arrangement,
        pointer: Value,
        base: Value,
        multiple: i64,
    ) -> (Reg, Offset) {
        let size = 1 << op.lane_size_log2(arrangement);

        if let Some(lanes) = multiple_inst(multiple / size).filter(|_| takes_index(op) && multiple % size == 0) {
            return (self.reg(base), Offset::Lanes(self.materialize(lanes, RegClass::General)));
        }
        match self.lane_index(op, arrangement, self.root(pointer)) {
            Some((base, Index::Value(index))) => (self.reg(base), Offset::Lanes(self.reg(index))),
            Some((base, Index::Number(index))) => {
                (self.reg(base), Offset::Lanes(self.number(Arrangement::X, index as u64)))
            }
            None => (self.reg(pointer), Offset::Vectors(0)),
        }
    }
}

/// A count of lanes.
enum Index {
    Value(Value),
    Number(i64),
}
