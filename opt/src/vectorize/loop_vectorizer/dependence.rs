//! The dependences between the access groups of a loop.
//!
//! Vector code runs one group for many iterations before the next group for any. That is wrong if the earlier group, in a
//! later iteration, overlaps the later group in an earlier one; or if grouping swapped the two within an iteration.

use mcc_ir::{Build, Function, IntPredicate, Module, Opcode, Type, Value};

use super::Reason;
use super::legality::{AccessGroup, VectorizableLoop};
use crate::analysis::alias::{AliasAnalysis, MemoryLocation};
use crate::analysis::scalar_evolution::AffineExpr;

/// The most overlap checks before one loop.
pub(super) const MAX_CHECKS: usize = 12;

/// The bytes `start + i * stride` up to `size` further, for each iteration `i`.
#[derive(Clone, PartialEq, Debug)]
pub(super) struct AccessRange {
    start: AffineExpr,
    stride: i64,
    size: i64,
}

/// A condition under which the vector loop must not run.
#[derive(Clone, PartialEq, Debug)]
pub(super) enum OverlapCheck {
    /// `distance` is within `low..=high`, or nearer by up to `stride` for each lane after the second.
    Distance { distance: AffineExpr, low: i64, high: i64, stride: i64 },
    /// The two ranges share a byte in any iterations.
    Ranges([AccessRange; 2]),
}

/// Returns the most lanes that the known dependences allow, and the checks for those that are unknown.
pub(super) fn analyze(
    module: &Module<'_>,
    function: &Function,
    aliases: &mut AliasAnalysis,
    candidate: &VectorizableLoop,
) -> Result<(u32, Vec<OverlapCheck>), Reason> {
    let mut groups: Vec<&AccessGroup> = candidate.groups.iter().collect();
    groups.sort_by_key(|group| candidate.positions[&group.get_leader()]);
    let (mut max_lane_count, mut checks) = (u32::MAX, Vec::new());
    for (index, first) in groups.iter().enumerate() {
        for second in groups[index + 1..].iter().filter(|second| first.is_store || second.is_store) {
            let pairs = || first.members.iter().flat_map(|&a| second.members.iter().map(move |&b| (a, b)));
            let mut may_alias = |a: Value, b: Value| {
                let [a, b] = [a, b].map(|access| MemoryLocation::of(module, function, access).in_any_iteration());
                // A store may change the type of the memory, so tags never order two stores.
                aliases.may_overlap(
                    module,
                    function,
                    &if first.is_store && second.is_store { a.untagged() } else { a },
                    &b,
                )
            };
            if !pairs().any(|(a, b)| may_alias(a.0, b.0)) {
                continue;
            }
            let is_swapped = |a: Value, b: Value| candidate.positions[&b] < candidate.positions[&a];
            let distance = second.start.clone().add_multiple(&first.start, -1);
            let ranges = [first, second].map(|group| AccessRange::of(group));
            match distance.as_constant(64) {
                Some(distance) if first.stride == second.stride => {
                    for ((a, a_field), (b, b_field)) in pairs() {
                        let sizes = [first, second].map(|group| group.get_element_size());
                        let distance =
                            distance.saturating_add(i64::from(b_field) * sizes[1] - i64::from(a_field) * sizes[0]);
                        let overlaps = |&lag: &u32| {
                            (1 - sizes[1]..sizes[0]).contains(&distance.saturating_sub(i64::from(lag) * first.stride))
                        };
                        max_lane_count =
                            (u32::from(!is_swapped(a, b))..64).find(overlaps).unwrap_or(u32::MAX).min(max_lane_count);
                    }
                }
                None if first.stride == second.stride => {
                    let first_lag = i64::from(!pairs().any(|(a, b)| is_swapped(a.0, b.0)));
                    let ends = [first_lag * first.stride, first.stride];
                    let (low, high) =
                        (ends[0].min(ends[1]) + 1 - ranges[1].size, ends[0].max(ends[1]) + ranges[0].size - 1);
                    add_distance_check(&mut checks, distance, low, high, first.stride);
                }
                _ => checks.push(OverlapCheck::Ranges(ranges)),
            }
        }
    }
    match checks.len() {
        _ if max_lane_count < 2 => Err(Reason::Dependence),
        count if count > MAX_CHECKS => Err(Reason::TooManyChecks(count)),
        _ => Ok((max_lane_count, checks)),
    }
}

/// Adds a check of a distance, or widens one whose distance differs by a small constant.
fn add_distance_check(checks: &mut Vec<OverlapCheck>, distance: AffineExpr, low: i64, high: i64, stride: i64) {
    const MAX_MERGED_DISTANCE: u64 = 64;
    for check in checks.iter_mut() {
        if let OverlapCheck::Distance { distance: other, low: other_low, high: other_high, stride: other_stride } =
            check
            && (&other.terms, *other_stride) == (&distance.terms, stride)
            && other.constant.abs_diff(distance.constant) <= MAX_MERGED_DISTANCE
        {
            let shift = other.constant - distance.constant;
            (*other_low, *other_high) = ((low + shift).min(*other_low), (high + shift).max(*other_high));
            return;
        }
    }
    checks.push(OverlapCheck::Distance { distance, low, high, stride });
}

impl AccessRange {
    fn of(group: &AccessGroup) -> AccessRange {
        AccessRange {
            start: group.start.clone(),
            stride: group.stride,
            size: i64::from(group.get_factor()) * group.get_element_size(),
        }
    }

    /// Computes the address of its first byte and that after its last.
    fn build_bounds(&self, builder: &mut impl Build, back_edge_count: Value) -> [Value; 2] {
        let first = self.start.build(builder, Type::I64);
        let length = builder.binary_imm(Opcode::Mul, back_edge_count, self.stride);
        let last = builder.binary(Opcode::Add, first, length);
        let (low, high) = if self.stride < 0 { (last, first) } else { (first, last) };
        [low, builder.binary_imm(Opcode::Add, high, self.size)]
    }
}

impl OverlapCheck {
    /// Computes whether vector code with `lane_count` lanes would be wrong.
    pub(super) fn build(&self, builder: &mut impl Build, lane_count: u32, back_edge_count: Value) -> Value {
        match self {
            OverlapCheck::Distance { distance, low, high, stride } => {
                let reach = stride * (i64::from(lane_count) - 2);
                let (low, high) = (low + reach.min(0), high + reach.max(0));
                let offset =
                    distance.clone().add_multiple(&AffineExpr::from_constant(low), -1).build(builder, Type::I64);
                builder.icmp_imm(IntPredicate::Ule, offset, high - low)
            }
            OverlapCheck::Ranges(ranges) => {
                let [a, b] = ranges.each_ref().map(|range| range.build_bounds(builder, back_edge_count));
                let [x, y] =
                    [(a[0], b[1]), (b[0], a[1])].map(|(start, end)| builder.icmp(IntPredicate::Ult, start, end));
                builder.binary(Opcode::And, x, y)
            }
        }
    }
}
