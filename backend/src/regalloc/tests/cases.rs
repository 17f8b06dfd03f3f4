//! Small functions, and the code that they must get.

use mcc_aarch64::features::Subtarget;
use mcc_aarch64::inst;
use mcc_aarch64::mir::*;
use mcc_aarch64::table::{Arrangement, Op};

use super::{Builder, standard_convention};
use crate::regalloc::{Allocator, Request, check};

impl Builder {
    fn value(&mut self, op: Op, arrangement: Arrangement, class: RegClass, inputs: &[Operand]) -> Reg {
        let result = self.function.new_reg(class);
        self.push(Inst::new(op, arrangement, &[&[result.into()], inputs].concat()));
        result
    }

    /// Starts the entry block, and returns the argument in x0.
    fn enter(&mut self) -> Reg {
        let entry = Block::new(0);
        self.start(entry);
        self.function.blocks[entry].live_in = RegSet::of(Reg::x(0));
        self.value(Op::Copy, Arrangement::X, RegClass::General, &[Reg::x(0).into()])
    }

    fn load(&mut self, base: Reg) -> Reg {
        self.value(Op::LoadImm, Arrangement::X, RegClass::General, &[base.into(), Operand(0)])
    }

    fn combine(&mut self, a: Reg, b: Reg) -> Reg {
        self.value(Op::Madd, Arrangement::X, RegClass::General, &[a.into(), b.into(), b.into()])
    }

    fn call(&mut self) {
        let fixed = self.function.fixed.push(FixedRegs { preserved: standard_convention(), ..FixedRegs::default() });
        self.push(inst!(Op::Call, Arrangement::None, fixed, 0));
        self.function.frame.has_calls = true;
    }

    fn jump(&mut self, target: Block, arguments: &[Reg]) {
        self.edge(target, 1.0, &pass(arguments));
        self.push(inst!(Op::Jump, Arrangement::None));
    }

    fn branch(&mut self, on: Reg, taken: (Block, f32, &[Reg]), otherwise: Block) {
        self.edge(taken.0, taken.1, &pass(taken.2));
        self.edge(otherwise, 1.0 - taken.1, &[]);
        self.push(inst!(Op::BranchIfNonZero, Arrangement::X, on));
    }

    fn declare_loop(&mut self, classes: &[RegClass]) -> (Block, Vec<Reg>) {
        let (block, parameters) = self.declare(32.0, classes);
        (self.function.blocks[block].loop_depth, self.function.blocks[block].loop_header) = (1, Some(block));
        (block, parameters)
    }

    /// Returns a combination of the values.
    fn finish(mut self, values: &[Reg]) -> Function {
        let result = values.iter().copied().reduce(|a, b| self.combine(a, b)).unwrap();
        self.push(inst!(Op::Copy, Arrangement::X, Reg::x(0), result));
        let fixed = self.function.fixed.push(FixedRegs { uses: RegSet::of(Reg::x(0)), ..FixedRegs::default() });
        self.push(inst!(Op::Return, Arrangement::None, fixed));
        self.function
    }
}

fn pass(values: &[Reg]) -> Vec<Argument> {
    values.iter().map(|value| Argument::Reg(value.as_virtual().unwrap())).collect()
}

fn allocate(mut function: Function) -> Function {
    let request = Request { unavailable: RegSet::of(Reg::FP), optimize: true, check: true };
    Allocator::default().run(&mut function, &Subtarget::default(), request).unwrap();
    function
}

/// The copies, spills and reloads among some instructions.
fn overhead(insts: &[Inst]) -> usize {
    insts.iter().filter(|inst| inst.op == Op::Copy || inst.reg(1).as_slot().is_some()).count()
}

/// A loop that uses few values, while `count` others wait.
fn loop_among(count: usize) -> Function {
    let mut b = Builder::new();
    b.declare(1.0, &[]);
    let (body, carried) = b.declare_loop(&[RegClass::General]);
    let (exit, _) = b.declare(1.0, &[]);
    let pointer = b.enter();
    let mut values: Vec<Reg> = (0..count).map(|_| b.load(pointer)).collect();
    b.jump(body, &[pointer]);
    b.start(body);
    let next = values[..8].iter().fold(carried[0], |sum, &value| b.combine(sum, value));
    b.branch(next, (body, 0.97, &[next]), exit);
    b.start(exit);
    values.push(next);
    b.finish(&values)
}

#[test]
fn values_that_wait_are_spilled_outside_the_loop() {
    let function = allocate(loop_among(50));
    assert_eq!(overhead(function.insts_of(Block::new(1))), 0);
    assert_eq!(function.blocks.len(), 3);
}

#[test]
fn a_cold_call_costs_the_hot_path_nothing() {
    let mut b = Builder::new();
    let [_, cold, join] = [1.0, 0.001, 1.0].map(|frequency| b.declare(frequency, &[]).0);
    let pointer = b.enter();
    let values: Vec<Reg> = (0..5).map(|_| b.load(pointer)).collect();
    b.branch(pointer, (cold, 0.001, &[]), join);
    b.start(cold);
    b.call();
    b.jump(join, &[]);
    b.start(join);
    let function = allocate(b.finish(&values));
    assert_eq!(overhead(&function.insts), 10);
    assert_eq!(overhead(function.insts_of(cold)), 10);
}

