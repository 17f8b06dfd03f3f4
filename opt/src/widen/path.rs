//! The way that an iteration takes when nothing is NaN.
//!
//! C's complex product tests its result for NaN and then calls `__mulsc3`. What lies behind such a test is of little
//! concern here: the widened loop makes the same test on a whole block, and leaves that block to the old loop.

use mcc_ir::{Block, Edge, FloatPredicate, Function, Intrinsic, Module, Opcode, Value};

use super::Nest;
use super::ranges::Bound;
use super::reroll::{Rerolled, are_bypassed_safely};
use crate::complex::Missed;
use crate::shape::Region;

/// How deep in a condition a test for NaN is looked for.
const MAX_CONDITION_DEPTH: u32 = 3;

/// One step of an iteration.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Passes the arguments of an edge.
    Follow(Edge),
    Run(Value),
    /// Goes on only if no lane of a value is NaN.
    Guard(Value),
    /// Enters the inner loop.
    Enter,
    /// Ends the one iteration of the inner loop that stands for all of them.
    Leave,
}

/// An iteration.
#[derive(Default, Debug)]
pub struct Path {
    pub actions: Vec<Action>,
    blocks: Vec<Block>,
    /// The invariant conditions on the way, with the value that each must have.
    pub assumptions: Vec<(Value, bool)>,
    /// What keeps the loop from leaving by a side exit.
    pub bounds: Vec<Bound>,
    /// The invariant condition that chooses between two versions of the loop, and does not just lead to the inner one.
    switch: Option<Value>,
    /// The edges that a NaN takes, each with the position in `blocks` of the block that the path takes instead.
    detours: Vec<(usize, Edge)>,
    /// Whether a NaN may lead to a store that the path does not have.
    pub has_writing_detour: bool,
}

impl Path {
    pub fn trace(module: &Module<'_>, function: &Function, nest: Nest<'_>) -> Result<Path, Missed> {
        let mut path = Path::default();
        let (mut block, latch) = (nest.outer.header(), function[nest.outer.back_edge].from);
        for _ in nest.outer.region.blocks() {
            path.blocks.push(block);
            let terminator = function.terminator(block);
            for inst in function.insts(block).take_while(|&inst| inst != terminator) {
                path.run(function, inst)?;
            }
            if block == latch {
                let is_version = nest.version || path.switch.is_some();
                (is_version && path.is_complete(function, nest)).then_some(()).ok_or(Missed::Branch)?;
                return path.check_detours(module, function, nest.outer.region).map(|()| path);
            }
            block = path.leave(function, nest, block).ok_or(Missed::Branch)?;
        }
        Err(Missed::Branch)
    }

    /// The way from the end of a block, through at most so many tests for NaN, to the last of the first stores; and
    /// the block of those.
    pub fn through_guards(function: &Function, mut block: Block, most: usize) -> Option<(Path, Block)> {
        let mut path = Path { blocks: vec![block], ..Path::default() };
        for _ in 0..most {
            (function.op(function.terminator(block)) == Opcode::Branch).then_some(())?;
            let edge = path.pass_guard(function, block)?;
            block = function[edge].to;
            path.blocks.push(block);
            path.actions.push(Action::Follow(edge));
            let last_store = function.insts(block).filter(|&inst| function.op(inst) == Opcode::Store).last();
            let end = last_store.and_then(|store| function.next(store)).unwrap_or(function.terminator(block));
            function.insts(block).take_while(|&inst| inst != end).try_for_each(|inst| path.run(function, inst)).ok()?;
            if last_store.is_some() {
                return Some((path, block));
            }
        }
        None
    }

    /// Takes the way out of a block, and gives the next one.
    fn leave(&mut self, function: &Function, nest: Nest<'_>, block: Block) -> Option<Block> {
        let edge = match nest.inner {
            Some(inner) if block == function[inner.back_edge].from => {
                self.actions.push(Action::Leave);
                Some(inner.exit).filter(|&exit| nest.outer.region.contains(function[exit].to))?
            }
            Some(inner) if self.is_fork(function, nest, block) => {
                // The vector loops that begin here come to nothing more than the scalar one does.
                self.blocks.pop();
                return Some(function[inner.entry].from);
            }
            _ => self.choose(function, nest, block)?,
        };
        self.actions.push(if nest.inner.is_some_and(|inner| edge == inner.entry) {
            Action::Enter
        } else {
            Action::Follow(edge)
        });
        Some(function[edge].to)
    }

