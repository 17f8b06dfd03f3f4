//! Register allocation.
//!
//! The allocator takes machine IR in SSA form and leaves physical registers only: no block parameters, no `Join`,
//! `Member`, `Undefined` or `Opaque`, and no copy of a register to itself. Spills and reloads are loads and stores on
//! slots of kind `Spill`. Blocks that it adds on edges come after all others. Nothing that it adds changes the flags.
//!
//! | Step | Module | Result |
//! |---|---|---|
//! | Reorder | `reorder` | Loop variables whose old and new values do not overlap |
//! | Scan | `scan`, `flow` | Numbered points, the mentions of each value, the registers that the code itself takes |
//! | Liveness | `liveness` | The segments over which each value is live |
//! | Coalesce | `webs` | *Webs* of values that share a place: tied operands, block parameters and their arguments |
//! | Prelude | `prelude` | The blocks of early exits, in which values keep out of callee-saved registers |
//! | Assign | `assign`, `pieces`, `occupancy` | A register for each *piece* of a web, after evicting cheaper pieces |
//! | Split | `split`, `cut` | Smaller pieces, in the region where a register pays most |
//! | Place | `places` | For a split web, a slot or a recipe to stand in between its pieces |
//! | Connect | `connect`, `stores`, `hoist` | Copies, reloads, and stores at the cheapest points |
//! | Rewrite | `rewrite`, `moves` | The new instructions |
//!
//! Between the first step and the last the function is not edited: a split only divides a set of points. Occupancy is
//! one mask of registers per point, so an OR over a range yields all free registers at once, and tuples, restricted
//! operands and half-preserved registers are arithmetic on masks. A value that one instruction makes from nothing has
//! that instruction as its *recipe*, and is recomputed where others are reloaded.
//!
//! Time and memory are linear. Every step that could be worse draws on an allowance, its *fuel*, that is proportional
//! to the size of the function. When that is spent, live ranges are overestimated, large webs stop growing, and what
//! has no register is loaded at each use.
//!
//! `check` proves a result right without trusting any of these steps but the first, and `trace` tells debug
//! information where values are.

mod assign;
mod check;
mod connect;
mod cut;
mod flow;
mod hoist;
mod liveness;
mod machine;
mod moves;
mod occupancy;
mod pieces;
mod places;
mod prelude;
mod reorder;
mod rewrite;
mod scan;
mod split;
mod stores;
#[cfg(test)]
mod tests;
mod trace;
mod webs;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::{Function, RegClass, RegSet};

use flow::Fuel;
pub use trace::Sighting;

/// Why a function could not be allocated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Inline assembly or reserved registers leave too few for one instruction.
    #[error("ran out of registers")]
    OutOfRegisters,
    /// The checker found a fault, which is a bug in the compiler.
    #[error("register allocation is wrong {0}")]
    Fault(String),
}

/// The steps of work that each phase may take for each instruction, block and argument.
const FUEL_PER_ITEM: usize = 48;
/// The steps that a function of any size may take.
const BASE_FUEL: usize = 200_000;

/// How to allocate one function.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The registers to leave alone.
    pub unavailable: RegSet,
    /// Whether better code is worth time. If not, a value that gets no register is simply loaded at each use.
    pub optimize: bool,
    /// Whether to prove the result right. That takes far longer, and more than linear time.
    pub check: bool,
}

/// The register allocator, with memory that it reuses from function to function.
#[derive(Default)]
pub struct Allocator {
    reorderer: reorder::Reorderer,
    flow: flow::Flow,
    scan: scan::Scan,
    liveness: liveness::Liveness,
    webs: webs::Webs,
    pieces: pieces::Pieces,
    prelude: prelude::Prelude,
    assigner: assign::Assigner,
    places: places::Places,
    connector: connect::Connector,
    rewriter: rewrite::Rewriter,
}

impl Allocator {
    /// Allocates the registers of a function.
    pub fn run(&mut self, function: &mut Function, subtarget: &Subtarget, request: Request) -> Result<(), Error> {
        let size = function.insts.len() + function.blocks.len() + function.arguments.len();
        self.run_with_fuel(function, subtarget, request, Fuel::new(BASE_FUEL + FUEL_PER_ITEM * size))
    }

    fn run_with_fuel(
        &mut self,
        function: &mut Function,
        subtarget: &Subtarget,
        request: Request,
        fuel: Fuel,
    ) -> Result<(), Error> {
        if request.optimize {
            self.reorderer.run(function);
        }
        let original = request.check.then(|| function.clone());
        self.decide(function, request, fuel)?;
        self.apply(function, subtarget, request, fuel);
        original.map_or(Ok(()), |original| check::check(&original, function, request.unavailable)).map_err(Error::Fault)
    }

    /// Finds the place of every value at every point.
    fn decide(&mut self, function: &mut Function, request: Request, fuel: Fuel) -> Result<(), Error> {
        let Allocator { flow, scan, webs, pieces, prelude, .. } = self;
        flow.reset(function);
        scan.run(function, flow);
        self.liveness.run(function, flow, scan, fuel, &mut webs.ranges);
        webs.build(function, scan, fuel);
        pieces.build(scan, webs);
        prelude.clear();
        if request.optimize {
            prelude.find(function, flow, &scan.needing_frame);
        }
        self.assigner.reset(function, scan, request);
        self.assigner.run(function, flow, scan, prelude, pieces, fuel)?;
        self.places.build(function, flow, scan, webs, pieces);
        Ok(())
    }

    /// Rewrites the function to keep values in their places.
    fn apply(&mut self, function: &mut Function, subtarget: &Subtarget, request: Request, fuel: Fuel) {
        let Allocator { flow, scan, webs, places, prelude, connector, .. } = self;
        // An index among the instructions then names any recipe.
        let first_edge_constant = function.insts.len() as u32;
        function.insts.append(&mut function.edge_constants);
        let solution = places::Solution { function, flow, scan, webs, places, prelude, first_edge_constant };
        connector.run(&solution, fuel);
        if request.optimize {
            hoist::hoist_edge_moves(&solution, &self.assigner.banks, &mut connector.moves);
        }
        let vector_class = if subtarget.has(Features::SVE) { RegClass::Scalable } else { RegClass::Quad };
        self.rewriter.run(&solution, &connector.moves, &self.assigner.banks, vector_class);
        self.rewriter.commit(function);
    }
}
