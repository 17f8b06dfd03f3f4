//! Peephole rewriting: the passes `instcombine` and `vector-combine`, which are two sets of rules on one driver.
//!
//! # Why it ends, in linear time
//!
//! There is no worklist. The driver walks the blocks once, in reverse post-order, so it meets each value once and
//! after its operands. A rule may make new instructions, always behind the walk, and those are simplified as they are
//! made. Each simplification of a new instruction burns one unit of the [`FUEL`] that the walk hands out for each
//! value; without fuel an instruction is left as it is. A rule looks at a bounded number of values, apart from reading
//! its own operands and mask. So rules that undo each other cost a constant, and cannot hang the pass.
//!
//! A rule's result may be less poisonous than the original, never more: it keeps a flag only where a comment says why.
//!
//! Slicing wide parameters is not local, and is a linear step of its own before the walk.

mod accesses;
mod addresses;
mod aggregates;
mod arithmetic;
mod bitwise;
mod byte_order;
mod calls;
mod casts;
mod compare;
mod conditions;
mod float;
mod freeze;
mod hints;
mod params;
mod select;
mod slice;
mod vector;

use mcc_ir::analysis::{Dominators, KnownBits};
use mcc_ir::{Block, Build, Flags, Function, InsertPoint, Module, Opcode, Operation, Origin, Value, low_mask};
use smallvec::SmallVec;

use crate::analysis::globals::GlobalFacts;
use crate::{Context, Target};

/// How many new instructions are simplified on behalf of one old one.
const FUEL: u32 = 24;

/// Which rules apply.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Rules {
    Scalar,
    Vector,
}

/// Applies the rules to each value of a function once.
pub(crate) fn run(context: &mut Context<'_, '_>, rules: Rules) {
    context.analyses.require_dominators(context.function);
    if rules == Rules::Scalar {
        slice::slice_params(context.module, context.function);
    }
    let mut combiner = Combiner {
        module: context.module,
        globals: context.globals,
        target: context.target,
        function: context.function,
        dominators: &context.analyses.dominators,
        rules,
        place: InsertPoint::end_of(Block::ENTRY),
        origin: Origin::default(),
        fuel: 0,
        orphans: SmallVec::new(),
    };
    for &block in context.analyses.order.blocks() {
        combiner.visit_block(block);
    }
}

/// What a rule works with. As a [`Build`], it simplifies what it is asked to make.
struct Combiner<'a, 'm> {
    module: &'a Module<'m>,
    globals: &'a GlobalFacts,
    target: Target,
    function: &'a mut Function,
    dominators: &'a Dominators,
    rules: Rules,
    place: InsertPoint,
    origin: Origin,
    fuel: u32,
    /// Values that may have lost their last use. They go once no rule can be holding them.
    orphans: SmallVec<Value, 16>,
}

impl Build for Combiner<'_, '_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn place(&self) -> InsertPoint {
        self.place
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let value = self.function.insert(self.place, operation, operands, self.origin);
        self.orphans.push(value);
        if self.fuel == 0 {
            return value;
        }
        self.fuel -= 1;
        self.refine(value)
    }
}

