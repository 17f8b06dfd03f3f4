//! Rewriting one block in place.
//!
//! The new code is emitted beside the old. What would be live if the roots used it is then marked and costed, and
//! whichever version loses is removed. Old values that something else still needs simply stay.

use mcc_ir::analysis::clear_map;
use mcc_ir::{Block, Edge, Function, Opcode, Type, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::emit::{CarriedPack, Emitter, Pack, Places, Slice};
use super::exits::Exits;
use super::gather::store_registers;
use super::graph::Graph;
use super::lift::Lanes;
use super::roots::{Root, Roots};
use super::terms::Term;
use super::{Missed, Saving};
use crate::shape::{Region, relieve_pressure};
use crate::vector::{concatenate, cost, registers};
use crate::{Context, Target};

/// A vector's lanes, planned.
enum Plan {
    Fixed(SmallVec<Pack, 2>),
    /// One pack describes every register of a vector of this type.
    Scalable(Pack, Type),
}

/// The scratch memory for rewriting blocks.
#[derive(Default, Debug)]
pub struct Rewriter {
    roots: Roots,
    exits: Exits,
    /// The new value for each interleaving instruction, and [`Value::NONE`] for each store that new ones replace.
    replacements: FxHashMap<Value, Value>,
    live: FxHashSet<Value>,
    pending: Vec<Value>,
}

impl Rewriter {
    /// Rewrites a block of the loop `region`, which is empty if there is none.
    pub fn run(
        &mut self,
        context: &mut Context<'_, '_>,
        graph: &mut Graph,
        region: &Region,
        block: Block,
    ) -> Result<Saving, Missed> {
        let loop_edges =
            region.entry().zip(region.back_edge()).filter(|_| region.blocks() == [block]).map(<[Edge; 2]>::from);
        let exit = region.exit().filter(|_| loop_edges.is_some());
        graph.clear();
        clear_map(&mut self.replacements);
        self.roots.read(&mut graph.lifter(context, region), block, loop_edges);
        let (plans, carried) = self.plan(context.function, graph);
        // Packing scalars that are not complex is a vectoriser's business.
        let is_interleaved = self.roots.deinterleaves || self.roots.list.iter().any(|root| root.destination.is_none());
        if plans.iter().flatten().chain(&carried).next().is_none() || !is_interleaved && !graph.pairs.mixes_parts() {
            return Err(Missed::NoPairs);
        }
        if !is_interleaved && graph.has_product_recurrence() {
            return Err(Missed::Recurrence);
        }
        self.exits.find(context.function, block);
        let first_new = context.function.value_count();
        let before = context.function.insts(block).map(|inst| cost(context.function, inst)).sum();
        let end = context.function.insert_point_before_terminator(block).ok_or(Missed::NoPairs)?;
        let ahead = region.place_ahead(context.function);
        let epoch_ends = std::mem::take(&mut self.roots.epoch_ends);
        let places = Places { current: end, ahead, header: loop_edges.map(|_| block), epoch_ends: &[], position: 0 };
        let origin = context.function.origin(context.function.terminator(block));
        let emitted = self.emit(&mut graph.emitter(context, places, origin), &epoch_ends, &plans, &carried);
        self.roots.epoch_ends = epoch_ends;

        let function = &mut *context.function;
        let after = emitted.map(|()| {
            connect(function, &graph.emitted.carried, loop_edges);
            if exit.is_some() {
                self.exits.locate(function, graph);
            }
            self.mark(function, block)
        });
        // In a tie the complex form wins, since it keeps LD2 and ST2 from the shuffle pipes, unless it uses them itself.
        let interleaves_anew = function.nodes()[first_new..].iter().any(|node| node.op == Opcode::Interleave);
        let wins_ties = is_interleaved && graph.pairs.mixes_parts() && !interleaves_anew;
        match after {
            Some(after) if after < before + u32::from(wins_ties) => {
                self.commit(function, &context.module.types, block, exit);
                relieve_pressure(function, block, first_new);
                Ok(Saving { before, after })
            }
            _ => {
                remove_from(function, first_new);
                Err(after.map_or(Missed::Irregular, |after| Missed::Unprofitable { before, after }))
            }
        }
    }

    /// Plans each root, and the pairs of carried values.
    fn plan(&self, function: &Function, graph: &mut Graph) -> (Vec<Option<Plan>>, Vec<Plan>) {
        let carried = graph.pair_carried(function);
        let plan = |graph: &mut Graph, lanes: &[Term], ty: Type| {
            if !ty.is_scalable() {
                return Some(Plan::Fixed(graph.plan_vector(lanes)));
            }
            let fills_registers = ty.total_bits() >= Target::VECTOR_BITS && ty.lanes().is_power_of_two();
            fills_registers.then(|| Plan::Scalable(graph.planner().plan_register(lanes), ty))
        };
        let roots = self.roots.list.iter().map(|root| plan(graph, &root.lanes, function.ty(root.last()))).collect();
        let carried = carried.iter().filter_map(|slots| {
            let ty = function.ty(slots[0].lane.value);
            let ty = if ty.is_scalable() { ty.with_lanes(2 * ty.lanes()) } else { ty };
            plan(graph, &slots.iter().map(|slot| slot.current).collect::<Lanes>(), ty)
        });
        let carried = carried.collect();
        graph.planner().close_carried();
        (roots, carried)
    }

    fn emit<'a>(
        &mut self,
        emitter: &mut Emitter<'a, '_>,
        epoch_ends: &'a [Value],
        plans: &[Option<Plan>],
        carried: &[Plan],
    ) -> Option<()> {
        let end = emitter.places.current;
        for (root, plan) in self.roots.list.iter().zip(plans) {
            let current = emitter.function.insert_point_before(root.last())?;
            emitter.places =
                Places { current, epoch_ends: &epoch_ends[..root.epoch], position: root.position, ..emitter.places };
            emitter.origin = emitter.function.origin(root.last()).without_attachments();
            if let Some(registers) = plan.as_ref().and_then(|plan| emit_plan(emitter, plan)) {
                let replacement = finish_root(emitter, root, &registers)?;
                self.replacements.extend(root.insts.iter().map(|&inst| (inst, replacement)));
            }
        }
        emitter.places = Places { current: end, epoch_ends, position: u32::MAX, ..emitter.places };
        for plan in carried {
            emit_plan(emitter, plan);
        }
        emitter.close_carried()
    }

    /// Marks what would be live in the block with the replacements made, and gives its cost.
    fn mark(&mut self, function: &Function, block: Block) -> u32 {
        self.live = FxHashSet::default();
        self.pending.extend(function.insts(block).filter(|&inst| function[inst].has_effects()));
        self.pending.extend(self.exits.needed());
        let mut total = 0;
        while let Some(value) = self.pending.pop() {
            if value == Value::NONE || function[value].block != block || !self.live.insert(value) {
                continue;
            }
            if let Some(&replacement) = self.replacements.get(&value) {
                self.pending.push(replacement);
            } else {
                total += cost(function, value);
                self.pending.extend(function.operands(value).iter().map(|&operand| function.resolve(operand)));
            }
        }
        total
    }

    fn commit(&mut self, function: &mut Function, types: &Types, block: Block, exit: Option<Edge>) {
        if let Some(exit) = exit {
            self.exits.rebuild(function, types, exit, |value| !self.live.contains(&value));
        }
        self.pending.extend(function.params(block).filter(|_| block != Block::ENTRY).chain(function.insts(block)));
        for value in self.pending.drain(..) {
            match self.replacements.get(&value) {
                _ if !self.live.contains(&value) => function.remove(value),
                Some(&Value::NONE) => function.remove(value),
                Some(&replacement) => function.replace(value, replacement),
                None => {}
            }
        }
    }
}

