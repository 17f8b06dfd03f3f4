//! The stack frame: what lies where in it, and the code that makes and removes it.
//!
//! From the top down it holds the saved registers of fixed size, with the frame record lowest; the saved SVE registers;
//! the scalable locals; the fixed locals; the outgoing arguments; and any dynamic allocations. `docs/frames.md` has a
//! picture. The canonical frame address (CFA) is `sp` on entry.
//!
//! A frame whose size is not a constant of modest size always has a frame record, so the CFA is always a register plus
//! a constant.

mod options;
mod print;
mod probe;
mod prologue;
mod reserve;
mod saves;
mod sharing;
mod slots;
mod usage;
mod wrap;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::{Block, FixedDetail, Function, Reg, RegSet, Slot, SlotKind};
use mcc_ir::Result;
use oxc_index::IndexVec;

pub use options::*;
pub use reserve::reserved_registers;
use saves::{RECORD, Saves};
use slots::{Place, Slots};
use usage::Usage;
use wrap::Wrapper;
#[cfg(test)]
pub(crate) use {reserve::SHADOW_STACK, saves::UNWINDER_RESTORES};

use crate::stream::Offset;

/// The alignment of `sp`.
const STACK_ALIGN: u64 = 16;
/// The greatest `vscale` that the architecture allows.
const MAX_VSCALE: u64 = 16;
/// Each area of a frame is refused beyond this size, which is that of the whole address space.
const MAX_FRAME_BYTES: u64 = 1 << 48;
/// Beyond this size, unwind rules could not give the distance from `sp` to the CFA.
const LARGE_FRAME_BYTES: u64 = 1 << 30;
/// The most instructions to spend on copies of the prologue.
const PROLOGUE_BUDGET: usize = 16;

/// Whether the frame exists in a block.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Framing {
    /// It does not.
    Outside,
    /// The block starts with the prologue.
    Entering,
    /// It does.
    Inside,
}

/// The size of the area for outgoing arguments. Dynamic allocations move it down and take its place, so they need it
/// to end on a boundary of the stack.
fn outgoing_bytes(function: &Function) -> u64 {
    let align = if function.frame.has_dynamic_stack { STACK_ALIGN } else { 1 };
    u64::from(function.frame.outgoing_bytes).next_multiple_of(align)
}

/// The frame of the current function.
#[derive(Default)]
pub(crate) struct Frame {
    usage: Usage,
    slots: Slots,
    saves: Saves,
    wrapper: Wrapper,
    framing: IndexVec<Block, Framing>,
    has_record: bool,
    base_pointer: Option<Reg>,
    is_dynamic: bool,
    /// The bytes at the bottom of the stack that calls pass arguments in.
    outgoing_bytes: i64,
    /// The bytes by which a tail call's arguments on the stack may exceed this function's own.
    tail_call_bytes: i32,
    probe_interval: Option<i64>,
    /// The key that signs the return address, if it is signed.
    signing_key: Option<SigningKey>,
    uses_shadow_stack: bool,
    cleared_on_exit: RegSet,
}

impl Frame {
    /// Decides what the frame holds, and where.
    pub(crate) fn plan(&mut self, function: &Function, options: &FrameOptions, subtarget: &Subtarget) -> Result<()> {
        self.usage.scan(function);
        // A second return finds each slot as it was left, whatever the markers on the way say.
        let may_share = options.optimize && !function.frame.calls_returns_twice;
        if self.slots.assign(function, &mut self.usage, may_share).is_none() {
            return Err(options.error("the stack frame is larger than the address space"));
        }
        self.slots.align = self.slots.align.max(options.stack_align);
        self.is_dynamic = function.frame.has_dynamic_stack;
        self.outgoing_bytes = outgoing_bytes(function) as i64;
        self.tail_call_bytes = function.frame.tail_call_bytes as i32;
        self.probe_interval = options.probe_interval.map(i64::from);
        self.base_pointer = reserve::base_pointer(function, options, subtarget)?;
        self.choose_saves(function, options, subtarget);
        if options.naked && (self.has_locals() || self.is_dynamic) {
            return Err(options.error("a naked function cannot have a stack frame"));
        }

        let saves_link = self.saves.regs.contains(Reg::LR);
        let signs = match options.protection.signing {
            Signing::None => false,
            Signing::NonLeaf => saves_link,
            Signing::All => !options.naked,
        };
        self.signing_key = signs.then_some(options.protection.key);
        self.uses_shadow_stack = options.shadow_call_stack && saves_link;
        self.choose_cleared(function, options, subtarget);
        // A signature can only be checked with `sp` as on entry, which would expose such arguments to signal handlers.
        let is_unprobed = self.probe_interval.is_some() && i64::from(self.tail_call_bytes) > probe::MAX_UNPROBED_BYTES;
        if self.tail_call_bytes != 0 && signs || is_unprobed {
            return Err(options.error("a tail call that grows the stack cannot be combined with this hardening"));
        }
        Ok(())
    }

