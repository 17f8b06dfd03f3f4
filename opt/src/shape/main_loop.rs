//! A new loop in front of a counted one, which does several of its iterations at a time.
//!
//! ```text
//! count:   enough iterations?  no → resume
//! check:   safe?  no → resume
//! setup:   invariants
//! body:    `copies` iterations; a pointer for each stream and one counter
//! after:   none left?  yes → the old loop's exit
//! resume:  the old loop, from wherever this one stopped
//! ```
//!
//! The old loop stays as it was. It does the remainder, and everything if a check fails.

use mcc_ir::{Block, Build, Builder, Function, InsertPoint, IntPredicate, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counted::{CountedLoop, build_first, fold_arithmetic};
use super::linear::multiply;
use super::region::{escaping_values, values_of};

/// The values for the old header's parameters that are not induction variables.
pub type State = FxHashMap<Value, Value>;

/// The loop being built. Nothing leads to it until [`MainLoop::finish`].
pub struct MainLoop<'l> {
    pub counted: &'l CountedLoop<'l>,
    pub copies: u32,
    count: Block,
    pub check: Block,
    pub setup: Block,
    pub body: Block,
    resume: Block,
    /// An instruction for new ones to take their source position from.
    pub model: Value,
    /// How far the tested variable has to go at the start.
    pub distance: Value,
    /// The distance that the last iteration of this round would have; a parameter of `body`.
    pub left: Value,
    first_left: Value,
    /// What must hold in `check` to enter.
    conditions: SmallVec<Value, 4>,
    /// Each further parameter of `body`, with its first and next values.
    params: Vec<[Value; 3]>,
    /// The old loop's values that code after it uses, or `None` if only the old loop can supply them.
    escaping: Option<Vec<Value>>,
}

impl<'l> MainLoop<'l> {
    pub fn new(function: &mut Function, counted: &'l CountedLoop<'l>, copies: u32) -> MainLoop<'l> {
        let is_next_value = |&value: &Value| {
            let is_param = function.op(value) == Opcode::Param && function[value].block == counted.header();
            !is_param && function.arguments(counted.back_edge).contains(&value)
        };
        let escaping = (counted.region.with_dead_ends(function).map(|blocks| escaping_values(function, &blocks)))
            .filter(|values| values.iter().all(is_next_value) && counted.test.ends_at_bound());
        let [count, check, setup, body, resume] = std::array::from_fn(|_| function.add_block());
        let model = function.terminator(function[counted.back_edge].from);
        let left = function.add_param(body, Type::I64).expect("an integer can be a parameter");

