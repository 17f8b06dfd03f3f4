//! The control flow around the vector loops.
//!
//! ```text
//! preheader ─ too few iterations, or an overlap ─────────────────────────────┐
//!     └─ for each lane count: [enough left?] → vector loop → [done? → exit] ─┴─ scalar loop → exit
//! ```
//!
//! Each stage is entered with the number of iterations done so far, and the scalar value of each carried parameter.

use mcc_ir::{
    Block, Build, Builder, Flags, Function, InsertPoint, IntPredicate, Opcode, Operation, Origin, Type, Value,
};
use smallvec::SmallVec;

use super::legality::HeaderParam;
use super::plan::Plan;
use super::widen::Widener;
use crate::utils::ssa_updater::SsaUpdater;

type Values = SmallVec<Value, 8>;

/// The weights of the likely and of the unlikely edge of a check.
const CHECK_WEIGHTS: [u32; 2] = [16, 1];

struct Emitter<'a> {
    function: &'a mut Function,
    updater: &'a mut SsaUpdater,
    plan: &'a Plan,
    origin: Origin,
    /// The parameters of the header other than induction variables.
    carried: SmallVec<(Value, &'a HeaderParam), 4>,
    /// The number of iterations that vector loops may run.
    limit: Value,
}

pub(super) fn emit_plan(function: &mut Function, updater: &mut SsaUpdater, plan: &Plan) {
    let (candidate, form) = (&plan.candidate, &plan.candidate.form);
    let origin = function.origin(function.terminator(form.latch)).without_attachments();
    let carried = candidate.params.iter().filter(|entry| !matches!(entry.1, HeaderParam::Induction(_)));
    let carried = carried.map(|(param, kind)| (*param, kind)).collect();
    let mut emitter = Emitter { function, updater, plan, origin, carried, limit: Value::NONE };
    let mut initial = Values::from([emitter.function.constant(Type::I64, 0)]);
    initial.extend(emitter.carried.iter().map(|entry| emitter.function.argument(form.entry, entry.0)));
    let stages: SmallVec<Block, 3> = (0..=plan.lane_counts.len()).map(|_| emitter.create_block(&initial).0).collect();
    let (checks, scalar_stage) = (emitter.function.add_block(), stages[plan.lane_counts.len()]);
    emitter.function.redirect(form.entry, checks, &[]);
    emitter.emit_checks(checks, stages[0], scalar_stage, &initial);
    for (&lane_count, pair) in plan.lane_counts.iter().zip(stages.windows(2)) {
        emitter.emit_stage(pair[0], pair[1], lane_count);
    }
    emitter.enter_scalar_loop(scalar_stage);
}