    fn choose_cleared(&mut self, function: &Function, options: &FrameOptions, subtarget: &Subtarget) {
        let mut spared = function.frame.preserved.regs | RECORD | subtarget.reserved;
        for (regs, is_spared) in [
            (RegSet::VECTOR, !subtarget.has(Features::FP)),
            (RegSet::PREDICATE, !subtarget.has(Features::SVE)),
            (RegSet::of(reserve::SHADOW_STACK), options.shadow_call_stack),
        ] {
            spared |= if is_spared { regs } else { RegSet::EMPTY };
        }
        self.cleared_on_exit = options.cleared.without(spared);
        if options.clears_only_used {
            let implicit = function.fixed.iter().map(|fixed| match fixed.detail {
                // A sequence also writes its temporaries.
                FixedDetail::Sequence(_) => fixed.uses | !fixed.preserved.regs,
                _ => fixed.uses | fixed.defs,
            });
            let mentioned = self.usage.mentioned.iter().copied().chain(implicit);
            self.cleared_on_exit &= mentioned.fold(RegSet::of(Reg::SCRATCH), RegSet::union);
        }
    }

    /// The registers to clear before leaving the function, unless they hold results.
    pub(crate) fn cleared_on_exit(&self) -> RegSet {
        self.cleared_on_exit
    }

    fn choose_saves(&mut self, function: &Function, options: &FrameOptions, subtarget: &Subtarget) {
        if options.naked {
            self.has_record = false;
            return self.saves.choose(&Default::default(), &self.usage, RegSet::EMPTY);
        }
        let mut promised = function.frame.preserved;
        // A register that the user reserves holds a global value, and the scratch register is anyone's.
        promised.regs = (promised.regs | RECORD).without(subtarget.reserved | RegSet::of(Reg::SCRATCH));
        let base = self.base_pointer.map_or(RegSet::EMPTY, RegSet::of);
        self.saves.choose(&promised, &self.usage, base);

        self.has_record = reserve::wants_frame_pointer(function, options)
            || self.realigns()
            || self.scalable_bytes() != 0
            || self.slots.fixed_bytes > LARGE_FRAME_BYTES
            || self.probes_in_a_loop(self.slots.fixed_bytes as i64);
        if self.has_record && self.saves.regs & RECORD != RECORD {
            self.saves.choose(&promised, &self.usage, base | RECORD);
        }
    }

    /// Decides which blocks have the frame. This may add blocks to the function.
    pub(crate) fn place(&mut self, function: &mut Function, options: &FrameOptions) {
        self.framing.clear();
        self.framing.resize(function.blocks.len(), self.body_framing());
        if self.body_framing() == Framing::Outside {
            return;
        }
        self.framing[Block::new(0)] = Framing::Entering;
        let frame_regs = self.saves.regs | RegSet::of(Reg::SP);
        let needs_frame = |mentioned: &RegSet| !(*mentioned & frame_regs).is_empty();
        // A loop of probes changes the flags, which may be live where the prologue would go.
        let keeps_flags = self.probe_interval.is_none()
            || self.constant_size().is_some() && !self.probes_in_a_loop(self.slots.fixed_bytes as i64);
        if options.optimize
            && keeps_flags
            && options.protection.signing != Signing::All
            && !function.frame.calls_returns_twice
            && !needs_frame(&self.usage.mentioned[Block::new(0)])
        {
            let copies = if options.prefers_size { 1 } else { (PROLOGUE_BUDGET / self.rough_length()).max(1) };
            self.wrapper.run(function, self.usage.mentioned.iter().map(needs_frame), copies, &mut self.framing);
        }
    }

    /// Whether the frame exists in a block. Blocks that were added since it was placed are part of the body.
    pub(crate) fn framing(&self, block: Block) -> Framing {
        self.framing.get(block).copied().unwrap_or(self.body_framing())
    }