#[test]
fn constants_are_recomputed_rather_than_spilled() {
    let mut b = Builder::new();
    b.declare(1.0, &[]);
    let mut values = vec![b.enter()];
    values.extend((0..60).map(|n| b.value(Op::MovImm, Arrangement::X, RegClass::General, &[Operand(n), Operand(7)])));
    b.call();
    assert!(allocate(b.finish(&values)).slots.is_empty());
}

#[test]
fn only_the_low_half_of_a_vector_survives_a_call() {
    for (class, arrangement, slots) in [(RegClass::Double, Arrangement::D, 0), (RegClass::Quad, Arrangement::Q, 1)] {
        let mut b = Builder::new();
        b.declare(1.0, &[]);
        let pointer = b.enter();
        let vector = b.value(Op::LoadImm, arrangement, class, &[pointer.into(), Operand(0)]);
        b.call();
        b.push(inst!(Op::StoreImm, arrangement, vector, pointer, 0));
        assert_eq!(allocate(b.finish(&[pointer])).slots.len(), slots);
    }
}

#[test]
fn members_stay_in_their_tuples() {
    let mut b = Builder::new();
    b.declare(1.0, &[]);
    let pointer = b.enter();
    let [left, right] = [(); 2].map(|()| {
        let tuple = b.value(Op::VLd2, Arrangement::V4S, RegClass::QuadTuple(2), &[pointer.into()]);
        [0, 1].map(|index| b.value(Op::Member, Arrangement::Q, RegClass::Quad, &[tuple.into(), Operand(index)]))
    });
    let sums =
        [0, 1].map(|at| b.value(Op::VAdd, Arrangement::V4S, RegClass::Quad, &[left[at].into(), right[1 - at].into()]));
    let tuple = b.value(Op::Join, Arrangement::Q, RegClass::QuadTuple(2), &sums.map(Operand::from));
    b.push(inst!(Op::VSt2, Arrangement::V4S, tuple, pointer));
    assert_eq!(overhead(&allocate(b.finish(&[pointer])).insts), 0);
}

#[test]
fn the_checker_notices_any_spill_or_reload_that_goes_astray() {
    let original = loop_among(50);
    let right = allocate(original.clone());
    let accesses: Vec<usize> =
        (0..right.insts.len()).filter(|&at| right.insts[at].reg(1).as_slot().is_some()).collect();
    assert!(accesses.len() > 40);
    for at in accesses {
        let mut wrong = right.clone();
        wrong.insts[at].operands[1] = Reg::from(wrong.slots.push(right.slots[Slot::new(0)])).into();
        assert!(check::check(&original, &wrong, RegSet::EMPTY).is_err());
    }
}

#[test]
fn an_early_exit_writes_no_callee_saved_register() {
    let mut b = Builder::new();
    let [entry, slow, exit] = [1.0, 0.5, 1.0].map(|frequency| b.declare(frequency, &[]).0);
    let pointer = b.enter();
    b.branch(pointer, (slow, 0.5, &[]), exit);
    b.start(slow);
    b.call();
    b.call();
    b.jump(exit, &[]);
    b.start(exit);
    let function = allocate(b.finish(&[pointer]));
    assert_eq!([entry, slow, exit].map(|block| overhead(function.insts_of(block))), [0, 2, 0]);
    assert!(function.slots.is_empty());
}

#[test]
fn a_pointer_and_its_successor_share_a_register() {
    // The old pointer is read after the update: once before any use of the new one, and once after.
    for reads_successor_first in [false, true] {
        let mut b = Builder::new();
        b.declare(1.0, &[]);
        let (body, carried) = b.declare_loop(&[RegClass::General]);
        let (exit, _) = b.declare(1.0, &[]);
        let start = b.enter();
        b.jump(body, &[start]);
        b.start(body);
        let next = b.value(Op::AddImm, Arrangement::X, RegClass::General, &[carried[0].into(), Operand(8)]);
        if reads_successor_first {
            b.load(next);
        }
        let item = b.load(carried[0]);
        b.branch(item, (body, 0.97, &[next]), exit);
        b.start(exit);
        let function = allocate(b.finish(&[next]));
        assert_eq!(overhead(&function.insts), 0);
        let code: Vec<_> = function.insts_of(body).iter().map(|inst| (inst.op, inst.operands[2].signed())).collect();
        let expected: &[_] = match reads_successor_first {
            false => &[(Op::LoadImm, 0), (Op::AddImm, 8)],
            true => &[(Op::AddImm, 8), (Op::LoadImm, 0), (Op::LoadUnscaled, -8)],
        };
        assert_eq!(code[..code.len() - 1], *expected);
    }
}
