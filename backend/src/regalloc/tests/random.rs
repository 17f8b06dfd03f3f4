//! Random functions in machine IR, with every kind of constraint and any control flow.

use fastrand::Rng;
use mcc_aarch64::inst;
use mcc_aarch64::mir::*;
use mcc_aarch64::table::{Arrangement, Op};

use super::{Builder, standard_convention};
use crate::regalloc::machine::{self, Bank};

const CLASSES: [RegClass; 11] = [
    RegClass::Word,
    RegClass::General,
    RegClass::General,
    RegClass::General,
    RegClass::Double,
    RegClass::Quad,
    RegClass::Quad,
    RegClass::QuadTuple(2),
    RegClass::QuadTuple(4),
    RegClass::Scalable,
    RegClass::Predicate,
];

struct Generator {
    random: Rng,
    builder: Builder,
    /// The values whose definitions dominate the next instruction.
    visible: Vec<Reg>,
    /// How many of the latest values operands are drawn from, which sets the pressure.
    window: usize,
    classes: &'static [RegClass],
}

/// The successors of each block. Every block has a predecessor before it, so its dominators come before it too.
fn graph(random: &mut Rng) -> Vec<Vec<usize>> {
    let most = random.choice([2, 6, 16, 40]).unwrap();
    let count = random.usize(1..most);
    let mut successors = vec![Vec::new(); count];
    for block in 1..count {
        successors[random.usize(block.saturating_sub(3)..block)].push(block);
        if random.bool() {
            successors[random.usize(..count)].push(block);
        }
    }
    successors.iter_mut().for_each(|targets| random.shuffle(targets));
    successors
}

fn dominators(successors: &[Vec<usize>]) -> Vec<u64> {
    let mut sets = vec![!0_u64; successors.len()];
    sets[0] = 1;
    for _ in 0..successors.len() {
        for (source, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| sets[target] &= sets[source] | 1 << target);
        }
    }
    sets
}

pub fn function(seed: u64) -> Function {
    let mut random = Rng::with_seed(seed);
    let successors = graph(&mut random);
    let dominators = dominators(&successors);
    let classes = &CLASSES[..random.choice([1, 6, 8, CLASSES.len()]).unwrap()];
    let window = random.choice([3, 12, 40, 200]).unwrap();
    let mut generator = Generator { random, builder: Builder::new(), visible: Vec::new(), window, classes };
    generator.builder.function.frame.calls_returns_twice = generator.random.u8(..16) == 0;
    for block in 0..successors.len() {
        let most = if block == 0 { 1 } else { generator.random.choice([2, 5, 16]).unwrap() };
        let classes: Vec<_> = (0..generator.random.usize(..most)).map(|_| generator.class()).collect();
        let depth = generator.random.u32(..4);
        let frequency = 8.0_f32.powi(depth as i32) * generator.random.choice([1.0, 0.5, 0.01]).unwrap();
        let (block, _) = generator.builder.declare(frequency, &classes);
        let data = &mut generator.builder.function.blocks[block];
        (data.loop_depth, data.loop_header) = (depth, (depth > 0).then_some(block));
    }
    let mut defined: Vec<Vec<Reg>> = Vec::new();
    for (block, targets) in successors.iter().enumerate() {
        let above = (0..block).filter(|above| dominators[block] >> above & 1 != 0);
        generator.visible = above.flat_map(|above| defined[above].clone()).collect();
        let inherited = generator.visible.len();
        let has_one_way_in = |target: &usize| successors.concat().iter().filter(|&other| other == target).count() == 1;
        generator.block(Block::new(block), targets, targets.first().is_some_and(has_one_way_in));
        defined.push(generator.visible.split_off(inherited));
    }
    generator.builder.function
}

impl Generator {
    fn class(&mut self) -> RegClass {
        *self.random.choice(self.classes).unwrap()
    }

    fn emit(&mut self, inst: Inst) {
        self.builder.push(inst);
    }

    fn define(&mut self, class: RegClass) -> Reg {
        let reg = self.builder.function.new_reg(class);
        self.visible.push(reg);
        reg
    }

    /// An existing value, or a new undefined one.
    fn pick(&mut self, class: RegClass) -> Reg {
        let classes = &self.builder.function.classes;
        let fitting = self.visible.iter().rev().filter(|reg| classes[reg.as_virtual().unwrap()] == class);
        let candidates: Vec<Reg> = fitting.take(self.window).copied().collect();
        self.random.choice(candidates).unwrap_or_else(|| {
            let reg = self.define(class);
            self.emit(inst!(Op::Undefined, Arrangement::None, reg));
            reg
        })
    }

