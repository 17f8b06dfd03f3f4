//! A packed way around one product and its test for NaN, in a loop that cannot be widened.
//!
//! The shortcut computes each stored number in one register, and stores it unless it is NaN. If it is, nothing has
//! happened yet, and the old code runs.

use mcc_ir::{Block, Build, Builder, Function, InsertPoint, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use super::build::any_nan;
use super::path::{Action, Path};
use super::round::passes_nans_on;
use crate::Context;
use crate::complex::{remove_from, size};
use crate::shape::{Linear, Region, escaping_values, weigh_rare_branch};

/// The most blocks that a shortcut goes around, and the most tests in it.
const MAX_BLOCKS: usize = 32;

/// The most instructions in a block where one starts, and on its way.
const MAX_LENGTH: usize = 200;

/// The code from a block's floating-point arithmetic to the stores after its tests for NaN.
struct Stretch {
    first: Block,
    /// The instructions of `first` that compute with floating-point numbers, but for its branch.
    arithmetic: Vec<Value>,
    /// The way from the end of `first` to the stores.
    path: Path,
    /// Those of a real and an imaginary part, in turn.
    stores: Vec<Value>,
    /// All the blocks after `first`, up to that of the stores.
    blocks: Vec<Block>,
}

/// Builds the shortcut from `block`, if `pack` can make its scalar arithmetic cheaper. Also gives the blocks that it
/// goes around.
pub fn add_shortcut<T>(
    context: &mut Context<'_, '_>,
    region: &Region,
    block: Block,
    pack: impl FnOnce(&mut Context<'_, '_>, Block) -> Option<T>,
) -> Option<(T, Vec<Block>)> {
    let function = &mut *context.function;
    let stretch = Stretch::find(context.module, function, region, block)?;
    let (old, rest) = stretch.isolate(function)?;
    let (first_new, model) = (function.value_count(), stretch.stores[0]);
    let [packed, store] = [function.add_block(), function.add_block()];
    let builder = &mut function.build(InsertPoint::end_of(packed), model);
    let pairs = stretch.copy(builder);
    let has_nan = pairs.as_ref().and_then(|pairs| any_nan(builder, pairs));
    let result = pairs.zip(has_nan).and_then(|(pairs, has_nan)| {
        context.function.build(InsertPoint::end_of(packed), model).branch(has_nan, (old, &[]), (store, &[]));
        weigh_rare_branch(context.function, packed);
        let builder = &mut context.function.build(InsertPoint::end_of(store), model);
        for (pair, &real) in pairs.into_iter().zip(stretch.stores.iter().step_by(2)) {
            builder.store(builder.function.operand(real, 0), pair, builder.function[real].align);
        }
        builder.jump(rest, &[]);
        pack(context, packed)
    });
    if result.is_some() {
        context.function.redirect(context.function.successors(block)[0], packed, &[]);
    } else {
        [packed, store].into_iter().for_each(|block| context.function.retain_successors(block, |_| false));
        remove_from(context.function, first_new);
    }
    Some((result?, stretch.blocks))
}

/// Whether an instruction belongs with the floating-point arithmetic, and not with the addresses.
fn is_arithmetic(function: &Function, inst: Value) -> bool {
    let is_float = |value: Value| function.ty(value).is_float();
    is_float(inst) || function.operands(inst).iter().any(|&operand| is_float(operand))
}

impl Stretch {
    fn find(module: &Module<'_>, function: &Function, region: &Region, first: Block) -> Option<Stretch> {
        function.insts(first).nth(MAX_LENGTH).is_none().then_some(())?;
        let before_branch =
            std::iter::successors(function.previous(function.terminator(first)), |&inst| function.previous(inst));
        let mut arithmetic: Vec<Value> = before_branch
            .take_while(|&inst| !function[inst].has_effects())
            .filter(|&inst| is_arithmetic(function, inst))
            .collect();
        arithmetic.reverse();
        let (mut path, last) =
            Path::through_guards(function, first, MAX_BLOCKS).filter(|found| found.0.actions.len() <= MAX_LENGTH)?;
        let mut stores: Vec<Value> = path.insts().skip_while(|&inst| function.op(inst) != Opcode::Store).collect();
        stores.retain(|&inst| function.op(inst).reads_memory() || function.op(inst).writes_memory());
        let is_pair = |stores: &[Value]| {
            let [[real_address, real], [address, imaginary]] = [stores[0], stores[1]].map(|store| function.args(store));
            let distance = Linear::expand(function, address).plus(&Linear::expand(function, real_address), -1);
            let ty = function.ty(real);
            ty.is_float() && !ty.is_vector() && ty == function.ty(imaginary) && distance.as_constant() == Some(size(ty))
        };
        let are_pairs = stores.len().is_multiple_of(2)
            && stores.iter().all(|&inst| function.op(inst) == Opcode::Store)
            && stores.chunks(2).all(is_pair);

        let mut blocks = vec![first];
        for index in 0..MAX_BLOCKS {
            let edges =
                blocks.get(index).filter(|&&block| block != last).map_or(&[][..], |&block| function.successors(block));
            for to in edges.iter().map(|&edge| function[edge].to) {
                (to != first && to != region.header() && region.contains(to)).then_some(())?;
                blocks.extend((!blocks.contains(&to)).then_some(to));
            }
        }
        let is_entered_inside = |&block: &Block| {
            function
                .predecessors(block)
                .iter()
                .all(|&edge| blocks.contains(&function[edge].from) && function[edge].from != last)
        };
        (are_pairs && blocks.len() <= MAX_BLOCKS && blocks[1..].iter().all(is_entered_inside)).then_some(())?;
        path.check_detours(module, function, region).ok()?;
        Some(Stretch { first, arithmetic, path, stores, blocks: blocks[1..].to_vec() })
    }

    /// Gives the stretch blocks of its own, with its addresses computed ahead. Gives its first block and the one after
    /// it, unless something else needs its values. The code means the same either way.
    fn isolate(&self, function: &mut Function) -> Option<(Block, Block)> {
        let branch = function.terminator(self.first);
        let is_inside = |function: &Function, value: Value| {
            self.blocks.contains(&function[value].block) || self.arithmetic.contains(&value)
        };
        let is_free = |function: &Function, inst: Value| {
            !function.operands(inst).iter().any(|&operand| is_inside(function, function.resolve(operand)))
        };
        let mut staying = function.insts(self.first).filter(|&inst| inst != branch && !self.arithmetic.contains(&inst));
        staying.all(|inst| is_free(function, inst)).then_some(())?;
        drop(staying);
        for inst in self.path.insts().filter(|&inst| !is_arithmetic(function, inst)).collect::<Vec<_>>() {
            (function.op(inst).is_speculatable() && is_free(function, inst)).then_some(())?;
            function.move_to(inst, function.insert_point_before(branch)?);
        }
        self.stores.iter().all(|&store| !is_inside(function, function.operand(store, 0))).then_some(())?;
        let rest = split(function, function.insert_point_after(*self.stores.last()?)?, branch);
        let old = split(function, function.insert_point_before(branch)?, branch);
        for &inst in &self.arithmetic {
            function.move_to(inst, function.insert_point_before(branch)?);
        }
        escaping_values(function, &[&[old], &self.blocks[..]].concat()).is_empty().then_some((old, rest))
    }

    /// Copies the arithmetic, and gives the pairs to store if a NaN in any guard would show in them.
    fn copy(&self, builder: &mut Builder<'_>) -> Option<Vec<Value>> {
        let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
        let copy_of = |copies: &FxHashMap<Value, Value>, value: Value| copies.get(&value).copied().unwrap_or(value);
        let mut guards = Vec::new();
        for action in self.arithmetic.iter().map(|&inst| Action::Run(inst)).chain(self.path.actions.iter().copied()) {
            let function = &*builder.function;
            match action {
                Action::Follow(edge) => {
                    let passed = |param| (param, copy_of(&copies, function.argument(edge, param)));
                    copies.extend(function.params(function[edge].to).map(passed).collect::<Vec<_>>());
                }
                Action::Guard(value) => guards.push(copy_of(&copies, value)),
                Action::Run(inst) if is_arithmetic(function, inst) && function.op(inst) != Opcode::Store => {
                    let operands: Vec<Value> = function
                        .operands(inst)
                        .iter()
                        .map(|&operand| copy_of(&copies, function.resolve(operand)))
                        .collect();
                    let operation = function[inst].without_poison_flags();
                    copies.insert(inst, builder.emit(operation, &operands));
                }
                _ => {}
            }
        }
        let parts: Vec<Value> =
            self.stores.iter().map(|&store| copy_of(&copies, builder.function.operand(store, 1))).collect();
        let mut shown = parts.clone();
        for inst in builder.function.insts(builder.place.block()).collect::<Vec<_>>().into_iter().rev() {
            if passes_nans_on(builder.function.op(inst)) && shown.contains(&inst) {
                shown.extend(builder.function.operands(inst));
            }
        }
        let pair = |parts: &[Value]| {
            let ty = builder.ty(parts[0]);
            let parts = [parts[0], parts[1]].map(|part| builder.op(Opcode::Splat, ty.vector(1), &[part]));
            builder.op(Opcode::Interleave, ty.vector(2), &parts)
        };
        guards.iter().all(|guard| shown.contains(guard)).then(|| parts.chunks(2).map(pair).collect())
    }
}

/// Moves what follows a place to a new block, which the old one jumps to.
fn split(function: &mut Function, place: InsertPoint, model: Value) -> Block {
    let tail = function.split_block(place);
    function.build(InsertPoint::end_of(place.block()), model).jump(tail, &[]);
    tail
}
