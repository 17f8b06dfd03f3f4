//! Block parameters whose types are not legal. Their parts get arguments last, when every value has been split.

use mcc_ir::{Block, Build, Edge, Type, Value};

use super::{Lowering, Parts};
use crate::representation::Representation;

impl Lowering<'_, '_> {
    /// Gives a block a parameter for each part of each parameter that needs it.
    #[inline]
    pub(super) fn split_params(&mut self, block: Block) {
        let illegal: Parts = self.function.params(block).filter(|&param| !self.has_legal_type(param)).collect();
        for param in illegal {
            self.origin = self.function.origin(param);
            self.split_param(param);
        }
    }

    /// Adds a parameter of any type to a block that an expansion makes.
    pub(super) fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.function.add_param(block, ty).expect("expansions pass no tokens");
        if !self.has_legal_type(param) {
            self.split_param(param);
        }
        param
    }

    fn split_param(&mut self, param: Value) {
        let (block, ty) = (self.function[param].block, self.ty(param));
        self.check_scalable(ty);
        let mut types = self.part_types(ty);
        if self.model.represent(ty) == Representation::Mask {
            // Lanes as wide as an argument's spare that edge a conversion.
            let known = self.operands_of(param).into_iter().find_map(|argument| self.mask_bits(argument));
            types[0] = known.map_or(types[0], |bits| ty.with_element(Type::int(bits)));
        }
        self.state.split_params.push(param);
        let parts = types.into_iter().map(|ty| self.add_param(block, ty)).collect();
        self.state.parts.insert(param, parts);
    }

    /// Passes the parts of each argument for the parts of its parameter. A part is split after its whole.
    pub(super) fn pass_split_arguments(&mut self) {
        for index in 0..self.state.split_params.len() {
            let param = self.state.split_params[index];
            let block = self.function[param].block;
            for position in 0..self.function.predecessors(block).len() {
                if self.has_failed() {
                    return;
                }
                self.pass_parts(self.function.predecessors(block)[position], param);
            }
        }
        for &param in &self.state.split_params {
            self.function.remove(param);
        }
    }

    fn pass_parts(&mut self, edge: Edge, param: Value) {
        let (argument, parts) = (self.function.argument(edge, param), self.parts(param));
        let arguments = if self.model.represent(self.ty(param)) == Representation::Mask {
            self.start_before(self.function.terminator(self.function[edge].from));
            Parts::from(&[self.mask_lanes(argument, self.ty(parts[0]).bits())])
        } else {
            self.parts(argument)
        };
        for (part, argument) in parts.into_iter().zip(arguments) {
            self.function.set_argument(edge, part, argument);
        }
    }
}
