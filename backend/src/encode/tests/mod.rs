//! Random frames, run on a model of the machine that checks the unwind rules at every instruction.

mod machine;

use fastrand::Rng;
use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::inst;
use mcc_aarch64::mir::*;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::GlobalId;

use super::Emitter;
use crate::frame::*;
use crate::layout::Layout;
use machine::{ADDRESS, CHOICE, Machine};

const SIZES: [u64; 12] = [1, 4, 8, 16, 24, 200, 480, 1100, 4096, 12_000, 70_000, 20_000_000];

fn random_options(rng: &mut Rng) -> FrameOptions {
    use FramePointer::*;
    FrameOptions {
        optimize: rng.u8(..4) != 0,
        frame_pointer: [None, None, Reserved, NonLeafNoReserve, NonLeaf, All][rng.usize(..6)],
        protection: BranchProtection {
            branch_targets: rng.bool(),
            signing: [Signing::None, Signing::NonLeaf, Signing::All][rng.usize(..3)],
            ..BranchProtection::default()
        },
        probe_interval: [Option::None, Option::None, Some(4096), Some(65536)][rng.usize(..4)],
        shadow_call_stack: rng.u8(..8) == 0,
        needs_unwind_info: true,
        ..FrameOptions::default()
    }
}

fn random_convention(rng: &mut Rng) -> Preserved {
    let (base, vectors) = (UNWINDER_RESTORES.regs, RegSet::range(Reg::v(8), Reg::v(23)));
    let (many_vectors, predicates) = (RegSet::range(Reg::v(8), Reg::v(31)), RegSet::range(Reg::p(4), Reg::p(15)));
    let most = base | RegSet::range(Reg::x(9), Reg::x(15));
    match rng.u8(..8) {
        0 => Preserved { regs: base | vectors, quads: vectors, scalable: RegSet::EMPTY },
        1 => Preserved { regs: base | vectors | predicates, quads: vectors, scalable: vectors },
        2 => Preserved { regs: most | many_vectors, quads: many_vectors, scalable: RegSet::EMPTY },
        _ => UNWINDER_RESTORES,
    }
}

fn random_slot(rng: &mut Rng, sizes: &[u64]) -> SlotData {
    let (kind, scalable) = (if rng.bool() { SlotKind::Local } else { SlotKind::Buffer }, rng.u8(..8) == 0);
    match rng.u8(..12) {
        0 => SlotData { kind: SlotKind::Incoming(8 * rng.i32(0..8)), size: 8, align: 8, scalable: false },
        _ if scalable => SlotData { kind, size: [2, 8, 16, 64, 1024, 70_002][rng.usize(..6)], align: 2, scalable },
        1 => SlotData { kind, size: 64, align: [32, 64, 8192][rng.usize(..3)], scalable },
        _ => SlotData { kind, size: sizes[rng.usize(..sizes.len())], align: 1 << rng.u8(..5), scalable },
    }
}

/// One thing that a block does. Each use of a slot is followed by a `brk` that tells the machine which it was, and
/// each allocation by a `hlt` that tells its size.
fn add_random_work(function: &mut Function, rng: &mut Rng, free: RegSet) {
    let slot = Slot::new(rng.usize(..function.slots.len().max(1)));
    let report = inst!(Op::Brk, Arrangement::None, slot.raw());
    let insts = match rng.u8(..6) {
        0 if function.frame.has_calls => vec![inst!(Op::Call, Arrangement::None, FixedId::new(1), SymbolId::new(0))],
        1 if function.frame.has_dynamic_stack => {
            let size: u32 = [0, 48, 10_000][rng.usize(..3)];
            vec![
                inst!(Op::MovImm, Arrangement::X, ADDRESS, size, 0),
                inst!(Op::DynamicAlloca, Arrangement::X, ADDRESS, ADDRESS, 16 << rng.u8(..3)),
                inst!(Op::Hlt, Arrangement::None, size),
            ]
        }
        2 if !function.slots.is_empty() => {
            vec![inst!(Op::SlotAddress, Arrangement::X, ADDRESS, Reg::from(slot), 0), report]
        }
        3 if !function.slots.is_empty() => {
            vec![inst!(Op::LoadByteImm, Arrangement::W, ADDRESS, Reg::from(slot), 0), report]
        }
        _ => {
            let reg = rng.choice(free.iter().collect::<Vec<_>>()).unwrap();
            let (arrangement, from) = match reg {
                _ if RegSet::GENERAL.contains(reg) => (Arrangement::X, Reg::x(2)),
                _ if RegSet::VECTOR.contains(reg) => (Arrangement::D, Reg::v(0)),
                _ => (Arrangement::None, Reg::p(0)),
            };
            vec![inst!(Op::Copy, arrangement, reg, from)]
        }
    };
    function.insts.extend(insts);
}

