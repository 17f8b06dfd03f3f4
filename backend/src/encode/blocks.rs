//! Writes a function's blocks in their final order, with prologues, epilogues and landing pads.

use std::ops::Range;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, FixedDetail, FixedId, Function, Inst, JumpTableId, Reg, SymbolId, span};
use mcc_aarch64::table::{Arrangement, Effects, Extend, ExtendKind, Op, Shift};
use oxc_index::IndexVec;

use super::UnwindRule;
use super::branches::Branches;
use super::exceptions::CallSite;
use crate::frame::{Frame, FrameOptions, Framing};
use crate::peephole::Peephole;
use crate::stream::{INST_BYTES, Stream};

/// The instructions of a function, and where its parts lie among them.
#[derive(Default)]
pub(super) struct Listing {
    pub stream: Stream,
    /// The position of each block's first instruction.
    pub positions: IndexVec<Block, u32>,
    /// The block that jumps through each table, unless it is unreachable.
    pub dispatchers: IndexVec<JumpTableId, Option<Block>>,
    pub calls: Vec<CallSite>,
    /// The positions that sequences take, in ascending order.
    pub sequences: Vec<Range<u32>>,
    /// The position of each sequence that has an entry in `Function::embedded`, its key there, and the block that it
    /// terminates, if any.
    pub embedded: Vec<(u32, FixedId, Option<Block>)>,
    /// The position after each call or sequence that has a stack map.
    pub stack_maps: Vec<(u32, FixedId)>,
    pub branches: Branches,
    pub peephole: Peephole,
}

/// The state of one pass over the blocks.
pub(super) struct BlockWriter<'a> {
    pub function: &'a Function,
    pub options: &'a FrameOptions,
    pub subtarget: &'a Subtarget,
    pub frame: &'a Frame,
    /// The symbol of the first jump table. Those of the others follow it.
    pub first_table_symbol: SymbolId,
    pub listing: &'a mut Listing,
    pub unwind: UnwindState,
}

/// What the unwind rules so far say. They follow the order of the code, not the flow of control.
#[derive(Default)]
pub(super) struct UnwindState {
    in_frame: bool,
    /// The index of the rule that remembered the state within the frame, if that has not been recalled.
    remembered: Option<usize>,
}

