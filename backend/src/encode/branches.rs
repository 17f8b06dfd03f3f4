//! Branches between blocks, and their relaxation.
//!
//! Conditional branches are first written short. If any cannot reach, the function is written once more, and each that
//! might not reach even if all the code doubled skips over an unconditional branch instead.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, Inst};
use mcc_aarch64::table::{Arrangement, Cond, Op};
use oxc_index::IndexSlice;

use crate::stream::{INST_BYTES, Stream};

/// A conditional branch that lacks its displacement.
#[derive(Clone, Copy)]
pub(super) struct Test(Inst);

impl Test {
    /// The branch that is taken when a terminator takes its first edge.
    pub(super) fn of(terminator: &Inst) -> Test {
        let [first, bit, ..] = terminator.operands;
        let bit_arrangement = if bit.0 < 32 { Arrangement::W } else { Arrangement::X };
        Test(match terminator.op {
            Op::BranchIf => inst!(Op::BCond, Arrangement::None, first),
            Op::BranchIfZero => inst!(Op::Cbz, terminator.arrangement, first),
            Op::BranchIfNonZero => inst!(Op::Cbnz, terminator.arrangement, first),
            Op::BranchIfBitClear => inst!(Op::Tbz, bit_arrangement, first, bit),
            Op::BranchIfBitSet => inst!(Op::Tbnz, bit_arrangement, first, bit),
            op => unreachable!("{op:?} is no conditional terminator"),
        })
    }

    /// The branch that is taken when this one is not.
    pub(super) fn inverse(self) -> Test {
        let Test(mut branch) = self;
        match branch.op {
            Op::Cbz => branch.op = Op::Cbnz,
            Op::Cbnz => branch.op = Op::Cbz,
            Op::Tbz => branch.op = Op::Tbnz,
            Op::Tbnz => branch.op = Op::Tbz,
            _ => branch.operands[0] = Cond::from(branch.operands[0]).invert().into(),
        }
        Test(branch)
    }
}

/// The position of a branch's displacement among its operands.
fn displacement_index(branch: &Inst) -> usize {
    usize::from(branch.op.roles().count) - 1
}

/// The branches of a function.
#[derive(Default)]
pub(super) struct Branches {
    /// The position and the target of each.
    written: Vec<(u32, Block)>,
    /// Whether each must be long; empty in the first attempt.
    is_far: Vec<bool>,
}

impl Branches {
    /// Starts on a new function.
    pub(super) fn assume_near(&mut self) {
        self.is_far.clear();
    }

    /// Starts on an attempt.
    pub(super) fn clear(&mut self) {
        self.written.clear();
    }

    /// The blocks that branches lead to.
    pub(super) fn targets(&self) -> impl Iterator<Item = Block> {
        self.written.iter().map(|&(_, target)| target)
    }

    /// Writes an unconditional branch.
    pub(super) fn jump(&mut self, out: &mut Stream, target: Block) {
        self.written.push((out.position(), target));
        out.push(inst!(Op::B, Arrangement::None));
    }

    /// Writes a conditional branch.
    pub(super) fn branch(&mut self, out: &mut Stream, test: Test, target: Block) {
        if self.is_far.get(self.written.len()) == Some(&true) {
            let Test(mut skip) = test.inverse();
            skip.operands[displacement_index(&skip)] = (2 * INST_BYTES).into();
            out.push(skip);
            self.jump(out, target);
        } else {
            self.written.push((out.position(), target));
            out.push(test.0);
        }
    }

    /// Fills in the displacements. If one does not fit, prepares the next attempt and returns false.
    pub(super) fn resolve(&mut self, insts: &mut [Inst], positions: &IndexSlice<Block, [u32]>) -> bool {
        let distance = |from: u32, to: Block| (i64::from(positions[to]) - i64::from(from)) * i64::from(INST_BYTES);
        let reaches =
            |branch: &Inst, bytes| branch.op.immediate_fits(branch.arrangement, displacement_index(branch), bytes);
        // Even the shortest kind of branch reaches this far.
        let is_short = insts.len() < 1 << 13;
        let mut all_reach = true;
        for &(position, target) in &self.written {
            let (branch, bytes) = (&mut insts[position as usize], distance(position, target));
            branch.operands[displacement_index(branch)] = (bytes as i32).into();
            all_reach &= is_short || reaches(branch, bytes);
        }
        if !all_reach {
            // A branch never becomes short again, so this ends even if padding for alignment defeats the estimate.
            self.is_far.resize(self.written.len(), false);
            for (is_far, &(at, target)) in self.is_far.iter_mut().zip(&self.written) {
                *is_far |= !reaches(&insts[at as usize], 2 * distance(at, target));
            }
        }
        all_reach
    }
}
