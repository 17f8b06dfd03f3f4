//! The scalable vectors and predicates that one instruction makes from nothing.

use mcc_aarch64::features::Features;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Fp8, LogicalImm, Op, PATTERN_ALL, replicate};
use mcc_ir::Opcode::*;
use mcc_ir::{Type, Value, sign_extend};

use crate::representation::container_arrangement;
use crate::select::arrangement_of;
use crate::select::constant::PENDING;
use crate::select::selection::Selection;

/// The pattern of `ptrue` for sixteen lanes. Those for up to eight are their own numbers.
const PATTERN_16: u32 = 9;

impl Selection<'_, '_> {
    /// The instruction that fills every lane of a legal type, and the gaps between unpacked ones, with these bits.
    pub(in crate::select) fn scalable_inst(&mut self, ty: Type, bits: u64) -> Inst {
        if !self.context.has(Features::SVE) {
            self.refuse("scalable vectors need the target feature +sve");
        }
        if ty.bits() == 1 {
            return if bits == 0 {
                inst!(Op::PFalse, Arrangement::ZB, PENDING)
            } else {
                inst!(Op::PTrue, arrangement_of(ty), PENDING, PATTERN_ALL)
            };
        }
        if bits == 0 {
            // Writing a NEON register clears the rest of the scalable one, and this form needs no vector pipe.
            return inst!(Op::VMoviMask, Arrangement::V2D, PENDING, 0u32);
        }
        let pattern = replicate(bits, ty.bits());
        let mut sizes = (0..4)
            .map(Arrangement::scalable)
            .filter(|arrangement| replicate(pattern, arrangement.element_bits()) == pattern);
        let short = sizes.clone().find_map(|arrangement| {
            let (width, number) = (arrangement.element_bits(), sign_extend(pattern, arrangement.element_bits()));
            if Op::ZDupImm.immediate_fits(arrangement, 1, number) {
                return Some(inst!(Op::ZDupImm, arrangement, PENDING, number as i32));
            }
            Some(inst!(
                Op::ZFdup,
                arrangement,
                PENDING,
                (width > 8).then(|| Fp8::new(pattern >> (64 - width), width))??
            ))
        });
        let arrangement = sizes.next().expect("a pattern has 64 bits");
        short
            .or_else(|| {
                Some(inst!(Op::ZDupm, arrangement, PENDING, LogicalImm::new(pattern, arrangement.element_bits())?))
            })
            .unwrap_or_else(|| {
                let number = pattern >> (64 - arrangement.element_bits());
                inst!(Op::MovImmToVector, arrangement, PENDING, number as u32, (number >> 32) as u32)
            })
    }

    pub(super) fn scalable_number(&mut self, ty: Type, bits: u64) -> Reg {
        let inst = self.scalable_inst(ty, bits);
        self.materialize(inst, RegClass::Scalable)
    }

    /// The predicate with so many lanes, all true.
    pub(super) fn all_true(&mut self, lanes: u32) -> Reg {
        let inst = self.scalable_inst(Type::I1.scalable_vector(lanes), 1);
        self.materialize(inst, RegClass::Predicate)
    }

    /// The one instruction that computes a value from nothing but the vector length, if there is one.
    pub(in crate::select) fn length_dependent_inst(&self, value: Value) -> Option<Inst> {
        let (function, node) = (self.function, &self.function[value]);
        if node.op == Machine {
            let (row, arrangement) = Op::unpack(node.payload);
            let pattern = (row == Op::PTrue).then(|| function.as_bits(function.operands(value)[0]))??;
            return Some(inst!(row, arrangement, PENDING, pattern as u32));
        }
        if !node.ty.is_scalable() {
            return self.length_inst(value);
        }
        let arrangement = container_arrangement(node.ty);
        let series = |first: i64, step: i64| {
            let fits = Op::ZIndexImmImm.immediate_fits(arrangement, 1, first)
                && Op::ZIndexImmImm.immediate_fits(arrangement, 2, step);
            fits.then(|| inst!(Op::ZIndexImmImm, arrangement, PENDING, first as i32, step as i32))
        };
        match (node.op, function.operands(value)) {
            (StepVector, _) => series(0, 1),
            (Mul, &[x, y]) if function.op(x) == StepVector => series(0, function.as_signed(y)?),
            (Shl, &[x, y]) if function.op(x) == StepVector => {
                series(0, 1 << function.as_bits(y).filter(|&amount| amount < 4)?)
            }
            (ActiveLaneMask, &[base, end]) if function.as_bits(base) == Some(0) => {
                // A pattern of more lanes than there are gives none.
                let pattern = match function.as_bits(end).filter(|&count| count <= node.ty.lanes().into())? {
                    count @ 1..=8 => count as u32,
                    16 => PATTERN_16,
                    _ => return None,
                };
                Some(inst!(Op::PTrue, arrangement, PENDING, pattern))
            }
            _ => None,
        }
    }
}
