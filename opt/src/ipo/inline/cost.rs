//! Whether inlining a call is profitable. Sizes are those of the [cost model](crate::analysis::cost_model).

use mcc_ir::analysis::refill;
use mcc_ir::{Block, Function, FunctionFlags, Intrinsic, Module, Opcode, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::InlineSummary;
use crate::Level;
use crate::analysis::cost_model::estimate_size;
use crate::ipo::OptimizedFunction;
use crate::utils::cfg::get_taken_successor;

/// The growth that is accepted for a call: by default, at `O3`, for an `inlinehint` callee, and for a cold call.
const DEFAULT_THRESHOLD: u32 = 45;
const AGGRESSIVE_THRESHOLD: u32 = 55;
const HINT_THRESHOLD: u32 = 70;
const COLD_THRESHOLD: u32 = 9;
/// The same for a caller that is `optsize`, and one that is `minsize`.
const SIZE_THRESHOLD: u32 = 8;
const MIN_SIZE_THRESHOLD: u32 = 0;
/// A call is cold if it runs less often than this for each call of its function.
const COLD_FREQUENCY: f32 = 0.02;
/// The most instructions of a callee that are visited to estimate its size for one call.
const MAX_STEPS: usize = 1500;

/// Returns the growth that is accepted for inlining `callee` at a call that runs `frequency` times.
pub(super) fn get_threshold(
    level: Level,
    caller_flags: FunctionFlags,
    call_flags: FunctionFlags,
    callee: &InlineSummary,
    frequency: f32,
) -> u32 {
    let is_hinted = call_flags.contains(FunctionFlags::INLINE_HINT);
    if level == Level::Oz || caller_flags.contains(FunctionFlags::MIN_SIZE) {
        return MIN_SIZE_THRESHOLD;
    } else if frequency < COLD_FREQUENCY || call_flags.intersects(FunctionFlags::COLD | FunctionFlags::NO_RETURN) {
        return COLD_THRESHOLD;
    }
    let base = match level {
        _ if is_hinted => HINT_THRESHOLD,
        _ if level == Level::Os || caller_flags.contains(FunctionFlags::OPT_SIZE) => SIZE_THRESHOLD,
        Level::O3 => AGGRESSIVE_THRESHOLD,
        _ => DEFAULT_THRESHOLD,
    };
    // Straight-line code and vector code gain most from being scheduled and allocated with their surroundings.
    let vector_bonus = match callee.vector_size.saturating_mul(10) / callee.size.max(1) {
        0 => 0,
        1..5 => base * 3 / 4,
        _ => base * 3 / 2,
    };
    base + vector_bonus + if callee.is_straight_line { base / 2 } else { 0 }
}

/// What a value of the callee is at one call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum KnownValue {
    Unknown,
    /// This constant of the caller.
    Constant(Value),
    /// A constant offset into an alloca of the caller, whose accesses SROA is likely to remove.
    StackAddress,
}

/// Estimates the size of a callee after its arguments have been propagated.
#[derive(Default, Debug)]
pub(super) struct CallAnalyzer {
    known: IndexVec<Value, KnownValue>,
    is_edge_live: IndexVec<mcc_ir::Edge, bool>,
    is_visited: IndexVec<Block, bool>,
}

impl CallAnalyzer {
    /// Returns `true` if the size of `callee` at `call` is at most `limit`. Constants are created in `caller`.
    pub(super) fn fits_within(
        &mut self,
        module: &Module<'_>,
        caller: &mut Function,
        call: Value,
        callee: &OptimizedFunction,
        limit: u32,
    ) -> bool {
        let arguments: SmallVec<KnownValue, 8> =
            caller.operands(call)[1..].iter().map(|&argument| classify_argument(caller, argument)).collect();
        let body = &callee.body;
        if callee.inlining.size <= limit {
            return true;
        } else if body.value_count() > 4 * MAX_STEPS || arguments.iter().all(|&it| it == KnownValue::Unknown) {
            return false;
        }
        refill(&mut self.known, body.value_count(), KnownValue::Unknown);
        refill(&mut self.is_edge_live, body.edge_count(), false);
        refill(&mut self.is_visited, body.block_count(), false);
        body.params(Block::ENTRY).zip(arguments).for_each(|(param, argument)| self.known[param] = argument);
        let (mut size, mut steps) = (0, 0);
        for &block in &callee.order {
            let is_live = block == Block::ENTRY || self.enter_block(caller, body, block);
            self.is_visited[block] = true;
            for inst in body.insts(block).take_while(|_| is_live) {
                size += if self.simplify(module, caller, body, inst) { 0 } else { estimate_size(body, inst) };
                steps += 1;
                if size > limit || steps > MAX_STEPS {
                    return false;
                }
            }
        }
        true
    }