fn emit_plan(emitter: &mut Emitter<'_, '_>, plan: &Plan) -> Option<SmallVec<Value, 4>> {
    emitter.slice = None;
    match plan {
        Plan::Fixed(packs) => packs.iter().map(|pack| emitter.emit(pack)).collect(),
        Plan::Scalable(pack, ty) => {
            let register = |index| {
                emitter.slice = Some(Slice { whole: ty.lanes(), lanes: ty.lanes() / registers(*ty), index });
                emitter.emit(pack)
            };
            (0..registers(*ty)).map(register).collect()
        }
    }
}

/// Joins the registers of a root, or stores them.
fn finish_root(emitter: &mut Emitter<'_, '_>, root: &Root, registers: &[Value]) -> Option<Value> {
    let Some(destination) = root.destination else { return Some(concatenate(&mut emitter.builder(), registers)) };
    // Loads that a later root needs may still be put in front of the old stores, so the new ones go behind them.
    let place = emitter.function.insert_point_after(root.last())?;
    store_registers(&mut emitter.function.build(place, root.last()), destination, registers, root.lanes.len());
    Some(Value::NONE)
}

fn connect(function: &mut Function, carried: &[CarriedPack], loop_edges: Option<[Edge; 2]>) {
    for (pack, [entry, back]) in carried.iter().zip(loop_edges.into_iter().cycle()) {
        function.set_argument(entry, pack.param, pack.first);
        function.set_argument(back, pack.param, pack.next);
    }
}

/// Removes every instruction and parameter from number `first` on.
pub fn remove_from(function: &mut Function, first: usize) {
    for value in (first..function.value_count()).map(Value::new) {
        if function[value].block != Block::NONE {
            function.remove(value);
        }
    }
}
