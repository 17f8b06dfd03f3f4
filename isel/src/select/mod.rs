//! Instruction selection: legal IR to machine IR, block for block.
//!
//! Blocks and instructions are visited backwards, so every user of a value has been seen before the value is. A user
//! either asks for an operand's register or folds the operand's work into its own instruction; a value whose register
//! nobody asked for needs no code. That removes dead code too, and lets folding cross blocks.
//!
//! The condition flags are no value: each user of a comparison makes it again, and [`flags`] removes the repeats.

/// Appends an instruction to the code of the IR instruction being selected. The operands may themselves emit.
macro_rules! emit {
    ($selection:ident, $($inst:tt)*) => {{
        let inst = mcc_aarch64::inst!($($inst)*);
        $selection.emit(inst)
    }};
}

/// As `emit!`, with a new register as the result, which it gives.
macro_rules! make {
    ($selection:ident, $op:expr, $arrangement:expr $(, $operand:expr)*) => {{
        let (op, arrangement) = ($op, $arrangement);
        let result = $selection.new_reg($crate::select::class_of_arrangement(op.operand_arrangement(arrangement, 0)));
        emit!($selection, op, arrangement, result $(, $operand)*);
        result
    }};
}

mod address;
mod atomic;
mod branch;
mod call;
mod constant;
mod facts;
mod flags;
mod fuse;
mod inline_asm;
mod kcfi;
mod machine;
mod memory;
mod neon;
mod scalar;
mod selection;
mod sve;
mod system;
mod thread_local;
mod trace;

use mcc_aarch64::mir::{self, RegClass};
use mcc_aarch64::table::Arrangement;
use mcc_ir::analysis::{Analyses, Dominators, Frequencies, Loops, ReversePostOrder};
use mcc_ir::{Function, Result, Type};

use self::selection::{Selection, State};
use crate::Context;
use crate::representation::{RegisterFile, arrangement_of};

/// Selects the functions of one module, reusing its memory.
#[derive(Default, Debug)]
pub struct Selector {
    frequencies: Frequencies,
    state: State,
    fuser: fuse::Fuser,
}

/// What is known about the control flow of the function.
#[derive(Clone, Copy)]
struct Flow<'a> {
    order: &'a ReversePostOrder,
    /// Up to date only if there are loops.
    dominators: &'a Dominators,
    loops: &'a Loops,
    frequencies: &'a Frequencies,
}

impl Selector {
    /// Fills `out` with the machine IR of a legalized function. Its blocks are in the order of `analyses.loops`.
    pub fn run(
        &mut self,
        context: &Context<'_, '_>,
        function: &Function,
        analyses: &mut Analyses,
        out: &mut mir::Function,
    ) -> Result<()> {
        analyses.update_loops(function);
        let Analyses { order, dominators, loops, .. } = &*analyses;
        if context.optimize {
            self.frequencies.compute(function, loops);
        } else {
            self.frequencies.guess_from_depth(function, loops);
        }
        let flow = Flow { order, dominators, loops, frequencies: &self.frequencies };

        out.clear();
        let mut selection = Selection::new(context, function, flow, &mut self.state, out);
        selection.assemble_inline_statements();
        selection.gather_facts();
        selection.classify_params();
        for &block in loops.order().iter().rev() {
            selection.select_block(block);
        }
        selection.finish()?;
        if context.optimize {
            self.fuser.run(out);
        }
        Ok(())
    }
}

#[inline]
fn class_of(ty: Type) -> RegClass {
    match RegisterFile::of(ty) {
        RegisterFile::General => RegClass::General,
        RegisterFile::Predicate => RegClass::Predicate,
        RegisterFile::Vector if ty.is_scalable() => RegClass::Scalable,
        RegisterFile::Vector if ty.total_bits() <= 64 => RegClass::Double,
        RegisterFile::Vector => RegClass::Quad,
    }
}

/// The class for a value of type `ty` about whose upper bits nothing is known.
#[inline]
fn narrowest_class_of(ty: Type) -> RegClass {
    match class_of(ty) {
        RegClass::General if ty.bits() <= 32 => RegClass::Word,
        class => class,
    }
}

#[inline]
fn class_of_arrangement(arrangement: Arrangement) -> RegClass {
    match arrangement {
        Arrangement::W | Arrangement::X | Arrangement::None => RegClass::General,
        _ if arrangement.is_scalable() => RegClass::Scalable,
        _ if arrangement.bytes() <= 8 => RegClass::Double,
        _ => RegClass::Quad,
    }
}

/// The arrangement of a `Copy` of a whole register of a class.
#[inline]
fn copy_arrangement(class: RegClass) -> Arrangement {
    match class {
        RegClass::General => Arrangement::X,
        RegClass::Word => Arrangement::W,
        RegClass::Double => Arrangement::D,
        RegClass::Quad | RegClass::QuadTuple(_) => Arrangement::Q,
        RegClass::Scalable | RegClass::ScalableTuple(_) => Arrangement::ZB,
        RegClass::Predicate => Arrangement::None,
    }
}