    fn block(&mut self, block: Block, targets: &[usize], may_invoke: bool) {
        self.builder.start(block);
        self.visible.extend(self.builder.function.params_of(block).iter().map(|&parameter| Reg::from(parameter)));
        if block.index() == 0 {
            self.builder.function.blocks[block].live_in =
                self.abi_registers(0..8).iter().map(|it| it.0).fold(RegSet::EMPTY, with);
        }
        for reg in self.builder.function.blocks[block].live_in.iter() {
            self.receive(reg, if Bank::of_reg(reg) == Bank::General { RegClass::General } else { RegClass::Quad });
        }
        let most = self.random.choice([2, 10, 60]).unwrap();
        (0..self.random.usize(..most)).for_each(|_| self.instruction());
        for &target in targets {
            self.edge(Block::new(target), 1.0 / targets.len() as f32);
        }
        let operand = self.pick(RegClass::General);
        let terminator = match targets {
            [] => inst!(Op::Return, Arrangement::None, self.arguments(RegSet::EMPTY)),
            [_] if self.random.u8(..8) != 0 => inst!(Op::Jump, Arrangement::None),
            &[normal, _] if may_invoke && self.random.u8(..3) == 0 => {
                self.builder.function.blocks[Block::new(normal)].live_in = RegSet::of(Reg::x(0));
                inst!(Op::InvokeIndirect, Arrangement::None, self.arguments(RegSet::of(Reg::x(0))), operand)
            }
            [_, _] => inst!(Op::BranchIfZero, Arrangement::X, operand),
            _ => inst!(Op::JumpTable, Arrangement::X, self.builder.function.new_reg(RegClass::General), operand, 0),
        };
        self.emit(terminator);
    }

    fn edge(&mut self, target: Block, probability: f32) {
        let mut arguments = Vec::new();
        for parameter in self.builder.function.params_of(target).to_vec() {
            let class = self.builder.function.classes[parameter];
            arguments.push(match (self.random.u8(..10), self.constant(class, Reg::ZERO)) {
                (0, _) => Argument::Undefined,
                (1, Some(constant)) => {
                    self.builder.function.edge_constants.push(constant);
                    Argument::Constant(self.builder.function.edge_constants.len() as u32 - 1)
                }
                _ => Argument::Reg(self.pick(class).as_virtual().unwrap()),
            });
        }
        self.builder.edge(target, probability, &arguments);
    }

    fn constant(&mut self, class: RegClass, to: Reg) -> Option<Inst> {
        let bits = self.random.choice([0, 1, 2, 0x12345, 0x23456]).unwrap();
        match class {
            RegClass::General => Some(inst!(Op::MovImm, Arrangement::X, to, bits, 0)),
            RegClass::Double => Some(inst!(Op::MovImmToVector, Arrangement::D, to, bits, 0)),
            RegClass::Quad => Some(inst!(Op::VMoviMask, Arrangement::V2D, to, bits & 3)),
            _ => None,
        }
    }

    fn abi_registers(&mut self, count: std::ops::Range<u32>) -> Vec<(Reg, RegClass)> {
        let general = (0..self.random.u32(count.clone())).map(|number| (Reg::x(number), RegClass::General));
        general.chain((0..self.random.u32(count) / 2).map(|number| (Reg::v(number), RegClass::Quad))).collect()
    }

    fn receive(&mut self, reg: Reg, class: RegClass) {
        let to = self.define(class);
        self.emit(machine::copy(to, reg, class));
    }

    fn arguments(&mut self, defs: RegSet) -> FixedId {
        let mut uses = RegSet::EMPTY;
        for (reg, class) in self.abi_registers(0..9) {
            let from =
                if class == RegClass::General && self.random.u8(..8) == 0 { Reg::ZERO } else { self.pick(class) };
            self.emit(machine::copy(reg, from, class));
            uses.insert(reg);
        }
        let preserved = if self.random.u8(..12) == 0 { Preserved::default() } else { standard_convention() };
        self.builder.function.fixed.push(FixedRegs { uses, defs, preserved, ..FixedRegs::default() })
    }

    fn call(&mut self) {
        let results = self.abi_registers(0..3);
        let callee = self.pick(RegClass::General);
        let fixed = self.arguments(results.iter().map(|result| result.0).fold(RegSet::EMPTY, with));
        self.emit(inst!(Op::CallIndirect, Arrangement::None, fixed, callee));
        self.builder.function.frame.has_calls = true;
        results.into_iter().for_each(|(reg, class)| self.receive(reg, class));
    }