fn random_function(rng: &mut Rng, options: &FrameOptions, subtarget: &Subtarget) -> Function {
    let may_grow = options.protection.signing == Signing::None;
    let frame = FrameNeeds {
        popped_bytes: [0, 0, 48][rng.usize(..3)],
        tail_call_bytes: if may_grow && rng.u8(..4) == 0 { 32 } else { 0 },
        preserved: random_convention(rng),
        outgoing_bytes: [0, 0, 24][rng.usize(..3)],
        has_calls: rng.bool(),
        has_dynamic_stack: rng.u8(..5) == 0,
        ..FrameNeeds::default()
    };
    let mut function = Function { frame, ..Function::default() };
    let sizes = &SIZES[..rng.usize(1..=SIZES.len())];
    function.slots = (0..rng.usize(..5)).map(|_| random_slot(rng, sizes)).collect();
    function.symbols.push(Symbol::Global(GlobalId::new(0), 0));
    function.fixed.push(FixedRegs::default());
    function.fixed.push(FixedRegs { preserved: UNWINDER_RESTORES, ..FixedRegs::default() });
    let reserved = reserved_registers(&function, options, subtarget).unwrap();
    let free = (function.frame.preserved.regs | RegSet::of(Reg::LR)).without(reserved);

    let blocks = rng.usize(1..8);
    for block in 0..blocks {
        let (first_inst, first_edge) = (function.insts.len() as u32, function.edges.len() as u32);
        for _ in 0..[0, 0, 1, 8][rng.usize(..4)] {
            add_random_work(&mut function, rng, free);
        }
        // The first edge leads onwards, so that every block can reach a return.
        let (terminator, targets) = match rng.u8(..5) {
            _ if block + 1 == blocks => (inst!(Op::Return, Arrangement::None, FixedId::new(0)), vec![]),
            0 => (inst!(Op::Return, Arrangement::None, FixedId::new(0)), vec![]),
            1 => (inst!(Op::Jump, Arrangement::None), vec![rng.usize(block + 1..blocks)]),
            _ => (inst!(Op::BranchIfZero, Arrangement::X, CHOICE), vec![block + 1, rng.usize(1..blocks)]),
        };
        function.insts.push(terminator);
        let edge = |target| Edge { target: Block::new(target), first_argument: 0, probability: rng.f32() };
        function.edges.extend(targets.into_iter().map(edge));
        let (insts, edges) = (first_inst..function.insts.len() as u32, first_edge..function.edges.len() as u32);
        function.blocks.push(BlockData { insts, edges, frequency: 1.0, ..BlockData::default() });
    }
    function
}

#[test]
fn random_frames_preserve_registers_and_unwind_at_every_instruction() {
    let subtarget = Subtarget { features: Features::SVE.with_implied(), reserved: RegSet::EMPTY };
    let (mut frame, mut layout, mut emitter) = (Frame::default(), Layout::default(), Emitter::default());
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let options = random_options(&mut rng);
        let mut function = random_function(&mut rng, &options, &subtarget);
        frame.plan(&function, &options, &subtarget).unwrap();
        layout.thread_jumps(&mut function, &options);
        frame.place(&mut function, &options);
        layout.run(&mut function, &frame, &options);
        let code = emitter.emit(&mut function, &frame, &layout, &options, &subtarget).unwrap();
        let (insts, rules) = (emitter.instructions(), code.unwind.unwrap().rules);
        for vscale in [1, 3, 16] {
            if let Err(fault) = Machine::new(&function, &options, vscale).run(insts, &rules, &mut rng) {
                let listing: String =
                    insts.iter().zip(0..).map(|(inst, at)| format!("{:4} {inst}\n", 4 * at)).collect();
                panic!("seed {seed}, vscale {vscale}: {fault}\n{options:?}\n{listing}{rules:?}");
            }
        }
    }
}
