//! Writes the function anew with physical registers and the connecting moves.

use std::ops::Range;

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Block, BlockData, Edge, Function, Inst, Reg, RegClass, span};
use mcc_aarch64::table::{Arrangement, Op};

use super::assign::Registers;
use super::connect::Site;
use super::flow::{Incoming, Point, edge_frequency};
use super::machine::{self, Transfer, bits};
use super::moves::{Emitter, Move, Sequencer};
use super::places::{Place, Solution};

/// The new code of a function, until it replaces the old.
#[derive(Default)]
pub struct Rewriter {
    insts: Vec<Inst>,
    /// The instructions of each old block.
    blocks: Vec<Range<u32>>,
    /// The edges that get a block, with its instructions.
    split_edges: Vec<(Incoming, Range<u32>)>,
    /// For each position, the index after its last instruction.
    pub position_ends: Vec<u32>,
    sequencer: Sequencer,
}

impl Rewriter {
    pub fn run(&mut self, solution: &Solution, moves: &[(Site, Move)], banks: &[Registers; 3], vector_class: RegClass) {
        let Solution { function, flow, .. } = *solution;
        self.insts.clear();
        self.blocks.clear();
        self.split_edges.clear();
        self.position_ends.clear();
        self.sequencer.reset(function.slots.len());
        let (in_blocks, on_edges) = moves.split_at(moves.partition_point(|&(site, _)| site < flow.point_count()));
        let emitter = Emitter { output: &mut self.insts, recipes: &function.insts, banks, vector_class };
        let mut writer = Writer { solution: *solution, pending: in_blocks, emitter, sequencer: &mut self.sequencer };
        self.blocks.extend(function.blocks.indices().map(|block| writer.block(block, &mut self.position_ends)));
        for group in on_edges.chunk_by(|a, b| a.0 == b.0) {
            let (site, first) = (group[0].0, writer.emitter.output.len() as u32);
            let edge = site - flow.point_count();
            writer.pending = group;
            writer.insert(site, flow.span_of(function.edges[edge as usize].target).start);
            writer.emitter.output.push(inst!(Op::Jump, Arrangement::None));
            let way = Incoming { source: flow.source_of(edge), edge };
            self.split_edges.push((way, first..writer.emitter.output.len() as u32));
        }
    }

    /// Puts the new code in the function.
    pub fn commit(&mut self, function: &mut Function) {
        std::mem::swap(&mut function.insts, &mut self.insts);
        function.slots.extend(self.sequencer.extra_slots());
        function.params.clear();
        function.arguments.clear();
        function.edges.iter_mut().for_each(|edge| edge.first_argument = 0);
        for (data, insts) in function.blocks.iter_mut().zip(self.blocks.drain(..)) {
            (data.insts, data.params) = (insts, 0..0);
        }
        for (way, insts) in self.split_edges.drain(..) {
            let target = function.edges[way.edge as usize].target;
            let (from, to) = (&function.blocks[way.source], &function.blocks[target]);
            // An edge into a header from outside is not part of the loop.
            let is_entry = to.loop_header == Some(target) && way.source < target;
            let outer = if is_entry || from.loop_depth < to.loop_depth { from } else { to };
            let edge = function.edges.len() as u32;
            let data = BlockData {
                insts,
                edges: edge..edge + 1,
                frequency: edge_frequency(function, way),
                loop_depth: outer.loop_depth,
                loop_header: outer.loop_header,
                live_in: to.live_in,
                ..BlockData::default()
            };
            function.edges.push(Edge { target, first_argument: 0, probability: 1.0 });
            function.edges[way.edge as usize].target = function.blocks.push(data);
        }
    }
}

struct Writer<'a> {
    solution: Solution<'a>,
    /// The moves of the sites still to come.
    pending: &'a [(Site, Move)],
    emitter: Emitter<'a>,
    sequencer: &'a mut Sequencer,
}