    fn has_left_inner_loop(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Leave))
    }

    /// Whether a block chooses among the loops that a vectoriser has made.
    fn is_fork(&self, function: &Function, nest: Nest<'_>, block: Block) -> bool {
        let edges = function.successors(block);
        nest.rerolled
            .is_some_and(|rerolled| edges.len() > 1 && !edges.iter().any(|edge| rerolled.unexplained.contains(edge)))
            && !self.has_left_inner_loop()
    }

    fn is_complete(&self, function: &Function, nest: Nest<'_>) -> bool {
        let Some(inner) = nest.inner else { return true };
        let is_rerolled_safely = |rerolled: &Rerolled| {
            let ends = [function[inner.entry].from, function[inner.exit].to];
            rerolled.unexplained.iter().all(|&edge| self.blocks.contains(&function[edge].from))
                && are_bypassed_safely(function, nest.outer.region, &self.blocks, ends)
        };
        self.has_left_inner_loop() && nest.rerolled.is_none_or(is_rerolled_safely)
    }

    /// Follows the ways that a NaN takes. New code makes its loads before it knows of any NaN, so those ways must come
    /// back to the path, and in time for its next load.
    pub fn check_detours(&mut self, module: &Module<'_>, function: &Function, region: &Region) -> Result<(), Missed> {
        let mut seen = Vec::new();
        for &(next, detour) in &self.detours {
            let mut pending = vec![function[detour].to];
            while let Some(block) = pending.pop() {
                if let Some(position) = self.blocks.iter().position(|&other| other == block) {
                    let skipped = self.blocks.get(next..position).ok_or(Missed::Branch)?;
                    if skipped.iter().flat_map(|&it| function.insts(it)).any(|it| function.op(it) == Opcode::Load) {
                        return Err(Missed::Branch);
                    }
                } else if !region.contains(block) {
                    return Err(Missed::NotCounted);
                } else if !seen.contains(&block) {
                    seen.push(block);
                    for inst in function.insts(block).filter(|&inst| !is_library_product(module, function, inst)) {
                        (!function.op(inst).is_call()).then_some(()).ok_or(Missed::Call)?;
                        self.has_writing_detour |= function.op(inst).writes_memory();
                    }
                    pending.extend(function.successors(block).iter().map(|&edge| function[edge].to));
                }
            }
        }
        Ok(())
    }

    pub fn insts(&self) -> impl Iterator<Item = Value> {
        insts(&self.actions)
    }

    pub fn insts_until_inner_end(&self) -> impl Iterator<Item = Value> {
        insts(self.actions.split(|action| matches!(action, Action::Leave)).next().unwrap_or_default())
    }

    pub fn guard_count(&self) -> usize {
        self.actions.iter().filter(|action| matches!(action, Action::Guard(_))).count()
    }

    fn run(&mut self, function: &Function, inst: Value) -> Result<(), Missed> {
        let node = &function[inst];
        match node.op {
            Opcode::Call
                if matches!(
                    function.call_site(inst).intrinsic,
                    Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)
                ) => {}
            Opcode::Call => return Err(Missed::Call),
            Opcode::Load | Opcode::Store if !node.is_volatile() => self.actions.push(Action::Run(inst)),
            op if op.reads_memory() || node.has_effects() || op == Opcode::Alloca => return Err(Missed::Effect),
            _ => self.actions.push(Action::Run(inst)),
        }
        Ok(())
    }

    fn choose(&mut self, function: &Function, nest: Nest<'_>, block: Block) -> Option<Edge> {
        let (edges, terminator) = (function.successors(block), function.terminator(block));
        let condition = match function.op(terminator) {
            Opcode::Jump => return Some(edges[0]),
            Opcode::Branch => function.operand(terminator, 0),
            _ => return None,
        };
        let stays = [0, 1].map(|index| nest.outer.region.contains(function[edges[index]].to));
        if stays[0] != stays[1] {
            self.keep_at(function, nest, condition, stays[0], MAX_CONDITION_DEPTH)?;
            return Some(edges[usize::from(stays[1])]);
        }
        if nest.outer.region.contains(function[condition].block) {
            return self.pass_guard(function, block);
        }
        let leads_inside = |&edge: &Edge| match (nest.inner, nest.rerolled) {
            (_, Some(rerolled)) => !rerolled.unexplained.contains(&edge),
            (Some(inner), _) => edge == inner.entry || function[edge].to == function[inner.entry].from,
            _ => false,
        };
        let by_switch = || (*self.switch.get_or_insert(condition) == condition).then_some(usize::from(!nest.version));
        let index = edges.iter().position(leads_inside).or_else(by_switch)?;
        self.assumptions.push((condition, index == 0));
        Some(edges[index])
    }

    /// Adds what must be checked on entry for a condition to be `wanted` in every iteration.
    fn keep_at(
        &mut self,
        function: &Function,
        nest: Nest<'_>,
        condition: Value,
        wanted: bool,
        depth: u32,
    ) -> Option<()> {
        if !nest.outer.region.contains(function[condition].block) {
            self.assumptions.push((condition, wanted));
        } else if let Some((_, sides)) = as_logic(function, condition).filter(|logic| logic.0 != wanted) {
            sides.into_iter().try_for_each(|side| self.keep_at(function, nest, side, wanted, depth.checked_sub(1)?))?;
        } else {
            self.bounds.push(Bound::of(function, nest, condition, wanted)?);
        }
        Some(())
    }

    /// The edge that the branch of a block takes if nothing is NaN.
    fn pass_guard(&mut self, function: &Function, block: Block) -> Option<Edge> {
        let (edges, condition) = (function.successors(block), function.operand(function.terminator(block), 0));
        let outcome = self.outcome_without_nans(function, condition, MAX_CONDITION_DEPTH)?;
        self.detours.push((self.blocks.len(), edges[usize::from(outcome)]));
        Some(edges[usize::from(!outcome)])
    }

    /// The value of a condition, if guards can make it certain. They are added.
    fn outcome_without_nans(&mut self, function: &Function, condition: Value, depth: u32) -> Option<bool> {
        let (depth, operand) = (depth.checked_sub(1)?, |index| function.operand(condition, index));
        let (decisive, sides) = match function.op(condition) {
            Opcode::FCmp => {
                let outcome = match function[condition].float_predicate() {
                    FloatPredicate::Uno => false,
                    FloatPredicate::Ord => true,
                    _ => return None,
                };
                let tested =
                    function.args::<2>(condition).into_iter().filter(|&value| function.as_bits(value) != Some(0));
                self.actions.extend(tested.map(Action::Guard));
                return Some(outcome);
            }
            Opcode::ExtractElement => return self.outcome_without_nans(function, operand(0), depth),
            _ => as_logic(function, condition)?,
        };
        if self.outcome_without_nans(function, sides[0], depth)? == decisive {
            return Some(decisive);
        }
        self.outcome_without_nans(function, sides[1], depth)
    }
}

