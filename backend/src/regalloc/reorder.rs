//! Moves the update of a loop variable below the last use of its old value, so that the two can share a register.

use mcc_aarch64::mir::{Argument, Function, Inst, Reg, span};
use mcc_aarch64::table::{AddressMode, Arrangement, Effects, Op};

use super::flow::refill;
use super::machine::bits;

/// How many instructions an update may move past.
const WINDOW: usize = 48;

/// The memory of the pass.
#[derive(Default)]
pub struct Reorderer {
    /// For each virtual register, the parameter of a loop header that it is the next value of, or `Reg::ZERO`.
    replaces: Vec<Reg>,
}

impl Reorderer {
    pub fn run(&mut self, function: &mut Function) {
        if !self.find_updates(function) {
            return;
        }
        for data in function.blocks.iter().filter(|data| data.loop_depth > 0) {
            let insts = &mut function.insts[span(&data.insts)];
            for index in (0..insts.len()).rev() {
                let Some(new) = insts[index].reg(0).as_virtual().filter(|_| insts[index].op.roles().defs == 1) else {
                    continue;
                };
                if self.replaces[new.index()] != Reg::ZERO {
                    let end = insts.len().min(index + WINDOW);
                    separate(&mut insts[index..end], self.replaces[new.index()]);
                }
            }
        }
    }

    fn find_updates(&mut self, function: &Function) -> bool {
        self.replaces.clear();
        for (block, data) in function.blocks.iter_enumerated().rev().filter(|(_, data)| data.loop_depth > 0) {
            if self.replaces.is_empty() {
                refill(&mut self.replaces, function.classes.len(), Reg::ZERO);
            }
            for edge in &function.edges[span(&data.edges)] {
                for (&parameter, argument) in function.params_of(edge.target).iter().zip(function.arguments_of(edge)) {
                    // The value may reach the header through the parameters of other blocks.
                    let old = if edge.target <= block { parameter.into() } else { self.replaces[parameter.index()] };
                    if let (Argument::Reg(new), true) = (argument, old != Reg::ZERO) {
                        self.replaces[new.index()] = old;
                    }
                }
            }
        }
        !self.replaces.is_empty()
    }
}

fn reads(inst: &Inst, reg: Reg) -> bool {
    bits(inst.op.roles().uses).any(|operand| inst.reg(operand) == reg)
}

/// Tries to leave no use of `old` after the first instruction, which computes its successor.
fn separate(insts: &mut [Inst], old: Reg) {
    let Some(last_use) = insts.iter().rposition(|inst| reads(inst, old)).filter(|&index| index > 0) else { return };
    let update = insts[0];
    let is_free = (update.effects() & !Effects::PREFIXABLE).is_empty()
        && bits(update.op.roles().uses).all(|operand| !update.reg(operand).is_physical());
    let is_barrier =
        |inst: &Inst| reads(inst, update.reg(0)) || inst.effects().intersects(Effects::TERMINATOR | Effects::CALL);
    // Copies to and from physical registers stay next to one another.
    if is_free && insts[last_use].op != Op::Copy && !insts[1..=last_use].iter().any(is_barrier) {
        insts[..=last_use].rotate_left(1);
    } else if insts[1..].iter().all(|inst| !reads(inst, old) || rebased(inst, &update, old).is_some()) {
        for inst in insts[1..].iter_mut().filter(|inst| reads(inst, old)) {
            *inst = rebased(inst, &update, old).unwrap_or(*inst);
        }
    }
}

/// `new = old + step; access [old, offset]  →  access [new, offset - step]`
fn rebased(inst: &Inst, update: &Inst, old: Reg) -> Option<Inst> {
    let step = match (update.op, update.arrangement, update.reg(1) == old) {
        (Op::AddImm, Arrangement::X, true) => i64::from(update.operands[2].0),
        (Op::SubImm, Arrangement::X, true) => -i64::from(update.operands[2].0),
        _ => return None,
    };
    let access =
        inst.op.access().filter(|access| matches!(access.mode, AddressMode::Offset | AddressMode::Unscaled))?;
    let offset = i64::from(inst.operands[access.offset?].signed()) - step;
    let op = inst.op.with_offset(inst.arrangement, offset).filter(|_| inst.reg(access.base) == old)?;
    Some(inst.readdressed(op, update.reg(0), &[(offset as i32).into()])).filter(|inst| !reads(inst, old))
}
