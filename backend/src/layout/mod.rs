//! Block layout: jump threading, tail merging and block placement.
//!
//! Jumps are threaded before shrink-wrapping, so that it sees no empty blocks. Tails are merged after it, since two
//! blocks can share code only if both are inside the frame or both are outside.

mod chains;
mod merge;
mod order;
mod thread;

use std::fmt;

use mcc_aarch64::mir::{Block, Function};
use mcc_aarch64::table::Op;

use self::merge::Merger;
use self::order::BlockOrder;
use self::thread::Threader;
use crate::frame::{Frame, FrameOptions, Framing};

/// Whether a terminator chooses between two edges.
pub(crate) fn is_conditional(op: Op) -> bool {
    matches!(op, Op::BranchIf | Op::BranchIfZero | Op::BranchIfNonZero | Op::BranchIfBitClear | Op::BranchIfBitSet)
}

/// The block layout of the current function.
#[derive(Default)]
pub(crate) struct Layout {
    threader: Threader,
    merger: Merger,
    order: BlockOrder,
}

impl Layout {
    /// Retargets the edges that lead to empty blocks. This loses lifetime markers, so slots must be assigned first.
    pub(crate) fn thread_jumps(&mut self, function: &mut Function, options: &FrameOptions) {
        self.threader.clear();
        if options.optimize {
            self.threader.run(function, |_| false);
        }
    }

    /// Merges equal tails and orders the blocks of `function`, whose `frame` has been placed.
    pub(crate) fn run(&mut self, function: &mut Function, frame: &Frame, options: &FrameOptions) {
        let body = function.blocks.indices().filter(|&block| frame.framing(block) == frame.body_framing());
        if options.optimize && function.blocks.len() > 2 && self.merger.run(function, body, options.prefers_size) {
            self.threader.run(function, |block| frame.framing(block) == Framing::Entering);
        }
        self.order.run(function, options.optimize);
    }

    /// The blocks in the order in which they are emitted.
    pub(crate) fn blocks(&self) -> &[Block] {
        self.order.blocks()
    }

    /// The block that replaces `block` after jump threading.
    pub(crate) fn find_destination(&self, block: Block) -> Block {
        self.threader.destination(block)
    }

    /// Displays the block order, then `function`.
    pub(crate) fn display(&self, function: &Function) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            f.write_str("order:")?;
            self.blocks().iter().try_for_each(|block| write!(f, " block{}", block.raw()))?;
            write!(f, "\n{function}")
        })
    }
}
