//! Partially redundant loads. Where the value is available on every path into a join, it becomes a parameter there. If it is
//! missing on one edge, and the load is sure to run after the join, a load is added on that edge.

use mcc_ir::{Block, Edge, Function, Opcode, Operation, Origin, Type, Value};
use smallvec::SmallVec;

use super::loads::{Contents, weaken_promises};
use crate::analysis::alias::{Base, MemoryLocation, accessed_type};
use crate::analysis::effects::always_continues;
use crate::analysis::memory_ssa::{ClobberWalker, MemoryState};
use crate::utils::cfg::has_plain_terminator;

/// The most edges into all the joins that get a parameter for one load.
const MAX_EDGES: usize = 16;
/// The most instructions that are searched for an access at the end of a block, or passed at the start of a join.
const MAX_SCANNED_INSTRUCTIONS: usize = 24;

/// Where the value comes from on one edge.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Source {
    Value(Value),
    /// The parameter that this join gets.
    Join(Block),
    Missing,
}

/// A load to add once the walk is over, since it may need its edge to be split.
#[derive(Debug)]
struct PendingLoad {
    edge: Edge,
    param: Value,
    /// The location in the join, and its base if that is a parameter there. The argument for the base may itself be a
    /// pending load, so it is looked up last.
    location: MemoryLocation,
    varying_base: Option<Value>,
    operation: Operation,
    origin: Origin,
}

#[derive(Default, Debug)]
pub(super) struct PartialRedundancy {
    pending_loads: Vec<PendingLoad>,
    /// The joins of the current load, the first of which is nearest to it, and the source on each of their edges.
    joins: Vec<Block>,
    sources: Vec<(Edge, Source)>,
}

/// The search for the value of one load.
struct Search<'a, 'w, 'm> {
    function: &'a Function,
    walker: &'a mut ClobberWalker<'w, 'm>,
    ty: Type,
    /// The nearest dominating access of the load's location.
    dominating: Option<Contents>,
}

impl PartialRedundancy {
    /// Returns a parameter of `join` that equals `load`, whose location nothing writes between the two.
    pub(super) fn merge(
        &mut self,
        function: &mut Function,
        walker: &mut ClobberWalker<'_, '_>,
        load: Value,
        join: Block,
        dominating: Option<Contents>,
    ) -> Option<Value> {
        let (location, ty) = (MemoryLocation::of(walker.module, function, load), function.ty(load));
        let varying_base = match location.base {
            Base::Value(base)
                if function[base].block != Block::NONE && walker.dominators.dominates(join, function[base].block) =>
            {
                Some(Some(base).filter(|&base| function.op(base) == Opcode::Param && function[base].block == join)?)
            }
            _ => None,
        };
        if ty.is_compound()
            || function.predecessors(join).len() > MAX_EDGES
            || function.ty(function.operand(load, 0)) != Type::PTR
        {
            return None;
        }
        self.joins.clear();
        self.sources.clear();
        self.joins.push(join);
        let mut search = Search { function, walker, ty, dominating: dominating.filter(|_| varying_base.is_none()) };
        let mut missing_edge = None;
        for &edge in function.predecessors(join) {
            let (join_count, source_count) = (self.joins.len(), self.sources.len());
            let mut source =
                search.find_source(function[edge].from, &translate(function, location, varying_base, edge));
            if matches!(source, Source::Join(_))
                && (varying_base.is_some() || !self.expand(&mut search, source, &location))
            {
                self.joins.truncate(join_count);
                self.sources.truncate(source_count);
                source = Source::Missing;
            }
            if source == Source::Missing && missing_edge.replace(edge).is_some() {
                return None;
            }
            self.sources.push((edge, source));
        }
        if missing_edge.is_some_and(|edge| !may_load_on_edge(function, walker, load, edge)) {
            return None;
        }
        let param = self.create_params(function, load);
        self.pending_loads.extend(missing_edge.map(|edge| PendingLoad {
            edge,
            param,
            location,
            varying_base,
            operation: function[load].operation(),
            origin: function.origin(load),
        }));
        Some(param)
    }

    /// Finds the sources of the join that `source` names, and of those that they name. Returns `false` if one is missing.
    fn expand(&mut self, search: &mut Search<'_, '_, '_>, source: Source, location: &MemoryLocation) -> bool {
        let join = match source {
            Source::Join(join) if !self.joins.contains(&join) => join,
            _ => return source != Source::Missing,
        };
        let (function, dominators) = (search.function, search.walker.dominators);
        let is_above_base = matches!(location.base, Base::Value(base) if function[base].block != Block::NONE && dominators.dominates(join, function[base].block));
        self.joins.push(join);
        !is_above_base
            && self.joins.iter().map(|&join| function.predecessors(join).len()).sum::<usize>() <= MAX_EDGES
            && function.predecessors(join).iter().all(|&edge| {
                let source = search.find_source(function[edge].from, location);
                self.sources.push((edge, source));
                self.expand(search, source, location)
            })
    }

