//! Inline assembly. Legalization has put the operands into the text, and named a register in every constraint. It also
//! lists each label as `!{name}`, and each symbolic operand as `S{index of the global}`.

use std::ops::Range;
use std::sync::Arc;

use mcc_aarch64::asm::{Assembly, Embedded, InlineAssembler};
use mcc_aarch64::mir::{self, FixedId, Reg, RegSet};
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::{GlobalId, InlineAsm, Opcode, Value};
use rustc_hash::FxHashMap;

use super::selection::Selection;
use crate::constraint::{Constraint, Direction};
use crate::{Context, abi};

/// The state of inline assembly that outlives one function.
#[derive(Default, Debug)]
pub(super) struct InlineAssemblyState {
    assembler: InlineAssembler,
    /// The body and the assembly of each statement of the function that is not empty, and not yet selected.
    statements: FxHashMap<Value, (Range<u32>, Arc<Assembly>)>,
}

fn list_registers(constraints: &[Constraint<'_>], direction: Direction) -> impl Iterator<Item = Reg> {
    constraints.iter().filter(move |it| it.direction == direction).filter_map(Constraint::register)
}

impl<'a> Selection<'a, '_> {
    /// Returns the assembly that `inst` calls, if it is such a call.
    pub(super) fn get_inline_asm(&self, inst: Value) -> Option<&'a InlineAsm> {
        let function = self.function;
        let callee = function.op(inst).is_call().then(|| &function[function.operand(inst, 0)])?;
        (callee.op == Opcode::InlineAsm).then(|| &function.inline_asm[callee.payload as usize])
    }

    /// Assembles the function's statements in source order, since each sees what the earlier ones define.
    pub(super) fn assemble_inline_statements(&mut self) {
        let (function, Context { subtarget, assembly: environment, .. }) = (self.function, self.context);
        if function.inline_asm.is_empty() {
            return;
        }
        let insts = self.flow.loops.order().iter().flat_map(|&block| function.insts(block));
        let mut calls: Vec<_> = insts.filter_map(|inst| Some((inst, &self.get_inline_asm(inst)?.template))).collect();
        calls.sort_by_key(|&(call, _)| function.origin(call).position);
        self.state.inline_assembly.statements.clear();
        for (call, text) in calls.into_iter().filter(|(_, text)| !text.is_empty()) {
            let (InlineAssemblyState { assembler, statements }, bodies) =
                (&mut self.state.inline_assembly, &mut self.out.sequences);
            let start = bodies.len() as u32;
            match assembler.assemble(text, function.id, subtarget, environment, bodies) {
                Ok(assembly) => _ = statements.insert(call, (start..bodies.len() as u32, assembly)),
                Err(error) => {
                    self.origin = call;
                    return self.refuse(format!("in inline assembly: {error}"));
                }
            }
        }
    }

    /// Selects a `call`, `invoke` or `callbr` of `asm`.
    pub(super) fn select_inline_asm(&mut self, call: Value, asm: &InlineAsm) {
        let function = self.function;
        let constraints = String::from_utf8_lossy(&asm.constraints);
        let constraints: Vec<_> = Constraint::parse_all(&constraints).collect();
        for (to, &value) in list_registers(&constraints, Direction::Input).zip(&function.operands(call)[1..]) {
            let from = self.outgoing_reg(value);
            self.copy(to, from, function.ty(value));
        }
        let (body, assembly) = self.state.inline_assembly.statements.remove(&call).unzip();
        let body = body.unwrap_or_default();
        self.out.sequences[mir::span(&body)].iter_mut().for_each(|inst| inst.origin = call);
        let [uses, defs, clobbers] = [Direction::Input, Direction::Output, Direction::Clobber].map(|direction| {
            list_registers(&constraints, direction).map(RegSet::of).fold(RegSet::EMPTY, RegSet::union)
        });
        let fixed = self.describe_sequence(body, uses, defs, clobbers);
        self.attach_stack_map(call, fixed);
        if let Some(assembly) = assembly {
            self.attach_assembly(call, fixed, asm, &constraints, assembly);
        }
        if function.op(call) == Opcode::Call {
            emit!(self, Op::Sequence, Arrangement::None, fixed);
            self.copy_outputs(call, &constraints);
        } else {
            emit!(self, Op::SequenceBranch, Arrangement::None, fixed);
        }
    }

    fn attach_assembly(
        &mut self,
        call: Value,
        fixed: FixedId,
        asm: &InlineAsm,
        constraints: &[Constraint<'_>],
        assembly: Arc<Assembly>,
    ) {
        let list_names = |is_listed: fn(&Constraint<'_>) -> bool| {
            constraints.iter().filter(move |it| is_listed(it)).filter_map(|constraint| constraint.name())
        };
        let globals =
            list_names(|it| it.codes.contains(&"S")).filter_map(|index| index.parse().ok()).map(GlobalId::new);
        let is_invoke = self.function.op(call) == Opcode::Invoke;
        if is_invoke {
            let preserved = &mut self.out.fixed[fixed].preserved;
            *preserved = abi::preserved_by_unwinding(*preserved);
        }
        let statement = Embedded {
            text: asm.template.to_vec(),
            assembly,
            position: self.function.origin(call).position,
            globals: globals.collect(),
            labels: list_names(|it| it.direction == Direction::Label).map(Vec::from).collect(),
            may_unwind: asm.may_unwind,
            landing_pad: is_invoke.then(|| self.landing_pad_number(self.function.target(self.block, 1))),
        };
        self.out.frame.has_calls |= asm.may_unwind;
        self.out.embedded.insert(fixed, statement);
    }

    /// Copies the outputs of `call` out of their registers, and returns those.
    pub(super) fn receive_inline_asm_results(&mut self, call: Value, asm: &InlineAsm) -> RegSet {
        let constraints = String::from_utf8_lossy(&asm.constraints);
        self.copy_outputs(call, &Constraint::parse_all(&constraints).collect::<Vec<_>>())
    }

    fn copy_outputs(&mut self, call: Value, constraints: &[Constraint<'_>]) -> RegSet {
        let mut registers = RegSet::EMPTY;
        for ((index, from), ty) in
            (0..).zip(list_registers(constraints, Direction::Output)).zip(self.result_types(call))
        {
            let to = self.member(call, index);
            self.copy(to, from, ty);
            registers.insert(from);
        }
        registers
    }
}
