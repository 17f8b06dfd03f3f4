//! Small queries and edits of terminators, edges and block parameters.

use mcc_ir::analysis::ReversePostOrder;
use mcc_ir::{Block, Edge, Function, InsertPoint, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

/// Makes the terminator of `block` an `op` without operands, with the edge at the index `kept` or with none.
pub(crate) fn replace_terminator(function: &mut Function, block: Block, op: Opcode, kept: Option<usize>) {
    let terminator = function.terminator(block);
    let condition = function.operands(terminator).first().map(|&condition| function.resolve(condition));
    function.retain_successors(block, |index| Some(index) == kept);
    function.rewrite(terminator, Operation::new(op, Type::VOID), &[]);
    function.set_origin(terminator, function.origin(terminator).without_attachments());
    if let Some(&edge) = function.successors(block).first() {
        function.set_weight(edge, 0);
    }
    condition.inspect(|&condition| function.remove_if_dead(condition));
}

/// Turns an `invoke` that cannot unwind into a call and a jump.
pub(crate) fn convert_invoke_to_call(function: &mut Function, invoke: Value) {
    let (block, operation) = (function[invoke].block, function[invoke].operation());
    let operands: SmallVec<Value, 8> = function.operands(invoke).into();
    function.retain_successors(block, |index| index == 0);
    function.set_weight(function.successors(block)[0], 0);
    function.rewrite(invoke, Operation { op: Opcode::Call, ..operation }, &operands);
    let origin = function.origin(invoke).without_attachments();
    function.insert(InsertPoint::end_of(block), Operation::new(Opcode::Jump, Type::VOID), &[], origin);
}

/// Returns the index of the edge that a `Branch` or `Switch` with `cases` takes, if `condition` is a constant.
pub(crate) fn get_taken_successor(function: &Function, op: Opcode, condition: Value, cases: &[Value]) -> Option<usize> {
    if function.is_undefined(condition) {
        return Some(0);
    }
    let bits = function.as_bits(condition)?;
    Some(match op {
        Opcode::Branch => 1 - bits as usize,
        _ => cases.iter().position(|&case| case == condition).map_or(0, |case| case + 1),
    })
}

/// Returns `true` if the edges out of `block` may be redirected freely: it ends in a jump, a branch or a switch.
pub(crate) fn has_plain_terminator(function: &Function, block: Block) -> bool {
    matches!(function.op(function.terminator(block)), Opcode::Jump | Opcode::Branch | Opcode::Switch)
}

/// Returns `true` if an edge leads back to `block`.
pub(crate) fn is_cycle_header(function: &Function, order: &ReversePostOrder, block: Block) -> bool {
    function.predecessors(block).iter().any(|&edge| order.leads_backwards(function[edge].from, block))
}

/// Returns the one value besides itself that `param` is ever passed.
pub(crate) fn get_only_argument(function: &Function, param: Value) -> Option<Value> {
    let arguments = function.operands(param).iter().map(|&argument| function.resolve(argument));
    let mut others = arguments.filter(|&argument| argument != param);
    others.next().filter(|&first| others.all(|other| other == first))
}

/// Returns where to compute something of what `edge` passes for `param`. There is no such point in a `catchswitch` block,
/// nor for the result of the call that the edge leaves.
pub(crate) fn insert_point_for_argument(function: &Function, edge: Edge, param: Value) -> Option<InsertPoint> {
    let terminator = function.terminator(function[edge].from);
    function.insert_point_before(terminator).filter(|_| function.argument(edge, param) != terminator)
}

/// Returns what `edge` passes for `value` if that is a parameter of its target, and otherwise `value`.
pub(crate) fn translate_through_edge(function: &Function, edge: Edge, value: Value) -> Value {
    let is_param = function.op(value) == Opcode::Param && function[value].block == function[edge].to;
    if is_param { function.argument(edge, value) } else { value }
}