        let mut builder = function.build(InsertPoint::end_of(count), model);
        let first_tested = build_first(&mut builder, &[counted], counted.test.tested);
        let distance = counted.build_distance(&mut builder, [first_tested, counted.test.bound]);
        let span =
            counted.test.step.times(i64::from(copies) - i64::from(escaping.is_some())).build(&mut builder, Type::I64);
        let first_left = fold_arithmetic(&mut builder, Opcode::Sub, distance, span);
        let (conditions, params) = Default::default();
        MainLoop {
            counted,
            copies,
            count,
            check,
            setup,
            body,
            resume,
            model,
            distance,
            left,
            first_left,
            conditions,
            params,
            escaping,
        }
    }

    pub fn at_end<'f>(&self, function: &'f mut Function, block: Block) -> Builder<'f> {
        function.build(InsertPoint::end_of(block), self.model)
    }

    /// Enters the loop only if a value computed in `check` is true.
    pub fn require(&mut self, condition: Value) {
        self.conditions.push(condition);
    }

    /// Says what a parameter of `body` starts as and becomes.
    pub fn carry(&mut self, param: Value, first: Value, next: Value) {
        self.params.push([param, first, next]);
    }

    /// What an induction variable is at the start of the round in which the counter is `left`.
    pub fn induction(&self, builder: &mut Builder<'_>, param: Value, left: Value) -> Option<Value> {
        let (step, own_step) = (&self.counted.test.step, self.counted.step(param)?);
        let (start, ty) = (builder.function.argument(self.counted.entry, param), builder.ty(param));
        let count_type = if ty.is_pointer() { Type::I64 } else { ty };
        let covered = self.covered(builder, left);
        let ratio = (own_step.scaled | own_step.constant) / (step.scaled | step.constant);
        let change = if step.times(ratio) == *own_step {
            let covered = builder.cast(Opcode::Trunc, covered, count_type);
            multiply(builder, covered, ratio)
        } else {
            let iterations = self.counted.build_iterations(builder, covered);
            let (iterations, own_step) =
                (builder.cast(Opcode::Trunc, iterations, count_type), own_step.build(builder, count_type));
            builder.binary(Opcode::Mul, iterations, own_step)
        };
        Some(if ty.is_pointer() {
            builder.ptr_add(start, change, 1)
        } else {
            fold_arithmetic(builder, Opcode::Add, start, change)
        })
    }

    /// How far the tested variable has come when the counter is `left`.
    pub fn covered(&self, builder: &mut Builder<'_>, left: Value) -> Value {
        builder.binary(Opcode::Sub, self.first_left, left)
    }

    /// Ends `block` with a test that seldom holds. Gives the blocks for when it does and when it does not.
    pub fn branch_rarely(&self, function: &mut Function, block: Block, condition: Value) -> [Block; 2] {
        let [rare, usual] = [function.add_block(), function.add_block()];
        self.at_end(function, block).branch(condition, (rare, &[]), (usual, &[]));
        weigh_rare_branch(function, block);
        [rare, usual]
    }

    /// Ends `latch` by going round again. Gives the block for when that is over, and the counter there.
    pub fn repeat(&mut self, function: &mut Function, latch: Block) -> (Block, Value) {
        let after = function.add_block();
        let round =
            self.counted.test.step.times(self.copies.into()).build(&mut self.at_end(function, self.setup), Type::I64);
        let mut builder = self.at_end(function, latch);
        let left = builder.binary(Opcode::Sub, self.left, round);
        let goes_on = builder.icmp_imm(IntPredicate::Sge, left, 0);
        self.carry(self.left, self.first_left, left);
        let arguments = self.arguments(builder.function, 2);
        builder.branch(goes_on, (self.body, &arguments), (after, &[]));
        (after, left)
    }

    fn arguments(&self, function: &Function, which: usize) -> Vec<Value> {
        let argument =
            |param| self.params.iter().find(|entry| entry[0] == param).expect("each parameter is carried")[which];
        function.params(self.body).map(argument).collect()
    }

    /// The arguments for the old loop to go on with, from the round in which the counter is `left`.
    pub fn resumption(&self, builder: &mut Builder<'_>, left: Value, state: &State) -> Vec<Value> {
        let params: Vec<Value> = builder.function.params(self.counted.header()).collect();
        params.into_iter().map(|param| self.induction(builder, param, left).unwrap_or_else(|| state[&param])).collect()
    }

    /// Puts the loop in front of the old one. `after` ends by leaving or resuming with `arguments`; each of
    /// `detours` ends by resuming.
    pub fn finish(
        self,
        function: &mut Function,
        (after, left): (Block, Value),
        arguments: &[Value],
        detours: &[(Block, Vec<Value>)],
    ) {
        let CountedLoop { entry, back_edge, .. } = *self.counted;
        let (firsts, nexts) = (function.arguments(entry), function.arguments(back_edge));
        let params: Vec<Value> =
            firsts.iter().filter_map(|&first| function.add_param(self.resume, function.ty(first))).collect();
        self.at_end(function, self.resume).jump(self.counted.header(), &params);
        function.redirect(entry, self.count, &[]);

        let mut builder = self.at_end(function, self.count);
        let is_enough = builder.icmp_imm(IntPredicate::Sge, self.first_left, 0);
        builder.branch(is_enough, (self.check, &[]), (self.resume, &firsts));
        let mut builder = self.at_end(function, self.check);
        match self.conditions.iter().copied().reduce(|all, condition| builder.binary(Opcode::And, all, condition)) {
            Some(is_safe) => builder.branch(is_safe, (self.setup, &[]), (self.resume, &firsts)),
            None => builder.jump(self.setup, &[]),
        }
        let starts = self.arguments(function, 1);
        self.at_end(function, self.setup).jump(self.body, &starts);
        for (block, arguments) in detours {
            self.at_end(function, *block).jump(self.resume, arguments);
        }
        let Some(escaping) = &self.escaping else { return self.at_end(function, after).jump(self.resume, arguments) };
        let argument =
            |value: &Value| arguments[nexts.iter().position(|next| next == value).expect("only next values escape")];
        let results: Vec<Value> = escaping.iter().map(argument).collect();
        let exit = close(function, self.counted, escaping);
        let mut builder = self.at_end(function, after);
        let none_left = self.counted.test.step.times(-i64::from(self.copies)).build(&mut builder, Type::I64);
        let is_done = builder.icmp(IntPredicate::Eq, left, none_left);
        builder.branch(is_done, (exit, &results), (self.resume, arguments));
    }
}

/// Says that the condition of a block's branch seldom holds.
pub fn weigh_rare_branch(function: &mut Function, block: Block) {
    const WEIGHTS: [u32; 2] = [1, 2000];
    for (index, weight) in WEIGHTS.into_iter().enumerate() {
        function.set_weight(function.successors(block)[index], weight);
    }
}

/// Gives a loop a new exit block, with a parameter for each value that escapes, which the code after it then uses.
///
/// There are no lists of users, so it is the users inside the loop that change, to a copy; the original is replaced.
fn close(function: &mut Function, counted: &CountedLoop<'_>, escaping: &[Value]) -> Block {
    let inside = counted.region.with_dead_ends(function).expect("no value is known to escape otherwise");
    let exit = function.split_any_edge(counted.exit);
    let mut copies = State::default();
    for &value in escaping {
        let (node, operands) = (function[value], function.operands(value).to_vec());
        let copy = function.reserve(node.ty);
        match function.insert_point_before(value) {
            Some(place) => function.define(copy, place, node.operation(), &operands, function.origin(value)),
            None => function.define_param(copy, node.block, &operands, function.origin(value)),
        }
        copies.insert(value, copy);
    }
    for user in values_of(function, &inside).collect::<Vec<_>>() {
        for index in 0..function.operands(user).len() {
            if let Some(&copy) = copies.get(&function.operand(user, index)) {
                function.set_operand(user, index, copy);
            }
        }
    }
    for value in escaping {
        let param = function.add_param(exit, function.ty(*value)).expect("a next value is no token");
        function.set_argument(counted.exit, param, copies[value]);
        function.replace(*value, param);
    }
    exit
}
