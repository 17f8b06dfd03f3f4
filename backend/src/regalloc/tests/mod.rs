//! Tests on machine IR. `MCC_REGALLOC_SEEDS=100000 cargo test -p mcc-backend regalloc` runs a long campaign.

mod cases;
mod random;

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::*;

use super::flow::Fuel;
use super::{Allocator, Request};

fn standard_convention() -> Preserved {
    let regs = RegSet::range(Reg::x(19), Reg::FP) | RegSet::range(Reg::v(8), Reg::v(15));
    Preserved { regs, ..Preserved::default() }
}

/// Writes a function block by block.
struct Builder {
    function: Function,
    current: Block,
}

impl Builder {
    fn new() -> Builder {
        let mut function = Function::default();
        function.frame.preserved = standard_convention();
        Builder { function, current: Block::new(0) }
    }

    fn declare(&mut self, frequency: f32, classes: &[RegClass]) -> (Block, Vec<Reg>) {
        let first = self.function.params.len() as u32;
        let regs: Vec<Reg> = classes.iter().map(|&class| self.function.new_reg(class)).collect();
        self.function.params.extend(regs.iter().filter_map(|reg| reg.as_virtual()));
        let params = first..self.function.params.len() as u32;
        (self.function.blocks.push(BlockData { params, frequency, ..BlockData::default() }), regs)
    }

    fn start(&mut self, block: Block) {
        let (insts, edges) = (self.function.insts.len() as u32, self.function.edges.len() as u32);
        let data = &mut self.function.blocks[block];
        (data.insts, data.edges) = (insts..insts, edges..edges);
        self.current = block;
    }

    fn push(&mut self, inst: Inst) {
        self.function.insts.push(inst);
        self.function.blocks[self.current].insts.end += 1;
    }

    fn edge(&mut self, target: Block, probability: f32, arguments: &[Argument]) {
        let first_argument = self.function.arguments.len() as u32;
        self.function.arguments.extend_from_slice(arguments);
        self.function.edges.push(Edge { target, first_argument, probability });
        self.function.blocks[self.current].edges.end += 1;
    }
}

#[test]
fn random_functions_pass_the_checker() {
    let seeds = std::env::var("MCC_REGALLOC_SEEDS").map_or(400, |count| count.parse().unwrap());
    let subtarget = Subtarget { features: Features::SVE.with_implied(), ..Subtarget::default() };
    let mut allocator = Allocator::default();
    for seed in 0..seeds {
        let scarce = RegSet::range(Reg::x(11), Reg::x(26)) | RegSet::range(Reg::v(10), Reg::v(27));
        let unavailable = if seed % 3 == 0 { scarce } else { RegSet::of(Reg::FP) };
        // With little fuel, the fallbacks for huge functions take over at some point.
        let fuel = Fuel::new(if seed % 5 == 0 { seed as usize * 37 % 3000 } else { 1 << 30 });
        let request = Request { unavailable, optimize: seed % 7 != 0, check: true };
        let outcome = allocator.run_with_fuel(&mut random::function(seed), &subtarget, request, fuel);
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}
