//! Scalable arguments and results: in Z and P registers, or behind a pointer once those run out.

use mcc_aarch64::table::Op;
use mcc_ir::{Align, Build, Parameter, Type, Value};

use super::{SVBOOL, containers};
use crate::abi::{Assigner, Piece, holds_scalable, scalable_blocks, scalable_carrier};
use crate::legalize::{Lowering, Parts};
use crate::representation::vector_registers;

/// The type that a register takes in memory when it is passed by reference.
fn referenced(ty: Type) -> Type {
    match ty.bits() {
        1 => SVBOOL,
        _ if ty.is_int() => containers(ty),
        _ => ty,
    }
}

/// The one predicate whose lanes travel further apart than a function keeps them.
pub(super) const SPARSE: Type = Type::I1.scalable_vector(1);

impl Lowering<'_, '_> {
    /// The registers that a scalable vector travels in.
    pub(in crate::legalize) fn scalable_pieces(&mut self, x: Value) -> Parts {
        let ty = self.ty(x);
        self.check_scalable(ty);
        let carried = self.scalable_slice(x, 0, scalable_carrier(ty).lanes());
        let mut registers = self.parts(carried);
        if ty == SPARSE {
            registers[0] = self.move_lanes(Op::PUnpklo, self.ty(registers[0]), &registers);
        }
        registers
    }

    /// The scalable vector that the next pieces make.
    pub(in crate::legalize) fn join_scalable_pieces(
        &mut self,
        ty: Type,
        pieces: &mut impl Iterator<Item = Value>,
    ) -> Value {
        self.check_scalable(ty);
        let (count, part) = vector_registers(scalable_carrier(ty));
        let mut registers: Parts =
            (0..count).map(|_| pieces.next().unwrap_or_else(|| self.function.poison(part))).collect();
        if ty == SPARSE {
            registers[0] = self.move_lanes(Op::PUzp1, part, &[registers[0]; 2]);
        }
        let carried = self.assemble(scalable_carrier(ty), registers);
        self.scalable_slice(carried, 0, ty.lanes())
    }

    /// Puts those of an argument's `values` that have no register in memory, and gives a value for each piece.
    pub(in crate::legalize) fn pass_by_reference(
        &mut self,
        ty: Type,
        values: Parts,
        pieces: &[Piece],
        is_tail: bool,
    ) -> Parts {
        let (mut values, mut passed) = (values.into_iter(), Parts::new());
        for types in self.blocks_of(ty) {
            if !is_by_reference(&types, pieces.get(passed.len())) {
                passed.extend(values.by_ref().take(types.len()));
                continue;
            }
            if is_tail {
                self.refuse("a `musttail` call that passes a scalable vector by reference is not supported");
            }
            let slot = self.scalable_temporary(self.types.array(super::packed(Type::I8), types.len() as u64));
            for (address, value) in self.referenced_addresses(slot, &types).into_iter().zip(values.by_ref()) {
                let value = self.reinterpret(value, referenced(self.ty(value)));
                self.store(address, value, Align::covering(8));
            }
            passed.push(slot);
        }
        passed
    }

    /// The opposite of [`Lowering::pass_by_reference`].
    pub(in crate::legalize) fn receive_by_reference(&mut self, ty: Type, passed: Parts, pieces: &[Piece]) -> Parts {
        let (mut next, mut values) = (0, Parts::new());
        for types in self.blocks_of(ty) {
            if !is_by_reference(&types, pieces.get(next)) {
                values.extend(&passed[next..][..types.len()]);
                next += types.len();
                continue;
            }
            for (address, &ty) in self.referenced_addresses(passed[next], &types).into_iter().zip(&types) {
                let value = self.load(referenced(ty), address, Align::covering(8));
                values.push(self.reinterpret(value, ty));
            }
            next += 1;
        }
        values
    }

    /// Whether a call needs slots in this frame for arguments that it passes by reference.
    pub(in crate::legalize) fn passes_by_reference(&self, call: Value) -> bool {
        let (arguments, convention) = (self.function.call_arguments(call), self.function.call_site(call).convention);
        let mut assigner = Assigner::new(self.types, self.model, convention);
        let is_scalable = |argument: &Parameter| holds_scalable(self.types, argument.ty);
        arguments.iter().any(is_scalable)
            && arguments.iter().any(|argument| {
                assigner.argument(argument).iter().any(|piece| piece.ty == Type::PTR) && is_scalable(argument)
            })
    }

    /// The register types of each share of an argument that is either all in registers or all by reference.
    fn blocks_of(&self, ty: Type) -> Vec<Vec<Type>> {
        if let Some(blocks) = scalable_blocks(self.types, ty) {
            return blocks;
        }
        if ty.is_compound() {
            return self.part_types(ty).into_iter().flat_map(|member| self.blocks_of(member)).collect();
        }
        vec![Assigner::result(self.types, self.model, ty).iter().map(|piece| piece.ty).collect()]
    }

    fn referenced_addresses(&mut self, start: Value, types: &[Type]) -> Parts {
        let mut offset = 0;
        let addresses = types.iter().map(|&ty| {
            let address = self.scalable_offset(start, offset);
            offset += u64::from(referenced(ty).total_bits() / 8);
            address
        });
        addresses.collect()
    }
}

fn is_by_reference(block: &[Type], piece: Option<&Piece>) -> bool {
    block.first().is_some_and(|ty| ty.is_scalable()) && piece.is_some_and(|piece| !piece.ty.is_scalable())
}
