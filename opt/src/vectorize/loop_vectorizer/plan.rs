//! Choosing the number of lanes by the cost model.

use mcc_ir::{Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Reason;
use super::dependence::{self, OverlapCheck};
use super::legality::{AccessGroup, HeaderParam, VectorizableLoop};
use super::narrowing::{LaneFormats, compute_formats, get_operand_bits, list_vector_operands};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::cost_model::{count_registers, estimate_resize_cost, estimate_size, estimate_vector_cost};
use crate::analysis::value_range::ValueRanges;

/// The cost of the counter and the branch of a vector loop.
const LOOP_OVERHEAD: u32 = 2;
/// The cost of one overlap check, and of entering and leaving the vector loop.
const CHECK_COST: u64 = 4;
const SETUP_COST: u64 = 8;
/// The trip count that is assumed where none is known.
const ASSUMED_TRIP_COUNT: u64 = 64;
/// A vector body that costs at most this is doubled, to amortize its branch and to hide latencies.
const MAX_INTERLEAVED_COST: u32 = 10;
/// The most registers of one value.
const MAX_REGISTERS: u32 = 4;
/// A loop with at least this many lanes is followed by one with a quarter of them, for its remainder.
const MIN_LANES_FOR_EPILOGUE: u32 = 16;

/// How a loop is vectorized.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) candidate: VectorizableLoop,
    pub(super) formats: LaneFormats,
    pub(super) checks: Vec<OverlapCheck>,
    /// The lanes of each vector loop, in the order that they run.
    pub(super) lane_counts: SmallVec<u32, 2>,
}

impl Plan {
    pub(super) fn choose(
        module: &Module<'_>,
        function: &Function,
        aliases: &mut AliasAnalysis,
        ranges: &mut ValueRanges,
        candidate: VectorizableLoop,
    ) -> Result<Plan, Reason> {
        let (max_safe_lanes, checks) = dependence::analyze(module, function, aliases, &candidate)?;
        let formats = compute_formats(module, function, ranges, &candidate);
        let mut plan = Plan { candidate, formats, checks, lane_counts: SmallVec::new() };
        let known_count = plan
            .candidate
            .count
            .as_constant()
            .map(|count| count.saturating_add((!plan.candidate.needs_scalar_epilogue()).into()));
        let widest_bits = plan.formats.values().map(|format| format.bits).max().unwrap_or(0).max(8);
        let max_lanes =
            (128 * MAX_REGISTERS / widest_bits).min(max_safe_lanes).min(known_count.unwrap_or(u64::MAX).min(64) as u32);
        let narrowest_bits =
            plan.candidate.groups.iter().map(|group| group.element.bits()).min().unwrap_or(widest_bits);

        let (scalar_cost, trip_count) =
            (u64::from(plan.estimate_scalar_cost(function)), known_count.unwrap_or(ASSUMED_TRIP_COUNT).min(1 << 20));
        let estimate_total = |lanes: u32| {
            let remainder = if known_count.is_some() { trip_count % u64::from(lanes) } else { 0 };
            trip_count / u64::from(lanes) * u64::from(plan.estimate_vector_cost(function, lanes))
                + remainder * scalar_cost
                + SETUP_COST
                + CHECK_COST * plan.checks.len() as u64
        };
        // A vector of less than 64 bits has no register of its own size.
        let natural = [2, 4, 8, 16]
            .into_iter()
            .filter(|&lanes| lanes <= max_lanes && (64..=128).contains(&(lanes * narrowest_bits)));
        let mut lanes = natural.min_by_key(|&lanes| estimate_total(lanes)).ok_or(Reason::Unprofitable)?;
        if 10 * estimate_total(lanes) > 9 * trip_count * scalar_cost {
            return Err(Reason::Unprofitable);
        }
        let is_divisible = known_count.is_none_or(|count| count % u64::from(2 * lanes) == 0 || count >= 256);
        if 2 * lanes <= max_lanes && is_divisible && plan.estimate_vector_cost(function, lanes) <= MAX_INTERLEAVED_COST
        {
            lanes *= 2;
        }
        plan.lane_counts.push(lanes);
        let epilogue_lanes = (lanes / 4).max(64 / narrowest_bits);
        if lanes >= MIN_LANES_FOR_EPILOGUE
            && epilogue_lanes < lanes
            && known_count.is_none_or(|it| it % u64::from(lanes) >= epilogue_lanes.into())
        {
            plan.lane_counts.push(epilogue_lanes);
        }
        Ok(plan)
    }

    /// Estimates one scalar iteration. Address arithmetic is free, and a conditional block runs half the time.
    fn estimate_scalar_cost(&self, function: &Function) -> u32 {
        let is_counted = |value: &&Value| {
            self.formats.contains_key(value) || matches!(function.op(**value), Opcode::Load | Opcode::Branch)
        };
        let get_weight =
            |value: Value| if self.candidate.conditional_blocks.contains(&function[value].block) { 1 } else { 2 };
        let doubled: u32 = self
            .candidate
            .values
            .iter()
            .filter(is_counted)
            .map(|&it| get_weight(it) * estimate_size(function, it))
            .sum();
        doubled / 2 + 1
    }

    /// Estimates one vector iteration.
    fn estimate_vector_cost(&self, function: &Function, lanes: u32) -> u32 {
        let mut conversions = FxHashSet::default();
        let mut cost =
            LOOP_OVERHEAD + self.candidate.groups.iter().map(|group| estimate_access_cost(group, lanes)).sum::<u32>();
        for (value, format) in
            self.candidate.values.iter().filter_map(|value| Some((*value, *self.formats.get(value)?)))
        {
            let registers = count_registers(format.bits.max(8) * lanes);
            cost += match (function.op(value), self.candidate.find_param(value)) {
                (_, Some(HeaderParam::Induction(_))) => 1 + registers,
                (_, Some(HeaderParam::FirstOrderRecurrence)) => registers,
                (Opcode::Load | Opcode::Store, _) | (_, Some(_)) => 0,
                (Opcode::Param, _) => (2 * function.operands(value).len() as u32 - 3) * registers,
                (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, _) => estimate_resize_cost(
                    function.ty(function.operand(value, 0)).bits().clamp(8, format.bits.max(8)),
                    format.bits.max(8),
                    lanes,
                ),
                (op, _) => {
                    let element =
                        if function.ty(value).is_int() { Type::int(format.bits.max(8)) } else { function.ty(value) };
                    estimate_vector_cost(op, element, function.ty(function.operand(value, 0)), lanes)
                }
            };
            for &operand in
                list_vector_operands(function, &self.candidate, value).iter().filter(|&&it| function.ty(it).bits() > 1)
            {
                let bits = get_operand_bits(function, value, format, operand);
                if let Some(own) = self.formats.get(&operand).filter(|_| conversions.insert((operand, bits))) {
                    cost += estimate_resize_cost(own.bits, bits, lanes);
                }
            }
        }
        cost
    }
}

fn estimate_access_cost(group: &AccessGroup, lanes: u32) -> u32 {
    let registers = group.get_factor() * count_registers(group.element.bits() * lanes);
    match group.stride {
        0 => 1,
        _ if group.stride == group.get_element_size() => registers,
        // Reversing and interleaving each take a permutation for every register.
        _ => 2 * registers,
    }
}
