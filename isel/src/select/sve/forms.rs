//! The rows that do each lane-by-lane operation.

use mcc_aarch64::table::Op;
use mcc_ir::Opcode;

/// The rows of an operation on two vectors.
#[derive(Clone, Copy)]
pub(super) struct Binary {
    /// Writes any register, with no predicate. It may need SVE2.
    pub(super) plain: Option<Op>,
    /// Overwrites the active lanes of the first operand.
    pub(super) merging: Op,
    /// Overwrites the active lanes of the second operand.
    pub(super) reversed: Op,
    /// Takes a number as the second operand.
    pub(super) immediate: Option<Op>,
}

pub(super) fn binary(op: Opcode) -> Option<Binary> {
    use Op::*;
    let commutative = |plain, merging, immediate| Binary { plain, merging, reversed: merging, immediate };
    let ordered = |plain, merging, reversed, immediate| Binary { plain, merging, reversed, immediate };
    Some(match op {
        Opcode::Add => commutative(Some(ZAdd), ZAddPred, Some(ZAddImm)),
        Opcode::Mul => commutative(Some(ZMul), ZMulPred, Some(ZMulImm)),
        Opcode::And => commutative(Some(ZAnd), ZAndPred, Some(ZAndImm)),
        Opcode::Or => commutative(Some(ZOrr), ZOrrPred, Some(ZOrrImm)),
        Opcode::Xor => commutative(Some(ZEor), ZEorPred, Some(ZEorImm)),
        Opcode::SMin => commutative(None, ZSminPred, Some(ZSminImm)),
        Opcode::SMax => commutative(None, ZSmaxPred, Some(ZSmaxImm)),
        Opcode::UMin => commutative(None, ZUminPred, Some(ZUminImm)),
        Opcode::UMax => commutative(None, ZUmaxPred, Some(ZUmaxImm)),
        Opcode::SMulHigh => commutative(Some(ZSmulh), ZSmulhPred, None),
        Opcode::UMulHigh => commutative(Some(ZUmulh), ZUmulhPred, None),
        Opcode::SAddSat => commutative(Some(ZSqadd), ZSqaddPred, Some(ZSqaddImm)),
        Opcode::UAddSat => commutative(Some(ZUqadd), ZUqaddPred, Some(ZUqaddImm)),
        Opcode::Sub => ordered(Some(ZSub), ZSubPred, ZSubrPred, Some(ZSubImm)),
        Opcode::SSubSat => ordered(Some(ZSqsub), ZSqsubPred, ZSqsubrPred, Some(ZSqsubImm)),
        Opcode::USubSat => ordered(Some(ZUqsub), ZUqsubPred, ZUqsubrPred, Some(ZUqsubImm)),
        Opcode::SDiv => ordered(None, ZSdivPred, ZSdivrPred, None),
        Opcode::UDiv => ordered(None, ZUdivPred, ZUdivrPred, None),
        Opcode::Shl => ordered(None, ZLslPred, ZLslrPred, Some(ZLslImm)),
        Opcode::LShr => ordered(None, ZLsrPred, ZLsrrPred, Some(ZLsrImm)),
        Opcode::AShr => ordered(None, ZAsrPred, ZAsrrPred, Some(ZAsrImm)),
        Opcode::FAdd => commutative(Some(ZFadd), ZFaddPred, None),
        Opcode::FMul => commutative(Some(ZFmul), ZFmulPred, None),
        Opcode::MinNum => commutative(None, ZFminnmPred, None),
        Opcode::MaxNum => commutative(None, ZFmaxnmPred, None),
        Opcode::Minimum => commutative(None, ZFminPred, None),
        Opcode::Maximum => commutative(None, ZFmaxPred, None),
        Opcode::FSub => ordered(Some(ZFsub), ZFsubPred, ZFsubrPred, None),
        Opcode::FDiv => ordered(None, ZFdivPred, ZFdivrPred, None),
        _ => return None,
    })
}

/// The row that does what a merging one does with a number, and for floats the two numbers that it can name.
pub(super) fn merging_immediate(row: Op) -> Option<(Op, Option<[f32; 2]>)> {
    use Op::*;
    Some(match row {
        ZLslPred => (ZLslPredImm, None),
        ZLsrPred => (ZLsrPredImm, None),
        ZAsrPred => (ZAsrPredImm, None),
        ZFaddPred => (ZFaddPredImm, Some([0.5, 1.0])),
        ZFsubPred => (ZFsubPredImm, Some([0.5, 1.0])),
        ZFsubrPred => (ZFsubrPredImm, Some([0.5, 1.0])),
        ZFmulPred => (ZFmulPredImm, Some([0.5, 2.0])),
        ZFminPred => (ZFminPredImm, Some([0.0, 1.0])),
        ZFmaxPred => (ZFmaxPredImm, Some([0.0, 1.0])),
        ZFminnmPred => (ZFminnmPredImm, Some([0.0, 1.0])),
        ZFmaxnmPred => (ZFmaxnmPredImm, Some([0.0, 1.0])),
        _ => return None,
    })
}

/// The row of an operation on one vector, which keeps the inactive lanes of another.
pub(super) fn unary(op: Opcode) -> Option<Op> {
    Some(match op {
        Opcode::Abs => Op::ZAbsPred,
        Opcode::Ctlz => Op::ZClzPred,
        Opcode::Ctpop => Op::ZCntPred,
        Opcode::BSwap => Op::ZRevbPred,
        Opcode::BitReverse => Op::ZRbitPred,
        Opcode::FNeg => Op::ZFnegPred,
        Opcode::FAbs => Op::ZFabsPred,
        Opcode::Sqrt => Op::ZFsqrtPred,
        Opcode::Floor => Op::ZFrintmPred,
        Opcode::Ceil => Op::ZFrintpPred,
        Opcode::FTrunc => Op::ZFrintzPred,
        Opcode::Round => Op::ZFrintaPred,
        Opcode::RoundEven => Op::ZFrintnPred,
        Opcode::Rint => Op::ZFrintxPred,
        Opcode::NearbyInt => Op::ZFrintiPred,
        _ => return None,
    })
}

/// The rows of `±x * y ± addend` that overwrite the addend, and a factor.
pub(super) fn multiply_add(is_float: bool, negate_product: bool, negate_addend: bool) -> [Op; 2] {
    use Op::*;
    match (is_float, negate_product, negate_addend) {
        (false, false, _) => [ZMlaPred, ZMadPred],
        (false, true, _) => [ZMlsPred, ZMsbPred],
        (true, false, false) => [ZFmlaPred, ZFmadPred],
        (true, true, false) => [ZFmlsPred, ZFmsbPred],
        (true, true, true) => [ZFnmlaPred, ZFnmadPred],
        (true, false, true) => [ZFnmlsPred, ZFnmsbPred],
    }
}