    /// Gives each join its parameter, and returns that of the first.
    fn create_params(&self, function: &mut Function, load: Value) -> Value {
        let (ty, origin) = (function.ty(load), function.origin(load).without_attachments());
        let params: SmallVec<Value, 8> =
            self.joins.iter().map(|&join| function.add_param(join, ty).expect("a token is not loaded")).collect();
        params.iter().for_each(|&param| function.set_origin(param, origin));
        let get_param = |join| params[self.joins.iter().position(|&other| other == join).expect("the join is listed")];
        for &(edge, source) in &self.sources {
            let argument = match source {
                Source::Value(value) => value,
                Source::Join(join) => get_param(join),
                Source::Missing => continue,
            };
            weaken_promises(function, argument, load);
            function.set_argument(edge, get_param(function[edge].to), argument);
        }
        params[0]
    }

    /// Adds the loads that were found missing.
    pub(super) fn insert_pending_loads(&mut self, function: &mut Function) {
        for PendingLoad { edge, param, location, varying_base, operation, origin } in self.pending_loads.drain(..) {
            // An earlier load may have split the edge already.
            let join = function[param].block;
            let mut edge = if function[edge].to == join { edge } else { function.successors(function[edge].to)[0] };
            if function.successors(function[edge].from).len() > 1 {
                let middle = function.split_any_edge(edge);
                edge = function.successors(middle)[0];
            }
            let point = function.insert_point_before_terminator(function[edge].from).expect("the block ends in a jump");
            let address = translate(function, location, varying_base, edge).build_address(
                &mut mcc_ir::Builder { function, place: point, origin: origin.without_attachments() },
                Type::PTR,
            );
            let load = function.insert(point, operation, &[address], origin);
            function.set_argument(edge, param, load);
        }
    }
}

impl Search<'_, '_, '_> {
    /// Returns where the contents of `location` at the end of `block` come from.
    fn find_source(&mut self, block: Block, location: &MemoryLocation) -> Source {
        let (function, module) = (self.function, self.walker.module);
        let is_same_access = |access: Value| {
            matches!(function.op(access), Opcode::Load | Opcode::Store)
                && accessed_type(function, access) == self.ty
                && !function[access].is_volatile()
                && MemoryLocation::of(module, function, access).find_offset_of(location) == Some(0)
        };
        let backwards = std::iter::successors(function.last_inst(block), |&inst| {
            function.previous(inst).or_else(|| match *function.predecessors(function[inst].block) {
                [edge] => function.last_inst(function[edge].from),
                _ => None,
            })
        });
        let nearby = backwards
            .take(MAX_SCANNED_INSTRUCTIONS)
            .find(|&inst| function.op(inst) == Opcode::Load && is_same_access(inst));
        let nearby = nearby.and_then(|load| Some((load, self.walker.memory.get_state_before(load)?)));
        let dominating =
            self.dominating.filter(|it| it.is_above(self.walker.dominators, block)).map(|it| (it.value, it.state));
        let (value, limit) = nearby.or(dominating).unzip();
        let start = self.walker.memory.get_state_at_end(block);
        match (self.walker.find_clobber(function, start, limit.unwrap_or(MemoryState::Entry), location), value) {
            (state, Some(value)) if Some(state) == limit => Source::Value(value),
            (MemoryState::Def(store), _) if is_same_access(store) => Source::Value(function.operand(store, 1)),
            (MemoryState::Phi(join), _) => Source::Join(join),
            _ => Source::Missing,
        }
    }
}

/// Returns `location` as it is named before `edge`. `varying_base` is its base, if that is a parameter of the target.
fn translate(function: &Function, location: MemoryLocation, varying_base: Option<Value>, edge: Edge) -> MemoryLocation {
    varying_base.map_or(location, |base| location.with_base(function, function.argument(edge, base)))
}

/// Returns `true` if `load` may move onto `edge`, into its block, and then runs no more often.
fn may_load_on_edge(function: &Function, walker: &ClobberWalker<'_, '_>, load: Value, edge: Edge) -> bool {
    let (from, join) = (function[edge].from, function[edge].to);
    let is_critical = function.successors(from).len() > 1;
    let mut preceding = function.insts(join).take(MAX_SCANNED_INSTRUCTIONS);
    // A load on a back edge would only move from the top of the loop to its bottom.
    function[load].block == join
        && has_plain_terminator(function, from)
        && !(walker.dominators.dominates(join, from) && is_critical)
        && preceding.find(|&inst| inst == load || !always_continues(function, inst)) == Some(load)
}
