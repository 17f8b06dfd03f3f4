//! Instructions that double or halve their lanes. Those that widen read either half of a register.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::Value;

use crate::patterns::long_factors;
use crate::select::arrangement_of;
use crate::select::selection::Selection;

/// The unsigned and signed versions of an instruction, each for the lower and the upper half.
type Versions = [[Op; 2]; 2];

const EXTEND: Versions = [[Op::VUxtl, Op::VUxtl2], [Op::VSxtl, Op::VSxtl2]];
const SHIFT: Versions = [[Op::VUshll, Op::VUshll2], [Op::VSshll, Op::VSshll2]];
const ADD: Versions = [[Op::VUaddl, Op::VUaddl2], [Op::VSaddl, Op::VSaddl2]];
const SUBTRACT: Versions = [[Op::VUsubl, Op::VUsubl2], [Op::VSsubl, Op::VSsubl2]];
const ADD_TO_WIDE: Versions = [[Op::VUaddw, Op::VUaddw2], [Op::VSaddw, Op::VSaddw2]];
const SUBTRACT_FROM_WIDE: Versions = [[Op::VUsubw, Op::VUsubw2], [Op::VSsubw, Op::VSsubw2]];
const DISTANCE: Versions = [[Op::VUabdl, Op::VUabdl2], [Op::VSabdl, Op::VSabdl2]];
const MULTIPLY: Versions = [[Op::VUmull, Op::VUmull2], [Op::VSmull, Op::VSmull2]];
const MULTIPLY_ADD: Versions = [[Op::VUmlal, Op::VUmlal2], [Op::VSmlal, Op::VSmlal2]];
const MULTIPLY_SUBTRACT: Versions = [[Op::VUmlsl, Op::VUmlsl2], [Op::VSmlsl, Op::VSmlsl2]];

/// A 64-bit vector, and the register that it is a half of.
#[derive(Clone, Copy)]
struct Half {
    own: Value,
    whole: Value,
    is_upper: bool,
}

impl Half {
    /// The value to read, given which half the instruction reads.
    fn source(self, upper: bool) -> Value {
        if upper == self.is_upper { self.whole } else { self.own }
    }
}

fn version(versions: Versions, signed: bool, upper: bool) -> Op {
    versions[usize::from(signed)][usize::from(upper)]
}

impl Selection<'_, '_> {
    fn half(&self, own: Value) -> Half {
        let (function, lanes) = (self.function, self.function.ty(own).lanes() as i32);
        let from =
            |first: i32| (first..).zip(function.shuffle_mask(own)).all(|(lane, &index)| index == lane || index < 0);
        match function.operands(own) {
            &[whole, _]
                if function.op(own) == Shuffle
                    && function.ty(whole).total_bits() == 128
                    && (from(0) || from(lanes)) =>
            {
                Half { own, whole, is_upper: !from(0) }
            }
            _ => Half { own, whole: own, is_upper: false },
        }
    }

    /// What a vector is the extension of, and whether by sign.
    fn as_extension(&self, value: Value) -> Option<(Half, bool)> {
        let op = self.function.op(value);
        (matches!(op, ZExt | SExt) && self.is_near(value)).then(|| (self.half(self.args::<1>(value)[0]), op == SExt))
    }

    pub(super) fn select_widening(&mut self, to: Reg, inst: Value) {
        let (half, node) = (self.half(self.args::<1>(inst)[0]), &self.function[inst]);
        let op = if node.op == FpExt {
            [Op::VFcvtl, Op::VFcvtl2][usize::from(half.is_upper)]
        } else {
            version(EXTEND, node.op == SExt, half.is_upper)
        };
        emit!(self, op, arrangement_of(node.ty), to, self.reg(half.whole));
    }

    pub(super) fn shift_long(&mut self, to: Reg, arrangement: Arrangement, x: Value, amount: u32) -> bool {
        let Some((half, signed)) = self.as_extension(x).filter(|_| amount < arrangement.element_bits() / 2) else {
            return false;
        };
        emit!(self, version(SHIFT, signed, half.is_upper), arrangement, to, self.reg(half.whole), amount);
        true
    }

