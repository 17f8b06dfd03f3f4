//! Forming switches from comparisons, and replacing switches by arithmetic.

use mcc_ir::{Block, Build, Edge, Function, IntPredicate, Opcode, Operation, Type, Value, low_mask};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::MAX_PARAMS;
use crate::utils::cfg::replace_terminator;

/// The fewest comparisons that become a switch.
const MIN_CASES: usize = 3;
/// The most cases of a switch that becomes arithmetic.
const MAX_TABLE_CASES: usize = 64;

/// Removes the cases of the switch that ends `block` for which `keep` returns `false`, given the index of the case's edge.
pub(crate) fn retain_cases(function: &mut Function, block: Block, keep: impl Fn(&Function, usize) -> bool) -> bool {
    let (switch, edge_count) = (function.terminator(block), function.successors(block).len());
    if (1..edge_count).all(|index| keep(function, index)) {
        return false;
    }
    let is_kept: Vec<bool> = (0..edge_count).map(|index| index == 0 || keep(function, index)).collect();
    let operands: Vec<Value> =
        (0..edge_count).filter(|&index| is_kept[index]).map(|it| function.operand(switch, it)).collect();
    function.retain_successors(block, |index| is_kept[index]);
    function.rewrite(switch, function[switch].operation(), &operands);
    function.set_origin(switch, function.origin(switch).without_attachments());
    true
}

/// Matches a branch on `value == case`. Returns the two, and the edges for equal and for unequal.
fn match_equality_branch(function: &Function, block: Block) -> Option<(Value, Value, [Edge; 2])> {
    let branch = Some(function.terminator(block)).filter(|&branch| function.op(branch) == Opcode::Branch)?;
    let compare =
        Some(function.operand(branch, 0)).filter(|&it| function.op(it) == Opcode::ICmp && function[it].uses == 1)?;
    let ([value, case], &[yes, no]) = (function.args(compare), function.successors(block)) else { return None };
    let edges = match function[compare].int_predicate() {
        IntPredicate::Eq => [yes, no],
        IntPredicate::Ne => [no, yes],
        _ => return None,
    };
    let is_unweighted = function[yes].weight == 0 && function[no].weight == 0;
    (function.ty(value).is_int() && function.as_bits(case).is_some() && is_unweighted).then_some((value, case, edges))
}

/// Turns a chain of blocks that each compare one value with a constant into a switch.
pub(super) fn form_switch(function: &mut Function, block: Block) -> bool {
    let Some((value, case, [equal, mut default])) = match_equality_branch(function, block) else { return false };
    let mut cases = vec![(case, equal)];
    loop {
        let next = function[default].to;
        let only_compares = function.predecessors(next).len() == 1
            && next != block
            && function.first_param(next).is_none()
            && function[next].address.is_none()
            && function.insts(next).nth(2).is_none();
        let Some((_, case, edges)) =
            only_compares.then(|| match_equality_branch(function, next)).flatten().filter(|it| it.0 == value)
        else {
            break;
        };
        if function.first_inst(next) != Some(function.operand(function.terminator(next), 0)) {
            break;
        }
        cases.push((case, edges[0]));
        default = edges[1];
    }
    if cases.len() < MIN_CASES {
        return false;
    }
    // The blocks of the chain keep their edges' arguments apart, so each of those that passes any gets a block of its own.
    let mut seen = FxHashSet::default();
    cases.retain(|case| seen.insert(case.0));
    let edges = [default].into_iter().chain(cases.iter().map(|case| case.1));
    let targets: Vec<(Block, SmallVec<Value, 8>)> =
        edges.map(|edge| (function[edge].to, function.arguments(edge))).collect();
    let (terminator, mut first_arguments) = (function.terminator(block), FxHashMap::default());
    let operands: Vec<Value> = [value].into_iter().chain(cases.iter().map(|case| case.0)).collect();
    replace_terminator(function, block, Opcode::Unreachable, None);
    function.rewrite(terminator, Operation::new(Opcode::Switch, Type::VOID), &operands);
    for (target, arguments) in &targets {
        let edge = function.add_edge(block, *target, arguments);
        if *first_arguments.entry(target).or_insert(arguments) != arguments {
            function.split_any_edge(edge);
        }
    }
    true
}

/// Simplifies the switch that ends `block`, if there is one.
pub(super) fn simplify_switch(function: &mut Function, block: Block) -> bool {
    let switch = function.terminator(block);
    if function.op(switch) != Opcode::Switch {
        return false;
    }
    retain_cases(function, block, |function, index| function.target(block, index) != function.target(block, 0))
        || function.ty(function.operand(switch, 0)).bits() <= 64
            && (convert_to_range_check(function, block).or_else(|| convert_to_arithmetic(function, block))).is_some()
}

/// Returns the least case of a switch, and the distance from it to the greatest, as signed numbers.
fn get_case_span(function: &Function, switch: Value) -> Option<(i64, u64)> {
    let cases = || function.operands(switch)[1..].iter().filter_map(|&case| function.as_signed(case));
    Some((cases().min()?, cases().max()?.abs_diff(cases().min()?)))
}

/// Replaces the switch by a branch on whether its value is within `span` of `least`, with the default for `false`. Returns
/// the value less `least`.
fn branch_on_span(function: &mut Function, block: Block, least: i64, span: u64) -> Value {
    let switch = function.terminator(block);
    let value = function.operand(switch, 0);
    let mut builder = function.build(function.insert_point_before(switch).expect("a switch is not a pad"), switch);
    let index = builder.binary_imm(Opcode::Add, value, least.wrapping_neg());
    let is_outside = builder.icmp_imm(IntPredicate::Ugt, index, span as i64);
    let weight =
        function.successors(block)[1..].iter().fold(0, |sum: u32, &edge| sum.saturating_add(function[edge].weight));
    function.retain_successors(block, |index| index < 2);
    function.set_weight(function.successors(block)[1], weight);
    function.rewrite(switch, Operation::new(Opcode::Branch, Type::VOID), &[is_outside]);
    function.set_origin(switch, function.origin(switch).without_attachments());
    index
}

