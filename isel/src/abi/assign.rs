//! Gives each piece of each argument a register or a place on the stack.

use mcc_ir::{Align, Compound, Convention, ParamFlags, Parameter, Type, Types};
use smallvec::SmallVec;

use super::carrier::{for_each_piece, holds_scalable, scalable_blocks};
use crate::representation::{RegisterFile, RegisterModel};

/// How many general registers, and how many vector registers, carry arguments and results.
pub(crate) const ARGUMENT_REGISTERS: u32 = 8;

/// The general registers of `preserve_none`, in the order that it uses them.
const PRESERVE_NONE_REGISTERS: [u32; 23] =
    [20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9];

/// The attributes that claim a general register of their own.
const DEDICATED_REGISTERS: [(ParamFlags, u32); 4] = [
    (ParamFlags::STRUCT_RETURN, 8),
    (ParamFlags::NEST, 15),
    (ParamFlags::SWIFT_SELF, 20),
    (ParamFlags::SWIFT_ASYNC, 22),
];

/// Where a piece travels.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Location {
    /// In the register of this number, in the file that its type belongs to.
    Register(u32),
    /// At this offset among the stack arguments.
    Stack(u64),
    /// The piece is a `byval` pointer, and this many bytes behind it are copied to this offset.
    Copied { offset: u64, size: u64 },
}

/// One legal value of an argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) ty: Type,
    pub(crate) location: Location,
}

/// Walks through the arguments of one call.
#[derive(Debug)]
pub(crate) struct Assigner<'a> {
    types: &'a Types,
    model: RegisterModel,
    convention: Convention,
    /// The registers taken so far, by [`RegisterFile`].
    taken: [u32; 3],
    stack_size: u64,
}

