//! The SLP vectorizer: adjacent stores of one block, and the isomorphic expressions that they store, become vector code.
//!
//! A bundle of scalars is replaced at the position of its last member. A scalar with another use stays, and saves nothing.
//! Each lane computes exactly what its scalar did, with only the flags that all the scalars have.

use mcc_ir::{Block, Build, Flags, Function, MemoryEffects, Module, Opcode, Operation, Type, Value};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{is_element_type, may_vectorize};
use crate::analysis::alias::{AliasAnalysis, Base, MemoryLocation, accessed_type};
use crate::analysis::cost_model::{count_registers, estimate_size, estimate_vector_cost};
use crate::analysis::effects::{always_continues, is_speculatable};
use crate::{Context, Pass, RemarkKind};

/// The most bundles of one tree, and its greatest depth.
const MAX_BUNDLES: usize = 48;
const MAX_DEPTH: u32 = 12;
/// The most instructions between the first and the last member of a bundle of accesses.
const MAX_DISTANCE: usize = 128;

type Bundle = SmallVec<Value, 4>;

/// How the vector of a bundle is made.
enum Source {
    /// By one load.
    Load,
    /// By the scalars' operation, on the vectors of these nodes.
    Operation(SmallVec<usize, 3>),
    /// From the scalars themselves.
    Gather,
}

#[derive(Default, Debug)]
pub(crate) struct SlpVectorizer {
    /// The index of each instruction in its block.
    positions: IndexVec<Value, u32>,
}

/// The tree of one bundle of stores. A node follows its operands.
struct Tree<'a, 'm> {
    module: &'a Module<'m>,
    function: &'a mut Function,
    aliases: &'a mut AliasAnalysis,
    positions: &'a IndexVec<Value, u32>,
    block: Block,
    stores: &'a [Value],
    nodes: Vec<(Bundle, Source)>,
}

impl SlpVectorizer {
    /// Returns `true` if it vectorized anything.
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, aliases: &mut AliasAnalysis) -> bool {
        let (mut has_changed, mut has_aliases) = (false, false);
        let block_count = if may_vectorize(context) { context.analyses.order.blocks().len() } else { 0 };
        for index in 0..block_count {
            let (module, block) = (context.module, context.analyses.order.blocks()[index]);
            let runs = find_adjacent_stores(module, context.function, block);
            if runs.is_empty() {
                continue;
            } else if !std::mem::replace(&mut has_aliases, true) {
                aliases.compute(module, context.function, &context.analyses.order);
            }
            self.positions.resize(context.function.value_count(), 0);
            context.function.insts(block).zip(0..).for_each(|(inst, position)| self.positions[inst] = position);
            for mut stores in runs.iter().map(Vec::as_slice) {
                while stores.len() > 1 {
                    let max_lanes =
                        (128 / accessed_type(context.function, stores[0]).bits() as usize).min(stores.len());
                    let vectorized = [16, 8, 4, 2].into_iter().filter(|&lanes| lanes <= max_lanes).find_map(|lanes| {
                        let (function, positions) = (&mut *context.function, &self.positions);
                        let stores = &stores[..lanes];
                        let tree = Tree { module, function, aliases, positions, block, stores, nodes: Vec::new() };
                        Some((lanes, tree.vectorize()?))
                    });
                    if let Some((lanes, store)) = vectorized {
                        context.remark(Pass::SlpVectorizer, RemarkKind::Applied, store, || {
                            format!("merged {lanes} stores into one")
                        });
                        has_changed = true;
                    }
                    stores = &stores[vectorized.map_or(1, |found| found.0)..];
                }
            }
        }
        has_changed
    }
}

