//! Lane-by-lane operations on scalable vectors, and arithmetic on the vector length.
//!
//! Most SVE instructions overwrite an input. Where there is a choice, it is one that nothing needs afterwards, since
//! any other costs a `movprfx`.

mod address;
mod arithmetic;
mod constant;
mod convert;
mod forms;
mod length;
mod merge;
mod predicate;

use mcc_aarch64::mir::Reg;
use mcc_ir::Opcode::*;
use mcc_ir::{Block, Type, Value};

use super::selection::Selection;
use crate::representation::container_bits;

impl Selection<'_, '_> {
    pub(super) fn select_scalable(&mut self, to: Reg, inst: Value) {
        let node = &self.function[inst];
        match node.op {
            _ if node.ty.bits() == 1 => self.select_predicate(to, inst),
            Splat => self.select_scalable_splat(to, inst),
            Select => self.select_merge(to, inst),
            ZExt | SExt => self.select_scalable_extension(to, inst),
            FpExt | FpTrunc | SiToFp | UiToFp | FpToSi | FpToUi | FpToSiSat | FpToUiSat => {
                self.select_scalable_conversion(to, inst)
            }
            _ => self.select_scalable_arithmetic(to, inst),
        }
    }

    /// A predicate that makes an instruction on elements of this type work on all its lanes.
    ///
    /// One `ptrue` of bytes serves every packed type. Between unpacked lanes lie bits that must not take part.
    fn governing_all(&mut self, ty: Type) -> Reg {
        self.all_true(if ty.bits() == container_bits(ty) { 16 } else { ty.lanes() })
    }

    /// Which of some inputs is best overwritten: best of all a variable of a loop, whose next value the result may be.
    fn best_overwritten<const N: usize>(&self, inputs: [Value; N]) -> Value {
        let rank = |&input: &Value| {
            let node = &self.function[input];
            (!self.dies_here(input), !(node.op == Param && node.block != Block::ENTRY), node.op.is_constant())
        };
        inputs.into_iter().min_by_key(rank).expect("there is an input")
    }

    /// Whether this may well be the last use of a value's register.
    fn dies_here(&self, value: Value) -> bool {
        let root = self.root(value);
        let node = &self.function[root];
        let is_last = node.uses == 1 && self.function[value].uses == 1 || !self.is_demanded(root);
        is_last && !node.op.is_constant() && self.is_near(root)
    }
}