impl BlockWriter<'_> {
    /// Writes the blocks of `order`. Those for which `needs_pad` holds may be reached by an indirect jump.
    pub(super) fn write(mut self, order: &[Block], needs_pad: impl Fn(Block) -> bool) {
        self.start();
        for (index, &block) in order.iter().enumerate() {
            let framing = self.frame.framing(block);
            self.listing.positions[block] = self.out().position();
            self.set_unwind_state(framing == Framing::Inside);
            self.out().origin = Inst::NO_ORIGIN;
            if needs_pad(block) {
                self.out().push(inst!(Op::BtiJ, Arrangement::None));
            }
            if framing == Framing::Entering {
                self.frame.enter(&mut self.listing.stream);
                self.unwind.in_frame = true;
            }
            self.write_block(block, order.get(index + 1).copied());
        }
        if let Some(unused) = self.unwind.remembered {
            self.out().rules.remove(unused);
        }
        if self.out().position() == self.options.nops_before_entry {
            // The function's address must differ from that of the next.
            self.out().push(inst!(Op::Brk, Arrangement::None, 1));
        }
    }

    pub(super) fn out(&mut self) -> &mut Stream {
        &mut self.listing.stream
    }

    /// Empties the listing and writes what comes before the entry block.
    fn start(&mut self) {
        let listing = &mut *self.listing;
        listing.stream.insts.clear();
        listing.stream.rules.clear();
        listing.stream.origin = Inst::NO_ORIGIN;
        listing.positions.clear();
        listing.positions.resize(self.function.blocks.len(), self.options.nops_before_entry);
        listing.dispatchers.clear();
        listing.dispatchers.resize(self.function.jump_tables.len(), None);
        listing.calls.clear();
        listing.sequences.clear();
        listing.embedded.clear();
        listing.stack_maps.clear();
        listing.branches.clear();

        let nops = |out: &mut Stream, count| (0..count).for_each(|_| out.push(inst!(Op::Nop, Arrangement::None)));
        nops(&mut listing.stream, self.options.nops_before_entry);
        let starts_by_signing = self.options.nops_at_entry == 0 && self.frame.starts_by_signing();
        if self.options.protection.branch_targets && !starts_by_signing {
            listing.stream.push(inst!(Op::BtiC, Arrangement::None));
        }
        nops(&mut listing.stream, self.options.nops_at_entry);
    }

    fn set_unwind_state(&mut self, in_frame: bool) {
        if self.unwind.in_frame && !in_frame {
            self.remember_frame();
            self.frame.describe_absence(&mut self.listing.stream);
        } else if in_frame && !self.unwind.in_frame {
            match self.unwind.remembered.take() {
                Some(_) => self.out().note(UnwindRule::Recall),
                None => self.frame.describe(&mut self.listing.stream),
            }
        }
        self.unwind.in_frame = in_frame;
    }

    fn remember_frame(&mut self) {
        if self.unwind.remembered.is_none() {
            self.unwind.remembered = Some(self.out().rules.len());
            self.out().note(UnwindRule::Remember);
        }
    }

    /// Writes the epilogue, if the frame exists here, and leaves `sp` this many bytes above its value on entry.
    pub(super) fn leave_frame(&mut self, popped_bytes: i64) {
        let mut depth = 0;
        if self.unwind.in_frame {
            self.remember_frame();
            depth = self.frame.leave(&mut self.listing.stream);
            self.unwind.in_frame = false;
        }
        self.out().move_stack(depth + popped_bytes, Some(depth));
    }

    /// Writes a block, and in place of its jump any block that is worth copying. `next` follows it in the code.
    fn write_block(&mut self, mut block: Block, next: Option<Block>) {
        let mut straight_from = self.out().position();
        let mut copies = 0;
        let last = loop {
            let (last, body) = self.function.insts_of(block).split_last().expect("a block has a terminator");
            for inst in body {
                if inst.op.roles().fixed.is_none() && inst.op != Op::DynamicAlloca {
                    self.listing.stream.expand(inst, self.frame);
                } else {
                    self.improve(straight_from);
                    self.write_barrier(inst);
                    straight_from = self.out().position();
                }
            }
            match self.block_to_copy(block, next, copies) {
                Some(target) => (block, copies) = (target, copies + 1),
                None => break last,
            }
        };
        self.improve(straight_from);
        self.out().origin = last.origin;
        self.write_terminator(block, last, next);
    }

    /// Runs the peephole optimizer on the straight-line code from a position to the end.
    fn improve(&mut self, from: u32) {
        let Listing { stream, peephole, .. } = &mut *self.listing;
        if self.options.optimize && stream.position() > from + 1 {
            peephole.run(self.function, &mut stream.insts, from as usize);
        }
        if self.subtarget.has(Features::FIX_835769) {
            self.avoid_erratum_835769(from);
        }
    }

    /// Writes an instruction that the peephole optimizer must not look past.
    fn write_barrier(&mut self, inst: &Inst) {
        self.out().origin = inst.origin;
        if inst.effects().contains(Effects::CALL) {
            self.write_call(inst, None);
        } else if inst.op == Op::DynamicAlloca {
            self.listing.stream.expand(inst, self.frame);
        } else {
            self.write_sequence(inst, None);
        }
    }

    /// Writes the body of `sequence`. If that is a terminator, `terminated_block` is its block.
    pub(super) fn write_sequence(&mut self, sequence: &Inst, terminated_block: Option<Block>) {
        let (function, fixed) = (self.function, FixedId::from(sequence.operands[0]));
        let FixedDetail::Sequence(body) = &function.fixed[fixed].detail else { return };
        let statement = function.embedded.get(&fixed);
        if let Some(statement) = statement {
            while u64::from(self.out().position() * INST_BYTES) % statement.code().align.max(1) != 0 {
                self.out().push(inst!(Op::Nop, Arrangement::None));
            }
            self.listing.embedded.push((self.listing.stream.position(), fixed, terminated_block));
        }
        let start = self.out().position();
        function.sequences[span(body)].iter().for_each(|&member| self.listing.stream.push(member));
        let positions = start..self.out().position();
        if let Some(statement) = statement.filter(|statement| statement.may_unwind) {
            let handler = terminated_block.map(|block| function.edges_of(block)[1].target).zip(statement.landing_pad);
            self.listing.calls.extend(positions.clone().map(|position| CallSite { position, handler }));
        }
        self.listing.sequences.push(positions);
        self.note_stack_map(sequence);
    }

    fn note_stack_map(&mut self, inst: &Inst) {
        let fixed = FixedId::from(inst.operands[0]);
        if self.function.stack_maps.contains_key(&fixed) {
            self.listing.stack_maps.push((self.listing.stream.position(), fixed));
        }
    }

    /// Writes a call; for an invoke, with the block that it unwinds to.
    pub(super) fn write_call(&mut self, call: &Inst, unwinds_to: Option<Block>) {
        let nop_count = self.function.stack_maps.get(&call.operands[0].into()).map_or(0, |map| map.nop_count);
        match call.op {
            _ if nop_count != 0 => (0..nop_count).for_each(|_| self.out().push(inst!(Op::Nop, Arrangement::None))),
            Op::Call | Op::Invoke => self.out().push(inst!(Op::BlSymbol, Arrangement::None, call.operands[1])),
            _ => self.write_indirect_call(call.reg(1)),
        }
        let position = self.out().position() - 1;
        self.note_stack_map(call);
        let FixedDetail::Call(detail) = &self.function.fixed[FixedId::from(call.operands[0])].detail else { return };
        let handler = unwinds_to.zip(detail.landing_pad);
        if detail.may_unwind || handler.is_some() {
            // The runtime may put its call at any of the `nop`s.
            if nop_count > 1 {
                self.listing.calls.push(CallSite { position: position + 1 - nop_count, handler });
            }
            self.listing.calls.push(CallSite { position, handler });
        }
        let needs_landing_pad = detail.returns_twice && self.options.protection.branch_targets;
        if needs_landing_pad && !self.subtarget.has(Features::NO_BTI_AT_RETURN_TWICE) {
            // `longjmp` comes back by an indirect jump.
            self.out().push(inst!(Op::BtiJ, Arrangement::None));
        }
        self.out().move_stack(-i64::from(detail.popped_bytes), None);
    }

    /// Writes a jump through a table of distances from the table's own start, or of absolute addresses.
    pub(super) fn write_dispatch(&mut self, block: Block, jump: &Inst) {
        let (temporary, mut index, table) = (jump.reg(0), jump.reg(1), JumpTableId::from(jump.operands[2]));
        let symbol = self.first_table_symbol + table.index();
        let kind = if jump.arrangement == Arrangement::W { ExtendKind::Uxtw } else { ExtendKind::Uxtx };
        let scale = |amount| Extend::new(kind, amount).expect("an index can be scaled by four or eight");
        self.listing.dispatchers[table] = Some(block);
        if self.options.hardens_jump_tables {
            index = self.clamp_table_index(index, jump.arrangement, self.function.jump_tables[table].len());
        }
        let out = self.out();
        out.move_address(temporary, symbol);
        if out.uses_absolute_addresses {
            out.push(inst!(Op::LoadReg, Arrangement::X, temporary, temporary, index, scale(3)));
        } else {
            out.push(inst!(Op::LoadSignedWordReg, Arrangement::X, Reg::SCRATCH, temporary, index, scale(2)));
            out.push(inst!(Op::AddShifted, Arrangement::X, temporary, temporary, Reg::SCRATCH, Shift::NONE));
        }
        self.write_indirect_exit(inst!(Op::Br, Arrangement::None, temporary));
    }
}