impl Writer<'_> {
    #[inline(never)]
    fn block(&mut self, block: Block, position_ends: &mut Vec<u32>) -> Range<u32> {
        let Solution { function, flow, .. } = self.solution;
        let first = self.emitter.output.len() as u32;
        let points = flow.span_of(block);
        let positions = &flow.positions[points.start as usize / 2..points.end as usize / 2];
        for (position, point) in positions.iter().zip((points.start..).step_by(2)) {
            self.insert(point, point);
            match &function.insts[span(&position.insts)] {
                [] => {}
                [inst] if !machine::is_copy(inst) => {
                    if point + 2 == points.end
                        && let [edge, ..] = function.edges_of(block)
                    {
                        self.insert(point + 1, flow.span_of(edge.target).start);
                    }
                    self.instruction(inst, point);
                }
                copies => self.copies(copies, point),
            }
            position_ends.push(self.emitter.output.len() as u32);
        }
        first..self.emitter.output.len() as u32
    }

    #[inline]
    fn insert(&mut self, site: Site, after: Point) {
        while let [(next, step), rest @ ..] = self.pending
            && *next == site
        {
            self.sequencer.moves.push(*step);
            self.pending = rest;
        }
        self.sequencer.flush(&mut self.emitter, after);
    }

    #[inline(never)]
    fn copies(&mut self, copies: &[Inst], point: Point) {
        let is_rename = |inst: &Inst| inst.op == Op::Copy && !inst.reg(0).is_physical() && !inst.reg(1).is_physical();
        for inst in copies.iter().filter(|inst| !is_rename(inst)) {
            machine::transfers(self.solution.function, inst).for_each(|transfer| self.transfer(transfer, point));
        }
        self.sequencer.flush(&mut self.emitter, point + 1);
    }

    fn transfer(&mut self, transfer: Transfer, point: Point) {
        let solution = &self.solution;
        let (to, to_class) = match transfer.to.as_virtual() {
            Some(to) => (solution.place(to, point + 1), solution.webs.classes[solution.webs.leaders[to]]),
            None => (Place::Reg(transfer.to), transfer.class),
        };
        let (from, from_class) = self.source(transfer.from, transfer.class, point);
        let to = (to.member(transfer.to_member), machine::member_class(to_class));
        self.sequencer.moves.extend(Move::of(to, (from.member(transfer.from_member), from_class)));
    }

    fn source(&self, reg: Reg, class: RegClass, point: Point) -> (Place, RegClass) {
        reg.as_virtual().map_or((Place::Reg(reg), class), |value| self.solution.source(value, point))
    }

    fn instruction(&mut self, old: &Inst, point: Point) {
        let roles = old.op.roles();
        let mut inst = *old;
        let tied_input = roles.tied.map_or(0, |(_, input)| 1 << input);
        for operand in bits((roles.defs | roles.uses) & !tied_input) {
            if let Some(value) = old.reg(operand).as_virtual() {
                let Place::Reg(reg) = self.solution.place(value, point + u32::from(roles.defs >> operand & 1)) else {
                    assert!(machine::is_rematerializable(old), "an operand is in a register");
                    return;
                };
                inst.operands[operand] = reg.into();
            }
        }
        if let Some((result, input)) = roles.tied.map(|(result, input)| (usize::from(result), usize::from(input))) {
            let classes = &self.solution.function.classes;
            let class = [result, input].into_iter().find_map(|operand| old.reg(operand).as_virtual());
            let class = class.map_or(RegClass::General, |value| classes[value]);
            let from = self.source(old.reg(input), class, point);
            self.sequencer.moves.extend(Move::of((Place::Reg(inst.reg(result)), class), from));
            self.sequencer.flush(&mut self.emitter, point);
            inst.operands[input] = inst.operands[result];
        }
        if !matches!(inst.op, Op::Undefined | Op::Opaque) {
            self.emitter.output.push(inst);
        }
    }
}