/// Returns the runs of at least two stores of one type to consecutive addresses.
fn find_adjacent_stores(module: &Module<'_>, function: &Function, block: Block) -> Vec<Vec<Value>> {
    let is_candidate = |&inst: &Value| {
        function.op(inst) == Opcode::Store
            && !function[inst].is_volatile()
            && is_element_type(accessed_type(function, inst))
    };
    if function.insts(block).filter(is_candidate).nth(1).is_none() {
        return Vec::new();
    }
    // Groups are numbered in the order of the block, which no race between threads affects.
    let mut groups = FxHashMap::<(Base, Type), usize>::default();
    let locate = |store: Value| {
        let (location, ty, group_count) =
            (MemoryLocation::of(module, function, store), accessed_type(function, store), groups.len());
        (*groups.entry((location.base, ty)).or_insert(group_count), location.offset, i64::from(ty.bits() / 8), store)
    };
    let mut stores: Vec<_> = function.insts(block).filter(is_candidate).map(locate).collect();
    stores.sort_by_key(|store| (store.0, store.1));
    let runs = stores.chunk_by(|a, b| a.0 == b.0 && a.1.wrapping_add(a.2) == b.1).filter(|run| run.len() > 1);
    runs.map(|run| run.iter().map(|store| store.3).collect()).collect()
}

impl Tree<'_, '_> {
    /// Replaces the stores by one store, which is returned, if that is legal and profitable.
    fn vectorize(mut self) -> Option<Value> {
        let stores = self.stores;
        let values: Bundle = stores.iter().map(|&store| self.function.operand(store, 1)).collect();
        let ty = self.function.ty(values[0]).vector(values.len() as u32);
        let number = self.merge_constants(&values);
        if number.is_none() {
            self.add_bundle(values, 0);
            // Two scalars of 32 or 64 bits are stored by one instruction too.
            let scalar_cost = if ty.bits() >= 32 { stores.len() / 2 } else { stores.len() } as i32;
            (ty.total_bits() >= 64 && self.estimate_gain(stores) + scalar_cost > 1).then_some(())?;
        }
        let last = self.find_legal_position(stores, MemoryEffects::all())?;
        let value = number.unwrap_or_else(|| self.emit_nodes(last));
        let (address, align) = (self.function.operand(stores[0], 0), self.function[stores[0]].align);
        let store = self.function.build(self.function.insert_point_before(last)?, last).store(address, value, align);
        stores.iter().for_each(|&scalar| self.function.remove(scalar));
        Some(store)
    }

    /// Returns one integer with the bytes of all `values`, if they are numbers that fill at most a general register.
    fn merge_constants(&mut self, values: &[Value]) -> Option<Value> {
        let bits = self.function.ty(values[0]).bits();
        let total_bits = Some(bits * values.len() as u32)
            .filter(|&total| total <= 64 && !self.module.types.data_layout().big_endian)?;
        let number =
            values.iter().try_rfold(0, |high: u64, &value| Some(high << bits | self.function.as_bits(value)?))?;
        Some(self.function.constant(Type::int(total_bits), number))
    }

    fn get_position(&self, inst: Value) -> Option<u32> {
        self.positions
            .get(inst)
            .copied()
            .filter(|_| self.function[inst].block == self.block && self.function.op(inst) != Opcode::Param)
    }

    /// Returns the last of `accesses`, if the others can move down to it past whatever else has `conflicting` effects.
    /// The tree's own stores are not in the way of its loads, since they end up after all of them.
    fn find_legal_position(&mut self, accesses: &[Value], conflicting: MemoryEffects) -> Option<Value> {
        let function = &*self.function;
        let first = *accesses.iter().min_by_key(|&&access| self.positions[access])?;
        let mut passed = SmallVec::<MemoryLocation, 4>::new();
        for inst in std::iter::successors(Some(first), |&inst| function.next(inst)).take(MAX_DISTANCE) {
            let (is_access, is_write) = (function.op(inst).reads_memory(), function.op(inst).writes_memory());
            if accesses.contains(&inst) {
                passed.push(MemoryLocation::of(self.module, function, inst));
                if passed.len() == accesses.len() {
                    return Some(inst);
                }
            } else if (is_access || is_write) && !self.stores.contains(&inst) {
                // A write may give the memory another type, so tags do not let an access move past it.
                let mut locations =
                    passed.iter().map(|&location| if is_write { location.untagged() } else { location });
                if !always_continues(function, inst)
                    || locations.any(|it| self.aliases.may_touch(self.module, function, inst, conflicting, &it))
                {
                    return None;
                }
            }
        }
        None
    }

