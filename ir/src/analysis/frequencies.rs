//! How often each edge and block runs, from branch weights or else from static odds.
//!
//! A block's *share* is how often it runs for one run of its loop's header. One pass in loop order finds the shares.
//! When a loop ends, the share that returns to its header gives its trip count, and the loop becomes one factor in the
//! loop around it. An edge that leaves several loops multiplies their factors, along a path that is then compressed.

use oxc_index::IndexVec;

use super::{Loop, Loops, refill};
use crate::{Block, Edge, FloatPredicate, Function, FunctionFlags, IntPredicate, Opcode, Value};

/// The odds of staying in a loop against leaving it at one exit.
const STAY_IN_LOOP: f32 = 31.0;
/// The odds of the likelier result of a comparison.
const LIKELIER: f32 = 20.0 / 12.0;
/// The odds that a number is not a NaN.
const ORDERED: f32 = 1024.0;
const MIN_PROBABILITY: f32 = 1e-7;
const MAX_TRIPS: f64 = 4096.0;
const GUESSED_TRIPS: f32 = 8.0;

/// What every path from a block comes to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum BlockColdness {
    Unreachable,
    Unwinding,
    ColdCall,
    Normal,
}

impl BlockColdness {
    fn weight(self) -> f32 {
        match self {
            BlockColdness::Unreachable => 1e-6,
            BlockColdness::Unwinding => 1e-5,
            BlockColdness::ColdCall => 1.0 / 64.0,
            BlockColdness::Normal => 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct LoopFlow {
    /// Runs of its header for one run of its parent's.
    runs: f64,
    /// Once it has ended: how many runs of its header there are for one of the header of `outer`.
    factor: f64,
    outer: Option<Loop>,
    has_ended: bool,
}

/// Estimates of how often things run.
#[derive(Default, Debug)]
pub struct Frequencies {
    probabilities: IndexVec<Edge, f32>,
    frequencies: IndexVec<Block, f32>,
    fates: IndexVec<Block, BlockColdness>,
    /// The share that a block passes on for each unit of probability.
    outflows: IndexVec<Block, f64>,
    flows: IndexVec<Loop, LoopFlow>,
    path: Vec<Loop>,
}

impl Frequencies {
    /// The least frequency of a block.
    pub const MIN: f32 = 1e-12;
    /// The greatest frequency of a block.
    pub const MAX: f32 = 1e15;

    /// Estimates every edge and block of a settled function.
    pub fn compute(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.probabilities, function.edge_count(), 1.0);
        refill(&mut self.frequencies, function.block_count(), Self::MIN);
        self.frequencies[Block::ENTRY] = 1.0;
        if loops.order().len() == 1 {
            return;
        }
        self.find_fates(function, loops);
        for &block in loops.order() {
            if function.successors(block).len() > 1 {
                self.weigh_edges(function, loops, block);
            }
        }
        self.find_shares(function, loops);
        for &block in loops.order() {
            let (share, around) = match loops.headed_by(block) {
                Some(id) => (self.flows[id].runs as f32, loops.parent(id)),
                None => (self.frequencies[block], loops.innermost(block)),
            };
            let scale = around.map_or(1.0, |id| self.frequencies[loops.header(id)]);
            self.frequencies[block] = (share * scale).clamp(Self::MIN, Self::MAX);
        }
    }

    /// A rougher estimate for less time: each loop runs the same number of rounds, and the edges of a block are alike.
    pub fn guess_from_depth(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.probabilities, function.edge_count(), 0.5);
        refill(&mut self.frequencies, function.block_count(), 1.0);
        for &block in loops.order().iter().filter(|_| !loops.is_empty()) {
            self.frequencies[block] = GUESSED_TRIPS.powi(loops.block_depth(block) as i32).min(Self::MAX);
        }
    }

    /// How often a block runs for one run of the function: from [`Frequencies::MIN`] to [`Frequencies::MAX`].
    #[inline]
    pub fn block(&self, block: Block) -> f32 {
        self.frequencies[block]
    }

    /// The chance, above zero, that a block is left by this edge.
    #[inline]
    pub fn probability(&self, edge: Edge) -> f32 {
        self.probabilities[edge]
    }

    fn find_fates(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.fates, function.block_count(), BlockColdness::Normal);
        for (index, node) in function.nodes().iter().enumerate() {
            if node.op.is_call() && function.call_site(Value::new(index)).flags.contains(FunctionFlags::COLD) {
                self.fates[node.block] = BlockColdness::ColdCall;
            }
        }
        for &block in loops.order().iter().rev() {
            let own = match function.op(function.terminator(block)) {
                Opcode::Unreachable => BlockColdness::Unreachable,
                Opcode::Resume => BlockColdness::Unwinding,
                _ if function.first_inst(block).is_some_and(|first| function.op(first).is_pad()) => {
                    BlockColdness::Unwinding
                }
                _ => self.fates[block],
            };
            let onward = function.successors(block).iter().map(|&edge| self.fates[function[edge].to]).max();
            self.fates[block] = own.min(onward.unwrap_or(BlockColdness::Normal));
        }
    }

