//! Joins a NEON instruction with the one that makes its input, where a single row does both.
//!
//! This works on machine IR so that it serves generic operations and intrinsics alike. It walks backwards, so a
//! result that has lost its last use is seen afterwards and dropped.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Argument, Function, Inst, InstFlags, Operand, Reg, VirtualReg, span};
use mcc_aarch64::table::{Arrangement, Op, Properties, View};
use mcc_ir::analysis::refill;
use oxc_index::IndexVec;
use smallvec::SmallVec;

/// `outer(others, inner(inputs))  →  joined(others, inputs)`, as `(outer, inner, joined)`.
#[rustfmt::skip]
const COMPOSITIONS: &[(Op, Op, Op)] = {
    use Op::*;
    &[
        (VAdd, VSabd, VSaba), (VAdd, VUabd, VUaba), (VAdd, VSaddlp, VSadalp), (VAdd, VUaddlp, VUadalp),
        (VAdd, VSshr, VSsra), (VAdd, VUshr, VUsra), (VAdd, VSrshr, VSrsra), (VAdd, VUrshr, VUrsra),
        (VAdd, VSabdl, VSabal), (VAdd, VUabdl, VUabal), (VAdd, VSabdl2, VSabal2), (VAdd, VUabdl2, VUabal2),
        (VUxtl, VSabd, VSabdl), (VUxtl, VUabd, VUabdl), (VUaddw, VSabd, VSabal), (VUaddw, VUabd, VUabal),
        (VSqadd, VSqdmull, VSqdmlal), (VSqsub, VSqdmull, VSqdmlsl),
        // Only where the shift keeps the upper half of each lane.
        (VShrn, VAdd, VAddhn), (VShrn, VSub, VSubhn), (VRshrn, VAdd, VRaddhn), (VRshrn, VSub, VRsubhn),
    ]
};

/// What is known about a virtual register.
#[derive(Clone, Copy, Debug)]
struct Facts {
    /// The position of the instruction that defines it; out of range for a parameter.
    definition: u32,
    uses: u32,
}

/// Fuses function after function, reusing its memory.
#[derive(Default, Debug)]
pub(super) struct Fuser {
    facts: IndexVec<VirtualReg, Facts>,
}

fn registers(inst: &Inst, mask: u8) -> impl Iterator<Item = VirtualReg> {
    (0..inst.operands.len())
        .filter(move |index| mask >> index & 1 != 0)
        .filter_map(|index| inst.reg(index).as_virtual())
}

/// The operands after the result.
fn inputs(inst: &Inst) -> &[Operand] {
    &inst.operands[1..inst.op.roles().count.into()]
}

impl Fuser {
    pub(super) fn run(&mut self, function: &mut Function) {
        if !function.insts.iter().any(|inst| inst.op.has(Properties::NEON_ARITHMETIC)) {
            return;
        }
        self.gather_facts(function);
        for block in function.blocks.iter().rev() {
            let range = span(&block.insts);
            for position in range.clone().rev() {
                Fusion { facts: &mut self.facts, insts: &mut function.insts, block: range.clone() }.visit(position);
            }
        }
    }

    fn gather_facts(&mut self, function: &Function) {
        refill(&mut self.facts, function.classes.len(), Facts { definition: u32::MAX, uses: 0 });
        for (position, inst) in (0..).zip(&function.insts) {
            registers(inst, inst.op.roles().defs).for_each(|reg| self.facts[reg].definition = position);
            registers(inst, inst.op.roles().uses).for_each(|reg| self.facts[reg].uses += 1);
        }
        for argument in &function.arguments {
            if let Argument::Reg(reg) = *argument {
                self.facts[reg].uses += 1;
            }
        }
    }
}

/// The work on one block.
struct Fusion<'a> {
    facts: &'a mut IndexVec<VirtualReg, Facts>,
    insts: &'a mut [Inst],
    block: std::ops::Range<usize>,
}