/// Consecutive cases with one target become one comparison.
fn convert_to_range_check(function: &mut Function, block: Block) -> Option<()> {
    let (edges, (least, span)) = (function.successors(block), get_case_span(function, function.terminator(block))?);
    let has_one_target = edges[1..].iter().all(|&edge| function[edge].to == function[edges[1]].to);
    (has_one_target && span == edges.len() as u64 - 2).then(|| _ = branch_on_span(function, block, least, span))
}

/// Returns the edge by which `edge` reaches a block that does more than jump on.
fn skip_empty_block(function: &Function, edge: Edge) -> Edge {
    let block = function[edge].to;
    let is_empty = function.first_param(block).is_none()
        && function.first_inst(block).is_some_and(|it| function.op(it) == Opcode::Jump);
    if is_empty { function.successors(block)[0] } else { edge }
}

/// How a result follows from the index of a case.
enum Table {
    /// It is the same for all.
    Uniform(Value),
    /// `start + index * step`.
    Linear { start: u64, step: u64 },
    /// `(bits >> index * width) & mask`.
    Bitmap { bits: u64, width: u32 },
}

impl Table {
    fn new(function: &Function, entries: &[Value]) -> Option<Table> {
        if entries.iter().all(|&entry| entry == entries[0]) {
            return Some(Table::Uniform(entries[0]));
        }
        let ty = Some(function.ty(entries[0])).filter(|ty| ty.is_int() && !ty.is_vector() && ty.bits() <= 64)?;
        let numbers: SmallVec<u64, 16> = entries.iter().map(|&entry| function.as_bits(entry)).collect::<Option<_>>()?;
        let step = numbers[1].wrapping_sub(numbers[0]);
        if numbers.windows(2).all(|pair| pair[0].wrapping_add(step) & low_mask(ty.bits()) == pair[1]) {
            return Some(Table::Linear { start: numbers[0], step });
        }
        let width = (64 - numbers.iter().max()?.leading_zeros()).next_power_of_two();
        let pack = || numbers.iter().rfold(0, |bits, number| bits << width | number);
        (width as usize * numbers.len() <= 64).then(|| Table::Bitmap { bits: pack(), width })
    }

    fn build_lookup(&self, builder: &mut impl Build, index: Value, ty: Type) -> Value {
        match *self {
            Table::Uniform(value) => value,
            Table::Linear { start, step } => {
                let index = builder.resize(Opcode::ZExt, index, ty);
                let offset = builder.binary_imm(Opcode::Mul, index, step as i64);
                builder.binary_imm(Opcode::Add, offset, start as i64)
            }
            Table::Bitmap { bits, width } => {
                let (index, bits) = (builder.cast(Opcode::ZExt, index, Type::I64), builder.int(Type::I64, bits as i64));
                let amount = builder.binary_imm(Opcode::Mul, index, width.into());
                let shifted = builder.binary(Opcode::LShr, bits, amount);
                let entry = builder.binary_imm(Opcode::And, shifted, low_mask(width) as i64);
                builder.cast(Opcode::Trunc, entry, ty)
            }
        }
    }
}

/// A switch that only chooses constants becomes a range check and a lookup in a table that needs no memory.
fn convert_to_arithmetic(function: &mut Function, block: Block) -> Option<()> {
    let switch = function.terminator(block);
    let (least, span) = get_case_span(function, switch).filter(|span| (1..MAX_TABLE_CASES as u64).contains(&span.1))?;
    let edges: SmallVec<Edge, 16> =
        function.successors(block).iter().map(|&edge| skip_empty_block(function, edge)).collect();
    let join = function[edges[1]].to;
    if edges[1..].iter().any(|&edge| function[edge].to != join) || function.params(join).nth(MAX_PARAMS).is_some() {
        return None;
    }
    let is_default_dead =
        function.first_inst(function.target(block, 0)).is_some_and(|it| function.op(it) == Opcode::Unreachable);
    let filler =
        if is_default_dead { Some(edges[1]) } else { Some(edges[0]).filter(|&edge| function[edge].to == join) };
    let mut sources: SmallVec<Option<Edge>, 16> = smallvec::from_elem(filler, span as usize + 1);
    for (&case, &edge) in function.operands(switch)[1..].iter().zip(&edges[1..]) {
        sources[function.as_signed(case)?.abs_diff(least) as usize] = Some(edge);
    }
    let create_table = |param| {
        let entries = sources.iter().map(|&edge| Some(function.argument(edge?, param)));
        Some((Table::new(function, &entries.collect::<Option<SmallVec<Value, 16>>>()?)?, function.ty(param)))
    };
    let tables: SmallVec<(Table, Type), 2> = function.params(join).map(create_table).collect::<Option<_>>()?;
    if tables.iter().all(|table| matches!(table.0, Table::Uniform(_))) {
        return None;
    }
    let (index, lookup) = (branch_on_span(function, block, least, span), function.add_block());
    let mut builder = function.build(mcc_ir::InsertPoint::end_of(lookup), switch);
    let results: SmallVec<Value, 2> =
        tables.iter().map(|(table, ty)| table.build_lookup(&mut builder, index, *ty)).collect();
    builder.jump(join, &results);
    function.redirect(function.successors(block)[1], lookup, &[]);
    Some(())
}
