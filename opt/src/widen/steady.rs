//! Pointers and bounds that a loop loads again, though they do not change.
//!
//! A store of a C complex number may alias anything, so `out[i] = a[i] * b[i]` on `std::vector`s reloads every
//! vector's pointers. The widened loop takes them from before the loop instead. The loads remain among its accesses, so
//! the checks for overlap show that no store changes them.
//!
//! The call of `__mulsc3` may write anything too, so it is followed by reloads of its own. The widened loop never comes
//! that way, which leaves each value as it was before the test for NaN.

use mcc_ir::{Block, Build, Flags, Function, InsertPoint, Module, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::path::{has_switch, is_library_product};
use crate::shape::{Region, values_of};

/// The same loop, with a copy ahead of it for each value that only such loads could change. Unused copies are dead.
pub fn hoist_steady_values(module: &Module<'_>, function: &mut Function, region: &Region) -> Option<Region> {
    let (back_edge, header) = (region.back_edge()?, region.header());
    let is_reload = |inst: Value| {
        let node = &function[inst];
        node.op == Opcode::Load
            && !node.is_volatile()
            && is_index(node.ty)
            && !region.contains(function[function.operand(inst, 0)].block)
    };
    // The loads are made before the first iteration, which must therefore reach them.
    let calls: Vec<Value> = region.insts(function).filter(|&inst| function.op(inst).is_call()).collect();
    if !region.insts(function).any(is_reload) || !calls.iter().all(|&call| is_library_product(module, function, call)) {
        return None;
    }
    let rare: Vec<Block> = calls.iter().map(|&call| function[call].block).collect();
    let has_versions = has_switch(function, region);
    let is_reached = |block: Block| {
        block == header || region.side_exits().is_empty() && (!has_versions || block == function[back_edge].from)
    };
    let mut values: Vec<Value> = values_of(function, region.blocks()).collect();
    values.retain(|&value| {
        let node = &function[value];
        is_index(node.ty) && !rare.contains(&node.block) && (node.op != Opcode::Load || is_reached(node.block))
    });

    let ahead = function.split_edge(region.entry()?)?;
    let (place, entry) = (function.insert_point_before_terminator(ahead)?, function.successors(ahead)[0]);
    let (equals, made) = Default::default();
    let mut hoister = Hoister { function, region, rare, place, equals, made };
    values.iter().for_each(|&value| hoister.visit(value));
    // A parameter that is passed a steady value is steady itself, if it starts as that. The widened loop checks it.
    for param in hoister.function.params(header).collect::<Vec<_>>() {
        let next = hoister.equal(hoister.function.argument(back_edge, param));
        let steady = if next == param { hoister.function.argument(entry, param) } else { next };
        if is_index(hoister.function.ty(param)) && hoister.is_outside(steady) {
            hoister.equals.insert(param, steady);
        }
    }
    values.iter().for_each(|&value| hoister.visit(value));
    let equals = hoister.equals;
    Some(region.refreshed(function).with_steady_values(equals))
}

fn is_index(ty: Type) -> bool {
    [Type::PTR, Type::I64, Type::I32].contains(&ty)
}

struct Hoister<'a> {
    function: &'a mut Function,
    region: &'a Region,
    /// The blocks that call the library.
    rare: Vec<Block>,
    place: InsertPoint,
    /// For a steady value its copy, and for a parameter the one value that the usual ways pass.
    equals: FxHashMap<Value, Value>,
    made: FxHashMap<(Operation, SmallVec<Value, 2>), Value>,
}

impl Hoister<'_> {
    fn equal(&self, value: Value) -> Value {
        let value = self.function.resolve(value);
        self.equals.get(&value).copied().unwrap_or(value)
    }

    fn is_outside(&self, value: Value) -> bool {
        !self.region.contains(self.function[value].block)
    }

    fn visit(&mut self, value: Value) {
        let equal = if self.function.op(value) == Opcode::Param { self.passed(value) } else { self.hoist(value) };
        self.equals.extend(equal.map(|equal| (value, equal)));
    }

    fn passed(&self, param: Value) -> Option<Value> {
        let (function, block) = (&*self.function, self.function[param].block);
        let usual = function.predecessors(block).iter().filter(|&&edge| !self.rare.contains(&function[edge].from));
        let mut arguments = usual.map(|&edge| self.equal(function.argument(edge, param)));
        arguments.next().filter(|&first| block != self.region.header() && arguments.all(|other| other == first))
    }

    fn hoist(&mut self, inst: Value) -> Option<Value> {
        let node = self.function[inst];
        let operands: SmallVec<Value, 2> = self.function.operands(inst).iter().map(|&it| self.equal(it)).collect();
        let is_safe = match node.op {
            // A pointer that is itself reloaded might not be valid yet.
            Opcode::Load => !node.is_volatile() && self.is_outside(self.function.operand(inst, 0)),
            op => op.is_speculatable() && op != Opcode::Freeze,
        };
        (is_safe && operands.iter().all(|&operand| self.is_outside(operand))).then(|| {
            let key = (node.operation().with_flags(Flags::empty()), operands);
            *self.made.entry(key).or_insert_with_key(|key| self.function.build(self.place, inst).emit(key.0, &key.1))
        })
    }
}