    /// An operation on two extensions of one kind.
    fn combine_long(&mut self, versions: Versions, to: Reg, arrangement: Arrangement, x: Value, y: Value) -> bool {
        let Some(((x, signed), (y, _))) = self.as_extension(x).zip(self.as_extension(y)).filter(|(x, y)| x.1 == y.1)
        else {
            return false;
        };
        let upper = x.is_upper && y.is_upper;
        self.emit_with_inputs(version(versions, signed, upper), arrangement, to, &[x.source(upper), y.source(upper)]);
        true
    }

    pub(super) fn add_long(&mut self, to: Reg, arrangement: Arrangement, subtract: bool, x: Value, y: Value) -> bool {
        if self.combine_long(if subtract { SUBTRACT } else { ADD }, to, arrangement, x, y) {
            return true;
        }
        let orders = &[(x, y), (y, x)][..if subtract { 1 } else { 2 }];
        let Some((wide, (half, signed))) = orders.iter().find_map(|&(x, y)| Some((x, self.as_extension(y)?))) else {
            return false;
        };
        let op = version(if subtract { SUBTRACT_FROM_WIDE } else { ADD_TO_WIDE }, signed, half.is_upper);
        self.emit_with_inputs(op, arrangement, to, &[wide, half.whole]);
        true
    }

    /// `|ext(x) - ext(y)|`.
    pub(super) fn absolute_difference_long(&mut self, to: Reg, arrangement: Arrangement, difference: Value) -> bool {
        self.absorb(difference, Sub).is_some_and(|[x, y]| self.combine_long(DISTANCE, to, arrangement, x, y))
    }

    /// A widening product, which may be added to or subtracted from a sum.
    pub(super) fn multiply_long(
        &mut self,
        to: Reg,
        arrangement: Arrangement,
        sum: Option<(Value, bool)>,
        factors: [Value; 2],
    ) -> bool {
        let Some(signed) = long_factors(self.function, factors[0], factors[1]) else { return false };
        let halves = factors.map(|factor| {
            matches!(self.function.op(factor), ZExt | SExt).then(|| self.half(self.args::<1>(factor)[0]))
        });
        let is_splat = |factor: Value| matches!(self.function.op(factor), Const | Splat);
        let upper = (0..2).all(|index| halves[index].map_or(is_splat(factors[index]), |half| half.is_upper));
        let narrow = Arrangement::neon(arrangement.element_log2() - 1, upper);
        let [x, y] = [0, 1].map(|index| match (halves[index], self.function.op(factors[index])) {
            (Some(half), _) => self.reg(half.source(upper)),
            (None, Splat) => make!(self, Op::VDupGeneral, narrow, self.reg(self.args::<1>(factors[index])[0])),
            (None, _) => self.vector_constant(
                self.lane_bits(factors[index], narrow.element_bits()).expect("the lanes are numbers"),
                narrow,
            ),
        });
        match sum {
            None => emit!(self, version(MULTIPLY, signed, upper), arrangement, to, x, y),
            Some((sum, subtract)) => {
                emit!(
                    self,
                    version(if subtract { MULTIPLY_SUBTRACT } else { MULTIPLY_ADD }, signed, upper),
                    arrangement,
                    to,
                    self.reg(sum),
                    x,
                    y
                );
            }
        }
        true
    }

    pub(super) fn select_narrowing(&mut self, to: Reg, inst: Value) {
        let ([x], arrangement) = (self.args(inst), arrangement_of(self.function.ty(inst)));
        let Some((source, amount, _)) =
            self.as_right_shift(x).filter(|&(_, amount, _)| amount <= arrangement.element_bits())
        else {
            return self.emit_plain(Op::VXtn, arrangement, to, inst);
        };
        // (x + half) >> n  →  rshrn
        let rounded =
            self.absorb(source, Add).filter(|&[_, half]| self.function.as_bits(half) == Some(1 << (amount - 1)));
        let (op, source) = rounded.map_or((Op::VShrn, source), |[x, _]| (Op::VRshrn, x));
        emit!(self, op, arrangement, to, self.reg(source), amount);
    }
}
