//! The inner loop of a widened nest, which the iterations of a round go through side by side.

use mcc_ir::{Block, Build, Function, IntPredicate, Opcode, Type, Value};

use super::Nest;
use super::memory::Memory;
use super::scalars::Pointers;
use crate::complex::Graph;
use crate::shape::{Linear, MainLoop, build_first};

/// The widened inner loop, and the block after it.
pub struct InnerLoop {
    pub block: Block,
    pub after: Block,
    /// How many times it goes round again.
    pub repeats: Value,
    /// Each of its pointers: the parameter, its first value and its stride.
    pointers: Vec<(Value, Value, Linear)>,
}

impl InnerLoop {
    /// Makes the blocks, and gives the streams that move in the inner loop pointers of their own there.
    pub fn start(
        function: &mut Function,
        main: &MainLoop<'_>,
        nest: Nest<'_>,
        memory: &Memory,
        pointers: &mut Pointers,
    ) -> Option<InnerLoop> {
        let counted = nest.inner?;
        let builder = &mut main.at_end(function, main.check);
        let ends =
            [counted.test.tested, counted.test.bound].map(|value| build_first(builder, &[nest.outer, counted], value));
        let distance = counted.build_distance(builder, ends);
        let repeats = counted.build_iterations(builder, distance);
        let mut inner =
            InnerLoop { block: function.add_block(), after: function.add_block(), repeats, pointers: Vec::new() };
        for (copies, stride) in pointers.iter_mut().zip(&memory.inner_strides).filter(|(_, stride)| !stride.is_zero()) {
            for same in copies.chunk_by_mut(|x, y| x.0 == y.0) {
                let param = function.add_param(inner.block, Type::PTR)?;
                inner.pointers.push((param, same[0].0, stride.clone()));
                same.iter_mut().for_each(|copy| copy.0 = param);
            }
        }
        Some(inner)
    }

    /// Closes the loop, and gives the block after it.
    pub fn finish(self, function: &mut Function, main: &MainLoop<'_>, graph: &Graph) -> Block {
        let count = function.add_param(self.block, Type::I64).expect("an integer can be a parameter");
        let (mut firsts, mut nexts) = (Vec::new(), Vec::new());
        for (param, first, stride) in &self.pointers {
            let stride = stride.build(&mut main.at_end(function, main.setup), Type::I64);
            firsts.push(*first);
            nexts.push(main.at_end(function, self.block).ptr_add(*param, stride, 1));
        }
        firsts.extend(graph.emitted.carried.iter().map(|pack| pack.first).chain([self.repeats]));
        main.at_end(function, main.body).jump(self.block, &firsts);
        let mut builder = main.at_end(function, self.block);
        let left = builder.binary_imm(Opcode::Sub, count, 1);
        let goes_on = builder.icmp_imm(IntPredicate::Sge, left, 0);
        nexts.extend(graph.emitted.carried.iter().map(|pack| pack.next).chain([left]));
        builder.branch(goes_on, (self.block, &nexts), (self.after, &[]));
        self.after
    }
}
