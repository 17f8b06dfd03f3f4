//! The patterns of IR that legalization and selection must both recognise.

use mcc_aarch64::table::{Op, Properties};
use mcc_ir::{Function, IntPredicate, Opcode, Value};

/// Whether each lane of `x` is the extension of its lower half, by sign or by zero as asked.
fn is_extended(function: &Function, x: Value, signed: bool) -> bool {
    let half = function.ty(x).bits() / 2;
    let extension = if signed { Opcode::SExt } else { Opcode::ZExt };
    let fits = |lane: Value| match function.as_signed(lane) {
        Some(number) if signed => mcc_ir::sign_extend(number as u64, half) == number,
        Some(number) => number >> half == 0,
        None => function.is_undefined(lane),
    };
    let extends = |x: Value| function.op(x) == extension && function.ty(function.operand(x, 0)).bits() <= half;
    match function.op(x) {
        Opcode::Const => fits(x),
        Opcode::Aggregate => function.operands(x).iter().all(|&lane| fits(lane)),
        Opcode::Splat => extends(function.operand(x, 0)),
        _ => extends(x),
    }
}

/// If the product of two full vectors is a widening one, whether it is signed.
pub(crate) fn long_factors(function: &Function, x: Value, y: Value) -> Option<bool> {
    let ty = function.ty(x);
    let has_long_form = ty.total_bits() == 128 && ty.bits() > 8;
    [false, true]
        .into_iter()
        .find(|&signed| has_long_form && is_extended(function, x, signed) && is_extended(function, y, signed))
}

/// The operands of a conjunction or disjunction of conditions, and whether both must hold.
#[inline]
pub(crate) fn connective(function: &Function, condition: Value) -> Option<(Value, Value, bool)> {
    let operand = |index: usize| function.operand(condition, index);
    match function.op(condition) {
        op @ (Opcode::And | Opcode::Or) => Some((operand(0), operand(1), op == Opcode::And)),
        Opcode::Select if function.as_bits(operand(2)) == Some(0) => Some((operand(0), operand(1), true)),
        Opcode::Select if function.as_bits(operand(1)) == Some(1) => Some((operand(0), operand(2), false)),
        _ => None,
    }
}

/// A comparison that a branch makes by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RegisterTest {
    /// Whether this bit is set, or clear.
    Bit(u32, bool),
    /// Whether any bit is set, or none.
    NonZero(bool),
}

/// The test that compares an integer of `bits` bits with a number.
#[inline]
pub(crate) fn register_test(predicate: IntPredicate, bits: u32, number: Option<i64>) -> Option<RegisterTest> {
    use IntPredicate::*;
    Some(match (predicate, number?) {
        (Slt, 0) | (Sle, -1) => RegisterTest::Bit(bits - 1, true),
        (Sge, 0) | (Sgt, -1) => RegisterTest::Bit(bits - 1, false),
        (Ne | Ugt, 0) | (Uge, 1) => RegisterTest::NonZero(true),
        (Eq | Ule, 0) | (Ult, 1) => RegisterTest::NonZero(false),
        _ => return None,
    })
}

/// The payload of a `TestLanes`: which of the governed lanes must be true.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum LaneTest {
    Any,
    First,
    Last,
}

/// Whether the register of a legal predicate is sure to be zero between `lanes` lanes, however it is selected.
pub(crate) fn has_clear_gaps(function: &Function, x: Value, lanes: u32) -> bool {
    gaps_are_clear(function, x, lanes, 4)
}

fn gaps_are_clear(function: &Function, x: Value, lanes: u32, depth: u32) -> bool {
    let is_clear = |&operand: &Value| depth > 0 && gaps_are_clear(function, operand, lanes, depth - 1);
    let (operands, is_sparse) = (function.operands(x), function.ty(x).lanes() <= lanes);
    lanes == 16
        || match function.op(x) {
            Opcode::Const => is_sparse || function.as_bits(x) == Some(0),
            Opcode::ActiveLaneMask => is_sparse,
            // A comparison of unpacked lanes may take on the gaps of a mask that it is combined with.
            Opcode::ICmp | Opcode::FCmp => is_sparse && function.ty(operands[0]).total_bits() == 128,
            Opcode::Bitcast | Opcode::And => operands.iter().any(is_clear),
            Opcode::Or => operands.iter().all(is_clear),
            Opcode::Machine => match Op::unpack(function[x].payload) {
                (
                    Op::PAnd | Op::POrr | Op::PEor | Op::PBic | Op::POrn | Op::PNand | Op::PNor | Op::PBrka | Op::PBrkb,
                    _,
                ) => is_clear(&operands[0]),
                (row, arrangement) => {
                    let makes_lanes = row == Op::PTrue || row.has(Properties::ZEROES_INACTIVE);
                    makes_lanes && arrangement.lanes() <= lanes
                }
            },
            _ => false,
        }
}
