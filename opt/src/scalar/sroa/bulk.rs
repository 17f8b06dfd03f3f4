//! Spelling out copies, fills and aggregate accesses as scalar loads and stores.

use mcc_ir::{Align, Build, Builder, Function, Module, Opcode, Type, Value};
use smallvec::SmallVec;

use super::partitions::{Partitions, reinterpret};
use super::uses::Access;

/// The most scalars of an aggregate that is loaded or stored member by member.
const MAX_LEAVES: u64 = 32;

/// The offset and type of each scalar or vector in a value of type `ty` at `start`, if there are few.
pub(super) fn leaves(module: &Module<'_>, ty: Type, start: u64) -> Option<SmallVec<(u64, Type), 8>> {
    if !ty.is_compound() {
        return Some([(start, ty)].into_iter().collect());
    }
    if module.types.leaf_count(ty) > MAX_LEAVES || module.types.layout(ty)?.scalable {
        return None;
    }
    let mut all = SmallVec::new();
    for (_, member, offset) in members(module, ty) {
        all.extend(leaves(module, member, start + offset)?);
    }
    Some(all)
}

/// The index, type and offset of each member of a sized aggregate.
fn members(module: &Module<'_>, ty: Type) -> impl Iterator<Item = (u32, Type, u64)> {
    (0..).map_while(move |index| {
        Some((index, module.types.member(ty, index.into())?, module.types.member_offset(ty, index.into())?))
    })
}

/// A known distance from an aligned address.
#[derive(Clone, Copy)]
struct Address {
    base: Value,
    align: Align,
    offset: u64,
}

impl Address {
    fn plus(self, offset: u64) -> Address {
        Address { offset: self.offset + offset, ..self }
    }
}

struct Expander<'a, 'm> {
    module: &'a Module<'m>,
    builder: Builder<'a>,
}

/// Replaces an access by scalar ones, if it is bulk and that has not been done for the other object of a copy.
pub(super) fn expand(module: &Module<'_>, function: &mut Function, access: &Access, partitions: &Partitions) {
    let inst = access.inst;
    let Some(place) = function.insert_point_before(inst).filter(|_| access.is_bulk()) else { return };
    let (node, base) = (function[inst], function.operand(inst, 0));
    let to = Address { base, align: node.align, offset: 0 };
    let mut expander = Expander { module, builder: function.build(place, inst) };
    if node.op == Opcode::Load {
        let whole = expander.load(node.ty, to);
        return function.replace(inst, whole);
    }
    let source = expander.builder.function.operand(inst, 1);
    let parts = || partitions.under(access).iter().map(|partition| (partition.start - access.start, partition.ty));
    match node.op {
        Opcode::Store => expander.store(source, to),
        Opcode::MemSet => parts().for_each(|(offset, ty)| {
            let filled = expander.repeat_byte(source, ty);
            expander.store(filled, to.plus(offset));
        }),
        // All is read before any is written, since the two may overlap.
        _ => {
            let from = Address { base: source, align: Align::from_log2(node.payload as u8), offset: 0 };
            let values: SmallVec<Value, 8> = parts().map(|(offset, ty)| expander.load(ty, from.plus(offset))).collect();
            parts().zip(values).for_each(|((offset, _), value)| expander.store(value, to.plus(offset)));
        }
    }
    function.remove(inst);
}

impl Expander<'_, '_> {
    fn pointer(&mut self, Address { base, offset, .. }: Address) -> Value {
        let index_type = Type::int(self.module.types.data_layout().pointer(self.builder.ty(base)).index_bits);
        let index = self.builder.int(index_type, offset as i64);
        if offset == 0 { base } else { self.builder.ptr_add(base, index, 1) }
    }

    fn load(&mut self, ty: Type, from: Address) -> Value {
        if !ty.is_compound() {
            let pointer = self.pointer(from);
            return self.builder.load(ty, pointer, from.align.at_offset(from.offset));
        }
        members(self.module, ty).fold(self.builder.function.poison(ty), |whole, (index, member, offset)| {
            let member = self.load(member, from.plus(offset));
            self.builder.insert_value(whole, index, member)
        })
    }

    fn store(&mut self, value: Value, to: Address) {
        let ty = self.builder.ty(value);
        if !ty.is_compound() {
            let pointer = self.pointer(to);
            self.builder.store(pointer, value, to.align.at_offset(to.offset));
        }
        for (index, member, offset) in members(self.module, ty) {
            let member = self.builder.extract_value(value, index, member);
            self.store(member, to.plus(offset));
        }
    }

    /// The value of a type that has `byte` in every byte.
    fn repeat_byte(&mut self, byte: Value, ty: Type) -> Value {
        if self.builder.function.as_bits(byte) == Some(0) {
            return self.builder.function.constant(ty, 0);
        }
        let bits = self.module.types.data_layout().bits(ty);
        let wide = self.builder.cast(Opcode::ZExt, byte, Type::int(bits));
        let ones =
            self.builder.function.wide_constant(Type::int(bits), &vec![u64::MAX / 0xff; bits.div_ceil(64) as usize]);
        let filled = self.builder.binary(Opcode::Mul, wide, ones);
        let element = match ty.is_pointer() {
            true => self.builder.cast(Opcode::IntToPtr, filled, ty.element()),
            false => reinterpret(&mut self.builder, filled, ty.element()),
        };
        if ty.is_vector() { self.builder.op(Opcode::Splat, ty, &[element]) } else { element }
    }
}
