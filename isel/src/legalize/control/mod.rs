//! Terminators and exception pads.

mod blocks;
mod branch;
mod indirect;
mod switch;

use mcc_ir::Opcode::*;
use mcc_ir::analysis::{Analyses, ReversePostOrder};
use mcc_ir::{Block, Build, Operation, Type, Value};

use super::Lowering;

impl Lowering<'_, '_> {
    /// Gives the edges that need it a block of their own, and brings the order of the blocks up to date.
    pub(super) fn prepare_control_flow(&mut self, analyses: &mut Analyses) {
        analyses.require_order(self.function);
        let (order, block_count) = (&analyses.order, self.function.block_count());
        if order.has_cycle() && self.context.optimize {
            order.blocks().iter().for_each(|&block| self.add_preheader(block, order));
        }
        for &block in order.blocks() {
            match self.function.op(self.function.terminator(block)) {
                Invoke => self.isolate_normal_target(block),
                IndirectBranch => self.isolate_indirect_targets(block, block_count),
                _ => {}
            }
        }
        analyses.update_order(self.function);
    }

    /// The results of an invoke are picked up at the start of the block that it returns to.
    fn isolate_normal_target(&mut self, block: Block) {
        let (edge, target) = (self.function.successors(block)[0], self.function.target(block, 0));
        if self.function.predecessors(target).len() > 1 || self.function.first_param(target).is_some() {
            self.function.split_any_edge(edge);
        }
    }

    /// A loop that one conditional edge enters gets a block on that edge, for the constants that it needs.
    fn add_preheader(&mut self, header: Block, order: &ReversePostOrder) {
        let function = &*self.function;
        let edges = function.predecessors(header);
        let mut entries = edges.iter().filter(|&&edge| order.number(function[edge].from) < order.number(header));
        if let (Some(&edge), None, 2..) = (entries.next(), entries.next(), edges.len())
            && function.op(function.terminator(function[edge].from)) == Branch
        {
            self.function.split_edge(edge);
        }
    }

    pub(super) fn lower_terminator(&mut self, inst: Value) {
        match self.function.op(inst) {
            Return => self.lower_return(inst),
            Switch => self.lower_switch(inst),
            Invoke => self.lower_invoke(inst),
            Branch => self.note_branch(inst),
            IndirectBranch => {}
            Resume => {
                let exception = self.part(self.function.operand(inst, 0), 0);
                self.call_runtime("_Unwind_Resume", Type::VOID, &[exception]);
                self.function.rewrite(inst, Operation::new(Unreachable, Type::VOID), &[]);
            }
            CallBranch => self.lower_asm_goto(inst),
            _ => self.refuse_funclet(inst),
        }
    }

    /// A landing pad has the exception and the selector as its results.
    pub(super) fn lower_pad(&mut self, pad: Value) {
        self.origin = self.function.origin(pad);
        if self.function.op(pad) != LandingPad {
            return self.refuse_funclet(pad);
        }
        let ty = self.ty(pad);
        if ty.is_compound() {
            let results = self.part_types(ty);
            if results.len() != 2
                || results.iter().any(|&ty| !(ty.is_int() || ty.is_pointer()) || ty.total_bits() > 64 || ty.is_vector())
            {
                return self.refuse("a landing pad must give a pointer and an integer");
            }
            self.start_before(self.function.next(pad).expect("a block ends in a terminator"));
            let parts = self.tuple_members(pad, &results);
            self.state.parts.insert(pad, parts);
        } else if !self.has_legal_type(pad) || ty.is_vector() || ty.is_float() {
            self.refuse("a landing pad must give a pointer and an integer");
        }
    }

    fn refuse_funclet(&mut self, inst: Value) {
        let keyword = self.function.op(inst).spelling();
        self.refuse(format!("`{keyword}` is not supported: Windows-style exception handling does not exist on ELF"));
    }
}
