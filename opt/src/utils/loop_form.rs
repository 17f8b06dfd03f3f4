//! The canonical form of loops: preheaders, single latches and exits.

use mcc_ir::analysis::{Analyses, Loop, Loops};
use mcc_ir::metadata::AttachmentKind;
use mcc_ir::{Block, Build, Edge, Function, InsertPoint, Module, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cfg::has_plain_terminator;
use crate::analysis::effects::is_duplicable;
use crate::analysis::scalar_evolution::LoopForm;

/// The edges into a loop from outside.
fn entries(function: &Function, loops: &Loops, id: Loop) -> impl Iterator<Item = Edge> {
    function
        .predecessors(loops.header(id))
        .iter()
        .copied()
        .filter(move |&edge| !loops.contains(id, function[edge].from))
}

/// The edges out of a loop. The time is linear in the loop.
pub(crate) fn exits(function: &Function, loops: &Loops, id: Loop) -> impl Iterator<Item = Edge> {
    let edges = loops.blocks(id).iter().flat_map(|&block| function.successors(block));
    edges.copied().filter(move |&edge| !loops.contains(id, function[edge].to))
}

/// The one edge into a loop, if it is a jump: the block that it leaves is the loop's preheader.
pub(crate) fn entry_jump(function: &Function, loops: &Loops, id: Loop) -> Option<Edge> {
    let mut entries = entries(function, loops, id);
    entries.next().filter(|&edge| {
        entries.next().is_none() && function.op(function.terminator(function[edge].from)) == Opcode::Jump
    })
}

/// Whether a loop's index starts at a choice between zero and where a vector loop stopped.
pub(crate) fn is_remainder(function: &Function, loops: &Loops, id: Loop) -> bool {
    let header = loops.header(id);
    let mut entries = function.predecessors(header).iter().filter(|&&edge| !loops.contains(id, function[edge].from));
    let is_choice = |edge, param: Value| {
        let (start, from) = (function.argument(edge, param), function[edge].from);
        let is_index = !function.ty(param).is_float();
        is_index
            && function.op(start) == Opcode::Param
            && function[start].block == from
            && function.predecessors(from).len() > 1
            && loops.headed_by(from).is_none()
    };
    entries.any(|&edge| function.params(header).any(|param| is_choice(edge, param)))
}

/// Whether the block that an edge leaves may branch anywhere else in its place.
pub(crate) fn is_movable(function: &Function, edge: Edge) -> bool {
    let to_pad = function.first_inst(function[edge].to).is_some_and(|first| function.op(first).is_pad());
    let op = function.op(function.terminator(function[edge].from));
    !to_pad && matches!(op, Opcode::Jump | Opcode::Branch | Opcode::Switch | Opcode::Invoke)
}

/// Gives a loop a preheader if it has none and the language allows one, and says whether it did.
pub(crate) fn add_preheader(function: &mut Function, loops: &Loops, id: Loop) -> bool {
    let entries: SmallVec<Edge, 4> = entries(function, loops, id).collect();
    if entry_jump(function, loops, id).is_some() || !entries.iter().all(|&edge| is_movable(function, edge)) {
        return false;
    }
    if let [edge] = entries[..] {
        return function.split_edge(edge).is_some();
    }
    merge_edges(function, &entries);
    true
}

/// Leads `edges`, which have one target, through a new block.
fn merge_edges(function: &mut Function, edges: &[Edge]) {
    let (target, merged) = (function[edges[0]].to, function.add_block());
    let originals: SmallVec<Value, 8> = function.params(target).collect();
    let params: SmallVec<Value, 8> = originals
        .iter()
        .map(|&param| function.add_param(merged, function.ty(param)).expect("a parameter is no token"))
        .collect();
    for &edge in edges {
        function.redirect(edge, merged, &function.arguments(edge));
    }
    function.build(InsertPoint::end_of(merged), function.terminator(target)).jump(target, &params);
}

/// Whether a block is entered only from a loop, by a few edges, and has room for instructions.
pub(crate) fn is_dedicated_exit(function: &Function, loops: &Loops, id: Loop, block: Block) -> bool {
    const MAX_EDGES: usize = 16;
    let edges = function.predecessors(block);
    edges.len() <= MAX_EDGES
        && edges.iter().all(|&edge| loops.contains(id, function[edge].from))
        && function.insert_point_at_start(block).is_some()
}

/// Leads all the back edges of a loop through one new latch, if there are several.
fn merge_latches(function: &mut Function, loops: &Loops, id: Loop) {
    let header = loops.header(id);
    let back_edges: SmallVec<Edge, 4> =
        function.predecessors(header).iter().copied().filter(|&edge| loops.contains(id, function[edge].from)).collect();
    if back_edges.len() > 1 && back_edges.iter().all(|&edge| is_movable(function, edge)) {
        merge_edges(function, &back_edges);
    }
}

/// Gives each innermost loop a preheader and one latch where the language allows that, and returns the forms of those that
/// have both. The analyses are then up to date.
pub(crate) fn simplify_innermost_loops(function: &mut Function, analyses: &mut Analyses) -> Vec<LoopForm> {
    analyses.require_loops(function);
    let loops = &analyses.loops;
    for id in loops.iter().filter(|&id| loops.is_innermost(id)) {
        // A new latch is in no loop as far as the analysis knows, so it comes second.
        add_preheader(function, loops, id);
        merge_latches(function, loops, id);
    }
    analyses.require_loops(function);
    let loops = &analyses.loops;
    loops.iter().filter(|&id| loops.is_innermost(id)).filter_map(|id| LoopForm::find(function, loops, id)).collect()
}

/// Returns `true` if the blocks of the loop `id` may be copied.
pub(crate) fn is_loop_duplicable(function: &Function, loops: &Loops, id: Loop) -> bool {
    loops.blocks(id).iter().all(|&block| {
        function[block].address.is_none()
            && has_plain_terminator(function, block)
            && function.insts(block).all(|inst| is_duplicable(function, inst))
    })
}

/// Returns the values of `blocks` that are used outside them, or passed along an edge that leaves them.
pub(crate) fn find_live_out_values(function: &Function, blocks: &[Block]) -> Vec<Value> {
    let values = || blocks.iter().flat_map(|&block| function.params(block).chain(function.insts(block)));
    let mut inner_use_counts = FxHashMap::<Value, u32>::default();
    for &operand in values().flat_map(|user| function.operands(user)) {
        *inner_use_counts.entry(function.resolve(operand)).or_default() += 1;
    }
    values().filter(|value| function[*value].uses > inner_use_counts.get(value).copied().unwrap_or(0)).collect()
}

/// Returns the properties of a loop, such as `llvm.loop.unroll.disable`, each with its argument if it has one.
pub(crate) fn list_loop_properties<'m>(
    module: &'m Module<'_>,
    function: &Function,
    form: &LoopForm,
) -> impl Iterator<Item = (&'m [u8], Option<u64>)> + use<'m> {
    let list = function.get_attachment(function.origin(function.terminator(form.latch)), AttachmentKind::LOOP);
    let properties: SmallVec<_, 4> = list
        .into_iter()
        .flat_map(|list| module.node(list).operands())
        .filter_map(|operand| operand.node().map(|id| module.node(id)))
        .filter_map(|property| Some((property.operand(0).string()?, property.operand(1).number())))
        .collect();
    properties.into_iter()
}
