//! Gives each piece a register, evicting cheaper pieces or having it split when none is free.
//!
//! Constrained pieces go first, then those that span blocks, longest first, then the local ones in order. Splitting
//! waits until all have had their turn, so that it sees the true gaps.

mod choose;
mod evict;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mcc_aarch64::mir::{Block, Function, Reg, RegSet, VirtualReg};
use oxc_index::IndexVec;

use super::flow::{Flow, Fuel, refill};
use super::machine::{self, Bank};
use super::occupancy::{Occupancy, Owners};
use super::pieces::{ESSENTIAL, PieceId, Pieces};
use super::prelude::Prelude;
use super::scan::Scan;
use super::split::{Splitter, Subject};
use super::{Error, Request};

/// Once the fuel is spent, longer pieces than this go straight to the stack.
const SHORT: u32 = 128;

/// The registers of one bank.
#[derive(Default)]
pub struct Registers {
    pub occupancy: Occupancy,
    pub allocatable: u32,
    /// Those that the function would have to save, and that nothing uses yet.
    pub unopened: u32,
    /// Those that cost nothing to use anywhere.
    pub volatile: u32,
    owners: Owners,
    /// The block whose temporaries are being handed out, and those that have had their turn.
    turns: (Option<Block>, u32),
}

/// The state of the assignment.
#[derive(Default)]
pub struct Assigner {
    pub banks: [Registers; 3],
    order: Vec<(u64, PieceId)>,
    /// Pieces to try again at once, longest first.
    retries: BinaryHeap<(u32, PieceId)>,
    /// Pieces to split, heaviest first.
    failures: BinaryHeap<(u32, PieceId)>,
    /// For each web, the register last given to any of its pieces.
    latest: IndexVec<VirtualReg, Option<u8>>,
    victims: Vec<PieceId>,
    splitter: Splitter,
    optimize: bool,
}

impl Assigner {
    /// Starts on a function, taking over the fixed registers from its scan.
    pub fn reset(&mut self, function: &Function, scan: &mut Scan, request: Request) {
        self.optimize = request.optimize;
        for (bank, registers) in Bank::ALL.into_iter().zip(&mut self.banks) {
            registers.occupancy.reset(&mut scan.fixed[bank as usize]);
            registers.owners.clear();
            registers.turns = (None, 0);
            registers.allocatable = bank.mask(!(request.unavailable | RegSet::of(Reg::SCRATCH)));
            registers.unopened = bank.mask(function.frame.preserved.regs | RegSet::range(Reg::FP, Reg::LR));
            registers.volatile = registers.allocatable & !registers.unopened;
        }
        if function.frame.has_calls {
            self.banks[Bank::General as usize].unopened &= !Bank::General.mask(RegSet::of(Reg::LR));
        }
        refill(&mut self.latest.raw, scan.values.len(), None);
        self.retries.clear();
        self.failures.clear();
        self.splitter.reset();
    }

    pub fn run(
        &mut self,
        function: &Function,
        flow: &Flow,
        scan: &Scan,
        prelude: &Prelude,
        pieces: &mut Pieces,
        fuel: Fuel,
    ) -> Result<(), Error> {
        let mut context = Context { function, flow, scan, prelude, pieces, state: self, fuel };
        context.split_at_prelude();
        context.first_round()?;
        while let Some((_, piece)) = context.state.failures.pop() {
            // Others may have left a register since, or paid for saving one.
            if !context.state.optimize || context.fuel.is_spent() || !context.assign_if_free(piece) {
                context.split(piece);
            }
            context.retry()?;
        }
        Ok(())
    }
}

struct Context<'a> {
    function: &'a Function,
    flow: &'a Flow,
    scan: &'a Scan,
    prelude: &'a Prelude,
    pieces: &'a mut Pieces,
    state: &'a mut Assigner,
    fuel: Fuel,
}

