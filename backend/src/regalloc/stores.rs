//! Decides where the slot of a split web is brought up to date.
//!
//! Leaving a register needs no store if the slot holds the value already. The cheapest places for stores, between the
//! definitions and the places where the web leaves registers, are a minimum cut: inside it, the slot is *stale*.

use mcc_aarch64::mir::{Block, RegClass, VirtualReg};

use super::connect::{Run, Site, edge_site, foreign_argument_at};
use super::cut::{Cost, Cut, cost};
use super::flow::{Fuel, Incoming, edge_frequency, frequency};
use super::places::{Place, Solution};

/// What a store costs in the prelude, which then needs a frame, compared with elsewhere.
const PRELUDE_PENALTY: Cost = 8;

/// Whether the slot is stale somewhere.
#[derive(Clone, Copy)]
enum Staleness {
    Known(bool),
    /// As the cut decides for this node.
    Open(u32),
}

/// Where a store would go.
#[derive(Clone, Copy)]
enum Spot {
    /// At the start of the run with this index.
    Run(u32),
    /// On an edge out of the run with this index.
    Exit(u32, u32),
    /// On an edge that brings a value from another web to the run with this index.
    Entry(u32, Incoming),
}

/// A store that is needed if the slot is stale before it and must not be after it.
#[derive(Clone, Copy)]
struct Candidate {
    before: Staleness,
    after: Staleness,
    spot: Spot,
}

/// The memory to place stores.
#[derive(Default)]
pub struct StorePlacer {
    cut: Cut,
    candidates: Vec<Candidate>,
    /// For each block, the indices of the runs at its start and at its end. They may be left from another web.
    border_runs: Vec<[u32; 2]>,
}

impl StorePlacer {
    /// Calls `store` with the site and source of each store that a web needs.
    pub fn run(
        &mut self,
        solution: &Solution,
        web: VirtualReg,
        runs: &[Run],
        fuel: &mut Fuel,
        mut store: impl FnMut(Site, (Place, RegClass)),
    ) {
        let block_count = solution.function.blocks.len();
        self.candidates.clear();
        self.cut.reset(2 * block_count);
        self.border_runs.resize(self.border_runs.len().max(block_count), [0; 2]);
        for (index, run) in runs.iter().enumerate() {
            let indices = &mut self.border_runs[run.block.index()];
            *indices = [if run.enters { index as u32 } else { indices[0] }, index as u32];
        }
        let mut graph = Graph { solution, web, runs, border_runs: &self.border_runs, candidates: &mut self.candidates };
        (0..runs.len() as u32).for_each(|index| graph.add_definition(&mut self.cut, index));
        self.cut.solve(fuel, |cut, key| graph.expand(cut, key));

        let is_stale = |staleness| match staleness {
            Staleness::Known(is_stale) => is_stale,
            Staleness::Open(node) => self.cut.is_inside(node),
        };
        let class = solution.webs.classes[web];
        for candidate in self.candidates.iter().filter(|it| is_stale(it.before) && !is_stale(it.after)) {
            match candidate.spot {
                Spot::Run(index) => {
                    store((runs[index as usize].span.start | 1) + 1, (runs[index as usize].first, class))
                }
                Spot::Exit(index, edge) => {
                    let run = &runs[index as usize];
                    store(edge_site(solution, Incoming { source: run.block, edge }), (run.last, class));
                }
                Spot::Entry(index, way) => {
                    let run = &runs[index as usize];
                    let from = foreign_argument_at(solution, run.value, run.span.start, way);
                    let from = from.expect("the argument was foreign before");
                    // An undefined argument is whatever the parameter's register holds. The slot must agree with
                    // that, or a reload would change the parameter's value.
                    store(edge_site(solution, way), if from.0 == Place::Nowhere { (run.first, class) } else { from });
                }
            }
        }
    }
}

