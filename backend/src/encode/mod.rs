//! From allocated machine IR to one function's bytes, relocations, unwind rules and exception table.
//!
//! One pass expands the blocks into real instructions, and runs the peephole window on each straight-line sequence as
//! it is completed. Branch relaxation repeats that pass until every branch is in range. A second pass encodes the
//! result.

mod assembly;
mod blocks;
mod branches;
mod bytes;
mod code;
mod exceptions;
mod expand;
mod hardening;
mod terminators;
#[cfg(test)]
mod tests;

use std::fmt;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::{Block, FixedId, Function, Inst, Reg, Slot, Symbol};
use mcc_aarch64::table::{Op, write_inst};
use mcc_ir::Result;
use oxc_index::IndexVec;

use crate::frame::{Frame, FrameOptions, Signing};
use crate::layout::Layout;
pub use crate::stream::UnwindRule;
pub(crate) use crate::stream::{INST_BYTES, dwarf_register};
pub use assembly::AssemblyNames;
use blocks::{BlockWriter, Listing};
use bytes::Encoder;
pub use code::*;
use exceptions::ExceptionTables;

/// The most instructions in a function: as many as an unconditional branch can span.
const MAX_INSTS: usize = 1 << 25;

/// The final instructions of a function, and the frame that they address.
#[derive(Clone, Copy)]
pub struct FinalCode<'a> {
    pub(crate) emitter: &'a Emitter,
    pub(crate) frame: &'a Frame,
}

impl FinalCode<'_> {
    /// The instructions. Each takes four bytes of the text.
    pub fn instructions(&self) -> &[Inst] {
        self.emitter.instructions()
    }

    /// A base register and the constant offset from it of `slot`, if the slot has such an address.
    pub fn slot_address(&self, slot: Slot) -> Option<(Reg, i64)> {
        self.frame.find_constant_address(slot)
    }
}

/// Turns functions into code, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Emitter {
    /// Whether each block needs a `bti j`; empty if branch targets are not enforced.
    indirect_targets: IndexVec<Block, bool>,
    listing: Listing,
    encoder: Encoder,
    exception_tables: ExceptionTables,
}

impl Emitter {
    /// Encodes `function`, whose registers are allocated, with its final `frame` and `layout`.
    pub(crate) fn emit(
        &mut self,
        function: &mut Function,
        frame: &Frame,
        layout: &Layout,
        options: &FrameOptions,
        subtarget: &Subtarget,
    ) -> Result<FunctionCode> {
        self.find_indirect_targets(function, options);
        self.write_instructions(function, frame, layout.blocks(), options, subtarget)?;
        if subtarget.has(Features::ZEROING_WORKAROUND) {
            hardening::avoid_zeroing_erratum(&mut self.listing.stream.insts);
        }

        let mut code = self.describe(function, frame, layout, options);
        code.stack_maps = self.stack_maps(function, frame, options)?;
        code.features = self.encoder.encode(function, &self.listing, &mut code);
        if !subtarget.has(code.features) {
            bytes::check_features(&self.listing, options, subtarget)?;
        }
        if !code.embedded.is_empty() {
            code.features |= subtarget.features;
        }
        Ok(code)
    }

    /// The instructions of the last function. Each takes four bytes of its text.
    pub fn instructions(&self) -> &[Inst] {
        &self.listing.stream.insts
    }

