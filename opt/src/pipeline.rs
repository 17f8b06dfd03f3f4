//! The order of the passes. A pass is skipped only where the function has nothing that it works on.

use mcc_ir::{Block, Opcode, Result};

use crate::Pass::{self, *};
use crate::pass_manager::PassManager;

/// The most rounds of inlining. A later one finds the calls that have become direct, or whose arguments have become known.
const MAX_INLINING_ROUNDS: usize = 4;
/// The most levels of a loop nest that are unrolled or removed.
const MAX_LOOP_ROUNDS: usize = 3;

impl PassManager<'_, '_> {
    fn has_branches(&self) -> bool {
        self.context.analyses.order.blocks().len() > 1
    }

    fn has_loops(&self) -> bool {
        self.context.analyses.order.has_cycle()
    }

    fn has_node(&self, predicate: impl Fn(&mcc_ir::Node) -> bool) -> bool {
        self.context.function.nodes().iter().any(|node| predicate(node) && node.block != Block::NONE)
    }

    fn run_if(&mut self, is_applicable: bool, passes: &[Pass]) -> Result<()> {
        if is_applicable { self.run_all(passes) } else { Ok(()) }
    }

    /// Plain `-O2`. Only a function with allocas to promote is cleaned up.
    pub(crate) fn run_code_generation_pipeline(&mut self) -> Result<()> {
        let nodes = self.context.function.nodes().iter().filter(|node| node.block != Block::NONE);
        let (has_allocas, has_vectors) = nodes
            .fold((false, false), |found, node| (found.0 | (node.op == Opcode::Alloca), found.1 | node.ty.is_vector()));
        let (has_promoted, has_loops) = (has_allocas && self.run(Sroa)?, self.has_loops());
        if has_promoted {
            self.run_all(&[InstCombine, SimplifyCfg])?;
            self.run_if(has_loops, &[LoopRotate])?;
            self.run_all(&[Gvn, InstCombine, SimplifyCfg])?;
            self.run_if(has_loops, &[Licm, Gvn, SimplifyCfg])?;
        } else {
            // LLVM's vectorizer leaves repeats among the checks that it puts before a loop.
            self.run_if(has_vectors && has_loops, &[Gvn])?;
        }
        self.run_if(has_vectors || has_loops, &[ComplexDeinterleaving])?;
        self.run_if(has_promoted && has_vectors, &[VectorCombine])?;
        self.run_if(has_loops, &[LoopReduce])
    }

    /// The first stage of `default<...>`, which finds out what the function really refers to.
    pub(crate) fn run_early_cleanup(&mut self) -> Result<()> {
        self.run_all(&[Sroa, InstCombine, EarlySimplifyCfg])
    }

    /// The second stage, after which callers may inline the function.
    pub(crate) fn run_simplification(&mut self) -> Result<()> {
        self.run(Inline).and_then(|has_inlined| self.run_if(has_inlined, &[EarlySimplifyCfg, Sroa, InstCombine]))?;
        for round in 1..=MAX_INLINING_ROUNDS {
            self.simplify_scalars()?;
            let has_calls = self.has_node(|node| node.op.is_call());
            if round == MAX_INLINING_ROUNDS || !has_calls || !self.run(Inline)? {
                break;
            }
            self.run_all(&[EarlySimplifyCfg, Sroa, InstCombine])?;
        }
        self.run(TailCallElim)?;
        if self.has_loops() {
            self.simplify_loops()?;
        }
        self.run_if(self.has_node(|node| node.op.writes_memory() && !node.op.is_call()), &[Dse])?;
        self.run_if(self.has_branches(), &[SimplifyCfg, InstCombine])
    }

    fn simplify_scalars(&mut self) -> Result<()> {
        if self.run(MemcpyOpt)? {
            self.run_all(&[Dse, Sroa])?;
        }
        self.run(Gvn)?;
        self.run_if(self.has_branches(), &[CorrelatedPropagation])?;
        self.run_all(&[InstCombine, EarlySimplifyCfg])?;
        // A forwarded load or a folded branch may have been all that kept an alloca in memory.
        let has_promoted = self.run(Sroa)?;
        self.run_if(has_promoted, &[InstCombine, EarlySimplifyCfg])
    }

    fn simplify_loops(&mut self) -> Result<()> {
        self.compact();
        self.run_all(&[SimplifyCfg, InstCombine, LoopRotate, InstCombine, EarlySimplifyCfg, Licm])?;
        if self.run(LoopUnswitch)? {
            self.run_all(&[EarlySimplifyCfg, Licm])?;
        }
        self.run_all(&[IndVars, EarlySimplifyCfg])?;
        for _ in 0..MAX_LOOP_ROUNDS {
            let has_unrolled = self.run(LoopUnroll)?;
            if !(has_unrolled | self.run(LoopIdiom)? | self.run(LoopDeletion)?) {
                break;
            }
            self.run_all(&[EarlySimplifyCfg, InstCombine, Sroa, InstCombine, EarlySimplifyCfg])?;
            self.run_if(self.has_loops(), &[Licm, EarlySimplifyCfg])?;
        }
        self.run_all(&[Gvn, CorrelatedPropagation, InstCombine])
    }

    /// Prepares a function that has been simplified for code generation, if it has `llvm.is.constant` or `llvm.objectsize`.
    pub(crate) fn run_constant_lowering(&mut self) -> Result<()> {
        self.run_all(&[LowerConstantIntrinsics, InstCombine, EarlySimplifyCfg, Gvn, InstCombine, SimplifyCfg])
    }

    /// The last stage, for a function that gets code.
    pub(crate) fn run_late_optimization(&mut self) -> Result<()> {
        let (has_loops, has_vectors) = (self.has_loops(), self.has_node(|node| node.ty.is_vector()));
        self.run_if(has_loops, &[Licm, EarlySimplifyCfg])?;
        self.run_if(has_vectors || has_loops, &[ComplexDeinterleaving])?;
        if has_loops && self.run(LoopVectorize)? {
            self.run_all(&[
                CorrelatedPropagation,
                InstCombine,
                EarlySimplifyCfg,
                Licm,
                Gvn,
                InstCombine,
                EarlySimplifyCfg,
            ])?;
        }
        self.run(SlpVectorizer)?;
        self.run_if(has_vectors, &[VectorCombine])?;
        self.run_if(self.has_branches(), &[Sink])?;
        self.run_if(has_loops, &[LoopReduce])
    }
}