impl Context<'_> {
    /// Gives the values that live across calls a piece of their own for the prelude.
    fn split_at_prelude(&mut self) {
        if self.prelude.spans.is_empty() {
            return;
        }
        for id in self.pieces.list.indices() {
            let spans = self.pieces.spans_of(id);
            if self.prelude.overlaps(spans) && !self.fuel.is_spent() && self.scan.call_frequency(spans) > 0.0 {
                self.fuel.spend(self.prelude.spans.len());
                let first_half = self.pieces.list.len();
                self.state.splitter.divide(self.pieces, id, &self.prelude.spans);
                // Spilling one half would also take a store where they meet.
                for half in self.pieces.list.raw[first_half..].iter_mut().filter(|half| half.recipe_length == 0) {
                    half.cost += self.prelude.frame_frequency;
                }
                self.pieces.list[id].was_tried = true;
            }
        }
    }

    fn first_round(&mut self) -> Result<(), Error> {
        self.state.order.clear();
        for (id, piece) in self.pieces.list.iter_enumerated() {
            self.state.banks[piece.bank as usize].occupancy.admit(piece.class, &self.scan.calls);
            let spans = self.pieces.spans_of(id);
            let is_global = self.flow.block_at(spans[0].start) != self.flow.block_at(spans[spans.len() - 1].end - 1);
            let rank = u64::from(machine::width(piece.class) > 1) * 2 + u64::from(piece.allowed != !0);
            if is_global || rank > 0 {
                self.state.order.push((rank << 32 | if is_global { u64::from(piece.length) } else { 0 }, id));
            }
        }
        self.state.order.sort_unstable_by_key(|&(priority, piece)| (Reverse(priority), piece));
        let count = self.pieces.list.len();
        let prioritized = self.state.order.len();
        for index in 0..prioritized + count {
            let piece = self.state.order.get(index).map_or_else(|| PieceId::new(index - prioritized), |entry| entry.1);
            if !self.pieces.list[piece].was_tried {
                self.place(piece)?;
                self.retry()?;
            }
        }
        Ok(())
    }

    fn retry(&mut self) -> Result<(), Error> {
        while let Some((_, piece)) = self.state.retries.pop() {
            self.place(piece)?;
        }
        Ok(())
    }

    fn bank(&self, piece: PieceId) -> Bank {
        self.pieces.list[piece].bank
    }

    fn registers(&self, piece: PieceId) -> &Registers {
        &self.state.banks[self.bank(piece) as usize]
    }

    /// The registers that a piece could have without evicting anything.
    #[inline(always)]
    fn free(&mut self, id: PieceId) -> u32 {
        let piece = &self.pieces.list[id];
        self.fuel.spend(piece.spans.len() + piece.length as usize / 256);
        let registers = self.registers(id);
        registers.occupancy.free(self.pieces.spans_of(id), piece.class, registers.allocatable) & piece.allowed
    }

    fn place(&mut self, id: PieceId) -> Result<(), Error> {
        let piece = &mut self.pieces.list[id];
        piece.was_tried = true;
        let weight = piece.weight;
        if weight == 0.0 && piece.recipe_length > 0 {
            return Ok(());
        }
        if !self.fuel.is_spent() || piece.length <= SHORT {
            if self.assign_if_free(id) {
                return Ok(());
            }
            if !self.pieces.list[id].avoids_opening
                && let Some(reg) = self.evict_for(id)
            {
                self.assign(id, reg);
                return Ok(());
            }
        }
        if weight == ESSENTIAL {
            return Err(Error::OutOfRegisters);
        }
        self.state.failures.push((weight.to_bits(), id));
        Ok(())
    }

    fn assign(&mut self, id: PieceId, reg: u8) {
        let piece = &mut self.pieces.list[id];
        piece.reg = Some(reg);
        let held = machine::footprint(piece.class, reg);
        self.state.latest[piece.web] = Some(reg);
        self.fuel.spend(piece.length as usize / 16);
        let registers = &mut self.state.banks[piece.bank as usize];
        registers.occupancy.take(self.pieces.spans_of(id), held);
        registers.unopened &= !held;
        if registers.owners.is_built() {
            registers.owners.insert(self.pieces, id);
        }
    }

    fn split(&mut self, id: PieceId) {
        let piece = &self.pieces.list[id];
        let registers = &self.state.banks[piece.bank as usize];
        let subject = Subject {
            function: self.function,
            flow: self.flow,
            occupancy: &registers.occupancy,
            view: registers.occupancy.view(piece.class),
            piece,
            spans: self.pieces.spans_of(id),
            mentions: self.pieces.mentions_of(id),
            usable: registers.allocatable & if piece.avoids_opening { !registers.unopened } else { !0 },
        };
        let plan = if self.state.optimize { self.state.splitter.plan(&subject, &mut self.fuel) } else { None };
        let first_part = self.pieces.list.len();
        self.state.splitter.split(self.pieces, id, plan);
        let parts = (first_part..self.pieces.list.len()).map(PieceId::new);
        self.state.retries.extend(parts.map(|part| (self.pieces.list[part].length, part)));
    }
}