impl Emitter<'_> {
    fn build(&mut self, block: Block) -> Builder<'_> {
        Builder { function: self.function, place: InsertPoint::end_of(block), origin: self.origin }
    }

    /// Creates a block with a parameter of the type of each of `models`.
    fn create_block(&mut self, models: &[Value]) -> (Block, Values) {
        let (block, function) = (self.function.add_block(), &mut *self.function);
        (
            block,
            models
                .iter()
                .map(|&model| function.add_param(block, function.ty(model)).expect("a lane is not a token"))
                .collect(),
        )
    }

    /// Ends `block` with a branch whose `false` edge is the likely one.
    fn branch_rarely(&mut self, block: Block, condition: Value, rare: (Block, &[Value]), likely: (Block, &[Value])) {
        self.build(block).branch(condition, rare, likely);
        for (index, weight) in CHECK_WEIGHTS.into_iter().rev().enumerate() {
            self.function.set_weight(self.function.successors(block)[index], weight);
        }
    }

    fn emit_checks(&mut self, mut block: Block, first_stage: Block, scalar_stage: Block, initial: &[Value]) {
        let plan = self.plan;
        let mut builder = self.build(block);
        let back_edge_count = plan.candidate.count.build(&mut builder);
        let back_edge_count = builder.cast(Opcode::ZExt, back_edge_count, Type::I64);
        self.limit = builder.binary_imm(Opcode::Add, back_edge_count, (!plan.candidate.needs_scalar_epilogue()).into());
        if !plan.checks.is_empty() {
            let (limit, checks) = (self.limit, self.function.add_block());
            let mut builder = self.build(block);
            let is_short =
                builder.icmp_imm(IntPredicate::Ult, limit, plan.lane_counts[plan.lane_counts.len() - 1].into());
            builder.branch(is_short, (scalar_stage, initial), (checks, &[]));
            block = checks;
        }
        for check in &plan.checks {
            let overlaps = check.build(&mut self.build(block), plan.lane_counts[0], back_edge_count);
            let next = self.function.add_block();
            self.branch_rarely(block, overlaps, (scalar_stage, initial), (next, &[]));
            block = next;
        }
        self.build(block).jump(first_stage, initial);
    }

    fn emit_stage(&mut self, stage: Block, next_stage: Block, lane_count: u32) {
        let (plan, limit, state) = (self.plan, self.limit, self.function.params(stage).collect::<Values>());
        let (preheader, middle, carried) = (self.function.add_block(), self.function.add_block(), self.carried.clone());
        let mut builder = self.build(stage);
        // Each stage leaves off at a multiple of the next one's lane count.
        let end = builder.binary_imm(Opcode::And, limit, -i64::from(lane_count));
        let is_empty = builder.icmp(IntPredicate::Eq, end, state[0]);
        builder.branch(is_empty, (next_stage, &state), (preheader, &[]));

        let mut builder = self.build(preheader);
        let mut starts = Values::from([state[0]]);
        starts.extend(
            carried
                .iter()
                .zip(&state[1..])
                .map(|(entry, &scalar)| build_initial_vector(&mut builder, entry.1, scalar, lane_count)),
        );
        let (body, params) = self.create_block(&starts);
        self.build(preheader).jump(body, &starts);

        let vectors = carried.iter().map(|entry| entry.0).zip(params[1..].iter().copied()).collect();
        let mut widener = Widener::new(self.build(body), plan, lane_count, params[0], vectors);
        widener.emit_accesses();
        let get_next =
            |widener: &Widener<'_, '_>, param| widener.builder.function.argument(plan.candidate.form.back_edge, param);
        let mut nexts = Values::from([Value::NONE]);
        nexts.extend(carried.iter().map(|entry| widener.get_whole_vector(get_next(&widener, entry.0))));
        let results =
            plan.candidate.live_outs.iter().map(|live| live.1.is_none().then(|| widener.get_whole_vector(live.0)));
        let results: SmallVec<Option<Value>, 4> = results.collect();
        let mut builder = self.build(body);
        let increment = builder.int(Type::I64, lane_count.into());
        nexts[0] = builder
            .emit(Operation::new(Opcode::Add, Type::I64).with_flags(Flags::NO_UNSIGNED_WRAP), &[params[0], increment]);
        let is_done = builder.icmp(IntPredicate::Eq, nexts[0], end);
        builder.branch(is_done, (middle, &[]), (body, &nexts));

        let (mut builder, mut resumed) = (self.build(middle), Values::from([end]));
        for (index, entry) in carried.iter().enumerate() {
            resumed.push(build_final_scalar(&mut builder, entry.1, nexts[index + 1], state[index + 1]));
        }
        if plan.candidate.needs_scalar_epilogue() {
            return builder.jump(next_stage, &resumed);
        }
        let (is_finished, finish) = (builder.icmp(IntPredicate::Eq, end, limit), builder.function.add_block());
        builder.branch(is_finished, (finish, &[]), (next_stage, &resumed));
        self.leave_loop(finish, &results, &resumed);
    }

    /// Defines the results of the loop in `block`, and jumps to its exit. `vectors` has those that are not recurrences.
    fn leave_loop(&mut self, block: Block, vectors: &[Option<Value>], resumed: &[Value]) {
        let candidate = &self.plan.candidate;
        for ((value, recurrence), vector) in candidate.live_outs.iter().zip(vectors) {
            let is_result =
                |entry: &(Value, &HeaderParam)| self.function.argument(candidate.form.back_edge, entry.0) == *value;
            let carried_index = self.carried.iter().position(is_result);
            let mut builder = self.build(block);
            let last = match (recurrence, carried_index, *vector) {
                (Some(recurrence), ..) => {
                    let (ty, iteration) = (builder.ty(*value), builder.binary_imm(Opcode::Add, resumed[0], -1));
                    recurrence.build_at(&mut builder, ty, iteration)
                }
                (_, Some(index), _) => resumed[index + 1],
                (_, _, vector) => {
                    extract_last_lane(&mut builder, vector.expect("a result without a recurrence has a vector"))
                }
            };
            self.updater.define(self.function, InsertPoint::end_of(block), *value, last);
        }
        let (target, arguments) = (self.function[candidate.exit].to, self.function.arguments(candidate.exit));
        self.build(block).jump(target, &arguments);
    }

    fn enter_scalar_loop(&mut self, stage: Block) {
        let (candidate, state) = (&self.plan.candidate, self.function.params(stage).collect::<Values>());
        let (mut builder, mut carried) = (self.build(stage), state[1..].iter().copied());
        let arguments = candidate.params.iter().map(|(param, kind)| match kind {
            HeaderParam::Induction(recurrence) => {
                let ty = builder.ty(*param);
                recurrence.build_at(&mut builder, ty, state[0])
            }
            _ => carried.next().expect("each other parameter is carried"),
        });
        let arguments: Values = arguments.collect();
        builder.jump(candidate.form.header, &arguments);
    }
}

fn extract_last_lane(builder: &mut Builder<'_>, vector: Value) -> Value {
    builder.extract_lane(vector, builder.ty(vector).lanes() - 1)
}

/// Returns the vector that a carried parameter with the value `scalar` starts as.
fn build_initial_vector(builder: &mut Builder<'_>, kind: &HeaderParam, scalar: Value, lane_count: u32) -> Value {
    let ty = builder.ty(scalar).vector(lane_count);
    let is_float = ty.element() == Type::FLOAT;
    let identity = match kind {
        HeaderParam::Reduction(Opcode::Add | Opcode::Xor, _) => 0,
        HeaderParam::Reduction(Opcode::Mul, _) => 1,
        HeaderParam::Reduction(Opcode::FAdd, _) => 1 << (ty.bits() - 1),
        HeaderParam::Reduction(Opcode::FMul, _) if is_float => 1_f32.to_bits().into(),
        HeaderParam::Reduction(Opcode::FMul, _) => 1_f64.to_bits(),
        // The other reductions are idempotent, and a recurrence uses only the last lane.
        _ => return builder.splat(ty, scalar),
    };
    builder.function.constant(ty, identity)
}

/// Returns the scalar value of a carried parameter after a vector loop that it entered as `initial`.
fn build_final_scalar(builder: &mut Builder<'_>, kind: &HeaderParam, vector: Value, initial: Value) -> Value {
    let &HeaderParam::Reduction(op, flags) = kind else { return extract_last_lane(builder, vector) };
    let operation = Operation::new(Opcode::Reduce, builder.ty(initial)).with_payload(op as u32);
    if operation.ty.is_float() {
        return builder.emit(Operation { op: Opcode::ReduceFrom, flags, ..operation }, &[initial, vector]);
    }
    let reduced = builder.emit(operation, &[vector]);
    builder.binary(op, initial, reduced)
}
