//! Finds the moves that connect places: block arguments, and the copies, reloads and stores of split webs.

use mcc_aarch64::mir::{Argument, Block, RegClass, VirtualReg};
use mcc_aarch64::table::Op;

use super::flow::{Fuel, Incoming, NONE, Point, Span};
use super::moves::Move;
use super::places::{Place, Solution};
use super::stores::StorePlacer;

/// Where inserted moves go. Sites are ordered as the output is.
///
/// An even point stands for the gap before its position or, at a label, for the only edge into the block. A block's
/// last point stands for just before its terminator, and so for the edge of a `Jump`. Other edges follow all points,
/// and get blocks of their own.
pub type Site = u32;

/// The site for moves on an edge.
pub fn edge_site(solution: &Solution, way: Incoming) -> Site {
    let Solution { function, flow, .. } = *solution;
    let target = function.edges[way.edge as usize].target;
    if function.insts_of(way.source).last().is_some_and(|terminator| terminator.op == Op::Jump) {
        flow.span_of(way.source).end - 1
    } else if flow.incoming(target).len() == 1 {
        flow.span_of(target).start
    } else {
        flow.point_count() + way.edge
    }
}

/// A part of a block over which one value of a web stays in registers.
#[derive(Clone, Copy)]
pub struct Run {
    pub block: Block,
    pub span: Span,
    pub value: VirtualReg,
    /// Where the value is at the start and at the end.
    pub first: Place,
    pub last: Place,
    /// Whether it starts with the block.
    pub enters: bool,
    /// Whether it starts with the value.
    pub is_definition: bool,
    /// Whether the value lives on after it in the same block.
    pub is_left: bool,
}

/// The moves of a function, and the memory to find them.
#[derive(Default)]
pub struct Connector {
    /// Sorted by site.
    pub moves: Vec<(Site, Move)>,
    runs: Vec<Run>,
    stores: StorePlacer,
}

impl Connector {
    pub fn run(&mut self, solution: &Solution, mut fuel: Fuel) {
        self.moves.clear();
        for block in solution.function.blocks.indices().filter(|&block| !solution.function.params_of(block).is_empty())
        {
            solution.flow.incoming(block).iter().for_each(|&way| self.pass_arguments(solution, block, way));
        }
        for &(web, _) in &solution.places.split_webs {
            self.connect_web(solution, web, &mut fuel);
        }
        self.moves.sort_by_key(|&(site, _)| site);
    }

    fn add(&mut self, site: Site, to: (Place, RegClass), from: (Place, RegClass)) {
        self.moves.extend(Move::of(to, from).map(|step| (site, step)));
    }

    fn pass_arguments(&mut self, solution: &Solution, block: Block, way: Incoming) {
        let label = solution.flow.span_of(block).start;
        for &parameter in solution.function.params_of(block) {
            if let Some(from) = foreign_argument(solution, parameter, way) {
                let to = (solution.place(parameter, label), solution.webs.classes[solution.webs.leaders[parameter]]);
                if to.0 != from.0 {
                    self.add(edge_site(solution, way), to, from);
                }
            }
        }
    }

    fn connect_web(&mut self, solution: &Solution, web: VirtualReg, fuel: &mut Fuel) {
        self.find_runs(solution, web);
        let (home, class) = (solution.places.home(web), solution.webs.classes[web]);
        let value = &solution.scan.values[web];
        match home {
            // The slot of a constant is filled once, where the constant is made.
            Place::Slot(_) if value.has_recipe() => match solution.places.at(web, value.extent.start) {
                reg @ Place::Reg(_) => self.add(value.extent.start + 1, (home, class), (reg, class)),
                _ => self.add(value.extent.start - 1, (home, class), (Place::Recipe(value.recipe), class)),
            },
            Place::Slot(_) => self.stores.run(solution, web, &self.runs, fuel, |site, from| {
                self.moves.extend(Move::of((home, class), from).map(|step| (site, step)));
            }),
            _ => {}
        }
    }

    /// Lists the runs of a web, and adds the moves that bring it into each of its registers.
    fn find_runs(&mut self, solution: &Solution, web: VirtualReg) {
        self.runs.clear();
        let mut segments = solution.webs.ranges.of(web);
        for stay in solution.places.stays(web) {
            let place = Place::Reg(stay.reg);
            segments = &segments[segments.partition_point(|segment| segment.span.end <= stay.span.start)..];
            for segment in segments.iter().take_while(|segment| segment.span.start < stay.span.end) {
                let birth = solution.scan.values[segment.value].extent.start;
                for (block, span) in solution.flow.by_block(segment.span.intersect(stay.span)) {
                    let borders = solution.flow.span_of(block);
                    let run = Run {
                        block,
                        span,
                        value: segment.value,
                        first: place,
                        last: place,
                        enters: span.start == borders.start,
                        is_definition: span.start == birth,
                        is_left: span.end < segment.span.end.min(borders.end),
                    };
                    self.add_run(solution, web, run, stay.span);
                }
            }
        }
    }

    fn add_run(&mut self, solution: &Solution, web: VirtualReg, run: Run, stay: Span) {
        let class = solution.webs.classes[web];
        if let Some(previous) = self.runs.last_mut().filter(|it| it.is_left && it.span.end == run.span.start) {
            let from = std::mem::replace(&mut previous.last, run.last);
            (previous.span.end, previous.is_left) = (run.span.end, run.is_left);
            return self.add(run.span.start, (run.first, class), (from, class));
        }
        self.runs.push(run);
        if run.enters {
            for &way in solution.flow.incoming(run.block) {
                let last = solution.flow.span_of(way.source).end - 1;
                if !(stay.start..stay.end).contains(&last)
                    && let from = solution.places.at(web, last)
                    && from != run.first
                    && foreign_argument_at(solution, run.value, run.span.start, way).is_none()
                {
                    self.add(edge_site(solution, way), (run.first, class), (from, class));
                }
            }
        } else if !run.is_definition {
            self.add(run.span.start, (run.first, class), (solution.places.home(web), class));
        }
    }
}

/// Like `foreign_argument`, for any value that is live at a label.
pub fn foreign_argument_at(
    solution: &Solution,
    value: VirtualReg,
    label: Point,
    way: Incoming,
) -> Option<(Place, RegClass)> {
    let data = &solution.scan.values[value];
    if data.parameter == NONE || data.extent.start != label { None } else { foreign_argument(solution, value, way) }
}

/// Where the argument for a parameter comes from, unless it is in the parameter's own web.
fn foreign_argument(solution: &Solution, parameter: VirtualReg, way: Incoming) -> Option<(Place, RegClass)> {
    let Solution { function, webs, .. } = *solution;
    let index = function.edges[way.edge as usize].first_argument + solution.scan.values[parameter].parameter;
    let web = webs.leaders[parameter];
    match function.arguments[index as usize] {
        Argument::Reg(argument) if webs.leaders[argument] == web => None,
        Argument::Reg(argument) => Some(solution.source(argument, solution.flow.span_of(way.source).end - 1)),
        Argument::Constant(index) => Some((Place::Recipe(solution.first_edge_constant + index), webs.classes[web])),
        Argument::Undefined => Some((Place::Nowhere, webs.classes[web])),
    }
}