impl<'a> Assigner<'a> {
    pub(crate) fn new(types: &'a Types, model: RegisterModel, convention: Convention) -> Assigner<'a> {
        Assigner { types, model, convention, taken: [0; 3], stack_size: 0 }
    }

    /// How many registers of a file the arguments so far have used up.
    pub(crate) fn registers_taken(&self, file: RegisterFile) -> u32 {
        self.taken[file as usize]
    }

    /// How many bytes of the stack the arguments so far take.
    pub(crate) fn stack_size(&self) -> u64 {
        self.stack_size.next_multiple_of(8)
    }

    /// The pieces of the next argument.
    pub(crate) fn argument(&mut self, parameter: &Parameter) -> SmallVec<Piece, 4> {
        let Parameter { ty, attributes } = *parameter;
        let whole = |location| SmallVec::from([Piece { ty, location }]);
        if let Some(&(_, register)) = DEDICATED_REGISTERS.iter().find(|entry| attributes.flags.contains(entry.0)) {
            return whole(Location::Register(register));
        }
        if attributes.flags.contains(ParamFlags::BY_VAL) {
            let (size, natural) =
                self.types.layout(attributes.pointee).map_or((0, Align::ONE), |it| (it.size, it.align));
            let align = attributes.stack_align.or(attributes.align).unwrap_or(natural);
            return whole(Location::Copied { offset: self.reserve(size.max(8), align.bytes().max(8)), size });
        }
        if holds_scalable(self.types, ty) {
            return self.scalable(ty);
        }
        let mut parts = SmallVec::<(Type, bool), 4>::new();
        for_each_piece(self.types, self.model, ty, &mut |part, starts_pair| parts.push((part, starts_pair)));
        if let Some(leaf) = parts.first().and_then(|first| self.block_leaf(ty, first.0)) {
            let natural = self.types.data_layout().align(leaf);
            return self.block(parts[0].0, parts.len() as u32, attributes.stack_align.unwrap_or(natural));
        }
        parts.into_iter().map(|(ty, starts_pair)| Piece { ty, location: self.single(ty, starts_pair) }).collect()
    }

    /// Scalable vectors that do not all fit in registers leave those free, and travel behind a pointer.
    fn scalable(&mut self, ty: Type) -> SmallVec<Piece, 4> {
        let types = self.types;
        let Some(blocks) = scalable_blocks(types, ty) else {
            let members = (0..).map_while(|index| types.member(ty, index));
            return members.flat_map(|ty| self.argument(&Parameter { ty, ..Parameter::default() })).collect();
        };
        let mut pieces = SmallVec::new();
        for block in blocks {
            let mut needed = self.taken;
            let fits = block.iter().map(|&part| RegisterFile::of(part)).all(|file| {
                needed[file as usize] += 1;
                needed[file as usize] <= self.register_count(file)
            });
            let parts = if fits { &block[..] } else { &[Type::PTR] };
            pieces.extend(parts.iter().map(|&ty| Piece { ty, location: self.single(ty, false) }));
        }
        pieces
    }

    /// The pieces of a result, which are all in registers unless the result goes through memory.
    pub(crate) fn result(types: &Types, model: RegisterModel, ty: Type) -> SmallVec<Piece, 4> {
        let (mut assigner, mut pieces) = (Assigner::new(types, model, Convention::C), SmallVec::new());
        for_each_piece(types, model, ty, &mut |ty, _| pieces.push(Piece { ty, location: assigner.single(ty, false) }));
        pieces
    }

    /// The one type that all the scalars and vectors in an aggregate have. Pointers count as integers.
    fn only_leaf(&self, ty: Type) -> Option<Type> {
        match self.types.compound(ty) {
            Some(&Compound::Array { element, .. }) => self.only_leaf(element),
            Some(Compound::Struct { fields, .. }) => {
                let mut leaves = fields.iter().map(|&field| self.only_leaf(field));
                leaves.next()?.filter(|&first| leaves.all(|leaf| leaf == Some(first)))
            }
            _ => Some(if ty.is_pointer() { ty.with_element(Type::int(self.types.data_layout().bits(ty))) } else { ty }),
        }
    }

    /// The leaf of an array that travels as one block: all in registers, or all on the stack. Pieces of a word or less
    /// never do.
    fn block_leaf(&self, ty: Type, piece: Type) -> Option<Type> {
        let is_array = matches!(self.types.compound(ty), Some(Compound::Array { .. }));
        let is_word = RegisterFile::of(piece) == RegisterFile::General && self.types.data_layout().bits(piece) <= 32;
        (is_array && !is_word).then(|| self.only_leaf(ty))?
    }

    fn block(&mut self, ty: Type, count: u32, align: Align) -> SmallVec<Piece, 4> {
        let file = RegisterFile::of(ty);
        if self.taken[file as usize] + count <= self.register_count(file) {
            return (0..count).map(|_| Piece { ty, location: self.single(ty, false) }).collect();
        }
        self.taken[file as usize] = self.register_count(file);
        let size = if file == RegisterFile::General { 8 } else { self.types.data_layout().store_size(ty) };
        let start = self.reserve(size * u64::from(count), align.bytes().clamp(8, 16));
        (0..u64::from(count)).map(|index| Piece { ty, location: Location::Stack(start + index * size) }).collect()
    }

    /// A wide integer starts at an even register, or at a multiple of 16 bytes.
    fn single(&mut self, ty: Type, starts_pair: bool) -> Location {
        let file = RegisterFile::of(ty);
        let next = self.taken[file as usize].next_multiple_of(if starts_pair { 2 } else { 1 });
        self.taken[file as usize] = (next + 1).min(self.register_count(file));
        if next < self.register_count(file) {
            let renamed = self.convention == Convention::PreserveNone && file == RegisterFile::General;
            return Location::Register(if renamed { PRESERVE_NONE_REGISTERS[next as usize] } else { next });
        }
        let size = self.types.data_layout().store_size(ty).max(8);
        Location::Stack(self.reserve(size, if starts_pair { 16 } else { size }))
    }

    fn register_count(&self, file: RegisterFile) -> u32 {
        match file {
            RegisterFile::General if self.convention == Convention::PreserveNone => {
                PRESERVE_NONE_REGISTERS.len() as u32
            }
            RegisterFile::Predicate => 4,
            _ => ARGUMENT_REGISTERS,
        }
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.stack_size.next_multiple_of(align);
        // The caller refuses stack arguments of anywhere near this size.
        self.stack_size = (offset + size).min(1 << 62);
        offset
    }
}

/// Whether a result is too large for the registers, and goes to memory that x8 points at.
pub(crate) fn returns_in_memory(types: &Types, model: RegisterModel, ty: Type) -> bool {
    Assigner::result(types, model, ty).iter().any(|piece| !matches!(piece.location, Location::Register(_)))
}
