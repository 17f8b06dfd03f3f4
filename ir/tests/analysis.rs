//! The analyses against their definitions, on random graphs.

use mcc_ir::analysis::{Dominators, Frequencies, Loops, ReversePostOrder};
use mcc_ir::{Block, Function, InsertPoint, Opcode, Operation, Origin, Type};

/// A function whose blocks have these successors.
fn graph(successors: &[Vec<usize>]) -> Function {
    let mut function = Function::default();
    let key = function.undef(Type::I32);
    successors.iter().for_each(|_| _ = function.add_block());
    for (block, targets) in successors.iter().enumerate() {
        let op = if targets.is_empty() { Opcode::Return } else { Opcode::Switch };
        function.insert(
            InsertPoint::end_of(Block::new(block)),
            Operation::new(op, Type::VOID),
            &[key],
            Origin::default(),
        );
        targets.iter().for_each(|&to| _ = function.add_edge(Block::new(block), Block::new(to), &[]));
    }
    function
}

#[derive(Default)]
struct All {
    order: ReversePostOrder,
    dominators: Dominators,
    loops: Loops,
    frequencies: Frequencies,
}

impl All {
    fn compute(&mut self, function: &Function) {
        self.order.compute(function);
        self.dominators.compute(function, &self.order);
        self.loops.compute(function, &self.order, &self.dominators);
        self.frequencies.compute(function, &self.loops);
    }
}

/// Whether a path leads from `from` to `to` without entering `avoided`.
fn reaches(successors: &[Vec<usize>], from: usize, to: usize, avoided: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; successors.len()], vec![from]);
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&successors[block]);
        }
    }
    seen[to]
}

#[test]
fn dominators_and_loops_meet_their_definitions() {
    let (mut random, mut all) = (fastrand::Rng::with_seed(1), All::default());
    for _ in 0..500 {
        let count = random.usize(2..16);
        let successors: Vec<Vec<usize>> =
            (0..count).map(|_| (0..random.usize(..4)).map(|_| random.usize(1..count)).collect()).collect();
        all.compute(&graph(&successors));
        let reachable: Vec<usize> = (0..count).filter(|&block| reaches(&successors, 0, block, count)).collect();
        assert_eq!(all.order.blocks().len(), reachable.len());
        let dominates = |above, below| !reaches(&successors, 0, below, above);
        for (&a, &b) in reachable.iter().flat_map(|a| reachable.iter().map(move |b| (a, b))) {
            let (first, second) = (Block::new(a), Block::new(b));
            assert_eq!(all.dominators.dominates(first, second), dominates(a, b), "{successors:?}");
            let above = reachable.iter().filter(|&&above| dominates(above, a)).count();
            assert_eq!(all.dominators.depth(first) as usize + 1, above);
            let mut latches = reachable.iter().filter(|&&latch| successors[latch].contains(&a) && dominates(a, latch));
            let is_in_loop = latches.any(|&latch| a == b || reaches(&successors, b, latch, a));
            assert_eq!(
                all.loops.headed_by(first).is_some_and(|id| all.loops.contains(id, second)),
                is_in_loop,
                "{successors:?}"
            );
            assert!(!dominates(a, b) || all.loops.number(first) <= all.loops.number(second));
            assert!((Frequencies::MIN..=Frequencies::MAX).contains(&all.frequencies.block(first)));
        }
    }
}

#[test]
fn what_enters_nested_loops_leaves_them() {
    // The inner loop is blocks 2 and 3, and block 2 leaves both loops at once.
    let mut all = All::default();
    all.compute(&graph(&[vec![1], vec![2], vec![3, 5], vec![2, 4], vec![1, 5], vec![]]));
    let frequency = |block| all.frequencies.block(Block::new(block));
    assert!(frequency(2) > 10.0 * frequency(1) && frequency(1) > 1.5);
    assert!((frequency(5) - 1.0).abs() < 1e-3);
}

#[test]
fn depth_needs_no_stack() {
    const DEPTH: usize = 20_000;
    let headers = (0..=DEPTH).map(|block| vec![block + 1]);
    let latches = (0..DEPTH).map(|level| vec![DEPTH - level, DEPTH + level + 2]);
    let mut all = All::default();
    all.compute(&graph(&headers.chain(latches).chain([vec![]]).collect::<Vec<_>>()));
    assert_eq!(all.loops.block_depth(Block::new(DEPTH)) as usize, DEPTH);
    assert_eq!(all.frequencies.block(Block::new(DEPTH)), Frequencies::MAX);
}