    fn weigh_edges(&mut self, function: &Function, loops: &Loops, block: Block) {
        let edges = function.successors(block);
        if edges.iter().any(|&edge| function[edge].weight != 0) {
            edges.iter().for_each(|&edge| self.probabilities[edge] = function[edge].weight as f32);
        } else {
            let around = loops.innermost(block);
            for &edge in edges {
                let (to, fate) = (function[edge].to, self.fates[function[edge].to]);
                let stays = around.is_some_and(|id| loops.contains(id, to));
                self.probabilities[edge] = fate.weight() * if stays { STAY_IN_LOOP } else { 1.0 };
            }
            let terminator = function.terminator(block);
            if function.op(terminator) == Opcode::Branch && self.probabilities[edges[0]] == self.probabilities[edges[1]]
            {
                self.probabilities[edges[0]] *= odds_of(function, function.operand(terminator, 0));
            }
        }
        let total: f32 = edges.iter().map(|&edge| self.probabilities[edge]).sum();
        for &edge in edges {
            self.probabilities[edge] = (self.probabilities[edge] / total).max(MIN_PROBABILITY);
        }
    }

    /// Leaves the share of each block in `frequencies`.
    fn find_shares(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.outflows, function.block_count(), 0.0);
        refill(&mut self.flows, loops.len(), LoopFlow { runs: 1.0, factor: 1.0, outer: None, has_ended: false });
        for (number, &block) in loops.order().iter().enumerate() {
            let number = number as u32;
            let mut share = if number == 0 { 1.0 } else { self.inflow(function, loops, block, |from| from < number) };
            if let Some(id) = loops.headed_by(block) {
                self.flows[id].runs = std::mem::replace(&mut share, 1.0);
            }
            self.frequencies[block] = share as f32;
            self.outflows[block] = share / self.followed_probability(function, loops, block);
            let mut around = loops.innermost(block);
            while let Some(id) = around.filter(|&id| loops.blocks(id).last() == Some(&block)) {
                let header = loops.header(id);
                let returning = self.inflow(function, loops, header, |from| from >= loops.number(header));
                let runs = self.flows[id].runs / (1.0 - returning).max(1.0 / MAX_TRIPS);
                around = loops.parent(id);
                self.flows[id] = LoopFlow { runs, factor: runs, outer: around, has_ended: true };
            }
        }
    }

    /// The chance of leaving a block other than backwards in an irreducible cycle. What takes such an edge comes round
    /// again, so the other edges share it.
    fn followed_probability(&self, function: &Function, loops: &Loops, block: Block) -> f64 {
        let mut followed = 1.0;
        for &edge in function.successors(block) {
            let to = function[edge].to;
            if loops.number(to) <= loops.number(block)
                && !loops.headed_by(to).is_some_and(|id| loops.contains(id, block))
            {
                followed -= f64::from(self.probabilities[edge]);
            }
        }
        followed.max(1.0 / MAX_TRIPS)
    }

    /// The share that enters a block from those whose numbers `counts` accepts, in the innermost loop not yet ended.
    fn inflow(&mut self, function: &Function, loops: &Loops, block: Block, counts: impl Fn(u32) -> bool) -> f64 {
        let mut total = 0.0;
        for &edge in function.predecessors(block) {
            let from = function[edge].from;
            if counts(loops.number(from)) {
                total += self.outflows[from] * f64::from(self.probabilities[edge]) * self.factor(loops.innermost(from));
            }
        }
        total.clamp(Self::MIN.into(), Self::MAX.into())
    }

    /// The product of the factors of a loop and of the ended ones around it.
    fn factor(&mut self, mut around: Option<Loop>) -> f64 {
        while let Some(id) = around.filter(|&id| self.flows[id].has_ended) {
            self.path.push(id);
            around = self.flows[id].outer;
        }
        let mut product = 1.0f64;
        while let Some(id) = self.path.pop() {
            product = (product * self.flows[id].factor).clamp(Self::MIN.into(), Self::MAX.into());
            (self.flows[id].factor, self.flows[id].outer) = (product, around);
        }
        product
    }
}

/// The odds that a condition holds: pointers are seldom equal, and numbers seldom zero, negative or NaN.
fn odds_of(function: &Function, condition: Value) -> f32 {
    let node = &function[condition];
    match node.op {
        Opcode::FCmp => match node.float_predicate() {
            FloatPredicate::Ord => ORDERED,
            FloatPredicate::Uno => 1.0 / ORDERED,
            FloatPredicate::One | FloatPredicate::Une => LIKELIER,
            FloatPredicate::Oeq | FloatPredicate::Ueq => 1.0 / LIKELIER,
            _ => 1.0,
        },
        Opcode::ICmp => {
            use IntPredicate::{Eq, Ne, Sgt, Slt};
            let [x, y] = function.args(condition);
            let tests_one_bit = function.op(x) == Opcode::And
                && function.as_bits(function.operand(x, 1)).is_some_and(u64::is_power_of_two);
            let number = if function.ty(x).is_pointer() { Some(0) } else { function.as_signed(y) };
            match (node.int_predicate(), number) {
                _ if tests_one_bit => 1.0,
                (Ne | Sgt, Some(0 | -1)) => LIKELIER,
                (Eq, Some(0 | -1)) | (Slt, Some(0 | 1)) => 1.0 / LIKELIER,
                _ => 1.0,
            }
        }
        _ => 1.0,
    }
}
