//! One quick look at a function, for the blocks that may hold complex arithmetic.

use mcc_ir::analysis::refill;
use mcc_ir::{Block, Function, Opcode, Type, Types, Value};
use oxc_index::IndexVec;

use crate::complex::{is_deinterleaving, is_interleaving};

/// What some code has.
#[derive(Clone, Copy, Default, Debug)]
pub struct BlockFeatures {
    /// Floating-point products and sums, counted by the lane.
    float_lanes: u32,
    pub interleaves: bool,
    pub deinterleaves: bool,
    pub has_lane_mask: bool,
    /// Whether it adds up the lanes of a scalable vector in order.
    pub has_scalable_sum: bool,
}

impl BlockFeatures {
    /// Whether there may be pairs to find.
    pub fn are_promising(self) -> bool {
        self.float_lanes >= 2 || self.deinterleaves
    }

    /// Whether a vectorizer has been at work on pairs or under a mask.
    pub fn are_vectorized(self) -> bool {
        self.interleaves || self.deinterleaves || self.has_lane_mask
    }

    fn join(self, other: BlockFeatures) -> BlockFeatures {
        BlockFeatures {
            float_lanes: self.float_lanes.saturating_add(other.float_lanes),
            interleaves: self.interleaves || other.interleaves,
            deinterleaves: self.deinterleaves || other.deinterleaves,
            has_lane_mask: self.has_lane_mask || other.has_lane_mask,
            has_scalable_sum: self.has_scalable_sum || other.has_scalable_sum,
        }
    }
}

/// The features of each block.
#[derive(Default, Debug)]
pub struct Scan {
    blocks: IndexVec<Block, BlockFeatures>,
}

impl Scan {
    /// Whether any block has any of the features.
    pub fn run(&mut self, function: &Function, types: &Types) -> bool {
        use Opcode::*;
        self.blocks.clear();
        for (index, node) in function.nodes().iter().enumerate() {
            // A division is a call that returns two parts.
            let is_pair = || node.ty.is_compound() && types.member(node.ty, 1).is_some_and(Type::is_float);
            let is_sign = node.op == Call && is_pair()
                || matches!(
                    node.op,
                    FAdd | FSub
                        | FMul
                        | Fma
                        | FMulAdd
                        | Shuffle
                        | Interleave
                        | Deinterleave
                        | ActiveLaneMask
                        | ReduceFrom
                );
            if !is_sign || node.block == Block::NONE {
                continue;
            }
            if self.blocks.is_empty() {
                refill(&mut self.blocks, function.block_count(), BlockFeatures::default());
            }
            let (features, inst) = (&mut self.blocks[node.block], Value::new(index));
            match node.op {
                Shuffle | Interleave | Deinterleave => {
                    features.interleaves |= is_interleaving(function, inst);
                    features.deinterleaves |= is_deinterleaving(function, inst);
                }

                ActiveLaneMask => features.has_lane_mask = true,
                ReduceFrom => features.has_scalable_sum |= function.ty(function.operand(inst, 1)).is_scalable(),
                Call => features.float_lanes = features.float_lanes.saturating_add(2),
                _ => features.float_lanes = features.float_lanes.saturating_add(node.ty.lanes()),
            }
        }
        !self.blocks.is_empty()
    }

    pub fn get_features(&self, blocks: &[Block]) -> BlockFeatures {
        blocks
            .iter()
            .filter_map(|&block| self.blocks.get(block))
            .copied()
            .fold(BlockFeatures::default(), BlockFeatures::join)
    }
}