    fn get_known(&self, caller: &mut Function, body: &Function, value: Value) -> KnownValue {
        match body.op(value) {
            Opcode::Const | Opcode::Global => KnownValue::Constant(caller.import_constant(body, value)),
            _ => self.known[value],
        }
    }

    /// Returns `true` if `block` is reached, and finds the parameters that have one value.
    fn enter_block(&mut self, caller: &mut Function, body: &Function, block: Block) -> bool {
        let edges = body.predecessors(block);
        if edges.iter().all(|&edge| self.is_visited[body[edge].from]) {
            for param in body.params(block) {
                let live_edges = edges.iter().filter(|&&edge| self.is_edge_live[edge]);
                let arguments = live_edges.map(|&edge| self.get_known(caller, body, body.argument(edge, param)));
                let merged = arguments.reduce(|a, b| if a == b { a } else { KnownValue::Unknown });
                self.known[param] = merged.unwrap_or(KnownValue::Unknown);
            }
        }
        edges.iter().any(|&edge| self.is_edge_live[edge])
    }

    /// Visits `inst`, and returns `true` if it would need no code.
    fn simplify(&mut self, module: &Module<'_>, caller: &mut Function, body: &Function, inst: Value) -> bool {
        let (node, operands) = (&body[inst], body.operands(inst));
        let first = operands.first().map_or(KnownValue::Unknown, |&operand| self.known[operand]);
        if node.op.is_terminator() {
            let taken = match (node.op, first) {
                (Opcode::Branch | Opcode::Switch, KnownValue::Constant(condition)) => {
                    let cases: SmallVec<Value, 8> =
                        operands[1..].iter().map(|&it| caller.import_constant(body, it)).collect();
                    get_taken_successor(caller, node.op, condition, &cases)
                }
                _ => None,
            };
            for (index, &edge) in body.successors(node.block).iter().enumerate() {
                self.is_edge_live[edge] = taken.is_none_or(|taken| taken == index);
            }
            return taken.is_some();
        }
        let is_known = |&operand: &Value| self.known[operand] != KnownValue::Unknown;
        self.known[inst] = match (node.op, first) {
            (Opcode::Load | Opcode::Store, KnownValue::StackAddress) => return !node.is_volatile(),
            (Opcode::PtrAdd, KnownValue::StackAddress)
                if body.op(operands[1]).is_constant() || is_known(&operands[1]) =>
            {
                first
            }
            (Opcode::ICmp, KnownValue::StackAddress) if body.as_bits(operands[1]) == Some(0) => KnownValue::Constant(
                caller.constant(node.ty, mcc_ir::compare_ints(node.int_predicate(), 1, 0, 64).into()),
            ),
            (Opcode::Call, _) if body.call_site(inst).intrinsic == Some(Intrinsic::IsConstant) => KnownValue::Constant(
                caller.constant(node.ty, matches!(self.known[operands[1]], KnownValue::Constant(_)).into()),
            ),
            (Opcode::Select, KnownValue::Constant(condition)) if let Some(holds) = caller.as_bits(condition) => {
                self.get_known(caller, body, operands[2 - holds as usize])
            }
            (op, _) if op.is_lanewise() && operands.iter().any(is_known) => {
                let get_constant = |&operand: &Value| match self.get_known(caller, body, operand) {
                    KnownValue::Constant(constant) => Some(constant),
                    _ => None,
                };
                let Some(constants) = operands.iter().map(get_constant).collect::<Option<SmallVec<Value, 3>>>() else {
                    return false;
                };
                let Some(folded) = caller.fold(&module.types, node.operation(), &constants) else { return false };
                KnownValue::Constant(folded)
            }
            _ => return false,
        };
        true
    }
}

fn classify_argument(caller: &Function, argument: Value) -> KnownValue {
    let argument = caller.resolve(argument);
    let is_field = caller.op(argument) == Opcode::PtrAdd && caller.op(caller.operand(argument, 1)).is_constant();
    match caller.op(if is_field { caller.operand(argument, 0) } else { argument }) {
        Opcode::Alloca => KnownValue::StackAddress,
        Opcode::Const | Opcode::Global if !is_field => KnownValue::Constant(argument),
        _ => KnownValue::Unknown,
    }
}