/// For an `and` or `or` in any spelling: the value of one side that decides it, and its sides.
fn as_logic(function: &Function, condition: Value) -> Option<(bool, [Value; 2])> {
    let operand = |index| function.operand(condition, index);
    match function.op(condition) {
        Opcode::And => Some((false, [operand(0), operand(1)])),
        Opcode::Or => Some((true, [operand(0), operand(1)])),
        Opcode::Select if function.as_bits(operand(2)) == Some(0) => Some((false, [operand(0), operand(1)])),
        Opcode::Select if function.as_bits(operand(1)) == Some(1) => Some((true, [operand(0), operand(2)])),
        _ => None,
    }
}

/// Whether a loop branches on an invariant.
pub fn has_switch(function: &Function, region: &Region) -> bool {
    let mut branches = region.blocks().iter().map(|&block| function.terminator(block));
    branches.any(|it| function.op(it) == Opcode::Branch && !region.contains(function[function.operand(it, 0)].block))
}

/// Whether an instruction calls C's routine for a product that came out as NaN.
pub fn is_library_product(module: &Module<'_>, function: &Function, inst: Value) -> bool {
    let callee = function.op(inst).is_call().then(|| function.as_global(function.operand(inst, 0))).flatten();
    callee.is_some_and(|(id, _)| matches!(&*module[id].name, b"__mulhc3" | b"__mulsc3" | b"__muldc3"))
}

fn insts(actions: &[Action]) -> impl Iterator<Item = Value> {
    actions.iter().filter_map(|action| if let Action::Run(inst) = action { Some(*inst) } else { None })
}