impl Fusion<'_> {
    fn visit(&mut self, position: usize) {
        let inst = self.insts[position];
        let is_candidate =
            inst.op.has(Properties::NEON_ARITHMETIC) || matches!(inst.op, Op::VDupLane | Op::VExt | Op::VZip1);
        if !is_candidate || inst.flags.contains(InstFlags::ORDERED) {
            return;
        }
        if inst.reg(0).as_virtual().is_some_and(|result| self.facts[result].uses == 0) {
            return self.replace(position, inst!(Op::Undefined, Arrangement::None, inst.reg(0)));
        }
        self.apply(position, Self::composed);
        self.apply(position, Self::by_lane);
        self.apply(position, Self::reading_upper_halves);
        self.apply(position, Self::writing_upper_half);
    }

    fn apply(&mut self, position: usize, rule: fn(&mut Self, &Inst) -> Option<Inst>) {
        if let Some(new) = rule(self, &{ self.insts[position] }).filter(|new| new.op.allows(new.arrangement)) {
            self.replace(position, new);
        }
    }

    fn replace(&mut self, position: usize, new: Inst) {
        let old = self.insts[position];
        registers(&new, new.op.roles().uses).for_each(|reg| self.facts[reg].uses += 1);
        registers(&old, old.op.roles().uses).for_each(|reg| self.facts[reg].uses -= 1);
        self.insts[position] = Inst { origin: old.origin, ..new };
    }

    /// The instruction that defines a register, if its own inputs still hold their values wherever that does.
    fn definition(&self, reg: Reg) -> Option<Inst> {
        let inst = *self.insts.get(self.facts[reg.as_virtual()?].definition as usize)?;
        (registers(&inst, inst.op.roles().uses).count() == inst.op.roles().uses.count_ones() as usize).then_some(inst)
    }

    /// The position of the definition of a register, if that is in this block and has no other use.
    fn absorbable(&self, reg: Reg) -> Option<usize> {
        let Facts { definition, uses } = self.facts[reg.as_virtual()?];
        Some(definition as usize)
            .filter(|position| uses == 1 && self.block.contains(position) && self.definition(reg).is_some())
    }

    fn composed(&mut self, outer: &Inst) -> Option<Inst> {
        let (positions, others): (&[usize], _) = match outer.op {
            Op::VAdd | Op::VSqadd => (&[2, 1], 1),
            Op::VUaddw | Op::VSqsub => (&[2], 1),
            Op::VUxtl => (&[1], 0),
            Op::VShrn | Op::VRshrn if outer.operands[2].0 == outer.arrangement.element_bits() => (&[1], 0),
            _ => return None,
        };
        positions.iter().find_map(|&position| {
            let inner = &self.insts[self.absorbable(outer.reg(position))?];
            let &(.., joined) = COMPOSITIONS.iter().find(|rule| (rule.0, rule.1) == (outer.op, inner.op))?;
            let start = [outer.operands[0], outer.operands[3 - position]];
            let operands: SmallVec<Operand, 6> = start[..=others].iter().chain(inputs(inner)).copied().collect();
            (inner.arrangement == outer.op.operand_arrangement(outer.arrangement, position))
                .then(|| Inst::new(joined, outer.arrangement, &operands))
        })
    }

    /// `op(x, dup(y[i]))  →  op(x, y[i])`.
    fn by_lane(&mut self, inst: &Inst) -> Option<Inst> {
        let op = inst.op.variants().by_lane.filter(|op| op.allows(inst.arrangement))?;
        let last = inst.op.roles().uses.ilog2() as usize;
        let commutes = !matches!(inst.op, Op::VUsdot | Op::VFcmla);
        [last, last - 1].into_iter().take(1 + usize::from(commutes)).find_map(|position| {
            let duplicate = self.definition(inst.reg(position)).filter(|it| it.op == Op::VDupLane)?;
            let (source, lane) = (duplicate.operands[1], duplicate.operands[2]);
            let fits = duplicate.arrangement.element_bits()
                == op.operand_arrangement(inst.arrangement, last + 1).element_bits()
                && duplicate.arrangement.bytes() >= inst.op.operand_arrangement(inst.arrangement, position).bytes()
                && op.immediate_fits(inst.arrangement, last + 1, lane.0.into());
            let mut operands = SmallVec::<Operand, 6>::from(&inst.operands[..inst.op.roles().count.into()]);
            operands.swap(position, last);
            operands[last] = source;
            operands.insert(last + 1, lane);
            fits.then(|| Inst::new(op, inst.arrangement, &operands))
        })
    }

    /// `op(upper(x), upper(y))  →  op2(x, y)`.
    fn reading_upper_halves(&mut self, inst: &Inst) -> Option<Inst> {
        let mut new = Inst { op: inst.op.variants().upper?, ..*inst };
        let is_narrow_input =
            |&index: &usize| inst.op.roles().uses >> index & 1 != 0 && inst.op.operand_view(index) == View::Narrow;
        for index in (0..inst.operands.len()).filter(is_narrow_input) {
            let half = self.definition(inst.reg(index))?;
            let is_upper = match half.op {
                Op::VDupLane => half.arrangement.element_bits() == 64 && half.operands[2].0 == 1,
                _ => half.op == Op::VExt && half.operands[3].0 == 8,
            };
            new.operands[index] = is_upper.then_some(half.operands[1])?;
        }
        (new.operands != inst.operands).then_some(new)
    }

    /// `concatenate(low, narrow(x))  →  narrow2(low, x)`.
    fn writing_upper_half(&mut self, join: &Inst) -> Option<Inst> {
        let position =
            self.absorbable(join.reg(2)).filter(|_| (join.op, join.arrangement) == (Op::VZip1, Arrangement::V2D))?;
        self.apply(position, Self::composed);
        let inner = &self.insts[position];
        let op = inner.op.variants().upper.filter(|_| inner.op.operand_view(1) == View::Wide)?;
        let operands: SmallVec<Operand, 6> = join.operands[..2].iter().chain(inputs(inner)).copied().collect();
        inner.arrangement.is_neon().then(|| Inst::new(op, View::Full.of(inner.arrangement), &operands))
    }
}
