//! Shuffles.

use mcc_ir::{Build, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::Target;
use crate::scalar::instcombine::Combiner;

type Mask = SmallVec<i32, 16>;

/// A lane of a vector, or `None` for poison.
type Pick = Option<(Value, u32)>;

/// A shuffle that is not made yet.
struct Plan {
    sources: SmallVec<Value, 2>,
    source_type: Type,
    mask: Mask,
}

impl Combiner<'_, '_> {
    /// What a lane of a shuffle is.
    fn pick(&self, shuffle: Value, lane: u32) -> Pick {
        let picked = u32::try_from(self.function.shuffle_mask(shuffle)[lane as usize]).ok()?;
        let count = self.ty(self.function.operand(shuffle, 0)).lanes();
        let source = self.function.operand(shuffle, (picked / count) as usize);
        (self.function.op(source) != Opcode::Poison).then_some((source, picked % count))
    }

    /// The same lane, seen through its vector if that is a shuffle.
    fn pick_deeper(&self, pick: Pick) -> Pick {
        let (vector, lane) = pick?;
        if self.function.op(vector) == Opcode::Shuffle { self.pick(vector, lane) } else { pick }
    }

    /// The one shuffle that gives these lanes, if they come from one or two vectors of one type.
    fn plan(&self, picks: impl Iterator<Item = Pick>) -> Option<Plan> {
        let mut plan = Plan { sources: SmallVec::new(), source_type: Type::VOID, mask: Mask::new() };
        for pick in picks {
            let Some((source, lane)) = pick else {
                plan.mask.push(-1);
                continue;
            };
            if !plan.sources.contains(&source) {
                if plan.sources.len() == 2 || plan.sources.len() == 1 && self.ty(source) != plan.source_type {
                    return None;
                }
                plan.sources.push(source);
                plan.source_type = self.ty(source);
            }
            plan.mask.push((if source == plan.sources[0] { lane } else { lane + plan.source_type.lanes() }) as i32);
        }
        (!plan.sources.is_empty()).then_some(plan)
    }

    fn carry_out(&mut self, plan: &Plan) -> Value {
        if plan.mask.len() == plan.source_type.lanes() as usize && follows(&plan.mask, |lane| lane) {
            return plan.sources[0];
        }
        let second = plan.sources.get(1).copied().unwrap_or_else(|| self.function.poison(plan.source_type));
        self.shuffle(plan.sources[0], second, &plan.mask)
    }

    fn cost_of(&self, shuffle: Value) -> u32 {
        cost(self.ty(self.function.operand(shuffle, 0)), self.function.shuffle_mask(shuffle))
    }

    /// `shuffle(shuffle(a, b), ...)  →  shuffle(a, b)`, unless that costs more than the shuffles that go.
    pub(super) fn merge_shuffles(&mut self, inst: Value) -> Option<Value> {
        let picks = || (0..self.ty(inst).lanes()).map(|lane| self.pick(inst, lane));
        let direct = self.plan(picks())?;
        if cost(direct.source_type, &direct.mask) == 0 && direct.source_type == self.ty(inst) {
            return Some(direct.sources[0]);
        }
        let inner = || direct.sources.iter().filter(|&&source| self.function.op(source) == Opcode::Shuffle);
        inner().next()?;
        let dying: u32 = inner().filter(|&&source| self.has_one_use(source)).map(|&source| self.cost_of(source)).sum();
        let merged = self.plan(picks().map(|pick| self.pick_deeper(pick)))?;
        (cost(merged.source_type, &merged.mask) <= self.cost_of(inst) + dying).then(|| self.carry_out(&merged))
    }

    /// A chain of insertions of lanes of other vectors is a shuffle.
    pub(super) fn insertion_as_shuffle(&mut self, inst: Value) -> Option<Value> {
        let ([vector, element, index], ty) = (self.function.args(inst), self.ty(inst));
        let (index, moved) = (self.number(index)?, self.as_lane(element)?);
        if ty.is_scalable() || self.ty(moved.0) != ty || ty.total_bits() > 2 * Target::VECTOR_BITS {
            return None;
        }
        let kept = |lane| (self.function.op(vector) != Opcode::Poison).then_some((vector, lane));
        let plan =
            self.plan((0..ty.lanes()).map(|lane| if index == lane.into() { Some(moved) } else { kept(lane) }))?;
        self.has_one_use(element).then(|| self.carry_out(&plan))
    }

    /// `shuffle(a op b, a op' b)`: if each operation gives at most half of the lanes, packs those first, so that it
    /// works on half as many registers. It pays when the packing merges with a shuffle that makes `a` or `b`.
    pub(super) fn narrow_select_shuffle(&mut self, inst: Value) -> Option<Value> {
        let halves: [Value; 2] = self.function.args(inst);
        let ty = self.ty(halves[0]);
        let is_binary = |half: &Value| {
            let op = self.function.op(*half);
            op.is_lanewise() && op.is_speculatable() && op.operand_count() == Some(2) && self.has_one_use(*half)
        };
        if ty.total_bits() < 2 * Target::VECTOR_BITS || ty.lanes() < 2 || !halves.iter().all(is_binary) {
            return None;
        }
        let inputs: [Value; 2] = self.function.args(halves[0]);
        let merges = |input: &Value| self.function.op(*input) == Opcode::Shuffle && self.function[*input].uses == 2;
        if self.function.args(halves[1]) != inputs || !inputs.iter().any(merges) {
            return None;
        }
        let (wanted, mask) = split_mask(self.function.shuffle_mask(inst), ty.lanes())?;
        let mut packed = halves;
        for (half, lanes) in packed.iter_mut().zip(&wanted) {
            let operands = [self.pack(inputs[0], lanes)?, self.pack(inputs[1], lanes)?];
            let operation = self.function[*half].operation();
            *half = self.emit(operation.with_type(ty.with_lanes(lanes.len() as u32)), &operands);
        }
        Some(self.shuffle(packed[0], packed[1], &mask))
    }

    /// Some lanes of a vector.
    fn pack(&mut self, vector: Value, lanes: &[i32]) -> Option<Value> {
        let picks = || lanes.iter().map(|&lane| Some((vector, u32::try_from(lane).ok()?)));
        let plan = self.plan(picks().map(|pick| self.pick_deeper(pick))).or_else(|| self.plan(picks()))?;
        Some(self.carry_out(&plan))
    }
}

/// The lanes that a mask wants of each operand, padded to half of `lanes`, and the mask that then picks from those.
fn split_mask(mask: &[i32], lanes: u32) -> Option<([Mask; 2], Mask)> {
    let (lanes, half) = (lanes as i32, lanes as usize / 2);
    let mut wanted = [0, 1].map(|side| -> Mask {
        mask.iter().filter(|&&picked| picked >= 0 && picked / lanes == side).map(|picked| picked % lanes).collect()
    });
    for side in &mut wanted {
        side.sort_unstable();
        side.dedup();
    }
    if wanted.iter().any(|side| side.is_empty() || side.len() > half) {
        return None;
    }
    let position = |&picked: &i32| {
        let side = usize::from(picked >= lanes);
        wanted[side].binary_search(&(picked % lanes)).map_or(-1, |index| (side * half + index) as i32)
    };
    let mask = mask.iter().map(position).collect();
    wanted.iter_mut().for_each(|side| side.resize(half, -1));
    Some((wanted, mask))
}

fn follows(mask: &[i32], pattern: impl Fn(i32) -> i32) -> bool {
    (0..).zip(mask).all(|(lane, &picked)| picked < 0 || picked == pattern(lane))
}

/// The rough cost of a shuffle: one for each register if an instruction does it, and two if it takes a table.
fn cost(source: Type, mask: &[i32]) -> u32 {
    let count = source.lanes() as i32;
    if follows(mask, |lane| lane) && mask.len() <= count as usize {
        return 0;
    }
    let (at, first) = (0..).zip(mask.iter().copied()).find(|entry| entry.1 >= 0).unwrap_or((0, 0));
    let moved = |offset: i32| (0..).zip(mask).filter(|&(lane, &picked)| picked >= 0 && picked != lane + offset).count();
    let is_native = follows(mask, |_| first)
        || follows(mask, |lane| lane + first - at)
        || moved(0).min(moved(count)) == 1
        || [1, 3, 7].iter().any(|flip| follows(mask, |lane| lane ^ flip))
        || [0, 1].iter().any(|odd| {
            follows(mask, |lane| 2 * lane + odd)
                || follows(mask, |lane| lane / 2 + lane % 2 * count + odd * count / 2)
                || follows(mask, |lane| (lane & !1) + lane % 2 * count + odd)
        });
    (source.bits() * mask.len() as u32).div_ceil(Target::VECTOR_BITS) * if is_native { 1 } else { 2 }
}