    /// Whether the frame exists in most of the function.
    pub(crate) fn body_framing(&self) -> Framing {
        let is_empty = self.saves.regs.is_empty() && !self.has_locals() && self.tail_call_bytes == 0;
        if is_empty && self.signing_key.is_none() { Framing::Outside } else { Framing::Inside }
    }

    /// Whether the entry block starts by signing the return address, which serves as a landing pad for calls too.
    pub(crate) fn starts_by_signing(&self) -> bool {
        self.signing_key.is_some() && !self.uses_shadow_stack && self.framing[Block::new(0)] == Framing::Entering
    }

    /// About how many instructions the prologue or the epilogue has.
    pub(crate) fn rough_length(&self) -> usize {
        let scalable_saves = (self.saves.vectors | self.saves.predicates).0.count_ones() as usize;
        let protection = usize::from(self.signing_key.is_some()) + usize::from(self.uses_shadow_stack);
        (self.saves.fixed.len() + usize::from(self.has_locals()) + scalable_saves + protection).max(1)
    }

    /// The distance from `sp` to the latest dynamic allocation.
    pub(crate) fn dynamic_area_offset(&self) -> u64 {
        self.outgoing_bytes as u64
    }

    /// Whether a slot holds a spilled register.
    pub(crate) fn is_spill(&self, slot: Slot) -> bool {
        self.slots.kind(slot) == SlotKind::Spill
    }

    /// Whether a slot takes any room, which it does if an instruction names it.
    pub(crate) fn has_place(&self, slot: Slot) -> bool {
        !matches!(self.slots.places[slot], Place::Unused)
    }

    /// The ways to address a slot: the usual one, and another that may reach where the first does not.
    pub(crate) fn addresses(&self, slot: Slot) -> ((Reg, Offset), Option<(Reg, Offset)>) {
        let (fixed_bytes, saved_bytes) = (self.slots.fixed_bytes as i64, i64::from(self.saves_depth()));
        let below_record = |bytes, scalable| (Reg::FP, Offset { bytes, scalable: scalable - self.scalable_bytes() });
        match self.slots.places[slot] {
            Place::Fixed(offset) => {
                let from_top = below_record(offset as i64 - fixed_bytes, 0);
                match self.base_pointer.or((!self.is_dynamic).then_some(Reg::SP)) {
                    Some(bottom) => {
                        let has_top = self.has_record && !self.realigns();
                        ((bottom, Offset::fixed(offset as i64)), has_top.then_some(from_top))
                    }
                    None => (from_top, None),
                }
            }
            Place::Scalable(offset) => (below_record(0, offset as i64), None),
            Place::Incoming(offset) if self.has_record => {
                ((Reg::FP, Offset::fixed(saved_bytes + i64::from(offset))), None)
            }
            Place::Incoming(offset) => ((Reg::SP, Offset::fixed(fixed_bytes + saved_bytes + i64::from(offset))), None),
            Place::Unused => unreachable!("every slot that an instruction names has a place"),
        }
    }

    /// A base register and the constant offset from it of `slot`, if the slot is allocated and has such an address.
    pub(crate) fn find_constant_address(&self, slot: Slot) -> Option<(Reg, i64)> {
        let (first, second) = self.has_place(slot).then(|| self.addresses(slot))?;
        let (base, offset) = [second, Some(first)].into_iter().flatten().find(|(_, offset)| offset.scalable == 0)?;
        Some((base, offset.bytes))
    }

    /// How far `sp` lies below the CFA in the body, unless that varies.
    pub(crate) fn constant_size(&self) -> Option<u64> {
        let is_constant = !self.is_dynamic && !self.realigns() && self.scalable_bytes() == 0;
        is_constant.then(|| self.static_size())
    }

    /// The bytes of the frame, without dynamic allocations and at the least vector length.
    pub(crate) fn static_size(&self) -> u64 {
        self.slots.fixed_bytes + self.saves_depth() as u64 + self.scalable_bytes() as u64
    }

    /// How far the saved registers of fixed size reach below the CFA.
    fn saves_depth(&self) -> i32 {
        self.tail_call_bytes + self.saves.fixed_bytes
    }

    fn has_locals(&self) -> bool {
        self.slots.fixed_bytes != 0 || self.slots.scalable_bytes != 0
    }

    fn realigns(&self) -> bool {
        self.slots.align > STACK_ALIGN
    }

    /// The size of both scalable areas at a vector length of 128 bits.
    fn scalable_bytes(&self) -> i64 {
        self.saves.scalable_bytes() + self.slots.scalable_bytes as i64
    }
}
