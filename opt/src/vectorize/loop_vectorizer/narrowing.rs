//! The values of a loop that need vectors, and the fewest bits that each is computed in.
//!
//! C promotes bytes to `int`, which would leave a register four lanes where sixteen fit. An operation is narrowed if its users
//! need only its low bits, or if its range shows that the high bits are an extension.

use mcc_ir::analysis::KnownBits;
use mcc_ir::{Function, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use super::legality::{HeaderParam, VectorizableLoop};
use crate::analysis::value_range::{ValueRange, ValueRanges, is_tracked};

/// How the vector of one value is computed.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaneFormat {
    /// The width of its operation: of the operands, for a comparison.
    pub(super) bits: u32,
    /// Whether the operation treats its operands as unsigned, whatever the scalar one does.
    pub(super) has_unsigned_operands: bool,
    /// How the result is extended, where a user needs more bits.
    pub(super) extension: Opcode,
}

/// The format of each value that needs a vector.
pub(super) type LaneFormats = FxHashMap<Value, LaneFormat>;

fn round_up(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

fn get_unsigned_bits(range: ValueRange) -> u32 {
    round_up(64 - range.unsigned.1.leading_zeros())
}

fn get_signed_bits(range: ValueRange) -> u32 {
    round_up(65 - (range.signed.1.max(!range.signed.0)).leading_zeros())
}

/// Returns the values that `value` needs the vectors of. Addresses are computed from recurrences.
pub(super) fn list_vector_operands<'f>(
    function: &'f Function,
    candidate: &VectorizableLoop,
    value: Value,
) -> &'f [Value] {
    match function.op(value) {
        Opcode::Load => &[],
        Opcode::Store => &function.operands(value)[1..],
        _ if candidate.find_param(value).is_some() => &[],
        _ => function.operands(value),
    }
}

pub(super) fn compute_formats(
    module: &Module<'_>,
    function: &Function,
    ranges: &mut ValueRanges,
    candidate: &VectorizableLoop,
) -> LaneFormats {
    let checkpoint = ranges.create_checkpoint();
    for &value in &candidate.values {
        for &operand in
            function.operands(value).iter().filter(|&&it| !candidate.contains(it) && function.ty(it).is_int())
        {
            ranges.restrict(function, operand, ValueRange::from_known_bits(KnownBits::of(function, operand)));
        }
        if function.op(value).is_lanewise() {
            ranges.define(module, function, value, |operand| operand);
        } else if function.op(value) == Opcode::Param
            && function[value].block != candidate.form.header
            && is_tracked(function.ty(value))
        {
            let merged =
                function.operands(value).iter().map(|&it| ranges.get_range(function, it)).reduce(ValueRange::union);
            merged.into_iter().for_each(|range| ranges.restrict(function, value, range));
        }
    }
    let mut demands =
        FxHashMap::from_iter(list_roots(function, candidate).map(|root| (root, function.ty(root).bits())));
    let mut formats = LaneFormats::default();
    for &value in candidate.values.iter().rev() {
        let Some(&demand) = demands.get(&value) else { continue };
        let format = choose_format(function, ranges, candidate, value, demand);
        formats.insert(value, format);
        for &operand in list_vector_operands(function, candidate, value) {
            let bits = get_operand_bits(function, value, format, operand);
            demands.entry(operand).and_modify(|demand| *demand = bits.max(*demand)).or_insert(bits);
        }
    }
    ranges.roll_back(checkpoint);
    formats
}

/// Returns the values whose vectors are needed in full: stores, conditions, carried values and results.
fn list_roots(function: &Function, candidate: &VectorizableLoop) -> impl Iterator<Item = Value> {
    let form = &candidate.form;
    let stores = candidate.values.iter().copied().filter(|&value| function.op(value) == Opcode::Store);
    let branches =
        candidate.blocks.iter().filter(|&&block| block != form.latch).map(|&block| function.terminator(block));
    let conditions = branches.filter_map(|branch| function.operands(branch).first().copied());
    let carried = candidate.params.iter().filter(|entry| !matches!(entry.1, HeaderParam::Induction(_)));
    let carried = carried.flat_map(|entry| [entry.0, function.argument(form.back_edge, entry.0)]);
    stores.chain(conditions).chain(carried).chain(candidate.live_outs.iter().filter(|it| it.1.is_none()).map(|it| it.0))
}

/// Returns `true` if `op` is computed on operands of the width of its format.
fn is_narrowable(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Select | Param | Freeze | ZExt | SExt | Trunc)
        || matches!(op, ICmp | SMin | SMax | UMin | UMax | Abs)
}

/// Returns the number of low bits of `operand` that `user` needs.
pub(super) fn get_operand_bits(function: &Function, user: Value, format: LaneFormat, operand: Value) -> u32 {
    let ty = function.ty(operand);
    if ty.is_int() && is_narrowable(function.op(user)) { ty.bits().min(format.bits) } else { ty.bits() }
}

fn choose_format(
    function: &Function,
    ranges: &ValueRanges,
    candidate: &VectorizableLoop,
    value: Value,
    demand: u32,
) -> LaneFormat {
    use Opcode::*;
    let op = function.op(value);
    let ty = function.ty(if op == ICmp { function.operand(value, 0) } else { value });
    let whole = LaneFormat { bits: ty.bits(), has_unsigned_operands: false, extension: ZExt };
    if ty == mcc_ir::Type::I1 && op == Trunc {
        return LaneFormat { bits: 8, ..whole };
    } else if !ty.is_int() || ty.bits() < 8 || !is_narrowable(op) {
        return whole;
    }
    let (result, get_range) =
        (ranges.get_range(function, value), |&operand: &Value| ranges.get_range(function, operand));
    let is_unsigned = get_unsigned_bits(result) <= get_signed_bits(result);
    let (extension, result_bits) =
        if is_unsigned { (ZExt, get_unsigned_bits(result)) } else { (SExt, get_signed_bits(result)) };
    let amount = matches!(op, Shl | LShr | AShr)
        .then(|| function.as_bits(function.operand(value, 1)).filter(|&it| it < 64))
        .flatten();
    let operands = || function.operands(value).iter().map(get_range);
    let has_unsigned_operands = op != Abs && operands().all(ValueRange::is_non_negative);
    let operand_bits =
        || operands().map(if has_unsigned_operands { get_unsigned_bits } else { get_signed_bits }).max().unwrap_or(64);
    let bits = match (op, amount) {
        (Param, _) if candidate.find_param(value).is_some() => match candidate.find_param(value) {
            Some(HeaderParam::Induction(_)) => round_up(demand),
            _ => return whole,
        },
        (Shl | LShr | AShr, None) => return whole,
        (Shl, Some(amount)) => round_up(demand).min(result_bits).max(round_up(amount as u32 + 1)),
        (LShr | AShr, Some(amount)) => {
            let exact_bits = if op == LShr && !has_unsigned_operands { 64 } else { operand_bits() };
            let bits = exact_bits.min(round_up(demand + amount as u32)).max(round_up(amount as u32 + 1)).min(ty.bits());
            return LaneFormat { bits, has_unsigned_operands, extension };
        }
        (ICmp | SMin | SMax | UMin | UMax | Abs, _) => {
            let extension = if has_unsigned_operands || op == Abs { ZExt } else { SExt };
            return LaneFormat { bits: operand_bits().min(ty.bits()), has_unsigned_operands, extension };
        }
        _ => round_up(demand).min(result_bits),
    };
    LaneFormat { bits: bits.min(ty.bits()), has_unsigned_operands: false, extension }
}