    /// Adds the node of `bundle` after those of its operands, and returns its index.
    fn add_bundle(&mut self, bundle: Bundle, depth: u32) -> usize {
        if let Some(index) = self.nodes.iter().position(|node| node.0 == bundle) {
            return index;
        }
        let get_operation = |value: Value| {
            self.function[value].with_flags(self.function[value].flags & Flags::VOLATILE).with_align(mcc_ir::Align::ONE)
        };
        let is_isomorphic = bundle.iter().enumerate().all(|(index, &value)| {
            get_operation(value) == get_operation(bundle[0])
                && self.get_position(value).is_some()
                && !bundle[..index].contains(&value)
        });
        let source = match self.function.op(bundle[0]) {
            _ if !is_isomorphic || depth == MAX_DEPTH || self.nodes.len() >= MAX_BUNDLES => Source::Gather,
            Opcode::Load if self.are_adjacent_loads(&bundle) => Source::Load,
            _ => match self.list_operand_bundles(&bundle) {
                Some(operands) => {
                    Source::Operation(operands.into_iter().map(|it| self.add_bundle(it, depth + 1)).collect())
                }
                None => Source::Gather,
            },
        };
        self.nodes.push((bundle, source));
        self.nodes.len() - 1
    }

    fn are_adjacent_loads(&mut self, loads: &[Value]) -> bool {
        let (function, ty) = (&*self.function, self.function.ty(loads[0]));
        let locations: SmallVec<MemoryLocation, 4> =
            loads.iter().map(|&load| MemoryLocation::of(self.module, function, load)).collect();
        is_element_type(ty)
            && !function[loads[0]].is_volatile()
            && ty.bits() * loads.len() as u32 >= 32
            && locations
                .windows(2)
                .all(|it| it[0].base == it[1].base && it[0].offset.wrapping_add((ty.bits() / 8).into()) == it[1].offset)
            && self.find_legal_position(loads, MemoryEffects::WRITE).is_some()
    }

    /// Returns the bundle of each operand of a lane-wise operation. Commutative operands are swapped to match the first lane's.
    fn list_operand_bundles(&self, bundle: &[Value]) -> Option<SmallVec<Bundle, 3>> {
        let (function, first) = (&*self.function, bundle[0]);
        let (op, has_lanes) =
            (function.op(first), |ty: Type| ty == Type::I1 || is_element_type(ty) && !ty.is_pointer());
        let get_types = |value: Value| function.operands(value).iter().map(|&operand| function.ty(operand));
        if !op.is_lanewise()
            || matches!(op, Opcode::FRem | Opcode::IsFpClass)
            || !get_types(first).chain([function.ty(first)]).all(has_lanes)
            || !bundle.iter().all(|&value| is_speculatable(function, value) && get_types(value).eq(get_types(first)))
        {
            return None;
        }
        let get_similarity = |a: Value, b: Value| match function.op(a) {
            _ if a == b => 3,
            op if op != function.op(b) => 0,
            Opcode::Load => {
                1 + u32::from(
                    MemoryLocation::of(self.module, function, a).base
                        == MemoryLocation::of(self.module, function, b).base,
                )
            }
            _ => 1,
        };
        let mut operands: SmallVec<Bundle, 3> = smallvec::from_elem(Bundle::new(), function.operands(first).len());
        for &value in bundle {
            let mut own: Bundle = function.operands(value).into();
            if op.is_commutative() || matches!(op, Opcode::Fma | Opcode::FMulAdd) {
                let score = |x, y| {
                    get_similarity(function.operand(first, 0), x) + get_similarity(function.operand(first, 1), y)
                };
                if score(own[1], own[0]) > score(own[0], own[1]) {
                    own.swap(0, 1);
                }
            }
            operands.iter_mut().zip(own).for_each(|(bundle, operand)| bundle.push(operand));
        }
        Some(operands)
    }