    /// Displays the instructions of the last function, which is `function`, with their offsets.
    pub(crate) fn display(&self, function: &Function) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            for (index, inst) in (0..).zip(self.instructions()) {
                write!(f, "{:6x}: ", index * INST_BYTES)?;
                write_inst(f, inst, function)?;
                writeln!(f)?;
            }
            Ok(())
        })
    }

    fn find_indirect_targets(&mut self, function: &Function, options: &FrameOptions) {
        self.indirect_targets.clear();
        if !options.protection.branch_targets {
            return;
        }
        self.indirect_targets.resize(function.blocks.len(), false);
        let has_landing_pad = |sequence: &Inst| {
            function.embedded.get(&sequence.operands[0].into()).is_some_and(|it| it.landing_pad.is_some())
        };
        for block in function.blocks.indices() {
            let edges = match function.terminator(block).op {
                Op::JumpTable | Op::IndirectJump => function.edges_of(block),
                // The unwinder jumps to a landing pad.
                Op::Invoke | Op::InvokeIndirect => &function.edges_of(block)[1..],
                Op::SequenceBranch if has_landing_pad(function.terminator(block)) => &function.edges_of(block)[1..],
                _ => &[],
            };
            edges.iter().for_each(|edge| self.indirect_targets[edge.target] = true);
        }
    }

    fn write_instructions(
        &mut self,
        function: &mut Function,
        frame: &Frame,
        order: &[Block],
        options: &FrameOptions,
        subtarget: &Subtarget,
    ) -> Result<()> {
        let first_table_symbol = function.symbols.next_idx();
        function.symbols.extend(function.jump_tables.indices().map(Symbol::JumpTable));
        self.listing.peephole.configure(function, subtarget);
        self.listing.stream.uses_absolute_addresses = options.uses_absolute_addresses;
        self.listing.stream.has_neon = subtarget.has(Features::NEON);
        self.listing.branches.assume_near();
        loop {
            let listing = &mut self.listing;
            let writer = BlockWriter {
                function,
                options,
                subtarget,
                frame,
                first_table_symbol,
                listing,
                unwind: <_>::default(),
            };
            writer.write(order, |block| self.indirect_targets.get(block) == Some(&true));
            let Listing { stream, branches, positions, .. } = &mut self.listing;
            if stream.insts.len() >= MAX_INSTS {
                return Err(options.error("the function's code is larger than 128 MiB"));
            }
            if branches.resolve(&mut stream.insts, positions) {
                return Ok(());
            }
        }
    }

    fn stack_maps(&self, function: &Function, frame: &Frame, options: &FrameOptions) -> Result<Vec<StackMapRecord>> {
        let record = |&(position, fixed): &(u32, FixedId)| {
            let mut all_constant = true;
            let map = function.stack_maps[&fixed].map_slots(|slot| {
                let ((base, offset), _) = frame.addresses(slot);
                all_constant &= offset.scalable == 0 && i32::try_from(offset.bytes).is_ok();
                (base, offset.bytes as i32)
            });
            let record = all_constant.then_some(StackMapRecord { offset: position * INST_BYTES, map });
            record.ok_or_else(|| options.error("a stack map cannot describe a scalable or very distant slot"))
        };
        self.listing.stack_maps.iter().map(record).collect()
    }

    /// All that the object file records about the function, apart from its text.
    fn describe(
        &mut self,
        function: &Function,
        frame: &Frame,
        layout: &Layout,
        options: &FrameOptions,
    ) -> FunctionCode {
        let Listing { stream, positions, calls, .. } = &self.listing;
        let entry = options.nops_before_entry;
        let mut code = FunctionCode {
            entry: entry * INST_BYTES,
            has_branch_targets: options.protection.branch_targets,
            signs_return_address: options.protection.signing != Signing::None,
            frame_bytes: frame.static_size(),
            is_frame_dynamic: frame.constant_size().is_none(),
            ..FunctionCode::default()
        };
        if entry + options.nops_at_entry != 0 {
            let follows_pad = entry == 0 && options.protection.branch_targets;
            code.patchable_entry = Some(u32::from(follows_pad) * INST_BYTES);
        }
        for (block, data) in function.blocks.iter_enumerated() {
            let offset = || positions[layout.find_destination(block)] * INST_BYTES;
            code.block_addresses.extend(data.address.map(|symbol| (symbol, offset())));
        }
        for &(position, key, terminated_block) in &self.listing.embedded {
            let statement = function.embedded[&key].clone();
            let edges = terminated_block.map_or(&[][..], |block| &function.edges_of(block)[1..]);
            let label_offsets = edges.iter().map(|edge| positions[edge.target] * INST_BYTES).collect();
            code.text.align = code.text.align.max(statement.code().align as u32);
            code.embedded.push(InlineAssembly { offset: position * INST_BYTES, statement, label_offsets });
        }
        let personality = options.personality.filter(|_| calls.iter().any(|call| call.handler.is_some()));
        let pointer_size = if options.has_large_code_model { PointerSize::DoubleWord } else { PointerSize::Word };
        if personality.is_some() {
            let offset_of = |block| (positions[block] - entry) * INST_BYTES;
            code.exception_table = self.exception_tables.write(function, calls, entry, pointer_size, offset_of);
        }
        if options.needs_unwind_info {
            code.unwind =
                Some(Unwind { rules: stream.rules.clone(), personality, key: options.protection.key, pointer_size });
        }
        code
    }
}
