//! The ends of blocks: branches, returns, and copies of small blocks in place of jumps to them.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, FixedDetail, FixedId, Inst, Reg};
use mcc_aarch64::table::{Arrangement, Op};

use super::UnwindRule;
use super::blocks::BlockWriter;
use super::branches::Test;
use crate::frame::Framing;
use crate::layout::is_conditional;

/// The register that holds the target of an indirect tail call.
const TAIL_CALL_TARGET: Reg = Reg::x(17);
/// The most blocks that are copied one after the other.
const MAX_COPIES: usize = 2;
/// The longest dispatch of an interpreter to copy into each handler, where it is predicted apart from the others.
const MAX_DISPATCH_INSTS: usize = 20;
/// The longest other block to copy in place of a jump that runs often.
const MAX_HOT_INSTS: usize = 4;
/// How often a jump must run, for each run of the function, to count as hot.
const HOT_FREQUENCY: f32 = 0.2;

impl BlockWriter<'_> {
    /// The block that `block` jumps to, if a copy of it should stand in place of the jump.
    pub(super) fn block_to_copy(&self, block: Block, next: Option<Block>, copies: usize) -> Option<Block> {
        let function = self.function;
        if function.terminator(block).op != Op::Jump || !self.options.optimize || copies == MAX_COPIES {
            return None;
        }
        let target = function.edges_of(block)[0].target;
        let (last, body) = function.insts_of(target).split_last()?;
        if Some(target) == next || target == block || body.len() > MAX_DISPATCH_INSTS {
            return None;
        }
        let is_hot = !self.options.prefers_size && function.blocks[block].frequency >= HOT_FREQUENCY;
        let budget = if is_hot { MAX_HOT_INSTS } else { 1 };
        let dispatches = |block| function.terminator(block).op == Op::IndirectJump && !self.options.prefers_size;
        // The most instructions that the body may have, once its ending is paid for.
        let room = match last.op {
            _ if dispatches(target) => MAX_DISPATCH_INSTS,
            Op::Jump if dispatches(function.edges_of(target)[0].target) => MAX_HOT_INSTS,
            Op::Return if self.frame.framing(target) == Framing::Outside => budget - 1,
            Op::Return => budget.checked_sub(1 + self.frame.rough_length())?,
            Op::Unreachable => budget,
            // The copy branches where the original mostly does, so its own jump is the rarer way.
            op if is_conditional(op) && is_hot => budget - 1,
            _ => return None,
        };
        let fits = body.iter().filter(|inst| !inst.emits_no_code()).count() <= room;
        let is_plain = body.iter().all(|inst| inst.op.roles().fixed.is_none());
        (fits && is_plain && self.frame.framing(target) != Framing::Entering).then_some(target)
    }

    /// Writes the terminator of a block, given the block that follows in the code.
    pub(super) fn write_terminator(&mut self, block: Block, last: &Inst, next: Option<Block>) {
        let edges = self.function.edges_of(block);
        match last.op {
            Op::Jump => self.jump(edges[0].target, next),
            Op::Invoke | Op::InvokeIndirect => {
                self.write_call(last, Some(edges[1].target));
                self.jump(edges[0].target, next);
            }
            Op::SequenceBranch => {
                self.write_sequence(last, Some(block));
                self.jump(edges[0].target, next);
            }
            Op::Return => self.leave_by(last, inst!(Op::Ret, Arrangement::None, Reg::LR)),
            Op::TailCall => self.leave_by(last, inst!(Op::BSymbol, Arrangement::None, last.operands[1])),
            Op::TailCallIndirect => self.leave_by(last, inst!(Op::Br, Arrangement::None, TAIL_CALL_TARGET)),
            Op::JumpTable => self.write_dispatch(block, last),
            Op::IndirectJump => self.write_indirect_exit(inst!(Op::Br, Arrangement::None, last.reg(0))),
            Op::Unreachable => {}
            _ => {
                let (test, [yes, no]) = (Test::of(last), [&edges[0], &edges[1]]);
                let falls_to = |target| Some(target) == next;
                let inverts = falls_to(yes.target) || (!falls_to(no.target) && no.probability > yes.probability);
                let (test, taken, other) = if inverts { (test.inverse(), no, yes) } else { (test, yes, no) };
                self.listing.branches.branch(&mut self.listing.stream, test, taken.target);
                self.jump(other.target, next);
            }
        }
    }

    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            self.listing.branches.jump(&mut self.listing.stream, target);
        }
    }

    fn leave_by(&mut self, terminator: &Inst, exit: Inst) {
        let left_for_callee = match &self.function.fixed[FixedId::from(terminator.operands[0])].detail {
            FixedDetail::Call(detail) => detail.popped_bytes,
            _ => 0,
        };
        let popped_bytes = i64::from(self.function.frame.popped_bytes) - i64::from(left_for_callee);
        self.leave_frame(popped_bytes);
        self.clear_registers(terminator);
        if exit.op == Op::BSymbol {
            self.out().push(exit)
        } else {
            self.write_indirect_exit(exit)
        }
        if popped_bytes != 0 {
            self.out().note(UnwindRule::CfaOffset(0));
        }
    }
}
