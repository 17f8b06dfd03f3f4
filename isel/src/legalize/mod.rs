//! Legalization: rewrites a function until each of its operations is one that selection has an instruction for.
//!
//! One walk visits each instruction after its operands. An instruction that is not legal is said again in simpler
//! terms through [`Lowering`], which legalizes whatever it is asked to emit. An expansion can thus be written once, for
//! every type, and leave the splitting of that type to others. It ends because each step goes to a simpler operation or
//! a simpler [`Representation`](crate::representation::Representation).
//!
//! The result differs from the language in these ways:
//!
//! - Every value has a legal type. An instruction with several results has an aggregate type, and only `ExtractValue`
//!   uses it.
//! - Comparing fixed vectors gives lanes as wide as the operands', all ones or all zeros; `Select` takes such a mask.
//! - A 32-bit pointer is extended to 64 bits, and only memory accesses use it as it is.
//! - An overflow operation gives only its `i1`.
//! - Calls, returns and the entry block have only register operands: the `n`th of a register file is in register `n`.
//! - A tail call is marked `Tail::Required`, and `Unreachable` follows it.
//! - The normal target of an `Invoke`, and each target of an `IndirectBranch`, has no other predecessor.

mod aggregate;
mod bitcast;
pub(crate) mod call;
mod control;
mod fold;
mod inline_asm;
mod intrinsic;
mod lowering;
mod memory;
mod params;
mod parts;
mod pointer;
mod scalable;
mod scalar;
mod target_intrinsics;
mod undef;
mod vector;
mod verify;

use mcc_ir::analysis::Analyses;
use mcc_ir::{Block, Function, Opcode, Result, Value};

use self::lowering::{Lowering, State};
use self::parts::Parts;
use self::pointer::has_address_space;
pub use self::verify::verify;
use crate::Context;

/// Legalizes function after function, reusing its memory.
#[derive(Default, Debug)]
pub struct Legalizer {
    state: State,
}

impl Legalizer {
    /// Makes a verified function legal, or says what in it mcc cannot compile.
    pub fn run(&mut self, context: &Context<'_, '_>, function: &mut Function, analyses: &mut Analyses) -> Result<()> {
        let mut lowering = Lowering::new(context, function, &mut self.state);
        lowering.scan_constants();
        lowering.prepare_control_flow(analyses);
        lowering.find_interleaved_loads();
        lowering.instrument_entry_and_exits(analyses.order.blocks());
        if context.emulates_tls {
            lowering.emulate_thread_locals(analyses.order.blocks());
        }

        // What the entry code emits is legal already.
        let first = lowering.function.first_inst(Block::ENTRY);
        lowering.lower_entry();
        lowering.walk(first);
        for &block in &analyses.order.blocks()[1..] {
            lowering.source_block = block;
            lowering.split_params(block);
            lowering.walk(lowering.function.first_inst(block));
        }
        lowering.pass_split_arguments();
        lowering.split_branches();
        lowering.finish()
    }

    /// Returns the values that `value` of the last function has been split into, the lowest first, unless it is legal.
    pub fn get_parts(&self, value: Value) -> Option<&[Value]> {
        self.state.parts.get(&value).map(|parts| &parts[..])
    }
}

impl Lowering<'_, '_> {
    /// Looks for the rare constants that need work at their uses, so that most functions skip that work.
    fn scan_constants(&mut self) {
        for value in (0..self.function.value_count()).map(Value::new) {
            let node = &self.function[value];
            self.has_undef |= node.op == Opcode::Undef;
            if matches!(node.op, Opcode::Const | Opcode::Global) && has_address_space(node.ty) {
                self.normalize_pointer_constant(value);
            }
        }
        self.function.resolve_aliases();
    }

    /// Legalizes an instruction and those after it.
    fn walk(&mut self, mut cursor: Option<Value>) {
        while let Some(inst) = cursor {
            cursor = self.function.next(inst);
            if self.has_undef {
                self.replace_undef_operands(inst);
            }
            if self.is_plainly_legal(inst) {
                continue;
            }
            if self.has_failed() {
                return;
            }
            if self.function.op(inst).is_pad() {
                self.lower_pad(inst);
                continue;
            }
            self.start_before(inst);
            self.check_guard_before_throw(inst);
            if self.function.op(inst).is_terminator() {
                self.lower_terminator(inst);
            } else if self.function.op(inst) == Opcode::Call && self.lower_as_tail_call(inst) {
                return;
            } else {
                self.lower_instruction(inst);
            }
        }
    }
}