/// Builds the graph forwards from the definitions. The keys of a block's two borders are twice its number and one more.
struct Graph<'a> {
    solution: &'a Solution<'a>,
    web: VirtualReg,
    runs: &'a [Run],
    border_runs: &'a [[u32; 2]],
    candidates: &'a mut Vec<Candidate>,
}

impl Graph<'_> {
    /// Adds what makes the slot stale at the start of a run, if anything does.
    fn add_definition(&mut self, cut: &mut Cut, index: u32) {
        let (solution, run) = (self.solution, self.runs[index as usize]);
        if !run.is_definition {
            return;
        }
        if !run.enters {
            return self.add_run(cut, index, Staleness::Known(true));
        }
        for &way in solution.flow.incoming(run.block) {
            if foreign_argument_at(solution, run.value, run.span.start, way).is_some() {
                let after = Staleness::Open(cut.node(2 * run.block.raw()));
                let candidate = Candidate { before: Staleness::Known(true), after, spot: Spot::Entry(index, way) };
                self.consider(cut, candidate, self.edge_price(way));
            }
        }
    }

    fn expand(&mut self, cut: &mut Cut, key: u32) {
        let block = Block::from_raw(key / 2);
        let before = Staleness::Open(cut.node(key));
        let index = self.border_runs[block.index()][key as usize % 2];
        if key.is_multiple_of(2) {
            return self.add_run(cut, index, before);
        }
        for edge in self.solution.function.blocks[block].edges.clone() {
            let way = Incoming { source: block, edge };
            if let Some(after) = self.after_edge(cut, way) {
                self.consider(cut, Candidate { before, after, spot: Spot::Exit(index, edge) }, self.edge_price(way));
            }
        }
    }

    fn add_run(&mut self, cut: &mut Cut, index: u32, before: Staleness) {
        let run = &self.runs[index as usize];
        let end = self.solution.flow.span_of(run.block).end;
        // What a terminator defines is never read.
        let after = match (run.is_left, run.span.end == end && run.span.start + 2 < end) {
            (true, _) => Staleness::Known(false),
            (false, true) => Staleness::Open(cut.node(2 * run.block.raw() + 1)),
            (false, false) => return,
        };
        let penalty = if self.solution.prelude.contains(run.block) { PRELUDE_PENALTY } else { 1 };
        let price = penalty * cost(frequency(self.solution.function, run.block));
        self.consider(cut, Candidate { before, after, spot: Spot::Run(index) }, price);
    }

    /// The state of the slot at the target of an edge, if the edge carries the web there.
    fn after_edge(&self, cut: &mut Cut, way: Incoming) -> Option<Staleness> {
        let target = self.solution.function.edges[way.edge as usize].target;
        let label = self.solution.flow.span_of(target).start;
        let run = self.runs.get(self.border_runs[target.index()][0] as usize).filter(|run| run.span.start == label);
        let value = run.map(|run| run.value).or_else(|| self.solution.webs.value_at(self.web, label))?;
        let is_carried = foreign_argument_at(self.solution, value, label, way).is_none();
        is_carried.then(|| run.map_or(Staleness::Known(false), |_| Staleness::Open(cut.node(2 * target.raw()))))
    }

    /// What a store on an edge costs. A block of its own may need a jump too.
    fn edge_price(&self, way: Incoming) -> Cost {
        let price = cost(edge_frequency(self.solution.function, way));
        if self.solution.flow.is_critical(self.solution.function, way) { 2 * price } else { price + 1 }
    }

    fn consider(&mut self, cut: &mut Cut, candidate: Candidate, price: Cost) {
        match (candidate.before, candidate.after) {
            (Staleness::Known(_), Staleness::Open(after)) => cut.charge_if_outside(after, price),
            (Staleness::Open(before), Staleness::Open(after)) => cut.link(before, after, price, 0),
            (Staleness::Open(before), Staleness::Known(_)) => cut.charge_if_inside(before, price),
            (Staleness::Known(_), Staleness::Known(_)) => {}
        }
        self.candidates.push(candidate);
    }
}