    /// Emits a row whose operands are its results, its inputs, and then zeros.
    fn row(&mut self, op: Op, arrangement: Arrangement, results: &[RegClass], inputs: &[RegClass]) {
        let inputs: Vec<Operand> = inputs.iter().map(|&class| self.pick(class).into()).collect();
        let results: Vec<Operand> = results.iter().map(|&class| self.define(class).into()).collect();
        self.emit(Inst::new(op, arrangement, &[results, inputs].concat()));
    }

    fn instruction(&mut self) {
        use RegClass::{Double, General, Predicate, Quad, QuadTuple, Scalable, Word};
        let class = self.class();
        match (class, self.random.u8(..12)) {
            (Word, 0..2) => self.row(Op::Copy, Arrangement::W, &[Word], &[General]),
            (Word, 2..4) => self.row(Op::Movk, Arrangement::W, &[Word], &[Word]),
            (Word, _) => self.row(Op::Madd, Arrangement::W, &[Word], &[Word; 3]),
            (General, 0) => self.call(),
            (General | Double | Quad, 1) => {
                let to = self.define(class);
                let constant = self.constant(class, to).unwrap();
                let is_zero = class == General && self.random.bool();
                self.emit(if is_zero { machine::copy(to, Reg::ZERO, class) } else { constant });
            }
            (General, 2) => self.row(Op::Copy, Arrangement::X, &[General], &[General]),
            (General, 3) => self.row(Op::Opaque, Arrangement::X, &[General], &[General]),
            (General, 4) => self.row(Op::Movk, Arrangement::X, &[General], &[General]),
            (General, 5) => self.row(Op::StorePost, Arrangement::X, &[General], &[General; 2]),
            (General, 6) => self.row(Op::LoadPair, Arrangement::X, &[General; 2], &[General]),
            (General, _) => self.row(Op::Madd, Arrangement::X, &[General], &[General; 3]),
            (Double, 2) => self.row(Op::Copy, Arrangement::D, &[Double], &[Quad]),
            (Double, _) => self.row(Op::Fadd, Arrangement::D, &[Double], &[Double; 2]),
            (Quad, 2) => self.row(Op::Copy, Arrangement::D, &[Quad], &[Double]),
            (Quad, 3..6) => self.row(Op::VFmla, Arrangement::V4S, &[Quad], &[Quad; 3]),
            (Quad, 6..8) => self.row(Op::VMulLane, Arrangement::V8H, &[Quad], &[Quad; 2]),
            (Quad, _) => self.row(Op::VAdd, Arrangement::V4S, &[Quad], &[Quad; 2]),
            (QuadTuple(width), 0..3) => self.row(Op::Join, Arrangement::Q, &[class], &[Quad; 4][..usize::from(width)]),
            (QuadTuple(width), 3..6) => {
                let tuple = self.pick(class);
                for index in self.random.u8(..width)..width {
                    let member = self.define(Quad);
                    self.emit(inst!(Op::Member, Arrangement::Q, member, tuple, u32::from(index)));
                }
            }
            (QuadTuple(2), 6..9) => self.row(Op::VLd2, Arrangement::V4S, &[class], &[General]),
            (QuadTuple(2), _) => self.row(Op::VTbl2, Arrangement::V16B, &[Quad], &[class, Quad]),
            (QuadTuple(_), 6..9) => self.row(Op::VLd4, Arrangement::V4S, &[class], &[General]),
            (QuadTuple(_), _) => self.row(Op::VSt4, Arrangement::V4S, &[], &[class, General]),
            (Scalable, 0..4) => self.row(Op::ZAddPred, Arrangement::ZS, &[Scalable], &[Scalable, Predicate, Scalable]),
            (Scalable, _) => self.row(Op::ZAdd, Arrangement::ZS, &[Scalable], &[Scalable; 2]),
            (Predicate, 0..6) => self.row(Op::ZCmpeq, Arrangement::ZS, &[Predicate], &[Predicate, Scalable, Scalable]),
            (Predicate, _) => self.row(Op::PAnd, Arrangement::ZB, &[Predicate], &[Predicate; 3]),
            (other, _) => unreachable!("{other:?} is not generated"),
        }
    }
}

fn with(set: RegSet, reg: Reg) -> RegSet {
    set | RegSet::of(reg)
}
