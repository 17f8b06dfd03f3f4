//! The cost of code, in machine instructions. Inlining, unrolling and unswitching compare it with their thresholds, and the
//! vectorizers compare scalar with vector code.

use mcc_ir::{Block, Function, Intrinsic, Opcode, Type, Value};

use crate::Target;

/// The cost of a call besides its arguments: the branch, and the registers that are saved around it.
const CALL_COST: u32 = 6;

/// Estimates the number of machine instructions that `inst` becomes.
pub(crate) fn estimate_size(function: &Function, inst: Value) -> u32 {
    use Opcode::*;
    match function.op(inst) {
        Param | Jump | Return | Unreachable | Alloca | LifetimeStart | LifetimeEnd => 0,
        Bitcast | PtrToInt | IntToPtr | Freeze | ExtractValue | InsertValue => 0,
        Trunc => u32::from(function.ty(inst).is_vector()),
        PtrAdd => u32::from(!function.op(function.operand(inst, 1)).is_constant()),
        ZExt | SExt => u32::from(function.op(function.operand(inst, 0)) != Load),
        Switch => (2 * function.operands(inst).len() as u32).min(function.operands(inst).len() as u32 + 4),
        MemCopy | MemMove | MemSet => match function.as_bits(function.operand(inst, 2)) {
            Some(length @ ..=64) => 1 + length as u32 / 16,
            _ => CALL_COST + 3,
        },
        Call | Invoke | CallBranch => estimate_call_size(function, inst),
        _ => 1,
    }
}

fn estimate_call_size(function: &Function, call: Value) -> u32 {
    use Intrinsic::*;
    match function.call_site(call).intrinsic {
        Some(Assume | DoNothing | SideEffect | NoAliasScopeDecl | InvariantStart | InvariantEnd | Expect) => 0,
        Some(IsConstant | ObjectSize | LaunderInvariantGroup | StripInvariantGroup | VaEnd) => 0,
        Some(_) => 1,
        None if function.op(function.operand(call, 0)) == Opcode::InlineAsm => function.operands(call).len() as u32,
        None => CALL_COST + function.call_arguments(call).len() as u32,
    }
}

/// Estimates the number of machine instructions in `blocks`.
pub(crate) fn estimate_region_size(function: &Function, blocks: &[Block]) -> u32 {
    let insts = blocks.iter().flat_map(|&block| function.insts(block));
    insts.fold(0, |size: u32, inst| size.saturating_add(estimate_size(function, inst)))
}

/// Returns the number of vector registers that hold `bits` bits.
pub(crate) fn count_registers(bits: u32) -> u32 {
    bits.div_ceil(Target::VECTOR_BITS).max(1)
}

/// Estimates changing the width of `lane_count` lanes, which takes an instruction for each register of each doubling or halving.
pub(crate) fn estimate_resize_cost(from_bits: u32, to_bits: u32, lane_count: u32) -> u32 {
    let narrower_widths = (from_bits.min(to_bits).ilog2()..from_bits.max(to_bits).ilog2()).map(|log| 1 << log);
    narrower_widths.map(|bits: u32| count_registers(bits * lane_count * if from_bits < to_bits { 2 } else { 1 })).sum()
}

/// Estimates the lane-wise operation `op` on `lane_count` lanes, whose result and first operand have these element types.
pub(crate) fn estimate_vector_cost(op: Opcode, result: Type, operand: Type, lane_count: u32) -> u32 {
    use Opcode::*;
    let bits = if op == FCmp { operand.bits() } else { result.bits().max(8) };
    let registers = count_registers(bits * lane_count);
    match op {
        Bitcast | Freeze | PtrToInt | IntToPtr => 0,
        ZExt | SExt | Trunc | FpExt | FpTrunc => estimate_resize_cost(operand.bits().max(8), bits, lane_count),
        FpToSi | FpToUi | SiToFp | UiToFp | FpToSiSat | FpToUiSat => {
            count_registers(operand.bits().max(bits) * lane_count)
                + estimate_resize_cost(operand.bits().max(8), bits, lane_count)
        }
        // NEON has no such instruction for 64-bit lanes, so each lane goes through a general register.
        Mul | UDiv | SDiv | URem | SRem | Ctlz | Cttz if bits == 64 => 4 * lane_count,
        UDiv | SDiv | URem | SRem | Ctpop | Cttz | FShl | FShr | SCmp | UCmp => 5 * registers,
        SMin | SMax | UMin | UMax if bits == 64 => 2 * registers,
        PtrAdd => 2 * registers,
        _ => registers,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::with_test_function;

    #[test]
    fn folded_instructions_are_free_and_calls_are_not() {
        let text = "declare void @g(i64)
            define void @f(ptr %p) {
              %field = getelementptr i8, ptr %p, i64 4
              %narrow = load i32, ptr %field
              %wide = zext i32 %narrow to i64
              call void @g(i64 %wide)
              ret void
            }";
        with_test_function(text, |_, function, _| {
            assert_eq!(estimate_region_size(function, &[Block::ENTRY]), 1 + CALL_COST + 1);
        });
    }
}
