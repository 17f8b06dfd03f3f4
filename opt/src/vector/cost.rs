//! The cost model: micro-operations, which is what limits loops of this kind on a wide out-of-order core.

use mcc_ir::{Flags, Function, Opcode, Type, Value};

use crate::Target;
use crate::analysis::cost_model::count_registers;

/// How many vector registers a type takes.
pub fn registers(ty: Type) -> u32 {
    count_registers(ty.total_bits())
}

/// About how many micro-operations an instruction becomes.
pub fn cost(function: &Function, inst: Value) -> u32 {
    let node = &function[inst];
    let operand = |index| function.operand(inst, index);
    let width = registers(node.ty);
    match node.op {
        Opcode::Param | Opcode::PtrAdd | Opcode::Bitcast | Opcode::VScale | Opcode::Jump => 0,
        Opcode::ExtractValue | Opcode::InsertValue | Opcode::ExtractVector | Opcode::InsertVector => 0,
        // Multiplications take in a negation or a repeated lane.
        Opcode::FNeg => 0,
        Opcode::Splat => u32::from(!node.ty.is_float()),
        Opcode::ExtractElement => u32::from(function.as_bits(operand(1)) != Some(0)),
        Opcode::InsertElement => u32::from(!function.is_undefined(operand(0))),
        Opcode::Shuffle => shuffle_cost(function, inst),
        Opcode::Deinterleave => registers(function.ty(operand(0))),
        Opcode::Store | Opcode::MaskedStore => 2 * registers(function.ty(operand(1))),
        Opcode::FAdd | Opcode::FSub if node.flags.contains(Flags::CONTRACT) => {
            let is_fused = |x: Value| function.op(x) == Opcode::FMul && function[x].uses == 1;
            if is_fused(operand(0)) || is_fused(operand(1)) { 0 } else { width }
        }
        Opcode::ComplexMulAdd => 1 + u32::from(function.op(operand(0)).is_constant()),
        // FADDA is slower than as many additions.
        Opcode::ReduceFrom if function.ty(operand(1)).is_scalable() => 4 * function.ty(operand(1)).lanes(),
        Opcode::ReduceFrom => 2 * function.ty(operand(1)).lanes(),
        Opcode::Trunc | Opcode::FpTrunc => registers(function.ty(operand(0))).div_ceil(2),
        // A widening multiplication or addition takes in an extension to twice the width.
        Opcode::SExt | Opcode::ZExt if node.ty.is_vector() && node.ty.bits() == 2 * function.ty(operand(0)).bits() => 0,
        Opcode::FDiv | Opcode::Sqrt => 4 * width,
        _ => width,
    }
}

fn shuffle_cost(function: &Function, shuffle: Value) -> u32 {
    let (mask, source) = (function.shuffle_mask(shuffle), function.ty(function.operand(shuffle, 0)));
    let per_register = (Target::VECTOR_BITS / source.bits().max(8)).max(1) as i32;
    let is_repeat = source.is_float() && mask.iter().all(|&lane| lane == mask[0]);
    let register_cost = |lanes: &[i32]| {
        let start = lanes[0];
        let is_copy = start % per_register == 0 && (start..).zip(lanes).all(|(straight, &lane)| lane == straight);
        if is_copy && (source.total_bits() >= Target::VECTOR_BITS || lanes.len() as u32 <= source.lanes()) {
            return 0;
        }
        let sources = lanes.iter().fold(0u64, |set, &lane| set | 1 << (lane.max(0) / per_register % 64));
        sources.count_ones().max(2) - 1
    };
    if is_repeat { 0 } else { mask.chunks(per_register as usize).map(register_cost).sum() }
}