impl Combiner<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        if self.rules == Rules::Scalar {
            self.simplify_params(block);
        }
        let mut cursor = self.function.first_inst(block);
        while let Some(inst) = cursor {
            if let Some(place) = self.function.insert_point_before(inst) {
                (self.place, self.origin, self.fuel) = (place, self.function.origin(inst).without_attachments(), FUEL);
                self.refine(inst);
                while let Some(orphan) = self.orphans.pop() {
                    self.function.remove_if_dead(orphan);
                }
            }
            // A removed instruction keeps its link, so the walk goes on from it.
            cursor = self.function.next(inst);
        }
    }

    /// Replaces an instruction by something simpler if a rule applies, and gives what now stands for it.
    fn refine(&mut self, inst: Value) -> Value {
        let Some(simpler) = self.simplify(inst) else { return inst };
        self.orphans.extend(self.function.operands(inst).iter().map(|&operand| self.function.resolve(operand)));
        self.function.replace(inst, simpler);
        simpler
    }

    fn simplify(&mut self, inst: Value) -> Option<Value> {
        let operation = self.function[inst].operation();
        if let Some(count) = operation.op.operand_count().filter(|_| !operation.has_effects()) {
            let mut operands = [Value::NONE; 3];
            (0..count).for_each(|index| operands[index] = self.function.operand(inst, index));
            if let Some(constant) = self.function.fold(&self.module.types, operation, &operands[..count]) {
                return Some(constant);
            }
            if operation.op.is_commutative() && self.is_constant(operands[0]) {
                self.function.rewrite(inst, operation, &[operands[1], operands[0]]);
            }
        }
        match self.rules {
            Rules::Scalar => self.simplify_scalar(inst).or_else(|| self.fold_into_choice(inst)),
            Rules::Vector => self.simplify_vector(inst),
        }
    }

    fn simplify_scalar(&mut self, inst: Value) -> Option<Value> {
        use Opcode::*;
        match self.function.op(inst) {
            Add => self.simplify_add(inst),
            Sub => self.simplify_sub(inst),
            Mul => self.simplify_mul(inst),
            UDiv | SDiv | URem | SRem => self.simplify_division(inst),
            And => self.simplify_logic(inst).or_else(|| self.simplify_conditions(inst)),
            Or => self
                .simplify_logic(inst)
                .or_else(|| self.simplify_conditions(inst))
                .or_else(|| self.combine_bytes(inst)),
            Xor => self.simplify_logic(inst),
            Shl | LShr | AShr => self.simplify_shift(inst),
            Trunc => self.simplify_trunc(inst),
            ZExt | SExt => self.simplify_extension(inst),
            Bitcast | PtrToInt | FpTrunc => self.simplify_round_trip(inst),
            ICmp => self.simplify_compare(inst),
            Select => self.simplify_select(inst).or_else(|| self.simplify_conditions(inst)),
            SMin | SMax | UMin | UMax => self.simplify_extremum(inst),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                self.simplify_checked_operation(inst)
            }
            FNeg | FAdd | FSub | FMul | FDiv => self.simplify_float(inst),
            Freeze => self.simplify_freeze(inst),
            PtrAdd => self.simplify_address(inst),
            ExtractValue => self.simplify_extract_value(inst),
            ExtractElement => self.known_lane(inst),
            InsertValue => self.simplify_insert_value(inst),
            Load => self.simplify_load(inst),
            MemCopy | MemMove | MemSet => self.simplify_bulk_access(inst),
            Call => self.simplify_hint(inst).or_else(|| self.simplify_library_call(inst)),
            Switch => {
                self.simplify_switch(inst);
                None
            }
            Branch => {
                self.simplify_branch(inst);
                None
            }
            _ => None,
        }
    }

    /// Makes instructions somewhere else for a while.
    fn at<T>(&mut self, place: InsertPoint, build: impl FnOnce(&mut Self) -> T) -> T {
        let here = std::mem::replace(&mut self.place, place);
        let result = build(self);
        self.place = here;
        result
    }

    /// Adds a parameter to `block`, with an argument for each edge into it.
    fn create_param(&mut self, block: Block, ty: mcc_ir::Type, arguments: &[Value]) -> Value {
        let param = self.function.reserve(ty);
        self.function.define_param(param, block, arguments, self.origin);
        param
    }

    /// A binary operation with flags.
    fn flagged(&mut self, op: Opcode, flags: Flags, x: Value, y: Value) -> Value {
        self.emit(Operation::new(op, self.ty(x)).with_flags(flags), &[x, y])
    }

    /// A constant of the type of `like`.
    fn constant_like(&mut self, like: Value, bits: u64) -> Value {
        self.function.constant(self.ty(like), bits)
    }

    /// The operands of a value, if it is an `op`.
    fn matches<const N: usize>(&self, value: Value, op: Opcode) -> Option<[Value; N]> {
        (self.function.op(value) == op).then(|| self.function.args(value))
    }

    /// The operands of a value, if it is an `op` with a number on the right.
    fn with_number(&self, value: Value, op: Opcode) -> Option<(Value, u64)> {
        let [x, y] = self.matches(value, op)?;
        Some((x, self.number(y)?))
    }

    /// The bits of a constant of at most 64 bits, or of each of its lanes.
    fn number(&self, value: Value) -> Option<u64> {
        self.function.as_bits(value).filter(|_| self.width(value) <= 64)
    }

    /// `x`, if a value is `!x`.
    fn as_not(&self, value: Value) -> Option<Value> {
        self.with_number(value, Opcode::Xor).filter(|&(_, bits)| bits == self.all_ones(value)).map(|(x, _)| x)
    }

    /// `x`, if a value is `0 - x`.
    fn as_negation(&self, value: Value) -> Option<Value> {
        self.matches(value, Opcode::Sub).filter(|&[zero, _]| self.is_zero(zero)).map(|[_, x]| x)
    }

    fn width(&self, value: Value) -> u32 {
        self.ty(value).bits()
    }

    fn all_ones(&self, value: Value) -> u64 {
        low_mask(self.width(value))
    }

    fn is_zero(&self, value: Value) -> bool {
        self.function.as_bits(value) == Some(0)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function.op(value).is_constant()
    }

    /// Whether a value dies with the instruction being simplified.
    fn has_one_use(&self, value: Value) -> bool {
        self.function[value].uses == 1
    }

    fn flags(&self, value: Value) -> Flags {
        self.function[value].flags
    }

    fn known(&self, value: Value) -> KnownBits {
        KnownBits::of(self.function, value)
    }
}