    /// Returns the instructions that the tree saves, which may be negative.
    fn estimate_gain(&self, stores: &[Value]) -> i32 {
        let function = &*self.function;
        let mut dead_use_counts = FxHashMap::<Value, u32>::default();
        stores.iter().for_each(|&store| *dead_use_counts.entry(function.operand(store, 1)).or_default() += 1);
        let mut doubled_gain = 0;
        for (bundle, source) in self.nodes.iter().rev() {
            let (ty, lanes) = (function.ty(bundle[0]), bundle.len() as u32);
            let cost = match source {
                Source::Gather => {
                    // These scalars are still used, by the insertions.
                    bundle.iter().for_each(|value| _ = dead_use_counts.remove(value));
                    let variable_count =
                        bundle.iter().filter(|&&value| !function.op(value).is_constant()).count() as u32;
                    if bundle.iter().all(|&value| value == bundle[0]) { 1 } else { 2 * variable_count + 1 }
                }
                Source::Load => count_registers(ty.bits() * lanes),
                Source::Operation(_) => {
                    estimate_vector_cost(function.op(bundle[0]), ty, function.ty(function.operand(bundle[0], 0)), lanes)
                }
            };
            doubled_gain -= 2 * cost as i32;
            for &scalar in bundle.iter().filter(|_| !matches!(source, Source::Gather)) {
                if dead_use_counts.remove(&scalar) == Some(function[scalar].uses) {
                    let is_paired = function.op(scalar) == Opcode::Load && ty.bits() >= 32;
                    doubled_gain += if is_paired { 1 } else { 2 * estimate_size(function, scalar) as i32 };
                    function
                        .operands(scalar)
                        .iter()
                        .for_each(|&operand| *dead_use_counts.entry(operand).or_default() += 1);
                }
            }
        }
        doubled_gain / 2
    }

    /// Emits the tree and returns the vector of its root. Loads stay where their last scalar is; all else precedes `last_store`.
    fn emit_nodes(&mut self, last_store: Value) -> Value {
        let mut vectors = Vec::with_capacity(self.nodes.len());
        for (bundle, source) in &self.nodes {
            let (first, function) = (bundle[0], &mut *self.function);
            let ty = function.ty(first).vector(bundle.len() as u32);
            let last_load = bundle
                .iter()
                .copied()
                .filter(|_| matches!(source, Source::Load))
                .max_by_key(|&load| self.positions[load]);
            let point = function.insert_point_before(last_load.unwrap_or(last_store)).expect("an access is not a pad");
            let mut builder = function.build(point, if matches!(source, Source::Gather) { last_store } else { first });
            vectors.push(match source {
                Source::Load => builder.load(ty, builder.function.operand(first, 0), builder.function[first].align),
                Source::Operation(operands) => {
                    let flags = bundle.iter().fold(Flags::all(), |flags, &value| flags & builder.function[value].flags);
                    let operands: Bundle = operands.iter().map(|&index| vectors[index]).collect();
                    builder.emit(Operation { flags, ty, ..builder.function[first].operation() }, &operands)
                }
                Source::Gather => build_vector(&mut builder, ty, bundle),
            });
        }
        vectors[vectors.len() - 1]
    }
}

fn build_vector(builder: &mut impl Build, ty: Type, scalars: &[Value]) -> Value {
    if scalars.iter().all(|&scalar| scalar == scalars[0]) {
        return builder.splat(ty, scalars[0]);
    }
    let poison = builder.function_mut().poison(ty.element());
    let constants: Bundle =
        scalars.iter().map(|&it| if builder.function().op(it) == Opcode::Const { it } else { poison }).collect();
    let base = builder.function_mut().aggregate(ty, &constants);
    let variables = (0..).zip(scalars).filter(|&(lane, _)| constants[lane as usize] == poison);
    variables.fold(base, |vector, (lane, &scalar)| builder.insert_lane(vector, lane, scalar))
}
