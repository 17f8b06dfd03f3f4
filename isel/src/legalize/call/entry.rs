//! The function's own arguments and results.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Block, Build, FunctionFlags, Operation, ParamFlags, Type, Value};
use smallvec::SmallVec;

use super::pieces::FILLERS;
use super::varargs::VariadicArguments;
use super::{are_plain, is_plain};
use crate::abi::{self, Assigner, Location, Piece};
use crate::legalize::{Lowering, Parts};
use crate::representation::RegisterFile;

/// What the rest of a function needs to know about its entry.
#[derive(Default)]
pub(in crate::legalize) struct Entry {
    /// The size of the named arguments on the stack.
    pub(super) stack_size: u32,
    /// Whether pointers into those arguments are about.
    pub(super) has_copied_arguments: bool,
    /// Where a result that is too large for registers goes.
    pub(super) result_address: Option<Value>,
    pub(super) variadic: VariadicArguments,
    /// The slot of the stack protector's guard.
    pub(super) guard: Option<Value>,
}

/// The entry block's new parameter for each register of each file.
pub(super) type EntryRegisters = [Parts; 3];

impl Lowering<'_, '_> {
    pub(in crate::legalize) fn lower_entry(&mut self) {
        let (module, id) = (self.context.module, self.function.id);
        let (header, signature) = (module.header(id), self.types.signature(module[id].value_type));
        let origin = mcc_ir::Origin::at(module[id].position);
        self.start_before(self.function.first_inst(Block::ENTRY).expect("a block ends in a terminator"));
        self.origin = origin;
        if self.flags.contains(FunctionFlags::SME_BODY) {
            self.refuse("SME's streaming mode and ZA state are not supported");
        }
        let in_memory =
            !self.model.is_legal(signature.result) && abi::returns_in_memory(self.types, self.model, signature.result);
        if !are_plain(self.model, header.convention, &header.params) || in_memory || signature.variadic {
            self.receive_arguments(in_memory, signature.variadic);
        }
        self.store_guard();
    }

    fn receive_arguments(&mut self, returns_in_memory: bool, variadic: bool) {
        let header = self.context.module.header(self.function.id);
        self.check_abi(header.convention, &header.params);
        let originals: Parts = self.function.params(Block::ENTRY).collect();
        let mut assigner = Assigner::new(self.types, self.model, header.convention);
        let arguments: Vec<_> = header.params.iter().map(|parameter| assigner.argument(parameter)).collect();
        let unnamed = if variadic { self.unnamed_registers(&assigner) } else { Vec::new() };
        let result = returns_in_memory.then_some(Piece { ty: Type::PTR, location: Location::Register(8) });
        let registers = self.add_register_params(arguments.iter().flatten().chain(&unnamed).chain(&result));
        self.entry.stack_size = self.stack_argument_size(&assigner);
        self.entry.has_copied_arguments =
            header.params.iter().any(|it| it.attributes.flags.contains(ParamFlags::BY_VAL));
        self.entry.result_address = result.map(|piece| self.receive(&registers, piece));

        for (original, pieces) in originals.into_iter().zip(arguments) {
            let mut values: Parts = pieces.iter().map(|&piece| self.receive(&registers, piece)).collect();
            if abi::holds_scalable(self.types, self.ty(original)) {
                values = self.receive_by_reference(self.ty(original), values, &pieces);
            }
            let value = self.join_pieces(self.ty(original), &mut values.into_iter());
            self.function.replace(original, value);
        }
        self.save_unnamed_registers(&registers, &unnamed);
    }

    /// Adds a parameter for each register up to the last one that carries a piece.
    fn add_register_params<'p>(&mut self, pieces: impl Iterator<Item = &'p Piece>) -> EntryRegisters {
        let mut types: [SmallVec<Type, 8>; 3] = Default::default();
        for piece in pieces {
            if let Location::Register(number) = piece.location {
                let file = RegisterFile::of(piece.ty) as usize;
                types[file].resize(types[file].len().max(number as usize + 1), FILLERS[file]);
                types[file][number as usize] = piece.ty;
            }
        }
        types.map(|file| file.into_iter().map(|ty| self.add_param(Block::ENTRY, ty)).collect())
    }

    pub(super) fn receive(&mut self, registers: &EntryRegisters, piece: Piece) -> Value {
        match piece.location {
            Location::Register(number) => registers[RegisterFile::of(piece.ty) as usize][number as usize],
            Location::Copied { offset, .. } => self.incoming_address(offset),
            Location::Stack(offset) => {
                let address = self.incoming_address(offset);
                self.load(piece.ty, address, Align::covering(16).at_offset(offset))
            }
        }
    }

    pub(in crate::legalize) fn incoming_address(&mut self, offset: u64) -> Value {
        let area =
            self.emit_legal(Operation::new(IncomingArguments, Type::PTR).with_payload(self.entry.stack_size), &[]);
        self.offset(area, offset as i64)
    }

    pub(in crate::legalize) fn lower_return(&mut self, inst: Value) {
        self.check_guard();
        let attributes = &self.context.module.header(self.function.id).result;
        let Some(&value) = self.operands_of(inst).first() else { return };
        if is_plain(self.model, self.ty(value), attributes) {
            return;
        }
        let pieces = match self.entry.result_address {
            Some(address) => {
                let align = self.types.layout(self.ty(value)).map_or(Align::ONE, |layout| layout.align);
                self.store(address, value, align);
                Parts::new()
            }
            None => self.cut_into_pieces(value, attributes),
        };
        self.function.rewrite(inst, Operation::new(Return, Type::VOID), &pieces);
    }
}
