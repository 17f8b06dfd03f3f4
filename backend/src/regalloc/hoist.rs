//! Puts the moves of a likely critical edge before its branch, where they need no block and no jump.

use mcc_aarch64::mir::Block;
use mcc_aarch64::table::Effects;

use super::assign::Registers;
use super::connect::Site;
use super::machine::Bank;
use super::moves::Move;
use super::places::{Place, Solution};

/// What a jump costs, in moves.
const JUMP_COST: f32 = 1.25;

/// Changes the sites of such moves, which are sorted by site before and after.
pub fn hoist_edge_moves(solution: &Solution, banks: &[Registers; 3], moves: &mut [(Site, Move)]) {
    let Solution { function, flow, .. } = *solution;
    let first_on_edge = moves.partition_point(|&(site, _)| site < flow.point_count());
    let mut last_hoisted = None;
    for group in moves[first_on_edge..].chunk_by_mut(|a, b| a.0 == b.0) {
        let edge = group[0].0 - flow.point_count();
        let source = flow.source_of(edge);
        // The other paths run the moves in vain, and this one saves a jump.
        let probability = function.edges[edge as usize].probability;
        if group.len() as f32 * (1.0 - probability) <= JUMP_COST * probability
            && last_hoisted != Some(source)
            && group.iter().all(|(_, step)| is_harmless(solution, banks, source, step))
        {
            group.iter_mut().for_each(|step| step.0 = flow.span_of(source).end - 1);
            last_hoisted = Some(source);
        }
    }
    if last_hoisted.is_some() {
        moves.sort_by_key(|&(site, _)| site);
    }
}

/// Whether a move before the terminator of a block is cheap, and disturbs neither it nor any of its edges.
fn is_harmless(solution: &Solution, banks: &[Registers; 3], block: Block, step: &Move) -> bool {
    let (Place::Reg(reg), Place::Reg(_) | Place::Recipe(_)) = (step.to, step.from) else { return false };
    let bank = &banks[Bank::of_reg(reg) as usize];
    let last = solution.flow.span_of(block).end - 1;
    let taken = bank.occupancy.taken_at(last - 1) | bank.occupancy.taken_at(last);
    let usable = if solution.prelude.contains(block) { bank.volatile } else { bank.allocatable };
    let is_call = solution.function.insts_of(block).last().is_some_and(|inst| inst.effects().contains(Effects::CALL));
    (usable & !taken) >> reg.encoding() & 1 != 0 && !is_call
}
